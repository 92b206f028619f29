//! What a transformation needs to know before it changes the order of a loop's accesses.

use super::arrays::TEST_LIMIT;
use super::context::Context;
use super::host_code::Temporaries;
use super::judgement::{Judgement, Lifetimes};
use super::liveness::Liveness;
use super::summary::{Access, AccessKind, ScopeId, ScopeKind, Summary};
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

/// In the summary of a single loop, the scope of that loop.
fn outermost(summary: &Summary) -> ScopeId {
    summary.scopes.iter().position(|scope| scope.as_loop().is_some()).expect("the statement is a loop")
}

fn with_judgement<T>(
    function: &Function,
    context: &Context,
    nest: &Statement,
    ask: impl FnOnce(&mut Judgement) -> T,
) -> T {
    let block = slice::from_ref(nest);
    let (summary, alone) = (Summary::new(function, context, block), || Liveness::new(block, &BTreeSet::new()));
    let liveness = Lifetimes { in_order: alone(), as_declared: alone() };
    ask(&mut Judgement::new(&summary, &liveness, outermost(&summary), false))
}

/// The tests under which whatever the loop writes is reached by one name and one row alone.
pub fn overlap_tests(function: &mut Function, context: &Context, nest: &Statement) -> Option<Vec<Assumption>> {
    let mut temporaries = Temporaries::new(function);
    let tests = with_judgement(function, context, nest, |judgement| {
        let groups: Vec<_> = judgement.shared_accesses().into_values().collect();
        let written: Vec<_> = (0..groups.len()).filter(|at| groups[*at].iter().any(|access| access.writes())).collect();
        if !written.iter().all(|at| judgement.keeps_its_pointers(groups[*at][0])) {
            return None;
        }
        let with_rows = written.into_iter().filter(|at| judgement.may_share_rows(&groups[*at])).collect();
        judgement.judge_overlaps(&groups, with_rows, &mut temporaries);
        judgement.obstacles.is_empty().then(|| std::mem::take(&mut judgement.facts.assumes))
    })?;
    temporaries.declare(function);
    Some(tests)
}

/// Whether the statements that decide the variable can run once more after the loop, with the same result.
pub fn can_repeat_slice(function: &Function, context: &Context, nest: &Statement, variable: VarId) -> bool {
    with_judgement(function, context, nest, |judgement| judgement.can_repeat_slice(variable))
}

/// For each statement of the loop's body, whether its iterations may all wait until those of the statements
/// before it are done. Scalars, and overlap between different names, are left to the caller.
pub fn cuts(function: &Function, context: &Context, nest: &Statement) -> Vec<bool> {
    with_judgement(function, context, nest, |judgement| {
        let mut ends = Vec::new();
        for statement in judgement.body() {
            let mut end = ends.last().copied().unwrap_or(1);
            walk_block(slice::from_ref(statement), &mut |_| end += 1);
            ends.push(end);
        }
        let part = |access: &Access| ends.partition_point(|end| *end < access.statement);
        let mut allowed = vec![true; ends.len()];
        for group in judgement.shared_accesses().into_values() {
            for (count, pair) in judgement.pairs(&group, true).enumerate() {
                let (first, second) = (part(pair.first), part(pair.second));
                // The later statement must never get to the element in an earlier iteration.
                let backwards = match judgement.counted.step.as_constant() {
                    Some(step) => {
                        if (first < second) == (step > 0) {
                            -1
                        } else {
                            1
                        }
                    }
                    None => return vec![false; ends.len()],
                };
                let between = &mut allowed[first.min(second) + 1..first.max(second) + 1];
                if between.contains(&true)
                    && (count > TEST_LIMIT
                        || pair.first.escapes()
                        || pair.second.escapes()
                        || judgement.may_conflict(&pair) && pair.independence(backwards) != Expr::bool(true))
                {
                    between.fill(false);
                }
            }
        }
        allowed
    })
}

/// An element that a loop keeps reading and storing.
pub struct Accumulator {
    pub place: Place,
    /// The loops that have to run for it to be stored, outermost first, have these numbers of iterations.
    pub trips: Vec<Expr>,
    /// A condition may keep the loop from touching it at all.
    pub is_guarded: bool,
    /// Another name in the loop may reach it, unless the tests of `overlap_tests` say no.
    pub may_be_aliased: bool,
}

pub fn accumulators(function: &Function, context: &Context, nest: &Statement) -> Vec<Accumulator> {
    with_judgement(function, context, nest, |judgement| {
        let effects = &judgement.summary.scopes[judgement.scope].effects;
        let mut found: Vec<Accumulator> = Vec::new();
        if effects.calls || effects.has_jumps() {
            return found;
        }
        for group in judgement.shared_accesses().into_values() {
            for write in group.iter().filter(|access| access.kind == AccessKind::Write).take(64) {
                if found.iter().all(|known| write.shown.as_load() != Some(&known.place)) {
                    found.extend(judgement.accumulator(write, &group));
                }
            }
        }
        found
    })
}

impl<'s, 'a> Judgement<'s, 'a> {
    fn accumulator(&self, write: &'s Access<'a>, group: &[&'s Access<'a>]) -> Option<Accumulator> {
        let (summary, place) = (self.summary, write.shown.as_load()?);
        if place.ty.is_record() || !place.operands().into_iter().all(|operand| self.is_invariant(operand)) {
            return None;
        }
        let (same, others): (Vec<&Access>, Vec<&Access>) = group.iter().partition(|other| other.shown == write.shown);
        let is_plain = |access: &&Access| matches!(access.kind, AccessKind::Read | AccessKind::Write);
        if !same.iter().all(is_plain)
            || same.iter().all(|access| access.writes())
            || others.iter().any(|other| other.escapes() || self.may_conflict(&self.pair(write, other)))
        {
            return None;
        }
        let (mut trips, mut is_guarded) = (Vec::new(), false);
        for scope in summary.enclosing(write.scope).take_while(|scope| *scope >= self.scope) {
            match &summary.scopes[scope].kind {
                ScopeKind::Loop(counted) => {
                    trips.insert(0, Some(counted.source.trips()).filter(|trips| self.is_invariant(trips))?)
                }
                ScopeKind::Guard { .. } if same.iter().all(|access| access.statement == write.statement) => {
                    is_guarded = true
                }
                _ => return None,
            }
        }
        // Otherwise another access could run while one of these loops is empty.
        let runs_only_with_store = |access: &&Access| {
            let own: Vec<_> = summary.loops_around(access.scope).map(|counted| counted.source.trips()).collect();
            trips.iter().all(|trips| own.contains(trips) || trips.as_integer() > Some(0))
        };
        same.iter().all(runs_only_with_store).then_some(())?;
        let may_reach = |other: &Access| match other.path.storage.location == write.path.storage.location {
            true => other.path.last().pointer != write.path.last().pointer,
            false => summary.context.memory.may_overlap(&write.path.storage, &other.path.storage),
        };
        let accesses = summary.accesses_in(self.scope);
        let is_replicated = |counted: &super::summary::Counted| {
            let items =
                counted.source.facts.private.iter().chain(counted.source.facts.reductions.iter().map(|r| &r.item));
            items.into_iter().any(|item| write.path.storage.location.is_item(item))
        };
        let may_be_aliased = accesses.iter().any(may_reach);
        (!summary.scopes.iter().filter_map(|scope| scope.as_loop()).any(is_replicated)).then(|| Accumulator {
            place: place.clone(),
            trips,
            is_guarded,
            may_be_aliased,
        })
    }
}
