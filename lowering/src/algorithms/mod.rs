//! Replaces a kernel whose iterations cannot simply be dealt out with the kernels of a parallel algorithm.
//!
//! These passes come after `outline`, so each knows the processor. What they make is ordinary gang and vector loops, which
//! the later passes schedule as they would the user's.

mod chunks;
mod counters;
mod fixed_point;
mod histograms;
mod reshape;
mod scans;
mod wavefronts;

pub use counters::take_counters_by_blocks;
pub use fixed_point::sum_arrays_in_fixed_point;
pub use histograms::count_histograms_atomically;
pub use reshape::{
    balance_long_rows, share_work_arrays, spread_few_gangs, stage_records, stage_slabs, stage_windows, unroll_and_jam,
};
pub use scans::expand_scans;
pub use wavefronts::expand_wavefronts;

use crate::builder::{Builder, Code, reusable_memory};
use crate::entry::{Entry, KernelSite};
use crate::usage::home_at;
use acc_ir::*;
use std::collections::HashMap;
use std::rc::Rc;
use std::{iter, mem};

/// Writes the host code that stands in the place of one kernel.
struct Expander<'a> {
    code: Code,
    /// Multiprocessors, or host threads.
    units: &'a Expr,
    addresses: &'a mut HashMap<VarId, Expr>,
    /// That of the kernel which is being replaced.
    site: KernelSite,
    sites: Vec<KernelSite>,
    /// Runs once, at the entry's start.
    preamble: Block,
}

impl Builder for Expander<'_> {
    fn code(&mut self) -> &mut Code {
        &mut self.code
    }
}

/// `expand` appends what takes a kernel's place, or gives nothing, and what it has appended is dropped.
fn replace_kernels(entry: &mut Entry, mut expand: impl FnMut(&mut Expander, &Region) -> Option<()>) {
    let Entry { function, data, construct: Some(construct), kernels, .. } = entry else { return };
    let Some(site) = kernels.first().cloned() else { return };
    let (body, span) = (mem::take(&mut function.body), function.span.clone());
    let (code, units, addresses) = (Code::new(mem::take(function), &span), &construct.units, &mut data.addresses);
    let mut expander = Expander { code, units, addresses, site, sites: Vec::new(), preamble: Vec::new() };
    expander.block(body, &mut kernels.drain(..), &mut expand);
    let Expander { code, sites, mut preamble, .. } = expander;
    preamble.extend(code.block);
    (*function, *kernels) = (Function { body: preamble, ..code.function }, sites);
}

impl Expander<'_> {
    fn block(
        &mut self,
        block: Block,
        sites: &mut dyn Iterator<Item = KernelSite>,
        expand: &mut dyn FnMut(&mut Expander, &Region) -> Option<()>,
    ) {
        for mut statement in block {
            if let StatementKind::Region(kernel) = &statement.kind {
                (self.site, self.code.span) = (sites.next().expect("each kernel has a site"), statement.span.clone());
                let mut is_replaced = false;
                let replacement = self.nested(|this| is_replaced = expand(this, kernel).is_some());
                if is_replaced {
                    self.append(replacement);
                    continue;
                }
                self.sites.push(self.site.clone());
            } else {
                for inner in statement.blocks_mut() {
                    *inner = self.nested(|this| this.block(mem::take(inner), sites, expand));
                }
            }
            self.append([statement]);
        }
    }

    fn is_on_device(&self) -> bool {
        self.site.processor == Processor::Device
    }

    /// The report shows one of an algorithm's kernels, the `main` one.
    fn launch(&mut self, kernel: Region, is_main: bool) {
        let (estimator, is_reported) =
            (Rc::new(self.site.estimator.with_kernel(&kernel.body)), is_main && self.site.is_reported);
        self.sites.push(KernelSite { estimator, is_reported, ..self.site.clone() });
        self.push(StatementKind::Region(Box::new(kernel)));
    }

    /// Launches one thread, or the one parallel loop that `fill` appends.
    fn launch_step(&mut self, fill: impl FnOnce(&mut Code)) {
        let body = self.code.nested(fill);
        self.launch(Region { body, ..Region::default() }, false);
    }

    /// The first of `count` elements, in memory that kernels can use until the region ends.
    fn allocate(&mut self, ty: Type, count: Expr) -> Place {
        reusable_memory(&mut self.code, &mut self.preamble, count * ty.size() as i64).target(ty, Aliasing::Exclusive)
    }

    /// Puts a variable where kernels can hand it to each other, and reduce into it.
    fn move_to_device(&mut self, variable: VarId) {
        let address = self.allocate(self.code.function.variables[variable].ty.clone(), Expr::index(1)).address();
        self.code.function.variables[variable].home = home_at(address.clone(), Aliasing::Exclusive);
        self.addresses.insert(variable, address);
    }
}

/// The loops from this one on that are perfectly nested, as far as `test` holds of their facts.
fn nested_loops(nest: &Statement, test: impl Fn(&LoopFacts) -> bool) -> Vec<&Statement> {
    let loops =
        iter::successors(Some(nest), |outer| outer.as_loop().filter(|outer| outer.body.len() == 1)?.body.first());
    loops.take_while(|statement| statement.as_loop().is_some_and(|counted| test(&counted.facts))).collect()
}

/// Appends a loop over `first .. limit` that names a level. It is parallel, with the reductions and scans in `facts`.
fn level_loop(
    code: &mut Code,
    level: Level,
    [first, limit]: [Expr; 2],
    facts: LoopFacts,
    body: impl FnOnce(&mut Code, Expr),
) {
    code.stride(first, limit, Expr::index(1), body);
    let Some(Statement { kind: StatementKind::Loop(counted), span, .. }) = code.block.last_mut() else {
        unreachable!("the loop was just appended")
    };
    let [gang, vector] = [Level::Gang, Level::Vector].map(|named| (named == level).then_some(Width::Any));
    let clauses =
        LoopClauses { span: span.clone(), mode: LoopMode::Independent, gang, vector, ..LoopClauses::default() };
    (counted.clauses, counted.facts) = (Some(clauses), LoopFacts { parallel: true, ..facts });
}

/// A copy of the statements in which every loop is sequential.
fn in_order(block: &[Statement]) -> Block {
    let mut block = block.to_vec();
    walk_block_mut(&mut block, &mut |statement| {
        if let StatementKind::Loop(counted) = &mut statement.kind {
            counted.facts = LoopFacts { verdict: mem::take(&mut counted.facts.verdict), ..LoopFacts::default() };
        }
    });
    block
}
