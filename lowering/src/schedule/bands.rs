//! Finds the runs of nested parallel loops that can be scheduled as one, and says what a loop may take.

use super::KernelSource;
use crate::analysis::{updates, written_roots};
use crate::builder::product;
use crate::usage::{
    addressed_variables, base_variable, cost, has_effect, has_loop, is_memory, loaded_places, outer_assignments,
    owned_variables,
};
use acc_abi::gpu::WARP;
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

/// For statements that are known to be loops.
pub fn as_loop(statement: &Statement) -> &Loop {
    statement.as_loop().expect("a band holds only loops")
}

pub fn is_parallel(statement: &Statement) -> bool {
    statement.as_loop().is_some_and(|counted| counted.facts.parallel)
}

/// Whether `gang(static:)` says which gang takes which iteration.
pub fn is_static(counted: &Loop) -> bool {
    counted.clauses.as_ref().is_some_and(|clauses| clauses.gang_chunk.is_some())
}

pub fn is_dealt_alike(counted: &Loop) -> bool {
    counted.clauses.as_ref().is_some_and(|clauses| clauses.is_dealt_alike)
}

/// For a loop that is dealt out like others, how many loops of its band go to the gangs, in their own order.
pub fn alike_depth(source: &KernelSource, counted: &Loop) -> Option<usize> {
    is_dealt_alike(counted).then_some(())?;
    let mut depth = usize::MAX;
    walk_block(&source.body, &mut |statement| {
        if let Some(clauses) =
            statement.as_loop().filter(|other| is_dealt_alike(other)).and_then(|c| c.clauses.as_ref())
        {
            let (covered, band) = (1 + clauses.inner_loops as usize, band_from(statement).len());
            depth = if band < covered { depth.min(band) } else { depth };
        }
    });
    counted.clauses.as_ref().map(|clauses| depth.min(1 + clauses.inner_loops as usize))
}

/// The longest band that starts at a parallel loop.
pub fn band_from(outermost: &Statement) -> Vec<&Statement> {
    let mut band = vec![outermost];
    let mut indices = BTreeSet::from([as_loop(outermost).variable]);
    while let [inner] = as_loop(band[band.len() - 1]).body.as_slice()
        && is_parallel(inner)
        && !lanes_would_take_turns(&band, inner)
        && inner.expressions().iter().all(|bound| bound.variables().is_disjoint(&indices))
        && as_loop(inner).facts.reductions.iter().all(|item| as_loop(outermost).facts.reductions.contains(item))
    {
        indices.insert(as_loop(inner).variable);
        band.push(inner);
    }
    band
}

/// Lanes that update one location atomically take turns, so a short, light loop of such updates is quicker on one
/// thread. That holds only while the loops around it have iterations enough for the whole device.
fn lanes_would_take_turns(band: &[&Statement], inner: &Statement) -> bool {
    const LIGHT_BODY: i64 = 20;
    const ENOUGH_THREADS: i64 = 1 << 16;
    let counted = as_loop(inner);
    let contends = &mut |statement: &Statement| {
        let StatementKind::Atomic { target, update: Some(_), .. } = &statement.kind else { return false };
        let read = target.clone().address().variables();
        !read.contains(&counted.variable) && read.is_disjoint(&declared_variables(&counted.body))
    };
    let threads = || product(band.iter().map(|outer| as_loop(outer).trips())).as_integer();
    let is_collapsed = as_loop(band[0]).clauses.iter().any(|clauses| clauses.inner_loops as usize >= band.len());
    any_statement(&counted.body, contends)
        && counted.trips().as_integer().is_some_and(|trips| trips <= WARP)
        && cost(&counted.body) <= LIGHT_BODY
        && threads().is_none_or(|threads| threads >= ENOUGH_THREADS)
        && Named::on(counted) == Named::default()
        && !is_collapsed
}

