//! The routines that stay calls: recursive ones, and those that `cost` finds too large to repeat. Each entry gets copies of
//! its own. Device code has no static variables, so those that a copy uses become further arguments.

use super::effects::Summary;
use super::graph::CallGraph;
use super::instance::{Inliner, defining_expressions, instantiate};
use super::statics::Statics;
use super::{aliasing, levels};
use crate::transform::wrap::wrap_signed_arithmetic;
use crate::usage::{addressed_variables, extent_variables, loaded_places, may_overlap, stored_places};
use acc_ir::*;
use acc_source::{Diagnostic, Diagnostics};
use std::collections::{BTreeMap, BTreeSet};

/// A GPU reserves a stack for every thread that it can hold, and only a kernel can put arrays elsewhere.
const MOST_ARRAY_BYTES: i64 = 8 << 10;

pub struct Callee {
    pub function: Function,
    /// The entry's variables that it takes after its own arguments.
    statics: BTreeSet<VarId>,
    pub summary: Summary,
}

pub struct Functions<'a> {
    /// The entry with every routine's static variables.
    outline: &'a Function,
    graph: &'a CallGraph<'a>,
    statics: &'a Statics,
    /// The static scalars that some routine may change or watch. The others go by value.
    changing: BTreeSet<VarId>,
    /// By the routine's own symbol.
    pub callees: BTreeMap<&'a str, Callee>,
}

impl<'a> Functions<'a> {
    pub fn new(outline: &'a Function, region: &[Statement], graph: &'a CallGraph<'a>, statics: &'a Statics) -> Self {
        let changing = |routine: &&Function| {
            let polled = loaded_places(&routine.body).into_iter().filter(|place| place.is_volatile);
            let mut own = &assigned_variables(&routine.body) | &addressed_variables(&routine.body);
            own.extend(polled.filter_map(|place| place.root_variable()));
            own.iter().filter_map(|id| statics.of(routine).get(id).copied()).collect::<Vec<_>>()
        };
        // A routine may also store to one through an address that the region gives it.
        let has_other_names =
            |id: &VarId| outline.variables[*id].host().is_some_and(|host| host.aliasing != Aliasing::Exclusive);
        let given = addressed_variables(region).into_iter().filter(has_other_names);
        // Or through one from the host, unless other iterations read it at the same time.
        let stores: Vec<_> = graph.reached.values().flat_map(|routine| stored_places(&routine.body)).collect();
        let is_reached = |id: &VarId| {
            let reaches = |store: &Place| may_overlap(outline, store, &outline.place(*id));
            has_other_names(id) && stores.iter().filter(|store| store.root_variable().is_none()).any(reaches)
        };
        let in_order = graph.reached.values().filter(|_| has_call_in_order(region));
        let reached = in_order.flat_map(|routine| statics.of(routine).values().copied()).filter(is_reached);
        let changing = graph.reached.values().flat_map(changing).chain(given).chain(reached).collect();
        Functions { outline, graph, statics, changing, callees: BTreeMap::new() }
    }

    /// They may call each other in any order, so they all take the same statics.
    pub fn define_recursive(&mut self, diagnostics: &mut Diagnostics) {
        let copies: Vec<_> =
            self.graph.recursive.iter().map(|&symbol| (symbol, self.copy(symbol, diagnostics))).collect();
        let statics: BTreeSet<_> = copies.iter().flat_map(|(_, copy)| self.statics_of(copy)).collect();
        for (symbol, function) in copies {
            let level = self.graph.reached[symbol].level;
            if level > Level::Seq {
                let message = format!("'{}' is recursive, so it cannot be a '{}' routine", function.name, level.name());
                diagnostics.push(Diagnostic::error(&function.span, message).with_help("declare it 'routine seq'"));
            }
            let function = Function { is_recursive: true, ..function };
            self.callees.insert(symbol, Callee { function, statics: statics.clone(), summary: Summary::default() });
        }
        for symbol in &self.graph.recursive {
            let mut function = self.callees[symbol].function.clone();
            self.redirect_all(&mut function.body);
            self.take_as_parameters(&mut function, &statics);
            self.callees.entry(symbol).and_modify(|callee| callee.function = function);
        }
        while self.graph.recursive.iter().fold(false, |has_grown, symbol| self.summarize(symbol) | has_grown) {}
    }

    /// Its large callees are defined already. It stays undefined if its arrays need a kernel around them.
    pub fn define_large(&mut self, symbol: &'a str, diagnostics: &mut Diagnostics) {
        let mut function = self.copy(symbol, diagnostics);
        if array_bytes(&function).is_none_or(|bytes| bytes > MOST_ARRAY_BYTES) {
            return;
        }
        self.redirect_all(&mut function.body);
        let statics = self.statics_of(&function);
        self.take_as_parameters(&mut function, &statics);
        self.callees.insert(symbol, Callee { function, statics, summary: Summary::default() });
        self.summarize(symbol);
    }

    /// Returns whether that has changed anything.
    fn summarize(&mut self, symbol: &'a str) -> bool {
        let known = |called: &str| self.callees.values().find(|callee| callee.function.symbol == called);
        let summary =
            Summary::of(&self.callees[symbol].function, &|called| known(called).map(|callee| &callee.summary));
        let has_changed = summary != self.callees[symbol].summary;
        self.callees.entry(symbol).and_modify(|callee| callee.summary = summary);
        has_changed
    }

