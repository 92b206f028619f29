//! Names that `associate` and `select type` give around a region, and what they may share with other names.

use crate::semantics::{Result, Ty};
use crate::symbols::{ScopeId, ScopeKind, Shape, SymbolId, SymbolKind, Variable};
use crate::translate::Site;
use crate::translate::builder::Builder;
use crate::translate::object::Object;
use crate::translate::usage::{leads_through, path};
use crate::tree;
use acc_ir::Aliasing;

impl Builder<'_> {
    pub(super) fn host_associate(&mut self, symbol: SymbolId, name: &str, selector: &tree::Expr) -> Result<Object> {
        let scope = self.symbols.symbols[symbol].scope;
        let parent = self.symbols.scopes[scope].parent.unwrap_or(scope);
        let site =
            self.site.map(|site| Site { scope: parent, symbol: String::new(), span: site.span.clone(), ..*site });
        let mut probe = Builder { site: site.as_ref(), ..Builder::new(self.semantics, parent, "", &self.span) };
        let value = probe.evaluate(selector)?;
        let guard = matches!(self.symbols.symbols[symbol].kind, SymbolKind::Associate { guard: Some(_), .. });
        let ty = if guard { self.semantics.type_of(symbol)? } else { value.ty };

        let mut variable = Variable { shape: Shape::assumed(value.rank()), ..Variable::default() };
        variable.attributes.contiguous =
            value.object().is_none_or(|object| object.is_contiguous().as_integer() == Some(1));
        if let Ty::Derived(derived) = ty {
            let polymorphic = value.object().is_some_and(|object| object.status.polymorphic);
            let polymorphic = if guard { self.semantics.spec_of(symbol).is_polymorphic() } else { polymorphic };
            variable.ty = Some(tree::TypeSpec::Derived { name: tree::TypeName::Resolved(derived), polymorphic });
        }
        // The routines that the region calls may know the same static data by its own name.
        variable.linker_symbol = value.object().and_then(|object| {
            let global = probe.function.variables[object.place.root_variable()?].host()?.global.clone()?;
            Some(if probe.own_variable(object).is_some() { global } else { format!("{global}@{name}") })
        });
        let aliasing = value.object().map_or(Aliasing::Exclusive, |object| probe.aliasing_of(&object.place.root));
        self.received(symbol, name, &variable, ty, aliasing)
    }

    /// The path of a designator, with associate names replaced by what they stand for.
    fn true_path(&self, scope: ScopeId, written: &str) -> String {
        let (root, rest) = written.split_at(root(written).len());
        let Some(declared) = self.symbols.lookup(scope, root).map(|symbol| &self.symbols.symbols[symbol]) else {
            return written.to_owned();
        };
        match (&declared.kind, self.symbols.scopes[declared.scope].parent) {
            (SymbolKind::Associate { selector, .. }, Some(parent))
                if let Some(selector) = path(selector, &self.semantics.at(parent)) =>
            {
                self.true_path(parent, &(selector + rest))
            }
            _ => written.to_owned(),
        }
    }

    /// The other names by which the region reaches some of what it reaches by this one.
    pub(super) fn other_names(&self, name: &str) -> Vec<&str> {
        let is_associate =
            |&symbol: &SymbolId| matches!(self.symbols.symbols[symbol].kind, SymbolKind::Associate { .. });
        let associates = |scope: ScopeId| {
            let scope = &self.symbols.scopes[scope];
            scope.kind == ScopeKind::Construct && scope.names.values().any(is_associate)
        };
        let Some(site) = self.site.filter(|site| self.symbols.chain(site.scope).any(associates)) else {
            return Vec::new();
        };
        let used = self.usage.whole.iter().map(|written| (root(written), self.true_path(site.scope, written)));
        let (own, others): (Vec<_>, Vec<_>) = used.partition(|(root, _)| *root == name);
        let overlap = |one: &str, other: &str| one == other || leads_through(one, other) || leads_through(other, one);
        let shared = others.into_iter().filter(|(_, other)| own.iter().any(|(_, own)| overlap(own, other)));
        shared.map(|(root, _)| root).collect()
    }

    /// Whether a variable and an associate name for it are both in the region, which changes one of them.
    pub(super) fn changes_by_two_names(&self, name: &str) -> bool {
        let is_variable = |name: &str| self.site.is_some_and(|site| self.true_path(site.scope, name) == name);
        let is_modified = |name: &str| self.usage.modified.contains(name);
        let conflicts =
            |other: &str| (is_variable(name) || is_variable(other)) && (is_modified(name) || is_modified(other));
        self.other_names(name).into_iter().any(conflicts)
    }
}

fn root(path: &str) -> &str {
    path.split('%').next().unwrap_or(path)
}
