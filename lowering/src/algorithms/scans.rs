//! Runs a loop with scans in two launches. In the first, each gang finds the effect of one chunk of the iterations on
//! the scalars. In the second, each joins the effects of the chunks before its own, and runs its own from there.
//!
//! Analysis has found that the slice reads nothing that the loop stores earlier, so both launches see the same values.
//! No gang waits for another, and the grouping depends only on the launch's shape, so a run always gives the same bits.
//!
//! ```text
//! for i, scan(+: s):          for c (gangs): part[c] = c == 0 ? s : the sum of x over chunk c - 1
//!     s = s + x[i]            for c (gangs): s' = the sum of part[0 .. c]
//!     y[i] = s                               for i in chunk c (lanes), scan(+: s'): s' = s' + x[i]; y[i] = s'
//!                                            the last iteration sets s
//! ```

use super::chunks::{Chunks, Nest, lanes_loop};
use super::{Expander, nested_loops, replace_kernels};
use crate::analysis::{exposed_reads, needs_repeating};
use crate::builder::{Arithmetic, Builder, Code};
use crate::entry::Entry;
use crate::kernel::{Scan, combine, scans_of};
use crate::pass::Session;
use crate::private_copy::store_result;
use crate::usage::{
    are_different_members, forget_restrict, loaded_places, local_copy, may_overlap, rename, stored_places,
};
use acc_ir::*;
use std::collections::HashMap;
use std::slice;

/// A scan, and where the first launch leaves each chunk's effect on it.
struct Part {
    scan: Scan,
    values: Place,
    restarts: Option<Place>,
}

struct Launches<'a> {
    nest: &'a Nest<'a>,
    parts: Vec<Part>,
    gangs: Expr,
}

pub fn expand_scans(entry: &mut Entry, _: &mut Session) {
    replace_kernels(entry, expand);
}

fn expand(host: &mut Expander, kernel: &Region) -> Option<()> {
    let [root] = &kernel.body[..] else { return None };
    let nest = Nest { loops: nested_loops(root, |facts| !facts.scans.is_empty()), is_on_device: host.is_on_device() };
    nest.loops.first()?;
    let (scans, slice) = scans_of(&mut host.code.function, &nest.facts().scans, &nest.body());
    let prelude = take_prelude(host, root, &scans, &slice).unwrap_or_default();
    let trips = host.guess_trips(&nest);
    let gangs = match nest.asked(kernel.num_gangs.first(), |clauses| &clauses.gang).filter(|_| nest.is_on_device) {
        Some(asked) => host.value(".gangs", host.site.estimator.largest(&asked, 1).at_least(1)),
        None => host.gangs_for(trips),
    };
    let part = |scan: Scan| {
        let values = host.allocate(host.code.function.variables[scan.variable].ty.clone(), gangs.clone());
        Part { scan, values, restarts: scan.may_restart.then(|| host.allocate(Type::Bool, gangs.clone())) }
    };
    let launches = Launches { nest: &nest, parts: scans.into_iter().map(part).collect(), gangs: gangs.clone() };
    let first = host.code.nested(|code| launches.find_effects(code, prelude, slice));
    host.launch(nest.kernel(kernel, gangs.clone(), first), false);
    let second = host.code.nested(|code| launches.run_chunks(code));
    host.launch(nest.kernel(kernel, gangs, second), true);
    Some(())
}

/// Takes the launch just before, if it only makes a few assignments that the first launch can make beside its own work.
fn take_prelude(host: &mut Expander, root: &Statement, scans: &[Scan], slice: &[Statement]) -> Option<Block> {
    let StatementKind::Region(before) = &host.code.block.last()?.kind else { return None };
    let mut loads = loaded_places(slice);
    walk_block(slice::from_ref(root), &mut |inner| {
        for bound in inner.as_loop().iter().flat_map(|_| inner.expressions()) {
            bound.walk(&mut |expr| loads.extend(expr.as_load().cloned()));
        }
    });
    loads.iter_mut().for_each(forget_restrict);
    let is_apart = |store: &Place| {
        scans.iter().any(|scan| store.as_variable() == Some(scan.variable))
            || !loads
                .iter()
                .any(|load| may_overlap(&host.code.function, store, load) && !are_different_members(store, load))
    };
    let is_plain =
        |statement: &Statement| matches!(statement.kind, StatementKind::Assign { .. } | StatementKind::Declare(_));
    let prelude = (before.body.iter().all(is_plain) && stored_places(&before.body).iter().all(is_apart))
        .then(|| before.body.clone())?;
    host.code.block.pop();
    host.sites.pop();
    Some(prelude)
}

