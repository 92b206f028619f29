//! Appends statements to a function that is being generated.

use acc_ir::*;

pub struct Code {
    pub function: Function,
    /// Given to each new statement.
    pub span: Span,
    pub block: Block,
}

impl Code {
    pub fn new(function: Function, span: &Span) -> Code {
        Code { function, span: span.clone(), block: Vec::new() }
    }

    /// The statements that `fill` appends, as code of this function.
    pub fn emit(function: &mut Function, span: &Span, fill: impl FnOnce(&mut Code)) -> Block {
        let mut code = Code::new(std::mem::take(function), span);
        fill(&mut code);
        *function = code.function;
        code.block
    }
}

impl Builder for Code {
    fn code(&mut self) -> &mut Code {
        self
    }
}

/// A trait, so that the closures which fill nested blocks get the whole generator back.
pub trait Builder: Sized {
    fn code(&mut self) -> &mut Code;

    fn function(&mut self) -> &mut Function {
        &mut self.code().function
    }

    fn push(&mut self, kind: StatementKind) {
        let code = self.code();
        code.block.push(Statement::new(&code.span, kind));
    }

    fn append(&mut self, statements: impl IntoIterator<Item = Statement>) {
        self.code().block.extend(statements);
    }

    fn operation(&mut self, operation: Operation) {
        self.push(StatementKind::Operation(Box::new(operation)));
    }

    fn prefetch(&mut self, place: Place) {
        self.push(StatementKind::Collective(Box::new(Collective::Prefetch(place.address()))));
    }

    fn assign(&mut self, place: Place, value: Expr) {
        let value = value.convert(place.ty.clone());
        self.push(StatementKind::Assign { place, value });
    }

    fn set(&mut self, variable: VarId, value: Expr) {
        let place = self.function().place(variable);
        self.assign(place, value);
    }

    fn get(&mut self, variable: VarId) -> Expr {
        self.function().load(variable)
    }

    /// Declares a scalar.
    fn local(&mut self, name: &str, ty: Type) -> VarId {
        let variable = self.function().add_local(name, ty);
        self.push(StatementKind::Declare(variable));
        variable
    }

    /// Declares a scalar with a first value.
    fn variable(&mut self, name: &str, value: Expr) -> VarId {
        let variable = self.local(name, value.ty.clone());
        self.set(variable, value);
        variable
    }

    /// Evaluates `value` here, once. A constant stays one.
    fn value(&mut self, name: &str, value: Expr) -> Expr {
        if value.as_integer().is_some() {
            return value;
        }
        let variable = self.variable(name, value);
        self.get(variable)
    }

    /// Calls a C function from host code, and gives its result.
    fn call(&mut self, symbol: &str, arguments: Vec<Expr>, ty: Type) -> Expr {
        let result = self.local(".answer", ty);
        let place = self.function().place(result);
        self.push(StatementKind::Call { symbol: symbol.to_owned(), arguments, result: Some(place) });
        self.get(result)
    }

    /// Adds a one-dimensional array, without declaring it.
    fn array(&mut self, name: &str, ty: Type, count: Expr, home: Home) -> VarId {
        let (dimensions, span) = (Dimension::dense(&ty, &[count]), self.code().span.clone());
        self.function().add_variable(Variable { name: name.to_owned(), ty, dimensions, home, span })
    }

    /// The statements that `fill` appends.
    fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> Block {
        let (outer, span) = (std::mem::take(&mut self.code().block), self.code().span.clone());
        fill(self);
        self.code().span = span;
        std::mem::replace(&mut self.code().block, outer)
    }

    fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        self.either(condition, then, |_| {});
    }

    fn either(&mut self, condition: Expr, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        match condition.as_integer() {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                let (then, otherwise) = (self.nested(then), self.nested(otherwise));
                self.push(StatementKind::If { condition, then, otherwise });
            }
        }
    }

    fn repeat_while(&mut self, condition: Expr, body: impl FnOnce(&mut Self)) {
        let body = self.nested(body);
        self.push(StatementKind::While { condition, body });
    }

    /// Runs `body` for `first`, `first + step` and so on, below `limit`. The index has the type of `first`.
    fn stride(&mut self, first: Expr, limit: Expr, step: Expr, body: impl FnOnce(&mut Self, Expr)) {
        let variable = self.function().add_local(".index", first.ty.clone());
        let index = self.get(variable);
        let body = self.nested(|this| body(this, index));
        self.push(StatementKind::Loop(Box::new(Loop::new(variable, first, limit - 1, step, body))));
    }

    /// Runs `body` for each index from 0, below `count`.
    fn repeat(&mut self, count: Expr, body: impl FnOnce(&mut Self, Expr)) {
        let zero = Expr::integer(count.ty.clone(), 0);
        match count.as_integer() {
            Some(1) => body(self, zero),
            _ => self.stride(zero, count, Expr::index(1), body),
        }
    }
}

