//! What a region or a routine does with its names, found before any of it is translated.
//!
//! It goes by spelling alone, so a name that two scopes share counts for both. That errs on the safe side.

use crate::semantics::{Context, Semantics, Ty};
use crate::symbols::{Intent, Procedure, ScopeId, Symbol, SymbolId, SymbolKind, Symbols};
use crate::tree::{Argument, Directive, Expr, ExprKind, Statement, StatementKind};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Usage {
    pub named: BTreeSet<String>,
    /// The names in the statement functions and internal procedures that are called, and in associations.
    pub named_elsewhere: BTreeSet<String>,
    /// The variables in `allocate` statements.
    pub allocated: BTreeSet<String>,
    /// The variables that may change, in whole or in part.
    pub modified: BTreeSet<String>,
    /// Whether any procedure is called, and so static data may change.
    pub calls: bool,
    /// The paths of the pointers and allocatables whose descriptors its statements set.
    pub repointed: BTreeSet<String>,
    /// The paths of the designators that are used as they are, and not to reach a component.
    pub whole: BTreeSet<String>,
    /// By path, the different ways in which a component is reached.
    pub spellings: BTreeMap<String, BTreeSet<String>>,
    /// The names in the subscripts of those spellings, by spelling.
    pub selectors: BTreeMap<String, BTreeSet<String>>,
    /// The directives inside.
    pub directives: Vec<Directive>,
    /// The modified variables that change for certain, or in a procedure whose statements are not at hand.
    assigned: BTreeSet<String>,
    /// For the other modified variables, each procedure and dummy that they are passed to.
    lent: BTreeMap<String, Vec<(SymbolId, SymbolId)>>,
    inlined: BTreeSet<SymbolId>,
    is_elsewhere: bool,
}

/// A designator without its subscripts: `a%b` for `a(i)%b(j)`. Parent components are left out, since they need not be named.
pub fn path(designator: &Expr, context: &Context) -> Option<String> {
    match &designator.kind {
        ExprKind::Name(name) => Some(name.clone()),
        ExprKind::Apply(base, _) => path(base, context),
        ExprKind::Component(base, _) if is_parent_component(designator, context) => path(base, context),
        ExprKind::Component(base, name) => Some(format!("{}%{name}", path(base, context)?)),
        _ => None,
    }
}

fn is_parent_component(designator: &Expr, context: &Context) -> bool {
    let ExprKind::Component(record, name) = &designator.kind else { return false };
    let Some((_, Ty::Derived(derived))) = context.designated(record) else { return false };
    context.semantics.lineage(derived).skip(1).any(|ty| context.semantics.symbols.symbols[ty].name == *name)
}

/// Whether the path `inner` leads through `outer`.
pub fn leads_through(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('%'))
}

/// Whether each way through the statements sets the whole variable before it mentions it otherwise.
pub fn is_set_before_use(block: &[Statement], name: &str) -> bool {
    use StatementKind::*;
    for statement in block {
        let uses = statement.expressions().into_iter().filter(|expr| expr.mentions(name)).count();
        match &statement.kind {
            Assign { target, value } if target.as_name() == Some(name) => return !value.mentions(name),
            Do { control, .. } if control.variable == name => return uses == 0,
            Goto(_) | ComputedGoto { .. } | ArithmeticIf { .. } => return false,
            _ if uses > 0 || !statement.blocks().iter().all(|inner| is_set_before_use(inner, name)) => return false,
            _ => {}
        }
    }
    true
}

impl Usage {
    pub fn of(body: &[Statement], context: &Context) -> Usage {
        let mut usage = Usage::default();
        usage.scan(body, context);
        usage
    }

    fn scan(&mut self, body: &[Statement], context: &Context) {
        for statement in body {
            self.note_effects(statement, context);
            statement.expressions().into_iter().for_each(|expr| self.note(expr, true, context));
            let scope = if let StatementKind::Scoped { scope, .. } = statement.kind { scope } else { context.scope };
            statement.blocks().into_iter().for_each(|inner| self.scan(inner, &context.semantics.at(scope)));
        }
    }

    fn elsewhere(&mut self, work: impl FnOnce(&mut Usage)) {
        let outer = std::mem::replace(&mut self.is_elsewhere, true);
        work(self);
        self.is_elsewhere = outer;
    }

    fn note_effects(&mut self, statement: &Statement, context: &Context) {
        match &statement.kind {
            StatementKind::Assign { target, value } if is_regrown(target, value, context) => {
                self.repoint(target, context)
            }
            StatementKind::Assign { target, .. } => self.modify(target),
            StatementKind::PointerAssign { target, .. } => self.repoint(target, context),
            StatementKind::Nullify(pointers) => pointers.iter().for_each(|pointer| self.repoint(pointer, context)),
            StatementKind::Allocate { objects, options } | StatementKind::Deallocate { objects, options } => {
                self.allocated.extend(objects.iter().filter_map(|object| path(object, context)));
                objects.iter().for_each(|object| self.repoint(object, context));
                options.iter().for_each(|option| self.modify(&option.value));
            }
            StatementKind::Call { procedure, arguments } if is_intrinsic(procedure, "move_alloc", context) => {
                arguments.iter().for_each(|argument| self.repoint(&argument.value, context));
            }
            StatementKind::Do { control, .. } => {
                self.named.insert(control.variable.clone());
                self.modify(&Expr::name(&statement.span, &control.variable));
            }
            StatementKind::Print { items, .. } => items.iter().for_each(|item| self.note_output_indices(item)),
            StatementKind::Call { procedure, arguments } => self.note_call(procedure, arguments, context),
            StatementKind::Scoped { scope, .. } => self.note_selectors(*scope, context),
            StatementKind::Directive { directive, .. } => self.directives.push((**directive).clone()),
            _ => {}
        }
    }

