//! The expressions and variables in clauses.

use super::builder::{Builder, is_set, product};
use super::designator::trailing_axes;
use super::object::{Object, Selector};
use super::{Passing, linear};
use crate::semantics::{Result, Ty};

use crate::syntax::parse_expression;
use crate::tree::ExprKind;
use acc_constructs::{Evaluation, Outline, Scope};
use acc_directives::{DirectiveKind, Part, Reference, Subscript};
use acc_ir::{
    BinaryOp, DataAction, DataExtent, DataItem, DataRange, Expr, Function, Holder, HostBytes, Private, Run, Span, Step,
    Type, VarId,
};
use std::collections::VecDeque;

impl Scope for Builder<'_> {
    fn function(&mut self) -> &mut Function {
        &mut self.function
    }

    fn integer(&mut self, text: &str, evaluation: Evaluation, span: &Span) -> Result<Expr> {
        let expr = parse_expression(text, span);
        if !self.handover.is_in_data_clause && matches!(self.context().operand_type(&expr), Ok(Ty::Real(_))) {
            self.span = span.clone();
            return self
                .refuse(format!("'{text}' is real, where an integer is needed"), "convert it with 'int' or 'nint'");
        }
        match (self.context().integer(&expr), evaluation) {
            (Ok(value), _) => Ok(Expr::index(value)),
            (Err(error), Evaluation::OnEntry) if self.site.is_none() => Err(error),
            (_, Evaluation::OnEntry) => {
                let guard = self.handover.condition.clone().filter(|_| self.handover.is_in_data_clause);
                Ok(self.argument(format!("({text})"), Passing::Integer, guard))
            }
            (_, Evaluation::InPlace) => self.without_statements(text, |builder| builder.index(&expr)),
        }
    }

    fn condition(&mut self, text: &str, evaluation: Evaluation, span: &Span) -> Result<Expr> {
        let expr = parse_expression(text, span);
        let constant = self.context().constant(&expr).ok().and_then(|constant| constant.as_scalar()?.as_logical());
        match (constant, evaluation) {
            (Some(value), _) => Ok(Expr::bool(value)),
            (_, Evaluation::OnEntry) => Ok(self.host_condition(&self.standard_condition(text))),
            (_, Evaluation::InPlace) => self.without_statements(text, |builder| Builder::condition(builder, &expr)),
        }
    }

    fn data_items(&mut self, reference: &Reference, action: DataAction, span: &Span) -> Result<Vec<DataItem>> {
        self.span = span.clone();
        let mut items = Vec::new();
        let mut pending = VecDeque::from(self.expand(reference)?);
        while let Some(reference) = pending.pop_front() {
            self.handover.is_in_data_clause = true;
            let object = self.referenced(&reference, Evaluation::OnEntry);
            self.handover.is_in_data_clause = false;
            let object = object?;
            items.extend(self.data_item(&reference, &object, action)?);
            pending.extend(self.deep_parts(&reference, &object, action)?);
        }
        if reference.common_block && self.site.is_none() {
            items.extend(around_members(&items, &reference.text));
        }
        Ok(items)
    }

    fn outline(&mut self) -> Option<&Outline> {
        self.words.map(|words| &**words)
    }

    fn is_local(&self, name: &str) -> bool {
        let (symbols, scope) = (self.symbols, self.frame.scope);
        symbols.lookup(scope, name).is_some_and(|symbol| {
            symbols.variable(symbol).is_some_and(|variable| variable.linker_symbol.is_none())
                && symbols.unit(symbols.symbols[symbol].scope) == symbols.unit(scope)
        })
    }

    fn has_initial_value(&self, name: &str) -> bool {
        let symbol = self.symbols.lookup(self.frame.scope, &name.to_ascii_lowercase());
        let variable = symbol.and_then(|symbol| self.symbols.variable(symbol));
        variable.is_some_and(|own| !own.is_indirect() && (own.value.is_some() || own.attributes.in_data))
    }

    fn variables(&mut self, reference: &Reference, evaluation: Evaluation, span: &Span) -> Result<Vec<Private>> {
        self.span = span.clone();
        let mut privates = Vec::new();
        for reference in self.expand(reference)? {
            if self.usage.named.contains(&reference.name) && !self.context().hides(&reference.name) {
                privates.extend(self.private(&reference, evaluation)?);
            }
        }
        Ok(privates)
    }
}

