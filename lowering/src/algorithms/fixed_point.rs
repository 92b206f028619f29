//! Sums a reduction on a large array of reals with integer atomics. A copy for each thread would fit no cache, and
//! floating-point atomics would round differently from run to run.
//!
//! A first launch finds the largest exponent among each element's terms. A second scales each term by that, and adds it
//! as two integers. Those sums are exact, so their order does not matter. A term loses only what lies 62 bits below
//! the largest of its own element, which is less than a floating-point addition may lose.
//!
//! ```text
//! for i, reduction(+: h):         for i: atomic top[k[i]] = max(top[k[i]], exponent(x[i]))
//!     h[k[i]] += x[i]             for i: atomic sum[k[i]] += x[i] * 2^(62 - top[k[i]])
//!                                 for b: h[b] += sum[b] * 2^(top[b] - 62)
//! ```

use super::histograms::{FEW_ELEMENTS, as_addition, summed_arrays};
use super::{Expander, level_loop, replace_kernels};
use crate::analysis::{Slice, exposed_reads};
use crate::builder::{Arithmetic, Builder, Code, reinterpret};
use crate::entry::Entry;
use crate::kernel::add_atomically;
use crate::pass::Session;
use crate::private_copy::covered_run;
use crate::usage::{DEVICE_STACK_BYTES, duplicate, has_effect, has_loop, may_overlap, owned_variables};
use acc_ir::verdict::Verdict;
use acc_ir::*;
use std::collections::BTreeSet;
use std::mem;

/// An element takes an exponent and two sums. More elements than fit are summed a window at a time.
const WINDOW: i64 = 60_000_000 / (4 + 2 * 8);
/// Of a `double`.
const FRACTION_BITS: i64 = 52;
const BIAS: i64 = 1023;
/// The exponent of infinities and NaNs.
const NOT_FINITE: i64 = 2047;
/// Of a term in fixed point.
const BITS: i64 = 62;

/// One of the arrays, whose elements are numbered together.
struct Array {
    variable: VarId,
    item: Private,
    /// Its first element that the reduction covers.
    first: Place,
    number: Expr,
    count: Expr,
}

struct Sums {
    arrays: Vec<Array>,
    /// A term, and the number of its element within the window.
    term: VarId,
    element: VarId,
    /// How many terms there are, which says how many bits each may add to a sum that must not overflow.
    terms: VarId,
    tops: Place,
    halves: Place,
}

pub fn sum_arrays_in_fixed_point(entry: &mut Entry, _: &mut Session) {
    replace_kernels(entry, expand);
}

fn expand(host: &mut Expander, kernel: &Region) -> Option<()> {
    let (function, mut all) = (&host.code.function, Expr::index(0));
    let mut items = summed_arrays(function, kernel, host.addresses);
    items.retain(|(item, run)| matches!(run.element, Type::F32 | Type::F64) && !suits_copies(&kernel.body, item, run));
    let array = |(item, _): (Private, Run)| {
        let (declared, variable) = (&function.variables[item.variable], item.variable);
        let Run { element, first, count } = covered_run(declared, &item);
        let start = if declared.is_scalar() { function.load(variable) } else { function.place(variable).address() };
        let first = start.offset(first * element.size() as i64).target(element, Aliasing::Any);
        let number = all.clone();
        all = number.clone() + count.clone();
        Array { variable, item, first, number, count }
    };
    let arrays: Vec<_> = items.into_iter().map(array).collect();
    let is_fixed =
        |array: &Array| array.first.clone().address().variables().is_disjoint(&owned_variables(&kernel.body));
    let can_wait =
        |array: &Array| array.is_among(&kernel.reductions) || !array.is_used_outside_its_loops(function, &kernel.body);
    let is_parallel = has_loop(&kernel.body, |counted| counted.facts.parallel);
    if arrays.is_empty()
        || !is_parallel
        || !host.is_on_device()
        || !host.site.estimator.is_exact(&all)
        || !arrays.iter().all(is_fixed)
        || !arrays.iter().all(can_wait)
    {
        return None;
    }
    let [term, element, terms] = [(".term", Type::F64), (".element", Type::I64), (".terms", Type::I64)]
        .map(|(name, ty)| host.code.function.add_local(name, ty));
    let nowhere = Expr::null().target(Type::U8, Aliasing::Any);
    let mut sums = Sums { arrays, term, element, terms, tops: nowhere.clone(), halves: nowhere };
    let marked = host.code.nested(|code| sums.redirect(code, kernel.body.clone(), &Expr::index(0)));
    let slice = Slice::of_all(&host.code.function, &marked, [term, element].into());
    if !can_run_twice(&host.code.function, &slice, marked) {
        return None;
    }
    let all = host.value(".elements", all);
    host.either(
        all.clone().above(FEW_ELEMENTS),
        |host| {
            sums.tops = host.allocate(Type::U32, all.clone().at_most(WINDOW));
            sums.halves = host.allocate(Type::I64, all.clone().at_most(WINDOW) * 2);
            host.move_to_device(terms);
            host.stride(Expr::index(0), all.clone(), Expr::index(WINDOW), |host, start| {
                sums.sum_window(host, kernel, &slice, start, all)
            });
        },
        |host| host.launch(kernel.clone(), false),
    );
    Some(())
}

