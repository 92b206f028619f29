//! Brings parallel loops out from under the code around them, where each of their iterations depends only on
//! itself. Sequential loops and scalar code move inside, and loops over one range become one. A launch then does
//! the work of many, or a kernel gets a further axis and needs no barriers. A product in any loop order, with any
//! scaling beside it, comes out as the plain one.
//!
//! The result is analysed afresh, and kept only if the new outer loop is parallel. Each of its iterations then does its
//! own work in the old order. Bounds that could fault are never moved out from under what guards them.
//!
//! ```text
//! for j = 1, n                     parallel for i = 0, m
//!   parallel for i = 0, m     =>     for j = 1, n
//!     a[j][i] = a[j - 1][i]            a[j][i] = a[j - 1][i]
//! ```

use super::nests::*;
use crate::analysis::{Context, Liveness, is_gang_loop};
use crate::usage::{cost, faults_for_some_values, local_copy, outer_assignments, rename};
use acc_ir::verdict::Verdict;
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::slice;

/// The `cost` of the scalar code that every iteration may be made to repeat.
const REPEATED_COST: i64 = 40;
/// A loop with fewer trips adds too few threads to pay for that.
const FEW_TRIPS: i64 = 8;

pub fn hoist_parallel_loops(function: &mut Function, context: &Context, body: &mut Block) {
    let liveness = Liveness::new(body, &context.live_out);
    for_each_host_block(body, &mut |block| {
        for statement in block {
            let live_after = statement.as_loop().map(|counted| liveness.after(counted));
            if let Some(hoisted) = live_after.and_then(|live| interchanged(function, context, statement, live)) {
                *statement = hoisted;
            }
        }
    });
}

/// Works on the body of the nest's parallel loops, or on the nest itself if it is sequential.
pub fn interchanged(
    function: &mut Function,
    context: &Context,
    nest: &Statement,
    live_after: &BTreeSet<VarId>,
) -> Option<Statement> {
    let above = parallel_band(nest);
    let block = match above.last() {
        Some(innermost) => innermost.body.as_slice(),
        None => Some(slice::from_ref(nest)).filter(|_| context.kind == RegionKind::Kernels)?,
    };
    let mut parts = Parts::default();
    parts.gather(context, block)?;
    let depth = parts.common_depth(context, block);
    if depth == 0
        || !parts.pays(above.is_empty())
        || !parts.may_turn(depth, nest, live_after)
        || context.kind == RegionKind::Parallel && !parts.agree_on_gangs(&above, depth)
        || collapses_past(&above, above.len())
        || has_inferred_work_array(context, nest)
    {
        return None;
    }
    let (mut hoisted, turned) = (nest.clone(), parts.turned_inside_out(function, block, depth)?);
    match above.len() {
        0 => hoisted = turned,
        levels => *body_at(&mut hoisted, levels) = vec![turned],
    }
    analyse(function, context, &mut hoisted, live_after);
    let band = parallel_band(&hoisted);
    (band.len() >= above.len() + depth && parts.is_kept_by(&band[..above.len() + depth], &above)).then_some(())?;
    parts.explain(statement_at(&mut hoisted, above.len()));
    Some(hoisted)
}

/// A block in which only parallel loops have effects.
#[derive(Default)]
struct Parts<'a> {
    parallel: Vec<&'a Statement>,
    /// The loops around those.
    sequential: Vec<&'a Statement>,
    /// The assignments and conditions beside them, without their inner blocks.
    scalar_code: Block,
}

impl<'a> Parts<'a> {
    fn gather(&mut self, context: &Context, block: &'a [Statement]) -> Option<()> {
        for statement in block {
            match &statement.kind {
                StatementKind::Loop(counted) if counted.facts.parallel => self.parallel.push(statement),
                StatementKind::Loop(counted) if may_move(counted) && has_loop(&counted.body, |c| c.facts.parallel) => {
                    self.sequential.push(statement);
                    self.gather(context, &counted.body)?;
                }
                StatementKind::If { condition, then, otherwise } => {
                    self.scalar_code.push(Statement::when(&statement.span, condition.clone(), Vec::new()));
                    [then, otherwise].into_iter().try_for_each(|arm| self.gather(context, arm))?;
                }
                StatementKind::Assign { place, .. } if context.memory.is_scalar_place(place) => {
                    self.scalar_code.push(statement.clone())
                }
                StatementKind::Declare(variable) if context.memory.is_scalar(*variable) => {}
                StatementKind::Cache(_) => {}
                _ => return None,
            }
        }
        Some(())
    }

