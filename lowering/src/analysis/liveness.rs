//! Which variables may be read before they are next set. Only an assignment to the whole of one sets it.

use acc_ir::*;
use std::collections::{BTreeSet, HashMap, HashSet};

type Variables = BTreeSet<VarId>;

/// It answers for the statements and loops that it was made from, wherever they have moved, but not for copies.
#[derive(Default)]
pub struct Liveness {
    at_labels: HashMap<Label, Variables>,
    labels_changed: bool,
    after_loops: HashMap<NodeId, Variables>,
    needed: HashSet<NodeId>,
    /// The loops in which no value passes from one iteration to the next.
    independent: HashSet<NodeId>,
}

/// The variables that the block may read before it sets them.
pub fn exposed_reads(block: &[Statement]) -> BTreeSet<VarId> {
    Liveness::default().solve(block, &Variables::new(), false)
}

impl Liveness {
    pub fn new(block: &[Statement], live_out: &Variables) -> Liveness {
        Liveness::trusting(block, live_out, HashSet::new())
    }

    pub fn trusting(block: &[Statement], live_out: &Variables, independent: HashSet<NodeId>) -> Liveness {
        let mut liveness = Liveness { independent, ..Liveness::default() };
        liveness.solve(block, live_out, true);
        liveness
    }

    pub fn after(&self, counted: &Loop) -> &Variables {
        &self.after_loops[&counted.id()]
    }

    /// Whether the value that an assignment gives to a whole variable may be read.
    pub fn is_needed(&self, assignment: &Statement) -> bool {
        self.needed.contains(&assignment.id())
    }

    fn solve(&mut self, block: &[Statement], live_out: &Variables, record: bool) -> Variables {
        loop {
            self.labels_changed = false;
            let mut live = live_out.clone();
            self.block(block, &mut live, record);
            if !self.labels_changed {
                return live;
            }
        }
    }

    fn block(&mut self, block: &[Statement], live: &mut Variables, record: bool) {
        block.iter().rev().for_each(|statement| self.statement(statement, live, record));
    }

    fn statement(&mut self, statement: &Statement, live: &mut Variables, record: bool) {
        match &statement.kind {
            StatementKind::Declare(variable) => _ = live.remove(variable),
            StatementKind::Assign { place, .. } | StatementKind::Call { result: Some(place), .. } => {
                if place.as_variable().is_some_and(|variable| live.remove(&variable)) && record {
                    self.needed.insert(statement.id());
                }
            }
            StatementKind::If { then, otherwise, .. } => {
                let mut other = live.clone();
                self.block(then, live, record);
                self.block(otherwise, &mut other, record);
                live.extend(other);
            }
            StatementKind::Loop(counted) => self.counted(counted, live, record),
            StatementKind::While { condition, body } => {
                live.extend(condition.variables());
                self.repeated(body, None, live, record);
            }
            StatementKind::Label(label) => {
                let known = self.at_labels.entry(*label).or_default();
                self.labels_changed |= !live.is_subset(known);
                known.extend(live.iter());
            }
            StatementKind::Goto(label) => *live = self.at_labels.get(label).cloned().unwrap_or_default(),
            StatementKind::Atomic { target, old, update } => {
                live.extend(update.iter().flat_map(Expr::variables));
                live.remove(old);
                live.extend(target.clone().load().variables());
                return;
            }
            _ => _ = statement.implied_result().map(|result| live.remove(&result)),
        }
        for expr in statement.expressions() {
            expr.walk(&mut |expr| live.extend(expr.place().and_then(Place::root_variable)));
        }
    }

    fn counted(&mut self, counted: &Loop, live: &mut Variables, record: bool) {
        if record {
            self.after_loops.insert(counted.id(), live.clone());
        }
        let private: Variables = whole_privates(counted).collect();
        let outside = &*live & &private;
        live.retain(|variable| !private.contains(variable));
        if self.independent.contains(&counted.id()) {
            let mut at_start = live.clone();
            self.block(&counted.body, &mut at_start, record);
            live.extend(at_start);
        } else {
            self.repeated(&counted.body, Some(counted.variable), live, record);
        }
        live.retain(|variable| !private.contains(variable));
        live.extend(outside);
        live.remove(&counted.variable);
        live.extend(counted.sizes_in_clauses().flat_map(Expr::variables));
    }

    fn repeated(&mut self, body: &[Statement], index: Option<VarId>, live: &mut Variables, record: bool) {
        let mut at_start = live.clone();
        self.block(body, &mut at_start, false);
        live.extend(at_start.into_iter().filter(|variable| Some(*variable) != index));
        if record {
            self.block(body, &mut live.clone(), true);
        }
    }
}

/// The variables that the loop's own clause makes private as a whole.
pub fn whole_privates(counted: &Loop) -> impl Iterator<Item = VarId> {
    let items = counted.clauses.iter().flat_map(|clauses| &clauses.private);
    items.filter(|item| item.run.is_none()).map(|item| item.variable)
}
