//! The one definition of what generated code passes to the runtime. Objects that users keep depend on it:
//! change a layout or a meaning only together with `VERSION`.

#![no_std]

pub mod components;
pub mod emulator;
pub mod fusion;
pub mod gpu;
pub mod opencl;
pub mod output;
pub mod sweep;
pub mod tuning;

pub use emulator::{Access, AccessKind};

use core::ffi::{c_char, c_void};
use core::sync::atomic::AtomicPtr;

pub use tuning::Family;

pub const VERSION: u32 = 2;

/// Bits of `Unit::targets`, in the order of preference.
pub mod target {
    pub const NVIDIA: u32 = 1;
    pub const OPENCL: u32 = 2;
    pub const EMULATE: u32 = 4;
    pub const MULTICORE: u32 = 8;
    pub const HOST: u32 = 16;
}

/// Bits of `Unit::options`.
pub mod option {
    /// Print the timing table at exit.
    pub const TIME: u32 = 1;
    /// Say so when there is no GPU and the program runs on the host's cores.
    pub const WARN_ON_FALLBACK: u32 = 2;
    /// Fill new device memory with zeros.
    pub const ZERO_INIT: u32 = 4;
    /// Treat every `async` as synchronous.
    pub const SYNCHRONOUS: u32 = 8;
    /// Kernels for the host's cores run with the calling thread's floating-point traps. Without this they may
    /// compute values that the source skips, so they run with every trap masked.
    pub const TRAPS: u32 = 16;
    /// Follow the state of mapped data on the emulator, and report mistakes.
    pub const CHECK: u32 = 32;
    /// Run each region on the host as well, and compare the results.
    pub const AUTOCOMPARE: u32 = 64;
    /// Some item has `flag::ZERO`.
    pub const ZERO_MODIFIER: u32 = 128;
    /// Its heap is managed memory.
    pub const MANAGED: u32 = 1 << 14;
    /// With `MANAGED`: a GPU that can reach all of the host's memory shares all of it.
    pub const UNIFIED: u32 = 1 << 15;
    /// For an executable's link alone: its calls of clocks go through `__accrt_observe` first.
    pub const SEES_CLOCKS: u32 = 1 << 16;
}

/// The values of `acc_device_t`. On the host's cores, one or many, the current type is `HOST`.
pub mod device_type {
    pub const NONE: i32 = 0;
    pub const DEFAULT: i32 = 1;
    pub const HOST: i32 = 2;
    pub const NOT_HOST: i32 = 3;
    pub const NVIDIA: i32 = 4;
    pub const RADEON: i32 = 5;
    pub const OPENCL: i32 = 9;
    pub const CURRENT: i32 = 10;
    pub const EMULATE: i32 = 11;
    pub const MULTICORE: i32 = 12;
}

/// One compiled file. It is writable, and lives as long as its code.
#[repr(C)]
pub struct Unit {
    pub version: u32,
    pub targets: u32,
    pub options: u32,
    pub file: *const c_char,
    /// Null without the NVIDIA target or without kernels.
    pub ptx: *const c_char,
    /// Runs once on each device that has its own memory, before anything else of this unit does.
    pub startup: Option<unsafe extern "C" fn()>,
    /// The constants that emulated kernels may read.
    pub constants: *const u8,
    pub constant_bytes: u64,
    pub stops: *const Stop,
    pub stop_count: u64,
    pub prints: *const output::Print,
    pub print_count: u64,
    /// The runtime's own, null at first.
    pub state: AtomicPtr<c_void>,
}

/// A line of the user's program.
#[repr(C)]
pub struct Site {
    pub unit: *const Unit,
    pub file: *const c_char,
    pub function: *const c_char,
    pub line: u32,
}

/// A statement with which a GPU's kernel ends the program. The kernel cannot call the runtime, so it leaves the
/// statement's number in `Unit::stops`, counted from 1, in a 32-bit word.
#[repr(C)]
pub struct Stop {
    pub site: Site,
    pub message: *const c_char,
    pub status: i64,
}

