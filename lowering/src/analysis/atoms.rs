//! Turns integer expressions into polynomials and conditions into facts, and back.
//!
//! Arithmetic is read as exact. For unsigned and narrowed types that is so in any subscript that stays inside its
//! array. Their comparisons and quotients say nothing once an operand has wrapped, which one made from data may do
//! at any time.

use super::context::Context;
use super::polynomial::*;
use super::storage::{Effects, Reads};
use crate::usage::may_trap;
use acc_ir::*;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// A larger constant in unsigned or narrowed arithmetic is there to make it wrap, as in a hash.
const EXACT_LIMIT: u64 = 1 << 24;
/// The same for a factor under a comparison or a quotient, where a wrap would show.
const FACTOR_LIMIT: u64 = 1 << 14;
const CASE_LIMIT: usize = 8;

#[derive(Debug)]
pub struct Meaning {
    pub expr: Expr,
    pub reads: Reads,
    pub is_evaluable: bool,
    /// What always holds of the atom and its operands.
    definition: OnceCell<Vec<Choice>>,
}

pub struct Atoms<'a> {
    context: &'a Context,
    meanings: RefCell<Vec<Rc<Meaning>>>,
    numbers: RefCell<HashMap<Expr, u32>>,
}

impl Meaning {
    pub fn definition(&self) -> &[Choice] {
        self.definition.get().map_or(&[], Vec::as_slice)
    }
}

impl<'a> Atoms<'a> {
    pub fn new(context: &'a Context) -> Self {
        Atoms { context, meanings: RefCell::default(), numbers: RefCell::default() }
    }

    pub fn meaning(&self, atom: Atom) -> Rc<Meaning> {
        self.meanings.borrow()[atom.number as usize].clone()
    }

    pub fn is_evaluable(&self, value: &Polynomial) -> bool {
        !value.any_atom(|atom| !self.meaning(atom).is_evaluable)
    }

    pub fn is_changed(&self, atom: Atom, effects: &Effects) -> bool {
        self.context.memory.changes(effects, &self.meaning(atom).reads)
    }

    pub fn atom(&self, expr: &Expr) -> Atom {
        if let Some(&number) = self.numbers.borrow().get(expr) {
            return Atom { number, primed: false };
        }
        let atom = Atom { number: self.meanings.borrow().len() as u32, primed: false };
        let (reads, is_evaluable) = (self.context.memory.reads(expr), self.context.is_evaluable(expr));
        let meaning = Rc::new(Meaning { expr: expr.clone(), reads, is_evaluable, definition: OnceCell::new() });
        self.meanings.borrow_mut().push(meaning.clone());
        self.numbers.borrow_mut().insert(expr.clone(), atom.number);
        let definition = self.define(&atom.into(), expr);
        meaning.definition.get_or_init(|| definition);
        atom
    }

