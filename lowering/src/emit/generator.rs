//! What the functions of one LLVM module share: constants, source sites, routines and messages.

use super::abi::fields;
use super::frame::{Flavor, Frame};
use super::library::Helper;
use super::llvm::{Detail, Lines, Llvm, Machine, Space, Value};
use super::stops::Stops;
use crate::Options;
use acc_abi::{Access, Kernel, Site, Stop};
use acc_ir::{Function, KernelId, Program, Span};
use acc_source::Diagnostic;
use inkwell::context::Context;
use inkwell::values::{FunctionValue, GlobalValue};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::mem::offset_of;

pub struct Generator<'c> {
    /// First, because it must be dropped before the module.
    pub lines: Option<Lines>,
    pub llvm: Llvm<'c>,
    pub program: &'c Program,
    pub options: &'c Options,
    pub stops: Stops<'c>,
    pub messages: RefCell<Vec<Diagnostic>>,
    /// Functions that are not worth the time that optimising takes.
    pub unoptimized: RefCell<Vec<FunctionValue<'c>>>,
    /// The first use of libdevice, and the function's name.
    pub libdevice_use: OnceCell<(Span, String)>,
    pub kernels: RefCell<HashMap<KernelId, Value<'c>>>,
    pub emulated_constants: RefCell<ConstantPool>,
    /// How many accesses the emulated kernel that is being defined has so far.
    pub emulated_accesses: Cell<u32>,
    /// Placeholders for the `acc_abi::Unit` and for its pool of constants.
    pub unit: GlobalValue<'c>,
    pub emulated_pool: GlobalValue<'c>,
    /// The name and the features of the processor that kernels for the host's cores may use.
    pub processor: (String, String),
    space: Space,
    constants: RefCell<HashMap<Vec<u8>, GlobalValue<'c>>>,
    sites: RefCell<HashMap<(String, Span), Value<'c>>>,
}

/// The constants of emulated kernels, in one run so that the emulator can tell them from the host's memory.
#[derive(Default)]
pub struct ConstantPool {
    pub bytes: Vec<u8>,
    offsets: HashMap<Vec<u8>, u64>,
}

pub const CONSTANT_ALIGNMENT: u32 = 16;

impl ConstantPool {
    pub fn offset(&mut self, constant: &[u8]) -> u64 {
        *self.offsets.entry(constant.to_vec()).or_insert_with(|| {
            let offset = self.bytes.len().next_multiple_of(CONSTANT_ALIGNMENT as usize);
            self.bytes.resize(offset, 0);
            self.bytes.extend(constant);
            offset as u64
        })
    }
}

impl<'c> Generator<'c> {
    /// `space` is where the module's constants go.
    pub fn new(
        context: &'c Context,
        machine: &Machine,
        program: &'c Program,
        options: &'c Options,
        space: Space,
    ) -> Self {
        let llvm = Llvm::new(context, &program.file, machine);
        let (has_lines, detail) = if space == Space::Global {
            (options.line_info, Detail::Directives)
        } else {
            (options.debug, Detail::Dwarf)
        };
        Generator {
            lines: has_lines.then(|| Lines::new(&llvm, &program.file, program.language, detail)),
            program,
            options,
            stops: Stops::of(program),
            messages: RefCell::default(),
            unoptimized: RefCell::default(),
            libdevice_use: OnceCell::new(),
            kernels: RefCell::default(),
            emulated_constants: RefCell::default(),
            emulated_accesses: Cell::new(0),
            unit: llvm.placeholder(),
            emulated_pool: llvm.placeholder(),
            processor: options.processor.clone().map_or_else(Machine::native_processor, |name| (name, String::new())),
            space,
            constants: RefCell::default(),
            sites: RefCell::default(),
            llvm,
        }
    }

    pub fn report(&self, message: Diagnostic) {
        self.messages.borrow_mut().push(message);
    }

    pub fn has_errors(&self) -> bool {
        self.messages.borrow().iter().any(|message| message.severity == acc_source::Severity::Error)
    }

