//! The type in `do concurrent (integer :: i = ...)` and in `forall`, which gfortran cannot read.

use super::Repairer;
use crate::semantics::Ty;
use crate::symbols::ScopeId;
use crate::syntax::declaration::type_spec;
use crate::syntax::token::{self, Token, TokenKind, extent};

impl Repairer<'_> {
    /// The indices are declared in the unit, since a `block` would part the loop from its directive. That is possible
    /// unless one of their names means something of another type there.
    pub(super) fn typed_indices(&mut self, index: usize) {
        let (statement, scope) = (&self.outline.statements[index], self.scopes.placements[index].scope);
        let keyword = statement.tokens.iter().position(|token| token.is("concurrent") || token.is("forall"));
        let header = keyword.and_then(|keyword| token::group(&statement.tokens[keyword + 1..]));
        let Some((written, controls)) = header.and_then(|(inside, _)| token::split_once(inside, "::")) else { return };
        let mut words = written.to_vec();
        words.iter_mut().take(1).for_each(|word| word.kind = TokenKind::Keyword);
        let spec = type_spec(&words, &statement.span);
        let Ok(ty) = spec.and_then(|spec| self.semantics.at(scope).resolve(&spec, &statement.span)) else { return };
        let indices =
            token::items(controls).into_iter().filter(|control| control.get(1).is_some_and(|next| next.is("=")));
        let (known, new): (Vec<&Token>, Vec<_>) = indices
            .map(|control| &control[0])
            .partition(|name| self.scopes.symbols.lookup(scope, &name.text).is_some());
        if known.iter().all(|name| self.is_scalar_of(&name.text, ty, scope)) {
            new.iter().for_each(|name| self.declare_index(&name.text, ty, index));
            self.splicer.replace(index, extent(written).start..extent(controls).start, "");
        }
    }

    fn is_scalar_of(&self, name: &str, ty: Ty, scope: ScopeId) -> bool {
        let symbols = &self.scopes.symbols;
        symbols.lookup(scope, name).is_some_and(|symbol| {
            let is_scalar =
                symbols.variable(symbol).is_some_and(|found| found.shape.is_scalar() && !found.attributes.parameter);
            is_scalar && self.semantics.type_of(symbol).is_ok_and(|own| own == ty)
        })
    }

    /// An undeclared name means that the unit or its host has `implicit none`, so a statement precedes the executable ones.
    fn declare_index(&mut self, name: &str, ty: Ty, user: usize) {
        let (placements, unit) =
            (&self.scopes.placements, self.scopes.symbols.unit(self.scopes.placements[user].scope));
        let Some(header) = placements.iter().position(|placement| placement.opens == Some(unit)) else { return };
        let last = (header..user).take_while(|&index| !placements[index].is_executable).last().unwrap_or(header);
        if self.declared.insert((unit, name.to_owned())) {
            self.splicer.after(last, vec![format!("{} :: {name}", self.semantics.describe(ty)).into()]);
        }
    }
}
