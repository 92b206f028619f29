//! Runs the host code that sizes inferred sections and tests assumptions, on the values that the kernels will see.
//!
//! A bound such as `s->n` may have another value on the device. Reading it there may mean waiting for the queue, so a
//! section is first worked out from the host's values. If that much is present, it serves. Otherwise the section is
//! worked out again from the current ones.

use super::data::{item_expressions, may_have_copy};
use super::placement::is_refreshed;
use crate::analysis::Inference;
use crate::builder::{Arithmetic, Builder, Code};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};

pub struct Evaluator<'a> {
    pub code: &'a mut Code,
    pub region: &'a Region,
    /// The `Local` that holds each scalar which is passed by value.
    pub values: &'a HashMap<VarId, VarId>,
}

impl Builder for Evaluator<'_> {
    fn code(&mut self) -> &mut Code {
        self.code
    }
}

impl Evaluator<'_> {
    /// `implicit` has the items that `inferences` are for, in the same order.
    pub(super) fn size_sections(&mut self, implicit: &mut [DataItem], inferences: Vec<Inference>) {
        for item in implicit.iter_mut() {
            item_expressions(item).into_iter().for_each(|expr| read_values(&self.code.function, expr, self.values));
        }
        for (item, Inference { mut setup, is_costly }) in implicit.iter_mut().zip(inferences) {
            self.use_values(&mut setup);
            let (DataExtent::Section { origin, .. } | DataExtent::Unsized(origin) | DataExtent::Descriptor(origin)) =
                &mut item.extent;
            for address in item.holder.iter_mut().map(|holder| &mut holder.address).chain([&mut *origin]) {
                self.read_current(address);
            }
            let origin = origin.clone();
            let mut current = setup.clone();
            let reads = self.nested(|this| this.read_in(Side::Current, &mut current));
            let (start, bytes) = match &item.extent {
                _ if reads.is_empty() && !is_costly => {
                    self.append(setup);
                    continue;
                }
                // Other members of the same records may be all that is present.
                _ if item.usage.members.is_some() && !is_costly => {
                    self.append(reads.into_iter().chain(current));
                    continue;
                }
                DataExtent::Section { element_size, ranges, .. } if !is_costly => {
                    self.read_in(Side::Host, &mut setup);
                    self.append(setup);
                    needed_bytes(origin, element_size, ranges, item.usage.is_all_used)
                }
                // With zeros for its bounds, the item stands for whatever its origin points into.
                _ => {
                    for variable in assigned_variables(&setup) {
                        self.set(variable, Expr::index(0));
                    }
                    (origin, Expr::index(1))
                }
            };
            let is_present = self.call("acc_is_present", vec![start, bytes], Type::I32);
            self.when(is_present.equals(0), |this| this.append(reads.into_iter().chain(current)));
        }
    }

    /// Leaves each one's `holds` ready to be evaluated.
    pub(super) fn prepare_assumptions(&mut self, assumptions: &mut [Assumption]) {
        let mut setup = Block::new();
        for assumption in assumptions {
            setup.append(&mut assumption.setup);
            let holds = self.function().add_local(".holds", Type::Bool);
            let test = std::mem::replace(&mut assumption.holds, self.get(holds));
            setup.push(Statement::assign(&self.code.span, self.code.function.place(holds), test));
        }
        self.use_values(&mut setup);
        self.read_pointers(&mut setup);
        self.read_in(Side::Current, &mut setup);
        self.append(setup);
    }

    /// Kernels follow the device's copies of pointers, which an earlier kernel may have set.
    fn read_pointers(&mut self, block: &mut Block) {
        let (changing, mut found) = (assigned_variables(block), HashMap::new());
        walk_expressions_mut(block, &mut |expr| {
            let is_copied = |place: &&Place| {
                let is_member = place.steps.last().and_then(Step::source_name).is_some();
                let has_copy = |variable| may_have_copy(&self.code.function, self.region, variable);
                place.ty == Type::Pointer
                    && (is_member || place.as_variable().is_some_and(has_copy))
                    && expr.variables().is_disjoint(&changing)
            };
            let Some(member) = expr.as_load().filter(is_copied).cloned() else { return };
            let read = |member: &Place| {
                let mut address = member.clone().address();
                self.read_current(&mut address);
                self.call(&format!("{}table_entry", acc_abi::ENTRY_PREFIX), vec![address], Type::Pointer)
            };
            *expr = found.entry(member).or_insert_with_key(read).clone();
        });
    }

    fn use_values(&self, block: &mut Block) {
        walk_block_mut(block, &mut |statement| {
            statement
                .expressions_mut()
                .into_iter()
                .for_each(|expr| read_values(&self.code.function, expr, self.values));
        });
    }

    fn read_in(&mut self, side: Side, block: &mut Block) {
        let mut reader =
            Reader { region: self.region, side, changing: assigned_variables(block), found: HashMap::new() };
        walk_expressions_mut(block, &mut |expr| reader.redirect(self, expr));
    }

    fn read_current(&mut self, expr: &mut Expr) {
        let mut reader =
            Reader { region: self.region, side: Side::Current, changing: BTreeSet::new(), found: HashMap::new() };
        expr.walk_mut(&mut |expr| reader.redirect(self, expr));
    }
}

