//! Turns each print statement into plain statements that make a record, as `acc_abi::output` describes. So no back
//! end knows of output, and every target prints what the host's own library would.

use super::abi::fields;
use super::generator::Generator;
use super::llvm::{Value, function_address};
use crate::Options;
use crate::builder::{Arithmetic, Builder, Code};
use acc_abi::ENTRY_PREFIX;
use acc_abi::gpu::MAX_BLOCK_THREADS;
use acc_abi::output::{self as abi, ALIGNMENT, Class, Header, NO_TEXT, TEXT_PADDING, Tally};
use acc_ir::{BinaryOp::*, *};
use std::collections::BTreeSet;
use std::mem::{self, offset_of};

/// The symbol of the array that `Unit::prints` points to.
const TABLE: &str = "accc.prints";
/// The parameters that stand for an `acc_abi::output::Arguments`.
const PARAMETERS: [(&str, Type); 3] =
    [(".output", Type::Pointer), (".output_capacity", Type::U32), (".first_print", Type::U32)];
/// NVIDIA's assembler takes a tenth of a second over each statement's atomic additions. From this many statements on,
/// they are made once, in a routine.
const MANY_PRINTS: usize = 16;
pub const RESERVE: &str = "accc_reserve_output";

#[derive(Default)]
pub struct Prints {
    statements: Vec<Description>,
    /// The device kernels that take the buffer.
    pub kernels: BTreeSet<KernelId>,
    /// The device routines that do: all or none.
    routines: BTreeSet<String>,
    has_long_messages: bool,
    /// Whether the device's statements call `RESERVE`.
    reserves_by_call: bool,
}

struct Description {
    function: String,
    span: Span,
    message: Message,
    fields: Vec<Field>,
    text_offset: u64,
}

struct Field {
    class: Class,
    ty: Type,
    offset: u64,
    constant: Option<Vec<u8>>,
}

fn has_statement(function: &Function, mut test: impl FnMut(&StatementKind) -> bool) -> bool {
    any_statement(&function.body, &mut |statement| test(&statement.kind))
}

fn prints(function: &Function) -> bool {
    has_statement(function, |kind| matches!(kind, StatementKind::Print { .. }))
}

/// Devices get their own copies of the routines first, since they print in another way.
pub fn expand(program: &mut Program, options: &Options) -> Prints {
    program.device_routines = program.routines.clone();
    let continues = |kind: &StatementKind| matches!(kind, StatementKind::Print { message, .. } if message.continues);
    let has_long_messages = program.device_functions().any(|function| has_statement(function, continues));
    let mut count = 0;
    for function in program.device_functions() {
        walk_block(&function.body, &mut |statement| {
            count += usize::from(matches!(statement.kind, StatementKind::Print { .. }))
        });
    }
    // OpenCL's kernels call no routines.
    let reserves_by_call = count >= MANY_PRINTS && !options.targets.opencl;
    let mut all = Prints { has_long_messages, reserves_by_call, ..Prints::default() };
    if program.device_routines.iter().any(prints) {
        all.routines = program.device_routines.iter().map(|routine| routine.symbol.clone()).collect();
        program.device_routines.iter_mut().for_each(|routine| all.expand_in(routine, Processor::Device));
    }
    for (id, Kernel { function, processor, .. }) in program.kernels.iter_mut_enumerated() {
        let calls = |kind: &_| matches!(kind, StatementKind::Call { symbol, .. } if all.routines.contains(symbol));
        if prints(function) || has_statement(function, calls) {
            all.kernels.extend((*processor == Processor::Device).then_some(id));
            all.expand_in(function, *processor);
        }
    }
    for function in program.routines.iter_mut().chain(&mut program.entries).filter(|function| prints(function)) {
        all.expand_in(function, Processor::Cores);
    }
    program.entries.iter_mut().for_each(|entry| all.leave_room_in_launches(entry));
    if reserves_by_call {
        let span = program.device_functions().next().expect("one of them prints").span.clone();
        program.device_routines.insert(0, all.reserving_routine(&span));
    }
    all
}

fn add_parameters(function: &mut Function, parameters: [(&str, Type); 3]) -> [Expr; 3] {
    parameters.map(|(name, ty)| {
        let parameter = function.add_local(name, ty);
        function.parameters.push(parameter);
        function.load(parameter)
    })
}

impl Prints {
    fn expand_in(&mut self, function: &mut Function, processor: Processor) {
        let buffer = (processor == Processor::Device).then(|| add_parameters(function, PARAMETERS));
        let (body, span) = (mem::take(&mut function.body), function.span.clone());
        let mut recorder = Recorder { code: Code::new(mem::take(function), &span), prints: self, buffer };
        let body = recorder.block(body);
        *function = Function { body, ..recorder.code.function };
    }