/// Host code for memory that kernels can use until the region ends. A loop around it reuses the memory while it fits.
/// `preamble` has to run once before.
pub fn reusable_memory(code: &mut Code, preamble: &mut Block, bytes: Expr) -> Expr {
    let bytes = code.value(".bytes", bytes);
    let [memory, room] =
        [(".array", Type::Pointer), (".room", Type::I64)].map(|(name, ty)| code.function.add_local(name, ty));
    preamble.push(Statement::assign(&code.span, code.function.place(room), Expr::index(-1)));
    code.when(code.function.load(room).below(bytes.clone()), |code| {
        code.operation(Operation::Allocate { bytes: bytes.clone(), contents: None, result: memory });
        code.set(room, bytes);
    });
    code.get(memory)
}

/// Integer arithmetic that generated code needs again and again. A constant operand takes the other's type.
pub trait Arithmetic: Sized {
    fn apply(self, op: BinaryOp, right: impl Operand) -> Expr;

    fn at_most(self, right: impl Operand) -> Expr {
        self.apply(BinaryOp::Min, right)
    }

    fn at_least(self, right: impl Operand) -> Expr {
        self.apply(BinaryOp::Max, right)
    }

    fn below(self, right: impl Operand) -> Expr {
        self.apply(BinaryOp::Less, right)
    }

    fn above(self, right: impl Operand) -> Expr {
        self.apply(BinaryOp::Greater, right)
    }

    fn equals(self, right: impl Operand) -> Expr {
        self.apply(BinaryOp::Equal, right)
    }

    fn differs(self, right: impl Operand) -> Expr {
        self.apply(BinaryOp::NotEqual, right)
    }

    fn and(self, right: Expr) -> Expr {
        self.apply(BinaryOp::And, right)
    }

    fn offset(self, bytes: Expr) -> Expr {
        self.apply(BinaryOp::Offset, bytes)
    }
}

pub trait Operand {
    fn beside(self, left: &Expr) -> Expr;
}

impl Operand for Expr {
    fn beside(self, _: &Expr) -> Expr {
        self
    }
}

impl Operand for i64 {
    fn beside(self, left: &Expr) -> Expr {
        Expr::integer(left.ty.clone(), self)
    }
}

impl Arithmetic for Expr {
    fn apply(self, op: BinaryOp, right: impl Operand) -> Expr {
        let right = right.beside(&self);
        self.with(op, right)
    }
}

pub fn geometry(which: Geometry) -> Expr {
    Expr::new(Type::I32, ExprKind::Geometry(which))
}

pub fn i32_constant(value: i64) -> Expr {
    Expr::integer(Type::I32, value)
}

pub fn zero(ty: &Type) -> Expr {
    i32_constant(0).convert(ty.clone())
}

/// Of a real value, which may be a zero.
pub fn has_sign_bit(value: Expr) -> Expr {
    let [zero, one] = [0.0, 1.0].map(|number| Expr::float(value.ty.clone(), number));
    Expr::math(Math::Copysign, vec![one, value]).below(zero)
}

/// The quotient of two positive numbers, rounded up.
pub fn divide_up(dividend: Expr, divisor: Expr) -> Expr {
    (dividend + divisor.clone() - 1) / divisor
}

pub fn round_up(value: Expr, multiple: Expr) -> Expr {
    divide_up(value, multiple.clone()) * multiple
}

/// The least power of two that is not below an `I64` value.
pub fn power_of_two_above(value: Expr) -> Expr {
    match value.as_integer() {
        Some(value) => Expr::index((value.max(1) as u64).next_power_of_two() as i64),
        None => {
            let bits = Expr::index(64) - Expr::unary(UnaryOp::LeadingZeros, value.at_least(1) - 1);
            Expr::index(1).with(BinaryOp::ShiftLeft, bits)
        }
    }
}

pub fn product(factors: impl IntoIterator<Item = Expr>) -> Expr {
    factors.into_iter().fold(Expr::index(1), |product, factor| product * factor)
}

/// The same bits, as a type of the same size.
pub fn reinterpret(value: Expr, ty: &Type) -> Expr {
    let is_integral = |ty: &Type| matches!(ty, Type::Bool | Type::Integer { .. } | Type::Pointer);
    if value.ty == *ty || is_integral(&value.ty) && is_integral(ty) {
        return value.convert(ty.clone());
    }
    Expr::new(ty.clone(), ExprKind::Unary(UnaryOp::Bitcast, value.into()))
}
