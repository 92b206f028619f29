//! Finds the sequential loops in which each thread would walk along a row of its own, as in a solve along the
//! contiguous dimension. A block copies a few columns of its rows to shared memory and back, so that both coalesce.

use super::is_short;
use super::layout::{Operand, Stage, Strip};
use super::model::NEAR_ELEMENTS;
use crate::schedule::stride::{Change, Varying};
use crate::usage::{
    aliasing_of, base_variable, certain_loads, has_labels, has_varying_arrays, is_memory, owned_variables,
    stored_places,
};
use acc_ir::*;
use std::collections::BTreeSet;

/// Among the body's own statements. `indices` are those of the band, and the lanes are on the first. The length of the
/// strips is left to the caller.
pub fn stages(function: &Function, body: &[Statement], indices: &[VarId]) -> Vec<Stage> {
    let own = owned_variables(body);
    let is_uniform =
        |bound: &&Expr| bound.variables().iter().all(|used| !own.contains(used) && !indices.contains(used));
    let stage = |statement: &Statement| {
        let counted = statement.as_loop().filter(|counted| is_plain(counted))?;
        statement.expressions().iter().all(is_uniform).then_some(())?;
        let operands = Walk::new(function, counted, indices[0], &own).rows()?;
        let strip = Strip { index: counted.variable, trips: 1, slopes: Vec::new(), is_in_place: true };
        Some(Stage { strip: Some(strip), operands })
    };
    // Threads past the edge would declare an array with a size that they have not set.
    if has_labels(body) || has_varying_arrays(function, body, indices) {
        Vec::new()
    } else {
        body.iter().filter_map(stage).collect()
    }
}

fn is_plain(counted: &Loop) -> bool {
    use StatementKind::{Assign, Declare, If};
    !counted.facts.parallel
        && matches!(counted.step.as_integer(), Some(1 | -1))
        && !is_short(counted)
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
    fn rows(&self) -> Option<Vec<Operand>> {
        let body = &self.counted.body;
        let mut places = certain_loads(body, |place| is_memory(self.function, place));
        for stored in body.iter().filter_map(Statement::destination) {
            places.extend((self.stores.contains(stored) && !places.contains(stored)).then(|| stored.clone()));
        }
        places.retain(|place| self.walks_a_row(place) && self.is_alone(place));
        let row = |place: Place| Operand {
            is_loaded: self.loads.contains(&place),
            is_stored: self.stores.contains(&place),
            ..Operand::load(place, [true, false], true)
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
            operand.is_linear_in(index)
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