    fn bands(&self) -> impl Iterator<Item = Vec<&'a Loop>> {
        self.parallel.iter().map(|statement| parallel_band(statement))
    }

    /// How many of their outer loops all the parallel nests have alike, and throughout the block.
    fn common_depth(&self, context: &Context, block: &[Statement]) -> usize {
        let Some(first) = self.bands().next() else { return 0 };
        let is_common = |(level, ours): &(usize, &&Loop)| {
            let is_guarded =
                !self.sequential.is_empty() || self.scalar_code.iter().any(|code| !code.blocks().is_empty());
            has_steady_bounds(context, ours, block)
                && !(is_guarded && [&ours.first, &ours.last, &ours.step].into_iter().any(faults_for_some_values))
                && self.bands().all(|band| band.get(*level).is_some_and(|theirs| has_same_range(ours, theirs)))
        };
        first.iter().enumerate().take_while(is_common).count()
    }

    /// A loop that the gangs share cannot become one with a loop that each of them runs.
    fn agree_on_gangs(&self, above: &[&Loop], depth: usize) -> bool {
        let dimension = |counted: &&Loop| {
            let clauses = counted.clauses.as_ref().filter(|_| is_gang_loop(counted))?;
            Some(clauses.gang_dimension.unwrap_or(1))
        };
        let dimensions = self.bands().map(|band| band[..depth].iter().map(dimension).collect::<Vec<_>>());
        above.iter().any(|outer| dimension(outer) == Some(1)) || dimensions.collect::<BTreeSet<_>>().len() == 1
    }

    fn is_tight(&self) -> bool {
        self.parallel.len() == 1 && self.scalar_code.is_empty()
    }

    /// Between launches, scalar code costs nothing and neighbouring nests are left to fusion.
    fn pays(&self, is_on_host: bool) -> bool {
        let mut statements = 0;
        self.parallel.iter().for_each(|nest| statements += work_in(slice::from_ref(*nest)));
        let is_short = |band: Vec<&Loop>| band[0].trips().as_integer().is_some_and(|trips| trips < FEW_TRIPS);
        match self.is_tight() {
            true => !self.sequential.is_empty(),
            false => {
                (!self.sequential.is_empty() || self.parallel.len() > 1 && !is_on_host)
                    && (self.parallel.len() == 1 || statements <= MOST_FUSED_STATEMENTS)
                    && cost(&self.scalar_code) <= REPEATED_COST
                    && !self.bands().any(is_short)
            }
        }
    }

    /// The scalars that are set outside the parallel loops, and of which each iteration will have its own.
    fn repeated_variables(&self) -> BTreeSet<VarId> {
        let indices = self.sequential.iter().filter_map(|statement| Some(statement.as_loop()?.variable));
        assigned_variables(&self.scalar_code).into_iter().chain(indices).collect()
    }

    /// What the fresh analysis cannot see: values that pass from a whole parallel loop to the code after it.
    fn may_turn(&self, depth: usize, nest: &Statement, live_after: &BTreeSet<VarId>) -> bool {
        let (repeated, liveness) = (self.repeated_variables(), Liveness::new(slice::from_ref(nest), live_after));
        let is_self_contained = |counted: &&Loop| {
            let LoopFacts { last_values, stored_back, .. } = &counted.facts;
            last_values.is_empty()
                && stored_back.is_empty()
                && !liveness.after(counted).contains(&counted.variable)
                && (self.is_tight() || !has_items(counted))
        };
        repeated.is_disjoint(live_after)
            && self.parallel.iter().all(|nest| assigned_variables(slice::from_ref(*nest)).is_disjoint(&repeated))
            && self.bands().all(|band| band[..depth].iter().all(is_self_contained) && !collapses_past(&band, depth))
            // Part of a band would leave a launch with few gangs, and barriers in each trip.
            && (self.parallel.len() > 1 || self.bands().all(|band| band.len() == depth))
    }

    /// The first parallel nest's `depth` loops, around the block with every such nest replaced by its body.
    fn turned_inside_out(&self, function: &mut Function, block: &[Statement], depth: usize) -> Option<Statement> {
        let mut nest = (*self.parallel.first()?).clone();
        let mut indices = Vec::new();
        for level in 0..depth {
            let counted = as_loop_mut(statement_at(&mut nest, level))?;
            counted.variable = local_copy(function, counted.variable);
            // `independent` spoke of one pass over the loop, and says nothing of two.
            counted.clauses.iter_mut().for_each(|clauses| clauses.mode = LoopMode::Auto);
            counted.body.retain(|statement| statement.as_loop().is_some());
            indices.push(counted.variable);
        }
        *body_at(&mut nest, depth) = without_loops(function, block, &indices)?;
        Some(nest)
    }

    /// Whether the new loops are parallel for no other reasons than the old ones were.
    fn is_kept_by(&self, new: &[&Loop], above: &[&Loop]) -> bool {
        let (mut own, mut old) = (self.repeated_variables(), above.to_vec());
        self.parallel.iter().for_each(|nest| own.extend(&assigned_variables(slice::from_ref(*nest)) - &kept(nest)));
        own.extend(new.iter().map(|counted| counted.variable));
        old.extend(self.bands().flatten());
        let known = |has: &dyn Fn(&LoopFacts) -> bool| old.iter().any(|counted| has(&counted.facts));
        // In a loop that the user vouches for, only a product's gain is worth a test that might fail.
        let may_add_tests = !above.is_empty() && !self.sequential.is_empty();
        new.iter().enumerate().all(|(level, counted)| {
            let facts = &counted.facts;
            let was_kept = |variable: &VarId| above.get(level).is_some_and(|old| old.facts.keeps(*variable));
            let is_own = |item: &Private| item.run.is_none() && own.contains(&item.variable);
            let is_reduced = |reduction: &Reduction| {
                let mut old = self.bands().flatten().chain(above.get(level).copied());
                !reduction.operator.depends_on_order() && old.any(|old| old.facts.reductions.contains(reduction))
            };
            facts.private.iter().all(|item| is_own(item) || known(&|old| old.private.contains(item)))
                && facts.last_values.iter().chain(&facts.stored_back).all(was_kept)
                && facts.reductions.iter().all(is_reduced)
                && facts.assumes.iter().all(|test| {
                    may_add_tests || known(&|old| old.assumes.iter().any(|known| known.failure == test.failure))
                })
        })
    }

    fn explain(&self, turned: &mut Statement) {
        let note = Verdict::Interchanged { line: self.parallel[self.parallel.len() - 1].span.line };
        let has_moved =
            |index| self.sequential.iter().any(|moved| moved.as_loop().is_some_and(|c| c.variable == index));
        walk_block_mut(slice::from_mut(turned), &mut |statement| {
            let moved = as_loop_mut(statement).filter(|counted| has_moved(counted.variable));
            moved.into_iter().for_each(|counted| counted.facts.verdict.push(note.clone()));
        });
        let fused = self.parallel[1..].iter().map(|other| Verdict::Fused { line: other.span.line });
        as_loop_mut(turned).expect("it is the outermost of the loops").facts.verdict.extend(fused);
    }
}

