//! Schedules any kernel by OpenACC's levels: gangs are blocks, workers are rows of a block, and vector lanes are
//! the threads of a row. A loop also takes the levels that nothing inside it uses.

use super::bands::{
    Named, alike_depth, as_loop, band_from, free_inside, gang_axis, is_dealt_alike, is_parallel, is_static,
    keeps_gangs_out, leaves_gangs_inside, writes_gang_private,
};
use super::stride::{is_worth_lanes, order_for_lanes, prefers_lanes_inside};
use super::{Band, GroupKind, KernelSource, Schedule, Split, Threads};
use crate::analysis::is_gang_loop;
use crate::usage::{cost, has_labels, has_loop, is_memory};
use acc_ir::*;

/// The `cost` up to which a lane's loop is unrolled, to keep more loads in flight.
const LIGHT_BODY: i64 = 50;
const UNROLL: i64 = 4;

pub fn schedule(function: &Function, source: &KernelSource) -> Schedule {
    let mut schedule = Schedule::default();
    for (axis, gangs) in source.num_gangs.iter().enumerate() {
        schedule.grid[axis] = Some(gangs.clone());
    }
    schedule.block = [source.vector_length.clone(), source.num_workers.clone(), None];
    let mut assigner = Assigner { function, source, schedule };
    assigner.visit(&source.body, [true; 3], GroupKind::Block);
    assigner.schedule
}

/// Says how many iterations of an inner loop a lane takes at once.
/// Bounds that come from an array are mostly those of a sparse row, whose lanes would part ways over the remainder.
pub fn unrolled(function: &Function, loops: &[&Statement], split: Split) -> Split {
    let body = &as_loop(loops[loops.len() - 1]).body;
    let is_element = |expr: &Expr| {
        expr.as_load().is_some_and(|place| {
            is_memory(function, place) && place.operands().iter().skip(1).any(|at| at.as_integer().is_none())
        })
    };
    let is_ragged = loops[0].expressions().iter().any(|bound| bound.any(&mut { is_element }))
        || loops.len() == 1 && !as_loop(loops[0]).first.variables().is_empty();
    let has_short_step = as_loop(loops[0]).step.as_integer().is_none_or(|step| step.abs() < 1 << 16);
    let is_suited = cost(body) <= LIGHT_BODY && !has_labels(body) && has_short_step;
    Split { per_thread: if is_suited { UNROLL } else { 1 }, is_ragged, ..split }
}

struct Assigner<'a> {
    function: &'a Function,
    source: &'a KernelSource,
    schedule: Schedule,
}

impl Assigner<'_> {
    fn visit(&mut self, block: &[Statement], free: [bool; 3], group: GroupKind) {
        for statement in block {
            if !(is_parallel(statement) && self.assign(statement, free, group)) {
                let free = if keeps_gangs_out(self.function, self.source, statement) { [false; 3] } else { free };
                statement.blocks().into_iter().for_each(|inner| self.visit(inner, free, group));
            }
        }
    }

    /// Returns whether the loop took any level.
    fn assign(&mut self, statement: &Statement, free: [bool; 3], group: GroupKind) -> bool {
        let counted = as_loop(statement);
        let blocks = gang_axis(self.function, self.source, statement, free);
        // Every gang runs a loop with no directive, so its threads must not take a loop that the gangs are to share.
        let is_redundant = self.source.redundant && counted.clauses.is_none() && blocks.is_none();
        if is_redundant && free.contains(&true) && has_loop(&counted.body, is_gang_loop) {
            return false;
        }
        let loops = self.group(statement);
        let body = &as_loop(loops[loops.len() - 1]).body;
        let threads = self.threads_for(&loops, blocks.is_some(), group);
        if blocks.is_none() && threads == Threads::None {
            return false;
        }
        let has_lanes = matches!(threads, Threads::All | Threads::Lanes);
        let ordered = if has_lanes && !is_static(counted) && !is_dealt_alike(counted) {
            order_for_lanes(self.function, &loops)
        } else {
            loops.clone()
        };
        let mut split = Split::new(&ordered, blocks, threads);
        let cost = cost(body);
        if has_lanes && blocks.is_none() {
            split = unrolled(self.function, &loops, split);
        }
        self.note_sizes(counted, blocks);
        let band = Band { splits: vec![split], cost };
        let inner_free = if threads == Threads::None { blocks.map_or(free, free_inside) } else { [false; 3] };
        if band.inner_group(group) != GroupKind::Single {
            self.visit(body, inner_free, band.inner_group(group));
        }
        self.schedule.bands.insert(counted.variable, band);
        true
    }

    /// The loops that are collapsed with this one: those of its directive, and those below that name no level.
    fn group<'b>(&self, statement: &'b Statement) -> Vec<&'b Statement> {
        let mut band = band_from(statement);
        let covered = 1 + as_loop(statement).clauses.as_ref().map_or(0, |clauses| clauses.inner_loops as usize);
        let unnamed = |inner: &&&Statement| Named::on(as_loop(inner)) == Named::default();
        let alone = is_static(as_loop(statement))
            || leaves_gangs_inside(self.source, as_loop(statement))
            || writes_gang_private(self.function, self.source, statement);
        let further = if alone { 0 } else { band.iter().skip(covered).take_while(unnamed).count() };
        band.truncate(alike_depth(self.source, as_loop(statement)).unwrap_or(covered + further));
        band
    }

    fn threads_for(&self, loops: &[&Statement], is_gang: bool, group: GroupKind) -> Threads {
        let counted = as_loop(loops[0]);
        let body = &as_loop(loops[loops.len() - 1]).body;
        let (named, inside) = (Named::on(counted), Named::within(body));
        // A `collapse` that is not a band leaves its lanes to the loops that it still covers.
        let broken = counted.clauses.as_ref().is_some_and(|clauses| clauses.inner_loops as usize >= loops.len());
        let lanes_inside = inside.vector || ((!named.vector || broken) && prefers_lanes_inside(self.function, loops));
        let worthwhile = is_gang || named.threads() || loops.len() > 1 || is_worth_lanes(loops[0]);
        if !worthwhile || (inside.gang && self.source.redundant) || leaves_gangs_inside(self.source, counted) {
            return Threads::None;
        }
        if group == GroupKind::Row {
            return if lanes_inside && !named.vector { Threads::None } else { Threads::Lanes };
        }
        let gang_only = is_gang && !named.threads();
        if (inside.worker && !named.threads())
            || (gang_only && writes_gang_private(self.function, self.source, loops[0]))
        {
            return Threads::None;
        }
        let one_row = self.source.vector_length.is_some() && self.source.num_workers.is_none() && !named.worker;
        match lanes_inside {
            true if one_row && !named.vector => Threads::None,
            true => Threads::Rows,
            false => Threads::All,
        }
    }

    /// In `kernels` the sizes stand on the loops.
    fn note_sizes(&mut self, counted: &Loop, blocks: Option<u8>) {
        let Some(clauses) = &counted.clauses else { return };
        let note = |size: &mut Option<Expr>, width: &Option<Width>| {
            *size = size.take().or(width.as_ref().and_then(Width::size).cloned());
        };
        note(&mut self.schedule.block[0], &clauses.vector);
        note(&mut self.schedule.block[1], &clauses.worker);
        if let Some(axis) = blocks {
            note(&mut self.schedule.grid[usize::from(axis)], &clauses.gang);
        }
    }
}
