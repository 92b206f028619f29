//! Generates a band that the schedule has tiled.
//!
//! Past the edge of the loops, indices are clamped: a thread there repeats the last iteration's loads and
//! arithmetic, and skips its effects. So only stores need a test. Beyond the slope of a triangular nest there is no
//! iteration to repeat: a thread there runs the deep loop alone, and loads that no iteration makes give zero.

mod deep;
mod sweeps;

use super::partition::Counter;
use super::{Generator, i32_constant};
use crate::builder::{Arithmetic, Builder};
use crate::schedule::{Band, Operand, Slope, Split, Tiling};
use crate::usage::{contains_effect, has_loop};
use acc_ir::*;
use std::collections::HashMap;
use std::slice;

const WIDEST_LOAD_BYTES: i64 = 16;

/// A block's tile along one loop.
#[derive(Clone)]
struct Side {
    counter: Counter,
    /// The tile's first iteration, counted from 0.
    start: Expr,
}

struct Tile<'a> {
    tiling: &'a Tiling,
    /// Across and down.
    sides: [Option<Side>; 2],
    /// The thread's place in the block, across and down.
    place: [Expr; 2],
    /// The shared copy of each operand.
    copies: Vec<SharedCopy>,
    /// For each variable that lives through the deep loop, an array with an element for each of a thread's iterations.
    registers: HashMap<VarId, Place>,
}

impl Tile<'_> {
    /// The offsets of the first and last iterations on one side.
    fn ends(&self, axis: usize) -> [Expr; 2] {
        [0, self.tiling.extent(axis) - 1].map(i32_constant)
    }

    /// How far from the tile's start one of a thread's iterations lies. In a product they come in groups of
    /// neighbours, which one wide load serves.
    fn offset(&self, axis: usize, turn: Expr) -> Expr {
        let Tiling { threads, each, operands, .. } = self.tiling;
        let widest = operands.iter().map(|operand| operand.place.ty.size() as i64).max().unwrap_or(1);
        let group = if self.tiling.is_product() { (WIDEST_LOAD_BYTES / widest).clamp(1, each[axis]) } else { 1 };
        self.place[axis].clone() * group + (turn.clone() % group + turn / group * (threads[axis] * group))
    }

    fn axis_of(&self, index: VarId) -> usize {
        usize::from(self.sides[1].as_ref().is_some_and(|side| side.counter.variable == index))
    }

    fn clamped_if_used(&self, function: &Function, block: &[Statement]) -> Indices {
        let used = used_variables(block);
        let is_used = self.sides.iter().flatten().any(|side| used.contains(&side.counter.variable));
        let has_effects = block.iter().any(|statement| contains_effect(function, statement));
        if is_used || has_effects { Indices::Clamped } else { Indices::Unused }
    }

    /// Whether some iteration loads the operand at the indices as they stand.
    fn needs(&self, function: &Function, operand: &Operand) -> Expr {
        let applies = |slope: &&Slope| operand.varies[self.axis_of(slope.follows)];
        let rows = self.tiling.edge.iter().filter(applies).map(Slope::has_iterations);
        let trips = self.tiling.deep_slopes.iter().filter(applies).map(|slope| slope.holds(function));
        rows.chain(trips).fold(Expr::bool(true), Arithmetic::and)
    }
}

fn zero(ty: &Type) -> Expr {
    i32_constant(0).convert(ty.clone())
}

/// Every `slots`th element of a shared array, from `slot` on.
#[derive(Clone)]
struct SharedCopy {
    array: Place,
    slots: i64,
    slot: i64,
}

impl SharedCopy {
    fn element(&self, index: Expr) -> Place {
        self.array.clone().element(index * self.slots + self.slot)
    }
}

/// What a thread's iterations need of the band's indices.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Indices {
    Unused,
    /// Only those inside the loops use them.
    Exact,
    Clamped,
}

/// One of a thread's iterations.
struct Turn {
    /// Among the thread's iterations, across and down.
    position: [Expr; 2],
    /// From the tile's start, across and down.
    offset: [Expr; 2],
    is_inside: Expr,
}

