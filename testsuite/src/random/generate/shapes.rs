//! The nests for which the compiler has schedules of their own: products, transposes, all pairs, stencils,
//! histograms, sweeps and sums down columns. Other statements may stand around their work.

use super::Generator;
use super::loops::Span;
use super::positions::Position;
use super::values::Value;
use crate::random::language::Lines;

impl Generator {
    pub(super) fn shaped_nest(&mut self) -> Lines {
        if self.chance(4) {
            return self.ordered_nest();
        }
        let (sizes, work): (&[usize], fn(&mut Self) -> Lines) = match self.choices.below(17) {
            0..3 => (&[0, 1], Self::product),
            3 => (&[2, 0, 1], Self::product),
            4 | 5 => (&[0, 1], Self::transpose),
            6 | 7 => (&[0], Self::all_pairs),
            8 => (&[0, 1], Self::stencil),
            9 => (&[0, 1, 2], Self::stencil),
            10 => (&[0], Self::histogram),
            11 => (&[0], Self::product_by_rows),
            12 => (&[0], Self::sparse_row),
            13 => (&[0], Self::nested_sums),
            14 => (&[0], Self::sweep),
            15 => (&[0], Self::scatter),
            _ => (&[1], Self::line_sum),
        };
        let spans: Vec<_> = sizes.iter().map(|size| Span::Size(*size)).collect();
        self.band(&spans, &mut |this| [this.aside(), this.part(work), this.aside()].concat())
    }

    pub(super) fn aside(&mut self) -> Lines {
        if self.chance(8) { self.part(Self::statement) } else { self.part(|_| Vec::new()) }
    }

    /// The index of the loop so many levels further out.
    fn outer_index(&self, distance: usize) -> Position {
        self.scope.indices.iter().rev().nth(distance).map_or(Position::constant(0), |index| index.position.clone())
    }

    /// An element at these indices, in either order.
    fn read_across(&mut self, distances: &[usize]) -> Value {
        let mut subscripts: Vec<_> = distances.iter().map(|distance| self.outer_index(*distance)).collect();
        if self.chance(2) {
            subscripts.reverse();
        }
        subscripts[0] = subscripts[0].clone().plus(self.choose(&[0, 0, 0, 1]));
        self.read_at(&subscripts)
    }

    /// Folds a term over an inner loop into the iteration's element, through a temporary or directly.
    fn contract(&mut self, span: Span, term: fn(&mut Self) -> (Value, Lines)) -> Lines {
        if self.chance(3) {
            let claim = self.claim(0);
            let (place, kind) = (self.claimed_element(&claim), self.arrays[claim.array].kind);
            let start = if self.chance(2) { self.language.assign(&place, 0) } else { Vec::new() };
            let body = &mut |this: &mut Self| {
                let (value, lines) = term(this);
                [lines, this.add_to(&place, kind, value)].concat()
            };
            return [start, self.sequential_loop(span, body)].concat();
        }
        let lines = self.inner_fold(span, |this, fold| {
            let (value, lines) = term(this);
            let fold = this.fold(fold, value);
            [lines, if this.chance(6) { this.language.branch(&this.condition(), fold, Vec::new()) } else { fold }]
                .concat()
        });
        let result = self.scope.temporaries.last().cloned().expect("the fold left its result");
        [lines, self.store_value(result)].concat()
    }

    fn product(&mut self) -> Lines {
        self.contract(Span::Size(2), |this| {
            let product = this.read_across(&[2, 0]).joined("*", this.read_across(&[0, 1]));
            (if this.chance(4) { product.joined("+", this.value()) } else { product }, Vec::new())
        })
    }

    /// The sum's loop stands outside the loop along a row, after a loop that may scale the row.
    fn product_by_rows(&mut self) -> Lines {
        let (claim, scaling) = (self.claim(1), self.chance(2));
        let kind = self.arrays[claim.array].kind;
        let scale = &mut |this: &mut Self| {
            let place = this.element_along(&claim, 0);
            this.language.assign(&place, format!("2 * {}", this.read_result(place.clone(), kind).text))
        };
        let before = if scaling { self.band(&[Span::Size(1)], scale) } else { Vec::new() };
        let add = &mut |this: &mut Self| {
            let (place, value) =
                (this.element_along(&claim, 0), this.read_across(&[2, 1]).joined("*", this.read_across(&[1, 0])));
            this.add_to(&place, kind, value)
        };
        [before, self.sequential_loop(Span::Size(2), &mut |this| this.band(&[Span::Size(1)], add))].concat()
    }

