//! Finds where the gangs of one `parallel` region would race.
//!
//! Gangs never wait for each other, so a gang in a later loop may read what another has yet to write in an earlier one.
//! With no `num_gangs` the number of gangs is ours to choose, and the serial answer, which is that of one gang, is a
//! legal one. A region that may race is therefore split into launches, as `kernels` is.
//!
//! Every access belongs to a *gang loop*, whose iterations are dealt out, or else to the code that each gang repeats.
//! Two accesses are safe if they never meet. They are also safe if they meet only in equal iterations of loops over one
//! range: the scheduler is then told to deal those loops out alike, and the gang's own barriers do the rest.

mod warnings;
mod work_arrays;

use super::context::Context;
use super::dependence::Pair;
use super::host_code::{HostCode, Temporaries};
use super::liveness::Liveness;
use super::overlap::{Footprint, are_apart};
use super::polynomial::{Atom, Choice};
use super::solver::Solver;
use super::storage::Location;
use super::summary::{Access, AccessKind, Counted, ROOT, ScopeId, ScopeKind, Summary};
use crate::Options;
use crate::usage::{
    addressed_variables, has_labels, has_loop, loads_element, only_statement, outer_assignments, speculatable,
};
use acc_ir::*;
use acc_source::{Diagnostic, Diagnostics};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::slice;

/// How many pairs of accesses get the full test. Past that, the region is split.
const TEST_LIMIT: usize = 1000;

pub enum Races {
    None,
    Possible,
    /// Only where this test fails, as it does for pointers that overlap.
    Unless(Assumption),
}

pub struct Gangs {
    pub races: Races,
    /// The arrays of which each gang has a copy, and that a gang loop's iterations may use in turn. When the region is
    /// split each iteration needs its own, which starts with the original's values if the flag is set.
    pub work_arrays: Vec<(Private, bool)>,
}

/// Also marks the loops that have to be dealt out alike, and warns of a race that is certain.
pub fn find_races(function: &mut Function, region: &mut Region, options: &Options, found: &mut Diagnostics) -> Gangs {
    let is_one_loop = |counted: &Loop| {
        let is_steady =
            |end: &&Expr| !loads_element(end) && end.variables().is_disjoint(&assigned_variables(&counted.body));
        stays_whole(counted) && [&counted.first, &counted.last, &counted.step].iter().all(is_steady)
    };
    let repeats = repeats_along_dimensions(&region.body);
    if !repeats && only_statement(&region.body).and_then(Statement::as_loop).is_some_and(is_one_loop) {
        return Gangs { races: Races::None, work_arrays: Vec::new() };
    }
    let context = Context::new(function, region, options);
    let summary = Summary::new(function, &context, &region.body);
    let mut search = Search { may_race: repeats, ..Search::new(&summary, region) };
    if !search.loops.is_empty() {
        search.judge_repeated_code();
        search.judge_results();
        search.judge_accesses();
    }
    search.warning.take().into_iter().for_each(|warning| found.push(warning));
    let mut temporaries = Temporaries::new(function);
    let races = search.verdict(&mut temporaries);
    let alike: HashSet<_> = search.alike.iter().map(|scope| search.counted(*scope).source.id()).collect();
    let may_split = region.num_gangs.is_empty() && !matches!(races, Races::None);
    let needs_one_gang = may_split && search.shares_own_array_by_pointer();
    let work_arrays = search.work_arrays;
    temporaries.declare(function);
    walk_block_mut(&mut region.body, &mut |statement| {
        if let StatementKind::Loop(counted) = &mut statement.kind
            && alike.contains(&counted.id())
        {
            counted.clauses.iter_mut().for_each(|clauses| clauses.is_dealt_alike = true);
        }
    });
    if needs_one_gang {
        let message = "this region's loops depend on each other and point into a gang's own array, so it has one gang";
        found.push(Diagnostic::warning(&function.span, message).with_help("set the pointer inside the gang loop"));
        region.num_gangs = vec![Expr::index(1)];
        return Gangs { races: Races::None, work_arrays: Vec::new() };
    }
    Gangs { races, work_arrays }
}

