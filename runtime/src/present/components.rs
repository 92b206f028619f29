//! Finds the pieces of an implicit deep copy, by following an item's links through the host's descriptors.
//!
//! | A component that is | Is |
//! |---|---|
//! | attached by the program in any record and not swapped since, or named in a clause of the region | the program's to map, in all the records |
//! | a pointer in present data to which a kernel may have stored pointers | left as the device has it |
//! | null, or a pointer to nothing that can be read | passed over |

use super::pages::is_readable;
use super::section::{Holder, Piece, Section, has, links, own_section};
use super::table::Table;
use crate::host;
use acc_abi::components::{ArrayDescriptor, Bounds, Link, LinkKind, TypeTable, link_flag};
use acc_abi::{Item, Range as Dimension, flag};
use std::collections::HashSet;
use std::ops::{ControlFlow, Range};

/// A list may be longer than any stack.
const DEEPEST: usize = 32;

/// `pieces` are those of the other items.
pub fn add_components(table: &Table, items: &[Item], pieces: &mut Vec<Piece>) {
    let others = pieces.len();
    let named: HashSet<_> = (pieces.iter().filter(|piece| !has(&items[piece.item], flag::IMPLICIT)))
        .filter_map(|piece| Some(piece.holder?.address))
        .collect();
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item.link_count > 0) {
        let (seen, postponed, found) = Default::default();
        let mut walk = Walk { table, named: &named, item: index, links: links(item), seen, postponed, found };
        walk.postponed = present_records(table, item, &pieces[..others]);
        if walk.run().is_continue() {
            pieces.append(&mut walk.found);
        }
    }
}

/// Records of one type.
struct Records {
    node: u32,
    section: Section,
    size: usize,
    /// The address of their `TypeTable`, or 0.
    table: usize,
}

/// Those of the item's own records of which something is on the device, or is about to be.
fn present_records(table: &Table, item: &Item, pieces: &[Piece]) -> Vec<Records> {
    let (origin, size) = (item.origin as usize, item.element_size.max(1) as usize);
    let Some(mut whole) = own_section(item).filter(|whole| !whole.is_empty()) else { return Vec::new() };
    if has(item, flag::UNCERTAIN_END) {
        let own = pieces.iter().filter(|piece| piece.origin == origin).map(|piece| piece.section.end);
        let end = own.chain(table.pointed_to(origin).map(|mapping| mapping.end)).fold(origin, usize::max);
        whole = Section::contiguous(origin, end - origin);
    }
    let mapped = table.overlapping(whole.span()).map(|mapping| mapping.span());
    let present: Vec<_> =
        mapped.chain(pieces.iter().filter(|piece| !piece.is_row).map(|piece| piece.section.span())).collect();
    let part = |run: Range<usize>, span: &Range<usize>| {
        let first = span.start.saturating_sub(run.start) / size;
        let end = span.end.min(run.end).saturating_sub(run.start).div_ceil(size);
        let section = Section::contiguous(run.start + first * size, end.checked_sub(first).filter(|&n| n > 0)? * size);
        Some(Records { node: 0, section, size, table: item.table as usize })
    };
    runs(&whole).flat_map(|run| present.iter().filter_map(move |span| part(run.clone(), span))).collect()
}

fn runs(section: &Section) -> impl Iterator<Item = Range<usize>> {
    section
        .rectangles(0)
        .flat_map(|rectangle| rectangle.row_addresses().map(move |(row, _)| row..row + rectangle.width))
}

struct Walk<'a> {
    table: &'a Table,
    named: &'a HashSet<usize>,
    item: usize,
    links: &'a [Link],
    /// The holders so far, each with its link's place.
    seen: HashSet<(usize, *const Link)>,
    postponed: Vec<Records>,
    found: Vec<Piece>,
}

