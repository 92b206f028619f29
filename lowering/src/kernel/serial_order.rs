//! Gives a scalar the value that the serial loop would, where that depends on the order of the iterations: the last of
//! several stores, a maximum or minimum among zeros of both signs and NaNs, and a product near the ends of the range.
//!
//! The loop reduces **keys** with `max`. A key holds an iteration's number in its high bits and some of a value in its low
//! bits, so the winner's bits survive, whichever threads run the iterations.
//! One statement after the loop then sets the scalar:
//!
//! ```text
//! for i: if (c) v = x        key = 0
//!                            for i, reduction(max: key): if (c) key = max(key, (i + 1) << 32 | bits(x))
//!                            if (key != 0) v = low bits of key
//! ```
//!
//! Inner loops are rewritten first, so that an outer one sees that statement as one more store or update.

use super::Draft;
use super::reduce::{combine, identity};
use crate::analysis::{Slice, as_update, needs_repeating};
use crate::builder::{Arithmetic, Builder, Code, has_sign_bit, reinterpret};
use crate::private_copy::{PrivateCopy, store_result};
use crate::schedule::{Band, Schedule, band_from};
use crate::usage::{contains_effect, duplicate, owned_variables};
use acc_ir::*;
use std::collections::HashMap;
use std::{mem, slice};

/// Above every iteration's number.
const ITERATIONS: i64 = 1 << 61;
/// The key of a maximum that has met a NaN.
const MET_NAN: i64 = i64::MAX;

/// A scalar whose value depends on the order, and its reduction unless it is simply stored to.
type Ordered = (VarId, Option<ReductionOp>);

/// A band that is being rewritten.
struct Nest<'a> {
    source: &'a Statement,
    loops: &'a [&'a Loop],
    /// The number of the current iteration in the serial order, from 0.
    iteration: Expr,
    body: Block,
    /// What its loops now reduce.
    reductions: Vec<Reduction>,
}

pub fn keep_results_in_order(draft: &mut Draft) {
    if draft.source.num_gangs.is_empty() && !draft.schedule.bands.values().any(Band::uses_blocks) {
        for Reduction { item, .. } in draft.reductions.extract_if(.., |reduction| needs_repeating(reduction.operator)) {
            draft.body = draft.code.nested(|code| PrivateCopy::work_on_copy(code, &item, mem::take(&mut draft.body)));
        }
    }
    let whole = mem::take(&mut draft.body);
    let own = owned_variables(&whole);
    for (position, mut statement) in whole.iter().cloned().enumerate() {
        if !draft.schedule.band_at(&statement).is_some_and(Band::uses_blocks) {
            let ordered = draft.nested(|draft| order_within_gang(draft, statement));
            draft.body.extend(ordered);
            continue;
        }
        // Only the kernel's end comes after all the gangs' iterations.
        let (before, after) = (&whole[..position], &whole[position + 1..]);
        let may_lose_values = after.iter().any(|later| contains_effect(&draft.code.function, later));
        let mut ordered = ordered_results(&draft.code.function, &statement);
        ordered.retain(|(variable, operator)| {
            draft.is_outside(*variable)
                && !own.contains(variable)
                && [before, after].iter().all(|rest| !used_variables(rest).contains(variable))
                && !(operator.is_some_and(needs_repeating) && may_lose_values)
        });
        draft.reductions.retain(|reduction| !is_among(&ordered, reduction));
        let following = rewrite_band(draft, &mut statement, &ordered);
        draft.after_all_gangs.extend(following);
        draft.body.push(statement);
    }
}

fn is_among(ordered: &[Ordered], reduction: &Reduction) -> bool {
    ordered.iter().any(|(variable, _)| *variable == reduction.item.variable)
}

fn order_within_gang(draft: &mut Draft, mut statement: Statement) {
    let mut epilogue = Vec::new();
    match draft.schedule.band_at(&statement) {
        Some(band) => {
            let ordered =
                if band.uses_blocks() { Vec::new() } else { ordered_results(&draft.code.function, &statement) };
            epilogue = rewrite_band(draft, &mut statement, &ordered);
        }
        None => statement.blocks_mut().into_iter().for_each(|inner| order_block(draft, inner)),
    }
    draft.append([statement].into_iter().chain(epilogue));
}

fn order_block(draft: &mut Draft, block: &mut Block) {
    *block = draft.nested(|draft| mem::take(block).into_iter().for_each(|inner| order_within_gang(draft, inner)));
}

