//! Random loop nests over integer arrays and pointers.

use crate::usage::home_at;
use acc_ir::*;
use fastrand::Rng;
use std::collections::HashMap;

/// Rows are so long, and start so far from subscript 0, that no subscript leaves its row.
const ROW: i64 = 4096;
const APART: i64 = 1 << 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Constant coefficients, and bounds that are affine in the outer indices.
    Affine,
    /// Also sizes known only at run time, products with them, quotients, extremes and pointers that may overlap.
    Symbolic,
}

pub struct Nest {
    pub function: Function,
    pub region: Region,
    /// Whether the analysis may take a condition to hold where it never does: on a mask, or between a loop's steps.
    pub is_opaque: bool,
    sizes: Vec<VarId>,
    pointers: Vec<VarId>,
    matrix: VarId,
}

struct Maker<'r> {
    random: &'r mut Rng,
    kind: Kind,
    nest: Nest,
    indices: Vec<Expr>,
    lines: u32,
}

fn host(function: &mut Function, name: &str, ty: Type, dimensions: Vec<Dimension>) -> VarId {
    let home = home_at(Expr::null(), Aliasing::Exclusive);
    function.add_variable(Variable { name: name.to_owned(), ty, dimensions, home, span: Span::default() })
}

impl Nest {
    pub fn new(random: &mut Rng, kind: Kind) -> Nest {
        let mut function = Function::default();
        let sizes = ["n", "m"].map(|name| host(&mut function, name, Type::I64, Vec::new())).to_vec();
        let pointers = ["p", "q"].map(|name| host(&mut function, name, Type::Pointer, Vec::new())).to_vec();
        let mut shape = Dimension::dense(&Type::I64, &[Expr::index(ROW), Expr::index(ROW)]);
        shape.iter_mut().for_each(|dimension| dimension.lower = Expr::index(-ROW / 2));
        let matrix = host(&mut function, "a", Type::I64, shape);
        let nest = Nest { function, region: Region::default(), is_opaque: false, sizes, pointers, matrix };
        let mut maker = Maker { random, kind, nest, indices: Vec::new(), lines: 0 };
        let depth = maker.random.usize(1..=3);
        maker.nest.region.body = vec![maker.counted(depth)];
        maker.nest
    }

    /// Values for the sizes, and addresses for the data.
    pub fn inputs(&self, random: &mut Rng, kind: Kind) -> HashMap<VarId, i64> {
        let distance = if kind == Kind::Symbolic && random.bool() { 8 * random.i64(-12..=12) } else { APART };
        let mut values: HashMap<_, _> = self.sizes.iter().map(|size| (*size, random.i64(-1..=6))).collect();
        values.extend([(self.matrix, APART * 8), (self.pointers[0], APART), (self.pointers[1], APART + distance)]);
        values
    }
}

