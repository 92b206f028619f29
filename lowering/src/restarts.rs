//! Local variables that the source saves between calls, and that each call in device code gets afresh.
//!
//! Iterations that the user has declared independent would race for such a variable, so no value can be carried there,
//! and its author meant it to start each call at its initial value. Anywhere else the value would be carried.

use acc_ir::*;
use acc_source::{Diagnostic, Diagnostics};

/// For an entry whose calls have been inlined, but for those of `routines`.
pub fn check(entry: &Function, routines: &[Function], diagnostics: &mut Diagnostics) {
    let in_routines = routines.iter().flat_map(|routine| routine.variables.iter());
    let mut checker = Checker { entry, in_routines: in_routines.filter(|own| own.is_restarted).collect(), diagnostics };
    checker.block(&entry.body, false);
}

struct Checker<'a> {
    entry: &'a Function,
    /// Any call may reach these.
    in_routines: Vec<&'a Variable>,
    diagnostics: &'a mut Diagnostics,
}

impl Checker<'_> {
    fn block(&mut self, block: &[Statement], would_race: bool) {
        for statement in block {
            let reached = match &statement.kind {
                StatementKind::Declare(own) => vec![&self.entry.variables[*own]],
                StatementKind::Call { .. } => self.in_routines.clone(),
                _ => Vec::new(),
            };
            for variable in reached.into_iter().filter(|variable| variable.is_restarted) {
                self.diagnostics.push(verdict(variable, would_race));
            }
            let clauses = statement.as_loop().and_then(|counted| counted.clauses.as_ref());
            let is_independent = clauses.is_some_and(|clauses| clauses.mode == LoopMode::Independent);
            for inner in statement.blocks() {
                self.block(inner, would_race || is_independent);
            }
        }
    }
}

fn verdict(Variable { name, span, .. }: &Variable, would_race: bool) -> Diagnostic {
    let saved = format!("'{name}' is saved between calls by its initial value");
    let diagnostic = match would_race {
        true => Diagnostic::warning(span, format!("{saved}, but in a parallel loop each call starts from that value")),
        false => Diagnostic::error(span, format!("{saved}, which device code cannot do")),
    };
    diagnostic.with_help("set it by an assignment, or move it to a module")
}
