//! Arrays that are passed to `contiguous` dummies of assumed shape.
//!
//! gfortran hands such a dummy a copy unless the argument's declaration proves it contiguous, and a copy is not present on
//! the device. So the statement is written once more, for arguments that turn out to be contiguous, with a pointer in their
//! place. Any other argument takes the statement as it was.
//!
//! ```text
//! call smooth(u)        real, pointer, contiguous :: p(:,:)
//!                       if (is_contiguous(u)) then
//!                         (point p at u); call smooth(p)
//!                       else
//!                         call smooth(u)
//! ```

use super::Rewriter;
use super::splice::{follows_atomic, implicit_variables};
use super::text::Code;
use crate::semantics::{Context, Semantics};
use crate::symbols::{Pass, Shape, SymbolId, SymbolKind, Symbols, Upper, Variable};
use crate::syntax::classify::Kind;
use crate::syntax::expression;
use crate::syntax::outline::Node;
use crate::syntax::token::{self, Token, extent};
use crate::tree::{Argument, Expr, ExprKind};
use std::ops::Range;

/// The generated code needs these names for itself.
const INTRINSICS: [&str; 8] = ["associated", "is_contiguous", "loc", "max", "present", "shape", "size", "transfer"];
/// A statement is written for each combination of this many groups of its arguments.
const MOST_GROUPS: usize = 3;
const CONDITION: &str = "accc_condition";

/// An argument that gfortran would copy.
struct Copied {
    place: Range<usize>,
    text: String,
    ty: String,
    rank: usize,
    /// The inquiry that says whether there is an array at all.
    guard: Option<&'static str>,
}

