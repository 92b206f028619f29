//! Which bytes the accesses of a nest reach, as they walk over its cells.

use acc_abi::fusion::{Cells, Walk};
use std::ops::Range;

pub fn volume(cells: &Cells) -> i64 {
    cells.counts.iter().fold(1, |volume, count| volume.saturating_mul(*count))
}

/// The bytes that a walk reaches along the axes whose strides are chosen.
pub fn span((walk, cells): (&Walk, &Cells), is_chosen: impl Fn(i64) -> bool) -> Range<i128> {
    let mut span = i128::from(walk.address)..i128::from(walk.address) + i128::from(walk.bytes);
    for (stride, count) in walk.strides.into_iter().zip(cells.counts).filter(|(stride, _)| is_chosen(*stride)) {
        let moved = i128::from(stride) * i128::from(count - 1);
        span = span.start + moved.min(0)..span.end + moved.max(0);
    }
    span
}

/// They are if their data differ, if their spans do, or if they keep to different parts of each row.
pub fn are_apart(one: (&Walk, &Cells), other: (&Walk, &Cells)) -> bool {
    let spans_differ = || {
        let [one, other] = [one, other].map(|access| span(access, |_| true));
        one.end <= other.start || other.end <= one.start
    };
    let columns_differ = |pitch: i64| {
        let [one, other] = [one, other].map(|access| span(access, |stride| stride % pitch != 0));
        let start = (other.start - one.start).rem_euclid(pitch.into());
        start >= one.end - one.start && start + (other.end - other.start) <= pitch.into()
    };
    let (one, other) = (one.0, other.0);
    let mut pitches = one.strides.into_iter().chain(other.strides).filter(|stride| *stride > one.bytes);
    one.bias != other.bias && one.bias != 0 && other.bias != 0
        || one.bytes > 0 && other.bytes > 0 && (spans_differ() || pitches.any(columns_differ))
}