    /// For a failure that LLVM does not attribute to a line.
    pub fn failure(&self, message: &str) -> Diagnostic {
        Diagnostic::error(&Span::new(self.program.file.as_str(), 1, 0), format!("cannot generate code: {message}"))
    }

    /// Call this once every function is defined.
    pub fn seal(&self) {
        if let Some(lines) = &self.lines {
            lines.finish();
        }
        if let Err(message) = self.llvm.module.verify() {
            panic!("invalid LLVM code for {}: {}", self.program.file, message.to_string());
        }
    }

    /// The address of these read-only bytes.
    pub fn constant(&self, bytes: &[u8], alignment: u32) -> Value<'c> {
        let new = || self.llvm.constant(self.llvm.bytes(bytes), self.space, alignment);
        let global = *self.constants.borrow_mut().entry(bytes.to_vec()).or_insert_with(new);
        global.set_alignment(global.get_alignment().max(alignment));
        self.llvm.address(global)
    }

    pub fn string(&self, text: impl AsRef<[u8]>) -> Value<'c> {
        self.constant(&[text.as_ref(), &[0]].concat(), 1)
    }

    /// The fields of a `Site`, which starts each of the runtime's structs that has one.
    pub fn site_fields(&self, function: &str, span: &Span) -> [(usize, Value<'c>); 4] {
        const { assert!(offset_of!(Kernel, site) + offset_of!(Access, site) + offset_of!(Stop, site) == 0) };
        fields!(Site {
            unit: self.llvm.address(self.unit),
            file: self.string(&*span.file),
            function: self.string(function),
            line: self.llvm.i32(span.line),
        })
    }

    pub fn site(&self, function: &str, span: &Span) -> Value<'c> {
        let new = || self.constant_record(size_of::<Site>(), &self.site_fields(function, span));
        *self.sites.borrow_mut().entry((function.to_owned(), Span { column: 0, ..span.clone() })).or_insert_with(new)
    }

    /// Its address is its own, so that the runtime can use that as a key.
    pub fn constant_record(&self, size: usize, fields: &[(usize, Value<'c>)]) -> Value<'c> {
        let global = self.llvm.constant(self.llvm.record(size, fields), self.space, 8);
        global.set_unnamed_addr(false);
        self.llvm.address(global)
    }

    /// An array of the runtime's `T`, from the fields of each.
    pub fn constant_array<T>(&self, items: impl ExactSizeIterator<Item = Vec<(usize, Value<'c>)>>) -> Value<'c> {
        let size = items.len() * size_of::<T>();
        let place = |(index, fields): (usize, Vec<_>)| {
            fields.into_iter().map(move |(offset, value)| (index * size_of::<T>() + offset, value))
        };
        self.constant_record(size, &items.enumerate().flat_map(place).collect::<Vec<_>>())
    }

    /// The routine of this symbol, compiled on its first use.
    pub fn routine(&self, symbol: &str, flavor: Flavor) -> Option<(&'c Function, FunctionValue<'c>)> {
        let routines = if flavor.is_device() { &self.program.device_routines } else { &self.program.routines };
        let routine = routines.iter().find(|routine| routine.symbol == symbol)?;
        let compiled = self.llvm.module.get_function(&flavor.symbol(symbol));
        let function = compiled.unwrap_or_else(|| Frame::define(self, routine, flavor, None));
        if symbol == super::output::RESERVE {
            self.llvm.mark(function, &["noinline"]);
        }
        Some((routine, function))
    }

    pub fn helper(&self, helper: &Helper, flavor: Flavor, span: &Span) -> FunctionValue<'c> {
        let compiled = self.llvm.module.get_function(&flavor.symbol(&helper.symbol()));
        compiled.unwrap_or_else(|| {
            let function = Frame::define(self, &helper.function(span), flavor, None);
            if helper.is_short() && !flavor.is_unoptimized(self.options) {
                self.llvm.mark(function, &["alwaysinline"]);
            } else if matches!(helper, Helper::Soft(_)) {
                self.llvm.mark(function, &["noinline"]);
            }
            function
        })
    }
}
