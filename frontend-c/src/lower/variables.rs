//! The IR variable for each C variable: its home, its shape, and what else may reach it.

use super::Builder;
use super::entry::address_of;
use crate::Result;
use crate::syntax::{CType, Directed, Expr, Kind, Length, Storage, Symbol, VariableLength, constant};
use acc_ir::{self as ir, Aliasing, Coverage, Dimension, Home, HostObject, StatementKind, Type, VarId, Variable};
use std::rc::Rc;

/// A `const` table up to this size is compiled into the kernels, and never copied.
const MOST_CONSTANT_BYTES: u64 = 16 << 10;
/// The same, for a table that the host cannot hand over.
const MOST_LOCAL_CONSTANT_BYTES: u64 = 64 << 20;

impl Builder<'_, '_> {
    pub(super) fn variable(&mut self, symbol: &Symbol) -> Result<VarId> {
        if let Some(variable) = self.variables.get(symbol) {
            return Ok(*variable);
        }
        let ty = self.stored_type(symbol);
        let (element, dimensions) = (self.ir_type(&ty)?, self.dimensions(&ty)?);
        let home = match self.constant_bytes(symbol) {
            Some(bytes) => Home::Constant(bytes),
            None => Home::Host(self.host_object(symbol, &ty)?),
        };
        Ok(self.add_variable(symbol, element, dimensions, home))
    }

    /// Begins the life of a variable of the region or routine.
    pub(super) fn declare_local(&mut self, symbol: &Symbol) -> Result<VarId> {
        let ty = symbol.ty();
        let (element, dimensions) = (self.ir_type(&ty)?, self.dimensions(&ty)?);
        if dimensions.iter().any(|dimension| dimension.extent.is_none()) {
            return Err(self.error(format!("the size of '{}' is not known", symbol.name)));
        }
        let variable = self.add_variable(symbol, element, dimensions, Home::Local);
        self.emit(StatementKind::Declare(variable));
        Ok(variable)
    }

    pub(super) fn add_variable(&mut self, symbol: &Symbol, ty: Type, dimensions: Vec<Dimension>, home: Home) -> VarId {
        let (name, span) = (symbol.name.to_string(), self.file.source.lines.span(symbol.at));
        let variable = self.function.add_variable(Variable { name, ty, dimensions, home, span });
        self.variables.insert(symbol.clone(), variable);
        self.symbols.insert(variable, symbol.clone());
        variable
    }

    pub(super) fn constant_bytes(&self, symbol: &Symbol) -> Option<Vec<u8>> {
        let is_reachable = matches!(symbol.storage, Storage::Internal | Storage::External) || self.is_captured(symbol);
        let most = if is_reachable { MOST_CONSTANT_BYTES } else { MOST_LOCAL_CONSTANT_BYTES };
        constant::bytes(&symbol.ty(), symbol.initializer.get()?, most)
    }

    /// Whether its name stands for it at the directive of the entry that is being built. A region that declares a
    /// variable `extern` may do so because another hides it there.
    pub(super) fn is_captured(&self, symbol: &Symbol) -> bool {
        self.site.is_some_and(|site| symbol.at < site.directed.line.start) && !self.usage.declared.contains(symbol)
    }

    /// A parameter that was declared as an array of some length is that array, for as long as it is not changed.
    pub(super) fn stored_type(&self, symbol: &Symbol) -> CType {
        let ty = symbol.ty();
        match (self.site, symbol.declared_length.get(), ty.pointee()) {
            (Some(site), Some(length), Some(element)) if !site.usage.may_change(symbol) => {
                Kind::Array(element.clone(), length.clone()).into()
            }
            _ => ty,
        }
    }

    fn host_object(&mut self, symbol: &Symbol, ty: &CType) -> Result<HostObject> {
        let global = self.global_name(symbol);
        let address = match self.site {
            Some(site) if self.is_captured(symbol) => {
                let name = site.name_of(symbol);
                self.check_layout(&name, ty);
                self.pointer_argument(address_of(&name, ty))
            }
            _ => self.linked_address(symbol)?,
        };
        let coverage = self.coverage(symbol, ty);
        let (aliasing, live_after) = match self.site.filter(|_| symbol.is_automatic()) {
            Some(_) if ty.is_array() && !symbol.ty().is_array() => {
                (self.pointer_aliasing(&Expr::name(symbol, 0)), true)
            }
            Some(site) if site.usage.address_taken.contains(symbol) => (Aliasing::Object, site.is_live_after(symbol)),
            Some(site) => (Aliasing::Exclusive, site.is_live_after(symbol)),
            None => (Aliasing::Object, true),
        };
        let lifetime = match self.site.filter(|_| symbol.is_automatic()) {
            Some(_) if ty.is_array() && !symbol.ty().is_array() => ir::Lifetime::Argument,
            Some(_) => ir::Lifetime::Automatic,
            None => ir::Lifetime::Other,
        };
        Ok(HostObject { address, global, overlay: None, aliasing, live_after, coverage, lifetime, dynamic_type: None })
    }

    fn global_name(&mut self, symbol: &Symbol) -> Option<String> {
        match symbol.storage {
            Storage::External => Some(symbol.link_name().to_owned()),
            Storage::Internal => {
                let span = self.file.source.lines.span(symbol.at);
                let name = self.file.static_names.entry(symbol.clone());
                Some(name.or_insert_with(|| self.file.symbols.fresh(&span)).clone())
            }
            _ => None,
        }
    }

