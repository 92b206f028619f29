//! Builds an inspector: host code that finds the section of a pointer's target by running the region's loops with
//! nothing but the arithmetic that leads to its addresses. This serves where `ranges` has no formula: triangular
//! packing, pointers that move, loops that are not counted.
//!
//! It is exact, but for conditions on data, which are taken to be true. It runs only when the data is about to be
//! copied, and skips the trips that can reach no further than others.

use super::host_code::{FAR, HostCode};
use super::liveness::{Liveness, exposed_reads};
use super::sections::{Anchor, Section, Use, unparse_section};
use super::storage::Location;
use super::summary::{AccessKind, Summary};
use crate::usage::speculatable;
use acc_ir::*;
use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::slice;

/// One of the statements that it adds has the labels of `body`.
pub fn inspected_section(summary: &Summary, used: &Use, body: &[Statement], code: &mut HostCode) -> Option<Section> {
    let levels = used.accesses.iter().map(|access| access.path.segments.len()).max()? - used.depth;
    let is_lost = |kind| matches!(kind, AccessKind::Escape { .. }) || kind == AccessKind::Copied && levels > 1;
    if levels == 0 || used.accesses.iter().any(|access| is_lost(access.kind)) || used.has_jagged_rows(summary) {
        return None;
    }
    let mut ends_of_level = |_| [(); 2].map(|()| code.temporaries.add(Type::I64, &code.span));
    let ends: Vec<_> = (0..levels).map(&mut ends_of_level).collect();
    let (origin, start) = (used.origin(summary), code.temporaries.add(Type::I64, &code.span));
    let mut inspector = Inspector::new(summary, used, body, start.clone().load(), &ends);
    let script = inspector.script(body)?;
    let has_guessed = inspector.has_guessed.get() || !inspector.untaken.is_empty();
    code.block.push(Statement::assign(&code.span, start, origin.clone().convert(Type::I64)));
    for [low, high] in &ends {
        code.block.push(Statement::assign(&code.span, low.clone(), Expr::index(FAR)));
        code.block.push(Statement::assign(&code.span, high.clone(), Expr::index(-FAR)));
    }
    let mut has_aliased_bounds = false;
    walk_expressions(&script, &mut |expr| {
        let reads_memory = expr.as_load().is_some_and(|place| !summary.context.memory.is_scalar_place(place));
        has_aliased_bounds |=
            reads_memory && levels == 1 && !summary.context.memory.is_invariant(expr, &summary.context.effects);
    });
    let script = on_copies(summary.function, script, code);
    code.block.extend(script);

    let range = |(level, ends): (usize, &[Place; 2])| range_between(ends, level + 1 < levels, code);
    let ranges = ends.iter().enumerate().map(range).collect();
    let spelling = unparse_section(summary, used.name(summary), vec!["?:?".to_owned(); levels]);
    let section = Section::new(DataExtent::Section { origin, element_size: Expr::index(1), ranges }, spelling);
    let usage = Usage { has_aliased_bounds, ..Usage::default() };
    Some(Section { is_costly: true, usage, ..section }.overreaching(has_guessed))
}

/// In bytes, or in pointers for a table.
fn range_between([low, high]: &[Place; 2], is_table: bool, code: &mut HostCode) -> DataRange {
    let (low, high, unit) =
        (low.clone().load(), high.clone().load(), if is_table { Type::Pointer.size() as i64 } else { 1 });
    let is_used = low.clone().with(BinaryOp::LessEqual, high.clone());
    let mut if_used = |bytes: Expr| code.keep(Expr::select(is_used.clone(), bytes / unit, Expr::index(0)));
    DataRange {
        first: if_used(low.clone()),
        count: if_used(high - low + 1),
        stride: Expr::index(unit),
        lower: Expr::index(0),
        indirect: is_table,
    }
}

/// Makes the script set copies of the region's variables, and keeps it from faulting.
fn on_copies(function: &Function, mut script: Block, code: &mut HostCode) -> Block {
    let (exposed, mut copies, mut block) = (exposed_reads(&script), HashMap::new(), Vec::new());
    for variable in assigned_variables(&script).into_iter().filter(|variable| *variable < function.variables.next_idx())
    {
        let copy = code.temporaries.add(function.variables[variable].ty.clone(), &code.span);
        copies.extend(copy.as_variable().map(|copy| (variable, copy)));
        if exposed.contains(&variable) && function.variables[variable].host().is_some() {
            block.push(Statement::assign(&code.span, copy, function.load(variable)));
        }
    }
    rename_variables(&mut script, &copies);
    walk_block_mut(&mut script, &mut |statement| {
        statement.expressions_mut().into_iter().for_each(|expr| *expr = speculatable(function, expr.clone()));
    });
    [block, script].concat()
}

