//! Subroutines and functions: their headers, their interfaces and their linker symbols.

use super::Builder;
use super::declarations::not_understood;
use crate::modules::linker;
use crate::symbols::{Interface, Pass, Procedure, ScopeId, ScopeKind, SymbolId, SymbolKind};
use crate::syntax::classify::{INTRINSIC_TYPES, Kind};
use crate::syntax::declaration::{Attribute, Declaration, binding_label, head_length, type_spec};
use crate::syntax::outline::{Node, Statement};
use crate::syntax::token::{self, Token, TokenKind};
use crate::tree::TypeName;

/// prefixes (`subroutine` | `function` | `entry` | `module procedure`) name [`(` dummies `)`] suffixes
struct Header<'a> {
    prefixes: &'a [Token],
    is_function: bool,
    name: &'a str,
    /// The `*8` of `real function f*8(x)`.
    size: &'a [Token],
    dummies: &'a [Token],
    suffixes: Vec<Attribute<'a>>,
}

impl<'a> Header<'a> {
    fn read(tokens: &'a [Token]) -> Option<Header<'a>> {
        let is_word =
            |token: &Token| ["subroutine", "function", "entry", "module procedure"].iter().any(|word| token.is(word));
        let (prefixes, rest) = tokens.split_at(tokens.iter().position(is_word)?);
        let [word, name, rest @ ..] = rest else { return None };
        let is_sized = rest.first().is_some_and(|token| token.is("*"));
        let (size, rest) = rest.split_at(if is_sized { head_length(&tokens[prefixes.len() + 1..]) - 1 } else { 0 });
        let (dummies, mut rest) = token::group(rest).unwrap_or((&[], rest));
        let mut suffixes = Vec::new();
        while let Some((_, after)) = rest.get(1..).and_then(token::group) {
            suffixes.extend(Attribute::read(rest));
            rest = after;
        }
        Some(Header { prefixes, is_function: word.is("function"), name: name.name()?, size, dummies, suffixes })
    }

    fn has_prefix(&self, word: &str) -> bool {
        self.prefixes.iter().any(|token| token.is(word))
    }

    fn suffix(&self, word: &str) -> Option<&'a [Token]> {
        self.suffixes.iter().find(|suffix| suffix.word == word).map(|suffix| suffix.detail)
    }

    fn result_type(&self) -> Option<Vec<Token>> {
        let is_type = |token: &Token| INTRINSIC_TYPES.iter().chain(&["type", "class"]).any(|word| token.is(word));
        let rest = &self.prefixes[self.prefixes.iter().position(is_type)?..];
        Some([&rest[..head_length(rest)], self.size].concat())
    }
}

impl<'a> Builder<'a> {
    /// Declares the procedures among `nodes` in `scope`, ahead of everything that may name them.
    pub(super) fn declare_procedures(
        &mut self,
        nodes: &'a [Node],
        scope: ScopeId,
        host: Option<ScopeId>,
    ) -> Vec<Option<SymbolId>> {
        let symbols: Vec<_> =
            nodes.iter().map(|node| self.defined_procedure(self.statement(node), scope, host)).collect();
        for (index, node) in nodes.iter().enumerate() {
            self.placements[node.first].scope = scope;
            if let Some(directive) = &self.statement(node).directive {
                self.between_procedures(directive, scope, symbols[index..].iter().copied().flatten().next());
            }
        }
        symbols
    }

    fn defined_procedure(&mut self, statement: &Statement, scope: ScopeId, host: Option<ScopeId>) -> Option<SymbolId> {
        let header = Header::read(&statement.tokens).filter(|_| statement.kind.is_unit())?;
        let is_separate = statement.kind == Kind::SeparateProcedure || header.has_prefix("module");
        let linker_symbol = match host.map(|host| &self.symbols.scopes[host]) {
            None => Some(linker::external(header.name, self.options)),
            Some(module) if is_separate => Some(linker::separate(&module.name, header.name)),
            Some(module) if module.kind == ScopeKind::Module => Some(linker::in_module(&module.name, header.name)),
            Some(_) => None,
        };
        let interface = self.symbols.procedure_named(scope, header.name).filter(|_| is_separate);
        let mut procedure = self.signature(&header, statement, host, linker_symbol);
        if let Some(interface) = interface {
            self.inherit(&mut procedure, interface, statement.kind);
        }
        Some(self.symbols.declare(scope, header.name, &statement.span, SymbolKind::Procedure(Box::new(procedure))))
    }

    fn signature(
        &mut self,
        header: &Header,
        statement: &Statement,
        host: Option<ScopeId>,
        symbol: Option<String>,
    ) -> Procedure {
        let scope = self.symbols.add_scope(ScopeKind::Procedure, header.name, host);
        let label = header.suffix("bind").map(|detail| binding_label(detail, header.name));
        Procedure {
            scope,
            dummies: self.dummies(header, scope),
            result: header.is_function.then(|| self.result(header, statement, scope)),
            bind_c: label.is_some(),
            linker_symbol: symbol.map(|symbol| label.unwrap_or(symbol)),
            pure: statement.is_pure(),
            elemental: header.has_prefix("elemental"),
            self_contained: false,
            is_offered: self.options.stdpar && statement.is_pure(),
            routine: None,
            body: None,
        }
    }

