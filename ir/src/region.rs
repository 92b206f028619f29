//! Compute constructs, loop directives, and what analysis learns of a loop.
//!
//! Clause expressions are `I64` unless noted. Those of a region are over what the prologue sets.

use crate::verdict::{Hazard, Verdict};
use crate::{Block, DataItem, Expr, Queue, Span, Type, VarId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Region {
    pub kind: RegionKind,
    /// Whether this is the `Serial` version of a `kernels` construct.
    pub was_kernels: bool,
    /// `Bool`, from `if` and `self`. When false, the region runs on the calling thread, over host memory.
    pub offload: Option<Expr>,
    pub queue: Queue,
    /// Whether it has `async`, and no wait follows it in its procedure, which is not the main program.
    pub is_unawaited: bool,
    /// Whether a loop of a stretch runs it.
    pub is_repeated: bool,
    /// When such loops run it. In a file, regions with consecutive numbers are likely to run directly after each other.
    pub turns: Vec<u32>,
    /// One for each gang dimension.
    pub num_gangs: Vec<Expr>,
    /// What `device_type` puts in their place on the host's cores.
    pub num_gangs_on_cores: Option<Vec<Expr>>,
    pub num_workers: Option<Expr>,
    pub vector_length: Option<Expr>,
    pub data: Vec<DataItem>,
    /// From `default(present)`. The front ends check `default(none)`.
    pub default_present: bool,
    /// The variables that an enclosing `no_create` covers, which need not be present.
    pub no_create: Vec<VarId>,
    /// The host's scalars that are not `firstprivate`: those that only routines name, and Fortran's pointers and allocatables.
    pub shared_scalars: Vec<VarId>,
    pub private: Vec<Private>,
    pub firstprivate: Vec<Private>,
    /// On a combined `parallel loop` or `serial loop`, a reduction is both here and on the loop.
    pub reductions: Vec<Reduction>,
    pub body: Block,
}

impl Region {
    /// Whether it has `num_gangs`, with a number that may be more than one.
    pub fn counts_several_gangs(&self) -> bool {
        self.num_gangs.iter().any(|count| count.as_integer() != Some(1))
    }

    /// Whether a scalar in no clause is copied, rather than `firstprivate`.
    pub fn copies_scalars(&self) -> bool {
        self.kind == RegionKind::Kernels || self.was_kernels
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RegionKind {
    #[default]
    Kernels,
    Parallel,
    Serial,
}

/// A variable in a `private`, `firstprivate` or `reduction` clause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Private {
    pub variable: VarId,
    /// Consecutive elements of the array, or of the pointer's target. Without one, the variable itself.
    pub run: Option<Run>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub element: Type,
    /// In elements, from the array's first or from where the pointer points. An array's own stride lies between them.
    pub first: Expr,
    pub count: Expr,
}

/// On an array or a record it applies to each element or member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reduction {
    pub operator: ReductionOp,
    pub item: Private,
}

/// The logical operators take any arithmetic type, read non-zero as true, and give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ReductionOp {
    Add,
    Multiply,
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Equivalent,
    NotEquivalent,
    /// Inferred where every update is an `fmin`, which passes over NaNs.
    FloatMin,
    FloatMax,
    /// Inferred where every update compares floating-point values in one way, as `if (x > m) m = x` does.
    Compare(Comparison),
    /// A maximum or minimum with a payload, as in `if (x > m) { m = x; at = i; }`. Kernels reduce the two as one record.
    Locate(Comparison),
    /// A variable in such a payload.
    Follow,
    /// Inferred for a product of reals or complex numbers, of which a part may overflow or underflow where the whole does not.
    FloatMultiply,
}

/// When an update takes the new value. The spellings of a maximum or minimum differ only on zeros and NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Comparison {
    pub is_max: bool,
    pub takes_equal: bool,
    /// If either value is a NaN, as in `m = m > x ? m : x`. The result is then that of the values after the last NaN.
    pub takes_unordered: bool,
    /// The values may include zeros of both signs, of which the first or the last has to win.
    pub meets_both_zeros: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoopClauses {
    pub span: Span,
    pub mode: LoopMode,
    pub gang: Option<Width>,
    /// From `gang(dim:)`, counted from 1.
    pub gang_dimension: Option<u8>,
    /// From `gang(static:)` with its size, which is 1 for `*`.
    pub gang_chunk: Option<Expr>,
    pub worker: Option<Width>,
    pub vector: Option<Width>,
    /// How many loops inside this one the directive also covers, through `collapse` or `tile`.
    pub inner_loops: u32,
    /// Innermost loop first, as the user writes them.
    pub tile: Vec<Width>,
    pub private: Vec<Private>,
    pub reductions: Vec<Reduction>,
    pub on_cores: Option<CoreClauses>,
    /// The index has its last value after the loop, as OpenMP's `simd` and `loop` say.
    pub keeps_index: bool,
    /// Set by analysis: the gang that has an iteration of this loop must have it in the others so marked, where their
    /// ranges are equal.
    pub is_dealt_alike: bool,
}

