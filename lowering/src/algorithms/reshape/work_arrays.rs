//! Keeps in shared memory the private arrays that an iteration updates at places which its data choose, as a table of
//! reactions does to a cell's species. No register can hold those, and each store to a stack goes through to the L2 cache.
//!
//! Every thread still has its own copy. The copies lie element by element side by side, so that each keeps to its bank.
//!
//! ```text
//! for i:                                 for tile (gangs):
//!   declare w[48]                          declare w'[48][32]
//!   for r: w[part[r]] += ...               for lane: for r: w'[part[r]][lane] += ...
//! ```

use super::super::{Expander, in_order};
use super::{Declined, Nest, Outcome, SHARED_BYTES, each_thread, require};
use crate::builder::{Arithmetic, Builder};
use crate::usage::{addressed_variables, cost, is_memory, loaded_places, stored_places, substitute, usual_trips};
use acc_abi::gpu::WARP;
use acc_ir::*;
use std::collections::BTreeSet;

/// The `cost` of an iteration for each such store, up to which those decide its time. Shared memory leaves room for fewer
/// threads, which other work would miss.
const COST_FOR_A_STORE: i64 = 40;

pub fn expand(expander: &mut Expander, nest: &Nest) -> Outcome {
    let (function, lanes) = (&expander.code.function, nest.lanes());
    let mut body = in_order(nest.body);
    let arrays =
        chosen_arrays(function, &body, nest.is_eager).filter(|_| nest.has_one_level()).ok_or(Declined::Unrelated)?;
    require(lanes.step.as_integer() == Some(1), Declined::Step)?;
    let (iterations, most_threads) = (nest.iterations(expander)?, nest.staging_threads()?);
    let bytes: i64 = arrays.iter().filter_map(|array| bytes_of(&function.variables[*array])).sum();
    let fitting = 1 << (SHARED_BYTES / bytes).max(1).ilog2();
    let threads = if nest.plain.block[0].is_none() { most_threads.min(fitting).max(WARP) } else { most_threads };
    require(bytes * threads <= SHARED_BYTES, Declined::SharedMemory)?;

    let names: BTreeSet<_> = arrays.iter().map(|array| format!("'{}'", function.variables[*array].name)).collect();
    let pays = (!lanes.trips().below(threads)).and(iterations.above(expander.units.clone() * threads));
    expander.launch_if(Expr::bool(true), pays, nest, |this| {
        let (depth, extent) = (nest.band.len(), Expr::index(threads));
        let kernel = nest.kernel_of_tiles(&mut this.code, threads, depth, extent, |code, first, count| {
            let copies: Vec<_> = arrays.iter().map(|array| add_copies(&mut code.function, *array, threads)).collect();
            copies.iter().for_each(|copies| code.push(StatementKind::Declare(*copies)));
            each_thread(code, threads, nest.facts_around(&body), |code, thread| {
                for (array, copies) in arrays.iter().zip(copies) {
                    use_copy(&mut body, *array, copies, threads, &thread);
                }
                substitute(&mut body, &[(lanes.variable, first + thread.clone().convert(Type::I64))]);
                code.when(thread.below(count), |code| code.append(body));
            });
        });
        this.launch(kernel, false);
    })?;
    Ok(format!("Private {} kept in shared memory for large sizes", Vec::from_iter(names).join(", ")))
}

fn bytes_of(array: &Variable) -> Option<i64> {
    let is_word = (array.ty.is_integer() || array.ty.is_float()) && [4, 8].contains(&array.ty.size());
    let elements = array.elements()?.as_integer().filter(|count| (1..SHARED_BYTES).contains(count));
    elements.filter(|_| is_word && !array.is_scalar()).map(|count| count * array.ty.size() as i64)
}

/// Those that have subscripts from data. Nothing unless the stores to such elements are much of the work.
fn chosen_arrays(function: &Function, body: &Block, is_eager: bool) -> Option<Vec<VarId>> {
    let (declared, addressed) = (declared_variables(body), addressed_variables(body));
    let places = [loaded_places(body), stored_places(body)].concat();
    let is_element = |place: &Place, array: VarId| {
        place.ty == function.variables[array].ty
            && place.steps.len() == function.variables[array].dimensions.len()
            && place.steps.iter().all(|step| matches!(step, Step::Index(_)))
    };
    let mut computed = BTreeSet::new();
    walk_block(body, &mut |statement| computed.extend(statement.destination().and_then(Place::as_variable)));
    let is_data = |inner: &Place| {
        !inner.steps.is_empty()
            || is_memory(function, inner)
            || inner.as_variable().is_some_and(|own| computed.contains(&own))
    };
    let is_chosen =
        |place: &Place| place.operands().iter().any(|at| at.any(&mut |part| part.as_load().is_some_and(is_data)));
    let can_move = |array: &VarId| {
        let mut own = places.iter().filter(|place| place.root_variable() == Some(*array));
        bytes_of(&function.variables[*array]).is_some()
            && !addressed.contains(array)
            && own.clone().all(|place| is_element(place, *array))
            && own.any(is_chosen)
    };
    let arrays: Vec<_> = declared.into_iter().filter(can_move).collect();
    let is_scattered =
        |place: &Place| place.root_variable().is_some_and(|own| arrays.contains(&own)) && is_chosen(place);
    let stores = if arrays.is_empty() { 0 } else { count_stores(body, &is_scattered) };
    (cost(body) < stores * COST_FOR_A_STORE || is_eager && stores > 0).then_some(arrays)
}

/// How many a pass over the block makes, with loops as long as `cost` takes them to be.
fn count_stores(block: &[Statement], counts: &impl Fn(&Place) -> bool) -> i64 {
    let count = |statement: &Statement| {
        let inner: i64 = statement.blocks().into_iter().map(|inner| count_stores(inner, counts)).sum();
        (i64::from(statement.destination().is_some_and(counts)) + usual_trips(statement) * inner).min(1 << 30)
    };
    block.iter().map(count).sum()
}

/// An array with one more dimension, the fastest, for the threads.
fn add_copies(function: &mut Function, array: VarId, threads: i64) -> VarId {
    let mut copies = function.variables[array].clone();
    copies.dimensions.iter_mut().for_each(|dimension| dimension.stride = dimension.stride.clone() * threads);
    copies.dimensions.extend(Dimension::dense(&copies.ty, &[Expr::index(threads)]));
    function.add_variable(copies)
}

fn use_copy(body: &mut Block, array: VarId, copies: VarId, threads: i64, thread: &Expr) {
    let is_declaration = |statement: &Statement| matches!(statement.kind, StatementKind::Declare(own) if own == array);
    body.retain(|statement| !is_declaration(statement));
    walk_block_mut(body, &mut |statement| {
        statement.blocks_mut().into_iter().for_each(|inner| inner.retain(|statement| !is_declaration(statement)))
    });
    walk_places_mut(body, &mut |place| {
        if place.root_variable() == Some(array) {
            for step in &mut place.steps {
                if let Step::Index(subscript) = step {
                    subscript.stride = subscript.stride.clone() * threads;
                }
            }
            *place = Place { root: Root::Variable(copies), ..place.clone() }.element(thread.clone());
        }
    });
}
