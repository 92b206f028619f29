//! The iterations of a split, and which of them are this thread's.

use crate::builder::{Arithmetic, Builder, Code, product};
use crate::kernel::{Argument, Draft, geometry};
use crate::schedule::{Gap, Split, Threads};
use acc_ir::*;

/// A split, with its bounds evaluated. All are `I64`.
pub struct Range<'a> {
    pub split: &'a Split,
    pub counters: Vec<Counter>,
    pub trips: Expr,
}

#[derive(Clone)]
pub struct Counter {
    pub variable: VarId,
    pub first: Expr,
    pub last: Expr,
    pub step: Expr,
    pub trips: Expr,
}

/// This thread is number `place` of `width` in block `block` of `blocks`.
pub struct Share {
    pub place: Expr,
    pub width: Expr,
    pub block: Expr,
    pub blocks: Expr,
}

impl Counter {
    pub fn evaluate(code: &mut Code, header: &Loop) -> Counter {
        let first = code.value(".first", header.first.clone());
        let step = code.value(".step", header.step.clone());
        let last = code.value(".last", header.last.clone());
        let trips = Loop::new(header.variable, first.clone(), last.clone(), step.clone(), Vec::new()).trips();
        Counter { variable: header.variable, first, last, step, trips: code.value(".trips", trips) }
    }
}

impl<'a> Range<'a> {
    pub fn evaluate(code: &mut Code, split: &'a Split) -> Range<'a> {
        let counters: Vec<_> = split.headers().map(|header| Counter::evaluate(code, header)).collect();
        let trips = code.value(".trips", product(counters.iter().map(|counter| counter.trips.clone())));
        Range { split, counters, trips }
    }

    /// Like `stride`. A loop that never repeats would still cost registers, for all that is hoisted out of it.
    pub fn stride_over(&self, draft: &mut Draft, first: Expr, step: Expr, body: impl FnOnce(&mut Draft, Expr)) {
        if is_covered(draft, self.split) {
            let index = draft.value(".index", first);
            draft.when(index.clone().below(self.trips.clone()), |draft| body(draft, index));
        } else {
            draft.stride(first, self.trips.clone(), step.at_least(1), body);
        }
    }

    /// Sets the indices to those of iteration number `index`, and runs the body.
    pub fn run_one(&self, draft: &mut Draft, index: Expr, body: Block) {
        set_indices(&mut draft.code, &self.counters, index);
        draft.append(body);
    }
}

/// Sets the indices of collapsed loops to those of iteration number `index`.
pub fn set_indices(code: &mut Code, counters: &[Counter], index: Expr) {
    let mut rest = index;
    for (position, counter) in counters.iter().enumerate().rev() {
        let mut own = rest.clone();
        if position > 0 {
            rest = code.value(".outer", unsigned_quotient(rest, counter.trips.clone()));
            own = own - rest.clone() * counter.trips.clone();
        }
        code.set(counter.variable, counter.first.clone() + own * counter.step.clone());
    }
}

/// Follows the indices of collapsed loops through iterations that lie a fixed distance apart, by additions with a carry.
/// A division for each would take longer than a light body does, and its branch would keep their loads from overlapping.
#[derive(Clone)]
pub struct Odometer {
    /// For each loop, from the fastest: its counter, the number of its current trip, and what a step adds to that.
    digits: Vec<(Counter, VarId, Expr)>,
}

impl Odometer {
    /// At iteration number `first`. Nothing where the loops have no divisions to save.
    pub fn start(code: &mut Code, range: &Range, first: Expr, distance: Expr) -> Option<Odometer> {
        range.counters.iter().skip(1).any(|counter| counter.trips.as_integer().is_none()).then_some(())?;
        let (mut rests, mut digits) = ([first, distance], Vec::new());
        for (position, counter) in range.counters.iter().enumerate().rev() {
            let [at, step] = rests.each_mut().map(|rest| {
                if position == 0 {
                    return rest.clone();
                }
                let (whole, trips) = (rest.clone(), counter.trips.clone().at_least(1));
                *rest = code.value(".outer", unsigned_quotient(whole.clone(), trips.clone()));
                whole - rest.clone() * trips
            });
            digits.push((counter.clone(), code.variable(".trip", at), code.value(".step", step)));
        }
        Some(Odometer { digits })
    }

