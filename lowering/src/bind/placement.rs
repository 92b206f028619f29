//! Decides which of the host program's scalars a region keeps in device memory. Kernels get the others by value.

use crate::entry::Entry;
use crate::pass::Session;
use crate::plan::{Plan, Stage};
use crate::usage::{addressed_variables, has_loop, loaded_places};
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

/// Also finds the variables that many threads touch, and clears the way between a sequence's launches.
pub fn place_scalars(entry: &mut Entry, _: &mut Session) {
    entry.rewrite_construct(|Entry { function, analysis, data, .. }, region, versions, _| {
        for body in versions {
            data.on_device.extend(in_device_memory(function, region, body, &analysis.indices));
            let plan = analysis.is_sequence.then(|| Plan::new(body, data.on_device.clone()));
            plan.iter().for_each(|plan| plan.drop_host_declarations(function, body));
            data.busy.extend(busy_variables(function, region, body, plan.as_ref()));
        }
        Default::default()
    });
}

/// The item of the region's own clauses that names the variable itself, or else what it points to.
pub fn item_for(items: &[DataItem], variable: VarId, through_pointer: bool) -> Option<&DataItem> {
    items.iter().find(|item| item.variable == Some(variable) && item.through_pointer == through_pointer)
}

/// Whether the item copies the host's values in even if the data is present.
pub fn is_refreshed(item: &DataItem) -> bool {
    item.always && item.action != DataAction::CopyOut
}

pub fn is_firstprivate(region: &Region, variable: VarId) -> bool {
    region.firstprivate.iter().any(|item| item.variable == variable && item.run.is_none())
}

pub fn is_mapped(function: &Function, region: &Region, variable: VarId) -> bool {
    let visible = function.variables[variable].host().is_some_and(|host| host.coverage == Coverage::Mapped);
    (visible || item_for(&region.data, variable, false).is_some()) && !is_firstprivate(region, variable)
}

/// Whether the region starts from the scalar's device copy, if it has one, rather than from the host's.
pub fn reads_device_copy(function: &Function, region: &Region, variable: VarId) -> bool {
    let copied = region.copies_scalars() && !is_firstprivate(region, variable);
    let refreshed = item_for(&region.data, variable, false).is_some_and(is_refreshed);
    (copied || region.shared_scalars.contains(&variable) || is_mapped(function, region, variable)) && !refreshed
}

/// Whether the program may read what the region leaves in the variable.
pub fn outlives_region(function: &Function, region: &Region, variable: VarId) -> bool {
    let Some(host) = function.variables[variable].host() else { return false };
    let copied = region.copies_scalars() && !is_firstprivate(region, variable);
    is_mapped(function, region, variable) || (copied && host.live_after)
}

/// The host scalars that the directives and the region's kind put in device memory. `indices` were loop indices:
/// where only their final values are left, the host can set them itself.
fn in_device_memory(
    function: &Function,
    region: &Region,
    body: &[Statement],
    indices: &BTreeSet<VarId>,
) -> BTreeSet<VarId> {
    let written = &assigned_variables(body) | &addressed_variables(body);
    let mut combined: BTreeSet<_> = whole_reductions(&region.reductions).collect();
    let is_parallel = region.kind == RegionKind::Parallel;
    let are_counted = is_parallel && region.counts_several_gangs();
    let has_gangs = are_counted || is_parallel && has_loop(body, Loop::is_independent);
    find_combined(body, body.len() == 1 && !are_counted, has_gangs, &mut combined);
    // A copy that was passed by value would never show what another thread stores.
    let polled = loaded_places(body).into_iter().filter(|place| place.is_volatile);
    combined.extend(polled.filter_map(|place| place.as_variable()).filter(|variable| !written.contains(variable)));
    let on_device = |variable: &VarId| {
        let declared = &function.variables[*variable];
        if !declared.is_scalar() || declared.host().is_none() || is_firstprivate(region, *variable) {
            return false;
        }
        let is_pointer = declared.ty == Type::Pointer;
        // Bounds and tests need integers on the host, and the runtime usually knows them without waiting.
        let stays = is_mapped(function, region, *variable)
            && (written.contains(variable) || !(is_pointer || declared.ty.is_integer()));
        let is_result = written.contains(variable) && outlives_region(function, region, *variable);
        stays || combined.contains(variable) || (is_result && !is_pointer && !indices.contains(variable))
    };
    (&used_variables(body) | &combined).into_iter().filter(on_device).collect()
}

fn whole_reductions(reductions: &[Reduction]) -> impl Iterator<Item = VarId> {
    reductions.iter().filter(|reduction| reduction.item.run.is_none()).map(|reduction| reduction.item.variable)
}

/// Finds the scalars into which all the gangs work: by a reduction on a gang loop, or atomically. Where the region
/// `has_gangs`, each runs a sequential loop for itself.
fn find_combined(block: &[Statement], alone: bool, has_gangs: bool, combined: &mut BTreeSet<VarId>) {
    for statement in block {
        match &statement.kind {
            StatementKind::Atomic { target, .. } => combined.extend(target.as_variable()),
            StatementKind::Loop(counted) => {
                let within_gang = counted.clauses.as_ref().is_none_or(|clauses| {
                    clauses.gang.is_none() && (clauses.worker.is_some() || clauses.vector.is_some())
                });
                if alone || !within_gang && (counted.facts.parallel || !has_gangs) {
                    combined.extend(whole_reductions(&counted.facts.reductions));
                }
            }
            _ => {}
        }
        statement.blocks().into_iter().for_each(|inner| find_combined(inner, false, has_gangs, combined));
    }
}

/// The variables that many threads may touch, also through pointers. The others are read and written a few times in a launch.
fn busy_variables(function: &Function, region: &Region, body: &[Statement], plan: Option<&Plan>) -> BTreeSet<VarId> {
    let mut busy = BTreeSet::new();
    let mut note = |statement: &Statement| {
        let mut used = used_variables(slice::from_ref(statement));
        if let Some(counted) = statement.as_loop().filter(|counted| counted.facts.parallel) {
            let results = whole_reductions(&counted.facts.reductions).chain(whole_reductions(&counted.facts.scans));
            results.for_each(|variable| _ = used.remove(&variable));
        }
        busy.extend(used);
    };
    match plan {
        None => body.iter().for_each(note),
        Some(plan) => plan.walk(function, body, &mut |stage| match stage {
            Stage::Nest(statement) => note(statement),
            Stage::Serial(block) => block.iter().filter(|statement| !statement.blocks().is_empty()).for_each(&mut note),
            Stage::Host(_) | Stage::Pointer(_) | Stage::Control(_) => {}
        }),
    }
    if plan.is_none() {
        whole_reductions(&region.reductions).for_each(|variable| _ = busy.remove(&variable));
    }
    &busy | &addressed_variables(body)
}
