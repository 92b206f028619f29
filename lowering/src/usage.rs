//! Questions about the IR that need no analysis: what statements use and change, and in the two parts below, what may
//! alias and what may be evaluated early.

mod aliasing;
mod speculation;

pub use aliasing::*;
pub use speculation::*;

use crate::builder::Arithmetic;
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};

/// A GPU reserves a stack for every thread that it can hold at once, which is hundreds of thousands.
pub const DEVICE_STACK_BYTES: i64 = 4096;
/// For a gang's variables. It leaves room for reductions, and lets several blocks share a multiprocessor.
pub const SHARED_BYTES: i64 = 32 * 1024;

/// The variables that live only inside the statements. Once indices are isolated, each loop owns its own.
pub fn owned_variables(block: &[Statement]) -> BTreeSet<VarId> {
    let mut variables = declared_variables(block);
    walk_block(block, &mut |statement| variables.extend(statement.as_loop().map(|counted| counted.variable)));
    variables
}

/// The variables that the statements set, and that outlive them.
pub fn outer_assignments(block: &[Statement]) -> BTreeSet<VarId> {
    &assigned_variables(block) - &owned_variables(block)
}

/// The variables on which the sizes of the declared arrays depend.
pub fn extent_variables(function: &Function, block: &[Statement]) -> BTreeSet<VarId> {
    let counts = declared_variables(block).into_iter().filter_map(|array| function.variables[array].elements());
    counts.flat_map(|count| count.variables()).collect()
}

/// Whether the body of the loops with these indices has an array whose size may differ between their iterations.
pub fn has_varying_arrays(function: &Function, body: &[Statement], indices: &[VarId]) -> bool {
    let set = assigned_variables(body);
    extent_variables(function, body).iter().any(|size| set.contains(size) || indices.contains(size))
}

pub fn addressed_variables(block: &[Statement]) -> BTreeSet<VarId> {
    let mut variables = BTreeSet::new();
    walk_expressions(block, &mut |expr| {
        if let ExprKind::AddressOf(place) = &expr.kind {
            variables.extend(place.root_variable());
        }
    });
    variables
}

/// The arrays and pointers that `cache` directives name.
pub fn cached_variables(block: &[Statement]) -> BTreeSet<VarId> {
    let mut variables = BTreeSet::new();
    walk_block(block, &mut |statement| {
        if let StatementKind::Cache(named) = &statement.kind {
            variables.extend(named);
        }
    });
    variables
}

/// Whether the place lies outside the function's own variables.
pub fn is_memory(function: &Function, place: &Place) -> bool {
    place.root_variable().is_none_or(|variable| function.variables[variable].host().is_some())
}

pub fn reads_memory(function: &Function, expr: &Expr) -> bool {
    expr.any(&mut |expr| expr.as_load().is_some_and(|place| is_memory(function, place)))
}

/// The place of every load, repeats included.
pub fn loaded_places(block: &[Statement]) -> Vec<Place> {
    let mut places = Vec::new();
    walk_expressions(block, &mut |expr| places.extend(expr.as_load().cloned()));
    places
}

/// The place of every store, repeats included.
pub fn stored_places(block: &[Statement]) -> Vec<Place> {
    let mut places = Vec::new();
    walk_block(block, &mut |statement| places.extend(statement.destination().cloned()));
    places
}

/// Whether the statement itself does more than set the function's own variables.
pub fn has_effect(function: &Function, statement: &Statement) -> bool {
    use StatementKind::*;
    matches!(statement.kind, Call { .. } | Print { .. } | Stop { .. } | Atomic { .. })
        || statement.destination().is_some_and(|place| is_memory(function, place))
}

/// Whether the statement, or one inside it, has an effect.
pub fn contains_effect(function: &Function, statement: &Statement) -> bool {
    any_statement(std::slice::from_ref(statement), &mut |inner| has_effect(function, inner))
}

/// Whether the statement does what only a real iteration may, and only once. `own` are an iteration's variables.
pub fn is_effect(function: &Function, own: &BTreeSet<VarId>, statement: &Statement) -> bool {
    contains_effect(function, statement) || !outer_assignments(std::slice::from_ref(statement)).is_subset(own)
}

/// How often each label is jumped to.
pub fn jumps(block: &[Statement]) -> HashMap<Label, usize> {
    let mut counts = HashMap::new();
    walk_block(block, &mut |statement| {
        if let StatementKind::Goto(label) = statement.kind {
            *counts.entry(label).or_default() += 1;
        }
    });
    counts
}

