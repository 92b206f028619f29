//! Stages arrays of records, in which each iteration has a few neighbouring elements: the members of a structure, or a
//! short first dimension. A thread's own accesses would lie a record apart from its neighbour's. So the gang copies its
//! records to shared memory word by word, and copies back what it has stored.
//!
//! Only the words that every iteration loads are loaded, and only those that every iteration stores are stored.
//!
//! ```text
//! for i:                            for tile (gangs):
//!   p[i].x += p[i].v                  for k (lanes): p'[k] = words of p[first]...[k]
//!   p[i].y += p[i].w                  for lane: p'[5 * lane] += p'[5 * lane + 2];  ...
//!                                     for k (lanes): if k % 4 < 2: words of p[first]...[k] = p'[k]
//! ```

use super::super::{Expander, in_order};
use super::{Declined, Nest, Outcome, SHARED_BYTES, each_thread, exact_trips, offset_of, require};
use crate::builder::{Arithmetic, Builder, Code, reinterpret};
use crate::usage::{
    aliasing_of, are_side_by_side, base_variable, certain_loads, is_memory, loaded_places, may_overlap, own_cost,
    owned_variables, reads_memory, stored_places, substitute, unroll_short_loops, value_at,
};
use acc_ir::*;
use std::collections::{BTreeSet, HashSet};
use std::mem;

const WORDS: std::ops::RangeInclusive<i64> = 3..=32;
/// The cache serves the loads from a record that is smaller.
const LOADED_BYTES: i64 = 64;
/// The `cost` of a body's text, for each staged word, beyond which a second copy of it is not worth compiling.
const COST_FOR_A_WORD: i64 = 150;
const MOST_UNROLLED_STATEMENTS: usize = 400;

struct Access {
    place: Place,
    /// In bytes from the root, in two parts.
    terms: Vec<(Expr, i64)>,
    constant: i64,
    is_store: bool,
    is_certain: bool,
}

/// The accesses of one size to one array of records.
struct Records {
    /// The first word that is staged.
    anchor: Place,
    words: i64,
    /// Each staged place, with its word.
    members: Vec<(Place, i64)>,
    /// A bit for each word.
    loaded: i64,
    stored: i64,
}

pub fn expand(expander: &mut Expander, nest: &Nest) -> Outcome {
    require(nest.has_one_level(), Declined::Unrelated)?;
    let lanes = nest.lanes();
    let (function, mut body) = (&expander.code.function, in_order(nest.body));
    unroll_short_loops(function, &mut body, *WORDS.end(), &mut { MOST_UNROLLED_STATEMENTS });
    let dense = assume_dense_records(function, &mut body, lanes.variable);
    let mut found =
        find_records(function, &body, lanes.variable).filter(|found| !found.is_empty()).ok_or(Declined::Unrelated)?;
    let (iterations, threads) = (nest.iterations(expander)?, nest.staging_threads()?);
    nest.can_copy_ahead()?;
    let wanted: i64 = found.iter().map(|records| records.pitch() * records.word_bytes()).sum();
    let is_ours = nest.plain.block[0].is_none();
    let threads = if is_ours && wanted * threads > SHARED_BYTES { threads / 2 } else { threads };
    let mut room = SHARED_BYTES / threads;
    found.retain(|records| {
        let fits = records.pitch() * records.word_bytes() <= room;
        room -= if fits { records.pitch() * records.word_bytes() } else { 0 };
        fits
    });
    let staged: i64 =
        found.iter().map(|records| i64::from(records.loaded.count_ones() + records.stored.count_ones())).sum();
    require(!found.is_empty(), Declined::SharedMemory)?;
    require(dense.iter().all(|test| expander.site.estimator.is_exact(test)), Declined::UnknownSizes)?;
    let mut length = 0;
    walk_block(&body, &mut |statement| length += own_cost(statement));
    require(length < COST_FOR_A_WORD * staged, Declined::NoGain)?;

    let names: BTreeSet<_> = found
        .iter()
        .filter_map(|records| Some(format!("'{}'", function.variables[base_variable(&records.anchor)?].name)))
        .collect();
    let pays = exact_trips(expander, lanes)
        .ok_or(Declined::UnknownTrips)?
        .above(threads / 2)
        .and(iterations.above(expander.units.clone() * threads));
    expander.launch_if(dense.into_iter().fold(Expr::bool(true), Arithmetic::and), pays, nest, |this| {
        let kernel = nest.kernel_of_tiles(
            &mut this.code,
            threads,
            nest.band.len(),
            Expr::index(threads),
            |code, first, count| {
                run_tile(code, nest, &found, body, &Tile { threads, lanes: lanes.variable, first, count })
            },
        );
        this.launch(kernel, false);
    })?;
    Ok(format!("Records of {} cached in shared memory for large sizes", Vec::from_iter(names).join(", ")))
}

