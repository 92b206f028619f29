//! Finds the index, the step and the bounds in the header of a `for` loop, from its text alone.

use crate::syntax::{Expr, ExprKind, For, Node, Symbol, constant, typing};
use acc_ir::{BinaryOp, Type};

/// The header of a loop, as written.
pub struct Header<'a> {
    pub index: &'a Symbol,
    /// What each trip adds to the index or, if `subtracts`, takes from it.
    pub stride: &'a Expr,
    pub subtracts: bool,
    /// Whether the condition takes the step, so that it also comes before the first trip.
    pub steps_first: bool,
    pub limits: Vec<Limit>,
    /// The other expressions after the second semicolon, which do not mention the index.
    pub others: Vec<&'a Expr>,
}

/// `index + offset op bound`
pub struct Limit {
    pub op: BinaryOp,
    pub offset: Option<(BinaryOp, Expr)>,
    pub bound: Expr,
}

impl<'a> Header<'a> {
    pub fn of(parts: &'a For) -> Option<Header<'a>> {
        let (condition, steps) = (parts.condition.as_ref()?, parts.step.as_ref().map_or(Vec::new(), Expr::comma_parts));
        let with_step = |position: usize| {
            let (index, stride, subtracts) = step(steps[position])?;
            let others = [&steps[..position], &steps[position + 1..]].concat();
            Some(Header { index, stride, subtracts, steps_first: false, limits: limits(condition, index)?, others })
        };
        let candidates = (0..steps.len()).filter_map(with_step);
        candidates.chain(Header::countdown(condition, &steps)).find(|header| {
            !header.others.iter().chain([&header.stride]).any(|other| Node::Expr(other).mentions(header.index))
        })
    }

    /// `i-- > last`, `i--` or `--i >= last`. The limit is about the value that the body sees.
    fn countdown(condition: &'a Expr, steps: &[&'a Expr]) -> Option<Header<'a>> {
        use BinaryOp::*;
        let (op, decrement, bound) = comparison(condition)?;
        let ExprKind::Assign { gives_old_value, .. } = *decrement.kind else { return None };
        let (index, stride, subtracts) = step(decrement)?;
        let ty @ Type::Integer { bits: 32.., signed } = index.ty().ir()? else { return None };
        let is_zero = constant::integer(&bound) == Some(0);
        let (op, bound) = match (gives_old_value, op, signed) {
            (true, Greater, _) => (GreaterEqual, bound),
            (true, NotEqual, false) if is_zero => (GreaterEqual, bound),
            (true, NotEqual, true) if is_zero => (NotEqual, typing::integer(ty, -1, bound.at)),
            (false, Greater | GreaterEqual, true) => (op, bound),
            _ => return None,
        };
        let is_countdown = subtracts && constant::integer(stride) == Some(1) && !Node::Expr(&bound).mentions(index);
        let limits = vec![Limit { op, offset: None, bound }];
        is_countdown.then(|| Header { index, stride, subtracts, steps_first: true, limits, others: steps.to_vec() })
    }
}

/// The variable that an assignment moves, by how much, and whether it subtracts that.
fn step(assignment: &Expr) -> Option<(&Symbol, &Expr, bool)> {
    let ExprKind::Assign { target, value, .. } = &*assignment.without_conversions().kind else { return None };
    let index = target.as_symbol().filter(|_| target.ty.is_integer() || target.ty.pointee().is_some())?;
    stride(value.without_conversions(), index).map(|(stride, subtracts)| (index, stride, subtracts))
}

/// An integer by itself is compared with zero.
fn comparison(condition: &Expr) -> Option<(BinaryOp, &Expr, Expr)> {
    match &*condition.kind {
        ExprKind::Binary(op, left, right) => Some((*op, left, right.clone())),
        ExprKind::Convert(tested) if tested.ty.is_integer() => {
            Some((BinaryOp::NotEqual, tested, typing::integer(tested.ty.ir()?, 0, tested.at)))
        }
        _ => None,
    }
}

