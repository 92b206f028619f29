//! Decides which loops of a kernel go to which blocks and threads. The result is data: `kernel` obeys it,
//! `launch` sizes it, and the report prints it.

mod alignment;
mod bands;
mod columns;
mod cores;
mod declined;
mod edges;
mod grid;
mod levels;
mod stride;
mod tiles;

pub use bands::{
    Named, band_from, can_take_every_block, has_plain_results, may_have_fewer_gangs, reads_partial_results,
    sink_scalars, sole_nest, writes_gang_private,
};
pub use columns::schedule as schedule_in_columns;
pub use declined::Declined;
pub use stride::{Change, Varying, is_scattered, is_worth_lanes, order_for_lanes, weight};
pub use tiles::{
    FEWEST_TRIPS, Operand, Product, Slope, Stage, Strip, Tile, for_few_rows, on_tensor_cores, predicated,
    schedule as schedule_in_tiles,
};

use crate::usage::has_loop;
use acc_ir::*;
use std::collections::BTreeMap;

/// The size of a block whose lanes lie apart.
pub const APART_BLOCK_THREADS: i64 = 512;

/// So many consecutive iterations keep a block's threads busy.
const STRIP: i64 = 128;

/// What becomes one kernel.
#[derive(Clone, Debug, Default)]
pub struct KernelSource {
    pub span: Span,
    pub body: Block,
    /// Whether every gang runs the code around the loops, as in `parallel`. Otherwise only a nest that is the
    /// whole kernel can be spread over gangs.
    pub redundant: bool,
    /// The reductions of the construct itself.
    pub reductions: Vec<Reduction>,
    pub num_gangs: Vec<Expr>,
    pub num_workers: Option<Expr>,
    pub vector_length: Option<Expr>,
    /// In a fused kernel: the one member's nest by which it is scheduled.
    pub model: Option<Block>,
}

impl KernelSource {
    /// From a `Region` statement that has been outlined.
    pub fn new(
        Region { kind, body, reductions, num_gangs, num_workers, vector_length, .. }: Region,
        span: &Span,
    ) -> Self {
        let redundant = kind != RegionKind::Kernels;
        KernelSource {
            span: span.clone(),
            body,
            redundant,
            reductions,
            num_gangs,
            num_workers,
            vector_length,
            model: None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Schedule {
    /// By the index of each band's outermost loop. Every other loop runs in order.
    pub bands: BTreeMap<VarId, Band>,
    /// The sizes that the user asked for, on each axis.
    pub grid: [Option<Expr>; 3],
    pub block: [Option<Expr>; 3],
    /// How the iterations of a kernel with one band are grouped, if they are tiled.
    pub tile: Option<Tile>,
    /// What the tile's block moves through shared memory.
    pub stages: Vec<Stage>,
    /// Workers are the block's x axis and lanes its y axis, rather than the other way round.
    pub lanes_apart: bool,
    /// For a grid: some accesses are dense along x and others along y, so a warp is several rows of this width.
    pub patch_width: Option<i64>,
    /// For a grid: the store that moves with the x axis, and that each warp should make to whole lines of memory.
    pub aligned_store: Option<Place>,
}

/// Perfectly nested parallel loops whose bounds do not depend on each other, so that any order is right.
#[derive(Clone, Debug)]
pub struct Band {
    /// In the order in which the kernel nests them.
    pub splits: Vec<Split>,
    /// The `cost` of the innermost body.
    pub cost: i64,
}

/// How one range of iterations is dealt out.
#[derive(Clone, Debug)]
pub struct Split {
    /// Collapsed into one range, slowest first. They have no bodies.
    pub loops: Block,
    /// The axis of the grid.
    pub blocks: Option<u8>,
    pub threads: Threads,
    /// How many iterations a thread may take at once.
    pub per_thread: i64,
    pub gap: Gap,
    /// A thread's iterations are neighbours that share many loads.
    pub is_wide_stencil: bool,
    /// The trip count varies from one time to the next, and is often small.
    pub is_ragged: bool,
    /// From `gang(static:)`: how many consecutive iterations a block takes.
    pub chunk: Option<Expr>,
}

/// How far apart a thread's several iterations lie. Numbers are powers of two, and the launch has whole groups of
/// that many threads on the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// The width of the block.
    Block,
    Fixed(i64),
    /// So many if the loop is long, and otherwise 1.
    Chosen(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// The threads that reach the loop run each iteration together.
    None,
    /// One axis of the block. The splits of the band use all of its axes between them.
    Axis(u8),
    /// Every thread of the block.
    All,
    /// The block's rows: workers.
    Rows,
    /// The lanes of one row.
    Lanes,
}

/// The threads that run a statement together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupKind {
    Block,
    Row,
    Single,
}

pub fn schedule(function: &Function, source: &KernelSource, processor: Processor) -> Schedule {
    let mut schedule = match processor {
        Processor::Cores => cores::schedule(function, source),
        Processor::Device => grid::schedule(function, source).unwrap_or_else(|| levels::schedule(function, source)),
    };
    if source.redundant && !source.num_gangs.is_empty() {
        // A dimension that `num_gangs` leaves out has one gang.
        for axis in schedule.splits().filter_map(|split| split.blocks).collect::<Vec<_>>() {
            schedule.grid[usize::from(axis)].get_or_insert(Expr::index(1));
        }
    }
    widen_chunks(&mut schedule, &source.body);
    deal_alike(&mut schedule);
    schedule
}

/// `gang(static:1) vector` would leave all of a gang's lanes idle but one. Where every static loop is such a loop,
/// a chunk counts strips of lanes, and loops of equal length are still dealt out alike.
fn widen_chunks(schedule: &mut Schedule, body: &[Statement]) {
    if has_loop(body, |counted| bands::is_static(counted) && !bands::Named::on(counted).vector) {
        return;
    }
    for split in schedule.bands.values_mut().flat_map(|band| &mut band.splits) {
        split.chunk = split.chunk.take().map(|chunk| chunk * STRIP);
    }
}

/// A block takes as many iterations at a time as it has threads or rows for. Loops that differ in that need a chunk.
fn deal_alike(schedule: &mut Schedule) {
    let splits = schedule.bands.values_mut().flat_map(|band| &mut band.splits);
    let is_marked = |split: &&mut Split| split.chunk.is_none() && split.headers().any(bands::is_dealt_alike);
    let alike: Vec<_> = splits.filter(is_marked).filter(|split| split.blocks.is_some()).collect();
    if alike.iter().any(|split| split.threads != alike[0].threads) {
        let chunk = if alike.iter().any(|split| split.threads == Threads::All) { STRIP } else { 1 };
        alike.into_iter().for_each(|split| split.chunk = Some(Expr::index(chunk)));
    }
}

impl Schedule {
    pub fn band_at(&self, statement: &Statement) -> Option<&Band> {
        self.bands.get(&statement.as_loop()?.variable)
    }

    pub fn has_band(&self, block: &[Statement]) -> bool {
        any_statement(block, &mut |statement| self.band_at(statement).is_some())
    }

    pub fn splits(&self) -> impl Iterator<Item = &Split> {
        self.bands.values().flat_map(|band| &band.splits)
    }

    pub fn uses(&self, threads: Threads) -> bool {
        self.splits().any(|split| split.threads == threads)
    }

    /// Whether the loops on an axis could need more blocks than one launch has.
    pub fn may_outgrow_grid(&self, function: &Function, axis: u8) -> bool {
        let is_long = |split: &Split| {
            let bytes: u64 = split.headers().map(|header| function.variables[header.variable].ty.size()).sum();
            bytes > 4 || split.threads == Threads::None
        };
        axis > 0 || self.splits().filter(|split| split.blocks == Some(0)).any(is_long)
    }

    /// The stage whose strips are those of this loop.
    pub fn stage_of(&self, counted: &Loop) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.is_along(counted.variable))
    }