    /// Moves on by one step. Gives the statements that set the indices to those before the step.
    pub fn advance(&self, code: &mut Code) -> Block {
        let (mut carry, mut indices) = (Expr::index(0), Vec::new());
        for (position, (counter, trip, step)) in self.digits.iter().enumerate() {
            let now = code.value(".now", code.function.load(*trip));
            indices.push((counter.variable, counter.first.clone() + now.clone() * counter.step.clone()));
            let mut next = now + step.clone() + carry.clone();
            if position + 1 < self.digits.len() {
                next = code.value(".next", next);
                let wraps = code.value(".wraps", !next.clone().below(counter.trips.clone()));
                next = Expr::select(wraps.clone(), next.clone() - counter.trips.clone(), next);
                carry = wraps.convert(Type::I64);
            }
            code.set(*trip, next);
        }
        code.nested(|code| indices.into_iter().for_each(|(index, value)| code.set(index, value)))
    }
}

fn unsigned_quotient(dividend: Expr, divisor: Expr) -> Expr {
    (dividend.convert(Type::U64) / divisor.convert(Type::U64)).convert(Type::I64)
}

impl Share {
    pub fn of(draft: &mut Draft, split: &Split) -> Share {
        let position = draft.position.clone();
        let whole = || (Expr::index(0), Expr::index(1));
        let (place, width) = match split.threads {
            Threads::None => whole(),
            Threads::Axis(axis) => (geometry(Geometry::Thread(axis)), geometry(Geometry::BlockSize(axis))),
            Threads::All => (position.rank, position.threads),
            Threads::Rows => (position.row, position.rows),
            Threads::Lanes => (position.lane, position.lanes),
        };
        let (block, blocks) = split.blocks.map_or_else(whole, |axis| block_on(draft, axis));
        let [place, width, block, blocks] = [place, width, block, blocks].map(|value| value.convert(Type::I64));
        Share { place, width, block, blocks }
    }
}

/// This block's number on an axis, and how many there are.
pub fn block_on(draft: &mut Draft, axis: u8) -> (Expr, Expr) {
    let [mut block, blocks] =
        [Geometry::Block(axis), Geometry::GridSize(axis)].map(|at| geometry(at).convert(Type::I64));
    if draft.around.covered[usize::from(axis)] && draft.schedule.may_outgrow_grid(&draft.code.function, axis) {
        let ty = if axis == 0 { Type::I64 } else { Type::U32 };
        block = block + draft.parameter(Argument::FirstBlock(axis), ty).convert(Type::I64);
    }
    (block, blocks)
}

/// Whether the launch has a block for every iteration.
pub fn is_covered(draft: &Draft, split: &Split) -> bool {
    split.blocks.is_some_and(|axis| draft.around.covered[usize::from(axis)])
}

/// The number of this thread's first iteration, where there are no chunks. It is a `U32` where that is enough.
pub fn first_iteration(draft: &mut Draft, split: &Split) -> Expr {
    let ty = if is_narrow(draft, split) { Type::U32 } else { Type::I64 };
    let Share { place, width, block, .. } = Share::of(draft, split);
    let [place, width, block] = [place, width, block].map(|value| value.convert(ty.clone()));
    let start = block * width;
    if split.per_thread == 1 || split.blocks.is_none() {
        return start + place;
    }
    let each = draft.parameter(Argument::PerThread, Type::I32).convert(ty.clone());
    if split.gap == Gap::Block {
        return start * each + place;
    }
    let own = start + place;
    let within = own.clone().with(BinaryOp::BitAnd, gap(draft, split).convert(ty) - 1);
    (own - within.clone()) * each + within
}

/// A 32-bit index has at most 2^32 values, and blocks whose sizes are powers of two cover no more than that.
fn is_narrow(draft: &Draft, split: &Split) -> bool {
    let bytes: u64 = split.headers().map(|header| draft.code.function.variables[header.variable].ty.size()).sum();
    let is_power_of_two = |size: &Expr| size.as_integer().is_some_and(|size| size.count_ones() == 1);
    matches!(split.threads, Threads::Axis(_))
        && is_covered(draft, split)
        && bytes <= 4
        && draft.schedule.block.iter().flatten().all(is_power_of_two)
}

/// How far apart a thread's several iterations lie.
pub fn gap(draft: &mut Draft, split: &Split) -> Expr {
    match split.gap {
        Gap::Block => Share::of(draft, split).width,
        Gap::Fixed(gap) => Expr::index(gap),
        Gap::Chosen(_) => draft.parameter(Argument::Gap, Type::I32),
    }
}