    /// The atoms of the values, and those that their definitions mention in turn.
    pub fn closure<'p>(&self, values: impl IntoIterator<Item = &'p Polynomial>) -> Vec<Atom> {
        let mut seen = BTreeSet::new();
        let mut atoms: Vec<Atom> = values.into_iter().flat_map(Polynomial::atoms).filter(|a| seen.insert(*a)).collect();
        let mut next = 0;
        while let Some(meaning) = atoms.get(next).map(|atom| self.meaning(*atom)) {
            let operands = meaning.definition().iter().flat_map(facts_in).flat_map(Polynomial::atoms);
            atoms.extend(operands.filter(|atom| seen.insert(*atom)));
            next += 1;
        }
        atoms
    }

    pub fn definitions<'p>(&self, values: impl IntoIterator<Item = &'p Polynomial>) -> Vec<Choice> {
        self.closure(values).into_iter().flat_map(|atom| self.meaning(atom).definition().to_vec()).collect()
    }

    pub fn polynomial(&self, expr: &Expr) -> Polynomial {
        let value = self.take_apart(expr).filter(|value| value.is_modest() && !self.scales_huge_constant(value));
        value.unwrap_or_else(|| self.atom(expr).into())
    }

    /// A constant that is not modest is an atom. Its multiple would wrap in `expr`, and come back as an unrelated one.
    fn scales_huge_constant(&self, value: &Polynomial) -> bool {
        let is_constant = |atom: &Atom| self.meaning(*atom).expr.as_integer().is_some();
        value.terms().any(|(atoms, factor)| factor.abs() > 1 && matches!(&atoms[..], [atom] if is_constant(atom)))
    }

    fn take_apart(&self, expr: &Expr) -> Option<Polynomial> {
        let is_small = |value: &Polynomial| value.terms().all(|(_, factor)| factor.unsigned_abs() <= EXACT_LIMIT);
        let is_wide = expr.ty.size() >= 4;
        let value = match &expr.kind {
            ExprKind::Integer(value) => return Some((*value).into()),
            ExprKind::Load(_) if self.context.is_wide_stride(expr) => {
                return Some(self.atom(&as_signed(expr.clone())).into());
            }
            ExprKind::Convert(operand) if operand.ty.is_integer() && expr.ty.is_integer() => {
                let value = self.polynomial(operand);
                let is_recast_datum = operand.as_load().is_some() && self.may_overflow(expr);
                let is_own_value = value.degree() == 1 && self.is_recast_sum(expr) && self.context.is_evaluable(expr);
                let is_same = is_wide
                    && !is_recast_datum
                    && !is_own_value
                    && (operand.ty.size() <= expr.ty.size() || is_small(&value));
                return is_same.then_some(value);
            }
            _ if !is_wide || !expr.ty.is_integer() => return None,
            ExprKind::Unary(UnaryOp::Negate, operand) => -&self.polynomial(operand),
            ExprKind::Binary(op, left, right) => self.operate(*op, left, right)?,
            _ => return None,
        };
        (expr.ty.is_signed() || is_small(&value)).then_some(value)
    }

    fn operate(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Polynomial> {
        use BinaryOp::*;
        if !matches!(op, Add | Subtract | Multiply | ShiftLeft | ShiftRight | Divide | Remainder) {
            return None;
        }
        let (a, b) = (self.polynomial(left), self.polynomial(right));
        let power = b.as_constant().filter(|shift| (0..32).contains(shift)).map(|shift| 1 << shift);
        let is_exact = || self.is_exact(left) && self.is_exact(right);
        match op {
            Add => Some(&a + &b),
            Subtract => Some(&a - &b),
            Multiply => Some(&a * &b),
            ShiftLeft => Some(&a * power?),
            ShiftRight if is_exact() => Some(self.floor(&a, &power?.into())),
            Divide if is_exact() => Some(self.quotient(&a, &b)),
            Remainder if is_exact() => Some(&a - &(&b * &self.quotient(&a, &b))),
            _ => None,
        }
    }

    /// Whether the expression always equals its polynomial. A product of two 32-bit values may well be a hash.
    fn is_exact(&self, expr: &Expr) -> bool {
        let is_product = expr.ty == Type::U32 && self.polynomial(expr).degree() > 1;
        !is_product && !self.may_overflow(expr) && self.wraps(expr).is_empty()
    }

    /// Whether some step may leave its type's range where nothing known says when.
    fn may_overflow(&self, expr: &Expr) -> bool {
        let operands = exact_operands(expr);
        let is_large = |value: Polynomial| {
            value.terms().any(|(atoms, factor)| !atoms.is_empty() && factor.unsigned_abs() > FACTOR_LIMIT)
        };
        let is_at_risk = match &expr.kind {
            ExprKind::Convert(operand) => {
                !operand.ty.widens_to(&expr.ty) && (expr.ty.is_signed() || expr.ty.size() < operand.ty.size())
            }
            _ => !expr.ty.is_signed(),
        };
        let is_hashed = || expr.ty == Type::U32 && operands.len() == 2 && is_large(self.polynomial(expr));
        // A loop's ends are signed, so an index past 2^63 seems to lie below the constant that is taken from it.
        let is_huge = |operand: &&Expr| operand.as_integer().is_some_and(|value| !Polynomial::from(value).is_modest());
        let may_wrap = || self.reads_data(expr) || operands.iter().any(is_huge);
        !operands.is_empty() && is_at_risk && (may_wrap() || is_hashed() || self.is_recast_sum(expr))
            || operands.iter().any(|operand| self.may_overflow(operand))
    }

    /// As in `(int)(a - b)` on unsigned values, which is how a program lets a signed sum wrap.
    fn is_recast_sum(&self, expr: &Expr) -> bool {
        let ExprKind::Convert(sum) = &expr.kind else { return false };
        let is_recast = expr.ty == Type::I32 && sum.ty == Type::U32;
        is_recast && self.polynomial(sum).terms().filter(|(atoms, _)| !atoms.is_empty()).count() > 1
    }

    /// Indices, and what the host knows, are taken to be sizes and positions.
    fn reads_data(&self, expr: &Expr) -> bool {
        let is_index =
            |expr: &Expr| expr.as_variable().is_some_and(|variable| self.context.indices.contains(&variable));
        expr.any(&mut |expr| expr.as_load().is_some() && !is_index(expr) && !self.context.is_evaluable(expr))
    }

    /// The facts that say that the expression, or a part of it that was then widened, has wrapped below zero.
    fn wraps(&self, expr: &Expr) -> Vec<Polynomial> {
        let mut facts = Vec::from_iter(self.wrapped(expr));
        let mut waiting = vec![expr];
        while let Some(outer) = waiting.pop() {
            let operands = exact_operands(outer);
            let widened = operands.iter().filter(|operand| operand.ty.size() < outer.ty.size());
            facts.extend(widened.filter_map(|operand| self.wrapped(operand)));
            waiting.extend(operands);
        }
        facts
    }

    fn wrapped(&self, expr: &Expr) -> Option<Polynomial> {
        if expr.ty.is_signed() || !expr.ty.is_integer() {
            return None;
        }
        let value = self.polynomial(expr);
        let may_be_negative = value.terms().any(|(_, factor)| factor < 0)
            || value.any_atom(|atom| self.meaning(atom).expr.ty.is_signed());
        may_be_negative.then(|| negated(&value))
    }

    /// Rounded towards zero.
    pub fn quotient(&self, dividend: &Polynomial, divisor: &Polynomial) -> Polynomial {
        match dividend.divide(divisor) {
            (quotient, remainder) if remainder.is_zero() && divisor.as_constant().is_some() => quotient,
            _ => self.constant_or_atom(&(self.expr(dividend) / self.expr(divisor))),
        }
    }

    /// Rounded down, for a positive divisor.
    pub fn floor(&self, dividend: &Polynomial, divisor: &Polynomial) -> Polynomial {
        let (quotient, remainder) = dividend.divide(divisor);
        let rest = self.expr(&remainder);
        let rounded = match divisor.as_constant() {
            _ if remainder.is_zero() => rest,
            Some(power) if power.count_ones() == 1 => {
                rest.with(BinaryOp::ShiftRight, Expr::index(power.trailing_zeros().into()))
            }
            _ => {
                let is_negative = rest.clone().with(BinaryOp::Less, Expr::index(0));
                Expr::select(is_negative, self.expr(&(&(&remainder - divisor) + 1)), rest) / self.expr(divisor)
            }
        };
        &quotient + &self.constant_or_atom(&rounded)
    }

    fn constant_or_atom(&self, expr: &Expr) -> Polynomial {
        expr.as_integer().map_or_else(|| self.atom(expr).into(), Polynomial::from)
    }

    /// Unsigned data may hold -1, and give 0 when 1 is added. Only a comparison shows that it is a small number.
    fn may_stand_for_negative(&self, expr: &Expr) -> bool {
        let is_index = expr.as_variable().is_some_and(|variable| self.context.indices.contains(&variable));
        matches!(expr.ty, Type::U32 | Type::U64) && expr.as_load().is_some() && !is_index && self.reads_data(expr)
    }

    fn define(&self, atom: &Polynomial, expr: &Expr) -> Vec<Choice> {
        // Such an index is bounded by its loop. A second bound of zero would be evaluated wrongly past 2^63.
        let is_bounded = |own| self.context.indices.contains(&own) && !self.context.start_at_data.contains(&own);
        let is_wide_index = expr.ty == Type::U64 && expr.as_variable().is_some_and(is_bounded);
        let mut facts =
            if is_wide_index || self.may_stand_for_negative(expr) { Vec::new() } else { range_of_type(atom, &expr.ty) };
        match &expr.kind {
            _ if !expr.ty.is_integer() => {}
            ExprKind::Binary(op, left, right) => facts.extend(self.define_operation(atom, *op, left, right)),
            ExprKind::Unary(UnaryOp::Abs, operand) if expr.ty.is_signed() && self.is_exact(operand) => {
                let value = self.polynomial(operand);
                facts.extend(extreme(atom, &value, &-&value, 1));
            }
            ExprKind::Select(condition, then, otherwise)
                if expr.ty.is_signed()
                    && !has_guarded_division(condition)
                    && [then, otherwise].iter().all(|arm| self.is_exact(arm) && !arm.any(&mut may_trap)) =>
            {
                let arm = |truth, value: &Expr| {
                    cases_of(
                        self.condition(condition, truth)
                            .into_iter()
                            .chain([vec![equal(atom, &self.polynomial(value))]]),
                    )
                };
                facts.push([arm(true, then), arm(false, otherwise)].concat());
            }
            _ => {}
        }
        facts
    }

    fn define_operation(&self, atom: &Polynomial, op: BinaryOp, left: &Expr, right: &Expr) -> Vec<Choice> {
        let (a, b) = (self.polynomial(left), self.polynomial(right));
        let is_exact = self.is_exact(left) && self.is_exact(right) && left.ty.size() >= 4;
        match (op, b.as_constant()) {
            (BinaryOp::Min, _) if is_exact => extreme(atom, &a, &b, -1),
            (BinaryOp::Max, _) if is_exact => extreme(atom, &a, &b, 1),
            (BinaryOp::Divide, _) if is_exact => vec![division_cases(atom, &a, &b)],
            (BinaryOp::ShiftRight, Some(shift @ 0..32)) if is_exact => {
                let rest = &a - &(atom * (1 << shift));
                vec![vec![vec![below(&rest, &(1 << shift).into()), rest]]]
            }
            (BinaryOp::Remainder, _) if !left.ty.is_signed() => {
                vec![vec![vec![below(atom, &b)], vec![negated(&b)]]]
            }
            (BinaryOp::BitAnd, Some(mask @ 0..)) if is_exact && (mask + 1).count_ones() == 1 && mask < 1 << 31 => {
                vec![vec![equal(atom, &(&a - &(&self.floor(&a, &(mask + 1).into()) * (mask + 1))))]]
            }
            (BinaryOp::BitAnd, Some(0..)) => vec![vec![vec![atom.clone(), at_most(atom, &b)]]],
            _ => Vec::new(),
        }
    }

    /// One choice that holds whenever the condition has this truth.
    pub fn cases(&self, expr: &Expr, truth: bool) -> Choice {
        let choices = self.condition(expr, truth);
        // What is left out must not make the rest look as if it were all that decides.
        let is_long = choices.iter().map(Vec::len).fold(1, usize::saturating_mul) > CASE_LIMIT;
        cases_of(choices.into_iter().chain(is_long.then(|| self.opaque(expr, truth))))
    }

    fn opaque(&self, condition: &Expr, truth: bool) -> Choice {
        let atom = Polynomial::from(self.atom(condition));
        certain(if truth { &atom + -1 } else { -&atom })
    }

    /// Facts that hold whenever the condition has this truth.
    pub fn condition(&self, expr: &Expr, truth: bool) -> Vec<Choice> {
        use BinaryOp::*;
        let is_number = |operand: &Expr| operand.ty.is_integer();
        match &expr.kind {
            ExprKind::Integer(value) => {
                if (*value != 0) == truth {
                    Vec::new()
                } else {
                    vec![certain((-1).into())]
                }
            }
            ExprKind::Unary(UnaryOp::Not, operand) => self.condition(operand, !truth),
            ExprKind::Binary(op @ (And | Or | BitAnd | BitOr), left, right) => {
                match matches!(op, And | BitAnd) == truth {
                    true => [self.condition(left, truth), self.condition(right, truth)].concat(),
                    // A quotient's definition says that its divisor is not zero, which the left side may be testing.
                    false => {
                        let side = |side: &Expr, may_not_divide: bool| match may_not_divide {
                            true => self.opaque(side, truth),
                            false => self.cases(side, truth),
                        };
                        vec![[side(left, has_guarded_division(left)), side(right, right.any(&mut may_trap))].concat()]
                    }
                }
            }
            ExprKind::Convert(operand) if is_number(operand) => {
                self.comparison(NotEqual, operand, &Expr::integer(operand.ty.clone(), 0), truth)
            }
            ExprKind::Binary(op, left, right) if is_number(left) => self.comparison(*op, left, right, truth),
            _ => vec![self.opaque(expr, truth)],
        }
    }

    fn comparison(&self, op: BinaryOp, left: &Expr, right: &Expr, truth: bool) -> Vec<Choice> {
        use BinaryOp::*;
        if let (ExprKind::Convert(inner), Some(0), Equal | NotEqual) = (&left.kind, right.as_integer(), op)
            && inner.ty == Type::Bool
        {
            return self.condition(inner, truth == (op == NotEqual));
        }
        let (whole, wraps) = (left.clone().with(op, right.clone()), [self.wraps(left), self.wraps(right)].concat());
        if self.may_overflow(left) || self.may_overflow(right) || !wraps.is_empty() && self.context.is_evaluable(&whole)
        {
            return vec![self.opaque(&whole, truth)];
        }
        let (a, b) = (self.polynomial(left), self.polynomial(right));
        let mut choice = match (op, truth) {
            (Equal, true) | (NotEqual, false) => vec![equal(&a, &b)],
            (Equal, false) | (NotEqual, true) => vec![vec![below(&a, &b)], vec![below(&b, &a)]],
            (Less, true) | (GreaterEqual, false) => certain(below(&a, &b)),
            (LessEqual, true) | (Greater, false) => certain(at_most(&a, &b)),
            (Greater, true) | (LessEqual, false) => certain(below(&b, &a)),
            _ => certain(at_most(&b, &a)),
        };
        let shown = match (op, truth) {
            (Less | LessEqual, true) | (Greater | GreaterEqual, false) => self.shown_small(&a, &b),
            (Greater | GreaterEqual, true) | (Less | LessEqual, false) => self.shown_small(&b, &a),
            _ => None,
        };
        choice.iter_mut().for_each(|case| case.extend(shown.clone()));
        choice.extend(wraps.into_iter().map(|fact| vec![fact]));
        vec![choice]
    }

    /// The fact that unsigned data is not negative, if it is below a value that is not.
    fn shown_small(&self, value: &Polynomial, limit: &Polynomial) -> Option<Polynomial> {
        let is_doubtful = |atom: Atom| self.may_stand_for_negative(&self.meaning(atom).expr);
        let is_datum = value.atoms().into_iter().any(|atom| is_doubtful(atom) && *value == atom.into());
        (is_datum && !limit.any_atom(is_doubtful)).then(|| value.clone())
    }

    /// An `I64` expression, in the order in which people write one: `n*i + j - 1`.
    pub fn expr(&self, value: &Polynomial) -> Expr {
        let mut terms: Vec<_> = value.terms().collect();
        terms.sort_by_key(|(monomial, factor)| (monomial.is_empty(), *factor < 0, std::cmp::Reverse(monomial.len())));
        terms.into_iter().fold(Expr::index(0), |sum, (monomial, factor)| {
            let product = |factor| {
                let atoms = monomial.iter().map(|atom| self.meaning(*atom).expr.clone().convert(Type::I64));
                atoms.fold(Expr::index(factor), |product, atom| product * atom)
            };
            match factor < 0 && sum.as_integer().is_none() {
                true => sum - product(factor.saturating_neg()),
                false => sum + product(factor),
            }
        })
    }

    /// A `Bool` expression that says whether the choice holds.
    pub fn test(&self, choice: &Choice) -> Expr {
        let holds = |fact: &Polynomial| {
            self.compare_wide(fact).unwrap_or_else(|| self.expr(fact).with(BinaryOp::GreaterEqual, Expr::index(0)))
        };
        any(choice.iter().map(|facts| all(facts.iter().map(holds))))
    }

    /// Tests a fact `high - low + margin >= 0` about one or two 64-bit values, whose difference may not fit in an `I64`.
    fn compare_wide(&self, fact: &Polynomial) -> Option<Expr> {
        let margin = fact.constant_term();
        let with_factor = |factor| {
            let mut terms = fact.terms().filter(move |(atoms, own)| atoms.len() == 1 && *own == factor);
            terms.next().map(|(atoms, _)| self.meaning(atoms[0]).expr.clone())
        };
        let (high, low) = (with_factor(1), with_factor(-1));
        let types: Vec<_> = high.iter().chain(&low).map(|value| value.ty.clone()).collect();
        let ty = types.iter().find(|ty| ty.size() == 8)?;
        let fits = |own: &Type| own == ty || own.size() < 8 && (ty.is_signed() || !own.is_signed());
        if fact.terms().count() != types.len() + usize::from(margin != 0) || !types.iter().all(fits) {
            return None;
        }
        let [high, low] = [high, low].map(|value| value.unwrap_or(Expr::index(0)).convert(ty.clone()));
        let is_ordered = high.clone().with(BinaryOp::GreaterEqual, low.clone());
        let [high, low, size] = [high, low, Expr::index(margin.abs())].map(|value| value.convert(Type::U64));
        Some(match margin {
            ..=0 => all([is_ordered, (high - low).with(BinaryOp::GreaterEqual, size)]),
            _ => any([is_ordered, (low - high).with(BinaryOp::LessEqual, size)]),
        })
    }

    /// The start of a rising loop. An unsigned one that has wrapped below zero lies past any end.
    pub fn start(&self, first: &Expr) -> Polynomial {
        match &first.kind {
            ExprKind::Convert(value) if self.wrapped(value).is_some() && self.context.is_evaluable(value) => {
                self.atom(value).into()
            }
            _ => self.polynomial(first),
        }
    }
}

