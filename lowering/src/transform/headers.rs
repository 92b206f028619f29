//! What a loop's header means, spelled out so that threads can evaluate it at any time and in any order.
//!
//! The source evaluates a header once, before the first iteration. In a kernel each thread does so for itself, when
//! other threads may be well into the loop. So a bound that the body can change is saved first:
//!
//! ```text
//! for i = 1, pending[j]          .bound = pending[j]
//!   pending[j] = 0          =>   for i = 1, .bound
//!                                  pending[j] = 0
//! ```

use super::nests::{as_loop_mut, only_statement};
use crate::analysis::{Context, Liveness, Memory};
use crate::usage::{self, is_closed, jumps, local_copy};
use acc_ir::*;
use std::collections::{HashMap, HashSet};

/// The loop directly around a block, if it is parallel and the block is only its next loop.
type Outer = Option<VarId>;

pub fn save_changing_bounds(function: &mut Function, memory: &Memory, block: &mut Block) {
    save_in_block(function, memory, block, None, false);
}

fn save_in_block(function: &mut Function, memory: &Memory, block: &mut Block, outer: Outer, is_in_kernel: bool) {
    for mut statement in std::mem::take(block) {
        let span = statement.span.clone();
        if let Some(counted) = as_loop_mut(&mut statement) {
            block.extend(save_bounds(function, memory, counted, &span, outer, is_in_kernel));
            let is_tight = counted.facts.parallel && only_statement(&counted.body).is_some();
            let (index, is_in_kernel) = (counted.variable, is_in_kernel || counted.facts.parallel);
            save_in_block(function, memory, &mut counted.body, is_tight.then_some(index), is_in_kernel);
        } else {
            for inner in statement.blocks_mut() {
                save_in_block(function, memory, inner, None, is_in_kernel);
            }
        }
        block.push(statement);
    }
}

/// Returns the statements to put before the loop.
fn save_bounds(
    function: &mut Function,
    memory: &Memory,
    counted: &mut Loop,
    span: &Span,
    outer: Outer,
    is_in_kernel: bool,
) -> Block {
    let is_parallel = counted.facts.parallel;
    if !is_parallel && counted.facts.last_values.is_empty() && counted.header.wide.is_none() {
        return Vec::new();
    }
    let mut effects = memory.effects(&counted.body);
    effects.assigned.insert(counted.variable);
    let bounds = [&counted.first, &counted.last, &counted.step];
    let is_in_band = is_parallel && outer.is_some_and(|outer| !bounds.iter().any(|b| b.variables().contains(&outer)));
    // A wide loop's body will compute the index from `first` and `step`, and should not load them each time.
    let is_repeated = counted.header.wide.is_some() && (is_in_kernel || !is_parallel) && !is_in_band;
    let Loop { first, last, step, header, .. } = counted;
    let mut saves = Vec::new();
    for (bound, is_fixed, is_repeated) in
        [(first, false, is_repeated), (last, header.has_fixed_limit, false), (step, header.has_fixed_limit, false)]
    {
        let mut reads = memory.reads(bound);
        let is_costly = is_repeated && !reads.memory.is_empty();
        if is_in_band {
            // One iteration of the outer loop would change the bound of another, if two names met.
            reads.memory.retain(|read| effects.stores.iter().any(|store| store.location == read.location));
        }
        if is_fixed {
            // The scalars still count: substitution may have put in one that the body sets.
            reads.memory.clear();
        }
        if is_costly || memory.changes(&effects, &reads) {
            let saved = function.add_local(".bound", Type::I64);
            let value = std::mem::replace(bound, function.load(saved));
            saves.push(Statement::new(span, StatementKind::Declare(saved)));
            saves.push(Statement::assign(span, function.place(saved), value));
        }
    }
    saves
}

/// Where a section in a loop's clause starts is needed before the loop and after it. If that is read from memory, a
/// statement reads it once, which also shows the load to every analysis.
pub fn save_section_starts(function: &mut Function, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| save_section_starts(function, inner));
        let span = statement.span.clone();
        let clauses = as_loop_mut(&mut statement).and_then(|counted| counted.clauses.as_mut());
        let items = clauses.into_iter().flat_map(|clauses| {
            clauses.private.iter_mut().chain(clauses.reductions.iter_mut().map(|reduction| &mut reduction.item))
        });
        for Run { first, .. } in items.filter_map(|item| item.run.as_mut()) {
            if usage::loads_element(first) {
                let saved = function.add_local(".start", first.ty.clone());
                let value = std::mem::replace(first, function.load(saved));
                block.push(Statement::new(&span, StatementKind::Declare(saved)));
                block.push(Statement::assign(&span, function.place(saved), value));
            }
        }
        block.push(statement);
    }
}

/// The index of a loop with a directive is private, so the variable of that name outside keeps its value. A loop that
/// is meant to run in order is left alone: programs read the index at which it stopped.
pub fn privatize_indices(function: &mut Function, region: &mut Region) {
    let context = Context::new(function, region, &Default::default());
    let (liveness, mut chosen) = (Liveness::new(&region.body, &context.live_out), HashSet::new());
    walk_block(&region.body, &mut |statement| {
        let Some(counted) = statement.as_loop().filter(|counted| is_closed(&counted.body, &jumps(&counted.body)))
        else {
            return;
        };
        let clauses = counted.clauses.iter().filter(|c| matches!(c.mode, LoopMode::Auto | LoopMode::Independent));
        let clauses = clauses.filter(|clauses| !clauses.keeps_index);
        let covered = clauses.map(|clauses| 1 + clauses.inner_loops as usize).sum();
        let nest = std::iter::successors(Some(counted), |outer| outer.body.iter().find_map(Statement::as_loop));
        let is_read = |inner: &&Loop| liveness.after(inner).contains(&inner.variable);
        chosen.extend(nest.take(covered).filter(|inner| !inner.header.takes_over_index).filter(is_read).map(Loop::id));
    });
    walk_block_mut(&mut region.body, &mut |statement| {
        if let Some(counted) = as_loop_mut(statement).filter(|counted| chosen.contains(&counted.id())) {
            let own = local_copy(function, counted.variable);
            usage::rename(function, &mut counted.body, &HashMap::from([(counted.variable, own)]));
            counted.variable = own;
        }
    });
}
