//! Loop bounds such as `this%count()`, which a device cannot compute for a `class` object and the host can.

use crate::semantics::Ty;
use crate::syntax::parse_expression;
use crate::translate::Passing;
use crate::translate::builder::{Builder, Names};
use crate::translate::value::Value;
use crate::tree::{Expr, ExprKind, Statement, StatementKind};
use acc_directives::{ClauseKind, Directive};

impl Builder<'_> {
    /// The body of a construct that is one loop, with names in place of the bounds that the host is to evaluate.
    /// Those of collapsed loops count too, since they may not change.
    pub fn with_host_bounds(&mut self, directive: &Directive, body: &[Statement]) -> (Vec<Statement>, Names) {
        let (mut body, mut names) = (body.to_vec(), Names::new());
        let (mut nest, mut depth, mut indices) = (&mut body[..], self.collapsed(directive), Vec::new());
        while let ([statement], true) = (nest, indices.len() < depth) {
            nest = match &mut statement.kind {
                StatementKind::Directive { directive, body } if directive.kind.takes_loop() && indices.is_empty() => {
                    depth = self.collapsed(directive);
                    body
                }
                StatementKind::Do { control, body } => {
                    for bound in [&mut control.first, &mut control.last].into_iter().chain(&mut control.step) {
                        if self.is_dispatched(bound) && !indices.iter().any(|index: &String| bound.mentions(index)) {
                            names.push(self.leave_to_host(bound, names.len()));
                        }
                    }
                    indices.push(control.variable.clone());
                    body
                }
                _ => break,
            };
        }
        (body, names)
    }

    fn collapsed(&self, directive: &Directive) -> usize {
        let count = directive.clause(ClauseKind::Collapse).and_then(|clause| clause.expression());
        count.and_then(|text| self.context().integer(&parse_expression(text, &self.span)).ok()).unwrap_or(1) as usize
    }

    fn is_dispatched(&self, bound: &Expr) -> bool {
        let (context, mut found) = (self.context(), false);
        bound.walk(&mut |part| {
            let ExprKind::Component(object, name) = &part.kind else { return };
            let Some((variable, ty)) = context.designated(object) else { return };
            let bindings = context.semantics.bindings(ty, name);
            found |= variable.is_polymorphic() && bindings.iter().any(|binding| binding.is_overridable);
        });
        found
    }

    fn leave_to_host(&mut self, bound: &mut Expr, number: usize) -> (String, Value) {
        let (name, value) = (format!(".bound{number}"), self.argument(format!("({bound})"), Passing::Integer, None));
        *bound = Expr::name(&bound.span, &name);
        (name, Value::scalar(Ty::Integer(8), value))
    }
}