/// Whether `&&` or `||` may keep the condition from a division, whose divisor may then be zero.
fn has_guarded_division(condition: &Expr) -> bool {
    condition.any(&mut |part| {
        matches!(&part.kind, ExprKind::Binary(BinaryOp::And | BinaryOp::Or, _, right) if right.any(&mut may_trap))
    })
}

/// The operands of a step that polynomials treat as exact.
fn exact_operands(expr: &Expr) -> Vec<&Expr> {
    use BinaryOp::*;
    let is_exact = matches!(
        expr.kind,
        ExprKind::Convert(_)
            | ExprKind::Unary(UnaryOp::Negate, _)
            | ExprKind::Binary(Add | Subtract | Multiply | ShiftLeft, ..)
    );
    expr.children().into_iter().filter(|operand| is_exact && operand.ty.is_integer() && expr.ty.size() >= 4).collect()
}

pub fn as_signed(value: Expr) -> Expr {
    let ty = if value.ty == Type::U32 { Type::I32 } else { Type::I64 };
    Expr::new(ty, ExprKind::Unary(UnaryOp::Bitcast, Box::new(value)))
}

pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    conditions.into_iter().fold(Expr::bool(true), |all, condition| all.with(BinaryOp::And, condition))
}

pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Expr {
    let either = |any: Expr, next: Expr| if next.as_integer() == Some(1) { next } else { any.with(BinaryOp::Or, next) };
    conditions.into_iter().fold(Expr::bool(false), either)
}

