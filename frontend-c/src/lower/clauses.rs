//! The expressions and variables in clauses, for `acc_constructs`.

use super::Builder;
use super::entry::address_of;
use crate::Result;
use crate::flow::{Usage, outline};
use crate::parse::parse_clause;
use crate::syntax::{Binding, CType, Expr, Symbol, constant, typing};
use acc_constructs::{Evaluation, Outline, Scope};
use acc_directives::{DirectiveKind, Part, Reference, Subscript};
use acc_ir::{
    self as ir, DataAction, DataExtent, DataItem, DataRange, Function, Holder, Home, HostBytes, Private, Run, Span,
    Type,
};

/// An object of the host program.
struct Path {
    text: String,
    ty: CType,
    /// The variable, if this is the whole of one.
    variable: Option<Symbol>,
    /// The text and size of the outermost structure that it is a member of, past any pointer or subscript.
    record: Option<(String, u64)>,
}

impl Scope for Builder<'_, '_> {
    fn function(&mut self) -> &mut Function {
        &mut self.function
    }

    fn integer(&mut self, text: &str, evaluation: Evaluation, _: &Span) -> Result<ir::Expr> {
        self.clause_value(text, evaluation, Type::I64)
    }

    fn condition(&mut self, text: &str, evaluation: Evaluation, _: &Span) -> Result<ir::Expr> {
        self.clause_value(text, evaluation, Type::Bool)
    }

    fn data_items(&mut self, reference: &Reference, action: DataAction, _: &Span) -> Result<Vec<DataItem>> {
        self.is_in_data_clause = true;
        let items = self.items_of(reference, action);
        self.is_in_data_clause = false;
        items
    }

    fn outline(&mut self) -> Option<&Outline> {
        Some(self.file.outline.get_or_insert_with(|| outline(self.file.source, self.file.unit)))
    }

    fn is_local(&self, name: &str) -> bool {
        self.clauses().scope.symbol(name).is_some_and(|symbol| symbol.is_automatic())
    }

    fn has_initial_value(&self, name: &str) -> bool {
        self.clauses().scope.symbol(name).is_some_and(|symbol| symbol.has_initial_value.get())
    }

    fn variables(&mut self, reference: &Reference, evaluation: Evaluation, _: &Span) -> Result<Vec<Private>> {
        let Some(symbol) = self.clause_variable(reference)? else { return Ok(Vec::new()) };
        if reference.has_members() {
            let error =
                self.error(format!("'{}' is a member, and cannot be private or reduced by itself", reference.text));
            return Err(error.with_help("use a variable of its own, or name the whole structure"));
        }
        let is_cached = self.clauses().directive.kind == DirectiveKind::Cache;
        let known = if is_cached { Some(self.variable(&symbol)?) } else { self.variables.get(&symbol).copied() };
        let Some(variable) = known.filter(|id| !matches!(self.function.variables[*id].home, Home::Constant(_))) else {
            return Ok(Vec::new());
        };
        let run = if reference.parts.is_empty() { None } else { self.run(reference, &symbol, evaluation)? };
        Ok(vec![Private { variable, run }])
    }
}

impl Builder<'_, '_> {
    fn items_of(&mut self, reference: &Reference, action: DataAction) -> Result<Vec<DataItem>> {
        let Some(symbol) = self.clause_variable(reference)? else { return Ok(Vec::new()) };
        let (mut path, mut subscripts) = self.follow(reference, &symbol)?;
        let innermost = std::iter::successors(Some(&path.ty), |ty| ty.subscripted()).last();
        if innermost.and_then(|ty| ty.record()).is_some_and(|record| record.has_shape.get()) {
            let error =
                self.error(format!("the type of '{}' has a 'shape', and we make no deep copies", reference.text));
            return Err(
                error.with_help("remove that directive, and name each member in data clauses, after its parent")
            );
        }
        if matches!(action, DataAction::Attach | DataAction::Detach)
            && subscripts.iter().all(|subscript| matches!(subscript, Subscript::Element(_)))
        {
            let mut elements = std::mem::take(&mut subscripts).iter();
            path = elements.try_fold(path, |path, element| self.path_element(path, element))?;
        }
        let variable = path.variable.as_ref().and_then(|symbol| self.variables.get(symbol).copied());
        let variable = variable.filter(|variable| self.function.variables[*variable].host().is_some());
        let element = path.ty.subscripted().and_then(|subscripted| subscripted.element().arithmetic());
        let holds_numbers = element.is_some_and(Type::is_number);
        let item = |extent| DataItem { variable, holds_numbers, ..DataItem::new(action, &reference.text, extent) };
        let is_pointer = path.ty.pointee().is_some();
        if !is_pointer && matches!(action, DataAction::Attach | DataAction::Detach) {
            return Err(self.error(format!("'{}' must be a pointer to be attached or detached", reference.text)));
        }
        self.check_length_unit(reference, &path.ty);
        let mut items = Vec::new();
        let (means_itself, means_target) = self.meaning(&path, subscripts, action);
        if means_target {
            let extent = self.extent(&path, subscripts, action)?;
            items.push(DataItem { holder: self.holder(&path, action)?, through_pointer: true, ..item(extent) });
        }
        // Only the file that defines `extern double a[]` knows its size, and declares it too.
        let is_elsewhere = self.site.is_none() && path.ty.size().is_none();
        if means_itself && !is_elsewhere {
            let (origin, subscripts) = (self.path_address(&path)?, if is_pointer { &[] } else { subscripts });
            let extent = self.section(&path, origin, subscripts, action)?;
            let pointer = path.variable.as_ref().filter(|_| is_pointer && !means_target);
            let action = match pointer {
                Some(pointer) => self.action_on_bare_pointer(pointer, action),
                // Only its target need be present.
                None if means_target && action == DataAction::Present => DataAction::CopyIn,
                None => action,
            };
            items.push(DataItem {
                action,
                holds_numbers: holds_numbers && !is_pointer,
                record: self.record(&path),
                ..item(extent)
            });
        }
        Ok(items)
    }

