//! Keeps in memory the host's scalars that a region may reach under a second name, by making each an array of one
//! element. Where only the addresses can tell, that happens in a variant of the entry, which runs if they overlap.
//!
//! Later passes take a scalar to be a value that only its name reaches. An array gets no such trust: each access goes
//! to memory, and takes part in the dependence test.
//!
//! ```text
//! for i = 0, n                 if p == &scale
//!   p[i] = p[i] * scale          call variant    // p[i] = p[i] * scale[0], in order
//!                         =>   else
//!                                for i = 0, n
//!                                  p[i] = p[i] * scale
//! ```

use super::nests::has_items;
use crate::analysis::aliased_scalars;
use crate::{Options, usage};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::mem;

/// Returns the variant, if there is one. It has one kernel of one thread, which costs little to build.
pub fn demote_aliased_scalars(entry: &mut Function, options: &Options) -> Option<Function> {
    separate_addressed_indices(entry);
    let found = aliased_scalars(entry, region(&mut entry.body.clone())?, options);
    demote(entry, &found.certain);
    if found.possible.is_empty() {
        return None;
    }
    let mut variant = Function { symbol: format!("{}aliased", entry.symbol), ..entry.clone() };
    demote(&mut variant, &found.possible);
    run_in_order(&mut variant, &found.possible);
    usage::hand_over(entry, Vec::new(), found.overlap, &variant.symbol);
    Some(variant)
}

fn region(body: &mut Block) -> Option<&mut Region> {
    body.iter_mut().find_map(|statement| match &mut statement.kind {
        StatementKind::Region(region) => Some(&mut **region),
        _ => None,
    })
}

fn demote(entry: &mut Function, scalars: &BTreeSet<VarId>) {
    let mut body = mem::take(&mut entry.body);
    region(&mut body).into_iter().for_each(|region| reread_bounds(entry, &mut region.body, scalars));
    if let Some(region) = region(&mut body).filter(|_| !scalars.is_empty()) {
        separate_indices(entry, &mut region.body, scalars);
        fix_extents(entry, &mut region.body, scalars);
        let mut subscript = |place: &mut Place| {
            if place.root_variable().is_some_and(|root| scalars.contains(&root)) {
                let whole = Expr::index(place.ty.size() as i64);
                let first = Subscript { index: Expr::index(0), lower: Expr::index(0), stride: whole };
                place.steps.insert(0, Step::Index(first));
            }
        };
        walk_places_mut(&mut region.body, &mut subscript);
        walk_block_mut(&mut region.body, &mut |statement| {
            if let StatementKind::Loop(counted) = &mut statement.kind {
                counted.annotations_mut().1.into_iter().for_each(|expr| expr.walk_places_mut(&mut subscript));
            }
        });
        for &scalar in scalars {
            let variable = &mut entry.variables[scalar];
            variable.dimensions = Dimension::dense(&variable.ty, &[Expr::index(1)]);
        }
    }
    entry.body = body;
}

/// C reads a loop's bound before each trip. The front end has counted a loop if it saw no way for the body to change
/// that, but inlining or a second name may show one.
fn reread_bounds(function: &Function, block: &mut Block, aliased: &BTreeSet<VarId>) {
    for mut statement in mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| reread_bounds(function, inner, aliased));
        let may_change = |counted: &Loop, scalar: VarId| {
            let reaches = |store: &Place| usage::may_overlap(function, store, &function.place(scalar));
            match aliased.contains(&scalar) {
                true => {
                    usage::stored_places(&counted.body).iter().any(reaches) || !called_symbols(&counted.body).is_empty()
                }
                false => function.variables[scalar].is_scalar() && assigned_variables(&counted.body).contains(&scalar),
            }
        };
        let is_miscounted = |counted: &&Loop| {
            let is_unpromised = |clauses: &LoopClauses| clauses.mode == LoopMode::Seq && !has_items(counted);
            let on_host = |scalar: &VarId| function.variables[*scalar].host().is_some();
            counted.header.has_fixed_limit
                && counted.clauses.iter().all(is_unpromised)
                && !counted.last.variables().contains(&counted.variable)
                && counted.last.variables().into_iter().filter(on_host).any(|scalar| may_change(counted, scalar))
        };
        let Some(counted) = statement.as_loop().filter(is_miscounted) else {
            block.push(statement);
            continue;
        };
        let (span, index) = (&statement.span, function.place(counted.variable));
        let rest = Loop { first: index.clone().load().convert(Type::I64), ..counted.clone() };
        let set = |value: Expr| Statement::assign(span, index.clone(), value.convert(index.ty.clone()));
        let body = [counted.body.clone(), vec![set(rest.index_after(Expr::index(1)))]].concat();
        let condition = rest.trips().with(BinaryOp::Greater, Expr::index(0));
        block.extend([set(counted.first.clone()), Statement::new(span, StatementKind::While { condition, body })]);
    }
}

