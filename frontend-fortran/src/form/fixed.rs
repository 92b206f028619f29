//! Fixed form: a label in columns 1 to 5, a continuation mark in column 6, and text up to the line's width.

use super::joiner::Joiner;
use super::{Line, Reading, Sentence, is_blank, skip_blanks, starts_with_word};
use acc_source::{Diagnostic, Diagnostics};
use std::ops::Range;

const LABEL_COLUMNS: usize = 5;
const MARGIN: usize = 6;
/// A greater width stands for no limit, and so for no padding.
const WIDEST_PADDED: usize = 1000;

/// The fields of a line that is no comment, as offsets that may lie past its end.
struct Card {
    is_directive: bool,
    continues: bool,
    label: Range<usize>,
    text: Range<usize>,
}

pub fn sentences(lines: &[Line], width: usize, reading: &Reading, diagnostics: &mut Diagnostics) -> Vec<Sentence> {
    let mut joiner = Joiner::default();
    for (index, line) in lines.iter().enumerate() {
        let Some(card) = card(&line.text, width.max(MARGIN), reading) else { continue };
        let same_kind = if card.is_directive { joiner.is_in_directive() } else { joiner.is_in_statement() };
        if card.continues && !same_kind && (card.is_directive || joiner.is_in_directive()) {
            diagnostics.push(broken_continuation(line, &card));
        }
        if card.is_directive && loses_text(&line.text, width) {
            let warning = Diagnostic::warning(
                &line.span(width as u32 + 1),
                format!("this directive is cut off at column {width}"),
            );
            diagnostics
                .push(warning.with_help("continue it on a line that starts with '!$acc&', or build with -Mextend"));
        }
        if !(card.continues && same_kind) {
            joiner.begin(index, card.is_directive);
            for offset in card.label.clone() {
                joiner.push(line.text[offset], index, offset);
            }
        }
        append(&mut joiner, &line.text, index, &card);
    }
    joiner.finish()
}

fn card(text: &[u8], width: usize, reading: &Reading) -> Option<Card> {
    let first = skip_blanks(text, 0);
    let is_sentinel = |at: usize| starts_with_word(text.get(at + 1..).unwrap_or_default(), "$acc");
    let card = match *text.get(first)? {
        b'c' | b'C' | b'*' | b'!' if first == 0 && is_sentinel(0) => directive_card(text, 0, width),
        b'c' | b'C' | b'*' | b'!' if first == 0 => conditional_card(text, width).filter(|_| reading.openmp)?,
        b'd' | b'D' if first == 0 => reading.debug_lines.then(|| statement_card(text, 1, width))?,
        b'#' if first == 0 => return None,
        // The standard wants the sentinel in column 1, but to skip an indented one would lose it in silence.
        b'!' if is_sentinel(first) => directive_card(text, first, width),
        b'!' if first != LABEL_COLUMNS || text[..first].contains(&b'\t') => return None,
        _ => statement_card(text, 0, width),
    };
    let start = skip_blanks(text, card.text.start);
    let is_empty = start >= card.text.end || matches!(text.get(start), None | Some(b'!'));
    let has_label = text[card.label.clone()].iter().any(u8::is_ascii_digit);
    (!is_empty || has_label || card.continues).then_some(card)
}

fn directive_card(text: &[u8], sentinel: usize, width: usize) -> Card {
    let continues = text.get(sentinel + LABEL_COLUMNS).is_some_and(|&mark| is_continuation_mark(mark));
    Card { is_directive: true, continues, label: 0..0, text: sentinel + MARGIN..width }
}

/// Whether a directive has more past the line's width than a comment, a mark for free form, or a sequence number.
fn loses_text(directive: &[u8], width: usize) -> bool {
    let after_sentinel = skip_blanks(directive, 0) + 1;
    let end = (after_sentinel..directive.len()).find(|&at| directive[at] == b'!').unwrap_or(directive.len());
    let lost = directive.get(width..end).unwrap_or_default().trim_ascii();
    !lost.last().is_none_or(|last| last.is_ascii_digit() || lost == b"&")
}

/// A line behind `!$`, `c$` or `*$`.
fn conditional_card(text: &[u8], width: usize) -> Option<Card> {
    text.get(1).filter(|&&byte| byte == b'$')?;
    let card = statement_card(text, 2, width);
    text[card.label.clone()].iter().all(|&byte| is_blank(byte) || byte.is_ascii_digit()).then_some(card)
}

/// A tab in the margin ends the label, and a digit straight after it marks a continuation.
fn statement_card(text: &[u8], label_start: usize, width: usize) -> Card {
    let (label_end, continues, start) = match text.iter().take(MARGIN).position(|&byte| byte == b'\t') {
        Some(tab) => {
            let continues = matches!(text.get(tab + 1), Some(b'1'..=b'9'));
            (tab, continues, tab + 1 + usize::from(continues))
        }
        None => {
            let continues = text.get(LABEL_COLUMNS).is_some_and(|&mark| is_continuation_mark(mark));
            (text.len().min(LABEL_COLUMNS), continues, MARGIN)
        }
    };
    Card {
        is_directive: false,
        continues,
        label: label_start..label_end,
        text: start..start.saturating_add(width - MARGIN),
    }
}

fn is_continuation_mark(byte: u8) -> bool {
    !is_blank(byte) && byte != b'0'
}

/// A short line counts as padded with blanks, which matters inside a constant and between a directive's words.
fn append(joiner: &mut Joiner, text: &[u8], line: usize, card: &Card) {
    let mut offset = card.text.start;
    while offset < card.text.end.min(text.len()) {
        // Directives that are written for both forms end in `&`.
        let byte = if card.is_directive && text[offset] == b'&' { b' ' } else { text[offset] };
        if !joiner.push(byte, line, offset) {
            break;
        }
        offset += 1;
    }
    if card.is_directive && offset < card.text.end {
        joiner.push(b' ', line, offset);
    }
    while joiner.is_in_constant() && offset < card.text.end && card.text.end <= WIDEST_PADDED {
        joiner.push(b' ', line, offset);
        offset += 1;
    }
}

fn broken_continuation(line: &Line, card: &Card) -> Diagnostic {
    if card.is_directive {
        Diagnostic::error(&line.span(6), "this line continues a directive, but none comes before it")
            .with_help("leave column 6 blank on a directive's first line")
    } else {
        Diagnostic::error(&line.span(6), "a directive cannot be followed by a statement's continuation line")
            .with_help("start each of a directive's continuation lines with '!$acc&'")
    }
}
