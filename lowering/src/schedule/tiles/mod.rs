//! Schedules a nest in tiles, where its iterations share loads or would make them uncoalesced.
//!
//! Three choices are made apart. One or two parallel loops become the tile's *sides*. For those, `staging` and
//! `in_place` find the accesses that can go through shared memory. The iterations are then grouped into threads as
//! registers and shared memory allow. `model` prices each result beside the schedule without tiles, and the cheapest
//! wins. Each iteration still does its own operations in their own order, and reductions are combined as in any kernel.

mod few_rows;
mod in_place;
mod layout;
mod model;
mod predicate;
mod products;
mod slopes;
mod staging;

pub use few_rows::for_few_rows;
pub use layout::{Operand, Stage, Strip, Tile};
pub use predicate::predicated;
pub use products::{Product, on_tensor_cores};
pub use slopes::Slope;

use super::bands::{
    Named, as_loop, band_from, can_take_every_block, has_plain_results, reads_partial_results, sole_nest,
};
use super::stride::order_for_lanes;
use super::{Band, Declined, KernelSource, Schedule, Split, Threads, grid};
use crate::builder::product;
use crate::usage::{base_variable, cached_variables, cost, outer_assignments};
use acc_abi::gpu::{MAX_BLOCK_THREADS, WARP};
use acc_ir::*;
use layout::shared_bytes;
use model::Model;
use staging::Nest;

const USUAL_THREADS: i64 = 256;
const SHARED_BYTES: i64 = 40 * 1024;
/// The bytes of a thread's registers that may hold its iterations' variables.
const REGISTER_BYTES: i64 = 256;
/// The `cost` of a thread's iterations together, for one trip of a strip, beyond which loads no longer matter.
const ENOUGH_WORK: i64 = 1024;
/// Loops shorter than this leave most of a tile empty.
pub const FEWEST_TRIPS: i64 = 16;
/// A test that may fail is worth a time this much shorter.
const SPECULATION_GAIN: f64 = 0.8;

/// With `may_speculate`, loads that the source makes only under a condition can be staged too.
pub fn schedule(function: &Function, source: &KernelSource, may_speculate: bool) -> Result<Schedule, Declined> {
    let root = &source.body[sole_nest(function, &source.body).ok_or(Declined::SeveralNests)?];
    let attempt = |nest: &Statement, edge| schedule_nest(function, source, (root, nest), edge, may_speculate);
    let as_triangle = slopes::squared_off(function, root).and_then(|(nest, edge)| attempt(&nest, Some(edge)).ok());
    as_triangle.map_or_else(|| attempt(root, None), Ok)
}

/// `nest` is `root`, or the rectangle around it.
fn schedule_nest(
    function: &Function,
    source: &KernelSource,
    (root, nest): (&Statement, &Statement),
    edge: Option<Slope>,
    may_speculate: bool,
) -> Result<Schedule, Declined> {
    let loops = band_from(nest);
    let (body, band) = (&as_loop(loops[loops.len() - 1]).body, order_for_lanes(function, &loops));
    if !can_take_every_block(function, source, root, &band) {
        return Err(Declined::GangsArePlaced);
    }
    let facts = &as_loop(root).facts;
    if !has_plain_results(function, facts, |operator| operator == operator.plain())
        || reads_partial_results(facts, body)
    {
        return Err(Declined::Results);
    }
    let mut schedule = grid::requested_sizes(source, nest);
    let chooser = Chooser { nest: Nest::new(function, body, edge), asked_threads: asked_threads(&schedule)? };
    let Candidate { sides, tile, stages, .. } = chooser.choose(&band, may_speculate)?;
    let split = |index: VarId| band.iter().copied().filter(move |statement| as_loop(statement).variable == index);
    let batch: Vec<_> = band.iter().copied().filter(|other| !sides.contains(&as_loop(other).variable)).collect();
    let mut splits = Vec::from_iter((!batch.is_empty()).then(|| Split::new(&batch, Some(2), Threads::None)));
    for (axis, index) in sides.iter().enumerate().rev() {
        splits.push(Split::new(&split(*index).collect::<Vec<_>>(), Some(axis as u8), Threads::Axis(axis as u8)));
    }
    schedule.bands.insert(as_loop(root).variable, Band { splits, cost: cost(body) });
    Ok(Schedule { tile: Some(tile), stages, ..schedule })
}

