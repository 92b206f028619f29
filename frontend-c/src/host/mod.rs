//! The text that gcc compiles: the user's, with a call of an entry in the place of each directive.
//!
//! A region's own statement stays, under `if (0)`, so that gcc still checks it and counts its variables as used.

mod edits;
mod host_data;
mod stretch;

use crate::flow::{Gotos, Liveness, Usage, events, find_stretches, position};
use crate::lower::{Entry, File, Site, candidates, routines};
use crate::syntax::{Definition, Directed, Node, Statement, StatementKind, Symbol, Unit};
use crate::text::{Source, TokenKind};
use acc_constructs::stretch::Plan;
use acc_constructs::warn_of_lost_writes;
use acc_directives::{ClauseKind, Directive, DirectiveKind};
use acc_ir::{DataDirective, Function, Module};
pub use edits::Edits;
use std::cell::RefCell;

/// What the functions of a file add up to.
#[derive(Default)]
struct Output<'a> {
    edits: Edits,
    entries: Vec<Function>,
    stretches: Plan,
    /// `loop` directives outside any region, with their functions.
    orphans: Vec<(&'a Symbol, &'a Directive)>,
}

/// Walks one host function.
struct Rewriter<'r, 'a> {
    file: &'r mut File<'a>,
    output: &'r mut Output<'a>,
    surroundings: Surroundings<'a>,
}

struct Surroundings<'a> {
    definition: &'a Definition,
    usage: Usage,
    liveness: Liveness,
    gotos: Gotos,
    enclosing: Vec<&'a Directed>,
    renames: Vec<(Symbol, String)>,
    preamble: RefCell<Vec<String>>,
}

pub fn rewrite(file: &mut File, text: &[u8]) -> (Vec<u8>, Module) {
    let (unit, source, mut output) = (file.unit, file.source, Output::default());
    output.stretches = find_stretches(source, unit);
    for directed in &unit.directives {
        output.entries.push(file.declare_entry(directed, None, DataDirective::DeclareStatic).function);
    }
    let startup = output.entries.iter().map(|entry| entry.symbol.clone()).collect();
    for definition in &unit.definitions {
        // pgcc gives the file its own copy of an `inline` function, where gcc may leave a call that nothing defines.
        for keyword in unit.inline_only(&definition.symbol).unwrap_or_default() {
            output.edits.insert(keyword, "static ");
        }
        let has_directives =
            source.tokens[definition.body_tokens.clone()].iter().any(|token| token.kind == TokenKind::Directive);
        if let Some(body) = definition.body.as_ref().filter(|_| has_directives || output.has_points_in(definition)) {
            let surroundings = Surroundings::of(definition, body, source);
            Rewriter { file, output: &mut output, surroundings }.function(body);
            warn_of_lost_writes(&events(body, &source.lines), file.diagnostics);
        }
    }
    let (routines, built) = routines(file);
    let candidates = candidates(file, &routines);
    for (function, directive) in output.orphans {
        if !built.contains(function) && unit.routine_directives(function).next().is_none() {
            file.diagnostics.push(acc_constructs::orphaned_loop(directive));
        }
    }
    for token in source.tokens.iter().filter(|token| token.kind == TokenKind::Directive) {
        output.edits.replace(token.start..token.end, "");
    }
    drop_misplaced_restricts(unit, &mut output.edits);
    let mut text = output.edits.apply(text);
    text.extend(file.aliases.iter().flat_map(|(variable, alias)| alias_definition(variable, alias).into_bytes()));
    text.extend(file.finders.iter().flat_map(|(variable, name)| finder_definition(variable, name, unit).into_bytes()));
    (text, Module { entries: output.entries, routines, startup, candidates, ..Module::default() })
}

/// Gives a `static` variable or function a name by which the object of the regions can reach it.
fn alias_definition(variable: &Symbol, alias: &str) -> String {
    let attributes = format!("alias(\"{}\"), visibility(\"hidden\")", variable.link_name());
    format!("\nextern __typeof__({}) {alias} __attribute__(({attributes}));\n", variable.name)
}

/// A function that gives the address of the calling thread's copy of a variable.
fn finder_definition(variable: &Symbol, name: &str, unit: &Unit) -> String {
    let (declaration, object) = match unit.file_scope.symbol(&variable.name) {
        Some(_) => (String::new(), variable.name.to_string()),
        None => (format!("extern __thread char {name}_ __asm__(\"{}\");", variable.link_name()), format!("{name}_")),
    };
    let heading = format!("__attribute__((visibility(\"hidden\"))) void *{name}(void)");
    format!("\n{declaration} {heading}; {heading} {{ return (void *)(long)&{object}; }}\n")
}