fn count_reads(statements: &[Statement]) -> HashMap<VarId, usize> {
    let mut counts = HashMap::new();
    walk_expressions(statements, &mut |expr| {
        expr.place().and_then(Place::root_variable).into_iter().for_each(|read| *counts.entry(read).or_default() += 1);
    });
    counts
}

struct Inspector<'r, 's, 'a> {
    summary: &'r Summary<'a>,
    used: &'r Use<'s, 'a>,
    /// The address from which the data is counted, as it was before any pointer moved.
    start: Expr,
    /// For each level of pointers, the least and the greatest byte reached.
    ends: &'r [[Place; 2]],
    /// The variables whose values at the region's start may be read.
    exposed: BTreeSet<VarId>,
    /// In how many places the region reads each variable.
    reads: HashMap<VarId, usize>,
    /// The scalars that the region sets and the host cannot follow, outside any loops of which they are the indices.
    unknown: BTreeSet<VarId>,
    /// The indices of the loops around, each with whether the host runs its loop.
    indices: Vec<(VarId, bool)>,
    /// The labels of the jumps that depend on data. The host never takes those.
    untaken: BTreeSet<Label>,
    /// The scalars that the script reads.
    needed: BTreeSet<VarId>,
    /// Whether the script takes a way that the region may not.
    has_guessed: Cell<bool>,
}

impl<'r, 's, 'a> Inspector<'r, 's, 'a> {
    fn new(
        summary: &'r Summary<'a>,
        used: &'r Use<'s, 'a>,
        body: &[Statement],
        start: Expr,
        ends: &'r [[Place; 2]],
    ) -> Self {
        let (context, exposed) = (summary.context, exposed_reads(body));
        let (liveness, mut final_values) = (Liveness::new(body, &BTreeSet::new()), BTreeSet::new());
        walk_block(body, &mut |statement| {
            let may_be_read = |counted: &&Loop| {
                liveness.after(counted).contains(&counted.variable) || !exits(&counted.body).is_empty()
            };
            final_values.extend(statement.as_loop().filter(may_be_read).map(|counted| counted.variable));
        });
        let mut unknown = assigned_variables(body);
        unknown.retain(|variable| {
            let ty = &summary.function.variables[*variable].ty;
            let is_followed = ty.is_integer() || matches!(ty, Type::Pointer | Type::Bool);
            !is_followed
                || final_values.contains(variable)
                || exposed.contains(variable) && context.is_mapped(*variable)
        });
        let (reads, indices, needed) = (count_reads(body), Vec::new(), BTreeSet::new());
        let mut inspector = Inspector {
            summary,
            used,
            start,
            ends,
            exposed,
            reads,
            unknown,
            indices,
            untaken: BTreeSet::new(),
            needed,
            has_guessed: Cell::new(false),
        };
        loop {
            let before = inspector.unknown.len() + inspector.untaken.len();
            inspector.find_unknown(body);
            if before == inspector.unknown.len() + inspector.untaken.len() {
                return inspector;
            }
        }
    }

    fn is_known(&self, expr: &Expr) -> bool {
        let context = self.summary.context;
        match &expr.kind {
            _ if *expr == self.start => true,
            ExprKind::Load(place) => match place.as_variable().filter(|variable| context.memory.is_scalar(*variable)) {
                Some(variable) if self.summary.scopes[0].effects.assigned.contains(&variable) => {
                    let around = self.indices.iter().rfind(|(index, _)| *index == variable);
                    around.map_or(!self.unknown.contains(&variable), |(_, is_followed)| *is_followed)
                }
                _ => context.is_evaluable_unless_aliased(expr),
            },
            ExprKind::AddressOf(place)
                if place.root_variable().is_some_and(|root| self.summary.function.variables[root].host().is_none()) =>
            {
                false
            }
            _ if expr.ty.is_float() || expr.children().is_empty() => context.is_evaluable(expr),
            _ => expr.children().into_iter().all(|child| self.is_known(child)),
        }
    }

    /// Whether the host can take the same way through a statement that holds others.
    fn is_followed(&self, statement: &Statement) -> bool {
        let may_not_end = match &statement.kind {
            StatementKind::While { body, .. } => !exits(body).is_disjoint(&self.untaken),
            _ => false,
        };
        !may_not_end && statement.expressions().into_iter().all(|expr| self.is_known(expr))
    }

    fn inside<T>(&mut self, statement: &Statement, visit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.indices.len();
        self.indices.extend(statement.as_loop().map(|counted| (counted.variable, self.is_followed(statement))));
        let result = visit(self);
        self.indices.truncate(outer);
        result
    }

