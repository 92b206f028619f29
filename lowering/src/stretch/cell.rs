//! Brings one iteration of a stencil from the host function's terms into those of a kernel that the runtime launches.

use super::kernels::SweepKernel;
use crate::analysis::{Stencil, Walk};
use crate::builder::{Arithmetic, Builder, zero};
use crate::usage::stored_places;
use acc_ir::*;
use std::collections::HashMap;

pub struct Cell<'a> {
    stencil: &'a Stencil,
    host: &'a Function,
    /// For the host's values, and for the addresses of its arrays.
    parameters: HashMap<VarId, Expr>,
    /// Of the indices.
    firsts: [Expr; 3],
}

struct Translation<'a> {
    host: &'a Function,
    registers: HashMap<Place, Place>,
    /// Of scalars, and the addresses of what is in memory.
    values: HashMap<VarId, Expr>,
}

impl<'a> Cell<'a> {
    /// For a cell whose neighbours are in registers.
    pub fn new(
        kernel: &mut SweepKernel,
        stencil: &'a Stencil,
        host: &'a Function,
        addresses: &HashMap<VarId, Expr>,
    ) -> Self {
        let is_swept = |place: &Place| {
            [stencil.from.holder, stencil.to.holder].map(Some).contains(&place.holder())
                && place.as_variable().is_none()
        };
        let mut body = stencil.body.clone();
        walk_places_mut(&mut body, &mut |place| {
            if is_swept(place) {
                *place = Expr::null().target(place.ty.clone(), Aliasing::Any);
            }
        });
        let cell = Cell { stencil, host, parameters: HashMap::new(), firsts: [0; 3].map(Expr::index) };
        cell.with_parameters(kernel, &body, addresses)
    }

    /// Does all that the program's kernel does at these coordinates, which may be in the rim. `arrays` are the addresses of
    /// the box's first cells.
    pub fn run_in_memory(
        kernel: &mut SweepKernel,
        (stencil, host): (&Stencil, &Function),
        addresses: &HashMap<VarId, Expr>,
        arrays: [Expr; 2],
        at: [Expr; 3],
    ) {
        let holder = |(walk, array): (&Walk, Expr)| {
            (walk.holder, array.offset(kernel.parameter(".start", walk.first.clone()) * -1))
        };
        let parameters = [&stencil.from, &stencil.to].into_iter().zip(arrays).map(holder).collect();
        let body = stencil.whole_body();
        let cell = Cell { stencil, host, parameters, firsts: [0; 3].map(Expr::index) };
        let unused = |Reduction { item, .. }: &Reduction| {
            let place = host.place(item.variable);
            (place.clone(), Place::variable(kernel.variable(".partial", zero(&place.ty)), place.ty))
        };
        let registers = stencil.reductions().iter().map(unused).collect();
        cell.with_parameters(kernel, body, addresses).translate(kernel, body.clone(), at, registers);
    }

    /// Takes them in the order of their first uses, which is the same in regions that differ only in their names.
    fn with_parameters(self, kernel: &mut SweepKernel, body: &[Statement], addresses: &HashMap<VarId, Expr>) -> Self {
        let (stencil, host, mut cell, mut used) = (self.stencil, self.host, self, Vec::new());
        walk_expressions(body, &mut |expr| used.extend(expr.place().and_then(Place::root_variable)));
        let own = assigned_variables(body);
        for variable in used.into_iter().filter(|variable| !own.contains(variable)) {
            let axis = stencil
                .loops
                .iter()
                .position(|counted| counted.as_ref().is_some_and(|counted| counted.variable == variable));
            let value = match (axis.and_then(|axis| stencil.loops[axis].as_ref()), addresses.get(&variable)) {
                _ if cell.parameters.contains_key(&variable) => continue,
                (Some(counted), _) => counted.first.clone(),
                (None, Some(address)) => address.clone(),
                (None, None) => host.load(variable),
            };
            let parameter = kernel.parameter(&host.variables[variable].name, value);
            axis.into_iter().for_each(|axis| cell.firsts[axis] = parameter.clone());
            cell.parameters.insert(variable, parameter);
        }
        cell
    }

