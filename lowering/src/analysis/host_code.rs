//! Builds the host code that evaluates ranges and tests at a region's start.

use super::atoms::Atoms;
use super::ranges::Hull;
use crate::usage::speculatable;
use acc_ir::*;

/// Far beyond any subscript, and far from overflow when a size is added.
pub const FAR: i64 = 1 << 60;

/// The new `Local` variables are numbered ahead, so that the function can stay borrowed until `declare`.
pub struct Temporaries {
    first: usize,
    variables: Vec<Variable>,
}

pub struct HostCode<'a> {
    pub function: &'a Function,
    pub temporaries: &'a mut Temporaries,
    pub span: Span,
    pub block: Block,
}

impl Temporaries {
    pub fn new(function: &Function) -> Self {
        Temporaries { first: function.variables.len(), variables: Vec::new() }
    }

    pub fn add(&mut self, ty: Type, span: &Span) -> Place {
        let id = VarId::from_usize(self.first + self.variables.len());
        let (name, span) = (".range".to_owned(), span.clone());
        self.variables.push(Variable { name, ty: ty.clone(), dimensions: Vec::new(), home: Home::Local, span });
        Place::variable(id, ty)
    }

    pub fn declare(self, function: &mut Function) {
        function.variables.extend(self.variables);
    }
}

impl<'a> HostCode<'a> {
    pub fn new(function: &'a Function, temporaries: &'a mut Temporaries, span: &Span) -> Self {
        HostCode { function, temporaries, span: span.clone(), block: Vec::new() }
    }

    pub fn variable(&mut self, value: Expr) -> Place {
        let place = self.temporaries.add(value.ty.clone(), &self.span);
        self.block.push(Statement::assign(&self.span, place.clone(), speculatable(self.function, value)));
        place
    }

    /// Evaluates the expression now.
    pub fn keep(&mut self, value: Expr) -> Expr {
        if value.as_integer().is_some() { value } else { self.variable(value).load() }
    }

    /// The least and the greatest value. The first is the greater when there are none.
    pub fn ends(&mut self, hull: &Hull, atoms: &Atoms) -> (Expr, Expr) {
        let (mut least, mut greatest) = (Expr::index(FAR), Expr::index(-FAR));
        for (position, piece) in hull.pieces.iter().enumerate() {
            let (when, mut low, mut high) = piece.evaluate(atoms);
            if position > 0 {
                (low, high) = (low.with(BinaryOp::Min, least.clone()), high.with(BinaryOp::Max, greatest.clone()));
            }
            let when = self.keep(when);
            least = self.keep(Expr::select(when.clone(), low, least));
            greatest = self.keep(Expr::select(when, high, greatest));
        }
        (least, greatest)
    }
}
