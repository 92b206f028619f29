//! Balances rows whose lengths come from memory, as those of a sparse matrix or a graph do.
//!
//! A row gets lanes for the mean length, which the host judges from the sizes of the arrays. One that is far longer is
//! left out and put on a list. A second launch gives each row on it a warp, or a whole block. Which of the three a row
//! gets depends on its length alone, so its sums have the same bits in every run.
//!
//! ```text
//! for r:                                    for r: if start[r + 1] - start[r] > limit: list[listed++] = r
//!   for k = start[r] to start[r + 1] - 1           else the body
//!     ...                                   for at in 0..listed (gangs): r = list[at];  the body
//! ```

use super::super::{Expander, level_loop};
use super::{Declined, Nest, Outcome, require};
use crate::analysis::Slice;
use crate::builder::{Arithmetic, Builder, Code, power_of_two_above};
use crate::schedule::{Change, Named, Varying, is_worth_lanes};
use crate::usage::{
    cost, duplicate, has_effect, has_varying_arrays, is_effect, is_memory, loaded_places, may_fault, may_overlap,
    outer_assignments, owned_variables, stored_places,
};
use acc_abi::gpu::WARP;
use acc_ir::*;
use std::collections::BTreeSet;
use std::{mem, slice};

/// So few entries take a few lanes no longer than a second launch would.
const FEW_ENTRIES: i64 = 1 << 16;
/// A row is long at so many times the mean.
const LONG: i64 = 32;
const SHORTEST_MEAN: i64 = 8;
const USUAL_MEAN: i64 = 32;
const LONGEST_FOR_A_WARP: i64 = 4096;
/// The `cost` of a trip that makes do with the registers of the largest block.
const LIGHT_TRIP: i64 = 200;
/// Of the rows for a warp, of those for a block, and of the gangs that have finished. Scratch memory starts with zeros
/// there, and has to be left so.
const COUNTERS: i64 = 3;

struct Rows<'a> {
    ragged: &'a Loop,
    /// Sets `length` to the loop's trips, and has no effects.
    probe: Block,
    length: VarId,
}

pub fn expand(expander: &mut Expander, nest: &Nest, is_portable: bool) -> Outcome {
    let found = Rows::find(expander, nest)?;
    let rows = nest.iterations(expander)?;
    let (entries, mean) = found.measure(expander, nest);
    let mut body = nest.body.clone();
    if mean.is_some() && !nest.headers().any(|header| Named::on(header).vector) {
        name_levels(&mut body, found.ragged.variable, false, false);
    }
    expander.site.usual_trips = mean.clone();
    let function = &expander.code.function;
    if nest.reductions.iter().any(|reduction| !function.variables[reduction.item.variable].ty.is_integer()) {
        // The order of the list would decide how their rows' results are rounded.
        expander.launch(with_body(nest, body), true);
        return Ok(String::new());
    }

    let is_large = entries.clone().equals(0).with(BinaryOp::Or, entries.above(FEW_ENTRIES));
    let is_balanced = expander
        .value(".is_balanced", is_large.with(BinaryOp::Or, Expr::bool(nest.is_eager)).and(rows.clone().above(0)));
    let mean =
        mean.map_or(Expr::index(USUAL_MEAN), |mean| Expr::select(mean.clone().above(0), mean, Expr::index(USUAL_MEAN)));
    let limit = if nest.is_eager { Expr::index(2) } else { power_of_two_above(mean).at_least(SHORTEST_MEAN) * LONG };
    let limit = expander.value(".limit", Expr::select(is_balanced.clone(), limit, Expr::index(i64::MAX)));
    let list = List::reserve(&mut expander.code, nest, rows, &is_balanced);

    let body = expander.code.nested(|code| found.leave_long_rows(code, body, &limit, &list));
    (expander.site.is_reshaped, expander.site.keeps_scratch) = (true, Some(is_balanced.clone()));
    expander.launch(with_body(nest, body), true);
    (expander.site.usual_trips, expander.site.keeps_scratch) = (Some(Expr::index(WARP * WARP)), None);
    let warps = if is_portable || cost(&found.ragged.body) > LIGHT_TRIP { 8 } else { WARP };
    expander.when(is_balanced, |this| {
        let gangs = this.value(".gangs", this.units.clone() * (2 * WARP / warps));
        let body = this.code.nested(|code| list.run(code, nest, found.ragged.variable, &gangs));
        let [vector_length, num_workers] = [WARP, warps].map(|size| Some(Expr::index(size)));
        let (kind, num_gangs) = (RegionKind::Parallel, vec![gangs]);
        this.launch(Region { kind, num_gangs, vector_length, num_workers, body, ..Region::default() }, false);
    });
    Ok("Rows that are far longer than the mean get a warp or a block each, in a second launch".to_owned())
}

