//! `malloc` and `calloc` in device code. Memory that is freed later in the block that asked for it becomes an array of that
//! block, which costs far less than the device's heap.

use super::Builder;
use crate::Result;
use crate::flow::Usage;
use crate::syntax::{CType, Callee, Expr, ExprKind, Intrinsic, Node, Statement, StatementKind, Symbol};
use acc_ir::{self as ir, Aliasing, Dimension, Home, Type, Variable, heap};

/// `pointer = malloc(...)`, or a declaration with that value.
pub struct Allocation<'s> {
    pub pointer: &'s Symbol,
    is_declaration: bool,
    is_zeroed: bool,
    /// Whether it may hold numbers that need a stricter alignment than the pointer's own.
    is_recast: bool,
    /// The size in bytes is their product.
    factors: &'s [Expr],
}

impl<'s> Allocation<'s> {
    /// The allocation that `statement` makes, if one of the `later` ones of its block is sure to end it.
    pub fn of(statement: &'s Statement, later: &[Statement]) -> Option<Allocation<'s>> {
        let (pointer, value) = match &statement.kind {
            StatementKind::Declare(pointer, Some(initializer)) => (pointer, initializer.as_whole()?),
            StatementKind::Expression(expr) if let ExprKind::Assign { target, value, .. } = &*expr.kind => {
                (target.as_symbol()?, value)
            }
            _ => return None,
        };
        let (Intrinsic::Allocate { is_zeroed }, factors) = library_call(value)? else { return None };
        let frees = |statement: &Statement| match &statement.kind {
            StatementKind::Expression(expr) => freed_pointer(expr) == Some(pointer),
            _ => false,
        };
        let lifetime = &later[..later.iter().position(frees)?];
        let [is_stored, is_handed_on] = [is_stored, is_handed_on]
            .map(|test| lifetime.iter().any(|statement| test(Node::Statement(statement), pointer)));
        let may_return = !is_stored && !is_handed_on;
        let keeps_to_it = |statement| {
            !Usage::of(statement).may_change(pointer) && !leaves(Node::Statement(statement), may_return, false)
        };
        let is_declaration = matches!(statement.kind, StatementKind::Declare(..));
        let holds_bytes = pointer.ty().pointee().and_then(CType::size) == Some(1);
        let is_recast = holds_bytes && !may_return
            || lifetime.iter().any(|statement| is_cast_to_stricter(Node::Statement(statement), pointer));
        // Under another name, it might reach a `free` that takes it for the heap's.
        let frees_other = |node: Node| matches!(node.expr_kind(), Some(ExprKind::Call(Callee::Library(builtin), _)) if builtin.intrinsic == Intrinsic::Free);
        let is_freed_once =
            !is_stored || !lifetime.iter().any(|statement| Node::Statement(statement).any(&mut { frees_other }));
        (pointer.is_automatic() && is_freed_once && lifetime.iter().all(keeps_to_it)).then_some(Allocation {
            pointer,
            is_declaration,
            is_zeroed,
            is_recast,
            factors,
        })
    }
}

fn library_call(expr: &Expr) -> Option<(Intrinsic, &[Expr])> {
    match &*expr.without_conversions().kind {
        ExprKind::Call(Callee::Library(builtin), arguments) => Some((builtin.intrinsic, arguments)),
        _ => None,
    }
}

fn freed_pointer(expr: &Expr) -> Option<&Symbol> {
    let (Intrinsic::Free, [pointer]) = library_call(expr)? else { return None };
    pointer.without_conversions().as_symbol()
}

fn may_be_made_from(value: &Expr, pointer: &Symbol) -> bool {
    value.ty.arithmetic().is_none() && Node::Expr(value).mentions(pointer)
}

/// Whether a pointer that is made from this one is kept or returned.
fn is_stored(node: Node, pointer: &Symbol) -> bool {
    let is_copy = |value: &Expr| may_be_made_from(value, pointer);
    node.any(&mut |node| match (node.expr_kind(), node.statement_kind()) {
        (Some(ExprKind::Assign { value, .. }), _) | (_, Some(StatementKind::Return(Some(value)))) => is_copy(value),
        (_, Some(StatementKind::Declare(_, Some(initializer)))) => initializer.values().any(is_copy),
        _ => false,
    })
}

/// Whether it goes to a function of the program's, or into an integer, from where it may be kept or freed.
fn is_handed_on(node: Node, pointer: &Symbol) -> bool {
    let is_copy = |value: &Expr| may_be_made_from(value, pointer);
    node.any(&mut |node| match node.expr_kind() {
        Some(ExprKind::Call(Callee::Function(_) | Callee::Pointer(_), arguments)) => arguments.iter().any(is_copy),
        Some(ExprKind::Convert(value)) => {
            is_copy(value) && matches!(node, Node::Expr(cast) if cast.ty.arithmetic().is_some_and(|ty| ty.is_integer()))
        }
        _ => false,
    })
}

fn is_cast_to_stricter(node: Node, pointer: &Symbol) -> bool {
    let alignment = |ty: &CType| ty.pointee().and_then(CType::alignment);
    node.any(&mut |node| match node {
        Node::Expr(cast) if let ExprKind::Convert(value) = &*cast.kind => {
            may_be_made_from(value, pointer) && alignment(&cast.ty) > alignment(&pointer.ty())
        }
        _ => false,
    })
}

/// Whether a jump may leave, and the memory be used after it. Only a pointer that has got out outlives a `return`.
fn leaves(node: Node, may_return: bool, is_in_loop: bool) -> bool {
    let is_in_loop = match node.statement_kind() {
        Some(StatementKind::Goto(_)) => return true,
        Some(StatementKind::Return(_)) => return !may_return,
        Some(StatementKind::Break | StatementKind::Continue) => return !is_in_loop,
        Some(StatementKind::For(_) | StatementKind::Do(..)) => true,
        _ => is_in_loop,
    };
    node.children().into_iter().any(|child| leaves(child, may_return, is_in_loop))
}

impl Builder<'_, '_> {
    pub(super) fn allocate(&mut self, allocation: &Allocation) -> Result<()> {
        if allocation.is_declaration {
            self.fix_lengths(&allocation.pointer.ty())?;
        }
        let mut bytes = ir::Expr::index(1);
        for factor in allocation.factors {
            bytes = bytes * self.value(factor)?.convert(Type::I64);
        }
        let symbol = allocation.pointer;
        let pointee = symbol.ty().pointee().map(CType::element).and_then(CType::ir);
        let ty = pointee.filter(|ty| ty.size() > 0 && !allocation.is_recast).unwrap_or(Type::I64);
        let count = self.kept((bytes + (ty.size() as i64 - 1)) / ty.size() as i64);
        let (name, dimensions) = (format!("*{}", symbol.name), Dimension::dense(&ty, std::slice::from_ref(&count)));
        let array = Variable { name, ty: ty.clone(), dimensions, home: Home::Local, span: self.span.clone() };
        let array = self.function.add_variable(array);
        self.emit(ir::StatementKind::Declare(array));
        let start = self.function.place(array).element(ir::Expr::index(0)).address();
        if allocation.is_zeroed {
            self.zero_bytes(start.clone().target(Type::U8, Aliasing::Any), count * ty.size() as i64)?;
        }
        let pointer = if allocation.is_declaration { self.declare_local(symbol) } else { self.variable(symbol) }?;
        self.assign(self.function.place(pointer), start);
        Ok(())
    }

    /// The size in bytes is the product of the factors.
    pub(super) fn allocate_on_heap(&mut self, factors: &[Expr], is_zeroed: bool) -> Result<ir::Expr> {
        let factors = self.argument_values(factors)?.into_iter().map(|factor| factor.convert(Type::I64));
        let bytes = self.saved(factors.fold(ir::Expr::index(1), |bytes, factor| bytes * factor));
        let pointer = self.temporary(Type::Pointer);
        self.block
            .extend([heap::allocate(&self.span, bytes.clone(), &pointer), heap::require(&self.span, &pointer, "this")]);
        if is_zeroed {
            self.zero_bytes(pointer.clone().load().target(Type::U8, Aliasing::Any), bytes)?;
        }
        Ok(pointer.load())
    }

    pub(super) fn free(&mut self, pointer: &Expr) -> Result<()> {
        if pointer.without_conversions().as_symbol().is_none_or(|pointer| !self.allocations.contains(pointer)) {
            let pointer = self.value(pointer)?;
            self.block.push(heap::free(&self.span, pointer));
        }
        Ok(())
    }
}
