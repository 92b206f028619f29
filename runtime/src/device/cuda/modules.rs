//! Each unit's PTX as a module of the device. Unless its cache has the result, the driver compiles a unit when it is
//! loaded, which takes seconds for an application. So a program with much PTX has it all loaded on other threads as
//! soon as the device is open, while it reads its input and copies its data.

use super::driver::call;
use super::{Gpu, attribute, stops};
use crate::error::{Code, Error, Result};
use crate::floating_point::Environment;
use crate::place::{Name, Place};
use crate::team::available_cores;
use crate::{lock, units};
use acc_abi::Kernel;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::{c_char, c_uint};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

const JIT_ERROR_LOG_BUFFER: c_uint = 5;
const JIT_ERROR_LOG_BUFFER_SIZE: c_uint = 6;

/// Our PTX is for `sm_70`.
const OLDEST_GENERATION: usize = 7;

/// Less PTX than this compiles in a few hundredths of a second.
const WORTH_THREADS_BYTES: usize = 64 << 10;
const MOST_THREADS: usize = 12;
/// The driver's compiler recurses deeply.
const STACK_BYTES: usize = 64 << 20;

/// Locked while its module is being loaded.
type Slot = Arc<Mutex<Option<usize>>>;

pub struct Modules {
    gpu: Gpu,
    /// By the address of the PTX.
    ahead: BTreeMap<usize, Slot>,
    in_use: Mutex<InUse>,
}

/// Modules by the address of their PTX, and functions by that of their kernel.
#[derive(Default)]
struct InUse {
    modules: BTreeMap<usize, usize>,
    functions: BTreeMap<usize, usize>,
}

/// The threads that load ahead, and their process. They must be out of the driver before it shuts down.
static LOADERS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());
static OWNER: AtomicU32 = AtomicU32::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

impl Modules {
    pub fn new(gpu: Gpu) -> Modules {
        let mut texts: Vec<_> =
            units::ptx().into_iter().map(|ptx| (Name(ptx as *const c_char).text().len(), ptx)).collect();
        if texts.iter().map(|(bytes, _)| bytes).sum::<usize>() < WORTH_THREADS_BYTES {
            texts.clear();
        }
        texts.sort_unstable();
        let waiting: Vec<_> = texts.into_iter().map(|(_, ptx)| (ptx, Slot::default())).collect();
        let ahead = waiting.iter().cloned().collect();
        start_loaders(gpu, waiting);
        Modules { gpu, ahead, in_use: Mutex::default() }
    }

    pub fn function(&self, kernel: &'static Kernel) -> Result<usize> {
        let InUse { modules, functions } = &mut *lock(&self.in_use);
        let unknown = match functions.entry(std::ptr::from_ref(kernel) as usize) {
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(unknown) => unknown,
        };
        let place = Place(&kernel.site);
        let ptx = place.unit().map(|unit| unit.ptx).filter(|ptx| !ptx.is_null());
        let ptx = ptx.ok_or_else(|| Error::new(Code::Other, "the kernel has no code for NVIDIA GPUs"))?;
        let module = match modules.entry(ptx as usize) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let slot = self.ahead.get(&(ptx as usize)).cloned().unwrap_or_default();
                // The driver's compiler raises exception flags, of which Fortran's `stop` would warn.
                let module = Environment::current().during(|| load(self.gpu, ptx as usize, &slot))?;
                stops::watch(self.gpu.driver, module, &Name(ptx).text(), place)?;
                *unknown.insert(module)
            }
        };
        let mut function = 0;
        call!(self.gpu.bind()?, cuModuleGetFunction(&mut function, module, kernel.name))?;
        Ok(*unknown.insert(function))
    }
}

fn load(gpu: Gpu, ptx: usize, slot: &Slot) -> Result<usize> {
    let mut slot = lock(slot);
    if let Some(module) = *slot {
        return Ok(module);
    }
    let generation = gpu.attribute(attribute::COMPUTE_CAPABILITY_MAJOR)?;
    if generation < OLDEST_GENERATION {
        let headline = format!(
            "the GPU is too old: its compute capability is {generation}.x, and {OLDEST_GENERATION}.0 is needed"
        );
        return Err(Error::new(Code::DeviceInit, headline).note("It may run a program built with -ta=opencl."));
    }
    let mut log = vec![0u8; 4096];
    let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE];
    let mut values = [log.as_mut_ptr() as usize, log.len() - 1];
    let (mut module, ptx) = (0, ptx as *const c_char);
    call!(gpu.bind()?, cuModuleLoadDataEx(&mut module, ptx, 2, options.as_mut_ptr(), values.as_mut_ptr()))
        .map_err(|error| Name(log.as_ptr().cast()).text().lines().fold(error, Error::note))?;
    Ok(*slot.insert(module))
}

/// They take the last of `waiting` first. An error is left for the launch that meets it again, and has a line to blame.
fn start_loaders(gpu: Gpu, waiting: Vec<(usize, Slot)>) {
    let count = waiting.len().min(available_cores() - 1).min(MOST_THREADS);
    let waiting = Arc::new(Mutex::new(waiting));
    let start = |_| {
        let waiting = Arc::clone(&waiting);
        let next = move || lock(&waiting).pop().filter(|_| !IS_EXITING.load(Ordering::Relaxed));
        let work = move || std::iter::from_fn(next).for_each(|(ptx, slot)| _ = load(gpu, ptx, &slot));
        thread::Builder::new().name("acc-loader".into()).stack_size(STACK_BYTES).spawn(work).ok()
    };
    lock(&LOADERS).extend((0..count).filter_map(start));
    if count > 0 && OWNER.swap(std::process::id(), Ordering::Relaxed) == 0 {
        // SAFETY: the library that holds the handler is never unloaded. The driver's own handlers are older, and so
        // run later.
        unsafe { libc::atexit(stop_loaders) };
    }
}

pub fn wait_for_loaders() {
    if OWNER.load(Ordering::Relaxed) == std::process::id() {
        lock(&LOADERS).drain(..).for_each(|loader| _ = loader.join());
    }
}

extern "C" fn stop_loaders() {
    IS_EXITING.store(true, Ordering::Relaxed);
    wait_for_loaders();
}
