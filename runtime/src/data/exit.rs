//! The exit actions of data clauses, and `update`.

use super::enter::{copies_in, copies_out, distinct};
use crate::device::Direction;
use crate::error::Result;
use crate::observe::{self, Change};
use crate::place::Name;
use crate::present::pages::{PAGE, is_on_own_stack, is_writable};
use crate::present::section::{Holder, Piece, Section, has, name, split};
use crate::present::table::{HostPointers, View};
use crate::session::{Session, Transfers, WriteBack};
use acc_abi::{Action, Item, flag};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyBack {
    Never,
    IfLast,
    /// Also not if no kernel could write the mapping, under this name or another.
    IfLastAndWritten,
    Always,
}

/// A piece as it was at entry, for the actions at exit.
pub struct Held {
    pub name: Name,
    pub section: Section,
    /// See `Piece::anchor`.
    pub anchor: usize,
    pub tail: Option<Box<Section>>,
    /// The start and serial number of its mapping.
    pub mapping: Option<(usize, u64)>,
    /// The pointer to detach.
    pub holder: Option<Holder>,
    pub copy_back: CopyBack,
    pub write_back: WriteBack,
    /// See `Piece::is_hole`.
    pub is_hole: bool,
    /// That of a `data` construct.
    pub thread: Option<u32>,
    pub view: Option<View>,
    /// A region uses it where it is, since it is the device's already or need not be present.
    pub is_unmapped: bool,
    /// The managed memory that it holds.
    pub managed: Option<Range<usize>>,
    pub is_writer: bool,
    pub is_final: bool,
}

impl Held {
    pub fn new(item: &Item, piece: &Piece) -> Held {
        let copy_back = match copies_out(item) && !piece.is_pointers {
            true if has(item, flag::ALWAYS) || piece.is_hole => CopyBack::Always,
            true => CopyBack::IfLast,
            false => CopyBack::Never,
        };
        let (section, is_final) = (piece.section.clone(), has(item, flag::FINALIZE));
        Held {
            name: name(item),
            section,
            anchor: piece.anchor(),
            tail: piece.tail.clone(),
            mapping: None,
            holder: piece.holder,
            copy_back,
            write_back: WriteBack {
                only_changes: has(item, flag::IMPLICIT) && copies_in(item),
                at_once: has(item, flag::MAY_EXPIRE)
                    || has(item, flag::MAY_EXPIRE_ON_STACK) && is_on_own_stack(piece.anchor()),
            },
            is_hole: piece.is_hole,
            thread: None,
            view: None,
            is_unmapped: false,
            managed: None,
            is_writer: false,
            is_final,
        }
    }
}

impl Session {
    /// Ends a construct, and leaves `held` empty.
    pub fn exit_structured(&mut self, held: &mut Vec<Held>) -> Result {
        let (mut has_more_to_do, mut is_observable, has_handed_out) = (false, false, self.state.table.has_handed_out);
        for piece in held.iter() {
            let views = &mut self.state.table.views;
            if let Some(own) = piece.view.and_then(|own| views.iter().rposition(|view| *view == own)) {
                views.remove(own);
            }
            is_observable |= piece.is_unmapped;
            if let Some(span) = &piece.managed {
                self.exit_managed(span.clone(), piece.copy_back != CopyBack::Never, false)?;
            }
            has_more_to_do |= piece.holder.is_some() || piece.copy_back == CopyBack::Always;
            if let Some(mapping) = piece.mapping.and_then(|(start, serial)| self.state.table.still_at(start, serial)) {
                is_observable |= has_handed_out && mapping.escaped && piece.thread.is_none();
                mapping.structured -= 1;
                if let Some(own) = mapping.threads.iter().position(|&thread| Some(thread) == piece.thread) {
                    mapping.threads.swap_remove(own);
                }
                mapping.writers -= u32::from(piece.is_writer);
                has_more_to_do |= mapping.is_released();
                if let Some(filled) = mapping.sections.iter().rposition(|own| piece.is_hole && *own == piece.section) {
                    mapping.sections.remove(filled);
                }
            }
        }
        if is_observable {
            self.make_observable()?;
        }
        let released = if has_more_to_do { self.release(held) } else { Ok(()) };
        held.clear();
        released
    }

    /// `exit data`, or with `undeclare` the end of a variable's life, and so of the copies of all its parts.
    pub fn exit_dynamic(&mut self, items: &[Item], undeclare: bool) -> Result {
        let mut pieces = Vec::new();
        split(items, &mut pieces, |_, _| true)?;
        self.set_aside_managed(items, &mut pieces);
        let (mut held, mut claims) = (Vec::new(), Vec::new());
        for piece in &pieces {
            let item = &items[piece.item];
            let mut entry = Held::new(item, piece);
            entry.is_final |= undeclare;
            if let Some(section) = &piece.managed {
                self.exit_managed(section.span(), copies_out(item), entry.is_final)?;
            } else if piece.section.is_empty() && !has(item, flag::UNSIZED) {
                self.state.table.empty_origins.remove(&piece.origin);
            } else if undeclare {
                for mapping in self.state.table.overlapping(piece.section.span()) {
                    claims.push((mapping.span(), (mapping.start, true)));
                    held.push(Held {
                        mapping: Some((mapping.start, mapping.serial)),
                        holder: None,
                        ..Held::new(item, piece)
                    });
                }
            } else if let Some(mapping) = self.serving(item, piece)?.filter(|_| item.action != Action::Detach) {
                entry.mapping = Some((mapping.start, mapping.serial));
                if piece.section.is_empty() {
                    entry.section = Section::contiguous(mapping.start, mapping.span().len());
                    entry.anchor = mapping.start;
                }
                claims.push((entry.section.span(), (mapping.start, entry.is_final)));
            }
            held.push(entry);
        }
        for (start, is_final) in distinct(claims) {
            let mapping = self.state.table.at(start);
            mapping.dynamic = if is_final { 0 } else { mapping.dynamic.saturating_sub(1) };
            mapping.declared &= !undeclare;
        }
        self.release(&held)
    }

