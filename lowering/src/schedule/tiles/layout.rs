//! The two decisions of a tiled schedule, as data: how iterations are grouped, and what is staged in shared memory.

use super::{Product, Slope};
use acc_ir::*;
use std::collections::HashMap;

/// A block's iterations. Each pair is along the tile's two sides, of which the first has the lanes.
#[derive(Clone, Debug)]
pub struct Tile {
    pub threads: [i64; 2],
    /// A thread's iterations. It keeps their variables in registers, and runs them by turns.
    pub each: [i64; 2],
    /// Further threads, which have no iteration and only help to copy.
    pub copiers: i64,
    /// The bound of one side's loop that follows the other side's index, as in a triangle.
    pub edge: Option<Slope>,
    /// What its one staged loop does, where the tensor cores run that.
    pub product: Option<Product>,
}

/// Accesses that a block makes together, through shared memory.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Without one, the operands are copied once, at the start of the tile.
    pub strip: Option<Strip>,
    pub operands: Vec<Operand>,
}

/// An inner loop that is strip-mined: the operands of a few trips are copied at a time.
#[derive(Clone, Debug)]
pub struct Strip {
    pub index: VarId,
    pub trips: i64,
    /// The loop's bounds that follow a side's index.
    pub slopes: Vec<Slope>,
    /// The loop has effects. Each thread works on its own row of the copies, which then go back. Otherwise the loop
    /// only computes, and the next strip is loaded meanwhile.
    pub is_in_place: bool,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub place: Place,
    /// Whether it varies along each side.
    pub varies: [bool; 2],
    /// Whether it is contiguous along the strip, or along the second side if there is none.
    pub transposed: bool,
    pub is_loaded: bool,
    pub is_stored: bool,
    /// The source loads it only under a condition, so the host has to see that all of it is in device memory.
    pub is_speculated: bool,
}

impl Tile {
    /// A block's iterations along one side.
    pub fn extent(&self, side: usize) -> i64 {
        self.threads[side] * self.each[side]
    }

    pub fn all_threads(&self) -> i64 {
        self.threads[0] * self.threads[1] + self.copiers
    }

    pub fn turns(&self) -> i64 {
        self.each[0] * self.each[1]
    }

    /// Whether a thread's iterations share the operands of a strip, which it then reads in groups by wide loads.
    pub fn reuses_registers(&self, stages: &[Stage]) -> bool {
        self.extent(1) > 1 && stages.iter().any(|stage| stage.strip.is_some())
    }
}

impl Operand {
    pub fn load(place: Place, varies: [bool; 2], transposed: bool) -> Operand {
        Operand { place, varies, transposed, is_loaded: true, is_stored: false, is_speculated: false }
    }

    /// The side along which an operand of a strip varies, if any.
    pub fn side(&self) -> Option<usize> {
        self.varies.iter().position(|varies| *varies)
    }

    pub fn bytes(&self) -> i64 {
        self.place.ty.size() as i64
    }
}

impl Stage {
    pub fn is_in_place(&self) -> bool {
        self.strip.as_ref().is_some_and(|strip| strip.is_in_place)
    }

    pub fn is_along(&self, index: VarId) -> bool {
        self.strip.as_ref().is_some_and(|strip| strip.index == index)
    }

    /// The shape of the operand's copy: its number of rows, and their length.
    pub fn shape(&self, tile: &Tile, operand: &Operand) -> (i64, i64) {
        match &self.strip {
            Some(strip) if strip.is_in_place => (tile.extent(0), strip.trips),
            Some(strip) => (strip.trips, operand.side().map_or(1, |side| tile.extent(side))),
            None => (tile.extent(1), tile.extent(0)),
        }
    }

    /// The distance between the copy's rows. The padding spreads a column over the memory banks, and keeps rows
    /// aligned for the wide loads of a thread that has several neighbouring iterations.
    pub fn pitch(&self, tile: &Tile, operand: &Operand) -> i64 {
        match self.shape(tile, operand).1 {
            1 => 1,
            length if tile.product.is_some() => length + 4,
            length if tile.reuses_registers(std::slice::from_ref(self)) => length + (16 / operand.bytes()).max(1),
            length => length + 1,
        }
    }

    /// For tensor cores, a copy keeps the orientation that the operand has in memory, since turning it would make its stores
    /// conflict. This is then the distance between its columns, which puts a fragment's elements in different banks.
    pub fn column_pitch(&self, tile: &Tile, operand: &Operand) -> Option<i64> {
        let side = operand.side().filter(|_| tile.product.is_some() && operand.transposed)?;
        Some(self.shape(tile, operand).0 + [4, 2][side])
    }

    /// Of one buffer of the operand's copy.
    pub fn buffer_elements(&self, tile: &Tile, operand: &Operand) -> i64 {
        let (rows, columns) = self.shape(tile, operand);
        self.column_pitch(tile, operand).map_or(rows * self.pitch(tile, operand), |pitch| columns * pitch)
    }

    /// Of the operand's copy, which has two buffers where the next strip is loaded during the last.
    pub fn elements(&self, tile: &Tile, operand: &Operand) -> i64 {
        let buffers = if self.strip.is_some() && !self.is_in_place() { 2 } else { 1 };
        buffers * self.buffer_elements(tile, operand)
    }
}

/// Stages that work in place take turns with their arrays, which all have one shape. Each of the others has its own.
pub fn shared_bytes(tile: &Tile, stages: &[Stage]) -> i64 {
    let (mut own, mut reused) = (0, HashMap::new());
    for stage in stages {
        for operand in &stage.operands {
            let bytes = stage.elements(tile, operand) * operand.bytes();
            if stage.is_in_place() {
                let count = stage.operands.iter().filter(|other| other.place.ty == operand.place.ty).count() as i64;
                let most = reused.entry(&operand.place.ty).or_default();
                *most = (count * bytes).max(*most);
            } else {
                own += bytes;
            }
        }
    }
    own + reused.values().sum::<i64>()
}