/// Nothing has tested that the pointers of an independent loop are apart. A scalar in memory outlasts the first launch.
fn can_run_twice(function: &Function, slice: &Slice, mut body: Block) -> bool {
    let can_run_ahead = slice.can_run_ahead(function, &body, &|_, _| true);
    slice.cut(&mut body);
    let updated = &exposed_reads(&body) & &assigned_variables(&body);
    can_run_ahead && updated.iter().all(|scalar| function.variables[*scalar].host().is_none())
}

/// Whether the array is short and inner loops step through it, so that all the threads would contend for one element.
fn suits_copies(body: &[Statement], item: &Private, run: &Run) -> bool {
    let mut indices = BTreeSet::from([item.variable]);
    walk_block(body, &mut |statement| indices.extend(statement.as_loop().map(|counted| counted.variable)));
    let is_scattered = &mut |statement: &Statement| {
        as_addition(statement, item.variable)
            .is_some_and(|(place, _)| !place.clone().address().variables().is_subset(&indices))
    };
    run.count.as_integer().is_some_and(|count| count * run.element.size() as i64 <= DEVICE_STACK_BYTES)
        && !any_statement(body, is_scattered)
}

impl Array {
    fn is_among(&self, reductions: &[Reduction]) -> bool {
        reductions.iter().any(|reduction| reduction.item == self.item)
    }

    /// The sums arrive only after the kernel, and only in the item's elements. Other code may want them sooner, or add
    /// to other elements.
    fn is_used_outside_its_loops(&self, function: &Function, block: &[Statement]) -> bool {
        let is_own = |place: &Place| may_overlap(function, &self.first, place);
        let loads_own = |expr: &Expr| expr.any(&mut |part| part.as_load().is_some_and(is_own));
        let is_reducing =
            |statement: &Statement| statement.as_loop().is_some_and(|counted| self.is_among(&counted.facts.reductions));
        block.iter().filter(|statement| !is_reducing(statement)).any(|statement| {
            statement.destination().is_some_and(is_own)
                || statement.expressions().into_iter().any(loads_own)
                || statement.blocks().into_iter().any(|inner| self.is_used_outside_its_loops(function, inner))
        })
    }
}

impl Sums {
    fn is_summed(&self, reduction: &Reduction) -> bool {
        self.arrays.iter().any(|array| array.variable == reduction.item.variable)
    }

    /// Appends the statements, with each addition replaced by assignments of its term and of its element's number from `start`.
    fn redirect(&self, code: &mut Code, block: Block, start: &Expr) {
        for mut statement in block {
            code.span = statement.span.clone();
            let found = self.arrays.iter().find_map(|array| Some((array, as_addition(&statement, array.variable)?)));
            let Some((array, (place, term))) = found else {
                for inner in statement.blocks_mut() {
                    *inner = code.nested(|code| self.redirect(code, mem::take(inner), start));
                }
                code.append([statement]);
                continue;
            };
            let [own, first] = [place, &array.first].map(|place| place.clone().address().convert(Type::U64));
            let index = ((own - first) / place.ty.size() as i64).convert(Type::I64);
            code.set(self.term, term);
            code.set(self.element, array.number.clone() + index - start.clone());
        }
    }

