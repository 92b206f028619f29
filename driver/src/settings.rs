//! What a command line asks for, with every spelling resolved.

use crate::error::{Error, Result};
use crate::floating_point::FloatingPoint;
use crate::input::Input;
use acc_directives::DeviceType;
use acc_ir::Rules;
use acc_lowering::Targets;
use acc_source::Language;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub use crate::input::{Form, Source, SourceKind};

#[derive(Debug, Default)]
pub struct Settings {
    /// Files and linker flags, in order.
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub stage: Stage,
    /// Something to do in place of compiling.
    pub query: Option<Query>,
    /// The name of PGI's or NVIDIA's by which the command was started.
    pub vendor_name: Option<&'static str>,
    /// From `-Mextract`, with its folder unless `-o` names that.
    pub inline_library: Option<Option<PathBuf>>,
    /// From `-V`, after which any files are still compiled.
    pub prints_version: bool,
    pub verbose: bool,
    pub dry_run: bool,
    /// Keep the PTX and the rewritten host source.
    pub keep: bool,
    pub is_quiet: bool,
    pub warnings_are_errors: bool,
    /// From `-noswitcherror`, wherever it stands.
    pub skips_unknown_flags: bool,
    /// About the command line itself.
    pub warnings: Vec<String>,

    /// Whether there are regions to compile.
    pub directives: bool,
    /// Whether a flag asked for OpenACC in so many words.
    pub names_openacc: bool,
    /// From `-mp=gpu`.
    pub offloads_openmp: bool,
    /// From `-target=gpu`.
    pub targets_gpu: bool,
    /// From `-cuda`, or a source named `.cuf`.
    pub cuda_fortran: bool,
    /// Whether nothing else has turned `directives` on.
    is_cuda_only: bool,
    pub dialect: acc_directives::Settings,
    /// Whether `!$ ` lines and `#pragma omp` are code.
    pub openmp: bool,
    pub lowering: acc_lowering::Options,
    /// The `-O` level, if one was given.
    pub optimization: Option<u8>,
    /// Whether the level is 0 when none is given.
    pub prefers_debugging: bool,
    /// Whether host code too is built for `lowering.processor`.
    pub tunes_host_code: bool,
    pub floating_point: FloatingPoint,

    /// From `-Kieee`: host loops call the same math functions as other code.
    pub avoids_vector_math: bool,

    /// Without the two that follow, which `rules` adds.
    pub rules: Rules,
    pub puns_types: bool,
    /// By default only C keeps them, and not under fast math.
    pub keeps_infinities: Option<bool>,
    /// The flags that regions cannot obey, each with the tool whose sources it bears on.
    pub host_only: Vec<(Tool, String)>,
    pub c: acc_frontend_c::Flags,
    /// From `-finput-charset`.
    pub recodes_input: bool,
    pub conventions: acc_frontend_fortran::Conventions,
    pub coarrays: Coarrays,
    pub safe_pointers: acc_frontend_c::SafePointers,
    pub fortran: FortranSettings,
    pub is_double_pinned: bool,
    /// From `-Mr8intrinsics`.
    pub widens_intrinsics: bool,
    /// From the latest `-x`.
    pub forced_kind: Option<SourceKind>,
    pub forced_form: Option<Form>,
    pub forced_preprocessing: Option<bool>,

    /// From `-I`, in order.
    pub include_folders: Vec<PathBuf>,
    pub system_folders: Vec<PathBuf>,
    pub dependencies: Dependencies,
    pub uses_toolkit: bool,
    pub toolkit_libraries: Vec<String>,
    pub links_fortran: bool,
    passed: Vec<(Tool, OsString)>,
}

