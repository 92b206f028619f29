//! Which storage a place reaches, which other places may reach it too, and what a block does to it.

use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// An abstract location: a variable, or whatever is reached from it by following the same pointers, with any subscripts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// Nothing for a pointer of unknown origin.
    pub root: Option<VarId>,
    /// For each pointer followed, the offsets of the members that lead to it.
    pub hops: Vec<Vec<u64>>,
}

/// The steps taken inside one variable or one pointer's target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Segment {
    /// The load of the pointer that leads here.
    pub pointer: Option<Expr>,
    pub steps: Vec<Step>,
    /// Pointer arithmetic is among the steps, so one may leave the element that an earlier one chose.
    pub irregular: bool,
}

/// A place, with its pointer expressions unfolded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub storage: Storage,
    /// The root variable's first, and one more for each hop.
    pub segments: Vec<Segment>,
}

/// What is known of a place without looking at its subscripts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Storage {
    pub location: Location,
    pub aliasing: Aliasing,
    pub ty: Type,
    /// The bytes of the outermost member chosen after the last hop.
    member: Option<(u64, u64)>,
}

/// What a block may change, and how control may leave it.
#[derive(Debug, Default)]
pub struct Effects {
    pub assigned: BTreeSet<VarId>,
    pub stores: HashSet<Storage>,
    /// Whether it has a call that may touch more than the region's own variables.
    pub calls: bool,
    pub prints: bool,
    returns: bool,
    jumps: BTreeMap<Label, u32>,
    labels: BTreeSet<Label>,
}

/// What an expression's value depends on.
#[derive(Debug, Default)]
pub struct Reads {
    pub scalars: BTreeSet<VarId>,
    pub memory: Vec<Storage>,
}

/// What holds of storage throughout one region.
#[derive(Debug, Default)]
pub struct Memory {
    /// Arrays, records, and the scalars that are reached in parts, by address or atomically.
    objects: BTreeMap<VarId, Aliasing>,
    locals: BTreeSet<VarId>,
    /// Where the pointers that the region sets may point.
    origins: BTreeMap<VarId, BTreeSet<Location>>,
    /// The locations that some access says other names may reach.
    shared_targets: BTreeSet<Location>,
    exclusive_targets: BTreeSet<Location>,
    stores_pointers: bool,
    safe_pointers: bool,
    rules: Rules,
    confined_callees: Vec<String>,
    jumps: BTreeMap<Label, u32>,
}

impl Location {
    const UNKNOWN: Location = Location { root: None, hops: Vec::new() };

    pub fn of_variable(variable: VarId) -> Location {
        Location { root: Some(variable), hops: Vec::new() }
    }

    /// What the pointer variable points to.
    pub fn of_target(pointer: VarId) -> Location {
        Location { root: Some(pointer), hops: vec![Vec::new()] }
    }

    /// What a `private` or `reduction` item may stand for.
    pub fn is_item(&self, item: &Private) -> bool {
        self.root == Some(item.variable)
            && (self.hops.is_empty() || item.run.is_some() && *self == Location::of_target(item.variable))
    }
}

impl Segment {
    pub fn subscripts(&self) -> impl Iterator<Item = &Subscript> {
        self.steps.iter().filter_map(|step| match step {
            Step::Index(subscript) => Some(subscript),
            Step::Member { .. } => None,
        })
    }

    fn members(&self) -> impl Iterator<Item = (u64, u64)> {
        self.steps.iter().filter_map(|step| match step {
            Step::Member { offset, size, .. } => Some((*offset, *size)),
            Step::Index(_) => None,
        })
    }
}

impl Path {
    pub fn last(&self) -> &Segment {
        self.segments.last().expect("a path has a segment")
    }

    fn start(location: Location, aliasing: Aliasing) -> Path {
        Path { storage: Storage { location, aliasing, ty: Type::U8, member: None }, segments: vec![Segment::default()] }
    }

    fn extend(&mut self, steps: &[Step], is_arithmetic: bool) {
        let last = self.segments.last_mut().expect("a path has a segment");
        last.irregular |= is_arithmetic || !last.steps.is_empty() && matches!(steps.first(), Some(Step::Index(_)));
        last.steps.extend_from_slice(steps);
    }
}

impl Effects {
    pub fn leaves(&self) -> bool {
        self.returns || self.jumps.keys().any(|label| !self.labels.contains(label))
    }

    pub fn has_jumps(&self) -> bool {
        self.returns || !self.jumps.is_empty() || !self.labels.is_empty()
    }
}

