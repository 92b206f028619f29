//! Decides, for each call of a large routine in a region, whether it can stay a call.
//!
//! Analysis sees nothing of what a call does with the addresses that it is given. So a call stays only where the inlined
//! statements could not have shown anything that the region relies on, and is otherwise inlined after all.
//!
//! | An argument that points | Lets the call stay |
//! |---|---|
//! | to a scalar that is only read | always: the routine gets a copy |
//! | into a variable that is the iteration's own | always |
//! | into other data | under a loop that is declared independent, if the data's extent is known or it is mapped. What is written must be mapped, or chosen by a subscript, since it may be a work array that has to be found private. |

use super::effects::{Summary, Use};
use super::functions::Functions;
use crate::usage::aliasing_of;
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

/// What holds of the loops around a call.
#[derive(Clone, Default)]
struct Around {
    /// Analysis has still to decide on one of them, and none is declared independent.
    is_undecided: bool,
    is_independent: bool,
    private: Vec<Private>,
    reduced: BTreeSet<VarId>,
}

struct Sites<'a> {
    entry: &'a mut Function,
    clauses: &'a Region,
    functions: &'a Functions<'a>,
    /// The values that each pointer variable is given. Nothing stands for one that cannot be seen.
    values: BTreeMap<VarId, Vec<Option<Expr>>>,
    declared: BTreeSet<VarId>,
    has_others: bool,
}

/// Redirects the calls that can stay. Returns whether any are left to inline.
pub fn keep_calls(entry: &mut Function, clauses: &Region, body: &mut Block, functions: &Functions) -> bool {
    let mut values: BTreeMap<_, Vec<_>> =
        crate::usage::addressed_variables(body).into_iter().map(|id| (id, vec![None])).collect();
    walk_block(body, &mut |statement| {
        let value = if let StatementKind::Assign { value, .. } = &statement.kind { Some(value) } else { None };
        if let Some(set) =
            statement.destination().filter(|place| place.ty == Type::Pointer).and_then(Place::as_variable)
        {
            values.entry(set).or_default().push(value.cloned());
        }
    });
    let mut sites = Sites { entry, clauses, functions, values, declared: declared_variables(body), has_others: false };
    let reduced = clauses.reductions.iter().map(|reduction| reduction.item.variable).collect();
    sites.block(body, &Around { private: clauses.private.clone(), reduced, ..Around::default() });
    sites.has_others
}

impl Around {
    fn inside(&self, counted: &Loop, kind: RegionKind) -> Around {
        let clauses = counted.clauses.clone().unwrap_or_default();
        let is_independent = self.is_independent || clauses.mode == LoopMode::Independent;
        let is_open = clauses.mode == LoopMode::Auto && kind != RegionKind::Serial;
        let reduced = clauses.reductions.iter().map(|reduction| reduction.item.variable);
        Around {
            is_undecided: !is_independent && (self.is_undecided || is_open),
            is_independent,
            private: [&self.private[..], &clauses.private].concat(),
            reduced: self.reduced.iter().copied().chain(reduced).collect(),
        }
    }
}

impl Sites<'_> {
    fn block(&mut self, block: &mut Block, around: &Around) {
        for mut statement in mem::take(block) {
            let inside = statement.as_loop().map(|counted| around.inside(counted, self.clauses.kind));
            statement.blocks_mut().into_iter().for_each(|inner| self.block(inner, inside.as_ref().unwrap_or(around)));
            block.extend(self.call(&mut statement, around));
            block.push(statement);
        }
    }

    /// Returns what has to come before the statement.
    fn call(&mut self, statement: &mut Statement, around: &Around) -> Block {
        let StatementKind::Call { symbol, arguments, .. } = &mut statement.kind else { return Block::new() };
        let Some((callee, mut all)) = self.functions.redirected(symbol, arguments) else { return Block::new() };
        let summary = &callee.summary;
        let copied: Vec<_> = (0..all.len()).map(|position| self.copied_scalar(&all, position, summary)).collect();
        let mut others = all.iter().enumerate().filter(|(position, _)| copied[*position].is_none());
        let is_harmless = |(position, argument): (usize, &Expr)| {
            let site = Argument { sites: self, around, summary, used: summary.parameter(position) };
            argument.ty != Type::Pointer || site.used == Use::None || site.is_harmless(argument, false, 0)
        };
        let can_stay = others.all(is_harmless) && (summary.is_confined() || !around.is_undecided);
        if !can_stay && !callee.function.is_recursive {
            self.has_others = true;
            return Block::new();
        }
        let mut copies = Block::new();
        for (argument, scalar) in all.iter_mut().zip(copied) {
            let Some(scalar) = scalar else { continue };
            let copy = self.entry.add_local(".argument", scalar.ty.clone());
            copies.push(Statement::new(&statement.span, StatementKind::Declare(copy)));
            let value = self.value_if_present(scalar);
            copies.push(Statement::assign(&statement.span, self.entry.place(copy), value));
            *argument = self.entry.place(copy).address();
        }
        (*symbol, *arguments) = (callee.function.symbol.clone(), all);
        copies
    }

    /// Fortran may pass on an absent scalar. If a clause maps it, kernels have a null pointer to it.
    fn value_if_present(&mut self, scalar: Place) -> Expr {
        let mapped = scalar.as_variable().filter(|id| self.entry.language == Language::Fortran && self.is_mapped(*id));
        let Some(address) = mapped.and_then(|id| Some(self.entry.variables[id].host()?.address.clone())) else {
            return scalar.load();
        };
        let original = self.entry.add_local(".original", Type::I64);
        let note = Statement::assign(&self.entry.span, self.entry.place(original), address.convert(Type::I64));
        self.entry.prologue.push(note);
        let zero = Expr::index(0).convert(scalar.ty.clone());
        Expr::select(self.entry.load(original).with(BinaryOp::NotEqual, Expr::index(0)), scalar.load(), zero)
    }

    fn is_mapped(&self, root: VarId) -> bool {
        self.entry.variables[root].host().is_some_and(|host| host.coverage != Coverage::None)
            || self.clauses.data.iter().any(|item| item.variable == Some(root))
    }

    /// A Fortran element is sure to exist, and not to change during the call unless it is a target. In C only a variable is.
    fn copied_scalar(&self, arguments: &[Expr], position: usize, summary: &Summary) -> Option<Place> {
        let ExprKind::AddressOf(place) = &arguments[position].kind else { return None };
        let may_change_it = |(other, argument): (usize, &Expr)| {
            let named = argument.place().and_then(Place::root_variable).filter(|_| argument.as_load().is_none());
            summary.parameter(other) == Use::Written && (named.is_none() || named == place.root_variable())
        };
        let is_exclusive = aliasing_of(self.entry, place).is_none_or(|aliasing| aliasing == Aliasing::Exclusive);
        let is_steady = self.entry.language == Language::Fortran && !place.is_volatile && is_exclusive
            || place.as_variable().is_some()
                && !summary.follows_pointers
                && !arguments.iter().enumerate().any(may_change_it);
        (is_steady && summary.parameter(position) == Use::Scalar(place.ty.clone())).then(|| (**place).clone())
    }
}

