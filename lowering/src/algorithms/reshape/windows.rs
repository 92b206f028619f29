//! Stages sliding windows, as in filters and moving averages, where the next iteration reads the same elements one trip
//! earlier or later. A gang copies all that its iterations read to shared memory. A thread then takes a few neighbouring
//! iterations, with their loop unrolled and jammed, so that it reads each element once for all of them.
//!
//! Nothing in the nest may store to what is copied. The host's test also sees to it that the window fits.
//!
//! ```text
//! for i:                            for tile (gangs):
//!   for t: s += w[t] * x[i + t]       for k (lanes): x'[k] = x[first + k];  w'[k] = w[k]
//!                                     for lane: for t: s0 += w'[t] * x'[7 * lane + t];  s1 += ... x'[7 * lane + t + 1]
//! ```

use super::super::{Expander, in_order, level_loop};
use super::{Declined, Nest, Outcome, SHARED_BYTES, each_thread, exact_trips, require, walk_loads_mut};
use crate::builder::{Arithmetic, Builder, Code};
use crate::jam::{Jam, Turn};
use crate::usage::{
    base_variable, guarded_loads, has_loop, loaded_places, may_overlap, owned_variables, stored_places, substitute,
    value_at,
};
use acc_ir::*;
use std::collections::BTreeSet;

/// It is odd, so that the lanes' reads fall in different banks.
const TURNS: i64 = 7;
const FEWEST_TRIPS: i64 = 12;
const MOST_TRIPS: i64 = 1024;
/// The loop is unrolled until the trips read so much of a window.
const UNROLLED_BYTES: i64 = 64;

/// A load that the loop's trips make.
struct Load {
    place: Place,
    /// Under which they make it.
    guard: Expr,
    /// How many elements the next trip moves on, if the next iteration moves on by one. Nothing if it does not move.
    slide: Option<i64>,
}

struct Operand {
    load: Load,
    copy: Place,
}

/// The inner loop, whose bounds the host knows.
struct Window<'a> {
    /// Among the body's statements.
    position: usize,
    inner: &'a Loop,
    operands: Vec<Operand>,
}

pub fn expand(expander: &mut Expander, nest: &Nest) -> Outcome {
    let (function, lanes, body) = (&expander.code.function, nest.lanes(), in_order(nest.body));
    let found = body.iter().enumerate().find_map(|(position, statement)| {
        let inner = statement.as_loop().filter(|inner| !has_loop(&inner.body, |_| true))?;
        Some((position, inner, exact_trips(expander, inner)?, sliding_loads(function, nest, inner)?))
    });
    let (position, inner, trips, places) = found.ok_or(Declined::Unrelated)?;
    let (iterations, threads) = (nest.iterations(expander)?, nest.staging_threads()?);
    nest.can_copy_ahead()?;
    Jam::new(function, &body, [lanes.variable].into_iter()).ok_or(Declined::Body)?;
    let (extent, sizes) = (threads * TURNS, places.iter().map(|load| (load.place.ty.size() as i64, load.slide)));
    let fixed: i64 = sizes.clone().filter(|(_, slide)| slide.is_some()).map(|(size, _)| size * extent).sum();
    let room = ((SHARED_BYTES - fixed) / sizes.map(|(size, _)| size).sum::<i64>()).min(MOST_TRIPS);
    let room = trips.as_integer().map_or(room, |trips| room.min(trips));
    let is_short = trips.as_integer().is_some_and(|trips| trips < FEWEST_TRIPS);
    require(
        room >= FEWEST_TRIPS || nest.is_eager && room > 0,
        if is_short { Declined::FewTrips } else { Declined::SharedMemory },
    )?;

    let name = base_variable(&places[0].place).map(|base| function.variables[base].name.clone()).unwrap_or_default();
    let fits = trips.clone().above(0).and(!trips.clone().above(room));
    let pays = (!trips.below(FEWEST_TRIPS))
        .and(exact_trips(expander, lanes).ok_or(Declined::UnknownTrips)?.above(extent / 2))
        .and(iterations.above(expander.units.clone() * extent));
    expander.launch_if(fits, pays, nest, |this| {
        let operand = |load: Load| {
            let elements = Expr::index(room + load.slide.map_or(0, |_| extent));
            let copy = this.array(".window", load.place.ty.clone(), elements, Home::Local);
            Operand { load, copy: this.code.function.place(copy) }
        };
        let window = Window { position, inner, operands: places.into_iter().map(operand).collect() };
        let kernel = nest.kernel_of_tiles(
            &mut this.code,
            threads,
            nest.band.len(),
            Expr::index(extent),
            |code, first, count| {
                window.operands.iter().for_each(|operand| window.fill(code, operand, lanes.variable, &first, &count));
                each_thread(code, threads, nest.facts_around(&body), |code, thread| {
                    window.run(code, &body, lanes.variable, [first, thread * TURNS, count])
                });
            },
        );
        this.launch(kernel, false);
    })?;
    Ok(format!("Sliding window of '{name}' cached in shared memory for large sizes"))
}

