//! Blocks for a kernel whose loops each have an axis of the grid.

use super::Sizer;
use super::{BLOCK_THREADS, LINE_BLOCK, RESIDENT_THREADS, Shape, ones};
use crate::builder::{Arithmetic, Builder, power_of_two_above, product};
use crate::kernel::Needs;
use crate::schedule::{Gap, Schedule, Split};
use acc_abi::Family;
use acc_abi::gpu::{MAX_BLOCK, WARP};
use acc_ir::*;

/// A block's width on a grid of several axes.
const PLANE_WIDTH: i64 = 64;
/// Rows shorter than this get a block of just their width, and a light body takes twice the usual on longer ones.
const SHORT_ROW: i64 = 128;
const LONG_ROW: i64 = 1000;
/// The `cost` of an iteration that takes longer than starting its block does.
const HEAVY_BODY: i64 = 256;
/// The last group of rows is seldom full, so there must be several.
const GROUPS_FOR_A_GAP: i64 = 2;

impl Sizer<'_> {
    pub(super) fn block_on_axes(&mut self, schedule: &Schedule, needs: &Needs, splits: &[(&Split, Expr)]) -> Shape {
        let mut trips = ones();
        for (split, count) in splits {
            trips[usize::from(split.blocks.unwrap_or(0))] = count.clone();
        }
        let asked = self.asked_block(schedule);
        let mut shape = if asked.iter().any(Option::is_some) {
            self.completed_block(asked, if splits.len() == 1 { LINE_BLOCK } else { WARP }, needs)
        } else if splits.len() == 1 {
            self.block_for_one_loop(schedule, needs, splits)
        } else {
            self.block_for_a_nest(schedule, needs, splits, &trips)
        };
        if let Some((split, count)) = splits.iter().find(|(split, _)| split.per_thread > 1) {
            self.give_threads_several(&mut shape, split, count, product(trips));
        }
        shape
    }

    /// The user's sizes, with `width` along x if that is left open.
    fn completed_block(&mut self, asked: [Option<Expr>; 3], width: i64, needs: &Needs) -> Shape {
        let room = Expr::index(self.most_threads) / product(asked.iter().flatten().cloned());
        let block = [0, 1, 2].map(|axis| asked[axis].clone().unwrap_or(room.clone().at_most([width, 1, 1][axis])));
        let mut shape = self.as_asked(block);
        self.fill_warps(&mut shape, needs);
        shape
    }

    /// Few iterations with much work each get smaller blocks, which reach more multiprocessors.
    fn block_for_one_loop(&mut self, schedule: &Schedule, needs: &Needs, splits: &[(&Split, Expr)]) -> Shape {
        let usual = if needs.combines_scalars || needs.outlasts_iterations { BLOCK_THREADS } else { LINE_BLOCK };
        let mut threads = Expr::index(usual);
        if schedule.bands.values().any(|band| band.cost > HEAVY_BODY) {
            let spread = power_of_two_above(splits[0].1.clone() / (self.construct.units.clone() * 4));
            threads = threads.at_most(spread.at_least(WARP));
        }
        let threads = self.tuned(Family::Line, schedule, splits).or(0, threads);
        Shape::new([self.value(".x", threads), Expr::index(1), Expr::index(1)], BLOCK_THREADS, [usual, 1, 1])
    }

    fn block_for_a_nest(
        &mut self,
        schedule: &Schedule,
        needs: &Needs,
        splits: &[(&Split, Expr)],
        trips: &[Expr; 3],
    ) -> Shape {
        let (usual, on_long_rows) = match splits.iter().map(|(split, _)| split).find(|split| split.per_thread > 1) {
            _ if let Some(width) = schedule.patch_width => (width, width),
            // A squarer block reads less of a halo.
            Some(split) if split.is_wide_stencil && splits.len() == 3 => (WARP, WARP),
            Some(split) if !split.is_wide_stencil => (PLANE_WIDTH, 2 * PLANE_WIDTH),
            _ => (PLANE_WIDTH, PLANE_WIDTH),
        };
        // Unless threads exchange values, short rows can follow each other within a warp.
        let is_short =
            Expr::bool(!needs.whole_warps && schedule.patch_width.is_none()).and(trips[0].clone().below(SHORT_ROW));
        let width = Expr::select(trips[0].clone().above(LONG_ROW), Expr::index(on_long_rows), Expr::index(usual));
        let [x, y, z] = trips.clone().map(power_of_two_above);
        let x = self.value(".x", x);
        let narrow = self.value(".x", Expr::select(is_short.clone(), x.clone(), x.clone().at_most(width)));

        let room = |taken: Expr| Expr::index(BLOCK_THREADS) / taken;
        let y = y.at_most(room(narrow.clone()));
        let y = self.value(".y", Expr::select(is_short.clone(), y.clone().at_most(trips[1].clone()), y));
        let z = z.at_most(room(narrow * power_of_two_above(y.clone())));
        let z = self.value(".z", z.at_most(MAX_BLOCK[2]));
        let one_warp = Expr::index(if needs.whole_warps { WARP } else { 1 }) / (y.clone() * z.clone());
        let x = Expr::select(is_short, trips[0].clone(), x.at_most(room(y.clone() * z.clone())).at_least(one_warp));

        let tuned = self.tuned(Family::Plane, schedule, splits);
        let block = [(0, x), (1, y), (2, z)].map(|(axis, ours)| self.value(".block", tuned.or(axis, ours)));
        Shape::new(block, BLOCK_THREADS, [on_long_rows, BLOCK_THREADS / on_long_rows, 1])
    }

    /// Threads take several iterations of the split only where enough threads are left to fill the device.
    fn give_threads_several(&mut self, shape: &mut Shape, split: &Split, trips: &Expr, all_trips: Expr) {
        let plenty = all_trips.above(self.construct.units.clone() * (RESIDENT_THREADS * split.per_thread));
        let width = shape.block[usize::from(split.blocks.unwrap_or(0))].clone();
        let takes_several = self.value(".several", plenty.and(trips.clone().above(width * (split.per_thread - 1))));
        shape.per_thread = Expr::select(takes_several.clone(), Expr::index(split.per_thread), Expr::index(1));
        if let Gap::Chosen(gap) = split.gap {
            let has_groups = trips.clone().above(GROUPS_FOR_A_GAP * gap * split.per_thread);
            shape.gap =
                self.value(".gap", Expr::select(takes_several.and(has_groups), Expr::index(gap), Expr::index(1)));
        }
    }
}
