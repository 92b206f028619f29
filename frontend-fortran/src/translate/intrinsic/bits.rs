//! The bit functions. Fortran allows shifts by the full width, which the IR does not.

use super::Call;
use crate::semantics::{Result, Ty};
use crate::translate::builder::{Builder, against, number};
use crate::translate::value::Value;
use acc_ir::{BinaryOp, Expr, Type, UnaryOp};

fn width(ty: &Type) -> i64 {
    8 * ty.size() as i64
}

fn unsigned(value: Expr) -> Expr {
    let bits = width(&value.ty) as u8;
    value.convert(Type::Integer { bits, signed: false })
}

/// `count` is an `I64` from 0 to the width.
fn shift(op: BinaryOp, value: Expr, count: Expr) -> Expr {
    let ty = value.ty.clone();
    Expr::select(against(&count, BinaryOp::Less, width(&ty)), value.with(op, count.convert(ty.clone())), number(&ty, 0))
}

fn left(value: Expr, count: Expr) -> Expr {
    shift(BinaryOp::ShiftLeft, value, count)
}

fn right(value: Expr, count: Expr) -> Expr {
    shift(BinaryOp::ShiftRight, value, count)
}

/// The lowest `count` bits.
fn low_mask(ty: &Type, count: Expr) -> Expr {
    !left(number(ty, -1), count)
}

fn merged(chosen: Expr, other: Expr, mask: Expr) -> Expr {
    chosen.with(BinaryOp::BitAnd, mask.clone()).with(BinaryOp::BitOr, other.with(BinaryOp::BitAnd, !mask))
}

fn rotated(value: Expr, count: Expr, size: Expr) -> Expr {
    let mask = low_mask(&value.ty, size.clone());
    let field = value.clone().with(BinaryOp::BitAnd, mask.clone());
    let count = Expr::select(against(&count, BinaryOp::Less, 0), count.clone() + size.clone(), count);
    merged(left(field.clone(), count.clone()).with(BinaryOp::BitOr, right(field, size - count)), value, mask)
}

impl Builder<'_> {
    pub(super) fn bitwise(&mut self, call: &Call) -> Result<Option<Value>> {
        if call.arguments.iter().flatten().all(|argument| argument.ty.is_logical())
            || matches!(call.name, "iand" | "ior" | "ieor")
        {
            return self.combine_bits(call);
        }
        if !call.arguments.iter().flatten().all(|argument| argument.ty.is_integer()) || call.optional(0).is_none() {
            return Ok(None);
        }
        let call = &self.with_shared_arguments(call)?;
        let ty = if call.name.starts_with("mask") { self.integer_result(call)? } else { call.at(0).ty };
        let first = self.load_as(call.at(0), ty)?;
        let bits = unsigned(first.clone());
        let count = |position: usize| self.load_index(call.at(position));
        let same = |position: usize| self.load_as(call.at(position), ty).map(unsigned);
        let full = Expr::index(width(&bits.ty));
        let bit = || Ok(number(&bits.ty, 1).with(BinaryOp::ShiftLeft, count(1)?.convert(bits.ty.clone())));
        let result = match call.name {
            "not" => !first,
            "ibset" => bits.clone().with(BinaryOp::BitOr, bit()?),
            "ibclr" => bits.clone().with(BinaryOp::BitAnd, !bit()?),
            "btest" => {
                return Ok(Some(self.logical_value(against(
                    &bits.clone().with(BinaryOp::BitAnd, bit()?),
                    BinaryOp::NotEqual,
                    0,
                ))));
            }
            "ibits" => right(bits.clone(), count(1)?).with(BinaryOp::BitAnd, low_mask(&bits.ty, count(2)?)),
            "shiftl" => left(bits, count(1)?),
            "shiftr" => right(bits, count(1)?),
            "shifta" => {
                first.clone().with(BinaryOp::ShiftRight, count(1)?.with(BinaryOp::Min, full - 1).convert(first.ty))
            }
            "ishft" => {
                let back = right(bits.clone(), Expr::unary(UnaryOp::Negate, count(1)?));
                Expr::select(against(&count(1)?, BinaryOp::Less, 0), back, left(bits, count(1)?))
            }
            "ishftc" => rotated(bits, count(1)?, self.load_or(call.optional(2), Ty::Integer(8), full)?),
            "dshiftl" => left(bits, count(2)?).with(BinaryOp::BitOr, right(same(1)?, full - count(2)?)),
            "dshiftr" => left(bits, full - count(2)?).with(BinaryOp::BitOr, right(same(1)?, count(2)?)),
            "maskr" => low_mask(&bits.ty, count(0)?),
            "maskl" => !low_mask(&bits.ty, full - count(0)?),
            "merge_bits" => merged(bits, same(1)?, same(2)?),
            _ => return self.examine_bits(call, bits),
        };
        self.integer_value(ty, result).map(Some)
    }

    /// The formulas repeat their operands, so calls within calls would otherwise grow exponentially.
    fn with_shared_arguments(&mut self, call: &Call) -> Result<Call> {
        let mut call = call.clone();
        for argument in call.arguments.iter_mut().flatten().filter(|given| given.presence().as_integer() == Some(1)) {
            let value = self.load(argument)?;
            *argument = Value::scalar(argument.ty, self.share(value));
        }
        Ok(call)
    }

    fn combine_bits(&mut self, call: &Call) -> Result<Option<Value>> {
        let op = match call.name {
            "iand" => BinaryOp::BitAnd,
            "ior" => BinaryOp::BitOr,
            "ieor" => BinaryOp::BitXor,
            _ => return Ok(None),
        };
        let (ty, operands) = self.unified(call)?;
        Ok((ty.is_integer() || ty.is_logical())
            .then(|| Value::scalar(ty, operands[0].clone().with(op, operands[1].clone()))))
    }

    /// The functions whose result is a count or a comparison.
    fn examine_bits(&mut self, call: &Call, bits: Expr) -> Result<Option<Value>> {
        let compare = |op| {
            let other = unsigned(self.load(call.at(1))?).convert(Type::U64);
            Ok(Some(self.logical_value(bits.clone().convert(Type::U64).with(op, other))))
        };
        let count = match call.name {
            "bge" => return compare(BinaryOp::GreaterEqual),
            "bgt" => return compare(BinaryOp::Greater),
            "ble" => return compare(BinaryOp::LessEqual),
            "blt" => return compare(BinaryOp::Less),
            "popcnt" => Expr::unary(UnaryOp::CountOnes, bits),
            "poppar" => against(&Expr::unary(UnaryOp::CountOnes, bits), BinaryOp::BitAnd, 1),
            "leadz" => Expr::unary(UnaryOp::LeadingZeros, bits),
            "trailz" => Expr::unary(UnaryOp::TrailingZeros, bits),
            _ => return Ok(None),
        };
        self.integer_value(self.default_integer(), count).map(Some)
    }

    pub(super) fn move_bits(&mut self, call: &Call) -> Result<()> {
        let ty @ Ty::Integer(_) = call.at(3).ty else { return self.unsuitable(call) };
        let moved = self.map(call.arguments.iter().flatten().cloned().collect(), move |builder, arguments| {
            let bits = |position: usize| builder.load_as(&arguments[position], ty).map(unsigned);
            let count = |position: usize| builder.load_index(&arguments[position]);
            let mask = left(low_mask(&bits(0)?.ty, count(2)?), count(4)?);
            builder.integer_value(ty, merged(left(right(bits(0)?, count(1)?), count(4)?), bits(3)?, mask))
        })?;
        self.copy_into(call.at(3), &moved)
    }
}
