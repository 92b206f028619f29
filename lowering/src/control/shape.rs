//! Generates the host code that sizes a launch from its trip counts. Any shape gives the right answer.

use super::Controller;
use crate::builder::{Arithmetic, Builder, divide_up, power_of_two_above, product, round_up};
use crate::kernel::Needs;
use crate::schedule::{APART_BLOCK_THREADS, Crew, Gap, MAX_BLOCK_THREADS, Schedule, Split, Threads, WARP};
use acc_abi::Family;
use acc_ir::*;
use acc_source::Diagnostic;

pub const MAX_GRID: [i64; 3] = [i32::MAX as i64, 65535, 65535];
const MAX_BLOCK: [i64; 3] = [1024, 1024, 64];
const LINE_BLOCK: i64 = 128;
/// A block's width on a grid of two axes. A light body takes twice this on long rows, for longer runs of memory.
const PLANE_WIDTH: i64 = 64;
const LONG_ROW: i64 = 1000;
const BLOCK_THREADS: i64 = acc_abi::tuning::MOST_THREADS as i64;
/// The `cost` of an iteration that takes longer than starting its block does.
const HEAVY_BODY: i64 = 256;
/// For a region with one gang, which has only its own threads to hide latency.
const LONE_BLOCK: i64 = 512;
/// The last group of rows is seldom full, so there must be several.
const GROUPS_FOR_A_GAP: i64 = 4;
const RESIDENT_THREADS: i64 = 2048;
/// Blocks for each multiprocessor, when each leaves a scalar or an array for the last one to combine.
const BLOCKS_WITH_SCALARS: i64 = 32;
const BLOCKS_WITH_ARRAYS: i64 = 2;
const SCRATCH_BYTES: i64 = 1 << 30;
/// Stand for trip counts that the host cannot guess. Inner loops of that kind are mostly a sparse matrix's rows.
const UNKNOWN_OUTER_TRIPS: [i64; 3] = [1 << 18, 1 << 10, 1 << 7];
const UNKNOWN_INNER_TRIPS: i64 = 128;
const TRIPS_FOR_A_LANE: i64 = 16;
/// The block that such loops get, where there are many rows.
pub const SPARSE_ROW_BLOCK: [i64; 2] =
    [UNKNOWN_INNER_TRIPS / TRIPS_FOR_A_LANE, BLOCK_THREADS / (UNKNOWN_INNER_TRIPS / TRIPS_FOR_A_LANE)];
const LONG_INNER_TRIPS: i64 = 255;
/// The `cost` of work that takes about as long as waking another host thread.
const WORK_FOR_A_THREAD: i64 = 8192;

pub struct Shape {
    pub grid: [Expr; 3],
    pub block: [Expr; 3],
    pub lanes: Expr,
    pub per_thread: Expr,
    pub gap: Expr,
    pub most_threads: i64,
    /// The block for large trip counts, for the report. `None` where the user's size is not a constant.
    pub usual_block: [Option<i64>; 3],
}

impl Shape {
    fn new(block: [Expr; 3], most_threads: i64, usual_block: [i64; 3]) -> Shape {
        let (lanes, usual_block) = (product(block.clone()), usual_block.map(Some));
        Shape { grid: ones(), block, lanes, per_thread: Expr::index(1), gap: Expr::index(1), most_threads, usual_block }
    }

    pub fn owners_in_block(&self, owner: Crew) -> Expr {
        match owner {
            Crew::Block => Expr::index(1),
            Crew::Row => product(self.block.clone()) / self.lanes.clone(),
            Crew::Single => product(self.block.clone()),
        }
    }
}

fn ones() -> [Expr; 3] {
    [1, 1, 1].map(Expr::index)
}

