//! The repeated nests of a file that could share a kernel. One pass of `stretch` collects them, and a later one fuses them.

use crate::analysis::{Nest, Stencil};
use acc_ir::{Block, Expr, Function, KernelId, Span, VarId};
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Default)]
pub struct Nests {
    pub all: Vec<Candidate>,
    /// The kernels of the region that has each turn. Nothing stands for one that cannot be fused.
    pub turns: BTreeMap<u32, Vec<Option<usize>>>,
    /// The same for the kernels in the loops of a region without turns.
    pub loops: Vec<Vec<Option<usize>>>,
    /// Whether any of the file's stencils can take several steps at once.
    pub has_steps: bool,
    /// The code that would then describe its kernels.
    pub footprints: Vec<Block>,
    /// The latest such stencil that has neither a rim nor a reduction.
    pub last_sweep: Option<SteppedSweep>,
}

/// All that its kernel for several steps was made from.
#[derive(Clone)]
pub struct SteppedSweep {
    /// Its entry, without the statements.
    pub host: Function,
    pub stencil: Stencil,
    pub addresses: HashMap<VarId, Expr>,
    pub counts: [Expr; 3],
    pub strides: [Expr; 3],
    pub units: Expr,
    pub kernel: KernelId,
}

pub struct Candidate {
    /// Its entry, without the statements.
    pub host: Function,
    pub span: Span,
    pub nest: Nest,
    /// The variables that it takes from the host, each with its value, or its address if it is in memory.
    pub values: Vec<(VarId, Expr)>,
    pub addresses: HashMap<VarId, Expr>,
    /// For each access. See `acc_abi::fusion::Walk`.
    pub biases: Vec<Expr>,
    /// The scalars that each iteration has for itself.
    pub own: BTreeSet<VarId>,
    pub is_sweep: bool,
    /// Its place in the report.
    pub remark: usize,
}

impl Nests {
    /// Lists of kernels that follow each other.
    pub fn sequences(&self) -> Vec<Vec<Option<usize>>> {
        let turns = Vec::from_iter(&self.turns);
        let joined = turns.chunk_by(|one, next| one.0 + 1 == *next.0);
        let joined = joined.map(|regions| regions.iter().flat_map(|(_, kernels)| kernels.iter().copied()).collect());
        joined.chain(self.loops.iter().cloned()).collect()
    }
}
