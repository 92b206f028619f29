//! What is being decided of one loop. `scalars` and `arrays` each add their part.

use super::liveness::Liveness;
use super::summary::{Counted, ScopeId, Summary};
use acc_ir::verdict::Obstacle;
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet};

pub struct Lifetimes {
    pub in_order: Liveness,
    /// Takes the user's word that the iterations of an `independent` loop hand nothing to each other.
    pub as_declared: Liveness,
}

pub struct Judgement<'s, 'a> {
    pub summary: &'s Summary<'a>,
    pub scope: ScopeId,
    pub counted: &'s Counted<'a>,
    /// The user has said that the iterations are independent.
    pub is_trusted: bool,
    pub live_after: &'s BTreeSet<VarId>,
    /// Without those that only a later iteration of an `independent` loop might read.
    pub wanted_after: &'s BTreeSet<VarId>,
    /// The reductions that the region and the loops around this one ask for.
    pub outer_reductions: Vec<&'s Reduction>,
    /// The variables that the body mentions, with the operator of those that it only updates.
    pub updates: BTreeMap<VarId, Option<ReductionOp>>,
    pub declared: BTreeSet<VarId>,
    /// Inside a parallel loop, the variables that its other iterations do not share.
    pub own_variables: Option<BTreeSet<VarId>>,
    pub facts: LoopFacts,
    /// How many of the private items come from a clause.
    pub asked_private: usize,
    /// In a trusted loop, only those that are certain.
    pub obstacles: Vec<Obstacle>,
}

impl<'s, 'a> Judgement<'s, 'a> {
    pub fn new(summary: &'s Summary<'a>, liveness: &'s Lifetimes, scope: ScopeId, is_trusted: bool) -> Self {
        let counted = summary.scopes[scope].as_loop().expect("only loops are judged");
        let mut facts = facts_from_clauses(counted.source);
        // `find_ordered_loops` asks what follows from these.
        (facts.scans, facts.skew) = (counted.source.facts.scans.clone(), counted.source.facts.skew);
        facts.private.extend(collapsed_privates(summary, scope));
        Judgement {
            asked_private: facts.private.len(),
            summary,
            scope,
            counted,
            is_trusted,
            live_after: liveness.in_order.after(counted.source),
            wanted_after: liveness.as_declared.after(counted.source),
            outer_reductions: outer_reductions(summary, scope),
            updates: super::reductions::updates(&counted.source.body),
            declared: declared_variables(&counted.source.body),
            own_variables: None,
            facts,
            obstacles: Vec::new(),
        }
    }

    pub fn body(&self) -> &'a [Statement] {
        &self.counted.source.body
    }

    /// The private, reduction and scan items so far.
    pub fn items(&self) -> impl Iterator<Item = &Private> {
        self.facts
            .private
            .iter()
            .chain(self.facts.reductions.iter().chain(&self.facts.scans).map(|reduction| &reduction.item))
    }

    pub fn judge_control(&mut self) {
        let effects = &self.summary.scopes[self.scope].effects;
        if effects.leaves() || self.summary.context.memory.is_entered(effects) {
            self.obstacles.push(Obstacle::Exit);
        }
        if !self.is_trusted {
            self.obstacles.extend(effects.calls.then_some(Obstacle::Call));
            self.obstacles.extend(effects.prints.then_some(Obstacle::Print));
        }
    }
}

/// Innermost first, and without those that a `private` clause in between hides.
fn outer_reductions<'s>(summary: &'s Summary, scope: ScopeId) -> Vec<&'s Reduction> {
    let (mut found, mut hidden): (Vec<&Reduction>, Vec<&Private>) = (Vec::new(), Vec::new());
    for clauses in summary.loops_around(scope).skip(1).flat_map(|outer| &outer.source.clauses) {
        found.extend(clauses.reductions.iter().filter(|reduction| !hidden.contains(&&reduction.item)));
        hidden.extend(&clauses.private);
    }
    found.extend(summary.context.reductions.iter().filter(|reduction| !hidden.contains(&&reduction.item)));
    found
}

/// What is private to a collapsed or tiled nest is so to each iteration of its inner loops, unless code between
/// the loops uses it.
fn collapsed_privates(summary: &Summary, scope: ScopeId) -> Vec<Private> {
    let loops: Vec<_> = summary.loops_around(scope).map(|counted| counted.source).collect();
    let covers =
        |depth: &usize| loops[*depth].clauses.as_ref().is_some_and(|clauses| clauses.inner_loops as usize >= *depth);
    let Some(depth) = (1..loops.len()).find(covers) else { return Vec::new() };
    let mut between = BTreeSet::new();
    for pair in loops[..=depth].windows(2) {
        for statement in &pair[1].body {
            match statement.as_loop().is_some_and(|counted| counted.id() == pair[0].id()) {
                true => between
                    .extend(statement.expressions().into_iter().flat_map(Expr::variables).chain([pair[0].variable])),
                false => between.extend(used_variables(std::slice::from_ref(statement))),
            }
        }
        between.insert(pair[1].variable);
    }
    let items = loops[depth].clauses.iter().flat_map(|clauses| &clauses.private);
    items.filter(|item| !between.contains(&item.variable)).cloned().collect()
}

pub fn facts_from_clauses(counted: &Loop) -> LoopFacts {
    let (private, reductions) =
        counted.clauses.as_ref().map(|c| (c.private.clone(), c.reductions.clone())).unwrap_or_default();
    LoopFacts { private, reductions, ..LoopFacts::default() }
}
