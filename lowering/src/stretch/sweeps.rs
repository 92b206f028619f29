//! Describes each repeated stencil, copy of a box and residual to the runtime before its launch.
//!
//! The runtime sees which arrays one sweep after another really has, through any swaps of pointers and any calls. It may
//! then run several steps at once, or send a sweep to another buffer so that the copy after it can be left out. The host
//! first tests what makes a sweep a function from one box to another: the two arrays have one layout, in which cells at
//! different offsets differ, and they lie apart from each other and from all else that the kernel touches.
//!
//! The runtime may have run a step before it is asked for. All that is left of it is then to gather its reduction.
//!
//! ```text
//!                                             if the tests hold
//! kernel {                                      held = sweep(from, to)
//!   for j, i                           =>     if !held
//!     v[j][i] = u[j][i - 1] + ...               kernel { the same, with u and v moved as from and to were }
//! }                                           sweep_end
//! ```

use super::frame::frame_kernel;
use super::kernels::Cells;
use super::normalize::{Normalized, normalize};
use super::residuals::steps_with_residual;
use super::risks::is_risky;
use super::steps::Steps;
use super::{find_regions, may_put_off};
use crate::analysis::{Residual, Rim, Stencil, Walk};
use crate::builder::{Arithmetic, Builder, Code};
use crate::entry::{Entry, KernelSite, Role, replace_regions};
use crate::fusible::SteppedSweep;
use crate::launch::gathering;
use crate::pass::Session;
use acc_abi::gpu::MAX_GRID;
use acc_ir::*;
use std::collections::HashMap;
use std::mem;

/// Kernels count cells along an axis in 32 bits.
const MOST_CELLS: i64 = 1 << 30;

/// A stencil, a copy or a residual. See `acc_abi::sweep::Sweep`.
struct Announced {
    stencil: Stencil,
    /// See `Normalized`.
    planes: Vec<(VarId, Expr)>,
    steps: Option<Steps>,
    sets_every_cell: bool,
    residual: Option<SweepResidual>,
}

struct Announcer<'a> {
    code: &'a mut Code,
    addresses: &'a mut HashMap<VarId, Expr>,
    /// For each array that has been moved, the `I64` variable that says how far. It is 0 outside the array's sweeps.
    shifts: &'a mut HashMap<VarId, VarId>,
    stencil: &'a Stencil,
}

impl Builder for Announcer<'_> {
    fn code(&mut self) -> &mut Code {
        self.code
    }
}

pub fn announce_sweeps(entry: &mut Entry, session: &mut Session) {
    let Entry { function, role: Role::Main, data, construct: Some(construct), kernels, .. } = entry else { return };
    if !may_put_off(session.options) {
        return;
    }
    let (mut body, mut shifts, mut in_loops) = (mem::take(&mut function.body), HashMap::new(), Vec::new());
    find_regions(&body, false, &mut in_loops);
    let mut sites = mem::take(kernels).into_iter().zip(in_loops);
    replace_regions(&mut body, &mut |kernel, span| {
        let (site, in_loop) = sites.next().expect("each kernel has a site");
        let is_wanted = site.processor == Processor::Device && (in_loop || kernel.is_repeated);
        let sweep = is_wanted.then(|| Announced::of(function, &kernel, &site, &data.addresses, session)).flatten();
        let kernel = Statement::new(span, StatementKind::Region(Box::new(kernel)));
        if sweep.as_ref().is_some_and(Announced::gathers) {
            kernels.push(KernelSite { is_reported: false, is_reshaped: true, ..site.clone() });
        }
        kernels.push(site.clone());
        let Some(sweep) = &sweep else { return vec![kernel] };
        session.nests.has_steps |= sweep.steps.is_some();
        if site.is_reported {
            sweep.remark().into_iter().for_each(|text| session.report.note(span, text));
        }
        Code::emit(function, span, |code| {
            let stencil = &sweep.stencil;
            let mut announcer = Announcer { code, addresses: &mut data.addresses, shifts: &mut shifts, stencil };
            announcer.announce(kernel, sweep, &construct.units, session);
        })
    });
    let mut shifts = Vec::from_iter(shifts.into_values());
    shifts.sort();
    let zeros =
        shifts.into_iter().map(|shift| Statement::assign(&function.span, function.place(shift), Expr::index(0)));
    function.body = zeros.chain(body).collect();
}

