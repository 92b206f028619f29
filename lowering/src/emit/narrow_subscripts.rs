//! Keeps LLVM 22's back end for GPUs from forgetting that a narrow subscript wraps round.
//!
//! Its strength reduction looks through one sign extension, and so takes `a[(char)(c + 7)]` to lie six elements after
//! `a[(char)(c + 1)]`. Here such a subscript is extended in two steps. This follows the optimiser, which would undo it.

use super::llvm::Llvm;
use inkwell::values::{InstructionOpcode as Opcode, InstructionValue, IntValue};

pub fn extend_in_two_steps(llvm: &Llvm) {
    let context = llvm.module.get_context();
    let builder = context.create_builder();
    let blocks = llvm.module.get_functions().flat_map(|function| function.get_basic_block_iter());
    for extension in blocks.flat_map(|block| block.get_instructions()).collect::<Vec<_>>() {
        let Some(narrow) = narrow_operand(extension) else { continue };
        builder.position_before(&extension);
        let word = builder.build_int_s_extend(narrow, context.i32_type(), "").expect("the builder has a position");
        extension.set_operand(0, word);
    }
}

/// What the instruction extends, if it goes from fewer than 32 bits to more.
fn narrow_operand(instruction: InstructionValue<'_>) -> Option<IntValue<'_>> {
    (instruction.get_opcode() == Opcode::SExt).then_some(())?;
    let operand = IntValue::try_from(instruction.get_operand(0)?.value()?).ok()?;
    (operand.get_type().get_bit_width() < 32 && instruction.get_type().into_int_type().get_bit_width() > 32)
        .then_some(operand)
}
