//! Takes back the word `independent` from a loop whose iterations hand each other a scalar, other than by a reduction.
//! So it does where an element is folded into the next, as in a prefix sum. Analysis then finds the dependence, and the
//! loop runs in order unless it is a scan.
//!
//! Running in order is always allowed, and gives the serial program's answer. In `parallel`, such a loop is kept to one
//! gang, since every gang would otherwise run all of it.
//!
//! ```text
//! loop independent        loop auto
//! for i = 0, n       =>   for i = 0, n
//!   a[i] = last             a[i] = last
//!   last = b[i]             last = b[i]
//! ```

use super::carry::recurrences;
use super::one_gang::keep_to_one_gang;
use crate::Options;
use crate::analysis::update_operator;
use crate::analysis::{Context, can_repeat_slice, carried_scalars, located_extremes, needs_repeating, updates};
use crate::usage::{base_variable, has_loop, is_memory, outer_assignments, replace_load};
use acc_ir::*;
use acc_source::Diagnostic;
use std::collections::{BTreeSet, HashSet};
use std::slice;

/// Returns a warning for each loop, which is due if it still runs in order in the end.
pub fn run_recurrences_in_order(function: &mut Function, region: &mut Region) -> Vec<(Span, Diagnostic)> {
    if region.kind == RegionKind::Serial {
        return Vec::new();
    }
    let context = Context::new(function, region, &Options::default());
    let mut pass = Pass { function, context: &context, warnings: Vec::new(), demoted: HashSet::new() };
    pass.block(&mut region.body, &whole_reductions(&region.reductions).collect(), true);
    let has_gangs = !region.num_gangs.is_empty() || has_loop(&region.body, Loop::is_independent);
    if region.kind == RegionKind::Parallel && has_gangs {
        keep_to_one_gang(pass.function, &pass.demoted, &mut region.body);
    }
    pass.warnings
}

struct Pass<'a> {
    function: &'a mut Function,
    context: &'a Context,
    warnings: Vec<(Span, Diagnostic)>,
    /// The loops that now run in order.
    demoted: HashSet<NodeId>,
}

fn whole_reductions(reductions: &[Reduction]) -> impl Iterator<Item = VarId> {
    reductions.iter().filter(|reduction| reduction.item.run.is_none()).map(|reduction| reduction.item.variable)
}

