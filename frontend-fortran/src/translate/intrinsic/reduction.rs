//! The reduction and location functions, as loops in the form that analysis recognises as reductions.

use super::Call;
use crate::semantics::{Result, Ty};
use crate::translate::builder::{Builder, against, all, equal, number};
use crate::translate::constructor::{linear_position, positions};
use crate::translate::value::Value;
use crate::tree::Operator;
use acc_ir::{BinaryOp, Expr, Math, Place, Real, Type, UnaryOp};

/// Puts the key of an element that does not match above those of all that do.
const UNMATCHED: i64 = 1 << 62;

/// An array, and which of its elements count.
#[derive(Clone)]
struct Masked {
    array: Value,
    mask: Option<Value>,
}

/// What an element at a position adds to a reduction.
type Term<'t, T = Expr> = &'t dyn Fn(&mut Builder, &Value, &[Expr]) -> Result<T>;

/// The line of an array along `axis`, through the position `at` of its other dimensions.
fn line(builder: &Builder, array: &Value, axis: usize, at: &[Expr]) -> Result<Value> {
    if array.rank() == 0 {
        return Ok(array.clone());
    }
    let Some(extent) = builder.extents(array)?.get(axis).cloned() else {
        return builder.fail("these arrays have different ranks");
    };
    let (array, at) = (array.clone(), at.to_vec());
    Ok(Value::computed(array.ty, vec![extent], move |builder, along| {
        builder.element(&array, &[&at[..axis], along, &at[axis..]].concat())
    }))
}

fn directed(back: &Expr, position: Expr) -> Expr {
    Expr::select(back.clone(), Expr::unary(UnaryOp::Negate, position.clone()), position)
}

/// The value that no element can beat, and that an empty array gives.
fn worst(op: BinaryOp, ty: &Type) -> Expr {
    match *ty {
        Type::Float(float) if op == BinaryOp::Max => Expr::real(float, -Real::largest(float)),
        Type::Float(float) => Expr::real(float, Real::largest(float)),
        _ => Expr::integer(ty.clone(), if op == BinaryOp::Max { i64::MIN } else { i64::MAX } >> (64 - 8 * ty.size())),
    }
}

/// The value that every number beats or equals.
fn identity(op: BinaryOp, ty: &Type) -> Expr {
    let infinity = if op == BinaryOp::Max { f64::NEG_INFINITY } else { f64::INFINITY };
    if ty.is_float() { Expr::float(ty.clone(), infinity) } else { worst(op, ty) }
}

