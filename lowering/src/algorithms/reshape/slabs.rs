//! Stages small tensors. An iteration of the outer loops reads a short stretch of an array, its *slab*, many times and
//! across the grain, as a spectral element does. So the gang copies the slab to shared memory, with padded rows. Where an
//! iteration has little work, a gang takes several, and their inner loops are jammed.
//!
//! A slab reaches from the first element that is certainly loaded to the last, so all of it can be read. Nothing in the
//! nest may store to it. The host works out the layout, and tests that it fits.
//!
//! ```text
//! for e: for j: for i:                      for tile of e (gangs):
//!   for l: s += d[i][l] * u[e][j][l]          for k (lanes): room[...] = words of d, and of u[e] for each e
//!                                             for e, j, i (lanes): for l: s += room[i * p' + l] * room[... + j * p' + l]
//! ```

use super::super::{Expander, in_order, level_loop};
use super::jam::Boxes;
use super::{Declined, Nest, Outcome, SHARED_BYTES, each_thread, offset_of, require, walk_loads_mut};
use crate::builder::{Arithmetic, Builder, Code, divide_up, product};
use crate::jam::Jam;
use crate::usage::{
    aliasing_of, base_variable, certain_loads, is_memory, may_fault, may_overlap, owned_variables, stored_places,
    substitute, value_at,
};
use acc_ir::*;
use std::collections::BTreeSet;
use std::{iter, slice};

/// The loads that each thread has in flight while it copies a slab that moves. The others are small, and in the cache.
const IN_FLIGHT: i64 = 8;
/// A thread keeps so many values in registers by itself.
const HELD_WORDS: i64 = 32;
/// Staged loads have to be this many times those that still go to memory.
const LEAST_REUSE: i64 = 2;
const INVERSE_BITS: i64 = 31;

/// A load inside loops whose bounds the host knows.
struct Member<'a> {
    place: Place,
    /// Where it starts, without the part that follows the outer loops. In bytes from the root.
    start: Expr,
    /// The inner loops around it, each with its stride in bytes.
    loops: Vec<(&'a Loop, Expr)>,
}

struct Slab<'a> {
    /// The address that the members' distances are from.
    origin: Expr,
    /// Whether each outer iteration has its own.
    moves: bool,
    members: Vec<Member<'a>>,
}

/// What the host has worked out of one slab. All are `I64`, and in words but for the first.
struct Layout {
    /// In bytes from the origin.
    low: Expr,
    words: Expr,
    /// Of `words`, and of the row that a word of padding follows, for `quotient`.
    inverses: [Expr; 2],
    /// From one outer iteration's copy to the next. It is odd, so that they start in different banks.
    pitch: Expr,
    /// For each member, where it starts in the copy, and its strides there.
    members: Vec<(Expr, Vec<Expr>)>,
    is_right: Expr,
}

/// A slab's copies in the room.
struct Staged<'a> {
    slab: &'a Slab<'a>,
    layout: Layout,
    start: Expr,
}

