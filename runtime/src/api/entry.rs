//! The functions that generated code calls. They turn its pointers into references, which is sound because
//! `acc_abi` says what each one points to, and hand over to the calling thread's state.

use super::instance::exported;
use crate::backend::emulator::{access, grid, kernel_heap};
use crate::data::zeroing;
use crate::device::Launch;
use crate::error::{Code, Error, Result};
use crate::exit::fail;
use crate::floating_point::Environment;
use crate::host;
use crate::place::{Name, Place, routine};
use crate::present::{readable_or_zero, spans};
use crate::queue::Clauses;
use crate::stderr::warn_once;
use crate::thread::choice::Request;
use crate::thread::{self, HostThread, enter, enter_from};
use crate::tuning;
use crate::{check, exit, managed, observe, session};
use crate::{output, units};
use acc_abi::sweep::{Footprint, Sweep, Template};
use acc_abi::{
    ASYNC_SYNC, Access, Compute, Directive, Family, Item, Kernel, Placement, Queue, Shape, Site, StretchPoint,
    UNSPECIFIED, Unit, WAIT_ALL, option,
};
use smallvec::SmallVec;
use std::ffi::c_char;

macro_rules! forward_entries {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[repr(C)]
        pub struct Entries {
            $($name: extern "C" fn($($type),*) $(-> $result)?,)*
        }

        pub const ENTRIES: Entries = Entries { $($name),* };

        $(const _: () = {
            #[unsafe(export_name = concat!("__accrt_", stringify!($name)))]
            extern "C" fn forward($($argument: $type),*) $(-> $result)? {
                (crate::api::instance::table().entry.$name)($($argument),*)
            }
        };)*
    };
}
acc_abi::entry_points!(forward_entries);

exported! {
    in link;

    fn __accrt_linked_with(targets: u32, options: u32) {
        exit::part_loaded();
        units::linked_with(targets, options);
        switch_on(options);
    }

    fn __accrt_observe() {
        thread::observe(routine!(c"a clock"));
    }

    fn __accrt_unlinked() {
        exit::part_unloaded();
    }
}

fn reference<T>(pointer: *const T) -> &'static T {
    // SAFETY: see the module's comment.
    unsafe { &*pointer }
}

fn place(site: *const Site) -> Place {
    Place(reference(site))
}

fn slice<'a, T>(first: *mut T, count: i64) -> &'a mut [T] {
    // SAFETY: see the module's comment.
    if count > 0 { unsafe { std::slice::from_raw_parts_mut(first, count as usize) } } else { &mut [] }
}

fn clauses<'a>(queue: *const Queue) -> Clauses<'a> {
    if queue.is_null() {
        return Clauses::on(ASYNC_SYNC);
    }
    let &Queue { asynchronous, wait_count, waits, wait_device } = reference(queue);
    let waits = match wait_count {
        WAIT_ALL => None,
        ..=0 => Some(&[][..]),
        // SAFETY: see the module's comment.
        count => Some(unsafe { std::slice::from_raw_parts(waits, count as usize) }),
    };
    Clauses { asynchronous, waits, wait_device }
}

fn specified(number: i64) -> Option<i64> {
    (number != UNSPECIFIED).then_some(number)
}

fn size(bytes: i64) -> usize {
    bytes.max(0) as usize
}

