//! Generates the host code that runs a region's stages in turn.

use super::Outliner;
use crate::builder::{Arithmetic, Builder, reusable_memory};
use crate::plan::{ArrayPointer, Plan, Stage};
use crate::schedule::sole_nest;
use crate::usage::{forget_restrict, has_loop, home_at, may_trap};
use acc_abi::ENTRY_PREFIX;
use acc_ir::*;

impl Outliner<'_> {
    /// `block` is a part of the region's `whole` body.
    pub(super) fn run_stages(&mut self, plan: &Plan, whole: &[Statement], block: &[Statement]) {
        for stage in plan.stages(&self.code.function, block) {
            match stage {
                Stage::Host(Statement { kind: StatementKind::Declare(variable), span, .. }) => {
                    self.code.span = span.clone();
                    self.allocate_array(plan, *variable);
                }
                Stage::Host(statement) => self.append([statement.clone()]),
                Stage::Pointer(ArrayPointer { place, array, offset }) => {
                    let offset = offset.map_or(Expr::index(0), |offset| self.on_host(plan, offset));
                    self.assign(place.clone(), self.data.addresses[&array].clone().offset(offset));
                }
                Stage::Nest(statement) => {
                    let mut nest = statement.clone();
                    self.fetch_bounds_of_wavefront(plan, &mut nest, Expr::bool(true));
                    self.launch_part(&statement.span, vec![nest], true)
                }
                Stage::Serial(block) if block.iter().all(|statement| self.starts_result(plan, statement)) => {
                    self.start_results(block)
                }
                Stage::Serial(block) => {
                    self.warn_if_slow(block);
                    let first_loop = block.iter().find(|statement| statement.as_loop().is_some());
                    self.launch_part(&first_loop.unwrap_or(&block[0]).span, self.for_one_thread(block), true);
                }
                Stage::Control(statement @ Statement { kind: StatementKind::If { .. }, .. }) => {
                    self.run_control(plan, whole, statement)
                }
                Stage::Control(statement) => {
                    self.in_one_kernel_or(plan, whole, statement, |this| this.run_control(plan, whole, statement))
                }
            }
        }
    }

    /// A serial stage may hold parallel loops that are too short for a launch. It declares none of the host's scalars
    /// that it sets, so a block's threads could not share them.
    fn for_one_thread(&self, block: &[Statement]) -> Block {
        let mut body = block.to_vec();
        if has_loop(block, |counted| counted.facts.parallel) {
            walk_places_mut(&mut body, &mut forget_restrict);
        }
        walk_block_mut(&mut body, &mut |statement| {
            if let StatementKind::Loop(counted) = &mut statement.kind {
                counted.facts.parallel &= self.site.processor == Processor::Cores;
            }
        });
        body
    }

    /// Whether the statement gives a value that the host has to a scalar that may be in pinned memory.
    fn starts_result(&self, plan: &Plan, statement: &Statement) -> bool {
        let StatementKind::Assign { place, value } = &statement.kind else { return false };
        self.site.processor == Processor::Device
            && place.as_variable().is_some_and(|scalar| self.data.may_be_pinned(scalar))
            && place.ty.is_number()
            && plan.is_host_value(&self.code.function, value)
            && !value.any(&mut |part| may_trap(part) || matches!(part.kind, ExprKind::Math(..)))
    }

    /// A launch is needed only where the runtime cannot store the values itself.
    fn start_results(&mut self, block: &[Statement]) {
        let mut are_stored = Expr::bool(true);
        for statement in block {
            let StatementKind::Assign { place, value } = &statement.kind else { continue };
            let address = self.data.addresses[&place.as_variable().expect("it is a scalar")].clone();
            let own = self.variable(".start", value.clone());
            let arguments = vec![address, self.function().place(own).address(), Expr::index(place.ty.size() as i64)];
            are_stored = are_stored.and(self.call(&format!("{ENTRY_PREFIX}put"), arguments, Type::I64).differs(0));
        }
        self.when(!are_stored, |this| this.launch_part(&block[0].span, block.to_vec(), false));
    }

    /// The host counts a wavefront's launches. An inner bound may fault unless its loop `is_reached`.
    fn fetch_bounds_of_wavefront(&mut self, plan: &Plan, nest: &mut Statement, is_reached: Expr) {
        let StatementKind::Loop(counted) = &mut nest.kind else { return };
        if counted.facts.skew.is_some() {
            for bound in
                [&mut counted.first, &mut counted.last].into_iter().filter(|bound| bound.as_integer().is_none())
            {
                let value = self.on_host(plan, &Expr::select(is_reached.clone(), bound.clone(), Expr::index(0)));
                *bound = self.value(".bound", value);
            }
            let is_reached = is_reached.and(counted.trips().above(0));
            counted.body.iter_mut().for_each(|inner| self.fetch_bounds_of_wavefront(plan, inner, is_reached.clone()));
        }
    }

    /// Only a nest is divided among gangs. Other code runs once, however many the construct asks for.
    pub(super) fn launch_part(&mut self, span: &Span, body: Block, is_reported: bool) {
        let gang_dimensions = usize::from(sole_nest(&self.code.function, &body).is_some());
        let mut kernel = self.sized_kernel(RegionKind::Kernels, body);
        kernel.num_gangs.truncate(gang_dimensions);
        self.code.span = span.clone();
        self.add_kernel(kernel, is_reported && self.site.is_reported);
    }

    fn run_control(&mut self, plan: &Plan, whole: &[Statement], statement: &Statement) {
        self.code.span = statement.span.clone();
        match &statement.kind {
            StatementKind::If { condition, then, otherwise } => {
                let condition = self.on_host(plan, condition);
                let [then, otherwise] =
                    [then, otherwise].map(|inner| self.nested(|this| this.run_stages(plan, whole, inner)));
                self.push(StatementKind::If { condition, then, otherwise });
            }
            StatementKind::Loop(counted) => {
                let [first, last, step] =
                    [&counted.first, &counted.last, &counted.step].map(|bound| self.on_host(plan, bound));
                let body = self.nested(|this| this.run_stages(plan, whole, &counted.body));
                let mut on_host = Loop::new(counted.variable, first, last, step, body);
                on_host.facts.verdict.extend(counted.facts.verdict.iter().filter(|_| self.site.is_reported).cloned());
                self.push(StatementKind::Loop(Box::new(on_host)));
            }
            StatementKind::While { condition, body } => {
                let end = self.function().add_label();
                self.repeat_while(Expr::bool(true), |this| {
                    let condition = this.on_host(plan, condition);
                    this.when(!condition, |this| this.push(StatementKind::Goto(end)));
                    this.run_stages(plan, whole, body);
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
                    self.fetch(self.data.addresses[&scalar].clone(), self.code.function.variables[scalar].ty.clone());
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
        self.launch_part(&span, vec![store], false);
        self.fetch(address, expr.ty.clone())
    }

    pub(super) fn fetch(&mut self, address: Expr, ty: Type) -> Expr {
        let result = self.local(".fetched", ty);
        self.operation(Operation::Fetch { address, result });
        self.get(result)
    }

    /// An array that the region declares between launches.
    fn allocate_array(&mut self, plan: &Plan, variable: VarId) {
        let declared = &self.code.function.variables[variable];
        if declared.is_scalar() {
            return;
        }
        let bytes = declared.elements().unwrap_or(Expr::index(1)) * declared.ty.size() as i64;
        let bytes = self.on_host(plan, &bytes);
        let address = reusable_memory(self.code, &mut self.preamble, bytes);
        self.code.function.variables[variable].home = home_at(address.clone(), Aliasing::Object);
        self.data.addresses.insert(variable, address);
    }
}
