//! Runs nests that follow each other in one kernel, where their addresses show that no answer changes.
//!
//! A nest's launch is held back as a **group** of one. If the next nest has a seat after it in a fused kernel, a launch of
//! that kernel takes the place of the held one, and so on. Each of its threads runs the members in turn on its own cells.
//! That is right if, wherever one member stores to what another touches, both do so in the same cell and in no other.
//! Any other work, a reduction, or the end of the stretch sends the group to the device.

use super::Session;
use super::walks::{are_apart, volume};
use crate::device::Launch;
use crate::error::Result;
use crate::place::Place;
use acc_abi::fusion::{Cells, Fusion, MOST_MEMBERS, MOST_VALUES, Operands, Seat, Walk};
use std::mem::{self, MaybeUninit};
use std::ops::Range;

/// Fused kernels count in 32 bits.
const LARGEST_INDEX: i64 = 1 << 29;
/// A fused kernel may run over a quarter more cells than its largest member has, and this many besides.
const SPARE_CELLS: i64 = 4096;

static ABSENT: Operands =
    Operands { cells: Cells { firsts: [0; 3], counts: [0; 3] }, values: [MaybeUninit::new(0); MOST_VALUES] };

#[derive(Clone, Copy)]
pub struct Nest<'a> {
    pub operands: &'a Operands,
    pub reduces: bool,
    pub walks: &'a [Walk],
    pub seats: &'a [Seat],
}

#[derive(Default)]
pub struct Group {
    members: Vec<Member>,
    walks: Vec<Walk>,
    seats: Vec<Seat>,
    /// They do the work of all the members. There is none until a first member's own has come.
    launches: Vec<Launch>,
    /// Whether any fused kernel has been launched.
    pub(super) has_fused: bool,
}

struct Member {
    place: Place,
    operands: Operands,
    walks: Range<usize>,
    seats: Range<usize>,
}

/// A fused kernel for the group and one more nest.
pub struct Proposal {
    seat: Seat,
    cells: Cells,
    members: [Option<Operands>; MOST_MEMBERS],
}

impl Proposal {
    /// Runs the generated code that launches the kernel.
    pub fn launch(&self, units: usize) {
        let members = self.members.each_ref().map(|member| std::ptr::from_ref(member.as_ref().unwrap_or(&ABSENT)));
        (self.seat.launcher)(&Fusion { cells: self.cells, units: units as i64, members });
    }
}

impl Group {
    pub(super) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    fn add(&mut self, place: Place, nest: Nest) {
        let (walks, seats) = (self.walks.len(), self.seats.len());
        self.walks.extend(nest.walks);
        self.seats.extend(nest.seats);
        let (walks, seats) = (walks..self.walks.len(), seats..self.seats.len());
        self.members.push(Member { place, operands: *nest.operands, walks, seats });
    }

    fn propose(&self, nest: Nest, seat: Seat) -> Option<Proposal> {
        let (mut positions, mut next) = ([0; MOST_MEMBERS], seat.position);
        for (number, member) in self.members.iter().enumerate().rev() {
            let seats = self.seats[member.seats.clone()].iter();
            let same = seats.filter(|own| std::ptr::fn_addr_eq(own.launcher, seat.launcher));
            next = same.map(|own| own.position).filter(|position| *position < next).max()?;
            *positions.get_mut(number)? = next as usize;
        }
        let cells = self.common_cells(&nest.operands.cells, seat)?;
        if !self.keeps_order(nest, &cells, seat.is_flat != 0) {
            return None;
        }
        let mut members = [None; MOST_MEMBERS];
        self.members.iter().zip(positions).for_each(|(member, position)| members[position] = Some(member.operands));
        members[seat.position as usize] = Some(*nest.operands);
        Some(Proposal { seat, cells, members })
    }

    /// The cells that the kernel would run over, with a last member that has `own`.
    fn common_cells(&self, own: &Cells, seat: Seat) -> Option<Cells> {
        let mut boxes = self.members.iter().map(|member| &member.operands.cells);
        if seat.is_flat != 0 {
            return boxes.all(|cells| volume(cells) == volume(own)).then_some(*own);
        }
        let largest = boxes.clone().map(volume).fold(volume(own), i64::max);
        let all = boxes.fold(*own, |all, cells| hull(&all, cells));
        let is_right =
            if seat.reduces != 0 { all == *own } else { volume(&all) - largest <= largest / 4 + SPARE_CELLS };
        is_right.then_some(all)
    }

    /// The earlier members are tested again, since cells that were distinct in a smaller box may not be in this one.
    fn keeps_order(&self, nest: Nest, all: &Cells, is_flat: bool) -> bool {
        let earlier = self.members.iter().map(|member| (&member.operands.cells, &self.walks[member.walks.clone()]));
        let nests = earlier.chain([(&nest.operands.cells, nest.walks)]);
        let in_kernel =
            |walk: &Walk, cells: &Cells| if is_flat { in_a_row(walk, cells) } else { Some(moved(walk, cells, all)) };
        nests.clone().enumerate().all(|(number, (cells, walks))| {
            nests.clone().take(number).all(|(other_cells, others)| {
                let are_in_step = |walk, other| {
                    in_kernel(walk, cells)
                        .zip(in_kernel(other, other_cells))
                        .is_some_and(|(one, other)| is_same_cell(&one, &other, all))
                };
                let is_safe = |walk, other| are_apart((walk, cells), (other, other_cells)) || are_in_step(walk, other);
                walks
                    .iter()
                    .all(|walk| others.iter().all(|other| walk.is_store | other.is_store == 0 || is_safe(walk, other)))
            })
        })
    }
}

