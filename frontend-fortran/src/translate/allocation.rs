//! Allocatables in device code, which has no heap. Allocating one declares an array that lives to the end of its
//! block, and the name stands for that array until then. The host's allocatables keep the shape that they have.

use super::builder::{Builder, all, equal};
use super::linear;
use super::object::{Geometry, Object, Selector, Status};
use super::value::Value;
use crate::semantics::Result;
use crate::symbols::{SymbolId, Variable};
use crate::tree::{self, Argument, ExprKind, Length, TypeSpec};
use acc_directives::DirectiveKind;
use acc_ir::{Expr, Statement, StatementKind, any_statement};

/// A dimension's lower bound and extent.
type Bounds = Vec<(Expr, Option<Expr>)>;

impl<'a> Builder<'a> {
    pub fn allocate(&mut self, objects: &[tree::Expr], options: &[Argument]) -> Result<()> {
        let option = |keyword| options.iter().find(|option| option.keyword.as_deref() == Some(keyword));
        let model = option("source").or(option("mold")).map(|model| self.evaluate(&model.value)).transpose()?;
        for object in objects {
            let (variable, bounds) = match (&object.kind, &model) {
                (ExprKind::Apply(variable, bounds), _) => (&**variable, self.written_bounds(bounds)?),
                (_, Some(model)) => (object, self.bounds_of(model)?),
                (_, None) => (object, Vec::new()),
            };
            let allocated = self.allocate_variable(variable, bounds)?;
            if let Some(source) = model.as_ref().filter(|_| option("source").is_some()) {
                self.copy_into(&allocated.into(), source)?;
            }
        }
        self.report_success(options)
    }

    pub fn deallocate(&mut self, objects: &[tree::Expr], options: &[Argument]) -> Result<()> {
        for object in objects {
            let own = object.as_name().filter(|name| self.own_allocatable(name).is_some());
            let Some(name) = own else { return self.not_allocatable_here(object) };
            match self.stand_in(name).and_then(|object| object.status.allocated.as_load().cloned()) {
                Some(flag) => self.store(flag, Expr::bool(false)),
                None => return self.not_allocated(name),
            }
        }
        self.report_success(options)
    }

    /// Prepares for the assignment of a value to a whole allocatable, which would reallocate it on the host.
    /// `is_read` says that the value is computed from the allocatable, which then has to be allocated.
    pub fn fit_allocatable(&mut self, written: &tree::Expr, value: &Value, is_read: bool) -> Result<()> {
        let Some(declared) = self.reallocated(written, value) else { return Ok(()) };
        let is_new = |name: &str| self.stand_in(name).is_none() && self.is_local_allocatable(name);
        if written.as_name().is_some_and(is_new) {
            return self.bounds_of(value).and_then(|bounds| self.allocate_variable(written, bounds)).map(drop);
        }
        let target = self.evaluate(written)?;
        let mut sizes: Vec<_> = self.extents(&target)?.into_iter().zip(self.extents(value)?).collect();
        if matches!(declared.ty.as_ref().and_then(TypeSpec::length), Some(Length::Deferred)) {
            sizes.extend(self.length(&target)?.zip(self.length(value)?));
        }
        let allocated = target.object().filter(|_| !is_read).map(|object| object.status.allocated.clone());
        let alike = sizes.into_iter().map(|(own, new)| equal(own, new));
        let message = format!("the assignment would reallocate '{written}', which device code cannot do");
        self.stop_unless(all(allocated.into_iter().chain(alike)), message);
        Ok(())
    }