/// Gives assumed-shape arrays of a derived type the stride of one record. Returns the tests that they have it.
fn assume_dense_records(function: &Function, body: &mut Block, lanes: VarId) -> Vec<Expr> {
    let mut tests = Vec::new();
    walk_places_mut(body, &mut |place| {
        let Some(array) = place.root_variable().map(|id| &function.variables[id]).filter(|array| array.ty.is_record())
        else {
            return;
        };
        if let Some(Step::Index(fastest)) = array.dimensions.len().checked_sub(1).and_then(|at| place.steps.get_mut(at))
            && fastest.stride.as_integer().is_none()
            && fastest.index.variables().contains(&lanes)
        {
            let size = Expr::index(array.ty.size() as i64);
            let test = mem::replace(&mut fastest.stride, size.clone()).equals(size);
            tests.extend((!tests.contains(&test)).then_some(test));
        }
    });
    tests
}

/// Those that are stored to come first. Nothing if the body takes an address in memory.
fn find_records(function: &Function, body: &Block, lanes: VarId) -> Option<Vec<Records>> {
    let mut takes_address = false;
    walk_expressions(body, &mut |expr| takes_address |= matches!(expr.kind, ExprKind::AddressOf(_)));
    let accesses = accesses_in(function, body);
    let (own, mut groups) = (owned_variables(body), Vec::<Vec<&Access>>::new());
    let may_be_staged = |access: &&Access| {
        access.is_certain && access.is_regular(function, &own) && access.record_bytes(lanes).is_some()
    };
    for access in accesses.iter().filter(may_be_staged) {
        let is_alike = |other: &Access| other.is_beside(access) && other.place.ty.size() == access.place.ty.size();
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(access),
            None => groups.push(vec![access]),
        }
    }
    let mut found: Vec<_> =
        groups.into_iter().filter_map(|group| Records::of(function, group, &accesses, lanes)).collect();
    found.sort_by_key(|records| records.stored == 0);
    (!takes_address).then_some(found)
}

fn accesses_in(function: &Function, body: &Block) -> Vec<Access> {
    let certain_loads: HashSet<_> = certain_loads(body, |place| is_memory(function, place)).into_iter().collect();
    let assigned = body.iter().filter(|statement| matches!(statement.kind, StatementKind::Assign { .. }));
    let certain_stores: HashSet<_> = assigned.filter_map(Statement::destination).cloned().collect();
    let mut atomic = Vec::new();
    walk_block(body, &mut |statement| {
        atomic
            .extend(statement.destination().filter(|_| matches!(statement.kind, StatementKind::Atomic { .. })).cloned())
    });
    let loads = loaded_places(body).into_iter().map(|place| (place, false));
    let all = loads.chain(stored_places(body).into_iter().map(|place| (place, true)));
    let access = |(place, is_store): (Place, bool)| {
        let is_certain = certain_stores.contains(&place) || !is_store && certain_loads.contains(&place);
        let Affine { terms, constant } = offset_of(&place);
        Access { is_certain: is_certain && !atomic.contains(&place), place, terms, constant, is_store }
    };
    all.filter(|(place, _)| is_memory(function, place)).map(access).collect()
}

impl Access {
    /// Whether it is a word whose address any thread can work out.
    fn is_regular(&self, function: &Function, own: &BTreeSet<VarId>) -> bool {
        let Place { ty, is_volatile, .. } = &self.place;
        let is_known = |operand: &&Expr| operand.variables().is_disjoint(own) && !reads_memory(function, operand);
        (ty.is_integer() || ty.is_float())
            && [4, 8].contains(&ty.size())
            && !is_volatile
            && self.place.operands().iter().all(is_known)
    }

    /// The distance between neighbouring lanes' words, if a record of that size can be staged.
    fn record_bytes(&self, lanes: VarId) -> Option<i64> {
        let (bytes, size) = (offset_of(&self.place).split(lanes)?.0.as_constant()?, self.place.ty.size() as i64);
        (bytes % size == 0 && WORDS.contains(&(bytes / size))).then_some(bytes)
    }

    /// Whether the two lie a constant distance apart.
    fn is_beside(&self, other: &Access) -> bool {
        self.place.root == other.place.root
            && self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term))
    }

    /// Whether the order of the two may matter, within one iteration.
    fn conflicts_with(&self, function: &Function, other: &Access) -> bool {
        (self.is_store || other.is_store)
            && may_overlap(function, &self.place, &other.place)
            && !are_side_by_side(&self.place, &other.place)
    }
}

