//! Reads a kernel that is one rectangular nest of parallel loops as a box of cells, and says how each access moves over it.

use super::atoms::Atoms;
use super::context::Context;
use super::polynomial::{Atom, Polynomial};
use crate::Options;
use crate::builder::Arithmetic;
use crate::usage::{is_memory, loaded_places, may_trap, owned_variables, stored_places};
use acc_ir::*;
use std::collections::HashMap;

pub struct Nest {
    /// Outermost first, without their bodies.
    pub loops: Vec<Loop>,
    /// The same by axis: the fastest, the middle one and the slowest. A box of two dimensions has no middle axis.
    pub axes: [Option<Loop>; 3],
    /// What one iteration does.
    pub body: Block,
    /// Every place in memory that it may load or store.
    pub accesses: Vec<Access>,
}

pub struct Access {
    pub place: Place,
    pub is_store: bool,
    /// Nothing if the host cannot tell.
    pub walk: Option<Walk>,
}

/// How a place moves through memory over the box.
#[derive(Clone)]
pub struct Walk {
    pub place: Place,
    /// The array, or the pointer to it.
    pub holder: VarId,
    /// In bytes from there, at the first iteration.
    pub first: Expr,
    pub strides: [Expr; 3],
}

pub(super) struct Reader<'a> {
    atoms: Atoms<'a>,
    /// Each axis's index, and its first value.
    indices: [Option<(Atom, Polynomial)>; 3],
    is_on_host: &'a dyn Fn(&Expr) -> bool,
}

impl Walk {
    /// `addresses` has that of each variable in memory.
    pub fn first_address(&self, addresses: &HashMap<VarId, Expr>) -> Expr {
        let base = match &self.place.root {
            Root::Variable(array) => addresses[array].clone(),
            Root::Target { pointer, .. } => pointer.clone(),
        };
        base.offset(self.first.clone())
    }
}

impl Nest {
    /// `is_on_host` says whether the host can compute a value just as the kernel would.
    pub fn of(function: &Function, kernel: &Region, is_on_host: &dyn Fn(&Expr) -> bool) -> Option<Nest> {
        let is_on_host = &|expr: &Expr| is_on_host(expr) && !expr.any(&mut may_trap);
        let (loops, body) = perfect_nest(function, &kernel.body, is_on_host)?;
        let (stores, mut places) = (stored_places(&body), Vec::new());
        for place in stores.iter().cloned().chain(loaded_places(&body)) {
            places.extend((is_memory(function, &place) && !places.contains(&place)).then_some(place));
        }
        let context = Context::new(function, kernel, &Options::default());
        let element = places.iter().find(|place| !place.steps.is_empty())?;
        let (reader, axes) = Reader::new(function, &context, loops.clone(), element, is_on_host)?;
        let access = |place: Place| Access { is_store: stores.contains(&place), walk: reader.walk(&place), place };
        Some(Nest { loops, axes, body, accesses: places.into_iter().map(access).collect() })
    }
}

/// The loops of a perfect, rectangular, parallel nest, and a body without loops or jumps that has only scalars of its own.
pub(super) fn perfect_nest(
    function: &Function,
    kernel: &[Statement],
    is_on_host: &dyn Fn(&Expr) -> bool,
) -> Option<(Vec<Loop>, Block)> {
    let work = |block: &[Statement]| -> Block {
        block.iter().filter(|statement| !matches!(statement.kind, StatementKind::Declare(_))).cloned().collect()
    };
    let (mut loops, mut body) = (Vec::new(), work(kernel));
    while let [Statement { kind: StatementKind::Loop(counted), .. }] = &mut body[..] {
        let is_plain = counted.facts.parallel && counted.step.as_integer() == Some(1);
        (is_plain && is_on_host(&counted.first) && is_on_host(&counted.trips())).then_some(())?;
        let inner = work(&std::mem::take(&mut counted.body));
        loops.push((**counted).clone());
        body = inner;
    }
    use StatementKind::{Assign, Declare, If};
    let is_plain =
        !any_statement(&body, &mut |statement| !matches!(statement.kind, Assign { .. } | If { .. } | Declare(_)));
    let owned = owned_variables(kernel);
    let is_unknown = |pointer: VarId| owned.contains(&pointer) || function.variables[pointer].host().is_some();
    let is_odd = |place: &Place| {
        place.is_volatile
            || !place.steps.is_empty() && place.holder().is_none_or(|holder| owned.contains(&holder))
            || place.root_variable().is_none() && place.holder().is_none_or(is_unknown)
    };
    let mut takes_addresses = false;
    walk_expressions(&body, &mut |expr| takes_addresses |= matches!(expr.kind, ExprKind::AddressOf(_)));
    let has_odd_places = loaded_places(&body).iter().chain(&stored_places(&body)).any(is_odd);
    (is_plain && !takes_addresses && !has_odd_places).then_some((loops, body))
}

