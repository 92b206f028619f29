//! A staged loop that only computes: its operands pass through shared memory, a strip of trips at a time.

use super::{
    Indices, SharedCopy, Side, Tiled, barrier, for_each_share, make_copies, move_to, read_copies, set_index, shares,
    use_registers, zero,
};
use crate::builder::{Arithmetic, Builder};
use crate::kernel::partition::ranges::Counter;
use crate::kernel::{Draft, i32_constant};
use crate::schedule::{Operand, Slope, Stage, Strip};
use acc_ir::*;

/// How many trips stand in a row with no test between them.
const UNROLL: i64 = 8;

pub(super) struct Staged<'a> {
    pub tiled: &'a Tiled<'a>,
    pub stage: &'a Stage,
    pub strip: &'a Strip,
    body: &'a Block,
    pub copies: Vec<SharedCopy>,
    /// For each operand, the registers in which the thread's share of the next strip waits.
    loaded: Vec<VarId>,
    counter: Counter,
    /// On tensor cores, where the strip starts that ends with the loop. It overlaps the one before, so that only a loop
    /// shorter than a strip needs its index clamped. Other tiles have no registers for the addresses that this keeps.
    last_start: Option<Expr>,
}

impl Staged<'_> {
    /// Whether some iteration loads the operand at the indices as they stand.
    fn needs(&self, function: &Function, operand: &Operand) -> Expr {
        let applies = |slope: &&Slope| operand.varies[self.tiled.axis_of(slope.follows)];
        let rows = self.tiled.tile.edge.iter().filter(applies).map(Slope::has_iterations);
        let trips = self.strip.slopes.iter().filter(applies).map(|slope| slope.holds(function));
        rows.chain(trips).fold(Expr::bool(true), Arithmetic::and)
    }

    /// Where an element of one of the two buffers is in the operand's copy.
    pub fn position(&self, operand: &Operand, buffer: Expr, row: Expr, column: Expr) -> Expr {
        let (stage, tile) = (self.stage, self.tiled.tile);
        let at = match stage.column_pitch(tile, operand) {
            Some(pitch) => buffer * stage.buffer_elements(tile, operand) + column * pitch + row,
            None => (buffer * self.strip.trips + row) * stage.pitch(tile, operand) + column,
        };
        // Multiplied out, the constants become part of the instructions. Ordinary tiles were measured to lose by it.
        if tile.product.is_some() || tile.copiers > 0 { Affine::of(&at).into_expr() } else { at }
    }
}

/// The buffer that is not this one.
pub(super) fn other(buffer: &Expr) -> Expr {
    buffer.clone().apply(BinaryOp::BitXor, 1)
}

impl Tiled<'_> {
    /// The next strip's loads are in flight while the block works on the last one's, in the other of two buffers.
    pub fn run_strips(&self, draft: &mut Draft, stage: &Stage, counted: &Loop) {
        let Some(strip) = &stage.strip else { return };
        let [widest, common] = self.strip_ranges(draft, strip, counted);
        let (counter, depth) = (Counter::evaluate(&mut draft.code, &widest), strip.trips);
        let declare = |operand: &Operand| {
            let count = Expr::index(shares(self.tile, stage, operand));
            let array = draft.array(".loaded", operand.place.ty.clone(), count, Home::Local);
            draft.push(StatementKind::Declare(array));
            array
        };
        let loaded = stage.operands.iter().map(declare).collect();
        let copies = make_copies(&mut draft.code, self.tile, stage);
        let trips = counter.trips.clone();
        let last_start =
            self.tile.product.as_ref().map(|_| draft.value(".last_start", (trips.clone() - depth).at_least(0)));
        let staged = &Staged { tiled: self, stage, strip, body: &counted.body, copies, loaded, counter, last_start };
        draft.when(trips.clone().above(0), |draft| {
            barrier(draft);
            staged.load_operands(draft, Expr::index(0), Indices::Clamped);
            let buffer = draft.variable(".buffer", i32_constant(0));
            let current = draft.get(buffer);
            staged.store_operands(draft, current.clone());
            barrier(draft);
            let whole = draft.value(".whole", trips.clone() / depth * depth);
            if self.tile.product.is_some() {
                staged.load_operands(draft, Expr::index(depth), Indices::Clamped);
            }
            draft.stride(Expr::index(0), whole.clone(), Expr::index(depth), |draft, start| {
                match &self.tile.product {
                    Some(product) => staged.multiply_strip(draft, product, start, &current),
                    None => staged.run_strip(draft, start, &common, &current),
                }
                draft.set(buffer, other(&current));
            });
            let start = staged.last_start.clone().unwrap_or(whole.clone());
            let first = if staged.last_start.is_some() { whole - start.clone() } else { Expr::index(0) };
            draft.when(self.computes(), |draft| {
                staged.run_tested_trips(draft, &staged.along(start.clone()), current, [first, trips - start])
            });
        });
    }

    /// An array of the values that the thread's iterations take from one row of a copy.
    fn read_row(&self, draft: &mut Draft, operand: &Operand, copy: &SharedCopy, at: impl Fn(Expr) -> Expr) -> Place {
        let count = operand.side().map_or(1, |side| self.tile.each[side]);
        let values = draft.array(".operand", operand.place.ty.clone(), Expr::index(count), Home::Local);
        draft.push(StatementKind::Declare(values));
        let values = draft.code.function.place(values);
        draft.repeat(i32_constant(count), |draft, turn| {
            let column = operand.side().map_or(i32_constant(0), |side| self.offset(side, turn.clone()));
            draft.assign(values.clone().element(turn), copy.element(at(column)).load());
        });
        values
    }

    /// The loop over every trip that some iteration of the tile makes, and over those that they all make.
    fn strip_ranges(&self, draft: &mut Draft, strip: &Strip, counted: &Loop) -> [Loop; 2] {
        let Loop { variable, first, last, step, .. } = counted;
        let mut widest = Loop::new(*variable, first.clone(), last.clone(), step.clone(), Vec::new());
        let mut common = widest.clone();
        for slope in &strip.slopes {
            let axis = self.axis_of(slope.follows);
            let bounds = self.ends(axis).map(|end| {
                set_index(&mut draft.code, self.sides[axis].as_ref(), end);
                draft.value(".bound", slope.bound.clone())
            });
            slope.widen(&mut widest, bounds.clone());
            slope.narrow(&mut common, bounds);
        }
        [widest, common]
    }
}

