//! The host's variables: how an entry or a routine reaches them.
//!
//! Host text hands over whole variables and integers. Components, sections and static data are worked out here.

mod arrival;
mod associate;
mod borrowed;
mod bounds;
mod components;
mod current;

use super::builder::{Builder, against};
use super::directive::copied_references;
use super::holder::Holder;
use super::object::{Geometry, Object};
use super::{HostArgument, Passing};
use crate::semantics::{Result, Ty};
use crate::symbols::{ScopeId, Shape, StaticPlace, SymbolId, SymbolKind, Variable};
use crate::tree::Directive;
use acc_directives::ClauseKind;
use acc_ir::{Aliasing, BinaryOp, Coverage, Expr, ExprKind, Home, HostObject, Place, Statement, Type, VarId};
use std::collections::{BTreeSet, HashMap};

/// What an entry asks of the host text.
#[derive(Default)]
pub struct Handover {
    pub arguments: Vec<HostArgument>,
    /// Whether the interface cannot be `bind(c)`, so that descriptors arrive in gfortran's own form.
    pub native: bool,
    /// The directive that starts the region.
    pub directive: Option<Directive>,
    /// The directive's `if` clause. Where it is false, the bounds in data clauses may not exist.
    pub condition: Option<String>,
    pub is_in_data_clause: bool,
    /// Components that the prologue has looked up, with their text and the place of their descriptor.
    pub components: Vec<(String, Place, Object)>,
    /// The names of the pointer components that device code sets, so that the host's may point elsewhere.
    pub repointed: BTreeSet<String>,
    /// The variables that the region's statements use.
    pub used: BTreeSet<VarId>,
    /// Scalars that are allocatable or pointers' targets.
    pub indirect: BTreeSet<VarId>,
    /// The host's descriptors of looked-up components.
    pub holders: HashMap<VarId, acc_ir::Holder>,
    /// While a loop's bound is translated for the prologue: where to jump if an object has a type that is not known here.
    pub unknown_type: Option<acc_ir::Label>,
    /// Explicit bounds that are spelled alike in one scope are equal. Sharing them spares kernels many registers.
    bounds: HashMap<(ScopeId, String), (Expr, Option<Expr>)>,
}

/// `value` where the condition holds, and zero elsewhere.
pub fn guarded(condition: &Expr, value: Expr) -> Expr {
    let zero = Expr::integer(value.ty.clone(), 0);
    if matches!(value.kind, ExprKind::Integer(_)) { value } else { Expr::select(condition.clone(), value, zero) }
}

impl<'a> Builder<'a> {
    /// A new parameter, or the one that already has this argument.
    pub fn argument(&mut self, text: String, passing: Passing, guard: Option<String>) -> Expr {
        let argument = HostArgument { text, passing, guard };
        let index = self.handover.arguments.iter().position(|known| *known == argument).unwrap_or_else(|| {
            let ty = if matches!(passing, Passing::Integer | Passing::Procedure) { Type::I64 } else { Type::Pointer };
            let parameter = self.function.add_local(".argument", ty);
            self.steady.insert(self.function.place(parameter));
            self.function.parameters.push(parameter);
            self.handover.arguments.push(argument);
            self.handover.arguments.len() - 1
        });
        self.function.load(self.function.parameters[index])
    }

    pub fn host_condition(&mut self, text: &str) -> Expr {
        against(&self.argument("1".to_owned(), Passing::Integer, Some(text.to_owned())), BinaryOp::NotEqual, 0)
    }

    /// Has the prologue compute a value.
    pub fn on_entry(&mut self, name: &str, value: Expr) -> Expr {
        if matches!(value.kind, ExprKind::Integer(_)) || value.as_variable().is_some_and(|id| self.is_set_on_entry(id))
        {
            return value;
        }
        let variable = self.function.add_local(name, value.ty.clone());
        let place = self.function.place(variable);
        self.steady.insert(place.clone());
        self.function.prologue.push(Statement::assign(&self.span, place.clone(), value));
        place.load()
    }

    pub fn is_set_on_entry(&self, variable: VarId) -> bool {
        let sets = |statement: &Statement| statement.destination().and_then(Place::as_variable) == Some(variable);
        (self.site.is_some() && self.function.parameters.contains(&variable)) || self.function.prologue.iter().any(sets)
    }

