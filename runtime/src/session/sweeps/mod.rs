//! Saves passes over memory where one sweep of a stencil follows another.
//!
//! | The program does | The device does | In |
//! |---|---|---|
//! | a sweep from `u` to `v`, the same from `v` to `u`, and so on | several steps in one launch, and the last one alone, so that both arrays are right | `steps` |
//! | the same with a reduction, which the host reads at each step | the same, before the program asks for them | `steps` |
//! | a sweep from `a` to `next`, a copy back, and so on | sweeps between `a` and a spare copy of it, which are then like those above | `rounds` |
//! | any of those with the reduction in a kernel of its own, which may be the copy's | the same as if it were the sweep's | `steps` |
//! | any of those without a reduction, with a rim, or with loops along the boundary between the sweeps | several steps in one launch, and single ones near the boundary | `frames` |
//!
//! Any other work finishes what has been put off, and so does the end of the stretch. Starting and finishing cost a little,
//! so a sequence first has to last a while, unless the last one that began at the same place was long.

mod frames;
mod rounds;
mod steps;

use super::Session;
use crate::device::{Allocation, Kind, Launch};
use crate::error::Result;
use crate::observe;
use crate::place::{Name, Place};
use acc_abi::Kernel;
use acc_abi::fusion::{Cells, Walk};
use acc_abi::sweep::Sweep;
use rounds::Rounds;
use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use steps::{Steps, suits_passes};

/// A sequence of this many sweeps is long.
const LONG: u32 = 8;
/// So many run as they are, the first time.
const FIRST_PATIENCE: u32 = 2;
/// The present table is not in the order of the device's addresses, and may have millions of rows.
const MOST_SEARCHED: usize = 256;

/// What the process has shown so far. They spare a small region from locking the session.
static HAS_COPIES: AtomicBool = AtomicBool::new(false);
static HAS_LARGE_STENCILS: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub struct Sweeps {
    steps: Option<Steps>,
    rounds: Option<Rounds>,
    /// The work that is being submitted is a sweep's own, or older.
    is_open: bool,
    /// It belongs to the latest work that `steps` holds.
    is_capturing: bool,
    step_lengths: Lengths,
    round_lengths: Lengths,
}

/// Of the last sequence that began at each place.
#[derive(Default)]
struct Lengths(BTreeMap<usize, u32>);

/// What comes with a `Sweep`.
pub struct Attachments<'a> {
    pub frame: Option<Launch>,
    pub steps: Option<Launch>,
    /// `plain_steps` and `residual_steps`.
    pub residual: Option<[&'static Kernel; 2]>,
    pub others: &'a [[i64; 2]],
    pub unsure: &'a [[i64; 2]],
}

/// The box of a sweep in either of its arrays, and the bytes around its first cell that it reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Layout {
    counts: [i64; 3],
    strides: [i64; 3],
    reach: [i64; 2],
}

/// Memory with the layout of a sweep's array.
#[derive(Clone, Copy)]
struct Spare {
    allocation: Allocation,
    first_cell: usize,
}

impl Lengths {
    fn last(&self, place: Place) -> Option<u32> {
        self.0.get(&(std::ptr::from_ref(place.0) as usize)).copied()
    }

    fn note(&mut self, place: Place, length: u32) {
        self.0.insert(std::ptr::from_ref(place.0) as usize, length);
    }
}

/// A small box gains only where a copy can be left out. In a program that has none, its launches are like any others.
pub fn is_worth_following(sweep: &Sweep, kind: Kind) -> bool {
    let suits_passes = suits_passes(sweep, kind);
    if sweep.radius == 0 && sweep.plain_steps.is_null() {
        HAS_COPIES.store(true, Relaxed);
    } else if suits_passes {
        HAS_LARGE_STENCILS.store(true, Relaxed);
    }
    suits_passes || HAS_COPIES.load(Relaxed)
}

/// Whether there may be steps for a boundary loop to come between.
pub fn may_have_steps() -> bool {
    HAS_LARGE_STENCILS.load(Relaxed)
}

/// How many of a sequence run as they are, given the length of the last one.
fn patience(last: Option<u32>) -> u32 {
    last.map_or(FIRST_PATIENCE, |length| if length < LONG { LONG } else { 0 })
}

/// The launch, with the arguments that are the runtime's to set.
fn with_words(template: &Launch, words: &[usize]) -> Launch {
    let mut launch = template.clone();
    launch
        .arguments
        .chunks_mut(size_of::<usize>())
        .zip(words)
        .for_each(|(bytes, word)| bytes.copy_from_slice(&word.to_ne_bytes()));
    launch
}

impl Layout {
    fn of(&Sweep { counts, strides, reach, .. }: &Sweep) -> Layout {
        Layout { counts, strides, reach }
    }

