//! Quotients of doubles on an NVIDIA GPU. The assembler's sequence calls a subroutine of several times its length whenever
//! the dividend is zero, as it is all over the quiet parts of a simulation. These have the same bits without that call.

use super::{Flavor, Frame};
use crate::emit::llvm::Value;
use inkwell::FloatPredicate;
use inkwell::values::InstructionOpcode as Opcode;

fn constant(value: Value) -> Option<f64> {
    value.into_float_value().get_constant().map(|(number, _)| number)
}

impl<'c> Frame<'_, 'c> {
    /// Nothing where the plain instruction is as good. LLVM multiplies by the reciprocal of a power of two.
    pub(super) fn quotient_of_doubles(&self, dividend: Value<'c>, divisor: Value<'c>) -> Option<Value<'c>> {
        let is_plain =
            constant(dividend).is_some() || constant(divisor).is_some_and(|number| number.to_bits() << 12 == 0);
        (self.flavor == Flavor::Gpu && !self.options().fast_math && !is_plain)
            .then(|| self.sparing_zero(dividend, divisor))
    }

    /// 0 / y is 0 * (t / y), for a `t` so small that no divisor but zero makes an infinity of it.
    fn sparing_zero(&self, dividend: Value<'c>, divisor: Value<'c>) -> Value<'c> {
        let (code, double) =
            (&self.code, |number| Value::from(dividend.get_type().into_float_type().const_float(number)));
        let is_zero = code.float_compare(FloatPredicate::OEQ, dividend, double(0.0));
        let stand_in = code.select(is_zero, double(2f64.powi(-60)), dividend);
        let quotient = code.float_binary(Opcode::FDiv, stand_in, divisor);
        code.select(is_zero, code.float_binary(Opcode::FMul, dividend, quotient), quotient)
    }
}
