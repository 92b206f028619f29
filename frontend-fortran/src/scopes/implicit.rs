//! What a program declares by using it: implicitly typed variables, and statement functions.

use super::Builder;
use crate::symbols::{ScopeId, SymbolKind};
use crate::syntax::declaration::type_spec;
use crate::syntax::outline::Statement;
use crate::syntax::token::{self, Token};
use crate::syntax::{expression, mentions};
use crate::tree::TypeSpec;
use acc_source::Span;

impl Builder<'_> {
    /// `none` | { type `(` letters `)` }
    pub(super) fn implicit(&mut self, list: &[Token], scope: ScopeId, span: &Span) {
        if list.first().is_some_and(|word| word.is("none")) {
            if !token::names(list).eq(["external"]) {
                self.without_implicit_types.insert(scope);
            }
            return;
        }
        for item in token::items(list) {
            let Some((open, _)) = token::outermost(item).filter(|(_, token)| token.is("(")).last() else { continue };
            let letters = token::group(&item[open..]).map_or(Vec::new(), |(inside, _)| letters(inside));
            let scope = &mut self.symbols.scopes[scope];
            match type_spec(&item[..open], span) {
                Ok(ty) => scope.implicit.extend(letters.into_iter().map(|letter| (letter, ty.clone()))),
                Err(error) => scope.incomplete = Some(error),
            }
        }
    }

    /// An interface body does not inherit its host's rules.
    pub(super) fn reset_implicit_types(&mut self, scope: ScopeId) {
        if self.symbols.chain(scope).any(|host| !self.symbols.scopes[host].implicit.is_empty()) {
            self.symbols.scopes[scope].implicit =
                ('a'..='z').map(|letter| (letter, TypeSpec::implied_by(letter))).collect();
        }
    }

    pub(super) fn declare_implicitly(&mut self, statement: &Statement, scope: ScopeId) {
        let unit = self.symbols.unit(scope);
        for mention in mentions(statement).into_iter().filter(|mention| !mention.is_applied) {
            if self.symbols.lookup(scope, &mention.name).is_none() && self.has_implicit_type(&mention.name, scope) {
                self.local(unit, &mention.name, &statement.span);
            }
        }
    }

    /// In an incomplete scope the name may be one that we could not read, so its type must not be guessed.
    fn has_implicit_type(&self, name: &str, scope: ScopeId) -> bool {
        let rule = |scope: ScopeId| {
            let has_rule =
                name.chars().next().is_some_and(|letter| self.symbols.scopes[scope].implicit.contains_key(&letter));
            has_rule.then_some(true).or(self.without_implicit_types.contains(&scope).then_some(false))
        };
        !self.is_incomplete(scope) && self.symbols.chain(scope).find_map(rule).unwrap_or(true)
    }

    fn is_incomplete(&self, scope: ScopeId) -> bool {
        self.symbols.chain(scope).any(|scope| self.symbols.scopes[scope].incomplete.is_some())
    }

    /// Declares `f(x, y) = value`, unless `f` is something that can be assigned to.
    pub(super) fn statement_function(&mut self, statement: &Statement, scope: ScopeId) -> bool {
        let (name, span) = (&statement.tokens[0].text, &statement.span);
        let Some((dummies, [equals, value @ ..])) = token::group(&statement.tokens[1..]) else { return false };
        let is_free = self.symbols.lookup(scope, name).map_or(!self.is_incomplete(scope), |symbol| {
            self.symbols
                .variable(symbol)
                .is_some_and(|variable| variable.shape.is_scalar() && !variable.attributes.external)
        });
        if !is_free || !equals.is("=") || dummies.iter().any(|token| token.name().is_none() && !token.is(",")) {
            return false;
        }
        let symbol = self.local(scope, name, span);
        let ty = self.symbols.variable(symbol).and_then(|variable| variable.ty.clone()).map(Box::new);
        let dummies = token::names(dummies).map(str::to_owned).collect();
        self.symbols.symbols[symbol].kind =
            SymbolKind::StatementFunction { ty, dummies, value: expression(value, span) };
        self.declare_implicitly(statement, scope);
        true
    }
}

/// `a-h, x`
fn letters(ranges: &[Token]) -> Vec<char> {
    let range = |range: &[Token]| Some(range.first()?.text.chars().next()?..=range.last()?.text.chars().next()?);
    token::items(ranges).into_iter().filter_map(range).flatten().collect()
}