/// Where compilation stops. Of two that are asked for, the earlier wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Preprocess,
    /// With the file's suffix.
    PreprocessToFile(&'static str),
    Check,
    Assembly,
    Object,
    #[default]
    Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coarrays {
    #[default]
    None,
    Single,
    Library,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Query {
    /// With the format's name.
    Help(String),
    Version,
    FlagsOnly,
    LinkFlags,
    InstallNames(PathBuf),
}

/// Who is given a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Preprocessor,
    /// The preprocessor, when it lists the files that a source reads.
    Dependencies,
    C,
    Fortran,
    Compilers,
    Linker,
    /// The linker, after all files.
    Libraries,
    /// The compilers and the linker.
    Everything,
    /// The host compiler, which prints an answer and compiles nothing.
    Question,
}

impl Tool {
    /// Those that take part in compiling a source.
    pub fn compiling(language: Language) -> [Tool; 3] {
        [if language == Language::C { Tool::C } else { Tool::Fortran }, Tool::Compilers, Tool::Everything]
    }
}

#[derive(Debug, Default)]
pub struct Dependencies {
    pub output: DependencyOutput,
    pub file: Option<PathBuf>,
}

/// Whether to write a Make rule, and the host compiler's flag that prints it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DependencyOutput {
    #[default]
    None,
    Instead(&'static str),
    Beside(&'static str),
}

impl Settings {
    pub fn stop_at(&mut self, stage: Stage) {
        self.stage = self.stage.min(stage);
    }

    /// For a flag or a sub-option that we do not know.
    pub fn refuse_or_skip(&mut self, unknown: Error) -> Result<()> {
        if !self.skips_unknown_flags {
            return Err(unknown);
        }
        self.warnings.push(unknown.to_string());
        Ok(())
    }

    pub fn add_input(&mut self, path: PathBuf) {
        self.inputs.push(Input::File { path, kind: self.forced_kind });
    }

    pub fn pass(&mut self, tool: Tool, flags: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        let flags = flags.into_iter().map(|flag| flag.as_ref().to_owned());
        match tool {
            Tool::Linker => self.inputs.extend(flags.map(Input::LinkerFlag)),
            _ => self.passed.extend(flags.map(|flag| (tool, flag))),
        }
    }

    pub fn has_linker_flag(&self, flag: &str) -> bool {
        self.inputs.contains(&Input::LinkerFlag(flag.into()))
    }

    /// The flags for any of `tools`, in command-line order.
    pub fn passed_to<'a>(&'a self, tools: &'a [Tool]) -> impl Iterator<Item = &'a OsString> {
        self.passed.iter().filter(|(tool, _)| tools.contains(tool)).map(|(_, flag)| flag)
    }

    /// Sources that have both kinds of directive for a device choose between them by their flags.
    pub fn has_openacc(&self) -> bool {
        self.directives && !self.is_cuda_only && (self.names_openacc || !self.offloads_openmp)
    }

    /// What each function of a source starts with.
    pub fn rules(&self, language: Language) -> Rules {
        let mut rules = self.rules.clone();
        rules.forbids_fma = self.lowering.no_fma;
        rules.keeps_infinities = self.keeps_infinities.unwrap_or(language == Language::C && !self.lowering.fast_math);
        if self.puns_types {
            rules.allow_any_punning();
        }
        rules
    }

    /// Fills in the defaults that depend on the whole command line.
    pub fn resolve(&mut self) -> Result<()> {
        if self.widens_intrinsics && self.fortran.real_kind != 8 {
            return Err(Error::new(
                "-Mr8intrinsics: gfortran cannot widen `real` and `cmplx` alone: add -r8, or use `dble` and `dcmplx`",
            ));
        }
        if let Some(folder @ None) = &mut self.inline_library {
            *folder = self.output.take();
        }
        let is_cuda = |input: &Input| matches!(input, Input::File { path, .. } if path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("cuf")));
        self.cuda_fortran |= self.inputs.iter().any(is_cuda);
        self.offloads_openmp |= self.openmp && self.targets_gpu;
        self.directives |= self.offloads_openmp;
        self.is_cuda_only = self.cuda_fortran && !self.directives;
        self.directives |= self.cuda_fortran;
        let usual_level = if self.directives { 2 } else { 1 };
        self.lowering.optimization = self.optimization.unwrap_or(if self.prefers_debugging { 0 } else { usual_level });

        let targets = &mut self.lowering.targets;
        self.lowering.warn_on_fallback = (targets.nvidia || targets.opencl) && !targets.multicore && !targets.host;
        targets.nvidia |= *targets == Targets::default();
        targets.multicore |= (targets.nvidia || targets.opencl) && !targets.host;
        // `if (0)` and `acc_set_device_type(acc_device_host)` need it in every build.
        targets.host = true;
        self.dialect.device = match targets {
            Targets { nvidia: false, opencl: true, .. } => DeviceType::Radeon,
            Targets { nvidia: true, .. } | Targets { emulate: true, .. } => DeviceType::Nvidia,
            Targets { multicore: true, .. } => DeviceType::Multicore,
            _ => DeviceType::Host,
        };
        Ok(())
    }
}

/// The flags that change what Fortran source means. The host compiler is given their equivalents.
#[derive(Clone, Debug)]
pub struct FortranSettings {
    /// The last column that counts in fixed form, or `None` for no limit.
    pub fixed_line_length: Option<u32>,
    /// The kind of a default `real`.
    pub real_kind: u8,
    /// The kind of `double precision`.
    pub double_kind: u8,
    /// The kind of a default `integer` or `logical`.
    pub integer_kind: u8,
    /// Whether a backslash in a string starts an escape, as in C.
    pub backslash_escapes: bool,
    /// Whether a fixed-form line with `D` in column 1 is code.
    pub debug_lines: bool,
    /// Whether an external name that holds an underscore gets two more.
    pub second_underscore: bool,
    /// Whether host code checks its subscripts.
    pub checks_bounds: bool,
    /// Whether `do concurrent` is offloaded with no directive.
    pub stdpar: bool,
    /// Where module files are written.
    pub module_folder: PathBuf,
}

impl Default for FortranSettings {
    fn default() -> Self {
        FortranSettings {
            fixed_line_length: Some(72),
            real_kind: 4,
            double_kind: 8,
            integer_kind: 4,
            backslash_escapes: true,
            debug_lines: false,
            second_underscore: false,
            checks_bounds: false,
            stdpar: false,
            module_folder: PathBuf::from("."),
        }
    }
}
