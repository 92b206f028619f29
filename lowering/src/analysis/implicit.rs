//! The data that a region uses and that its clauses do not name.

use super::context::Context;
use super::host_code::{HostCode, Temporaries};
use super::inspector::inspected_section;
use super::liveness::exposed_reads;
use super::ranges::Precision;
use super::sections::{Anchor, Section, Use};
use super::storage::{Location, Memory, holds_pointers};
use super::summary::{Access, AccessKind, ROOT, Summary};
use super::unparse::unparse;
use crate::Options;
use crate::usage::{relabel, speculatable};
use acc_ir::*;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

/// Parents come before the data that their members point to.
#[derive(Debug, Default)]
pub struct ImplicitData {
    pub items: Vec<DataItem>,
    /// One for each item.
    pub inferences: Vec<Inference>,
}

#[derive(Debug)]
pub struct Inference {
    /// Host code that sets the `Local` temporaries which the item mentions.
    pub setup: Block,
    /// It is to run only if the data is absent. Otherwise they are all zero.
    pub is_costly: bool,
}

/// `reshaped` is the body after its loops were changed. A part of a loop may copy an array whole where the loop did not.
pub fn implicit_data(
    function: &mut Function,
    region: &Region,
    reshaped: &[Statement],
    diagnostics: &mut acc_source::Diagnostics,
) -> ImplicitData {
    let context = Context::new(function, region, &Options::default());
    let summary = Summary::new(function, &context, &region.body);
    let mut temporaries = Temporaries::new(function);
    let span = region.body.first().map_or(&function.span, |statement| &statement.span);
    let mut code = HostCode::new(function, &mut temporaries, span);
    let planner = Planner::new(&summary, region, reshaped);
    let uses = planner.uses();
    super::warnings::check_data_clauses(&summary, region, &uses, diagnostics);
    let (items, mut inferences): (_, Vec<_>) = uses.iter().filter_map(|used| planner.item(used, &mut code)).unzip();
    temporaries.declare(function);
    inferences.iter_mut().for_each(|inference| relabel(function, &mut inference.setup));
    ImplicitData { items, inferences }
}

/// For each of the host's pointers that the block sets: the variables, or with `true` the pointers' targets, into which
/// it may then point. A pointer that may point anywhere else is left out.
pub fn pointer_sources(function: &Function, body: &[Statement]) -> BTreeMap<VarId, Vec<(VarId, bool)>> {
    let is_host_pointer =
        |id: &VarId| function.variables[*id].ty == Type::Pointer && function.variables[*id].host().is_some();
    let memory = LazyCell::new(|| Memory::new(function, body, false));
    let source = |location: Location| {
        location
            .root
            .filter(|_| location.hops.len() <= 1 && location.hops.iter().all(Vec::is_empty))
            .zip(Some(!location.hops.is_empty()))
    };
    let sources = |pointer: VarId| {
        let origins = memory.is_scalar(pointer).then(|| memory.origins(&Location::of_target(pointer)))?;
        Some((pointer, origins.into_iter().map(source).collect::<Option<_>>()?))
    };
    assigned_variables(body).into_iter().filter(is_host_pointer).filter_map(sources).collect()
}

struct Planner<'s, 'a> {
    summary: &'s Summary<'a>,
    region: &'a Region,
    /// The variables whose values at the region's start may be read.
    exposed: BTreeSet<VarId>,
    written: BTreeSet<Location>,
    /// Where pointers may be stored.
    given_pointers: BTreeSet<Location>,
    /// What the loops reduce.
    reduced: BTreeSet<VarId>,
}

