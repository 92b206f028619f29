//! Evaluates the clauses that many directives share.

use crate::{Evaluation, Result, Scope};
use acc_directives::{Argument, ClauseKind, Directive, Operator, Reference};
use acc_ir::{Block, Expr, Private, Queue, Reduction, ReductionOp, Type, Waits};
use acc_source::{Diagnostics, Language};

/// One directive, with the means to evaluate it.
pub struct Clauses<'a> {
    pub directive: &'a Directive,
    pub scope: &'a mut dyn Scope,
    pub diagnostics: &'a mut Diagnostics,
}

/// Runs `build`. If it fails, reports why and gives no statements.
pub fn build(
    directive: &Directive,
    scope: &mut dyn Scope,
    diagnostics: &mut Diagnostics,
    build: impl FnOnce(&mut Clauses) -> Result<Block>,
) -> Block {
    let built = build(&mut Clauses { directive, scope, diagnostics });
    diagnostics.check(built).unwrap_or_default()
}

impl<'a> Clauses<'a> {
    pub fn tolerate(&mut self, message: impl Into<String>) {
        self.directive.tolerate(message, self.diagnostics);
    }

    /// Evaluates the directive as the host's cores read it, if they read it otherwise.
    pub fn on_cores<T>(&mut self, evaluate: impl FnOnce(&mut Clauses) -> Result<T>) -> Result<Option<T>> {
        let Some(directive) = &self.directive.on_cores() else { return Ok(None) };
        evaluate(&mut Clauses { directive, scope: self.scope, diagnostics: self.diagnostics }).map(Some)
    }

    pub fn expression(&self, kind: ClauseKind) -> Option<&'a str> {
        self.directive.clause(kind)?.expression()
    }

    pub fn integer(&mut self, text: &str, evaluation: Evaluation) -> Result<Expr> {
        Ok(self.scope.integer(text, evaluation, &self.directive.span)?.convert(Type::I64))
    }

    pub fn optional_integer(&mut self, kind: ClauseKind) -> Result<Option<Expr>> {
        self.expression(kind).map(|text| self.integer(text, Evaluation::OnEntry)).transpose()
    }

    /// A number of gangs, workers, lanes or iterations.
    pub fn size(&mut self, kind: ClauseKind, text: &str, evaluation: Evaluation) -> Result<Expr> {
        let size = self.integer(text, evaluation)?;
        match size.as_integer() {
            Some(value) if value < 1 => Err(self.directive.error(format!("'{kind}' must be positive, not {value}"))),
            _ => Ok(size),
        }
    }

    pub fn condition(&mut self, kind: ClauseKind, evaluation: Evaluation) -> Result<Option<Expr>> {
        self.expression(kind).map(|text| self.scope.condition(text, evaluation, &self.directive.span)).transpose()
    }

    pub fn queue(&mut self) -> Result<Queue> {
        let mut queue = Queue::default();
        if self.directive.has(ClauseKind::Async) {
            queue.asynchronous = self.optional_integer(ClauseKind::Async)?.or(Some(Expr::index(Queue::DEFAULT)));
        }
        let mut devices = Vec::new();
        for clause in &self.directive.clauses {
            if let Argument::Wait { device, queues } = &clause.argument {
                devices.push(device);
                queue.waits = self.add_waits(queue.waits, queues)?;
            }
        }
        devices.dedup();
        match devices[..] {
            [] | [None] => {}
            [Some(device)] => queue.wait_device = Some(self.integer(device, Evaluation::OnEntry)?),
            _ => {
                let error = self.directive.error("the 'wait' clauses of one directive must name the same device");
                return Err(error.with_help("wait for the other device in a 'wait' directive before this one"));
            }
        }
        Ok(queue)
    }

    fn add_waits(&mut self, waits: Waits, queues: &[String]) -> Result<Waits> {
        let mut numbers = match waits {
            Waits::None if !queues.is_empty() => Vec::new(),
            Waits::For(numbers) if !queues.is_empty() => numbers,
            _ => return Ok(Waits::All),
        };
        for text in queues {
            numbers.push(self.integer(text, Evaluation::OnEntry)?);
        }
        Ok(Waits::For(numbers))
    }

    fn variables(&mut self, reference: &Reference, evaluation: Evaluation) -> Vec<Private> {
        let reference = self.with_lengths(reference);
        let variables = self.scope.variables(&reference, evaluation, &self.directive.span);
        self.diagnostics.check(variables).unwrap_or_default()
    }

    /// The variables of every clause of this kind, each once.
    pub fn privates(&mut self, kind: ClauseKind, evaluation: Evaluation) -> Vec<Private> {
        let mut privates = Vec::new();
        for reference in self.directive.references(kind) {
            for private in self.variables(reference, evaluation) {
                if !privates.contains(&private) {
                    privates.push(private);
                }
            }
        }
        privates
    }

    pub fn reductions(&mut self, evaluation: Evaluation) -> Result<Vec<Reduction>> {
        let mut reductions: Vec<Reduction> = Vec::new();
        for clause in &self.directive.clauses {
            let Argument::Reduction(operator, references) = &clause.argument else { continue };
            for reference in references {
                for item in self.variables(reference, evaluation) {
                    let reduction = Reduction { operator: reduction_operator(*operator), item };
                    self.check_reduction(&reduction, reference, &reductions)?;
                    if !reductions.contains(&reduction) {
                        reductions.push(reduction);
                    }
                }
            }
        }
        Ok(reductions)
    }

    fn check_reduction(&mut self, reduction: &Reduction, reference: &Reference, earlier: &[Reduction]) -> Result<()> {
        let (Reduction { operator, item }, name) = (reduction, &reference.text);
        if earlier.iter().any(|other| other.item == *item && other.operator != *operator) {
            return Err(self.directive.error(format!("'{name}' is in two reductions with different operators")));
        }
        let variable = &self.scope.function().variables[item.variable];
        let ty = item.run.as_ref().map_or(&variable.ty, |run| &run.element);
        match why_not_reducible(*operator, ty, self.directive.language) {
            Some(reason) => Err(self.directive.error(format!("cannot reduce '{name}': {reason}"))),
            None => Ok(()),
        }
    }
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
