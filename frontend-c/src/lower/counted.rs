//! Builds a counted loop from a `for` loop, if its trips can be counted before it starts.
//!
//! Under a `loop` directive the user promises that they can. Doubts that only overlap or wrap-around could
//! confirm are then set aside, but a loop that plainly changes its own index or bound stays a `While`.

use super::{Builder, statement::Body};
use crate::Result;
use crate::flow::{Header, Limit, Usage, jumps_out_of};
use crate::syntax::For;
use acc_ir::{
    self as ir, Aliasing, BinaryOp, Home, Loop, Math, OUT_OF_REACH, Place, Root, StatementKind as Ir, Step, Type,
    VarId, WideLimit, any_statement, walk_block,
};

/// `index op value`: a limit of the header, with its offset moved over.
struct Bound {
    op: BinaryOp,
    value: ir::Expr,
    /// What was added to the index, as an `I64`.
    offset: ir::Expr,
    /// Of the comparison.
    ty: Type,
}

fn long(value: ir::Expr) -> ir::Expr {
    value.convert(Type::I64)
}

impl Bound {
    fn ascends(&self) -> Option<bool> {
        (self.op != BinaryOp::NotEqual).then_some(matches!(self.op, BinaryOp::Less | BinaryOp::LessEqual))
    }

    /// Whether the index and the bound may lie on two sides of 2^63, where an `I64` puts them in the wrong order. A
    /// loop that ends in another way may have any bound, so it must be seen to climb from a small start.
    fn may_pass_long(&self, first: &ir::Expr, leaves_early: bool) -> bool {
        let starts_low =
            first.ty.size() < 8 || first.as_integer().is_some_and(|first| (0..OUT_OF_REACH / 2).contains(&first));
        let climbs = starts_low && self.ascends() == Some(true) && self.value.ty == Type::U64;
        let is_high = |value: &ir::Expr| value.ty == Type::U64 && value.as_integer().is_some_and(|bits| bits < 0);
        let is_far = |part: &ir::Expr| part.as_integer().is_some_and(|bits| bits as u64 >= OUT_OF_REACH as u64);
        let is_far_sum = |value: &ir::Expr| match &value.kind {
            ir::ExprKind::Binary(BinaryOp::Add, left, right) => {
                value.ty == Type::U64 && (is_far(left) || is_far(right))
            }
            _ => false,
        };
        let may_be_high = [first, &self.value].iter().any(|end| end.any(&mut |part| is_far_sum(part)));
        self.ty == Type::U64
            && self.op != BinaryOp::NotEqual
            && (leaves_early && !climbs || may_be_high || is_high(first) != is_high(&self.value))
    }

    /// Whether an unsigned comparison fails before the first trip, where an `I64` may take an end that has wrapped
    /// below zero for the lesser.
    fn fails_at_once(&self, first: &ir::Expr, steps_first: bool) -> Option<ir::Expr> {
        let ascends = self.ascends().filter(|_| self.ty == Type::U64)?;
        let lesser = if ascends { first } else { &self.value };
        let may_have_wrapped = lesser.ty == Type::U64 && lesser.as_integer().is_none();
        let [index, limit] =
            [first, &self.value].map(|end| end.clone().convert(Type::U64) + self.offset.clone().convert(Type::U64));
        may_have_wrapped.then(|| !index.with(if steps_first { BinaryOp::Greater } else { self.op }, limit))
    }

    /// Two such bounds are one: the lesser, which only an unsigned comparison can find.
    fn is_like(&self, other: &Bound) -> bool {
        let is_plain = |bound: &Bound| bound.value.ty == Type::U64 && bound.ascends() == Some(true);
        self.op == other.op && is_plain(self) && is_plain(other)
    }

    /// For a loop that ends in another way, and so may well have a bound that it never comes to.
    fn keep_in_reach(&mut self, first: &ir::Expr, ascends: bool) {
        if self.op == BinaryOp::NotEqual && first.ty.is_signed() {
            let (order, far) =
                if ascends { (BinaryOp::LessEqual, OUT_OF_REACH) } else { (BinaryOp::GreaterEqual, -OUT_OF_REACH) };
            let value = long(self.value.clone());
            self.value = ir::Expr::select(long(first.clone()).with(order, value.clone()), value, ir::Expr::index(far));
        } else if self.value.ty == Type::U64 && self.ascends() == Some(true) {
            self.value = self.value.clone().with(BinaryOp::Min, ir::Expr::integer(Type::U64, OUT_OF_REACH));
        }
    }