impl Controller<'_> {
    /// `slabs` holds the owner and the size of each part of scratch memory.
    pub(super) fn choose_shape(
        &mut self,
        schedule: &Schedule,
        needs: &Needs,
        slabs: &[(Crew, Expr)],
        covered: [bool; 3],
    ) -> Shape {
        let mut shape = match &schedule.tiling {
            Some(tiling) => self.tiled_shape(schedule, tiling),
            None => self.plain_shape(schedule, needs),
        };
        if self.processor == Processor::Device && (!slabs.is_empty() || needs.outlasts_iterations) {
            shape.grid = self.thinned_grid(&shape, needs, slabs, covered);
        }
        if let Some(axis) =
            schedule.splits().find(|split| matches!(split.gap, Gap::Chosen(_))).and_then(|split| split.blocks)
        {
            let group = (shape.gap.clone() / shape.block[usize::from(axis)].clone()).at_least(1);
            shape.grid[usize::from(axis)] = self.value(".grid", round_up(shape.grid[usize::from(axis)].clone(), group));
        }
        for (axis, asked) in schedule.grid.iter().enumerate() {
            if let Some(asked) = asked {
                let asked = self.estimator.largest(asked, 1).at_least(1);
                let fitted = self.value(".gangs", asked.clone().at_most(MAX_GRID[axis]));
                self.warn_if_cut(
                    asked.above(MAX_GRID[axis]),
                    "the number of gangs is more than a GPU can launch, and was cut to fit",
                );
                shape.grid[axis] = Expr::select(self.offload.clone(), fitted, Expr::index(1));
            }
        }
        shape
    }

    fn plain_shape(&mut self, schedule: &Schedule, needs: &Needs) -> Shape {
        let on_axes = schedule.splits().filter(|split| matches!(split.threads, Threads::Axis(_))).count();
        let gang_splits: Vec<_> = schedule.splits().filter(|split| split.blocks.is_some()).collect();
        let unknown = UNKNOWN_OUTER_TRIPS[on_axes.saturating_sub(1)];
        let trips: Vec<_> = gang_splits.iter().map(|split| (*split, self.trips(split, unknown))).collect();
        let mut shape = if schedule.crew() == Crew::Single {
            Shape::new(ones(), 1, [1; 3])
        } else if on_axes > 0 {
            self.block_on_axes(schedule, needs, &trips)
        } else if schedule.lanes_apart {
            self.block_of_columns(&trips[0].1)
        } else if schedule.uses(Threads::Rows) {
            self.block_of_rows(schedule, needs, &trips)
        } else {
            self.block_in_a_line(schedule, needs, trips.is_empty())
        };
        shape.grid = match self.processor {
            Processor::Cores => self.host_gangs(schedule),
            Processor::Device => self.covering_grid(&shape, &trips),
        };
        shape
    }

    pub(super) fn trips(&mut self, split: &Split, unknown: i64) -> Expr {
        let each = if split.loops.len() > 1 { unknown.isqrt() } else { unknown };
        let trips = product(split.headers().map(|header| self.estimator.largest(&header.trips(), each)));
        self.value(".trips", trips.at_least(1))
    }

    /// The user's block sizes, cut to what a GPU can launch.
    pub(super) fn asked_block(&mut self, schedule: &Schedule) -> [Option<Expr>; 3] {
        let (mut room, mut cut) = (Expr::index(self.most_threads), Expr::bool(false));
        let fitted = [0, 1, 2].map(|axis| {
            let asked = self.estimator.largest(schedule.block[axis].as_ref()?, WARP);
            let asked = self.value(".asked", asked.at_least(1));
            let fitted = self.value(".fitted", asked.clone().at_most(room.clone()).at_most(MAX_BLOCK[axis]));
            cut = cut.clone().with(BinaryOp::Or, fitted.clone().below(asked));
            room = room.clone() / fitted.clone();
            Some(fitted)
        });
        let sizes: Option<Vec<_>> = fitted.iter().flatten().map(|size| Some(size.as_integer()?.to_string())).collect();
        let to = sizes.map_or("fit".to_owned(), |sizes| format!("[{}]", sizes.join("x")));
        let (most, device) =
            (self.most_threads, if self.most_threads < MAX_BLOCK_THREADS { "this device" } else { "a GPU" });
        self.warn_if_cut(
            cut,
            &format!("the block is larger than {device} can launch ({most} threads), and was cut to {to}"),
        );
        fitted
    }

    fn warn_if_cut(&mut self, cut: Expr, message: &str) {
        match cut.as_integer() {
            _ if self.processor == Processor::Cores => {}
            Some(0) => {}
            Some(_) if self.most_threads == MAX_BLOCK_THREADS => {
                self.module.diagnostics.push(Diagnostic::warning(&self.code.span, message))
            }
            _ => self.when(cut, |this| this.operation(Operation::Warn(message.to_owned()))),
        }
    }

    fn block_on_axes(&mut self, schedule: &Schedule, needs: &Needs, splits: &[(&Split, Expr)]) -> Shape {
        let mut trips = ones();
        for (split, count) in splits {
            trips[usize::from(split.blocks.unwrap_or(0))] = count.clone();
        }
        let asked = self.asked_block(schedule);
        let mut shape = if asked.iter().any(Option::is_some) {
            let usual = [if splits.len() == 1 { LINE_BLOCK } else { WARP }, 1, 1];
            let room = Expr::index(self.most_threads) / product(asked.iter().flatten().cloned());
            let block = [0, 1, 2].map(|axis| asked[axis].clone().unwrap_or(room.clone().at_most(usual[axis])));
            let mut shape = self.as_asked(block);
            self.fill_warps(&mut shape, needs);
            shape
        } else if splits.len() == 1 {
            self.block_for_one_loop(schedule, needs, splits)
        } else {
            let [x, y, z] = trips.clone().map(power_of_two_above);
            let room = |taken: Expr| Expr::index(BLOCK_THREADS) / taken;
            // Unless threads exchange values, short rows can follow each other within a warp.
            let is_short = Expr::bool(!needs.whole_warps).and(trips[0].clone().below(PLANE_WIDTH));
            let (x, packed) = (self.value(".x", x), trips[0].clone());
            let is_light = splits.iter().any(|(split, _)| (2..=4).contains(&split.per_thread));
            let width = if is_light { 2 * PLANE_WIDTH } else { PLANE_WIDTH };
            let is_long = trips[0].clone().above(LONG_ROW);
            let narrow = x.clone().at_most(Expr::select(is_long, Expr::index(width), Expr::index(PLANE_WIDTH)));
            let y = self.value(".y", y.at_most(room(narrow.clone())));
            let z = self.value(".z", z.at_most(room(narrow * y.clone())).at_most(MAX_BLOCK[2]));
            let one_warp = Expr::index(if needs.whole_warps { WARP } else { 1 }) / (y.clone() * z.clone());
            let x = self.value(".x", x.at_most(room(y.clone() * z.clone())).at_least(one_warp));
            let x = Expr::select(is_short, packed, x);
            let tuned = self.tuned(Family::Plane, schedule, splits);
            let block = [(0, x), (1, y), (2, z)].map(|(axis, ours)| self.value(".block", tuned.or(axis, ours)));
            Shape::new(block, BLOCK_THREADS, [width, BLOCK_THREADS / width, 1])
        };
        if let Some((split, count)) = splits.iter().find(|(split, _)| split.per_thread > 1) {
            let plenty = product(trips).above(self.units.clone() * (RESIDENT_THREADS * split.per_thread));
            let long = count
                .clone()
                .above(shape.block[usize::from(split.blocks.unwrap_or(0))].clone() * (split.per_thread - 1));
            shape.per_thread = self
                .value(".per_thread", Expr::select(plenty.and(long), Expr::index(split.per_thread), Expr::index(1)));
            if let Gap::Chosen(gap) = split.gap {
                let has_groups = count.clone().above(GROUPS_FOR_A_GAP * gap * split.per_thread);
                let is_used = shape.per_thread.clone().above(1).and(has_groups);
                shape.gap = self.value(".gap", Expr::select(is_used, Expr::index(gap), Expr::index(1)));
            }
        }
        shape
    }

    /// Few iterations with much work each get smaller blocks, which reach more multiprocessors.
    fn block_for_one_loop(&mut self, schedule: &Schedule, needs: &Needs, splits: &[(&Split, Expr)]) -> Shape {
        let usual = if needs.combines_scalars || needs.outlasts_iterations { BLOCK_THREADS } else { LINE_BLOCK };
        let mut threads = Expr::index(usual);
        if schedule.bands.values().any(|band| band.cost > HEAVY_BODY) {
            let spread = power_of_two_above(splits[0].1.clone() / (self.units.clone() * 4));
            threads = threads.at_most(spread.at_least(WARP));
        }
        let threads = self.tuned(Family::Line, schedule, splits).or(0, threads);
        Shape::new([self.value(".x", threads), Expr::index(1), Expr::index(1)], BLOCK_THREADS, [usual, 1, 1])
    }

    pub(super) fn as_asked(&mut self, block: [Expr; 3]) -> Shape {
        let most_threads = product(block.clone()).as_integer().unwrap_or(self.most_threads);
        let usual_block = block.each_ref().map(Expr::as_integer);
        Shape { usual_block, ..Shape::new(block, most_threads, [1; 3]) }
    }

    /// Widens a block whose threads exchange values until it is whole warps.
    fn fill_warps(&mut self, shape: &mut Shape, needs: &Needs) {
        if !needs.whole_warps {
            return;
        }
        let [x, y, z] = shape.block.clone();
        let whole = self.value(".whole", (product(shape.block.clone()) % WARP).equals(0));
        let wide = self.value(".x", Expr::select(whole.clone(), x.clone(), round_up(x, Expr::index(WARP))));
        let y = self.value(".y", y.at_most(Expr::index(self.most_threads) / wide.clone()));
        let z = self.value(".z", z.at_most(Expr::index(self.most_threads) / (wide.clone() * y.clone())));
        shape.block = [wide, y, z];
        shape.lanes = product(shape.block.clone());
        shape.most_threads = shape.lanes.as_integer().unwrap_or(self.most_threads);
    }

    fn block_in_a_line(&mut self, schedule: &Schedule, needs: &Needs, has_no_gang_loop: bool) -> Shape {
        let [lanes, rows, _] = self.asked_block(schedule);
        let usual = match &rows {
            Some(rows) => (Expr::index(self.most_threads) / rows.clone()).at_most(WARP),
            None => Expr::index(if has_no_gang_loop && schedule.grid[0].is_none() {
                LONE_BLOCK.min(self.most_threads)
            } else {
                LINE_BLOCK
            }),
        };
        let mut shape = self.as_asked([lanes.unwrap_or(usual), rows.unwrap_or(Expr::index(1)), Expr::index(1)]);
        self.fill_warps(&mut shape, needs);
        shape
    }

    /// Whether there are so few outer iterations, and so many inner ones, that the inner loops should be divided.
    pub(super) fn columns_pay(&mut self, schedule: &Schedule) -> Expr {
        let longest = |threads, unknown| {
            let splits = schedule.splits().filter(|split| split.threads == threads);
            let trips = splits
                .map(|split| product(split.headers().map(|header| self.estimator.largest(&header.trips(), unknown))));
            trips.reduce(Arithmetic::at_least).unwrap_or(Expr::index(0))
        };
        let (outer, inner) = (longest(Threads::Rows, UNKNOWN_OUTER_TRIPS[0]), longest(Threads::Lanes, 0));
        inner.above(LONG_INNER_TRIPS).and((outer * 8).below(self.units.clone() * RESIDENT_THREADS))
    }

    fn block_of_columns(&mut self, columns: &Expr) -> Shape {
        let to_fill = power_of_two_above(self.units.clone() * (RESIDENT_THREADS / 2) / columns.clone());
        let lanes = self.value(".lanes", to_fill.at_least(2).at_most(APART_BLOCK_THREADS / 8));
        let block = [Expr::index(APART_BLOCK_THREADS) / lanes.clone(), lanes.clone(), Expr::index(1)];
        Shape { lanes, ..Shape::new(block, APART_BLOCK_THREADS, [16, APART_BLOCK_THREADS / 16, 1]) }
    }

    /// A row is a power of two up to a warp, or whole warps.
    fn block_of_rows(&mut self, schedule: &Schedule, needs: &Needs, gang_splits: &[(&Split, Expr)]) -> Shape {
        let [asked_lanes, asked_rows, _] = self.asked_block(schedule);
        let mut lanes = self.lanes_for_inner_loops(schedule, gang_splits);
        let is_ours = asked_lanes.is_none() && asked_rows.is_none();
        if is_ours {
            lanes = self.tuned(Family::Rows, schedule, gang_splits).or(0, lanes);
        }
        if needs.rows_share {
            lanes = lanes.at_least(WARP);
        }
        let mut lanes = self.value(".lanes", lanes);
        if is_ours {
            let mut rows = Expr::index(BLOCK_THREADS) / lanes.clone();
            if needs.rows_drift {
                rows = Expr::select(lanes.clone().above(WARP), Expr::index(1), rows);
            }
            let rows = self.value(".rows", rows);
            let usual = [WARP, BLOCK_THREADS / WARP, 1];
            return Shape { lanes: lanes.clone(), ..Shape::new([lanes, rows, Expr::index(1)], BLOCK_THREADS, usual) };
        }
        if let (Some(lanes), Some(rows)) = (&asked_lanes, &asked_rows)
            && let (Some(narrow @ ..WARP), Some(count)) = (lanes.as_integer(), rows.as_integer())
            && WARP % narrow == 0
            && narrow * count % WARP == 0
            && !needs.rows_share
        {
            return Shape { lanes: lanes.clone(), ..self.as_asked([lanes.clone(), rows.clone(), Expr::index(1)]) };
        }
        let width = round_up(asked_lanes.unwrap_or(Expr::index(WARP)), Expr::index(WARP));
        let width = self.value(".width", width);
        let rows = asked_rows.unwrap_or((Expr::index(LINE_BLOCK) / width.clone()).at_least(1));
        let rows = self.value(".rows", rows.at_most(Expr::index(self.most_threads) / width.clone()));
        // Inside the user's block, short inner loops still get rows narrower than a warp.
        let is_one_warp = Expr::bool(needs.rows_drift).and(rows.clone().above(1));
        let widest = Expr::select(is_one_warp, Expr::index(WARP), width.clone());
        lanes = self.value(".lanes", Expr::select(lanes.clone().below(WARP), lanes, widest));
        Shape { lanes, ..self.as_asked([width, rows, Expr::index(1)]) }
    }

    /// Enough lanes to coalesce, few enough that each has several iterations, and more if rows are scarce.
    fn lanes_for_inner_loops(&mut self, schedule: &Schedule, gang_splits: &[(&Split, Expr)]) -> Expr {
        let inner = schedule.splits().filter(|split| split.threads == Threads::Lanes);
        let longest = inner.map(|split| self.trips(split, UNKNOWN_INNER_TRIPS)).reduce(Arithmetic::at_least);
        let all = self.value(".inner", power_of_two_above(longest.unwrap_or(Expr::index(1))).at_most(1 << 20));
        let rows = gang_splits.iter().map(|(_, trips)| trips.clone()).reduce(Arithmetic::at_least);
        let to_fill = power_of_two_above(self.units.clone() * RESIDENT_THREADS / rows.unwrap_or(Expr::index(1)));
        (all.clone() / TRIPS_FOR_A_LANE).at_least(4).at_least(to_fill).at_most(all).at_most(BLOCK_THREADS)
    }

    /// A block for every few iterations.
    fn covering_grid(&mut self, shape: &Shape, splits: &[(&Split, Expr)]) -> [Expr; 3] {
        let mut grid = ones();
        for (split, trips) in splits {
            let axis = usize::from(split.blocks.unwrap_or(0));
            let width = match split.threads {
                Threads::Axis(_) => shape.block[axis].clone(),
                Threads::All => shape.owners_in_block(Crew::Single),
                Threads::Rows => shape.owners_in_block(Crew::Row),
                Threads::None | Threads::Lanes => Expr::index(1),
            };
            let each = if split.per_thread > 1 { width * shape.per_thread.clone() } else { width };
            let each = split.chunk.as_ref().map_or(each, |chunk| self.estimator.largest(chunk, 1).at_least(1));
            grid[axis] = grid[axis].clone().at_least(divide_up(trips.clone(), each));
        }
        grid.map(|size| self.value(".grid", size))
    }

    /// Fewer blocks, for a kernel in which each leaves results or needs scratch memory.
    fn thinned_grid(&mut self, shape: &Shape, needs: &Needs, slabs: &[(Crew, Expr)], covered: [bool; 3]) -> [Expr; 3] {
        let bytes = slabs.iter().map(|(owner, part)| shape.owners_in_block(*owner) * part.clone()).reduce(|a, b| a + b);
        let for_each_unit = match needs {
            Needs { combines_arrays: true, .. } => BLOCKS_WITH_ARRAYS,
            Needs { outlasts_iterations: true, .. } => RESIDENT_THREADS / BLOCK_THREADS,
            _ => BLOCKS_WITH_SCALARS,
        };
        let affordable = Expr::index(SCRATCH_BYTES) / bytes.unwrap_or(Expr::index(1));
        let mut room = self.value(".room", affordable.at_most(self.units.clone() * for_each_unit).at_least(1));
        [0, 1, 2].map(|axis| {
            let size = shape.grid[axis].clone();
            let size = if covered[axis] { size } else { self.value(".grid", size.at_most(room.clone())) };
            room = (room.clone() / size.clone()).at_least(1);
            size
        })
    }

    /// One gang for each host thread that has enough to do.
    fn host_gangs(&mut self, schedule: &Schedule) -> [Expr; 3] {
        let mut grid = ones();
        for band in schedule.bands.values() {
            let trips: Vec<_> =
                band.splits.iter().map(|split| self.trips(split, UNKNOWN_OUTER_TRIPS[0]).at_most(1 << 16)).collect();
            let work = product(trips.clone()) * (band.cost + 1) / WORK_FOR_A_THREAD;
            let axis = usize::from(band.splits[0].blocks.unwrap_or(0));
            grid[axis] = grid[axis].clone().at_least(work.at_most(trips[0].clone()).at_most(self.units.clone()));
        }
        grid
    }
}
