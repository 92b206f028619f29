//! Builds the kernel that runs several time steps of a stencil in one pass over memory, in the manner of AN5D.
//!
//! A warp takes a tile of the two faster axes, with a halo that is wide enough for all the steps, and walks along the
//! slowest axis. *Level* 0 is the array as it is in memory, and level s is that after s steps. At each plane of the walk
//! every level computes one plane, a radius behind the level before it.
//!
//! A lane has a few columns of the tile, and keeps a *window* of their last planes in registers. It gets the other
//! columns by exchange, so there is no shared memory and no barrier. Each level's halo is wrong one radius further in,
//! and is never stored. Outside the box a level takes the value from the array that its step would have read, which no
//! step writes. Each level has a reduction's result of its own, over the cells that the warp will store.
//!
//! A row of one dimension is a single plane. A box's rim is left to the frames.
//!
//! ```text
//! for z = first - steps, last + steps
//!   new = from[z]
//!   for each level s
//!     push new into window[s - 1]
//!     new = stencil(window[s - 1])        // plane z - s
//!   to[z - steps] = new
//! ```

use super::cell::Cell;
use super::kernels::{Cells, SweepKernel};
use super::risks::is_risky;
use crate::analysis::{Offset, Stencil};
use crate::builder::{Arithmetic, Builder, Code, divide_up, geometry, i32_constant, zero};
use crate::kernel::{combine, identity};
use crate::pass::Session;
use crate::usage::cost;
use acc_abi::gpu::{MAX_GRID, WARP};
use acc_abi::sweep::STEPS_WORDS;
use acc_ir::*;
use std::collections::{BTreeMap, HashMap};

/// A block is one warp, so that the device's compiler can see which values are the same in all its lanes.
const LANES: i64 = WARP;
/// Past this many instructions for all the steps of a cell, memory is no longer what a stencil waits for.
const MOST_WORK: i64 = 160;
/// For a lane's windows.
const MOST_WINDOW_BYTES: i64 = 360;
/// So many blocks for each multiprocessor even out the load.
const BLOCKS_PER_UNIT: i64 = 128;
/// A warp walks at least this many planes for each that it spends on starting and ending.
const LEAST_WALK: i64 = 2;
const PLANES_AHEAD: i64 = 4;

/// A place in the plane, relative to a lane's first cell.
type Position = [i64; 2];

/// The variables with one plane of a level, for a lane's own cells.
type Plane = BTreeMap<Position, VarId>;

/// The shape of the kernel.
pub struct Steps {
    /// Odd, so that the result lands in the other array.
    pub most: i64,
    /// For each lane.
    pub cells: [i64; 2],
    pub radius: Offset,
    /// With its variable's type.
    pub reduction: Option<(Reduction, Type)>,
}

struct Generator<'a> {
    kernel: SweepKernel,
    plan: &'a Steps,
    stencil: &'a Stencil,
    cell: Cell<'a>,
    cells: Cells,
    /// The arrays that have the cells around the box at even levels, and at odd ones. The first has level 0.
    sources: [Expr; 2],
    to: Expr,
    /// `I32`
    steps: Expr,
    results: Expr,
    /// A lane's part of the reduction, for each level but 0.
    partials: Vec<VarId>,
    /// In the box: where the tile starts, and the lane's first cell.
    corner: [Expr; 2],
    column: Expr,
    /// The warp's first plane, and one past its last.
    planes: [Expr; 2],
    /// For each level but the last, the newest plane first. Like the program's own variables, they hold rounded values.
    windows: Vec<Vec<Plane>>,
    /// Whether the code at hand is for iterations that may have cells outside the box.
    is_at_edge: bool,
}

impl Steps {
    /// Nothing if the stencil is risky, or would not gain. A rim needs frames, which have no results.
    pub fn plan(function: &Function, kernel: &Region, stencil: &Stencil) -> Option<Steps> {
        let reduction =
            stencil.reductions().first().map(|one| (one.clone(), function.variables[one.item.variable].ty.clone()));
        let is_suited = !stencil.is_copy() && (reduction.is_none() || stencil.rim.is_none());
        (is_suited && !is_risky(function, kernel, stencil)).then_some(Steps { reduction, ..Steps::shape(stencil)? })
    }