    fn clause_expression(&self, text: &str) -> Result<Expr> {
        parse_clause(text, self.clauses().at, &self.clauses().scope, self.file.source)
    }

    fn clause_value(&mut self, text: &str, evaluation: Evaluation, ty: Type) -> Result<ir::Expr> {
        let parsed = self.clause_expression(text);
        if let Ok(expr) = &parsed
            && ty != Type::Bool
        {
            self.check_integer(text, expr)?;
        }
        let parsed =
            parsed.and_then(|expr| typing::convert(expr, &ty.clone().into()).map_err(|message| self.error(message)));
        match (evaluation, parsed.as_ref().ok().and_then(constant::evaluate)) {
            (_, Some(constant)) => Ok(constant),
            (Evaluation::InPlace, None) => self.value(&parsed?),
            (Evaluation::OnEntry, None) if self.site.is_none() => {
                Err(parsed.err().unwrap_or_else(|| self.error(format!("at file scope, '{text}' must be a constant"))))
            }
            // What we cannot read, gcc may, and otherwise it reports the error at this line.
            (Evaluation::OnEntry, None) if ty == Type::Bool => Ok(self.condition_argument(text).convert(ty)),
            (Evaluation::OnEntry, None) => Ok(self.integer_argument(text, self.guarded(text))),
        }
    }

    /// Nothing for an enumerator, which needs no clause.
    fn clause_variable(&self, reference: &Reference) -> Result<Option<Symbol>> {
        let name = reference.name.as_str();
        match self.clauses().scope.names.get(name) {
            Some(Binding::Symbol(symbol)) if symbol.is_variable() => Ok(Some(symbol.clone())),
            Some(Binding::Enumerator(..)) => Ok(None),
            Some(Binding::Symbol(_)) => Err(self.error(format!("'{name}' is not a variable"))),
            Some(Binding::Unknown(why)) => Err(why.clone()),
            None => Err(self.error(format!("'{name}' is not declared"))),
        }
    }

