//! A compute region from its beginning to its end, on a device or on the host's cores. A region whose data is
//! present allocates nothing: its lists are those that the thread's last region left.

use super::HostThread;
use crate::backend::{self, cores};
use crate::compare::Comparison;
use crate::data::{Held, Hold, captured, zeroing};
use crate::device::{Allocation, DeviceId, Interval, Kind, Launch, Limits};
use crate::error::{Code, Error, Result};
use crate::floating_point::Environment;
use crate::host::{self, Buffer};
use crate::observe::{self, Construct, Origin, Span, Work};
use crate::place::{Name, Place};
use crate::present::readable_or_zero;
use crate::queue::{Clauses, QueueId};
use crate::session::{self, Attachments, Context, Delivery, Nest, Session, Transfers};
use crate::settings::settings;
use crate::tuning;
use acc_abi::fusion::{Cells, Walk};
use acc_abi::sweep::Sweep;
use acc_abi::{ASYNC_SYNC, Compute, Item, Kernel, Placement, Shape, option};
use std::borrow::Cow;
use std::cell::RefMut;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

/// Regions nest when a kernel on the host calls a function that has one.
#[derive(Default)]
pub struct Regions {
    frames: Vec<Region>,
    depth: usize,
}

struct Region {
    place: Place,
    runner: Runner,
    /// Whether the current device is the host's cores, so that the region uses captured data.
    sees_captures: bool,
    /// Between `sweep` or `footprint` and `sweep_end`, if the session was told.
    is_sweeping: bool,
    /// While a fused kernel's launches are being prepared.
    is_proposing: bool,
    span: Option<Span>,
    comparison: Option<Comparison>,
    lists: Lists,
}

#[derive(Clone, Copy)]
enum Runner {
    Device(&'static Context, QueueId),
    Cores(usize),
}

#[derive(Default)]
struct Lists {
    held: Vec<Held>,
    results: Vec<Delivery>,
    /// Whether a kernel that has not been waited for may use them.
    are_results_in_use: bool,
    temporaries: Vec<Allocation>,
    scratch: Vec<Allocation>,
    host_temporaries: Vec<Buffer>,
    /// Kept from one region to the next. The first `host_scratch_used` are for the next launch.
    host_scratch: Vec<Buffer>,
    host_scratch_used: usize,
    /// For the next launch.
    trial: Option<tuning::Trial>,
    /// Those of a fused kernel, for the session to accept.
    proposed: Vec<Launch>,
}

impl Region {
    fn session(&self) -> Option<Session> {
        match self.runner {
            Runner::Device(context, queue) => Some(context.session(self.place, queue)),
            Runner::Cores(_) => None,
        }
    }

    /// The session for the region's data, of which `items` are about to be mapped.
    fn data_session(&self, items: &[Item]) -> Option<Session> {
        match self.sees_captures {
            true => captured::context(items).map(|context| context.session(self.place, QueueId::SYNCHRONOUS)),
            false => self.session(),
        }
    }
}

fn cores_id(threads: usize) -> DeviceId {
    DeviceId { kind: if threads > 1 { Kind::Multicore } else { Kind::Host }, number: 0 }
}

fn check_built(place: Place, kind: Kind) -> Result {
    if place.unit().is_none_or(|unit| unit.targets & kind.target() != 0) {
        return Ok(());
    }
    let headline = format!("this file was not compiled for the current device type, {}", kind.name());
    Err(Error::new(Code::DeviceTypeUnavailable, headline).note(format!("Compile it with -ta={}.", kind.name())))
}

impl HostThread {
    fn region(&self) -> RefMut<'_, Region> {
        RefMut::map(self.regions.borrow_mut(), |regions| &mut regions.frames[regions.depth - 1])
    }

    /// The directive to blame for an error in the current region.
    pub fn region_place(&self) -> Place {
        self.region().place
    }