    fn note_output_indices(&mut self, item: &Expr) {
        let ExprKind::ImpliedDo { items, control } = &item.kind else { return };
        self.named.insert(control.variable.clone());
        self.modify(&Expr::name(&item.span, &control.variable));
        items.iter().for_each(|inner| self.note_output_indices(inner));
    }

    fn note_selectors(&mut self, scope: ScopeId, context: &Context) {
        let symbols = context.semantics.symbols;
        for &symbol in symbols.scopes[scope].names.values() {
            if let SymbolKind::Associate { selector, .. } = &symbols.symbols[symbol].kind {
                self.modify(selector);
                self.elsewhere(|usage| usage.note(selector, true, context));
            }
        }
    }

    fn modify(&mut self, designator: &Expr) {
        self.modified.extend(designator.root_name().map(str::to_owned));
        self.assigned.extend(designator.root_name().map(str::to_owned));
    }

    /// Notes an argument that its dummy's declaration allows to change.
    fn lend(&mut self, argument: &Expr, receiver: Option<(SymbolId, SymbolId)>) {
        let Some((name, receiver)) = argument.root_name().zip(receiver) else { return self.modify(argument) };
        self.modified.insert(name.to_owned());
        self.lent.entry(name.to_owned()).or_default().push(receiver);
    }

    fn repoint(&mut self, pointer: &Expr, context: &Context) {
        self.modify(pointer);
        self.repointed.extend(path(pointer, context));
    }

    fn note(&mut self, expr: &Expr, whole: bool, context: &Context) {
        self.whole.extend(path(expr, context).filter(|_| whole));
        match &expr.kind {
            ExprKind::Name(name) => {
                self.named.insert(name.clone());
                self.named_elsewhere.extend(self.is_elsewhere.then(|| name.clone()));
            }
            ExprKind::Component(base, _) => {
                self.note_spelling(expr, context);
                self.note(base, false, context);
            }
            ExprKind::Apply(base, arguments) => {
                if base.as_name().is_some_and(|name| is_function(name, context)) || context.bound_object(base).is_some()
                {
                    self.note_call(base, arguments, context);
                }
                self.note(base, false, context);
                arguments.iter().for_each(|argument| self.note(&argument.value, true, context));
            }
            _ => expr.children().into_iter().for_each(|child| self.note(child, true, context)),
        }
    }

    fn note_spelling(&mut self, component: &Expr, context: &Context) {
        let (Some(path), spelling) = (path(component, context), component.to_string()) else { return };
        let mut names = BTreeSet::new();
        let selects = |name: &&str| Some(*name) != component.root_name() && context.intrinsic(name).is_none();
        component.walk(&mut |part| names.extend(part.as_name().filter(selects).map(str::to_owned)));
        self.selectors.insert(spelling.clone(), names);
        self.spellings.entry(path).or_default().insert(spelling);
    }

    fn note_call(&mut self, procedure: &Expr, arguments: &[Argument], context: &Context) {
        let symbols = context.semantics.symbols;
        let symbol = procedure.as_name().and_then(|name| symbols.lookup(context.scope, name));
        if let Some(SymbolKind::StatementFunction { value, .. }) = symbol.map(|symbol| &symbols.symbols[symbol].kind) {
            if symbol.is_some_and(|symbol| self.inlined.insert(symbol)) {
                self.elsewhere(|usage| usage.note(value, true, context));
            }
            return;
        }
        self.calls = true;
        if let ExprKind::Component(object, _) = &procedure.kind {
            self.modify(object);
            self.whole.extend(path(object, context));
        }
        let callee = procedure.as_name().and_then(|name| defined_procedure(symbols, name, symbol));
        for (position, argument) in arguments.iter().enumerate() {
            if symbol.is_none_or(|symbol| may_change(symbols, symbol, position, argument)) {
                self.lend(
                    &argument.value,
                    callee.and_then(|callee| Some((callee, dummy_for(symbols, callee, position, argument)?))),
                );
            }
        }
        for specific in symbol.map_or(Vec::new(), |symbol| specifics(symbols, symbol)) {
            let internal = symbols.procedure(specific).filter(|procedure| procedure.linker_symbol.is_none());
            if let Some((scope, body)) =
                internal.and_then(|procedure| Some((procedure.scope, procedure.body.as_ref()?)))
                && self.inlined.insert(specific)
            {
                self.elsewhere(|usage| usage.scan(body, &context.semantics.at(scope)));
            }
        }
    }