/// The nest's kernel, with its loops' own clauses.
fn with_body(nest: &Nest, body: Block) -> Region {
    let (mut kernel, indices): (_, BTreeSet<_>) =
        (nest.kernel.clone(), nest.headers().map(|header| header.variable).collect());
    let (mut depth, mut body) = (0, Some(body));
    walk_block_mut(&mut kernel.body, &mut |statement| {
        let StatementKind::Loop(counted) = &mut statement.kind else { return };
        depth += usize::from(indices.contains(&counted.variable));
        if depth == indices.len()
            && let Some(body) = body.take()
        {
            counted.body = body;
        }
    });
    kernel
}

/// Puts the lanes on the ragged loop, and perhaps the workers. With `alone` no other loop keeps a level.
fn name_levels(body: &mut Block, ragged: VarId, has_workers: bool, alone: bool) {
    walk_block_mut(body, &mut |statement| {
        let StatementKind::Loop(counted) = &mut statement.kind else { return };
        if alone {
            counted.clauses = None;
        }
        if counted.variable == ragged && !Named::on(counted).threads() && !Named::within(&counted.body).threads() {
            let clauses = counted.clauses.get_or_insert_default();
            (clauses.vector, clauses.worker) = (Some(Width::Any), has_workers.then_some(Width::Any));
        }
    });
}