pub fn expand(expander: &mut Expander, nest: &Nest) -> Outcome {
    let headers: Vec<_> = nest.headers().collect();
    let (outer, inner) = headers.split_at(if nest.has_one_level() { 1 } else { headers.len() });
    let (slabs, others) = choose(find_slabs(expander, nest, outer, inner), nest, outer).ok_or(Declined::Unrelated)?;
    let (iterations, threads) = (nest.iterations(expander)?, nest.staging_threads()?);
    nest.can_copy_ahead()?;
    require(headers.iter().all(|header| header.step.as_integer() == Some(1)), Declined::Step)?;
    let body = if nest.has_one_level() { in_order(nest.body) } else { nest.body.clone() };
    let boxes = if nest.has_one_level() {
        Some(boxes_of(&expander.code.function, &headers, &body).ok_or(Declined::Body)?)
    } else {
        None
    };

    let ty = slabs[0].members[0].place.ty.clone();
    let (layouts, room): (Vec<_>, _) = (slabs.iter().map(|slab| slab.lay_out(expander)).collect(), SHARED_BYTES);
    let words = |moves: bool, size: fn(&Layout) -> &Expr| {
        sum(slabs.iter().zip(&layouts).filter(|(slab, _)| slab.moves == moves).map(|(_, layout)| size(layout).clone()))
    };
    let [fixed, each] = [false, true].map(|moves| words(moves, |layout| &layout.pitch));
    let fixed = fixed + threads;
    let (extent, busy) = match &boxes {
        Some(boxes) => boxes.fill(inner, threads),
        None => (Expr::index(1), Expr::index(threads)),
    };
    let fitting = (Expr::index(room / ty.size() as i64) - fixed.clone()) / each.clone().at_least(1);
    let taken = expander.value(".extent", extent.clone().at_most(fitting));
    let fits = layouts.iter().fold(taken.clone().above(0), |all, layout| all.and(layout.is_right.clone()));
    let from_memory = words(true, |layout| &layout.words) + loads(others.iter().filter(|slab| slab.moves));
    let pays = (!loads(slabs.iter()).below(from_memory * LEAST_REUSE))
        .and(!(busy * taken.clone() * 4).below(extent * threads))
        .and(iterations.above(0))
        .and(product(outer.iter().map(|header| header.trips())).above(expander.units.clone() * taken.clone()));

    let names = slabs.iter().filter_map(|slab| base_variable(&slab.members[0].place));
    let names: BTreeSet<_> = names.map(|base| format!("'{}'", expander.code.function.variables[base].name)).collect();
    expander.launch_if(fits, pays, nest, |this| {
        let elements = (fixed + each * taken.clone()).as_integer().unwrap_or(room / ty.size() as i64);
        let room = this.array(".slabs", ty, Expr::index(elements.max(1)), Home::Local);
        let staged = place_in_room(&mut this.code, &slabs, layouts, &taken, threads);
        let kernel = nest.kernel_of_tiles(&mut this.code, threads, outer.len(), taken, |code, first, count| {
            code.push(StatementKind::Declare(room));
            let tile = Tile { threads, room: code.function.place(room), header: outer[outer.len() - 1], first, count };
            tile.run(code, nest, &staged, body, boxes.as_ref().map(|boxes| (boxes, inner)));
        });
        this.launch(kernel, false);
    })?;
    Ok(format!("Small blocks of {} cached in shared memory where they fit", Vec::from_iter(names).join(", ")))
}

fn sum(terms: impl Iterator<Item = Expr>) -> Expr {
    terms.fold(Expr::index(0), |sum, term| sum + term)
}

/// Exact for numbers below 2^15, as all places in the room are.
fn quotient(dividend: Expr, inverse: &Expr) -> Expr {
    let scaled = dividend.convert(Type::U64) * inverse.clone().convert(Type::U64);
    scaled.apply(BinaryOp::ShiftRight, INVERSE_BITS).convert(Type::U32)
}

/// How many loads an outer iteration makes from them.
fn loads<'a>(slabs: impl Iterator<Item = &'a Slab<'a>>) -> Expr {
    let members = slabs.flat_map(|slab| &slab.members);
    sum(members.map(|member| product(member.loops.iter().map(|(counted, _)| counted.trips()))))
}

/// A thread has at most two of the outer iterations, since each takes room.
fn boxes_of(function: &Function, headers: &[&Loop], body: &Block) -> Option<Boxes> {
    let pair = Loop::new(headers[0].variable, Expr::index(0), Expr::index(1), Expr::index(1), Vec::new());
    let headers: Vec<_> = iter::once(&pair).chain(headers[1..].iter().copied()).collect();
    let jam = Jam::new(function, body, headers.iter().map(|header| header.variable))?;
    Some(jam.best_boxes(function, &headers, 1.0).map_or(Boxes::single(headers.len()), |(boxes, _)| boxes))
}

