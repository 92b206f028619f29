//! Allocatables and pointers, read and written through gfortran's descriptors.

use super::builder::{Builder, is_set};
use super::host::guarded;
use super::linear;
use super::object::{Geometry, Object, Selector, Status};
use crate::Conventions;
use crate::semantics::{Result, Ty, descriptor};
use crate::symbols::{Upper, Variable};
use crate::tree::{self, Argument, ExprKind};
use acc_ir::{Aliasing, Dimension, DynamicType, Expr, Place, Type};

/// An allocatable or a pointer, and the place of its descriptor.
pub struct Holder<'v> {
    pub place: Place,
    pub variable: &'v Variable,
    pub ty: Ty,
    pub length: Option<Expr>,
}

pub fn data_field(holder: &Place) -> Place {
    if !holder.ty.is_record() { holder.clone() } else { holder.clone().member(".base", 0, Type::Pointer) }
}

pub fn dimension_field(holder: &Place, axis: usize, field: u64) -> Place {
    let name = match field {
        descriptor::STRIDE => "stride",
        descriptor::LOWER => "lower",
        _ => "upper",
    };
    let offset = descriptor::DIMENSIONS + descriptor::DIMENSION_SIZE * axis as u64 + field;
    holder.clone().member(&format!(".{name}{}", axis + 1), offset, Type::I64)
}

pub fn span_field(holder: &Place) -> Place {
    holder.clone().member(".span", descriptor::SPAN, Type::I64)
}

/// Where a class container with room for `rank` dimensions points to its dynamic type's table.
pub fn table_offset(rank: usize, conventions: &Conventions) -> u64 {
    descriptor::size(rank) + if conventions.array_tokens && rank > 0 { 8 } else { 0 }
}

/// It holds a number, since only the host can read the table.
pub fn table_field(container: &Place, rank: usize, conventions: &Conventions) -> Place {
    container.clone().member(".table", table_offset(rank, conventions), Type::U64)
}

impl Variable {
    pub fn is_dense(&self) -> bool {
        let assumed = self.shape.bounds().iter().any(|bounds| matches!(bounds.upper, Upper::Colon));
        let whole = !assumed || self.attributes.allocatable || self.attributes.contiguous;
        whole && !self.is_polymorphic()
    }

    /// Whether gfortran knows the elements to follow one another, and so passes their address without a test or a copy.
    pub fn is_sequence(&self) -> bool {
        let is_explicit = self.shape.bounds().iter().all(|bounds| !matches!(bounds.upper, Upper::Colon));
        self.rank() > 0 && is_explicit && !self.is_polymorphic() && !self.attributes.result
    }

    pub fn aliasing(&self) -> Aliasing {
        match self.attributes {
            attributes if attributes.pointer || attributes.equivalenced => Aliasing::Any,
            attributes if attributes.target && attributes.dummy => Aliasing::Any,
            attributes if attributes.target => Aliasing::Object,
            _ => Aliasing::Exclusive,
        }
    }
}

