//! Walks over the IR. Each comes in a shared and a mutable form, made from one text.

use crate::*;
use std::collections::{BTreeSet, HashMap};

macro_rules! walks {
    ($children:ident, $operands:ident, $blocks:ident, $places:ident, $expressions:ident, $walk:ident,
     $walk_block:ident, $walk_expressions:ident, $($mut:tt)?) => {
        impl Place {
            /// The root's pointer and the subscripts.
            pub fn $operands(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                let mut operands = Vec::new();
                if let Root::Target { pointer, .. } = &$($mut)? self.root {
                    operands.push(pointer);
                }
                for step in &$($mut)? self.steps {
                    if let Step::Index(Subscript { index, lower, stride }) = step {
                        operands.extend([index, lower, stride]);
                    }
                }
                operands
            }
        }

        impl Expr {
            pub fn $children(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                match &$($mut)? self.kind {
                    ExprKind::Load(place) | ExprKind::AddressOf(place) => place.$operands(),
                    ExprKind::Unary(_, operand) | ExprKind::Convert(operand) => vec![operand],
                    ExprKind::Binary(_, left, right) => vec![left, right],
                    ExprKind::Select(condition, then, otherwise) => vec![condition, then, otherwise],
                    ExprKind::Math(_, operands) => operands.into_iter().collect(),
                    _ => Vec::new(),
                }
            }

            /// Visits every expression in this one, operands first.
            pub fn $walk(&$($mut)? self, visit: &mut impl FnMut(&$($mut)? Expr)) {
                for child in self.$children() {
                    child.$walk(visit);
                }
                visit(self);
            }
        }

        impl Statement {
            pub fn $blocks(&$($mut)? self) -> Vec<&$($mut)? Block> {
                match &$($mut)? self.kind {
                    StatementKind::If { then, otherwise, .. } => vec![then, otherwise],
                    StatementKind::Loop(counted) => vec![&$($mut)? counted.body],
                    StatementKind::While { body, .. } => vec![body],
                    StatementKind::Region(region) => vec![&$($mut)? region.body],
                    _ => Vec::new(),
                }
            }

            /// The place that this statement stores to.
            pub fn $places(&$($mut)? self) -> Option<&$($mut)? Place> {
                match &$($mut)? self.kind {
                    StatementKind::Assign { place, .. } | StatementKind::Atomic { target: place, .. } => Some(place),
                    StatementKind::Call { result: Some(place), .. } => Some(place),
                    _ => None,
                }
            }

            /// What this statement itself evaluates, with the operands of its destination. Clauses, nested blocks
            /// and the operations of directives are left out.
            pub fn $expressions(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                let (place, mut expressions): (_, Vec<_>) = match &$($mut)? self.kind {
                    StatementKind::Assign { place, value } => (Some(place), vec![value]),
                    StatementKind::If { condition, .. } | StatementKind::While { condition, .. } => {
                        (None, vec![condition])
                    }
                    StatementKind::Loop(counted) => {
                        let Loop { first, last, step, .. } = &$($mut)? **counted;
                        (None, vec![first, last, step])
                    }
                    StatementKind::Call { arguments, result, .. } => {
                        (result.into_iter().next(), arguments.into_iter().collect())
                    }
                    StatementKind::Return(value) => (None, value.into_iter().collect()),
                    StatementKind::Atomic { target, update, .. } => (Some(target), update.into_iter().collect()),
                    StatementKind::Print { arguments, .. } => (None, arguments.into_iter().collect()),
                    StatementKind::Operation(operation) => match &$($mut)? **operation {
                        Operation::NoteSpan { first, last, .. } => (None, vec![first, last]),
                        _ => (None, Vec::new()),
                    },
                    StatementKind::Collective(collective) => match &$($mut)? **collective {
                        Collective::Barrier { team: Team::Lanes(threads), .. } => {
                            (None, vec![threads])
                        }
                        Collective::Exchange { threads, value, from, .. } => (None, vec![threads, value, from]),
                        Collective::MultiplyAdd { left: [upper, lower], right, .. } => (None, vec![upper, lower, right]),
                        Collective::Prefetch(address) => (None, vec![address]),
                        _ => (None, Vec::new()),
                    },
                    _ => (None, Vec::new()),
                };
                expressions.extend(place.into_iter().flat_map(Place::$operands));
                expressions
            }
        }

        /// Visits every statement, each before those inside it.
        pub fn $walk_block(block: &$($mut)? [Statement], visit: &mut impl FnMut(&$($mut)? Statement)) {
            for statement in block {
                visit(statement);
                for inner in statement.$blocks() {
                    $walk_block(inner, visit);
                }
            }
        }

        /// Visits every expression that the statements evaluate, operands first.
        pub fn $walk_expressions(block: &$($mut)? [Statement], visit: &mut impl FnMut(&$($mut)? Expr)) {
            $walk_block(block, &mut |statement| {
                for expression in statement.$expressions() {
                    expression.$walk(visit);
                }
            });
        }
    };
}

