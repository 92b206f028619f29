//! The deep loop of a tile: its operands pass through shared memory, a few trips at a time.

use super::{SharedCopy, Side, Tile, shares, use_registers, zero};
use crate::builder::{Arithmetic, Builder};
use crate::kernel::{Generator, i32_constant};
use crate::schedule::Operand;
use acc_ir::*;

/// How many trips of the deep loop stand in a row with no test between them.
const UNROLL: i64 = 8;

impl Generator<'_> {
    /// The next trips' loads are in flight while the block works on the last ones', in the other of two buffers.
    pub(super) fn run_deep_loop(&mut self, tile: &Tile, counted: &Loop) {
        let depth = tile.tiling.deep.map_or(1, |(_, depth)| depth);
        let [widest, common] = self.deep_ranges(tile, counted);
        let counter = self.counter(&widest);
        let side = |start: Expr| Side { counter: counter.clone(), start };
        let declare = |operand: &Operand| {
            let array =
                self.array(".loaded", operand.place.ty.clone(), Expr::index(shares(tile.tiling, operand)), Home::Local);
            self.push(StatementKind::Declare(array));
            array
        };
        let loaded: Vec<_> = tile.tiling.operands.iter().map(declare).collect();
        self.when(counter.trips.clone().above(0), |this| {
            this.barrier(BarrierKind::Tile);
            this.load_operands(tile, &loaded, &side(Expr::index(0)));
            let buffer = this.variable(".buffer", i32_constant(0));
            let current = this.get(buffer);
            this.store_operands(tile, &loaded, current.clone());
            let whole = this.value(".whole", counter.trips.clone() / depth * depth);
            this.stride(Expr::index(0), whole.clone(), Expr::index(depth), |this, start| {
                this.load_operands(tile, &loaded, &side(start.clone() + depth));
                let (deep, first) = (side(start.clone()), counter.first.clone() + start);
                let is_common = match tile.tiling.deep_slopes.is_empty() {
                    true => Expr::bool(true),
                    false => (!first.clone().below(common.first)).and(!(first + (depth - 1)).above(common.last)),
                };
                this.either(
                    is_common,
                    |this| this.run_whole_trips(tile, counted, &deep, current.clone()),
                    |this| this.run_tested_trips(tile, counted, &deep, current.clone(), Expr::index(depth)),
                );
                this.set(buffer, current.clone().apply(BinaryOp::BitXor, 1));
                this.store_operands(tile, &loaded, current.clone());
            });
            this.run_tested_trips(tile, counted, &side(whole.clone()), current, counter.trips.clone() - whole);
        });
    }

    /// All the trips that a buffer holds, for every iteration.
    fn run_whole_trips(&mut self, tile: &Tile, counted: &Loop, deep: &Side, buffer: Expr) {
        self.repeat(i32_constant(tile.tiling.deep.map_or(1, |(_, depth)| depth) / UNROLL), |this, group| {
            for trip in 0..UNROLL {
                this.run_deep_trip(
                    tile,
                    &counted.body,
                    deep,
                    buffer.clone(),
                    group.clone() * UNROLL + trip,
                    Expr::bool(true),
                );
            }
        });
    }

    /// The first `count` of them, for the iterations that make them.
    fn run_tested_trips(&mut self, tile: &Tile, counted: &Loop, deep: &Side, buffer: Expr, count: Expr) {
        let (turn, count) = (self.variable(".trip", i32_constant(0)), self.value(".count", count.convert(Type::I32)));
        let trip = self.get(turn);
        // A counted loop of constant length would be unrolled.
        self.repeat_while(trip.clone().below(count), |this| {
            let slopes = tile.tiling.deep_slopes.iter().map(|slope| slope.holds(&this.code.function));
            let is_made = slopes.fold(Expr::bool(true), Arithmetic::and);
            this.run_deep_trip(tile, &counted.body, deep, buffer, trip.clone(), is_made);
            this.set(turn, trip + 1);
        });
    }

    fn load_operands(&mut self, tile: &Tile, loaded: &[VarId], deep: &Side) {
        for (operand, &array) in tile.tiling.operands.iter().zip(loaded) {
            self.for_each_share(tile.tiling, operand, |this, share, row, column| {
                this.set_index(Some(deep), row);
                for (side, varies) in tile.sides.iter().zip(operand.varies) {
                    this.set_index(side.as_ref(), if varies { column.clone() } else { i32_constant(0) });
                }
                let is_needed = tile.needs(&this.code.function, operand);
                let value = Expr::select(is_needed, operand.place.clone().load(), zero(&operand.place.ty));
                this.assign(this.code.function.place(array).element(share), value);
            });
        }
    }

    fn store_operands(&mut self, tile: &Tile, loaded: &[VarId], buffer: Expr) {
        for ((operand, &array), copy) in tile.tiling.operands.iter().zip(loaded).zip(&tile.copies) {
            self.for_each_share(tile.tiling, operand, |this, share, row, column| {
                let at = (buffer.clone() * tile.tiling.shape(operand).0 + row) * tile.tiling.pitch(operand) + column;
                this.assign(copy.element(at), this.code.function.place(array).element(share).load());
            });
        }
        self.barrier(BarrierKind::Tile);
    }

    fn run_deep_trip(&mut self, tile: &Tile, body: &Block, deep: &Side, buffer: Expr, trip: Expr, is_made: Expr) {
        let row = |operand: &Operand| {
            (buffer.clone() * tile.tiling.shape(operand).0 + trip.clone()) * tile.tiling.pitch(operand)
        };
        let copies = tile.tiling.operands.iter().zip(&tile.copies);
        let values: Vec<_> = copies.map(|(operand, copy)| self.read_row(tile, operand, copy, row(operand))).collect();
        let for_turn = |this: &Self, turn: [Expr; 2]| {
            let mut body = body.clone();
            this.read_copies(tile, &mut body, |position| {
                let axis = tile.tiling.operands[position].axis();
                values[position].clone().element(axis.map_or(i32_constant(0), |axis| turn[axis].clone()))
            });
            body
        };
        let mut rest = for_turn(self, [0, 0].map(i32_constant));
        rest.push(Statement::when(&self.code.span, is_made.clone(), Vec::new()));
        if used_variables(&rest).contains(&deep.counter.variable) {
            self.set_index(Some(deep), trip.clone());
        }
        self.for_each_turn(tile, tile.clamped_if_used(&self.code.function, &rest), |this, turn| {
            let mut body = for_turn(this, turn.position.clone());
            use_registers(tile, turn, &mut body);
            this.when(is_made, |this| this.append(body));
        });
    }

    /// An array of the values that the thread's iterations take from one row of a copy.
    fn read_row(&mut self, tile: &Tile, operand: &Operand, copy: &SharedCopy, start: Expr) -> Place {
        let count = operand.axis().map_or(1, |axis| tile.tiling.each[axis]);
        let values = self.array(".operand", operand.place.ty.clone(), Expr::index(count), Home::Local);
        self.push(StatementKind::Declare(values));
        let values = self.code.function.place(values);
        self.repeat(i32_constant(count), |this, turn| {
            let column = operand.axis().map_or(i32_constant(0), |axis| tile.offset(axis, turn.clone()));
            this.assign(values.clone().element(turn), copy.element(start + column).load());
        });
        values
    }

    /// The deep loop over every trip that some iteration of the tile makes, and over those that they all make.
    fn deep_ranges(&mut self, tile: &Tile, counted: &Loop) -> [Loop; 2] {
        let Loop { variable, first, last, step, .. } = counted;
        let mut widest = Loop::new(*variable, first.clone(), last.clone(), step.clone(), Vec::new());
        let mut common = widest.clone();
        for slope in &tile.tiling.deep_slopes {
            let axis = tile.axis_of(slope.follows);
            let bounds = tile.ends(axis).map(|end| {
                self.set_index(tile.sides[axis].as_ref(), end);
                self.value(".bound", slope.bound.clone())
            });
            slope.widen(&mut widest, bounds.clone());
            slope.narrow(&mut common, bounds);
        }
        [widest, common]
    }
}