impl Maker<'_> {
    fn is_symbolic(&mut self, one_in: u32) -> bool {
        self.kind == Kind::Symbolic && self.random.u32(..one_in) == 0
    }

    fn size(&mut self) -> Expr {
        self.nest.function.load(self.nest.sizes[self.random.usize(..2)])
    }

    fn span(&mut self) -> Span {
        self.lines += 1;
        Span::new("nest", self.lines, 0)
    }

    fn bound(&mut self, constants: std::ops::RangeInclusive<i64>) -> Expr {
        let constant = Expr::index(self.random.i64(constants));
        let bound = match self.random.choice(self.indices.clone()).filter(|_| self.random.u32(..4) == 0) {
            Some(index) => index + self.random.i64(-1..=2),
            None if constant.as_integer() > Some(2) && self.is_symbolic(2) => self.size() + self.random.i64(-2..=0),
            None => constant,
        };
        if self.is_symbolic(8) { bound.with(self.extreme(), self.size()) } else { bound }
    }

    fn extreme(&mut self) -> BinaryOp {
        if self.random.bool() { BinaryOp::Min } else { BinaryOp::Max }
    }

    fn counted(&mut self, depth: usize) -> Statement {
        let (low, high, span) = (self.bound(-1..=2), self.bound(3..=7), self.span());
        let step: i64 = [1, 1, 1, 1, 2, 3, -1, -2][self.random.usize(..8)];
        let (first, last) = if step > 0 { (low, high) } else { (high, low) };
        let step = if self.is_symbolic(10) {
            self.size().with(BinaryOp::Max, Expr::index(1)) * step.signum()
        } else {
            Expr::index(step)
        };
        let index = host(&mut self.nest.function, &format!("i{}", span.line), Type::I64, Vec::new());
        self.indices.push(self.nest.function.load(index));
        let mut body: Block =
            (0..self.random.usize(0..2) + usize::from(depth == 1)).map(|_| self.statement()).collect();
        if depth > 1 {
            body.truncate(usize::from(self.random.bool()));
            let inner = self.counted(depth - 1);
            body.insert(self.random.usize(..=body.len()), inner);
        }
        self.indices.pop();
        self.nest.is_opaque |= step.as_integer().is_none() && body.iter().any(|inner| !inner.blocks().is_empty());
        Statement::counted(&span, Loop::new(index, first, last, step, body))
    }

    fn statement(&mut self) -> Statement {
        let span = self.span();
        let shared = [self.subscript(), self.subscript()];
        let (place, value) = (self.place(&shared), self.place(&shared).load());
        // Stores of one value would not conflict.
        let value = self.indices.iter().fold(value, |sum, index| sum.clone() + index.clone().convert(sum.ty));
        let assignment = Statement::assign(&span, place, value);
        if self.random.u32(..4) > 0 {
            return assignment;
        }
        let op = [BinaryOp::Less, BinaryOp::GreaterEqual, BinaryOp::Equal, BinaryOp::NotEqual][self.random.usize(..4)];
        Statement::when(&span, self.subscript().with(op, self.bound(0..=5)), vec![assignment])
    }

    /// Real programs mostly repeat a subscript, with a small offset.
    fn place(&mut self, shared: &[Expr; 2]) -> Place {
        let [row, column] = shared.clone().map(|subscript| match self.random.u32(..4) {
            0 => self.subscript(),
            1 => subscript + self.random.i64(-3..=3),
            _ => subscript,
        });
        let function = &self.nest.function;
        if let Some(&pointer) = self.nest.pointers.get(self.random.usize(..4)) {
            let aliasing = if self.kind == Kind::Symbolic { Aliasing::Any } else { Aliasing::Exclusive };
            let target = function.load(pointer).target(Type::I64, aliasing);
            let length = if self.is_symbolic(2) {
                self.size() + self.random.i64(0..=2)
            } else {
                Expr::index(self.random.i64(0..=9))
            };
            return target.element(row * length + column);
        }
        let shape = function.variables[self.nest.matrix].dimensions.iter().cloned().zip([row, column]);
        shape.fold(function.place(self.nest.matrix), |place, (Dimension { lower, stride, .. }, index)| {
            place.subscript(Subscript { index, lower, stride })
        })
    }

    fn subscript(&mut self) -> Expr {
        let mut sum = Expr::index(self.random.i64(-2..=2));
        for index in self.indices.clone() {
            sum = sum + index * [0, 0, 0, 0, 1, 1, 1, -1, 2, 3][self.random.usize(..10)];
        }
        let divisor = if self.random.bool() {
            Expr::index(self.random.i64(2..=4))
        } else {
            self.size().with(BinaryOp::Max, Expr::index(1))
        };
        match self.random.u32(..5) {
            _ if !self.is_symbolic(3) => sum,
            0 => sum / divisor,
            1 => sum % divisor,
            2 => sum.with(self.extreme(), self.size()),
            3 => {
                self.nest.is_opaque = true;
                sum.with(BinaryOp::BitAnd, Expr::index(self.random.i64(1..=3)))
            }
            _ => sum + self.size(),
        }
    }
}
