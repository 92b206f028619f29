//! Names that `associate` and `select type` give around a region, and what they may share with other names.

use crate::semantics::{Result, Ty};
use crate::symbols::{ScopeId, Shape, SymbolId, SymbolKind, Variable};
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
        let aliasing = match value.object() {
            _ if self.is_also_named(symbol, selector) => Aliasing::Any,
            Some(object) => probe.aliasing_of(&object.place.root),
            None => Aliasing::Exclusive,
        };
        self.received(symbol, name, &variable, ty, aliasing)
    }

    /// The path of a designator, with associate names replaced by what they stand for.
    fn true_path(&self, scope: ScopeId, written: &str) -> String {
        let (root, rest) = written.split_at(written.find('%').unwrap_or(written.len()));
        let Some(declared) = self.symbols.lookup(scope, root).map(|symbol| &self.symbols.symbols[symbol]) else {
            return written.to_owned();
        };
        match (&declared.kind, self.symbols.scopes[declared.scope].parent) {
            (SymbolKind::Associate { selector, .. }, Some(parent)) if let Some(selector) = path(selector) => {
                self.true_path(parent, &(selector + rest))
            }
            _ => written.to_owned(),
        }
    }

    /// Whether the region reaches what an associate name stands for by another name as well.
    fn is_also_named(&self, symbol: SymbolId, selector: &tree::Expr) -> bool {
        let declared = &self.symbols.symbols[symbol];
        let own = self.true_path(declared.scope, &declared.name);
        let others =
            self.usage.whole.iter().filter(|path| **path != declared.name && !leads_through(path, &declared.name));
        let mut others = others.map(|other| self.true_path(self.site.map_or(declared.scope, |site| site.scope), other));
        path(selector).is_some()
            && others.any(|other| other == own || leads_through(&other, &own) || leads_through(&own, &other))
    }

    /// Whether the region reaches a variable through an associate name of the host's, as well as directly.
    pub(super) fn has_associate_name(&self, name: &str) -> bool {
        let Some(site) = self.site else { return false };
        let mut others = self.usage.named.iter().filter(|other| *other != name);
        others.any(|other| self.true_path(site.scope, other) == name)
    }
}
