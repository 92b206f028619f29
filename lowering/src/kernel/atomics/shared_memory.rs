//! Gathers atomic sums or maxima in shared memory, where a block's threads contend only with each other, and adds each
//! block's totals to the array at the end. The array's size is not known, so this covers its first elements, which
//! in a histogram are all of them.
//!
//! The additions may come late, since the kernel does nothing else with the array and never looks at a value that one
//! of them captures. A bin that stays zero is not added, so its element need not exist.
//!
//! ```text
//! for i: atomic h[k[i]] += 1        bins[..] = 0; barrier
//!                                   for i: if k[i] < 4096: atomic bins[k[i]] += 1, else: atomic h[k[i]] += 1
//!                                   barrier; for b: if bins[b] != 0: atomic h[b] += bins[b]
//! ```

use super::{accumulation, add_atomically, array_of, folds_into, is_only_folded_into, update_atomically};
use crate::builder::{Arithmetic, Builder, Code};
use crate::kernel::Draft;
use crate::kernel::group::Group;
use crate::schedule::{GroupKind, is_scattered};
use crate::usage::{is_memory, owned_variables};
use acc_ir::*;

const MOST_BINS: i64 = 4096;
/// With the room that other passes take, this much fits any device.
const PORTABLE_BYTES: i64 = 16 * 1024;
/// In a body that costs more, the atomics are not what the time goes on.
const LIGHT_BODY: i64 = 200;

struct Bins {
    /// The array's first element.
    array: Place,
    /// In shared memory, for the array's first `count` elements.
    window: Place,
    count: Expr,
    op: BinaryOp,
}

pub fn gather_atomics_in_shared_memory(draft: &mut Draft) {
    let Some((array, op)) = array_of_bins(draft) else { return };
    let portable = PORTABLE_BYTES / array.ty.size() as i64;
    let (gang, count) =
        (Group::gang(draft), Expr::index(if draft.around.is_for_small_devices { portable } else { MOST_BINS }));
    // Shared memory has an atomic addition of 32 bits, but only a loop of swaps for 64.
    let is_in_halves = op == BinaryOp::Add && array.ty.is_integer() && array.ty.size() == 8;
    let (ty, words) = if is_in_halves { (Type::U32, count.clone() * 2) } else { (array.ty.clone(), count.clone()) };
    let window = draft.array(".bins", ty, words, Home::Shared);
    let bins = Bins { array, window: draft.code.function.place(window), count, op };
    bins.for_each(&mut draft.code, &gang, |code, index| {
        bins.bin(index).0.into_iter().for_each(|place| code.assign(place, Expr::index(0)))
    });
    gang.barrier(draft, BarrierKind::Tile);
    bins.redirect(&mut draft.code, &mut draft.body);
    let flush = draft.nested(|draft| {
        gang.barrier(draft, BarrierKind::Tile);
        bins.for_each(&mut draft.code, &gang, |code, index| {
            let (element, (_, value)) = (bins.array.clone().element(index.clone()), bins.bin(index));
            code.when(value.clone().convert(Type::Bool), |code| _ = update_atomically(code, element, op, value));
        });
    });
    draft.epilogue.extend(flush);
    draft.interface.needs.outlasts_iterations = true;
}

/// The first array to which neighbouring threads add at scattered places, if it suits.
fn array_of_bins(draft: &Draft) -> Option<(Place, BinaryOp)> {
    let (function, schedule, body) = (&draft.code.function, draft.schedule, &draft.body);
    let band = schedule.bands.values().next().filter(|band| schedule.bands.len() == 1 && band.cost <= LIGHT_BODY)?;
    // Tiles leave no room for the window.
    if schedule.gang_kind() != GroupKind::Block || schedule.tile.is_some() {
        return None;
    }
    let lanes = band.splits.iter().filter(|split| split.blocks == Some(0)).flat_map(|split| split.headers()).last()?;
    let mut found = None;
    walk_block(body, &mut |statement| {
        let is_scattered = |target: &&Place| is_memory(function, target) && is_scattered(lanes.variable, body, target);
        let update = accumulation(statement).filter(|(target, ..)| is_scattered(target));
        found = found.take().or(update.map(|(target, _, op)| (array_of(target), op)));
    });
    let is_invariant = |array: &Place| array.clone().address().variables().is_disjoint(&owned_variables(body));
    found.filter(|(array, op)| is_invariant(array) && is_only_folded_into(function, body, array, *op))
}

impl Bins {
    fn redirect(&self, code: &mut Code, block: &mut Block) {
        for statement in block {
            if folds_into(statement, &self.array, self.op) {
                *statement = self.through_window(code, statement);
            } else {
                statement.blocks_mut().into_iter().for_each(|inner| self.redirect(code, inner));
            }
        }
    }

    fn through_window(&self, code: &mut Code, atomic: &Statement) -> Statement {
        let mut gathered = atomic.clone();
        let target = gathered.destination_mut().expect("an atomic statement has a target");
        let address = |place: &Place| place.clone().address().convert(Type::U64);
        let (offset, size) = (address(target) - address(&self.array), self.array.ty.size() as i64);
        let bin = offset.clone() / size;
        *target = self.window.clone().element(bin.clone());
        let then = match gathered.kind {
            StatementKind::Atomic { old, update: Some(mut term), .. } if self.is_in_halves() => code.nested(|code| {
                code.span = atomic.span.clone();
                term.substitute(old, &Expr::integer(term.ty.clone(), 0));
                self.add_in_halves(code, bin, term.convert(Type::U64));
            }),
            _ => vec![gathered],
        };
        let condition = offset.below(self.count.clone().convert(Type::U64) * size);
        Statement::new(&atomic.span, StatementKind::If { condition, then, otherwise: vec![atomic.clone()] })
    }

    fn is_in_halves(&self) -> bool {
        self.window.ty != self.array.ty
    }

    /// The low halves of all the bins come first, and then the high ones.
    fn halves(&self, bin: Expr) -> [Place; 2] {
        let bin = bin.convert(Type::I64);
        [bin.clone(), bin + self.count.clone()].map(|index| self.window.clone().element(index))
    }

    fn add_in_halves(&self, code: &mut Code, bin: Expr, term: Expr) {
        let ([low, high], term) = (self.halves(bin), code.value(".term", term));
        let own = term.clone().convert(Type::U32);
        let carry = (add_atomically(code, low, own.clone()) + own.clone()).below(own).convert(Type::U32);
        let rest = code.value(".high", term.apply(BinaryOp::ShiftRight, 32).convert(Type::U32) + carry);
        code.when(rest.clone().differs(0), |code| _ = add_atomically(code, high, rest));
    }

    /// The places that hold a bin, and its value.
    fn bin(&self, index: Expr) -> (Vec<Place>, Expr) {
        if !self.is_in_halves() {
            let whole = self.window.clone().element(index);
            return (vec![whole.clone()], whole.load());
        }
        let halves = self.halves(index);
        let [low, high] = halves.clone().map(|half| half.load().convert(Type::U64));
        (halves.into(), low.with(BinaryOp::BitOr, high.apply(BinaryOp::ShiftLeft, 32)))
    }

    /// Visits the thread's share of the bins.
    fn for_each(&self, code: &mut Code, gang: &Group, visit: impl FnOnce(&mut Code, Expr)) {
        code.stride(gang.rank.clone(), self.count.clone(), gang.size.clone(), visit);
    }
}
