//! Other forms of an ordinary nest, for the sizes at which dealing out its iterations would waste the GPU.
//!
//! Each pass puts its form beside the nest, under a test of the trip counts that the host makes before the launch. The
//! nest itself stays for the other sizes, and for the report.

mod few_gangs;
mod jam;
mod long_rows;
mod records;
mod slabs;
mod windows;
mod work_arrays;

use super::{Expander, level_loop, replace_kernels};
use crate::builder::{Arithmetic, Builder, Code, product};
use crate::entry::Entry;
use crate::pass::Session;
use crate::schedule::{
    Declined, KernelSource, Schedule, band_from, can_take_every_block, has_plain_results, order_for_lanes,
    reads_partial_results, schedule, sole_nest,
};
use crate::usage::{
    SHARED_BYTES, calls_or_stops, faults_for_some_values, has_labels, has_loop, owned_variables, reads_memory,
};
use acc_abi::gpu::WARP;
use acc_ir::*;

/// The threads of a block that shares its copies, unless the user gives a number.
const STAGING_THREADS: i64 = 128;

pub fn balance_long_rows(entry: &mut Entry, session: &mut Session) {
    let is_portable = session.options.targets.opencl;
    reshape(entry, session, "balanced", &|expander, nest| long_rows::expand(expander, nest, is_portable));
}

pub fn spread_few_gangs(entry: &mut Entry, session: &mut Session) {
    reshape(entry, session, "spread over the device", &few_gangs::expand);
}

pub fn stage_windows(entry: &mut Entry, session: &mut Session) {
    reshape(entry, session, "given a cached window", &windows::expand);
}

pub fn stage_slabs(entry: &mut Entry, session: &mut Session) {
    reshape(entry, session, "given cached blocks", &slabs::expand);
}

pub fn unroll_and_jam(entry: &mut Entry, session: &mut Session) {
    reshape(entry, session, "unrolled and jammed", &jam::expand);
}

pub fn stage_records(entry: &mut Entry, session: &mut Session) {
    reshape(entry, session, "given cached records", &records::expand);
}

pub fn share_work_arrays(entry: &mut Entry, session: &mut Session) {
    reshape(entry, session, "given private arrays in shared memory", &work_arrays::expand);
}

/// What the report is to say of the new form.
type Outcome = Result<String, Declined>;

/// `done` says what the pass does to a loop. `check` runs the program as it was written.
fn reshape(entry: &mut Entry, session: &mut Session, done: &str, expand: &dyn Fn(&mut Expander, &Nest) -> Outcome) {
    if session.options.check {
        return;
    }
    replace_kernels(entry, |expander, kernel| {
        let function = &expander.code.function;
        sole_nest(function, &kernel.body).filter(|_| expander.is_on_device() && !expander.site.is_reshaped)?;
        let source = KernelSource::new(kernel.clone(), &expander.code.span);
        let nest = Nest::of(function, kernel, &source, session.options.always_reshapes)?;
        let (is_reported, outcome) = (expander.site.is_reported, expand(expander, &nest));
        let note = match &outcome {
            Ok(note) => note.clone(),
            Err(reason) if session.options.reports_declined && *reason != Declined::Unrelated => {
                format!("Loop not {done}: {reason}")
            }
            Err(_) => String::new(),
        };
        if is_reported && !note.is_empty() {
            session.report.note(&nest.band[0].span, note);
        }
        outcome.ok().map(drop)
    });
}

fn require(holds: bool, reason: Declined) -> Result<(), Declined> {
    if holds { Ok(()) } else { Err(reason) }
}

/// A kernel that is one band, whose iterations may go to any threads in any order.
struct Nest<'a> {
    kernel: &'a Region,
    source: &'a KernelSource,
    /// How it would run as it is.
    plain: Schedule,
    /// Sets scalars from values that no kernel changes.
    prefix: &'a [Statement],
    /// From the worst loop for the lanes to the best.
    band: Vec<&'a Statement>,
    body: &'a Block,
    /// Of scalars, which the body only updates.
    reductions: &'a [Reduction],
    /// Every form counts as paying.
    is_eager: bool,
}

