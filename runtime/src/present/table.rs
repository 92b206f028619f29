//! The present table: which of the host's bytes have a device copy, and which pointers in them are attached.
//! Mappings never overlap, and each has the host's layout over its whole span.

use super::names::Array;
use super::section::{Holder, Section};
use crate::device::Allocation;
use crate::place::{Name, Place};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

const SHADOW_LIMIT: usize = 1024;

pub struct Mapping {
    pub start: usize,
    pub end: usize,
    pub device: usize,
    /// The rows of one item share a block. Memory from `acc_map_data` is the program's, and has none.
    pub block: Option<Arc<Allocation>>,
    /// The host's record, if the block has room for all of one and this is a member.
    pub record: Option<Range<usize>>,
    /// Tells it from an earlier mapping at the same address.
    pub serial: u64,
    pub structured: u64,
    /// The thread of each open `data` construct among those.
    pub threads: SmallVec<[u32; 2]>,
    pub dynamic: u64,
    pub declared: bool,
    /// The bytes that are present, if strides leave holes in the span.
    pub sections: Vec<Section>,
    /// Where the array starts of which this is a section.
    pub origin: usize,
    pub element_size: usize,
    pub name: Name,
    pub place: Place,
    /// Reports leave out the rows of a `T**`, of which there may be millions.
    pub is_reported: bool,
    /// The device's bytes, for a small mapping that nothing can have written since they were last moved.
    pub shadow: Option<Box<[u8]>>,
    /// How many open regions may write it, and whether any ever could.
    pub writers: u32,
    pub was_writable: bool,
    /// Whether a kernel may have stored a pointer in it.
    pub was_given_pointers: bool,
    /// Whether a kernel may have stored a pointer to it, through which later ones may write it unannounced.
    pub may_be_pointed_to: bool,
    /// Its device address is known to the program or stored in a pointer, so it may change unannounced.
    pub escaped: bool,
    /// The bytes after `end` that have room on the device too, as they were when last moved.
    pub tail: Box<[u8]>,
}

pub struct Attachment {
    pub count: u64,
    host_pointer: usize,
    /// The pointer or descriptor as the device has it.
    pub device_bytes: SmallVec<[u8; 8]>,
    /// The attachment to another target that this one hides until its construct ends.
    hidden: Option<Box<Attachment>>,
}

impl Attachment {
    /// Whether the host's pointer, which is at this address, is still the one that was attached.
    pub fn is_current(&self, holder: usize) -> bool {
        crate::host::read_pointer(holder) == self.host_pointer
    }
}

/// The mapping at `start` serves a section that a thread's open construct counts from `origin`.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    pub thread: u32,
    pub origin: usize,
    pub start: usize,
}

/// Gives the host's value for a pointer that a kernel has computed.
pub struct HostPointers {
    /// The end on the device and the bias of each mapping, by its start there.
    blocks: BTreeMap<usize, (usize, usize)>,
    origins: BTreeMap<usize, usize>,
}

impl HostPointers {
    pub fn of<'m>(mappings: impl Iterator<Item = &'m Mapping> + Clone) -> HostPointers {
        let on_device = |mapping: &Mapping| (mapping.device, (mapping.device + mapping.span().len(), mapping.bias()));
        let origin = |mapping: &Mapping| (mapping.origin.wrapping_add(mapping.bias()), mapping.origin);
        HostPointers { blocks: mappings.clone().map(on_device).collect(), origins: mappings.map(origin).collect() }
    }

    /// Translates the pointers among the host's bytes.
    pub fn translate_in(&self, section: &Section) {
        const POINTER: usize = size_of::<usize>();
        for rectangle in section.rectangles(0) {
            let words = |(row, _): (usize, _)| {
                (row.div_ceil(POINTER)..(row + rectangle.width) / POINTER).map(|word| word * POINTER)
            };
            for address in rectangle.row_addresses().flat_map(words) {
                let pointer = crate::host::read_pointer(address);
                if self.translate(pointer) != pointer {
                    crate::host::write(address, &self.translate(pointer).to_ne_bytes());
                }
            }
        }
    }

    /// A value that is not the start of a mapped array, nor in a mapping or at its end, stays as it is.
    pub fn translate(&self, pointer: usize) -> usize {
        let around = self.blocks.range(..=pointer).next_back().filter(|(_, (end, _))| pointer <= *end);
        let inside = around.map_or(pointer, |(_, (_, bias))| pointer.wrapping_sub(*bias));
        self.origins.get(&pointer).copied().unwrap_or(inside)
    }
}

