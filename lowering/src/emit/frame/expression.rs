//! Expressions and their operators.

use super::{Flavor, Frame};
use crate::emit::layout::alignment;
use crate::emit::library::Helper;
use crate::emit::llvm::{Value, bit_width, function_address};
use acc_ir::*;
use inkwell::values::{FastMathFlags, InstructionOpcode as Opcode};
use inkwell::{FloatPredicate, IntPredicate};

impl<'c> Frame<'_, 'c> {
    pub(super) fn value(&self, expr: &Expr) -> Value<'c> {
        let code = &self.code;
        if let Some((helper, operands)) = Helper::for_expression(expr, &self.function.rules, self.flavor.is_device()) {
            return self.call_helper(&helper, &self.values(operands));
        }
        match &expr.kind {
            _ if let Some(x) = self.as_inverse_root(expr) => self.inverse_root(self.value(x)),
            ExprKind::Integer(value) => self.integer_constant(&expr.ty, *value),
            ExprKind::Float(bits) => {
                self.value_type(&expr.ty).into_float_type().const_float(f64::from_bits(*bits)).into()
            }
            ExprKind::WideFloat(_) => self.wide_constant(expr),
            ExprKind::String(bytes) => self.constant(&[bytes, &[0][..]].concat(), 1),
            ExprKind::Symbol(symbol) if symbol == crate::emit::atomics::LOCKS => self.locks(),
            ExprKind::Symbol(symbol) => self.symbol(symbol, false),
            ExprKind::ThreadLocal(symbol) => self.symbol(symbol, true),
            ExprKind::HostAddress(symbol) => self.host_address(symbol),
            ExprKind::Load(place) => self.load(place),
            ExprKind::AddressOf(place) => self.address(place),
            ExprKind::Unary(UnaryOp::Bitcast, operand) => self.reinterpret(self.value(operand), &operand.ty, &expr.ty),
            ExprKind::Unary(op, operand) => self.unary(*op, &operand.ty, self.value(operand)),
            ExprKind::Binary(BinaryOp::And, left, right) => {
                code.choose(self.value(left), || self.value(right), || code.bool(false))
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                code.choose(self.value(left), || code.bool(true), || self.value(right))
            }
            ExprKind::Binary(op, left, right) if let Some(sum) = self.rounded_sum(*op, left, right) => sum,
            ExprKind::Binary(op, left, right) if let Some(sum) = self.fused_sum(*op, left, right) => sum,
            ExprKind::Binary(op, left, right) => self.binary(*op, &left.ty, self.value(left), self.value(right)),
            ExprKind::Convert(operand) => self.convert(self.value(operand), &operand.ty, &expr.ty),
            ExprKind::Select(condition, then, otherwise) => {
                code.choose(self.value(condition), || self.value(then), || self.value(otherwise))
            }
            ExprKind::Math(function, operands) => self.math(*function, operands, &expr.ty),
            ExprKind::RunsOn(executor) => code.bool(*executor == self.flavor.executor()),
            ExprKind::Geometry(geometry) => self.geometry(*geometry),
        }
    }

    pub(super) fn values<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Value<'c>> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    fn call_helper(&self, helper: &Helper, arguments: &[Value<'c>]) -> Value<'c> {
        let function = self.generator.helper(helper, self.flavor, &self.span.borrow());
        self.code.call(function, arguments).expect("a helper has a result")
    }

    fn wide_constant(&self, constant: &Expr) -> Value<'c> {
        let (value, float) = constant.as_real().zip(constant.ty.precision()).expect("it is a real constant");
        self.read(&constant.ty, self.constant(&value.to_bits(float).to_le_bytes(), 16), 16)
    }

    fn integer_constant(&self, ty: &Type, value: i64) -> Value<'c> {
        match ty {
            Type::Pointer => self.code.cast(Opcode::IntToPtr, self.code.i64(value), self.code.pointer_type()),
            _ => self.code.integer(self.value_type(ty), value),
        }
    }

    fn symbol(&self, symbol: &str, is_thread_local: bool) -> Value<'c> {
        let (code, module) = (&self.code, &self.code.module);
        if self.flavor.is_device() {
            self.refuse(
                format!("the host's '{symbol}' cannot be used on a device"),
                "name it in a 'declare' directive",
            );
            return code.null();
        }
        if let Some(function) = module.get_function(symbol) {
            return function_address(function);
        }
        let global = module.get_global(symbol).unwrap_or_else(|| module.add_global(code.bytes_type(0), None, symbol));
        global.set_thread_local(is_thread_local);
        code.address(global)
    }

    fn unary(&self, op: UnaryOp, ty: &Type, value: Value<'c>) -> Value<'c> {
        let code = &self.code;
        match (op, ty) {
            (UnaryOp::Real, Type::Complex(_)) => code.parts(value)[0],
            (UnaryOp::Imaginary, Type::Complex(_)) => code.parts(value)[1],
            (UnaryOp::Real | UnaryOp::Conjugate, _) => value,
            (UnaryOp::Imaginary, _) => value.get_type().const_zero(),
            (UnaryOp::Negate, Type::Float(_)) => code.negate_float(value),
            (UnaryOp::Negate, _) => self.binary(BinaryOp::Subtract, ty, value.get_type().const_zero(), value),
            (UnaryOp::Not, _) => code.binary(Opcode::Xor, value, code.integer(value.get_type(), -1)),
            (UnaryOp::Abs, Type::Float(_)) => code.intrinsic("fabs", &[value.get_type()], &[value]),
            (UnaryOp::Abs, _) if !ty.is_signed() => value,
            (UnaryOp::Abs, _) => code.intrinsic("abs", &[value.get_type()], &[value, code.bool(false)]),
            (UnaryOp::CountOnes, _) => code.intrinsic("ctpop", &[value.get_type()], &[value]),
            (UnaryOp::LeadingZeros, _) => code.intrinsic("ctlz", &[value.get_type()], &[value, code.bool(false)]),
            (UnaryOp::TrailingZeros, _) => code.intrinsic("cttz", &[value.get_type()], &[value, code.bool(false)]),
            (UnaryOp::Bitcast, _) => unreachable!("a bitcast needs its result's type"),
        }
    }

    /// `ty` is the left operand's.
    pub(super) fn binary(&self, op: BinaryOp, ty: &Type, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let code = &self.code;
        match (op, ty) {
            (BinaryOp::Offset, _) => code.offset(left, right),
            (BinaryOp::Complex, _) => code.pair(left, right),
            (_, Type::Float(float)) => self.float_binary(op, *float, left, right),
            _ if op.is_comparison() => code.compare(integer_predicate(op, ty.is_signed()), left, right),
            (_, Type::Pointer) => {
                let [left, right] = [left, right].map(|pointer| self.convert(pointer, ty, &Type::U64));
                self.convert(self.integer_binary(op, false, left, right), &Type::U64, ty)
            }
            _ => self.integer_binary(op, ty.is_signed(), left, right),
        }
    }

    fn integer_binary(&self, op: BinaryOp, signed: bool, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let code = &self.code;
        let by_sign = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
        let opcode = match op {
            BinaryOp::Add => Opcode::Add,
            BinaryOp::Subtract => Opcode::Sub,
            BinaryOp::Multiply => Opcode::Mul,
            BinaryOp::Divide => by_sign(Opcode::SDiv, Opcode::UDiv),
            BinaryOp::Remainder => by_sign(Opcode::SRem, Opcode::URem),
            BinaryOp::BitAnd | BinaryOp::And => Opcode::And,
            BinaryOp::BitOr | BinaryOp::Or => Opcode::Or,
            BinaryOp::BitXor => Opcode::Xor,
            BinaryOp::ShiftLeft => Opcode::Shl,
            BinaryOp::ShiftRight => by_sign(Opcode::AShr, Opcode::LShr),
            // Not as intrinsics, which LLVM's fast instruction selector lacks.
            BinaryOp::Min | BinaryOp::Max => {
                let order = if op == BinaryOp::Min { BinaryOp::Less } else { BinaryOp::Greater };
                return code.select(code.compare(integer_predicate(order, signed), left, right), left, right);
            }
            _ => panic!("{op:?} takes no integers"),
        };
        // Narrow sums stand for C's promoted ones, which wrap when they are stored. An entry's ranges are differences of
        // indices, which may lie on both sides of their type's middle.
        let may_wrap = !signed || bit_width(left) < 32 || self.flavor == super::Flavor::Host;
        if !may_wrap && matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Mul) {
            code.exact(opcode, true, left, right)
        } else {
            code.binary(opcode, left, right)
        }
    }

    fn float_binary(&self, op: BinaryOp, float: Float, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let code = &self.code;
        let opcode = match op {
            BinaryOp::Add => Opcode::FAdd,
            BinaryOp::Subtract => Opcode::FSub,
            BinaryOp::Multiply => Opcode::FMul,
            BinaryOp::Divide
                if float == Float::F64
                    && let Some(quotient) = self.quotient_of_doubles(left, right) =>
            {
                return quotient;
            }
            BinaryOp::Divide => Opcode::FDiv,
            BinaryOp::Min => return self.real_function("fmin", float, left.get_type(), &[left, right]),
            BinaryOp::Max => return self.real_function("fmax", float, left.get_type(), &[left, right]),
            _ => return code.float_compare(float_predicate(op), left, right),
        };
        code.relax(code.float_binary(opcode, left, right), self.liberties())
    }

    /// What LLVM may do to any floating-point operation.
    pub(super) fn liberties(&self) -> FastMathFlags {
        let (options, mut flags) = (self.options(), FastMathFlags::empty());
        flags.set(FastMathFlags::AllowContract, !options.no_fma);
        flags.set(
            FastMathFlags::ApproxFunc | FastMathFlags::AllowReciprocal,
            options.fast_math && self.flavor == Flavor::Gpu,
        );
        flags
    }
}