/// The variable in a unit's PTX that the runtime points at that word, if the unit has stops.
pub const STOP_WORD_POINTER: &core::ffi::CStr = c"accc_stop_word";
/// The 64-bit variable in a unit's PTX that the runtime sets to the size of a thread's stack, if the unit has recursion.
pub const STACK_BYTES: &core::ffi::CStr = c"accc_stack_bytes";

/// Runs one thread of a kernel, or see `EmulatedThread`. `arguments` holds each one at its natural alignment, as
/// CUDA lays them out.
pub type KernelFunction = unsafe extern "C" fn(arguments: *const u8, thread: *const Thread);

/// Writable. A kernel for the host's cores has `function` alone.
#[repr(C)]
pub struct Kernel {
    pub site: Site,
    /// Its entry in the unit's PTX, or null.
    pub name: *const c_char,
    /// For the emulator, or for the host's cores.
    pub function: Option<KernelFunction>,
    pub argument_bytes: u32,
    pub shared_bytes: u32,
    /// 1 if it has a barrier or an exchange, so that its threads cannot simply run one after another.
    pub cooperative: u32,
    /// How many numbered `Access`es its code for the emulator has.
    pub accesses: u32,
    /// 1 if its arguments end with an `output::Arguments`.
    pub prints: u32,
    /// 1 if it has no effect but on mapped data, and its shape and `sizes` decide how long it takes.
    pub deferrable: u32,
    pub size_count: u32,
    pub sizes: *const Size,
    /// Null without the OpenCL target.
    pub opencl: *const opencl::Kernel,
    /// The runtime's own, null at first.
    pub state: AtomicPtr<c_void>,
}

