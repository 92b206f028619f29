//! Operations: each fills the runtime's structs on the stack and calls one entry point.

use super::Frame;
use crate::emit::abi::{bits, fields};
use crate::emit::components::describe_links;
use crate::emit::layout::Layout;
use crate::emit::llvm::Value;
use acc_abi::{self as abi, flag};
use acc_ir::*;
use std::mem::offset_of;

impl<'c> Frame<'_, 'c> {
    pub(super) fn operation(&self, operation: &Operation) {
        let (code, runtime, generator) = (&self.code, self.runtime(), self.generator);
        let types = |device: &DeviceChoice| generator.string(device.types.join(","));
        let number =
            |number: &Option<Expr>| number.as_ref().map_or(code.i64(abi::UNSPECIFIED), |number| self.index(number));
        let size = |variable: VarId| code.i64(self.function.variables[variable].ty.size() as i64);
        match operation {
            Operation::Data(data) => self.data(data),
            Operation::DataEnd => runtime.data_end(self.site()),
            Operation::UseDevice { name, host, if_present, result } => {
                let address =
                    runtime.use_device(self.site(), generator.string(name), self.value(host), code.bool(*if_present));
                self.set_variable(*result, address);
            }
            Operation::Wait(queue) => runtime.wait(self.site(), self.queue(queue)),
            Operation::Init(device) => runtime.init(self.site(), types(device), number(&device.number)),
            Operation::Shutdown(device) => runtime.shutdown(self.site(), types(device), number(&device.number)),
            Operation::Set { device, default_async } => {
                runtime.set(self.site(), types(device), number(&device.number), number(default_async))
            }
            Operation::RegionBegin { kind, offload, queue, on_device, units, block_limits: [threads, bytes] } => {
                self.region_begin(*kind, offload, queue, [*on_device, *units, *threads, *bytes])
            }
            Operation::RegionData(items) => self.with_items(items, 0, |items, count| runtime.region_data(items, count)),
            Operation::RegionEnd => runtime.region_end(),
            Operation::ReadScalar { host, result } => {
                runtime.read_scalar(self.value(host), self.variable_address(*result), size(*result))
            }
            Operation::Fetch { address, result } => {
                runtime.fetch(self.value(address), self.variable_address(*result), size(*result))
            }
            Operation::Allocate { bytes, contents, result } => {
                let contents = contents.as_ref().map_or(code.null(), |contents| self.value(contents));
                self.set_variable(*result, runtime.allocate(self.index(bytes), contents));
            }
            Operation::Scratch { bytes, result } => self.set_variable(*result, runtime.scratch(self.index(bytes))),
            Operation::Tune(tune) => self.tune(tune),
            Operation::Launch(launch) => self.launch(launch),
            Operation::Sweep(sweep) => self.sweep(sweep),
            Operation::SweepEnd => runtime.sweep_end(),
            Operation::NoteSpan { first, last, is_written } => {
                runtime.note_span(self.index(first), self.index(last), code.bool(*is_written))
            }
            Operation::SpansAreApart(result) => self.set_variable(*result, runtime.spans_are_apart()),
            Operation::Stretch(point) => runtime.stretch(self.site(), self.code.i32(stretch_point(point) as u32)),
            Operation::Warn(message) => runtime.warn(self.site(), generator.string(message)),
        }
    }

    fn index(&self, expr: &Expr) -> Value<'c> {
        self.convert(self.value(expr), &expr.ty, &Type::I64)
    }

    /// Stack memory for `count` of the runtime's `T`.
    fn array_of<T>(&self, count: usize) -> Value<'c> {
        let code = &self.code;
        if count == 0 {
            code.null()
        } else {
            code.slot(code.bytes_type((count * size_of::<T>()) as u64), align_of::<T>() as u64)
        }
    }

    fn fill<T>(&self, array: Value<'c>, index: usize, fields: &[(usize, Value<'c>)]) {
        for &(offset, value) in fields {
            self.code.store(self.code.field(array, (index * size_of::<T>() + offset) as u64), value, 4);
        }
    }

    fn set_from_field(&self, variable: VarId, record: Value<'c>, offset: usize) {
        self.set_variable(variable, self.read(&Type::I64, self.code.field(record, offset as u64), 8));
    }

    fn region_begin(&self, kind: RegionKind, offload: &Expr, queue: &Queue, results: [VarId; 4]) {
        let [on_device, units, block_threads, shared_bytes] = results;
        let placement = self.array_of::<abi::Placement>(1);
        let kind = self.code.i32(compute(kind) as u32);
        self.runtime().region_begin(self.site(), kind, self.value(offload), self.queue(queue), placement);
        for (offset, result) in fields!(abi::Placement {
            on_device: on_device,
            units: units,
            block_threads: block_threads,
            shared_bytes: shared_bytes
        }) {
            self.set_from_field(result, placement, offset);
        }
    }

    fn queue(&self, queue: &Queue) -> Value<'c> {
        let code = &self.code;
        let (wait_count, waits) = match &queue.waits {
            Waits::None if queue.asynchronous.is_none() => return code.null(),
            Waits::None => (0, &[][..]),
            Waits::All => (abi::WAIT_ALL, &[][..]),
            Waits::For(waits) => (waits.len() as i64, &waits[..]),
        };
        let (record, list) = (self.array_of::<abi::Queue>(1), self.array_of::<i64>(waits.len()));
        for (index, wait) in waits.iter().enumerate() {
            self.fill::<i64>(list, index, &[(0, self.index(wait))]);
        }
        let or = |expr: &Option<Expr>, default| expr.as_ref().map_or(code.i64(default), |expr| self.index(expr));
        let fields = fields!(abi::Queue {
            asynchronous: or(&queue.asynchronous, abi::ASYNC_SYNC),
            wait_count: code.i64(wait_count),
            waits: list,
            wait_device: or(&queue.wait_device, abi::UNSPECIFIED),
        });
        self.fill::<abi::Queue>(record, 0, &fields);
        record
    }

    /// A false condition may be all that keeps the items from following a null pointer.
    fn data(&self, data: &Data) {
        let (code, runtime) = (&self.code, self.runtime());
        let directive = code.i32(directive(data.directive) as u32);
        let flags = bits(&[(data.finalize, flag::FINALIZE), (data.if_present, flag::IF_PRESENT)]);
        let act = || {
            let queue = self.queue(&data.queue);
            self.with_items(&data.items, flags, |items, count| {
                runtime.data(self.site(), directive, code.bool(true), queue, items, count)
            });
        };
        let skip = || runtime.data(self.site(), directive, code.bool(false), code.null(), code.null(), code.i64(0));
        match &data.condition {
            Some(condition) => drop(code.either(self.value(condition), act, skip)),
            None => act(),
        }
    }

    /// Hands `call` the items and their number, then reads back their biases.
    fn with_items(&self, items: &[DataItem], flags: u32, call: impl FnOnce(Value<'c>, Value<'c>)) {
        let array = self.array_of::<abi::Item>(items.len());
        for (index, item) in items.iter().enumerate() {
            self.fill::<abi::Item>(array, index, &self.item(item, flags));
        }
        call(array, self.code.i64(items.len() as i64));
        for (index, item) in items.iter().enumerate() {
            if let Some(bias) = item.bias {
                self.set_from_field(bias, array, index * size_of::<abi::Item>() + offset_of!(abi::Item, bias));
            }
        }
    }

    fn item(&self, item: &DataItem, flags: u32) -> Vec<(usize, Value<'c>)> {
        let code = &self.code;
        let (origin, element_size, ranges, extent_flag) = match &item.extent {
            DataExtent::Section { origin, element_size, ranges } => (origin, self.index(element_size), &ranges[..], 0),
            DataExtent::Descriptor(address) => (address, code.i64(0), &[][..], flag::DESCRIPTOR),
            DataExtent::Unsized(address) => (address, code.i64(0), &[][..], flag::UNSIZED),
        };
        let bit = |bit: u32| Expr::integer(Type::U32, bit.into());
        let conditions =
            [(&item.usage.may_overreach, flag::MAY_OVERREACH), (&item.usage.is_optional, flag::IF_PRESENT)];
        let flags = conditions
            .into_iter()
            .filter_map(|(condition, flag)| Some(Expr::select(condition.clone()?, bit(flag), bit(0))))
            .fold(bit(flags | extent_flag | item_flags(item) | self.element_flag(item)), |flags, more| {
                flags.with(BinaryOp::BitOr, more)
            });
        let members = item.usage.members.clone().unwrap_or_default();
        let fields = fields!(abi::Item {
            spelling: self.generator.string(&item.spelling),
            action: code.i32(action(item.action) as u32),
            flags: self.value(&flags),
            origin: self.value(origin),
            element_size: element_size,
            rank: code.i64(ranges.len() as i64),
            ranges: self.ranges(ranges),
            holder: item.holder.as_ref().map_or(code.null(), |holder| self.value(&holder.address)),
            holder_size: code.i64(item.holder.as_ref().map_or(0, |holder| holder.size as i64)),
            record: item.record.as_ref().map_or(code.null(), |record| self.value(&record.address)),
            record_size: code.i64(item.record.as_ref().map_or(0, |record| record.size as i64)),
            used_offset: code.i64(members.start as i64),
            used_size: code.i64((members.end - members.start) as i64),
            links: item.route.as_ref().map_or(code.null(), |route| describe_links(self.generator, &route.links)),
            link_count: code.i64(item.route.as_ref().map_or(0, |route| route.links.len() as i64)),
            table: item.route.iter().flat_map(|route| &route.table).next().map_or(code.i64(0), |at| self.value(at)),
            bias: code.i64(0),
        });
        fields.to_vec()
    }

    fn element_flag(&self, item: &DataItem) -> u32 {
        match item.variable.filter(|_| !item.through_pointer).map(|variable| &self.function.variables[variable].ty) {
            Some(Type::Float(Float::F32) | Type::Complex(Float::F32)) => flag::SINGLE,
            Some(Type::Float(Float::F64) | Type::Complex(Float::F64)) => flag::DOUBLE,
            Some(Type::Integer { .. } | Type::Bool) => flag::INTEGER,
            _ => 0,
        }
    }

    fn ranges(&self, ranges: &[DataRange]) -> Value<'c> {
        let array = self.array_of::<abi::Range>(ranges.len());
        for (index, range) in ranges.iter().enumerate() {
            let fields = fields!(abi::Range {
                first: self.index(&range.first),
                count: self.index(&range.count),
                stride: self.index(&range.stride),
                indirect: self.code.i64(range.indirect.into()),
                lower: self.index(&range.lower),
            });
            self.fill::<abi::Range>(array, index, &fields);
        }
        array
    }

    fn tune(&self, Tune { kernel, family, iterations, clauses, block }: &Tune) {
        let (generator, sizes) = (self.generator, self.array_of::<i64>(block.len()));
        let [name, clauses] =
            [&generator.program.kernels[*kernel].function.symbol, clauses].map(|text| generator.string(text));
        let kernel = generator.kernels.borrow()[kernel];
        self.runtime().tune(kernel, name, self.code.i32(*family), self.index(iterations), clauses, sizes);
        for (axis, size) in block.iter().enumerate() {
            self.set_from_field(*size, sizes, axis * size_of::<i64>());
        }
    }

    fn sweep(&self, sweep: &Sweep) {
        use abi::sweep::{Sweep as Record, Template};
        let (code, record) = (&self.code, self.array_of::<Record>(1));
        let [others, unsure] = [&sweep.others, &sweep.unsure].map(|spans| self.array_of::<[i64; 2]>(spans.len()));
        let describe = |kernel| self.generator.kernels.borrow()[&kernel];
        let residual = sweep.residual;
        let fields = fields!(Record {
            from: self.value(&self.function.load(sweep.from)),
            to: self.value(&self.function.load(sweep.to)),
            radius: code.i64(sweep.radius),
            rim: code.i64(sweep.rim),
            sets_every_cell: code.i64(sweep.sets_every_cell.into()),
            plain_steps: residual.map_or(code.null(), |residual| describe(residual.plain_steps)),
            residual_steps: residual.map_or(code.null(), |residual| describe(residual.residual_steps)),
            copies: code.i64(residual.is_some_and(|residual| residual.copies).into()),
            is_symmetric: code.i64(residual.is_some_and(|residual| residual.is_symmetric).into()),
            blocks: code.i64(0),
            others: others,
            other_count: code.i64(sweep.others.len() as i64),
            unsure: unsure,
            unsure_count: code.i64(sweep.unsure.len() as i64),
            most_steps: code.i64(sweep.most_steps),
            result_bytes: code.i64(sweep.result_bytes),
            results: code.null(),
        });
        self.fill::<Record>(record, 0, &fields);
        let fill_words = |start, offset, values: &[Expr]| {
            values
                .iter()
                .enumerate()
                .for_each(|(at, value)| self.fill::<i64>(start, at, &[(offset, self.index(value))]))
        };
        fill_words(others, 0, sweep.others.as_flattened());
        fill_words(unsure, 0, sweep.unsure.as_flattened());
        for (offset, values) in
            fields!(Record { counts: &sweep.counts[..], strides: &sweep.strides[..], reach: &sweep.reach[..] })
        {
            fill_words(record, offset, values);
        }
        for (offset, launch) in fields!(Record { frame: &sweep.frame, steps: &sweep.steps }) {
            let [kernel, shape, arguments] =
                launch.as_ref().map_or([code.null(); 3], |launch| self.launch_operands(launch));
            let fields = fields!(Template { kernel: kernel, shape: shape, arguments: arguments });
            self.fill::<Template>(code.field(record, offset as u64), 0, &fields);
        }
        self.set_variable(sweep.is_held, self.runtime().sweep(record));
        for (offset, variable) in
            fields!(Record { from: sweep.from, to: sweep.to, results: sweep.results, blocks: sweep.blocks })
        {
            self.set_from_field(variable, record, offset);
        }
    }

    fn launch(&self, launch: &Launch) {
        let [kernel, shape, arguments] = self.launch_operands(launch);
        self.runtime().launch(kernel, shape, arguments, self.value(&launch.keeps_scratch));
    }

    /// The addresses of the kernel's description, its shape and its arguments.
    fn launch_operands(&self, launch: &Launch) -> [Value<'c>; 3] {
        let code = &self.code;
        let shape = self.array_of::<abi::Shape>(1);
        for (offset, sizes) in fields!(abi::Shape { grid: &launch.grid, block: &launch.block }) {
            for (axis, size) in sizes.iter().enumerate() {
                self.fill::<u32>(shape, axis, &[(offset, code.resize(self.value(size), 32, false))]);
            }
        }
        self.fill::<abi::Shape>(shape, 0, &fields!(abi::Shape { bytes: self.value(&launch.bytes) }));
        let kernel = &self.generator.program.kernels[launch.kernel].function;
        let layout = Layout::of_arguments(kernel);
        let arguments = code.slot(code.bytes_type(layout.size), 16);
        assert_eq!(launch.arguments.len(), layout.offsets.len(), "the arguments of {}", kernel.symbol);
        for (argument, &(parameter, offset)) in launch.arguments.iter().zip(&layout.offsets) {
            let (ty, address) = (&kernel.variables[parameter].ty, code.field(arguments, offset));
            let value = self.convert(self.value(argument), &argument.ty, ty);
            self.write(ty, address, value, ty.alignment().min(16));
        }
        [self.generator.kernels.borrow()[&launch.kernel], shape, arguments]
    }
}

