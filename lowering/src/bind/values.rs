//! The program's scalars that kernels get by value, and the region's own variables that kernels hand to each other.
//!
//! ```text
//! region { for i: a[i] = x }    =>    x' = x; region { for i: a[i] = x' }
//! ```

use super::allocate;
use super::data::list_items;
use super::placement::{outlives_region, reads_device_copy};
use crate::analysis::{exposed_reads, pointer_sources};
use crate::builder::{Arithmetic, Builder, Code};
use crate::entry::{Bindings, Entry, Role};
use crate::pass::Session;
use crate::plan::Plan;
use crate::usage::{self, addressed_variables, home_at, local_copy, owned_variables};
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Gives each such scalar a `Local` that holds its value, which the region uses in its place. What the region maps is
/// listed first, while it still goes by the program's names.
pub fn pass_scalars_by_value(entry: &mut Entry, session: &mut Session) {
    entry.rewrite_construct(|Entry { function, role, analysis, data, .. }, region, versions, span| {
        let whole = versions.concat();
        data.pointer_sources = pointer_sources(function, &whole);
        data.items = list_items(function, region, &whole, std::mem::take(&mut analysis.implicit.items), data);
        if *role == Role::Main {
            session.report.region_data(span, &data.items, region);
        }
        data.values = use_locals(function, region, versions, &data.on_device);
        let renamed = versions.concat();
        let used = &used_variables(&renamed) | &usage::extent_variables(function, &renamed);
        [Code::emit(function, span, |code| read_scalars(code, region, &data.values, &used)), Vec::new()]
    });
}

fn use_locals(
    function: &mut Function,
    region: &mut Region,
    versions: &mut [Block],
    on_device: &BTreeSet<VarId>,
) -> HashMap<VarId, VarId> {
    let by_value = |(variable, declared): (VarId, &Variable)| {
        (declared.is_scalar() && declared.host().is_some() && !on_device.contains(&variable)).then_some(variable)
    };
    let scalars: Vec<_> = function.variables.iter_enumerated().filter_map(by_value).collect();
    let values: HashMap<_, _> = scalars.into_iter().map(|scalar| (scalar, local_copy(function, scalar))).collect();
    for version in versions {
        usage::rename(function, version, &values);
    }
    for variable in function.variables.iter_mut().filter(|variable| variable.host().is_some()) {
        for Dimension { lower, extent, stride } in &mut variable.dimensions {
            [lower, stride].into_iter().chain(extent).for_each(|expr| usage::rename_in_expression(expr, &values));
        }
    }
    for Private { variable, run } in region.reductions.iter_mut().map(|reduction| &mut reduction.item) {
        *variable = values.get(variable).copied().unwrap_or(*variable);
        for bound in run.iter_mut().flat_map(|run| [&mut run.first, &mut run.count]) {
            usage::rename_in_expression(bound, &values);
        }
    }
    values
}

pub(super) fn in_order(values: &HashMap<VarId, VarId>) -> BTreeMap<VarId, VarId> {
    values.iter().map(|(variable, local)| (*variable, *local)).collect()
}

fn read_scalars(code: &mut Code, region: &Region, values: &HashMap<VarId, VarId>, used: &BTreeSet<VarId>) {
    for (variable, local) in in_order(values) {
        let host = code.function.place(variable).address();
        let is_pointer = code.function.variables[local].ty == Type::Pointer;
        if reads_device_copy(&code.function, region, variable) && used.contains(&local) && !is_pointer {
            code.operation(Operation::ReadScalar { host, result: local });
        } else {
            let value = code.get(variable);
            code.when(host.differs(0), |code| code.set(local, value));
        }
    }
}

/// Moves to device memory the `Local` variables that kernels hand to each other or to the host, and the arrays that the
/// host code holds.
pub fn share_between_kernels(entry: &mut Entry, _: &mut Session) {
    entry.rewrite_construct(|Entry { function, analysis, data, .. }, region, versions, span| {
        let kept = data.values.iter().filter(|(variable, _)| outlives_region(function, region, **variable));
        let live: BTreeSet<_> = kept.map(|(_, local)| *local).collect();
        let (mut shared, mut exposed, mut on_device) = (BTreeSet::new(), live.clone(), data.on_device.clone());
        for body in versions.iter() {
            let outer = &used_variables(body) - &owned_variables(body);
            shared.extend(outer.iter().filter(|variable| !function.variables[**variable].is_scalar()));
            exposed.extend(exposed_reads(body));
            on_device.extend(&addressed_variables(body) & &outer);
        }
        if analysis.is_sequence {
            shared.extend(scalars_on_device(function, versions, on_device, &live));
        }
        shared.retain(|variable| matches!(function.variables[*variable].home, Home::Local));
        versions.iter_mut().for_each(|version| capture_in_locals(function, version, &shared));
        let allocations = Code::emit(function, span, |code| {
            shared.into_iter().for_each(|local| move_to_device(code, data, local, exposed.contains(&local)))
        });
        versions.iter_mut().for_each(|version| usage::rename(function, version, &data.moved));
        [allocations, Vec::new()]
    });
}

