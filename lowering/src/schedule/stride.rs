//! Estimates how well neighbouring lanes' memory accesses coalesce, for each loop that could supply the lanes.

use super::bands::{as_loop, is_parallel};
use crate::usage::{cost, is_memory, owned_variables};
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

/// The price of an access for which each lane needs a transaction of its own. A coalesced one costs 1.
const SCATTERED: i64 = 8;
/// Stands for a trip count that is unknown or large.
const MANY_TRIPS: i64 = 32;
/// A loop with fewer trips than this cannot fill enough lanes to be worth them.
const FEW_TRIPS: i64 = 8;
/// Stands for a step that is not a constant, and so is seldom 1.
const UNKNOWN_STEP: i64 = 2;
const ELEMENTS_IN_REGISTERS: i64 = 128;

/// How a value, or an address, changes when the index takes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    By(i64),
    /// By an amount that is not known, or not regular.
    Unknown,
}

impl Change {
    /// The size of an address's change, in elements like the place.
    pub fn in_elements(self, place: &Place) -> Option<i64> {
        match self {
            Change::By(bytes) => Some(bytes.saturating_abs() / place.ty.size().max(1) as i64),
            Change::Unknown => None,
        }
    }
}

/// A loop's index, and the variables that are computed from it.
pub struct Varying {
    index: VarId,
    step: i64,
    derived: BTreeSet<VarId>,
}

impl Varying {
    /// For steps of one.
    pub fn new(index: VarId, body: &[Statement]) -> Varying {
        let mut varying = Varying { index, step: 1, derived: BTreeSet::new() };
        loop {
            let known = varying.derived.len();
            walk_block(body, &mut |statement| {
                let (target, source) = match &statement.kind {
                    StatementKind::Assign { place, value } => (place.as_variable(), value),
                    StatementKind::Loop(counted) => (Some(counted.variable), &counted.first),
                    _ => return,
                };
                if varying.of_value(source) != Change::By(0) {
                    varying.derived.extend(target);
                }
            });
            if varying.derived.len() == known {
                return varying;
            }
        }
    }

    pub fn of_value(&self, expr: &Expr) -> Change {
        use {BinaryOp::*, Change::*};
        match &expr.kind {
            _ if expr.as_variable() == Some(self.index) => By(self.step),
            ExprKind::Convert(operand) => self.of_value(operand),
            ExprKind::Unary(UnaryOp::Negate, operand) => scale(self.of_value(operand), Some(-1)),
            ExprKind::Binary(Add | Offset, left, right) => add(self.of_value(left), self.of_value(right)),
            ExprKind::Binary(Subtract, left, right) => add(self.of_value(left), scale(self.of_value(right), Some(-1))),
            ExprKind::Binary(Multiply, left, right) => {
                add(scale(self.of_value(left), right.as_integer()), scale(self.of_value(right), left.as_integer()))
            }
            // Clamped, wrapped and halved indices mostly move as the index does.
            ExprKind::Binary(Min | Max | Remainder | Divide | BitAnd | ShiftRight, left, right)
                if self.of_value(right) == By(0) =>
            {
                self.of_value(left)
            }
            ExprKind::Binary(Min | Max, left, right) if self.of_value(left) == By(0) => self.of_value(right),
            ExprKind::AddressOf(place) => self.of_address(place),
            _ if expr.variables().iter().any(|used| *used == self.index || self.derived.contains(used)) => Unknown,
            _ => By(0),
        }
    }

    /// In bytes.
    pub fn of_address(&self, place: &Place) -> Change {
        let mut change = match &place.root {
            Root::Target { pointer, .. } => self.of_value(pointer),
            Root::Variable(_) => Change::By(0),
        };
        let fastest = place.steps.iter().rposition(|step| matches!(step, Step::Index(_)));
        for (position, step) in place.steps.iter().enumerate() {
            let Step::Index(subscript) = step else { continue };
            // The fastest stride of an assumed-shape array is nearly always one element.
            let usual = (Some(position) == fastest).then_some(place.ty.size() as i64);
            change = add(change, scale(self.of_value(&subscript.index), subscript.stride.as_integer().or(usual)));
        }
        change
    }