fn ordered_results(function: &Function, statement: &Statement) -> Vec<Ordered> {
    let facts = &statement.as_loop().expect("a band starts at a loop").facts;
    let fits_keys = |variable: &&VarId| {
        function.variables[**variable].is_scalar() && !function.variables[**variable].ty.is_record()
    };
    let stored = facts.stored_back.iter().filter(fits_keys).map(|variable| (*variable, None));
    let reduced = facts.reductions.iter().filter(|Reduction { operator, item }| {
        operator.depends_on_order() && function.variables[item.variable].is_scalar()
    });
    stored.chain(reduced.map(|reduction| (reduction.item.variable, Some(reduction.operator)))).collect()
}

/// Declares what the loops now reduce, and returns the statements that have to follow them.
fn rewrite_band(draft: &mut Draft, statement: &mut Statement, ordered: &[Ordered]) -> Block {
    if ordered.is_empty() {
        statement.blocks_mut().into_iter().for_each(|inner| order_block(draft, inner));
        return Vec::new();
    }
    let source = statement.clone();
    // The schedule may end the band early, and begin another that reaches further in.
    let depth = draft.schedule.band_at(statement).map_or(1, Band::depth);
    let loops: Vec<_> = band_from(&source).into_iter().take(depth).filter_map(Statement::as_loop).collect();
    let (iteration, body) = (iteration(&draft.code.function, &loops), loops[loops.len() - 1].body.clone());
    let mut nest = Nest { source: &source, loops: &loops, iteration, body, reductions: Vec::new() };
    order_block(draft, &mut nest.body);
    expose_updates(draft.schedule, &mut nest.body);
    let keep = |&(variable, operator): &Ordered| match operator {
        None => nest.keep_last_store(&mut draft.code, variable),
        Some(ReductionOp::FloatMultiply) => nest.keep_product(&mut draft.code, variable),
        Some(operator) => nest.keep_extreme(&mut draft.code, variable, operator),
    };
    let epilogue = ordered.iter().flat_map(keep).collect();
    let mut inner = statement;
    for depth in 1..=loops.len() {
        let StatementKind::Loop(counted) = &mut inner.kind else { unreachable!("a band holds only loops") };
        counted.facts.reductions.retain(|old| !is_among(ordered, old));
        counted.facts.reductions.extend(nest.reductions.iter().cloned());
        if depth == loops.len() {
            counted.body = nest.body;
            break;
        }
        inner = &mut counted.body[0];
    }
    epilogue
}

/// A sequential loop does not count as one update where its result would hide a NaN, or a product out of range.
fn expose_updates(schedule: &Schedule, block: &mut Block) {
    for statement in block.iter_mut().filter(|statement| schedule.band_at(statement).is_none()) {
        if let StatementKind::Loop(counted) = &mut statement.kind {
            counted.facts.reductions.retain(|reduction| !needs_repeating(reduction.operator));
        }
        statement.blocks_mut().into_iter().for_each(|inner| expose_updates(schedule, inner));
    }
}

/// The number of the current iteration of perfectly nested loops, in the serial order and from 0.
pub fn iteration(function: &Function, loops: &[&Loop]) -> Expr {
    loops.iter().fold(Expr::index(0), |outer, counted| {
        let index = function.load(counted.variable).convert(Type::I64);
        outer * counted.trips() + (index - counted.first.clone()) / counted.step.clone()
    })
}

/// Puts `replace`'s statements in the place of each that `is_wanted`.
fn replace_statements(
    code: &mut Code,
    block: &mut Block,
    is_wanted: &impl Fn(&Statement) -> bool,
    replace: &impl Fn(&mut Code, Statement),
) {
    *block = code.nested(|code| {
        for mut statement in mem::take(block) {
            code.span = statement.span.clone();
            if is_wanted(&statement) {
                replace(code, statement);
            } else {
                statement
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| replace_statements(code, inner, is_wanted, replace));
                code.append([statement]);
            }
        }
    });
}

/// Runs the statement on a new scalar in the place of `variable`, and returns that.
fn divert(code: &mut Code, mut statement: Statement, variable: VarId, start: Option<Expr>) -> Expr {
    let own = code.local(".value", code.function.variables[variable].ty.clone());
    start.into_iter().for_each(|start| code.set(own, start));
    rename_variables(slice::from_mut(&mut statement), &HashMap::from([(variable, own)]));
    code.append([statement]);
    code.get(own)
}

