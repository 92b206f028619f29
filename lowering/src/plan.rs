//! Divides a `kernels` region into host code and launches, and decides which scalars live on the device.

use crate::analysis::exposed_reads;
use crate::builder::product;
use crate::usage::{extent_variables, has_loop, is_closed, jumps, outer_assignments, owned_variables};
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};
use std::slice;

/// A parallel loop this short is not worth a launch on each trip of a loop around it.
const TOO_FEW_TRIPS: i64 = 32;

#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// Touches only scalars that the host holds.
    Host(&'a Statement),
    /// Places the private copy of a section. The host does that, since it passes the address to kernels.
    Pointer(ArrayPointer<'a>),
    /// A parallel loop: one launch.
    Nest(&'a Statement),
    /// One launch of one thread.
    Serial(&'a [Statement]),
    /// An `if` or a loop that the host runs around further stages.
    Control(&'a Statement),
}

/// A pointer that is set into an array which the host has just allocated.
#[derive(Clone, Copy)]
pub struct ArrayPointer<'a> {
    pub place: &'a Place,
    pub array: VarId,
    pub offset: Option<&'a Expr>,
}

impl<'a> ArrayPointer<'a> {
    fn set_by(function: &Function, statement: &'a Statement, before: &[Statement]) -> Option<Self> {
        let StatementKind::Assign { place, value } = &statement.kind else { return None };
        let (start, offset) = match &value.kind {
            ExprKind::Binary(BinaryOp::Offset, start, offset) => (&**start, Some(&**offset)),
            _ => (value, None),
        };
        let ExprKind::AddressOf(start) = &start.kind else { return None };
        let array = start.as_variable().filter(|array| !function.variables[*array].is_scalar())?;
        let is_new = before.iter().any(|earlier| matches!(earlier.kind, StatementKind::Declare(own) if own == array));
        is_new.then_some(ArrayPointer { place, array, offset })
    }
}

pub struct Plan {
    /// The scalars that live in device memory.
    pub on_device: BTreeSet<VarId>,
    jumps: HashMap<Label, usize>,
}

impl Plan {
    pub fn new(body: &[Statement], on_device: BTreeSet<VarId>) -> Plan {
        Plan { on_device, jumps: jumps(body) }
    }

    /// Moves to the device each scalar that a kernel sets for someone else. `live` are read after the region.
    /// That can give kernels more to set.
    pub fn move_results_to_device(&mut self, function: &Function, body: &[Statement], live: &BTreeSet<VarId>) {
        let (mut needed, mut set_by_serial) = (live.clone(), BTreeSet::new());
        let mut set_by_nest = BTreeSet::new();
        self.walk(function, body, &mut |stage| match stage {
            Stage::Control(statement) => needed.extend(statement.expressions().into_iter().flat_map(Expr::variables)),
            Stage::Host(statement) => needed.extend(exposed_reads(slice::from_ref(statement))),
            Stage::Pointer(pointer) => needed.extend(pointer.offset.into_iter().flat_map(Expr::variables)),
            Stage::Nest(statement) => {
                needed.extend(used_variables(slice::from_ref(statement)));
                set_by_nest.extend(outer_assignments(slice::from_ref(statement)));
            }
            Stage::Serial(block) => {
                needed.extend(exposed_reads(block));
                set_by_serial.extend(outer_assignments(block));
            }
        });
        needed.extend(extent_variables(function, body));
        let moved = &set_by_nest | &(&set_by_serial & &needed);
        self.on_device.extend(moved.into_iter().filter(|variable| function.variables[*variable].is_scalar()));
    }

    /// Visits every stage, those inside `Control` stages too.
    pub fn walk<'a>(&self, function: &Function, block: &'a [Statement], visit: &mut impl FnMut(Stage<'a>)) {
        for stage in self.stages(function, block) {
            visit(stage);
            if let Stage::Control(statement) = stage {
                statement.blocks().into_iter().for_each(|inner| self.walk(function, inner, visit));
            }
        }
    }

    /// The variables that kernels declare.
    pub fn kernel_variables(&self, function: &Function, body: &[Statement]) -> BTreeSet<VarId> {
        let mut variables = BTreeSet::new();
        self.walk(function, body, &mut |stage| match stage {
            Stage::Nest(statement) => variables.extend(owned_variables(slice::from_ref(statement))),
            Stage::Serial(block) => variables.extend(owned_variables(block)),
            Stage::Host(_) | Stage::Pointer(_) | Stage::Control(_) => {}
        });
        variables
    }

    pub fn stages<'a>(&self, function: &Function, block: &'a [Statement]) -> Vec<Stage<'a>> {
        let has_launches = block.iter().any(|statement| is_nest(statement) || surrounds_nest(statement));
        if !has_launches && is_closed(block, &self.jumps) && self.needs_device(function, block) {
            return vec![Stage::Serial(block)];
        }
        let mut stages = Vec::new();
        for (position, statement) in block.iter().enumerate() {
            let alone = slice::from_ref(statement);
            let previous =
                stages.last().and_then(|stage| if let Stage::Serial(run) = stage { Some(*run) } else { None });
            if is_nest(statement) {
                stages.push(Stage::Nest(statement));
            } else if matches!(
                statement.kind,
                StatementKind::Declare(_) | StatementKind::Label(_) | StatementKind::Goto(_)
            ) || (previous.is_none() && self.is_host_check(function, statement))
            {
                stages.push(Stage::Host(statement));
            } else if let Some(pointer) = ArrayPointer::set_by(function, statement, &block[..position])
                && !self.is_on_device(function, pointer.place)
            {
                stages.push(Stage::Pointer(pointer));
            } else if surrounds_nest(statement) || !is_closed(alone, &self.jumps) {
                stages.push(Stage::Control(statement));
            } else if let Some(run) = previous
                && (self.needs_device(function, alone) || !used_variables(alone).is_disjoint(&assigned_variables(run)))
            {
                stages.pop();
                stages.push(Stage::Serial(&block[position - run.len()..=position]));
            } else {
                stages.push(if self.needs_device(function, alone) {
                    Stage::Serial(alone)
                } else {
                    Stage::Host(statement)
                });
            }
        }
        stages
    }

    pub fn is_on_device(&self, function: &Function, place: &Place) -> bool {
        place.root_variable().is_none_or(|variable| {
            let declared = &function.variables[variable];
            self.on_device.contains(&variable) || !(declared.is_scalar() || matches!(declared.home, Home::Constant(_)))
        })
    }

    pub fn is_host_value(&self, function: &Function, expr: &Expr) -> bool {
        !expr.any(&mut |expr| match &expr.kind {
            ExprKind::Load(place) => self.is_on_device(function, place),
            ExprKind::AddressOf(_) | ExprKind::String(_) | ExprKind::RunsOn(_) => true,
            _ => false,
        })
    }

    /// Whether it only stops the program, under a condition that needs no launch to test.
    fn is_host_check(&self, function: &Function, statement: &Statement) -> bool {
        let StatementKind::If { condition, then, otherwise } = &statement.kind else { return false };
        matches!((&then[..], &otherwise[..]), ([Statement { kind: StatementKind::Stop { .. }, .. }], []))
            && self.is_host_value(function, condition)
    }

    fn needs_device(&self, function: &Function, block: &[Statement]) -> bool {
        use StatementKind::*;
        any_statement(block, &mut |statement| {
            matches!(statement.kind, Call { .. } | Print { .. } | Stop { .. } | Atomic { .. })
                || statement.destination().is_some_and(|place| self.is_on_device(function, place))
                || statement.expressions().into_iter().any(|expr| !self.is_host_value(function, expr))
        })
    }

    /// Takes out the scalars' declarations between launches, which would only keep serial stages apart.
    pub fn drop_host_declarations(&self, function: &Function, block: &mut Block) {
        if !block.iter().any(|statement| is_nest(statement) || surrounds_nest(statement))
            && is_closed(block, &self.jumps)
        {
            return;
        }
        block.retain(|statement| match statement.kind {
            StatementKind::Declare(variable) => !function.variables[variable].is_scalar(),
            StatementKind::Cache(_) => false,
            _ => true,
        });
        for statement in block.iter_mut().filter(|statement| !is_nest(statement)) {
            if surrounds_nest(statement) || !is_closed(slice::from_ref(statement), &self.jumps) {
                statement.blocks_mut().into_iter().for_each(|inner| self.drop_host_declarations(function, inner));
            }
        }
    }
}

fn is_nest(statement: &Statement) -> bool {
    statement.as_loop().is_some_and(|counted| counted.facts.parallel)
}

fn surrounds_nest(statement: &Statement) -> bool {
    let inner = statement.blocks();
    match &statement.kind {
        StatementKind::If { .. } => inner.into_iter().any(|block| has_loop(block, |counted| counted.facts.parallel)),
        _ => inner.into_iter().any(|block| has_loop(block, is_worth_a_launch)),
    }
}

fn is_worth_a_launch(counted: &Loop) -> bool {
    let mut trips = vec![counted.trips()];
    walk_block(&counted.body, &mut |statement| trips.extend(statement.as_loop().map(Loop::trips)));
    let few = trips.len() < 4 && product(trips).as_integer().is_some_and(|trips| trips < TOO_FEW_TRIPS);
    counted.facts.parallel && (counted.clauses.is_some() || !few)
}
