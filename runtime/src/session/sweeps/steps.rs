//! Holds back the sweeps of one stencil, with the work between them, until several can run as one **pass** over memory.
//!
//! A pass leaves its first array as it was, so it is made only for sweeps that another follows. All else is launched just
//! as the program did. Sweeps with a reduction cannot wait, since the host wants each result. Their pass is made when the
//! first of them comes, and the others find their results ready. If they do not all come, the first array is still there
//! to start from again. Sweeps are treated so too once a residual has followed each of them.

use super::frames::{Frame, Job};
use super::{Attachments, LONG, Layout, Spare, patience, with_words};
use crate::device::{Allocation, Kind, Launch};
use crate::error::Result;
use crate::place::{Name, Place};
use crate::session::Session;
use crate::session::walks::volume;
use acc_abi::Kernel;
use acc_abi::fusion::{Cells, Walk};
use acc_abi::sweep::Sweep;
use smallvec::SmallVec;

/// Over a smaller box, single steps in a GPU's cache are quicker than a pass. For one, two and three dimensions.
const LEAST_BYTES: [i64; 3] = [4 << 20, 20 << 20, 128 << 20];
/// In a smaller array, the launches for frames cost more than a pass saves.
const LEAST_FRAMED_BYTES: i64 = 32 << 20;
/// A pass of fewer steps gains nothing, and its frame would be too thin for the reads of a rim.
const FEWEST_STEPS: usize = 3;
/// So much other work may come between the steps of one pass.
const MOST_HELD: usize = 256;

pub struct Steps {
    place: Place,
    kernel: Launch,
    frame: Launch,
    most: usize,
    radius: i64,
    rim: i64,
    layout: Layout,
    others: Vec<[i64; 2]>,
    /// The size of a reduction's value, or 0.
    result_bytes: usize,
    /// The kernel for a pass, if that reduction is a residual's.
    residual: Option<Launch>,
    /// How many residuals have come.
    residuals: u32,
    /// From where and to where the latest sweep goes.
    arrays: [usize; 2],
    /// Whether a copy back has come after the latest sweep, and whether one came after each before it.
    has_copy: bool,
    had_copies: Option<bool>,
    length: u32,
    /// Of the last sequence that began at the same place.
    last_length: Option<u32>,
    /// Oldest first. With a reduction these are the sweeps of a pass that has been made, in case it has to be made again.
    held: Vec<Held>,
    /// Where the inner half of a frame is saved.
    spare: Option<Spare>,
    results: Option<Allocation>,
    lacks_room: bool,
}

struct Held {
    place: Place,
    role: Role,
    launches: SmallVec<[Launch; 1]>,
    /// A sweep's own, since what its rim reads may change from step to step.
    frame: Option<Launch>,
}

/// The other work keeps out of a `depth`. See `frames`.
#[derive(Clone, Copy)]
enum Role {
    Sweep([usize; 2]),
    Copy { cells: Cells, depth: i64 },
    Nest { depth: i64 },
}

pub fn suits_passes(sweep: &Sweep, kind: Kind) -> bool {
    let slower_axes = sweep.strides[1..].iter().filter(|stride| **stride != 0).count();
    sweep.counts.iter().product::<i64>() * sweep.strides[0] >= LEAST_BYTES[slower_axes] || kind == Kind::Emulate
}

impl Held {
    fn arrays(&self) -> Option<[usize; 2]> {
        if let Role::Sweep(arrays) = self.role { Some(arrays) } else { None }
    }

    fn depth(&self) -> Option<i64> {
        if let Role::Copy { depth, .. } | Role::Nest { depth } = self.role { Some(depth) } else { None }
    }
}

impl Steps {
    pub fn capture(&mut self, launch: Launch) -> bool {
        self.held.last_mut().map(|held| held.launches.push(launch)).is_some()
    }

    fn hold(&mut self, place: Place, role: Role) {
        let frame = (self.rim > 0 && matches!(role, Role::Sweep(_))).then(|| self.frame.clone());
        self.held.push(Held { place, role, launches: SmallVec::new(), frame });
    }

    /// The least depth that the rim, and the other work among the oldest of what is held, keep out of.
    fn depth(&self, count: usize) -> Option<i64> {
        self.held[..count].iter().filter_map(Held::depth).chain((self.rim > 0).then_some(self.rim)).max()
    }

    fn blocks(&self) -> usize {
        self.kernel.shape.grid.iter().map(|&extent| extent as usize).product()
    }

