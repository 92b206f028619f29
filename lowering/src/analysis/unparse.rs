//! Writes expressions as the user would, in the user's language. Conversions are left out.

use acc_ir::*;

const PRIMARY: u8 = 15;
const PREFIX: u8 = 14;

pub fn unparse(function: &Function, expr: &Expr) -> String {
    Unparser { function }.expr(expr, 0)
}

/// The array or pointer through which a place is reached, without its last subscripts: `a`, `s->a`, `t%a`.
pub fn unparse_base(function: &Function, expr: &Expr) -> String {
    let mut text = unparse(function, expr).trim_start_matches(['&', '*']).to_owned();
    let (open, close) = if function.language == Language::C { ('[', ']') } else { ('(', ')') };
    while text.ends_with(close) {
        let mut depth = 0;
        let closes_level = |letter: char| {
            depth += i32::from(letter == close) - i32::from(letter == open);
            depth == 0
        };
        match text.rfind(closes_level) {
            Some(start @ 1..) => text.truncate(start),
            _ => break,
        }
    }
    text
}

struct Unparser<'a> {
    function: &'a Function,
}

impl Unparser<'_> {
    fn pick(&self, c: &'static str, fortran: &'static str) -> &'static str {
        if self.function.language == Language::C { c } else { fortran }
    }

    /// In parentheses if it binds more loosely than `least`.
    fn expr(&self, expr: &Expr, least: u8) -> String {
        let (text, binding) = match &expr.kind {
            ExprKind::Integer(value) => (value.to_string(), if *value < 0 { 11 } else { PRIMARY }),
            ExprKind::Float(_) | ExprKind::WideFloat(_) => {
                (format!("{:?}", expr.as_real().unwrap_or(0.0.into())), PRIMARY)
            }
            ExprKind::String(bytes) => (format!("{:?}", String::from_utf8_lossy(bytes)), PRIMARY),
            ExprKind::Symbol(name) | ExprKind::ThreadLocal(name) | ExprKind::HostAddress(name) => {
                (name.clone(), PRIMARY)
            }
            ExprKind::Load(place) => self.place(place),
            ExprKind::AddressOf(place) => (format!("{}{}", self.pick("&", ""), self.place(place).0), PREFIX),
            ExprKind::Convert(operand) => return self.expr(operand, least),
            ExprKind::Unary(UnaryOp::Bitcast, operand) if operand.ty.is_integer() && expr.ty.is_integer() => {
                return self.expr(operand, least);
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Select(condition, then, otherwise) if self.function.language == Language::C => {
                (format!("{} ? {} : {}", self.expr(condition, 4), self.expr(then, 4), self.expr(otherwise, 3)), 3)
            }
            ExprKind::Select(condition, then, otherwise) => self.call("merge", [&**then, otherwise, condition]),
            ExprKind::Math(math, operands) => self.call(math.into(), operands),
            ExprKind::RunsOn(_) => ("acc_on_device(...)".to_owned(), PRIMARY),
            ExprKind::Geometry(_) => ("?".to_owned(), PRIMARY),
        };
        if binding < least { format!("({text})") } else { text }
    }

    fn call<'e>(&self, name: &str, arguments: impl IntoIterator<Item = &'e Expr>) -> (String, u8) {
        let arguments: Vec<_> = arguments.into_iter().map(|argument| self.expr(argument, 0)).collect();
        (format!("{name}({})", arguments.join(",")), PRIMARY)
    }

    fn unary(&self, op: UnaryOp, operand: &Expr) -> (String, u8) {
        let name = match op {
            UnaryOp::Negate => return (format!("-{}", self.expr(operand, 13)), 12),
            UnaryOp::Not if operand.ty == Type::Bool => {
                return (format!("{}{}", self.pick("!", ".not."), self.expr(operand, PREFIX)), PREFIX);
            }
            UnaryOp::Not => self.pick("~", "not"),
            UnaryOp::Abs => "abs",
            UnaryOp::Real => self.pick("creal", "real"),
            UnaryOp::Imaginary => self.pick("cimag", "aimag"),
            UnaryOp::Conjugate => self.pick("conj", "conjg"),
            UnaryOp::Bitcast => "transfer",
            UnaryOp::CountOnes => self.pick("popcount", "popcnt"),
            UnaryOp::LeadingZeros => self.pick("clz", "leadz"),
            UnaryOp::TrailingZeros => self.pick("ctz", "trailz"),
        };
        self.call(name, [operand])
    }

    fn binary(&self, op: BinaryOp, left: &Expr, right: &Expr) -> (String, u8) {
        use BinaryOp::*;
        let (c, fortran, binding) = match op {
            Multiply if left.as_integer() == Some(-1) => return self.unary(UnaryOp::Negate, right),
            Multiply => ("*", "*", 13),
            Divide => ("/", "/", 13),
            Remainder => ("%", "mod", 13),
            Add | Offset => ("+", "+", 12),
            Subtract => ("-", "-", 12),
            ShiftLeft => ("<<", "shiftl", 11),
            ShiftRight => (">>", "shifta", 11),
            Less => ("<", "<", 10),
            LessEqual => ("<=", "<=", 10),
            Greater => (">", ">", 10),
            GreaterEqual => (">=", ">=", 10),
            Equal => ("==", "==", 9),
            NotEqual => ("!=", "/=", 9),
            BitAnd => ("&", "iand", 8),
            BitXor => ("^", "ieor", 7),
            BitOr => ("|", "ior", 6),
            And => (" && ", " .and. ", 5),
            Or => (" || ", " .or. ", 4),
            Min => ("min", "min", 0),
            Max => ("max", "max", 0),
            Complex => ("CMPLX", "cmplx", 0),
        };
        match self.pick(c, fortran) {
            name if name.starts_with(char::is_alphabetic) => self.call(name, [left, right]),
            sign => (format!("{}{sign}{}", self.expr(left, binding), self.expr(right, binding + 1)), binding),
        }
    }

    fn place(&self, place: &Place) -> (String, u8) {
        let mut text = match &place.root {
            Root::Variable(variable) => self.name(*variable),
            Root::Target { pointer, .. } if place.steps.is_empty() => {
                return (format!("{}{}", self.pick("*", ""), self.expr(pointer, PREFIX)), PREFIX);
            }
            Root::Target { pointer, .. } => {
                self.expr(pointer, if self.function.language == Language::C { PRIMARY } else { 0 })
            }
        };
        let is_index = |step: &Step| matches!(step, Step::Index(_));
        for (position, steps) in place.steps.chunk_by(|a, b| is_index(a) && is_index(b)).enumerate() {
            let arrow = position == 0 && place.root_variable().is_none();
            text += &self.steps(steps, if arrow { self.pick("->", "%") } else { self.pick(".", "%") });
        }
        (text, PRIMARY)
    }

    /// One member, or a run of subscripts. A member that the user did not name is left out.
    fn steps(&self, steps: &[Step], selector: &str) -> String {
        let show = |step: &Step| match step {
            Step::Index(subscript) => match self.expr(&subscript.index, 0) {
                // The loops of array syntax have no names.
                text if text.contains('?') && self.function.language == Language::Fortran => ":".to_owned(),
                text => text,
            },
            Step::Member { .. } => step.source_name().map_or(String::new(), |name| format!("{selector}{name}")),
        };
        let parts = steps.iter().map(show);
        match (&steps[0], self.function.language) {
            (Step::Member { .. }, _) => parts.collect(),
            (_, Language::C) => parts.map(|part| format!("[{part}]")).collect(),
            (_, Language::Fortran) => format!("({})", parts.rev().collect::<Vec<_>>().join(",")),
        }
    }

    /// A temporary of the prologue reads as what it was set to, if that is in the user's terms.
    fn name(&self, id: VarId) -> String {
        let variable = &self.function.variables[id];
        if !variable.is_temporary() {
            return variable.name.clone();
        }
        let value = self.function.prologue.iter().find_map(|statement| match &statement.kind {
            StatementKind::Assign { place, value } if place.as_variable() == Some(id) => Some(value),
            _ => None,
        });
        let shown = value.filter(|value| !value.variables().contains(&id)).map(|value| self.expr(value, PREFIX));
        shown.filter(|text| !text.contains('?')).unwrap_or_else(|| "?".to_owned())
    }
}
