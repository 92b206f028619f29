//! Which of the host's statements may see an array of numbers. Descriptors never lie in one. Nor do scalars and the
//! scalar components of records, unless they are associated with other storage.

use crate::semantics::{Context, Ty};
use crate::symbols::{Intent, Procedure, ScopeId, SymbolId, SymbolKind, Symbols, Variable};
use crate::tree::{Argument, Expr, ExprKind, Operator, StatementKind};
use acc_ir::Observer;
use std::collections::{HashMap, HashSet};

pub type Seen = Result<(), Observer>;

/// They look at a descriptor, or at nothing.
const INQUIRIES: [&str; 12] = [
    "size",
    "lbound",
    "ubound",
    "allocated",
    "associated",
    "present",
    "kind",
    "epsilon",
    "huge",
    "tiny",
    "len",
    "null",
];

/// They may make an array from scalars or descriptors.
const ARRAY_MAKERS: [&str; 5] = ["spread", "transfer", "shape", "lbound", "ubound"];

pub struct Examiner<'a> {
    pub context: Context<'a>,
    pub symbols: &'a Symbols,
    pub scope: ScopeId,
    /// The number of each procedure that the file defines, by its scope.
    pub procedures: &'a HashMap<ScopeId, usize>,
    /// See `Semantics::members_under_arrays`.
    pub under_arrays: &'a HashSet<SymbolId>,
    pub calls: Vec<usize>,
}

fn access(expr: &Expr) -> Observer {
    expr.root_name().map_or(Observer::Other, |name| Observer::Access(name.to_owned()))
}

impl<'a> Examiner<'a> {
    /// What the statement does apart from its bodies.
    pub fn statement(&mut self, kind: &StatementKind) -> Seen {
        use StatementKind::*;
        match kind {
            Assign { target, value } => self.operation("=").and_then(|()| self.values([target, value])),
            PointerAssign { target, value } => self.address(target).and_then(|()| self.address(value)),
            Call { procedure, arguments } => self.call(procedure, arguments),
            If(arms) => self.values(arms.iter().flat_map(|arm| &arm.condition)),
            Do { control, .. } => self.values([&control.first, &control.last].into_iter().chain(&control.step)),
            While { condition: value, .. } | Stop { code: value, .. } => self.values(value),
            SelectCase { value, .. } | ArithmeticIf { value, .. } | ComputedGoto { value, .. } => self.value(value),
            Print { advance, unit, format, items } => {
                self.values([advance, unit, format].into_iter().flatten().chain(items))
            }
            Exit(_) | Cycle(_) | Goto(_) | Continue | Return => Ok(()),
            Directive { .. } => Err(Observer::Directive),
            _ => Err(Observer::Other),
        }
    }

    pub fn values<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Seen {
        values.into_iter().try_for_each(|value| self.value(value))
    }

    fn value(&mut self, expr: &Expr) -> Seen {
        use ExprKind::*;
        match &expr.kind {
            Name(_) | Component(..) => {
                let (variable, ty) = self.context.designated(expr).ok_or_else(|| access(expr))?;
                let is_plain = !matches!(ty, Ty::Derived(_) | Ty::Any) && !variable.attributes.pointer;
                if is_plain || variable.attributes.parameter { self.scalar(expr) } else { Err(access(expr)) }
            }
            Apply(base, arguments) => self.application(expr, base, arguments),
            Unary(Operator::Defined(name), _) | Binary(Operator::Defined(name), ..) => {
                Err(Observer::Call(name.clone()))
            }
            Unary(operator, _) | Binary(operator, ..) => {
                self.operation(operator.spelling()).and_then(|()| self.values(expr.children()))
            }
            Array { .. } | ImpliedDo { .. } | Unparsed(_) => Err(Observer::Other),
            _ => self.values(expr.children()),
        }
    }

