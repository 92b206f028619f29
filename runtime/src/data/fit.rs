//! Fits the sections that the compiler has inferred to the memory that exists and to the data that is present.
//!
//! | The section | Becomes |
//! |---|---|
//! | may reach outside its array, which is absent | the part that can be read |
//! | meets present data that need not be its array's, or is certainly used beyond what is present | a wider block, into which that data moves for the region |
//! | has bytes in such a block, in a record's, or between the elements of a strided section | further pieces, which are copied as absent data is |

use super::enter::creates;
use crate::error::Result;
use crate::present::pages::Pages;
use crate::present::section::{Piece, Section, has, name};
use crate::present::table::{Mapping, Table};
use crate::session::Session;
use crate::stderr::warn_once;
use acc_abi::{Item, flag};
use std::ops::Range;

impl Session {
    pub(super) fn fit_inferred(&mut self, items: &mut [Item], pieces: &mut [Piece]) -> Result {
        if !self.context.id.kind.has_own_memory() {
            return Ok(());
        }
        open_if_aliased(items, pieces);
        let (mut pages, mut too_short) = (Pages::default(), Vec::new());
        for (index, piece) in pieces.iter_mut().enumerate() {
            let (item, table) = (&items[piece.item], &self.state.table);
            let has_members = has(item, flag::IMPLICIT) && are_members_present(table, piece, item);
            let may_change = has_members || has(item, flag::MAY_OVERREACH | flag::ALL_USED);
            if !may_change || !creates(item) || piece.section.is_empty() {
                continue;
            }
            if has(item, flag::MAY_OVERREACH) {
                if let Some(present) = present_part(table, piece).filter(|_| !has_members) {
                    piece.cut_to(present);
                    continue;
                } else if !self.is_device_memory(piece)? {
                    piece.cut_to(absent_part(table, piece, &mut pages));
                }
            }
            if !piece.is_row && !piece.is_pointers && lacks_room(table, piece, item) {
                too_short.push(index);
            }
        }
        too_short.into_iter().try_for_each(|index| self.widen(items, pieces, &pieces[index]))
    }

    fn widen(&mut self, items: &[Item], pieces: &[Piece], piece: &Piece) -> Result {
        let (item, table) = (&items[piece.item], &self.state.table);
        if !lacks_room(table, piece, item) {
            return Ok(());
        }
        let span = closure(table, pieces, piece.section.span());
        let inside = || pieces.iter().filter(|other| span.contains(&other.anchor()));
        let is_attached =
            |other: &Piece| other.holder.is_some_and(|holder| table.attachments.contains_key(&holder.address));
        if inside().any(is_attached) || table.overlapping(span.clone()).any(|mapping| !mapping.tail.is_empty()) {
            // The corners of a section with several dimensions need not be used.
            return if item.rank > 1 { Ok(()) } else { Err(self.partly_present(item, piece)) };
        }
        self.tell_of_short_copy(item, piece)?;
        let is_written = inside().any(|other| !has(&items[other.item], flag::READ_ONLY));
        self.relocate(span, item, is_written)
    }

    /// Where the program itself has mapped too little of an array, the rest moves at each run of the region.
    fn tell_of_short_copy(&self, item: &Item, piece: &Piece) -> Result {
        let (table, span) = (&self.state.table, piece.section.span());
        let is_own = |mapping: &Mapping| {
            mapping.origin == piece.origin
                && mapping.sections.is_empty()
                && !is_nominal(mapping)
                && (mapping.dynamic > 0 || mapping.is_held_by_caller())
        };
        if !table.overlapping(span.clone()).any(is_own) || gaps(table, span).is_empty() {
            return Ok(());
        } else if self.is_checked() {
            return Err(self.partly_present(item, piece));
        }
        let message = format!("only a part of {} is present, so the rest is copied each time", name(item).text());
        warn_once(self.place, &message);
        Ok(())
    }
}

/// Gives up the bounds of sections that rest on small data which the region reads, if it writes that under another name.
fn open_if_aliased(items: &mut [Item], pieces: &mut [Piece]) {
    const BOUNDS_BYTES: usize = 4096;
    const REACH: usize = 1 << 40;
    let is_overwritten = |read: &Piece| {
        let overlaps =
            |other: &&Piece| other.section.start < read.section.end && read.section.start < other.section.end;
        has(&items[read.item], flag::READ_ONLY)
            && read.section.span().len() <= BOUNDS_BYTES
            && pieces.iter().filter(overlaps).any(|other| !has(&items[other.item], flag::READ_ONLY))
    };
    if !items.iter().any(|item| has(item, flag::ALIASED_BOUNDS))
        || !pieces.iter().filter(|piece| !piece.is_row).any(is_overwritten)
    {
        return;
    }
    for piece in pieces.iter_mut().filter(|piece| piece.origin != 0 && piece.managed.is_none()) {
        let (item, start) = (&mut items[piece.item], piece.origin.saturating_sub(REACH).max(1));
        if has(item, flag::ALIASED_BOUNDS) {
            item.flags |= flag::MAY_OVERREACH | flag::PARTLY_WRITTEN;
            piece.section = Section::contiguous(start, piece.origin + REACH - start);
        }
    }
}

