//! Blocks whose rows each take an outer iteration, and divide its inner loops among their lanes.

use super::Sizer;
use super::{BLOCK_THREADS, LINE_BLOCK, RESIDENT_THREADS, Shape, UNKNOWN_OUTER_TRIPS};
use crate::builder::{Arithmetic, Builder, power_of_two_above, product, round_up};
use crate::kernel::Needs;
use crate::schedule::{APART_BLOCK_THREADS, Schedule, Split, Threads};
use acc_abi::Family;
use acc_abi::gpu::WARP;
use acc_ir::*;

/// Stands for a trip count that the host cannot guess. Inner loops of that kind are mostly a sparse matrix's rows.
const UNKNOWN_INNER_TRIPS: i64 = 128;
const TRIPS_FOR_A_LANE: i64 = 16;
/// A lane of a ragged row takes so many at once.
const TRIPS_OF_A_ROUND: i64 = 4;
/// The block that such loops get, where there are many rows.
pub const SPARSE_ROW_BLOCK: [i64; 2] =
    [UNKNOWN_INNER_TRIPS / TRIPS_FOR_A_LANE, BLOCK_THREADS / (UNKNOWN_INNER_TRIPS / TRIPS_FOR_A_LANE)];
const LONG_INNER_TRIPS: i64 = 255;
/// The `cost` up to which a lane's iteration makes do with the registers that the largest block leaves it.
const LIGHT_BODY: i64 = 200;

