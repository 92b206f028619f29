//! Unroll-and-jam: a thread takes a small box of a band's iterations, and runs their inner loops as one. A load that
//! several of them make is then made once. Each iteration does its own operations in their own order.
//!
//! A box may reach past the end of a loop. Its iterations there repeat others of the same box, statement for statement,
//! and leave out the effects.
//!
//! ```text
//! for j: for i:                        for box:
//!   s = 0                                s0 = 0;  s1 = 0
//!   for k: s += a[k][i] * b[j][k]        for k: s0 += a[k][i] * b[j0][k];  s1 += a[k][i] * b[j1][k]
//!   c[j][i] = s                          c[j0][i] = s0;  if j1 != j0: c[j1][i] = s1
//! ```
//!
//! Where the lanes are on an inner loop, a row of them takes the box, and that loop has all its iterations' reductions.

use super::super::{Expander, in_order};
use super::{Declined, Nest, Outcome, has_plain_results, require};
use crate::builder::{Arithmetic, Builder, Code, product};
use crate::jam::{Jam, Turn};
use crate::schedule::{Change, FEWEST_TRIPS, Named, Threads, Varying, schedule_in_tiles, weight};
use crate::usage::{has_loop, is_memory, outer_assignments, own_cost};
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

const FACTORS: [i64; 3] = [1, 2, 4];
/// Every box is priced, so a deeper band would take too long.
const MOST_LOOPS: usize = 6;
/// The bytes of a thread's registers that may hold what its iterations carry through a loop.
const REGISTER_BYTES: i64 = 192;
/// A box's iterations make up so many bytes of one value.
const BOX_BYTES: i64 = 64;
/// Beside a load's. It is low since arithmetic runs at the same time.
const OPERATION_PRICE: f64 = 0.02;
/// Stands for an unknown trip count, in judging how much of the last box is wasted.
const SHORT_TRIPS: i64 = 12;
const WORTHWHILE_PRICE: f64 = 0.7;
/// For a row of lanes. Loads that it does not share come from memory, and boxes do nothing for those.
const WORTHWHILE_FOR_ROWS: f64 = 0.45;
const FEWEST_TRIPS_FOR_ROWS: i64 = 1024;
/// A loop of so few trips, if that is a constant, is unrolled.
const UNROLLED_TRIPS: i64 = 8;
const FEWEST_INNER_TRIPS: i64 = 4;
const BOXES_FOR_A_UNIT: i64 = 512;
/// A side of a tile that is shorter leaves most of the tile empty.
const SHORT_SIDE: i64 = 48;

/// What the common loops of a body do, for each iteration of the band.
#[derive(Default)]
struct Work<'a> {
    /// For each load, how often it is made, and whether it is the same along each loop of the band.
    loads: Vec<(f64, Vec<bool>)>,
    operations: f64,
    /// Of the loads that leave a loop, and wait in registers.
    held_bytes: i64,
    loops: Vec<&'a Loop>,
}

impl<'a> Work<'a> {
    /// `around` are the loops that the block is in, from the outermost.
    fn add(
        &mut self,
        function: &Function,
        jam: &Jam,
        along: &[Varying],
        block: &'a [Statement],
        around: &[&Statement],
    ) {
        let (times, mut seen) = (runs_of(around), Vec::new());
        for statement in block {
            if jam.is_common(statement) {
                self.loops.extend(statement.as_loop());
                let inside: Vec<_> = around.iter().copied().chain(statement.as_loop().map(|_| statement)).collect();
                statement.blocks().into_iter().for_each(|inner| self.add(function, jam, along, inner, &inside));
                continue;
            }
            walk_block(slice::from_ref(statement), &mut |inner| self.operations += times * own_cost(inner) as f64);
            walk_expressions(slice::from_ref(statement), &mut |expr| {
                if let Some(place) = expr.as_load().filter(|place| is_memory(function, place) && !seen.contains(*place))
                {
                    self.add_load(place, along, around);
                    seen.push(place.clone());
                }
            });
        }
    }

