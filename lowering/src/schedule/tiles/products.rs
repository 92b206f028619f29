//! Gives a tile to the tensor cores, where its staged loop sums products in double precision.
//!
//! They take four trips at a time, and add each product to the sum in one fused step, in the order of the trips. So the
//! result has the bits that the ordinary tile gives.

use super::layout::{Stage, Tile, shared_bytes};
use crate::schedule::{KernelSource, Schedule};
use acc_abi::gpu::MAX_TENSOR_SHARED_BYTES;
use acc_ir::*;
use std::collections::BTreeSet;

/// Four warps along the first side and two along the second, each with 32 x 64 sums. A smaller tile would load more than
/// the L2 cache can supply.
const THREADS: [i64; 2] = [16, 16];
const EACH: [i64; 2] = [8, 8];
const STRIP_TRIPS: i64 = 16;

/// A loop whose trips do `sum = sum + factors[0] * factors[1]`.
#[derive(Clone, Debug)]
pub struct Product {
    pub sum: VarId,
    /// Each loads no operand that varies along the other side.
    pub factors: [Expr; 2],
}

pub fn on_tensor_cores(function: &Function, source: &KernelSource, tiled: &Schedule) -> Option<Schedule> {
    let (Some(tile), [stage]) = (&tiled.tile, &tiled.stages[..]) else { return None };
    let strip = stage.strip.as_ref().filter(|strip| strip.slopes.is_empty() && !strip.is_in_place)?;
    (tile.extent(1) > 1 && tile.edge.is_none() && tiled.block.iter().all(Option::is_none)).then_some(())?;
    let sides = tiled.splits().filter(|split| split.blocks != Some(2)).flat_map(|split| split.headers());
    let indices = sides.map(|header| header.variable).chain([strip.index]).collect();
    let mut product = None;
    walk_block(&source.body, &mut |statement| {
        if let Some(counted) = statement.as_loop().filter(|counted| counted.variable == strip.index) {
            product = Product::of(function, &counted.body, stage, &indices, &declared_variables(&source.body));
        }
    });
    let mut schedule = tiled.clone();
    let tile = Tile { threads: THREADS, each: EACH, copiers: 0, edge: None, product: Some(product?) };
    schedule.stages[0].strip.as_mut()?.trips = STRIP_TRIPS;
    (shared_bytes(&tile, &schedule.stages) <= MAX_TENSOR_SHARED_BYTES)
        .then_some(Schedule { tile: Some(tile), ..schedule })
}

impl Product {
    /// Outside its operands a factor may use none of the tile's `indices`, and none of the kernel's `own` variables.
    fn of(
        function: &Function,
        body: &[Statement],
        stage: &Stage,
        indices: &BTreeSet<VarId>,
        own: &BTreeSet<VarId>,
    ) -> Option<Product> {
        let (sum, value) = as_one_assignment(body).filter(|(sum, _)| function.variables[*sum].ty == Type::F64)?;
        let is_sum = |expr: &Expr| expr.as_variable() == Some(sum);
        let (term, is_negated) = match value.kind {
            ExprKind::Binary(BinaryOp::Add, term, old) if is_sum(&old) => (term, false),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), old, term) if is_sum(&old) => {
                (term, op == BinaryOp::Subtract)
            }
            _ => return None,
        };
        let ExprKind::Binary(BinaryOp::Multiply, left, right) = term.kind else { return None };
        let left = if is_negated { Expr::unary(UnaryOp::Negate, *left) } else { *left };
        let varying = indices | own;
        let fits = |factors: &[Expr; 2]| (0..2).all(|side| is_along(&factors[side], side, stage, &varying));
        let factors = [[left.clone(), (*right).clone()], [*right, left]].into_iter().find(fits)?;
        Some(Product { sum, factors })
    }
}

/// The block's last assignment, with the values of the temporaries that it declares and sets before.
fn as_one_assignment(block: &[Statement]) -> Option<(VarId, Expr)> {
    let (last, before) = block.split_last()?;
    let StatementKind::Assign { place, value } = &last.kind else { return None };
    let (mut value, temporaries) = (value.clone(), declared_variables(before));
    for statement in before.iter().rev() {
        match &statement.kind {
            StatementKind::Declare(_) => {}
            StatementKind::Assign { place, value: defined } => {
                let temporary = place.as_variable().filter(|set| temporaries.contains(set))?;
                // A product that is assigned on its own may have to be rounded.
                let is_term = |operand: &&Expr| operand.as_variable() == Some(temporary);
                (!value.children().iter().any(is_term)).then_some(())?;
                value.substitute(temporary, defined);
            }
            _ => return None,
        }
    }
    Some((place.as_variable().filter(|sum| !temporaries.contains(sum))?, value))
}

fn is_along(factor: &Expr, side: usize, stage: &Stage, varying: &BTreeSet<VarId>) -> bool {
    match stage.operands.iter().find(|operand| factor.as_load() == Some(&operand.place)) {
        Some(operand) => !operand.varies[1 - side],
        None if factor.place().is_some() => factor.variables().is_disjoint(varying),
        None => factor.children().into_iter().all(|part| is_along(part, side, stage, varying)),
    }
}
