//! Decides whether two accesses of one location can touch the same element in different iterations.
//!
//! Each pair of subscripts gives an equation between the first access's atoms and the second's primed ones. An
//! equation `size * rows + columns = 0` splits into `rows = 0` and `columns = 0` when `columns` stays inside
//! `size`, which is proved if it can be and otherwise left to a run-time test.

use super::atoms::{all, any};
use super::elimination::range_under;
use super::polynomial::*;
use super::ranges::{Hull, Precision};
use super::solver::Solver;
use super::summary::{Access, Counted, ScopeId, Summary};
use acc_ir::*;
use std::collections::BTreeSet;

/// How many sizes are tried for one equation, and how many splits for one pair of accesses.
const SIZE_LIMIT: usize = 3;
const ATTEMPT_LIMIT: usize = 8;

/// Two accesses, in two iterations of a loop. With the root for its scope, they are at any two moments of the region.
pub struct Pair<'s, 'a> {
    pub summary: &'s Summary<'a>,
    pub scope: ScopeId,
    pub first: &'s Access<'a>,
    pub second: &'s Access<'a>,
    pub solver: Solver,
}

/// What has to hold for two accesses to meet.
#[derive(Clone, Default)]
struct Meeting {
    zeros: Vec<Polynomial>,
    facts: Vec<Choice>,
}

