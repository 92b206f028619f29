//! Entries: the functions that the host text calls, one for each directive, and the arguments of those calls.

use super::{Builder, File};
use crate::flow::{Liveness, Usage};
use crate::syntax::{CType, Definition, Directed, Symbol, VariableLength};
use acc_constructs::Enclosing;
use acc_directives::{ClauseKind, Directive, DirectiveKind, Reference};
use acc_ir::{self as ir, Aliasing, Block, DataDirective, Function, Language, Type};
use acc_source::{Diagnostics, WorkingOn};
use std::cell::RefCell;

/// A directive in a host function, and what is known there.
pub struct Site<'a> {
    pub directed: &'a Directed,
    pub definition: &'a Definition,
    pub usage: &'a Usage,
    pub liveness: &'a Liveness,
    /// The `data` constructs around it and the function's `declare`s, outermost first.
    pub enclosing: &'a [&'a Directed],
    /// What stands for a variable inside `host_data`, innermost last.
    pub renames: &'a [(Symbol, String)],
    /// Declarations for the top of the function, which entries add to.
    pub preamble: &'a RefCell<Vec<String>>,
}

pub struct Entry {
    pub function: Function,
    pub arguments: Vec<Argument>,
    /// What the arguments need, and assertions that fail if gcc lays out a type otherwise than we did.
    pub declarations: Vec<String>,
}

pub struct Argument {
    pub c_type: &'static str,
    pub text: String,
}

/// The `if` clause of a construct, and the variable in which the host text keeps its value.
pub struct Condition {
    text: String,
    name: String,
}

impl Condition {
    fn of(directed: &Directed) -> Option<Condition> {
        let kind = directed.directive.kind;
        let clause = directed
            .directive
            .clause(ClauseKind::If)
            .filter(|_| kind == DirectiveKind::Data || kind.compute().is_some());
        Some(Condition { text: clause?.expression()?.to_owned(), name: format!("__acc_if_{}", directed.line.start) })
    }

    fn declaration(&self) -> String {
        format!("const int {} __attribute__((unused)) = !!({});", self.name, self.text)
    }
}

/// C text for the address of the object that `text` names.
pub fn address_of(text: &str, ty: &CType) -> String {
    if ty.is_array() { text.to_owned() } else { format!("&{text}") }
}

impl Site<'_> {
    pub fn is_renamed(&self, symbol: &Symbol) -> bool {
        self.renames.iter().any(|(renamed, _)| renamed == symbol)
    }

    pub fn name_of(&self, symbol: &Symbol) -> String {
        let renamed = self.renames.iter().rfind(|(renamed, _)| renamed == symbol);
        renamed.map_or_else(|| symbol.name.to_string(), |(_, name)| name.clone())
    }

    /// A device's copy of a mapped variable outlives the region, and may come back at any later time.
    pub(super) fn is_live_after(&self, symbol: &Symbol) -> bool {
        self.definition.has_unknown_jumps
            || symbol.ty().qualifiers.volatile
            || self.usage.reachable_on_host.contains(symbol)
            || self.usage.mapped.contains(symbol)
            || self.liveness.is_live_after(self.directed, symbol)
    }

    /// C text for the value that a length had at its declaration.
    pub(super) fn length_text(&self, length: &VariableLength) -> String {
        if let Some(array) = self.directed.witnesses.get(&std::ptr::from_ref(length)) {
            return format!("sizeof({array}[0]) ? sizeof({array}) / sizeof({array}[0]) : 0");
        }
        // gcc drops the first length of a parameter, so it is evaluated again before anything can change it.
        let name = format!("__acc_length_{}", length.expression.at);
        let declaration = format!("const long {name} = ({});", length.spelling);
        if !self.preamble.borrow().contains(&declaration) {
            self.preamble.borrow_mut().push(declaration);
        }
        name
    }
}