impl Announced {
    fn of(
        function: &mut Function,
        kernel: &Region,
        site: &KernelSite,
        addresses: &HashMap<VarId, Expr>,
        session: &mut Session,
    ) -> Option<Announced> {
        let is_on_host = &|expr: &Expr| site.estimator.is_exact(expr);
        let has_addresses = |stencil: &Stencil| {
            let mut walks = [&stencil.to, &stencil.from].into_iter().chain(stencil.all_others());
            walks.all(|walk| walk.place.root_variable().is_none_or(|array| addresses.contains_key(&array)))
        };
        let is_sweep = |stencil: &Stencil| stencil.is_copy() || stencil.radius() != [0; 3];
        let Normalized { kernel: normal, planes } = normalize(function, kernel, addresses, is_on_host);
        if let Some(stencil) = Stencil::of(function, &normal, is_on_host).filter(is_sweep).filter(has_addresses) {
            let steps = Steps::plan(function, &normal, &stencil);
            let sets_every_cell = planes.is_empty() && stencil.rim.as_ref().is_none_or(|rim| rim.sets_every_cell);
            return Some(Announced { stencil, planes, steps, sets_every_cell, residual: None });
        }
        session.nests.last_sweep.as_ref()?;
        let residual = Residual::of(function, kernel, is_on_host)
            .filter(|residual| has_addresses(&residual.stencil) && !is_risky(function, kernel, &residual.stencil))?;
        let [plain_steps, residual_steps] = steps_with_residual(function, &residual, session)?;
        let Residual { stencil, copies, is_symmetric } = residual;
        Some(Announced {
            stencil,
            planes: Vec::new(),
            steps: None,
            sets_every_cell: false,
            residual: Some(SweepResidual { plain_steps, residual_steps, copies, is_symmetric }),
        })
    }

    /// Whether a pass may have left the parts of its result.
    fn gathers(&self) -> bool {
        !self.stencil.reductions().is_empty() && (self.steps.is_some() || self.residual.is_some())
    }

    fn remark(&self) -> Option<String> {
        match &self.steps {
            Some(Steps { most, reduction: Some(_), .. }) => {
                Some(format!("Up to {most} time steps run in one pass, ahead of the use of their results"))
            }
            Some(steps) => Some(format!(
                "Up to {} time steps run in one pass, where only loops along the boundary come between them",
                steps.most
            )),
            None if self.residual.is_some() => {
                Some("Reduction joins a stencil's passes of several steps, where it follows each step".to_owned())
            }
            None => (self.stencil.is_copy() && self.stencil.loops[2].is_some())
                .then(|| "Copy becomes a swap of buffers, where it takes turns with a stencil".to_owned()),
        }
    }
}

