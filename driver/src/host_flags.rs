//! The host compilers' command lines: PGI's defaults and our settings, in gcc's words.

use crate::dec::Dec;
use crate::error::Result;
use crate::session::Session;
use crate::settings::{Form, Settings, Tool};
use crate::{cache, managed, names, toolkit, watch};
use acc_source::Language;
use std::path::PathBuf;
use std::process::Command;

/// OpenACC 3.4, as in the `openacc` module.
const OPENACC_VERSION: &str = "202506";

/// Programs and build tools choose their OpenACC paths and flags by these. Headers that see one read the others.
fn identity() -> [String; 8] {
    let (year, month) = names::VENDOR_RELEASE;
    [
        "-D__PGI".to_owned(),
        format!("-D__PGIC__={year}"),
        format!("-D__PGIC_MINOR__={month}"),
        "-D__PGIC_PATCHLEVEL__=0".to_owned(),
        "-D__NVCOMPILER".to_owned(),
        format!("-D__NVCOMPILER_MAJOR__={year}"),
        format!("-D__NVCOMPILER_MINOR__={month}"),
        "-D__NVCOMPILER_PATCHLEVEL__=0".to_owned(),
    ]
}

/// gfortran's preprocessor lacks these.
const PLATFORM: [&str; 6] = ["__linux", "__linux__", "__unix", "__unix__", "__x86_64", "__x86_64__"];

/// What pgf90 accepts unasked, beside DEC's extensions.
const FORTRAN_EXTENSIONS: [&str; 5] =
    ["-std=legacy", "-fallow-leading-underscore", "-fallow-invalid-boz", "-fno-range-check", "-ffree-line-length-none"];

/// The host compiler, with the flags that hold for every step.
pub fn compiler(session: &Session, language: Language, form: Form, dec: Dec) -> Result<Command> {
    let settings = &session.settings;
    let mut command = session.host_compiler(language)?;
    add_code_generation(&mut command, settings);
    match language {
        Language::C => {
            command.args(["-std=gnu17", "-fcommon"]);
            // From gcc 14, much that old C does is an error.
            command.args((session.toolchain.c_version() >= 14).then_some("-fpermissive"));
            // A short `memcpy` that gcc expanded in place would not be watched.
            command.args(settings.lowering.check.then_some("-fno-builtin"));
        }
        Language::Fortran => {
            add_fortran_dialect(command.args(dec.flags()), settings, form);
            if settings.avoids_vector_math {
                command.arg("-B").arg(cache::scalar_math_folder()?);
            }
        }
    }
    command.args(settings.passed_to(&Tool::compiling(language)));
    // Its calls are renamed in the object, which must not be compiled again.
    command.args(managed::is_wanted(settings).then_some("-fno-lto"));
    Ok(command)
}

fn add_code_generation(command: &mut Command, settings: &Settings) {
    let lowering = &settings.lowering;
    command.arg(format!("-O{}", lowering.optimization));
    if settings.tunes_host_code {
        command.arg(format!("-march={}", lowering.processor.as_deref().unwrap_or("native")));
    }
    command.args(enabled([
        (lowering.debug, "-g"),
        (lowering.no_fma, "-ffp-contract=off"),
        (settings.openmp, "-fopenmp"),
        (settings.openmp, "-foffload=disable"),
        (settings.is_quiet, "-w"),
        (settings.warnings_are_errors, "-Werror"),
    ]));
    if lowering.check {
        command.args(watch::INSTRUMENTATION);
    }
}