#[derive(Default)]
pub struct Table {
    mappings: BTreeMap<usize, Mapping>,
    /// The origin and start of each mapping that does not contain its origin.
    outside_origins: BTreeSet<(usize, usize)>,
    /// The origins of sections of no elements that data directives have entered. Such data is present.
    pub empty_origins: BTreeSet<usize>,
    /// The innermost come last.
    pub views: Vec<View>,
    pub attachments: BTreeMap<usize, Attachment>,
    /// Whether any mapping has had a `record`.
    pub has_reservations: bool,
    /// Whether any has had `sections`.
    pub has_holes: bool,
    /// Whether the program has had the device address of any. It may then reach all that have escaped.
    pub has_handed_out: bool,
    last_serial: u64,
}

impl Mapping {
    pub fn new(span: Range<usize>, device: usize, name: Name, place: Place) -> Mapping {
        Mapping {
            start: span.start,
            end: span.end,
            device,
            block: None,
            record: None,
            serial: 0,
            structured: 0,
            threads: SmallVec::new(),
            dynamic: 0,
            declared: false,
            sections: Vec::new(),
            origin: span.start,
            element_size: 1,
            name,
            place,
            is_reported: true,
            shadow: None,
            writers: 0,
            was_writable: false,
            was_given_pointers: false,
            may_be_pointed_to: false,
            escaped: false,
            tail: Box::default(),
        }
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn device_bytes(&self) -> Allocation {
        Allocation { address: self.device, bytes: self.span().len() }
    }

    pub fn array(&self) -> Array {
        Array::new(self.name, self.place, self.origin, self.element_size, !self.is_reported)
    }

    pub fn holds(&self, span: &Range<usize>) -> bool {
        self.start <= span.start && span.end <= self.end
    }

    pub fn has_byte(&self, address: usize) -> bool {
        let byte = Section::contiguous(address, 1);
        self.has_all_of(&byte)
            || !self.sections.iter().all(Section::is_nested) && byte.within(byte.span(), &self.sections).is_empty()
    }

    /// Whether it is plain that no byte of the section lies in a hole.
    pub fn has_all_of(&self, section: &Section) -> bool {
        self.sections.is_empty() || self.sections.iter().any(|own| own.covers(section))
    }

    pub fn has_room_for(&self, span: &Range<usize>) -> bool {
        self.start <= span.start && span.end <= self.end + self.tail.len()
    }

    /// The device address minus the host address, modulo 2^64.
    pub fn bias(&self) -> usize {
        self.device.wrapping_sub(self.start)
    }

    pub fn is_released(&self) -> bool {
        self.structured == 0 && self.dynamic == 0 && !self.declared && self.block.is_some()
    }

    /// Whether one of the calling thread's open `data` constructs holds it.
    pub fn is_held_by_caller(&self) -> bool {
        self.threads.contains(&crate::process::thread_number())
    }

    /// A kernel that holds one member of a record may write the others.
    pub fn may_have_shadow(&self) -> bool {
        let has_other_route = self.escaped || self.may_be_pointed_to || self.record.is_some();
        self.span().len() <= SHADOW_LIMIT && self.writers == 0 && !has_other_route
    }

    pub fn escape(&mut self) {
        (self.escaped, self.shadow) = (true, None);
    }
}

impl Table {
    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> + Clone {
        self.mappings.values()
    }

    /// From the highest down.
    pub fn overlapping(&self, span: Range<usize>) -> impl Iterator<Item = &Mapping> + Clone {
        self.mappings.range(..span.end).rev().map(|(_, mapping)| mapping).take_while(move |m| m.end > span.start)
    }

    pub fn containing(&self, span: Range<usize>) -> Option<&Mapping> {
        self.mappings.range(..=span.start).next_back().map(|(_, mapping)| mapping).filter(|m| m.holds(&span))
    }

    pub fn containing_mut(&mut self, span: Range<usize>) -> Option<&mut Mapping> {
        self.mappings.range_mut(..=span.start).next_back().map(|(_, mapping)| mapping).filter(|m| m.holds(&span))
    }

    /// The last mapping that starts below the address, and the first that does not.
    pub fn neighbours(&self, address: usize) -> impl Iterator<Item = &Mapping> {
        let (below, above) = (self.mappings.range(..address).next_back(), self.mappings.range(address..).next());
        below.into_iter().chain(above).map(|(_, mapping)| mapping)
    }

    /// The mapping that starts at this address, which the caller has just looked up.
    pub fn at(&mut self, start: usize) -> &mut Mapping {
        self.mappings.get_mut(&start).expect("the mapping is in the table")
    }

    pub fn still_at(&mut self, start: usize, serial: u64) -> Option<&mut Mapping> {
        self.mappings.get_mut(&start).filter(|mapping| mapping.serial == serial)
    }

    /// The mapping that a pointer most likely means: the one that the calling thread's open construct names through it,
    /// else one that it is the origin of, else one that it points into.
    pub fn pointed_to(&self, pointer: usize) -> Option<&Mapping> {
        let is_callers = |view: &&View| view.origin == pointer && view.thread == crate::process::thread_number();
        if let Some(named) = self.views.iter().rfind(is_callers).and_then(|view| self.mappings.get(&view.start)) {
            return Some(named);
        }
        let around = self.containing(pointer..pointer.saturating_add(1));
        around.filter(|mapping| mapping.origin == pointer).or_else(|| self.sections_of(pointer).next()).or(around)
    }

