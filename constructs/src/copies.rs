//! `private`, `firstprivate` and `reduction`: the clauses that give a variable copies. A variable gets one kind of
//! copy, of one run of its elements.

use crate::clauses::Clauses;
use crate::{Evaluation, Result};
use acc_directives::{Argument, ClauseKind, Operator, Reference, Subscript};
use acc_ir::{
    Block, Expr, Place, Private, Reduction, ReductionOp, Run, StatementKind, Step, Type, VarId, walk_block,
    walk_expressions,
};
use acc_source::{Diagnostic, Language};
use std::collections::{BTreeSet, HashSet};

impl Clauses<'_> {
    fn variables(&mut self, reference: &Reference, evaluation: Evaluation) -> Vec<Private> {
        let reference = self.with_lengths(reference);
        let variables = self.scope.variables(&reference, evaluation, &self.directive.span);
        self.diagnostics.check(variables).unwrap_or_default()
    }

    /// The variables of every clause of this kind, each once. `body` is what the directive applies to.
    pub fn privates(&mut self, kind: ClauseKind, evaluation: Evaluation, body: &Block) -> Result<Vec<Private>> {
        let mut privates = Vec::new();
        for reference in self.directive.references(kind) {
            for item in self.variables(reference, evaluation) {
                self.check_element(kind, item.variable, reference, body)?;
                privates.push(item);
            }
        }
        self.joined(privates)
    }

    pub fn reductions(&mut self, evaluation: Evaluation, body: &Block) -> Result<Vec<Reduction>> {
        let mut named: Vec<Reduction> = Vec::new();
        for clause in &self.directive.clauses {
            let Argument::Reduction(operator, references) = &clause.argument else { continue };
            for reference in references {
                for item in self.variables(reference, evaluation) {
                    let reduction = Reduction { operator: reduction_operator(*operator), item };
                    self.check_reduction(&reduction, reference, &named)?;
                    self.check_element(clause.kind, reduction.item.variable, reference, body)?;
                    named.push(reduction);
                }
            }
        }
        let with_operator = |item: Private| {
            let operator = named.iter().find(|reduction| reduction.item.variable == item.variable)?.operator;
            Some(Reduction { operator, item })
        };
        let items = self.joined(named.iter().map(|reduction| reduction.item.clone()).collect())?;
        Ok(items.into_iter().filter_map(with_operator).collect())
    }

    /// A reduction gives its variable private copies already.
    pub fn drop_reduced(&mut self, private: &mut Vec<Private>, reductions: &[Reduction]) -> Result<()> {
        for Reduction { item, .. } in reductions {
            let Some(own) = private.extract_if(.., |own| own.variable == item.variable).last() else { continue };
            if own.run.is_some() && item.run.is_some() && own != *item {
                return Err(self.two_parts(item.variable));
            }
            let name = self.name_of(item.variable);
            self.tolerate(format!("'{name}' is both private and reduced"));
        }
        Ok(())
    }

    fn name_of(&mut self, variable: VarId) -> String {
        self.scope.function().variables[variable].name.clone()
    }

    /// One item for each variable, in the order of their first mention.
    fn joined(&mut self, mut items: Vec<Private>) -> Result<Vec<Private>> {
        let mut joined = Vec::new();
        while let Some(variable) = items.first().map(|item| item.variable) {
            let mut runs: Vec<_> =
                items.extract_if(.., |item| item.variable == variable).map(|item| item.run).collect();
            runs.sort_by_key(|run| run.as_ref().map(|run| run.first.as_integer()));
            let run = match runs.into_iter().collect::<Option<Vec<_>>>() {
                Some(runs) => Some(union(&runs).ok_or_else(|| self.two_parts(variable))?),
                None => None,
            };
            joined.push(Private { variable, run });
        }
        Ok(joined)
    }

    fn two_parts(&mut self, variable: VarId) -> Diagnostic {
        let error = self
            .directive
            .error(format!("separate parts of '{}' cannot be private or reduced", self.name_of(variable)));
        error.with_help("name one section that covers them, or use a scalar for each")
    }

    fn check_reduction(&mut self, reduction: &Reduction, reference: &Reference, earlier: &[Reduction]) -> Result<()> {
        let (Reduction { operator, item }, name) = (reduction, &reference.text);
        match earlier.iter().find(|other| other.item.variable == item.variable && other.operator != *operator) {
            Some(other) if other.item != *item => return Err(self.two_parts(item.variable)),
            Some(_) => {
                return Err(self.directive.error(format!("'{name}' is in two reductions with different operators")));
            }
            None => {}
        }
        let variable = &self.scope.function().variables[item.variable];
        let ty = item.run.as_ref().map_or(&variable.ty, |run| &run.element);
        match why_not_reducible(*operator, ty, self.directive.language) {
            Some(reason) => Err(self.directive.error(format!("cannot reduce '{name}': {reason}"))),
            None => Ok(()),
        }
    }

    /// Where a clause names one element, the array's name stands for a copy that has no others.
    fn check_element(&mut self, kind: ClauseKind, variable: VarId, reference: &Reference, body: &Block) -> Result<()> {
        let subscripts = reference.subscripts();
        let mentions = self.directive.references(kind).filter(|other| other.name == reference.name);
        let is_lone_element = !subscripts.is_empty()
            && subscripts.iter().all(|subscript| matches!(subscript, Subscript::Element(_)))
            && mentions.count() == 1;
        if !is_lone_element || !uses_several_elements(body, variable, subscripts.len()) {
            return Ok(());
        }
        let Reference { text, name, .. } = reference;
        let error =
            self.directive.error(format!("'{text}' in '{kind}' is one element, but the code uses others of '{name}'"));
        Err(error.with_help("name a section that covers them, or use a scalar for that element"))
    }
}

