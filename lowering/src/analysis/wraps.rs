//! Tests that the `unsigned` arithmetic in a region's subscripts does not wrap round, as the rest of analysis assumes.
//!
//! Where it may, as in `a[i + back]` with a `back` of `-1u`, the region gets a second version. In that one such
//! arithmetic is hidden from analysis, which then knows no more of the subscript than of one read from an array.
//! An offset like `back` is also read there as the signed number that it stands for, in conditions and in 64 bits too.

use super::atoms::as_signed;
use super::context::Context;
use super::host_code::{HostCode, Temporaries};
use super::polynomial::{Polynomial, facts_in};
use super::ranges::Precision;
use super::summary::{ScopeId, Summary};
use crate::Options;
use crate::usage::speculatable;
use acc_ir::*;

/// The test, and the offsets that it is about. Nothing if the region has no such arithmetic, or it is sure not to wrap.
pub fn test_of_wraps(function: &mut Function, region: &Region, options: &Options) -> Option<(Assumption, Vec<Expr>)> {
    let mut has_any = false;
    walk_expressions(&region.body, &mut |expr| {
        has_any |= widened_arithmetic(expr).is_some() || !unsigned_terms(expr).is_empty()
    });
    if !has_any {
        return None;
    }
    let context = Context::new(function, region, options);
    let summary = Summary::new(function, &context, &region.body);
    let mut values = Vec::new();
    for access in &summary.accesses {
        for subscript in access.path.segments.iter().flat_map(|segment| segment.subscripts()) {
            subscript.index.walk(&mut |part| {
                // Conditions may bound the other terms too, and then ranges rest on the whole value.
                let forms = |value| [known_part(&summary, value, access.scope), summary.atoms.polynomial(value)];
                let growing =
                    widened_arithmetic(part).into_iter().flat_map(forms).filter(|value| can_grow(&summary, value));
                values.extend(growing.map(|value| (value, access.scope, 1)));
            });
        }
    }
    let mut temporaries = Temporaries::new(function);
    let mut code = HostCode::new(function, &mut temporaries, &region.body[0].span);
    let (mut holds, offsets) = (Expr::bool(true), offsets(&summary, &region.body));
    for offset in &offsets {
        let value = as_signed(speculatable(function, offset.clone())).convert(Type::I64);
        holds = holds.with(BinaryOp::And, value.with(BinaryOp::GreaterEqual, Expr::index(0)));
    }
    values.dedup();
    for hull in values.into_iter().filter_map(|value| summary.hull([value], Precision::Loose)) {
        let (_, greatest) = code.ends(&hull, &summary.atoms);
        holds = holds.with(BinaryOp::And, greatest.with(BinaryOp::LessEqual, Expr::index(u32::MAX.into())));
    }
    let setup = code.block;
    temporaries.declare(function);
    let test = Assumption { setup, holds, failure: verdict::Hazard::SubscriptsWrap };
    (test.holds != Expr::bool(true)).then_some((test, offsets))
}

/// The host's unsigned values that are added to something that varies, or are only ever added, in a subscript or in a
/// condition on one.
fn offsets(summary: &Summary, block: &[Statement]) -> Vec<Expr> {
    let facts = summary.scopes.iter().flat_map(|scope| &scope.facts).flat_map(facts_in);
    let used = summary.atoms.closure(summary.accesses.iter().flat_map(|access| access.all_subscripts()).chain(facts));
    let (context, mut offsets) = (summary.context, Vec::new());
    walk_expressions(block, &mut |sum| {
        for term in unsigned_terms(sum) {
            let is_offset = context.is_evaluable(term)
                && used.contains(&summary.atoms.atom(term))
                && (!context.is_evaluable(sum) || is_only_added(term, block));
            if is_offset && !offsets.contains(term) {
                offsets.push(term.clone());
            }
        }
    });
    offsets
}

