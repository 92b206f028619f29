//! Translates one function of our IR to LLVM's.
//!
//! Every variable lives in memory, in the host's format, and LLVM promotes it. A value of record type is the
//! address of its bytes, and a complex value is a pair.

mod atomic;
mod collective;
mod convert;
mod debug;
mod emulated;
mod expression;
mod host_address;
mod interleaving;
mod inverse_root;
mod loops;
mod math;
mod matrices;
mod operation;
mod place;
mod quotient;
mod rounding;
mod stack;
mod statement;
mod vector_math;

pub use math::HAS_FAST_FORM;

use super::abi::Runtime;
use super::generator::Generator;
use super::layout::Layout;
use super::llvm::{Code, Metadata, Scope, Value, ValueType};
use super::origins::Origins;
use crate::Options;
use acc_ir::*;
use acc_source::Diagnostic;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::module::Linkage;
use inkwell::types::AnyType;
use inkwell::values::FunctionValue;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// What a function is compiled as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    /// An entry.
    Host,
    Cores,
    Emulated,
    Gpu,
}

impl Flavor {
    pub fn executor(self) -> acc_ir::Executor {
        match self {
            Flavor::Host | Flavor::Cores => acc_ir::Executor::Host,
            Flavor::Emulated => acc_ir::Executor::Emulator,
            Flavor::Gpu => acc_ir::Executor::Nvidia,
        }
    }

    /// The private name of this flavor's copy of a function.
    pub fn symbol(self, symbol: &str) -> String {
        let suffix = match self {
            Flavor::Host => "host",
            Flavor::Cores => "cores",
            Flavor::Emulated => "emulated",
            Flavor::Gpu => "gpu",
        };
        format!("{symbol}.{suffix}")
    }

    pub fn is_unoptimized(self, options: &Options) -> bool {
        match self {
            Flavor::Host => true,
            // A checked program runs on the emulator, and on the cores only where an `if` clause says so.
            Flavor::Emulated => !options.check || options.optimization < 2,
            Flavor::Cores => options.check || options.debug && options.optimization == 0,
            Flavor::Gpu => false,
        }
    }

    /// An emulated kernel is told nothing of its pointers, so that a wrong program does what its text says.
    fn trusts_pointers(self, options: &Options) -> bool {
        self != Flavor::Emulated && !self.is_unoptimized(options)
    }

    pub fn is_device(self) -> bool {
        matches!(self, Flavor::Emulated | Flavor::Gpu)
    }

    fn value_type<'c>(self, generator: &Generator<'c>, ty: &Type) -> ValueType<'c> {
        let llvm = &generator.llvm;
        let real = |float: &Float| match float {
            _ if self.is_device() && float.is_wide() => {
                llvm.context.struct_type(&[llvm.integer_type(64); 2], false).into()
            }
            Float::F32 => llvm.context.f32_type().into(),
            Float::F64 => llvm.context.f64_type().into(),
            Float::F80 => llvm.context.x86_f80_type().into(),
            Float::F128 => llvm.context.f128_type().into(),
        };
        match ty {
            Type::Bool => llvm.integer_type(1),
            Type::Integer { bits, .. } => llvm.integer_type((*bits).into()),
            Type::Float(float) => real(float),
            Type::Complex(float) => llvm.context.struct_type(&[real(float); 2], false).into(),
            Type::Pointer | Type::Record(_) => llvm.pointer_type(),
        }
    }
}

pub struct Frame<'g, 'c> {
    generator: &'g Generator<'c>,
    code: Code<'g, 'c>,
    function: &'g Function,
    flavor: Flavor,
    is_kernel: bool,
    origins: Origins,
    shared: Layout,
    declared: BTreeSet<VarId>,
    scope: RefCell<Option<Scope>>,
    /// See `debug`.
    accesses: OnceCell<debug::Accesses>,
    /// The old values of atomic statements that the function goes on to use.
    captured: OnceCell<BTreeSet<VarId>>,
    /// Where every return goes, with its result in `result`.
    exit: BasicBlock<'c>,
    result: OnceCell<Value<'c>>,
    span: RefCell<Span>,
    storage: RefCell<HashMap<VarId, Value<'c>>>,
    /// The slots that hold the addresses of arrays on the heap.
    heap: RefCell<BTreeMap<VarId, Value<'c>>>,
    labels: RefCell<HashMap<Label, BasicBlock<'c>>>,
    /// The accesses that the innermost parallel loop's iterations do not share.
    loop_group: Cell<Option<Metadata<'c>>>,
    /// The group of the access that is being emitted.
    access_group: Cell<Option<Metadata<'c>>>,
    /// Whether the access that is being made is volatile.
    is_volatile: Cell<bool>,
    /// The reduction variables of the parallel loops that we are in.
    reductions: RefCell<Vec<VarId>>,
    /// The indices of the loops that will be unrolled.
    unrolled: RefCell<BTreeSet<VarId>>,
    /// The pointers to what atomic statements update under a lock.
    locked: BTreeSet<VarId>,
    has_many_library_calls: OnceCell<bool>,
    /// See `rounding`.
    observed: OnceCell<BTreeSet<VarId>>,
}