fn add_fortran_dialect(command: &mut Command, settings: &Settings, form: Form) {
    let (fortran, is_fixed) = (&settings.fortran, form == Form::Fixed);
    command.args(FORTRAN_EXTENSIONS).args(enabled([
        (is_fixed, "-ffixed-form"),
        (!is_fixed, "-ffree-form"),
        (is_fixed && fortran.debug_lines, "-fd-lines-as-code"),
        (is_fixed && !fortran.debug_lines, "-fd-lines-as-comments"),
        (fortran.real_kind == 8, "-fdefault-real-8"),
        (fortran.real_kind == 8 && fortran.double_kind == 8, "-fdefault-double-8"),
        (fortran.integer_kind == 8, "-fdefault-integer-8"),
        (fortran.backslash_escapes, "-fbackslash"),
        (settings.conventions.saves_locals, "-fno-automatic"),
        (fortran.checks_bounds, "-fcheck=bounds"),
        (fortran.second_underscore, "-fsecond-underscore"),
    ]));
    command.arg(format!("-ffixed-line-length-{}", fortran.fixed_line_length.unwrap_or(0)));
}

/// The user's own come last, so that `-U` can remove ours.
pub fn add_macros(command: &mut Command, settings: &Settings, language: Language) {
    command.arg("-D__ACCC__").args(identity());
    if language == Language::Fortran {
        command.args(PLATFORM.map(define)).args(settings.cuda_fortran.then_some("-D_CUDA"));
        // CMake and autoconf take any Fortran compiler with this macro for GNU's.
        command.args(settings.vendor_name.map(|_| "-U__GNUC__"));
    }
    command.args(settings.offloads_openmp.then_some("-D__NVCOMPILER_OPENMP_GPU"));
    if settings.has_openacc() {
        let targets = settings.lowering.targets;
        let has_device = targets.has_device();
        command.args(["-U_OPENACC", &format!("-D_OPENACC={OPENACC_VERSION}"), "-D_ACCEL=201003"]).args(enabled([
            (has_device, "-D__NVCOMPILER_OPENACC_GPU"),
            (has_device && !settings.lowering.managed, "-D__NVCOMPILER_GPU_SEPARATE_MEM"),
            (has_device && settings.lowering.managed, "-D__NVCOMPILER_GPU_MANAGED_MEM"),
            (has_device && settings.lowering.unified, "-D__NVCOMPILER_GPU_UNIFIED_MEM"),
            (targets.multicore, "-D__NVCOMPILER_OPENACC_MULTICORE"),
            (targets.host, "-D__NVCOMPILER_OPENACC_HOST"),
        ]));
    }
    command.args(settings.passed_to(&[Tool::Preprocessor]));
}

/// Ours is searched before gcc's own folder, which has another `openacc.h`.
pub fn add_c_folders(command: &mut Command, settings: &Settings) -> Result<()> {
    for folder in &settings.include_folders {
        command.arg("-I").arg(folder);
    }
    let toolkit = settings.uses_toolkit.then(toolkit::include_folder).flatten();
    for folder in settings.system_folders.iter().chain([&cache::include_folder()?]).chain(&toolkit) {
        command.arg("-isystem").arg(folder);
    }
    if let Some(folder) = (settings.directives && !settings.uses_toolkit).then(toolkit::include_folder).flatten() {
        command.arg("-idirafter").arg(folder);
    }
    Ok(())
}

/// Where Fortran's included files and modules are, after the current folder and the source's own.
pub fn fortran_folders(session: &Session) -> Result<Vec<PathBuf>> {
    let settings = &session.settings;
    let given =
        settings.include_folders.iter().chain(&settings.system_folders).chain([&settings.fortran.module_folder]);
    // gfortran warns of a folder that is missing, and PGI does not.
    let mut folders: Vec<_> = given.filter(|folder| folder.is_dir()).cloned().collect();
    folders.extend([cache::module_folder(&session.toolchain)?, cache::include_folder()?]);
    Ok(folders)
}

fn define(definition: &str) -> String {
    format!("-D{definition}")
}

fn enabled<const N: usize>(flags: [(bool, &str); N]) -> impl Iterator<Item = &str> {
    flags.into_iter().filter_map(|(is_on, flag)| is_on.then_some(flag))
}
