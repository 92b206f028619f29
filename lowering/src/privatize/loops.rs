//! Turns the private variables of loops into variables that their bodies declare.
//!
//! ```text
//! for i, private(t)        for i
//!   t = a[i]         =>      declare t'
//!   b[i] = t * t             t' = a[i]; b[i] = t' * t'
//! ```

use crate::analysis::{exposed_reads, updates};
use crate::builder::{Arithmetic, Builder, Code};
use crate::private_copy::{PrivateCopy, store_result};
use crate::usage::has_loop;
use acc_ir::*;
use std::collections::HashMap;
use std::slice;

pub fn privatize_loops(code: &mut Code, block: &mut Block) {
    privatize_block(code, block, &HashMap::new());
}

/// `outer_last` says, for a last value that the loops around left to an inner one, when they are on their last trip.
fn privatize_block(code: &mut Code, block: &mut Block, outer_last: &HashMap<VarId, Expr>) {
    for statement in block {
        let span = statement.span.clone();
        match &mut statement.kind {
            StatementKind::Loop(counted) => privatize_loop(code, counted, &span, outer_last),
            _ => statement.blocks_mut().into_iter().for_each(|inner| privatize_loops(code, inner)),
        }
    }
}

fn privatize_loop(code: &mut Code, counted: &mut Loop, span: &Span, outer_last: &HashMap<VarId, Expr>) {
    let mut items = std::mem::take(&mut counted.facts.private);
    let last_values = std::mem::take(&mut counted.facts.last_values);
    let StoredBack { was_set, mirrored } = StoredBack::prepare(&mut code.function, counted, &last_values, &mut items);
    let named = counted.clauses.as_ref().map(|clauses| clauses.private.clone()).unwrap_or_default();
    let last_index = counted.index_after(counted.trips() - 1);
    let on_last_trip = code.get(counted.variable).convert(Type::I64).equals(last_index);
    let when_last = |variable| outer_last.get(&variable).cloned().unwrap_or(Expr::bool(true)).and(on_last_trip.clone());

    // Leaving a last value to the only inner loop keeps the nest perfect.
    let inner_last: HashMap<_, _> = match counted.body.as_slice() {
        [Statement { kind: StatementKind::Loop(inner), .. }] if inner.facts.parallel => {
            let is_left =
                |variable: &&VarId| inner.facts.last_values.contains(variable) && !was_set.contains_key(variable);
            let shared = last_values.iter().filter(is_left);
            shared.map(|&variable| (variable, when_last(variable))).collect()
        }
        _ => HashMap::new(),
    };
    privatize_block(code, &mut counted.body, &inner_last);

    let used = used_variables(&counted.body);
    items.retain(|item| used.contains(&item.variable) && !inner_last.contains_key(&item.variable));
    let mut body = std::mem::take(&mut counted.body);
    let exposed = if items.is_empty() { Default::default() } else { exposed_reads(&body) };
    let is_parallel = counted.facts.parallel;
    let is_scalar = |code: &Code, item: &Private| code.function.variables[item.variable].is_scalar();
    let keeps_last = |code: &Code, item: &Private| last_values.contains(&item.variable) && is_scalar(code, item);
    counted.body = code.nested(|code| {
        code.span = span.clone();
        let copies: Vec<_> = items.iter().map(|item| PrivateCopy::declare(code, item)).collect();
        PrivateCopy::redirect_all(&copies, &mut code.function, &mut body);
        for (item, copy) in items.iter().zip(&copies) {
            if mirrored.contains(&item.variable) {
                mirror_stores(&mut body, copy.name, item.variable, &Expr::bool(true));
            } else if last_values.contains(&item.variable) && !is_scalar(code, item) {
                let is_last = code.value(".is_last", when_last(item.variable));
                mirror_stores(&mut body, copy.name, item.variable, &is_last);
            }
            if let Some(&flag) = was_set.get(&item.variable) {
                code.push(StatementKind::Declare(flag));
                code.set(flag, Expr::bool(false));
            }
            // A copy that the user did not ask for must not hide the value from before the loop.
            if copy.is_single() && exposed.contains(&item.variable) && !named.contains(item) {
                copy.copy_in(code);
            } else if keeps_last(code, item) && !was_set.contains_key(&item.variable) {
                code.when(when_last(item.variable), |code| copy.copy_in(code));
            }
        }
        code.append(body);
        for (item, copy) in items.iter().zip(&copies) {
            let is_set = was_set.get(&item.variable).map(|flag| code.function.load(*flag));
            let is_last = keeps_last(code, item).then(|| when_last(item.variable));
            if let Some(is_kept) = is_set.into_iter().chain(is_last).reduce(Expr::and) {
                let (original, value) = (code.function.place(item.variable), code.get(copy.name));
                code.when(is_kept, |code| match is_parallel && !was_set.contains_key(&item.variable) {
                    true => store_result(code, original, value),
                    false => code.assign(original, value),
                });
            }
        }
    });
    for reduction in counted.facts.reductions.clone() {
        if counted.facts.parallel && !reduction.operator.locates() && is_read_between_loops(&counted.body, &reduction) {
            // Each thread has a part of the result, to which inner loops just add. The threads of this iteration have to
            // agree on one value, so they work on a copy of their leader's part.
            counted.body =
                code.nested(|code| PrivateCopy::work_on_copy(code, &reduction.item, std::mem::take(&mut counted.body)));
        }
    }
}