    /// The kernel with `add` for each term in the window, and without the statements outside the `slice` if one is given.
    fn kernel(
        &self,
        code: &mut Code,
        source: &Region,
        slice: Option<&Slice>,
        [start, width]: &[Expr; 2],
        add: &dyn Fn(&mut Code),
    ) -> Region {
        let is_inside = code.get(self.element).convert(Type::U64).below(width.clone().convert(Type::U64));
        let mut body = code.nested(|code| self.redirect(code, source.body.clone(), start));
        let mut reductions = source.reductions.clone();
        let is_kept = |reduction: &Reduction| {
            !self.is_summed(reduction) && slice.is_none_or(|slice| slice.has(reduction.item.variable))
        };
        if let Some(slice) = slice {
            slice.cut(&mut body);
        }
        self.finish(code, &mut body, &|code| code.when(is_inside.clone(), add));
        let count = Reduction { operator: ReductionOp::Add, item: Private::whole(self.terms) };
        let count_in = |block: &[Statement]| assigned_variables(block).contains(&self.terms).then(|| count.clone());
        reductions.retain(is_kept);
        reductions
            .extend(count_in(&body).filter(|_| source.reductions.iter().any(|reduction| self.is_summed(reduction))));
        walk_block_mut(&mut body, &mut |statement| {
            let StatementKind::Loop(counted) = &mut statement.kind else { return };
            let arrays = self
                .arrays
                .iter()
                .filter(|array| counted.facts.reductions.iter().any(|r| r.item.variable == array.variable));
            let notes: Vec<_> =
                arrays.map(|array| Verdict::FixedPoint(code.function.variables[array.variable].name.clone())).collect();
            counted.facts.verdict.extend(notes);
            counted.facts.stored_back.retain(|variable| slice.is_none_or(|slice| slice.has(*variable)));
            counted.facts.reductions.retain(is_kept);
            counted.facts.reductions.extend(count_in(&counted.body));
        });
        Region { body, reductions, ..source.clone() }
    }

    /// Puts `add` after each pair of assignments that `redirect` has made, with scalars of its own.
    fn finish(&self, code: &mut Code, block: &mut Block, add: &dyn Fn(&mut Code)) {
        *block = code.nested(|code| {
            for mut statement in mem::take(block) {
                statement.blocks_mut().into_iter().for_each(|inner| self.finish(code, inner, add));
                code.span = statement.span.clone();
                if statement.destination().and_then(Place::as_variable) != Some(self.element) {
                    code.append([statement]);
                    continue;
                }
                let term = code.block.pop().expect("the term comes first");
                let mut own = code.nested(|code| {
                    [self.term, self.element]
                        .into_iter()
                        .for_each(|variable| code.push(StatementKind::Declare(variable)));
                    code.append([term, statement]);
                    add(code);
                });
                duplicate(&mut code.function, &mut own);
                code.append(own);
            }
        });
    }

    /// Only the last window's launch does the rest of the loop's work, which may overwrite what the terms come from.
    fn sum_window(&self, host: &mut Expander, source: &Region, slice: &Slice, start: Expr, all: Expr) {
        let window = [start.clone(), host.value(".width", (all.clone() - start.clone()).at_most(WINDOW))];
        let elements = [Expr::index(0), window[1].clone()];
        host.launch_step(|code| {
            level_loop(code, Level::Seq, elements.clone(), LoopFacts::default(), |code, element| {
                code.when(element.clone().equals(0), |code| code.set(self.terms, Expr::index(0)));
                let places = self.halves_of(&element).into_iter().chain([self.tops.clone().element(element)]);
                places.for_each(|place| code.assign(place, Expr::index(0)));
            });
        });
        let first = self.kernel(&mut host.code, source, Some(slice), &window, &|code| self.note_exponent(code));
        host.launch(first, false);
        let mut second = |slice| self.kernel(&mut host.code, source, slice, &window, &|code| self.add_term(code));
        let [only_sums, whole] = [Some(slice), None].map(&mut second);
        let effects = |kernel: &Region| {
            let mut count = kernel.reductions.len();
            walk_block(&kernel.body, &mut |statement| count += usize::from(has_effect(&host.code.function, statement)));
            count
        };
        let is_last = if effects(&whole) == effects(&only_sums) {
            Expr::bool(true)
        } else {
            !(start.clone() + WINDOW).below(all)
        };
        host.either(is_last, |host| host.launch(whole, true), |host| host.launch(only_sums, false));
        host.launch_step(|code| {
            level_loop(code, Level::Seq, elements, LoopFacts::default(), |code, element| {
                self.hand_back(code, start, element)
            });
        });
    }

    fn halves_of(&self, element: &Expr) -> [Place; 2] {
        [0, 1].map(|half| self.halves.clone().element(element.clone() * 2 + half))
    }

    /// Of each of a term's two halves.
    fn half_bits(&self, code: &mut Code) -> Expr {
        let room = Expr::unary(UnaryOp::LeadingZeros, code.get(self.terms)) - 2;
        code.value(".half", room.at_most(BITS / 2))
    }

