//! Joins neighbouring parallel nests with the same bounds, which saves a launch and often a pass over memory.
//!
//! The joined nest is analysed afresh, and kept only if every level is still parallel. No iteration of the second body
//! then depends on any iteration of the first but its own, which still comes before it.
//!
//! ```text
//! parallel for i = 0, n        parallel for i = 0, n
//!   a[i] = i              =>     a[i] = i
//! parallel for i = 0, n          b[i] = 2 * a[i]
//!   b[i] = 2 * a[i]
//! ```

use super::nests::*;
use crate::analysis::{Context, Liveness};
use acc_ir::verdict::Verdict;
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

pub fn fuse_nests(function: &mut Function, context: &Context, body: &mut Block) {
    let liveness = Liveness::new(body, &context.live_out);
    for_each_host_block(body, &mut |block| {
        for next in std::mem::take(block) {
            let live_after = next.as_loop().map(|counted| liveness.after(counted));
            let last = block.iter().rposition(|statement| as_preparation(context, statement).is_none());
            let pair = last.filter(|last| may_pass(context, &block[*last], &block[last + 1..])).zip(live_after);
            match pair.and_then(|(last, live)| Some((fused(function, context, &block[last], &next, live)?, last))) {
                Some((both, last)) => {
                    block.remove(last);
                    block.push(both);
                }
                None => block.push(next),
            }
        }
    });
}

/// The scalar that a statement declares, or sets from other scalars, as for a sum.
fn as_preparation(context: &Context, statement: &Statement) -> Option<VarId> {
    let mut is_other = |part: &Expr| part.place().is_some_and(|place| !context.memory.is_scalar_place(place));
    let variable = match &statement.kind {
        StatementKind::Declare(variable) => Some(*variable),
        StatementKind::Assign { place, value } if !value.any(&mut is_other) => place.as_variable(),
        _ => None,
    };
    variable.filter(|variable| context.memory.is_scalar(*variable))
}

fn may_pass(context: &Context, nest: &Statement, preparations: &[Statement]) -> bool {
    let (used, changed) = (used_variables(slice::from_ref(nest)), assigned_variables(slice::from_ref(nest)));
    preparations.iter().filter_map(|statement| as_preparation(context, statement)).all(|set| !used.contains(&set))
        && used_variables(preparations).is_disjoint(&changed)
}

fn fused(
    function: &mut Function,
    context: &Context,
    first: &Statement,
    second: &Statement,
    live_after: &BTreeSet<VarId>,
) -> Option<Statement> {
    let (ours, theirs) = (parallel_band(first), parallel_band(second));
    if ours.is_empty() || ours.len() != theirs.len() || !pays(&ours, &theirs) {
        return None;
    }
    let mut added = theirs.last()?.body.clone();
    let (our_variables, their_variables) =
        (used_variables(slice::from_ref(first)), used_variables(slice::from_ref(second)));
    for (our, their) in ours.iter().zip(&theirs) {
        let is_plain = |counted: &Loop| {
            let facts = &counted.facts;
            counted.clauses.is_none()
                && facts.assumes.is_empty()
                && facts.last_values.iter().all(|kept| ours.iter().any(|c| c.variable == *kept))
        };
        let may_rename = our.variable == their.variable
            || !(live_after.contains(&their.variable)
                || their_variables.contains(&our.variable)
                || our_variables.contains(&their.variable));
        let is_steady = [first, second].iter().all(|nest| has_steady_bounds(context, our, slice::from_ref(nest)));
        if !(has_same_range(our, their) && is_plain(our) && is_plain(their) && may_rename && is_steady) {
            return None;
        }
        let index = function.load(our.variable).convert(function.variables[their.variable].ty.clone());
        walk_block_mut(&mut added, &mut |statement| {
            statement.expressions_mut().into_iter().for_each(|expr| expr.substitute(their.variable, &index));
        });
    }
    let mut both = first.clone();
    body_at(&mut both, ours.len()).append(&mut added);
    analyse(function, context, &mut both, live_after);
    let band = parallel_band(&both);
    let keeps_its_order = |Reduction { operator, item }: &Reduction| {
        let is_in_both = our_variables.contains(&item.variable) && their_variables.contains(&item.variable);
        !(is_in_both && operator.depends_on_order())
    };
    let is_safe = |counted: &&Loop| {
        counted.facts.assumes.is_empty()
            && counted.facts.private.iter().all(|item| context.memory.is_scalar(item.variable))
            && counted.facts.reductions.iter().all(keeps_its_order)
    };
    if band.len() != ours.len() || !band.iter().all(is_safe) {
        return None;
    }
    let earlier = ours[0].facts.verdict.iter().filter(|verdict| matches!(verdict, Verdict::Fused { .. })).cloned();

    as_loop_mut(&mut both)?.facts.verdict.extend(earlier.chain([Verdict::Fused { line: second.span.line }]));
    Some(both)
}

/// Nests with loops inside, or that walk memory in different orders, each want their own schedule.
fn pays(ours: &[&Loop], theirs: &[&Loop]) -> bool {
    let bodies = [ours, theirs].map(|band| &band[band.len() - 1].body);
    let is_simple = bodies.iter().all(|body| {
        use StatementKind::{Assign, Declare, If};
        !any_statement(body, &mut |statement| !matches!(statement.kind, Assign { .. } | If { .. } | Declare(_)))
    });
    let contiguous = |band: &[&Loop], body| band.iter().position(|counted| is_contiguous(counted.variable, body));
    let same_order = match (contiguous(ours, bodies[0]), contiguous(theirs, bodies[1])) {
        (Some(our), Some(their)) => our == their,
        _ => true,
    };
    is_simple && work_in(bodies[0]) + work_in(bodies[1]) <= MOST_FUSED_STATEMENTS && same_order
}
