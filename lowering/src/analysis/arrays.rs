//! Decides whether a loop's iterations share memory, and what would keep them from it: a private copy, a
//! reduction, or a test at run time.

use super::atoms::all;
use super::dependence::Pair;
use super::host_code::Temporaries;
use super::judgement::Judgement;
use super::liveness::exposed_reads;
use super::reductions::normalizes;
use super::slice::needs_repeating;
use super::solver::Solver;

use super::storage::Location;
use super::summary::{Access, AccessKind, ScopeId, ScopeKind};
use crate::usage::speculatable;
use acc_ir::verdict::{Cause, Conflict, Hazard, Obstacle};
use acc_ir::*;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The largest arrays, in bytes, that are copied for each thread without being asked for.
const PRIVATE_LIMIT: i64 = 8192;
/// The same for an array whose size is tested at run time, which has no registers to lose.
const RUN_TIME_LIMIT: i64 = 32768;
const REDUCTION_LIMIT: i64 = 256;
/// How many pairs of one location get the full test, and how many get the cheap one.
pub const TEST_LIMIT: usize = 2000;
const PAIR_LIMIT: usize = 200_000;

pub type Group<'s, 'a> = Vec<&'s Access<'a>>;

/// What has to be true at run time of one location's subscripts and rows.
#[derive(Default)]
struct Needs {
    conditions: Vec<Expr>,
    distinct_rows: bool,
}

/// The members of a record that no iteration updates are reduced too, so they have to be numbers.
fn can_reduce(ty: &Type, operator: ReductionOp) -> bool {
    let Type::Record(record) = ty else { return true };
    let is_number = |member: &Member| member.ty.is_integer() || member.ty.is_float();
    operator == ReductionOp::Add && !record.members.is_empty() && record.members.iter().all(is_number)
}

impl<'s, 'a> Judgement<'s, 'a> {
    pub fn judge_arrays(&mut self, temporaries: &mut Temporaries) {
        let mut groups: Vec<Group> = self.shared_accesses().into_values().collect();
        groups.retain(|group| !self.carry_on_reduction(group));
        let mut with_rows = BTreeSet::new();
        for (position, group) in
            groups.iter().enumerate().filter(|(_, group)| group.iter().any(|access| access.writes()))
        {
            if self.is_trusted {
                self.judge_trusted(group);
                continue;
            }
            let needs = self.needs_for_independence(group).or_else(|conflict| self.resolve(group, conflict));
            match needs.or_else(|conflict| self.needs_in_order(group).ok_or(conflict)) {
                Ok(needs) => {
                    with_rows.extend(needs.distinct_rows.then_some(position));
                    self.assume_subscripts(group, needs.conditions);
                }
                Err(conflict) => self.obstacles.push(Obstacle::Conflict(conflict)),
            }
        }
        if !self.is_trusted && self.obstacles.is_empty() {
            self.judge_overlaps(&groups, with_rows, temporaries);
        }
    }