    /// Returns the variable with the new value of the cell at these coordinates in the box. `neighbours` has a variable for
    /// each of the stencil's. A reduction goes into `partial`.
    pub fn compute(
        &self,
        kernel: &mut SweepKernel,
        at: [Expr; 3],
        neighbours: &[VarId],
        partial: Option<VarId>,
    ) -> VarId {
        let (stencil, ty) = (self.stencil, &self.stencil.to.place.ty);
        // A store to an element rounds a product, as the program's does. A scalar's could be fused into the next step.
        let stored = kernel.array(".stored", ty.clone(), Expr::index(1), Home::Local);
        kernel.push(StatementKind::Declare(stored));
        let stored = kernel.function().place(stored).element(Expr::index(0));
        let mut registers = HashMap::from([(stencil.to.place.clone(), stored.clone())]);
        let held = stencil.neighbours.iter().map(|(place, _)| place.clone()).zip(neighbours.iter().copied());
        let result = stencil.reductions().first().map(|one| self.host.place(one.item.variable)).zip(partial);
        registers.extend(held.chain(result).map(|(place, register)| (place, kernel.function().place(register))));
        self.translate(kernel, stencil.body.clone(), at, registers);
        kernel.variable(".cell", stored.load())
    }

    fn translate(
        &self,
        kernel: &mut SweepKernel,
        mut body: Block,
        at: [Expr; 3],
        mut registers: HashMap<Place, Place>,
    ) {
        remove_statements(&mut body, &|statement| matches!(statement.kind, StatementKind::Declare(_)));
        for place in stored_places(&body) {
            let Some(own) = place.as_variable().filter(|_| !registers.contains_key(&place)) else { continue };
            let register = kernel.local(&self.host.variables[own].name, place.ty.clone());
            registers.insert(place, kernel.function().place(register));
        }
        let translation = Translation { registers, ..self.translation(at) };
        walk_block_mut(&mut body, &mut |statement| match &mut statement.kind {
            StatementKind::Assign { place, value } => {
                (*place, *value) = (translation.place(place), translation.value(value))
            }
            _ => statement.expressions_mut().into_iter().for_each(|expr| *expr = translation.value(expr)),
        });
        kernel.append(body);
    }

    /// For each other array that moves with the slowest axis, one of the places that the cell loads.
    pub fn streams(&self, at: [Expr; 3]) -> Vec<Place> {
        let (translation, own, mut holders) =
            (self.translation(at), assigned_variables(&self.stencil.body), Vec::new());
        let mut streams = Vec::new();
        for walk in self.stencil.others.iter().filter(|walk| walk.strides[2].as_integer() != Some(0)) {
            if !holders.contains(&walk.holder) && walk.place.clone().address().variables().is_disjoint(&own) {
                holders.push(walk.holder);
                streams.push(translation.place(&walk.place));
            }
        }
        streams
    }

    fn translation(&self, at: [Expr; 3]) -> Translation<'a> {
        let (host, mut values) = (self.host, self.parameters.clone());
        for ((counted, first), at) in self.stencil.loops.iter().zip(&self.firsts).zip(at) {
            let Some(Loop { variable, .. }) = counted else { continue };
            values.insert(
                *variable,
                (first.clone() + at.convert(Type::I64)).convert(host.variables[*variable].ty.clone()),
            );
        }
        Translation { host, registers: HashMap::new(), values }
    }
}

impl Translation<'_> {
    fn place(&self, place: &Place) -> Place {
        self.value(&place.clone().load()).as_load().expect("it stays a place").clone()
    }

    fn value(&self, expr: &Expr) -> Expr {
        let place = expr.as_load();
        if let Some(register) = place.and_then(|place| self.registers.get(place)) {
            return register.clone().load();
        }
        let mut result = expr.clone();
        result.children_mut().into_iter().for_each(|child| *child = self.value(child));
        match (place.and_then(Place::root_variable), &mut result.kind) {
            (Some(array), ExprKind::Load(place)) if self.host.variables[array].host().is_some() => {
                place.root = Root::Target { pointer: self.values[&array].clone(), aliasing: Aliasing::Exclusive };
                result
            }
            (Some(scalar), _) => self.values[&scalar].clone(),
            _ => result,
        }
    }
}
