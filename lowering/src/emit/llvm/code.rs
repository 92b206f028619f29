//! Appends instructions to one function.

use super::{Llvm, Metadata, Space, Value, ValueType, bit_width, ffi, function_address};
use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::intrinsics::Intrinsic;
use inkwell::llvm_sys::LLVMGEPFlagNUSW;
use inkwell::types::FunctionType;
use inkwell::values::{
    BasicMetadataValueEnum, BasicValue, CallSiteValue, FastMathFlags, FunctionValue, InstructionOpcode,
    InstructionValue, PhiValue,
};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};
use std::ops::Deref;

pub struct Code<'m, 'c> {
    llvm: &'m Llvm<'c>,
    pub function: FunctionValue<'c>,
    pub(super) builder: Builder<'c>,
    /// Stays at the end of the first block, where stack slots belong.
    slots: Builder<'c>,
    /// Floating-point operations may trap, so none may be computed ahead of its condition.
    pub trapping: bool,
    /// The threads with which atomic operations synchronise, if not the whole system's.
    pub atomic_scope: Option<&'static str>,
}

impl<'c> Deref for Code<'_, 'c> {
    type Target = Llvm<'c>;

    fn deref(&self) -> &Llvm<'c> {
        self.llvm
    }
}

#[track_caller]
fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("the instruction is well formed")
}

fn instruction(value: Value) -> InstructionValue {
    value.as_instruction_value().expect("the value is no constant")
}

/// Control flow. There is always an open block, which after a jump is unreachable.
impl<'m, 'c> Code<'m, 'c> {
    pub fn new(llvm: &'m Llvm<'c>, function: FunctionValue<'c>) -> Self {
        let (builder, slots) = (llvm.context.create_builder(), llvm.context.create_builder());
        let code = Code { llvm, function, builder, slots, trapping: false, atomic_scope: None };
        let (first, body) = (code.block(), code.block());
        code.slots.position_at_end(first);
        code.slots.position_before(&built(code.slots.build_unconditional_branch(body)));
        code.enter(body);
        code
    }

    pub fn parameter(&self, index: usize) -> Value<'c> {
        self.function.get_nth_param(index as u32).expect("the function has this parameter")
    }

    pub fn block(&self) -> BasicBlock<'c> {
        self.context.append_basic_block(self.function, "")
    }

    pub fn current_block(&self) -> BasicBlock<'c> {
        self.builder.get_insert_block().expect("a block is open")
    }

    /// Opens `block`, and puts it last, so that the layout follows the source. The one before must be closed.
    pub fn enter(&self, block: BasicBlock<'c>) {
        if let Some(last) = self.function.get_last_basic_block().filter(|&last| last != block) {
            block.move_after(last).expect("both blocks are in the function");
        }
        self.builder.position_at_end(block);
    }

    /// Closes the open block.
    pub fn jump(&self, target: BasicBlock<'c>) {
        built(self.builder.build_unconditional_branch(target));
    }

    /// Closes the open block.
    pub fn branch(
        &self,
        condition: Value<'c>,
        then: BasicBlock<'c>,
        otherwise: BasicBlock<'c>,
    ) -> InstructionValue<'c> {
        built(self.builder.build_conditional_branch(condition.into_int_value(), then, otherwise))
    }

    /// Like `branch`, where `then` is nearly always taken.
    pub fn branch_usually(&self, condition: Value<'c>, then: BasicBlock<'c>, otherwise: BasicBlock<'c>) {
        let [often, seldom] = [2000, 1].map(|weight| Metadata::value(self.i32(weight)));
        let weights = Metadata::node(self.context, &[Metadata::string(self.context, "branch_weights"), often, seldom]);
        weights.attach(self.context, self.branch(condition, then, otherwise), "prof");
    }

    pub fn fall_into(&self, block: BasicBlock<'c>) {
        self.jump(block);
        self.enter(block);
    }

    pub fn leave_for(&self, target: BasicBlock<'c>) {
        self.jump(target);
        self.enter(self.block());
    }

    pub fn unreachable(&self) {
        built(self.builder.build_unreachable());
        self.enter(self.block());
    }

    /// Ends the function.
    pub fn finish(&self, result: Option<Value<'c>>) {
        built(self.builder.build_return(result.as_ref().map(|result| result as &dyn BasicValue)));
    }

    pub fn when(&self, condition: Value<'c>, then: impl FnOnce()) {
        let (inside, after) = (self.block(), self.block());
        self.branch(condition, inside, after);
        self.enter(inside);
        then();
        self.fall_into(after);
    }

    /// Returns what each arm returned, with the block that it ended in.
    pub fn either<T>(
        &self,
        condition: Value<'c>,
        then: impl FnOnce() -> T,
        otherwise: impl FnOnce() -> T,
    ) -> [(T, BasicBlock<'c>); 2] {
        let (first, second, after) = (self.block(), self.block(), self.block());
        self.branch(condition, first, second);
        self.enter(first);
        let first = (then(), self.current_block());
        self.jump(after);
        self.enter(second);
        let second = (otherwise(), self.current_block());
        self.fall_into(after);
        [first, second]
    }

    /// Computes only the chosen value.
    pub fn choose(
        &self,
        condition: Value<'c>,
        then: impl FnOnce() -> Value<'c>,
        otherwise: impl FnOnce() -> Value<'c>,
    ) -> Value<'c> {
        let [first, second] = self.either(condition, then, otherwise);
        let phi = self.phi(first.0, first.1);
        phi.add_incoming(&[(&second.0, second.1)]);
        phi.as_basic_value()
    }

    /// Repeats `body` until it returns true.
    pub fn repeat_until(&self, body: impl FnOnce() -> Value<'c>) {
        let (again, after) = (self.block(), self.block());
        self.fall_into(again);
        self.branch(body(), after, again);
        self.enter(after);
    }

    pub fn phi(&self, value: Value<'c>, from: BasicBlock<'c>) -> PhiValue<'c> {
        let phi = built(self.builder.build_phi(value.get_type(), ""));
        phi.add_incoming(&[(&value, from)]);
        phi
    }
}