struct Argument<'a> {
    sites: &'a Sites<'a>,
    around: &'a Around,
    summary: &'a Summary,
    used: Use,
}

impl Argument<'_> {
    /// `is_chosen` says that a subscript which varies has been applied to the pointer.
    fn is_harmless(&self, pointer: &Expr, is_chosen: bool, depth: usize) -> bool {
        const LONGEST_CHAIN: usize = 8;
        let is_variable = |index: &Expr| index.variables().iter().any(|id| self.sites.entry.variables[*id].is_scalar());
        match &pointer.kind {
            _ if depth > LONGEST_CHAIN => false,
            ExprKind::Integer(_) | ExprKind::String(_) => true,
            ExprKind::Select(_, then, otherwise) => {
                [then, otherwise].iter().all(|arm| self.is_harmless(arm, is_chosen, depth))
            }
            ExprKind::Binary(BinaryOp::Offset, base, bytes) => {
                self.is_harmless(base, is_chosen || is_variable(bytes), depth)
            }
            ExprKind::AddressOf(place) => {
                let varies =
                    |step: &Step| matches!(step, Step::Index(at) if at.index != at.lower && is_variable(&at.index));
                let is_chosen = is_chosen || place.steps.iter().any(varies);
                match &place.root {
                    Root::Variable(variable) => self.variable(*variable, is_chosen),
                    Root::Target { pointer, .. } => self.is_harmless(pointer, is_chosen, depth),
                }
            }
            ExprKind::Load(place) if let Some(variable) = place.as_variable() => {
                self.target(variable, is_chosen, depth)
            }
            // A component is mapped whole in Fortran, and with its parent's clause in C.
            ExprKind::Load(place) => {
                let is_covered = self.sites.entry.language == Language::Fortran || self.is_mapped(place.holder());
                is_covered
                    && self.is_harmless(&place.as_ref().clone().address(), is_chosen, depth + 1)
                    && !self.around.is_undecided
            }
            _ => false,
        }
    }

    fn variable(&self, id: VarId, is_chosen: bool) -> bool {
        let variable = &self.sites.entry.variables[id];
        let is_private =
            self.sites.declared.contains(&id) || self.around.private.iter().any(|item| item.variable == id);
        let has_extent = variable.elements().is_some() && !variable.dimensions.iter().any(Dimension::is_nominal);
        match variable.home {
            Home::Constant(_) => true,
            _ if is_private => !self.around.is_undecided || self.sites.declared.contains(&id),
            _ => !variable.is_scalar() && self.is_shared_data(id, has_extent, is_chosen),
        }
    }

    fn target(&self, pointer: VarId, is_chosen: bool, depth: usize) -> bool {
        let is_harmless =
            |value: &Option<Expr>| value.as_ref().is_some_and(|value| self.is_harmless(value, is_chosen, depth + 1));
        let is_private = self.around.private.iter().any(|item| item.variable == pointer && item.run.is_some());
        let is_first_harmless = self.sites.entry.variables[pointer].host().is_none()
            || is_private
            || self.is_shared_data(pointer, false, is_chosen);
        !self.around.is_undecided
            && is_first_harmless
            && self.sites.values.get(&pointer).into_iter().flatten().all(is_harmless)
    }

    fn is_shared_data(&self, root: VarId, has_extent: bool, is_chosen: bool) -> bool {
        let hides_members = self.summary.follows_pointers && self.sites.entry.language == Language::C;
        let is_plain =
            has_extent && !hides_members && (self.used != Use::Written || is_chosen || !self.around.is_independent);
        !self.around.is_undecided && !self.around.reduced.contains(&root) && (is_plain || self.is_mapped(Some(root)))
    }

    fn is_mapped(&self, root: Option<VarId>) -> bool {
        root.is_some_and(|root| self.sites.is_mapped(root))
    }
}
