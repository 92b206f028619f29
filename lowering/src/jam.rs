//! Runs several iterations of a loop as one, statement by statement, so that they share their inner loops. The caller has
//! to know that they are independent.

use crate::builder::{Builder, Code};
use crate::usage::{
    addressed_variables, is_effect, local_copy, outer_assignments, owned_variables, rename, substitute,
};
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

/// One of the iterations that a thread runs together.
pub struct Turn {
    /// Of the indices that differ between the turns.
    pub values: Vec<(VarId, Expr)>,
    pub is_real: Expr,
}

/// A body whose iterations can run in step.
pub struct Jam<'a> {
    pub body: &'a [Statement],
    /// What each turn has a copy or a value of.
    varying: BTreeSet<VarId>,
    own: BTreeSet<VarId>,
}

impl<'a> Jam<'a> {
    pub fn new(function: &Function, body: &'a [Statement], indices: impl Iterator<Item = VarId>) -> Option<Jam<'a>> {
        let (own, declared) = (owned_variables(body), declared_variables(body));
        let jam = Jam { body, varying: indices.chain(declared.iter().copied()).collect(), own };
        let has_registers = declared.iter().all(|variable| function.variables[*variable].is_scalar());
        (has_registers && addressed_variables(body).is_disjoint(&jam.own) && jam.keeps_step(function, body))
            .then_some(jam)
    }

    /// Whether all the turns go through the statement's control flow together.
    pub fn is_common(&self, statement: &Statement) -> bool {
        let has_inner_loop = || any_statement(slice::from_ref(statement), &mut |inner| inner.as_loop().is_some());
        matches!(statement.kind, StatementKind::Loop(_) | StatementKind::If { .. })
            && statement.expressions().iter().all(|expr| expr.variables().is_disjoint(&self.varying))
            && has_inner_loop()
    }

    /// No effect may give a turn's variables their values, and a reduction has to be updated in one statement.
    fn keeps_step(&self, function: &Function, block: &[Statement]) -> bool {
        let reduced: BTreeSet<_> = outer_assignments(self.body);
        let reduced: BTreeSet<_> = reduced.into_iter().filter(|id| function.variables[*id].is_scalar()).collect();
        block.iter().all(|statement| {
            let alone = slice::from_ref(statement);
            if self.is_common(statement) {
                statement.blocks().into_iter().all(|inner| self.keeps_step(function, inner))
            } else if is_effect(function, &self.own, statement) {
                outer_assignments(alone).is_disjoint(&self.own)
            } else {
                used_variables(alone).is_disjoint(&reduced)
            }
        })
    }

    pub fn run(&self, code: &mut Code, turns: &[Turn]) {
        self.run_before(code, turns, &[]);
    }

    /// Then each turn runs all of `rest`, one after the other. It may declare only scalars.
    pub fn run_before(&self, code: &mut Code, turns: &[Turn], rest: &[Statement]) {
        let whole = [self.body, rest].concat();
        let declared = declared_variables(&whole);
        let copy = |turn: &Turn| {
            let copies = declared.iter().map(|own| (*own, local_copy(&mut code.function, *own))).collect();
            let mut body = whole.clone();
            rename(&mut code.function, &mut body, &copies);
            substitute(&mut body, &turn.values);
            body
        };
        let bodies: Vec<_> = turns.iter().map(copy).collect();
        self.merge(code, self.body, turns, &bodies.iter().collect::<Vec<_>>());
        code.append(bodies.into_iter().flat_map(|body| body.into_iter().skip(self.body.len())));
    }

    fn merge(&self, code: &mut Code, block: &[Statement], turns: &[Turn], copies: &[&Block]) {
        for (at, statement) in block.iter().enumerate() {
            code.span = statement.span.clone();
            if self.is_common(statement) {
                let mut common = statement.clone();
                for (arm, inner) in common.blocks_mut().into_iter().enumerate() {
                    let copies: Vec<_> = copies.iter().map(|copy| copy[at].blocks()[arm]).collect();
                    *inner = code.nested(|code| self.merge(code, statement.blocks()[arm], turns, &copies));
                }
                if let StatementKind::Loop(counted) = &mut common.kind {
                    counted.facts.reductions = reductions_of(copies.iter().filter_map(|copy| copy[at].as_loop()));
                }
                code.append([common]);
                continue;
            }
            let has_effect = is_effect(&code.function, &self.own, statement);
            for (turn, copy) in turns.iter().zip(copies) {
                let runs = if has_effect { turn.is_real.clone() } else { Expr::bool(true) };
                code.when(runs, |code| code.append([copy[at].clone()]));
            }
        }
    }
}

fn reductions_of<'a>(loops: impl Iterator<Item = &'a Loop>) -> Vec<Reduction> {
    let mut all = Vec::new();
    for reduction in loops.flat_map(|counted| &counted.facts.reductions) {
        all.extend((!all.contains(reduction)).then(|| reduction.clone()));
    }
    all
}
