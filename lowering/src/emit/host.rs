//! The object for the host: entries, kernels for the cores and the emulator, and the unit that registers them.

use super::abi::{Runtime, bits, fields};
use super::deferral::{deferrable_kernels, is_size};
use super::frame::{Flavor, Frame};
use super::generator::{CONSTANT_ALIGNMENT, Generator};
use super::giants::{is_too_large_to_promote, spare_code_motion};
use super::layout::Layout;
use super::llvm::{Code, Machine, Space, Value, function_address};
use super::output::Prints;
use super::stops::Stop;
use super::text::Source;
use crate::{Options, STORED_IR_SECTION};
use acc_abi::{Unit, opencl, option, target};
use acc_ir::{Data, Kernel, Operation, Processor, Program, StatementKind, Type, VarId, walk_block};
use acc_source::Diagnostic;
use inkwell::GlobalVisibility;
use inkwell::context::Context;
use inkwell::module::Linkage;
use inkwell::values::{FunctionValue, GlobalValue, PointerValue};

/// Just below those that programs may use, so that a unit is registered around their own constructors and destructors.
const CONSTRUCTOR_PRIORITY: u32 = 100;

/// LLVM would make calls of these, but C leaves their names to programs.
const UNRESERVED_BUILTINS: [&str; 4] = ["bcmp", "exp10", "exp10f", "exp10l"];

/// The checks in a kernel keep its loops from being vectorised, and make the usual passes slow.
const CHECKED_PASSES: &str = "always-inline,function(instsimplify,loop-mssa(licm),early-cse)";

/// An optimised module that lacks only the PTX.
pub struct Host<'c> {
    generator: Generator<'c>,
    machine: Machine,
    ptx: Option<GlobalValue<'c>>,
}

