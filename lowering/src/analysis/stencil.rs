//! Recognises a kernel that sets each cell of a box in one array from the cells at constant offsets in another.
//!
//! Addresses are compared as polynomials, so `u[j * n + i - n]` and `u(i, j - 1)` are the same neighbour. That different
//! offsets are different cells, and that the arrays lie apart, is left for the host to test.

use super::context::Context;
use super::nest::{Reader, Walk, perfect_nest};
use super::polynomial::Polynomial;
use super::rim::Rim;
use crate::Options;
use crate::usage::{certain_loads, is_element, is_memory, loaded_places, may_trap, stored_places};
use acc_ir::*;
use std::cmp::Ordering;
use std::collections::BTreeSet;

/// In cells, along the fastest axis, the middle one and the slowest. A box of two dimensions has no middle axis.
pub type Offset = [i64; 3];

const LARGEST_OFFSET: i64 = 4;

#[derive(Clone)]
pub struct Stencil {
    /// The loop of each axis, without its body.
    pub loops: [Option<Loop>; 3],
    /// What one iteration does.
    pub body: Block,
    pub to: Walk,
    /// Of the cell with the store's own subscripts.
    pub from: Walk,
    /// The loads of that array.
    pub neighbours: Vec<(Place, Offset)>,
    /// Every other place in memory that it loads, or that it stores to as a scalar.
    pub others: Vec<Walk>,
    /// The loads of elements that may not run, and so may be of memory that is not there.
    pub unsure: Vec<Place>,
    /// All this holds only if each loop has so many iterations.
    pub least_cells: i64,
    /// The cells around the box that the kernel sets too.
    pub rim: Option<Rim>,
}

impl Stencil {
    /// `is_on_host` says whether the host can compute a value just as the kernel would.
    pub fn of(function: &Function, kernel: &Region, is_on_host: &dyn Fn(&Expr) -> bool) -> Option<Stencil> {
        let is_on_host = &|expr: &Expr| is_on_host(expr) && !expr.any(&mut may_trap);
        let (loops, body) = perfect_nest(function, &kernel.body, is_on_host)?;
        let holders: BTreeSet<_> =
            stored_places(&body).iter().filter(|place| is_element(place)).map(Place::holder).collect();
        (holders.len() == 1).then_some(())?;
        let context = Context::new(function, kernel, &Options::default());
        let plain = Stencil::of_box(function, &context, loops.clone(), body.clone(), is_on_host);
        let unsure = plain.as_ref().map_or(usize::MAX, |plain| plain.unsure.len());
        let inner = (unsure > 0).then(|| Stencil::inside_rim(function, &context, (&loops, &body), is_on_host));
        inner.flatten().filter(|inner| inner.unsure.len() < unsure).or(plain)
    }

    pub(super) fn of_box(
        function: &Function,
        context: &Context,
        loops: Vec<Loop>,
        body: Block,
        is_on_host: &dyn Fn(&Expr) -> bool,
    ) -> Option<Stencil> {
        let (store, stored) = &sole_store(function, &body)?;
        let (reader, loops) = Reader::new(function, context, loops, stored, is_on_host)?;
        let copied = copied_place(&body)
            .filter(|from| is_element(from) && is_memory(function, from) && from.holder() != stored.holder());

        let (mut reads, mut unsure) = (certain_loads(&body, |place| is_memory(function, place)), Vec::new());
        let is_reread = |place: &Place| place == stored && !loaded_places(&body[..=*store]).contains(place);
        let holder = stored.holder();
        for place in loaded_places(&body).into_iter().filter(|place| is_element(place) && is_memory(function, place)) {
            if place.holder() == holder {
                is_reread(&place).then_some(())?;
            } else if !reads.contains(&place) {
                reads.push(place.clone());
                unsure.push(place);
            }
        }
        let (centre, neighbours) = match copied {
            Some(from) => (from.clone(), vec![(from.clone(), [0; 3])]),
            None => reader.source(stored, &reads).filter(|(_, loads)| lie_around_centre(loads))?,
        };
        reads.extend(
            loaded_places(&body).into_iter().chain(stored_places(&body)).filter(|place| place.as_variable().is_some()),
        );
        reads.retain(|place| is_memory(function, place) && ![holder, centre.holder()].contains(&place.holder()));
        let others = reads.iter().map(|place| reader.walk(place)).collect::<Option<_>>()?;
        let (to, from) = (reader.walk(stored)?, reader.walk(&centre)?);
        Some(Stencil { loops, body, to, from, neighbours, others, unsure, least_cells: 1, rim: None })
    }

