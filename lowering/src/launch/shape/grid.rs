//! How many blocks a launch has, once their shape is chosen.

use super::Sizer;
use super::{BLOCK_THREADS, RESIDENT_THREADS, Shape, UNKNOWN_OUTER_TRIPS, ones};
use crate::builder::{Arithmetic, Builder, divide_up, product, round_up};
use crate::kernel::Needs;
use crate::schedule::{Gap, GroupKind, Schedule, Split, Threads};
use crate::usage::{UNKNOWN_TRIPS, cost_with, usual_trips};
use acc_abi::gpu::MAX_GRID;
use acc_ir::*;

/// Blocks for each multiprocessor, when each leaves a scalar or an array for the last one to combine.
const BLOCKS_WITH_SCALARS: i64 = 32;
/// Counting a block in takes as long as a few short iterations do. So its threads go round several times, while that leaves
/// enough blocks.
const ROUNDS_OF_SHORT_ITERATIONS: i64 = 8;
const FEWEST_BLOCKS_WITH_SCALARS: i64 = 4;
const BLOCKS_WITH_ARRAYS: i64 = 2;
/// The scratch memory of a launch is kept to the larger of these. A card's memory grows with its multiprocessors.
const SCRATCH_BYTES: i64 = 1 << 30;
const SCRATCH_BYTES_FOR_A_UNIT: i64 = 32 << 20;
/// The `cost` of work that takes about as long as waking another host thread.
const WORK_FOR_A_THREAD: i64 = 8192;

impl Sizer<'_> {
    /// Threads whose iterations lie a gap apart fill each other's gaps, so no group of them may be cut short.
    pub(super) fn complete_groups(&mut self, shape: &mut Shape, schedule: &Schedule) {
        let spaced = schedule.splits().filter(|split| matches!(split.gap, Gap::Chosen(_)));
        for axis in spaced.filter_map(|split| split.blocks.map(usize::from)) {
            let group = (shape.gap.clone() / shape.block[axis].clone()).at_least(1);
            shape.grid[axis] = self.value(".grid", round_up(shape.grid[axis].clone(), group));
        }
    }

    pub(super) fn obey_gang_counts(&mut self, shape: &mut Shape, schedule: &Schedule) {
        for (axis, asked) in schedule.grid.iter().enumerate().filter_map(|(axis, asked)| Some((axis, asked.as_ref()?)))
        {
            let asked = self.estimator.largest(asked, 1).at_least(1);
            let fitted = self.value(".gangs", asked.clone().at_most(MAX_GRID[axis]));
            let message = "the number of gangs is more than a GPU can launch, and was cut to fit";
            self.warn_if_cut(asked.above(MAX_GRID[axis]), message);
            shape.grid[axis] = Expr::select(self.construct.offload.clone(), fitted, Expr::index(1));
        }
    }

    /// A block for every few iterations.
    pub(super) fn covering_grid(&mut self, shape: &Shape, splits: &[(&Split, Expr)]) -> [Expr; 3] {
        let mut grid = ones();
        for (split, trips) in splits {
            let axis = usize::from(split.blocks.unwrap_or(0));
            let width = match split.threads {
                Threads::Axis(_) => shape.block[axis].clone(),
                Threads::All => shape.owners_in_block(GroupKind::Single),
                Threads::Rows => shape.owners_in_block(GroupKind::Row),
                Threads::None | Threads::Lanes => Expr::index(1),
            };
            let each = if split.per_thread > 1 { width * shape.per_thread.clone() } else { width };
            let each = split.chunk.as_ref().map_or(each, |chunk| self.estimator.largest(chunk, 1).at_least(1));
            grid[axis] = grid[axis].clone().at_least(divide_up(trips.clone(), each));
        }
        grid.map(|size| self.value(".grid", size))
    }

    /// Fewer blocks, for a kernel in which each leaves results or needs scratch memory.
    pub(super) fn thinned_grid(
        &mut self,
        shape: &Shape,
        needs: &Needs,
        slabs: &[(GroupKind, Expr)],
        covered: [bool; 3],
        is_short: bool,
    ) -> [Expr; 3] {
        let for_each_unit = |blocks: i64| self.construct.units.clone() * blocks;
        let wanted = match needs {
            Needs { combines_arrays: true, .. } => for_each_unit(BLOCKS_WITH_ARRAYS),
            Needs { outlasts_iterations: true, .. } => for_each_unit(RESIDENT_THREADS / BLOCK_THREADS),
            Needs { combines_scalars: true, .. } if is_short => (product(shape.grid.clone())
                / ROUNDS_OF_SHORT_ITERATIONS)
                .at_least(for_each_unit(FEWEST_BLOCKS_WITH_SCALARS))
                .at_most(for_each_unit(BLOCKS_WITH_SCALARS)),
            _ => for_each_unit(BLOCKS_WITH_SCALARS),
        };
        let mut room = self.value(".room", self.affordable_blocks(shape, slabs).at_most(wanted).at_least(1));
        [0, 1, 2].map(|axis| {
            let size = shape.grid[axis].clone();
            let size = if covered[axis] { size } else { self.value(".grid", size.at_most(room.clone())) };
            room = (room.clone() / size.clone()).at_least(1);
            size
        })
    }

    /// Cuts a number of gangs that the user gave to what the scratch memory allows.
    pub fn thin_counted_gangs(&mut self, shape: &mut Shape, slabs: &[(GroupKind, Expr)]) {
        let affordable = self.affordable_blocks(shape, slabs).at_least(1);
        shape.grid[0] = self.value(".gangs", shape.grid[0].clone().at_most(affordable));
    }

    fn affordable_blocks(&self, shape: &Shape, slabs: &[(GroupKind, Expr)]) -> Expr {
        let bytes = slabs.iter().map(|(owner, part)| shape.owners_in_block(*owner) * part.clone()).reduce(|a, b| a + b);
        let budget = (self.construct.units.clone() * SCRATCH_BYTES_FOR_A_UNIT).at_least(SCRATCH_BYTES);
        bytes.map_or(Expr::index(SCRATCH_BYTES), |bytes| budget / bytes)
    }

    /// One gang for each host thread that has enough to do.
    pub(super) fn host_gangs(&mut self, schedule: &Schedule) -> [Expr; 3] {
        let mut grid = ones();
        walk_block(self.body, &mut |statement| {
            let Some((band, outermost)) = schedule.band_at(statement).zip(statement.as_loop()) else { return };
            let trips: Vec<_> =
                band.splits.iter().map(|split| self.trips(split, UNKNOWN_OUTER_TRIPS[0]).at_most(1 << 16)).collect();
            let each = cost_with(band.body(outermost), &|statement| self.likely_trips(statement)) + 1;
            let work = product(trips.clone()).at_most(1 << 30) * self.value(".cost", each) / WORK_FOR_A_THREAD;
            let axis = usize::from(band.splits[0].blocks.unwrap_or(0));
            grid[axis] =
                grid[axis].clone().at_least(work.at_most(trips[0].clone()).at_most(self.construct.units.clone()));
        });
        grid
    }

    /// A guess may be from a stale copy, and too few threads cost more than too many.
    fn likely_trips(&self, statement: &Statement) -> Expr {
        match statement.as_loop().map(Loop::trips) {
            Some(trips) if self.estimator.is_exact(&trips) => self.estimator.largest(&trips, UNKNOWN_TRIPS),
            Some(trips) => self.estimator.largest(&trips, 0).at_least(UNKNOWN_TRIPS),
            None => Expr::index(usual_trips(statement)),
        }
    }
}
