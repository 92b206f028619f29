//! Counting a loop's iterations, without overflow wherever the source's own loop has none.

use crate::{BinaryOp, Expr, ExprKind, Loop, LoopMode, Type, UnaryOp};
use serde::{Deserialize, Serialize};

/// No loop makes this many trips, or gets this far from a small start by small steps.
pub const OUT_OF_REACH: i64 = 1 << 62;

/// What a front end knows of a loop's header, beyond its three values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The body is known to leave `last` and `step` as they are, whatever it stores to.
    pub has_fixed_limit: bool,
    /// It has no initialisation, as a `while` loop has none, so a directive does not make its index private.
    pub takes_over_index: bool,
    /// For a loop that compares in 64 bits, where the distance between two `I64` bounds may not fit in one.
    pub wide: Option<WideLimit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WideLimit {
    /// The bounds are the bits of unsigned numbers.
    pub is_unsigned: bool,
    /// The source's limit is one past `last`, which may have wrapped round.
    pub is_exclusive: bool,
}

impl Header {
    /// Of a loop whose inclusive bounds have this signed type.
    pub fn inclusive(ty: &Type) -> Header {
        let wide = (ty.size() == 8).then_some(WideLimit { is_unsigned: false, is_exclusive: false });
        Header { wide, ..Header::default() }
    }
}

impl Loop {
    /// Whether its own directive declares it so.
    pub fn is_independent(&self) -> bool {
        self.clauses.as_ref().is_some_and(|clauses| clauses.mode == LoopMode::Independent)
    }

    /// The number of iterations: `I64`, and never negative.
    pub fn trips(&self) -> Expr {
        let Some(wide) = self.header.wide.filter(|_| !self.starts_small()) else {
            let trips = (self.last.clone() - self.first.clone() + self.step.clone()) / self.step.clone();
            return trips.with(BinaryOp::Max, Expr::index(0));
        };
        let rises = self.step.clone().with(BinaryOp::Greater, Expr::index(0));
        let size = Expr::unary(UnaryOp::Negate, self.step.clone().convert(Type::U64));
        let rising = count(wide, self.first.clone(), self.limit(1), self.step.clone());
        Expr::select(rises, rising, count(wide, self.limit(-1), self.first.clone(), size))
    }

    /// The `I64` value of the index after so many iterations.
    pub fn index_after(&self, iterations: Expr) -> Expr {
        let may_wrap = self.header.wide.is_some_and(|wide| wide.is_unsigned || !is_small(&self.step));
        let ty = if may_wrap { Type::U64 } else { Type::I64 };
        let [first, iterations, step] =
            [self.first.clone(), iterations, self.step.clone()].map(|value| value.convert(ty.clone()));
        (first + iterations * step).convert(Type::I64)
    }

    /// The value that the source compares the index with, when the step has this sign.
    pub fn limit(&self, sign: i64) -> Expr {
        let inverse = if sign > 0 { BinaryOp::Subtract } else { BinaryOp::Add };
        match &self.last.kind {
            _ if !self.header.wide.is_some_and(|wide| wide.is_exclusive) => self.last.clone(),
            ExprKind::Binary(op, limit, one) if *op == inverse && one.as_integer() == Some(1) => (**limit).clone(),
            _ => (self.last.clone().convert(Type::U64) + sign).convert(Type::I64),
        }
    }

    /// Such a loop has a plain formula, which analysis can read.
    fn starts_small(&self) -> bool {
        let is_high = self.header.wide.is_some_and(|wide| wide.is_unsigned) && self.first.as_integer() < Some(0);
        is_small(&self.first) && !is_high && is_small(&self.step) && self.last.as_integer().is_none()
    }
}

fn is_small(value: &Expr) -> bool {
    value.as_integer().is_some_and(|value| (-1 << 20..1 << 20).contains(&value))
}

/// How many steps of this size start between the two ends.
fn count(wide: WideLimit, low: Expr, high: Expr, size: Expr) -> Expr {
    let order = if wide.is_exclusive { BinaryOp::Less } else { BinaryOp::LessEqual };
    let compared = if wide.is_unsigned { Type::U64 } else { Type::I64 };
    let runs = low.clone().convert(compared.clone()).with(order, high.clone().convert(compared));
    let span = high.convert(Type::U64) - low.convert(Type::U64) - i64::from(wide.is_exclusive);
    let further = (span / size.convert(Type::U64)).with(BinaryOp::Min, Expr::integer(Type::U64, OUT_OF_REACH));
    Expr::select(runs, further.convert(Type::I64) + 1, Expr::index(0))
}
