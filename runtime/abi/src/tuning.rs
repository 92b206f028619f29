//! What a kernel tells the runtime about the blocks that it can take.

/// Every block of a family has at most this many threads, in whole warps.
pub const MOST_THREADS: u32 = 256;

/// In the text of the clauses that ask for a block, these stand for its sizes.
pub const X: &str = "{x}";
pub const Y: &str = "{y}";

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// One loop, along x.
    Line,
    /// A loop along x, and another along y.
    Plane,
    /// An outer loop along y, and inner ones along x, which is a power of two.
    Rows,
}
