//! Makes the generated body a function of its own: variables in memory are reached through pointers, and what it
//! takes from the host code becomes parameters.

use super::{Argument, Blueprint, Generator};
use crate::builder::Builder;
use crate::usage::{addressed_variables, base_variable, owned_variables};
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};

impl Generator<'_> {
    pub(super) fn extract(mut self) -> Blueprint {
        let mut body = std::mem::take(&mut self.code.block);
        self.reach_memory_through_pointers(&mut body);
        keep_only_vectorisable_facts(&self.code.function, &mut body, self.around.processor);

        let used = &used_variables(&body) | &declared_variables(&body);
        let (owned, special): (_, BTreeMap<_, _>) =
            (&self.owned | &owned_variables(&body), self.special.drain(..).collect());
        let mut inputs = Vec::new();
        for &variable in &used {
            let from_host = variable.index() < self.around.entry.variables.len()
                && !owned.contains(&variable)
                && matches!(self.code.function.variables[variable].home, Home::Local);
            inputs.extend(
                special
                    .get(&variable)
                    .copied()
                    .or(from_host.then_some(Argument::Value(variable)))
                    .map(|a| (variable, a)),
            );
        }
        let is_own = |argument: &Argument| matches!(argument, Argument::Value(_) | Argument::Address(_));
        let pointers: Vec<_> =
            inputs.iter().filter(|(_, argument)| is_own(argument)).map(|(variable, _)| *variable).collect();
        let scratch = inputs.iter().filter(|(_, argument)| !is_own(argument)).map(|(variable, _)| *variable).collect();
        let unaliased = unaliased(&self.code.function, &body, &pointers, &scratch);

        let mut function = self.code.function;
        let all = std::mem::take(&mut function.variables);
        let renames: HashMap<_, _> = used.iter().map(|&old| (old, function.variables.push(all[old].clone()))).collect();
        rename_variables(&mut body, &renames);
        function.body = body;
        function.parameters = inputs.iter().map(|(variable, _)| renames[variable]).collect();
        let unaliased = unaliased.iter().map(|variable| renames[variable]).collect();
        let kernel = Kernel {
            function,
            processor: self.around.processor,
            unaliased,
            block_threads: None,
            resident_blocks: None,
            likely: Vec::new(),
        };
        let arguments = inputs.into_iter().map(|(_, argument)| argument).collect();
        Blueprint { kernel, arguments, slabs: self.slabs, needs: self.needs, left_results: self.left_results }
    }

    fn reach_memory_through_pointers(&mut self, body: &mut Block) {
        let mut parameters = HashMap::new();
        walk_places_mut(body, &mut |place| {
            let Some(variable) = place.root_variable() else { return };
            let Variable { name, home: Home::Host(host), .. } = self.code.function.variables[variable].clone() else {
                return;
            };
            let mut pointer = host.address;
            if self.around.addresses.contains_key(&variable) {
                let parameter = *parameters.entry(variable).or_insert_with(|| {
                    let parameter = self.code.function.add_local(&name, Type::Pointer);
                    self.special.push((parameter, Argument::Address(variable)));
                    parameter
                });
                pointer = self.get(parameter);
            }
            place.root = Root::Target { pointer, aliasing: host.aliasing };
        });
    }
}

/// On the host's cores a loop that is still marked parallel is vectorised with no test, so its iterations may
/// share no storage.
fn keep_only_vectorisable_facts(function: &Function, body: &mut Block, processor: Processor) {
    let addressed = addressed_variables(body);
    walk_block_mut(body, &mut |statement| match &mut statement.kind {
        StatementKind::Cache(variables) => variables.clear(),
        StatementKind::Loop(counted) => {
            let facts = std::mem::take(&mut counted.facts);
            counted.clauses = None;
            let in_register = |variable: VarId| {
                let declared = &function.variables[variable];
                declared.is_scalar() && declared.host().is_none() && !addressed.contains(&variable)
            };
            if processor == Processor::Cores
                && facts.parallel
                && facts
                    .reductions
                    .iter()
                    .all(|reduction| reduction.item.run.is_none() && in_register(reduction.item.variable))
                && declared_variables(&counted.body)
                    .into_iter()
                    .chain(assigned_variables(&counted.body))
                    .all(in_register)
                && !any_statement(&counted.body, &mut is_scratch_pointer)
            {
                let assigned = assigned_variables(&counted.body);
                counted.facts.parallel = true;
                counted.facts.reductions = facts.reductions;
                counted.facts.reductions.retain(|reduction| assigned.contains(&reduction.item.variable));
            }
        }
        _ => {}
    });
}

/// Whether the statement points a variable at a thread's part of the scratch memory.
fn is_scratch_pointer(statement: &Statement) -> bool {
    let StatementKind::Assign { value, .. } = &statement.kind else { return false };
    value.ty == Type::Pointer && value.any(&mut |expr| matches!(expr.kind, ExprKind::Geometry(_)))
}

/// The pointer parameters through which alone their targets are reached, or whose targets nothing writes.
fn unaliased(function: &Function, body: &[Statement], parameters: &[VarId], scratch: &BTreeSet<VarId>) -> Vec<VarId> {
    let mut accesses = Vec::new();
    let mut calls = false;
    walk_block(body, &mut |statement| {
        calls |= matches!(statement.kind, StatementKind::Call { .. });
        accesses.extend(statement.destination().map(|place| (place.clone(), true)));
    });
    walk_expressions(body, &mut |expr| accesses.extend(expr.place().map(|place| (place.clone(), false))));

    // The least exclusive access that is made directly through each parameter.
    let mut direct: HashMap<VarId, Aliasing> = HashMap::new();
    let (mut wild_loads, mut wild_stores, mut named_stores) = (calls, calls, BTreeSet::new());
    for (place, is_store) in &accesses {
        let Root::Target { pointer, aliasing } = &place.root else { continue };
        let base = base_variable(place);
        if base.is_some_and(|base| scratch.contains(&base)) {
            continue;
        }
        let parameter = pointer.as_variable().filter(|variable| parameters.contains(variable));
        if let Some(parameter) = parameter {
            let known = direct.entry(parameter).or_insert(*aliasing);
            *known = if *known == Aliasing::Exclusive { *aliasing } else { *known };
        }
        match aliasing {
            Aliasing::Exclusive if base.is_some_and(|base| parameters.contains(&base)) => {}
            Aliasing::Object if parameter.is_some() => named_stores.extend(parameter.filter(|_| *is_store)),
            _ if *is_store => wild_stores = true,
            _ => wild_loads = true,
        }
    }
    let assigned = assigned_variables(body);
    let is_unaliased = |parameter: &VarId| match direct.get(parameter) {
        _ if function.variables[*parameter].ty != Type::Pointer || assigned.contains(parameter) => false,
        Some(Aliasing::Exclusive) => true,
        Some(Aliasing::Object) => !(wild_stores || wild_loads && named_stores.contains(parameter)),
        Some(Aliasing::Any) => !wild_stores && named_stores.is_empty(),
        None => false,
    };
    parameters.iter().copied().filter(is_unaliased).collect()
}