impl Memory {
    pub fn new(function: &Function, block: &[Statement], safe_pointers: bool) -> Memory {
        let mut memory = Memory { safe_pointers, rules: function.rules.clone(), ..Memory::default() };
        memory.confined_callees.clone_from(&function.confined_callees);
        let mut in_memory = BTreeSet::new();
        walk_places(block, &mut |place, by_address| {
            let whole = |variable: &VarId| place.steps.is_empty() && place.ty == function.variables[*variable].ty;
            in_memory
                .extend(place.root_variable().filter(|variable| by_address || place.is_volatile || !whole(variable)));
        });
        for (id, variable) in function.variables.iter_enumerated() {
            if !variable.is_scalar() || in_memory.contains(&id) {
                memory.objects.insert(id, variable.host().map_or(Aliasing::Exclusive, |object| object.aliasing));
            }
            if variable.host().is_none() {
                memory.locals.insert(id);
            }
        }
        walk_places(block, &mut |place, _| memory.note_target(place));
        let effects = memory.effects(block);
        memory.stores_pointers = effects.calls || effects.stores.iter().any(|store| holds_pointers(&store.ty));
        memory.jumps = effects.jumps;
        memory.trace_pointers(block);
        memory
    }

    fn note_target(&mut self, place: &Place) {
        if place.root_variable().is_none() {
            let Storage { location, aliasing, .. } = self.path(place).storage;
            match aliasing {
                Aliasing::Exclusive => self.exclusive_targets.insert(location),
                _ => self.shared_targets.insert(location),
            };
        }
    }

    fn trace_pointers(&mut self, block: &[Statement]) {
        let mut sources: HashMap<VarId, BTreeSet<Location>> = HashMap::new();
        walk_block(block, &mut |statement| {
            let set = statement.destination().and_then(Place::as_variable);
            let (pointer, source) = match (&statement.kind, set) {
                (StatementKind::Assign { value, .. }, _) if value.as_integer().is_some() => return,
                (StatementKind::Assign { value, .. }, Some(pointer)) if value.ty == Type::Pointer => {
                    (pointer, self.follow(value, Aliasing::Any).storage.location)
                }
                (StatementKind::Call { result: Some(place), .. }, Some(set)) if place.ty == Type::Pointer => {
                    (set, Location::UNKNOWN)
                }
                (StatementKind::Atomic { old, target, .. }, _) if target.ty == Type::Pointer => {
                    (*old, Location::UNKNOWN)
                }
                _ => return,
            };
            sources.entry(pointer).or_default().insert(source);
        });
        self.origins = sources.keys().map(|pointer| (*pointer, self.trace(*pointer, &sources))).collect();
    }

    fn trace(&self, pointer: VarId, sources: &HashMap<VarId, BTreeSet<Location>>) -> BTreeSet<Location> {
        let (mut seen, mut origins) = (BTreeSet::new(), BTreeSet::new());
        let mut waiting = vec![Location::of_target(pointer)];
        while let Some(location) = waiting.pop() {
            // A walk down a linked list would add hops for ever.
            if location.hops.len() > 4 || seen.len() > 200 {
                origins.insert(Location::UNKNOWN);
            } else if seen.insert(location.clone()) {
                let set_from = location.root.and_then(|root| sources.get(&root)).filter(|_| !location.hops.is_empty());
                waiting.extend(set_from.into_iter().flatten().map(|source| continued(source, &location)));
                if set_from.is_none() || location.root.is_some_and(|root| !self.locals.contains(&root)) {
                    origins.insert(location);
                }
            }
        }
        origins
    }

    /// Whether the variable is a value that only its name reads and sets.
    pub fn is_scalar(&self, variable: VarId) -> bool {
        !self.objects.contains_key(&variable)
    }

    pub fn is_scalar_place(&self, place: &Place) -> bool {
        place.root_variable().is_some_and(|variable| self.is_scalar(variable))
    }

    pub fn path(&self, place: &Place) -> Path {
        let mut path = match &place.root {
            Root::Variable(variable) => {
                let aliasing = self.objects.get(variable).copied().unwrap_or(Aliasing::Exclusive);
                Path::start(Location::of_variable(*variable), aliasing)
            }
            Root::Target { pointer, aliasing } => self.follow(pointer, *aliasing),
        };
        path.extend(&place.steps, false);
        path.storage.ty = place.ty.clone();
        let member = path.last().members().next().filter(|_| !path.last().irregular);
        path.storage.member = member;
        path
    }

    /// The path to where a pointer points.
    pub fn follow(&self, pointer: &Expr, aliasing: Aliasing) -> Path {
        match &pointer.kind {
            ExprKind::AddressOf(place) => self.path(place),
            ExprKind::Binary(BinaryOp::Offset, base, bytes) => {
                let mut path = self.follow(base, aliasing);
                let subscript = Subscript { index: (**bytes).clone(), lower: Expr::index(0), stride: Expr::index(1) };
                path.extend(&[Step::Index(subscript)], true);
                path
            }
            ExprKind::Load(place) => {
                let mut path = self.path(place);
                path.storage.location.hops.push(path.last().members().map(|(offset, _)| offset).collect());
                path.storage.aliasing = if self.safe_pointers { Aliasing::Exclusive } else { aliasing };
                path.storage.member = None;
                path.segments.push(Segment { pointer: Some(pointer.clone()), ..Segment::default() });
                path
            }
            _ => {
                let mut path = Path::start(Location::UNKNOWN, Aliasing::Any);
                path.segments[0].pointer = Some(pointer.clone());
                path
            }
        }
    }

