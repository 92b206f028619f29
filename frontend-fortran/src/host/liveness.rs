//! Whether anything can read the value that a region leaves in a scalar. A temporary that nothing reads needs no
//! last value, so it does not hold back its loop. Every doubt is answered with yes.

use super::flow::Flow;
use crate::scopes::Scopes;
use crate::symbols::{ScopeId, ScopeKind, SymbolId, Symbols, Variable};
use crate::syntax::classify::Kind;
use crate::syntax::outline::{Node, Outline, Statement};
use crate::syntax::{Role, mentions};
use acc_ir::Coverage;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

pub struct Liveness<'a> {
    outline: &'a Outline,
    scopes: &'a Scopes,
    flow: &'a Flow,
    /// Whether locals keep their values between calls without saying so.
    saves_locals: bool,
    /// For each point: the points before it, and whether the edge is a call, which leaves before its statement sets
    /// anything.
    predecessors: Vec<Vec<(usize, bool)>>,
    units: HashMap<ScopeId, &'a Node>,
    reads: HashMap<SymbolId, Vec<usize>>,
    /// For each statement that sets a variable: which, and whether in a compute region.
    sets: HashMap<usize, (SymbolId, bool)>,
    /// Read in ways that the statements do not show.
    escaped: HashSet<SymbolId>,
    /// Perhaps with a device copy, which the host's assignments do not overwrite.
    mapped: HashSet<SymbolId>,
    /// Units that may be entered in ways that the flow does not show.
    opaque: HashSet<ScopeId>,
    live_points: RefCell<HashMap<SymbolId, HashSet<usize>>>,
}

impl<'a> Liveness<'a> {
    pub fn new(outline: &'a Outline, scopes: &'a Scopes, flow: &'a Flow, saves_locals: bool) -> Self {
        let mut predecessors = vec![Vec::new(); flow.successors.len()];
        for (from, successors) in flow.successors.iter().enumerate() {
            successors.iter().for_each(|&to| predecessors[to].push((from, false)));
        }
        let (units, reads, sets, live_points) = Default::default();
        let (mapped, opaque) = Default::default();
        let escaped =
            scopes.symbols.symbols.indices().filter_map(|symbol| scopes.symbols.procedure(symbol)?.result).collect();
        let mut liveness = Liveness {
            outline,
            scopes,
            flow,
            saves_locals,
            predecessors,
            units,
            reads,
            sets,
            escaped,
            mapped,
            opaque,
            live_points,
        };
        outline.units.iter().for_each(|unit| liveness.find_units(unit));
        outline.units.iter().for_each(|unit| liveness.node(unit, &mut Vec::new(), false));
        liveness
    }

    /// `region` is the index of the directive that starts it.
    pub fn is_live_after(&self, region: usize, symbol: SymbolId) -> bool {
        let symbols = self.symbols();
        let unit = symbols.unit(symbols.symbols[symbol].scope);
        let variable =
            symbols.variable(symbol).filter(|variable| is_local(variable) && !self.escaped.contains(&symbol));
        let (Some(variable), Some(node), Some(after)) = (variable, self.units.get(&unit), self.flow.after.get(&region))
        else {
            return true;
        };
        let is_kept =
            (variable.attributes.save || self.saves_locals) && symbols.scopes[unit].kind != ScopeKind::Program;
        let is_reentered = self.outline.statements[node.first].tokens.iter().any(|token| token.is("recursive"));
        let mut known = self.live_points.borrow_mut();
        self.opaque.contains(&unit)
            || is_kept && is_reentered
            || known.entry(symbol).or_insert_with(|| self.find_live_points(symbol, node, is_kept)).contains(after)
    }

    /// The points from which a read can be reached before the variable is set. A kept value goes round to the next call.
    fn find_live_points(&self, symbol: SymbolId, unit: &Node, is_kept: bool) -> HashSet<usize> {
        let overwrites = |point: usize| {
            self.sets
                .get(&point)
                .is_some_and(|&(set, in_region)| set == symbol && (in_region || !self.mapped.contains(&symbol)))
        };
        let mut live = HashSet::new();
        let mut pending = self.reads.get(&symbol).cloned().unwrap_or_default();
        while let Some(point) = pending.pop() {
            if !live.insert(point) {
                continue;
            }
            if point == unit.first {
                pending.extend(is_kept.then_some(unit.last));
            } else {
                let passing =
                    self.predecessors[point].iter().filter(|&&(before, is_call)| is_call || !overwrites(before));
                pending.extend(passing.map(|&(before, _)| before));
            }
        }
        live
    }

