//! Rewrites each atomic statement into those that a processor has an instruction for: one of them where that is enough,
//! else a compare-and-swap loop, else plain code under a lock. Every back end then translates only an `Instruction`.
//!
//! A swap succeeds only if the target still holds the bits from which the new value was computed. The statements on a
//! value that is too wide for a swap all take the same lock, since its address chooses that.
//!
//! ```text
//! atomic old = x, x = old * f(i)        term = f(i); atomic found = x
//!                                       do: old = found; atomic found = x, x = found == old ? old * term : found
//!                                       while found != old
//! ```

mod update;

pub use update::captured_variables;

use super::layout::alignment;
use super::origins::{Origin, Origins};
use crate::builder::{Arithmetic, Builder, Code, reinterpret};
use crate::usage::{base_variable, reads_memory};
use acc_abi::opencl::STATE_WORDS;
use acc_ir::{BinaryOp::*, *};
use std::collections::BTreeSet;
use std::mem;
use update::{Update, complex_sums_can_be_split, invariant_parts};

/// The symbol of `STATE_WORDS` words, of which all but the first are locks.
pub const LOCKS: &str = "accc_atomic_locks";

/// A GPU's atomic addition of `float`s flushes subnormal numbers to zero. With a term of this size or more, the sum is
/// zero or normal, and a subnormal old value is too small to change it.
pub const LEAST_UNFLUSHED_TERM: f32 = f32::MIN_POSITIVE * (1 << 25) as f32;

/// Where the instructions of the back ends differ.
#[derive(Clone, Copy)]
pub struct InstructionSet {
    /// The fewest bytes that one of them can update.
    pub narrowest: u64,
    /// The addition of `float`s flushes subnormal numbers, which the program does not allow.
    pub flushes_sums: bool,
}

/// An atomic statement that `expand` leaves.
#[derive(Clone, Copy)]
pub enum Instruction<'a> {
    Read,
    Exchange(&'a Expr),
    CompareAndSwap(&'a Expr, &'a Expr),
    Combine(BinaryOp, &'a Expr),
}

impl<'a> Instruction<'a> {
    pub fn of(old: VarId, update: Option<&'a Expr>) -> Option<Self> {
        Some(match (Update::of(old, update), update.map(|update| &update.kind)) {
            (Update::Read, _) => Instruction::Read,
            (Update::Replace(new), _) => Instruction::Exchange(new),
            (Update::Combine(op, operand), _) => Instruction::Combine(op, operand),
            (_, Some(ExprKind::Select(test, new, _))) => Instruction::CompareAndSwap(test.children().last()?, new),
            _ => return None,
        })
    }

    pub fn operands(self) -> Vec<&'a Expr> {
        match self {
            Instruction::Read => Vec::new(),
            Instruction::Exchange(operand) | Instruction::Combine(_, operand) => vec![operand],
            Instruction::CompareAndSwap(expected, new) => vec![expected, new],
        }
    }
}

pub fn expand(function: &mut Function, instructions: InstructionSet) {
    if !any_statement(&function.body, &mut |statement| matches!(statement.kind, StatementKind::Atomic { .. })) {
        return;
    }
    let captured = captured_variables(function);
    let (origins, splits_sums) = (Origins::of_function(function), complex_sums_can_be_split(function, &captured));
    let expander = Expander { instructions, origins, splits_sums, captured };
    let (body, span) = (mem::take(&mut function.body), function.span.clone());
    let mut code = Code::new(mem::take(function), &span);
    expander.block(&mut code, body);
    *function = Function { body: code.block, ..code.function };
}

pub fn is_lock(place: &Place) -> bool {
    matches!(&place.root, Root::Target { pointer: Expr { kind: ExprKind::Symbol(symbol), .. }, .. } if symbol == LOCKS)
}

/// The pointers through which an expanded function makes its accesses under a lock.
pub fn locked_pointers(function: &Function) -> BTreeSet<VarId> {
    let mut pointers = BTreeSet::new();
    walk_block(&function.body, &mut |statement| {
        let lock = statement.destination().filter(|place| is_lock(place));
        pointers.extend(lock.into_iter().flat_map(Place::operands).flat_map(Expr::variables));
    });
    pointers
}

struct Expander {
    instructions: InstructionSet,
    origins: Origins,
    splits_sums: bool,
    /// The old values that the function goes on to use.
    captured: BTreeSet<VarId>,
}

impl Expander {
    fn block(&self, code: &mut Code, block: Block) {
        for mut statement in block {
            code.span = statement.span.clone();
            if let StatementKind::Atomic { target, old, update } = statement.kind {
                self.atomic(code, target, old, update);
                continue;
            }
            for inner in statement.blocks_mut() {
                *inner = code.nested(|code| self.block(code, mem::take(inner)));
            }
            code.append([statement]);
        }
    }