    /// It takes the buffer, its capacity and a record's bytes, and returns the record's address, or null if there is no room.
    fn reserving_routine(&mut self, span: &Span) -> Function {
        let (symbol, result) = (RESERVE.to_owned(), Some(Type::Pointer));
        let mut function = Function {
            name: symbol.clone(),
            symbol,
            result,
            span: span.clone(),
            linkage: Linkage::Internal,
            ..Function::default()
        };
        let [buffer, capacity, bytes] =
            add_parameters(&mut function, [PARAMETERS[0].clone(), PARAMETERS[1].clone(), (".record_bytes", Type::I64)]);
        let mut recorder = Recorder { code: Code::new(function, span), prints: self, buffer: None };
        recorder.reserve(buffer, capacity, bytes, |this, record| this.push(StatementKind::Return(Some(record))));
        recorder.push(StatementKind::Return(Some(Expr::null())));
        Function { body: recorder.code.block, ..recorder.code.function }
    }

    fn leave_room_in_launches(&self, entry: &mut Function) {
        walk_block_mut(&mut entry.body, &mut |statement| {
            if let StatementKind::Operation(operation) = &mut statement.kind
                && let Operation::Launch(launch) = &mut **operation
                && self.kernels.contains(&launch.kernel)
            {
                launch.arguments.extend(PARAMETERS.map(|(_, ty)| Expr::integer(ty, 0)));
            }
        });
    }

    pub fn count(&self) -> usize {
        self.statements.len()
    }

    /// Defines the array of `acc_abi::output::Print`, and returns its address.
    pub fn define_table<'c>(&self, generator: &Generator<'c>) -> Value<'c> {
        let table =
            generator.constant_array::<abi::Print>(self.statements.iter().map(|print| print.describe(generator)));
        table.set_name(TABLE);
        table
    }
}

impl Description {
    fn describe<'c>(&self, generator: &Generator<'c>) -> Vec<(usize, Value<'c>)> {
        let llvm = &generator.llvm;
        let printer_type = llvm.function_type(None, &[llvm.pointer_type(), llvm.integer_type(64)]);
        let fields = fields!(abi::Print {
            printer: function_address(llvm.function(&self.message.printer, printer_type)),
            fields: generator.constant_array::<abi::Field>(self.fields.iter().map(|field| field.describe(generator))),
            field_count: llvm.i32(self.fields.len() as u32),
            text_offset: llvm.i32(self.text_offset as u32),
            continues: llvm.i32(self.message.continues.into()),
        });
        [&generator.site_fields(&self.function, &self.span)[..], &fields].concat()
    }

    /// Makes room in the record for a value of this type, and returns its offset.
    fn add_field(&mut self, class: Class, ty: &Type) -> u64 {
        let offset = self.text_offset.next_multiple_of(ty.alignment());
        self.text_offset = offset + ty.size();
        self.fields.push(Field { class, ty: ty.clone(), offset, constant: None });
        offset
    }
}

impl Field {
    fn describe<'c>(&self, generator: &Generator<'c>) -> Vec<(usize, Value<'c>)> {
        let llvm = &generator.llvm;
        let (kind, bytes) = match &self.ty {
            _ if self.class == Class::Text => (1, self.constant.as_ref().map_or(0, Vec::len) as u64),
            ty @ (Type::Float(Float::F80) | Type::Complex(Float::F80)) => (10, ty.size()),
            ty => (ty.alignment(), ty.size()),
        };
        let fields = fields!(abi::Field {
            item.class: llvm.i32(self.class as u32),
            item.kind: llvm.i32(kind as u32),
            item.bytes: llvm.i64(bytes as i64),
            item.address: self.constant.as_ref().map_or(llvm.null(), |text| generator.string(text)),
            offset: llvm.i64(self.offset as i64),
        });
        fields.to_vec()
    }
}

/// What goes into a record, evaluated.
#[derive(Default)]
struct Contents {
    /// With their offsets.
    values: Vec<(u64, Expr)>,
    /// The address and the length of each.
    texts: Vec<(Expr, Expr)>,
}

struct Recorder<'a> {
    code: Code,
    prints: &'a mut Prints,
    /// On a device, the values of `PARAMETERS`.
    buffer: Option<[Expr; 3]>,
}

impl Builder for Recorder<'_> {
    fn code(&mut self) -> &mut Code {
        &mut self.code
    }
}