    /// What lowering needs to know to count the trips, where this is the only bound.
    fn wide_limit(&self, steps_first: bool) -> Option<WideLimit> {
        let is_unsigned = self.ty == Type::U64 && self.offset.as_integer() == Some(0) && !steps_first;
        let is_exclusive = matches!(self.op, BinaryOp::Less | BinaryOp::Greater);
        let is_wide =
            self.ty.is_integer() && self.ty.size() == 8 && (self.op != BinaryOp::NotEqual || self.ty.is_signed());
        is_wide.then_some(WideLimit { is_unsigned, is_exclusive })
    }

    /// Under -fwrapv a signed index may go round, to a bound behind it or until an exit. It cannot if it meets the
    /// bound first, and is taken not to if it would need hundreds of millions of trips.
    fn may_be_passed_by_wrapping(&self, first: &ir::Expr, step: &ir::Expr, leaves_early: bool) -> bool {
        let is_within = |value: &ir::Expr, most| value.as_integer().is_some_and(|value| value.unsigned_abs() <= most);
        let is_plain = self.op != BinaryOp::NotEqual && is_within(&self.offset, 0);
        let is_strict = is_plain && matches!(self.op, BinaryOp::Less | BinaryOp::Greater);
        let stays_small = is_within(first, 1 << 20) || is_plain && is_within(&self.value, 1 << 30);
        let is_safe = is_strict && is_within(step, 1) || stays_small && is_within(step, 16);
        first.ty.is_signed() && (leaves_early || self.op == BinaryOp::NotEqual) && !is_safe
    }

    /// The last value that the index may take.
    fn last(&self, step: i64) -> ir::Expr {
        let mut value = self.value.clone();
        if value.ty.is_float() {
            // A NaN becomes the end at which the loop has no trips.
            let ends = [(BinaryOp::Max, -OUT_OF_REACH), (BinaryOp::Min, OUT_OF_REACH)];
            for (op, end) in if step > 0 { ends } else { [ends[1], ends[0]] } {
                value = value.clone().with(op, ir::Expr::float(value.ty, end as f64));
            }
            let upward = matches!(self.op, BinaryOp::Less | BinaryOp::GreaterEqual);
            value = ir::Expr::new(
                value.ty.clone(),
                ir::ExprKind::Math(if upward { Math::Ceil } else { Math::Floor }, vec![value]),
            );
        }
        match self.op {
            BinaryOp::Less => long(value) - 1,
            BinaryOp::Greater => long(value) + 1,
            BinaryOp::NotEqual => long(value) - step,
            _ => long(value),
        }
    }
}