impl Pair<'_, '_> {
    fn counted(&self) -> &Counted<'_> {
        self.summary.scopes[self.scope].as_loop().expect("iterations belong to a loop")
    }

    fn varies(&self, atom: Atom) -> bool {
        self.summary.varies(atom, self.scope)
    }

    fn primed(&self, value: &Polynomial) -> Polynomial {
        value.rename(|atom| Atom { primed: self.varies(atom), ..atom })
    }

    fn is_fixed(&self, expr: &Expr) -> bool {
        !self.summary.atoms.polynomial(expr).any_atom(|atom| self.varies(atom))
    }

    /// Whether the accesses are in the same row, or under the same member, in every iteration.
    pub fn follow_the_same_pointers(&self) -> bool {
        let rows = self.first.subscripts.len() - 1;
        let (ours, theirs) = (&self.first.subscripts[..rows], &self.second.subscripts[..rows]);
        ours == theirs && !ours.iter().flatten().any(|subscript| subscript.any_atom(|atom| self.varies(atom)))
    }

    /// The subscripts that both accesses have, and that give each iteration its own slice.
    pub fn own_slices(&self) -> impl Iterator<Item = &Polynomial> {
        let is_own = |subscript: &Polynomial| self.line_in(subscript, self.counted().index).is_some();
        self.matching_subscripts().filter(move |(ours, theirs)| ours == theirs && is_own(ours)).map(|(ours, _)| ours)
    }

    /// The subscript's factor and offset, if it moves with this index and nothing else.
    fn line_in(&self, subscript: &Polynomial, index: Atom) -> Option<(i64, Polynomial)> {
        let (factor, rest) = subscript.split(index).filter(|(_, rest)| !rest.any_atom(|atom| self.varies(atom)))?;
        Some((factor.as_constant().filter(|factor| *factor != 0)?, rest))
    }

    /// Whether one dimension alone shows that the accesses meet only where these two indices are equal.
    pub fn share_a_subscript(&self, our_index: Atom, their_index: Atom) -> bool {
        self.matching_subscripts().any(|(ours, theirs)| {
            self.line_in(ours, our_index).is_some_and(|line| Some(line) == self.line_in(theirs, their_index))
        })
    }

    pub fn differ_by_a_constant(&self) -> bool {
        self.matching_subscripts().any(|(ours, theirs)| {
            ours.distance(theirs).is_some_and(|distance| distance != 0) && !ours.any_atom(|atom| self.varies(atom))
        })
    }

    /// The cheap test, which decides most pairs: one dimension alone keeps them apart.
    pub fn are_plainly_apart(&self) -> bool {
        self.differ_by_a_constant() || self.own_slices().next().is_some()
    }

    /// The pairs of subscripts that have to be equal.
    fn matching_subscripts(&self) -> impl Iterator<Item = (&Polynomial, &Polynomial)> {
        let segments = self.first.subscripts.iter().zip(&self.second.subscripts).enumerate();
        segments.flat_map(|(segment, (ours, theirs))| ours.iter().zip(theirs).take(self.matching_steps(segment).0))
    }

    /// How many subscripts of a segment have the same strides, and whether those are all its steps.
    fn matching_steps(&self, segment: usize) -> (usize, bool) {
        let (ours, theirs) = (&self.first.path.segments[segment], &self.second.path.segments[segment]);
        if ours.irregular || theirs.irregular {
            return (0, false);
        }
        let matches = |steps: &(&Step, &Step)| match steps {
            (Step::Index(a), Step::Index(b)) => {
                let [a, b] = [a, b].map(|subscript| &subscript.stride);
                (a == b || self.summary.atoms.polynomial(a) == self.summary.atoms.polynomial(b))
                    && (a.as_integer().is_some() || segment > 0 && !self.follow_the_same_pointers() || self.is_fixed(a))
            }
            (a, b) => a == b,
        };
        let matched: Vec<_> = ours.steps.iter().zip(&theirs.steps).take_while(matches).collect();
        let count = matched.iter().filter(|(step, _)| matches!(step, Step::Index(_))).count();
        (count, matched.len() == ours.steps.len() && matched.len() == theirs.steps.len())
    }

    fn subscripts_meet(&self) -> Meeting {
        let mut meeting = Meeting::default();
        meeting.zeros.extend(self.matching_subscripts().map(|(ours, theirs)| ours - &self.primed(theirs)));
        let last = self.first.path.segments.len() - 1;
        for segment in (0..=last).filter(|segment| !self.matching_steps(*segment).1) {
            let [ours, theirs] =
                [self.first, self.second].map(|access| self.summary.bytes(&access.path.segments[segment]));
            let gap = &ours - &self.primed(&theirs);
            let types = [self.first, self.second]
                .map(|access| if segment == last { &access.path.storage.ty } else { &Type::Pointer });
            let [our_size, their_size] = types.map(|ty| ty.size() as i64);
            let (elements, odd_bytes) = gap.divide(&our_size.into());
            if our_size == their_size && odd_bytes.is_zero() {
                meeting.zeros.push(elements);
            } else if types[0] == types[1] && types[0].alignment() == types[0].size() {
                meeting.zeros.push(gap);
            } else {
                meeting.facts.push(vec![vec![below(&gap, &their_size.into()), below(&-&gap, &our_size.into())]]);
            }
        }
        meeting
    }

    /// What is known of both accesses, and of every atom in them.
    fn known_facts(&self) -> Vec<Choice> {
        let [ours, theirs] = [self.first, self.second].map(|access| {
            let bytes = access.path.segments.iter().map(|segment| self.summary.bytes(segment));
            let values: Vec<_> = access.all_subscripts().cloned().chain(bytes).collect();
            self.summary.with_definitions(&values, self.summary.facts_at(access.scope))
        });
        let mut facts = ours;
        for choice in theirs.iter().map(|choice| map_choice(choice, |fact| self.primed(fact))) {
            if !facts.contains(&choice) {
                facts.push(choice);
            }
        }
        facts
    }

    /// The fact that the second access's index is the greater, or with a `sign` of -1 the lesser.
    fn ordered(&self, sign: i64) -> Choice {
        let Counted { index, step, .. } = self.counted();
        let gap = &(&self.primed(&(*index).into()) - &(*index).into()) * sign;
        let mut facts = vec![&gap + -1];
        if !step.any_atom(|atom| self.varies(atom)) {
            facts.extend([&gap - step, &gap + step]);
        }
        vec![facts]
    }

    /// A condition that host code can test, and under which the accesses never meet while the second has the
    /// greater index, or with a `sign` of -1 the lesser. It is `true` for a proof, and `false` without hope.
    pub fn independence(&self, sign: i64) -> Expr {
        self.independence_where(&[self.ordered(sign)])
    }

    /// The same, but they may meet where each inner loop of a wavefront's nest has also moved on, by its skewed count.
    pub fn keeps_to_wavefront(&self, sign: i64, skew: i64) -> Expr {
        let scopes = self.summary.enclosing(self.first.scope).take_while(|scope| *scope >= self.scope);
        let loops = scopes.filter_map(|scope| self.summary.scopes[scope].as_loop());
        let mut nest: Vec<_> = loops.filter(|counted| counted.source.facts.skew.is_some()).collect();
        let direction = |counted: &Counted| counted.step.as_constant().expect("a wavefront's steps are 1 or -1");
        // How far the later iteration is ahead of the earlier one.
        let ahead = |counted: &Counted| {
            let index = Polynomial::from(counted.index);
            &(&self.primed(&index) - &index) * (sign * direction(self.counted()) * direction(counted))
        };
        let (mut outer, mut tests) = (nest.pop().map(ahead).unwrap_or_default(), Vec::new());
        while let Some(inner) = nest.pop() {
            let skewed = &ahead(inner) + &(&outer * skew);
            tests.push(self.independence_where(&[self.ordered(sign), certain(below(&skewed, &0.into()))]));
            outer = &outer + &skewed;
        }
        all(tests)
    }

    /// The same, for the accesses' moments of which these facts hold.
    pub fn independence_where(&self, moments: &[Choice]) -> Expr {
        let (meeting, known) = (self.subscripts_meet(), self.known_facts());
        let facts = [&meeting.facts, moments, &known].concat();
        self.separate(&meeting.zeros, &facts, &known, &mut { ATTEMPT_LIMIT })
    }

    /// The fact that some index of the first access differs from its partner in the second.
    pub fn differ(&self, indices: &[(Atom, Atom)]) -> Choice {
        let sides = indices.iter().map(|(ours, theirs)| (Polynomial::from(*ours), self.primed(&(*theirs).into())));
        sides.flat_map(|(ours, theirs)| [vec![below(&ours, &theirs)], vec![below(&theirs, &ours)]]).collect()
    }

    fn separate(&self, zeros: &[Polynomial], facts: &[Choice], known: &[Choice], attempts: &mut usize) -> Expr {
        if !self.solver.may_hold(zeros, facts) {
            return Expr::bool(true);
        }
        // With nothing left to run time, the solver has said all there is to say.
        let is_symbolic = |value: &Polynomial| value.any_atom(|atom| !self.varies(atom));
        let is_parameter = |atom: Atom| self.summary.atoms.meaning(atom).is_evaluable;
        let has_parameter = known.iter().flat_map(facts_in).any(|fact| fact.any_atom(is_parameter));
        if *attempts == 0 || self.solver.is_spent() || !has_parameter && !zeros.iter().any(is_symbolic) {
            return Expr::bool(false);
        }
        let mut splits: Vec<Split> = (0..zeros.len()).flat_map(|at| self.splits(zeros, at)).collect();
        splits.retain(|split| has_parameter || is_symbolic(&split.size));
        if let Some(split) =
            splits.iter().filter(|split| is_symbolic(&split.size)).find(|split| split.is_proved(&self.solver, known))
        {
            *attempts -= 1;
            return self.separate(&split.zeros, facts, known, attempts);
        }
        let mut ways = Vec::new();
        for alike in splits.chunk_by(|a, b| (a.at, &a.size) == (b.at, &b.size)) {
            ways.extend(alike.iter().find_map(|split| self.separate_by_test(split, facts, known, attempts)));
        }
        ways.extend(zeros.iter().filter_map(|zero| self.test_of_offset(zero, facts)));
        any(ways)
    }

    fn separate_by_test(
        &self,
        split: &Split,
        facts: &[Choice],
        known: &[Choice],
        attempts: &mut usize,
    ) -> Option<Expr> {
        *attempts = attempts.checked_sub(1)?;
        let margins = split.margins(1).map(certain);
        let has_parameter = |fact: &Polynomial| fact.any_atom(|atom| self.summary.atoms.meaning(atom).is_evaluable);
        let bounds_columns = |fact: &&Polynomial| fact.any_atom(|atom| split.columns.mentions(atom));
        let may_help = split.size.as_constant().is_none()
            || known.iter().flat_map(facts_in).filter(bounds_columns).any(has_parameter);
        if !may_help || !self.solver.may_hold(&[], &[&margins, known].concat()) {
            return None;
        }
        let rest =
            Some(self.separate(&split.zeros, facts, known, attempts)).filter(|rest| rest.as_integer() != Some(0))?;
        Some(all([self.test_of(split, known)?, rest]))
    }

    /// A row's size is the factor of something that varies, if anything has one.
    fn row_sizes(&self, zero: &Polynomial) -> Vec<Polynomial> {
        let varying = zero.atoms().into_iter().filter(|atom| self.varies(*atom));
        let is_size = |size: &Polynomial| size.as_constant() != Some(1) && !size.any_atom(|atom| self.varies(atom));
        let mut sizes: Vec<_> = varying.filter_map(|atom| factor_of(zero, atom)).filter(is_size).collect();
        if sizes.is_empty() && zero.degree() > 1 {
            sizes = self.sizes_of_fixed_rows(zero);
        }
        sizes.sort_by_key(|size| (size.as_constant(), size.degree(), size.clone()));
        sizes.dedup();
        sizes
    }

    /// For a loop along two rows that it does not choose, as in `a[i*n + j] -= a[k*n + j]` or `a[(n-1)*n + j] = a[j]`.
    fn sizes_of_fixed_rows(&self, zero: &Polynomial) -> Vec<Polynomial> {
        let Some(Counted { first, last, .. }) = self.summary.scopes[self.scope].as_loop() else { return Vec::new() };
        let (squared, others): (Vec<_>, Vec<_>) =
            zero.atoms().into_iter().partition(|atom| zero.split(*atom).is_none());
        let mut sizes: Vec<_> = others.into_iter().filter_map(|atom| factor_of(zero, atom)).collect();
        sizes.extend(squared.iter().map(|atom| Polynomial::from(*atom)));
        sizes.extend((!squared.is_empty()).then(|| &(last - first) + 1));
        sizes.retain(|size| size.as_constant().is_none() && self.summary.atoms.is_evaluable(size));
        sizes
    }

    /// The ways to read one equation as rows and columns.
    fn splits(&self, zeros: &[Polynomial], at: usize) -> Vec<Split> {
        let mut splits = Vec::new();
        for size in self.row_sizes(&zeros[at]).into_iter().take(SIZE_LIMIT) {
            let (rows, columns) = zeros[at].divide(&size);
            let nearest = size.as_constant().map_or(0, |size| (columns.constant_term() + size / 2).div_euclid(size));
            for shift in [nearest, nearest + 1, nearest - 1] {
                let (mut zeros, columns) = (zeros.to_vec(), &columns - &(&size * shift));
                zeros[at] = &rows + shift;
                zeros.push(columns.clone());
                splits.push(Split { at, size: size.clone(), columns, zeros });
            }
        }
        splits
    }

    /// Facts about other indices would only multiply the cases, so they are left out.
    fn range(&self, value: &Polynomial, facts: &[Choice]) -> Option<Hull> {
        let atoms = &self.summary.atoms;
        let varying = |value: &Polynomial| value.atoms().into_iter().filter(|atom| !atoms.meaning(*atom).is_evaluable);
        let mut linked: BTreeSet<Atom> = varying(value).collect();
        let (mut kept, mut rest) = (Vec::new(), facts.to_vec());
        loop {
            let links = |choice: &mut Choice| facts_in(choice).any(|fact| fact.any_atom(|atom| linked.contains(&atom)));
            let found: Vec<_> = rest.extract_if(.., links).collect();
            if found.is_empty() {
                return range_under(atoms, value, kept, &self.solver, Precision::Loose);
            }
            linked.extend(found.iter().flat_map(facts_in).flat_map(varying));
            kept.extend(found);
        }
    }

    fn test_of(&self, split: &Split, known: &[Choice]) -> Option<Expr> {
        let atoms = &self.summary.atoms;
        if !atoms.is_evaluable(&split.size) {
            return None;
        }
        if split.columns.is_zero() {
            return Some(atoms.expr(&split.size).with(BinaryOp::NotEqual, Expr::index(0)));
        }
        let margins = split.margins(1).into_iter().map(|margin| self.range(&margin, known));
        let tests = margins.map(|hull| {
            let hull = hull?;
            let fails = hull.pieces.iter().any(|piece| piece.low.iter().all(|low| is_hopeless(low, &piece.when)));
            (!fails).then(|| hull.always(atoms, |low, _| low.with(BinaryOp::GreaterEqual, Expr::index(0))))
        });
        tests.collect::<Option<Vec<_>>>().map(all)
    }

    /// An offset that has nothing to do with the loops' bounds, as in `a[i + shift]`, may keep the two apart.
    fn test_of_offset(&self, zero: &Polynomial, facts: &[Choice]) -> Option<Expr> {
        let atoms = &self.summary.atoms;
        let bounds_an_index = |atom: Atom| {
            let mut bounds = facts.iter().flat_map(facts_in).filter(|fact| !atoms.is_evaluable(fact));
            bounds.any(|fact| fact.mentions(atom))
        };
        let is_offset = |(monomial, _): (&Monomial, i64)| {
            monomial.iter().all(|atom| atoms.meaning(*atom).is_evaluable)
                && !monomial.iter().all(|a| bounds_an_index(*a))
        };
        if !zero.terms().any(is_offset) {
            return None;
        }
        let hull = self.range(zero, facts)?;
        Some(hull.always(atoms, |low, high| {
            any([low.with(BinaryOp::Greater, Expr::index(0)), high.with(BinaryOp::Less, Expr::index(0))])
        }))
    }

    /// Whether the subscripts differ by constants that a fixed number of iterations, or any, makes up.
    pub fn certainly_meet(&self) -> bool {
        let Counted { index, step, .. } = self.counted();
        let moves = |value: &Polynomial| value.any_atom(|atom| self.varies(atom));
        // Ranges that move, as the rows of a sparse matrix do, or that interleave, may share nothing.
        let may_be_own =
            |inner: &Counted| moves(&inner.first) && (moves(&inner.last) || inner.step.as_constant().is_none());
        let loops = self.summary.loops_around(self.first.scope);
        let indices: Vec<_> = loops.filter(|counted| !may_be_own(counted)).map(|counted| counted.index).collect();
        let is_plain = |(ours, theirs): (&Polynomial, &Polynomial)| {
            ours.distance(theirs).is_some()
                && ours.degree() <= 1
                && !ours.any_atom(|a| self.varies(a) && !indices.contains(&a))
        };
        let segments = 0..self.first.path.segments.len();
        segments.into_iter().all(|segment| self.matching_steps(segment).1)
            && self.matching_subscripts().all(is_plain)
            && step.as_constant().is_some()
            && self.matching_subscripts().all(|(ours, _)| !ours.mentions(*index) || ours.atoms().len() == 1)
            && [1, -1].into_iter().any(|sign| self.independence(sign) == Expr::bool(false))
            && !self.solver.is_spent()
    }
}

