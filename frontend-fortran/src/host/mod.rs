//! The host text: the user's file, with a call of an IR entry in place of each directive.
//!
//! A region's statements stay behind `if (.false.)`. So gfortran still checks them, and their labels, formats and
//! implicit declarations are still there for the rest of the unit.

mod allocation;
mod attach;
mod call;
mod contiguous;
mod events;
mod flow;
mod host_data;
mod jumps;
mod lifetimes;
mod liveness;
mod observers;
mod results;
mod rotations;
mod splice;
mod stretch;
#[cfg(test)]
mod tests;
mod text;
mod waits;
mod words;

use crate::Options;
use crate::form::Source;
use crate::scopes::Scopes;
use crate::symbols::ScopeId;
use crate::syntax::classify::Kind;
use crate::syntax::outline::{Node, Outline, Statement};
use crate::translate::{HostArgument, Request, Site, Translator};
use acc_constructs::stretch::Plan;
use acc_constructs::{EntrySymbols, misplaced, warn_of_lost_writes};
use acc_directives::{ClauseKind, Directive, DirectiveKind};
use acc_ir::Module;
use acc_source::{Diagnostics, WorkingOn};
use flow::Flow;
use jumps::Closer;
use liveness::Liveness;
pub use splice::{Splicer, implicit_variables};
use std::collections::{BTreeSet, HashSet};
pub use text::{Code, directive_lines, heading, verbatim};

/// What is known of a file before it is rewritten.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
    pub source: &'a Source,
    pub outline: &'a Outline,
    pub scopes: &'a Scopes,
    pub options: &'a Options,
}

struct Rewriter<'a> {
    file: File<'a>,
    flow: &'a Flow,
    liveness: &'a Liveness<'a>,
    words: crate::translate::Words<'a>,
    translator: Translator<'a>,
    entries: EntrySymbols,
    splicer: Splicer<'a>,
    diagnostics: &'a mut Diagnostics,
    unit: Unit<'a>,
    stretches: Plan,
    /// The `loop` directives outside compute regions, each with its unit.
    orphans: Vec<(ScopeId, &'a Directive)>,
}

/// Where the walk stands in one program unit or procedure.
#[derive(Default)]
struct Unit<'a> {
    node: Option<&'a Node>,
    /// The `data` constructs and `declare` directives in force, outermost first.
    enclosing: Vec<(ScopeId, &'a Directive)>,
    /// What must run when control leaves the constructs and scopes around it, outermost first.
    closers: Vec<Closer<'a>>,
    /// The variables of the `host_data` constructs in force.
    on_device: Vec<String>,
    /// The jumps within the unit.
    jumps: &'a [(usize, usize)],
    /// The variables that `waits` hands over, once they are known.
    passed_on: Option<Vec<crate::symbols::SymbolId>>,
}

/// Gives the text only if it differs from the user's.
pub fn rewrite(file: File, diagnostics: &mut Diagnostics) -> (Option<Vec<u8>>, Module) {
    // No region may look up on the host a pointer that another sets on the device, and those show only at the end.
    let (text, module, repointed) = rewrite_knowing(file, &BTreeSet::new(), diagnostics);
    if repointed.is_empty() {
        return (text, module);
    }
    let (text, module, _) = rewrite_knowing(file, &repointed, diagnostics);
    (text, module)
}

