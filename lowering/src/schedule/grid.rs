//! Schedules a kernel that is one band with sequential code inside: each loop gets an axis of the grid and of the
//! block. Its iterations are all independent, so the levels that the user named matter only where they give sizes.

use super::alignment::{rounds_by_order, store_to_align};
use super::bands::{Named, as_loop, band_from, can_take_every_block, sole_nest};
use super::stride::{crossing_loop, is_scattered, loads_reused_along, order_for_lanes, prefers_lanes_inside};
use super::{Band, Gap, KernelSource, Schedule, Split, Threads};
use crate::builder::product;
use crate::usage::{base_variable, cost, has_labels, has_slow_path, is_memory, loaded_places, stored_places};
use acc_abi::gpu::{LINE_BYTES, WARP};
use acc_ir::*;
use std::collections::{HashMap, HashSet};

/// The `cost` up to which a body is so short that a thread should take several iterations, to keep more loads
/// in flight.
const LIGHT_BODY: i64 = 120;
const ITERATIONS_PER_THREAD: i64 = 4;
/// A thread that has less of an array on its way leaves memory idle, so in the shortest bodies it takes more.
const BYTES_PER_THREAD: i64 = 16;
/// Rows that lie this far apart start alike in their sectors, whatever their length. A stencil's thread takes
/// neighbouring rows instead, which share their loads.
const ALIKE_ROWS: i64 = 8;
const TINY_BODY: i64 = 20;
/// A stencil that reloads this many values from one iteration to the next is worth more, even with a longer body.
const WIDE_STENCIL_LOADS: i64 = 6;
const WIDE_STENCIL_BODY: i64 = 600;
const WIDE_STENCIL_ITERATIONS: i64 = 8;

pub fn schedule(function: &Function, source: &KernelSource) -> Option<Schedule> {
    let root = &source.body[sole_nest(function, &source.body)?];
    let (band, mut schedule) = (band_from(root), Schedule::default());
    let (body, requests) = (&as_loop(band[band.len() - 1]).body, requests(&band));
    let has_sizes = requests.iter().any(|request| request.threads.is_some() || request.blocks.is_some());
    let is_sized_twice = has_sizes && (source.num_workers.is_some() || source.vector_length.is_some());
    if is_sized_twice || !suits_grid(function, source, &band) {
        return None;
    }
    let mut splits =
        if has_sizes { as_requested(&requests, &mut schedule) } else { by_stride(function, &band, &mut schedule) };
    take_construct_sizes(source, &mut schedule);
    // Threads on an axis that no loop has would repeat each other's iterations.
    if schedule.block[splits.len()..].iter().any(Option::is_some) {
        return None;
    }
    let may_shift_rows = schedule.patch_width.is_none() && !rounds_by_order(function, as_loop(root));
    let store = store_to_align(function, &splits, body).filter(|_| may_shift_rows);
    unroll(function, &mut splits, body, &schedule, store.is_some());
    // A wide stencil spends its time on loads. A lone loop's unrolled iterations cannot be turned round.
    let can_align =
        !splits.iter().any(|split| split.is_wide_stencil || split.threads == Threads::Axis(0) && split.per_thread > 1);
    schedule.aligned_store = store.filter(|_| can_align);
    schedule.bands.insert(as_loop(root).variable, Band { splits, cost: cost(body) });
    Some(schedule)
}

fn suits_grid(function: &Function, source: &KernelSource, band: &[&Statement]) -> bool {
    let body = &as_loop(band[band.len() - 1]).body;
    let mut clauses = band.iter().filter_map(|statement| as_loop(statement).clauses.as_ref());
    let has_vector = clauses.any(|clauses| clauses.vector.is_some() || !clauses.tile.is_empty());
    can_take_every_block(function, source, band[0], band)
        && (has_vector || !(Named::within(body).threads() || prefers_lanes_inside(function, band)))
}

