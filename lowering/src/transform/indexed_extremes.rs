//! Gives a name to the extreme in a search that keeps only its place. Analysis then knows the loop.
//!
//! The loop changes nothing that the compared value depends on but the place, and each update leaves the new place's
//! value in the scalar. So the scalar always holds what the loop would compute again.
//!
//! ```text
//! for i = 1, n                              best = n > 0 ? abs(x[p]) : 0
//!   if abs(x[i]) > abs(x[p]): p = i   =>    for i = 1, n
//!                                             if abs(x[i]) > best: best = abs(x[i]); p = i
//! ```

use super::nests::{as_loop_mut, body_at, has_steady_bounds, only_statement};
use crate::Options;
use crate::analysis::{Context, located_extremes, value_left_in};
use crate::builder::Arithmetic;
use crate::usage::iterations_of;
use crate::usage::outer_assignments;
use acc_ir::*;
use std::{iter, mem, slice};

pub fn name_extremes(function: &mut Function, region: &mut Region) {
    if region.kind != RegionKind::Serial && any_statement(&region.body, &mut |statement| sides(statement).is_some()) {
        let context = Context::new(function, region, &Options::default());
        visit(function, &context, &mut region.body, region.num_gangs.is_empty());
    }
}

/// Unless the loops in the block `may_be_named`, counted gangs share them, and each would have a scalar of its own.
fn visit(function: &mut Function, context: &Context, block: &mut Block, may_be_named: bool) {
    for mut statement in mem::take(block) {
        let is_independent = statement.as_loop().is_some_and(Loop::is_independent);
        if let Some(named) =
            (may_be_named && !is_independent).then(|| name_extreme(function, context, &statement)).flatten()
        {
            block.extend(named);
            continue;
        }
        statement
            .blocks_mut()
            .into_iter()
            .for_each(|inner| visit(function, context, inner, may_be_named || is_independent));
        block.push(statement);
    }
}

/// The operands of the statement's comparison, if the one at the returned position becomes the other when it holds.
fn sides(statement: &Statement) -> Option<([&Expr; 2], usize)> {
    let StatementKind::If { condition, then, .. } = &statement.kind else { return None };
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let (places, sides) = (outer_assignments(then), [&**left, &**right]);
    let old = sides.iter().position(|side| !side.variables().is_disjoint(&places) && side.as_variable().is_none())?;
    let mut new = sides[old].clone();
    for place in places {
        new.substitute(place, &value_left_in(then, place)?);
    }
    (op.is_comparison() && new == *sides[1 - old]).then_some((sides, old))
}

fn name_extreme(function: &mut Function, context: &Context, nest: &Statement) -> Option<Block> {
    let loops: Vec<_> = iter::successors(nest.as_loop(), |outer| only_statement(&outer.body)?.as_loop()).collect();
    let (position, (sides, old)) =
        loops.last()?.body.iter().enumerate().find_map(|(at, test)| Some((at, sides(test)?)))?;
    let mut effects = context.memory.effects(slice::from_ref(nest));
    let places = outer_assignments(slice::from_ref(&loops.last()?.body[position]));
    effects.assigned.retain(|variable| !places.contains(variable));
    let is_steady = |counted: &&Loop| has_steady_bounds(context, counted, slice::from_ref(nest));
    if effects.has_jumps() || !context.memory.is_invariant(sides[old], &effects) || !loops.iter().all(is_steady) {
        return None;
    }
    let (span, mut named) = (&nest.span, nest.clone());
    let best = function.add_local(".best", sides[old].ty.clone());
    let test = &mut body_at(&mut named, loops.len())[position];
    *test.expressions_mut()[0].children_mut()[old] = function.load(best);
    test.blocks_mut()[0].insert(0, Statement::assign(span, function.place(best), sides[1 - old].clone()));
    located_extremes(function, as_loop_mut(&mut named)?).iter().find(|extreme| extreme.variable == best)?;
    let runs = iterations_of(function, &loops).above(0);
    let first = Expr::select(runs, sides[old].clone(), Expr::index(0).convert(sides[old].ty.clone()));
    let declaration = Statement::new(span, StatementKind::Declare(best));
    Some(vec![declaration, Statement::assign(span, function.place(best), first), named])
}
