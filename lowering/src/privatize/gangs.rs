//! Gives each gang the variables that the construct makes private to it.
//!
//! ```text
//! region firstprivate(w) { w[0] += 1 }    =>    region { declare w'; w' = w; w'[0] += 1 }
//! ```

use crate::analysis::{is_gang_loop, written_roots};
use crate::bind::is_firstprivate;
use crate::builder::{Builder, Code};
use crate::private_copy::PrivateCopy;
use crate::schedule::sole_nest;
use crate::usage::{addressed_variables, outer_assignments, owned_variables};
use acc_ir::*;

/// A variable that each gang copies, and whether the copy starts with the original's value.
type GangCopy = (Private, bool);

/// For the `private` clause, and for `firstprivate` data that the region writes. Where there is one gang, the
/// device's copy of `firstprivate` data serves as it is.
pub fn copy_clause_items(code: &mut Code, region: &Region, body: &mut Block, one_gang: bool) {
    let (used, written) = (used_variables(body), written_roots(&code.function, body));
    let addressed = addressed_variables(body);
    let is_written = |item: &&Private| {
        let variable = item.variable;
        let is_data = item.run.is_some() || !code.function.variables[variable].is_scalar();
        let stored = written.variables.contains(&variable) || written.targets.contains(&variable);
        is_data && !one_gang && (stored || written.unknown || addressed.contains(&variable))
    };
    let firstprivate = region.firstprivate.iter().filter(is_written).map(|item| (item.clone(), true));
    let mut copies: Vec<_> = region.private.iter().map(|item| (item.clone(), false)).chain(firstprivate).collect();
    copies.retain(|(item, _)| used.contains(&item.variable));
    declare_copies(code, region, body, &copies);
}

/// In a region that is split into launches, each iteration of a gang loop is a gang of its own.
pub fn copy_work_arrays(code: &mut Code, block: &mut Block, work_arrays: &[(Private, bool)]) {
    for statement in block.iter_mut().filter(|_| !work_arrays.is_empty()) {
        let Some(counted) = statement.as_loop().filter(|counted| is_gang_loop(counted)) else {
            statement.blocks_mut().into_iter().for_each(|inner| copy_work_arrays(code, inner, work_arrays));
            continue;
        };
        let (written, facts) = (written_roots(&code.function, &counted.body), &counted.facts);
        let (used, mut copies) = (used_variables(&counted.body), work_arrays.to_vec());
        copies.retain(|(Private { variable, .. }, _)| {
            let mut own = facts.private.iter().chain(facts.reductions.iter().map(|reduction| &reduction.item));
            let stored = written.variables.contains(variable) || written.targets.contains(variable);
            (stored || written.unknown && used.contains(variable)) && own.all(|item| item.variable != *variable)
        });
        prepend_copies(code, gang_iteration(statement), &copies);
    }
}

/// For the scalars that a `parallel` region gets by value, and sets.
pub fn copy_changed_scalars(code: &mut Code, region: &Region, body: &mut Block) {
    let changed = &outer_assignments(body) | &(&addressed_variables(body) - &owned_variables(body));
    let by_value = |variable: &VarId| {
        let declared = &code.function.variables[*variable];
        matches!(declared.home, Home::Local) && (declared.is_scalar() || is_firstprivate(region, *variable))
    };
    let copies: Vec<_> =
        changed.into_iter().filter(by_value).map(|variable| (Private::whole(variable), true)).collect();
    declare_copies(code, region, body, &copies);
}

fn declare_copies(code: &mut Code, region: &Region, body: &mut Block, copies: &[GangCopy]) {
    let nest = iteration_for_gang(&code.function, region, body);
    let outside: Vec<_> =
        body.iter().enumerate().filter(|(at, _)| Some(*at) != nest).map(|(_, rest)| rest.clone()).collect();
    let mut needed_outside = used_variables(&outside);
    if let Some(counted) = nest.and_then(|at| body[at].as_loop()) {
        needed_outside.extend(counted.facts.reductions.iter().map(|reduction| reduction.item.variable));
        needed_outside.extend([&counted.first, &counted.last, &counted.step].into_iter().flat_map(Expr::variables));
    }
    let (inner, outer): (Vec<_>, Vec<_>) =
        copies.iter().cloned().partition(|(item, _)| nest.is_some() && !needed_outside.contains(&item.variable));
    if let Some(at) = nest {
        prepend_copies(code, gang_iteration(&mut body[at]), &inner);
    }
    prepend_copies(code, body, &outer);
}

/// When the region is one gang loop and the user leaves the number of gangs open, each iteration may be a gang.
/// Its private data then need not stop the loop from using every thread.
fn iteration_for_gang(function: &Function, region: &Region, body: &Block) -> Option<usize> {
    let at = sole_nest(function, body)?;
    (region.num_gangs.is_empty() && region.kind != RegionKind::Serial).then_some(at)
}

/// The body of the innermost loop that the statement's directive covers.
fn gang_iteration(statement: &mut Statement) -> &mut Block {
    let covered = statement.as_loop().and_then(|counted| counted.clauses.as_ref()).map_or(0, |c| c.inner_loops);
    let mut body = statement.blocks_mut().remove(0);
    for _ in 0..covered {
        if !matches!(body.as_slice(), [inner] if inner.as_loop().is_some()) {
            break;
        }
        body = body[0].blocks_mut().remove(0);
    }
    body
}

fn prepend_copies(code: &mut Code, block: &mut Block, copies: &[GangCopy]) {
    let start = code.nested(|code| {
        let mut declared = Vec::new();
        for (item, initialised) in copies {
            let copy = PrivateCopy::declare(code, item);
            if *initialised {
                copy.copy_in(code);
            }
            declared.push(copy);
        }
        PrivateCopy::redirect_all(&declared, &mut code.function, block);
    });
    block.splice(0..0, start);
}
