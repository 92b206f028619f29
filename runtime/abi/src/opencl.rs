//! What the OpenCL device needs to know of a kernel, and how its kernels see memory.
//!
//! The device's memory is at most `SEGMENTS` buffers. A kernel receives each pointer as a buffer and an offset.
//! A pointer that is stored in memory is a device address, which a kernel that needs to turns into a pointer.

use core::ffi::c_char;

#[repr(C)]
pub struct Kernel {
    /// The OpenCL C of all the unit's kernels.
    pub source: *const c_char,
    pub build_options: *const c_char,
    pub name: *const c_char,
    pub parameters: *const Parameter,
    pub parameter_count: u32,
    pub needs: u32,
}

/// One of the arguments that `launch` is given.
#[repr(C)]
pub struct Parameter {
    pub offset: u32,
    /// Its size, or `POINTER`.
    pub bytes: u32,
}

pub const POINTER: u32 = u32::MAX;

/// Bits of `Kernel::needs`.
pub mod need {
    pub const DOUBLE: u32 = 1;
    pub const WIDE_ATOMICS: u32 = 2;
    /// After its own arguments the kernel takes every segment, with null for those that do not exist.
    pub const SEGMENTS: u32 = 4;
    /// Last, it takes a buffer of `STATE_WORDS` 32-bit words that start as zero.
    pub const STATE: u32 = 8;
    /// It may set the first of those words to the number of a `Stop`.
    pub const STOP: u32 = 16;
}

/// The extensions that `need::DOUBLE` and `need::WIDE_ATOMICS` stand for.
pub const DOUBLE_EXTENSION: &str = "cl_khr_fp64";
pub const WIDE_ATOMICS_EXTENSION: &str = "cl_khr_int64_extended_atomics";

/// The words after the first are locks.
pub const STATE_WORDS: usize = 1024;
pub const SEGMENTS: usize = 16;

/// Defined, as the major number of its compute capability, when a program is built for one of NVIDIA's GPUs.
pub const NVIDIA_MACRO: &str = "ACC_NVIDIA";

/// Defined when a program is built for shared virtual memory, where a device address is the pointer itself.
pub const SHARED_ADDRESSES_MACRO: &str = "ACC_SHARED_ADDRESSES";

/// Otherwise the bits from here up hold `FIRST_TAG` plus the segment's number, which no host address has.
pub const TAG_SHIFT: u32 = 48;
pub const FIRST_TAG: u64 = 0x4000;

/// The device address of a segment's first byte. It is in the middle of the tag's range, because the address of
/// an array may lie before the section of it that exists.
pub const fn segment_address(segment: usize) -> u64 {
    (FIRST_TAG + segment as u64) << TAG_SHIFT | 1 << (TAG_SHIFT - 1)
}
