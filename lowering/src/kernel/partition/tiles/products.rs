//! A staged loop on the tensor cores. A thread keeps the sums of its own iterations, as in any tile. The threads are placed
//! so that two by two of those are its part of a `Collective::MultiplyAdd`.

use super::strips::{Staged, other};
use super::{Indices, barrier, read_copies};
use crate::builder::{Arithmetic, Builder};
use crate::kernel::{Draft, i32_constant};
use crate::schedule::{Product, Tile};
use acc_abi::gpu::WARP;
use acc_ir::*;

/// The trips that one step takes, and the lanes of a warp along the tile's first side.
const DEPTH: i64 = 4;
/// After which each half of the warps copies its part of the next strip. The other half keeps the tensor cores busy.
const EARLY_STEP: i64 = 0;
const LATE_STEP: i64 = 2;

pub fn place_in_fragments(tile: &Tile, rank: Expr) -> [Expr; 2] {
    let (warp, lane, across) = (rank.clone() / WARP, rank % WARP, tile.threads[0] / DEPTH);
    [warp.clone() % across * DEPTH + lane.clone() % DEPTH, warp / across * (WARP / DEPTH) + lane / DEPTH]
}

impl Staged<'_> {
    /// The registers hold the next strip. It is stored, and the one after is loaded, while the tensor cores work. They also
    /// work through the barrier, which comes as soon as the last factors have been read.
    pub fn multiply_strip(&self, draft: &mut Draft, product: &Product, start: Expr, buffer: &Expr) {
        let steps = self.strip.trips / DEPTH;
        for step in 0..steps {
            let factors = self.read_factors(draft, product, buffer, step * DEPTH);
            if step == steps - 1 {
                barrier(draft);
            }
            self.multiply(draft, product, factors);
            let is_early = draft.position.rank.clone().below(self.tiled.tile.all_threads() / 2);
            let copies = match step {
                EARLY_STEP => is_early,
                LATE_STEP => !is_early,
                _ => Expr::bool(false),
            };
            draft.when(copies, |draft| {
                self.store_operands(draft, other(buffer));
                self.load_operands(draft, start.clone() + 2 * self.strip.trips, Indices::Exact);
            });
        }
    }

    fn read_factors(&self, draft: &mut Draft, product: &Product, buffer: &Expr, first: i64) -> [Vec<Expr>; 2] {
        let (tiled, each) = (self.tiled, self.tiled.tile.each);
        let [in_row, row] = [(0, DEPTH), (1, WARP / DEPTH)]
            .map(|(side, lanes)| (tiled.place[side].clone().convert(Type::U32) % lanes).convert(Type::I32));
        let mut factor = |side: usize, column: Expr| {
            let mut holder = Statement::when(&draft.code.span, product.factors[side].clone(), Vec::new());
            read_copies(self.stage, &mut holder, &|position| {
                let operand = &self.stage.operands[position];
                let column = if operand.varies[side] { column.clone() } else { i32_constant(0) };
                self.copies[position].element(self.position(operand, buffer.clone(), in_row.clone() + first, column))
            });
            draft.value(".factor", holder.expressions()[0].clone())
        };
        let left: Vec<_> = (0..each[1]).map(|turn| factor(1, tiled.offset(1, i32_constant(turn)))).collect();
        // The lanes of a row share eight columns, and each row supplies one of them.
        let column = |turn| tiled.offset(0, i32_constant(turn)) - in_row.clone() * 2 + row.clone();
        let right: Vec<_> = (0..each[0]).step_by(2).map(|turn| factor(0, column(turn))).collect();
        [left, right]
    }

    fn multiply(&self, draft: &mut Draft, product: &Product, [left, right]: [Vec<Expr>; 2]) {
        let (tiled, each) = (self.tiled, self.tiled.tile.each);
        for (down, left) in (0..).step_by(2).zip(left.chunks(2)) {
            for (across, right) in (0..).step_by(2).zip(&right) {
                let sum = |at: i64| {
                    tiled.registers[&product.sum]
                        .clone()
                        .element(Expr::index((down + at / 2) * each[0] + across + at % 2))
                };
                let sums = draft.array(".sums", Type::F64, Expr::index(4), Home::Local);
                draft.push(StatementKind::Declare(sums));
                let part = |draft: &Draft, at| draft.code.function.place(sums).element(Expr::index(at));
                (0..4).for_each(|at| draft.assign(part(draft, at), sum(at).load()));
                let (left, right) = ([left[0].clone(), left[1].clone()], right.clone());
                draft.collective(Collective::MultiplyAdd { left, right, sums });
                (0..4).for_each(|at| draft.assign(sum(at), part(draft, at).load()));
            }
        }
    }
}