    pub fn shared_accesses(&self) -> BTreeMap<&'s Location, Group<'s, 'a>> {
        let is_own = |location: &Location| {
            location.root.is_some_and(|root| location.hops.is_empty() && self.declared.contains(&root))
                || self.items().any(|item| location.is_item(item))
        };
        let mut groups: BTreeMap<_, Group> = BTreeMap::new();
        for access in self.summary.accesses_in(self.scope).iter().filter(|access| access.kind != AccessKind::Copied) {
            if !self.summary.is_private_by_clause(access, self.scope) && !self.summary.reaches_only(access, is_own) {
                groups.entry(&access.path.storage.location).or_default().push(access);
            }
        }
        groups
    }

    /// Takes over a clause's reduction on an array that this loop updates.
    fn carry_on_reduction(&mut self, group: &Group) -> bool {
        let location = &group[0].path.storage.location;
        let update = location.root.and_then(|root| *self.updates.get(&root)?).map(ReductionOp::plain);
        let effects = &self.summary.scopes[self.scope].effects;
        let is_steady = |bound: &Expr| {
            self.summary.context.memory.is_invariant(bound, effects)
                && !bound.variables().contains(&self.counted.source.variable)
        };
        let around = |scope| {
            let clauses = self.summary.loops_around(scope).flat_map(|counted| &counted.source.clauses);
            clauses.flat_map(|clauses| &clauses.reductions)
        };
        // A section says nothing of the elements that code outside its loop updates.
        let covers_all = |reduction: &Reduction| {
            reduction.item.run.is_none() || group.iter().all(|access| around(access.scope).any(|own| own == reduction))
        };
        let inner = group.iter().flat_map(|access| around(access.scope));
        let inner = inner.filter(|reduction| Some(reduction.operator) == update && covers_all(reduction));
        let outer =
            self.outer_reductions.iter().copied().filter(|outer| self.is_trusted || Some(outer.operator) == update);
        let asked = outer.chain(inner).find(|Reduction { item, .. }| {
            location.is_item(item) && item.run.iter().all(|run| is_steady(&run.first) && is_steady(&run.count))
        });
        let asked = asked.filter(|_| group.iter().any(|access| access.kind == AccessKind::Write)).cloned();
        let is_carried = asked.is_some();
        self.facts.reductions.extend(asked);
        is_carried
    }

    pub fn pair(&self, first: &'s Access<'a>, second: &'s Access<'a>) -> Pair<'s, 'a> {
        Pair { summary: self.summary, scope: self.scope, first, second, solver: Solver::default() }
    }

    /// Each write with each other access, reads first, since they explain a dependence best. A repeated access
    /// counts once, unless `by_statement` says that its position matters.
    pub fn pairs(&self, group: &Group<'s, 'a>, by_statement: bool) -> impl Iterator<Item = Pair<'s, 'a>> {
        let mut seen = HashSet::new();
        let distinct = group.iter().filter(|access| {
            seen.insert((
                &access.path,
                access.scope,
                access.kind,
                access.stored,
                by_statement.then_some(access.statement),
            ))
        });
        let (writes, reads): (Group, Group) = distinct.partition(|access| access.writes());
        let count = writes.len();
        let all = [reads, writes.clone()].concat();
        let positions = (0..all.len()).flat_map(move |other| (0..count).map(move |write| (write, other)));
        let first_write = all.len() - count;
        let positions = positions.filter(move |(write, other)| *other <= first_write + write);
        positions.map(move |(write, other)| self.pair(writes[write], all[other]))
    }

    /// Whether one subscript, common to all the accesses, gives each iteration its own slice.
    fn is_sliced(&self, group: &Group<'s, 'a>) -> bool {
        let position = |access: &Access, slice| access.all_subscripts().position(|subscript| subscript == slice);
        self.pair(group[0], group[0]).own_slices().any(|slice| {
            let shares = |other: &&'s Access<'a>| self.pair(group[0], other).own_slices().any(|own| own == slice);
            group.iter().all(|other| shares(other) && position(other, slice) == position(group[0], slice))
                && group.iter().all(|other| other.all_subscripts().filter(|subscript| *subscript == slice).count() == 1)
        })
    }

    /// Inlined calls repeat a few places many times, and the test does not depend on what is done there.
    fn needs_for_independence(&self, group: &Group<'s, 'a>) -> Result<Needs, Conflict> {
        let answers = RefCell::new(HashMap::new());
        self.needs(group, |pair, sign| {
            let places = [pair.first, pair.second].map(|access| (&access.path, &access.subscripts, access.scope));
            answers.borrow_mut().entry((places, sign)).or_insert_with(|| pair.independence(sign)).clone()
        })
    }

    /// In a loop that keeps an order, accesses may meet as long as that order is theirs.
    fn needs_in_order(&self, group: &Group<'s, 'a>) -> Option<Needs> {
        match self.facts.skew {
            Some(skew) => self.needs(group, |pair, sign| pair.keeps_to_wavefront(sign, skew)).ok(),
            None => {
                let packed = self.packed_accesses(group);
                let is_packed = |pair: &Pair| {
                    packed.iter().any(|set| set.contains(&pair.first.number) && set.contains(&pair.second.number))
                };
                let is_harmless =
                    |pair: &Pair, sign| if is_packed(pair) { Expr::bool(true) } else { pair.independence(sign) };
                (!packed.is_empty()).then(|| self.needs(group, is_harmless).ok())?
            }
        }
    }

    /// `is_harmless` is a test with the meaning of `Pair::independence`.
    fn needs(
        &self,
        group: &Group<'s, 'a>,
        is_harmless: impl Fn(&Pair<'s, 'a>, i64) -> Expr,
    ) -> Result<Needs, Conflict> {
        let write = *group.iter().find(|access| access.writes()).expect("the group is written");
        let unknown = |other, cause| Err(self.conflict(write, other, cause));
        if !self.keeps_its_pointers(write) || group.iter().any(|access| access.escapes()) {
            return unknown(write, Cause::Pointers);
        }
        let mut needs = Needs { distinct_rows: self.may_share_rows(group), ..Needs::default() };
        if self.is_sliced(group) {
            return Ok(needs);
        }
        let mut tests = 0;
        for (count, pair) in self.pairs(group, false).enumerate() {
            if count > PAIR_LIMIT || tests > TEST_LIMIT {
                return unknown(pair.second, Cause::Unknown);
            }
            if self.may_conflict(&pair) && !self.store_alike(&pair) {
                tests += 1;
                for condition in [1, -1]
                    .into_iter()
                    .map(|sign| is_harmless(&pair, sign))
                    .filter(|holds| holds.as_integer() != Some(1))
                {
                    if condition.as_integer().is_some() {
                        return Err(self.dependence(&pair));
                    } else if !needs.conditions.contains(&condition) {
                        needs.conditions.push(condition);
                    }
                }
            }
        }
        Ok(needs)
    }

    /// Whether both accesses store one value, the same in every iteration, so that their order cannot be seen.
    fn store_alike(&self, Pair { first, second, .. }: &Pair) -> bool {
        first
            .stored
            .is_some_and(|value| first.stored == second.stored && !value.ty.is_record() && self.is_invariant(value))
    }

    /// Whether the accesses choose between pointers that may point to the same row.
    pub fn may_share_rows(&self, group: &Group<'s, 'a>) -> bool {
        group.iter().any(|access| access.path.storage.aliasing != Aliasing::Exclusive)
            && group.iter().any(|other| !self.pair(group[0], other).follow_the_same_pointers())
    }

    /// The user marked a loop around this one and not this one, so its atomic sums round in their order.
    fn was_left_sequential(&self) -> bool {
        super::loops::directive(self.summary, self.scope).is_none()
            && self.summary.loops_around(self.scope).any(|outer| outer.source.is_independent())
    }

    pub fn may_conflict(&self, pair: &Pair) -> bool {
        let commute = matches!(pair.first.kind, AccessKind::Atomic(Some(_)))
            && pair.first.kind == pair.second.kind
            && (pair.first.path.storage.ty.is_integer() || !self.was_left_sequential());
        let memory = &self.summary.context.memory;
        !commute && memory.may_overlap(&pair.first.path.storage, &pair.second.path.storage) && !pair.are_plainly_apart()
    }

    fn dependence(&self, pair: &Pair<'s, 'a>) -> Conflict {
        let is_affine = |access: &Access| {
            let indices: Vec<_> = self.summary.loops_around(access.scope).map(|counted| counted.index).collect();
            !access
                .all_subscripts()
                .any(|at| at.any_atom(|atom| !indices.contains(&atom) && self.summary.varies(atom, self.scope)))
        };
        let cause = if is_affine(pair.first) && is_affine(pair.second) { Cause::Carried } else { Cause::Unknown };
        self.conflict(pair.first, pair.second, cause)
    }

    /// Whether the same subscripts lead to the same storage in every iteration.
    pub fn keeps_its_pointers(&self, access: &Access) -> bool {
        let (location, memory) = (&access.path.storage.location, &self.summary.context.memory);
        let is_moved =
            |root| memory.is_scalar(root) && self.summary.scopes[self.scope].effects.assigned.contains(&root);
        !location.root.is_some_and(is_moved) && memory.origins(location).iter().all(|origin| origin.root.is_some())
    }

    fn assume_subscripts(&mut self, group: &Group, conditions: Vec<Expr>) {
        if !conditions.is_empty() {
            let failure = Hazard::SubscriptsRepeat(self.array(group[0]));
            let holds = speculatable(self.summary.function, all(conditions));
            self.facts.assumes.push(Assumption { setup: Vec::new(), holds, failure });
        }
    }

    /// Gives each thread a copy, if that ends the conflict.
    fn resolve(&mut self, group: &Group<'s, 'a>, mut conflict: Conflict) -> Result<Needs, Conflict> {
        if let Some(variable) = self.small_variable(group, REDUCTION_LIMIT)
            && self.may_store_whole(variable)
            && let Some(&Some(operator)) = self.updates.get(&variable)
            && can_reduce(&self.summary.function.variables[variable].ty, operator)
            && !normalizes(self.summary.function, operator, variable)
            && !needs_repeating(operator)
        {
            self.facts.reductions.push(Reduction { operator, item: Private::whole(variable) });
            return Ok(Needs::default());
        }
        if self.is_work_array(group, self.scope) {
            if let Some(variable) = self.copyable_variable(group)
                && self.privatize(variable, group)
            {
                return Ok(Needs::default());
            }
            conflict.cause = Cause::WorkArray;
        }
        Err(conflict)
    }

    /// Whether no other iteration of an outer loop can be at work on the variable, or on some of its elements.
    pub fn may_store_whole(&self, variable: VarId) -> bool {
        self.own_variables.as_ref().is_none_or(|own| own.contains(&variable))
    }

    fn small_variable(&self, group: &Group, limit: i64) -> Option<VarId> {
        let (variable, bytes) = self.sized_variable(group)?;
        (bytes.as_integer()? <= limit).then_some(variable)
    }

    fn copyable_variable(&self, group: &Group) -> Option<VarId> {
        let (variable, bytes) = self.sized_variable(group)?;
        let is_testable = self.summary.context.is_evaluable(&bytes);
        bytes.as_integer().map_or(is_testable, |bytes| bytes <= PRIVATE_LIMIT).then_some(variable)
    }

    /// The variable and its bytes, unless a pointer to it is kept.
    fn sized_variable(&self, group: &Group) -> Option<(VarId, Expr)> {
        let location = &group[0].path.storage.location;
        let id = location.root.filter(|_| location.hops.is_empty())?;
        let variable = &self.summary.function.variables[id];
        (!variable.dimensions.iter().any(Dimension::is_nominal)).then_some(())?;
        let bytes = variable.elements()? * variable.ty.size() as i64;
        let is_copied =
            |access: &Access| access.kind == AccessKind::Copied && access.path.storage.location == *location;
        (!self.summary.accesses.iter().any(is_copied)).then_some((id, bytes))
    }

    /// Whether each iteration of the loop reads the storage, and only what it has itself written.
    fn is_work_array(&self, group: &[&Access], scope: ScopeId) -> bool {
        let (writes, others): (Vec<&Access>, Vec<&Access>) =
            group.iter().partition(|access| access.kind == AccessKind::Write);
        let is_covered =
            |read: &&Access| read.kind == AccessKind::Read && self.summary.is_written_before(read, &writes, scope);
        !others.is_empty() && others.iter().all(is_covered)
    }

    fn privatize(&mut self, variable: VarId, group: &Group) -> bool {
        let is_uniform = |write: &&Access| {
            let patch = self.summary.patch(write, self.scope);
            patch.is_some_and(|patch| !patch.any_atom(|atom| self.summary.varies(atom, self.scope)))
        };
        if self.is_read_later(variable) {
            // A store in one branch is also listed as certain, where the other branch makes it too.
            let writes: Vec<&Access> = group.iter().copied().filter(|access| access.writes()).collect();
            let certain: Vec<&Access> = writes.iter().copied().filter(is_uniform).collect();
            let is_repeated = |write: &&Access| {
                let inside = |other: &&Access| {
                    other.path == write.path && self.summary.enclosing(write.scope).any(|s| s == other.scope)
                };
                certain.iter().any(inside)
            };
            match writes.iter().all(is_repeated) {
                true => self.facts.last_values.push(variable),
                false if self.is_trusted => self.facts.stored_back.push(variable),
                false => return false,
            }
        }
        // A trusted loop has no way back: every gang would run all of it, if it ran in order.
        let is_tested = |(_, bytes): &(VarId, Expr)| bytes.as_integer().is_none() && !self.is_trusted;
        if let Some((_, bytes)) = self.sized_variable(group).filter(is_tested) {
            let holds =
                speculatable(self.summary.function, bytes.with(BinaryOp::LessEqual, Expr::index(RUN_TIME_LIMIT)));
            let failure = Hazard::TooLargeToCopy(self.array(group[0]));
            self.facts.assumes.push(Assumption { setup: Vec::new(), holds, failure });
        }
        self.facts.private.push(Private::whole(variable));
        true
    }

    /// Other loops that use the array as their own work array do not read what this one leaves in it.
    fn is_read_later(&self, variable: VarId) -> bool {
        let (summary, location) = (self.summary, Location::of_variable(variable));
        if !self.live_after.contains(&variable)
            || summary.context.live_out.contains(&variable)
            || !summary.is_whole_region
        {
            return self.live_after.contains(&variable);
        }
        let around: Vec<_> = summary.enclosing(self.scope).collect();
        let mut users: BTreeMap<Option<ScopeId>, Vec<&Access>> = BTreeMap::new();
        for access in summary.accesses.iter().filter(|access| access.path.storage.location == location) {
            let is_ours = summary.enclosing(access.scope).any(|scope| scope == self.scope);
            let apart = summary.enclosing(access.scope).take_while(|scope| !around.contains(scope)).last();
            if !is_ours && !apart.is_some_and(|outer| summary.is_private_by_clause(access, outer)) {
                users.entry(apart).or_default().push(access);
            }
        }
        let only_writes = |group: &[&Access]| group.iter().all(|access| access.kind == AccessKind::Write);
        !users
            .iter()
            .all(|(scope, group)| only_writes(group) || scope.is_some_and(|scope| self.is_work_array(group, scope)))
    }

    /// The user vouches for the loop, so it is enough to find its work arrays and its certain dependences.
    fn judge_trusted(&mut self, group: &Group<'s, 'a>) {
        if self.counted.source.trips().as_integer() == Some(1) {
            return;
        }
        let index = self.counted.index;
        let counters = OnceCell::new();
        let is_everyones = |access: &&Access| {
            let loops: Vec<_> = self.summary.loops_around(access.scope).collect();
            let is_other_index =
                |read: VarId| loops.iter().any(|counted| counted.source.variable == read && counted.index != index);
            let differs = &|part: &Expr| match part.as_variable() {
                Some(read) if is_other_index(read) || counters.get_or_init(|| self.own_counters()).contains(&read) => {
                    false
                }
                _ => part.as_load().is_some() && self.summary.varies(self.summary.atoms.atom(part), self.scope),
            };
            let is_alike = |value: &super::polynomial::Polynomial| {
                !value.any_atom(|atom| {
                    atom == index || self.summary.atoms.meaning(atom).expr.any(&mut |part| differs(part))
                })
            };
            let inner = loops.iter().take_while(|counted| counted.index != index);
            access.all_subscripts().chain(inner.map(|counted| &counted.first)).all(is_alike)
        };
        let scratch =
            self.copyable_variable(group).filter(|_| group.iter().filter(|access| access.writes()).all(is_everyones));
        if let Some(variable) = scratch
            && self.is_work_array(group, self.scope)
        {
            self.privatize(variable, group);
        } else if let Some(pair) =
            scratch.filter(|_| !self.may_be_gang_private(group[0])).and_then(|_| self.likely_work_array(group))
        {
            self.obstacles.push(Obstacle::Conflict(self.conflict(pair.first, pair.second, Cause::WorkArray)));
        } else if !self.is_sliced(group) && !self.may_be_gang_private(group[0]) && self.keeps_its_pointers(group[0]) {
            let is_certain = |pair: &Pair| {
                [pair.first.kind, pair.second.kind] == [AccessKind::Write, AccessKind::Read]
                    && [pair.first, pair.second].into_iter().all(|access| self.always_runs(access))
                    && self.may_conflict(pair)
                    && pair.certainly_meet()
            };
            let certain = self.pairs(group, false).take(TEST_LIMIT).find(is_certain);
            self.obstacles.extend(certain.map(|pair| Obstacle::Conflict(self.dependence(&pair))));
        }
    }

    /// The scalars that each iteration computes from constants and from each other alone, as a `while` loop's index.
    fn own_counters(&self) -> BTreeSet<VarId> {
        let mut counters = &assigned_variables(self.body()) - &exposed_reads(self.body());
        counters.retain(|counter| self.summary.context.memory.is_scalar(*counter));
        loop {
            let known = counters.len();
            walk_block(self.body(), &mut |statement| {
                let is_foreign = &mut |part: &Expr| {
                    part.as_load().is_some() && part.as_variable().is_none_or(|read| !counters.contains(&read))
                };
                if !matches!(&statement.kind, StatementKind::Assign { value, .. } if !value.any(is_foreign)) {
                    let set = statement.destination().and_then(Place::root_variable).or(statement.implied_result());
                    counters.retain(|counter| Some(*counter) != set);
                }
            });
            if counters.len() == known {
                return counters;
            }
        }
    }

    /// A store that every iteration makes to the same elements, and a later read that may or may not be of one of them.
    fn likely_work_array(&self, group: &Group<'s, 'a>) -> Option<Pair<'s, 'a>> {
        let may_meet = |pair: &Pair| self.may_conflict(pair) && pair.independence(1) != Expr::bool(true);
        self.pairs(group, true).take(TEST_LIMIT).find(|pair| {
            let stores = self.pair(pair.first, pair.first);
            [pair.first.kind, pair.second.kind] == [AccessKind::Write, AccessKind::Read]
                && pair.first.statement < pair.second.statement
                && self.is_unconditional(pair.first)
                && !self.store_alike(&stores)
                && may_meet(&stores)
                && may_meet(pair)
        })
    }

    fn may_be_gang_private(&self, access: &Access) -> bool {
        let location = &access.path.storage.location;
        let is_local = location.root.is_some_and(|root| self.summary.function.variables[root].host().is_none());
        is_local || self.summary.context.private.iter().any(|item| location.is_item(item))
    }

    /// Whether only loops, of any kind, decide how often it runs.
    fn is_unconditional(&self, access: &Access) -> bool {
        let scopes = &self.summary.scopes;
        let is_while = |scope: ScopeId| matches!(scopes[scope].kind, ScopeKind::While);
        let mut inner = self.summary.enclosing(access.scope).take_while(|scope| *scope != self.scope);
        !access.may_be_skipped
            && inner.all(|scope| {
                scopes[scope].as_loop().is_some() || is_while(scope) || scopes[scope].parent.is_some_and(is_while)
            })
    }

    fn always_runs(&self, access: &Access) -> bool {
        let mut inner = self.summary.enclosing(access.scope).take_while(|scope| *scope != self.scope);
        !access.may_be_skipped && inner.all(|scope| matches!(self.summary.scopes[scope].kind, ScopeKind::Loop(_)))
    }
}