impl Launches<'_> {
    fn chunks(&self, code: &mut Code) -> Chunks<'_> {
        self.nest.chunks(code, |trips| Nest::length_for(trips, self.gangs.clone()))
    }

    /// Declares a gang's own copy of each scalar, and makes the blocks use those.
    fn own_scans(&self, code: &mut Code, blocks: &mut [&mut Block]) -> Vec<Scan> {
        let copy = |part: &Part| (part.scan.variable, local_copy(&mut code.function, part.scan.variable));
        let copies: HashMap<_, _> = self.parts.iter().map(copy).collect();
        blocks.iter_mut().for_each(|block| rename(&mut code.function, block, &copies));
        let scans: Vec<_> =
            self.parts.iter().map(|part| Scan { variable: copies[&part.scan.variable], ..part.scan }).collect();
        scans.iter().for_each(|scan| code.push(StatementKind::Declare(scan.variable)));
        scans
    }

    /// For a loop of which only the last values count. They are plain reductions unless the order matters.
    fn joining(&self, own: Vec<Reduction>) -> LoopFacts {
        let is_ordered = |part: &Part| part.scan.may_restart || matches!(part.scan.operator, ReductionOp::Compare(_));
        match self.parts.iter().any(is_ordered) {
            true => LoopFacts { scans: own, ..LoopFacts::default() },
            false => LoopFacts { reductions: own, ..LoopFacts::default() },
        }
    }

    /// The first gang leaves the values before the loop instead, so the second launch need not read the originals.
    fn find_effects(&self, code: &mut Code, mut prelude: Block, mut slice: Block) {
        let chunks = self.chunks(code);
        chunks.for_each_gang(code, self.gangs.clone(), false, |code, gang| {
            let exposed = exposed_reads(&prelude);
            let is_needed: Vec<_> = self
                .parts
                .iter()
                .map(|part| part.scan.variable)
                .map(|variable| exposed.contains(&variable) || !assigned_variables(&prelude).contains(&variable))
                .collect();
            let scans = self.own_scans(code, &mut [&mut prelude, &mut slice]);
            let (mut joined, mut flags): (Vec<_>, _) = (scans.iter().map(Scan::as_reduction).collect(), Vec::new());
            for (scan, part) in scans.iter().zip(&self.parts) {
                code.set(scan.variable, scan.nothing(&part.values.ty).value);
                if let Some(restarts) = &part.restarts {
                    let flag = code.variable(".restarts", Expr::bool(false));
                    scan.flag_restarts(code, &mut slice, flag);
                    joined.push(Reduction { operator: ReductionOp::BitOr, item: Private::whole(flag) });
                    flags.push((restarts, flag));
                }
            }
            chunks.for_each_iteration(code, gang.clone() - 1, self.joining(joined), |code, _| code.append(slice));
            code.when(gang.clone().equals(0), |code| {
                for ((scan, part), _) in
                    scans.iter().zip(&self.parts).zip(is_needed).filter(|(_, is_needed)| *is_needed)
                {
                    code.set(scan.variable, code.function.load(part.scan.variable));
                }
                code.append(prelude);
            });
            let values = self.parts.iter().map(|part| &part.values).zip(scans.iter().map(|scan| scan.variable));
            for (array, variable) in values.chain(flags) {
                code.assign(array.clone().element(gang.clone()), code.function.load(variable));
            }
        });
    }

    fn run_chunks(&self, code: &mut Code) {
        let (chunks, mut body) = (self.chunks(code), self.nest.body());
        chunks.for_each_gang(code, self.gangs.clone(), true, |code, gang| {
            let scans = self.own_scans(code, &mut [&mut body]);
            let own: Vec<_> = scans.iter().map(Scan::as_reduction).collect();
            let hand_back = |code: &mut Code| {
                for (scan, part) in scans.iter().zip(&self.parts) {
                    store_result(code, code.function.place(part.scan.variable), code.function.load(scan.variable));
                }
            };
            for (scan, part) in scans.iter().zip(&self.parts) {
                code.set(scan.variable, part.values.clone().element(Expr::index(0)).load());
            }
            code.when(chunks.trips.clone().equals(0).and(gang.clone().equals(0)), hand_back);
            let earlier = [Expr::index(1), gang.clone() + 1];
            lanes_loop(code, self.nest.is_on_device, earlier, self.joining(own.clone()), |code, chunk| {
                scans.iter().zip(&self.parts).for_each(|(scan, part)| part.apply(code, scan, &chunk));
            });
            chunks.for_each_iteration(code, gang, chunks.main_facts(own), |code, iteration| {
                code.append(body);
                code.when(iteration.number.equals(chunks.trips.clone() - 1), hand_back);
            });
        });
    }
}

impl Part {
    /// Gives a gang's own `scan` the effect of one chunk.
    fn apply(&self, code: &mut Code, scan: &Scan, chunk: &Expr) {
        let value = code.value(".effect", self.values.clone().element(chunk.clone()).load());
        let restarts = self.restarts.clone().map_or(Expr::bool(false), |all| all.element(chunk.clone()).load());
        let is_something =
            if needs_repeating(scan.operator) { value.clone().equals(value.clone()) } else { Expr::bool(true) };
        let folded = combine(scan.operator, code.get(scan.variable), value.clone());
        code.either(
            restarts,
            |code| code.set(scan.variable, value),
            |code| code.when(is_something, |code| code.set(scan.variable, folded)),
        );
    }
}
