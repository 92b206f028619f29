//! The flags that choose targets, and the one list of sub-options that `-ta`, `-acc`, `-gpu` and `-Mcuda` share.

use super::Effect::{Ignore, Parse, Refuse, Set};
use super::Value::{Optional, Word};
use super::{Flag, completed, flag, items, switch, unknown_choice};
use crate::error::{Error, Result};
use crate::settings::Settings;
use acc_directives::{Elements, Strictness};

#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = &[
    flag("-acc", Optional("OPTIONS"), Parse(enable), "Compile the directives. By default the program uses a GPU if there is one, and else all cores."),
    flag("-ta", Word("OPTIONS"), Parse(enable), "The same, with the targets and sub-options listed below."),
    flag("-gpu", Word("OPTIONS"), Parse(choose_device_options), "The same, except that beside -mp=gpu it leaves OpenACC's directives as comments."),
    flag("-target", Word("gpu,multicore"), Parse(choose_target), "Choose the target, without turning the directives on. Beside -mp, gpu means -mp=gpu."),
    switch("-fopenacc", Set(|s| (s.directives, s.names_openacc) = (true, true)), "gcc's spelling of -acc."),
    switch("-noacc -fno-openacc", Set(|s| (s.directives, s.names_openacc) = (false, false)), "Treat the directives as comments, which is the default."),
    flag("-Minfo -Mneginfo", Optional("accel,loop,all,..."), Parse(choose_reports), "Report each region's data movement, loop verdicts and schedule. `loop` and `all` add why a nest was not tiled or reshaped."),
    switch("-Mnoinfo -Mnoneginfo", Set(|s| (s.lowering.report, s.lowering.reports_declined) = (false, false)), "Print no report."),
    flag("-Msafeptr", Optional("all,arg,..."), Parse(trust_pointers), "Promise that C pointers do not overlap, which removes the test at run time."),
    switch("-Mnosafeptr", Set(|s| (s.lowering.safe_pointers, s.safe_pointers) = Default::default()), "Withdraw that promise."),
    flag("-mp", Optional("gpu,multicore,..."), Parse(enable_openmp), "Compile OpenMP for the host's cores. With gpu, its `target` directives become ours, for the same targets as under -acc."),
    switch("-fopenmp -openmp", Set(|s| s.openmp = true), "The same."),
    switch("-nomp -Mnoopenmp -fno-openmp", Set(|s| (s.openmp, s.offloads_openmp) = (false, false)), "Treat OpenMP directives as comments."),
    flag("-Mcuda -cuda", Optional("OPTIONS"), Parse(use_toolkit), "Compile CUDA Fortran's host code and kernel loops, and use the CUDA toolkit's headers and runtime library, if it is installed."),
    flag("-Mcudalib -cudalib", Optional("cublas,cufft,..."), Parse(use_libraries), "Link these libraries of the CUDA toolkit. One that nothing calls need not be there."),
    flag("-acclibs -cudaforlibs -foffload -foffload-options", Optional("..."), Ignore, "Our runtime is linked whenever it is needed."),
    flag("-Mpcast", Optional("..."), Ignore, "The sub-option autocompare compares results."),
    switch("-nostdpar", Set(|s| s.fortran.stdpar = false), "Leave `do concurrent` on the host, which is the default."),
    flag("-stdpar", Optional("OPTIONS"), Parse(offload_concurrent_loops), "As -acc, and also offload each `do concurrent` that has no directive. Its data is copied in and out unless it is present."),
];

