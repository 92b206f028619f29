//! Removes the assignments to scalars that nothing reads, and the declarations and clauses that are then unused.
//!
//! Expressions are pure, so such an assignment has no other effect. A scalar that the program may read after the region
//! is live at its end, and one that a clause or a shape mentions is left alone.
//!
//! ```text
//! k = i + 1      =>   a[i + 1] = 0
//! a[i + 1] = 0
//! ```

use crate::Options;
use crate::analysis::{Context, Liveness};
use acc_ir::*;
use std::collections::BTreeSet;

/// Each round frees the operands of what the last one removed. Substitution leaves few such chains.
const ROUNDS: usize = 4;

pub fn remove_dead_scalars(function: &Function, region: &mut Region) {
    let context = Context::new(function, region, &Options::default());
    let pinned = pinned_variables(function, &region.body);
    for _ in 0..ROUNDS {
        let liveness = Liveness::new(&region.body, &context.live_out);
        let is_dead = |statement: &Statement| {
            let StatementKind::Assign { place, .. } = &statement.kind else { return false };
            place.as_variable().is_some_and(|set| context.memory.is_scalar(set) && !pinned.contains(&set))
                && !liveness.is_needed(statement)
        };
        if !any_statement(&region.body, &mut { is_dead }) {
            break;
        }
        remove_statements(&mut region.body, &|statement| is_dead(statement) || is_empty_branch(statement));
    }
    let used = &used_variables(&region.body) | &pinned;
    remove_statements(&mut region.body, &|statement| match statement.kind {
        StatementKind::Declare(variable) => !used.contains(&variable) && function.variables[variable].is_scalar(),
        _ => is_empty_branch(statement),
    });
    let declared = declared_variables(&region.body);
    walk_block_mut(&mut region.body, &mut |statement| {
        if let StatementKind::Loop(counted) = &mut statement.kind {
            let exists = |item: &Private| {
                used.contains(&item.variable)
                    || declared.contains(&item.variable)
                    || function.variables[item.variable].host().is_some()
            };
            counted.clauses.iter_mut().for_each(|clauses| clauses.private.retain(exists));
        }
    });
}

/// Such an array has no access from which its data would be mapped, and the reduction would leave it as it is.
pub fn remove_idle_reductions(function: &Function, body: &mut Block) {
    walk_block_mut(body, &mut |statement| {
        let StatementKind::Loop(counted) = &mut statement.kind else { return };
        let Some(clauses) = &mut counted.clauses else { return };
        clauses.reductions.retain(|Reduction { item, .. }| {
            let is_scalar = item.run.is_none() && function.variables[item.variable].is_scalar();
            is_scalar || used_variables(&counted.body).contains(&item.variable)
        });
    });
}

/// The variables that shapes and clauses mention, where liveness does not look.
pub fn pinned_variables(function: &Function, block: &[Statement]) -> BTreeSet<VarId> {
    let shapes = function.variables.iter().flat_map(|variable| &variable.dimensions);
    let bounds = shapes.flat_map(|shape| [&shape.lower, &shape.stride].into_iter().chain(&shape.extent));
    let mut pinned: BTreeSet<_> = bounds.flat_map(Expr::variables).collect();
    walk_block(block, &mut |statement| match &statement.kind {
        StatementKind::Cache(variables) => pinned.extend(variables),
        StatementKind::Loop(counted) => {
            let reductions = counted.clauses.iter().flat_map(|clauses| &clauses.reductions);
            pinned.extend(reductions.map(|reduction| reduction.item.variable));
            pinned.extend(counted.sizes_in_clauses().flat_map(Expr::variables));
        }
        _ => {}
    });
    pinned
}

fn is_empty_branch(statement: &Statement) -> bool {
    matches!(&statement.kind, StatementKind::If { then, otherwise, .. } if then.is_empty() && otherwise.is_empty())
}
