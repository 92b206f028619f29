//! A device that is in use, as a `Context`, and sole use of one, as a `Session`. A session submits work to queues and
//! waits for them, allocates memory and moves bytes. What a wait releases is here too: results, output and memory.

mod checked;
mod deferral;
mod dump;
mod forecast;
mod fusion;
mod memory;
mod output;
mod queues;
mod resident;
mod sweeps;
mod transfer;
mod walks;

pub use deferral::{allow_deferral, finish_deferred_work, forget_deferred_work, has_deferred_work};
pub use dump::DUMP_ROWS;
pub use fusion::Nest;
pub use output::salvage_output;
pub use resident::{Resident, Sections};
pub use sweeps::{Attachments, is_worth_following, may_have_steps};
pub use transfer::{Delivery, Transfers, WriteBack};

use crate::device::{Allocation, Device, DeviceId, Kind};
use crate::error::Result;
use crate::observe::{self, Construct, Counts, Origin};
use crate::place::{Place, routine};
use crate::present::changes::Original;
use crate::present::{Piece, Table};
use crate::queue::{QueueId, Queues};
use crate::{backend, lock, managed, process, units};
use deferral::Deferral;
use memory::Retired;
use resident::HeldBack;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use sweeps::Sweeps;

pub struct Context {
    pub id: DeviceId,
    pub device: Box<dyn Device>,
    state: Mutex<State>,
    pub transient_ended: Condvar,
    /// How many of the units' startup functions have run here, and the right to run more.
    startups_run: AtomicUsize,
    starting: Mutex<()>,
}

#[derive(Default)]
pub struct State {
    pub table: Table,
    /// While there is one, only its thread gets a session.
    pub transient: Option<Transient>,
    pub held_back: HeldBack,
    sweeps: Sweeps,
    /// Older than any sweep that has been put off.
    group: fusion::Group,
    /// Whether memory has been given up that work which was put off may use.
    has_retired_early: bool,
    pub queues: Queues,
    deferral: Deferral,
    timings: forecast::Timings,
    /// In the order in which they were queued.
    pub deliveries: Vec<Delivery>,
    pub retired: Vec<Retired>,
    /// What `acc_malloc` has returned, by address.
    pub user_memory: BTreeMap<usize, Allocation>,
    pub counts: Counts,
    /// The end of each span of managed memory that data directives hold, and how many do, by its start.
    pub managed_spans: BTreeMap<usize, (usize, u64)>,
    /// Empty. It is kept so that a directive need not allocate one.
    pub spare_pieces: Vec<Piece>,
    /// The queues' clock when they were last finished for the end of the process.
    ended_at: u64,
}

/// Data that is on the device for one region only.
pub struct Transient {
    pub thread: u32,
    /// By the addresses of their blocks.
    pub originals: BTreeMap<usize, Arc<Original>>,
    pub relocated: Vec<Relocated>,
}

/// Where a mapping was, before it became a part of a wider block.
pub struct Relocated {
    pub start: usize,
    pub device: usize,
    pub block: Option<Arc<Allocation>>,
    pub record: Option<Range<usize>>,
    pub is_written: bool,
}

/// Sole use of a context, on behalf of one directive and its queue.
pub struct Session {
    pub context: &'static Context,
    pub state: MutexGuard<'static, State>,
    pub place: Place,
    pub queue: QueueId,
}

/// Stands for the number of startup functions that have run, from a shutdown until the next use.
const SHUT_DOWN: usize = usize::MAX;

static HAS_USED_QUEUES: AtomicBool = AtomicBool::new(false);
static OPENED: Mutex<Vec<&'static Context>> = Mutex::new(Vec::new());

thread_local! {
    static CURRENT: Cell<Option<&'static Context>> = const { Cell::new(None) };
    static IS_RUNNING_STARTUP: Cell<bool> = const { Cell::new(false) };
}

/// The device that the calling thread has chosen, once it has been opened.
pub fn current() -> Option<&'static Context> {
    CURRENT.get()
}

pub fn set_current(context: Option<&'static Context>) {
    CURRENT.set(context);
}

/// Whether any work may have been asynchronous.
pub fn has_used_queues() -> bool {
    HAS_USED_QUEUES.load(Ordering::Relaxed)
}

/// Whether it is plain, without any wait, that no device has work.
pub fn are_all_idle() -> bool {
    let is_idle =
        |context: &Context| context.state.try_lock().is_ok_and(|state| state.queues.have_passed(u64::MAX, None));
    OPENED.try_lock().is_ok_and(|opened| opened.iter().copied().all(is_idle))
}

pub fn opened() -> Vec<&'static Context> {
    lock(&OPENED).clone()
}

