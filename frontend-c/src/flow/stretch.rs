//! Describes the host's code for `acc_constructs::stretch`: which statements may see an array of numbers.
//!
//! Named scalars and pointers never lie in one. Nor does a member of a structure that could not be viewed as one, or a
//! pointer in memory, as long as C's rules on types hold.

use crate::parse::parse_clause;
use crate::syntax::{
    CType, Callee, Definition, Directed, Expr, ExprKind, Intrinsic, Node, Statement, StatementKind, Symbol, Unit,
};
use crate::text::Source;
use acc_constructs::stretch::{Action, HostStatement, Plan, Position, Procedure};
use acc_directives::DirectiveKind;
use acc_ir::{Observer, Type};

type Seen = Result<(), Observer>;

struct Describer<'a> {
    source: &'a Source,
    unit: &'a Unit,
    /// The loops and switches around the statement at hand, each with whether it is a loop.
    around: Vec<(Position, bool)>,
    /// The latest loop that OpenMP may collapse with the one around it.
    collapsed: Option<Position>,
    /// Those of the statement at hand.
    calls: Vec<usize>,
}

pub fn find_stretches(source: &Source, unit: &Unit) -> Plan {
    let mut describer = Describer { source, unit, around: Vec::new(), collapsed: None, calls: Vec::new() };
    let procedures: Vec<_> = unit.definitions.iter().map(|definition| describer.procedure(definition)).collect();
    Plan::of(&procedures)
}

/// A statement and its label start at one token, and are two.
pub fn position(statement: &Statement) -> Position {
    2 * statement.tokens.start + usize::from(!matches!(statement.kind, StatementKind::Block(_)))
}

fn declared(statement: &Statement) -> Option<&Symbol> {
    if let StatementKind::Declare(symbol, _) = &statement.kind { Some(symbol) } else { None }
}

/// The loop that is all of a body.
fn sole_loop(body: &Statement) -> Option<&Statement> {
    match &body.kind {
        StatementKind::Block(statements) if statements.len() == 1 => sole_loop(&statements[0]),
        StatementKind::For(_) => Some(body),
        _ => None,
    }
}

/// The runtime keeps no array of single bytes.
fn may_hold_array(ty: &CType) -> bool {
    let in_members =
        |record: &std::rc::Rc<crate::syntax::Record>| record.members().iter().any(|member| may_hold_array(&member.ty));
    ty.is_array() && ty.element().size() != Some(1) || ty.record().is_some_and(in_members)
}

/// Whether no array of numbers can have the layout of this structure.
fn is_mixed(ty: &CType) -> bool {
    ty.record().filter(|record| !record.is_union).is_some_and(|record| {
        let mut types = record.members().iter().map(|member| member.ty.element());
        let first = types.clone().next().and_then(CType::arithmetic);
        types.clone().any(|ty| ty.pointee().is_some())
            || types.any(|ty| ty.arithmetic().zip(first).is_some_and(|(own, first)| own.is_float() != first.is_float()))
    })
}

/// Whether it lies, at any depth, in a union that has an array.
fn is_beside_array(object: &Expr) -> bool {
    let ExprKind::Member(whole, _) = &*object.kind else { return false };
    whole.ty.record().is_some_and(|record| record.is_union) && may_hold_array(&whole.ty) || is_beside_array(whole)
}

fn name_in(expr: &Expr) -> String {
    let mut name = None;
    Node::Expr(expr).any(&mut |node| {
        if let Some(ExprKind::Name(symbol)) = node.expr_kind() {
            name = Some(symbol.name.to_string());
        }
        name.is_some()
    });
    name.unwrap_or_default()
}

