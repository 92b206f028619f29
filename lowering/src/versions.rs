//! The passes that make a second version of a region, for when something that the first rests on does not hold.
//!
//! Where only some loops differ, both versions stay in one entry and share its data. Where the analysis itself differs, the
//! second is a *variant*: a copy of the whole entry, which the first calls instead of doing its own work.
//!
//! ```text
//! entry(a, n)                   entry(a, n)
//!   region { ... }        =>      region { if !test { leave the region; call entry_variant(a, n); return } ... }
//! ```

use crate::analysis::{self, Gangs, Memory, Races};
use crate::entry::{Entry, Role, replace_regions};
use crate::pass::Session;
use crate::transform::{keep_tested_loops_to_one_gang, keep_untouched_truths, save_changing_bounds};
use crate::usage::{self, has_loop};
use acc_ir::*;
use acc_source::Diagnostics;
use std::mem;

pub fn version_wrapping_subscripts(entry: &mut Entry, session: &mut Session) {
    let mut test = None;
    entry.each_region(|function, region| test = analysis::test_of_wraps(function, region, session.options));
    if let Some((test, offsets)) = test {
        let variant = fork(entry, "wrapping", test);
        variant.each_region(|_, region| analysis::sign_offsets(&mut region.body, &offsets));
        variant.each_region(|_, region| analysis::hide_wrapping_arithmetic(&mut region.body));
    }
}

pub fn version_shared_structures(entry: &mut Entry, session: &mut Session) {
    let found = entry.region().and_then(|region| analysis::test_of_members(&entry.function, region, session.options));
    if let Some((test, members)) = found {
        let variant = if test.holds == Expr::bool(false) { entry } else { fork(entry, "shared", test) };
        variant.each_region(|_, region| analysis::distrust_members(&mut region.body, &members));
    }
}

/// Decides whether the region is one launch or a sequence of them.
pub fn split_racing_gangs(entry: &mut Entry, session: &mut Session) {
    let Some(region) = entry.region() else { return };
    let (kind, may_split, is_kernels) = (region.kind, region.num_gangs.is_empty(), region.copies_scalars());
    // With no loop that the user has spread there is one gang, so unmarked loops can each have the whole GPU.
    let has_one_gang = kind == RegionKind::Parallel && may_split && !has_loop(&region.body, Loop::is_independent);
    entry.analysis.is_sequence = is_kernels || has_one_gang;
    let mut found = None;
    if kind == RegionKind::Parallel && !has_one_gang {
        entry.each_region(|function, region| {
            found = Some(analysis::find_races(function, region, session.options, session.diagnostics))
        });
    }
    let Some(Gangs { races, work_arrays }) = found.filter(|_| may_split) else { return };
    let named_reductions = entry.analysis.named_reductions;
    let split = match races {
        Races::None => return,
        Races::Unless(test) => fork(entry, "split", test),
        Races::Possible => entry,
    };
    if split.role == Role::Main {
        let note = "Region split into launches: one gang may use what another writes".to_owned();
        session.report.note(&split.function.span, note);
    }
    let findings = &mut split.analysis;
    (findings.is_sequence, findings.work_arrays, findings.named_reductions) = (true, work_arrays, named_reductions);
}

/// Returns the variant that runs unless the test holds. The test needs the values that kernels would see, so `map_data`
/// makes it once the region has begun.
fn fork<'a>(entry: &'a mut Entry, suffix: &str, test: Assumption) -> &'a mut Entry {
    let variant = Function { symbol: format!("{}{suffix}", entry.function.symbol), ..entry.function.clone() };
    entry.analysis.forks.push((test, variant.symbol.clone()));
    entry.add_variant(variant, Role::Fallback)
}

/// Where loops rest on assumptions, adds the version in which they run in order. It starts from the loops as they were
/// analysed, since restructuring rests on the assumptions too.
pub fn add_fallback(entry: &mut Entry, session: &mut Session) {
    let (Some(region), Some(analysed)) = (entry.region(), &entry.analysis.analysed) else { return };
    let assumptions = distinct_assumptions(&region.body, &entry.analysis.relied_on);
    if assumptions.is_empty() {
        return;
    }
    let (function, mut in_order) = (&mut entry.function, Region::clone(analysed));
    if keep_tested_loops_to_one_gang(function, &mut in_order) {
        analysis::annotate_loops(function, &mut in_order, session.options, &mut Diagnostics::default());
    }
    let mut fallback = in_order.body;
    let memory = Memory::new(function, &fallback, session.options.safe_pointers);
    save_changing_bounds(function, &memory, &mut fallback);
    give_up_assumptions(function, &mut fallback);
    // A variable that lives in one kernel of the first version may pass between launches in the second.
    usage::duplicate_declared(function, &mut fallback);
    let holds = function.add_local(".holds", Type::Bool);
    let condition = function.load(holds);
    replace_regions(&mut function.body, &mut |region, span| {
        let second = Region { body: mem::take(&mut fallback), ..region.clone() };
        let [then, otherwise] =
            [region, second].map(|one| vec![Statement::new(span, StatementKind::Region(one.into()))]);
        vec![Statement::new(span, StatementKind::If { condition: condition.clone(), then, otherwise })]
    });
    entry.analysis.assumptions = Some((assumptions, holds));
}

pub fn keep_truths_exact(entry: &mut Entry, _: &mut Session) {
    entry.rewrite_construct(|entry, region, versions, _| {
        keep_untouched_truths(&mut entry.function, region, entry.analysis.named_reductions, versions);
        Default::default()
    });
}

/// Makes the loops that needed a test run in order. They use no copies of the arrays whose last values are kept, since
/// a copy would not see stores through a pointer that overlaps its array.
fn give_up_assumptions(function: &Function, block: &mut Block) {
    walk_block_mut(block, &mut |statement| {
        let StatementKind::Loop(counted) = &mut statement.kind else { return };
        let facts = &mut counted.facts;
        if !facts.assumes.is_empty() {
            let arrays: Vec<_> =
                facts.last_values.extract_if(.., |kept| !function.variables[*kept].is_scalar()).collect();
            facts.private.retain(|item| !arrays.contains(&item.variable));
            facts.parallel = false;
        }
    });
}

fn distinct_assumptions(block: &[Statement], others: &[Assumption]) -> Vec<Assumption> {
    let mut assumptions: Vec<Assumption> = Vec::new();
    let mut add = |assumption: &Assumption| {
        if assumptions.iter().all(|known| known.holds != assumption.holds) {
            assumptions.push(assumption.clone());
        }
    };
    walk_block(block, &mut |statement| {
        statement.as_loop().iter().flat_map(|own| &own.facts.assumes).for_each(&mut add)
    });
    others.iter().for_each(add);
    assumptions
}