impl Rewriter<'_> {
    /// For a call or an assignment, also under a logical `if`.
    pub(super) fn pass_in_place(&mut self, index: usize) {
        let (kind, tokens) = self.statement(index).effect();
        if !matches!(kind, Kind::Call | Kind::Assignment) {
            return;
        }
        let copied = self.copied_arguments(index, tokens);
        if !copied.is_empty() {
            let mut before = implicit_variables(self.file.outline, self.file.scopes, index..=index);
            before.extend(versions(&copied, &|chosen| {
                self.splicer.text_with(index, extent(tokens), &pointers(&copied, chosen))
            }));
            // The last version is the statement itself.
            let last = before.iter().rposition(|code| code.text == b"else").map_or(0, |at| at + 1);
            let after = before.split_off(last).split_off(1);
            self.splicer.surround(index, before, after);
        }
    }

    /// The conditions of an `if`, an `else if` or a `do while` are worked out by statements of their own.
    pub(super) fn pass_in_place_in_conditions(&mut self, node: &Node) {
        match self.statement(node.first).kind {
            Kind::IfThen | Kind::LogicalIf => {
                self.pass_in_place_in_later_arms(node);
                self.pass_in_place_in_if(node);
            }
            Kind::Do => self.pass_in_place_in_while(node.first),
            _ => {}
        }
    }

    fn pass_in_place_in_if(&mut self, node: &Node) {
        let is_free = !self.splicer.is_surrounded(node.first);
        if let Some((condition, test)) = self.test_ahead(node.first, node.last).filter(|_| is_free) {
            self.splicer.replace_all(node.first, condition, CONDITION);
            self.splicer.enclose(node, test, "end block".into());
        }
    }

    /// An `else if` becomes an `else` that holds another `if`, to which the arms after it belong.
    fn pass_in_place_in_later_arms(&mut self, node: &Node) {
        let mut is_nested = false;
        for arm in node.arms.iter().skip(1) {
            let tokens = &self.statement(arm.head).tokens;
            if let Some((_, mut test)) = self.test_ahead(arm.head, node.last) {
                test.push(format!("if ({CONDITION}) then").into());
                self.splicer.replace_all(arm.head, extent(tokens), "else");
                self.splicer.just_after(arm.head, test);
                self.splicer.before(node.last, vec!["end if".into(), "end block".into()]);
                is_nested = true;
            } else if let (true, Some(name), [.., last]) = (is_nested, &self.statement(node.first).name, &tokens[..])
                && last.name() == Some(name)
            {
                self.splicer.replace(arm.head, last.characters.clone(), "");
            }
        }
    }

    /// The loop loses its control, and its body starts with the test.
    fn pass_in_place_in_while(&mut self, index: usize) {
        let tokens = &self.statement(index).tokens;
        let Some(open) = token::find(tokens, "(").filter(|&open| open > 1 && tokens[open - 1].is("while")) else {
            return;
        };
        let Some((_, mut test)) = self.test_ahead(index, index) else { return };
        test.extend([format!("if (.not. {CONDITION}) exit").into(), "end block".into()]);
        let control = open - 1 - usize::from(tokens[open - 2].is(","));
        self.splicer.replace_all(index, extent(&tokens[control..]), "");
        self.splicer.just_after(index, test);
    }

    /// The place of a statement's condition, and the start of a block that works it out, if it passes such an array.
    /// The block is to end by the statement `last`.
    fn test_ahead(&self, index: usize, last: usize) -> Option<(Range<usize>, Vec<Code>)> {
        let tokens = &self.statement(index).tokens;
        let (condition, _) = token::group(&tokens[token::find(tokens, "(")?..])?;
        let copied = Some(self.copied_arguments(index, condition)).filter(|copied| !copied.is_empty())?;
        let mut test = implicit_variables(self.file.outline, self.file.scopes, index..=last);
        test.extend([
            "block".into(),
            format!("logical :: {CONDITION}").into(),
            format!("{CONDITION} = .false.").into(),
        ]);
        test.extend(versions(&copied, &|chosen| {
            let condition = self.splicer.text_with(index, extent(condition), &pointers(&copied, chosen));
            [b"if (", &condition[..], b") ", CONDITION.as_bytes(), b" = .true."].concat()
        }));
        Some((extent(condition), test))
    }

    fn copied_arguments(&self, index: usize, tokens: &[Token]) -> Vec<Copied> {
        let (symbols, span) = (&self.file.scopes.symbols, &self.statement(index).span);
        let semantics = Semantics::new(symbols);
        let (context, mut copied, mut constructors) = (semantics.at(self.scope(index)), Vec::new(), 0);
        for (at, name) in tokens.iter().enumerate() {
            // The index of an implied loop has no value ahead of the statement.
            constructors += isize::from(name.is("[")) - isize::from(name.is("]"));
            if name.name().is_none() || constructors > 0 {
                continue;
            }
            let Some((list, _)) = token::group(&tokens[at + 1..]) else { continue };
            let callees = callees(&context, &tokens[..=at]);
            for (position, item) in token::items(list).into_iter().enumerate() {
                let (keyword, value) = match item {
                    [keyword, equals, value @ ..] if equals.is("=") => (keyword.name(), value),
                    _ => (None, item),
                };
                let dummy = |dummies: &Vec<SymbolId>| {
                    let named = |keyword| dummies.iter().find(|&&dummy| symbols.symbols[dummy].name == keyword);
                    symbols.variable(*keyword.map_or(dummies.get(position), named)?)
                };
                let mut dummies = callees.iter().filter_map(dummy);
                if dummies.clone().any(gets_copy) && !dummies.any(Variable::is_indirect) {
                    let (actual, text) = (expression(value, span), self.splicer.text_with(index, extent(value), &[]));
                    let found = Copied::new(&context, &actual, extent(value), &text);
                    // In `host_data` the variable is a contiguous pointer's target already.
                    copied.extend(found.filter(|_| !self.unit.on_device.contains(&actual.to_string())));
                }
            }
        }
        if copied.is_empty() || self.must_be_plain(index) { Vec::new() } else { copied }
    }

    /// Whether it is pure code, or code that a directive for gfortran governs.
    fn must_be_plain(&self, index: usize) -> bool {
        let (file, symbols) = (self.file, &self.file.scopes.symbols);
        let unit = symbols.unit(self.scope(index));
        let mut procedures = symbols.symbols.indices().filter_map(|symbol| symbols.procedure(symbol));
        procedures.any(|procedure| procedure.scope == unit && procedure.pure)
            || self.splicer.loops.iter().any(|node| self.statement(node.first).is_concurrent())
            || follows_atomic(file.source, self.statement(index).sentence)
    }
}

fn gets_copy(dummy: &Variable) -> bool {
    dummy.attributes.contiguous && !dummy.is_polymorphic() && !matches!(dummy.shape, Shape::Scalar)
}