struct Search<'s, 'a> {
    summary: &'s Summary<'a>,
    region: &'a Region,
    /// The gang loops.
    loops: Vec<ScopeId>,
    /// The arrays and sections of which each gang has a copy.
    gang_arrays: Vec<Private>,
    work_arrays: Vec<(Private, bool)>,
    /// Outside the gang loops, which any jump may then repeat.
    has_jumps: bool,
    may_race: bool,
    alike: BTreeSet<ScopeId>,
    /// What would keep the gangs apart: that these locations do not overlap, and that these conditions hold.
    suspects: BTreeSet<(&'s Location, &'s Location)>,
    conditions: Vec<Expr>,
    tests: usize,
    warning: Option<Diagnostic>,
}

fn names_gang(counted: &Loop) -> bool {
    counted.clauses.as_ref().is_some_and(|clauses| clauses.gang.is_some())
}

/// Whether the directive gives the loop to the gangs, by name or by naming no other level.
pub fn is_gang_loop(counted: &Loop) -> bool {
    let is_open = |clauses: &LoopClauses| clauses.worker.is_none() && clauses.vector.is_none();
    let holds_gang_loop = || has_loop(&counted.body, |inner| inner.facts.parallel && names_gang(inner));
    counted.facts.parallel && (names_gang(counted) || counted.clauses.iter().any(is_open) && !holds_gang_loop())
}

/// Whether the gangs have a further dimension, along which they repeat whatever is not inside a loop over it.
fn repeats_along_dimensions(body: &[Statement]) -> bool {
    let is_higher = |counted: &Loop| counted.clauses.iter().any(|c| c.gang_dimension.is_some_and(|dim| dim > 1));
    let mut inside = body;
    while let Some(counted) = only_statement(inside).and_then(Statement::as_loop) {
        inside = &counted.body;
    }
    has_loop(body, is_higher) && has_loop(inside, names_gang)
}

/// Whether the loop is parallel, and its gangs cannot pass to a loop inside it.
fn stays_whole(counted: &Loop) -> bool {
    let keeps_gangs = is_gang_loop(counted) && counted.facts.assumes.is_empty();
    counted.facts.parallel && (keeps_gangs || !has_loop(&counted.body, is_gang_loop))
}

