//! Builds the kernel form from a kernel's source and its schedule, in passes over a `Draft`.
//!
//! A **group** is the threads that run a statement together: a block, a row of one, or a single thread. They all run the
//! code between partitioned loops, each on its own copy of the scalars, so control flow stays uniform and nothing has to
//! be broadcast. Only the group's first thread, its **leader**, runs statements with effects. The variables that those
//! set, and those that inner loops set, live in memory that the group shares.

mod atomics;
mod draft;
mod extremes;
mod gangs;
mod group;
mod loop_facts;
mod overlap;
mod parameters;
mod partition;
mod placement;
mod reduce;
mod scan;
mod serial_order;
mod sharing;

pub use atomics::{add_atomically, addition, gather_atomics_in_shared_memory, sum_atomics_in_registers};
pub use draft::Draft;
pub use extremes::{Candidate, locate_extremes, take_extremes};
pub use gangs::{LeftResult, MOST_ARRIVALS, combine_gangs, privatize_gang_reductions};
pub use loop_facts::keep_vectorizable_facts;
pub use overlap::overlap_trips;
pub use parameters::extract_parameters;
pub use partition::{Counter, SCAN_ROUNDS, partition_loops, set_indices};
pub use placement::{place_variables, spill_shared_arrays};
pub use reduce::{combine, identity};
pub use scan::{Scan, scans_of};
pub use serial_order::{iteration, keep_results_in_order};
pub use sharing::find_shared_variables;

use crate::builder::{Arithmetic, geometry, i32_constant};
use crate::estimate::Estimator;
use crate::schedule::{GroupKind, Schedule};
use acc_abi::gpu::WARP;
use acc_ir::*;
use std::collections::HashMap;

/// A kernel, and what its launch has to provide.
pub struct Blueprint {
    pub kernel: Kernel,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Argument>,
    pub slabs: Vec<Slab>,
    pub needs: Needs,
    /// The reductions that a grid of more than `MOST_ARRIVALS` blocks leaves unfinished.
    pub left_results: Vec<LeftResult>,
}

impl Blueprint {
    /// Says how many lanes a row is likely to have, and how many rows a block if that is ours to choose.
    pub fn expect_rows(&mut self, schedule: &Schedule, [lanes, rows]: [i64; 2]) {
        if let Some(parameter) = self.lanes_parameter() {
            self.kernel.likely.push((parameter, lanes));
        } else if !schedule.lanes_apart {
            self.kernel
                .likely
                .extend([(geometry(Geometry::BlockSize(0)), lanes), (geometry(Geometry::BlockSize(1)), rows)]);
        }
    }

    /// Says that a row is unlikely to be wider than a warp.
    pub fn expect_narrow_rows(&mut self, schedule: &Schedule) {
        let lanes = self.lanes_parameter().or((!schedule.lanes_apart).then(|| geometry(Geometry::BlockSize(0))));
        self.kernel.likely.extend(lanes.map(|lanes| (lanes.above(WARP), 0)));
    }

    fn lanes_parameter(&self) -> Option<Expr> {
        let position = self.arguments.iter().position(|argument| *argument == Argument::Lanes)?;
        Some(self.kernel.function.load(self.kernel.function.parameters[position]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The value of a scalar of the host code.
    Value(VarId),
    /// The address at which the kernel finds a variable.
    Address(VarId),
    /// The number of threads in a row.
    Lanes,
    /// How many iterations a thread takes: 1, or the split's `per_thread`.
    PerThread,
    /// How far apart those lie: 1, or the split's `Gap::Chosen`.
    Gap,
    /// The number of the launch's first block on an axis, where the loops need more blocks than a launch has.
    FirstBlock(u8),
    /// The scratch memory's header.
    Arrivals,
    Slab(usize),
    /// The distance between two owners' parts of a slab.
    SlabStride(usize),
}

/// Scratch memory with a part for each block, row or thread.
pub struct Slab {
    /// Of one part, over the variables of the kernel's source.
    pub bytes: Expr,
    pub owner: GroupKind,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// Each block, row or thread has private data in scratch memory.
    pub has_private_scratch: bool,
    /// Threads exchange values or wait for their row, so rows and blocks have to be whole warps or parts of one.
    pub whole_warps: bool,
    /// Rows wait for their own threads at different times, so each has to lie within a warp or fill the block.
    pub rows_drift: bool,
    /// There are shared variables for each warp, so no row may be narrower than one.
    pub rows_share: bool,
    /// The last block combines a result from each block.
    pub combines_scalars: bool,
    pub combines_arrays: bool,
    /// It also picks results by the order of all the iterations, which therefore have to be in one launch.
    pub orders_results: bool,
    /// A block has work to do at its start and end, so it should take many iterations.
    pub outlasts_iterations: bool,
}

/// What the host code around a kernel knows.
pub struct Surroundings<'a> {
    pub entry: &'a Function,
    /// The variables that have an address on the device.
    pub addresses: &'a HashMap<VarId, Expr>,
    pub processor: Processor,
    /// The kernel may run on OpenCL's devices, which allow less than CUDA does.
    pub is_portable: bool,
    /// It is the version for those that allow the least.
    pub is_for_small_devices: bool,
    pub omit_barrier: Option<BarrierKind>,
    pub estimator: &'a Estimator,
    /// The axes on which there will be a block for every iteration, so that loops need not stride over the grid.
    pub covered: [bool; 3],
}

/// A named step in the building of a kernel.
pub struct KernelPass {
    pub name: &'static str,
    pub run: fn(&mut Draft),
}

/// `check` is shown the draft at the start and after each pass, with the name of that.
pub fn build(mut draft: Draft, passes: &[KernelPass], mut check: impl FnMut(&str, &Draft)) -> Blueprint {
    check("the schedule", &draft);
    for pass in passes {
        (pass.run)(&mut draft);
        check(pass.name, &draft);
    }
    draft.finish()
}
