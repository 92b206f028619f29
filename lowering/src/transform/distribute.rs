//! Splits a loop between its statements: a sequential one so that some parts become parallel, and a parallel
//! one so that the parallel loops inside it become tightly nested.
//!
//! A cut is made only where no dependence runs from a later statement back to an earlier one, and no scalar passes
//! across it within an iteration. Run-time tests of overlap cover the accesses whose order changes.
//!
//! ```text
//! for i = 1, n                 for i = 1, n
//!   a[i] = a[i - 1] * 2   =>     a[i] = a[i - 1] * 2
//!   b[i] = b[i] + 1            parallel for i = 1, n
//!                                b[i] = b[i] + 1
//! ```

use super::interchange::interchanged;
use super::nests::*;
use crate::analysis::{Context, Liveness, cuts, exposed_reads, overlap_tests};
use crate::usage::{extent_variables, only_statement};
use acc_ir::verdict::Verdict;
use acc_ir::*;
use std::collections::BTreeSet;
use std::ops::Range;
use std::slice;

/// Each part is a launch.
const MOST_PARTS: usize = 8;
const MOST_STATEMENTS: usize = 64;
/// So many iterations fill a GPU with gangs, and so few leave most of a warp idle.
const MANY_TRIPS: i64 = 1024;
const FEW_TRIPS: i64 = 16;

pub fn distribute_loops(function: &mut Function, context: &Context, body: &mut Block) {
    let liveness = Liveness::new(body, &context.live_out);
    for_each_host_block(body, &mut |block| {
        for statement in std::mem::take(block) {
            let live_after = statement.as_loop().map(|counted| liveness.after(counted));
            match live_after.and_then(|live_after| distributed(function, context, &statement, live_after)) {
                Some(parts) => block.extend(parts),
                None => block.push(statement),
            }
        }
    });
}

fn distributed(
    function: &mut Function,
    context: &Context,
    statement: &Statement,
    live_after: &BTreeSet<VarId>,
) -> Option<Block> {
    let counted = statement.as_loop().filter(|counted| is_candidate(context, statement, counted))?;
    // A sequential loop around parallel ones already runs them in parallel, so only its whole removal is a gain.
    let surrounds_launches = !counted.facts.parallel && has_loop(&counted.body, |inner| inner.facts.parallel);
    let mut allowed = variable_cuts(function, context, counted, live_after);
    if !counted.facts.parallel && allowed[1..].contains(&true) {
        allowed.iter_mut().zip(cuts(function, context, statement)).for_each(|(allowed, is_free)| *allowed &= is_free);
    }
    let live = live_after | &exposed_reads(slice::from_ref(statement));
    let mut part = |range: Range<usize>| {
        let mut part =
            Statement::counted(&statement.span, Loop { body: counted.body[range].to_vec(), ..counted.clone() });
        analyse(function, context, &mut part, &live);
        surrounds_launches.then(|| interchanged(function, context, &part, &live)).flatten().unwrap_or(part)
    };
    let is_nest = |range: Range<usize>| {
        range.len() <= 2 && counted.body[range].iter().any(|inner| wants_tight_nest(context, counted, inner))
    };
    let ranges = match counted.facts.parallel {
        true => merged(&allowed, is_nest, false),
        false => merged(&allowed, |range| !parallel_band(&part(range)).is_empty(), true),
    };
    if !(2..=MOST_PARTS).contains(&ranges.len()) {
        return None;
    }
    let mut parts: Block = ranges.into_iter().map(part).collect();
    let is_parallel = |part: &Statement| !parallel_band(part).is_empty();
    let tests = match counted.facts.parallel {
        true => parts.iter().all(is_parallel).then(|| counted.facts.assumes.clone())?,
        false if surrounds_launches && !parts.iter().all(is_parallel) => return None,
        false => overlap_tests(function, context, statement).filter(|_| parts.iter().any(is_parallel))?,
    };
    let note = Verdict::Distributed { loops: parts.len() };
    as_loop_mut(&mut parts[0])?.facts.verdict.insert(0, note);
    context.relied_on.borrow_mut().extend(tests);
    Some(parts)
}