    fn symbols(&self) -> &'a Symbols {
        &self.scopes.symbols
    }

    fn find_units(&mut self, node: &'a Node) {
        let scope = self.scopes.placements[node.first].opens;
        self.units.extend(
            scope.filter(|&scope| self.symbols().scopes[scope].kind != ScopeKind::Module).map(|scope| (scope, node)),
        );
        node.arms.iter().skip(1).flat_map(|arm| &arm.body).for_each(|procedure| self.find_units(procedure));
    }

    /// `hidden` holds the variables whose names mean something else here: `private` ones and concurrent indices.
    fn node(&mut self, node: &Node, hidden: &mut Vec<SymbolId>, in_region: bool) {
        let statement = &self.outline.statements[node.first];
        let in_region =
            in_region || statement.directive.as_ref().is_some_and(|directive| directive.kind.compute().is_some());
        let outer = hidden.len();
        self.statement(node.first, hidden, in_region);
        if statement.kind == Kind::Interface {
            node.body().iter().for_each(|item| self.statement(item.first, hidden, in_region));
        } else if !statement.kind.is_specification() {
            node.arms.iter().skip(1).for_each(|arm| self.statement(arm.head, hidden, in_region));
            node.children().for_each(|child| self.node(child, hidden, in_region));
        }
        hidden.truncate(outer);
    }

    fn statement(&mut self, index: usize, hidden: &mut Vec<SymbolId>, in_region: bool) {
        let (statement, placement) = (&self.outline.statements[index], self.scopes.placements[index]);
        let symbols = self.symbols();
        if statement.kind == Kind::Entry {
            self.opaque.insert(placement.scope);
        }
        if statement.kind.is_unit() {
            return;
        }
        let resolve = |name: &str| symbols.lookup(placement.scope, name);
        let found: Vec<_> = mentions(statement).iter().filter_map(|m| Some((resolve(&m.name)?, m.role))).collect();
        if has_own_variables(statement) {
            hidden.extend(found.iter().filter(|(_, role)| *role == Role::Unrelated).map(|&(symbol, _)| symbol));
        }
        for (symbol, role) in found.into_iter().filter(|(symbol, _)| !hidden.contains(symbol)) {
            let declares = statement.kind.is_specification() && symbols.symbols[symbol].scope == placement.scope;
            match role {
                _ if symbols.procedure(symbol).is_some() => self.call(index, symbol),
                _ if gives_other_name(statement, placement.is_executable) => drop(self.escaped.insert(symbol)),
                Role::Read if !declares => self.reads.entry(symbol).or_default().push(index),
                // A defined assignment may keep some of the old value.
                Role::Set if !in_region && symbols.variable(symbol).is_some_and(is_record) => {
                    self.reads.entry(symbol).or_default().push(index)
                }
                Role::Set => drop(self.sets.insert(index, (symbol, in_region))),
                _ => {}
            }
            if !in_region && may_map(statement) {
                self.mapped.insert(symbol);
            }
        }
    }

    /// An internal procedure sees its host's variables, so control passes through it wherever it is named.
    fn call(&mut self, site: usize, symbol: SymbolId) {
        let internal = self.symbols().procedure(symbol).filter(|procedure| procedure.linker_symbol.is_none());
        let Some(&callee) = internal.and_then(|procedure| self.units.get(&procedure.scope)) else { return };
        let statement = &self.outline.statements[site];
        if statement.effect().0 == Kind::PointerAssignment || !self.scopes.placements[site].is_executable {
            self.opaque.insert(self.symbols().symbols[symbol].scope);
        }
        self.predecessors[callee.first].push((site, true));
        // The rest of the statement is still to run, unless this is the subroutine that it calls.
        let is_called = statement.called() == Some(&self.symbols().symbols[symbol].name);
        let returns = if is_called { &self.flow.successors[site][..] } else { &[site] };
        returns.iter().for_each(|&point| self.predecessors[point].push((callee.last, false)));
    }
}

/// Whether only its own unit can reach it, and only by its name.
fn is_local(variable: &Variable) -> bool {
    let attributes = variable.attributes;
    let is_shared = attributes.pointer || attributes.target || attributes.in_common || attributes.equivalenced;
    !is_shared && (!attributes.dummy || attributes.value) && variable.declared == Coverage::None
}

fn is_record(variable: &Variable) -> bool {
    matches!(variable.ty, Some(crate::tree::TypeSpec::Derived { .. }))
}

fn has_own_variables(statement: &Statement) -> bool {
    matches!(statement.kind, Kind::Directive | Kind::Forall | Kind::ForallConstruct) || statement.is_concurrent()
}

/// A namelist, an association or a statement function reads its variables wherever its own name is used.
fn gives_other_name(statement: &Statement, is_executable: bool) -> bool {
    matches!(statement.kind, Kind::Namelist | Kind::Associate | Kind::SelectType)
        || statement.kind == Kind::Assignment && !is_executable
}

fn may_map(statement: &Statement) -> bool {
    statement.directive.is_some() || statement.called().is_some_and(|name| name.starts_with("acc_"))
}
