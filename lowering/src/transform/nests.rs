//! What the loop transformations share. Each builds its result on a copy and has it analysed afresh, and keeps
//! it only if the loops come out as hoped, so that their legality rests on the one dependence test.

use crate::analysis::{Context, annotate};
pub use crate::usage::{has_loop, only_statement};
use acc_ir::*;
use acc_source::Diagnostics;
use std::collections::BTreeSet;
use std::slice;

/// A larger body would need so many registers that fewer threads could run.
pub const MOST_FUSED_STATEMENTS: usize = 24;

/// The outermost loop and those tightly nested in it, as far as they are parallel.
pub fn parallel_band(statement: &Statement) -> Vec<&Loop> {
    let (mut band, mut body) = (Vec::new(), slice::from_ref(statement));
    while let Some(only) = only_statement(body)
        && let Some(counted) = only.as_loop().filter(|counted| counted.facts.parallel)
    {
        band.push(counted);
        body = &counted.body;
    }
    band
}

/// Whether analysis found the loop parallel, in which case its assumptions cover every pair of names in it.
pub fn is_proved_parallel(counted: &Loop) -> bool {
    counted.facts.parallel && counted.clauses.as_ref().is_none_or(|clauses| clauses.mode == LoopMode::Auto)
}

pub fn as_loop_mut(statement: &mut Statement) -> Option<&mut Loop> {
    match &mut statement.kind {
        StatementKind::Loop(counted) => Some(counted),
        _ => None,
    }
}

/// The body inside `depth` tightly nested loops.
pub fn body_at(statement: &mut Statement, depth: usize) -> &mut Block {
    let body = &mut as_loop_mut(statement).expect("the nest is that deep").body;
    if depth == 1 { body } else { body_at(body.last_mut().expect("the nest is that deep"), depth - 1) }
}

/// The statement inside `depth` tightly nested loops.
pub fn statement_at(statement: &mut Statement, depth: usize) -> &mut Statement {
    if depth == 0 { statement } else { body_at(statement, depth).last_mut().expect("the nest is that deep") }
}

/// Whether the loop's directive has a `private` or `reduction` clause.
pub fn has_items(counted: &Loop) -> bool {
    counted.clauses.as_ref().is_some_and(|clauses| !(clauses.private.is_empty() && clauses.reductions.is_empty()))
}

/// Such an array may have no storage on the device, which a fresh analysis of changed loops might come to need.
pub fn has_inferred_work_array(context: &Context, nest: &Statement) -> bool {
    has_loop(slice::from_ref(nest), |counted| {
        let is_named = |item| counted.clauses.as_ref().is_some_and(|clauses| clauses.private.contains(item));
        counted.facts.private.iter().any(|item| !context.memory.is_scalar(item.variable) && !is_named(item))
    })
}

/// Visits the blocks that the host steps through, which are those outside every parallel loop, innermost first.
pub fn for_each_host_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for statement in block.iter_mut().filter(|statement| parallel_band(statement).is_empty()) {
        statement.blocks_mut().into_iter().for_each(|inner| for_each_host_block(inner, visit));
    }
    visit(block);
}

pub fn analyse(function: &mut Function, context: &Context, nest: &mut Statement, live_after: &BTreeSet<VarId>) {
    // The first analysis has already warned of the user's own loops.
    annotate(function, context, slice::from_mut(nest), Some(live_after), &mut Diagnostics::default());
}

/// Whether the loop's bounds, and the sizes and sections in its clauses, are the same before, during and after the block.
pub fn has_steady_bounds(context: &Context, counted: &Loop, block: &[Statement]) -> bool {
    let effects = context.memory.effects(block);
    let mut bounds = counted.sizes_in_clauses().chain([&counted.first, &counted.last, &counted.step]);
    bounds.all(|bound| context.memory.is_invariant(bound, &effects))
}

pub fn has_same_range(ours: &Loop, theirs: &Loop) -> bool {
    (&ours.first, &ours.last, &ours.step, ours.header.wide)
        == (&theirs.first, &theirs.last, &theirs.step, theirs.header.wide)
}

/// How many statements, at any depth, are more than declarations.
pub fn work_in(block: &[Statement]) -> usize {
    let mut count = 0;
    walk_block(block, &mut |statement| count += usize::from(!matches!(statement.kind, StatementKind::Declare(_))));
    count
}

/// Whether the index moves some store of the block from one element to the next.
pub fn is_contiguous(index: VarId, block: &[Statement]) -> bool {
    fn is_term(index: VarId, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Convert(operand) => is_term(index, operand),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right) => {
                is_term(index, left) || is_term(index, right)
            }
            _ => expr.as_variable() == Some(index),
        }
    }
    any_statement(block, &mut |statement| {
        let fastest =
            statement.destination().and_then(|place| place.steps.iter().rfind(|step| matches!(step, Step::Index(_))));
        matches!(fastest, Some(Step::Index(subscript)) if is_term(index, &subscript.index))
    })
}
