//! Collects the repeated nests that could share a kernel with their neighbours, and the order in which they are likely to run.
//!
//! Which of them have such neighbours is known only at the end of the file, so each gets a placeholder for `fusion`.
//!
//! ```text
//! kernel { ... }    =>    is_fused = nest(3)
//!                         if !is_fused: kernel { ... }
//! ```

use super::{find_regions, has_device_pointers, may_put_off};
use crate::analysis::{Access, Nest, Stencil};
use crate::builder::{Arithmetic, Builder, Code};
use crate::entry::{Bindings, Entry, KernelSite, Role, replace_regions};
use crate::fusible::Candidate;
use crate::pass::Session;
use crate::schedule::{KernelSource, Threads, schedule};
use crate::usage::{cost, owned_variables, stored_places};
use acc_abi::fusion::MOST_VALUES;
use acc_ir::*;
use std::collections::BTreeSet;
use std::mem;

/// The symbol of the placeholder's call, whose argument is the nest's number.
pub const PLACEHOLDER: &str = ".nest";
/// A longer body hides its launch and its loads.
const MOST_COST: i64 = 160;
const MOST_ACCESSES: usize = 24;

pub fn collect_nests(entry: &mut Entry, session: &mut Session) {
    let Entry { function, role: Role::Main, data, analysis, kernels, .. } = entry else { return };
    let Some(whole) = analysis.analysed.as_ref().filter(|_| may_put_off(session.options)) else { return };
    let has_device_pointers = has_device_pointers(function);
    let (mut body, mut in_loops, mut sequence) = (mem::take(&mut function.body), Vec::new(), Vec::new());
    find_regions(&body, false, &mut in_loops);
    let (mut sites, assigned) = (kernels.iter().zip(in_loops), assigned_variables(&whole.body));
    replace_regions(&mut body, &mut |kernel, span| {
        let (site, in_loop) = sites.next().expect("each kernel has a site");
        let is_wanted = site.processor == Processor::Device && site.is_reported && (in_loop || !whole.turns.is_empty());
        let candidate =
            (is_wanted && !has_device_pointers).then(|| Candidate::of(function, &kernel, span, site, data, &assigned));
        let (number, kernel) = (session.nests.all.len(), Statement::new(span, StatementKind::Region(Box::new(kernel))));
        let Some(candidate) = candidate.flatten() else {
            sequence.extend(is_wanted.then_some(None));
            return vec![kernel];
        };
        sequence.push(Some(number));
        session.nests.all.push(Candidate { remark: session.report.reserve(span), ..candidate });
        Code::emit(function, span, |code| {
            let is_fused = code.call(PLACEHOLDER, vec![Expr::index(number as i64)], Type::I64);
            code.when(is_fused.equals(0), |code| code.append([kernel]));
        })
    });
    function.body = body;
    session.nests.turns.extend(whole.turns.iter().map(|turn| (*turn, sequence.clone())));
    session.nests.loops.extend((whole.turns.is_empty() && !sequence.is_empty()).then_some(sequence));
}

