//! Runs a tile whose threads each walk along a row. A few columns at a time, the block loads all its rows into shared
//! memory, each thread works through its own, and the block stores them. A thread loads and stores the same elements of
//! the copies, so only the work in between needs barriers.

use super::{Side, Tile};
use crate::builder::{Arithmetic, Builder};
use crate::kernel::{Generator, i32_constant};
use crate::schedule::{Row, Sweep};
use acc_ir::*;
use std::collections::HashMap;

/// The shared arrays, which each sweep uses afresh.
type Room = HashMap<Type, Vec<Place>>;

impl Generator<'_> {
    pub(super) fn run_sweeps(&mut self, tile: &Tile, body: &Block) {
        let is_inside = self.set_index(tile.sides[0].as_ref(), tile.place[0].clone());
        let (is_inside, mut room) = (self.value(".is_inside", is_inside), Room::new());
        for statement in body {
            let counted = statement.as_loop();
            match counted
                .and_then(|counted| tile.tiling.sweeps.iter().find(|sweep| sweep.index == counted.variable))
                .zip(counted)
            {
                Some((sweep, counted)) => {
                    let copies = self.copies_for(tile, sweep, &mut room);
                    self.run_sweep(tile, counted, &copies, &is_inside);
                }
                None if matches!(statement.kind, StatementKind::Declare(_)) => self.append([statement.clone()]),
                None => self.when(is_inside.clone(), |this| this.append([statement.clone()])),
            }
        }
    }

    fn copies_for<'a>(&mut self, tile: &Tile, sweep: &'a Sweep, room: &mut Room) -> Vec<(&'a Row, Place)> {
        let elements = Expr::index(tile.tiling.threads[0] * (tile.tiling.sweep_columns() + 1));
        let mut copies: Vec<(&Row, Place)> = Vec::new();
        for row in &sweep.rows {
            let arrays = room.entry(row.place.ty.clone()).or_default();
            let taken = copies.iter().filter(|(other, _)| other.place.ty == row.place.ty).count();
            if taken == arrays.len() {
                let array = self.array(".rows", row.place.ty.clone(), elements.clone(), Home::Shared);
                arrays.push(self.code.function.place(array));
            }
            copies.push((row, arrays[taken].clone()));
        }
        copies
    }

    /// The barriers at its ends order the block's accesses to the rows with each thread's own, before and after.
    fn run_sweep(&mut self, tile: &Tile, counted: &Loop, copies: &[(&Row, Place)], is_inside: &Expr) {
        let (counter, columns) = (self.counter(counted), tile.tiling.sweep_columns());
        self.barrier(BarrierKind::Tile);
        self.stride(Expr::index(0), counter.trips.clone(), Expr::index(columns), |this, start| {
            let count =
                this.value(".columns", (counter.trips.clone() - start.clone()).at_most(columns).convert(Type::I32));
            let along = Side { counter, start };
            this.load_rows(tile, &along, copies);
            this.barrier(BarrierKind::Tile);
            this.set_index(tile.sides[0].as_ref(), tile.place[0].clone());
            this.when(is_inside.clone(), |this| {
                this.repeat(count, |this, column| {
                    this.set_index(Some(&along), column.clone());
                    this.append(on_copies(&counted.body, copies, &(tile.place[0].clone() * (columns + 1) + column)));
                });
            });
            this.barrier(BarrierKind::Tile);
            this.for_each_element(tile, &along, |this, _, element, exists| {
                for (row, copy) in copies.iter().filter(|(row, _)| row.is_stored) {
                    let value = copy.clone().element(element.clone()).load();
                    this.when(exists.clone(), |this| this.assign(row.place.clone(), value));
                }
            });
        });
        self.barrier(BarrierKind::Tile);
        self.set_index(tile.sides[0].as_ref(), tile.place[0].clone());
    }

    /// Through registers, so that all of a row's loads are in flight at once.
    fn load_rows(&mut self, tile: &Tile, along: &Side, copies: &[(&Row, Place)]) {
        for (row, copy) in copies.iter().filter(|(row, _)| row.is_loaded) {
            let loaded =
                self.array(".loaded", row.place.ty.clone(), Expr::index(tile.tiling.sweep_columns()), Home::Local);
            self.push(StatementKind::Declare(loaded));
            let loaded = self.code.function.place(loaded);
            self.for_each_element(tile, along, |this, share, _, exists| {
                let value = Expr::select(exists, row.place.clone().load(), super::zero(&row.place.ty));
                this.assign(loaded.clone().element(share), value);
            });
            self.for_each_element(tile, along, |this, share, element, _| {
                this.assign(copy.clone().element(element), loaded.element(share).load());
            });
        }
    }

    /// Visits the thread's share of a copy, with both indices set. `visit` gets the number of the share, the element
    /// of the copy, and whether the loops reach it.
    fn for_each_element(&mut self, tile: &Tile, along: &Side, visit: impl FnOnce(&mut Self, Expr, Expr, Expr)) {
        let (columns, rank) = (tile.tiling.sweep_columns(), tile.place[0].clone().convert(Type::U32));
        let [row, column] = [rank.clone() / columns, rank % columns].map(|part| part.convert(Type::I32));
        self.repeat(i32_constant(columns), |this, share| {
            let row = this.value(".row", row + share.clone() * (tile.tiling.threads[0] / columns));
            let has_row = this.move_to(tile.sides[0].as_ref(), row.clone(), super::Indices::Exact);
            let exists = has_row.and(this.move_to(Some(along), column.clone(), super::Indices::Exact));
            visit(this, share, row * (columns + 1) + column, exists);
        });
    }
}

fn on_copies(body: &Block, copies: &[(&Row, Place)], element: &Expr) -> Block {
    let mut body = body.clone();
    walk_places_mut(&mut body, &mut |place| {
        if let Some((_, copy)) = copies.iter().find(|(row, _)| row.place == *place) {
            *place = copy.clone().element(element.clone());
        }
    });
    body
}
