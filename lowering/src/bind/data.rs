//! Maps a region's data, and works out the address at which kernels find each variable.
//!
//! ```text
//! region copy(a[0:n]) { a[i] = 0 }    =>    region_data copy(a[0:n]) bias(b); a' = a + b; region { a'[i] = 0 }
//! ```

use super::allocate;
use super::inferred::Evaluator;
use super::placement::{is_mapped, item_for};
use super::values::in_order;
use crate::analysis::written_roots;
use crate::builder::{Arithmetic, Builder, Code};
use crate::entry::{Bindings, Construct, Entry};
use crate::pass::Session;
use crate::private_copy::{covered_run, start_of};
use acc_ir::*;
use std::mem;

/// Sizes the inferred sections first. The tests that choose between versions run here too, over the same host values.
pub fn map_data(entry: &mut Entry, _: &mut Session) {
    entry.rewrite_construct(|Entry { function, analysis, data, construct, .. }, region, _, span| {
        let construct = construct.as_ref().expect("the region has begun");
        let (mut items, mut tests) = (mem::take(&mut data.items), analysis.assumptions.take());
        let start = Code::emit(function, span, |code| {
            let mut evaluator = Evaluator { code, region, values: &data.values };
            for (mut test, variant) in mem::take(&mut analysis.forks) {
                evaluator.prepare_assumptions(std::slice::from_mut(&mut test));
                evaluator.when(!test.holds, |evaluator| leave_to_variant(evaluator.code, &variant));
            }
            evaluator.size_sections(&mut items[region.data.len()..], mem::take(&mut analysis.implicit.inferences));
            tests.iter_mut().for_each(|(assumptions, _)| evaluator.prepare_assumptions(assumptions));
            protect_locals(&code.function, region, &mut items);
            map_items(code, data, construct, items);
            take_given_pointers(code, data, region);
            copy_firstprivate(code, data, region);
            bind_remaining(code, data);
            tests.iter().for_each(|(assumptions, holds)| choose_version(code, construct, assumptions, *holds));
        });
        [start, Vec::new()]
    });
}

/// Ends the region, which has mapped nothing yet.
fn leave_to_variant(code: &mut Code, variant: &str) {
    code.operation(Operation::RegionEnd);
    code.append([crate::usage::call_variant(&code.function, variant)]);
    code.push(StatementKind::Return(None));
}

/// The first assumption that fails draws a warning.
fn choose_version(code: &mut Code, construct: &Construct, assumptions: &[Assumption], holds: VarId) {
    code.set(holds, Expr::bool(true));
    for assumption in assumptions {
        let message = format!("{}, so loops of this region run in order", assumption.failure);
        let fails = code.get(holds).and(!assumption.holds.clone());
        code.when(fails, |code| {
            code.set(holds, Expr::bool(false));
            code.when(construct.offload.clone(), |code| code.operation(Operation::Warn(message)));
        });
    }
}

/// The items of the clauses, the `implicit` ones, and those for scalars in device memory and for what the construct
/// reduces. Each says whether the kernels write it.
pub fn list_items(
    function: &Function,
    region: &Region,
    body: &[Statement],
    implicit: Vec<DataItem>,
    data: &Bindings,
) -> Vec<DataItem> {
    let mut items = [region.data.clone(), implicit].concat();
    let scalars = data.on_device.iter().map(|scalar| Private::whole(*scalar));
    for wanted in scalars.chain(region.reductions.iter().map(|reduction| reduction.item.clone())) {
        let item = implicit_copy(function, &wanted);
        if function.variables[wanted.variable].host().is_some_and(|host| host.coverage != Coverage::DevicePointer)
            && item_for(&items, wanted.variable, item.through_pointer).is_none()
        {
            items.push(DataItem {
                result: data.on_device.contains(&wanted.variable) && !data.busy.contains(&wanted.variable),
                ..item
            });
        }
    }
    let written = written_roots(function, body);
    for item in items.iter_mut() {
        let Some(variable) = item.variable else { continue };
        if !item.implicit || data.on_device.contains(&variable) {
            let has_rows =
                matches!(&item.extent, DataExtent::Section { ranges, .. } if ranges.iter().any(|range| range.indirect));
            let targets = if has_rows { &written.targets } else { &written.nearest_targets };
            let stored = written.variables.contains(&variable) || targets.contains(&variable);
            item.read_only = !stored && !written.unknown;
        }
        let is_pointer = function.variables[variable].ty == Type::Pointer && !item.through_pointer;
        let is_copied_to = !item.holds_numbers && written.given_bytes.contains(&variable);
        let is_given = match is_pointer {
            true => written.variables.contains(&variable) || written.unknown,
            false => written.given_pointers.contains(&variable) || is_copied_to,
        };
        item.usage.stores_pointers |=
            (!item.implicit || item.action == DataAction::Present) && !item.read_only && is_given;
        if item.read_only && item.implicit && item.action == DataAction::Copy {
            item.action = DataAction::CopyIn;
        }
    }
    items
}