/// A spelling that ends in `#` stands for any that goes on with a digit.
#[rustfmt::skip]
pub(super) const SUB_OPTIONS: &[Flag] = &[
    switch("nvidia tesla gpu", Set(|s| s.lowering.targets.nvidia = true), "An NVIDIA GPU. Without one the program says so and uses all cores, or one if `host` is named too."),
    switch("multicore", Set(|s| s.lowering.targets.multicore = true), "All of the host's cores."),
    switch("host", Set(|s| s.lowering.targets.host = true), "One core."),
    switch("emulate", Set(|s| s.lowering.targets.emulate = true), "An emulated GPU, which has its own memory and checks each access."),
    switch("opencl radeon", Set(|s| s.lowering.targets.opencl = true), "An OpenCL device. Without one the program says so and uses all cores, or one if `host` is named too."),
    switch("time", Set(|s| s.lowering.time = true), "Print the timing table when the program ends."),
    switch("check", Set(check_data), "Run on the emulator, and report stale and unset data, races and missing waits. Give it for every file."),
    switch("autocompare", Set(|s| s.lowering.autocompare = true), "Run each region on the host too, and report the first whose results differ."),
    switch("keep keepptx keepgpu keepbin", Set(|s| s.keep = true), "Keep the kernels as PTX, CUDA C and OpenCL C, and the rewritten host source, in the current folder."),
    switch("ptxinfo analysis", Set(|s| s.lowering.report = true), "As -Minfo=accel."),
    switch("lineinfo debug", Set(|s| s.lowering.line_info = true), "Give profilers and compute-sanitizer the kernels' source lines."),
    switch("nolineinfo nodebug", Set(|s| s.lowering.line_info = false), "Do not."),
    switch("fastmath", Set(|s| s.lowering.fast_math = true), "Use faster and less exact division, roots and math functions."),
    switch("nofastmath", Set(|s| s.lowering.fast_math = false), "Do not, which is the default."),
    switch("narrowmath", Set(|s| s.lowering.narrow_math = true), "Compute the library functions of `long double`, `_Float128`, `real(10)` and `real(16)` in double precision on a device."),
    switch("fma", Set(|s| s.lowering.no_fma = false), "Fuse multiplications with additions, which is the default."),
    switch("nofma", Set(|s| s.lowering.no_fma = true), "Do not."),
    switch("flushz", Set(|s| s.lowering.flush_to_zero = true), "Flush single-precision subnormal numbers to zero in kernels."),
    switch("noflushz", Set(|s| s.lowering.flush_to_zero = false), "Keep them, which is the default."),
    flag("maxregcount", Word("N"), Parse(limit_registers), "Give each GPU thread at most N registers."),
    switch("join", Set(|s| s.lowering.no_join = false), "Optimise across the regions that only scalar code joins, which is the default."),
    switch("nojoin", Set(|s| s.lowering.no_join = true), "Do not: each region moves its own data and makes its own launches."),
    switch("autopar", Set(|s| s.lowering.no_autopar = false), "Parallelise unmarked loops inside `parallel`, which is the default."),
    switch("noautopar", Set(|s| s.lowering.no_autopar = true), "Do not."),
    switch("stdpar", Set(|s| s.fortran.stdpar = true), "As -stdpar."),
    switch("sync wait", Set(|s| s.lowering.synchronous = true), "Finish each `async` operation before going on."),
    switch("nowait", Set(|s| s.lowering.synchronous = false), "Do not, which is the default."),
    switch("zeroinit", Set(|s| s.lowering.zero_init = true), "Fill new device memory with zeros."),
    switch("deepcopy", Set(|s| s.conventions.copies_components = true), "In Fortran, a data clause on a structure also holds for its allocatable components. Those of an array's elements are copied by each region that uses them."),
    switch("implicitsections", Set(|s| s.dialect.elements = Elements::Sections), "Read `a[n]` in a data clause as `a[0:n]`, and `a(n)` as `a(:n)`. By default that is done, with a warning, where the program uses more than the element."),
    switch("noimplicitsections", Set(|s| s.dialect.elements = Elements::Elements), "Always read it as one element."),
    switch("legacy", Set(|s| s.dialect.strictness = Strictness::Lenient), "Accept what PGI accepts beyond the specification, which is the default."),
    switch("strict", Set(|s| s.dialect.strictness = Strictness::Strict), "Warn of it."),
    switch("verystrict", Set(|s| s.dialect.strictness = Strictness::VeryStrict), "Refuse it."),
    switch("cc# sm_# ccall ccall-major ccnative fermi kepler maxwell pascal volta turing ampere ada hopper blackwell fermi+ kepler+ tesla+ cuda# #", Ignore, "The driver compiles our PTX for whichever card it finds, from Volta on."),
    switch("managed managedalloc", Set(|s| s.lowering.managed = true), "Make the heap of these files one memory for the host and the device, which needs no data clauses."),
    switch("unified", Set(|s| (s.lowering.managed, s.lowering.unified) = (true, true)), "The same, and share static and stack data too if the system has unified memory."),
    switch("separate", Set(|s| (s.lowering.managed, s.lowering.unified) = (false, false)), "Keep the two memories apart, which is the default."),
    switch("nomanaged", Set(|s| s.lowering.managed = s.lowering.unified), "Withdraw `managed`."),
    switch("nounified", Set(|s| s.lowering.unified = false), "Share only the heap."),
    switch("mem nomanagedalloc pin pinned pinnedalloc nopinnedalloc nopinned intercept nointercept interceptdeallocations nointerceptdeallocations", Ignore, "Large transfers always go through pinned buffers."),
    switch("routineseq noroutineseq routinepar noroutinepar required norequired", Ignore, "A procedure in the same file needs no `routine`, and what cannot be compiled is an error."),
    switch("llvm nollvm unroll nounroll rdc nordc lto nolto ldscript noldscript L1 noL1 mul24 safecache beta O# gvmode nogvmode math_uniform autocollapse noautocollapse nostacklimit nvlamath madconst charstring acc", Ignore, "These only steer PGI's code generator."),
    flag("loadcache stacklimit tripcount", Word("VALUE"), Ignore, "So do these."),
    switch("device warn nowarn nocheck", Ignore, "So do these further values of `tripcount`."),
    switch("redundant", Refuse, "use `autocompare`, which compares each region's results as it ends"),
];

