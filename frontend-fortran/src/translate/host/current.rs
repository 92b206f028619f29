//! Makes the prologue read the values that the region would: those of the device's copies, where there are any.

use crate::translate::builder::{Builder, all, number};
use acc_ir::{BinaryOp, Block, Expr, ExprKind, Operation, Place, Statement, StatementKind, Step, Type};

impl Builder<'_> {
    /// The statements that read a place where the condition holds, and the value that they leave.
    pub(super) fn current_value(&mut self, place: Place, condition: Expr) -> (Block, Expr) {
        let result = self.function.add_local(".current", place.ty.clone());
        let own = self.function.place(result);
        let mut block = Block::new();
        if !own.ty.is_record() {
            block.push(Statement::assign(&self.span, own.clone(), number(&own.ty, 0)));
        }
        let host = Expr::select(condition, place.address(), Expr::null());
        block.push(Statement::operation(&self.span, Operation::ReadScalar { host, result }));
        (block, own.load())
    }

    /// The statements as the prologue can run them, if all they do is to compute scalars.
    pub(super) fn over_current_values(&mut self, block: Block) -> Option<Block> {
        use StatementKind::*;
        let mut rewritten = Block::new();
        for mut statement in block {
            match &statement.kind {
                Declare(variable) if self.function.variables[*variable].dimensions.is_empty() => continue,
                Assign { place, .. } if !self.is_outside(place) => {}
                If { .. } | Loop(_) | While { .. } | Label(_) | Goto(_) => {}
                _ => return None,
            }
            let mut reads = Block::new();
            for expr in statement.expressions_mut() {
                self.read_current(expr, &Expr::bool(true), &mut reads);
            }
            for inner in statement.blocks_mut() {
                *inner = self.over_current_values(std::mem::take(inner))?;
            }
            if let While { body, .. } = &mut statement.kind {
                body.extend(reads.clone());
            }
            rewritten.extend(reads.into_iter().chain([statement]));
        }
        Some(rewritten)
    }

    fn is_outside(&self, place: &Place) -> bool {
        place.root_variable().is_none_or(|variable| self.function.variables[variable].host().is_some())
    }

    /// `condition` says whether the expression is evaluated.
    fn read_current(&mut self, expr: &mut Expr, condition: &Expr, reads: &mut Block) {
        let under = |test: Expr| all([condition.clone(), test]);
        match &mut expr.kind {
            ExprKind::Select(test, then, otherwise) => {
                self.read_current(test, condition, reads);
                self.read_current(then, &under((**test).clone()), reads);
                self.read_current(otherwise, &under(!(**test).clone()), reads);
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.read_current(left, condition, reads);
                let goes_on = if *op == BinaryOp::And { (**left).clone() } else { !(**left).clone() };
                self.read_current(right, &under(goes_on), reads);
            }
            _ => expr.children_mut().into_iter().for_each(|child| self.read_current(child, condition, reads)),
        }
        if let Some(place) = expr.as_load().filter(|place| self.is_outside(place) && !is_in_descriptor(place)) {
            let read;
            (read, *expr) = self.current_value(place.clone(), condition.clone());
            reads.extend(read);
        }
    }
}

/// Only the host's descriptors lead to the host's addresses.
fn is_in_descriptor(place: &Place) -> bool {
    let is_field = place.steps.last().is_some_and(Step::is_hidden_member);
    place.ty == Type::Pointer || is_field && place.ty.is_integer()
}
