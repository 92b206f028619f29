//! Every pass of lowering, in order. Calls were inlined before, when the module was joined.
//!
//! Each pass has a snapshot test in `testsuite/passes`.

use crate::analysis::Context;
use crate::entry::{Entry, Role};
use crate::kernel::{self, KernelPass};
use crate::link::Joined;
use crate::listing::{self, Dialect, Listed, Listing};
use crate::pass::{Pass, Session, Unit};
use crate::{
    Options, Output, algorithms, analysis, bind, emit, launch, outline, privatize, specialize, transform, versions,
};
use acc_ir::RegionKind::{Kernels, Parallel, Serial};
use acc_ir::*;
use acc_source::{Diagnostics, WorkingOn};
use std::mem;

struct Passes {
    /// For the routines that stay calls.
    routine: Vec<Pass<Function>>,
    entry: Vec<Pass<Entry>>,
    /// For each kernel that `launch_kernels` schedules.
    kernel: Vec<KernelPass>,
    program: Vec<Pass<Program>>,
    /// For every target.
    output: Pass<Emitting>,
    /// For the device code that is printed as CUDA C or OpenCL C.
    listing: Vec<Pass<Listed>>,
    /// For the code that goes to LLVM.
    atomics: Pass<Emitting>,
}

/// A program on its way to the emitters.
struct Emitting {
    program: Program,
    prints: emit::Prints,
}

impl Unit for Emitting {
    fn visit_ir(&self, visit: &mut dyn FnMut(&Function)) {
        self.program.visit_ir(visit)
    }
}

