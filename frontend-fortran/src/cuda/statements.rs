//! Host statements that read device data, or pass it on. A value is fetched into a temporary first, and a call that needs
//! true addresses is put in a `host_data` construct.

use super::Respeller;
use super::references::{Designator, Uses};
use crate::host::implicit_variables;
use crate::semantics::Ty;
use crate::symbols::Memory;
use crate::syntax::classify::Kind;
use crate::syntax::outline::Node;
use crate::syntax::token::{self, Token, extent};
use acc_source::Span;
use std::ops::Range;

const COPY_FIRST: &str = "assign the device data to a variable of the host, and use that";

/// The statements that stand for one, with their temporaries.
#[derive(Default)]
pub struct Block {
    pub declarations: Vec<String>,
    pub statements: Vec<String>,
}

impl Block {
    /// `ty` is as a declaration writes it. An array is allocatable.
    pub fn temporary(&mut self, ty: &str, rank: usize) -> String {
        let name = format!("acc__temporary{}", self.declarations.len());
        let shape =
            if rank == 0 { String::new() } else { format!(", allocatable, dimension({})", vec![":"; rank].join(",")) };
        self.declarations.push(format!("{ty}{shape} :: {name}"));
        name
    }

    pub fn add(&mut self, statements: impl IntoIterator<Item = impl Into<String>>) {
        self.statements.extend(statements.into_iter().map(Into::into));
    }

    /// The designator with each subscript that may hold a call in a temporary, so that it can be repeated. `associate`
    /// would not do, since gfortran 13 takes a function in a selector for external if its definition comes later.
    pub fn repeatable(&mut self, designator: &str) -> String {
        let (tokens, mut text, mut copied) = (crate::syntax::tokens(designator, &Span::default()), String::new(), 0);
        let opens = token::outermost(&tokens).filter(|(_, token)| token.is("("));
        for (subscripts, _) in opens.filter_map(|(at, _)| token::group(&tokens[at..])) {
            let marks =
                token::outermost(subscripts).filter(|(_, mark)| [",", ":", "::"].iter().any(|own| mark.is(own)));
            let mut start = 0;
            for end in marks.map(|(at, _)| at).chain([subscripts.len()]) {
                let value = &subscripts[std::mem::replace(&mut start, end + 1)..end];
                if value.iter().any(|token| token.is("(")) {
                    let (piece, temporary) = (extent(value), self.temporary("integer(8)", 0));
                    self.add([format!("{temporary} = {}", &designator[piece.clone()])]);
                    text += &(designator[copied..piece.start].to_owned() + &temporary);
                    copied = piece.end;
                }
            }
        }
        text + &designator[copied..]
    }

    fn opening(self) -> Vec<String> {
        [vec!["block".into()], self.declarations, self.statements].concat()
    }

    fn whole(self) -> Vec<String> {
        if self.declarations.is_empty() { self.statements } else { [self.opening(), vec!["end block".into()]].concat() }
    }
}

impl<'a> Respeller<'a> {
    pub(super) fn text(&self, index: usize, piece: &Range<usize>) -> String {
        String::from_utf8_lossy(&self.source.sentences[self.statement(index).sentence].bytes()[piece.clone()])
            .into_owned()
    }

    /// The tokens' text with `edits` made.
    pub(super) fn edited(&self, index: usize, tokens: &[Token], edits: &[(Range<usize>, String)]) -> String {
        let (mut edits, Range { start: mut copied, end }, mut text) = (edits.to_vec(), extent(tokens), String::new());
        edits.retain(|(piece, _)| copied <= piece.start && piece.end <= end);
        edits.sort_by_key(|(piece, _)| (piece.start, piece.end));
        for (piece, replacement) in edits {
            if piece.start >= copied {
                text += &(self.text(index, &(copied..piece.start)) + &replacement);
                copied = piece.end;
            }
        }
        text + &self.text(index, &(copied..end))
    }

    pub(super) fn type_name(&mut self, index: usize, ty: Option<Ty>) -> String {
        ty.and_then(|ty| self.reader(index).context.spell(ty)).unwrap_or_else(|| {
            self.refuse(
                index,
                "host code cannot use device data of this type here",
                "assign it whole to a variable of the same type",
            );
            String::new()
        })
    }

    pub(super) fn uses_in(&mut self, index: usize, tokens: &[Token]) -> Uses {
        let uses = self.reader(index).uses(tokens);
        uses.problem.inspect(|problem| self.refuse(index, problem, COPY_FIRST));
        uses
    }

    fn edit_in_place(&mut self, index: usize, uses: Uses) {
        for (piece, text) in uses.edits {
            self.needs_helpers |= text.contains("acc__");
            self.splicer.replace(index, piece, &text);
        }
    }

