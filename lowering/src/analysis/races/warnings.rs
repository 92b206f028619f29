//! Warns of a race between gangs that is certain, since other compilers do not split the region.

use super::{Search, TEST_LIMIT, is_gang_loop};
use crate::analysis::dependence::Pair;
use crate::analysis::liveness::Liveness;
use crate::analysis::polynomial::Choice;
use crate::analysis::solver::Solver;
use crate::analysis::summary::{Access, AccessKind, Counted, ScopeId, ScopeKind};
use crate::analysis::unparse::unparse;
use acc_ir::*;
use acc_source::Diagnostic;

impl Search<'_, '_> {
    pub(super) fn warn_of_reduction(
        &mut self,
        counted: &Counted,
        variable: VarId,
        others: &[Statement],
        liveness: &Liveness,
    ) {
        let mut reader = None;
        walk_block(others, &mut |statement| {
            let reads = statement.expressions().iter().any(|expr| expr.variables().contains(&variable));
            let updates = statement.destination().and_then(Place::root_variable) == Some(variable);
            if reads && !updates && statement.span.line > counted.span.line {
                reader.get_or_insert(statement.span.clone());
            }
        });
        // Under `auto` each gang finds a sum of its own whole, unless a clause names it.
        let is_dealt_out = counted.source.clauses.iter().all(|own| {
            let is_named = own.reductions.iter().any(|reduction| reduction.item.variable == variable);
            own.mode != LoopMode::Auto || own.gang.is_some() || is_named
        });
        let is_read =
            is_dealt_out && is_gang_loop(counted.source) && liveness.after(counted.source).contains(&variable);
        if let Some(span) = reader.filter(|_| is_read) {
            let (name, line) = (&self.summary.function.variables[variable].name, counted.span.line);
            self.warn(
                &span,
                format!("'{name}' is read here, while other gangs may still be reducing it at line {line}"),
            );
        }
    }

    pub(super) fn warn_of_pair(&mut self, pair: &Pair, owners: [Option<ScopeId>; 2], mut apart: Vec<Choice>) {
        let Some(writer) = owners[0].map(|scope| self.counted(scope)) else { return };
        let reader = owners[1].map(|scope| self.counted(scope));
        if apart.is_empty() {
            apart.extend(reader.map(|reader| pair.differ(&[(writer.index, reader.index)])));
        }
        let is_certain = self.warning.is_none()
            && self.tests <= TEST_LIMIT
            && [pair.first.kind, pair.second.kind] == [AccessKind::Write, AccessKind::Read]
            && reader.into_iter().chain([writer]).all(|counted| is_gang_loop(counted.source))
            && self.pair_meets_for_certain(pair, &apart);
        if is_certain {
            let [written, read] = [pair.first, pair.second].map(|access| unparse(self.summary.function, &access.shown));
            let line = pair.first.span.line;
            self.warn(
                pair.second.span,
                format!("{read} is read here, while another gang writes {written} at line {line}"),
            );
        }
    }

    fn pair_meets_for_certain(&self, pair: &Pair, apart: &[Choice]) -> bool {
        let summary = self.summary;
        let is_plain = |access: &Access| {
            let loops: Vec<_> = summary.loops_around(access.scope).collect();
            let is_known = |atom| loops.iter().any(|counted| counted.index == atom || counted.last.mentions(atom));
            let is_unconditional = |scope: ScopeId| !matches!(summary.scopes[scope].kind, ScopeKind::Guard { .. });
            !access.may_be_skipped
                && summary.enclosing(access.scope).all(is_unconditional)
                && loops
                    .iter()
                    .all(|counted| counted.first.as_constant().is_some() && counted.step.as_constant().is_some())
                && access.all_subscripts().all(|at| at.degree() <= 1 && !at.any_atom(|atom| !is_known(atom)))
        };
        let fresh = Pair { solver: Solver::default(), ..*pair };
        is_plain(pair.first)
            && is_plain(pair.second)
            && fresh.independence_where(apart) == Expr::bool(false)
            && !fresh.solver.is_spent()
    }

    fn warn(&mut self, span: &Span, message: String) {
        let help = match self.region.num_gangs.as_slice() {
            [] => "the region is split into launches, which other compilers do not do: give each loop its own region",
            counts if counts.iter().all(|count| count.as_integer() == Some(1)) => return,
            _ => "gangs never wait for each other: give each loop its own region, or leave out 'num_gangs'",
        };
        self.warning.get_or_insert_with(|| Diagnostic::warning(span, message).with_help(help));
    }
}
