//! Pure expressions, and the places that they read.

use crate::{Aliasing, Geometry, Math, Type, VarId};
use serde::{Deserialize, Serialize};
use std::ops;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExprKind {
    /// Of integer, `Bool` or `Pointer` type: extended to 64 bits as its type's sign says.
    Integer(i64),
    /// The bits of an `f64`, rounded to the expression's type.
    Float(u64),
    /// The bits, low word first, of a constant that no `f64` holds, in quadruple precision. `Expr::real` makes it.
    WideFloat([u64; 2]),
    /// The address of these bytes and a closing zero.
    String(Vec<u8>),
    /// The host address of a linker symbol. Only host code may evaluate it.
    Symbol(String),
    /// The same for a symbol in thread-local storage: the address of the calling thread's copy.
    ThreadLocal(String),
    /// `U64`: the host's address of a procedure or of a type's table, by which device code knows it too. It is not zero
    /// even if the linker has no such symbol. Inlining moves it to the prologue.
    HostAddress(String),
    Load(Box<Place>),
    AddressOf(Box<Place>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// As C converts: to `Bool` compares with zero, to integer truncates, complex to real drops the imaginary
    /// part. Pointers convert to and from integers.
    Convert(Box<Expr>),
    /// Condition, then, else. Only the chosen arm is evaluated.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    Math(Math, Vec<Expr>),
    /// `Bool`: whether this code runs there.
    RunsOn(Executor),
    /// `I32`. Kernels only.
    Geometry(Geometry),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Executor {
    /// One of its cores, or all of them.
    Host,
    Nvidia,
    Emulator,
    OpenCl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    Negate,
    /// Logical on `Bool`, bitwise on integers.
    Not,
    /// Of a complex value it is real.
    Abs,
    Real,
    Imaginary,
    Conjugate,
    /// The same bits, as another type of the same size.
    Bitcast,
    /// The three counts have the operand's type, and are defined for zero.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
}

/// Both operands have one type, except under `Offset`. Signed arithmetic is assumed not to overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    /// Truncates integers.
    Divide,
    /// Integers only, with the dividend's sign.
    Remainder,
    /// On floating-point values, `Min` and `Max` are C's `fmin` and `fmax`.
    Min,
    Max,
    /// The bitwise operators take integers or `Bool`.
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    /// Arithmetic on a signed type.
    ShiftRight,
    /// `Bool` only. The right operand is evaluated only if it matters.
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// A pointer plus an `I64` number of bytes.
    Offset,
    /// Real and imaginary parts to a complex value.
    Complex,
}

/// Storage: the root's address, moved by each step in turn, and read as `ty`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub ty: Type,
    pub root: Root,
    pub steps: Vec<Step>,
    /// Another thread may watch or change it, so each access has to reach memory.
    pub is_volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    Variable(VarId),
    /// What a pointer points to. C's `p[i]` is `Target(Load(p))` with one subscript, and `p[i][j]` on a `T**`
    /// is `Target(Load(p[i]))` with one.
    Target {
        pointer: Expr,
        aliasing: Aliasing,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    /// One dimension. Those of an array come slowest first in both languages, so Fortran's are reversed.
    Index(Subscript),
    Member {
        name: String,
        offset: u64,
        size: u64,
    },
}

impl Step {
    /// Whether it is a member that a front end has added, such as a descriptor's field. Its name starts with a dot.
    pub fn is_hidden_member(&self) -> bool {
        matches!(self, Step::Member { name, .. } if name.starts_with('.'))
    }

    /// The name of a member that the program can write.
    pub fn source_name(&self) -> Option<&str> {
        match self {
            Step::Member { name, .. } if !name.is_empty() && !self.is_hidden_member() => Some(name),
            _ => None,
        }
    }
}

/// Moves by `(index - lower) * stride` bytes. All are `I64`.
///
/// A subscript that follows another step stays inside the element or member which that step chose, so two
/// places with the same root and strides are apart if any one subscript differs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subscript {
    pub index: Expr,
    pub lower: Expr,
    pub stride: Expr,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }
}

/// The builders fold integer constants, so that shapes known at compile time stay recognisable.
impl Expr {
    pub fn new(ty: Type, kind: ExprKind) -> Expr {
        Expr { ty, kind }
    }

    /// `value` wrapped to an integer, `Bool` or `Pointer` type.
    pub fn integer(ty: Type, value: i64) -> Expr {
        let value = match ty {
            Type::Bool => i64::from(value != 0),
            Type::Integer { bits, signed: true } if bits < 64 => value << (64 - bits) >> (64 - bits),
            Type::Integer { bits, signed: false } if bits < 64 => value & ((1 << bits) - 1),
            _ => value,
        };
        Expr::new(ty, ExprKind::Integer(value))
    }

    /// An `I64` constant.
    pub fn index(value: i64) -> Expr {
        Expr::integer(Type::I64, value)
    }

