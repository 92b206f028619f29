//! Rewrites a copy of a kernel so that a stencil in it can be recognised. The program's own kernel stays as it is.
//!
//! ```text
//!                                                  to = &u[new]; from = &u[old]
//! for i                                            for i
//!   t = 0                                     =>     t = 0
//!   for r = 0, 1: t += w[r] * u[old][i + r]          t += 0.25 * from[i]; t += 0.75 * from[i + 1]
//!   u[new][i] = t                                    to[i] = t
//! ```

use crate::builder::Arithmetic;
use crate::schedule::{KernelSource, schedule};
use crate::usage::{has_loop, loaded_places, may_trap, owned_variables, stored_places, unroll_short_loops};
use acc_ir::*;
use std::collections::HashMap;

/// As across a stencil of the largest radius.
const MOST_TRIPS: i64 = 9;
const MOST_UNROLLED_STATEMENTS: usize = 120;

pub struct Normalized {
    pub kernel: Region,
    /// New pointers to the planes of the stored array, with their values. The program's kernel does not follow them.
    pub planes: Vec<(VarId, Expr)>,
}

pub fn normalize(
    function: &mut Function,
    kernel: &Region,
    addresses: &HashMap<VarId, Expr>,
    is_on_host: &dyn Fn(&Expr) -> bool,
) -> Normalized {
    let mut kernel = unrolled(function, kernel).unwrap_or_else(|| kernel.clone());
    walk_expressions_mut(&mut kernel.body, &mut |expr| {
        if let Some(value) = expr.as_load().and_then(|place| constant_at(function, place)) {
            *expr = value;
        }
    });
    let planes = split_planes(function, &mut kernel.body, addresses, is_on_host).unwrap_or_default();
    Normalized { kernel, planes }
}

/// Nothing unless one thread runs each inner loop, in the order that unrolling gives.
fn unrolled(function: &Function, kernel: &Region) -> Option<Region> {
    let mut copy = kernel.clone();
    let (mut body, mut depth) = (&mut copy.body, 0);
    while let Some(at) = sole_parallel_loop(body) {
        let StatementKind::Loop(counted) = &mut body[at].kind else { return None };
        (body, depth) = (&mut counted.body, depth + 1);
    }
    let mut indices = Vec::new();
    walk_block(body, &mut |statement| indices.extend(statement.as_loop().map(|inner| inner.variable)));
    (!indices.is_empty()).then_some(())?;
    unroll_short_loops(function, body, MOST_TRIPS, &mut { MOST_UNROLLED_STATEMENTS });
    flatten_constant_conditions(body);
    let reads_index = loaded_places(body).iter().filter_map(Place::as_variable).any(|read| indices.contains(&read));
    (!reads_index && !has_loop(body, |_| true)).then_some(())?;
    let plain = schedule(function, &KernelSource::new(kernel.clone(), &function.span), Processor::Device);
    plain.bands.values().map(|band| band.depth()).eq([depth]).then_some(copy)
}

fn sole_parallel_loop(block: &[Statement]) -> Option<usize> {
    let mut work = (0..block.len()).filter(|at| !matches!(block[*at].kind, StatementKind::Declare(_)));
    let at = work.next().filter(|_| work.next().is_none())?;
    block[at].as_loop()?.facts.parallel.then_some(at)
}

/// Of a table of numbers.
fn constant_at(function: &Function, place: &Place) -> Option<Expr> {
    let Home::Constant(bytes) = &function.variables[place.root_variable()?].home else { return None };
    let bytes = bytes.get(usize::try_from(offset_along(&place.steps).as_integer()?).ok()?..)?;
    let ty = place.ty.clone();
    Some(match ty {
        Type::F32 => Expr::float(ty, f32::from_le_bytes(*bytes.first_chunk()?).into()),
        Type::F64 => Expr::float(ty, f64::from_le_bytes(*bytes.first_chunk()?)),
        Type::I32 => Expr::integer(ty, i32::from_le_bytes(*bytes.first_chunk()?).into()),
        _ => return None,
    })
}

/// Where the slowest subscript of the stored array chooses between time levels, each level becomes an array of its own.
fn split_planes(
    function: &mut Function,
    body: &mut Block,
    addresses: &HashMap<VarId, Expr>,
    is_on_host: &dyn Fn(&Expr) -> bool,
) -> Option<Vec<(VarId, Expr)>> {
    let stored = stored_places(body).into_iter().find(|place| place.steps.len() > 1)?;
    let (holder, mut levels) = (stored.holder()?, Vec::new());
    let is_element = |place: &Place| place.holder() == Some(holder) && place.as_variable().is_none();
    for place in stored_places(body).into_iter().chain(loaded_places(body)).filter(is_element) {
        let level = place.steps.first().filter(|step| matches!(step, Step::Index(_)))?.clone();
        levels.extend((!levels.contains(&level)).then_some(level));
    }
    let distances: Vec<_> = levels.chunks(1).map(offset_along).collect();
    let is_known = |distance: &Expr| is_on_host(distance) && !distance.any(&mut may_trap);
    (levels.len() > 1 && distances.iter().all(is_known)).then_some(())?;
    let start = match stored.root {
        Root::Variable(array) => addresses.get(&array)?.clone(),
        Root::Target { pointer, .. } => {
            let is_hosts = function.variables[holder].host().is_none() && !owned_variables(body).contains(&holder);
            is_hosts.then_some(pointer)?
        }
    };
    let plane = |distance| (function.add_local(".plane", Type::Pointer), start.clone().offset(distance));
    let planes: Vec<_> = distances.into_iter().map(plane).collect();
    walk_places_mut(body, &mut |place| {
        if let Some(level) = levels.iter().position(|level| is_element(place) && place.steps[0] == *level) {
            place.steps.remove(0);
            place.root = Root::Target { pointer: function.load(planes[level].0), aliasing: Aliasing::Any };
        }
    });
    Some(planes)
}
