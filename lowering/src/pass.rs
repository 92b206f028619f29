//! What a pass is, and what all the passes over one file share.

use crate::Options;
use crate::fusible::Nests;
use crate::report::Report;
use acc_ir::{Function, KernelId, Processor, Program, verify};
use acc_source::Diagnostics;
use std::collections::{HashMap, HashSet};

/// A named step that rewrites a unit's IR in place.
pub struct Pass<U> {
    pub name: &'static str,
    pub run: fn(&mut U, &mut Session),
}

/// What passes work on.
pub trait Unit {
    fn visit_ir(&self, visit: &mut dyn FnMut(&Function));

    /// What passes have decided that the printed IR does not show, a line each.
    fn findings(&self) -> Vec<String> {
        Vec::new()
    }
}

pub struct Session<'a> {
    pub options: &'a Options,
    pub diagnostics: &'a mut Diagnostics,
    pub program: Program,
    pub report: Report,
    /// The kernels that the runtime launches for sweeps, by their code. Regions that compute alike share one.
    pub sweep_kernels: HashMap<Vec<u8>, KernelId>,
    pub nests: Nests,
    kernel_symbols: HashSet<String>,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options, diagnostics: &'a mut Diagnostics) -> Self {
        let (program, report, sweep_kernels, nests, kernel_symbols) = Default::default();
        Session { options, diagnostics, program, report, sweep_kernels, nests, kernel_symbols }
    }

    pub fn run<U: Unit>(&mut self, pass: &Pass<U>, unit: &mut U) {
        (pass.run)(unit, self);
        self.after_pass(pass.name, unit);
    }

    /// A release build verifies only where it is asked to `check`, unless the IR is being dumped.
    pub fn after_pass(&mut self, name: &str, unit: &impl Unit) {
        if cfg!(debug_assertions) || self.options.dump_ir {
            self.check(name, unit);
        }
    }

    pub fn check(&mut self, after: &str, unit: &impl Unit) {
        unit.visit_ir(&mut |function| {
            if self.options.dump_ir {
                let findings: String = unit.findings().iter().map(|finding| format!("; {finding}\n")).collect();
                eprintln!("// after {after}\n{function}{findings}");
            }
            if let Err(fault) = verify(function) {
                panic!("{after} made invalid IR for {}: {fault}", function.span);
            }
        });
    }

    /// A name that profilers can show: the procedure and the line.
    pub fn kernel_symbol(&mut self, procedure: &str, line: u32, processor: Processor) -> String {
        let procedure = procedure.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let suffix = if processor == Processor::Device { "gpu" } else { "cpu" };
        let mut symbol = format!("{procedure}_{line}_{suffix}");
        let mut repeat = 1;
        while !self.kernel_symbols.insert(symbol.clone()) {
            repeat += 1;
            symbol = format!("{procedure}_{line}_{suffix}_{repeat}");
        }
        symbol
    }
}

impl Unit for Function {
    fn visit_ir(&self, visit: &mut dyn FnMut(&Function)) {
        visit(self)
    }
}

impl Unit for Program {
    fn visit_ir(&self, visit: &mut dyn FnMut(&Function)) {
        self.kernels.iter().map(|kernel| &kernel.function).chain(&self.entries).for_each(visit)
    }
}
