//! Finds the loops that carry a dependence, but have a parallel algorithm: scans and wavefronts. It marks them parallel,
//! with facts that say in which order, and `algorithms` later replaces them. No other pass reorders loops after this one.
//!
//! Each nest is marked on a copy and analysed afresh. The analysis takes the marks into account, and has to find all of
//! the nest's loops free of other dependences.
//!
//! ```text
//! for i = 0, n                          carried = a[0]
//!   a[i + 1] = a[i] + b[i]       =>     for i = 0, n, parallel, scan(+: carried)
//!                                         carried = carried + b[i]
//!                                         a[i + 1] = carried
//! ```

use super::carry::{carry, recurrences};
use super::nests::*;
use crate::analysis::{Context, Liveness, as_scans, exposed_reads, scanned_scalars};
use crate::builder::{Arithmetic, product};
use crate::usage::{base_variable, duplicate_declared, fit_on_stack, has_labels, jumps};
use acc_ir::verdict::Verdict;
use acc_ir::*;
use std::collections::BTreeSet;
use std::{iter, mem, slice};

/// One thread is through fewer iterations than this before a second launch could start.
const FEWEST_TRIPS: i64 = 256;
/// With fewer trips, a loop does better to run in order and launch the parallel loops in it.
const TRIPS_TO_FILL_A_GPU: i64 = 2048;
const MOST_SCANS: usize = 8;
const MOST_LOOPS: usize = 3;
/// A skew of 1 serves stencils that read their diagonal neighbours, and 2 those that reach twice as far.
const SKEWS: [i64; 3] = [0, 1, 2];

pub fn find_ordered_loops(function: &mut Function, context: &Context, body: &mut Block) {
    let liveness = Liveness::new(body, &context.live_out);
    Pass { function, context, liveness: &liveness }.block(body);
}

struct Pass<'a> {
    function: &'a mut Function,
    context: &'a Context,
    liveness: &'a Liveness,
}

