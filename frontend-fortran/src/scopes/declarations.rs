//! The statements that declare variables and give them attributes.

use super::definitions::passed_object;
use super::{Builder, Pending};
use crate::modules::linker;
use crate::symbols::{DataSet, Intent, Interface, Memory, ScopeId, ScopeKind, SymbolId, SymbolKind, Variable};
use crate::syntax::classify::Kind;
use crate::syntax::declaration::{self, Attribute, Declaration, binding_label, declarators, generic_name};
use crate::syntax::outline::{Node, Statement};
use crate::syntax::token::{self, Token, TokenKind};
use crate::syntax::{expression, parse_expression};
use crate::tree::TypeName;
use crate::tree::{Expr, TypeSpec};
use acc_source::{Diagnostic, Span};

type Result<T> = std::result::Result<T, Diagnostic>;

impl<'a> Builder<'a> {
    pub(super) fn declaration(&mut self, statement: &'a Statement, scope: ScopeId, pending: &mut Pending) {
        let (rest, span) = (&statement.tokens[1..], &statement.span);
        match statement.kind {
            Kind::Declaration => self.type_declaration(statement, scope, pending),
            Kind::Attribute if statement.tokens[0].is("pointer") && token::group(rest).is_some() => {
                self.cray_pointers(rest, scope, span);
            }
            Kind::Attribute => self.attribute_statement(statement, scope, pending),
            Kind::Parameter => self.parameters(token::group(rest).map_or(rest, |(inside, _)| inside), scope, span),
            Kind::Common => self.common(rest, scope, span),
            Kind::Equivalence => self.equivalence(rest, scope, span),
            Kind::Data => self.data(rest, scope, span),
            Kind::Implicit => self.implicit(rest, scope, span),
            Kind::Namelist => self.namelist(rest, scope, span),
            Kind::Record => self.records(rest, scope, span),
            _ => {}
        }
    }

    /// { `/` group `/` names }
    fn namelist(&mut self, list: &[Token], scope: ScopeId, span: &Span) {
        for group in list.split(|token| token.is("/")).skip(1).step_by(2).flat_map(token::names) {
            let symbol = self.local(scope, group, span);
            let why =
                Diagnostic::error(span, format!("the namelist '{group}' cannot be used in a directive or a region"));
            self.make_unusable(symbol, why.with_help("read or write it on the host"));
        }
    }

    fn type_declaration(&mut self, statement: &Statement, scope: ScopeId, pending: &mut Pending) {
        let declaration = Declaration::read(&statement.tokens);
        let common = common_part(&declaration, &statement.span);
        for declarator in declarators(declaration.list) {
            let Some(name) = declarator.first().and_then(Token::name).map(str::to_owned) else { continue };
            let symbol = self.local(scope, &name, &declarator[0].span);
            match &common {
                Ok(common) => self.declarator(symbol, declarator, common),
                Err(error) => self.make_unusable(symbol, not_understood(&name, error)),
            }
            for &attribute in &declaration.attributes {
                self.attribute(symbol, attribute, pending);
            }
            if declaration.head[0].is("procedure") {
                self.take_interface(symbol, &declaration);
            }
        }
    }

    fn declarator(&mut self, symbol: SymbolId, declarator: &[Token], common: &Variable) {
        let mut outcome = Ok(());
        self.update(symbol, |variable| outcome = describe(variable, declarator, common));
        if let Err(error) = outcome {
            self.make_unusable(symbol, not_understood(&declarator[0].text, &error));
        }
    }

    fn attribute_statement(&mut self, statement: &Statement, scope: ScopeId, pending: &mut Pending) {
        let declaration = Declaration::read(&statement.tokens);
        let Some(attribute) = Attribute::read(declaration.head) else { return };
        match (attribute.word, declaration.list) {
            ("private" | "public", []) => pending.private_by_default = Some(attribute.word == "private"),
            ("private" | "public", list) => {
                let names = token::items(list).into_iter().filter_map(generic_name);
                pending.access.extend(names.map(|name| (name, attribute.word == "public")));
            }
            ("save", []) => pending.saves_all = true,
            (_, list) => token::items(list).into_iter().for_each(|item| self.give(attribute, item, scope, pending)),
        }
    }

