//! Recognises a stencil that treats the cells at the faces of its box, its **rim**, in another way.
//!
//! It may test its indices, wrap them round or clamp them. Inside the rim it has to be a plain stencil. Each cell of the rim
//! may store only to itself, and read the first array only near a face.

use super::context::Context;
use super::nest::{Reader, Walk};
use super::stencil::{Stencil, stores_for_certain};
use super::zones::{LEAST_CELLS, Zone, Zones};
use crate::usage::{certain_loads, is_element, is_memory, loaded_places, stored_places, value_at};
use acc_ir::*;

const WIDEST: i64 = 3;
/// How far from a face a cell of the rim may read. The runtime's frames are right so far in.
const DEEPEST_READ: i64 = 3;
/// Each costs the host a test.
const MOST_OTHERS: usize = 128;

#[derive(Clone)]
pub struct Rim {
    /// In cells, at both ends of every axis.
    pub width: i64,
    /// What one iteration does, anywhere in the box with its rim.
    pub body: Block,
    /// Whether each cell is stored, and none is read before that.
    pub sets_every_cell: bool,
    /// The first and the last cell that the box has or that is sure to be read. No other read lies beyond them.
    pub ends: [[Coordinate; 3]; 2],
    /// How many cells are read outside the box along each axis, before it and after it.
    pub overshoot: [[i64; 3]; 2],
    /// The other places in memory that the rim touches. They move along its inner axes.
    pub others: Vec<Walk>,
}

/// Along one axis of the box with its rim: from its first cell, or from one past its last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Coordinate {
    pub is_from_end: bool,
    pub offset: i64,
}

/// The first and the last cell that a load reaches in a zone.
type Reach = [[Coordinate; 3]; 2];

struct Surveyor<'a> {
    function: &'a Function,
    reader: Reader<'a>,
    stencil: &'a Stencil,
    /// With their rims, outermost first.
    loops: &'a [Loop],
    rim: Rim,
    /// Of the loads that may not run.
    uncertain: Vec<Reach>,
}

impl Coordinate {
    const FIRST: Coordinate = Coordinate { is_from_end: false, offset: 0 };
    const LAST: Coordinate = Coordinate { is_from_end: true, offset: -1 };

    /// It is negative outside the box.
    fn depth(self) -> i64 {
        if self.is_from_end { -1 - self.offset } else { self.offset }
    }
}

/// The order of their addresses.
fn slowest_first([x, y, z]: &[Coordinate; 3]) -> [Coordinate; 3] {
    [*z, *y, *x]
}

impl Stencil {
    /// Its loops leave the rim out. A rim that does nothing is forgotten.
    pub(super) fn inside_rim(
        function: &Function,
        context: &Context,
        (loops, body): (&[Loop], &[Statement]),
        is_on_host: &dyn Fn(&Expr) -> bool,
    ) -> Option<Stencil> {
        (1..=WIDEST).find_map(|width| {
            let zones = Zones::new(function, context, loops, width);
            let all = zones.all();
            let shrink = |counted: &Loop| Loop {
                first: counted.first.clone() + width,
                last: counted.last.clone() - width,
                ..counted.clone()
            };
            let inner: Vec<_> = loops.iter().map(shrink).collect();
            let stencil =
                Stencil::of_box(function, context, inner.clone(), zones.specialize(body, &all[0]), is_on_host)?;
            let stencil = Stencil { least_cells: LEAST_CELLS - 2 * width, ..stencil };
            let bodies: Vec<_> = all.iter().map(|zone| zones.specialize(body, zone)).collect();
            let has_result = |place: &Place| {
                is_memory(function, place)
                    || stencil.reductions().iter().any(|one| place.holder() == Some(one.item.variable))
            };
            let is_idle = |body: &Block| {
                !stored_places(body).iter().any(has_result) && !loaded_places(body).iter().any(is_element)
            };
            if bodies[1..].iter().all(is_idle) {
                return Some(stencil);
            }
            let (reader, _) = Reader::new(function, context, inner, &stencil.to.place, is_on_host)?;
            let mut surveyor = Surveyor::new(function, reader, &stencil, (loops, body), width);
            all.iter().zip(&bodies).try_for_each(|(zone, body)| surveyor.survey(zone, body))?;
            let rim = surveyor.finish().filter(|_| !stencil.is_copy())?;
            Some(Stencil { rim: Some(rim), ..stencil })
        })
    }
}