impl Builder<'_, '_> {
    /// Emits the loop and takes the body, if it can be counted. Its initialisation is in the current block, from
    /// `start` on.
    pub(super) fn counted_loop(&mut self, parts: &For, start: usize, body: &mut Body, promised: bool) -> Result<bool> {
        let Some(header) = Header::of(parts).filter(|_| !self.gotos.enter(&parts.body)) else { return Ok(false) };
        let (effects, (step, mut bounds)) = self.apart(|builder| builder.step_and_bounds(&header))?;
        let (others, ()) = self.apart(|builder| header.others.iter().try_for_each(|other| builder.effect(other)))?;
        let index = self.variable(header.index)?;
        let Some(ascends) = direction(&step, &bounds) else { return Ok(false) };
        let first = self.first_assignment(start, index, &effects, &step, &bounds);
        let first_value = first.as_ref().map_or_else(|| self.function.load(index), |(_, value)| value.clone());
        let own_length = body.block.len();
        body.block.extend(others);
        let values = bounds.iter().map(|bound| &bound.value).chain([&step]).cloned().chain([self.function.load(index)]);
        let leaves_early = body.exit.is_some() || jumps_out_of(&parts.body);
        // A counted pointer has no value after its loop.
        let is_own_pointer = first_value.ty == Type::Pointer
            && ir::declared_variables(&self.block[start..]).contains(&index)
            && first.is_some();
        let may_wrap = self.function.rules.wraps
            && bounds.iter().any(|bound| bound.may_be_passed_by_wrapping(&first_value, &step, leaves_early));
        let is_plain =
            is_own_pointer && !leaves_early || !may_wrap && is_plain(&first_value, &step, &bounds, leaves_early);
        let may_pass_long = bounds.iter().any(|bound| bound.may_pass_long(&first_value, leaves_early));
        let has_unsigned_count =
            matches!(&bounds[..], [only] if only.wide_limit(header.steps_first).is_some_and(|wide| wide.is_unsigned));
        let is_counted = self.are_invariant(&values.collect::<Vec<_>>(), parts, &body.block, promised)
            && (!may_pass_long || promised && has_unsigned_count && !leaves_early)
            && (promised || (effects.is_empty() && is_plain));
        if !is_counted {
            body.block.truncate(own_length);
            return Ok(false);
        }
        let wraps_to_bound = !is_plain
            && bounds[0].op == BinaryOp::NotEqual
            && matches!(step.as_integer(), Some(1 | -1))
            && first_value.ty.is_integer()
            && (may_wrap || !cannot_wrap(&first_value.ty))
            && !leaves_early;
        first.into_iter().for_each(|(position, _)| _ = self.block.remove(position));
        self.block.extend(effects);
        let failures = bounds.iter().filter_map(|bound| bound.fails_at_once(&first_value, header.steps_first));
        let is_empty = failures.reduce(|a, b| a.with(BinaryOp::Or, b)).filter(|_| !promised && !has_unsigned_count);
        let first_value = if header.steps_first { long(first_value) + step.clone() } else { first_value };
        if leaves_early || bounds.len() > 1 {
            bounds.iter_mut().for_each(|bound| bound.keep_in_reach(&first_value, ascends));
        }
        let mut counted = count(index, first_value, (step, ascends), &bounds, promised);
        if let Some(is_empty) = is_empty {
            let before_first = counted.first.clone() + if ascends { -1_i64 } else { 1 };
            counted.last = ir::Expr::select(is_empty, before_first, counted.last);
        }
        let wide = match bounds.as_slice() {
            [only] => only.wide_limit(header.steps_first),
            _ => ir::Header::inclusive(&self.function.variables[index].ty).wide,
        };
        let header = ir::Header { has_fixed_limit: true, takes_over_index: parts.start.is_empty(), wide };
        let counted = Loop { header, body: std::mem::take(&mut body.block), ..counted };
        let counted = match self.function.variables[index].ty.clone() {
            Type::Pointer => self.over_addresses(counted),
            ty if may_pass_long => {
                let (first, step, trips) = (counted.first.clone(), counted.step.clone(), counted.trips());
                let [first, step] = [first, step].map(|part| part.convert(Type::U64));
                self.by_counter(counted, trips, |trip| (first + trip.convert(Type::U64) * step).convert(ty))
            }
            _ if wraps_to_bound => self.round_the_type(counted, bounds[0].value.clone()),
            _ => counted,
        };
        self.block.push(ir::Statement::counted(&self.span, counted));
        Ok(true)
    }

    /// The step is an `I64`, in bytes for a pointer.
    fn step_and_bounds(&mut self, header: &Header) -> Result<(ir::Expr, Vec<Bound>)> {
        let stride = self.value(header.stride)?;
        // `i += -1` on an unsigned index arrives as a large number, which a bound in the other direction gives away.
        let is_upper = |limit: &Limit| matches!(limit.op, BinaryOp::Less | BinaryOp::LessEqual);
        let is_forward =
            header.limits.iter().all(|limit| limit.op != BinaryOp::NotEqual && is_upper(limit) != header.subtracts);
        let signed = stride.ty.is_signed() || !is_forward || stride.as_integer().is_some();
        let bits = 8 * stride.ty.size() as u8;
        let mut step = long(stride.convert(Type::Integer { bits, signed }));
        if let Some(element) = header.index.ty().pointee() {
            step = step * self.size(element)?;
        }
        let mut bounds: Vec<Bound> = Vec::new();
        for limit in &header.limits {
            let value = self.value(&limit.bound)?;
            let mut bound = Bound { op: limit.op, ty: value.ty.clone(), value, offset: ir::Expr::index(0) };
            if let Some((sign, offset)) = &limit.offset {
                let offset = long(self.value(offset)?);
                let inverse = if *sign == BinaryOp::Add { BinaryOp::Subtract } else { BinaryOp::Add };
                bound.value = long(bound.value).with(inverse, offset.clone());
                bound.offset = bound.offset.with(*sign, offset);
            }
            match bounds.iter_mut().find(|earlier| earlier.is_like(&bound)) {
                Some(earlier) => earlier.value = earlier.value.clone().with(BinaryOp::Min, bound.value),
                None => bounds.push(bound),
            }
        }
        Ok((if header.subtracts { ir::Expr::unary(ir::UnaryOp::Negate, step) } else { step }, bounds))
    }

