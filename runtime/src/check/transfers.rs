//! Copies between the host and the device.

use super::findings::{Mistake, Site};
use super::order::Operation;
use super::stamp::{self, AGREED, GARBAGE, HOST_IS_NEWER, SiteNumber};
use super::tracker::Tracker;
use super::{Checker, overlapping};
use crate::device::Rectangle;
use crate::observe::Direction;
use acc_abi::emulator::{Cell, TURN};
use std::ops::Range;

impl Checker {
    pub(super) fn copies(&mut self, operation: Operation, direction: Direction, rectangles: &[Rectangle]) {
        let site = self.findings.number(Site::Directive(operation.place));
        for rectangle in rectangles {
            for (host, device) in rectangle.row_addresses() {
                self.copies_row(operation, direction, site, host, device..device + rectangle.width);
            }
        }
        self.order.record(operation, self.order.next_turn + TURN);
    }

    /// Only a copy between a mapping's two sides makes them agree.
    fn copies_row(
        &mut self,
        operation: Operation,
        direction: Direction,
        site: SiteNumber,
        host: usize,
        span: Range<usize>,
    ) {
        let Some((start, offsets)) = self.on_device(&span) else { return };
        let tracker = self.trackers.get_mut(&start).expect("the two maps agree");
        tracker.refine(&offsets);
        let (cells, turn, now) = (tracker.cells_at(&offsets), self.order.next_turn, Some(operation.queue));
        let conflict = |cell: usize| {
            let Cell { write, read } = tracker.cells[cell];
            let earlier = [write, if direction == Direction::Upload { read } else { 0 }];
            Some((cell, earlier.into_iter().find_map(|other| self.order.unordered(stamp::turn(other), now))?))
        };
        if tracker.settled(&self.order, now) < turn
            && let Some((cell, other)) = cells.clone().find_map(conflict)
        {
            self.findings.report(
                site,
                "this copies",
                tracker,
                tracker.part(cell).start,
                Mistake::MissingWait { other },
            );
        }
        tracker.note_use(operation, turn);
        let (is_own, own_stamp) = (host == start + offsets.start, turn + stamp::site_bits(site));
        if direction == Direction::Upload {
            let write = own_stamp | if is_own { AGREED } else { 0 };
            tracker.cells[cells].iter_mut().for_each(|cell| cell.write = write);
            return tracker.remember_host(&offsets);
        }
        tracker.cells[cells.clone()].iter_mut().for_each(|cell| cell.read = own_stamp);
        if is_own {
            cells.clone().for_each(|cell| download(tracker, cell, site));
            if operation.is_asynchronous() {
                tracker.expect_arrival(cells, turn);
            }
        }
    }

    pub(super) fn arrives(&mut self, span: Range<usize>) {
        overlapping(&mut self.trackers, &span).for_each(|tracker| tracker.arrive(&tracker.offsets(&span)));
    }
}

fn download(tracker: &mut Tracker, cell: usize, site: SiteNumber) {
    tracker.cells[cell].write = tracker.cells[cell].write & !HOST_IS_NEWER & !GARBAGE | AGREED;
    if tracker.is_unset(cell) {
        tracker.cells[cell].write |= GARBAGE;
        tracker.host_sites[cell] = site;
    }
}