    /// The array or pointer that the reference's sections apply to, and their subscripts. Single elements before
    /// them join the path as far as the last pointer, so that `rows[i][0:n]` is a section of `rows[i]`.
    fn follow<'r>(&self, reference: &'r Reference, symbol: &Symbol) -> Result<(Path, &'r [Subscript])> {
        let mut path = Path {
            text: symbol.name.to_string(),
            ty: self.stored_type(symbol),
            variable: Some(symbol.clone()),
            record: None,
        };
        let last = reference.subscripts();
        for part in &reference.parts[..reference.parts.len() - usize::from(!last.is_empty())] {
            path = match part {
                Part::Member(name) => self.path_member(path, name)?,
                Part::Arrow(name) => {
                    self.path_member(self.path_element(path, &Subscript::Element("0".into()))?, name)?
                }
                Part::Subscripts(subscripts) => {
                    subscripts.iter().try_fold(path, |path, each| self.path_element(path, each))?
                }
            };
        }
        let elements = last.iter().take_while(|subscript| matches!(subscript, Subscript::Element(_))).count();
        let levels = std::iter::successors(Some(&path.ty), |ty| ty.subscripted()).take(last.len().min(elements + 1));
        let joined = levels.enumerate().filter(|(_, ty)| ty.pointee().is_some()).last().map_or(0, |(depth, _)| depth);
        Ok((
            last[..joined].iter().try_fold(path, |path, subscript| self.path_element(path, subscript))?,
            &last[joined..],
        ))
    }

    fn path_member(&self, path: Path, name: &str) -> Result<Path> {
        let member = path.ty.record().and_then(|record| record.find(name)?.pop());
        match member {
            Some(member) if member.bits.is_none() => {
                let record = path.record.clone().or_else(|| Some((path.text.clone(), path.ty.size()?)));
                Ok(Path { text: format!("{}.{name}", path.text), ty: member.ty.clone(), variable: None, record })
            }
            Some(_) => Err(self.error(format!("the bit-field '{name}' cannot be in a data clause"))),
            None => Err(self.error(format!("{} has no member '{name}'", path.ty.describe()))),
        }
    }

    fn path_element(&self, path: Path, subscript: &Subscript) -> Result<Path> {
        let Subscript::Element(index) = subscript else {
            let error = self.error("a section cannot be followed by a member");
            return Err(error.with_help("name the member of each element in a loop of 'enter data' directives"));
        };
        let ty =
            path.ty.subscripted().ok_or_else(|| self.error(format!("'{}' is not an array or a pointer", path.text)))?;
        Ok(Path { text: format!("{}[{index}]", path.text), ty: ty.clone(), variable: None, record: None })
    }

    /// Whether the item is the object itself, and whether it is what that points to. OpenACC takes a bare pointer
    /// to mean the pointer. PGI takes it for its target wherever that needs no size.
    fn meaning(&self, path: &Path, subscripts: &[Subscript], action: DataAction) -> (bool, bool) {
        use DataAction::*;
        let is_exit = self.clauses().directive.kind == DirectiveKind::ExitData;
        match action {
            _ if path.ty.pointee().is_none() => (true, false),
            _ if !subscripts.is_empty() => (false, true),
            Present if self.sets_mapped_pointer(path) => (true, true),
            Present | NoCreate | Attach | Detach => (false, true),
            Delete | CopyOut if is_exit => (self.may_be_mapped(path) && path.variable.is_some(), true),
            UpdateDevice | UpdateSelf if !self.may_be_mapped(path) => (false, true),
            _ => (true, false),
        }
    }

    /// Whether a pointer may itself be on the device.
    fn may_be_mapped(&self, pointer: &Path) -> bool {
        let (Some(symbol), Some(site)) = (&pointer.variable, self.site) else { return true };
        !symbol.is_automatic() || site.usage.mapped.contains(symbol) || site.usage.address_taken.contains(symbol)
    }

    /// Whether this is a `serial` region that sets a pointer which is static or in a data clause.
    fn sets_mapped_pointer(&self, pointer: &Path) -> bool {
        let (Some(symbol), Some(site)) = (&pointer.variable, self.site) else { return false };
        self.clauses().directive.kind == DirectiveKind::Compute(acc_directives::Compute::Serial)
            && (!symbol.is_automatic() || site.usage.mapped.contains(symbol))
            && site.directed.body.as_ref().is_some_and(|body| Usage::of(body).may_change(symbol))
    }

    fn holder(&mut self, pointer: &Path, action: DataAction) -> Result<Option<Holder>> {
        if !self.may_be_mapped(pointer) && !matches!(action, DataAction::Attach | DataAction::Detach) {
            return Ok(None);
        }
        Ok(Some(Holder { address: self.path_address(pointer)?, size: Type::Pointer.size() }))
    }

    fn record(&mut self, member: &Path) -> Option<HostBytes> {
        let (text, size) = member.record.as_ref().filter(|_| self.site.is_some())?;
        Some(HostBytes { address: self.pointer_argument(format!("&{text}")), size: *size })
    }

    fn path_address(&mut self, path: &Path) -> Result<ir::Expr> {
        match (self.site, &path.variable) {
            (Some(_), _) => Ok(self.pointer_argument(self.guarded(&address_of(&path.text, &path.ty)))),
            (None, Some(symbol)) => self.linked_address(symbol),
            (None, None) => Err(self.error("at file scope, 'declare' takes whole variables")),
        }
    }

    fn extent(&mut self, pointer: &Path, subscripts: &[Subscript], action: DataAction) -> Result<DataExtent> {
        if self.site.is_none() {
            let error = self.error(format!("at file scope, '{}' does not point anywhere yet", pointer.text));
            return Err(error.with_help("declare the pointer alone, and use 'enter data' once it is set"));
        }
        let origin = self.pointer_argument(self.guarded(&pointer.text));
        if subscripts.is_empty() {
            Ok(DataExtent::Unsized(origin))
        } else {
            self.section(pointer, origin, subscripts, action)
        }
    }

    /// The dimensions of an array that the subscripts leave out are taken whole.
    fn section(
        &mut self,
        path: &Path,
        origin: ir::Expr,
        subscripts: &[Subscript],
        action: DataAction,
    ) -> Result<DataExtent> {
        let (mut ty, mut text, mut ranges) = (&path.ty, path.text.clone(), Vec::<DataRange>::new());
        while ranges.len() < subscripts.len() || ty.is_array() {
            let element =
                ty.subscripted().ok_or_else(|| self.error(format!("'{}' has too many subscripts", path.text)))?;
            ranges.last_mut().into_iter().for_each(|outer| outer.indirect = ty.pointee().is_some());
            text.push_str("[0]");
            let (first, count) = self.bounds(subscripts.get(ranges.len()), ty, Evaluation::OnEntry)?;
            let stride = self.host_size(element, &text)?;
            let Some(count) = count else {
                let outermost =
                    ranges.first().map_or(first * stride, |range| range.first.clone() * range.stride.clone());
                return self.unsized_extent(path, origin.with(ir::BinaryOp::Offset, outermost), action);
            };
            let count = match path.variable.as_ref().filter(|_| ranges.is_empty()) {
                Some(array) => self.count_inside(array, subscripts.first(), &first, count)?,
                None => count,
            };
            ranges.push(DataRange { first, count, stride, lower: ir::Expr::index(0), indirect: false });
            ty = element;
        }
        Ok(DataExtent::Section { origin, element_size: self.host_size(ty, &text)?, ranges })
    }

    fn unsized_extent(&self, path: &Path, start: ir::Expr, action: DataAction) -> Result<DataExtent> {
        let is_exit = self.clauses().directive.kind == DirectiveKind::ExitData;
        if is_exit
            || !matches!(action, DataAction::Copy | DataAction::CopyIn | DataAction::CopyOut | DataAction::Create)
        {
            return Ok(DataExtent::Unsized(start));
        }
        let error = self.error(format!("the length of '{}' is not known", path.text));
        Err(error.with_help(format!("give it, as in '{}[0:n]'", path.text)))
    }

    /// The first element and the count, unless that is left out where the type does not give it.
    fn bounds(
        &mut self,
        subscript: Option<&Subscript>,
        ty: &CType,
        evaluation: Evaluation,
    ) -> Result<(ir::Expr, Option<ir::Expr>)> {
        let mut value = |text: &String| self.clause_value(text, evaluation, Type::I64);
        let (first, count) = match subscript {
            Some(Subscript::Element(index)) => (Some(value(index)?), Some(ir::Expr::index(1))),
            Some(Subscript::Section { first, extent, .. }) => {
                (first.as_ref().map(&mut value).transpose()?, extent.as_ref().map(&mut value).transpose()?)
            }
            None => (None, None),
        };
        let first = first.unwrap_or(ir::Expr::index(0));
        let count = match (count, ty.array()) {
            (None, Some((_, length))) => self.length(length)?.map(|length| length - first.clone()),
            (count, _) => count,
        };
        Ok((first, count))
    }

    /// gcc knows the size of a type even where we do not.
    fn host_size(&mut self, ty: &CType, text: &str) -> Result<ir::Expr> {
        match self.size(ty) {
            Err(_) if self.site.is_some() => Ok(self.integer_argument("size", format!("sizeof({text})"))),
            size => size,
        }
    }

    /// The dense run from the first element of a section to its last. Nothing if that is all of an array.
    fn run(&mut self, reference: &Reference, symbol: &Symbol, evaluation: Evaluation) -> Result<Option<Run>> {
        let (subscripts, whole) = (reference.subscripts(), &self.stored_type(symbol));
        let unsuitable = self.error(format!("'{}' must be one block of known length", reference.text));
        let element = self.ir_type(whole.subscripted().ok_or(unsuitable.clone())?)?;
        let (mut ty, mut depth, mut first, mut count) = (whole, 0, ir::Expr::index(0), ir::Expr::index(1));
        while depth < subscripts.len() || ty.is_array() {
            let inner = ty.subscripted().filter(|_| depth == 0 || ty.is_array()).ok_or(unsuitable.clone())?;
            let (start, length) = self.bounds(subscripts.get(depth), ty, evaluation)?;
            let mut length = length.ok_or(unsuitable.clone())?;
            if depth == 0 {
                length = self.count_inside(symbol, subscripts.first(), &start, length)?;
            }
            let stride = self.size(inner)? / element.size().max(1) as i64;
            first = first + start * stride.clone();
            count = if depth == 0 && !inner.is_array() { length } else { count + (length - 1) * stride };
            (ty, depth) = (inner, depth + 1);
        }
        let bytes = count.as_integer().map(|count| (count as u64).wrapping_mul(element.size()));
        let is_all = whole.is_array() && first.as_integer() == Some(0) && bytes.is_some() && bytes == whole.size();
        Ok((!is_all).then_some(Run { element, first, count }))
    }
}
