//! Rewrites a kernel for devices whose only team is the whole block.
//!
//! Every thread then has to reach every barrier and exchange, also where its own team would have gone another way.
//! So control flow around these steps becomes data. A thread walks past the statements of a branch that it does not
//! take, and one that would jump notes where it resumes. A loop goes on while any thread of the block is in it.
//!
//! A loop that all threads repeat alike stays as it is. Such a branch stays only at the kernel's end, because PoCL
//! doubles the code that follows a barrier under a condition.
//!
//! ```text
//! if row < rows          if row < rows
//!   s[lane] = x            s[lane] = x
//!   barrier lanes   =>   barrier block
//!   y = s[0]             if row < rows
//!                          y = s[0]
//! ```

use super::jumps::Jumps;
use super::plain::Plain;
use super::uniform::Uniform;
use crate::usage::{has_labels, may_trap};
use acc_ir::{BinaryOp::*, *};
use acc_source::Diagnostic;
use std::collections::BTreeSet;
use std::{mem, slice};

/// Also puts a return after each `Stop`, which on these devices ends nothing.
pub fn converge(function: &mut Function) -> Result<(), Diagnostic> {
    let can_stop = return_after_stops(&mut function.body);
    // If a single thread can leave, not even a barrier for the whole block is sure to be reached by all.
    if !has_step(&function.body, |step| can_stop || !matches!(step, Collective::Barrier { team: Team::Block, .. })) {
        return Ok(());
    }
    let (plain, uniform, jumps) = (Plain::of(function), Uniform::of(function), Jumps::of(&function.body));
    let body = mem::take(&mut function.body);
    let mut rewriter = Rewriter {
        span: function.span.clone(),
        resume: function.add_local(".resume_at", Type::I32),
        end: function.add_label(),
        function,
        plain,
        uniform,
        jumps,
        guards: Vec::new(),
        pending: BTreeSet::new(),
        passed: BTreeSet::new(),
        ballot: None,
    };
    let rewritten = rewriter.block(body, true)?;
    function.body = [rewriter.preparation(), rewritten].concat();
    Ok(())
}

/// Whether the block has a barrier or an exchange that passes `test`.
fn has_step(block: &[Statement], test: impl Fn(&Collective) -> bool) -> bool {
    any_statement(block, &mut |statement| match &statement.kind {
        StatementKind::Collective(step) => step.is_joint() && test(step),
        _ => false,
    })
}

fn holds_step(statement: &Statement) -> bool {
    has_step(slice::from_ref(statement), |_| true)
}

fn return_after_stops(block: &mut Block) -> bool {
    let mut found = false;
    for mut statement in mem::take(block) {
        for inner in statement.blocks_mut() {
            found |= return_after_stops(inner);
        }
        let leave = matches!(statement.kind, StatementKind::Stop { .. })
            .then(|| Statement::new(&statement.span, StatementKind::Return(None)));
        found |= leave.is_some();
        block.extend([statement].into_iter().chain(leave));
    }
    found
}

struct Rewriter<'a> {
    function: &'a mut Function,
    plain: Plain,
    uniform: Uniform,
    jumps: Jumps,
    span: Span,
    /// One for each branch or loop around that has become data, the innermost last.
    guards: Vec<Guard>,
    /// 0 while the thread runs, and otherwise the `code` of the label that it is on its way to.
    resume: VarId,
    end: Label,
    /// The labels that some thread may be on its way to, and those that lie behind.
    pending: BTreeSet<Label>,
    passed: BTreeSet<Label>,
    ballot: Option<Ballot>,
}

struct Guard {
    /// Whether the thread is inside this, and inside all that are around it. It is a variable if there is a label
    /// inside.
    is_inside: Expr,
    is_uniform: bool,
}

#[derive(Clone, Copy)]
struct Ballot {
    /// Counts the times that the threads have been asked whether they go on.
    round: VarId,
    /// Two shared words, with the last even and the last odd round in which one did. As they take turns, one
    /// round's barrier also parts the reads of the round before from the writes of the next.
    votes: VarId,
}

type Rewritten = Result<Block, Diagnostic>;