/// The run that covers just these, which are in order. Nothing if there may be a gap between them.
fn union(runs: &[Run]) -> Option<Run> {
    let (lowest, others) = runs.split_first()?;
    if others.iter().all(|run| run == lowest) {
        return Some(lowest.clone());
    }
    let start = lowest.first.as_integer()?;
    let end = runs.iter().try_fold(start, |end, run| {
        let first = run.first.as_integer().filter(|first| *first <= end)?;
        Some(end.max(first.checked_add(run.count.as_integer()?)?))
    })?;
    Some(Run { count: Expr::index(end.checked_sub(start)?), ..lowest.clone() })
}

/// Whether the first `rank` subscripts of the array, or of the pointer's target, plainly differ from use to use: they
/// are other constants, or they follow a loop's index, directly or through other variables.
fn uses_several_elements(body: &Block, variable: VarId, rank: usize) -> bool {
    let mut elements = HashSet::new();
    let mut note = |place: Option<&Place>| {
        let Some(place) = place.filter(|place| place.holder() == Some(variable) && place.as_variable().is_none())
        else {
            return;
        };
        let index = |position| match place.steps.get(position) {
            Some(Step::Index(subscript)) => subscript.index.clone(),
            _ => Expr::index(0),
        };
        elements.insert((0..rank).map(index).collect::<Vec<_>>());
    };
    walk_block(body, &mut |statement| note(statement.destination()));
    walk_expressions(body, &mut |expr| note(expr.place()));
    let mut varying = BTreeSet::new();
    walk_block(body, &mut |statement| match &statement.kind {
        StatementKind::Loop(counted) => _ = varying.insert(counted.variable),
        StatementKind::Assign { place, value, .. } if !value.variables().is_disjoint(&varying) => {
            varying.extend(place.as_variable());
        }
        _ => {}
    });
    let differs = |position: usize| {
        elements.iter().filter_map(|element| element[position].as_integer()).collect::<BTreeSet<_>>().len() > 1
    };
    (0..rank).any(differs) || elements.iter().flatten().any(|index| !index.variables().is_disjoint(&varying))
}

fn why_not_reducible(operator: ReductionOp, ty: &Type, language: Language) -> Option<&'static str> {
    use ReductionOp::*;
    match (ty, operator) {
        (Type::Pointer, _) => Some("a pointer has no arithmetic; name a section of its target, as in 'p[0:n]'"),
        (Type::Record(record), _) if record.members.is_empty() => Some("its members overlap or are not numbers"),
        (Type::Record(record), _) => {
            record.members.iter().find_map(|member| why_not_reducible(operator, &member.ty, language))
        }
        (Type::Complex(_), Min | Max) => Some("complex numbers have no order"),
        (Type::Float(_) | Type::Complex(_), BitAnd | BitOr | BitXor) => Some("a bitwise operator needs an integer"),
        (Type::Float(_) | Type::Complex(_), And | Or | Equivalent | NotEquivalent) if language == Language::Fortran => {
            Some("a logical operator needs a logical")
        }
        _ => None,
    }
}

fn reduction_operator(operator: Operator) -> ReductionOp {
    match operator {
        Operator::Add => ReductionOp::Add,
        Operator::Multiply => ReductionOp::Multiply,
        Operator::Min => ReductionOp::Min,
        Operator::Max => ReductionOp::Max,
        Operator::BitAnd => ReductionOp::BitAnd,
        Operator::BitOr => ReductionOp::BitOr,
        Operator::BitXor => ReductionOp::BitXor,
        Operator::And => ReductionOp::And,
        Operator::Or => ReductionOp::Or,
        Operator::Equivalent => ReductionOp::Equivalent,
        Operator::NotEquivalent => ReductionOp::NotEquivalent,
    }
}
