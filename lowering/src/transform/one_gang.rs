//! Keeps to one gang a loop that the gangs were to share, and that has to run in order.
//!
//! Every gang of a `parallel` region runs a sequential loop, so its updates would race and its sums count once for each.
//! Inside a gang loop of one iteration it runs once, as it would have had it been dealt out.
//!
//! ```text
//! loop auto                     loop independent
//! for i = 1, n             =>   for once = 0, 0
//!   a[i] = a[i - 1] + 1           for i = 1, n
//!                                   a[i] = a[i - 1] + 1
//! ```

use crate::Options;
use crate::analysis::{Context, with_empty_loops};
use crate::schedule::Named;
use crate::usage::{has_loop, outer_assignments};
use acc_ir::verdict::{Cause, Conflict, Obstacle, Verdict};
use acc_ir::*;
use std::collections::HashSet;

/// For the loops that analysis has put in order. Returns whether there were any.
pub fn keep_blocked_loops_to_one_gang(function: &mut Function, region: &mut Region) -> bool {
    let is_blocked = |counted: &Loop| {
        counted.facts.verdict.iter().any(|verdict| match verdict {
            Verdict::Blocked(Obstacle::Conflict(Conflict { cause: Cause::WorkArray, .. })) => true,
            Verdict::Blocked(_) => !counted.is_independent(),
            _ => false,
        })
    };
    keep_counted_gangs_out(function, region, is_blocked)
}

/// For the version of a region that runs when its loops' tests fail. Returns whether there were any.
pub fn keep_tested_loops_to_one_gang(function: &mut Function, region: &mut Region) -> bool {
    keep_counted_gangs_out(function, region, |counted| !counted.facts.assumes.is_empty())
}

/// Without `num_gangs` the region is split instead.
fn keep_counted_gangs_out(function: &mut Function, region: &mut Region, is_in_order: impl Fn(&Loop) -> bool) -> bool {
    if region.kind != RegionKind::Parallel || !region.counts_several_gangs() {
        return false;
    }
    let mut chosen = HashSet::new();
    walk_block(&region.body, &mut |statement| {
        let is_chosen = |counted: &&Loop| {
            counted.clauses.is_some()
                && is_in_order(counted)
                && (counted.is_independent() || !serves_each_gang(function, region, counted))
        };
        chosen.extend(statement.as_loop().filter(is_chosen).map(Loop::id));
    });
    keep_to_one_gang(function, &chosen, &mut region.body);
    !chosen.is_empty()
}

/// Whether the loop sets a variable of the gang's own that the rest of the region uses.
fn serves_each_gang(function: &Function, region: &Region, counted: &Loop) -> bool {
    let context = Context::new(function, region, &Options::default());
    let is_own = |variable: &VarId| {
        function.variables[*variable].host().is_none()
            || context.implicitly_private.contains(variable)
            || context.private.iter().any(|item| item.variable == *variable)
    };
    let elsewhere = used_variables(&with_empty_loops(&region.body, &[counted]));
    let is_the_loops = |variable: &VarId| {
        counted.clauses.iter().flat_map(|clauses| &clauses.private).any(|item| item.variable == *variable)
    };
    outer_assignments(&counted.body).intersection(&elsewhere).any(|set| is_own(set) && !is_the_loops(set))
}

pub fn keep_to_one_gang(function: &mut Function, chosen: &HashSet<NodeId>, block: &mut Block) {
    for statement in block {
        let counted = statement.as_loop().filter(|counted| counted.clauses.is_some());
        if counted.is_some_and(|counted| chosen.contains(&counted.id()) && would_take_gangs(counted)) {
            let (span, index) = (statement.span.clone(), function.add_local(".once", Type::I32));
            let once = Loop::new(index, Expr::index(0), Expr::index(0), Expr::index(1), vec![statement.clone()]);
            let clauses = LoopClauses { span: span.clone(), mode: LoopMode::Independent, ..LoopClauses::default() };
            *statement = Statement::counted(&span, Loop { clauses: Some(clauses), ..once });
        } else if !counted.is_some_and(Loop::is_independent) {
            statement.blocks_mut().into_iter().for_each(|inner| keep_to_one_gang(function, chosen, inner));
        }
    }
}

fn would_take_gangs(counted: &Loop) -> bool {
    let named = Named::on(counted);
    let names_gang = |inner: &Loop| Named::on(inner).gang;
    named.gang || !named.threads() && !has_loop(&counted.body, names_gang)
}