fn asked_threads(schedule: &Schedule) -> Result<Option<i64>, Declined> {
    if schedule.block.iter().all(Option::is_none) {
        return Ok(None);
    }
    let threads = product(schedule.block.iter().flatten().cloned()).as_integer();
    let is_whole_warps = |threads: &i64| (WARP..=MAX_BLOCK_THREADS).contains(threads) && threads % WARP == 0;
    threads.filter(is_whole_warps).map(Some).ok_or(Declined::BlockSize)
}

fn is_short(counted: &Loop) -> bool {
    counted.trips().as_integer().is_some_and(|trips| trips < FEWEST_TRIPS)
}

struct Chooser<'a> {
    nest: Nest<'a>,
    asked_threads: Option<i64>,
}

struct Candidate {
    /// The indices of the loops on the tile's sides.
    sides: Vec<VarId>,
    tile: Tile,
    stages: Vec<Stage>,
}

impl Chooser<'_> {
    /// The last of the band's loops is the best for the lanes.
    fn choose(&self, band: &[&Statement], may_speculate: bool) -> Result<Candidate, Declined> {
        let indices: Vec<_> = band.iter().rev().map(|statement| as_loop(statement).variable).collect();
        let is_long = |index: &VarId| band.iter().map(|s| as_loop(s)).any(|c| c.variable == *index && !is_short(c));
        if !is_long(&indices[0]) {
            return Err(Declined::ShortLoops);
        }
        let mut candidates = Vec::new();
        for speculates in [false, true].into_iter().take(1 + usize::from(may_speculate)) {
            for second in indices[1..].iter().filter(|index| is_long(index)) {
                candidates.extend(self.on_two_sides([indices[0], *second], speculates));
            }
            candidates.extend(self.on_one_side(&indices, speculates));
        }
        if candidates.is_empty() {
            return Err(if self.nest.can_interleave() { Declined::NothingToStage } else { Declined::Body });
        }
        candidates.retain(|candidate| shared_bytes(&candidate.tile, &candidate.stages) <= SHARED_BYTES);
        let priced = candidates.into_iter().map(|candidate| (self.relative_time(&candidate), candidate));
        match priced.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((time, best)) if time < 1.0 || self.is_asked_for(&best) => Ok(best),
            Some(_) => Err(Declined::NoGain),
            None => Err(Declined::SharedMemory),
        }
    }

    /// Beside the time without tiles.
    fn relative_time(&self, Candidate { sides, tile, stages }: &Candidate) -> f64 {
        let time = |tiled| Model { function: self.nest.function, sides, tiled }.time(self.nest.body);
        let speculates = stages.iter().flat_map(|stage| &stage.operands).any(|operand| operand.is_speculated);
        time(Some((tile, stages))) / time(None) / if speculates { SPECULATION_GAIN } else { 1.0 }
    }

    /// Whether a `cache` directive names an array that the candidate stages.
    fn is_asked_for(&self, candidate: &Candidate) -> bool {
        let named = cached_variables(self.nest.body);
        let mut operands = candidate.stages.iter().flat_map(|stage| &stage.operands);
        operands.any(|operand| base_variable(&operand.place).is_some_and(|base| named.contains(&base)))
    }

    fn on_two_sides(&self, sides: [VarId; 2], speculates: bool) -> Vec<Candidate> {
        let is_between_sides = |edge: &Slope| sides.contains(&edge.index) && sides.contains(&edge.follows);
        if !self.nest.can_interleave() || !self.nest.edge.iter().all(is_between_sides) {
            return Vec::new();
        }
        let with_strips = self.group_for_reuse(self.nest.strips(&sides, speculates));
        let transposed = self.nest.transposed_loads(sides).and_then(|stage| self.group_for_transpose(stage));
        let candidate = |(tile, stages)| Candidate { sides: sides.to_vec(), tile, stages };
        with_strips.into_iter().chain(transposed).map(candidate).collect()
    }

    /// As many iterations to a thread as its registers hold, since each operand then serves more of them.
    fn group_for_reuse(&self, mut stages: Vec<Stage>) -> Option<(Tile, Vec<Stage>)> {
        let threads = self.asked_threads.unwrap_or(USUAL_THREADS);
        let (mut carried, mut work) = (std::collections::BTreeSet::new(), None);
        for counted in self.staged_loops(&stages) {
            carried.extend(outer_assignments(&counted.body));
            work = work.max(Some(cost(&counted.body).max(1)));
        }
        // The next strip's loads wait in registers, and any more of them would spill.
        set_strips(&mut stages, |_| 8);
        let bytes: i64 = carried.iter().map(|variable| self.nest.function.variables[*variable].ty.size() as i64).sum();
        let registers = REGISTER_BYTES.min(REGISTER_BYTES * USUAL_THREADS / threads);
        let most = (registers / bytes.max(4)).min(ENOUGH_WORK / work?).clamp(4, 64);
        let with_turns = |log: u32| {
            let each = [log / 2, log - log / 2].map(|log| 1 << log);
            Tile { threads: [16, threads / 16], each, copiers: 0, edge: self.nest.edge.clone(), product: None }
        };
        let mut tiles = (2..=most.ilog2()).rev().map(with_turns);
        Some((tiles.find(|tile| shared_bytes(tile, &stages) <= SHARED_BYTES).unwrap_or(with_turns(2)), stages))
    }

    /// A square whose rows are whole warps, and a larger one where the iterations are very light.
    fn group_for_transpose(&self, stage: Stage) -> Option<(Tile, Vec<Stage>)> {
        let (bytes, work): (i64, _) = (stage.operands.iter().map(Operand::bytes).sum(), cost(self.nest.body));
        let side = if bytes <= 4 && work < 40 { 2 * WARP } else { WARP };
        let threads = [WARP, self.asked_threads.unwrap_or(USUAL_THREADS) / WARP];
        let tile = Tile { threads, each: [side / WARP, side / threads[1]], copiers: 0, edge: None, product: None };
        (work < ENOUGH_WORK / 4).then(|| (tile, vec![stage]))
    }

    /// A thread has one iteration. `indices` are those of the band, with the side's first.
    fn on_one_side(&self, indices: &[VarId], speculates: bool) -> Vec<Candidate> {
        let Nest { function, body, edge, .. } = &self.nest;
        if edge.is_some() {
            return Vec::new();
        }
        let mut strips = if self.nest.can_interleave() { self.nest.strips(&indices[..1], speculates) } else { vec![] };
        // The user has put the lanes on such a loop.
        strips.retain(|stage| !self.staged_loops(std::slice::from_ref(stage)).iter().any(|c| Named::on(c).threads()));
        let in_place = in_place::stages(function, body, indices);
        let is_free =
            |stage: &&Stage| stage.strip.iter().all(|own| !strips.iter().any(|other| other.is_along(own.index)));
        let both = strips.iter().chain(in_place.iter().filter(is_free)).cloned().collect();
        let candidate = |mut stages: Vec<Stage>| {
            let tile = self.group_in_a_line(&mut stages);
            Candidate { sides: indices[..1].to_vec(), tile, stages }
        };
        [strips, in_place, both].into_iter().filter(|stages| !stages.is_empty()).map(candidate).collect()
    }

    /// The more shared memory each thread needs, the smaller the block and the shorter the strips.
    fn group_in_a_line(&self, stages: &mut [Stage]) -> Tile {
        let walks_rows = |stage: &Stage| stage.operands.iter().any(|operand| operand.varies[0]);
        let in_place = stages.iter().filter(|stage| stage.is_in_place());
        let widest = in_place.map(|stage| stage.operands.iter().map(Operand::bytes).sum::<i64>()).max();
        let usual = match widest {
            Some(_) => USUAL_THREADS / 4,
            None if stages.iter().any(walks_rows) => USUAL_THREADS / 2,
            None => USUAL_THREADS,
        };
        set_strips(stages, |stage| match widest {
            Some(17..) if stage.is_in_place() => 8,
            _ if walks_rows(stage) => 16,
            _ => 128,
        });
        Tile { threads: [self.asked_threads.unwrap_or(usual), 1], each: [1, 1], copiers: 0, edge: None, product: None }
    }

    fn staged_loops(&self, stages: &[Stage]) -> Vec<Loop> {
        let mut loops = Vec::new();
        walk_block(self.nest.body, &mut |statement| {
            let is_staged = |counted: &&Loop| stages.iter().any(|stage| stage.is_along(counted.variable));
            loops.extend(statement.as_loop().filter(is_staged).cloned());
        });
        loops
    }
}

fn set_strips(stages: &mut [Stage], trips: impl Fn(&Stage) -> i64) {
    for stage in stages {
        let trips = trips(stage);
        stage.strip.iter_mut().for_each(|strip| strip.trips = trips);
    }
}