impl<'g, 'c> Frame<'g, 'c> {
    /// Compiles `function` with internal linkage. After its own parameters, a kernel on the host takes its
    /// `acc_abi::Thread`, and a routine that returns a record takes the place for it.
    pub fn define(
        generator: &'g Generator<'c>,
        function: &'g Function,
        flavor: Flavor,
        kernel: Option<&Kernel>,
    ) -> FunctionValue<'c> {
        let _working = acc_source::WorkingOn::new(&function.span);
        let frame = Frame::new(generator, function, flavor, kernel.is_some());
        frame.set_attributes();
        if let Some(kernel) = kernel.filter(|_| flavor.trusts_pointers(generator.options)) {
            frame.mark_unaliased(kernel);
        }
        frame.locate(&function.span);
        for (index, &parameter) in function.parameters.iter().enumerate() {
            frame.receive(index, parameter);
        }
        function.parameters.iter().for_each(|parameter| frame.show_variable(*parameter));
        frame.block(&function.prologue);
        frame.block(&function.body);
        frame.leave();
        frame.code.function
    }

    /// Compiles a kernel as an `acc_abi::KernelFunction`, which unpacks the arguments and calls the kernel proper.
    /// Only as parameters can pointers be declared not to overlap.
    pub fn define_for_runtime(generator: &'g Generator<'c>, kernel: &'g Kernel, flavor: Flavor) -> FunctionValue<'c> {
        let proper = Frame::define(generator, &kernel.function, flavor, Some(kernel));
        let is_optimized = !flavor.is_unoptimized(generator.options);
        let is_inlined = flavor == Flavor::Emulated && is_optimized;
        generator.llvm.mark(proper, &[if is_inlined { "alwaysinline" } else { "noinline" }]);
        let mut outer = Function {
            symbol: format!("{}.start", kernel.function.symbol),
            name: kernel.function.name.clone(),
            span: kernel.function.span.clone(),
            ..Function::default()
        };
        outer.parameters = vec![outer.add_local("arguments", Type::Pointer)];
        let frame = Frame::new(generator, &outer, flavor, true);
        frame.set_attributes();
        frame.locate(&outer.span);
        let unpack = |&(parameter, offset): &(VarId, u64)| {
            let ty = &kernel.function.variables[parameter].ty;
            frame.read(ty, frame.code.field(frame.code.parameter(0), offset), ty.alignment().min(8))
        };
        let mut arguments: Vec<_> = Layout::of_arguments(&kernel.function).offsets.iter().map(unpack).collect();
        arguments.push(frame.extra_parameter());
        let run = || _ = frame.code.call(proper, &arguments);
        if flavor == Flavor::Emulated && !kernel.is_cooperative() {
            frame.for_each_thread(run)
        } else {
            run()
        }
        frame.leave();
        if is_optimized && !is_inlined {
            generator.unoptimized.borrow_mut().push(frame.code.function);
        }
        frame.code.function
    }

    fn new(generator: &'g Generator<'c>, function: &'g Function, flavor: Flavor, is_kernel: bool) -> Self {
        let mut code = Code::new(&generator.llvm, declare(generator, function, flavor, is_kernel));
        code.trapping = flavor == Flavor::Cores && generator.options.traps;
        code.atomic_scope = (flavor == Flavor::Gpu).then_some("device");
        let has_origins = is_kernel && flavor.trusts_pointers(generator.options);
        Frame {
            generator,
            function,
            flavor,
            is_kernel,
            origins: if has_origins { Origins::of_function(function) } else { Origins::default() },
            shared: (is_kernel.then(|| Layout::of_shared(function)))
                .filter(|shared| flavor == Flavor::Emulated || shared.size > acc_abi::gpu::MAX_SHARED_BYTES as u64)
                .unwrap_or_default(),
            declared: &declared_variables(&function.prologue) | &declared_variables(&function.body),
            scope: (generator.lines.as_ref())
                .map(|lines| lines.describe(code.function, &function.name, &function.span))
                .into(),
            accesses: OnceCell::new(),
            captured: OnceCell::new(),
            exit: code.block(),
            result: OnceCell::new(),
            span: RefCell::default(),
            storage: RefCell::default(),
            heap: RefCell::default(),
            labels: RefCell::default(),
            loop_group: Cell::default(),
            access_group: Cell::default(),
            is_volatile: Cell::default(),
            reductions: RefCell::default(),
            unrolled: RefCell::default(),
            locked: crate::emit::atomics::locked_pointers(function),
            has_many_library_calls: OnceCell::new(),
            observed: OnceCell::new(),
            code,
        }
    }

    fn set_attributes(&self) {
        let (code, function) = (&self.code, self.code.function);
        code.mark(function, &["nounwind"]);
        if self.flavor == Flavor::Gpu {
            code.mark(function, &["convergent"]);
        } else {
            const ASYNCHRONOUS: u64 = 2;
            function.add_attribute(AttributeLoc::Function, code.attribute("uwtable", ASYNCHRONOUS));
            // A large frame must not step over the page that guards a thread's stack.
            code.set(function, "probe-stack", "inline-asm");
        }
        if self.flavor == Flavor::Cores {
            let (name, features) = &self.generator.processor;
            code.set(function, "target-cpu", name);
            code.set(function, "target-features", features);
        }
        if code.trapping {
            code.mark(function, &["strictfp"]);
        }
        if self.shows_variables() {
            // Even the first pass must leave its variables in their slots.
            code.mark(function, &["noinline", "optnone"]);
        } else if self.flavor.is_unoptimized(self.options()) {
            self.generator.unoptimized.borrow_mut().push(function);
        }
        if self.function.result == Some(Type::Bool) {
            function.add_attribute(AttributeLoc::Return, code.attribute("zeroext", 0));
        }
    }

    fn mark_unaliased(&self, kernel: &Kernel) {
        let restricted = self.origins.restricted(kernel);
        for (index, parameter) in self.function.parameters.iter().enumerate() {
            if restricted.contains(parameter) {
                self.code.function.add_attribute(AttributeLoc::Param(index as u32), self.code.attribute("noalias", 0));
            }
        }
    }

    fn receive(&self, index: usize, parameter: VarId) {
        let (code, ty) = (&self.code, &self.function.variables[parameter].ty);
        let mut value = code.parameter(index);
        if is_passed_as_bytes(ty, self.flavor, self.is_kernel) {
            let bytes = code.bytes_type(ty.size()).as_any_type_enum();
            let by_value = code.context.create_type_attribute(Attribute::get_named_enum_kind_id("byval"), bytes);
            for attribute in [by_value, code.attribute("align", ty.alignment())] {
                code.function.add_attribute(AttributeLoc::Param(index as u32), attribute);
            }
            value = self.read(ty, value, ty.alignment());
        }
        self.set_variable(parameter, value);
    }

    fn extra_parameter(&self) -> Value<'c> {
        self.code.parameter(self.function.parameters.len())
    }

    /// Where the function's result waits until its storage is freed.
    fn result_address(&self, ty: &Type) -> Value<'c> {
        *self.result.get_or_init(|| if ty.is_record() { self.extra_parameter() } else { self.temporary(ty) })
    }

    fn leave(&self) {
        self.code.fall_into(self.exit);
        self.free_heap();
        let ty = self.function.result.as_ref().filter(|ty| !ty.is_record());
        self.code.finish(ty.map(|ty| self.read(ty, self.result_address(ty), ty.alignment())));
    }

    fn locate(&self, span: &Span) {
        self.span.replace(span.clone());
        if let (Some(lines), Some(scope)) = (&self.generator.lines, &*self.scope.borrow()) {
            lines.locate(&self.code, scope, span);
        }
    }

    fn options(&self) -> &'c Options {
        self.generator.options
    }

    fn runtime(&self) -> Runtime<'_, 'g, 'c> {
        Runtime(&self.code)
    }

    /// The `acc_abi::Site` of the current statement.
    fn site(&self) -> Value<'c> {
        self.generator.site(&self.function.name, &self.span.borrow())
    }

    fn refuse(&self, message: impl Into<String>, help: &str) {
        self.generator.report(Diagnostic::error(&self.span.borrow(), message).with_help(help));
    }

    fn value_type(&self, ty: &Type) -> ValueType<'c> {
        self.flavor.value_type(self.generator, ty)
    }
}

