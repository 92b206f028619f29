//! Values and effects.

use super::Builder;
use super::arithmetic::within_precision;
use super::place::{Object, is_decay};
use crate::Result;
use crate::syntax::{Callee, Expr, ExprKind, constant};
use acc_ir::{self as ir, BinaryOp, Block, StatementKind, Type};

impl Builder<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Result<ir::Expr> {
        let start = self.block.len();
        let value = self.latest_value(expr)?;
        let is_sequenced = matches!(
            *expr.kind,
            ExprKind::Comma(..) | ExprKind::Conditional(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
        );
        // In `SQR(a) + SQR(b)`, a macro may set a variable and read it, and then its neighbour sets that again.
        let reads_own_store = is_sequenced && {
            let assigned = ir::assigned_variables(&self.block[start..]);
            !assigned.is_empty() && value.variables().intersection(&assigned).any(|id| self.symbols.contains_key(id))
        };
        Ok(if reads_own_store { self.saved(value) } else { value })
    }

    /// It reads its variables where it is used, which may be after the effects of other operands.
    fn latest_value(&mut self, expr: &Expr) -> Result<ir::Expr> {
        Ok(match &*expr.kind {
            ExprKind::Unknown(why, _) => return Err(why.clone()),
            _ if expr.ty.is_void() => return Err(self.error("cannot use void as a value")),
            ExprKind::Constant(value) => value.clone(),
            ExprKind::Name(symbol) if let Some(value) = symbol.value.get() => value.clone(),
            ExprKind::Name(symbol) if self.stored_type(symbol).is_array() => self.pointee(expr, None)?.place.address(),
            ExprKind::Name(_)
            | ExprKind::String(_)
            | ExprKind::Dereference(_)
            | ExprKind::Member(..)
            | ExprKind::CompoundLiteral(_) => self.object(expr).and_then(|object| self.load(&object))?,
            ExprKind::AddressOf(function) if function.ty.signature().is_some() => self.function_address(function)?,
            ExprKind::AddressOf(object) if !is_decay(expr) => self.object(object)?.place.address(),
            ExprKind::AddressOf(_) | ExprKind::Advance(..) => self.pointee(expr, None)?.place.address(),
            ExprKind::SizeOf(ty) => self.size(ty)?.convert(Type::U64),
            ExprKind::Convert(operand) => {
                within_precision(constant::convert(self.value(operand)?, self.ir_type(&expr.ty)?), &expr.ty)
            }
            ExprKind::Unary(op, operand) => within_precision(constant::unary(*op, self.value(operand)?), &expr.ty),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => self.logical(*op, left, right)?,
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                within_precision(self.binary(*op, left, right), &expr.ty)
            }
            ExprKind::Conditional(condition, then, otherwise) => self.conditional(condition, then, otherwise)?,
            ExprKind::Comma(left, right) => self.effect(left).and_then(|()| self.value(right))?,
            ExprKind::Assign { target, value, gives_old_value } => self.assignment(target, value, *gives_old_value)?,
            ExprKind::Current => self.load(self.targets.last().expect("only an assignment holds this"))?,
            ExprKind::Call(callee, arguments) => {
                let result = self.call(callee, arguments, &expr.ty)?;
                result.ok_or_else(|| self.error("the result of this call is not available in a region"))?
            }
            ExprKind::Statements(statements, value) => {
                self.statements(statements);
                let value = self.value(value.as_ref().expect("it is void without a value"))?;
                self.saved(value)
            }
        })
    }

    /// Evaluates an expression whose value is not used.
    pub(super) fn effect(&mut self, expr: &Expr) -> Result<()> {
        match &*expr.kind {
            ExprKind::Assign { target, value, .. } => {
                let target = self.object(target)?;
                let value = self.assigned_value(&target, value)?;
                self.store(&target, value)
            }
            ExprKind::Call(Callee::Function(function), arguments) if self.typed_memory_call(function, arguments)? => {
                Ok(())
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, &expr.ty).map(drop),
            ExprKind::Convert(operand) | ExprKind::Dereference(operand) => self.effect(operand),
            ExprKind::Comma(left, right) => self.effect(left).and_then(|()| self.effect(right)),
            ExprKind::Conditional(condition, then, otherwise) => self.branch(condition, Some(then), Some(otherwise)),
            ExprKind::Binary(BinaryOp::And, left, right) => self.branch(left, Some(right), None),
            ExprKind::Binary(BinaryOp::Or, left, right) => self.branch(left, None, Some(right)),
            ExprKind::Statements(statements, value) => {
                self.statements(statements);
                value.iter().try_for_each(|value| self.effect(value))
            }
            ExprKind::Name(_) => Ok(()),
            _ => self.value(expr).map(drop),
        }
    }

    fn branch(&mut self, condition: &Expr, then: Option<&Expr>, otherwise: Option<&Expr>) -> Result<()> {
        let condition = self.value(condition)?;
        let mut arm = |arm: Option<&Expr>, when: bool| match arm.filter(|_| condition != ir::Expr::bool(!when)) {
            Some(arm) => self.apart(|builder| builder.effect(arm)).map(|(block, ())| block),
            None => Ok(Block::new()),
        };
        let (then, otherwise) = (arm(then, true)?, arm(otherwise, false)?);
        self.emit_if(condition, then, otherwise);
        Ok(())
    }

    pub(super) fn emit_if(&mut self, condition: ir::Expr, then: Block, otherwise: Block) {
        if then.is_empty() && !otherwise.is_empty() {
            self.emit(StatementKind::If { condition: !condition, then: otherwise, otherwise: then });
        } else if !then.is_empty() {
            self.emit(StatementKind::If { condition, then, otherwise });
        }
    }

    fn assigned_value(&mut self, target: &Object, value: &Expr) -> Result<ir::Expr> {
        self.targets.push(target.clone());
        let value = self.value(value);
        self.targets.pop();
        value
    }

    /// An assignment whose value is used.
    fn assignment(&mut self, target: &Expr, value: &Expr, gives_old_value: bool) -> Result<ir::Expr> {
        let target = self.object(target)?;
        let mut value = self.assigned_value(&target, value)?;
        let result = if gives_old_value {
            self.load(&target).map(|old| self.saved(old))?
        } else {
            value = self.saved(value);
            Self::as_stored(&target, value.clone())
        };
        self.store(&target, value).map(|()| result)
    }

    fn logical(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<ir::Expr> {
        let left = self.value(left)?;
        if left == ir::Expr::bool(op == BinaryOp::Or) {
            return Ok(left);
        }
        let (mut effects, right) = self.apart(|builder| builder.value(right))?;
        if effects.is_empty() {
            return Ok(left.with(op, right));
        }
        let result = self.temporary(Type::Bool);
        self.assign(result.clone(), left);
        effects.push(ir::Statement::assign(&self.span, result.clone(), right));
        let undecided = if op == BinaryOp::And { result.clone().load() } else { !result.clone().load() };
        self.emit_if(undecided, effects, Block::new());
        Ok(result.load())
    }

    fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Result<ir::Expr> {
        let condition = self.value(condition)?;
        if let Some(constant) = condition.as_integer() {
            return self.value(if constant != 0 { then } else { otherwise });
        }
        let (mut then_effects, then) = self.apart(|builder| builder.value(then))?;
        let (mut other_effects, otherwise) = self.apart(|builder| builder.value(otherwise))?;
        if then_effects.is_empty() && other_effects.is_empty() {
            return Ok(ir::Expr::select(condition, then, otherwise));
        }
        let result = self.temporary(then.ty.clone());
        then_effects.push(ir::Statement::assign(&self.span, result.clone(), then));
        other_effects.push(ir::Statement::assign(&self.span, result.clone(), otherwise));
        self.emit_if(condition, then_effects, other_effects);
        Ok(result.load())
    }
}
