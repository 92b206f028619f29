//! Loops, and what we tell LLVM about them.
//!
//! A counted loop tests at the bottom whether another step fits, before it takes the step. So it needs no
//! division and no trip count, and its counter never overflows.

use super::expression::integer_predicate;
use super::interleaving::could_reorder_accesses;
use super::{Flavor, Frame};
use crate::emit::giants::{is_too_large_to_analyze, spare_loop};
use crate::emit::llvm::{Metadata, Value};
use crate::emit::origins::Origin;
use crate::emit::vector_quotients::has_guarded_quotient;
use acc_ir::*;
use inkwell::IntPredicate;
use inkwell::values::{FastMathFlags, InstructionOpcode as Opcode};

/// In expression nodes, how large a loop with constant bounds may become by being unrolled on a GPU.
const UNROLLED_SIZE: u64 = 1500;
/// The same, where unrolling gets a private array into registers.
const UNROLLED_SIZE_FOR_ARRAY: u64 = 30_000;

/// A loop's counter has at least 32 bits. A 64-bit one is signed, like the bounds.
struct Counter {
    bits: u32,
    signed: bool,
}

impl Counter {
    fn for_type(ty: &Type) -> Counter {
        Counter { bits: (ty.size() as u32 * 8).max(32), signed: *ty != Type::U32 }
    }

    fn range(&self) -> (i64, i64) {
        match (self.bits, self.signed) {
            (32, true) => (i32::MIN.into(), i32::MAX.into()),
            (32, false) => (0, u32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        }
    }
}

impl<'c> Frame<'_, 'c> {
    pub(super) fn while_loop(&self, condition: &Expr, body: &[Statement]) {
        let code = &self.code;
        let (test, inside, after) = (code.block(), code.block(), code.block());
        code.fall_into(test);
        code.branch(self.value(condition), inside, after);
        code.enter(inside);
        self.block(body);
        code.jump(test);
        code.enter(after);
    }

    pub(super) fn counted_loop(&self, counted: &Loop, span: &Span) {
        let (code, ty) = (&self.code, &self.function.variables[counted.variable].ty);
        let counter = Counter::for_type(ty);
        let [first, last, step] = [&counted.first, &counted.last, &counted.step].map(|bound| self.value(bound));
        let set_variable = |value| self.set_variable(counted.variable, code.resize(value, ty.size() as u32 * 8, true));
        let [start, stride] = [first, step].map(|value| code.resize(value, counter.bits, true));
        let rises = code.compare(IntPredicate::SGT, step, code.i64(0));
        let by_direction =
            |rising: &dyn Fn() -> Value<'c>, falling: &dyn Fn() -> Value<'c>| match counted.step.as_integer() {
                Some(1..) => rising(),
                Some(_) => falling(),
                None => code.select(rises, rising(), falling()),
            };
        set_variable(start);
        let runs = by_direction(&|| code.compare(IntPredicate::SLE, first, last), &|| {
            code.compare(IntPredicate::SGE, first, last)
        });
        code.when(runs, || {
            let limit = |rising| self.limit(counted, &counter, last, step, rising);
            let limit = by_direction(&|| limit(true), &|| limit(false));
            let (before, inside, after) = (code.current_block(), code.block(), code.block());
            code.fall_into(inside);
            let phi = code.phi(start, before);
            let current = phi.as_basic_value();
            set_variable(current);
            let properties = self.loop_body(counted);
            self.locate(span);
            let compare = |op| code.compare(integer_predicate(op, counter.signed), current, limit);
            let continues = by_direction(&|| compare(BinaryOp::Less), &|| compare(BinaryOp::Greater));
            let next = match counter.signed || counted.step.as_integer().is_some_and(i64::is_positive) {
                true => code.exact(Opcode::Add, counter.signed, current, stride),
                false => code.binary(Opcode::Add, current, stride),
            };
            phi.add_incoming(&[(&next, code.current_block())]);
            Metadata::loop_identity(code.context, &properties).attach(
                code.context,
                code.branch(continues, inside, after),
                "llvm.loop",
            );
            code.enter(after);
            set_variable(code.binary(Opcode::Add, current, stride));
        });
    }

