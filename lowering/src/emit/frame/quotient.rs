//! Quotients of doubles on an NVIDIA GPU, with the bits that IEEE asks for.
//!
//! The assembler's sequence calls a subroutine of several times its length whenever the dividend is zero, as it is all
//! over the quiet parts of a simulation. It also works out the reciprocal of a constant anew each time.

use super::{Flavor, Frame};
use crate::emit::llvm::Value;
use inkwell::values::InstructionOpcode as Opcode;
use inkwell::{FloatPredicate, IntPredicate};

/// Constants within this power of two from 1, and dividends within the other, keep all steps far from overflow and underflow.
const DIVISOR_EXPONENT: i32 = 60;
const DIVIDEND_EXPONENT: i32 = 800;

fn constant(value: Value) -> Option<f64> {
    value.into_float_value().get_constant().map(|(number, _)| number)
}

impl<'c> Frame<'_, 'c> {
    /// Nothing where the plain instruction is as good.
    pub(super) fn quotient_of_doubles(&self, dividend: Value<'c>, divisor: Value<'c>) -> Option<Value<'c>> {
        if self.flavor != Flavor::Gpu || self.options().fast_math || constant(dividend).is_some() {
            return None;
        }
        match constant(divisor) {
            // LLVM multiplies by the reciprocal of a power of two.
            Some(divisor) if divisor.to_bits() << 12 == 0 => None,
            Some(divisor) if divisor.abs().log2().abs() < DIVISOR_EXPONENT.into() => {
                Some(self.by_constant(dividend, divisor))
            }
            _ => Some(self.sparing_zero(dividend, divisor)),
        }
    }

    fn double(&self, number: f64) -> Value<'c> {
        self.value(&acc_ir::Expr::float(acc_ir::Type::F64, number))
    }

    fn bits(&self, value: Value<'c>) -> Value<'c> {
        self.code.cast(Opcode::BitCast, value, self.code.integer_type(64))
    }

    /// 0 / y is 0 * (t / y), for a `t` so small that no divisor but zero makes an infinity of it.
    fn sparing_zero(&self, dividend: Value<'c>, divisor: Value<'c>) -> Value<'c> {
        let code = &self.code;
        let is_zero = code.float_compare(FloatPredicate::OEQ, dividend, self.double(0.0));
        let stand_in = code.select(is_zero, self.double(2f64.powi(-60)), dividend);
        let quotient = code.float_binary(Opcode::FDiv, stand_in, divisor);
        code.select(is_zero, code.float_binary(Opcode::FMul, dividend, quotient), quotient)
    }

    /// A reciprocal in two parts gives the quotient to within one unit in the last place. One step with its exact remainder
    /// then rounds it correctly, by Markstein's theorem.
    fn by_constant(&self, dividend: Value<'c>, divisor: f64) -> Value<'c> {
        let (code, ty) = (&self.code, dividend.get_type());
        let fma = |left, right, addend| code.intrinsic("fma", &[ty], &[left, right, addend]);
        let (size, high) = (divisor.abs(), 1.0 / divisor.abs());
        let [high, low] = [high, size.mul_add(-high, 1.0) / size].map(|part| self.double(part));
        let near = fma(dividend, high, code.float_binary(Opcode::FMul, dividend, low));
        let rounded = fma(fma(near, self.double(-size), dividend), high, near);
        let rounded = code.intrinsic("copysign", &[ty], &[rounded, dividend]);

        let high_word = |bits| code.resize(code.binary(Opcode::LShr, bits, code.i64(32)), 32, false);
        let [least, most] =
            [-DIVIDEND_EXPONENT, DIVIDEND_EXPONENT].map(|power| (2f64.powi(power).to_bits() >> 32) as u32);
        let magnitude = code.binary(Opcode::And, high_word(self.bits(dividend)), code.i32(u32::MAX >> 1));
        let is_usual = code.compare(
            IntPredicate::ULT,
            code.binary(Opcode::Sub, magnitude, code.i32(least)),
            code.i32(most - least),
        );
        let is_zero = code.float_compare(FloatPredicate::OEQ, dividend, self.double(0.0));
        let quotient = code.choose(
            code.binary(Opcode::Or, is_usual, is_zero),
            || rounded,
            || {
                // Or LLVM would divide every time, and choose afterwards.
                code.opaque_effect();
                code.float_binary(Opcode::FDiv, dividend, self.double(size))
            },
        );
        if divisor < 0.0 { code.negate_float(quotient) } else { quotient }
    }
}
