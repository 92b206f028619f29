//! The bodies of entries, and the directives inside regions and routines.

use super::builder::{Builder, all};
use super::clause::{designator_text, whole};
use super::loops::{restore_concurrent_clauses, take_concurrent_clauses};
use super::object::{Object, Status};
use super::usage::Usage;
use super::value::Value;
use super::{Passing, Request};
use crate::semantics::Result;
use crate::tree::{self, Directive, ExprKind};
use acc_constructs::{Enclosing, Evaluation, Scope};
use acc_directives::{ClauseKind, Compute, DirectiveKind, Reference};
use acc_ir::{
    Aliasing, Block, Coverage, Data, DataAction, DataDirective, DataItem, Expr, Label, Operation, Place, Queue, Region,
    Statement, StatementKind, Type,
};
use acc_source::Diagnostics;
use std::collections::{BTreeMap, HashMap};

impl Builder<'_> {
    /// Hands over to `acc_constructs`, which reads clauses back through `Scope`.
    fn build<T>(&mut self, work: impl FnOnce(&mut dyn Scope, &mut Diagnostics) -> T) -> T {
        let (mut diagnostics, span) = (Diagnostics::default(), self.span.clone());
        let result = work(self, &mut diagnostics);
        diagnostics.iter().for_each(|diagnostic| self.diagnostics.push(diagnostic.clone()));
        self.span = span;
        result
    }

    pub fn entry(&mut self, request: Request) -> Result<Block> {
        if let Request::Directive(directive, _) | Request::End(directive) = request {
            let condition = directive.clause(ClauseKind::If).and_then(|clause| clause.expression());
            self.handover.condition = condition.map(|text| self.standard_condition(text));
        }
        match request {
            Request::Directive(directive, body) if directive.kind.compute().is_some() => self.region(directive, body),
            Request::Directive(directive, _) => Ok(match directive.kind {
                DirectiveKind::HostData => return self.host_data(directive),
                DirectiveKind::Declare => {
                    self.build(|b, d| acc_constructs::declare(directive, DataDirective::Declare, b, d))
                }
                _ => self.build(|b, d| acc_constructs::operations(directive, b, d)),
            }),
            Request::End(directive) => self.data_end(directive),
            Request::Startup(directive) => {
                Ok(self.build(|b, d| acc_constructs::declare(directive, DataDirective::DeclareStatic, b, d)))
            }
            Request::Allocated(variable) => self.follow_allocation(variable, DataDirective::DeclareStatic),
            Request::Deallocating(variable) => self.follow_allocation(variable, DataDirective::Undeclare),
            Request::Concurrent(statement) => self.region(&implied_region(statement), std::slice::from_ref(statement)),
        }
    }

    fn region(&mut self, directive: &Directive, body: &[tree::Statement]) -> Result<Block> {
        let (body, bounds) = self.with_host_bounds(directive, body);
        let body = &body[..];
        let calls = self.usage.calls;
        self.usage = Usage::of(body, &self.context());
        self.usage.calls |= calls;
        self.enclosing = Enclosing::of(directive);
        self.handover.directive = Some(directive.clone());
        self.separate_private_members()?;
        // A scope for the pointers that the region takes over from the host. No symbol belongs to it.
        let nowhere = self.symbols.scopes.next_idx();
        let mut block = self.nested(|builder| {
            builder.in_scope(nowhere, HashMap::new(), |builder| builder.with_borrowed(|builder| builder.body(body)))
        })?;
        if self.diagnostics.has_errors() {
            return Ok(block);
        }
        self.handover.used = acc_ir::used_variables(&block);
        let concurrent =
            (directive.kind.takes_loop() && is_concurrent(body)).then(|| take_concurrent_clauses(&mut block));
        let enclosing: Vec<_> =
            self.site.iter().flat_map(|site| site.enclosing).map(|&(_, around)| around.clone()).collect();
        let mut entry = self
            .build(|builder, diagnostics| acc_constructs::region(directive, &enclosing, block, builder, diagnostics));
        bounds.into_iter().for_each(|bound| self.compute_again(bound));
        if let Some(own) = concurrent.flatten() {
            restore_concurrent_clauses(&mut entry, own);
        }
        for statement in &mut entry {
            if let StatementKind::Region(region) = &mut statement.kind {
                self.copy_indirect_scalars(region);
            }
        }
        Ok(entry)
    }

    /// The specification counts allocatable and pointer scalars as aggregates, so a region reads their device copies, and
    /// what it stores comes back.
    fn copy_indirect_scalars(&self, region: &mut Region) {
        let mut changed = acc_ir::assigned_variables(&region.body);
        acc_ir::walk_expressions(&region.body, &mut |expr| {
            changed.extend(expr.place().and_then(Place::as_variable).filter(|_| expr.as_load().is_none()));
        });
        for &id in acc_ir::used_variables(&region.body).intersection(&self.handover.indirect) {
            let variable = &self.function.variables[id];
            let is_private = region.private.iter().chain(&region.firstprivate).any(|item| item.variable == id);
            let Some(host) = variable.host().filter(|host| host.coverage == Coverage::None) else { continue };
            if is_private || region.data.iter().any(|item| item.variable == Some(id)) {
                continue;
            }
            if !changed.contains(&id) {
                region.shared_scalars.push(id);
            } else {
                region.data.push(DataItem::copy_of_scalar(id, variable, host));
            }
        }
    }

    fn is_in_parallel(&self) -> bool {
        self.enclosing == Enclosing::Region(acc_ir::RegionKind::Parallel)
    }

    /// Whether an inner loop may be shared among gangs that each run the statements around it.
    fn may_span_gangs(&self, directive: &Directive) -> bool {
        let is_lower = [ClauseKind::Worker, ClauseKind::Vector, ClauseKind::Seq].map(|kind| directive.has(kind));
        self.is_in_parallel() && (directive.has(ClauseKind::Gang) || !is_lower.contains(&true))
    }

    /// Whether a variable can stand for the component throughout the region, so that outer loops may reduce it too.
    fn can_leave_record(&self, reference: &Reference) -> bool {
        let text = designator_text(reference, whole(reference).parts.len(), &self.span);
        let spans_gangs = |directive: &Directive| directive.kind.takes_loop() && self.may_span_gangs(directive);
        let is_kernels = self.enclosing == Enclosing::Region(acc_ir::RegionKind::Kernels);
        (is_kernels || self.all_directives().any(spans_gangs))
            && !text.contains('(')
            && self.usage.leaves_in_place(&text)
    }

    /// Gives a variable of its own to each component of which the gangs have copies, or may need them. That parts it
    /// from its record throughout the region, so any other is left to `localise`.
    fn separate_private_members(&mut self) -> Result<()> {
        let mut reduced = Vec::new();
        for directive in &self.usage.directives {
            let named = directive.references(ClauseKind::Reduction);
            reduced.extend(named.filter(|item| self.may_span_gangs(directive) || self.can_leave_record(item)));
        }
        let shared = reduced.into_iter().filter(|reference| !self.has_copies(&reference.name));
        let own = self.handover.directive.iter().flat_map(copied_references);
        let members = own.chain(shared).filter(|reference| reference.has_members());
        for reference in members.map(whole).collect::<Vec<_>>() {
            let text = designator_text(&reference, reference.parts.len(), &self.span);
            let Ok((_, member)) = self.capture(|builder| builder.referenced(&reference, Evaluation::InPlace)) else {
                continue;
            };
            if self.own_variable(&member).is_none()
                && let Some(separate) = self.hoist_member(&text, &member)?
            {
                self.stand_ins.push((text, separate));
            }
        }
        Ok(())
    }

    fn data_end(&mut self, directive: &Directive) -> Result<Block> {
        for reference in directive.clauses.iter().flat_map(|clause| clause.references()) {
            for reference in self.expand(reference)? {
                self.name(&reference.name)?;
            }
        }
        Ok(self.build(|builder, diagnostics| acc_constructs::data_end(directive, builder, diagnostics)))
    }

    fn host_data(&mut self, directive: &Directive) -> Result<Block> {
        let mut block = Vec::new();
        for written in directive.references(ClauseKind::UseDevice) {
            for reference in self.expand(written)? {
                let object = self.referenced(&whole(&reference), Evaluation::OnEntry)?;
                let Some((place, _)) = self.on_host(&object.place).or_else(|| self.device_pointer(&object.place))
                else {
                    return self.fail(format!("the host cannot find '{}'", reference.text));
                };
                let host = Object { place, ..object }.address();
                let mut first = None;
                if reference.parts.len() > whole(&reference).parts.len() {
                    let section = self.referenced(&reference, Evaluation::OnEntry)?;
                    let place = self.on_host(&section.place);
                    first = place.map(|(place, _)| Object { place, ..section }.address());
                }
                let (statements, address) =
                    self.build(|b, d| acc_constructs::use_device(directive, &reference.text, host, first, b, d));
                let text = designator_text(&reference, whole(&reference).parts.len(), &self.span);
                let result =
                    self.argument(text, Passing::DeviceAddress, None).target(Type::Pointer, Aliasing::Exclusive);
                block.extend(statements);
                block.push(Statement::assign(&self.span, result, self.function.load(address)));
            }
        }
        Ok(block)
    }

    fn device_pointer(&self, place: &Place) -> Option<(Place, Expr)> {
        let host = self.function.variables[place.root_variable()?].host()?;
        Some((host.address.clone().target(place.ty.clone(), Aliasing::Any), Expr::bool(true)))
    }

    fn follow_allocation(&mut self, variable: &tree::Expr, directive: DataDirective) -> Result<Block> {
        let name = match &variable.kind {
            ExprKind::Apply(base, _) => base.as_name(),
            _ => variable.as_name(),
        };
        let reference = Reference::named(name.unwrap_or_default());
        let object = self.referenced(&reference, Evaluation::OnEntry)?;
        let items = self.data_item(&reference, &object, DataAction::Create)?.into_iter().collect();
        let data =
            Data { directive, condition: None, queue: Queue::default(), items, finalize: false, if_present: false };
        Ok(vec![Statement::operation(&self.span, Operation::Data(data))])
    }

    pub fn inner_directive(&mut self, directive: &Directive, body: &[tree::Statement]) -> Result<()> {
        let block = match directive.kind {
            DirectiveKind::Loop => return self.directed_loop(directive, body),
            DirectiveKind::Atomic => {
                let errors = self.diagnostics.iter().count();
                self.reading = Some(directive.kind);
                let block = self.block_of(body)?;
                self.reading = None;
                if self.diagnostics.iter().count() > errors {
                    return Ok(());
                }
                self.build(|builder, diagnostics| acc_constructs::atomic(directive, block, builder, diagnostics))
            }
            DirectiveKind::Cache => {
                self.reading = Some(directive.kind);
                let block = self.build(|builder, diagnostics| acc_constructs::cache(directive, builder, diagnostics));
                self.reading = None;
                block
            }
            DirectiveKind::Data => {
                acc_constructs::check_inner_data(directive, &mut self.diagnostics)?;
                self.block_of(body)?
            }
            _ => return Err(acc_constructs::misplaced(directive, true)),
        };
        self.block.extend(block);
        Ok(())
    }

    fn directed_loop(&mut self, directive: &Directive, body: &[tree::Statement]) -> Result<()> {
        let (depth, errors) = (self.stand_ins.len(), self.diagnostics.iter().count());
        let results = self.localise(directive)?;
        let mut block = self.block_of(body)?;
        if self.diagnostics.iter().count() == errors {
            let (concurrent, enclosing) =
                (is_concurrent(body).then(|| take_concurrent_clauses(&mut block)), self.enclosing);
            block = self.build(|builder, diagnostics| {
                acc_constructs::directed_loop(directive, enclosing, block, builder, diagnostics)
            });
            concurrent.flatten().into_iter().for_each(|own| restore_concurrent_clauses(&mut block, own));
        }
        let detours = if results.is_empty() { BTreeMap::new() } else { self.divert_exits(&mut block) };
        self.block.extend(block);
        self.stand_ins.truncate(depth);
        let copy_back = |builder: &mut Self| {
            results
                .iter()
                .try_for_each(|(original, local)| builder.when(exists(original), |b| b.copy_into(original, local)))
        };
        copy_back(self)?;
        let end = (!detours.is_empty()).then(|| self.function.add_label());
        end.into_iter().for_each(|end| self.emit(StatementKind::Goto(end)));
        for (target, detour) in detours {
            self.place_label(Some(detour));
            copy_back(self)?;
            self.emit(StatementKind::Goto(target));
        }
        self.place_label(end);
        Ok(())
    }

    /// Sends the jumps that leave the block to new labels, and returns those by the labels that they stand for.
    fn divert_exits(&mut self, block: &mut Block) -> BTreeMap<Label, Label> {
        let detours: BTreeMap<_, _> =
            acc_ir::exits(block).into_iter().map(|exit| (exit, self.function.add_label())).collect();
        acc_ir::walk_block_mut(block, &mut |statement| {
            if let StatementKind::Goto(label) = &mut statement.kind {
                *label = detours.get(label).copied().unwrap_or(*label);
            }
        });
        detours
    }

    /// Only a variable can have private copies, so a dummy or a component gets one for the length of the loop.
    /// Returns those that are reduced, whose values have to go back.
    fn localise(&mut self, directive: &Directive) -> Result<Vec<(Value, Value)>> {
        let mut results = Vec::new();
        for written in copied_references(directive).filter(|written| !written.common_block) {
            let reference = whole(written);
            if !self.usage.named.contains(&reference.name) || self.expand(&reference)?.is_empty() {
                continue;
            }
            let object = self.referenced(&reference, Evaluation::InPlace)?;
            let is_repointed = object.status.holder.is_some() && self.usage.repointed.contains(&reference.name);
            let is_reduced = directive.references(ClauseKind::Reduction).any(|reduced| reduced == written);
            // In `parallel`, gangs would each reduce into a copy of their own.
            if self.own_variable(&object).is_some()
                || is_repointed
                || (is_reduced && self.is_in_parallel() && directive.has(ClauseKind::Gang))
            {
                continue;
            }
            let text = designator_text(&reference, reference.parts.len(), &self.span);
            let (present, allocated) = (object.status.present.clone(), object.status.allocated.clone());
            let status = Status { present, allocated, ..Status::default() };
            let original = Value::from(self.settle_object(object));
            let local = self.twin(&text, &original)?;
            let originals = self.reduced_parts(directive, &text)?;
            self.stand_ins.extend(local.object().map(|object| (text.clone(), Object { status, ..object.clone() })));
            for (original, local) in originals.into_iter().zip(self.reduced_parts(directive, &text)?) {
                self.when(exists(&original), |builder| builder.copy_into(&local, &original))?;
                results.push((original, local));
            }
        }
        Ok(results)
    }

    /// What the directive reduces of one variable or component. The rest of it may belong to other gangs.
    fn reduced_parts(&mut self, directive: &Directive, text: &str) -> Result<Vec<Value>> {
        let mut parts = Vec::new();
        for written in directive.references(ClauseKind::Reduction).filter(|written| !written.common_block) {
            if designator_text(written, whole(written).parts.len(), &self.span) == text {
                let mut part = self.referenced(written, Evaluation::InPlace)?;
                part.status.present = self.name(&written.name)?.presence();
                parts.push(self.settle_object(part).into());
            }
        }
        Ok(parts)
    }
}

pub fn copied_references(directive: &Directive) -> impl Iterator<Item = &Reference> {
    [ClauseKind::Private, ClauseKind::Firstprivate, ClauseKind::Reduction]
        .into_iter()
        .flat_map(|kind| directive.references(kind))
}

/// `Bool`: false for what is absent, unallocated or disassociated.
fn exists(value: &Value) -> Expr {
    all([value.presence()].into_iter().chain(value.object().map(|object| object.status.allocated.clone())))
}

fn is_concurrent(body: &[tree::Statement]) -> bool {
    matches!(body, [tree::Statement { kind: tree::StatementKind::DoConcurrent { .. }, .. }])
}

/// The directive that `-stdpar` stands for.
fn implied_region(statement: &tree::Statement) -> Directive {
    Directive {
        kind: DirectiveKind::Compute(Compute::Kernels),
        end: false,
        legacy: false,
        inclusive_sections: false,
        names: Vec::new(),
        clauses: Vec::new(),
        clauses_on_cores: None,
        span: statement.span.clone(),
        language: acc_ir::Language::Fortran,
        strictness: Default::default(),
        elements: Default::default(),
    }
}
