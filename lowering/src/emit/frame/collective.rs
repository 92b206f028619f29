//! A thread's position, and the steps that threads take together.

use super::{Flavor, Frame};
use crate::emit::llvm::Value;
use acc_abi::Thread;
use acc_abi::gpu::WARP;
use acc_ir::{Collective, Expr, Geometry, Team, VarId};
use inkwell::values::InstructionOpcode as Opcode;
use std::mem::offset_of;

impl<'c> Frame<'_, 'c> {
    pub(super) fn geometry(&self, geometry: Geometry) -> Value<'c> {
        let code = &self.code;
        let (register, field, axis, least) = match geometry {
            Geometry::Thread(_) if self.flavor == Flavor::Cores => return code.i32(0),
            Geometry::BlockSize(_) if self.flavor == Flavor::Cores => return code.i32(1),
            Geometry::Thread(axis) => ("tid", offset_of!(Thread, thread), axis, 0),
            Geometry::BlockSize(axis) => ("ntid", offset_of!(Thread, block_size), axis, 1),
            Geometry::Block(axis) => ("ctaid", offset_of!(Thread, block), axis, 0),
            Geometry::GridSize(axis) => ("nctaid", offset_of!(Thread, grid_size), axis, 1),
        };
        if self.flavor == Flavor::Gpu {
            // LLVM knows these registers' ranges.
            return self.special_register(&format!("{register}.{}", ["x", "y", "z"][usize::from(axis)]));
        }
        let value =
            code.load(code.integer_type(32), code.field(self.extra_parameter(), field as u64 + 4 * u64::from(axis)), 4);
        code.annotate(value, "range", &[code.i32(least), code.i32(1 << 31)]);
        // One call of an emulated kernel may run many threads.
        if !matches!(geometry, Geometry::Thread(_)) {
            code.annotate(value, "invariant.load", &[]);
        }
        value
    }

    fn special_register(&self, name: &str) -> Value<'c> {
        self.code.intrinsic(&format!("nvvm.read.ptx.sreg.{name}"), &[], &[])
    }

    /// Of an emulated block, or of one that has more than a kernel can declare.
    pub(super) fn shared_memory(&self) -> Value<'c> {
        let code = &self.code;
        if self.flavor == Flavor::Gpu {
            return code.address(code.dynamic_shared_memory());
        }
        code.load(code.pointer_type(), code.field(self.extra_parameter(), offset_of!(Thread, shared) as u64), 8)
    }

    pub(super) fn collective(&self, collective: &Collective) {
        match collective {
            Collective::Barrier { kind, .. } if self.options().omit_barrier == Some(*kind) => {}
            Collective::Barrier { team, .. } if self.flavor == Flavor::Gpu => self.gpu_barrier(team),
            Collective::Barrier { team, .. } => self.runtime().emulate_barrier(self.site(), self.team_size(team)),
            Collective::Exchange { threads, value, from, result } => self.exchange(threads, value, from, *result),
            Collective::MultiplyAdd { left, right, sums } => self.multiply_add(left, right, *sums),
            Collective::Fence => self.code.fence(),
            Collective::Prefetch(address) if self.flavor == Flavor::Gpu => self.code.prefetch(self.value(address)),
            Collective::Prefetch(_) => {}
        }
    }

    fn team_size(&self, team: &Team) -> Value<'c> {
        let size = |axis| self.geometry(Geometry::BlockSize(axis));
        match team {
            Team::Block => self.code.binary(Opcode::Mul, size(0), self.code.binary(Opcode::Mul, size(1), size(2))),
            Team::Lanes(threads) => self.value(threads),
        }
    }

    fn gpu_barrier(&self, team: &Team) {
        let code = &self.code;
        match team {
            Team::Block => code.effect("nvvm.barrier.cta.sync.aligned.all", &[], &[code.i32(0)]),
            Team::Lanes(threads) => code.effect("nvvm.bar.warp.sync", &[], &[self.lane_mask(threads)]),
        };
    }

    /// The lanes of this thread's team.
    fn lane_mask(&self, threads: &Expr) -> Value<'c> {
        let code = &self.code;
        if threads.as_integer() == Some(WARP) {
            return code.i32(u32::MAX);
        }
        let threads = self.value(threads);
        let ones =
            code.binary(Opcode::LShr, code.i32(u32::MAX), code.binary(Opcode::Sub, code.i32(WARP as u32), threads));
        let first_lane =
            code.binary(Opcode::And, self.special_register("laneid"), code.binary(Opcode::Sub, code.i32(0), threads));
        code.binary(Opcode::Shl, ones, first_lane)
    }

    /// Passes the value's bytes a word at a time.
    fn exchange(&self, threads: &Expr, value: &Expr, from: &Expr, result: VarId) {
        let (code, ty, from) = (&self.code, &value.ty, self.value(from));
        let word_size = ty.size().min(if self.flavor == Flavor::Gpu { 4 } else { 8 });
        let word_bits = word_size as u32 * 8;
        let bytes = code.slot(code.bytes_type(ty.size()), 16);
        self.write(ty, bytes, self.value(value), ty.alignment());
        for offset in (0..ty.size()).step_by(word_size as usize) {
            let address = code.field(bytes, offset);
            let received =
                self.exchange_word(threads, code.load(code.integer_type(word_bits), address, word_size), from);
            code.store(address, code.resize(received, word_bits, false), word_size);
        }
        self.set_variable(result, self.read(ty, bytes, ty.alignment()));
    }

    pub(super) fn exchange_word(&self, threads: &Expr, word: Value<'c>, from: Value<'c>) -> Value<'c> {
        let code = &self.code;
        if self.flavor != Flavor::Gpu {
            return self.runtime().emulate_exchange(self.site(), self.value(threads), word, from);
        }
        // The instruction's last operand holds the lane bits that choose the team, above the highest lane.
        let team_bits = code.binary(Opcode::Sub, code.i32(WARP as u32), self.value(threads));
        let segments =
            code.binary(Opcode::Or, code.binary(Opcode::Shl, team_bits, code.i32(8)), code.i32(WARP as u32 - 1));
        code.intrinsic(
            "nvvm.shfl.sync.idx.i32",
            &[],
            &[self.lane_mask(threads), code.resize(word, 32, false), from, segments],
        )
    }
}
