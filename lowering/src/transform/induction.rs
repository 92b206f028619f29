//! Replaces a counter or a pointer that every iteration advances by the same amount with a formula in the
//! loop's index. One assignment after the loop makes up all the steps, which an outer loop can replace in turn.
//!
//! The advances stand at the top level of a body without jumps, nothing else sets the variable, and the amounts and the
//! number of trips do not change in the loop. So the value at each point follows from the trips so far.
//!
//! ```text
//! for i = 0, n - 1        for i = 0, n - 1
//!   a[k] = b[i]      =>     a[k + i * 2] = b[i]
//!   k = k + 2             k = k + max(n, 0) * 2
//! ```

use crate::Options;
use crate::analysis::{Context, Effects};
use crate::builder::Arithmetic;
use crate::usage::{extent_variables, loaded_places, may_fault, stored_places, substitute_in};
use acc_ir::*;
use std::collections::BTreeSet;
use std::slice;

/// Says whether it replaced any.
pub fn replace_inductions(function: &Function, region: &mut Region) -> bool {
    let context = Context::new(function, region, &Options::default());
    let named = region.reductions.iter().map(|reduction| reduction.item.variable).collect();
    // Shapes are not rewritten.
    let named = &extent_variables(function, &region.body) | &named;
    let mut pass = Pass { function, context: &context, named, changed: false };
    walk_block(&region.body, &mut |statement| {
        let clauses = statement.as_loop().into_iter().flat_map(|counted| &counted.clauses);
        pass.named.extend(clauses.flat_map(|clauses| &clauses.reductions).map(|reduction| reduction.item.variable));
    });
    pass.block(&mut region.body, 0);
    if pass.changed {
        postpone_advances(function, &context, &mut region.body);
    }
    pass.changed
}

/// A counter that is only advanced at the region's end has its first value everywhere, which the host knows.
fn postpone_advances(function: &Function, context: &Context, block: &mut Block) {
    for position in (0..block.len()).rev() {
        let Some((variable, by)) = advance(&block[position]) else { continue };
        let (rest, reads) = (&block[position + 1..], context.memory.reads(&by));
        let effects = context.memory.effects(rest);
        let is_used = (&used_variables(rest) | &extent_variables(function, rest)).contains(&variable);
        let is_free = context.memory.is_scalar(variable) && !is_used;
        if is_free && !effects.has_jumps() && !context.memory.changes(&effects, &reads) {
            block[position..].rotate_left(1);
        }
    }
}

struct Pass<'a> {
    function: &'a Function,
    context: &'a Context,
    /// The variables in reduction clauses and in shapes.
    named: BTreeSet<VarId>,
    changed: bool,
}

impl Pass<'_> {
    /// `collapsed` counts the loops, from here inwards, that a directive further out needs tightly nested.
    fn block(&mut self, block: &mut Block, collapsed: u32) {
        for mut statement in std::mem::take(block) {
            let mut after = Vec::new();
            if let StatementKind::Loop(counted) = &mut statement.kind {
                let own = counted.clauses.as_ref().map_or(0, |clauses| clauses.inner_loops);
                self.block(&mut counted.body, own.max(collapsed.saturating_sub(1)));
                if collapsed == 0 {
                    after = self.counted(counted, &statement.span);
                }
            } else {
                statement.blocks_mut().into_iter().for_each(|inner| self.block(inner, 0));
            }
            block.push(statement);
            block.append(&mut after);
        }
    }

    fn counted(&mut self, counted: &mut Loop, span: &Span) -> Block {
        let candidates: BTreeSet<_> = counted.body.iter().filter_map(advance).map(|(variable, _)| variable).collect();
        if candidates.is_empty() {
            return Vec::new();
        }
        let mut effects = self.context.memory.effects(&counted.body);
        effects.assigned.insert(counted.variable);
        if effects.has_jumps() || !self.context.memory.is_invariant(&counted.trips(), &effects) {
            return Vec::new();
        }
        let inductions: Vec<_> =
            candidates.into_iter().filter(|variable| self.is_induction(counted, *variable, &effects)).collect();
        self.changed |= !inductions.is_empty();
        let replace = |variable| {
            Statement::assign(span, self.function.place(variable), replace(self.function, counted, variable))
        };
        inductions.into_iter().map(replace).collect()
    }

    fn is_induction(&self, counted: &Loop, variable: VarId, effects: &Effects) -> bool {
        let context = self.context;
        let is_step = |statement: &&Statement| {
            advance(statement).is_some_and(|(moved, by)| moved == variable && context.memory.is_invariant(&by, effects))
        };
        let others = || counted.body.iter().filter(|statement| !is_step(statement)).map(slice::from_ref);
        // Every gang would make the closing assignment to a variable that they share.
        let is_shared = context.kind == RegionKind::Parallel && context.live_out.contains(&variable);
        let is_listed =
            counted.clauses.iter().flat_map(|clauses| &clauses.private).any(|item| item.variable == variable);
        context.memory.is_scalar(variable)
            && !(is_shared || is_listed || self.named.contains(&variable))
            && !others().any(|other| context.memory.effects(other).assigned.contains(&variable))
            // A counter that nothing else reads is a reduction.
            && others().any(|other| used_variables(other).contains(&variable))
    }
}