/// Whether no jump leaves or enters the statements. `all` holds the `jumps` of the whole body.
pub fn is_closed(block: &[Statement], all: &HashMap<Label, usize>) -> bool {
    let mut inside = jumps(block);
    let entered = any_statement(block, &mut |statement| match statement.kind {
        StatementKind::Label(label) => inside.remove(&label) != all.get(&label).copied(),
        _ => false,
    });
    !entered && inside.is_empty()
}

/// The block's one statement, apart from the declaration of that loop's index.
pub fn only_statement(block: &[Statement]) -> Option<&Statement> {
    match block {
        [only] => Some(only),
        [Statement { kind: StatementKind::Declare(index), .. }, only] => {
            only.as_loop().filter(|counted| counted.variable == *index).map(|_| only)
        }
        _ => None,
    }
}

pub fn has_labels(block: &[Statement]) -> bool {
    any_statement(block, &mut |statement| matches!(statement.kind, StatementKind::Label(_)))
}

pub fn has_loop(block: &[Statement], mut test: impl FnMut(&Loop) -> bool) -> bool {
    any_statement(block, &mut |statement| statement.as_loop().is_some_and(&mut test))
}

/// Renames throughout the block, and in the shapes of the arrays that it declares.
pub fn rename(function: &mut Function, block: &mut [Statement], renames: &HashMap<VarId, VarId>) {
    rename_variables(block, renames);
    rename_views(function, block, renames);
    for variable in declared_variables(block) {
        for dimension in &mut function.variables[variable].dimensions {
            for expr in [&mut dimension.lower, &mut dimension.stride].into_iter().chain(&mut dimension.extent) {
                rename_in_expression(expr, renames);
            }
        }
    }
}

pub fn rename_in_expression(expr: &mut Expr, renames: &HashMap<VarId, VarId>) {
    expr.walk_places_mut(&mut |place| {
        if let Root::Variable(variable) = &mut place.root {
            *variable = renames.get(variable).copied().unwrap_or(*variable);
        }
    });
}

/// A `Local` variable with the name, type and shape of another.
pub fn local_copy(function: &mut Function, variable: VarId) -> VarId {
    function.add_variable(Variable { home: Home::Local, ..function.variables[variable].clone() })
}

/// Gives a copy of some statements variables and labels of its own.
pub fn duplicate(function: &mut Function, block: &mut [Statement]) {
    let copies = owned_variables(block).into_iter().map(|own| (own, local_copy(function, own))).collect();
    rename(function, block, &copies);
    relabel(function, block);
}

/// The same, before indices are isolated. An index that is declared further out may be read there, so it stays.
pub fn duplicate_declared(function: &mut Function, block: &mut [Statement]) {
    let copies = declared_variables(block).into_iter().map(|own| (own, local_copy(function, own))).collect();
    rename(function, block, &copies);
    relabel(function, block);
}

/// Whether a GPU's thread can hold its copies of the variables without scratch memory.
pub fn fit_on_stack(function: &Function, variables: impl IntoIterator<Item = VarId>) -> bool {
    let bytes = |variable: &Variable| variable.elements()?.as_integer()?.checked_mul(variable.ty.size() as i64);
    variables
        .into_iter()
        .all(|variable| bytes(&function.variables[variable]).is_some_and(|bytes| bytes <= DEVICE_STACK_BYTES))
}

/// Makes the entry call a variant of itself instead of doing its own work, if the condition holds after `setup`.
pub fn hand_over(entry: &mut Function, setup: Block, condition: Expr, variant: &str) {
    let call = call_variant(entry, variant);
    let otherwise = std::mem::replace(&mut entry.body, setup);
    entry.body.push(Statement::new(&entry.span, StatementKind::If { condition, then: vec![call], otherwise }));
}

pub fn call_variant(entry: &Function, variant: &str) -> Statement {
    let arguments = entry.parameters.iter().map(|&parameter| entry.load(parameter)).collect();
    Statement::new(&entry.span, StatementKind::Call { symbol: variant.to_owned(), arguments, result: None })
}

