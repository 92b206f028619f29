//! Builds the kernel that runs several steps of a stencil, and after each the residual that the program has in a kernel of its own.
//!
//! A residual is paired with the last stencil before it in the file. The runtime sees whether they really take turns.
//!
//! ```text
//! for j, i: v[j][i] = f(u)                                 for j, i
//! for j, i: e = max(e, abs(v[j][i] - u[j][i]))       =>      v[j][i] = f(u); e = max(e, abs(v[j][i] - u[j][i]))
//! ```

use super::kernels::Cells;
use super::steps::Steps;
use crate::analysis::{Residual, Stencil};
use crate::builder::Code;
use crate::fusible::SteppedSweep;
use crate::pass::Session;
use crate::usage::replace_load;
use acc_ir::*;
use std::collections::HashMap;

/// The sweep's kernel for several steps, and that with the residual, which takes the same arguments.
pub fn steps_with_residual(function: &Function, residual: &Residual, session: &mut Session) -> Option<[KernelId; 2]> {
    let SteppedSweep { mut host, stencil, addresses, kernel, counts, strides, units } =
        session.nests.last_sweep.clone()?;
    let axes = |stencil: &Stencil| stencil.loops.each_ref().map(Option::is_some);
    let is_alike = axes(&stencil) == axes(&residual.stencil) && stencil.to.place.ty == residual.stencil.to.place.ty;
    let steps = Steps::shape(&stencil).filter(|_| is_alike && host.rules == function.rules)?;
    let (stencil, reduction) = joined(&mut host, stencil, function, &residual.stencil);
    let (steps, span) = (Steps { reduction: Some(reduction), ..steps }, host.span.clone());
    let cells = Cells { counts, strides };
    let launch = steps.launch(&mut Code::new(host, &span), &addresses, &stencil, &cells, &units, session);
    let parameters = |kernel: KernelId| session.program.kernels[kernel].function.parameters.len();
    assert_eq!(parameters(kernel), parameters(launch.kernel), "a residual takes no arguments");
    Some([kernel, launch.kernel])
}

/// The residual's scalars become new variables of the sweep's function.
fn joined(
    host: &mut Function,
    mut sweep: Stencil,
    function: &Function,
    residual: &Stencil,
) -> (Stencil, (Reduction, Type)) {
    let mut body = residual.body.clone();
    remove_statements(&mut body, &|statement| matches!(statement.kind, StatementKind::Declare(_)));
    let mut both = function.clone();
    let marks = [".new", ".old"].map(|name| both.add_local(name, residual.to.place.ty.clone()));
    for (walk, mark) in [&residual.from, &residual.to].into_iter().zip(marks) {
        walk_expressions_mut(&mut body, &mut replace_load(&walk.place, &both.load(mark)));
    }
    let Reduction { operator, item } = &residual.reductions()[0];
    let mut scalars = used_variables(&body);
    scalars.extend(marks.into_iter().chain([item.variable]));
    let local =
        |scalar: VarId| (scalar, host.add_local(&both.variables[scalar].name, both.variables[scalar].ty.clone()));
    let renames: HashMap<_, _> = scalars.into_iter().map(local).collect();
    rename_variables(&mut body, &renames);
    for (walk, mark) in [&sweep.to, &sweep.from].into_iter().zip(marks) {
        walk_expressions_mut(&mut body, &mut replace_load(&host.place(renames[&mark]), &walk.place.clone().load()));
    }
    let reduction = Reduction { operator: *operator, item: Private::whole(renames[&item.variable]) };
    sweep.body.extend(body);
    sweep.neighbours.push((sweep.from.place.clone(), [0; 3]));
    sweep.loops.iter_mut().flatten().for_each(|counted| counted.facts.reductions = vec![reduction.clone()]);
    (sweep, (reduction, function.variables[item.variable].ty.clone()))
}
