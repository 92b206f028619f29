//! Starts several trips of a thread's sequential loop together, where the start of a trip does not wait for the last one.
//!
//! That *front* is either inner loops that only compute, which are then jammed and share their loads, or else the loads
//! with which the thread walks along its column. The assembler moves no load across a branch, and a quotient or a library
//! function has one. A front reads nothing that an earlier trip sets, and the loop cannot be left early, so it does only
//! what its trip would have done. The rest of each trip stays in order.
//!
//! ```text
//! for k:                         for k by 2:
//!   s = s / a[k][i]       =>       a0 = a[k][i];  a1 = a[k + 1][i]
//!   b[k][i] = s                    s = s / a0;  b[k][i] = s;  s = s / a1;  b[k + 1][i] = s
//!                                for the trips that are left: as before
//! ```

use super::{Counter, Draft};
use crate::builder::{Builder, Code};
use crate::jam::{Jam, Turn};
use crate::schedule::{Change, Varying};
use crate::usage::{
    addressed_variables, certain_loads, contains_effect, has_loop, has_slow_path, is_memory, loaded_places, local_copy,
    may_overlap, outer_assignments, own_cost, owned_variables, replace_load, stored_places,
};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::{mem, slice};

const MOST_TURNS: i64 = 4;
/// The bytes of a thread's registers that may hold the fronts' results.
const REGISTER_BYTES: i64 = 96;
/// In `own_cost`. A longer body is not worth its copies.
const LONGEST_BODY: i64 = 200;
/// A shorter loop of constant length is unrolled whole.
const FEWEST_TRIPS: i64 = 33;

/// A loop's body, of which the first `front` statements can run early.
struct Parted {
    body: Block,
    front: usize,
    /// Of what a trip's front leaves in registers.
    bytes: i64,
}

struct Search {
    /// The indices of the loops that are dealt out.
    dealt: BTreeSet<VarId>,
    /// Those, and the variables of their iterations.
    own: BTreeSet<VarId>,
    addressed: BTreeSet<VarId>,
}

pub fn overlap_trips(draft: &mut Draft) {
    let (schedule, mut body) = (draft.schedule, mem::take(&mut draft.body));
    if draft.around.processor == Processor::Device && schedule.tile.is_none() {
        let dealt = schedule.splits().flat_map(|split| split.headers()).map(|header| header.variable).collect();
        let search = Search { dealt, own: owned_variables(&body), addressed: addressed_variables(&body) };
        walk_block_mut(&mut body, &mut |statement| {
            if let StatementKind::Loop(counted) = &mut statement.kind
                && search.dealt.contains(&counted.variable)
                && !has_loop(&counted.body, |inner| search.dealt.contains(&inner.variable))
            {
                search.visit(&mut draft.code, &mut counted.body);
            }
        });
    }
    draft.body = body;
}

impl Search {
    fn visit(&self, code: &mut Code, block: &mut Block) {
        *block = code.nested(|code| {
            for mut statement in mem::take(block) {
                code.span = statement.span.clone();
                let counted = statement.as_loop().filter(|counted| self.is_plain(&code.function, counted));
                let parted = counted.and_then(|counted| {
                    self.with_loops_in_front(&mut code.function, counted)
                        .or_else(|| self.with_loads_in_front(code, counted))
                });
                if let Some((counted, parted)) = counted.zip(parted.filter(|parted| parted.turns() > 1)) {
                    parted.run(code, counted);
                    continue;
                }
                statement.blocks_mut().into_iter().for_each(|inner| self.visit(code, inner));
                code.append([statement]);
            }
        });
    }