/// Also binds the variables that they cover.
fn map_items(code: &mut Code, data: &mut Bindings, construct: &Construct, mut items: Vec<DataItem>) {
    for item in items.iter_mut().filter(|item| item.variable.is_some()) {
        item.bias = Some(code.local(".bias", Type::I64));
    }
    if !items.is_empty() {
        code.operation(Operation::RegionData(items.clone()));
    }
    for item in &items {
        let (Some(variable), Some(bias)) = (item.variable, item.bias) else { continue };
        let bias = code.get(bias);
        if let Some(earlier) = data.biases.insert((variable, item.through_pointer), bias.clone()) {
            let message = format!("'{}' is on the device in separate pieces: name it in one section", item.spelling);
            code.when(earlier.differs(bias), |code| code.push(StatementKind::Stop { message, status: 1 }));
            continue;
        }
        let host = if item.through_pointer { code.get(variable) } else { code.function.place(variable).address() };
        let readable = Expr::select(construct.runs_on_device.clone(), bias.clone().differs(0), host.clone().differs(0));
        match data.values.get(&variable) {
            Some(&local) if item.through_pointer => {
                let pointer = code.get(local);
                code.set(local, pointer.offset(bias));
                data.on_host.insert(local, (variable, readable));
            }
            None if !item.through_pointer => {
                let is_result = data.on_device.contains(&variable) && !item.read_only;
                let address = match is_result && code.function.language == Language::Fortran {
                    true => or_spare(code, host.offset(bias), variable),
                    false => host.offset(bias),
                };
                data.addresses.insert(variable, address);
                data.on_host.insert(variable, (variable, readable));
            }
            _ => {}
        }
    }
}

/// A kernel hands back its result even to an absent argument, which no iteration has touched.
fn or_spare(code: &mut Code, address: Expr, scalar: VarId) -> Expr {
    let (cell, ty) = (code.variable(".cell", address), code.function.variables[scalar].ty.clone());
    code.when(code.function.place(scalar).address().equals(0), |code| {
        let spare = code.local(".spare", ty.clone());
        let address = allocate(code, Expr::index(ty.size() as i64), Some(code.function.place(spare).address()));
        code.set(cell, address);
    });
    code.get(cell)
}

/// Whether the pointer itself may be on the device.
pub(super) fn may_have_copy(function: &Function, region: &Region, pointer: VarId) -> bool {
    let is_bare = |item: &DataItem| item.holder.is_some() && matches!(item.extent, DataExtent::Unsized(_));
    is_mapped(function, region, pointer) || item_for(&region.data, pointer, true).is_some_and(is_bare)
}

/// A pointer that has a copy on the device may have been set there.
fn take_given_pointers(code: &mut Code, data: &Bindings, region: &Region) {
    for (variable, local) in in_order(&data.values) {
        if code.function.variables[local].ty == Type::Pointer && may_have_copy(&code.function, region, variable) {
            let arguments = vec![code.function.place(variable).address(), code.get(local)];
            let current = code.call(&format!("{}given_pointer", acc_abi::ENTRY_PREFIX), arguments, Type::Pointer);
            code.set(local, current);
        }
    }
}

