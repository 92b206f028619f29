//! The paths that control can take through host code, statement by statement. There may be edges that no run takes,
//! but none is missing.

use crate::syntax::classify::Kind;
use crate::syntax::outline::{Node, Outline, Statement};
use crate::syntax::statement::{is_alternate_return, loop_control};
use crate::syntax::token::{self, Token};
use std::collections::HashMap;

/// The first points are the outline's statements. The rest are the ends of loop bodies, which may have no statement.
#[derive(Default)]
pub struct Flow {
    pub successors: Vec<Vec<usize>>,
    /// For the first statement of each node, the point that follows the whole node.
    pub after: HashMap<usize, usize>,
    /// Every `go to`, `exit`, `cycle` and `return`, and their kin: from where, and to which statement.
    pub jumps: Vec<(usize, usize)>,
}

struct Builder<'a> {
    outline: &'a Outline,
    flow: Flow,
    labels: HashMap<u32, usize>,
    unit_end: usize,
    /// Each construct around the current statement, with the point after it and the end of its loop body.
    constructs: Vec<(&'a Node, usize, Option<usize>)>,
}

impl Flow {
    pub fn new(outline: &Outline) -> Flow {
        let flow = Flow { successors: vec![Vec::new(); outline.statements.len()], ..Flow::default() };
        let mut builder = Builder { outline, flow, labels: HashMap::new(), unit_end: 0, constructs: Vec::new() };
        outline.units.iter().for_each(|unit| builder.unit(unit));
        builder.flow.jumps.sort_unstable();
        builder.flow
    }
}

impl<'a> Builder<'a> {
    fn unit(&mut self, unit: &'a Node) {
        let contains = unit.arms.get(1);
        let own = (unit.first..contains.map_or(unit.last, |arm| arm.head)).chain([unit.last]);
        self.labels = own.filter_map(|index| Some((self.outline.statements[index].label?, index))).collect();
        self.unit_end = unit.last;
        let start = self.block(unit.body(), unit.last);
        self.edge(unit.first, start);
        contains.iter().flat_map(|arm| &arm.body).for_each(|procedure| self.unit(procedure));
    }

    fn edge(&mut self, from: usize, to: usize) {
        self.flow.successors[from].push(to);
    }

    /// Returns the point at which the block starts.
    fn block(&mut self, nodes: &'a [Node], next: usize) -> usize {
        nodes.iter().rev().fold(next, |next, node| {
            self.node(node, next);
            node.first
        })
    }

    fn node(&mut self, node: &'a Node, next: usize) {
        self.flow.after.insert(node.first, next);
        let statement = &self.outline.statements[node.first];
        match statement.kind {
            kind if kind.is_specification() => self.edge(node.first, next),
            Kind::Do => self.do_loop(node, next),
            _ if node.arms.is_empty() => self.statement(node.first, statement, next),
            _ => self.construct(node, next),
        }
    }

    /// The node's `end` statement, if it has one, which leads to `next`.
    fn through_end(&mut self, node: &Node, next: usize) -> usize {
        if !node.has_end {
            return next;
        }
        self.edge(node.last, next);
        node.last
    }

    fn do_loop(&mut self, node: &'a Node, next: usize) {
        let latch = self.flow.successors.len();
        self.flow.successors.push(Vec::new());
        let end = self.through_end(node, latch);
        self.constructs.push((node, next, Some(latch)));
        let start = self.block(node.body(), end);
        self.constructs.pop();
        let control = loop_control(&self.outline.statements[node.first].tokens).first();
        self.edge(node.first, start);
        if control.is_some() {
            self.edge(node.first, next);
        }
        self.flow.successors[latch] =
            if control.is_none_or(|word| word.is("while")) { vec![node.first] } else { vec![start, next] };
    }

    /// An arm may be passed over, unless it is an `else` or the only one of a construct that always runs. A compute
    /// region counts as passed over too, since what it sets may be its own copy.
    fn construct(&mut self, node: &'a Node, next: usize) {
        let end = self.through_end(node, next);
        self.constructs.push((node, next, None));
        for (position, arm) in node.arms.iter().enumerate() {
            let start = self.block(&arm.body, end);
            self.edge(arm.head, start);
            let head = &self.outline.statements[arm.head];
            let always_runs = match (head.kind, &head.directive) {
                (_, Some(directive)) => directive.kind.compute().is_none(),
                (Kind::Else, _) => head.tokens[0].is("else"),
                (kind, _) => matches!(kind, Kind::Block | Kind::Associate),
            };
            if !always_runs {
                self.edge(arm.head, node.arms.get(position + 1).map_or(end, |arm| arm.head));
            }
        }
        self.constructs.pop();
    }

    fn statement(&mut self, index: usize, statement: &Statement, next: usize) {
        let (kind, tokens) = statement.effect();
        match kind {
            Kind::Return => self.jump(index, self.unit_end, self.unit_end),
            Kind::Exit | Kind::Cycle => self.leave(index, kind, token::names(tokens).next()),
            // An assigned `go to` need not list its targets.
            Kind::Goto if tokens.get(1).is_some_and(|target| target.name().is_some()) => {
                self.flow.successors[index].extend(self.labels.values());
            }
            _ => {
                for label in target_labels(kind, tokens).into_iter().filter_map(Token::label) {
                    self.labels.get(&label).copied().into_iter().for_each(|target| self.jump(index, target, target));
                }
            }
        }
        let never_goes_on =
            matches!(statement.kind, Kind::Return | Kind::Exit | Kind::Cycle | Kind::Stop | Kind::ArithmeticIf)
                || statement.kind == Kind::Goto && tokens.len() == 2;
        if !never_goes_on {
            self.edge(index, next);
        }
    }

    fn leave(&mut self, index: usize, kind: Kind, name: Option<&str>) {
        let is_meant = |(node, _, latch): &&(&Node, usize, Option<usize>)| match name {
            Some(name) => self.outline.statements[node.first].name.as_deref() == Some(name),
            None => latch.is_some(),
        };
        if let Some(&(node, next, latch)) = self.constructs.iter().rfind(is_meant) {
            self.jump(index, node.first, latch.filter(|_| kind == Kind::Cycle).unwrap_or(next));
        }
    }

    fn jump(&mut self, from: usize, statement: usize, point: usize) {
        self.flow.jumps.push((from, statement));
        self.edge(from, point);
    }
}

/// The tokens that say where a statement may jump.
pub fn target_labels<'t>(kind: Kind, tokens: &'t [Token]) -> Vec<&'t Token> {
    let labels = |tokens: &'t [Token]| tokens.iter().filter(|token| token.label().is_some()).collect();
    let rest = tokens.get(1..).unwrap_or_default();
    match (kind, token::group(rest)) {
        (Kind::Goto, Some((list, _))) | (Kind::ArithmeticIf, Some((_, list))) => labels(list),
        (Kind::Goto, None) => labels(rest),
        (Kind::Call | Kind::Write | Kind::Other, _) => {
            let is_specifier =
                |three: &[Token]| kind != Kind::Call && matches!(three[0].name(), Some("err" | "end" | "eor"));
            tokens
                .windows(3)
                .filter(|three| is_alternate_return(three) || is_specifier(three))
                .map(|three| &three[2])
                .collect()
        }
        _ => Vec::new(),
    }
}