    /// How far its neighbours lie along each axis.
    pub fn radius(&self) -> Offset {
        [0, 1, 2].map(|axis| self.neighbours.iter().map(|(_, offset)| offset[axis].abs()).max().unwrap_or(0))
    }

    pub fn rim_widths(&self) -> Offset {
        self.loops.each_ref().map(|counted| counted.as_ref().and(self.rim.as_ref()).map_or(0, |rim| rim.width))
    }

    /// What an iteration does in the source, where it may be on the rim.
    pub fn whole_body(&self) -> &Block {
        self.rim.as_ref().map_or(&self.body, |rim| &rim.body)
    }

    /// With the rim's after the box's own.
    pub fn all_others(&self) -> impl Iterator<Item = &Walk> {
        self.others.iter().chain(self.rim.iter().flat_map(|rim| &rim.others))
    }

    pub fn reductions(&self) -> &[Reduction] {
        self.loops.iter().flatten().next_back().map_or(&[], |slowest| &slowest.facts.reductions)
    }

    pub fn is_copy(&self) -> bool {
        copied_place(&self.body).is_some()
    }
}

pub(super) fn copied_place(body: &[Statement]) -> Option<&Place> {
    let [Statement { kind: StatementKind::Assign { value, .. }, .. }] = body else { return None };
    value.as_load()
}

/// Only then is the box itself sure to be on the device, among the bytes that are read.
fn lie_around_centre(neighbours: &[(Place, Offset)]) -> bool {
    let mut sides = neighbours.iter().map(|(_, [x, y, z])| [*z, *y, *x].cmp(&[0; 3]));
    sides.clone().any(Ordering::is_le) && sides.any(Ordering::is_ge)
}

/// The one element that is stored, and the statement after which it is sure to have been.
fn sole_store(function: &Function, body: &[Statement]) -> Option<(usize, Place)> {
    let mut places = stored_places(body).into_iter().filter(is_element);
    let place = places.next().filter(|place| is_memory(function, place) && place.ty.is_number())?;
    places.all(|other| other == place).then_some((body.iter().position(stores_for_certain)?, place))
}

/// Whether every path through it stores to an element.
pub(super) fn stores_for_certain(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::If { then, otherwise, .. } => {
            [then, otherwise].iter().all(|arm| arm.iter().any(stores_for_certain))
        }
        _ => statement.destination().is_some_and(is_element),
    }
}

impl Reader<'_> {
    /// Of the arrays like the stored one, that which is read at the most offsets: its centre, and its loads.
    fn source(&self, stored: &Place, reads: &[Place]) -> Option<(Place, Vec<(Place, Offset)>)> {
        let candidate = |read: &Place| {
            let mut centre = read.clone();
            (read.holder() != stored.holder() && read.steps.len() == stored.steps.len()).then_some(())?;
            for steps in centre.steps.iter_mut().zip(&stored.steps) {
                let (Step::Index(own), Step::Index(stored)) = steps else { return None };
                own.index = stored.index.clone();
            }
            let loads = reads.iter().filter(|other| other.holder() == read.holder());
            let neighbour =
                |load: &Place| Some((load.clone(), self.offset(load, &centre).filter(|_| load.ty == stored.ty)?));
            let neighbours = loads.map(neighbour).collect::<Option<Vec<_>>>()?;
            Some((centre, neighbours))
        };
        let firsts = reads
            .iter()
            .enumerate()
            .filter(|(at, read)| reads[..*at].iter().all(|earlier| earlier.holder() != read.holder()));
        firsts.filter_map(|(_, read)| candidate(read)).rev().max_by_key(|(_, neighbours)| neighbours.len())
    }

    fn offset(&self, load: &Place, centre: &Place) -> Option<Offset> {
        let centre = self.address(centre);
        self.in_cells(&(&self.address(load) - &centre), &self.strides(&centre)?)
    }

    /// For a distance in bytes.
    pub(super) fn in_cells(&self, distance: &Polynomial, [x, y, z]: &[Polynomial; 3]) -> Option<Offset> {
        let steps = |stride: &Polynomial| if stride.is_zero() { 0..=0 } else { -LARGEST_OFFSET..=LARGEST_OFFSET };
        let mut found = Vec::new();
        for (along_y, along_z) in steps(y).flat_map(|along_y| steps(z).map(move |along_z| (along_y, along_z))) {
            let rest = &(distance - &(y * along_y)) - &(z * along_z);
            found.extend(steps(x).find(|along_x| x * *along_x == rest).map(|along_x| [along_x, along_y, along_z]));
        }
        found.into_iter().min_by_key(|offset| offset[0].abs())
    }
}
