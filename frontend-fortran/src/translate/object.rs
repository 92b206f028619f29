//! Storage that a designator names: a scalar, a string, or an array with any bounds and strides.

use super::builder::{against, all, equal};
use super::linear::{self, simplified};
use crate::semantics::Ty;
use acc_ir::{BinaryOp, Dimension, Expr, Place, Step, Subscript};

#[derive(Clone)]
pub struct Object {
    pub ty: Ty,
    /// The first element, or its first character.
    pub place: Place,
    /// In the order written, so the fastest comes first.
    pub axes: Vec<Axis>,
    /// A string is one more dimension, of bytes.
    pub text: Option<Axis>,
    pub status: Status,
}

/// A dimension, which moves one of the place's subscripts. The expressions are `I64`.
#[derive(Clone)]
pub struct Axis {
    /// The position of that subscript among the steps.
    pub step: usize,
    /// How far the subscript moves from one element to the next.
    pub by: Expr,
    /// As the program sees it.
    pub lower: Expr,
    /// Unknown for the last dimension of an assumed size.
    pub extent: Option<Expr>,
}

/// What holds of a whole variable or component, and not of its parts.
#[derive(Clone)]
pub struct Status {
    /// `Bool`: false for an absent dummy.
    pub present: Expr,
    /// `Bool`: false when it is unallocated or disassociated.
    pub allocated: Expr,
    /// Its pointer or descriptor, where device code has one.
    pub holder: Option<Place>,
    pub polymorphic: bool,
    /// In bytes, where the dynamic type may be larger than the declared one and the host knows by how much.
    pub dynamic_size: Option<Expr>,
    /// `U64`: the host's address of the dynamic type's table.
    pub table: Option<Expr>,
}

/// The `I64` shape of an array, fastest dimension first, and the length of its strings.
#[derive(Clone, Default)]
pub struct Geometry {
    pub dimensions: Vec<Dimension>,
    pub length: Option<Expr>,
}

#[derive(Clone)]
pub enum Selector {
    Element(Expr),
    Range { first: Option<Expr>, last: Option<Expr>, step: Option<Expr> },
}

impl Default for Status {
    fn default() -> Status {
        let (present, allocated) = (Expr::bool(true), Expr::bool(true));
        Status { present, allocated, holder: None, polymorphic: false, dynamic_size: None, table: None }
    }
}

impl Status {
    /// Of one of the host's variables, which has a dynamic type if it is polymorphic.
    pub fn of_class(dynamic: Option<&acc_ir::DynamicType>) -> Status {
        let (dynamic_size, table) = dynamic.map(|dynamic| (dynamic.size.clone(), dynamic.table.clone())).unzip();
        Status { polymorphic: dynamic.is_some(), dynamic_size, table, ..Status::default() }
    }
}

impl Geometry {
    /// Elements that follow one another. `size` is that of one, or of one character.
    pub fn dense(size: u64, length: Option<Expr>, bounds: impl IntoIterator<Item = (Expr, Option<Expr>)>) -> Geometry {
        let mut stride = length.clone().unwrap_or(Expr::index(size as i64));
        let mut dimensions = Vec::new();
        for (lower, extent) in bounds {
            dimensions.push(Dimension { lower, extent: extent.clone(), stride: stride.clone() });
            stride = stride * extent.unwrap_or(Expr::index(1));
        }
        Geometry { dimensions, length }
    }

    /// As an IR variable has them: slowest first, and a string's characters last.
    pub fn in_storage_order(&self) -> Vec<Dimension> {
        let characters = |length| Dimension { lower: Expr::index(1), extent: Some(length), stride: Expr::index(1) };
        self.dimensions.iter().rev().cloned().chain(self.length.clone().map(characters)).collect()
    }
}

impl Object {
    /// The array or string of this geometry that starts at `start`.
    pub fn new(ty: Ty, start: Place, geometry: &Geometry) -> Object {
        let mut object = Object { ty, place: start, axes: Vec::new(), text: None, status: Status::default() };
        object.spread(geometry);
        object
    }

    pub fn scalar(ty: Ty, place: Place) -> Object {
        Object::new(ty, place, &Geometry::default())
    }

    /// Makes each element the start of an array or a string.
    pub fn spread(&mut self, geometry: &Geometry) {
        let mut axes = Vec::new();
        for Dimension { lower, extent, stride } in geometry.in_storage_order() {
            axes.push(Axis { step: self.place.steps.len(), by: Expr::index(1), lower: lower.clone(), extent });
            self.place.steps.push(Step::Index(Subscript { index: lower.clone(), lower, stride }));
        }
        self.text = geometry.length.as_ref().and_then(|_| axes.pop());
        self.axes.splice(..0, axes.into_iter().rev());
    }

    pub fn length(&self) -> Option<Expr> {
        self.text.as_ref()?.extent.clone()
    }

    pub fn extents(&self) -> Option<Vec<Expr>> {
        self.axes.iter().map(|axis| axis.extent.clone()).collect()
    }

    pub fn subscript(&self, axis: &Axis) -> &Subscript {
        match &self.place.steps[axis.step] {
            Step::Index(subscript) => subscript,
            Step::Member { .. } => unreachable!("an axis moves a subscript"),
        }
    }

    /// In bytes.
    pub fn stride(&self, axis: &Axis) -> Expr {
        self.subscript(axis).stride.clone() * axis.by.clone()
    }

    pub fn element_size(&self) -> Expr {
        self.length().unwrap_or(Expr::index(self.place.ty.size() as i64))
    }