impl Pass<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut statement in mem::take(block) {
            let leaves_index = statement.as_loop().is_some_and(|own| self.liveness.after(own).contains(&own.variable));
            let nest = only_trip(&statement).filter(|_| !leaves_index).unwrap_or(&statement);
            let live = statement.as_loop().filter(|_| nest.as_loop().is_some_and(is_blocked));
            let live = live.map(|counted| self.liveness.after(counted));
            let found = live.and_then(|live| self.wavefront(nest, live).or_else(|| self.scan(nest, live)));
            match found {
                Some(found) if launches_loops(&statement) && !is_whole_nest(&found) => {
                    block.push(self.by_trip_count(found, statement))
                }
                Some(found) => block.extend(found),
                None if parallel_band(&statement).is_empty() => {
                    statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
                    block.push(statement);
                }
                None => block.push(statement),
            }
        }
    }

    fn by_trip_count(&mut self, mut found: Block, in_order: Statement) -> Statement {
        duplicate_declared(self.function, &mut found);
        let (span, trips) =
            (in_order.span.clone(), only_trip(&in_order).unwrap_or(&in_order).as_loop().expect("it is a loop").trips());
        let condition = trips.above(TRIPS_TO_FILL_A_GPU);
        Statement::new(&span, StatementKind::If { condition, then: found, otherwise: vec![in_order] })
    }

    /// The loops from this one on that are tightly nested, have steady bounds, and are not meant to run in order.
    fn rectangle<'s>(&self, nest: &'s Statement) -> Vec<&'s Loop> {
        let loops = iter::successors(nest.as_loop(), |outer| only_statement(&outer.body)?.as_loop());
        let is_free = |counted: &&Loop| {
            (counted.facts.parallel || is_blocked(counted))
                && has_steady_bounds(self.context, counted, slice::from_ref(nest))
        };
        loops.take_while(is_free).collect()
    }

    fn wavefront(&mut self, nest: &Statement, live: &BTreeSet<VarId>) -> Option<Block> {
        let loops = self.rectangle(nest);
        let has_unit_step = |counted: &&Loop| matches!(counted.step.as_integer(), Some(1 | -1));
        // Of a deeper nest, the inner loops make the better wavefront.
        let depth = loops.iter().copied().take_while(has_unit_step).count();
        if !(2..=MOST_LOOPS).contains(&depth) || !is_blocked(loops[1]) || !is_long(&loops[..depth]) {
            return None;
        }
        if loops[depth - 1].body.iter().any(launches_loops) {
            return None;
        }
        let is_kept = |counted: &Loop| {
            let keeps_order = |operator: ReductionOp| !operator.locates() && operator.depends_on_order();
            !counted.facts.reductions.iter().any(|reduction| keeps_order(reduction.operator))
        };
        let found = SKEWS.into_iter().find_map(|skew| {
            let facts = LoopFacts { skew: Some(skew), ..LoopFacts::default() };
            self.analysed(nest.clone(), depth, &facts, live)
        });
        Some(vec![found.filter(|found| parallel_band(found).into_iter().all(is_kept))?])
    }

    fn scan(&mut self, nest: &Statement, live: &BTreeSet<VarId>) -> Option<Block> {
        let loops = self.rectangle(nest);
        let mut depths = (1..=loops.len().min(MOST_LOOPS)).rev().filter(|depth| is_long(&loops[..*depth]));
        depths.find_map(|depth| self.scan_over(nest.clone(), depth, live))
    }

    fn scan_over(&mut self, mut nest: Statement, depth: usize, live: &BTreeSet<VarId>) -> Option<Block> {
        let mut before = Vec::new();
        for (position, load) in recurrences(self.context, nest.as_loop()?).into_iter().rev() {
            before.extend(carry(self.function, &mut nest, position, &load));
            if let Some(StatementKind::Assign { place, .. }) = before.last().map(|first| &first.kind) {
                let name = format!(".{}", self.function.variables[base_variable(&load)?].name);
                self.function.variables[place.as_variable()?].name = name;
            }
        }
        let scalars = scanned_scalars(self.function, &self.context.memory, nest.as_loop()?);
        if !(1..=MOST_SCANS).contains(&scalars.len()) {
            return None;
        }
        let body = body_at(&mut nest, depth);
        scalars.iter().for_each(|scalar| spell_as_updates(self.function, body, *scalar));
        let facts = LoopFacts { scans: as_scans(self.function, body, &scalars)?, ..LoopFacts::default() };
        before.push(self.analysed(nest, depth, &facts, live)?);
        Some(before)
    }

    /// The nest, if its first `depth` loops are parallel with these marks. Those inside them run in order.
    fn analysed(
        &mut self,
        mut nest: Statement,
        depth: usize,
        marks: &LoopFacts,
        live: &BTreeSet<VarId>,
    ) -> Option<Statement> {
        // A scan gives the serial loop's total, which is all that a `reduction` clause asks for.
        walk_block_mut(slice::from_mut(&mut nest), &mut |inner| {
            let is_scan = |asked: &Reduction| marks.scans.iter().any(|scan| scan.item == asked.item);
            if let Some(clauses) = as_loop_mut(inner).and_then(|counted| counted.clauses.as_mut()) {
                clauses.reductions.retain(|asked| !is_scan(asked));
            }
        });
        for level in 0..depth {
            let counted = as_loop_mut(statement_at(&mut nest, level))?;
            counted.facts = marks.clone();
            counted.clauses.iter_mut().for_each(|clauses| clauses.mode = LoopMode::Auto);
        }
        let live = live | &exposed_reads(slice::from_ref(&nest));
        analyse(self.function, self.context, &mut nest, &live);
        let is_small = |counted: &Loop| {
            let items = counted.facts.reductions.iter().map(|reduction| &reduction.item).chain(&counted.facts.private);
            let variables = items.map(|item| item.variable).chain(declared_variables(&counted.body));
            counted.facts.private.iter().all(|item| item.run.is_none())
                && counted.facts.reductions.iter().all(|reduction| reduction.item.run.is_none())
                && fit_on_stack(self.function, variables)
        };
        let band = parallel_band(&nest);
        if band.len() < depth || !is_small(band[0]) {
            return None;
        }
        walk_block_mut(body_at(&mut nest, depth), &mut |inner| {
            if let Some(counted) = as_loop_mut(inner).filter(|counted| counted.facts.parallel) {
                // The analysis of the loops around has counted on the copies that a clause asks for.
                let private = counted.clauses.as_ref().map(|clauses| clauses.private.clone()).unwrap_or_default();
                let verdict = mem::take(&mut counted.facts.verdict);
                counted.facts = LoopFacts { verdict, private, ..LoopFacts::default() };
            }
        });
        Some(nest)
    }
}

