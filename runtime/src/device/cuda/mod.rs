//! NVIDIA GPUs, through the driver API and the device's primary context, which CUDA's libraries share.
//!
//! Synchronous work uses the legacy default stream, so it is ordered with libraries that were given no stream.

mod driver;
mod events;
mod modules;
mod staging;
mod stops;
pub mod survey;

use super::pool::{Pool, Source};
use super::staging::Staging;
use super::{Description, Device, Interval, Mark, Memory, Rectangle, Stream};
use crate::error::{Code, Error, Result};
use crate::lock;
use crate::place::Name;
use crate::settings::settings;
use acc_abi::{Kernel, Shape};
use driver::{Copy2D, CopySide, Driver, MEMORY_TYPE_DEVICE, MEMORY_TYPE_HOST, NOT_READY, OUT_OF_MEMORY, call};
use events::Events;
use modules::Modules;
use std::ffi::{c_int, c_uint};
use std::sync::Mutex;

/// Values of `CUdevice_attribute`.
pub mod attribute {
    pub const MAX_PITCH: u32 = 11;
    pub const MULTIPROCESSOR_COUNT: u32 = 16;
    pub const UNIFIED_ADDRESSING: u32 = 41;
    pub const COMPUTE_CAPABILITY_MAJOR: u32 = 75;
}

const LIMIT_STACK_SIZE: c_uint = 0;
const LIMIT_PRINTF_FIFO_SIZE: c_uint = 1;
const LIMIT_MALLOC_HEAP_SIZE: c_uint = 2;
const HOST_ALLOC_PORTABLE_AND_MAPPED: c_uint = 1 | 2;
const POINTER_ATTRIBUTE_MEMORY_TYPE: c_uint = 2;
const LAUNCH_PARAM_END: usize = 0;
const LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
const LAUNCH_PARAM_BUFFER_SIZE: usize = 2;

/// The device's context. Every driver call goes through `bind`, since the program may have made another current.
#[derive(Clone, Copy)]
struct Gpu {
    driver: &'static Driver,
    device: c_int,
    context: usize,
}

pub struct Cuda {
    gpu: Gpu,
    units: usize,
    max_pitch: usize,
    unified_addressing: bool,
    pool: Mutex<Pool>,
    pinned_pool: Mutex<Pool>,
    modules: Modules,
    events: Mutex<Events>,
    staging: Staging,
}

struct DeviceMemory(Gpu);
struct PinnedMemory(Gpu);

pub fn device_count() -> std::result::Result<usize, String> {
    let mut count = 0;
    call!(driver::driver()?, cuDeviceGetCount(&mut count)).map_err(|error| error.to_string())?;
    if count > 0 { Ok(count as usize) } else { Err("the NVIDIA driver sees no GPU".into()) }
}

impl Gpu {
    fn bind(self) -> Result<&'static Driver> {
        let mut current = 0;
        call!(self.driver, cuCtxGetCurrent(&mut current))?;
        if current != self.context {
            call!(self.driver, cuCtxSetCurrent(self.context))?;
        }
        Ok(self.driver)
    }

    fn attribute(self, attribute: u32) -> Result<usize> {
        let mut value = 0;
        call!(self.driver, cuDeviceGetAttribute(&mut value, attribute, self.device)).map(|()| value as usize)
    }

    /// `MEMORY_TYPE_HOST` for pinned memory, `MEMORY_TYPE_DEVICE`, or 0 for memory that CUDA does not know.
    fn memory_type(self, address: usize) -> Result<c_uint> {
        let (mut attribute, mut memory_type): (c_uint, c_uint) = (POINTER_ATTRIBUTE_MEMORY_TYPE, 0);
        let mut answer = (&raw mut memory_type).cast();
        call!(self.bind()?, cuPointerGetAttributes(1, &mut attribute, &mut answer, address))?;
        Ok(memory_type)
    }
}

impl Source for DeviceMemory {
    fn obtain(&self, bytes: usize) -> Result<Option<usize>> {
        // No GPU can address this much, and asking would be an error in compute-sanitizer's report.
        if bytes >> 52 != 0 {
            return Ok(None);
        }
        let mut address = 0;
        Ok(call!(self.0.bind()?, cuMemAlloc_v2(&mut address, bytes), unless OUT_OF_MEMORY)?.then_some(address))
    }

    fn release(&self, address: usize) -> Result {
        call!(self.0.bind()?, cuMemFree_v2(address))
    }
}

