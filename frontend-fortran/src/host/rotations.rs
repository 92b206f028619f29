//! Finds the calls of `move_alloc` that only pass allocations round, and so free nothing.
//!
//! ```text
//! call move_alloc(u, t); call move_alloc(v, u); call move_alloc(t, v)
//! ```
//!
//! Each call but the first moves into what the one before has emptied. The first moves into a local **spare**, which the
//! last empties again, and which nothing else could allocate.

use super::File;
use crate::symbols::SymbolId;
use crate::syntax::classify::Kind;
use crate::syntax::outline::{Node, Statement};
use crate::syntax::token::{self, Token};
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub struct Rotations {
    pub statements: HashSet<usize>,
    pub spares: HashSet<SymbolId>,
}

impl Rotations {
    pub fn of(file: File, unit: &Node) -> Rotations {
        let (statements, symbols) = (&file.outline.statements, &file.scopes.symbols);
        let scope = file.scopes.placements[unit.last].scope;
        let is_plain = |at: &usize| {
            let own = file.scopes.placements[*at].scope;
            let is_followed = |name| {
                symbols
                    .lookup(own, name)
                    .and_then(|symbol| symbols.variable(symbol))
                    .is_some_and(|variable| variable.follows_allocation)
            };
            own == scope
                && symbols.lookup(own, "move_alloc").is_none()
                && !token::names(&statements[*at].tokens).any(is_followed)
        };
        let call = |at: usize| operands(statements.get(at)?).filter(|_| is_plain(&at));
        let (mut found, mut first) = (BTreeMap::<String, Vec<usize>>::new(), unit.first);
        while first < unit.last {
            let follows = |at: &usize| {
                statements[*at].label.is_none()
                    && call(at - 1).zip(call(*at)).is_some_and(|([emptied, _], [_, to])| emptied == to)
            };
            let last = call(first).and_then(|[_, spare]| {
                let closes = |at: &usize| call(*at).is_some_and(|[from, _]| from == spare);
                let last = (first + 1..unit.last).take_while(follows).find(closes)?;
                found.entry(spare).or_default().extend(first..=last);
                Some(last)
            });
            first = last.unwrap_or(first) + 1;
        }
        let mut rotations = Rotations::default();
        for (name, calls) in found {
            let may_allocate = |at: usize| {
                (file.scopes.placements[at].is_executable || statements[at].kind == Kind::Assignment)
                    && !only_frees(&statements[at], &name)
                    && statements[at].tokens.iter().any(|token| token.text == name)
                    && !calls.contains(&at)
            };
            let is_local = |spare: &SymbolId| {
                symbols.symbols[*spare].scope == scope
                    && symbols.variable(*spare).is_some_and(|spare| !spare.attributes.dummy)
            };
            if let Some(spare) = symbols.lookup(scope, &name).filter(is_local)
                && !(unit.first..unit.last).any(may_allocate)
            {
                rotations.spares.insert(spare);
                rotations.statements.extend(calls);
            }
        }
        rotations
    }
}

/// Whether it is a `deallocate`, with at most a test of `allocated(name)` before it.
fn only_frees(statement: &Statement, name: &str) -> bool {
    let (kind, effect) = statement.effect();
    let test = &statement.tokens[..statement.tokens.len() - effect.len()];
    kind == Kind::Deallocate && token::names(test).all(|used| used == name || used == "allocated")
}

/// The text of `from` and `to`, in a call that always runs and has no subscripts.
fn operands(statement: &Statement) -> Option<[String; 2]> {
    (statement.called() == Some("move_alloc") && statement.action.is_none()).then_some(())?;
    let [first, second] = token::items(token::group(&statement.tokens[2..])?.0)[..] else { return None };
    let text = |argument: &[Token]| {
        let value = token::split_once(argument, "=").map_or(argument, |(_, value)| value);
        let is_whole = value.iter().all(|token| token.name().is_some() || token.is("%"));
        is_whole.then(|| value.iter().map(|token| token.text.as_str()).collect())
    };
    let is_reversed = token::split_once(first, "=").is_some() && first[0].text == "to";
    Some(if is_reversed { [text(second)?, text(first)?] } else { [text(first)?, text(second)?] })
}