    /// Tells the program where the results of the latest step are.
    fn give_results(&self, sweep: &mut Sweep) {
        let distance = (self.held.len() - 1) * self.blocks() * self.result_bytes;
        (sweep.results, sweep.blocks) =
            (self.results.map_or(0, |results| results.address + distance), self.blocks() as i64);
    }

    fn is_followed_by(&self, sweep: &Sweep, kernel: &Launch) -> bool {
        let [from, to] = self.arrays;
        [sweep.from, sweep.to] == if self.has_copy { [from, to] } else { [to, from] }
            && self.had_copies.is_none_or(|had_copies| had_copies == self.has_copy)
            && std::ptr::eq(self.kernel.kernel, kernel.kernel)
            && self.kernel.arguments == kernel.arguments
    }

    /// The positions of the sweeps that are held.
    fn sweeps(&self) -> impl Iterator<Item = usize> {
        (0..self.held.len()).filter(|at| self.held[*at].arrays().is_some())
    }

    /// From where a pass of so many steps is right, and how deep its frame is.
    fn margins(&self, depth: i64, count: usize) -> [i64; 2] {
        [1, 2].map(|times| depth + times * (count as i64 - 1) * self.radius)
    }

    /// Whether other work that keeps out of this depth should be held too.
    fn admits(&self, depth: i64, kind: Kind) -> bool {
        let [all, hole] = [0, self.margins(depth, self.most)[1]].map(|depth| volume(&self.layout.inside(depth)));
        let pays = all * self.layout.strides[0] >= LEAST_FRAMED_BYTES && 4 * hole >= 3 * all;
        self.result_bytes == 0 && !self.lacks_room && self.held.len() < MOST_HELD && (pays || kind == Kind::Emulate)
    }

    /// Whether a whole pass, and a sweep after it, are likely to come. Both arrays have then been read as far as it reads.
    fn expects_pass(&self) -> bool {
        let last = self.last_length.unwrap_or(0);
        self.length > 1
            && (self.length.saturating_add(self.most as u32) <= last || self.length.saturating_sub(last) > LONG)
    }

    fn pass(&self, [from, to]: [usize; 2], border: usize, count: usize) -> Launch {
        let words = [from, to, border, count, self.results.map_or(0, |results| results.address)];
        with_words(self.residual.as_ref().unwrap_or(&self.kernel), &words)
    }
}

impl Session {
    /// Returns whether the sweep's launches are to be held.
    pub(super) fn step(&mut self, sweep: &mut Sweep, attachments: Attachments) -> Result<bool> {
        let kernels = attachments.steps.zip(attachments.frame).filter(|_| suits_passes(sweep, self.context.id.kind));
        let Some((kernel, frame)) = kernels else { return self.finish_steps().map(|()| false) };
        let mut steps = match self.state.sweeps.steps.take_if(|steps| steps.is_followed_by(sweep, &kernel)) {
            Some(steps) => Steps { had_copies: Some(steps.has_copy), has_copy: false, frame, ..steps },
            None => {
                self.finish_steps()?;
                self.begin_steps(sweep, kernel, frame, attachments.others)
            }
        };
        (steps.arrays, steps.length) = ([sweep.from, sweep.to], steps.length.saturating_add(1));
        let is_held = match steps.result_bytes {
            0 => self.put_off_step(&mut steps)?,
            _ => self.anticipate_step(&mut steps, sweep)?,
        };
        self.state.sweeps.steps = Some(steps);
        Ok(is_held)
    }

    fn begin_steps(&self, sweep: &Sweep, kernel: Launch, frame: Launch, others: &[[i64; 2]]) -> Steps {
        Steps {
            place: self.place,
            kernel,
            frame,
            most: sweep.most_steps as usize,
            radius: sweep.radius,
            rim: sweep.rim,
            layout: Layout::of(sweep),
            others: others.to_vec(),
            result_bytes: sweep.result_bytes as usize,
            residual: None,
            residuals: 0,
            arrays: [sweep.from, sweep.to],
            has_copy: false,
            had_copies: None,
            length: 0,
            last_length: self.state.sweeps.step_lengths.last(self.place),
            held: Vec::new(),
            spare: None,
            results: None,
            lacks_room: false,
        }
    }