    fn find_unknown(&mut self, block: &[Statement]) {
        for (position, statement) in block.iter().enumerate() {
            if let StatementKind::Label(label) = statement.kind
                && self.untaken.contains(&label)
            {
                let jumps_here = |at: &usize| *at == position || exits(&block[*at..=*at]).contains(&label);
                let ends: Vec<_> = (0..block.len()).filter(jumps_here).collect();
                self.lose_track_of(&block[ends[0]..=ends[ends.len() - 1]]);
            }
            if matches!(statement.kind, StatementKind::Call { .. } | StatementKind::Atomic { .. })
                || !self.is_followed(statement)
            {
                self.lose_track_of(slice::from_ref(statement));
            }
            self.inside(statement, |this| statement.blocks().into_iter().for_each(|inner| this.find_unknown(inner)));
        }
    }

    /// For statements through which the host may take another way than the region does.
    fn lose_track_of(&mut self, statements: &[Statement]) {
        let inner: BTreeSet<_> =
            statements.iter().flat_map(Statement::blocks).flat_map(|inner| declared_variables(inner)).collect();
        let (reads, exposed) = (count_reads(statements), exposed_reads(statements));
        // What is set there before it is read, and is read nowhere else, is the same whichever way they go.
        let is_own = |variable: &VarId| !exposed.contains(variable) && reads.get(variable) == self.reads.get(variable);
        let lost: Vec<_> = (&assigned_variables(statements) - &inner).into_iter().filter(|set| !is_own(set)).collect();
        self.unknown.extend(lost);
        self.untaken.extend(exits(statements));
    }

    /// The statements that note the addresses, and those that they depend on. Nothing if one depends on data.
    fn script(&mut self, body: &[Statement]) -> Option<Block> {
        loop {
            let script = self.block(body)?;
            let used = used_variables(&script);
            if used.is_subset(&self.needed) {
                return Some(script);
            }
            self.needed.extend(used);
        }
    }

    fn block(&mut self, block: &[Statement]) -> Option<Block> {
        let mut script = Vec::new();
        for statement in block {
            let span = &statement.span;
            for expr in statement.expressions() {
                script.extend(self.notes_in(expr, span)?);
            }
            if let Some(place) = statement.destination() {
                script.extend(self.notes(place, span)?);
            }
            script.extend(self.inside(statement, |this| this.statement(statement))?);
        }
        Some(script)
    }

    fn statement(&mut self, statement: &Statement) -> Option<Block> {
        let is_wanted = |variable: VarId| self.needed.contains(&variable) && !self.unknown.contains(&variable);
        let span = &statement.span;
        match &statement.kind {
            StatementKind::Assign { place, .. } if place.as_variable().is_some_and(is_wanted) => {
                Some(Vec::from_iter(self.summary.context.memory.is_scalar_place(place).then(|| statement.clone())))
            }
            StatementKind::Goto(label) | StatementKind::Label(label) if !self.untaken.contains(label) => {
                Some(vec![statement.clone()])
            }
            StatementKind::If { condition, then, otherwise } => {
                let arms = [self.block(then)?, self.block(otherwise)?];
                Some(self.branch(condition, arms, span))
            }
            StatementKind::Loop(counted) => {
                let body = self.block(&counted.body)?;
                Some(if self.is_followed(statement) { self.counted(counted, body, span) } else { self.guessed(body) })
            }
            StatementKind::While { condition, body } => {
                let body = [self.block(body)?, self.notes_in(condition, span)?].concat();
                let is_repeated = self.is_followed(statement) && !body.is_empty();
                let repeated =
                    |body| vec![Statement::new(span, StatementKind::While { condition: condition.clone(), body })];
                Some(if is_repeated { repeated(body) } else { self.guessed(body) })
            }
            _ => Some(Vec::new()),
        }
    }

    /// A loop whose trips all do the same runs only once, and one whose addresses move steadily only at its ends.
    fn counted(&self, counted: &Loop, body: Block, span: &Span) -> Block {
        let has_state = any_statement(&body, &mut |statement| {
            let set = statement.destination().and_then(Place::as_variable);
            set.is_some_and(|set| set < self.summary.function.variables.next_idx())
        });
        if has_state || used_variables(&body).contains(&counted.variable) {
            let [first, last, mut step] = [&counted.first, &counted.last, &counted.step].map(Expr::clone);
            if !has_state && body.iter().all(|statement| self.moves_steadily(statement, counted.variable)) {
                step = step * (counted.trips() - 1).with(BinaryOp::Max, Expr::index(1));
            }
            let visits = Loop { header: counted.header, ..Loop::new(counted.variable, first, last, step, body) };
            return vec![Statement::counted(span, visits)];
        }
        self.branch(&counted.trips().with(BinaryOp::Greater, Expr::index(0)), [body, Vec::new()], span)
    }

