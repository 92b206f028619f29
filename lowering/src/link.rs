//! Joins regions with the routines that they call: those of their own file when it is compiled, and those of
//! other files at the link.

use crate::stored::Stored;
use crate::transform::inline_calls;
use crate::{Options, limits};
use acc_ir::{Function, Module, Span, Statement, StatementKind, walk_block_mut};
use acc_source::{Diagnostic, Diagnostics};

/// A module whose regions call nothing but the recursive routines in it.
#[derive(Debug, Default)]
pub struct Joined {
    pub module: Module,
    /// The entries that wait for the link step. Until then they only stop the program.
    pub replaceable: Vec<String>,
    pub stored_ir: Vec<u8>,
}

pub fn join_file(module: Module, options: &Options, diagnostics: &mut Diagnostics) -> Joined {
    let Module { file, mut entries, routines, startup } = module;
    let (mut recursive, mut unfinished) = (Vec::new(), Vec::new());
    for entry in &mut entries {
        let calls = inline_calls(entry, &routines, diagnostics);
        diagnostics.check(limits::check(entry));
        recursive.extend(calls.recursive);
        if let Some((symbol, span)) = calls.missing.first() {
            let stand_in = stand_in(entry, symbol, span);
            unfinished.push(std::mem::replace(entry, stand_in));
        }
    }
    let replaceable = unfinished.iter().map(|entry| entry.symbol.clone()).collect();
    let kept = Module { file: file.clone(), entries: unfinished, routines, startup: Vec::new() };
    let stored_ir = Stored { module: kept, options: options.clone() }.write();
    Joined { module: Module { file, entries, routines: recursive, startup }, replaceable, stored_ir }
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

/// Each linked object's unfinished entries, with the options that it was compiled with. A routine is taken from
/// the first object that defines it.
pub fn join_objects(linked: &[Vec<u8>], offered: &[Vec<u8>], diagnostics: &mut Diagnostics) -> Vec<(Joined, Options)> {
    let mut objects = read(linked, diagnostics);
    if objects.iter().all(|stored| stored.module.entries.is_empty()) {
        return Vec::new();
    }
    let linked_count = objects.len();
    objects.extend(read(offered, diagnostics));
    let mut routines = Vec::new();
    for (number, stored) in objects.iter_mut().enumerate() {
        hide_internal_routines(&mut stored.module, number);
        routines.append(&mut stored.module.routines);
    }
    objects.truncate(linked_count);
    objects.retain(|stored| !stored.module.entries.is_empty());
    let join = |Stored { module, options }| (join_entries(module, &routines, diagnostics), options);
    objects.into_iter().map(join).collect()
}

fn read(sections: &[Vec<u8>], diagnostics: &mut Diagnostics) -> Vec<Stored> {
    sections.iter().filter_map(|section| diagnostics.check(Stored::read_section(section))).flatten().collect()
}

/// Gives the file's `static` routines symbols that no other file has.
fn hide_internal_routines(module: &mut Module, number: usize) {
    let internal: Vec<_> =
        module.routines.iter().filter(|routine| routine.internal).map(|routine| routine.symbol.clone()).collect();
    let hide = |symbol: &mut String| {
        if internal.contains(symbol) {
            *symbol = format!("{symbol}.{number}");
        }
    };
    for function in module.entries.iter_mut().chain(&mut module.routines) {
        hide(&mut function.symbol);
        walk_block_mut(&mut function.body, &mut |statement| {
            if let StatementKind::Call { symbol, .. } = &mut statement.kind {
                hide(symbol);
            }
        });
    }
}

fn join_entries(mut module: Module, routines: &[Function], diagnostics: &mut Diagnostics) -> Joined {
    for entry in &mut module.entries {
        let calls = inline_calls(entry, routines, diagnostics);
        diagnostics.check(limits::check(entry));
        module.routines.extend(calls.recursive);
        for (symbol, span) in calls.missing {
            let error = Diagnostic::error(
                &span,
                format!("device code calls '{symbol}', and no object in the link has device code for it"),
            );
            diagnostics.push(error.with_help(
                "put a 'routine' directive on its definition, compile that file with -acc, and link it as an object \
                 or a static library; the system's functions, such as rand and fprintf, are for the host only",
            ));
        }
    }
    Joined { module, ..Joined::default() }
}