    pub fn shape(stencil: &Stencil) -> Option<Steps> {
        let shapes: &[_] = match stencil.loops {
            [_, _, None] => &[(15, [8, 1]), (7, [4, 1]), (3, [4, 1])],
            [_, None, _] => &[(7, [2, 1]), (5, [2, 1]), (3, [2, 1])],
            _ => &[(3, [1, 12])],
        };
        let mut plans =
            shapes.iter().map(|&(most, cells)| Steps { most, cells, radius: stencil.radius(), reduction: None });
        // A row's levels do not outlive the next.
        let element = stencil.loops[2].as_ref().map_or(0, |_| stencil.to.place.ty.size() as i64);
        plans.find(|plan| plan.fits(element) && plan.most * work(stencil) <= MOST_WORK)
    }

    /// At least two fifths of a tile have to be more than halo.
    fn fits(&self, element: i64) -> bool {
        let cells = (0..self.most).flat_map(|level| self.own(level)).count() as i64;
        let kept = self.kept().map(|cells| cells.max(0));
        5 * kept[0] * kept[1] >= 2 * self.tile()[0] * self.tile()[1]
            && cells * (2 * self.radius[2]).max(1) * element <= MOST_WINDOW_BYTES
    }

    /// A lane's cells, without the rows that are already wrong at this level.
    fn own(&self, level: i64) -> impl Iterator<Item = Position> + use<> {
        let ([columns, rows], wrong) = (self.cells, level * self.radius[1]);
        (wrong..rows - wrong).flat_map(move |y| (0..columns).map(move |x| [x, y]))
    }

    fn tile(&self) -> [i64; 2] {
        [LANES * self.cells[0], self.cells[1]]
    }

    /// The part of a tile that is right at the last level.
    fn kept(&self) -> [i64; 2] {
        [0, 1].map(|axis| self.tile()[axis] - 2 * self.most * self.radius[axis])
    }

    /// After so many iterations each value of a window is back in its own register.
    fn period(&self) -> i64 {
        let period = (2 * self.radius[2] + 1).min(5);
        // The plane that is loaded ahead has a period of two.
        if self.cells[1] == 1 && period <= 3 { 2 * period } else { period }
    }

    pub fn launch(
        &self,
        host: &mut Code,
        addresses: &HashMap<VarId, Expr>,
        stencil: &Stencil,
        cells: &Cells,
        units: &Expr,
        session: &mut Session,
    ) -> Launch {
        let blocks = |axis: usize| divide_up(cells.counts[axis].clone(), Expr::index(self.kept()[axis]));
        let ([columns, rows], planes) = ([0, 1].map(blocks), cells.counts[2].clone());
        let wanted = divide_up(units.clone() * BLOCKS_PER_UNIT, columns.clone() * rows.clone()).at_most(MAX_GRID[2]);
        let shortest = LEAST_WALK * 2 * self.most * self.radius[2].max(1);
        let walk = host.value(".walk", divide_up(planes.clone(), wanted).at_least(shortest));
        let mut generator = Generator::new(host, addresses, self, stencil, cells, walk.clone());
        generator.walk();
        generator.leave_results();
        generator.kernel.finish("steps", [columns, rows, divide_up(planes, walk)], [LANES, 1], session)
    }
}

/// A rough count of one step's instructions, without the subscripts.
fn work(stencil: &Stencil) -> i64 {
    let mut body = stencil.body.clone();
    walk_places_mut(&mut body, &mut |place| place.steps.clear());
    cost(&body) + 2 * stencil.others.len() as i64
}

fn within(value: Expr, first: Expr, count: Expr) -> Expr {
    (value - first).convert(Type::U32).below(count.convert(Type::U32))
}

fn both(one: Expr, other: Expr) -> Expr {
    one.with(BinaryOp::BitAnd, other)
}

impl Builder for Generator<'_> {
    fn code(&mut self) -> &mut Code {
        self.kernel.code()
    }
}