impl<'c> Host<'c> {
    pub fn build(
        context: &'c Context,
        program: &'c Program,
        prints: &Prints,
        options: &'c Options,
        has_ptx: bool,
        opencl: Option<&Source>,
    ) -> Host<'c> {
        let machine = Machine::host();
        let generator = Generator::new(context, &machine, program, options, Space::Generic);
        let ptx = has_ptx.then(|| generator.llvm.placeholder());
        let host = Host { generator, machine, ptx };
        let print_table = prints.define_table(&host.generator);
        let opencl_text = opencl.map(|source| host.generator.string(&source.text));
        let deferrable = deferrable_kernels(program);
        for (id, kernel) in program.kernels.iter_enumerated() {
            let needs = opencl.and_then(|source| source.needs.get(&id));
            let opencl = opencl_text.zip(needs).map(|(text, &needs)| host.describe_for_opencl(kernel, text, needs));
            let prints = prints.kernels.contains(&id);
            let description = host.describe_kernel(kernel, opencl, prints, !prints && deferrable.contains(&id));
            host.generator.kernels.borrow_mut().insert(id, description);
        }
        host.define_entries();
        host.define_unit(print_table, prints.count());
        if !host.generator.has_errors() {
            host.optimize();
        }
        host
    }

    pub fn messages(&self) -> Vec<Diagnostic> {
        self.generator.messages.take()
    }

    pub fn finish(self, ptx: Option<&str>, stored_ir: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        let llvm = &self.generator.llvm;
        if let (Some(placeholder), Some(ptx)) = (self.ptx, ptx) {
            llvm.resolve(placeholder, self.generator.string(ptx));
        }
        if !stored_ir.is_empty() {
            let stored = llvm.constant(llvm.bytes(stored_ir), Space::Generic, 1);
            stored.set_section(Some(STORED_IR_SECTION));
            // A partial link keeps such a section, and a final link drops it.
            stored.set_metadata(llvm.context.metadata_node(&[]), llvm.context.get_kind_id("exclude"));
        }
        let output = match self.generator.options.assembly {
            true => self.machine.assembly(&llvm.module).map(String::into_bytes),
            false => self.machine.object(&llvm.module),
        };
        output.map_err(|message| self.generator.failure(&message))
    }

    /// Compiles a kernel for the host, if a target needs that, and returns the address of its `acc_abi::Kernel`.
    fn describe_kernel(
        &self,
        kernel: &Kernel,
        opencl: Option<Value<'c>>,
        prints: bool,
        is_deferrable: bool,
    ) -> Value<'c> {
        let (generator, llvm, function) = (&self.generator, &self.generator.llvm, &kernel.function);
        let flavor = match kernel.processor {
            Processor::Cores => Some(Flavor::Cores),
            Processor::Device => generator.options.targets.emulate.then_some(Flavor::Emulated),
        };
        let sizes = if is_deferrable { self.describe_sizes(kernel) } else { Vec::new() };
        let fields = fields!(acc_abi::Kernel {
            name: if kernel.processor == Processor::Device && self.ptx.is_some() {
                generator.string(&function.symbol)
            } else {
                llvm.null()
            },
            function: flavor
                .map_or(llvm.null(), |flavor| function_address(Frame::define_for_runtime(generator, kernel, flavor))),
            argument_bytes: llvm.i32(Layout::of_arguments(function).size as u32),
            shared_bytes: llvm.i32(Layout::of_shared(function).size as u32),
            cooperative: llvm.i32(kernel.is_cooperative().into()),
            accesses: llvm.i32(generator.emulated_accesses.take()),
            prints: llvm.i32(prints.into()),
            deferrable: llvm.i32(is_deferrable.into()),
            size_count: llvm.i32(sizes.len() as u32),
            sizes: generator.constant_array::<acc_abi::Size>(sizes.into_iter()),
            opencl: opencl.unwrap_or(llvm.null()),
        });
        let fields = [&generator.site_fields(&function.name, &function.span)[..], &fields].concat();
        self.writable_record("accc.kernel", size_of::<acc_abi::Kernel>(), &fields)
    }

    /// The fields of each `acc_abi::Size`.
    fn describe_sizes(&self, kernel: &Kernel) -> Vec<Vec<(usize, Value<'c>)>> {
        let (llvm, function) = (&self.generator.llvm, &kernel.function);
        let describe = |(parameter, offset): (VarId, u64)| {
            let ty = &function.variables[parameter].ty;
            let fields = fields!(acc_abi::Size { offset: llvm.i32(offset as u32), bytes: llvm.i32(ty.size() as u32) });
            is_size(ty).then(|| fields.to_vec())
        };
        Layout::of_arguments(function).offsets.into_iter().filter_map(describe).collect()
    }

    /// Returns the address of the kernel's `acc_abi::opencl::Kernel`.
    fn describe_for_opencl(&self, kernel: &Kernel, source: Value<'c>, needs: u32) -> Value<'c> {
        let (generator, llvm, function) = (&self.generator, &self.generator.llvm, &kernel.function);
        let describe = |(parameter, offset): (VarId, u64)| {
            let ty = &function.variables[parameter].ty;
            let bytes = if *ty == Type::Pointer { opencl::POINTER } else { ty.size() as u32 };
            fields!(opencl::Parameter { offset: llvm.i32(offset as u32), bytes: llvm.i32(bytes) }).to_vec()
        };
        let parameters = Layout::of_arguments(function).offsets.into_iter().map(describe);
        let fields = fields!(opencl::Kernel {
            source: source,
            build_options: generator.string(if generator.options.flush_to_zero { "-cl-denorms-are-zero" } else { "" }),
            name: generator.string(&function.symbol),
            parameters: generator.constant_array::<opencl::Parameter>(parameters),
            parameter_count: llvm.i32(function.parameters.len() as u32),
            needs: llvm.i32(needs),
        });
        generator.constant_record(size_of::<opencl::Kernel>(), &fields)
    }

    fn writable_record(&self, name: &str, size: usize, fields: &[(usize, Value<'c>)]) -> Value<'c> {
        let llvm = &self.generator.llvm;
        llvm.address(llvm.variable(name, llvm.record(size, fields), Space::Generic, 8))
    }

    fn define_entries(&self) {
        let (program, llvm) = (self.generator.program, &self.generator.llvm);
        for entry in &program.entries {
            let function = Frame::define(&self.generator, entry, Flavor::Host, None);
            // An earlier entry may have called this one.
            if let Some(declaration) = llvm.module.get_function(&entry.symbol) {
                declaration.replace_all_uses_with(function);
                declaration.as_global_value().set_name("accc.placeholder");
            }
            let is_replaceable = program.replaceable.contains(&entry.symbol);
            function.as_global_value().set_name(&entry.symbol);
            if entry.linkage == acc_ir::Linkage::Internal {
                function.set_linkage(Linkage::Internal);
                continue;
            }
            function.set_linkage(if is_replaceable { Linkage::WeakAny } else { Linkage::External });
            // Two shared libraries may be built from one source, and each must call its own entries.
            function.as_global_value().set_visibility(GlobalVisibility::Protected);
        }
    }

    fn define_unit(&self, prints: Value<'c>, print_count: usize) {
        let (generator, llvm) = (&self.generator, &self.generator.llvm);
        let pool = generator.emulated_constants.take().bytes;
        let constants = if pool.is_empty() { llvm.null() } else { generator.constant(&pool, CONSTANT_ALIGNMENT) };
        llvm.resolve(generator.emulated_pool, constants);
        let fields = fields!(Unit {
            version: llvm.i32(acc_abi::VERSION),
            targets: llvm.i32(target_bits(generator.options)),
            options: llvm.i32(option_bits(generator.options, generator.program)),
            file: generator.string(&generator.program.file),
            ptx: self.ptx.map_or(llvm.null(), |ptx| llvm.address(ptx)),
            startup: self.define_startup().map_or(llvm.null(), function_address),
            constants: constants,
            constant_bytes: llvm.i64(pool.len() as i64),
            stops: self.describe_stops(),
            stop_count: llvm.i64(generator.stops.0.len() as i64),
            prints: prints,
            print_count: llvm.i64(print_count as i64),
        });
        let unit = self.writable_record("accc.unit", size_of::<Unit>(), &fields);
        llvm.resolve(generator.unit, unit);
        let hooks = [
            self.hook(".init_array", self.procedure("accc.register", |code| Runtime(code).register(unit))),
            self.hook(".fini_array", self.procedure("accc.unregister", |code| Runtime(code).unregister(unit))),
        ];
        // Nothing calls the vector functions until the vectoriser has run.
        let is_vector = |function: &FunctionValue| function.get_name().to_bytes().starts_with(b"_ZGV");
        let vectors: Vec<_> = llvm
            .module
            .get_functions()
            .filter(is_vector)
            .map(|function| function_address(function).into_pointer_value())
            .collect();
        let lists = [("llvm.used", &hooks[..]), ("llvm.compiler.used", &vectors)];
        for (list, members) in lists.into_iter().filter(|(_, members)| !members.is_empty()) {
            let kept = llvm.pointer_type().into_pointer_type().const_array(members);
            let kept = llvm.variable(list, kept.into(), Space::Generic, 8);
            kept.set_linkage(Linkage::Appending);
            kept.set_section(Some("llvm.metadata"));
        }
    }

    fn describe_stops(&self) -> Value<'c> {
        let generator = &self.generator;
        let describe = |stop: &Stop| {
            let fields = fields!(acc_abi::Stop {
                message: generator.string(stop.message),
                status: generator.llvm.i64(stop.status.into())
            });
            [&generator.site_fields(stop.function, stop.span)[..], &fields].concat()
        };
        generator.constant_array::<acc_abi::Stop>(generator.stops.0.iter().map(describe))
    }

    fn define_startup(&self) -> Option<FunctionValue<'c>> {
        let entries = &self.generator.program.startup;
        let call_all = |code: &Code<'_, 'c>| {
            for entry in entries {
                code.call_external(entry, None, &[]);
            }
        };
        (!entries.is_empty()).then(|| self.procedure("accc.startup", call_all))
    }

    /// A function with no parameters and no result.
    fn procedure(&self, name: &str, body: impl FnOnce(&Code<'_, 'c>)) -> FunctionValue<'c> {
        let llvm = &self.generator.llvm;
        let function = llvm.module.add_function(name, llvm.function_type(None, &[]), Some(Linkage::Internal));
        let code = Code::new(llvm, function);
        body(&code);
        code.finish(None);
        self.generator.unoptimized.borrow_mut().push(function);
        function
    }

    /// Through its C interface, LLVM would use the old `.ctors` section, which not every linker runs.
    fn hook(&self, section: &str, function: FunctionValue<'c>) -> PointerValue<'c> {
        let hook = self.generator.llvm.variable("accc.hook", function_address(function), Space::Generic, 8);
        hook.set_section(Some(&format!("{section}.{CONSTRUCTOR_PRIORITY:05}")));
        hook.as_pointer_value()
    }

    /// Everything gets its variables into registers. Only kernels for the cores or for `check` get more, and the
    /// rest is marked so that the back end takes its fast paths too.
    fn optimize(&self) {
        let llvm = &self.generator.llvm;
        self.generator.seal();
        for function in llvm.module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
            UNRESERVED_BUILTINS.iter().for_each(|name| llvm.set(function, &format!("no-builtin-{name}"), ""));
        }
        let (giants, others): (Vec<_>, Vec<_>) =
            self.generator.unoptimized.take().into_iter().partition(|function| is_too_large_to_promote(*function));
        let leave_alone = |function| llvm.mark(function, &["noinline", "optnone"]);
        giants.into_iter().for_each(leave_alone);
        self.machine.optimize(&llvm.module, "function(sroa,early-cse)", false);
        others.into_iter().for_each(leave_alone);
        if self.generator.options.check {
            self.machine.optimize(&llvm.module, CHECKED_PASSES, false);
        } else if self.generator.program.kernels.iter().any(|kernel| kernel.processor == Processor::Cores) {
            self.machine.optimize(&llvm.module, "default<O3>", true);
            super::vector_quotients::widen_byte_quotients(llvm);
            spare_code_motion(llvm);
        }
    }
}

