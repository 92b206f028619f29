//! The link. What the objects refer to decides which libraries are added, so it needs none of the flags that
//! compiled them.

mod clocks;
mod contents;
mod device_random;
mod kernel_cache;
mod libraries;
mod nvcc;
mod process;
mod vendor;

use crate::error::{Error, Result};
use crate::session::Session;
use crate::settings::{Settings, Tool};
use crate::{cache, compile, floating_point, print_message, toolkit};
use acc_source::{Diagnostics, Language};
use contents::Contents;
use nvcc::NvccObjects;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// What the runtime needs. PGI also links libm unasked.
pub const SYSTEM_LIBRARIES: [&str; 3] = ["-lm", "-ldl", "-lpthread"];

/// Toolkits have one of these or neither, since NVTX 3 is all in its headers.
const NVTX_LIBRARIES: [&str; 2] = ["nvtx3interop", "nvToolsExt"];

/// How their names start.
const OPENMP_DEVICE_ROUTINES: [&str; 6] = [
    "omp_get_default_device",
    "omp_get_initial_device",
    "omp_get_mapped_ptr",
    "omp_get_num_devices",
    "omp_set_default_device",
    "omp_target_",
];

pub enum Item {
    File(PathBuf),
    Flag(OsString),
}

impl Item {
    fn as_os_str(&self) -> &OsStr {
        match self {
            Item::File(path) => path.as_os_str(),
            Item::Flag(flag) => flag,
        }
    }
}

pub fn output(settings: &Settings) -> &Path {
    settings.output.as_deref().unwrap_or(Path::new("a.out"))
}

pub fn link(session: &Session, mut line: Vec<Item>) -> Result<()> {
    let settings = &session.settings;
    let mut contents = Contents::read(&line)?;
    if let Some(object) = device_random::object(session, &contents)? {
        line.push(Item::File(object));
        contents = Contents::read(&line)?;
    }
    let from_nvcc = NvccObjects::read(session, &contents)?;
    let mut command = session.host_compiler(linking_language(session, &contents))?;
    // Build tools read the libraries that a compiler adds from what it prints under `-v`.
    command.args(settings.verbose.then_some("-v")).args(settings.passed_to(&[Tool::Everything]));
    // These come first, so that the archives on the line serve them too.
    command.args(finish_kernels(session, &contents, &from_nvcc)?);
    if settings.floating_point.differs_from_default() && !settings.has_linker_flag("-shared") {
        command.arg(floating_point::startup_object(session)?);
    }
    clocks::observe(&mut command, session, &contents, needs_runtime(&contents))?;
    command.args(line.iter().map(Item::as_os_str));
    from_nvcc.link_their_kernels(&mut command, session, &contents)?;
    add_toolkit(&mut command, settings, &contents)?;
    vendor::add_libraries(&mut command, settings, &contents)?;
    command.args(cache::module_objects(&session.toolchain, &contents.missing_from_modules())?);
    add_runtime(&mut command, session, &contents)?;
    libraries::add_called(&mut command, &contents)?;
    if settings.has_linker_flag("-static") && settings.lowering.targets.nvidia && contents.refers_to(&["__accrt_"]) {
        session.warn("a static program cannot load the GPU's driver: drop -Bstatic, or build with -ta=multicore");
    }

    let draft = session.new_folder()?.join(output(settings).file_name().unwrap_or("a.out".as_ref()));
    session.run(command.arg("-o").arg(&draft))?;
    // A flag such as `-Wl,--version` ends the linker with no output.
    if draft.exists() { session.publish(&draft, output(settings)) } else { Ok(()) }
}

/// gfortran adds Fortran's libraries, and links C just as well.
fn linking_language(session: &Session, contents: &Contents) -> Language {
    let refers_to_fortran = contents.refers_to(&["_gfortran_", "CFI_", "__accrt_fortran_print"])
        && session.toolchain.compiler(Language::Fortran).is_ok();
    if refers_to_fortran || session.settings.links_fortran { Language::Fortran } else { session.personality.language() }
}