fn find_slabs<'a>(expander: &Expander, nest: &Nest<'a>, outer: &[&Loop], inner: &[&'a Loop]) -> Vec<Slab<'a>> {
    let (function, estimator) = (&expander.code.function, &expander.site.estimator);
    let is_known = |counted: &Loop| {
        let is_safe = |bound: &Expr| estimator.is_exact(bound) && !may_fault(function, bound);
        counted.step.as_integer() == Some(1) && is_safe(&counted.first) && is_safe(&counted.last)
    };
    let (mut pending, mut slabs) = (vec![(nest.body, inner.to_vec())], Vec::<Slab>::new());
    let own: BTreeSet<_> = owned_variables(nest.body).into_iter().chain(inner.iter().map(|c| c.variable)).collect();
    while let Some((block, loops)) = pending.pop().filter(|(_, loops)| loops.iter().all(|counted| is_known(counted))) {
        for statement in block {
            let deeper = statement.as_loop().filter(|counted| is_known(counted));
            pending.extend(deeper.map(|counted| (&counted.body, [&loops[..], &[counted]].concat())));
            for place in certain_loads(slice::from_ref(statement), |place| is_memory(function, place)) {
                let Some((origin, member)) = Member::of(function, place, outer, &loops) else { continue };
                let is_number = |value: &Expr| estimator.is_exact(value) && !may_fault(function, value);
                let is_laid_out = is_number(&member.start) && member.loops.iter().all(|(_, stride)| is_number(stride));
                if !is_laid_out || !origin.variables().is_disjoint(&own) || may_fault(function, &origin) {
                    continue;
                }
                let moves = outer.iter().any(|header| origin.variables().contains(&header.variable));
                match slabs.iter_mut().find(|slab| slab.origin == origin && slab.ty() == &member.place.ty) {
                    Some(slab) => slab.members.push(member),
                    None => slabs.push(Slab { origin, moves, members: vec![member] }),
                }
            }
        }
    }
    let stores = stored_places(nest.body);
    slabs.retain(|slab| !stores.iter().any(|stored| may_overlap(function, stored, &slab.members[0].place)));
    slabs
}

/// Parts those to stage from the others. Nothing unless lanes read across the grain of one that moves.
fn choose<'a>(slabs: Vec<Slab<'a>>, nest: &Nest, outer: &[&Loop]) -> Option<(Vec<Slab<'a>>, Vec<Slab<'a>>)> {
    let is_inner = |index: &VarId| outer.iter().all(|header| header.variable != *index);
    let headers = nest.plain.splits().flat_map(|split| split.headers());
    let on_lanes: BTreeSet<_> = headers.map(|header| header.variable).filter(is_inner).collect();
    let is_scattered = |slab: &Slab| match on_lanes.is_empty() {
        true => slab.moves && !slab.members.iter().all(Member::fits_registers),
        false => slab.members.iter().any(|member| member.is_scattered(&on_lanes)),
    };
    let is_reused = |slab: &Slab| slab.members.iter().any(Member::is_reused);
    let ty = slabs.iter().find(|slab| slab.moves && is_reused(slab) && is_scattered(slab))?.ty().clone();
    let is_staged = |slab: &Slab| *slab.ty() == ty && is_reused(slab) && (slab.moves || is_scattered(slab));
    Some(slabs.into_iter().partition(is_staged))
}

/// The room starts with a spare word for each of the `threads`, for what it loads past the end of a slab.
fn place_in_room<'a>(
    code: &mut Code,
    slabs: &'a [Slab],
    layouts: Vec<Layout>,
    extent: &Expr,
    threads: i64,
) -> Vec<Staged<'a>> {
    let mut end = Expr::index(threads);
    let place = |(slab, layout): (&'a Slab, Layout)| {
        let start = code.value(".start", end.clone());
        end = start.clone() + layout.pitch.clone() * if slab.moves { extent.clone() } else { Expr::index(1) };
        Staged { slab, layout, start }
    };
    slabs.iter().zip(layouts).map(place).collect()
}

impl<'a> Member<'a> {
    /// Also gives its slab's origin.
    fn of(function: &Function, place: Place, outer: &[&Loop], loops: &[&'a Loop]) -> Option<(Expr, Member<'a>)> {
        let is_word = (place.ty.is_integer() || place.ty.is_float()) && [4, 8].contains(&place.ty.size());
        (is_word && !place.is_volatile).then_some(())?;
        let (mut rest, mut strides) = (offset_of(&place), Vec::new());
        for header in loops.iter().chain(outer) {
            let (stride, without) = rest.split(header.variable)?;
            strides.push(stride.into_expr());
            rest = without;
        }
        let root = Place { steps: Vec::new(), ..place.clone() }.address();
        let moved = outer.iter().zip(strides.split_off(loops.len()));
        let index = |header: &Loop| function.load(header.variable).convert(Type::I64);
        let origin = root.offset(sum(moved.map(|(header, stride)| index(header) * stride)));
        let loops: Vec<_> = loops.iter().copied().zip(strides).collect();
        let start =
            rest.into_expr() + sum(loops.iter().map(|(counted, stride)| counted.first.clone() * stride.clone()));
        Some((origin, Member { place, start, loops }))
    }

    fn moving(&self) -> impl Iterator<Item = &(&'a Loop, Expr)> {
        self.loops.iter().filter(|(_, stride)| stride.as_integer() != Some(0))
    }

    /// Whether a loop comes back to its elements, other than the innermost, for which a register would serve.
    fn is_reused(&self) -> bool {
        self.moving().count() < self.loops.len() && self.loops[self.loops.len() - 1].1.as_integer() != Some(0)
    }

    fn is_scattered(&self, on_lanes: &BTreeSet<VarId>) -> bool {
        let size = self.place.ty.size() as i64;
        self.moving().any(|(counted, stride)| on_lanes.contains(&counted.variable) && stride.as_integer() != Some(size))
    }

    fn fits_registers(&self) -> bool {
        product(self.moving().map(|(counted, _)| counted.trips())).as_integer().is_some_and(|words| words <= HELD_WORDS)
    }
}

impl Slab<'_> {
    fn ty(&self) -> &Type {
        &self.members[0].place.ty
    }