/// A reference up to its last name, as `Display` would write that designator.
pub fn designator_text(reference: &Reference, parts: usize, span: &Span) -> String {
    let mut text = reference.name.clone();
    for part in &reference.parts[..parts] {
        match part {
            Part::Member(name) | Part::Arrow(name) => text += &format!("%{name}"),
            Part::Subscripts(subscripts) => {
                let written = |subscript: &Subscript| match subscript {
                    Subscript::Element(index) => parse_expression(index, span).to_string(),
                    Subscript::Section { .. } => ":".to_owned(),
                };
                text += &format!("({})", subscripts.iter().map(written).collect::<Vec<_>>().join(","));
            }
        }
    }
    text
}

/// The reference without the subscripts that it ends in.
pub fn whole(reference: &Reference) -> Reference {
    let mut whole = reference.clone();
    while matches!(whole.parts.last(), Some(Part::Subscripts(_))) {
        whole.parts.pop();
    }
    whole
}

impl Builder<'_> {
    fn without_statements(&mut self, text: &str, work: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        match self.capture(work)? {
            (statements, value) if statements.is_empty() => Ok(value),
            _ => self.refuse(format!("'{text}' is too involved for this clause"), "assign it to a variable first"),
        }
    }

    /// In a clause, PGI lets `allocated` ask about a pointer, and takes an odd integer for true.
    pub fn standard_condition(&self, text: &str) -> String {
        let condition = parse_expression(text, &self.span);
        let mut standard = None;
        condition.walk(&mut |part| {
            if let ExprKind::Apply(function, arguments) = &part.kind
                && let (Some("allocated"), [subject]) = (function.as_name(), &arguments[..])
                && self.context().designated(&subject.value).is_some_and(|(found, _)| found.attributes.pointer)
            {
                let so_far = standard.take().unwrap_or_else(|| condition.to_string());
                standard = Some(so_far.replace(&part.to_string(), &format!("associated({subject})")));
            }
        });
        match self.context().operand_type(&condition) {
            Ok(Ty::Integer(_)) => format!("(btest({text}, 0))"),
            _ => format!("({})", standard.as_deref().unwrap_or(text)),
        }
    }

    /// A common block stands for its members, and a named constant for nothing.
    pub fn expand(&self, reference: &Reference) -> Result<Vec<Reference>> {
        if !reference.common_block {
            return Ok(self.context().parameter(&reference.name).map_or(vec![reference.clone()], |_| Vec::new()));
        }
        match self.common_members(&reference.name) {
            [] => self.fail(format!("there is no common block '/{}/' here", reference.name)),
            members => Ok(members.iter().map(|&member| Reference::named(&self.symbols.symbols[member].name)).collect()),
        }
    }

    pub fn referenced(&mut self, reference: &Reference, evaluation: Evaluation) -> Result<Object> {
        let Some(mut object) = self.name(&reference.name)?.object().cloned() else {
            return self.fail(format!("'{}' is not a variable", reference.name));
        };
        let (mut path, mut rank) = (reference.name.clone(), object.axes.len());
        for (position, part) in reference.parts.iter().enumerate() {
            object = match part {
                Part::Subscripts(subscripts) => {
                    self.clause_section(reference, &object, std::mem::take(&mut rank), subscripts, evaluation)?
                }
                Part::Member(name) | Part::Arrow(name) => {
                    path += &format!("%{name}");
                    let text = designator_text(reference, position + 1, &self.span);
                    let member = self.clause_component(&object, name, (&text, &path), evaluation)?;
                    rank = trailing_axes(&member);
                    member
                }
            };
        }
        Ok(object)
    }

    fn clause_component(
        &mut self,
        parent: &Object,
        name: &str,
        written: (&str, &str),
        evaluation: Evaluation,
    ) -> Result<Object> {
        let hoisted =
            self.handover.components.iter().find(|(text, ..)| text == written.0).map(|(.., object)| object.clone());
        if let Some(known) = self.stand_in(written.0).or(hoisted) {
            return Ok(known);
        }
        // The host can look up any component for a clause, whatever the region goes on to do with it.
        let usage = (evaluation == Evaluation::OnEntry).then(|| std::mem::take(&mut self.usage));
        let component = self.component(parent, name, Some(written));
        self.usage = usage.unwrap_or_else(|| std::mem::take(&mut self.usage));
        component
    }

    fn clause_section(
        &mut self,
        reference: &Reference,
        object: &Object,
        rank: usize,
        subscripts: &[Subscript],
        evaluation: Evaluation,
    ) -> Result<Object> {
        let span = self.span.clone();
        let mut value = |text: &String| Scope::integer(self, text, evaluation, &span);
        let mut selectors = Vec::new();
        for subscript in subscripts {
            selectors.push(match subscript {
                Subscript::Element(index) => Selector::Element(value(index)?),
                Subscript::Section { first, extent, stride } => {
                    let [first, last, step] =
                        [first, extent, stride].map(|text| text.as_ref().map(&mut value).transpose());
                    Selector::Range { first: first?, last: last?, step: step? }
                }
            });
        }
        match &selectors[..] {
            [range @ Selector::Range { .. }] if rank == 0 && object.ty == Ty::Character => {
                Ok(object.substring(range.clone()))
            }
            _ if selectors.len() == rank => {
                selectors.resize(object.axes.len(), Selector::Range { first: None, last: None, step: None });
                Ok(object.select(selectors))
            }
            _ => self.fail(format!("'{}' has {} subscripts where the rank is {rank}", reference.text, selectors.len())),
        }
    }

    /// The host variable that holds a clause's data, and the address of its first element.
    pub fn host_root(&self, reference: &Reference, object: &Object) -> Result<Option<(VarId, Expr)>> {
        let Some(variable) = object.place.root_variable() else {
            return match object.status.holder.as_ref().and_then(|holder| holder.root_variable()) {
                Some(own) if self.function.variables[own].host().is_none() => Ok(None),
                _ => self.fail(format!("the host cannot find '{}'", reference.text)),
            };
        };
        Ok(self.function.variables[variable].host().map(|host| (variable, host.address.clone())))
    }

    pub fn data_item(
        &mut self,
        reference: &Reference,
        object: &Object,
        action: DataAction,
    ) -> Result<Option<DataItem>> {
        let Some((variable, address)) = self.host_root(reference, object)? else { return Ok(None) };
        let is_member = object.place.steps.iter().any(|step| matches!(step, Step::Member { .. }));
        let holder = self.handover.holders.get(&variable).filter(|_| !is_member).cloned();
        let holder = holder.or_else(|| self.dummy_holder(reference, object.ty, action));
        if matches!(action, DataAction::Attach | DataAction::Detach) && holder.is_none() {
            // Kernels never read the descriptor of a whole variable: they are given what it describes.
            return match object.status.allocated.as_integer() {
                None => Ok(None),
                Some(_) => self.fail(format!("'{}' is neither allocatable nor a pointer", reference.text)),
            };
        }
        let record = self.record(variable, object, &address);
        let extent = match object.extents() {
            Some(_) => section(object, address),
            None if reference.parts.is_empty() => DataExtent::Unsized(address),
            None => {
                return self
                    .refuse(format!("the size of '{}' is not known", reference.text), "give its last upper bound");
            }
        };
        let is_used = self.handover.used.contains(&variable) && !is_member;
        Ok(Some(DataItem {
            variable: is_used.then_some(variable),
            holder,
            record,
            holds_numbers: !is_member && object.place.ty.is_number(),
            ..DataItem::new(action, &reference.text, extent)
        }))
    }

    /// An allocatable or pointer dummy may be a component in its caller, which a data directive then attaches.
    fn dummy_holder(&mut self, reference: &Reference, ty: Ty, action: DataAction) -> Option<Holder> {
        let is_update = matches!(action, DataAction::UpdateDevice | DataAction::UpdateSelf);
        let site = self.site.filter(|_| self.handover.directive.is_none() && !is_update && !reference.has_members())?;
        let variable = self.symbols.variable(self.symbols.lookup(site.scope, &reference.name)?)?;
        let declaration =
            self.holder_declaration(&reference.name, variable, ty).filter(|_| variable.attributes.dummy)?;
        Some(Holder { address: self.argument(declaration, Passing::Holder, None), size: variable.holder_type().size() })
    }

    /// The variable at `address`, if it is one record and the object is a component of it.
    fn record(&self, variable: VarId, object: &Object, address: &Expr) -> Option<HostBytes> {
        let is_component = matches!(object.place.steps.first(), Some(Step::Member { .. }));
        is_component.then(|| HostBytes { address: address.clone(), size: self.function.variables[variable].ty.size() })
    }

    fn private(&mut self, reference: &Reference, evaluation: Evaluation) -> Result<Option<Private>> {
        // A name may drop out of `cache`.
        let is_hint = self.reading == Some(DirectiveKind::Cache);
        let entire = self.referenced(&whole(reference), evaluation)?;
        let is_own =
            |place: &&acc_ir::Place| place.as_variable().is_some() && self.usage.repointed.contains(&reference.name);
        if let Some(pointer) = entire.status.holder.as_ref().filter(is_own) {
            return Ok(pointer.as_variable().map(Private::whole));
        }
        if self.has_allocatables(entire.ty) && self.usage.modified.contains(&reference.name) && !is_hint {
            let message = format!("the private copies of '{}' would share its allocatable components", reference.text);
            return self.refuse(message, "name the components in the clause instead");
        }
        let Some(variable) = self.own_variable(&entire) else {
            return match is_hint {
                true => Ok(None),
                false => {
                    self.refuse(format!("'{}' cannot have private copies", reference.text), "use a variable of its own")
                }
            };
        };
        if reference.subscripts().is_empty() || entire.axes.is_empty() {
            return Ok(Some(Private::whole(variable)));
        }
        let part = self.referenced(reference, evaluation)?;
        Ok(Some(Private { variable, run: self.run(&entire, &part) }))
    }

    /// The variable that an object is the whole of.
    pub fn own_variable(&self, object: &Object) -> Option<VarId> {
        let variable = object.place.root_variable()?;
        let dimensions = &self.function.variables[variable].dimensions;
        let is_start = |step: &Step| matches!(step, Step::Index(at) if at.index == at.lower);
        let axes = object.axes.iter().chain(&object.text);
        let is_entire =
            axes.into_iter().all(|axis| dimensions.get(axis.step).is_some_and(|own| own.extent == axis.extent));
        // A scalar that shares its storage is kept as an array of one element.
        let has_every_axis = object.axes.len() + usize::from(object.text.is_some()) == dimensions.len()
            || dimensions.iter().all(|own| own.extent.as_ref().and_then(Expr::as_integer) == Some(1));
        (object.place.steps.iter().all(is_start) && is_entire && has_every_axis).then_some(variable)
    }

    /// The shortest dense run that holds a section, if the array is dense.
    fn run(&self, entire: &Object, part: &Object) -> Option<Run> {
        let rises = part.axes.iter().all(|axis| axis.by.as_integer() > Some(0));
        if entire.is_contiguous().as_integer() != Some(1) && entire.axes.len() > 1 || !rises || entire.text.is_some() {
            return None;
        }
        let (first, last) = (part.place.clone(), part.at(&part.extents()?).place);
        let position = |place: &acc_ir::Place| {
            let mut before = Vec::new();
            let mut sum = Expr::index(0);
            for axis in &entire.axes {
                let Step::Index(at) = &place.steps[axis.step] else { continue };
                sum = sum + (at.index.clone() - at.lower.clone()) * product(&before);
                before.extend(axis.extent.clone());
            }
            linear::simplified(sum)
        };
        let count = linear::extent(&position(&first), &position(&last));
        Some(Run { element: entire.place.ty.clone(), first: position(&first), count })
    }
}