/// An atomic statement cannot read into memory, so a shared variable gets its value afterwards.
fn capture_in_locals(function: &mut Function, block: &mut Block, shared: &BTreeSet<VarId>) {
    for mut statement in std::mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| capture_in_locals(function, inner, shared));
        let mut after = None;
        if let StatementKind::Atomic { old, update, .. } = &mut statement.kind
            && shared.contains(old)
        {
            let local = local_copy(function, *old);
            update.iter_mut().for_each(|update| update.substitute(*old, &function.load(local)));
            after = Some(Statement::assign(&statement.span, function.place(*old), function.load(local)));
            *old = local;
        }
        block.extend([statement].into_iter().chain(after));
    }
}

/// A scalar that one version moves is on the device in the others too, whose kernels may then have more to set.
fn scalars_on_device(
    function: &Function,
    versions: &[Block],
    mut on_device: BTreeSet<VarId>,
    live: &BTreeSet<VarId>,
) -> BTreeSet<VarId> {
    loop {
        let known = on_device.len();
        for body in versions {
            let mut plan = Plan::new(body, on_device);
            plan.move_results_to_device(function, body, live);
            on_device = plan.on_device;
        }
        if on_device.len() == known {
            return on_device;
        }
    }
}

/// An exposed variable is read before the region sets it.
fn move_to_device(code: &mut Code, data: &mut Bindings, local: VarId, is_exposed: bool) {
    let declared = code.function.variables[local].clone();
    let bytes = declared.elements().unwrap_or(Expr::index(1)) * declared.ty.size() as i64;
    let contents = is_exposed.then(|| code.function.place(local).address());
    let address = allocate(code, bytes, contents);
    let cell = code.function.add_variable(Variable { home: home_at(address.clone(), Aliasing::Object), ..declared });
    data.addresses.insert(cell, address);
    data.on_device.insert(cell);
    data.moved.insert(local, cell);
}

/// Stores the values that the region leaves in the `Local`s to the program's own scalars.
pub fn write_back_scalars(entry: &mut Entry, _: &mut Session) {
    entry.rewrite_construct(|Entry { function, data, .. }, region, versions, span| {
        let changed = assigned_variables(&versions.concat());
        let mut results = in_order(&data.values);
        results.retain(|variable, local| {
            changed.contains(data.moved.get(local).unwrap_or(local)) && outlives_region(function, region, *variable)
        });
        let write =
            |code: &mut Code| results.into_iter().for_each(|(variable, local)| write_back(code, data, variable, local));
        [Vec::new(), Code::emit(function, span, write)]
    });
}

fn write_back(code: &mut Code, data: &Bindings, variable: VarId, local: VarId) {
    if let Some(cell) = data.moved.get(&local) {
        code.operation(Operation::Fetch { address: data.addresses[cell].clone(), result: local });
    }
    let (value, place) = (code.get(local), code.function.place(variable));
    let is_device_pointer =
        code.function.variables[variable].host().is_some_and(|host| host.coverage == Coverage::DevicePointer);
    code.when(place.clone().address().differs(0), |code| {
        let value = match sole_bias(data, variable) {
            _ if place.ty != Type::Pointer || is_device_pointer => value,
            // A pointer that the region has left alone, or set to null, has no bias.
            Some(bias) => {
                let is_moved = value.clone().differs(0).and(value.clone().differs(place.clone().load()));
                Expr::select(is_moved, value.clone().offset(bias.clone() * -1), value)
            }
            None => code.call(&format!("{}host_pointer", acc_abi::ENTRY_PREFIX), vec![value], Type::Pointer),
        };
        let (is_pointer, bytes) = (place.ty == Type::Pointer, Expr::index(place.ty.size() as i64));
        let arguments = vec![place.clone().address(), bytes];
        code.assign(place, value);
        // A directive that the region cannot see may have given the variable a copy on the device.
        if !is_pointer {
            let symbol = format!("{}send_scalar", acc_abi::ENTRY_PREFIX);
            code.push(StatementKind::Call { symbol, arguments, result: None });
        }
    });
}

/// The bias of a pointer that can point into only one of the mapped items.
fn sole_bias(data: &Bindings, pointer: VarId) -> Option<&Expr> {
    let is_possible = |source: &&(VarId, bool)| **source != (pointer, true) || data.biases.contains_key(source);
    let [only] = data.pointer_sources.get(&pointer)?.iter().filter(is_possible).collect::<Vec<_>>()[..] else {
        return None;
    };
    data.biases.get(only)
}