impl<'a> Rows<'a> {
    fn find(expander: &mut Expander, nest: &Nest<'a>) -> Result<Rows<'a>, Declined> {
        let estimator = expander.site.estimator.clone();
        let is_ragged = |statement: &Statement| {
            let is_unknown = |counted: &Loop| estimator.largest(&counted.trips(), -1).as_integer() == Some(-1);
            is_worth_lanes(statement) && statement.as_loop().is_some_and(is_unknown)
        };
        let length = expander.function().add_local(".length", Type::I64);
        let function = &expander.code.function;
        let (ragged, mut probe) = up_to(nest.body, &is_ragged, function.place(length)).ok_or(Declined::Unrelated)?;
        let slice = Slice::of(&probe, length);
        require(slice.can_run_ahead(function, &probe, &|_, _| true), Declined::ChangingLengths)?;
        slice.cut(&mut probe);
        let (stores, loads) = (stored_places(nest.body), loaded_places(&probe));
        let mut data = loads.iter().filter(|place| is_memory(function, place));
        let indices: BTreeSet<_> = nest.headers().map(|header| header.variable).collect();
        let is_steady = |place: &Place| !stores.iter().any(|stored| may_overlap(function, stored, place));
        let outer = &outer_assignments(nest.body) & &used_variables(&probe);
        let calls = any_statement(nest.body, &mut |inner| matches!(inner.kind, StatementKind::Call { .. }));
        let is_plain = !any_statement(&probe, &mut |inner| match inner.kind {
            StatementKind::Declare(own) => !function.variables[own].is_scalar(),
            StatementKind::Assign { .. } => has_effect(function, inner),
            _ => !matches!(inner.kind, StatementKind::If { .. }),
        });
        require(!used_variables(&probe).is_disjoint(&indices), Declined::Unrelated)?;
        require(!calls, Declined::Calls)?;
        require(is_plain && data.all(is_steady) && outer.is_empty(), Declined::ChangingLengths)?;
        // A row that is left out would declare such an array with a size that it has not set.
        require(!has_varying_arrays(function, nest.body, &[]), Declined::ChangingLengths)?;
        duplicate(expander.function(), &mut probe);
        Ok(Rows { ragged, probe, length })
    }

    /// How many entries the rows have in all and, if they follow each other, on average. Either is 0 where the runtime
    /// does not know the arrays.
    fn measure(&self, expander: &mut Expander, nest: &Nest) -> (Expr, Option<Expr>) {
        let mut elements_along = |index: VarId, block: &[Statement]| {
            let (along, function) = (Varying::new(index, block), &expander.code.function);
            let mut places = loaded_places(block).into_iter().chain(stored_places(block));
            let place = places.find(|place| {
                is_memory(function, place) && along.of_address(place) == Change::By(place.ty.size() as i64)
            })?;
            let on_host = match &place.root {
                Root::Variable(array) => function.place(*array).address(),
                Root::Target { pointer, .. } => {
                    expander.site.estimator.largest(&pointer.clone().convert(Type::I64), 0).convert(Type::Pointer)
                }
            };
            let is_mapped = place.root_variable().is_none_or(|array| expander.site.estimator.is_on_host(array));
            let symbol = format!("{}present_bytes", acc_abi::ENTRY_PREFIX);
            is_mapped.then(|| expander.call(&symbol, vec![on_host], Type::I64) / place.ty.size() as i64)
        };
        let Some(entries) = elements_along(self.ragged.variable, &self.ragged.body) else {
            return (Expr::index(0), None);
        };
        if self.ragged.first.variables().is_empty() {
            return (entries, None);
        }
        // A launch may have only some of the rows.
        let rows = elements_along(nest.lanes().variable, &self.probe).unwrap_or(Expr::index(0));
        let rows = rows.at_least(nest.iterations(expander).unwrap_or(Expr::index(1))).at_least(1);
        let mean = expander.value(".mean", (entries.clone() + rows.clone() - 1) / rows);
        (entries, Some(mean))
    }

    fn leave_long_rows(&self, code: &mut Code, mut body: Block, limit: &Expr, list: &List) {
        code.push(StatementKind::Declare(self.length));
        code.set(self.length, Expr::index(0));
        code.append(self.probe.clone());
        let length = code.function.load(self.length);
        let is_short = code.value(".is_short", !length.clone().above(limit.clone()));
        let own = owned_variables(&body);
        predicate(&code.function, &own, &mut body, &is_short);
        code.append(body);
        code.when(!is_short, |code| list.add(code, length.above(LONGEST_FOR_A_WARP)));
    }
}

/// The block's first such loop, and the statements on the way to it, which end by putting its trips in `length`.
fn up_to<'a>(
    block: &'a [Statement],
    is_ragged: &dyn Fn(&Statement) -> bool,
    length: Place,
) -> Option<(&'a Loop, Block)> {
    let at = block.iter().position(|statement| any_statement(slice::from_ref(statement), &mut { is_ragged }))?;
    let span = &block[at].span;
    let (ragged, last) = match &block[at].kind {
        StatementKind::Loop(counted) if is_ragged(&block[at]) => {
            (&**counted, Statement::assign(span, length, counted.trips()))
        }
        StatementKind::If { condition, then, .. } => {
            let (ragged, inner) = up_to(then, is_ragged, length)?;
            (ragged, Statement::when(span, condition.clone(), inner))
        }
        _ => return None,
    };
    Some((ragged, [&block[..at], &[last]].concat()))
}

/// Makes the block do nothing unless `runs`. Its parallel loops stay where they are, with no trips, so that the rows of
/// a block still keep in step. One that reduces a section would still reach it, at bounds that nothing has set.
fn predicate(function: &Function, own: &BTreeSet<VarId>, block: &mut Block, runs: &Expr) {
    for mut statement in mem::take(block) {
        let (is_spread, has_effect) = (is_worth_lanes(&statement), is_effect(function, own, &statement));
        match &mut statement.kind {
            StatementKind::Declare(variable) if function.variables[*variable].is_scalar() => {}
            StatementKind::Assign { value, .. } if !has_effect && !may_fault(function, value) => {}
            StatementKind::Loop(counted)
                if is_spread && counted.facts.reductions.iter().all(|reduction| reduction.item.run.is_none()) =>
            {
                for (bound, unused) in [(&mut counted.first, 1), (&mut counted.last, 0), (&mut counted.step, 1)] {
                    if bound.as_integer() != Some(unused) {
                        *bound = Expr::select(runs.clone(), bound.clone(), Expr::index(unused));
                    }
                }
            }
            StatementKind::Declare(_) => {}
            _ => statement = Statement::when(&statement.span.clone(), runs.clone(), vec![statement]),
        }
        block.push(statement);
    }
}