    /// Whether all the threads make the same trips, each trip runs to its end, and its variables are reached by name alone.
    fn is_plain(&self, function: &Function, counted: &Loop) -> bool {
        use StatementKind::{Assign, Declare, If};
        let mut length = 0;
        walk_block(&counted.body, &mut |statement| length += own_cost(statement));
        let is_odd = &mut |inner: &Statement| match inner.kind {
            Declare(own) => !function.variables[own].is_scalar(),
            _ => !matches!(inner.kind, Assign { .. } | If { .. } | StatementKind::Loop(_)),
        };
        let in_registers = |place: &Place| !is_memory(function, place) && !place.steps.is_empty();
        let suits_length = |trips: i64| {
            trips >= FEWEST_TRIPS
                && !loaded_places(&counted.body).iter().chain(&stored_places(&counted.body)).any(in_registers)
        };
        let set = &owned_variables(&counted.body) | &assigned_variables(&counted.body);
        let is_named = |used: &VarId| match function.variables[*used].host() {
            Some(host) => host.address.variables().is_disjoint(&set),
            None => !self.addressed.contains(used),
        };
        matches!(counted.step.as_integer(), Some(1 | -1))
            && matches!(function.variables[counted.variable].ty, Type::I32 | Type::I64)
            && counted.trips().variables().is_disjoint(&self.own)
            && counted.trips().as_integer().is_none_or(suits_length)
            && length <= LONGEST_BODY
            && !any_statement(&counted.body, is_odd)
            && !set.contains(&counted.variable)
            && !self.addressed.contains(&counted.variable)
            && used_variables(&counted.body).iter().all(is_named)
    }

    /// The inner loops have to make a load that the next trip's would make again.
    fn with_loops_in_front(&self, function: &mut Function, counted: &Loop) -> Option<Parted> {
        has_loop(&counted.body, |_| true).then_some(())?;
        let body = &with_own_temporaries(function, &counted.body);
        let (function, carried, stores) = (&*function, outer_assignments(body), stored_places(body));
        let is_stored = |place: &Place| {
            (is_memory(function, place) || !place.steps.is_empty())
                && stores.iter().any(|stored| may_overlap(function, stored, place))
        };
        let is_free = |statement: &&Statement| {
            let alone = slice::from_ref(*statement);
            !contains_effect(function, statement)
                && used_variables(alone).is_disjoint(&carried)
                && !loaded_places(alone).iter().any(|place| place.is_volatile || is_stored(place))
        };
        let free = &body[..body.iter().take_while(is_free).count()];
        let (jam, along) =
            (Jam::new(function, free, [counted.variable].into_iter())?, Varying::new(counted.variable, body));
        let shares_a_load = |statement: &Statement| {
            let Some(inner) = statement.as_loop().filter(|_| jam.is_common(statement)) else { return false };
            let within = Varying::new(inner.variable, &inner.body);
            let is_repeated =
                |place: &Place| along.of_address(place) == Change::By(0) && within.of_address(place) != Change::By(0);
            inner.trips().as_integer().is_none_or(|trips| trips >= FEWEST_TRIPS)
                && loaded_places(&inner.body).iter().any(|place| !place.steps.is_empty() && is_repeated(place))
        };
        let front = 1 + free.iter().rposition(shares_a_load)?;
        let sums = free[..front].iter().filter_map(Statement::as_loop).flat_map(|inner| outer_assignments(&inner.body));
        let bytes = sums.map(|sum| function.variables[sum].ty.size() as i64).sum();
        Some(Parted { body: body.clone(), front, bytes })
    }

    fn with_loads_in_front(&self, code: &mut Code, counted: &Loop) -> Option<Parted> {
        (!has_loop(&counted.body, |_| true) && has_branches(&counted.body)).then_some(())?;
        let mut places = certain_loads(&counted.body, |place| !place.steps.is_empty());
        places.retain(|place| self.walks_a_column(&code.function, counted, place));
        let (mut rest, bytes) = (counted.body.clone(), places.iter().map(|place| place.ty.size() as i64).sum());
        let front = code.nested(|code| {
            for place in &places {
                let value = code.value(".early", place.clone().load());
                walk_expressions_mut(&mut rest, &mut replace_load(place, &value));
            }
        });
        (!places.is_empty()).then(|| Parted { front: front.len(), body: [front, rest].concat(), bytes })
    }