/// The variables that a parallel nest sets for the code after it.
fn kept(nest: &Statement) -> BTreeSet<VarId> {
    let is_private = |variable: &VarId| {
        nest.as_loop().is_some_and(|counted| {
            counted.variable == *variable || counted.facts.private.iter().any(|item| item.variable == *variable)
        })
    };
    outer_assignments(slice::from_ref(nest)).into_iter().filter(|variable| !is_private(variable)).collect()
}

fn may_move(sequential: &Loop) -> bool {
    !has_items(sequential)
        && sequential.clauses.as_ref().is_none_or(|clauses| clauses.mode != LoopMode::Host && clauses.inner_loops == 0)
}

/// Whether a `collapse` or `tile` on one of the first `depth` loops covers more than those.
fn collapses_past(band: &[&Loop], depth: usize) -> bool {
    let covered = |counted: &Loop| counted.clauses.as_ref().map_or(0, |clauses| clauses.inner_loops as usize);
    band[..depth].iter().enumerate().any(|(level, counted)| level + covered(counted) >= depth)
}

/// The block with each parallel nest replaced by what is inside its outer loops, which get these indices.
fn without_loops(function: &mut Function, block: &[Statement], indices: &[VarId]) -> Option<Block> {
    let mut flat = Vec::new();
    for statement in block {
        let band = parallel_band(statement);
        if band.is_empty() {
            let mut statement = statement.clone();
            for inner in statement.blocks_mut() {
                *inner = without_loops(function, inner, indices)?;
            }
            flat.push(statement);
            continue;
        }
        let renames: HashMap<_, _> = band.iter().map(|counted| counted.variable).zip(indices.iter().copied()).collect();
        renames.iter().all(|(old, new)| function.variables[*old].ty == function.variables[*new].ty).then_some(())?;
        let mut body = band[indices.len() - 1].body.clone();
        rename(function, &mut body, &renames);
        flat.extend(body);
    }
    let used = used_variables(&flat);
    flat.retain(|statement| !matches!(statement.kind, StatementKind::Declare(variable) if !used.contains(&variable)));
    Some(flat)
}