/// The variable that a statement advances, and by how much: an `I64`, in bytes for a pointer.
fn advance(statement: &Statement) -> Option<(VarId, Expr)> {
    let StatementKind::Assign { place, value } = &statement.kind else { return None };
    let variable =
        place.as_variable().filter(|_| place.ty == Type::Pointer || place.ty.is_integer() && place.ty.size() >= 4)?;
    Some((variable, Affine::modular(value).offset_from(variable)?.into_expr()))
}

/// Rewrites the body, and gives the variable's value after the loop.
fn replace(function: &Function, counted: &mut Loop, variable: VarId) -> Expr {
    let step_of = |statement: &Statement| advance(statement).filter(|(moved, _)| *moved == variable).map(|(_, by)| by);
    let each = counted.body.iter().filter_map(step_of).fold(Expr::index(0), |sum, by| sum + by);
    let start = function.load(variable);
    let ty = if start.ty == Type::U64 && may_wrap(counted, variable, &each) { Type::U64 } else { Type::I64 };
    let after = |trips: Expr| trips.convert(ty.clone()) * each.clone().convert(ty.clone());
    let moved = |by: Expr| match start.ty {
        Type::Pointer => start.clone().with(BinaryOp::Offset, by),
        _ => (start.clone().convert(ty.clone()) + by).convert(start.ty.clone()),
    };
    let (earlier, mut so_far) = (moved(after(trips_done(function, counted))), Expr::index(0));
    counted.body.retain_mut(|statement| {
        if let Some(by) = step_of(statement) {
            so_far = so_far.clone() + by;
            return false;
        }
        let now = match start.ty {
            Type::Pointer => earlier.clone().with(BinaryOp::Offset, so_far.clone()),
            _ => earlier.clone() + so_far.clone().convert(start.ty.clone()),
        };
        substitute_in(slice::from_mut(statement), variable, &now);
        true
    });
    let (all, none) = (after(counted.trips()), Expr::integer(ty.clone(), 0));
    moved(if may_fault(function, &each) { Expr::select(counted.trips().above(0), all, none) } else { all })
}

/// Whether the steps of a 64-bit counter may add up to more than an `I64` holds. Those of a subscript do not.
fn may_wrap(counted: &Loop, variable: VarId, each: &Expr) -> bool {
    let mut places = loaded_places(&counted.body).into_iter().chain(stored_places(&counted.body));
    match each.as_integer() {
        Some(each) => each.unsigned_abs() >= 1 << 31,
        None => !places.any(|place| place.address().variables().contains(&variable)),
    }
}

/// With long steps, a 64-bit index can get farther from its start than an `I64` holds.
fn trips_done(function: &Function, Loop { variable, first, step, .. }: &Loop) -> Expr {
    let index = function.load(*variable);
    if index.ty.size() < 8 || step.as_integer().is_some_and(|step| step.unsigned_abs() < 1 << 20) {
        return (index.convert(Type::I64) - first.clone()) / step.clone();
    }
    let [index, first, size] = [index, first.clone(), step.clone()].map(|value| value.convert(Type::U64));
    let rising = (index.clone() - first.clone()) / size.clone();
    let falling = (first - index) / (Expr::integer(Type::U64, 0) - size);
    Expr::select(step.clone().above(0), rising, falling).convert(Type::I64)
}
