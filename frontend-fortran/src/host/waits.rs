//! A callee may start an asynchronous copy into its dummy, and leave the `wait` to its caller. gfortran assumes that
//! the actual argument cannot change once the callee has returned. So after each wait, the unit hands the variables
//! that it passes to procedures to an entry that does nothing, and gfortran reads them afresh. So it does where a stretch
//! has brought back what its callees left on the device.

use super::text::Code;
use super::{Rewriter, call};
use crate::symbols::{SymbolId, Symbols};
use crate::syntax::classify::Kind;
use crate::syntax::mentions;
use crate::syntax::outline::Statement;
use crate::translate::{HostArgument, Passing};
use crate::tree::TypeSpec;
use acc_ir::{Block, Function, Language, Type};
use std::collections::BTreeSet;

pub fn is_wait_call(statement: &Statement) -> bool {
    statement.called().is_some_and(|name| name.starts_with("acc_wait") || name.starts_with("acc_async_wait"))
}

impl Rewriter<'_> {
    pub(super) fn fence(&mut self, index: usize) -> Vec<Code> {
        let (symbols, scope) = (&self.file.scopes.symbols, self.scope(index));
        let passed_on = self.unit.passed_on.take().unwrap_or_else(|| self.find_passed_on());
        let mut code = Vec::new();
        // A `class` argument changes the form of all those beside it.
        for is_class in [false, true] {
            let is_passed = |symbol: &&SymbolId| {
                (passing(symbols, **symbol) == Passing::ClassDescriptor) == is_class
                    && symbols.lookup(scope, &symbols.symbols[**symbol].name) == Some(**symbol)
            };
            let argument = |&symbol: &SymbolId| HostArgument {
                text: symbols.symbols[symbol].name.clone(),
                passing: passing(symbols, symbol),
                guard: None,
            };
            let arguments: Vec<_> = passed_on.iter().filter(is_passed).map(argument).collect();
            if !arguments.is_empty() {
                code.extend(self.plain_call(index, &arguments, Vec::new()));
            }
        }
        self.unit.passed_on = Some(passed_on);
        code
    }

    /// Calls an entry that has this body, and ignores its arguments.
    pub(super) fn plain_call(&mut self, index: usize, arguments: &[HostArgument], body: Block) -> Vec<Code> {
        let (symbols, name) = (&self.file.scopes.symbols, self.entry_name(index));
        let mut entry = Function {
            symbol: call::symbol(&name),
            name: symbols.scopes[symbols.unit(self.scope(index))].name.clone(),
            span: self.statement(index).span.clone(),
            language: Language::Fortran,
            body,
            ..Function::default()
        };
        entry.parameters = arguments.iter().map(|_| entry.add_local("", Type::Pointer)).collect();
        self.translator.add_entry(entry);
        self.call_of(index, &name, arguments)
    }

    fn may_pass_on(&self, index: usize) -> bool {
        let (statement, symbols) = (self.statement(index), &self.file.scopes.symbols);
        let is_own_function = |name: &str| {
            let procedure = symbols.lookup(self.scope(index), name).and_then(|symbol| symbols.procedure(symbol));
            procedure.is_some_and(|procedure| procedure.body.is_some()) || symbols.externals.contains_key(name)
        };
        match statement.called() {
            Some(name) => !is_known_not_to_copy(name),
            None if !self.file.scopes.placements[index].is_executable || statement.kind.is_unit() => false,
            None => mentions(statement).iter().any(|mention| mention.is_applied && is_own_function(&mention.name)),
        }
    }

    fn find_passed_on(&self) -> Vec<SymbolId> {
        let symbols = &self.file.scopes.symbols;
        let own = self.unit.node.map_or(0..0, |unit| unit.first..unit.arms.get(1).map_or(unit.last, |arm| arm.head));
        // A dummy of another `entry` does not exist, and cannot be passed.
        let has_entries = own.clone().any(|index| self.statement(index).kind == Kind::Entry);
        let mut found = BTreeSet::new();
        for index in own.filter(|&index| self.may_pass_on(index)) {
            for mention in mentions(self.statement(index)) {
                let symbol = symbols.lookup(self.scope(index), &mention.name);
                found.extend(symbol.filter(|&symbol| may_go_stale(symbols, symbol, mention.is_applied, has_entries)));
            }
        }
        found.into_iter().collect()
    }
}

fn is_known_not_to_copy(subroutine: &str) -> bool {
    subroutine.starts_with("mpi_")
        || subroutine.starts_with("acc_wait")
        || matches!(subroutine, "system_clock" | "cpu_time" | "random_number")
}

fn passing(symbols: &Symbols, symbol: SymbolId) -> Passing {
    match symbols.variable(symbol) {
        Some(variable) if matches!(variable.ty, Some(TypeSpec::Derived { .. })) => Passing::ClassDescriptor,
        Some(variable) if variable.is_sequence() => Passing::Elements,
        _ => Passing::Descriptor,
    }
}

/// gfortran already expects any call to change static data, targets and what pointers point to.
fn may_go_stale(symbols: &Symbols, symbol: SymbolId, is_applied: bool, has_entries: bool) -> bool {
    symbols.variable(symbol).is_some_and(|variable| {
        let attributes = variable.attributes;
        let is_data = !(attributes.parameter || attributes.external || is_applied && variable.shape.is_scalar());
        let is_plain = match variable.ty {
            Some(TypeSpec::Derived { .. }) => {
                variable.shape.is_scalar() && !attributes.optional && !attributes.allocatable
            }
            Some(TypeSpec::Any { .. } | TypeSpec::Character { .. }) => false,
            _ => true,
        };
        let is_expected = attributes.pointer || attributes.target || variable.linker_symbol.is_some();
        is_data && is_plain && !is_expected && !attributes.value && !(attributes.dummy && has_entries)
    })
}