/// For each procedure that the designator at the end of `tokens` may call, the dummies that its list of arguments serves.
fn callees(context: &Context, tokens: &[Token]) -> Vec<Vec<SymbolId>> {
    let (semantics, symbols) = (context.semantics, context.semantics.symbols);
    let through = |scope, pointer: &Variable| {
        let interface = pointer.interface.as_ref()?;
        Some((symbols.interface_procedure(scope, &interface.procedure)?, interface.pass.clone()))
    };
    let found: Vec<_> = match tokens {
        [object @ .., mark, name] if mark.is("%") => {
            let Some((_, ty)) = context.designated(&expression(token::last_operand(object), &name.span)) else {
                return Vec::new();
            };
            let bindings = semantics.bindings(ty, &name.text).into_iter();
            let component = semantics.procedure_component(ty, &name.text);
            bindings
                .filter_map(|binding| Some((binding.procedure?, binding.pass.clone())))
                .chain(component.and_then(|(owner, pointer)| through(symbols.symbols[owner].scope, pointer)))
                .collect()
        }
        [.., name] => {
            let Some(symbol) = symbols.lookup(context.scope, &name.text) else { return Vec::new() };
            let procedures = match &symbols.symbols[symbol].kind {
                SymbolKind::Generic { .. } => symbols.specifics(context.scope, &name.text),
                SymbolKind::Variable(pointer) => {
                    Vec::from_iter(through(symbols.symbols[symbol].scope, pointer).map(|(procedure, _)| procedure))
                }
                _ => vec![symbol],
            };
            procedures.into_iter().map(|procedure| (procedure, Pass::Nothing)).collect()
        }
        [] => Vec::new(),
    };
    found.iter().filter_map(|(procedure, pass)| listed_dummies(symbols, *procedure, pass)).collect()
}

fn listed_dummies(symbols: &Symbols, procedure: SymbolId, pass: &Pass) -> Option<Vec<SymbolId>> {
    let is_passed = |at: usize, dummy: SymbolId| match pass {
        Pass::First => at == 0,
        Pass::Named(name) => symbols.symbols[dummy].name == *name,
        Pass::Nothing => false,
    };
    let dummies = symbols.procedure(procedure)?.dummies.iter().copied().enumerate();
    Some(dummies.filter(|&(at, dummy)| !is_passed(at, dummy)).map(|(_, dummy)| dummy).collect())
}

impl Copied {
    fn new(context: &Context, actual: &Expr, place: Range<usize>, text: &[u8]) -> Option<Copied> {
        let (variable, ty) = context.designated(actual)?;
        let (whole, subscripts) = match &actual.kind {
            ExprKind::Apply(whole, subscripts) => (&**whole, &subscripts[..]),
            _ => (actual, &[][..]),
        };
        let is_range = |subscript: &&Argument| matches!(subscript.value.kind, ExprKind::Range { .. });
        let (ranges, others) = subscripts.split_at(subscripts.iter().take_while(is_range).count());
        let rank = if subscripts.is_empty() { variable.rank() } else { ranges.len() };
        let is_whole =
            |range: &Argument| matches!(range.value.kind, ExprKind::Range { first: None, last: None, step: None });
        let has_step = |range: &Argument| matches!(range.value.kind, ExprKind::Range { step: Some(_), .. });
        let is_proved =
            !variable.may_be_strided() && ranges.iter().rev().skip(1).all(is_whole) && !ranges.iter().any(has_step);
        let is_unsized =
            subscripts.is_empty() && variable.shape.bounds().iter().any(|bounds| matches!(bounds.upper, Upper::Star));
        if rank == 0 || is_proved || is_unsized || variable.is_polymorphic() || variable.attributes.parameter {
            return None;
        }
        if !others.iter().all(|subscript| is_scalar(context, &subscript.value)) || !can_repeat(context, actual) {
            return None;
        }
        let guard = match variable.attributes {
            _ if !std::ptr::eq(whole, actual) => None,
            attributes if attributes.pointer && attributes.optional => return None,
            attributes if attributes.pointer => Some("associated"),
            attributes => attributes.optional.then_some("present"),
        };
        Some(Copied { place, text: String::from_utf8_lossy(text).into_owned(), ty: context.spell(ty)?, rank, guard })
    }

    fn pointer(&self) -> String {
        format!("accc_array{}", self.place.start)
    }

    fn is_strided(&self) -> String {
        format!("accc_strided{}", self.place.start)
    }

    fn declarations(&self) -> [String; 2] {
        let shape = vec![":"; self.rank].join(",");
        [
            format!("{}, pointer, contiguous :: {}({shape})", self.ty, self.pointer()),
            format!("logical :: {}", self.is_strided()),
        ]
    }

