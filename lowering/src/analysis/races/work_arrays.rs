//! The arrays of which each gang has a copy. Gang loops may fill one together, or use it in turn as a work array.

use super::{Search, is_gang_loop, items, names_gang};
use crate::analysis::dependence::Pair;
use crate::analysis::liveness::exposed_reads;
use crate::analysis::storage::Location;
use crate::analysis::summary::{Access, AccessKind};
use crate::usage::addressed_variables;
use acc_ir::*;
use std::collections::BTreeSet;

impl<'s, 'a> Search<'s, 'a> {
    /// A gang's own array is as good as shared where gang loops fill it, each iteration its own part.
    pub(super) fn is_shared(&mut self, location: &Location, group: &[&'s Access<'a>]) -> bool {
        let Some(item) = self.gang_arrays.iter().find(|item| location.is_item(item)).cloned() else { return true };
        let (dealt, repeated): (Vec<&Access>, Vec<&Access>) =
            group.iter().filter(|access| access.writes()).partition(|write| self.owner(write.scope).is_some());
        let is_scalar = item.run.is_none() && self.summary.function.variables[item.variable].is_scalar();
        let is_reused = |write: &&'s Access<'a>| {
            let scope = self.owner(write.scope).expect("the write is in a gang loop");
            let source = self.counted(scope).source;
            let meets = |other: &&'s Access<'a>| {
                let pair = Pair { scope, ..self.pair(write, other) };
                !pair.are_plainly_apart() && [1, -1].iter().any(|sign| pair.independence(*sign) != Expr::bool(true))
            };
            let is_temporary = is_scalar && !matches!(write.kind, AccessKind::Atomic(_));
            (names_gang(source) || (self.loops.len() == 1 || is_temporary) && is_gang_loop(source))
                && group.iter().filter(|other| self.owner(other.scope) == Some(scope)).any(meets)
        };
        let is_work_array = dealt.iter().any(is_reused);
        if is_work_array {
            let is_set = is_scalar || !repeated.is_empty() || self.region.firstprivate.contains(&item);
            self.work_arrays.push((item, is_set));
        }
        !is_work_array && !dealt.is_empty()
    }

    /// Whether gang loops use an array of the gang's as a work array, and one gets a pointer to it from outside. That
    /// would not lead to an iteration's copy, so the region cannot be split, and has one gang instead.
    pub(super) fn shares_own_array_by_pointer(&self) -> bool {
        let (summary, memory) = (self.summary, &self.summary.context.memory);
        let bodies = self.loops.iter().map(|scope| &self.counted(*scope).source.body);
        let given: BTreeSet<VarId> = bodies.flat_map(|body| exposed_reads(body)).collect();
        let addressed = addressed_variables(&self.without(|_| true));
        self.gang_arrays.iter().any(|item| {
            // A pointer that cannot be traced, as after `c ? one : other`, may be any address that was taken outside.
            let may_be_item =
                |origin: &Location| origin.is_item(item) || origin.root.is_none() && addressed.contains(&item.variable);
            let leads_there = |location: &Location| memory.origins(location).iter().any(may_be_item);
            let is_reused = |write: &'s Access<'a>| {
                let location = &write.path.storage.location;
                let scope = self.owner(write.scope).filter(|_| write.writes() && leads_there(location));
                scope.is_some_and(|scope| {
                    let pair = Pair { scope, ..self.pair(write, write) };
                    !items(&self.counted(scope).source.facts).any(|own| location.is_item(own))
                        && !matches!(write.kind, AccessKind::Atomic(_))
                        && pair.independence(1) != Expr::bool(true)
                })
            };
            given.iter().any(|pointer| *pointer != item.variable && leads_there(&Location::of_target(*pointer)))
                && summary.accesses.iter().any(is_reused)
        })
    }
}