impl Nest<'_> {
    fn start_partial(&mut self, code: &mut Code, operator: ReductionOp, start: Expr) -> Place {
        let variable = code.variable(".partial", start);
        self.reductions.push(Reduction { operator, item: Private::whole(variable) });
        code.function.place(variable)
    }

    /// A value that is wider than a key's low bits is spread over several keys, which the same iteration wins.
    fn keep_last_store(&mut self, code: &mut Code, variable: VarId) -> Block {
        let place = code.function.place(variable);
        let index_bytes: u64 =
            self.loops.iter().map(|counted| code.function.variables[counted.variable].ty.size()).sum();
        let width = if index_bytes <= 4 { 32 } else { 16 };
        let mask = (1 << width) - 1;
        let mut keys = Vec::new();
        for (word, Place { ty, .. }) in words_of(&place).into_iter().enumerate() {
            for shift in (0..ty.size() as i64 * 8).step_by(width as usize) {
                keys.push((word, shift, self.start_partial(code, ReductionOp::Max, Expr::integer(Type::U64, 0))));
            }
        }
        let bits_of = |ty: &Type| Type::Integer { bits: ty.size() as u8 * 8, signed: false };
        let number = (self.iteration.clone() + 1).convert(Type::U64).apply(BinaryOp::ShiftLeft, width);
        let is_store = |statement: &Statement| statement.destination() == Some(&place);
        replace_statements(code, &mut self.body, &is_store, &|code, statement| {
            let value = divert(code, statement, variable, None);
            let words = words_of(value.as_load().expect("the value is in a variable"));
            let number = code.value(".number", number.clone());
            let is_latest = !number.clone().apply(BinaryOp::BitOr, mask).below(keys[0].2.clone().load());
            code.when(is_latest, |code| {
                for (word, shift, key) in &keys {
                    let bits = reinterpret(words[*word].clone().load(), &bits_of(&words[*word].ty)).convert(Type::U64);
                    let part = bits.apply(BinaryOp::ShiftRight, *shift).apply(BinaryOp::BitAnd, mask);
                    code.assign(key.clone(), number.clone().with(BinaryOp::BitOr, part));
                }
            });
        });
        let part = |(_, shift, key): &(usize, i64, Place)| {
            key.clone().load().apply(BinaryOp::BitAnd, mask).apply(BinaryOp::ShiftLeft, *shift)
        };
        code.nested(|code| {
            code.when(keys[0].2.clone().load().differs(0), |code| {
                let last = code.local(".last", place.ty.clone());
                let last = code.function.place(last);
                for (word, own) in words_of(&last).into_iter().zip(keys.chunk_by(|one, other| one.0 == other.0)) {
                    let bits = own
                        .iter()
                        .map(part)
                        .fold(Expr::integer(Type::U64, 0), |all, part| all.with(BinaryOp::BitOr, part));
                    let value = reinterpret(bits.convert(bits_of(&word.ty)), &word.ty);
                    code.assign(word, value);
                }
                code.assign(place, last.load());
            })
        })
    }

    /// Hands `fold` what each update of the variable makes of the operator's identity, `start`.
    fn replace_updates(&mut self, code: &mut Code, variable: VarId, start: &Expr, fold: &impl Fn(&mut Code, Expr)) {
        let place = code.function.place(variable);
        let is_update = |statement: &Statement| match statement.as_loop() {
            Some(inner) => inner.facts.reductions.iter().any(|reduction| reduction.item.variable == variable),
            None => as_update(statement).map(|(updated, _)| updated).or(statement.destination()) == Some(&place),
        };
        replace_statements(code, &mut self.body, &is_update, &|code, statement| {
            let value = divert(code, statement, variable, Some(start.clone()));
            fold(code, value);
        });
        // An inner loop's epilogue still looks at the variable, whose first value no longer matters there.
        walk_expressions_mut(&mut self.body, &mut |expr| expr.substitute(variable, start));
    }

    /// The loop also multiplies the factors above 1, and those below. The product of any of the factors lies between
    /// these two, so while they are in range no order overflows or underflows.
    fn keep_product(&mut self, code: &mut Code, variable: VarId) -> Block {
        let place = code.function.place(variable);
        let (start, real) = (identity(ReductionOp::Multiply, &place.ty), magnitude(place.clone().load()).ty);
        let number = |value| Expr::float(real.clone(), value);
        let product = self.start_partial(code, ReductionOp::Multiply, start.clone());
        let bounds =
            [BinaryOp::Max, BinaryOp::Min].map(|op| (op, self.start_partial(code, ReductionOp::Multiply, number(1.0))));
        let widened = |(op, bound): &(BinaryOp, Place), factor: Expr| {
            bound.clone().load() * magnitude(factor).with(*op, number(1.0))
        };
        self.replace_updates(code, variable, &start, &|code, factor| {
            code.assign(product.clone(), product.clone().load() * factor.clone());
            bounds.iter().for_each(|bound| code.assign(bound.1.clone(), widened(bound, factor.clone())));
        });
        let [greatest, least] = bounds.each_ref().map(|bound| widened(bound, place.clone().load()));
        // The least normal number is 4 over the greatest, and the rest is room for rounding.
        let farthest = (greatest * number(8.0)).with(BinaryOp::Max, number(8.0) / least);
        code.nested(|code| {
            code.either(
                farthest.below(number(f64::INFINITY)),
                |code| store_result(code, place.clone(), place.clone().load() * product.load()),
                |code| repeat_slice(code, self.source, variable),
            );
        })
    }

    /// The loop finds the extreme of its own values, and a key says which zero counts or that there was a NaN.
    fn keep_extreme(&mut self, code: &mut Code, variable: VarId, operator: ReductionOp) -> Block {
        let ReductionOp::Compare(comparison) = operator else { unreachable!("only comparisons depend on the order") };
        let place = code.function.place(variable);
        let (start, zero) = (identity(operator, &place.ty), Expr::float(place.ty.clone(), 0.0));
        let extreme = self.start_partial(code, operator.plain(), start.clone());
        let key = self.start_partial(code, ReductionOp::Max, Expr::index(0));
        let rank = if comparison.takes_equal {
            self.iteration.clone() + 1
        } else {
            Expr::index(ITERATIONS) - self.iteration.clone()
        };
        self.replace_updates(code, variable, &start, &|code, value| {
            code.assign(extreme.clone(), combine(operator, extreme.clone().load(), value.clone()));
            code.when(Expr::bool(comparison.meets_both_zeros).and(value.clone().equals(zero.clone())), |code| {
                let rank = code.value(".rank", rank.clone());
                let wins = rank.clone().above(key.clone().load() / 2 - i64::from(comparison.takes_equal));
                code.when(wins, |code| {
                    code.assign(key.clone(), rank * 2 + has_sign_bit(value.clone()).convert(Type::I64))
                });
            });
            let is_nan = Expr::bool(comparison.takes_unordered).and(value.clone().differs(value));
            code.when(is_nan, |code| code.assign(key.clone(), Expr::index(MET_NAN)));
        });
        let (extreme, key) = (extreme.load(), key.load());
        let signed_zero = Expr::select((key.clone() % 2).equals(0), zero.clone(), Expr::float(place.ty.clone(), -0.0));
        let result = Expr::select(extreme.clone().equals(zero), signed_zero, extreme.clone());
        // A first value that is a NaN stays only if no iteration gives another, which the identity does not tell.
        let may_stay = place.clone().load().differs(place.clone().load()).and(extreme.equals(start));
        let is_in_doubt = Expr::bool(comparison.takes_unordered).and(key.equals(MET_NAN).with(BinaryOp::Or, may_stay));
        code.nested(|code| {
            code.either(
                is_in_doubt,
                |code| repeat_slice(code, self.source, variable),
                |code| {
                    let result = code.value(".extreme", result);
                    store_result(code, place.clone(), combine(operator, place.clone().load(), result));
                },
            );
        })
    }
}

