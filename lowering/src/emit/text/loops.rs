//! Loops, and the jumps that C spells `break` and `continue`.

use super::expression::{Precedence, Text};
use super::function::Printer;
use crate::usage::cost;
use acc_ir::*;

/// A loop of at most this `cost` is unrolled, if that lets a private array live in registers.
const UNROLLED_COST: i64 = 2000;

impl Printer<'_> {
    /// `following` are the statements after the loop, in its block.
    pub(super) fn repetition(&self, statement: &Statement, following: &[Statement]) {
        let label = |statement: &Statement| match statement.kind {
            StatementKind::Label(label) => Some(label),
            _ => None,
        };
        let body = statement.blocks()[0];
        let breaks = following.iter().map_while(label).map(|label| (label, "break;"));
        let continues = body.iter().rev().map_while(label).map(|label| (label, "continue;"));
        let outer = self.loop_exits.replace(breaks.chain(continues).collect());
        match &statement.kind {
            StatementKind::Loop(counted) => {
                if self.is_worth_unrolling(statement, counted) {
                    self.line("#pragma unroll");
                }
                self.scoped(|| self.counted_loop(counted));
            }
            _ => self.braced(&format!("while ({})", self.value(statement.expressions()[0]).code), body),
        }
        self.line("}");
        self.loop_exits.replace(outer);
    }

    pub(super) fn jump(&self, label: Label) {
        match self.loop_exits.borrow().iter().find(|(exit, _)| *exit == label) {
            Some((_, keyword)) => {
                self.gotos.borrow_mut().entry(label).and_modify(|count| *count -= 1);
                self.line(keyword);
            }
            None => self.line(format!("goto label_{};", label.index())),
        }
    }

    pub(super) fn label(&self, label: Label) {
        if self.gotos.borrow().get(&label).is_some_and(|&count| count > 0) {
            self.line(format!("label_{}:;", label.index()));
        }
    }

    fn is_worth_unrolling(&self, statement: &Statement, counted: &Loop) -> bool {
        let is_private_element = |place: &Place| {
            place.root_variable().is_some_and(|id| matches!(self.function.variables[id].home, Home::Local))
                && place.operands().iter().any(|operand| operand.variables().contains(&counted.variable))
        };
        let accesses_one = |inner: &Statement| {
            inner.destination().is_some_and(is_private_element)
                || inner
                    .expressions()
                    .iter()
                    .any(|expr| expr.any(&mut |part| part.as_load().is_some_and(is_private_element)))
        };
        counted.trips().as_integer().is_some()
            && cost(std::slice::from_ref(statement)) <= UNROLLED_COST
            && any_statement(&counted.body, &mut { accesses_one })
    }

    /// The variable itself counts where it cannot overflow sooner than in the source. Otherwise a `long` does.
    fn counted_loop(&self, counted: &Loop) {
        let variable = &self.function.variables[counted.variable];
        let is_long = variable.ty == Type::I64;
        let is_unit_int = variable.ty == Type::I32 && matches!(counted.step.as_integer(), Some(1 | -1));
        let (bound, is_inclusive) = bound(counted);
        let bounds = [(&bound, if is_inclusive { "last" } else { "end" }), (&counted.step, "step")];
        let is_outside = self.is_in_scope(counted.variable);
        let has_constant_bounds = bounds.iter().all(|(bound, _)| self.is_invariant(bound, counted));
        let counts_itself = self.plain.contains(counted.variable)
            && (is_long || is_unit_int && fits_int(&counted.first))
            && (has_constant_bounds || (is_long || fits_int(&bound)) && !is_outside);

        let first = self.index(&counted.first).code;
        let values = bounds.map(|(bound, _)| self.index(bound));
        let stem = super::names::identifier(&variable.name);
        let (mut start, counter) = match counts_itself {
            true => (format!("{} = {first}", self.assignee(counted.variable)), self.name(counted.variable)),
            false => {
                let counter = self.companion(&stem, "next");
                (format!("long {counter} = {first}"), counter)
            }
        };
        let [end, step] = std::array::from_fn(|which| {
            let ((bound, role), value) = (bounds[which], values[which].clone());
            let is_short = which == 0 || bound.as_integer().is_some() || value.code.len() <= SHORT_STEP;
            if self.is_invariant(bound, counted) && (is_short || counts_itself && is_outside) {
                return value;
            }
            let name = self.companion(&stem, role);
            start += &format!(", {name} = {}", value.code);
            Text::atom(name)
        });
        let (test, advance) =
            (test(counted, &counter, [end, step.clone()], is_inclusive), advance(counted, &counter, step));
        let set_variable =
            || self.store(&self.function.place(counted.variable), Text::atom(&counter), super::place::Space::Global);
        // A variable that outlives the loop is left with the first value that was not run.
        let update = if is_outside && !counts_itself { set_variable().replace(';', ", ") } else { String::new() };
        self.line(format!("for ({start}; {update}{test}; {advance}) {{"));
        self.indented(|| {
            if !is_outside && !counts_itself && self.is_read(counted.variable) {
                self.line(set_variable());
            }
            self.block(&counted.body);
        });
    }

    fn is_invariant(&self, bound: &Expr, counted: &Loop) -> bool {
        self.plain.is_unchanged_by(bound, &counted.body) && !bound.variables().contains(&counted.variable)
    }
}

/// A step whose text is longer gets a name.
const SHORT_STEP: usize = 24;

/// The value that the counter is compared with, and whether the loop runs for that value too.
fn bound(counted: &Loop) -> (Expr, bool) {
    match (&counted.last.kind, counted.step.as_integer()) {
        (ExprKind::Binary(BinaryOp::Subtract, end, gap), Some(1..)) if gap.as_integer() == Some(1) => {
            ((**end).clone(), false)
        }
        (ExprKind::Binary(BinaryOp::Add, end, gap), Some(..0)) if gap.as_integer() == Some(1) => {
            ((**end).clone(), false)
        }
        (&ExprKind::Integer(last), Some(1..)) if counted.first.as_integer() == Some(0) && last < i32::MAX.into() => {
            (Expr::index(last + 1), false)
        }
        _ => (counted.last.clone(), true),
    }
}

fn test(counted: &Loop, counter: &str, [end, step]: [Text; 2], is_inclusive: bool) -> String {
    let [rising, falling] = if is_inclusive { ["<=", ">="] } else { ["<", ">"] }
        .map(|comparison| Text::atom(counter).infix(comparison, Precedence::Comparison, end.clone()));
    match counted.step.as_integer() {
        Some(..0) => falling.code,
        _ if counted.step.is_positive() => rising.code,
        _ => step.infix(">", Precedence::Comparison, Text::atom("0")).select(rising, falling).code,
    }
}

fn advance(counted: &Loop, counter: &str, step: Text) -> String {
    match counted.step.as_integer() {
        Some(1) => format!("{counter}++"),
        Some(-1) => format!("{counter}--"),
        _ => format!("{counter} += {}", step.code),
    }
}

/// Whether an `I64` value surely lies in the range of `int`.
fn fits_int(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Integer(constant) => i32::try_from(*constant).is_ok(),
        ExprKind::Convert(narrow) => narrow.ty.is_signed() && narrow.ty.size() <= 4,
        _ => false,
    }
}