    fn dummies(&mut self, header: &Header, scope: ScopeId) -> Vec<SymbolId> {
        let names = header.dummies.iter().filter(|token| token.kind == TokenKind::Name);
        let dummies: Vec<_> = names.map(|name| self.local(scope, &name.text, &name.span)).collect();
        dummies.iter().for_each(|&dummy| self.update(dummy, |variable| variable.attributes.dummy = true));
        dummies
    }

    fn result(&mut self, header: &Header, statement: &Statement, scope: ScopeId) -> SymbolId {
        let name = header.suffix("result").and_then(token::first_name).unwrap_or_else(|| header.name.to_owned());
        let result = self.local(scope, &name, &statement.span);
        self.update(result, |variable| variable.attributes.result = true);
        match header.result_type().map(|tokens| type_spec(&tokens, &statement.span)).transpose() {
            Ok(ty) => self.update(result, |variable| variable.ty = ty),
            Err(error) => self.make_unusable(result, not_understood(&name, &error)),
        }
        result
    }

    /// Gives the body of a separate module procedure what only its interface says.
    fn inherit(&mut self, procedure: &mut Procedure, interface: SymbolId, header: Kind) {
        let Some(interface) = self.symbols.procedure(interface).cloned() else { return };
        procedure.routine.clone_from(&interface.routine);
        if header != Kind::SeparateProcedure {
            return;
        }
        let scope = procedure.scope;
        self.symbols.scopes[scope].names = self.symbols.scopes[interface.scope].names.clone();
        let mut copy = |symbol: SymbolId| {
            let original = self.symbols.symbols[symbol].clone();
            self.symbols.declare(scope, &original.name, &original.span, original.kind)
        };
        let dummies = interface.dummies.iter().copied().map(&mut copy).collect();
        *procedure = Procedure { scope, dummies, result: interface.result.map(copy), body: None, ..interface };
    }

    pub(super) fn procedure(&mut self, node: &'a Node, symbol: SymbolId) {
        self.procedure_inside(node, symbol);
        self.bodies.push((symbol, node));
    }

    fn procedure_inside(&mut self, node: &'a Node, symbol: SymbolId) {
        let Some(scope) = self.symbols.procedure(symbol).map(|procedure| procedure.scope) else { return };
        self.procedures.insert(scope, symbol);
        self.unit(node, scope);
    }

    /// Gives nothing for the interface of a dummy procedure.
    pub(super) fn interface_body(&mut self, node: &'a Node, scope: ScopeId) -> Option<SymbolId> {
        let statement = self.statement(node);
        let header = Header::read(&statement.tokens)?;
        let earlier = self.own(scope, header.name);
        let linker_symbol = match header.has_prefix("module") {
            true => linker::separate(&self.symbols.scopes[scope].name, header.name),
            false => linker::external(header.name, self.options),
        };
        let procedure = self.signature(&header, statement, Some(scope), Some(linker_symbol));
        if !header.has_prefix("module") {
            self.reset_implicit_types(procedure.scope);
        }
        let symbol =
            self.symbols.declare(scope, header.name, &statement.span, SymbolKind::Procedure(Box::new(procedure)));
        self.procedure_inside(node, symbol);
        if let Some(dummy) = earlier.filter(|&symbol| self.symbols.variable(symbol).is_some()) {
            self.symbols.scopes[scope].names.insert(header.name.to_owned(), dummy);
            let interface = Some(Interface { procedure: TypeName::Resolved(symbol), pass: Pass::Nothing });
            self.update(dummy, |variable| (variable.attributes.external, variable.interface) = (true, interface));
            return None;
        }
        // The name stays with a generic that shares it, or with the body that this module gives the procedure.
        let Some(earlier) = earlier else { return Some(symbol) };
        self.symbols.scopes[scope].names.insert(header.name.to_owned(), earlier);
        let Some(mut definition) = self.symbols.procedure(earlier).cloned() else { return Some(symbol) };
        let is_bare = definition.dummies.is_empty() && definition.result.is_none();
        let kind = if is_bare { Kind::SeparateProcedure } else { Kind::Procedure };
        self.inherit(&mut definition, symbol, kind);
        self.symbols.symbols[earlier].kind = SymbolKind::Procedure(Box::new(definition));
        Some(earlier)
    }

    /// Turns the `p` of `procedure(interface) :: p` into an external procedure, if it is no dummy or pointer.
    pub(super) fn take_interface(&mut self, symbol: SymbolId, declaration: &Declaration) {
        let declared = &self.symbols.symbols[symbol];
        let is_external = self.symbols.variable(symbol).is_some_and(|v| !v.attributes.dummy && !v.attributes.pointer);
        let interface =
            token::first_name(declaration.head).and_then(|name| self.symbols.procedure_named(declared.scope, &name));
        let Some(interface) = interface.and_then(|interface| self.symbols.procedure(interface)).filter(|_| is_external)
        else {
            return;
        };
        let linker_symbol = Some(match declaration.attribute("bind") {
            Some(bind) => binding_label(bind.detail, &declared.name),
            None if interface.bind_c => declared.name.clone(),
            None => linker::external(&declared.name, self.options),
        });
        let procedure = Procedure { linker_symbol, body: None, ..interface.clone() };
        self.symbols.symbols[symbol].kind = SymbolKind::Procedure(Box::new(procedure));
    }

    pub(super) fn entry(&mut self, statement: &Statement, scope: ScopeId) {
        if let Some(header) = Header::read(&statement.tokens) {
            self.dummies(&header, scope);
        }
    }
}
