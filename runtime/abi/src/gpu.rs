//! The GPU that kernels are compiled for. Every NVIDIA GPU from Volta on allows this much, and the emulator no more.

/// The oldest generation that runs our PTX, as the major number of its compute capability.
pub const GENERATION: i64 = 7;
/// The version of PTX, times ten. A driver has to know it.
pub const PTX_VERSION: i64 = 70;

/// The threads that run in step, and can exchange values without memory.
pub const WARP: i64 = 32;
/// Of the caches. A warp stores quickest to whole lines.
pub const LINE_BYTES: i64 = 128;
pub const MAX_BLOCK_THREADS: i64 = 1024;
/// Along x, y and z.
pub const MAX_BLOCK: [i64; 3] = [1024, 1024, 64];
pub const MAX_GRID: [i64; 3] = [i32::MAX as i64, 65535, 65535];
/// For a block.
pub const MAX_SHARED_BYTES: i64 = 48 << 10;
/// What every GPU with tensor cores for double precision allows. A kernel with more than the usual asks at its launch.
pub const MAX_TENSOR_SHARED_BYTES: i64 = 99 << 10;
pub const MAX_ARGUMENT_BYTES: i64 = 4 << 10;

/// What one multiprocessor holds at once.
pub struct Multiprocessor {
    pub generation: i64,
    pub threads: i64,
    pub blocks: i64,
    pub registers: i64,
    pub shared_bytes: i64,
    /// Of the shared memory, for each block beyond its own.
    pub reserved_bytes: i64,
}

/// The one for which launches are sized and occupancy is reported: the oldest that every current assembler knows.
pub const MULTIPROCESSOR: Multiprocessor = Multiprocessor {
    generation: 8,
    threads: 2048,
    blocks: 32,
    registers: 64 << 10,
    shared_bytes: 164 << 10,
    reserved_bytes: 1 << 10,
};

/// The generations that multiply matrices of doubles, oldest first, each with the first version of PTX that has its
/// instruction.
pub const TENSOR_GENERATIONS: [(i64, i64); 2] = [(8, 70), (9, 78)];
/// Starts a line of PTX that only those can run. Its spelling for each follows, as in `trap; // 8: A; // 9: B;`.
pub const TENSOR_LINE: &str = "trap; // ";
/// For `malloc` in kernels, unless the user sets another size.
pub const DEFAULT_HEAP_BYTES: usize = 512 << 20;
