//! Leaves out the copy that follows each sweep. The sweeps go between their first array and a spare copy of it, which has
//! the same cells around the box.

use super::frames::{Frame, Job};
use super::{Layout, Spare, Sweeps, patience};
use crate::device::Launch;
use crate::error::Result;
use crate::observe::Work;
use crate::place::Place;
use crate::session::Session;
use acc_abi::sweep::Sweep;
use std::mem;

/// Sweeps that are each followed by a copy back.
pub struct Rounds {
    place: Place,
    layout: Layout,
    /// From where and to where the sweep goes, as the program has it.
    arrays: [usize; 2],
    frame: Launch,
    length: u32,
    patience: u32,
    renamed: Option<Renamed>,
}

struct Renamed {
    /// Has the bytes that the sweep reads of its first array, of which only those in the box ever change.
    spare: Spare,
    /// Where the boxes of the two arrays really are: in the first array, or in the spare.
    boxes: [usize; 2],
}

impl Rounds {
    pub fn is_renamed(&self) -> bool {
        self.renamed.is_some()
    }
}

impl Session {
    /// Sends the sweep from where its first array's values are to the other place.
    pub(super) fn begin_round(&mut self, sweep: &mut Sweep, frame: &Launch) -> Result {
        if sweep.sets_every_cell == 0 {
            return self.finish_rounds();
        }
        let (place, layout, arrays) = (self.place, Layout::of(sweep), [sweep.from, sweep.to]);
        if self.state.sweeps.rounds.as_ref().is_some_and(|rounds| (rounds.layout, rounds.arrays) != (layout, arrays)) {
            self.finish_rounds()?;
        }
        let sweeps = &mut self.state.sweeps;
        let mut rounds = sweeps.rounds.take().unwrap_or_else(|| {
            let patience = patience(sweeps.round_lengths.last(place)).max(1);
            Rounds { place, layout, arrays, frame: frame.clone(), length: 0, patience, renamed: None }
        });
        if rounds.length >= rounds.patience {
            self.interrupt_steps()?;
            (rounds.renamed, rounds.patience) = (self.rename(sweep)?, u32::MAX);
        }
        if let Some(Renamed { spare, boxes }) = &mut rounds.renamed {
            boxes[1] = if boxes[0] == arrays[0] { spare.first_cell } else { arrays[0] };
            [sweep.from, sweep.to] = *boxes;
        }
        self.state.sweeps.rounds = Some(rounds);
        Ok(())
    }

    fn rename(&mut self, sweep: &Sweep) -> Result<Option<Renamed>> {
        let Some(spare) = self.allocate_spare(sweep.from, Layout::of(sweep))? else { return Ok(None) };
        let (start, copy) = (sweep.from.wrapping_add_signed(sweep.reach[0] as isize), spare.allocation);
        self.submit(Work::Other, |session, stream| session.device().copy(stream, copy.address, start, copy.bytes))?;
        Ok(Some(Renamed { spare, boxes: [sweep.from, sweep.to] }))
    }

    /// Returns whether the copy is to be left out.
    pub(super) fn end_round(&mut self, copy: &Sweep) -> Result<bool> {
        let Some(rounds) =
            self.state.sweeps.rounds.as_mut().filter(|rounds| rounds.layout.is_reversed_by(rounds.arrays, copy))
        else {
            return self.finish_rounds().map(|()| false);
        };
        rounds.length = rounds.length.saturating_add(1);
        rounds.renamed.iter_mut().for_each(|Renamed { boxes, .. }| boxes[0] = boxes[1]);
        Ok(rounds.is_renamed())
    }

    /// Sends a residual to where its arrays' values are. Its copy counts as a round only if a pass could spare it.
    pub(super) fn place_residual(&mut self, residual: &mut Sweep) -> Result {
        let Sweeps { rounds, steps, .. } = &self.state.sweeps;
        if residual.is_symmetric != 0
            && rounds.as_ref().is_some_and(|rounds| rounds.arrays == [residual.from, residual.to])
        {
            mem::swap(&mut residual.from, &mut residual.to);
        }
        let copies = residual.copies != 0;
        let Some(rounds) = rounds
            .as_ref()
            .filter(|rounds| rounds.layout.is_reversed_by(rounds.arrays, residual) && (steps.is_some() || !copies))
        else {
            return self.finish_rounds();
        };
        let boxes = rounds.renamed.as_ref().map_or(rounds.arrays, |renamed| renamed.boxes);
        if copies {
            self.end_round(residual)?;
        }
        [residual.to, residual.from] = boxes;
        Ok(())
    }

    /// The second array is filled first, since its values may be in the first.
    pub(super) fn finish_rounds(&mut self) -> Result {
        let Some(Rounds { place, layout, arrays, frame, length: length @ 1.., renamed, .. }) =
            self.state.sweeps.rounds.take()
        else {
            return Ok(());
        };
        self.state.sweeps.round_lengths.note(place, length);
        let Some(Renamed { spare, boxes }) = renamed else { return Ok(()) };
        self.finish_steps()?;
        for side in [1, 0].into_iter().filter(|side| boxes[*side] != arrays[*side]) {
            let copy = Frame::whole(layout).launch(&frame, Job::Copy, [boxes[side], arrays[side]]);
            copy.iter().try_for_each(|copy| self.launch_for(place, copy))?;
        }
        self.retire_unshared(spare.allocation);
        Ok(())
    }
}
