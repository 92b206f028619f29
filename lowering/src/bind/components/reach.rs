//! Which components a region reaches from each of the host's variables, and which of them it may write.

use acc_ir::*;
use std::collections::BTreeSet;

/// A component's name, under the variable from which it is reached. A pointer of the region's own may lead anywhere.
type Key = (Option<VarId>, String);

#[derive(Default)]
pub struct Reach {
    followed: BTreeSet<Key>,
    /// Those of them that no item covers yet.
    needed: BTreeSet<Key>,
    written: BTreeSet<Key>,
    /// The names of the components that it points elsewhere.
    repointed: BTreeSet<String>,
    /// The variables of which more than the declared type may be read. Nothing stands for all.
    extended: BTreeSet<Option<VarId>>,
    /// Whether it stores through a pointer of its own.
    stores_anywhere: bool,
    /// Whether it still calls a routine, which may reach and write anything.
    calls: bool,
}

impl Reach {
    /// `inferred` may cover the components that stay the same throughout the region.
    pub fn of(function: &Function, body: &[Statement], inferred: &[DataItem]) -> Reach {
        let is_exact =
            |item: &&DataItem| matches!(item.extent, DataExtent::Section { .. }) && item.usage.may_overreach.is_none();
        let covered: Vec<_> = inferred.iter().filter(is_exact).filter_map(|item| item.holder.as_ref()).collect();
        let mut finder = Finder { function, covered, reach: Reach::default() };
        walk_block(body, &mut |statement| finder.statement(statement));
        let mut reach = finder.reach;
        reach.stores_anywhere |= reach.written.iter().any(|(_, name)| reach.repointed.contains(name));
        reach
    }

    pub fn follows(&self, root: VarId, name: &str) -> bool {
        self.calls || has(&self.followed, root, name)
    }

    pub fn needs(&self, root: VarId, name: &str) -> bool {
        self.calls || has(&self.needed, root, name)
    }

    pub fn writes(&self, root: VarId, name: &str) -> bool {
        self.calls || self.stores_anywhere || has(&self.written, root, name)
    }

    pub fn sees_extension(&self, root: VarId) -> bool {
        self.calls || self.extended.contains(&Some(root)) || self.extended.contains(&None)
    }
}

fn has(keys: &BTreeSet<Key>, root: VarId, name: &str) -> bool {
    [Some(root), None].into_iter().any(|root| keys.contains(&(root, name.to_owned())))
}

struct Finder<'a> {
    function: &'a Function,
    covered: Vec<&'a Holder>,
    reach: Reach,
}

impl Finder<'_> {
    fn statement(&mut self, statement: &Statement) {
        if let StatementKind::Call { symbol, .. } = &statement.kind {
            self.reach.calls |= !heap::is_call(symbol);
        }
        statement.expressions().into_iter().for_each(|expr| self.expr(expr));
        if let Some(place) = statement.destination() {
            self.note_extension(place);
            self.store(place);
            let name = self.component(place).map(|(_, name)| name);
            self.reach.repointed.extend(name);
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            // `allocated` needs no data.
            ExprKind::Binary(BinaryOp::Equal | BinaryOp::NotEqual, pointer, null) if **null == Expr::null() => {
                return pointer.children().into_iter().for_each(|child| self.expr(child));
            }
            ExprKind::Load(place) | ExprKind::AddressOf(place) => {
                self.note_extension(place);
                if let Some(key) = self.component(place) {
                    let address = place.as_ref().clone().address();
                    let is_covered = self.covered.iter().any(|holder| holder.address == address);
                    self.reach.needed.extend((!is_covered).then(|| key.clone()));
                    self.reach.followed.insert(key);
                }
            }
            _ => {}
        }
        expr.children().into_iter().for_each(|child| self.expr(child));
    }

    fn store(&mut self, place: &Place) {
        let Root::Target { pointer, .. } = &place.root else { return };
        match &pointer.kind {
            ExprKind::AddressOf(base) => self.store(base),
            ExprKind::Load(holder) if let Some(key) = self.component(holder) => _ = self.reach.written.insert(key),
            _ => self.reach.stores_anywhere = true,
        }
    }

    fn note_extension(&mut self, place: &Place) {
        let (root, first) = (self.root(place), place.steps.iter().find_map(member_end));
        match root {
            Some(root) if first.is_none_or(|end| end <= self.function.variables[root].ty.size()) => {}
            None if first.is_none() || place.root_variable().is_some() => {}
            _ => _ = self.reach.extended.insert(root),
        }
    }

    /// The member, if the place may be its pointer or its whole descriptor.
    fn component(&self, place: &Place) -> Option<Key> {
        let mut members = place.steps.iter().rev().take_while(|step| member_end(step).is_some());
        let name = members.find_map(Step::source_name).filter(|_| place.ty == Type::Pointer || place.ty.is_record())?;
        Some((self.root(place), name.to_owned()))
    }

    fn root(&self, place: &Place) -> Option<VarId> {
        match &place.root {
            Root::Variable(variable) => self.function.variables[*variable].host().map(|_| *variable),
            Root::Target { pointer, .. } => self.root(pointer.place()?),
        }
    }
}

/// A member's name, and where it ends.
fn member_end(step: &Step) -> Option<u64> {
    match step {
        Step::Member { offset, size, .. } => Some(offset + size),
        Step::Index(_) => None,
    }
}
