//! The geometry of steps that have other work between them, near the boundary of their box.
//!
//! A cell's **depth** is its distance from the nearest face of the box. Say that the other work keeps out of depth `d` and
//! more, and that neighbours lie within `r`. Then `k` steps that ignore that work are still right from the depth
//! `d + (k - 1) r`. The cells above that are right after `k` single steps, with the other work between them, on a **frame**
//! of depth `d + 2 (k - 1) r`. The frame's inner half goes wrong meanwhile, so it is saved before and put back after.

use super::{Layout, with_words};
use crate::device::Launch;
use crate::session::walks::{are_apart, span, volume};
use acc_abi::fusion::{Cells, Walk};
use acc_abi::sweep::Sweep;

/// Work that goes deeper is not a boundary's.
const MOST_DEPTH: i64 = 8;

const NOTHING: Cells = Cells { firsts: [0; 3], counts: [0; 3] };

/// The cells of one box that lie outside another, which is within it.
pub struct Frame {
    pub outer: Cells,
    pub hole: Cells,
}

#[derive(Clone, Copy)]
pub enum Job {
    Copy = 0,
    Step = 1,
}

impl Frame {
    pub fn whole(layout: Layout) -> Frame {
        Frame { outer: layout.inside(0), hole: NOTHING }
    }

    /// Nothing if it has no cells.
    pub fn launch(&self, template: &Launch, job: Job, [from, to]: [usize; 2]) -> Option<Launch> {
        let extents = [self.outer, self.hole].into_iter().flat_map(|cells| [cells.firsts, cells.counts]).flatten();
        let words: Vec<_> = [from, to, job as usize].into_iter().chain(extents.map(|value| value as usize)).collect();
        let (mut launch, cells) = (with_words(template, &words), (volume(&self.outer) - volume(&self.hole)) as u64);
        launch.shape.grid[0] = cells.div_ceil(launch.shape.block[0].into()) as u32;
        (cells > 0).then_some(launch)
    }
}

impl Layout {
    /// The cells at this depth or more.
    pub fn inside(&self, depth: i64) -> Cells {
        let firsts = self.strides.map(|stride| if stride == 0 { 0 } else { depth });
        let counts = [0, 1, 2].map(|axis| self.counts[axis] - 2 * firsts[axis]);
        if counts.iter().all(|count| *count > 0) { Cells { firsts, counts } } else { NOTHING }
    }

    /// The walk over some of the cells of the array that has this first one.
    fn walk(&self, array: usize, cells: &Cells) -> Walk {
        let distance: i64 = cells.firsts.iter().zip(self.strides).map(|(first, stride)| first * stride).sum();
        Walk { address: array as i64 + distance, strides: self.strides, bytes: self.strides[0], is_store: 1, bias: 0 }
    }

    /// The least depth that a nest keeps out of in both arrays. It must not change the sweep's `others`.
    pub fn depth_of_nest(&self, arrays: [usize; 2], others: &[[i64; 2]], walks: &[Walk], cells: &Cells) -> Option<i64> {
        let keeps_out = |depth: &i64| {
            let inside = self.inside(*depth);
            let is_clear =
                |array| walks.iter().all(|walk| are_apart((walk, cells), (&self.walk(array, &inside), &inside)));
            arrays.into_iter().all(is_clear)
        };
        let is_harmless = |walk: &Walk| walk.is_store == 0 || spares(walk, cells, others);
        let depths = (0..=MOST_DEPTH).filter(|depth| self.inside(*depth) != NOTHING);
        let may_keep_out =
            walks.iter().all(is_harmless) && depths.clone().next_back().is_some_and(|depth| keeps_out(&depth));
        depths.filter(|_| may_keep_out).find(keeps_out)
    }

    /// The counts of a copy along one axis, as whole rows and planes.
    fn fold(&self, copy: &Sweep) -> Option<[i64; 3]> {
        let [element, row, plane] = self.strides;
        let (bytes, row) = (copy.counts[0] * element, if row == 0 { plane } else { row });
        let is_whole = copy.strides == [element, 0, 0] && [row % element, plane % row, bytes % plane] == [0; 3];
        is_whole.then_some([row / element, plane / row, bytes / plane])
    }

    /// If the copy goes back from a sweep's second array to its first: its cells, and the depth from which it takes all.
    pub fn place_of_copy(&self, [from, to]: [usize; 2], others: &[[i64; 2]], copy: &Sweep) -> Option<(Cells, i64)> {
        let (mut rest, mut firsts) = (copy.to.wrapping_sub(from) as i64, [0; 3]);
        let counts = if copy.strides == self.strides { copy.counts } else { self.fold(copy)? };
        (copy.from.wrapping_sub(to) as i64 == rest).then_some(())?;
        for (first, stride) in firsts.iter_mut().zip(self.strides).rev().filter(|(_, stride)| *stride != 0) {
            *first = rest.checked_add(stride / 2)?.div_euclid(stride);
            rest -= *first * stride;
        }
        let cells = Cells { firsts, counts };
        let gaps = (0..3).flat_map(|axis| [firsts[axis], self.counts[axis] - firsts[axis] - cells.counts[axis]]);
        let is_near = rest == 0 && gaps.clone().all(|gap| gap.abs() <= MOST_DEPTH);
        (is_near && spares(&self.walk(from, &cells), &cells, others)).then(|| (cells, gaps.fold(0, i64::max)))
    }
}

fn spares(walk: &Walk, cells: &Cells, others: &[[i64; 2]]) -> bool {
    let span = span((walk, cells), |_| true);
    others.iter().all(|&[start, end]| span.end <= start.into() || span.start >= end.into())
}