/// For work on the compiler itself, and so not in the help.
#[rustfmt::skip]
const HIDDEN_SUB_OPTIONS: &[Flag] = &[
    switch("dump-ir", Set(|s| s.lowering.dump_ir = true), "Print the IR after each pass."),
    switch("always-reshape", Set(|s| s.lowering.always_reshapes = true), "Take a nest's other forms at every size."),
    switch("internal-error", Set(|s| s.lowering.fail_internally = true), "Fail as a bug in the compiler would."),
    flag("omit-barrier", Word("KIND"), Parse(omit_barrier), "Leave out one kind of barrier."),
];

fn enable(settings: &mut Settings, options: &str) -> Result<()> {
    settings.names_openacc = true;
    choose_device_options(settings, options)
}

fn choose_device_options(settings: &mut Settings, options: &str) -> Result<()> {
    settings.directives = true;
    apply_sub_options(settings, options)
}

fn choose_target(settings: &mut Settings, list: &str) -> Result<()> {
    settings.targets_gpu = items(list).any(|item| item == "gpu");
    apply_sub_options(settings, list)
}

fn check_data(settings: &mut Settings) {
    (settings.lowering.check, settings.lowering.targets.emulate) = (true, true);
}

fn offload_concurrent_loops(settings: &mut Settings, options: &str) -> Result<()> {
    settings.fortran.stdpar = true;
    enable(settings, options)
}

fn use_toolkit(settings: &mut Settings, options: &str) -> Result<()> {
    (settings.uses_toolkit, settings.cuda_fortran) = (true, true);
    apply_sub_options(settings, options)
}

/// PGI's users separate sub-options with any of three marks, as in `tesla:cc70,maxregcount:64`.
fn apply_sub_options(settings: &mut Settings, options: &str) -> Result<()> {
    let mut words = options.split([',', ':', '=']).filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        let option = match find_sub_option(word) {
            Ok(option) => option,
            Err(unknown) => {
                settings.refuse_or_skip(unknown)?;
                continue;
            }
        };
        let value = match option.value {
            Word(_) => {
                words.next().ok_or_else(|| Error::new(format!("'{word}' needs a value, as in '{word}:VALUE'")))?
            }
            _ => "",
        };
        match option.effect {
            Set(set) => set(settings),
            Parse(parse) => parse(settings, value)?,
            Refuse => return Err(Error::new(option.help)),
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn find_sub_option(word: &str) -> Result<&'static Flag> {
    let fits = |spelling: &str| match spelling.strip_suffix('#') {
        Some(start) => word.strip_prefix(start).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())),
        None => word.eq_ignore_ascii_case(spelling),
    };
    let found = SUB_OPTIONS.iter().chain(HIDDEN_SUB_OPTIONS).find(|option| option.spellings.split(' ').any(fits));
    let named = |option: &'static Flag| option.spellings.split(' ').map(move |spelling| (spelling, option));
    let choices = || SUB_OPTIONS.iter().flat_map(named).filter(|(choice, _)| !choice.ends_with('#'));
    let found = found.or_else(|| Some(completed(word, choices(), |(_, option)| option.spellings)?.1));
    found.ok_or_else(|| unknown_choice(word, choices().map(|(choice, _)| choice)))
}

