//! Records whose members are mapped one by one. A kernel finds them all from one address, so the first member
//! reserves device memory for the whole record, and the others take their places in it.

use super::enter::creates;
use super::section::{Piece, Section, has};
use super::table::{Mapping, Table};
use crate::memory::Allocation;
use acc_abi::{Item, flag};
use std::ops::Range;
use std::sync::Arc;

/// A block that is laid out as the host's `record` is.
#[derive(Clone)]
pub struct Reservation {
    pub block: Arc<Allocation>,
    pub record: Range<usize>,
}

/// The record of which an item is a member.
pub fn record(item: &Item) -> Option<Range<usize>> {
    let start = item.record as usize;
    (start != 0).then(|| start..start + item.record_size as usize)
}

impl Mapping {
    fn reservation_around(&self, span: &Range<usize>) -> Option<Reservation> {
        let record = self.record.clone().filter(|record| record.start <= span.start && span.end <= record.end)?;
        Some(Reservation { block: self.block.clone()?, record })
    }
}

impl Table {
    /// The reservation that has a place for these bytes.
    pub fn reservation(&self, span: &Range<usize>) -> Option<Reservation> {
        self.neighbours(span.start).find_map(|mapping| mapping.reservation_around(span))
    }
}

/// A region may use more of a record than is mapped. What lies between the mapped members becomes further pieces.
pub fn add_unmapped_members(table: &Table, items: &[Item], pieces: &mut Vec<Piece>) {
    for index in 0..pieces.len() {
        let Piece { item, origin, element_size, ref section, is_pointers, .. } = pieces[index];
        let span = section.span();
        let is_wanted = has(&items[item], flag::IMPLICIT) && creates(&items[item]) && !is_pointers;
        if !is_wanted || !table.has_reservations || !section.is_exactly(span.clone()) {
            continue;
        }
        for gap in gaps(table, span).into_iter().filter(|gap| table.reservation(gap).is_some()) {
            pieces.push(Piece::new(item, origin, element_size, Section::contiguous(gap.start, gap.len())));
        }
    }
}

/// The parts of the span that are not mapped, if any of it is.
fn gaps(table: &Table, span: Range<usize>) -> Vec<Range<usize>> {
    let (mut gaps, mut end) = (Vec::new(), None);
    for mapping in table.overlapping(span.clone()) {
        gaps.push(mapping.end..end.replace(mapping.start).unwrap_or(span.end));
    }
    gaps.extend(end.map(|end| span.start..end));
    gaps.retain(|gap| !gap.is_empty());
    gaps
}