    fn sparse_row(&mut self) -> Lines {
        self.contract(Span::Ragged, |this| {
            let entry = this.outer_index(0);
            let column = if this.index_by_data() { this.position_from_data(entry) } else { entry };
            (this.read_across(&[0]).joined("*", this.read_at(&[column])), Vec::new())
        })
    }

    fn all_pairs(&mut self) -> Lines {
        let size = self.choose(&[0, 1]);
        self.contract(Span::Size(size), |this| {
            let distance = this.read_across(&[0]).joined("-", this.read_across(&[1]));
            let (distance, lines) = this.keep(distance);
            let neighbour = this.outer_index(0).plus(1);
            (distance.joined("*", this.read_at(&[neighbour])), lines)
        })
    }

    fn line_sum(&mut self) -> Lines {
        self.contract(Span::Size(0), |this| (this.read_across(&[0, 1]).joined("*", this.read_across(&[0])), Vec::new()))
    }

    /// Each trip of a loop starts with a sum of its own, as in a search for the nearest centre.
    fn nested_sums(&mut self) -> Lines {
        self.contract(Span::Size(1), |this| {
            let lines = this.inner_fold(Span::Size(2), |this, fold| {
                let difference = this.read_across(&[2, 0]).joined("-", this.read_across(&[1, 0]));
                this.fold(fold, difference)
            });
            (this.scope.temporaries.last().cloned().expect("the fold left its result"), lines)
        })
    }

    /// A walk along a column, with a branch on each level.
    fn sweep(&mut self) -> Lines {
        let claim = self.claim(1);
        let lines = self.inner_fold(Span::Size(1), |this, fold| {
            let level = this.read_across(&[0, 1]);
            let (level, lines) = this.keep(level);
            // Levels that run in parallel may not read each other's elements.
            let claims = this.nest.claims.clone();
            if this.parallel_depth() > claim.owner {
                this.nest.claims.retain(|other| other.array != claim.array);
            }
            let (condition, folded) = (this.condition(), this.fold(fold, level.clone()));
            this.nest.claims = claims;
            let place = this.element_along(&claim, 0);
            let store = this.update(&place, this.arrays[claim.array].kind, level);
            [lines, this.language.branch(&condition, folded, Vec::new()), store].concat()
        });
        let result = self.scope.temporaries.last().cloned().expect("the fold left its result");
        [lines, self.store_value(result)].concat()
    }

    fn transpose(&mut self) -> Lines {
        let crosswise = self.read_at(&[self.outer_index(0), self.outer_index(1)]);
        let value = if self.chance(2) { crosswise.joined("+", self.read_across(&[1, 0])) } else { crosswise };
        self.store_value(value)
    }

    fn stencil(&mut self) -> Lines {
        let centre: Vec<_> = (0..self.parallel_depth()).rev().map(|distance| self.outer_index(distance)).collect();
        let mut value = self.read_at(&centre);
        for _ in 0..self.choose(&[1, 2, 4]) {
            let neighbour: Vec<_> =
                centre.iter().map(|at| at.clone().plus(self.choose(&[1, 0, -1]).max(-at.low))).collect();
            value = value.joined("+", self.read_at(&neighbour));
        }
        self.store_value(value)
    }

    fn histogram(&mut self) -> Lines {
        self.reads_only_inputs = true;
        let index = self.any_index();
        let bin = match self.index_by_data() {
            true => self.position_from_data(index),
            false => self.modulo(index.times(5), &Position::constant(13)),
        };
        let bin = if self.chance(3) { bin.times(600) } else { bin };
        let lines = self.tally(&[bin]);
        self.reads_only_inputs = false;
        lines
    }
}
