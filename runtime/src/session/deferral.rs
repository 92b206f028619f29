//! Lets a short synchronous region return before its kernels have run, where the program cannot tell.
//!
//! Work on the synchronous queue is **observable** unless it is a launch of a deferrable kernel on data whose device
//! address the program has never had. A directive waits only if some observable work is unfinished. What it leaves
//! running is finished before another queue is used, an address is handed out, a clock is read or the process forks.
//!
//! A clock that we cannot see must not be far off, so the host stays within two **windows** of foreseen time of the
//! device. Very short kernels are held back, on any queue, until a window is full or other work comes, so that the
//! device can take them together.

use super::forecast::{Forecast, WINDOW};
use super::{Session, opened};
use crate::device::{Kind, Launch};
use crate::error::{Error, Result};
use crate::observe;
use crate::place::Place;
use crate::queue::QueueId;
use crate::settings::settings;
use acc_abi::{Kernel, Shape, option};
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

/// A longer kernel gains little from company, and more from running while the host goes on.
const VERY_SHORT: Duration = Duration::from_micros(50);

static IS_ON: AtomicBool = AtomicBool::new(false);
/// How many contexts may have work that was left running or held back.
static LEFT_RUNNING: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct Deferral {
    /// The time of the last observable work.
    pub(super) observable: u64,
    is_left_running: bool,
    /// Whether `LEFT_RUNNING` counts this context.
    is_counted: bool,
    held: Vec<Launch>,
    held_queue: QueueId,
    held_time: Duration,
    /// The foreseen time of the open window's kernels.
    window: Duration,
    /// The kernels that may be unfinished, of the last window and the open one.
    recent: [Vec<Place>; 2],
}

/// For a program whose clocks call `finish_deferred_work`.
pub fn allow_deferral() {
    IS_ON.store(true, Ordering::Relaxed);
}

pub fn has_deferred_work() -> bool {
    LEFT_RUNNING.load(Ordering::Acquire) != 0
}

pub fn finish_deferred_work(place: Place) -> Result {
    if !has_deferred_work() {
        return Ok(());
    }
    opened().into_iter().try_for_each(|context| context.session(place, QueueId::SYNCHRONOUS).finish_deferred())
}

/// A forked child does not wait for what its parent's other threads have left running.
pub fn forget_deferred_work() {
    LEFT_RUNNING.store(0, Ordering::Release);
}

impl Session {
    pub fn launch(&mut self, kernel: &'static Kernel, shape: Shape, arguments: &[u8]) -> Result {
        let launch = || Launch { kernel, shape, arguments: SmallVec::from_slice(arguments) };
        if self.capture(launch) || self.starts_group(launch) {
            return Ok(());
        }
        self.finish_put_off()?;
        let forecast = match kernel.deferrable != 0 && self.may_defer() {
            true => self.foresee(kernel, shape, arguments)?,
            false => Forecast::Long,
        };
        match forecast {
            Forecast::Short(time) => self.defer(launch(), time),
            Forecast::Long => self.launch_now(kernel, shape, arguments, None),
            Forecast::Wanted(class) => self.launch_now(kernel, shape, arguments, Some(class)),
        }
    }

    /// Reports tell each region's own time, so nothing is deferred while anyone watches. On a GPU, synchronous work
    /// comes after that of the other queues, which may be long. OpenCL has no way to take kernels together.
    fn may_defer(&self) -> bool {
        let queues = &self.state.queues;
        let is_in_the_way =
            |id| queues[id].exposed || !self.is_asynchronous() && id != self.queue && queues[id].is_busy();
        IS_ON.load(Ordering::Relaxed)
            && !(observe::is_reporting() || self.is_checked() || settings().synchronous)
            && !(self.place.is_routine() || self.place.has_option(option::SYNCHRONOUS | option::AUTOCOMPARE))
            && !(self.is_asynchronous() && self.context.id.kind == Kind::OpenCl)
            && !queues.ids().any(is_in_the_way)
    }

