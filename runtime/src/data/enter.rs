//! The entry actions of data clauses. What is missing is created first, for all of a directive's items at once,
//! so that their order does not matter and those that name the same bytes share one copy.

use super::exit::{CopyBack, Held};
use super::fit;
use crate::device::{Allocation, Direction};
use crate::error::Result;
use crate::observe::{self, Change};
use crate::present::alignment;
use crate::present::components::add_components;
use crate::present::members::{self, Reservation};
use crate::present::section::{Holder, Piece, Section, has, name, split};
use crate::present::table::{Mapping, Table, View};
use crate::session::{Delivery, Session, Transfers};
use acc_abi::{Action, Item, flag, option};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// What keeps the data present.
pub enum Hold<'a> {
    Region { held: &'a mut Vec<Held>, results: &'a mut Vec<Delivery> },
    Structured(&'a mut Vec<Held>),
    Dynamic,
    Declared,
}

/// Missing pieces that overlap, and so become one mapping.
struct Cluster<'a> {
    span: Range<usize>,
    pieces: &'a [&'a Piece],
}

pub fn copies_in(item: &Item) -> bool {
    matches!(item.action, Action::Copy | Action::CopyIn)
}

pub fn copies_out(item: &Item) -> bool {
    matches!(item.action, Action::Copy | Action::CopyOut)
}

pub fn creates(item: &Item) -> bool {
    copies_in(item) || matches!(item.action, Action::CopyOut | Action::Create)
}

/// A region need not visit each row of a `T**` that is already on the device with its pointers set, unless the host
/// has swapped rows since. Pointers that a kernel may have set are left as the device has them.
fn rows_are_in_place(table: &Table, item: &Item, pointers: &Section) -> bool {
    let is_attached = |address| table.attachments.contains_key(&address);
    (has(item, flag::IMPLICIT) || item.action == Action::Present)
        && table.overlapping(pointers.span()).next().is_some_and(|mapping| {
            let (first, last) = (pointers.start.max(mapping.start), pointers.end.min(mapping.end) - size_of::<usize>());
            let are_current = || table.attached_in(pointers.span()).all(|(holder, own)| own.is_current(holder.start));
            (is_attached(first) && is_attached(last) && (mapping.was_given_pointers || are_current()))
                || (mapping.escaped && table.attached_in(mapping.span()).next().is_none())
        })
}

impl Session {
    pub fn enter(&mut self, items: &mut [Item], mut hold: Hold) -> Result {
        let mut pieces = std::mem::take(&mut self.state.spare_pieces);
        let is_region = matches!(hold, Hold::Region { .. });
        split(items, &mut pieces, |item, pointers| match self.shares(pointers.start) {
            true => !is_region || has(item, flag::ZERO | flag::CAPTURE),
            false => !rows_are_in_place(&self.state.table, item, pointers),
        })?;
        self.set_aside_managed(items, &mut pieces);
        if is_region {
            self.fit_inferred(items, &mut pieces)?;
            self.add_components(items, &mut pieces);
            self.tell_of_unattached(items, &pieces);
        }
        fit::add_absent_parts(&self.state.table, items, &mut pieces);
        if matches!(hold, Hold::Dynamic | Hold::Declared) {
            self.refuse_interleaved(items, &pieces)?;
        }
        let is_result = |item: &Item| is_region && has(item, flag::RESULT) && creates(item);
        let mut copied = self.create_missing(items, &pieces, |item| !is_result(item), is_region)?;
        if let Hold::Region { results, .. } = &mut hold
            && items.iter().any(is_result)
        {
            for piece in &mut pieces {
                let item = &mut items[piece.item];
                piece.is_pinned = is_result(item) && self.pin_result(item, &piece.section, results)?;
            }
            copied.extend(self.create_missing(items, &pieces, is_result, is_region)?);
        }
        let copied: Vec<&Piece> = copied.into_iter().map(|index| &pieces[index]).collect();
        self.keep_originals(items, &pieces, &copied)?;
        let uploads = self.uploads(items, &copied)?;
        let mut claims = Vec::new();
        let mut holders = Transfers::default();
        let stores_pointers = is_region && items.iter().any(|item| has(item, flag::STORES_POINTERS));
        for piece in pieces.iter().filter(|piece| !piece.is_pinned) {
            let item = &mut items[piece.item];
            let start = self.resolve(item, piece)?;
            if let Some(start) = start.filter(|_| stores_pointers && !has(item, flag::STORES_POINTERS)) {
                let mapping = self.state.table.at(start);
                (mapping.may_be_pointed_to, mapping.shadow) = (true, None);
            }
            let managed = self.enter_managed(item, piece, !is_region)?;
            let held = Held { managed, ..self.hold(item, piece, start, &hold, &mut holders) };
            if let Hold::Region { held: list, .. } | Hold::Structured(list) = &mut hold {
                list.push(held);
            }
            if let (Hold::Dynamic, Some(start)) = (&hold, start.filter(|_| !piece.section.is_empty() && !piece.is_hole))
            {
                claims.push((piece.section.span(), start));
            }
        }
        for start in distinct(claims) {
            self.state.table.at(start).dynamic += 1;
        }
        pieces.clear();
        self.state.spare_pieces = pieces;
        self.upload_with_originals(uploads)?;
        self.upload(holders)
    }

