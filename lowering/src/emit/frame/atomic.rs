//! Atomic statements, each of which `emit::atomics` has reduced to one instruction.

use super::{Flavor, Frame};
use crate::emit::atomics::{Instruction, LOCKS, captured_variables};
use crate::emit::layout::alignment;
use crate::emit::llvm::{Space, Value};
use acc_abi::AccessKind;
use acc_abi::opencl::STATE_WORDS;
use acc_ir::*;
use inkwell::module::Linkage;
use inkwell::{AtomicRMWBinOp as Rmw, GlobalVisibility};

impl<'c> Frame<'_, 'c> {
    pub(super) fn atomic(&self, target: &Place, old: VarId, update: Option<&Expr>) {
        let instruction = Instruction::of(old, update).expect("atomic statements have been expanded");
        let address = self.access(target, if update.is_some() { AccessKind::Atomic } else { AccessKind::AtomicRead });
        if self.flavor != Flavor::Gpu || self.is_outside_kernel(target) || target.root_variable().is_some() {
            return self.atomically(&target.ty, address, old, instruction);
        }
        // A GPU has no atomic instructions for a thread's own memory.
        self.code.either(
            self.code.intrinsic("nvvm.isspacep.local", &[], &[address]),
            || self.plainly(target, address, old, update),
            || self.atomically(&target.ty, address, old, instruction),
        );
    }

    fn plainly(&self, target: &Place, address: Value<'c>, old: VarId, update: Option<&Expr>) {
        self.set_variable(old, self.read(&target.ty, address, alignment(target)));
        if let Some(update) = update {
            self.write(&target.ty, address, self.value(update), alignment(target));
        }
    }

    fn atomically(&self, ty: &Type, address: Value<'c>, old: VarId, instruction: Instruction) {
        let (code, bits) = (&self.code, ty.size() as u32 * 8);
        let found = match instruction {
            // LLVM 22 crashes if it can tell that a GPU's kernel never writes what it loads.
            Instruction::Read if self.flavor == Flavor::Gpu => code.atomic_load(bits, code.conceal(address)),
            Instruction::Read => code.atomic_load(bits, address),
            // Many threads that raise one flag would take turns at an exchange.
            Instruction::Exchange(new)
                if !self.captured.get_or_init(|| captured_variables(self.function)).contains(&old) =>
            {
                return code.atomic_store(address, self.value(new));
            }
            Instruction::Exchange(new) => code.atomic_update(Rmw::Xchg, address, self.value(new)),
            Instruction::CompareAndSwap(expected, new) => {
                code.compare_and_swap(address, self.value(expected), self.value(new))[0]
            }
            Instruction::Combine(op, operand) => code.atomic_update(opcode(op, ty), address, self.value(operand)),
        };
        self.set_variable(old, found);
    }

    pub(super) fn locks(&self) -> Value<'c> {
        let code = &self.code;
        code.address(code.module.get_global(LOCKS).unwrap_or_else(|| {
            let space = if self.flavor == Flavor::Gpu { Space::Global } else { Space::Generic };
            let locks = code.variable(LOCKS, code.bytes_type(4 * STATE_WORDS as u64).const_zero(), space, 4);
            if self.flavor != Flavor::Gpu {
                locks.set_linkage(Linkage::WeakAny);
                locks.set_visibility(GlobalVisibility::Hidden);
            }
            locks
        }))
    }
}

fn opcode(op: BinaryOp, ty: &Type) -> Rmw {
    match op {
        BinaryOp::Add if ty.is_float() => Rmw::FAdd,
        BinaryOp::Add => Rmw::Add,
        BinaryOp::BitAnd => Rmw::And,
        BinaryOp::BitOr => Rmw::Or,
        BinaryOp::BitXor => Rmw::Xor,
        BinaryOp::Min if ty.is_signed() => Rmw::Min,
        BinaryOp::Max if ty.is_signed() => Rmw::Max,
        BinaryOp::Min => Rmw::UMin,
        BinaryOp::Max => Rmw::UMax,
        _ => panic!("no atomic instruction does {op:?}"),
    }
}