/// Whether this is the index, through conversions that keep its value.
fn is_index(expr: &Expr, index: &Symbol) -> bool {
    match &*expr.kind {
        ExprKind::Current => true,
        ExprKind::Name(symbol) => symbol == index,
        ExprKind::Convert(operand) => {
            let is_alike = expr.ty.pointee().is_some() == operand.ty.pointee().is_some();
            is_alike && expr.ty.size() >= operand.ty.size() && is_index(operand, index)
        }
        _ => false,
    }
}

fn stride<'a>(value: &'a Expr, index: &Symbol) -> Option<(&'a Expr, bool)> {
    let found = match &*value.kind {
        ExprKind::Binary(BinaryOp::Add, left, right) | ExprKind::Advance(left, right) if is_index(left, index) => {
            (right, false)
        }
        ExprKind::Binary(BinaryOp::Add, left, right) if is_index(right, index) => (left, false),
        ExprKind::Binary(BinaryOp::Subtract, left, right) if is_index(left, index) => (right, true),
        _ => return None,
    };
    found.0.ty.is_integer().then_some(found)
}

fn limits(condition: &Expr, index: &Symbol) -> Option<Vec<Limit>> {
    use BinaryOp::*;
    let (op, left, ref right) = comparison(condition)?;
    let mirrored = match op {
        And if !may_fault(right) => {
            return Some(limits(left, index)?.into_iter().chain(limits(right, index)?).collect());
        }
        Less => Greater,
        LessEqual => GreaterEqual,
        Greater => Less,
        GreaterEqual => LessEqual,
        NotEqual => NotEqual,
        _ => return None,
    };
    let (op, side, bound) = if Node::Expr(left).mentions(index) { (op, left, right) } else { (mirrored, right, left) };
    let is_upper = matches!(op, Less | LessEqual);
    let offset = if is_index(side, index) { None } else { Some(offset(side, index, is_upper)?) };
    // A cast to signed is how a falling unsigned index gets below zero.
    let is_cast = Node::Expr(side).any(&mut |node| matches!(node, Node::Expr(expr) if is_signed_view(expr, index)));
    let is_apart = !Node::Expr(bound).mentions(index) && offset.iter().all(|(_, by)| !Node::Expr(by).mentions(index));
    (is_apart && (is_upper || !is_cast)).then(|| vec![Limit { op, offset, bound: bound.clone() }])
}

/// Whether this is an unsigned index as the signed type of its own size, which an `I64` tells from it.
fn is_signed_view(expr: &Expr, index: &Symbol) -> bool {
    let (Some(Type::Integer { bits, signed: false }), Some(view)) = (index.ty().ir(), expr.ty.arithmetic()) else {
        return false;
    };
    bits < 64 && *view == Type::Integer { bits, signed: true } && is_index(expr, index)
}

/// What one side of a comparison adds to the index. Unsigned arithmetic wraps round, so there it may only add a
/// constant below an upper bound, as in `i + 1 < n`.
fn offset(side: &Expr, index: &Symbol, is_upper: bool) -> Option<(BinaryOp, Expr)> {
    let sum = match &*side.kind {
        ExprKind::Convert(sum) if is_upper && side.ty.is_integer() && side.ty.size() >= sum.ty.size() => sum,
        _ => side,
    };
    let (by, subtracts) = stride(sum, index).filter(|_| sum.ty.is_integer())?;
    let is_small = !subtracts && is_upper && matches!(constant::integer(by), Some(0..=0xffff));
    let sign = if subtracts { BinaryOp::Subtract } else { BinaryOp::Add };
    (is_small || side.ty.arithmetic().is_some_and(Type::is_signed) && sum.ty.arithmetic().is_some_and(Type::is_signed))
        .then(|| (sign, by.clone()))
}

/// A counted loop evaluates all of its bounds, where `&&` may have guarded one.
fn may_fault(expr: &Expr) -> bool {
    Node::Expr(expr).any(&mut |node| match node.expr_kind() {
        Some(ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor)) => {
            constant::evaluate(divisor).is_none()
        }
        kind => matches!(kind, Some(ExprKind::Dereference(_))),
    })
}
