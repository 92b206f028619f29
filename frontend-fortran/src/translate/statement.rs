//! Statements, and the control flow that is not a loop.

use super::builder::{Builder, against};
use super::value::Value;
use crate::semantics::{Constant, Result, Scalar, Ty};
use crate::symbols::ScopeId;
use crate::tree::{self, Arm, Case, ExprKind, Operator, StatementKind, walk_block};
use acc_ir::{BinaryOp, Block, Expr, Label};
use std::collections::{BTreeSet, HashMap};
use std::mem;

/// The places that a procedure's or a region's statements can jump to.
#[derive(Default)]
pub struct Jumps {
    /// Only the labels that are both defined and jumped to.
    labels: HashMap<u32, Label>,
    /// The constructs around the current statement, innermost last.
    pub constructs: Vec<Construct>,
    /// `None` in a region. Otherwise the label at the procedure's end, once a `return` needs it.
    pub ending: Option<Option<Label>>,
}

#[derive(Default)]
pub struct Construct {
    pub name: Option<String>,
    pub is_loop: bool,
    /// The label of the statement that ends both this loop and one inside it.
    pub shared_label: Option<u32>,
    /// How many scopes are open around it.
    pub scopes: usize,
    pub exit: Option<Label>,
    pub cycle: Option<Label>,
}