    fn add_load(&mut self, place: &Place, along: &[Varying], around: &[&Statement]) {
        let is_same: Vec<_> = along.iter().map(|along| along.of_address(place) == Change::By(0)).collect();
        let trips = |outer: &Statement| outer.as_loop().and_then(|counted| counted.trips().as_integer());
        // An unrolled loop gets what is the same for all threads at little cost.
        let has_lanes = around.iter().filter_map(|outer| outer.as_loop()).any(|counted| counted.facts.parallel);
        let is_uniform = !has_lanes && is_same.iter().all(|is_same| *is_same);
        if is_uniform && around.last().is_none_or(|inner| trips(inner).is_some()) {
            return;
        }
        let mut times = runs_of(around);
        let rolled = around.iter().rposition(|outer| trips(outer).is_none_or(|trips| trips > UNROLLED_TRIPS));
        if let Some((at, counted)) = rolled.and_then(|at| Some((at, around[at].as_loop()?)))
            && Varying::new(counted.variable, &counted.body).of_address(place) == Change::By(0)
        {
            times /= weight(around[at]) as f64;
            self.held_bytes += runs_of(&around[at + 1..]) as i64 * place.ty.size() as i64;
        }
        self.loads.push((times, if around.is_empty() { vec![false; along.len()] } else { is_same }));
    }

    fn price(&self, headers: &[&Loop], factors: &[i64]) -> f64 {
        let sharers =
            |is_same: &[bool]| factors.iter().zip(is_same).filter(|(_, same)| **same).map(|(f, _)| *f).product::<i64>();
        let loads: f64 = self.loads.iter().map(|(times, is_same)| times / sharers(is_same) as f64).sum();
        let waste = headers.iter().zip(factors).map(|(header, &factor)| match header.trips().as_integer() {
            Some(trips @ 1..) => ((trips + factor - 1) / factor * factor) as f64 / trips as f64,
            _ => 1.0 + (factor - 1) as f64 / (2 * SHORT_TRIPS) as f64,
        });
        (loads + OPERATION_PRICE * self.operations) * waste.product::<f64>()
    }

    /// The box with the lowest price, among those that the registers hold.
    fn best_factors(&self, function: &Function, headers: &[&Loop]) -> Option<Vec<i64>> {
        let carried: BTreeSet<_> = self.loops.iter().flat_map(|counted| outer_assignments(&counted.body)).collect();
        let carried = carried.iter().map(|id| &function.variables[*id]).filter(|variable| variable.is_scalar());
        let sizes: Vec<_> = carried.map(|variable| variable.ty.size().max(4) as i64).collect();
        let bytes = sizes.iter().sum::<i64>() + self.held_bytes;
        let most = (REGISTER_BYTES / bytes.max(1)).min(BOX_BYTES / sizes.iter().max()?);
        let mut boxes = vec![Vec::new()];
        for _ in headers {
            boxes = boxes.iter().flat_map(|outer| FACTORS.map(|factor| [&outer[..], &[factor]].concat())).collect();
            boxes.retain(|factors| factors.iter().product::<i64>() <= most);
        }
        boxes.into_iter().min_by(|a, b| self.price(headers, a).total_cmp(&self.price(headers, b)))
    }
}

fn runs_of(loops: &[&Statement]) -> f64 {
    loops.iter().map(|counted| weight(counted) as f64).product()
}

impl<'a> Jam<'a> {
    /// Nothing if no box brings the price below `worthwhile` times that of single iterations. Also gives the loops that the turns share.
    pub fn best_boxes(
        &self,
        function: &Function,
        headers: &[&Loop],
        worthwhile: f64,
    ) -> Option<(Boxes, Vec<&'a Loop>)> {
        (headers.len() <= MOST_LOOPS).then_some(())?;
        let along: Vec<_> = headers.iter().map(|header| Varying::new(header.variable, self.body)).collect();
        let mut work = Work::default();
        work.add(function, self, &along, self.body, &[]);
        let (best, single) = (work.best_factors(function, headers)?, vec![1; headers.len()]);
        let pays = work.price(headers, &best) < worthwhile * work.price(headers, &single);
        pays.then_some((Boxes { factors: best }, work.loops))
    }
}

