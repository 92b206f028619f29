//! What holds throughout a region: its clauses, and which values host code can compute at its start.

use super::liveness::exposed_reads;
use super::storage::{Effects, Memory, Storage};
use crate::Options;
use crate::usage::contains_effect;
use acc_ir::*;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

/// It borrows nothing, so that it outlives changes to the loops.
#[derive(Debug)]
pub struct Context {
    pub memory: Memory,
    pub kind: RegionKind,
    pub no_autopar: bool,
    pub data: Vec<DataItem>,
    /// The `private` and `firstprivate` items.
    pub private: Vec<Private>,
    pub reductions: Vec<Reduction>,
    /// The variables whose values at the region's end may be read.
    pub live_out: BTreeSet<VarId>,
    /// The `Host` scalars that are firstprivate because no clause names them.
    pub implicitly_private: BTreeSet<VarId>,
    /// The `old` variables of the atomic statements that capture a value.
    pub captures: BTreeSet<VarId>,
    pub effects: Effects,
    /// The variables that count loops.
    pub indices: BTreeSet<VarId>,
    /// Those of them that start at a value that the region reads or computes for itself.
    pub start_at_data: BTreeSet<VarId>,
    /// The variables whose loops cannot be gone over again once every gang is done.
    pub unrepeatable: BTreeSet<VarId>,
    /// The run-time tests on which the changes to loops rest. A loop's own are lost when it is analysed afresh.
    pub relied_on: RefCell<Vec<Assumption>>,
    /// The 64-bit unsigned values that are multiplied, and that are no bounds or divisors.
    wide_factors: HashSet<Expr>,
    /// The variables that the host has at the region's start, and whose names no statement sets.
    unchanged: BTreeSet<VarId>,
    /// The variables whose data, or whose targets, may be newer on the device.
    mapped: BTreeSet<VarId>,
    /// Those whose data the host cannot read at all.
    device_only: BTreeSet<VarId>,
}

impl Context {
    pub fn new(function: &Function, region: &Region, options: &Options) -> Context {
        let memory = Memory::new(function, &region.body, options.safe_pointers);
        let mut context = Context {
            effects: memory.effects(without_closing_assignments(&region.body, &memory)),
            memory,
            kind: region.kind,
            no_autopar: options.no_autopar,
            data: region.data.clone(),
            private: [region.private.as_slice(), &region.firstprivate].concat(),
            reductions: region.reductions.clone(),
            live_out: region.reductions.iter().map(|reduction| reduction.item.variable).collect(),
            implicitly_private: BTreeSet::new(),
            captures: captures(&region.body),
            indices: indices(&region.body),
            start_at_data: BTreeSet::new(),
            wide_factors: wide_factors(&region.body),
            unrepeatable: unrepeatable(function, region),
            relied_on: RefCell::default(),
            unchanged: BTreeSet::new(),
            mapped: BTreeSet::new(),
            device_only: BTreeSet::new(),
        };
        for (id, variable) in function.variables.iter_enumerated() {
            context.classify(id, variable, region);
        }
        walk_block(&region.body, &mut |statement| {
            let is_index = |load: &Expr| load.as_variable().is_some_and(|own| context.indices.contains(&own));
            let mut is_data = |part: &Expr| part.as_load().is_some() && !is_index(part) && !context.is_evaluable(part);
            let counted = statement.as_loop().filter(|counted| counted.first.any(&mut is_data));
            context.start_at_data.extend(counted.map(|counted| counted.variable));
        });
        context
    }

    fn classify(&mut self, id: VarId, variable: &Variable, region: &Region) {
        let coverage = variable.host().map_or(Coverage::None, |object| object.coverage);
        let names = |item: &Private| item.variable == id && (item.run.is_none() || !variable.is_scalar());
        let is_reduced = region.reductions.iter().any(|reduction| names(&reduction.item));
        let is_set = variable.is_scalar() && self.effects.assigned.contains(&id);
        if !(is_set || is_reduced || region.private.iter().any(names)) {
            self.unchanged.insert(id);
        }
        if coverage == Coverage::DevicePointer {
            self.device_only.insert(id);
        }
        let items = || region.data.iter().filter(|item| item.variable == Some(id));
        if coverage != Coverage::None || items().next().is_some() {
            self.mapped.insert(id);
        }
        let Some(object) = variable.host().filter(|_| !self.private.iter().any(names)) else { return };
        let is_shared = coverage == Coverage::Mapped || items().any(|item| !item.through_pointer);
        if variable.is_scalar() && !is_shared && !is_reduced && !region.copies_scalars() {
            self.implicitly_private.insert(id);
        } else if is_shared || object.live_after {
            self.live_out.insert(id);
        }
    }

    /// Whether host code at the region's start gets the value that the expression has everywhere in the region.
    pub fn is_evaluable(&self, expr: &Expr) -> bool {
        self.is_readable(expr) && self.memory.is_invariant(expr, &self.effects)
    }

