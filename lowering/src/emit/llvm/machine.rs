//! LLVM's two back ends, and the passes that run before them.

use super::ffi;
use acc_abi::gpu::{GENERATION, PTX_VERSION};
use inkwell::OptimizationLevel;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};
use std::sync::Once;

pub fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        Target::initialize_x86(&InitializationConfig::default());
        Target::initialize_nvptx(&InitializationConfig::default());
        ffi::set_options(&[
            c"accc",
            // Without this, libdevice takes approximate square roots inside its other functions.
            c"-nvvm-reflect-add=__CUDA_PREC_SQRT=1",
            // The instruction scheduler compares each access of a block with this many others, by default 1,000.
            c"-dag-maps-huge-region=100",
            // Each condition is decided by elimination over this many known ones, by default 500.
            c"-constraint-elimination-max-rows=60",
        ]);
    });
}

pub struct Machine(TargetMachine);

impl Machine {
    /// Any x86-64. Kernels name a better processor for themselves.
    pub fn host() -> Machine {
        Machine::new("x86_64-unknown-linux-gnu", "x86-64", "", RelocMode::PIC)
    }

    /// The oldest GPU whose threads are scheduled independently. The driver compiles its PTX for any newer one.
    pub fn gpu() -> Machine {
        Machine::new(
            "nvptx64-nvidia-cuda",
            &format!("sm_{GENERATION}0"),
            &format!("+ptx{PTX_VERSION}"),
            RelocMode::Default,
        )
    }

    /// The name and the features of the processor that we run on.
    pub fn native_processor() -> (String, String) {
        (TargetMachine::get_host_cpu_name().to_string(), TargetMachine::get_host_cpu_features().to_string())
    }

    fn new(triple: &str, processor: &str, features: &str, relocation: RelocMode) -> Machine {
        let triple = TargetTriple::create(triple);
        let target = Target::from_triple(&triple).expect("both back ends are linked in");
        let level = OptimizationLevel::Aggressive;
        let machine = target.create_target_machine(&triple, processor, features, level, relocation, CodeModel::Default);
        Machine(machine.expect("the back end knows its own processors"))
    }

    pub fn adopt(&self, module: &Module) {
        module.set_triple(&self.0.get_triple());
        module.set_data_layout(&self.0.get_target_data().get_data_layout());
    }

    /// `passes` is in the syntax of `opt -passes`.
    pub fn optimize(&self, module: &Module, passes: &str, vectorize: bool) {
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(vectorize);
        options.set_loop_interleaving(vectorize);
        options.set_loop_slp_vectorization(vectorize);
        if let Err(message) = module.run_passes(passes, &self.0, options) {
            panic!("LLVM refuses the passes '{passes}': {message}");
        }
    }

    pub fn object(&self, module: &Module) -> Result<Vec<u8>, String> {
        self.write(module, FileType::Object)
    }

    pub fn assembly(&self, module: &Module) -> Result<String, String> {
        let text = self.write(module, FileType::Assembly)?;
        Ok(String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned())
    }

    fn write(&self, module: &Module, kind: FileType) -> Result<Vec<u8>, String> {
        let buffer = self.0.write_to_memory_buffer(module, kind).map_err(|message| message.to_string())?;
        ffi::take_error().map_or_else(|| Ok(buffer.as_slice().to_vec()), Err)
    }
}
