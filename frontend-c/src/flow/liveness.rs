//! Which variables the host may read after a compute region, before it sets them again.
//!
//! The function becomes a graph of reads and writes. Each variable is then followed backwards from its reads, so
//! the work grows with the live ranges and not with variables times regions.

use super::cases_of;
use crate::syntax::{CType, Directed, Expr, ExprKind, For, Node, Statement, StatementKind, Symbol};
use crate::text::{Source, past_group, tokenize};
use acc_directives::ClauseKind;
use acc_ir::BinaryOp;
use std::collections::{HashMap, HashSet};
use std::{cell::RefCell, rc::Rc};

type Point = usize;

#[derive(Default)]
pub struct Liveness {
    points: Vec<Event>,
    reads: HashMap<Symbol, Vec<Point>>,
    /// By the offset of the region's directive.
    region_ends: HashMap<usize, Point>,
    live: RefCell<HashMap<Symbol, HashSet<Point>>>,
}

#[derive(Default)]
struct Event {
    before: Vec<Point>,
    written: Option<Symbol>,
}

#[derive(Default)]
struct Graph {
    liveness: Liveness,
    current: Point,
    labels: HashMap<Rc<str>, Point>,
    breaks: Vec<Point>,
    continues: Vec<Point>,
    switches: Vec<Point>,
    /// Variables that a `private` clause hides here.
    hidden: Vec<Symbol>,
    /// What the clauses of OpenMP's directives read, by the index of the token that follows them.
    openmp: HashMap<usize, Vec<Symbol>>,
}

/// These clauses name variables without reading them.
const SHARING: [&str; 4] = ["private", "firstprivate", "lastprivate", "shared"];

/// Every variable of the function that has such a name counts, which errs on the safe side.
fn read_by_openmp(body: &Statement, source: &Source) -> HashMap<usize, Vec<Symbol>> {
    if source.openmp_pragmas.is_empty() {
        return HashMap::new();
    }
    let mut variables: HashMap<Rc<str>, HashSet<Symbol>> = HashMap::new();
    Node::Statement(body).walk(&mut |node| {
        if let Some(ExprKind::Name(variable)) = node.expr_kind() {
            variables.entry(variable.name.clone()).or_default().insert(variable.clone());
        }
    });
    let mut reads: HashMap<usize, Vec<Symbol>> = HashMap::new();
    for (line, text) in &source.openmp_pragmas {
        let read = reads.entry(source.tokens.partition_point(|token| token.start < line.start)).or_default();
        let (words, mut next) = (tokenize(text.as_bytes(), 0), 0);
        while let Some(word) = words.get(next) {
            next += 1;
            if SHARING.contains(&&*word.text) && words.get(next).is_some_and(|token| token.is("(")) {
                next = past_group(&words, next);
            } else {
                read.extend(variables.get(&word.text).into_iter().flatten().cloned());
            }
        }
    }
    reads
}

impl Liveness {
    pub fn of(body: &Statement, source: &Source) -> Liveness {
        let mut graph = Graph { openmp: read_by_openmp(body, source), ..Graph::default() };
        graph.current = graph.point();
        graph.statement(body);
        graph.liveness
    }

    /// For a variable that is only ever reached by its name.
    pub fn is_live_after(&self, region: &Directed, variable: &Symbol) -> bool {
        let mut live = self.live.borrow_mut();
        let points = live.entry(variable.clone()).or_insert_with(|| self.live_points(variable));
        self.region_ends.get(&region.line.start).is_none_or(|end| points.contains(end))
    }

    fn live_points(&self, variable: &Symbol) -> HashSet<Point> {
        let (mut live, mut pending) = (HashSet::new(), self.reads.get(variable).cloned().unwrap_or_default());
        while let Some(point) = pending.pop() {
            let event = &self.points[point];
            if event.written.as_ref() != Some(variable) && live.insert(point) {
                pending.extend(&event.before);
            }
        }
        live
    }
}

