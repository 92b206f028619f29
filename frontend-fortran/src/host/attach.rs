//! `acc_attach` and `acc_detach`. gfortran passes a procedure what a pointer points to, and these need the pointer's
//! own address, so each call becomes the directive that means the same.

use super::Rewriter;
use crate::syntax::outline::Statement;
use crate::syntax::token::{self, Token, extent};
use crate::translate::Request;
use acc_directives::Syntax;

/// Each routine's directive. The names with `_async` behind them take a queue as well.
const DIRECTIVES: [(&str, &str); 3] = [
    ("acc_attach", "enter data attach"),
    ("acc_detach", "exit data detach"),
    ("acc_detach_finalize", "exit data finalize detach"),
];

pub fn directive_for(statement: &Statement) -> Option<&'static str> {
    let name = statement.called()?.trim_end_matches("_async");
    DIRECTIVES.iter().find(|&&(routine, _)| routine == name).map(|&(_, directive)| directive)
}

impl Rewriter<'_> {
    /// A call that does not fit is left for gfortran to refuse.
    pub(super) fn attach(&mut self, index: usize, directive: &str) {
        let statement = self.statement(index);
        let (tokens, sentence) = (statement.effect().1, self.file.source.sentences[statement.sentence].bytes());
        let text = |argument: &[Token]| {
            let value = token::split_once(argument, "=").map_or(argument, |(_, value)| value);
            String::from_utf8_lossy(&sentence[extent(value)]).into_owned()
        };
        let arguments = token::group(&tokens[2..]).map_or(Vec::new(), |(inside, _)| token::items(inside));
        let written = match (&arguments[..], tokens[1].text.ends_with("_async")) {
            ([pointer], false) => format!("{directive}({})", text(pointer)),
            ([pointer, queue], true) => format!("{directive}({}) async({})", text(pointer), text(queue)),
            _ => return,
        };
        let settings = self.file.options.directives;
        let parsed = acc_directives::parse(&written, Syntax::FreeForm, &statement.span, settings, self.diagnostics);
        let code = parsed.map_or(Vec::new(), |directive| self.call(index, Request::Directive(&directive, &[])));
        self.splicer.surround(index, code, Vec::new());
        self.splicer.replace(index, extent(tokens), "continue");
    }
}