impl Candidate {
    /// `assigned` has the program's variables that the region sets.
    fn of(
        function: &Function,
        kernel: &Region,
        span: &Span,
        site: &KernelSite,
        data: &Bindings,
        assigned: &BTreeSet<VarId>,
    ) -> Option<Candidate> {
        let is_on_host = &|expr: &Expr| site.estimator.is_exact(expr);
        let nest = Nest::of(function, kernel, is_on_host).filter(|_| !site.is_reshaped)?;
        let owned = owned_variables(&kernel.body);
        let is_light = cost(&nest.body) <= MOST_COST && nest.accesses.len() <= MOST_ACCESSES;
        (is_light && has_plain_results(&nest, &owned, data) && is_free_grid(function, kernel, &nest)).then_some(())?;
        let value = |&variable: &VarId| {
            let declared = &function.variables[variable];
            match declared.home {
                Home::Host(_) => Some((variable, data.addresses.get(&variable)?.clone())),
                Home::Local if declared.is_scalar() && declared.ty.size() <= 8 => {
                    Some((variable, function.load(variable)))
                }
                _ => None,
            }
        };
        let used = used_variables(&kernel.body);
        let values: Vec<_> = used.difference(&owned).map(value).collect::<Option<_>>()?;
        let own: BTreeSet<_> = &(&owned & &used) - &nest.loops.iter().map(|counted| counted.variable).collect();
        (values.len() <= MOST_VALUES && own.iter().all(|own| function.variables[*own].is_scalar())).then_some(())?;
        Some(Candidate {
            host: Function { prologue: Block::new(), ..function.clone() },
            span: span.clone(),
            biases: nest.accesses.iter().map(|access| bias(access, data, assigned).unwrap_or(Expr::index(0))).collect(),
            nest,
            values,
            addresses: data.addresses.clone(),
            own,
            is_sweep: Stencil::of(function, kernel, is_on_host)
                .is_some_and(|stencil| stencil.is_copy() && stencil.loops[2].is_some() || stencil.radius() != [0; 3]),
            remark: 0,
        })
    }

    pub fn reductions(&self) -> &[Reduction] {
        &self.nest.loops[0].facts.reductions
    }

    pub fn reduces(&self) -> bool {
        !self.reductions().is_empty()
    }

    pub fn rank(&self) -> usize {
        self.nest.loops.len()
    }
}

/// Whether it sets only elements of arrays of numbers, its own scalars, and reductions that one statement updates.
fn has_plain_results(nest: &Nest, owned: &BTreeSet<VarId>, data: &Bindings) -> bool {
    let (stores, reductions) = (stored_places(&nest.body), &nest.loops[0].facts.reductions);
    let is_plain = |Reduction { operator, item }: &Reduction| {
        let updates = stores.iter().filter(|place| place.as_variable() == Some(item.variable)).count();
        item.run.is_none()
            && !operator.depends_on_order()
            && updates == 1
            && data.addresses.contains_key(&item.variable)
    };
    let is_number = |Access { place, .. }: &Access| {
        place.ty.is_number() && place.steps.iter().all(|step| matches!(step, Step::Index(_)))
    };
    let is_result = |scalar: VarId| owned.contains(&scalar) || reductions.iter().any(|one| one.item.variable == scalar);
    nest.loops.iter().all(|counted| !counted.facts.is_ordered())
        && reductions.iter().all(is_plain)
        && nest.accesses.iter().all(is_number)
        && stores.iter().filter_map(Place::as_variable).all(is_result)
}

/// Whether the whole nest is spread over a grid whose shape is ours to choose.
fn is_free_grid(function: &Function, kernel: &Region, nest: &Nest) -> bool {
    let source = KernelSource::new(kernel.clone(), &function.span);
    let schedule = schedule(function, &source, Processor::Device);
    let is_tiled = nest.loops.iter().flat_map(|counted| &counted.clauses).any(|clauses| !clauses.tile.is_empty());
    kernel.reductions.is_empty()
        && !is_tiled
        && schedule.grid.iter().chain(&schedule.block).all(Option::is_none)
        && schedule.splits().all(|split| matches!(split.threads, Threads::Axis(_)))
        && schedule.bands.values().map(|band| band.depth()).eq([nest.loops.len()])
}

/// That of the data which the access is sure to stay in.
fn bias(Access { place, .. }: &Access, data: &Bindings, assigned: &BTreeSet<VarId>) -> Option<Expr> {
    let key = match place.root_variable() {
        Some(array) => (array, false),
        None => {
            let (pointer, _) = data.values.iter().find(|(_, local)| Some(**local) == place.holder())?;
            (!assigned.contains(pointer)).then_some((*pointer, true))?
        }
    };
    data.biases.get(&key).cloned()
}