    fn give(&mut self, attribute: Attribute, item: &[Token], scope: ScopeId, pending: &mut Pending) {
        let Some(name) = token::first_name(item) else { return };
        if item[0].is("/") {
            if attribute.word == "bind" {
                self.bind_common(scope, &name, binding_label(attribute.detail, &name));
            }
            return;
        }
        // These two may be added to a variable of another scope.
        let visible =
            self.symbols.lookup(scope, &name).filter(|_| matches!(attribute.word, "volatile" | "asynchronous"));
        let symbol = visible.unwrap_or_else(|| self.local(scope, &name, &item[0].span));
        self.declarator(symbol, item, &Variable::default());
        self.attribute(symbol, attribute, pending);
    }

    fn attribute(&mut self, symbol: SymbolId, attribute: Attribute, pending: &mut Pending) {
        let name = self.symbols.symbols[symbol].name.clone();
        match attribute.word {
            "private" | "public" => drop(pending.access.insert(name, attribute.word == "public")),
            "intrinsic" => self.symbols.symbols[symbol].kind = SymbolKind::Intrinsic,
            "bind" => {
                self.update(symbol, |variable| variable.linker_symbol = Some(binding_label(attribute.detail, &name)))
            }
            "pointer" if self.symbols.procedure(symbol).is_some() => {
                let mut pointer = Variable::default();
                (pointer.attributes.pointer, pointer.attributes.external) = (true, true);
                self.symbols.symbols[symbol].kind = SymbolKind::Variable(Box::new(pointer));
            }
            _ => self.update(symbol, |variable| set_attribute(variable, attribute)),
        }
    }

    fn parameters(&mut self, list: &[Token], scope: ScopeId, span: &Span) {
        for item in token::items(list) {
            let symbol = self.local(scope, &item[0].text, span);
            self.update(symbol, |variable| variable.attributes.parameter = true);
            self.declarator(symbol, item, &Variable::default());
        }
    }

    pub(super) fn enumeration(&mut self, node: &Node, scope: ScopeId) {
        let mut next = "0".to_owned();
        for statement in node.body().iter().map(|node| &self.outline.statements[node.first]) {
            let span = &statement.span;
            for item in token::items(Declaration::read(&statement.tokens).list) {
                let written = token::split_once(item, "=").map(|(_, value)| expression(value, span));
                let symbol = self.local(scope, &item[0].text, span);
                self.update(symbol, |variable| {
                    variable.ty = Some(TypeSpec::Integer(Some(Expr::integer(span, 4))));
                    variable.attributes.parameter = true;
                    variable.value = Some(written.unwrap_or_else(|| parse_expression(&next, span)));
                });
                next = format!("{}+1", item[0].text);
            }
        }
    }

    /// { [`/` [name] `/`] declarators }
    fn common(&mut self, mut rest: &[Token], scope: ScopeId, span: &Span) {
        let mut block = linker::common("", self.options);
        while let Some(first) = rest.first() {
            rest = match rest {
                [_, name, _, after @ ..] if first.is("/") && name.name().is_some() => {
                    block = linker::common(&name.text, self.options);
                    after
                }
                [_, after @ ..] if first.is("/") || first.is("//") => {
                    block = linker::common("", self.options);
                    after
                }
                [_, after @ ..] if first.name().is_some() => {
                    let after = token::group(after).map_or(after, |(_, after)| after);
                    self.common_member(&block, &rest[..rest.len() - after.len()], scope, span);
                    after
                }
                _ => &rest[1..],
            };
        }
    }

    fn common_member(&mut self, block: &str, declarator: &[Token], scope: ScopeId, span: &Span) {
        let symbol = self.local(scope, &declarator[0].text, span);
        self.declarator(symbol, declarator, &Variable::default());
        self.update(symbol, |variable| {
            variable.attributes.in_common = true;
            variable.linker_symbol = Some(block.to_owned());
        });
        self.symbols.scopes[scope].commons.entry(block.to_owned()).or_default().push(symbol);
    }

