//! The variables of the scopes that device code enters: routines, inlined procedures, `block` and `associate`.
//!
//! Each is declared at the start of its scope, but only once something mentions it.

use super::builder::{Builder, Frame};
use super::holder::{self, Holder};
use super::linear;
use super::object::{Geometry, Object, Status};
use super::usage::is_set_before_use;
use super::value::Value;
use crate::semantics::{Result, Ty};
use crate::symbols::{Intent, ScopeId, SymbolId, SymbolKind, Upper, Variable};
use crate::tree::{self, Length};
use acc_ir::{Aliasing, BinaryOp, Block, Expr, ExprKind, Place, Root, Type};
use std::collections::HashMap;
use std::mem;

pub struct OpenScope {
    scope: ScopeId,
    prelude: Block,
    /// What each dummy is associated with. An absent one has nothing.
    actuals: HashMap<SymbolId, Object>,
    objects: HashMap<SymbolId, Object>,
    /// The construct indices that its declarations can see.
    names: Vec<(String, Value)>,
    /// The variables that may hold memory from the heap.
    owners: Vec<Object>,
}

impl Builder<'_> {
    /// Runs `work` with the scope's variables alive. It does not change where names are looked up.
    pub fn in_scope<T>(
        &mut self,
        scope: ScopeId,
        actuals: HashMap<SymbolId, Object>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (prelude, objects, names, owners) = Default::default();
        self.open.push(OpenScope { scope, prelude, actuals, objects, names, owners });
        let result = self.capture(work);
        let prelude = self.open.pop().map_or(Vec::new(), |open| open.prelude);
        let (body, result) = result?;
        self.block.extend(prelude.into_iter().chain(body));
        Ok(result)
    }

    pub fn is_open(&self, scope: ScopeId) -> bool {
        self.open.iter().any(|open| open.scope == scope)
    }

    /// Whether the variable belongs to an open scope, and is neither a dummy nor a function's result.
    pub fn is_own_local(&self, symbol: SymbolId) -> bool {
        let Some(open) = self.open.iter().rfind(|open| open.scope == self.symbols.symbols[symbol].scope) else {
            return false;
        };
        let is_dummy = self.symbols.variable(symbol).is_some_and(|variable| variable.attributes.dummy);
        !is_dummy && !open.actuals.contains_key(&symbol)
    }

    /// Frees what the variables hold in all but the first `kept` of the open scopes.
    pub fn release_scopes(&mut self, kept: usize) -> Result<()> {
        let owners: Vec<_> = self.open[kept..].iter().flat_map(|open| &open.owners).cloned().collect();
        owners.iter().try_for_each(|owner| self.release(owner))
    }

    /// For a result, whose memory passes to the caller.
    pub fn disown(&mut self, result: &Object) {
        self.open.iter_mut().for_each(|open| open.owners.retain(|owner| owner.place != result.place));
    }

    pub fn object_of(&mut self, symbol: SymbolId) -> Result<Object> {
        let mut object = self.storage_of(symbol)?;
        let is_own = object.place.root_variable().is_some_and(|id| self.function.variables[id].host().is_none());
        let is_volatile = self.symbols.variable(symbol).is_some_and(|variable| variable.attributes.volatile);
        object.place.is_volatile |= is_volatile && !is_own;
        Ok(object)
    }

    fn storage_of(&mut self, symbol: SymbolId) -> Result<Object> {
        let (declared, variable) = (&self.symbols.symbols[symbol], self.symbols.variable(symbol));
        let is_constant = variable.is_some_and(|variable| variable.attributes.parameter);
        let is_static = is_constant || variable.is_some_and(|variable| self.global_name(symbol, variable).is_some());
        let depth = self.open.iter().rposition(|open| open.scope == declared.scope).filter(|_| !is_static);
        let known = depth.map_or(&self.outer, |depth| &self.open[depth].objects).get(&symbol);
        if let Some(known) = known {
            return Ok(known.clone());
        }
        let Some(depth) = depth else {
            let object = if is_constant { self.initial_object(symbol) } else { self.host_object(symbol) }?;
            self.outer.insert(symbol, object.clone());
            return Ok(object);
        };
        let actual = self.open[depth].actuals.get(&symbol).cloned();
        let object = self.in_prelude(depth, |builder| builder.local_object(symbol, actual, depth))?;
        self.open[depth].objects.insert(symbol, object.clone());
        Ok(object)
    }

    /// Runs `work` as if at the start of an open scope.
    fn in_prelude<T>(&mut self, depth: usize, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let frame = Frame { names: self.open[depth].names.clone(), ..Frame::new(self.open[depth].scope) };
        let indices = mem::take(&mut self.indices);
        let (semantics, span, stand_ins) = (self.semantics, self.span.clone(), mem::take(&mut self.stand_ins));
        let result = semantics.deeper(&span, || self.in_frame(frame, |builder| builder.capture(work)));
        (self.indices, self.stand_ins) = (indices, stand_ins);
        let (statements, result) = result?;
        self.open[depth].prelude.extend(statements);
        Ok(result)
    }

    /// A named constant, or a variable that keeps its initial value.
    fn initial_object(&mut self, symbol: SymbolId) -> Result<Object> {
        let (name, constant) = (&self.symbols.symbols[symbol].name, self.semantics.initial_value(symbol)?);
        let lowers = self.semantics.around(symbol).declared_lower_bounds(symbol)?;
        self.constant_object(name, &constant, &lowers)
    }

    /// An initial value that needs a function which `semantics` does not fold is computed at each call.
    fn unchanged_object(&mut self, symbol: SymbolId, variable: &Variable) -> Result<Object> {
        let ty = self.semantics.type_of(symbol)?;
        let is_computed = ty.is_numeric() && !variable.is_indirect() && self.semantics.initial_value(symbol).is_err();
        let Some(written) = variable.value.as_ref().filter(|_| is_computed) else { return self.initial_object(symbol) };
        let (declared, value) = (&self.symbols.symbols[symbol], self.evaluate(written)?);
        let object = self.declare(&declared.name, ty, &self.fixed_geometry(symbol)?)?;
        self.copy_into(&object.clone().into(), &value)?;
        Ok(object)
    }

    fn local_object(&mut self, symbol: SymbolId, actual: Option<Object>, depth: usize) -> Result<Object> {
        let declared = &self.symbols.symbols[symbol];
        let name = &declared.name;
        let variable = match &declared.kind {
            SymbolKind::Variable(variable) => variable,
            _ => return self.fail(format!("'{name}' is not a variable")),
        };
        let object = match variable.attributes {
            attributes if attributes.dummy || actual.is_some() => self.dummy_object(symbol, variable, actual)?,
            attributes if attributes.pointer && !attributes.save => self.private_pointer(symbol, variable)?,
            _ if let Some(pointer) = variable.cray_pointer => self.pointee(symbol, variable, pointer)?,
            attributes
                if (variable.value.is_some() || attributes.in_data)
                    && !attributes.target
                    && !self.usage.sets(name, self.semantics) =>
            {
                self.unchanged_object(symbol, variable)?
            }
            attributes if attributes.save && !self.is_only_scratch(symbol) => {
                let help = "make it a 'parameter', drop 'save' and its initial value, or move it to a module";
                return self.refuse(format!("'{name}' is saved between calls, which device code cannot do"), help);
            }
            attributes if attributes.allocatable => {
                if !self.heap.variables.contains(&symbol) {
                    self.move_to_heap(symbol, name)?;
                }
                self.unallocated(symbol, variable)?
            }
            attributes if attributes.equivalenced => {
                let members = self.equivalenced(symbol)?;
                self.open[depth].objects.extend(members);
                return Ok(self.open[depth].objects[&symbol].clone());
            }
            _ => self.automatic_object(symbol, variable)?,
        };
        let may_own = variable.attributes.allocatable || self.has_allocatables(object.ty) && !variable.is_indirect();
        if may_own && self.is_own_local(symbol) && variable.cray_pointer.is_none() {
            self.open[depth].owners.push(object.clone());
        }
        // The dummy of an inlined procedure is its caller's storage, which may change from one call to the next.
        let is_routines_own = depth == 0 && self.site.is_none();
        if variable.attributes.dummy && !variable.is_indirect() && is_routines_own {
            self.note_if_steady(&object, name, variable);
        }
        Ok(object)
    }

    /// Whether a saved variable's value never passes from one call to the next, so that each call can have its own.
    fn is_only_scratch(&self, symbol: SymbolId) -> bool {
        let name = &self.symbols.symbols[symbol].name;
        self.only_user(symbol).is_some_and(|body| is_set_before_use(body, name))
    }

    /// The body of the procedure that declares the variable, unless another procedure uses it too.
    pub fn only_user(&self, symbol: SymbolId) -> Option<&[tree::Statement]> {
        let declared = &self.symbols.symbols[symbol];
        let mut procedures = self.symbols.symbols.indices().filter_map(|symbol| self.symbols.procedure(symbol));
        let body = procedures.find(|procedure| procedure.scope == declared.scope)?.body.as_deref();
        body.filter(|_| !self.usage.named_elsewhere.contains(&declared.name))
    }

    /// Storage that stands for the value from here on.
    pub fn alias(&mut self, value: &Value) -> Result<Object> {
        let object = self.stored(value)?;
        Ok(self.settle_object(object))
    }

    /// Evaluates the selectors of an `associate`, where construct indices are still in sight.
    pub fn associate_names(&mut self, scope: ScopeId) -> Result<Vec<(SymbolId, Object)>> {
        let mut objects = Vec::new();
        for &symbol in self.symbols.scopes[scope].names.values() {
            if let SymbolKind::Associate { selector, .. } = &self.symbols.symbols[symbol].kind {
                let value = self.evaluate(selector)?;
                let selector = self.alias(&value)?;
                objects.push((symbol, self.as_guarded(selector, symbol)?));
            }
        }
        Ok(objects)
    }

    /// Gives the innermost scope its associate names, and the construct indices around it.
    pub fn bind(&mut self, objects: Vec<(SymbolId, Object)>, names: Vec<(String, Value)>) {
        if let Some(open) = self.open.last_mut() {
            open.objects.extend(objects);
            open.names = names;
        }
    }

    /// A pointer whose descriptor belongs to device code.
    pub fn private_pointer(&mut self, symbol: SymbolId, variable: &Variable) -> Result<Object> {
        let (declared, ty) = (&self.symbols.symbols[symbol], self.semantics.type_as_argument(symbol)?);
        let length = self.static_length(symbol, ty)?;
        let declare = |builder: &mut Self| Ok(builder.temporary(&declared.name, variable.holder_type()));
        let is_local = self.is_open(declared.scope) || self.open.is_empty();
        let place = if is_local { declare(self)? } else { self.in_prelude(0, declare)? };
        self.held_object(Holder { place, variable, ty, length }, Aliasing::Any)
    }

    pub fn automatic_object(&mut self, symbol: SymbolId, variable: &Variable) -> Result<Object> {
        let (name, ty) = (&self.symbols.symbols[symbol].name, self.semantics.type_of(symbol)?);
        self.refuse_finalization(name, ty)?;
        let geometry = self.declared_geometry(symbol, variable, None)?;
        let object = self.declare(name, ty, &geometry)?;
        self.note_if_target(&object, symbol);
        self.give_first_value(symbol, &object)?;
        self.initialise(&object)?;
        Ok(object)
    }

    pub fn refuse_finalization(&self, name: &str, ty: Ty) -> Result<()> {
        if !self.is_finalizable(ty)? {
            return Ok(());
        }
        self.refuse(
            format!("'{name}' has a 'final' procedure, which device code cannot call"),
            "declare it outside the region and pass it as 'intent(inout)', or use a type without one",
        )
    }

    fn is_finalizable(&self, ty: Ty) -> Result<bool> {
        let Ty::Derived(derived) = ty else { return Ok(false) };
        let mut is_finalizable = self.symbols.derived_type(derived).is_some_and(|own| own.has_finalizer);
        for field in self.semantics.layout(derived, &self.span)?.fields.iter() {
            is_finalizable |= !field.variable.is_indirect() && self.is_finalizable(field.ty)?;
        }
        Ok(is_finalizable)
    }

    pub fn note_if_target(&mut self, object: &Object, symbol: SymbolId) {
        let is_target = self.symbols.variable(symbol).is_some_and(|variable| variable.attributes.target);
        self.targets.extend(object.place.root_variable().filter(|_| is_target));
    }

    fn specification(&mut self, expr: &tree::Expr) -> Result<Expr> {
        let value = self.index(expr)?;
        Ok(self.settle(value))
    }

    /// A dense shape from the declaration. What that leaves open comes from the actual argument.
    pub fn declared_geometry(
        &mut self,
        symbol: SymbolId,
        variable: &Variable,
        actual: Option<&Object>,
    ) -> Result<Geometry> {
        let length = match self.semantics.spec_of(symbol).length() {
            None => None,
            Some(Length::One) => Some(Expr::index(1)),
            Some(Length::Given(length)) => Some(self.specification(length)?.with(BinaryOp::Max, Expr::index(0))),
            Some(_) => Some(actual.and_then(Object::length).unwrap_or(Expr::index(0))),
        };
        let mut all = Vec::new();
        for (axis, bounds) in variable.shape.bounds().iter().enumerate() {
            let lower = bounds.lower.as_ref().map_or(Ok(Expr::index(1)), |lower| self.specification(lower))?;
            let extent = match &bounds.upper {
                Upper::Given(upper) => Some(linear::extent(&lower, &self.specification(upper)?)),
                Upper::Colon => {
                    Some(actual.and_then(|actual| actual.axes.get(axis)?.extent.clone()).unwrap_or(Expr::index(0)))
                }
                Upper::Star => None,
            };
            all.push((lower, extent));
        }
        Ok(Geometry::dense(self.storage(self.semantics.type_of(symbol)?)?.size(), length, all))
    }

    fn dummy_object(&mut self, symbol: SymbolId, variable: &Variable, actual: Option<Object>) -> Result<Object> {
        let (name, ty) = (&self.symbols.symbols[symbol].name, self.semantics.type_as_argument(symbol)?);
        let actual = actual.unwrap_or_else(|| absent(ty));
        if ty == Ty::Procedure && !variable.is_indirect() {
            return Ok(Object { place: Place { ty: Type::U64, ..actual.place.clone() }, ..actual });
        }
        let status = Status {
            present: actual.status.present.clone(),
            polymorphic: variable.is_polymorphic(),
            table: Some(self.table_of(&actual)),
            ..Status::default()
        };
        if variable.is_indirect() {
            return self.indirect_dummy(symbol, variable, actual);
        }
        let geometry = self.declared_geometry(symbol, variable, Some(&actual))?;
        let mut object = Object { status, ..self.viewed(actual, ty, variable, &geometry)? };
        let present = object.status.present.clone();
        // Anything but a routine's own parameter is the caller's variable, which may change under its own name.
        let is_parameter = object.place.as_variable().is_some_and(|id| self.function.parameters.contains(&id));
        if variable.attributes.value && (!is_parameter || self.usage.modified.contains(name)) {
            let copy = self.declare(name, ty, &geometry)?;
            self.when(present, |builder| builder.copy_into(&copy.clone().into(), &object.clone().into()))?;
            object = Object { status: object.status, ..copy };
        } else if (variable.intent == Some(Intent::Out) || !variable.attributes.dummy) && object.extents().is_some() {
            self.refuse_finalization(name, ty)?;
            self.when(present, |builder| builder.initialise(&object))?;
        }
        Ok(object)
    }

    fn indirect_dummy(&mut self, symbol: SymbolId, variable: &Variable, actual: Object) -> Result<Object> {
        let ty = self.semantics.type_as_argument(symbol)?;
        let place = match actual.status.holder.clone() {
            Some(holder) => holder,
            None if actual.status.present.as_integer() == Some(0) => {
                Expr::null().target(variable.holder_type(), Aliasing::Any)
            }
            None => return Ok(actual),
        };
        let length = if ty == Ty::Character { actual.length() } else { None };
        let mut object = self.held_object(Holder { place, variable, ty, length }, variable.aliasing())?;
        object.status.present = actual.status.present;
        Ok(object)
    }

    /// The actual argument's storage under the dummy's shape. It keeps its own subscripts where they can serve.
    fn viewed(&mut self, mut actual: Object, ty: Ty, variable: &Variable, geometry: &Geometry) -> Result<Object> {
        let (storage, rank) = (self.storage(ty)?, variable.rank());
        let assumed = variable.shape.bounds().iter().any(|bounds| matches!(bounds.upper, Upper::Colon));
        let same_length = rank == 0 || actual.length() == geometry.length;
        let same_kind =
            actual.text.is_some() == geometry.length.is_some() && (storage == actual.place.ty || storage.is_record());
        if actual.axes.len() == rank && (assumed || rank <= 1) && same_length && same_kind {
            for (axis, dimension) in actual.axes.iter_mut().zip(&geometry.dimensions) {
                (axis.lower, axis.extent) = (dimension.lower.clone(), dimension.extent.clone());
            }
            actual.text.iter_mut().for_each(|text| text.extent = geometry.length.clone());
            return Ok(self.as_relative(actual, ty, storage));
        }
        let aliasing = match &actual.place.root {
            Root::Target { aliasing, .. } if actual.place.steps.is_empty() => *aliasing,
            _ => Aliasing::Any,
        };
        Ok(Object::new(ty, actual.address().target(storage, aliasing), geometry))
    }

    /// An object as one of a type that its declared type extends, or is extended by.
    pub fn as_relative(&self, object: Object, ty: Ty, storage: Type) -> Object {
        if object.place.ty == storage {
            return object;
        }
        Object { axes: object.axes.clone(), ..object.member(".parent", 0, storage.size(), ty, storage) }
    }

    /// Gives components their default values.
    pub fn initialise(&mut self, object: &Object) -> Result<()> {
        let Ty::Derived(derived) = object.ty else { return Ok(()) };
        let (loops, at) = self.loops_over(&self.extents(&object.clone().into())?);
        let body = self.inside(&loops, |builder| {
            let element = object.at(&at);
            let layout = builder.semantics.layout(derived, &builder.span)?;
            layout.fields.iter().try_for_each(|field| builder.initialise_field(&element, field))
        })?;
        if !body.is_empty() {
            self.emit_nest(&loops, body);
        }
        Ok(())
    }

    pub fn initialise_field(&mut self, parent: &Object, field: &crate::semantics::Field) -> Result<()> {
        if field.variable.is_indirect() {
            if field.variable.attributes.allocatable || field.variable.value.is_some() {
                self.store(holder::data_field(&super::designator::holder_place(parent, field)), Expr::null());
            }
            return Ok(());
        }
        let member = self.plain_member(parent, field)?;
        let Some(default) = &field.variable.value else { return self.initialise(&member) };
        let frame = Frame::new(self.symbols.symbols[field.owner].scope);
        let value = self.in_frame(frame, |builder| builder.evaluate(default))?;
        self.copy_into(&member.into(), &value)
    }
}

fn absent(ty: Ty) -> Object {
    let nowhere: Place = Expr::new(Type::Pointer, ExprKind::Integer(0)).target(Type::bytes(0, 1), Aliasing::Exclusive);
    Object { status: Status { present: Expr::bool(false), ..Status::default() }, ..Object::scalar(ty, nowhere) }
}
