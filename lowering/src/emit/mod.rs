//! A lowered program to an object file, through LLVM. No other module knows LLVM.
//!
//! The GPU's kernels and the host's code are two LLVM modules, compiled on two threads. The host's embeds the
//! PTX, so only its last step waits for the other.

mod abi;
mod assembler;
mod atomics;
mod components;
mod deferral;
mod far_loops;
mod foreign;
mod frame;
mod generator;
mod giants;
mod gpu;
mod host;
mod layout;
mod library;
mod llvm;
mod narrow_subscripts;
mod origins;
mod output;
mod resources;
mod stops;
#[cfg(test)]
mod tests;
mod text;
mod vector_quotients;

pub use output::{Prints, expand as expand_output};
pub use resources::resources;

use crate::Options;
use crate::listing::{Dialect, Listed, Listing};
use acc_ir::{Processor, Program, Statement, walk_block};
use acc_source::{Diagnostic, Diagnostics};
use inkwell::context::Context;
use std::{panic, thread};
use text::Source;

pub struct Emitted {
    /// A position-independent x86-64 ELF object.
    pub object: Vec<u8>,
    pub ptx: Option<String>,
    pub sources: Vec<(&'static str, String)>,
}

/// Expressions are translated by recursion, and generated sources nest them deeply.
pub const STACK_BYTES: usize = 256 << 20;

/// The name and the features of the processor that the compiler runs on.
pub fn native_processor() -> (String, String) {
    llvm::Machine::native_processor()
}

/// `stored_ir`, unless it is empty, goes into the section `STORED_IR_SECTION`.
pub fn emit(
    program: &Program,
    prints: &Prints,
    listings: &[Listing],
    stored_ir: &[u8],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Emitted> {
    llvm::initialize();
    let has_kernels = program.kernels.iter().any(|kernel| kernel.processor == Processor::Device);
    if has_kernels && !options.narrow_math {
        refuse_inexact_functions(program, diagnostics);
    }
    let has_ptx = options.targets.nvidia && has_kernels;
    let [cuda, opencl] = [Dialect::Cuda, Dialect::OpenCl].map(|dialect| {
        let listing = listings.iter().find(|listing| listing.dialect == dialect && has_kernels)?;
        Some(text::print(program, listing, options))
    });
    let (object, ptx) = compile(program, prints, stored_ir, options, has_ptx, opencl.as_ref(), diagnostics)?;
    let sources = [("cu", cuda), ("cl", opencl.filter(|_| options.keep_sources))];
    let sources = sources.into_iter().filter_map(|(extension, source)| Some((extension, source?.text))).collect();
    Some(Emitted { object, ptx, sources })
}

/// In OpenCL, what a lock guards passes between blocks.
pub fn expand_listed_atomics(listed: &mut Listed, options: &Options) {
    // OpenCL's own function for a sum decides whether it may use NVIDIA's instruction.
    let flushes_sums = !listed.is_opencl() && !options.flush_to_zero;
    atomics::expand(&mut listed.function, atomics::InstructionSet { narrowest: 4, flushes_sums });
    if listed.is_opencl() {
        listed.published.extend(atomics::locked_pointers(&listed.function));
    }
}

pub fn expand_atomics(program: &mut Program, options: &Options) {
    let on = |processor| atomics::InstructionSet {
        narrowest: 1,
        flushes_sums: processor == Processor::Device && !options.flush_to_zero,
    };
    let kernels = program.kernels.iter_mut().map(|kernel| (&mut kernel.function, kernel.processor));
    let on_host = program.entries.iter_mut().chain(&mut program.routines).map(|function| (function, Processor::Cores));
    let on_device = program.device_routines.iter_mut().map(|function| (function, Processor::Device));
    for (function, processor) in kernels.chain(on_host).chain(on_device) {
        atomics::expand(function, on(processor));
    }
}

fn refuse_inexact_functions(program: &Program, diagnostics: &mut Diagnostics) {
    let mut refuse = |statement: &Statement| {
        let mut name = None;
        statement
            .expressions()
            .iter()
            .for_each(|expr| expr.walk(&mut |part| name = name.or(library::inexact_function(part))));
        let Some(name) = name else { return };
        let error =
            Diagnostic::error(&statement.span, format!("a device has no '{name}' in more than double precision"));
        diagnostics
            .push(error.with_help("convert the argument, or let -gpu=narrowmath compute it in double precision"));
    };
    program.device_functions().for_each(|function| walk_block(&function.body, &mut refuse));
}

fn compile(
    program: &Program,
    prints: &Prints,
    stored_ir: &[u8],
    options: &Options,
    has_ptx: bool,
    opencl: Option<&Source>,
    diagnostics: &mut Diagnostics,
) -> Option<(Vec<u8>, Option<String>)> {
    thread::scope(|scope| {
        let gpu = has_ptx.then(|| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, || gpu::compile(program, options)).expect("the system allows a second thread")
        });
        let context = Context::create();
        let host = host::Host::build(&context, program, prints, options, has_ptx, opencl);
        let gpu = gpu.map(|gpu| gpu.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        let (ptx, gpu_messages) = gpu.unwrap_or_default();
        let opencl_messages = opencl.iter().flat_map(|source| source.messages.iter().cloned());
        for message in host.messages().into_iter().chain(gpu_messages).chain(opencl_messages) {
            diagnostics.push(message);
        }
        if diagnostics.has_errors() {
            return None;
        }
        let object = diagnostics.check(host.finish(ptx.as_deref(), stored_ir))?;
        Some((object, ptx))
    })
}