impl<'s, 'a> Planner<'s, 'a> {
    fn new(summary: &'s Summary<'a>, region: &'a Region, reshaped: &[Statement]) -> Self {
        let writes =
            summary.accesses.iter().filter(|access| access.writes() && !summary.is_private_by_clause(access, ROOT));
        let origins = |access: &Access| summary.context.memory.origins(&access.path.storage.location);
        let stores_pointer = |access: &&Access| !access.escapes() && holds_pointers(&access.path.storage.ty);
        let given_pointers = writes.clone().filter(stores_pointer).flat_map(origins).collect();
        let written = writes.flat_map(origins).collect();
        let mut reduced = BTreeSet::new();
        for body in [&region.body[..], reshaped] {
            walk_block(body, &mut |statement| {
                let Some(Loop { facts, .. }) = statement.as_loop() else { return };
                reduced.extend(facts.reductions.iter().map(|reduction| reduction.item.variable));
            });
        }
        Planner { summary, region, exposed: exposed_reads(&region.body), written, given_pointers, reduced }
    }

    /// The accesses, sorted by the variable or pointer from which their data is counted.
    fn uses(&self) -> Vec<Use<'s, 'a>> {
        let mut by_root: BTreeMap<VarId, Vec<Use>> = BTreeMap::new();
        for access in &self.summary.accesses {
            let is_private = self.summary.is_private_by_clause(access, ROOT)
                || self.is_to_work_array(access)
                || self.is_through_private_table(access);
            let Some(root) = access.path.storage.location.root.filter(|root| self.host(*root).is_some()) else {
                continue;
            };
            let uses = by_root.entry(root).or_default();
            let Some((anchor, depth)) = self.anchor(root, access).filter(|_| !is_private) else { continue };
            match uses.iter_mut().find(|used| used.anchor == anchor) {
                Some(used) => used.accesses.push(access),
                None => uses.push(Use { root, anchor, depth, accesses: vec![access] }),
            }
        }
        // What is only compared or converted still needs its device address.
        for root in self.exposed.iter().copied().filter(|root| self.host(*root).is_some()) {
            let variable = &self.summary.function.variables[root];
            if !variable.is_scalar() || variable.ty == Type::Pointer {
                let (anchor, depth) = if variable.is_scalar() { (Anchor::Target, 1) } else { (Anchor::Variable, 0) };
                by_root.entry(root).or_insert_with(|| vec![Use { root, anchor, depth, accesses: Vec::new() }]);
            }
        }
        by_root.values_mut().for_each(|uses| uses.sort_by_key(|used| used.depth));
        by_root.into_values().flatten().collect()
    }

    /// Whether the access is to a copy that neither starts from the array nor ends in it.
    fn is_to_work_array(&self, access: &Access) -> bool {
        let location = &access.path.storage.location;
        let is_array = |id: VarId| self.summary.function.variables[id].elements() != Some(Expr::index(1));
        self.summary.loops_around(access.scope).map(|counted| &counted.source.facts).any(|facts| {
            let is_dropped = |item: &Private| is_array(item.variable) && !facts.keeps(item.variable);
            facts.private.iter().any(|item| location.is_item(item) && is_dropped(item))
        })
    }

    /// Whether the access follows a pointer in a loop's own table, which holds none of the host's pointers.
    fn is_through_private_table(&self, access: &Access) -> bool {
        let Location { root, hops } = &access.path.storage.location;
        let is_array = |item: &Private| !self.summary.function.variables[item.variable].dimensions.is_empty();
        let is_table = |item: &Private| *root == Some(item.variable) && (item.run.is_some() || is_array(item));
        let has_table = |counted: &Loop| {
            let is_dropped = |item: &&Private| is_array(item) && !counted.facts.keeps(item.variable);
            let named = counted.clauses.iter().flat_map(|clauses| &clauses.private);
            named.chain(counted.facts.private.iter().filter(is_dropped)).any(is_table)
        };
        !hops.is_empty()
            && hops.iter().all(Vec::is_empty)
            && self.summary.loops_around(access.scope).any(|counted| has_table(counted.source))
    }

    fn host(&self, variable: VarId) -> Option<&HostObject> {
        self.summary.function.variables[variable].host()
    }

