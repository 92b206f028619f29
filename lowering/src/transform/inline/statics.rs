//! The variables that all calls of a routine share: the host's, constants, and what its prologue sets.

use super::aliasing::weaker;
use super::instance::{copy_block, copy_variables};
use crate::usage::{addressed_variables, extent_variables};
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub struct Statics {
    /// For each routine's symbol, the entry's variables that stand for its own.
    renames: HashMap<String, HashMap<VarId, VarId>>,
    /// What the prologue sets to each `HostAddress`.
    addresses: HashMap<String, Expr>,
}

impl Statics {
    /// Gives the entry the shared variables and the prologue of each routine.
    pub fn adopt(entry: &mut Function, region: &[Statement], routines: &BTreeMap<&str, &Function>) -> Statics {
        let renames = routines.values().map(|routine| (routine.symbol.clone(), adopt(entry, routine))).collect();
        let mut addresses = HashMap::new();
        for body in routines.values().map(|routine| &routine.body[..]).chain([region]) {
            walk_expressions(body, &mut |expr| {
                let ExprKind::HostAddress(symbol) = &expr.kind else { return };
                addresses.entry(symbol.clone()).or_insert_with(|| {
                    let variable = entry.add_local(".procedure", Type::U64);
                    entry.prologue.push(Statement::assign(&entry.span, entry.place(variable), expr.clone()));
                    entry.load(variable)
                });
            });
        }
        Statics { renames, addresses }
    }

    /// This comes last, so that calls whose procedure inlining has shown are direct.
    pub fn replace_host_addresses(&self, block: &mut [Statement]) {
        if self.addresses.is_empty() {
            return;
        }
        walk_expressions_mut(block, &mut |expr| {
            if let ExprKind::HostAddress(symbol) = &expr.kind {
                *expr = self.addresses[symbol].clone();
            }
        });
    }

    pub fn of(&self, routine: &Function) -> &HashMap<VarId, VarId> {
        &self.renames[&routine.symbol]
    }
}

/// A scalar that only routines name is not `firstprivate`, as one among the region's `own` variables would be.
pub fn share_routine_scalars(entry: &Function, region: &mut Region, own: &BTreeSet<VarId>) {
    let written = &assigned_variables(&region.body) | &addressed_variables(&region.body);
    let used = &used_variables(&region.body) | &extent_variables(entry, &region.body);
    for &id in used.difference(own) {
        let variable = &entry.variables[id];
        let Some(object) = variable.host().filter(|_| variable.is_scalar()) else { continue };
        region.shared_scalars.push(id);
        if written.contains(&id) && object.coverage == Coverage::None {
            region.data.push(DataItem::copy_of_scalar(id, variable, object));
        }
    }
}

fn adopt(entry: &mut Function, routine: &Function) -> HashMap<VarId, VarId> {
    entry.rules.adopt(&routine.rules);
    routine.composites.iter().for_each(|composite| composite.clone().merge_into(&mut entry.composites));
    let in_prologue = used_variables(&routine.prologue);
    let (mut renames, mut fresh) = (HashMap::new(), Vec::new());
    for (id, variable) in routine.variables.iter_enumerated() {
        if let Some(known) = merge(entry, variable) {
            renames.insert(id, known);
        } else if in_prologue.contains(&id) || !matches!(variable.home, Home::Local) {
            fresh.push(id);
        }
    }
    copy_variables(entry, routine, &fresh, &mut renames);
    for &id in renames.values() {
        overlap_other_views(entry, id);
    }
    let prologue = copy_block(entry, &routine.prologue, &renames);
    entry.prologue.extend(prologue);
    renames
}

fn global(variable: &Variable) -> Option<&String> {
    variable.host()?.global.as_ref()
}

/// The entry's own variable for the same static data, made to hold what either says of it.
fn merge(entry: &mut Function, variable: &Variable) -> Option<VarId> {
    let (object, name) = (variable.host()?, global(variable)?);
    let id = entry.variables.position(|known| {
        global(known) == Some(name)
            && interchangeable(&known.ty, &variable.ty)
            && known.dimensions.len() == variable.dimensions.len()
    })?;
    let known = &mut entry.variables[id];
    // One file may see only `extern double a[]`.
    if let (Some(slowest), Some(other)) = (known.dimensions.first_mut(), variable.dimensions.first()) {
        slowest.extent = slowest.extent.take().or(other.extent.clone().filter(|extent| extent.as_integer().is_some()));
    }
    if let Home::Host(known) = &mut known.home {
        known.aliasing = weaker(known.aliasing, object.aliasing);
        known.live_after |= object.live_after;
        if known.coverage == Coverage::None {
            known.coverage = object.coverage;
        }
    }
    Some(id)
}

fn share_storage(first: &Variable, second: &Variable) -> bool {
    fn whole(variable: &Variable) -> Option<&str> {
        global(variable)?.split('@').next()
    }
    match [first, second].map(|variable| variable.host().and_then(|object| object.overlay.as_ref())) {
        [Some(a), Some(b)] => a.symbol == b.symbol && a.bytes.start < b.bytes.end && b.bytes.start < a.bytes.end,
        _ => whole(first).is_some() && whole(first) == whole(second),
    }
}

/// Two procedures may see one static object with different types, as they may a common block. Or the region has a name
/// for a part of it.
fn overlap_other_views(entry: &mut Function, id: VarId) {
    let own = entry.variables[id].clone();
    let views: Vec<_> = entry.variables.iter_mut().filter(|variable| share_storage(variable, &own)).collect();
    if views.len() > 1 {
        for view in views {
            if let Home::Host(object) = &mut view.home {
                object.aliasing = Aliasing::Any;
            }
        }
    }
}