/// Whether it is no more than a clause maps of an array that is declared with one element.
fn is_nominal(mapping: &Mapping) -> bool {
    mapping.start == mapping.origin && mapping.span().len() == mapping.element_size && mapping.element_size > 1
}

/// What is present of the piece's own array, with the room that it has. That is taken to be all that is needed.
fn present_part(table: &Table, piece: &Piece) -> Option<Range<usize>> {
    let is_own = |mapping: &&Mapping| mapping.origin == piece.origin || mapping.span().contains(&piece.anchor());
    // A member's target has no declared extent.
    let is_whole = |mapping: &&Mapping| piece.holder.is_some() || !is_nominal(mapping);
    let own = table.overlapping(piece.section.span()).filter(is_own).filter(is_whole);
    own.map(|mapping| mapping.record.clone().unwrap_or(mapping.span())).reduce(around_both)
}

/// Whether one member of each of the piece's records is present. That block ends inside the last record, and has
/// holes unless there is only one.
fn are_members_present(table: &Table, piece: &Piece, item: &Item) -> bool {
    let is_members = |mapping: &Mapping| {
        let is_alone = mapping.span().len() < piece.element_size && mapping.record.is_none();
        mapping.element_size < piece.element_size && (is_alone || !mapping.sections.is_empty())
    };
    (table.has_holes || item.used_size > 0) && table.overlapping(piece.section.span()).any(is_members)
}

/// Leaves out what cannot be read, and present data to which the device has pointers, since that cannot move.
fn absent_part(table: &Table, piece: &Piece, pages: &mut Pages) -> Range<usize> {
    let (anchor, can_move_others) = (piece.anchor(), !piece.is_row && !piece.is_pointers);
    let is_fixed = |mapping: &&Mapping| {
        (!can_move_others || mapping.escaped || !mapping.tail.is_empty()) && !mapping.span().contains(&anchor)
    };
    let readable = pages.readable_around(anchor, piece.section.span());
    table.overlapping(readable.clone()).filter(is_fixed).fold(readable, |span, Mapping { start, end, .. }| {
        if *start > anchor { span.start..span.end.min(*start) } else { span.start.max(*end)..span.end }
    })
}

fn around_both(one: Range<usize>, other: Range<usize>) -> Range<usize> {
    one.start.min(other.start)..one.end.max(other.end)
}

/// Whether some of the piece is present, in a block that has no place for the rest of what is used.
fn lacks_room(table: &Table, piece: &Piece, item: &Item) -> bool {
    let span = piece.used(item).span();
    let first = table.overlapping(span.clone()).chain(table.overlapping(piece.section.span())).next();
    first.is_some_and(|first| !first.has_room_for(&span) && table.reservation(&span).is_none())
}

/// The least span around this one that divides no mapping and no piece.
fn closure(table: &Table, pieces: &[Piece], span: Range<usize>) -> Range<usize> {
    let wanted = pieces.iter().map(|piece| piece.section.span());
    let met = wanted.filter(|other| other.start < span.end && span.start < other.end);
    let all = met.chain(table.overlapping(span.clone()).map(Mapping::span));
    let wider = all.fold(span.clone(), around_both);
    if wider == span { span } else { closure(table, pieces, wider) }
}

/// Adds a piece for each part of a section that has a place on the device, beside present data, and no value there.
pub fn add_absent_parts(table: &Table, items: &[Item], pieces: &mut Vec<Piece>) {
    for index in 0..if table.has_reservations || table.has_holes { pieces.len() } else { 0 } {
        let (piece, item) = (&pieces[index], &items[pieces[index].item]);
        if !creates(item) || piece.is_pointers || piece.is_row || piece.section.is_empty() {
            continue;
        }
        let (used, mut absent) = (piece.used(item), Vec::new());
        for mapping in table.overlapping(used.span()).filter(|mapping| !mapping.has_all_of(&used)) {
            absent.extend(used.within(mapping.span(), &mapping.sections).into_iter().map(|hole| (hole, true)));
        }
        for gap in gaps(table, piece.section.span())
            .into_iter()
            .filter(|gap| has(item, flag::IMPLICIT) && table.reservation(gap).is_some())
        {
            absent.extend(used.within(gap, &[]).into_iter().map(|part| (part, false)));
        }
        let Piece { item, origin, element_size, was_cut, .. } = *piece;
        let part = |(section, is_hole)| Piece { is_hole, was_cut, ..Piece::new(item, origin, element_size, section) };
        pieces.extend(absent.into_iter().map(part));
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