    /// The counter takes another step while it has not reached this value. The loop is known to run.
    fn limit(&self, counted: &Loop, counter: &Counter, last: Value<'c>, step: Value<'c>, rising: bool) -> Value<'c> {
        let code = &self.code;
        let clamp =
            |name, value: Value<'c>, bound| code.intrinsic(name, &[value.get_type()], &[value, code.i64(bound)]);
        let (least, most) = counter.range();
        let mut limit = last;
        let is_unit_step = counted.step.as_integer().is_some_and(|step| step.abs() == 1);
        if !is_unit_step {
            let shortfall = code.binary(Opcode::Sub, step, code.i64(if rising { 1 } else { -1 }));
            limit = code.binary(Opcode::Sub, last, shortfall);
        }
        if counter.bits < 64 {
            // The bound can be beyond the variable's range only if the loop is left before it gets there.
            let leaves_early = can_leave_early(&counted.body);
            let (too_low, too_high) =
                if rising { (!is_unit_step, leaves_early) } else { (leaves_early, !is_unit_step) };
            limit = if too_low { clamp("smax", limit, least) } else { limit };
            limit = if too_high { clamp("smin", limit, most) } else { limit };
        }
        code.resize(limit, counter.bits, true)
    }

    /// Emits the body, and returns the loop's properties.
    fn loop_body(&self, counted: &Loop) -> Vec<Metadata<'c>> {
        let context = self.code.context;
        let property = |name, operand: Option<Metadata<'c>>| {
            Metadata::node(context, &[Metadata::string(context, name)].into_iter().chain(operand).collect::<Vec<_>>())
        };
        let mut properties = vec![property("llvm.loop.mustprogress", None)];
        if self.flavor == Flavor::Gpu && self.is_worth_unrolling(counted) {
            properties.push(property("llvm.loop.unroll.full", None));
            self.unrolled.borrow_mut().insert(counted.variable);
        }
        if self.flavor == Flavor::Cores {
            // The host runs ahead out of order, so this would buy nothing for its time to compile.
            properties.push(property("llvm.loop.unroll.runtime.disable", None));
            if has_guarded_quotient(counted) {
                properties.push(property("llvm.loop.vectorize.width", Some(Metadata::value(self.code.i32(1)))));
            }
        }
        let is_giant = matches!(self.flavor, Flavor::Cores | Flavor::Gpu) && is_too_large_to_analyze(counted);
        if is_giant {
            spare_loop(&self.code);
        }
        let (outer_group, outer_reductions) = (self.loop_group.get(), self.reductions.borrow().len());
        if self.flavor == Flavor::Cores && counted.facts.parallel {
            let free = counted.facts.reductions.iter().filter(|reduction| !reduction.operator.depends_on_order());
            self.reductions.borrow_mut().extend(free.map(|reduction| reduction.item.variable));
            // `autocompare` needs the serial answer of a loop that is wrongly declared parallel.
            let is_wanted = !self.flavor.is_unoptimized(self.options()) && !self.options().autocompare;
            if is_wanted && !is_giant && !could_reorder_accesses(self.function, counted) {
                self.loop_group.set(Some(Metadata::access_group(context)));
                properties.push(property("llvm.loop.parallel_accesses", self.loop_group.get()));
            }
        }
        self.block(&counted.body);
        self.loop_group.set(outer_group);
        self.reductions.borrow_mut().truncate(outer_reductions);
        properties
    }

    fn is_worth_unrolling(&self, counted: &Loop) -> bool {
        let Some(size) = unrolled_size(counted) else { return false };
        size <= UNROLLED_SIZE || size <= UNROLLED_SIZE_FOR_ARRAY && self.subscripts_private_array(counted)
    }

    fn subscripts_private_array(&self, counted: &Loop) -> bool {
        let is_subscripted = |place: &Place| {
            place.operands().iter().any(|operand| operand.variables().contains(&counted.variable))
                && self.origins.of_place(place).iter().any(|origin| self.is_local_storage(*origin))
        };
        any_statement(&counted.body, &mut |statement| {
            statement.destination().is_some_and(is_subscripted)
                || statement
                    .expressions()
                    .iter()
                    .any(|expr| expr.any(&mut |part| part.place().is_some_and(is_subscripted)))
        })
    }

    fn is_local_storage(&self, origin: Origin) -> bool {
        matches!(origin, Origin::Variable(id) if matches!(self.function.variables[id].home, Home::Local))
    }

    /// The value for an assignment. If it updates a reduction, its order of operations is free.
    pub(super) fn assigned_value(&self, place: &Place, value: &Expr) -> Value<'c> {
        match place.as_variable().filter(|variable| place.ty.is_float() && self.reductions.borrow().contains(variable))
        {
            Some(variable) => self.reduction_update(variable, value),
            None => self.copied_in(place, value).unwrap_or_else(|| self.rounded_value(place, value)),
        }
    }

    /// Frees only the operations between the variable and the result, and none of those that compute the terms.
    fn reduction_update(&self, variable: VarId, value: &Expr) -> Value<'c> {
        use BinaryOp::{Add, Max, Min, Multiply, Subtract};
        match &value.kind {
            ExprKind::Binary(op @ (Add | Subtract | Multiply | Min | Max), left, right)
                if value.variables().contains(&variable) =>
            {
                let [left, right] = [left, right].map(|operand| self.reduction_update(variable, operand));
                let mut flags = self.liberties() | FastMathFlags::AllowReassoc;
                // A sum or a product has the same sign of zero in any order, and `fmax` leaves it open.
                flags.set(FastMathFlags::NoSignedZeros, matches!(op, Min | Max));
                self.code.relax(self.binary(*op, &value.ty, left, right), flags)
            }
            _ => self.value(value),
        }
    }
}

fn can_leave_early(body: &[Statement]) -> bool {
    any_statement(body, &mut |statement| {
        matches!(statement.kind, StatementKind::Goto(_) | StatementKind::Return(_) | StatementKind::Stop { .. })
    })
}

/// The number of expression nodes that the loop would have, if it and the loops in it all have constant bounds.
fn unrolled_size(counted: &Loop) -> Option<u64> {
    (counted.trips().as_integer()? as u64).checked_mul(block_size(&counted.body)?)
}

fn block_size(block: &[Statement]) -> Option<u64> {
    /// A call of libdevice becomes about this much code.
    const FUNCTION_SIZE: u64 = 200;
    let mut size = 0u64;
    for statement in block {
        for expr in statement.expressions() {
            expr.walk(&mut |part| size += if matches!(part.kind, ExprKind::Math(..)) { FUNCTION_SIZE } else { 1 });
        }
        let inner = match &statement.kind {
            StatementKind::Loop(inner) => unrolled_size(inner),
            StatementKind::While { .. } => None,
            _ => statement.blocks().into_iter().try_fold(0u64, |sum, inner| sum.checked_add(block_size(inner)?)),
        };
        size = size.checked_add(inner?).filter(|&size| size <= UNROLLED_SIZE_FOR_ARRAY)?;
    }
    Some(size)
}