/// Calls.
impl<'c> Code<'_, 'c> {
    /// Calls `function` as one of type `ty`, whatever it was first declared as.
    pub fn call_as(
        &self,
        function: FunctionValue<'c>,
        ty: FunctionType<'c>,
        arguments: &[Value<'c>],
    ) -> Option<Value<'c>> {
        self.call_with(function, ty, &arguments.iter().map(|&argument| argument.into()).collect::<Vec<_>>())
    }

    pub fn call(&self, function: FunctionValue<'c>, arguments: &[Value<'c>]) -> Option<Value<'c>> {
        self.call_as(function, function.get_type(), arguments)
    }

    /// Calls a C function whose parameters have the arguments' types.
    pub fn call_external(
        &self,
        name: &str,
        result: Option<ValueType<'c>>,
        arguments: &[Value<'c>],
    ) -> Option<Value<'c>> {
        let ty = self.function_type(result, &arguments.iter().map(Value::get_type).collect::<Vec<_>>());
        self.call_as(self.llvm.function(name, ty), ty, arguments)
    }

    /// No instruction, which LLVM takes to change memory that the program cannot reach.
    pub fn opaque_effect(&self) {
        self.hidden_effect("", None)
    }

    /// On a GPU. It is given an integer, so that the address does not count as having escaped.
    pub fn prefetch(&self, address: Value<'c>) {
        let address = self.cast(InstructionOpcode::PtrToInt, address, self.integer_type(64));
        self.hidden_effect("prefetch.global.L2 [$0];", Some(address))
    }

    fn hidden_effect(&self, text: &str, operand: Option<Value<'c>>) {
        const READS_AND_WRITES_INACCESSIBLE_MEMORY: u64 = 0b1100;
        let ty = self.function_type(None, operand.map(|operand| operand.get_type()).as_slice());
        let constraints = operand.map_or("", |_| "l").to_owned();
        let assembly = self.context.create_inline_asm(ty, text.to_owned(), constraints, true, false, None, false);
        let call = built(self.builder.build_indirect_call(ty, assembly, operand.map(Into::into).as_slice(), ""));
        for (name, value) in [("memory", READS_AND_WRITES_INACCESSIBLE_MEMORY), ("nounwind", 0), ("willreturn", 0)] {
            call.add_attribute(AttributeLoc::Function, self.attribute(name, value));
        }
    }

    /// The same address on a GPU, of whose target LLVM knows nothing.
    pub fn conceal(&self, address: Value<'c>) -> Value<'c> {
        let ty = self.function_type(Some(address.get_type()), &[address.get_type()]);
        let nothing = self.context.create_inline_asm(ty, String::new(), "=l,0".into(), false, false, None, false);
        let call = built(self.builder.build_indirect_call(ty, nothing, &[address.into()], ""));
        let concealed = call.try_as_basic_value().basic().expect("it has a result");
        self.mark_pure(concealed);
        concealed
    }

    /// Keeps the call that computes `result` from being inlined.
    pub fn keep_call(&self, result: Value<'c>) {
        let call = CallSiteValue::try_from(instruction(result)).expect("the value is a call's");
        call.add_attribute(AttributeLoc::Function, self.attribute("noinline", 0));
    }

    pub fn set_on_call(&self, result: Value<'c>, key: &str, value: &str) {
        let call = CallSiteValue::try_from(instruction(result)).expect("the value is a call's");
        call.add_attribute(AttributeLoc::Function, self.context.create_string_attribute(key, value));
    }

    /// Assembly that a warp runs together. It takes doubles, and gives new values for the first `N` of them.
    pub fn warp_assembly<const N: usize>(&self, text: String, operands: &[Value<'c>]) -> [Value<'c>; N] {
        let types: Vec<_> = operands.iter().map(Value::get_type).collect();
        let ty = self.function_type(Some(self.context.struct_type(&types[..N], false).into()), &types);
        let inputs = (0..operands.len()).map(|at| if at < N { at.to_string() } else { "d".to_owned() });
        let constraints = vec!["=d".to_owned(); N].into_iter().chain(inputs).collect::<Vec<_>>().join(",");
        let assembly = self.context.create_inline_asm(ty, text, constraints, false, false, None, false);
        let arguments: Vec<_> = operands.iter().map(|&operand| operand.into()).collect();
        let call = built(self.builder.build_indirect_call(ty, assembly, &arguments, ""));
        call.add_attribute(AttributeLoc::Function, self.attribute("convergent", 0));
        let results = call.try_as_basic_value().basic().expect("it has a result");
        self.mark_pure(results);
        std::array::from_fn(|at| built(self.builder.build_extract_value(results.into_struct_value(), at as u32, "")))
    }

    /// Promises that the call which computes `result` touches no memory, and returns.
    pub fn mark_pure(&self, result: Value<'c>) {
        let call = CallSiteValue::try_from(instruction(result)).expect("the value is a call's");
        for name in ["memory", "nounwind", "willreturn"] {
            call.add_attribute(AttributeLoc::Function, self.attribute(name, 0));
        }
    }

    /// `overloads` are the types that complete the name of the intrinsic `llvm.NAME`.
    pub fn effect(&self, name: &str, overloads: &[ValueType<'c>], arguments: &[Value<'c>]) -> Option<Value<'c>> {
        self.call(self.declare_intrinsic(name, overloads), arguments)
    }

    pub fn intrinsic(&self, name: &str, overloads: &[ValueType<'c>], arguments: &[Value<'c>]) -> Value<'c> {
        self.effect(name, overloads, arguments).expect("the intrinsic has a result")
    }

    fn declare_intrinsic(&self, name: &str, overloads: &[ValueType<'c>]) -> FunctionValue<'c> {
        let intrinsic = Intrinsic::find(&format!("llvm.{name}")).unwrap_or_else(|| panic!("LLVM has no '{name}'"));
        intrinsic.get_declaration(&self.module, overloads).expect("the overloads fit the intrinsic")
    }

    fn call_with(
        &self,
        function: FunctionValue<'c>,
        ty: FunctionType<'c>,
        arguments: &[BasicMetadataValueEnum<'c>],
    ) -> Option<Value<'c>> {
        let callee = function_address(function).into_pointer_value();
        let call = built(self.builder.build_indirect_call(ty, callee, arguments, ""));
        if self.trapping {
            call.add_attribute(AttributeLoc::Function, self.attribute("strictfp", 0));
        }
        call.try_as_basic_value().basic()
    }
}

/// Arithmetic.
impl<'c> Code<'_, 'c> {
    /// An integer operation that wraps.
    pub fn binary(&self, opcode: InstructionOpcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        built(self.builder.build_binop(opcode, left, right, ""))
    }

    /// A sum, difference or product that does not overflow, as a signed or as an unsigned number.
    pub fn exact(&self, opcode: InstructionOpcode, signed: bool, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let result = self.binary(opcode, left, right);
        if let Some(result) = result.as_instruction_value() {
            let set =
                if signed { result.set_no_signed_wrap_flag(true) } else { result.set_no_unsigned_wrap_flag(true) };
            set.expect("the operation can overflow");
        }
        result
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if left.is_pointer_value() {
            built(self.builder.build_int_compare(predicate, left.into_pointer_value(), right.into_pointer_value(), ""))
                .into()
        } else {
            built(self.builder.build_int_compare(predicate, left.into_int_value(), right.into_int_value(), "")).into()
        }
    }

    pub fn select(&self, condition: Value<'c>, then: Value<'c>, otherwise: Value<'c>) -> Value<'c> {
        built(self.builder.build_select(condition.into_int_value(), then, otherwise, ""))
    }

    pub fn cast(&self, opcode: InstructionOpcode, value: Value<'c>, ty: ValueType<'c>) -> Value<'c> {
        built(self.builder.build_cast(opcode, value, ty, ""))
    }

    /// Cuts an integer, or extends it as `signed` says.
    pub fn resize(&self, value: Value<'c>, bits: u32, signed: bool) -> Value<'c> {
        let opcode = match bit_width(value) {
            width if width == bits => return value,
            width if width > bits => InstructionOpcode::Trunc,
            _ if signed => InstructionOpcode::SExt,
            _ => InstructionOpcode::ZExt,
        };
        self.cast(opcode, value, self.integer_type(bits))
    }

    pub fn pair(&self, first: Value<'c>, second: Value<'c>) -> Value<'c> {
        let empty = self.context.struct_type(&[first.get_type(), second.get_type()], false).get_poison();
        let half = built(self.builder.build_insert_value(empty, first, 0, ""));
        built(self.builder.build_insert_value(half, second, 1, "")).as_basic_value_enum()
    }

    pub fn parts(&self, pair: Value<'c>) -> [Value<'c>; 2] {
        [0, 1].map(|index| built(self.builder.build_extract_value(pair.into_struct_value(), index, "")))
    }

    pub fn negate_float(&self, value: Value<'c>) -> Value<'c> {
        built(self.builder.build_float_neg(value.into_float_value(), "")).into()
    }

    pub fn float_binary(&self, opcode: InstructionOpcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if self.trapping {
            self.constrained(&mnemonic(opcode), &[left.get_type()], &[left, right], Some(TO_NEAREST))
        } else {
            self.binary(opcode, left, right)
        }
    }

    /// A conversion to or from a floating-point type.
    pub fn float_cast(&self, opcode: InstructionOpcode, value: Value<'c>, ty: ValueType<'c>) -> Value<'c> {
        use InstructionOpcode::{FPTrunc, SIToFP, UIToFP};
        if self.trapping {
            let rounding = matches!(opcode, FPTrunc | SIToFP | UIToFP).then_some(TO_NEAREST);
            self.constrained(&mnemonic(opcode), &[ty, value.get_type()], &[value], rounding)
        } else {
            self.cast(opcode, value, ty)
        }
    }

    pub fn float_compare(&self, predicate: FloatPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if self.trapping {
            self.constrained("fcmp", &[left.get_type()], &[left, right], Some(&mnemonic(predicate)))
        } else {
            built(self.builder.build_float_compare(predicate, left.into_float_value(), right.into_float_value(), ""))
                .into()
        }
    }

    /// Lets LLVM take these liberties with the operation that computes `value`.
    pub fn relax(&self, value: Value<'c>, flags: FastMathFlags) -> Value<'c> {
        if let Some(operation) = value.as_instruction_value().filter(|operation| operation.can_use_fast_math_flags()) {
            operation.set_fast_math_flags(flags).expect("the operation takes flags");
        }
        value
    }

    fn constrained(
        &self,
        name: &str,
        overloads: &[ValueType<'c>],
        operands: &[Value<'c>],
        mode: Option<&str>,
    ) -> Value<'c> {
        let function = self.declare_intrinsic(&format!("experimental.constrained.{name}"), overloads);
        let modes = mode.into_iter().chain(["fpexcept.strict"]).map(|mode| self.context.metadata_string(mode).into());
        let arguments: Vec<_> = operands.iter().map(|&operand| operand.into()).chain(modes).collect();
        self.call_with(function, function.get_type(), &arguments).expect("the operation has a result")
    }
}

const TO_NEAREST: &str = "round.tonearest";

/// inkwell names opcodes and predicates as LLVM spells them, but for case.
fn mnemonic(operation: impl std::fmt::Debug) -> String {
    format!("{operation:?}").to_lowercase()
}

/// Memory.
impl<'c> Code<'_, 'c> {
    /// Stack memory that lives as long as the call.
    pub fn slot(&self, ty: ValueType<'c>, alignment: u64) -> Value<'c> {
        let slot = built(self.slots.build_alloca(ty, "")).into();
        align(instruction(slot), alignment);
        slot
    }

    pub fn zeroed_slot(&self, ty: ValueType<'c>, alignment: u64) -> Value<'c> {
        let slot = self.slot(ty, alignment);
        align(built(self.slots.build_store(slot.into_pointer_value(), ty.const_zero())), alignment);
        slot
    }

    pub fn load(&self, ty: ValueType<'c>, address: Value<'c>, alignment: u64) -> Value<'c> {
        let value = built(self.builder.build_load(ty, address.into_pointer_value(), ""));
        align(instruction(value), alignment);
        value
    }

    pub fn store(&self, address: Value<'c>, value: Value<'c>, alignment: u64) -> InstructionValue<'c> {
        let store = built(self.builder.build_store(address.into_pointer_value(), value));
        align(store, alignment);
        store
    }

    /// The two runs are the same, or do not overlap.
    pub fn copy(&self, to: (Value<'c>, u64), from: (Value<'c>, u64), size: u64) {
        let (target, source) = (to.0.into_pointer_value(), from.0.into_pointer_value());
        let size = self.i64(size as i64).into_int_value();
        built(self.builder.build_memcpy(target, to.1 as u32, source, from.1 as u32, size));
    }

    /// Adds bytes to an address, and promises nothing about the result.
    pub fn offset(&self, base: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        ffi::step(&self.builder, self.integer_type(8), base, bytes, 0)
    }

    /// Adds `index * size` bytes to an address without wrapping. It is not `inbounds`: where only a section of an
    /// array exists, the array's own address lies outside it.
    pub fn element(&self, base: Value<'c>, size: u64, index: Value<'c>) -> Value<'c> {
        ffi::step(&self.builder, self.bytes_type(size), base, index, LLVMGEPFlagNUSW)
    }

    pub fn field(&self, base: Value<'c>, offset: u64) -> Value<'c> {
        if offset == 0 { base } else { self.element(base, 1, self.i64(offset as i64)) }
    }

    pub fn in_space(&self, address: Value<'c>, space: Space) -> Value<'c> {
        self.cast(InstructionOpcode::AddrSpaceCast, address, self.pointer_type_in(space))
    }
}

fn align(access: InstructionValue, alignment: u64) {
    access.set_alignment(alignment as u32).expect("an alignment is a power of two");
}

/// Atomic operations. They are relaxed, on naturally aligned data.
impl<'c> Code<'_, 'c> {
    pub fn atomic_load(&self, bits: u32, address: Value<'c>) -> Value<'c> {
        let value = self.load(self.integer_type(bits), address, u64::from(bits / 8));
        instruction(value).set_atomic_ordering(AtomicOrdering::Monotonic).expect("a load can be atomic");
        self.set_scope(instruction(value));
        value
    }

    pub fn atomic_store(&self, address: Value<'c>, bits: Value<'c>) {
        let store = self.store(address, bits, u64::from(bit_width(bits) / 8));
        store.set_atomic_ordering(AtomicOrdering::Monotonic).expect("a store can be atomic");
        self.set_scope(store);
    }

    pub fn atomic_update(&self, op: AtomicRMWBinOp, address: Value<'c>, operand: Value<'c>) -> Value<'c> {
        let old = ffi::read_modify_write(&self.builder, op, address, operand);
        self.set_scope(instruction(old));
        old
    }

    /// Returns what was there, and whether that was `expected`.
    pub fn compare_and_swap(&self, address: Value<'c>, expected: Value<'c>, new: Value<'c>) -> [Value<'c>; 2] {
        let relaxed = AtomicOrdering::Monotonic;
        let result = built(self.builder.build_cmpxchg(address.into_pointer_value(), expected, new, relaxed, relaxed));
        self.set_scope(instruction(result.into()));
        self.parts(result.into())
    }

    pub fn fence(&self) {
        self.set_scope(built(self.builder.build_fence(AtomicOrdering::AcquireRelease, false, "")));
    }

    fn set_scope(&self, operation: InstructionValue<'c>) {
        if let Some(scope) = self.atomic_scope {
            ffi::set_scope(self.context, operation, scope);
        }
    }
}
