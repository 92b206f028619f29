//! The backward slice of some scalars: the statements of a block that decide their values.
//!
//! A scan runs its slice ahead of the loop, to learn what each iteration will add.
//!
//! A maximum such as `m = m > x ? m : x` starts afresh after each NaN, so no partial results can be combined into its
//! value. A kernel that meets a NaN therefore runs the slice once more, in order, after the loop. So does one whose
//! product of reals may have left their range on the way.

use super::dependence::Pair;
use super::judgement::Judgement;
use super::summary::{Access, AccessKind, ScopeId, ScopeKind};
use crate::usage::{addressed_variables, are_different_members, has_labels, is_memory, may_overlap, stored_places};
use acc_ir::*;
use std::collections::{BTreeSet, HashSet};
use std::slice;

pub fn needs_repeating(operator: ReductionOp) -> bool {
    matches!(operator, ReductionOp::Compare(Comparison { takes_unordered: true, .. }) | ReductionOp::FloatMultiply)
}

pub struct Slice {
    variables: BTreeSet<VarId>,
    /// The arrays and records that the block declares, and reaches only by name.
    own: BTreeSet<VarId>,
}

impl Slice {
    pub fn of(block: &[Statement], variable: VarId) -> Slice {
        Slice { variables: BTreeSet::from([variable]), own: BTreeSet::new() }.closed(block)
    }

    /// It takes in the stores to the block's own arrays too.
    pub fn of_all(function: &Function, block: &[Statement], variables: BTreeSet<VarId>) -> Slice {
        let mut own = &declared_variables(block) - &addressed_variables(block);
        own.retain(|variable| {
            function.variables[*variable].elements().is_some_and(|count| count.as_integer().is_some())
        });
        Slice { variables, own }.closed(block)
    }

    fn closed(self, block: &[Statement]) -> Slice {
        let mut slice = self;
        loop {
            let mut variables = slice.variables.clone();
            walk_block(block, &mut |statement| {
                if slice.contains(statement) {
                    variables.extend(statement.expressions().into_iter().flat_map(Expr::variables));
                }
            });
            if variables == slice.variables {
                return slice;
            }
            slice.variables = variables;
        }
    }

    pub fn has(&self, variable: VarId) -> bool {
        self.variables.contains(&variable)
    }

    /// Whether the slice can run by itself before the block does, and find what it will find there. Of a store and a
    /// load that might overlap, `may_meet` says whether they have to be taken to.
    pub fn can_run_ahead(
        &self,
        function: &Function,
        block: &[Statement],
        may_meet: &dyn Fn(&Place, &Place) -> bool,
    ) -> bool {
        let (mut stores, addressed) = (Vec::new(), addressed_variables(block));
        let is_stored = |place: &Place| {
            place.as_variable().is_none() && !place.root_variable().is_some_and(|array| self.own.contains(&array))
                || is_memory(function, place) && !place.as_variable().is_some_and(|scalar| self.has(scalar))
        };
        // A jump backwards makes a loop.
        if has_labels(block) {
            stores = stored_places(block);
        }
        !any_statement(block, &mut |statement| {
            if matches!(statement.kind, StatementKind::Loop(_) | StatementKind::While { .. }) {
                stores.extend(stored_places(slice::from_ref(statement)));
            }
            let is_stale = |load: &Place| {
                let meets = |store: &Place| {
                    is_stored(store)
                        && may_overlap(function, store, load)
                        && !are_different_members(store, load)
                        && may_meet(store, load)
                };
                load.is_volatile || stores.iter().any(meets)
            };
            let is_unsure = |expr: &Expr| {
                expr.as_load().is_some_and(is_stale)
                    || expr
                        .place()
                        .and_then(Place::root_variable)
                        .is_some_and(|root| addressed.contains(&root) && function.variables[root].host().is_none())
            };
            let fails = match statement.kind {
                // What follows it may fault without it.
                StatementKind::Stop { .. } => true,
                _ if !self.contains(statement) => false,
                StatementKind::Call { .. } | StatementKind::Atomic { .. } => true,
                _ => statement.expressions().into_iter().any(|expr| expr.any(&mut { is_unsure })),
            };
            stores.extend(statement.destination().cloned());
            fails
        })
    }

    /// Stores to other arrays are left out: what the slice reads of those is taken to be there still.
    pub fn contains(&self, statement: &Statement) -> bool {
        any_statement(slice::from_ref(statement), &mut |inner| match inner.kind {
            StatementKind::Goto(_) | StatementKind::Label(_) => true,
            _ => {
                let whole = |place: &Place| {
                    place.as_variable().or(place.root_variable().filter(|array| self.own.contains(array)))
                };
                let set = inner.destination().and_then(whole).into_iter().chain(inner.implied_result());
                set.into_iter().any(|variable| self.variables.contains(&variable))
            }
        })
    }

    /// Removes the other statements.
    pub fn cut(&self, block: &mut Block) {
        block.retain(|statement| match statement.kind {
            StatementKind::Declare(variable) => self.variables.contains(&variable),
            _ => self.contains(statement),
        });
        block.iter_mut().flat_map(Statement::blocks_mut).for_each(|inner| self.cut(inner));
    }
}

impl<'s, 'a> Judgement<'s, 'a> {
    /// Whether the variable's slice finds the same values after the loop as it did in it. The iterations are taken to
    /// be independent, and different names to be apart.
    pub fn can_repeat_slice(&self, variable: VarId) -> bool {
        let (slice, mut statements, mut is_pure) = (Slice::of(self.body(), variable), HashSet::new(), true);
        walk_block(self.body(), &mut |statement| {
            if slice.contains(statement) {
                statements.insert(statement.id());
                is_pure &= !matches!(statement.kind, StatementKind::Call { .. } | StatementKind::Atomic { .. });
            }
        });
        let (accesses, shared) = (self.summary.accesses_in(self.scope), self.shared_accesses());
        let is_kept = |read: &'s Access<'a>| {
            let location = &read.path.storage.location;
            let mut writes = accesses.iter().filter(|write| write.writes() && write.path.storage.location == *location);
            read.kind == AccessKind::Read
                && writes.all(|write| shared.contains_key(location) && !self.may_overwrite(write, read))
        };
        is_pure
            && !self.summary.context.unrepeatable.contains(&variable)
            && accesses.iter().filter(|access| statements.contains(&access.owner)).all(is_kept)
    }

    /// Whether the write may store to the element after the read, in one iteration.
    fn may_overwrite(&self, write: &'s Access<'a>, read: &'s Access<'a>) -> bool {
        let carries = |scope: ScopeId| match self.summary.scopes[scope].kind {
            ScopeKind::Loop(_) => {
                let pair = Pair { scope, ..self.pair(write, read) };
                [1, -1].into_iter().any(|sign| pair.independence(sign) != Expr::bool(true))
            }
            _ => matches!(self.summary.scopes[scope].kind, ScopeKind::While),
        };
        let around_write: Vec<_> = self.summary.enclosing(write.scope).collect();
        let inner = self.summary.enclosing(read.scope).take_while(|scope| *scope != self.scope);
        self.summary.context.memory.may_overlap(&write.path.storage, &read.path.storage)
            && (write.statement >= read.statement || inner.filter(|scope| around_write.contains(scope)).any(carries))
    }
}