fn code(label: Label) -> Expr {
    Expr::integer(Type::I32, label.index() as i64 + 1)
}

fn zero() -> Expr {
    Expr::integer(Type::I32, 0)
}

fn labels_in(block: &[Statement]) -> BTreeSet<Label> {
    let mut labels = BTreeSet::new();
    walk_block(block, &mut |statement| {
        if let StatementKind::Label(label) = statement.kind {
            labels.insert(label);
        }
    });
    labels
}

impl Rewriter<'_> {
    fn statement(&self, kind: StatementKind) -> Statement {
        Statement::new(&self.span, kind)
    }

    fn set(&self, variable: VarId, value: Expr) -> Statement {
        Statement::assign(&self.span, self.function.place(variable), value)
    }

    /// Appends the assignment of `value` to a new variable.
    fn bind(&mut self, block: &mut Block, name: &str, value: Expr) -> VarId {
        let variable = self.function.add_local(name, value.ty.clone());
        block.push(self.set(variable, value));
        variable
    }

    fn barrier(&self) -> Statement {
        let kind = BarrierKind::Order;
        self.statement(StatementKind::Collective(Collective::Barrier { team: Team::Block, kind }.into()))
    }

    fn is_running(&self) -> Expr {
        let is_inside = self.guards.last().map_or(Expr::bool(true), |guard| guard.is_inside.clone());
        if self.pending.is_empty() {
            is_inside
        } else {
            is_inside.with(And, self.function.load(self.resume).with(Equal, zero()))
        }
    }

    fn all_run_alike(&self) -> bool {
        self.pending.is_empty() && self.guards.iter().all(|guard| guard.is_uniform)
    }

    fn when(&self, condition: Expr, then: Block) -> Block {
        if condition.as_integer() == Some(1) { then } else { vec![Statement::when(&self.span, condition, then)] }
    }

    fn if_running(&self, then: Block) -> Block {
        self.when(self.is_running(), then)
    }

    fn preparation(&self) -> Block {
        let mut block = vec![self.set(self.resume, zero())];
        if let Some(Ballot { round, votes }) = self.ballot {
            let [x, y, z] = [0, 1, 2].map(|axis| Expr::new(Type::I32, ExprKind::Geometry(Geometry::Thread(axis))));
            let clear =
                |turn| Statement::assign(&self.span, self.function.place(votes).element(Expr::index(turn)), zero());
            block.push(self.set(round, zero()));
            block.extend(self.when((x + y + z).with(Equal, zero()), vec![clear(0), clear(1)]));
            block.push(self.barrier());
        }
        block
    }

    /// `is_last` if the kernel has no step after the block.
    fn block(&mut self, block: Block, is_last: bool) -> Rewritten {
        let last_step = block.iter().rposition(holds_step);
        let (mut result, mut run) = (Vec::new(), Vec::new());
        for (index, statement) in block.into_iter().enumerate() {
            if holds_step(&statement) {
                result.extend(self.run(mem::take(&mut run))?);
                result.extend(self.rewrite(statement, is_last && Some(index) == last_step)?);
            } else {
                run.push(statement);
            }
        }
        result.extend(self.run(run)?);
        Ok(result)
    }

    fn guarded(&mut self, is_inside: Expr, is_uniform: bool, block: Block) -> Rewritten {
        self.guards.push(Guard { is_inside, is_uniform });
        let result = self.block(block, false);
        self.guards.pop();
        result
    }

    /// Statements that keep their own control flow, but for jumps into and out of them.
    fn run(&mut self, mut run: Block) -> Rewritten {
        if run.is_empty() {
            return Ok(run);
        }
        let (labels, after, is_running) = (labels_in(&run), self.function.add_label(), self.is_running());
        let entries: Vec<_> = labels.intersection(&self.pending).copied().collect();
        let mut result: Block = entries.into_iter().map(|label| self.arrive(label)).collect();
        let leaves = self.redirect_jumps(&mut run, &labels, after)?;
        result.extend(self.when(is_running, run));
        result.extend(leaves.then(|| self.statement(StatementKind::Label(after))));
        self.passed.extend(labels);
        Ok(result)
    }

    /// Threads on their way to `label` go there, and run again.
    fn arrive(&mut self, label: Label) -> Statement {
        self.pending.remove(&label);
        let flags = self.guards.iter().filter_map(|guard| guard.is_inside.as_variable());
        let mut wake: Block = flags.map(|flag| self.set(flag, Expr::bool(true))).collect();
        wake.extend([self.set(self.resume, zero()), self.statement(StatementKind::Goto(label))]);
        Statement::when(&self.span, self.function.load(self.resume).with(Equal, code(label)), wake)
    }

    /// Turns each jump to a label that is not `inside` into a note and a jump to `after`.
    fn redirect_jumps(
        &mut self,
        block: &mut Block,
        inside: &BTreeSet<Label>,
        after: Label,
    ) -> Result<bool, Diagnostic> {
        let mut leaves = false;
        for mut statement in mem::take(block) {
            let target = match statement.kind {
                StatementKind::Goto(label) => Some(label).filter(|label| !inside.contains(label)),
                StatementKind::Return(_) => Some(self.end),
                _ => None,
            };
            if let Some(target) = target {
                if self.passed.contains(&target) {
                    let message = "for OpenCL, a jump cannot go back over a parallel loop";
                    return Err(Diagnostic::error(&statement.span, message).with_help("write it as a 'while' loop"));
                }
                self.pending.insert(target);
                block.push(self.set(self.resume, code(target)));
                (statement.kind, leaves) = (StatementKind::Goto(after), true);
            }
            for inner in statement.blocks_mut() {
                leaves |= self.redirect_jumps(inner, inside, after)?;
            }
            block.push(statement);
        }
        Ok(leaves)
    }

    fn rewrite(&mut self, statement: Statement, is_last: bool) -> Rewritten {
        self.span = statement.span.clone();
        let is_branch = matches!(statement.kind, StatementKind::If { .. });
        if !is_branch && !labels_in(slice::from_ref(&statement)).is_disjoint(&self.pending) {
            let message = "for OpenCL, a jump cannot enter a loop that holds a parallel loop";
            return Err(Diagnostic::error(&self.span, message).with_help("jump to the start of the loop"));
        }
        let is_uniform = self.uniform.steers(&statement);
        match statement.kind {
            _ if only_waits(&statement) => Ok(vec![self.barrier()]),
            StatementKind::Collective(step) => Ok(self.exchange(*step)),
            _ if is_uniform && (is_last || !is_branch) && self.all_run_alike() && self.none_leaves(&statement) => {
                self.keep(statement, is_branch)
            }
            StatementKind::If { condition, then, otherwise } => self.branch(condition, is_uniform, [then, otherwise]),
            StatementKind::While { condition, body } => self.repeat(condition, body),
            StatementKind::Loop(counted) => self.counted_loop(*counted),
            _ => unreachable!("no other statement holds a team's step"),
        }
    }

    fn none_leaves(&self, statement: &Statement) -> bool {
        statement.blocks().into_iter().all(|inner| self.jumps.is_closed(inner))
            && !any_statement(slice::from_ref(statement), &mut |inner| matches!(inner.kind, StatementKind::Return(_)))
    }

    fn keep(&mut self, mut statement: Statement, is_last: bool) -> Rewritten {
        let guards = mem::take(&mut self.guards);
        for inner in statement.blocks_mut() {
            *inner = self.block(mem::take(inner), is_last)?;
        }
        self.guards = guards;
        Ok(self.if_running(vec![statement]))
    }

    fn branch(&mut self, condition: Expr, is_uniform: bool, branches: [Block; 2]) -> Rewritten {
        let is_uniform = is_uniform && self.pending.is_empty();
        let is_steady = self.pending.is_empty()
            && branches.iter().all(|block| !has_labels(block) && self.plain.is_unchanged_by(&condition, block));
        let (mut result, is_running) = (Vec::new(), self.is_running());
        let guards = [condition.clone(), !condition].map(|condition| {
            let is_inside = is_running.clone().with(And, condition);
            if is_steady {
                return is_inside;
            }
            let flag = self.bind(&mut result, ".is_taken", is_inside);
            self.function.load(flag)
        });
        for (is_inside, block) in guards.into_iter().zip(branches) {
            result.extend(self.guarded(is_inside, is_uniform, block)?);
        }
        Ok(result)
    }

    fn repeat(&mut self, condition: Expr, body: Block) -> Rewritten {
        let mut result = Vec::new();
        let flag = self.bind(&mut result, ".is_inside", self.is_running().with(And, condition.clone()));
        let (is_inside, goes_on) = (self.function.load(flag), self.function.add_local(".is_anyone_inside", Type::Bool));
        let (span, vote) = (self.span.clone(), self.vote(is_inside.clone(), goes_on));
        let mut body = self.guarded(is_inside.clone(), false, body)?;
        self.span = span;
        body.push(self.set(flag, is_inside.with(And, self.is_running()).with(And, condition)));
        body.extend(vote.clone());
        result.extend(vote);
        result.push(self.statement(StatementKind::While { condition: self.function.load(goes_on), body }));
        Ok(result)
    }

    fn counted_loop(&mut self, counted: Loop) -> Rewritten {
        let mut start = Vec::new();
        let [next, last, step] = [(".next", counted.first), (".last", counted.last), (".step", counted.step)]
            .map(|(name, value)| self.bind(&mut start, name, value));
        let [counter, last, step] = [next, last, step].map(|variable| self.function.load(variable));
        let index_type = self.function.variables[counted.variable].ty.clone();
        let set_index = self.set(counted.variable, counter.clone().convert(index_type));
        start.push(set_index.clone());
        let body = [counted.body, vec![self.set(next, counter.clone() + step.clone()), set_index]].concat();
        let [below, above] = [LessEqual, GreaterEqual].map(|op| counter.clone().with(op, last.clone()));
        let condition = Expr::select(step.with(Greater, Expr::index(0)), below, above);
        Ok([self.if_running(start), self.repeat(condition, body)?].concat())
    }

    /// Sets `result` to whether `is_for` holds in any thread of the block.
    fn vote(&mut self, is_for: Expr, result: VarId) -> Block {
        let Ballot { round, votes } = *self.ballot.get_or_insert_with(|| {
            let (dimensions, span) = (Dimension::dense(&Type::I32, &[Expr::index(2)]), self.span.clone());
            let votes = Variable { name: ".votes".into(), ty: Type::I32, dimensions, home: Home::Shared, span };
            Ballot { round: self.function.add_local(".round", Type::I32), votes: self.function.add_variable(votes) }
        });
        let (number, old) = (self.function.load(round), self.function.add_local(".old", Type::I32));
        let word = self.function.place(votes).element(number.clone().with(BitAnd, Expr::integer(Type::I32, 1)));
        let cast = self.statement(StatementKind::Atomic { target: word.clone(), old, update: Some(number.clone()) });
        let mut block = vec![self.set(round, number.clone() + 1)];
        block.extend(self.when(is_for, vec![cast]));
        block.extend([self.barrier(), self.set(result, word.load().with(Equal, number))]);
        block
    }

    /// A thread that is not running joins in with whatever its variables hold, and ignores what it receives.
    fn exchange(&mut self, mut step: Collective) -> Block {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        if let Collective::Exchange { threads, value, from, result } = &mut step
            && self.is_running().as_integer().is_none()
        {
            for operand in [threads, value, from] {
                if operand.any(&mut may_trap) || !self.plain.is_unchanged_by(operand, &[]) {
                    let variable = self.bind(&mut before, ".offered", operand.clone());
                    *operand = self.function.load(variable);
                }
            }
            let received = self.function.add_variable(self.function.variables[*result].clone());
            after.push(self.set(mem::replace(result, received), self.function.load(received)));
        }
        let exchange = vec![self.statement(StatementKind::Collective(step.into()))];
        [self.if_running(before), exchange, self.if_running(after)].concat()
    }
}

/// Whether the statement does nothing but wait, whichever way it goes.
fn only_waits(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::If { then, otherwise, .. } => then.iter().chain(otherwise).all(only_waits),
        StatementKind::Collective(step) => matches!(**step, Collective::Barrier { .. }),
        _ => false,
    }
}