    fn bind_common(&mut self, scope: ScopeId, name: &str, label: String) {
        let commons = &mut self.symbols.scopes[scope].commons;
        let members = commons.remove(&linker::common(name, self.options)).unwrap_or_default();
        commons.insert(label.clone(), members.clone());
        for member in members {
            self.update(member, |variable| variable.linker_symbol = Some(label.clone()));
        }
    }

    fn equivalence(&mut self, sets: &[Token], scope: ScopeId, span: &Span) {
        for (set, _) in token::items(sets).into_iter().filter_map(token::group) {
            let members = token::items(set);
            for member in &members {
                let symbol = self.local(scope, &member[0].text, span);
                self.update(symbol, |variable| variable.attributes.equivalenced = true);
            }
            self.symbols.scopes[scope]
                .equivalences
                .push(members.iter().map(|member| expression(member, span)).collect());
        }
    }

    /// { objects `/` values `/` [`,`] }
    fn data(&mut self, mut rest: &[Token], scope: ScopeId, span: &Span) {
        while let Some((objects, after)) = token::split_once(token::skip(rest, ","), "/") {
            let (values, after) = token::split_once(after, "/").unwrap_or((after, &[]));
            for name in token::items(objects).into_iter().flat_map(initialised_names) {
                let symbol = self.local(scope, name, span);
                self.update(symbol, |variable| (variable.attributes.save, variable.attributes.in_data) = (true, true));
            }
            let (objects, values) = (declaration::data_objects(objects, span), declaration::data_values(values, span));
            self.symbols.scopes[scope].data.push(DataSet { objects, values });
            rest = after;
        }
    }

    /// `(` pointer `,` pointee `)`, ...
    fn cray_pointers(&mut self, pairs: &[Token], scope: ScopeId, span: &Span) {
        for (pair, _) in token::items(pairs).into_iter().filter_map(token::group) {
            let [pointer, pointee] = token::items(pair)[..] else { continue };
            let pointer = self.local(scope, &pointer[0].text, span);
            self.update(pointer, |variable| variable.ty = Some(TypeSpec::Integer(Some(Expr::integer(span, 8)))));
            let symbol = self.local(scope, &pointee[0].text, span);
            self.declarator(symbol, pointee, &Variable::default());
            self.update(symbol, |variable| {
                (variable.attributes.equivalenced, variable.cray_pointer) = (true, Some(pointer))
            });
        }
    }

    /// A variable whose address `loc` takes may be reached through a Cray pointer, as a target may.
    pub(super) fn note_addresses(&mut self, statement: &Statement, scope: ScopeId) {
        for three in statement.tokens.windows(3).filter(|three| three[0].name() == Some("loc") && three[1].is("(")) {
            let is_function = self
                .symbols
                .lookup(scope, "loc")
                .and_then(|symbol| self.symbols.variable(symbol))
                .is_none_or(|loc| loc.shape.is_scalar());
            if let Some(symbol) = self.symbols.lookup(scope, &three[2].text).filter(|_| is_function) {
                self.update(symbol, |variable| variable.attributes.target = true);
            }
        }
    }

    fn records(&mut self, list: &[Token], scope: ScopeId, span: &Span) {
        for item in token::items(list) {
            let Some(name) = token::first_name(if item[0].is("/") { item.get(3..).unwrap_or(item) } else { item })
            else {
                continue;
            };
            let symbol = self.local(scope, &name, span);
            let why = Diagnostic::error(span, format!("'{name}' is a DEC record, which accelerator code cannot use"));
            self.make_unusable(
                symbol,
                why.with_help("declare its structure as a derived type, and the record with 'type(...)'"),
            );
        }
    }

    pub(super) fn name_module_variables(&mut self, scope: ScopeId) {
        let module = &self.symbols.scopes[scope];
        if module.kind != ScopeKind::Module {
            return;
        }
        let module = module.name.clone();
        for symbol in self.own_symbols(scope) {
            let name = linker::in_module(&module, &self.symbols.symbols[symbol].name);
            self.update(symbol, |variable| {
                let attributes = &mut variable.attributes;
                if !attributes.parameter && (attributes.pointer || !attributes.external) {
                    attributes.save = true;
                    variable.linker_symbol =
                        variable.linker_symbol.take().or((!attributes.equivalenced).then_some(name));
                }
            });
        }
    }