    /// Who runs the kernel's outermost statements.
    pub fn gang_kind(&self) -> GroupKind {
        if self.splits().all(|split| split.threads == Threads::None) { GroupKind::Single } else { GroupKind::Block }
    }
}

impl Band {
    pub fn depth(&self) -> usize {
        self.splits.iter().map(|split| split.loops.len()).sum()
    }

    pub fn uses_blocks(&self) -> bool {
        self.splits.iter().any(|split| split.blocks.is_some())
    }

    /// Who runs one iteration, when `outer` reaches the band.
    pub fn inner_group(&self, outer: GroupKind) -> GroupKind {
        self.splits.iter().fold(outer, |group, split| match split.threads {
            Threads::None => group,
            Threads::Rows => GroupKind::Row,
            Threads::Axis(_) | Threads::All | Threads::Lanes => GroupKind::Single,
        })
    }

    /// The body of the band's innermost loop.
    pub fn body<'a>(&self, outermost: &'a Loop) -> &'a Block {
        let innermost = (1..self.depth()).fold(outermost, |outer, _| outer.body[0].as_loop().unwrap_or(outer));
        &innermost.body
    }
}

impl Split {
    fn new(loops: &[&Statement], blocks: Option<u8>, threads: Threads) -> Split {
        let header = |statement: &&Statement| {
            let counted = bands::as_loop(statement);
            let Loop { variable, first, last, step, clauses, facts, .. } = counted;
            let header = Loop::new(*variable, first.clone(), last.clone(), step.clone(), Vec::new());
            Statement::counted(&statement.span, Loop { clauses: clauses.clone(), facts: facts.clone(), ..header })
        };
        let clauses = loops.iter().filter_map(|statement| bands::as_loop(statement).clauses.as_ref());
        let chunk = clauses.filter_map(|clauses| clauses.gang_chunk.clone()).next().filter(|_| blocks.is_some());
        Split {
            loops: loops.iter().map(header).collect(),
            blocks,
            threads,
            per_thread: 1,
            gap: Gap::Block,
            is_wide_stencil: false,
            is_ragged: false,
            chunk,
        }
    }

    pub fn headers(&self) -> impl DoubleEndedIterator<Item = &Loop> {
        self.loops.iter().filter_map(Statement::as_loop)
    }
}
