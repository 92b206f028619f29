//! Spreads the long inner loops of a few gangs over the whole device. The gang loop is distributed over its body: each
//! inner loop becomes a launch, and so does the code between two of them. A gang's variables pass from one launch to the
//! next through memory.
//!
//! The gangs are independent, so all may finish one statement before any starts the next. A loop with a reduction is cut
//! into chunks, whose results the next launch combines in the order of their numbers.
//!
//! ```text
//! for r (gangs):                       for r: for c (gangs): for i in chunk c: s' += x[r][i];  parts[r][c] = s'
//!   s = 0                              for r: s[r] = 0;  for c: s[r] += parts[r][c]
//!   for i: s += x[r][i]                for r: for i: x[r][i] /= s[r]
//!   for i: x[r][i] /= s
//! ```

use super::super::{Expander, in_order, level_loop};
use super::{Declined, Nest, Outcome, exact_trips, has_plain_results, require};
use crate::analysis::updates;
use crate::builder::{Arithmetic, Builder, Code, divide_up, product, round_up};
use crate::kernel::{combine, identity};
use crate::schedule::{band_from, is_worth_lanes};
use crate::usage::{addressed_variables, may_fault, outer_assignments, owned_variables, rename};
use acc_abi::gpu::{MAX_BLOCK_THREADS, WARP};
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::{mem, slice};

/// One block is through a shorter loop in the time of a few launches.
const LONG_TRIPS: i64 = 1 << 15;
const CHUNK_TRIPS: i64 = 2048;
const CHUNKS_FOR_A_UNIT: i64 = 16;
const THREADS: i64 = 256;
/// Each is a kernel to compile.
const MOST_INNER_LOOPS: usize = 6;
const MOST_BYTES: i64 = 1 << 30;

/// The body's loops that become launches, and the variables that it declares outside those.
#[derive(Default)]
struct Outline<'a> {
    loops: Vec<&'a Statement>,
    variables: BTreeSet<VarId>,
    /// Those of the sequential loops around the launches.
    indices: BTreeSet<VarId>,
}