    /// The term's bits, and its exponent. That of a subnormal number or a zero is 1, so 0 can stand for no term.
    fn parts(&self, code: &mut Code) -> [Expr; 2] {
        let bits = code.value(".bits", reinterpret(code.function.load(self.term), &Type::I64));
        let exponent = bits.clone().apply(BinaryOp::ShiftRight, FRACTION_BITS).apply(BinaryOp::BitAnd, NOT_FINITE);
        [bits, code.value(".exponent", exponent.at_least(1))]
    }

    fn note_exponent(&self, code: &mut Code) {
        let ([_, exponent], old) = (self.parts(code), code.local(".old", Type::U32));
        let (target, update) =
            (self.tops.clone().element(code.get(self.element)), code.get(old).at_least(exponent.convert(Type::U32)));
        code.push(StatementKind::Atomic { target, old, update: Some(update) });
        code.set(self.terms, code.function.load(self.terms) + 1);
    }

    /// Where some term is not finite, the halves count those that are not below and not above every finite value.
    fn add_term(&self, code: &mut Code) {
        let ([bits, exponent], half, element) = (self.parts(code), self.half_bits(code), code.get(self.element));
        let (term, top) = (
            code.get(self.term),
            code.value(".top", self.tops.clone().element(element.clone()).load().convert(Type::I64)),
        );
        let magnitude = bits.clone().apply(BinaryOp::BitAnd, i64::MAX);
        let significand = magnitude - (exponent.clone() - 1).apply(BinaryOp::ShiftLeft, FRACTION_BITS);
        let shift = (top.clone() - exponent + BITS - half.clone() * 2).at_least(0).at_most(63);
        let scaled = code.value(
            ".scaled",
            significand.apply(BinaryOp::ShiftLeft, BITS - FRACTION_BITS - 1).with(BinaryOp::ShiftRight, shift),
        );
        let signed = code.value(".signed", Expr::select(bits.below(0), Expr::index(0) - scaled.clone(), scaled));
        let beyond = |op, bound| (!term.clone().with(op, Expr::float(Type::F64, bound))).convert(Type::I64);
        let counts = [beyond(BinaryOp::LessEqual, f64::MAX), beyond(BinaryOp::GreaterEqual, f64::MIN)];
        for ((place, part), count) in self.halves_of(&element).into_iter().zip(split(signed, &half)).zip(counts) {
            let part = code.value(".part", Expr::select(top.clone().equals(NOT_FINITE), count, part));
            code.when(part.clone().differs(0), |code| _ = add_atomically(code, place, part));
        }
    }

    fn hand_back(&self, code: &mut Code, start: Expr, element: Expr) {
        let top = code.value(".top", self.tops.clone().element(element.clone()).load().convert(Type::I64));
        let (half, [high, low]) = (self.half_bits(code), self.halves_of(&element).map(Place::load));
        let real = |value: Expr| value.convert(Type::F64);
        let [carry, rest] = split(low.clone(), &half);
        let units = real(high.clone() + carry) * power_of_two(half.clone()) + real(rest);
        // The whole factor need not be a normal number, but its halves are.
        let scale = code.value(".scale", top.clone() - BIAS + 1 - half * 2);
        let finite = units * power_of_two(scale.clone() / 2) * power_of_two(scale.clone() - scale / 2);
        let infinity = |count: Expr, value| {
            Expr::select(count.differs(0), Expr::float(Type::F64, value), Expr::float(Type::F64, 0.0))
        };
        let other = infinity(high, f64::INFINITY) + infinity(low, f64::NEG_INFINITY);
        let sum = code.value(".sum", Expr::select(top.clone().equals(NOT_FINITE), other, finite));
        for array in &self.arrays {
            let index = code.value(".index", start.clone() + element.clone() - array.number.clone());
            let is_own = (!index.clone().below(0)).and(index.clone().below(array.count.clone()));
            let total = array.first.clone().element(index);
            code.when(top.clone().differs(0).and(is_own), |code| {
                code.assign(total.clone(), real(total.load()) + sum.clone())
            });
        }
    }
}

/// The signed part above so many bits, and those bits.
fn split(value: Expr, bits: &Expr) -> [Expr; 2] {
    let mask = Expr::index(1).with(BinaryOp::ShiftLeft, bits.clone()) - 1;
    [value.clone().with(BinaryOp::ShiftRight, bits.clone()), value.with(BinaryOp::BitAnd, mask)]
}

fn power_of_two(exponent: Expr) -> Expr {
    reinterpret((exponent + BIAS).apply(BinaryOp::ShiftLeft, FRACTION_BITS), &Type::F64)
}
