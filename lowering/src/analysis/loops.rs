//! Fills in the facts of every loop.

use super::context::Context;
use super::host_code::Temporaries;
use super::judgement::{Judgement, Lifetimes, facts_from_clauses};
use super::liveness::Liveness;
use super::races::is_gang_loop;
use super::reductions::updates;
use super::summary::{ScopeId, Summary};
use crate::usage::{base_variable, stored_places};
use crate::{Options, wording};
use acc_abi::gpu::WARP;
use acc_ir::verdict::{Cause, Conflict, Obstacle, Reason, Verdict};
use acc_ir::*;
use acc_source::Diagnostics;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// How many of a loop's obstacles are reported.
const MOST_OBSTACLES: usize = 4;

/// Fills the `LoopFacts` of every loop of the region.
pub fn annotate_loops(function: &mut Function, region: &mut Region, options: &Options, diagnostics: &mut Diagnostics) {
    let context = Context::new(function, region, options);
    annotate(function, &context, &mut region.body, None, diagnostics);
    let leaving = reductions_that_leave(&context, region);
    region.reductions.extend(leaving);
}

/// Annotates the region's body, or a part of it after which the variables `live_after` may be read.
pub fn annotate(
    function: &mut Function,
    context: &Context,
    block: &mut [Statement],
    live_after: Option<&BTreeSet<VarId>>,
    diagnostics: &mut Diagnostics,
) {
    let mut temporaries = Temporaries::new(function);
    let summary = Summary { is_whole_region: live_after.is_none(), ..Summary::new(function, context, block) };
    let live_out = live_after.unwrap_or(&context.live_out);
    let loops = (0..summary.scopes.len()).filter(|scope| summary.scopes[*scope].as_loop().is_some());
    let is_independent = |scope: &ScopeId| directive(&summary, *scope).is_some_and(|c| c.mode == LoopMode::Independent);
    let independent = loops.clone().filter(is_independent).filter_map(|scope| summary.scopes[scope].as_loop());
    let independent = independent.map(|counted| counted.source.id()).collect();
    let liveness = Lifetimes {
        in_order: Liveness::new(block, live_out),
        as_declared: Liveness::trusting(block, live_out, independent),
    };
    let mut facts = BTreeMap::new();
    for scope in loops {
        let own = own_variables(&summary, scope, &facts);
        facts.insert(scope, judge(&summary, &liveness, (scope, own), &mut temporaries, diagnostics));
    }
    let mut facts = facts.into_values();
    walk_block_mut(block, &mut |statement| {
        if let StatementKind::Loop(counted) = &mut statement.kind {
            counted.facts = facts.next().expect("every loop was summarised");
        }
    });
    temporaries.declare(function);
    share_overlap_tests(block, &[]);
}

/// The variables that belong to one iteration of the nearest parallel loop around this one, if there is such a loop.
fn own_variables(summary: &Summary, scope: ScopeId, facts: &BTreeMap<ScopeId, LoopFacts>) -> Option<BTreeSet<VarId>> {
    let mut own = BTreeSet::new();
    for (outer, facts) in summary.enclosing(scope).filter_map(|outer| Some((outer, facts.get(&outer)?))) {
        let items = facts.private.iter().chain(facts.reductions.iter().map(|reduction| &reduction.item));
        own.extend(items.map(|item| item.variable));
        if facts.parallel {
            return Some(&own | &declared_variables(&summary.scopes[outer].as_loop()?.source.body));
        }
    }
    None
}

/// An outer loop's test of the same names covers more, so an inner loop can use it and the host run it once.
fn share_overlap_tests(block: &mut [Statement], outer: &[Assumption]) {
    for statement in block {
        let mut known = Cow::Borrowed(outer);
        if let StatementKind::Loop(counted) = &mut statement.kind {
            for test in counted.facts.assumes.iter_mut().filter(|test| !test.setup.is_empty()) {
                match outer.iter().find(|wider| wider.failure == test.failure) {
                    Some(wider) => *test = wider.clone(),
                    None => known.to_mut().push(test.clone()),
                }
            }
        }
        statement.blocks_mut().into_iter().for_each(|inner| share_overlap_tests(inner, &known));
    }
}

/// The directive that governs the loop: its own, or that of the loop that collapses or tiles it.
pub fn directive<'a>(summary: &Summary<'a>, scope: ScopeId) -> Option<&'a LoopClauses> {
    let mut loops = summary.loops_around(scope).enumerate();
    loops.find_map(|(depth, counted)| {
        counted.source.clauses.as_ref().filter(|clauses| clauses.inner_loops as usize >= depth)
    })
}

/// Whether a short loop is better left to one thread, where the user names no level for it and a loop around it has the
/// parallelism.
fn reduces_in_registers(summary: &Summary, scope: ScopeId) -> bool {
    let mut loops = summary.loops_around(scope).map(|counted| counted.source);
    let Some(inner) = loops.next() else { return false };
    let is_ours = |clauses: &LoopClauses| {
        clauses.inner_loops == 0
            && [&clauses.gang, &clauses.worker, &clauses.vector].iter().all(|level| level.is_none())
    };
    let is_short = inner.trips().as_integer().is_some_and(|trips| trips <= WARP);
    let outer_clauses = loops.filter_map(|outer| outer.clauses.as_ref());
    let parallel: Vec<_> = outer_clauses.filter(|clauses| clauses.mode == LoopMode::Independent).collect();
    if !is_short || parallel.is_empty() || !directive(summary, scope).is_none_or(is_ours) {
        return false;
    }
    let reductions = parallel.iter().flat_map(|clauses| &clauses.reductions);
    let mut arrays = reductions.map(|reduction| reduction.item.variable);
    arrays.any(|array| steps_through(inner, array))
}

