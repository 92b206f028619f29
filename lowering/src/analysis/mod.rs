//! What a region's loops and data allow.
//!
//! A `Summary` lists the accesses with the facts that hold at each, as polynomials. Everything else asks it
//! questions: `dependence` whether two accesses meet, `ranges` how far one reaches, `coverage` whether one
//! follows a write. `loops` and `implicit` turn the answers into loop facts and data items. Every limit on
//! effort errs towards "dependent" and "unknown".

mod aliased_scalars;
mod aliases;
mod arrays;
mod atoms;
mod carried;
mod certainty;
mod context;
mod coverage;
mod dependence;
mod elimination;
mod extremes;
mod host_code;
mod implicit;
mod inspector;
mod judgement;
mod liveness;
mod loops;
mod members;
mod nest;
mod overlap;
mod packing;
mod polynomial;
mod races;
mod ranges;
mod reductions;
mod reordering;
mod residual;
mod rim;
mod scalars;
mod scans;
mod sections;
mod signs;
mod slice;
mod solver;
mod stencil;
mod storage;
mod summary;
#[cfg(test)]
mod tests;
mod unparse;
mod verdict;
mod warnings;
mod wraps;
mod zones;

pub use aliased_scalars::aliased_scalars;
pub use carried::carried_scalars;
pub use context::Context;
pub use extremes::{Extreme, as_comparison, comparison_with, located_extremes, value_left_in};
pub use implicit::{ImplicitData, Inference, implicit_data, pointer_sources};
pub use liveness::{Liveness, exposed_reads};
pub use loops::{annotate, annotate_loops};
pub use members::{distrust_members, test_of_members};
pub use nest::{Access, Nest, Walk};
pub use races::{Gangs, Races, find_races, is_gang_loop, with_empty_loops};
pub use reductions::{as_update, normalizes, update_operator, updates};
pub use reordering::{Accumulator, accumulators, can_repeat_slice, cuts, overlap_tests};
pub use residual::Residual;
pub use rim::{Coordinate, Rim};
pub use scans::{as_scans, reads, scanned_scalars};
pub use slice::{Slice, needs_repeating};
pub use stencil::{Offset, Stencil};
pub use storage::{Effects, Memory, written_roots};
pub use wraps::{hide_wrapping_arithmetic, sign_offsets, test_of_wraps};