    /// Copies out, detaches and deletes, after the counts have dropped. Pointers are still attached while their
    /// parents are copied, which keeps device addresses from reaching the host.
    fn release(&mut self, held: &[Held]) -> Result {
        self.copy_out(held)?;
        for (start, serial) in held.iter().filter_map(|piece| piece.mapping) {
            if self.state.table.still_at(start, serial).is_some_and(|mapping| mapping.is_released()) {
                self.delete(start);
            }
        }
        let mut holders = Transfers::default();
        for (piece, holder) in held.iter().filter_map(|piece| Some((piece, piece.holder?))) {
            if self.state.table.detach(holder, piece.is_final)
                && let Some(parent) = self.state.table.containing(holder.span())
            {
                let Some(restored) = self.state.table.attachments.get(&holder.address) else {
                    holders.add_holder(piece.name, holder, parent);
                    continue;
                };
                // An upload of the holder itself would send the host's pointer, which has changed since.
                let (bytes, start) = (restored.device_bytes.clone(), parent.start);
                let device = holder.address.wrapping_add(parent.bias());
                self.state.table.at(start).shadow = None;
                self.upload(Transfers::bytes(piece.name, bytes.as_ptr() as usize, device, bytes.len()))?;
            }
        }
        self.upload(holders)
    }

    fn copy_out(&mut self, held: &[Held]) -> Result {
        let (mut downloads, mut with_pointers, mut writable_page) = (Transfers::default(), Vec::new(), 0);
        // A constant is in memory that cannot be written, and no valid program changes it.
        let mut can_be_written = |address: usize| {
            let is_known = address / PAGE == writable_page || is_writable(address);
            writable_page = if is_known { address / PAGE } else { writable_page };
            is_known
        };
        for piece in held {
            let Some((start, serial)) = piece.mapping else { continue };
            let block =
                self.state.table.still_at(start, serial).and_then(|mapping| Some(mapping.block.as_ref()?.address));
            let has_original = piece.write_back.only_changes && block.and_then(|block| self.original(block)).is_some();
            let Some(mapping) = self.state.table.still_at(start, serial) else { continue };
            let is_copied = match piece.copy_back {
                CopyBack::Never => false,
                CopyBack::IfLast => mapping.is_released(),
                CopyBack::IfLastAndWritten => mapping.is_released() && (mapping.was_writable || mapping.escaped),
                CopyBack::Always => true,
            };
            if is_copied && mapping.holds(&piece.section.span()) && (has_original || can_be_written(piece.anchor)) {
                // What comes back by its changes has its pointers translated on the way.
                let has_pointers = mapping.was_given_pointers && !has_original;
                let write_back = WriteBack { at_once: piece.write_back.at_once || has_pointers, ..piece.write_back };
                with_pointers.extend(has_pointers.then_some(&piece.section));
                downloads.add_with(piece.name, &piece.section, mapping, write_back);
                self.move_tail(Direction::Download, piece.name, piece.tail.as_deref(), start)?;
            }
        }
        self.download(downloads)?;
        if !with_pointers.is_empty() {
            // A device address is of no use once its data has left the device.
            let pointers = HostPointers::of(self.state.table.mappings().filter(|mapping| mapping.is_released()));
            with_pointers.into_iter().for_each(|section| pointers.translate_in(section));
        }
        Ok(())
    }

    pub fn delete(&mut self, start: usize) {
        let mapping = self.state.table.at(start);
        let (name, bytes) = (mapping.name, mapping.device_bytes());
        if mapping.is_reported {
            observe::changed(Change::Delete, || self.origin(), name, start, bytes);
        }
        self.check_deleted(bytes.address);
        if let Some(block) = self.state.table.remove(start) {
            self.retire(block);
        }
    }

    /// Items are updated in their order, since one directive may move the same bytes both ways.
    pub fn update(&mut self, items: &[Item]) -> Result {
        let mut pieces = Vec::new();
        split(items, &mut pieces, |_, _| true)?;
        self.set_aside_managed(items, &mut pieces);
        for pieces in pieces.chunk_by(|a, b| a.item == b.item) {
            let item = &items[pieces[0].item];
            let direction = if item.action == Action::UpdateDevice { Direction::Upload } else { Direction::Download };
            for section in pieces.iter().filter_map(|piece| piece.managed.as_deref()) {
                self.prefetch(section.span(), direction)?;
            }
            let mut transfers = Transfers::default();
            let has_data =
                |piece: &&Piece| !piece.is_pointers && (!piece.section.is_empty() || has(item, flag::UNSIZED));
            for piece in pieces.iter().filter(has_data) {
                let Some(start) = self.resolve(item, piece)? else { continue };
                let mapping = self.state.table.at(start);
                let whole = Section::contiguous(start, mapping.span().len());
                transfers.add(name(item), if piece.section.is_empty() { &whole } else { &piece.section }, mapping);
                self.move_tail(direction, name(item), piece.tail.as_deref(), start)?;
            }
            self.transfer(direction, transfers)?;
        }
        Ok(())
    }
}