impl<'a> Generator<'a> {
    fn new(
        host: &'a Code,
        addresses: &HashMap<VarId, Expr>,
        plan: &'a Steps,
        stencil: &'a Stencil,
        cells: &Cells,
        walk: Expr,
    ) -> Self {
        let (ty, mut kernel) = (&stencil.to.place.ty, SweepKernel::new(host, STEPS_WORDS));
        let [from, to, border] = [".from", ".to", ".border"].map(|name| kernel.word(name, Type::Pointer));
        let (steps, results) =
            (kernel.word(".steps", Type::I64).convert(Type::I32), kernel.word(".results", Type::Pointer));
        let (cells, walk) = (kernel.take_cells(ty, cells), kernel.parameter(".walk", walk.convert(Type::I32)));
        let rim = cells.distance(stencil.rim_widths().map(Expr::index));
        let [from, to, border] = [from, to, border].map(|array| array.offset(rim.clone()));
        let cell = Cell::new(&mut kernel, stencil, &host.function, addresses);
        let first = kernel.value(".first", geometry(Geometry::Block(2)) * walk.clone());
        let end = kernel.value(".end", (first.clone() + walk).at_most(cells.counts[2].clone()));
        let corner = [0, 1].map(|axis| {
            let block =
                if stencil.loops[axis].is_some() { geometry(Geometry::Block(axis as u8)) } else { i32_constant(0) };
            kernel.value(".corner", block * plan.kept()[axis] - plan.most * plan.radius[axis])
        });
        let column = kernel.value(".column", corner[0].clone() + lane() * plan.cells[0]);
        let mut plane = |level| plan.own(level).map(|at| (at, kernel.variable("window", zero(ty)))).collect();
        let windows = (0..plan.most).map(|level| (0..=2 * plan.radius[2]).map(|_| plane(level)).collect()).collect();
        let identities = plan.reduction.iter().flat_map(|(one, ty)| (0..plan.most).map(|_| identity(one.operator, ty)));
        let partials = identities.map(|identity| kernel.variable(".partial", identity)).collect();
        let (sources, planes, is_at_edge) = ([from, border], [first, end], true);
        Generator {
            kernel,
            plan,
            stencil,
            cell,
            cells,
            sources,
            to,
            steps,
            results,
            partials,
            corner,
            column,
            planes,
            windows,
            is_at_edge,
        }
    }

    /// Most iterations are far from the edges, and need no tests. A lane loads a plane ahead.
    fn walk(&mut self) {
        let (plan, counts) = (self.plan, self.cells.counts.clone());
        let halo = self.steps.clone() * plan.radius[2];
        let (first, end) = (self.planes[0].clone() - halo.clone(), self.planes[1].clone() + halo);
        let has_room = |axis: usize| {
            let corner = self.corner[axis].clone();
            both(corner.clone().above(-1), !(corner + plan.tile()[axis]).above(counts[axis].clone()))
        };
        let is_inside = self.value(".is_inside", both(has_room(0), has_room(1)));
        if self.stencil.loops[2].is_none() {
            return self.either(is_inside, |this| this.row(false), |this| this.row(true));
        }
        let (ahead, next) = (self.load_plane(&first), self.variable(".plane", first));
        let (plane, ahead, period) = (self.get(next), &ahead, plan.period());
        self.repeat_while(plane.clone().below(end.clone()), |this| {
            let limit = end.at_most(counts[2].clone() - 1);
            let has_room =
                both(!plane.clone().below(plan.most * plan.radius[2]), !(plane.clone() + period).above(limit));
            let iterate = |count: i64, is_at_edge| {
                let plane = &plane;
                move |this: &mut Self| {
                    (0..count).for_each(|turn| this.iteration(&(plane.clone() + turn), ahead, is_at_edge));
                    this.set(next, plane.clone() + count);
                }
            };
            this.either(both(is_inside, has_room), iterate(period, false), iterate(1, true));
        });
    }

    fn row(&mut self, is_at_edge: bool) {
        self.is_at_edge = is_at_edge;
        let loaded = self.load_plane(&i32_constant(0));
        self.push_plane(0, &loaded);
        self.take_steps(&i32_constant(0));
    }

    fn iteration(&mut self, plane: &Expr, ahead: &Plane, is_at_edge: bool) {
        self.is_at_edge = is_at_edge;
        let loaded = self.load_plane(&(plane.clone() + 1));
        if !is_at_edge {
            self.prefetch_plane(plane);
        }
        self.push_plane(0, ahead);
        self.copy_plane(ahead, &loaded);
        self.take_steps(plane);
    }