fn find(opened: &[&'static Context], id: DeviceId) -> Option<&'static Context> {
    opened.iter().copied().find(|context| context.id == id)
}

pub fn is_open(id: DeviceId) -> bool {
    find(&lock(&OPENED), id).is_some()
}

/// Whether any device may hold data or results of the program's. It takes no lock that a forked child could lack.
pub fn any_holds_data() -> bool {
    let is_empty = |state: MutexGuard<State>| {
        state.table.mappings().next().is_none() && state.user_memory.is_empty() && state.deliveries.is_empty()
    };
    !OPENED.try_lock().is_ok_and(|opened| opened.iter().all(|context| context.state.try_lock().is_ok_and(is_empty)))
}

/// `on_opening` is called if the device was not open.
pub fn open(id: DeviceId, on_opening: fn()) -> Result<&'static Context> {
    if let Some(context) = find(&lock(&OPENED), id) {
        return Ok(context);
    }
    let span = observe::begin(Construct::Init, || Origin::new(routine!(c"acc_init"), id));
    let mut opened = lock(&OPENED);
    let context = match find(&opened, id) {
        Some(context) => context,
        None => {
            let context = Context::new(id, observe::count_as_init(|| backend::open(id))?);
            observe::note_bandwidth(id, context.device.peak_bandwidth());
            opened.push(context);
            on_opening();
            context
        }
    };
    drop(opened);
    observe::end(span);
    Ok(context)
}

/// Tells those who watch of a start or a shutdown that takes no work.
pub fn announce(construct: Construct, id: DeviceId) {
    let place = if construct == Construct::Init { routine!(c"acc_init") } else { routine!(c"acc_shutdown") };
    observe::end(observe::begin(construct, || Origin::new(place, id)));
}

impl Context {
    pub fn new(id: DeviceId, device: Box<dyn Device>) -> &'static Context {
        let (state, transient_ended, startups_run, starting) = Default::default();
        Box::leak(Box::new(Context { id, device, state, transient_ended, startups_run, starting }))
    }

    pub fn session(&'static self, place: Place, queue: QueueId) -> Session {
        let is_anothers = |transient: &Transient| transient.thread != process::thread_number();
        let is_taken = |state: &mut State| state.transient.as_ref().is_some_and(is_anothers);
        let state =
            self.transient_ended.wait_while(lock(&self.state), is_taken).unwrap_or_else(PoisonError::into_inner);
        Session { context: self, state, place, queue }
    }

    /// Runs the startup functions that have not run here. All of them, since one unit uses another's globals.
    pub fn start(&'static self) -> Result {
        if self.startups_run.load(Ordering::Acquire) == units::startup_count() || IS_RUNNING_STARTUP.get() {
            return Ok(());
        }
        let _starting = lock(&self.starting);
        if self.startups_run.compare_exchange(SHUT_DOWN, 0, Ordering::AcqRel, Ordering::Acquire).is_ok() {
            announce(Construct::Init, self.id);
        }
        let current = CURRENT.replace(Some(self));
        IS_RUNNING_STARTUP.set(true);
        for index in self.startups_run.load(Ordering::Acquire)..units::startup_count() {
            // SAFETY: it is generated code that takes no arguments.
            unsafe { units::startup(index)() };
            self.startups_run.store(index + 1, Ordering::Release);
        }
        IS_RUNNING_STARTUP.set(false);
        CURRENT.set(current);
        Ok(())
    }

    /// Waits, then gives back all memory. The device starts afresh when it is next used.
    pub fn shut_down(&'static self) -> Result {
        let place = routine!(c"acc_shutdown");
        let span = observe::begin(Construct::Shutdown, || Origin::new(place, self.id));
        let _starting = lock(&self.starting);
        let mut session = self.session(place, QueueId::SYNCHRONOUS);
        session.drain_all()?;
        session.release_everything()?;
        self.startups_run.store(SHUT_DOWN, Ordering::Release);
        drop(session);
        observe::end(span);
        Ok(())
    }

    /// Finishes the queued work as the process ends. The device is not called unless there is something new.
    pub fn end(&'static self, has_failed: bool) -> Result {
        self.device.stop_opening();
        // Another thread may be stuck inside, and exit must not hang on it.
        let Ok(state) = self.state.try_lock() else { return Ok(()) };
        let mut session = Session { context: self, state, place: routine!(c"exit"), queue: QueueId::SYNCHRONOUS };
        if session.state.ended_at == session.state.queues.clock {
            return Ok(());
        }
        session.state.ended_at = session.state.queues.clock;
        if has_failed {
            // The device may be what failed, and that has been said.
            return session.report_finished().or(Ok(()));
        }
        // Results reach the host only if an exit handler waits for them, since their variables may be gone.
        let mut deliveries = std::mem::take(&mut session.state.deliveries);
        session.drain_all()?;
        for delivery in &mut deliveries {
            session.queue = delivery.queue;
            delivery.time = session.tick();
        }
        session.state.deliveries = deliveries;
        session.state.ended_at = session.state.queues.clock;
        Ok(())
    }
}

impl Session {
    pub fn device(&self) -> &'static dyn Device {
        &*self.context.device
    }

    /// The device's address of a byte of the mapping at `start`, which the program is going to use behind our back.
    pub fn hand_out(&mut self, start: usize, host: usize) -> Result<usize> {
        self.finish_deferred()?;
        self.state.table.has_handed_out = true;
        let mapping = self.state.table.at(start);
        mapping.escape();
        Ok(host.wrapping_add(mapping.bias()))
    }

    /// Whether the device uses the host's memory at this address as it is.
    pub fn shares(&self, address: usize) -> bool {
        managed::contains(address) || managed::is_unified() && self.context.id.kind == Kind::Nvidia
    }

    /// What was uploaded to a block of the open region's, if that has been kept.
    pub fn original(&self, block: usize) -> Option<Arc<Original>> {
        self.state.transient.as_ref()?.originals.get(&block).cloned()
    }

    pub fn origin(&self) -> Origin {
        Origin { queue: self.state.queues[self.queue].number, ..Origin::new(self.place, self.context.id) }
    }
}