    pub fn region_begin(&self, place: Place, kind: Compute, offload: bool, clauses: Clauses) -> Result<Placement> {
        let before = observe::clock();
        let id = self.device()?;
        let sees_captures = offload && !id.kind.has_own_memory();
        if sees_captures {
            zeroing::reveal();
        }
        let (runner, id, queue) = if offload && id.kind.has_own_memory() {
            check_built(place, id.kind)?;
            let context = self.context()?.expect("the device has its own memory");
            match clauses.is_plain() {
                true => (Runner::Device(context, QueueId::SYNCHRONOUS), id, ASYNC_SYNC),
                false => {
                    let session = self.session(context, place, clauses)?;
                    (Runner::Device(context, session.queue), id, session.origin().queue)
                }
            }
        } else {
            self.wait_before_running_on_host(place, clauses)?;
            let threads = if offload { cores::threads(id.kind, place) } else { 1 };
            (Runner::Cores(threads), cores_id(threads), ASYNC_SYNC)
        };
        match runner {
            Runner::Device(_, queue) if self.holds_back_on(queue) => {}
            _ => self.catch_up(place)?,
        }
        let comparison = match runner {
            Runner::Device(context, queue) if place.has_option(option::AUTOCOMPARE) => {
                Comparison::begin(context.session(place, queue))?
            }
            _ => None,
        };
        let runner = if comparison.as_ref().is_some_and(Comparison::is_on_host) { Runner::Cores(1) } else { runner };
        let origin = || Origin { queue, parent: Some(kind.into()), ..Origin::new(place, id) };
        let span = observe::begin_at(before, Construct::Compute, origin);
        let Regions { frames, depth } = &mut *self.regions.borrow_mut();
        match frames.get_mut(*depth) {
            Some(frame) => {
                (frame.place, frame.runner, frame.span, frame.comparison) = (place, runner, span, comparison);
                frame.sees_captures = sees_captures;
            }
            None => frames.push(Region {
                place,
                runner,
                sees_captures,
                is_sweeping: false,
                is_proposing: false,
                span,
                comparison,
                lists: Lists::default(),
            }),
        }
        *depth += 1;
        Ok(match runner {
            Runner::Device(context, _) => {
                let Limits { block_threads, shared_bytes, .. } = context.device.limits();
                let [units, block_threads, shared_bytes] =
                    [context.device.units(), block_threads, shared_bytes].map(|count| count as i64);
                Placement { on_device: 1, units, block_threads, shared_bytes }
            }
            Runner::Cores(threads) => {
                Placement { on_device: 0, units: threads as i64, block_threads: 1, shared_bytes: 0 }
            }
        })
    }

    /// A region that is not offloaded still comes after the device's work that it would have followed.
    fn wait_before_running_on_host(&self, place: Place, clauses: Clauses) -> Result {
        let Some(context) = session::current().filter(|_| !clauses.is_plain()) else { return Ok(()) };
        self.session(context, place, clauses)?.wait(Construct::Wait)
    }

    pub fn region_data(&self, items: &mut [Item]) -> Result {
        let region = &mut *self.region();
        if region.sees_captures {
            zeroing::region_data(items)?;
        }
        let Some(mut session) = region.data_session(items) else {
            items.iter_mut().for_each(|item| item.bias = 0);
            return Ok(());
        };
        let span = observe::begin(Construct::RegionStart, || session.origin());
        if !region.sees_captures
            && region.comparison.is_none()
            && self.is_in_stretch()
            && !session.is_asynchronous()
            && self.may_hold_back(&mut session)
        {
            session.lend_residents(items)?;
        }
        session.enter(items, Hold::Region { held: &mut region.lists.held, results: &mut region.lists.results })?;
        observe::end(span);
        region
            .comparison
            .as_mut()
            .map_or(Ok(()), |comparison| comparison.note(&mut session, items, &region.lists.results))
    }

    pub fn region_end(&self) -> Result {
        let mut region = self.region();
        if let Some(comparison) = region.comparison.take() {
            comparison.end(region.session())?;
        }
        let (session, span) = (region.data_session(&[]), region.span.take());
        let lists = &mut region.lists;
        lists.host_temporaries.clear();
        lists.are_results_in_use = false;
        lists.host_scratch_used = 0;
        if let Some(mut session) = session {
            session.state.counts.regions += 1;
            self.leave_region(&mut session)?;
            if !lists.results.is_empty() {
                session.finish_group()?;
            }
            let span = (!lists.held.is_empty()).then(|| observe::begin(Construct::RegionEnd, || session.origin()));
            session.exit_structured(&mut lists.held)?;
            session.take_back_residents();
            session.end_transient()?;
            observe::end(span.flatten());
            session.post_results(&mut lists.results);
            session.current_queue().scratch.append(&mut lists.scratch);
            lists.temporaries.drain(..).for_each(|temporary| session.retire(temporary));
            session.finish()?;
        }
        drop(region);
        observe::end(span);
        self.regions.borrow_mut().depth -= 1;
        Ok(())
    }

    pub fn read_scalar(&self, scalar: usize, result: usize, bytes: usize) -> Result {
        let region = self.region();
        let Some(mut session) = region.data_session(&[]) else {
            host::copy(result, scalar, bytes);
            return Ok(());
        };
        match region.lists.results.iter().find_map(|pinned| pinned.pinned_address(scalar, bytes)) {
            Some(pinned) => read_pinned(session, pinned, result, bytes),
            None => session.read_scalar(scalar, result, bytes),
        }
    }

    pub fn send_scalar(&self, scalar: usize, bytes: usize) -> Result {
        self.region().data_session(&[]).map_or(Ok(()), |mut session| session.send_scalar(scalar, bytes))
    }