impl Sizer<'_> {
    /// Whether there are so few outer iterations, and so many inner ones, that the inner loops should be divided.
    pub fn columns_pay(&mut self, schedule: &Schedule) -> Expr {
        let longest = |threads, unknown| {
            let splits = schedule.splits().filter(|split| split.threads == threads);
            let trips = splits
                .map(|split| product(split.headers().map(|header| self.estimator.largest(&header.trips(), unknown))));
            trips.reduce(Arithmetic::at_least).unwrap_or(Expr::index(0))
        };
        let (outer, inner) = (longest(Threads::Rows, UNKNOWN_OUTER_TRIPS[0]), longest(Threads::Lanes, 0));
        inner.above(LONG_INNER_TRIPS).and((outer * 8).below(self.construct.units.clone() * RESIDENT_THREADS))
    }

    pub(super) fn block_of_columns(&mut self, columns: &Expr) -> Shape {
        let to_fill = power_of_two_above(self.construct.units.clone() * (RESIDENT_THREADS / 2) / columns.clone());
        let lanes = self.value(".lanes", to_fill.at_least(2).at_most(APART_BLOCK_THREADS / 8));
        let block = [Expr::index(APART_BLOCK_THREADS) / lanes.clone(), lanes.clone(), Expr::index(1)];
        Shape { lanes, ..Shape::new(block, APART_BLOCK_THREADS, [16, APART_BLOCK_THREADS / 16, 1]) }
    }

    /// A row is a power of two up to a warp, or whole warps.
    pub(super) fn block_of_rows(
        &mut self,
        schedule: &Schedule,
        needs: &Needs,
        gang_splits: &[(&Split, Expr)],
    ) -> Shape {
        let [asked_lanes, asked_rows, _] = self.asked_block(schedule);
        let is_ours = asked_lanes.is_none() && asked_rows.is_none();
        let widest = if is_ours { self.widest_row(schedule) } else { BLOCK_THREADS };
        let mut lanes = self.lanes_for_inner_loops(schedule, gang_splits, widest);
        if is_ours {
            lanes = self.tuned(Family::Rows, schedule, gang_splits).or(0, lanes);
        }
        let lanes = self.value(".lanes", if needs.rows_share { lanes.at_least(WARP) } else { lanes });
        match (asked_lanes, asked_rows) {
            (None, None) => self.own_rows(lanes, widest, needs),
            (Some(lanes), Some(rows)) if are_narrow_rows(&lanes, &rows) && !needs.rows_share => {
                Shape { lanes: lanes.clone(), ..self.as_asked([lanes, rows, Expr::index(1)]) }
            }
            (width, rows) => self.rows_within(width, rows, lanes, needs),
        }
    }

    /// A few long rows can keep memory busy only from the largest blocks.
    fn widest_row(&self, schedule: &Schedule) -> i64 {
        let may_be_long = |header: &Loop| {
            let trips = self.estimator.largest(&header.trips(), 0);
            trips.as_integer().is_none_or(|trips| trips > BLOCK_THREADS)
        };
        let inner = || schedule.bands.values().filter(|band| band.splits[0].threads == Threads::Lanes);
        let pays = inner().all(|band| band.cost <= LIGHT_BODY)
            && inner().flat_map(|band| band.splits[0].headers()).any(may_be_long);
        if pays { self.most_threads } else { BLOCK_THREADS }
    }

    fn own_rows(&mut self, lanes: Expr, widest: i64, needs: &Needs) -> Shape {
        let is_alone = lanes.clone().above(if needs.rows_drift { WARP } else { BLOCK_THREADS });
        let rows =
            self.value(".rows", Expr::select(is_alone, Expr::index(1), Expr::index(BLOCK_THREADS) / lanes.clone()));
        let usual = [WARP, BLOCK_THREADS / WARP, 1];
        Shape { lanes: lanes.clone(), ..Shape::new([lanes, rows, Expr::index(1)], widest, usual) }
    }

    /// Inside the user's block, short inner loops still get rows narrower than a warp.
    fn rows_within(&mut self, width: Option<Expr>, rows: Option<Expr>, lanes: Expr, needs: &Needs) -> Shape {
        let width = self.value(".width", round_up(width.unwrap_or(Expr::index(WARP)), Expr::index(WARP)));
        let rows = rows.unwrap_or((Expr::index(LINE_BLOCK) / width.clone()).at_least(1));
        let rows = self.value(".rows", rows.at_most(Expr::index(self.most_threads) / width.clone()));
        let is_one_warp = Expr::bool(needs.rows_drift).and(rows.clone().above(1));
        let widest = Expr::select(is_one_warp, Expr::index(WARP), width.clone());
        let lanes = self.value(".lanes", Expr::select(lanes.clone().below(WARP), lanes, widest));
        Shape { lanes, ..self.as_asked([width, rows, Expr::index(1)]) }
    }

    /// Enough lanes to coalesce, few enough that each has several iterations, and more if rows are scarce.
    fn lanes_for_inner_loops(&mut self, schedule: &Schedule, gang_splits: &[(&Split, Expr)], widest: i64) -> Expr {
        let inner = schedule.splits().filter(|split| split.threads == Threads::Lanes);
        let longest = inner.map(|split| self.trips(split, UNKNOWN_INNER_TRIPS)).reduce(Arithmetic::at_least);
        let (mean, longest) = (self.usual_trips.cloned().unwrap_or(Expr::index(0)), longest.unwrap_or(Expr::index(1)));
        let all = power_of_two_above(Expr::select(mean.clone().above(0), mean.clone(), longest));
        let all = self.value(".inner", all.at_most(1 << 20));
        let rows = gang_splits.iter().map(|(_, trips)| trips.clone()).reduce(Arithmetic::at_least);
        let to_fill =
            power_of_two_above(self.construct.units.clone() * RESIDENT_THREADS / rows.unwrap_or(Expr::index(1)));
        let (to_fill, busy) = (self.value(".to_fill", to_fill), all.clone() / TRIPS_FOR_A_LANE);
        let most = to_fill.clone().at_most(busy.clone()).at_least(BLOCK_THREADS).at_most(widest);
        let fewest =
            Expr::select(mean.above(0), (all.clone() / TRIPS_OF_A_ROUND).at_most(WARP).at_least(1), Expr::index(4));
        busy.at_least(fewest).at_least(to_fill).at_most(all).at_most(most)
    }
}

/// Whether the user's rows divide a warp, and together make whole ones.
fn are_narrow_rows(lanes: &Expr, rows: &Expr) -> bool {
    let sizes = lanes.as_integer().zip(rows.as_integer());
    sizes.is_some_and(|(lanes, rows)| lanes < WARP && WARP % lanes == 0 && lanes * rows % WARP == 0)
}
