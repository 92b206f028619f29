//! The intrinsic procedures. `semantics` knows their dummies, and has already folded calls on constants.

mod bits;
mod inquiry;
mod numeric;
mod reduction;
mod strings;
mod transform;

use super::builder::Builder;
use super::value::Value;
use crate::semantics::{Intrinsic, Result, Ty};
use crate::symbols::SymbolId;
use crate::tree::{self, Argument};

/// A call with its arguments evaluated, in the order of the dummies.
#[derive(Clone)]
struct Call {
    name: &'static str,
    arguments: Vec<Option<Value>>,
    /// The value of a `kind` argument.
    kind: Option<u8>,
}

impl Call {
    /// An argument that is not optional.
    fn at(&self, position: usize) -> &Value {
        self.optional(position).unwrap_or_else(|| unreachable!("'{}' was checked to have this argument", self.name))
    }

    fn optional(&self, position: usize) -> Option<&Value> {
        self.arguments.get(position)?.as_ref()
    }
}

impl Builder<'_> {
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Argument]) -> Result<Option<Value>> {
        let mut written = intrinsic.arrange(arguments, &self.span)?;
        let kind = intrinsic.kind_position().and_then(|position| written[position].take());
        let kind = kind.map(|kind| self.context().integer(kind)).transpose()?.map(|kind| kind.try_into().unwrap_or(0));
        let call =
            Call { name: intrinsic.name, arguments: self.argument_values(intrinsic.name, kind, &written)?, kind };
        if call.name == "mvbits" {
            return self.move_bits(&call).map(|()| None);
        }
        for family in [Self::inquiry, Self::reduction, Self::transformation, Self::string_transformation] {
            if let Some(value) = family(self, &call)? {
                return Ok(Some(value));
            }
        }
        self.elemental(call).map(Some)
    }

    fn argument_values(
        &mut self,
        function: &str,
        kind: Option<u8>,
        written: &[Option<&tree::Expr>],
    ) -> Result<Vec<Option<Value>>> {
        let typed = written.iter().map(|argument| argument.filter(|argument| !argument.is_bits()));
        let typed = typed.map(|argument| argument.map(|argument| self.evaluate(argument)).transpose());
        let mut values = typed.collect::<Result<Vec<_>>>()?;
        let ty = self
            .context()
            .type_of_bits(function, kind, values.iter().flatten().map(|value| value.ty))
            .unwrap_or(Ty::Any);
        for (value, argument) in values.iter_mut().zip(written).filter(|(value, _)| value.is_none()) {
            *value = argument.map(|bits| self.evaluate_for(bits, ty)).transpose()?;
        }
        Ok(values)
    }

    fn elemental(&mut self, call: Call) -> Result<Value> {
        self.map(call.arguments.iter().flatten().cloned().collect(), move |builder, elements| {
            let mut elements = elements.iter().cloned();
            let arguments = call.arguments.iter().map(|given| given.as_ref().and_then(|_| elements.next())).collect();
            let call = Call { arguments, ..call };
            for family in [Builder::numeric, Builder::bitwise, Builder::string_function] {
                if let Some(value) = family(builder, &call)? {
                    return Ok(value);
                }
            }
            builder.unsuitable(&call)
        })
    }

    fn unsuitable<T>(&self, call: &Call) -> Result<T> {
        self.fail(format!("'{}' cannot take these arguments in device code", call.name))
    }

    /// The integer type that the call's `kind` asks for.
    fn integer_result(&self, call: &Call) -> Result<Ty> {
        Some(call.kind.map_or(self.default_integer(), Ty::Integer))
            .filter(|ty| ty.exists())
            .map_or_else(|| self.unsuitable(call), Ok)
    }

    /// The axis, from 0, that a `dim` argument names among `rank`.
    fn axis(&self, dim: &Value, rank: usize) -> Result<usize> {
        match self.load_index(dim)?.as_integer() {
            Some(dim) if (1..=rank as i64).contains(&dim) => Ok(dim as usize - 1),
            Some(dim) => self.fail(format!("there is no dimension {dim}")),
            None if rank == 1 => Ok(0),
            None => {
                self.refuse("'dim' has to be a constant in device code", "choose among the dimensions with an 'if'")
            }
        }
    }

    /// `acc_on_device`. The device types are read from the module that declares it.
    pub fn on_device(&mut self, symbol: Option<SymbolId>, arguments: &[Argument]) -> Result<Value> {
        let [argument] = arguments else { return self.fail("'acc_on_device' takes one argument") };
        let asked = self.index(&argument.value)?;
        let contexts = [symbol.map(|symbol| self.semantics.around(symbol)), Some(self.context())];
        let value_of = |name: &str| {
            contexts.iter().flatten().find_map(|context| context.integer(&tree::Expr::name(&self.span, name)).ok())
        };
        Ok(self.logical_value(acc_constructs::on_device(&asked, value_of)))
    }
}