fn items(facts: &LoopFacts) -> impl Iterator<Item = &Private> {
    facts.private.iter().chain(facts.reductions.iter().map(|reduction| &reduction.item))
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(summary: &'s Summary<'a>, region: &'a Region) -> Self {
        let mut nests = region.body.iter().filter(|nest| has_loop(slice::from_ref(nest), |c| c.facts.parallel));
        // A region's only parallel loop gets every gang, whatever its directive.
        let sole = nests.next().filter(|_| nests.next().is_none() && region.num_gangs.is_empty());
        let sole = sole.and_then(Statement::as_loop).filter(|counted| stays_whole(counted));
        let mut search = Search {
            summary,
            region,
            loops: Vec::new(),
            gang_arrays: [region.private.as_slice(), &region.firstprivate].concat(),
            work_arrays: Vec::new(),
            has_jumps: false,
            may_race: false,
            alike: BTreeSet::new(),
            suspects: BTreeSet::new(),
            conditions: Vec::new(),
            tests: 0,
            warning: None,
        };
        let mut declared = declared_variables(&region.body);
        for (scope, counted) in summary.scopes.iter().enumerate().filter_map(|(id, s)| Some((id, s.as_loop()?.source)))
        {
            if search.owner(scope).is_some() {
                continue;
            }
            if is_gang_loop(counted) || sole.is_some_and(|sole| sole.id() == counted.id()) {
                search.loops.push(scope);
                declared = &declared - &declared_variables(&counted.body);
            } else {
                search.gang_arrays.extend(counted.facts.private.iter().cloned());
            }
        }
        search.has_jumps = has_labels(&search.without(|_| true));
        search.gang_arrays.extend(declared.into_iter().map(Private::whole));
        // No loop's facts cover a scalar that is set through its address.
        let addressed = &addressed_variables(&region.body) & &summary.context.implicitly_private;
        search.gang_arrays.extend(addressed.into_iter().map(Private::whole));
        search.gang_arrays.retain(|item| item.run.is_some() || !summary.context.memory.is_scalar(item.variable));
        search
    }

    fn counted(&self, scope: ScopeId) -> &'s Counted<'a> {
        self.summary.scopes[scope].as_loop().expect("the scope is a gang loop's")
    }

    /// The gang loop that the scope is, or is in.
    fn owner(&self, scope: ScopeId) -> Option<ScopeId> {
        self.summary.enclosing(scope).find(|outer| self.loops.binary_search(outer).is_ok())
    }

    /// The loops and `while`s around a gang loop.
    fn repeaters(&self, scope: ScopeId) -> impl Iterator<Item = &'s ScopeKind<'a>> {
        let around = self.summary.enclosing(scope).skip(1).map(|outer| &self.summary.scopes[outer].kind);
        around.filter(|kind| matches!(kind, ScopeKind::Loop(_) | ScopeKind::While))
    }

    fn is_repeated(&self, scope: ScopeId) -> bool {
        self.repeaters(scope).next().is_some() || self.has_jumps
    }

    /// Such a loop stays with one gang's threads, so every gang would run all of it.
    fn is_under_threads(&self, scope: ScopeId) -> bool {
        let names_threads = |clauses: &LoopClauses| clauses.worker.is_some() || clauses.vector.is_some();
        let mut around = self.summary.loops_around(scope).skip(1).map(|outer| outer.source);
        around.any(|outer| outer.facts.parallel && outer.clauses.iter().any(names_threads))
    }

    /// The region's body, with the chosen gang loops emptied.
    fn without(&self, is_chosen: impl Fn(&Loop) -> bool) -> Block {
        let gang_loops = self.loops.iter().map(|scope| self.counted(*scope).source);
        with_empty_loops(&self.region.body, &gang_loops.filter(|counted| is_chosen(counted)).collect::<Vec<_>>())
    }

    /// Each gang would print, call, or update the program's scalars again.
    fn judge_repeated_code(&mut self) {
        // If its test fails a loop runs in order, in each of the gangs that the other loops have.
        let may_fall_back = |scope: &ScopeId| !self.counted(*scope).source.facts.assumes.is_empty();
        let is_repeated_in_fallback = self.loops.len() > 1 && self.loops.iter().any(may_fall_back);
        self.may_race |= is_repeated_in_fallback;
        let (context, repeated) = (self.summary.context, self.without(|_| true));
        let effects = context.memory.effects(&repeated);
        let mut read = BTreeSet::new();
        walk_expressions(&self.region.body, &mut |expr| read.extend(expr.as_variable()));
        let is_shared = |set: &VarId| context.live_out.contains(set) && !context.indices.contains(set);
        let has_open_loop = self.loops.iter().any(|scope| !names_gang(self.counted(*scope).source));
        self.may_race |= effects.prints
            || effects.calls
            || self.loops.len() > 1 && self.loops.iter().any(|scope| self.is_under_threads(*scope))
            || self.loops.iter().any(|scope| !stays_whole(self.counted(*scope).source))
            || context.effects.calls && (self.loops.len() > 1 || self.is_repeated(self.loops[0]))
            || effects.assigned.iter().any(|set| is_shared(set) && read.contains(set))
            // A loop that names no level is left to each gang, if it might write what the gang owns.
            || has_open_loop && self.loops.len() > 1 && !self.gang_arrays.is_empty();
    }

    /// The scalars that a gang loop sets, and the arrays that it reduces or leaves last values in, are whole only when
    /// every gang is done.
    fn judge_results(&mut self) {
        let liveness = Liveness::new(&self.region.body, &BTreeSet::new());
        for scope in self.loops.clone() {
            let counted = self.counted(scope);
            let Loop { body, facts, clauses, .. } = counted.source;
            for reduction in &facts.reductions {
                // Only a launch of its own can end by putting such a result in order.
                self.may_race |= reduction.operator.depends_on_order() && !reduction.operator.locates();
                let variable = reduction.item.variable;
                let others = self.without(|other| other.facts.reductions.contains(reduction));
                if used_variables(&others).contains(&variable) {
                    self.may_race = true;
                    self.warn_of_reduction(counted, variable, &others, &liveness);
                }
            }
            let mut results = outer_assignments(body);
            results.retain(|set| self.summary.context.memory.is_scalar(*set) || facts.keeps(*set));
            results.retain(|set| facts.keeps(*set) || items(facts).all(|item| item.variable != *set));
            let is_static = clauses.as_ref().is_some_and(|clauses| clauses.gang_chunk.is_some());
            let id = counted.source.id();
            let others = used_variables(&self.without(|other| other.id() == id));
            let is_repeated = self.is_repeated(scope);
            // A kernel finds the last of the gangs' stores only for a loop that is one of its own statements.
            let is_nested = self.region.body.iter().filter_map(Statement::as_loop).all(|top| top.id() != id);
            let is_contested = |set: &VarId| facts.stored_back.contains(set) && !facts.last_values.contains(set);
            self.may_race |= results.iter().any(|set| match self.summary.context.live_out.contains(set) {
                true => others.contains(set) || is_repeated || is_nested && is_contested(set),
                false => !is_static && liveness.after(counted.source).contains(set),
            });
        }
    }

    fn judge_accesses(&mut self) {
        let mut groups: BTreeMap<&Location, Vec<&Access>> = BTreeMap::new();
        let mut seen = HashSet::new();
        for access in self.summary.accesses.iter().filter(|access| self.is_between_gangs(access)) {
            if seen.insert((&access.path, access.scope, access.kind)) {
                groups.entry(&access.path.storage.location).or_default().push(access);
            }
        }
        groups.retain(|location, group| self.is_shared(location, group));
        for write in groups.values().flatten().filter(|access| access.writes()) {
            for other in groups.values().flatten() {
                self.judge_pair(write, other);
            }
        }
    }

    fn is_between_gangs(&self, access: &Access) -> bool {
        let Some(scope) = self.owner(access.scope) else {
            return access.kind != AccessKind::Copied && !self.is_fixed_limit(access);
        };
        let counted = self.counted(scope).source;
        let assigned = &self.summary.scopes[scope].effects.assigned;
        let is_own = |location: &Location| {
            let is_local = |root: VarId| self.summary.function.variables[root].host().is_none();
            let is_declared = |root| is_local(root) && !self.gang_arrays.iter().any(|item| item.variable == root);
            items(&counted.facts).any(|item| location.is_item(item))
                || location.hops.is_empty()
                    && location.root.is_some_and(|root| assigned.contains(&root) && is_declared(root))
        };
        access.kind != AccessKind::Copied
            && !self.summary.is_private_by_clause(access, scope)
            && !self.summary.reaches_only(access, is_own)
    }

    /// Whether this is the region's one loop reading a bound that it is known to leave alone.
    fn is_fixed_limit(&self, access: &Access) -> bool {
        let [scope] = self.loops[..] else { return false };
        let Counted { source, statement, .. } = self.counted(scope);
        let reads = |bound: &Expr| bound.any(&mut |part| *part == access.shown);
        source.header.has_fixed_limit && *statement == access.owner && !reads(&source.first)
    }

    fn pair(&self, first: &'s Access<'a>, second: &'s Access<'a>) -> Pair<'s, 'a> {
        Pair { summary: self.summary, scope: ROOT, first, second, solver: Solver::default() }
    }

    fn judge_pair(&mut self, write: &'s Access<'a>, other: &'s Access<'a>) {
        let (memory, owners) = (&self.summary.context.memory, [write, other].map(|access| self.owner(access.scope)));
        let commute = matches!(write.kind, AccessKind::Atomic(Some(_))) && write.kind == other.kind;
        let is_harmless = match owners {
            // Every gang makes the same stores in the same order.
            [None, None] => write.kind == AccessKind::Write && other.kind == AccessKind::Write,
            [Some(ours), Some(theirs)] => commute || ours == theirs && !self.is_repeated(ours),
            _ => false,
        };
        let is_decided = self.may_race && (self.warning.is_some() || self.tests > TEST_LIMIT);
        if is_harmless || is_decided || !memory.may_overlap(&write.path.storage, &other.path.storage) {
            return;
        }
        let locations = [write, other].map(|access| &access.path.storage.location);
        let is_moved = |location: &Location| {
            let is_set = |root| memory.is_scalar(root) && self.summary.context.effects.assigned.contains(&root);
            !memory.is_fixed(location) || location.root.is_some_and(is_set)
        };
        // Two entries of a table, as in `field[0][i]` and `field[1][i]`, may lead to one row.
        let summary = self.summary;
        let fixed_entry = |access: &'s Access<'a>| {
            let (_, tables) = access.subscripts.split_last()?;
            tables.iter().flatten().all(|at| !at.any_atom(|atom| summary.varies(atom, ROOT))).then_some(tables)
        };
        let may_share_row = locations[0] == locations[1]
            && write.path.storage.aliasing != Aliasing::Exclusive
            && fixed_entry(write).zip(fixed_entry(other)).is_some_and(|(ours, theirs)| ours != theirs);
        if may_share_row || write.escapes() || other.escapes() || locations.into_iter().any(is_moved) {
            self.may_race = true;
        } else if locations[0] != locations[1] {
            self.suspects.insert((locations[0].min(locations[1]), locations[0].max(locations[1])));
        } else {
            self.judge_subscripts(&self.pair(write, other), owners);
        }
    }

    fn judge_subscripts(&mut self, pair: &Pair<'s, 'a>, owners: [Option<ScopeId>; 2]) {
        let loops = owners[0].zip(owners[1]);
        let indices = loops.and_then(|(ours, theirs)| self.matching_indices(ours, theirs));
        let trips = loops.filter(|(ours, theirs)| ours == theirs).and_then(|(scope, _)| self.trip_indices(scope));
        let is_shared = |(ours, theirs): &(Atom, Atom)| pair.share_a_subscript(*ours, *theirs);
        if pair.differ_by_a_constant() || trips.as_ref().is_some_and(|trips| trips.iter().all(is_shared)) {
            return;
        }
        if indices.is_some() {
            self.alike.extend(owners.into_iter().flatten());
        }
        if indices.as_ref().is_some_and(|indices| indices.iter().all(is_shared)) {
            return;
        }
        self.tests += 1;
        let apart: Vec<Choice> = trips.iter().chain(&indices).map(|indices| pair.differ(indices)).collect();
        match Some(&apart).filter(|_| self.tests <= TEST_LIMIT).map(|apart| pair.independence_where(apart)) {
            Some(holds) if holds == Expr::bool(true) => {}
            Some(holds) if holds.as_integer().is_none() => self.conditions.push(holds),
            _ => {
                self.may_race = true;
                self.warn_of_pair(pair, owners, apart);
            }
        }
    }

    /// The indices of the loops that tell one run of a gang loop from another, if counted loops alone do.
    fn trip_indices(&self, scope: ScopeId) -> Option<Vec<(Atom, Atom)>> {
        let index = |kind: &ScopeKind| match kind {
            ScopeKind::Loop(counted) => Some((counted.index, counted.index)),
            _ => None,
        };
        self.repeaters(scope).map(index).collect::<Option<_>>().filter(|_| !self.has_jumps)
    }

    /// The gang loop and those that it collapses, if each has the same range throughout the region.
    fn dealt_loops(&self, scope: ScopeId) -> Option<Vec<&'s Counted<'a>>> {
        let covered = self.counted(scope).source.clauses.as_ref().filter(|c| c.gang_dimension.is_none())?.inner_loops;
        let inner = |outer: &ScopeId| {
            let scopes = &self.summary.scopes;
            (outer + 1..scopes.len()).find(|at| scopes[*at].parent == Some(*outer) && scopes[*at].as_loop().is_some())
        };
        let nest = std::iter::successors(Some(scope), inner).take(1 + covered as usize).map(|at| self.counted(at));
        let is_steady = |counted: &&Counted| {
            let bounds = [&counted.first, &counted.last, &counted.step];
            counted.source.facts.parallel && !bounds.iter().any(|end| end.any_atom(|a| self.summary.varies(a, ROOT)))
        };
        Some(nest.collect::<Vec<_>>()).filter(|nest| nest.iter().all(is_steady))
    }

    /// The pairs of indices of two gang loops that can be dealt out alike at no cost.
    fn matching_indices(&self, ours: ScopeId, theirs: ScopeId) -> Option<Vec<(Atom, Atom)>> {
        let (ours, theirs) = (self.dealt_loops(ours)?, self.dealt_loops(theirs)?);
        let shape = |nest: &[&'s Counted<'a>]| {
            let ranges: Vec<_> = nest.iter().map(|counted| (&counted.first, &counted.last, &counted.step)).collect();
            let chunk = nest[0].source.clauses.as_ref().and_then(|clauses| clauses.gang_chunk.as_ref());
            let has_lanes = |inner: &Loop| inner.facts.parallel && inner.clauses.is_some();
            (ranges, chunk, chunk.is_none() && has_loop(&nest[nest.len() - 1].source.body, has_lanes))
        };
        (shape(&ours) == shape(&theirs)).then(|| ours.iter().zip(&theirs).map(|(a, b)| (a.index, b.index)).collect())
    }

    /// A test pays where the region would otherwise make a launch on each trip of a loop.
    fn verdict(&self, temporaries: &mut Temporaries) -> Races {
        if !self.may_race && self.suspects.is_empty() && self.conditions.is_empty() {
            return Races::None;
        }
        let pays = !self.may_race && self.loops.iter().any(|scope| self.is_repeated(*scope));
        pays.then(|| self.test(temporaries)).flatten().map_or(Races::Possible, Races::Unless)
    }

    fn test(&self, temporaries: &mut Temporaries) -> Option<Assumption> {
        let summary = self.summary;
        let mut code = HostCode::new(summary.function, temporaries, self.counted(self.loops[0]).span);
        let mut addresses = BTreeMap::new();
        for location in self.suspects.iter().flat_map(|(a, b)| [*a, *b]).collect::<BTreeSet<_>>() {
            let group: Vec<_> =
                summary.accesses.iter().filter(|access| access.path.storage.location == *location).collect();
            let footprint = Footprint::new(summary, &group).filter(|footprint| footprint.base.is_some())?;
            addresses.insert(location, footprint.addresses(summary, &mut code));
        }
        let apart = self.suspects.iter().map(|(a, b)| are_apart(&addresses[a], &addresses[b]));
        let tests = apart.chain(self.conditions.iter().map(|holds| speculatable(summary.function, holds.clone())));
        let holds = tests.reduce(|all, test| all.with(BinaryOp::BitAnd, test))?;
        Some(Assumption { setup: code.block, holds, failure: verdict::Hazard::GangsRace })
    }
}

pub fn with_empty_loops(block: &[Statement], emptied: &[&Loop]) -> Block {
    let copy = |statement: &Statement| {
        let mut copy = statement.clone();
        let is_emptied = statement.as_loop().is_some_and(|counted| emptied.iter().any(|own| own.id() == counted.id()));
        for (inner, original) in copy.blocks_mut().into_iter().zip(statement.blocks()) {
            *inner = if is_emptied { Vec::new() } else { with_empty_loops(original, emptied) };
        }
        copy
    };
    block.iter().map(copy).collect()
}
