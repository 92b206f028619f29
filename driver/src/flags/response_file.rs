//! Replaces each `@FILE` with the arguments in that file, which are quoted as gcc quotes them.

use crate::error::{Error, FileContext, Result};
use crate::input::without_byte_order_mark;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{fs, path::Path};

/// Far more than any build names, and few enough to stop files that name each other at once.
const MOST_FILES: usize = 2000;

pub fn expand(mut pending: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut arguments = Vec::new();
    let mut files_read = 0;
    pending.reverse();
    while let Some(argument) = pending.pop() {
        let Some(name) = argument.as_bytes().strip_prefix(b"@") else {
            arguments.push(argument);
            continue;
        };
        let path = Path::new(OsStr::from_bytes(name));
        files_read += 1;
        if files_read > MOST_FILES {
            return Err(Error::new(format!("the response file '{}' names itself", path.display())));
        }
        pending.extend(split(without_byte_order_mark(&fs::read(path).or_cannot("read", path)?)).into_iter().rev());
    }
    Ok(arguments)
}

fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.get_or_insert_default().extend(bytes.next()),
            (_, Some(open)) if byte == open => quote = None,
            (b'"' | b'\'', None) => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            (_, None) if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}