/// The parallel loop that does all of a block's work, if the rest only sets scalars.
pub fn sole_nest(function: &Function, block: &[Statement]) -> Option<usize> {
    let works = |statement: &Statement| {
        any_statement(slice::from_ref(statement), &mut |statement| {
            has_effect(function, statement)
                || is_parallel(statement)
                || matches!(statement.kind, StatementKind::Goto(_))
        })
    };
    let mut working = block.iter().enumerate().filter(|(_, statement)| works(statement));
    let (position, statement) = working.next()?;
    (is_parallel(statement) && working.next().is_none()).then_some(position)
}

/// Moves scalar code that stands before a parallel loop's only inner loop into that loop, to make a longer band.
pub fn sink_scalars(function: &Function, block: &mut Block) {
    walk_block_mut(block, &mut |statement| {
        if let StatementKind::Loop(outer) = &mut statement.kind
            && outer.facts.parallel
            && can_sink(function, outer)
            && let Some(mut last) = outer.body.pop()
        {
            last.blocks_mut()[0].splice(0..0, outer.body.drain(..));
            outer.body.push(last);
        }
    });
}

fn can_sink(function: &Function, outer: &Loop) -> bool {
    let Some((inner, before)) = outer.body.split_last() else { return false };
    if before.is_empty() || !is_parallel(inner) || cost(before) > 40 {
        return false;
    }
    let own = declared_variables(before);
    let scalar = |statement: &Statement| match &statement.kind {
        StatementKind::Declare(variable) => function.variables[*variable].is_scalar(),
        StatementKind::Assign { place, .. } => place.as_variable().is_some_and(|variable| own.contains(&variable)),
        _ => false,
    };
    let nest = slice::from_ref(inner);
    let mut varying = own.clone();
    varying.insert(outer.variable);
    before.iter().all(scalar)
        && inner.expressions().iter().all(|bound| bound.variables().is_disjoint(&varying))
        && inner.as_loop().is_some_and(|counted| !reduces_by(counted, &varying))
        && (&assigned_variables(nest) | &addressed_variables(nest)).is_disjoint(&used_variables(before))
        && loads_are_stable(function, before, nest)
}

/// Whether any of the variables says which elements the loop reduces.
fn reduces_by(counted: &Loop, variables: &BTreeSet<VarId>) -> bool {
    counted
        .facts
        .reductions
        .iter()
        .any(|Reduction { item, .. }| variables.contains(&item.variable) || item.moves_with(variables))
}

/// Whether the loop has no results but reductions of scalars, with operators that `suit`.
pub fn has_plain_results(function: &Function, facts: &LoopFacts, suit: fn(ReductionOp) -> bool) -> bool {
    let is_plain = |Reduction { operator, item }: &Reduction| {
        suit(*operator) && item.run.is_none() && function.variables[item.variable].is_scalar()
    };
    facts.stored_back.is_empty() && facts.reductions.iter().all(is_plain)
}

/// Whether the body does more with a reduction's variable than update it. Its iterations then cannot take turns in a thread.
pub fn reads_partial_results(facts: &LoopFacts, body: &[Statement]) -> bool {
    facts.reductions.iter().any(|reduction| updates(body).get(&reduction.item.variable) == Some(&None))
}

/// Whether `writer` cannot change what `reader` loads from memory.
fn loads_are_stable(function: &Function, reader: &[Statement], writer: &[Statement]) -> bool {
    let written = written_roots(function, writer);
    let mut stable = true;
    walk_expressions(reader, &mut |expr| {
        let Some(place) = expr.as_load().filter(|place| is_memory(function, place)) else { return };
        stable &= !written.unknown
            && match &place.root {
                Root::Variable(variable) => {
                    !written.variables.contains(variable)
                        && function.variables[*variable].host().is_some_and(|host| host.aliasing == Aliasing::Exclusive)
                }
                Root::Target { pointer, aliasing } => {
                    *aliasing == Aliasing::Exclusive && pointer.variables().is_disjoint(&written.targets)
                }
            };
    });
    stable
}

/// The levels that a loop's clauses name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Named {
    pub gang: bool,
    pub worker: bool,
    pub vector: bool,
}

impl Named {
    pub fn on(counted: &Loop) -> Named {
        counted.clauses.as_ref().map_or(Named::default(), |clauses| Named {
            gang: clauses.gang.is_some(),
            worker: clauses.worker.is_some(),
            vector: clauses.vector.is_some(),
        })
    }