    /// The address of a variable at file scope, for code that the host hands nothing to.
    pub(super) fn linked_address(&mut self, symbol: &Symbol) -> Result<ir::Expr> {
        let Some(name) = self.global_name(symbol) else {
            let error = self.error(format!("a device cannot keep the static variable '{}'", symbol.name));
            return Err(error.with_help("make it 'const', or declare it at file scope"));
        };
        if symbol.is_thread_local.get() {
            return Ok(self.thread_local_address(symbol));
        }
        if symbol.storage == Storage::Internal && !self.file.aliases.iter().any(|(aliased, _)| aliased == symbol) {
            self.file.aliases.push((symbol.clone(), name.clone()));
        }
        Ok(ir::Expr::new(Type::Pointer, ir::ExprKind::Symbol(name)))
    }

    /// The copy of the thread that meets the directive, which a function in the host text finds.
    fn thread_local_address(&mut self, variable: &Symbol) -> ir::Expr {
        let symbol = self.file.symbols.fresh(&self.span);
        self.file.finders.push((variable.clone(), symbol.clone()));
        let address = self.function.add_local(".address", Type::Pointer);
        let call = StatementKind::Call { symbol, arguments: Vec::new(), result: Some(self.function.place(address)) };
        self.function.prologue.push(ir::Statement::new(&self.span, call));
        self.function.load(address)
    }

    fn coverage(&self, symbol: &Symbol, ty: &CType) -> Coverage {
        if self.site.is_some_and(|site| site.is_renamed(symbol)) {
            return Coverage::DevicePointer;
        }
        let around =
            self.file.unit.directives.iter().chain(self.site.iter().flat_map(|site| site.enclosing.iter().copied()));
        let means_it = |directed: &&Directed| directed.scope.symbol(&symbol.name) == Some(symbol);
        let around: Vec<_> = around.filter(means_it).map(|directed| directed.directive.clone()).collect();
        let own = self.site.map(|site| &site.directed.directive).or(around.last());
        own.map_or(Coverage::None, |own| acc_constructs::coverage(&symbol.name, ty.pointee().is_some(), &around, own))
    }

    pub(super) fn dimensions(&mut self, ty: &CType) -> Result<Vec<Dimension>> {
        let Some((element, length)) = ty.array() else { return Ok(Vec::new()) };
        let first = Dimension { lower: ir::Expr::index(0), extent: self.length(length)?, stride: self.size(element)? };
        Ok([first].into_iter().chain(self.dimensions(element)?).collect())
    }

    /// In bytes, as an `I64`.
    pub(super) fn size(&mut self, ty: &CType) -> Result<ir::Expr> {
        if let Some(size) = ty.size() {
            return Ok(ir::Expr::index(size as i64));
        }
        let unknown = self.error(format!("the size of {} is not known", ty.describe()));
        let Some((element, length)) = ty.array() else { return Err(unknown) };
        Ok(self.size(element)? * self.length(length)?.ok_or(unknown)?)
    }

    pub(super) fn length(&mut self, length: &Length) -> Result<Option<ir::Expr>> {
        Ok(match length {
            Length::Unknown => None,
            Length::Fixed(count) => Some(ir::Expr::index(*count as i64)),
            Length::Variable(length) => Some(self.variable_length(length)?),
        })
    }

    fn variable_length(&mut self, length: &Rc<VariableLength>) -> Result<ir::Expr> {
        if let Some(known) = self.lengths.get(&Rc::as_ptr(length)) {
            return Ok(known.clone());
        }
        let Some(site) = self.site.filter(|site| length.expression.at < site.directed.line.start) else {
            return self.value(&length.expression);
        };
        // Arrays that are sure to have one length share it, and so do their strides.
        let variable = length.expression.without_conversions().as_symbol().filter(|name| *name.name == length.spelling);
        let steady = variable.filter(|variable| variable.is_automatic() && !site.usage.may_change(variable));
        let shared = steady.and_then(|variable| self.steady_lengths.get(variable)).cloned();
        let extent = shared.unwrap_or_else(|| self.integer_argument(&length.spelling, site.length_text(length)));
        self.steady_lengths.extend(steady.map(|variable| (variable.clone(), extent.clone())));
        self.lengths.insert(Rc::as_ptr(length), extent.clone());
        Ok(extent)
    }

    /// Evaluates the lengths in a declarator, which keep their values from here on.
    pub(super) fn fix_lengths(&mut self, ty: &CType) -> Result<()> {
        for (_, length) in ty.variable_lengths() {
            let extent = self.variable_length(&length).map(|extent| self.kept(extent))?;
            self.lengths.insert(Rc::as_ptr(&length), extent);
        }
        Ok(())
    }

    /// A value that later statements cannot change. It stays as it is if it can, so that the host may compute it.
    pub(super) fn kept(&mut self, value: ir::Expr) -> ir::Expr {
        let may_change = |variable| self.symbols.get(&variable).is_some_and(|symbol| self.usage.may_change(symbol));
        let changes =
            value.any(&mut |expr| expr.place().is_some_and(|place| place.as_variable().is_none_or(may_change)));
        if changes { self.saved(value) } else { value }
    }
}