/// An item that makes one copy of a declared common block's members, since other procedures may divide it otherwise.
fn around_members(members: &[DataItem], block: &str) -> Option<DataItem> {
    let (DataExtent::Section { origin, .. }, DataExtent::Section { origin: last, element_size, ranges }) =
        (&members.first()?.extent, &members.last()?.extent)
    else {
        return None;
    };
    let last_size = ranges.iter().fold(element_size.clone(), |size, range| size * range.count.clone());
    let element_size = last.clone().convert(Type::I64) - origin.clone().convert(Type::I64) + last_size;
    let extent = DataExtent::Section { origin: origin.clone(), element_size, ranges: Vec::new() };
    Some(DataItem::new(DataAction::Create, block, extent))
}

/// The bytes that a part of the variable at `address` covers.
fn section(object: &Object, address: Expr) -> DataExtent {
    let (mut offset, mut ranges) = (Expr::index(0), Vec::new());
    for (position, step) in object.place.steps.iter().enumerate() {
        let at = match step {
            Step::Index(at) => at,
            Step::Member { offset: member, .. } => {
                offset = offset + *member as i64;
                continue;
            }
        };
        let axis = object.axes.iter().chain(&object.text).find(|axis| axis.step == position);
        let count = axis.and_then(|axis| axis.extent.clone()).unwrap_or(Expr::index(1));
        let mut range = DataRange {
            first: linear::simplified(at.index.clone() - at.lower.clone()),
            count,
            stride: at.stride.clone(),
            lower: at.lower.clone(),
            indirect: false,
        };
        if let Some(axis) = axis.filter(|axis| axis.by.as_integer() != Some(1)) {
            offset = offset + std::mem::replace(&mut range.first, Expr::index(0)) * at.stride.clone();
            range.stride = object.stride(axis);
        }
        ranges.push(range);
    }
    let origin = match offset.as_integer() {
        Some(0) => address,
        _ => Expr::select(is_set(&address), address.with(BinaryOp::Offset, offset), Expr::integer(Type::Pointer, 0)),
    };
    let element_size = object.status.dynamic_size.clone().unwrap_or(Expr::index(object.place.ty.size() as i64));
    DataExtent::Section { origin, element_size, ranges }
}
