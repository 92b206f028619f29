//! Follows a thread through the stretches of host code that join its regions. While one runs, the program cannot see
//! arrays of numbers, so a device may hold them back.

use super::HostThread;
use crate::error::Result;
use crate::place::Place;
use crate::queue::QueueId;
use crate::session::{Context, Session};
use acc_abi::StretchPoint;
use std::cell::Cell;

#[derive(Default)]
pub struct Stretch {
    is_running: Cell<bool>,
    /// How many more have begun inside it, in the procedures that it calls. Leaving one early ends them all.
    nested: Cell<u32>,
    /// The device that may hold something back, and the one queue for which it does.
    holder: Cell<Option<(&'static Context, QueueId)>>,
}

impl HostThread {
    pub fn pass_stretch_point(&self, place: Place, point: StretchPoint) -> Result {
        let Stretch { is_running, nested, .. } = &self.stretch;
        match point {
            StretchPoint::Begin if is_running.get() => nested.set(nested.get() + 1),
            StretchPoint::Begin | StretchPoint::Resume => is_running.set(true),
            StretchPoint::End if nested.get() > 0 => nested.set(nested.get() - 1),
            StretchPoint::End | StretchPoint::Pause => {
                is_running.set(false);
                nested.set(0);
                self.catch_up(place)?;
            }
        }
        Ok(())
    }

    pub(super) fn is_in_stretch(&self) -> bool {
        self.stretch.is_running.get()
    }

    /// Whether the session, which is a region's, may hold something back. The thread then answers for catching up.
    pub(super) fn may_hold_back(&self, session: &mut Session) -> bool {
        let may = session.claim_held_back();
        if may {
            self.stretch.holder.set(Some((session.context, session.queue)));
        }
        may
    }

    pub(super) fn holds_back_on(&self, queue: QueueId) -> bool {
        self.stretch.holder.get().is_some_and(|(_, own)| own == queue)
    }

    /// Outside a stretch, a region holds work back only until its own end.
    pub(super) fn leave_region(&self, session: &mut Session) -> Result {
        let is_over = !self.is_in_stretch() && self.stretch.holder.take().is_some();
        if is_over { session.release_held_back() } else { Ok(()) }
    }

    /// Leaves the program's memory as it would be had each region been on its own.
    pub(super) fn catch_up(&self, place: Place) -> Result {
        let Some((context, queue)) = self.stretch.holder.take() else { return Ok(()) };
        let mut session = context.session(place, queue);
        session.release_held_back()?;
        session.finish()
    }
}