impl<'a> File<'a> {
    fn entry<'f>(
        &'f mut self,
        directed: &'f Directed,
        site: Option<&'f Site<'f>>,
        body: impl FnOnce(&mut Builder<'f, 'a>, &mut Diagnostics) -> Block,
    ) -> Entry {
        let span = directed.directive.span.clone();
        let _working = WorkingOn::new(&span);
        let name = site.map(|site| site.definition.symbol.name.to_string()).unwrap_or_default();
        let function =
            Function { symbol: self.symbols.fresh(&span), name, span, language: Language::C, ..<_>::default() };
        let mut builder = Builder { site, condition: Condition::of(directed), ..Builder::new(self, function) };
        builder.declarations.extend(builder.condition.as_ref().map(Condition::declaration));
        let body = builder.with_clauses(directed, body);
        let Builder { function, arguments, declarations, .. } = builder;
        Entry { function: Function { body, ..function }, arguments, declarations }
    }

    pub fn region_entry(&mut self, site: &Site) -> Entry {
        let directive = &site.directed.directive;
        let around = self.unit.directives.iter().chain(site.enclosing.iter().copied());
        let enclosing: Vec<_> = around.map(|directed| directed.directive.clone()).collect();
        self.entry(site.directed, Some(site), |builder, diagnostics| {
            builder.enclosing = Enclosing::of(directive);
            site.directed.body.iter().for_each(|body| builder.survey(body));
            let Some(body) = builder.governed(site.directed) else { return Block::new() };
            acc_constructs::region(directive, &enclosing, body, builder, diagnostics)
        })
    }

    /// For an executable directive, or the start of a `data` construct.
    pub fn operation_entry(&mut self, site: &Site, directive: &Directive) -> Entry {
        self.entry(site.directed, Some(site), |scope, diagnostics| {
            acc_constructs::operations(directive, scope, diagnostics)
        })
    }

    pub fn declare_entry(&mut self, directed: &Directed, site: Option<&Site>, lifetime: DataDirective) -> Entry {
        self.entry(directed, site, |scope, diagnostics| {
            acc_constructs::declare(&directed.directive, lifetime, scope, diagnostics)
        })
    }

    /// gcc calls it as a cleanup function, so its one parameter points to an array that holds its arguments.
    pub fn end_entry(&mut self, site: &Site) -> Entry {
        let directive = &site.directed.directive;
        let mut entry = self.entry(site.directed, Some(site), |scope, diagnostics| {
            acc_constructs::data_end(directive, scope, diagnostics)
        });
        let function = &mut entry.function;
        let array = function.add_local(".arguments", Type::Pointer);
        for (index, parameter) in std::mem::replace(&mut function.parameters, vec![array]).into_iter().enumerate() {
            let place = function.place(parameter);
            let stored =
                function.load(array).target(place.ty.clone(), Aliasing::Any).element(ir::Expr::index(index as i64));
            function.prologue.push(ir::Statement::assign(&directive.span, place, stored.load()));
        }
        entry
    }

    /// For each reference, the host passes the address of a pointer, which the entry changes to the device's.
    pub fn use_device_entry(&mut self, site: &Site, pointers: &[(&Reference, String, Option<String>)]) -> Entry {
        let directive = &site.directed.directive;
        self.entry(site.directed, Some(site), |builder, diagnostics| {
            let mut block = Block::new();
            for (reference, pointer, first) in pointers {
                let first = first.clone().map(|first| builder.pointer_argument(first));
                let pointer = builder.pointer_argument(format!("&{pointer}")).target(Type::Pointer, Aliasing::Any);
                let (lookup, result) = acc_constructs::use_device(
                    directive,
                    &reference.text,
                    pointer.clone().load(),
                    first,
                    builder,
                    diagnostics,
                );
                block.extend(lookup);
                block.push(ir::Statement::assign(&directive.span, pointer, builder.function.load(result)));
            }
            block
        })
    }
}

impl Builder<'_, '_> {
    /// The same text is evaluated only once.
    fn argument(&mut self, name: &str, ty: Type, argument: Argument) -> ir::Expr {
        let same = self.arguments.iter().position(|earlier| earlier.text == argument.text);
        let position = same.unwrap_or_else(|| {
            let parameter = self.function.add_local(name, ty);
            self.function.parameters.push(parameter);
            self.arguments.push(argument);
            self.arguments.len() - 1
        });
        self.function.load(self.function.parameters[position])
    }

    /// `spelling` is how messages show the value.
    pub(super) fn integer_argument(&mut self, spelling: &str, text: String) -> ir::Expr {
        let is_one_word = spelling.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let name = if is_one_word { spelling.to_owned() } else { format!("({spelling})") };
        self.argument(&name, Type::I64, Argument { c_type: "long", text: format!("(long)({text})") })
    }

    pub(super) fn pointer_argument(&mut self, text: String) -> ir::Expr {
        // By way of an integer, so that -Wcast-qual has no 'const' to miss.
        self.argument(".address", Type::Pointer, Argument { c_type: "void *", text: format!("(void *)(long)({text})") })
    }

    pub(super) fn condition_argument(&mut self, text: &str) -> ir::Expr {
        let kept = self.condition.as_ref().filter(|condition| condition.text == text);
        self.integer_argument(text, kept.map_or_else(|| format!("!!({text})"), |condition| condition.name.clone()))
    }

    /// Under a false `if`, the expressions of data clauses are not evaluated: they may follow a null pointer.
    pub(super) fn guarded(&self, text: &str) -> String {
        match self
            .condition
            .as_ref()
            .filter(|_| self.is_in_data_clause && text.contains(['>', '[', '*', '/', '%', '(']))
        {
            Some(condition) => format!("{} ? ({text}) : 0", condition.name),
            None => text.to_owned(),
        }
    }

    /// Flags such as `-fshort-enums` change a layout behind our back.
    pub(super) fn check_layout(&mut self, text: &str, ty: &CType) {
        let here = self.site.map_or(0, |site| site.directed.line.start);
        let may_differ = ty.record().map_or(ty.ir() == Some(Type::U32), |record| record.defined_at.get() < here);
        if let Some(element) = ty.subscripted() {
            self.check_layout(&format!("{text}[0]"), element);
        } else if let Some(size) = ty.size().filter(|_| may_differ) {
            let message = "accc does not know this layout: remove the flag that changes it";
            self.declarations.push(format!("__extension__ _Static_assert(sizeof({text}) == {size}, \"{message}\");"));
        }
    }
}
