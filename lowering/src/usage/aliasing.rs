//! Whether two places may share bytes, from their roots and types alone.
//!
//! The languages' rules are in `Aliasing::may_meet` and `Rules::may_alias`. `analysis::Memory` applies the same rules
//! after tracing the pointers that a region sets.

use acc_ir::*;

/// Whatever their subscripts. One of the function's own variables is reached by its name alone.
pub fn may_overlap(function: &Function, first: &Place, second: &Place) -> bool {
    let [ours, theirs] = [first, second].map(origin);
    // The views of an `equivalence` overlap whatever their types.
    let are_named = first.root_variable().is_some() && second.root_variable().is_some();
    let may_meet = |(a, b): (Aliasing, Aliasing)| ours.0 == theirs.0 || a.may_meet(b);
    ours == theirs
        || aliasing_of(function, first).zip(aliasing_of(function, second)).is_some_and(may_meet)
            && (are_named || function.rules.may_alias(&first.ty, &second.ty))
}

/// Whether both are reached alike up to a record, and then lie in different members of it.
pub fn are_different_members(first: &Place, second: &Place) -> bool {
    let is_alike = |steps: &(&Step, &Step)| match steps {
        (Step::Index(ours), Step::Index(theirs)) => ours.stride == theirs.stride,
        (ours, theirs) => ours == theirs,
    };
    let parting = first.steps.iter().zip(&second.steps).find(|steps| !is_alike(steps));
    let Some((Step::Member { offset, size, .. }, Step::Member { offset: other, size: other_size, .. })) = parting
    else {
        return false;
    };
    first.root == second.root && (offset + size <= *other || other + other_size <= *offset)
}

/// Whether they lie a constant distance apart and share no byte, while the variables in them keep their values.
pub fn are_side_by_side(first: &Place, second: &Place) -> bool {
    let distance = Affine::of(&(offset_along(&second.steps) - offset_along(&first.steps)));
    let is_past = |distance: i64| distance >= first.ty.size() as i64 || distance <= -(second.ty.size() as i64);
    first.root == second.root && distance.as_constant().is_some_and(is_past)
}

/// Which other names may reach a place in memory. Nothing for one of the function's own variables.
pub fn aliasing_of(function: &Function, place: &Place) -> Option<Aliasing> {
    match &place.root {
        Root::Variable(variable) => function.variables[*variable].host().map(|host| host.aliasing),
        Root::Target { aliasing, .. } => Some(*aliasing),
    }
}

/// For a place that leaves its nest's kernel, or shares one with other code. Tests at run time may have made its pointer
/// `Exclusive`, which holds within that nest alone.
pub fn forget_restrict(place: &mut Place) {
    if let Root::Target { aliasing, .. } = &mut place.root {
        *aliasing = Aliasing::Any;
    }
}

/// The variable from which a place's address is derived, through any number of pointers.
pub fn base_variable(place: &Place) -> Option<VarId> {
    origin(place).0
}

/// That variable, and how many pointers are loaded on the way.
fn origin(place: &Place) -> (Option<VarId>, usize) {
    let mut pointer = match &place.root {
        Root::Variable(variable) => return (Some(*variable), 0),
        Root::Target { pointer, .. } => pointer,
    };
    while let ExprKind::Binary(BinaryOp::Offset, base, _) = &pointer.kind {
        pointer = base;
    }
    let (base, loads) = pointer.place().map_or((None, 0), origin);
    (base, loads + usize::from(pointer.as_load().is_some()))
}