#[rustfmt::skip]
fn passes() -> Passes {
    use transform::*;
    let routine = vec![
        pass("narrow_routine_loops", |routine, _| privatize::narrow_routine_loops(routine)),
        pass("allocate_automatic_arrays", |routine, _| allocate_automatic_arrays(routine)),
    ];
    let entry = vec![
        // What the flags and the program's own names ask for.
        pass("confirm_stretches", crate::stretch::confirm_stretches),
        pass("require_rounding_to_nearest", |entry: &mut Entry, session| if session.options.rounding_math {
            require_rounding_to_nearest(&mut entry.function)
        }),
        pass("demote_aliased_scalars", |entry, session| if let Some(variant) = demote_aliased_scalars(&mut entry.function, session.options) {
            entry.add_variant(variant, Role::Fallback);
        }),
        pass("split_off_cores", |entry, _| if let Some(variant) = split_off_cores(&mut entry.function) {
            entry.add_variant(variant, Role::Cores);
        }),

        // Bring the region into the form that analysis reads best.
        pass("widen_nominal_extents", |entry, _| entry.each_region(|function, region| widen_nominal_extents(function, region))),
        pass("drop_needless_volatile", |entry, _| entry.each_region(|function, region| drop_needless_volatile(function, &mut region.body))),
        pass("structure_jumps", |entry, _| entry.each_region(|function, region| structure_jumps(function, &mut region.body))),
        pass("privatize_indices", |entry, _| entry.each_region(privatize_indices)),
        pass("save_section_starts", |entry, _| entry.each_region(|function, region| save_section_starts(function, &mut region.body))),
        pass("forward_results", |entry, _| entry.each_region(|function, region| forward_results(function, region))),
        pass("copy_partial_results", |entry, _| entry.each_region(|function, region| if region.kind == Parallel {
            copy_partial_results(function, region)
        })),
        pass("substitute_temporaries", |entry, _| entry.each_region(|function, region| substitute_temporaries(function, region))),
        pass("replace_inductions", |entry, _| entry.each_region(|function, region| if replace_inductions(function, region) {
            substitute_temporaries(function, region)
        })),
        pass("run_recurrences_in_order", |entry, _| {
            let mut demoted = Vec::new();
            entry.each_region(|function, region| demoted = run_recurrences_in_order(function, region));
            entry.analysis.demoted = demoted;
        }),
        pass("name_extremes", |entry, _| entry.each_region(name_extremes)),
        pass("wrap_signed_arithmetic", |entry, _| if entry.function.rules.wraps {
            entry.each_region(|_, region| wrap_signed_arithmetic(&mut region.body))
        }),
        pass("remove_dead_scalars", |entry, session| if !session.options.is_for_debugger() {
            entry.each_region(|function, region| remove_dead_scalars(function, region))
        }),
        pass("remove_idle_reductions", |entry, _| entry.each_region(|function, region| remove_idle_reductions(function, &mut region.body))),

        // Analyse it.
        pass("version_shared_structures", versions::version_shared_structures),
        pass("version_wrapping_subscripts", versions::version_wrapping_subscripts),
        pass("annotate_loops", annotate_loops),
        pass("split_racing_gangs", versions::split_racing_gangs),

        // Restructure its loops for speed. Only `kernels` waits for one loop before it starts the next.
        pass("fuse_nests", |entry, session| restructure(entry, session, &[Kernels], fuse_nests)),
        pass("interchange_loops", |entry, session| restructure(entry, session, &[Kernels], hoist_parallel_loops)),
        pass("distribute_loops", |entry, session| restructure(entry, session, &[Kernels], distribute_loops)),
        pass("interchange_inner_loops", |entry, session| restructure(entry, session, &[Kernels, Parallel], hoist_parallel_loops)),
        pass("promote_accumulators", |entry, session| restructure(entry, session, &[Kernels, Parallel], promote_accumulators)),
        pass("save_changing_bounds", |entry, session| restructure(entry, session, &[Kernels, Parallel, Serial], |function, context, body| {
            save_changing_bounds(function, &context.memory, body)
        })),
        pass("find_ordered_loops", find_scans_and_wavefronts),
        pass("restrict_tested_pointers", |entry, session| restructure(entry, session, &[Kernels, Parallel], |_, context, body| {
            restrict_tested_pointers(context, body)
        })),
        pass("carry_stored_values", |entry, session| restructure(entry, session, &[Kernels, Parallel], carry_stored_values)),
        pass("run_few_iterations_in_turn", |entry, session| restructure(entry, session, &[Kernels], |function, _, body| {
            run_few_iterations_in_turn(function, body)
        })),
        pass("reduce_in_place", |entry, session| restructure(entry, session, &[Kernels], reduce_in_place)),
        pass("infer_data", infer_data),
        pass("map_components", bind::map_components),
        pass("add_fallback", versions::add_fallback),
        pass("keep_truths_exact", versions::keep_truths_exact),

        // Make each private variable a declared one.
        pass("isolate_indices", privatize::isolate_indices),
        pass("copy_work_arrays", privatize::copy_work_arrays),
        pass("privatize_loops", privatize::privatize_loops),
        pass("narrow_loops", privatize::narrow_entry_loops),
        pass("copy_clause_items", privatize::copy_clause_items),

        // Put the host code around the region that gives its kernels their data.
        pass("begin_region", bind::begin_region),
        pass("place_scalars", bind::place_scalars),
        pass("pass_scalars_by_value", bind::pass_scalars_by_value),
        pass("map_data", bind::map_data),
        pass("share_between_kernels", bind::share_between_kernels),
        pass("write_back_scalars", bind::write_back_scalars),

        // Divide it into kernels, and launch each.
        pass("copy_changed_scalars", privatize::copy_changed_scalars),
        pass("sink_scalars", |entry, _| entry.each_region(|function, region| crate::schedule::sink_scalars(function, &mut region.body))),
        pass("outline_kernels", outline::outline_kernels),
        pass("expand_scans", algorithms::expand_scans),
        pass("expand_wavefronts", algorithms::expand_wavefronts),
        pass("take_counters_by_blocks", algorithms::take_counters_by_blocks),
        pass("count_histograms_atomically", algorithms::count_histograms_atomically),
        pass("sum_arrays_in_fixed_point", algorithms::sum_arrays_in_fixed_point),
        pass("collect_footprints", crate::stretch::collect_footprints),
        pass("announce_sweeps", crate::stretch::announce_sweeps),
        pass("collect_nests", crate::stretch::collect_nests),
        pass("balance_long_rows", algorithms::balance_long_rows),
        pass("spread_few_gangs", algorithms::spread_few_gangs),
        pass("share_work_arrays", algorithms::share_work_arrays),
        pass("stage_windows", algorithms::stage_windows),
        pass("stage_slabs", algorithms::stage_slabs),
        pass("unroll_and_jam", algorithms::unroll_and_jam),
        pass("stage_records", algorithms::stage_records),
        pass("launch_kernels", |entry, session| launch::launch_kernels(entry, session, &passes().kernel)),
    ];
    let step = |name, run| KernelPass { name, run };
    let kernel = vec![
        // These still work on what a whole gang does.
        step("locate_extremes", kernel::locate_extremes),
        step("keep_results_in_order", kernel::keep_results_in_order),
        step("privatize_gang_reductions", kernel::privatize_gang_reductions),
        step("sum_atomics_in_registers", kernel::sum_atomics_in_registers),
        step("gather_atomics_in_shared_memory", kernel::gather_atomics_in_shared_memory),
        step("overlap_trips", kernel::overlap_trips),
        step("find_shared_variables", kernel::find_shared_variables),
        step("spill_shared_arrays", kernel::spill_shared_arrays),

        // From here on the code is that of one thread.
        step("partition_loops", kernel::partition_loops),
        step("combine_gangs", kernel::combine_gangs),
        step("place_variables", kernel::place_variables),
        step("keep_vectorizable_facts", kernel::keep_vectorizable_facts),
        step("extract_parameters", kernel::extract_parameters),
    ];
    let program = vec![
        pass("announce_footprints", crate::stretch::announce_footprints),
        pass("fuse_repeated_nests", |program, session| crate::stretch::fuse_repeated_nests(program, session, &passes().kernel)),
        pass("specialize", |program, _| specialize::specialize(program)),
        pass("spill_arguments", |program, _| launch::spill_arguments(program)),
    ];
    let output = pass("expand_output", |unit: &mut Emitting, session| unit.prints = emit::expand_output(&mut unit.program, session.options));
    let listing = vec![
        pass("tidy", |listed: &mut Listed, _| listing::tidy(&mut listed.function)),
        pass("find_published_memory", |listed, _| if listed.is_opencl() {
            listed.published = listing::published_parameters(&listed.function)
        }),
        pass("expand_listed_atomics", |listed, session| emit::expand_listed_atomics(listed, session.options)),
        pass("converge", |listed, session| if listed.is_opencl() {
            session.diagnostics.check(listing::converge(&mut listed.function));
            listing::tidy(&mut listed.function)
        }),
        pass("place_declarations", |listed, _| listing::place_declarations(&mut listed.function)),
    ];
    let atomics = pass("expand_atomics", |unit: &mut Emitting, session| emit::expand_atomics(&mut unit.program, session.options));
    Passes { routine, entry, kernel, program, output, listing, atomics }
}

