//! Damage by words and lines. It leaves most of an input readable, and so reaches further than damage to bytes.

use fastrand::Rng;

/// What valid inputs seldom hold.
const ODD_PIECES: [&str; 22] = [
    "(",
    ")",
    "[",
    "{",
    ",",
    ":",
    "'",
    "\"",
    "\\",
    "&",
    ";",
    "\t",
    "\r",
    "\u{e9}",
    "3H",
    "\n     &",
    "(/",
    "0",
    "-1",
    "2147483648",
    "9223372036854775807",
    "99999999999999999999",
];

/// `input` with a few of its words or lines dropped, or replaced by or joined with others, some from `donor`.
pub fn mutate(input: &[u8], donor: &[u8], random: &mut Rng) -> Vec<u8> {
    let split = if random.u8(..4) == 0 { lines } else { words };
    let (own, foreign) = (split(input), split(donor));
    let mut pieces = own.clone();
    for _ in 0..random.usize(1..5) {
        let start = random.usize(..=pieces.len());
        let replaced = start..pieces.len().min(start + random.usize(..2));
        let piece = match random.u8(..6) {
            0 => None,
            1 => random.choice(ODD_PIECES).map(str::as_bytes),
            2 => random.choice(&foreign).copied(),
            _ => random.choice(&own).copied(),
        };
        pieces.splice(replaced, piece);
    }
    pieces.concat()
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

/// Names, numbers and runs of spaces are whole, and every other byte stands alone.
fn words(text: &[u8]) -> Vec<&[u8]> {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    text.chunk_by(|&a, &b| (is_in_name(a) && is_in_name(b)) || (a == b' ' && b == b' ')).collect()
}