/// Of the bytes that a value of record type points to.
pub fn value_alignment(expr: &Expr) -> u64 {
    match &expr.kind {
        ExprKind::Load(place) => alignment(place),
        ExprKind::Select(_, then, otherwise) => value_alignment(then).min(value_alignment(otherwise)),
        _ => expr.ty.alignment(),
    }
}

pub fn integer_predicate(op: BinaryOp, signed: bool) -> IntPredicate {
    use IntPredicate::*;
    let (if_signed, if_unsigned) = match op {
        BinaryOp::Equal => (EQ, EQ),
        BinaryOp::NotEqual => (NE, NE),
        BinaryOp::Less => (SLT, ULT),
        BinaryOp::LessEqual => (SLE, ULE),
        BinaryOp::Greater => (SGT, UGT),
        BinaryOp::GreaterEqual => (SGE, UGE),
        _ => panic!("{op:?} is no comparison"),
    };
    if signed { if_signed } else { if_unsigned }
}

fn float_predicate(op: BinaryOp) -> FloatPredicate {
    match op {
        BinaryOp::Equal => FloatPredicate::OEQ,
        BinaryOp::NotEqual => FloatPredicate::UNE,
        BinaryOp::Less => FloatPredicate::OLT,
        BinaryOp::LessEqual => FloatPredicate::OLE,
        BinaryOp::Greater => FloatPredicate::OGT,
        BinaryOp::GreaterEqual => FloatPredicate::OGE,
        _ => panic!("{op:?} takes no floating-point values"),
    }
}
