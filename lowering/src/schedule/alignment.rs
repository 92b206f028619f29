//! Chooses the store by whose address a grid's rows are aligned.

use super::stride::{Change, Varying};
use super::{Split, Threads};
use crate::usage::{contains_effect, has_labels, is_memory, may_fault, owned_variables};
use acc_ir::*;

/// The first store that is dense along the x axis, if its address can be worked out before the body runs.
pub fn store_to_align(function: &Function, splits: &[Split], body: &[Statement]) -> Option<Place> {
    let row = splits.iter().find(|split| split.threads == Threads::Axis(0))?;
    let [row] = row.headers().collect::<Vec<_>>()[..] else { return None };
    let mut assigned_scalars = assigned_variables(body);
    assigned_scalars.retain(|variable| function.variables[*variable].is_scalar());
    let (varying, own) = (Varying::new(row.variable, body), &owned_variables(body) | &assigned_scalars);
    // A private section has its home at an address that the body sets.
    let has_outer_address =
        |array: VarId| function.variables[array].host().is_some_and(|host| host.address.variables().is_disjoint(&own));
    let suits = |place: &Place, is_certain: bool| {
        let is_known =
            |operand: &&Expr| operand.variables().is_disjoint(&own) && (is_certain || !may_fault(function, operand));
        is_memory(function, place)
            && place.ty.size().is_power_of_two()
            && place.ty.size() <= 16
            && varying.of_address(place) == Change::By(place.ty.size() as i64)
            && place.root_variable().is_none_or(|array| !own.contains(&array) && has_outer_address(array))
            && place.operands().iter().all(is_known)
    };
    let (mut found, is_straight, mut is_certain) = (None, !has_labels(body), true);
    for statement in body {
        walk_block(std::slice::from_ref(statement), &mut |inner| {
            let store = inner.destination().filter(|place| suits(place, is_certain && inner.id() == statement.id()));
            found = found.take().or(store.cloned());
        });
        is_certain &= is_straight && !contains_effect(function, statement);
    }
    found.filter(|_| row.step.as_integer() == Some(1))
}

/// Whether a result would depend on which thread takes which iteration. Addresses must not decide that.
pub fn rounds_by_order(function: &Function, counted: &Loop) -> bool {
    counted.facts.reductions.iter().any(|Reduction { operator, item }| {
        let ty = item.run.as_ref().map_or(&function.variables[item.variable].ty, |run| &run.element);
        operator.rounds(ty)
    })
}