/// The indices of the long rows. Those for a warp fill it from the start, and those for a block from the end.
struct List {
    counters: Place,
    /// For each of the band's indices.
    entries: Vec<(VarId, Place)>,
    rows: Expr,
}

impl List {
    fn reserve(code: &mut Code, nest: &Nest, rows: Expr, is_used: &Expr) -> List {
        let (rows, scratch) = (code.value(".rows", rows), code.variable(".scratch", Expr::null()));
        let mut indices: Vec<_> =
            nest.headers().map(|header| (header.variable, code.function.load(header.variable).ty)).collect();
        indices.sort_by_key(|(_, ty)| u64::MAX - ty.size());
        let bytes = |indices: &[(VarId, Type)]| {
            rows.clone() * indices.iter().map(|(_, ty)| ty.size() as i64).sum::<i64>() + acc_abi::SCRATCH_HEADER
        };
        code.when(is_used.clone(), |code| {
            code.operation(Operation::Scratch { bytes: bytes(&indices), result: scratch })
        });
        let entry = |(at, (index, ty)): (usize, &(VarId, Type))| {
            let start = code.function.load(scratch).offset(bytes(&indices[..at]));
            (*index, code.value(".list", start).target(ty.clone(), Aliasing::Exclusive))
        };
        let entries = indices.iter().enumerate().map(entry).collect();
        List { counters: code.function.load(scratch).target(Type::I64, Aliasing::Exclusive), entries, rows }
    }

    fn count(&self, code: &mut Code, counter: Expr) -> Expr {
        let old = code.local(".old", Type::I64);
        let (target, update) = (self.counters.clone().element(counter), Some(code.function.load(old) + 1));
        code.push(StatementKind::Atomic { target, old, update });
        code.function.load(old)
    }

    fn position(&self, is_for_a_block: Expr, number: Expr) -> Expr {
        Expr::select(is_for_a_block, self.rows.clone() - 1 - number.clone(), number)
    }

    fn add(&self, code: &mut Code, is_for_a_block: Expr) {
        let number = self.count(code, is_for_a_block.clone().convert(Type::I64));
        for (index, entries) in &self.entries {
            code.assign(
                entries.clone().element(self.position(is_for_a_block.clone(), number.clone())),
                code.function.load(*index),
            );
        }
    }

    fn run(&self, code: &mut Code, nest: &Nest, ragged: VarId, gangs: &Expr) {
        code.append(nest.prefix.to_vec());
        for is_for_a_block in [true, false] {
            let listed = self.counters.clone().element(Expr::index(is_for_a_block.into())).load();
            level_loop(code, Level::Gang, [Expr::index(0), listed], nest.facts_around(nest.body), |code, number| {
                let mut row = code.nested(|code| {
                    for (index, entries) in &self.entries {
                        code.push(StatementKind::Declare(*index));
                        code.set(
                            *index,
                            entries.clone().element(self.position(Expr::bool(is_for_a_block), number.clone())).load(),
                        );
                    }
                    code.append(nest.body.clone());
                });
                name_levels(&mut row, ragged, is_for_a_block, true);
                duplicate(&mut code.function, &mut row);
                code.append(row);
            });
            if let Some(Statement { kind: StatementKind::Loop(counted), .. }) = code.block.last_mut() {
                counted.clauses.get_or_insert_default().worker = (!is_for_a_block).then_some(Width::Any);
            }
        }
        let is_last = self.count(code, Expr::index(COUNTERS - 1)).equals(gangs.clone() - 1);
        code.when(is_last, |code| {
            (0..COUNTERS)
                .for_each(|counter| code.assign(self.counters.clone().element(Expr::index(counter)), Expr::index(0)))
        });
    }
}
