//! `host_data`: inside it, each variable of `use_device` is spelled as a way to its device copy.

use super::Rewriter;
use crate::Result;
use crate::parse::parse_clause;
use crate::syntax::{Directed, Expr, Node, Symbol};
use crate::text::{Token, tokenize};
use acc_directives::{ClauseKind, Reference};

/// A reference without its section, which does not change the address.
fn without_section(reference: &Reference) -> &str {
    let mut text = reference.text.trim_end();
    for _ in reference
        .subscripts()
        .iter()
        .rev()
        .take_while(|subscript| !matches!(subscript, acc_directives::Subscript::Element(_)))
    {
        let mut depth = 0;
        let opening = text.rfind(|character| {
            depth += i32::from(character == ']') - i32::from(character == '[');
            depth == 0
        });
        text = text[..opening.unwrap_or(text.len())].trim_end();
    }
    text
}

/// The address at which a reference's section starts, if it has a lower bound.
fn section_start(reference: &Reference) -> Option<String> {
    let subscripts = reference.subscripts();
    let sections = subscripts.iter().rev().map_while(|subscript| match subscript {
        acc_directives::Subscript::Section { first, .. } => Some(first),
        acc_directives::Subscript::Element(_) => None,
    });
    let first = sections.last()?.as_ref()?;
    Some(format!("(__extension__ (({}) + ({first})))", without_section(reference)))
}

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn host_data(&mut self, directed: &'a Directed) {
        let (outer_renames, mut copies, mut pointers) = (self.surroundings.renames.len(), String::new(), Vec::new());
        for (index, reference) in directed.directive.references(ClauseKind::UseDevice).enumerate() {
            let pointer = format!("__acc_device_{}_{index}", directed.line.start);
            let copy = self.use_device(directed, reference, &pointer);
            copies.extend(self.file.diagnostics.check(copy));
            pointers.push((reference, pointer, section_start(reference)));
        }
        let entry = self.file.use_device_entry(&self.surroundings.site(directed), &pointers);
        let (declarations, call) = self.call(entry);
        self.open(directed, &format!("{declarations} {copies} {call};"));
        self.body(directed);
        self.surroundings.renames.truncate(outer_renames);
        self.close(directed);
    }

    /// Respells the uses of one reference, and gives the declaration of the pointer that they go through.
    fn use_device(&mut self, directed: &Directed, reference: &Reference, pointer: &str) -> Result<String> {
        let text = without_section(reference);
        let expr = parse_clause(text, directed.line.start, &directed.scope, self.file.source)?;
        let Some(variable) = directed.scope.symbol(&reference.name).filter(|symbol| symbol.is_variable()) else {
            return Err(directed.directive.error(format!("'{}' is not a variable", reference.name)));
        };
        let (address, spelling) = match expr.ty.pointee() {
            Some(_) => (text.to_owned(), pointer.to_owned()),
            None => (format!("&({text})"), format!("(*{pointer})")),
        };
        self.respell(directed, variable, &tokenize(text.as_bytes(), 0), &spelling);
        self.surroundings.renames.extend(expr.as_symbol().map(|symbol| (symbol.clone(), spelling)));
        Ok(format!("__extension__ __auto_type {pointer} = {address};"))
    }

    /// Replaces each run of tokens that matches `pattern` and starts with the variable.
    fn respell(&mut self, directed: &Directed, variable: &Symbol, pattern: &[Token], spelling: &str) {
        let tokens = &self.file.source.tokens;
        let mut respell_use = |name: &Expr| {
            let run = &tokens[tokens.partition_point(|token| token.start < name.at)..];
            if run.iter().map(|token| &token.text).take(pattern.len()).eq(pattern.iter().map(|token| &token.text)) {
                for (index, token) in run.iter().take(pattern.len()).enumerate() {
                    self.output.edits.replace(token.start..token.end, if index == 0 { spelling } else { "" });
                }
            }
        };
        let Some(body) = &directed.body else { return };
        Node::Statement(body).walk(&mut |node| match node {
            Node::Expr(name) if name.as_symbol() == Some(variable) => respell_use(name),
            _ => {}
        });
    }
}
