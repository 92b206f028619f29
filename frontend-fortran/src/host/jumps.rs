//! Jumps in host code past either end of a construct, which would skip the call that stands there.

use super::Rewriter;
use super::flow::target_labels;
use super::text::Code;
use crate::syntax::classify::Kind;
use crate::syntax::outline::{Node, Statement};
use acc_directives::Directive;
use acc_source::Diagnostic;

/// The code that ends a `data` construct, or a `declare` of a procedure or a `block`.
pub struct Closer<'a> {
    pub owner: &'a Node,
    pub code: Vec<Code>,
}

/// Whether it is a `return`, `exit`, `cycle` or plain `go to`, before which the constructs that it leaves can be ended.
pub fn has_one_target(statement: &Statement) -> bool {
    match statement.effect() {
        (Kind::Goto, [_, label]) => label.label().is_some(),
        (kind, _) => matches!(kind, Kind::Return | Kind::Exit | Kind::Cycle),
    }
}

fn holds(node: &Node, index: usize) -> bool {
    node.first < index && index <= node.last
}

impl<'a> Rewriter<'a> {
    /// The statements outside a node that jump into it, each with its target.
    fn jumps_into(&self, node: &Node) -> Vec<(usize, usize)> {
        self.unit.jumps.iter().copied().filter(|&(from, to)| !holds(node, from) && holds(node, to)).collect()
    }

    fn jumps_out_of(&self, node: &Node) -> Vec<&'a Statement> {
        let leaving = self.unit.jumps.iter().filter(|&&(from, to)| holds(node, from) && !holds(node, to));
        leaving.map(|&(from, _)| self.statement(from)).collect()
    }

    fn refusal(&self, jump: &Statement, direction: &str, node: &Node, construct: &str) -> Diagnostic {
        let line = self.statement(node.first).span.line;
        Diagnostic::error(&jump.span, format!("cannot jump {direction} the {construct} at line {line}"))
    }

    /// A loop around the construct may share its last statement, and jump there to go on.
    pub(super) fn check_entries(&mut self, node: &Node, construct: &str) {
        for (from, _) in self.jumps_into(node).into_iter().filter(|&(_, to)| to != node.last || node.has_end) {
            self.diagnostics.push(self.refusal(self.statement(from), "into", node, construct));
        }
    }

    pub(super) fn check_exits(&mut self, node: &Node, construct: &str, is_allowed: fn(&Statement) -> bool) {
        for jump in self.jumps_out_of(node).into_iter().filter(|jump| !is_allowed(jump)) {
            let error = self.refusal(jump, "out of", node, construct);
            self.diagnostics.push(error.with_help("set a flag, and test it after the construct"));
        }
    }

    pub(super) fn check_data_jumps(&mut self, node: &Node, directive: &Directive) {
        self.check_entries(node, "'data' construct");
        self.check_exits(node, "'data' construct", has_one_target);
        for jump in self.jumps_out_of(node).into_iter().filter(|jump| has_one_target(jump)) {
            directive.strictness.tolerate(&jump.span, "a jump should not leave a 'data' construct", self.diagnostics);
        }
    }

    /// Ends what a statement with one target leaves, innermost first.
    pub(super) fn close_before_jump(&mut self, index: usize) {
        let jumps = &self.unit.jumps[self.unit.jumps.partition_point(|jump| jump.0 < index)..];
        let Some(&(_, target)) = jumps.first().filter(|jump| jump.0 == index) else { return };
        let is_return = self.statement(index).effect().0 == Kind::Return;
        let left = self.unit.closers.iter().rev().filter(|closer| is_return || !holds(closer.owner, target));
        self.splicer.surround(index, left.flat_map(|closer| closer.code.clone()).collect(), Vec::new());
    }

    /// Sends the jumps to a region's last statement, which only ended an iteration of a host loop, to that loop's label.
    pub(super) fn redirect_jumps(&mut self, region: &Node, label: u32) {
        for (from, to) in self.jumps_into(region) {
            let (kind, tokens) = self.statement(from).effect();
            for target in target_labels(kind, tokens) {
                if target.label() == self.statement(to).label {
                    self.splicer.replace(from, target.characters.clone(), &label.to_string());
                }
            }
        }
    }
}
