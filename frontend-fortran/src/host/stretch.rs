//! Describes the host's code for `acc_constructs::stretch`, and puts the calls for its points around their statements.

use super::flow::Flow;
use super::observers::{Examiner, Seen};
use super::rotations::Rotations;
use super::splice::{follows_collapse, follows_hint};
use super::text::Code;
use super::{File, Rewriter};
use crate::semantics::{Semantics, Ty};
use crate::symbols::{Intent, ScopeId, SymbolId, Upper};
use crate::syntax::classify::Kind;
use crate::syntax::outline::{Arm, Node, Statement};
use crate::syntax::parse_expression;
use crate::tree::{self, ExprKind, Length, StatementKind};
use acc_constructs::stretch::{Action, HostStatement, Plan, Points, Position, Procedure, operations};
use acc_directives::{Directive, DirectiveKind};
use acc_ir::{Observer, Span, StretchPoint};
use std::collections::{HashMap, HashSet};
use std::slice;

struct Describer<'a> {
    file: File<'a>,
    flow: &'a Flow,
    semantics: &'a Semantics<'a>,
    /// By their scopes.
    numbers: &'a HashMap<ScopeId, usize>,
    under_arrays: &'a HashSet<SymbolId>,
    /// Of the procedure at hand.
    rotations: Rotations,
    /// The constructs around the statement at hand.
    around: Vec<&'a Node>,
}

/// The one before is that of a statement's label, and the one after that of what a logical `if` governs.
pub fn position(statement: usize) -> Position {
    3 * statement + 1
}

pub fn find_stretches(file: File, flow: &Flow) -> Plan {
    let statements = &file.outline.statements;
    let is_region = |statement: &Statement| {
        statement.directive.as_ref().is_some_and(|directive| directive.kind.compute().is_some())
            || file.options.stdpar && statement.is_concurrent()
    };
    if !statements.iter().any(is_region) {
        return Plan::default();
    }
    let (mut units, mut next) = (Vec::from_iter(&file.outline.units), 0);
    while let Some(unit) = units.get(next) {
        units.extend(unit.arms.iter().skip(1).flat_map(|arm| &arm.body));
        next += 1;
    }
    units.retain(|unit| {
        matches!(statements[unit.first].kind, Kind::Program | Kind::Procedure | Kind::SeparateProcedure)
    });
    let numbers =
        units.iter().enumerate().map(|(number, unit)| (file.scopes.placements[unit.last].scope, number)).collect();
    let semantics = Semantics::new(&file.scopes.symbols);
    let (semantics, numbers, under_arrays) = (&semantics, &numbers, &semantics.members_under_arrays());
    let mut describer =
        Describer { file, flow, semantics, numbers, under_arrays, rotations: Rotations::default(), around: Vec::new() };
    Plan::of(&units.into_iter().map(|unit| describer.procedure(unit)).collect::<Vec<_>>())
}