    fn price(&self, place: &Place) -> i64 {
        match self.of_address(place) {
            Change::By(0) => 0,
            Change::By(bytes) => (bytes.saturating_abs() / place.ty.size().max(4) as i64).clamp(1, SCATTERED),
            Change::Unknown => SCATTERED,
        }
    }
}

fn add(left: Change, right: Change) -> Change {
    match (left, right) {
        (Change::By(left), Change::By(right)) => Change::By(left.saturating_add(right)),
        _ => Change::Unknown,
    }
}

fn scale(change: Change, factor: Option<i64>) -> Change {
    match (change, factor) {
        (Change::By(0), _) => Change::By(0),
        (Change::By(change), Some(factor)) => Change::By(change.saturating_mul(factor)),
        _ => Change::Unknown,
    }
}

pub fn weight(statement: &Statement) -> i64 {
    match &statement.kind {
        StatementKind::Loop(counted) => counted.trips().as_integer().unwrap_or(MANY_TRIPS).min(MANY_TRIPS),
        StatementKind::While { .. } => MANY_TRIPS,
        _ => 1,
    }
}

/// The price of the accesses that a statement makes itself. A store counts twice.
fn own_price(function: &Function, statement: &Statement, price: impl Fn(&Place) -> i64) -> i64 {
    let price = |place: &Place| if is_memory(function, place) { price(place) } else { 0 };
    let mut total = 2 * statement.destination().map_or(0, price);
    for expression in statement.expressions() {
        expression.walk(&mut |expr| total += expr.as_load().map_or(0, price));
    }
    total
}

fn block_price(function: &Function, block: &[Statement], of_access: &dyn Fn(&Place) -> i64) -> i64 {
    let price = |statement: &Statement| {
        let inner: i64 = statement.blocks().into_iter().map(|inner| block_price(function, inner, of_access)).sum();
        (own_price(function, statement, of_access) + weight(statement) * inner).min(1 << 40)
    };
    block.iter().map(price).sum()
}

/// The price of one pass over `body` when neighbouring lanes have neighbouring iterations of the loop.
fn price_with_lanes_on(function: &Function, counted: &Loop, body: &[Statement]) -> i64 {
    let step = counted.step.as_integer().unwrap_or(UNKNOWN_STEP);
    let varying = Varying { step, ..Varying::new(counted.variable, body) };
    block_price(function, body, &|place| varying.price(place))
}

/// The loops of a band from the worst for the lanes to the best. Ties keep the source's order.
pub fn order_for_lanes<'a>(function: &Function, band: &[&'a Statement]) -> Vec<&'a Statement> {
    let body = &as_loop(band[band.len() - 1]).body;
    let mut ordered = band.to_vec();
    ordered.sort_by_cached_key(|statement| -price_with_lanes_on(function, as_loop(statement), body));
    ordered
}

/// The band's innermost loop, if `lanes` is another one and leaves most of the price to accesses that it scatters.
/// Where the innermost loop moves their fastest subscripts, the source's order suggests that they are dense along it,
/// even if only the run knows their strides.
pub fn crossing_loop<'a>(function: &Function, band: &[&'a Statement], lanes: &Statement) -> Option<&'a Statement> {
    let innermost = *band.last().filter(|innermost| innermost.id() != lanes.id() && is_worth_lanes(innermost))?;
    let body = &as_loop(innermost).body;
    let [along, across] = [lanes, innermost].map(|statement| Varying::new(as_loop(statement).variable, body));
    let crosses = |place: &Place| {
        let fastest = place.steps.iter().rev().find_map(|step| match step {
            Step::Index(subscript) => Some(&subscript.index),
            _ => None,
        });
        along.of_address(place) == Change::Unknown
            && fastest.is_some_and(|index| across.of_value(index) != Change::By(0))
    };
    let crossed = block_price(function, body, &|place| if crosses(place) { SCATTERED } else { 0 });
    (crossed > 0 && 2 * crossed >= price_with_lanes_on(function, as_loop(lanes), body)).then_some(innermost)
}

