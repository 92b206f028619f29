//! Decides for each scalar that a loop sets whether it is private, a reduction, a shared flag or an obstacle.

use super::judgement::Judgement;
use super::liveness::{exposed_reads, whole_privates};
use super::slice::needs_repeating;
use acc_ir::verdict::Obstacle;
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// Which iterations of a loop set a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Setting {
    Never,
    AllOrNone,
    Some,
    All,
}

impl Judgement<'_, '_> {
    pub fn judge_scalars(&mut self) {
        let exposed = exposed_reads(self.body());
        let mut stores: BTreeMap<VarId, Vec<&Statement>> = BTreeMap::new();
        for_each_statement(self.body(), &mut |statement| {
            let set =
                statement.destination().and_then(Place::root_variable).into_iter().chain(statement.implied_result());
            set.for_each(|variable| stores.entry(variable).or_default().push(statement));
        });
        for (variable, stores) in stores {
            let is_listed = self.items().any(|item| item.variable == variable && item.run.is_none());
            if !self.summary.context.memory.is_scalar(variable) || is_listed || self.declared.contains(&variable) {
                continue;
            }
            match self.updates.get(&variable) {
                // Only inner loops' private copies are used.
                None => self.facts.private.push(Private::whole(variable)),
                Some(&update) if exposed.contains(&variable) => self.judge_carried(variable, update, &stores),
                Some(_) => self.judge_temporary(variable, &stores),
            }
        }
    }

    fn judge_carried(&mut self, variable: VarId, update: Option<ReductionOp>, stores: &[&Statement]) {
        let is_meant = |asked: &ReductionOp| self.is_trusted || Some(*asked) == update.map(ReductionOp::plain);
        let operator = self.asked_reduction(variable, stores).filter(is_meant).or(update);
        match operator.filter(|operator| !needs_repeating(*operator) || self.can_repeat_slice(variable)) {
            Some(operator) => self.facts.reductions.push(Reduction { operator, item: Private::whole(variable) }),
            None if !self.is_trusted && operator.is_some() => {
                self.obstacles.push(Obstacle::Unordered(self.mention(variable)))
            }
            None if !self.is_trusted => self.obstacles.push(Obstacle::Recurrence(self.mention(variable))),
            None if self.live_after.contains(&variable) && self.is_flag(stores) => {}
            None => {
                self.facts.private.push(Private::whole(variable));
                match self.setting(self.body(), variable) {
                    _ if !self.wanted_after.contains(&variable) => {}
                    setting @ (Setting::All | Setting::AllOrNone) => self.keep_last_value(variable, setting),
                    _ => self.facts.stored_back.push(variable),
                }
            }
        }
    }

    /// To store back a value that the loop has not set would undo another thread's store, if an outer loop shares it.
    fn keep_last_value(&mut self, variable: VarId, setting: Setting) {
        self.facts.last_values.push(variable);
        if setting == Setting::AllOrNone && !self.may_store_whole(variable) {
            self.facts.stored_back.push(variable);
        }
    }

    /// The operator of a clause outside this loop, or of one inside it on a flag. Any other scalar may be a temporary
    /// here, or be read between the inner loops, and `updates` has the inner clause's operator where it is neither.
    fn asked_reduction(&self, variable: VarId, stores: &[&Statement]) -> Option<ReductionOp> {
        let scopes = self.summary.scopes[self.scope + 1..].iter().take_while(|inner| inner.parent >= Some(self.scope));
        let inner = scopes.filter_map(|scope| scope.as_loop()?.source.clauses.as_ref()).flat_map(|c| &c.reductions);
        let mut reductions = self.outer_reductions.iter().copied().chain(inner.filter(|_| self.is_flag(stores)));
        reductions.find(|reduction| reduction.item == Private::whole(variable)).map(|reduction| reduction.operator)
    }