/// Whether the loop's index chooses the element that it stores to. Once it is unrolled, each element is a register.
fn steps_through(counted: &Loop, array: VarId) -> bool {
    stored_places(&counted.body)
        .into_iter()
        .any(|place| base_variable(&place) == Some(array) && place.address().variables().contains(&counted.variable))
}

fn judge(
    summary: &Summary,
    liveness: &Lifetimes,
    (scope, own_variables): (ScopeId, Option<BTreeSet<VarId>>),
    temporaries: &mut Temporaries,
    diagnostics: &mut Diagnostics,
) -> LoopFacts {
    let source = summary.scopes[scope].as_loop().expect("only loops are judged").source;
    let in_order = |verdict| LoopFacts { verdict, ..facts_from_clauses(source) };
    let because = |reason| in_order(vec![Verdict::InOrder(reason)]);
    let is_trusted = match (directive(summary, scope).map(|clauses| clauses.mode), summary.context.kind) {
        (Some(LoopMode::Seq), _) => return because(Reason::MarkedSeq),
        (Some(LoopMode::Host), _) => return because(Reason::MarkedHost),
        (_, RegionKind::Serial) => return because(Reason::SerialRegion),
        (None, RegionKind::Parallel) if summary.context.no_autopar => return because(Reason::NoDirective),
        _ if reduces_in_registers(summary, scope) => return because(Reason::ReducesInRegisters),
        (mode, _) => mode == Some(LoopMode::Independent),
    };
    let mut judgement = Judgement { own_variables, ..Judgement::new(summary, liveness, scope, is_trusted) };
    judgement.judge_control();
    judgement.judge_extremes();
    judgement.judge_scalars();
    judgement.judge_arrays(temporaries);
    if is_trusted {
        judgement
            .obstacles
            .iter()
            .filter_map(|obstacle| wording::warning(obstacle, judgement.counted.span))
            .for_each(|warning| diagnostics.push(warning));
        judgement.obstacles.retain(|obstacle| {
            matches!(obstacle, Obstacle::Exit | Obstacle::Conflict(Conflict { cause: Cause::WorkArray, .. }))
        });
    }
    if source.clauses.as_ref().is_some_and(|clauses| clauses.gang_chunk.is_some() && clauses.vector.is_none()) {
        leave_scalars_to_each_gang(summary, &mut judgement.facts);
    }
    match judgement.obstacles.is_empty() {
        true => LoopFacts { parallel: true, verdict: judgement.parallel_verdict(), ..judgement.facts },
        false => in_order(judgement.obstacles.into_iter().take(MOST_OBSTACLES).map(Verdict::Blocked).collect()),
    }
}

/// After a `gang(static:)` loop a gang may go on with what its own last iteration left in its copy of a scalar.
fn leave_scalars_to_each_gang(summary: &Summary, facts: &mut LoopFacts) {
    let is_each_gangs = |variable: &mut VarId| {
        summary.function.variables[*variable].is_scalar() && !summary.context.live_out.contains(variable)
    };
    if summary.context.kind == RegionKind::Parallel {
        let moved: Vec<_> = facts.last_values.extract_if(.., is_each_gangs).collect();
        facts.stored_back.retain(|variable| !moved.contains(variable));
        facts.stored_back.extend(moved);
    }
}

/// A scalar that would be firstprivate gives its result to the host if loops only fold values into it.
fn reductions_that_leave(context: &Context, region: &Region) -> Vec<Reduction> {
    let body = &region.body;
    let has_gangs = region.counts_several_gangs();
    let assigned = assigned_variables(body);
    let leaves = |(variable, operator): (VarId, Option<ReductionOp>)| {
        let reduction = Reduction { operator: operator?, item: Private::whole(variable) };
        let is_candidate = context.implicitly_private.contains(&variable) && assigned.contains(&variable);
        (is_candidate && is_only_reduced(body, variable, context.kind, has_gangs)).then_some(reduction)
    };
    updates(body).into_iter().filter_map(leaves).collect()
}

/// Where the user `has_gangs`, each repeats the loops that are not dealt out, and would add the same sum again.
fn is_only_reduced(block: &[Statement], variable: VarId, kind: RegionKind, has_gangs: bool) -> bool {
    let is_named = |counted: &Loop| {
        counted.clauses.iter().flat_map(|clauses| &clauses.reductions).any(|asked| asked.item.variable == variable)
    };
    let counts_once = |counted: &Loop| !has_gangs || is_gang_loop(counted) || is_named(counted);
    let lists = |counted: &Loop| counted.facts.reductions.iter().any(|reduction| reduction.item.variable == variable);
    block.iter().all(|statement| match statement.as_loop() {
        // A loop that stays in order may be the only one, and its sum is still what the user is after.
        Some(counted)
            if lists(counted)
                || kind == RegionKind::Serial
                || counted.clauses.as_ref().is_some_and(|c| c.mode == LoopMode::Auto) =>
        {
            counts_once(counted) || is_only_reduced(&counted.body, variable, kind, has_gangs)
        }
        _ => {
            statement.destination().and_then(Place::as_variable) != Some(variable)
                && statement.blocks().into_iter().all(|inner| is_only_reduced(inner, variable, kind, has_gangs))
        }
    })
}