/// The home of a variable that lowering has put at an address.
pub fn home_at(address: Expr, aliasing: Aliasing) -> Home {
    Home::Host(HostObject {
        dynamic_type: None,
        address,
        global: None,
        overlay: None,
        aliasing,
        live_after: false,
        coverage: Coverage::None,
        lifetime: Lifetime::Other,
    })
}

/// What `cost` takes for a number of trips that is not constant.
pub const UNKNOWN_TRIPS: i64 = 64;

/// How often `cost` takes the statement's blocks to run.
pub fn usual_trips(statement: &Statement) -> i64 {
    match &statement.kind {
        StatementKind::Loop(counted) => counted.trips().as_integer().unwrap_or(UNKNOWN_TRIPS).min(1 << 20),
        StatementKind::While { .. } | StatementKind::Call { .. } => UNKNOWN_TRIPS,
        _ => 1,
    }
}

/// A rough count of the instructions in one pass over the statements.
pub fn cost(block: &[Statement]) -> i64 {
    cost_with(block, &|statement| Expr::index(usual_trips(statement))).as_integer().expect("constants fold")
}

/// The same, as an `I64` value, where `trips` says how often a statement's blocks run.
pub fn cost_with(block: &[Statement], trips: &dyn Fn(&Statement) -> Expr) -> Expr {
    const MOST: i64 = 1 << 30;
    let (mut fixed, mut varying) = (0, Expr::index(0));
    for statement in block {
        let inner = statement.blocks().into_iter().fold(Expr::index(1), |sum, inner| sum + cost_with(inner, trips));
        let all = trips(statement).at_most(MOST) * inner;
        match all.as_integer() {
            Some(all) => fixed = (fixed + all).min(MOST),
            None => varying = varying + all.at_most(MOST),
        }
        fixed += own_cost(statement);
    }
    (varying + fixed).at_most(MOST)
}

/// The part of `cost` that is the statement's own expressions.
pub fn own_cost(statement: &Statement) -> i64 {
    let mut total = 0;
    for expression in statement.expressions() {
        expression.walk(&mut |expr| {
            total += match &expr.kind {
                ExprKind::Math(..) => 30,
                ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, ..) => 10,
                ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::Select(..) => 1,
                _ => 0,
            }
        });
    }
    total
}

/// Whether a GPU's code for the operation itself has a branch for rare values, as a quotient of reals and most functions do.
pub fn has_slow_path(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Binary(BinaryOp::Divide, ..) => expr.ty.is_float(),
        _ => matches!(expr.kind, ExprKind::Math(..)),
    }
}

/// Gives the block's labels new numbers, so that a copy of it can stand in the same function.
pub fn relabel(function: &mut Function, block: &mut [Statement]) {
    let mut labels = HashMap::new();
    walk_block_mut(block, &mut |statement| {
        if let StatementKind::Label(label) | StatementKind::Goto(label) = &mut statement.kind {
            *label = *labels.entry(*label).or_insert_with(|| function.add_label());
        }
    });
}

/// The copy of a strided array lies at a pointer that the block declares, so a new pointer makes it a new variable.
fn rename_views(function: &mut Function, block: &mut [Statement], renames: &HashMap<VarId, VarId>) {
    let (declared, mut views) = (declared_variables(block), HashMap::new());
    for view in used_variables(block) {
        let pointer = function.variables[view].host().and_then(|host| renames.get(&host.address.as_variable()?));
        if let Some(&pointer) = pointer.filter(|pointer| declared.contains(pointer)) {
            let home = home_at(function.load(pointer), Aliasing::Any);
            views.insert(view, function.add_variable(Variable { home, ..function.variables[view].clone() }));
        }
    }
    if !views.is_empty() {
        rename_variables(block, &views);
    }
}

/// Whether it is anything but a whole variable.
pub fn is_element(place: &Place) -> bool {
    place.as_variable().is_none()
}

pub fn loads_element(expr: &Expr) -> bool {
    expr.any(&mut |part| part.as_load().is_some_and(is_element))
}

