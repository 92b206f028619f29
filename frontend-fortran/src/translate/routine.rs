//! A device procedure as an IR routine.

use super::builder::Builder;
use super::usage::Usage;
use crate::semantics::Result;
use crate::symbols::Procedure;
use crate::tree;
use acc_ir::StatementKind;

impl Builder<'_> {
    pub fn routine(&mut self, procedure: &Procedure, body: &[tree::Statement]) -> Result<()> {
        self.usage = Usage::of(body, &self.context());
        let actuals = self.receive(&self.dummies(procedure)?)?;
        let returned = if self.stored_result(procedure)?.is_some() { None } else { procedure.result };
        self.function.body = self.nested(|builder| {
            builder.procedure_body(procedure, body, actuals, |builder| {
                let Some(result) = returned else { return Ok(()) };
                let value = builder.object_of(result)?.place.load();
                builder.function.result = Some(value.ty.clone());
                builder.emit(StatementKind::Return(Some(value)));
                Ok(())
            })
        })?;
        let declared_level = procedure.routine.as_ref().map(|routine| routine.level);
        acc_constructs::check_routine(&mut self.function, declared_level, &mut self.diagnostics);
        Ok(())
    }
}