    /// Adds the host's statement that `make` gives for the text of `tokens`, with all that it needs.
    pub(super) fn evaluate(
        &mut self,
        index: usize,
        tokens: &[Token],
        mut uses: Uses,
        block: &mut Block,
        make: impl FnOnce(String) -> String,
    ) {
        // An element that an implied loop picks out cannot be fetched ahead of it.
        let has_loop = tokens.windows(5).any(|five| five[0].is(",") && five[2].is("=") && !five[4].is(")"));
        for value in std::mem::take(&mut uses.values) {
            let (piece, rank) = match has_loop || value.has_vector_subscript {
                true => (value.base.clone(), value.base_rank),
                false => (value.written.clone(), value.rank),
            };
            let (ty, source) = (self.type_name(index, value.ty), self.text(index, &piece));
            let temporary = block.temporary(&ty, rank);
            let source = block.repeatable(&source);
            block.add((rank > 0).then(|| format!("allocate({temporary}, mold={source})")));
            block.add([format!("call acc__assign({temporary}, {source}, 2)")]);
            uses.edits.push((piece, temporary));
        }
        block.add(
            uses.packed
                .iter()
                .map(|found| format!("call acc__require_contiguous({})", self.text(index, &found.written))),
        );
        let list = |wanted: &dyn Fn(&Designator) -> bool| {
            let names = uses
                .passed
                .iter()
                .filter(|found| wanted(found))
                .map(|found| self.text(index, &found.base).to_lowercase());
            Vec::from_iter(std::collections::BTreeSet::from_iter(names)).join(", ")
        };
        let constructs = [
            ("data", "copy", list(&|found| found.memory == Memory::Managed)),
            ("host_data", "use_device", list(&|_| true)),
        ];
        let constructs = || constructs.iter().filter(|(.., names)| !names.is_empty());
        block.add(constructs().map(|(construct, clause, names)| format!("!$acc {construct} {clause}({names})")));
        block.add([make(self.edited(index, tokens, &uses.edits))]);
        block.add(constructs().rev().map(|(construct, ..)| format!("!$acc end {construct}")));
    }

    /// Also a logical `if`.
    pub(super) fn lone_statement(&mut self, index: usize) {
        let (statement, mut block) = (self.statement(index), Block::default());
        let (kind, action) = statement.effect();
        let condition = statement.tokens.get(1..statement.tokens.len() - action.len()).unwrap_or_default();
        let condition_uses = self.uses_in(index, condition);
        if !condition.is_empty() {
            let truth = block.temporary("logical", 0);
            let needs_statements = condition_uses.needs_statements();
            let edits = condition_uses.edits.clone();
            self.evaluate(index, condition, condition_uses, &mut block, |text| format!("{truth} = {text}"));
            block.add([format!("if ({truth}) then")]);
            if !self.action(index, kind, action, needs_statements, &mut block) {
                return self.edit_in_place(index, Uses { edits, ..Uses::default() });
            }
            block.add(["end if"]);
        } else if !self.action(index, kind, action, false, &mut block) {
            return;
        }
        let mut code = implicit_variables(self.outline, self.scopes, index..=index);
        code.extend(self.code(block.whole()));
        self.splicer.instead(index, code);
    }

    /// Returns whether it has added the statement to `block`. It does so if it must, or else if that is `wanted`.
    fn action(&mut self, index: usize, kind: Kind, tokens: &'a [Token], is_wanted: bool, block: &mut Block) -> bool {
        let uses = match kind {
            Kind::Assignment if self.assignment(index, tokens, block) => return true,
            Kind::Allocate if self.allocation(index, tokens, block) => return true,
            Kind::PointerAssignment | Kind::Allocate | Kind::Deallocate | Kind::Nullify => Uses::default(),
            _ => self.uses_in(index, tokens),
        };
        if kind == Kind::Other && !uses.values.is_empty() {
            self.refuse(index, "this statement cannot use device data", COPY_FIRST);
        }
        if !is_wanted && !uses.needs_statements() {
            self.edit_in_place(index, uses);
            return false;
        }
        self.evaluate(index, tokens, uses, block, |text| text);
        true
    }

    /// The heads of a construct's arms. Only the first is evaluated just once, and before the others.
    pub(super) fn construct(&mut self, node: &'a Node) {
        if matches!(self.statement(node.first).kind, Kind::Associate | Kind::SelectType) {
            return;
        }
        for arm in &node.arms {
            let (index, statement) = (arm.head, self.statement(arm.head));
            let (uses, mut block) = (self.uses_in(index, &statement.tokens), Block::default());
            let is_counted = statement.kind == Kind::Do
                && token::find(&statement.tokens, "=").is_some()
                && statement.do_label().is_none();
            if !uses.needs_statements() {
                self.edit_in_place(index, uses);
                continue;
            } else if let Some((condition, _)) =
                token::group(&statement.tokens[1..]).filter(|_| statement.kind == Kind::IfThen)
            {
                let truth = block.temporary("logical", 0);
                self.evaluate(index, condition, uses, &mut block, |text| format!("{truth} = {text}"));
                self.splicer.replace(index, extent(condition), &truth);
            } else if (is_counted || statement.kind == Kind::SelectCase) && uses.passed.is_empty() {
                self.evaluate(index, &statement.tokens, uses, &mut block, |text| text);
                self.splicer.replace(index, extent(&statement.tokens), &block.statements.pop().unwrap_or_default());
            } else {
                self.refuse(index, "this statement cannot use device data", COPY_FIRST);
                continue;
            }
            let mut code = implicit_variables(self.outline, self.scopes, node.first..=node.last);
            code.extend(self.code(block.opening()));
            self.splicer.before_with_label(index, index, code);
            self.splicer.after(node.last, vec!["end block".into()]);
        }
    }

    /// `where` and `forall` on device data are regions.
    pub(super) fn masked(&mut self, node: &'a Node) {
        let has_device_data = |index: usize| !self.reader(index).uses(&self.statement(index).tokens).values.is_empty();
        if (node.first..=node.last).any(has_device_data) {
            let code = self.code(vec![super::assignments::KERNELS.into()]);
            self.splicer.before_with_label(node.first, node.first, code);
            self.splicer.after(node.last, vec!["!$acc end kernels".into()]);
        }
    }

    pub(super) fn choose_generics_in_region(&mut self, index: usize) {
        let mut uses = self.reader(index).uses(&self.statement(index).tokens);
        uses.edits.retain(|(_, text)| text.starts_with(crate::symbols::VARIANT_MARK));
        self.edit_in_place(index, uses);
    }
}