/// For a file without directives: the text with only the edits that make gcc accept it, if it needs any.
pub fn repair(unit: &Unit, text: &[u8]) -> Option<Vec<u8>> {
    let mut edits = Edits::default();
    drop_misplaced_restricts(unit, &mut edits);
    (!unit.misplaced_restricts.is_empty()).then(|| edits.apply(text))
}

fn drop_misplaced_restricts(unit: &Unit, edits: &mut Edits) {
    unit.misplaced_restricts.iter().for_each(|keyword| edits.replace(keyword.clone(), ""));
}

impl<'a> Surroundings<'a> {
    fn of(definition: &'a Definition, body: &Statement, source: &Source) -> Self {
        Surroundings {
            definition,
            usage: Usage::of(body),
            liveness: Liveness::of(body, source),
            gotos: Gotos::of(body),
            enclosing: Vec::new(),
            renames: Vec::new(),
            preamble: RefCell::default(),
        }
    }

    fn site<'s>(&'s self, directed: &'s Directed) -> Site<'s> {
        let Surroundings { definition, usage, liveness, enclosing, renames, preamble, .. } = self;
        Site { directed, definition, usage, liveness, enclosing, renames, preamble }
    }
}

impl<'a> Rewriter<'_, 'a> {
    fn function(&mut self, body: &'a Statement) {
        self.node(Node::Statement(body));
        let (definition, tokens) = (self.surroundings.definition, &self.file.source.tokens);
        let brace = &tokens[definition.body_tokens.start];
        self.output.edits.replace(brace.start..brace.end, format!("{{{}", self.surroundings.preamble.take().concat()));
        self.drop_register_keywords();
    }

    /// Entries take addresses. A variable that asks for a register by name has to stay in it.
    fn drop_register_keywords(&mut self) {
        let (definition, tokens) = (self.surroundings.definition, &self.file.source.tokens);
        for index in (definition.first_token..definition.body_tokens.end).filter(|index| tokens[*index].is("register"))
        {
            if !tokens[index..].iter().take_while(|token| !token.is(";") && !token.is("{")).any(|token| token.is("asm"))
            {
                self.output.edits.replace(tokens[index].start..tokens[index].end, "__attribute__(())");
            }
        }
    }

    fn node(&mut self, node: Node<'a>) {
        let Node::Statement(statement) = node else { return self.inside(node.children()) };
        let closing = self.open_points(statement);
        match &statement.kind {
            StatementKind::Directive(directed) => self.directive(directed, statement),
            _ => self.inside(node.children()),
        }
        self.close_points(statement, closing);
    }

    /// A `declare` holds until the end of its block.
    fn inside(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) {
        let enclosing = self.surroundings.enclosing.len();
        nodes.into_iter().for_each(|node| self.node(node));
        self.surroundings.enclosing.truncate(enclosing);
    }

    fn body(&mut self, directed: &'a Directed) {
        self.inside(directed.body.iter().map(Node::Statement));
    }

    fn directive(&mut self, directed: &'a Directed, statement: &Statement) {
        let directive = &directed.directive;
        if directed.body.as_ref().is_some_and(|body| self.surroundings.gotos.enter(body)) {
            return self.file.diagnostics.push(directive.error(format!("cannot jump into '{}'", directive.kind)));
        }
        match directive.kind {
            DirectiveKind::Compute(_) | DirectiveKind::Combined(_) => self.region(directed, statement),
            DirectiveKind::Data => self.data(directed),
            DirectiveKind::HostData => self.host_data(directed),
            DirectiveKind::Declare => self.declare(directed),
            DirectiveKind::Loop | DirectiveKind::Atomic | DirectiveKind::Cache => {
                let is_loop = directive.kind == DirectiveKind::Loop;
                self.output.orphans.extend(is_loop.then_some((&self.surroundings.definition.symbol, directive)));
                self.body(directed);
            }
            _ => self.executable(directed),
        }
    }

    /// The declarations that a call of the entry needs, and the call.
    fn call(&mut self, entry: Entry) -> (String, String) {
        let types: Vec<_> = entry.arguments.iter().map(|argument| argument.c_type).collect();
        let types = if types.is_empty() { "void".into() } else { types.join(", ") };
        let arguments: Vec<_> = entry.arguments.iter().map(|argument| argument.text.as_str()).collect();
        let symbol = &entry.function.symbol;
        let declarations = format!("extern void {symbol}({types}); {}", entry.declarations.concat());
        let call = format!("{symbol}({})", arguments.join(", "));
        self.output.entries.push(entry.function);
        (declarations, call)
    }

    /// Braces around the directive and its statement make the two one statement, as they are in the source.
    fn open(&mut self, directed: &Directed, text: &str) {
        self.output.edits.replace(directed.line.clone(), format!("{{ {text}"));
        // A pragma for another compiler's loop would now stand before a brace.
        let source = self.file.source;
        let index = source.tokens.partition_point(|token| token.start < directed.line.start);
        let first = source.loop_pragmas.partition_point(|(before, _)| *before < index);
        for (_, pragma) in source.loop_pragmas[first..].iter().take_while(|(before, _)| *before == index) {
            self.output.edits.replace(pragma.clone(), "");
        }
    }

    fn close(&mut self, directed: &Directed) {
        self.output.edits.insert(directed.end, " }");
    }

    fn region(&mut self, directed: &Directed, statement: &Statement) {
        let mut entry = self.file.region_entry(&self.surroundings.site(directed));
        self.output.stretches.annotate(position(statement), &mut entry.function);
        let (declarations, call) = self.call(entry);
        self.open(directed, &format!("{declarations} {call}; if (0) {{"));
        self.output.edits.insert(directed.end, " }");
        self.close(directed);
    }

    /// Under a false `if`, the other clauses are not evaluated: they may follow a null pointer.
    fn executable(&mut self, directed: &Directed) {
        let mut directive = directed.directive.clone();
        let condition = directive.clauses.extract_if(.., |clause| clause.kind == ClauseKind::If).last();
        let guard = condition.as_ref().and_then(|clause| clause.expression()).map(|text| format!("if ({text})"));
        let entry = self.file.operation_entry(&self.surroundings.site(directed), &directive);
        let (declarations, call) = self.call(entry);
        self.output
            .edits
            .replace(directed.line.clone(), format!("{{ {declarations} {} {call}; }}", guard.unwrap_or_default()));
    }

    fn data(&mut self, directed: &'a Directed) {
        let begin = self.file.operation_entry(&self.surroundings.site(directed), &directed.directive);
        let guard = self.guard(directed, begin);
        self.open(directed, &guard);
        self.surroundings.enclosing.push(directed);
        self.body(directed);
        self.surroundings.enclosing.pop();
        self.close(directed);
    }

    fn declare(&mut self, directed: &'a Directed) {
        let references = directed.directive.clauses.iter().flat_map(|clause| clause.references());
        let is_static = |symbol: &Symbol| !symbol.is_automatic() && symbol.ty().pointee().is_none();
        let is_lasting =
            references.into_iter().all(|reference| directed.scope.symbol(&reference.name).is_some_and(is_static))
                && ![ClauseKind::Copy, ClauseKind::Copyout, ClauseKind::Present]
                    .iter()
                    .any(|kind| directed.directive.has(*kind));
        let lifetime = if is_lasting { DataDirective::DeclareStatic } else { DataDirective::Declare };
        let begin = self.file.declare_entry(directed, Some(&self.surroundings.site(directed)), lifetime);
        let text = if is_lasting {
            let (declarations, call) = self.call(begin);
            format!("{declarations} int __acc_declared_{} __attribute__((unused)) = ({call}, 0);", directed.line.start)
        } else {
            self.guard(directed, begin)
        };
        self.output.edits.replace(directed.line.clone(), text);
        self.surroundings.enclosing.push(directed);
    }

    /// Declarations that call `begin` now, and end the construct however control leaves their block.
    fn guard(&mut self, directed: &Directed, begin: Entry) -> String {
        let (declarations, call) = self.call(begin);
        let end = self.file.end_entry(&self.surroundings.site(directed));
        let saved: String = end.arguments.iter().map(|argument| format!("(long){}, ", argument.text)).collect();
        let (symbol, name) = (&end.function.symbol, format!("__acc_data_{}", directed.line.start));
        let guard = format!("__extension__ long {name}[] __attribute__((cleanup({symbol}))) = {{{saved}({call}, 0)}};");
        let text = format!("{declarations} extern void {symbol}(void *); {guard}");
        self.output.entries.push(end.function);
        text
    }
}
