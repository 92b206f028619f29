//! The loops in which each thread runs its share of a band. Unless the host knows the trip counts exactly, they stride
//! over the grid, so that any launch shape gives the right answer.

use super::alignment::{rotate, skew};
use super::interleave::interleave;
use super::ranges::{Counter, Odometer, Range, Share, first_iteration, gap, is_covered};
use crate::builder::{Arithmetic, Builder};
use crate::kernel::group::Group;
use crate::kernel::{Argument, Draft, i32_constant};
use crate::schedule::{Band, Schedule, Split, Threads};
use acc_ir::*;
use std::collections::BTreeSet;

/// A longer step, times the number of threads, may not fit in a 32-bit index.
const LONGEST_NARROW_STEP: u64 = 4;

/// `accumulators` are the thread's copies of the reductions in progress.
pub fn run_shares(draft: &mut Draft, band: &Band, facts: &LoopFacts, accumulators: &BTreeSet<VarId>, iteration: Block) {
    let ranges: Vec<_> = band.splits.iter().map(|split| Range::evaluate(&mut draft.code, split)).collect();
    let skew = draft.schedule.aligned_store.as_ref().map(|store| skew(draft, &ranges, store));
    let mut facts = Some(facts.clone());
    let nest = ranges.iter().rev().fold(iteration, |body, range| {
        let (split, facts) = (range.split, facts.take().unwrap_or_default());
        draft.nested(|draft| {
            let induction = Induction::new(draft, range, accumulators);
            match &split.chunk {
                Some(chunk) => run_chunks(draft, range, chunk, body),
                None if draft.around.processor == Processor::Cores => run_chunk(draft, range, facts, body),
                None if split.per_thread == 1 => {
                    induction.run_singly(draft, skew.clone().filter(|_| split.threads == Threads::Axis(0)), body)
                }
                None if split.blocks.is_some() => induction.run_several_at_once(draft, body),
                None if split.is_ragged => induction.run_in_rounds(draft, body),
                None => induction.run_unrolled_then_rest(draft, body),
            }
        })
    });
    draft.append(nest);
}

/// All the rows of a block make the same number of trips. One past the end only joins in the barriers and exchanges,
/// which can then be those of whole warps: far cheaper than those of a part of one.
pub fn run_in_step(draft: &mut Draft, split: &Split, iteration: impl FnOnce(&mut Draft, &Group)) {
    let range = Range::evaluate(&mut draft.code, split);
    let Share { place, width, block, blocks } = Share::of(draft, split);
    range.stride_over(draft, block * width.clone(), blocks * width, |draft, start| {
        let index = start + place;
        let has_work = draft.value(".has_work", index.clone().below(range.trips.clone()));
        let body = draft.nested(|draft| iteration(draft, &Group::row_in_step(&draft.position, has_work)));
        range.run_one(draft, index, body);
    });
}

/// The blocks take turns with `chunk` consecutive iterations.
fn run_chunks(draft: &mut Draft, range: &Range, chunk: &Expr, body: Block) {
    let Share { place, width, block, blocks } = Share::of(draft, range.split);
    let chunk = draft.value(".chunk", chunk.clone().at_least(1));
    draft.stride(block * chunk.clone(), range.trips.clone(), blocks * chunk.clone(), |draft, start| {
        let end = (start.clone() + chunk).at_most(range.trips.clone());
        draft.stride(start + place, end, width, |draft, index| range.run_one(draft, index, body));
    });
}

/// A core's consecutive iterations, as a plain loop where that can be, which the vectoriser understands.
fn run_chunk(draft: &mut Draft, range: &Range, facts: LoopFacts, body: Block) {
    let Share { block, blocks, .. } = Share::of(draft, range.split);
    let [start, end] = [block.clone(), block + 1].map(|block| range.trips.clone() * block / blocks.clone());
    let [Counter { variable, first, step, .. }] = range.counters.as_slice() else {
        let odometer = Odometer::start(&mut draft.code, range, start.clone(), Expr::index(1));
        return draft.stride(start, end, Expr::index(1), |draft, index| match odometer {
            Some(odometer) => {
                let indices = odometer.advance(&mut draft.code);
                draft.append([indices, body].concat())
            }
            None => range.run_one(draft, index, body),
        });
    };
    let at = |index: Expr| first.clone() + index * step.clone();
    let counted = Loop { facts, ..Loop::new(*variable, at(start), at(end - 1), step.clone(), body) };
    draft.push(StatementKind::Loop(Box::new(counted)));
}