    fn put_off_step(&mut self, steps: &mut Steps) -> Result<bool> {
        let count = steps.sweeps().count();
        if count >= FEWEST_STEPS && steps.spare.is_none() && steps.depth(steps.held.len()).is_some() {
            steps.spare = self.allocate_spare(steps.arrays[1], steps.layout)?;
            steps.lacks_room = steps.spare.is_none();
        }
        let is_held = steps.length > patience(steps.last_length)
            && !steps.lacks_room
            && (steps.rim == 0 || steps.admits(steps.rim, self.context.id.kind));
        if count == steps.most {
            self.run_pass(steps, count)?;
        } else if count == 0 || !is_held {
            self.replay(steps, steps.held.len())?;
        }
        if is_held {
            steps.hold(self.place, Role::Sweep(steps.arrays));
        }
        Ok(is_held)
    }

    /// Returns whether the sweep's launches are to be held. One that has results of its own leaves them out when it gets those.
    fn anticipate_step(&mut self, steps: &mut Steps, sweep: &mut Sweep) -> Result<bool> {
        // All the steps of the last pass have come, so it stands.
        if steps.held.len() == steps.most {
            steps.held.clear();
        }
        if steps.held.is_empty() {
            if !steps.expects_pass() || steps.lacks_room {
                return Ok(false);
            }
            if steps.results.is_none() {
                let bytes = steps.most * steps.blocks() * steps.result_bytes;
                steps.results = self.allocate_if_free(bytes, 0, Name(c"(scratch)".as_ptr()))?;
            }
            steps.lacks_room = steps.results.is_none();
            if steps.lacks_room {
                return Ok(false);
            }
            self.launch_for(steps.place, &steps.pass(steps.arrays, steps.arrays[1], steps.most))?;
        }
        steps.hold(self.place, Role::Sweep(steps.arrays));
        if steps.residual.is_none() {
            let step = Frame::whole(steps.layout).launch(&steps.frame, Job::Step, steps.arrays);
            step.into_iter().for_each(|launch| _ = steps.capture(launch));
            steps.give_results(sweep);
        }
        Ok(steps.residual.is_some())
    }

