//! Runs a thread's several iterations statement by statement. They are independent, which the assembler cannot know
//! of pointers that might overlap: left in a row, each one's loads would wait for the last one's stores.

use super::Generator;
use crate::builder::Builder;
use crate::usage::{addressed_variables, contains_effect, is_memory, local_twin, outer_assignments, rename};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::slice;

impl Generator<'_> {
    /// The turns have the same statements but for their values, and each sets `indices` for itself.
    pub(super) fn interleave(&mut self, mut turns: Vec<Block>, indices: &[VarId]) {
        let mut common = outer_assignments(&turns[0]);
        common
            .retain(|variable| !indices.contains(variable) && self.code.function.variables[*variable].host().is_none());
        if !self.can_interleave_turns(&turns[0], &common) {
            return self.append(turns.concat());
        }
        for turn in &mut turns {
            turn.splice(
                0..0,
                indices.iter().map(|index| Statement::new(&self.code.span, StatementKind::Declare(*index))),
            );
            let own = declared_variables(turn).into_iter();
            let twins: HashMap<_, _> = own.map(|variable| (variable, local_twin(self.function(), variable))).collect();
            rename(self.function(), turn, &twins);
        }
        for position in 0..turns[0].len() {
            let rest: Block = turns.iter().filter_map(|turn| self.start(turn[position].clone(), &common)).collect();
            self.append(rest);
        }
    }

    /// The turns pass their reductions, which are among the `common` variables, from one to the next. So each has to
    /// update those in one statement, and by name.
    fn can_interleave_turns(&self, turn: &[Statement], common: &BTreeSet<VarId>) -> bool {
        let (function, declared) = (&self.code.function, declared_variables(turn));
        let is_named = |variable: &VarId| {
            let accumulator = &function.variables[*variable];
            accumulator.host().is_none() && accumulator.ty != Type::Pointer
        };
        let is_self_contained = |statement: &Statement| {
            let alone = slice::from_ref(statement);
            used_variables(alone).is_disjoint(common)
                || outer_assignments(alone).is_subset(common) && !contains_effect(function, statement)
        };
        declared.iter().all(|variable| function.variables[*variable].is_scalar())
            && addressed_variables(turn).is_disjoint(&(&declared | &self.accumulators))
            && self.accumulators.iter().all(is_named)
            && turn.iter().all(is_self_contained)
    }

    /// Runs the loads with which a statement starts, and returns the rest: a store, or what a condition guards.
    fn start(&mut self, mut statement: Statement, common: &BTreeSet<VarId>) -> Option<Statement> {
        self.code.span = statement.span.clone();
        match &mut statement.kind {
            StatementKind::Assign { place, value }
                if is_memory(&self.code.function, place) && !value.ty.is_record() =>
            {
                *value = self.value(".result", value.clone());
            }
            StatementKind::If { condition, .. } if condition.variables().is_disjoint(common) => {
                *condition = self.value(".condition", condition.clone());
            }
            _ => {
                self.append([statement]);
                return None;
            }
        }
        Some(statement)
    }
}
