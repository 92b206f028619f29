//! Keeps the runtime and the drivers from disturbing the program's process.
//!
//! A helper is a thread that the runtime or a driver has started. It blocks every signal that is not its own fault,
//! and it is known by that mask, which it inherits from the thread that starts it.

pub mod callers;
mod cores;
mod exit;
pub mod last_thread;
pub mod loader;
mod signals;

pub use cores::{available_cores, cores, set_cores};
pub use exit::{begin_exit, exit, has_ended_program, system_thread_id};

use crate::floating_point;
use signals::Handlers;
use std::cell::Cell;
use std::ffi::{CString, c_int};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::thread::JoinHandleExt;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::thread::{Builder, JoinHandle};

static FIRST_HELPER: Once = Once::new();
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Starts a helper, if the system allows another thread. It has its name on return, since `is_only_thread` goes by that.
pub fn spawn(name: &str, stack_bytes: usize, work: impl FnOnce() + Send + 'static) -> Option<JoinHandle<()>> {
    let (handle, name) = (
        as_helper(|| Builder::new().name(name.into()).stack_size(stack_bytes).spawn(work).ok())?,
        CString::new(name).ok()?,
    );
    // SAFETY: the thread has not been joined, and the name ends in a zero.
    unsafe { libc::pthread_setname_np(handle.as_pthread_t(), name.as_ptr()) };
    Some(handle)
}

/// Runs the slow calls in which a driver may start threads, open files, install handlers and run a compiler.
pub fn shielded<T>(work: impl FnOnce() -> T) -> T {
    as_helper(|| {
        let (handlers, _streams) = (Handlers::current(), occupy_closed_streams());
        let result = floating_point::with_defaults(work);
        handlers.restore();
        result
    })
}

/// Keeps new files from the numbers of closed standard streams, where the program's output would go to them.
pub fn occupy_closed_streams() -> Vec<File> {
    let open = || File::options().read(true).custom_flags(libc::O_PATH).open("/").ok();
    std::iter::from_fn(open).take_while(|file| file.as_raw_fd() <= libc::STDERR_FILENO).collect()
}

/// A thread that `pthread_cancel` ended inside the runtime would leave its locks and a driver's held.
pub struct Uncancellable {
    before: c_int,
}

unsafe extern "C" {
    safe fn pthread_setcancelstate(state: c_int, before: &mut c_int) -> c_int;
}

impl Uncancellable {
    pub fn begin() -> Uncancellable {
        const DISABLED: c_int = 1;
        let mut before = 0;
        pthread_setcancelstate(DISABLED, &mut before);
        Uncancellable { before }
    }
}

impl Drop for Uncancellable {
    fn drop(&mut self) {
        pthread_setcancelstate(self.before, &mut 0);
    }
}

/// The size for a stack that may need `wanted` bytes. Untouched pages cost nothing, unless address space is limited.
pub fn roomy_stack(wanted: usize) -> usize {
    const USUAL: usize = 8 << 20;
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the call fills in the structure.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    let share = (limit.rlim_cur / 16) as usize / cores();
    wanted.min(share.next_multiple_of(USUAL))
}

#[inline]
pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the variable is the calling thread's own, and lives as long as it does.
    unsafe {
        let errno = libc::__errno_location();
        let (before, result) = (*errno, work());
        *errno = before;
        result
    }
}

/// It changes when the process has lost its helpers, by being a forked child.
pub fn generation() -> usize {
    FORKS.load(Ordering::Relaxed)
}

fn as_helper<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the library that holds the handler is never unloaded.
    FIRST_HELPER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(start_child)) });
    signals::with_helper_mask(work)
}

fn may_have_helpers() -> bool {
    FIRST_HELPER.is_completed()
}

/// Whether the calling thread is a helper, or is in a shielded call.
pub fn is_helper() -> bool {
    may_have_helpers() && signals::current_mask() == signals::HELPER_MASK
}

extern "C" fn start_child() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}

/// From 1, in the order in which threads first ask.
pub fn thread_number() -> u32 {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    thread_local! {
        static NUMBER: Cell<u32> = const { Cell::new(0) };
    }
    if NUMBER.get() == 0 {
        NUMBER.set(COUNT.fetch_add(1, Ordering::Relaxed) + 1);
    }
    NUMBER.get()
}
