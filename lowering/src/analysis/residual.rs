//! Recognises a kernel that reduces over the same cells of two arrays, as a solver does to see how much a sweep has changed.
//!
//! It may also copy one array to the other, last. It uses nothing else, so a sweep's kernel can do its work without more
//! arguments.
//!
//! ```text
//! for j, i
//!   change = max(change, abs(v[j][i] - u[j][i]))
//!   u[j][i] = v[j][i]
//! ```

use super::context::Context;
use super::nest::{Reader, perfect_nest};
use super::stencil::{Stencil, copied_place};
use crate::Options;
use crate::usage::{is_element, is_memory, loaded_places, may_trap, owned_variables, stored_places};
use acc_ir::*;
use std::slice;

pub struct Residual {
    /// As for a copy, `from` has the new values and `to` the old ones. The body is without the copy.
    pub stencil: Stencil,
    pub copies: bool,
    /// Whether it would be the same if the arrays changed places.
    pub is_symmetric: bool,
}

impl Residual {
    /// Without a copy, the array that is read first is taken to have the new values.
    pub fn of(function: &Function, kernel: &Region, is_on_host: &dyn Fn(&Expr) -> bool) -> Option<Residual> {
        let is_on_host = &|expr: &Expr| is_on_host(expr) && !expr.any(&mut may_trap);
        let (loops, mut body) = perfect_nest(function, &kernel.body, is_on_host)?;
        let [Reduction { item, .. }] = &loops.first()?.facts.reductions[..] else { return None };
        let (result, mut elements) = (function.place(item.variable), Vec::new());
        let copy = body.pop_if(|last| last.destination().is_some_and(is_element));
        if let Some(copy) = &copy {
            elements.extend([copied_place(slice::from_ref(copy))?, copy.destination()?].map(Place::clone));
        }
        for place in loaded_places(&body).into_iter().filter(is_element) {
            elements.extend((!elements.contains(&place)).then_some(place));
        }
        let [new, old] = <[Place; 2]>::try_from(elements).ok()?;
        let own = &owned_variables(&kernel.body) - &loops.iter().map(|counted| counted.variable).collect();
        let is_own =
            |place: &Place| *place == result || place.as_variable().is_some_and(|scalar| own.contains(&scalar));
        let others = without(&body, |expr| expr.as_load().is_some_and(is_element));
        let is_closed = loaded_places(&others).iter().chain(&stored_places(&others)).all(is_own);
        let are_arrays = [&new, &old].into_iter().all(|place| is_element(place) && is_memory(function, place));
        (is_closed && are_arrays && new.ty == old.ty && new.holder() != old.holder()).then_some(())?;

        let context = Context::new(function, kernel, &Options::default());
        let (reader, loops) = Reader::new(function, &context, loops, &new, is_on_host)?;
        let (from, to, others) = (reader.walk(&new)?, reader.walk(&old)?, vec![reader.walk(&result)?]);
        let is_symmetric = copy.is_none() && !loaded_places(&without(&body, is_distance)).iter().any(is_element);
        let stencil = Stencil {
            loops,
            body,
            to,
            from,
            neighbours: vec![(new, [0; 3])],
            others,
            unsure: Vec::new(),
            least_cells: 1,
            rim: None,
        };
        Some(Residual { stencil, copies: copy.is_some(), is_symmetric })
    }
}

/// With zeros for these parts.
fn without(body: &[Statement], is_left_out: impl Fn(&Expr) -> bool) -> Block {
    let mut body = body.to_vec();
    walk_expressions_mut(&mut body, &mut |expr| {
        if is_left_out(expr) {
            *expr = Expr::index(0);
        }
    });
    body
}

fn is_distance(expr: &Expr) -> bool {
    let ExprKind::Unary(UnaryOp::Abs, difference) = &expr.kind else { return false };
    let ExprKind::Binary(BinaryOp::Subtract, left, right) = &difference.kind else { return false };
    [left, right].iter().all(|side| side.as_load().is_some_and(is_element))
}
