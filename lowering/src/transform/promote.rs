//! Keeps an element that a sequential loop accumulates into, as in `c[i][j] += ...`, in a scalar. The loop then
//! works in a register, and may turn out to be a reduction.
//!
//! The element's address does not change in the loop, and no other access there may reach it, by proof or by a run-time
//! test of overlap. It is loaded and stored only where the loop would have done so.
//!
//! ```text
//! for k = 0, 63               .sum = a[i]
//!   a[i] = a[i] + b[k]   =>   for k = 0, 63
//!                               .sum = .sum + b[k]
//!                             a[i] = .sum
//! ```

use super::nests::*;
use crate::analysis::{Accumulator, Context, Liveness, accumulators, overlap_tests};
use acc_ir::*;
use std::slice;

/// Under so many parallel loops there are threads enough, and a sum is best left in its own order.
const ENOUGH_LEVELS: usize = 2;

pub fn promote_accumulators(function: &mut Function, context: &Context, body: &mut Block) {
    let liveness = Liveness::new(body, &context.live_out);
    Pass { function, context, liveness: &liveness, nest: None, tests: None, levels: 0 }.block(body);
}

struct Pass<'a> {
    function: &'a mut Function,
    context: &'a Context,
    liveness: &'a Liveness,
    /// The outermost loop of the kernel, as it was.
    nest: Option<Statement>,
    /// Once asked for: the further tests under which names in the nest do not overlap, if there are any such.
    tests: Option<Option<Vec<Assumption>>>,
    /// How many parallel loops are around.
    levels: usize,
}

