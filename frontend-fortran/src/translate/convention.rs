//! How a device procedure takes its arguments. Both sides of a call are ours, so this need match only C's
//! `bind(c)` subset: every argument is one or more plain scalars, which inlining can substitute.
//!
//! | Dummy | Passed as |
//! |---|---|
//! | `value` scalar | its value |
//! | procedure | its address on the host |
//! | allocatable, pointer | the address of a descriptor |
//! | assumed-shape | an address, then each extent and stride in bytes |
//! | anything else | an address |
//!
//! Without `bind(c)`, a `class` dummy is followed by its type's table and an optional one by whether it is present, and
//! the lengths of strings come after all the dummies. A result that is an array, a string, an allocatable or a pointer is
//! passed as a first dummy.

use super::builder::{Builder, is_set};
use super::object::{Geometry, Object};
use super::value::Value;
use crate::semantics::{Result, Ty};
use crate::symbols::{Procedure, Shape, SymbolId, Upper, Variable};
use acc_ir::{Aliasing, Dimension, Expr, Type};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Value,
    Holder,
    Strided,
    Address,
}

pub struct Dummy<'a> {
    pub symbol: SymbolId,
    pub variable: &'a Variable,
    pub ty: Ty,
    pub mode: Mode,
    has_table: bool,
    has_flag: bool,
    has_length: bool,
}

impl Dummy<'_> {
    /// Whether the elements that it is given have to follow one another.
    pub fn needs_contiguous(&self) -> bool {
        self.variable.rank() > 0
            && self.mode != Mode::Holder
            && (self.mode == Mode::Address || self.variable.is_dense())
    }
}