impl<'a> Outline<'a> {
    /// Fails at a sequential loop around such loops that the host cannot run.
    fn add(&mut self, expander: &Expander, block: &'a [Statement]) -> Option<()> {
        for statement in block {
            match &statement.kind {
                StatementKind::Declare(variable) => _ = self.variables.insert(*variable),
                _ if is_worth_lanes(statement) => self.loops.push(statement),
                _ if !holds_long_loop(statement) => {}
                StatementKind::If { then, otherwise, .. } => {
                    self.add(expander, then).and(self.add(expander, otherwise))?
                }
                StatementKind::Loop(counted) => {
                    let bounds = statement.expressions();
                    bounds
                        .iter()
                        .all(|bound| {
                            expander.site.estimator.is_exact(bound) && !may_fault(&expander.code.function, bound)
                        })
                        .then_some(())?;
                    self.indices.insert(counted.variable);
                    self.add(expander, &counted.body)?
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// Those that cannot be copied in and out of a launch: more than one thread of it may set them.
    fn in_memory(&self, function: &Function, body: &[Statement]) -> Option<BTreeSet<VarId>> {
        let (mut shared, mut reduced) = (addressed_variables(body), BTreeSet::new());
        shared.extend(self.variables.iter().filter(|variable| !function.variables[**variable].is_scalar()));
        for (statement, counted) in self.loops.iter().filter_map(|statement| Some((statement, statement.as_loop()?))) {
            let own: BTreeSet<_> = counted.facts.reductions.iter().map(|reduction| reduction.item.variable).collect();
            let only_updates = |variable| updates(&counted.body).get(variable) != Some(&None);
            (has_plain_results(function, &counted.facts, joins_in_order) && own.iter().all(only_updates))
                .then_some(())?;
            shared.extend(&outer_assignments(slice::from_ref(*statement)) - &own);
            walk_block(slice::from_ref(*statement), &mut |inner| {
                let reductions = inner.as_loop().into_iter().flat_map(|inner| &inner.facts.reductions);
                reduced.extend(reductions.map(|reduction| reduction.item.variable));
            });
        }
        let shared = &shared & &self.variables;
        shared.is_disjoint(&reduced).then_some(shared)
    }
}

/// Whether the results of consecutive chunks, combined in their order, give that of the whole loop.
fn joins_in_order(operator: ReductionOp) -> bool {
    !operator.depends_on_order() || matches!(operator, ReductionOp::Compare(comparison) if !comparison.takes_unordered)
}

fn holds_long_loop(statement: &Statement) -> bool {
    any_statement(slice::from_ref(statement), &mut is_worth_lanes)
}

pub fn expand(expander: &mut Expander, nest: &Nest) -> Outcome {
    // Three loops seldom have few iterations between them.
    require(nest.band.len() <= 2 && nest.body.iter().any(holds_long_loop), Declined::Unrelated)?;
    let (gangs, mut outline) = (nest.iterations(expander)?, Outline::default());
    outline
        .add(expander, nest.body)
        .filter(|()| outline.loops.len() <= MOST_INNER_LOOPS)
        .ok_or(Declined::InnerLoops)?;
    // Each launch has its own copy of these indices, so a pointer to one would not last until the next.
    outline.indices.extend(nest.headers().map(|header| header.variable));
    require(addressed_variables(nest.body).is_disjoint(&outline.indices), Declined::InnerLoops)?;
    let (function, estimator) = (&expander.code.function, &expander.site.estimator);
    let in_memory = outline.in_memory(function, nest.body).ok_or(Declined::InnerLoops)?;
    let bytes_of = |variable: &VarId| {
        let Variable { ty, .. } = &function.variables[*variable];
        let bytes = function.variables[*variable].elements()?.at_least(1) * ty.size() as i64;
        (estimator.is_exact(&bytes) && !may_fault(function, &bytes))
            .then(|| (*variable, round_up(bytes, Expr::index(16))))
    };
    let sizes: Vec<_> = outline.variables.iter().map(bytes_of).collect::<Option<_>>().ok_or(Declined::UnknownSizes)?;
    let trips_in = |statement: &&Statement| {
        product(
            band_from(statement).iter().filter_map(|s| s.as_loop()).map(|inner| estimator.largest(&inner.trips(), 0)),
        )
    };
    let longest = outline.loops.iter().map(trips_in).reduce(Arithmetic::at_least).ok_or(Declined::Unrelated)?;
    let asked: Option<Vec<_>> = nest.plain.block.iter().flatten().map(Expr::as_integer).collect();
    let threads = asked
        .ok_or(Declined::BlockShape)?
        .into_iter()
        .reduce(i64::saturating_mul)
        .map_or(MAX_BLOCK_THREADS, |asked| asked.clamp(WARP, MAX_BLOCK_THREADS));
    let bytes = sizes.iter().fold(Expr::index(0), |sum, (_, bytes)| sum + bytes.clone());
    require(gangs.as_integer().is_none_or(|gangs| gangs <= 1 << 13), Declined::FewTrips)?;
    require(nest.plain.grid.iter().all(Option::is_none), Declined::GangsArePlaced)?;

    let fits = gangs.clone().above(0).and((bytes * gangs.clone()).below(MOST_BYTES));
    let pays = (!longest.clone().below(LONG_TRIPS))
        .and(gangs.clone().below(expander.units.clone() * (MAX_BLOCK_THREADS / threads)));
    expander.launch_if(fits, pays, nest, |this| {
        let chunks =
            divide_up(this.units.clone() * CHUNKS_FOR_A_UNIT, gangs.clone()).at_most(longest / CHUNK_TRIPS).at_least(2);
        let (gangs, chunks) = (this.value(".gangs", gangs), this.value(".chunks", chunks));
        let mut distributor =
            Distributor { nest, gangs, chunks, homes: BTreeMap::new(), in_memory, pending: Vec::new() };
        sizes.into_iter().for_each(|(variable, bytes)| distributor.make_home(this, variable, bytes));
        distributor.distribute(this, nest.body, &Expr::bool(true));
        distributor.flush(this);
    })?;
    Ok(String::new())
}

struct Distributor<'a> {
    nest: &'a Nest<'a>,
    gangs: Expr,
    /// Into which a gang's loop is cut.
    chunks: Expr,
    /// The address of each of this gang's variables.
    homes: BTreeMap<VarId, Expr>,
    in_memory: BTreeSet<VarId>,
    /// What each gang is to do next, once.
    pending: Block,
}

impl Distributor<'_> {
    /// The gang's number, from the band's indices.
    fn gang(&self, function: &Function) -> Expr {
        self.nest.headers().fold(Expr::index(0), |outer, header| {
            let own = (function.load(header.variable).convert(Type::I64) - header.first.clone()) / header.step.clone();
            outer * header.trips() + own
        })
    }

    fn make_home(&mut self, expander: &mut Expander, variable: VarId, bytes: Expr) {
        let start = expander.allocate(Type::U8, self.gangs.clone() * bytes.clone()).address();
        self.homes.insert(variable, start.offset(self.gang(&expander.code.function) * bytes));
    }

    /// `guard` is the condition under which a gang gets to the block.
    fn distribute(&mut self, expander: &mut Expander, block: &[Statement], guard: &Expr) {
        for statement in block {
            let span = &statement.span;
            match &statement.kind {
                StatementKind::Declare(_) | StatementKind::Cache(_) => {}
                StatementKind::Loop(counted) if is_worth_lanes(statement) => {
                    self.spread(expander, statement, counted, guard)
                }
                StatementKind::If { condition, then, otherwise } if holds_long_loop(statement) => {
                    let holds = expander.function().add_local(".holds", Type::Bool);
                    self.make_home(expander, holds, Expr::index(1));
                    let holds = expander.code.function.place(holds);
                    self.pending.push(Statement::assign(span, holds.clone(), guard.clone().and(condition.clone())));
                    self.distribute(expander, then, &holds.clone().load());
                    self.distribute(expander, otherwise, &guard.clone().and(!holds.load()));
                }
                StatementKind::Loop(counted) if holds_long_loop(statement) => {
                    self.flush(expander);
                    let Variable { name, ty, .. } = expander.code.function.variables[counted.variable].clone();
                    let (index, mut body) = (expander.function().add_local(&name, ty), counted.body.clone());
                    rename(expander.function(), &mut body, &HashMap::from([(counted.variable, index)]));
                    let body = expander.nested(|this| {
                        self.distribute(this, &body, guard);
                        self.flush(this);
                    });
                    let [first, last, step] = [&counted.first, &counted.last, &counted.step].map(Expr::clone);
                    expander.append([Statement::counted(span, Loop::new(index, first, last, step, body))]);
                }
                _ => self.pending.extend(guarded(guard, in_order(slice::from_ref(statement)))),
            }
        }
    }

    fn flush(&mut self, expander: &mut Expander) {
        let pending = mem::take(&mut self.pending);
        if !pending.is_empty() {
            let assigned = assigned_variables(&pending);
            let body = self.with_copies(&mut expander.code, pending, &assigned);
            expander.launch(self.nest.kernel_of(self.nest.band_around(self.nest.headers(), body)), false);
        }
    }

    /// The statements, between the loads of the scalars that they use and the stores of those in `kept`.
    fn with_copies(&self, code: &mut Code, mut block: Block, kept: &BTreeSet<VarId>) -> Block {
        walk_places_mut(&mut block, &mut |place| {
            if let Some(variable) = place.root_variable().filter(|variable| self.in_memory.contains(variable)) {
                place.root = Root::Target { pointer: self.homes[&variable].clone(), aliasing: Aliasing::Any };
            }
        });
        let used = &used_variables(&block) - &owned_variables(&block);
        let home = |code: &Code, variable: &VarId| {
            let ty = code.function.variables[*variable].ty.clone();
            self.homes[variable].clone().target(ty, Aliasing::Exclusive)
        };
        let scalars: Vec<_> = used.into_iter().filter(|variable| self.homes.contains_key(variable)).collect();
        code.nested(|code| {
            for scalar in &scalars {
                code.push(StatementKind::Declare(*scalar));
                code.set(*scalar, home(code, scalar).load());
            }
            code.append(block);
            for scalar in scalars.iter().filter(|scalar| kept.contains(scalar)) {
                code.assign(home(code, scalar), code.function.load(*scalar));
            }
        })
    }

    fn spread(&mut self, expander: &mut Expander, statement: &Statement, counted: &Loop, guard: &Expr) {
        let reductions = counted.facts.reductions.iter().filter(|own| self.homes.contains_key(&own.item.variable));
        let reductions: Vec<_> = reductions.collect();
        // The first value of a reduction can wait for the launch that combines its parts.
        let only_starts = |early: &Statement| match &early.kind {
            StatementKind::Assign { place, value } => {
                value.variables().is_empty()
                    && reductions.iter().any(|own| place.as_variable() == Some(own.item.variable))
            }
            _ => false,
        };
        if !self.pending.iter().all(only_starts) {
            self.flush(expander);
        }
        let inner: Vec<_> = band_from(statement).into_iter().filter_map(Statement::as_loop).collect();
        let is_rectangle = inner.iter().all(|header| exact_trips(expander, header).is_some());
        if reductions.is_empty() && is_rectangle && guard.as_integer() == Some(1) {
            let body = self.with_copies(&mut expander.code, inner[inner.len() - 1].body.clone(), &BTreeSet::new());
            let loops: Vec<_> = self.nest.headers().chain(inner).collect();
            return expander.launch(self.nest.kernel_of(self.nest.band_around(loops.into_iter(), body)), false);
        }
        let allocate = |own: &&Reduction| {
            let ty = expander.code.function.variables[own.item.variable].ty.clone();
            expander.allocate(ty, self.gangs.clone() * self.chunks.clone())
        };
        let parts: Vec<_> = reductions.iter().map(allocate).collect();
        let parts: Vec<_> = reductions.into_iter().zip(parts).collect();
        self.run_chunks(expander, statement, &parts, guard);
        let combined = expander.code.nested(|code| self.combine_parts(code, &parts));
        self.pending.extend(guarded(guard, combined));
    }

    fn part(&self, code: &Code, parts: &Place, chunk: Expr) -> Place {
        parts.clone().element(self.gang(&code.function) * self.chunks.clone() + chunk)
    }

    fn run_chunks(&self, expander: &mut Expander, statement: &Statement, parts: &[(&Reduction, Place)], guard: &Expr) {
        let (code, mut statement) = (&mut expander.code, statement.clone());
        let chunk = code.function.add_local(".chunk", Type::I64);
        let mut body = code.nested(|code| {
            for (Reduction { operator, item }, parts) in parts {
                code.set(item.variable, identity(*operator, &parts.ty));
            }
            let StatementKind::Loop(counted) = &mut statement.kind else { return };
            let clauses = counted.clauses.get_or_insert_default();
            clauses.vector = clauses.vector.take().or(clauses.worker.is_none().then_some(Width::Any));
            let (trips, unit) = (
                counted.trips(),
                Expr::index(if counted.body.len() == 1 && is_worth_lanes(&counted.body[0]) { 1 } else { WARP }),
            );
            let length = round_up(divide_up(trips.clone(), self.chunks.clone()), unit);
            let start = code.function.load(chunk) * length.clone();
            let at = |number: Expr| counted.first.clone() + number * counted.step.clone();
            let ends = [at(start.clone()), at((start + length).at_most(trips) - 1)];
            [counted.first, counted.last] = ends;
            code.append([statement]);
            for (reduction, parts) in parts {
                let part = self.part(code, parts, code.function.load(chunk));
                code.assign(part, code.function.load(reduction.item.variable));
            }
        });
        body = self.with_copies(code, guarded(guard, body), &BTreeSet::new());
        let chunks = Loop::new(chunk, Expr::index(0), self.chunks.clone() - 1, Expr::index(1), Vec::new());
        let loops: Vec<_> = self.nest.headers().chain([&chunks]).collect();
        let mut kernel = self.nest.kernel_of(self.nest.band_around(loops.into_iter(), body));
        kernel.vector_length = kernel.vector_length.or(kernel.num_workers.is_none().then(|| Expr::index(THREADS)));
        expander.launch(kernel, false);
    }

    fn combine_parts(&self, code: &mut Code, parts: &[(&Reduction, Place)]) {
        if parts.is_empty() {
            return;
        }
        let facts =
            LoopFacts { reductions: parts.iter().map(|(own, _)| (*own).clone()).collect(), ..LoopFacts::default() };
        level_loop(code, Level::Vector, [Expr::index(0), self.chunks.clone()], facts, |code, chunk| {
            for (Reduction { operator, item }, parts) in parts {
                let part = self.part(code, parts, chunk.clone()).load();
                code.set(item.variable, combine(*operator, code.function.load(item.variable), part));
            }
        });
    }
}

fn guarded(guard: &Expr, block: Block) -> Block {
    match block.first() {
        Some(first) if guard.as_integer() != Some(1) => {
            vec![Statement::when(&first.span.clone(), guard.clone(), block)]
        }
        _ => block,
    }
}
