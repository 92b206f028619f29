//! Turns the private variables of loops into variables that their bodies declare.

use crate::analysis::exposed_reads;
use crate::builder::{Arithmetic, Builder, Code};
use crate::replica::Replica;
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
    let last_index = counted.first.clone() + (counted.trips() - 1) * counted.step.clone();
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
    counted.body = code.nested(|code| {
        code.span = span.clone();
        let replicas: Vec<_> = items.iter().map(|item| Replica::declare(code, item)).collect();
        for (item, replica) in items.iter().zip(&replicas) {
            replica.redirect(&mut code.function, &mut body);
            if mirrored.contains(&item.variable) {
                mirror_stores(&mut body, replica.name, item.variable);
            }
            if let Some(&flag) = was_set.get(&item.variable) {
                code.push(StatementKind::Declare(flag));
                code.set(flag, Expr::bool(false));
            }
            // A copy that the user did not ask for must not hide the value from before the loop.
            if replica.is_single() && exposed.contains(&item.variable) && !named.contains(item) {
                replica.copy_in(code);
            } else if last_values.contains(&item.variable) && !was_set.contains_key(&item.variable) {
                code.when(when_last(item.variable), |code| replica.copy_in(code));
            }
        }
        code.append(body);
        for (item, replica) in items.iter().zip(&replicas) {
            let is_set = was_set.get(&item.variable).map(|flag| code.function.load(*flag));
            let is_last = last_values.contains(&item.variable).then(|| when_last(item.variable));
            if let Some(is_kept) = is_set.into_iter().chain(is_last).reduce(Expr::and) {
                code.when(is_kept, |code| replica.copy_out(code));
            }
        }
    });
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
        for variable in std::mem::take(&mut counted.facts.stored_back) {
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

/// Iterations may store to different parts of an array or a record, so each store goes to the original as well.
fn mirror_stores(block: &mut Block, copy: VarId, original: VarId) {
    for mut statement in std::mem::take(block) {
        if let StatementKind::Assign { place, value } = &statement.kind
            && place.root_variable() == Some(copy)
        {
            let place = Place { root: Root::Variable(original), ..place.clone() };
            block.push(Statement::assign(&statement.span, place, value.clone()));
        }
        statement.blocks_mut().into_iter().for_each(|inner| mirror_stores(inner, copy, original));
        block.push(statement);
    }
}

/// Sets the flag wherever the block gives the variable a value that is kept.
fn flag_stores(function: &Function, block: &mut Block, variable: VarId, flag: VarId) {
    for mut statement in std::mem::take(block) {
        let facts = statement.as_loop().map(|inner| &inner.facts);
        let is_hidden = facts.is_some_and(|f| f.private.contains(&Private::whole(variable)) && !f.keeps(variable));
        let is_reduced = facts.is_some_and(|f| f.reductions.iter().any(|r| r.item == Private::whole(variable)));
        let set = statement.destination().and_then(Place::root_variable).or(statement.implied_result());
        if is_reduced || set == Some(variable) {
            block.push(Statement::assign(&statement.span, function.place(flag), Expr::bool(true)));
        } else if !is_hidden {
            statement.blocks_mut().into_iter().for_each(|inner| flag_stores(function, inner, variable, flag));
        }
        block.push(statement);
    }
}
