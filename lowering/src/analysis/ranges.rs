//! The least and greatest value that a subscript takes in a region, in terms that host code can evaluate.
//!
//! The conditions around the access are split into cases. In each, the atoms that vary are replaced by their
//! bounds one at a time, and what is left of the facts says whether the access happens at all.

use super::atoms::{Atoms, all};
use super::polynomial::*;
use super::solver::Solver;
use super::survey::{ScopeId, Survey};
use acc_ir::*;
use std::collections::BTreeSet;

/// Each step removes one atom from one case.
const STEP_LIMIT: usize = 2000;
const CASE_LIMIT: usize = 128;
const BOUND_LIMIT: usize = 6;

/// When all of `when` hold, the values lie between the greatest of `low` and the least of `high`.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub when: Vec<Choice>,
    pub low: Vec<Polynomial>,
    pub high: Vec<Polynomial>,
}

/// How far a range may reach past the values that really occur.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Precision {
    /// Not at all, as far as the conditions are understood. Memory is copied by such a range.
    Exact,
    /// Somewhat. Subscripts that depend on data have no range.
    Tight,
    Loose,
}

/// The union of some pieces.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hull {
    pub pieces: Vec<Piece>,
}

impl Survey<'_> {
    /// The union of some runs of values. Each has its first value, the scope it is in, and its length.
    pub fn hull(
        &self,
        runs: impl IntoIterator<Item = (Polynomial, ScopeId, i64)>,
        precision: Precision,
    ) -> Option<Hull> {
        let (mut hull, mut ranges) = (Hull::default(), self.ranges.borrow_mut());
        for (value, scope, length) in runs {
            let constant = value.constant_term();
            let range = ranges.entry((&value + -constant, scope, precision));
            let range = range.or_insert_with_key(|(value, ..)| self.range(value, scope, precision));
            hull.include(range.as_ref()?, constant, constant + length - 1);
        }
        Some(hull)
    }

    /// The range of `value` over every run of the scope.
    fn range(&self, value: &Polynomial, scope: ScopeId, precision: Precision) -> Option<Hull> {
        let indices: BTreeSet<Atom> = self.loops_around(scope).map(|counted| counted.index).collect();
        let is_data = |atom: Atom| {
            let meaning = self.atoms.meaning(atom);
            let is_computed = meaning.definition().iter().flat_map(facts_in).any(|fact| fact.any_atom(|a| a != atom));
            !(meaning.is_evaluable || indices.contains(&atom) || is_computed)
        };
        let needed = self.varying_closure(value);
        if precision != Precision::Loose && (needed.iter().any(|atom| is_data(*atom)) || self.scales_remainder(value)) {
            return None;
        }
        let is_useful =
            |fact: &Polynomial| self.varying_closure(fact).iter().all(|a| needed.contains(a) || !is_data(*a));
        let mut facts = self.facts_at(scope);
        facts.iter_mut().flatten().for_each(|case| case.retain(is_useful));
        facts.retain(|choice| !choice.iter().any(Vec::is_empty));
        let varying: BTreeSet<_> =
            facts.iter().flat_map(facts_in).flat_map(|fact| self.varying_closure(fact)).collect();
        facts.extend(varying.union(&needed).flat_map(|atom| self.atoms.meaning(*atom).definition().to_vec()));
        range_under(&self.atoms, value, facts, &Solver::patient(), precision)
    }

    /// A remainder is its dividend less a multiple of a quotient. Once scaled, the two are bounded apart, which may
    /// reach far outside the data.
    fn scales_remainder(&self, value: &Polynomial) -> bool {
        let is_scaled = |atom: Atom| {
            value.terms().any(|(monomial, factor)| monomial.contains(&atom) && (monomial.len() > 1 || factor.abs() > 1))
        };
        value.atoms().into_iter().any(|quotient| {
            self.varying_closure(&quotient.into()).into_iter().any(|operand| operand != quotient && is_scaled(operand))
        })
    }

    fn varying_closure(&self, value: &Polynomial) -> BTreeSet<Atom> {
        let varies = |atom: &Atom| !self.atoms.meaning(*atom).is_evaluable;
        let atoms: Vec<Polynomial> = value.atoms().into_iter().filter(varies).map(Polynomial::from).collect();
        self.atoms.closure(&atoms).into_iter().filter(varies).collect()
    }
}

