//! Gives every loop an index of its own, so that the index names the loop and never outlives it.
//! Where the program reads the old variable afterwards, a plain assignment sets it.
//!
//! ```text
//! for i = 1 to n: a[i] = 0    =>    for i' = 1 to n: a[i'] = 0
//! last = i                          i = max(n + 1, 1); last = i
//! ```

use crate::analysis::exposed_reads;
use crate::builder::Arithmetic;
use crate::usage::{self, has_labels, local_copy, reads_memory};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};

/// `live` holds the variables that are read after the block.
pub fn isolate_indices(function: &mut Function, block: &mut Block, live: &BTreeSet<VarId>) {
    isolate_block(function, block, live);
    let used = &used_variables(block) | &usage::extent_variables(function, block);
    drop_declarations(block, &used);
}

fn drop_declarations(block: &mut Block, used: &BTreeSet<VarId>) {
    block.retain(|statement| !matches!(statement.kind, StatementKind::Declare(variable) if !used.contains(&variable)));
    block.iter_mut().flat_map(Statement::blocks_mut).for_each(|inner| drop_declarations(inner, used));
}

/// Returns how many of the block's last statements only set an old index.
fn isolate_block(function: &mut Function, block: &mut Block, live: &BTreeSet<VarId>) -> usize {
    let mut live = live.clone();
    if has_labels(block) {
        block.iter().for_each(|statement| live.extend(exposed_reads(std::slice::from_ref(statement))));
    }
    let (mut reversed, mut trailing) = (Vec::new(), None);
    for mut statement in std::mem::take(block).into_iter().rev() {
        let reads = exposed_reads(std::slice::from_ref(&statement));
        let span = statement.span.clone();
        let (before, after) = match &mut statement.kind {
            StatementKind::Loop(counted) => isolate_loop(function, counted, &span, &live),
            _ => {
                let live = &live | &reads;
                for inner in statement.blocks_mut() {
                    isolate_block(function, inner, &live);
                }
                (Vec::new(), Vec::new())
            }
        };
        trailing.get_or_insert(after.len());
        reversed.extend(after.into_iter().rev().chain([statement]).chain(before.into_iter().rev()));
        live.extend(reads);
    }
    block.extend(reversed.into_iter().rev());
    trailing.unwrap_or(0)
}

/// Returns the statements to put before the loop, and after it.
fn isolate_loop(function: &mut Function, counted: &mut Loop, span: &Span, live: &BTreeSet<VarId>) -> (Block, Block) {
    let (old, new) = (counted.variable, local_copy(function, counted.variable));
    counted.variable = new;
    usage::rename(function, &mut counted.body, &HashMap::from([(old, new)]));
    counted.facts.private.retain(|item| item.variable != old);

    let carried = exposed_reads(&counted.body);
    let mut inner_live = live | &carried;
    if counted.facts.parallel {
        let kept = |item: &&Private| counted.facts.keeps(item.variable);
        for item in counted.facts.private.iter().filter(|item| !kept(item)) {
            inner_live.remove(&item.variable);
        }
    }
    let trailing = isolate_block(function, &mut counted.body, &inner_live);
    let (mut before, mut after) = (Vec::new(), hoist_final_values(function, counted, span, trailing, &carried));
    if !live.contains(&old) {
        return (before, after);
    }

    // A jump out must find the old index set, and the bounds may read that.
    if !usage::is_closed(&counted.body, &usage::jumps(&counted.body)) {
        counted.body.insert(0, Statement::assign(span, function.place(old), function.load(new)));
    }
    let mut end = counted.index_after(counted.trips());
    if !counted.facts.parallel && !is_invariant(function, counted, &end) {
        let saved = function.add_local(".end", Type::I64);
        before.push(Statement::new(span, StatementKind::Declare(saved)));
        before.push(Statement::assign(span, function.place(saved), end));
        end = function.load(saved);
    }
    after.push(Statement::assign(span, function.place(old), end.convert(function.variables[old].ty.clone())));
    (before, after)
}

/// Moves the final values of inner indices out of the loop where they are the same on every trip, which keeps
/// a perfect nest perfect.
fn hoist_final_values(
    function: &Function,
    counted: &mut Loop,
    span: &Span,
    trailing: usize,
    carried: &BTreeSet<VarId>,
) -> Block {
    let (rest, finals) = counted.body.split_at(counted.body.len() - trailing);
    let set = assigned_variables(finals);
    let mut movable = counted.facts.parallel && trailing > 0 && set.is_disjoint(carried);
    movable &= set.is_disjoint(&(&used_variables(rest) | &declared_variables(rest)));
    // Outside the loop, the name of a private section leads to the original.
    let read = &used_variables(finals) - &set;
    movable &= counted.facts.private.iter().all(|item| !read.contains(&item.variable));
    walk_expressions(finals, &mut |expr| movable &= is_invariant(function, counted, expr));
    if !movable {
        return Vec::new();
    }
    let finals = counted.body.split_off(counted.body.len() - trailing);
    counted.facts.private.retain(|item| !set.contains(&item.variable));
    counted.facts.last_values.retain(|variable| !set.contains(variable));
    counted.facts.stored_back.retain(|variable| !set.contains(variable));
    vec![Statement::when(span, counted.trips().above(0), finals)]
}

fn is_invariant(function: &Function, counted: &Loop, expr: &Expr) -> bool {
    let variables = expr.variables();
    let through_memory = usage::loads_element(expr);
    !variables.contains(&counted.variable)
        && variables.is_disjoint(&assigned_variables(&counted.body))
        && (counted.facts.parallel || !(through_memory && reads_memory(function, expr)))
}
