//! Statements as text.

use super::{Printer, variant};
use crate::*;

impl Printer {
    pub(super) fn block(&mut self, block: &[Statement]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let line = match &statement.kind {
            StatementKind::If { condition, then, otherwise } => return self.conditional(condition, then, otherwise),
            StatementKind::Loop(counted) => return self.counted(counted),
            StatementKind::While { condition, body } => {
                return self.braced(format!("while {}", self.expr(condition)), body);
            }
            StatementKind::Region(region) => return self.braced(self.region(region), &region.body),
            StatementKind::Declare(variable) => format!("declare {}", self.name(*variable)),
            StatementKind::Assign { place, value } => format!("{} = {}", self.place(place), self.expr(value)),
            StatementKind::Label(label) => format!("L{}:", label.index()),
            StatementKind::Goto(label) => format!("goto L{}", label.index()),
            StatementKind::Call { symbol, arguments, result } => {
                let result = result.as_ref().map(|place| format!("{} = ", self.place(place))).unwrap_or_default();
                format!("{result}call {symbol}({})", self.exprs(arguments))
            }
            StatementKind::Return(None) => "return".to_owned(),
            StatementKind::Return(Some(value)) => format!("return {}", self.expr(value)),
            StatementKind::Atomic { target, old, update } => {
                let update = update.as_ref().map(|value| format!(" <- {}", self.expr(value))).unwrap_or_default();
                format!("atomic {} = {}{update}", self.name(*old), self.place(target))
            }
            StatementKind::Print { message, arguments } => {
                format!("print({}){}", self.exprs(arguments), if message.continues { " ..." } else { "" })
            }
            StatementKind::Stop { message, status } => format!("stop({status}, {message:?})"),
            StatementKind::Cache(variables) => format!("cache({})", self.names_of(variables)),
            StatementKind::Operation(operation) => self.operation(operation),
            StatementKind::Collective(collective) => self.collective(collective),
        };
        self.line(line);
    }

    fn conditional(&mut self, condition: &Expr, then: &[Statement], otherwise: &[Statement]) {
        self.line(format!("if {} {{", self.expr(condition)));
        self.indented(|printer| printer.block(then));
        if !otherwise.is_empty() {
            self.line("} else {");
            self.indented(|printer| printer.block(otherwise));
        }
        self.line("}");
    }

    fn counted(&mut self, counted: &Loop) {
        if let Some(clauses) = &counted.clauses {
            self.line(self.loop_clauses(clauses));
        }
        self.facts(&counted.facts);
        let Loop { variable, first, last, step, body, .. } = counted;
        let step = if step.as_integer() == Some(1) { String::new() } else { format!(" step {}", self.expr(step)) };
        self.braced(format!("for {} = {} to {}{step}", self.name(*variable), self.expr(first), self.expr(last)), body);
    }

    fn collective(&self, collective: &Collective) -> String {
        match collective {
            Collective::Barrier { team, kind } => {
                let team = match team {
                    Team::Block => "block".to_owned(),
                    Team::Lanes(threads) => format!("lanes({})", self.expr(threads)),
                };
                format!("barrier {team} {}", variant(kind))
            }
            Collective::Exchange { threads, value, from, result } => {
                let [threads, value, from] = [threads, value, from].map(|expr| self.expr(expr));
                format!("{} = exchange({value}) from({from}) of({threads})", self.name(*result))
            }
            Collective::MultiplyAdd { left: [upper, lower], right, sums } => {
                let [upper, lower, right] = [upper, lower, right].map(|expr| self.expr(expr));
                format!("{} += matrix({upper}, {lower}) * matrix({right})", self.name(*sums))
            }
            Collective::Fence => "fence".to_owned(),
            Collective::Prefetch(address) => format!("prefetch {}", self.expr(address)),
        }
    }
}
