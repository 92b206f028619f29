//! Replaces each kernel's source with a kernel, and the host code that sizes and launches it.
//!
//! The source may have several schedules, between which the host chooses by the trip counts. Each becomes a kernel.
//!
//! ```text
//! region kernels {                 blocks = (n + 127) / 128
//!   for i = 0 to n - 1       =>    launch fill_3_gpu grid(blocks) block(128) (a, n)
//!     a[i] = 0
//! }
//! ```

mod gather;
mod shape;
mod small_devices;
mod spill;
mod traffic;

pub use gather::gathering;
pub use spill::spill_arguments;

use crate::builder::{Arithmetic, Builder, Code, divide_up, product, round_up};
use crate::entry::{Construct, Entry, KernelSite};
use crate::estimate::Estimator;
use crate::kernel::{self, Argument, Blueprint, Draft, KernelPass, MOST_ARRIVALS, Needs, Slab, Surroundings};
use crate::pass::Session;
use crate::schedule::{
    Declined, GroupKind, KernelSource, Schedule, Split, Threads, for_few_rows, on_tensor_cores, predicated, schedule,
    schedule_in_columns, schedule_in_tiles, sole_nest,
};
use crate::usage::owned_variables;
use acc_abi::gpu::{MAX_BLOCK_THREADS, MAX_GRID, WARP};
use acc_ir::*;
use shape::{SPARSE_ROW_BLOCK, Shape, Sizer};
use std::collections::HashMap;
use std::mem;

/// The room for a private array whose size cannot be guessed before the launch.
const UNKNOWN_ARRAY_BYTES: i64 = 16 * 1024;
/// A page, so that no core's prefetcher takes lines away from the next core's part of a slab.
const HOST_PART_ALIGNMENT: i64 = 4096;
const DEVICE_PART_ALIGNMENT: i64 = 16;

/// A tiled product needs this many threads on a multiprocessor, so that some compute while others wait.
const PRODUCT_THREADS: i64 = 512;

/// The most for one launch, as a multiple of any split's `gap`.
fn most_blocks(axis: usize) -> i64 {
    MAX_GRID[axis] / WARP * WARP
}

/// Launches one kernel's source.
struct Launcher<'a, 's> {
    code: &'a mut Code,
    session: &'a mut Session<'s>,
    construct: &'a Construct,
    addresses: &'a HashMap<VarId, Expr>,
    passes: &'a [KernelPass],
    site: KernelSite,
    most_threads: i64,
}

impl Builder for Launcher<'_, '_> {
    fn code(&mut self) -> &mut Code {
        self.code
    }
}

pub fn launch_kernels(entry: &mut Entry, session: &mut Session, passes: &[KernelPass]) {
    let Entry { function, data, construct: Some(construct), kernels, .. } = entry else { return };
    let (mut body, mut sites) = (mem::take(&mut function.body), kernels.drain(..));
    in_host_code(&mut body, session, &mut |region, span, session| {
        let site = sites.next().expect("each kernel has a site");
        Code::emit(function, span, |code| {
            let (addresses, most_threads) = (&data.addresses, MAX_BLOCK_THREADS);
            Launcher { code, session, construct, addresses, passes, site, most_threads }
                .launch(&KernelSource::new(region, span));
        })
    });
    // The host has no use for the kernels' arrays, and could not size them.
    let on_host = &used_variables(&body) | &used_variables(&function.prologue);
    for (id, variable) in function.variables.iter_mut_enumerated() {
        if matches!(variable.home, Home::Local) && !on_host.contains(&id) {
            variable.dimensions.clear();
        }
    }
    function.body = body;
}

/// Launches a fused kernel in the shape that its model has alone, so that a reduction gives the same bits.
pub fn launch_fused(
    code: &mut Code,
    source: &KernelSource,
    construct: &Construct,
    addresses: &HashMap<VarId, Expr>,
    session: &mut Session,
    passes: &[KernelPass],
) {
    let model = KernelSource { body: source.model.clone().unwrap_or_default(), ..KernelSource::default() };
    let schedule = schedule(&code.function, &model, Processor::Device);
    let mut in_kernel = owned_variables(&source.body);
    in_kernel.extend(addresses.keys());
    let estimator = Estimator::new(&source.body, in_kernel, HashMap::new()).into();
    let (site, most_threads) =
        (KernelSite { estimator, ..KernelSite::new(Processor::Device, false) }, MAX_BLOCK_THREADS);
    Launcher { code, session, construct, addresses, passes, site, most_threads }.launch_as(source, &schedule, false);
}

