//! A variable that the host text passes by name: what the prologue reads from its address or its descriptor.
//!
//! Having gfortran build a descriptor is the last choice. Each takes it some milliseconds to compile, and more the more
//! there are in one call. A contiguous array goes by its address and its bounds, which arrays share, and an allocatable or
//! a pointer by the descriptor that it has.

use super::guarded;
use crate::semantics::{Result, Ty, descriptor};
use crate::symbols::{Shape, SymbolId, Upper, Variable};
use crate::translate::builder::{Builder, against, all, is_set};
use crate::translate::object::{Geometry, Object, Status};
use crate::translate::{Passing, holder, linear};
use acc_ir::{Aliasing, BinaryOp, DynamicType, Expr, HostObject, Place, Type};

/// A variable as it has arrived.
struct Arrival {
    name: String,
    pointer: Expr,
    passing: Passing,
    native: bool,
    /// Whether only the descriptor says how many dimensions there are. Those past the last have one element.
    has_any_rank: bool,
}

impl Arrival {
    fn header(&self) -> Place {
        self.pointer.clone().target(Type::bytes(descriptor::size(0) * 2, 8), Aliasing::Any)
    }

    /// Whether there is a descriptor, and it describes something.
    fn has_shape(&self, variable: &Variable) -> Expr {
        let data = holder::data_field(&self.header()).load();
        all([is_set(&self.pointer)].into_iter().chain(variable.is_indirect().then(|| is_set(&data))))
    }

    fn standard_field(&self, axis: usize, field: u64) -> Expr {
        let offset = descriptor::STANDARD_DIMENSIONS + descriptor::DIMENSION_SIZE * axis as u64 + field;
        self.header().member("dimension", offset, Type::I64).load()
    }

    fn extent(&self, axis: usize) -> Expr {
        if !self.native {
            return self.standard_field(axis, descriptor::STANDARD_EXTENT).with(BinaryOp::Max, Expr::index(0));
        }
        let field = |field| holder::dimension_field(&self.header(), axis, field).load();
        linear::extent(&field(descriptor::LOWER), &field(descriptor::UPPER))
    }

    fn stride(&self, axis: usize, unit: Option<Expr>) -> Expr {
        if !self.native {
            return self.standard_field(axis, descriptor::STANDARD_STRIDE);
        }
        let unit = unit.unwrap_or_else(|| holder::span_field(&self.header()).load());
        holder::dimension_field(&self.header(), axis, descriptor::STRIDE).load() * unit
    }

    fn element_size(&self) -> Expr {
        let offset = if self.native { descriptor::ELEMENT_SIZE } else { descriptor::STANDARD_ELEMENT_SIZE };
        self.header().member("size", offset, Type::I64).load()
    }

    fn within_rank(&self, axis: usize, value: Expr, beyond: Expr) -> Expr {
        if !self.has_any_rank {
            return value;
        }
        let offset = if self.native { descriptor::RANK } else { descriptor::STANDARD_RANK };
        let rank = self.header().member("rank", offset, Type::U8).load();
        Expr::select(against(&rank, BinaryOp::Greater, axis as i64), value, beyond)
    }
}