/// The loads that slide, and then those that are the same for all the lanes. Nothing if none slides.
fn sliding_loads(function: &Function, nest: &Nest, inner: &Loop) -> Option<Vec<Load>> {
    let (lanes, step, stores) =
        (nest.lanes().variable, inner.step.as_integer().filter(|step| step.abs() == 1)?, stored_places(nest.body));
    let varying = &owned_variables(nest.body) - &BTreeSet::from([inner.variable]);
    let is_written = |place: &Place| stores.iter().any(|stored| may_overlap(function, stored, place));
    let is_steady = |expr: &Expr| {
        expr.variables().is_disjoint(&varying) && !expr.any(&mut |part| part.as_load().is_some_and(is_written))
    };
    let stage = |(place, guard): (Place, Expr)| {
        let value = place.clone().load();
        let is_plain = (place.ty.is_integer() || place.ty.is_float()) && !place.is_volatile;
        (is_plain && is_steady(&value) && is_steady(&guard) && value.variables().contains(&inner.variable))
            .then_some(())?;
        if !(&value.variables() | &guard.variables()).contains(&lanes) {
            return Some(Load { place, guard, slide: None });
        }
        let fits = |slide: &i64| [&value, &guard].iter().all(|expr| slides(expr, lanes, inner.variable, slide * step));
        let slide = Some([1, -1].into_iter().find(fits)?);
        Some(Load { place, guard, slide })
    };
    let mut found = Vec::new();
    guarded_loads(function, &inner.body, &Expr::bool(true), &mut found);
    // A place is replaced wherever it stands, so all its loads have to be under the one guard.
    let count =
        |block: &[Statement], place: &Place| loaded_places(block).iter().filter(|other| *other == place).count();
    let is_covered = |(place, guard): &(Place, Expr)| {
        let covered = found.iter().filter(|(other, theirs)| other == place && theirs == guard).count();
        guard.as_integer() == Some(1) || covered == count(&inner.body, place)
    };
    let mut loads: Vec<Load> = Vec::new();
    for load in found.iter().filter(|load| is_covered(load)).cloned().filter_map(stage) {
        loads.extend(loads.iter().all(|known| known.place != load.place).then_some(load));
    }
    loads.sort_by_key(|load| load.slide.is_none());
    loads.first()?.slide.map(|_| loads)
}

/// Whether the value depends on the two indices only through `lanes + factor * inner`.
fn slides(expr: &Expr, lanes: VarId, inner: VarId, factor: i64) -> bool {
    let cancels = || {
        let (mut across, rest) = Affine::of(expr).split(lanes)?;
        across.add(&rest.split(inner)?.0.into_expr(), -factor);
        across.as_constant()
    };
    let is_index = expr.as_variable().is_some_and(|variable| [lanes, inner].contains(&variable));
    expr.ty.is_integer() && cancels() == Some(0)
        || !is_index && expr.children().into_iter().all(|part| slides(part, lanes, inner, factor))
}

