//! How generated code describes a repeated stencil, copy of a box or residual to the runtime.

use crate::fusion::{Cells, Walk};
use crate::{Kernel, Shape};

/// Launches that set each cell of a box in one array from the cells around the same one in another, and from data that
/// lies apart from both. The two have the same strides. A **residual** is a reduction over the same cells of two arrays. Its
/// `from` has a stencil's new values, which it may also copy to the old ones.
#[repr(C)]
pub struct Sweep {
    /// The device's addresses of the first cells. The runtime may change them, and the launches then use those.
    pub from: usize,
    pub to: usize,
    /// Along the fastest axis, the middle one and the slowest. A box of two dimensions has a middle stride of 0.
    pub counts: [i64; 3],
    pub strides: [i64; 3],
    /// The first byte that is read or written and one past the last, from a first cell.
    pub reach: [i64; 2],
    /// The distance of the furthest neighbour along any axis. It is 0 if each cell is a copy of its counterpart.
    pub radius: i64,
    /// How many cells at each face are no plain stencil's. They read only near the faces, and only `frame` can step them.
    pub rim: i64,
    /// 1 if each cell of `to` is stored and is not read before that, and if the launches follow a change of `to`.
    pub sets_every_cell: i64,
    /// The first address and one past the last of each other piece of data that it touches.
    pub others: *mut [i64; 2],
    pub other_count: i64,
    /// The same for what it reads only under a condition. Its kernels for the runtime read all of that.
    pub unsure: *mut [i64; 2],
    pub unsure_count: i64,
    /// Works on the cells of one box that lie outside another, with a thread for each. A copy has none.
    ///
    /// The runtime sets its grid and `FRAME_WORDS` arguments: `from`, `to`, 1 for a step or 0 for a copy, and the firsts
    /// and the counts of each box. It can take a step only if there is a kernel for `steps`.
    pub frame: Template,
    /// Runs an odd number of steps, at most `most_steps`. It leaves in `to` what that would hold had the arrays changed
    /// places after each.
    ///
    /// The runtime sets `STEPS_WORDS` arguments: `from`, `to`, the array that has the cells around the box for every second
    /// step, the number of steps, and the address for their results.
    pub steps: Template,
    pub most_steps: i64,
    /// For a residual: some stencil's kernel for `steps`, and one with the same arguments that leaves the residual's results too.
    pub plain_steps: *const Kernel,
    pub residual_steps: *const Kernel,
    /// 1 if a residual also copies `from` to `to`.
    pub copies: i64,
    /// 1 if a residual's arrays may change places.
    pub is_symmetric: i64,
    /// The size of a reduction's value, or 0. For each of `most_steps` in turn, `steps` leaves one for each of its blocks.
    pub result_bytes: i64,
    /// The runtime sets this to the address of one step's results, if it has already run that step, and `blocks` to their number.
    pub results: usize,
    pub blocks: i64,
}

/// A launch whose first arguments, which are 64-bit words, are left to the runtime. The others have no padding.
#[repr(C)]
pub struct Template {
    /// May be null.
    pub kernel: *const Kernel,
    pub shape: *const Shape,
    pub arguments: *const u8,
}

/// All the memory that one of a kernel's nests may touch.
#[repr(C)]
pub struct Footprint {
    pub cells: Cells,
    pub walks: *mut Walk,
    pub walk_count: i64,
}

pub const FRAME_WORDS: usize = 15;
pub const STEPS_WORDS: usize = 5;
