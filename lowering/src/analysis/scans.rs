//! Recognises scans: scalars into which a loop folds values, and whose partial results it also uses.
//!
//! If what an iteration folds in does not depend on the scalar, the iteration's effect on it can be found ahead of time,
//! and the effects of many can be joined in any grouping, as in a reduction. An iteration may also *restart* the scalar,
//! by setting it to a value of its own.

use super::liveness::exposed_reads;
use super::reductions::{as_update, normalizes, updates};
use super::slice::{Slice, needs_repeating};
use super::{Memory, located_extremes};
use crate::usage::{base_variable, outer_assignments};
use acc_ir::*;
use std::collections::BTreeSet;

/// The scalars that the loop carries other than as reductions.
pub fn scanned_scalars(function: &Function, memory: &Memory, counted: &Loop) -> BTreeSet<VarId> {
    let (updates, mut scalars) =
        (updates(&counted.body), &exposed_reads(&counted.body) & &outer_assignments(&counted.body));
    scalars.retain(|variable| {
        memory.is_scalar(*variable) && updates.get(variable).is_some_and(|op| op.is_none_or(needs_repeating))
    });
    for extreme in located_extremes(function, counted) {
        scalars.remove(&extreme.variable);
    }
    scalars
}

/// Each of the scalars with its operator, if they are all scans. Different names are taken to be apart.
pub fn as_scans(function: &Function, body: &[Statement], scalars: &BTreeSet<VarId>) -> Option<Vec<Reduction>> {
    let (slice, mut ahead) = (Slice::of_all(function, body, scalars.clone()), body.to_vec());
    slice.cut(&mut ahead);
    let scan = |&variable: &VarId| {
        let mut operators = Vec::new();
        find_operators(&ahead, variable, &mut operators)?;
        let ty = &function.variables[variable].ty;
        // A scalar that is only ever restarted needs no more of an operator than its identity.
        let operator =
            operators.pop().unwrap_or(if ty.precision().is_some() { ReductionOp::Add } else { ReductionOp::BitOr });
        // A part of a product of reals may overflow where no running product does.
        let is_scan = operators.iter().all(|other| *other == operator)
            && operator != ReductionOp::FloatMultiply
            && *ty != Type::Pointer
            && !normalizes(function, operator, variable);
        is_scan.then_some(Reduction { operator, item: Private::whole(variable) })
    };
    let are_one_name = |store: &Place, load: &Place| base_variable(store) == base_variable(load);
    slice.can_run_ahead(function, body, &are_one_name).then(|| scalars.iter().map(scan).collect())?
}

/// Fails if the slice does anything with the variable but update or restart it.
fn find_operators(slice: &[Statement], variable: VarId, found: &mut Vec<ReductionOp>) -> Option<()> {
    for statement in slice {
        if reads(statement, variable) {
            let (_, operator) = as_update(statement).filter(|(place, _)| place.as_variable() == Some(variable))?;
            let is_guarded =
                |expr: &&Expr| expr.any(&mut |part| matches!(part.kind, ExprKind::Binary(BinaryOp::And, ..)));
            // A NaN restarts such a maximum, which shows only if the update is sure to have compared.
            if needs_repeating(operator) && statement.expressions().iter().any(is_guarded) {
                return None;
            }
            found.push(operator);
        } else if statement.implied_result() == Some(variable) {
            return None;
        } else {
            statement.blocks().into_iter().try_for_each(|inner| find_operators(inner, variable, found))?;
        }
    }
    Some(())
}

/// Whether the statement itself does. In a scan's slice, it is then an update.
pub fn reads(statement: &Statement, variable: VarId) -> bool {
    statement.expressions().iter().any(|expr| expr.variables().contains(&variable))
}
