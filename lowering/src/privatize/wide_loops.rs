//! Keeps the arithmetic that deals out a loop's iterations from overflowing.
//!
//! Kernels add thread numbers and multiples of the step to the bounds, as `I64`. That is safe where the bounds lie
//! far from the ends of that type. A 64-bit loop that may lie anywhere counts its trips from zero instead:
//!
//! ```text
//! for i = low, high - 1     =>     for .trip = 0, trips - 1
//!   a[i - low] = f(i)                a[(low + .trip) - low] = f(low + .trip)
//! ```
//!
//! Each loop must own its index, and have a `first` and a `step` that its body leaves alone.

use crate::builder::Arithmetic;
use crate::usage::extent_variables;
use acc_ir::*;
use std::collections::BTreeSet;

pub fn narrow_loops(function: &mut Function, block: &mut Block) {
    let mut indices = Indices::default();
    walk_block_mut(block, &mut |statement| {
        let StatementKind::Loop(counted) = &mut statement.kind else { return };
        indices.all.insert(counted.variable);
        match counted.header.wide {
            Some(wide) if !indices.stays_near_zero(counted, wide) => count_trips(function, counted, &statement.span),
            Some(wide) if !wide.is_unsigned => indices.keep_in_reach(counted),
            _ => {}
        }
        counted.header.wide = None;
        if indices.is_moderate(&counted.first, false) {
            indices.moderate.insert(counted.variable);
        }
    });
}

/// Of the loops so far.
#[derive(Default)]
struct Indices {
    all: BTreeSet<VarId>,
    moderate: BTreeSet<VarId>,
}

impl Indices {
    /// Whether the value is sure to be far from the ends of its type. An unsigned difference may have wrapped round.
    fn is_moderate(&self, value: &Expr, is_unsigned: bool) -> bool {
        use BinaryOp::*;
        let moderate = |operand: &Expr| self.is_moderate(operand, is_unsigned);
        match &value.kind {
            ExprKind::Integer(value) => (if is_unsigned { 0 } else { -1 << 32 }..1 << 32).contains(value),
            _ if value.ty.size() < 8 => value.ty.is_integer() && !(is_unsigned && value.ty.is_signed()),
            ExprKind::Convert(operand) => moderate(operand),
            ExprKind::Binary(Add | Min | Max, left, right) => moderate(left) && moderate(right),
            ExprKind::Binary(Subtract, left, right) => !is_unsigned && moderate(left) && moderate(right),
            ExprKind::Binary(Multiply, left, right) => {
                moderate(left) && moderate(right) && [left, right].iter().any(|factor| factor.as_integer().is_some())
            }
            _ => value.as_variable().is_some_and(|index| self.moderate.contains(&index)),
        }
    }

    /// Whether the loop would take for ever to come near the ends of its type, if it runs at all.
    fn stays_near_zero(&self, counted: &Loop, wide: WideLimit) -> bool {
        let falls = counted.step.as_integer().is_some_and(i64::is_negative);
        // A signed index that is compared as unsigned has a `last` that allows for its sign.
        let is_unsigned = wide.is_unsigned && !matches!(&counted.last.kind, ExprKind::Select(..));
        self.is_moderate(&counted.step, false)
            && self.is_moderate(if falls { &counted.last } else { &counted.first }, is_unsigned)
    }

    /// Draws in the other end, which may be far off in a loop that has no trips.
    fn keep_in_reach(&self, counted: &mut Loop) {
        let is_far = |bound: &Expr| !self.is_moderate(bound, false) && bound.variables().is_disjoint(&self.all);
        let rises = counted.step.as_integer().map(i64::is_positive);
        let is_exclusive = counted.header.wide.is_some_and(|wide| wide.is_exclusive);
        match rises {
            Some(false) if is_far(&counted.first) => counted.first = counted.first.clone().at_least(-OUT_OF_REACH),
            Some(true) if is_far(&counted.last) => {
                counted.last = counted.limit(1).at_least(-OUT_OF_REACH) - i64::from(is_exclusive)
            }
            None if is_far(&counted.last) => {
                counted.last = counted.last.clone().at_least(-OUT_OF_REACH).at_most(OUT_OF_REACH)
            }
            _ => {}
        }
    }
}

fn count_trips(function: &mut Function, counted: &mut Loop, span: &Span) {
    let (index, trip) = (counted.variable, function.add_local(".trip", Type::I64));
    let value = counted.index_after(function.load(trip)).convert(function.variables[index].ty.clone());
    let mut is_named = extent_variables(function, &counted.body).contains(&index);
    crate::usage::substitute_in(&mut counted.body, index, &value);
    is_named |= used_variables(&counted.body).contains(&index);
    if is_named {
        let set = Statement::assign(span, function.place(index), value);
        counted.body.splice(..0, [Statement::new(span, StatementKind::Declare(index)), set]);
    }
    counted.last = counted.trips() - 1;
    (counted.variable, counted.first, counted.step) = (trip, Expr::index(0), Expr::index(1));
}