impl<'a> Nest<'a> {
    fn of(function: &Function, kernel: &'a Region, source: &'a KernelSource, is_eager: bool) -> Option<Nest<'a>> {
        let at = sole_nest(function, &source.body)?;
        let (prefix, root) = (&source.body[..at], &source.body[at]);
        let band = band_from(root);
        let (facts, body) = (&root.as_loop()?.facts, &band.last()?.as_loop()?.body);
        let reads_data = &mut |early: &Statement| early.expressions().iter().any(|expr| reads_memory(function, expr));
        // The bounds are evaluated together, also where an outer loop is empty.
        let is_guarded = |inner: &&Statement| inner.expressions().into_iter().any(faults_for_some_values);
        // The passes copy and rename variables, and would not follow those in another's address, as a private section has.
        let own = owned_variables(&source.body);
        let is_view = |used: &VarId| {
            function.variables[*used].host().is_some_and(|host| !host.address.variables().is_disjoint(&own))
        };
        let is_suited = source.reductions.is_empty()
            && !band[1..].iter().any(is_guarded)
            && can_take_every_block(function, source, root, &band)
            && has_plain_results(function, facts, |operator| !operator.depends_on_order())
            && !reads_partial_results(facts, body)
            && !any_statement(prefix, reads_data)
            && !used_variables(body).iter().any(is_view)
            && !has_labels(&source.body)
            && !has_loop(&source.body, |counted| counted.facts.is_ordered());
        is_suited.then(|| {
            let (plain, band) = (schedule(function, source, Processor::Device), order_for_lanes(function, &band));
            Nest { kernel, source, plain, prefix, band, body, reductions: &facts.reductions, is_eager }
        })
    }

    fn headers(&self) -> impl DoubleEndedIterator<Item = &'a Loop> + use<'a, '_> {
        self.band.iter().filter_map(|statement| statement.as_loop())
    }

    fn lanes(&self) -> &'a Loop {
        self.headers().next_back().expect("a band has a loop")
    }

    /// How many iterations there are, if the host can tell without a guess.
    fn iterations(&self, expander: &Expander) -> Result<Expr, Declined> {
        let trips = self.headers().map(|header| exact_trips(expander, header));
        trips.collect::<Option<Vec<_>>>().map(product).ok_or(Declined::UnknownTrips)
    }

    /// Whether a thread would run each iteration alone.
    fn has_one_level(&self) -> bool {
        self.plain.bands.len() == 1
    }

    /// Fails where the user has asked for a block that is not a short line of whole warps.
    fn staging_threads(&self) -> Result<i64, Declined> {
        let threads = match &self.plain.block {
            [None, None, None] if self.plain.grid.iter().all(Option::is_none) => Some(STAGING_THREADS),
            [Some(asked), None, None] => {
                asked.as_integer().filter(|asked| asked % WARP == 0 && (1..=256).contains(asked))
            }
            _ => None,
        };
        threads.ok_or(Declined::BlockShape)
    }

    /// A gang can copy ahead what its iterations load if they are neighbours, and all get to their loads.
    fn can_copy_ahead(&self) -> Result<(), Declined> {
        require(self.lanes().step.as_integer() == Some(1), Declined::Step)?;
        require(!calls_or_stops(self.body), Declined::Calls)
    }

    /// The facts of a new parallel loop around these statements, which come from the body.
    fn facts_around(&self, block: &[Statement]) -> LoopFacts {
        let used = used_variables(block);
        let reductions = self.reductions.iter().filter(|reduction| used.contains(&reduction.item.variable));
        LoopFacts { parallel: true, reductions: reductions.cloned().collect(), ..LoopFacts::default() }
    }

    /// These loops around a body, as a band that names no level.
    fn band_around<'b>(&self, loops: impl DoubleEndedIterator<Item = &'b Loop>, body: Block) -> Block {
        let facts = self.facts_around(&body);
        loops.rev().fold(body, |body, Loop { variable, first, last, step, .. }| {
            let header = Loop::new(*variable, first.clone(), last.clone(), step.clone(), body);
            vec![Statement::counted(&self.band[0].span, Loop { facts: facts.clone(), ..header })]
        })
    }

    /// A kernel with the same sizes and prefix.
    fn kernel_of(&self, nest: Block) -> Region {
        let [vector_length, num_workers, _] = self.plain.block.clone();
        Region { vector_length, num_workers, body: [self.prefix, &nest].concat(), ..Region::default() }
    }

    /// A kernel in which a gang of `threads` has `extent` consecutive iterations of the last of the band's first `depth`
    /// loops. `fill` gets the first value of that loop's index, and how many the gang has.
    fn kernel_of_tiles(
        &self,
        code: &mut Code,
        threads: i64,
        depth: usize,
        extent: Expr,
        fill: impl FnOnce(&mut Code, Expr, Expr),
    ) -> Region {
        let (headers, tile) = (Vec::from_iter(self.headers().take(depth)), code.function.add_local(".tile", Type::I64));
        let (lanes, outer) = headers.split_last().expect("a band has a loop");
        let body = code.nested(|code| {
            let first = code.value(".first", lanes.first.clone() + code.function.load(tile) * extent.clone());
            let count = (lanes.last.clone() - first.clone() + 1).at_most(extent.clone());
            let count = code.value(".count", count.convert(Type::I32));
            fill(code, first, count);
        });
        let tiles = (lanes.trips() + (extent.clone() - 1)) / extent;
        let tiles = Loop::new(tile, Expr::index(0), tiles - 1, Expr::index(1), Vec::new());
        let loops: Vec<_> = outer.iter().copied().chain([&tiles]).collect();
        Region {
            vector_length: Some(Expr::index(threads)),
            ..self.kernel_of(self.band_around(loops.into_iter(), body))
        }
    }
}

