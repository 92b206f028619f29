//! Array and structure constructors.

use super::builder::{Builder, Counted, product};
use super::designator::holder_place;
use super::holder::data_field;
use super::object::Object;
use super::value::{Form, Value};
use crate::semantics::{Field, Result, Ty};
use crate::symbols::SymbolId;
use crate::tree::{self, Argument, DoControl, ExprKind, Length, TypeSpec};
use acc_ir::{Expr, Type};

/// A list of up to this many scalars is chosen from, rather than stored.
const MOST_CHOSEN: usize = 8;

/// What is found out about a constructor's items before they are stored.
struct Survey {
    /// `None` where an inner loop's trips depend on an outer index.
    count: Option<Expr>,
    first: Option<Value>,
}

/// The position in array element order, from 1, of the element at `at`.
pub fn linear_position(extents: &[Expr], at: &[Expr]) -> Expr {
    let step = |inner: Expr, (extent, at): (&Expr, &Expr)| inner * extent.clone() + (at.clone() - 1);
    super::linear::simplified(extents.iter().zip(at).rfold(Expr::index(0), step) + 1)
}

/// The inverse of `linear_position`.
pub fn positions(extents: &[Expr], linear: Expr) -> Vec<Expr> {
    let mut rest = linear - 1;
    let mut at = Vec::new();
    for (axis, extent) in extents.iter().enumerate() {
        let within = if axis + 1 == extents.len() { rest.clone() } else { rest.clone() % extent.clone() };
        at.push(super::linear::simplified(within + 1));
        rest = rest / extent.clone();
    }
    at
}

