//! The access summary of a block: its memory accesses in program order, each with the loops and conditions around it.

use super::atoms::Atoms;
use super::context::Context;
use super::polynomial::*;
use super::ranges::{Hull, Precision};
use super::reductions::update_operator;
use super::storage::{Effects, Location, Path, Segment};
use acc_ir::*;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

pub type ScopeId = usize;
pub const ROOT: ScopeId = 0;

pub struct Summary<'a> {
    pub function: &'a Function,
    pub context: &'a Context,
    pub atoms: Atoms<'a>,
    /// Each comes before those inside it.
    pub scopes: Vec<Scope<'a>>,
    pub accesses: Vec<Access<'a>>,
    /// Whether the block is the region's whole body.
    pub is_whole_region: bool,
    /// The ranges found so far.
    pub ranges: RefCell<HashMap<(Polynomial, ScopeId, Precision), Option<Hull>>>,
}

/// A loop's body, or code that runs under a condition.
pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind<'a>,
    /// What holds from the scope's start to its end.
    pub facts: Vec<Choice>,
    /// A loop's own index does not count as changed.
    pub effects: Effects,
    pub accesses: Range<usize>,
}

pub enum ScopeKind<'a> {
    Root,
    Loop(Counted<'a>),
    While,
    /// `skipped` holds whenever the code does not run.
    Guard {
        skipped: Choice,
    },
}

pub struct Counted<'a> {
    pub source: &'a Loop,
    pub statement: NodeId,
    pub span: &'a Span,
    pub index: Atom,
    pub first: Polynomial,
    pub last: Polynomial,
    pub step: Polynomial,
}

pub struct Access<'a> {
    /// What messages show: the place, or the pointer that escapes.
    pub shown: Expr,
    pub span: &'a Span,
    pub kind: AccessKind,
    /// The value that an assignment stores.
    pub stored: Option<&'a Expr>,
    pub scope: ScopeId,
    pub path: Path,
    /// For each segment of the path, its subscripts counted from 0.
    pub subscripts: Vec<Vec<Polynomial>>,
    /// An earlier jump may pass it by.
    pub may_be_skipped: bool,
    /// Rises through the text, and is the same for the accesses of one statement.
    pub statement: usize,
    /// The statement that makes it.
    pub owner: NodeId,
    /// Its position in the list of accesses.
    pub number: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Read,
    Write,
    /// With its operator, if the order of such updates cannot be seen.
    Atomic(Option<ReductionOp>),
    /// The address goes where it is not followed, so anything there may be read or written.
    Escape {
        writes: bool,
    },
    /// The address goes into a pointer variable, whose own accesses are listed.
    Copied,
}

impl Access<'_> {
    pub fn writes(&self) -> bool {
        !matches!(self.kind, AccessKind::Read | AccessKind::Escape { writes: false } | AccessKind::Copied)
    }

    pub fn escapes(&self) -> bool {
        matches!(self.kind, AccessKind::Escape { .. } | AccessKind::Copied)
    }

    pub fn all_subscripts(&self) -> impl Iterator<Item = &Polynomial> {
        self.subscripts.iter().flatten()
    }

    pub fn last_subscripts(&self) -> &[Polynomial] {
        self.subscripts.last().expect("a path has a segment")
    }
}

impl<'a> Scope<'a> {
    pub fn as_loop(&self) -> Option<&Counted<'a>> {
        match &self.kind {
            ScopeKind::Loop(counted) => Some(counted),
            _ => None,
        }
    }
}

impl<'a> Summary<'a> {
    pub fn new(function: &'a Function, context: &'a Context, block: &'a [Statement]) -> Self {
        let (atoms, ranges) = (Atoms::new(context), RefCell::default());
        let summary = Summary {
            function,
            context,
            atoms,
            scopes: Vec::new(),
            accesses: Vec::new(),
            is_whole_region: true,
            ranges,
        };
        let mut makes_pointers = false;
        walk_expressions(block, &mut |expr| {
            makes_pointers |=
                expr.ty == Type::Pointer && matches!(&expr.kind, ExprKind::Convert(number) if number.ty.is_integer());
        });
        let mut walk =
            Walk { summary, scope: None, pending: BTreeSet::new(), has_returned: false, statements: 0, makes_pointers };
        walk.scoped(ScopeKind::Root, Vec::new(), context.memory.effects(block), |walk| walk.block(block));
        walk.summary
    }