/// One choice that all of these imply. It leaves out those that would make it too long.
fn cases_of(choices: impl IntoIterator<Item = Choice>) -> Choice {
    choices.into_iter().fold(vec![Vec::new()], |cases: Choice, choice| {
        if choice.len() > 1 && cases.len() * choice.len() > CASE_LIMIT {
            return cases;
        }
        cases.iter().flat_map(|case| choice.iter().map(move |more| [case.as_slice(), more].concat())).collect()
    })
}

fn range_of_type(atom: &Polynomial, ty: &Type) -> Vec<Choice> {
    match *ty {
        Type::Bool => vec![vec![vec![atom.clone(), at_most(atom, &1.into())]]],
        Type::Integer { bits: bits @ ..32, signed: false } => {
            vec![vec![vec![atom.clone(), below(atom, &(1 << bits).into())]]]
        }
        Type::Integer { signed: false, .. } => vec![certain(atom.clone())],
        _ => Vec::new(),
    }
}

/// The greater of two values, or with a `sign` of -1 the lesser.
fn extreme(atom: &Polynomial, first: &Polynomial, second: &Polynomial, sign: i64) -> Vec<Choice> {
    let margins = [first, second].map(|operand| &(atom - operand) * sign);
    vec![vec![margins.to_vec()], margins.iter().map(|margin| vec![-margin]).collect()]
}

fn division_cases(quotient: &Polynomial, dividend: &Polynomial, divisor: &Polynomial) -> Choice {
    let remainder = dividend - &(divisor * quotient);
    let case = |(sign, divisor_sign): (i64, i64)| {
        let (rest, size) = (&remainder * sign, divisor * divisor_sign);
        let is_signed_so = if sign > 0 { dividend.clone() } else { negated(dividend) };
        let facts = vec![&size + -1, is_signed_so, quotient * (sign * divisor_sign), below(&rest, &size), rest];
        size.as_constant().is_none_or(|size| size > 0).then_some(facts)
    };
    // A division by zero has no cases, and must not make the code around it look unreachable.
    let cases: Choice = [(1, 1), (-1, 1), (1, -1), (-1, -1)].into_iter().filter_map(case).collect();
    if cases.is_empty() { vec![Vec::new()] } else { cases }
}
