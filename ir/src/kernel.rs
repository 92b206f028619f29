//! The kernel form: gang, worker and vector resolved into thread indices, barriers and lane exchange.
//! Only lowering creates it. It has no `Host` variables, regions or operations.

use crate::{Expr, Function, Language, StatementKind, VarId, any_statement};
use index_vec::IndexVec;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumString, IntoStaticStr};

index_vec::define_index_type! { pub struct KernelId = u32; }

/// A module, lowered and ready to emit.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub file: String,
    pub language: Language,
    /// Host code. A `Host` variable there is the storage at its address.
    pub entries: Vec<Function>,
    pub kernels: IndexVec<KernelId, Kernel>,
    /// The sequential routines that kernels still call, because they are recursive or large.
    pub routines: Vec<Function>,
    /// Their copies for devices. The emitter makes these, so that it can rewrite them.
    pub device_routines: Vec<Function>,
    pub startup: Vec<String>,
    /// The entries that the link step may define again. They become weak symbols.
    pub replaceable: Vec<String>,
}

impl Program {
    pub fn device_functions(&self) -> impl Iterator<Item = &Function> {
        let kernels = self.kernels.iter().filter(|kernel| kernel.processor == Processor::Device);
        kernels.map(|kernel| &kernel.function).chain(&self.device_routines)
    }
}

#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its `Local` arrays have constant extents.
    pub function: Function,
    pub processor: Processor,
    /// The `Pointer` parameters whose targets are reached through no other pointer, or are never written.
    pub unaliased: Vec<VarId>,
    /// The most threads in a block. Nothing where the user's sizes are known only at run time.
    pub block_threads: Option<u32>,
    /// How many such blocks have to fit on a multiprocessor at once, which limits the registers.
    pub resident_blocks: Option<u32>,
    /// Sizes and parameters that mostly have these values, and that are worth a version of the body for that case.
    pub likely: Vec<(Expr, i64)>,
}

impl Kernel {
    /// Whether it needs the tensor cores, and so may have the shared memory of a GPU with those.
    pub fn multiplies_matrices(&self) -> bool {
        any_statement(
            &self.function.body,
            &mut |statement| matches!(&statement.kind, StatementKind::Collective(step) if matches!(**step, Collective::MultiplyAdd { .. })),
        )
    }

    /// Whether it has a barrier or an exchange, so that its threads cannot simply run one after another.
    pub fn is_cooperative(&self) -> bool {
        any_statement(
            &self.function.body,
            &mut |statement| matches!(&statement.kind, StatementKind::Collective(step) if step.is_joint()),
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Processor {
    /// A GPU or the emulator.
    Device,
    /// The host's cores. Each block is one thread, so there are no barriers, exchanges or shared variables.
    Cores,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: KernelId,
    /// `I64`, at least 1, and within the device's limits.
    pub grid: [Expr; 3],
    pub block: [Expr; 3],
    pub arguments: Vec<Expr>,
    /// `Bool`. The next launch reads what this one leaves in its scratch memory.
    pub keeps_scratch: Expr,
    /// `I64`, for reports: how much memory it reads and writes, or 0 if that is not known.
    pub bytes: Expr,
}

/// Asks the runtime which block the next launch should have. See `acc_abi::tuning`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tune {
    pub kernel: KernelId,
    pub family: u32,
    pub iterations: Expr,
    /// What the user could write to get such a block.
    pub clauses: String,
    /// `I64` variables, set to the sizes along x and y, or to zeros if the runtime has no wish.
    pub block: [VarId; 2],
}

/// Each holds its axis: 0, 1 or 2 for x, y or z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Geometry {
    Thread(u8),
    BlockSize(u8),
    Block(u8),
    GridSize(u8),
}

/// A step that several threads take together. A thread's rank in its block is `x + size.x * (y + size.y * z)`.
/// A team is a run of `threads` ranks (`I32`) that starts at a multiple of that number. Every thread of the
/// team reaches the statement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Collective {
    /// Orders the team's memory accesses.
    Barrier { team: Team, kind: BarrierKind },
    /// Sets `result` to `value` as the team's thread number `from` (`I32`) has it. The team's size is a power
    /// of two, at most 32. The value has any type but a record.
    Exchange { threads: Expr, value: Expr, from: Expr, result: VarId },
    /// A warp adds the product of a 16 x 4 and a 4 x 8 matrix of `F64` to a 16 x 8 one, by fused steps in their order.
    /// Lane `4 * g + t` holds column `t` of rows `g` and `g + 8` on the left, and row `t` of column `g` on the right. In
    /// the array `sums` it holds columns `2 * t` and `2 * t + 1` of row `g`, and then of row `g + 8`.
    MultiplyAdd { left: [Expr; 2], right: Expr, sums: VarId },
    /// The calling thread's earlier stores reach every block before its later ones do. It also keeps its
    /// later loads from seeing older values.
    Fence,
    /// Starts to bring the memory at an address, which the thread will load, into the cache.
    Prefetch(Expr),
}

impl Collective {
    /// Whether a thread has to wait for others at it.
    pub fn is_joint(&self) -> bool {
        !matches!(self, Collective::Fence | Collective::Prefetch(_))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Team {
    Block,
    /// A power of two, at most 32.
    Lanes(Expr),
}

/// Why a barrier is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr, EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum BarrierKind {
    /// Between code that a team's threads all run, or divide, and later code that touches the same memory.
    Order,
    /// Between the warps of a reduction.
    Reduction,
    /// Between a block's arrival at the end of a grid's reduction and its reading of whether it came last.
    Arrival,
    /// Around the filling of a tile in shared memory.
    Tile,
}
