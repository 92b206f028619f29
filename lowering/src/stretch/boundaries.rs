//! Tells the runtime which memory a repeated kernel touches, since it may be one along a stencil's boundary.
//!
//! The runtime can then hold its launch back among the stencil's steps. That is right for a kernel whose only effects are
//! stores to arrays at addresses that the host can work out. Whether the file has such a stencil is known only at its end.
//!
//! ```text
//! kernel {                          footprint(its cells and accesses, for each nest)
//!   for j: u[j][0] = u[j][1]   =>   kernel { the same }
//!   u[0][0] = 0                     sweep_end
//! }
//! ```

use super::records::{cells, records, walk};
use super::{find_regions, has_device_pointers, may_put_off};
use crate::analysis::{Access, Nest};
use crate::builder::{Builder, Code};
use crate::entry::{Bindings, Entry, KernelSite, Role, replace_regions};
use crate::pass::Session;
use crate::usage::{owned_variables, stored_places};
use acc_abi::ENTRY_PREFIX;
use acc_abi::fusion::Walk;
use acc_abi::sweep::Footprint;
use acc_ir::*;
use std::mem::{self, offset_of};

/// The symbol of a call that stands for the code before or after a kernel. Its argument is that code's number.
const PLACEHOLDER: &str = ".footprint";
const MOST_ACCESSES: usize = 64;

pub fn collect_footprints(entry: &mut Entry, session: &mut Session) {
    let Entry { function, role: Role::Main, data, kernels, .. } = entry else { return };
    if !may_put_off(session.options) || has_device_pointers(function) {
        return;
    }
    let (mut body, mut in_loops) = (mem::take(&mut function.body), Vec::new());
    find_regions(&body, false, &mut in_loops);
    let mut sites = kernels.iter().zip(in_loops);
    replace_regions(&mut body, &mut |kernel, span| {
        let (site, in_loop) = sites.next().expect("each kernel has a site");
        let is_wanted = site.processor == Processor::Device && site.is_reported && (in_loop || kernel.is_repeated);
        let nests = is_wanted.then(|| nests_of(function, &kernel, site, data)).flatten();
        let kernel = Statement::new(span, StatementKind::Region(Box::new(kernel)));
        let Some(nests) = nests else { return vec![kernel] };
        let end = vec![Statement::operation(span, Operation::SweepEnd)];
        let [before, after] = [Code::emit(function, span, |code| describe(code, &nests, data)), end].map(|code| {
            let arguments = vec![Expr::index(session.nests.footprints.len() as i64)];
            session.nests.footprints.push(code);
            Statement::new(span, StatementKind::Call { symbol: PLACEHOLDER.to_owned(), arguments, result: None })
        });
        vec![before, kernel, after]
    });
    function.body = body;
}

/// Puts in the descriptions, or none where no stencil could gain from them.
pub fn announce_footprints(program: &mut Program, session: &mut Session) {
    let (code, has_steps) = (mem::take(&mut session.nests.footprints), session.nests.has_steps);
    for entry in program.entries.iter_mut().filter(|_| !code.is_empty()) {
        fill(&mut entry.body, if has_steps { &code } else { &[] });
    }
}

fn fill(block: &mut Block, code: &[Block]) {
    for mut statement in mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| fill(inner, code));
        match &statement.kind {
            StatementKind::Call { symbol, arguments, .. } if symbol == PLACEHOLDER => block.extend(
                code.get(arguments[0].as_integer().expect("it is a number") as usize).into_iter().flatten().cloned(),
            ),
            _ => block.push(statement),
        }
    }
}

/// A statement that is no loop counts as a nest of one iteration.
fn nests_of(function: &mut Function, kernel: &Region, site: &KernelSite, data: &Bindings) -> Option<Vec<Nest>> {
    let (owned, mut nests) = (owned_variables(&kernel.body), Vec::new());
    let is_own = |place: &Place| place.as_variable().is_none_or(|scalar| owned.contains(&scalar));
    (kernel.reductions.is_empty() && stored_places(&kernel.body).iter().all(is_own)).then_some(())?;
    let (declarations, work): (Block, Block) =
        kernel.body.iter().cloned().partition(|statement| matches!(statement.kind, StatementKind::Declare(_)));
    for mut statement in work {
        if statement.as_loop().is_none() {
            let (span, [zero, one]) = (statement.span.clone(), [0, 1].map(Expr::index));
            let once = Loop::new(function.add_local(".once", Type::I64), zero.clone(), zero, one, vec![statement]);
            statement =
                Statement::counted(&span, Loop { facts: LoopFacts { parallel: true, ..LoopFacts::default() }, ..once });
        }
        let alone = Region { body: [declarations.clone(), vec![statement]].concat(), ..Region::default() };
        nests.push(Nest::of(function, &alone, &|expr| site.estimator.is_exact(expr))?);
    }
    // The region gives up its pinned memory at its end.
    let is_known = |Access { place, walk, .. }: &Access| {
        walk.is_some()
            && place.root_variable().is_none_or(|root| data.addresses.contains_key(&root) && !data.may_be_pinned(root))
    };
    let mut accesses = nests.iter().flat_map(|nest| &nest.accesses);
    (accesses.clone().count() <= MOST_ACCESSES && accesses.all(is_known)).then_some(nests)
}

fn describe(code: &mut Code, nests: &[Nest], data: &Bindings) {
    let mut footprints = Vec::new();
    for nest in nests {
        let walks = nest.accesses.iter().map(|access| walk(access, &data.addresses, Expr::index(0), Expr::index(0)));
        let mut fields = cells(offset_of!(Footprint, cells), nest);
        fields.push((offset_of!(Footprint, walks), records::<Walk>(code, walks.collect())));
        fields.push((offset_of!(Footprint, walk_count), Expr::index(nest.accesses.len() as i64)));
        footprints.push(fields);
    }
    let arguments = vec![records::<Footprint>(code, footprints), Expr::index(nests.len() as i64)];
    code.push(StatementKind::Call { symbol: format!("{ENTRY_PREFIX}footprint"), arguments, result: None });
}