    /// The device's value for a pointer, which the caller is going to use behind the table's back.
    pub fn expose(&mut self, pointer: usize) -> Option<usize> {
        let mapping = self.at(self.pointed_to(pointer)?.start);
        mapping.escape();
        Some(pointer.wrapping_add(mapping.bias()))
    }

    /// The mappings that have this origin and lie apart from it.
    pub fn sections_of(&self, origin: usize) -> impl Iterator<Item = &Mapping> {
        self.outside_origins.range((origin, 0)..=(origin, usize::MAX)).map(|(_, start)| &self.mappings[start])
    }

    pub fn insert(&mut self, mut mapping: Mapping) {
        self.last_serial += 1;
        mapping.serial = self.last_serial;
        self.has_reservations |= mapping.record.is_some();
        self.has_holes |= !mapping.sections.is_empty();
        if !mapping.span().contains(&mapping.origin) {
            self.outside_origins.insert((mapping.origin, mapping.start));
        }
        self.mappings.insert(mapping.start, mapping);
    }

    /// Returns the block if this was the last mapping in it.
    pub fn remove(&mut self, start: usize) -> Option<Allocation> {
        let mapping = self.mappings.remove(&start)?;
        self.outside_origins.remove(&(mapping.origin, start));
        self.attachments.extract_if(mapping.span(), |_, _| true).for_each(drop);
        Arc::into_inner(mapping.block?)
    }

    pub fn clear(&mut self) -> Vec<Allocation> {
        let old = std::mem::replace(self, Table { last_serial: self.last_serial, ..Table::default() });
        old.mappings.into_values().filter_map(|mapping| Arc::into_inner(mapping.block?)).collect()
    }

    /// The attached pointers and descriptors that overlap the span, by their addresses.
    pub fn attached_in(&self, span: Range<usize>) -> impl Iterator<Item = (Range<usize>, &Attachment)> {
        let all = self.attachments.range(..span.end).rev();
        all.map(|(&address, attachment)| (address..address + attachment.device_bytes.len(), attachment))
            .take_while(move |(holder, _)| holder.end > span.start)
    }

    /// Puts the device's values of the attached pointers into a copy of the host's bytes.
    pub fn write_attached(&self, span: Range<usize>, copy: usize) {
        for (holder, attachment) in self.attached_in(span.clone()) {
            let (start, end) = (holder.start.max(span.start), holder.end.min(span.end));
            let bytes = &attachment.device_bytes[start - holder.start..end - holder.start];
            crate::host::write(copy + (start - span.start), bytes);
        }
    }

    pub fn host_pointers(&self) -> HostPointers {
        HostPointers::of(self.mappings())
    }

    /// Counts an attachment. Returns whether the device's copy of the holder has to be written.
    pub fn attach(&mut self, holder: Holder, bias: usize, is_for_construct: bool) -> bool {
        let mut device_bytes = SmallVec::from_slice(crate::host::bytes(holder.address, holder.bytes));
        let host_pointer = crate::host::read_pointer(holder.address);
        let pointer = host_pointer.wrapping_add(bias).to_ne_bytes();
        device_bytes[..pointer.len()].copy_from_slice(&pointer);
        match self.attachments.get_mut(&holder.address) {
            Some(attachment) if attachment.device_bytes == device_bytes && attachment.host_pointer == host_pointer => {
                attachment.count += 1;
                false
            }
            _ => {
                let hidden = self.attachments.remove(&holder.address).filter(|_| is_for_construct).map(Box::new);
                self.attachments.insert(holder.address, Attachment { count: 1, host_pointer, device_bytes, hidden });
                true
            }
        }
    }

    /// Forgets the attachments in the span whose pointers the host has changed since, so that a copy sends the change.
    pub fn forget_changed_pointers(&mut self, span: Range<usize>) {
        let has_changed = |&address: &usize, old: &mut Attachment| !old.is_current(address);
        self.attachments.extract_if(span, has_changed).for_each(drop);
    }

    /// Returns whether the device's copy of the holder has to be written. An attachment that was hidden comes back.
    pub fn detach(&mut self, holder: Holder, at_once: bool) -> bool {
        let Some(attachment) = self.attachments.get_mut(&holder.address) else { return false };
        attachment.count -= 1;
        if attachment.count > 0 && !at_once {
            return false;
        }
        match attachment.hidden.take().filter(|_| !at_once) {
            Some(hidden) => *attachment = *hidden,
            None => _ = self.attachments.remove(&holder.address),
        }
        true
    }
}
