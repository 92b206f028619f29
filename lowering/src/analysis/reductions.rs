//! Recognises the statements that only fold a value into a variable, in any order.

use super::liveness::whole_privates;
use super::signs::may_fold_both_zeros;
use acc_ir::*;
use std::collections::BTreeMap;

/// For each variable that the block mentions, the operator that every mention is an update with, if there is
/// one. Updates of an array's elements, or through a pointer, count for that variable.
pub fn updates(block: &[Statement]) -> BTreeMap<VarId, Option<ReductionOp>> {
    let mut found = BTreeMap::new();
    collect(block, &mut Vec::new(), &mut found);
    for (variable, operator) in &mut found {
        if let Some(ReductionOp::Compare(comparison)) = operator {
            comparison.meets_both_zeros = may_fold_both_zeros(block, *variable);
        }
    }
    found
}

/// The operator that serves for two mentions. A clause's `max` covers every spelling of one.
fn common_operator(first: ReductionOp, second: ReductionOp) -> Option<ReductionOp> {
    let covers =
        |clause: ReductionOp, other: ReductionOp| (clause == other || clause == other.plain()).then_some(clause);
    covers(first, second).or(covers(second, first))
}

/// `hidden` lists the variables of which an inner loop has its own copies.
fn collect(block: &[Statement], hidden: &mut Vec<VarId>, found: &mut BTreeMap<VarId, Option<ReductionOp>>) {
    for statement in block {
        let mut note = |variable: VarId, operator: Option<ReductionOp>| {
            if !hidden.contains(&variable) {
                let known = found.entry(variable).or_insert(operator);
                *known = known.zip(operator).and_then(|(known, operator)| common_operator(known, operator));
            }
        };
        if let Some((place, operator)) = as_update(statement) {
            let mentioned = used_variables(std::slice::from_ref(statement));
            mentioned
                .into_iter()
                .for_each(|variable| note(variable, (Some(variable) == place.holder()).then_some(operator)));
            continue;
        }
        let set = statement.destination().and_then(Place::root_variable).into_iter().chain(statement.implied_result());
        set.chain(statement.expressions().into_iter().flat_map(Expr::variables))
            .for_each(|variable| note(variable, None));
        let outer = hidden.len();
        if let Some(counted) = statement.as_loop() {
            let reductions = || counted.clauses.iter().flat_map(|clauses| &clauses.reductions);
            reductions().for_each(|reduction| note(reduction.item.variable, Some(reduction.operator)));
            hidden.extend(reductions().map(|reduction| reduction.item.variable).chain(whole_privates(counted)));
        }
        statement.blocks().into_iter().for_each(|inner| collect(inner, hidden, found));
        hidden.truncate(outer);
    }
}

/// The place that the statement folds a value into, and how.
pub fn as_update(statement: &Statement) -> Option<(&Place, ReductionOp)> {
    match &statement.kind {
        StatementKind::Assign { place, value } => Some((place, update_operator(place, value)?)),
        StatementKind::If { condition, then, otherwise } => {
            fn assignment(block: &[Statement]) -> Option<(&Place, &Expr)> {
                match block {
                    [Statement { kind: StatementKind::Assign { place, value }, .. }] => Some((place, value)),
                    _ => None,
                }
            }
            let (place, _) = assignment(then).or(assignment(otherwise))?;
            let result = |block: &[Statement]| match assignment(block) {
                Some((target, value)) if target == place => Some(value.clone()),
                _ => block.is_empty().then(|| place.clone().load()),
            };
            Some((place, update_operator(place, &Expr::select(condition.clone(), result(then)?, result(otherwise)?))?))
        }
        _ => None,
    }
}

/// The operator in `target = target op something`.
pub fn update_operator(target: &Place, value: &Expr) -> Option<ReductionOp> {
    let update = Update { target, variable: target.holder()? };
    let subscripts = target.operands().into_iter().skip(usize::from(target.root_variable().is_none()));
    if subscripts.into_iter().any(|subscript| update.is_in(subscript)) {
        return None;
    }
    use ReductionOp::*;
    let operators = match target.ty {
        Type::Float(_) => [Add, FloatMultiply, FloatMin, FloatMax].into_iter().chain(comparisons()).collect(),
        Type::Complex(_) => vec![Add, FloatMultiply],
        _ => vec![Add, Multiply, Min, Max, BitAnd, BitOr, BitXor],
    };
    let arithmetic = operators.into_iter().find(|operator| update.folds(*operator, value));
    let logical =
        || [And, Or, Equivalent, NotEquivalent].into_iter().find(|operator| update.folds_truth(*operator, value));
    arithmetic.or_else(logical).filter(|_| !update.is_target(value))
}

