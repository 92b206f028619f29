//! The kernels for an NVIDIA GPU, as PTX.

use super::frame::{Flavor, Frame};
use super::generator::Generator;
use super::layout::Layout;
use super::llvm::{Machine, Space};
use crate::Options;
use acc_abi::gpu::MAX_SHARED_BYTES;
use acc_ir::{Kernel, Processor, Program, Span, StatementKind, walk_block};
use acc_source::Diagnostic;
use inkwell::context::Context;
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::module::{FlagBehavior, Linkage};

pub fn compile(program: &Program, options: &Options) -> (Option<String>, Vec<Diagnostic>) {
    let (context, machine) = (Context::create(), Machine::gpu());
    let generator = Generator::new(&context, &machine, program, options, Space::Global);
    for kernel in program.kernels.iter().filter(|kernel| kernel.processor == Processor::Device) {
        check_limits(&generator, kernel);
        define_kernel(&generator, kernel);
    }
    let ptx = if generator.has_errors() {
        None
    } else {
        finish(&generator, &machine).map_err(|error| generator.report(error)).ok()
    };
    (ptx, generator.messages.take())
}

fn check_limits(generator: &Generator, kernel: &Kernel) {
    let function = &kernel.function;
    let shared = Layout::of_shared(function).size;
    if shared > MAX_SHARED_BYTES as u64 && !kernel.multiplies_matrices() {
        let message = format!("this kernel needs {shared} bytes of shared memory, and a GPU has {MAX_SHARED_BYTES}");
        generator.report(Diagnostic::error(&function.span, message).with_help("use smaller tiles or private arrays"));
    }
}

fn define_kernel(generator: &Generator, kernel: &Kernel) {
    let function = Frame::define(generator, &kernel.function, Flavor::Gpu, Some(kernel));
    function.as_global_value().set_name(&kernel.function.symbol);
    function.set_linkage(Linkage::External);
    function.set_call_conventions(LLVMCallConv::LLVMPTXKernelCallConv as u32);
    // The assembler then keeps to few enough registers for such a block to launch.
    if let Some(threads) = kernel.block_threads {
        generator.llvm.set(function, "nvvm.maxntid", &threads.to_string());
    }
    if let Some(blocks) = kernel.resident_blocks {
        generator.llvm.set(function, "nvvm.minctasm", &blocks.to_string());
    }
    if let Some(registers) = generator.options.max_registers {
        generator.llvm.set(function, "nvvm.maxnreg", &registers.to_string());
    }
}

fn finish(generator: &Generator, machine: &Machine) -> Result<String, Diagnostic> {
    let llvm = &generator.llvm;
    generator.seal();
    link_libdevice(generator, machine)?;
    if generator.options.flush_to_zero {
        llvm.module.add_basic_value_flag("nvvm-reflect-ftz", FlagBehavior::Override, llvm.i32(1));
        for function in llvm.module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
            llvm.set(function, "denormal-fp-math-f32", "preserve-sign,preserve-sign");
        }
    }
    machine.optimize(&llvm.module, "default<O3>", false);
    super::far_loops::compare_counters_unsigned(llvm);
    super::narrow_subscripts::extend_in_two_steps(llvm);
    limit_branching_kernels(generator);
    super::giants::spare_strength_reduction(llvm, machine);
    let ptx = machine.assembly(&llvm.module).map_err(|message| generator.failure(&message))?;
    generator.options.cuda_code.complete(&super::assembler::avoid_faults(&ptx)).map_err(|symbol| {
        let message = format!("'{symbol}' is called with other types than its CUDA source gives it");
        Diagnostic::error(&first_call(generator.program, &symbol), message)
    })
}

/// A kernel of very many branches, as a model's physics is, has little to do while a load is under way. It gains more from
/// 512 threads on each multiprocessor than it loses to spills. This is for a block that is sized at run time.
fn limit_branching_kernels(generator: &Generator) {
    const MANY_BLOCKS: u32 = 300;
    let is_open = |kernel: &&Kernel| kernel.block_threads.is_none() && generator.options.max_registers.is_none();
    for kernel in generator.program.kernels.iter().filter(is_open) {
        let function = generator.llvm.module.get_function(&kernel.function.symbol);
        if let Some(function) = function.filter(|function| function.count_basic_blocks() > MANY_BLOCKS) {
            generator.llvm.set(function, "nvvm.maxnreg", "128");
        }
    }
}

fn first_call(program: &Program, called: &str) -> Span {
    let mut span = None;
    for function in program.device_functions() {
        walk_block(&function.body, &mut |statement| {
            if matches!(&statement.kind, StatementKind::Call { symbol, .. } if symbol == called) {
                span.get_or_insert(statement.span.clone());
            }
        });
    }
    span.expect("only a call declares a function")
}

fn link_libdevice(generator: &Generator, machine: &Machine) -> Result<(), Diagnostic> {
    let Some((span, function)) = generator.libdevice_use.get() else { return Ok(()) };
    let error = |reason: String| {
        Diagnostic::error(span, format!("'{function}' on an NVIDIA GPU needs libdevice.10.bc, {reason}")).with_help(
            "install a CUDA toolkit or the Python package nvidia-cuda-nvcc-cu12, or build with -ta=multicore",
        )
    };
    let path = generator.options.libdevice.as_ref().ok_or_else(|| error("which was not found".to_owned()))?;
    let bitcode =
        std::fs::read(path).map_err(|cause| error(format!("and {} cannot be read: {cause}", path.display())))?;
    generator.llvm.link_needed(&bitcode, machine).ok_or_else(|| error(format!("and {} is damaged", path.display())))
}