/// Whether a GPU's kernel receives a value of this type in the host's format, and not as an LLVM value.
fn is_passed_as_bytes(ty: &Type, flavor: Flavor, is_kernel: bool) -> bool {
    is_kernel
        && flavor == Flavor::Gpu
        && matches!(ty, Type::Record(_) | Type::Complex(_) | Type::Float(Float::F80 | Float::F128))
}

fn declare<'c>(generator: &Generator<'c>, function: &Function, flavor: Flavor, is_kernel: bool) -> FunctionValue<'c> {
    let llvm = &generator.llvm;
    let parameter_type = |&parameter: &VarId| match &function.variables[parameter].ty {
        ty if is_passed_as_bytes(ty, flavor, is_kernel) => llvm.pointer_type(),
        ty => flavor.value_type(generator, ty),
    };
    let mut parameters: Vec<_> = function.parameters.iter().map(parameter_type).collect();
    let returns_record = function.result.as_ref().is_some_and(Type::is_record);
    parameters.extend((returns_record || is_kernel && flavor != Flavor::Gpu).then(|| llvm.pointer_type()));
    let result = function.result.as_ref().filter(|_| !returns_record).map(|ty| flavor.value_type(generator, ty));
    let ty = llvm.function_type(result, &parameters);
    llvm.module.add_function(&flavor.symbol(&function.symbol), ty, Some(Linkage::Internal))
}