    pub(super) fn save_all(&mut self, scope: ScopeId) {
        for symbol in self.own_symbols(scope) {
            self.update(symbol, |variable| {
                variable.attributes.save |= !variable.attributes.dummy && !variable.attributes.parameter
            });
        }
    }

    fn own_symbols(&self, scope: ScopeId) -> Vec<SymbolId> {
        self.symbols.scopes[scope].names.keys().filter_map(|name| self.own(scope, name)).collect()
    }
}

/// What a declaration says before its list: the type, and perhaps a shape.
pub(super) fn common_part(declaration: &Declaration, span: &Span) -> Result<Variable> {
    let mut common = Variable::default();
    if declaration.head[0].is("procedure") {
        common.attributes.external = true;
        let inside = token::group(&declaration.head[1..]).map_or(&[][..], |(inside, _)| inside);
        common.ty = declaration::type_spec(inside, span).ok();
        let named = token::first_name(inside).filter(|_| common.ty.is_none()).map(TypeName::Written);
        common.interface = named.map(|procedure| Interface { procedure, pass: passed_object(declaration) });
    } else {
        common.ty = Some(declaration::type_spec(declaration.head, span)?);
    }
    if let Some(dimension) = declaration.attribute("dimension") {
        common.shape = declaration::shape(dimension.detail, span)?;
    }
    common.attributes.parameter = declaration.attribute("parameter").is_some();
    Ok(common)
}

/// Adds what one declarator says to what is known of its variable.
pub(super) fn describe(variable: &mut Variable, declarator: &[Token], common: &Variable) -> Result<()> {
    let entity = declaration::entity(&declarator[1..], &declarator[0].span)?;
    variable.ty = common.ty.clone().or(variable.ty.take());
    variable.attributes.external |= common.attributes.external;
    variable.interface = common.interface.clone().or(variable.interface.take());
    variable.attributes.parameter |= common.attributes.parameter;
    if let Some(shape) = entity.shape.or_else(|| (!common.shape.is_scalar()).then(|| common.shape.clone())) {
        variable.shape = shape;
    }
    match (&mut variable.ty, entity.length) {
        (Some(TypeSpec::Character { length, .. }), Some(own)) => *length = own,
        (_, Some(_)) => return Err(Diagnostic::error(&declarator[0].span, "only a character has a length")),
        _ => {}
    }
    if entity.value.is_some() {
        variable.attributes.save |= !variable.attributes.parameter;
        variable.value = entity.value;
    }
    Ok(())
}

pub(super) fn set_attribute(variable: &mut Variable, attribute: Attribute) {
    let attributes = &mut variable.attributes;
    match attribute.word {
        "allocatable" => attributes.allocatable = true,
        "contiguous" => attributes.contiguous = true,
        "external" => attributes.external = true,
        "optional" => attributes.optional = true,
        "pointer" => attributes.pointer = true,
        "save" | "static" => attributes.save = true,
        // Like a target, these may be read and written where their names do not appear.
        "target" | "asynchronous" => attributes.target = true,
        "volatile" => (attributes.target, attributes.volatile) = (true, true),
        "value" => attributes.value = true,
        "intent" => {
            variable.intent = Some(match attribute.detail {
                [word] if word.text == "in" => Intent::In,
                [word] if word.text == "out" => Intent::Out,
                _ => Intent::InOut,
            });
        }
        _ => attributes.memory = Memory::of(attribute).unwrap_or(attributes.memory),
    }
}

pub(super) fn not_understood(name: &str, error: &Diagnostic) -> Diagnostic {
    Diagnostic::error(&error.span, format!("cannot understand the declaration of '{name}'")).with_help(format!(
        "it is at {}; write it in standard Fortran, without type parameters or coarrays",
        error.span
    ))
}

/// The variables that an object of a `data` statement sets: itself, or the arrays in its implied loops.
fn initialised_names(object: &[Token]) -> Vec<&str> {
    if let Some(name) = object[0].name() {
        return vec![name];
    }
    let is_array = |three: &&[Token]| !three[0].is("%") && three[1].kind == TokenKind::Name && three[2].is("(");
    object.windows(3).filter(is_array).map(|three| three[1].text.as_str()).collect()
}