    fn lay_out(&self, host: &mut Expander) -> Layout {
        let (size, mut is_right) = (self.ty().size() as i64, Expr::bool(true));
        let starts = self.members.iter().map(|member| member.start.clone());
        let low = host.value(".low", starts.reduce(Arithmetic::at_most).expect("a slab has a member"));
        let mut walks = Vec::new();
        for member in &self.members {
            is_right = member.loops.iter().fold(is_right, |all, (counted, _)| all.and(counted.trips().above(0)));
            let mut in_words = |bytes: Expr| {
                is_right = is_right.clone().and(!bytes.clone().below(0)).and((bytes.clone() % size).equals(0));
                host.value(".words", bytes / size)
            };
            let start = in_words(member.start.clone() - low.clone());
            let steps = member.moving().map(|(counted, stride)| (in_words(stride.clone()), counted.trips() - 1));
            walks.push((start, steps.collect::<Vec<_>>()));
        }
        let ends = walks.iter().map(|(start, steps)| start.clone() + reach(steps, |_| Expr::bool(true)));
        let words = host.value(".words", ends.fold(Expr::index(0), Arithmetic::at_least) + 1);
        let row = padded_row(host, &walks, &words);
        let padded = |words: &Expr| words.clone() + words.clone() / row.clone();
        let pitch = host.value(".pitch", padded(&words).apply(BinaryOp::BitOr, 1));
        // A row that is longer than one word has no padding inside.
        let mut number = |words: &Expr| match words.as_integer() {
            Some(0 | 1) => words.clone(),
            _ => host.value(".padded", padded(words)),
        };
        let members =
            walks.iter().map(|(start, steps)| (number(start), steps.iter().map(|(by, _)| number(by)).collect()));
        let members = members.collect();
        let inverse = |divisor: &Expr| divide_up(Expr::index(1 << INVERSE_BITS), divisor.clone()).convert(Type::U32);
        let inverses = [&words, &row].map(|divisor| host.value(".inverse", inverse(divisor)));
        Layout { members, low, words, inverses, pitch, is_right }
    }
}

/// How far the strides that pass the test go, each taken so many times.
fn reach(steps: &[(Expr, Expr)], test: impl Fn(&Expr) -> Expr) -> Expr {
    sum(steps.iter().map(|(by, times)| Expr::select(test(by), by.clone() * times.clone(), Expr::index(0))))
}

/// The shortest stride above 1, if it is even and padding after each such row keeps every member linear. Otherwise a
/// length that no distance in the slab reaches.
fn padded_row(host: &mut Expander, walks: &[(Expr, Vec<(Expr, Expr)>)], words: &Expr) -> Expr {
    let strides = walks.iter().flat_map(|(_, steps)| steps).map(|(by, _)| by.clone());
    let row = strides
        .clone()
        .fold(words.clone(), |row, by| row.at_most(Expr::select(by.clone().above(1), by, words.clone())));
    let row = host.value(".row", row);
    let is_whole = strides.map(|by| by.clone().below(2).with(BinaryOp::Or, (by % row.clone()).equals(0)));
    let column = |(start, steps): &(Expr, Vec<_>)| start.clone() % row.clone() + reach(steps, |by| by.clone().below(2));
    let stays_in_row = walks.iter().map(|walk| column(walk).below(row.clone()));
    let is_padded = is_whole.chain(stays_in_row).fold((row.clone() % 2).equals(0), Arithmetic::and);
    host.value(".row", Expr::select(is_padded, row, words.clone()))
}