impl<'a> Surveyor<'a> {
    fn new(
        function: &'a Function,
        reader: Reader<'a>,
        stencil: &'a Stencil,
        (loops, body): (&'a [Loop], &[Statement]),
        width: i64,
    ) -> Self {
        let last = stencil.loops.each_ref().map(|axis| axis.as_ref().map_or(Coordinate::FIRST, |_| Coordinate::LAST));
        let (ends, overshoot) = ([[Coordinate::FIRST; 3], last], Default::default());
        let rim = Rim { width, body: body.to_vec(), sets_every_cell: true, ends, overshoot, others: Vec::new() };
        Surveyor { function, reader, stencil, loops, rim, uncertain: Vec::new() }
    }

    fn survey(&mut self, zone: &[Zone], body: &[Statement]) -> Option<()> {
        let index = |(counted, zone): (&Loop, &Zone)| match *zone {
            Zone::Low(cells) => Some((counted.variable, counted.first.clone() + cells)),
            Zone::High(cells) => Some((counted.variable, counted.last.clone() - cells)),
            Zone::Inner => None,
        };
        let indices: Vec<_> = self.loops.iter().zip(zone).filter_map(index).collect();
        let fixed = |place: &Place| value_at(place.clone().load(), &indices).as_load().cloned();
        let Stencil { from, to, .. } = self.stencil;
        let (own, centre) = (self.reader.address(&fixed(&to.place)?), fixed(&from.place)?);
        let (loads, certain) = (loaded_places(body), certain_loads(body, |place| is_memory(self.function, place)));
        let sets = body.iter().position(stores_for_certain);
        let reads_first =
            |at| loaded_places(&body[..=at]).iter().any(|place| is_element(place) && place.holder() == Some(to.holder));
        self.rim.sets_every_cell &= sets.is_some_and(|at| !reads_first(at));
        for place in loads.iter().chain(&stored_places(body)).filter(|place| is_memory(self.function, place)) {
            let here = fixed(place)?;
            if place.holder() == Some(to.holder) {
                (place.ty == to.place.ty && self.reader.address(&here) == own).then_some(())?;
            } else if place.holder() == Some(from.holder) {
                let reach = self.reach(&here, &centre, zone).filter(|_| place.ty == from.place.ty)?;
                self.note_read(reach, certain.contains(place));
            } else if !indices.is_empty() && self.rim.others.iter().all(|known| known.place != here) {
                self.rim.others.push(self.reader.walk(&here)?);
            }
        }
        Some(())
    }

    /// Along each axis a load is near its own cell, or near the opposite face. In a flat array both may fit, and the
    /// reading that stays in the box is taken.
    fn reach(&self, load: &Place, centre: &Place, zone: &[Zone]) -> Option<Reach> {
        let (reader, width) = (&self.reader, self.rim.width);
        let strides = reader.strides(&reader.address(&self.stencil.from.place))?;
        let axes = self.stencil.loops.each_ref().map(|axis| {
            let at = self
                .loops
                .iter()
                .position(|counted| Some(counted.variable) == axis.as_ref().map(|own| own.variable))?;
            Some((zone[at], reader.length(&self.loops[at])))
        });
        let reading = |wraps: [bool; 3]| {
            let mut distance = &reader.address(load) - &reader.address(centre);
            for axis in (0..3).filter(|axis| wraps[*axis]) {
                let (zone, length) = axes[axis].as_ref().filter(|(zone, _)| *zone != Zone::Inner)?;
                distance =
                    &distance + &(&(length * &strides[axis]) * if matches!(zone, Zone::Low(_)) { -1 } else { 1 });
            }
            let offset = reader.in_cells(&distance, &strides)?;
            let at = |axis: usize, side: usize| {
                let (is_from_end, own) = match axes[axis] {
                    None => (false, 0),
                    Some((Zone::Low(cells), _)) => (wraps[axis], cells),
                    Some((Zone::High(cells), _)) => (!wraps[axis], -1 - cells),
                    Some((Zone::Inner, _)) => [(false, width), (true, -1 - width)][side],
                };
                Coordinate { is_from_end, offset: own + offset[axis] }
            };
            let is_near =
                |axis: usize| matches!(axes[axis], Some((Zone::Inner, _))) || at(axis, 0).depth() <= DEEPEST_READ;
            (0..3).all(is_near).then(|| [0, 1].map(|side| [0, 1, 2].map(|axis| at(axis, side))))
        };
        let readings = (0..8).filter_map(|bits| reading([0, 1, 2].map(|axis| bits >> axis & 1 == 1)));
        readings.min_by_key(|reach| reach.as_flattened().iter().filter(|at| at.depth() < 0).count())
    }

    fn note_read(&mut self, reach: Reach, is_certain: bool) {
        for (axis, at) in reach.iter().flat_map(|cell| cell.iter().enumerate()) {
            let known = &mut self.rim.overshoot[usize::from(at.is_from_end)][axis];
            *known = (*known).max(-at.depth());
        }
        let [first, last] = self.rim.ends;
        match is_certain {
            true => {
                self.rim.ends = [
                    std::cmp::min_by_key(first, reach[0], slowest_first),
                    std::cmp::max_by_key(last, reach[1], slowest_first),
                ]
            }
            false => self.uncertain.push(reach),
        }
    }

    fn finish(self) -> Option<Rim> {
        let [first, last] = self.rim.ends.each_ref().map(slowest_first);
        let is_inside = |[low, high]: &Reach| first <= slowest_first(low) && slowest_first(high) <= last;
        (self.uncertain.iter().all(is_inside) && self.rim.others.len() <= MOST_OTHERS).then_some(self.rim)
    }
}
