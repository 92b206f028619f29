//! The copy of a variable that a `private`, `firstprivate` or `reduction` item asks for.

use crate::builder::{Arithmetic, Builder, has_sign_bit};
use crate::usage::{self, home_at, local_copy};
use acc_ir::*;
use std::collections::HashMap;

pub struct PrivateCopy {
    original: VarId,
    /// What the original's name becomes, in the code that uses the copy.
    pub name: VarId,
    /// The `Local` variable that holds the elements. It is not `name` for a part of an array or for a pointer's
    /// target, whose name has to keep the original's subscripts.
    pub storage: VarId,
    /// The elements that have copies.
    pub run: Run,
    layout: Layout,
}

enum Layout {
    Dense,
    ThroughPointer,
    /// The copy has the original's strides, and so its gaps. Its storage starts this many bytes from the first element.
    Strided {
        start: Expr,
    },
}

impl PrivateCopy {
    /// Declares the copy, with no value.
    pub fn declare(builder: &mut impl Builder, item: &Private) -> PrivateCopy {
        let variable = builder.function().variables[item.variable].clone();
        let (original, run, covered) = (item.variable, named_run(&variable, item), covered_run(&variable, item));
        if item.run.is_none() && is_dense(&variable) {
            let name = local_copy(builder.function(), original);
            builder.push(StatementKind::Declare(name));
            return PrivateCopy { original, name, storage: name, run, layout: Layout::Dense };
        }
        let layout = match variable.dimensions.is_empty() && variable.ty == Type::Pointer {
            true => Layout::ThroughPointer,
            false if is_dense(&variable) => Layout::Dense,
            false => Layout::Strided { start: start_of(&covered) },
        };
        let storage = builder.array(&variable.name, run.element.clone(), covered.count.clone(), Home::Local);
        builder.push(StatementKind::Declare(storage));
        let start = builder.function().place(storage).address().offset(start_of(&covered) * -1);
        let mut name = builder.variable(&variable.name, start);
        if !matches!(layout, Layout::ThroughPointer) {
            let home = home_at(builder.get(name), Aliasing::Any);
            name = builder.function().add_variable(Variable { home, ..variable });
        }
        PrivateCopy { original, name, storage, run, layout }
    }

    /// Appends the statements, and makes them use a copy that starts from the original and ends in it.
    pub fn work_on_copy(builder: &mut impl Builder, item: &Private, mut block: Block) {
        let copy = PrivateCopy::declare(builder, item);
        copy.copy_in(builder);
        copy.redirect(builder.function(), &mut block);
        builder.append(block);
        copy.copy_out(builder);
    }

    /// Makes the statements use the copy.
    pub fn redirect(&self, function: &mut Function, block: &mut [Statement]) {
        PrivateCopy::redirect_all(std::slice::from_ref(self), function, block);
    }

    /// The same in one pass for copies of different variables.
    pub fn redirect_all(copies: &[PrivateCopy], function: &mut Function, block: &mut [Statement]) {
        // The first copy of a variable takes all of its uses.
        let renames: HashMap<_, _> = copies.iter().rev().map(|copy| (copy.original, copy.name)).collect();
        if !renames.is_empty() {
            usage::rename(function, block, &renames);
        }
    }

    pub fn is_single(&self) -> bool {
        self.name == self.storage && self.run.count.as_integer() == Some(1)
    }

    /// Element `index` of the copy.
    pub fn element(&self, function: &Function, index: Expr) -> Place {
        let Layout::Strided { start } = &self.layout else { return element_of(function, self.storage, index) };
        let subscripts = self.subscripts(function, index).into_iter();
        let bytes = subscripts.fold(start.clone() * -1, |bytes, subscript| bytes + subscript.index * subscript.stride);
        function.place(self.storage).subscript(Subscript {
            index: bytes,
            lower: Expr::index(0),
            stride: Expr::index(1),
        })
    }

    /// The element of the original that `element(index)` stands for.
    pub fn original_element(&self, function: &Function, index: Expr) -> Place {
        let position = self.run.first.clone() + index.clone().convert(Type::I64);
        match self.layout {
            Layout::Dense => element_of(function, self.original, position),
            Layout::ThroughPointer => {
                function.load(self.original).target(self.run.element.clone(), Aliasing::Any).element(position)
            }
            Layout::Strided { .. } => {
                self.subscripts(function, index).into_iter().fold(function.place(self.original), Place::subscript)
            }
        }
    }

