//! Copies back only the bytes that a region has changed.
//!
//! An inferred section may hold bytes that the region never writes. Meanwhile they may be written by another thread,
//! or by the host after an asynchronous region, and beyond the array's end they may be anybody's. So the block is
//! uploaded from a copy, its **original**, and at the end the device's bytes are compared with that.

use super::pages;
use super::table::{HostPointers, Table};
use crate::device::{Allocation, Rectangle};
use crate::error::Result;
use crate::host::{self, Buffer};
use crate::lock;
use crate::process::available_cores;
use crate::team::Team;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::Range;
use std::sync::Mutex;

const WORD: usize = size_of::<usize>();
/// One thread's turn in a large copy or comparison.
const SHARE_BYTES: usize = 256 << 10;
const MOST_THREADS: usize = 8;

static TEAM: Team = Team::new();

/// What was uploaded to a block, in the block's layout.
pub struct Original {
    pub block: Allocation,
    buffer: Buffer,
    /// Some of the host's memory is there only by chance, and may go at any time.
    pub is_precarious: bool,
    /// The host's bytes that a clause says are not to come back.
    pub withheld: Vec<Range<usize>>,
    pub pointers: Option<HostPointers>,
}

/// Parts of the rectangle that hold at most `bytes` each, in their order.
pub fn slices(whole: Rectangle, bytes: usize) -> impl Iterator<Item = Rectangle> {
    let rows = (bytes / whole.width).max(1);
    (0..whole.rows).step_by(rows).flat_map(move |row| {
        (0..whole.width).step_by(bytes).map(move |column| Rectangle {
            host: whole.host + row * whole.host_pitch + column,
            device: whole.device + row * whole.device_pitch + column,
            width: bytes.min(whole.width - column),
            rows: rows.min(whole.rows - row),
            ..whole
        })
    })
}

/// Calls `work` with each slice of the rectangle, and the number of bytes that come before it.
fn in_parallel(whole: Rectangle, work: impl Fn(Rectangle, usize) + Sync) {
    if whole.bytes() <= SHARE_BYTES {
        return work(whole, 0);
    }
    let numbered =
        |before: &mut usize, slice: Rectangle| Some((slice, std::mem::replace(before, *before + slice.bytes())));
    let slices: Vec<_> = slices(whole, SHARE_BYTES).scan(0, numbered).collect();
    TEAM.for_each(available_cores().min(MOST_THREADS), slices.len(), &|at| work(slices[at].0, slices[at].1));
}

impl Original {
    pub fn new(block: Allocation) -> Result<Original> {
        let buffer = Buffer::new(block.bytes)?;
        Ok(Original { block, buffer, is_precarious: false, withheld: Vec::new(), pointers: None })
    }

    /// Where it keeps the byte at this address of the device.
    pub fn at(&self, device: usize) -> usize {
        self.buffer.address + (device - self.block.address)
    }

    /// Takes the host's bytes, with the device's values for attached pointers.
    pub fn take(&self, rectangle: Rectangle, table: &Table) {
        if rectangle.rows == 1 {
            host::prefer_huge_pages(self.at(rectangle.device), rectangle.width);
        }
        in_parallel(rectangle, |slice, _| {
            for (host, device) in slice.row_addresses() {
                // SAFETY: the buffer has room for the whole block, and no other slice has these bytes.
                let own = unsafe { std::slice::from_raw_parts_mut(self.at(device) as *mut u8, slice.width) };
                if !self.is_precarious || pages::read_where_readable(host, own).is_err() {
                    host::copy(self.at(device), host, slice.width);
                }
            }
        });
        for (host, device) in rectangle.row_addresses() {
            table.write_attached(host..host + rectangle.width, self.at(device));
        }
    }

    /// Writes to the host what differs in the rectangle's rows, which have been downloaded end to end to `packed`.
    pub fn write_changes(&self, rectangle: Rectangle, packed: usize) {
        in_parallel(rectangle, |slice, before| {
            for (row, (host, device)) in slice.row_addresses().enumerate() {
                self.write_row(host..host + slice.width, self.at(device), packed + before + row * slice.width);
            }
        });
    }

    fn write_row(&self, row: Range<usize>, old: usize, new: usize) {
        for withheld in &self.withheld {
            let (start, end) = (withheld.start.max(row.start), withheld.end.min(row.end));
            if start < end {
                host::copy(new + (start - row.start), old + (start - row.start), end - start);
            }
        }
        let [old, new] = [old, new].map(|address| host::bytes(address, row.len()));
        let Some(pointers) = &self.pointers else { return write_differences(row.start, old, new) };
        let mut offset = 0;
        while offset < row.len() {
            let part = offset..row.len().min(offset + WORD - (row.start + offset) % WORD);
            let (host, old, new) = (row.start + offset, &old[part.clone()], &new[part.clone()]);
            match new.try_into().map(usize::from_ne_bytes) {
                Ok(word) if old != new => host::write(host, &pointers.translate(word).to_ne_bytes()),
                _ => write_differences(host, old, new),
            }
            offset = part.end;
        }
    }
}

/// No byte that is the same is stored, even with its own value.
fn write_differences(host: usize, old: &[u8], new: &[u8]) {
    const CHUNK: usize = 64;
    let mut unused = 0u8;
    for (number, (old, new)) in old.chunks(CHUNK).zip(new.chunks(CHUNK)).enumerate().filter(|(_, (a, b))| a != b) {
        for (address, (&old, &new)) in (host + number * CHUNK..).zip(old.iter().zip(new)) {
            let target = std::hint::select_unpredictable(old != new, address as *mut u8, &raw mut unused);
            // SAFETY: the region has written the byte, so it is the program's.
            unsafe { target.write_volatile(new) };
        }
    }
}

/// Whether the process has no threads but this one, the runtime's and the GPU driver's.
pub fn is_only_thread() -> bool {
    static HELPERS: Mutex<BTreeSet<OsString>> = Mutex::new(BTreeSet::new());
    let Ok(tasks) = std::fs::read_dir("/proc/self/task") else { return false };
    let mut helpers = lock(&HELPERS);
    let mut is_helper = |task: &std::fs::DirEntry| {
        let is_named_so = |name: Vec<u8>| name.starts_with(b"acc-") || name.starts_with(b"cuda");
        // The first thread has the program's name, and the others inherit it until they choose their own.
        let is_first = task.file_name() == *std::process::id().to_string();
        let is_its_own = |name: &Vec<u8>| std::fs::read("/proc/self/comm").is_ok_and(|first| first != *name);
        let name = || std::fs::read(task.path().join("comm")).ok().filter(is_its_own);
        helpers.contains(&task.file_name())
            || !is_first && name().is_some_and(is_named_so) && helpers.insert(task.file_name())
    };
    tasks.flatten().filter(|task| !is_helper(task) && task.path().exists()).nth(1).is_none()
}