    fn judge_temporary(&mut self, variable: VarId, stores: &[&Statement]) {
        // The index of a loop that has a directive is private by the standard, and so has no last value to keep.
        let is_directed = |store: &&Statement| store.as_loop().is_some_and(|inner| inner.clauses.is_some());
        if self.live_after.contains(&variable) {
            match self.setting(self.body(), variable) {
                setting @ (Setting::All | Setting::AllOrNone) => self.keep_last_value(variable, setting),
                _ if stores.iter().all(is_directed) => {}
                _ if !self.is_read(variable, stores) && self.is_flag(stores) => return,
                _ if !self.is_trusted && self.can_keep_last_store(variable) => self.facts.stored_back.push(variable),
                _ if !self.is_trusted => self.obstacles.push(Obstacle::LastValue(self.mention(variable))),
                _ if self.wanted_after.contains(&variable) => self.facts.stored_back.push(variable),
                _ => {}
            }
        }
        self.facts.private.push(Private::whole(variable));
    }

    /// A loop with scans is a launch of its own, at whose end the last of several stores can be found.
    fn can_keep_last_store(&self, variable: VarId) -> bool {
        let ty = &self.summary.function.variables[variable].ty;
        !self.facts.scans.is_empty() && matches!(*ty, Type::Bool | Type::Integer { .. } | Type::F32 | Type::F64)
    }

    fn is_read(&self, variable: VarId, stores: &[&Statement]) -> bool {
        let mut is_read = stores.iter().any(|store| store.implied_result().is_some());
        walk_expressions(self.body(), &mut |expr| is_read |= expr.as_variable() == Some(variable));
        is_read
    }

    /// Whether every store is of one value, the same in every iteration.
    fn is_flag(&self, stores: &[&Statement]) -> bool {
        fn value(store: &Statement) -> Option<&Expr> {
            match &store.kind {
                StatementKind::Assign { value, .. } => Some(value),
                _ => None,
            }
        }
        value(stores[0])
            .is_some_and(|first| self.is_invariant(first) && stores.iter().all(|store| value(store) == Some(first)))
    }

    pub fn is_invariant(&self, expr: &Expr) -> bool {
        !expr.variables().contains(&self.counted.source.variable)
            && self.summary.context.memory.is_invariant(expr, &self.summary.scopes[self.scope].effects)
    }

    fn setting(&self, block: &[Statement], variable: VarId) -> Setting {
        let (mut setting, mut pending) = (Setting::Never, BTreeSet::new());
        for statement in block {
            let this = match self.setting_by(statement, variable) {
                Setting::All | Setting::AllOrNone if !pending.is_empty() => Setting::Some,
                this => this,
            };
            setting = setting.max(this);
            walk_block(std::slice::from_ref(statement), &mut |inner| match inner.kind {
                StatementKind::Goto(label) => _ = pending.insert(label),
                StatementKind::Label(label) => _ = pending.remove(&label),
                _ => {}
            });
        }
        setting
    }

    fn setting_by(&self, statement: &Statement, variable: VarId) -> Setting {
        let under = |inner: Setting, is_uniform: bool| match inner {
            Setting::Never => Setting::Never,
            Setting::All | Setting::AllOrNone if is_uniform => Setting::AllOrNone,
            _ => Setting::Some,
        };
        let is_uniform = || statement.expressions().into_iter().all(|expr| self.is_invariant(expr));
        match &statement.kind {
            _ if statement.implied_result() == Some(variable) => Setting::All,
            _ if statement.destination().and_then(Place::as_variable) == Some(variable) => Setting::All,
            StatementKind::If { then, otherwise, .. } => match [then, otherwise].map(|arm| self.setting(arm, variable))
            {
                [Setting::All, Setting::All] => Setting::All,
                arms => under(arms[0], is_uniform()).max(under(arms[1], is_uniform())),
            },
            StatementKind::Loop(inner) if whole_privates(inner).any(|private| private == variable) => Setting::Never,
            StatementKind::Loop(inner) => match self.setting(&inner.body, variable) {
                Setting::All if inner.trips().as_integer().is_some_and(|trips| trips > 0) => Setting::All,
                setting => under(setting, is_uniform()),
            },
            StatementKind::While { body, .. } => under(self.setting(body, variable), false),
            _ => Setting::Never,
        }
    }
}

/// As `walk_block`, but what is visited may be kept.
fn for_each_statement<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        statement.blocks().into_iter().for_each(|inner| for_each_statement(inner, visit));
    }
}
