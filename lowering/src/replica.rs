//! The copy of a variable that a `private`, `firstprivate` or `reduction` item asks for.

use crate::builder::{Arithmetic, Builder};
use crate::usage::{self, home_at, local_twin};
use acc_ir::*;
use std::collections::HashMap;

pub struct Replica {
    original: VarId,
    /// What the original's name becomes, in the code that uses the copy.
    pub name: VarId,
    /// The `Local` variable that holds the elements. It is not `name` for a part of an array or for a pointer's
    /// target, whose name has to keep the original's subscripts.
    pub storage: VarId,
    pub run: Run,
    through_pointer: bool,
    has_gaps: bool,
}

impl Replica {
    /// Declares the copy, with no value.
    pub fn declare(builder: &mut impl Builder, item: &Private) -> Replica {
        let variable = builder.function().variables[item.variable].clone();
        let (original, run) = (item.variable, covered_run(&variable, item));
        let through_pointer = item.run.is_some() && variable.dimensions.is_empty() && variable.ty == Type::Pointer;
        if item.run.is_none() && is_dense(&variable) {
            let name = local_twin(builder.function(), original);
            builder.push(StatementKind::Declare(name));
            return Replica { original, name, storage: name, run, through_pointer, has_gaps: false };
        }
        let storage = builder.array(&variable.name, run.element.clone(), run.count.clone(), Home::Local);
        builder.push(StatementKind::Declare(storage));
        let start = builder.function().place(storage).address().offset(start_of(&run) * -1);
        let mut name = builder.variable(&variable.name, start);
        if !through_pointer {
            let home = home_at(builder.get(name), Aliasing::Any);
            name = builder.function().add_variable(Variable { home, ..variable });
        }
        Replica { original, name, storage, run, through_pointer, has_gaps: item.run.is_none() }
    }

    /// Makes the statements use the copy.
    pub fn redirect(&self, function: &mut Function, block: &mut [Statement]) {
        usage::rename(function, block, &HashMap::from([(self.original, self.name)]));
    }

    pub fn is_single(&self) -> bool {
        self.name == self.storage && self.run.count.as_integer() == Some(1)
    }

    /// Element `index` of the copy.
    pub fn element(&self, function: &Function, index: Expr) -> Place {
        element_of(function, self.storage, index)
    }

    /// The element of the original that `element(index)` stands for.
    pub fn original_element(&self, function: &Function, index: Expr) -> Place {
        let index = self.run.first.clone() + index.convert(Type::I64);
        if self.through_pointer {
            function.load(self.original).target(self.run.element.clone(), Aliasing::Any).element(index)
        } else {
            element_of(function, self.original, index)
        }
    }

    pub fn copy_in(&self, builder: &mut impl Builder) {
        self.for_each_pair(builder, &|builder, copy, original| builder.assign(copy, original.load()));
    }

    pub fn copy_out(&self, builder: &mut impl Builder) {
        self.for_each_pair(builder, &|builder, copy, original| builder.assign(original, copy.load()));
    }

    /// Visits each element of the copy, with the original's. The gaps of an array with strides are others' data.
    fn for_each_pair<B: Builder>(&self, builder: &mut B, visit: &impl Fn(&mut B, Place, Place)) {
        if self.has_gaps {
            let dimensions = builder.function().variables[self.original].dimensions.clone();
            let places = [self.name, self.original].map(|variable| builder.function().place(variable));
            return for_each_element(builder, &dimensions, places, visit);
        }
        builder.repeat(self.run.count.clone(), |builder, index| {
            let copy = self.element(builder.function(), index.clone());
            let original = self.original_element(builder.function(), index);
            visit(builder, copy, original);
        });
    }
}

fn for_each_element<B: Builder>(
    builder: &mut B,
    dimensions: &[Dimension],
    places: [Place; 2],
    visit: &impl Fn(&mut B, Place, Place),
) {
    let Some((slowest, rest)) = dimensions.split_first() else {
        let [copy, original] = places;
        return visit(builder, copy, original);
    };
    builder.repeat(slowest.extent.clone().unwrap_or(Expr::index(1)), |builder, index| {
        let subscript = Subscript { index, lower: Expr::index(0), stride: slowest.stride.clone() };
        for_each_element(builder, rest, places.map(|place| place.subscript(subscript.clone())), visit);
    });
}

/// A front end fixes the fastest stride only where the language makes the whole array contiguous.
fn is_dense(variable: &Variable) -> bool {
    let is_one_element = |fastest: &Dimension| fastest.stride.as_integer() == Some(variable.ty.size() as i64);
    variable.host().is_none() || variable.dimensions.last().is_none_or(is_one_element)
}

fn element_of(function: &Function, variable: VarId, index: Expr) -> Place {
    let whole = function.place(variable);
    if function.variables[variable].dimensions.is_empty() { whole } else { whole.element(index) }
}

/// The distance in bytes from the variable's first element, or the pointer's target, to the run.
pub fn start_of(run: &Run) -> Expr {
    run.first.clone() * run.element.size() as i64
}

/// The item's own run, or one that spans the whole variable whatever its strides.
pub fn covered_run(variable: &Variable, item: &Private) -> Run {
    if let Some(run) = &item.run {
        return run.clone();
    }
    let element = variable.ty.clone();
    let elements = variable.elements().unwrap_or(Expr::index(1));
    let size = element.size().max(1) as i64;
    if is_dense(variable) {
        return Run { element, first: Expr::index(0), count: elements };
    }
    let (mut lowest, mut highest) = (Expr::index(0), Expr::index(0));
    for dimension in &variable.dimensions {
        let reach = (dimension.extent.clone().unwrap_or(Expr::index(1)) - 1) * dimension.stride.clone();
        lowest = lowest + reach.clone().at_most(0);
        highest = highest + reach.at_least(0);
    }
    let first = (lowest - (size - 1)) / size;
    let count = (highest + (size - 1)) / size - first.clone() + 1;
    Run { element, first, count: Expr::select(elements.above(0), count, Expr::index(0)) }
}
