//! Evaluates the clauses that many directives share.

use crate::{Evaluation, Result, Scope};
use acc_directives::{Argument, ClauseKind, Directive};
use acc_ir::{Block, Expr, Queue, Type, Waits};
use acc_source::Diagnostics;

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
}
