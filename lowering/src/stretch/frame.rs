//! Builds the kernel that copies or steps a **frame**: the cells of an outer box that lie outside a hole.
//!
//! With it the runtime keeps the cells near a boundary in step with the program's boundary loops, while the rest of the
//! box takes several steps at once. With no hole it works on a whole box. Threads take the cells in three runs:
//!
//! ```text
//! 0 0 0 0 0 0     0: the planes before and after the hole
//! 2 2 . . 2 2     1: in its planes, the rows before and after it
//! 2 2 . . 2 2     2: in its rows, the cells before and after it
//! 0 0 0 0 0 0
//! ```

use super::cell::Cell;
use super::kernels::{Cells, SweepKernel};
use crate::analysis::Stencil;
use crate::builder::{Arithmetic, Builder, Code, geometry};
use crate::pass::Session;
use acc_abi::sweep::FRAME_WORDS;
use acc_ir::*;
use std::collections::HashMap;

const THREADS: i64 = 256;

/// A box's first cell and its counts.
type Extent = [[Expr; 3]; 2];

/// Without the `addresses` of the host's arrays, it can only copy.
pub fn frame_kernel(
    host: &Code,
    addresses: Option<&HashMap<VarId, Expr>>,
    stencil: &Stencil,
    cells: &Cells,
    session: &mut Session,
) -> Launch {
    let (ty, mut kernel) = (&stencil.to.place.ty, SweepKernel::new(host, FRAME_WORDS));
    let [from, to] = [".from", ".to"].map(|name| kernel.word(name, Type::Pointer));
    let is_step = kernel.word(".is_step", Type::I64).differs(0);
    let [outer, hole] = [0; 2].map(|_| [".first", ".count"].map(|name| [0; 3].map(|_| kernel.word(name, Type::I64))));
    let cells = kernel.take_cells(ty, cells);
    for_own_cell(&mut kernel, outer, hole, |kernel, at| {
        let distance = kernel.value(".distance", cells.distance(at.clone()));
        let element = |array: &Expr| array.clone().offset(distance.clone()).target(ty.clone(), Aliasing::Exclusive);
        let copy = |kernel: &mut SweepKernel| kernel.assign(element(&to), element(&from).load());
        let Some(addresses) = addresses else { return copy(kernel) };
        let step = |kernel: &mut SweepKernel| {
            let rim = stencil.rim_widths();
            let arrays = [&from, &to].map(|array| array.clone().offset(cells.distance(rim.map(Expr::index))));
            let at = [0, 1, 2].map(|axis| at[axis].clone() - rim[axis]);
            Cell::run_in_memory(kernel, (stencil, &host.function), addresses, arrays, at);
        };
        kernel.either(is_step, step, copy);
    });
    kernel.finish("frame", [1; 3].map(Expr::index), [THREADS, 1], session)
}

/// Gives `work` the coordinates of the thread's cell, if it has one.
fn for_own_cell(kernel: &mut SweepKernel, outer: Extent, hole: Extent, work: impl FnOnce(&mut SweepKernel, [Expr; 3])) {
    let ([first, count], [hole_first, hole_count]) = (outer, hole);
    let around = [0, 1, 2].map(|axis| count[axis].clone() - hole_count[axis].clone());
    let planes = kernel.value(".run", around[2].clone() * count[1].clone() * count[0].clone());
    let rows = kernel.value(".run", planes.clone() + hole_count[2].clone() * around[1].clone() * count[0].clone());
    let all = rows.clone() + hole_count[2].clone() * hole_count[1].clone() * around[0].clone();
    let [block, thread] = [Geometry::Block(0), Geometry::Thread(0)].map(|which| geometry(which).convert(Type::I64));
    let number = kernel.value(".number", block * THREADS + thread);
    kernel.when(number.clone().below(all), |kernel| {
        // Whether the cell is within the hole's range along each axis and the slower ones.
        let is_within = [Expr::bool(false), !number.clone().below(rows.clone()), !number.clone().below(planes.clone())];
        let start =
            Expr::select(is_within[1].clone(), rows, Expr::select(is_within[2].clone(), planes, Expr::index(0)));
        let mut rest = kernel.value(".rest", (number - start).convert(Type::U64));
        let at = [0, 1, 2].map(|axis| {
            let skips = is_within.get(axis + 1).cloned().unwrap_or(Expr::bool(true));
            let outside = Expr::select(skips.clone(), around[axis].clone(), count[axis].clone());
            let values = Expr::select(is_within[axis].clone(), hole_count[axis].clone(), outside).convert(Type::U64);
            let mut index = rest.clone();
            if axis < 2 {
                rest = kernel.value(".rest", index.clone() / values.clone());
                index = index - rest.clone() * values;
            }
            let index = kernel.value(".index", index.convert(Type::I64));
            let plain = first[axis].clone() + index.clone();
            let is_past = skips.and(!plain.clone().below(hole_first[axis].clone()));
            let outside = plain + Expr::select(is_past, hole_count[axis].clone(), Expr::index(0));
            kernel.value(".at", Expr::select(is_within[axis].clone(), hole_first[axis].clone() + index, outside))
        });
        work(kernel, at);
    });
}
