//! Turns what a gang does into what each of its threads does. A thread runs its share of each band's iterations. Between
//! the bands it runs the statements that only set its own variables, and leaves the others to its group's leader.
//!
//! The schedule partitions only loops whose iterations may run in any order. Elsewhere a group's threads take the same
//! branches, since each variable is either shared or equal in all of them, so they all reach the barriers that keep the
//! group's accesses to memory in the source's order.
//!
//! ```text
//! for i (gangs):                          for i from block, by blocks:
//!     b[i] = 0                                if rank == 0: b[i] = 0
//!     for j (lanes): a[i][j] = b[i]           barrier
//!                                             for j from rank, by threads: a[i][j] = b[i]
//! ```

mod alignment;
mod barriers;
mod interleave;
mod loops;
mod ranges;
mod scans;
mod tiles;

pub use ranges::{Counter, set_indices};
pub use scans::SCAN_ROUNDS;

use super::Draft;
use super::group::Group;
use super::reduce::{hand_back, start_reduction};
use super::sharing::{is_for_the_leader, is_run_together};
use crate::builder::{Arithmetic, Builder};
use crate::private_copy::PrivateCopy;
use crate::schedule::{Band, GroupKind, Split, Threads, writes_gang_private};
use crate::usage::{has_labels, is_closed, jumps, may_fault};
use acc_ir::*;
use barriers::{Accesses, Barriers};
use std::collections::{BTreeSet, HashMap};
use std::{iter, mem, slice};

struct Partitioner {
    jumps: HashMap<Label, usize>,
    barriers: Barriers,
    /// The per-thread copies of the reductions in progress.
    accumulators: BTreeSet<VarId>,
    /// The accesses of the loops around that a jump may leave. An earlier trip's reads may have had no barrier since.
    earlier_trips: Accesses,
}

pub fn partition_loops(draft: &mut Draft) {
    let (body, epilogue, gang) = (mem::take(&mut draft.body), mem::take(&mut draft.epilogue), Group::gang(draft));
    let mut partitioner = Partitioner {
        jumps: jumps(&body),
        barriers: Barriers::new(&body),
        accumulators: BTreeSet::new(),
        earlier_trips: Accesses::new(),
    };
    draft.body = draft.nested(|draft| {
        partitioner.run_together(draft, &gang, body);
        draft.append(epilogue);
        // The leader is about to publish what all the threads have done.
        if !draft.gang_reductions.is_empty() {
            draft.code.span = draft.source.span.clone();
            partitioner.barriers.flush(draft, &gang);
        }
    });
}

impl Partitioner {
    fn run_together(&mut self, draft: &mut Draft, group: &Group, block: Block) {
        for statement in block {
            draft.code.span = statement.span.clone();
            if let Some(band) = draft.schedule.band_at(&statement) {
                self.run_band(draft, group, &statement, band);
            } else if matches!(statement.kind, StatementKind::Label(_) | StatementKind::Goto(_)) {
                if matches!(statement.kind, StatementKind::Goto(_)) {
                    self.barriers.pending.extend(self.earlier_trips.iter().copied());
                }
                self.barriers.flush(draft, group);
                draft.append([statement]);
            } else if is_run_together(draft.schedule, &self.jumps, &statement) {
                self.run_compound(draft, group, statement);
            } else if group.kind == GroupKind::Single {
                draft.append([statement]);
            } else if matches!(statement.kind, StatementKind::Declare(_)) {
                let sizes = self.barriers.loads_of_sizes(draft, &statement, false);
                self.barriers.perform(draft, group, sizes);
                draft.append([statement]);
            } else {
                let by_leader = is_for_the_leader(draft, &statement, &self.accumulators);
                let accesses = self.barriers.accesses_in(draft, slice::from_ref(&statement), by_leader);
                self.barriers.perform(draft, group, accesses);
                let runs = if by_leader { group.is_leader() } else { group.has_work.clone() };
                draft.when(runs, |draft| draft.append([statement]));
            }
        }
    }

    /// An `if`, or a loop that is not partitioned.
    fn run_compound(&mut self, draft: &mut Draft, group: &Group, mut statement: Statement) {
        let next_trip = match statement.kind {
            StatementKind::If { .. } => Accesses::new(),
            _ => self.barriers.accesses_in(draft, slice::from_ref(&statement), false),
        };
        let header = self.barriers.loads_in(draft, statement.expressions(), false);
        self.barriers.perform(draft, group, header);
        let before = self.barriers.pending.clone();
        let mut after = before.clone();
        let outer_trips = self.earlier_trips.clone();
        if !is_closed(slice::from_ref(&statement), &self.jumps) {
            self.earlier_trips.extend(next_trip.iter().copied());
        }
        for inner in statement.blocks_mut() {
            self.barriers.pending = before.clone();
            *inner = draft.nested(|draft| {
                self.run_together(draft, group, mem::take(inner));
                self.barriers.prepare_for(draft, group, &next_trip);
            });
            after.append(&mut self.barriers.pending);
        }
        (self.barriers.pending, self.earlier_trips) = (after, outer_trips);
        draft.append([statement]);
    }