/// A pointer to one of the region's own indices that was set outside its loop has to see each trip's value.
fn separate_addressed_indices(entry: &mut Function) {
    let mut body = mem::take(&mut entry.body);
    if let Some(region) = region(&mut body) {
        let mut scalars = addressed_outside_own_loops(&region.body);
        scalars.retain(|scalar| entry.variables[*scalar].host().is_none());
        separate_indices(entry, &mut region.body, &scalars);
    }
    entry.body = body;
}

fn addressed_outside_own_loops(block: &[Statement]) -> BTreeSet<VarId> {
    let mut variables = BTreeSet::new();
    for statement in block {
        let index = statement.as_loop().map(|counted| counted.variable);
        let inner = statement.blocks().into_iter().flat_map(|inner| addressed_outside_own_loops(inner));
        variables.extend(inner.filter(|variable| Some(*variable) != index));
        for expr in statement.expressions() {
            expr.walk(&mut |expr| {
                if let ExprKind::AddressOf(place) = &expr.kind {
                    variables.extend(place.root_variable());
                }
            });
        }
    }
    variables
}

/// A loop cannot count in memory, so it gets an index of its own. Without a directive to make the index private, it
/// keeps the program's variable up to date.
fn separate_indices(function: &mut Function, block: &mut Block, scalars: &BTreeSet<VarId>) {
    for mut statement in mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| separate_indices(function, inner, scalars));
        let (span, mut after) = (statement.span.clone(), None);
        if let StatementKind::Loop(counted) = &mut statement.kind
            && scalars.contains(&counted.variable)
        {
            let (original, own) = (counted.variable, usage::local_copy(function, counted.variable));
            counted.variable = own;
            usage::rename(function, &mut counted.body, &HashMap::from([(original, own)]));
            after = counted
                .clauses
                .is_none()
                .then(|| Statement::assign(&span, function.place(original), function.load(own)));
            counted.body.splice(..0, after.clone());
            block.push(Statement::new(&span, StatementKind::Declare(own)));
        }
        block.extend([statement].into_iter().chain(after));
    }
}

/// The shape of an array is over values that cannot change, so it gets copies of those in memory.
fn fix_extents(function: &mut Function, block: &mut Block, scalars: &BTreeSet<VarId>) {
    for mut statement in mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| fix_extents(function, inner, scalars));
        if matches!(statement.kind, StatementKind::Declare(_)) {
            let declaration = std::slice::from_mut(&mut statement);
            for scalar in &usage::extent_variables(function, declaration) & scalars {
                let (copy, span) = (usage::local_copy(function, scalar), &declaration[0].span);
                block.push(Statement::new(span, StatementKind::Declare(copy)));
                block.push(Statement::assign(span, function.place(copy), function.load(scalar)));
                usage::rename(function, declaration, &HashMap::from([(scalar, copy)]));
            }
        }
        block.push(statement);
    }
}

/// Makes the region `serial`, and says so if it had loops to spread.
fn run_in_order(variant: &mut Function, scalars: &BTreeSet<VarId>) {
    let Some(region) = region(&mut variant.body) else { return };
    let kind = mem::replace(&mut region.kind, RegionKind::Serial);
    (region.num_gangs, region.num_gangs_on_cores, region.num_workers, region.vector_length) = Default::default();
    region.was_kernels = kind == RegionKind::Kernels;
    if kind != RegionKind::Serial && usage::has_loop(&region.body, |_| true) {
        let names: Vec<_> = scalars.iter().map(|&scalar| format!("'{}'", variant.variables[scalar].name)).collect();
        let message = format!("another name reaches {}, so loops of this region run in order", names.join(" or "));
        let warning = Statement::operation(&variant.span, Operation::Warn(message));
        let offload = region.offload.clone().unwrap_or(Expr::bool(true));
        variant.body.insert(0, Statement::when(&variant.span, offload, vec![warning]));
    }
}
