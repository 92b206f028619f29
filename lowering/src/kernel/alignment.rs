//! Turns a row's iterations round among its threads, so that each warp stores to whole lines of memory. A store to a
//! part of a sector makes the GPU fetch the rest first, and most loops over a grid's interior start in mid-sector.

use super::Generator;
use super::partition::Range;
use crate::builder::{Arithmetic, Builder};
use crate::schedule::{Threads, WARP};
use acc_ir::*;

const LINE_BYTES: i64 = 128;

impl Generator<'_> {
    /// How many elements past the start of a line the store of this thread's row begins.
    pub(super) fn skew(&mut self, ranges: &[Range], store: &Place) -> Expr {
        let skew = self.variable(".skew", Expr::index(0));
        let mut exists = Expr::bool(true);
        for range in ranges {
            let is_row = range.split.threads == Threads::Axis(0);
            let first = if is_row { Expr::index(0) } else { self.first_iteration(range.split) };
            exists = exists.and(first.clone().below(range.trips.clone()));
            self.when(exists.clone(), |this| this.run_one(range, first, Vec::new()));
        }
        let size = store.ty.size() as i64;
        let element = store.clone().address().convert(Type::U64) / size;
        self.when(exists, |this| this.set(skew, element.apply(BinaryOp::BitAnd, (LINE_BYTES / size).min(WARP) - 1)));
        self.get(skew)
    }

    /// The iteration for thread `own` of `all`. The first few threads take the last ones' places.
    pub(super) fn turned(&mut self, own: Expr, all: Expr, skew: Expr) -> Expr {
        let skew = Expr::select(all.clone().below(WARP), Expr::index(0), skew);
        let shifted = self.value(".shifted", own - skew);
        Expr::select(shifted.clone().below(0), shifted.clone() + all, shifted)
    }
}
