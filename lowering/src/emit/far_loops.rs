//! Keeps NVIDIA's assembler from miscounting a loop whose 32-bit counter covers more than half of its type.
//!
//! To unroll a loop that ends on a signed comparison, it takes the distance to the end as a signed number too, and runs
//! one iteration if that is negative. It is right for an unsigned comparison, which orders numbers in the same way once
//! their top bits are flipped. This follows LLVM's optimiser, which would undo it.
//!
//! ```text
//! i += 3;  if i < n (signed) repeat      =>      i += 3;  if i + 2^31 < n + 2^31 (unsigned) repeat
//! ```

use super::llvm::Llvm;
use inkwell::IntPredicate::*;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValueEnum, InstructionOpcode as Opcode, InstructionValue, IntValue, PhiValue};

pub fn compare_counters_unsigned(llvm: &Llvm) {
    let builder = llvm.module.get_context().create_builder();
    for block in llvm.module.get_functions().flat_map(|function| function.get_basic_block_iter()) {
        let Some(branch) = block.get_terminator().filter(|last| last.get_opcode() == Opcode::Br) else { continue };
        let Some(test) = integer(branch, 0).and_then(IntValue::as_instruction) else { continue };
        let predicate = match test.get_icmp_predicate() {
            Some(SLT) => ULT,
            Some(SLE) => ULE,
            Some(SGT) => UGT,
            Some(SGE) => UGE,
            _ => continue,
        };
        let [Some(left), Some(right)] = [0, 1].map(|side| integer(test, side)) else { continue };
        if left.get_type().get_bit_width() == 32 && (counts(left, block) || counts(right, block)) {
            builder.position_before(&branch);
            let flip = |value| builder.build_int_add(value, left.get_type().const_int(1 << 31, false), "");
            let unsigned = flip(left).and_then(|left| builder.build_int_compare(predicate, left, flip(right)?, ""));
            branch.set_operand(0, unsigned.expect("the builder has a position"));
        }
    }
}

fn integer(instruction: InstructionValue<'_>, position: u32) -> Option<IntValue<'_>> {
    instruction.get_operand(position)?.value()?.try_into().ok()
}

/// The other term, if the value is a sum with a constant.
fn before_step(value: BasicValueEnum<'_>) -> Option<IntValue<'_>> {
    let sum = IntValue::try_from(value).ok()?.as_instruction().filter(|sum| sum.get_opcode() == Opcode::Add)?;
    integer(sum, 0).filter(|_| integer(sum, 1).is_some_and(IntValue::is_const))
}

/// Whether the value moves by a constant on each trip of a loop that this block ends.
fn counts<'c>(value: IntValue<'c>, block: BasicBlock<'c>) -> bool {
    let counter = before_step(value.into()).unwrap_or(value);
    let phi = counter.as_instruction().and_then(|instruction| PhiValue::try_from(instruction).ok());
    phi.is_some_and(|phi| phi.get_incomings().any(|(next, from)| from == block && before_step(next) == Some(counter)))
}
