//! Puts the values of integer and pointer temporaries where they are used, so that subscripts, bounds and
//! conditions are in terms of the loops' indices. The assignments stay, for `dead` to remove.
//!
//! A value is known from its assignment until the variable, or any scalar that the value reads, is set again. Values
//! that read memory which the region may change are never learnt. Where paths meet, only what all of them know is kept.
//!
//! ```text
//! k = i * n + j   =>   k = i * n + j
//! a[k] = 0             a[i * n + j] = 0
//! ```

use crate::Options;
use crate::analysis::{Context, Effects, Memory};
use acc_ir::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

/// In nodes. A chain of temporaries could otherwise double at every link.
const LARGEST_VALUE: usize = 64;
const MOST_KNOWN: usize = 200;

struct Value {
    expr: Expr,
    scalars: BTreeSet<VarId>,
}

/// The variables whose values are known at some point.
type Known = BTreeMap<VarId, Rc<Value>>;

pub fn substitute_temporaries(function: &Function, region: &mut Region) {
    let context = Context::new(function, region, &Options::default());
    let reductions = region.reductions.iter().map(|reduction| reduction.item.variable).collect();
    let mut pass =
        Pass { function, memory: &context.memory, everywhere: &context.effects, reductions, arrivals: HashMap::new() };
    pass.block(&mut region.body, Some(Known::new()));
    flatten_constant_conditions(&mut region.body);
}

struct Pass<'a> {
    function: &'a Function,
    memory: &'a Memory,
    everywhere: &'a Effects,
    /// Their updates must stay updates.
    reductions: BTreeSet<VarId>,
    /// What is known at each jump so far.
    arrivals: HashMap<Label, Vec<Option<Known>>>,
}

impl Pass<'_> {
    /// Takes and gives nothing for a point that cannot be reached.
    fn block(&mut self, block: &mut Block, mut known: Option<Known>) -> Option<Known> {
        let mut declared = BTreeSet::new();
        for statement in block {
            if let StatementKind::Declare(variable) = statement.kind {
                declared.insert(variable);
            }
            known = self.statement(statement, known);
        }
        self.forget_at_jumps(&declared);
        known.map(|known| forget(known, &declared))
    }

    /// The lives of these variables end here, also for the jumps that are still on their way.
    fn forget_at_jumps(&mut self, ended: &BTreeSet<VarId>) {
        for arrival in self.arrivals.values_mut().flatten() {
            *arrival = arrival.take().map(|known| forget(known, ended));
        }
    }

    fn statement(&mut self, statement: &mut Statement, before: Option<Known>) -> Option<Known> {
        match statement.kind {
            StatementKind::Label(label) => return self.arrive(label, before),
            StatementKind::Goto(label) => {
                self.arrivals.entry(label).or_default().push(before);
                return None;
            }
            _ => {}
        }
        let mut known = before.unwrap_or_default();
        let mut set: BTreeSet<_> = statement.implied_result().into_iter().collect();
        match &statement.kind {
            StatementKind::While { body, .. } => known = self.in_every_iteration(body, known),
            StatementKind::Atomic { .. } => known = forget(known, &set),
            _ => {}
        }
        statement.expressions_mut().into_iter().for_each(|expr| self.rewrite(expr, &known));
        statement.destination_mut().into_iter().for_each(shorten);
        set.extend(statement.destination().and_then(Place::root_variable));
        match &mut statement.kind {
            StatementKind::Declare(variable) => _ = set.insert(*variable),
            StatementKind::Assign { place, value } => {
                let mut known = forget(known, &set);
                place.as_variable().into_iter().for_each(|variable| self.learn(&mut known, variable, value.clone()));
                return Some(known);
            }
            StatementKind::If { condition, then, otherwise } => {
                return self.branches(condition, then, otherwise, known);
            }
            StatementKind::While { body, .. } => _ = self.block(body, Some(known.clone())),
            StatementKind::Loop(counted) => return Some(self.counted(counted, forget(known, &set))),
            _ => {}
        }
        Some(forget(known, &set))
    }

    fn arrive(&mut self, label: Label, falling: Option<Known>) -> Option<Known> {
        let jumps = self.arrivals.remove(&label).unwrap_or_default();
        if jumps.len() < self.memory.jumps_to(label) as usize {
            return Some(Known::new());
        }
        jumps.into_iter().chain([falling]).flatten().reduce(|ours, theirs| common(ours, &theirs))
    }

    fn in_every_iteration(&self, body: &[Statement], known: Known) -> Known {
        let effects = self.memory.effects(body);
        if self.memory.is_entered(&effects) { Known::new() } else { forget(known, &effects.assigned) }
    }

    fn counted(&mut self, counted: &mut Loop, known: Known) -> Known {
        let clauses = counted.clauses.iter();
        let items =
            clauses.flat_map(|clauses| clauses.private.iter().chain(clauses.reductions.iter().map(|r| &r.item)));
        let copied: BTreeSet<_> = items.map(|item| item.variable).collect();
        let known = self.in_every_iteration(&counted.body, forget(known, &copied));
        self.block(&mut counted.body, Some(known.clone()));
        self.forget_at_jumps(&copied);
        known
    }

    /// An integer that the arms leave different is known as a choice, as in `if (left < 0) left = n - 1`.
    fn branches(&mut self, condition: &Expr, then: &mut Block, otherwise: &mut Block, before: Known) -> Option<Known> {
        let effects = [&*then, &*otherwise].map(|arm| self.memory.effects(arm));
        let is_steady =
            effects.iter().all(|effects| !effects.has_jumps() && self.memory.is_invariant(condition, effects));
        let (first, second) = match (self.block(then, Some(before.clone())), self.block(otherwise, Some(before))) {
            (Some(first), Some(second)) => (first, second),
            (first, second) => return first.or(second),
        };
        let mut known = common(first.clone(), &second);
        let on_integers = !condition.any(&mut |expr| expr.ty.is_float());
        for (variable, value) in first.iter().filter(|_| is_steady && on_integers) {
            if let Some(other) =
                second.get(variable).filter(|_| !known.contains_key(variable) && value.expr.ty.is_integer())
            {
                self.learn(
                    &mut known,
                    *variable,
                    Expr::select(condition.clone(), value.expr.clone(), other.expr.clone()),
                );
            }
        }
        Some(known)
    }

    fn learn(&self, known: &mut Known, variable: VarId, expr: Expr) {
        let is_copy = expr.as_variable().is_some() && self.function.variables[variable].host().is_none();
        let is_wanted = (expr.ty.is_integer() || expr.ty == Type::Pointer) && self.is_cheap(&expr) || is_copy;
        if !is_wanted || !self.memory.is_scalar(variable) || self.reductions.contains(&variable) {
            return;
        }
        let mut reads = self.memory.reads(&expr);
        let scalars = std::mem::take(&mut reads.scalars);
        if scalars.contains(&variable) || self.memory.changes(self.everywhere, &reads) {
            return;
        }
        if known.len() >= MOST_KNOWN {
            known.pop_first();
        }
        // An address must not outlive the array that it is in.
        known.insert(variable, Rc::new(Value { scalars: &scalars | &self.local_objects(&expr), expr }));
    }

    fn local_objects(&self, expr: &Expr) -> BTreeSet<VarId> {
        expr.variables().into_iter().filter(|variable| self.function.variables[*variable].host().is_none()).collect()
    }

    /// Loads count as cheap only for pointers and members, which is where rows and sizes are kept.
    fn is_cheap(&self, value: &Expr) -> bool {
        let mut nodes = 0;
        !value.any(&mut |expr| {
            nodes += 1;
            let is_data = expr.as_load().is_some_and(|place| {
                !self.memory.is_scalar_place(place) && expr.ty != Type::Pointer && !self.is_fixed_member(place)
            });
            let chooses_pointer = expr.ty == Type::Pointer && matches!(expr.kind, ExprKind::Select(..));
            nodes > LARGEST_VALUE || is_data || chooses_pointer || expr.ty.is_float()
        })
    }

    fn is_fixed_member(&self, place: &Place) -> bool {
        matches!(place.steps.last(), Some(Step::Member { .. }))
            && place.operands().into_iter().all(|operand| self.memory.is_invariant(operand, self.everywhere))
    }

    fn rewrite(&self, expr: &mut Expr, known: &Known) {
        expr.walk_mut(&mut |expr| match expr.as_variable().and_then(|variable| known.get(&variable)) {
            Some(value) if value.expr.ty == expr.ty => *expr = value.expr.clone(),
            _ if let ExprKind::Load(place) | ExprKind::AddressOf(place) = &mut expr.kind => shorten(place),
            _ => expr.refold(),
        });
    }
}