impl Graph {
    /// A point that nothing leads to yet.
    fn point(&mut self) -> Point {
        self.liveness.points.push(Event::default());
        self.liveness.points.len() - 1
    }

    fn link(&mut self, from: Point, to: Point) {
        self.liveness.points[to].before.push(from);
    }

    fn go_on_to(&mut self, point: Point) {
        self.link(self.current, point);
        self.current = point;
    }

    fn step(&mut self) -> Point {
        let point = self.point();
        self.go_on_to(point);
        point
    }

    fn jump(&mut self, target: Option<Point>) {
        target.into_iter().for_each(|target| self.link(self.current, target));
        self.current = self.point();
    }

    fn read(&mut self, variable: &Symbol) {
        if variable.is_automatic() && !self.hidden.contains(variable) {
            let point = self.step();
            self.liveness.reads.entry(variable.clone()).or_default().push(point);
        }
    }

    fn write(&mut self, variable: &Symbol) {
        let point = self.step();
        self.liveness.points[point].written = Some(variable.clone()).filter(|_| !self.hidden.contains(variable));
    }

    fn either(&mut self, first: Option<Node>, second: Option<Node>) {
        let (fork, join) = (self.current, self.point());
        for branch in [first, second] {
            self.current = fork;
            branch.into_iter().for_each(|node| self.node(node));
            self.go_on_to(join);
        }
    }

    fn node(&mut self, node: Node) {
        match node {
            Node::Expr(expr) => self.expression(expr),
            Node::Statement(statement) => self.statement(statement),
        }
    }

    fn expression(&mut self, expr: &Expr) {
        match &*expr.kind {
            ExprKind::Name(variable) => self.read(variable),
            ExprKind::Assign { target, value, .. } => {
                self.expression(value);
                if value.mentions_current() {
                    self.expression(target)
                } else {
                    self.destination(target)
                }
                target.as_symbol().filter(|_| target.ty.is_scalar()).into_iter().for_each(|scalar| self.write(scalar));
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.expression(left);
                self.either(Some(Node::Expr(right)), None);
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.expression(condition);
                self.either(Some(Node::Expr(then)), Some(Node::Expr(otherwise)));
            }
            kind => {
                match kind {
                    ExprKind::SizeOf(ty) => self.lengths(ty),
                    ExprKind::Convert(_) => self.lengths(&expr.ty),
                    _ => {}
                }
                expr.children().into_iter().for_each(|child| self.node(child));
            }
        }
    }

    /// Storing to a part of a variable reads only the subscripts.
    fn destination(&mut self, object: &Expr) {
        match &*object.kind {
            ExprKind::Name(_) => {}
            ExprKind::Member(whole, _) => self.destination(whole),
            ExprKind::Dereference(pointer)
                if let ExprKind::Advance(base, index) = &*pointer.kind
                    && let ExprKind::AddressOf(array) = &*base.kind =>
            {
                self.expression(index);
                self.destination(array);
            }
            _ => self.expression(object),
        }
    }

    /// Those that an earlier declaration evaluated count as read again, which errs on the safe side.
    fn lengths(&mut self, ty: &CType) {
        ty.variable_lengths().iter().for_each(|(_, length)| self.expression(&length.expression));
    }

    fn statement(&mut self, statement: &Statement) {
        let Some(read) = self.openmp.remove(&statement.tokens.start) else { return self.plain_statement(statement) };
        read.iter().for_each(|variable| self.read(variable));
        let start = self.current;
        self.plain_statement(statement);
        // What an OpenMP construct sets may be a private copy, so the earlier value may outlive it.
        let end = self.step();
        self.link(start, end);
    }