/// Returns the objects for the kernels that call routines in other files.
fn finish_kernels(session: &Session, contents: &Contents, from_nvcc: &NvccObjects) -> Result<Vec<PathBuf>> {
    let link = contents.for_lowering();
    if link.linked.is_empty() {
        return Ok(Vec::new());
    }
    let mut options = session.lowering_options()?;
    (options.libdevice, options.cuda_code) = (toolkit::libdevice()?, from_nvcc.code.clone().into());
    let mut diagnostics = Diagnostics::default();
    let outputs = acc_lowering::finish(&link, &options, &kernel_cache::KernelCache::default(), &mut diagnostics);
    session.report(&diagnostics)?;

    for output in outputs.iter().filter(|output| output.is_report_wanted || session.settings.lowering.report) {
        print_message(&output.report.to_string());
    }
    for output in &outputs {
        let stem = Path::new(&output.file).file_stem().unwrap_or_default().to_string_lossy();
        compile::keep_kernels(session, output, |extension| format!("{stem}.linked.{extension}").into())?;
    }
    outputs.iter().map(|output| compile::save_object(session, output, None)).collect()
}

fn add_toolkit(command: &mut Command, settings: &Settings, contents: &Contents) -> Result<()> {
    let (markers, mut libraries): (Vec<_>, Vec<_>) =
        settings.toolkit_libraries.iter().map(String::as_str).partition(|name| name.starts_with("nvtx"));
    let folder = settings.uses_toolkit.then(toolkit::library_folder).flatten();
    let is_there = |name: &str| folder.as_ref().is_some_and(|folder| folder.join(format!("lib{name}.so")).exists());
    // NVHPC ships more libraries than the toolkit does, so makefiles name some that they never call.
    libraries.retain(|name| is_there(name) || contents.refers_to(&[symbol_prefix(name)]));
    let Some(folder) = &folder else {
        return match libraries.is_empty() {
            true => Ok(()),
            false => Err(Error::new("-cudalib needs the CUDA toolkit's libraries: set CUDA_HOME to the toolkit")),
        };
    };
    let for_markers = NVTX_LIBRARIES.into_iter().find(|name| !markers.is_empty() && is_there(name));
    let names = libraries.into_iter().chain(for_markers).chain(["cudart"]);
    command.arg("-L").arg(folder).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
    command.arg("-Wl,--push-state,--as-needed").args(names.map(|name| format!("-l{name}"))).arg("-Wl,--pop-state");
    Ok(())
}

/// How the names of a library's functions start.
fn symbol_prefix(library: &str) -> &str {
    match library {
        "cufftw" => "fftw",
        _ => library.trim_end_matches("_host").trim_end_matches("Mp"),
    }
}

fn needs_runtime(contents: &Contents) -> bool {
    contents.refers_to(&["acc_", "__accrt_"])
}

fn add_runtime(command: &mut Command, session: &Session, contents: &Contents) -> Result<()> {
    let settings = &session.settings;
    let asks_of_devices = settings.offloads_openmp && contents.refers_to(&OPENMP_DEVICE_ROUTINES);
    if asks_of_devices {
        let (text, headers) = (include_str!("../../support/openmp_devices.c"), cache::include_folder()?);
        command.arg(session.support_object("openmp_devices.c", text, ["-I".as_ref(), headers.as_os_str()])?);
    }
    if asks_of_devices || needs_runtime(contents) {
        // This takes our runtime out of its archive even if the line has libgomp, which has `acc_*` routines too.
        command.arg("-Wl,-u,__accrt_link");
        command.args(link_options(settings).map(|name| format!("-Wl,--defsym=__accrt_link_{name}=__accrt_link")));
        process::prepare(command, session, contents)?;
        // A stub finds MPI's own function at run time, so that must be in a shared library.
        command.args(contents.has_shared_library("libmpi").then(cache::mpi_stubs).transpose()?);
    }
    command.arg(cache::runtime_library()?);
    // Programs built with PGI call `omp_get_wtime` without `-mp`.
    if settings.openmp || contents.refers_to(&["omp_", "GOMP_"]) {
        command.arg("-fopenmp");
    }
    command.args(SYSTEM_LIBRARIES);
    Ok(())
}

/// What the runtime is told of the link's own `-ta`.
fn link_options(settings: &Settings) -> impl Iterator<Item = &'static str> {
    let options = &settings.lowering;
    let targets = options.targets;
    let names = [
        (targets.nvidia, "nvidia"),
        (targets.opencl, "opencl"),
        (targets.emulate, "emulate"),
        (targets.multicore, "multicore"),
        (targets.host, "host"),
        (options.time, "time"),
        (options.warn_on_fallback, "warn"),
    ];
    let has_directives = settings.has_openacc() || settings.offloads_openmp;
    names.into_iter().filter_map(move |(is_on, name)| (is_on && has_directives).then_some(name))
}