    /// Whether each trip loads a new element, which is the thread's own and which no earlier store has changed.
    fn walks_a_column(&self, function: &Function, counted: &Loop, place: &Place) -> bool {
        let (body, used) = (&counted.body, place.clone().load().variables());
        let (stores, set) = (stored_places(body), &owned_variables(body) | &assigned_variables(body));
        let may_meet = |other: &Place, stored: &Place| may_overlap(function, stored, other);
        let is_changed = |inner: &Place| {
            inner.root_variable().is_some_and(|variable| set.contains(&variable))
                || is_memory(function, inner) && stores.iter().any(|stored| may_meet(inner, stored))
        };
        let is_steady = |operand: &&Expr| !operand.any(&mut |part| part.as_load().is_some_and(is_changed));
        let is_apart = |stored: &Place| !may_meet(place, stored) || stored == place && is_read_first(counted, place);
        (place.ty.is_integer() || place.ty.is_float())
            && !place.is_volatile
            && used.contains(&counted.variable)
            && used.iter().any(|used| *used != counted.variable && self.own.contains(used))
            && place.operands().iter().all(is_steady)
            && stores.iter().all(is_apart)
    }
}

/// Gives each trip a copy of the scalars that it sets before it reads them, and hands their values back at its end.
fn with_own_temporaries(function: &mut Function, body: &Block) -> Block {
    let is_set_first = |variable: &VarId| {
        let first = body.iter().find(|statement| used_variables(slice::from_ref(*statement)).contains(variable));
        matches!(first.map(|first| &first.kind), Some(StatementKind::Assign { place, value })
            if place.as_variable() == Some(*variable) && !is_memory(function, place) && !value.variables().contains(variable))
    };
    let temporaries: Vec<_> = outer_assignments(body).into_iter().filter(is_set_first).collect();
    let (span, mut result) = (&body[0].span, body.clone());
    for variable in temporaries {
        let copy = local_copy(function, variable);
        rename_variables(&mut result, &HashMap::from([(variable, copy)]));
        result.insert(0, Statement::new(span, StatementKind::Declare(copy)));
        result.push(Statement::assign(span, function.place(variable), function.load(copy)));
    }
    result
}

/// Whether the index is in one subscript, so that the trips' elements differ, and each trip loads before it stores.
fn is_read_first(counted: &Loop, place: &Place) -> bool {
    let moving: Vec<_> = place.operands().into_iter().filter(|at| at.variables().contains(&counted.variable)).collect();
    let is_subscript = |at: &Expr| place.steps.iter().any(|step| matches!(step, Step::Index(own) if own.index == *at));
    let moves_by_one = |at: &Expr| {
        let parts = Affine::of(at).split(counted.variable);
        parts.and_then(|(factor, _)| factor.as_constant()).is_some_and(|factor| factor.abs() == 1)
    };
    let first = counted.body.iter().position(|statement| stored_places(slice::from_ref(statement)).contains(place));
    let unstored = first.map_or(0, |at| at + usize::from(counted.body[at].blocks().is_empty()));
    matches!(moving[..], [at] if is_subscript(at) && moves_by_one(at))
        && !loaded_places(&counted.body[unstored..]).contains(place)
}

/// In the machine's code.
fn has_branches(block: &[Statement]) -> bool {
    let mut found = any_statement(block, &mut |statement| matches!(statement.kind, StatementKind::If { .. }));
    walk_expressions(block, &mut |expr| found |= has_slow_path(expr));
    found
}

impl Parted {
    fn turns(&self) -> i64 {
        1 << (REGISTER_BYTES / self.bytes.max(1)).clamp(1, MOST_TURNS).ilog2()
    }

    fn run(&self, code: &mut Code, counted: &Loop) {
        let (Counter { variable, first, last, step, trips }, turns) = (Counter::evaluate(code, counted), self.turns());
        let (front, rest) = self.body.split_at(self.front);
        let jam = Jam::new(&code.function, front, [variable].into_iter()).expect("a front has no effects");
        let Variable { name, ty, .. } = code.function.variables[variable].clone();
        let index = code.function.add_local(&name, ty.clone());
        let body = code.nested(|code| {
            let at = |turn: i64| code.function.load(index) + (step.clone() * turn).convert(ty.clone());
            let turn = |turn| Turn { values: vec![(variable, at(turn))], is_real: Expr::bool(true) };
            let turns: Vec<_> = (0..turns).map(turn).collect();
            jam.run_before(code, &turns, rest);
        });
        let whole =
            Loop::new(index, first.clone(), last.clone() - step.clone() * (turns - 1), step.clone() * turns, body);
        let left = Loop::new(variable, first + trips / turns * turns * step.clone(), last, step, counted.body.clone());
        code.append([whole, left].map(|part| Statement::counted(&code.span, part)));
    }
}
