//! Finds the host's scalars that a region may reach under a second name.
//!
//! Everything after this takes a scalar to be a value that only its name reads and sets, and kernels get it by value. That
//! is wrong if another name reaches the same bytes and one of the two is stored to. Types alone allow that of nearly
//! every global variable in a region that uses pointers, so where it can the host tests the addresses.
//!
//! The test needs no subscripts. Pointer arithmetic cannot leave an object, so a pointer reaches a named scalar only if it
//! points at it. A scalar that is itself a pointer's target may lie anywhere in an array, and is compared with its ends.

use super::context::Context;
use super::storage::{Location, Path};
use crate::Options;
use crate::builder::Arithmetic;
use crate::usage::{loaded_places, speculatable, stored_places};
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct AliasedScalars {
    /// Those that share storage with another name, or of which the host cannot tell.
    pub certain: BTreeSet<VarId>,
    /// Those that do so only if `overlap` holds.
    pub possible: BTreeSet<VarId>,
    /// For host code before the region.
    pub overlap: Expr,
}

/// An access that is not to a scalar by its name, or that is to one which may be another's target.
struct Access {
    path: Path,
    writes: bool,
}

struct Finder<'a> {
    function: &'a Function,
    context: Context,
    shared_scalars: &'a [VarId],
    assigned: BTreeSet<VarId>,
    accesses: Vec<Access>,
    /// The pointers that the region loads, by what they point to.
    pointers: BTreeMap<Location, Vec<Expr>>,
}

pub fn aliased_scalars(function: &Function, region: &Region, options: &Options) -> AliasedScalars {
    let mut found = AliasedScalars { certain: BTreeSet::new(), possible: BTreeSet::new(), overlap: Expr::bool(false) };
    let mut scalars = used_variables(&region.body);
    scalars.retain(|&id| may_have_second_name(&function.variables[id]));
    if scalars.is_empty() {
        return found;
    }
    let finder = Finder::new(function, region, options);
    let mut tests = Vec::new();
    for scalar in scalars.into_iter().filter(|&scalar| finder.may_move(scalar)) {
        match finder.tests(scalar) {
            None => _ = found.certain.insert(scalar),
            Some(own) if own.is_empty() => {}
            Some(own) => {
                found.possible.insert(scalar);
                tests.extend(own);
            }
        }
    }
    found.overlap = any_of(&tests);
    found
}

fn may_have_second_name(variable: &Variable) -> bool {
    let is_reachable =
        |host: &HostObject| host.aliasing != Aliasing::Exclusive && host.coverage != Coverage::DevicePointer;
    variable.is_scalar() && variable.host().is_some_and(is_reachable)
}

/// Without branches, and in a tree of little depth, since there may be hundreds.
fn any_of(tests: &[Expr]) -> Expr {
    match tests {
        [] => Expr::bool(false),
        [only] => only.clone(),
        _ => any_of(&tests[..tests.len() / 2]).with(BinaryOp::BitOr, any_of(&tests[tests.len() / 2..])),
    }
}

impl<'a> Finder<'a> {
    fn new(function: &'a Function, region: &'a Region, options: &Options) -> Self {
        let context = Context::new(function, region, options);
        let (memory, body) = (&context.memory, &region.body);
        let (loads, stores) = (loaded_places(body), stored_places(body));
        let mut pointers: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for pointer in loads.iter().filter(|place| place.ty == Type::Pointer).map(|place| place.clone().load()) {
            let known = pointers.entry(memory.follow(&pointer, Aliasing::Any).storage.location).or_default();
            known.extend((!known.contains(&pointer)).then_some(pointer));
        }
        let places = loads.iter().map(|place| (place, false)).chain(stores.iter().map(|place| (place, true)));
        let outside = places.filter(|(place, _)| crate::usage::is_memory(function, place));
        let mut accesses: Vec<_> = outside.map(|(place, writes)| Access { path: memory.path(place), writes }).collect();
        walk_block(body, &mut |statement| {
            let StatementKind::Call { arguments, .. } = &statement.kind else { return };
            for argument in arguments.iter().filter(|argument| argument.ty == Type::Pointer) {
                let path = memory.path(&argument.clone().target(Type::U8, Aliasing::Any));
                accesses.push(Access { path, writes: true });
            }
        });
        let assigned = &assigned_variables(body) | &crate::usage::addressed_variables(body);
        Finder { function, context, shared_scalars: &region.shared_scalars, assigned, accesses, pointers }
    }

