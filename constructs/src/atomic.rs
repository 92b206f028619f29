//! The `atomic` directive. Its forms are recognised in the IR, where both languages' statements are plain
//! assignments, perhaps through a front end's temporaries.

use crate::clauses::{Clauses, build};
use crate::{Evaluation, Result, Scope};
use acc_directives::{ClauseKind, Directive};
use acc_ir::{Block, Expr, Function, Place, Span, Statement, StatementKind, VarId, used_variables, walk_block_mut};
use acc_source::{Diagnostic, Diagnostics};

/// Applies the directive to `block`, the IR of its statement or of the two statements of a capture.
pub fn atomic(directive: &Directive, block: Block, scope: &mut dyn Scope, diagnostics: &mut Diagnostics) -> Block {
    build(directive, scope, diagnostics, |clauses| clauses.atomic(block))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Read,
    Write,
    Update,
    Capture,
}

impl Form {
    fn of(directive: &Directive) -> Form {
        let forms =
            [(ClauseKind::Read, Form::Read), (ClauseKind::Write, Form::Write), (ClauseKind::Capture, Form::Capture)];
        forms.into_iter().find(|&(clause, _)| directive.has(clause)).map_or(Form::Update, |(_, form)| form)
    }

    fn mismatch(self, directive: &Directive) -> Diagnostic {
        let (name, shape) = match self {
            Form::Read => ("read", "'v = x'"),
            Form::Write => ("write", "'x = expression'"),
            Form::Update => ("update", "'x = x + expression'"),
            Form::Capture => ("capture", "'v = x' before or after 'x = x + expression'"),
        };
        directive.error(format!("'atomic {name}' must be followed by a form like {shape}, on a scalar 'x'"))
    }
}

impl Clauses<'_> {
    fn atomic(&mut self, block: Block) -> Result<Block> {
        // Being atomic is right either way, but the condition must still be a valid one.
        self.condition(ClauseKind::If, Evaluation::InPlace)?;
        let form = Form::of(self.directive);
        rewrite(form, block, self.scope.function(), &self.directive.span).ok_or_else(|| form.mismatch(self.directive))
    }
}

/// Values to put for variables, oldest first.
#[derive(Default)]
struct Definitions(Vec<(VarId, Expr)>);

impl Definitions {
    fn expand(&self, expr: &mut Expr) {
        for (variable, value) in self.0.iter().rev() {
            expr.substitute(*variable, value);
        }
    }

    /// `expr` in the user's own terms, fit only for comparing places.
    fn spelled_out(&self, mut expr: Expr) -> Expr {
        self.expand(&mut expr);
        expr.walk_places_mut(&mut Place::simplify);
        expr
    }
}

/// An assignment to something that the user named, spelled out.
struct Assignment {
    position: usize,
    /// A load of the place that is assigned.
    destination: Expr,
    value: Expr,
}

impl Assignment {
    fn reads(&self, load: &Expr) -> bool {
        self.value.any(&mut |expr| expr == load)
    }

    /// Whether this may be an update such as `x = x * 0` or `x = x .or. .true.`, which has been folded.
    fn is_absorbed(&self) -> bool {
        matches!(self.value.as_integer(), Some(0 | 1))
    }
}

fn temporary(place: &Place, function: &Function) -> Option<VarId> {
    place.as_variable().filter(|&variable| function.variables[variable].is_temporary())
}

fn assignments(block: &[Statement], function: &Function) -> (Definitions, Vec<Assignment>) {
    let (mut temporaries, mut assignments) = (Definitions::default(), Vec::new());
    for (position, statement) in block.iter().enumerate() {
        let StatementKind::Assign { place, value } = &statement.kind else { continue };
        if let Some(variable) = temporary(place, function) {
            temporaries.0.push((variable, value.clone()));
        } else {
            let [destination, value] = [place.clone().load(), value.clone()].map(|expr| temporaries.spelled_out(expr));
            assignments.push(Assignment { position, destination, value });
        }
    }
    (temporaries, assignments)
}

