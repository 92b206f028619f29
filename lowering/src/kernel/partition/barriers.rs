//! Puts a barrier between a group's accesses to memory wherever they may conflict.

use crate::kernel::Draft;
use crate::kernel::group::Group;
use crate::usage::{addressed_variables, base_variable, owned_variables};
use acc_ir::*;
use std::collections::BTreeSet;

pub struct Barriers {
    /// The group's accesses since its last barrier.
    pub pending: Accesses,
    addressed: BTreeSet<VarId>,
    owned: BTreeSet<VarId>,
}

pub type Accesses = BTreeSet<Access>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    reach: Reach,
    writes: bool,
    /// The leader's accesses are in order among themselves.
    by_leader: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// A shared variable to which no pointer points.
    Hidden(VarId),
    /// A variable, or what is reached exclusively through it.
    Named(VarId),
    Anywhere,
}

impl Access {
    fn conflicts_with(&self, other: &Access) -> bool {
        let overlap = match (self.reach, other.reach) {
            (Reach::Anywhere, Reach::Named(_)) | (Reach::Named(_), Reach::Anywhere) => true,
            (one, other) => one == other,
        };
        overlap && (self.writes || other.writes) && !(self.by_leader && other.by_leader)
    }
}

impl Barriers {
    pub fn new(body: &[Statement]) -> Barriers {
        Barriers { pending: Accesses::new(), addressed: addressed_variables(body), owned: owned_variables(body) }
    }

    fn reach(&self, draft: &Draft, place: &Place) -> Option<Reach> {
        let (base, aliasing) = match &place.root {
            Root::Variable(variable) => match draft.code.function.variables[*variable].host() {
                Some(host) => (Some(*variable), host.aliasing),
                None if !draft.shared.contains_key(variable) => return None,
                None if !self.addressed.contains(variable) => return Some(Reach::Hidden(*variable)),
                None => (Some(*variable), Aliasing::Object),
            },
            Root::Target { aliasing, .. } => {
                (base_variable(place).filter(|base| !self.owned.contains(base)), *aliasing)
            }
        };
        Some(base.filter(|_| aliasing != Aliasing::Any).map_or(Reach::Anywhere, Reach::Named))
    }

    pub fn loads_in(&self, draft: &Draft, expressions: Vec<&Expr>, by_leader: bool) -> Accesses {
        let mut accesses = Accesses::new();
        for expression in expressions {
            expression.walk(&mut |expr| {
                let reach = expr.as_load().and_then(|place| self.reach(draft, place));
                accesses.extend(reach.map(|reach| Access { reach, writes: false, by_leader }));
            });
        }
        accesses
    }

    /// For the size of the array that the statement declares, or the bounds of the sections that it reduces.
    pub fn loads_of_sizes(&self, draft: &Draft, statement: &Statement, by_leader: bool) -> Accesses {
        let count = match statement.kind {
            StatementKind::Declare(array) => draft.code.function.variables[array].elements(),
            _ => None,
        };
        let reductions = statement.as_loop().into_iter().flat_map(|counted| &counted.facts.reductions);
        let runs = reductions.filter_map(|reduction| reduction.item.run.as_ref());
        let bounds = runs.flat_map(|run| [&run.first, &run.count]);
        self.loads_in(draft, bounds.chain(count.as_ref()).collect(), by_leader)
    }

    pub fn accesses_in(&self, draft: &Draft, block: &[Statement], by_leader: bool) -> Accesses {
        let mut accesses = Accesses::new();
        walk_block(block, &mut |statement| {
            accesses.extend(self.loads_in(draft, statement.expressions(), by_leader));
            accesses.extend(self.loads_of_sizes(draft, statement, by_leader));
            let stored = statement.destination().and_then(|place| self.reach(draft, place));
            let implied =
                statement.implied_result().and_then(|result| self.reach(draft, &draft.code.function.place(result)));
            let called = matches!(statement.kind, StatementKind::Call { .. }).then_some(Reach::Anywhere);
            let written = stored.into_iter().chain(implied).chain(called);
            accesses.extend(written.map(|reach| Access { reach, writes: true, by_leader }));
        });
        accesses
    }

    /// Makes it safe to go on to these accesses.
    pub fn prepare_for(&mut self, draft: &mut Draft, group: &Group, accesses: &Accesses) {
        if accesses.iter().any(|access| self.pending.iter().any(|earlier| earlier.conflicts_with(access))) {
            self.flush(draft, group);
        }
    }

    /// Orders these accesses after the pending ones, and adds them to those.
    pub fn perform(&mut self, draft: &mut Draft, group: &Group, accesses: Accesses) {
        self.prepare_for(draft, group, &accesses);
        self.pending.extend(accesses);
    }

    /// Orders the pending accesses before whatever follows.
    pub fn flush(&mut self, draft: &mut Draft, group: &Group) {
        if !std::mem::take(&mut self.pending).is_empty() {
            group.barrier(draft, BarrierKind::Order);
        }
    }
}
