//! Runs a sequential loop around short parallel work in one kernel of one block, where a barrier stands for each launch.
//!
//! One gang that runs the statements in order is always a legal way to run them. The host's scalars that the loop sets
//! are copied in, and fetched afterwards if anything else reads them.
//!
//! ```text
//! for t: launch { for i: b[i] = a[i - 1] }       if n is small: launch { for t: { for i: b[i] = a[i - 1];  barrier
//!        launch { for i: a[i] = b[i] }                                            for i: a[i] = b[i];  barrier } }
//! ```

use super::Outliner;
use crate::analysis::exposed_reads;
use crate::builder::{Arithmetic, Builder};
use crate::plan::{Plan, Stage};
use crate::usage::{
    duplicate, extent_variables, forget_restrict, has_labels, has_loop, is_closed, jumps, local_copy,
    outer_assignments, own_cost, rename,
};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::{mem, slice};

/// The `cost` that one block is through in the time that a launch takes.
const WORK_OF_A_LAUNCH: i64 = 1 << 17;
/// That of a statement's accesses to memory.
const STATEMENT_COST: i64 = 8;
const FEWEST_TRIPS: i64 = 4;
const TOO_MUCH: i64 = 1 << 30;
/// Inner loops whose bounds each trip looks up are taken to share so many iterations, as a sparse matrix's rows do.
const ELEMENTS_OF_ALL_ROWS: i64 = 1 << 26;
/// The kernel has a second copy of each.
const MOST_STATEMENTS: usize = 100;
const RESULT_BYTES: i64 = 32;

