//! `acc_on_device`, as device code computes it.

use acc_ir::{BinaryOp, Executor, Expr, ExprKind, Type};

/// The `acc_device_` types for which each executor answers yes. The emulator stands in for an NVIDIA GPU.
const TYPES: [(Executor, &[&str]); 4] = [
    (Executor::Host, &["host", "multicore"]),
    (Executor::Nvidia, &["not_host", "nvidia"]),
    (Executor::Emulator, &["not_host", "nvidia", "emulate"]),
    (Executor::OpenCl, &["not_host", "opencl", "radeon"]),
];

/// `Bool`: whether the code runs on a device of the type `asked`. `value_of` gives a named constant of the header or
/// the module that the program uses.
pub fn on_device(asked: &Expr, value_of: impl Fn(&str) -> Option<i64>) -> Expr {
    let any = |so_far: Expr, next| so_far.with(BinaryOp::Or, next);
    let is_asked = |value| asked.clone().with(BinaryOp::Equal, Expr::integer(asked.ty.clone(), value));
    let answers = TYPES.into_iter().map(|(executor, types)| {
        let values = types.iter().filter_map(|name| value_of(&format!("acc_device_{name}")));
        let is_one = values.map(is_asked).fold(Expr::bool(false), any);
        is_one.with(BinaryOp::And, Expr::new(Type::Bool, ExprKind::RunsOn(executor)))
    });
    answers.fold(Expr::bool(false), any)
}