/// Whether the body has parallel loops, and looks at the partial result outside those that carry the reduction on.
fn is_read_between_loops(body: &Block, reduction: &Reduction) -> bool {
    let (operator, variable) = (reduction.operator.plain(), reduction.item.variable);
    let carries_on = |other: &Reduction| (other.operator.plain(), other.item.variable) == (operator, variable);
    let mut rest = if has_loop(body, |inner| inner.facts.parallel) { body.clone() } else { return false };
    walk_block_mut(&mut rest, &mut |statement| {
        if let StatementKind::Loop(inner) = &mut statement.kind
            && inner.facts.reductions.iter().any(carries_on)
        {
            // A loop that runs in order works on the same copy.
            if inner.facts.parallel { inner.body.clear() } else { inner.clauses = None }
        }
    });
    updates(&rest).get(&variable).is_some_and(|update| update.map(ReductionOp::plain) != Some(operator))
}

/// The private variables that only some iterations set, and whose originals get those values.
#[derive(Default)]
struct StoredBack {
    /// For each scalar, the flag that says whether this iteration has set it.
    was_set: HashMap<VarId, VarId>,
    /// The arrays, each store to which is made to the original too.
    mirrored: Vec<VarId>,
}

impl StoredBack {
    /// Takes out of `items` those that are left to an inner loop.
    fn prepare(
        function: &mut Function,
        counted: &mut Loop,
        last_values: &[VarId],
        items: &mut Vec<Private>,
    ) -> StoredBack {
        let mut stored = StoredBack::default();
        let stored_back = counted.facts.stored_back.clone();
        // Kernels still have to know which scalars several iterations may store, to let the last of those win.
        let is_contested =
            |variable: &VarId| function.variables[*variable].is_scalar() && !last_values.contains(variable);
        counted.facts.stored_back.retain(is_contested);
        for variable in stored_back {
            if !last_values.contains(&variable) && leave_to_inner_loop(&mut counted.body, variable) {
                items.retain(|item| item.variable != variable);
            } else if !function.variables[variable].is_scalar() {
                stored.mirrored.push(variable);
            } else if items.contains(&Private::whole(variable)) && assigned_variables(&counted.body).contains(&variable)
            {
                let flag = function.add_local(".was_set", Type::Bool);
                flag_stores(function, &mut counted.body, variable, flag);
                stored.was_set.insert(variable, flag);
            }
        }
        stored
    }
}

