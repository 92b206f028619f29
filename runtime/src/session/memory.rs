//! Device memory as queues see it. A block that is given up is first retired, since queued work may still use
//! it, and is freed when every queue has passed that time.

use super::Session;
use crate::device::Allocation;
use crate::error::{Code, Error, Result};
use crate::observe::{self, Change, Work};
use crate::place::Name;
use crate::queue::QueueId;
use acc_abi::SCRATCH_HEADER;

/// A loop that runs ahead of the device may retire this many blocks of one size, and of any, before it waits.
const RETIRED_ALIKE_LIMIT: usize = 4;
const RETIRED_LIMIT: usize = 512;

pub struct Retired {
    allocation: Allocation,
    time: u64,
}

impl Session {
    /// Memory that starts `skew` bytes past a multiple of 256, or nothing if the device has too little.
    pub fn try_allocate(&mut self, bytes: usize, skew: usize, name: Name) -> Result<Option<Allocation>> {
        self.finish_put_off_on_retired()?;
        if let Some(allocation) = self.allocate_if_free(bytes, skew, name)? {
            return Ok(Some(allocation));
        }
        self.finish_put_off()?;
        self.evict_residents(0..usize::MAX)?;
        self.drain_all()?;
        self.allocate_if_free(bytes, skew, name)
    }

    /// Nothing gives way to it.
    pub(super) fn allocate_if_free(&mut self, bytes: usize, skew: usize, name: Name) -> Result<Option<Allocation>> {
        if let Some(allocation) = self.reuse(bytes, skew)? {
            return Ok(Some(allocation));
        }
        let address = self.device().allocate(bytes, skew)?;
        let allocation = address.map(|address| Allocation { address, bytes });
        if let Some(allocation) = allocation {
            self.state.counts.allocations += 1;
            self.state.counts.bytes_allocated += bytes;
            observe::changed(Change::Allocate, || self.origin(), name, 0, allocation);
        }
        Ok(allocation)
    }

    pub fn allocate(&mut self, bytes: usize, skew: usize, name: Name) -> Result<Allocation> {
        self.try_allocate(bytes, skew, name)?.ok_or_else(|| {
            let headline = format!("Out of memory allocating {bytes} bytes of device memory: name={}", name.text());
            let mut error = Error::new(Code::OutOfMemory, headline);
            if let Ok(memory) = self.device().memory() {
                error = error.note(format!("total/free device memory: {}/{}", memory.total, memory.free));
            }
            let largest = self.device().limits().allocation_bytes;
            if bytes > largest {
                error = error.note(format!("The device allows at most {largest} bytes in one piece."));
            }
            error.note(self.dump())
        })
    }

    /// A retired block that only the session's own queue can still be using.
    fn reuse(&mut self, bytes: usize, skew: usize) -> Result<Option<Allocation>> {
        let state = &mut *self.state;
        let alike = |retired: &Retired| retired.allocation.bytes == bytes && retired.allocation.address % 256 == skew;
        let usable = |retired: &Retired| alike(retired) && state.queues.have_passed(retired.time, Some(self.queue));
        if let Some(index) = state.retired.iter().position(usable) {
            return Ok(Some(state.retired.swap_remove(index).allocation));
        }
        if state.retired.len() > RETIRED_LIMIT
            || state.retired.iter().filter(|r| alike(r)).count() >= RETIRED_ALIKE_LIMIT
        {
            self.drain_all()?;
        }
        Ok(None)
    }

    pub fn retire(&mut self, allocation: Allocation) {
        self.retire_unshared(allocation);
        self.state.has_retired_early |= self.has_put_off();
    }

    /// For memory that no work which is put off can use.
    pub(super) fn retire_unshared(&mut self, allocation: Allocation) {
        let time = self.state.queues.clock;
        self.state.retired.push(Retired { allocation, time });
    }

    /// Memory that has been given up may be that of the arrays.
    pub(super) fn finish_put_off_on_retired(&mut self) -> Result {
        if self.state.has_retired_early { self.finish_put_off() } else { Ok(()) }
    }

    /// For when work that was put off has been submitted, and may use the retired blocks.
    pub(super) fn keep_retired(&mut self) {
        if self.state.has_retired_early {
            let time = self.state.queues.clock;
            self.state.retired.iter_mut().for_each(|retired| retired.time = time);
            self.state.has_retired_early = self.has_put_off();
        }
    }

    /// Frees the retired blocks that no queue can be using.
    pub fn reclaim(&mut self) -> Result {
        self.finish_put_off_on_retired()?;
        for index in (0..self.state.retired.len()).rev() {
            if self.state.queues.have_passed(self.state.retired[index].time, None) {
                let allocation = self.state.retired.swap_remove(index).allocation;
                self.state.counts.frees += 1;
                observe::changed(Change::Free, || self.origin(), Name(std::ptr::null()), 0, allocation);
                self.device().free(allocation.address)?;
            }
        }
        Ok(())
    }

    pub fn zero(&mut self, allocation: Allocation) -> Result {
        let Allocation { address, bytes } = allocation;
        self.submit(Work::Other, |session, stream| session.device().zero(stream, address, bytes))
    }

    /// Takes one of the queue's scratch buffers, which the caller puts back after its launch.
    pub fn take_scratch(&mut self, bytes: usize) -> Result<Allocation> {
        let bytes = bytes.max(SCRATCH_HEADER as usize);
        match self.current_queue().scratch.pop() {
            Some(buffer) if buffer.bytes >= bytes => return Ok(buffer),
            Some(outgrown) => self.retire(outgrown),
            None => {}
        }
        let buffer = self.allocate(bytes, 0, Name(c"(scratch)".as_ptr()))?;
        self.zero(Allocation { bytes: SCRATCH_HEADER as usize, ..buffer })?;
        Ok(buffer)
    }

    pub fn release_everything(&mut self) -> Result {
        self.release_held_back()?;
        self.state.table.mappings().for_each(|mapping| self.check_deleted(mapping.device));
        let mut allocations = self.state.table.clear();
        allocations.extend(std::mem::take(&mut self.state.user_memory).into_values());
        let queues: Vec<QueueId> = self.state.queues.ids().collect();
        for queue in queues {
            allocations.append(&mut self.state.queues[queue].scratch);
        }
        allocations.into_iter().for_each(|allocation| self.retire(allocation));
        self.reclaim()?;
        self.device().trim()
    }
}
