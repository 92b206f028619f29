//! The linker symbols that gfortran gives to Fortran's entities.

use crate::Options;
use crate::symbols::underscored;

pub fn external(name: &str, options: &Options) -> String {
    underscored(name, options.second_underscore)
}

/// `name` is empty for blank common.
pub fn common(name: &str, options: &Options) -> String {
    if name.is_empty() { "__BLNK__".to_owned() } else { external(name, options) }
}

/// A submodule is named `ancestor.name`.
pub fn in_module(module: &str, name: &str) -> String {
    format!("__{module}_MOD_{name}")
}

/// A separate module procedure is named after the ancestor, whichever submodule holds it.
pub fn separate(module: &str, name: &str) -> String {
    in_module(module.split('.').next().unwrap_or(module), name)
}
