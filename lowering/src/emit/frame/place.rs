//! Variables' storage, the addresses of places, and loads and stores in the host's format.

use super::{Flavor, Frame};
use crate::emit::atomics::is_lock;
use crate::emit::generator::CONSTANT_ALIGNMENT;
use crate::emit::layout::{alignment, constant_size, split_stride, storage_alignment};
use crate::emit::llvm::{Space, Value, ValueType};
use crate::usage::base_variable;
use acc_abi::AccessKind;
use acc_ir::*;
use inkwell::IntPredicate;
use inkwell::values::{BasicValue, InstructionOpcode, InstructionValue};

/// On the host, a larger array goes on the heap.
const MOST_STACK_BYTES: u64 = 256 << 10;
/// Of what `realloc` returns.
const HEAP_ALIGNMENT: u64 = 16;

/// Storage.
impl<'c> Frame<'_, 'c> {
    pub(super) fn variable_address(&self, id: VarId) -> Value<'c> {
        let variable = &self.function.variables[id];
        match &variable.home {
            Home::Host(object) => self.value(&object.address),
            Home::Constant(bytes) => self.constant(bytes, CONSTANT_ALIGNMENT),
            Home::Shared if !self.shared.offsets.is_empty() => {
                self.code.field(self.shared_memory(), self.shared.offset(id))
            }
            Home::Local if self.is_on_heap(variable) => self.heap_address(id),
            Home::Local | Home::Shared => {
                *self.storage.borrow_mut().entry(id).or_insert_with(|| self.allocate(variable))
            }
        }
    }

    pub(super) fn constant(&self, bytes: &[u8], alignment: u32) -> Value<'c> {
        if self.flavor != Flavor::Emulated {
            return self.generator.constant(bytes, alignment);
        }
        let offset = self.generator.emulated_constants.borrow_mut().offset(bytes);
        self.code.offset(self.code.address(self.generator.emulated_pool), self.code.i64(offset as i64))
    }

    pub(super) fn temporary(&self, ty: &Type) -> Value<'c> {
        self.code.slot(self.storage_type(ty), ty.alignment())
    }

    /// A scalar starts as zero. That costs nothing, and LLVM may treat a branch on an unset one as unreachable.
    fn allocate(&self, variable: &Variable) -> Value<'c> {
        let (code, alignment) = (&self.code, storage_alignment(variable));
        let size = constant_size(variable).unwrap_or_else(|| {
            let message = format!("the size of '{}' must be a constant here", variable.name);
            self.refuse(message, "a recursive routine on a GPU cannot have automatic arrays");
            0
        });
        match variable.home {
            Home::Shared => {
                let contents = code.bytes_type(size).into_array_type().get_undef();
                code.address(code.variable("accc_shared", contents.into(), Space::Shared, alignment as u32))
            }
            _ if variable.is_scalar() => code.zeroed_slot(self.storage_type(&variable.ty), alignment),
            _ => code.slot(code.bytes_type(size), alignment),
        }
    }

    fn storage_type(&self, ty: &Type) -> ValueType<'c> {
        match ty {
            Type::Bool => self.code.integer_type(8),
            Type::Float(Float::F80) | Type::Complex(Float::F80) | Type::Record(_) => self.code.bytes_type(ty.size()),
            _ => self.value_type(ty),
        }
    }

    /// Forgetting a scalar's old value keeps LLVM from carrying it round a loop.
    pub(super) fn declare(&self, id: VarId) {
        let variable = &self.function.variables[id];
        if !matches!(variable.home, Home::Local) || self.function.parameters.contains(&id) {
            return;
        }
        if self.is_on_heap(variable) {
            self.allocate_on_heap(id);
        } else if variable.is_scalar() {
            self.code.store(
                self.variable_address(id),
                self.storage_type(&variable.ty).const_zero(),
                variable.ty.alignment(),
            );
        }
    }

    fn is_on_heap(&self, variable: &Variable) -> bool {
        !self.flavor.is_device() && constant_size(variable).is_none_or(|size| size > MOST_STACK_BYTES)
    }

    fn heap_slot(&self, id: VarId) -> Value<'c> {
        *self.heap.borrow_mut().entry(id).or_insert_with(|| self.code.zeroed_slot(self.code.pointer_type(), 8))
    }

    /// An array with no `Declare` is allocated on its first use.
    fn heap_address(&self, id: VarId) -> Value<'c> {
        let code = &self.code;
        let address = || code.load(code.pointer_type(), self.heap_slot(id), 8);
        if !self.declared.contains(&id) {
            code.when(code.compare(IntPredicate::EQ, address(), code.null()), || self.allocate_on_heap(id));
        }
        address()
    }

    /// It reuses the memory of the array's last life, which a jump may have ended anywhere.
    fn allocate_on_heap(&self, id: VarId) {
        let (code, variable, slot) = (&self.code, &self.function.variables[id], self.heap_slot(id));
        let elements = variable.elements().expect("a local array has known extents");
        let size = self.value(&(elements * variable.ty.size() as i64).with(BinaryOp::Max, Expr::index(1)));
        let old = code.load(code.pointer_type(), slot, 8);
        let (allocator, first) = if variable.ty.alignment() > HEAP_ALIGNMENT {
            code.call_external("free", None, &[old]);
            ("aligned_alloc", code.i64(variable.ty.alignment() as i64))
        } else {
            ("realloc", old)
        };
        let new = code.call_external(allocator, Some(code.pointer_type()), &[first, size]).expect("it has a result");
        let fail = || self.stop(&format!("out of host memory for '{}'", variable.name), 1);
        code.when(code.compare(IntPredicate::EQ, new, code.null()), fail);
        code.store(slot, new, 8);
    }

    pub(super) fn free_heap(&self) {
        for &slot in self.heap.borrow().values() {
            self.code.call_external("free", None, &[self.code.load(self.code.pointer_type(), slot, 8)]);
        }
    }
}

