//! Rewrites each atomic statement into those that CUDA C and OpenCL C have a function for.

use super::definitions::STATE;
use crate::emit::layout::alignment;
use crate::emit::origins::{Origin, Origins};
use crate::emit::update::{Update, complex_sums_can_be_split};
use acc_abi::opencl::STATE_WORDS;
use acc_ir::{BinaryOp::*, *};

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

    /// How the names of CUDA's function and of OpenCL's end. OpenCL reads by setting no bits.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Instruction::Exchange(_) => ("Exch", "xchg"),
            Instruction::CompareAndSwap(..) => ("CAS", "cmpxchg"),
            Instruction::Combine(Add, _) => ("Add", "add"),
            Instruction::Combine(Min, _) => ("Min", "min"),
            Instruction::Combine(Max, _) => ("Max", "max"),
            Instruction::Combine(BitAnd, _) => ("And", "and"),
            Instruction::Combine(BitXor, _) => ("Xor", "xor"),
            Instruction::Combine(BitOr, _) | Instruction::Read => ("Or", "or"),
            Instruction::Combine(op, _) => panic!("no atomic function does {op:?}"),
        }
    }

    pub fn operands(self) -> Vec<&'a Expr> {
        match self {
            Instruction::Read => Vec::new(),
            Instruction::Exchange(operand) | Instruction::Combine(_, operand) => vec![operand],
            Instruction::CompareAndSwap(expected, new) => vec![expected, new],
        }
    }
}

/// Returns the pointers to what is updated under a lock.
pub fn expand(function: &mut Function) -> Vec<VarId> {
    if !any_statement(&function.body, &mut |statement| matches!(statement.kind, StatementKind::Atomic { .. })) {
        return Vec::new();
    }
    let (origins, splits_sums) = (Origins::of_function(function), complex_sums_can_be_split(function));
    let mut body = std::mem::take(&mut function.body);
    let mut expander = Expander { span: function.span.clone(), function, origins, splits_sums, locked: Vec::new() };
    expander.block(&mut body);
    expander.function.body = body;
    expander.locked
}

struct Expander<'a> {
    function: &'a mut Function,
    origins: Origins,
    splits_sums: bool,
    locked: Vec<VarId>,
    span: Span,
}

fn unsigned(size: u64) -> Type {
    Type::Integer { bits: size as u8 * 8, signed: false }
}

/// A value's bytes as another type of that size.
fn reinterpret(value: Expr, ty: &Type) -> Expr {
    if [&value.ty, ty].iter().all(|ty| matches!(ty, Type::Bool | Type::Integer { .. } | Type::Pointer)) {
        return value.convert(ty.clone());
    }
    Expr::new(ty.clone(), ExprKind::Unary(UnaryOp::Bitcast, value.into()))
}