    /// Those of element `index` in the original, slowest first and counted from 0.
    fn subscripts(&self, function: &Function, index: Expr) -> Vec<Subscript> {
        let (mut rest, mut subscripts) = (self.run.first.clone() + index.convert(Type::I64), Vec::new());
        for (position, dimension) in function.variables[self.original].dimensions.iter().enumerate().rev() {
            let index = if position == 0 { rest.clone() } else { rest.clone() % extent_of(dimension) };
            subscripts.insert(0, Subscript { index, lower: Expr::index(0), stride: dimension.stride.clone() });
            rest = rest / extent_of(dimension);
        }
        subscripts
    }

    pub fn copy_in(&self, builder: &mut impl Builder) {
        self.for_each_pair(builder, &|builder, copy, original| builder.assign(copy, original.load()));
    }

    pub fn copy_out(&self, builder: &mut impl Builder) {
        self.for_each_pair(builder, &|builder, copy, original| builder.assign(original, copy.load()));
    }

    /// Visits each element of the copy, with the original's.
    pub fn for_each_pair<B: Builder>(&self, builder: &mut B, visit: &impl Fn(&mut B, Place, Place)) {
        builder.repeat(self.run.count.clone(), |builder, index| {
            let copy = self.element(builder.function(), index.clone());
            let original = self.original_element(builder.function(), index);
            visit(builder, copy, original);
        });
    }
}

/// Stores what a loop has made of a scalar. A Fortran argument may be a constant, in memory that the host's cores cannot
/// write, so there a value that the loop has left as it was is not stored.
pub fn store_result(builder: &mut impl Builder, place: Place, value: Expr) {
    let function = builder.function();
    let is_argument = function.language == Language::Fortran && usage::is_memory(function, &place);
    let old = place.clone().load();
    let differs = match place.ty {
        Type::Integer { .. } if is_argument => old.differs(value.clone()),
        Type::Float(_) if is_argument => {
            let signs_differ = has_sign_bit(old.clone()).differs(has_sign_bit(value.clone()));
            old.differs(value.clone()).with(BinaryOp::Or, signs_differ)
        }
        _ => return builder.assign(place, value),
    };
    let is_on_device = !Expr::new(Type::Bool, ExprKind::RunsOn(Executor::Host));
    builder.when(is_on_device.with(BinaryOp::Or, differs), |builder| builder.assign(place, value));
}

fn extent_of(dimension: &Dimension) -> Expr {
    dimension.extent.clone().unwrap_or(Expr::index(1))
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

/// The item's own run, or all of the variable's elements.
pub fn named_run(variable: &Variable, item: &Private) -> Run {
    let count = variable.elements().unwrap_or(Expr::index(1));
    item.run.clone().unwrap_or(Run { element: variable.ty.clone(), first: Expr::index(0), count })
}

/// The dense run of memory that holds the item's elements, whatever their strides.
pub fn covered_run(variable: &Variable, item: &Private) -> Run {
    let run = named_run(variable, item);
    if is_dense(variable) {
        return run;
    }
    let ranges = match variable.dimensions.as_slice() {
        [only] => vec![(run.first.clone(), run.count.clone(), only)],
        all => all.iter().map(|dimension| (Expr::index(0), extent_of(dimension), dimension)).collect(),
    };
    let (mut lowest, mut highest) = (Expr::index(0), Expr::index(0));
    for (first, count, Dimension { stride, .. }) in ranges {
        let (start, reach) = (first * stride.clone(), (count - 1) * stride.clone());
        lowest = lowest + start.clone() + reach.clone().at_most(0);
        highest = highest + start + reach.at_least(0);
    }
    // A stride need not be a multiple of the element's size, and a quotient is rounded towards zero.
    let size = run.element.size().max(1) as i64;
    let first = (lowest.clone() - Expr::select(lowest.below(0), Expr::index(size - 1), Expr::index(0))) / size;
    let count = (highest - first.clone() * size + (size - 1)) / size + 1;
    Run { element: run.element, first, count: Expr::select(run.count.above(0), count, Expr::index(0)) }
}
