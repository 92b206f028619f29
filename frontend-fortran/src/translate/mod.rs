//! Directives, regions and device procedures to IR.
//!
//! A `Builder` makes one function. Each other file adds to it the methods for one part of the language: `value` and
//! `object` say what expressions evaluate to, and `host` and `locals` say where variables live.

mod allocation;
mod assignment;
mod builder;
mod call;
mod character;
mod clause;
mod composite;
mod constructor;
mod convention;
mod deep_copy;
mod designator;
mod directive;
mod expression;
mod first_values;
mod heap;
mod holder;
mod host;
mod indirect;
mod intrinsic;
mod lending;
mod linear;
mod locals;
mod loops;
mod masked;
mod object;
mod overlap;
mod print;
mod reevaluation;
mod resolve;
mod routine;
mod select_type;
mod statement;
mod storage;
mod usage;
mod value;

#[cfg(test)]
mod tests;

use crate::semantics::Semantics;
use crate::symbols::{Procedure, ScopeId, SymbolId, Symbols};
use crate::tree::{Block, Directive, Statement};
use acc_ir::{Candidate, Function, Module, StatementKind, any_statement, called_symbols};
use acc_source::{Diagnostics, Span};
use builder::Builder;
pub use directive::copied_references;
use std::collections::BTreeSet;

/// One argument of the call that the host text makes. Entries have the C calling convention.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostArgument {
    /// A Fortran expression, valid where the directive stands.
    pub text: String,
    pub passing: Passing,
    /// For `Integer` and `Procedure`: a logical expression. Where it is false, `text` is not evaluated and 0 is passed.
    pub guard: Option<String>,
}

/// How the dummy is declared. The first five take variables, and are also `target, optional, intent(in)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// `type(*)`: a scalar's address.
    Address,
    /// `type(*), dimension(*)`: the address of an array that is declared to be contiguous.
    Elements,
    /// `type(*), dimension(..)` under `bind(c)`: the standard C descriptor.
    Descriptor,
    /// `class(*)`: gfortran's container. An interface that has one cannot be `bind(c)`.
    ClassAddress,
    /// `class(*), dimension(..)`.
    ClassDescriptor,
    /// `integer(8), value`, from an integer of any kind.
    Integer,
    /// `integer(8), intent(out)`: receives the device's address for the variable that `text` names.
    DeviceAddress,
    /// `integer(8), value`: the address of the descriptor of an allocatable or a pointer, or 0 if it is absent.
    /// `text` is its declaration, which ends in `:: name`.
    Holder,
    /// `integer(8), value`: the address of the procedure that a dummy or a pointer stands for. `text` is its name or,
    /// for a dummy pointer, a declaration that ends in `:: name`.
    Procedure,
}

/// The file's words, which are listed only if a clause needs them.
pub type Words<'a> = &'a dyn std::ops::Deref<Target = acc_constructs::Outline>;

/// Where a directive stands in host code.
pub struct Site<'a> {
    /// The linker symbol to give the entry.
    pub symbol: String,
    pub span: Span,
    pub scope: ScopeId,
    /// The `data` constructs around it and the `declare` directives of its procedure, each with its scope.
    pub enclosing: &'a [(ScopeId, &'a Directive)],
    /// The variables that a `host_data` construct around it has replaced.
    pub on_device: &'a [String],
    /// Whether the host may read what the region leaves in a scalar.
    pub live_after: &'a dyn Fn(SymbolId) -> bool,
    pub words: Words<'a>,
}