    /// Each thread reduces into a copy of its own, whatever loops lie inside, and the group combines those once.
    fn run_band(&mut self, draft: &mut Draft, group: &Group, statement: &Statement, band: &Band) {
        let counted = statement.as_loop().expect("a band starts at a loop");
        let mut body = band.body(counted).clone();
        let sizes = self.barriers.loads_of_sizes(draft, statement, false);
        self.barriers.prepare_for(draft, group, &sizes);
        let is_new = |reduction: &&Reduction| {
            group.kind != GroupKind::Single && !self.accumulators.contains(&reduction.item.variable)
        };
        let start =
            |reduction: &Reduction| (reduction.operator, start_reduction(&mut draft.code, reduction, &mut body));
        let copies: Vec<_> = counted.facts.reductions.iter().filter(is_new).map(start).collect();
        self.accumulators.extend(copies.iter().map(|(_, copy)| copy.name));

        let is_reached = reaches_inner_bounds(&draft.code.function, counted, band);
        let takes_turns = writes_gang_private(&draft.code.function, draft.source, statement);
        if let Some(tile) = &draft.schedule.tile {
            self.barriers.flush(draft, group);
            draft.when(is_reached, |draft| tiles::run_tiles(draft, tile, band, &body));
        } else {
            let mut accesses = &self.barriers.accesses_in(draft, &body, false) | &sizes;
            for header in band.splits.iter().flat_map(|split| &split.loops) {
                accesses.extend(self.barriers.loads_in(draft, header.expressions(), false));
            }
            self.barriers.perform(draft, group, accesses);
            if !counted.facts.scans.is_empty() {
                self.run_scans(draft, group, band, &counted.facts.scans, body);
            } else if rows_can_keep_in_step(draft, statement, band.body(counted), band) {
                let iteration = |draft: &mut Draft, row: &Group| self.run_iteration(draft, row, body, takes_turns);
                draft.when(is_reached, |draft| loops::run_in_step(draft, &band.splits[0], iteration));
            } else {
                let inner = group.part(&draft.position, band.inner_group(group.kind));
                let iteration = draft.nested(|draft| self.run_iteration(draft, &inner, body, takes_turns));
                // Iterations that take turns with a gang's data cannot run side by side in a core's vectors.
                let facts = LoopFacts { parallel: counted.facts.parallel && !takes_turns, ..counted.facts.clone() };
                draft.when(group.has_work.clone().and(is_reached), |draft| {
                    loops::run_shares(draft, band, &facts, &self.accumulators, iteration);
                });
            }
        }
        copies.iter().for_each(|(operator, copy)| self.finish_reduction(draft, group, *operator, copy));
    }

    fn run_scans(&mut self, draft: &mut Draft, group: &Group, band: &Band, scans: &[Reduction], body: Block) {
        let hand_back = scans::run_scans(draft, group, band, scans, body);
        self.run_together(draft, group, hand_back);
    }

    /// With `takes_turns` the iterations may write the gang's own data, even if they name no shared variable.
    fn run_iteration(&mut self, draft: &mut Draft, group: &Group, body: Block, takes_turns: bool) {
        if !draft.schedule.has_band(&body) {
            return draft.when(group.is_leader(), |draft| draft.append(body));
        }
        let outer = mem::take(&mut self.barriers.pending);
        // Iterations are independent, but for the shared variables that they take turns to use.
        let reuses = takes_turns || used_variables(&body).iter().any(|variable| draft.shared.contains_key(variable));
        let next_trip = if reuses { self.barriers.accesses_in(draft, &body, false) } else { Accesses::new() };
        self.run_together(draft, group, body);
        self.barriers.prepare_for(draft, group, &next_trip);
        self.barriers.pending = outer;
    }

    fn finish_reduction(&mut self, draft: &mut Draft, group: &Group, operator: ReductionOp, copy: &PrivateCopy) {
        self.accumulators.remove(&copy.name);
        draft.repeat(copy.run.count.clone(), |draft, index| {
            group.reduce(draft, operator, copy.element(&draft.code.function, index));
        });
        let combine = draft.code.nested(|code| {
            code.repeat(copy.run.count.clone(), |code, index| {
                hand_back(code, operator, copy, index.clone(), copy.element(&code.function, index));
            });
        });
        self.run_together(draft, group, combine);
    }
}

/// A band's bounds are evaluated together. One that loads or divides may fault if a loop around it is empty.
fn reaches_inner_bounds(function: &Function, outermost: &Loop, band: &Band) -> Expr {
    let loops = iter::successors(Some(outermost), |outer| outer.body.first()?.as_loop()).take(band.depth());
    let trips: Vec<_> = loops.map(Loop::trips).collect();
    let guards = trips.iter().rposition(|trips| may_fault(function, trips)).unwrap_or(0);
    trips.into_iter().take(guards).fold(Expr::bool(true), |all, trips| all.and(trips.above(0)))
}

/// Whether all the rows of a block meet the same inner loops, whichever iterations they have.
fn rows_can_keep_in_step(draft: &Draft, nest: &Statement, body: &Block, band: &Band) -> bool {
    let (schedule, nest) = (draft.schedule, slice::from_ref(nest));
    let varying = &assigned_variables(nest) | &declared_variables(nest);
    let mut differs = |inner: &Statement| {
        if let StatementKind::Declare(array) = inner.kind {
            return draft.code.function.variables[array].elements().is_some_and(|count| count.as_integer().is_none());
        }
        let leads_to_band = schedule.band_at(inner).is_none() && schedule.has_band(slice::from_ref(inner));
        // The rows combine a reduction's elements one by one.
        let reductions = inner.as_loop().into_iter().flat_map(|counted| &counted.facts.reductions);
        let lengths = reductions.filter_map(|reduction| Some(&reduction.item.run.as_ref()?.count));
        let controls = inner.expressions().into_iter().filter(|_| leads_to_band);
        controls.chain(lengths).any(|expr| !expr.variables().is_disjoint(&varying))
    };
    matches!(band.splits.as_slice(), [Split { threads: Threads::Rows, chunk: None, .. }])
        && !has_labels(body)
        && !any_statement(body, &mut differs)
}