impl Builder<'_> {
    /// The shape in a descriptor. `read` is given each value, and returns what is to stand for it.
    pub fn held_geometry(
        &mut self,
        holder: &Holder,
        mut read: impl FnMut(&mut Self, Expr) -> Expr,
    ) -> Result<Geometry> {
        let field = |axis, field| dimension_field(&holder.place, axis, field).load();
        let mut bounds = Vec::new();
        for axis in 0..holder.variable.rank() {
            let extent = linear::extent(&field(axis, descriptor::LOWER), &field(axis, descriptor::UPPER));
            bounds.push((read(self, field(axis, descriptor::LOWER)), Some(read(self, extent))));
        }
        let length = holder.length.clone().map(|length| read(self, length));
        let mut geometry = Geometry::dense(self.storage(holder.ty)?.size(), length, bounds);
        if !holder.variable.is_dense() {
            for (axis, Dimension { stride, .. }) in geometry.dimensions.iter_mut().enumerate() {
                *stride = read(self, field(axis, descriptor::STRIDE) * span_field(&holder.place).load());
            }
        }
        Ok(geometry)
    }

    /// Has the prologue read the type of what a class container in the host's memory holds, where that `exists`.
    pub fn dynamic_type(&mut self, container: &Place, rank: usize, exists: &Expr) -> DynamicType {
        let table = table_field(container, rank, &self.symbols.conventions).load();
        let table = self.on_entry(".table", guarded(exists, table));
        let start = table.clone().convert(Type::Pointer).target(Type::I64, Aliasing::Any);
        let size = start.member(".size", descriptor::SIZE_IN_TABLE, Type::I64).load();
        DynamicType { table, size: self.on_entry(".size", guarded(exists, size)) }
    }

    /// What the descriptor describes at the time of each use.
    pub fn held_object(&mut self, holder: Holder, aliasing: Aliasing) -> Result<Object> {
        if holder.variable.attributes.external {
            return Ok(Object::procedure_pointer(holder.place));
        }
        let geometry = self.held_geometry(&holder, |_, value| value)?;
        let data = data_field(&holder.place).load();
        let (allocated, polymorphic) = (is_set(&data), holder.variable.is_polymorphic());
        let table =
            polymorphic.then(|| table_field(&holder.place, holder.variable.rank(), &self.symbols.conventions).load());
        let object = Object::new(holder.ty, data.target(self.storage(holder.ty)?, aliasing), &geometry);
        Ok(Object {
            status: Status { allocated, polymorphic, table, holder: Some(holder.place), ..Status::default() },
            ..object
        })
    }

    /// Makes a descriptor describe `object`. Strides are kept in bytes, so that any section fits.
    pub fn describe(&mut self, holder: &Place, object: &Object) -> Result<()> {
        let (rank, conventions) = (object.axes.len(), &self.symbols.conventions);
        let is_class = holder.ty.size() >= table_offset(rank, conventions) + Type::U64.size();
        let table = is_class.then(|| self.settle(self.table_of(object)));
        let object = self.settle_object(object.clone());
        let address = Expr::select(object.status.allocated.clone(), object.address(), Expr::null());
        let address = self.settle(address);
        for (index, axis) in object.axes.iter().enumerate() {
            let Some(upper) = axis.upper() else { return self.fail("a pointer cannot point to an assumed-size array") };
            self.store(dimension_field(holder, index, descriptor::STRIDE), object.stride(axis));
            self.store(dimension_field(holder, index, descriptor::LOWER), axis.lower.clone());
            self.store(dimension_field(holder, index, descriptor::UPPER), upper);
        }
        if !object.axes.is_empty() {
            self.store(span_field(holder), Expr::index(1));
        }
        self.store(data_field(holder), address);
        table.into_iter().for_each(|table| self.store(table_field(holder, rank, conventions), table));
        Ok(())
    }

    pub fn pointer(&mut self, pointer: &tree::Expr) -> Result<(Place, usize)> {
        match self.evaluate(pointer)?.object() {
            Some(Object { status: Status { holder: Some(holder), .. }, axes, .. }) => {
                let is_own = holder.root_variable().is_some_and(|id| self.function.variables[id].host().is_none());
                if let (ExprKind::Component(_, name), false) = (&pointer.kind, is_own) {
                    self.handover.repointed.insert(name.clone());
                }
                Ok((holder.clone(), axes.len()))
            }
            _ => self.refuse(
                format!("the host's pointer '{pointer}' cannot be changed in device code"),
                "make it private, or declare it in a 'block' inside the region",
            ),
        }
    }

    pub fn nullify(&mut self, pointer: &tree::Expr) -> Result<()> {
        let (holder, _) = self.pointer(pointer)?;
        self.store(data_field(&holder), Expr::null());
        Ok(())
    }

    pub fn pointer_assignment(&mut self, target: &tree::Expr, value: &tree::Expr) -> Result<()> {
        let (pointer, bounds) = match &target.kind {
            ExprKind::Apply(pointer, bounds) => (&**pointer, &bounds[..]),
            _ => (target, &[][..]),
        };
        if self.is_null(value) {
            return self.nullify(pointer);
        }
        let (holder, rank) = self.pointer(pointer)?;
        let evaluated = self.evaluate(value)?;
        if evaluated.ty == Ty::Procedure {
            self.store(holder, self.load(&evaluated)?);
            return Ok(());
        }
        let Some(object) = evaluated.object().cloned() else {
            return self.fail(format!("'{value}' is not something that a pointer can point to"));
        };
        let object = self.with_bounds(object, bounds)?;
        if object.axes.len() != rank {
            return self.fail(format!("'{pointer}' and '{value}' have different ranks"));
        }
        self.describe(&holder, &object)
    }

    pub fn is_null(&self, expr: &tree::Expr) -> bool {
        let ExprKind::Apply(base, _) = &expr.kind else { return false };
        base.as_name().and_then(|name| self.context().intrinsic(name)).is_some_and(|found| found.name == "null")
    }

    /// The target as `p(lower:) =>` or `p(lower:upper) =>` shows it.
    fn with_bounds(&mut self, mut object: Object, bounds: &[Argument]) -> Result<Object> {
        let mut remapped = Vec::new();
        for (index, bound) in bounds.iter().enumerate() {
            match (self.selector(&bound.value)?, object.axes.get_mut(index)) {
                (Selector::Range { first: Some(first), last: Some(last), .. }, _) => {
                    remapped.push((first.clone(), Some(linear::extent(&first, &last))));
                }
                (Selector::Range { first: Some(first), .. }, Some(axis)) => axis.lower = first,
                _ => return self.fail("a pointer's new bounds are 'lower:' or 'lower:upper'"),
            }
        }
        let Some(fastest) = object.axes.first().filter(|_| !remapped.is_empty()) else { return Ok(object) };
        let mut geometry = Geometry::dense(0, Some(object.stride(fastest)), remapped);
        geometry.length = object.length();
        let start = object.address().target(object.place.ty.clone(), Aliasing::Any);
        Ok(Object::new(object.ty, start, &geometry))
    }
}
