//! What lowering does for the stretches that the front ends have found. See `acc_constructs::stretch`.

mod boundaries;
mod cell;
mod frame;
mod fusion;
mod kernels;
mod members;
mod nests;
mod normalize;
mod records;
mod residuals;
mod risks;
mod steps;
mod sweeps;

pub use boundaries::{announce_footprints, collect_footprints};
pub use fusion::fuse_repeated_nests;
pub use nests::collect_nests;
pub use sweeps::announce_sweeps;

use crate::Options;
use crate::entry::Entry;
use crate::pass::Session;
use crate::wording;
use acc_ir::*;

/// Reports a stretch's points. They are dropped where no target could gain, and where the flag says so.
pub fn confirm_stretches(entry: &mut Entry, session: &mut Session) {
    let is_joined = session.options.targets.has_device() && !session.options.no_join;
    entry.each_region(|_, region| region.is_repeated &= is_joined);
    entry.function.body.retain(|statement| {
        let StatementKind::Operation(operation) = &statement.kind else { return true };
        let Operation::Stretch(point) = &**operation else { return true };
        if let Some(text) = wording::stretch_point(point, &statement.span).filter(|_| is_joined) {
            session.report.note(&statement.span, text);
        }
        is_joined
    });
}

/// Whether the runtime may be told of launches before they come.
fn may_put_off(options: &Options) -> bool {
    (options.targets.nvidia || options.targets.emulate) && !options.no_join && !options.check
}

/// The program may use their targets in ways that the runtime does not see.
fn has_device_pointers(function: &Function) -> bool {
    function.variables.iter().filter_map(Variable::host).any(|host| host.coverage == Coverage::DevicePointer)
}

/// Says of each `Region` statement whether a loop is around it.
fn find_regions(block: &[Statement], in_loop: bool, found: &mut Vec<bool>) {
    for statement in block {
        let is_loop = matches!(statement.kind, StatementKind::Loop(_) | StatementKind::While { .. });
        match statement.kind {
            StatementKind::Region(_) => found.push(in_loop),
            _ => statement.blocks().into_iter().for_each(|inner| find_regions(inner, in_loop || is_loop, found)),
        }
    }
}