    pub fn current_value(&self, scalar: usize, spare: usize, bytes: usize) -> Result<usize> {
        let current = self
            .region()
            .data_session(&[])
            .map_or(Ok(scalar), |mut session| session.current_value(scalar, spare, bytes))?;
        Ok(if current == scalar { readable_or_zero(scalar, spare, bytes) } else { current })
    }

    /// By their addresses, the pointers among the host's bytes that kernels may have set. `for_host` gives them as the
    /// host's addresses, and leaves out those that lead to no present data.
    pub fn given_pointers(&self, bytes: Range<usize>, for_host: bool) -> Result<BTreeMap<usize, usize>> {
        let Some(mut session) = self.region().data_session(&[]) else { return Ok(BTreeMap::new()) };
        let mut pointers = session.given_pointers(bytes)?;
        if for_host && !pointers.is_empty() {
            let host = session.state.table.host_pointers();
            pointers.retain(|_, pointer| std::mem::replace(pointer, host.translate(*pointer)) != *pointer);
        }
        Ok(pointers)
    }

    pub fn present_bytes(&self, host: usize) -> usize {
        let session = self.region().data_session(&[]);
        let bytes =
            session.and_then(|session| Some(session.state.table.containing(host..host.checked_add(1)?)?.span().len()));
        bytes.unwrap_or(0)
    }

    pub fn uses_tensor_cores(&self, multiplications: i64) -> bool {
        matches!(self.region().runner, Runner::Device(context, _) if context.device.uses_tensor_cores(multiplications))
    }

    pub fn host_pointer(&self, pointer: usize) -> usize {
        let session = self.region().data_session(&[]);
        session.map_or(pointer, |session| session.state.table.host_pointers().translate(pointer))
    }

    pub fn fetch(&self, address: usize, result: usize, bytes: usize) -> Result {
        let mut region = self.region();
        let Some(mut session) = region.session() else {
            host::copy(result, address, bytes);
            return Ok(());
        };
        match region.lists.results.iter().any(|result| result.holds_pinned(address)) {
            true => {
                region.lists.are_results_in_use = false;
                read_pinned(session, address, result, bytes)
            }
            false => session.fetch(Name(c"(scalar)".as_ptr()), result, address, bytes),
        }
    }

    /// Sets one of the region's results in pinned memory, unless a kernel could tell. Returns whether it did. No launch that
    /// uses such a scalar is ever put off, so a wait finishes all of them.
    pub fn put(&self, address: usize, value: usize, bytes: usize) -> bool {
        let Region { runner, lists, .. } = &*self.region();
        let is_free = matches!(runner, Runner::Device(_, QueueId::SYNCHRONOUS))
            && !lists.are_results_in_use
            && lists.results.iter().any(|result| result.holds_pinned(address));
        if is_free {
            host::copy(address, value, bytes);
        }
        is_free
    }

    /// `contents` is 0 for memory that starts with no value.
    pub fn allocate(&self, bytes: usize, contents: usize) -> Result<usize> {
        let mut region = self.region();
        let Some(mut session) = region.session() else {
            let buffer = region.lists.host_temporaries.push_mut(Buffer::new(bytes)?);
            if contents != 0 {
                host::copy(buffer.address, contents, bytes);
            }
            return Ok(buffer.address);
        };
        let name = Name(c"(private)".as_ptr());
        session.evict_residents(contents..contents + if contents == 0 { 0 } else { bytes })?;
        let temporary = session.allocate(bytes.max(1), 0, name)?;
        region.lists.temporaries.push(temporary);
        if contents != 0 {
            session.upload(Transfers::bytes(name, contents, temporary.address, bytes))?;
        }
        Ok(temporary.address)
    }

    pub fn scratch(&self, bytes: usize) -> Result<usize> {
        let mut region = self.region();
        if let Some(mut session) = region.session() {
            return Ok(region.lists.scratch.push_mut(session.take_scratch(bytes)?).address);
        }
        let Lists { host_scratch, host_scratch_used: used, .. } = &mut region.lists;
        if host_scratch.get(*used).is_none_or(|buffer| buffer.bytes() < bytes) {
            host_scratch.truncate(*used);
            host_scratch.push(Buffer::scratch(bytes)?);
        }
        *used += 1;
        Ok(host_scratch[*used - 1].address)
    }

    /// The region's session, if it may put launches off. An OpenCL kernel finds its buffer by an address, which therefore
    /// cannot be moved at will. Tuning times each region's own kernels.
    fn session_for_putting_off(&self, region: &Region) -> Option<Session> {
        let waits = settings().synchronous || settings().tune.is_some() || region.place.has_option(option::SYNCHRONOUS);
        let mut session = region.session().filter(|_| region.comparison.is_none() && !waits)?;
        (session.context.id.kind != Kind::OpenCl && self.may_hold_back(&mut session)).then_some(session)
    }

