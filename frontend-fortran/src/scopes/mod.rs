//! Builds the scopes of a file from its outline, and says in which scope each statement stands.
//!
//! Nothing here fails for host code. What cannot be understood becomes an `Unusable` symbol or an `incomplete`
//! scope, which gives its error only when a region needs it.

mod declarations;
mod definitions;
mod directives;
mod implicit;
mod procedures;
#[cfg(test)]
mod tests;
mod threadprivate;
mod uses;

pub use uses::used_module;

use crate::Options;
use crate::form::Source;
use crate::modules::Library;
use crate::symbols::{ScopeId, ScopeKind, SymbolId, SymbolKind, Symbols, Variable};
use crate::syntax::classify::Kind;
use crate::syntax::declaration::{associations, type_spec};
use crate::syntax::outline::{Arm, Node, Outline, Statement};
use crate::syntax::statement::{Formats, Placement, Reader};
use crate::syntax::token;
use crate::tree::{Expr, TypeName, TypeSpec};
use acc_directives::{Directive, DirectiveKind};
use acc_source::{Diagnostic, Diagnostics, Span};
use std::collections::{BTreeMap, HashMap, HashSet};

pub struct Scopes {
    pub symbols: Symbols,
    /// One for each statement of the outline.
    pub placements: Vec<Placement>,
    pub formats: Formats,
    /// The modules and submodules of this file, by the stem of the file that gfortran writes for each.
    pub modules: Vec<(String, ScopeId)>,
}

/// What a specification part leaves to be settled at its end, since names may be used before they are declared.
#[derive(Default)]
struct Pending<'a> {
    private_by_default: Option<bool>,
    /// Whether each name in an access statement or attribute is public.
    access: BTreeMap<String, bool>,
    saves_all: bool,
    /// A generic interface, and the name of a procedure in it.
    specifics: Vec<(SymbolId, String)>,
    /// A derived type, and the statements after its `contains`.
    bindings: Vec<(SymbolId, &'a [Node])>,
    directives: Vec<&'a acc_directives::Directive>,
}

struct Builder<'a> {
    source: &'a Source,
    outline: &'a Outline,
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
    library: Library<'a>,
    symbols: Symbols,
    placements: Vec<Placement>,
    formats: Formats,
    modules: Vec<(String, ScopeId)>,
    without_implicit_types: HashSet<ScopeId>,
    bodies: Vec<(SymbolId, &'a Node)>,
    /// Whose scope each one is.
    procedures: HashMap<ScopeId, SymbolId>,
    /// The first `routine` directive for each procedure.
    routines: HashMap<SymbolId, Directive>,
}

pub fn build(source: &Source, outline: &Outline, options: &Options, diagnostics: &mut Diagnostics) -> Scopes {
    let mut symbols = Symbols {
        kinds: options.kinds,
        second_underscore: options.second_underscore,
        conventions: options.conventions.clone(),
        ..Symbols::default()
    };
    let file = symbols.add_scope(ScopeKind::Module, "", None);
    let mut builder = Builder {
        source,
        outline,
        options,
        diagnostics,
        library: Library::new(options),
        symbols,
        placements: vec![Placement { scope: file, opens: None, is_executable: false }; outline.statements.len()],
        formats: Formats::new(),
        routines: HashMap::new(),
        modules: Vec::new(),
        without_implicit_types: HashSet::new(),
        bodies: Vec::new(),
        procedures: HashMap::new(),
    };
    builder.file(file);
    if options.reading.openmp {
        builder.mark_threadprivate();
    }
    builder.read_bodies();
    let Builder { symbols, placements, formats, modules, .. } = builder;
    Scopes { symbols, placements, formats, modules }
}

impl Scopes {
    pub fn reader<'a>(&'a self, outline: &'a Outline, scope: ScopeId) -> Reader<'a> {
        Reader { outline, placements: &self.placements, formats: &self.formats, unit: self.symbols.unit(scope) }
    }
}

