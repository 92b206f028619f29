//! Whether an array assignment can store each element as soon as it has computed it.
//!
//! It can unless one iteration stores where another reads or stores. The test is on the IR of the loop's body, so
//! it covers whatever the statement was built from.

use super::builder::{Builder, Counted, all};
use super::object::{Axis, Object};
use acc_ir::{
    Affine, Aliasing, BinaryOp, Expr, ExprKind, Place, Root, Statement, StatementKind, Step, Type, VarId,
    any_statement, assigned_variables, declared_variables, walk_block, walk_expressions,
};
use std::collections::BTreeSet;

struct Access {
    place: Place,
    /// Only its address is seen, so what follows it may be touched too.
    open_ended: bool,
    /// What follows it may belong to other iterations.
    spans_iterations: bool,
}

struct Nest<'l> {
    loops: &'l [Counted],
    /// What changes within an iteration.
    changing: BTreeSet<VarId>,
}

impl Builder<'_> {
    /// `Bool`: the condition under which the iterations of `loops` around `body` leave each other alone.
    pub fn independence(&mut self, loops: &[Counted], body: &[Statement]) -> Expr {
        let (mut stores, own) = (Vec::new(), declared_variables(body));
        walk_block(body, &mut |statement| {
            stores.extend(statement.destination().filter(|place| is_shared(place, &own)).cloned())
        });
        let (mut accesses, calls) = (self.reads_in(body), self.calls_reach_further(body));
        accesses.extend(stores.iter().map(|place| Access {
            place: place.clone(),
            open_ended: false,
            spans_iterations: false,
        }));
        let nest = Nest { loops, changing: assigned_variables(body) };
        let mut conditions = Vec::new();
        for store in &stores {
            if calls && self.is_reachable_by_calls(store) {
                return Expr::bool(false);
            }
            for access in &accesses {
                let condition = self.separation(&nest, store, access);
                conditions.extend((!conditions.contains(&condition)).then_some(condition));
            }
        }
        self.on_entry(".apart", all(conditions))
    }

    /// Whether the statements may read any element of the array that `store` is in.
    pub fn may_read(&self, block: &[Statement], store: &Place) -> bool {
        let meets = |access: &Access| {
            let is_alike = access.open_ended || self.function.rules.may_alias(&store.ty, &access.place.ty);
            match same_or_apart(&store.root, &access.place.root) {
                true => !are_different_members(store, &access.place),
                false => is_alike && self.may_share_storage(store, &access.place) || access.leads_to(store),
            }
        };
        self.calls_reach_further(block) && self.is_reachable_by_calls(store) || self.reads_in(block).iter().any(meets)
    }

    fn reads_in(&self, block: &[Statement]) -> Vec<Access> {
        let (own, mut accesses) = (declared_variables(block), Vec::new());
        walk_expressions(block, &mut |expr| {
            let Some(place) = expr.place().filter(|place| is_shared(place, &own)) else { return };
            let open_ended = matches!(expr.kind, ExprKind::AddressOf(_));
            let spans_iterations = open_ended && self.moving_arrays.contains(expr);
            accesses.push(Access { place: place.clone(), open_ended, spans_iterations });
        });
        accesses
    }

    fn calls_reach_further(&self, block: &[Statement]) -> bool {
        any_statement(
            block,
            &mut |statement| matches!(&statement.kind, StatementKind::Call { symbol, .. } if !self.self_contained.contains(symbol)),
        )
    }

    /// Notes an array argument whose first element follows a loop along the array itself, as in `f(a(i:i + 2))`.
    pub fn note_array_argument(&mut self, actual: &Object) {
        let moves = |axis: &Axis| match actual.place.steps.get(axis.step) {
            Some(Step::Index(start)) => self.indices.iter().any(|index| start.index.variables().contains(index)),
            _ => true,
        };
        if actual.axes.is_empty() || actual.axes.iter().any(moves) {
            self.moving_arrays.extend([actual.address(), actual.strided_address()]);
        }
    }

    /// Whether a procedure may get at the place without being passed it: in static data, or through a pointer there.
    fn is_reachable_by_calls(&self, place: &Place) -> bool {
        self.aliasing_of(&place.root) != Aliasing::Exclusive
            || match &place.root {
                Root::Variable(id) => {
                    let variable = &self.function.variables[*id];
                    variable.host().is_some_and(|host| host.global.is_some() || variable.name.contains('%'))
                }
                Root::Target { pointer, .. } => {
                    pointer.place().is_some_and(|holder| self.is_reachable_by_calls(holder))
                }
            }
    }

    fn separation(&self, nest: &Nest, store: &Place, access: &Access) -> Expr {
        if access.leads_to(store) {
            return Expr::bool(false);
        }
        if same_or_apart(&store.root, &access.place.root) {
            return Expr::bool(
                !access.spans_iterations && nest.is_same_element(store, &access.place)
                    || (!access.open_ended && nest.is_apart(store, &access.place)),
            );
        }
        if !self.may_share_storage(store, &access.place) {
            return Expr::bool(true);
        }
        match (self.host_bytes(store), self.host_bytes(&access.place)) {
            (Some((start, end)), Some((other_start, other_end))) => end
                .with(BinaryOp::LessEqual, other_start)
                .with(BinaryOp::Or, other_end.with(BinaryOp::LessEqual, start)),
            _ => Expr::bool(false),
        }
    }

    pub fn may_share_storage(&self, one: &Place, other: &Place) -> bool {
        let (one, other) = (underlying(one), underlying(other));
        let is_constant = |root: &Root| matches!(root, Root::Variable(id) if matches!(self.function.variables[*id].home, acc_ir::Home::Constant(_)));
        let aliasing = [one, other].map(|root| self.aliasing_of(root));
        let by_pointer = !aliasing.contains(&Aliasing::Exclusive) && aliasing.contains(&Aliasing::Any);
        !is_constant(other) && (same_or_apart(one, other) || by_pointer)
    }

    /// The range of host addresses of the variable that a place is in.
    fn host_bytes(&self, place: &Place) -> Option<(Expr, Expr)> {
        let variable = &self.function.variables[place.root_variable()?];
        let mut start = variable.host()?.address.clone().convert(Type::I64);
        let mut end = start.clone() + variable.ty.size() as i64;
        for dimension in &variable.dimensions {
            let reach = (dimension.extent.clone()? - 1) * dimension.stride.clone();
            start = start + reach.clone().with(BinaryOp::Min, Expr::index(0));
            end = end + reach.with(BinaryOp::Max, Expr::index(0));
        }
        Some((start, end))
    }
}