/// The range of `value` wherever the facts hold.
pub fn range_under(
    atoms: &Atoms,
    value: &Polynomial,
    facts: Vec<Choice>,
    solver: &Solver,
    precision: Precision,
) -> Option<Hull> {
    let is_settled = |choice: &Choice| choice.len() > 1 && facts_in(choice).all(|fact| atoms.is_evaluable(fact));
    let (settled, varying): (Vec<_>, Vec<_>) = facts.into_iter().partition(is_settled);
    let (plain, choices): (Vec<_>, Vec<_>) = varying.into_iter().partition(|choice| choice.len() == 1);
    let mut cases = vec![plain.into_iter().flatten().flatten().collect::<Conjunction>()];
    for choice in choices {
        let joined = cases.iter().flat_map(|case| choice.iter().map(move |more| [case.as_slice(), more].concat()));
        cases = joined.filter(|case| solver.is_feasible(case)).collect();
        if cases.len() > CASE_LIMIT {
            return None;
        }
    }
    let mut hull = Hull::default();
    let mut waiting: Vec<_> = cases.into_iter().map(|facts| Case::new(solver, facts, value)).collect();
    for _ in 0..STEP_LIMIT {
        let Some(mut case) = waiting.pop() else { return Some(hull) };
        if solver.is_spent() {
            return None;
        }
        if !solver.is_feasible(&case.facts) {
            continue;
        }
        case.prune();
        match case.next_atom(atoms) {
            Some(atom) if precision == Precision::Exact && case.peaks_between_ends(atom) => return None,
            Some(atom) => waiting.extend(case.eliminate(atom, atoms)?),
            None => {
                let when = case.facts.into_iter().map(certain).chain(settled.iter().cloned()).collect();
                hull.add(Piece { when, low: case.low, high: case.high });
            }
        }
    }
    None
}

#[derive(Clone)]
struct Case<'s> {
    solver: &'s Solver,
    facts: Conjunction,
    low: Vec<Polynomial>,
    high: Vec<Polynomial>,
}

impl<'s> Case<'s> {
    fn new(solver: &'s Solver, facts: Conjunction, value: &Polynomial) -> Self {
        Case { solver, facts, low: vec![value.clone()], high: vec![value.clone()] }
    }

    fn implies(&self, fact: &Polynomial) -> bool {
        match fact.as_constant() {
            Some(value) => value >= 0,
            None => !self.solver.is_feasible(&[self.facts.as_slice(), &[negated(fact)]].concat()),
        }
    }

    /// Drops the facts and the bounds that others imply.
    fn prune(&mut self) {
        for position in (0..self.facts.len()).rev() {
            let fact = self.facts.remove(position);
            let is_sole_bound = fact.terms().any(|(monomial, factor)| {
                let mut others = self.facts.iter().flat_map(Polynomial::terms);
                !monomial.is_empty() && !others.any(|other| other.0 == monomial && other.1.signum() == factor.signum())
            });
            if is_sole_bound || !self.implies(&fact) {
                self.facts.insert(position, fact);
            }
        }
        self.low = self.tightest(&self.low, 1);
        self.high = self.tightest(&self.high, -1);
    }

    fn tightest(&self, bounds: &[Polynomial], sign: i64) -> Vec<Polynomial> {
        let beats = |first: &Polynomial, second: &Polynomial| self.implies(&(&(first - second) * sign));
        let mut kept: Vec<Polynomial> = Vec::new();
        for bound in bounds {
            if !kept.iter().any(|other| beats(other, bound)) {
                kept.retain(|other| !beats(bound, other));
                kept.push(bound.clone());
            }
        }
        kept.truncate(BOUND_LIMIT);
        kept
    }