    /// The routine with its other callees inlined. Its static variables have the numbers that they have in `outline`.
    fn copy(&self, symbol: &str, diagnostics: &mut Diagnostics) -> Function {
        let (outline, routine) = (self.outline, self.graph.reached[symbol]);
        let own_symbol = symbol.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        let mut copy = Function {
            symbol: format!("{}_{own_symbol}", outline.symbol),
            name: routine.name.clone(),
            span: routine.span.clone(),
            language: routine.language,
            rules: outline.rules.clone(),
            variables: outline.variables.clone(),
            result: routine.result.clone(),
            linkage: Linkage::Internal,
            ..Function::default()
        };
        let mut body;
        (copy.parameters, body) = instantiate(&mut copy, routine, self.statics);
        levels::confine(&mut body, Level::Seq);
        aliasing::forget(&mut body);
        Inliner::new(&mut copy, self.graph, self.statics, self.kept(), diagnostics)
            .inline_all(&mut body, routine.level);
        self.statics.replace_host_addresses(&mut body);
        if copy.rules.wraps {
            wrap_signed_arithmetic(&mut body);
        }
        Function { body, ..copy }
    }

    /// The symbols whose calls the inliner leaves.
    pub fn kept(&self) -> BTreeSet<&'a str> {
        self.callees.keys().chain(&self.graph.recursive).copied().collect()
    }

    fn statics_of(&self, copy: &Function) -> BTreeSet<VarId> {
        let is_static =
            |&id: &VarId| self.outline.variables.get(id).is_some_and(|found| !matches!(found.home, Home::Constant(_)));
        (&used_variables(&copy.body) | &extent_variables(copy, &copy.body)).into_iter().filter(is_static).collect()
    }

    fn is_passed_by_address(&self, id: VarId) -> bool {
        let variable = self.outline.variables.get(id);
        variable.is_some_and(|found| found.host().is_some() && (!found.is_scalar() || self.changing.contains(&id)))
    }

    fn take_as_parameters(&self, routine: &mut Function, statics: &BTreeSet<VarId>) {
        walk_places_mut(&mut routine.body, &mut |place| {
            if let Some(id) = place.root_variable().filter(|&id| self.is_passed_by_address(id)) {
                place.root =
                    Root::Target { pointer: Place::variable(id, Type::Pointer).load(), aliasing: Aliasing::Any };
            }
        });
        for array in declared_variables(&routine.body) {
            for expr in defining_expressions(&mut routine.variables[array]) {
                for id in expr.variables().into_iter().filter(|&id| self.is_passed_by_address(id)) {
                    let (pointer, ty) = (Place::variable(id, Type::Pointer), self.outline.variables[id].ty.clone());
                    expr.substitute(id, &pointer.load().target(ty, Aliasing::Any).load());
                }
            }
        }
        for id in self.outline.variables.indices() {
            let variable = &mut routine.variables[id];
            if self.is_passed_by_address(id) {
                variable.ty = Type::Pointer;
            }
            if !matches!(variable.home, Home::Constant(_)) {
                (variable.dimensions, variable.home) = (Vec::new(), Home::Local);
            }
        }
        routine.parameters.extend(statics);
    }

    /// The call of the copy, in place of one of the routine.
    pub fn redirected(&self, symbol: &str, arguments: &[Expr]) -> Option<(&Callee, Vec<Expr>)> {
        let callee = self.callees.get(symbol)?;
        let argument = |&id: &VarId| {
            if self.is_passed_by_address(id) { self.outline.place(id).address() } else { self.outline.load(id) }
        };
        Some((callee, arguments.iter().cloned().chain(callee.statics.iter().map(argument)).collect()))
    }

    fn redirect_all(&self, block: &mut Block) {
        walk_block_mut(block, &mut |statement| {
            if let StatementKind::Call { symbol, arguments, .. } = &mut statement.kind
                && let Some((callee, all)) = self.redirected(symbol, arguments)
            {
                (*symbol, *arguments) = (callee.function.symbol.clone(), all);
            }
        });
    }

    /// Those that the region calls in the end, at any depth.
    pub fn called_from(self, region: &[Statement]) -> Vec<Callee> {
        let mut left: BTreeMap<_, _> =
            self.callees.into_values().map(|callee| (callee.function.symbol.clone(), callee)).collect();
        let (mut called, mut pending) = (Vec::new(), Vec::from_iter(called_symbols(region)));
        while let Some(symbol) = pending.pop() {
            let Some(callee) = left.remove(&symbol) else { continue };
            pending.extend(called_symbols(&callee.function.body));
            called.push(callee);
        }
        called
    }
}

fn has_call_in_order(block: &[Statement]) -> bool {
    block.iter().filter(|statement| !statement.as_loop().is_some_and(Loop::is_independent)).any(|statement| {
        matches!(statement.kind, StatementKind::Call { .. })
            || statement.blocks().into_iter().any(|inner| has_call_in_order(inner))
    })
}

/// Nothing if a size is known only at run time.
fn array_bytes(function: &Function) -> Option<i64> {
    let arrays = declared_variables(&function.body).into_iter().map(|id| &function.variables[id]);
    let bytes = |array: &Variable| Some(array.elements()?.as_integer()?.saturating_mul(array.ty.size() as i64));
    arrays
        .filter(|variable| !variable.is_scalar())
        .try_fold(0_i64, |sum, array| Some(sum.saturating_add(bytes(array)?)))
}