    /// The declaration of the left side, if this assignment is one that reallocates.
    fn reallocated(&self, written: &tree::Expr, value: &Value) -> Option<&'a Variable> {
        let (declared, ty) = self.context().designated(written)?;
        let is_whole = !matches!(written.kind, ExprKind::Apply(..)) && declared.rank() == value.rank();
        // Between other types the assignment is a defined one, which may take any shapes.
        let is_intrinsic = self.same_type(ty, value.ty) || ty.common(value.ty).is_some();
        let is_atomic = self.reading == Some(DirectiveKind::Atomic);
        (declared.attributes.allocatable && is_whole && is_intrinsic && !is_atomic).then_some(declared)
    }

    /// A test that needs only the prologue's values goes ahead of the loops before it, and so does not part them
    /// from the one that follows.
    fn stop_unless(&mut self, holds: Expr, message: String) {
        use StatementKind::*;
        if holds.as_integer() == Some(1) {
            return;
        }
        let is_barrier = |statement: &Statement| {
            matches!(statement.kind, Goto(_) | Label(_) | Return(_) | Stop { .. } | Print { .. } | Call { .. })
        };
        let is_known = holds.variables().into_iter().all(|variable| self.is_set_on_entry(variable));
        let stays_before = |earlier| !is_known || any_statement(std::slice::from_ref(earlier), &mut { is_barrier });
        let position = self.block.iter().rposition(stays_before).map_or(0, |last| last + 1);
        let stop = Statement::new(&self.span, Stop { message, status: 1 });
        self.block.insert(position, Statement::when(&self.span, !holds, vec![stop]));
    }

    fn allocate_variable(&mut self, written: &tree::Expr, bounds: Bounds) -> Result<Object> {
        let own = written.as_name().and_then(|name| Some((name, self.own_allocatable(name)?)));
        let Some((name, symbol)) = own else { return self.not_allocatable_here(written) };
        if self.stand_ins[..self.outer_stand_ins].iter().any(|(known, _)| known == name) {
            let message = format!("device code cannot allocate '{name}' again in an inner block");
            return self.refuse(message, "use another variable");
        }
        let ty = self.semantics.type_of(symbol)?;
        let settle = |(lower, extent): (Expr, Option<Expr>)| (self.settle(lower), extent.map(|n| self.settle(n)));
        let bounds: Bounds = bounds.into_iter().map(settle).collect();
        let geometry = Geometry::dense(self.storage(ty)?.size(), self.static_length(symbol, ty)?, bounds);
        let allocated = self.initialised(".allocated", Expr::bool(true)).load();
        let object = Object { status: Status { allocated, ..Status::default() }, ..self.declare(name, ty, &geometry)? };
        self.note_if_target(&object, symbol);
        self.initialise(&object)?;
        self.stand_ins.push((name.to_owned(), object.clone()));
        Ok(object)
    }

    /// An allocatable that is local to device code, or private in it.
    fn own_allocatable(&self, name: &str) -> Option<SymbolId> {
        let symbol = self.symbols.lookup(self.frame.scope, name)?;
        let is_allocatable = self.symbols.variable(symbol)?.attributes.allocatable;
        let is_private = self.usage.allocated.contains(name) && self.is_private(name);
        (self.is_local_allocatable(name) || (is_allocatable && is_private)).then_some(symbol)
    }

    fn is_local_allocatable(&self, name: &str) -> bool {
        self.symbols.lookup(self.frame.scope, name).is_some_and(|symbol| {
            let attributes = self.symbols.variable(symbol).map(|variable| variable.attributes).unwrap_or_default();
            let is_local = self.is_open(self.symbols.symbols[symbol].scope) && !attributes.dummy && !attributes.save;
            attributes.allocatable && is_local
        })
    }

    /// Outside the block of its `allocate`, the name of a private allocatable would mean the host's variable.
    pub fn check_allocated(&self, name: &str) -> Result<()> {
        let is_missing = self.usage.allocated.contains(name) && self.stand_in(name).is_none();
        if is_missing && self.own_allocatable(name).is_some() { self.not_allocated(name) } else { Ok(()) }
    }

    pub fn not_allocated<T>(&self, name: &str) -> Result<T> {
        let message = format!("in device code, '{name}' has to be allocated earlier in this block or one around it");
        self.refuse(message, "move the 'allocate' there, or make it an automatic array")
    }

    fn not_allocatable_here<T>(&self, written: &tree::Expr) -> Result<T> {
        let message = format!("device code cannot allocate or free '{written}'");
        self.refuse(message, "do that on the host, or use a local or 'private' allocatable variable")
    }

    fn written_bounds(&mut self, written: &[Argument]) -> Result<Bounds> {
        let bounds = |dimension: &Argument| match self.selector(&dimension.value)? {
            Selector::Element(last) => Ok((Expr::index(1), Some(linear::extent(&Expr::index(1), &last)))),
            Selector::Range { first: Some(first), last: Some(last), step: None } => {
                Ok((first.clone(), Some(linear::extent(&first, &last))))
            }
            Selector::Range { .. } => self.fail("an allocation's bounds are 'upper' or 'lower:upper'"),
        };
        written.iter().map(bounds).collect()
    }

    fn bounds_of(&self, model: &Value) -> Result<Bounds> {
        let lowers = model.object().into_iter().flat_map(|object| &object.axes).map(|axis| axis.lower.clone());
        Ok(lowers.chain(std::iter::repeat(Expr::index(1))).zip(self.extents(model)?.into_iter().map(Some)).collect())
    }

    fn report_success(&mut self, options: &[Argument]) -> Result<()> {
        let Some(status) = options.iter().find(|option| option.keyword.as_deref() == Some("stat")) else {
            return Ok(());
        };
        let status = self.evaluate(&status.value)?;
        self.store_element(&status, &self.zero(status.ty)?)
    }
}