impl Generator<'_> {
    pub(super) fn run_tiles(&mut self, tiling: &Tiling, band: &Band, body: &Block) {
        let rank = self.position.rank.clone().convert(Type::U32);
        let place = [rank.clone() % tiling.threads[0], rank / tiling.threads[0]]
            .map(|place| self.value(".place", place.convert(Type::I32)));
        let copies = self.make_copies(tiling);
        let mut tile = Tile { tiling, sides: [None, None], place, copies, registers: HashMap::new() };
        self.over_tiles(&mut tile, &band.splits, body);
    }

    /// Operands that are the same for the whole block go side by side, so that one wide load serves several.
    fn make_copies(&mut self, tiling: &Tiling) -> Vec<SharedCopy> {
        let buffers = if tiling.deep.is_some() { 2 } else { 1 };
        let mut copies: Vec<SharedCopy> = Vec::new();
        for (position, operand) in tiling.operands.iter().enumerate() {
            let ty = &operand.place.ty;
            let is_beside =
                |other: &Operand| operand.varies == [false; 2] && other.varies == [false; 2] && other.place.ty == *ty;
            if let Some(before) = tiling.operands[..position].iter().rposition(is_beside) {
                copies.push(SharedCopy { slot: copies[before].slot + 1, ..copies[before].clone() });
                continue;
            }
            let slots = tiling.operands.iter().filter(|other| is_beside(other)).count().max(1) as i64;
            let elements = buffers * tiling.shape(operand).0 * tiling.pitch(operand) * slots;
            let array = self.array(".tile", ty.clone(), Expr::index(elements), Home::Shared);
            copies.push(SharedCopy { array: self.code.function.place(array), slots, slot: 0 });
        }
        copies
    }

    fn over_tiles(&mut self, tile: &mut Tile, splits: &[Split], body: &Block) {
        let Some((split, inner)) = splits.split_first() else { return self.run_tile(tile, body) };
        let range = self.evaluate(split);
        let axis = split.blocks.unwrap_or(0);
        let (block, blocks) = self.block_on(axis);
        if axis == 2 {
            let inner = self.nested(|this| this.over_tiles(tile, inner, body));
            return self.stride_over(&range, block, blocks, |this, index| this.run_one(&range, index, inner));
        }
        let extent = tile.tiling.extent(axis.into());
        self.stride_over(&range, block * extent, blocks * extent, |this, start| {
            tile.sides[usize::from(axis)] = Some(Side { counter: range.counters[0].clone(), start });
            this.over_tiles(tile, inner, body);
        });
    }

    fn run_tile(&mut self, tile: &mut Tile, body: &Block) {
        if !tile.tiling.sweeps.is_empty() {
            return self.run_sweeps(tile, body);
        }
        if tile.tiling.deep.is_some() {
            let has_work = tile.tiling.edge.as_ref().map_or(Expr::bool(true), |edge| self.reaches_tile(tile, edge));
            return self.when(has_work, |this| this.run_around_deep_loop(tile, body));
        }
        self.barrier(BarrierKind::Tile);
        for (operand, copy) in tile.tiling.operands.iter().zip(&tile.copies) {
            self.for_each_share(tile.tiling, operand, |this, _, row, column| {
                this.set_index(tile.sides[0].as_ref(), column.clone());
                this.set_index(tile.sides[1].as_ref(), row.clone());
                let element = copy.element(row * tile.tiling.pitch(operand) + column);
                this.assign(element, operand.place.clone().load());
            });
        }
        self.barrier(BarrierKind::Tile);
        self.for_each_turn(tile, Indices::Exact, |this, turn| {
            let mut body = body.clone();
            this.read_copies(tile, &mut body, |position| {
                let pitch = tile.tiling.pitch(&tile.tiling.operands[position]);
                tile.copies[position].element(turn.offset[1].clone() * pitch + turn.offset[0].clone())
            });
            this.when(turn.is_inside.clone(), |this| this.append(body));
        });
    }

    /// The slope is straight, so the tile has an iteration if one of its corners is one.
    fn reaches_tile(&mut self, tile: &Tile, edge: &Slope) -> Expr {
        let mut any = Expr::bool(false);
        for across in tile.ends(0) {
            for down in tile.ends(1) {
                self.set_index(tile.sides[0].as_ref(), across.clone());
                self.set_index(tile.sides[1].as_ref(), down);
                any = self.value(".reached", any.with(BinaryOp::BitOr, edge.holds(&self.code.function)));
            }
        }
        any
    }

    fn run_around_deep_loop(&mut self, tile: &mut Tile, block: &[Statement]) {
        let is_deep = |counted: &Loop| tile.tiling.deep.is_some_and(|(index, _)| index == counted.variable);
        let Some(at) = block.iter().position(|statement| has_loop(slice::from_ref(statement), is_deep)) else { return };
        for statement in block {
            if let StatementKind::Declare(variable) = statement.kind {
                let Variable { name, ty, .. } = self.code.function.variables[variable].clone();
                let turns = Expr::index(tile.tiling.each.iter().product());
                let array = self.array(&name, ty.clone(), turns.clone(), Home::Local);
                self.push(StatementKind::Declare(array));
                if tile.tiling.edge.is_some() && !ty.is_record() {
                    self.repeat(turns, |this, turn| {
                        this.assign(this.code.function.place(array).element(turn), zero(&ty))
                    });
                }
                tile.registers.insert(variable, self.code.function.place(array));
            }
        }
        self.run_by_turns(tile, &block[..at], tile.tiling.edge.is_some());
        match &block[at].kind {
            StatementKind::If { condition, then, .. } => {
                self.when(condition.clone(), |this| this.run_around_deep_loop(tile, then))
            }
            StatementKind::Loop(counted) => self.run_deep_loop(tile, counted),
            _ => {}
        }
        self.run_by_turns(tile, &block[at + 1..], true);
    }

    /// With `only_inside`, threads past the edge skip everything rather than only the effects.
    fn run_by_turns(&mut self, tile: &Tile, block: &[Statement], only_inside: bool) {
        let mut block = block.to_vec();
        block.retain(|statement| !matches!(statement.kind, StatementKind::Declare(_)));
        if block.is_empty() {
            return;
        }
        self.for_each_turn(
            tile,
            if only_inside { Indices::Exact } else { tile.clamped_if_used(&self.code.function, &block) },
            |this, turn| {
                use_registers(tile, turn, &mut block);
                this.when(if only_inside { turn.is_inside.clone() } else { Expr::bool(true) }, |this| {
                    for statement in block {
                        let has_effects = contains_effect(&this.code.function, &statement);
                        let runs = if has_effects && !only_inside { turn.is_inside.clone() } else { Expr::bool(true) };
                        this.when(runs, |this| this.append([statement]));
                    }
                });
            },
        );
    }

    /// Visits the elements of an operand's copy that this thread fills, with neighbouring threads on neighbouring
    /// addresses. `visit` gets the number of the share, the row and the column.
    fn for_each_share(&mut self, tiling: &Tiling, operand: &Operand, visit: impl FnOnce(&mut Self, Expr, Expr, Expr)) {
        let ((rows, columns), threads) = (tiling.shape(operand), tiling.threads[0] * tiling.threads[1]);
        self.repeat(i32_constant(shares(tiling, operand)), |this, share| {
            // Spelled so that the part which depends on the share is a constant once the loop is unrolled.
            let fast = if operand.transposed { rows } else { columns };
            let (rank, first) =
                (this.position.rank.clone().convert(Type::U32), share.clone().convert(Type::U32) * threads);
            let inner = this.value(".inner", (rank.clone() % fast + first.clone() % fast).convert(Type::I32));
            let outer = this.value(".outer", (rank / fast + first / fast).convert(Type::I32));
            let exists =
                if rows * columns < threads { outer.clone().below(rows * columns / fast) } else { Expr::bool(true) };
            let (row, column) = if operand.transposed { (inner, outer) } else { (outer, inner) };
            this.when(exists, |this| visit(this, share, row, column));
        });
    }

    /// Visits a thread's iterations, with the band's indices set.
    fn for_each_turn(&mut self, tile: &Tile, indices: Indices, visit: impl FnOnce(&mut Self, &Turn)) {
        let each = tile.tiling.each;
        self.repeat(i32_constant(each[1]), |this, down| {
            let below = this.value(".down", tile.offset(1, down.clone()));
            let has_row = this.move_to(tile.sides[1].as_ref(), below.clone(), indices);
            // A transpose's loads can only overlap if no branch lies between its rows.
            let [is_visited, has_row] = if indices == Indices::Exact && tile.tiling.is_product() {
                [has_row, Expr::bool(true)]
            } else {
                [Expr::bool(true), has_row]
            };
            this.when(is_visited, |this| {
                this.repeat(i32_constant(each[0]), |this, across| {
                    let beside = this.value(".across", tile.offset(0, across.clone()));
                    let is_inside = has_row.and(this.move_to(tile.sides[0].as_ref(), beside.clone(), indices));
                    let edge = tile.tiling.edge.iter().map(|edge| edge.holds(&this.code.function));
                    let is_inside = edge.fold(is_inside, Arithmetic::and);
                    visit(this, &Turn { position: [across, down], offset: [beside, below], is_inside });
                });
            });
        });
    }

    /// Sets a loop's index to an iteration of the tile, or to the loop's last. Returns whether it is the former.
    fn set_index(&mut self, side: Option<&Side>, offset: Expr) -> Expr {
        self.move_to(side, offset, Indices::Clamped)
    }

    fn move_to(&mut self, side: Option<&Side>, offset: Expr, indices: Indices) -> Expr {
        let Some(Side { counter, start }) = side.filter(|_| indices != Indices::Unused) else {
            return Expr::bool(true);
        };
        let ty = self.code.function.variables[counter.variable].ty.clone();
        let last = (counter.trips.clone() - 1 - start.clone()).at_most(1 << 30).convert(Type::I32);
        let origin = (counter.first.clone() + start.clone() * counter.step.clone()).convert(ty.clone());
        let within = if indices == Indices::Clamped { offset.clone().at_most(last.clone()) } else { offset.clone() };
        let distance = within.convert(ty.clone()) * counter.step.clone().convert(ty);
        self.set(counter.variable, origin + distance);
        !offset.above(last)
    }

    /// `copy` gives the place that stands for the operand at a position.
    fn read_copies(&self, tile: &Tile, block: &mut [Statement], copy: impl Fn(usize) -> Place) {
        let mut stored = false;
        for statement in block {
            // A load that comes after a store may have to see it, and a `while` comes back to its condition.
            let has_effects = contains_effect(&self.code.function, statement);
            stored |= has_effects && matches!(statement.kind, StatementKind::While { .. });
            let mut read_copy = |expr: &mut Expr| {
                let found = tile.tiling.operands.iter().position(|operand| expr.as_load() == Some(&operand.place));
                if let Some(position) = found.filter(|_| !stored) {
                    *expr = copy(position).load();
                }
            };
            statement.expressions_mut().into_iter().for_each(|expr| replace_outermost(expr, &mut read_copy));
            stored |= has_effects;
        }
    }
}

fn replace_outermost(expr: &mut Expr, replace: &mut impl FnMut(&mut Expr)) {
    replace(expr);
    expr.children_mut().into_iter().for_each(|child| replace_outermost(child, replace));
}

/// How many elements of an operand's copy each thread fills.
fn shares(tiling: &Tiling, operand: &Operand) -> i64 {
    let (rows, columns) = tiling.shape(operand);
    (rows * columns / (tiling.threads[0] * tiling.threads[1])).max(1)
}

fn use_registers(tile: &Tile, turn: &Turn, block: &mut Block) {
    walk_places_mut(block, &mut |place| {
        if let Some(array) = place.root_variable().and_then(|variable| tile.registers.get(&variable)) {
            let element =
                array.clone().element(turn.position[1].clone() * tile.tiling.each[0] + turn.position[0].clone());
            place.root = element.root;
            place.steps.splice(0..0, element.steps);
        }
    });
}
