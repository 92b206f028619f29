//! Statements, and the directives among them.

use super::Builder;
use super::heap::Allocation;
use crate::Result;
use crate::flow::cases_of;
use crate::syntax::{Directed, Expr, ExprKind, For, Node, Statement, StatementKind, constant};
use acc_constructs::{Evaluation, Scope};
use acc_directives::{ClauseKind, DirectiveKind};
use acc_ir::{self as ir, Block, Label, StatementKind as Ir, any_statement};
use std::rc::Rc;

/// The IR of a loop's body, which ends where `continue` leads, and the label that `break` needs after the loop.
pub struct Body {
    pub block: Block,
    pub exit: Option<Label>,
}

pub fn jumps_to(block: &[ir::Statement], label: Label) -> bool {
    any_statement(block, &mut |statement| matches!(statement.kind, Ir::Goto(target) if target == label))
}

/// Removes a jump to `label` from the end of the block, if there is one.
pub fn pop_jump(block: &mut Block, label: Option<Label>) -> bool {
    block.pop_if(|last| matches!(last.kind, Ir::Goto(target) if Some(target) == label)).is_some()
}

pub fn has_labels(block: &[ir::Statement]) -> bool {
    any_statement(block, &mut |statement| matches!(statement.kind, Ir::Label(_)))
}

/// Turns `if (c) continue; rest` into `if (!c) rest`, which analysis sees through and a warp runs in step.
fn nest_after_jumps(block: &mut Block, label: Label) {
    pop_jump(block, Some(label));
    for index in (0..block.len()).rev() {
        let (before, rest) = block.split_at_mut(index + 1);
        if let Ir::If { then, otherwise, .. } = &mut before[index].kind
            && otherwise.is_empty()
            && !rest.iter().any(|statement| matches!(statement.kind, Ir::Label(_)))
            && pop_jump(then, Some(label))
        {
            let rest = block.split_off(index + 1);
            match &mut block[index].kind {
                Ir::If { condition, then, .. } if then.is_empty() => (*condition, *then) = (!condition.clone(), rest),
                Ir::If { otherwise, .. } => *otherwise = rest,
                _ => unreachable!("it was an `if` a moment ago"),
            }
        }
    }
}

fn has_targets(statement: &Statement) -> bool {
    !cases_of(statement).is_empty()
        || Node::Statement(statement).any(&mut |node| matches!(node.statement_kind(), Some(StatementKind::Label(_))))
}

/// Whether this is a block in which a loop stands beside other statements that do something.
fn is_more_than_a_loop(statement: &Statement) -> bool {
    let StatementKind::Block(statements) = &statement.kind else { return false };
    let acts = |statement: &&Statement| match &statement.kind {
        StatementKind::Directive(directed) => directed.body.is_some(),
        StatementKind::Expression(expr) => Node::Expr(expr).any(&mut |node| match node {
            Node::Expr(expr) => matches!(*expr.kind, ExprKind::Assign { .. } | ExprKind::Call(..)),
            Node::Statement(_) => true,
        }),
        kind => !matches!(kind, StatementKind::Declare(..) | StatementKind::Label(_) | StatementKind::Case(_)),
    };
    match statements.iter().filter(acts).collect::<Vec<_>>()[..] {
        [only] => is_more_than_a_loop(only),
        _ => Node::Statement(statement)
            .any(&mut |node| matches!(node.statement_kind(), Some(StatementKind::For(_) | StatementKind::Do(..)))),
    }
}