    /// What the parallel loops in the block name.
    pub fn within(block: &[Statement]) -> Named {
        let names = |level: fn(Named) -> bool| has_loop(block, |inner| inner.facts.parallel && level(Named::on(inner)));
        Named { gang: names(|n| n.gang), worker: names(|n| n.worker), vector: names(|n| n.vector) }
    }

    pub fn threads(self) -> bool {
        self.worker || self.vector
    }
}

/// Whether the loop may write a variable of which each gang has one copy. Its iterations are then independent
/// between gangs, but not within one.
pub fn writes_gang_private(function: &Function, source: &KernelSource, statement: &Statement) -> bool {
    let nest = slice::from_ref(statement);
    let own = owned_variables(&source.body);
    let private = &own - &owned_variables(nest);
    let mut written = outer_assignments(nest);
    let may_reach_own = &mut |inner: &Statement| {
        let is_stray = |place: &Place| {
            is_memory(function, place)
                && (program_data(function, &own, place).is_none() || follows_stored_pointer(function, place))
        };
        matches!(inner.kind, StatementKind::Call { .. }) || inner.destination().is_some_and(is_stray)
    };
    if any_statement(nest, may_reach_own) {
        written.extend(addressed_variables(&source.body));
    }
    // A sum that analysis found in an `auto` loop is one that each gang needs whole.
    let Loop { clauses, facts, .. } = as_loop(statement);
    let is_open = source.redundant && !source.num_gangs.is_empty() && Named::on(as_loop(statement)) == Named::default();
    let auto = clauses.as_ref().filter(|clauses| clauses.mode == LoopMode::Auto && is_open);
    let reductions = auto.map_or(&facts.reductions, |clauses| &clauses.reductions);
    reductions.iter().for_each(|reduction| _ = written.remove(&reduction.item.variable));
    !written.is_disjoint(&private)
}

/// The variable through which a place is reached, if that is the program's and none of the kernel's `own`.
fn program_data(function: &Function, own: &BTreeSet<VarId>, place: &Place) -> Option<VarId> {
    let is_shared = |base: &VarId| {
        let address = function.variables[*base].host().map(|host| host.address.variables());
        !own.contains(base) && address.is_none_or(|address| address.is_disjoint(own))
    };
    base_variable(place).filter(|base| is_memory(function, place) && is_shared(base))
}

/// A gang may have put the address of its own data there.
fn follows_stored_pointer(function: &Function, place: &Place) -> bool {
    let is_stored =
        &mut |part: &Expr| part.ty == Type::Pointer && part.as_load().is_some_and(|from| is_memory(function, from));
    matches!(&place.root, Root::Target { pointer, .. } if pointer.any(is_stored))
}

/// The kernel's variables that hold a gang's own data, or may point to it.
fn own_storage(function: &Function, body: &[Statement]) -> BTreeSet<VarId> {
    let (mut own, addressed) = (owned_variables(body), addressed_variables(body));
    let is_plain = |variable: &VarId| function.variables[*variable].is_scalar() && !addressed.contains(variable);
    own.retain(|variable| !is_plain(variable) || function.variables[*variable].ty == Type::Pointer);
    for pointer in own.clone().into_iter().filter(is_plain) {
        own.remove(&pointer);
        let may_lead_to_own = any_statement(body, &mut |statement| {
            statement.destination().and_then(Place::as_variable) == Some(pointer)
                && !matches!(&statement.kind, StatementKind::Assign { value, .. } if value.variables().is_disjoint(&own))
        });
        own.extend(may_lead_to_own.then_some(pointer));
    }
    own
}