/// An integer among a kernel's arguments, of at most 8 bytes.
#[repr(C)]
pub struct Size {
    pub offset: u32,
    pub bytes: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Thread {
    pub thread: [u32; 3],
    pub block_size: [u32; 3],
    pub block: [u32; 3],
    pub grid_size: [u32; 3],
    /// The block's shared memory, aligned to 16.
    pub shared: *mut u8,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// For the trace: how much memory the launch reads and writes, or 0 if that is not known.
    pub bytes: i64,
}

/// Where a region runs.
#[repr(C)]
pub struct Placement {
    /// 1 on a GPU or the emulator, 0 on the host's cores.
    pub on_device: i64,
    /// Multiprocessors, or host threads: 1 on the serial target and when the region is not offloaded.
    pub units: i64,
    /// The most that a block may have.
    pub block_threads: i64,
    pub shared_bytes: i64,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compute {
    Parallel,
    Kernels,
    Serial,
}

/// A point in a stretch of host code that joins regions. The IR's `StretchPoint` has the meanings.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StretchPoint {
    Begin,
    Pause,
    Resume,
    End,
}

/// A stretch leaves on the device only arrays of `flag::NUMBERS` of this size or more, whose elements are longer than a
/// byte. Its host code may touch any other memory.
pub const LEAST_KEPT_BYTES: usize = 512;

pub const ASYNC_NOVAL: i64 = -1;
pub const ASYNC_SYNC: i64 = -2;
pub const ASYNC_DEFAULT: i64 = -3;
/// `Queue::wait_count` for a bare `wait`.
pub const WAIT_ALL: i64 = -1;
/// A device number or a default queue that the directive does not give.
pub const UNSPECIFIED: i64 = i64::MIN;

/// A directive without `async` or `wait` passes a null pointer for this.
#[repr(C)]
pub struct Queue {
    pub asynchronous: i64,
    pub wait_count: i64,
    pub waits: *const i64,
    pub wait_device: i64,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    Begin,
    Declare,
    DeclareStatic,
    Undeclare,
    Enter,
    Exit,
    Update,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Present,
    NoCreate,
    Delete,
    Attach,
    Detach,
    UpdateDevice,
    UpdateSelf,
}

/// Bits of `Item::flags`.
pub mod flag {
    /// No clause names the item, and its extent may be wider than what the region touches. If a mapping
    /// overlaps it, that mapping serves, unless one of the last flags says otherwise.
    pub const IMPLICIT: u32 = 1;
    /// No kernel of the region writes the data.
    pub const READ_ONLY: u32 = 2;
    /// A scalar that kernels touch only a few times. If it is not present, it may live in pinned host memory.
    pub const RESULT: u32 = 4;
    pub const ALWAYS: u32 = 8;
    pub const ZERO: u32 = 16;
    pub const FINALIZE: u32 = 32;
    pub const IF_PRESENT: u32 = 64;
    /// `origin` is a `CFI_cdesc_t`, and there are no ranges.
    pub const DESCRIPTOR: u32 = 128;
    /// `origin` points to or into data that is already present, or is the origin of a section that is.
    pub const UNSIZED: u32 = 256;
    /// The last element of the slowest range may not be the array's. It reaches the host only if the device changes
    /// it. No range is indirect.
    pub const UNCERTAIN_END: u32 = 512;
    /// What the elements are made of, where that is known: `float`s, `double`s, or integers.
    pub const SINGLE: u32 = 1024;
    pub const DOUBLE: u32 = 2048;
    pub const INTEGER: u32 = 4096;
    /// The data gets a copy of its own on the host's cores too.
    pub const CAPTURE: u32 = 8192;
    /// With `UNSIZED`: `origin` may also be just past the end of present data.
    pub const MAY_BE_END: u32 = 16384;
    /// With `IMPLICIT`: conditions on data keep the region inside the array, and the section may reach outside it.
    pub const MAY_OVERREACH: u32 = 1 << 15;
    /// With `IMPLICIT`: the region is sure to touch both ends of each range, so a shorter copy will not do.
    pub const ALL_USED: u32 = 1 << 16;
    /// With `IMPLICIT`: the region may leave some of the section as it was.
    pub const PARTLY_WRITTEN: u32 = 1 << 17;
    /// Kernels may store pointers in the data. They come back as the host's if the item is `IMPLICIT`, or if their
    /// targets leave the device with it.
    pub const STORES_POINTERS: u32 = 1 << 18;
    /// The variable's life may end before anything waits for the region, so it cannot be written later.
    pub const MAY_EXPIRE: u32 = 1 << 19;
    /// The same, if it is on the calling thread's stack.
    pub const MAY_EXPIRE_ON_STACK: u32 = 1 << 20;
    /// With `IMPLICIT`: the section holds only if the region does not write its bounds under another name.
    pub const ALIASED_BOUNDS: u32 = 1 << 21;
    /// The elements are numbers, and no parts of records.
    pub const NUMBERS: u32 = 1 << 24;
}

/// One name in a data clause: `element_size` bytes at `origin`, repeated over the ranges, slowest first.
/// The items of one directive merge where they name the same bytes.
#[repr(C)]
pub struct Item {
    pub spelling: *const c_char,
    pub action: Action,
    pub flags: u32,
    pub origin: *mut u8,
    pub element_size: i64,
    pub rank: i64,
    pub ranges: *const Range,
    /// The pointer or descriptor to attach, or null. Its first eight bytes are the data's address.
    pub holder: *mut u8,
    pub holder_size: i64,
    /// The record of which the item is a member, or null.
    pub record: *mut u8,
    pub record_size: i64,
    /// The bytes of each element that the region uses, if the size is not 0. No range is then indirect.
    pub used_offset: i64,
    pub used_size: i64,
    /// If there are any, the item's data is a component of its records. With `UNCERTAIN_END`, those are as many as are
    /// present from `origin` on.
    pub links: *const components::Link,
    pub link_count: i64,
    /// The address of the records' `components::TypeTable`, or 0.
    pub table: i64,
    /// Set by the runtime: the device address minus the host address, or 0 for data that has no device copy.
    pub bias: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub first: i64,
    pub count: i64,
    /// In bytes, and of either sign.
    pub stride: i64,
    /// 1 if each element is a pointer, from whose target the remaining ranges count.
    pub indirect: i64,
    /// For messages: the subscript that the user writes for element 0.
    pub lower: i64,
}

/// Scratch memory starts with this many bytes that are zero at each launch, and that the kernel leaves zero.
/// The size asked for includes them.
pub const SCRATCH_HEADER: i64 = 256;

/// Hands `$consumer` the runtime's entry points, whose symbols are their names behind `ENTRY_PREFIX`.
/// Those that have no comment have the meaning of the IR operation of that name.
/// Those from `region_data` to `launch` act on the calling thread's current region.
#[macro_export]
macro_rules! entry_points {
    ($consumer:ident) => {
        $consumer! {
            // Called by each unit's constructor and destructor.
            fn register(unit: *const Unit);
            fn unregister(unit: *const Unit);

            fn data(site: *const Site, directive: Directive, condition: i64, queue: *const Queue,
                    items: *mut Item, count: i64);
            fn data_end(site: *const Site);
            fn use_device(site: *const Site, name: *const c_char, host: *mut u8, if_present: i64) -> *mut u8;
            fn wait(site: *const Site, queue: *const Queue);
            // `types` is a comma-separated list, empty for the current type.
            fn init(site: *const Site, types: *const c_char, number: i64);
            fn shutdown(site: *const Site, types: *const c_char, number: i64);
            fn set(site: *const Site, types: *const c_char, number: i64, default_async: i64);

            fn stretch(site: *const Site, point: StretchPoint);

            fn region_begin(site: *const Site, kind: Compute, offload: i64, queue: *const Queue,
                            placement: *mut Placement);
            // The pointer that kernels will find in a table or a record, as a host address. Null if nothing can be read there.
            fn table_entry(address: *const u8) -> *const u8;
            // The device's copy of a pointer, if a kernel may have set that and it is no longer the host's value.
            fn given_pointer(address: *const u8, otherwise: *const u8) -> *const u8;
            fn note_span(first: i64, last: i64, is_written: i64);
            fn spans_are_apart() -> i64;
            fn region_data(items: *mut Item, count: i64);
            fn region_end();
            fn read_scalar(host: *const u8, result: *mut u8, bytes: i64);
            // Gives the host's value to the scalar's copy on the device, if it has one.
            fn send_scalar(host: *const u8, bytes: i64);
            // Where to read a scalar: at `spare`, which then has the device's value, or else at `host`.
            fn current_value(host: *const u8, spare: *mut u8, bytes: i64) -> *const u8;
            // The same without the device: `host`, or `spare` with zeros if nothing can be read there.
            fn host_value(host: *const u8, spare: *mut u8, bytes: i64) -> *const u8;
            // The host's value for a pointer that a kernel has computed.
            fn host_pointer(pointer: *mut u8) -> *mut u8;
            // The size of the present data in which a host address lies, or 0.
            fn present_bytes(host: *const u8) -> i64;
            // Whether a product of so many multiplications in double precision is to go to tensor cores.
            fn uses_tensor_cores(multiplications: i64) -> i64;
            fn fetch(address: *const u8, result: *mut u8, bytes: i64);
            // Returns 1 if it has stored the value at the device's address, which it does only if that takes no transfer.
            fn put(address: *mut u8, value: *const u8, bytes: i64) -> i64;
            fn allocate(bytes: i64, contents: *const u8) -> *mut u8;
            fn scratch(bytes: i64) -> *mut u8;
            // Sets the two sizes at `block`. `name` is the kernel's on every target.
            fn tune(kernel: *const Kernel, name: *const c_char, family: Family, iterations: i64,
                    clauses: *const c_char, block: *mut i64);
            fn launch(kernel: *const Kernel, shape: *const Shape, arguments: *const u8, keeps_scratch: i64);
            // Returns 1 if the runtime takes the work over. `sweep_end` follows the launches, or their absence.
            fn sweep(sweep: *mut $crate::sweep::Sweep) -> i64;
            // Describes the launches that follow, up to a `sweep_end`. They have no other effect.
            fn footprint(nests: *mut $crate::sweep::Footprint, count: i64);
            fn sweep_end();
            // Returns 1 if the nest has been fused with those before it. Otherwise its own launches follow.
            fn fuse(nest: *const $crate::fusion::Nest) -> i64;
            fn warn(site: *const Site, message: *const c_char);
            // Ends the program, from host code or from a kernel that runs on the host.
            fn stop(site: *const Site, message: *const c_char, status: i64);

            // See `output`. The last is the printer of C's `printf`, whose first item is the format.
            fn begin_print(bytes: i64) -> *mut u8;
            fn end_print(print: *const $crate::output::Print);
            fn printf(items: *const $crate::output::Item, count: i64);
            // Further printers: the same to stderr, and one that keeps its item as the code of the `stop` to come.
            fn printf_to_stderr(items: *const $crate::output::Item, count: i64);
            fn stop_code(items: *const $crate::output::Item, count: i64);

            // Called by emulated kernels. A team is `threads` ranks, starting at a multiple of that number.
            fn emulate_access(access: *const Access, address: *const u8);
            fn emulate_stack_left() -> i64;
            fn emulate_allocate(bytes: i64) -> *mut u8;
            fn emulate_free(site: *const Site, address: *mut u8);
            fn emulate_barrier(site: *const Site, threads: u32);
            fn emulate_exchange(site: *const Site, threads: u32, value: u64, from: u32) -> u64;
        }
    };
}

pub const ENTRY_PREFIX: &str = "__accrt_";

/// In host code that is compiled for `option::MANAGED`, this goes before the names of the functions below.
pub const MANAGED_PREFIX: &str = "__accrt_managed_";
pub const MANAGED_FUNCTIONS: &str = "malloc calloc realloc reallocarray free aligned_alloc memalign posix_memalign valloc \
    malloc_usable_size strdup strndup";

/// In host code that is compiled for `option::CHECK`, this goes before the names of the functions below, and of
/// those that ThreadSanitizer's instrumentation calls.
pub const WATCH_PREFIX: &str = "__accrt_watch_";
pub const WATCHED_FUNCTIONS: &str = "memcpy memmove memset memcmp fread fwrite free realloc \
    __memcpy_chk __memmove_chk __memset_chk __fread_chk \
    _gfortran_transfer_integer_write _gfortran_transfer_logical_write _gfortran_transfer_real_write \
    _gfortran_transfer_complex_write _gfortran_transfer_array_write \
    _gfortran_matmul_r4 _gfortran_matmul_r8 _gfortran_sum_r4 _gfortran_sum_r8 _gfortran_cshift0_4 _gfortran_spread \
    _gfortran_maxval_r4 _gfortran_maxval_r8 _gfortran_minval_r4 _gfortran_minval_r8 \
    _gfortran_maxloc0_4_r4 _gfortran_maxloc0_4_r8 _gfortran_minloc0_4_r4 _gfortran_minloc0_4_r8";
/// Each is watched under its names in C and in Fortran.
pub const WATCHED_MPI_ROUTINES: &str = "MPI_Send MPI_Ssend MPI_Bsend MPI_Isend MPI_Issend MPI_Sendrecv \
    MPI_Sendrecv_replace MPI_Gather MPI_Gatherv MPI_Allgather MPI_Allgatherv MPI_Alltoall \
    MPI_Reduce MPI_Allreduce MPI_Iallreduce";