    /// The locations, as they are at the region's start, that this one may stand for.
    pub fn origins(&self, location: &Location) -> Vec<Location> {
        let traced = location.root.and_then(|root| self.origins.get(&root)).filter(|_| !location.hops.is_empty());
        let origins = match traced {
            Some(origins) => origins.iter().map(|origin| continued(origin, location)).collect(),
            None => vec![location.clone()],
        };
        let is_lost = |origin: &Location| {
            let from_object = origin.root.is_some_and(|root| !self.is_scalar(root));
            self.stores_pointers && origin.hops.len() > usize::from(!from_object)
        };
        let lost = origins.iter().any(is_lost).then_some(Location::UNKNOWN);
        origins.into_iter().chain(lost).collect()
    }

    /// Whether the region leaves alone the pointers that lead to this location.
    pub fn is_fixed(&self, location: &Location) -> bool {
        location.root.is_some() && self.origins(location) == [location.clone()]
    }

    pub fn may_overlap(&self, first: &Storage, second: &Storage) -> bool {
        if first.location == second.location {
            return !matches!((first.member, second.member), (Some(a), Some(b)) if a.0 + a.1 <= b.0 || b.0 + b.1 <= a.0);
        }
        let is_named = |storage: &Storage| storage.location.root.is_some() && storage.location.hops.is_empty();
        if !(is_named(first) && is_named(second) || self.rules.may_alias(&first.ty, &second.ty)) {
            return false;
        }
        // Swapping two `restrict` pointers leaves them apart at any one time.
        let is_restricted = |storage: &Storage| {
            let is_local = storage.location.root.is_none_or(|root| self.locals.contains(&root));
            storage.aliasing == Aliasing::Exclusive && !is_named(storage) && !is_local
        };
        if is_restricted(first) && is_restricted(second) && !self.stores_pointers && !self.safe_pointers {
            return false;
        }
        let others = self.origins(&second.location);
        self.origins(&first.location).iter().any(|origin| {
            others.iter().any(|other| {
                origin == other
                    || origin.root.is_none()
                    || other.root.is_none()
                    || self.aliasing_of(origin, first).may_meet(self.aliasing_of(other, second))
            })
        })
    }

    fn aliasing_of(&self, origin: &Location, storage: &Storage) -> Aliasing {
        let is_exclusive = self.exclusive_targets.contains(origin) && !self.shared_targets.contains(origin);
        match origin.root {
            _ if *origin == storage.location => storage.aliasing,
            Some(root) if origin.hops.is_empty() => self.objects.get(&root).copied().unwrap_or(Aliasing::Exclusive),
            _ if is_exclusive || self.safe_pointers => Aliasing::Exclusive,
            _ => Aliasing::Any,
        }
    }

    pub fn effects(&self, block: &[Statement]) -> Effects {
        let mut effects = Effects::default();
        walk_block(block, &mut |statement| {
            effects.assigned.extend(statement.implied_result());
            if let Some(place) = statement.destination() {
                effects.assigned.extend(place.root_variable());
                if !self.is_scalar_place(place) {
                    effects.stores.insert(self.path(place).storage);
                }
            }
            match statement.kind {
                StatementKind::Declare(variable) => _ = effects.assigned.insert(variable),
                StatementKind::Call { ref symbol, ref arguments, .. } => {
                    self.note_call(symbol, arguments, &mut effects)
                }
                StatementKind::Print { ref message, .. } => effects.prints |= !message.is_stop_code(),
                StatementKind::Return(_) => effects.returns = true,
                StatementKind::Goto(label) => *effects.jumps.entry(label).or_default() += 1,
                StatementKind::Label(label) => _ = effects.labels.insert(label),
                _ => {}
            }
        });
        effects
    }

    /// A confined routine that is given only the starts of `Local` variables does no more than store to those.
    fn note_call(&self, symbol: &String, arguments: &[Expr], effects: &mut Effects) {
        effects.calls |= !self.confined_callees.contains(symbol);
        for argument in arguments.iter().filter(|argument| argument.ty == Type::Pointer) {
            let is_start = |place: &&Place| {
                argument.as_load().is_none() && place.operands().iter().all(|at| at.as_integer().is_some())
            };
            match argument.place().filter(is_start).and_then(Place::root_variable).filter(|id| self.locals.contains(id))
            {
                Some(variable) => {
                    effects.assigned.insert(variable);
                    effects.stores.insert(self.path(&Place::variable(variable, Type::U8)).storage);
                }
                None => effects.calls = true,
            }
        }
    }

