//! Free nests over a few arrays, with subscripts near their indices. Whether such nests may run in parallel, or be
//! fused, split or interchanged, turns on small differences.

use super::Generator;
use super::arrays::Role;
use super::loops::Span;
use super::positions::Position;
use super::values::Value;
use crate::random::language::Lines;

impl Generator {
    /// Several nests with the same bounds.
    pub(super) fn series(&mut self) -> Lines {
        let sizes: &[usize] = self.choose(&[&[0][..], &[1], &[0], &[0, 1], &[0, 1], &[1, 0], &[2, 0, 1]]);
        let (rank, is_varied) = (sizes.len(), self.chance(3));
        let span = |size: &usize| if is_varied { Span::Size(*size) } else { Span::Exactly(*size) };
        let spans: Vec<_> = sizes.iter().map(span).collect();
        let split = if self.chance(3) { 1 } else { rank };
        let nests = |this: &mut Self| this.list(1..=2, |this| this.near_nest(&spans[split..], rank));
        self.list(1..=2, |this| this.band(&spans[..split], &mut { nests }))
    }

    fn near_nest(&mut self, spans: &[Span], rank: usize) -> Lines {
        if !spans.is_empty() && self.chance(5) {
            return self.near_statement(rank);
        }
        self.band(spans, &mut |this| this.near_statement(rank))
    }

    fn near_statement(&mut self, rank: usize) -> Lines {
        let (array, place) = self.near_element(rank, 8, None);
        let source = self.chance(2).then_some(array);
        let value = self.near_value(rank, source);
        match self.choices.below(16) {
            10 => self.branch(|this| this.near_statement(rank)),
            11 => self.fold_statement(),
            12 => [self.keep(value).1, self.part(|this| this.near_statement(rank))].concat(),
            13 => {
                let (name, kind) = self.shared_scalar();
                self.update(&name, kind, value)
            }
            _ => self.update(&place, self.arrays[array].kind, value),
        }
    }

    fn near_value(&mut self, rank: usize, array: Option<usize>) -> Value {
        let (array, text) = self.near_element(rank, 2, array);
        let other = self.scope.temporaries.last().cloned().unwrap_or_else(|| self.nested_value(0));
        self.read_array(array, text).joined("+", other)
    }

    /// One subscript in `rarity` is off its usual place.
    fn near_element(&mut self, rank: usize, rarity: usize, array: Option<usize>) -> (usize, String) {
        self.part(|this| {
            let own = this.scope.indices.iter().filter(|index| index.is_parallel);
            let mut subscripts: Vec<_> = own.map(|index| index.signed().plus(2)).collect();
            subscripts.resize(rank, Position::constant(2));
            for subscript in &mut subscripts {
                if this.chance(rarity * rank) {
                    *subscript = this.displaced(subscript.clone());
                }
            }
            if this.chance(rarity * 4) {
                subscripts.reverse();
            }
            let array = array.filter(|array| this.arrays[*array].fits(&subscripts, this.most_elements()));
            let array = array.unwrap_or_else(|| this.array_for(Role::Output, &subscripts));
            (array, this.element(array, &subscripts))
        })
    }

    fn displaced(&mut self, subscript: Position) -> Position {
        match self.choices.below(10) {
            0..6 => subscript.plus(self.choose(&[-1, 1, -2, 2])),
            6 => subscript.sum(&self.any_size()),
            7 => subscript.times(2).plus(self.choose(&[0, 1])),
            8 => Position::constant(self.choose(&[2, 1, 3])),
            _ => self.any_size().plus(3).difference(&subscript).lifted(),
        }
    }

    /// A sequential loop along a row of the iteration's own, in which each element follows from its neighbours.
    pub(super) fn recurrence(&mut self) -> Lines {
        let (claim, size) = (self.claim(1), self.choices.below(3));
        let body = &mut |this: &mut Self| {
            this.list(1..=2, |this| {
                let distances = [2, this.choose(&[1, 3, 0, 2]), this.choose(&[2, 1, 3])];
                let [place, first, second] = distances.map(|distance| this.element_along(&claim, distance));
                let [first, second] = [first, second].map(|text| this.read_array(claim.array, text));
                let value = first.joined("+", if this.chance(2) { second } else { this.value() });
                let store = this.language.assign(&place, this.suited_to(this.arrays[claim.array].kind, value).text);
                if this.chance(6) { this.language.branch(&this.condition(), store, Vec::new()) } else { store }
            })
        };
        self.sequential_loop(Span::Size(size), body)
    }
}
