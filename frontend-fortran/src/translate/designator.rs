//! Names, subscripts, substrings and components.

use super::builder::{Builder, Frame};
use super::holder::Holder;
use super::object::{Geometry, Object, Selector};
use super::usage::path;
use super::value::Value;
use crate::semantics::{Field, Result, Ty};
use crate::symbols::{SymbolId, SymbolKind, Variable};
use crate::tree::{self, Argument, ExprKind};
use acc_ir::{Aliasing, Expr, Place, Root, Type};

pub fn holder_place(parent: &Object, field: &Field) -> Place {
    parent.place.clone().member(&field.name, field.offset, field.variable.holder_type())
}

/// One subscript of an array.
#[derive(Clone)]
enum Subscript {
    Regular(Selector),
    Vector(Value),
}

impl Builder<'_> {
    pub fn name(&mut self, name: &str) -> Result<Value> {
        if let Some((_, value)) = self.frame.names.iter().rfind(|(hidden, _)| hidden == name) {
            return Ok(value.clone());
        }
        if let Some(object) = self.stand_in(name) {
            return Ok(object.into());
        }
        let symbol = self.context().lookup(name, &self.span)?;
        match &self.symbols.symbols[symbol].kind {
            SymbolKind::Variable(variable) if variable.attributes.parameter => self.named_constant(symbol, variable),
            SymbolKind::Variable(variable)
                if !variable.attributes.external || variable.attributes.dummy || variable.attributes.pointer =>
            {
                Ok(self.object_of(symbol)?.into())
            }
            SymbolKind::Associate { .. } => Ok(self.object_of(symbol)?.into()),
            _ => self.named_procedure(name),
        }
    }

    /// One whose value needs a function that `semantics` does not fold is computed where it is used.
    fn named_constant(&mut self, symbol: SymbolId, variable: &Variable) -> Result<Value> {
        let written = match (self.semantics.initial_value(symbol), &variable.value) {
            (Ok(constant), _) if variable.rank() == 0 => return self.constant_value(&constant),
            (Ok(_), _) => return self.object_of(symbol).map(Value::from),
            (Err(_), Some(written)) => written,
            (Err(error), None) => return Err(error),
        };
        let (declared, semantics) = (&self.symbols.symbols[symbol], self.semantics);
        let frame = Frame::new(declared.scope);
        let value = semantics.deeper(&declared.span, || self.in_frame(frame, |builder| builder.evaluate(written)))?;
        let ty = semantics.type_of(symbol)?;
        let geometry = if variable.has_implied_shape() {
            let lowers = semantics.around(symbol).declared_lower_bounds(symbol)?.into_iter().map(Expr::index);
            let bounds = lowers.zip(self.extents(&value)?.into_iter().map(Some));
            Geometry::dense(self.storage(ty)?.size(), self.static_length(symbol, ty)?, bounds)
        } else {
            self.fixed_geometry(symbol)?
        };
        let constant = self.declare(&declared.name, ty, &geometry)?.into();
        self.copy_into(&constant, &value)?;
        Ok(constant)
    }

    pub fn stand_in(&self, text: &str) -> Option<Object> {
        self.stand_ins.iter().rfind(|(known, _)| known == text).map(|(_, object)| object.clone())
    }

    /// `base(arguments)`, whatever that turns out to be.
    pub fn application(&mut self, base: &tree::Expr, arguments: &[Argument]) -> Result<Value> {
        if let Some(name) = base.as_name().filter(|name| !self.is_data(name, arguments)) {
            return self.function_reference(name, arguments);
        }
        let whole = match &base.kind {
            ExprKind::Component(parent, name) => {
                let parent = self.evaluate(parent)?;
                if self.semantics.is_callable(parent.ty, name) {
                    return self.bound_function(parent, name, arguments);
                }
                self.component_of(base, parent, name)?
            }
            _ => self.evaluate(base)?,
        };
        let own_rank = match (&base.kind, whole.object()) {
            (ExprKind::Apply(..), _) => 0,
            (ExprKind::Component(..), Some(object)) => trailing_axes(object),
            _ => whole.rank(),
        };
        self.subscripted(base, whole, own_rank, arguments)
    }

    fn is_data(&self, name: &str, arguments: &[Argument]) -> bool {
        let is_substring =
            matches!(arguments, [Argument { value: tree::Expr { kind: ExprKind::Range { .. }, .. }, .. }]);
        let declared = |symbol: SymbolId| match &self.symbols.symbols[symbol].kind {
            SymbolKind::Variable(variable) => variable.rank() > 0 || is_substring,
            SymbolKind::Associate { .. } | SymbolKind::Unusable(_) => true,
            _ => false,
        };
        self.context().hides(name) || self.symbols.lookup(self.frame.scope, name).is_some_and(declared)
    }

    /// `rank` is how many of the axes the subscripts are for. Any others belong to a parent.
    fn subscripted(&mut self, base: &tree::Expr, whole: Value, rank: usize, arguments: &[Argument]) -> Result<Value> {
        let mut subscripts = Vec::new();
        for argument in arguments {
            subscripts.push(self.subscript(&argument.value)?);
        }
        let is_substring = whole.ty == Ty::Character && rank == 0;
        match (whole.object(), &subscripts[..]) {
            (Some(object), [Subscript::Regular(range @ Selector::Range { .. })]) if is_substring => {
                Ok(object.substring(range.clone()).into())
            }
            (Some(object), _) if subscripts.len() == rank => self.section(object, subscripts),
            (Some(_), _) => self.fail(format!("'{base}' has rank {rank}, but {} subscripts", subscripts.len())),
            (None, _) => self.fail(format!("'{base}' cannot be subscripted in device code")),
        }
    }

    fn subscript(&mut self, subscript: &tree::Expr) -> Result<Subscript> {
        if matches!(subscript.kind, ExprKind::Range { .. }) {
            return self.selector(subscript).map(Subscript::Regular);
        }
        let value = self.evaluate(subscript)?;
        Ok(if value.rank() == 0 {
            Subscript::Regular(Selector::Element(self.load_index(&value)?))
        } else {
            Subscript::Vector(value)
        })
    }

    pub fn selector(&mut self, subscript: &tree::Expr) -> Result<Selector> {
        let ExprKind::Range { first, last, step } = &subscript.kind else {
            return self.index(subscript).map(Selector::Element);
        };
        let mut part = |part: &Option<Box<tree::Expr>>| part.as_ref().map(|part| self.index(part)).transpose();
        Ok(Selector::Range { first: part(first)?, last: part(last)?, step: part(step)? })
    }

    fn section(&mut self, object: &Object, mut subscripts: Vec<Subscript>) -> Result<Value> {
        let everything = Selector::Range { first: None, last: None, step: None };
        subscripts.resize(object.axes.len(), Subscript::Regular(everything.clone()));
        let regular = |subscript: &Subscript| match subscript {
            Subscript::Regular(selector) => selector.clone(),
            Subscript::Vector(_) => everything.clone(),
        };
        let section = object.select(subscripts.iter().map(regular).collect());
        // For each axis of the section, its vector subscript and the lower bound that this counts from.
        let vectors = subscripts.iter().zip(&object.axes).filter_map(|(subscript, axis)| match subscript {
            Subscript::Regular(Selector::Element(_)) => None,
            Subscript::Regular(_) => Some(None),
            Subscript::Vector(vector) => Some(Some((vector.clone(), axis.lower.clone()))),
        });
        let vectors: Vec<_> = vectors.collect();
        if vectors.iter().all(Option::is_none) {
            return Ok(section.into());
        }
        let mut extents = Vec::new();
        for (index, vector) in vectors.iter().enumerate() {
            let line = Object { axes: vec![section.axes[index].clone()], ..section.clone() }.into();
            extents.extend(self.extents(vector.as_ref().map_or(&line, |(vector, _)| vector))?);
        }
        Ok(Value::computed(object.ty, extents, move |builder, at| {
            let mut positions = at.to_vec();
            for (position, vector) in positions.iter_mut().zip(&vectors) {
                let Some((vector, lower)) = vector else { continue };
                let index = builder.element(vector, std::slice::from_ref(position))?;
                *position = builder.load_index(&index)? - lower.clone() + 1;
            }
            Ok(section.at(&positions).into())
        }))
    }

    /// The component that `designator` names, of the value of its parent.
    pub fn component_of(&mut self, designator: &tree::Expr, parent: Value, name: &str) -> Result<Value> {
        if parent.object().is_none() {
            let name = name.to_owned();
            return self.map(vec![parent], move |builder, parent| {
                let parent = builder.stored(&parent[0])?;
                Ok(builder.component(&parent, &name, None)?.into())
            });
        }
        let (parent, text) = (self.stored(&parent)?, designator.to_string());
        let object = match self.stand_in(&text) {
            Some(object) => object,
            None => self.component(
                &parent,
                name,
                path(designator, &self.context()).as_deref().map(|path| (text.as_str(), path)),
            )?,
        };
        Ok(object.into())
    }

    /// `written` is the component's text and its path.
    pub fn component(&mut self, parent: &Object, name: &str, written: Option<(&str, &str)>) -> Result<Object> {
        let field = match (parent.ty, name) {
            (Ty::Derived(derived), _) => self.semantics.field(derived, name, &self.span)?,
            (Ty::Complex(kind), "re" | "im") => {
                let part = self.storage(Ty::Real(kind))?;
                return Ok(parent.member(
                    &format!(".{name}"),
                    if name == "im" { part.size() } else { 0 },
                    part.size(),
                    Ty::Real(kind),
                    part,
                ));
            }
            _ => {
                return self
                    .fail(format!("a value of type {} has no component '{name}'", self.semantics.describe(parent.ty)));
            }
        };
        let parent = &self.without_parent_components(parent);
        if field.variable.attributes.external {
            return Ok(Object::procedure_pointer(holder_place(parent, &field)));
        }
        self.note_type(field.owner)?;
        if !field.variable.is_indirect() {
            return self.plain_member(parent, &field);
        }
        if !parent.axes.is_empty() {
            return self.fail(format!("'{name}' is allocatable or a pointer, so its parent must be a single element"));
        }
        self.indirect_member(parent, &field, written)
    }

    /// `x%base%a` has to be the same place as `x%a`. A parent component comes first, and has the name of its type.
    fn without_parent_components(&self, record: &Object) -> Object {
        let mut record = record.clone();
        if let Ty::Derived(derived) = record.ty {
            let own = &self.symbols.symbols[derived].name;
            record
                .place
                .steps
                .pop_if(|step| matches!(step, acc_ir::Step::Member { name, offset: 0, .. } if name == own));
        }
        record
    }

    pub fn plain_member(&self, parent: &Object, field: &Field) -> Result<Object> {
        let storage = self.storage(field.ty)?;
        let bounds = field.bounds.iter().map(|&(lower, extent)| (Expr::index(lower), Some(Expr::index(extent))));
        let geometry = Geometry::dense(storage.size(), field.length.map(Expr::index), bounds);
        let mut member = parent.member(&field.name, field.offset, field.size, field.ty, storage);
        member.spread(&geometry);
        Ok(member)
    }

    fn indirect_member(&mut self, parent: &Object, field: &Field, written: Option<(&str, &str)>) -> Result<Object> {
        let deferred =
            field.length_offset.map(|offset| parent.place.clone().member(".length", offset, Type::I64).load());
        let length = deferred.or(field.length.map(Expr::index));
        let holder = Holder { place: holder_place(parent, field), variable: &field.variable, ty: field.ty, length };
        let aliasing = match self.aliasing_of(&parent.place.root) {
            _ if field.variable.attributes.pointer => Aliasing::Any,
            // Its memory may have belonged to another variable.
            _ if self.site.is_some() && !self.is_hosts(&parent.place) => Aliasing::Any,
            _ if written.is_some_and(|(_, path)| self.usage.has_second_name(path)) => Aliasing::Any,
            inherited => inherited,
        };
        let is_moved = self.handover.repointed.contains(&field.name) && !self.handover.is_in_data_clause;
        if let Some((text, _)) = written.filter(|(_, path)| self.is_host_path(path) && self.usage.leaves_in_place(path))
            && !is_moved
            && let Some(object) = self.hoist_component(text, &holder, aliasing)?
        {
            return Ok(object);
        }
        self.note_indirect(field)?;
        self.held_object(holder, aliasing)
    }

    /// Whether the path starts at one of the host's own names, rather than at a dummy or an associate name for it.
    fn is_host_path(&self, path: &str) -> bool {
        let root = path.split('%').next().unwrap_or(path);
        let symbol = self.symbols.lookup(self.frame.scope, root).filter(|_| !self.context().hides(root));
        symbol.is_some_and(|symbol| self.outer.contains_key(&symbol))
    }

    pub fn aliasing_of(&self, root: &Root) -> Aliasing {
        match root {
            Root::Target { aliasing, .. } => *aliasing,
            Root::Variable(variable) => match self.function.variables[*variable].host() {
                Some(host) => host.aliasing,
                None if self.targets.contains(variable) => Aliasing::Object,
                None => Aliasing::Exclusive,
            },
        }
    }
}

/// How many of a component's axes are its own, rather than its parent's.
pub fn trailing_axes(component: &Object) -> usize {
    let member = component.place.steps.iter().rposition(|step| matches!(step, acc_ir::Step::Member { .. }));
    component.axes.iter().filter(|axis| member.is_none_or(|member| axis.step > member)).count()
}