/// The verdicts of the loops that the host runs go into the report in their place among the kernels'.
fn in_host_code(
    block: &mut Block,
    session: &mut Session,
    launch: &mut impl FnMut(Region, &Span, &mut Session) -> Block,
) {
    for mut statement in mem::take(block) {
        match statement.kind {
            StatementKind::Region(region) => {
                block.extend(launch(*region, &statement.span, session));
                continue;
            }
            StatementKind::Loop(ref counted) => session.report.verdict(&statement.span, counted),
            _ => {}
        }
        statement.blocks_mut().into_iter().for_each(|inner| in_host_code(inner, session, launch));
        block.push(statement);
    }
}

impl Launcher<'_, '_> {
    fn sizer<'s>(&'s mut self, source: &'s KernelSource) -> Sizer<'s> {
        Sizer {
            code: self.code,
            construct: self.construct,
            estimator: &self.site.estimator,
            body: &source.body,
            usual_trips: self.site.usual_trips.as_ref(),
            processor: self.site.processor,
            most_threads: self.most_threads,
            kernel: self.session.program.kernels.next_idx(),
            diagnostics: self.session.diagnostics,
        }
    }

    fn launch_best(&mut self, source: &KernelSource) {
        self.code.span = source.span.clone();
        if self.site.processor == Processor::Cores || self.site.is_reshaped {
            return self.launch_as(
                source,
                &schedule(&self.code.function, source, self.site.processor),
                self.site.is_reported,
            );
        }
        let plain = schedule(&self.code.function, source, self.site.processor);
        let may_speculate = !self.session.options.check;
        let predicated = predicated(&mut self.code.function, source);
        let function = &self.code.function;
        let in_tiles = |source: &KernelSource| schedule_in_tiles(function, source, may_speculate);
        let predicated = predicated.and_then(|predicated| {
            let tiled = in_tiles(&predicated.source).ok()?;
            Some((predicated.without_needless_guards(function, &tiled), tiled))
        });
        let tiled = match &predicated {
            Some((source, tiled)) => Ok((source, tiled.clone())),
            None => in_tiles(source).map(|tiled| (source, tiled)),
        };
        let tiled = tiled.inspect_err(|reason| self.note_declined(source, *reason)).ok();
        let has_two_axes = tiled.iter().flat_map(|(_, tiled)| &tiled.tile).any(|tile| tile.extent(1) > 1);
        let columns = schedule_in_columns(&self.code.function, source, &plain).filter(|_| !has_two_axes);
        let is_narrow = columns.as_ref().map_or(Expr::bool(false), |columns| self.sizer(source).columns_pay(columns));
        let is_large = tiled.as_ref().map_or(Expr::bool(false), |(source, tiled)| {
            let addresses = self.addresses;
            self.sizer(source).tiles_pay(source, tiled, addresses)
        });
        let few_rows = tiled.as_ref().and_then(|(source, tiled)| Some((*source, for_few_rows(source, tiled)?)));
        let has_few_rows = few_rows.as_ref().map_or(Expr::bool(false), |(source, narrow)| {
            let is_eager = Expr::bool(self.session.options.always_reshapes);
            is_eager.with(BinaryOp::Or, self.sizer(source).has_few_long_rows(source, narrow))
        });
        // The report shows the kernel for large sizes, of those that can run.
        let [reports_columns, reports_few_rows, reports_plain] = [(&is_narrow, 1), (&has_few_rows, 1), (&is_large, 0)]
            .map(|(test, outcome)| self.site.is_reported && test.as_integer() == Some(outcome));
        let launch_usual = |this: &mut Self| {
            this.either(
                is_large,
                |this| tiled.iter().for_each(|(source, tiled)| this.launch_tiles(source, tiled)),
                |this| this.launch_as(source, &plain, reports_plain),
            )
        };
        self.either(
            is_narrow,
            |this| columns.iter().for_each(|columns| this.launch_as(source, columns, reports_columns)),
            |this| {
                this.either(
                    has_few_rows,
                    |this| {
                        few_rows.iter().for_each(|(source, narrow)| this.launch_as(source, narrow, reports_few_rows))
                    },
                    launch_usual,
                )
            },
        );
    }

    fn launch_tiles(&mut self, source: &KernelSource, tiled: &Schedule) {
        let (options, is_reported) = (self.session.options, self.site.is_reported);
        let may_fuse = !options.no_fma && !options.check && !options.targets.opencl;
        let Some(tensor) = on_tensor_cores(&self.code.function, source, tiled).filter(|_| may_fuse) else {
            return self.launch_as(source, tiled, is_reported);
        };
        let pays = self.sizer(source).tensor_cores_pay(source, &tensor);
        self.either(
            pays,
            |this| this.launch_as(source, &tensor, false),
            |this| this.launch_as(source, tiled, is_reported),
        );
        if is_reported {
            self.session
                .report
                .note(&source.span, "Product runs on the tensor cores of a GPU that has them".to_owned());
        }
    }