fn in_region<T>(work: impl FnOnce(&'static HostThread) -> Result<T>) -> T {
    enter(thread::current().region_place(), work)
}

fn for_each_type(types: *const c_char, action: impl Fn(Request) -> Result) -> Result {
    Name(types).text().split(',').try_for_each(|name| action(Request::named(name.trim())?))
}

extern "C" fn register(unit: *const Unit) {
    // Only the places of these two are the same in every version.
    // SAFETY: see the module's comment.
    let (version, file) = unsafe { ((*unit).version, Name((*unit).file)) };
    if version != acc_abi::VERSION {
        let headline = format!("rebuild {}: another version of the compiler made its object", file.text());
        fail(Error::new(Code::Other, headline), routine!(c"acc_init"));
    }
    exit::part_loaded();
    units::register(reference(unit));
    switch_on(reference(unit).options);
}

/// Acts on the options that hold for the whole process as soon as one part has them.
fn switch_on(options: u32) {
    if options & option::TIME != 0 {
        observe::set_profiling(true);
        exit::provide_for_reports();
    }
    if options & option::ZERO_MODIFIER != 0 {
        zeroing::switch_on();
    }
    if options & option::SEES_CLOCKS != 0 {
        session::allow_deferral();
    }
    if options & option::MANAGED != 0 {
        managed::switch_on();
    }
    if options & option::CHECK != 0 {
        check::switch_on();
    }
}

extern "C" fn data(
    site: *const Site,
    directive: Directive,
    condition: i64,
    queue: *const Queue,
    items: *mut Item,
    count: i64,
) {
    match condition {
        0 => thread::current().skip_data(directive),
        _ => enter(place(site), |thread| thread.data(place(site), directive, clauses(queue), slice(items, count))),
    }
}

extern "C" fn data_end(site: *const Site) {
    enter(place(site), HostThread::data_end);
}

extern "C" fn use_device(site: *const Site, name: *const c_char, host: *mut u8, if_present: i64) -> *mut u8 {
    enter(place(site), |thread| thread.use_device(place(site), Name(name), host as usize, if_present != 0)) as *mut u8
}

extern "C" fn wait(site: *const Site, queue: *const Queue) {
    enter(place(site), |thread| thread.wait(place(site), clauses(queue)));
}

extern "C" fn init(site: *const Site, types: *const c_char, number: i64) {
    enter(place(site), |thread| for_each_type(types, |request| thread.init(request, specified(number))));
}

extern "C" fn shutdown(site: *const Site, types: *const c_char, number: i64) {
    enter(place(site), |thread| for_each_type(types, |request| thread.shutdown(request, specified(number))));
}

extern "C" fn set(site: *const Site, types: *const c_char, number: i64, default_async: i64) {
    enter(place(site), |thread| {
        for_each_type(types, |request| thread.choose(request, specified(number)))?;
        specified(default_async).map_or(Ok(()), |queue| thread.set_default_async(queue))
    });
}

extern "C" fn region_begin(
    site: *const Site,
    kind: Compute,
    offload: i64,
    queue: *const Queue,
    placement: *mut Placement,
) {
    spans::forget_page();
    slice(placement, 1)[0] =
        enter(place(site), |thread| thread.region_begin(place(site), kind, offload != 0, clauses(queue)));
}

extern "C" fn table_entry(address: *const u8) -> *const u8 {
    spans::table_entry(address as usize, |page| in_region(|thread| thread.given_pointers(page, true))) as *const u8
}

extern "C" fn given_pointer(address: *const u8, otherwise: *const u8) -> *const u8 {
    let bytes = address as usize..address as usize + size_of::<usize>();
    in_region(|thread| thread.given_pointers(bytes, false))
        .pop_first()
        .filter(|&(at, pointer)| pointer != host::read_pointer(at))
        .map_or(otherwise, |(_, pointer)| pointer as *const u8)
}

extern "C" fn note_span(first: i64, last: i64, is_written: i64) {
    spans::note(first, last, is_written != 0);
}

extern "C" fn spans_are_apart() -> i64 {
    spans::are_apart().into()
}

extern "C" fn stretch(site: *const Site, point: StretchPoint) {
    enter(place(site), |thread| thread.pass_stretch_point(place(site), point));
}

extern "C" fn sweep(sweep: *mut Sweep) -> i64 {
    let sweep = &mut slice(sweep, 1)[0];
    let launch = |template: &Template| {
        let kernel = (!template.kernel.is_null()).then(|| reference(template.kernel))?;
        let arguments = host::bytes(template.arguments as usize, kernel.argument_bytes as usize).into();
        Some(Launch { kernel, shape: *reference(template.shape), arguments })
    };
    let attach = |sweep: &Sweep| session::Attachments {
        frame: launch(&sweep.frame),
        steps: launch(&sweep.steps),
        residual: (!sweep.plain_steps.is_null()).then(|| [sweep.plain_steps, sweep.residual_steps].map(reference)),
        others: slice(sweep.others, sweep.other_count),
        unsure: slice(sweep.unsure, sweep.unsure_count),
    };
    in_region(|thread| thread.sweep(sweep, attach)).into()
}

extern "C" fn fuse(nest: *const acc_abi::fusion::Nest) -> i64 {
    let nest = reference(nest);
    let (walks, seats) = (slice(nest.walks, nest.walk_count), slice(nest.seats, nest.seat_count));
    let nest = session::Nest { operands: &nest.operands, reduces: nest.reduces != 0, walks, seats };
    in_region(|thread| thread.fuse(nest)).into()
}

extern "C" fn footprint(nests: *mut Footprint, count: i64) {
    if !session::may_have_steps() {
        return;
    }
    let nests = slice(nests, count).iter().map(|nest| (&nest.cells, &*slice(nest.walks, nest.walk_count)));
    in_region(|thread| thread.footprint(&nests.collect::<SmallVec<[_; 4]>>()));
}

extern "C" fn sweep_end() {
    thread::current().sweep_end();
}

extern "C" fn region_data(items: *mut Item, count: i64) {
    in_region(|thread| thread.region_data(slice(items, count)));
}

extern "C" fn region_end() {
    in_region(HostThread::region_end);
}

extern "C" fn read_scalar(host: *const u8, result: *mut u8, bytes: i64) {
    if !host.is_null() {
        in_region(|thread| thread.read_scalar(host as usize, result as usize, size(bytes)));
    }
}

extern "C" fn send_scalar(host: *const u8, bytes: i64) {
    in_region(|thread| thread.send_scalar(host as usize, size(bytes)));
}

extern "C" fn current_value(host: *const u8, spare: *mut u8, bytes: i64) -> *const u8 {
    in_region(|thread| thread.current_value(host as usize, spare as usize, size(bytes))) as *const u8
}

extern "C" fn host_value(host: *const u8, spare: *mut u8, bytes: i64) -> *const u8 {
    readable_or_zero(host as usize, spare as usize, size(bytes)) as *const u8
}

extern "C" fn present_bytes(host: *const u8) -> i64 {
    in_region(|thread| Ok(thread.present_bytes(host as usize))) as i64
}

extern "C" fn uses_tensor_cores(multiplications: i64) -> i64 {
    in_region(|thread| Ok(thread.uses_tensor_cores(multiplications))).into()
}

extern "C" fn host_pointer(pointer: *mut u8) -> *mut u8 {
    in_region(|thread| Ok(thread.host_pointer(pointer as usize))) as *mut u8
}

extern "C" fn put(address: *mut u8, value: *const u8, bytes: i64) -> i64 {
    thread::current().put(address as usize, value as usize, size(bytes)).into()
}

extern "C" fn fetch(address: *const u8, result: *mut u8, bytes: i64) {
    in_region(|thread| thread.fetch(address as usize, result as usize, size(bytes)));
}

extern "C" fn allocate(bytes: i64, contents: *const u8) -> *mut u8 {
    in_region(|thread| thread.allocate(size(bytes), contents as usize)) as *mut u8
}

extern "C" fn scratch(bytes: i64) -> *mut u8 {
    in_region(|thread| thread.scratch(size(bytes))) as *mut u8
}

extern "C" fn tune(
    kernel: *const Kernel,
    name: *const c_char,
    family: Family,
    iterations: i64,
    clauses: *const c_char,
    block: *mut i64,
) {
    let request = tuning::Request { kernel: reference(kernel), name, family, iterations: iterations as u64, clauses };
    let sizes = if tuning::is_on() { in_region(|thread| Ok(thread.tune(request))) } else { [0; 2] };
    // SAFETY: generated code passes room for both.
    unsafe { block.cast::<[i64; 2]>().write(sizes.map(i64::from)) };
}

extern "C" fn launch(kernel: *const Kernel, shape: *const Shape, arguments: *const u8, keeps_scratch: i64) {
    let (kernel, caller) = (reference(kernel), Environment::current());
    enter_from(caller, Place(&kernel.site), |thread| {
        thread.launch(kernel, *reference(shape), arguments as usize, keeps_scratch != 0, caller)
    });
}

extern "C" fn warn(site: *const Site, message: *const c_char) {
    warn_once(place(site), &Name(message).text());
}

extern "C" fn stop(site: *const Site, message: *const c_char, status: i64) {
    let stop = Error::stop_at(place(site), Name(message), status);
    if grid::is_running() { grid::abort(stop) } else { fail(stop, place(site)) }
}

extern "C" fn begin_print(bytes: i64) -> *mut u8 {
    output::begin(size(bytes)) as *mut u8
}

extern "C" fn end_print(print: *const acc_abi::output::Print) {
    Environment::current().masked().during(|| output::end(reference(print)));
}

extern "C" fn printf(items: *const acc_abi::output::Item, count: i64) {
    output::printf::print(libc::STDOUT_FILENO, slice(items.cast_mut(), count));
}

extern "C" fn printf_to_stderr(items: *const acc_abi::output::Item, count: i64) {
    output::printf::print(libc::STDERR_FILENO, slice(items.cast_mut(), count));
}

extern "C" fn stop_code(items: *const acc_abi::output::Item, _: i64) {
    output::stop_code::record(reference(items));
}

/// A unit's library stays loaded, so this is called only at exit.
extern "C" fn unregister(_: *const Unit) {
    exit::part_unloaded();
}

extern "C" fn emulate_access(which: *const Access, address: *const u8) {
    access::access(reference(which), address as usize);
}

extern "C" fn emulate_stack_left() -> i64 {
    grid::stack_left()
}

extern "C" fn emulate_allocate(bytes: i64) -> *mut u8 {
    kernel_heap::allocate(size(bytes)) as *mut u8
}

extern "C" fn emulate_free(site: *const Site, address: *mut u8) {
    kernel_heap::free(place(site), address as usize);
}

extern "C" fn emulate_barrier(site: *const Site, threads: u32) {
    grid::barrier(place(site), threads);
}

extern "C" fn emulate_exchange(site: *const Site, threads: u32, value: u64, from: u32) -> u64 {
    grid::exchange(place(site), threads, value, from)
}
