//! Spares very large functions those of LLVM's passes whose time grows with the square of their size.

use super::llvm::{Code, Llvm, Machine};
use acc_ir::{Loop, StatementKind, walk_block, walk_expressions};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::{AsValueRef, FunctionValue, InstructionOpcode, InstructionValue};
use std::collections::HashMap;

/// Of host code, whose every variable would be traced through every block.
const MOST_PROMOTED_BLOCKS: u32 = 500;
/// Strength reduction compares each address with every earlier one from the same base.
const MOST_ADDRESSES_FROM_ONE_BASE: usize = 300;
/// The vectoriser, and the search for loads that an earlier iteration stored, compare every two accesses of a loop.
const MOST_ANALYZED_ACCESSES: usize = 1000;
/// What a branch costs the vectoriser, in accesses.
const BRANCH_COST: usize = 3;
/// In a loop with more, the host's back end would hoist thousands of constants, and compare every two.
const MOST_BLOCKS_AROUND_GIANT_LOOP: u32 = 2000;
/// Keeps a function from the vectoriser of straight code, which compares every two stores.
const NOT_VECTORIZED: &str = "noimplicitfloat";

pub fn is_too_large_to_analyze(counted: &Loop) -> bool {
    let (mut cost, mut is_innermost) = (0, true);
    walk_block(&counted.body, &mut |statement| match statement.kind {
        StatementKind::If { .. } => cost += BRANCH_COST,
        StatementKind::Loop(_) => is_innermost = false,
        _ => {}
    });
    walk_expressions(&counted.body, &mut |expr| {
        cost += usize::from(expr.as_load().is_some_and(|place| place.as_variable().is_none()))
    });
    is_innermost && cost > MOST_ANALYZED_ACCESSES
}

/// For the start of such a loop's body. The passes give up at an effect that they do not understand.
pub fn spare_loop(code: &Code) {
    code.opaque_effect();
    code.mark(code.function, &[NOT_VECTORIZED]);
}

/// For the host's optimised module.
pub fn spare_code_motion(llvm: &Llvm) {
    let mark = Attribute::get_named_enum_kind_id(NOT_VECTORIZED);
    let is_giant = |function: &FunctionValue| {
        function.get_enum_attribute(AttributeLoc::Function, mark).is_some()
            && function.count_basic_blocks() > MOST_BLOCKS_AROUND_GIANT_LOOP
    };
    llvm.module.get_functions().filter(is_giant).for_each(|function| llvm.mark(function, &["noinline", "optnone"]));
}

pub fn is_too_large_to_promote(function: FunctionValue) -> bool {
    function.count_basic_blocks() > MOST_PROMOTED_BLOCKS
}

/// For a GPU's optimised module. The back end then only selects instructions, and leaves the rest to the assembler.
pub fn spare_strength_reduction(llvm: &Llvm, machine: &Machine) {
    // The mark has done its work, and would also keep the back end from merging neighbouring accesses.
    let mark = Attribute::get_named_enum_kind_id(NOT_VECTORIZED);
    llvm.module.get_functions().for_each(|function| function.remove_enum_attribute(AttributeLoc::Function, mark));
    let giants: Vec<_> = llvm.module.get_functions().filter(|function| has_many_addresses(*function)).collect();
    if !giants.is_empty() {
        machine.optimize(&llvm.module, "function(nvptx-lower-args,infer-address-spaces)", false);
        giants.into_iter().for_each(|function| llvm.mark(function, &["noinline", "optnone"]));
    }
}

fn has_many_addresses(function: FunctionValue) -> bool {
    let base = |address: InstructionValue| Some(address.get_operand(0)?.value()?.as_value_ref());
    let is_variable = |address: &InstructionValue| {
        let offset = address.get_operand(1).and_then(|operand| operand.value());
        address.get_opcode() == InstructionOpcode::GetElementPtr
            && offset.is_some_and(|offset| offset.is_int_value() && !offset.into_int_value().is_const())
    };
    let mut counts: HashMap<_, usize> = HashMap::new();
    let instructions = function.get_basic_block_iter().flat_map(|block| block.get_instructions());
    instructions.filter(is_variable).filter_map(base).for_each(|base| *counts.entry(base).or_default() += 1);
    counts.values().any(|&count| count > MOST_ADDRESSES_FROM_ONE_BASE)
}