fn rewrite_knowing(
    file: File,
    repointed: &BTreeSet<String>,
    diagnostics: &mut Diagnostics,
) -> (Option<Vec<u8>>, Module, BTreeSet<String>) {
    let flow = Flow::new(file.outline);
    let liveness = Liveness::new(file.outline, file.scopes, &flow, file.options.conventions.saves_locals);
    let words = std::cell::LazyCell::new(|| words::words(file.outline));
    let mut rewriter = Rewriter {
        words: &words,
        file,
        flow: &flow,
        liveness: &liveness,
        translator: Translator::new(&file.scopes.symbols, file.name, repointed),
        entries: EntrySymbols::new(file.name, file.text),
        splicer: Splicer::new(file.source, file.outline),
        diagnostics,
        unit: Unit::default(),
        stretches: stretch::find_stretches(file, &flow),
        orphans: Vec::new(),
    };
    file.outline.units.iter().for_each(|unit| rewriter.unit(unit));
    let Rewriter { translator, splicer, orphans, diagnostics, .. } = rewriter;
    let (module, repointed) = translator.finish(diagnostics);
    // After an error, the routine that a loop stands in may be missing.
    if !diagnostics.has_errors() {
        warn_of_host_loops(&orphans, &module, file.scopes, diagnostics);
    }
    (splicer.finish(file.name), module, repointed)
}

fn warn_of_host_loops(
    orphans: &[(ScopeId, &Directive)],
    module: &Module,
    scopes: &Scopes,
    diagnostics: &mut Diagnostics,
) {
    let routines: HashSet<_> = module.routines.iter().map(|routine| &routine.name).collect();
    for (_, directive) in orphans.iter().filter(|(unit, _)| !routines.contains(&scopes.symbols.scopes[*unit].name)) {
        diagnostics.push(acc_constructs::orphaned_loop(directive));
    }
}

/// Whether a statement may need rewriting in a file that has no directive.
pub fn may_matter(statement: &Statement, options: &Options, any_notes: impl FnOnce() -> bool) -> bool {
    options.stdpar && statement.is_concurrent()
        || waits::is_wait_call(statement)
        || attach::directive_for(statement).is_some()
        || allocation::may_allocate(statement) && any_notes()
}