/// What `device_type` says of a loop on the host's cores, where that is something else. Sizes mean nothing there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoreClauses {
    pub mode: LoopMode,
    /// Whether `gang`, `worker` and `vector` are named. Nothing keeps the levels that the loop has.
    pub levels: Option<[bool; 3]>,
    pub inner_loops: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoopMode {
    /// Analysis decides: `auto`, or no such clause in `kernels`.
    #[default]
    Auto,
    /// `independent`, or no such clause in `parallel`, `serial` or a routine.
    Independent,
    Seq,
    /// PGI's `host`: in order, on the host, around the kernels inside it.
    Host,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Width {
    Any,
    Exactly(Expr),
}

/// What analysis concludes about a loop, with its directive taken into account.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoopFacts {
    /// The iterations may run at once, given `assumes`, `private` and `reductions`.
    pub parallel: bool,
    /// What must hold for that, where it could not be proved.
    pub assumes: Vec<Assumption>,
    /// Variables declared outside the loop, of which each iteration needs its own copy: those of the clause,
    /// inner loops' indices, and inferred scalars and small arrays. The loop's own index is not listed.
    pub private: Vec<Private>,
    /// The private variables that every iteration sets, and that are read after the loop.
    pub last_values: Vec<VarId>,
    /// The private scalars that only some iterations set, and that are read after the loop. Each iteration that
    /// sets one stores it to the original, or only the last iteration if it is among `last_values` too.
    pub stored_back: Vec<VarId>,
    /// Those of the clause, those of inner loops that this one must carry on, and inferred ones.
    pub reductions: Vec<Reduction>,
    /// Scalars whose partial results the iterations use, and which have to be those of the serial order.
    pub scans: Vec<Reduction>,
    /// For each loop of a nest whose iterations may run at once only along a wavefront, that front's skew.
    pub skew: Option<i64>,
    /// What `-Minfo` says of the loop.
    pub verdict: Vec<Verdict>,
}

/// A test that host code can run at the start of the region, over host values and host addresses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assumption {
    /// Sets `Local` temporaries for `holds`.
    pub setup: Block,
    pub holds: Expr,
    /// What is wrong when it does not hold.
    pub failure: Hazard,
}

impl LoopFacts {
    /// Whether a parallel loop still has an order, which it takes a scan or a wavefront to keep.
    pub fn is_ordered(&self) -> bool {
        !self.scans.is_empty() || self.skew.is_some()
    }

    /// Whether the original of a private variable gets a value from the copies.
    pub fn keeps(&self, variable: VarId) -> bool {
        self.last_values.contains(&variable) || self.stored_back.contains(&variable)
    }
}

impl ReductionOp {
    /// The operator that a clause would name.
    pub fn plain(self) -> ReductionOp {
        match self {
            ReductionOp::FloatMin | ReductionOp::Compare(Comparison { is_max: false, .. }) => ReductionOp::Min,
            ReductionOp::FloatMax | ReductionOp::Compare(_) => ReductionOp::Max,
            ReductionOp::FloatMultiply => ReductionOp::Multiply,
            ReductionOp::Locate(comparison) => ReductionOp::Compare(comparison).plain(),
            _ => self,
        }
    }

    /// Whether the result has to be that of the updates in their serial order, and could differ in another.
    pub fn depends_on_order(self) -> bool {
        match self {
            ReductionOp::Compare(comparison) => comparison.takes_unordered || comparison.meets_both_zeros,
            _ => self == ReductionOp::FloatMultiply || self.locates(),
        }
    }

    /// Whether each update of a value of this type rounds, so that the result's last bits depend on their order.
    pub fn rounds(self, ty: &Type) -> bool {
        matches!(self.plain(), ReductionOp::Add | ReductionOp::Multiply) && !ty.is_integer()
    }

    /// Whether it is that of an extreme with a payload, or of the payload.
    pub fn locates(self) -> bool {
        matches!(self, ReductionOp::Locate(_) | ReductionOp::Follow)
    }
}

impl Private {
    pub fn whole(variable: VarId) -> Private {
        Private { variable, run: None }
    }

    /// The start and the length of a section.
    pub fn bounds(&self) -> impl Iterator<Item = &Expr> {
        self.run.iter().flat_map(|run| [&run.first, &run.count])
    }

    pub fn moves_with(&self, variables: &BTreeSet<VarId>) -> bool {
        self.bounds().any(|bound| !bound.variables().is_disjoint(variables))
    }
}

impl Width {
    pub fn size(&self) -> Option<&Expr> {
        match self {
            Width::Any => None,
            Width::Exactly(size) => Some(size),
        }
    }
}