impl Describer<'_> {
    fn procedure(&mut self, definition: &Definition) -> Procedure {
        let lengths = definition.parameters.iter().flat_map(|parameter| parameter.ty().variable_lengths());
        let lengths_observe =
            lengths.collect::<Vec<_>>().iter().any(|(_, length)| self.value(&length.expression).is_err());
        let is_opaque = lengths_observe
            || !std::mem::take(&mut self.calls).is_empty()
            || definition.body.is_none()
            || definition.symbol.is_weak.get()
            || definition.parameters.iter().any(|parameter| may_hold_array(&parameter.ty()));
        let body = definition.body.iter().filter(|_| !definition.has_unknown_jumps);
        let body: Vec<_> = body.map(|body| self.statement(std::slice::from_ref(body))).collect();
        Procedure { name: definition.symbol.name.to_string(), is_opaque: is_opaque || body.is_empty(), body }
    }

    fn block(&mut self, statements: &[Statement]) -> Vec<HostStatement> {
        statements.chunk_by(|one, next| one.tokens == next.tokens).map(|parts| self.statement(parts)).collect()
    }

    /// A declaration has a part for each name.
    fn statement(&mut self, parts: &[Statement]) -> HostStatement {
        let statement = &parts[0];
        let seen = parts.iter().try_for_each(|part| self.header(part));
        let calls = std::mem::take(&mut self.calls);
        let action = match seen {
            _ if self.is_sealed(statement) || self.collapsed == Some(position(statement)) => Action::Sealed,
            Err(observer) => Action::Observes(observer),
            Ok(()) => self.action(statement),
        };
        if let StatementKind::For(parts) = &statement.kind
            && (self.collapsed == Some(position(statement)) || self.follows_collapse(statement))
        {
            self.collapsed = sole_loop(&parts.body).map(position);
        }
        let span = self.source.lines.span(statement.at);
        HostStatement { position: position(statement), span, action, calls, blocks: self.blocks(statement) }
    }

    fn action(&self, statement: &Statement) -> Action {
        let innermost = |must_be_loop: bool| self.around.iter().rfind(|(_, is_loop)| *is_loop || !must_be_loop);
        match &statement.kind {
            StatementKind::For(_) | StatementKind::Do(..) => Action::Loop,
            StatementKind::Switch(..) => Action::Switch,
            StatementKind::Case(_) => Action::Case,
            StatementKind::Break => Action::Jump(innermost(false).map(|(start, _)| *start)),
            StatementKind::Continue => Action::Jump(innermost(true).map(|(start, _)| *start)),
            StatementKind::Goto(_) | StatementKind::Return(_) => Action::Jump(None),
            StatementKind::Directive(directed) => Action::of_region(&directed.directive),
            _ => Action::Scalars,
        }
    }

    fn blocks(&mut self, statement: &Statement) -> Vec<Vec<HostStatement>> {
        let (bodies, is_loop): (Vec<&Statement>, _) = match &statement.kind {
            StatementKind::Block(statements) => return vec![self.block(statements)],
            StatementKind::If(_, then, otherwise) => {
                ([&**then].into_iter().chain(otherwise.as_deref()).collect(), None)
            }
            StatementKind::For(parts) => (vec![&parts.body], Some(true)),
            StatementKind::Do(body, _) => (vec![body], Some(true)),
            StatementKind::Switch(_, body) => (vec![body], Some(false)),
            StatementKind::Directive(directed) if directed.directive.kind == DirectiveKind::Data => {
                (directed.body.iter().collect(), None)
            }
            _ => return Vec::new(),
        };
        let outer = self.around.len();
        self.around.extend(is_loop.map(|is_loop| (position(statement), is_loop)));
        let blocks = bodies.into_iter().map(|body| self.block(std::slice::from_ref(body))).collect();
        self.around.truncate(outer);
        blocks
    }

    /// Whether an OpenMP pragma before it may take in inner loops too, so that nothing can come between them.
    fn follows_collapse(&self, statement: &Statement) -> bool {
        let Source { tokens, openmp_pragmas, .. } = self.source;
        let gap = tokens[statement.tokens.start.saturating_sub(1)].start..tokens[statement.tokens.start].start;
        let takes_several = |text: &str| text.contains("collapse") || text.contains("ordered");
        openmp_pragmas.iter().any(|(line, text)| gap.contains(&line.start) && takes_several(text))
    }

    /// A pragma has to stay with its statement. One for a loop is dropped before a region.
    fn is_sealed(&self, statement: &Statement) -> bool {
        let Source { loop_pragmas, after_openmp, .. } = self.source;
        let has_openmp = |token: usize| after_openmp.binary_search(&token).is_ok();
        let has_loop_pragma = loop_pragmas.binary_search_by_key(&statement.tokens.start, |(token, _)| *token).is_ok();
        has_openmp(statement.tokens.start)
            || match &statement.kind {
                StatementKind::Directive(directed) => directed.directive.kind == DirectiveKind::Declare,
                // A pragma may stand before the closing brace, or before a `;` that has left no statement.
                StatementKind::Block(inner) => after_openmp.iter().any(|token| {
                    statement.tokens.contains(token) && !inner.iter().any(|inner| inner.tokens.contains(token))
                }),
                _ => has_loop_pragma,
            }
    }

    /// What the statement does apart from its bodies.
    fn header(&mut self, statement: &Statement) -> Seen {
        match &statement.kind {
            StatementKind::Block(statements) => statements.iter().try_for_each(|inner| self.lifetime(inner)),
            StatementKind::Directive(directed) => self.clauses(directed),
            StatementKind::For(parts) => {
                parts.start.iter().try_for_each(|start| self.lifetime(start).and_then(|()| self.header(start)))?;
                parts.condition.iter().chain(&parts.step).try_for_each(|part| self.value(part))
            }
            _ => {
                let lengths = declared(statement).map(|symbol| symbol.ty().variable_lengths()).unwrap_or_default();
                lengths.iter().try_for_each(|(_, length)| self.value(&length.expression))?;
                let own = |child| if let Node::Expr(expr) = child { self.value(expr) } else { Ok(()) };
                statement.children().into_iter().try_for_each(own)
            }
        }
    }

    /// What the statement leaves for the end of its block to do.
    fn lifetime(&self, statement: &Statement) -> Seen {
        let is_word = |token: usize| self.source.tokens[token].text.contains("cleanup");
        let has_literal = || {
            statement
                .children()
                .into_iter()
                .filter(|child| child.expr_kind().is_some())
                .any(|child| child.any(&mut |node| matches!(node.expr_kind(), Some(ExprKind::CompoundLiteral(_)))))
        };
        match declared(statement) {
            Some(symbol) if symbol.is_automatic() && may_hold_array(&symbol.ty()) => {
                Err(Observer::LocalArray(symbol.name.to_string()))
            }
            Some(_) if statement.tokens.clone().any(is_word) => Err(Observer::Other),
            _ if has_literal() => Err(Observer::Other),
            _ => Ok(()),
        }
    }

    fn clauses(&mut self, directed: &Directed) -> Seen {
        directed.directive.kind.compute().ok_or(Observer::Directive)?;
        directed.directive.expressions().into_iter().try_for_each(|text| {
            let parsed = parse_clause(text, directed.line.start, &directed.scope, self.source);
            self.value(&parsed.map_err(|_| Observer::Other)?)
        })?;
        // The host text has no place to resume between a clause and its region.
        if self.calls.is_empty() { Ok(()) } else { Err(Observer::Other) }
    }

    fn value(&mut self, expr: &Expr) -> Seen {
        match &*expr.kind {
            ExprKind::Name(_) | ExprKind::Dereference(_) | ExprKind::Member(..) => {
                let is_unseen = expr.ty.is_array() || self.is_outside_arrays(expr);
                if !is_unseen || expr.ty.qualifiers.volatile {
                    return Err(Observer::Access(name_in(expr)));
                }
                self.address(expr)
            }
            ExprKind::AddressOf(object) => self.address(object),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
            ExprKind::SizeOf(ty) => {
                ty.variable_lengths().iter().try_for_each(|(_, length)| self.value(&length.expression))
            }
            ExprKind::Unknown(..) | ExprKind::CompoundLiteral(_) => Err(Observer::Other),
            _ => expr.children().into_iter().try_for_each(|child| self.part(child)),
        }
    }

    /// The statements of a statement expression, such as `assert` makes, can take no points of their own.
    fn part(&mut self, node: Node) -> Seen {
        use StatementKind::{Block, Declare, Expression, If};
        match node {
            Node::Expr(expr) => self.value(expr),
            Node::Statement(statement) if matches!(statement.kind, Block(_) | Declare(..) | Expression(_) | If(..)) => {
                self.lifetime(statement)?;
                statement.children().into_iter().try_for_each(|child| self.part(child))
            }
            Node::Statement(_) => Err(Observer::Other),
        }
    }

    /// What is read to find the object.
    fn address(&mut self, object: &Expr) -> Seen {
        match &*object.kind {
            ExprKind::Name(_) => Ok(()),
            ExprKind::Member(whole, _) => self.address(whole),
            ExprKind::Dereference(pointer) => self.value(pointer),
            _ => self.value(object),
        }
    }

    fn call(&mut self, callee: &Callee, arguments: &[Expr]) -> Seen {
        arguments.iter().try_for_each(|argument| self.value(argument))?;
        let takes_values = arguments.iter().all(is_value_or_text);
        match callee {
            Callee::Function(function) if let Some(&number) = self.unit.definition_of.get(function) => {
                self.calls.push(number);
                Ok(())
            }
            Callee::Function(function) => {
                let prints = match &*function.name {
                    "fprintf" | "fflush" => arguments.iter().skip(1).all(is_value_or_text),
                    _ => function.builtin().is_some_and(|builtin| is_harmless(builtin.intrinsic)) && takes_values,
                };
                if prints { Ok(()) } else { Err(Observer::Call(function.name.to_string())) }
            }
            Callee::Library(builtin) if takes_values && is_harmless(builtin.intrinsic) => Ok(()),
            Callee::Library(_) | Callee::Pointer(_) => Err(Observer::Other),
        }
    }

    fn is_outside_arrays(&self, object: &Expr) -> bool {
        let is_small = |ty: &CType| ty.size().is_some_and(|size| size < acc_constructs::stretch::LEAST_KEPT_BYTES);
        let is_typed =
            |ty: &CType| !ty.may_alias_anything() && !self.source.flags.rules.may_alias(&Type::Pointer, &Type::I64);
        let is_distinct = |ty: &CType| is_typed(ty) && (is_mixed(ty) || ty.pointee().is_some());
        match &*object.kind {
            _ if may_hold_array(&object.ty) => false,
            _ if is_beside_array(object) => false,
            ExprKind::Name(_) => is_small(&object.ty) || object.ty.signature().is_some(),
            ExprKind::Member(whole, _) => is_distinct(&whole.ty) || self.is_outside_arrays(whole),
            ExprKind::Dereference(_) => is_distinct(&object.ty),
            _ => true,
        }
    }
}

/// A pointer to characters may lead into any array, unless it visibly comes from a literal or an array of characters.
fn is_value_or_text(argument: &Expr) -> bool {
    match &*argument.kind {
        _ if argument.ty.pointee().is_none() => true,
        ExprKind::AddressOf(text) => text.ty.is_array() && text.ty.element().size() == Some(1),
        ExprKind::Convert(pointer) | ExprKind::Advance(pointer, _) => is_value_or_text(pointer),
        ExprKind::Conditional(_, then, otherwise) => is_value_or_text(then) && is_value_or_text(otherwise),
        _ => false,
    }
}

/// Handlers may run at `exit`.
fn is_harmless(intrinsic: Intrinsic) -> bool {
    !matches!(intrinsic, Intrinsic::Exit | Intrinsic::Allocate { .. } | Intrinsic::Free | Intrinsic::Nothing)
}
