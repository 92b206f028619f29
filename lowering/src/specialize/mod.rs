//! Rewrites of finished kernels, which only make them faster on their processor.

mod block_shape;
mod conditional_sums;
mod sink_lanes;
mod unit_strides;

pub use block_shape::{Shape, launch_shapes};

use crate::builder::Arithmetic;
use crate::usage::relabel;
use acc_ir::*;

pub fn specialize(program: &mut Program) {
    let shapes = launch_shapes(program);
    for (id, kernel) in program.kernels.iter_mut_enumerated() {
        match kernel.processor {
            Processor::Device => {
                version_on(&mut kernel.function, &kernel.likely, |_| {});
                block_shape::fix_block_shape(&mut kernel.function, shapes.get(&id).copied().unwrap_or_default())
            }
            Processor::Cores => {
                let strides = unit_strides::dense_strides(&kernel.function);
                version_on(&mut kernel.function, &strides, |kernel| {
                    sink_lanes::sink_lanes(kernel);
                    conditional_sums::hoist_conditional_sums(kernel)
                })
            }
        }
    }
}

/// Gives a kernel a second version, for when some expressions have their likely values. `improve` is applied to that.
fn version_on(kernel: &mut Function, likely: &[(Expr, i64)], improve: fn(&mut Function)) {
    if likely.is_empty() {
        return improve(kernel);
    }
    let mut general = kernel.body.clone();
    relabel(kernel, &mut general);
    replace(&mut kernel.body, |expr| likely.iter().find(|(known, _)| known == expr).map(|(_, value)| *value));
    improve(kernel);
    let tests = likely.iter().map(|(expr, value)| expr.clone().equals(*value));
    let condition = tests.fold(Expr::bool(true), |all, one| all.with(BinaryOp::BitAnd, one));
    let then = std::mem::take(&mut kernel.body);
    kernel.body = vec![Statement::new(&kernel.span, StatementKind::If { condition, then, otherwise: general })];
}

/// Replaces expressions by constants, and folds what that makes constant.
fn replace(block: &mut [Statement], constant: impl Fn(&Expr) -> Option<i64>) {
    walk_expressions_mut(block, &mut |expr| match constant(expr) {
        Some(value) => *expr = Expr::integer(expr.ty.clone(), value),
        None => expr.refold(),
    });
}
