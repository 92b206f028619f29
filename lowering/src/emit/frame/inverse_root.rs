//! `1 / sqrt(x)` in single precision on an NVIDIA GPU. The root and the reciprocal are each rounded as IEEE asks, so
//! the bits are those of the two instructions. But those each branch to a slow path for rare values, which keeps
//! neighbouring iterations from overlapping, and here one scaling serves both.

use super::{Flavor, Frame};
use crate::emit::llvm::Value;
use acc_ir::*;
use inkwell::FloatPredicate;
use inkwell::values::InstructionOpcode as Opcode;

impl<'c> Frame<'_, 'c> {
    /// The `x`, if the expression is such a quotient and has to be exact.
    pub(super) fn as_inverse_root<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        let ExprKind::Binary(BinaryOp::Divide, one, root) = &expr.kind else { return None };
        let ExprKind::Math(Math::Sqrt, operands) = &root.kind else { return None };
        let is_exact = self.flavor == Flavor::Gpu && !self.options().fast_math && !self.options().flush_to_zero;
        (is_exact && **one == Expr::float(Type::Float(Float::F32), 1.0)).then(|| &operands[0])
    }

    pub(super) fn inverse_root(&self, x: Value<'c>) -> Value<'c> {
        let (code, ty) = (&self.code, x.get_type());
        let power_of_two = |exponent| Value::from(ty.into_float_type().const_float(2f64.powi(exponent)));
        let times = |left, right| code.float_binary(Opcode::FMul, left, right);
        let fma = |left, right, addend| code.intrinsic("fma", &[ty], &[left, right, addend]);

        // The residual of a smaller number's root would underflow.
        let is_tiny = code.float_compare(FloatPredicate::OLT, x, power_of_two(-100));
        let x = code.select(is_tiny, times(x, power_of_two(64)), x);
        let estimate = code.intrinsic("nvvm.rsqrt.approx.ftz.f", &[], &[x]);
        let rough = times(x, estimate);
        let root = fma(fma(code.negate_float(rough), rough, x), times(estimate, power_of_two(-1)), rough);
        let rough = code.intrinsic("nvvm.rcp.approx.ftz.f", &[], &[root]);
        let inverse = fma(rough, fma(code.negate_float(rough), root, power_of_two(0)), rough);
        let inverse = code.select(is_tiny, times(inverse, power_of_two(32)), inverse);
        // The steps make no number of zero and infinity, for which the estimate is exact.
        code.select(code.float_compare(FloatPredicate::UNO, inverse, inverse), estimate, inverse)
    }
}