    /// Data that lies wholly in the holes of other data would share its count, and so miss its own copy out.
    fn refuse_interleaved(&self, items: &[Item], pieces: &[Piece]) -> Result {
        for hole in pieces.iter().filter(|piece| piece.is_hole) {
            let own = || pieces.iter().filter(|piece| piece.item == hole.item);
            let holes: Vec<_> = own().filter(|piece| piece.is_hole).map(|piece| piece.section.clone()).collect();
            if own().all(|piece| piece.section.within(piece.section.span(), &holes).is_empty()) {
                return Err(self.partly_present(&items[hole.item], hole));
            }
        }
        Ok(())
    }

    /// Another thread would take the attachments for the program's own, so it has to wait until they are gone.
    fn add_components(&mut self, items: &[Item], pieces: &mut Vec<Piece>) {
        let others = pieces.len();
        if items.iter().any(|item| item.link_count > 0) && self.context.id.kind.has_own_memory() {
            add_components(&self.state.table, items, pieces);
            self.set_aside_managed(items, &mut pieces[others..]);
        }
        if pieces.len() > others {
            self.begin_transient();
        }
    }

    /// The start of the mapping that serves a piece. Nothing if it has none and needs none.
    pub(super) fn resolve(&self, item: &Item, piece: &Piece) -> Result<Option<usize>> {
        if let Some(mapping) = self.serving(item, piece)? {
            return Ok(Some(mapping.start));
        }
        let is_optional = has(item, flag::IF_PRESENT) || item.action == Action::NoCreate;
        let has_no_data = match has(item, flag::UNSIZED) {
            true => piece.origin == 0 || self.state.table.empty_origins.contains(&piece.origin),
            false => piece.section.is_empty(),
        };
        if is_optional || has_no_data || self.is_device_memory(piece)? {
            return Ok(None);
        }
        Err(self.not_present(item, piece))
    }

    pub(super) fn serving(&self, item: &Item, piece: &Piece) -> Result<Option<&Mapping>> {
        let (table, span) = (&self.state.table, piece.section.span());
        if piece.managed.is_some() {
            return Ok(None);
        }
        if piece.section.is_empty() {
            // A pointer just past one array is as likely to be the start of another that is absent, so it is taken
            // for an end only where nothing says that there is data after it.
            let may_be_an_end = has(item, flag::MAY_BE_END) || item.action == Action::Attach;
            let ended = || table.containing(piece.origin..piece.origin).filter(|_| may_be_an_end);
            return Ok(table.pointed_to(piece.origin).or_else(ended).filter(|_| piece.origin != 0));
        }
        let overlapping = table.overlapping(span.clone());
        let Some(first) = overlapping.clone().next() else {
            // A section that conditions on data may never reach can lie wholly outside its array.
            let is_doubtful = has(item, flag::MAY_OVERREACH) && !creates(item);
            return Ok(table.pointed_to(piece.origin).filter(|_| is_doubtful));
        };
        if first.holds(&span) || (has(item, flag::IMPLICIT) && overlapping.clone().all(|m| m.bias() == first.bias())) {
            return Ok(Some(first));
        }
        if let Some(with_tail) = overlapping.clone().last().filter(|lowest| lowest.has_room_for(&span)) {
            return Ok(Some(with_tail));
        }
        // An inferred extent may also reach into the neighbours of the array that it is meant for.
        let is_same_array = |m: &&Mapping| m.origin == piece.origin && m.element_size == piece.element_size;
        // Host threads may each have their own part of one array in a construct.
        let has_own_part = overlapping.clone().any(Mapping::is_held_by_caller);
        // A region in such a construct asks for the whole array, and means that part.
        let is_anothers =
            |m: &&Mapping| has_own_part && (m.dynamic == 0 || item.action == Action::Present) && !m.is_held_by_caller();
        let mut own = overlapping.filter(|m| is_same_array(m) && !is_anothers(m));
        let at_anchor = || table.containing(piece.anchor()..piece.anchor() + 1);
        match (own.next(), own.next()) {
            (Some(only), None) if has(item, flag::IMPLICIT) => Ok(Some(only)),
            (None, _) if has(item, flag::MAY_OVERREACH) && at_anchor().is_some() => Ok(at_anchor()),
            _ => Err(self.partly_present(item, piece)),
        }
    }

