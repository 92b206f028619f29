//! Proves that elements are written before they are read, and that a write fills a whole box.

use super::polynomial::*;
use super::solver::Solver;
use super::summary::{Access, AccessKind, Counted, ScopeId, ScopeKind, Summary};
use crate::usage::may_trap;
use acc_ir::*;

/// How many of the nearest writes are asked to cover a read together.
const WRITE_LIMIT: usize = 40;

/// The elements that one write certainly stores.
#[derive(Clone)]
pub struct Patch {
    /// The first and the last position in each dimension.
    ends: Vec<(Polynomial, Polynomial)>,
    /// Holds whenever nothing is stored.
    skipped: Choice,
}

impl Patch {
    pub fn any_atom(&self, mut test: impl FnMut(Atom) -> bool) -> bool {
        let ends = self.ends.iter().flat_map(|(first, last)| [first, last]);
        ends.chain(facts_in(&self.skipped)).any(|value| value.any_atom(&mut test))
    }

    /// Holds whenever the element is not among those stored.
    fn misses(&self, element: &[Polynomial]) -> Choice {
        let outside = self.ends.iter().zip(element).flat_map(|((first, last), at)| [below(at, first), below(last, at)]);
        let mut cases: Choice = outside.map(|fact| vec![fact]).chain(self.skipped.iter().cloned()).collect();
        cases.retain(|case| !case.iter().any(|fact| fact.as_constant().is_some_and(|value| value < 0)));
        cases
    }

    /// What the loop's iterations up to `last` store together, if that is a box again.
    fn swept(&self, counted: &Counted, last: &Polynomial) -> Option<Patch> {
        let step = counted.step.as_constant().filter(|step| step.abs() == 1)?;
        let mut moving = self
            .ends
            .iter()
            .enumerate()
            .filter(|(_, ends)| ends.0.mentions(counted.index) || ends.1.mentions(counted.index));
        let (moved, mut swept) = (moving.next(), self.clone());
        if moving.next().is_some() || facts_in(&self.skipped).any(|fact| fact.mentions(counted.index)) {
            return None;
        }
        if let Some((dimension, (low, high))) = moved {
            let (factor, rest) = low.split(counted.index)?;
            let (advance, width) = (&factor * step, &(high - low) + 1);
            let is_dense = |sign: &i64| match ((&advance * *sign).as_constant(), width.as_constant()) {
                (Some(advance), Some(width)) => (1..=width).contains(&advance),
                _ => &advance * *sign == width && !width.mentions(counted.index),
            };
            let rising = [1, -1].into_iter().find(is_dense)? == 1;
            let [lowest, highest] = if rising { [&counted.first, last] } else { [last, &counted.first] };
            swept.ends[dimension] = (&(&factor * lowest) + &rest, &(&(&factor * highest) + &rest) + &(&width + -1));
        }
        swept.skipped.push(vec![negated(&(&(last - &counted.first) * step))]);
        Some(swept)
    }
}

/// Whether equal subscripts would make the write store all of this member of the record that is read.
fn stores_member(write: &Access, read: &Access, member: &Member) -> bool {
    let (ours, theirs) = (write.path.last(), read.path.last());
    let Some((Step::Member { offset, .. }, outer)) = ours.steps.split_last() else { return false };
    (*offset, write.path.storage.ty.size()) == (member.offset, member.ty.size() * member.count)
        && (&write.path.storage.location, &ours.pointer) == (&read.path.storage.location, &theirs.pointer)
        && !theirs.irregular
        && outer.len() == theirs.steps.len()
        && outer.iter().zip(&theirs.steps).all(are_alike)
}

fn are_alike(steps: (&Step, &Step)) -> bool {
    match steps {
        (Step::Index(a), Step::Index(b)) => a.stride == b.stride,
        (a, b) => a == b,
    }
}