/// A local scalar as parts of at most 64 bits: itself, or else the bytes that hold its value.
fn words_of(scalar: &Place) -> Vec<Place> {
    let Some(precision) = scalar.ty.precision().filter(|_| !matches!(scalar.ty, Type::F32 | Type::F64)) else {
        return vec![scalar.clone()];
    };
    let is_padding = |byte: &i64| precision == Float::F80 && byte % 16 >= 10;
    let bytes = scalar.clone().address().target(Type::Integer { bits: 8, signed: false }, Aliasing::Any);
    (0..scalar.ty.size() as i64)
        .filter(|byte| !is_padding(byte))
        .map(|byte| bytes.clone().element(Expr::index(byte)))
        .collect()
}

/// For a complex number its square, which is farther from 1.
fn magnitude(value: Expr) -> Expr {
    let square = |part| Expr::unary(part, value.clone()) * Expr::unary(part, value.clone());
    match value.ty {
        Type::Complex(_) => square(UnaryOp::Real) + square(UnaryOp::Imaginary),
        _ => Expr::unary(UnaryOp::Abs, value),
    }
}

/// Runs the loop once more, in order and with only what decides the variable.
fn repeat_slice(code: &mut Code, source: &Statement, variable: VarId) {
    let mut block = vec![source.clone()];
    Slice::of(&block, variable).cut(&mut block);
    walk_block_mut(&mut block, &mut |statement| {
        if let StatementKind::Loop(counted) = &mut statement.kind {
            (counted.clauses, counted.facts) = (None, LoopFacts::default());
        }
    });
    duplicate(&mut code.function, &mut block);
    code.append(block);
}