    /// `plane` is the newest of level 0.
    fn take_steps(&mut self, plane: &Expr) {
        let (is_at_edge, mut results) = (self.is_at_edge, Vec::new());
        for level in 1..=self.plan.most {
            let (plane, mut exchanged) = (plane.clone() - level * self.plan.radius[2], HashMap::new());
            let new: Plane =
                self.plan.own(level).map(|at| (at, self.step(level, at, &plane, &mut exchanged))).collect();
            if level < self.plan.most {
                for (&at, &value) in new.iter().filter(|_| is_at_edge) {
                    let is_wanted = both(!self.is_inside(at, &plane), self.steps.clone().above(level));
                    self.when(is_wanted, |this| this.load(value, level, at, &plane));
                }
                self.push_plane(level, &new);
            }
            results.extend((level % 2 == 1).then_some((level, new)));
        }
        self.store(&results, &(plane.clone() - self.steps.clone() * self.plan.radius[2]));
    }

    /// Few warps fit beside each other, so memory would stand idle if each had only one plane on its way.
    fn prefetch_plane(&mut self, plane: &Expr) {
        let end = (self.planes[1].clone() + self.plan.most * self.plan.radius[2]).at_most(self.cells.counts[2].clone());
        let later = self.value(".later", (plane.clone() + PLANES_AHEAD).at_most(end - 1));
        for at in self.plan.own(0).filter(|[x, _]| *x == 0) {
            let mut places = vec![self.element(&self.sources[0], at, &later)];
            if self.plan.own(1).any(|computed| computed == at) {
                places.extend(self.cell.streams(self.coordinates(at, &later)));
            }
            places.into_iter().for_each(|place| self.prefetch(place));
        }
    }

    fn coordinates(&self, [x, y]: Position, plane: &Expr) -> [Expr; 3] {
        [self.column.clone() + x, self.corner[1].clone() + y, plane.clone()]
    }

    fn is_inside(&self, at: Position, plane: &Expr) -> Expr {
        let axes = self.coordinates(at, plane).into_iter().zip(self.cells.counts.clone());
        let tests = axes.filter(|_| self.is_at_edge).map(|(at, count)| within(at, i32_constant(0), count));
        tests.reduce(both).unwrap_or(Expr::bool(true))
    }

    /// In bytes from the box's first cell.
    fn distance(&self, [x, y]: Position, plane: &Expr) -> Expr {
        let cells = &self.cells;
        cells.distance(self.coordinates([0, 0], plane)) + cells.distance([x, y, 0].map(Expr::index))
    }

    fn element(&self, array: &Expr, at: Position, plane: &Expr) -> Place {
        array.clone().offset(self.distance(at, plane)).target(self.stencil.to.place.ty.clone(), Aliasing::Exclusive)
    }

    /// Only among the bytes that the plain kernel reaches.
    fn load(&mut self, value: VarId, level: i64, at: Position, plane: &Expr) {
        let (loaded, [start, end]) =
            (self.element(&self.sources[level as usize % 2], at, plane).load(), self.cells.reach(self.stencil));
        match self.is_at_edge {
            true => {
                let (offset, bytes) = (self.distance(at, plane) - start.clone(), end - start);
                self.when(offset.convert(Type::U64).below(bytes.convert(Type::U64)), |this| this.set(value, loaded));
            }
            false => self.set(value, loaded),
        }
    }

    fn load_plane(&mut self, plane: &Expr) -> Plane {
        let ty = &self.stencil.to.place.ty;
        let values: Plane = self.plan.own(0).map(|at| (at, self.variable(".loaded", zero(ty)))).collect();
        values.iter().for_each(|(&at, &value)| self.load(value, 0, at, plane));
        values
    }

    fn copy_plane(&mut self, to: &Plane, from: &Plane) {
        for (at, &variable) in to {
            let value = self.get(from[at]);
            self.set(variable, value);
        }
    }

    fn push_plane(&mut self, level: i64, new: &Plane) {
        let window = self.windows[level as usize].clone();
        window.windows(2).rev().for_each(|pair| self.copy_plane(&pair[1], &pair[0]));
        self.copy_plane(&window[0], new);
    }