    /// Whether a copy or a residual goes over this box, from the second of a sweep's arrays to the first.
    fn is_reversed_by(&self, arrays: [usize; 2], other: &Sweep) -> bool {
        (self.counts, self.strides, arrays) == (other.counts, other.strides, [other.to, other.from])
    }
}

impl Sweeps {
    pub(super) fn is_empty(&self) -> bool {
        self.steps.is_none() && self.rounds.is_none()
    }

    /// Whether an array's values are not where the program has them.
    pub(super) fn is_renamed(&self) -> bool {
        self.rounds.as_ref().is_some_and(Rounds::is_renamed)
    }

    /// Returns the old setting.
    pub(super) fn set_open(&mut self, is_open: bool) -> bool {
        mem::replace(&mut self.is_open, is_open)
    }
}

impl Session {
    /// Returns whether the sweep's own launches are to be left out. They may go to other arrays.
    pub fn begin_sweep(&mut self, sweep: &mut Sweep, attachments: Attachments) -> Result<bool> {
        if self.is_capturing() || !attachments.unsure.iter().all(|span| self.is_in_one_copy(span)) {
            return Ok(false);
        }
        self.finish_put_off_on_retired()?;
        self.state.sweeps.is_open = true;
        let is_held = match attachments.frame.as_ref() {
            None if let Some(kernels) = attachments.residual => {
                self.place_residual(sweep)?;
                self.check_step(sweep, kernels, attachments.others).map(|()| false)?
            }
            None if self.end_round(sweep)? => return Ok(true),
            None => self.copy_between_steps(sweep)?,
            Some(frame) => {
                self.begin_round(sweep, frame)?;
                self.step(sweep, attachments)?
            }
        };
        self.hold_launches(is_held).map(|_| false)
    }

    /// Whether these addresses are seen to lie in the device's copy of one piece of data.
    fn is_in_one_copy(&self, &[start, end]: &[i64; 2]) -> bool {
        let mut copies = self.state.table.mappings().take(MOST_SEARCHED).map(|mapping| mapping.device_bytes());
        copies.any(|Allocation { address, bytes }| address as i64 <= start && end <= (address + bytes) as i64)
    }

    pub fn end_sweep(&mut self) {
        (self.state.sweeps.is_open, self.state.sweeps.is_capturing) = (false, false);
    }

    /// Returns whether the launches of these nests are put off with the steps of a stencil, until `end_sweep`.
    pub fn begin_boundary(&mut self, nests: &[(&Cells, &[Walk])]) -> Result<bool> {
        self.finish_put_off_on_retired()?;
        if self.state.sweeps.is_renamed() || !self.nests_between_steps(nests) {
            return Ok(false);
        }
        self.state.sweeps.is_open = true;
        self.finish_rounds()?;
        self.hold_launches(true)
    }

    /// Other threads' launches may come between the begin and the end, and go to the device as ever.
    pub fn is_capturing(&self) -> bool {
        self.state.sweeps.is_capturing && self.is_holder()
    }

    /// Returns whether the launch has been put off.
    pub(super) fn capture(&mut self, launch: impl FnOnce() -> Launch) -> bool {
        self.is_capturing() && self.state.sweeps.steps.as_mut().is_some_and(|steps| steps.capture(launch()))
    }

    /// A group is older than what is held, so it must not grow any more.
    fn hold_launches(&mut self, is_held: bool) -> Result<bool> {
        if is_held {
            self.finish_group()?;
        }
        self.state.sweeps.is_capturing = is_held;
        Ok(is_held)
    }

    pub(super) fn finish_sweeps(&mut self) -> Result {
        let sweeps = &mut self.state.sweeps;
        if sweeps.is_open || sweeps.is_empty() {
            return Ok(());
        }
        sweeps.is_open = true;
        let holding = self.holding_queue();
        let queue = mem::replace(&mut self.queue, holding);
        let finished = self.finish_steps().and_then(|()| self.finish_rounds());
        self.keep_retired();
        (self.queue, self.state.sweeps.is_open) = (queue, false);
        finished
    }

    /// Nothing if the device has no room.
    fn allocate_spare(&mut self, like: usize, Layout { reach, .. }: Layout) -> Result<Option<Spare>> {
        let (start, bytes) = (like.wrapping_add_signed(reach[0] as isize), (reach[1] - reach[0]) as usize);
        let allocation = self.allocate_if_free(bytes, start % 256, Name(c"(spare)".as_ptr()))?;
        Ok(allocation.map(|allocation| Spare {
            allocation,
            first_cell: allocation.address.wrapping_add_signed(-reach[0] as isize),
        }))
    }

    fn launch_for(&mut self, place: Place, Launch { kernel, shape, arguments }: &Launch) -> Result {
        if observe::is_timing() {
            observe::count_as_init(|| self.device().load(kernel))?;
        }
        let own = mem::replace(&mut self.place, place);
        let launched = self.launch(kernel, *shape, arguments);
        self.place = own;
        launched
    }
}