/// The statement in the gang loop of one trip that keeps a recurrence to one gang. In a sequence of launches it is needless.
fn only_trip(statement: &Statement) -> Option<&Statement> {
    let once =
        statement.as_loop().filter(|counted| counted.facts.parallel && counted.trips().as_integer() == Some(1))?;
    (!used_variables(&once.body).contains(&once.variable) && !has_items(once)).then(|| only_statement(&once.body))?
}

fn is_blocked(counted: &Loop) -> bool {
    counted.facts.verdict.iter().any(|verdict| matches!(verdict, Verdict::Blocked(_)))
}

fn is_long(loops: &[&Loop]) -> bool {
    product(loops.iter().map(|counted| counted.trips())).as_integer().is_none_or(|trips| trips >= FEWEST_TRIPS)
}

fn launches_loops(statement: &Statement) -> bool {
    has_loop(slice::from_ref(statement), |counted| counted.facts.parallel && is_long(&[counted]))
}

/// Whether every long loop among the statements has become parallel.
fn is_whole_nest(block: &[Statement]) -> bool {
    !has_loop(block, |counted| !counted.facts.parallel && is_long(&[counted]))
}

/// Respells the assignments to the scalar so that each is plainly an update or plainly not one.
fn spell_as_updates(function: &Function, block: &mut Block, scalar: VarId) {
    update_first(function, block, scalar);
    for statement in &mut *block {
        if let StatementKind::Assign { place, value } = &statement.kind
            && let ExprKind::Select(condition, then, otherwise) = &value.kind
            && place.as_variable() == Some(scalar)
            && !condition.variables().contains(&scalar)
        {
            let [then, otherwise] = [then, otherwise].map(|arm| match arm.as_variable() == Some(scalar) {
                true => Vec::new(),
                false => vec![Statement::assign(&statement.span, place.clone(), (**arm).clone())],
            });
            statement.kind = StatementKind::If { condition: (**condition).clone(), then, otherwise };
        }
        statement.blocks_mut().into_iter().for_each(|inner| spell_as_updates(function, inner, scalar));
    }
}

/// Turns `t = s + x; ...; s = t` into `s = s + x; t = s; ...`, where nothing in between uses `s` or sets `t`.
fn update_first(function: &Function, block: &mut Block, scalar: VarId) -> Option<()> {
    let copied_by = |statement: &Statement| match &statement.kind {
        StatementKind::Assign { place, value } if place.as_variable() == Some(scalar) => value.as_variable(),
        _ => None,
    };
    let (end, temporary) = block.iter().enumerate().find_map(|(at, statement)| Some((at, copied_by(statement)?)))?;
    let start =
        block[..end].iter().rposition(|statement| used_variables(slice::from_ref(statement)).contains(&scalar))?;
    let between = &block[start + 1..end];
    let is_straight = !has_labels(between) && jumps(between).is_empty();
    let sets_temporary =
        matches!(&block[start].kind, StatementKind::Assign { place, .. } if place.as_variable() == Some(temporary));
    if is_straight && sets_temporary && !assigned_variables(between).contains(&temporary) {
        *block[start].destination_mut()? = function.place(scalar);
        let span = block.remove(end).span;
        block.insert(start + 1, Statement::assign(&span, function.place(temporary), function.load(scalar)));
    }
    Some(())
}