    /// Whether the runtime takes over the work of the launches that follow.
    pub fn sweep<'a>(&self, sweep: &mut Sweep, attach: impl FnOnce(&Sweep) -> Attachments<'a>) -> Result<bool> {
        let region = &mut *self.region();
        if !matches!(region.runner, Runner::Device(context, _) if session::is_worth_following(sweep, context.id.kind)) {
            return Ok(false);
        }
        let Some(mut session) = self.session_for_putting_off(region) else { return Ok(false) };
        region.is_sweeping = true;
        let attachments = attach(sweep);
        session.begin_sweep(sweep, attachments)
    }

    pub fn footprint(&self, nests: &[(&Cells, &[Walk])]) -> Result {
        let region = &mut *self.region();
        let Some(mut session) = self.session_for_putting_off(region) else { return Ok(()) };
        region.is_sweeping = session.begin_boundary(nests)?;
        Ok(())
    }

    pub fn sweep_end(&self) {
        let mut region = self.region();
        if std::mem::take(&mut region.is_sweeping) {
            region.session().into_iter().for_each(|mut session| session.end_sweep());
        }
    }

    /// Whether the nest has been fused with those before it. Reports are about each region's own kernels.
    pub fn fuse(&self, nest: Nest) -> Result<bool> {
        let Some(mut session) = self.session_for_putting_off(&self.region()) else { return Ok(false) };
        if session.is_capturing() || observe::is_reporting() {
            return Ok(false);
        }
        let Some(proposal) = session.meet_nest(nest)? else { return Ok(false) };
        let Session { context, place, queue, state } = session;
        drop(state);
        self.region().is_proposing = true;
        proposal.launch(context.device.units());
        let region = &mut *self.region();
        region.is_proposing = false;
        let is_accepted = context.session(place, queue).accept_fusion(nest, &mut region.lists.proposed);
        region.lists.proposed.clear();
        is_accepted
    }

    /// The block for the next launch, or zeros.
    pub fn tune(&self, request: tuning::Request) -> [u32; 2] {
        let mut region = self.region();
        let Runner::Device(context, _) = region.runner else { return [0; 2] };
        let (block, trial) =
            tuning::choose(request, || backend::describe(context.id).map_or(String::new(), |about| about.name));
        region.lists.trial = trial;
        block
    }

    pub fn launch(
        &self,
        kernel: &'static Kernel,
        shape: Shape,
        arguments: usize,
        keeps_scratch: bool,
        caller: Environment,
    ) -> Result {
        let mut region = self.region();
        let work = Work::Launch { kernel: Place(&kernel.site), name: Name(kernel.name), shape };
        let (context, queue) = match region.runner {
            Runner::Device(context, queue) => (context, queue),
            Runner::Cores(threads) => {
                let place = region.place;
                region.lists.host_scratch_used = 0;
                drop(region);
                return launch_on_cores(place, threads, work, || {
                    cores::launch(kernel, shape, arguments, threads, caller)
                });
            }
        };
        region.lists.are_results_in_use = true;
        let trial = region.lists.trial.take();
        if observe::is_timing() || trial.is_some() {
            observe::count_as_init(|| context.device.load(kernel))?;
        }
        let place = region.place;
        let drained = || context.session(place, queue).wait(Construct::ImplicitWait).map(|()| Instant::now());
        let trial = trial.map(|trial| drained().map(|start| (trial, start))).transpose()?;
        let mut session = context.session(region.place, queue);
        let mut arguments = Cow::from(if kernel.argument_bytes == 0 {
            &[]
        } else {
            host::bytes(arguments, kernel.argument_bytes as usize)
        });
        if kernel.prints != 0 {
            session.provide_for_output(kernel, arguments.to_mut())?;
        }
        if !keeps_scratch {
            session.current_queue().scratch.extend(region.lists.scratch.drain(..).rev());
        }
        if region.is_proposing {
            region.lists.proposed.push(Launch { kernel, shape, arguments: (*arguments).into() });
            return Ok(());
        }
        session.launch(kernel, shape, &arguments)?;
        if let Some((trial, start)) = trial {
            session.wait(Construct::ImplicitWait)?;
            trial.finish(start.elapsed(), [shape.block[0], shape.block[1]]);
        }
        Ok(())
    }
}

fn read_pinned(session: Session, pinned: usize, result: usize, bytes: usize) -> Result {
    session.wait(Construct::ImplicitWait)?;
    host::copy(result, pinned, bytes);
    Ok(())
}

fn launch_on_cores(place: Place, threads: usize, work: Work, run: impl FnOnce() -> Result) -> Result {
    if !observe::is_timing() {
        return run();
    }
    let start = Instant::now();
    run()?;
    observe::performed(&Origin::new(place, cores_id(threads)), &work, Interval { start, length: start.elapsed() });
    Ok(())
}
