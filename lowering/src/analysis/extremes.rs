//! Recognises the search for an extreme and its place: `if (x < best) { best = x; where = i; }`.
//!
//! The loop's last such update is that of the first iteration with the best value, or of the last under `<=`. Which one
//! that is can be found in any order. So `best` is a reduction, and the other variables, its *payload*, follow it.

use super::judgement::Judgement;
use super::liveness::{exposed_reads, whole_privates};
use super::reductions::without_widening;
use crate::usage::{has_loop, outer_assignments};
use acc_ir::*;
use std::collections::BTreeSet;

#[derive(Clone, PartialEq)]
pub struct Extreme {
    pub variable: VarId,
    pub comparison: Comparison,
    pub payload: BTreeSet<VarId>,
}

/// The extremes with a payload that the loop does nothing with but update.
pub fn located_extremes(function: &Function, counted: &Loop) -> Vec<Extreme> {
    // Gangs of different dimensions have no common order in which to break ties.
    let has_dimension = |counted: &Loop| counted.clauses.as_ref().is_some_and(|c| c.gang_dimension.is_some());
    if has_dimension(counted) || has_loop(&counted.body, has_dimension) {
        return Vec::new();
    }
    let (mut found, own) = (Vec::<Extreme>::new(), declared_variables(&counted.body));
    walk_block(&counted.body, &mut |statement| {
        let tested = statement.expressions().into_iter().flat_map(Expr::variables);
        let extreme = tested.filter(|best| !own.contains(best)).find_map(|best| Extreme::updated_by(statement, best));
        found.extend(extreme.filter(|new| found.iter().all(|known| known.variable != new.variable)));
    });
    let is_plain = |variable: VarId| {
        let declared = &function.variables[variable];
        declared.is_scalar()
            && declared.ty != Type::Pointer
            && !own.contains(&variable)
            && whole_privates(counted).all(|private| private != variable)
    };
    found.retain(|extreme| {
        !extreme.payload.is_empty() && extreme.variables().all(is_plain) && extreme.is_only_updated_in(&counted.body)
    });
    found
}

impl Extreme {
    /// What the statement does, if it is an update of `best`.
    pub fn updated_by(statement: &Statement, best: VarId) -> Option<Extreme> {
        let StatementKind::If { condition, then, otherwise } = &statement.kind else { return None };
        let mut payload = outer_assignments(then);
        if !otherwise.is_empty() || !payload.remove(&best) {
            return None;
        }
        let (comparison, candidate) = as_comparison(comparison_with(condition, best)?, best)?;
        let stored = value_left_in(then, best)?;
        let is_read = |read: BTreeSet<VarId>| !read.is_disjoint(&payload);
        let reads = exposed_reads(then);
        let is_update = without_widening(&stored) == candidate
            && !(reads.contains(&best) || is_read(reads) || is_read(condition.variables()));
        is_update.then_some(Extreme { variable: best, comparison, payload })
    }

    pub fn variables(&self) -> impl Iterator<Item = VarId> {
        [self.variable].into_iter().chain(self.payload.iter().copied())
    }

    fn is_only_updated_in(&self, block: &[Statement]) -> bool {
        block.iter().all(|statement| {
            let set = statement.destination().and_then(Place::root_variable).or(statement.implied_result());
            let mut named: BTreeSet<_> =
                statement.expressions().into_iter().flat_map(Expr::variables).chain(set).collect();
            named.extend(statement.as_loop().into_iter().flat_map(whole_privates));
            Extreme::updated_by(statement, self.variable).as_ref() == Some(self)
                || self.variables().all(|variable| !named.contains(&variable))
                    && statement.blocks().into_iter().all(|inner| self.is_only_updated_in(inner))
        })
    }
}

