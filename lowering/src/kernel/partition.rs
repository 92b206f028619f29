//! Generates the loops in which each thread runs its share of a band. Unless the host knows the trip counts
//! exactly, they stride over the grid, so that any launch shape gives the right answer.

use super::{Argument, Generator, geometry, i32_constant};
use crate::builder::{Arithmetic, Builder, product};
use crate::schedule::{Band, Gap, Split, Threads};
use acc_ir::*;

/// A split, with its bounds evaluated. All are `I64`.
pub struct Range<'a> {
    pub split: &'a Split,
    pub counters: Vec<Counter>,
    pub trips: Expr,
    /// By how many threads the iterations are turned round.
    skew: Option<Expr>,
}

#[derive(Clone)]
pub struct Counter {
    pub variable: VarId,
    pub first: Expr,
    last: Expr,
    pub step: Expr,
    pub trips: Expr,
}

/// This thread is number `place` of `width` in block `block` of `blocks`.
struct Share {
    place: Expr,
    width: Expr,
    block: Expr,
    blocks: Expr,
}

/// The values that stand for a range's iterations. Where they can be, they are those of the loop's own index, in
/// its own type: then the counting is as narrow as the source's, and LLVM sees that `a[i + 1]` is the next `a[i]`.
#[derive(Clone)]
struct Course<'a> {
    range: &'a Range<'a>,
    index: Option<VarId>,
    ty: Type,
    first: Expr,
    last: Expr,
    step: i64,
}

impl Course<'_> {
    fn reaches(&self, at: Expr) -> Expr {
        at.with(if self.step > 0 { BinaryOp::LessEqual } else { BinaryOp::GreaterEqual }, self.last.clone())
    }
}

