//! Cuts a sentence into tokens. Fixed form may leave out any blank, so only the statement's grammar knows where a
//! keyword ends: the classifier asks for each keyword in turn, and the rest is cut without context.

use super::token::{Token, TokenKind};
use crate::form::Character;
use acc_source::Span;

const LONG_SYMBOLS: [&str; 10] = ["<>", "**", "//", "==", "/=", "<=", ">=", "=>", "::", ".."];
const SYNONYMS: [(&str, &str); 9] = [
    (".eq.", "=="),
    (".ne.", "/="),
    (".lt.", "<"),
    (".le.", "<="),
    (".gt.", ">"),
    (".ge.", ">="),
    (".xor.", ".neqv."),
    ("<>", "/="),
    // DEC's mark before a component.
    (".", "%"),
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Spelling {
    /// Blanks mean nothing.
    pub fixed_form: bool,
    /// A backslash in a string starts an escape, as in C.
    pub backslash_escapes: bool,
}

pub struct Scanner<'a> {
    text: &'a [Character],
    /// The indices of the characters that count.
    significant: Vec<usize>,
    spelling: Spelling,
    locate: &'a dyn Fn(Character) -> Span,
    at: usize,
    /// For each open parenthesis, whether it was `(/`.
    open: Vec<bool>,
    pub tokens: Vec<Token>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [Character], spelling: Spelling, locate: &'a dyn Fn(Character) -> Span) -> Self {
        let significant = (0..text.len()).filter(|&index| !(spelling.fixed_form && text[index].is_blank())).collect();
        let mut scanner = Scanner { text, significant, spelling, locate, at: 0, open: Vec::new(), tokens: Vec::new() };
        scanner.at = scanner.after_blanks(0);
        scanner
    }

    pub fn at_end(&self) -> bool {
        self.at == self.significant.len()
    }

    /// Undoes what `step` did, unless it gives a result.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (at, open, count) = (self.at, self.open.len(), self.tokens.len());
        let result = step(self);
        if result.is_none() {
            self.at = at;
            self.open.truncate(open);
            self.tokens.truncate(count);
        }
        result
    }

    /// Takes `words`, between which blanks are optional in both forms.
    pub fn keyword(&mut self, words: &str) -> Option<()> {
        let mut end = self.at;
        for word in words.split(' ') {
            end = self.after_blanks(end);
            end = self.has(end, word).then_some(end + word.len())?;
        }
        let runs_on = self.byte(end).is_some_and(|next| is_name_part(next) && !next.is_ascii_digit());
        (self.spelling.fixed_form || !runs_on).then(|| self.push(TokenKind::Keyword, words.to_owned(), end))
    }

    pub fn any_keyword(&mut self, choices: &[&str]) -> Option<()> {
        choices.iter().find_map(|words| self.keyword(words))
    }

    pub fn symbol(&mut self, symbol: &str) -> Option<()> {
        self.attempt(|scanner| scanner.token().filter(|token| token.is(symbol)).map(drop))
    }

    pub fn name(&mut self) -> Option<()> {
        self.attempt(|scanner| scanner.token()?.name().map(drop))
    }

    /// Digits alone, so that the `e1` of `do 10 e1 = 1, 2` is left for a name.
    pub fn digits(&mut self) -> Option<()> {
        let end = self.after(self.at, |byte| byte.is_ascii_digit());
        (end > self.at).then(|| self.take(TokenKind::Integer, end))
    }

    /// A parenthesis and everything up to its partner.
    pub fn group(&mut self) -> Option<()> {
        self.attempt(|scanner| {
            scanner.symbol("(")?;
            let mut depth = 1;
            while depth > 0 {
                depth += scanner.token()?.nesting();
            }
            Some(())
        })
    }

    pub fn rest(&mut self) {
        while self.token().is_some() {}
    }

    pub fn token(&mut self) -> Option<&Token> {
        let first = self.byte(self.at)?;
        if self.is_quoted(self.at) {
            self.string();
        } else if first.is_ascii_digit() || first == b'.' && self.is_digit(self.at + 1) {
            self.number();
        } else if is_name_part(first) {
            self.word();
        } else if let Some(end) = self.after_dotted_word(self.at) {
            self.dotted_word(end);
        } else {
            self.punctuation();
        }
        self.tokens.last()
    }

    fn word(&mut self) {
        let end = self.after(self.at, is_name_part);
        let word = self.between(self.at, end);
        if self.is_quoted(end) && word.ends_with('_') {
            self.at = end;
            return self.string();
        }
        let close = self.after_quoted(end);
        match radix(&word).filter(|_| close > end + 1).and_then(|radix| self.bits(end, close, radix)) {
            Some(bits) => self.take(TokenKind::Bits(bits), close),
            None => self.push(TokenKind::Name, word, end),
        }
    }

    fn bits(&self, open: usize, close: usize, radix: u32) -> Option<u128> {
        u128::from_str_radix(&self.between(open + 1, close - 1), radix).ok()
    }

    fn string(&mut self) {
        let end = self.after_quoted(self.at);
        let suffix = self.between(end, self.after(end, is_name_part));
        if let Some(bits) = radix(&suffix).filter(|_| end > self.at + 1).and_then(|r| self.bits(self.at, end, r)) {
            return self.take(TokenKind::Bits(bits), end + 1);
        }
        let written = self.written(self.at, end);
        let value = unquote(&written, self.spelling.backslash_escapes);
        self.push(TokenKind::String(value), String::new(), end);
    }

    fn number(&mut self) {
        let digits = |scanner: &Self, from| scanner.after(from, |byte| byte.is_ascii_digit());
        let whole = digits(self, self.at);
        if self.is_quoted(whole) && self.byte(whole) == Some(b'h') {
            let end = self.after_quoted(whole);
            return self.push(TokenKind::String(self.written(whole + 1, end)), String::new(), end);
        }
        let has_point = self.byte(whole) == Some(b'.') && self.after_dotted_word(whole).is_none();
        let mut end = if has_point { digits(self, whole + 1) } else { whole };
        if matches!(self.byte(end), Some(b'e' | b'd' | b'q')) {
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), Some(b'+' | b'-')));
            end = if self.is_digit(exponent) { digits(self, exponent) } else { end };
        }
        self.take(if end == whole { TokenKind::Integer } else { TokenKind::Real }, self.after_kind(end));
    }

    fn dotted_word(&mut self, end: usize) {
        match self.between(self.at, end).as_str() {
            ".true." | ".false." => self.take(TokenKind::Logical, self.after_kind(end)),
            _ => self.take(TokenKind::Symbol, end),
        }
    }

    fn punctuation(&mut self) {
        let at = self.at;
        let opens_array = self.has(at, "(/") && ![")", "=", "/)"].iter().any(|operator| self.has(at + 2, operator));
        if opens_array {
            self.open.push(true);
            return self.push(TokenKind::Symbol, "[".to_owned(), at + 2);
        }
        if self.has(at, "/)") && self.open.pop_if(|is_array| *is_array).is_some() {
            return self.push(TokenKind::Symbol, "]".to_owned(), at + 2);
        }
        match self.byte(at) {
            Some(b'(') => self.open.push(false),
            Some(b')') => drop(self.open.pop()),
            _ => {}
        }
        let is_long = LONG_SYMBOLS.iter().any(|symbol| self.has(at, symbol));
        self.take(TokenKind::Symbol, at + 1 + usize::from(is_long));
    }

    fn take(&mut self, kind: TokenKind, end: usize) {
        let text = self.between(self.at, end);
        let synonym = SYNONYMS.iter().find(|(old, _)| *old == text);
        self.push(kind, synonym.map_or(text, |(_, new)| (*new).to_owned()), end);
    }

    fn push(&mut self, kind: TokenKind, text: String, end: usize) {
        let characters = self.significant[self.at]..self.significant[end - 1] + 1;
        self.tokens.push(Token { kind, text, span: (self.locate)(self.text[characters.start]), characters });
        self.at = self.after_blanks(end);
    }

    fn character(&self, at: usize) -> Option<Character> {
        self.significant.get(at).map(|&index| self.text[index])
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.character(at).map(|character| character.byte.to_ascii_lowercase())
    }

    fn is_quoted(&self, at: usize) -> bool {
        self.character(at).is_some_and(|character| character.quoted)
    }

    fn is_digit(&self, at: usize) -> bool {
        self.byte(at).is_some_and(|byte| byte.is_ascii_digit())
    }

    fn has(&self, at: usize, text: &str) -> bool {
        text.bytes().zip(at..).all(|(byte, at)| self.byte(at) == Some(byte) && !self.is_quoted(at))
    }

    fn written(&self, from: usize, to: usize) -> Vec<u8> {
        self.significant[from..to].iter().map(|&index| self.text[index].byte).collect()
    }

    fn between(&self, from: usize, to: usize) -> String {
        (from..to).filter_map(|at| self.byte(at)).map(char::from).collect()
    }

    fn after_characters(&self, from: usize, accept: impl Fn(Character) -> bool) -> usize {
        (from..).find(|&at| !self.character(at).is_some_and(&accept)).unwrap_or(from)
    }

    fn after(&self, from: usize, accept: impl Fn(u8) -> bool) -> usize {
        self.after_characters(from, |character| !character.quoted && accept(character.byte))
    }

    fn after_blanks(&self, from: usize) -> usize {
        self.after_characters(from, Character::is_blank)
    }

    fn after_quoted(&self, from: usize) -> usize {
        self.after_characters(from, |character| character.quoted)
    }

    fn after_kind(&self, from: usize) -> usize {
        if self.byte(from) == Some(b'_') { self.after(from, is_name_part) } else { from }
    }

    /// The end of `.word.`, if one starts here.
    fn after_dotted_word(&self, from: usize) -> Option<usize> {
        let end = self.after(from + 1, |byte| byte.is_ascii_alphabetic());
        (self.byte(from) == Some(b'.') && end > from + 1 && self.byte(end) == Some(b'.')).then_some(end + 1)
    }
}

fn is_name_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn radix(letter: &str) -> Option<u32> {
    match letter {
        "b" => Some(2),
        "o" => Some(8),
        "z" | "x" => Some(16),
        _ => None,
    }
}

/// The value of a string, which `written` gives with its quotes.
fn unquote(written: &[u8], backslash_escapes: bool) -> Vec<u8> {
    let [quote, inside @ .., _] = written else { return Vec::new() };
    let mut value = Vec::new();
    let mut bytes = inside.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        let escape = bytes.peek().filter(|_| byte == b'\\' && backslash_escapes).and_then(|&letter| escaped(letter));
        if byte == *quote || escape.is_some() {
            bytes.next();
        }
        value.push(escape.unwrap_or(byte));
    }
    value
}

fn escaped(letter: u8) -> Option<u8> {
    b"abfnrtv0\\".iter().position(|&known| known == letter).map(|index| b"\x07\x08\x0c\n\r\t\x0b\0\\"[index])
}