impl Source for PinnedMemory {
    fn obtain(&self, bytes: usize) -> Result<Option<usize>> {
        let (mut address, flags) = (0, HOST_ALLOC_PORTABLE_AND_MAPPED);
        Ok(call!(self.0.bind()?, cuMemHostAlloc(&mut address, bytes, flags), unless OUT_OF_MEMORY)?.then_some(address))
    }

    fn release(&self, address: usize) -> Result {
        call!(self.0.bind()?, cuMemFreeHost(address))
    }
}

impl Cuda {
    pub fn open(number: usize) -> Result<Cuda> {
        let driver = driver::driver().map_err(|why| Error::new(Code::DeviceInit, why))?;
        let mut gpu = Gpu { driver, device: 0, context: 0 };
        call!(driver, cuDeviceGet(&mut gpu.device, number as c_int))?;
        call!(driver, cuDevicePrimaryCtxRetain(&mut gpu.context, gpu.device))?;
        gpu.bind()?;
        let settings = settings();
        let limits = [
            (LIMIT_STACK_SIZE, settings.cuda_stack),
            (LIMIT_PRINTF_FIFO_SIZE, settings.cuda_print_buffer),
            (LIMIT_MALLOC_HEAP_SIZE, settings.cuda_heap),
        ];
        for (limit, bytes) in limits {
            bytes.map_or(Ok(()), |bytes| call!(driver, cuCtxSetLimit(limit, bytes)))?;
        }
        Ok(Cuda {
            gpu,
            units: gpu.attribute(attribute::MULTIPROCESSOR_COUNT)?,
            max_pitch: gpu.attribute(attribute::MAX_PITCH)?,
            unified_addressing: gpu.attribute(attribute::UNIFIED_ADDRESSING)? != 0,
            pool: Mutex::new(Pool::new(settings.pool)),
            pinned_pool: Mutex::new(Pool::new(true)),
            modules: Modules::new(gpu),
            events: Mutex::default(),
            staging: Staging::new(),
        })
    }

    /// The driver needs device memory of its own, for code and for threads' stacks, which the pool may be keeping.
    fn making_room<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(error) if error.code() == Code::OutOfMemory => self.trim().and_then(|()| attempt()),
            result => result,
        }
    }

    /// Queues a copy straight from or to the host's memory. The driver has read pageable memory on return.
    fn queue_copy(&self, stream: Stream, rectangle: Rectangle, upload: bool) -> Result {
        let Rectangle { host, host_pitch, device, device_pitch, width, rows } = rectangle;
        let driver = self.gpu.bind()?;
        if rows == 1 || host_pitch.max(device_pitch) > self.max_pitch {
            return rectangle.row_addresses().try_for_each(|(host, device)| match upload {
                true => call!(driver, cuMemcpyHtoDAsync_v2(device, host, width, stream.0)),
                false => call!(driver, cuMemcpyDtoHAsync_v2(host, device, width, stream.0)),
            });
        }
        let host = CopySide { memory_type: MEMORY_TYPE_HOST, host, pitch: host_pitch, ..CopySide::default() };
        let device = CopySide { memory_type: MEMORY_TYPE_DEVICE, device, pitch: device_pitch, ..CopySide::default() };
        let (source, destination) = if upload { (host, device) } else { (device, host) };
        call!(driver, cuMemcpy2DAsync_v2(&Copy2D { source, destination, width, height: rows }, stream.0))
    }

    fn is_worth_staging(&self, rectangle: Rectangle) -> Result<bool> {
        Ok(Staging::suits(rectangle) && self.gpu.memory_type(rectangle.host)? == 0)
    }
}

impl Device for Cuda {
    fn units(&self) -> usize {
        self.units
    }

    fn cuda_handles(&self) -> [usize; 2] {
        [self.gpu.device as usize, self.gpu.context]
    }

    fn describe(&self) -> Result<Description> {
        let mut name = [0; 256];
        call!(self.gpu.driver, cuDeviceGetName(name.as_mut_ptr(), 255, self.gpu.device))?;
        let driver = format!("CUDA {}", driver::version_text(self.gpu.driver.version()?));
        Ok(Description { name: Name(name.as_ptr()).text().into_owned(), vendor: "NVIDIA".into(), driver })
    }

    fn memory(&self) -> Result<Memory> {
        let (mut free, mut total) = (0, 0);
        call!(self.gpu.bind()?, cuMemGetInfo_v2(&mut free, &mut total))?;
        Ok(Memory { total, free: free + lock(&self.pool).spare_bytes() })
    }

    fn allocate(&self, bytes: usize, skew: usize) -> Result<Option<usize>> {
        let block = lock(&self.pool).allocate(&DeviceMemory(self.gpu), bytes.saturating_add(skew))?;
        Ok(block.map(|block| block + skew))
    }