/// Each method breaks off if the component turns out to be the program's.
impl Walk<'_> {
    fn run(&mut self) -> ControlFlow<()> {
        while let Some(records) = self.postponed.pop() {
            self.visit(&records, 0)?;
        }
        ControlFlow::Continue(())
    }

    fn visit(&mut self, records: &Records, depth: usize) -> ControlFlow<()> {
        for link in self.links.iter().filter(|link| link.from == records.node) {
            for record in runs(&records.section).flat_map(|run| run.step_by(records.size.max(1))) {
                match self.follow(link, record, records)? {
                    Some(next) if depth < DEEPEST => self.visit(&next, depth + 1)?,
                    next => self.postponed.extend(next),
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn follow(&mut self, link: &Link, record: usize, around: &Records) -> ControlFlow<(), Option<Records>> {
        let (node, size) = (link.to, link.element_size as usize);
        ControlFlow::Continue(match link.kind {
            LinkKind::Embedded => {
                let section = Section::contiguous(record + link.offset as usize, size * link.number as usize);
                Some(Records { node, section, size, table: 0 })
            }
            LinkKind::Extension => extends(around.table, link.number as u32).then(|| Records {
                node,
                section: Section::contiguous(record, around.size),
                ..*around
            }),
            LinkKind::Allocatable | LinkKind::Pointer => self.follow_holder(link, record)?,
        })
    }

    fn follow_holder(&mut self, link: &Link, record: usize) -> ControlFlow<(), Option<Records>> {
        let holder = Holder { address: record + link.offset as usize, bytes: link.holder_size as usize };
        let is_mapped = link.flags & link_flag::MAPPED != 0;
        let is_attached = self.table.attachments.get(&holder.address).is_some_and(|own| own.is_current(holder.address));
        if is_mapped && (is_attached || self.named.contains(&holder.address)) {
            return ControlFlow::Break(());
        }
        let may_differ = link.kind == LinkKind::Pointer
            && !is_attached
            && self.table.containing(holder.span()).is_some_and(|parent| parent.was_given_pointers);
        let origin = host::read_pointer(holder.address);
        if origin == 0 || may_differ || !self.seen.insert((holder.address, link)) {
            return ControlFlow::Continue(None);
        }
        let Some(target) = described(link, record, origin) else { return ControlFlow::Continue(None) };
        if is_mapped {
            // Rows lie end to end on the device, where objects of several types might not stay aligned.
            let is_row = target.table == 0 || target.size.is_multiple_of(size_of::<usize>());
            let piece = Piece::new(self.item, origin, target.size.max(1), target.section.clone());
            self.found.push(Piece { holder: Some(holder), is_row, ..piece });
        }
        ControlFlow::Continue(Some(target))
    }
}

/// What the pointer or descriptor in a record describes, if that makes sense.
fn described(link: &Link, record: usize, origin: usize) -> Option<Records> {
    let can_read = |address: usize| link.kind != LinkKind::Pointer || is_readable(address & !3);
    let field = || host::read_pointer(record + link.element_size as usize);
    let (size, table) = match link.flags & (link_flag::LENGTH | link_flag::TABLE) {
        link_flag::LENGTH => (field() as i64, 0),
        link_flag::TABLE => {
            let table = Some(field()).filter(|&table| table != 0 && can_read(table))?;
            (host::read::<TypeTable>(table).size as i64, table)
        }
        _ => (link.element_size as i64, 0),
    };
    let holder = record + link.offset as usize;
    let is_dense = link.kind == LinkKind::Allocatable;
    let dimension = |axis: u64| {
        let Bounds { stride, lower, upper } =
            host::read(holder + size_of::<ArrayDescriptor>() + axis as usize * size_of::<Bounds>());
        let unit = if is_dense { size } else { host::read::<ArrayDescriptor>(holder).span };
        let count = upper.saturating_sub(lower).saturating_add(1);
        Dimension { first: 0, count, stride: stride.saturating_mul(unit), indirect: 0, lower }
    };
    let section = Section::new(origin, size, (0..link.number).map(dimension))?;
    let exists = section.is_empty() || can_read(section.start) && can_read(section.end - 1);
    exists.then_some(Records { node: link.to, section, size: size.max(0) as usize, table })
}

fn extends(table: usize, hash: u32) -> bool {
    let read = |table: usize| (table != 0).then(|| host::read::<TypeTable>(table));
    std::iter::successors(read(table), |child| read(child.extends)).any(|ty| ty.hash == hash)
}