    /// With the number of the first segment that lies in the anchor's data.
    fn anchor(&self, root: VarId, access: &Access) -> Option<(Anchor, usize)> {
        let hops = &access.path.storage.location.hops;
        match hops.iter().rposition(|members| !members.is_empty()) {
            Some(hop) => {
                let pointer = access.path.segments[hop + 1].pointer.clone()?;
                // The user has to attach the members of an array of records: each has its own size.
                self.summary.context.is_evaluable(&pointer).then_some((Anchor::Member(pointer), hop + 1))
            }
            None if !self.summary.function.variables[root].is_scalar() => Some((Anchor::Variable, 0)),
            None => (!hops.is_empty() && self.exposed.contains(&root)).then_some((Anchor::Target, 1)),
        }
    }

    fn is_named(&self, used: &Use) -> bool {
        let is_target = used.anchor == Anchor::Target;
        let copies = |item: &Private| item.variable == used.root && (item.run.is_some() || !is_target);
        let reductions = self.region.reductions.iter().map(|reduction| &reduction.item);
        let names = |item: &DataItem| {
            let is_attachment = matches!(item.action, DataAction::Attach | DataAction::Detach);
            let is_too_short =
                self.is_nominal(used) && item.spelling == used.name(self.summary) && item.action != DataAction::Present;
            item.variable == Some(used.root) && item.through_pointer == is_target && !is_attachment && !is_too_short
        };
        self.coverage(used) == Coverage::DevicePointer
            || !matches!(used.anchor, Anchor::Member(_))
                && (self.region.data.iter().any(names)
                    || self.summary.context.private.iter().chain(reductions).any(copies))
    }

    /// A clause that names the whole of such an array maps only what is declared.
    fn is_nominal(&self, used: &Use) -> bool {
        used.anchor == Anchor::Variable
            && !self.region.no_create.contains(&used.root)
            && self.summary.function.variables[used.root].dimensions.iter().any(Dimension::is_nominal)
    }

    fn coverage(&self, used: &Use) -> Coverage {
        self.host(used.root).map_or(Coverage::None, |object| object.coverage)
    }

    fn is_written(&self, used: &Use) -> bool {
        let is_lost = self.written.iter().any(|location| location.root.is_none());
        let is_below = |access: &Access, location: &Location| {
            let ours = &access.path.storage.location;
            location.root == ours.root
                && location.hops.strip_prefix(ours.hops.as_slice()).is_some_and(|rest| rest.iter().all(Vec::is_empty))
        };
        used.accesses.iter().any(|access| {
            access.writes()
                || access.escapes() && (is_lost || self.written.iter().any(|location| is_below(access, location)))
        })
    }

    fn item(&self, used: &Use<'s, 'a>, code: &mut HostCode) -> Option<(DataItem, Inference)> {
        if self.is_named(used) {
            return None;
        }
        let is_written = self.is_written(used) || self.reduced.contains(&used.root);
        let (action, section) = self.plan(used, is_written, code);
        let is_member = matches!(used.anchor, Anchor::Member(_));
        let is_copied = action == DataAction::Copy;
        let usage = Usage {
            is_partly_written: is_copied && self.filling_write(used, false).is_none(),
            stores_pointers: is_copied && self.is_given_pointers(used),
            ..section.usage
        };
        let inference = Inference { setup: std::mem::take(&mut code.block), is_costly: section.is_costly };
        let item = DataItem {
            usage,
            variable: (!is_member).then_some(used.root),
            through_pointer: used.anchor == Anchor::Target,
            holder: self.holder(used),
            implicit: true,
            holds_numbers: used.accesses.iter().all(|access| reaches_numbers(access, used.depth))
                && !is_routine_view(&self.summary.function.variables[used.root]),
            may_be_end: matches!(section.extent, DataExtent::Unsized(_)) && used.may_stay_below_anchor(),
            read_only: !is_written,
            ..DataItem::new(action, section.spelling, section.extent)
        };
        Some((item, inference))
    }