impl Builder<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        let outer = self.allocations.len();
        for (position, statement) in statements.iter().enumerate() {
            match Allocation::of(statement, &statements[position + 1..]) {
                Some(allocation) => {
                    self.located(statement, |builder| builder.allocate(&allocation));
                    self.allocations.push(allocation.pointer.clone());
                }
                None => self.statement(statement),
            }
        }
        self.allocations.truncate(outer);
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        self.located(statement, |builder| builder.statement_kind(statement));
    }

    /// An error is reported at the statement, which is then left out.
    fn located(&mut self, statement: &Statement, build: impl FnOnce(&mut Self) -> Result<()>) {
        let span = self.file.source.lines.user_span(statement.at).unwrap_or_else(|| self.span.clone());
        let outer = std::mem::replace(&mut self.span, span);
        let result = build(self);
        self.file.diagnostics.check(result);
        self.span = outer;
    }

    pub(super) fn block_of(&mut self, statement: &Statement) -> Block {
        let outer = std::mem::take(&mut self.block);
        self.statement(statement);
        std::mem::replace(&mut self.block, outer)
    }

    fn statement_kind(&mut self, statement: &Statement) -> Result<()> {
        let kind = match &statement.kind {
            StatementKind::Declare(symbol, initializer) => return self.declaration(symbol, initializer.as_ref()),
            StatementKind::Expression(expr) => return self.effect(expr),
            StatementKind::Block(statements) => {
                self.statements(statements);
                return Ok(());
            }
            StatementKind::If(condition, then, otherwise) => {
                return self.if_statement(condition, then, otherwise.as_deref());
            }
            StatementKind::For(parts) => return self.for_loop(parts),
            StatementKind::Do(body, condition) => return self.do_loop(body, condition),
            StatementKind::Switch(value, body) => return self.switch(value, body),
            StatementKind::Directive(directed) => return self.directive(directed),
            StatementKind::Case(_) => {
                let label = self.cases.get(&std::ptr::from_ref(statement));
                Ir::Label(*label.ok_or_else(|| self.error("cannot jump into a region"))?)
            }
            StatementKind::Label(name) => Ir::Label(self.label(name)),
            StatementKind::Goto(name) => Ir::Goto(self.label(name)),
            StatementKind::Break => Ir::Goto(innermost(&mut self.breaks, &mut self.function)),
            StatementKind::Continue => Ir::Goto(innermost(&mut self.continues, &mut self.function)),
            StatementKind::Return(value) => Ir::Return(self.returned(value.as_ref())?),
        };
        self.emit(kind);
        Ok(())
    }

    fn label(&mut self, name: &Rc<str>) -> Label {
        *self.labels.entry(name.clone()).or_insert_with(|| self.function.add_label())
    }

    fn returned(&mut self, value: Option<&Expr>) -> Result<Option<ir::Expr>> {
        match (value, self.function.result.clone()) {
            (Some(value), Some(_)) => self.value(value).map(Some),
            (Some(value), None) => self.effect(value).map(|()| None),
            (None, ty) => Ok(ty.map(|ty| self.temporary(ty).load())),
        }
    }

    fn if_statement(&mut self, condition: &Expr, then: &Statement, otherwise: Option<&Statement>) -> Result<()> {
        let condition = self.value(condition)?;
        // Code that a constant switches off may hold what a device cannot do.
        if let Some(constant) = condition.as_integer() {
            let (taken, skipped) = if constant != 0 { (Some(then), otherwise) } else { (otherwise, Some(then)) };
            if !skipped.is_some_and(has_targets) {
                taken.into_iter().for_each(|taken| self.statement(taken));
                return Ok(());
            }
        }
        let then = self.block_of(then);
        let otherwise = otherwise.map(|otherwise| self.block_of(otherwise)).unwrap_or_default();
        self.emit_if(condition, then, otherwise);
        Ok(())
    }

    pub(super) fn loop_body(&mut self, body: &Statement) -> Body {
        self.breaks.push(None);
        self.continues.push(None);
        let mut block = self.block_of(body);
        if let Some(next) = self.continues.pop().flatten() {
            if !has_targets(body) {
                nest_after_jumps(&mut block, next);
            }
            block.extend(jumps_to(&block, next).then(|| ir::Statement::new(&self.span, Ir::Label(next))));
        }
        Body { block, exit: self.breaks.pop().flatten() }
    }

    fn for_loop(&mut self, parts: &For) -> Result<()> {
        let promised = std::mem::take(&mut self.promised_loops);
        // With no initialisation of its own, the loop may start from what the statement before it set.
        let start = self.block.len().saturating_sub(parts.start.is_empty().into());
        self.statements(&parts.start);
        self.promised_loops = promised.saturating_sub(1);
        let mut body = self.loop_body(&parts.body);
        self.promised_loops = 0;
        if !self.counted_loop(parts, start, &mut body, promised > 0)? {
            self.while_loop(parts, &mut body)?;
        }
        body.exit.into_iter().for_each(|exit| self.emit(Ir::Label(exit)));
        Ok(())
    }

    fn while_loop(&mut self, parts: &For, body: &mut Body) -> Result<()> {
        let (mut block, mut condition) = match &parts.condition {
            Some(condition) => self.apart(|builder| builder.value(condition))?,
            None => (Block::new(), ir::Expr::bool(true)),
        };
        if !block.is_empty() {
            block.push(self.exit_unless(std::mem::replace(&mut condition, ir::Expr::bool(true)), body));
        }
        block.append(&mut body.block);
        block.extend(self.apart(|builder| parts.step.iter().try_for_each(|step| builder.effect(step)))?.0);
        self.emit(Ir::While { condition, body: block });
        Ok(())
    }

    fn do_loop(&mut self, body: &Statement, condition: &Expr) -> Result<()> {
        let runs_once = constant::integer(condition) == Some(0);
        // A directive on this loop promises nothing of the loops inside it.
        self.promised_loops = if runs_once { self.promised_loops } else { 0 };
        let mut body = self.loop_body(body);
        if runs_once {
            self.block.append(&mut body.block);
        } else {
            let (effects, condition) = self.apart(|builder| builder.value(condition))?;
            let exit = self.exit_unless(condition, &mut body);
            let block = body.block.drain(..).chain(effects).chain([exit]).collect();
            self.emit(Ir::While { condition: ir::Expr::bool(true), body: block });
        }
        body.exit.into_iter().for_each(|exit| self.emit(Ir::Label(exit)));
        Ok(())
    }

    fn exit_unless(&mut self, condition: ir::Expr, body: &mut Body) -> ir::Statement {
        let exit = *body.exit.get_or_insert_with(|| self.function.add_label());
        ir::Statement::when(&self.span, !condition, vec![ir::Statement::new(&self.span, Ir::Goto(exit))])
    }

    fn directive(&mut self, directed: &Directed) -> Result<()> {
        let (directive, enclosing) = (&directed.directive, self.enclosing);
        let block = match directive.kind {
            DirectiveKind::Loop => {
                let body = self.governed(directed);
                self.with_clauses(directed, |scope, diagnostics| {
                    acc_constructs::directed_loop(directive, enclosing, body?, scope, diagnostics).into()
                })
            }
            DirectiveKind::Atomic => {
                let body = self.governed(directed);
                self.with_clauses(directed, |scope, diagnostics| {
                    acc_constructs::atomic(directive, body?, scope, diagnostics).into()
                })
            }
            DirectiveKind::Cache => self.with_clauses(directed, |scope, diagnostics| {
                acc_constructs::cache(directive, scope, diagnostics).into()
            }),
            // All that a routine can reach is on the device already.
            DirectiveKind::Declare if self.site.is_none() => None,
            DirectiveKind::Data => {
                acc_constructs::check_inner_data(directive, self.file.diagnostics)?;
                self.governed(directed)
            }
            _ => return Err(acc_constructs::misplaced(directive, true)),
        };
        self.block.extend(block.into_iter().flatten());
        Ok(())
    }

    /// The IR of the statement that a directive applies to. Nothing if it has errors, which would only breed more.
    pub(super) fn governed(&mut self, directed: &Directed) -> Option<Block> {
        let directive = &directed.directive;
        let is_crowded = directive.kind.takes_loop() && directed.body.as_ref().is_some_and(is_more_than_a_loop);
        if directive.kind.takes_loop() && !directive.has(ClauseKind::Seq) && !is_crowded {
            self.promised_loops = self.with_clauses(directed, |builder, _| builder.covered_loops(directed));
        }
        let errors = self.file.diagnostics.iter().count();
        let mut block = self.block_of(directed.body.as_ref()?);
        if is_crowded {
            block = acc_constructs::crowded_loop(directive, block, &mut self.function, self.file.diagnostics);
        }
        self.promised_loops = 0;
        let is_error = |diagnostic: &acc_source::Diagnostic| diagnostic.severity == acc_source::Severity::Error;
        (!self.file.diagnostics.iter().skip(errors).any(is_error)).then_some(block)
    }

    fn covered_loops(&mut self, directed: &Directed) -> u32 {
        let directive = &directed.directive;
        let collapse = directive.clause(ClauseKind::Collapse).and_then(|clause| clause.expression());
        let collapsed =
            collapse.and_then(|text| self.integer(text, Evaluation::InPlace, &directive.span).ok()?.as_integer());
        let tiled = directive.clause(ClauseKind::Tile).map_or(1, |clause| clause.expressions().len());
        u32::try_from(collapsed.unwrap_or(1).max(tiled as i64)).unwrap_or(1)
    }
}

/// With no loop around, it is a label that is never placed, which is reported as a jump out of the region.
fn innermost(targets: &mut [Option<Label>], function: &mut ir::Function) -> Label {
    match targets.last_mut() {
        Some(target) => *target.get_or_insert_with(|| function.add_label()),
        None => function.add_label(),
    }
}
