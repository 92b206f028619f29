//! The repairs that come before a line can even be cut into tokens.

use crate::Options;

/// Nothing if no line needs it.
pub fn mend(text: &[u8], options: &Options) -> Option<Vec<u8>> {
    let mend_line = |line| paste(&if options.backslash_escapes { double_escaped_quotes(line) } else { line.to_vec() });
    let mended: Vec<u8> = text.split_inclusive(|&byte| byte == b'\n').flat_map(mend_line).collect();
    (mended != text).then_some(mended)
}

/// `'it\'s'` becomes `'it''s'`. A line whose strings close without that reading, as `'\'` does, is left alone.
fn double_escaped_quotes(line: &[u8]) -> Vec<u8> {
    let mut doubled = line.to_vec();
    for index in 1..line.len() {
        if line[index - 1] == b'\\' && matches!(line[index], b'\'' | b'"') && !line[..index - 1].ends_with(b"\\") {
            doubled[index - 1] = line[index];
        }
    }
    if !closes_its_strings(line) && closes_its_strings(&doubled) { doubled } else { line.to_vec() }
}

fn closes_its_strings(line: &[u8]) -> bool {
    let mut open = None;
    for &byte in line {
        if open.is_none() && byte == b'!' {
            break;
        }
        open = quote_after(open, byte);
    }
    open.is_none()
}

/// The quote that is open after `byte`.
pub(super) fn quote_after(open: Option<u8>, byte: u8) -> Option<u8> {
    match open {
        None => matches!(byte, b'\'' | b'"').then_some(byte),
        Some(quote) => (byte != quote).then_some(quote),
    }
}

/// gfortran's preprocessor substitutes a macro's arguments, but leaves the `##` between them.
fn paste(line: &[u8]) -> Vec<u8> {
    let is_word = |byte: Option<&u8>| byte.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (mut pasted, mut open, mut rest) = (Vec::new(), None, line);
    while let [byte, tail @ ..] = rest {
        let right = rest.strip_prefix(b"##").filter(|_| open.is_none()).map(<[u8]>::trim_ascii_start);
        if let Some(right) = right.filter(|right| is_word(right.first()) && is_word(pasted.trim_ascii_end().last())) {
            pasted.truncate(pasted.trim_ascii_end().len());
            rest = right;
        } else {
            pasted.push(*byte);
            (open, rest) = (quote_after(open, *byte), tail);
        }
    }
    pasted
}