impl<'a> Builder<'a> {
    pub fn procedure(&self, symbol: SymbolId) -> Result<&'a Procedure> {
        let name = &self.symbols.symbols[symbol].name;
        self.symbols.procedure(symbol).map_or_else(|| self.fail(format!("'{name}' is not a procedure")), Ok)
    }

    pub fn dummy(&self, procedure: &Procedure, symbol: SymbolId) -> Result<Dummy<'a>> {
        let name = &self.symbols.symbols[symbol].name;
        let Some(variable) = self.symbols.variable(symbol) else {
            return self
                .context()
                .lookup(name, &self.span)
                .and_then(|_| self.fail(format!("'{name}' cannot be a dummy here")));
        };
        let ty = self.semantics.type_as_argument(symbol)?;
        let mode = match &variable.shape {
            Shape::AssumedRank => {
                return self.fail(format!("'{name}' has an assumed rank, which device code cannot use"));
            }
            _ if variable.is_indirect() => Mode::Holder,
            _ if ty == Ty::Procedure => Mode::Value,
            shape if shape.bounds().iter().any(|bounds| matches!(bounds.upper, Upper::Colon)) => Mode::Strided,
            _ if variable.attributes.value && variable.rank() == 0 && (procedure.bind_c || ty != Ty::Character) => {
                Mode::Value
            }
            _ => Mode::Address,
        };
        let (has_flag, has_length) =
            (variable.attributes.optional && !procedure.bind_c, ty == Ty::Character && !procedure.bind_c);
        let has_table = variable.is_polymorphic() && mode != Mode::Holder;
        Ok(Dummy { symbol, variable, ty, mode, has_table, has_flag, has_length })
    }

    /// The result variable, if the caller has to provide its storage.
    pub fn stored_result(&self, procedure: &Procedure) -> Result<Option<SymbolId>> {
        let Some(result) = procedure.result.map(|result| self.dummy(procedure, result)).transpose()? else {
            return Ok(None);
        };
        Ok((result.variable.rank() > 0 || result.has_length || result.mode == Mode::Holder).then_some(result.symbol))
    }

    /// The dummies that a call passes, in order.
    pub fn dummies(&self, procedure: &Procedure) -> Result<Vec<Dummy<'a>>> {
        let symbols = self.stored_result(procedure)?.into_iter().chain(procedure.dummies.iter().copied());
        symbols.map(|symbol| self.dummy(procedure, symbol)).collect()
    }

    /// The arguments of a call. Each actual is already in storage, unless it goes by value.
    pub fn pass(&mut self, dummies: &[Dummy], actuals: &[Option<Value>]) -> Result<Vec<Expr>> {
        let (mut arguments, mut lengths) = (Vec::new(), Vec::new());
        for (dummy, actual) in dummies.iter().zip(actuals) {
            let object = actual.as_ref().and_then(Value::object);
            let present = match object {
                Some(object) if dummy.mode == Mode::Holder => object.status.present.clone(),
                Some(object) => super::builder::all([object.status.present.clone(), object.status.allocated.clone()]),
                None => Expr::bool(actual.is_some()),
            };
            if let Some(array) = object.filter(|_| dummy.variable.rank() > 0) {
                self.note_array_argument(array);
            }
            arguments.push(self.first_argument(dummy, actual, &present)?);
            for index in (0..dummy.variable.rank()).filter(|_| dummy.mode == Mode::Strided) {
                let shape = object.and_then(|object| {
                    Some((object.axes.get(index)?.extent.clone()?, object.stride(&object.axes[index])))
                });
                if shape.is_none() && actual.is_some() {
                    return self.fail(format!(
                        "the argument for '{}' has to have its rank and a known size",
                        self.symbols.symbols[dummy.symbol].name
                    ));
                }
                arguments.extend(shape.map_or([Expr::index(0), Expr::index(0)], Into::into));
            }
            let no_table = || Expr::integer(Type::U64, 0);
            let table = |object| Expr::select(present.clone(), self.table_of(object), no_table());
            arguments.extend(dummy.has_table.then(|| object.map_or_else(no_table, table)));
            arguments.extend(dummy.has_flag.then_some(present));
            lengths.extend(dummy.has_length.then(|| object.and_then(Object::length).unwrap_or(Expr::index(0))));
        }
        Ok([arguments, lengths].concat())
    }

    fn first_argument(&mut self, dummy: &Dummy, actual: &Option<Value>, present: &Expr) -> Result<Expr> {
        let storage = self.storage(dummy.ty)?;
        let address = if dummy.mode == Mode::Strided { Object::strided_address } else { Object::address };
        match (dummy.mode, actual, actual.as_ref().and_then(Value::object)) {
            (Mode::Value, None, _) => Ok(self.nothing(storage)),
            (Mode::Value, _, Some(string)) if dummy.ty == Ty::Character => {
                Ok(self.character_at(string, Expr::index(1)))
            }
            (Mode::Value, Some(actual), _) => {
                let value = self.load_moved(actual, dummy.ty)?;
                Ok(if dummy.has_flag { Expr::select(present.clone(), value, self.nothing(storage)) } else { value })
            }
            (_, _, None) => Ok(Expr::null()),
            (Mode::Holder, _, Some(object)) => Ok(self.holder_for(dummy, object)?.address()),
            (_, _, Some(object)) if dummy.variable.attributes.optional && !dummy.has_flag => {
                Ok(Expr::select(present.clone(), address(object), Expr::null()))
            }
            (_, _, Some(object)) => Ok(address(object)),
        }
    }

    /// A value that nothing will look at.
    fn nothing(&mut self, ty: Type) -> Expr {
        if ty.is_record() { self.temporary(".absent", ty).load() } else { Expr::index(0).convert(ty) }
    }

    fn holder_for(&mut self, dummy: &Dummy, object: &Object) -> Result<acc_ir::Place> {
        if let Some(holder) = &object.status.holder {
            if dummy.variable.attributes.pointer && dummy.variable.intent != Some(crate::symbols::Intent::In) {
                self.note_lent_pointer(holder);
            }
            return Ok(holder.clone());
        }
        let holder = self.temporary(".descriptor", dummy.variable.holder_type());
        match dummy.ty {
            Ty::Procedure => self.store(holder.clone(), object.place.clone().load()),
            _ => self.describe(&holder, object)?,
        }
        Ok(holder)
    }

    /// Gives a routine its parameters, and returns what each dummy is associated with.
    pub fn receive(&mut self, dummies: &[Dummy]) -> Result<HashMap<SymbolId, Object>> {
        let mut received = Vec::new();
        for dummy in dummies {
            let name = &self.symbols.symbols[dummy.symbol].name;
            let by_value = dummy.mode == Mode::Value;
            let first = self.parameter(name, if by_value { self.storage(dummy.ty)? } else { Type::Pointer });
            let rank = if dummy.mode == Mode::Strided { dummy.variable.rank() } else { 0 };
            let dimension = |_| {
                let extent = Some(self.parameter(".extent", Type::I64).load());
                Dimension { lower: Expr::index(1), extent, stride: self.parameter(".stride", Type::I64).load() }
            };
            let dimensions: Vec<_> = (0..rank).map(dimension).collect();
            let table = dummy.has_table.then(|| self.parameter(".table", Type::U64).load());
            let present = match dummy.variable.attributes.optional {
                true if dummy.has_flag => self.parameter(".present", Type::Bool).load(),
                true if !by_value => is_set(&first.clone().load()),
                _ => Expr::bool(true),
            };
            received.push((first, dimensions, table, present));
        }
        let mut actuals = HashMap::new();
        for (dummy, (first, dimensions, table, present)) in dummies.iter().zip(received) {
            let length = (dummy.ty == Ty::Character)
                .then(|| if dummy.has_length { self.parameter(".length", Type::I64).load() } else { Expr::index(1) });
            let mut object = self.received_object(dummy, first, Geometry { dimensions, length })?;
            (object.status.present, object.status.polymorphic, object.status.table) = (present, dummy.has_table, table);
            actuals.insert(dummy.symbol, object);
        }
        Ok(actuals)
    }

    fn received_object(&mut self, dummy: &Dummy, first: acc_ir::Place, mut geometry: Geometry) -> Result<Object> {
        let storage = self.storage(dummy.ty)?;
        if dummy.mode == Mode::Value {
            self.steady.remove(&first);
            let start =
                if dummy.ty == Ty::Character { first.address().target(storage, Aliasing::Exclusive) } else { first };
            return Ok(Object::new(dummy.ty, start, &geometry));
        }
        if dummy.needs_contiguous() {
            let bounds = geometry.dimensions.into_iter().map(|dimension| (dimension.lower, dimension.extent));
            geometry = Geometry::dense(storage.size(), geometry.length, bounds);
        }
        let mut object =
            Object::new(dummy.ty, first.clone().load().target(storage, dummy.variable.aliasing()), &geometry);
        object.status.holder =
            (dummy.mode == Mode::Holder).then(|| first.load().target(dummy.variable.holder_type(), Aliasing::Any));
        Ok(object)
    }

    fn parameter(&mut self, name: &str, ty: Type) -> acc_ir::Place {
        let parameter = self.function.add_local(name, ty);
        self.function.parameters.push(parameter);
        self.steady.insert(self.function.place(parameter));
        self.function.place(parameter)
    }
}