    fn is_given_pointers(&self, used: &Use) -> bool {
        self.given_pointers.iter().any(|location| match location.root {
            Some(root) => root == used.root && location.hops.len() >= used.depth,
            None => used.accesses.iter().any(|access| access.escapes() || holds_pointers(&access.path.storage.ty)),
        })
    }

    fn plan(&self, used: &Use<'s, 'a>, is_written: bool, code: &mut HostCode) -> (DataAction, Section) {
        let summary = self.summary;
        let member_clause = match &used.anchor {
            Anchor::Member(pointer) => self.member_clause(pointer),
            _ => None,
        };
        let is_mapped = match used.anchor {
            Anchor::Variable => self.coverage(used) == Coverage::Mapped && !self.is_nominal(used),
            Anchor::Target => self.coverage(used) == Coverage::TargetMapped,
            Anchor::Member(_) => member_clause.is_some(),
        };
        let whole = || used.whole(summary);
        if is_mapped {
            let is_optional = self.region.no_create.contains(&used.root) || member_clause == Some(DataAction::NoCreate);
            let action = if is_optional { DataAction::NoCreate } else { DataAction::Present };
            return (action, whole().unwrap_or_else(|| used.without_size(summary)));
        }
        let copy = match (self.region.default_present, is_written) {
            (true, _) => DataAction::Present,
            (false, true) => DataAction::Copy,
            (false, false) => DataAction::CopyIn,
        };
        let needs_all = self.reduced.contains(&used.root) || copy == DataAction::Present;
        if let Some(section) = whole().filter(|_| needs_all) {
            return (copy, section);
        }
        if copy == DataAction::Copy
            && !needs_all
            && !self.is_given_pointers(used)
            && let Some(write) = self.filling_write(used, true)
            && let Some(section) = (Use { accesses: vec![write], anchor: used.anchor.clone(), ..*used }).inferred(
                summary,
                Precision::Exact,
                code,
            )
        {
            return (DataAction::CopyOut, section);
        }
        let section =
            used.of_large_record(summary).or_else(|| used.inferred(summary, Precision::Exact, code)).or_else(whole);
        let may_copy = copy != DataAction::Present;
        let section =
            section.or_else(|| may_copy.then(|| inspected_section(summary, used, &self.region.body, code)).flatten());
        match section.or_else(|| used.inferred(summary, Precision::Plain, code)) {
            Some(section) => (copy, section),
            None if may_copy && !used.accesses.is_empty() && used.is_open_ended(summary) => {
                (copy, used.open_ended(summary))
            }
            None if self.is_never_followed(used) || self.may_be_set_by_hand(used) => {
                (DataAction::NoCreate, used.without_size(summary))
            }
            None => {
                let usage = Usage { is_optional: used.is_unused(summary, code), ..Usage::default() };
                (DataAction::Present, Section { usage, ..used.without_size(summary) })
            }
        }
    }

    /// Whether the region only compares or stores the address.
    fn is_never_followed(&self, used: &Use) -> bool {
        let (summary, memory) = (self.summary, &self.summary.context.memory);
        let is_lost = |access: &Access| {
            !access.escapes()
                && memory.origins(&access.path.storage.location).iter().any(|location| location.root.is_none())
        };
        used.accesses.is_empty()
            || used.accesses.iter().all(|access| access.kind == AccessKind::Escape { writes: true })
                && !summary.context.effects.calls
                && !summary.accesses.iter().any(is_lost)
    }

    /// The action of the region's clause for the member's target.
    fn member_clause(&self, pointer: &Expr) -> Option<DataAction> {
        let name = unparse(self.summary.function, pointer);
        let names = |item: &&DataItem| item.spelling.strip_prefix(&name).is_some_and(selects_from_target);
        self.region.data.iter().filter(names).map(|item| item.action).find(|action| *action != DataAction::Attach)
    }

    /// In a parent that the user maps, a member may hold a device address that the present table never saw.
    fn may_be_set_by_hand(&self, used: &Use) -> bool {
        let is_parent_named = self.region.data.iter().any(|item| item.variable == Some(used.root));
        matches!(used.anchor, Anchor::Member(_))
            && (is_parent_named || self.region.default_present || self.coverage(used) != Coverage::None)
    }