    /// The scope and those around it, innermost first.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent)
    }

    pub fn loops_around(&self, scope: ScopeId) -> impl Iterator<Item = &Counted<'a>> {
        self.enclosing(scope).filter_map(|scope| self.scopes[scope].as_loop())
    }

    /// Outermost first.
    pub fn facts_at(&self, scope: ScopeId) -> Vec<Choice> {
        let scopes: Vec<_> = self.enclosing(scope).collect();
        scopes.into_iter().rev().flat_map(|scope| self.scopes[scope].facts.clone()).collect()
    }

    /// The facts, after the definitions of the atoms in them and in `values`.
    pub fn with_definitions(&self, values: &[Polynomial], facts: Vec<Choice>) -> Vec<Choice> {
        [self.atoms.definitions(values.iter().chain(facts.iter().flat_map(facts_in))), facts].concat()
    }

    pub fn accesses_in(&self, scope: ScopeId) -> &[Access<'a>] {
        &self.accesses[self.scopes[scope].accesses.clone()]
    }

    /// Whether the atom may differ between two points of the scope, or two iterations of it.
    pub fn varies(&self, atom: Atom, scope: ScopeId) -> bool {
        let scope = &self.scopes[scope];
        // An index whose address is taken somewhere is read as memory.
        let reads_index = |counted: &Counted| {
            let (meaning, index) = (self.atoms.meaning(atom), counted.source.variable);
            meaning.reads.scalars.contains(&index)
                || !self.context.memory.is_scalar(index) && meaning.expr.variables().contains(&index)
        };
        scope.as_loop().is_some_and(reads_index) || self.atoms.is_changed(atom, &scope.effects)
    }

    /// Whether the access is to a copy that a clause makes for a loop inside `outer`, or for `outer` itself.
    pub fn is_private_by_clause(&self, access: &Access, outer: ScopeId) -> bool {
        let loops = self.enclosing(access.scope).take_while(|scope| *scope >= outer);
        let clauses = loops.filter_map(|scope| self.scopes[scope].as_loop()?.source.clauses.as_ref());
        let items: Vec<_> = clauses.flat_map(|clauses| &clauses.private).collect();
        !items.is_empty() && self.reaches_only(access, |location| items.iter().any(|item| location.is_item(item)))
    }

    pub fn reaches_only(&self, access: &Access, test: impl Fn(&Location) -> bool) -> bool {
        self.context.memory.origins(&access.path.storage.location).iter().all(test)
    }

    /// How far the segment's steps move, in bytes.
    pub fn bytes(&self, segment: &Segment) -> Polynomial {
        segment.steps.iter().fold(Polynomial::default(), |sum, step| match step {
            Step::Index(subscript) => &sum + &(&self.position(subscript) * &self.atoms.polynomial(&subscript.stride)),
            Step::Member { offset, .. } => &sum + *offset as i64,
        })
    }

    fn position(&self, subscript: &Subscript) -> Polynomial {
        &self.atoms.polynomial(&subscript.index) - &self.atoms.polynomial(&subscript.lower)
    }
}

struct Walk<'a> {
    summary: Summary<'a>,
    scope: Option<ScopeId>,
    /// The labels that earlier jumps aim at, and that have not come since.
    pending: BTreeSet<Label>,
    has_returned: bool,
    statements: usize,
    /// Whether an address that has become an integer may be followed.
    makes_pointers: bool,
}

impl<'a> Walk<'a> {
    fn scoped(
        &mut self,
        kind: ScopeKind<'a>,
        mut facts: Vec<Choice>,
        effects: Effects,
        inside: impl FnOnce(&mut Self),
    ) {
        let Summary { atoms, context, scopes, accesses, .. } = &mut self.summary;
        if context.memory.is_entered(&effects) {
            facts.clear();
        }
        for case in facts.iter_mut().flatten() {
            case.retain(|fact| !fact.any_atom(|atom| atoms.is_changed(atom, &effects)));
        }
        facts.retain(|choice| !choice.iter().any(Vec::is_empty));
        let (parent, id) = (self.scope, scopes.len());
        scopes.push(Scope { parent, kind, facts, effects, accesses: accesses.len()..0 });
        self.scope = Some(id);
        inside(self);
        self.scope = parent;
        self.summary.scopes[id].accesses.end = self.summary.accesses.len();
    }

    fn guarded(&mut self, condition: &Expr, truth: bool, effects: Effects, inside: impl FnOnce(&mut Self)) {
        let atoms = &self.summary.atoms;
        let kind = ScopeKind::Guard { skipped: atoms.cases(condition, !truth) };
        self.scoped(kind, atoms.condition(condition, truth), effects, inside);
    }