/// Places.
impl<'c> Frame<'_, 'c> {
    pub(super) fn address(&self, place: &Place) -> Value<'c> {
        self.walk(self.root_address(place), place)
    }

    fn root_address(&self, place: &Place) -> Value<'c> {
        match &place.root {
            Root::Variable(variable) => self.variable_address(*variable),
            Root::Target { pointer, .. } => self.value(pointer),
        }
    }

    /// On a GPU the constant parts of subscripts come last, so that the accesses of a stencil share one address and
    /// add offsets to it that are the same for every thread.
    fn walk(&self, root: Value<'c>, place: &Place) -> Value<'c> {
        let (code, mut later) = (&self.code, Vec::new());
        let address = place.steps.iter().fold(root, |base, step| match step {
            Step::Member { offset, .. } => code.field(base, *offset),
            Step::Index(Subscript { index, lower, stride }) => {
                let (varying, fixed) = self.split_index(index);
                let mut index = self.value(varying.as_ref().unwrap_or(index));
                if lower.as_integer() != Some(0) {
                    index = code.exact(InstructionOpcode::Sub, true, index, self.value(lower));
                }
                later.extend(varying.map(|_| (fixed, stride)));
                self.step(base, index, stride)
            }
        });
        later.iter().fold(address, |base, (index, stride)| self.step(base, self.value(index), stride))
    }

    fn step(&self, base: Value<'c>, mut index: Value<'c>, stride: &Expr) -> Value<'c> {
        // LLVM sees more in a typed step than in a count of bytes.
        let (size, count) = split_stride(stride);
        if let Some(count) = count {
            index = self.code.exact(InstructionOpcode::Mul, true, index, self.value(count));
        }
        self.code.element(base, size, index)
    }

    /// A subscript without the terms at its outside that are constants once loops are unrolled, if it has any, and
    /// the sum of those.
    fn split_index(&self, index: &Expr) -> (Option<Expr>, Expr) {
        let is_fixed = |term: &Expr| {
            !term.any(&mut |part| match part.kind {
                ExprKind::Load(_) => part.as_variable().is_none_or(|read| !self.unrolled.borrow().contains(&read)),
                ExprKind::Geometry(_) => true,
                _ => false,
            })
        };
        let (mut rest, mut fixed, mut is_split) = (index, Expr::index(0), false);
        while self.flavor == Flavor::Gpu && rest.ty.is_signed() {
            let (inner, term) = match &rest.kind {
                ExprKind::Convert(narrow) if narrow.ty.is_signed() && narrow.ty.size() <= rest.ty.size() => {
                    rest = narrow;
                    continue;
                }
                ExprKind::Binary(BinaryOp::Add, left, right) if is_fixed(right) => {
                    (left, (**right).clone().convert(Type::I64))
                }
                ExprKind::Binary(BinaryOp::Add, left, right) if is_fixed(left) => {
                    (right, (**left).clone().convert(Type::I64))
                }
                ExprKind::Binary(BinaryOp::Subtract, left, right) if is_fixed(right) => {
                    (left, (**right).clone().convert(Type::I64) * -1)
                }
                _ => break,
            };
            (rest, fixed, is_split) = (inner, fixed + term, true);
        }
        (is_split.then(|| rest.clone().convert(Type::I64)), fixed)
    }

    /// The address of a place that is about to be accessed.
    pub(super) fn access(&self, place: &Place, kind: AccessKind) -> Value<'c> {
        let mut root = self.root_address(place);
        // LLVM cannot tell that a pointer which a kernel loaded points to the device's memory.
        if self.flavor == Flavor::Gpu && self.is_outside_kernel(place) && !place.ty.is_record() {
            root = self.code.in_space(root, Space::Global);
        }
        let address = self.walk(root, place);
        if self.flavor == Flavor::Emulated && !self.is_private(place) && !is_lock(place) {
            let is_locked = base_variable(place).is_some_and(|base| self.locked.contains(&base));
            let kind = match kind {
                AccessKind::Read if is_locked => AccessKind::AtomicRead,
                AccessKind::Write if is_locked => AccessKind::Atomic,
                _ => kind,
            };
            self.check_access(place, kind, address);
        }
        address
    }

    pub(super) fn is_outside_kernel(&self, place: &Place) -> bool {
        self.is_kernel && place.root_variable().is_none() && self.origins.is_outside(place)
    }

    /// Whether the place names a variable that no other thread writes.
    pub(super) fn is_private(&self, place: &Place) -> bool {
        place
            .root_variable()
            .is_some_and(|id| matches!(self.function.variables[id].home, Home::Local | Home::Constant(_)))
    }

    pub(super) fn load(&self, place: &Place) -> Value<'c> {
        let address = self.access(place, AccessKind::Read);
        self.in_access_group(place, || self.read(&place.ty, address, alignment(place)))
    }

    pub(super) fn assign(&self, place: &Place, value: Value<'c>, value_alignment: u64) {
        let address = self.access(place, AccessKind::Write);
        match &place.ty {
            Type::Record(record) => self.code.copy((address, alignment(place)), (value, value_alignment), record.size),
            ty => self.in_access_group(place, || self.write(ty, address, value, alignment(place))),
        }
    }

    pub(super) fn set_variable(&self, variable: VarId, value: Value<'c>) {
        let place = self.function.place(variable);
        self.assign(&place, value, place.ty.alignment());
    }

    /// Runs `access` in the parallel loop's access group, unless `place` may be storage of the kernel's own, which
    /// all iterations share.
    fn in_access_group<T>(&self, place: &Place, access: impl FnOnce() -> T) -> T {
        self.access_group.set(self.loop_group.get().filter(|_| self.is_outside_kernel(place)));
        self.is_volatile.set(place.is_volatile && !self.is_private(place));
        let result = access();
        self.access_group.set(None);
        self.is_volatile.set(false);
        result
    }
}