/// For a copy that stands for code which still runs, and so still makes the load in `0 * a[i]`.
pub fn refold_keeping_loads(expr: &mut Expr) {
    let has_loads = match &expr.kind {
        ExprKind::Select(first, ..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => loads_element(first),
        _ => loads_element(expr),
    };
    if !has_loads {
        expr.refold();
    }
}

/// Unrolls the loops of a few trips whose indices are in addresses, while `room` statements last.
pub fn unroll_short_loops(function: &Function, block: &mut Block, most_trips: i64, room: &mut usize) {
    for statement in std::mem::take(block) {
        let trips =
            statement.as_loop().and_then(|counted| counted.trips().as_integer()).filter(|trips| *trips <= most_trips);
        let is_in_address = |counted: &&Loop| {
            let mut places = loaded_places(&counted.body).into_iter().chain(stored_places(&counted.body));
            places.any(|place| is_memory(function, &place) && place.address().variables().contains(&counted.variable))
        };
        let unrolled = statement.as_loop().filter(is_in_address).zip(trips).and_then(|(counted, trips)| {
            let mut size = 0;
            walk_block(&counted.body, &mut |_| size += trips as usize);
            *room = room.checked_sub(size)?;
            Some((counted, trips))
        });
        let Some((counted, trips)) = unrolled else {
            block.push(statement);
            continue;
        };
        for trip in 0..trips {
            let mut body = counted.body.clone();
            let index = counted.first.clone() + counted.step.clone() * trip;
            walk_expressions_mut(&mut body, &mut |expr| match expr.as_variable() == Some(counted.variable) {
                true => *expr = index.clone().convert(expr.ty.clone()),
                false => refold_keeping_loads(expr),
            });
            unroll_short_loops(function, &mut body, most_trips, room);
            block.extend(body);
        }
    }
}

/// The variables whose products are rounded: the program's that are read other than as the term of a running sum, and the temporaries on their way to memory.
pub fn observed_variables(function: &Function, block: &[Statement]) -> BTreeSet<VarId> {
    let mut observed = BTreeSet::new();
    walk_block(block, &mut |statement| match &statement.kind {
        StatementKind::Assign {
            place,
            value: Expr { kind: ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, total, term), .. },
        } if total.as_load() == Some(place) && term.as_variable().is_some() => {}
        StatementKind::Assign { place, value } if place.as_variable().is_none() && value.as_variable().is_some() => {
            observed.extend(value.as_variable());
        }
        _ => {
            let read = statement.expressions().into_iter().flat_map(Expr::variables);
            observed.extend(read.filter(|&variable| !function.variables[variable].is_temporary()));
        }
    });
    observed
}

/// Of a product, with whether it is negated.
pub fn factors(value: &Expr) -> Option<(&Expr, &Expr, bool)> {
    match &value.kind {
        ExprKind::Binary(BinaryOp::Multiply, left, right) => Some((left, right, false)),
        ExprKind::Unary(UnaryOp::Negate, operand) => factors(operand).map(|(a, b, is_negated)| (a, b, !is_negated)),
        _ => None,
    }
}

/// A visitor of expressions, which puts the value in the stead of each load of the place.
pub fn replace_load(place: &Place, value: &Expr) -> impl FnMut(&mut Expr) {
    move |expr| {
        if expr.as_load() == Some(place) {
            *expr = value.clone();
        }
    }
}

/// Puts values in the place of variables, also in the clauses and facts of loops, and folds what that makes constant.
pub fn substitute(block: &mut [Statement], values: &[(VarId, Expr)]) {
    walk_expressions_mut(block, &mut |expr| put_value(expr, values));
    walk_block_mut(block, &mut |statement| {
        if let StatementKind::Loop(inner) = &mut statement.kind {
            inner.annotations_mut().1.into_iter().for_each(|size| size.walk_mut(&mut |expr| put_value(expr, values)));
        }
    });
}

pub fn value_at(mut value: Expr, values: &[(VarId, Expr)]) -> Expr {
    value.walk_mut(&mut |expr| put_value(expr, values));
    value
}

fn put_value(expr: &mut Expr, values: &[(VarId, Expr)]) {
    match values.iter().find(|(known, _)| expr.as_variable() == Some(*known)) {
        Some((_, value)) => *expr = value.clone().convert(expr.ty.clone()),
        None => expr.refold(),
    }
}

/// Puts a value in a variable's place, also in the clauses and facts of loops.
pub fn substitute_in(block: &mut [Statement], variable: VarId, value: &Expr) {
    walk_block_mut(block, &mut |statement| {
        statement.expressions_mut().into_iter().for_each(|expr| expr.substitute(variable, value));
        if let StatementKind::Loop(inner) = &mut statement.kind {
            inner.annotations_mut().1.into_iter().for_each(|expr| expr.substitute(variable, value));
        }
    });
}