fn target_bits(options: &Options) -> u32 {
    let targets = options.targets;
    bits(&[
        (targets.nvidia, target::NVIDIA),
        (targets.opencl, target::OPENCL),
        (targets.emulate, target::EMULATE),
        (targets.multicore, target::MULTICORE),
        (targets.host, target::HOST),
    ])
}

fn has_zero_modifier(program: &Program) -> bool {
    let mut is_found = false;
    for block in program.entries.iter().flat_map(|entry| [&entry.prologue, &entry.body]) {
        walk_block(block, &mut |statement| {
            if let StatementKind::Operation(operation) = &statement.kind
                && let Operation::Data(Data { items, .. }) | Operation::RegionData(items) = &**operation
            {
                is_found |= items.iter().any(|item| item.zero);
            }
        });
    }
    is_found
}

fn option_bits(options: &Options, program: &Program) -> u32 {
    bits(&[
        (options.time, option::TIME),
        (options.warn_on_fallback, option::WARN_ON_FALLBACK),
        (options.zero_init, option::ZERO_INIT),
        (options.synchronous, option::SYNCHRONOUS),
        (options.managed, option::MANAGED),
        (options.unified, option::UNIFIED),
        (options.traps, option::TRAPS),
        (options.check, option::CHECK),
        (options.autocompare, option::AUTOCOMPARE),
        (has_zero_modifier(program), option::ZERO_MODIFIER),
    ])
}
