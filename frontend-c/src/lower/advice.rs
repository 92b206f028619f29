//! The mistakes in C clauses that the types and the function's text reveal.

use super::Builder;
use crate::Result;
use crate::flow::Usage;
use crate::syntax::{CType, Expr, Length, Symbol, constant};
use acc_directives::{DirectiveKind, Reference, Subscript};
use acc_ir::{self as ir, DataAction, Type};
use acc_source::Diagnostic;

impl Builder<'_, '_> {
    fn warn(&mut self, message: String, help: String) {
        self.file.diagnostics.push(Diagnostic::warning(&self.span, message).with_help(help));
    }

    /// Checks what a clause has where it needs an integer. PGI converts a real, and programs have sizes like `1e6`.
    pub(super) fn check_integer(&mut self, text: &str, expr: &Expr) -> Result<()> {
        let real = constant::evaluate(expr).and_then(|value| constant::as_real(&value));
        let message = || format!("'{text}' is {}, where an integer is needed", expr.ty.describe());
        match (expr.ty.arithmetic(), real) {
            _ if expr.ty.is_integer() => {}
            (_, Some(real)) if real.fract() == 0.0 => {
                let strictness = self.clauses().directive.strictness;
                strictness.tolerate(&self.span, message(), self.file.diagnostics);
            }
            (Some(Type::Float(_)), None) => self.warn(message(), "convert it with '(int)' or '(long)'".into()),
            _ => return Err(self.error(message())),
        }
        Ok(())
    }

    /// What to do for a pointer that a clause names without a section. Unless the program shows that it knows the
    /// difference, it meant the target. Regions then find that for themselves, for which the pointer must keep its value.
    pub(super) fn action_on_bare_pointer(&mut self, pointer: &Symbol, action: DataAction) -> DataAction {
        let (Some(site), DataAction::Copy | DataAction::CopyIn | DataAction::CopyOut | DataAction::Create) =
            (self.site, action)
        else {
            return action;
        };
        let is_meant = match &site.directed.body {
            Some(body) => Usage::of(body).may_change(pointer),
            None => self.clauses().directive.kind != DirectiveKind::EnterData || !pointer.is_automatic(),
        };
        if !is_meant && !site.usage.sectioned.contains(pointer) {
            let name = &pointer.name;
            let length = if pointer.ty().pointee().is_some_and(|target| target.record().is_some()) { "1" } else { "n" };
            self.warn(
                format!("'{name}' is a pointer, so this clause moves an address, and not the data there"),
                format!("give the number of elements, as in '{name}[0:{length}]'"),
            );
        }
        match action {
            DataAction::CopyOut if site.directed.body.is_some() => DataAction::Copy,
            DataAction::Create if site.directed.body.is_some() => DataAction::CopyIn,
            _ => action,
        }
    }

    /// Warns of a length in bytes.
    pub(super) fn check_length_unit(&mut self, reference: &Reference, ty: &CType) {
        let [Subscript::Section { extent: Some(length), .. }] = reference.subscripts() else { return };
        let is_wide = ty.subscripted().and_then(CType::size).is_some_and(|size| size > 1);
        let mut words = length.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        // An array's own length may be written with `sizeof`, and a section past its end has another warning.
        if is_wide && !ty.is_array() && words.any(|word| word == "sizeof") && !length.contains(['/', '>']) {
            let message = format!("the length in '{}' looks like a number of bytes", reference.text);
            self.warn(message, "a section counts elements: leave out the 'sizeof'".into());
        }
    }

    /// The part of a section's `count` that the variable `array` has. More would overwrite its neighbours.
    pub(super) fn count_inside(
        &mut self,
        array: &Symbol,
        subscript: Option<&Subscript>,
        first: &ir::Expr,
        count: ir::Expr,
    ) -> Result<ir::Expr> {
        let (ty, name) = (array.ty(), &array.name);
        let (Some((_, &Length::Fixed(length))), Some(first), Some(wanted @ 1..)) =
            (ty.array(), first.as_integer(), count.as_integer())
        else {
            return Ok(count);
        };
        let room = (length as i64).saturating_sub(first).max(0);
        // `[first:last]` has a warning of its own.
        if wanted <= room || self.clauses().directive.inclusive_sections {
            return Ok(count);
        }
        if matches!(subscript, Some(Subscript::Element(_))) {
            let error = self.error(format!("'{name}[{first}]' is one element, past the end of '{name}'"));
            return Err(error.with_help(format!("for the whole array, write '{name}' or '{name}[0:{length}]'")));
        }
        self.warn(
            format!("'{name}[{first}:{wanted}]' goes past the end of '{name}', and is cut to '{name}[{first}:{room}]'"),
            "a section is [first:length]".into(),
        );
        Ok(ir::Expr::index(room))
    }
}
