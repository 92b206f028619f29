//! Generates a band that the schedule has tiled.
//!
//! Past the edge of the loops, indices are clamped: a thread there repeats the last iteration's loads and
//! arithmetic, and skips its effects. So only stores need a test. Beyond the slope of a triangular nest there is no
//! iteration to repeat: a thread there runs the staged loops alone, and loads that no iteration makes give zero.

mod in_place;
mod products;
mod strips;

use super::ranges::{Counter, Range, block_on};
use crate::builder::{Arithmetic, Builder, Code, zero};
use crate::kernel::group::Group;
use crate::kernel::{Draft, i32_constant};
use crate::schedule::{Band, Operand, Slope, Split, Stage, Tile};
use crate::usage::{contains_effect, has_loop, is_effect, owned_variables};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::slice;

const WIDEST_LOAD_BYTES: i64 = 16;

/// A block's tile along one loop.
#[derive(Clone)]
struct Side {
    counter: Counter,
    /// The tile's first iteration, counted from 0.
    start: Expr,
}

/// What one block knows of its tile.
struct Tiled<'a> {
    tile: &'a Tile,
    stages: &'a [Stage],
    sides: [Option<Side>; 2],
    /// The thread's place in the block, along each side.
    place: [Expr; 2],
    /// The variables of one iteration.
    own: BTreeSet<VarId>,
    /// For each of those that lives through a staged loop, an array with an element for each of a thread's iterations.
    registers: HashMap<VarId, Place>,
    /// The shared arrays with which stages that work in place take turns.
    room: HashMap<Type, Vec<Place>>,
}

impl Tiled<'_> {
    /// The offsets of the first and last iterations on one side.
    fn ends(&self, axis: usize) -> [Expr; 2] {
        [0, self.tile.extent(axis) - 1].map(i32_constant)
    }

    /// How far from the tile's start one of a thread's iterations lies. Where they share operands they come in groups
    /// of neighbours, which one wide load serves.
    fn offset(&self, axis: usize, turn: Expr) -> Expr {
        let Tile { threads, each, .. } = self.tile;
        let widest = self.stages.iter().flat_map(|stage| &stage.operands).map(Operand::bytes).max().unwrap_or(1);
        let group =
            if self.tile.reuses_registers(self.stages) { (WIDEST_LOAD_BYTES / widest).clamp(1, each[axis]) } else { 1 };
        self.place[axis].clone() * group + (turn.clone() % group + turn / group * (threads[axis] * group))
    }

    /// Whether the thread has iterations, and is not one of the tile's copiers.
    fn computes(&self) -> Expr {
        if self.tile.copiers == 0 { Expr::bool(true) } else { self.place[1].clone().below(self.tile.threads[1]) }
    }

    fn axis_of(&self, index: VarId) -> usize {
        usize::from(self.sides[1].as_ref().is_some_and(|side| side.counter.variable == index))
    }

    fn clamped_if_used(&self, function: &Function, block: &[Statement]) -> Indices {
        let used = used_variables(block);
        let is_used = self.sides.iter().flatten().any(|side| used.contains(&side.counter.variable));
        let has_effects = block.iter().any(|statement| is_effect(function, &self.own, statement));
        if is_used || has_effects { Indices::Clamped } else { Indices::Unused }
    }

    fn holds_stage(&self, block: &[Statement], test: impl Fn(&Stage) -> bool) -> bool {
        has_loop(block, |counted| self.stages.iter().any(|stage| stage.is_along(counted.variable) && test(stage)))
    }
}

fn barrier(draft: &mut Draft) {
    Group::gang(draft).barrier(draft, BarrierKind::Tile);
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
    /// Among the thread's iterations, along each side.
    position: [Expr; 2],
    /// From the tile's start, along each side.
    offset: [Expr; 2],
    is_inside: Expr,
}

pub fn run_tiles(draft: &mut Draft, tile: &Tile, band: &Band, body: &Block) {
    let rank = draft.position.rank.clone().convert(Type::U32);
    let place = match tile.product {
        Some(_) => products::place_in_fragments(tile, rank),
        None => [rank.clone() % tile.threads[0], rank / tile.threads[0]],
    };
    let place = place.map(|place| draft.value(".place", place.convert(Type::I32)));
    let (stages, own) = (&draft.schedule.stages, owned_variables(body));
    let mut tiled =
        Tiled { tile, stages, sides: [None, None], place, own, registers: HashMap::new(), room: HashMap::new() };
    tiled.over_tiles(draft, &band.splits, body);
}