fn member(record: &Expr, name: &str, offset: usize, ty: Type) -> Place {
    record.clone().target(Type::U8, Aliasing::Any).member(name, offset as u64, ty)
}

/// `alignment` is a power of two.
fn align(bytes: Expr, alignment: i64) -> Expr {
    (bytes + (alignment - 1)).apply(BitAnd, -alignment)
}

fn padded(length: &Expr) -> Expr {
    align(length.clone() + TEXT_PADDING, TEXT_PADDING)
}

/// The text that a literal stands for.
fn constant_text(item: Printed, address: &Expr, count: &Expr) -> Option<Vec<u8>> {
    let ExprKind::String(bytes) = &address.kind else { return None };
    match item {
        Printed::Characters => bytes.get(..count.as_integer()?.max(0) as usize).map(<[u8]>::to_vec),
        _ => (item == Printed::Terminated { width: 1 }).then(|| bytes.clone()),
    }
}

impl Recorder<'_> {
    fn block(&mut self, block: Block) -> Block {
        self.nested(|this| block.into_iter().for_each(|statement| this.statement(statement)))
    }

    fn statement(&mut self, mut statement: Statement) {
        match &mut statement.kind {
            StatementKind::Print { message, arguments } => {
                self.code.span = statement.span;
                return self.print(message, arguments);
            }
            StatementKind::Call { symbol, arguments, .. } if self.prints.routines.contains(symbol) => {
                arguments.extend(self.buffer.iter().flatten().cloned());
            }
            _ => statement.blocks_mut().into_iter().for_each(|inner| *inner = self.block(mem::take(inner))),
        }
        self.append([statement]);
    }

    fn print(&mut self, message: &Message, arguments: &[Expr]) {
        let (description, contents) = self.evaluate(message, arguments);
        let (index, text_offset) = (self.prints.count() as i64, Expr::index(description.text_offset as i64));
        self.prints.statements.push(description);
        let end = contents.texts.iter().fold(text_offset.clone(), |end, (_, length)| end + padded(length));
        let bytes = self.value(".record_bytes", align(end, ALIGNMENT));
        let fill = |this: &mut Self, record: &Expr| this.fill(record, &contents, text_offset);
        match self.buffer.clone() {
            Some(buffer) => self.append_to_buffer(buffer, index, bytes, fill),
            None => self.hand_over(index, bytes, fill),
        }
    }

    fn evaluate(&mut self, message: &Message, mut arguments: &[Expr]) -> (Description, Contents) {
        let (function, span) = (self.code.function.name.clone(), self.code.span.clone());
        let text_offset = size_of::<Header>() as u64;
        let mut print = Description { function, span, message: message.clone(), fields: Vec::new(), text_offset };
        let mut contents = Contents::default();
        for &item in &message.items {
            let (class, value) = match arguments.split_off(..item.argument_count()).expect("each item has arguments") {
                [address, count] if let constant @ Some(_) = constant_text(item, address, count) => {
                    print.fields.push(Field { class: Class::Text, ty: Type::U8, offset: 0, constant });
                    continue;
                }
                [address, count] => {
                    let address = self.value(".text", address.clone());
                    let length = self.text_length(item, &address, count.clone());
                    contents.texts.push((address, length.clone()));
                    (Class::Text, length)
                }
                [value] if item == Printed::Logical => (Class::Logical, value.clone()),
                [value @ Expr { ty: Type::Float(_), .. }] => (Class::Real, value.clone()),
                [value @ Expr { ty: Type::Complex(_), .. }] => (Class::Complex, value.clone()),
                value => (Class::Integer, value[0].clone()),
            };
            contents.values.push((print.add_field(class, &value.ty), value));
        }
        print.text_offset = print.text_offset.next_multiple_of(TEXT_PADDING as u64);
        (print, contents)
    }

    /// In bytes.
    fn text_length(&mut self, item: Printed, address: &Expr, count: Expr) -> Expr {
        let Printed::Terminated { width } = item else { return self.value(".length", count.at_least(0)) };
        let (limit, variable) = (self.value(".limit", count.convert(Type::U64)), self.local(".length", Type::I64));
        let length = self.get(variable);
        let character = address.clone().target(Type::Integer { bits: 8 * width, signed: false }, Aliasing::Any);
        let goes_on = length.clone().convert(Type::U64).below(limit);
        let goes_on = goes_on.and(character.element(length.clone()).load().differs(0));
        self.set(variable, Expr::index(NO_TEXT));
        self.when(address.clone().differs(0), |this| {
            this.set(variable, Expr::index(0));
            this.repeat_while(goes_on, |this| this.set(variable, length.clone() + 1));
            this.set(variable, length.clone() * i64::from(width));
        });
        length
    }

    fn fill(&mut self, record: &Expr, contents: &Contents, mut offset: Expr) {
        for (offset, value) in &contents.values {
            self.assign(member(record, "", *offset as usize, value.ty.clone()), value.clone());
        }
        let byte = |address: &Expr, index| address.clone().target(Type::U8, Aliasing::Any).element(index);
        for (address, length) in &contents.texts {
            let start = self.value(".start", offset);
            self.repeat(length.clone(), |this, index| {
                this.assign(byte(record, start.clone() + index.clone()), byte(address, index).load())
            });
            offset = start + padded(length);
        }
    }

    fn hand_over(&mut self, index: i64, bytes: Expr, fill: impl FnOnce(&mut Self, &Expr)) {
        let call = |name, argument, result| StatementKind::Call {
            symbol: format!("{ENTRY_PREFIX}{name}"),
            arguments: vec![argument],
            result,
        };
        let record = self.local(".record", Type::Pointer);
        let record = self.function().place(record);
        self.push(call("begin_print", bytes, Some(record.clone())));
        fill(self, &record.load());
        let table = Expr::new(Type::Pointer, ExprKind::Symbol(TABLE.into()));
        self.push(call("end_print", table.offset(Expr::index(index * size_of::<abi::Print>() as i64)), None));
    }

    fn append_to_buffer(&mut self, buffer: [Expr; 3], index: i64, bytes: Expr, fill: impl FnOnce(&mut Self, &Expr)) {
        let [buffer, capacity, first_number] = buffer;
        let write = |this: &mut Self, record: Expr| {
            this.assign(member(&record, "bytes", offset_of!(Header, bytes), Type::U32), bytes.clone());
            if this.prints.has_long_messages {
                this.assign(member(&record, "thread", offset_of!(Header, thread), Type::U64), thread_number());
            }
            fill(this, &record);
            this.atomic(member(&record, "number", offset_of!(Header, number), Type::U32), |_| first_number + index);
        };
        if !self.prints.reserves_by_call {
            return self.reserve(buffer, capacity, bytes.clone(), write);
        }
        let record = self.local(".record", Type::Pointer);
        let (arguments, result) = (vec![buffer, capacity, bytes.clone()], Some(self.function().place(record)));
        self.push(StatementKind::Call { symbol: RESERVE.to_owned(), arguments, result });
        let record = self.get(record);
        self.when(record.clone().differs(0), |this| write(this, record));
    }

    /// Takes room for a record, and gives its address to `write` if there is any.
    fn reserve(&mut self, buffer: Expr, capacity: Expr, bytes: Expr, write: impl FnOnce(&mut Self, Expr)) {
        let used = member(&buffer, "used", offset_of!(Tally, used), Type::U32);
        let asked = bytes.clone().at_most(capacity.clone().convert(Type::I64)).convert(Type::U32);
        let start = self.atomic(used.clone(), |old| old + asked).convert(Type::I64);
        let write = |this: &mut Self| {
            let record = this.value(".record", buffer.clone().offset(start.clone() + size_of::<Tally>() as i64));
            write(this, record);
        };
        let give_up = |this: &mut Self| {
            // This keeps the count from wrapping round.
            this.atomic(used, |_| capacity.clone());
            this.atomic(member(&buffer, "lost", offset_of!(Tally, lost), Type::U32), |old| old + 1);
        };
        self.either((start.clone() + bytes.clone()).above(capacity.clone().convert(Type::I64)), give_up, write);
    }

    /// Returns the old value.
    fn atomic(&mut self, target: Place, update: impl FnOnce(Expr) -> Expr) -> Expr {
        let old = self.local(".old", target.ty.clone());
        let value = self.get(old);
        self.push(StatementKind::Atomic { target, old, update: Some(update(value.clone())) });
        value
    }
}

/// The first thread of every launch has the same number, so that it can continue a message of an earlier one.
fn thread_number() -> Expr {
    let read = |geometry| Expr::new(Type::I32, ExprKind::Geometry(geometry)).convert(Type::U64);
    let rank = |position: fn(u8) -> Geometry, size: fn(u8) -> Geometry| {
        (0..3).rev().fold(Expr::integer(Type::U64, 0), |rank, axis| rank * read(size(axis)) + read(position(axis)))
    };
    rank(Geometry::Block, Geometry::GridSize) * MAX_BLOCK_THREADS + rank(Geometry::Thread, Geometry::BlockSize)
}
