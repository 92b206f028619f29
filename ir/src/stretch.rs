//! A stretch is host code that joins regions, and that cannot see their arrays. While one runs, the runtime may leave data
//! on the device and put work off.

use crate::{Expr, KernelId, Launch, VarId};
use serde::{Deserialize, Serialize};

/// What the host text tells the runtime at a point of a stretch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum StretchPoint {
    Begin {
        /// The line of its last statement that runs a region.
        last_line: u32,
    },
    /// Makes the host's data current, and keeps it so until a `Resume`. The stretch may also be left from here.
    Pause(Observer),
    Resume,
    End,
}

/// Why a statement of the host may see the arrays that regions use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Observer {
    /// It reads or writes this array, or what this pointer leads to.
    Access(String),
    Call(String),
    /// It declares an array, whose life ends with it.
    LocalArray(String),
    /// It is a directive other than a synchronous compute construct.
    Directive,
    /// It has a directive for the host compiler, such as OpenMP's.
    ForeignDirective,
    /// It leaves the stretch.
    Jump,
    Other,
}

/// Tells the runtime of the launches that follow, up to a `SweepEnd`. See `acc_abi::sweep`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sweep {
    /// `Pointer` variables, which the runtime may change.
    pub from: VarId,
    pub to: VarId,
    pub counts: [Expr; 3],
    pub strides: [Expr; 3],
    pub reach: [Expr; 2],
    pub radius: i64,
    pub rim: i64,
    pub sets_every_cell: bool,
    pub others: Vec<[Expr; 2]>,
    pub unsure: Vec<[Expr; 2]>,
    pub frame: Option<Launch>,
    pub steps: Option<Launch>,
    pub most_steps: i64,
    pub residual: Option<SweepResidual>,
    pub result_bytes: i64,
    /// A `Pointer` variable and an `I64` one, which the runtime sets.
    pub results: VarId,
    pub blocks: VarId,
    /// An `I64` variable, set to 1 if the launches are to be left out.
    pub is_held: VarId,
}

/// What a `Sweep` that reduces the difference between two steps of a stencil has besides.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SweepResidual {
    pub plain_steps: KernelId,
    pub residual_steps: KernelId,
    pub copies: bool,
    pub is_symmetric: bool,
}