pub fn expand(expander: &mut Expander, nest: &Nest) -> Outcome {
    let (function, headers) = (&expander.code.function, nest.headers().collect::<Vec<_>>());
    let body = if nest.has_one_level() { Some(in_order(nest.body)) } else { with_lanes_named(function, nest) };
    let body = body.ok_or(Declined::Unrelated)?;
    let jam = Jam::new(function, &body, headers.iter().map(|header| header.variable)).ok_or(Declined::Unrelated)?;
    let worthwhile = if nest.has_one_level() { WORTHWHILE_PRICE } else { WORTHWHILE_FOR_ROWS };
    let (boxes, inner) = jam.best_boxes(function, &headers, worthwhile).ok_or(Declined::Unrelated)?;
    let is_shared = |own: &Loop| inner.iter().any(|common| common.variable == own.variable);
    require(!has_loop(&body, |own| own.facts.parallel && !is_shared(own)), Declined::InnerLoops)?;
    let iterations = nest.iterations(expander)?;
    let turns: i64 = boxes.factors.iter().product();

    let guess = |counted: &Loop| expander.site.estimator.largest(&counted.trips(), FEWEST_TRIPS);
    let longest = inner.iter().map(|counted| guess(counted)).reduce(Arithmetic::at_least).ok_or(Declined::Unrelated)?;
    let (fewest_trips, boxes_for_a_unit) =
        if nest.has_one_level() { (FEWEST_INNER_TRIPS, BOXES_FOR_A_UNIT) } else { (FEWEST_TRIPS_FOR_ROWS, 1) };
    let pays = (!longest.below(fewest_trips))
        .and(suits_no_tiles(function, nest, &inner, guess).ok_or(Declined::LeftToTiles)?)
        .and(iterations.clone().above(expander.units.clone() * (boxes_for_a_unit * turns)));
    expander.launch_if(iterations.below(i64::from(i32::MAX)), pays, nest, |this| {
        // One loop over all the boxes, so that short loops fill the warps too.
        let number = this.function().add_local(".box", Type::I32);
        let body = this.code.nested(|code| boxes.run(code, &headers, &jam, code.function.load(number)));
        let header = Loop::new(number, Expr::index(0), boxes.count(&headers) - 1, Expr::index(1), Vec::new());
        this.launch(nest.kernel_of(nest.band_around([&header].into_iter(), body)), false);
    })?;
    Ok(format!("Loop unrolled and jammed for large sizes: a thread's {turns} iterations share their loads"))
}

/// The body, in which only the loops that have the lanes are parallel. They may have no results but sums and the like.
fn with_lanes_named(function: &Function, nest: &Nest) -> Option<Block> {
    let inner: Vec<_> = nest.plain.splits().filter(|split| split.blocks.is_none()).collect();
    let (mut body, mut is_suited) = (nest.body.clone(), true);
    walk_block_mut(&mut body, &mut |statement| {
        let set = outer_assignments(slice::from_ref(statement));
        let StatementKind::Loop(counted) = &mut statement.kind else { return };
        let Some(split) = inner.iter().find(|split| split.headers().any(|own| own.variable == counted.variable)) else {
            counted.facts = LoopFacts::default();
            return;
        };
        let is_reduced = |set: &VarId| counted.facts.reductions.iter().any(|own| own.item.variable == *set);
        is_suited &= split.threads != Threads::Rows
            && has_plain_results(function, &counted.facts, |operator| !operator.depends_on_order())
            && set.iter().all(is_reduced);
        if nest.plain.bands.contains_key(&counted.variable) && !Named::on(counted).threads() {
            counted.clauses.get_or_insert_default().vector = Some(Width::Any);
        }
    });
    is_suited.then_some(body)
}