impl Builder<'_> {
    /// The statements of a region or a procedure.
    pub fn body(&mut self, body: &[tree::Statement]) {
        let (mut defined, mut wanted) = (BTreeSet::new(), BTreeSet::new());
        walk_block(body, &mut |statement| {
            defined.extend(statement.label);
            match &statement.kind {
                StatementKind::Goto(label) => wanted.extend([*label]),
                StatementKind::ArithmeticIf { labels, .. } => wanted.extend(labels),
                StatementKind::ComputedGoto { labels, .. } => wanted.extend(labels),
                _ => {}
            }
        });
        self.frame.jumps.labels =
            defined.intersection(&wanted).map(|&label| (label, self.function.add_label())).collect();
        match body.split_last() {
            Some((last, rest)) if matches!(last.kind, StatementKind::Return) && self.frame.jumps.ending.is_some() => {
                self.statements(rest);
                self.place_label(self.user_label(last));
            }
            _ => self.statements(body),
        }
        self.place_label(self.frame.jumps.ending.flatten());
    }

    fn user_label(&self, statement: &tree::Statement) -> Option<Label> {
        self.frame.jumps.labels.get(&statement.label?).copied()
    }

    pub fn place_label(&mut self, label: Option<Label>) {
        if let Some(label) = label {
            self.emit(acc_ir::StatementKind::Label(label));
        }
    }

    /// An error in one statement does not hide those in the next.
    pub fn statements(&mut self, statements: &[tree::Statement]) {
        let outer = self.span.clone();
        let outer_stand_ins = mem::replace(&mut self.outer_stand_ins, self.stand_ins.len());
        for statement in statements {
            self.span = statement.span.clone();
            self.place_label(self.user_label(statement));
            let result = self.with_results(|builder| builder.construct(statement));
            self.diagnostics.check(result);
        }
        self.stand_ins.truncate(mem::replace(&mut self.outer_stand_ins, outer_stand_ins));
        self.span = outer;
    }

    pub fn block_of(&mut self, statements: &[tree::Statement]) -> Result<acc_ir::Block> {
        self.nested(|builder| {
            builder.statements(statements);
            Ok(())
        })
    }

    fn construct(&mut self, statement: &tree::Statement) -> Result<()> {
        use StatementKind::*;
        let is_loop = matches!(statement.kind, Do { .. } | While { .. } | DoConcurrent { .. });
        let shared_label = shared_label(statement);
        self.frame.jumps.constructs.push(Construct {
            name: statement.name.clone(),
            is_loop,
            shared_label,
            scopes: self.open.len(),
            ..Construct::default()
        });
        let result = self.statement(&statement.kind);
        let exit = self.frame.jumps.constructs.pop().and_then(|construct| construct.exit);
        self.place_label(exit);
        result
    }

    fn statement(&mut self, statement: &StatementKind) -> Result<()> {
        use StatementKind::*;
        match statement {
            Assign { target, value } => self.assignment(target, value),
            PointerAssign { target, value } => self.pointer_assignment(target, value),
            Call { procedure, arguments } => self.call_statement(procedure, arguments),
            If(arms) => self.if_construct(arms),
            ArithmeticIf { value, labels } => self.arithmetic_if(value, labels),
            Do { control, body } => self.do_loop(control, body),
            While { condition, body } => self.while_loop(condition.as_ref(), body),
            DoConcurrent { header, body } => self.do_concurrent(header, body),
            Forall { header, body } => self.forall(header, body),
            Where(arms) => self.where_construct(arms),
            SelectCase { value, cases } => self.select_case(value, cases),
            SelectType { arms } => self.select_type(arms),
            Scoped { scope, body } => self.scoped(*scope, body),
            Exit(name) => self.leave(name.as_deref(), |construct| &mut construct.exit),
            Cycle(name) => self.leave(name.as_deref(), |construct| &mut construct.cycle),
            Goto(label) => self.goto(*label),
            ComputedGoto { labels, value } => self.computed_goto(labels, value),
            Continue => Ok(()),
            Return => self.return_statement(),
            Stop { code, error } => self.stop(code.as_ref(), *error),
            Print { unit, format, advance, items } => {
                self.print(unit.as_ref(), format.as_ref(), advance.as_ref(), items)
            }
            Allocate { objects, options } => self.allocate(objects, options),
            Deallocate { objects, options } => self.deallocate(objects, options),
            Nullify(pointers) => pointers.iter().try_for_each(|pointer| self.nullify(pointer)),
            Directive { directive, body } => self.inner_directive(directive, body),
            Unparsed(why) => Err((**why).clone()),
        }
    }

    fn if_construct(&mut self, arms: &[Arm]) -> Result<()> {
        let Some((arm, later)) = arms.split_first() else { return Ok(()) };
        let condition = arm.condition.as_ref().map_or(Ok(Expr::bool(true)), |condition| self.condition(condition))?;
        // An arm that a constant rules out may hold anything, such as debugging output.
        let then = if condition.as_integer() == Some(0) { Vec::new() } else { self.block_of(&arm.body)? };
        let otherwise =
            if condition.as_integer() == Some(1) { Vec::new() } else { self.nested(|b| b.if_construct(later))? };
        self.branch(condition, then, otherwise);
        Ok(())
    }

    fn select_case(&mut self, value: &tree::Expr, cases: &[Case]) -> Result<()> {
        let value = self.evaluate(value)?;
        let (default, listed): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.values.is_empty());
        let mut arms = Vec::new();
        for case in listed {
            let mut condition = Expr::bool(false);
            for choice in &case.values {
                condition = condition.with(BinaryOp::Or, self.is_case(&value, choice)?);
            }
            arms.push((condition, self.block_of(&case.body)?));
        }
        let rest = default.first().map_or(Ok(Vec::new()), |case| self.block_of(&case.body))?;
        self.first_that_holds(arms, rest)
    }

    /// Runs the first arm whose condition holds, or else `rest`.
    pub fn first_that_holds(&mut self, arms: Vec<(Expr, Block)>, mut rest: Block) -> Result<()> {
        for (condition, then) in arms.into_iter().rev() {
            rest = self.nested(|builder| {
                builder.branch(condition, then, rest);
                Ok(())
            })?;
        }
        self.block.extend(rest);
        Ok(())
    }

    fn is_case(&mut self, value: &Value, choice: &tree::Expr) -> Result<Expr> {
        let same = if value.ty.is_logical() { Operator::Equivalent } else { Operator::Equal };
        let tests = match &choice.kind {
            ExprKind::Range { first, last, .. } => {
                vec![(Operator::GreaterEqual, first.as_deref()), (Operator::LessEqual, last.as_deref())]
            }
            _ => vec![(same, Some(choice))],
        };
        let mut condition = Expr::bool(true);
        for (operator, bound) in tests {
            let Some(bound) = bound else { continue };
            let bound = self.evaluate(bound)?;
            let holds = self.operation(&operator, vec![value.clone(), bound])?;
            condition = condition.with(BinaryOp::And, self.load_condition(&holds)?);
        }
        Ok(condition)
    }

    fn scoped(&mut self, scope: ScopeId, body: &[tree::Statement]) -> Result<()> {
        let associated = self.associate_names(scope)?;
        let outer = mem::replace(&mut self.frame.scope, scope);
        let names = self.frame.names.clone();
        let own = &self.symbols.scopes[scope].names;
        self.frame.names.retain(|(name, _)| !own.contains_key(name));
        let (inherited, stand_ins) = (self.frame.names.clone(), self.stand_ins.clone());
        self.stand_ins.retain(|(text, _)| text.split(['%', '(']).next().is_none_or(|root| !own.contains_key(root)));
        let result = self.in_scope(scope, HashMap::new(), |builder| {
            builder.bind(associated, inherited);
            builder.statements(body);
            builder.release_scopes(builder.open.len() - 1)
        });
        (self.frame.scope, self.frame.names, self.stand_ins) = (outer, names, stand_ins);
        result
    }

    fn jump(&mut self, label: Label) -> Result<()> {
        self.emit(acc_ir::StatementKind::Goto(label));
        Ok(())
    }

    /// `exit` or `cycle`, as `which` chooses.
    fn leave(&mut self, name: Option<&str>, which: fn(&mut Construct) -> &mut Option<Label>) -> Result<()> {
        let is_meant =
            |construct: &&mut Construct| name.map_or(construct.is_loop, |name| construct.name.as_deref() == Some(name));
        let Some(construct) = self.frame.jumps.constructs.iter_mut().rfind(is_meant) else { return self.jumps_out() };
        let (label, scopes) = (*which(construct).get_or_insert_with(|| self.function.add_label()), construct.scopes);
        self.release_scopes(scopes)?;
        self.jump(label)
    }

    fn jumps_out(&self) -> Result<()> {
        self.refuse("cannot jump out of a compute region", "set a flag, and test it after the region")
    }

    fn goto(&mut self, label: u32) -> Result<()> {
        let innermost = self.frame.jumps.constructs.iter().rfind(|construct| construct.is_loop);
        if innermost.is_some_and(|construct| construct.shared_label == Some(label)) {
            return self.leave(None, |construct| &mut construct.cycle);
        }
        match self.frame.jumps.labels.get(&label) {
            Some(&label) => self.jump(label),
            None => self.jumps_out(),
        }
    }

    fn arithmetic_if(&mut self, value: &tree::Expr, [negative, zero, positive]: &[u32; 3]) -> Result<()> {
        let value = self.evaluate(value)?;
        let value =
            self.load_as(&value, if value.ty.is_integer() { value.ty } else { Ty::Real(value.ty.kind().max(4)) })?;
        self.when(against(&value, BinaryOp::Less, 0), |builder| builder.goto(*negative))?;
        self.when(against(&value, BinaryOp::Equal, 0), |builder| builder.goto(*zero))?;
        self.goto(*positive)
    }

    fn computed_goto(&mut self, labels: &[u32], value: &tree::Expr) -> Result<()> {
        let value = self.index(value)?;
        (1..)
            .zip(labels)
            .try_for_each(|(position, label)| self.when(against(&value, BinaryOp::Equal, position), |b| b.goto(*label)))
    }

    fn return_statement(&mut self) -> Result<()> {
        let Some(ending) = &mut self.frame.jumps.ending else { return self.jumps_out() };
        let label = *ending.get_or_insert_with(|| self.function.add_label());
        self.release_scopes(self.frame.jumps.constructs[0].scopes)?;
        self.jump(label)
    }

    fn stop(&mut self, code: Option<&tree::Expr>, error: bool) -> Result<()> {
        let word = if error { "ERROR STOP" } else { "STOP" };
        let constant = code.and_then(|code| self.context().constant(code).ok());
        let (message, status) = match constant.as_ref().and_then(Constant::as_scalar) {
            _ if code.is_none() => (word.to_owned(), i32::from(error)),
            Some(Scalar::Integer(status)) => (format!("{word} {status}"), *status as i32),
            Some(Scalar::Character(text)) => (format!("{word} {}", String::from_utf8_lossy(text)), i32::from(error)),
            _ => {
                code.into_iter().try_for_each(|code| self.send_stop_code(code))?;
                (word.to_owned(), i32::from(error))
            }
        };
        self.emit(acc_ir::StatementKind::Stop { message, status });
        Ok(())
    }

    /// `call abort` and `call exit`, with the status that a shell would report.
    pub fn end_program(&mut self, name: &str, arguments: &[tree::Argument]) -> Result<()> {
        let status = match arguments.first() {
            Some(status) if let Ok(status) = self.context().integer(&status.value) => status as i32,
            Some(status) => self.send_stop_code(&status.value).map(|()| 1)?,
            None if name == "abort" => acc_ir::ABORTED,
            None => 0,
        };
        self.emit(acc_ir::StatementKind::Stop { message: format!("call {name}"), status });
        Ok(())
    }
}

/// The label on the last statement of a loop that is itself the last statement of this loop.
fn shared_label(statement: &tree::Statement) -> Option<u32> {
    fn last_of_loop(statement: &tree::Statement) -> Option<&tree::Statement> {
        match &statement.kind {
            StatementKind::Do { body, .. } | StatementKind::While { body, .. } => body.last(),
            StatementKind::Directive { body, .. } => last_of_loop(body.last()?),
            _ => None,
        }
    }
    let inner = last_of_loop(last_of_loop(statement)?)?;
    std::iter::successors(Some(inner), |statement| last_of_loop(statement)).last()?.label
}
