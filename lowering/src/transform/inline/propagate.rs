//! Puts arguments for parameters, and values for the integers and pointers that a routine sets once at its
//! start. What was passed by reference is then a plain variable again, and subscripts are in the caller's terms.

use super::instance::defining_expressions;
use super::{aliasing, places};
use crate::usage::{addressed_variables, has_labels, loads_element};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};

/// A value with more nodes stays in its variable, so that chains of them cannot grow without bound.
const LARGEST_VALUE: usize = 200;

/// Variables from `first_inlined` on belong to inlined bodies.
pub fn propagate(function: &mut Function, block: &mut Block, first_inlined: VarId) {
    // Each address that disappears may show that a further variable keeps its value.
    loop {
        let mut pass = Pass { addressed: addressed_variables(block), function, first_inlined, changed: false };
        pass.block(block);
        if !pass.changed {
            name_extents(function, block, first_inlined);
            return flatten_constant_conditions(block);
        }
    }
}

/// Analysis sees only the memory that statements read, so a statement computes each extent that reads any.
fn name_extents(function: &mut Function, block: &mut Block, first_inlined: VarId) {
    for mut statement in std::mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| name_extents(function, inner, first_inlined));
        if let StatementKind::Declare(array) = statement.kind
            && array >= first_inlined
        {
            let mut dimensions = function.variables[array].dimensions.clone();
            let extents = dimensions.iter_mut().filter_map(|dimension| dimension.extent.as_mut());
            for extent in extents.filter(|extent| loads_element(extent)) {
                let named = function.add_local(".extent", Type::I64);
                let value = std::mem::replace(extent, function.load(named));
                let mut assignment = [Statement::assign(&statement.span, function.place(named), value)];
                aliasing::forget(&mut assignment);
                block.push(Statement::new(&statement.span, StatementKind::Declare(named)));
                block.extend(assignment);
            }
            function.variables[array].dimensions = dimensions;
        }
        block.push(statement);
    }
}

struct Pass<'a> {
    function: &'a mut Function,
    first_inlined: VarId,
    addressed: BTreeSet<VarId>,
    changed: bool,
}

/// What an inlined body may change.
#[derive(Default)]
struct Effects {
    /// How many statements or clauses set each variable by name.
    writes: HashMap<VarId, u32>,
    /// The types of the stores that other names may see.
    shared_stores: Vec<Type>,
}

impl Pass<'_> {
    fn block(&mut self, block: &mut Block) {
        for statement in block {
            if let StatementKind::If { condition, then, .. } = &mut statement.kind
                && *condition == Expr::bool(true)
            {
                self.inlined_body(then);
            }
            statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
        }
    }

    fn inlined_body(&mut self, body: &mut Block) {
        let mut effects = self.effects(body);
        let declared = declared_variables(body);
        let mut removed = BTreeSet::new();
        for position in 0..body.len() {
            let (done, rest) = body.split_at_mut(position + 1);
            let (variable, value) = match &done[position].kind {
                StatementKind::Assign { place, value } if let Some(variable) = place.as_variable() => (variable, value),
                // A jump could come back to here with other values.
                _ if has_labels(&done[position..]) => break,
                _ => continue,
            };
            if effects.writes.get(&variable) != Some(&1) {
                continue;
            }
            effects.writes.remove(&variable);
            if declared.contains(&variable) && self.can_replace(variable, value, &effects) {
                self.replace(variable, value, rest, &declared);
                removed.insert(variable);
            }
        }
        body.retain(|statement| match &statement.kind {
            StatementKind::Declare(variable) => !removed.contains(variable),
            StatementKind::Assign { place, .. } => {
                !place.as_variable().is_some_and(|variable| removed.contains(&variable))
            }
            _ => true,
        });
        self.changed |= !removed.is_empty();
    }

    fn effects(&self, body: &mut Block) -> Effects {
        let mut effects = Effects::default();
        walk_block_mut(body, &mut |statement| {
            let mut named: Vec<_> = statement.implied_result().into_iter().collect();
            if let Some(place) = statement.destination() {
                named.extend(place.root_variable());
                effects.shared_stores.extend(self.shared_type(place));
            }
            match &mut statement.kind {
                StatementKind::Loop(counted) => named.extend(counted.annotations_mut().0.into_iter().map(|id| *id)),
                StatementKind::Call { .. } => effects.shared_stores.push(Type::U8),
                _ => {}
            }
            named.into_iter().for_each(|variable| *effects.writes.entry(variable).or_default() += 1);
        });
        effects
    }

    /// The type through which other names may reach the place. A byte stands for every type.
    fn shared_type(&self, place: &Place) -> Option<Type> {
        let ty = place.ty.clone();
        let Some(id) = place.root_variable() else { return Some(ty) };
        match self.function.variables[id].host().map(|object| object.aliasing) {
            Some(Aliasing::Any) => Some(Type::U8),
            Some(Aliasing::Object) => Some(ty),
            _ => self.addressed.contains(&id).then_some(ty),
        }
    }

    fn can_replace(&self, variable: VarId, value: &Expr, effects: &Effects) -> bool {
        let is_candidate = variable >= self.first_inlined
            && self.function.variables[variable].is_scalar()
            && !self.addressed.contains(&variable);
        let mut nodes = 0;
        value.walk(&mut |_| nodes += 1);
        let is_worthwhile = match value.ty {
            Type::Float(_) | Type::Complex(_) => nodes == 1,
            _ => nodes <= LARGEST_VALUE,
        };
        let mut may_change = |expr: &Expr| {
            expr.as_load().is_some_and(|place| place.as_variable() == Some(variable) || self.may_change(place, effects))
        };
        is_candidate && is_worthwhile && !value.any(&mut may_change)
    }

    fn may_change(&self, place: &Place, effects: &Effects) -> bool {
        place.root_variable().is_some_and(|variable| effects.writes.contains_key(&variable))
            || self
                .shared_type(place)
                .is_some_and(|ty| effects.shared_stores.iter().any(|stored| self.function.rules.may_alias(&ty, stored)))
    }

    fn replace(&mut self, variable: VarId, value: &Expr, block: &mut [Statement], declared: &BTreeSet<VarId>) {
        for &id in declared {
            let mut array = self.function.variables[id].clone();
            defining_expressions(&mut array).into_iter().for_each(|expr| put(value, variable, expr, self.function));
            self.function.variables[id] = array;
        }
        let function = &*self.function;
        let mut substitute = |expr: &mut Expr| put(value, variable, expr, function);
        walk_block_mut(block, &mut |statement| {
            statement.expressions_mut().into_iter().for_each(&mut substitute);
            statement.destination_mut().into_iter().for_each(|place| places::resolve(place, function));
            match &mut statement.kind {
                StatementKind::Loop(counted) => counted.annotations_mut().1.into_iter().for_each(&mut substitute),
                StatementKind::Cache(cached) if cached.contains(&variable) => {
                    cached.retain(|&id| id != variable);
                    cached.extend(value.place().and_then(Place::root_variable));
                }
                _ => {}
            }
        });
    }
}

fn put(value: &Expr, variable: VarId, expr: &mut Expr, function: &Function) {
    if expr.variables().contains(&variable) {
        expr.substitute(variable, value);
        expr.walk_mut(&mut |expr| places::refold(expr, function));
    }
}