/// Tiles serve better where they can be had and would be full. A tiled band of one or two loops is left to them.
fn suits_no_tiles(function: &Function, nest: &Nest, inner: &[&Loop], guess: impl Fn(&Loop) -> Expr) -> Option<Expr> {
    let Ok(tiled) = schedule_in_tiles(function, nest.source, true) else { return Some(Expr::bool(true)) };
    (nest.band.len() > 2 || inner.len() > 1).then_some(())?;
    let sides = tiled.splits().filter(|split| split.blocks != Some(2)).flat_map(|split| split.headers());
    let strips = inner.iter().filter(|counted| tiled.stage_of(counted).is_some());
    let tests =
        sides.map(|side| guess(side).below(SHORT_SIDE)).chain(strips.map(|strip| guess(strip).below(FEWEST_TRIPS)));
    tests.reduce(|one, other| one.with(BinaryOp::Or, other))
}

/// How many iterations of each loop of a band a thread takes.
pub struct Boxes {
    factors: Vec<i64>,
}

impl Boxes {
    pub fn single(loops: usize) -> Boxes {
        Boxes { factors: vec![1; loops] }
    }

    /// The loops may be the band's last few.
    pub fn count(&self, headers: &[&Loop]) -> Expr {
        product(
            headers.iter().rev().zip(self.factors.iter().rev()).map(|(header, factor)| boxes_along(header, *factor)),
        )
    }

    /// How many iterations of the first loop give at most `threads` boxes, and the boxes that they give.
    pub fn fill(&self, inner: &[&Loop], threads: i64) -> (Expr, Expr) {
        let each = self.count(inner).at_least(1);
        let layers = (Expr::index(threads) / each.clone()).at_least(1);
        (layers.clone() * self.factors[0], layers * each)
    }

    /// Runs the box that has this `number`, which is below 2^31.
    pub fn run(&self, code: &mut Code, headers: &[&Loop], jam: &Jam, number: Expr) {
        let mut rest = number.convert(Type::U32);
        let mut turns = vec![Turn { values: Vec::new(), is_real: Expr::bool(true) }];
        for (depth, (header, &factor)) in headers.iter().zip(&self.factors).rev().enumerate() {
            let boxes = code.value(".boxes", boxes_along(header, factor).convert(Type::U32));
            let own = if depth + 1 == headers.len() { rest.clone() } else { rest.clone() % boxes.clone() };
            let own = code.value(".own", own.convert(Type::I64));
            rest = code.value(".rest", rest / boxes.clone());
            // Neighbouring lanes keep neighbouring iterations.
            let (first, gap) =
                if depth == 0 { (own, boxes.convert(Type::I64)) } else { (own * factor, Expr::index(1)) };
            let side: Vec<_> = (0..factor).map(|turn| turn_along(code, header, &first, gap.clone() * turn)).collect();
            turns = side.iter().flat_map(|outer| turns.iter().map(|inner| both(outer, inner))).collect();
        }
        jam.run(code, &turns);
    }
}

fn boxes_along(header: &Loop, factor: i64) -> Expr {
    (header.trips() + (factor - 1)) / factor
}

/// The iteration that lies `distance` after the box's `first`, or else that one again.
fn turn_along(code: &mut Code, header: &Loop, first: &Expr, distance: Expr) -> Turn {
    let (is_first, wanted) = (distance.as_integer() == Some(0), first.clone() + distance);
    let is_real =
        code.value(".is_real", if is_first { Expr::bool(true) } else { wanted.clone().below(header.trips()) });
    let index = header.first.clone() + Expr::select(is_real.clone(), wanted, first.clone()) * header.step.clone();
    let Variable { name, ty, .. } = code.function.variables[header.variable].clone();
    Turn { values: vec![(header.variable, code.value(&name, index.convert(ty)))], is_real }
}

fn both(outer: &Turn, inner: &Turn) -> Turn {
    Turn {
        values: [&outer.values[..], &inner.values].concat(),
        is_real: outer.is_real.clone().and(inner.is_real.clone()),
    }
}