/// What an entry is for.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    /// A compute construct with its statements, an executable directive, or the start of `data`, `host_data` or a
    /// procedure's `declare`.
    Directive(&'a Directive, &'a [Statement]),
    /// The end of `data` or of a procedure's `declare`. It takes the variables again, so that gfortran rereads them.
    End(&'a Directive),
    /// `declare` in a module or on static data. The entry runs at start-up, and takes no arguments.
    Startup(&'a Directive),
    /// Follows the `allocate` of a variable that a `declare` names.
    Allocated(&'a crate::tree::Expr),
    /// Precedes its `deallocate`.
    Deallocating(&'a crate::tree::Expr),
    /// A `do concurrent` to offload without a directive.
    Concurrent(&'a Statement),
}

/// Builds one file's module.
pub struct Translator<'a> {
    pub symbols: &'a Symbols,
    semantics: Semantics<'a>,
    module: Module,
    reach: Reach,
    /// What an earlier pass over the file found `Reach::repointed` to be.
    repointed: &'a BTreeSet<String>,
}

/// What the device code so far does.
#[derive(Default)]
struct Reach {
    /// The linker symbols of the procedures that it calls.
    called: BTreeSet<String>,
    /// The names of the pointer components that it may point elsewhere in the device's copy of the host's data.
    repointed: BTreeSet<String>,
}

impl Passing {
    pub fn is_class(self) -> bool {
        matches!(self, Passing::ClassAddress | Passing::ClassDescriptor)
    }
}

impl<'a> Translator<'a> {
    pub fn new(symbols: &'a Symbols, file: &str, repointed: &'a BTreeSet<String>) -> Self {
        let module = Module { file: file.to_owned(), ..Module::default() };
        Translator { symbols, semantics: Semantics::new(symbols), module, reach: Reach::default(), repointed }
    }

    /// Adds an entry to the module, and returns the arguments to call it with.
    pub fn entry(&mut self, site: &Site, request: Request, diagnostics: &mut Diagnostics) -> Option<Vec<HostArgument>> {
        let is_startup = matches!(request, Request::Startup(_));
        let build = |native, calls| {
            with_heap_as_needed(|on_heap| {
                let mut builder = Builder::new(&self.semantics, site.scope, &site.symbol, &site.span);
                builder.heap.variables = on_heap;
                (builder.site, builder.handover.native) = ((!is_startup).then_some(site), native);
                (builder.handover.repointed, builder.usage.calls) = (self.repointed.clone(), calls);
                builder.words = Some(site.words);
                let body = builder.entry(request);
                builder.function.body = builder.diagnostics.check(body).unwrap_or_default();
                builder
            })
        };
        // One class argument changes the form of all the descriptors, and a defined operator or assignment may change
        // static data. Both are known only at the end.
        let mut builder = build(false, false);
        let native = builder.handover.arguments.iter().any(|argument| argument.passing.is_class());
        let calls = any_statement(&builder.function.body, &mut |statement| {
            matches!(statement.kind, StatementKind::Call { .. })
        });
        if native || calls && !builder.usage.calls {
            builder = build(native, calls);
        }
        let arguments = std::mem::take(&mut builder.handover.arguments);
        self.module.entries.push(conclude(builder, &mut self.reach, diagnostics)?);
        self.module.startup.extend(is_startup.then(|| site.symbol.clone()));
        Some(arguments)
    }

    /// The entry that was added last.
    pub fn last_entry(&mut self) -> Option<&mut Function> {
        self.module.entries.last_mut()
    }

    pub fn add_entry(&mut self, entry: Function) {
        self.module.entries.push(entry);
    }

    /// Adds the procedures that have a `routine` directive, and those of this file that device code calls. Of the
    /// offered ones, and those that an indirect call may reach, it adds those that a device can run. Also returns the pointer components
    /// that device code sets.
    pub fn finish(mut self, diagnostics: &mut Diagnostics) -> (Module, BTreeSet<String>) {
        let defined = self.symbols.symbols.iter_enumerated().filter_map(|(symbol, declared)| {
            let procedure = self.symbols.procedure(symbol)?;
            Some((&declared.span, procedure, procedure.linker_symbol.as_ref()?, procedure.body.as_ref()?))
        });
        let mut left: Vec<_> = defined.collect();
        let is_marked =
            |procedure: &Procedure| procedure.routine.as_ref().is_some_and(|routine| routine.bind.is_none());
        while let Some(next) =
            left.iter().position(|(_, found, name, _)| is_marked(found) || self.reach.called.contains(*name))
        {
            self.add_routine(left.remove(next), diagnostics);
        }
        let mut candidates = self.semantics.candidates();
        while let Some(next) =
            left.iter().position(|(_, found, name, _)| found.is_offered || self.may_call(name, &candidates))
        {
            self.add_routine(left.remove(next), &mut Diagnostics::default());
        }
        candidates.retain(|candidate| left.iter().all(|(_, _, name, _)| **name != candidate.routine));
        self.module.candidates = BTreeSet::from_iter(candidates).into_iter().collect();
        (self.module, self.reach.repointed)
    }

    fn may_call(&self, routine: &String, candidates: &[Candidate]) -> bool {
        let interfaces = self.reach.called.iter().filter_map(|symbol| Candidate::interface_of(symbol));
        let has = |interface: &str| candidates.iter().any(|own| own.interface == interface && own.routine == *routine);
        self.reach.called.contains(routine) || { interfaces }.any(has)
    }

    fn add_routine(
        &mut self,
        (span, procedure, name, body): (&Span, &Procedure, &String, &Block),
        diagnostics: &mut Diagnostics,
    ) {
        let builder = with_heap_as_needed(|on_heap| {
            let mut builder = Builder::new(&self.semantics, procedure.scope, name, span);
            (builder.handover.repointed, builder.heap.variables) = (self.repointed.clone(), on_heap);
            let built = builder.routine(procedure, body);
            builder.diagnostics.check(built);
            builder
        });
        self.module.routines.extend(conclude(builder, &mut self.reach, diagnostics));
    }
}

/// Builds a function again for as long as that shows more allocatables to need the heap.
fn with_heap_as_needed<'b>(build: impl Fn(BTreeSet<SymbolId>) -> Builder<'b>) -> Builder<'b> {
    let mut known = BTreeSet::new();
    loop {
        let builder = build(known.clone());
        if builder.heap.variables == known {
            return builder;
        }
        known = builder.heap.variables;
    }
}

/// The function, if nothing was wrong with it.
fn conclude(mut builder: Builder, reach: &mut Reach, diagnostics: &mut Diagnostics) -> Option<Function> {
    builder.diagnostics.iter().for_each(|diagnostic| diagnostics.push(diagnostic.clone()));
    reach.called.append(&mut called_symbols(&builder.function.body));
    acc_ir::walk_expressions(&builder.function.body, &mut |expr| {
        if let acc_ir::ExprKind::HostAddress(symbol) = &expr.kind {
            reach.called.insert(symbol.clone());
        }
    });
    reach.repointed.append(&mut builder.handover.repointed);
    (!builder.diagnostics.has_errors()).then(|| std::mem::take(&mut builder.function))
}