    /// The statement of the initialisation that the loop itself can stand for, and its value.
    fn first_assignment(
        &self,
        start: usize,
        index: VarId,
        effects: &[ir::Statement],
        step: &ir::Expr,
        bounds: &[Bound],
    ) -> Option<(usize, ir::Expr)> {
        let sets_index =
            |statement: &ir::Statement| statement.destination().and_then(Place::as_variable) == Some(index);
        let position = start + self.block[start..].iter().rposition(sets_index)?;
        let Ir::Assign { value, .. } = &self.block[position].kind else { return None };
        let later = [&self.block[position + 1..], effects].concat();
        let reads_only_others = !value.any(&mut |expr| expr.place().is_some_and(|place| place.as_variable().is_none()))
            && value.variables().is_disjoint(&ir::assigned_variables(&later));
        let header_reads_it =
            bounds.iter().map(|bound| &bound.value).chain([step]).any(|expr| expr.variables().contains(&index));
        let can_move = later.is_empty() || (reads_only_others && !ir::used_variables(&later).contains(&index));
        (can_move && !header_reads_it).then(|| (position, value.clone()))
    }

    fn are_invariant(&mut self, values: &[ir::Expr], parts: &For, body: &[ir::Statement], promised: bool) -> bool {
        let mut reads = Vec::new();
        values.iter().for_each(|value| value.walk(&mut |expr| reads.extend(expr.as_load().cloned())));
        let mut writes = Vec::new();
        walk_block(body, &mut |statement| {
            writes.extend(statement.destination().cloned());
            writes.extend(statement.implied_result().map(|variable| self.function.place(variable)));
        });
        let calls = any_statement(body, &mut |statement| matches!(statement.kind, Ir::Call { .. }));
        reads.iter().all(|read| {
            let is_written = writes.iter().any(|write| match read.root == write.root {
                true => !are_other_members(read, write) && (!promised || read.steps == write.steps),
                false => !promised && self.may_overlap(read, write),
            });
            !is_written && (promised || !calls || !self.calls_may_change(read, parts))
        })
    }

    /// For places with different roots.
    fn may_overlap(&self, a: &Place, b: &Place) -> bool {
        let aliasing = |place: &Place| match &place.root {
            Root::Target { aliasing, .. } => *aliasing,
            Root::Variable(variable) => self.variable_aliasing(*variable),
        };
        aliasing(a).may_meet(aliasing(b)) && self.function.rules.may_alias(&a.ty, &b.ty)
    }

    /// Only a pointer that the region makes counts for a scalar. Lowering tests the host's pointers at run time.
    fn variable_aliasing(&self, id: VarId) -> Aliasing {
        let variable = &self.function.variables[id];
        match &variable.home {
            Home::Host(object) if !variable.is_scalar() => object.aliasing,
            _ if self.symbols.get(&id).is_some_and(|symbol| self.usage.address_taken.contains(symbol)) => {
                Aliasing::Object
            }
            _ => Aliasing::Exclusive,
        }
    }

    fn calls_may_change(&mut self, read: &Place, parts: &For) -> bool {
        let Some(id) = read.root_variable() else { return true };
        match self.symbols.get(&id).filter(|symbol| !symbol.is_automatic()) {
            _ if self.variable_aliasing(id) != Aliasing::Exclusive => true,
            Some(global) => self.file.calls_may_change(&Usage::of_trip(parts), global),
            None => false,
        }
    }

    fn over_addresses(&mut self, counted: Loop) -> Loop {
        let start = match &counted.first.kind {
            ir::ExprKind::Convert(start) => (**start).clone(),
            _ => counted.first.clone().convert(Type::Pointer),
        };
        let (trips, step) = (counted.trips(), counted.step.clone());
        self.by_counter(counted, trips, |trip| start.with(BinaryOp::Offset, trip * step))
    }

    /// For `!=` and a step of one, where the index may wrap round on its way to the bound.
    fn round_the_type(&mut self, counted: Loop, bound: ir::Expr) -> Loop {
        let ty = self.function.variables[counted.variable].ty.clone();
        let unsigned = Type::Integer { bits: 8 * ty.size() as u8, signed: false };
        let [first, bound, step] = [&counted.first, &bound, &counted.step].map(|end| end.clone().convert(Type::U64));
        let trips = long(((bound - first.clone()) * step.clone()).convert(unsigned));
        let step = counted.step.clone();
        self.by_counter(counted, trips, |trip| (long(first) + trip * step).convert(ty))
    }

    /// Counts the trips from zero, and gives each its own copy of the index.
    fn by_counter(&mut self, counted: Loop, trips: ir::Expr, value: impl FnOnce(ir::Expr) -> ir::Expr) -> Loop {
        let Loop { variable: index, mut body, .. } = counted;
        let counter = self.temporary(Type::I64);
        let own =
            self.function.add_variable(ir::Variable { home: Home::Local, ..self.function.variables[index].clone() });
        ir::rename_variables(&mut body, &[(index, own)].into());
        let set = ir::Statement::assign(&self.span, self.function.place(own), value(counter.clone().load()));
        body.splice(..0, [ir::Statement::new(&self.span, Ir::Declare(own)), set]);
        let counter = counter.as_variable().expect("a temporary is a variable");
        Loop::new(counter, ir::Expr::index(0), trips - 1, ir::Expr::index(1), body)
    }
}