/// Operands that are the same for the whole block go side by side, so that one wide load serves several.
fn make_copies(code: &mut Code, tile: &Tile, stage: &Stage) -> Vec<SharedCopy> {
    let mut copies: Vec<SharedCopy> = Vec::new();
    for (position, operand) in stage.operands.iter().enumerate() {
        let ty = &operand.place.ty;
        let is_beside =
            |other: &Operand| operand.varies == [false; 2] && other.varies == [false; 2] && other.place.ty == *ty;
        if let Some(before) = stage.operands[..position].iter().rposition(is_beside) {
            copies.push(SharedCopy { slot: copies[before].slot + 1, ..copies[before].clone() });
            continue;
        }
        let slots = stage.operands.iter().filter(|other| is_beside(other)).count().max(1) as i64;
        let elements = Expr::index(stage.elements(tile, operand) * slots);
        let array = code.array(".tile", ty.clone(), elements, Home::Shared);
        copies.push(SharedCopy { array: code.function.place(array), slots, slot: 0 });
    }
    copies
}

/// Visits the elements of an operand's copy that this thread fills, with neighbouring threads on neighbouring
/// addresses. `visit` gets the number of the share, the row and the column.
fn for_each_share(
    draft: &mut Draft,
    tile: &Tile,
    stage: &Stage,
    operand: &Operand,
    visit: impl FnOnce(&mut Draft, Expr, Expr, Expr),
) {
    let ((rows, columns), threads) = (stage.shape(tile, operand), tile.all_threads());
    let fast = if operand.transposed { rows } else { columns };
    draft.repeat(i32_constant(shares(tile, stage, operand)), |draft, share| {
        let (rank, first) =
            (draft.position.rank.clone().convert(Type::U32), share.clone().convert(Type::U32) * threads);
        // Where it can be, the part which depends on the share is a constant once the loop is unrolled.
        let [inner, outer] =
            [BinaryOp::Remainder, BinaryOp::Divide].map(|op| match threads % fast == 0 || fast % threads == 0 {
                true => rank.clone().apply(op, fast) + first.clone().apply(op, fast),
                false => (rank.clone() + first.clone()).apply(op, fast),
            });
        let inner = draft.value(".inner", inner.convert(Type::I32));
        let outer = draft.value(".outer", outer.convert(Type::I32));
        let is_even = rows * columns % threads == 0;
        let exists = if is_even { Expr::bool(true) } else { outer.clone().below(rows * columns / fast) };
        let (row, column) = if operand.transposed { (inner, outer) } else { (outer, inner) };
        draft.when(exists, |draft| visit(draft, share, row, column));
    });
}

/// Sets a loop's index to an iteration of the tile, or to the loop's last. Returns whether it is the former.
fn set_index(code: &mut Code, side: Option<&Side>, offset: Expr) -> Expr {
    move_to(code, side, offset, Indices::Clamped)
}

fn move_to(code: &mut Code, side: Option<&Side>, offset: Expr, indices: Indices) -> Expr {
    let Some(Side { counter, start }) = side.filter(|_| indices != Indices::Unused) else {
        return Expr::bool(true);
    };
    let ty = code.function.variables[counter.variable].ty.clone();
    let last = (counter.trips.clone() - 1 - start.clone()).at_most(1 << 30).convert(Type::I32);
    let origin = (counter.first.clone() + start.clone() * counter.step.clone()).convert(ty.clone());
    let within = if indices == Indices::Clamped { offset.clone().at_most(last.clone()) } else { offset.clone() };
    let distance = within.convert(ty.clone()) * counter.step.clone().convert(ty);
    code.set(counter.variable, origin + distance);
    !offset.above(last)
}

