//! Joins regions with the routines that they call: those of their own file when it is compiled, and those of
//! other files at the link.

use crate::stored::Stored;
use crate::transform::{Interfaces, Routines, has_indirect_calls, inline_calls, resolve_indirect_calls};
use crate::{CudaCode, Options, limits};
use acc_ir::{Candidate, Function, Linkage, Module, Span, Statement, StatementKind, walk_block_mut};
use acc_source::{Diagnostic, Diagnostics};
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

/// A module whose regions call nothing but the routines in it.
#[derive(Debug, Default)]
pub struct Joined {
    pub module: Module,
    /// The entries that the link step may define again. One that lacks a routine only stops the program.
    pub replaceable: Vec<String>,
    pub stored_ir: Vec<u8>,
}

/// What the linker is given.
pub struct Link<'a> {
    /// The `STORED_IR_SECTION` of each object in the link.
    pub linked: Vec<&'a [u8]>,
    /// That of each archive member that is not.
    pub offered: Vec<&'a [u8]>,
    /// The symbols that the link's objects define, other than weakly.
    pub strong: HashSet<&'a str>,
    /// The symbols that `--wrap` names.
    pub wrapped: &'a [String],
}

impl Joined {
    /// The file's options, made as strict as a pragma or an inlined routine asks.
    pub fn adjusted(&self, options: &Options) -> Options {
        let forbids_fma = self.module.entries.iter().any(|entry| entry.rules.forbids_fma);
        Options { no_fma: options.no_fma || forbids_fma, ..options.clone() }
    }
}

pub fn join_file(module: Module, options: &Options, diagnostics: &mut Diagnostics) -> Joined {
    let Module { file, mut entries, routines, startup, candidates } = module;
    let (mut functions, mut unfinished, mut provisional) = (Vec::new(), Vec::new(), Vec::new());
    let has_choices = entries.iter().chain(&routines).any(has_indirect_calls);
    let may_change = has_choices || routines.iter().any(|routine| routine.linkage >= Linkage::Weak);
    let mut written = if may_change { entries.clone() } else { Vec::new() }.into_iter();
    let mut resolved = Cow::from(&routines);
    let interfaces = match has_choices {
        true => resolve_indirect_calls(entries.iter_mut(), resolved.to_mut(), &candidates),
        false => Interfaces::new(),
    };
    let known = Routines::new(&resolved);
    for entry in &mut entries {
        let (written, calls) = (written.next(), inline_calls(entry, &known, options, diagnostics));
        diagnostics.check(limits::check(entry));
        functions.extend(calls.functions);
        let open = open_symbols(entry, &calls.reached, &known, &interfaces);
        if let Some((symbol, span)) = calls.missing.first() {
            let stand_in = stand_in(entry, symbol, span);
            let own = std::mem::replace(entry, stand_in);
            unfinished.push(written.unwrap_or(own));
        } else if !open.is_empty() {
            provisional.extend(open.into_iter().map(|symbol| (entry.symbol.clone(), symbol)));
            unfinished.extend(written);
        }
    }
    let replaceable = unfinished.iter().map(|entry| entry.symbol.clone()).collect();
    let kept = Module { file: file.clone(), entries: unfinished, routines, startup: Vec::new(), candidates };
    let stored_ir = Stored { module: kept, options: options.clone(), provisional }.write();
    Joined {
        module: Module { file, entries, routines: functions, startup, candidates: Vec::new() },
        replaceable,
        stored_ir,
    }
}

/// What an entry calls that the link may give another meaning: weak routines, and indirect calls.
fn open_symbols(
    entry: &Function,
    reached: &[String],
    routines: &Routines,
    interfaces: &Interfaces,
) -> BTreeSet<String> {
    let is_weak = |symbol: &&String| routines.get(symbol).is_some_and(|routine| routine.linkage >= Linkage::Weak);
    let through = reached.iter().chain([&entry.symbol]).filter_map(|symbol| interfaces.get(symbol)).flatten();
    reached.iter().filter(is_weak).cloned().chain(through.map(|interface| Candidate::call_symbol(interface))).collect()
}

fn stand_in(entry: &Function, missing: &str, span: &Span) -> Function {
    let message = format!(
        "this region calls '{missing}', which is in another file, and the program was linked without joining them: \
         link it with accc or accf90"
    );
    let mut stand_in = Function {
        symbol: entry.symbol.clone(),
        name: entry.name.clone(),
        span: entry.span.clone(),
        language: entry.language,
        result: entry.result.clone(),
        ..Function::default()
    };
    stand_in.parameters =
        entry.parameters.iter().map(|&id| stand_in.add_variable(entry.variables[id].clone())).collect();
    stand_in.body.push(Statement::new(span, StatementKind::Stop { message, status: 1 }));
    stand_in
}

