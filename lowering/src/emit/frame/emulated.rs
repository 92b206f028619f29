//! What only the emulator's kernels have: a check before each access, and a loop over a block's threads.

use super::{Flavor, Frame};
use crate::emit::abi::fields;
use crate::emit::layout::alignment;
use crate::emit::llvm::{Value, ValueType};
use crate::usage::base_variable;
use acc_abi::Thread;
use acc_abi::emulator::{Access, AccessKind, Cell, EmulatedThread, TURN, UNNUMBERED, Window};
use acc_ir::*;
use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode as Opcode;
use std::mem::offset_of;

/// A wider access always covers several cells.
const WIDEST_CELL: u64 = 8;

impl<'c> Frame<'_, 'c> {
    /// See `EmulatedThread`.
    pub(super) fn for_each_thread(&self, run: impl FnOnce()) {
        let (code, thread) = (&self.code, self.extra_parameter());
        let field = |offset: usize| code.field(thread, offset as u64);
        let end = self.pointer_at(thread, offset_of!(EmulatedThread, end));
        let (next, turn) = (code.slot(code.pointer_type(), 8), code.slot(code.integer_type(64), 8));
        code.store(next, self.pointer_at(thread, offset_of!(EmulatedThread, next)), 8);
        code.store(turn, self.word_at(thread, offset_of!(EmulatedThread, turn)), 8);
        code.repeat_until(|| {
            let (position, own) =
                (self.pointer_at(next, 0), code.binary(Opcode::Add, self.word_at(turn, 0), code.i64(TURN)));
            code.store(turn, own, 8);
            code.store(field(offset_of!(EmulatedThread, turn)), own, 8);
            for offset in [0, 4, 8] {
                let coordinate = code.load(code.integer_type(32), code.field(position, offset as u64), 4);
                code.store(field(offset_of!(Thread, thread) + offset), coordinate, 4);
            }
            run();
            let following = code.field(position, size_of::<[u32; 3]>() as u64);
            code.store(next, following, 8);
            code.compare(IntPredicate::EQ, following, end)
        });
    }

    /// The value for an assignment that copies a variable to its private twin, which has the same name.
    pub(super) fn copied_in(&self, twin: &Place, value: &Expr) -> Option<Value<'c>> {
        let original = value.as_load().filter(|_| self.flavor == Flavor::Emulated)?;
        let is_copy = base_variable(twin)? != base_variable(original)? && self.spell(twin) == self.spell(original);
        is_copy.then(|| self.read(&original.ty, self.access(original, AccessKind::CopyIn), alignment(original)))
    }

    pub(super) fn check_access(&self, place: &Place, kind: AccessKind, address: Value<'c>) {
        let (code, counter, bytes) = (&self.code, &self.generator.emulated_accesses, place.ty.size());
        let number = if self.is_kernel { counter.replace(counter.get() + 1) } else { UNNUMBERED };
        let ask = || self.runtime().emulate_access(self.describe_access(place, kind, number), address);
        let is_simple =
            bytes.is_power_of_two() && bytes <= WIDEST_CELL && matches!(kind, AccessKind::Read | AccessKind::Write);
        if !self.is_kernel || !is_simple || self.flavor.is_unoptimized(self.options()) {
            return ask();
        }
        let (doubt, after) = (code.block(), code.block());
        let windows = self.pointer_at(self.extra_parameter(), offset_of!(EmulatedThread, windows));
        code.annotate(windows, "invariant.load", &[]);
        let window = code.field(windows, u64::from(number) * size_of::<Window>() as u64);
        let index = self.find_in_window(window, address, bytes, doubt);
        // A window on a block's shared memory has no cells of its own.
        if place.root_variable().is_none() {
            self.stamp_cell(window, index, kind, doubt);
        }
        code.jump(after);
        code.enter(doubt);
        ask();
        code.fall_into(after);
    }

    /// Returns the element's number in the window, or goes to `doubt`.
    fn find_in_window(&self, window: Value<'c>, address: Value<'c>, bytes: u64, doubt: BasicBlock<'c>) -> Value<'c> {
        let (code, word) = (&self.code, self.code.integer_type(64));
        let start = self.word_at(window, offset_of!(Window, start));
        let offset = code.binary(Opcode::Sub, code.cast(Opcode::PtrToInt, address, word), start);
        // Rotated, an offset that is no multiple of the size is too large.
        let index = code.intrinsic("fshr", &[word], &[offset, offset, code.i64(bytes.trailing_zeros().into())]);
        self.require(code.compare(IntPredicate::ULT, index, self.word_at(window, offset_of!(Window, count))), doubt);
        index
    }

    /// Does `Cell::stamp` if `Cell::lets` holds, and else goes to `doubt`.
    fn stamp_cell(&self, window: Value<'c>, index: Value<'c>, kind: AccessKind, doubt: BasicBlock<'c>) {
        let code = &self.code;
        let index = code.binary(Opcode::And, index, self.word_at(window, offset_of!(Window, mask)));
        let cell = code.element(self.pointer_at(window, offset_of!(Window, cells)), size_of::<Cell>() as u64, index);
        let settled = self.word_at(window, offset_of!(Window, settled));
        let turn = self.word_at(self.extra_parameter(), offset_of!(EmulatedThread, turn));
        let require_ordered = |stamp| {
            let (recent, ordered) = (code.block(), code.block());
            code.branch(code.compare(IntPredicate::SLT, stamp, settled), ordered, recent);
            code.enter(recent);
            let is_own = code.compare(IntPredicate::EQ, code.binary(Opcode::And, stamp, code.i64(-TURN)), turn);
            code.branch_usually(is_own, ordered, doubt);
            code.enter(ordered);
        };
        let written = self.word_at(cell, offset_of!(Cell, write));
        require_ordered(written);
        let read = self.word_at(cell, offset_of!(Cell, read));
        let stamp = |field: usize| {
            let stamp = code.binary(Opcode::Add, turn, self.word_at(window, offset_of!(Window, site)));
            code.store(code.field(cell, field as u64), stamp, 8);
        };
        if kind == AccessKind::Read {
            self.require(code.compare(IntPredicate::SGE, written, code.i64(TURN)), doubt);
            code.when(code.compare(IntPredicate::SLT, read, settled), || stamp(offset_of!(Cell, read)));
        } else {
            require_ordered(read);
            stamp(offset_of!(Cell, write));
        }
    }

    fn require(&self, condition: Value<'c>, otherwise: BasicBlock<'c>) {
        let next = self.code.block();
        self.code.branch_usually(condition, next, otherwise);
        self.code.enter(next);
    }

    fn word_at(&self, base: Value<'c>, offset: usize) -> Value<'c> {
        self.load_at(self.code.integer_type(64), base, offset)
    }

    fn pointer_at(&self, base: Value<'c>, offset: usize) -> Value<'c> {
        self.load_at(self.code.pointer_type(), base, offset)
    }

    fn load_at(&self, ty: ValueType<'c>, base: Value<'c>, offset: usize) -> Value<'c> {
        self.code.load(ty, self.code.field(base, offset as u64), 8)
    }

    fn describe_access(&self, place: &Place, kind: AccessKind, number: u32) -> Value<'c> {
        let stored_pointer = match &place.root {
            Root::Target { pointer, .. } => pointer.as_load().filter(|holder| holder.root_variable().is_none()),
            Root::Variable(_) => None,
        };
        let fields = fields!(Access {
            name: self.generator.string(self.spell(place)),
            bytes: self.code.i32(place.ty.size() as u32),
            kind: self.code.i32(kind as u32),
            number: self.code.i32(number),
            pointer_length: self.code.i32(stored_pointer.map_or(0, |holder| self.spell(holder).len() as u32)),
        });
        let site = self.generator.site_fields(&self.function.name, &self.span.borrow());
        self.generator.constant_record(size_of::<Access>(), &[&site[..], &fields].concat())
    }

    /// The variable and the members on the way to a place, without subscripts.
    fn spell(&self, place: &Place) -> String {
        let mut text = match &place.root {
            Root::Variable(variable) => match &self.function.variables[*variable] {
                // By its dot the checker knows one of ours, which it need not follow.
                Variable { name, home: Home::Shared, .. } => name.clone(),
                Variable { name, .. } => name.trim_start_matches('.').to_owned(),
            },
            Root::Target { pointer, .. } => first_place(pointer).map(|holder| self.spell(holder)).unwrap_or_default(),
        };
        for step in &place.steps {
            if let Some(name) = step.source_name() {
                text.push(if self.function.language == Language::Fortran { '%' } else { '.' });
                text.push_str(name);
            }
        }
        text
    }
}

fn first_place(pointer: &Expr) -> Option<&Place> {
    match &pointer.kind {
        ExprKind::Load(place) | ExprKind::AddressOf(place) => Some(place),
        _ => pointer.children().into_iter().filter(|child| child.ty != Type::Bool).find_map(first_place),
    }
}