    fn free(&self, address: usize) -> Result {
        lock(&self.pool).free(&DeviceMemory(self.gpu), address - address % 256)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<usize>> {
        if !self.unified_addressing {
            return Ok(None);
        }
        lock(&self.pinned_pool).allocate(&PinnedMemory(self.gpu), bytes)
    }

    fn free_pinned(&self, address: usize) -> Result {
        lock(&self.pinned_pool).free(&PinnedMemory(self.gpu), address)
    }

    fn trim(&self) -> Result {
        lock(&self.pool).trim(&DeviceMemory(self.gpu))?;
        lock(&self.pinned_pool).trim(&PinnedMemory(self.gpu))
    }

    fn owns(&self, address: usize) -> Result<bool> {
        Ok(self.gpu.memory_type(address)? == MEMORY_TYPE_DEVICE)
    }

    fn upload(&self, stream: Stream, rectangle: Rectangle) -> Result {
        if self.is_worth_staging(rectangle)? && self.staging.upload(self, stream, rectangle)? {
            return Ok(());
        }
        self.queue_copy(stream, rectangle, true)
    }

    fn download(&self, stream: Stream, rectangle: Rectangle) -> Result {
        if self.is_worth_staging(rectangle)? && self.staging.download(self, stream, rectangle)? {
            return Ok(());
        }
        self.queue_copy(stream, rectangle, false)?;
        self.synchronize(stream)
    }

    fn download_pinned(&self, stream: Stream, rectangle: Rectangle) -> Result {
        self.queue_copy(stream, rectangle, false)
    }

    fn copy(&self, stream: Stream, to: usize, from: usize, bytes: usize) -> Result {
        call!(self.gpu.bind()?, cuMemcpyDtoDAsync_v2(to, from, bytes, stream.0))
    }

    fn zero(&self, stream: Stream, address: usize, bytes: usize) -> Result {
        call!(self.gpu.bind()?, cuMemsetD8Async(address, 0, bytes, stream.0))
    }

    fn load(&self, kernel: &'static Kernel) -> Result {
        self.making_room(|| self.modules.function(kernel)).map(drop)
    }

    fn finish_opening(&self) {
        modules::wait_for_loaders();
    }

    fn launch(&self, stream: Stream, kernel: &'static Kernel, shape: Shape, arguments: &[u8]) -> Result {
        let function = self.making_room(|| self.modules.function(kernel))?;
        let Shape { grid: [x, y, z], block: [width, height, depth] } = shape;
        let size = arguments.len();
        let mut buffer = [
            LAUNCH_PARAM_BUFFER_POINTER,
            arguments.as_ptr() as usize,
            LAUNCH_PARAM_BUFFER_SIZE,
            &raw const size as usize,
            LAUNCH_PARAM_END,
        ];
        let none = std::ptr::null_mut();
        let extra = if size == 0 { none } else { buffer.as_mut_ptr() };
        let launch = || {
            call!(self.gpu.bind()?, cuLaunchKernel(function, x, y, z, width, height, depth, 0, stream.0, none, extra))
        };
        self.making_room(launch)
            .map_err(|error| error.note(format!("The grid is {x}x{y}x{z} and the block {width}x{height}x{depth}.")))
    }

    fn create_stream(&self) -> Result<Stream> {
        let mut stream = 0;
        call!(self.gpu.bind()?, cuStreamCreate(&mut stream, 0)).map(|()| Stream(stream))
    }

    fn order(&self, first: Stream, second: Stream) -> Result {
        lock(&self.events).order(self.gpu.bind()?, first, second)
    }

    fn synchronize(&self, stream: Stream) -> Result {
        call!(self.gpu.bind()?, cuStreamSynchronize(stream.0))
    }

    fn is_idle(&self, stream: Stream) -> Result<bool> {
        call!(self.gpu.bind()?, cuStreamQuery(stream.0), unless NOT_READY)
    }

    fn mark(&self, stream: Stream) -> Result<Mark> {
        lock(&self.events).mark(self.gpu.bind()?, stream)
    }

    fn has_reached(&self, mark: Mark) -> Result<bool> {
        call!(self.gpu.bind()?, cuEventQuery(mark.0), unless NOT_READY)
    }

    fn share_if_ahead(&self, mark: Mark) -> Result<bool> {
        Ok(!self.has_reached(mark)? && lock(&self.events).share(mark))
    }

    fn interval(&self, marks: [Mark; 2]) -> Result<Interval> {
        lock(&self.events).interval(self.gpu.bind()?, marks)
    }
}
