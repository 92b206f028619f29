//! `parallel`, `kernels` and `serial`, alone or combined with a loop.

use crate::clauses::{Clauses, build};
use crate::data::{covering_clause, is_mapping};
use crate::loops::set_before_loop;
use crate::{Enclosing, Evaluation, Result, Scope, nesting};
use acc_directives::{ClauseKind, Directive, DirectiveKind, Reference};
use acc_ir::{
    BinaryOp, Block, Coverage, DataAction, DataItem, Expr, Private, Region, RegionKind, Statement, StatementKind, Type,
    VarId, assigned_variables, used_variables, walk_block,
};
use acc_source::{Diagnostics, Language};
use std::collections::BTreeSet;

/// The body of the entry for a compute construct. `enclosing` holds the `data` constructs around it and the
/// visible `declare`s, outermost first. For a combined construct, `body` is its loop with no directive applied.
pub fn region(
    directive: &Directive,
    enclosing: &[Directive],
    body: Block,
    scope: &mut dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Block {
    build(directive, scope, diagnostics, |clauses| {
        let region = clauses.region(enclosing, body)?;
        let mut block = clauses.update_clauses(DataAction::UpdateDevice)?;
        block.push(Statement::new(&directive.span, StatementKind::Region(Box::new(region))));
        block.extend(clauses.update_clauses(DataAction::UpdateSelf)?);
        Ok(block)
    })
}

impl Clauses<'_> {
    fn region(&mut self, enclosing: &[Directive], body: Block) -> Result<Region> {
        let context = Enclosing::of(self.directive);
        let default = default_clause(self.directive, enclosing);
        let mut region = Region {
            kind: context.region_kind(),
            offload: self.offload()?,
            queue: self.queue()?,
            is_unawaited: self.is_unawaited(),
            is_repeated: false,
            turns: Vec::new(),
            num_gangs: self.sizes(ClauseKind::NumGangs)?,
            num_gangs_on_cores: self.on_cores(|cores| cores.sizes(ClauseKind::NumGangs))?,
            num_workers: self.sizes(ClauseKind::NumWorkers)?.pop(),
            vector_length: self.sizes(ClauseKind::VectorLength)?.pop(),
            data: self.data_items(is_mapping),
            default_present: default == Some("present"),
            no_create: self.covered_by_no_create(enclosing),
            was_kernels: false,
            shared_scalars: Vec::new(),
            private: self.privates(ClauseKind::Private, Evaluation::OnEntry, &body)?,
            firstprivate: self.privates(ClauseKind::Firstprivate, Evaluation::OnEntry, &body)?,
            reductions: self.reductions(Evaluation::OnEntry, &body)?,
            body,
        };
        if region.kind == RegionKind::Kernels && region.num_gangs.len() > 1 {
            return Err(self.directive.error("'num_gangs' takes one expression on 'kernels'"));
        }
        region.num_gangs_on_cores.take_if(|gangs| *gangs == region.num_gangs);
        if self.directive.has(ClauseKind::OpenmpTarget) {
            self.copy_scalars_from_host(enclosing, &mut region);
        }
        self.separate_copies(&mut region)?;
        if self.directive.kind.takes_loop() {
            let reductions = match region.kind {
                RegionKind::Kernels => std::mem::take(&mut region.reductions),
                _ => region.reductions.clone(),
            };
            self.copy_initialized_reductions(&mut region);
            region.body = self.apply_to_loop(context, region.body, std::mem::take(&mut region.private), reductions)?;
        }
        nesting::check_region(self.directive, &region, self.diagnostics);
        self.check_device_pointers();
        if default == Some("none") {
            self.check_default_none(enclosing, &region);
        }
        Ok(region)
    }

    /// After `for (sum = 0, i = 0; ...)` the variable's old value does not count, as it would for the region. So only
    /// the loop reduces it, and the region keeps the `copy` that the clause implies.
    fn copy_initialized_reductions(&mut self, region: &mut Region) {
        let initialized = set_before_loop(&region.body);
        for id in region.reductions.iter().map(|reduction| reduction.item.variable) {
            let variable = &self.scope.function().variables[id];
            let Some(host) = variable.host().filter(|host| host.coverage == Coverage::None) else { continue };
            let is_named = region.data.iter().any(|item| item.variable == Some(id));
            if initialized.contains(&id) && variable.is_scalar() && !is_named {
                region.data.push(DataItem::copy_of_scalar(id, variable, host));
            }
        }
        region.reductions.retain(|reduction| !initialized.contains(&reduction.item.variable));
    }

    fn is_unawaited(&mut self) -> bool {
        let directive = self.directive;
        let Some(outline) = directive.has(ClauseKind::Async).then(|| self.scope.outline()).flatten() else {
            return false;
        };
        let Some(own) = outline.words_of(directive) else { return false };
        let procedure = outline.procedure_around(own);
        let waits = |other: &Directive| {
            (other.kind == DirectiveKind::Wait || other.has(ClauseKind::Wait)) && !other.has(ClauseKind::Async)
        };
        let is_routine_that_waits = |word: &String| word.starts_with("acc_wait") || word.starts_with("acc_async_");
        outline.main_program.as_ref() != Some(&procedure)
            && !outline.directives_in(own.end..procedure.end).any(|(other, _)| waits(other))
            && !outline.words[own.end..procedure.end].iter().any(is_routine_that_waits)
    }

    fn offload(&mut self) -> Result<Option<Expr>> {
        let wanted = self.condition(ClauseKind::If, Evaluation::OnEntry)?;
        if !self.directive.has(ClauseKind::RunOnSelf) {
            return Ok(wanted);
        }
        let on_self = self.condition(ClauseKind::RunOnSelf, Evaluation::OnEntry)?.unwrap_or(Expr::bool(true));
        Ok(Some(wanted.unwrap_or(Expr::bool(true)).with(BinaryOp::And, !on_self)))
    }

    fn covered_by_no_create(&mut self, enclosing: &[Directive]) -> Vec<VarId> {
        let is_covered = |name| covering_clause(name, enclosing).is_some_and(|(kind, _)| kind == ClauseKind::NoCreate);
        let variables = self.scope.function().variables.iter_enumerated();
        variables
            .filter(|(_, variable)| variable.host().is_some() && is_covered(&variable.name))
            .map(|(id, _)| id)
            .collect()
    }

    fn sizes(&mut self, kind: ClauseKind) -> Result<Vec<Expr>> {
        let texts = self.directive.clause(kind).map_or(&[][..], |clause| clause.expressions());
        texts.iter().map(|text| self.size(kind, text, Evaluation::OnEntry)).collect()
    }

    /// In OpenMP a scalar that the region's own clauses do not name is `firstprivate`, even if it is on the device.
    /// Those that are declared for the device are not, and those that the region sets are left to inference.
    fn copy_scalars_from_host(&mut self, enclosing: &[Directive], region: &mut Region) {
        let directive = self.directive;
        let constructs: Vec<_> =
            enclosing.iter().filter(|around| around.kind == DirectiveKind::Data).cloned().collect();
        let named: BTreeSet<_> =
            directive.clauses.iter().flat_map(|clause| clause.references()).map(|own| &own.name).collect();
        let assigned = assigned_variables(&region.body);
        for id in used_variables(&region.body) {
            let variable = &self.scope.function().variables[id];
            let is_number = variable.is_scalar() && !matches!(variable.ty, Type::Pointer | Type::Record(_));
            let is_own =
                variable.is_temporary() || variable.name.contains(['%', '.', '>']) || named.contains(&variable.name);
            let wants_copy = variable.host().is_some_and(|object| {
                covering_clause(&variable.name, &constructs).is_some()
                    || object.coverage == Coverage::None && !assigned.contains(&id)
            });
            if is_number && !is_own && wants_copy {
                region.firstprivate.push(Private::whole(id));
            }
        }
    }

    /// Leaves each variable in just one of the clauses that give it copies.
    fn separate_copies(&mut self, region: &mut Region) -> Result<()> {
        self.drop_reduced(&mut region.private, &region.reductions)?;
        self.drop_reduced(&mut region.firstprivate, &region.reductions)?;
        let is_first = |private: &&Private| region.firstprivate.iter().any(|first| first.variable == private.variable);
        match region.private.iter().find(is_first) {
            Some(private) if !self.directive.kind.takes_loop() => {
                let name = &self.scope.function().variables[private.variable].name;
                Err(self.directive.error(format!("'{name}' is both private and firstprivate")))
            }
            _ => Ok(()),
        }
    }

    /// A Fortran scalar may be a dummy whose address is the device's.
    fn check_device_pointers(&mut self) {
        for variable in self.scope.function().variables.iter().filter(|_| self.directive.language == Language::C) {
            let is_number = variable.is_scalar() && !matches!(variable.ty, Type::Pointer | Type::Record(_));
            let names_it = |reference: &Reference| reference.name == variable.name;
            if is_number && variable.host().is_some() && self.directive.references(ClauseKind::Deviceptr).any(names_it)
            {
                self.diagnostics
                    .push(self.directive.error(format!("'{}' in 'deviceptr' is not a pointer", variable.name)));
            }
        }
    }

    fn check_default_none(&mut self, enclosing: &[Directive], region: &Region) {
        let clauses = enclosing.iter().chain([self.directive]).flat_map(|directive| &directive.clauses);
        let named: BTreeSet<_> = clauses.flat_map(|clause| clause.references()).map(|found| &found.name).collect();
        let assigned = assigned_variables(&region.body);
        for &id in used_variables(&region.body).difference(&settled_variables(region)) {
            let variable = &self.scope.function().variables[id];
            let uncovered = variable.host().is_some_and(|object| object.coverage == Coverage::None);
            let name = variable.name.split(['%', '.']).next().unwrap_or_default().to_owned();
            if !uncovered || variable.is_temporary() || named.contains(&name) {
                continue;
            }
            let message = format!("'{name}' needs a data clause, because of 'default(none)'");
            if !variable.is_scalar() || variable.ty == Type::Pointer {
                self.diagnostics.push(self.directive.error(message));
            } else if assigned.contains(&id) {
                self.tolerate(message);
            }
        }
    }
}

/// The region's own `default`, or else that of the nearest `data` construct that has one.
fn default_clause<'a>(directive: &'a Directive, enclosing: &'a [Directive]) -> Option<&'a str> {
    let clause = enclosing.iter().chain([directive]).rev().find_map(|around| around.clause(ClauseKind::Default))?;
    clause.words().first().map(String::as_str)
}

/// The variables that a clause of the region or of its loops speaks for, and loop indices.
fn settled_variables(region: &Region) -> BTreeSet<VarId> {
    let mut settled: BTreeSet<_> = region.data.iter().filter_map(|item| item.variable).collect();
    settled.extend(region.private.iter().chain(&region.firstprivate).map(|private| private.variable));
    walk_block(&region.body, &mut |statement| {
        let Some(counted) = statement.as_loop() else { return };
        settled.insert(counted.variable);
        if let Some(clauses) = &counted.clauses {
            let reduced = clauses.reductions.iter().map(|reduction| &reduction.item);
            settled.extend(clauses.private.iter().chain(reduced).map(|private| private.variable));
        }
    });
    settled
}
