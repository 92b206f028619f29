//! The device's copies of the file's functions.

use super::{Builder, File};
use crate::Result;
use crate::syntax::{Definition, Statement, Symbol};
use acc_constructs::Routine;
use acc_ir::{Function, Home, Language, Span, StatementKind};
use std::collections::HashSet;

/// Builds the functions that regions call, directly or not, and those that `routine` offers to other files.
pub fn routines(file: &mut File) -> (Vec<Function>, HashSet<Symbol>) {
    let unit = file.unit;

    for (function, directive) in unit.routines.iter().filter(|(function, _)| !unit.is_internal(function)) {
        if unit.routine_directives(function).all(|directive| Routine::of(directive).bind.is_none()) {
            file.called.push((function.clone(), directive.span.clone()));
        }
    }
    let (mut routines, mut built, mut next) = (Vec::new(), HashSet::new(), 0);
    while let Some((function, called_at)) = file.called.get(next).cloned() {
        next += 1;
        if let Some(definition @ Definition { body: Some(body), .. }) = unit.definition(&function)
            && built.insert(function)
        {
            let routine = routine(file, definition, body, called_at);
            routines.extend(file.diagnostics.check(routine));
        }
    }
    (routines, built)
}

/// Code that the user did not write goes by the position of its first call.
fn routine(file: &mut File, definition: &Definition, body: &Statement, called_at: Span) -> Result<Function> {
    let (symbol, start) = (&definition.symbol, file.source.tokens[definition.body_tokens.start].start);
    let function = Function {
        symbol: symbol.link_name().to_owned(),
        name: symbol.name.to_string(),
        span: file.source.lines.user_span(file.source.tokens[definition.first_token].start).unwrap_or(called_at),
        language: Language::C,
        // A definition in a system header is there only to be inlined.
        internal: file.unit.is_internal(symbol) || file.source.lines.in_system_header(start),
        ..Function::default()
    };
    let declared_level = file.unit.routine_directives(symbol).map(|directive| Routine::of(directive).level).max();
    let mut builder = Builder::new(file, function);
    builder.survey(body);
    builder.signature(definition)?;
    builder.statement(body);
    builder.close();
    let mut function = Function { body: builder.block, ..builder.function };
    acc_constructs::check_routine(&mut function, declared_level, file.diagnostics);
    Ok(function)
}

impl Builder<'_, '_> {
    fn signature(&mut self, definition: &Definition) -> Result<()> {
        let ty = definition.symbol.ty();
        let result = ty.signature().map(|signature| &signature.result).filter(|result| !result.is_void());
        self.function.result = result.map(|result| self.ir_type(result)).transpose()?;
        for parameter in &definition.parameters {
            let variable = self.add_variable(parameter, self.ir_type(&parameter.ty())?, Vec::new(), Home::Local);
            self.function.parameters.push(variable);
            self.fix_lengths(&parameter.ty())?;
        }
        Ok(())
    }

    /// C lets a function run off its end, if nobody uses the result.
    fn close(&mut self) {
        let returns = matches!(self.block.last().map(|last| &last.kind), Some(StatementKind::Return(_)));
        if let Some(ty) = self.function.result.clone().filter(|_| !returns) {
            let unset = self.temporary(ty).load();
            self.emit(StatementKind::Return(Some(unset)));
        }
    }
}
