//! Runs a thread's several iterations statement by statement. They are independent, which the assembler cannot know
//! of pointers that might overlap: left in a row, each one's loads would wait for the last one's stores.

use crate::builder::{Builder, Code};
use crate::schedule::Split;
use crate::usage::{
    addressed_variables, certain_loads, contains_effect, has_slow_path, is_memory, local_copy, outer_assignments,
    reads_memory, rename, replace_load,
};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::slice;

/// For each turn of one statement.
const MOST_EARLY_LOADS: usize = 6;

/// The turns have the same statements but for their values, and each sets the split's indices for itself. With
/// `has_guards`, the outermost conditions are those of a fused kernel's members, which mostly hold.
pub fn interleave(
    code: &mut Code,
    mut turns: Vec<Block>,
    split: &Split,
    accumulators: &BTreeSet<VarId>,
    has_guards: bool,
) {
    let indices: Vec<_> = split.headers().map(|header| header.variable).collect();
    let mut common = outer_assignments(&turns[0]);
    common.retain(|variable| !indices.contains(variable) && code.function.variables[*variable].host().is_none());
    // A wide stencil's results would take registers from its loads.
    let is_needless = split.is_wide_stencil && has_exclusive_stores(&code.function, &turns[0]);
    if is_needless || !can_interleave(&code.function, &turns[0], &common, accumulators) {
        return code.append(turns.concat());
    }
    for turn in &mut turns {
        turn.splice(0..0, indices.iter().map(|index| Statement::new(&code.span, StatementKind::Declare(*index))));
        let own = declared_variables(turn).into_iter();
        let copies: HashMap<_, _> = own.map(|variable| (variable, local_copy(&mut code.function, variable))).collect();
        rename(&mut code.function, turn, &copies);
    }
    run_in_step(code, turns, &common, has_guards);
}

fn run_in_step(code: &mut Code, mut turns: Vec<Block>, common: &BTreeSet<VarId>, has_guards: bool) {
    let as_guard = |statement: &Statement| match &statement.kind {
        StatementKind::If { condition, then, otherwise }
            if otherwise.is_empty() && used_variables(then).is_disjoint(common) =>
        {
            Some((condition.clone(), then.clone()))
        }
        _ => None,
    };
    for position in 0..turns[0].len() {
        turns.iter_mut().for_each(|turn| load_before_branches(code, &mut turn[position]));
        let rest: Block = turns.iter_mut().filter_map(|turn| start(code, &mut turn[position..], common)).collect();
        let guards = (has_guards && !rest.is_empty()).then(|| rest.iter().map(as_guard).collect()).flatten();
        let Some((conditions, bodies)): Option<(Vec<_>, _)> = guards else {
            code.append(rest);
            continue;
        };
        let all = conditions.into_iter().fold(Expr::bool(true), |all, one| all.with(BinaryOp::BitAnd, one));
        code.either(all, |code| run_in_step(code, bodies, common, false), |code| code.append(rest));
    }
}

/// The turns pass their reductions, which are among the `common` variables, from one to the next. So each has to
/// update those in one statement, and by name.
fn can_interleave(
    function: &Function,
    turn: &[Statement],
    common: &BTreeSet<VarId>,
    accumulators: &BTreeSet<VarId>,
) -> bool {
    let declared = declared_variables(turn);
    let is_named = |variable: &VarId| {
        let accumulator = &function.variables[*variable];
        accumulator.host().is_none() && accumulator.ty != Type::Pointer
    };
    let is_self_contained = |statement: &Statement| {
        let alone = slice::from_ref(statement);
        used_variables(alone).is_disjoint(common)
            || outer_assignments(alone).is_subset(common) && !contains_effect(function, statement)
    };
    declared.iter().all(|variable| function.variables[*variable].is_scalar())
        && addressed_variables(turn).is_disjoint(&(&declared | accumulators))
        && accumulators.iter().all(is_named)
        && turn.iter().all(is_self_contained)
}

/// The assembler moves no later turn's loads over the branch to a slow path.
fn load_before_branches(code: &mut Code, statement: &mut Statement) {
    let StatementKind::Assign { place, value } = &mut statement.kind else { return };
    let alone = [Statement::assign(&statement.span, place.clone(), value.clone())];
    let mut loads = certain_loads(&alone, |place| is_memory(&code.function, place));
    loads
        .retain(|load| load.ty.is_number() && !load.is_volatile && value.any(&mut |part| part.as_load() == Some(load)));
    if !value.any(&mut has_slow_path) || loads.len() > MOST_EARLY_LOADS {
        return;
    }
    code.span = statement.span.clone();
    for load in loads {
        let loaded = code.value(".loaded", load.clone().load());
        value.walk_mut(&mut replace_load(&load, &loaded));
    }
}

/// Runs the loads with which the block's first statement starts, and returns the rest: a store, or what a condition guards.
fn start(code: &mut Code, block: &mut [Statement], common: &BTreeSet<VarId>) -> Option<Statement> {
    let mut statement = block[0].clone();
    code.span = statement.span.clone();
    match &mut statement.kind {
        StatementKind::Assign { place, value } if is_memory(&code.function, place) && !value.ty.is_record() => {
            *value = code.value(".result", value.clone());
            forward(&code.function, place, value, &mut block[1..]);
        }
        StatementKind::If { condition, .. } if condition.variables().is_disjoint(common) => {
            *condition = code.value(".condition", condition.clone());
        }
        _ => {
            code.append([statement]);
            return None;
        }
    }
    Some(statement)
}

/// Whether the assembler can tell by itself that the stores touch no other array.
fn has_exclusive_stores(function: &Function, block: &[Statement]) -> bool {
    !any_statement(block, &mut |statement| {
        statement.destination().is_some_and(|place| match &place.root {
            Root::Variable(array) => {
                function.variables[*array].host().is_some_and(|host| host.aliasing == Aliasing::Any)
            }
            Root::Target { aliasing, .. } => *aliasing != Aliasing::Exclusive,
        })
    })
}

/// Spares the following statements from loading what was just stored. LLVM no longer can, once other turns' stores
/// stand between.
fn forward(function: &Function, stored: &Place, value: &Expr, following: &mut [Statement]) {
    let operands = stored.operands();
    if operands.iter().any(|operand| reads_memory(function, operand)) {
        return;
    }
    for statement in following {
        if matches!(statement.kind, StatementKind::Assign { .. } | StatementKind::If { .. }) {
            for expression in statement.expressions_mut() {
                expression.walk_mut(&mut replace_load(stored, value));
            }
        }
        let set = assigned_variables(slice::from_ref(statement));
        if contains_effect(function, statement) || operands.iter().any(|operand| !operand.variables().is_disjoint(&set))
        {
            return;
        }
    }
}