fn subscripts(place: &Place) -> impl Iterator<Item = &Subscript> {
    place.steps.iter().filter_map(|step| if let Step::Index(subscript) = step { Some(subscript) } else { None })
}

impl<'a> Reader<'a> {
    /// Also gives each loop the axis along which it moves the place.
    pub fn new(
        function: &Function,
        context: &'a Context,
        mut loops: Vec<Loop>,
        place: &Place,
        is_on_host: &'a dyn Fn(&Expr) -> bool,
    ) -> Option<(Reader<'a>, [Option<Loop>; 3])> {
        let mut reader = Reader { atoms: Atoms::new(context), indices: Default::default(), is_on_host };
        loops.sort_by_cached_key(|counted| reader.slowness(function, place, counted));
        let axes = match &loops[..] {
            [x] => [Some(x.clone()), None, None],
            [x, z] => [Some(x.clone()), None, Some(z.clone())],
            all => <&[Loop; 3]>::try_from(all).ok()?.clone().map(Some),
        };
        let index = |counted: &Loop| {
            (reader.atoms.atom(&function.load(counted.variable)), reader.atoms.polynomial(&counted.first))
        };
        reader.indices = axes.each_ref().map(|counted| counted.as_ref().map(index));
        Some((reader, axes))
    }

    /// In bytes, from the place's root.
    pub fn address(&self, place: &Place) -> Polynomial {
        let value = |expr| self.atoms.polynomial(expr);
        place.steps.iter().fold(Polynomial::default(), |sum, step| match step {
            Step::Index(Subscript { index, lower, stride }) => {
                &sum + &(&(&value(index) - &value(lower)) * &value(stride))
            }
            Step::Member { offset, .. } => &sum + *offset as i64,
        })
    }

    /// Orders loops by how far they are likely to move the place.
    fn slowness(&self, function: &Function, place: &Place, counted: &Loop) -> impl Ord + use<> {
        let subscript = subscripts(place).position(|at| at.index.variables().contains(&counted.variable));
        let stride = self.address(place).split(self.atoms.atom(&function.load(counted.variable))).unwrap_or_default().0;
        (std::cmp::Reverse(subscript), stride.degree(), stride.terms().map(|(_, factor)| factor.abs()).max())
    }

    /// Of a loop that runs.
    pub fn length(&self, counted: &Loop) -> Polynomial {
        &(&self.atoms.polynomial(&counted.last) - &self.atoms.polynomial(&counted.first)) + 1
    }

    pub fn strides(&self, address: &Polynomial) -> Option<[Polynomial; 3]> {
        let [x, y, z] = self.indices.each_ref().map(|index| match index {
            Some((index, _)) => address.split(*index).map(|(stride, _)| stride),
            None => Some(Polynomial::default()),
        });
        Some([x?, y?, z?])
    }

    pub fn walk(&self, place: &Place) -> Option<Walk> {
        let address = self.address(place);
        let first_value = |atom: Atom| {
            let index = self.indices.iter().flatten().find(|(index, _)| *index == atom);
            index.map_or(atom.into(), |(_, first)| first.clone())
        };
        let first = self.atoms.expr(&address.replace(first_value));
        let strides = self.strides(&address)?.map(|stride| self.atoms.expr(&stride));
        let walk = Walk { place: place.clone(), holder: place.holder()?, first, strides };
        let is_known = walk.strides.iter().chain([&walk.first]).all(self.is_on_host);
        is_known.then_some(walk)
    }
}
