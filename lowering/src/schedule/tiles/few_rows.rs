//! Narrows a tile whose threads each walk a long row in order, for when the rows are few. The usual tile then has too few
//! loads in flight to keep memory busy. This one has a few rows and long strips, which a whole block copies.

use super::layout::{Operand, Tile, shared_bytes};
use super::{SHARED_BYTES, USUAL_THREADS};
use crate::schedule::{KernelSource, Schedule};
use acc_ir::*;

const ROWS: i64 = 16;
const STRIP_TRIPS: [i64; 3] = [128, 64, 32];

/// The copiers skip the loop's arithmetic, so no other staged loop may follow it, not even in another trip.
pub fn for_few_rows(source: &KernelSource, tiled: &Schedule) -> Option<Schedule> {
    let (Some(tile), [stage]) = (&tiled.tile, &tiled.stages[..]) else { return None };
    let is_staged = |statement: &Statement| statement.as_loop().is_some_and(|own| stage.is_along(own.variable));
    let holds_stage = &mut |outer: &Statement| {
        tiled
            .band_at(outer)
            .zip(outer.as_loop())
            .is_some_and(|(band, outermost)| band.body(outermost).iter().any(is_staged))
    };
    let walks_a_row = |operand: &Operand| operand.varies[0];
    let is_suited = tile.extent(1) == 1
        && !stage.is_in_place()
        && tiled.block.iter().all(Option::is_none)
        && stage.operands.iter().any(walks_a_row)
        && !stage.operands.iter().any(|operand| operand.is_speculated)
        && any_statement(&source.body, holds_stage);
    let tile = Tile { threads: [ROWS, 1], copiers: USUAL_THREADS - ROWS, ..is_suited.then(|| tile.clone())? };
    STRIP_TRIPS.into_iter().find_map(|trips| {
        let mut stages = tiled.stages.clone();
        stages[0].strip.as_mut()?.trips = trips;
        let fits = shared_bytes(&tile, &stages) <= SHARED_BYTES;
        fits.then(|| Schedule { tile: Some(tile.clone()), stages, ..tiled.clone() })
    })
}