    /// An atom that no fact scales goes first, because its bounds need no rounding. One that the value itself
    /// mentions waits until its bounds can be rounded.
    fn next_atom(&self, atoms: &Atoms) -> Option<Atom> {
        let everything = self.facts.iter().chain(&self.low).chain(&self.high);
        let varying = everything.flat_map(Polynomial::atoms).filter(|atom| !atoms.meaning(*atom).is_evaluable);
        let is_asked = |atom: Atom| self.low.iter().chain(&self.high).any(|bound| bound.mentions(atom));
        let scaled = |atom: Atom| {
            let terms = self.facts.iter().flat_map(Polynomial::terms);
            terms
                .filter(|(monomial, factor)| monomial.contains(&atom) && (monomial.len() > 1 || factor.abs() > 1))
                .count()
        };
        varying
            .collect::<BTreeSet<_>>()
            .into_iter()
            .rev()
            .min_by_key(|atom| (scaled(*atom) > 0, scaled(*atom) > 0 && is_asked(*atom), scaled(*atom)))
    }

    fn sign_of(&self, value: &Polynomial) -> Option<i64> {
        [1, -1].into_iter().find(|sign| self.implies(&(value * *sign)))
    }

    /// Whether of two bounds on one side, one may rise with the atom while the other falls. Each would be taken at its
    /// own end of the atom's range, though both hold at once.
    fn peaks_between_ends(&self, atom: Atom) -> bool {
        [&self.low, &self.high].into_iter().any(|bounds| {
            let slopes: Vec<_> = bounds.iter().filter_map(|bound| Some(bound.split(atom)?.0)).collect();
            let signed: Vec<_> = slopes.iter().filter(|slope| self.sign_of(slope).is_some()).collect();
            [1, -1].into_iter().all(|sign| signed.iter().any(|slope| !self.implies(&(*slope * sign))))
        })
    }

    /// The same case without the atom, or two cases that settle a sign first. Nothing if a bound is lost.
    fn eliminate(self, atom: Atom, atoms: &Atoms) -> Option<Vec<Self>> {
        let coefficients = self.low.iter().chain(&self.high).filter_map(|bound| Some(bound.split(atom)?.0));
        if let Some(unsigned) = coefficients.into_iter().find(|coefficient| self.sign_of(coefficient).is_none()) {
            let with = |fact| Case { facts: [self.facts.as_slice(), &[fact]].concat(), ..self.clone() };
            return Some(vec![with(negated(&unsigned)), with(unsigned)]);
        }
        let (lower, upper, crossed) = self.bounds_on(atom, atoms);
        let replace = |bounds: &[Polynomial], rising: &[Polynomial], falling: &[Polynomial]| {
            let mut replaced = Vec::new();
            for (coefficient, rest) in bounds.iter().filter_map(|bound| bound.split(atom)) {
                let ends = if self.sign_of(&coefficient) == Some(1) { rising } else { falling };
                match coefficient.is_zero() {
                    true => replaced.push(rest),
                    false => replaced.extend(ends.iter().map(|end| &(&coefficient * end) + &rest)),
                }
            }
            replaced.retain(Polynomial::is_modest);
            (!replaced.is_empty()).then_some(replaced)
        };
        let (low, high) = (replace(&self.low, &lower, &upper)?, replace(&self.high, &upper, &lower)?);
        let facts = self.facts.iter().filter(|fact| !fact.mentions(atom)).cloned().chain(crossed).collect();
        Some(vec![Case { facts, low, high, ..self }])
    }

    /// The atom's lower and upper bounds, and the facts that say that it has a value between them.
    fn bounds_on(&self, atom: Atom, atoms: &Atoms) -> (Vec<Polynomial>, Vec<Polynomial>, Conjunction) {
        let mut sides: [Vec<(Polynomial, Polynomial)>; 2] = Default::default();
        for (coefficient, rest) in self.facts.iter().filter(|fact| fact.mentions(atom)).filter_map(|f| f.split(atom)) {
            let Some(side) = [1, -1].into_iter().position(|sign| self.implies(&(&(&coefficient * sign) + -1))) else {
                continue;
            };
            let scale = if side == 0 { coefficient } else { -&coefficient };
            let is_whole = rest.divide(&scale).1.as_constant().is_some() && scale.as_constant().is_some();
            sides[side].push(match is_whole || atoms.is_evaluable(&rest) && atoms.is_evaluable(&scale) {
                true => (1.into(), atoms.floor(&rest, &scale)),
                false => (scale, rest),
            });
        }
        let [lower, upper] = sides;
        let crossed = lower.iter().flat_map(|(a, x)| upper.iter().map(move |(b, y)| &(b * x) + &(a * y))).collect();
        let whole = |side: Vec<(Polynomial, Polynomial)>, sign: i64| {
            side.into_iter().filter(|(scale, _)| scale.as_constant() == Some(1)).map(|(_, rest)| &rest * sign).collect()
        };
        (whole(lower, -1), whole(upper, 1), crossed)
    }
}