/// A place's distance in bytes from its root.
fn offset_of(place: &Place) -> Affine {
    Affine::of(&offset_along(&place.steps))
}

/// Visits the places that a copy may stand for. An address stays in the array itself, since it leads to other elements.
fn walk_loads_mut(block: &mut [Statement], visit: &mut impl FnMut(&mut Place)) {
    walk_expressions_mut(block, &mut |expr| {
        if let ExprKind::Load(place) = &mut expr.kind {
            visit(place);
        }
    });
}

fn exact_trips(expander: &Expander, counted: &Loop) -> Option<Expr> {
    let (estimator, trips) = (&expander.site.estimator, counted.trips());
    estimator.is_exact(&trips).then(|| estimator.largest(&trips, 0))
}

/// Appends a vector loop with a trip for each thread of the block. `body` gets the thread's number, as an `I32`.
fn each_thread(code: &mut Code, threads: i64, facts: LoopFacts, body: impl FnOnce(&mut Code, Expr)) {
    level_loop(code, Level::Vector, [0, threads].map(|end| Expr::integer(Type::I32, end)), facts, body);
}

impl Expander<'_> {
    /// Does what `reshaped` appends where that `is_right` and `pays`, and otherwise launches the nest as it is.
    fn launch_if(
        &mut self,
        is_right: Expr,
        pays: Expr,
        nest: &Nest,
        reshaped: impl FnOnce(&mut Self),
    ) -> Result<(), Declined> {
        let mut condition = if nest.is_eager { is_right } else { is_right.and(pays) };
        condition.walk_mut(&mut Expr::refold);
        require(condition.as_integer() != Some(0), Declined::FewTrips)?;
        let site = self.site.clone();
        self.site.is_reshaped = true;
        let then = self.nested(reshaped);
        self.site = site;
        let otherwise = self.nested(|this| this.launch(nest.kernel.clone(), true));
        self.push(StatementKind::If { condition, then, otherwise });
        Ok(())
    }
}