    pub fn bool(value: bool) -> Expr {
        Expr::integer(Type::Bool, value.into())
    }

    pub fn float(ty: Type, value: f64) -> Expr {
        let value = if ty == Type::F32 { f64::from(value as f32) } else { value };
        Expr::new(ty, ExprKind::Float(value.to_bits()))
    }

    pub fn null() -> Expr {
        Expr::integer(Type::Pointer, 0)
    }

    pub fn string(bytes: impl Into<Vec<u8>>) -> Expr {
        Expr::new(Type::Pointer, ExprKind::String(bytes.into()))
    }

    pub fn host_address(symbol: impl Into<String>) -> Expr {
        Expr::new(Type::U64, ExprKind::HostAddress(symbol.into()))
    }

    pub fn unary(op: UnaryOp, operand: Expr) -> Expr {
        let ty = match (op, &operand.ty) {
            (UnaryOp::Abs | UnaryOp::Real | UnaryOp::Imaginary, Type::Complex(float)) => Type::Float(*float),
            (_, ty) => ty.clone(),
        };
        match (op, operand.as_integer()) {
            (UnaryOp::Negate, Some(value)) => Expr::integer(ty, value.wrapping_neg()),
            (UnaryOp::Not, Some(value)) if ty == Type::Bool => Expr::bool(value == 0),
            (UnaryOp::Not, Some(value)) => Expr::integer(ty, !value),
            _ => Expr::new(ty, ExprKind::Unary(op, Box::new(operand))),
        }
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        use BinaryOp::*;
        let ty = match (op, &left.ty) {
            _ if op.is_comparison() => Type::Bool,
            (Complex, Type::Float(float)) => Type::Complex(*float),
            (_, ty) => ty.clone(),
        };
        if let (Equal, ExprKind::HostAddress(one), ExprKind::HostAddress(other)) = (op, &left.kind, &right.kind) {
            return Expr::bool(one == other);
        }
        match (op, left.as_integer(), right.as_integer()) {
            (_, Some(a), Some(b)) if let Some(value) = fold(op, &left.ty, a, b) => Expr::integer(ty, value),
            (Add | Subtract | Offset | Or, _, Some(0)) | (Multiply | Divide | And, _, Some(1)) => left,
            (Add | Or, Some(0), _) | (Multiply | And, Some(1), _) => right,
            (Multiply | And, Some(0), _) | (Multiply | And, _, Some(0)) => Expr::integer(ty, 0),
            (Or, Some(1), _) => left,
            _ => Expr::new(ty, ExprKind::Binary(op, Box::new(left), Box::new(right))),
        }
    }

    pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        match condition.as_integer() {
            Some(0) => otherwise,
            Some(_) => then,
            None => Expr::new(then.ty.clone(), ExprKind::Select(condition.into(), then.into(), otherwise.into())),
        }
    }

    /// The result has the type of the real or complex operand, but for `Ilogb`.
    pub fn math(function: Math, operands: Vec<Expr>) -> Expr {
        let ty = match function {
            Math::Ilogb => Type::I32,
            Math::Jn | Math::Yn => operands[1].ty.clone(),
            _ => operands[0].ty.clone(),
        };
        Expr::new(ty, ExprKind::Math(function, operands))
    }

    #[must_use]
    pub fn convert(self, ty: Type) -> Expr {
        match (&self.kind, &ty) {
            _ if self.ty == ty => self,
            (ExprKind::Integer(value), Type::Integer { .. } | Type::Bool | Type::Pointer) => Expr::integer(ty, *value),
            (ExprKind::Integer(value), Type::Float(_)) if value.unsigned_abs() < 1 << 53 && self.ty != Type::U64 => {
                Expr::float(ty, *value as f64)
            }
            (_, &Type::Float(float)) if let Some(value) = self.as_real() => Expr::real(float, value),
            _ => Expr::new(ty, ExprKind::Convert(Box::new(self))),
        }
    }

    /// `self op right`, for chains.
    #[must_use]
    pub fn with(self, op: BinaryOp, right: Expr) -> Expr {
        Expr::binary(op, self, right)
    }

    /// What this pointer points to.
    pub fn target(self, ty: Type, aliasing: Aliasing) -> Place {
        Place { ty, root: Root::Target { pointer: self, aliasing }, steps: Vec::new(), is_volatile: false }
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self.kind {
            ExprKind::Integer(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_load(&self) -> Option<&Place> {
        match &self.kind {
            ExprKind::Load(place) => Some(place),
            _ => None,
        }
    }

    /// The variable, if this reads the whole of one.
    pub fn as_variable(&self) -> Option<VarId> {
        self.as_load()?.as_variable()
    }
}

/// Integer arithmetic on constants of type `ty`, where it is defined.
fn fold(op: BinaryOp, ty: &Type, a: i64, b: i64) -> Option<i64> {
    use BinaryOp::*;
    let widen = |value: i64| if ty.is_signed() { i128::from(value) } else { i128::from(value as u64) };
    let (a, b) = (widen(a), widen(b));
    let shift = (0..ty.size() as i128 * 8).contains(&b).then_some(b as u32);
    let value = match op {
        Add | Offset => a + b,
        Subtract => a - b,
        Multiply => a.wrapping_mul(b),
        Divide => a.checked_div(b)?,
        Remainder => a.checked_rem(b)?,
        Min => a.min(b),
        Max => a.max(b),
        BitAnd | And => a & b,
        BitOr | Or => a | b,
        BitXor => a ^ b,
        ShiftLeft => a << shift?,
        ShiftRight => a >> shift?,
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        Less => (a < b).into(),
        LessEqual => (a <= b).into(),
        Greater => (a > b).into(),
        GreaterEqual => (a >= b).into(),
        Complex => return None,
    };
    Some(value as i64)
}

/// An operator on two expressions, or on an integer expression and a constant.
macro_rules! operator {
    ($trait:ident, $method:ident, $op:ident) => {
        impl ops::$trait for Expr {
            type Output = Expr;
            fn $method(self, right: Expr) -> Expr {
                Expr::binary(BinaryOp::$op, self, right)
            }
        }

        impl ops::$trait<i64> for Expr {
            type Output = Expr;
            fn $method(self, right: i64) -> Expr {
                let right = Expr::integer(self.ty.clone(), right);
                Expr::binary(BinaryOp::$op, self, right)
            }
        }
    };
}

operator!(Add, add, Add);
operator!(Sub, sub, Subtract);
operator!(Mul, mul, Multiply);
operator!(Div, div, Divide);
operator!(Rem, rem, Remainder);

impl ops::Not for Expr {
    type Output = Expr;
    fn not(self) -> Expr {
        Expr::unary(UnaryOp::Not, self)
    }
}

/// The distance in bytes over which the steps lead.
pub fn offset_along(steps: &[Step]) -> Expr {
    steps.iter().cloned().fold(Expr::index(0), |bytes, step| match step {
        Step::Index(Subscript { index, lower, stride }) => bytes + (index - lower) * stride,
        Step::Member { offset, .. } => bytes + offset as i64,
    })
}

impl Place {
    pub fn variable(variable: VarId, ty: Type) -> Place {
        Place { ty, root: Root::Variable(variable), steps: Vec::new(), is_volatile: false }
    }

    #[must_use]
    pub fn subscript(mut self, subscript: Subscript) -> Place {
        self.steps.push(Step::Index(subscript));
        self
    }

    /// Element `index`, from 0, of a dense array of `self.ty`.
    #[must_use]
    pub fn element(self, index: Expr) -> Place {
        let stride = Expr::index(self.ty.size() as i64);
        self.subscript(Subscript { index: index.convert(Type::I64), lower: Expr::index(0), stride })
    }

    /// A member that holds one `ty`.
    #[must_use]
    pub fn member(mut self, name: &str, offset: u64, ty: Type) -> Place {
        self.steps.push(Step::Member { name: name.to_owned(), offset, size: ty.size() });
        Place { ty, ..self }
    }

    pub fn load(self) -> Expr {
        Expr::new(self.ty.clone(), ExprKind::Load(Box::new(self)))
    }

    pub fn address(self) -> Expr {
        match self.root {
            Root::Target { pointer, .. } if self.steps.is_empty() => pointer,
            _ => Expr::new(Type::Pointer, ExprKind::AddressOf(Box::new(self))),
        }
    }

    /// Turns `*&x` into `x`, and `(*&x).m` into `x.m`. It leaves `(&x)[i]`, which may reach outside `x`.
    pub fn simplify(&mut self) {
        let Root::Target { pointer: Expr { kind: ExprKind::AddressOf(inner), .. }, .. } = &self.root else { return };
        let fits = match self.steps.first() {
            None => inner.ty == self.ty,
            Some(step) => matches!(step, Step::Member { .. }) && inner.ty.is_record(),
        };
        if fits {
            self.steps.splice(..0, inner.steps.clone());
            self.root = inner.root.clone();
        }
    }

    /// The variable, if this is the whole of one.
    pub fn as_variable(&self) -> Option<VarId> {
        self.root_variable().filter(|_| self.steps.is_empty())
    }

    /// The variable that this is a part of, if no pointer is followed on the way.
    pub fn root_variable(&self) -> Option<VarId> {
        match self.root {
            Root::Variable(variable) => Some(variable),
            Root::Target { .. } => None,
        }
    }

    /// The variable that holds the place, or that points to it.
    pub fn holder(&self) -> Option<VarId> {
        match &self.root {
            Root::Variable(variable) => Some(*variable),
            Root::Target { pointer, .. } => pointer.as_variable(),
        }
    }
}