    /// A variable that is declared outside the region or the routine.
    pub fn host_object(&mut self, symbol: SymbolId) -> Result<Object> {
        let declared = &self.symbols.symbols[symbol];
        match (self.visible_name(symbol), &declared.kind) {
            (Some(name), SymbolKind::Associate { selector, .. }) => self.host_associate(symbol, name, selector),
            (Some(name), SymbolKind::Variable(variable)) if matches!(variable.shape, Shape::AssumedRank) => {
                self.of_any_rank(symbol, name, variable)
            }
            (_, SymbolKind::Variable(variable)) if self.has_moved(variable) => {
                let message =
                    format!("the Cray pointer of '{}' is the host's, and the region changes it", declared.name);
                self.refuse(message, "declare both in a routine, or in a 'block' inside the region")
            }
            (Some(name), SymbolKind::Variable(variable)) if self.has_own_pointer(name, variable) => {
                self.private_pointer(symbol, variable)
            }
            (_, SymbolKind::Variable(variable))
                if variable.attributes.external
                    && let Some(place) = self.semantics.static_place(symbol)? =>
            {
                self.static_object(symbol, variable, place)
            }
            (Some(name), SymbolKind::Variable(variable)) if variable.attributes.external => {
                Ok(self.host_procedure(name, variable))
            }
            (Some(name), SymbolKind::Variable(variable)) => {
                self.received(symbol, name, variable, self.semantics.type_of(symbol)?, variable.aliasing())
            }
            (None, SymbolKind::Variable(variable)) if let Some(place) = self.semantics.static_place(symbol)? => {
                self.static_object(symbol, variable, place)
            }
            _ => {
                self.refuse(format!("device code cannot reach '{}' from here", declared.name), "pass it as an argument")
            }
        }
    }

