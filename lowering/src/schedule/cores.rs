//! Schedules a kernel for the host's cores: each gang is a thread with one chunk of the outer loops, and the
//! loop with the best stride goes innermost, for the vectoriser.

use super::bands::{
    Named, alike_depth, as_loop, band_from, free_inside, gang_axis, is_parallel, is_static, keeps_gangs_out,
    leaves_gangs_inside, writes_gang_private,
};
use super::stride::order_for_lanes;
use super::{Band, KernelSource, Schedule, Split, Threads};
use crate::usage::cost;
use acc_ir::*;

pub fn schedule(function: &Function, source: &KernelSource) -> Schedule {
    let mut schedule = Schedule::default();
    // Elsewhere the number of gangs is only advice for a GPU.
    if source.redundant {
        source.num_gangs.iter().zip(&mut schedule.grid).for_each(|(gangs, size)| *size = Some(gangs.clone()));
    }
    visit(function, source, &source.body, [true; 3], &mut schedule);
    schedule
}

fn visit(function: &Function, source: &KernelSource, block: &[Statement], free: [bool; 3], schedule: &mut Schedule) {
    for statement in block {
        let axis = is_parallel(statement).then(|| gang_axis(function, source, statement, free)).flatten();
        let Some(axis) = axis else {
            // As on a GPU, no gang loop stands inside one over a gang's threads.
            let is_on_threads = is_parallel(statement) && Named::on(as_loop(statement)).threads();
            let is_within_gang = is_on_threads && !Named::within(&as_loop(statement).body).gang;
            let free = if is_within_gang || keeps_gangs_out(function, source, statement) { [false; 3] } else { free };
            statement.blocks().into_iter().for_each(|inner| visit(function, source, inner, free, schedule));
            continue;
        };
        let counted = as_loop(statement);
        let mut loops = band_from(statement);
        let pinned = is_static(counted);
        let shares_gang = source.redundant && (source.body.len() > 1 || Named::within(&counted.body).gang)
            || leaves_gangs_inside(source, counted);
        let alike = alike_depth(source, counted);
        let in_place = pinned || alike.is_some() || shares_gang || writes_gang_private(function, source, statement);
        if in_place {
            let covered = 1 + counted.clauses.as_ref().map_or(0, |clauses| clauses.inner_loops as usize);
            loops.truncate(alike.unwrap_or(covered));
        }
        let body = &as_loop(loops[loops.len() - 1]).body;
        let ordered = if in_place { loops.clone() } else { order_for_lanes(function, &loops) };
        let (outer, innermost) = ordered.split_at(if pinned { ordered.len() } else { (ordered.len() - 1).max(1) });
        let mut splits = vec![Split::new(outer, Some(axis), Threads::None)];
        splits.extend((!innermost.is_empty()).then(|| Split::new(innermost, None, Threads::None)));
        schedule.bands.insert(counted.variable, Band { splits, cost: cost(body) });
        visit(function, source, body, free_inside(axis), schedule);
    }
}