fn limit_registers(settings: &mut Settings, count: &str) -> Result<()> {
    let count = count.parse::<u32>().ok().filter(|&count| count > 0);
    let count = count.ok_or_else(|| Error::new("'maxregcount' needs a positive number"))?;
    // ptxas would raise a lower limit, and no thread can have more.
    settings.lowering.max_registers = Some(count.clamp(16, 255));
    Ok(())
}

fn omit_barrier(settings: &mut Settings, kind: &str) -> Result<()> {
    let kind = kind.parse().map_err(|_| Error::new(format!("'{kind}' is no kind of barrier")))?;
    settings.lowering.omit_barrier = Some(kind);
    Ok(())
}

/// The items of `list`, each spelled out as one of `choices`.
fn chosen(settings: &mut Settings, list: &str, choices: &'static str) -> Result<Vec<&'static str>> {
    let mut words = Vec::new();
    for item in items(list) {
        let short_for = || Some(completed(item, choices.split(' ').map(|choice| (choice, ())), |own| own.0)?.0);
        match choices.split(' ').find(|choice| *choice == item).or_else(short_for) {
            Some(word) => words.push(word),
            None => settings.refuse_or_skip(unknown_choice(item, choices.split(' ')))?,
        }
    }
    Ok(words)
}

fn choose_reports(settings: &mut Settings, list: &str) -> Result<()> {
    const REPORTS: &str = "accel acc all ccff concur cuda ftn inline intensity ipa loop lre mp opt par pcast pfo stat \
        stdpar time unified unroll vect";
    let words = chosen(settings, list, REPORTS)?;
    let names = |kinds: &[&str]| words.iter().any(|word| kinds.contains(word));
    settings.lowering.report |= list.is_empty() || names(&["accel", "acc", "all", "loop", "stdpar"]);
    settings.lowering.reports_declined |= names(&["all", "loop"]);
    Ok(())
}

fn trust_pointers(settings: &mut Settings, list: &str) -> Result<()> {
    let words = chosen(settings, list, "all arg dummy auto local static global")?;
    let names = |kinds: &[&str]| words.iter().any(|word| kinds.contains(word));
    settings.lowering.safe_pointers |= list.is_empty() || names(&["all"]);
    let safe = &mut settings.safe_pointers;
    safe.parameters |= names(&["arg", "dummy"]);
    safe.automatic |= names(&["auto", "local"]);
    safe.statics |= names(&["static"]);
    safe.globals |= names(&["global"]);
    Ok(())
}

fn enable_openmp(settings: &mut Settings, list: &str) -> Result<()> {
    const OPTIONS: &str =
        "gpu multicore numa nonuma align noalign allcores bind autopar noautopar ompt libomp ldscript noldscript";
    settings.openmp = true;
    settings.offloads_openmp |= chosen(settings, list, OPTIONS)?.contains(&"gpu");
    Ok(())
}

fn use_libraries(settings: &mut Settings, list: &str) -> Result<()> {
    const LIBRARIES: &str = "cublas cublasmp cufft cufft:callback cufftw cufftmp curand cusolver cusolvermp cusparse \
        cutensor cudnn cupti nccl nvblas nvlamath nvlamath_ilp64 nvshmem nvtx nvtx3";
    let list = if list.is_empty() { "cublas,cufft,curand,cusolver,cusparse" } else { list };
    let file_name = |name: &str| match name {
        "cufft:callback" => "cufft".to_owned(),
        "nvshmem" => "nvshmem_host".to_owned(),
        _ => name.strip_suffix("mp").map_or(name.to_owned(), |library| format!("{library}Mp")),
    };
    let names = chosen(settings, list, LIBRARIES)?;
    settings.uses_toolkit = true;
    settings.toolkit_libraries.extend(names.into_iter().map(file_name));
    Ok(())
}
