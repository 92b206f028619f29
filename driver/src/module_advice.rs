//! gfortran names a module file that it cannot read, but not the cure.

use std::path::{Path, PathBuf};

/// The line to add to gfortran's `messages`, if they name a module file that is in one of `folders`. Only file names
/// are looked for, since the words around them depend on the user's language.
pub fn advice(messages: &str, folders: &[PathBuf]) -> Option<String> {
    let words = messages.split(|letter: char| !letter.is_alphanumeric() && !"_$@.".contains(letter));
    let mut files =
        words.map(Path::new).filter(|file| file.extension().is_some_and(|end| end == "mod" || end == "smod"));
    let file = files.find(|file| folders.iter().any(|folder| folder.join(file).is_file()))?;
    Some(format!("  help: rebuild module '{}' with this compiler\n", file.file_stem()?.display()))
}