    fn note_declined(&mut self, source: &KernelSource, reason: Declined) {
        if self.site.is_reported
            && self.session.options.reports_declined
            && sole_nest(&self.code.function, &source.body).is_some()
        {
            self.session.report.note(&source.span, format!("Loop not tiled: {reason}"));
        }
    }

    fn launch_as(&mut self, source: &KernelSource, schedule: &Schedule, reporting: bool) {
        let (mut blueprint, covered) = self.build_kernel(source, schedule);
        let first_block = [0, 1, 2].map(|axis| {
            let has_parts = covered[usize::from(axis)] && schedule.may_outgrow_grid(&self.code.function, axis);
            has_parts.then(|| self.function().add_local(".first_block", Type::I64))
        });
        let strides: Vec<_> = blueprint.slabs.iter().map(|slab| self.part_size(slab)).collect();
        let owners: Vec<_> = blueprint.slabs.iter().map(|slab| slab.owner).zip(strides.clone()).collect();
        let mut shape = self.sizer(source).choose_shape(schedule, &blueprint.needs, &owners, covered);
        if blueprint.needs.has_private_scratch && crate::schedule::may_have_fewer_gangs(&self.code.function, source) {
            self.sizer(source).thin_counted_gangs(&mut shape, &owners);
        }
        let scratch = self.reserve_scratch(&shape, &owners);
        let argument = |argument: &Argument| match *argument {
            Argument::Value(variable) => self.code.function.load(variable),
            Argument::Address(variable) => self.addresses[&variable].clone(),
            Argument::Lanes => shape.lanes.clone().convert(Type::I32),
            Argument::PerThread => shape.per_thread.clone().convert(Type::I32),
            Argument::Gap => shape.gap.clone().convert(Type::I32),
            Argument::FirstBlock(axis) => first_block[usize::from(axis)]
                .map_or(Expr::index(0), |first| self.code.function.load(first))
                .convert(if axis == 0 { Type::I64 } else { Type::U32 }),
            Argument::Arrivals => scratch[0].clone(),
            Argument::Slab(slab) => scratch[1 + slab].clone(),
            Argument::SlabStride(slab) => strides[slab].clone(),
        };
        let arguments = blueprint.arguments.iter().map(argument).collect();

        blueprint.kernel.function.symbol =
            self.session.kernel_symbol(&self.code.function.name, source.span.line, self.site.processor);
        if reporting {
            self.session.report.kernel(&self.code.function, source, schedule, &shape.usual_block, &blueprint.kernel);
        }
        self.note_block(&mut blueprint, schedule, &shape);
        let kernel = self.session.program.kernels.push(blueprint.kernel);
        let fitted = |axis: usize| {
            let fits = covered[axis] || schedule.grid[axis].is_some();
            if fits { shape.grid[axis].clone() } else { shape.grid[axis].clone().at_most(most_blocks(axis)) }
        };
        let bytes = traffic::bytes_moved(&self.code.function, source, &self.site, &first_block);
        let parts: Vec<_> = scratch.into_iter().skip(1).zip(strides).collect();
        self.for_each_part([0, 1, 2].map(fitted), &first_block, |this, grid| {
            let blocks = product(grid.clone());
            let is_left = Expr::bool(!blueprint.left_results.is_empty()).and(blocks.clone().above(MOST_ARRIVALS));
            let is_left = this.value(".is_left", is_left);
            let keeps_scratch = this
                .site
                .keeps_scratch
                .iter()
                .fold(is_left.clone(), |one, other| one.with(BinaryOp::Or, other.clone()));
            this.operation(Operation::Launch(Launch {
                kernel,
                grid,
                block: shape.block,
                arguments,
                keeps_scratch,
                bytes,
            }));
            this.when(is_left, |this| this.gather(&blueprint.left_results, &parts, blocks));
        });
    }

    /// Tells the back ends what is known of the blocks that will run the kernel.
    fn note_block(&self, blueprint: &mut Blueprint, schedule: &Schedule, shape: &Shape) {
        let most_threads = shape.most_threads;
        let is_open = most_threads == MAX_BLOCK_THREADS && shape.usual_block.contains(&None);
        blueprint.kernel.block_threads = (!is_open).then_some(most_threads as u32);
        let is_product = schedule.tile.as_ref().is_some_and(|tile| tile.reuses_registers(&schedule.stages));
        let has_large_sums = schedule.tile.iter().any(|tile| tile.product.is_some());
        let resident = if has_large_sums { 1 } else { (PRODUCT_THREADS / most_threads).max(1) };
        blueprint.kernel.resident_blocks = is_product.then_some(resident as u32);
        let is_unknown = |header: &Loop| self.site.estimator.largest(&header.trips(), -1).as_integer() == Some(-1);
        // Under OpenCL every thread makes all the exchanges and barriers of the widest row, unless the width is a constant.
        let is_portable = self.session.options.targets.opencl;
        let is_sparse_row =
            |split: &Split| split.is_ragged && (split.per_thread > 1 || is_portable) && split.headers().all(is_unknown);
        if schedule.uses(Threads::Rows) && schedule.splits().any(is_sparse_row) {
            match is_portable && self.site.usual_trips.is_some() {
                true => blueprint.expect_narrow_rows(schedule),
                false => blueprint.expect_rows(schedule, SPARSE_ROW_BLOCK),
            }
        }
    }

