//! Lets host code guess, before a launch, a value that the kernel will compute. Launch shapes and the room for
//! private arrays come from such guesses; answers never do.

use crate::builder::Arithmetic;
use crate::usage;
use acc_ir::*;
use std::collections::{BTreeSet, HashMap};

/// Limits the chain of definitions that one guess follows.
const MAX_DEPTH: u32 = 12;

#[derive(Default)]
pub struct Estimator {
    /// The variables of kernels, and those on the device. Every other scalar is current on the host.
    pub unknown: BTreeSet<VarId>,
    /// For a variable in device memory or a device pointer, the host's own and when it is safe to read through.
    on_host: HashMap<VarId, (VarId, Expr)>,
    definitions: HashMap<VarId, Option<Definition>>,
}

#[derive(Clone)]
enum Definition {
    Value(Expr),
    Index { first: Expr, last: Expr },
}

/// One attempt, with every loop index at its first value, or at its last.
struct Guess<'a> {
    estimator: &'a Estimator,
    at_last: bool,
    guard: Expr,
}

impl Estimator {
    /// Learns the variables that the block sets in one place only.
    pub fn new(block: &[Statement], unknown: BTreeSet<VarId>, on_host: HashMap<VarId, (VarId, Expr)>) -> Estimator {
        let mut definitions: HashMap<_, Option<Definition>> = HashMap::new();
        walk_block(block, &mut |statement| {
            let (variable, definition) = match &statement.kind {
                StatementKind::Assign { place, value } => (place.as_variable(), Definition::Value(value.clone())),
                StatementKind::Loop(counted) => {
                    let (first, last) = (counted.first.clone(), counted.last.clone());
                    (Some(counted.variable), Definition::Index { first, last })
                }
                _ => return,
            };
            if let Some(variable) = variable {
                definitions.entry(variable).and_modify(|known| *known = None).or_insert(Some(definition));
            }
        });
        Estimator { unknown, on_host, definitions }
    }

    /// For a kernel that a later pass has made.
    pub fn with_kernel(&self, body: &[Statement]) -> Estimator {
        let mut new = Estimator::new(body, &self.unknown | &usage::owned_variables(body), self.on_host.clone());
        // A loop's index that the kernel now computes still has the loop's range.
        new.definitions.extend(self.definitions.clone());
        new
    }

    /// Whether host code can name the host's own copy of an array.
    pub fn is_on_host(&self, array: VarId) -> bool {
        self.on_host.contains_key(&array)
    }

    /// Whether the host can compute the expression just as a kernel would.
    pub fn is_exact(&self, expr: &Expr) -> bool {
        !expr.any(&mut |part| match &part.kind {
            ExprKind::Load(place) => {
                place.ty == Type::Pointer || place.as_variable().is_none_or(|variable| self.unknown.contains(&variable))
            }
            ExprKind::AddressOf(_) | ExprKind::Math(..) | ExprKind::RunsOn(_) => true,
            _ => part.ty.is_float(),
        })
    }

    /// Whether the value comes from an array, at a subscript that `index` decides, as the ends of a sparse matrix's rows do.
    pub fn is_looked_up_by(&self, expr: &Expr, index: VarId) -> bool {
        self.stems_from(expr, 0, &|part| {
            let has_index = |operand: &Expr| self.stems_from(operand, 0, &|part| part.as_variable() == Some(index));
            part.as_load().is_some_and(|place| place.operands().into_iter().any(has_index))
        })
    }

    fn stems_from(&self, expr: &Expr, depth: u32, is_source: &dyn Fn(&Expr) -> bool) -> bool {
        expr.any(&mut |part| {
            is_source(part)
                || match part.as_variable().and_then(|variable| self.definitions.get(&variable)) {
                    Some(Some(Definition::Value(value))) if depth < MAX_DEPTH => {
                        self.stems_from(value, depth + 1, is_source)
                    }
                    _ => false,
                }
        })
    }

    /// The larger of an `I64` expression's values at the two ends of the loops around it, or else `fallback`.
    pub fn largest(&self, expr: &Expr, fallback: i64) -> Expr {
        let [first, last] = [false, true].map(|at_last| {
            let mut guess = Guess { estimator: self, at_last, guard: Expr::bool(true) };
            let value = guess.value(expr, 0)?;
            Some(Expr::select(guess.guard, value, Expr::index(fallback)))
        });
        match (first, last) {
            (Some(first), Some(last)) if first == last => first,
            (Some(first), Some(last)) => first.at_least(last),
            _ => Expr::index(fallback),
        }
    }
}

impl Guess<'_> {
    fn require(&mut self, condition: Expr) {
        self.guard = self.guard.clone().and(condition);
    }

    fn value(&mut self, expr: &Expr, depth: u32) -> Option<Expr> {
        if let Some(place) = expr.as_load() {
            return self.load(place, depth);
        }
        if matches!(expr.kind, ExprKind::AddressOf(_) | ExprKind::Math(..) | ExprKind::RunsOn(_)) {
            return None;
        }
        let mut guess = expr.clone();
        for child in guess.children_mut() {
            *child = self.value(child, depth)?;
        }
        usage::disarm_division(&mut guess);
        Some(guess)
    }

    fn load(&mut self, place: &Place, depth: u32) -> Option<Expr> {
        if let Some(variable) = place.as_variable() {
            match self.estimator.definitions.get(&variable) {
                _ if place.ty != Type::Pointer && !self.estimator.unknown.contains(&variable) => {
                    return Some(place.clone().load());
                }
                Some(Some(Definition::Value(value))) if depth < MAX_DEPTH => return self.value(value, depth + 1),
                Some(Some(Definition::Index { first, last })) if depth < MAX_DEPTH => {
                    let end = self.value(if self.at_last { last } else { first }, depth + 1)?;
                    return Some(end.convert(place.ty.clone()));
                }
                Some(_) => return None,
                None => {}
            }
        }
        // The host's copy of an array may be stale or missing, so only members are followed.
        if place
            .steps
            .iter()
            .any(|step| matches!(step, Step::Index(subscript) if subscript.index.as_integer().is_none()))
        {
            return None;
        }
        let mut guess = place.clone();
        for operand in guess.operands_mut() {
            *operand = self.value(operand, depth)?;
        }
        match &mut guess.root {
            Root::Variable(variable) => {
                let (twin, safe) = self.estimator.on_host.get(variable)?;
                *variable = *twin;
                self.require(safe.clone());
            }
            Root::Target { pointer, .. } => self.require(pointer.clone().differs(0)),
        }
        Some(guess.load())
    }
}