/// Whether the index ascends, if the step and every bound agree.
fn direction(step: &ir::Expr, bounds: &[Bound]) -> Option<bool> {
    let ascends = match step.as_integer() {
        Some(0) => return None,
        Some(step) => step > 0,
        None => bounds[0].ascends()?,
    };
    let agrees = |bound: &Bound| match bound.ascends() {
        Some(own) => own == ascends,
        // Only by wrapping round does an unsigned index come down to its largest value.
        None if bound.value == ir::Expr::integer(Type::U32, -1) => false,
        None => bounds.len() == 1 && !matches!(bound.value.ty, Type::Float(_) | Type::Complex(_)),
    };
    bounds.iter().all(agrees).then_some(ascends)
}

fn cannot_wrap(ty: &Type) -> bool {
    matches!(ty, Type::Integer { signed: true, bits: 32.. })
}

/// Whether counting is right without a promise. A loop that only an early exit ends may rely on wrap-around.
fn is_plain(first: &ir::Expr, step: &ir::Expr, bounds: &[Bound], leaves_early: bool) -> bool {
    let is_zero = |value: &ir::Expr| value.as_integer() == Some(0);
    let is_sound = |bound: &Bound| match (bound.op, step.as_integer()) {
        (BinaryOp::NotEqual, Some(1 | -1)) if leaves_early => cannot_wrap(&first.ty) && cannot_wrap(&bound.ty),
        (BinaryOp::NotEqual, Some(1)) => cannot_wrap(&first.ty) || is_zero(first),
        (BinaryOp::NotEqual, Some(-1)) => cannot_wrap(&first.ty) || is_zero(&bound.value),
        (BinaryOp::NotEqual, _) => !leaves_early && cannot_wrap(&first.ty),
        // The index comes to the bound before it could wrap.
        (BinaryOp::Less, Some(1)) | (BinaryOp::Greater, Some(-1)) if first.ty == bound.ty && is_zero(&bound.offset) => {
            true
        }
        (BinaryOp::Less, Some(1)) if cannot_wrap(&first.ty) && bound.ty.is_integer() => true,
        (_, step) if leaves_early => step.is_some() && cannot_wrap(&first.ty) && cannot_wrap(&bound.ty),
        // `i + 1 < n` holds for the largest unsigned `i`.
        _ if first.ty == Type::U32 && !is_zero(&bound.offset) => matches!(first.as_integer(), Some(0..0x8000_0000)),
        _ => bound.ty != Type::F32,
    };
    first.ty.is_integer() && bounds.iter().all(is_sound)
}

/// The loop, without its body.
fn count(index: VarId, first: ir::Expr, (step, ascends): (ir::Expr, bool), bounds: &[Bound], promised: bool) -> Loop {
    let (unit, nearer, further) =
        if ascends { (1, BinaryOp::Min, BinaryOp::Max) } else { (-1, BinaryOp::Max, BinaryOp::Min) };
    let last_under = |bound: &Bound| {
        let last = bound.last(step.as_integer().unwrap_or(unit));
        let is_set_aside = promised && first.as_integer().is_none();
        if is_set_aside || !ascends || !first.ty.is_signed() || !matches!(bound.ty, Type::Integer { signed: false, .. })
        {
            return last;
        }
        // Compared as unsigned, a negative index is past any bound.
        let is_negative = (long(first.clone()) + bound.offset.clone()).with(BinaryOp::Less, ir::Expr::index(0));
        ir::Expr::select(is_negative, long(first.clone()) - 1, last)
    };
    let last = bounds.iter().map(last_under).reduce(|a, b| a.with(nearer, b)).expect("a header has a limit");
    // A step of the wrong sign is harmless in C, if the loop has no trips.
    Loop::new(index, first, last, step.with(further, ir::Expr::index(unit)), Vec::new())
}

fn are_other_members(a: &Place, b: &Place) -> bool {
    let first_difference = a.steps.iter().zip(&b.steps).find(|(a, b)| a != b);
    match first_difference {
        Some((Step::Member { offset: a, size: a_size, .. }, Step::Member { offset: b, size: b_size, .. })) => {
            a + a_size <= *b || b + b_size <= *a
        }
        _ => false,
    }
}