    /// Gives a residual its results if a pass has made them. Otherwise the steps before it are run, so that it can be.
    pub(super) fn check_step(
        &mut self,
        residual: &mut Sweep,
        kernels: [&'static Kernel; 2],
        others: &[[i64; 2]],
    ) -> Result {
        if residual.copies != 0 && !self.state.sweeps.is_renamed() {
            return self.interrupt_steps();
        }
        let is_read = |steps: &Steps, result: &[i64; 2]| {
            steps.others.iter().any(|read| read[0] < result[1] && result[0] < read[1])
        };
        let is_followed = |steps: &mut Steps| {
            std::ptr::eq(steps.kernel.kernel, kernels[0])
                && steps
                    .residual
                    .as_ref()
                    .map_or(steps.residuals + 1 == steps.length, |known| std::ptr::eq(known.kernel, kernels[1]))
                && steps.layout.is_reversed_by(steps.arrays, residual)
                && steps.depth(steps.held.len()).is_none()
                && !others.iter().any(|result| is_read(steps, result))
        };
        let Some(mut steps) = self.state.sweeps.steps.take_if(is_followed) else { return self.finish_steps() };
        if steps.residual.is_none() {
            let count = steps.held.len();
            self.replay(&mut steps, count)?;
            steps.residuals += 1;
            if steps.residuals > 1 {
                steps.residual = Some(Launch { kernel: kernels[1], ..steps.kernel.clone() });
                steps.result_bytes = residual.result_bytes as usize;
            }
        } else if !steps.held.is_empty() {
            steps.give_results(residual);
        }
        self.state.sweeps.steps = Some(steps);
        Ok(())
    }

    /// Returns whether the copy's launches are to be held.
    pub(super) fn copy_between_steps(&mut self, copy: &Sweep) -> Result<bool> {
        let (place, kind) = (self.place, self.context.id.kind);
        let Some(steps) = &mut self.state.sweeps.steps else { return Ok(false) };
        match steps.layout.place_of_copy(steps.arrays, &steps.others, copy) {
            Some((cells, depth)) if steps.admits(depth, kind) => {
                steps.hold(place, Role::Copy { cells, depth });
                steps.has_copy = true;
                Ok(true)
            }
            Some(_) => self.interrupt_steps().map(|()| false),
            None => self.finish_steps().map(|()| false),
        }
    }

    /// Returns whether their launches are to be held.
    pub(super) fn nests_between_steps(&mut self, nests: &[(&Cells, &[Walk])]) -> bool {
        let Some(steps) = &self.state.sweeps.steps else { return false };
        let deepen = |depth: i64, &(cells, walks): &(&Cells, &[Walk])| {
            let own = steps.layout.depth_of_nest(steps.arrays, &steps.others, walks, cells)?;
            (!walks.iter().any(|walk| self.is_shared(walk))).then_some(depth.max(own))
        };
        let depth = nests.iter().filter(|(cells, _)| cells.counts.iter().all(|count| *count > 0)).try_fold(0, deepen);
        let (place, depth) = (self.place, depth.filter(|depth| steps.admits(*depth, self.context.id.kind)));
        self.state
            .sweeps
            .steps
            .as_mut()
            .zip(depth)
            .map(|(steps, depth)| steps.hold(place, Role::Nest { depth }))
            .is_some()
    }

    pub(super) fn finish_steps(&mut self) -> Result {
        if let Some(steps) = &self.state.sweeps.steps {
            let (place, length) = (steps.place, steps.length);
            self.state.sweeps.step_lengths.note(place, length);
        }
        self.interrupt_steps()
    }

    /// Finishes steps whose number says nothing about the next ones.
    pub(super) fn interrupt_steps(&mut self) -> Result {
        let Some(mut steps) = self.state.sweeps.steps.take() else { return Ok(()) };
        let all_but_last = steps.sweeps().count().saturating_sub(1);
        if all_but_last >= FEWEST_STEPS {
            self.run_pass(&mut steps, (all_but_last - 1) | 1)?;
        }
        let rest = steps.held.len();
        self.replay(&mut steps, rest)?;
        steps
            .spare
            .map(|spare| spare.allocation)
            .into_iter()
            .chain(steps.results)
            .for_each(|own| self.retire_unshared(own));
        Ok(())
    }

    /// Launches the oldest of what is held, as it is.
    fn replay(&mut self, steps: &mut Steps, count: usize) -> Result {
        steps.held.drain(..count).try_for_each(|held| self.launch_held(&held))
    }

    fn launch_held(&mut self, held: &Held) -> Result {
        held.launches.iter().try_for_each(|launch| self.launch_for(held.place, launch))
    }

    /// Runs an odd number of the oldest sweeps, with the work that follows each. The first that is held is a sweep.
    fn run_pass(&mut self, steps: &mut Steps, count: usize) -> Result {
        let end = steps.sweeps().nth(count).unwrap_or(steps.held.len());
        let arrays = steps.held[0].arrays().expect("other work is not held before a sweep");
        match (steps.depth(end), steps.spare) {
            (None, _) => self.launch_for(steps.place, &steps.pass(arrays, arrays[1], count))?,
            (Some(depth), Some(spare)) => self.run_framed_pass(steps, count, &steps.held[..end], depth, spare)?,
            (Some(_), None) => return self.replay(steps, end),
        }
        steps.held.drain(..end);
        Ok(())
    }

    /// The cells around the box only have to be there, and those of the first array are.
    fn run_framed_pass(&mut self, steps: &Steps, count: usize, work: &[Held], depth: i64, spare: Spare) -> Result {
        let [from, to] = work[0].arrays().expect("a pass starts with a sweep");
        let [right, hole] = steps.margins(depth, count).map(|depth| steps.layout.inside(depth));
        let on_frame = |session: &mut Session, held: &Held, outer, job, arrays| {
            let launch = Frame { outer, hole }.launch(held.frame.as_ref().unwrap_or(&steps.frame), job, arrays);
            launch.iter().try_for_each(|launch| session.launch_for(steps.place, launch))
        };
        self.launch_for(steps.place, &steps.pass([from, to], from, count))?;
        on_frame(self, &work[0], right, Job::Copy, [to, spare.first_cell])?;
        let mut left = count;
        for held in work {
            match held.role {
                Role::Sweep(arrays) => {
                    on_frame(self, held, steps.layout.inside(0), Job::Step, arrays)?;
                    left -= 1;
                    if left == 0 {
                        on_frame(self, held, right, Job::Copy, [spare.first_cell, to])?;
                    }
                }
                Role::Copy { cells, .. } if left > 0 => on_frame(self, held, cells, Job::Copy, [to, from])?,
                _ => self.launch_held(held)?,
            }
        }
        Ok(())
    }
}
