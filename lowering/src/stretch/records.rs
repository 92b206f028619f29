//! Writes the records in which host code describes a nest to the runtime.

use crate::analysis::{Access, Nest};
use crate::builder::{Builder, Code};
use acc_abi::fusion::{Cells, Walk};
use acc_ir::*;
use std::collections::HashMap;
use std::mem::offset_of;

/// A record's values, each with its offset.
pub type Fields = Vec<(usize, Expr)>;

/// For a `Cells` at this offset.
pub fn cells(offset: usize, nest: &Nest) -> Fields {
    let firsts = nest.axes.iter().map(|axis| axis.as_ref().map_or(Expr::index(0), |axis| axis.first.clone()));
    let counts = nest.axes.iter().map(|axis| axis.as_ref().map_or(Expr::index(1), Loop::trips));
    words(offset + offset_of!(Cells, firsts), firsts).chain(words(offset + offset_of!(Cells, counts), counts)).collect()
}

/// `start` is the address of the access's data, which stands in if the host cannot tell how it moves.
pub fn walk(
    Access { place, is_store, walk }: &Access,
    addresses: &HashMap<VarId, Expr>,
    start: Expr,
    bias: Expr,
) -> Fields {
    let (address, strides, bytes) = match walk {
        Some(walk) => (walk.first_address(addresses), walk.strides.clone(), place.ty.size()),
        None => (start, [0; 3].map(Expr::index), 0),
    };
    let mut fields = vec![
        (offset_of!(Walk, address), address),
        (offset_of!(Walk, bytes), Expr::index(bytes as i64)),
        (offset_of!(Walk, is_store), Expr::index((*is_store).into())),
        (offset_of!(Walk, bias), bias),
    ];
    fields.extend(words(offset_of!(Walk, strides), strides.map(|stride| stride.convert(Type::I64))));
    fields
}

/// The elements of an array of 64-bit words.
pub fn words(start: usize, values: impl IntoIterator<Item = Expr>) -> impl Iterator<Item = (usize, Expr)> {
    (start..).step_by(size_of::<u64>()).zip(values)
}

/// Fills an array of the runtime's `T` on the stack, and returns its address.
pub fn records<T>(code: &mut Code, records: Vec<Fields>) -> Expr {
    let array = code.local(".records", Type::bytes((records.len() * size_of::<T>()) as u64, align_of::<T>() as u64));
    let array = code.function.place(array);
    for (start, fields) in (0..).step_by(size_of::<T>()).zip(records) {
        for (offset, value) in fields {
            code.assign(array.clone().member("", (start + offset) as u64, value.ty.clone()), value);
        }
    }
    array.address()
}
