//! `select type`, which compares the address of the selector's table with those of the types that this file can see.

use super::builder::{Builder, against, equal};
use super::object::{Object, Status};
use crate::semantics::{Result, Ty};
use crate::symbols::{SymbolId, SymbolKind};
use crate::tree;
use acc_ir::{BinaryOp, Expr, StatementKind};

struct Arm<'t> {
    /// Nothing for `class default`.
    guard: Option<SymbolId>,
    is_exact: bool,
    statement: &'t tree::Statement,
}

impl<'a> Builder<'a> {
    pub fn select_type(&mut self, statements: &[tree::Statement]) -> Result<()> {
        let Some(first) = statements.first() else { return Ok(()) };
        let (_, selector) = self.associate_name(first)?;
        let selector = self.evaluate(selector)?;
        let selector = self.stored(&selector)?;
        let table = self.settle(self.table_of(&selector));
        let mut arms = statements.iter().map(|statement| self.arm(statement)).collect::<Result<Vec<_>>>()?;
        let depth = |arm: &Arm| arm.guard.map_or(0, |ty| self.semantics.lineage(ty).count());
        arms.sort_by_key(|arm| (arm.is_exact, depth(arm)));
        self.stop_if_unknown(&table, selector.ty, &arms);
        let mut tested = Vec::new();
        for Arm { guard, is_exact, statement } in arms {
            let condition = match guard {
                None => Expr::bool(true),
                Some(ty) if is_exact => self.is_any_of(&table, [ty]),
                Some(ty) => self.is_any_of(&table, self.extensions(Ty::Derived(ty))),
            };
            tested.push((condition, self.block_of(std::slice::from_ref(statement))?));
        }
        tested.reverse();
        self.first_that_holds(tested, Vec::new())
    }

    fn associate_name(&self, arm: &tree::Statement) -> Result<(SymbolId, &'a tree::Expr)> {
        let tree::StatementKind::Scoped { scope, .. } = arm.kind else { unreachable!("an arm has a scope") };
        let symbol = self.symbols.scopes[scope].names.values().next().copied();
        match symbol.map(|symbol| (symbol, &self.symbols.symbols[symbol].kind)) {
            Some((symbol, SymbolKind::Associate { selector, .. })) => Ok((symbol, selector)),
            Some((_, SymbolKind::Unusable(why))) => Err((**why).clone()),
            _ => self.fail("this selector is not understood"),
        }
    }

    fn arm<'t>(&self, statement: &'t tree::Statement) -> Result<Arm<'t>> {
        let (symbol, _) = self.associate_name(statement)?;
        let Some(ty) = self.guard_of(symbol)? else { return Ok(Arm { guard: None, is_exact: false, statement }) };
        match ty {
            Ty::Derived(derived) if self.static_table(ty).is_some() => {
                Ok(Arm { guard: Some(derived), is_exact: !self.semantics.spec_of(symbol).is_polymorphic(), statement })
            }
            _ => self.refuse(
                format!("device code cannot test for {}", self.semantics.describe(ty)),
                "test for a derived type that a module defines",
            ),
        }
    }

    fn guard_of(&self, symbol: SymbolId) -> Result<Option<Ty>> {
        let is_guarded = matches!(self.symbols.symbols[symbol].kind, SymbolKind::Associate { guard: Some(_), .. });
        is_guarded.then(|| self.semantics.type_of(symbol)).transpose()
    }

    /// The selector as an arm sees it.
    pub fn as_guarded(&self, selector: Object, name: SymbolId) -> Result<Object> {
        let Some(ty) = self.guard_of(name)? else { return Ok(selector) };
        let polymorphic = self.semantics.spec_of(name).is_polymorphic();
        let status = Status { polymorphic, holder: None, ..selector.status.clone() };
        Ok(Object { ty, status, ..self.as_relative(selector, ty, self.storage(ty)?) })
    }

    /// The type itself, and the extensions that this file can see. Every type extends `class(*)`.
    pub fn extensions(&self, base: Ty) -> Vec<SymbolId> {
        let types = self.symbols.symbols.indices().filter(|&ty| self.symbols.derived_type(ty).is_some());
        let extends =
            |&ty: &SymbolId| self.semantics.lineage(ty).any(|parent| self.same_type(Ty::Derived(parent), base));
        types.filter(|ty| base == Ty::Any || extends(ty)).collect()
    }

    fn is_any_of(&self, table: &Expr, types: impl IntoIterator<Item = SymbolId>) -> Expr {
        let tables = types.into_iter().filter_map(|ty| self.static_table(Ty::Derived(ty)));
        tables.fold(Expr::bool(false), |so_far, own| so_far.with(BinaryOp::Or, equal(table.clone(), own)))
    }

    /// A type that this file cannot see may extend the guard of a `class is`.
    fn stop_if_unknown(&mut self, table: &Expr, declared: Ty, arms: &[Arm]) {
        let is_known = match arms.iter().any(|arm| arm.guard.is_some() && !arm.is_exact) {
            true => self.is_any_of(table, self.extensions(declared)),
            false => against(table, BinaryOp::NotEqual, 0),
        };
        let message =
            "device code does not know the type of this selector: define the type in a module that this file uses";
        let stop = acc_ir::Statement::new(&self.span, StatementKind::Stop { message: message.to_owned(), status: 1 });
        self.branch(!is_known, vec![stop], Vec::new());
    }
}