    fn plain_statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Declare(variable, initializer) => {
                self.lengths(&variable.ty());
                initializer
                    .iter()
                    .flat_map(|initializer| initializer.values())
                    .for_each(|value| self.expression(value));
                self.write(variable);
            }
            StatementKind::Expression(expr) => self.expression(expr),
            StatementKind::Block(statements) => statements.iter().for_each(|statement| self.statement(statement)),
            StatementKind::If(condition, then, otherwise) => {
                self.expression(condition);
                self.either(Some(Node::Statement(then)), otherwise.as_deref().map(Node::Statement));
            }
            StatementKind::For(parts) => self.for_loop(parts),
            StatementKind::Do(body, condition) => self.do_loop(body, condition),
            StatementKind::Switch(value, body) => self.switch(value, body),
            StatementKind::Case(_) => {
                let case = self.step();
                self.switches.last().copied().into_iter().for_each(|switch| self.link(switch, case));
            }
            StatementKind::Label(name) => {
                let label = self.label(name);
                self.go_on_to(label);
            }
            StatementKind::Goto(name) => {
                let label = self.label(name);
                self.jump(Some(label));
            }
            StatementKind::Break => self.jump(self.breaks.last().copied()),
            StatementKind::Continue => self.jump(self.continues.last().copied()),
            StatementKind::Return(value) => {
                value.iter().for_each(|value| self.expression(value));
                self.jump(None);
            }
            StatementKind::Directive(directed) => self.directive(directed),
        }
    }

    fn label(&mut self, name: &Rc<str>) -> Point {
        let fresh = self.point();
        *self.labels.entry(name.clone()).or_insert(fresh)
    }

    /// Leaves the cursor where `continue` leads.
    fn loop_body(&mut self, body: &Statement, end: Point) {
        let next = self.point();
        self.breaks.push(end);
        self.continues.push(next);
        self.statement(body);
        self.breaks.pop();
        self.continues.pop();
        self.go_on_to(next);
    }

    fn for_loop(&mut self, parts: &For) {
        parts.start.iter().for_each(|statement| self.statement(statement));
        let (top, end) = (self.step(), self.point());
        if let Some(condition) = &parts.condition {
            self.expression(condition);
            self.link(self.current, end);
        }
        self.loop_body(&parts.body, end);
        parts.step.iter().for_each(|step| self.expression(step));
        self.link(self.current, top);
        self.current = end;
    }

    fn do_loop(&mut self, body: &Statement, condition: &Expr) {
        let (top, end) = (self.step(), self.point());
        self.loop_body(body, end);
        self.expression(condition);
        self.link(self.current, top);
        self.go_on_to(end);
    }

    fn switch(&mut self, value: &Expr, body: &Statement) {
        self.expression(value);
        let end = self.point();
        self.switches.push(self.current);
        let has_default = cases_of(body).iter().any(|case| matches!(case.kind, StatementKind::Case(None)));
        self.jump((!has_default).then_some(end));
        self.breaks.push(end);
        self.statement(body);
        self.breaks.pop();
        self.switches.pop();
        self.go_on_to(end);
    }

    fn directive(&mut self, directed: &Directed) {
        let directive = &directed.directive;
        let private = directive.references(ClauseKind::Private).filter(|reference| reference.parts.is_empty());
        let private: Vec<_> = private.filter_map(|reference| directed.scope.symbol(&reference.name)).cloned().collect();
        for variable in directed.variables() {
            if !private.contains(variable) || directed.mentions_of(variable) > 1 {
                self.read(variable);
            }
        }
        let (start, hidden) = (self.current, self.hidden.len());
        // A loop's header may read the outer variable, so `private` hides it only on a block.
        if !directive.kind.takes_loop() {
            self.hidden.extend(private);
        }
        directed.body.iter().for_each(|body| self.statement(body));
        self.hidden.truncate(hidden);
        // What a region sets may be a private copy, so the host's earlier value may outlive it.
        if directive.kind.compute().is_some() || (directive.kind.takes_loop() && directive.has(ClauseKind::Private)) {
            let end = self.step();
            self.link(start, end);
            self.liveness.region_ends.insert(directed.line.start, end);
        }
    }
}
