//! The copies of arrays that stay on a device between the regions of a stretch.
//!
//! A *resident* copy is in the present table only while a region uses it, so no clause or routine can find it. Its `valid`
//! sections hold the program's current values, and its `dirty` ones are those that the host has yet to receive. Evicting
//! one early is always right.

use super::{Session, Transfers};
use crate::error::Result;
use crate::observe::{self, Change};
use crate::present::{Mapping, Section};
use crate::process;
use crate::queue::QueueId;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct HeldBack {
    /// The thread whose stretch this is for, and the queue of its regions.
    owner: Option<(u32, QueueId)>,
    /// The least recently used first. No two overlap.
    pub residents: Vec<Resident>,
    /// Whether the program has no other thread, once that has been asked.
    pub is_alone: Option<bool>,
}

pub struct Resident {
    /// Never itself in the table.
    pub mapping: Mapping,
    pub valid: Sections,
    pub dirty: Sections,
    /// How many narrower copies of the array came before it.
    pub widenings: u32,
    pub is_lent: bool,
}

#[derive(Default)]
pub struct Sections(Vec<Section>);

fn covers(outer: &Section, inner: &Section) -> bool {
    outer == inner || outer.is_exactly(outer.span()) && outer.start <= inner.start && inner.end <= outer.end
}

impl Sections {
    pub fn covers(&self, section: &Section) -> bool {
        self.0.iter().any(|own| covers(own, section))
    }

    pub fn add(&mut self, section: &Section) {
        if !self.covers(section) {
            self.0.retain(|own| !covers(section, own));
            self.0.push(section.clone());
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl Resident {
    pub fn overlaps(&self, span: &Range<usize>) -> bool {
        self.mapping.start < span.end && span.start < self.mapping.end
    }
}

impl Session {
    /// One thread at a time may hold things back. `check` is about the program as it was written.
    pub fn claim_held_back(&mut self) -> bool {
        let own = (process::thread_number(), self.queue);
        !self.is_checked() && *self.state.held_back.owner.get_or_insert(own) == own
    }

    pub(super) fn is_holder(&self) -> bool {
        self.state.held_back.owner == Some((process::thread_number(), self.queue))
    }

    /// For the work that has been put off.
    pub(super) fn holding_queue(&self) -> QueueId {
        self.state.held_back.owner.map_or(self.queue, |(_, queue)| queue)
    }

    pub(super) fn has_put_off(&self) -> bool {
        !(self.state.group.is_empty() && self.state.sweeps.is_empty())
    }

    /// Submits the work that has been put off, so that the arrays are as the program has them.
    pub(super) fn finish_put_off(&mut self) -> Result {
        self.finish_group()?;
        self.finish_sweeps()
    }

    pub fn release_held_back(&mut self) -> Result {
        self.finish_put_off()?;
        self.evict_residents(0..usize::MAX)?;
        self.state.held_back = HeldBack::default();
        Ok(())
    }

    /// Makes the host's own bytes in this span current. Those that the open region uses are present, and stay.
    pub fn evict_residents(&mut self, span: Range<usize>) -> Result {
        let is_wanted = |resident: &Resident| !resident.is_lent && resident.overlaps(&span);
        while let Some(index) = self.state.held_back.residents.iter().position(is_wanted) {
            self.evict(index)?;
        }
        Ok(())
    }

    /// The transfer is put down to the region that last wrote the data.
    pub fn evict(&mut self, index: usize) -> Result {
        let Resident { mapping, dirty, .. } = self.state.held_back.residents.remove(index);
        let own = (mem::replace(&mut self.place, mapping.place), mem::replace(&mut self.queue, QueueId::SYNCHRONOUS));
        let mut downloads = Transfers::default();
        dirty.0.iter().for_each(|section| downloads.add(mapping.name, section, &mapping));
        let downloaded = self.download(downloads);
        observe::changed(Change::Delete, || self.origin(), mapping.name, mapping.start, mapping.device_bytes());
        mapping.block.and_then(Arc::into_inner).into_iter().for_each(|block| self.retire(block));
        (self.place, self.queue) = own;
        downloaded
    }

    /// Takes the residents out of the table, once their region has let go of them.
    pub fn take_back_residents(&mut self) {
        let state = &mut *self.state;
        for resident in state.held_back.residents.iter_mut().filter(|resident| resident.is_lent) {
            state.table.remove(resident.mapping.start);
            resident.is_lent = false;
        }
    }
}