fn is_candidate(context: &Context, statement: &Statement, counted: &Loop) -> bool {
    let effects = context.memory.effects(&counted.body);
    let is_unscheduled = counted.clauses.as_ref().is_none_or(|clauses| {
        let has_level = clauses.gang.is_some() || clauses.worker.is_some() || clauses.vector.is_some();
        matches!(clauses.mode, LoopMode::Auto | LoopMode::Independent) && !has_level && clauses.inner_loops == 0
    });
    is_unscheduled
        && !(effects.has_jumps() || effects.calls || effects.prints)
        && (2..=MOST_STATEMENTS).contains(&counted.body.len())
        && (!counted.facts.parallel || counted.body.iter().any(|inner| wants_tight_nest(context, counted, inner)))
        && has_steady_bounds(context, counted, slice::from_ref(statement))
        && !has_inferred_work_array(context, statement)
}

/// The ranges between the allowed cuts, with neighbours joined unless one of them is special. With
/// `by_pairs`, two special ones are joined too if they stay special.
fn merged(allowed: &[bool], mut is_special: impl FnMut(Range<usize>) -> bool, by_pairs: bool) -> Vec<Range<usize>> {
    let starts: Vec<_> = (0..allowed.len()).filter(|at| *at == 0 || allowed[*at]).chain([allowed.len()]).collect();
    let mut ranges: Vec<(Range<usize>, bool)> = Vec::new();
    for range in starts.windows(2).map(|ends| ends[0]..ends[1]).filter(|_| starts.len() > 2) {
        let special = is_special(range.clone());
        match ranges.last_mut() {
            Some((last, was)) if *was == special && (!special || by_pairs && is_special(last.start..range.end)) => {
                last.end = range.end
            }
            _ => ranges.push((range, special)),
        }
    }
    ranges.into_iter().map(|(range, _)| range).collect()
}

/// Whether gangs on the outer loop and lanes on the inner one would serve badly.
fn wants_tight_nest(context: &Context, outer: &Loop, inner: &Statement) -> bool {
    // Interchange will bring a parallel loop out of a sequential one that holds nothing else.
    let around = inner.as_loop().filter(|counted| !counted.facts.parallel);
    let band = parallel_band(around.and_then(|counted| only_statement(&counted.body)).unwrap_or(inner));
    let Some(first) = band.first() else { return false };
    let is_rectangular =
        has_steady_bounds(context, first, &outer.body) && !first.trips().variables().contains(&outer.variable);
    let is_short = |counted: &Loop, limit| counted.trips().as_integer().is_some_and(|trips| trips < limit);
    let is_deep = band.get(1).is_some_and(|second| !is_short(second, FEW_TRIPS));
    is_rectangular
        && first.facts.reductions.is_empty()
        && !is_short(first, FEW_TRIPS)
        && (is_deep || around.is_some() || is_short(outer, MANY_TRIPS) || is_contiguous(outer.variable, &first.body))
}

/// For each statement, whether no variable of an iteration's own ties it, or a later one, to an earlier one.
fn variable_cuts(function: &Function, context: &Context, counted: &Loop, live_after: &BTreeSet<VarId>) -> Vec<bool> {
    let mut declared = declared_variables(&counted.body);
    let mut own = &assigned_variables(&counted.body) | &declared;
    // An index can do without its declaration.
    walk_block(&counted.body, &mut |inner| {
        inner.as_loop().iter().for_each(|inner| _ = declared.remove(&inner.variable))
    });
    own.retain(|variable| context.memory.is_scalar(*variable) || declared.contains(variable));
    let reductions = counted.facts.reductions.iter().map(|reduction| &reduction.item);
    own.extend(counted.facts.private.iter().chain(reductions).map(|item| item.variable));
    let is_free = |at: usize| {
        let (before, after) = counted.body.split_at(at);
        let [earlier, later] = [before, after]
            .map(|half| &(&used_variables(half) | &declared_variables(half)) | &extent_variables(function, half));
        let exposed = &(&exposed_reads(before) | &exposed_reads(after)) | &extent_variables(function, after);
        let is_reused = |variable: &VarId| {
            context.memory.is_scalar(*variable)
                && ![&exposed, live_after, &declared].iter().any(|set| set.contains(variable))
        };
        earlier.intersection(&later).all(|variable| !own.contains(variable) || is_reused(variable))
    };
    // A declaration alone would be a launch that does nothing.
    let follows_work = |at: usize| at == 0 || !matches!(counted.body[at - 1].kind, StatementKind::Declare(_));
    (0..counted.body.len()).map(|at| follows_work(at) && is_free(at)).collect()
}