    fn effects(&self, block: &[Statement]) -> Effects {
        self.summary.context.memory.effects(block)
    }

    fn block(&mut self, block: &'a [Statement]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, at: &'a Statement) {
        self.statements += 1;

        if let StatementKind::While { condition, body } = &at.kind {
            return self.scoped(ScopeKind::While, Vec::new(), self.effects(body), |walk| {
                walk.expr(condition, at);
                walk.guarded(condition, true, walk.effects(body), |walk| walk.block(body));
            });
        }
        at.expressions().into_iter().for_each(|expr| self.expr(expr, at));
        match &at.kind {
            StatementKind::Assign { place, value } => self.assign(place, value, at),
            StatementKind::If { condition, then, otherwise } => self.branches(condition, then, otherwise, at),
            StatementKind::Loop(counted) => self.counted(counted, at),
            StatementKind::Atomic { target, old, update } => self.atomic(target, *old, update.as_ref(), at),
            StatementKind::Call { arguments, result, .. } => {
                arguments.iter().for_each(|argument| self.escape(argument, AccessKind::Escape { writes: true }, at));
                result.iter().for_each(|place| self.access(place, AccessKind::Write, at));
            }
            StatementKind::Print { arguments, .. } => {
                arguments.iter().for_each(|argument| self.escape(argument, AccessKind::Escape { writes: false }, at));
            }
            StatementKind::Goto(label) => _ = self.pending.insert(*label),
            StatementKind::Label(label) => _ = self.pending.remove(label),
            StatementKind::Return(_) => self.has_returned = true,
            _ => {}
        }
    }

    fn assign(&mut self, place: &Place, value: &'a Expr, at: &'a Statement) {
        let is_traced = self.summary.context.memory.is_scalar_place(place);
        self.escape(value, if is_traced { AccessKind::Copied } else { AccessKind::Escape { writes: true } }, at);
        self.access(place, AccessKind::Write, at);
        if let Some(write) = self.summary.accesses.last_mut().filter(|_| !is_traced) {
            write.stored = Some(value);
        }
    }

    fn atomic(&mut self, target: &Place, old: VarId, update: Option<&Expr>, at: &'a Statement) {
        let update = update.filter(|_| !self.summary.context.captures.contains(&old));
        let operator = update.and_then(|update| update_operator(&self.summary.function.place(old), update));
        self.access(target, AccessKind::Atomic(operator), at);
    }

    fn branches(&mut self, condition: &Expr, then: &'a [Statement], otherwise: &'a [Statement], at: &'a Statement) {
        let mut both = stored_places(then);
        let others = stored_places(otherwise);
        both.retain(|place| others.contains(place));
        for (truth, block) in [(true, then), (false, otherwise)] {
            let effects = self.effects(block);
            let memory = &self.summary.context.memory;
            let stays = |place: &&Place| place.operands().into_iter().all(|expr| memory.is_invariant(expr, &effects));
            both.retain(|place| !effects.has_jumps() && stays(place));
            self.guarded(condition, truth, effects, |walk| walk.block(block));
        }
        // What both branches store is stored for certain.
        both.into_iter().for_each(|place| self.access(place, AccessKind::Write, at));
    }

    fn counted(&mut self, source: &'a Loop, at: &'a Statement) {
        let atoms = &self.summary.atoms;
        let [last, step] = [&source.last, &source.step].map(|bound| atoms.polynomial(bound));
        let falls = step.as_constant().is_some_and(i64::is_negative);
        let first = if falls { atoms.polynomial(&source.first) } else { atoms.start(&source.first) };
        let index = atoms.atom(&self.summary.function.load(source.variable));
        let counted = Counted { source, statement: at.id(), span: &at.span, index, first, last, step };
        let mut facts = loop_facts(atoms, &counted);
        let may_fall_below_zero =
            |end: &Polynomial| end.terms().any(|(_, factor)| factor < 0) && !atoms.is_evaluable(end);
        if self.summary.function.variables[source.variable].ty == Type::U64
            && may_fall_below_zero(if falls { &counted.last } else { &counted.first })
        {
            facts.push(certain(index.into()));
        }
        self.scoped(ScopeKind::Loop(counted), facts, self.effects(&source.body), |walk| walk.block(&source.body));
    }

