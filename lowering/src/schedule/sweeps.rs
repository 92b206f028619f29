//! Finds the sequential loops in which each thread would walk along a row of its own, as in a solve along the
//! contiguous dimension. A block copies a few columns of its rows to shared memory and back, so that both coalesce.

use super::slopes::is_linear;
use super::stride::{Change, Varying};
use super::tiles::FEWEST_TRIPS;
use crate::usage::{
    aliasing_of, base_variable, certain_loads, cost, has_labels, is_memory, owned_variables, stored_places,
};
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

/// The `cost` of a trip beyond which its accesses no longer matter.
const HEAVY_TRIP: i64 = 200;
/// Lanes that lie more elements apart than this share little of a sector.
const NEAR_ELEMENTS: i64 = 4;

#[derive(Clone, Debug)]
pub struct Sweep {
    /// The loop's index.
    pub index: VarId,
    pub rows: Vec<Row>,
}

/// An access that goes through shared memory.
#[derive(Clone, Debug)]
pub struct Row {
    pub place: Place,
    pub is_loaded: bool,
    pub is_stored: bool,
}

/// Among the body's own statements, when the lanes are on `across`. `indices` are those of the band.
pub fn sweeps_in(function: &Function, body: &[Statement], across: VarId, indices: &[VarId]) -> Vec<Sweep> {
    let own = owned_variables(body);
    let is_uniform =
        |bound: &&Expr| bound.variables().iter().all(|used| !own.contains(used) && !indices.contains(used));
    let sweep = |statement: &Statement| {
        let counted = statement.as_loop().filter(|counted| is_plain(counted))?;
        statement.expressions().iter().all(is_uniform).then_some(())?;
        let rows = Walk::new(function, counted, across, &own).rows()?;
        Some((Sweep { index: counted.variable, rows }, cost(slice::from_ref(statement))))
    };
    let (sweeps, costs): (Vec<_>, Vec<_>) = body.iter().filter_map(sweep).unzip();
    // The shared memory leaves room for few threads, which would slow the rest of the body.
    let are_most_of_it = 2 * costs.iter().sum::<i64>() >= cost(body);
    if are_most_of_it && !has_labels(body) { sweeps } else { Vec::new() }
}

fn is_plain(counted: &Loop) -> bool {
    use StatementKind::{Assign, Declare, If};
    !counted.facts.parallel
        && matches!(counted.step.as_integer(), Some(1 | -1))
        && counted.trips().as_integer().is_none_or(|trips| trips >= FEWEST_TRIPS)
        && cost(&counted.body) <= HEAVY_TRIP
        && !any_statement(&counted.body, &mut |inner| !matches!(inner.kind, Assign { .. } | If { .. } | Declare(_)))
}

struct Walk<'a> {
    function: &'a Function,
    counted: &'a Loop,
    across: VarId,
    /// The variables of one iteration of the band.
    own: &'a BTreeSet<VarId>,
    loads: Vec<Place>,
    stores: Vec<Place>,
}

impl<'a> Walk<'a> {
    fn new(function: &'a Function, counted: &'a Loop, across: VarId, own: &'a BTreeSet<VarId>) -> Self {
        let (mut loads, mut stores) = (Vec::new(), stored_places(&counted.body));
        walk_expressions(&counted.body, &mut |expr| loads.extend(expr.place().cloned()));
        [&mut loads, &mut stores].into_iter().for_each(|places| places.retain(|place| is_memory(function, place)));
        Walk { function, counted, across, own, loads, stores }
    }

    /// Nothing, unless the copies can hide no store from a load.
    fn rows(&self) -> Option<Vec<Row>> {
        let body = &self.counted.body;
        let mut places = certain_loads(body, |place| is_memory(self.function, place));
        for stored in body.iter().filter_map(Statement::destination) {
            places.extend((self.stores.contains(stored) && !places.contains(stored)).then(|| stored.clone()));
        }
        places.retain(|place| self.walks_a_row(place) && self.is_alone(place));
        let row = |place: Place| Row {
            is_loaded: self.loads.contains(&place),
            is_stored: self.stores.contains(&place),
            place,
        };
        let takes_addresses = any_statement(body, &mut |statement| {
            statement.expressions().iter().any(|expr| expr.any(&mut |part| matches!(part.kind, ExprKind::AddressOf(_))))
        });
        (!places.is_empty() && !takes_addresses).then(|| places.into_iter().map(row).collect())
    }

    /// Whether each trip takes the next element, and any thread can work out which that is.
    fn walks_a_row(&self, place: &Place) -> bool {
        let (index, size) = (self.counted.variable, place.ty.size() as i64);
        let moves = |index| Varying::new(index, &[]).of_address(place);
        let is_known = |operand: &&Expr| {
            let is_changed =
                |inner: &Place| self.loads.contains(inner) && (self.stores.contains(inner) || !self.is_alone(inner));
            is_linear(operand, index)
                && !operand.any(&mut |part| part.as_load().is_some_and(is_changed))
                && operand.variables().iter().all(|used| *used == index || !self.own.contains(used))
        };
        !place.ty.is_record()
            && place.operands().iter().all(is_known)
            && matches!(moves(index), Change::By(bytes) if bytes.abs() == size)
            && !matches!(moves(self.across), Change::By(bytes) if bytes.saturating_abs() <= NEAR_ELEMENTS * size)
    }

    /// Whether the loop reaches the element in no other way, where that could matter.
    fn is_alone(&self, place: &Place) -> bool {
        let is_apart = |other: &Place| {
            other == place
                || self.distinct_base(other).zip(self.distinct_base(place)).is_some_and(|(theirs, ours)| theirs != ours)
        };
        self.stores.iter().all(is_apart) && (!self.stores.contains(place) || self.loads.iter().all(is_apart))
    }

    /// The variable through which alone the place is reached.
    fn distinct_base(&self, place: &Place) -> Option<VarId> {
        let aliasing = aliasing_of(self.function, place)?;
        base_variable(place).filter(|base| aliasing != Aliasing::Any && !self.own.contains(base))
    }
}
