//! Finishes the reductions of a very large grid in a second launch. Its blocks then need not count themselves in,
//! which would keep each one waiting for its own stores.

use super::Launcher;
use super::small_devices::SMALL_BLOCK_THREADS;
use crate::Options;
use crate::builder::{Arithmetic, Builder, Code};
use crate::kernel::{LeftResult, combine};
use crate::schedule::KernelSource;
use acc_ir::*;

const THREADS: i64 = 512;

impl Launcher<'_, '_> {
    /// `parts` has each slab's address, and the distance between two blocks' results in it.
    pub(super) fn gather(&mut self, results: &[LeftResult], parts: &[(Expr, Expr)], blocks: Expr) {
        let parts = results.iter().map(|result| (result.reduction.clone(), parts[result.slab].clone().into()));
        let (body, vector_length) = gathering(self.code, &Vec::from_iter(parts), blocks, self.session.options);
        let reporting = std::mem::take(&mut self.site.is_reported);
        self.launch(&KernelSource { span: self.code.span.clone(), body, vector_length, ..KernelSource::default() });
        self.site.is_reported = reporting;
    }
}

/// The body and the vector length of a kernel that combines the results of so many blocks into each reduction's variable.
/// A reduction comes with the address of the first block's result, and the distance to the next.
pub fn gathering(
    code: &mut Code,
    parts: &[(Reduction, [Expr; 2])],
    blocks: Expr,
    options: &Options,
) -> (Block, Option<Expr>) {
    let (span, index) = (code.span.clone(), code.function.add_local(".block", Type::I64));
    let mut body = Vec::new();
    for (reduction, part) in parts {
        let [start, stride] = part.clone().map(|part| code.value(".results", part));
        let total = code.function.place(reduction.item.variable);
        let partial = start.offset(code.get(index) * stride).target(total.ty.clone(), Aliasing::Any).load();
        body.push(Statement::assign(&span, total.clone(), combine(reduction.operator, total.load(), partial)));
    }
    let reductions = parts.iter().map(|(reduction, _)| reduction.clone()).collect();
    let counted = Loop::new(index, Expr::index(0), code.value(".blocks", blocks) - 1, Expr::index(1), body);
    let facts = LoopFacts { parallel: true, reductions, ..LoopFacts::default() };
    let threads = if options.targets.opencl { SMALL_BLOCK_THREADS } else { THREADS };
    (vec![Statement::counted(&span, Loop { facts, ..counted })], Some(Expr::index(threads)))
}
