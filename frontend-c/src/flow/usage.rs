//! How some code uses each variable.

use crate::syntax::{Callee, Directed, Expr, ExprKind, For, Node, Statement, StatementKind, Symbol};
use acc_directives::{ClauseKind, DirectiveKind, Part};
use acc_ir::Type;
use std::collections::HashSet;

#[derive(Default)]
pub struct Usage {
    /// By name, as a whole, other than by its initialiser.
    pub assigned: HashSet<Symbol>,
    /// The same, or in a member or an element, or through it.
    written: HashSet<Symbol>,
    /// A pointer into it is made, other than to subscript it on the spot.
    pub address_taken: HashSet<Symbol>,
    /// The same, outside compute regions. A pointer that a region makes is of no use to the host.
    pub reachable_on_host: HashSet<Symbol>,
    /// Pointers from which another pointer may be made.
    copied: HashSet<Symbol>,
    /// Variables that a data clause puts on the device as a whole, by their bare name.
    pub mapped: HashSet<Symbol>,
    /// Variables that a clause names with subscripts.
    pub sectioned: HashSet<Symbol>,
    pub declared: HashSet<Symbol>,
    pub callees: HashSet<Symbol>,
    pub calls_through_pointer: bool,
    is_in_region: bool,
}

/// The pointer or decayed array that pointer arithmetic starts from.
pub fn pointer_base(pointer: &Expr) -> &Expr {
    if let ExprKind::Advance(base, _) = &*pointer.kind { pointer_base(base) } else { pointer }
}

/// The variable that an object is part of, or is reached through.
fn origin(object: &Expr) -> Option<&Symbol> {
    use ExprKind::*;
    match &*object.kind {
        Member(inner, _) | AddressOf(inner) | Dereference(inner) | Advance(inner, _) | Unary(_, inner) => origin(inner),
        _ => object.as_symbol(),
    }
}

/// Those whose addresses the value may be. A region may leave it in one of the host's pointers.
fn scalars_pointed_to(value: &Expr) -> Vec<Symbol> {
    match &*value.without_conversions().kind {
        ExprKind::AddressOf(object) if object.ty.is_scalar() => object.as_symbol().cloned().into_iter().collect(),
        ExprKind::Conditional(_, then, otherwise) => {
            [then, otherwise].into_iter().flat_map(scalars_pointed_to).collect()
        }
        _ => Vec::new(),
    }
}

impl Usage {
    pub fn of(statement: &Statement) -> Usage {
        let mut usage = Usage::default();
        usage.node(Node::Statement(statement));
        usage
    }

    /// Of the body and the step.
    pub fn of_trip(parts: &For) -> Usage {
        let mut usage = Usage::of(&parts.body);
        parts.step.iter().for_each(|step| usage.value(step));
        usage
    }

    pub fn may_change(&self, symbol: &Symbol) -> bool {
        self.assigned.contains(symbol) || self.address_taken.contains(symbol)
    }

    pub fn only_reads(&self, symbol: &Symbol) -> bool {
        !self.written.contains(symbol) && !self.address_taken.contains(symbol)
    }

    pub fn is_copied(&self, pointer: &Symbol) -> bool {
        self.copied.contains(pointer) || self.address_taken.contains(pointer)
    }

    fn node(&mut self, node: Node) {
        match node {
            Node::Expr(expr) => self.value(expr),
            Node::Statement(statement) => {
                let was_in_region = self.is_in_region;
                match &statement.kind {
                    StatementKind::Directive(directed) => self.directive(directed),
                    StatementKind::Declare(symbol, _) => {
                        self.declared.insert(symbol.clone());
                        symbol.ty().variable_lengths().iter().for_each(|(_, length)| self.value(&length.expression));
                    }
                    _ => {}
                }
                statement.children().into_iter().for_each(|child| self.node(child));
                self.is_in_region = was_in_region;
            }
        }
    }

    fn directive(&mut self, directed: &Directed) {
        let directive = &directed.directive;
        self.is_in_region |= directive.kind.compute().is_some();
        let references = directive.clauses.iter().flat_map(|clause| clause.references());
        let sections = references.filter(|reference| matches!(reference.parts.first(), Some(Part::Subscripts(_))));
        self.sectioned.extend(sections.filter_map(|reference| directed.scope.symbol(&reference.name)).cloned());
        let allocates =
            |kind: ClauseKind| kind.maps_data() && !matches!(kind, ClauseKind::Present | ClauseKind::NoCreate);
        if directive.kind != DirectiveKind::ExitData {
            let clauses = directive.clauses.iter().filter(|clause| allocates(clause.kind));
            let bare = clauses.flat_map(|clause| clause.references()).filter(|reference| reference.parts.is_empty());
            self.mapped.extend(bare.filter_map(|reference| directed.scope.symbol(&reference.name)).cloned());
        }
    }

    fn value(&mut self, expr: &Expr) {
        match &*expr.kind {
            ExprKind::Name(symbol) if expr.ty.pointee().is_some() => _ = self.copied.insert(symbol.clone()),
            ExprKind::Dereference(_) | ExprKind::Member(..) => self.object(expr, false),
            ExprKind::AddressOf(object) => self.object(object, true),
            ExprKind::Assign { target, value, .. } => {
                self.assigned.extend(target.as_symbol().cloned());
                self.written.extend(origin(target).cloned());
                self.object(target, false);
                self.value(value);
                self.reachable_on_host.extend(scalars_pointed_to(value).into_iter().filter(|_| self.is_in_region));
                // The assignment's own value may be a second pointer to the same data.
                self.copied.extend(target.as_symbol().cloned());
            }
            ExprKind::Convert(operand) if expr.ty.arithmetic() == Some(&Type::Bool) => self.pointer(operand, false),
            ExprKind::Unknown(_, names) => names.iter().for_each(|name| self.object(name, true)),
            kind => {
                if let ExprKind::Call(Callee::Function(callee), _) = kind {
                    self.callees.insert(callee.clone());
                }
                self.calls_through_pointer |= matches!(kind, ExprKind::Call(Callee::Pointer(_), _));
                expr.children().into_iter().for_each(|child| self.node(child));
            }
        }
    }

    /// `escapes` says that a pointer to the object lives on.
    fn object(&mut self, object: &Expr, escapes: bool) {
        match &*object.kind {
            ExprKind::Name(symbol) if escapes => {
                self.address_taken.insert(symbol.clone());
                self.reachable_on_host.extend((!self.is_in_region).then(|| symbol.clone()));
            }
            ExprKind::Member(whole, _) => self.object(whole, escapes),
            ExprKind::Unary(_, complex) => self.object(complex, true),
            ExprKind::Dereference(pointer) => self.pointer(pointer, escapes),
            _ => self.value(object),
        }
    }

    fn pointer(&mut self, pointer: &Expr, escapes: bool) {
        match &*pointer.kind {
            ExprKind::Name(_) if !escapes => {}
            ExprKind::Advance(base, count) => {
                self.pointer(base, escapes);
                self.value(count);
            }
            ExprKind::AddressOf(object) => self.object(object, escapes || !object.ty.is_array()),
            _ => self.value(pointer),
        }
    }
}