    fn atomic(&self, code: &mut Code, target: Place, old: VarId, update: Option<Expr>) {
        let ty = target.ty.clone();
        let is_aligned = alignment(&target) == ty.size() && ty.size() <= 8 && !ty.is_record();
        let is_word = is_aligned && ty.size() >= self.instructions.narrowest;
        match (Update::of(old, update.as_ref()), &ty) {
            _ if self.is_private(&code.function, &target) => plainly(code, target, old, update),
            (Update::Combine(op, term), Type::Complex(_)) if self.splits_sums => {
                self.complex_sum(code, &target, op, term)
            }
            (Update::Read, _) if is_aligned => self.on_bits(code, target, old, None),
            (Update::Replace(new), _) if is_word => self.on_bits(code, target, old, Some(new.clone())),
            (Update::Combine(op, operand), _) if is_word && ty.is_integer() => combine(code, target, old, op, operand),
            (Update::Combine(op @ (Add | Subtract), term), Type::Float(_)) if is_word => {
                self.real_sum(code, target, old, op, term)
            }
            _ => match update.map(|update| hoist_invariants(code, update, old)) {
                Some(update) if is_aligned => self.swap_until_unchanged(code, target, old, update),
                update => under_lock(code, target, old, update),
            },
        }
    }

    fn is_private(&self, function: &Function, target: &Place) -> bool {
        let is_own = |origin: &Origin| match origin {
            Origin::Variable(id) => matches!(function.variables[*id].home, Home::Local | Home::Constant(_)),
            _ => false,
        };
        let origins = self.origins.of_place(target);
        !origins.is_empty() && origins.iter().all(is_own)
    }

    fn real_sum(&self, code: &mut Code, target: Place, old: VarId, op: BinaryOp, term: &Expr) {
        if target.ty != Type::F32 || !self.instructions.flushes_sums {
            return combine(code, target, old, op, term);
        }
        let (term, sum) = (bind(code, ".term", term.clone()), code.get(old));
        code.either(
            Expr::unary(UnaryOp::Abs, term.clone()).below(Expr::float(Type::F32, LEAST_UNFLUSHED_TERM.into())),
            |code| self.swap_until_unchanged(code, target.clone(), old, sum.with(op, term.clone())),
            |code| combine(code, target.clone(), old, op, &term),
        );
    }

    fn complex_sum(&self, code: &mut Code, target: &Place, op: BinaryOp, operand: &Expr) {
        let operand = bind(code, ".term", operand.clone());
        for (index, (name, part)) in [(".re", UnaryOp::Real), (".im", UnaryOp::Imaginary)].into_iter().enumerate() {
            let term = Expr::unary(part, operand.clone());
            let old = code.function.add_local(".old", term.ty.clone());
            let place = target.clone().member(name, index as u64 * term.ty.size(), term.ty.clone());
            self.atomic(code, place, old, Some(code.function.load(old).with(op, term)));
        }
    }

    /// Reads or exchanges a value as an unsigned integer.
    fn on_bits(&self, code: &mut Code, target: Place, old: VarId, new: Option<Expr>) {
        let (ty, word) = (target.ty.clone(), unsigned(target.ty.size()));
        let (bits, update) = (code.function.add_local(".bits", word.clone()), new.map(|new| reinterpret(new, &word)));
        code.push(StatementKind::Atomic { target: Place { ty: word, ..target }, old: bits, update });
        if self.captured.contains(&old) {
            code.set(old, reinterpret(code.function.load(bits), &ty));
        }
    }

    /// A value that is too narrow for a swap is swapped together with its neighbours.
    fn swap_until_unchanged(&self, code: &mut Code, target: Place, old: VarId, update: Expr) {
        let (ty, own) = (target.ty.clone(), unsigned(target.ty.size()));
        let word = unsigned(ty.size().max(self.instructions.narrowest));
        let (place, shift) = word_around(code, target, &word);
        let shifted = |value: Expr, op| if own == word { value } else { value.with(op, shift.clone()) };
        let found = code.function.add_local(".found", word.clone());
        code.push(StatementKind::Atomic { target: place.clone(), old: found, update: None });
        repeat(code, |code| {
            let expected = bind(code, ".expected", code.function.load(found));
            code.set(old, reinterpret(shifted(expected.clone(), ShiftRight).convert(own.clone()), &ty));
            let mut new = shifted(reinterpret(update, &own).convert(word.clone()), ShiftLeft);
            if own != word {
                let mask = shifted(Expr::integer(own.clone(), -1).convert(word.clone()), ShiftLeft);
                new = new.with(BitOr, expected.clone().with(BitAnd, !mask));
            }
            // Most updates of a maximum or a minimum change nothing, and then need not contend.
            let new = bind(code, ".new", new);
            code.when(new.clone().differs(expected.clone()), |code| {
                compare_and_swap(code, place, found, expected.clone(), new)
            });
            code.get(found).differs(expected)
        });
    }
}

