//! Generates the host code that runs a region's stages in turn.

use super::Controller;
use super::plan::{ArrayPointer, Plan, Stage};
use crate::builder::{Arithmetic, Builder};
use crate::schedule::{KernelSource, sole_nest};
use crate::usage::{has_loop, home_at, is_memory, stored_places};
use acc_ir::*;
use acc_source::Diagnostic;

/// A sequential loop shorter than this is over before anyone notices.
const SLOW_TRIPS: i64 = 1000;

impl Controller<'_> {
    pub(super) fn run_stages(&mut self, plan: &Plan, block: &[Statement]) {
        for stage in plan.stages(&self.code.function, block) {
            match stage {
                Stage::Host(Statement { kind: StatementKind::Declare(variable), span }) => {
                    self.code.span = span.clone();
                    self.allocate_array(plan, *variable);
                }
                Stage::Host(statement) => self.append([statement.clone()]),
                Stage::Pointer(ArrayPointer { place, array, offset }) => {
                    let offset = offset.map_or(Expr::index(0), |offset| self.on_host(plan, offset));
                    self.assign(place.clone(), self.addresses[&array].clone().offset(offset));
                }
                Stage::Nest(statement) => self.launch_part(&statement.span, vec![statement.clone()]),
                Stage::Serial(block) => {
                    self.warn_if_slow(block);
                    let first_loop = block.iter().find(|statement| statement.as_loop().is_some());
                    self.launch_part(&first_loop.unwrap_or(&block[0]).span, block.to_vec());
                }
                Stage::Control(statement) => self.run_control(plan, statement),
            }
        }
    }

    /// Only a nest is divided among gangs. Other code runs once, however many the construct asks for.
    fn launch_part(&mut self, span: &Span, body: Block) {
        let mut source = KernelSource { span: span.clone(), body, ..self.template.clone() };
        if sole_nest(&self.code.function, &source.body).is_none() {
            source.num_gangs.clear();
        }
        source.num_gangs.truncate(1);
        self.launch(&source);
    }

    fn run_control(&mut self, plan: &Plan, statement: &Statement) {
        self.code.span = statement.span.clone();
        match &statement.kind {
            StatementKind::If { condition, then, otherwise } => {
                let condition = self.on_host(plan, condition);
                let [then, otherwise] = [then, otherwise].map(|inner| self.nested(|this| this.run_stages(plan, inner)));
                self.push(StatementKind::If { condition, then, otherwise });
            }
            StatementKind::Loop(counted) => {
                if self.reporting {
                    self.module.report.verdict(&statement.span, counted);
                }
                let [first, last, step] =
                    [&counted.first, &counted.last, &counted.step].map(|bound| self.on_host(plan, bound));
                let body = self.nested(|this| this.run_stages(plan, &counted.body));
                self.push(StatementKind::Loop(Box::new(Loop::new(counted.variable, first, last, step, body))));
            }
            StatementKind::While { condition, body } => {
                let end = self.function().add_label();
                self.repeat_while(Expr::bool(true), |this| {
                    let condition = this.on_host(plan, condition);
                    this.when(!condition, |this| this.push(StatementKind::Goto(end)));
                    this.run_stages(plan, body);
                });
                self.push(StatementKind::Label(end));
            }
            _ => self.append([statement.clone()]),
        }
    }

    /// The value of an expression, fetched from the device if it depends on data there.
    fn on_host(&mut self, plan: &Plan, expr: &Expr) -> Expr {
        let mut value = expr.clone();
        let mut scalars = expr.variables();
        scalars.retain(|variable| plan.on_device.contains(variable));
        let only_scalars = !expr.any(&mut |expr| expr.place().is_some() && expr.as_variable().is_none());
        if only_scalars {
            for scalar in scalars {
                let fetched =
                    self.fetch(self.addresses[&scalar].clone(), self.code.function.variables[scalar].ty.clone());
                value.substitute(scalar, &fetched);
            }
        }
        if plan.is_host_value(&self.code.function, &value) {
            return value;
        }
        let scratch = self.local(".scratch", Type::Pointer);
        self.operation(Operation::Scratch { bytes: Expr::index(acc_abi::SCRATCH_HEADER + 32), result: scratch });
        let address = self.get(scratch).offset(Expr::index(acc_abi::SCRATCH_HEADER));
        let span = self.code.span.clone();
        let store = Statement::assign(&span, address.clone().target(expr.ty.clone(), Aliasing::Any), value);
        let reporting = std::mem::take(&mut self.reporting);
        self.launch_part(&span, vec![store]);
        self.reporting = reporting;
        self.fetch(address, expr.ty.clone())
    }

    fn fetch(&mut self, address: Expr, ty: Type) -> Expr {
        let result = self.local(".fetched", ty);
        self.operation(Operation::Fetch { address, result });
        self.get(result)
    }

    /// An array that the region declares between launches. A loop around it reuses the memory while it fits.
    fn allocate_array(&mut self, plan: &Plan, variable: VarId) {
        let declared = &self.code.function.variables[variable];
        if declared.is_scalar() {
            return;
        }
        let bytes = declared.elements().unwrap_or(Expr::index(1)) * declared.ty.size() as i64;
        let bytes = self.on_host(plan, &bytes);
        let bytes = self.value(".bytes", bytes);
        let [memory, room] =
            [(".array", Type::Pointer), (".room", Type::I64)].map(|(name, ty)| self.function().add_local(name, ty));
        self.preamble.push(Statement::assign(&self.code.span, self.code.function.place(room), Expr::index(-1)));
        let too_small = self.get(room).below(bytes.clone());
        self.when(too_small, |this| {
            this.operation(Operation::Allocate { bytes: bytes.clone(), contents: None, result: memory });
            this.set(room, bytes);
        });
        let address = self.get(memory);
        self.code.function.variables[variable].home = home_at(address.clone(), Aliasing::Object);
        self.addresses.insert(variable, address);
    }

    /// Undoes `allocate_array`, since another version may keep the same array inside one kernel.
    pub(super) fn release_arrays(&mut self, body: &[Statement]) {
        for variable in declared_variables(body) {
            self.addresses.remove(&variable);
            self.code.function.variables[variable].home = Home::Local;
        }
    }

    pub(super) fn warn_if_slow(&mut self, block: &[Statement]) {
        if !self.reporting || self.processor != Processor::Device || self.kind == RegionKind::Serial {
            return;
        }
        let advice_for = |statement| Some((statement, advice_on_slow_loop(&self.code.function, statement)?));
        if let Some((statement, advice)) = block.iter().find_map(advice_for) {
            let warning = Diagnostic::warning(&statement.span, "this loop runs on one GPU thread");
            self.module.diagnostics.push(warning.with_help(advice));
        }
    }
}

/// What to tell the user, if the statement holds a long loop that was not meant to run in order.
fn advice_on_slow_loop(function: &Function, statement: &Statement) -> Option<&'static str> {
    let is_asked =
        |counted: &Loop| counted.clauses.as_ref().is_some_and(|c| matches!(c.mode, LoopMode::Seq | LoopMode::Host));
    let is_slow = |counted: &Loop| {
        !counted.facts.parallel
            && !is_asked(counted)
            && counted.trips().as_integer().is_none_or(|trips| trips >= SLOW_TRIPS)
    };
    // A loop over bytes is as a rule that of a string function, which the user did not write.
    let fills_array = |place: &Place| is_memory(function, place) && !place.steps.is_empty() && place.ty.size() > 1;
    match &statement.kind {
        _ if has_loop(std::slice::from_ref(statement), is_slow) => {
            Some("-Minfo=accel says why; 'loop seq' says that it is meant to")
        }
        StatementKind::While { body, .. } if stored_places(body).iter().any(fills_array) => {
            Some("only a loop whose trips can be counted runs in parallel; in a 'serial' region none is expected to")
        }
        _ => None,
    }
}