impl Summary<'_> {
    /// What the write stores in one run of `outer`, which is around it.
    pub fn patch(&self, write: &Access, outer: ScopeId) -> Option<Patch> {
        if write.kind != AccessKind::Write || write.may_be_skipped || write.path.last().irregular {
            return None;
        }
        let ends = write.last_subscripts().iter().map(|at| (at.clone(), at.clone())).collect();
        let (mut patch, mut loops) = (Patch { ends, skipped: Vec::new() }, Vec::new());
        for scope in self.enclosing(write.scope).take_while(|scope| *scope != outer).map(|scope| &self.scopes[scope]) {
            match &scope.kind {
                ScopeKind::Guard { skipped } => patch.skipped.extend(skipped.iter().cloned()),
                ScopeKind::Loop(counted) if !scope.effects.leaves() && self.has_steady_index(counted) => {
                    loops.push(counted)
                }
                _ => return None,
            }
        }
        while !loops.is_empty() {
            let bounds_another =
                |index| loops.iter().any(|other| other.first.mentions(index) || other.last.mentions(index));
            let free = loops.iter().enumerate().filter(|(_, counted)| !bounds_another(counted.index));
            let (position, swept) =
                free.into_iter().find_map(|(at, counted)| Some((at, patch.swept(counted, &counted.last)?)))?;
            loops.remove(position);
            patch = swept;
        }
        let effects = &self.scopes[outer].effects;
        (!patch.any_atom(|atom| self.atoms.is_changed(atom, effects))).then_some(patch)
    }

    fn has_steady_index(&self, counted: &Counted) -> bool {
        !counted.first.mentions(counted.index) && !counted.last.mentions(counted.index)
    }

    /// Whether the writes have always stored the element earlier in the same run of `within`.
    pub fn is_written_before(&self, read: &Access, writes: &[&Access], within: ScopeId) -> bool {
        let covers = |part: Option<&Member>| {
            let covering = writes.iter().copied().filter(|write| {
                self.may_cover(write, read) || part.is_some_and(|member| stores_member(write, read, member))
            });
            self.is_covered(read, covering, within)
        };
        match &read.path.storage.ty {
            Type::Record(record) if !record.members.is_empty() => record.members.iter().map(Some).all(covers),
            _ => covers(None),
        }
    }

    fn is_covered<'w>(
        &self,
        read: &Access,
        writes: impl DoubleEndedIterator<Item = &'w Access<'w>>,
        within: ScopeId,
    ) -> bool {
        let mut misses = Vec::new();
        for write in writes.rev() {
            for patch in self.earlier_patches(write, read, within) {
                let cases = patch.misses(read.last_subscripts());
                if cases.is_empty() {
                    return true;
                }
                if !cases.iter().any(|case| case.iter().all(|fact| fact.as_constant().is_some())) {
                    misses.push(cases);
                }
            }
        }
        misses.truncate(WRITE_LIMIT);
        !misses.is_empty() && !self.may_happen(read, misses)
    }

    /// Whether the access is always to one of the patch's elements.
    pub fn is_inside(&self, access: &Access, write: &Access, patch: &Patch) -> bool {
        self.may_cover(write, access) && !self.may_happen(access, vec![patch.misses(access.last_subscripts())])
    }

    fn may_happen(&self, access: &Access, conditions: Vec<Choice>) -> bool {
        // A quotient's definition says that its divisor is not zero, which need not be so where the write was skipped.
        let atoms = conditions.iter().flat_map(facts_in).flat_map(Polynomial::atoms);
        let safe: Vec<_> =
            atoms.filter(|atom| !self.atoms.meaning(*atom).expr.any(&mut may_trap)).map(Polynomial::from).collect();
        let known = self.facts_at(access.scope);
        let values = access.last_subscripts().iter().chain(&safe).chain(known.iter().flat_map(facts_in));
        let definitions = self.atoms.definitions(values);
        Solver::default().may_hold(&[], &[definitions, conditions, known].concat())
    }

    /// Whether equal subscripts would put the second access inside what the first stores.
    fn may_cover(&self, write: &Access, access: &Access) -> bool {
        let (ours, theirs) = (write.path.last(), access.path.last());
        let is_whole = match theirs.steps.get(ours.steps.len()) {
            None => {
                ours.steps.len() == theirs.steps.len() && write.path.storage.ty.size() >= access.path.storage.ty.size()
            }
            Some(next) => matches!(next, Step::Member { .. }) && write.path.storage.ty.is_record(),
        };
        write.path.storage.location == access.path.storage.location
            && ours.pointer == theirs.pointer
            && !(theirs.irregular || access.escapes())
            && is_whole
            && ours.steps.iter().zip(&theirs.steps).all(are_alike)
    }

    /// What the write has stored in the same iteration as the read, and in earlier ones of loops around both.
    fn earlier_patches(&self, write: &Access, read: &Access, within: ScopeId) -> Vec<Patch> {
        let around_read: Vec<_> = self.enclosing(read.scope).collect();
        let common: Vec<_> = self.enclosing(write.scope).filter(|scope| around_read.contains(scope)).collect();
        let is_earlier = write.number < read.number;
        let same_iteration = is_earlier.then(|| self.patch(write, common[0])).flatten();
        let earlier_iterations = common.iter().filter(|scope| **scope > within).filter_map(|&scope| {
            let counted = self.scopes[scope].as_loop().filter(|counted| self.has_steady_index(counted))?;
            let patch =
                self.patch(write, scope)?.swept(counted, &(&Polynomial::from(counted.index) - &counted.step))?;
            (!patch.any_atom(|atom| atom != counted.index && self.varies(atom, scope))).then_some(patch)
        });
        same_iteration.into_iter().chain(earlier_iterations).collect()
    }
}
