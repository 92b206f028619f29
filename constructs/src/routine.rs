//! What a `routine` directive says.

use crate::Result;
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
        let level = written_level(directive).unwrap_or(Level::Seq);
        let bind = directive.clauses.iter().find_map(|clause| match &clause.argument {
            Argument::Name { text, quoted: true } => Some(Binding::Symbol(text.clone())),
            Argument::Name { text, quoted: false } => Some(Binding::Name(text.clone())),
            _ => None,
        });
        Routine { level, bind }
    }

    /// Checks two directives for the procedure `name` against each other.
    pub fn check_agreement(name: &str, earlier: &Directive, later: &Directive) -> Result<()> {
        match written_level(earlier).zip(written_level(later)) {
            Some((first, second)) if first != second => {
                let (first, second, place) = (first.name(), second.name(), &earlier.span);
                Err(later.error(format!("'{name}' is a '{second}' routine here, but a '{first}' routine at {place}")))
            }
            _ => Ok(()),
        }
    }
}

fn written_level(directive: &Directive) -> Option<Level> {
    let levels = [
        (ClauseKind::Gang, Level::Gang),
        (ClauseKind::Worker, Level::Worker),
        (ClauseKind::Vector, Level::Vector),
        (ClauseKind::Seq, Level::Seq),
    ];
    levels.into_iter().find(|&(clause, _)| directive.has(clause)).map(|(_, level)| level)
}