impl Access {
    /// Whether it hands out a record through whose components the place is reached.
    fn leads_to(&self, place: &Place) -> bool {
        let Root::Target { pointer, .. } = &place.root else { return false };
        let is_in_record = |holder: &Place| {
            same_or_apart(&holder.root, &self.place.root) && !are_different_members(holder, &self.place)
                || self.leads_to(holder)
        };
        self.open_ended && pointer.as_load().is_some_and(is_in_record)
    }
}

fn is_shared(place: &Place, own: &BTreeSet<VarId>) -> bool {
    place.root_variable().is_none_or(|variable| !own.contains(&variable))
}

/// Of two places in one array or record, whatever their subscripts.
fn are_different_members(one: &Place, other: &Place) -> bool {
    let parting = one
        .steps
        .iter()
        .zip(&other.steps)
        .find(|steps| !matches!(steps, (Step::Index(_), Step::Index(_))) && steps.0 != steps.1);
    matches!(parting, Some((Step::Member { offset, size, .. }, Step::Member { offset: theirs, size: their_size, .. }))
        if offset + size <= *theirs || theirs + their_size <= *offset)
}

/// The root of the storage, looking through a pointer that is plainly an address, or an offset from one.
fn underlying(place: &Place) -> &Root {
    let Root::Target { pointer, .. } = &place.root else { return &place.root };
    let mut start: &Expr = pointer;
    while let ExprKind::Binary(BinaryOp::Offset, base, _) = &start.kind {
        start = base;
    }
    match &start.kind {
        ExprKind::AddressOf(inner) => underlying(inner),
        _ => &place.root,
    }
}

/// Whether two roots are either one and the same or wholly apart, as `t(i)%a` and `t(j)%a` are.
fn same_or_apart(one: &Root, other: &Root) -> bool {
    let is_allocatable = |aliasing| aliasing != Aliasing::Any;
    match (one, other) {
        _ if one == other => true,
        (Root::Target { pointer: one, aliasing }, Root::Target { pointer: other, .. }) if is_allocatable(*aliasing) => {
            let members = |place: &Place| {
                place.steps.iter().filter(|step| matches!(step, Step::Member { .. })).cloned().collect::<Vec<_>>()
            };
            let holders = one.as_load().zip(other.as_load());
            holders.is_some_and(|(one, other)| members(one) == members(other) && same_or_apart(&one.root, &other.root))
        }
        _ => false,
    }
}