/// A gang's iterations of the last outer loop.
struct Tile<'a> {
    threads: i64,
    room: Place,
    header: &'a Loop,
    first: Expr,
    count: Expr,
}

impl Tile<'_> {
    /// With boxes come the loops of the band that lie inside the tile.
    fn run(&self, code: &mut Code, nest: &Nest, staged: &[Staged], mut body: Block, boxes: Option<(&Boxes, &[&Loop])>) {
        each_thread(code, self.threads, LoopFacts::default(), |code, thread| {
            staged.iter().for_each(|staged| self.fill(code, staged, &thread))
        });
        staged.iter().for_each(|staged| self.read_copies(&code.function, staged, &mut body));
        let Some((boxes, inner)) = boxes else {
            substitute(&mut body, &[(self.header.variable, self.first.clone())]);
            return code.append(body);
        };
        let last = self.first.clone() + self.count.clone().convert(Type::I64) - 1;
        let own = Loop::new(self.header.variable, self.first.clone(), last, Expr::index(1), Vec::new());
        let headers: Vec<_> = iter::once(&own).chain(inner.iter().copied()).collect();
        let jam = Jam::new(&code.function, &body, headers.iter().map(|header| header.variable));
        let (jam, count) = (jam.expect("its source was jammed"), boxes.count(&headers).convert(Type::I32));
        level_loop(code, Level::Vector, [Expr::integer(Type::I32, 0), count], nest.facts_around(&body), |code, at| {
            boxes.run(code, &headers, &jam, at)
        });
    }

    fn fill(&self, code: &mut Code, Staged { slab, layout, start }: &Staged, thread: &Expr) {
        let [per_copy, per_row] = &layout.inverses;
        let [words, pitch, start] =
            [&layout.words, &layout.pitch, start].map(|number| number.clone().convert(Type::U32));
        let copies = if slab.moves { self.count.clone().convert(Type::U32) } else { Expr::integer(Type::U32, 1) };
        let total = code.value(".total", copies * words.clone());
        let in_flight = if slab.moves { IN_FLIGHT } else { 1 };
        let rounds = divide_up(total.clone().convert(Type::I32), Expr::integer(Type::I32, self.threads * in_flight));
        let aliasing = aliasing_of(&code.function, &slab.members[0].place).unwrap_or(Aliasing::Any);
        code.repeat(rounds, |code, round| {
            let mut arrivals = Vec::new();
            for share in 0..in_flight {
                let wanted = ((round.clone() * in_flight + share) * self.threads + thread.clone()).convert(Type::U32);
                let at = code.value(".at", wanted.clone().at_most(total.clone() - 1));
                let copy = code.value(
                    ".copy",
                    if slab.moves { quotient(at.clone(), per_copy) } else { Expr::integer(Type::U32, 0) },
                );
                let word = code.value(".word", at - copy.clone() * words.clone());
                let index = self.first.clone() + copy.clone().convert(Type::I64);
                let distance = layout.low.clone() + word.clone().convert(Type::I64) * slab.ty().size() as i64;
                let address = value_at(slab.origin.clone(), &[(self.header.variable, index)]).offset(distance);
                let value = code.value(".loaded", address.target(slab.ty().clone(), aliasing).load());
                let place = start.clone() + copy * pitch.clone() + word.clone() + quotient(word, per_row);
                // Under a condition, the store would draw its load in after it, and each would wait for the last.
                let place = Expr::select(wanted.below(total.clone()), place, thread.clone().convert(Type::U32));
                arrivals.push((self.room.clone().element(place), value));
            }
            arrivals.into_iter().for_each(|(place, value)| code.assign(place, value));
        });
    }

    fn read_copies(&self, function: &Function, Staged { slab, layout, start }: &Staged, body: &mut Block) {
        let since = |index: VarId, first: &Expr| {
            let index = function.load(index);
            index.convert(Type::I64) - first.clone()
        };
        let mut copy = start.clone();
        if slab.moves {
            copy = copy + since(self.header.variable, &self.first) * layout.pitch.clone();
        }
        walk_loads_mut(body, &mut |place| {
            let mut members = slab.members.iter().zip(&layout.members);
            let Some((member, (start, strides))) = members.find(|(member, _)| member.place == *place) else { return };
            let steps = member.moving().zip(strides).map(|((c, _), by)| since(c.variable, &c.first) * by.clone());
            *place = self.room.clone().element(steps.fold(copy.clone() + start.clone(), |at, step| at + step));
        });
    }
}