impl Hull {
    pub fn between(low: Polynomial, high: Polynomial) -> Hull {
        Hull { pieces: vec![Piece { when: Vec::new(), low: vec![low], high: vec![high] }] }
    }

    fn add(&mut self, piece: Piece) {
        let distance = |ours: &[Polynomial], theirs: &[Polynomial]| match (ours, theirs) {
            ([ours], [theirs]) => ours.distance(theirs),
            _ => (ours == theirs).then_some(0),
        };
        for known in self.pieces.iter_mut().filter(|known| known.when == piece.when) {
            if let (Some(low), Some(high)) = (distance(&piece.low, &known.low), distance(&piece.high, &known.high)) {
                if low < 0 {
                    known.low = piece.low;
                }
                if high > 0 {
                    known.high = piece.high;
                }
                return;
            }
        }
        self.pieces.push(piece);
    }

    /// Takes in `other`, with its ends moved by these amounts.
    fn include(&mut self, other: &Hull, low_by: i64, high_by: i64) {
        for Piece { when, low, high } in &other.pieces {
            let (low, high) =
                (low.iter().map(|end| end + low_by).collect(), high.iter().map(|end| end + high_by).collect());
            self.add(Piece { when: when.clone(), low, high });
        }
    }

    /// A `Bool` expression: whether every piece that has values passes the test on its two ends.
    pub fn always(&self, atoms: &Atoms, test: impl Fn(Expr, Expr) -> Expr) -> Expr {
        all(self.pieces.iter().map(|piece| {
            let (when, low, high) = piece.evaluate(atoms);
            super::atoms::any([!when, test(low, high)])
        }))
    }

    /// The ends as the user would state them, which is with no thought for empty loops.
    pub fn ends_to_show(&self, atoms: &Atoms) -> Option<(Polynomial, Polynomial)> {
        let widest = |ends: Vec<&Vec<Polynomial>>, inner: BinaryOp, outer: BinaryOp, sign: i64| {
            let mut kept: Vec<Polynomial> = Vec::new();
            for end in ends.into_iter().map(|ends| atoms.polynomial(&fold(atoms, ends, inner))) {
                // A size is taken to be larger than any constant.
                let margin = |a: &Polynomial, b: &Polynomial| &(a - b) * sign;
                let beats = |margin: Polynomial| match margin.as_constant() {
                    Some(margin) => margin >= 0,
                    None => margin.terms().all(|(monomial, factor)| monomial.is_empty() || factor > 0),
                };
                if !kept.iter().any(|other| beats(margin(other, &end))) {
                    kept.retain(|other| !beats(margin(&end, other)));
                    kept.push(end);
                }
            }
            (!kept.is_empty()).then(|| atoms.polynomial(&fold(atoms, &kept, outer)))
        };
        let low = widest(self.pieces.iter().map(|piece| &piece.low).collect(), BinaryOp::Max, BinaryOp::Min, -1)?;
        Some((low, widest(self.pieces.iter().map(|piece| &piece.high).collect(), BinaryOp::Min, BinaryOp::Max, 1)?))
    }
}

impl Piece {
    /// Whether it has values, and its two ends.
    pub fn evaluate(&self, atoms: &Atoms) -> (Expr, Expr, Expr) {
        let when = all(self.when.iter().map(|choice| atoms.test(choice)));
        (when, fold(atoms, &self.low, BinaryOp::Max), fold(atoms, &self.high, BinaryOp::Min))
    }
}

fn fold(atoms: &Atoms, ends: &[Polynomial], op: BinaryOp) -> Expr {
    ends.iter().map(|end| atoms.expr(end)).reduce(|a, b| a.with(op, b)).expect("a range has an end")
}