impl Builder<'_> {
    pub fn array_constructor(
        &mut self,
        whole: &tree::Expr,
        spec: Option<&TypeSpec>,
        items: &[tree::Expr],
    ) -> Result<Value> {
        let stated = spec.map(|spec| self.context().resolve(spec, &self.span)).transpose()?;
        if let Some(value) = self.formula(stated, items)? {
            return Ok(value);
        }
        if let Ok(constant) = self.context().constant(whole) {
            return self.constant_value(&constant);
        }
        let (dropped, Survey { count, first }) = self.capture(|builder| builder.survey(items))?;
        let (Some(ty), Some(first)) = (stated.or(first.as_ref().map(|first| first.ty)), first) else {
            return self.fail("this array constructor has no type");
        };
        if let Some(value) = self.short_list(ty, items, &count)? {
            return Ok(value);
        }
        let length = match spec.and_then(TypeSpec::length) {
            Some(Length::Given(length)) => Some(self.index(length)?),
            _ => match self.length(&first)? {
                Some(length) if !length.variables().is_disjoint(&acc_ir::declared_variables(&dropped)) => {
                    Some(self.length_by_running(items)?)
                }
                known => known,
            },
        };
        let count = count.map_or_else(|| self.count_by_running(items), Ok)?;
        let array = self.scratch(ty, &[count], length)?;
        let stored = self.initialised(".stored", Expr::index(0));
        self.for_each_item(items, &|builder, item| {
            let (extents, before) = (builder.extents(item)?, stored.clone().load());
            builder.each(&extents, |builder, at| {
                let element = builder.element(item, at)?;
                builder.store_element(&array.at(&[before.clone() + linear_position(&extents, at)]).into(), &element)
            })?;
            builder.store(stored.clone(), before + product(&extents));
            Ok(())
        })?;
        Ok(array.into())
    }

    /// A new variable for the index of an implied `do`, a `forall` or a `do concurrent`.
    pub fn construct_index(
        &mut self,
        control: &DoControl,
        spec: Option<&TypeSpec>,
    ) -> Result<(Counted, (String, Value))> {
        let context = self.context();
        let declared = match spec {
            Some(spec) => context.resolve(spec, &self.span),
            None => context.operand_type(&tree::Expr::name(&self.span, &control.variable)),
        };
        let ty = declared.ok().filter(|ty| ty.is_integer()).unwrap_or(self.default_integer());
        let (first, last, step) = self.loop_bounds(control)?;
        let variable = self.function.add_local(&control.variable, self.computed_type(ty)?);
        let value = Object::scalar(ty, self.function.place(variable)).into();
        Ok((Counted { variable, first, last, step }, (control.variable.clone(), value)))
    }

    /// `[(f(i), i = 1, n)]` as a function of the position, so that it runs in parallel and needs no storage.
    fn formula(&mut self, stated: Option<Ty>, items: &[tree::Expr]) -> Result<Option<Value>> {
        let [tree::Expr { kind: ExprKind::ImpliedDo { items, control }, .. }] = items else { return Ok(None) };
        let [item] = &items[..] else { return Ok(None) };
        if matches!(item.kind, ExprKind::ImpliedDo { .. }) {
            return Ok(None);
        }
        let (statements, (counted, value)) = self.capture(|builder| {
            let (counted, name) = builder.construct_index(control, None)?;
            Ok((counted, builder.with_names(vec![name], |builder| builder.evaluate(item))?))
        })?;
        if !statements.is_empty() || value.rank() > 0 || value.ty == Ty::Character {
            return Ok(None);
        }
        let ty = stated.unwrap_or(value.ty);
        let (formula, index_type) =
            (self.load_moved(&value, ty)?, self.function.variables[counted.variable].ty.clone());
        Ok(Some(Value::computed(ty, vec![counted.trips()], move |_, at| {
            let index = super::linear::simplified(counted.first.clone() + (at[0].clone() - 1) * counted.step.clone());
            let mut element = formula.clone();
            element.substitute(counted.variable, &index.convert(index_type.clone()));
            Ok(Value::scalar(ty, element))
        })))
    }

    fn short_list(&mut self, ty: Ty, items: &[tree::Expr], count: &Option<Expr>) -> Result<Option<Value>> {
        let is_flat = items.iter().all(|item| !matches!(item.kind, ExprKind::ImpliedDo { .. }));
        let count = count.as_ref().and_then(Expr::as_integer);
        if !is_flat || count.is_none_or(|count| count > MOST_CHOSEN as i64) || !(ty.is_numeric() || ty.is_logical()) {
            return Ok(None);
        }
        let mut elements = Vec::new();
        for item in items {
            let item = self.evaluate(item)?;
            elements.extend(self.elements(&item, ty)?);
        }
        Ok(Some(Value::vector(ty, elements)))
    }

    /// Each element of a value whose size is constant.
    pub fn elements(&mut self, value: &Value, ty: Ty) -> Result<Vec<Expr>> {
        let extents = self.extents(value)?;
        let Some(count) = product(&extents).as_integer() else {
            return self.fail("this array's size has to be constant");
        };
        let mut elements = Vec::new();
        for position in 1..=count {
            let element = self.element(value, &positions(&extents, Expr::index(position)))?;
            elements.push(self.load_moved(&element, ty)?);
        }
        Ok(elements)
    }

    /// The statements that this makes are to be thrown away.
    fn survey(&mut self, items: &[tree::Expr]) -> Result<Survey> {
        let mut survey = Survey { count: Some(Expr::index(0)), first: None };
        for item in items {
            let known = self.function.variables.len();
            let inner = match &item.kind {
                ExprKind::ImpliedDo { items, control } => {
                    let (counted, name) = self.construct_index(control, None)?;
                    let inner = self.with_names(vec![name], |builder| builder.survey(items))?;
                    Survey { count: inner.count.map(|count| count * counted.trips()), ..inner }
                }
                _ => {
                    let value = self.evaluate(item)?;
                    Survey { count: Some(product(&self.extents(&value)?)), first: Some(value) }
                }
            };
            let is_fresh = |id: &acc_ir::VarId| id.index() >= known && self.function.variables[*id].host().is_none();
            let count = inner.count.filter(|count| !count.variables().iter().any(is_fresh));
            survey.count = survey.count.zip(count).map(|(before, more)| before + more);
            survey.first = survey.first.or(inner.first);
        }
        Ok(survey)
    }

    fn count_by_running(&mut self, items: &[tree::Expr]) -> Result<Expr> {
        let count = self.initialised(".count", Expr::integer(Type::I64, 0));
        self.for_each_item(items, &|builder, item| {
            builder.store(count.clone(), count.clone().load() + product(&builder.extents(item)?));
            Ok(())
        })?;
        Ok(count.load())
    }

    fn length_by_running(&mut self, items: &[tree::Expr]) -> Result<Expr> {
        let length = self.initialised(".length", Expr::index(0));
        self.for_each_item(items, &|builder, item| {
            let own = builder.length(item)?.unwrap_or(Expr::index(0));
            builder.store(length.clone(), own);
            Ok(())
        })?;
        Ok(length.load())
    }

    /// Emits `work` for each value of a list, in order, inside the loops of its implied `do`s.
    pub fn for_each_item(
        &mut self,
        items: &[tree::Expr],
        work: &dyn Fn(&mut Builder, &Value) -> Result<()>,
    ) -> Result<()> {
        for item in items {
            let ExprKind::ImpliedDo { items, control } = &item.kind else {
                let value = self.evaluate(item)?;
                work(self, &value)?;
                continue;
            };
            let (counted, name) = self.construct_index(control, None)?;
            let loops = [counted];
            let body = self.inside(&loops, |b| b.with_names(vec![name], |b| b.for_each_item(items, work)))?;
            self.emit_nest(&loops, body);
        }
        Ok(())
    }

    pub fn structure_constructor(&mut self, derived: SymbolId, arguments: &[Argument]) -> Result<Value> {
        let (mut fields, mut parents) = (Vec::new(), Vec::new());
        for ty in self.semantics.lineage(derived) {
            let layout = self.semantics.layout(ty, &self.span)?;
            let (parent, own) = layout.fields.split_at(usize::from(layout.extends));
            parents.extend_from_slice(parent);
            fields.splice(..0, own.iter().cloned());
        }
        fields.extend(parents);
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        let given = Argument::arrange(arguments, &names, &self.span)?;
        let holds_memory = |(field, value): (&Field, &Option<&tree::Expr>)| {
            let may_hold = field.variable.attributes.allocatable
                || self.has_allocatables(field.ty) && !field.variable.is_indirect();
            may_hold && value.is_some_and(|value| !self.is_null(value))
        };
        let structure = match fields.iter().zip(&given).any(holds_memory) {
            true => self.owning_result(|builder| builder.initialised_scratch(Ty::Derived(derived)))?,
            false => self.initialised_scratch(Ty::Derived(derived))?,
        };
        for (field, value) in fields.iter().zip(given) {
            value.map(|value| self.set_field(&structure, field, value)).transpose()?;
        }
        Ok(Value { ty: structure.ty, form: Form::Scalar(structure.place.load()) })
    }

    pub fn initialised_scratch(&mut self, ty: Ty) -> Result<Object> {
        let scratch = self.scratch(ty, &[], None)?;
        self.initialise(&scratch).map(|()| scratch)
    }

    fn set_field(&mut self, structure: &Object, field: &Field, value: &tree::Expr) -> Result<()> {
        if field.variable.is_indirect() && self.is_null(value) {
            self.store(data_field(&holder_place(structure, field)), Expr::null());
            return Ok(());
        }
        let value = self.evaluate(value)?;
        match value.object() {
            _ if value.ty == Ty::Procedure => {
                self.load(&value).map(|address| self.store(holder_place(structure, field), address))
            }
            _ if !field.variable.is_indirect() => self.copy_deeply(&self.plain_member(structure, field)?, &value),
            Some(target) if field.variable.attributes.pointer => self.describe(&holder_place(structure, field), target),
            source
                if field.variable.attributes.allocatable
                    && !field.variable.is_polymorphic()
                    && field.length_offset.is_none() =>
            {
                let held = self.component(structure, &field.name, None)?;
                self.when(source.map_or(Expr::bool(true), |source| source.status.allocated.clone()), |builder| {
                    let fresh =
                        builder.allocate_held(&held, held.ty, builder.bounds_of(&value)?, &field.name, false)?;
                    builder.copy_deeply(&fresh, &value)
                })
            }
            _ => self.fail(format!("the component '{}' cannot be allocated in device code", field.name)),
        }
    }
}