/// Whether a margin is negative wherever it matters, and larger sizes only make it more so.
fn is_hopeless(margin: &Polynomial, when: &[Choice]) -> bool {
    margin.terms().all(|(monomial, factor)| monomial.is_empty() || factor < 0)
        && (margin.constant_term() < 0 || Solver::default().implies(when, &negated(margin)))
}

/// What multiplies the atom, with its sign dropped.
fn factor_of(value: &Polynomial, atom: Atom) -> Option<Polynomial> {
    let (factor, _) = value.split(atom)?;
    Some(if factor.terms().last().is_some_and(|term| term.1 < 0) { -&factor } else { factor })
}

/// Equations in which number `at` has been split in two.
struct Split {
    at: usize,
    size: Polynomial,
    columns: Polynomial,
    zeros: Vec<Polynomial>,
}

impl Split {
    /// The facts that put the columns inside a size of this sign.
    fn margins(&self, sign: i64) -> [Polynomial; 2] {
        let size = &self.size * sign;
        [below(&self.columns, &size), below(&-&self.columns, &size)]
    }

    fn is_proved(&self, solver: &Solver, known: &[Choice]) -> bool {
        [1, -1].into_iter().any(|sign| self.margins(sign).iter().all(|margin| solver.implies(known, margin)))
    }
}