impl Window<'_> {
    fn trips(&self) -> Expr {
        self.inner.trips().convert(Type::I32)
    }

    fn index_on(&self, trip: Expr) -> (VarId, Expr) {
        (self.inner.variable, self.inner.first.clone() + trip.convert(Type::I64) * self.inner.step.clone())
    }

    /// Each element is loaded as some iteration of the gang would load it on some trip.
    fn fill(&self, code: &mut Code, operand: &Operand, lanes: VarId, first: &Expr, count: &Expr) {
        code.push(StatementKind::Declare(operand.copy.root_variable().expect("a copy is a variable")));
        let elements = if operand.load.slide.is_some() { self.trips() + count.clone() - 1 } else { self.trips() };
        level_loop(code, Level::Vector, [Expr::integer(Type::I32, 0), elements], LoopFacts::default(), |code, at| {
            let iteration = if operand.load.slide.is_some() {
                at.clone().at_most(count.clone() - 1)
            } else {
                Expr::integer(at.ty.clone(), 0)
            };
            let trip = at.clone() - iteration.clone();
            let trip = if operand.load.slide == Some(-1) { self.trips() - 1 - trip } else { trip };
            let values = [(lanes, first.clone() + iteration.convert(Type::I64)), self.index_on(trip)];
            let Load { place, guard, .. } = &operand.load;
            let value = Expr::select(guard.clone(), place.clone().load(), Expr::index(0).convert(place.ty.clone()));
            code.assign(operand.copy.clone().element(at), value_at(value, &values));
        });
    }

    /// Runs a thread's iterations, which lie `start` after the gang's `first`. The gang has `count`.
    fn run(&self, code: &mut Code, body: &Block, lanes: VarId, [first, start, count]: [Expr; 3]) {
        let (start, within) = (code.value(".start", start), code.function.add_local(".within", Type::I32));
        let values = |at: Expr| vec![(lanes, first.clone() + at.clone().convert(Type::I64)), (within, at)];
        let widest = self.operands.iter().map(|operand| operand.load.place.ty.size() as i64).fold(4, i64::max);
        let [unrolled, mut rolled] =
            [UNROLLED_BYTES / widest, 1].map(|unroll| self.on_copies(code, body, within, unroll));
        let mut together = code.nested(|code| {
            let jam = Jam::new(&code.function, &unrolled, [lanes, within].into_iter()).expect("its source was jammed");
            let turn = |turn: i64| Turn { values: values(start.clone() + turn), is_real: Expr::bool(true) };
            jam.run(code, &(0..TURNS).map(turn).collect::<Vec<_>>());
        });
        // Equal elements get equal subscripts.
        walk_places_mut(&mut together, &mut |place| match &mut place.steps[..] {
            [Step::Index(at)] if self.operands.iter().any(|operand| operand.copy.root == place.root) => {
                at.index = Affine::of(&at.index).into_expr()
            }
            _ => {}
        });
        code.either(
            (start.clone() + TURNS).above(count.clone()),
            |code| {
                code.stride(start.clone(), count, Expr::index(1), |code, at| {
                    substitute(&mut rolled, &values(at));
                    code.append(rolled);
                })
            },
            |code| code.append(together),
        );
    }

    /// The body of the iteration that lies `within` after the gang's first, with its loop unrolled.
    fn on_copies(&self, code: &mut Code, body: &Block, within: VarId, unroll: i64) -> Block {
        let within = code.function.load(within);
        let run_trip = |code: &mut Code, trip: Expr| {
            let mut statements = self.inner.body.clone();
            walk_loads_mut(&mut statements, &mut |place| {
                let Some(operand) = self.operands.iter().find(|operand| operand.load.place == *place) else { return };
                *place = operand.copy.clone().element(match operand.load.slide {
                    None => trip.clone(),
                    Some(1) => within.clone() + trip.clone(),
                    Some(_) => within.clone() + self.trips() - 1 - trip.clone(),
                });
            });
            substitute(&mut statements, &[self.index_on(trip)]);
            code.append(statements);
        };
        code.nested(|code| {
            code.append(body[..self.position].to_vec());
            let groups = self.trips() / unroll;
            code.stride(Expr::integer(Type::I32, 0), groups.clone(), Expr::index(1), |code, group| {
                (0..unroll).for_each(|trip| run_trip(code, group.clone() * unroll + trip))
            });
            if unroll > 1 {
                code.stride(groups * unroll, self.trips(), Expr::index(1), run_trip);
            }
            code.append(body[self.position + 1..].to_vec());
        })
    }
}
