//! What an expression evaluates to. An array expression is not computed: it is a shape, and a way to compute the
//! element at any position. So a whole statement becomes one nest of loops with no temporaries.

use super::builder::{Builder, against};
use super::object::{Geometry, Object};
use crate::semantics::{Constant, Result, Scalar, Ty};
use acc_ir::{BinaryOp, Dimension, Expr, ExprKind, Home, Place, StatementKind, Step, Type, UnaryOp, Variable};
use std::rc::Rc;

/// Computes the element at these `I64` positions, which count from 1. It may emit statements.
type Element = Rc<dyn Fn(&mut Builder, &[Expr]) -> Result<Value>>;

#[derive(Clone)]
pub struct Value {
    pub ty: Ty,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    /// Never a string. A logical is a `Bool` or, if only moved, its bits. An integer constant may be too large for its kind.
    Scalar(Expr),
    Stored(Rc<Object>),
    Computed {
        extents: Vec<Expr>,
        element: Element,
    },
}

impl From<Object> for Value {
    fn from(object: Object) -> Value {
        Value { ty: object.ty, form: Form::Stored(Rc::new(object)) }
    }
}

impl Value {
    pub fn scalar(ty: Ty, value: Expr) -> Value {
        Value { ty, form: Form::Scalar(value) }
    }

    pub fn computed(
        ty: Ty,
        extents: Vec<Expr>,
        element: impl Fn(&mut Builder, &[Expr]) -> Result<Value> + 'static,
    ) -> Value {
        Value { ty, form: Form::Computed { extents, element: Rc::new(element) } }
    }

    /// A short array of scalars, which needs no storage.
    pub fn vector(ty: Ty, elements: Vec<Expr>) -> Value {
        Value::computed(ty, vec![Expr::index(elements.len() as i64)], move |builder, at| {
            let Some((last, rest)) = elements.split_last() else { return builder.zero(ty) };
            let choose = |later, (index, element): (usize, &Expr)| {
                Expr::select(against(&at[0], BinaryOp::Equal, index as i64 + 1), element.clone(), later)
            };
            Ok(Value::scalar(ty, rest.iter().enumerate().rfold(last.clone(), choose)))
        })
    }

    pub fn rank(&self) -> usize {
        match &self.form {
            Form::Scalar(_) => 0,
            Form::Stored(object) => object.axes.len(),
            Form::Computed { extents, .. } => extents.len(),
        }
    }

    /// `Bool`: false for an absent dummy.
    pub fn presence(&self) -> Expr {
        self.object().map_or(Expr::bool(true), |object| object.status.present.clone())
    }

    pub fn object(&self) -> Option<&Object> {
        match &self.form {
            Form::Stored(object) => Some(object),
            _ => None,
        }
    }
}

/// The operand that gives an elemental operation its shape: an array, and one that cannot be absent if there is one.
pub fn shape_giver<'v>(operands: impl IntoIterator<Item = &'v Value>) -> Option<&'v Value> {
    operands
        .into_iter()
        .filter(|operand| operand.rank() > 0)
        .min_by_key(|array| array.presence().as_integer().is_none_or(|is| is == 0))
}

/// Whether `extent` is `limit`, or the least of it and others.
fn is_limit(limit: &Expr, extent: &Expr) -> bool {
    match &extent.kind {
        ExprKind::Binary(BinaryOp::Min, one, other) => is_limit(limit, one) || is_limit(limit, other),
        _ => limit == extent,
    }
}