    /// A write that stores every element that the region touches, and with `comes_first` before anything reads it.
    fn filling_write(&self, used: &Use<'s, 'a>, comes_first: bool) -> Option<&'s Access<'a>> {
        let summary = self.summary;
        let is_plain = |access: &&Access| access.path.segments.len() == used.depth + 1;
        let first = *used.accesses.first().filter(|_| used.accesses.iter().all(is_plain))?;
        let writes: Vec<&Access> =
            used.accesses.iter().copied().filter(|access| access.kind == AccessKind::Write).collect();
        let fills = |write: &&'s Access<'a>| {
            let is_whole_element = write.path.last().steps.iter().all(|step| matches!(step, Step::Index(_)))
                && (used.anchor != Anchor::Variable
                    || write.path.storage.ty.size() >= summary.function.variables[used.root].ty.size())
                && write.path.last().subscripts().last().is_none_or(|last| {
                    last.stride.as_integer().is_none_or(|stride| {
                        stride.unsigned_abs() == write.path.storage.ty.size()
                            || summary.function.language == Language::Fortran
                    })
                });
            let Some(patch) = summary.patch(write, ROOT).filter(|_| is_whole_element) else { return false };
            let is_its_branch = |access: &Access| {
                access.path == write.path && summary.enclosing(access.scope).any(|s| s == write.scope)
            };
            !patch.any_atom(|atom| !summary.atoms.meaning(atom).is_evaluable)
                && used.accesses.iter().all(|access| match access.kind {
                    AccessKind::Write => {
                        is_its_branch(access)
                            || summary.is_inside(access, write, &patch)
                            || summary.is_written_before(access, &[write], ROOT)
                    }
                    AccessKind::Read if comes_first => summary.is_written_before(access, &writes, ROOT),
                    AccessKind::Read => summary.is_inside(access, write, &patch),
                    _ => false,
                })
        };
        let candidates = used.accesses.iter().copied().filter(|access| access.kind == AccessKind::Write);
        candidates.take(if first.kind == AccessKind::Write || !comes_first { 8 } else { 0 }).find(fills)
    }

    fn holder(&self, used: &Use) -> Option<Holder> {
        let Anchor::Member(pointer) = &used.anchor else { return None };
        let place = pointer.as_load()?;
        let named = place.steps.iter().rev().find_map(|step| match step {
            _ if step.is_hidden_member() => None,
            Step::Member { size, .. } => Some(*size),
            Step::Index(_) => Some(Type::Pointer.size()),
        });
        Some(Holder { address: speculatable(self.summary.function, place.clone().address()), size: named? })
    }
}

/// Whether this text after a pointer's name stays in its target. `[0].p[0:n]` and `[k][0:n]` only pass through that.
fn selects_from_target(text: &str) -> bool {
    let (mut outline, mut depth) = (String::new(), 0);
    for character in text.chars().filter(|character| !character.is_whitespace()) {
        if depth == 0 || depth == 1 && character == ':' {
            outline.push(character);
        }
        depth += i32::from(matches!(character, '[' | '(')) - i32::from(matches!(character, ']' | ')'));
    }
    outline.chars().all(|character| matches!(character, '[' | '(' | ':')) && !outline.starts_with("[[:")
}

/// Whether it is a routine's view of a `common` block, where the region's own file may see scalars.
fn is_routine_view(variable: &Variable) -> bool {
    variable.host().is_some_and(|host| host.overlay.is_some() && host.aliasing == Aliasing::Any)
}

/// Whether the access shows that the data so many pointers from its root is an array of numbers.
fn reaches_numbers(access: &Access, depth: usize) -> bool {
    let path = &access.path;
    path.storage.ty.is_number()
        && !access.escapes()
        && path.storage.location.hops.len() == depth
        && path.last().steps.iter().all(|step| matches!(step, Step::Index(_)))
}