/// Where only one inner loop uses the variable, and has copies of it, those can go straight to the original.
fn leave_to_inner_loop(body: &mut Block, variable: VarId) -> bool {
    let mut users = body.iter_mut().filter(|statement| used_variables(slice::from_ref(statement)).contains(&variable));
    let (Some(user), None) = (users.next(), users.next()) else { return false };
    let is_in_bounds = user.expressions().iter().any(|bound| bound.variables().contains(&variable));
    match &mut user.kind {
        StatementKind::Loop(inner) if inner.facts.keeps(variable) && !is_in_bounds => {
            inner.facts.last_values.retain(|other| *other != variable);
            inner.facts.stored_back.retain(|other| *other != variable);
            inner.facts.stored_back.push(variable);
            true
        }
        _ => false,
    }
}

/// Makes each store to the copy of an array or a record to the original too, if `condition` holds. The other elements
/// are left alone, since other iterations or other names may be storing to them.
fn mirror_stores(block: &mut Block, copy: VarId, original: VarId, condition: &Expr) {
    for mut statement in std::mem::take(block) {
        if let StatementKind::Loop(inner) = &mut statement.kind
            && inner.facts.reductions.iter().any(|reduction| reduction.item.variable == copy)
        {
            // The stores of a parallel reduction are partial results.
            inner.facts.parallel = false;
        }
        statement.blocks_mut().into_iter().for_each(|inner| mirror_stores(inner, copy, original, condition));
        let span = statement.span.clone();
        let mirror = |place: Place, value: Expr| match condition.as_integer() {
            Some(_) => Statement::assign(&span, place, value),
            None => Statement::when(&span, condition.clone(), vec![Statement::assign(&span, place, value)]),
        };
        let places = statement.destination().and_then(|place| Some((place.clone(), moved(place, copy, original)?)));
        match (places, &statement.kind) {
            (Some((_, other)), StatementKind::Assign { value, .. }) => {
                block.extend([mirror(other, value.clone()), statement])
            }
            (Some((own, other)), _) => block.extend([statement, mirror(other, own.load())]),
            (None, _) => block.push(statement),
        }
    }
}

/// The same part of `to`, if the place is a part of `from`.
fn moved(place: &Place, from: VarId, to: VarId) -> Option<Place> {
    let mut moved = place.clone();
    let mut root = &mut moved.root;
    while let Root::Target { pointer, .. } = root {
        let mut pointer = pointer;
        while let Expr { kind: ExprKind::Binary(BinaryOp::Offset, ..), .. } = pointer {
            pointer = pointer.children_mut().swap_remove(0);
        }
        let ExprKind::AddressOf(inner) = &mut pointer.kind else { return None };
        root = &mut inner.root;
    }
    (std::mem::replace(root, Root::Variable(to)) == Root::Variable(from)).then_some(moved)
}

/// Sets the flag wherever the block gives the variable a value that is kept.
fn flag_stores(function: &Function, block: &mut Block, variable: VarId, flag: VarId) {
    for mut statement in std::mem::take(block) {
        let facts = statement.as_loop().map(|inner| &inner.facts);
        let is_hidden = facts.is_some_and(|f| f.private.contains(&Private::whole(variable)) && !f.keeps(variable));
        let is_reduced = facts
            .is_some_and(|f| f.reductions.iter().any(|r| r.item == Private::whole(variable) && !r.operator.locates()));
        let set = statement.destination().and_then(Place::root_variable).or(statement.implied_result());
        if is_reduced || set == Some(variable) {
            block.push(Statement::assign(&statement.span, function.place(flag), Expr::bool(true)));
        } else if !is_hidden {
            statement.blocks_mut().into_iter().for_each(|inner| flag_stores(function, inner, variable, flag));
        }
        block.push(statement);
    }
}