    fn defer(&mut self, launch: Launch, time: Duration) -> Result {
        let (queue, kernel) = (self.queue, Place(&launch.kernel.site));
        if self.state.deferral.held_queue != queue || self.state.deferral.held_time + time > WINDOW {
            self.submit_held()?;
        }
        if self.is_asynchronous() {
            self.finish_left_running()?;
            self.current_queue().last_kernel = Some(kernel);
        } else {
            self.enter_window(kernel, time)?;
        }
        self.state.counts.launches += 1;
        self.state.queues.tick(queue);
        let deferral = &mut self.state.deferral;
        (deferral.held_queue, deferral.held_time) = (queue, deferral.held_time + time);
        deferral.held.push(launch);
        if time < VERY_SHORT { Ok(()) } else { self.submit_held() }
    }

    /// If the open window has no room for the kernel, waits for the window before it and opens the next.
    fn enter_window(&mut self, kernel: Place, time: Duration) -> Result {
        if self.state.deferral.window + time > WINDOW {
            self.submit_held()?;
            self.device().throttle().map_err(|error| self.blame(QueueId::SYNCHRONOUS, error))?;
            let Deferral { window, recent, .. } = &mut self.state.deferral;
            *window = Duration::ZERO;
            recent.swap(0, 1);
            recent[1].clear();
        }
        self.state.deferral.window += time;
        self.state.deferral.recent[1].push(kernel);
        Ok(())
    }

    /// Gives the device the launches that were held back. All other work and every wait comes after this.
    pub fn submit_held(&mut self) -> Result {
        let Deferral { held, held_queue: queue, .. } = &self.state.deferral;
        if held.is_empty() {
            return Ok(());
        }
        let launched = self.device().launch_all(self.state.queues[*queue].stream, held);
        let launched = launched.map_err(|error| self.blame(*queue, error));
        self.state.deferral.held.clear();
        self.state.deferral.held_time = Duration::ZERO;
        launched
    }

    /// The program can reach data that the session's work so far may have used.
    pub fn make_observable(&mut self) -> Result {
        self.finish_group()?;
        if !self.is_asynchronous() {
            self.state.deferral.observable = self.current_queue().submitted;
        }
        self.submit_held()
    }

    /// At the end of a directive: whether it may return without a wait.
    pub(super) fn leave_running(&mut self) -> bool {
        let queue = &self.state.queues[self.queue];
        let is_left = !self.is_asynchronous()
            && queue.is_busy()
            && queue.has_passed(self.state.deferral.observable)
            && self.may_defer();
        self.state.deferral.is_left_running |= is_left;
        self.state.deferral.recount();
        is_left || self.is_asynchronous()
    }

    /// Waits for what synchronous directives have left running.
    pub(super) fn finish_left_running(&mut self) -> Result {
        if self.state.deferral.is_left_running { self.drain(QueueId::SYNCHRONOUS) } else { Ok(()) }
    }

    /// Leaves the device as it would be if nothing had been deferred.
    pub fn finish_deferred(&mut self) -> Result {
        self.submit_held()?;
        self.state.deferral.recount();
        self.finish_left_running()
    }
}

impl Deferral {
    fn recount(&mut self) {
        let counts = self.is_left_running || !self.held.is_empty();
        match (std::mem::replace(&mut self.is_counted, counts), counts) {
            (false, true) => _ = LEFT_RUNNING.fetch_add(1, Ordering::Release),
            (true, false) => {
                _ = LEFT_RUNNING.fetch_update(Ordering::Release, Ordering::Relaxed, |count| count.checked_sub(1))
            }
            _ => {}
        }
    }

    /// The synchronous queue has become idle.
    pub(super) fn reset(&mut self) {
        (self.window, self.is_left_running) = (Duration::ZERO, false);
        self.recent.iter_mut().for_each(Vec::clear);
        self.recount();
    }

    /// Names the deferred kernels that may have caused a fault, and places it at the first if there is no `other`.
    pub(super) fn blame(&self, error: Error, has_other: bool) -> Error {
        let mut seen = BTreeSet::new();
        let suspects: Vec<_> = self.recent.iter().flatten().filter(|kernel| seen.insert(kernel.identity())).collect();
        let list = Vec::from_iter(suspects.iter().map(ToString::to_string)).join(", or at ");
        match suspects[..] {
            [] => error,
            [&only] if !has_other => error.at(only).note(format!("The fault is in the kernel at {only}.")),
            _ => error
                .note(format!("The fault may be in the kernel at {list}, which had not been waited for."))
                .note("ACC_SYNCHRONOUS=1 waits for each."),
        }
    }
}