fn forget(mut known: Known, set: &BTreeSet<VarId>) -> Known {
    if !set.is_empty() {
        known.retain(|variable, value| !set.contains(variable) && value.scalars.is_disjoint(set));
    }
    known
}

fn common(mut ours: Known, theirs: &Known) -> Known {
    ours.retain(|variable, value| {
        theirs.get(variable).is_some_and(|other| Rc::ptr_eq(value, other) || value.expr == other.expr)
    });
    ours
}

/// Writes `(p + i)[j]` and `(&p[i])[j]` as `p[i + j]`, and `*&x` as `x`.
fn shorten(place: &mut Place) {
    while let Root::Target { pointer, aliasing } = &place.root {
        let (root, mut steps) = match &pointer.kind {
            ExprKind::AddressOf(inner) if inner.ty == place.ty || !place.steps.is_empty() => {
                (inner.root.clone(), inner.steps.clone())
            }
            ExprKind::Binary(BinaryOp::Offset, base, bytes) => {
                let stride = match place.steps.first() {
                    Some(Step::Index(subscript)) => subscript.stride.clone(),
                    Some(Step::Member { .. }) => return,
                    None => Expr::index(place.ty.size() as i64),
                };
                let Some(index) = bytes.in_units_of(&stride) else { return };
                let root = Root::Target { pointer: (**base).clone(), aliasing: *aliasing };
                (root, vec![Step::Index(Subscript { index, lower: Expr::index(0), stride })])
            }
            _ => return,
        };
        match (steps.as_mut_slice(), place.steps.first()) {
            ([Step::Index(outer)], Some(Step::Index(inner))) if outer.stride == inner.stride => {
                outer.index = outer.index.clone() + (inner.index.clone() - inner.lower.clone());
                steps.extend(place.steps.drain(1..));
            }
            // A subscript on a pointer may run past the row in which the pointer started.
            (_, Some(Step::Index(_))) => return,
            _ => steps.append(&mut place.steps),
        }
        (place.root, place.steps) = (root, steps);
    }
}
