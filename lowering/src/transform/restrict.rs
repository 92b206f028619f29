//! Marks pointers as `restrict` in the kernels whose run-time tests show that they are, so that their loads can be
//! hoisted, widened and cached.
//!
//! The assumptions of a loop that analysis proved parallel cover every pair of names in it of which one is written. The
//! version that runs when they fail is copied from the region as it was before this pass. Whatever later puts other code
//! in such a kernel has to call `forget_restrict`.
//!
//! ```text
//! assuming a, b apart          assuming a, b apart
//! parallel for i = 0, n   =>   parallel for i = 0, n
//!   (*a)[i] = (*b)[i]            (*restrict a)[i] = (*restrict b)[i]
//! ```

use super::nests::*;
use crate::analysis::Context;
use acc_ir::*;
use std::slice;

pub fn restrict_tested_pointers(context: &Context, body: &mut Block) {
    let work = body.iter().filter(|statement| !matches!(statement.kind, StatementKind::Declare(_)));
    // The mark holds for a whole kernel, and only `kernels` gives each nest its own.
    if context.kind == RegionKind::Kernels {
        for_each_host_block(body, &mut |block| block.iter_mut().for_each(|nest| restrict(context, nest)));
    } else if work.count() == 1 {
        body.iter_mut().for_each(|nest| restrict(context, nest));
    }
}

fn restrict(context: &Context, nest: &mut Statement) {
    if !nest.as_loop().is_some_and(is_proved_parallel) {
        return;
    }
    let (mut is_plain, mut places) = (true, Vec::new());
    walk_places_mut(slice::from_mut(nest), &mut |place| places.push(place.clone()));
    for place in places.iter().filter(|place| place.root_variable().is_none()) {
        let location = context.memory.path(place).storage.location;
        is_plain &= location.hops == [Vec::new()] && context.memory.is_fixed(&location);
    }
    walk_places_mut(slice::from_mut(nest), &mut |place| match &mut place.root {
        Root::Target { aliasing, .. } if is_plain => *aliasing = Aliasing::Exclusive,
        _ => {}
    });
}
