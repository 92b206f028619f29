//! PGI's Fortran preprocessor takes `#ifdef` and its kin after blanks. gfortran's takes them only in column 1.

use crate::input::{Form, without_byte_order_mark};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const DIRECTIVES: [&str; 11] =
    ["if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "include", "error", "warning"];

/// In fixed form, any character in this column continues a line.
const CONTINUATION_COLUMN: usize = 6;

/// `text` with each such directive in column 1, behind a line marker for `path`. `None` if it has none.
pub fn align(text: &[u8], form: Form, path: &Path) -> Option<Vec<u8>> {
    let lines = without_byte_order_mark(text).split_inclusive(|&byte| byte == b'\n');
    if !lines.clone().any(|line| is_indented_directive(line, form)) {
        return None;
    }
    let escape = |&byte: &u8| if b"\\\"".contains(&byte) { vec![b'\\', byte] } else { vec![byte] };
    let name: Vec<u8> = path.as_os_str().as_bytes().iter().flat_map(escape).collect();
    let mut aligned = [b"#line 1 \"", &name[..], b"\"\n"].concat();
    aligned
        .extend(lines.flat_map(|line| if is_indented_directive(line, form) { line.trim_ascii_start() } else { line }));
    Some(aligned)
}

fn is_indented_directive(line: &[u8], form: Form) -> bool {
    let text = line.trim_ascii_start();
    let column = line.len() - text.len() + 1;
    let Some(rest) = text.strip_prefix(b"#") else { return false };
    let name = rest.trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default();
    let is_continuation = form == Form::Fixed && column == CONTINUATION_COLUMN;
    column > 1 && !is_continuation && DIRECTIVES.iter().any(|directive| directive.as_bytes() == name)
}
