//! Recognises the atomic updates for which processors have instructions.

use acc_ir::{BinaryOp::*, *};
use std::collections::BTreeSet;

#[derive(Clone, Copy)]
pub enum Update<'a> {
    Read,
    /// Stores a value that does not depend on the old one.
    Replace(&'a Expr),
    /// `old op operand`. An integer operand may be wider than the target, and is then cut to fit.
    Combine(BinaryOp, &'a Expr),
    Other,
}

impl<'a> Update<'a> {
    pub fn of(old: VarId, update: Option<&'a Expr>) -> Update<'a> {
        let Some(update) = update else { return Update::Read };
        if !reads(update, old) {
            return Update::Replace(update);
        }
        let (operation, is_promoted) = match &update.kind {
            ExprKind::Convert(wide) if is_widening(&update.ty, &wide.ty) => (&**wide, true),
            _ => (update, false),
        };
        let is_old = |operand: &Expr| match &operand.kind {
            ExprKind::Convert(narrow) if is_promoted => narrow.as_variable() == Some(old),
            _ => operand.as_variable() == Some(old),
        };
        match &operation.kind {
            ExprKind::Binary(Min | Max, ..) if is_promoted => Update::Other,
            ExprKind::Binary(op @ (Add | Subtract | BitAnd | BitOr | BitXor | Min | Max), left, right) => match () {
                () if is_old(left) && !reads(right, old) => Update::Combine(*op, right),
                () if is_old(right) && !reads(left, old) && *op != Subtract => Update::Combine(*op, left),
                () => Update::Other,
            },
            _ => Update::Other,
        }
    }
}

fn is_widening(from: &Type, to: &Type) -> bool {
    from.is_integer() && to.is_integer() && from.size() <= to.size()
}

fn reads(expr: &Expr, variable: VarId) -> bool {
    expr.any(&mut |part| part.place().and_then(Place::root_variable) == Some(variable))
}

/// The largest parts of `update` that do not depend on `old`, and that it always evaluates.
pub fn invariant_parts(update: &mut Expr, old: VarId) -> Vec<&mut Expr> {
    if !reads(update, old) {
        return vec![update];
    }
    let is_lazy = matches!(update.kind, ExprKind::Select(..) | ExprKind::Binary(And | Or, ..));
    let always_evaluated = update.children_mut().into_iter().take(if is_lazy { 1 } else { usize::MAX });
    always_evaluated.flat_map(|part| invariant_parts(part, old)).collect()
}

/// Whether each part of a complex sum can be added by itself: so it is if every atomic statement on a complex
/// value is a sum whose old value nobody reads.
pub fn complex_sums_can_be_split(function: &Function, captured: &BTreeSet<VarId>) -> bool {
    !any_statement(&function.body, &mut |statement| {
        let StatementKind::Atomic { target: Place { ty: Type::Complex(float), .. }, old, update } = &statement.kind
        else {
            return false;
        };
        float.is_wide()
            || !matches!(Update::of(*old, update.as_ref()), Update::Combine(Add | Subtract, _))
            || captured.contains(old)
    })
}

/// The variables that are read other than as the old value in their own atomic statement.
pub fn captured_variables(function: &Function) -> BTreeSet<VarId> {
    let mut captured = BTreeSet::new();
    walk_block(&function.body, &mut |statement| {
        let is_own = |read: &VarId| matches!(statement.kind, StatementKind::Atomic { old, .. } if old == *read);
        captured.extend(statement.expressions().into_iter().flat_map(Expr::variables).filter(|read| !is_own(read)));
    });
    captured
}