    /// An operator, or `=`, is a call if the program may have defined it for scalars of the intrinsic types.
    fn operation(&self, spelling: &str) -> Seen {
        let is_plain = |dummy: &SymbolId| {
            self.symbols.variable(*dummy).is_some_and(|variable| variable.shape.is_scalar())
                && !matches!(self.context.semantics.type_of(*dummy), Ok(Ty::Derived(_)))
        };
        let generics =
            self.symbols.chain(self.scope).filter_map(|scope| self.symbols.scopes[scope].names.get(spelling));
        let mut specifics = generics.flat_map(|generic| match &self.symbols.symbols[*generic].kind {
            SymbolKind::Generic { specifics, .. } => &specifics[..],
            _ => &[],
        });
        let may_fit = |specific: &&SymbolId| {
            self.symbols.procedure(**specific).is_none_or(|procedure| procedure.dummies.iter().all(is_plain))
        };
        specifics.find(may_fit).map_or(Ok(()), |found| Err(Observer::Call(self.symbols.symbols[*found].name.clone())))
    }

    /// Whether a scalar of this type has the layout of an array's elements.
    fn could_be_elements(&self, ty: Ty) -> bool {
        let Ty::Derived(derived) = ty else { return true };
        self.context.semantics.layout(derived, &self.symbols.symbols[derived].span).ok().is_none_or(|layout| {
            let has = |test: fn(Ty) -> bool| layout.fields.iter().any(|field| test(field.ty));
            let is_mixed = has(Ty::is_integer) && has(|ty| matches!(ty, Ty::Real(_)));
            !is_mixed && !layout.fields.iter().any(|field| field.variable.is_indirect())
        })
    }

    /// A scalar that no array of numbers can hold.
    fn scalar(&mut self, designator: &Expr) -> Seen {
        let (variable, ty) = self.context.designated(designator).ok_or_else(|| access(designator))?;
        let attributes = variable.attributes;
        let is_foreign = attributes.dummy && !attributes.value || attributes.in_common || matches!(ty, Ty::Derived(_));
        let symbol = designator.as_name().and_then(|name| self.symbols.lookup(self.scope, name));
        let may_be_element = (attributes.pointer || attributes.target && is_foreign) && self.could_be_elements(ty)
            || symbol.is_some_and(|symbol| self.under_arrays.contains(&symbol));
        let is_shared = attributes.equivalenced || attributes.volatile || attributes.external || may_be_element;
        match &designator.kind {
            _ if is_shared || !variable.shape.is_scalar() && !attributes.parameter => Err(access(designator)),
            ExprKind::Name(_) => Ok(()),
            ExprKind::Component(record, _) => self.scalar(record),
            _ => Err(access(designator)),
        }
    }

    fn application(&mut self, whole: &Expr, base: &Expr, arguments: &[Argument]) -> Seen {
        let operands = arguments.iter().map(|argument| &argument.value);
        if let Some(intrinsic) = base.as_name().and_then(|name| self.context.intrinsic(name)) {
            return match INQUIRIES.contains(&intrinsic.name) {
                _ if self.is_generic(base) => self.call(base, arguments),
                true => {
                    operands.into_iter().try_for_each(|operand| self.address(operand).or_else(|_| self.value(operand)))
                }
                false => self.values(operands),
            };
        }
        match self.context.designated(base) {
            Some((variable, _)) if variable.attributes.parameter => self.values(operands),
            Some((variable, Ty::Character)) if variable.shape.is_scalar() && self.callee(base).is_none() => {
                self.scalar(base).and_then(|()| self.values(operands))
            }
            Some((variable, _)) if !variable.shape.is_scalar() => Err(access(whole)),
            _ if self.returns_pointer(base) => Err(access(whole)),
            _ => self.call(base, arguments),
        }
    }

    /// It is the caller that then touches the target.
    fn returns_pointer(&self, function: &Expr) -> bool {
        let result = self.callee(function).and_then(|(callee, _)| self.symbols.variable(callee.result?));
        result.is_some_and(|result| result.attributes.pointer)
    }

    fn is_generic(&self, name: &Expr) -> bool {
        let symbol = name.as_name().and_then(|name| self.symbols.lookup(self.scope, name));
        symbol.is_some_and(|symbol| matches!(self.symbols.symbols[symbol].kind, SymbolKind::Generic { .. }))
    }