    /// The same, as long as the region stores to what the expression reads under no other name.
    pub fn is_evaluable_unless_aliased(&self, expr: &Expr) -> bool {
        let is_stored = |read: &Storage| {
            self.effects.stores.iter().any(|store| self.memory.origins(&store.location).contains(&read.location))
        };
        self.is_evaluable(expr)
            || self.is_readable(expr) && !self.effects.calls && !self.memory.reads(expr).memory.iter().any(is_stored)
    }

    /// Whether it is a `size_t` stride from the host, which may stand for a negative one.
    pub fn is_wide_stride(&self, expr: &Expr) -> bool {
        expr.ty == Type::U64 && self.wide_factors.contains(expr) && self.is_evaluable(expr)
    }

    /// Whether the variable itself may be newer on the device.
    pub fn is_mapped(&self, variable: VarId) -> bool {
        self.mapped.contains(&variable)
    }

    fn is_readable(&self, expr: &Expr) -> bool {
        let is_unknown = &mut |expr: &Expr| match &expr.kind {
            ExprKind::RunsOn(_) | ExprKind::Geometry(_) => true,
            // The host might trap where the region would never get.
            ExprKind::Binary(BinaryOp::Divide, ..) | ExprKind::Math(..) if !expr.ty.is_integer() => true,
            ExprKind::Load(place) if self.is_out_of_reach(place) => true,
            _ => expr.place().and_then(Place::root_variable).is_some_and(|root| !self.unchanged.contains(&root)),
        };
        !expr.any(is_unknown)
    }

    /// Of any other data, host code can get the value that the device has.
    fn is_out_of_reach(&self, place: &Place) -> bool {
        let is_device_only = |root| self.device_only.contains(&root);
        !self.memory.is_scalar_place(place) && self.memory.path(place).storage.location.root.is_none_or(is_device_only)
    }
}

/// Scalars set at the very end, as replaced induction variables are, cannot affect an access.
fn without_closing_assignments<'a>(block: &'a [Statement], memory: &Memory) -> &'a [Statement] {
    let is_closing = |statement: &&Statement| match &statement.kind {
        StatementKind::Assign { place, value } => {
            memory.is_scalar_place(place) && memory.reads(value).memory.is_empty()
        }
        _ => false,
    };
    &block[..block.len() - block.iter().rev().take_while(is_closing).count()]
}

fn indices(block: &[Statement]) -> BTreeSet<VarId> {
    let mut indices = BTreeSet::new();
    walk_block(block, &mut |statement| indices.extend(statement.as_loop().map(|counted| counted.variable)));
    indices
}

/// A region with `num_gangs` is one launch, and only its end comes after all the gangs. By then a later statement may
/// have overwritten what a loop read.
fn unrepeatable(function: &Function, region: &Region) -> BTreeSet<VarId> {
    let mut variables = BTreeSet::new();
    if region.kind != RegionKind::Parallel || !region.counts_several_gangs() {
        return variables;
    }
    for (position, statement) in region.body.iter().enumerate() {
        let (own, later) = region.body[position..].split_at(1);
        let directive = statement.as_loop().and_then(|counted| counted.clauses.as_ref());
        if directive.is_none_or(|clauses| clauses.mode == LoopMode::Seq)
            || later.iter().any(|later| contains_effect(function, later))
        {
            variables.extend(&exposed_reads(own) & &assigned_variables(own));
        }
    }
    variables
}

fn wide_factors(block: &[Statement]) -> HashSet<Expr> {
    let mut factors = HashSet::new();
    walk_expressions(block, &mut |product| {
        if let ExprKind::Binary(BinaryOp::Multiply, ..) = product.kind {
            let is_wide = |factor: &Expr| factor.ty == Type::U64 && factor.as_load().is_some();
            product.walk(&mut |factor| factors.extend(is_wide(factor).then(|| factor.clone())));
        }
    });
    let mut take_for_sizes = |expr: &Expr| expr.walk(&mut |part| _ = factors.remove(part));
    walk_block(block, &mut |statement| {
        statement
            .as_loop()
            .into_iter()
            .flat_map(|counted| [&counted.first, &counted.last])
            .for_each(&mut take_for_sizes)
    });
    walk_expressions(block, &mut |expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor) => take_for_sizes(divisor),
        ExprKind::Binary(op, ..) if op.is_comparison() => {
            expr.children().into_iter().filter(|side| side.ty == Type::U64).for_each(&mut take_for_sizes)
        }
        _ => {}
    });
    factors
}

fn captures(block: &[Statement]) -> BTreeSet<VarId> {
    let (mut olds, mut read) = (BTreeSet::new(), BTreeSet::new());
    walk_block(block, &mut |statement| {
        let old = statement.implied_result().filter(|_| statement.as_loop().is_none());
        olds.extend(old);
        read.extend(statement.expressions().into_iter().flat_map(Expr::variables).filter(|read| Some(*read) != old));
    });
    &olds & &read
}