    pub(super) fn is_device_memory(&self, piece: &Piece) -> Result<bool> {
        Ok(piece.managed.is_some() || self.shares(piece.anchor()) || self.device().owns(piece.anchor())?)
    }

    /// Whether the item needs a copy although the device could use the host's data.
    fn captures(&self, item: &Item, piece: &Piece) -> bool {
        has(item, flag::CAPTURE) && (!self.context.id.kind.has_own_memory() || self.shares(piece.anchor()))
    }

    /// Maps what is missing of the items that are `chosen`. Returns the numbers of the pieces to copy in.
    fn create_missing(
        &mut self,
        items: &[Item],
        pieces: &[Piece],
        chosen: impl Fn(&Item) -> bool,
        is_region: bool,
    ) -> Result<Vec<usize>> {
        let (mut missing, mut copied) = (Vec::new(), Vec::new());
        for (index, piece) in pieces.iter().enumerate() {
            let item = &items[piece.item];
            if !chosen(item) || !creates(item) || piece.section.is_empty() || piece.is_pinned {
                continue;
            }
            let found = self.serving(item, piece)?;
            let is_missing = found.is_none() && (self.captures(item, piece) || !self.is_device_memory(piece)?);
            // A result may lie between the rows of what this directive has just mapped.
            let is_new =
                is_missing || found.is_some_and(|mapping| mapping.is_released() && !mapping.has_all_of(&piece.section));
            if is_missing {
                missing.push(piece);
            }
            if is_region && (is_missing || piece.is_hole) {
                self.begin_transient();
            }
            if copies_in(item) && !piece.is_pointers && (is_new || piece.is_hole || has(item, flag::ALWAYS)) {
                copied.push(index);
            }
        }
        if !missing.is_empty() {
            missing.sort_by_key(|piece| piece.section.start);
            self.create(items, &missing)?;
        }
        Ok(copied)
    }

    fn uploads(&mut self, items: &[Item], copied: &[&Piece]) -> Result<Transfers> {
        let mut uploads = Transfers::default();
        for piece in copied {
            if let Some(mapping) = self.state.table.containing(piece.section.span()) {
                uploads.add(name(&items[piece.item]), &piece.section, mapping);
                let start = mapping.start;
                self.move_tail(Direction::Upload, name(&items[piece.item]), piece.tail.as_deref(), start)?;
            }
        }
        Ok(uploads)
    }

    /// Maps pieces that are sorted by address. An item's rows share a block, so that they move in few copies.
    fn create(&mut self, items: &[Item], missing: &[&Piece]) -> Result {
        let mut rows: BTreeMap<(usize, bool), Vec<Cluster>> = BTreeMap::new();
        for cluster in clusters(items, missing) {
            match cluster.pieces {
                [first, ..] if cluster.pieces.iter().all(|piece| piece.is_row && piece.item == first.item) => {
                    rows.entry((first.item, first.is_pointers)).or_default().push(cluster);
                }
                _ => self.create_block(items, &[cluster])?,
            }
        }
        rows.values().try_for_each(|clusters| self.create_block(items, clusters))
    }

