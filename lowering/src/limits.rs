//! How deep accelerator code may nest. Analysis takes time that grows with a power of the depth, so code far beyond
//! any real program's is refused before it starts. docs/limits.md states these.

use acc_ir::{Expr, ExprKind, Function, Statement, StatementKind};
use acc_source::Diagnostic;

const MOST_LOOPS: usize = 64;
/// Each `else if`, and each arm of a `select case`, lies inside the one before.
const MOST_BRANCHES: usize = 1000;
const MOST_SUBSCRIPTS: usize = 64;

#[derive(Clone, Copy, Default)]
struct Depth {
    loops: usize,
    branches: usize,
}

/// For an entry whose calls have been inlined.
pub fn check(entry: &Function) -> Result<(), Diagnostic> {
    check_block(&entry.body, Depth::default())
}

fn check_block(block: &[Statement], depth: Depth) -> Result<(), Diagnostic> {
    block.iter().try_for_each(|statement| check_statement(statement, depth))
}

fn check_statement(statement: &Statement, mut depth: Depth) -> Result<(), Diagnostic> {
    match statement.kind {
        StatementKind::Loop(_) | StatementKind::While { .. } => depth.loops += 1,
        StatementKind::If { .. } => depth.branches += 1,
        _ => {}
    }
    let subscripts = statement.expressions().into_iter().map(nested_subscripts).max().unwrap_or(0);
    let counts = [
        ("loops", depth.loops, MOST_LOOPS),
        ("branches", depth.branches, MOST_BRANCHES),
        ("subscripts", subscripts, MOST_SUBSCRIPTS),
    ];
    if let Some((what, _, most)) = counts.into_iter().find(|(_, count, most)| count > most) {
        let error =
            Diagnostic::error(&statement.span, format!("{what} in accelerator code nest more than {most} deep"));
        return Err(error.with_help("split it into smaller parts"));
    }
    statement.blocks().into_iter().try_for_each(|inner| check_block(inner, depth))
}

fn nested_subscripts(expr: &Expr) -> usize {
    let inner = expr.children().into_iter().map(nested_subscripts).max().unwrap_or(0);
    inner + usize::from(matches!(&expr.kind, ExprKind::Load(place) if !place.steps.is_empty()))
}
