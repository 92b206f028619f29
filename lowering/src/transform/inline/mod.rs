//! Inlines the routines that a region calls, so that analysis and scheduling see one nest of loops. Recursive routines stay
//! calls, and so may large ones that are called often.
//!
//! Until `propagate` has run, each inlined body stands in an `if true`, which marks how long its variables live.
//!
//! Arguments are evaluated once, into variables of their own, and a `return` becomes a jump to the end of the body. A
//! value is put for its variable only where nothing in the body can change it.
//!
//! ```text
//! for i = 0, n             =>   for i = 0, n
//!   call scale(&a[i], 2)          a[i] = a[i] * 2
//! ```

mod aliasing;
mod cost;
mod effects;
mod functions;
mod graph;
mod indirect;
mod instance;
mod levels;
mod places;
mod propagate;
mod returns;
mod sites;
mod statics;
#[cfg(test)]
mod tests;

pub use graph::Routines;
pub use indirect::{Interfaces, has_indirect_calls, resolve_indirect_calls};

use crate::Options;
use acc_ir::{Function, Level, Region, Span, StatementKind, used_variables, walk_block_mut};
use acc_source::Diagnostics;
use functions::Functions;
use graph::CallGraph;
use instance::Inliner;
use statics::Statics;

#[derive(Debug, Default)]
pub struct Calls {
    /// The routines that the region still calls, under symbols of this entry's own. They have no `Host` variables.
    pub functions: Vec<Function>,
    /// The symbols of all the routines that it reaches.
    pub reached: Vec<String>,
    /// The symbols that are called and not among the routines. If there are any, the entry is left as it was.
    pub missing: Vec<(String, Span)>,
}

pub fn inline_calls(
    entry: &mut Function,
    routines: &Routines,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Calls {
    let mut calls = Calls::default();
    let mut body = std::mem::take(&mut entry.body);
    walk_block_mut(&mut body, &mut |statement| {
        let StatementKind::Region(region) = &mut statement.kind else { return };
        let graph = CallGraph::from(&region.body, routines);
        calls.missing.extend_from_slice(&graph.missing);
        if !graph.missing.is_empty() {
            return;
        }
        calls.reached.extend(graph.reached.keys().map(|&symbol| symbol.to_owned()));
        let statics = Statics::adopt(entry, &region.body, &graph.reached);
        if !graph.reached.is_empty() {
            calls.functions.extend(inline_region(entry, region, &graph, &statics, options, diagnostics));
        }
        statics.replace_host_addresses(&mut region.body);
    });
    entry.body = body;
    calls
}

/// Returns the routines that stay calls.
fn inline_region(
    entry: &mut Function,
    region: &mut Region,
    graph: &CallGraph,
    statics: &Statics,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Vec<Function> {
    let (outline, own, mut body) = (entry.clone(), used_variables(&region.body), std::mem::take(&mut region.body));
    let mut functions = Functions::new(&outline, &body, graph, statics);
    functions.define_recursive(diagnostics);
    // OpenCL has no generic pointers, so a function would need a copy for each way of calling it.
    let large = if options.targets.opencl { Vec::new() } else { cost::large_routines(graph, &body) };
    large.into_iter().for_each(|symbol| functions.define_large(symbol, diagnostics));
    Inliner::new(entry, graph, statics, functions.kept(), diagnostics).inline_all(&mut body, Level::Gang);
    while !functions.callees.is_empty() && sites::keep_calls(entry, region, &mut body, &functions) {
        Inliner::new(entry, graph, statics, functions.kept(), diagnostics)
            .overruling()
            .inline_all(&mut body, Level::Gang);
    }
    let callees = functions.called_from(&body);
    let confined = callees.iter().filter(|callee| callee.summary.is_confined());
    entry.confined_callees.extend(confined.map(|callee| callee.function.symbol.clone()));
    region.body = body;
    aliasing::weaken_escaped(entry, &mut region.body);
    statics::share_routine_scalars(entry, region, &own);
    callees.into_iter().map(|callee| callee.function).collect()
}
