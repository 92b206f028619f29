//! Sizes the launch of a tiled kernel, and tests whether the loops are long enough for tiles to pay.

use super::Shape;
use super::Sizer;
use crate::builder::{Arithmetic, Builder, divide_up, product};
use crate::schedule::{FEWEST_TRIPS, KernelSource, Schedule, Tile};
use acc_ir::*;
use std::collections::HashMap;

/// Stands for a trip count that the host cannot guess.
const UNKNOWN_TRIPS: i64 = 2048;
/// Tiles pay even when they leave all but one in this many multiprocessors idle.
const UNITS_FOR_A_TILE: i64 = 4;
/// With more rows than this for each multiprocessor, a thread for each keeps memory busy.
const FEW_ROWS: i64 = 160;
const LONG_ROW: i64 = 256;

impl Sizer<'_> {
    pub fn tiles_pay(&mut self, source: &KernelSource, schedule: &Schedule, addresses: &HashMap<VarId, Expr>) -> Expr {
        let Some(tile) = &schedule.tile else { return Expr::bool(false) };
        let mut pays = product(self.tile_counts(schedule, tile)) * UNITS_FOR_A_TILE;
        pays = !pays.below(self.construct.units.clone());
        let mut require_trips = |counted: &Loop| {
            pays = pays.clone().and(!self.estimator.largest(&counted.trips(), UNKNOWN_TRIPS).below(FEWEST_TRIPS));
        };
        schedule
            .splits()
            .filter(|split| split.blocks != Some(2))
            .flat_map(|split| split.headers())
            .for_each(&mut require_trips);
        walk_block(&source.body, &mut |statement| {
            let staged = statement.as_loop().filter(|counted| schedule.stage_of(counted).is_some());
            staged.into_iter().for_each(&mut require_trips);
        });
        pays.and(self.can_speculate(source, schedule, addresses))
    }

    pub fn has_few_long_rows(&mut self, source: &KernelSource, schedule: &Schedule) -> Expr {
        let rows = product(schedule.splits().map(|split| self.trips(split, UNKNOWN_TRIPS)).collect::<Vec<_>>());
        let mut holds = rows.below(self.construct.units.clone() * FEW_ROWS);
        walk_block(&source.body, &mut |statement| {
            if let Some(staged) = statement.as_loop().filter(|counted| schedule.stage_of(counted).is_some()) {
                holds = holds.clone().and(!self.estimator.largest(&staged.trips(), 0).below(LONG_ROW));
            }
        });
        holds
    }

    /// Their tiles are larger than the others, and there still have to be enough.
    pub fn tensor_cores_pay(&mut self, source: &KernelSource, schedule: &Schedule) -> Expr {
        let Some(tile) = &schedule.tile else { return Expr::bool(false) };
        let tiles = product(self.tile_counts(schedule, tile));
        let mut multiplications = tiles.clone().at_most(1 << 20) * (tile.extent(0) * tile.extent(1));
        walk_block(&source.body, &mut |statement| {
            if let Some(staged) = statement.as_loop().filter(|counted| schedule.stage_of(counted).is_some()) {
                multiplications =
                    multiplications.clone() * self.estimator.largest(&staged.trips(), UNKNOWN_TRIPS).at_most(1 << 20);
            }
        });
        let uses_them =
            self.call(&format!("{}uses_tensor_cores", acc_abi::ENTRY_PREFIX), vec![multiplications], Type::I64);
        uses_them.differs(0).and(!(tiles * UNITS_FOR_A_TILE).below(self.construct.units.clone()))
    }

    fn tile_counts(&mut self, schedule: &Schedule, tile: &Tile) -> [Expr; 3] {
        let mut counts = [1, 1, 1].map(Expr::index);
        for split in schedule.splits() {
            let axis = usize::from(split.blocks.unwrap_or(0));
            let extent = Expr::index(if axis == 2 { 1 } else { tile.extent(axis) });
            let tiles = divide_up(self.trips(split, UNKNOWN_TRIPS), extent);
            counts[axis] = self.value(".tiles", tiles);
        }
        counts
    }

    /// The kernel arranges the threads itself, so the user's block serves if there is one.
    pub(super) fn tiled_shape(&mut self, schedule: &Schedule, tile: &Tile) -> Shape {
        let asked = self.asked_block(schedule);
        let ours = [tile.threads[0], tile.all_threads() / tile.threads[0], 1].map(Expr::index);
        let block =
            if asked.iter().any(Option::is_some) { asked.map(|size| size.unwrap_or(Expr::index(1))) } else { ours };
        let shape = self.as_asked(block);
        Shape { grid: self.tile_counts(schedule, tile), ..shape }
    }
}