impl Announcer<'_> {
    fn announce(&mut self, kernel: Statement, sweep: &Announced, units: &Expr, session: &mut Session) {
        let (stencil, steps) = (self.stencil, sweep.steps.as_ref());
        for (plane, address) in &sweep.planes {
            self.push(StatementKind::Declare(*plane));
            self.set(*plane, address.clone());
        }
        let counts = stencil
            .loops
            .each_ref()
            .map(|counted| counted.as_ref().map_or(Expr::index(1), |counted| self.value(".count", counted.trips())));
        let cells = Cells { counts, strides: stencil.to.strides.clone().map(|stride| self.value(".stride", stride)) };
        let (whole, to_rim) =
            (cells.with_rim(stencil), cells.distance(stencil.rim_widths().map(|rim| Expr::index(-rim))));
        let firsts = [&stencil.from, &stencil.to]
            .map(|walk| walk.first_address(self.addresses).offset(to_rim.clone()))
            .map(|first| self.value(".first", first));
        let [from, to] = firsts.clone().map(|first| self.variable(".moved", first));
        let reach = stencil.rim.as_ref().map_or_else(|| cells.reach(stencil), |rim| whole.reach_of_rim(rim));
        let reach = reach.map(|end| self.value(".reach", end));
        let is_held = self.variable(".is_held", Expr::index(0));
        let (results, blocks) = (self.variable(".results", Expr::null()), self.variable(".blocks", Expr::index(0)));
        let mut others: Vec<_> = stencil.all_others().map(|walk| self.span(walk, &cells)).collect();
        let is_sweep = self.is_regular(&cells).and(are_apart(&firsts, &reach, &others));
        // The rim's own are only touched in their turn.
        others.truncate(stencil.others.len());
        let unsure_others = stencil.others.iter().zip(&others).filter(|(walk, _)| stencil.unsure.contains(&walk.place));
        let mut unsure: Vec<_> = unsure_others.map(|(_, span)| span.clone()).collect();
        if stencil.unsure.iter().any(|place| place.holder() == Some(stencil.from.holder)) {
            unsure.extend(reached(&firsts, &reach));
        }
        let reduction = stencil.reductions().first().filter(|_| sweep.gathers());
        let result_bytes = reduction.map_or(0, |one| self.function().variables[one.item.variable].ty.size() as i64);
        self.when(is_sweep, |this| {
            let addresses = steps.map(|_| &*this.addresses);
            let frame =
                (stencil.radius() != [0; 3]).then(|| frame_kernel(this.code, addresses, stencil, &cells, session));
            let launch = steps.map(|steps| steps.launch(this.code, this.addresses, stencil, &cells, units, session));
            if let Some(Launch { kernel, .. }) =
                launch.as_ref().filter(|_| reduction.is_none() && stencil.rim.is_none())
            {
                session.nests.last_sweep = Some(SteppedSweep {
                    host: this.code.function.clone(),
                    stencil: stencil.clone(),
                    addresses: this.addresses.clone(),
                    counts: cells.counts.clone(),
                    strides: cells.strides.clone(),
                    units: units.clone(),
                    kernel: *kernel,
                });
            }
            this.operation(Operation::Sweep(Sweep {
                from,
                to,
                counts: whole.counts,
                strides: whole.strides,
                reach,
                radius: stencil.radius().into_iter().fold(0, i64::max),
                rim: stencil.rim_widths()[0],
                sets_every_cell: sweep.sets_every_cell,
                others,
                unsure,
                frame,
                steps: launch,
                most_steps: steps.map_or(0, |steps| steps.most),
                residual: sweep.residual,
                result_bytes,
                results,
                blocks,
                is_held,
            }));
        });
        let [results, blocks] = [results, blocks].map(|variable| self.get(variable));
        if let Some(reduction) = reduction {
            self.when(results.clone().differs(Expr::null()), |this| {
                let parts = [(reduction.clone(), [results, Expr::index(result_bytes)])];
                let (body, vector_length) = gathering(this.code, &parts, blocks, session.options);
                this.push(StatementKind::Region(Box::new(Region { body, vector_length, ..Region::default() })));
                this.set(is_held, Expr::index(1));
            });
        }
        let distance = |(moved, first): (VarId, &Expr)| {
            self.code.function.load(moved).convert(Type::I64) - first.clone().convert(Type::I64)
        };
        let distances = [(from, &firsts[0]), (to, &firsts[1])].map(distance);
        let runs = self.get(is_held).equals(0);
        self.when(runs, |this| {
            this.shift(&distances, 1);
            this.append([kernel]);
            this.shift(&distances, -1);
        });
        self.operation(Operation::SweepEnd);
    }

    /// Whether both arrays have dense rows, and room for the neighbours between their rows and between their planes.
    fn is_regular(&self, Cells { counts, strides }: &Cells) -> Expr {
        let (stencil, radius) = (self.stencil, self.stencil.radius());
        let mut tests = vec![strides[0].clone().equals(stencil.to.place.ty.size() as i64)];
        let axes: Vec<_> = (0..3).filter(|axis| stencil.loops[*axis].is_some()).collect();
        for &axis in &axes {
            let most = if axis == 1 { MAX_GRID[1] } else { MOST_CELLS };
            tests.extend([counts[axis].clone().above(stencil.least_cells - 1), counts[axis].clone().below(most)]);
            tests.push(stencil.from.strides[axis].clone().equals(strides[axis].clone()));
        }
        for pair in axes.windows(2) {
            let beyond = |rim: &Rim| 2 * rim.width + rim.overshoot[0][pair[0]] + rim.overshoot[1][pair[0]];
            let room = stencil.rim.as_ref().map_or(0, beyond).max(radius[pair[0]]);
            let extent = (counts[pair[0]].clone() + room).at_least(2 * radius[pair[0]] + 1);
            tests.push(!strides[pair[1]].clone().below(extent * strides[pair[0]].clone()));
        }
        tests.into_iter().fold(Expr::bool(true), Arithmetic::and)
    }

    /// The first address that a walk reaches, and one past the last.
    fn span(&mut self, walk: &Walk, cells: &Cells) -> [Expr; 2] {
        let first = walk.first_address(self.addresses).convert(Type::I64);
        let mut span = [first.clone(), first + walk.place.ty.size() as i64];
        for (stride, count) in walk.strides.iter().zip(&cells.counts) {
            let moved = stride.clone() * (count.clone() - 1);
            span = [span[0].clone() + moved.clone().at_most(0), span[1].clone() + moved.at_least(0)];
        }
        span.map(|end| self.value(".end", end))
    }

    /// Moves the two arrays, as the kernel will find them.
    fn shift(&mut self, distances: &[Expr; 2], sign: i64) {
        for (walk, distance) in [&self.stencil.from, &self.stencil.to].into_iter().zip(distances) {
            let distance = distance.clone() * sign;
            if walk.place.root_variable().is_none() {
                let moved = self.get(walk.holder).offset(distance);
                self.set(walk.holder, moved);
                continue;
            }
            let (function, addresses) = (&mut self.code.function, &mut *self.addresses);
            let shift = *self.shifts.entry(walk.holder).or_insert_with(|| {
                let shift = function.add_local(".shift", Type::I64);
                addresses.insert(walk.holder, addresses[&walk.holder].clone().offset(function.load(shift)));
                shift
            });
            let moved = self.get(shift) + distance;
            self.set(shift, moved);
        }
    }
}

/// Either array may be read as far as `reach`, once they have changed places.
fn reached(firsts: &[Expr; 2], reach: &[Expr; 2]) -> [[Expr; 2]; 2] {
    firsts.clone().map(|first| reach.clone().map(|end| first.clone().convert(Type::I64) + end))
}

fn are_apart(firsts: &[Expr; 2], reach: &[Expr; 2], others: &[[Expr; 2]]) -> Expr {
    let apart = |[start, end]: &[Expr; 2], other: &[Expr; 2]| {
        (!start.clone().below(other[1].clone())).with(BinaryOp::Or, !other[0].clone().below(end.clone()))
    };
    let [from, to] = reached(firsts, reach);
    others.iter().fold(apart(&from, &to), |all, other| all.and(apart(other, &from)).and(apart(other, &to)))
}