    fn host(&self, variable: VarId) -> Option<&HostObject> {
        self.function.variables[variable].host()
    }

    fn is_copied_by_clause(&self, variable: VarId) -> bool {
        let reduced = self.context.reductions.iter().map(|reduction| &reduction.item);
        self.context.private.iter().chain(reduced).any(|item| item.variable == variable)
    }

    /// A pointer has to stay a scalar where a clause speaks of its target.
    fn may_move(&self, scalar: VarId) -> bool {
        let is_pointer = self.function.variables[scalar].ty == Type::Pointer;
        !(self.is_copied_by_clause(scalar) || is_pointer && self.context.is_mapped(scalar))
    }

    /// Whether the name stands for a copy. What a Fortran pointer points to is never copied unasked.
    fn is_copy(&self, variable: VarId) -> bool {
        let is_target = self.host(variable).is_some_and(|host| host.aliasing == Aliasing::Any);
        let is_index = self.context.indices.contains(&variable) && self.function.language == Language::Fortran;
        let is_firstprivate =
            self.context.implicitly_private.contains(&variable) && !self.shared_scalars.contains(&variable);
        is_index
            || self.is_copied_by_clause(variable)
            || is_firstprivate && (!is_target || self.assigned.contains(&variable))
    }

    /// The conditions under which another name reaches the scalar. Nothing if one has to be taken to.
    fn tests(&self, scalar: VarId) -> Option<Vec<Expr>> {
        let (is_set, mut tests) = (self.assigned.contains(&scalar), Vec::new());
        for access in self.accesses.iter().filter(|access| is_set || access.writes) {
            if self.is_other_view(scalar, access) {
                return None;
            }
            if self.is_copy(scalar) || !self.may_reach(scalar, access) {
                continue;
            }
            for origin in self.context.memory.origins(&access.path.storage.location) {
                match self.reached(scalar, &origin, access) {
                    Some(ranges) => ranges.into_iter().map(|range| self.lies_in(scalar, range)).for_each(|test| {
                        tests.extend((!tests.contains(&test)).then_some(test));
                    }),
                    None if self.is_taken_to_miss(scalar, access) => {}
                    None => return None,
                }
            }
        }
        Some(tests)
    }

    /// Where the host cannot follow the pointer: a row of a table is not taken to be a named variable, and the iterations
    /// of a `parallel` region are not taken to hand each other a value.
    fn is_taken_to_miss(&self, scalar: VarId, access: &Access) -> bool {
        let is_named = self.host(scalar).is_some_and(|host| host.aliasing == Aliasing::Object);
        let is_row = constant_offset(&access.path) != Some(0);
        match self.context.kind {
            _ if self.context.indices.contains(&scalar) || self.function.variables[scalar].ty == Type::Pointer => true,
            RegionKind::Serial => false,
            RegionKind::Kernels => is_row && is_named,
            RegionKind::Parallel => is_row,
        }
    }

    /// Whether the access is to the scalar's bytes as another procedure divides their static storage.
    fn is_other_view(&self, scalar: VarId, access: &Access) -> bool {
        let location = &access.path.storage.location;
        let Some(other) = location.root.filter(|&root| root != scalar && location.hops.is_empty()) else {
            return false;
        };
        let [Some(ours), Some(theirs)] = [scalar, other].map(|id| self.host(id)?.overlay.as_ref()) else {
            return false;
        };
        let touched = match constant_offset(&access.path) {
            Some(offset) => {
                theirs.bytes.start + offset..theirs.bytes.start + offset + access.path.storage.ty.size() as i64
            }
            None => theirs.bytes.clone(),
        };
        ours.symbol == theirs.symbol && ours.bytes.start < touched.end && touched.start < ours.bytes.end
    }