impl Builder<'_> {
    pub fn extents(&self, value: &Value) -> Result<Vec<Expr>> {
        match &value.form {
            Form::Scalar(_) => Ok(Vec::new()),
            Form::Stored(object) if let Some(extents) = object.extents() => Ok(extents),
            Form::Stored(_) => {
                self.refuse("the size of an assumed-size array is not known", "give its last upper bound")
            }
            Form::Computed { extents, .. } => Ok(extents.clone()),
        }
    }

    /// The extents of an operation inside a loop, limited by those of an operand that may be the loop's work array.
    /// Conforming extents are equal, but only this lets analysis see that the reads stay within what was stored.
    pub fn within_work_array(&self, extents: Vec<Expr>, operand: &Value) -> Vec<Expr> {
        let rank = extents.len();
        let Some(theirs) = self.extents(operand).ok().filter(|theirs| {
            theirs.len() == rank && !self.indices.is_empty() && operand.presence().as_integer() == Some(1)
        }) else {
            return extents;
        };
        let owners = |extent: &Expr| -> Vec<&Variable> {
            let has_it = |dimension: &Dimension| dimension.extent.as_ref().is_some_and(|own| is_limit(own, extent));
            let whole = self.function.variables.iter().filter(|variable| variable.dimensions.len() == rank);
            whole.filter(|variable| variable.dimensions.iter().any(has_it)).collect()
        };
        let limited = |(own, theirs): (Expr, Expr)| {
            let is_work = owners(&theirs).iter().any(|variable| self.usage.modified.contains(&variable.name));
            // Among whole arrays of the region's highest rank there is no work array, and plain bounds let loops fuse.
            let is_part = owners(&own).is_empty()
                || self.function.variables.iter().any(|variable| variable.dimensions.len() > rank);
            if is_work && is_part && !is_limit(&theirs, &own) { own.with(BinaryOp::Min, theirs) } else { own }
        };
        extents.into_iter().zip(theirs).map(limited).collect()
    }

    /// A scalar is its own element everywhere.
    pub fn element(&mut self, value: &Value, at: &[Expr]) -> Result<Value> {
        match &value.form {
            _ if value.rank() == 0 => Ok(value.clone()),
            _ if value.rank() != at.len() => self.fail("these arrays have different ranks"),
            Form::Stored(object) => Ok(object.at(at).into()),
            Form::Computed { element, .. } => element(self, at),
            Form::Scalar(_) => Ok(value.clone()),
        }
    }

    /// Some element, to look at and throw away, and whether it takes statements to compute.
    pub fn sample(&mut self, value: &Value) -> Result<(Value, bool)> {
        let (block, element) = self.capture(|builder| builder.element(value, &vec![Expr::index(1); value.rank()]))?;
        Ok((element, !block.is_empty()))
    }

    pub fn load(&self, value: &Value) -> Result<Expr> {
        match &value.form {
            _ if value.rank() > 0 => self.fail("an array stands where a scalar is needed"),
            Form::Stored(object) => Ok(self.read(&object.place).convert(self.computed_type(value.ty)?)),
            Form::Scalar(scalar) => Ok(scalar.clone().convert(self.computed_type(value.ty)?)),
            Form::Computed { .. } => self.fail("an array stands where a scalar is needed"),
        }
    }

    /// A part of a complex scalar is read from the whole, which analysis can then treat as any other scalar.
    fn read(&self, place: &Place) -> Expr {
        match self.complex_part(place) {
            Some((whole, part)) => Expr::unary(part, whole.load()),
            None => place.clone().load(),
        }
    }

    pub fn write(&mut self, place: &Place, value: Expr) {
        let Some((whole, part)) = self.complex_part(place) else { return self.store(place.clone(), value) };
        let kept = |part| Expr::unary(part, whole.clone().load());
        let (real, imaginary) =
            if part == UnaryOp::Real { (value, kept(UnaryOp::Imaginary)) } else { (kept(UnaryOp::Real), value) };
        self.store(whole, real.with(BinaryOp::Complex, imaginary));
    }

    fn complex_part(&self, place: &Place) -> Option<(Place, UnaryOp)> {
        let whole = self.function.place(place.root_variable()?);
        match (&whole.ty, &place.steps[..]) {
            (Type::Complex(_), [Step::Member { offset: 0, .. }]) => Some((whole, UnaryOp::Real)),
            (Type::Complex(_), [Step::Member { .. }]) => Some((whole, UnaryOp::Imaginary)),
            _ => None,
        }
    }

    /// A scalar, converted as assignment does.
    pub fn load_as(&self, value: &Value, ty: Ty) -> Result<Expr> {
        let is_simple = |ty: Ty| ty.is_integer() || ty.is_logical();
        let convertible = (value.ty.is_numeric() && ty.is_numeric()) || (is_simple(value.ty) && is_simple(ty));
        if !convertible && !self.same_type(value.ty, ty) {
            let (found, wanted) = (self.semantics.describe(value.ty), self.semantics.describe(ty));
            return self.fail(format!("a value of type {found} stands where {wanted} is needed"));
        }
        let scalar = match &value.form {
            Form::Scalar(unconverted) if !value.ty.is_logical() => unconverted.clone(),
            _ => self.load(value)?,
        };
        Ok(scalar.convert(self.computed_type(ty)?))
    }

    /// The same for a scalar that is only moved. A logical then keeps its bits, which `transfer` or `equivalence` may
    /// have made something other than 0 and 1.
    pub fn load_moved(&self, value: &Value, ty: Ty) -> Result<Expr> {
        let converted = self.load_as(value, ty)?;
        let moved = match &value.form {
            _ if !ty.is_logical() => return Ok(converted),
            Form::Stored(object) if value.ty == ty => object.place.clone().load(),
            Form::Scalar(bits) if value.ty == ty => bits.clone(),
            _ => converted,
        };
        Ok(moved.convert(self.storage(ty)?))
    }

    /// One of two scalars of the first's type.
    pub fn choice(&self, condition: Expr, then: &Value, otherwise: &Value) -> Result<Value> {
        let (first, second) = (self.load_moved(then, then.ty)?, self.load_moved(otherwise, then.ty)?);
        Ok(Value::scalar(then.ty, Expr::select(condition, first, second)))
    }

    /// An intrinsic's optional argument, which may be left out or be an absent dummy.
    pub fn load_or(&self, value: Option<&Value>, ty: Ty, default: Expr) -> Result<Expr> {
        let Some(value) = value else { return Ok(default) };
        Ok(Expr::select(value.presence(), self.load_as(value, ty)?, default))
    }

    /// One type may reach a file through several module files.
    pub fn same_type(&self, one: Ty, other: Ty) -> bool {
        match (one, other) {
            (Ty::Derived(one), Ty::Derived(other)) => {
                self.symbols.symbols[one].name == self.symbols.symbols[other].name
            }
            _ => one == other,
        }
    }

    pub fn load_index(&self, value: &Value) -> Result<Expr> {
        self.load_as(value, Ty::Integer(8))
    }

    pub fn load_condition(&self, value: &Value) -> Result<Expr> {
        self.load_as(value, self.default_logical())
    }

    pub fn zero(&self, ty: Ty) -> Result<Value> {
        self.load_as(&Value::scalar(Ty::Integer(8), Expr::index(0)), ty).map(|zero| Value::scalar(ty, zero))
    }

    pub fn integer_value(&self, ty: Ty, value: Expr) -> Result<Value> {
        Ok(Value::scalar(ty, value.convert(self.computed_type(ty)?)))
    }

    pub fn logical_value(&self, value: Expr) -> Value {
        Value::scalar(self.default_logical(), value)
    }

    /// Applies an operation on scalars to each element.
    pub fn map(
        &mut self,
        operands: Vec<Value>,
        work: impl Fn(&mut Builder, &[Value]) -> Result<Value> + 'static,
    ) -> Result<Value> {
        let Some(array) = shape_giver(&operands) else { return work(self, &operands) };
        let extents =
            operands.iter().fold(self.extents(array)?, |extents, operand| self.within_work_array(extents, operand));
        let mut result = Value::computed(Ty::Any, extents, move |builder, at| {
            let elements = operands.iter().map(|operand| builder.element(operand, at)).collect::<Result<Vec<_>>>()?;
            work(builder, &elements)
        });
        result.ty = self.sample(&result)?.0.ty;
        Ok(result)
    }

    /// Of each element, if they are strings.
    pub fn length(&mut self, value: &Value) -> Result<Option<Expr>> {
        if value.ty != Ty::Character {
            return Ok(None);
        }
        let (element, emits) = self.sample(value)?;
        let length = element.object().and_then(Object::length);
        if emits && length.as_ref().is_none_or(|length| length.as_integer().is_none()) {
            return self.fail("the length of these strings is not known before they are computed");
        }
        Ok(length)
    }

    /// Declares a variable here.
    pub fn declare(&mut self, name: &str, ty: Ty, geometry: &Geometry) -> Result<Object> {
        let object = self.add_variable(name, ty, geometry, Home::Local)?;
        self.block.extend(
            object.place.root_variable().map(|id| acc_ir::Statement::new(&self.span, StatementKind::Declare(id))),
        );
        Ok(object)
    }

    pub fn add_variable(&mut self, name: &str, ty: Ty, geometry: &Geometry, home: Home) -> Result<Object> {
        let (name, dimensions, span) = (name.to_owned(), geometry.in_storage_order(), self.span.clone());
        let variable = Variable { name, ty: self.storage(ty)?, dimensions, home, span };
        let variable = self.function.add_variable(variable);
        Ok(Object::new(ty, self.function.place(variable), geometry))
    }

    /// A dense temporary whose bounds start at 1.
    pub fn scratch(&mut self, ty: Ty, extents: &[Expr], length: Option<Expr>) -> Result<Object> {
        let bounds: Vec<_> = extents.iter().map(|extent| (Expr::index(1), Some(self.settle(extent.clone())))).collect();
        let length = length.map(|length| self.settle(length));
        self.declare(".temporary", ty, &Geometry::dense(self.storage(ty)?.size(), length, bounds))
    }

    /// A dense temporary that holds the value.
    pub fn copy(&mut self, value: &Value) -> Result<Object> {
        let (extents, length) = (self.extents(value)?, self.length(value)?);
        let copy = self.scratch(value.ty, &extents, length)?;
        self.copy_into(&copy.clone().into(), value)?;
        Ok(copy)
    }

    /// Copies bytes alone, between two things that are known to be apart.
    pub fn copy_into(&mut self, target: &Value, value: &Value) -> Result<()> {
        self.each(&self.extents(target)?, |builder, at| {
            let (target, value) = (builder.element(target, at)?, builder.element(value, at)?);
            builder.store_element(&target, &value)
        })
    }

    /// The value in storage, copied only if it has none.
    pub fn stored(&mut self, value: &Value) -> Result<Object> {
        match value.object() {
            Some(object) => Ok(object.clone()),
            None => self.copy(value),
        }
    }

    /// The value in a form whose elements may be read many times over.
    pub fn cheap(&mut self, value: Value) -> Result<Value> {
        Ok(if self.sample(&value)?.1 { self.copy(&value)?.into() } else { value })
    }

    /// An object that goes on naming the storage that it names now.
    pub fn settle_object(&mut self, mut object: Object) -> Object {
        let mut settled: Vec<(Expr, Expr)> = Vec::new();
        for expr in object.expressions_mut() {
            if !settled.iter().any(|(before, _)| before == expr) {
                settled.push((expr.clone(), self.settle(expr.clone())));
            }
            if let Some((_, after)) = settled.iter().find(|(before, _)| before == expr) {
                *expr = after.clone();
            }
        }
        object
    }

    pub fn constant_value(&mut self, constant: &Constant) -> Result<Value> {
        let scalar = match constant.as_scalar() {
            None | Some(Scalar::Character(_) | Scalar::Structure(_)) => {
                return Ok(self.constant_object(".constant", constant, &[])?.into());
            }
            Some(scalar) => scalar,
        };
        let ty = self.computed_type(constant.ty)?;
        let value = match (scalar, &ty) {
            (Scalar::Integer(value), _) => Expr::index(*value as i64),
            (Scalar::Real(value), _) => Expr::real(constant.ty.float(), *value),
            (Scalar::Complex(real, imaginary), Type::Complex(float)) => {
                Expr::real(*float, *real).with(BinaryOp::Complex, Expr::real(*float, *imaginary))
            }
            _ => Expr::bool(scalar.as_logical() == Some(true)),
        };
        Ok(Value::scalar(constant.ty, value))
    }

    pub fn constant_object(&mut self, name: &str, constant: &Constant, lowers: &[i64]) -> Result<Object> {
        let lowers = lowers.iter().copied().chain(std::iter::repeat(1));
        let bounds = lowers.zip(&constant.shape).map(|(lower, &n)| (Expr::index(lower), Some(Expr::index(n as i64))));
        let length = (constant.ty == Ty::Character).then(|| Expr::index(constant.length() as i64));
        let geometry = Geometry::dense(self.storage(constant.ty)?.size(), length, bounds);
        let bytes = self.semantics.bytes(constant, &self.span)?;
        self.add_variable(name, constant.ty, &geometry, Home::Constant(bytes))
    }
}
