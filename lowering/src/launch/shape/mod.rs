//! Generates the host code that sizes a launch from its trip counts. Any shape gives the right answer.

mod axes;
mod grid;
mod rows;
mod speculation;
mod tiled;
mod tuning;

pub use rows::SPARSE_ROW_BLOCK;

use crate::builder::{Arithmetic, Builder, Code, product, round_up};
use crate::entry::Construct;
use crate::estimate::Estimator;
use crate::kernel::Needs;
use crate::schedule::{GroupKind, Schedule, Split, Threads};
use acc_abi::gpu::{MAX_BLOCK, MAX_BLOCK_THREADS, MULTIPROCESSOR, WARP};
use acc_ir::*;
use acc_source::{Diagnostic, Diagnostics};

const LINE_BLOCK: i64 = 128;
const BLOCK_THREADS: i64 = acc_abi::tuning::MOST_THREADS as i64;
/// For a region with one gang, which has only its own threads to hide latency.
const LONE_BLOCK: i64 = 512;
const RESIDENT_THREADS: i64 = MULTIPROCESSOR.threads;
/// Stand for trip counts that the host cannot guess, on a grid of one, two or three axes.
const UNKNOWN_OUTER_TRIPS: [i64; 3] = [1 << 18, 1 << 10, 1 << 7];

/// Sizes one launch.
pub struct Sizer<'a> {
    pub code: &'a mut Code,
    pub construct: &'a Construct,
    pub estimator: &'a Estimator,
    /// The kernel's statements.
    pub body: &'a [Statement],
    /// As in `KernelSite`.
    pub usual_trips: Option<&'a Expr>,
    pub processor: Processor,
    /// In a block.
    pub most_threads: i64,
    pub kernel: KernelId,
    pub diagnostics: &'a mut Diagnostics,
}

impl Builder for Sizer<'_> {
    fn code(&mut self) -> &mut Code {
        self.code
    }
}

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

    pub fn owners_in_block(&self, owner: GroupKind) -> Expr {
        match owner {
            GroupKind::Block => Expr::index(1),
            GroupKind::Row => product(self.block.clone()) / self.lanes.clone(),
            GroupKind::Single => product(self.block.clone()),
        }
    }
}

fn ones() -> [Expr; 3] {
    [1, 1, 1].map(Expr::index)
}

impl Sizer<'_> {
    /// `slabs` holds the owner and the size of each part of scratch memory.
    pub(super) fn choose_shape(
        &mut self,
        schedule: &Schedule,
        needs: &Needs,
        slabs: &[(GroupKind, Expr)],
        covered: [bool; 3],
    ) -> Shape {
        let mut shape = match &schedule.tile {
            Some(tile) => self.tiled_shape(schedule, tile),
            None => self.plain_shape(schedule, needs),
        };
        if self.processor == Processor::Device && (!slabs.is_empty() || needs.outlasts_iterations) {
            let is_short = schedule.splits().any(|split| split.per_thread > 1 && split.threads == Threads::Axis(0));
            shape.grid = self.thinned_grid(&shape, needs, slabs, covered, is_short);
        }
        self.complete_groups(&mut shape, schedule);
        self.obey_gang_counts(&mut shape, schedule);
        shape
    }

    fn plain_shape(&mut self, schedule: &Schedule, needs: &Needs) -> Shape {
        let on_axes = schedule.splits().filter(|split| matches!(split.threads, Threads::Axis(_))).count();
        let gang_splits: Vec<_> = schedule.splits().filter(|split| split.blocks.is_some()).collect();
        let unknown = UNKNOWN_OUTER_TRIPS[on_axes.saturating_sub(1)];
        let trips: Vec<_> = gang_splits.iter().map(|split| (*split, self.trips(split, unknown))).collect();
        let mut shape = if schedule.gang_kind() == GroupKind::Single {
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
                self.diagnostics.push(Diagnostic::warning(&self.code.span, message))
            }
            _ => self.when(cut, |this| this.operation(Operation::Warn(message.to_owned()))),
        }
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
}