    /// What the host text can call the symbol.
    fn visible_name(&self, symbol: SymbolId) -> Option<&'a str> {
        let (symbols, scope) = (self.symbols, self.site?.scope);
        let means_it = |name: &&String| symbols.lookup(scope, name) == Some(symbol);
        let renames = symbols.chain(scope).flat_map(|scope| symbols.scopes[scope].names.keys());
        [&symbols.symbols[symbol].name].into_iter().chain(renames).find(means_it).map(String::as_str)
    }

    /// Whether the region points a private pointer somewhere.
    fn has_own_pointer(&self, name: &str, variable: &Variable) -> bool {
        variable.attributes.pointer && self.usage.repointed.contains(name) && self.is_private(name)
    }

    /// Whether any directive of the region or the routine names it in `private`.
    pub fn is_private(&self, name: &str) -> bool {
        let mut private = self.all_directives().flat_map(|directive| directive.references(ClauseKind::Private));
        private.any(|reference| reference.name == name)
    }

    pub fn has_copies(&self, name: &str) -> bool {
        self.all_directives()
            .flat_map(copied_references)
            .any(|reference| reference.name == name && !reference.has_members())
    }

    fn has_moved(&self, pointee: &Variable) -> bool {
        pointee.cray_pointer.is_some_and(|pointer| self.usage.modified.contains(&self.symbols.symbols[pointer].name))
    }

    pub fn all_directives(&self) -> impl Iterator<Item = &Directive> {
        self.handover.directive.iter().chain(&self.usage.directives)
    }

    /// All but the address.
    fn host_facts(&self, symbol: SymbolId, name: &str, variable: &Variable) -> HostObject {
        HostObject {
            address: Expr::null(),
            global: self.global_name(symbol, variable),
            overlay: self.overlaid_part(symbol, variable),
            aliasing: variable.aliasing(),
            live_after: self.site.is_none_or(|site| (site.live_after)(symbol)),
            coverage: self.coverage(symbol, name, variable),
            lifetime: self.lifetime(symbol, variable),
            dynamic_type: None,
        }
    }

    fn lifetime(&self, symbol: SymbolId, variable: &Variable) -> acc_ir::Lifetime {
        let (attributes, unit) = (variable.attributes, self.symbols.unit(self.symbols.symbols[symbol].scope));
        match self.symbols.scopes[unit].kind {
            _ if attributes.dummy && !attributes.value || variable.cray_pointer.is_some() => acc_ir::Lifetime::Argument,
            _ if attributes.save || attributes.pointer || attributes.in_common => acc_ir::Lifetime::Other,
            crate::symbols::ScopeKind::Procedure => acc_ir::Lifetime::Automatic,
            _ => acc_ir::Lifetime::Other,
        }
    }

    fn coverage(&self, symbol: SymbolId, name: &str, variable: &Variable) -> Coverage {
        let (Some(site), Some(own)) = (self.site, &self.handover.directive) else { return variable.declared };
        let around = site.enclosing.iter().filter(|(scope, _)| self.symbols.lookup(*scope, name) == Some(symbol));
        let around: Vec<_> = around.map(|&(_, directive)| directive.clone()).collect();
        let blocks = around.iter().flat_map(|directive| &directive.clauses).flat_map(|clause| clause.references());
        let mut blocks = blocks.filter(|reference| reference.common_block);
        match acc_constructs::coverage(name, false, &around, own) {
            Coverage::None if blocks.any(|block| self.common_members(&block.name).contains(&symbol)) => {
                Coverage::Mapped
            }
            Coverage::None => variable.declared,
            coverage => coverage,
        }
    }

    fn add_host(&mut self, name: &str, ty: Ty, geometry: &Geometry, host: HostObject) -> Result<Object> {
        let shares_storage = host.aliasing == Aliasing::Any
            && (self.is_equivalenced_with_another(name) || self.changes_by_two_names(name));
        if !shares_storage || !geometry.in_storage_order().is_empty() {
            return self.add_variable(name, ty, geometry, Home::Host(host));
        }
        // A kernel would get a scalar by value, apart from the variables that share its storage.
        let single = Geometry::dense(self.storage(ty)?.size(), None, [(Expr::index(1), Some(Expr::index(1)))]);
        Ok(self.add_variable(name, ty, &single, Home::Host(host))?.at(&[Expr::index(1)]))
    }

    fn is_equivalenced_with_another(&self, name: &str) -> bool {
        let is_equivalenced = |name: &str| {
            let variable = self.symbols.lookup(self.frame.scope, name).and_then(|symbol| self.symbols.variable(symbol));
            variable.is_some_and(|variable| variable.attributes.equivalenced)
        };
        is_equivalenced(name) && self.usage.named.iter().any(|other| other != name && is_equivalenced(other))
    }

    pub fn note_if_steady(&mut self, object: &Object, name: &str, variable: &Variable) {
        let reachable =
            variable.aliasing() != Aliasing::Exclusive || (variable.linker_symbol.is_some() && self.usage.calls);
        if !reachable && !self.usage.modified.contains(name) && !self.changes_by_two_names(name) {
            self.steady.insert(object.place.clone());
        }
    }

    /// A module's or a common block's variable, found by its linker symbol.
    fn static_object(&mut self, symbol: SymbolId, variable: &Variable, place: StaticPlace) -> Result<Object> {
        let (name, ty) = (&self.symbols.symbols[symbol].name, self.semantics.type_as_argument(symbol)?);
        let kind = if variable.attributes.threadprivate { ExprKind::ThreadLocal } else { ExprKind::Symbol };
        let start = Expr::new(Type::Pointer, kind(place.linker_symbol));
        let address = start.with(BinaryOp::Offset, Expr::index(place.offset));
        let mut host = HostObject { address, ..self.host_facts(symbol, name, variable) };
        if variable.attributes.in_common && self.site.is_none() {
            // Another procedure may divide the block differently.
            host.aliasing = Aliasing::Any;
        }
        if ty == Ty::Procedure {
            let mut pointer = Object::procedure_pointer(self.add_host(name, ty, &Geometry::default(), host)?.place);
            pointer.status.holder = None;
            return Ok(pointer);
        }
        if variable.is_indirect() {
            let place = host.address.clone().target(variable.holder_type(), Aliasing::Any);
            let length = self.static_length(symbol, ty)?;
            return self.looked_up(name, &Holder { place, variable, ty, length }, &Expr::bool(true), host);
        }
        let object = self.add_host(name, ty, &self.fixed_geometry(symbol)?, host)?;
        self.note_if_steady(&object, name, variable);
        Ok(object)
    }
}
