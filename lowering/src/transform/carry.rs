//! Hands a value from one trip of a sequential loop to the next in a scalar, where the next would load what the last
//! one stored, as a sweep along a column does. The trips then no longer wait for memory in turn.
//!
//! The store is the only one in the loop that may reach that storage, and both it and the load run in every trip. So
//! the scalar always holds what the load would find. The first load is made only if the loop has a trip.
//!
//! ```text
//! for k = 1, n                    .carried = n > 0 ? a[0] : 0
//!   a[k] = a[k - 1] * b[k]   =>   for k = 1, n
//!                                   .carried = .carried * b[k]
//!                                   a[k] = .carried
//! ```

use super::nests::*;
use crate::analysis::Context;
use crate::builder::Arithmetic;
use crate::usage::{certain_loads, replace_load};
use acc_ir::*;
use std::slice;

pub fn carry_stored_values(function: &mut Function, context: &Context, body: &mut Block) {
    for_each_host_block(body, &mut |block| {
        for nest in block.iter_mut().filter_map(as_loop_mut).filter(|counted| counted.facts.parallel) {
            visit(function, context, &mut nest.body);
        }
    });
}

fn visit(function: &mut Function, context: &Context, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| visit(function, context, inner));
        let is_sequential = !has_loop(slice::from_ref(&statement), |counted| counted.facts.parallel);
        if let Some(counted) = statement.as_loop().filter(|counted| is_sequential && !has_items(counted)) {
            for (position, load) in recurrences(context, counted).into_iter().rev() {
                block.extend(carry(function, &mut statement, position, &load));
            }
        }
        block.push(statement);
    }
}

/// The position of each store whose value the next trip loads before it comes to that store, and that load.
pub fn recurrences(context: &Context, counted: &Loop) -> Vec<(usize, Place)> {
    let (memory, effects) = (&context.memory, context.memory.effects(&counted.body));
    let is_steady = |expr: &Expr| memory.is_invariant(expr, &effects);
    let Some(step) = counted.step.as_integer().filter(|_| !effects.calls && !effects.has_jumps()) else {
        return Vec::new();
    };
    let (declared, mut stores) = (declared_variables(&counted.body), Vec::new());
    walk_block(&counted.body, &mut |statement| {
        let target = statement.destination().filter(|place| !memory.is_scalar_place(place));
        stores.extend(target.map(|place| memory.path(place).storage));
    });
    let is_only_store = |stored: &Place| {
        let storage = memory.path(stored).storage;
        stores.iter().filter(|other| memory.may_overlap(&storage, other)).take(2).count() == 1
    };
    let recurrence = |(position, statement): (usize, &Statement)| {
        let StatementKind::Assign { place: stored, .. } = &statement.kind else { return None };
        let is_own = stored.root_variable().is_some_and(|array| declared.contains(&array));
        if is_own || stored.ty.is_record() || !stored.operands().into_iter().all(is_steady) || !is_only_store(stored) {
            return None;
        }
        let follows =
            |load: &Place| is_shifted(&stored.clone().address(), &load.clone().address(), counted.variable, step);
        let loads = certain_loads(&counted.body[..=position], |place| !memory.is_scalar_place(place));
        let load = loads.into_iter().find(|load| load.ty == stored.ty && load != stored && follows(load))?;
        Some((position, load))
    };
    counted.body.iter().enumerate().filter_map(recurrence).collect()
}

/// Whether `later` has the value that `earlier` had one step before.
fn is_shifted(earlier: &Expr, later: &Expr, index: VarId, step: i64) -> bool {
    let offset = |expr: &Expr| {
        Affine::modular(expr).offset_from(index).filter(|_| expr.ty.size() == 8).or(Affine::of(expr).offset_from(index))
    };
    if let (Some(first), Some(second)) = (offset(earlier), offset(later))
        && earlier.ty.is_integer()
    {
        return earlier.ty == later.ty
            && first.terms == second.terms
            && first.constant.checked_sub(second.constant) == Some(step);
    }
    let (ours, theirs) = (earlier.children(), later.children());
    let mut alike = earlier.clone();
    alike.children_mut().into_iter().zip(&theirs).for_each(|(child, theirs)| *child = (*theirs).clone());
    alike == *later && ours.iter().zip(theirs).all(|(ours, theirs)| is_shifted(ours, theirs, index, step))
}

/// Rewrites the loop, and returns what has to come before it.
pub fn carry(function: &mut Function, statement: &mut Statement, position: usize, load: &Place) -> Block {
    let span = statement.span.clone();
    let counted = as_loop_mut(statement).expect("only loops have recurrences");
    let scalar = function.add_local(".carried", load.ty.clone());
    let carried = function.place(scalar);
    walk_expressions_mut(&mut counted.body[..=position], &mut replace_load(load, &carried.clone().load()));
    let store = &mut counted.body[position];
    let stored = std::mem::replace(store.destination_mut().expect("it is a store"), carried.clone());
    let store = Statement::assign(&store.span, stored, carried.clone().load());
    counted.body.insert(position + 1, store);

    let mut first = load.clone().load();
    first.substitute(counted.variable, &counted.first.clone().convert(function.variables[counted.variable].ty.clone()));
    let first = Expr::select(counted.trips().above(0), first, Expr::index(0).convert(load.ty.clone()));
    vec![Statement::new(&span, StatementKind::Declare(scalar)), Statement::assign(&span, carried, first)]
}