/// Values in memory.
impl<'c> Frame<'_, 'c> {
    pub(super) fn read(&self, ty: &Type, address: Value<'c>, alignment: u64) -> Value<'c> {
        let code = &self.code;
        let load = |ty, offset, alignment| {
            let value = code.load(ty, code.field(address, offset), alignment);
            self.join_access_group(value.as_instruction_value().expect("a load is an instruction"));
            value
        };
        match ty {
            Type::Record(_) => address,
            Type::Bool => code.resize(load(code.integer_type(8), 0, 1), 1, false),
            Type::Complex(float) => {
                let part =
                    |offset| self.read(&Type::Float(*float), code.field(address, offset), alignment.min(float.size()));
                code.pair(part(0), part(float.size()))
            }
            _ => load(self.value_type(ty), 0, alignment),
        }
    }

    pub(super) fn write(&self, ty: &Type, address: Value<'c>, value: Value<'c>, alignment: u64) {
        let code = &self.code;
        let store = |value, offset, alignment| {
            self.join_access_group(code.store(code.field(address, offset), value, alignment))
        };
        match ty {
            Type::Record(record) => code.copy((address, alignment), (value, 1), record.size),
            Type::Bool => store(code.resize(value, 8, false), 0, 1),
            Type::Complex(float) => {
                for (offset, part) in [0, float.size()].into_iter().zip(code.parts(value)) {
                    self.write(&Type::Float(*float), code.field(address, offset), part, alignment.min(float.size()));
                }
            }
            _ => store(value, 0, alignment),
        }
    }

    fn join_access_group(&self, access: InstructionValue<'c>) {
        if self.is_volatile.get() {
            access.set_volatile(true).expect("it is a load or a store");
        } else if let Some(group) = self.access_group.get() {
            group.attach(self.code.context, access, "llvm.access.group");
        }
    }
}
