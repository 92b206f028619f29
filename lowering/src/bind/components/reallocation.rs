//! Only inlining shows that a routine allocates or frees a component of the host's data, which the host would never see.

use crate::usage::base_variable;
use acc_ir::*;
use acc_source::{Diagnostic, Diagnostics};

pub fn refuse(function: &Function, body: &[Statement], diagnostics: &mut Diagnostics) {
    walk_block(body, &mut |statement| {
        let pointer = match &statement.kind {
            StatementKind::Call { symbol, arguments, .. } if symbol == heap::FREE => arguments[0].as_load(),
            StatementKind::Assign { place, value } if place.ty == Type::Pointer && *value != Expr::null() => {
                Some(place)
            }
            _ => None,
        };
        if let Some((owner, name)) = pointer.and_then(|pointer| hosts_allocatable(function, pointer)) {
            let message = format!("device code cannot allocate or free '{name}' in the host's '{owner}'");
            diagnostics.push(Diagnostic::error(&statement.span, message).with_help("do that on the host"));
        }
    });
}

/// The names of the variable and of the component whose data pointer is at this place.
fn hosts_allocatable<'f>(function: &'f Function, pointer: &'f Place) -> Option<(&'f str, &'f str)> {
    let owner = Some(&function.variables[base_variable(pointer)?]).filter(|owner| owner.host().is_some())?;
    let (name, offset) = pointer.steps.iter().rev().find_map(|step| match step {
        Step::Member { offset, .. } => Some((step.source_name()?, *offset)),
        _ => None,
    })?;
    let mut components = function.composites.iter().flat_map(|composite| &composite.components);
    components.any(|own| own.name == name && own.offset == offset && !own.is_pointer).then_some((&owner.name, name))
}