impl Records {
    fn of(function: &Function, mut group: Vec<&Access>, all: &[Access], lanes: VarId) -> Option<Records> {
        // What conflicts with an access that goes to memory has to go there too.
        loop {
            let is_staged = |access: &&Access| group.iter().any(|member| std::ptr::eq(*member, *access));
            let others: Vec<_> = all.iter().filter(|access| !is_staged(access)).collect();
            let known = group.len();
            group.retain(|member| {
                others.iter().all(|other| other.place != member.place && !member.conflicts_with(function, other))
            });
            if group.len() == known {
                break;
            }
        }
        let first = *group.iter().min_by_key(|access| access.constant)?;
        let (size, root) = (first.place.ty.size() as i64, Place { steps: Vec::new(), ..first.place.clone() });
        let bytes = first.record_bytes(lanes)?;
        let word = |access: &Access| (access.constant - first.constant) / size;
        let is_word = |access: &&Access| (access.constant - first.constant) % size == 0 && word(access) < bytes / size;
        (group.iter().all(is_word) && !root.address().variables().contains(&lanes)).then_some(())?;

        let [loaded, stored]: [i64; 2] = [false, true].map(|is_store| {
            group.iter().filter(|access| access.is_store == is_store).fold(0, |mask, access| mask | 1 << word(access))
        });
        let members = group.iter().map(|access| (access.place.clone(), word(access))).collect();
        let pays =
            stored.count_ones() > 1 || bytes >= LOADED_BYTES && 2 * size * i64::from(loaded.count_ones()) >= bytes;
        pays.then(|| Records { anchor: first.place.clone(), words: bytes / size, members, loaded, stored })
    }

    fn word_bytes(&self) -> i64 {
        self.anchor.ty.size() as i64
    }

    /// It is odd, so that the lanes' records start in different banks.
    fn pitch(&self) -> i64 {
        self.words | 1
    }

    /// A thread's share of the words in `mask`: for each, whether it exists, and its place in memory and in the copy.
    fn shares(&self, function: &Function, tile: &Tile, thread: &Expr, mask: i64) -> Vec<(Expr, Place, Expr)> {
        let start = value_at(self.anchor.clone().address(), &[(tile.lanes, tile.first.clone())]);
        let aliasing = aliasing_of(function, &self.anchor).unwrap_or(Aliasing::Any);
        let share = |share: i64| {
            let at = thread.clone().convert(Type::U32) + share * tile.threads;
            let (record, word) = (at.clone() / self.words, at.clone() % self.words);
            let bit = Expr::integer(Type::U32, mask).with(BinaryOp::ShiftRight, word).apply(BinaryOp::BitAnd, 1);
            let is_wanted = if mask + 1 == 1 << self.words { Expr::bool(true) } else { bit.differs(0) };
            let exists = record.clone().convert(Type::I32).below(tile.count.clone()).and(is_wanted);
            let address = start.clone().offset(at.clone().convert(Type::I64) * self.word_bytes());
            (exists, address.target(self.anchor.ty.clone(), aliasing), at + record * (self.pitch() - self.words))
        };
        (0..self.words).filter(|_| mask != 0).map(share).collect()
    }
}

/// A gang's iterations of the loop on the lanes.
struct Tile {
    threads: i64,
    lanes: VarId,
    first: Expr,
    count: Expr,
}

fn run_tile(code: &mut Code, nest: &Nest, found: &[Records], mut body: Block, tile: &Tile) {
    let declare = |records: &Records| {
        let copy =
            code.array(".records", records.anchor.ty.clone(), Expr::index(tile.threads * records.pitch()), Home::Local);
        code.push(StatementKind::Declare(copy));
        code.function.place(copy)
    };
    let copies: Vec<_> = found.iter().map(declare).collect();
    // Through registers, so that all the loads are in flight at once.
    each_thread(code, tile.threads, LoopFacts::default(), |code, thread| {
        let mut arrivals = Vec::new();
        for (records, copy) in found.iter().zip(&copies) {
            for (exists, word, at) in records.shares(&code.function, tile, &thread, records.loaded) {
                let nothing = Expr::index(0).convert(word.ty.clone());
                arrivals
                    .push((copy.clone().element(at), code.value(".word", Expr::select(exists, word.load(), nothing))));
            }
        }
        arrivals.into_iter().for_each(|(element, value)| code.assign(element, value));
    });
    each_thread(code, tile.threads, nest.facts_around(&body), |code, thread| {
        found.iter().zip(&copies).for_each(|(records, copy)| use_copy(&mut body, records, copy, &thread));
        substitute(&mut body, &[(tile.lanes, tile.first.clone() + thread.clone().convert(Type::I64))]);
        code.when(thread.below(tile.count.clone()), |code| code.append(body));
    });
    each_thread(code, tile.threads, LoopFacts::default(), |code, thread| {
        for (records, copy) in found.iter().zip(&copies) {
            for (exists, word, at) in records.shares(&code.function, tile, &thread, records.stored) {
                code.when(exists, |code| code.assign(word, copy.clone().element(at).load()));
            }
        }
    });
}

fn use_copy(body: &mut Block, records: &Records, copy: &Place, thread: &Expr) {
    let element = |place: &Place| {
        let (_, word) = records.members.iter().find(|(member, _)| member == place)?;
        Some(copy.clone().element(thread.clone() * records.pitch() + *word))
    };
    walk_expressions_mut(body, &mut |expr| {
        if let Some(element) = expr.as_load().and_then(element) {
            *expr = reinterpret(element.load(), &expr.ty);
        }
    });
    walk_block_mut(body, &mut |statement| {
        if let StatementKind::Assign { place, value } = &mut statement.kind
            && let Some(element) = element(place)
        {
            (*value, *place) = (reinterpret(value.clone(), &copy.ty), element);
        }
    });
}