/// For a loop that writes a gang's own data: whether it would show if every gang ran all of it, since it also prints or
/// updates the program's data.
fn must_run_once(function: &Function, source: &KernelSource, statement: &Statement) -> bool {
    let (nest, own) = (slice::from_ref(statement), own_storage(function, &source.body));
    let data = |place: &Place| program_data(function, &own, place);
    let read: Vec<_> = loaded_places(nest).into_iter().filter(|place| data(place).is_some()).collect();
    let may_alias = |place: &Place| matches!(place.root, Root::Target { aliasing: Aliasing::Any, .. });
    let is_read = |stored: &Place| {
        read.iter().any(|loaded| data(loaded) == data(stored) || may_alias(loaded) || may_alias(stored))
    };
    let points_to_data = |argument: &Expr| argument.ty == Type::Pointer && argument.variables().is_disjoint(&own);
    any_statement(nest, &mut |inner| match &inner.kind {
        StatementKind::Print { .. } => true,
        StatementKind::Atomic { target, .. } => data(target).is_some(),
        StatementKind::Call { arguments, .. } if arguments.iter().any(points_to_data) => true,
        _ => inner.destination().is_some_and(|stored| data(stored).is_some() && is_read(stored)),
    })
}

/// The axis of the grid over which a parallel loop is spread, if it is a gang loop. `free` holds the axes that
/// no loop around it has taken.
pub fn gang_axis(function: &Function, source: &KernelSource, statement: &Statement, free: [bool; 3]) -> Option<u8> {
    let counted = as_loop(statement);
    let named = Named::on(counted);
    let sole = sole_nest(function, &source.body).is_some_and(|at| source.body[at].id() == statement.id());
    let clauses = counted.clauses.as_ref();
    let gang = if !source.redundant {
        sole
    } else if named.gang {
        true
    } else if Named::within(&counted.body).gang {
        false
    } else if writes_gang_private(function, source, statement) {
        clauses.is_some() && !named.threads() && must_run_once(function, source, statement)
    } else {
        (clauses.is_some() && !named.threads()) || (sole && source.num_gangs.is_empty())
    };
    let axis = clauses.and_then(|clauses| clauses.gang_dimension).filter(|_| source.redundant).map_or(0, |dim| dim - 1);
    (gang && free[usize::from(axis)]).then_some(axis)
}

/// Whether the user has counted gangs that do nothing but share one loop, so that fewer would give the same results.
pub fn may_have_fewer_gangs(function: &Function, source: &KernelSource) -> bool {
    let is_shared = |at: usize| gang_axis(function, source, &source.body[at], [true; 3]) == Some(0);
    source.num_gangs.len() == 1
        && (source.body.len() == 1 || source.reductions.is_empty())
        && sole_nest(function, &source.body).is_some_and(is_shared)
}

/// For a statement that did not get the gangs: whether analysis took it for a gang loop all the same, and so has not
/// looked for races between the loops inside it.
pub fn keeps_gangs_out(function: &Function, source: &KernelSource, statement: &Statement) -> bool {
    statement.as_loop().is_some_and(crate::analysis::is_gang_loop)
        && !Named::within(&as_loop(statement).body).gang
        && writes_gang_private(function, source, statement)
}

/// Whether the nest's iterations may go to any blocks and threads: the user has neither counted its gangs nor placed
/// the loops of its `band`, and it writes nothing that a gang owns.
pub fn can_take_every_block(function: &Function, source: &KernelSource, root: &Statement, band: &[&Statement]) -> bool {
    let mut clauses = band.iter().filter_map(|statement| as_loop(statement).clauses.as_ref());
    source.num_gangs.is_empty()
        && !clauses.any(|clauses| clauses.gang_chunk.is_some() || clauses.gang_dimension.is_some())
        && gang_axis(function, source, root, [true; 3]).is_some()
        && !writes_gang_private(function, source, root)
}

/// Whether the loop is over a higher dimension of the gangs that the user has counted, and one inside takes a lower.
pub fn leaves_gangs_inside(source: &KernelSource, counted: &Loop) -> bool {
    source.redundant
        && !source.num_gangs.is_empty()
        && counted.clauses.iter().any(|clauses| clauses.gang_dimension.is_some_and(|dim| dim > 1))
        && !Named::on(counted).threads()
        && has_loop(&counted.body, crate::analysis::is_gang_loop)
}

/// The axes that stay free inside a loop on `axis`. Gang dimensions nest from the highest down.
pub fn free_inside(axis: u8) -> [bool; 3] {
    [axis > 0, axis > 1, false]
}