/// The bytes that must be present for a section to be taken as it is: all, or only the first.
fn needed_bytes(origin: Expr, element_size: &Expr, ranges: &[DataRange], is_all_used: bool) -> (Expr, Expr) {
    let direct = ranges.iter().position(|range| range.indirect).map_or(ranges, |table| &ranges[..=table]);
    let start = direct.iter().fold(origin, |start, range| start.offset(range.first.clone() * range.stride.clone()));
    let is_empty =
        ranges.iter().fold(Expr::bool(false), |so_far, range| so_far.with(BinaryOp::Or, range.count.clone().below(1)));
    let bytes = match is_all_used && direct.len() == ranges.len() {
        true => ranges
            .iter()
            .fold(element_size.clone(), |bytes, range| bytes + (range.count.clone() - 1) * range.stride.clone()),
        false => Expr::index(1),
    };
    (Expr::select(is_empty, Expr::null(), start), bytes)
}

/// Makes loads of the program's numbers read them where the runtime says. It asks ahead of the code that loads them.
struct Reader<'r> {
    region: &'r Region,
    side: Side,
    /// What that code sets.
    changing: BTreeSet<VarId>,
    found: HashMap<Place, Expr>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Current,
    /// The host's own values, of which only an element with a computed subscript may not exist.
    Host,
}

impl Reader<'_> {
    fn redirect(&mut self, evaluator: &mut Evaluator, expr: &mut Expr) {
        let Some(place) = expr.as_load().filter(|_| self.may_be_stale(&evaluator.code.function, expr)) else { return };
        let is_computed = |step: &Step| matches!(step, Step::Index(at) if at.index.as_integer().is_none());
        let entry = match self.side {
            Side::Current => "current_value",
            Side::Host if place.steps.iter().any(is_computed) => "host_value",
            Side::Host => return,
        };
        let current = self.found.entry(place.clone()).or_insert_with(|| {
            let spare = evaluator.local(".current", place.ty.clone());
            let spare = evaluator.code.function.place(spare).address();
            let arguments = vec![place.clone().address(), spare, Expr::index(place.ty.size() as i64)];
            evaluator.call(&format!("{}{entry}", acc_abi::ENTRY_PREFIX), arguments, Type::Pointer)
        });
        *expr = current.clone().target(place.ty.clone(), Aliasing::Any).load();
    }

    /// Pointers and descriptors keep the host's values, from which they are attached.
    fn may_be_stale(&self, function: &Function, load: &Expr) -> bool {
        let (Some(place), variables) = (load.as_load(), load.variables()) else { return false };
        let comes_from_host = |variable: VarId| {
            self.region.firstprivate.iter().any(|item| item.variable == variable)
                || self.region.data.iter().any(|item| item.variable == Some(variable) && is_refreshed(item))
        };
        place.ty != Type::Pointer
            && !place.ty.is_record()
            && !place.steps.iter().any(Step::is_hidden_member)
            && place.root_variable().is_none_or(|root| function.variables[root].host().is_some())
            && !place.holder().is_some_and(comes_from_host)
            && variables.is_disjoint(&self.changing)
    }
}

/// Makes host code read the `values` of integers and reals. Pointers keep their host values.
fn read_values(function: &Function, expr: &mut Expr, values: &HashMap<VarId, VarId>) {
    expr.walk_mut(&mut |expr| {
        if let Some(&value) =
            expr.as_variable().and_then(|variable| values.get(&variable)).filter(|_| expr.ty != Type::Pointer)
        {
            *expr = function.load(value);
        }
    });
}