impl Nest<'_> {
    /// Whether the two meet only within one iteration.
    fn is_same_element(&self, store: &Place, other: &Place) -> bool {
        let mut unseen: BTreeSet<_> = self.loops.iter().map(|counted| counted.variable).collect();
        if let (Root::Target { pointer, aliasing: Aliasing::Exclusive }, true) = (&store.root, store.root == other.root)
        {
            unseen = &unseen - &pointer.variables();
        }
        for (position, step) in store.steps.iter().enumerate() {
            let Step::Index(subscript) = step else { continue };
            let variables = subscript.index.variables();
            if self.loops.iter().all(|counted| !variables.contains(&counted.variable)) {
                continue;
            }
            let Some(Step::Index(theirs)) = other.steps.get(position) else { return false };
            let same_root = store.root == other.root;
            let offset =
                |at: &acc_ir::Subscript| if same_root { at.index.clone() - at.lower.clone() } else { at.index.clone() };
            if Affine::of(&(offset(subscript) - offset(theirs))).as_constant() != Some(0)
                || (same_root && subscript.stride != theirs.stride)
            {
                return false;
            }
            unseen = &unseen - &variables;
        }
        unseen.is_empty()
    }

    /// Whether they never meet.
    fn is_apart(&self, store: &Place, other: &Place) -> bool {
        for pair in store.steps.iter().zip(&other.steps) {
            match pair {
                (Step::Member { offset, size, .. }, Step::Member { offset: theirs, size: their_size, .. }) => {
                    if offset + size <= *theirs || theirs + their_size <= *offset {
                        return true;
                    }
                    if (offset, size) != (theirs, their_size) {
                        return false;
                    }
                }
                (Step::Index(one), Step::Index(other))
                    if (&one.lower, &one.stride) == (&other.lower, &other.stride) =>
                {
                    if self.never_equal(&one.index, &other.index) {
                        return true;
                    }
                }
                _ => return false,
            }
        }
        false
    }

    /// Whether two subscripts differ, whichever iterations they are taken from.
    fn never_equal(&self, one: &Expr, other: &Expr) -> bool {
        let (mut least, mut most, mut fixed) = (Affine::default(), Affine::default(), Affine::default());
        let (mut divisor, mut bounded) = (0, true);
        for (subscript, sign) in [(Affine::of(one), 1), (Affine::of(other), -1)] {
            let constant = (Expr::index(subscript.constant), 1);
            for (term, factor) in subscript.terms.into_iter().chain([constant]) {
                let factor = factor.wrapping_mul(sign);
                match self.loop_of(&term) {
                    Some(counted) => {
                        divisor = greatest_common_divisor(divisor, factor.unsigned_abs());
                        bounded &= counted.step.as_integer().is_some()
                            && self.is_fixed(&counted.first)
                            && self.is_fixed(&counted.last);
                        let rising = (counted.step.as_integer() > Some(0)) == (factor > 0);
                        least.add(if rising { &counted.first } else { &counted.last }, factor);
                        most.add(if rising { &counted.last } else { &counted.first }, factor);
                    }
                    None if self.is_fixed(&term) => {
                        [&mut least, &mut most, &mut fixed].into_iter().for_each(|sum| sum.add(&term, factor))
                    }
                    None => return false,
                }
            }
        }
        let misses = fixed
            .as_constant()
            .is_some_and(|gap| gap.unsigned_abs().checked_rem(divisor).unwrap_or(gap.unsigned_abs()) != 0);
        misses || (bounded && (least.as_constant() > Some(0) || most.as_constant().is_some_and(|most| most < 0)))
    }

    fn loop_of(&self, term: &Expr) -> Option<&Counted> {
        let variable = match &term.kind {
            ExprKind::Convert(inner) => inner.as_variable(),
            _ => term.as_variable(),
        };
        self.loops.iter().find(|counted| Some(counted.variable) == variable)
    }

    fn is_fixed(&self, value: &Expr) -> bool {
        let variables = value.variables();
        variables.is_disjoint(&self.changing) && self.loops.iter().all(|counted| !variables.contains(&counted.variable))
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