impl Pass<'_> {
    /// `reduced` are in the `reduction` clauses around the block. It `is_outermost` if no independent loop is around it.
    fn block(&mut self, block: &mut Block, reduced: &BTreeSet<VarId>, is_outermost: bool) {
        for statement in block {
            let mut reduced = reduced.clone();
            let clauses = statement.as_loop().into_iter().flat_map(|counted| &counted.clauses);
            for clauses in clauses {
                reduced.retain(|variable| !clauses.private.contains(&Private::whole(*variable)));
                reduced.extend(whole_reductions(&clauses.reductions));
            }
            let independent = statement.as_loop().filter(|counted| counted.is_independent());
            let extremes = independent.map(|counted| located_extremes(self.function, counted)).unwrap_or_default();
            let located: BTreeSet<_> = extremes.iter().flat_map(|extreme| extreme.variables()).collect();
            let on_scalar = self
                .recurrence(statement, &(&reduced | &located))
                .map(|scalar| self.scalar_warning(scalar, &statement.span));
            let warning = on_scalar.or_else(|| self.array_warning(independent?, &statement.span));
            let is_outermost_inside = is_outermost && independent.is_none();
            if let (Some(warning), StatementKind::Loop(counted)) = (warning, &mut statement.kind) {
                self.warnings.push((statement.span.clone(), warning));
                self.demote(counted);
            } else if is_outermost {
                self.let_leave(&located);
            }
            statement.blocks_mut().into_iter().for_each(|inner| self.block(inner, &reduced, is_outermost_inside));
        }
    }

    fn recurrence(&self, statement: &Statement, reduced: &BTreeSet<VarId>) -> Option<VarId> {
        let counted = statement.as_loop().filter(|counted| counted.is_independent())?;
        let clauses = counted.clauses.as_ref()?;
        let updates = updates(&counted.body);
        let is_recurrence = |variable: &VarId| {
            let is_copied = reduced.contains(variable) || clauses.private.contains(&Private::whole(*variable));
            match updates.get(variable).filter(|_| !is_copied) {
                Some(Some(operator)) => {
                    needs_repeating(*operator) && !can_repeat_slice(self.function, self.context, statement, *variable)
                }
                Some(None) => !self.only_saves_work(counted, *variable),
                None => false,
            }
        };
        // `collapse` and `tile` vouch for the loops that they cover too.
        let covered = std::iter::successors(Some(counted), |outer| outer.body.iter().find_map(Statement::as_loop));
        let repeats = |counted: &&Loop| counted.trips().as_integer().is_none_or(|trips| trips > 1);
        let mut covered = covered.take(1 + clauses.inner_loops as usize).filter(repeats);
        covered.find_map(|counted| carried_scalars(&self.context.memory, counted).into_iter().find(is_recurrence))
    }

    /// Whether the variable is a flag that is only ever given one value, and that decides nothing else which lasts, as
    /// in `if (!found && matches(i)) found = 1`.
    fn only_saves_work(&self, counted: &Loop, flag: VarId) -> bool {
        let (effects, mut values) = (self.context.memory.effects(&counted.body), Vec::new());
        let lasts = |place: &Place| match place.as_variable().filter(|_| self.context.memory.is_scalar_place(place)) {
            Some(variable) => {
                variable != flag && self.function.variables[variable].host().is_some_and(|host| host.live_after)
            }
            None => is_memory(self.function, place),
        };
        let mut decides = false;
        let mut tainted = BTreeSet::from([flag]);
        walk_block(&counted.body, &mut |statement| {
            if let StatementKind::Assign { place, value } = &statement.kind
                && place.as_variable() == Some(flag)
            {
                values.push(value.clone());
            }
            if statement.expressions().iter().any(|expr| !expr.variables().is_disjoint(&tainted)) {
                tainted.extend(assigned_variables(slice::from_ref(statement)));
                decides |= any_statement(slice::from_ref(statement), &mut |inner| {
                    matches!(
                        inner.kind,
                        StatementKind::Goto(_) | StatementKind::Print { .. } | StatementKind::Call { .. }
                    ) || inner.destination().is_some_and(lasts)
                });
            }
        });
        let is_fixed = |value: &Expr| {
            !value.variables().contains(&counted.variable) && self.context.memory.is_invariant(value, &effects)
        };
        !decides && values.first().is_some_and(|first| is_fixed(first) && values.iter().all(|value| value == first))
    }

    fn scalar_warning(&self, variable: VarId, span: &Span) -> Diagnostic {
        let name = &self.function.variables[variable].name;
        let message = format!(
            "this loop is declared parallel, but an iteration may read the '{name}' that an earlier one set, so it runs in order"
        );
        let help = format!("mark it 'seq', or add 'private({name})' if each iteration sets it first");
        Diagnostic::warning(span, message).with_help(help)
    }

    fn array_warning(&self, counted: &Loop, span: &Span) -> Option<Diagnostic> {
        let is_folded = |(position, load): &(usize, Place)| {
            let StatementKind::Assign { value, .. } = &counted.body[*position].kind else { return false };
            let (mut value, carried) = (
                value.clone(),
                Place::variable(VarId::from_raw(self.function.variables.len() as u32), load.ty.clone()),
            );
            value.walk_mut(&mut replace_load(load, &carried.clone().load()));
            update_operator(&carried, &value).is_some()
        };
        let (_, load) = recurrences(self.context, counted).into_iter().find(is_folded)?;
        let name = &self.function.variables[base_variable(&load)?].name;
        let message = format!(
            "this loop is declared parallel, but each iteration reads the element of '{name}' that the last one set, so it runs in order"
        );
        Some(Diagnostic::warning(span, message).with_help("mark it 'seq'"))
    }

    fn demote(&mut self, counted: &mut Loop) {
        counted.clauses.iter_mut().for_each(|clauses| clauses.mode = LoopMode::Auto);
        self.demoted.insert(counted.id());
        self.let_leave(&outer_assignments(&counted.body));
    }

    /// Like the result of an inferred reduction, what a loop computes leaves the region without a data clause.
    fn let_leave(&mut self, results: &BTreeSet<VarId>) {
        for result in results & &self.context.implicitly_private {
            let variable = &mut self.function.variables[result];
            if let Home::Host(host) = &mut variable.home
                && host.live_after
                && variable.ty != Type::Pointer
            {
                host.coverage = Coverage::Mapped;
            }
        }
    }
}
