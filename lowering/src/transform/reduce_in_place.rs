//! Has a nest reduce straight into the scalar that takes its result, so that no launch is needed to copy it there.
//!
//! Nothing else reads the temporary, and nothing looks at the scalar before it has its last value.
//!
//! ```text
//! t = 0                            s = 0
//! for i: t = t + a[i]      =>      for i: s = s + a[i]
//! s = sqrt(t)                      s = sqrt(s)
//! ```

use crate::analysis::Context;
use crate::usage::{calls_or_stops, extent_variables, jumps};
use acc_ir::*;
use std::collections::HashMap;

pub fn reduce_in_place(function: &mut Function, context: &Context, body: &mut Block) {
    while jumps(body).is_empty() && in_block(function, context, body, &count_uses(body)) {}
}

/// Also as a loop's index, and in its clauses.
fn count_uses(block: &[Statement]) -> HashMap<VarId, u32> {
    let (mut block, mut uses) = (block.to_vec(), HashMap::new());
    let mut count = |used: VarId| *uses.entry(used).or_default() += 1;
    walk_places_mut(&mut block, &mut |place| place.root_variable().into_iter().for_each(&mut count));
    walk_block_mut(&mut block, &mut |statement| {
        if let StatementKind::Loop(counted) = &mut statement.kind {
            let (named, sizes) = counted.annotations_mut();
            named.into_iter().for_each(|used| count(*used));
            sizes.into_iter().flat_map(|size| size.variables()).for_each(&mut count);
        }
    });
    uses
}

/// Changes one reduction, and returns whether it found any. `uses` are those in the whole region.
fn in_block(function: &Function, context: &Context, block: &mut Block, uses: &HashMap<VarId, u32>) -> bool {
    for end in (0..block.len()).rev() {
        let Some((start, temporary, scalar)) = find_reduction(function, context, &block[..=end], uses) else {
            continue;
        };
        rename_variables(&mut block[start..=end], &HashMap::from([(temporary, scalar)]));
        if matches!(&block[end].kind, StatementKind::Assign { value, .. } if value.as_variable() == Some(scalar)) {
            block.remove(end);
        }
        return true;
    }
    let sequential =
        block.iter_mut().filter(|statement| statement.as_loop().is_none_or(|counted| !counted.facts.parallel));
    sequential.flat_map(Statement::blocks_mut).any(|inner| in_block(function, context, inner, uses))
}

/// If the last statement takes a reduction's result: where that starts, its temporary, and the scalar.
fn find_reduction(
    function: &Function,
    context: &Context,
    block: &[Statement],
    uses: &HashMap<VarId, u32>,
) -> Option<(usize, VarId, VarId)> {
    let (StatementKind::Assign { place, value }, before) = (&block.last()?.kind, &block[..block.len() - 1]) else {
        return None;
    };
    let scalar = place.as_variable().filter(|_| context.memory.is_scalar_place(place) && !place.is_volatile)?;
    value.variables().into_iter().find_map(|temporary| {
        let declared = &function.variables[temporary];
        (matches!(declared.home, Home::Local) && declared.ty == place.ty && context.memory.is_scalar(temporary))
            .then_some(())?;
        let sets = |statement: &Statement| statement.destination().and_then(Place::as_variable) == Some(temporary);
        let reduces = |counted: &Loop| {
            counted.facts.parallel && counted.facts.reductions.iter().any(|one| one.item.variable == temporary)
        };
        let start = before.iter().rposition(sets)?;
        let (work, own) = (&before[start..], count_uses(&block[start..]));
        let is_free = own.get(&temporary) == uses.get(&temporary)
            && own.get(&scalar) == Some(&1)
            && !work[0].expressions().iter().any(|read| read.variables().contains(&temporary))
            && !declared_variables(work).contains(&scalar)
            && !extent_variables(function, work).contains(&scalar)
            && !calls_or_stops(work);
        (is_free && work.iter().filter_map(Statement::as_loop).any(reduces)).then_some((start, temporary, scalar))
    })
}