impl<'a> Describer<'a> {
    fn statement(&self, index: usize) -> &'a Statement {
        &self.file.outline.statements[index]
    }

    fn examiner(&self, index: usize) -> Examiner<'a> {
        let (symbols, scope) = (&self.file.scopes.symbols, self.file.scopes.placements[index].scope);
        let (context, procedures, under_arrays) = (self.semantics.at(scope), self.numbers, self.under_arrays);
        Examiner { context, symbols, scope, procedures, under_arrays, calls: Vec::new() }
    }

    fn procedure(&mut self, unit: &'a Node) -> Procedure {
        let scope = &self.file.scopes.symbols.scopes[self.file.scopes.placements[unit.last].scope];
        self.rotations = Rotations::of(self.file, unit);
        let is_hidden_step = |node: &Node| {
            self.statement(node.first).is_directive(DirectiveKind::Declare)
                || self.statement(node.first).kind == Kind::Entry
        };
        let end = unit.arms.get(1).map_or(unit.last, |contains| contains.head);
        let is_opaque = unit.body().iter().any(is_hidden_step)
            || self.follows_hint(end, false)
            || scope.names.values().any(|symbol| self.works_on_entry_or_return(*symbol, unit));
        Procedure { name: scope.name.clone(), body: self.block(unit.body()), is_opaque }
    }

    /// A local array's life ends on return, and a dummy's bounds are evaluated on entry.
    fn works_on_entry_or_return(&self, symbol: SymbolId, unit: &Node) -> bool {
        let (symbols, mut examiner) = (&self.file.scopes.symbols, self.examiner(unit.last));
        let Some(variable) = symbols.variable(symbol).filter(|_| symbols.symbols[symbol].scope == examiner.scope)
        else {
            return false;
        };
        let attributes = variable.attributes;
        let is_record = !self.semantics.type_of(symbol).is_ok_and(|ty| !matches!(ty, Ty::Derived(_) | Ty::Any));
        let is_lasting = attributes.parameter
            || attributes.save
            || attributes.in_common
            || attributes.pointer
            || self.rotations.spares.contains(&symbol);
        let is_reset = variable.intent == Some(Intent::Out) && (attributes.allocatable || is_record);
        let uppers = variable
            .shape
            .bounds()
            .iter()
            .filter_map(|bounds| if let Upper::Given(upper) = &bounds.upper { Some(upper) } else { None });
        let length = variable
            .ty
            .as_ref()
            .and_then(|ty| if let Length::Given(length) = ty.length()? { Some(length) } else { None });
        let sizes = variable.shape.bounds().iter().flat_map(|bounds| &bounds.lower).chain(uppers).chain(length);
        let reads = !attributes.parameter && (examiner.values(sizes).is_err() || !examiner.calls.is_empty());
        reads || is_reset || !attributes.dummy && !is_lasting && (is_record || variable.rank() > 0)
    }

    fn block(&mut self, nodes: &'a [Node]) -> Vec<HostStatement> {
        let mut block = Vec::new();
        for node in nodes {
            let statement = self.statement(node.first);
            // Control may arrive here with no regard to the statement before.
            if statement.label.is_some() || statement.kind == Kind::Entry {
                block.push(plain(position(node.first) - 1, &statement.span, Action::Scalars));
            }
            if self.file.scopes.placements[node.first].is_executable {
                block.push(self.node(node));
            }
        }
        block
    }

    fn node(&mut self, node: &'a Node) -> HostStatement {
        let (statement, mut examiner) = (self.statement(node.first), self.examiner(node.first));
        let directive = statement.directive.as_ref();
        let is_region = directive.is_some_and(|directive| directive.kind.compute().is_some())
            || self.file.options.stdpar && statement.is_concurrent();
        let kind = self.header(node);
        let seen = match is_region {
            true => self.region(node, directive, &mut examiner),
            false if self.rotations.statements.contains(&node.first) => Ok(()),
            false => examiner.statement(&kind),
        };
        let action = match seen {
            _ if self.is_sealed(node, is_region) => Action::Sealed,
            Err(observer) => Action::Observes(observer),
            Ok(()) if is_region => directive.map_or(Action::Region, Action::of_region),
            Ok(()) => self.action(node.first, &kind),
        };
        let blocks = match kind {
            _ if is_region || statement.is_directive(DirectiveKind::HostData) => Vec::new(),
            StatementKind::If(arms) if statement.kind == Kind::LogicalIf => arms
                .iter()
                .map(|arm| arm.body.iter().map(|governed| self.governed(node.first, &governed.kind)).collect())
                .collect(),
            StatementKind::Where(_) | StatementKind::Forall { .. } => Vec::new(),
            _ => {
                self.around.push(node);
                let blocks = node.arms.iter().map(|arm| self.block(&arm.body)).collect();
                self.around.pop();
                blocks
            }
        };
        HostStatement { calls: examiner.calls, blocks, ..plain(position(node.first), &statement.span, action) }
    }

    /// The node without the statements inside it.
    fn header(&self, node: &Node) -> StatementKind {
        let arms = node.arms.iter().map(|arm| Arm { head: arm.head, body: Vec::new() }).collect();
        self.read(&Node { arms, ..*node }).map_or(StatementKind::Continue, |statement| statement.kind)
    }

    fn read(&self, node: &Node) -> Option<tree::Statement> {
        let reader = self.file.scopes.reader(self.file.outline, self.file.scopes.placements[node.first].scope);
        reader.block(slice::from_ref(node)).into_iter().next()
    }

    fn governed(&self, index: usize, kind: &StatementKind) -> HostStatement {
        let mut examiner = self.examiner(index);
        let action = examiner.statement(kind).map_or_else(Action::Observes, |()| self.action(index, kind));
        HostStatement { calls: examiner.calls, ..plain(position(index) + 1, &self.statement(index).span, action) }
    }

    fn action(&self, index: usize, kind: &StatementKind) -> Action {
        match kind {
            StatementKind::Do { .. } | StatementKind::While { .. } => Action::Loop,
            StatementKind::Exit(name) | StatementKind::Cycle(name) => {
                let is_it = |node: &&&Node| match name {
                    Some(_) => self.statement(node.first).name == *name,
                    None => self.statement(node.first).kind == Kind::Do,
                };
                Action::Jump(self.around.iter().rev().find(is_it).map(|node| position(node.first)))
            }
            StatementKind::Goto(label) => {
                let holds_label =
                    |node: &&&Node| (node.first + 1..=node.last).any(|at| self.statement(at).label == Some(*label));
                Action::Jump(self.around.iter().rev().find(holds_label).map(|node| position(node.first)))
            }
            StatementKind::If(_) => Action::Scalars,
            _ if self.flow.jumps.binary_search_by_key(&index, |jump| jump.0).is_ok() => Action::Jump(None),
            _ => Action::Scalars,
        }
    }

    /// The host evaluates the clauses, and any bound that calls a bound procedure.
    fn region(&self, node: &Node, directive: Option<&Directive>, examiner: &mut Examiner) -> Seen {
        let span = &self.statement(node.first).span;
        let texts = directive.map(Directive::expressions).unwrap_or_default();
        examiner.values(&texts.into_iter().map(|text| parse_expression(text, span)).collect::<Vec<_>>())?;
        let mut is_dispatched = false;
        for inner in std::iter::successors(Some(node), |outer| outer.body().first()) {
            let StatementKind::Do { control, .. } = self.header(inner) else { continue };
            for bound in [&control.first, &control.last].into_iter().chain(&control.step) {
                bound.walk(&mut |part| {
                    is_dispatched |=
                        matches!(part.kind, ExprKind::Component(..)) && examiner.context.bound_object(part).is_some()
                });
            }
        }
        if is_dispatched || !examiner.calls.is_empty() { Err(Observer::Other) } else { Ok(()) }
    }

    /// Code after the last statement of a labelled loop would be outside it.
    fn is_sealed(&self, node: &Node, is_region: bool) -> bool {
        let ends_loop = self.around.last().is_some_and(|outer| outer.last == node.last && !outer.has_end);
        let heads = node.arms.iter().skip(1).map(|arm| arm.head).chain(node.has_end.then_some(node.last));
        ends_loop && self.statement(node.first).kind != Kind::Continue
            || self.follows_hint(node.first, is_region)
            || self.is_collapsed(node)
            || !is_region && heads.into_iter().any(|head| self.follows_hint(head, false))
    }

    /// Whether OpenMP may collapse it with the loops around it, so that nothing can come between them.
    fn is_collapsed(&self, node: &Node) -> bool {
        let is_loop = |index: usize| self.statement(index).kind == Kind::Do;
        let mut outer = (0..node.first).rev().take_while(|index| is_loop(*index));
        self.file.options.reading.openmp
            && is_loop(node.first)
            && outer.any(|index| follows_collapse(self.file.source, self.statement(index).sentence))
    }

    /// A `format` statement may stand between the two.
    fn follows_hint(&self, index: usize, is_region: bool) -> bool {
        let formats = (0..index).rev().take_while(|before| self.statement(*before).kind == Kind::Format);
        formats.chain([index]).any(|index| {
            follows_hint(self.file.source, self.statement(index).sentence, self.file.options.reading.openmp, is_region)
        })
    }
}

fn plain(position: Position, span: &Span, action: Action) -> HostStatement {
    HostStatement { position, span: span.clone(), action, calls: Vec::new(), blocks: Vec::new() }
}

impl Rewriter<'_> {
    /// Puts in the points that come before the node, and returns the code for those that come after it.
    pub(super) fn open_points(&mut self, node: &Node) -> Vec<Code> {
        let index = node.first;
        let [own, governed] =
            [0, 1].map(|part| self.stretches.points.remove(&(position(index) + part)).unwrap_or_default());
        let [before, after] = self.code_of(index, own);
        if !before.is_empty() {
            self.splicer.before_with_label(index, index, before);
        }
        let [inner_before, inner_after] = self.code_of(index, governed);
        self.splicer.surround(index, inner_before, inner_after);
        after
    }

    fn code_of(&mut self, index: usize, Points { before, after }: Points) -> [Vec<Code>; 2] {
        [before, after].map(|points| {
            let mut code = Vec::new();
            for (span, point) in points {
                let writes_back = matches!(point, StretchPoint::Pause(_) | StretchPoint::End);
                code.extend(self.plain_call(index, &[], operations(&span, point)));
                code.extend(if writes_back { self.fence(index) } else { Vec::new() });
            }
            code
        })
    }
}