/// Gives a thread several iterations of the slowest loop, along which a stencil's loads are reused, and then nests
/// that loop innermost.
fn unroll(function: &Function, splits: &mut [Split], body: &[Statement], sizes: &Schedule, is_aligned: bool) {
    let divides = splits[0].headers().skip(1).any(|inner| inner.trips().as_integer().is_none());
    if divides || has_labels(body) || sizes.grid.iter().any(Option::is_some) {
        return;
    }
    let is_nest = splits.len() > 1;
    let reused = if is_nest { loads_reused_along(function, as_loop(&splits[0].loops[0]).variable, body) } else { 0 };
    // The iterations of a body with slow paths cannot overlap, and would only take each other's registers.
    let is_straight =
        !any_statement(body, &mut |statement| statement.expressions().iter().any(|expr| expr.any(&mut has_slow_path)));
    splits[0].is_wide_stencil = reused >= WIDE_STENCIL_LOADS && cost(body) <= WIDE_STENCIL_BODY && is_straight;
    splits[0].per_thread = match cost(body) {
        _ if splits[0].is_wide_stencil => WIDE_STENCIL_ITERATIONS,
        cost if cost <= TINY_BODY => (BYTES_PER_THREAD / widest_access(function, body)).max(ITERATIONS_PER_THREAD),
        cost if cost <= LIGHT_BODY => ITERATIONS_PER_THREAD,
        _ => return,
    };
    let is_asked = sizes.block.iter().any(Option::is_some);
    let loads = most_loads_of_an_array(function, body);
    splits[0].gap = match is_nest {
        false if is_asked => Gap::Block,
        false => Gap::Fixed(WARP),
        true if sizes.patch_width.is_some() && splits.len() == 2 => Gap::Block,
        true if is_asked || !is_aligned => Gap::Fixed(1),
        true if loads <= 2 && updates_in_place(function, body) => {
            Gap::Chosen((LINE_BYTES / widest_access(function, body)).clamp(1, WARP))
        }
        true if reused > 0 || loads > 1 => Gap::Fixed(1),
        true => Gap::Chosen(ALIKE_ROWS),
    };
    splits.rotate_left(1);
}

/// At different places.
fn most_loads_of_an_array(function: &Function, body: &[Statement]) -> usize {
    let mut places = HashMap::<_, HashSet<_>>::new();
    for place in loaded_places(body).into_iter().filter(|place| is_memory(function, place)) {
        places.entry(base_variable(&place)).or_default().insert(place);
    }
    places.values().map(HashSet::len).max().unwrap_or(0)
}

/// Whether its one store is to an element that it loads. Such a body gains more from whole lines than from a few shared loads.
fn updates_in_place(function: &Function, body: &[Statement]) -> bool {
    let stores: HashSet<_> = stored_places(body).into_iter().filter(|place| is_memory(function, place)).collect();
    stores.len() == 1 && loaded_places(body).iter().any(|place| stores.contains(place))
}

fn widest_access(function: &Function, body: &[Statement]) -> i64 {
    let places = stored_places(body).into_iter().chain(loaded_places(body));
    places
        .filter(|place| is_memory(function, place))
        .map(|place| place.ty.size() as i64)
        .max()
        .unwrap_or(BYTES_PER_THREAD)
        .max(1)
}

/// A schedule that has only the sizes that the user gave for a nest.
pub fn requested_sizes(source: &KernelSource, root: &Statement) -> Schedule {
    let mut schedule = Schedule::default();
    as_requested(&requests(&band_from(root)), &mut schedule);
    take_construct_sizes(source, &mut schedule);
    schedule
}

fn take_construct_sizes(source: &KernelSource, schedule: &mut Schedule) {
    if source.vector_length.is_some() || source.num_workers.is_some() {
        schedule.block = [source.vector_length.clone().or(Some(Expr::index(WARP))), source.num_workers.clone(), None];
    }
}

fn on_axes(groups: &[Vec<&Statement>]) -> Vec<Split> {
    let axes = (0..groups.len() as u8).rev();
    groups.iter().zip(axes).map(|(loops, axis)| Split::new(loops, Some(axis), Threads::Axis(axis))).collect()
}

