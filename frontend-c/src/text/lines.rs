//! From offsets in the preprocessed text to lines in the user's files.

use super::literal;
use super::token::{Token, TokenKind};
use acc_source::Span;
use std::sync::Arc;

/// The name in the line marker of `library.c`.
const LIBRARY_NAME: &str = "<accc>";

#[derive(Default)]
pub struct LineMap {
    /// Only lines that hold tokens, in order.
    lines: Vec<(usize, Position)>,
    next: Position,
}

#[derive(Clone, Default)]
struct Position {
    file: Arc<str>,
    line: u32,
    in_system_header: bool,
}

impl LineMap {
    /// Follows a line marker: `# line "file" flags`, without the `#`.
    pub fn follow_marker(&mut self, marker: &[Token]) {
        self.next.line = marker[0].text.parse().unwrap_or(0);
        if let Some(name) = marker.get(1).filter(|name| name.kind == TokenKind::String) {
            self.next.file = String::from_utf8_lossy(&literal::bytes(&name.text)).into();
            self.next.in_system_header = marker[2..].iter().any(|flag| flag.is("3"));
        }
    }

    pub fn record_line(&mut self, offset: usize) {
        self.lines.push((offset, self.next.clone()));
    }

    pub fn end_line(&mut self) {
        self.next.line = self.next.line.saturating_add(1);
    }

    /// Of the line that is being read.
    pub fn current_span(&self) -> Span {
        Span::new(self.next.file.clone(), self.next.line, 0)
    }

    /// It has no column, since macro expansion moves them.
    pub fn span(&self, offset: usize) -> Span {
        let position = self.position(offset);
        Span::new(position.file.clone(), position.line, 0)
    }

    /// Nothing inside our own library.
    pub fn user_span(&self, offset: usize) -> Option<Span> {
        Some(self.span(offset)).filter(|span| *span.file != *LIBRARY_NAME)
    }

    pub fn in_system_header(&self, offset: usize) -> bool {
        self.position(offset).in_system_header
    }

    fn position(&self, offset: usize) -> &Position {
        let after = self.lines.partition_point(|(start, _)| *start <= offset);
        self.lines.get(after.saturating_sub(1)).map_or(&self.next, |(_, position)| position)
    }
}