    pub fn jumps_to(&self, label: Label) -> u32 {
        self.jumps.get(&label).copied().unwrap_or(0)
    }

    /// Whether a jump from outside lands in the block that has these effects.
    pub fn is_entered(&self, effects: &Effects) -> bool {
        effects.labels.iter().any(|label| effects.jumps.get(label).copied().unwrap_or(0) < self.jumps_to(*label))
    }

    pub fn reads(&self, expr: &Expr) -> Reads {
        let mut reads = Reads::default();
        expr.walk(&mut |expr| match expr.as_load() {
            Some(place) if self.is_scalar_place(place) => reads.scalars.extend(place.root_variable()),
            Some(place) => reads.memory.push(self.path(place).storage),
            None => {}
        });
        reads
    }

    pub fn changes(&self, effects: &Effects, reads: &Reads) -> bool {
        let is_stored = |read: &Storage| {
            effects.calls
                || read
                    .location
                    .root
                    .is_some_and(|root| read.location.hops.is_empty() && effects.assigned.contains(&root))
                    && read.member.is_none()
                || effects.stores.iter().any(|store| self.may_overlap(store, read))
        };
        !reads.scalars.is_disjoint(&effects.assigned) || reads.memory.iter().any(is_stored)
    }

    pub fn is_invariant(&self, expr: &Expr, effects: &Effects) -> bool {
        !self.changes(effects, &self.reads(expr))
    }
}

/// `location`, with its root pointer replaced by one that points into `source`.
fn continued(source: &Location, location: &Location) -> Location {
    match source.root {
        Some(_) => Location { root: source.root, hops: [&source.hops, &location.hops[1..]].concat() },
        None => Location::UNKNOWN,
    }
}

pub fn holds_pointers(ty: &Type) -> bool {
    match ty {
        Type::Record(record) => record.members.is_empty() || record.members.iter().any(|m| holds_pointers(&m.ty)),
        _ => *ty == Type::Pointer,
    }
}

/// Visits every place, and says whether it is used by its address: taken, or updated atomically.
fn walk_places(block: &[Statement], visit: &mut impl FnMut(&Place, bool)) {
    walk_block(block, &mut |statement| {
        if let Some(place) = statement.destination() {
            visit(place, matches!(statement.kind, StatementKind::Atomic { .. }));
        }
    });
    walk_expressions(block, &mut |expr| {
        if let Some(place) = expr.place() {
            visit(place, expr.as_load().is_none());
        }
    });
}

/// What a block may store to.
#[derive(Debug, Default)]
pub struct WrittenRoots {
    /// Stored to in whole or in part.
    pub variables: BTreeSet<VarId>,
    /// The variables from which the pointers that are stored through were read: `p` for `p[i]`, `p[i][j]` and
    /// `p->a[i]`, and `t` for `t%a(i)`. A pointer that the block sets also counts as those it was set from.
    pub targets: BTreeSet<VarId>,
    /// Those of them whose own targets are stored to: `p` for `p[i]` and `p->n` alone.
    pub nearest_targets: BTreeSet<VarId>,
    /// The variables in which, or through which, pointers are stored.
    pub given_pointers: BTreeSet<VarId>,
    /// Whether the block calls a routine, or stores through a pointer of unknown origin.
    pub unknown: bool,
    /// Those in which, or in whose own targets, plain bytes are stored, as by `memcpy`.
    pub given_bytes: BTreeSet<VarId>,
}

pub fn written_roots(function: &Function, block: &[Statement]) -> WrittenRoots {
    let memory = Memory::new(function, block, false);
    let effects = memory.effects(block);
    let mut written =
        WrittenRoots { variables: assigned_variables(block), unknown: effects.calls, ..WrittenRoots::default() };
    let of_pointers = effects.stores.iter().filter(|store| holds_pointers(&store.ty));
    written
        .given_pointers
        .extend(of_pointers.flat_map(|store| memory.origins(&store.location)).filter_map(|location| location.root));
    let of_bytes = effects.stores.iter().filter(|store| store.ty.size() == 1 && store.member.is_none());
    let near = of_bytes.flat_map(|store| memory.origins(&store.location)).filter(|location| location.hops.len() <= 1);
    written.given_bytes.extend(near.filter_map(|location| location.root));
    for location in effects.stores.iter().flat_map(|store| memory.origins(&store.location)) {
        match location.root {
            Some(root) if location.hops.is_empty() => _ = written.variables.insert(root),
            Some(root) => {
                written.targets.insert(root);
                written.nearest_targets.extend((location == Location::of_target(root)).then_some(root));
            }
            None => written.unknown = true,
        }
    }
    written
}