walks!(children, operands, blocks, destination, expressions, walk, walk_block, walk_expressions,);
walks!(
    children_mut,
    operands_mut,
    blocks_mut,
    destination_mut,
    expressions_mut,
    walk_mut,
    walk_block_mut,
    walk_expressions_mut,
    mut
);

impl Expr {
    /// The place that this loads or takes the address of.
    pub fn place(&self) -> Option<&Place> {
        match &self.kind {
            ExprKind::Load(place) | ExprKind::AddressOf(place) => Some(place),
            _ => None,
        }
    }

    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// Every variable that this reads, or takes an address in.
    pub fn variables(&self) -> BTreeSet<VarId> {
        let mut variables = BTreeSet::new();
        self.walk(&mut |expr| variables.extend(expr.place().and_then(Place::root_variable)));
        variables
    }

    /// Replaces each read of the scalar `variable`.
    pub fn substitute(&mut self, variable: VarId, value: &Expr) {
        self.walk_mut(&mut |expr| {
            if expr.as_variable() == Some(variable) {
                *expr = value.clone();
            }
        });
    }
}

impl Statement {
    /// The variable that this statement sets, other than through its destination.
    pub fn implied_result(&self) -> Option<VarId> {
        match &self.kind {
            StatementKind::Loop(counted) => Some(counted.variable),
            StatementKind::Atomic { old, .. } => Some(*old),
            StatementKind::Collective(collective) => match **collective {
                Collective::Exchange { result, .. } | Collective::MultiplyAdd { sums: result, .. } => Some(result),
                _ => None,
            },
            _ => None,
        }
    }
}

pub fn any_statement(block: &[Statement], test: &mut impl FnMut(&Statement) -> bool) -> bool {
    block.iter().any(|statement| test(statement) || statement.blocks().into_iter().any(|b| any_statement(b, test)))
}

/// Removes statements at any depth. Each is asked about after those inside it.
pub fn remove_statements(block: &mut Block, is_unwanted: &impl Fn(&Statement) -> bool) {
    block.iter_mut().flat_map(Statement::blocks_mut).for_each(|inner| remove_statements(inner, is_unwanted));
    block.retain(|statement| !is_unwanted(statement));
}

/// Visits every place that is loaded, stored to, or has its address taken.
pub fn walk_places_mut(block: &mut [Statement], visit: &mut impl FnMut(&mut Place)) {
    walk_block_mut(block, &mut |statement| {
        for expression in statement.expressions_mut() {
            expression.walk_places_mut(visit);
        }
        statement.destination_mut().into_iter().for_each(&mut *visit);
    });
}

impl Expr {
    pub fn walk_places_mut(&mut self, visit: &mut impl FnMut(&mut Place)) {
        self.walk_mut(&mut |expr| {
            if let ExprKind::Load(place) | ExprKind::AddressOf(place) = &mut expr.kind {
                visit(place);
            }
        });
    }
}

/// The variables that the statements store to by name.
pub fn assigned_variables(block: &[Statement]) -> BTreeSet<VarId> {
    let mut variables = BTreeSet::new();
    walk_block(block, &mut |statement| {
        variables.extend(statement.destination().and_then(Place::root_variable));
        variables.extend(statement.implied_result());
    });
    variables
}

/// The variables that the statements read, store to, or take an address in. The sizes in loops' clauses are read too.
pub fn used_variables(block: &[Statement]) -> BTreeSet<VarId> {
    let mut variables = assigned_variables(block);
    walk_expressions(block, &mut |expr| variables.extend(expr.place().and_then(Place::root_variable)));
    walk_block(block, &mut |statement| {
        variables.extend(statement.as_loop().into_iter().flat_map(Loop::sizes_in_clauses).flat_map(Expr::variables))
    });
    variables
}