impl Builder<'_> {
    /// Asks the host text for a variable, and unpacks what arrives.
    pub(super) fn received(
        &mut self,
        symbol: SymbolId,
        name: &str,
        variable: &Variable,
        ty: Ty,
        aliasing: Aliasing,
    ) -> Result<Object> {
        let (passing, text) = self.passing(symbol, name, variable, ty);
        let pointer = self.passed(text, variable, passing);
        let has_any_rank = self.symbols.variable(symbol).is_some_and(|own| matches!(own.shape, Shape::AssumedRank));
        let native = self.handover.native || passing == Passing::Holder;
        let arrival = Arrival { name: name.to_owned(), pointer: pointer.clone(), passing, native, has_any_rank };
        let address = match passing {
            Passing::Address | Passing::Elements => pointer,
            _ => self.on_entry(".address", guarded(&is_set(&pointer), holder::data_field(&arrival.header()).load())),
        };
        let room = if passing == Passing::ClassDescriptor { descriptor::MOST_DIMENSIONS } else { 0 };
        // A class container has no span, so its strides count in elements of the dynamic type.
        let dynamic = passing.is_class().then(|| self.dynamic_type(&arrival.header(), room, &is_set(&address)));
        let dynamic_size = dynamic.as_ref().map(|dynamic| dynamic.size.clone());
        let geometry = self.received_geometry(symbol, variable, ty, &arrival, &address, &dynamic_size)?;
        let dynamic = dynamic.filter(|_| variable.is_polymorphic());
        let mut status = Status::of_class(dynamic.as_ref());
        if let Some(DynamicType { table, size }) = dynamic.clone().filter(|_| self.has_copies(name)) {
            // A private copy has room for the declared type alone.
            let fits = against(&size, BinaryOp::Equal, self.storage(ty)?.size() as i64);
            status.table = Some(guarded(&fits, table));
        }
        if variable.is_indirect() {
            status.allocated = self.on_entry(".allocated", is_set(&address));
        }
        if variable.attributes.optional {
            status.present = self.host_condition(&format!("present({name})"));
        }
        let aliasing = if self.other_names(name).is_empty() { aliasing } else { Aliasing::Any };
        let host = HostObject {
            address,
            aliasing,
            dynamic_type: dynamic.map(Box::new),
            ..self.host_facts(symbol, name, variable)
        };
        let object = Object { status, ..self.add_host(name, ty, &geometry, host)? };
        self.note_if_steady(&object, name, variable);
        let is_target = variable.is_indirect() || variable.cray_pointer.is_some();
        self.handover.indirect.extend(object.place.as_variable().filter(|_| is_target));
        Ok(object)
    }

    /// An assumed-rank dummy, which data clauses can move as an array of the greatest rank.
    pub(super) fn of_any_rank(&mut self, symbol: SymbolId, name: &str, variable: &Variable) -> Result<Object> {
        if self.usage.named.contains(name) {
            return self.fail(format!("'{name}' has an assumed rank, which device code cannot use"));
        }
        let widest = Variable { shape: Shape::assumed(descriptor::MOST_DIMENSIONS), ..variable.clone() };
        self.received(symbol, name, &widest, self.semantics.type_of(symbol)?, variable.aliasing())
    }

    /// How the host text passes a variable, and the argument's text.
    fn passing(&self, symbol: SymbolId, name: &str, variable: &Variable, ty: Ty) -> (Passing, String) {
        // An associate name or an assumed rank has only been described to look like a variable.
        let is_declared = self.symbols.variable(symbol).is_some_and(|own| own.rank() > 0);
        if is_declared && let Some(declaration) = self.holder_declaration(name, variable, ty) {
            return (Passing::Holder, declaration);
        }
        let is_extended =
            |derived| self.symbols.derived_type(derived).is_some_and(|d| d.has_finalizer || !d.bindings.is_empty());
        let has_bindings = matches!(ty, Ty::Derived(derived) if self.semantics.lineage(derived).any(is_extended));
        // The host text asks `size` for the extents.
        let is_sequence = variable.is_sequence() && ty != Ty::Character && name != "size" && !self.is_replaced(name);
        let passing = match (has_bindings || variable.is_polymorphic(), variable.rank() > 0 || ty == Ty::Character) {
            (true, true) => Passing::ClassDescriptor,
            (true, false) => Passing::ClassAddress,
            (false, true) if is_sequence => Passing::Elements,
            (false, true) => Passing::Descriptor,
            (false, false) => Passing::Address,
        };
        (passing, name.to_owned())
    }

    /// Whether `host_data` has given the name to the device's copy, which is declared in another way.
    fn is_replaced(&self, name: &str) -> bool {
        self.site.is_some_and(|site| site.on_device.iter().any(|replaced| replaced == name))
    }

    /// The text for `Passing::Holder`, if the variable is an allocatable or a pointer whose like can be declared here.
    pub fn holder_declaration(&self, name: &str, variable: &Variable, ty: Ty) -> Option<String> {
        let is_suitable = variable.is_indirect() && !variable.is_polymorphic() && !self.is_replaced(name);
        let site = self.site.filter(|_| is_suitable && !matches!(variable.shape, Shape::AssumedRank))?;
        let kind = if variable.attributes.pointer { "pointer" } else { "allocatable" };
        let shape = match variable.rank() {
            0 => String::new(),
            rank => format!(", dimension({})", vec![":"; rank].join(",")),
        };
        Some(format!("{}, {kind}{shape} :: {name}", self.semantics.at(site.scope).spell(ty)?))
    }

    /// The address of the variable, or of its descriptor.
    fn passed(&mut self, text: String, variable: &Variable, passing: Passing) -> Expr {
        match passing {
            // To pass it on, gfortran would read the pointer of an absent dummy.
            Passing::Address if variable.attributes.optional && variable.is_indirect() => {
                let guard = Some(format!("present({text})"));
                let address = self.argument(format!("loc({text})"), Passing::Integer, guard);
                self.on_entry(".address", address.convert(Type::Pointer))
            }
            _ => self.argument(text, passing, None),
        }
    }

    fn received_geometry(
        &mut self,
        symbol: SymbolId,
        variable: &Variable,
        ty: Ty,
        arrival: &Arrival,
        address: &Expr,
        dynamic_size: &Option<Expr>,
    ) -> Result<Geometry> {
        let length = (ty == Ty::Character).then(|| {
            let declared = self.semantics.around(symbol).constant_length(&self.semantics.spec_of(symbol));
            self.on_entry(
                ".length",
                guarded(&is_set(address), declared.map_or_else(|| arrival.element_size(), Expr::index)),
            )
        });
        let bounds: Vec<_> =
            (0..variable.rank()).map(|axis| self.received_bounds(symbol, variable, axis, arrival)).collect();
        let mut geometry = Geometry::dense(self.storage(ty)?.size(), length, bounds);
        for (axis, dimension) in geometry.dimensions.iter_mut().enumerate().filter(|_| !variable.is_dense()) {
            let stride = guarded(
                &is_set(address),
                arrival.within_rank(axis, arrival.stride(axis, dynamic_size.clone()), arrival.element_size()),
            );
            dimension.stride = self.on_entry(".stride", stride);
        }
        Ok(geometry)
    }

    /// A dimension's lower bound and extent.
    fn received_bounds(
        &mut self,
        symbol: SymbolId,
        variable: &Variable,
        axis: usize,
        arrival: &Arrival,
    ) -> (Expr, Option<Expr>) {
        let (bounds, context) = (&variable.shape.bounds()[axis], self.semantics.around(symbol));
        let deferred = !arrival.has_any_rank && (variable.is_indirect() || self.symbols.variable(symbol).is_none());
        let lower = bounds.lower.as_ref().map_or((!deferred).then_some(1), |lower| context.integer(lower).ok());
        let key = match &bounds.upper {
            Upper::Given(upper) if let (Some(lower), Ok(upper)) = (lower, context.integer(upper)) => {
                return (Expr::index(lower), Some(linear::extent(&Expr::index(lower), &Expr::index(upper))));
            }
            Upper::Given(upper) if !variable.attributes.optional => {
                let lower = bounds.lower.as_ref().map_or(String::new(), |lower| lower.to_string());
                Some((context.scope, format!("{lower}:{upper}")))
            }
            _ => None,
        };
        if let Some(known) = key.as_ref().and_then(|key| self.handover.bounds.get(key)) {
            return known.clone();
        }
        let lower = lower.map_or_else(|| self.received_lower(variable, axis, arrival), Expr::index);
        let extent = (!matches!(bounds.upper, Upper::Star)).then(|| self.received_extent(variable, axis, arrival));
        self.handover.bounds.extend(key.map(|key| (key, (lower.clone(), extent.clone()))));
        (lower, extent)
    }

    fn received_lower(&mut self, variable: &Variable, axis: usize, arrival: &Arrival) -> Expr {
        if arrival.passing != Passing::Holder {
            return self.ask_host("lbound", variable, axis, arrival);
        }
        let lower = holder::dimension_field(&arrival.header(), axis, descriptor::LOWER).load();
        self.on_entry(".lower", guarded(&arrival.has_shape(variable), lower))
    }

    fn received_extent(&mut self, variable: &Variable, axis: usize, arrival: &Arrival) -> Expr {
        if arrival.passing == Passing::Elements {
            return self.ask_host("size", variable, axis, arrival);
        }
        let extent = arrival.within_rank(axis, arrival.extent(axis), Expr::index(1));
        self.on_entry(".extent", guarded(&arrival.has_shape(variable), extent))
    }

    /// Has the host text ask an intrinsic function about one dimension.
    fn ask_host(&mut self, function: &str, variable: &Variable, axis: usize, arrival: &Arrival) -> Expr {
        let guard = variable.attributes.optional.then(|| format!("present({})", arrival.name));
        self.argument(format!("{function}({},{},8)", arrival.name, axis + 1), Passing::Integer, guard)
    }
}