    fn create_block(&mut self, items: &[Item], clusters: &[Cluster]) -> Result {
        let first = &clusters[0];
        let reach = first.pieces.iter().filter_map(|piece| Some(piece.tail.as_ref()?.end)).max();
        let room = reach.map_or(0, |end| end.saturating_sub(first.span.end));
        let bytes = clusters.iter().map(|cluster| cluster.span.len()).sum::<usize>() + room;
        let (block, record) = match clusters {
            [only]
                if room == 0
                    && let Some(Reservation { block, record }) = self.reserve(items, only)? =>
            {
                (block, Some(record))
            }
            _ => {
                // A routine counts bytes too, and they are mostly those of an array of something else.
                let is_characters = |piece: &Piece| {
                    piece.element_size == 1 && !self.place.is_routine() || has(&items[piece.item], flag::MAY_OVERREACH)
                };
                let skew = alignment::skew(first.span.start, first.pieces, is_characters);
                (self.new_block(skew, bytes, &items[first.pieces[0].item])?, None)
            }
        };
        let address = block.address + record.as_ref().map_or(0, |record| first.span.start - record.start);
        let mut device = address;
        for Cluster { span, pieces } in clusters {
            let widest = pieces.iter().rev().max_by_key(|piece| piece.section.span().len()).unwrap_or(&pieces[0]);
            let name = name(&items[widest.item]);
            self.insert(Mapping {
                block: Some(Arc::clone(&block)),
                record: record.clone(),
                sections: present_sections(span, pieces),
                origin: widest.origin,
                is_reported: !widest.is_row,
                element_size: widest.element_size,
                ..Mapping::new(span.clone(), device, name, self.place)
            });
            if let Some(mapping) = self.state.table.containing(span.clone()) {
                self.check_created(mapping, || widest.array(&items[widest.item], self.place));
            }
            device += span.len();
        }
        let mut pieces = clusters.iter().flat_map(|cluster| cluster.pieces);
        if self.place.has_option(option::ZERO_INIT) || pieces.any(|piece| has(&items[piece.item], flag::ZERO)) {
            self.zero(Allocation { address, bytes })?;
        }
        if room > 0 {
            self.create_tail(name(&items[first.pieces[0].item]), first.span.start, room)?;
        }
        Ok(())
    }

    pub(super) fn new_block(&mut self, skew: usize, bytes: usize, item: &Item) -> Result<Arc<Allocation>> {
        self.allocate(bytes, skew, name(item)).map(Arc::new)
    }

    /// The reservation for the record that a cluster is a part of. It is made if nothing of the record is mapped.
    fn reserve(&mut self, items: &[Item], Cluster { span, pieces }: &Cluster) -> Result<Option<Reservation>> {
        let table = &self.state.table;
        if let Some(found) = table.has_reservations.then(|| table.reservation(span)).flatten() {
            return Ok(Some(found));
        }
        let is_around = |record: &Range<usize>| record.start <= span.start && span.end <= record.end;
        let is_absent = |record: &Range<usize>| table.overlapping(record.clone()).next().is_none();
        let mut records = pieces.iter().filter_map(|piece| members::record(&items[piece.item]));
        let Some(record) = records.find(is_around).filter(is_absent) else { return Ok(None) };
        let block =
            self.new_block(alignment::record_skew(&record, span.start), record.len(), &items[pieces[0].item])?;
        Ok(Some(Reservation { block, record }))
    }

    pub fn insert(&mut self, mapping: Mapping) {
        if mapping.is_reported {
            observe::changed(Change::Create, || self.origin(), mapping.name, mapping.start, mapping.device_bytes());
        }
        self.state.table.insert(mapping);
    }

    /// Sets the item's bias, attaches its pointer, and takes any reference but a dynamic one.
    fn hold(
        &mut self,
        item: &mut Item,
        piece: &Piece,
        start: Option<usize>,
        hold: &Hold,
        holders: &mut Transfers,
    ) -> Held {
        let table = &mut self.state.table;
        let has_data =
            item.action != Action::Attach && (!piece.section.is_empty() || has(item, flag::UNSIZED | flag::IMPLICIT));
        let mut held = Held::new(item, piece);
        held.is_unmapped = start.is_none()
            && (has_data || piece.managed.is_some())
            && piece.origin != 0
            && matches!(hold, Hold::Region { .. });
        match start {
            Some(start) if has_data => reference(table.at(start), item, hold, &mut held),
            None if piece.managed.is_some() => {}
            None if creates(item) && piece.section.is_empty() && !matches!(hold, Hold::Region { .. }) => {
                table.empty_origins.insert(piece.origin);
            }
            _ => {}
        }
        // A region finds the target of a member in its own clauses by the bare pointer too.
        let is_looked_up = match hold {
            Hold::Structured(_) => true,
            Hold::Region { .. } => piece.holder.is_some() && !has(item, flag::IMPLICIT),
            Hold::Dynamic | Hold::Declared => false,
        };
        if let Some(start) = start.filter(|_| is_looked_up && !piece.is_row && !piece.section.is_empty()) {
            let view = View { thread: crate::process::thread_number(), origin: piece.origin, start };
            table.views.push(*held.view.insert(view));
        }
        if !piece.is_row {
            item.bias = start.map_or(0, |start| table.at(start).bias()) as i64;
        }
        held.holder = attach(table, item, piece, start, hold, holders);
        held
    }
}