impl<'a> Builder<'a> {
    fn statement(&self, node: &Node) -> &'a Statement {
        &self.outline.statements[node.first]
    }

    fn file(&mut self, file: ScopeId) {
        let units = &self.outline.units;
        let procedures = self.declare_procedures(units, file, None);
        self.symbols.externals = std::mem::take(&mut self.symbols.scopes[file].names);
        for (node, procedure) in units.iter().zip(procedures) {
            let statement = self.statement(node);
            let name = token::names(&statement.tokens).last().unwrap_or("main");
            match (statement.kind, procedure) {
                (_, Some(procedure)) => self.procedure(node, procedure),
                (Kind::Module, _) => self.module(node, name, None),
                (Kind::Submodule, _) => self.submodule(node),
                (Kind::Program | Kind::BlockData, _) => {
                    let scope = self.symbols.add_scope(ScopeKind::Program, name, None);
                    self.unit(node, scope);
                }
                _ => {}
            }
        }
    }

    /// `stem` is the module's name, or `ancestor@name` for a submodule.
    fn module(&mut self, node: &'a Node, stem: &str, parent: Option<ScopeId>) {
        let scope = self.symbols.add_scope(ScopeKind::Module, &stem.replace('@', "."), parent);
        let Pending { private_by_default, access, .. } = self.unit(node, scope);
        let private_by_default = private_by_default.unwrap_or(self.symbols.conventions.module_private);
        let is_public = |name: &String| access.get(name).copied().unwrap_or(!private_by_default);
        let public = self.symbols.scopes[scope].names.iter().filter(|(name, _)| is_public(name));
        self.library.define(stem, scope, public.map(|(name, &symbol)| (name.clone(), symbol)).collect());
        self.modules.push((stem.to_owned(), scope));
    }

    /// `submodule` `(` ancestor [`:` parent] `)` name
    fn submodule(&mut self, node: &'a Node) {
        let statement = self.statement(node);
        let Some((parent, stem)) = statement.parent_stem().zip(statement.module_stem()) else { return };
        let host = self.library.host_scope(&parent, &statement.span, &mut self.symbols, self.diagnostics);
        self.module(node, &stem, Some(host));
    }

    /// The inside of a program unit or a procedure, whose dummies are already declared.
    fn unit(&mut self, node: &'a Node, scope: ScopeId) -> Pending<'a> {
        self.placements[node.first] = Placement { scope, opens: Some(scope), is_executable: false };
        self.placements[node.last].scope = scope;
        let contained = node.arms.get(1).map_or(&[][..], |arm| &arm.body);
        let procedures = self.declare_procedures(contained, scope, Some(scope));
        let pending = self.specified_block(node.body(), scope);
        if let Some(arm) = node.arms.get(1) {
            self.placements[arm.head].scope = scope;
        }
        for (node, procedure) in contained.iter().zip(procedures) {
            procedure.into_iter().for_each(|procedure| self.procedure(node, procedure));
        }
        pending
    }

    /// A specification part, and the executable part after it.
    fn specified_block(&mut self, nodes: &'a [Node], scope: ScopeId) -> Pending<'a> {
        let mut pending = Pending::default();
        self.use_modules(nodes, scope);
        let mut rest = nodes;
        while let [node, after @ ..] = rest
            && self.specification(node, scope, &mut pending)
        {
            rest = after;
        }
        self.settle_definitions(scope, &pending);
        self.name_module_variables(scope);
        self.block(rest, scope);
        // What a `declare` means depends on whether it stands in a routine.
        pending.directives.sort_by_key(|directive| directive.kind == DirectiveKind::Declare);
        pending.directives.iter().for_each(|directive| self.declarative(directive, scope));
        if pending.saves_all {
            self.save_all(scope);
        }
        pending
    }

    /// Returns false, and does nothing, for an executable statement.
    fn specification(&mut self, node: &'a Node, scope: ScopeId, pending: &mut Pending<'a>) -> bool {
        let statement = self.statement(node);
        self.placements[node.first..=node.last].iter_mut().for_each(|placement| placement.scope = scope);
        match (statement.kind, &statement.directive) {
            (_, Some(directive)) if matches!(directive.kind, DirectiveKind::Declare | DirectiveKind::Routine) => {
                pending.directives.push(directive);
            }
            (Kind::Assignment, _) => return self.statement_function(statement, scope),
            (Kind::Interface, _) => self.interface(node, scope, pending),
            (Kind::TypeDefinition, _) => self.derived_type(node, scope, pending),
            (Kind::Enum, _) => self.enumeration(node, scope),
            (Kind::Entry, _) => self.entry(statement, scope),
            (Kind::Format, _) => self.format(statement, scope),
            (kind, _) if kind.is_specification() => self.declaration(statement, scope, pending),
            _ => return false,
        }
        true
    }

    fn block(&mut self, nodes: &'a [Node], scope: ScopeId) {
        for node in nodes {
            let statement = self.statement(node);
            if statement.is_directive(DirectiveKind::Routine) || statement.kind.is_specification() {
                let mut pending = Pending::default();
                self.specification(node, scope, &mut pending);
                pending.directives.iter().for_each(|directive| self.declarative(directive, scope));
                continue;
            }
            self.place_executable(node.first, scope);
            for arm in &node.arms {
                self.arm(statement, arm, scope);
            }
            if node.has_end {
                self.placements[node.last] = Placement { scope, opens: None, is_executable: true };
            }
        }
    }

    fn place_executable(&mut self, index: usize, scope: ScopeId) {
        self.placements[index] = Placement { scope, opens: None, is_executable: true };
        self.declare_implicitly(&self.outline.statements[index], scope);
        self.note_addresses(&self.outline.statements[index], scope);
    }

    fn arm(&mut self, opener: &Statement, arm: &'a Arm, outer: ScopeId) {
        self.place_executable(arm.head, outer);
        let head = &self.outline.statements[arm.head];
        if !matches!(head.kind, Kind::Block | Kind::Associate | Kind::Guard) {
            return self.block(&arm.body, outer);
        }
        let scope = self.symbols.add_scope(ScopeKind::Construct, "", Some(outer));
        self.placements[arm.head].opens = Some(scope);
        for (name, selector) in associations(&opener.tokens, &opener.span) {
            self.symbols.declare(scope, &name, &opener.span, associate(opener, head, selector));
        }
        if head.kind == Kind::Block {
            self.specified_block(&arm.body, scope);
        } else {
            self.block(&arm.body, scope);
        }
    }

    fn format(&mut self, statement: &Statement, scope: ScopeId) {
        if let (Some(label), Some(open)) = (statement.label, statement.tokens.get(1)) {
            let text = self.source.sentences[statement.sentence].bytes().split_off(open.characters.start);
            self.formats.insert((self.symbols.unit(scope), label), text);
        }
    }

    fn read_bodies(&mut self) {
        for &(symbol, node) in &self.bodies {
            if let SymbolKind::Procedure(procedure) = &mut self.symbols.symbols[symbol].kind {
                let (placements, formats) = (&self.placements, &self.formats);
                procedure.body =
                    Some(Reader { outline: self.outline, placements, formats, unit: procedure.scope }.body(node));
            }
        }
    }

    /// The symbol that `scope` itself declares under this name.
    fn own(&self, scope: ScopeId, name: &str) -> Option<SymbolId> {
        self.symbols.scopes[scope]
            .names
            .get(name)
            .copied()
            .filter(|&symbol| self.symbols.symbols[symbol].scope == scope)
    }

    /// The scope's own symbol of this name, which is a new variable if it has none.
    fn local(&mut self, scope: ScopeId, name: &str, span: &Span) -> SymbolId {
        self.own(scope, name)
            .unwrap_or_else(|| self.symbols.declare(scope, name, span, SymbolKind::Variable(Box::default())))
    }

    /// Changes a symbol if it is a variable.
    fn update(&mut self, symbol: SymbolId, change: impl FnOnce(&mut Variable)) {
        if let SymbolKind::Variable(variable) = &mut self.symbols.symbols[symbol].kind {
            change(variable);
        }
    }

    fn make_unusable(&mut self, symbol: SymbolId, why: Diagnostic) {
        self.symbols.symbols[symbol].kind = SymbolKind::Unusable(Box::new(why));
    }
}

/// What a name of `associate`, `select type` or `select rank` means in the arm that `head` starts.
fn associate(opener: &Statement, head: &Statement, selector: Expr) -> SymbolKind {
    if opener.tokens[0].is("select rank") {
        let why =
            Diagnostic::error(&opener.span, "a name given by 'select rank' cannot be used in a directive or a region");
        return SymbolKind::Unusable(Box::new(why.with_help("pass it to a procedure whose dummy has that rank")));
    }
    let guard = token::group(&head.tokens[1..]).filter(|_| head.kind == Kind::Guard).and_then(|(inside, _)| {
        let polymorphic = head.tokens[0].is("class is");
        match inside.first()?.name() {
            Some(name) => Some(TypeSpec::Derived { name: TypeName::Written(name.to_owned()), polymorphic }),
            None => type_spec(inside, &head.span).ok(),
        }
    });
    SymbolKind::Associate { selector, guard: guard.map(Box::new) }
}