impl Outliner<'_> {
    /// Does so where it pays, and otherwise what `on_host` appends. `whole` is the region's body.
    pub(super) fn in_one_kernel_or(
        &mut self,
        plan: &Plan,
        whole: &[Statement],
        statement: &Statement,
        on_host: impl FnOnce(&mut Self),
    ) {
        let Some(launches) = self.launches_in(plan, whole, statement) else { return on_host(self) };
        let mut set = outer_assignments(slice::from_ref(statement));
        set.retain(|variable| !plan.is_on_device(&self.code.function, &self.code.function.place(*variable)));
        let kept: Vec<_> =
            set.iter().copied().filter(|scalar| self.is_read_elsewhere(whole, statement, *scalar)).collect();
        let results = self.function().add_local(".results", Type::Pointer);
        let body = self.on_copies(statement, &set, &kept, results);
        let estimator = Rc::new(self.site.estimator.with_kernel(&body));

        let trips = statement.as_loop().map(|counted| estimator.largest(&counted.trips(), FEWEST_TRIPS));
        let copy = body.iter().find(|inner| !inner.blocks().is_empty()).expect("it has the loop");
        let inner_trips = |inner: &Loop| match copy.as_loop().zip(trips.clone()) {
            Some((outer, rows)) if estimator.is_looked_up_by(&inner.trips(), outer.variable) => {
                Expr::index(ELEMENTS_OF_ALL_ROWS) / rows.at_least(1)
            }
            _ => estimator.largest(&inner.trips(), TOO_MUCH).at_most(TOO_MUCH),
        };
        let pays = work(copy.blocks()[0], &inner_trips)
            .below(launches * WORK_OF_A_LAUNCH)
            .and(trips.clone().map_or(Expr::bool(true), |trips| !trips.below(FEWEST_TRIPS)));
        // A fetch would make the host wait for a queue.
        let waits = statement.as_loop().is_some() && !kept.is_empty() && self.region.queue.asynchronous.is_some();
        if pays.as_integer() == Some(0) || waits {
            return on_host(self);
        }
        let then = self.nested(|this| {
            if !kept.is_empty() {
                let bytes = Expr::index(RESULT_BYTES * kept.len() as i64);
                this.operation(Operation::Allocate { bytes, contents: None, result: results });
            }
            let usual = mem::replace(&mut this.site.estimator, estimator);
            this.launch_part(&statement.span, body, false);
            this.site.estimator = usual;
            for (position, scalar) in kept.iter().enumerate() {
                let Place { ty, root: Root::Target { pointer, .. }, .. } = this.result(results, position, *scalar)
                else {
                    continue;
                };
                let fetched = this.fetch(pointer, ty);
                this.set(*scalar, fetched);
            }
        });
        let otherwise = self.nested(on_host);
        self.push(StatementKind::If { condition: pays, then, otherwise });
    }

    /// How many launches a trip has, if the loop can be one kernel.
    fn launches_in(&self, plan: &Plan, whole: &[Statement], statement: &Statement) -> Option<i64> {
        let (function, alone) = (&self.code.function, slice::from_ref(statement));
        let (mut launches, mut statements, mut is_plain) = (0, 0, true);
        walk_block(alone, &mut |_| statements += 1);
        plan.walk(function, alone, &mut |stage| match stage {
            Stage::Nest(_) | Stage::Serial(_) => launches += 1,
            Stage::Pointer(_) | Stage::Host(Statement { kind: StatementKind::Declare(_), .. }) => is_plain = false,
            Stage::Host(_) | Stage::Control(_) => {}
        });
        let needs_launches = |counted: &Loop| {
            let is_on_host = counted.clauses.as_ref().is_some_and(|clauses| clauses.mode == LoopMode::Host);
            is_on_host
                || counted.facts.is_ordered()
                || counted.facts.reductions.iter().any(|own| own.item.run.is_some())
        };
        let is_suited = self.may_merge_launches
            && self.site.processor == Processor::Device
            && self.region.num_gangs.is_empty()
            && statements <= MOST_STATEMENTS
            && is_closed(alone, &jumps(whole))
            && !has_loop(alone, needs_launches);
        (is_plain && is_suited && launches > 0).then_some(launches)
    }

    fn is_read_elsewhere(&self, whole: &[Statement], statement: &Statement, scalar: VarId) -> bool {
        let reads = |block: &[Statement]| {
            let mut count = 0;
            walk_expressions(block, &mut |expr| count += usize::from(expr.as_variable() == Some(scalar)));
            count
        };
        let is_live = |(own, value): (&VarId, &VarId)| {
            *value == scalar && self.code.function.variables[*own].host().is_some_and(|host| host.live_after)
        };
        // A jump, or a loop around this one, may come back to it.
        let is_repeated = has_labels(whole) || whole.iter().all(|outer| outer.id() != statement.id());
        reads(whole) > reads(slice::from_ref(statement))
            || extent_variables(&self.code.function, whole).contains(&scalar)
            || self.data.values.iter().any(is_live)
            || is_repeated && exposed_reads(slice::from_ref(statement)).contains(&scalar)
    }

    fn result(&self, results: VarId, position: usize, scalar: VarId) -> Place {
        let address = self.code.function.load(results).offset(Expr::index(position as i64 * RESULT_BYTES));
        address.target(self.code.function.variables[scalar].ty.clone(), Aliasing::Any)
    }

    fn on_copies(&mut self, statement: &Statement, set: &BTreeSet<VarId>, kept: &[VarId], results: VarId) -> Block {
        let (mut body, exposed) = (vec![statement.clone()], exposed_reads(slice::from_ref(statement)));
        let copies: HashMap<_, _> = set.iter().map(|scalar| (*scalar, local_copy(self.function(), *scalar))).collect();
        duplicate(self.function(), &mut body);
        rename(self.function(), &mut body, &copies);
        walk_places_mut(&mut body, &mut forget_restrict);
        self.nested(|this| {
            for scalar in set {
                this.push(StatementKind::Declare(copies[scalar]));
                if exposed.contains(scalar) || kept.contains(scalar) {
                    this.set(copies[scalar], this.code.function.load(*scalar));
                }
            }
            this.append(body);
            for (position, scalar) in kept.iter().enumerate() {
                this.assign(this.result(results, position, *scalar), this.code.function.load(copies[scalar]));
            }
        })
    }
}

/// The `cost` of one pass over the statements, as the host guesses it.
fn work(block: &[Statement], trips_of: &dyn Fn(&Loop) -> Expr) -> Expr {
    let of_one = |statement: &Statement| {
        let inner = statement.blocks().into_iter().fold(Expr::index(0), |sum, inner| sum + work(inner, trips_of));
        let trips = match &statement.kind {
            StatementKind::Loop(counted) => trips_of(counted),
            StatementKind::While { .. } => Expr::index(TOO_MUCH),
            _ => Expr::index(1),
        };
        (inner * trips + (own_cost(statement) + STATEMENT_COST)).at_most(TOO_MUCH)
    };
    block.iter().fold(Expr::index(0), |sum, statement| sum + of_one(statement)).at_most(TOO_MUCH)
}