fn unsigned(size: u64) -> Type {
    Type::Integer { bits: size as u8 * 8, signed: false }
}

/// Assigns `value` to a new variable. That is not declared here, since a jump may pass over these statements.
fn bind(code: &mut Code, name: &str, value: Expr) -> Expr {
    let variable = code.function.add_local(name, value.ty.clone());
    code.set(variable, value);
    code.get(variable)
}

/// A pointer to the place, which bears its name for the emulator's messages.
fn pointer_to(code: &mut Code, target: &Place) -> Expr {
    let name = base_variable(target).map_or("word", |base| code.function.variables[base].name.trim_start_matches('.'));
    bind(code, &format!(".{name}"), target.clone().address())
}

/// The word that holds the target, at an address that stays the same, and the target's lowest bit in it.
fn word_around(code: &mut Code, target: Place, word: &Type) -> (Place, Expr) {
    let (is_whole, no_shift) = (target.ty.size() == word.size(), Expr::integer(word.clone(), 0));
    if is_whole && !target.operands().iter().any(|operand| reads_memory(&code.function, operand)) {
        return (Place { ty: word.clone(), ..target }, no_shift);
    }
    let address = pointer_to(code, &target);
    let skew = if is_whole { no_shift } else { bind(code, ".skew", address.clone().convert(Type::U32) % 4) };
    (address.offset(Expr::index(0) - skew.clone().convert(Type::I64)).target(word.clone(), Aliasing::Any), skew * 8)
}

/// Keeps what does not depend on `old` out of the loop or the lock.
fn hoist_invariants(code: &mut Code, mut update: Expr, old: VarId) -> Expr {
    for part in invariant_parts(&mut update, old) {
        if !part.children().is_empty() {
            *part = bind(code, ".operand", part.clone());
        }
    }
    update
}

fn plainly(code: &mut Code, target: Place, old: VarId, update: Option<Expr>) {
    code.set(old, target.clone().load());
    if let Some(update) = update {
        code.assign(target, update);
    }
}

/// A subtraction becomes an addition, which every processor has.
fn combine(code: &mut Code, target: Place, old: VarId, op: BinaryOp, operand: &Expr) {
    let ty = target.ty.clone();
    let (op, operand) = match op {
        // The least integer has a negative only where arithmetic wraps.
        Subtract if ty.is_integer() => {
            (Add, Expr::unary(UnaryOp::Negate, operand.clone().convert(unsigned(ty.size()))))
        }
        Subtract => (Add, Expr::unary(UnaryOp::Negate, operand.clone())),
        _ => (op, operand.clone()),
    };
    let update = ExprKind::Binary(op, code.get(old).into(), operand.convert(ty.clone()).into());
    code.push(StatementKind::Atomic { target, old, update: Some(Expr::new(ty, update)) });
}

fn compare_and_swap(code: &mut Code, target: Place, found: VarId, expected: Expr, new: Expr) {
    let old = code.get(found);
    let update = Some(Expr::select(old.clone().equals(expected), new, old));
    code.push(StatementKind::Atomic { target, old: found, update });
}

/// Repeats the statements of `body` for as long as the condition that it returns holds after them.
fn repeat(code: &mut Code, body: impl FnOnce(&mut Code) -> Expr) {
    let again = code.function.add_local(".again", Type::Bool);
    code.set(again, Expr::bool(true));
    code.repeat_while(code.function.load(again), |code| {
        let condition = body(code);
        code.set(again, condition);
    });
}

/// The lock is released inside the loop that takes it, for devices whose threads run in step.
fn under_lock(code: &mut Code, target: Place, old: VarId, update: Option<Expr>) {
    let (word, address) = (|value| Expr::integer(Type::U32, value), pointer_to(code, &target));
    let mut locked = address.clone().target(target.ty.clone(), Aliasing::Any);
    if alignment(&target) < target.ty.alignment() {
        // A member at an odd offset is known to be packed.
        locked = address.clone().offset(Expr::index(-1)).target(Type::U8, Aliasing::Any).member("", 1, target.ty);
    }
    let number = address.convert(Type::U32) / 16 % (STATE_WORDS as i64 - 1) + 1;
    let lock =
        Expr::new(Type::Pointer, ExprKind::Symbol(LOCKS.into())).target(Type::U32, Aliasing::Any).element(number);
    let [held, released] = [".held", ".released"].map(|name| code.function.add_local(name, Type::U32));
    let fence = || StatementKind::Collective(Collective::Fence.into());
    repeat(code, |code| {
        let is_held = code.get(held).convert(Type::Bool);
        compare_and_swap(code, lock.clone(), held, word(0), word(1));
        code.when(!is_held.clone(), |code| {
            code.push(fence());
            plainly(code, locked, old, update);
            code.push(fence());
            code.push(StatementKind::Atomic { target: lock, old: released, update: Some(word(0)) });
        });
        is_held
    });
}
