//! Avoids two faults of LLVM 22 in loops that divide integers, on the host's cores.

use super::llvm::Llvm;
use crate::schedule::{Change, Varying};
use crate::usage::{has_labels, may_trap};
use acc_ir::*;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::ContextRef;
use inkwell::values::{BasicValue, InstructionOpcode as Opcode, InstructionValue, VectorValue};

/// Whether a quotient that is the same in all iterations is computed in only some. For an address, as in
/// `if (c[i]) x = a[n / m + i]`, the vectoriser takes that of a vector's first lane, even if that lane has none.
pub fn has_guarded_quotient(counted: &Loop) -> bool {
    let along = Varying::new(counted.variable, &counted.body);
    let varies = |expr: &Expr| along.of_value(expr) != Change::By(0);
    let has_quotient = |expr: &Expr| expr.any(&mut |part| may_trap(part) && !varies(part));
    let divides = |block: &[Statement]| {
        any_statement(block, &mut |statement| statement.expressions().into_iter().any(has_quotient))
    };
    let guards = |expr: &Expr| match &expr.kind {
        ExprKind::Select(condition, ..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, condition, _) => {
            varies(condition) && has_quotient(expr)
        }
        _ => false,
    };
    let is_guarded = &mut |statement: &Statement| {
        statement.expressions().into_iter().any(|expr| expr.any(&mut { guards }))
            || matches!(&statement.kind, StatementKind::If { condition, .. } if varies(condition))
                && statement.blocks().into_iter().any(|inner| divides(inner))
    };
    divides(&counted.body) && (has_labels(&counted.body) || any_statement(&counted.body, is_guarded))
}

/// Divides vectors of bytes in 16 bits, as x86 does in the end. The back end for AVX2 turns such a quotient into zeros
/// where it is then reversed and multiplied. This follows the optimiser, which makes them.
pub fn widen_byte_quotients(llvm: &Llvm) {
    let context = llvm.module.get_context();
    let builder = context.create_builder();
    let blocks = llvm.module.get_functions().flat_map(|function| function.get_basic_block_iter());
    let divides = |instruction: &InstructionValue| {
        matches!(instruction.get_opcode(), Opcode::SDiv | Opcode::SRem | Opcode::UDiv | Opcode::URem)
    };
    for quotient in blocks.flat_map(|block| block.get_instructions()).filter(divides).collect::<Vec<_>>() {
        let [Some(left), Some(right)] = [0, 1].map(|side| bytes(quotient, side)) else { continue };
        builder.position_before(&quotient);
        let wide =
            widened(context, &builder, quotient.get_opcode(), [left, right]).expect("the builder has a position");
        if let Some(replacement) = wide.as_instruction_value() {
            quotient.replace_all_uses_with(&replacement);
            quotient.erase_from_basic_block();
        }
    }
}

fn bytes(instruction: InstructionValue<'_>, position: u32) -> Option<VectorValue<'_>> {
    let vector = VectorValue::try_from(instruction.get_operand(position)?.value()?).ok()?;
    (vector.get_type().get_element_type().into_int_type().get_bit_width() == 8).then_some(vector)
}

fn widened<'c>(
    context: ContextRef<'c>,
    builder: &Builder<'c>,
    opcode: Opcode,
    [left, right]: [VectorValue<'c>; 2],
) -> Result<VectorValue<'c>, BuilderError> {
    let (narrow, is_signed) = (left.get_type(), matches!(opcode, Opcode::SDiv | Opcode::SRem));
    let widen =
        |value| builder.build_int_cast_sign_flag(value, context.i16_type().vec_type(narrow.get_size()), is_signed, "");
    let wide = builder.build_binop(opcode, widen(left)?, widen(right)?, "")?;
    builder.build_int_truncate(wide.into_vector_value(), narrow, "")
}
