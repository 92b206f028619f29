//! Masks, bounds and subscripts that an assignment would change under its own feet.
//!
//! Fortran evaluates those before it stores anything, but our loops evaluate them wherever they are used. So one that
//! may read what is assigned, under any name or through any call, gets its value beforehand.

use super::builder::{Builder, Names};
use super::value::Value;
use crate::semantics::Result;
use crate::tree::{self, ExprKind, StatementKind};
use acc_ir::Place;

/// Evaluates an expression into storage.
pub type Fix<'f> = &'f dyn Fn(&mut Builder, &tree::Expr) -> Result<Value>;

impl Builder<'_> {
    /// An element of the target. Its subscripts mean nothing.
    fn assigned_place(&mut self, target: &tree::Expr) -> Result<Option<Place>> {
        let (_, (element, _)) =
            self.capture(|builder| builder.evaluate(target).and_then(|all| builder.sample(&all)))?;
        Ok(element.object().map(|object| object.place.clone()))
    }

    /// The same for each assignment in the body of a `forall` or a `where`.
    pub fn assigned_places(&mut self, body: &[tree::Statement]) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        for statement in body {
            match &statement.kind {
                StatementKind::Assign { target, .. } => places.extend(self.assigned_place(target)?),
                StatementKind::Forall { header, body } => places.extend(self.assigned_by_forall(header, body)?),
                _ => {
                    for inner in statement.blocks() {
                        places.extend(self.assigned_places(inner)?);
                    }
                }
            }
        }
        Ok(places)
    }

    pub fn assigned_by_forall(&mut self, header: &tree::Concurrent, body: &[tree::Statement]) -> Result<Vec<Place>> {
        let (_, (_, names)) = self.capture(|builder| builder.concurrent_indices(header, body))?;
        self.with_names(names, |builder| builder.assigned_places(body))
    }

    pub fn may_read_any(&mut self, expr: &tree::Expr, stores: &[Place]) -> Result<bool> {
        let (reads, _) = self.capture(|builder| builder.evaluate(expr).and_then(|value| builder.copy(&value)))?;
        Ok(stores.iter().any(|store| self.may_read(&reads, store)))
    }

    /// Replaces the expression with a name for its value, if it may read one of the `stores`.
    pub fn fix_operand(&mut self, expr: &mut tree::Expr, stores: &[Place], fix: Fix, names: &mut Names) -> Result<()> {
        if let ExprKind::Range { first, last, step } = &mut expr.kind {
            return [first, last, step]
                .into_iter()
                .flatten()
                .try_for_each(|end| self.fix_operand(end, stores, fix, names));
        }
        if self.may_read_any(expr, stores)? {
            self.name_operand(expr, fix, names)?;
        }
        Ok(())
    }

    pub fn name_operand(&mut self, expr: &mut tree::Expr, fix: Fix, names: &mut Names) -> Result<()> {
        let name = format!(".fixed{}", self.frame.names.len() + names.len());
        names.push((name.clone(), fix(self, expr)?));
        *expr = tree::Expr::name(&self.span, &name);
        Ok(())
    }

    /// The target with names for the subscripts that may read it, as in `p(p) = q`, and the values of those names.
    pub fn fixed_target(&mut self, target: &tree::Expr, fix: Fix) -> Result<(tree::Expr, Names)> {
        let stores = Vec::from_iter(self.assigned_place(target)?);
        self.fixed_against(target, &stores, fix)
    }

    /// The same for the subscripts that may read any of the `stores`.
    pub fn fixed_against(&mut self, target: &tree::Expr, stores: &[Place], fix: Fix) -> Result<(tree::Expr, Names)> {
        let (mut fixed, mut names) = (target.clone(), Vec::new());
        let mut part = &mut fixed;
        loop {
            part = match &mut part.kind {
                ExprKind::Component(base, _) => base,
                ExprKind::Apply(base, subscripts) if self.context().designated(base).is_some() => {
                    subscripts
                        .iter_mut()
                        .try_for_each(|at| self.fix_operand(&mut at.value, stores, fix, &mut names))?;
                    base
                }
                _ => return Ok((fixed, names)),
            };
        }
    }
}
