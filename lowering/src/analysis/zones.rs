//! Specialises a nest's body for one **zone** of its box: along each axis, either one index near an end or all the others.
//!
//! Tests of the indices are then constant, and subscripts that wrap round or stop at an end become plain ones.
//!
//! ```text
//!                            i = 0       0 < i < n - 1    i = n - 1
//! u[(i + n - 1) % n]    =>   u[n - 1]    u[i - 1]         u[i - 1]
//! u[min(i + 1, n - 1)]       u[i + 1]    u[i + 1]         u[n - 1]
//! ```

use super::atoms::Atoms;
use super::context::Context;
use super::polynomial::{Atom, Polynomial};
use crate::usage::{loads_element, refold_keeping_loads};
use acc_ir::*;

/// The host has to test that each loop has so many iterations.
pub const LEAST_CELLS: i64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Zone {
    /// So many cells after the first.
    Low(i64),
    Inner,
    /// So many cells before the last.
    High(i64),
}

pub struct Zones<'a> {
    atoms: Atoms<'a>,
    axes: Vec<Axis>,
    /// How many indices at each end have a zone of their own.
    width: i64,
}

struct Axis {
    index: Atom,
    first: Polynomial,
    last: Polynomial,
}

impl<'a> Zones<'a> {
    /// The loops count up in ones.
    pub fn new(function: &Function, context: &'a Context, loops: &[Loop], width: i64) -> Self {
        let atoms = Atoms::new(context);
        let axis = |counted: &Loop| Axis {
            index: atoms.atom(&function.load(counted.variable)),
            first: atoms.polynomial(&counted.first),
            last: atoms.polynomial(&counted.last),
        };
        Zones { axes: loops.iter().map(axis).collect(), atoms, width }
    }

    /// Each has an entry for each loop. The first is the inside of the box.
    pub fn all(&self) -> Vec<Vec<Zone>> {
        let ends = (0..self.width).flat_map(|cells| [Zone::Low(cells), Zone::High(cells)]);
        let own: Vec<_> = [Zone::Inner].into_iter().chain(ends).collect();
        self.axes.iter().fold(vec![Vec::new()], |zones, _| {
            zones.iter().flat_map(|outer| own.iter().map(|zone| [&outer[..], &[*zone]].concat())).collect()
        })
    }

    pub fn specialize(&self, body: &[Statement], zone: &[Zone]) -> Block {
        let mut body = body.to_vec();
        walk_expressions_mut(&mut body, &mut |expr| match self.decide(expr, zone) {
            Some(decided) => *expr = decided,
            None => refold_keeping_loads(expr),
        });
        flatten_constant_conditions(&mut body);
        body
    }

    fn decide(&self, expr: &Expr, zone: &[Zone]) -> Option<Expr> {
        use BinaryOp::*;
        if let (ExprKind::Convert(number), Type::Bool) = (&expr.kind, &expr.ty) {
            let zero = number.ty.is_integer().then(|| Expr::integer(number.ty.clone(), 0))?;
            return self.decide(&(**number).clone().with(NotEqual, zero), zone);
        }
        let ExprKind::Binary(op, left, right) = &expr.kind else { return None };
        let is_known =
            matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | Min | Max | Remainder | BitAnd);
        (is_known && left.ty.is_integer() && !loads_element(expr)).then_some(())?;
        let (a, b) = (self.exact(left, zone)?, self.exact(right, zone)?);
        let exceeds = |high: &Polynomial, low: &Polynomial, by| self.least(&(high - low), zone) >= Some(by);
        let choose = |if_true: bool, if_false: bool| (if_true || if_false).then_some(if_true);
        let is_below = || choose(exceeds(&b, &a, 1), exceeds(&a, &b, 0));
        let is_above = || choose(exceeds(&a, &b, 1), exceeds(&b, &a, 0));
        let is_equal = || choose(exceeds(&a, &b, 0) && exceeds(&b, &a, 0), exceeds(&a, &b, 1) || exceeds(&b, &a, 1));
        let is_within = |value: &Polynomial, size: &Polynomial| exceeds(value, &0.into(), 0) && exceeds(size, value, 1);
        let (left, right) = (&**left, &**right);
        match op {
            Equal | NotEqual => is_equal().map(|truth| Expr::bool(truth == (*op == Equal))),
            Less | GreaterEqual => is_below().map(|truth| Expr::bool(truth == (*op == Less))),
            Greater | LessEqual => is_above().map(|truth| Expr::bool(truth == (*op == Greater))),
            Min | Max => {
                let is_less = choose(exceeds(&b, &a, 0), exceeds(&a, &b, 0))?;
                Some(if is_less == (*op == Min) { left } else { right }.clone())
            }
            Remainder if is_within(&-&a, &b) => Some(left.clone()),
            Remainder => {
                let turns = (0..=2).find(|turns| is_within(&(&a - &(&b * *turns)), &b))?;
                Some((0..turns).fold(left.clone(), |rest, _| rest - right.clone()))
            }
            _ => {
                let size = b.as_constant().map(|mask| mask + 1).filter(|size| *size > 0 && size.count_ones() == 1)?;
                let turns = (-1..=2).find(|turns| is_within(&(&a + -size * turns), &size.into()))?;
                Some(left.clone() - size * turns)
            }
        }
    }

    /// Nothing if an unsigned or a narrowed part of it may have wrapped.
    fn exact(&self, expr: &Expr, zone: &[Zone]) -> Option<Polynomial> {
        let may_wrap = |part: &Expr| match &part.kind {
            ExprKind::Convert(operand) if operand.ty.is_integer() => !operand.ty.widens_to(&part.ty),
            _ => part.ty.is_integer() && !part.ty.is_signed(),
        };
        let is_small = |part: &Expr| self.least(&self.atoms.polynomial(part), zone) >= Some(0);
        (!expr.any(&mut |part| may_wrap(part) && !is_small(part))).then(|| self.atoms.polynomial(expr))
    }

    /// Its least value in the zone, if that is a constant plus at most twice the length of an axis.
    fn least(&self, value: &Polynomial, zone: &[Zone]) -> Option<i64> {
        let mut value = value.clone();
        for (Axis { index, first, last }, zone) in self.axes.iter().zip(zone) {
            let (factor, rest) = value.split(*index)?;
            let factor = factor.as_constant().filter(|factor| factor.abs() <= 1)?;
            let end = match *zone {
                Zone::Low(cells) => first + cells,
                Zone::High(cells) => last + -cells,
                Zone::Inner if factor > 0 => first + self.width,
                Zone::Inner => last + -self.width,
            };
            value = &rest + &(&end * factor);
        }
        let by_length = |Axis { first, last, .. }: &Axis| {
            let (lengths, rest) = value.divide(&(&(last - first) + 1));
            Some(
                lengths.as_constant().filter(|lengths| (1..=2).contains(lengths))? * LEAST_CELLS
                    + rest.as_constant()?,
            )
        };
        value.as_constant().or_else(|| self.axes.iter().find_map(by_length)).filter(|least| least.abs() < 1 << 30)
    }
}
