//! What a `routine` directive says.

use acc_directives::{Argument, ClauseKind, Directive};
use acc_ir::Level;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Routine {
    pub level: Level,
    /// What device code calls in the procedure's place.
    pub bind: Option<Binding>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// `bind(name)`: a procedure, as the language names it.
    Name(String),
    /// `bind("name")`: a linker symbol.
    Symbol(String),
}

impl Routine {
    pub fn of(directive: &Directive) -> Routine {
        let levels =
            [(ClauseKind::Gang, Level::Gang), (ClauseKind::Worker, Level::Worker), (ClauseKind::Vector, Level::Vector)];
        let level =
            levels.into_iter().find(|&(clause, _)| directive.has(clause)).map_or(Level::Seq, |(_, level)| level);
        let bind = directive.clauses.iter().find_map(|clause| match &clause.argument {
            Argument::Name { text, quoted: true } => Some(Binding::Symbol(text.clone())),
            Argument::Name { text, quoted: false } => Some(Binding::Name(text.clone())),
            _ => None,
        });
        Routine { level, bind }
    }
}