impl<'a> Rewriter<'a> {
    fn statement(&self, index: usize) -> &'a Statement {
        &self.file.outline.statements[index]
    }

    fn scope(&self, index: usize) -> ScopeId {
        self.file.scopes.placements[index].scope
    }

    fn unit(&mut self, node: &'a Node) {
        if !self.statement(node.first).kind.is_unit() {
            return;
        }
        let jumps = &self.flow.jumps;
        let jumps = &jumps
            [jumps.partition_point(|jump| jump.0 < node.first)..jumps.partition_point(|jump| jump.0 <= node.last)];
        self.unit = Unit { node: Some(node), jumps, ..Unit::default() };
        self.scoping_unit(node);
        if self.file.outline.statements[node.first..node.last].iter().any(|statement| statement.directive.is_some()) {
            warn_of_lost_writes(&events::events(self.file, node), self.diagnostics);
        }
        node.arms.iter().skip(1).flat_map(|arm| &arm.body).for_each(|procedure| self.unit(procedure));
    }

    fn block(&mut self, nodes: impl IntoIterator<Item = &'a Node>) {
        for node in nodes {
            let (statement, closing) = (self.statement(node.first), self.open_points(node));
            match (&statement.directive, statement.kind) {
                _ if !self.file.scopes.placements[node.first].is_executable => {}
                (Some(directive), _) => self.directive(node, directive),
                (_, Kind::Do) => self.do_loop(node),
                (_, Kind::Block) => self.scoping_unit(node),
                (_, Kind::WhereConstruct | Kind::ForallConstruct) => {}
                _ if node.arms.is_empty() => self.host_statement(node.first),
                _ => self.block(node.children()),
            }
            self.pass_in_place_in_conditions(node);
            self.splicer.after_all(node.last, closing);
        }
    }

    fn do_loop(&mut self, node: &'a Node) {
        if self.file.options.stdpar && self.statement(node.first).is_concurrent() {
            let block = self.read(std::slice::from_ref(node));
            return self.region(node, Request::Concurrent(&block[0]));
        }
        self.splicer.loops.push(node);
        self.block(node.children());
        self.splicer.loops.pop();
    }

    fn host_statement(&mut self, index: usize) {
        let statement = self.statement(index);
        if jumps::has_one_target(statement) {
            self.close_before_jump(index);
        } else if waits::is_wait_call(statement) {
            let fence = self.fence(index);
            self.splicer.surround(index, Vec::new(), fence);
        } else if let Some(directive) = attach::directive_for(statement) {
            self.attach(index, directive);
        } else {
            self.follow_allocation(index);
            self.pass_in_place(index);
        }
    }

    fn directive(&mut self, node: &'a Node, directive: &'a Directive) {
        let _working = WorkingOn::new(&directive.span);
        match directive.kind {
            DirectiveKind::Compute(_) | DirectiveKind::Combined(_) => {
                let body = self.read(node.body());
                self.region(node, Request::Directive(directive, &body));
            }
            DirectiveKind::Data => self.data(node, directive),
            DirectiveKind::HostData => self.host_data(node, directive),
            kind if kind.is_executable() => {
                let mut code = self.call(node.first, Request::Directive(directive, &[]));
                if directive.kind == DirectiveKind::Wait || directive.has(ClauseKind::Wait) {
                    code.extend(self.fence(node.first));
                }
                self.splicer.before(node.first, code);
            }
            DirectiveKind::Declare => self.diagnostics.push(misplaced(directive, false)),
            // The host's copy of a device routine runs on one thread.
            kind => {
                let unit = self.file.scopes.symbols.unit(self.scope(node.first));
                self.orphans.extend((kind == DirectiveKind::Loop).then_some((unit, directive)));
                self.block(node.children());
            }
        }
    }

    fn read(&self, nodes: &[Node]) -> crate::tree::Block {
        let reader = |first: &Node| self.file.scopes.reader(self.file.outline, self.scope(first.first));
        nodes.first().map_or(Vec::new(), |first| reader(first).block(nodes))
    }

    fn region(&mut self, node: &'a Node, request: Request) {
        self.check_entries(node, "compute region");
        let mut code = self.call(node.first, request);
        if let Some(entry) = self.translator.last_entry().filter(|_| !code.is_empty()) {
            self.stretches.annotate(stretch::position(node.first), entry);
            if let Request::Directive(directive, body) = request {
                code.splice(..0, self.allocate_results(node.first, directive, body));
            }
        }
        if let Some(label) = self.splicer.disable(node, code) {
            self.redirect_jumps(node, label);
        }
    }

    fn data(&mut self, node: &'a Node, directive: &'a Directive) {
        self.check_data_jumps(node, directive);
        let begin = self.call(node.first, Request::Directive(directive, &[]));
        self.splicer.before(node.first, begin);
        let end = self.call(node.first, Request::End(directive));
        self.unit.enclosing.push((self.scope(node.first), directive));
        self.unit.closers.push(Closer { owner: node, code: end.clone() });
        self.block(node.children());
        self.unit.closers.pop();
        self.unit.enclosing.pop();
        self.splicer.before(node.last, end);
    }

    /// Builds the entry for the statement `index`. Gives its name in Fortran, and its arguments.
    fn entry(&mut self, index: usize, request: Request) -> Option<(String, Vec<HostArgument>)> {
        let name = self.entry_name(index);
        let liveness = self.liveness;
        let site = Site {
            symbol: call::symbol(&name),
            span: self.statement(index).span.clone(),
            scope: self.scope(index),
            enclosing: &self.unit.enclosing,
            on_device: &self.unit.on_device,
            live_after: &|symbol| liveness.is_live_after(index, symbol),
            words: self.words,
        };
        Some((name, self.translator.entry(&site, request, self.diagnostics)?))
    }

    fn entry_name(&mut self, index: usize) -> String {
        self.entries.fresh(&self.statement(index).span).replace('_', "x")
    }

    fn call(&mut self, index: usize, request: Request) -> Vec<Code> {
        self.entry(index, request).map_or(Vec::new(), |(name, arguments)| self.call_of(index, &name, &arguments))
    }

    fn call_of(&self, index: usize, entry: &str, arguments: &[HostArgument]) -> Vec<Code> {
        call::call(entry, arguments, |name| self.file.scopes.symbols.lookup(self.scope(index), name).is_some())
    }
}
