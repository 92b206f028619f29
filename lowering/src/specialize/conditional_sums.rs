//! Takes the additions of a real sum out of the conditions of a loop on the host's cores. LLVM vectorises a conditional
//! sum only under fast math, and adding -0.0 changes no value.
//!
//! ```text
//! if near > 0: sum = sum + near    =>    term = -0.0;  if near > 0: term = near;  sum = sum + term
//! ```

use crate::builder::{Builder, Code};
use crate::usage::{has_labels, has_loop};
use acc_ir::*;
use std::{mem, slice};

pub fn hoist_conditional_sums(kernel: &mut Function) {
    let mut body = mem::take(&mut kernel.body);
    walk_block_mut(&mut body, &mut |statement| {
        let StatementKind::Loop(counted) = &mut statement.kind else { return };
        if !counted.facts.parallel || has_labels(&counted.body) || has_loop(&counted.body, |_| true) {
            return;
        }
        let sums = counted.facts.reductions.iter().filter(|reduction| reduction.operator == ReductionOp::Add);
        for sum in sums.map(|reduction| reduction.item.variable) {
            let block = mem::take(&mut counted.body);
            counted.body =
                Code::emit(kernel, &statement.span, |code| block.into_iter().for_each(|inner| hoist(code, sum, inner)));
        }
    });
    kernel.body = body;
}

/// The statement's one use of `sum` has to be an addition directly under its condition.
fn hoist(code: &mut Code, sum: VarId, mut statement: Statement) {
    let uses_sum = |inner: &Statement| used_variables(slice::from_ref(inner)).contains(&sum);
    let found = match &mut statement.kind {
        StatementKind::If { condition, then, otherwise }
            if !condition.variables().contains(&sum) && !otherwise.iter().any(uses_sum) =>
        {
            let mut users = then.iter_mut().filter(|inner| uses_sum(inner));
            users.next().filter(|_| users.next().is_none()).and_then(|only| Some((term_of(only, sum)?, only)))
        }
        _ => None,
    };
    let Some((value, addition)) = found else { return code.append([statement]) };
    let term = code.variable(".term", Expr::float(value.ty.clone(), -0.0));
    *addition = Statement::assign(&addition.span, code.function.place(term), value);
    code.append([statement]);
    code.set(sum, code.function.load(sum) + code.function.load(term));
}

fn term_of(statement: &Statement, sum: VarId) -> Option<Expr> {
    let StatementKind::Assign { place, value } = &statement.kind else { return None };
    let ExprKind::Binary(BinaryOp::Add, left, right) = &value.kind else { return None };
    let (_, term) = [(left, right), (right, left)].into_iter().find(|(old, _)| old.as_variable() == Some(sum))?;
    let is_plain = place.as_variable() == Some(sum) && matches!(place.ty, Type::F32 | Type::F64);
    (is_plain && !term.variables().contains(&sum)).then(|| (**term).clone())
}