fn comparisons() -> impl Iterator<Item = ReductionOp> {
    (0..8).map(|bits| {
        let [is_max, takes_equal, takes_unordered] = [1, 2, 4].map(|bit| bits & bit != 0);
        ReductionOp::Compare(Comparison { is_max, takes_equal, takes_unordered, meets_both_zeros: false })
    })
}

struct Update<'a> {
    target: &'a Place,
    variable: VarId,
}

impl Update<'_> {
    fn is_in(&self, expr: &Expr) -> bool {
        expr.any(&mut |expr| expr.place().and_then(Place::root_variable) == Some(self.variable))
    }

    fn is_target(&self, expr: &Expr) -> bool {
        without_widening(expr).as_load() == Some(self.target)
    }

    /// Of two operands, the one with the target in it and the one without.
    fn sides<'e>(&self, left: &'e Expr, right: &'e Expr) -> Option<(&'e Expr, &'e Expr)> {
        match (self.is_in(left), self.is_in(right)) {
            (true, false) => Some((left, right)),
            (false, true) => Some((right, left)),
            _ => None,
        }
    }

    /// Whether the expression is the target with any number of other values folded in by the operator.
    fn folds(&self, operator: ReductionOp, expr: &Expr) -> bool {
        if !self.may_compute_in(operator, &expr.ty) {
            return false;
        }
        match &expr.kind {
            ExprKind::Load(place) => **place == *self.target,
            ExprKind::Convert(operand) => self.folds(operator, operand),
            ExprKind::Binary(BinaryOp::Subtract, left, right) => {
                operator == ReductionOp::Add && !self.is_in(right) && self.folds(operator, left)
            }
            ExprKind::Binary(op, left, right) if binary_op(operator) == Some(*op) => self
                .sides(left, right)
                .is_some_and(|(ours, other)| self.fits(operator, other) && self.folds(operator, ours)),
            ExprKind::Math(Math::Fma, operands) if operator == ReductionOp::Add => {
                !operands[..2].iter().any(|factor| self.is_in(factor)) && self.folds(operator, &operands[2])
            }
            ExprKind::Select(condition, then, otherwise) if !self.is_in(condition) => {
                self.folds(operator, then) && self.folds(operator, otherwise)
            }
            ExprKind::Select(condition, then, otherwise) => self.sides(then, otherwise).is_some_and(|(ours, other)| {
                let takes_other = std::ptr::eq(other, &**then);
                let chosen = self.chooses(condition, other, takes_other);
                self.is_target(ours)
                    && self.fits(operator, other)
                    && chosen.is_some_and(|chosen| operator == chosen || operator == chosen.plain())
            }),
            _ => false,
        }
    }

    /// Whether arithmetic in `ty` gives, once converted back, a result that does not depend on the order.
    fn may_compute_in(&self, operator: ReductionOp, ty: &Type) -> bool {
        let is_choice = matches!(operator, ReductionOp::Min | ReductionOp::Max);
        match (&self.target.ty, ty) {
            (Type::Bool, Type::Bool) => {
                matches!(operator, ReductionOp::BitAnd | ReductionOp::BitOr | ReductionOp::BitXor)
            }
            (Type::Bool, Type::Integer { .. }) => matches!(operator, ReductionOp::BitAnd | ReductionOp::BitOr),
            (target @ Type::Integer { .. }, Type::Integer { .. }) if is_choice => target.widens_to(ty),
            (target @ Type::Integer { .. }, Type::Integer { .. }) => ty.size() >= target.size(),
            (Type::Integer { bits: ..=32, .. }, Type::Float(Float::F64)) => is_choice,
            (Type::Float(_), Type::Float(_)) | (Type::Complex(_), Type::Complex(_)) => true,
            _ => false,
        }
    }

    /// A maximum that is then truncated is no maximum.
    fn fits(&self, operator: ReductionOp, other: &Expr) -> bool {
        let other = without_widening(other);
        let is_constant = other
            .as_integer()
            .is_some_and(|value| Expr::integer(self.target.ty.clone(), value).as_integer() == Some(value));
        !matches!(operator, ReductionOp::Min | ReductionOp::Max)
            || !other.ty.is_integer()
            || !self.target.ty.is_integer()
            || is_constant
            || other.ty.widens_to(&self.target.ty)
    }

    /// What it means to take `other` for the target when the condition has this truth.
    fn chooses(&self, condition: &Expr, other: &Expr, truth: bool) -> Option<ReductionOp> {
        use BinaryOp::*;
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.chooses(inner, other, !truth),
            ExprKind::Binary(And, left, right) if truth => self.chooses(self.sides(left, right)?.0, other, truth),
            ExprKind::Binary(op @ (Less | LessEqual | Greater | GreaterEqual), left, right) => {
                let (ours, compared) = self.sides(left, right)?;
                let other_is_left = std::ptr::eq(compared, &**left);
                let other_is_greater = matches!(op, Greater | GreaterEqual) ^ !other_is_left ^ !truth;
                let comparison = Comparison {
                    is_max: other_is_greater,
                    takes_equal: matches!(op, LessEqual | GreaterEqual) == truth,
                    takes_unordered: !truth,
                    meets_both_zeros: false,
                };
                (self.is_target(ours) && self.is_stored_as(compared, other)).then_some(ReductionOp::Compare(comparison))
            }
            _ => None,
        }
    }

    /// Whether `stored` is the compared value, or what the target's type makes of it. That keeps values in their order.
    fn is_stored_as(&self, compared: &Expr, stored: &Expr) -> bool {
        let (compared, stored) = (without_widening(compared), without_widening(stored));
        match &stored.kind {
            _ if compared == stored => true,
            ExprKind::Convert(wide) if stored.ty == self.target.ty && stored.ty.is_float() && wide.ty.is_float() => {
                without_widening(wide) == compared
            }
            _ => false,
        }
    }

    /// Whether the expression is the target's truth with others folded in, as a number.
    fn folds_truth(&self, operator: ReductionOp, expr: &Expr) -> bool {
        let is_zero = |expr: &Expr| expr.as_integer() == Some(0) || expr.kind == ExprKind::Float(0);
        match &expr.kind {
            ExprKind::Load(place) => **place == *self.target,
            ExprKind::Convert(operand)
                if expr.ty == Type::Bool || operand.ty == Type::Bool || operand.ty.widens_to(&expr.ty) =>
            {
                self.folds_truth(operator, operand)
            }
            ExprKind::Convert(operand) => {
                matches!(&operand.kind, ExprKind::Convert(truth) if truth.ty == Type::Bool && self.folds_truth(operator, truth))
            }
            ExprKind::Binary(BinaryOp::NotEqual, left, right) if is_zero(right) => self.folds_truth(operator, left),
            ExprKind::Binary(op, left, right) if left.ty == Type::Bool && binary_op(operator) == Some(*op) => {
                self.sides(left, right).is_some_and(|(ours, _)| self.folds_truth(operator, ours))
            }
            _ => false,
        }
    }
}