fn by_stride(function: &Function, band: &[&Statement], schedule: &mut Schedule) -> Vec<Split> {
    let mut ordered = order_for_lanes(function, band);
    let mut fastest = Vec::from_iter(ordered.pop());
    if let Some(crossing) = crossing_loop(function, band, fastest[0]).filter(|_| !leaves_lanes_idle(&fastest)) {
        ordered.sort_by_key(|statement| statement.id() == crossing.id());
        schedule.patch_width = Some(patch_width(function, as_loop(fastest[0]), &as_loop(crossing).body));
    }
    while leaves_lanes_idle(&fastest)
        && let Some(next) = ordered.pop()
    {
        fastest.insert(0, next);
    }
    let middle = ordered.split_off(ordered.len().saturating_sub(1));
    let groups: Vec<_> = [ordered, middle, fastest].into_iter().filter(|group| !group.is_empty()).collect();
    on_axes(&groups)
}

/// A store to part of a sector costs more than a load does, so a patch is tall enough for its stores to fill theirs.
fn patch_width(function: &Function, lanes: &Loop, body: &[Statement]) -> i64 {
    let crosses = |place: &Place| is_memory(function, place) && is_scattered(lanes.variable, body, place);
    if stored_places(body).iter().any(|place| place.ty.size() <= 4 && crosses(place)) { 4 } else { 8 }
}

/// Such loops share the x axis with the next one. Their lengths are constants, so that takes no real division.
fn leaves_lanes_idle(loops: &[&Statement]) -> bool {
    let trips = product(loops.iter().map(|statement| as_loop(statement).trips())).as_integer();
    trips.is_some_and(|trips| (1..4 * WARP).contains(&trips) && trips % WARP != 0 && WARP % trips != 0)
}

/// The loops under one directive, or one loop of a `tile`, with the sizes that the user gave.
struct Request<'a> {
    loops: Vec<&'a Statement>,
    threads: Option<Expr>,
    blocks: Option<Expr>,
}

fn requests<'a>(band: &[&'a Statement]) -> Vec<Request<'a>> {
    let (mut requests, mut rest) = (Vec::new(), band);
    while let [first, ..] = rest {
        let clauses = as_loop(first).clauses.clone().unwrap_or_default();
        let (loops, inner) = rest.split_at(rest.len().min(1 + clauses.inner_loops as usize));
        let size = |width: &Option<Width>| width.as_ref().and_then(Width::size).cloned();
        if clauses.tile.len() == loops.len() {
            for (one, width) in loops.iter().zip(clauses.tile.iter().rev()) {
                requests.push(Request { loops: vec![one], threads: width.size().cloned(), blocks: None });
            }
        } else {
            let threads = size(&clauses.vector).into_iter().chain(size(&clauses.worker)).reduce(|x, y| x * y);
            requests.push(Request { loops: loops.to_vec(), threads, blocks: size(&clauses.gang) });
        }
        rest = inner;
    }
    requests
}

/// The innermost loop with a size of its own takes the block's x axis, as with PGI.
fn as_requested(requests: &[Request], schedule: &mut Schedule) -> Vec<Split> {
    let any_threads = requests.iter().any(|request| request.threads.is_some());
    let has_lanes = |request: &Request| request.threads.is_some() || Named::on(as_loop(request.loops[0])).vector;
    let mut ordered: Vec<_> = requests.iter().collect();
    if any_threads {
        ordered.sort_by_key(|request| has_lanes(request));
    }
    let (slowest, rest) = ordered.split_at(ordered.len().saturating_sub(2).max(1));
    let groups: Vec<&[&Request]> = [slowest].into_iter().chain(rest.chunks(1)).collect();
    for (axis, group) in groups.iter().rev().enumerate() {
        let one = (any_threads && !group.iter().any(|request| has_lanes(request))).then(|| Expr::index(1));
        schedule.block[axis] = group.iter().filter_map(|request| request.threads.clone()).reduce(|x, y| x * y).or(one);
        schedule.grid[axis] = group.iter().filter_map(|request| request.blocks.clone()).reduce(|x, y| x * y);
    }
    on_axes(&groups.iter().map(|group| group.iter().flat_map(|r| r.loops.clone()).collect()).collect::<Vec<_>>())
}