fn item_flags(item: &DataItem) -> u32 {
    bits(&[
        (item.implicit, flag::IMPLICIT),
        (item.read_only, flag::READ_ONLY),
        (item.result, flag::RESULT),
        (item.always, flag::ALWAYS),
        (item.zero, flag::ZERO),
        (item.capture, flag::CAPTURE),
        (item.holds_numbers, flag::NUMBERS),
        (item.may_be_end, flag::MAY_BE_END),
        (item.uncertain_end, flag::UNCERTAIN_END),
        (item.usage.is_all_used, flag::ALL_USED),
        (item.usage.is_partly_written, flag::PARTLY_WRITTEN),
        (item.usage.stores_pointers, flag::STORES_POINTERS),
        (item.usage.may_expire, flag::MAY_EXPIRE),
        (item.usage.may_expire_on_stack, flag::MAY_EXPIRE_ON_STACK),
        (item.usage.has_aliased_bounds, flag::ALIASED_BOUNDS),
    ])
}

fn compute(kind: RegionKind) -> abi::Compute {
    match kind {
        RegionKind::Parallel => abi::Compute::Parallel,
        RegionKind::Kernels => abi::Compute::Kernels,
        RegionKind::Serial => abi::Compute::Serial,
    }
}

fn directive(directive: DataDirective) -> abi::Directive {
    match directive {
        DataDirective::Begin => abi::Directive::Begin,
        DataDirective::Declare => abi::Directive::Declare,
        DataDirective::DeclareStatic => abi::Directive::DeclareStatic,
        DataDirective::Undeclare => abi::Directive::Undeclare,
        DataDirective::Enter => abi::Directive::Enter,
        DataDirective::Exit => abi::Directive::Exit,
        DataDirective::Update => abi::Directive::Update,
    }
}

fn action(action: DataAction) -> abi::Action {
    match action {
        DataAction::Copy => abi::Action::Copy,
        DataAction::CopyIn => abi::Action::CopyIn,
        DataAction::CopyOut => abi::Action::CopyOut,
        DataAction::Create => abi::Action::Create,
        DataAction::Present => abi::Action::Present,
        DataAction::NoCreate => abi::Action::NoCreate,
        DataAction::Delete => abi::Action::Delete,
        DataAction::Attach => abi::Action::Attach,
        DataAction::Detach => abi::Action::Detach,
        DataAction::UpdateDevice => abi::Action::UpdateDevice,
        DataAction::UpdateSelf => abi::Action::UpdateSelf,
    }
}

fn stretch_point(point: &StretchPoint) -> abi::StretchPoint {
    match point {
        StretchPoint::Begin { .. } => abi::StretchPoint::Begin,
        StretchPoint::Pause(_) => abi::StretchPoint::Pause,
        StretchPoint::Resume => abi::StretchPoint::Resume,
        StretchPoint::End => abi::StretchPoint::End,
    }
}
