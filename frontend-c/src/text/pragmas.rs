//! Slips in a `#pragma` line that gcc would pass over in silence, or would blame on a later line.

use super::{LineMap, Token, after_word, line_marker, tokenize};
use acc_source::{Diagnostic, Diagnostics, Span};

/// `text` is the output of `gcc -E`, with or without directives.
pub fn check_pragmas(text: &[u8], diagnostics: &mut Diagnostics) {
    let mut lines = LineMap::default();
    for line in text.split(|byte| *byte == b'\n') {
        if let Some(marker) = line_marker(line) {
            lines.follow_marker(&marker);
            continue;
        }
        if let Some(pragma) = line.strip_prefix(b"#").and_then(|rest| after_word(rest, "pragma"))
            && let Some(found) = slip(&tokenize(pragma, 0), &lines.current_span())
        {
            diagnostics.push(found);
        }
        lines.end_line();
    }
}

fn slip(pragma: &[Token], span: &Span) -> Option<Diagnostic> {
    let words: Vec<_> = pragma.iter().map(Token::spelling).collect();
    let help = match words[..] {
        ["acc", .., "{"] => {
            let error = Diagnostic::error(span, "this brace is on the directive's line, so it opens no block");
            return Some(error.with_help("move it to the next line"));
        }
        ["acc", ..] => return None,
        ["kernels" | "routine", ..]
        | ["parallel", "loop", ..]
        | ["enter" | "exit", "data", ..]
        | ["data", _, "(", ..] => "put 'acc' after '#pragma'",
        [first, ..] if matches!(&*first.to_ascii_lowercase(), "acc" | "ac" | "aac" | "accc" | "oacc" | "openacc") => {
            "a directive starts with '#pragma acc'"
        }
        _ => return None,
    };
    Some(Diagnostic::warning(span, format!("'#pragma {}' is not OpenACC, and is ignored", words[0])).with_help(help))
}