/// A load of `x`, and the position of the store to it. Earlier assignments are side effects in subscripts.
fn find_target(form: Form, assignments: &[Assignment]) -> Option<(&Expr, Option<usize>)> {
    let store = match (form, assignments) {
        (Form::Read, [.., last]) => return Some((only_operand(&last.value)?, None)),
        (Form::Write, [.., last]) => last,
        (Form::Update, [.., last]) if last.reads(&last.destination) || last.is_absorbed() => last,
        (Form::Capture, [.., first, _]) if first.reads(&first.destination) => first,
        (Form::Capture, [.., first, second]) if first.reads(&second.destination) => second,
        (Form::Capture, [.., first, second]) if second.reads(&first.destination) => first,
        _ => return None,
    };
    Some((&store.destination, Some(store.position)))
}

/// The one load that `expr` is made from, through conversions.
fn only_operand(expr: &Expr) -> Option<&Expr> {
    if expr.as_load().is_some() {
        return Some(expr);
    }
    let varying: Vec<_> =
        expr.children().into_iter().filter(|child| !child.children().is_empty() || child.place().is_some()).collect();
    match varying[..] {
        [operand] => only_operand(operand),
        _ => None,
    }
}

fn rewrite(form: Form, block: Block, function: &mut Function, span: &Span) -> Option<Block> {
    let (temporaries, assignments) = assignments(&block, function);
    let (load, store) = find_target(form, &assignments).filter(|(load, _)| !load.ty.is_record())?;
    let old = function.add_local(".old", load.ty.clone());
    let mut splitter = Splitter {
        temporaries,
        load,
        old,
        target: None,
        update: None,
        derived: Definitions::default(),
        before: Vec::new(),
        after: Vec::new(),
    };
    for (position, mut statement) in block.into_iter().enumerate() {
        splitter.put_value_for_target(&mut statement, function);
        match statement.kind {
            StatementKind::Assign { place, value } if Some(position) == store => {
                (splitter.target, splitter.update) = (Some(place), Some(value));
            }
            _ => splitter.place(statement, function)?,
        }
    }
    let Splitter { mut before, target, update, after, .. } = splitter;
    before.push(Statement::new(span, StatementKind::Declare(old)));
    before.push(Statement::new(span, StatementKind::Atomic { target: target?, old, update }));
    before.extend(after);
    Some(before)
}

/// Sorts statements into those that can run before the atomic step, and those that need its result.
struct Splitter<'a> {
    temporaries: Definitions,
    /// Of the target, spelled out.
    load: &'a Expr,
    old: VarId,
    target: Option<Place>,
    update: Option<Expr>,
    /// Variables that are set from the target's old value.
    derived: Definitions,
    before: Block,
    after: Block,
}

impl Splitter<'_> {
    fn put_value_for_target(&mut self, statement: &mut Statement, function: &Function) {
        let value = self.update.clone().unwrap_or_else(|| function.load(self.old));
        walk_block_mut(std::slice::from_mut(statement), &mut |statement| {
            for expression in statement.expressions_mut() {
                expression.walk_mut(&mut |expr| {
                    let Some(place) = expr.as_load().filter(|place| temporary(place, function).is_none()) else {
                        return;
                    };
                    if self.temporaries.spelled_out(expr.clone()) == *self.load {
                        self.target.get_or_insert_with(|| place.clone());
                        *expr = value.clone();
                    }
                });
                self.derived.expand(expression);
            }
        });
    }

    /// Fails where the update needs more than an expression of the old value.
    fn place(&mut self, statement: Statement, function: &Function) -> Option<()> {
        if self.update.is_some() {
            self.after.push(statement);
        } else if !used_variables(std::slice::from_ref(&statement)).contains(&self.old) {
            self.before.push(statement);
        } else {
            let StatementKind::Assign { place, value } = &statement.kind else { return None };
            self.derived.0.extend(place.as_variable().map(|variable| (variable, value.clone())));
            if temporary(place, function).is_none() {
                self.after.push(statement);
            }
        }
        Some(())
    }
}