    /// Moves the start along an axis, to `index` where the first element is called `lower`.
    fn advance(&mut self, axis: &Axis, index: Expr, lower: &Expr) {
        let first = self.subscript(axis).index.clone();
        let index = if first == *lower && axis.by.as_integer() == Some(1) {
            index
        } else {
            simplified(first + simplified(index - lower.clone()) * axis.by.clone())
        };
        if let Step::Index(subscript) = &mut self.place.steps[axis.step] {
            subscript.index = index;
        }
    }

    /// The same storage as a part of something, rather than a whole variable.
    fn part(&self) -> Object {
        Object { status: Status { holder: None, ..self.status.clone() }, axes: Vec::new(), ..self.clone() }
    }

    /// The element at these positions, which count from 1.
    pub fn at(&self, positions: &[Expr]) -> Object {
        let mut element = self.part();
        for (axis, position) in self.axes.iter().zip(positions) {
            element.advance(axis, position.clone(), &Expr::index(1));
        }
        element
    }

    /// The character at a position of a scalar string.
    pub fn character(&self, position: Expr) -> Place {
        let mut character = self.part();
        if let Some(text) = &self.text {
            character.advance(text, position, &Expr::index(1));
        }
        character.place
    }

    /// An element or a section, by one selector for each axis.
    pub fn select(&self, selectors: Vec<Selector>) -> Object {
        let mut part = self.part();
        for (axis, selector) in self.axes.iter().zip(selectors) {
            let kept = part.narrow(axis, selector);
            part.axes.extend(kept);
        }
        part
    }

    /// The same elements as an expression has them, with lower bounds of 1.
    pub fn counted_from_one(mut self) -> Object {
        self.axes.iter_mut().for_each(|axis| axis.lower = Expr::index(1));
        self
    }

    pub fn substring(&self, range: Selector) -> Object {
        let mut part = Object { axes: self.axes.clone(), ..self.part() };
        part.text = self.text.as_ref().and_then(|text| part.narrow(text, range));
        part
    }

    fn narrow(&mut self, axis: &Axis, selector: Selector) -> Option<Axis> {
        let (first, last, step) = match selector {
            Selector::Element(index) => {
                self.advance(axis, index, &axis.lower);
                return None;
            }
            Selector::Range { first: None, last: None, step: None } => {
                return Some(Axis { lower: Expr::index(1), ..axis.clone() });
            }
            Selector::Range { first, last, step } => (first, last, step),
        };
        let (first, step) = (first.unwrap_or_else(|| axis.lower.clone()), step.unwrap_or(Expr::index(1)));
        let extent = last.or_else(|| axis.upper()).map(|last| linear::trips(&first, &last, &step));
        self.advance(axis, first, &axis.lower);
        Some(Axis { step: axis.step, by: axis.by.clone() * step, lower: Expr::index(1), extent })
    }

    /// A member of each element. `size` is that of the whole member, and `start` is how its first part is stored.
    pub fn member(&self, name: &str, offset: u64, size: u64, ty: Ty, start: acc_ir::Type) -> Object {
        let axes = self.axes.iter().map(|axis| Axis { lower: Expr::index(1), ..axis.clone() }).collect();
        let mut place = Place { ty: start, ..self.place.clone() };
        place.steps.push(Step::Member { name: name.to_owned(), offset, size });
        Object { ty, place, axes, text: None, status: Status::default() }
    }

    /// `Bool`: whether the elements follow one another in memory.
    pub fn is_contiguous(&self) -> Expr {
        let mut expected = self.element_size();
        let mut conditions = Vec::new();
        for axis in &self.axes {
            let extent = axis.extent.clone().unwrap_or(Expr::index(i64::MAX));
            let in_step = equal(self.stride(axis), expected.clone());
            conditions.push(in_step.with(BinaryOp::Or, against(&extent, BinaryOp::LessEqual, 1)));
            expected = expected * extent;
        }
        all(conditions)
    }

    /// Whether it is a row, a component of each element, or the like, and so contiguous only by chance.
    pub fn is_scattered(&self) -> bool {
        let Some(axis) = self.axes.first() else { return false };
        let later = self.place.steps.len() - 1 - axis.step;
        later > usize::from(self.text.is_some()) || axis.by.as_integer().is_some_and(|by| by != 1)
    }

    pub fn address(&self) -> Expr {
        let mut place = self.place.clone();
        while matches!(place.steps.last(), Some(Step::Index(last)) if last.index == last.lower)
            && place.root_variable().is_none()
        {
            place.steps.pop();
        }
        place.address()
    }

    /// For a procedure that is given the strides too. Inlining joins its subscripts to those that end the address, but
    /// in `p(:)%x(1)` they leave `x`. So that address ends in a member, as the one of `p(:)%id` does.
    pub fn strided_address(&self) -> Expr {
        let is_member = |step: &Step| matches!(step, Step::Member { .. });
        let leaves_member = self.axes.iter().any(|axis| self.place.steps[axis.step..].iter().any(is_member));
        if !leaves_member || self.place.steps.last().is_some_and(is_member) {
            return self.address();
        }
        self.member(".first", 0, self.place.ty.size(), self.ty, self.place.ty.clone()).address()
    }

    /// Every expression that says where it is and how large.
    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        let mut all = self.place.operands_mut();
        for axis in self.axes.iter_mut().chain(&mut self.text) {
            all.extend([&mut axis.by, &mut axis.lower].into_iter().chain(&mut axis.extent));
        }
        all
    }
}

impl Axis {
    pub fn upper(&self) -> Option<Expr> {
        Some(simplified(self.lower.clone() + self.extent.clone()? - 1))
    }
}