fn pass<U>(name: &'static str, run: fn(&mut U, &mut Session)) -> Pass<U> {
    Pass { name, run }
}

fn annotate_loops(entry: &mut Entry, session: &mut Session) {
    entry.analysis.named_reductions = entry.region().map_or(0, |region| region.reductions.len());
    entry.each_region(|function, region| {
        analysis::annotate_loops(function, region, session.options, session.diagnostics);
        if transform::keep_blocked_loops_to_one_gang(function, region) {
            analysis::annotate_loops(function, region, session.options, &mut Diagnostics::default());
        }
        if region.kind == Serial {
            walk_block_mut(&mut region.body, &mut |statement| {
                if let StatementKind::Loop(counted) = &mut statement.kind {
                    counted.facts.parallel = false;
                }
            });
        }
    });
}

/// Leaves the loops' facts valid. The result is right only where all the assumptions in them hold, and
/// those in `relied_on`.
fn restructure(
    entry: &mut Entry,
    session: &Session,
    kinds: &[RegionKind],
    run: fn(&mut Function, &Context, &mut Block),
) {
    if entry.analysis.analysed.is_none() {
        entry.analysis.analysed = entry.region().cloned();
    }
    let mut tests = Vec::new();
    entry.each_region(|function, region| {
        if kinds.contains(&region.kind) {
            let context = Context::new(function, region, session.options);
            run(function, &context, &mut region.body);
            tests.extend(context.relied_on.into_inner());
        }
    });
    entry.analysis.relied_on.extend(tests);
}

/// Scans and wavefronts take several launches.
fn find_scans_and_wavefronts(entry: &mut Entry, session: &mut Session) {
    if entry.analysis.is_sequence {
        restructure(entry, session, &[Kernels, Parallel], transform::find_ordered_loops);
    }
    for (span, warning) in mem::take(&mut entry.analysis.demoted) {
        let mut is_in_order = |statement: &Statement| {
            statement.span == span && statement.as_loop().is_some_and(|counted| !counted.facts.parallel)
        };
        if any_statement(&entry.function.body, &mut is_in_order) {
            session.diagnostics.push(warning);
        }
    }
}

