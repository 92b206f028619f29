//! The initial values that `data` statements give. Only a device procedure's own variables need them.

use super::evaluate::{MOST_ELEMENTS, not_constant};
use super::{Constant, Context, Result, Scalar, Ty, fail};
use crate::symbols::SymbolId;
use crate::tree::{Expr, ExprKind};
use acc_source::Span;

impl Context<'_> {
    /// Elements that no statement sets are zero, as they are in gfortran's static storage.
    pub(super) fn data_value(&self, symbol: SymbolId) -> Result<Constant> {
        let (variable, span) = self.semantics.declared_variable(symbol)?;
        let (ty, name) = (self.semantics.type_of(symbol)?, &self.semantics.symbols.symbols[symbol].name);
        let mut elements = vec![zero(ty); element_count(&self.constant_bounds(variable, span)?, span)?];
        let may_set = |object: &Expr| object.mentions(name) || matches!(object.kind, ExprKind::Unparsed(_));
        let sets = &self.semantics.symbols.scopes[self.scope].data;
        for set in sets.iter().filter(|set| set.objects.iter().any(may_set)) {
            let mut objects = Vec::new();
            self.clone().unroll(&set.objects, &mut |context, object| {
                let (owner, positions) = context.elements_of(object)?;
                objects.extend(positions.into_iter().map(|position| (owner, position)));
                Ok(())
            })?;
            let values = self.gather(&set.values, ty)?;
            for ((_, position), value) in objects.into_iter().zip(values).filter(|((owner, _), _)| *owner == symbol) {
                elements[position] = value.as_scalar().and_then(|value| value.convert(ty));
            }
        }
        match elements.into_iter().collect() {
            Some(elements) => Ok(Constant::vector(ty, elements)),
            None => fail(span, format!("the initial value of '{name}' does not suit its declaration")),
        }
    }

    /// The variable that a name, an element or a section belongs to, and the positions from 0 of its elements.
    pub(super) fn elements_of(&self, object: &Expr) -> Result<(SymbolId, Vec<usize>)> {
        let (whole, subscripts) = match &object.kind {
            ExprKind::Apply(array, subscripts) => (&**array, Some(subscripts)),
            _ => (object, None),
        };
        let symbol = self.lookup(whole.as_name().ok_or_else(|| not_constant(object))?, &object.span)?;
        let bounds = self.constant_bounds(self.semantics.declared_variable(symbol)?.0, &object.span)?;
        let positions = match subscripts {
            Some(subscripts) => self.positions(&bounds, subscripts)?.ok_or_else(|| not_constant(object))?.0,
            None => (0..element_count(&bounds, &object.span)?).collect(),
        };
        Ok((symbol, positions))
    }
}

fn element_count(bounds: &[(i64, i64)], span: &Span) -> Result<usize> {
    match bounds.iter().fold(1_usize, |count, &(_, extent)| count.saturating_mul(extent as usize)) {
        count @ ..=MOST_ELEMENTS => Ok(count),
        _ => fail(span, "this array is too large to be initialised in device code"),
    }
}

fn zero(ty: Ty) -> Option<Scalar> {
    match ty {
        Ty::Logical(_) => Some(Scalar::Logical(false)),
        Ty::Character => Some(Scalar::Character(Vec::new())),
        _ => Scalar::Integer(0).convert(ty),
    }
}