/// Nothing then shows that it is a size or a position. It may be the -1 that comes before the first.
fn is_only_added(term: &Expr, block: &[Statement]) -> bool {
    let (mut uses, mut additions) = (0, 0);
    walk_expressions(block, &mut |expr| {
        uses += usize::from(expr == term);
        if let ExprKind::Binary(BinaryOp::Add, ..) = expr.kind {
            additions += unsigned_terms(expr).into_iter().filter(|added| *added == term).count();
        }
    });
    uses == additions
}

/// The unsigned loads that the expression adds or subtracts, but for those that it widens first.
fn unsigned_terms(sum: &Expr) -> Vec<&Expr> {
    fn load(term: &Expr) -> Option<&Expr> {
        match &term.kind {
            ExprKind::Load(_) if term.ty == Type::U32 || term.ty == Type::U64 => Some(term),
            ExprKind::Convert(inner) if term.ty.is_integer() => {
                load(inner).filter(|_| inner.as_load().is_none() || !inner.ty.widens_to(&term.ty))
            }
            _ => None,
        }
    }
    match &sum.kind {
        ExprKind::Binary(BinaryOp::Add, left, right) => load(left).into_iter().chain(load(right)).collect(),
        ExprKind::Binary(BinaryOp::Subtract, _, right) => load(right).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// Shows analysis that the offsets may be negative. The sums keep their values.
pub fn sign_offsets(block: &mut [Statement], offsets: &[Expr]) {
    walk_expressions_mut(block, &mut |sum| {
        let terms: Vec<Expr> = unsigned_terms(sum).into_iter().filter(|term| offsets.contains(term)).cloned().collect();
        for operand in sum.children_mut().into_iter().filter(|_| !terms.is_empty()) {
            let mut term = operand;
            while matches!(term.kind, ExprKind::Convert(_)) {
                term = term.children_mut().remove(0);
            }
            if terms.contains(term) {
                *term = as_signed(term.clone()).convert(term.ty.clone());
            }
        }
    });
}

/// Makes the region's version for when the test fails.
pub fn hide_wrapping_arithmetic(block: &mut [Statement]) {
    walk_places_mut(block, &mut |place| {
        for operand in place.operands_mut() {
            operand.walk_mut(&mut |part| {
                if let Some(value) = widened_arithmetic(part) {
                    *part = Expr::unary(UnaryOp::Bitcast, value.clone()).convert(part.ty.clone());
                }
            });
        }
    });
}

fn widened_arithmetic(expr: &Expr) -> Option<&Expr> {
    use BinaryOp::*;
    let ExprKind::Convert(value) = &expr.kind else { return None };
    let is_arithmetic = matches!(value.kind, ExprKind::Binary(Add | Subtract | Multiply | ShiftLeft, ..));
    (is_arithmetic && value.ty == Type::U32 && expr.ty.is_integer() && expr.ty.size() == 8).then_some(value)
}

/// The terms that are made of indices and the host's values.
fn known_part(summary: &Summary, value: &Expr, scope: ScopeId) -> Polynomial {
    summary.atoms.polynomial(value).replace(|atom| {
        let is_index = summary.loops_around(scope).any(|counted| counted.index == atom);
        if is_index || summary.atoms.meaning(atom).is_evaluable { atom.into() } else { Polynomial::default() }
    })
}

/// One variable and a small constant pass the end of the type only where the variable is no subscript.
fn can_grow(summary: &Summary, value: &Polynomial) -> bool {
    let is_product = |atom| {
        matches!(summary.atoms.meaning(atom).expr.kind, ExprKind::Binary(BinaryOp::Multiply | BinaryOp::ShiftLeft, ..))
    };
    let mut terms = value.terms().filter(|(atoms, _)| !atoms.is_empty());
    value.any_atom(is_product)
        || terms.next().is_some_and(|(atoms, factor)| atoms.len() > 1 || factor > 1 || terms.next().is_some())
}