impl Staged<'_> {
    fn along(&self, start: Expr) -> Side {
        Side { counter: self.counter.clone(), start }
    }

    /// `common` has the trips that all the tile's iterations make.
    fn run_strip(&self, draft: &mut Draft, start: Expr, common: &Loop, buffer: &Expr) {
        let (depth, first) = (self.strip.trips, self.counter.first.clone() + start.clone());
        self.load_operands(draft, start.clone() + depth, Indices::Clamped);
        let along = &self.along(start);
        let is_common = match self.strip.slopes.is_empty() {
            true => Expr::bool(true),
            false => {
                (!first.clone().below(common.first.clone())).and(!(first + (depth - 1)).above(common.last.clone()))
            }
        };
        draft.when(self.tiled.computes(), |draft| {
            draft.either(
                is_common,
                |draft| self.run_whole_strip(draft, along, buffer.clone()),
                |draft| self.run_tested_trips(draft, along, buffer.clone(), [0, depth].map(Expr::index)),
            )
        });
        self.store_operands(draft, other(buffer));
        barrier(draft);
    }

    /// All the trips that a buffer holds, for every iteration.
    fn run_whole_strip(&self, draft: &mut Draft, along: &Side, buffer: Expr) {
        draft.repeat(i32_constant(self.strip.trips / UNROLL), |draft, group| {
            for trip in 0..UNROLL {
                self.run_trip(draft, along, buffer.clone(), group.clone() * UNROLL + trip, Expr::bool(true));
            }
        });
    }

    /// Those from `first` and below `count`, for the iterations that make them.
    fn run_tested_trips(&self, draft: &mut Draft, along: &Side, buffer: Expr, [first, count]: [Expr; 2]) {
        let (turn, count) =
            (draft.variable(".trip", first.convert(Type::I32)), draft.value(".count", count.convert(Type::I32)));
        let trip = draft.get(turn);
        // A counted loop of constant length would be unrolled.
        draft.repeat_while(trip.clone().below(count), |draft| {
            let slopes = self.strip.slopes.iter().map(|slope| slope.holds(&draft.code.function));
            let is_made = slopes.fold(Expr::bool(true), Arithmetic::and);
            self.run_trip(draft, along, buffer, trip.clone(), is_made);
            draft.set(turn, trip + 1);
        });
    }

    pub fn load_operands(&self, draft: &mut Draft, start: Expr, indices: Indices) {
        let along = &self.along(match self.last_start.clone() {
            Some(last) => draft.value(".start", start.at_most(last)),
            None => start,
        });
        for (operand, &array) in self.stage.operands.iter().zip(&self.loaded) {
            for_each_share(draft, self.tiled.tile, self.stage, operand, |draft, share, row, column| {
                move_to(&mut draft.code, Some(along), row, indices);
                for (side, varies) in self.tiled.sides.iter().zip(operand.varies) {
                    set_index(&mut draft.code, side.as_ref(), if varies { column.clone() } else { i32_constant(0) });
                }
                let is_needed = self.needs(&draft.code.function, operand);
                let value = Expr::select(is_needed, operand.place.clone().load(), zero(&operand.place.ty));
                draft.assign(draft.code.function.place(array).element(share), value);
            });
        }
    }

    pub fn store_operands(&self, draft: &mut Draft, buffer: Expr) {
        for ((operand, &array), copy) in self.stage.operands.iter().zip(&self.loaded).zip(&self.copies) {
            for_each_share(draft, self.tiled.tile, self.stage, operand, |draft, share, row, column| {
                let at = self.position(operand, buffer.clone(), row, column);
                draft.assign(copy.element(at), draft.code.function.place(array).element(share).load());
            });
        }
    }

    fn run_trip(&self, draft: &mut Draft, along: &Side, buffer: Expr, trip: Expr, is_made: Expr) {
        let Staged { tiled, stage, .. } = self;
        let read = |(operand, copy)| {
            tiled.read_row(draft, operand, copy, |column| self.position(operand, buffer.clone(), trip.clone(), column))
        };
        let values: Vec<_> = stage.operands.iter().zip(&self.copies).map(read).collect();
        let for_turn = |turn: [Expr; 2]| {
            let value = |position: usize| {
                let side = stage.operands[position].side();
                values[position].clone().element(side.map_or(i32_constant(0), |side| turn[side].clone()))
            };
            let mut body = self.body.clone();
            walk_block_mut(&mut body, &mut |statement| read_copies(stage, statement, &value));
            body
        };
        let mut rest = for_turn([0, 0].map(i32_constant));
        rest.push(Statement::when(&draft.code.span, is_made.clone(), Vec::new()));
        if used_variables(&rest).contains(&along.counter.variable) {
            set_index(&mut draft.code, Some(along), trip.clone());
        }
        tiled.for_each_turn(draft, tiled.clamped_if_used(&draft.code.function, &rest), |draft, turn| {
            let mut body = for_turn(turn.position.clone());
            use_registers(tiled, turn, &mut body);
            draft.when(is_made, |draft| draft.append(body));
        });
    }
}
