//! What keeps a stencil in its own kernel, since one that takes several steps, or a residual too, might give other results.

use crate::analysis::Stencil;
use crate::usage::{factors, may_trap, observed_variables, owned_variables};
use acc_ir::*;

/// Whether the stencil has results that another order or another kernel would change, could fault on the wrong values in a halo, or needs
/// what these kernels lack.
pub fn is_risky(function: &Function, kernel: &Region, stencil: &Stencil) -> bool {
    let whole = stencil.whole_body();
    let is_result = |set: VarId| {
        let Variable { ty, home, .. } = &function.variables[set];
        matches!(stencil.reductions(), [one] if one.item.variable == set && has_no_order(one, ty))
            && matches!(home, Home::Host(_))
    };
    let is_known =
        |set: &VarId| owned_variables(&kernel.body).contains(set) || *set == stencil.to.holder || is_result(*set);
    let mut is_risky = !kernel.reductions.is_empty()
        || !stencil.reductions().iter().all(|one| is_result(one.item.variable))
        || !assigned_variables(whole).iter().all(is_known);
    walk_expressions(&stencil.body, &mut |expr| {
        is_risky |= may_trap(expr)
            || matches!((&expr.ty, &expr.kind), (Type::Complex(_), ExprKind::Binary(BinaryOp::Divide, ..)))
            || matches!(&expr.kind, ExprKind::Convert(real) if expr.ty.is_integer() && real.ty.precision().is_some());
    });
    walk_expressions(whole, &mut |expr| {
        let read = expr.as_load().and_then(Place::root_variable);
        is_risky |= expr.ty.precision().is_some_and(Float::is_wide)
            || read.is_some_and(|read| matches!(function.variables[read].home, Home::Constant(_)));
    });
    is_risky || has_loose_product(function, whole)
}

/// Whether a product goes through a variable to a sum, with which LLVM may or may not fuse it.
fn has_loose_product(function: &Function, body: &[Statement]) -> bool {
    let observed = observed_variables(function, body);
    any_statement(body, &mut |statement| match &statement.kind {
        StatementKind::Assign { place, value } => {
            place.as_variable().is_some_and(|variable| !observed.contains(&variable))
                && value.ty.is_float()
                && factors(value).is_some()
        }
        _ => false,
    })
}

/// Whether the result has the same bits in any order, and fits a register.
fn has_no_order(Reduction { operator, item }: &Reduction, ty: &Type) -> bool {
    item.run.is_none() && (ty.is_integer() || ty.is_float()) && !operator.rounds(ty) && !operator.depends_on_order()
}