    fn expr(&mut self, expr: &Expr, at: &'a Statement) {
        match &expr.kind {
            ExprKind::Select(condition, then, otherwise) => {
                self.expr(condition, at);
                self.arm(condition, true, then, at);
                self.arm(condition, false, otherwise, at);
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.expr(left, at);
                self.arm(left, *op == BinaryOp::And, right, at);
            }
            ExprKind::Convert(pointer) if self.makes_pointers && expr.ty.size() == 8 && expr.ty.is_integer() => {
                self.expr(pointer, at);
                self.escape(pointer, AccessKind::Escape { writes: true }, at);
            }
            _ => expr.children().into_iter().for_each(|child| self.expr(child, at)),
        }
        expr.as_load().into_iter().for_each(|place| self.access(place, AccessKind::Read, at));
    }

    fn arm(&mut self, condition: &Expr, truth: bool, arm: &Expr, at: &'a Statement) {
        let memory = &self.summary.context.memory;
        if arm.any(&mut |expr| expr.as_load().is_some_and(|place| !memory.is_scalar_place(place))) {
            self.guarded(condition, truth, Effects::default(), |walk| walk.expr(arm, at));
        }
    }

    fn access(&mut self, place: &Place, kind: AccessKind, at: &'a Statement) {
        let memory = &self.summary.context.memory;
        if memory.is_scalar_place(place) {
            return;
        }
        let path = memory.path(place);
        if let Some(chosen @ Expr { kind: ExprKind::Select(..), .. }) = &path.segments[0].pointer {
            self.escape(chosen, AccessKind::Copied, at);
        }
        self.record(place.clone().load(), path, kind, at);
    }

    fn escape(&mut self, value: &Expr, kind: AccessKind, at: &'a Statement) {
        match &value.kind {
            _ if value.ty != Type::Pointer => {}
            ExprKind::Integer(_) | ExprKind::String(_) => {}
            ExprKind::Select(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|arm| self.escape(arm, kind, at))
            }
            _ => {
                let mut path = self.summary.context.memory.follow(value, Aliasing::Any);
                path.storage.ty = Type::U8;
                self.record(value.clone(), path, kind, at);
            }
        }
    }

    fn record(&mut self, shown: Expr, path: Path, kind: AccessKind, at: &'a Statement) {
        let positions = |segment: &Segment| segment.subscripts().map(|index| self.summary.position(index)).collect();
        let subscripts = path.segments.iter().map(positions).collect();
        let may_be_skipped = self.has_returned || !self.pending.is_empty();
        let (scope, statement) = (self.scope.unwrap_or(ROOT), self.statements);
        self.summary.accesses.push(Access {
            shown,
            span: &at.span,
            owner: at.id(),
            number: self.summary.accesses.len(),
            kind,
            stored: None,
            scope,
            path,
            subscripts,
            may_be_skipped,
            statement,
        });
    }
}

/// The places that a block assigns whichever way its conditions go.
fn stored_places(block: &[Statement]) -> Vec<&Place> {
    let mut places = Vec::new();
    for statement in block {
        match &statement.kind {
            StatementKind::Assign { place, .. } => places.push(place),
            StatementKind::If { then, otherwise, .. } if !otherwise.is_empty() => {
                let others = stored_places(otherwise);
                places.extend(stored_places(then).into_iter().filter(|place| others.contains(place)));
            }
            _ => {}
        }
    }
    places
}

fn loop_facts(atoms: &Atoms, Counted { index, first, last, step, source, .. }: &Counted) -> Vec<Choice> {
    // In `do i = i, n` the bound is the index's earlier value.
    if [&source.first, &source.last, &source.step].iter().any(|bound| bound.variables().contains(&source.variable)) {
        return Vec::new();
    }
    let (done, left) = (&Polynomial::from(*index) - first, last - &Polynomial::from(*index));
    let between = |sign: i64| vec![&done * sign, &left * sign];
    match step.as_constant() {
        Some(sign @ (1 | -1)) => vec![vec![between(sign)]],
        Some(size) => {
            let count = atoms.floor(&(&done * size.signum()), &size.abs().into());
            vec![vec![between(size.signum())], vec![equal(&done, &(&count * size))]]
        }
        None => {
            // Constants that far apart would be folded to a wrong distance.
            let ends = source.last.as_integer().zip(source.first.as_integer());
            let unrun = match ends.is_some_and(|(last, first)| last.checked_sub(first).is_none()) {
                true => left.clone(),
                false => &(step * &atoms.quotient(&(last - first), step)) - &done,
            };
            let case = |sign: i64| [vec![&(step * sign) + -1], between(sign), vec![&unrun * sign]].concat();
            vec![vec![case(1), case(-1)]]
        }
    }
}