impl Builder<'_> {
    pub(super) fn reduction(&mut self, call: &Call) -> Result<Option<Value>> {
        let known = "sum product maxval minval iall iany iparity all any parity count norm2 maxloc minloc findloc";
        if call.name == "dot_product" {
            return self.dot_product(call.at(0).clone(), call.at(1).clone()).map(Some);
        }
        if !known.split(' ').any(|name| name == call.name) {
            return Ok(None);
        }
        // Without a `dim`, the later arguments move up by one.
        let (mut call, first) = (call.clone(), 1 + usize::from(call.name == "findloc"));
        if call.optional(first).is_some_and(|dim| dim.ty.is_logical()) && call.arguments.len() > first + 1 {
            call.arguments.swap(first, first + 1);
        }
        let masked = Masked {
            array: call.at(0).clone(),
            mask: call.optional(first + 1).map(|mask| self.optional_mask(mask)).transpose()?,
        };
        let rank = masked.array.rank();
        if rank == 0 || masked.array.ty == Ty::Character && call.name != "findloc" {
            return self.unsuitable(&call);
        }
        let Some(axis) = call.optional(first).map(|dim| self.axis(dim, rank)).transpose()? else {
            return self.reduce_whole(&call, &masked).map(Some);
        };
        let mut extents = self.extents(&masked.array)?;
        extents.remove(axis);
        let mut result = Value::computed(Ty::Any, extents, move |builder, at| {
            let mask = masked.mask.as_ref().map(|mask| line(builder, mask, axis, at)).transpose()?;
            let result =
                builder.reduce_whole(&call, &Masked { array: line(builder, &masked.array, axis, at)?, mask })?;
            builder.element(&result, &[Expr::index(1)])
        });
        if let (1, crate::translate::value::Form::Computed { element, .. }) = (rank, &result.form) {
            return element(self, &[]).map(Some);
        }
        result.ty = self.sample(&result)?.0.ty;
        Ok(Some(result))
    }

    /// A mask that is an absent dummy lets everything by.
    fn optional_mask(&mut self, mask: &Value) -> Result<Value> {
        self.operation(&Operator::Or, vec![self.logical_value(!mask.presence()), mask.clone()])
    }

    fn reduce_whole(&mut self, call: &Call, masked: &Masked) -> Result<Value> {
        if call.name == "findloc" {
            return self.location(call, masked, call.at(1), call.optional(5));
        }
        let ty = masked.array.ty;
        let computed = self.computed_type(ty)?;
        let is_ordered = matches!(ty, Ty::Integer(_) | Ty::Real(_));
        let (op, start) = match call.name {
            "sum" if ty.is_numeric() => (BinaryOp::Add, number(&computed, 0)),
            "product" if ty.is_numeric() => (BinaryOp::Multiply, number(&computed, 1)),
            "maxval" if computed.is_float() => return self.extreme_real(call.name, masked, BinaryOp::Max),
            "minval" if computed.is_float() => return self.extreme_real(call.name, masked, BinaryOp::Min),
            "maxval" if is_ordered => (BinaryOp::Max, worst(BinaryOp::Max, &computed)),
            "minval" if is_ordered => (BinaryOp::Min, worst(BinaryOp::Min, &computed)),
            "iall" if ty.is_integer() => (BinaryOp::BitAnd, number(&computed, -1)),
            "iany" if ty.is_integer() => (BinaryOp::BitOr, number(&computed, 0)),
            "iparity" if ty.is_integer() => (BinaryOp::BitXor, number(&computed, 0)),
            "all" if ty.is_logical() => (BinaryOp::BitAnd, Expr::bool(true)),
            "any" if ty.is_logical() => (BinaryOp::BitOr, Expr::bool(false)),
            "parity" if ty.is_logical() => (BinaryOp::BitXor, Expr::bool(false)),
            "count" if ty.is_logical() => {
                let ty = self.integer_result(call)?;
                let zero = number(&self.computed_type(ty)?, 0);
                return Ok(Value::scalar(
                    ty,
                    self.accumulate(call.name, masked, BinaryOp::Add, zero, &|b, element, _| b.load(element))?,
                ));
            }
            "norm2" if matches!(ty, Ty::Real(_)) => return self.norm(masked),
            "maxloc" | "minloc" if is_ordered && call.optional(4).is_none() => return self.first_extreme(call, masked),
            "maxloc" | "minloc" if is_ordered => return self.extreme_location(call, masked),
            _ => return self.unsuitable(call),
        };
        // Logicals are combined as integers, which every target can reduce.
        let start = if ty.is_logical() { start.convert(Type::I32) } else { start };
        let total = self.accumulate(call.name, masked, op, start, &|builder, element, _| builder.load(element))?;
        Ok(Value::scalar(ty, total.convert(computed)))
    }

    /// Combines `term` of each element that counts.
    fn accumulate(&mut self, name: &str, masked: &Masked, op: BinaryOp, start: Expr, term: Term) -> Result<Expr> {
        let term = |builder: &mut Builder, element: &Value, at: &[Expr]| Ok([term(builder, element, at)?]);
        self.accumulate_several(name, masked, op, [start], &term).map(|[total]| total)
    }

    /// The same for several totals, in one pass over the array.
    fn accumulate_several<const N: usize>(
        &mut self,
        name: &str,
        masked: &Masked,
        op: BinaryOp,
        starts: [Expr; N],
        terms: Term<[Expr; N]>,
    ) -> Result<[Expr; N]> {
        let totals = starts.map(|start| self.initialised(&format!(".{name}"), start));
        self.each_that_counts(masked, &|builder, element, at| {
            for (total, term) in totals.iter().zip(terms(builder, element, at)?) {
                builder.store(total.clone(), total.clone().load().with(op, term.convert(total.ty.clone())));
            }
            Ok(())
        })?;
        Ok(totals.map(Place::load))
    }

    fn each_that_counts(&mut self, masked: &Masked, visit: Term<()>) -> Result<()> {
        self.each(&self.extents(&masked.array)?, |builder, at| {
            let mask = masked.mask.as_ref().map(|mask| builder.element(mask, at)).transpose()?;
            let counts = mask.map_or(Ok(Expr::bool(true)), |mask| builder.load_condition(&mask))?;
            builder.when(counts, |builder| {
                let element = builder.element(&masked.array, at)?;
                visit(builder, &element, at)
            })
        })
    }

    /// NaNs are passed over unless there is nothing else, so the extreme starts as one. Under a mask it could then not tell
    /// NaNs from no elements, so a second total ranks what was seen. It is real too, since LLVM vectorises `fmax` only
    /// beside its like.
    fn extreme_real(&mut self, name: &str, masked: &Masked, op: BinaryOp) -> Result<Value> {
        let ty = self.computed_type(masked.array.ty)?;
        if masked.mask.is_none() {
            let has_elements =
                all(self.extents(&masked.array)?.iter().map(|extent| against(extent, BinaryOp::Greater, 0)));
            let start = Expr::select(has_elements, Expr::float(ty.clone(), f64::NAN), worst(op, &ty));
            let extreme = self.accumulate(name, masked, op, start, &|builder, element, _| builder.load(element))?;
            return Ok(Value::scalar(masked.array.ty, extreme));
        }
        let [nothing, nan, a_number] =
            [0, 1, 2].map(|rank| number(&ty, if op == BinaryOp::Max { rank } else { -rank }));
        let starts = [identity(op, &ty), nothing.clone()];
        let [extreme, seen] = self.accumulate_several(name, masked, op, starts, &|builder, element, _| {
            let value = builder.initialised(".element", builder.load(element)?).load();
            Ok([value.clone(), Expr::select(equal(value.clone(), value), a_number.clone(), nan.clone())])
        })?;
        let otherwise = Expr::select(equal(seen.clone(), nothing), worst(op, &ty), Expr::float(ty, f64::NAN));
        Ok(Value::scalar(masked.array.ty, Expr::select(equal(seen, a_number), extreme, otherwise)))
    }

    /// Sums in double precision, where the squares of single-precision values cannot overflow.
    fn norm(&mut self, masked: &Masked) -> Result<Value> {
        let ty = masked.array.ty;
        if ty.kind() >= 8 {
            return self.scaled_norm(masked);
        }
        let squares =
            self.accumulate("norm2", masked, BinaryOp::Add, number(&Type::F64, 0), &|builder, element, _| {
                let value = builder.load_as(element, Ty::Real(8))?;
                let value = builder.share(value);
                Ok(value.clone() * value)
            })?;
        Ok(Value::scalar(ty, Expr::math(Math::Sqrt, vec![squares]).convert(self.computed_type(ty)?)))
    }

    /// Also sums the squares of the values scaled down, which serve where the plain sum overflows.
    fn scaled_norm(&mut self, masked: &Masked) -> Result<Value> {
        let (ty, float) = (self.computed_type(masked.array.ty)?, masked.array.ty.float());
        let (zero, scale) =
            (number(&ty, 0), Expr::real(float, Real::from(1.0).scale(-float.max_exponent() * 75 / 128)));
        let totals =
            self.accumulate_several("norm2", masked, BinaryOp::Add, [zero.clone(), zero], &|b, element, _| {
                let value = b.initialised(".element", b.load(element)?).load();
                Ok([value.clone(), value * scale.clone()].map(|value| value.clone() * value))
            })?;
        let [plain, scaled] = totals.map(|squares| Expr::math(Math::Sqrt, vec![squares]));
        let overflows = equal(plain.clone(), Expr::float(ty, f64::INFINITY));
        Ok(Value::scalar(masked.array.ty, Expr::select(overflows, scaled / scale, plain)))
    }

    /// One search. It finds nothing if no element beats the identity, and for that case it also keeps `location`'s key.
    fn first_extreme(&mut self, call: &Call, masked: &Masked) -> Result<Value> {
        let (op, beats) =
            if call.name == "maxloc" { (BinaryOp::Max, BinaryOp::Greater) } else { (BinaryOp::Min, BinaryOp::Less) };
        let (start, extents) = (identity(op, &self.computed_type(masked.array.ty)?), self.extents(&masked.array)?);
        let [best, place, key] = [start.clone(), Expr::index(0), Expr::index(i64::MAX)]
            .map(|first| self.initialised(&format!(".{}", call.name), first));
        self.each_that_counts(masked, &|builder, element, at| {
            let (value, position) =
                (builder.initialised(".element", builder.load(element)?).load(), linear_position(&extents, at));
            builder.when(value.clone().with(beats, best.clone().load()), |builder| {
                builder.store(best.clone(), value.clone());
                builder.store(place.clone(), position.clone());
                Ok(())
            })?;
            let own = Expr::select(equal(value, start.clone()), position.clone(), position + UNMATCHED);
            builder.store(key.clone(), key.clone().load().with(BinaryOp::Min, own));
            Ok(())
        })?;
        let found = Expr::select(against(&place.clone().load(), BinaryOp::Greater, 0), place.load(), key.load());
        self.subscripts_of_key(call, &extents, found, Expr::bool(false))
    }

    /// Under `back`, two reductions: for the value, and then for its position.
    fn extreme_location(&mut self, call: &Call, masked: &Masked) -> Result<Value> {
        let (ty, mut masked) = (masked.array.ty, masked.clone());
        // Computed twice, an element might be rounded differently and no longer equal itself.
        if let (Ty::Real(_), (element, _)) = (ty, self.sample(&masked.array)?)
            && element.object().is_none()
        {
            masked.array = self.copy(&masked.array)?.into();
        }
        let op = if call.name == "maxloc" { BinaryOp::Max } else { BinaryOp::Min };
        let start = identity(op, &self.computed_type(ty)?);
        let best = self.accumulate(call.name, &masked, op, start, &|builder, element, _| builder.load(element))?;
        self.location(call, &masked, &Value::scalar(ty, best), call.optional(4))
    }

    /// The least of one key for each element: its position if it matches, negated under `back`. Among nothing but NaNs
    /// `maxloc` and `minloc` give the first, so there the other elements have keys too, above those of all matches.
    fn location(&mut self, call: &Call, masked: &Masked, wanted: &Value, back: Option<&Value>) -> Result<Value> {
        let takes_any = call.name != "findloc" && matches!(wanted.ty, Ty::Real(_));
        let (extents, nowhere) = (self.extents(&masked.array)?, Expr::index(i64::MAX));
        let back = self.load_or(back, self.default_logical(), Expr::bool(false))?;
        let same = if wanted.ty.is_logical() { Operator::Equivalent } else { Operator::Equal };
        let found = self.accumulate(call.name, masked, BinaryOp::Min, nowhere.clone(), &|builder, element, at| {
            let matches = builder.scalar_binary(&same, element, wanted)?;
            let position = linear_position(&extents, at);
            let otherwise = if takes_any { position.clone() + UNMATCHED } else { nowhere.clone() };
            Ok(Expr::select(builder.load(&matches)?, directed(&back, position), otherwise))
        })?;
        self.subscripts_of_key(call, &extents, found, back)
    }

    fn subscripts_of_key(&mut self, call: &Call, extents: &[Expr], found: Expr, back: Expr) -> Result<Value> {
        let ty = self.integer_result(call)?;
        let (missing, computed) = (against(&found, BinaryOp::Equal, i64::MAX), self.computed_type(ty)?);
        let subscript = |position| Expr::select(missing.clone(), Expr::index(0), position).convert(computed.clone());
        let is_unmatched =
            Expr::bool(call.name != "findloc").with(BinaryOp::And, against(&found, BinaryOp::Greater, UNMATCHED));
        let position = Expr::select(is_unmatched, found.clone() - UNMATCHED, directed(&back, found));
        Ok(Value::vector(ty, positions(extents, position).into_iter().map(subscript).collect()))
    }

    fn dot_product(&mut self, left: Value, right: Value) -> Result<Value> {
        let conjugate = |builder: &mut Builder, z: &[Value]| {
            Ok(Value::scalar(z[0].ty, Expr::unary(UnaryOp::Conjugate, builder.load(&z[0])?)))
        };
        let left = if matches!(left.ty, Ty::Complex(_)) { self.map(vec![left], conjugate)? } else { left };
        self.inner_product(left, right)
    }

    pub(super) fn inner_product(&mut self, left: Value, right: Value) -> Result<Value> {
        let (operator, name) = if left.ty.is_logical() { (Operator::And, "any") } else { (Operator::Times, "sum") };
        let array = self.operation(&operator, vec![left, right])?;
        self.reduce_whole(&Call { name, arguments: Vec::new(), kind: None }, &Masked { array, mask: None })
    }

    /// The line of a matrix along `axis` at the position `at` of the other axis, or a vector itself.
    pub(super) fn matrix_line(&self, matrix: &Value, axis: usize, at: &Expr) -> Result<Value> {
        if matrix.rank() == 1 { Ok(matrix.clone()) } else { line(self, matrix, axis, std::slice::from_ref(at)) }
    }
}
