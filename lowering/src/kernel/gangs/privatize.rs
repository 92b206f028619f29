//! Gives each gang a private copy of what the construct reduces, and of each outer variable that a gang loop reduces.
//!
//! The copy starts from the operator's identity, so `combine_gangs` can fold any number of them into the original. No
//! gang may rely on the original's value before the region ends, so none can tell the difference.
//!
//! ```text
//! for i, reduction(+: s): s = s + a[i]        s' = -0.0
//!                                             for i, reduction(+: s'): s' = s' + a[i]
//! ```
//!
//! A section that moves during the kernel gets a new copy each time that its loop runs, which is folded in by atomics.

use super::GangReduction;
use crate::builder::Builder;
use crate::kernel::Draft;
use crate::kernel::reduce::{accumulate_atomically, start_reduction};
use crate::schedule::Band;
use crate::usage::owned_variables;
use acc_ir::*;
use std::collections::BTreeSet;
use std::{mem, slice};

pub fn privatize_gang_reductions(draft: &mut Draft) {
    let mut body = mem::take(&mut draft.body);
    draft.body = draft.nested(|draft| {
        for reduction in mem::take(&mut draft.reductions) {
            privatize(draft, reduction, &mut body);
        }
        let mut own = owned_variables(&body);
        let changing = &own | &assigned_variables(&body);
        privatize_moving_sections(draft, &mut body, &changing);
        own.extend(owned_variables(&body));
        own.extend(draft.gang_reductions.iter().map(|gang| gang.copy.name));
        walk_block_mut(&mut body, &mut |statement| {
            let is_gang_loop = draft.schedule.band_at(statement).is_some_and(Band::uses_blocks);
            let reductions = statement.as_loop().filter(|_| is_gang_loop).map(|gang| gang.facts.reductions.clone());
            for reduction in reductions.unwrap_or_default() {
                if !own.contains(&reduction.item.variable) && draft.is_outside(reduction.item.variable) {
                    own.insert(privatize(draft, reduction, slice::from_mut(statement)));
                }
            }
        });
        draft.append(body);
    });
}

fn privatize_moving_sections(draft: &mut Draft, block: &mut Block, changing: &BTreeSet<VarId>) {
    let moves = |reduction: &&Reduction| reduction.item.moves_with(changing);
    *block = draft.nested(|draft| {
        for mut statement in mem::take(block) {
            let is_gang_loop = draft.schedule.band_at(&statement).is_some_and(Band::uses_blocks);
            let Some(gang) = statement.as_loop().filter(|_| is_gang_loop) else {
                statement.blocks_mut().into_iter().for_each(|inner| privatize_moving_sections(draft, inner, changing));
                draft.append([statement]);
                continue;
            };
            let moving: Vec<_> = gang.facts.reductions.iter().filter(moves).cloned().collect();
            let start = |moving: &Reduction| start_reduction(&mut draft.code, moving, slice::from_mut(&mut statement));
            let copies: Vec<_> = moving.iter().map(start).collect();
            draft.append([statement]);
            for (reduction, copy) in moving.iter().zip(&copies) {
                accumulate_atomically(&mut draft.code, reduction.operator, copy);
            }
        }
    });
}

/// Returns the name under which the statements now use the copy.
fn privatize(draft: &mut Draft, reduction: Reduction, block: &mut [Statement]) -> VarId {
    let copy = start_reduction(&mut draft.code, &reduction, block);
    let name = copy.name;
    draft.gang_reductions.push(GangReduction { reduction, copy });
    name
}