impl Generator<'_> {
    pub(super) fn partition(&mut self, band: &Band, facts: &LoopFacts, iteration: &Block) {
        let mut ranges: Vec<_> = band.splits.iter().map(|split| self.evaluate(split)).collect();
        let skew = self.schedule.aligned_store.as_ref().map(|store| self.skew(&ranges, store));
        ranges
            .iter_mut()
            .filter(|range| range.split.threads == Threads::Axis(0))
            .for_each(|row| row.skew = skew.clone());
        let mut facts = Some(facts.clone());
        let nest = ranges.iter().rev().fold(iteration.clone(), |body, range| {
            self.nested(|this| this.deal_out(range, facts.take().unwrap_or_default(), body))
        });
        self.append(nest);
    }

    /// All the rows of a block make the same number of trips. One past the end only joins in the barriers and
    /// exchanges, which can then be those of whole warps: far cheaper than those of a part of one.
    pub(super) fn partition_in_step(&mut self, split: &Split, iteration: impl FnOnce(&mut Self)) {
        let range = self.evaluate(split);
        let Share { place, width, block, blocks } = self.share(split);
        self.stride_over(&range, block * width.clone(), blocks * width, |this, start| {
            let index = start + place;
            this.has_work = this.value(".has_work", index.clone().below(range.trips.clone()));
            this.in_step = true;
            let body = this.nested(iteration);
            (this.has_work, this.in_step) = (Expr::bool(true), false);
            this.run_one(&range, index, body);
        });
    }

    pub(super) fn counter(&mut self, header: &Loop) -> Counter {
        let first = self.value(".first", header.first.clone());
        let step = self.value(".step", header.step.clone());
        let last = self.value(".last", header.last.clone());
        let trips = Loop::new(header.variable, first.clone(), last.clone(), step.clone(), Vec::new()).trips();
        Counter { variable: header.variable, first, last, step, trips: self.value(".trips", trips) }
    }

    pub(super) fn evaluate<'a>(&mut self, split: &'a Split) -> Range<'a> {
        let counters: Vec<_> = split.headers().map(|header| self.counter(header)).collect();
        let trips = self.value(".trips", product(counters.iter().map(|counter| counter.trips.clone())));
        Range { split, counters, trips, skew: None }
    }

    /// This block's number on an axis, and how many there are.
    pub(super) fn block_on(&mut self, axis: u8) -> (Expr, Expr) {
        let [mut block, blocks] =
            [Geometry::Block(axis), Geometry::GridSize(axis)].map(|at| geometry(at).convert(Type::I64));
        if self.around.covered[usize::from(axis)] && self.schedule.may_outgrow_grid(&self.code.function, axis) {
            let ty = if axis == 0 { Type::I64 } else { Type::U32 };
            block = block + self.parameter(Argument::FirstBlock(axis), ty).convert(Type::I64);
        }
        (block, blocks)
    }

    /// Like `stride`. A loop that never repeats would still cost registers, for all that is hoisted out of it.
    pub(super) fn stride_over(&mut self, range: &Range, first: Expr, step: Expr, body: impl FnOnce(&mut Self, Expr)) {
        if self.is_covered(range.split) {
            let index = self.value(".index", first);
            self.when(index.clone().below(range.trips.clone()), |this| body(this, index));
        } else {
            self.stride(first, range.trips.clone(), step.at_least(1), body);
        }
    }

    fn is_covered(&self, split: &Split) -> bool {
        split.blocks.is_some_and(|axis| self.around.covered[usize::from(axis)])
    }

    fn share(&mut self, split: &Split) -> Share {
        let position = self.position.clone();
        let whole = || (Expr::index(0), Expr::index(1));
        let (place, width) = match split.threads {
            Threads::None => whole(),
            Threads::Axis(axis) => (geometry(Geometry::Thread(axis)), geometry(Geometry::BlockSize(axis))),
            Threads::All => (position.rank, position.threads),
            Threads::Rows => (position.row, position.rows),
            Threads::Lanes => (position.lane, position.lanes),
        };
        let (block, blocks) = split.blocks.map_or_else(whole, |axis| self.block_on(axis));
        let [place, width, block, blocks] = [place, width, block, blocks].map(|value| value.convert(Type::I64));
        Share { place, width, block, blocks }
    }

    /// The number of this thread's first iteration, where there are no chunks. It is a `U32` where that is enough.
    pub(super) fn first_iteration(&mut self, split: &Split) -> Expr {
        let ty = if self.is_narrow(split) { Type::U32 } else { Type::I64 };
        let Share { place, width, block, .. } = self.share(split);
        let [place, width, block] = [place, width, block].map(|value| value.convert(ty.clone()));
        let start = block * width;
        if split.per_thread == 1 || split.blocks.is_none() {
            return start + place;
        }
        let each = self.parameter(Argument::PerThread, Type::I32).convert(ty.clone());
        if split.gap == Gap::Block {
            return start * each + place;
        }
        let own = start + place;
        let within = own.clone().with(BinaryOp::BitAnd, self.gap(split).convert(ty) - 1);
        (own - within.clone()) * each + within
    }

    /// A 32-bit index has at most 2^32 values, and blocks whose sizes are powers of two cover no more than that.
    fn is_narrow(&self, split: &Split) -> bool {
        let bytes: u64 = split.headers().map(|header| self.code.function.variables[header.variable].ty.size()).sum();
        let is_power_of_two = |size: &Expr| size.as_integer().is_some_and(|size| size.count_ones() == 1);
        matches!(split.threads, Threads::Axis(_))
            && self.is_covered(split)
            && bytes <= 4
            && self.schedule.block.iter().flatten().all(is_power_of_two)
    }

    fn gap(&mut self, split: &Split) -> Expr {
        match split.gap {
            Gap::Block => self.share(split).width,
            Gap::Fixed(gap) => Expr::index(gap),
            Gap::Chosen(_) => self.parameter(Argument::Gap, Type::I32),
        }
    }

    fn deal_out(&mut self, range: &Range, facts: LoopFacts, body: Block) {
        let Share { place, width, block, blocks } = self.share(range.split);
        let trips = range.trips.clone();
        if let Some(chunk) = &range.split.chunk {
            let chunk = self.value(".chunk", chunk.clone().at_least(1));
            self.stride(block * chunk.clone(), trips.clone(), blocks * chunk.clone(), |this, start| {
                let end = (start.clone() + chunk).at_most(trips);
                this.stride(start + place, end, width, |this, index| this.run_one(range, index, body));
            });
        } else if self.around.processor == Processor::Cores {
            let boundary = |block: Expr| trips.clone() * block / blocks.clone();
            self.run_stretch(range, boundary(block.clone()), boundary(block + 1), facts, body);
        } else if range.split.per_thread == 1 {
            let course = self.course(range);
            let mut first = self.first_iteration(range.split);
            if let Some(skew) = &range.skew {
                let all = blocks.clone().convert(first.ty.clone()) * width.clone().convert(first.ty.clone());
                first = self.turned(first, all, skew.clone());
            }
            self.follow(&course, first.convert(Type::I64), blocks * width, |this, at| this.run_at(&course, at, body));
        } else if range.split.blocks.is_some() {
            self.run_several_at_once(range, body);
        } else if range.split.is_ragged {
            self.run_in_rounds(range, body);
        } else {
            self.run_unrolled_then_rest(range, body);
        }
    }

    /// Iterations `start .. end`, as a plain loop where that can be, which the vectoriser understands.
    fn run_stretch(&mut self, range: &Range, start: Expr, end: Expr, facts: LoopFacts, body: Block) {
        match range.counters.as_slice() {
            [Counter { variable, first, step, .. }] => {
                let at = |index: Expr| first.clone() + index * step.clone();
                let counted = Loop { facts, ..Loop::new(*variable, at(start), at(end - 1), step.clone(), body) };
                self.push(StatementKind::Loop(Box::new(counted)));
            }
            _ => self.stride(start, end, Expr::index(1), |this, index| this.run_one(range, index, body)),
        }
    }

    fn course<'a>(&self, range: &'a Range) -> Course<'a> {
        if let [Counter { variable, first, last, step, .. }] = range.counters.as_slice()
            && let (Some(step), ty @ (&Type::I32 | &Type::I64)) =
                (step.as_integer(), &self.code.function.variables[*variable].ty)
        {
            return Course {
                range,
                index: Some(*variable),
                ty: ty.clone(),
                first: first.clone(),
                last: last.clone(),
                step,
            };
        }
        Course { range, index: None, ty: Type::I64, first: Expr::index(0), last: range.trips.clone() - 1, step: 1 }
    }

    /// Visits iterations `start`, `start + stride` and so on, by their places on the course.
    fn follow(&mut self, course: &Course, start: Expr, stride: Expr, body: impl FnOnce(&mut Self, Expr)) {
        let first = self.value(".start", course.first.clone() + start * course.step);
        if self.is_covered(course.range.split) {
            return self.when(course.reaches(first.clone()), |this| {
                let at = this.value(".at", first.convert(course.ty.clone()));
                body(this, at);
            });
        }
        if self.seldom_strides(course.range.split) {
            return self.stride_opaquely(course, first, stride, body);
        }
        let variable = self.function().add_local(".at", course.ty.clone());
        let at = self.get(variable);
        let body = self.nested(|this| body(this, at));
        // The bound tells LLVM which way the loop goes.
        let step = stride.at_least(1).at_most(1 << 48) * course.step;
        self.push(StatementKind::Loop(Box::new(Loop::new(variable, first, course.last.clone(), step, body))));
    }

    /// Where the host could only guess the trip counts of a nest, it is mostly right. A reduction's grid is thinned.
    fn seldom_strides(&self, split: &Split) -> bool {
        matches!(split.threads, Threads::Axis(_))
            && self.schedule.uses(Threads::Axis(1))
            && self.accumulators.is_empty()
            && self.schedule.grid.iter().all(Option::is_none)
    }

    /// A loop whose index LLVM cannot follow, or it would keep every address of the body in registers of its own.
    fn stride_opaquely(&mut self, course: &Course, first: Expr, stride: Expr, body: impl FnOnce(&mut Self, Expr)) {
        let (goes_on, variable) = (
            self.variable(".goes_on", course.reaches(first.clone())),
            self.variable(".at", first.convert(course.ty.clone())),
        );
        let (at, condition) = (self.get(variable), self.get(goes_on));
        self.repeat_while(condition.clone(), |this| {
            body(this, at.clone());
            let next = this.value(".next", at.clone().convert(Type::I64) + stride * course.step);
            this.set(goes_on, course.reaches(next.clone()));
            this.set(
                variable,
                next.with(if course.step > 0 { BinaryOp::Min } else { BinaryOp::Max }, course.last.clone()),
            );
        });
    }

    fn run_at(&mut self, course: &Course, at: Expr, body: Block) {
        match course.index {
            Some(index) => {
                self.set(index, at);
                self.append(body);
            }
            None => self.run_one(course.range, at, body),
        }
    }

    /// `per_thread` iterations that lie `gap` apart, with no test between them, so that their loads overlap.
    fn run_unrolled(&mut self, course: &Course, at: Expr, gap: Expr, body: Block) {
        let gap = gap.convert(course.ty.clone()) * course.step;
        let mut turns = Vec::new();
        for turn in 0..course.range.split.per_thread {
            let (at, mut body) = (at.clone() + gap.clone() * turn, body.clone());
            // Spelled out, the turn is a constant part of each subscript.
            walk_block_mut(&mut body, &mut |statement| {
                let reads = statement.expressions_mut().into_iter();
                reads.for_each(|expr| course.index.iter().for_each(|index| expr.substitute(*index, &at)));
            });
            turns.push(self.nested(|this| this.run_at(course, at, body)));
        }
        self.interleave(turns, course.range.split);
    }

    /// The launch says whether a thread takes several iterations or one.
    fn run_several_at_once(&mut self, range: &Range, body: Block) {
        let Share { width, blocks, .. } = self.share(range.split);
        let (course, most) = (self.course(range), range.split.per_thread);
        let count = self.parameter(Argument::PerThread, Type::I32);
        let each = count.clone().convert(Type::I64);
        let (start, gap) =
            (self.first_iteration(range.split).convert(Type::I64), self.gap(range.split).convert(Type::I64));
        self.follow(&course, start, blocks * width * each, |this, at| {
            let later =
                |turn: Expr| at.clone().convert(Type::I64) + turn.convert(Type::I64) * gap.clone() * course.step;
            let one_by_one = this.nested(|this| {
                let turn = this.variable(".turn", i32_constant(0));
                let now = this.get(turn);
                this.repeat_while(now.clone().below(count.clone()).and(course.reaches(later(now.clone()))), |this| {
                    this.run_at(&course, later(now.clone()), body.clone());
                    this.set(turn, now + 1);
                });
            });
            this.either(
                count.equals(most).and(course.reaches(later(Expr::index(most - 1)))),
                |this| this.run_unrolled(&course, at.clone(), gap.clone(), body),
                |this| this.append(one_by_one),
            );
        });
    }

    fn run_unrolled_then_rest(&mut self, range: &Range, body: Block) {
        let Share { place, width, .. } = self.share(range.split);
        let (course, most) = (self.course(range), range.split.per_thread);
        let whole = Course { last: course.last.clone() - width.clone() * ((most - 1) * course.step), ..course.clone() };
        let next = self.variable(".next", place.clone());
        let rest = self.get(next);
        self.follow(&whole, place, width.clone() * most, |this, at| {
            this.run_unrolled(&course, at, width.clone(), body.clone());
            this.set(next, rest.clone() + width.clone() * most);
        });
        self.follow(&course, rest, width, |this, at| this.run_at(&course, at, body));
    }

    /// Every round has `per_thread` turns, each with its own test, so that short loops overlap their loads too.
    fn run_in_rounds(&mut self, range: &Range, body: Block) {
        let Share { place, width, .. } = self.share(range.split);
        let (course, most) = (self.course(range), range.split.per_thread);
        self.follow(&course, place, width.clone() * most, |this, first| {
            // The distance from the first iteration to the last fits the index's width, if not its sign.
            let unsigned = Type::Integer { bits: course.ty.size() as u8 * 8, signed: false };
            let [at, last, width] =
                [first.clone(), course.last.clone(), width].map(|value| value.convert(unsigned.clone()));
            let left = this.value(".left", if course.step > 0 { last - at } else { at - last });
            this.run_at(&course, first.clone(), body.clone());
            for turn in 1..most {
                let distance = width.clone() * (turn * course.step.abs());
                let at = first.clone() + distance.clone().convert(course.ty.clone()) * course.step.signum();
                this.when(!distance.above(left.clone()), |this| this.run_at(&course, at, body.clone()));
            }
        });
    }

    pub(super) fn run_one(&mut self, range: &Range, index: Expr, body: Block) {
        let mut rest = index;
        for (position, counter) in range.counters.iter().enumerate().rev() {
            let mut own = rest.clone();
            if position > 0 {
                let quotient = rest.clone().convert(Type::U64) / counter.trips.clone().convert(Type::U64);
                rest = self.value(".outer", quotient.convert(Type::I64));
                own = own - rest.clone() * counter.trips.clone();
            }
            self.set(counter.variable, counter.first.clone() + own * counter.step.clone());
        }
        self.append(body);
    }
}
