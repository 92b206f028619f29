//! Scalars that regions read on the host, and results that kernels write straight into pinned host memory.

use super::enter::copies_out;
use crate::device::Rectangle;
use crate::error::Result;
use crate::host;
use crate::present::section::{Section, has};
use crate::session::{Delivery, Session, Transfers};
use acc_abi::{Item, flag};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::Range;

const RESULT_LIMIT: usize = 256;

impl Delivery {
    pub fn holds_pinned(&self, address: usize) -> bool {
        self.initial.as_ref().is_some_and(|(_, initial)| (self.pinned..self.pinned + initial.len()).contains(&address))
    }

    /// The address in pinned memory of these bytes of the host, if this is their scalar's result.
    pub fn pinned_address(&self, host: usize, bytes: usize) -> Option<usize> {
        let (scalar, initial) = self.initial.as_ref()?;
        (*scalar <= host && host + bytes <= scalar + initial.len()).then(|| self.pinned + (host - scalar))
    }
}

impl Session {
    /// Gives a scalar that is not present a place in pinned memory, until the region ends. Returns whether it did.
    pub(super) fn pin_result(
        &mut self,
        item: &mut Item,
        section: &Section,
        results: &mut Vec<Delivery>,
    ) -> Result<bool> {
        let (scalar, bytes) = (section.start, section.span().len());
        let is_absent = self.state.table.overlapping(section.span()).next().is_none();
        // A wait for an exposed stream may bypass us, and then nothing would deliver the result.
        let is_deliverable = !(self.is_asynchronous() && (self.current_queue().exposed || has(item, flag::MAY_EXPIRE)));
        if section.is_empty()
            || !section.is_exactly(section.span())
            || bytes > RESULT_LIMIT
            || !is_absent
            || !is_deliverable
            || !self.device().maps_pinned_memory()
            || self.is_checked()
        {
            return Ok(false);
        }
        let index = match results.iter().position(|result| result.pinned_address(scalar, bytes).is_some()) {
            Some(index) => index,
            None => {
                let Some(result) = self.new_result(scalar, bytes)? else { return Ok(false) };
                results.push(result);
                results.len() - 1
            }
        };
        let result = &mut results[index];
        let pinned = result.pinned_address(scalar, bytes).expect("the result was found by this address");
        if copies_out(item) && result.targets.is_empty() {
            let (start, initial) = result.initial.as_ref().expect("a result has an initial value");
            result.targets.push(Rectangle::contiguous(*start, result.pinned, initial.len()));
        }
        item.bias = pinned.wrapping_sub(scalar) as i64;
        Ok(true)
    }

    fn new_result(&mut self, scalar: usize, bytes: usize) -> Result<Option<Delivery>> {
        let initial = Some((scalar, SmallVec::from_slice(host::bytes(scalar, bytes))));
        let pending = &mut self.state.deliveries;
        // The region goes on from an earlier result on its queue without waiting, unless the host has set the
        // variable since.
        if let Some(index) = pending.iter().rposition(|delivery| delivery.touches(&(scalar..scalar + bytes)))
            && pending[index].queue == self.queue
            && pending[index].initial.as_ref().is_some_and(|(start, old)| (*start, old.len()) == (scalar, bytes))
        {
            if pending[index].initial == initial {
                return Ok(Some(pending.remove(index)));
            }
            pending[index].targets.clear();
        }
        self.await_deliveries(scalar..scalar + bytes)?;
        self.limit_deliveries(bytes)?;
        let Some(pinned) = self.device().allocate_pinned(bytes)? else { return Ok(None) };
        host::copy(pinned, scalar, bytes);
        let initial = Some((scalar, SmallVec::from_slice(host::bytes(scalar, bytes))));
        Ok(Some(Delivery {
            queue: self.queue,
            time: 0,
            pinned,
            targets: SmallVec::new(),
            kept: Vec::new(),
            original: None,
            initial,
        }))
    }

    /// Sends a region's results on their way to the host's variables.
    pub fn post_results(&mut self, results: &mut Vec<Delivery>) {
        for result in results.drain(..) {
            let time = self.tick();
            self.state.deliveries.push(Delivery { time, ..result });
        }
    }

    /// The address of a scalar's current value: `spare`, with the device's value, if it is present, and else its own.
    pub fn current_value(&mut self, scalar: usize, spare: usize, bytes: usize) -> Result<usize> {
        self.evict_residents(scalar..scalar + bytes)?;
        match self.state.table.containing(scalar..scalar + bytes).filter(|mapping| mapping.has_byte(scalar)) {
            Some(mapping) => self.read_present(mapping.start, scalar, spare, bytes).map(|()| spare),
            // The queue's kernels may yet write it.
            None if self.shares(scalar) => self.drain(self.queue).map(|()| scalar),
            None => self.await_deliveries(scalar..scalar + bytes).map(|()| scalar),
        }
    }

    /// Copies a scalar to `result` from the device if it is present there, and else from the host.
    pub fn read_scalar(&mut self, scalar: usize, result: usize, bytes: usize) -> Result {
        self.current_value(scalar, result, bytes).map(|current| host::copy(result, current, bytes))
    }

    /// Copies a scalar to the device, if it is present there.
    pub fn send_scalar(&mut self, scalar: usize, bytes: usize) -> Result {
        let found = self.state.table.containing(scalar..scalar + bytes).filter(|mapping| mapping.has_byte(scalar));
        let Some(mapping) = found else { return Ok(()) };
        let mut transfers = Transfers::default();
        transfers.add(mapping.name, &Section::contiguous(scalar, bytes), mapping);
        self.upload(transfers)
    }

    /// By their host addresses, the device's words among these bytes of the mappings in which kernels may have stored pointers.
    pub fn given_pointers(&mut self, bytes: Range<usize>) -> Result<BTreeMap<usize, usize>> {
        const WORD: usize = size_of::<usize>();
        let given = self.state.table.overlapping(bytes.clone()).filter(|mapping| mapping.was_given_pointers);
        let (spans, mut found): (Vec<_>, _) = (given.map(|mapping| mapping.span()).collect(), BTreeMap::new());
        for span in spans {
            let first = span.start.max(bytes.start).next_multiple_of(WORD);
            let mut words = vec![0usize; span.end.min(bytes.end).saturating_sub(first) / WORD];
            if !words.is_empty() {
                self.read_present(span.start, first, words.as_mut_ptr() as usize, words.len() * WORD)?;
            }
            found.extend((first..).step_by(WORD).zip(words));
        }
        Ok(found)
    }

    fn read_present(&mut self, start: usize, scalar: usize, result: usize, bytes: usize) -> Result {
        let mapping = self.state.table.containing(start..start + 1).expect("the caller has found it");
        let (offset, name, device) = (scalar - start, mapping.name, mapping.device);
        self.check_scalar_read(device + offset..device + offset + bytes);
        if let Some(shadow) = &mapping.shadow {
            host::write(result, &shadow[offset..offset + bytes]);
            return Ok(());
        }
        // A kernel on another queue may yet write the bytes.
        if !mapping.may_have_shadow() || !self.state.queues.have_passed(u64::MAX, Some(self.queue)) {
            return self.fetch(name, result, device + offset, bytes);
        }
        let mut shadow = vec![0; mapping.span().len()].into_boxed_slice();
        self.fetch(name, shadow.as_mut_ptr() as usize, device, shadow.len())?;
        host::write(result, &shadow[offset..offset + bytes]);
        self.state.table.at(start).shadow = Some(shadow);
        Ok(())
    }
}