/// Takes a copy of `firstprivate` data as it is now, for the gangs to start from.
fn copy_firstprivate(code: &mut Code, data: &mut Bindings, region: &Region) {
    for item in &region.firstprivate {
        let declared = &code.function.variables[item.variable];
        if item.run.is_none() && declared.is_scalar() {
            continue;
        }
        let run = covered_run(declared, item);
        let local = data.values.get(&item.variable).copied();
        let base = if local.is_some() { code.get(item.variable) } else { code.function.place(item.variable).address() };
        let bytes = run.count.clone() * run.element.size() as i64;
        let copy = allocate(code, bytes, Some(base.offset(start_of(&run)))).offset(start_of(&run) * -1);
        match local {
            Some(local) => code.set(local, copy),
            None => _ = data.addresses.insert(item.variable, copy),
        }
    }
}

/// A variable that no item covers is already at an address that the device can use.
fn bind_remaining(code: &Code, data: &mut Bindings) {
    for (variable, declared) in code.function.variables.iter_enumerated() {
        if let Some(host) = declared.host().filter(|host| host.coverage == Coverage::DevicePointer) {
            data.addresses.entry(variable).or_insert_with(|| host.address.clone());
        }
    }
}

fn implicit_copy(function: &Function, item: &Private) -> DataItem {
    let declared = &function.variables[item.variable];
    let through_pointer = item.run.is_some() && declared.is_scalar();
    let origin = if through_pointer { function.load(item.variable) } else { function.place(item.variable).address() };
    let Run { element, first, count } = covered_run(declared, item);
    let element_size = Expr::index(element.size() as i64);
    let is_one = item.run.is_none() && declared.dimensions.is_empty();
    let ranges = (!is_one).then(|| DataRange {
        first,
        count,
        stride: element_size.clone(),
        lower: Expr::index(0),
        indirect: false,
    });
    let extent = DataExtent::Section { origin, element_size, ranges: ranges.into_iter().collect() };
    let copy = DataItem::new(DataAction::Copy, declared.name.clone(), extent);
    let usage = Usage { is_partly_written: true, stores_pointers: element == Type::Pointer, ..Usage::default() };
    DataItem { variable: Some(item.variable), through_pointer, implicit: true, usage, ..copy }
}

/// Keeps an asynchronous region from copying implicit data back to a local variable that may be gone by then.
fn protect_locals(function: &Function, region: &Region, items: &mut [DataItem]) {
    for item in items.iter_mut().filter(|item| region.queue.asynchronous.is_some() && item.implicit) {
        let variable = item.variable.filter(|_| !item.through_pointer).map(|variable| &function.variables[variable]);
        let host = variable.and_then(Variable::host);
        item.action = match item.action {
            DataAction::Copy if host.is_some_and(|host| !host.live_after) => DataAction::CopyIn,
            DataAction::CopyOut if host.is_some_and(|host| !host.live_after) => DataAction::Create,
            action => action,
        };
        if region.is_unawaited && matches!(item.action, DataAction::Copy | DataAction::CopyOut) {
            item.usage.may_expire |= host.is_some_and(|host| host.lifetime == Lifetime::Automatic);
            item.usage.may_expire_on_stack = !variable.is_some_and(Variable::is_scalar);
        }
    }
}

pub fn item_expressions(item: &mut DataItem) -> Vec<&mut Expr> {
    match &mut item.extent {
        DataExtent::Section { origin, element_size, ranges } => {
            let bounds = ranges
                .iter_mut()
                .flat_map(|range| [&mut range.first, &mut range.count, &mut range.stride, &mut range.lower]);
            [origin, element_size].into_iter().chain(bounds).chain(&mut item.usage.may_overreach).collect()
        }
        DataExtent::Descriptor(address) | DataExtent::Unsized(address) => vec![address],
    }
}