/// The one operand of a chain of `&&` that mentions the variable.
pub fn comparison_with(condition: &Expr, variable: VarId) -> Option<&Expr> {
    let mentions = |expr: &Expr| expr.variables().contains(&variable);
    match &condition.kind {
        ExprKind::Binary(BinaryOp::And, left, right) if mentions(left) != mentions(right) => {
            comparison_with(if mentions(left) { left } else { right }, variable)
        }
        _ => mentions(condition).then_some(condition),
    }
}

/// How a value is compared with `best`, and that value, in a type that `best` holds exactly.
pub fn as_comparison(test: &Expr, best: VarId) -> Option<(Comparison, &Expr)> {
    use BinaryOp::*;
    let ExprKind::Binary(op @ (Less | LessEqual | Greater | GreaterEqual), left, right) = &test.kind else {
        return None;
    };
    let (left, right) = (without_widening(left), without_widening(right));
    let best_is_right = right.as_variable() == Some(best);
    let (candidate, old) = if best_is_right { (left, right) } else { (right, left) };
    let fits = match (&candidate.ty, &old.ty) {
        (Type::Float(ours), Type::Float(theirs)) => ours <= theirs,
        (ours, theirs) => ours.widens_to(theirs),
    };
    let comparison = Comparison {
        is_max: matches!(op, Greater | GreaterEqual) == best_is_right,
        takes_equal: matches!(op, LessEqual | GreaterEqual),
        takes_unordered: false,
        meets_both_zeros: false,
    };
    (fits && old.as_variable() == Some(best) && !candidate.variables().contains(&best))
        .then_some((comparison, candidate))
}

/// What a block that only assigns to scalars leaves in one of them, in terms of the values before it.
pub fn value_left_in(block: &[Statement], variable: VarId) -> Option<Expr> {
    /// Each substitution may double the expression.
    const MOST_SUBSTITUTIONS: usize = 8;
    let (mut value, mut substitutions): (Option<Expr>, _) = (None, 0);
    for statement in block.iter().rev().filter(|statement| !matches!(statement.kind, StatementKind::Declare(_))) {
        let StatementKind::Assign { place, value: assigned } = &statement.kind else { return None };
        let set = place.as_variable()?;
        match &mut value {
            Some(value) if value.variables().contains(&set) && substitutions < MOST_SUBSTITUTIONS => {
                value.substitute(set, assigned);
                substitutions += 1;
            }
            Some(value) if value.variables().contains(&set) => return None,
            None if set == variable => value = Some(assigned.clone()),
            _ => {}
        }
    }
    value
}

impl Judgement<'_, '_> {
    pub fn judge_extremes(&mut self) {
        // Our own gang loop of one trip is there to keep the loops in it to one gang.
        let Loop { variable, .. } = self.counted.source;
        if self.summary.function.variables[*variable].is_temporary()
            && self.counted.source.trips().as_integer() == Some(1)
        {
            return;
        }
        for extreme in located_extremes(self.summary.function, self.counted.source) {
            let operator = ReductionOp::Locate(extreme.comparison);
            let is_other = |asked: &Reduction| {
                extreme.payload.contains(&asked.item.variable)
                    || asked.item.variable == extreme.variable && asked.operator != operator.plain()
            };
            let is_copied = |item: &Private| extreme.variables().any(|variable| variable == item.variable);
            if self.facts.reductions.iter().chain(self.outer_reductions.iter().copied()).any(is_other)
                || self.facts.private.iter().any(is_copied)
                || !extreme.variables().all(|variable| self.summary.context.memory.is_scalar(variable))
            {
                continue;
            }
            let (reductions, item) = (&mut self.facts.reductions, Private::whole(extreme.variable));
            match reductions.iter_mut().find(|asked| asked.item == item) {
                Some(asked) => asked.operator = operator,
                None => reductions.push(Reduction { operator, item }),
            }
            let follows =
                |&variable: &VarId| Reduction { operator: ReductionOp::Follow, item: Private::whole(variable) };
            reductions.extend(extreme.payload.iter().map(follows));
        }
    }
}
