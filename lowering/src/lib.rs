//! From a front end's IR to an object file.

mod algorithms;
mod analysis;
mod batch;
mod bind;
mod builder;
mod cuda_code;
mod emit;
mod entry;
mod estimate;
mod fusible;
mod jam;
mod kernel;
mod launch;
mod limits;
mod link;
mod listing;
mod options;
mod outline;
mod output;
mod pass;
mod pipeline;
mod plan;
mod private_copy;
mod privatize;
mod report;
mod resources;
mod schedule;
mod specialize;
mod stored;
mod stretch;
mod transform;
mod usage;
mod versions;
mod wording;

pub use batch::Cache;
pub use cuda_code::CudaCode;
pub use link::Link;
pub use options::{Options, Targets};
pub use output::Output;

use acc_ir::Module;
use acc_source::Diagnostics;

/// The ELF section in which an object keeps its IR for the link step.
pub const STORED_IR_SECTION: &str = ".accc.ir";

/// Compiles one file's regions and directives.
pub fn compile(module: Module, options: &Options, diagnostics: &mut Diagnostics) -> Option<Output> {
    let joined = link::join_file(module, options, diagnostics);
    let options = joined.adjusted(options);
    if diagnostics.has_errors() {
        None
    } else {
        batch::lower_files(vec![(joined, options)], None, diagnostics).pop()?
    }
}

/// Finishes the regions that call routines in other files, and gives the further objects to link.
/// Of `tools`, only the paths, `cuda_code` and `keep_sources` count: a region keeps the options of its own file.
pub fn finish(link: &Link, tools: &Options, cache: &dyn Cache, diagnostics: &mut Diagnostics) -> Vec<Output> {
    let files = link::join_objects(link, &tools.cuda_code, diagnostics);
    if diagnostics.has_errors() {
        return Vec::new();
    }
    let with_tools = |(joined, options): (link::Joined, Options)| {
        let keep_sources = options.keep_sources || tools.keep_sources;
        let Options { libdevice, ptxas, cuda_code, .. } = tools.clone();
        let options = Options { libdevice, ptxas, cuda_code, keep_sources, ..joined.adjusted(&options) };
        (joined, options)
    };
    batch::lower_files(files.into_iter().map(with_tools).collect(), Some(cache), diagnostics)
        .into_iter()
        .flatten()
        .collect()
}
