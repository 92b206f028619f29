//! Spellings that avoid the faults of NVIDIA's OpenCL compiler, as of driver 580.

use super::expression::Text;
use super::function::Printer;
use acc_abi::opencl::NVIDIA_MACRO;
use acc_ir::{BinaryOp::*, *};

impl Printer<'_> {
    /// For an `int` that is shifted right by a constant.
    pub(super) fn guarded_shift(&self, op: BinaryOp, value: &Expr, count: &Expr) -> Option<Text> {
        let count =
            count.as_integer().filter(|_| self.file.is_opencl() && op == ShiftRight && value.ty == Type::I32)?;
        let name = self.file.define("acc_shift_right", |_| format!(include_str!("shift.cl"), nvidia = NVIDIA_MACRO));
        Some(Text::call(&name, [self.value(value), Text::atom(count.to_string())]))
    }

    /// For the new value of an unsigned variable that counts down, and that a test may expect to pass zero.
    pub(super) fn guarded_countdown(&self, place: &Place, value: &Expr) -> Option<Text> {
        let counter = self.plain.at(place).filter(|_| self.file.is_opencl())?;
        let (bits, register) = match place.ty {
            Type::U32 => (32, 'r'),
            Type::U64 => (64, 'l'),
            _ => return None,
        };
        let is_decrement = |part: &Expr| match &part.kind {
            ExprKind::Binary(Subtract, old, _) => old.variables().contains(&counter),
            ExprKind::Binary(Add, _, step) => step.as_integer().is_some_and(|step| step >> (bits - 1) != 0),
            _ => false,
        };
        if !value.any(&mut { is_decrement }) || !self.is_compared_with_bound(counter) {
            return None;
        }
        let ty = self.file.value_type(&place.ty);
        let name = self.file.define(format!("acc_wrapped_{ty}"), |name| {
            format!(
                include_str!("wrapped.cl"),
                name = name,
                ty = ty,
                bits = bits,
                register = register,
                nvidia = NVIDIA_MACRO
            )
        });
        Some(Text::call(&name, [self.value(value)]))
    }

    fn is_compared_with_bound(&self, counter: VarId) -> bool {
        let mut is_compared = false;
        walk_expressions(&self.function.body, &mut |expr| {
            if let ExprKind::Binary(Less | LessEqual | Greater | GreaterEqual, left, right) = &expr.kind {
                is_compared |= expr.variables().contains(&counter)
                    && [left, right].iter().all(|side| side.as_integer() != Some(0));
            }
        });
        is_compared
    }
}