    /// Returns the kernel, and the axes on which it counts on a block for every iteration.
    fn build_kernel(&mut self, source: &KernelSource, schedule: &Schedule) -> (Blueprint, [bool; 3]) {
        let is_exact = |split: &Split| {
            split.chunk.is_none() && split.headers().all(|header| self.site.estimator.is_exact(&header.trips()))
        };
        let can_cover = |axis: u8| {
            self.site.processor == Processor::Device
                && schedule.grid[usize::from(axis)].is_none()
                && schedule.splits().filter(|split| split.blocks == Some(axis)).all(is_exact)
        };
        let mut build = |covered| {
            let (entry, addresses, omit_barrier) =
                (&self.code.function, self.addresses, self.session.options.omit_barrier);
            let around = Surroundings {
                entry,
                addresses,
                processor: self.site.processor,
                is_portable: self.session.options.targets.opencl,
                is_for_small_devices: self.most_threads < MAX_BLOCK_THREADS,
                omit_barrier,
                estimator: &self.site.estimator,
                covered,
            };
            let draft = Draft::new(source, schedule, &around);
            (kernel::build(draft, self.passes, |pass, draft| self.session.after_pass(pass, draft)), covered)
        };
        let (blueprint, mut covered) = build([0, 1, 2].map(can_cover));
        // Blocks that each cost memory or work cannot be as many as the iterations. For a few scalars, it is
        // enough that the slowest axis strides.
        let Needs { has_private_scratch, combines_arrays, combines_scalars, outlasts_iterations, .. } = blueprint.needs;
        if has_private_scratch || combines_arrays || outlasts_iterations {
            covered = [false; 3];
        } else if combines_scalars && blueprint.left_results.is_empty() {
            let slowest = schedule.splits().filter_map(|split| split.blocks).max().unwrap_or(0);
            // A covered y axis may take several launches, each with a part of every plane.
            let first_to_stride = if blueprint.needs.orders_results { slowest.min(1) } else { slowest };
            covered[usize::from(first_to_stride)..].fill(false);
        }
        if covered == [0, 1, 2].map(can_cover) { (blueprint, covered) } else { build(covered) }
    }

    /// Calls `launch` for as many grids as it takes to cover one that may be too large, on the axes that have a
    /// variable for their first block.
    fn for_each_part(
        &mut self,
        mut grid: [Expr; 3],
        first_block: &[Option<VarId>],
        launch: impl FnOnce(&mut Self, [Expr; 3]),
    ) {
        let Some(axis) = first_block.iter().rposition(Option::is_some) else { return launch(self, grid) };
        let (blocks, most) = (grid[axis].clone(), most_blocks(axis));
        self.repeat(divide_up(blocks.clone(), Expr::index(most)), |this, part| {
            first_block[axis].into_iter().for_each(|first| this.set(first, part.clone() * most));
            grid[axis] = (blocks - part * most).at_most(most);
            this.for_each_part(grid, &first_block[..axis], launch);
        });
    }

    fn part_size(&mut self, slab: &Slab) -> Expr {
        let alignment =
            if self.site.processor == Processor::Cores { HOST_PART_ALIGNMENT } else { DEVICE_PART_ALIGNMENT };
        let bytes = self.site.estimator.largest(&slab.bytes, UNKNOWN_ARRAY_BYTES);
        self.value(".part", round_up(bytes.at_least(1), Expr::index(alignment)))
    }

    /// Returns the addresses of the header and of each slab.
    fn reserve_scratch(&mut self, shape: &Shape, slabs: &[(GroupKind, Expr)]) -> Vec<Expr> {
        if slabs.is_empty() {
            return Vec::new();
        }
        let mut offsets = vec![Expr::index(0), Expr::index(acc_abi::SCRATCH_HEADER)];
        for (owner, stride) in slabs {
            let bytes = product(shape.grid.clone()) * shape.owners_in_block(*owner) * stride.clone();
            let end = self.value(".offset", offsets[offsets.len() - 1].clone() + bytes);
            offsets.push(end);
        }
        let result = self.local(".scratch", Type::Pointer);
        self.operation(Operation::Scratch { bytes: offsets[offsets.len() - 1].clone(), result });
        offsets.into_iter().map(|offset| self.code.function.load(result).offset(offset)).collect()
    }
}