    /// The variable with a value of a level's window. The lanes at the tile's ends get wrong ones for their halos.
    fn neighbour(&mut self, level: i64, [x, y, age]: Offset, exchanged: &mut HashMap<Offset, VarId>) -> VarId {
        let columns = self.plan.cells[0];
        let (lanes, own) =
            (x.div_euclid(columns), self.windows[level as usize][age as usize][&[x.rem_euclid(columns), y]]);
        if lanes == 0 {
            return own;
        }
        *exchanged.entry([x, y, age]).or_insert_with(|| {
            let value = self.get(own);
            self.exchange(value, (lane() + lanes).with(BinaryOp::BitAnd, i32_constant(LANES - 1)))
        })
    }

    fn exchange(&mut self, value: Expr, from: Expr) -> VarId {
        let (threads, result) = (i32_constant(LANES), self.local("neighbour", value.ty.clone()));
        self.push(StatementKind::Collective(Box::new(Collective::Exchange { threads, value, from, result })));
        result
    }

    /// Returns the variable with one cell's value at a level.
    fn step(&mut self, level: i64, at: Position, plane: &Expr, exchanged: &mut HashMap<Offset, VarId>) -> VarId {
        let offsets =
            self.stencil.neighbours.iter().map(|(_, [x, y, z])| [at[0] + x, at[1] + y, self.plan.radius[2] - z]);
        let neighbours: Vec<_> = offsets
            .collect::<Vec<_>>()
            .into_iter()
            .map(|offset| self.neighbour(level - 1, offset, exchanged))
            .collect();
        let mut coordinates = self.coordinates(at, plane);
        for (coordinate, count) in coordinates.iter_mut().zip(&self.cells.counts).filter(|_| self.is_at_edge) {
            *coordinate = coordinate.clone().at_least(0).at_most(count.clone() - 1);
        }
        let partial = self.partials.get(level as usize - 1).copied();
        let old = partial.map(|partial| self.get(partial));
        let updated = old.clone().map(|old| self.variable(".updated", old));
        let result = self.cell.compute(&mut self.kernel, coordinates, &neighbours, updated);
        if let Some(((partial, updated), old)) = partial.zip(updated).zip(old)
            && self.plan.own(self.plan.most).any(|own| own == at)
        {
            let value = Expr::select(self.is_stored(at, plane), self.get(updated), old);
            self.set(partial, value);
        }
        result
    }

    /// Whether the cell is this lane's to store, given that its row is among the last level's.
    fn is_stored(&self, at: Position, plane: &Expr) -> Expr {
        let (plan, [first, end]) = (self.plan, self.planes.clone());
        let [halo, kept] = [plan.most * plan.radius[0], plan.kept()[0]].map(i32_constant);
        let is_kept = within(lane() * plan.cells[0] + at[0], halo, kept);
        both(both(within(plane.clone(), first.clone(), end - first), is_kept), self.is_inside(at, plane))
    }

    fn leave_results(&mut self) {
        let Some((Reduction { operator, .. }, ty)) = &self.plan.reduction else { return };
        let position = |which: fn(u8) -> Geometry, axis| geometry(which(axis)).convert(Type::I64);
        for (level, partial) in self.partials.clone().into_iter().enumerate() {
            let value = self.get(partial);
            for distance in (0..LANES.ilog2()).map(|bit| i32_constant(1 << bit)) {
                let other = self.exchange(value.clone(), lane().with(BinaryOp::BitXor, distance));
                let other = self.get(other);
                self.set(partial, combine(*operator, value.clone(), other));
            }
            let add_axis = |number, axis| number * position(Geometry::GridSize, axis) + position(Geometry::Block, axis);
            let number = [2, 1, 0].into_iter().fold(Expr::index(level as i64), add_axis);
            let place = self.results.clone().offset(number * ty.size() as i64).target(ty.clone(), Aliasing::Exclusive);
            self.when(lane().equals(0), |this| this.assign(place, value));
        }
    }

    /// Of the odd levels, that which the launch asks for.
    fn store(&mut self, results: &[(i64, Plane)], plane: &Expr) {
        for at in self.plan.own(self.plan.most) {
            let mut value = None;
            for (level, result) in results {
                let (is_asked, own) = (self.steps.clone().equals(*level), self.get(result[&at]));
                value = Some(value.map_or(own.clone(), |other| Expr::select(is_asked, own, other)));
            }
            let (is_stored, place) = (self.is_stored(at, plane), self.element(&self.to, at, plane));
            self.when(is_stored, |this| this.assign(place, value.expect("the first level is odd")));
        }
    }
}

fn lane() -> Expr {
    geometry(Geometry::Thread(0))
}