fn hull(one: &Cells, other: &Cells) -> Cells {
    let firsts = [0, 1, 2].map(|axis| one.firsts[axis].min(other.firsts[axis]));
    let end = |cells: &Cells, axis: usize| cells.firsts[axis] + cells.counts[axis];
    Cells { firsts, counts: [0, 1, 2].map(|axis| end(one, axis).max(end(other, axis)) - firsts[axis]) }
}

/// The same walk, from the first of other cells.
fn moved(walk: &Walk, from: &Cells, to: &Cells) -> Walk {
    let step = |address: i64, axis: usize| {
        address.wrapping_add((to.firsts[axis] - from.firsts[axis]).wrapping_mul(walk.strides[axis]))
    };
    Walk { address: (0..3).fold(walk.address, step), ..*walk }
}

/// The same walk along one axis, if each row starts where the last one ends.
fn in_a_row(walk: &Walk, cells: &Cells) -> Option<Walk> {
    let mut whole = walk.strides[0];
    for (stride, count) in walk.strides.into_iter().zip(cells.counts) {
        whole = whole.checked_mul(count).filter(|_| count == 1 || stride == whole)?;
    }
    Some(Walk { strides: [walk.strides[0], 0, 0], ..*walk })
}

/// Whether two walks over these cells have the same element in each, and another in any other.
fn is_same_cell(one: &Walk, other: &Walk, cells: &Cells) -> bool {
    let mut taken = one.bytes;
    let mut has_room = |axis: usize| {
        let (stride, before) = (one.strides[axis].saturating_abs(), taken);
        taken = taken.saturating_add(stride.saturating_mul(cells.counts[axis] - 1));
        one.strides[axis] == other.strides[axis] && stride >= before
    };
    (one.address, one.bytes) == (other.address, other.bytes)
        && one.bytes > 0
        && (0..3).all(|axis| cells.counts[axis] == 1 || has_room(axis))
}

impl Nest<'_> {
    /// One that reads or writes across the grain may have a better kernel of its own.
    fn suits_fusion(&self) -> bool {
        let Cells { firsts, counts } = self.operands.cells;
        let is_along_grain = |Walk { strides: [x, slower @ ..], .. }: &Walk| {
            slower.iter().all(|stride| *stride == 0 || stride.unsigned_abs() >= x.unsigned_abs())
        };
        firsts.iter().all(|first| (-LARGEST_INDEX..LARGEST_INDEX).contains(first))
            && counts.iter().all(|count| (1..LARGEST_INDEX).contains(count))
            && self.walks.iter().all(is_along_grain)
    }
}

impl Session {
    /// If there is no fused kernel for the nest, its own launch is to follow, and may start a group.
    pub fn meet_nest(&mut self, nest: Nest) -> Result<Option<Proposal>> {
        self.finish_put_off_on_retired()?;
        self.finish_sweeps()?;
        if self.state.sweeps.is_renamed() || !nest.suits_fusion() || nest.walks.iter().any(|walk| self.is_shared(walk))
        {
            return self.finish_group().map(|()| None);
        }
        let group = &self.state.group;
        let mut seats =
            nest.seats.iter().filter(|seat| !group.launches.is_empty() && (seat.reduces != 0) == nest.reduces);
        let proposal = seats.find_map(|seat| group.propose(nest, *seat));
        if proposal.is_none() {
            self.finish_group()?;
            if !nest.reduces {
                let place = self.place;
                self.state.group.add(place, nest);
            }
        }
        Ok(proposal)
    }

    /// Whether the host may see what the access does.
    pub(super) fn is_shared(&self, walk: &Walk) -> bool {
        walk.bias == 0 && self.shares(walk.address as usize)
    }

    /// Takes the launches of a proposal. Returns false if the group has gone to the device while they were prepared.
    pub fn accept_fusion(&mut self, nest: Nest, launches: &mut Vec<Launch>) -> Result<bool> {
        let (place, group) = (self.place, &mut self.state.group);
        if group.is_empty() {
            return Ok(false);
        }
        mem::swap(&mut group.launches, launches);
        group.add(place, nest);
        group.has_fused = true;
        if nest.reduces { self.finish_group() } else { Ok(()) }.map(|()| true)
    }

    /// Holds the launch, and returns true, if it is that of a new group's first member.
    pub(super) fn starts_group(&mut self, launch: impl FnOnce() -> Launch) -> bool {
        let is_awaited = !self.state.group.is_empty() && self.state.group.launches.is_empty() && self.is_holder();
        self.state.group.launches.extend(is_awaited.then(launch));
        is_awaited
    }

    pub fn finish_group(&mut self) -> Result {
        let (queue, group) = (self.holding_queue(), &mut self.state.group);
        let Some(first) = group.members.first().map(|member| member.place) else { return Ok(()) };
        group.members.clear();
        group.walks.clear();
        group.seats.clear();
        let mut launches = mem::take(&mut group.launches);
        let own = (mem::replace(&mut self.place, first), mem::replace(&mut self.queue, queue));
        let was_open = self.state.sweeps.set_open(true);
        let launched = launches.drain(..).try_for_each(|held| self.launch(held.kernel, held.shape, &held.arguments));
        self.state.sweeps.set_open(was_open);
        ((self.place, self.queue), self.state.group.launches) = (own, launches);
        self.keep_retired();
        launched
    }
}