impl Tiled<'_> {
    fn over_tiles(&mut self, draft: &mut Draft, splits: &[Split], body: &Block) {
        let Some((split, inner)) = splits.split_first() else { return self.run_tile(draft, body) };
        let range = Range::evaluate(&mut draft.code, split);
        let axis = split.blocks.unwrap_or(0);
        let (block, blocks) = block_on(draft, axis);
        if axis == 2 {
            let inner = draft.nested(|draft| self.over_tiles(draft, inner, body));
            return range.stride_over(draft, block, blocks, |draft, index| range.run_one(draft, index, inner));
        }
        let extent = self.tile.extent(axis.into());
        range.stride_over(draft, block * extent, blocks * extent, |draft, start| {
            self.sides[usize::from(axis)] = Some(Side { counter: range.counters[0].clone(), start });
            self.over_tiles(draft, inner, body);
        });
    }

    fn run_tile(&mut self, draft: &mut Draft, body: &Block) {
        match self.stages {
            [whole @ Stage { strip: None, .. }] => self.run_from_copies(draft, whole, body),
            _ => {
                let has_work = self.tile.edge.as_ref().map_or(Expr::bool(true), |edge| self.reaches_tile(draft, edge));
                draft.when(has_work, |draft| self.run_around_stages(draft, body, false));
            }
        }
    }

    fn run_from_copies(&self, draft: &mut Draft, stage: &Stage, body: &Block) {
        let (tile, copies) = (self.tile, make_copies(&mut draft.code, self.tile, stage));
        barrier(draft);
        for (operand, copy) in stage.operands.iter().zip(&copies) {
            for_each_share(draft, tile, stage, operand, |draft, _, row, column| {
                set_index(&mut draft.code, self.sides[0].as_ref(), column.clone());
                set_index(&mut draft.code, self.sides[1].as_ref(), row.clone());
                draft.assign(copy.element(row * stage.pitch(tile, operand) + column), operand.place.clone().load());
            });
        }
        barrier(draft);
        self.for_each_turn(draft, Indices::Exact, |draft, turn| {
            let mut body = body.clone();
            // A load that comes after a store may have to see it, and a `while` comes back to its condition.
            let first = body.iter().position(|statement| contains_effect(&draft.code.function, statement));
            let is_while = |at: usize| matches!(body[at].kind, StatementKind::While { .. });
            let unstored = first.map_or(body.len(), |at| at + usize::from(!is_while(at)));
            for statement in &mut body[..unstored] {
                read_copies(stage, statement, &|position| {
                    let pitch = stage.pitch(tile, &stage.operands[position]);
                    copies[position].element(turn.offset[1].clone() * pitch + turn.offset[0].clone())
                });
            }
            draft.when(turn.is_inside.clone(), |draft| draft.append(body));
        });
    }

    /// The slope is straight, so the tile has an iteration if one of its corners is one.
    fn reaches_tile(&self, draft: &mut Draft, edge: &Slope) -> Expr {
        let mut any = Expr::bool(false);
        for across in self.ends(0) {
            for down in self.ends(1) {
                set_index(&mut draft.code, self.sides[0].as_ref(), across.clone());
                set_index(&mut draft.code, self.sides[1].as_ref(), down);
                any = draft.value(".reached", any.with(BinaryOp::BitOr, edge.holds(&draft.code.function)));
            }
        }
        any
    }

    /// `is_followed` by a loop that every thread computes, even one past the edge.
    fn run_around_stages(&mut self, draft: &mut Draft, block: &[Statement], is_followed: bool) {
        self.declare_registers(draft, block);
        let is_followed_from =
            |tiled: &Tiled, at: usize| is_followed || tiled.holds_stage(&block[at..], |stage| !stage.is_in_place());
        let mut done = 0;
        for (at, statement) in block.iter().enumerate() {
            if !self.holds_stage(slice::from_ref(statement), |_| true) {
                continue;
            }
            self.run_by_turns(draft, &block[done..at], is_followed_from(self, at));
            done = at + 1;
            match statement.as_loop().and_then(|counted| Some((counted, draft.schedule.stage_of(counted)?))) {
                Some((counted, stage)) if stage.is_in_place() => self.run_in_place(draft, stage, counted),
                Some((counted, stage)) => self.run_strips(draft, stage, counted),
                None => {
                    let is_followed = statement.as_loop().is_some() || is_followed_from(self, done);
                    let mut around = statement.clone();
                    let inner = around.blocks_mut().remove(0);
                    *inner = draft.nested(|draft| self.run_around_stages(draft, inner, is_followed));
                    draft.append([around]);
                }
            }
        }
        self.run_by_turns(draft, &block[done..], is_followed);
    }

    fn declare_registers(&mut self, draft: &mut Draft, block: &[Statement]) {
        for statement in block.iter().filter(|_| self.tile.turns() > 1) {
            let StatementKind::Declare(variable) = statement.kind else { continue };
            let Variable { name, ty, .. } = draft.code.function.variables[variable].clone();
            let turns = Expr::index(self.tile.turns());
            let array = draft.array(&name, ty.clone(), turns.clone(), Home::Local);
            draft.push(StatementKind::Declare(array));
            if self.tile.edge.is_some() && !ty.is_record() {
                draft.repeat(turns, |draft, turn| {
                    draft.assign(draft.code.function.place(array).element(turn), zero(&ty))
                });
            }
            self.registers.insert(variable, draft.code.function.place(array));
        }
    }

    /// Threads past the edge skip everything, unless what follows needs their values. Then they skip only the effects.
    fn run_by_turns(&self, draft: &mut Draft, block: &[Statement], is_followed: bool) {
        let only_inside = !is_followed || self.tile.edge.is_some();
        let is_declaration = |statement: &Statement| matches!(statement.kind, StatementKind::Declare(_));
        if self.tile.turns() == 1
            && let Some(at) = block.iter().position(is_declaration)
        {
            self.run_by_turns(draft, &block[..at], is_followed);
            draft.append([block[at].clone()]);
            return self.run_by_turns(draft, &block[at + 1..], is_followed);
        }
        let mut block: Block = block.iter().filter(|statement| !is_declaration(statement)).cloned().collect();
        if block.is_empty() {
            return;
        }
        let function = &draft.code.function;
        let indices = if only_inside { Indices::Exact } else { self.clamped_if_used(function, &block) };
        let effects: Vec<_> = block.iter().map(|statement| is_effect(function, &self.own, statement)).collect();
        self.for_each_turn(draft, indices, |draft, turn| {
            use_registers(self, turn, &mut block);
            if only_inside {
                return draft.when(turn.is_inside.clone(), |draft| draft.append(block));
            }
            for (statement, is_effect) in block.into_iter().zip(effects) {
                draft.when(if is_effect { turn.is_inside.clone() } else { Expr::bool(true) }, |draft| {
                    draft.append([statement])
                });
            }
        });
    }

    /// Visits a thread's iterations, with the band's indices set.
    fn for_each_turn(&self, draft: &mut Draft, indices: Indices, visit: impl FnOnce(&mut Draft, &Turn)) {
        let each = self.tile.each;
        draft.repeat(i32_constant(each[1]), |draft, down| {
            let below = draft.value(".down", self.offset(1, down.clone()));
            let has_row = move_to(&mut draft.code, self.sides[1].as_ref(), below.clone(), indices);
            // A transpose's loads can only overlap if no branch lies between its rows.
            let [is_visited, has_row] = if indices == Indices::Exact && self.tile.reuses_registers(self.stages) {
                [has_row, Expr::bool(true)]
            } else {
                [Expr::bool(true), has_row]
            };
            draft.when(is_visited, |draft| {
                draft.repeat(i32_constant(each[0]), |draft, across| {
                    let beside = draft.value(".across", self.offset(0, across.clone()));
                    let is_inside =
                        has_row.and(move_to(&mut draft.code, self.sides[0].as_ref(), beside.clone(), indices));
                    let edge = self.tile.edge.iter().map(|edge| edge.holds(&draft.code.function));
                    let is_inside = edge.fold(is_inside.and(self.computes()), Arithmetic::and);
                    visit(draft, &Turn { position: [across, down], offset: [beside, below], is_inside });
                });
            });
        });
    }
}

