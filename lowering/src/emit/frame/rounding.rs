//! Decides which products are fused with sums. One that the program assigns is not fused with a later addition. Otherwise a variable could have two
//! values, and `t = a * b; t - t` or a compensated sum would not come out exact.

use super::{Flavor, Frame};
use crate::emit::llvm::Value;
use crate::usage::{factors, observed_variables};
use acc_ir::{BinaryOp::*, *};
use inkwell::values::{FastMathFlags, InstructionOpcode};

impl<'c> Frame<'_, 'c> {
    /// The value to assign to `place`.
    pub(super) fn rounded_value(&self, place: &Place, value: &Expr) -> Value<'c> {
        if self.is_rounded(place) { self.unfused(value) } else { self.value(value) }
    }

    /// A term that only feeds running sums may still be fused with those.
    fn is_rounded(&self, place: &Place) -> bool {
        let is_observed = |variable| {
            self.observed.get_or_init(|| observed_variables(self.function, &self.function.body)).contains(&variable)
        };
        place.ty.is_float() && place.as_variable().is_none_or(is_observed)
    }

    /// A sum of two rounded values. If it might be fused, LLVM would pass that licence to a product that it negates.
    pub(super) fn rounded_sum(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Value<'c>> {
        let is_rounded = |term: &Expr| term.as_load().is_some_and(|place| self.is_rounded(place));
        let opcode = if op == Add { InstructionOpcode::FAdd } else { InstructionOpcode::FSub };
        (matches!(op, Add | Subtract) && is_rounded(left) && is_rounded(right))
            .then(|| self.code.float_binary(opcode, self.value(left), self.value(right)))
    }

    /// On a GPU a sum takes in its first operand that is a product. LLVM would choose by what else uses that product, and
    /// so differently in two kernels that have to agree.
    pub(super) fn fused_sum(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Value<'c>> {
        let may_fuse = self.flavor == Flavor::Gpu && self.liberties().contains(FastMathFlags::AllowContract);
        (may_fuse && matches!(op, Add | Subtract) && [Type::F32, Type::F64].contains(&left.ty)).then_some(())?;
        let signed = |value: &Expr, is_negated: bool| {
            if is_negated { self.code.negate_float(self.value(value)) } else { self.value(value) }
        };
        let operands = match (factors(left), factors(right)) {
            (Some((a, b, is_negated)), _) => [signed(a, is_negated), self.value(b), signed(right, op == Subtract)],
            (_, Some((a, b, is_negated))) => {
                let term = self.value(left);
                [signed(a, is_negated != (op == Subtract)), self.value(b), term]
            }
            _ => return None,
        };
        Some(self.code.intrinsic("fma", &[operands[0].get_type()], &operands))
    }

    fn unfused(&self, value: &Expr) -> Value<'c> {
        let code = &self.code;
        match &value.kind {
            _ if value.ty.precision().is_some_and(Float::is_wide) => self.value(value),
            ExprKind::Binary(Multiply, left, right) => {
                let product = code.float_binary(InstructionOpcode::FMul, self.value(left), self.value(right));
                code.relax(product, self.liberties() - FastMathFlags::AllowContract)
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => code.negate_float(self.unfused(operand)),
            _ => self.value(value),
        }
    }
}