    /// A closer look than `modified`, for programs that declare no intents: it reads the procedures that are called.
    pub fn sets(&self, name: &str, semantics: &Semantics) -> bool {
        let symbols = semantics.symbols;
        let (mut pending, mut seen) = (self.lent.get(name).cloned().unwrap_or_default(), BTreeSet::new());
        while let Some((callee, dummy)) = pending.pop() {
            let Some(Procedure { body: Some(body), scope, .. }) = symbols.procedure(callee) else { return true };
            if seen.insert(dummy) {
                let (mut inner, own) = (Usage::of(body, &semantics.at(*scope)), &symbols.symbols[dummy].name);
                let has_other_names = symbols.variable(dummy).is_none_or(|variable| variable.attributes.target);
                if has_other_names || inner.assigned.contains(own) {
                    return true;
                }
                pending.extend(inner.lent.remove(own).unwrap_or_default());
            }
        }
        self.assigned.contains(name)
    }

    /// Whether the component at this path can be looked up once, by the host, before the region starts.
    pub fn leaves_in_place(&self, path: &str) -> bool {
        !self.repointed.contains(path) && !self.whole.iter().any(|whole| leads_through(path, whole))
    }

    /// Whether it is also reached under another spelling, with one of them perhaps fixed for the whole region.
    pub fn has_second_name(&self, path: &str) -> bool {
        let is_fixed = |spelling: &String| self.selectors[spelling].is_disjoint(&self.assigned);
        self.spellings.get(path).is_some_and(|spellings| spellings.len() > 1 && spellings.iter().any(is_fixed))
    }
}

fn is_intrinsic(procedure: &Expr, wanted: &str, context: &Context) -> bool {
    procedure.as_name().is_some_and(|name| context.intrinsic_name(name) == Some(wanted))
}

/// A constructor or a `pack`, whose size is not that of any operand.
pub fn builds_array(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Apply(function, _) => function.as_name() == Some("pack"),
        kind => matches!(kind, ExprKind::Array { .. }),
    }
}

/// Whether a whole allocatable is built anew from itself, as in `list = [list, item]`, or is a dummy that gets an array
/// whose size is not written out.
fn is_regrown(target: &Expr, value: &Expr, context: &Context) -> bool {
    let is_whole =
        |item: &Expr| !matches!(item.kind, ExprKind::Apply(..)) && path(item, context) == path(target, context);
    let is_open_ended = !matches!(value.kind, ExprKind::Array { .. })
        || value.children().into_iter().any(|item| matches!(item.kind, ExprKind::ImpliedDo { .. }));
    let Some((declared, _)) = context.designated(target).filter(|_| builds_array(value) && is_whole(target)) else {
        return false;
    };
    declared.attributes.allocatable
        && (value.children().into_iter().any(is_whole) || declared.attributes.dummy && is_open_ended)
}

fn is_function(name: &str, context: &Context) -> bool {
    let symbols = context.semantics.symbols;
    match symbols.lookup(context.scope, name).map(|symbol| &symbols.symbols[symbol].kind) {
        Some(SymbolKind::Generic { .. } | SymbolKind::Procedure(_) | SymbolKind::StatementFunction { .. }) => true,
        Some(SymbolKind::Variable(variable)) => variable.rank() == 0 && context.intrinsic(name).is_none(),
        Some(_) => false,
        None => context.intrinsic(name).is_none(),
    }
}

fn specifics(symbols: &Symbols, symbol: SymbolId) -> Vec<SymbolId> {
    match &symbols.symbols[symbol].kind {
        SymbolKind::Generic { specifics, .. } => specifics.clone(),
        _ => vec![symbol],
    }
}

fn may_change(symbols: &Symbols, callee: SymbolId, position: usize, argument: &Argument) -> bool {
    specifics(symbols, callee).into_iter().any(|specific| {
        let variable = dummy_for(symbols, specific, position, argument).and_then(|dummy| symbols.variable(dummy));
        symbols.procedure(specific).is_none()
            || variable.is_some_and(|variable| variable.intent != Some(Intent::In) && !variable.attributes.value)
    })
}

/// The procedure that a name calls, if this file has its statements. `symbol` is what the name means in its scope.
fn defined_procedure(symbols: &Symbols, name: &str, symbol: Option<SymbolId>) -> Option<SymbolId> {
    match symbol.map(|symbol| &symbols.symbols[symbol]) {
        Some(Symbol { kind: SymbolKind::Variable(_), name, .. }) => symbols.externals.get(name).copied(),
        Some(_) => symbol,
        None => symbols.externals.get(name).copied(),
    }
    .filter(|&callee| symbols.procedure(callee).is_some_and(|procedure| procedure.body.is_some()))
}

fn dummy_for(symbols: &Symbols, callee: SymbolId, position: usize, argument: &Argument) -> Option<SymbolId> {
    let dummies = &symbols.procedure(callee)?.dummies;
    match &argument.keyword {
        Some(keyword) => dummies.iter().copied().find(|&dummy| symbols.symbols[dummy].name == *keyword),
        None => dummies.get(position).copied(),
    }
}