/// Each linked object's unfinished entries, with the options that it was compiled with.
pub fn join_objects(link: &Link, cuda_code: &CudaCode, diagnostics: &mut Diagnostics) -> Vec<(Joined, Options)> {
    let mut objects = read(&link.linked, diagnostics);
    if objects.iter().all(|stored| stored.module.entries.is_empty()) {
        return Vec::new();
    }
    let linked_count = objects.len();
    objects.extend(read(&link.offered, diagnostics));
    let (owners, mut routines) = take_routines(&mut objects, linked_count, link);
    objects.truncate(linked_count);
    drop_finished_entries(&mut objects, &owners, &routines);
    let candidates: Vec<_> = objects.iter_mut().flat_map(|stored| stored.module.candidates.drain(..)).collect();
    objects.retain(|stored| !stored.module.entries.is_empty());
    let entries = objects.iter_mut().flat_map(|stored| &mut stored.module.entries);
    resolve_indirect_calls(entries, &mut routines, &candidates);
    let routines = Routines::new(&routines).with_foreign(cuda_code.functions());
    let join = |Stored { module, options, .. }| (join_entries(module, &routines, &options, diagnostics), options);
    objects.into_iter().map(join).collect()
}

/// Drops the provisional entries to which the link adds nothing. `owners` has the object of each routine.
fn drop_finished_entries(objects: &mut [Stored], owners: &[usize], routines: &[Function]) {
    let chosen: HashMap<_, _> =
        routines.iter().zip(owners).rev().map(|(found, &owner)| (&*found.symbol, (owner, found.linkage))).collect();
    let mut contributors: HashMap<String, BTreeSet<usize>> = HashMap::new();
    for (number, stored) in objects.iter().enumerate() {
        for Candidate { interface, routine, .. } in &stored.module.candidates {
            let own = chosen.get(&**routine).into_iter().flat_map(|&(owner, _)| [number, owner]);
            contributors.entry(Candidate::call_symbol(interface)).or_default().extend(own);
        }
    }
    for (number, Stored { module, provisional, .. }) in objects.iter_mut().enumerate() {
        let has_changed = |symbol: &String| match Candidate::interface_of(symbol) {
            Some(_) => contributors.get(symbol).into_iter().flatten().any(|&other| other != number),
            None => {
                chosen.get(&**symbol).is_none_or(|&(owner, linkage)| owner != number && linkage != Linkage::Fallback)
            }
        };
        module.entries.retain(|entry| {
            let mut open = provisional.iter().filter(|(own, _)| *own == entry.symbol).peekable();
            open.peek().is_none() || open.any(|(_, symbol)| has_changed(symbol))
        });
    }
}

fn read(sections: &[&[u8]], diagnostics: &mut Diagnostics) -> Vec<Stored> {
    sections.iter().filter_map(|section| diagnostics.check(Stored::read_section(section))).flatten().collect()
}

/// Every routine with the number of its object, so that the first with a symbol is the one that the linker takes.
fn take_routines(objects: &mut [Stored], linked_count: usize, link: &Link) -> (Vec<usize>, Vec<Function>) {
    let mut routines = Vec::new();
    for (number, stored) in objects.iter_mut().enumerate() {
        resolve_symbols(&mut stored.module, number, link.wrapped);
        routines.extend(stored.module.routines.drain(..).map(|routine| (number, routine)));
    }
    // A definition that replaces a weak one does so even if it has no device code.
    routines.retain(|(_, routine)| routine.linkage != Linkage::Weak || !link.strong.contains(routine.symbol.as_str()));
    routines.sort_by_key(|(number, routine)| {
        (routine.linkage == Linkage::Fallback, *number >= linked_count, routine.linkage)
    });
    routines.into_iter().unzip()
}

/// Gives the file's `static` routines symbols that no other file has, and redirects its calls as `--wrap` does.
fn resolve_symbols(module: &mut Module, number: usize, wrapped: &[String]) {
    let own: Vec<_> = module.routines.iter().map(|routine| (routine.symbol.clone(), routine.linkage)).collect();
    let resolve = |symbol: &mut String| {
        *symbol = match own.iter().find(|(defined, _)| defined == symbol) {
            Some((_, Linkage::Internal)) => format!("{symbol}.{number}"),
            None if wrapped.contains(symbol) => format!("__wrap_{symbol}"),
            None if let Some(real) = wrapped.iter().find(|name| symbol.strip_prefix("__real_") == Some(name)) => {
                real.clone()
            }
            _ => return,
        };
    };
    module.candidates.iter_mut().for_each(|candidate| resolve(&mut candidate.routine));
    for function in module.entries.iter_mut().chain(&mut module.routines) {
        resolve(&mut function.symbol);
        walk_block_mut(&mut function.body, &mut |statement| {
            if let StatementKind::Call { symbol, .. } = &mut statement.kind {
                resolve(symbol);
            }
        });
    }
}

fn join_entries(mut module: Module, routines: &Routines, options: &Options, diagnostics: &mut Diagnostics) -> Joined {
    for entry in &mut module.entries {
        let calls = inline_calls(entry, routines, options, diagnostics);
        diagnostics.check(limits::check(entry));
        module.routines.extend(calls.functions);
        for (symbol, span) in calls.missing {
            let error = Diagnostic::error(
                &span,
                format!("device code calls '{symbol}', and no object in the link has device code for it"),
            );
            diagnostics.push(error.with_help(
                "put a 'routine' directive on its definition, compile that file with -acc, and link it as an object \
                 or a static library; compile a __device__ function with 'nvcc -rdc=true', with PTX; the system's \
                 functions, such as rand and fopen, are for the host only",
            ));
        }
    }
    Joined { module, ..Joined::default() }
}