    /// What is read to find a variable, or a section of it.
    fn address(&mut self, designator: &Expr) -> Seen {
        match &designator.kind {
            ExprKind::Apply(base, _) if base.as_name() == Some("null") => Ok(()),
            _ if self.context.designated(designator).is_none() => Err(access(designator)),
            ExprKind::Name(_) => Ok(()),
            ExprKind::Component(record, _) => self.address(record),
            ExprKind::Apply(base, subscripts)
                if self.context.designated(base).is_some_and(|(array, _)| array.rank() > 0) =>
            {
                self.address(base).and_then(|()| self.values(subscripts.iter().map(|subscript| &subscript.value)))
            }
            _ => Err(access(designator)),
        }
    }

    /// The procedure of this file that a name calls, and its number.
    fn callee(&self, name: &Expr) -> Option<(&'a Procedure, usize)> {
        let (symbols, name) = (self.symbols, name.as_name()?);
        let defined = |symbol: SymbolId| {
            let procedure = symbols.procedure(symbol)?;
            Some((procedure, *self.procedures.get(&procedure.scope)?))
        };
        let external = || defined(*symbols.externals.get(name)?);
        let Some(symbol) = symbols.lookup(self.scope, name) else {
            return external().filter(|_| self.context.incomplete().is_none());
        };
        match symbols.variable(symbol) {
            Some(Variable { attributes, shape, .. }) => {
                external().filter(|_| shape.is_scalar() && !attributes.dummy && !attributes.pointer)
            }
            None => defined(symbol),
        }
    }

    fn call(&mut self, procedure: &Expr, arguments: &[Argument]) -> Seen {
        let opaque = || match &procedure.kind {
            ExprKind::Name(name) | ExprKind::Component(_, name) => Observer::Call(name.clone()),
            _ => Observer::Other,
        };
        let (callee, number) = self.callee(procedure).ok_or_else(opaque)?;
        for (position, Argument { keyword, value }) in arguments.iter().enumerate() {
            let is_it = |&(at, dummy): &(usize, &SymbolId)| {
                keyword.as_ref().map_or(at == position, |keyword| self.symbols.symbols[*dummy].name == *keyword)
            };
            let (_, dummy) = callee.dummies.iter().enumerate().find(is_it).ok_or_else(opaque)?;
            self.argument(value, self.symbols.variable(*dummy).ok_or_else(opaque)?)?;
        }
        self.calls.push(number);
        Ok(())
    }

    /// gfortran copies a section that has a vector subscript, and one of a named constant.
    fn is_gathered(&self, actual: &Expr) -> bool {
        let ExprKind::Apply(base, subscripts) = &actual.kind else { return false };
        let is_table = |part: &Expr| {
            self.context.designated(part).is_some_and(|(table, _)| table.attributes.parameter && table.rank() > 0)
        };
        let mut is_gathered = is_table(base);
        for subscript in subscripts.iter().filter(|subscript| !matches!(subscript.value.kind, ExprKind::Range { .. })) {
            subscript.value.walk(&mut |part| {
                is_gathered |= is_table(part) || part.as_name().is_some_and(|name| ARRAY_MAKERS.contains(&name))
            });
        }
        is_gathered
    }

    /// gfortran packs an array that may be strided, unless the dummy takes strides too.
    fn argument(&mut self, actual: &Expr, dummy: &Variable) -> Seen {
        let found = self.context.designated(actual);
        if dummy.shape.is_scalar() {
            let is_record = matches!(found, Some((_, Ty::Derived(_))))
                && !dummy.attributes.value
                && dummy.intent != Some(Intent::Out);
            return if is_record { self.scalar(actual) } else { self.value(actual) };
        }
        let (variable, ty) = found.ok_or_else(|| access(actual))?;
        let whole = if let ExprKind::Apply(base, _) = &actual.kind { base } else { actual };
        let is_packed =
            !dummy.may_be_strided() && (variable.may_be_strided() || matches!(actual.kind, ExprKind::Apply(..)));
        if is_packed || self.is_gathered(actual) || matches!(ty, Ty::Derived(_) | Ty::Any) || variable.rank() == 0 {
            return Err(access(actual));
        }
        if let ExprKind::Component(record, _) = &whole.kind {
            self.scalar(record)?;
        }
        self.address(actual)
    }
}
