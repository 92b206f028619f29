//! Loop bounds such as `this%count()`, which a device cannot compute for a `class` object and the host can.
//!
//! The host text makes the call, on the host's data. If the object has a type whose procedure this file defines, the
//! prologue then computes the bound again from the data that the region sees.

use crate::semantics::{Result, Ty};
use crate::symbols::{Binding, SymbolId};
use crate::syntax::parse_expression;
use crate::translate::Passing;
use crate::translate::builder::{Builder, against};
use crate::translate::object::{Object, Status};
use crate::translate::value::Value;
use crate::tree::{Argument, Expr, ExprKind, Statement, StatementKind};
use acc_directives::{ClauseKind, Directive};
use acc_ir::{self as ir, Aliasing, BinaryOp, Label, Place, Type};
use std::mem;

/// A bound as it was written, and the variable that stands for it.
pub struct HostBound(Expr, Place);

impl Builder<'_> {
    /// The body of a construct that is one loop, with names in place of the bounds that the host is to evaluate.
    /// Those of collapsed loops count too, since they may not change.
    pub fn with_host_bounds(&mut self, directive: &Directive, body: &[Statement]) -> (Vec<Statement>, Vec<HostBound>) {
        let (mut body, mut bounds) = (body.to_vec(), Vec::new());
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
                            bounds.push(self.leave_to_host(bound, bounds.len()));
                        }
                    }
                    indices.push(control.variable.clone());
                    body
                }
                _ => break,
            };
        }
        (body, bounds)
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
            let is_hosts = |binding: &&Binding| binding.is_overridable && !self.is_routine_elsewhere(binding);
            found |= variable.is_polymorphic() && bindings.iter().any(is_hosts);
        });
        found
    }

    /// Only a kernel can run another file's routine on the device's data.
    fn is_routine_elsewhere(&self, binding: &Binding) -> bool {
        let procedure = binding.procedure.and_then(|procedure| self.symbols.procedure(procedure));
        procedure.is_some_and(|procedure| procedure.routine.is_some() && procedure.body.is_none())
    }

    fn leave_to_host(&mut self, bound: &mut Expr, number: usize) -> HostBound {
        let (name, value) = (format!(".bound{number}"), self.argument(format!("({bound})"), Passing::Integer, None));
        let variable = self.function.add_local(&name, Type::I64);
        let place = self.function.place(variable);
        self.function.prologue.push(ir::Statement::assign(&self.span, place.clone(), value));
        self.frame.names.push((name.clone(), Value::scalar(Ty::Integer(8), place.clone().load())));
        HostBound(mem::replace(bound, Expr::name(&bound.span, &name)), place)
    }

    /// Has the prologue compute the bound, as far as it can. Where it cannot, the host text's value stands.
    pub fn compute_again(&mut self, HostBound(bound, place): HostBound) {
        let (end, diagnostics) = (self.function.add_label(), mem::take(&mut self.diagnostics));
        self.handover.unknown_type = Some(end);
        let block = self.nested(|builder| {
            let value = builder.index(&bound)?;
            builder.store(place, value);
            builder.emit(ir::StatementKind::Label(end));
            Ok(())
        });
        self.handover.unknown_type = None;
        let has_errors = mem::replace(&mut self.diagnostics, diagnostics).has_errors();
        let block = block.ok().filter(|_| !has_errors).and_then(|block| self.over_current_values(block));
        self.function.prologue.extend(block.into_iter().flatten());
    }

    /// Calls the function that the object's dynamic type binds, and jumps to `unknown` if it has no statements here.
    pub fn dispatch(&mut self, object: &Object, name: &str, arguments: &[Argument], unknown: Label) -> Result<Value> {
        let (Ty::Derived(declared), Some(table)) = (object.ty, &object.status.table) else {
            return self.fail(format!("the type that binds '{name}' is not known"));
        };
        let hash =
            table.clone().convert(Type::Pointer).target(Type::I32, Aliasing::Any).member(".hash", 0, Type::I32).load();
        let mut result = None;
        let mut choice = vec![ir::Statement::new(&self.span, ir::StatementKind::Goto(unknown))];
        for ty in self.extensions_that_define(declared, name) {
            let status = Status { polymorphic: false, ..object.status.clone() };
            let own = Object { ty: Ty::Derived(ty), status, ..object.clone() };
            let then = self.nested(|builder| {
                let value = builder.bound_function(own.into(), name, arguments)?;
                let value = Value::scalar(value.ty, builder.load(&value)?);
                let storage = builder.storage(value.ty)?;
                let result = result.get_or_insert_with(|| {
                    let variable = builder.function.add_local(".result", storage);
                    Value::from(Object::scalar(value.ty, builder.function.place(variable)))
                });
                builder.store_element(result, &value)
            })?;
            let condition = against(&hash, BinaryOp::Equal, self.symbols.type_hash(ty).into());
            choice = vec![ir::Statement::new(&self.span, ir::StatementKind::If { condition, then, otherwise: choice })];
        }
        self.block.extend(choice);
        result.map_or_else(|| self.fail(format!("this file defines no procedure for '{name}'")), Ok)
    }

    fn extensions_that_define(&self, declared: SymbolId, name: &str) -> Vec<SymbolId> {
        let has_body = |binding: &Binding| Some(self.symbols.procedure(binding.procedure?)?.body.is_some());
        let defines =
            |ty| self.semantics.bindings(Ty::Derived(ty), name).into_iter().all(|b| has_body(b) == Some(true));
        self.extensions(Ty::Derived(declared)).into_iter().filter(|&ty| defines(ty)).collect()
    }
}