/// The labels outside the statements to which they jump.
pub fn exits(block: &[Statement]) -> BTreeSet<Label> {
    let (mut targets, mut own) = (BTreeSet::new(), BTreeSet::new());
    walk_block(block, &mut |statement| match statement.kind {
        StatementKind::Goto(label) => _ = targets.insert(label),
        StatementKind::Label(label) => _ = own.insert(label),
        _ => {}
    });
    &targets - &own
}

pub fn called_symbols(block: &[Statement]) -> BTreeSet<String> {
    let mut symbols = BTreeSet::new();
    walk_block(block, &mut |statement| {
        if let StatementKind::Call { symbol, .. } = &statement.kind {
            symbols.insert(symbol.clone());
        }
    });
    symbols
}

pub fn declared_variables(block: &[Statement]) -> BTreeSet<VarId> {
    let mut variables = BTreeSet::new();
    walk_block(block, &mut |statement| {
        if let StatementKind::Declare(variable) = statement.kind {
            variables.insert(variable);
        }
    });
    variables
}

/// Puts new variables for old ones throughout, in loops' clauses and facts too.
pub fn rename_variables(block: &mut [Statement], renames: &HashMap<VarId, VarId>) {
    let rename = |variable: &mut VarId| *variable = renames.get(variable).copied().unwrap_or(*variable);
    let mut rename_root = |place: &mut Place| {
        if let Root::Variable(variable) = &mut place.root {
            rename(variable);
        }
    };
    walk_places_mut(block, &mut rename_root);
    walk_block_mut(block, &mut |statement| match &mut statement.kind {
        StatementKind::Declare(variable) | StatementKind::Atomic { old: variable, .. } => rename(variable),
        StatementKind::Cache(variables) => variables.iter_mut().for_each(rename),
        StatementKind::Collective(collective) => {
            if let Collective::Exchange { result, .. } | Collective::MultiplyAdd { sums: result, .. } =
                &mut **collective
            {
                rename(result);
            }
        }
        StatementKind::Loop(counted) => {
            let (variables, expressions) = counted.annotations_mut();
            variables.into_iter().for_each(rename);
            expressions.into_iter().for_each(|expr| expr.walk_places_mut(&mut rename_root));
        }
        _ => {}
    });
}

impl Loop {
    /// The bounds of sections, and the widths.
    pub fn sizes_in_clauses(&self) -> impl Iterator<Item = &Expr> {
        self.clauses.iter().flat_map(|clauses| {
            let items = clauses.private.iter().chain(clauses.reductions.iter().map(|reduction| &reduction.item));
            let runs = items.flat_map(Private::bounds);
            let widths = clauses.gang.iter().chain(&clauses.worker).chain(&clauses.vector).chain(&clauses.tile);
            runs.chain(widths.filter_map(Width::size)).chain(&clauses.gang_chunk)
        })
    }

    /// The loop's index, and the variables and expressions in its clauses and facts.
    pub fn annotations_mut(&mut self) -> (Vec<&mut VarId>, Vec<&mut Expr>) {
        let (mut variables, mut expressions) = (vec![&mut self.variable], Vec::new());
        let LoopFacts { private, reductions, scans, last_values, stored_back, .. } = &mut self.facts;
        variables.extend(last_values.iter_mut().chain(stored_back));
        let mut items: Vec<_> =
            private.iter_mut().chain(reductions.iter_mut().chain(scans).map(|r| &mut r.item)).collect();
        if let Some(LoopClauses { gang, gang_chunk, worker, vector, tile, private, reductions, .. }) = &mut self.clauses
        {
            items.extend(private.iter_mut().chain(reductions.iter_mut().map(|r| &mut r.item)));
            expressions.extend(gang_chunk);
            for width in gang.iter_mut().chain(worker).chain(vector).chain(tile) {
                if let Width::Exactly(size) = width {
                    expressions.push(size);
                }
            }
        }
        for Private { variable, run } in items {
            variables.push(variable);
            expressions.extend(run.iter_mut().flat_map(|run| [&mut run.first, &mut run.count]));
        }
        (variables, expressions)
    }
}