    /// A pointer that is null stands for an absent argument, so that of an empty array must not be.
    fn pointing(&self) -> Vec<String> {
        let (array, pointer, is_strided) = (&self.text, self.pointer(), self.is_strided());
        let address = format!("transfer(max(loc({array}), 16_8), accc_null)");
        let lines = [
            format!("{is_strided} = size({array}, kind=8) > 0 .and. .not. is_contiguous({array})"),
            format!("if (.not. {is_strided}) call accc_point({address}, {pointer}, shape({array}, 8))"),
        ];
        let Some(guard) = self.guard else { return lines.into() };
        let start =
            [format!("nullify({pointer})"), format!("{is_strided} = .false."), format!("if ({guard}({array})) then")];
        start.into_iter().chain(lines).chain(["end if".to_owned()]).collect()
    }
}

/// Whether a subscript is surely no vector.
fn is_scalar(context: &Context, subscript: &Expr) -> bool {
    let is_scalar = |expr: &Expr| is_scalar(context, expr);
    let has_scalar_parent = |whole: &Expr| !matches!(&whole.kind, ExprKind::Component(parent, _) if !is_scalar(parent));
    match &subscript.kind {
        ExprKind::Integer { .. } => true,
        ExprKind::Name(_) | ExprKind::Component(..) => {
            context.designated(subscript).is_some_and(|(variable, _)| variable.rank() == 0)
                && has_scalar_parent(subscript)
        }
        ExprKind::Apply(base, _) if base.as_name() == Some("size") && context.designated(base).is_none() => true,
        ExprKind::Apply(base, items) => {
            let is_elemental = matches!(base.as_name(), Some("min" | "max" | "mod" | "modulo" | "abs" | "int"));
            (is_elemental || context.designated(base).is_some() && has_scalar_parent(base))
                && items.iter().all(|item| is_scalar(&item.value))
        }
        ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Parentheses(_) => {
            subscript.children().into_iter().all(is_scalar)
        }
        _ => false,
    }
}

/// Whether the designator calls none of the program's functions, and means the same among our intrinsics.
fn can_repeat(context: &Context, designator: &Expr) -> bool {
    let mut can = true;
    designator.walk(&mut |expr| {
        let is_intrinsic = |expr: &Expr| expr.as_name().is_some_and(|name| context.intrinsic(name).is_some());
        can &= match &expr.kind {
            ExprKind::Name(name) => !INTRINSICS.contains(&name.as_str()) || context.designated(expr).is_none(),
            ExprKind::Apply(base, _) => {
                is_intrinsic(base) || context.designated(base).is_some_and(|(array, _)| array.rank() > 0)
            }
            _ => true,
        }
    });
    can
}

fn pointers(copied: &[Copied], chosen: &[usize]) -> Vec<(Range<usize>, String)> {
    chosen.iter().map(|&at| (copied[at].place.clone(), copied[at].pointer())).collect()
}

/// A block that runs one version of a statement. `statement` writes the one that has pointers for the chosen arguments.
fn versions(copied: &[Copied], statement: &dyn Fn(&[usize]) -> Vec<u8>) -> Vec<Code> {
    let mut lines = vec!["block".to_owned()];
    lines.extend(copied.iter().flat_map(Copied::declarations));
    lines.extend([
        "block".to_owned(),
        super::host_data::POINTING.to_owned(),
        format!("intrinsic {}", INTRINSICS.join(", ")),
    ]);
    lines.extend(copied.iter().flat_map(Copied::pointing).chain(["end block".to_owned()]));
    let mut code: Vec<_> = lines.into_iter().map(Code::from).collect();
    let all = Vec::from_iter(0..copied.len());
    choose(copied, &Vec::from_iter(all.chunks(all.len().div_ceil(MOST_GROUPS))), &[], statement, &mut code);
    code.push("end block".into());
    code
}

fn choose(
    copied: &[Copied],
    groups: &[&[usize]],
    chosen: &[usize],
    statement: &dyn Fn(&[usize]) -> Vec<u8>,
    code: &mut Vec<Code>,
) {
    let Some((group, rest)) = groups.split_first() else { return code.push(statement(chosen).into()) };
    let any_strided = group.iter().map(|&at| copied[at].is_strided()).collect::<Vec<_>>().join(" .or. ");
    code.push(format!("if (.not. ({any_strided})) then").into());
    choose(copied, rest, &[chosen, group].concat(), statement, code);
    code.push("else".into());
    choose(copied, rest, chosen, statement, code);
    code.push("end if".into());
}
