//! The names that may stand only once on a directive.

use crate::{ClauseKind, Directive, DirectiveKind};
use acc_source::{Diagnostic, Diagnostics};
use std::collections::HashSet;

pub fn check(directive: &Directive, diagnostics: &mut Diagnostics) -> Result<(), Diagnostic> {
    let device_types = directive.clauses.iter().filter(|clause| clause.kind == ClauseKind::DeviceType);
    if let Some(name) = first_repeat(device_types.flat_map(|clause| clause.words())) {
        directive.tolerate(format!("the device type '{name}' is named twice"), diagnostics);
    }
    let variables = directive.clauses.iter().flat_map(|clause| clause.references()).map(|variable| &variable.text);
    if let Some(name) = first_repeat(variables).filter(|_| directive.kind == DirectiveKind::Declare) {
        directive.tolerate(format!("'{name}' is declared twice"), diagnostics);
    }
    check_device_pointers(directive)
}

fn first_repeat<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = HashSet::new();
    names.find(|name| !seen.insert(*name))
}

/// The host cannot copy what a device's address points to.
fn check_device_pointers(directive: &Directive) -> Result<(), Diagnostic> {
    use ClauseKind::*;
    let copied = || [Copy, Copyin, Copyout].into_iter().flat_map(|kind| directive.references(kind));
    let is_copied =
        |name: &str| copied().any(|other| other.name == name && !other.has_members() && !other.parts.is_empty());
    match directive.references(Deviceptr).find(|pointer| !pointer.has_members() && is_copied(&pointer.name)) {
        Some(pointer) => Err(directive.error(format!("'{}' is in 'deviceptr', so it cannot be copied", pointer.name))),
        None => Ok(()),
    }
}