/// Whether a reduction would turn a value that no iteration updates into 0 or 1.
pub fn normalizes(function: &Function, operator: ReductionOp, variable: VarId) -> bool {
    use ReductionOp::*;
    matches!(operator, And | Or | Equivalent | NotEquivalent)
        && function.language == Language::C
        && function.variables[variable].ty != Type::Bool
}

fn binary_op(operator: ReductionOp) -> Option<BinaryOp> {
    Some(match operator {
        ReductionOp::Compare(_) | ReductionOp::Locate(_) | ReductionOp::Follow => return None,
        ReductionOp::Add => BinaryOp::Add,
        ReductionOp::Multiply | ReductionOp::FloatMultiply => BinaryOp::Multiply,
        ReductionOp::Min | ReductionOp::FloatMin => BinaryOp::Min,
        ReductionOp::Max | ReductionOp::FloatMax => BinaryOp::Max,
        ReductionOp::BitAnd => BinaryOp::BitAnd,
        ReductionOp::BitOr => BinaryOp::BitOr,
        ReductionOp::BitXor => BinaryOp::BitXor,
        ReductionOp::And => BinaryOp::And,
        ReductionOp::Or => BinaryOp::Or,
        ReductionOp::Equivalent => BinaryOp::Equal,
        ReductionOp::NotEquivalent => BinaryOp::NotEqual,
    })
}

/// Skips the conversions that lose nothing.
pub fn without_widening(expr: &Expr) -> &Expr {
    let is_exact = |from: &Type| match (from, &expr.ty) {
        (Type::Float(from), Type::Float(to)) => from <= to,
        (from, to) => from.widens_to(to),
    };
    match &expr.kind {
        ExprKind::Convert(operand) if is_exact(&operand.ty) => without_widening(operand),
        _ => expr,
    }
}