/// Whether neighbouring iterations may touch the same element, or far-flung ones.
pub fn is_scattered(index: VarId, body: &[Statement], place: &Place) -> bool {
    matches!(Varying::new(index, body).of_address(place), Change::By(0) | Change::Unknown)
}

pub fn is_worth_lanes(statement: &Statement) -> bool {
    is_parallel(statement) && weight(statement) >= FEW_TRIPS
}

/// The price of one pass over `block` when its own parallel loops supply the lanes, and one lane does the rest.
fn price_with_lanes_inside(function: &Function, block: &[Statement]) -> i64 {
    let price = |statement: &Statement| {
        let inner = if is_worth_lanes(statement) {
            let band = super::bands::band_from(statement);
            let body = &as_loop(statement).body;
            band.iter().map(|inner| price_with_lanes_on(function, as_loop(inner), body)).min().unwrap_or(0)
        } else {
            statement.blocks().into_iter().map(|inner| price_with_lanes_inside(function, inner)).sum()
        };
        (own_price(function, statement, |_| SCATTERED) + weight(statement) * inner).min(1 << 40)
    };
    block.iter().map(price).sum()
}

/// Whether the lanes are better spent on the parallel loops inside a band than on the band.
pub fn prefers_lanes_inside(function: &Function, band: &[&Statement]) -> bool {
    const TOO_FEW_THREADS: i64 = 1024;
    let body = &as_loop(band[band.len() - 1]).body;
    if !any_statement(body, &mut is_worth_lanes) {
        return false;
    }
    let trips = crate::builder::product(band.iter().map(|statement| as_loop(statement).trips()));
    let long_inside = |inner: &Statement| is_parallel(inner) && weight(inner) == MANY_TRIPS;
    if trips.as_integer().is_some_and(|trips| trips < TOO_FEW_THREADS) && any_statement(body, &mut { long_inside }) {
        return true;
    }
    if !any_statement(body, &mut { long_inside }) && has_work_of_its_own(function, body) {
        return false;
    }
    let outside = band.iter().map(|statement| price_with_lanes_on(function, as_loop(statement), body)).min();
    3 * price_with_lanes_inside(function, body) < 2 * outside.unwrap_or(0)
}

/// Whether short inner loops are not all that matters in a body. Lanes would each repeat the rest of it, and its
/// small arrays would leave the registers for shared memory.
fn has_work_of_its_own(function: &Function, body: &[Statement]) -> bool {
    let divided = |statement: &&Statement| any_statement(slice::from_ref(statement), &mut is_worth_lanes);
    let shared_work: i64 = body.iter().filter(divided).map(|statement| cost(slice::from_ref(statement))).sum();
    let arrays =
        declared_variables(body).into_iter().map(|own| &function.variables[own]).filter(|own| !own.is_scalar());
    let elements: Option<i64> = arrays.map(|array| array.elements()?.as_integer()).sum();
    2 * shared_work < cost(body) || elements.is_some_and(|elements| (1..=ELEMENTS_IN_REGISTERS).contains(&elements))
}

/// Roughly how many of an iteration's loads the next one repeats: those whose subscript adds something small to
/// the index, such as a constant or the index of a short loop.
pub fn loads_reused_along(function: &Function, index: VarId, body: &[Statement]) -> i64 {
    count_shifted(function, index, body, &owned_variables(body))
}

fn count_shifted(function: &Function, index: VarId, body: &[Statement], own: &BTreeSet<VarId>) -> i64 {
    let is_small = |expr: &Expr| expr.variables().is_subset(own);
    let is_index = |expr: &Expr| expr.variables() == BTreeSet::from([index]);
    let is_shift = |expr: &Expr| {
        matches!(&expr.kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right)
            if is_index(left) && is_small(right) || is_small(left) && is_index(right))
    };
    let shifted = |place: &Place| place.operands().iter().any(|operand| operand.any(&mut { is_shift })).into();
    let count = |statement: &Statement| {
        let inner: i64 = statement.blocks().into_iter().map(|inner| count_shifted(function, index, inner, own)).sum();
        own_price(function, statement, shifted) + weight(statement) * inner
    };
    body.iter().map(count).sum()
}
