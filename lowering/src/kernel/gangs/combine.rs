//! Combines the gangs' private copies in the same launch: each block stores its result in scratch memory, and the block
//! that arrives last combines them all. A very large grid only stores, and leaves the rest to a second launch.
//!
//! A block's fence puts its store before its arrival, and the last block's fence puts its loads after every arrival. It
//! takes the results in the order of the blocks' numbers, so a launch shape always gives the same bits.
//!
//! ```text
//! (the body, reducing into s')        (the body)
//!                                     if leader: results[block] = s'; fence; is_last = arrivals++ == blocks - 1
//!                                     barrier
//!                                     if is_last: fence; s = s + (the sum of results[0 .. blocks])
//! ```

use super::GangReduction;
use crate::builder::{Arithmetic, Builder};
use crate::kernel::group::Group;
use crate::kernel::reduce::{accumulate, hand_back, reset};
use crate::kernel::{Argument, Draft};
use crate::schedule::{GroupKind, Threads};
use crate::usage::{is_memory, stored_places};
use acc_ir::*;
use std::mem;

/// With more blocks than this, a second launch costs less than counting them in.
pub const MOST_ARRIVALS: i64 = 1024;
/// The last block's threads divide the blocks for each element of an array this short, and otherwise the elements.
const FEW_ELEMENTS: i64 = 32;

/// A scalar reduction, and the slab that holds each block's result.
pub struct LeftResult {
    pub reduction: Reduction,
    pub slab: usize,
}

/// Every block's result of one reduction.
struct Results<'a> {
    of: &'a GangReduction,
    slab: usize,
}

pub fn combine_gangs(draft: &mut Draft) {
    let (reductions, afterwards) = (mem::take(&mut draft.gang_reductions), mem::take(&mut draft.after_all_gangs));
    if reductions.is_empty() {
        return;
    }
    draft.interface.needs.orders_results = !afterwards.is_empty();
    let gang = Group::gang(draft);
    let ending = draft.nested(|draft| {
        let all: Vec<_> = reductions.iter().map(|reduction| Results::publish(draft, &gang, reduction)).collect();
        let mut finishes = Expr::bool(true);
        if afterwards.is_empty() && may_leave_results(draft, &reductions) {
            finishes = !draft.position.blocks.clone().above(MOST_ARRIVALS);
            let left = |results: &Results| LeftResult { reduction: results.of.reduction.clone(), slab: results.slab };
            draft.interface.left_results = all.iter().map(left).collect();
        }
        draft.when(finishes, |draft| {
            let is_last = arrive(draft, &gang);
            draft.when(is_last, |draft| {
                draft.collective(Collective::Fence);
                all.iter().for_each(|results| results.combine(draft, &gang));
                draft.when(gang.is_leader().and(Expr::bool(!afterwards.is_empty())), |draft| draft.append(afterwards));
            });
        });
    });
    draft.body.extend(ending);
}

/// A nest that stores to a grid of its own runs best with a block for every few iterations.
fn may_leave_results(draft: &Draft, reductions: &[GangReduction]) -> bool {
    let function = &draft.code.function;
    let is_plain = |GangReduction { reduction, copy }: &GangReduction| {
        copy.is_single() && function.variables[reduction.item.variable].is_scalar() && !copy.run.element.is_record()
    };
    let is_result = |place: &Place| reductions.iter().any(|of| place.as_variable() == Some(of.reduction.item.variable));
    draft.schedule.uses(Threads::Axis(1))
        && draft.around.covered == [true; 3]
        && stored_places(draft.source.model.as_ref().unwrap_or(&draft.source.body))
            .iter()
            .any(|place| is_memory(function, place) && !is_result(place))
        && reductions.iter().all(is_plain)
}

/// Counts this block in. Returns whether it is the last, which sets the count back to zero.
fn arrive(draft: &mut Draft, gang: &Group) -> Expr {
    let is_last = if gang.kind == GroupKind::Single {
        Place::variable(draft.local(".is_last", Type::Bool), Type::Bool)
    } else {
        let shared = draft.array(".is_last", Type::Bool, Expr::index(1), Home::Shared);
        Place::variable(shared, Type::Bool).element(Expr::index(0))
    };
    let arrivals = draft.parameter(Argument::Arrivals, Type::Pointer).target(Type::U32, Aliasing::Any);
    draft.when(gang.is_leader(), |draft| {
        draft.collective(Collective::Fence);
        let old = draft.local(".arrived", Type::U32);
        let earlier = draft.get(old);
        draft.push(StatementKind::Atomic { target: arrivals.clone(), old, update: Some(earlier.clone() + 1) });
        draft.assign(is_last.clone(), (earlier.convert(Type::I64) + 1).equals(draft.position.blocks.clone()));
        draft.when(is_last.clone().load(), |draft| {
            draft.collective(Collective::Fence);
            draft.assign(arrivals, Expr::integer(Type::U32, 0));
        });
    });
    gang.barrier(draft, BarrierKind::Arrival);
    is_last.load()
}

impl<'a> Results<'a> {
    /// Stores the gang's result for the last block to find.
    fn publish(draft: &mut Draft, gang: &Group, of: &'a GangReduction) -> Results<'a> {
        let run = &of.copy.run;
        let results =
            Results { of, slab: draft.add_slab(run.count.clone() * run.element.size() as i64, GroupKind::Block) };
        draft.when(gang.is_leader(), |draft| {
            draft.repeat(run.count.clone(), |draft, index| {
                let own = results.element(draft, draft.position.block.clone(), index.clone());
                draft.assign(own, of.copy.element(&draft.code.function, index).load());
            });
        });
        results
    }

    fn element(&self, draft: &mut Draft, block: Expr, index: Expr) -> Place {
        draft.slab_part(self.slab, block).target(self.of.copy.run.element.clone(), Aliasing::Any).element(index)
    }

    fn combine(&self, draft: &mut Draft, gang: &Group) {
        let (operator, copy) = (self.of.reduction.operator, &self.of.copy);
        let (count, rank, threads) = (copy.run.count.clone(), gang.rank.clone(), gang.size.clone());
        if count.as_integer().is_some_and(|count| count <= FEW_ELEMENTS) {
            draft.interface.needs.combines_scalars = true;
            draft.repeat(count, |draft, index| {
                let total = self.total(draft, index.clone(), rank, threads);
                gang.reduce(draft, operator, total.clone());
                draft.when(gang.is_leader(), |draft| hand_back(&mut draft.code, operator, copy, index, total));
            });
        } else {
            draft.interface.needs.combines_arrays = true;
            draft.stride(rank.convert(Type::I64), count, threads, |draft, index| {
                let total = self.total(draft, index.clone(), Expr::index(0), Expr::index(1));
                hand_back(&mut draft.code, operator, copy, index, total);
            });
        }
    }

    /// Combines one element from blocks `first`, `first + step` and so on.
    fn total(&self, draft: &mut Draft, index: Expr, first: Expr, step: Expr) -> Place {
        let (operator, ty) = (self.of.reduction.operator, &self.of.copy.run.element);
        let total = Place::variable(draft.local(".total", ty.clone()), ty.clone());
        reset(&mut draft.code, operator, total.clone());
        draft.stride(first.convert(Type::I64), draft.position.blocks.clone(), step, |draft, block| {
            let partial = self.element(draft, block, index);
            accumulate(&mut draft.code, operator, total.clone(), partial);
        });
        total
    }
}