    /// Whether the statement is a note of an address that is linear in the index, under no condition on that.
    fn moves_steadily(&self, statement: &Statement, index: VarId) -> bool {
        let atoms = &self.summary.atoms;
        let reads_index = |expr: &Expr| expr.variables().contains(&index);
        match &statement.kind {
            StatementKind::Assign { value: Expr { kind: ExprKind::Binary(_, _, offset), .. }, .. } => {
                let is_own = |variable: &VarId| *variable < self.summary.function.variables.next_idx();
                let split = || atoms.polynomial(offset).split(atoms.atom(&self.summary.function.load(index)));
                offset.variables().iter().all(is_own)
                    && split().is_some_and(|(slope, rest)| {
                        [slope, rest].iter().all(|part| !part.any_atom(|atom| reads_index(&atoms.meaning(atom).expr)))
                    })
            }
            StatementKind::If { condition, then, otherwise } => {
                !reads_index(condition) && then.iter().chain(otherwise).all(|inner| self.moves_steadily(inner, index))
            }
            _ => false,
        }
    }

    /// For statements that run once in the script, whatever the data says.
    fn guessed(&self, block: Block) -> Block {
        self.has_guessed.set(self.has_guessed.get() || !block.is_empty());
        block
    }

    fn branch(&self, condition: &Expr, [then, otherwise]: [Block; 2], span: &Span) -> Block {
        if !self.is_known(condition) || then.is_empty() && otherwise.is_empty() {
            return self.guessed([then, otherwise].concat());
        }
        vec![Statement::new(span, StatementKind::If { condition: condition.clone(), then, otherwise })]
    }

    fn notes_in(&self, expr: &Expr, span: &Span) -> Option<Block> {
        let notes = |expr: &Expr| self.notes_in(expr, span);
        let (condition, arms) = match &expr.kind {
            ExprKind::Select(condition, then, otherwise) => (condition, [notes(then)?, notes(otherwise)?]),
            ExprKind::Binary(BinaryOp::And, left, right) => (left, [notes(right)?, Vec::new()]),
            ExprKind::Binary(BinaryOp::Or, left, right) => (left, [Vec::new(), notes(right)?]),
            _ => {
                let own = expr.as_load().map(|place| self.notes(place, span));
                return Some(expr.children().into_iter().map(notes).chain(own).collect::<Option<Vec<_>>>()?.concat());
            }
        };
        Some([notes(condition)?, self.branch(condition, arms, span)].concat())
    }

    /// Widens the ends to take in the place, if it is in the data.
    fn notes(&self, place: &Place, span: &Span) -> Option<Block> {
        if self.summary.context.memory.is_scalar_place(place) {
            return Some(Vec::new());
        }
        let Some((level, offset)) = self.offset_of(place)? else { return Some(Vec::new()) };
        let [low, high] = self.ends.get(level).filter(|_| self.is_known(&offset))?;
        let widen = |end: &Place, op, to| Statement::assign(span, end.clone(), end.clone().load().with(op, to));
        let last = offset.clone() + (place.ty.size() as i64 - 1);
        Some(vec![widen(low, BinaryOp::Min, offset), widen(high, BinaryOp::Max, last)])
    }

    /// The level of the data in which the place lies, and its distance in bytes from that level's pointer. The inner
    /// answer is nothing for a place elsewhere, and the outer one where that cannot be told.
    fn offset_of(&self, place: &Place) -> Option<Option<(usize, Expr)>> {
        let (memory, used) = (&self.summary.context.memory, self.used);
        let path = memory.path(place);
        let model = &used.accesses[0].path.storage.location;
        let anchor = Location { root: model.root, hops: model.hops[..used.depth].to_vec() };
        let is_moved = used.anchor == Anchor::Target && !self.summary.context.is_evaluable(&used.origin(self.summary));
        if !is_moved && used.accesses.iter().any(|access| access.path == path) {
            return Some(Some((path.segments.len() - 1 - used.depth, offset_along(&path.last().steps))));
        }
        let mut origins = memory.origins(&path.storage.location);
        origins.retain(|origin| origin.root.is_none_or(|root| !memory.is_scalar(root) || self.exposed.contains(&root)));
        let is_copied = used.accesses.iter().any(|access| access.escapes());
        let is_below = |origin: &Location| origin.root == anchor.root && origin.hops.starts_with(&anchor.hops);
        match origins.as_slice() {
            [only] if *only == anchor && (is_moved || is_copied) => {
                Some(Some((0, place.clone().address().convert(Type::I64) - self.start.clone())))
            }
            _ if (is_moved || is_copied) && origins.iter().any(|origin| origin.root.is_none() || is_below(origin)) => {
                None
            }
            _ => Some(None),
        }
    }
}