/// Makes the statement's own expressions read the copies. `copy` gives the place for the operand at a position.
fn read_copies(stage: &Stage, statement: &mut Statement, copy: &impl Fn(usize) -> Place) {
    let mut read_copy = |expr: &mut Expr| {
        if let Some(position) = stage.operands.iter().position(|operand| expr.as_load() == Some(&operand.place)) {
            *expr = copy(position).load();
        }
    };
    statement.expressions_mut().into_iter().for_each(|expr| replace_outermost(expr, &mut read_copy));
}

fn replace_outermost(expr: &mut Expr, replace: &mut impl FnMut(&mut Expr)) {
    replace(expr);
    expr.children_mut().into_iter().for_each(|child| replace_outermost(child, replace));
}

/// How many elements of an operand's copy each thread fills.
fn shares(tile: &Tile, stage: &Stage, operand: &Operand) -> i64 {
    let (rows, columns) = stage.shape(tile, operand);
    (rows * columns + tile.all_threads() - 1) / tile.all_threads()
}

fn use_registers(tiled: &Tiled, turn: &Turn, block: &mut Block) {
    walk_places_mut(block, &mut |place| {
        if let Some(array) = place.root_variable().and_then(|variable| tiled.registers.get(&variable)) {
            let element =
                array.clone().element(turn.position[1].clone() * tiled.tile.each[0] + turn.position[0].clone());
            place.root = element.root;
            place.steps.splice(0..0, element.steps);
        }
    });
}