    /// Whether the languages' rules allow it.
    fn may_reach(&self, scalar: VarId, access: &Access) -> bool {
        let (variable, storage) = (&self.function.variables[scalar], &access.path.storage);
        let Some(ours) = variable.host().map(|host| host.aliasing) else { return false };
        let named = storage.location.root.filter(|_| storage.location.hops.is_empty());
        let theirs = named.and_then(|root| self.host(root)).map_or(storage.aliasing, |host| host.aliasing);
        let is_member = access.path.last().steps.iter().any(|step| matches!(step, Step::Member { .. }));
        let is_part_of_record = storage.ty.is_record() || is_member && !matches!(variable.ty, Type::Complex(_));
        ours.may_meet(theirs)
            && (variable.ty != Type::Pointer || storage.ty == Type::Pointer)
            && self.function.rules.may_alias(&variable.ty, &storage.ty)
            && (ours == Aliasing::Any || !is_part_of_record)
    }

    /// Where the scalar has to start for the access to reach it, as addresses. Nothing if the host cannot tell.
    fn reached(&self, scalar: VarId, origin: &Location, access: &Access) -> Option<Vec<Range<Expr>>> {
        let root = origin.root?;
        let is_named = self.host(scalar)?.aliasing == Aliasing::Object;
        let size = self.function.variables[scalar].ty.size() as i64;
        let offset = constant_offset(&access.path);
        let around = |pointer: Expr| {
            let start = pointer.convert(Type::I64) + offset.unwrap_or(0).min(if is_named { 0 } else { i64::MAX });
            start.clone() + (1 - size)..start + if is_named { 1 } else { access.path.storage.ty.size() as i64 }
        };
        let needs_ends = !is_named && (offset.is_none() || *origin != access.path.storage.location);
        let pointers = match &origin.hops[..] {
            [] if root == scalar || self.is_copy(root) => return Some(Vec::new()),
            [] => {
                let Some(host) = self.host(root) else { return Some(Vec::new()) };
                let variable = &self.function.variables[root];
                return Some(vec![if needs_ends { ends(variable, host)? } else { around(host.address.clone()) }]);
            }
            // Nothing says where a pointer's target ends.
            _ if needs_ends => return None,
            [only] if only.is_empty() && self.function.variables[root].is_scalar() => {
                self.host(root).map(|_| vec![self.function.load(root)])
            }
            _ => self.pointers.get(origin).filter(|all| all.iter().all(|one| self.context.is_evaluable(one))).cloned(),
        };
        Some(pointers?.into_iter().map(|pointer| around(speculatable(self.function, pointer))).collect())
    }

    fn lies_in(&self, scalar: VarId, range: Range<Expr>) -> Expr {
        let address = self.function.place(scalar).address().convert(Type::I64);
        let inside = (!address.clone().below(range.start)).with(BinaryOp::BitAnd, address.clone().below(range.end));
        inside.with(BinaryOp::BitAnd, address.differs(0))
    }
}

/// The lowest address of a variable, and the one past its highest.
fn ends(variable: &Variable, host: &HostObject) -> Option<Range<Expr>> {
    let start = host.address.clone().convert(Type::I64);
    let mut ends = start.clone()..start + variable.ty.size() as i64;
    for dimension in &variable.dimensions {
        let reach = (dimension.extent.clone()? - 1).at_least(0) * dimension.stride.clone();
        ends = ends.start + reach.clone().at_most(0)..ends.end + reach.at_least(0);
    }
    Some(ends)
}

/// In bytes, from the variable or from where the last pointer points.
fn constant_offset(path: &Path) -> Option<i64> {
    let moved = |step: &Step| match step {
        Step::Index(at) => ((at.index.clone() - at.lower.clone()) * at.stride.clone()).as_integer(),
        Step::Member { offset, .. } => Some(*offset as i64),
    };
    path.last().steps.iter().try_fold(0_i64, |sum, step| sum.checked_add(moved(step)?))
}