fn infer_data(entry: &mut Entry, session: &mut Session) {
    let (analysed, mut implicit) = (entry.analysis.analysed.take(), Default::default());
    if let Some(analysed) = &analysed {
        entry.each_region(|function, region| {
            implicit = analysis::implicit_data(function, analysed, &region.body, session.diagnostics)
        });
    }
    (entry.analysis.analysed, entry.analysis.implicit) = (analysed, implicit);
}

pub fn lower(joined: Joined, options: &Options, diagnostics: &mut Diagnostics) -> Option<Output> {
    let Joined { module, replaceable, stored_ir } = joined;
    let mut session = Session::new(options, diagnostics);
    let passes = passes();
    let program = lower_module(module, &replaceable, &passes, &mut session);
    if session.diagnostics.has_errors() {
        return None;
    }
    let mut unit = Emitting { program, prints: emit::Prints::default() };
    session.run(&passes.output, &mut unit);
    let listings = list(&unit.program, &passes.listing, &mut session);
    session.run(&passes.atomics, &mut unit);
    let (Emitting { program, prints }, Session { report, diagnostics, .. }) = (unit, session);
    let emitted = emit::emit(&program, &prints, &listings, &stored_ir, options, diagnostics)?;
    let assembled = emitted.ptx.as_ref().zip(options.ptxas.as_ref()).filter(|_| options.report);
    let resources = assembled.map(|(ptx, ptxas)| emit::resources(ptx, ptxas)).unwrap_or_default();
    let sources =
        emitted.ptx.filter(|_| options.keep_sources).map(|ptx| ("ptx", ptx)).into_iter().chain(emitted.sources);
    Some(Output {
        file: program.file,
        objects: vec![emitted.object],
        sources: sources.map(|(extension, text)| (extension.to_owned(), text)).collect(),
        report: report.render(&resources),
        is_report_wanted: options.report,
    })
}

fn lower_module(module: Module, replaceable: &[String], passes: &Passes, session: &mut Session) -> Program {
    let Module { file, entries, mut routines, startup, .. } = module;
    for routine in &mut routines {
        session.check("the front end", routine);
        passes.routine.iter().for_each(|pass| session.run(pass, routine));
    }
    let language = entries.first().map(|entry| entry.language).unwrap_or_default();
    session.program = Program { file, language, routines, startup, ..Program::default() };
    for function in entries {
        let _working = WorkingOn::new(&function.span);
        assert!(!session.options.fail_internally, "the command line asked for this failure");
        session.check("the front end", &function);
        session.report.enter(&function);
        let (is_replaceable, first) = (replaceable.contains(&function.symbol), session.program.entries.len());
        lower_entry(Entry { function, ..Entry::default() }, &passes.entry, session);
        let Program { entries, replaceable, .. } = &mut session.program;
        replaceable.extend(entries[first..].iter().filter(|_| is_replaceable).map(|entry| entry.symbol.clone()));
    }
    let mut program = mem::take(&mut session.program);
    session.check("the last entry", &program);
    passes.program.iter().for_each(|pass| session.run(pass, &mut program));
    session.check("all passes", &program);
    program
}

fn list(program: &Program, passes: &[Pass<Listed>], session: &mut Session) -> Vec<Listing> {
    let Options { targets, keep_sources, .. } = *session.options;
    let dialects = [(Dialect::OpenCl, targets.opencl), (Dialect::Cuda, targets.nvidia && keep_sources)];
    let wanted = dialects.into_iter().filter_map(|(dialect, is_wanted)| is_wanted.then_some(dialect));
    let mut listings: Vec<_> = wanted.map(|dialect| Listing::of(program, dialect)).collect();
    for listed in listings.iter_mut().flat_map(Listing::functions_mut) {
        passes.iter().for_each(|pass| session.run(pass, listed));
    }
    listings
}

fn lower_entry(mut entry: Entry, passes: &[Pass<Entry>], session: &mut Session) {
    let mut variants = Vec::new();
    for (position, pass) in passes.iter().enumerate() {
        session.run(pass, &mut entry);
        variants.extend(entry.variants.drain(..).map(|variant| (variant, &passes[position + 1..])));
    }
    session.check("all passes", &entry);
    session.program.entries.push(entry.function);
    variants.into_iter().for_each(|(variant, rest)| lower_entry(variant, rest, session));
}
