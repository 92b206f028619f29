//! Rotates a row's iterations among its threads, so that each warp stores to whole lines of memory. A store to a
//! part of a sector makes the GPU fetch the rest first, and most loops over a grid's interior start in mid-sector.

use super::ranges::{Range, first_iteration};
use crate::builder::{Arithmetic, Builder, Code};
use crate::kernel::Draft;
use crate::schedule::Threads;
use crate::usage::may_fault;
use acc_abi::gpu::{LINE_BYTES, WARP};
use acc_ir::*;

/// How many elements past the start of a line the store of this thread's row begins.
pub fn skew(draft: &mut Draft, ranges: &[Range], store: &Place) -> Expr {
    let has_iterations = ranges.iter().map(|range| range.trips.clone().above(0)).fold(Expr::bool(true), Expr::and);
    let may_fault = store.operands().iter().any(|operand| may_fault(&draft.code.function, operand))
        || ranges.iter().any(|range| range.counters.len() > 1);
    let skew = draft.variable(".skew", Expr::integer(Type::U32, 0));
    draft.when(if may_fault { has_iterations } else { Expr::bool(true) }, |draft| {
        for range in ranges {
            let is_row = range.split.threads == Threads::Axis(0);
            let first = if is_row { Expr::index(0) } else { first_iteration(draft, range.split).convert(Type::I64) };
            let first = draft.value(".first", first);
            let exists = if is_row { Expr::bool(true) } else { first.clone().below(range.trips.clone()) };
            range.run_one(draft, Expr::select(exists, first, Expr::index(0)), Vec::new());
        }
        let size = store.ty.size() as i64;
        let element = store.clone().address().convert(Type::U64).convert(Type::U32) / size;
        draft.set(skew, element.apply(BinaryOp::BitAnd, (LINE_BYTES / size).min(WARP) - 1));
    });
    draft.get(skew)
}

/// The iteration for thread `own` of `all`. The first few threads take the last ones' places.
pub fn rotate(code: &mut Code, own: Expr, all: Expr, skew: Expr) -> Expr {
    let none = Expr::integer(own.ty.clone(), 0);
    let skew = code.value(".skew", Expr::select(all.clone().below(WARP), none.clone(), skew.convert(own.ty.clone())));
    own.clone() - skew.clone() + Expr::select(own.below(skew), all, none)
}