fn reference(mapping: &mut Mapping, item: &Item, hold: &Hold, held: &mut Held) {
    held.mapping = Some((mapping.start, mapping.serial));
    if held.is_hole {
        mapping.sections.push(held.section.clone());
    }
    match hold {
        Hold::Region { .. } => mapping.structured += 1,
        Hold::Structured(_) => {
            mapping.structured += 1;
            mapping.threads.push(*held.thread.insert(crate::process::thread_number()));
        }
        Hold::Declared => mapping.declared = true,
        // Those with sections are counted once for each group that overlaps.
        Hold::Dynamic => mapping.dynamic += u64::from(held.section.is_empty()),
    }
    if !matches!(hold, Hold::Region { .. }) {
        return;
    }
    if !has(item, flag::READ_ONLY) {
        (mapping.shadow, mapping.was_writable, held.is_writer) = (None, true, true);
        mapping.writers += 1;
        mapping.was_given_pointers |= has(item, flag::STORES_POINTERS);
    } else if item.action == Action::Copy && held.copy_back == CopyBack::IfLast {
        held.copy_back = CopyBack::IfLastAndWritten;
    }
}

/// Attaches the piece's holder to the mapping at `target`, if the holder is present. Returns it if it was.
fn attach(
    table: &mut Table,
    item: &Item,
    piece: &Piece,
    target: Option<usize>,
    hold: &Hold,
    writes: &mut Transfers,
) -> Option<Holder> {
    let holder = piece.holder?;
    // With no target on the device, a row's pointer, a null pointer and an empty array's bounds still go there.
    let needs_no_target = match item.action {
        _ if piece.managed.is_some() => true,
        Action::Attach => piece.origin == 0,
        _ => piece.is_row || (piece.origin != 0 && piece.section.is_empty() && holder.bytes > size_of::<usize>()),
    };
    let parent = table.containing(holder.span()).filter(|_| target.is_some() || needs_no_target)?.start;
    let bias = target.map_or(0, |target| {
        table.at(target).escape();
        table.at(target).bias()
    });
    if table.attach(holder, bias, matches!(hold, Hold::Region { .. } | Hold::Structured(_))) {
        writes.add_holder(name(item), holder, table.at(parent));
    }
    Some(holder)
}

/// Nothing if they leave no holes in their span.
fn present_sections(span: &Range<usize>, pieces: &[&Piece]) -> Vec<Section> {
    let sections = || pieces.iter().map(|piece| &piece.section);
    let is_solid = sections().any(|section| section.is_exactly(span.clone()))
        || sections().all(|section| section.is_exactly(section.span()));
    if is_solid { Vec::new() } else { sections().cloned().collect() }
}

fn clusters<'a>(items: &'a [Item], sorted: &'a [&'a Piece]) -> impl Iterator<Item = Cluster<'a>> {
    let mut rest = sorted;
    std::iter::from_fn(move || {
        let mut span = rest.first()?.section.span();
        let mut count = 1;
        // A flexible array member lies past the end of its structure.
        let start = |piece: &Piece| match members::record(&items[piece.item]) {
            Some(record) if piece.section.end > record.end => record.start,
            _ => piece.section.start,
        };
        while let Some(next) = rest.get(count).filter(|next| start(next) < span.end) {
            span.end = span.end.max(next.section.end);
            count += 1;
        }
        let pieces = rest.split_off(..count)?;
        Some(Cluster { span, pieces })
    })
}

/// One value for each group of spans that overlap. Such a group counts as a single reference.
pub fn distinct<T>(mut claims: Vec<(Range<usize>, T)>) -> impl Iterator<Item = T> {
    claims.sort_by_key(|(span, _)| span.start);
    let mut end = 0;
    claims.into_iter().filter_map(move |(span, value)| {
        let is_new = span.start >= end;
        end = end.max(span.end);
        is_new.then_some(value)
    })
}