impl Expander<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            if let StatementKind::Atomic { target, old, update } = statement.kind {
                self.span = statement.span;
                block.extend(self.atomic(target, old, update));
            } else {
                statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
                block.push(statement);
            }
        }
    }

    fn atomic(&mut self, target: Place, old: VarId, update: Option<Expr>) -> Block {
        let ty = target.ty.clone();
        let is_aligned = alignment(&target) == ty.size() && ty.size() <= 8 && !ty.is_record();
        let is_word = is_aligned && ty.size() >= 4;
        let as_bits = Place { ty: unsigned(ty.size().min(8)), ..target.clone() };
        match (Update::of(old, update.as_ref()), &ty) {
            _ if self.is_private(&target) => self.plainly(target, old, update),
            (Update::Combine(op, operand), Type::Complex(_)) if self.splits_sums => {
                self.complex_sum(&target, op, operand)
            }
            (Update::Read, _) if is_aligned => self.on_bits(as_bits, old, None),
            (Update::Replace(new), _) if is_word => self.on_bits(as_bits, old, Some(new.clone())),
            (Update::Combine(op, operand), _)
                if is_word && (ty.is_integer() || ty.is_float() && matches!(op, Add | Subtract)) =>
            {
                let operand = operand.clone().convert(ty);
                let (op, operand) =
                    if op == Subtract { (Add, Expr::unary(UnaryOp::Negate, operand)) } else { (op, operand) };
                let update =
                    Expr::new(operand.ty.clone(), ExprKind::Binary(op, self.function.load(old).into(), operand.into()));
                vec![self.statement(StatementKind::Atomic { target, old, update: Some(update) })]
            }
            _ => match update {
                Some(update) if is_aligned => self.swap_until_unchanged(target, old, update),
                _ => self.under_lock(target, old, update),
            },
        }
    }

    fn is_private(&self, target: &Place) -> bool {
        let is_local = |origin: &Origin| matches!(origin, Origin::Variable(id) if matches!(self.function.variables[*id].home, Home::Local));
        let origins = self.origins.of_place(target);
        !origins.is_empty() && origins.iter().all(is_local)
    }

    fn statement(&self, kind: StatementKind) -> Statement {
        Statement::new(&self.span, kind)
    }

    fn set(&self, variable: VarId, value: Expr) -> Statement {
        Statement::assign(&self.span, self.function.place(variable), value)
    }

    /// Appends the assignment of `value` to a new variable.
    fn bind(&mut self, block: &mut Block, name: &str, value: Expr) -> Expr {
        let variable = self.function.add_local(name, value.ty.clone());
        block.push(self.set(variable, value));
        self.function.load(variable)
    }

    fn plainly(&self, target: Place, old: VarId, update: Option<Expr>) -> Block {
        let read = self.set(old, target.clone().load());
        [read].into_iter().chain(update.map(|update| Statement::assign(&self.span, target, update))).collect()
    }

    fn complex_sum(&mut self, target: &Place, op: BinaryOp, operand: &Expr) -> Block {
        let mut block = Vec::new();
        let operand = self.bind(&mut block, ".term", operand.clone());
        for (index, (name, part)) in [("re", UnaryOp::Real), ("im", UnaryOp::Imaginary)].into_iter().enumerate() {
            let term = Expr::unary(part, operand.clone());
            let old = self.function.add_local(".old", term.ty.clone());
            let place = target.clone().member(name, index as u64 * term.ty.size(), term.ty.clone());
            block.extend(self.atomic(place, old, Some(self.function.load(old).with(op, term))));
        }
        block
    }

    /// Reads or exchanges a value as an unsigned integer.
    fn on_bits(&mut self, target: Place, old: VarId, new: Option<Expr>) -> Block {
        let bits = self.function.add_local(".bits", target.ty.clone());
        let update = new.map(|new| reinterpret(new, &target.ty));
        let value = reinterpret(self.function.load(bits), &self.function.variables[old].ty);
        vec![self.statement(StatementKind::Atomic { target, old: bits, update }), self.set(old, value)]
    }

    fn compare_and_swap(&self, target: Place, found: VarId, expected: Expr, new: Expr) -> Statement {
        let old = self.function.load(found);
        let update = Some(Expr::select(old.clone().with(Equal, expected), new, old));
        self.statement(StatementKind::Atomic { target, old: found, update })
    }

    /// Repeats `body` while `again`, which the body sets.
    fn repeat(&mut self, block: &mut Block, mut body: Block, again: Expr) {
        let flag = self.function.add_local(".again", Type::Bool);
        body.push(self.set(flag, again));
        block.extend([
            self.set(flag, Expr::bool(true)),
            self.statement(StatementKind::While { condition: self.function.load(flag), body }),
        ]);
    }

    /// A value narrower than a word is swapped together with its neighbours.
    fn swap_until_unchanged(&mut self, target: Place, old: VarId, update: Expr) -> Block {
        let (ty, own, mut block) = (target.ty.clone(), unsigned(target.ty.size()), Vec::new());
        let word = unsigned(ty.size().max(4));
        let mut address = self.bind(&mut block, ".word", target.address());
        let mut shift = Expr::integer(word.clone(), 0);
        if own != word {
            let skew = self.bind(&mut block, ".skew", address.clone().convert(Type::U32) % 4);
            shift = skew.clone() * 8;
            address = address.with(Offset, Expr::index(0) - skew.convert(Type::I64));
        }
        let shifted = |value: Expr, op| if own == word { value } else { value.with(op, shift.clone()) };
        let (place, found, mut body) =
            (address.target(word.clone(), Aliasing::Any), self.function.add_local(".found", word.clone()), Vec::new());
        block.push(self.statement(StatementKind::Atomic { target: place.clone(), old: found, update: None }));
        let expected = self.bind(&mut body, ".expected", self.function.load(found));
        body.push(self.set(old, reinterpret(shifted(expected.clone(), ShiftRight).convert(own.clone()), &ty)));
        let mut new = shifted(reinterpret(update, &own).convert(word.clone()), ShiftLeft);
        if own != word {
            let mask = shifted(Expr::integer(own.clone(), -1).convert(word.clone()), ShiftLeft);
            new = new.with(BitOr, expected.clone().with(BitAnd, !mask));
        }
        body.push(self.compare_and_swap(place, found, expected.clone(), new));
        self.repeat(&mut block, body, self.function.load(found).with(NotEqual, expected));
        block
    }

    /// The lock is released inside the loop that takes it, for devices whose threads run in step.
    fn under_lock(&mut self, target: Place, old: VarId, update: Option<Expr>) -> Block {
        let (word, mut block) = (|value| Expr::integer(Type::U32, value), Vec::new());
        let address = self.bind(&mut block, ".locked", target.clone().address());
        self.locked.extend(address.as_variable());
        let mut locked = address.clone().target(target.ty.clone(), Aliasing::Any);
        if alignment(&target) < target.ty.alignment() {
            // A member at an odd offset is known to be packed.
            locked =
                address.clone().with(Offset, Expr::index(-1)).target(Type::U8, Aliasing::Any).member("", 1, target.ty);
        }
        let number = address.convert(Type::U32) / 16 % (STATE_WORDS as i64 - 1) + 1;
        let number = self.bind(&mut block, ".lock", number);
        let lock =
            Expr::new(Type::Pointer, ExprKind::Symbol(STATE.into())).target(Type::U32, Aliasing::Any).element(number);
        let [held, released] = [".held", ".released"].map(|name| self.function.add_local(name, Type::U32));
        let fence = || self.statement(StatementKind::Collective(Collective::Fence.into()));
        let release =
            self.statement(StatementKind::Atomic { target: lock.clone(), old: released, update: Some(word(0)) });
        let inside = [vec![fence()], self.plainly(locked, old, update), vec![fence(), release]].concat();
        let is_held = self.function.load(held).convert(Type::Bool);
        let body = vec![
            self.compare_and_swap(lock, held, word(0), word(1)),
            Statement::when(&self.span, !is_held.clone(), inside),
        ];
        self.repeat(&mut block, body, is_held);
        block
    }
}
