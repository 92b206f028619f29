//! Where `goto` and `switch` lead.

use crate::syntax::{Node, Statement, StatementKind};
use std::{collections::HashMap, rc::Rc};

/// How many `goto`s name each label.
#[derive(Default)]
pub struct Gotos(HashMap<Rc<str>, u32>);

impl Gotos {
    pub fn of(statement: &Statement) -> Gotos {
        let mut counts = HashMap::new();
        Node::Statement(statement).walk(&mut |node| {
            if let Some(StatementKind::Goto(label)) = node.statement_kind() {
                *counts.entry(label.clone()).or_default() += 1;
            }
        });
        Gotos(counts)
    }

    /// Whether a jump from outside `inner` lands in it. These must be the `goto`s of the code around it.
    pub fn enter(&self, inner: &Statement) -> bool {
        let own = Gotos::of(inner);
        let is_entered = |label| self.0.get(label) != own.0.get(label);
        !cases_of(inner).is_empty()
            || Node::Statement(inner).any(
                &mut |node| matches!(node.statement_kind(), Some(StatementKind::Label(label)) if is_entered(label)),
            )
    }
}

/// Whether a `goto` or a `return` leaves the statement.
pub fn jumps_out_of(statement: &Statement) -> bool {
    let (mut gotos, mut returns) = (Gotos::of(statement), false);
    Node::Statement(statement).walk(&mut |node| match node.statement_kind() {
        Some(StatementKind::Label(label)) => _ = gotos.0.remove(label),
        Some(StatementKind::Return(_)) => returns = true,
        _ => {}
    });
    returns || !gotos.0.is_empty()
}

/// The `case` and `default` labels in a statement that belong to a `switch` around it.
pub fn cases_of(statement: &Statement) -> Vec<&Statement> {
    match statement.kind {
        StatementKind::Case(_) => vec![statement],
        StatementKind::Switch(..) => Vec::new(),
        _ => {
            let inner = |child| if let Node::Statement(inner) = child { cases_of(inner) } else { Vec::new() };
            statement.children().into_iter().flat_map(inner).collect()
        }
    }
}