/// The variable that counts a range's iterations. Where it can, it takes the values of the loop's own index, in its
/// own type: then the counting is as narrow as the source's, and LLVM sees that `a[i + 1]` is the next `a[i]`.
#[derive(Clone)]
struct Induction<'a> {
    range: &'a Range<'a>,
    accumulators: &'a BTreeSet<VarId>,
    index: Option<VarId>,
    /// For a lane's collapsed loops, whose iterations it then has to visit in order.
    odometer: Option<Odometer>,
    ty: Type,
    first: Expr,
    last: Expr,
    step: i64,
}

impl<'a> Induction<'a> {
    fn new(draft: &mut Draft, range: &'a Range, accumulators: &'a BTreeSet<VarId>) -> Induction<'a> {
        let (function, split) = (&draft.code.function, range.split);
        if let [Counter { variable, first, last, step, .. }] = range.counters.as_slice()
            && let (Some(step), ty @ (&Type::I32 | &Type::I64)) = (step.as_integer(), &function.variables[*variable].ty)
            && (*ty == Type::I64 || step.unsigned_abs() <= LONGEST_NARROW_STEP)
        {
            let (ty, first, last) = (ty.clone(), first.clone(), last.clone());
            return Induction { range, accumulators, index: Some(*variable), odometer: None, ty, first, last, step };
        }
        let (first, last) = (Expr::index(0), range.trips.clone() - 1);
        let is_a_lane = split.blocks.is_none() && split.chunk.is_none() && draft.around.processor == Processor::Device;
        let share = is_a_lane.then(|| Share::of(draft, split));
        let odometer =
            share.and_then(|Share { place, width, .. }| Odometer::start(&mut draft.code, range, place, width));
        Induction { range, accumulators, index: None, odometer, ty: Type::I64, first, last, step: 1 }
    }

    fn reaches(&self, at: Expr) -> Expr {
        at.with(if self.step > 0 { BinaryOp::LessEqual } else { BinaryOp::GreaterEqual }, self.last.clone())
    }

    /// One iteration at a time. With a `skew`, the iterations are rotated among the threads.
    fn run_singly(&self, draft: &mut Draft, skew: Option<Expr>, body: Block) {
        let Share { width, blocks, .. } = Share::of(draft, self.range.split);
        let mut first = first_iteration(draft, self.range.split);
        if let Some(skew) = skew {
            let all = blocks.clone().convert(first.ty.clone()) * width.clone().convert(first.ty.clone());
            first = rotate(&mut draft.code, first, all, skew);
        }
        self.follow(draft, first.convert(Type::I64), blocks * width, |draft, at| self.run_at(draft, at, body));
    }

    /// Where the host could only guess the trip counts of a nest, it is mostly right. A reduction's grid is thinned.
    fn seldom_strides(&self, schedule: &Schedule) -> bool {
        matches!(self.range.split.threads, Threads::Axis(_))
            && schedule.uses(Threads::Axis(1))
            && self.accumulators.is_empty()
            && schedule.grid.iter().all(Option::is_none)
    }

    /// Visits iterations `start`, `start + stride` and so on, by the variable's values.
    fn follow(&self, draft: &mut Draft, start: Expr, stride: Expr, body: impl FnOnce(&mut Draft, Expr)) {
        let first = draft.value(".start", self.first.clone() + start * self.step);
        if is_covered(draft, self.range.split) {
            return draft.when(self.reaches(first.clone()), |draft| {
                let at = draft.value(".at", first.convert(self.ty.clone()));
                body(draft, at);
            });
        }
        if self.seldom_strides(draft.schedule) {
            return self.stride_opaquely(draft, first, stride, body);
        }
        let variable = draft.function().add_local(".at", self.ty.clone());
        let at = draft.get(variable);
        let body = draft.nested(|draft| body(draft, at));
        // The bound tells LLVM which way the loop goes.
        let step = stride.at_least(1).at_most(1 << 48) * self.step;
        draft.push(StatementKind::Loop(Box::new(Loop::new(variable, first, self.last.clone(), step, body))));
    }

    /// A loop whose index LLVM cannot follow, or it would keep every address of the body in registers of its own.
    fn stride_opaquely(&self, draft: &mut Draft, first: Expr, stride: Expr, body: impl FnOnce(&mut Draft, Expr)) {
        let (goes_on, variable) = (
            draft.variable(".goes_on", self.reaches(first.clone())),
            draft.variable(".at", first.convert(self.ty.clone())),
        );
        let (at, condition) = (draft.get(variable), draft.get(goes_on));
        draft.repeat_while(condition.clone(), |draft| {
            body(draft, at.clone());
            let next = draft.value(".next", at.clone().convert(Type::I64) + stride * self.step);
            draft.set(goes_on, self.reaches(next.clone()));
            draft
                .set(variable, next.with(if self.step > 0 { BinaryOp::Min } else { BinaryOp::Max }, self.last.clone()));
        });
    }

    /// The statements that set the indices for the next iteration, which is `at`.
    fn indices_at(&self, draft: &mut Draft, at: Expr) -> Block {
        match (&self.odometer, self.index) {
            (Some(odometer), _) => odometer.advance(&mut draft.code),
            (None, Some(index)) => draft.nested(|draft| draft.set(index, at)),
            (None, None) => draft.nested(|draft| self.range.run_one(draft, at, Vec::new())),
        }
    }

    fn run_at(&self, draft: &mut Draft, at: Expr, body: Block) {
        let indices = self.indices_at(draft, at);
        draft.append([indices, body].concat());
    }

    /// `per_thread` iterations that lie `gap` apart, with no test between them, so that their loads overlap.
    fn run_unrolled(&self, draft: &mut Draft, at: Expr, gap: Expr, body: Block) {
        let gap = gap.convert(self.ty.clone()) * self.step;
        let mut turns = Vec::new();
        for turn in 0..self.range.split.per_thread {
            let (at, mut body) = (at.clone() + gap.clone() * turn, body.clone());
            // Spelled out, the turn is a constant part of each subscript.
            walk_block_mut(&mut body, &mut |statement| {
                let reads = statement.expressions_mut().into_iter();
                reads.for_each(|expr| self.index.iter().for_each(|index| expr.substitute(*index, &at)));
            });
            turns.push([self.indices_at(draft, at), body].concat());
        }
        interleave(&mut draft.code, turns, self.range.split, self.accumulators, draft.source.model.is_some());
    }

    /// The launch says whether a thread takes several iterations or one.
    fn run_several_at_once(&self, draft: &mut Draft, body: Block) {
        let Share { width, blocks, .. } = Share::of(draft, self.range.split);
        let most = self.range.split.per_thread;
        let count = draft.parameter(Argument::PerThread, Type::I32);
        let each = count.clone().convert(Type::I64);
        let (start, gap) = (
            first_iteration(draft, self.range.split).convert(Type::I64),
            gap(draft, self.range.split).convert(Type::I64),
        );
        self.follow(draft, start, blocks * width * each, |draft, at| {
            let later = |turn: Expr| at.clone().convert(Type::I64) + turn.convert(Type::I64) * gap.clone() * self.step;
            let one_by_one = draft.nested(|draft| {
                let turn = draft.variable(".turn", i32_constant(0));
                let now = draft.get(turn);
                draft.repeat_while(now.clone().below(count.clone()).and(self.reaches(later(now.clone()))), |draft| {
                    self.run_at(draft, later(now.clone()), body.clone());
                    draft.set(turn, now + 1);
                });
            });
            draft.either(
                count.equals(most).and(self.reaches(later(Expr::index(most - 1)))),
                |draft| self.run_unrolled(draft, at.clone(), gap.clone(), body),
                |draft| draft.append(one_by_one),
            );
        });
    }

    fn run_unrolled_then_rest(&self, draft: &mut Draft, body: Block) {
        let Share { place, width, .. } = Share::of(draft, self.range.split);
        let most = self.range.split.per_thread;
        let whole = Induction { last: self.last.clone() - width.clone() * ((most - 1) * self.step), ..self.clone() };
        let next = draft.variable(".next", place.clone());
        let rest = draft.get(next);
        whole.follow(draft, place, width.clone() * most, |draft, at| {
            self.run_unrolled(draft, at, width.clone(), body.clone());
            draft.set(next, rest.clone() + width.clone() * most);
        });
        self.follow(draft, rest, width, |draft, at| self.run_at(draft, at, body));
    }

    /// Every round has `per_thread` turns, each with its own test, so that short loops overlap their loads too.
    fn run_in_rounds(&self, draft: &mut Draft, body: Block) {
        let Share { place, width, .. } = Share::of(draft, self.range.split);
        let most = self.range.split.per_thread;
        self.follow(draft, place, width.clone() * most, |draft, first| {
            // The distance from the first iteration to the last fits the index's width, if not its sign.
            let unsigned = Type::Integer { bits: self.ty.size() as u8 * 8, signed: false };
            let [at, last, width] =
                [first.clone(), self.last.clone(), width].map(|value| value.convert(unsigned.clone()));
            let left = draft.value(".left", if self.step > 0 { last - at } else { at - last });
            self.run_at(draft, first.clone(), body.clone());
            for turn in 1..most {
                let distance = width.clone() * (turn * self.step.abs());
                let at = first.clone() + distance.clone().convert(self.ty.clone()) * self.step.signum();
                draft.when(!distance.above(left.clone()), |draft| self.run_at(draft, at, body.clone()));
            }
        });
    }
}