impl Pass<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            let is_parallel = !parallel_band(&statement).is_empty();
            let is_sequential =
                statement.as_loop().is_some() && !has_loop(slice::from_ref(&statement), |c| c.facts.parallel);
            let starts_nest = self.nest.is_none() && (is_parallel || is_sequential);
            if starts_nest {
                self.nest = Some(statement.clone());
            }
            let after = if is_sequential { self.promote(&mut statement, block) } else { Vec::new() };
            self.levels += usize::from(is_parallel);
            if after.is_empty() {
                statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
            }
            self.levels -= usize::from(is_parallel);
            if starts_nest {
                self.context.relied_on.borrow_mut().extend(self.tests.take().flatten().into_iter().flatten());
                self.nest = None;
            }
            block.push(statement);
            block.extend(after);
        }
    }

    fn names_are_apart(&mut self) -> bool {
        let nest = self.nest.as_ref().expect("the loop is in a nest");
        nest.as_loop().is_some_and(is_proved_parallel)
            || self.tests.get_or_insert_with(|| overlap_tests(self.function, self.context, nest)).is_some()
    }

    /// Whether the iterations of the nest's outermost loop have the scalar in common.
    fn is_shared(&self, scalar: VarId) -> bool {
        self.nest.as_ref().and_then(Statement::as_loop).is_some_and(|outer| {
            outer.facts.parallel
                && !outer.facts.private.contains(&Private::whole(scalar))
                && !declared_variables(&outer.body).contains(&scalar)
        })
    }

    /// Adds the loads to `before`, and returns the stores.
    fn promote(&mut self, statement: &mut Statement, before: &mut Block) -> Block {
        let updates_memory = any_statement(slice::from_ref(statement), &mut |inner| {
            matches!(&inner.kind, StatementKind::Assign { place, value }
                if !self.context.memory.is_scalar_place(place) && value.any(&mut |expr| expr.as_load() == Some(place)))
        });
        let mut found = if updates_memory { accumulators(self.function, self.context, statement) } else { Vec::new() };
        found.retain(|accumulator| !accumulator.may_be_aliased || self.names_are_apart());
        // A guarded one is worth its flag only where the loop may then be staged.
        found.retain(|accumulator| !accumulator.is_guarded || self.levels >= ENOUGH_LEVELS);
        let Some(mut live_after) = statement.as_loop().map(|counted| self.liveness.after(counted).clone()) else {
            return Vec::new();
        };
        let mut stores = Vec::new();
        for accumulator in &found {
            let (scalar, store) = self.replace(accumulator, statement, before, found.len() == 1);
            live_after.insert(scalar);
            stores.push(store);
        }
        if !found.is_empty() && self.levels < ENOUGH_LEVELS {
            let mut reduced = statement.clone();
            analyse(self.function, self.context, &mut reduced, &live_after);
            // Seen alone, the loop cannot ask for tests in terms of the indices around it.
            // Nor does it know which scalars, and which parts of an array, the loops around it share.
            let stores_shared = |counted: &Loop| {
                let (facts, is_array) = (&counted.facts, |variable: VarId| !self.context.memory.is_scalar(variable));
                facts.reductions.iter().any(|reduction| is_array(reduction.item.variable))
                    || facts.last_values.iter().any(|kept| !is_array(*kept) && self.is_shared(*kept))
            };
            if !parallel_band(&reduced).is_empty() && !has_loop(slice::from_ref(&reduced), stores_shared) {
                *statement = reduced;
            }
        }
        stores
    }

    fn replace(
        &mut self,
        accumulator: &Accumulator,
        statement: &mut Statement,
        before: &mut Block,
        is_alone: bool,
    ) -> (VarId, Statement) {
        let (Accumulator { place, trips, .. }, span) = (accumulator, &statement.span.clone());
        let scalar = self.function.add_local(".sum", place.ty.clone());
        let local = self.function.place(scalar);
        walk_places_mut(slice::from_mut(statement), &mut |other| {
            if other == place {
                *other = local.clone();
            }
        });
        let declare = Statement::new(span, StatementKind::Declare(scalar));
        let store = Statement::assign(span, place.clone(), local.clone().load());
        let is_work = |statement: &&mut Statement| !matches!(statement.kind, StatementKind::Declare(_));
        if let Some(Statement { kind: StatementKind::Assign { place: set, value }, .. }) =
            before.iter_mut().rfind(is_work)
            && is_alone
            && set == place
            && !statement.expressions().iter().any(|bound| !self.context.memory.reads(bound).memory.is_empty())
        {
            let first = Statement::assign(span, local, value.clone());
            let position = before.iter().rposition(|statement| !matches!(statement.kind, StatementKind::Declare(_)));
            before.splice(position.map_or(0..0, |at| at..at + 1), [declare, first]);
            return (scalar, store);
        }
        if accumulator.is_guarded {
            let is_loaded = self.function.add_local(".is_loaded", Type::Bool);
            let flag = self.function.place(is_loaded);
            load_at_first_use(slice::from_mut(statement), &local, place, &flag);
            let zero = Statement::assign(span, local, Expr::index(0).convert(place.ty.clone()));
            before.extend([declare, zero, Statement::new(span, StatementKind::Declare(is_loaded))]);
            before.push(Statement::assign(span, flag.clone(), Expr::bool(false)));
            return (scalar, Statement::when(span, flag.load(), vec![store]));
        }
        // An empty loop never touches the element, which need not even exist.
        let runs = trips.iter().map(|trips| trips.clone().with(BinaryOp::Greater, Expr::index(0)));
        let runs = runs.fold(Expr::bool(true), |all, next| all.with(BinaryOp::And, next));
        let first = Expr::select(runs.clone(), place.clone().load(), Expr::index(0).convert(place.ty.clone()));
        before.extend([declare, Statement::assign(span, local, first)]);
        (scalar, if runs.as_integer() == Some(1) { store } else { Statement::when(span, runs, vec![store]) })
    }
}

/// For an element that the loop may never touch, and that need not exist then.
fn load_at_first_use(block: &mut [Statement], scalar: &Place, element: &Place, is_loaded: &Place) {
    for inner in block.iter_mut().flat_map(Statement::blocks_mut) {
        load_at_first_use(inner, scalar, element, is_loaded);
        if let Some(at) = inner.iter().position(|statement| statement.destination() == Some(scalar)) {
            let span = inner[at].span.clone();
            let load = Statement::assign(&span, scalar.clone(), element.clone().load());
            let note = Statement::assign(&span, is_loaded.clone(), Expr::bool(true));
            inner.insert(at, Statement::when(&span, !is_loaded.clone().load(), vec![load, note]));
        }
    }
}
