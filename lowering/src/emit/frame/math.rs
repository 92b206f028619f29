//! Real mathematical functions: instructions where there are some, else the C library or NVIDIA's libdevice.

use super::{Flavor, Frame};
use crate::emit::llvm::{Value, ValueType};
use acc_ir::{Expr, ExprKind, Float, Function, Math, Type, walk_expressions};

/// The `float` functions of which libdevice has a quicker, less exact form.
pub const HAS_FAST_FORM: [&str; 9] = ["cos", "exp", "exp10", "log", "log10", "log2", "pow", "sin", "tan"];

/// LLVM's intrinsic for a function that is an instruction or two on every target.
fn intrinsic(name: &str) -> Option<&str> {
    match name {
        "fmin" => Some("minnum"),
        "fmax" => Some("maxnum"),
        "ceil" | "copysign" | "floor" | "fma" | "rint" | "round" | "sqrt" | "trunc" => Some(name),
        _ => None,
    }
}

/// Whether a copy of libdevice's code at each call would outgrow a GPU's instruction cache, and take long to assemble.
fn has_many_calls(function: &Function) -> bool {
    const MOST_INLINED_CALLS: usize = 128;
    let mut calls = 0;
    walk_expressions(&function.body, &mut |expr| {
        calls += usize::from(
            matches!(expr.kind, ExprKind::Math(name, _) if name != Math::Powi && intrinsic(name.into()).is_none()),
        );
    });
    calls > MOST_INLINED_CALLS
}

impl<'c> Frame<'_, 'c> {
    pub(super) fn math(&self, function: Math, operands: &[Expr], result: &Type) -> Value<'c> {
        let float =
            operands.iter().find_map(|operand| if let Type::Float(float) = operand.ty { Some(float) } else { None });
        let float = float.expect("a real function has a real operand");
        self.real_function(function.into(), float, self.value_type(result), &self.values(operands))
    }

    /// `name` is that of C's function on `double`.
    pub(super) fn real_function(
        &self,
        name: &str,
        float: Float,
        result: ValueType<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        match intrinsic(name).filter(|_| !self.code.trapping && float != Float::F128) {
            Some(intrinsic) => self.code.relax(self.code.intrinsic(intrinsic, &[result], arguments), self.liberties()),
            None => self
                .widenable_call(name, float, arguments)
                .unwrap_or_else(|| self.library_call(name, float, result, arguments)),
        }
    }

    fn library_call(&self, name: &str, float: Float, result: ValueType<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let code = &self.code;
        let mut symbol = match float {
            Float::F32 => format!("{name}f"),
            Float::F64 => name.to_owned(),
            Float::F80 => format!("{name}l"),
            Float::F128 => format!("{name}f128"),
        };
        if self.flavor == Flavor::Gpu {
            self.generator.libdevice_use.get_or_init(|| (self.span.borrow().clone(), symbol.clone()));
            let is_fast = self.options().fast_math && float == Float::F32 && HAS_FAST_FORM.contains(&name);
            symbol = format!("__nv_{}{symbol}", if is_fast { "fast_" } else { "" });
        }
        let value = code.call_external(&symbol, Some(result), arguments).expect("it has a result");
        if code.trapping {
            // LLVM would replace `fmax` with an instruction that traps on the NaN from which a maximum starts.
            code.mark(code.module.get_function(&symbol).expect("it was just called"), &["nobuiltin"]);
        } else if self.flavor == Flavor::Cores {
            // A region cannot read `errno`, so the call can be moved and merged like arithmetic.
            code.mark_pure(value);
        }
        if self.flavor == Flavor::Gpu
            && float == Float::F64
            && *self.has_many_library_calls.get_or_init(|| has_many_calls(self.function))
        {
            code.keep_call(value);
        }
        value
    }
}
