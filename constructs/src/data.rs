//! Data clauses, and what they say of the variables in the regions that they enclose.

use crate::clauses::Clauses;
use acc_directives::{Clause, ClauseKind, Directive, Modifier, Reference, Subscript};
use acc_ir::{Coverage, DataAction, DataItem};

/// What the `enclosing` data constructs and visible `declare`s, outermost first, say of the variable `name` in
/// the region that `own` starts. Pass only directives in which the name means this variable.
pub fn coverage(name: &str, is_c_pointer: bool, enclosing: &[Directive], own: &Directive) -> Coverage {
    if own.references(ClauseKind::Deviceptr).any(|reference| names(reference, name)) {
        return Coverage::DevicePointer;
    }
    let Some((kind, reference)) = covering_clause(name, enclosing) else { return Coverage::None };
    // PGI reads `present(p)` as a statement about the pointer's target.
    let means_target = !reference.parts.is_empty() || matches!(kind, ClauseKind::Present | ClauseKind::NoCreate);
    match kind {
        ClauseKind::Deviceptr => Coverage::DevicePointer,
        _ if kind != ClauseKind::NoCreate && has_other_section(reference, enclosing) => Coverage::None,
        _ if kind != ClauseKind::NoCreate && is_c_pointer && is_one_row(reference) => Coverage::None,
        _ if is_c_pointer && means_target => Coverage::TargetMapped,
        _ if kind != ClauseKind::NoCreate && reference.subscripts().iter().any(skips_neighbours) => Coverage::None,
        _ => Coverage::Mapped,
    }
}

/// Each section may have a copy of its own, and only the region's subscripts tell which it uses.
fn has_other_section(section: &Reference, enclosing: &[Directive]) -> bool {
    let clauses = enclosing.iter().flat_map(|directive| &directive.clauses).filter(|clause| clause.kind.maps_data());
    let mut named = clauses.flat_map(|clause| clause.references()).filter(|other| names(other, &section.name));
    !section.parts.is_empty() && named.any(|other| !other.parts.is_empty() && other.parts != section.parts)
}

/// `rows[k][0:n]` maps one row, and not the pointers to the rows.
fn is_one_row(reference: &Reference) -> bool {
    matches!(reference.subscripts(), [Subscript::Element(_), .., Subscript::Section { .. }])
}

/// A clause that picks one row, or every other element, says nothing of the rest of the array.
fn skips_neighbours(subscript: &Subscript) -> bool {
    matches!(subscript, Subscript::Element(_) | Subscript::Section { stride: Some(_), .. })
}

fn names(reference: &Reference, name: &str) -> bool {
    reference.name == name && !reference.common_block && !reference.has_members()
}

/// The innermost clause that says where the variable is.
pub fn covering_clause<'a>(name: &str, enclosing: &'a [Directive]) -> Option<(ClauseKind, &'a Reference)> {
    let clauses = enclosing.iter().rev().flat_map(|directive| &directive.clauses);
    clauses
        .filter(|clause| clause.kind.maps_data() || clause.kind == ClauseKind::Deviceptr)
        .find_map(|clause| Some((clause.kind, clause.references().iter().find(|reference| names(reference, name))?)))
}

pub fn is_mapping(action: DataAction) -> bool {
    !matches!(action, DataAction::UpdateDevice | DataAction::UpdateSelf)
}

fn action(kind: ClauseKind) -> Option<DataAction> {
    Some(match kind {
        ClauseKind::Copy => DataAction::Copy,
        ClauseKind::Copyin => DataAction::CopyIn,
        ClauseKind::Copyout => DataAction::CopyOut,
        ClauseKind::Create | ClauseKind::DeviceResident => DataAction::Create,
        ClauseKind::Present => DataAction::Present,
        ClauseKind::NoCreate => DataAction::NoCreate,
        ClauseKind::Delete => DataAction::Delete,
        ClauseKind::Attach => DataAction::Attach,
        ClauseKind::Detach => DataAction::Detach,
        ClauseKind::UpdateDevice => DataAction::UpdateDevice,
        ClauseKind::UpdateSelf => DataAction::UpdateSelf,
        // Routines find static data by its address, which is all that `link` asks for.
        _ => return None,
    })
}

impl Clauses<'_> {
    /// The items of the data clauses whose action is `wanted`, in the order written.
    pub fn data_items(&mut self, wanted: impl Fn(DataAction) -> bool) -> Vec<DataItem> {
        let mut items = Vec::new();
        for clause in &self.directive.clauses {
            let Some(action) = action(clause.kind).filter(|&action| wanted(action)) else { continue };
            for reference in clause.references() {
                let by_length = self.as_section(reference, action);
                let section = by_length.clone().unwrap_or_else(|| self.with_lengths(reference));
                let found = self.scope.data_items(&section, action, &self.directive.span);
                for item in self.diagnostics.check(found).unwrap_or_default() {
                    let item = if by_length.is_some() { self.with_element(item) } else { item };
                    if let Some(item) = self.under_either_reading(reference, item) {
                        add_with_modifiers(item, clause, &mut items);
                    }
                }
            }
        }
        items
    }
}

/// The items of one directive merge, so a `copy` that is `always` in one direction is two items.
fn add_with_modifiers(item: DataItem, clause: &Clause, items: &mut Vec<DataItem>) {
    let has = |modifier| clause.modifiers.contains(&modifier);
    let item = DataItem { capture: has(Modifier::Capture), ..item };
    // The specification allows `copyout(alwaysin:)`, which has no copy in to force.
    let always_in = item.action != DataAction::CopyOut && (has(Modifier::Always) || has(Modifier::AlwaysIn));
    let always_out = has(Modifier::Always) || has(Modifier::AlwaysOut);
    if item.action == DataAction::Copy && always_in != always_out {
        items.push(DataItem { action: DataAction::CopyIn, always: always_in, ..item.clone() });
        items.push(DataItem { action: DataAction::CopyOut, always: always_out, ..item });
    } else {
        items.push(DataItem { always: always_in || always_out, zero: has(Modifier::Zero), ..item });
    }
}
