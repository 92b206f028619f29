//! Modules, functions and variables.

use crate::{Block, Composite, DynamicType, Expr, Language, Place, Rules, Span, Type};
use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

index_vec::define_index_type! { pub struct VarId = u32; }
index_vec::define_index_type! { pub struct Label = u32; }

/// What a front end makes of one source file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    /// The source's path, as the user gave it.
    pub file: String,
    /// One for each directive. The rewritten host text calls it by its symbol, with the C calling convention.
    /// Its body is `Operation`s or a `Region`, and plain host statements around them.
    pub entries: Vec<Function>,
    /// Procedures that regions may call. They get no host symbol: the host compiler builds the host's copy.
    pub routines: Vec<Function>,
    /// Entries without parameters that run once on each device, before anything else: `declare` on static data.
    pub startup: Vec<String>,
    /// What the indirect calls of any file may reach.
    pub candidates: Vec<Candidate>,
}

/// An indirect call with this interface runs `routine` if its first argument is the `HostAddress` of `symbol`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Candidate {
    pub interface: String,
    /// A procedure of the host, or for a type-bound procedure a type's table.
    pub symbol: String,
    pub routine: String,
}

impl Candidate {
    /// The interface of every C function. Their parameters tell them apart.
    pub const C: &str = "C";

    /// The symbol of a `Call` that is indirect.
    pub fn call_symbol(interface: &str) -> String {
        format!("*{interface}")
    }

    pub fn interface_of(call_symbol: &str) -> Option<&str> {
        call_symbol.strip_prefix('*')
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// Unique in the program for an entry. For a routine, the host compiler's symbol, or its `bind` name.
    pub symbol: String,
    /// The user's procedure that this is, or stands in.
    pub name: String,
    pub span: Span,
    pub language: Language,
    pub rules: Rules,
    pub variables: IndexVec<VarId, Variable>,
    /// `Local` variables, passed by value.
    pub parameters: Vec<VarId>,
    pub result: Option<Type>,
    /// Host code that runs first, and sets the `Local` scalars that host addresses, shapes and clauses mention.
    /// They keep those values. A routine's prologue joins that of each entry that reaches the routine, so it
    /// may mention symbols but no parameter.
    pub prologue: Block,
    pub body: Block,
    /// Routines only: the outermost parallelism that the body may use.
    pub level: Level,
    /// Routines only.
    pub linkage: Linkage,
    /// Set by inlining, on a routine that stays a call.
    pub is_recursive: bool,
    /// Set by inlining: the routines that it still calls, and that touch only what their arguments point into.
    pub confined_callees: Vec<String>,
    pub composites: Vec<Composite>,
    /// How many labels have been handed out.
    pub labels: u32,
}

/// Who may call a routine. Of several with one symbol, the link takes the first in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Linkage {
    /// Visible in this file alone, as a `static` function is.
    Internal,
    #[default]
    External,
    /// Any other definition of its symbol replaces it.
    Weak,
    /// A function of the C library, which only another routine replaces.
    Fallback,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Level {
    #[default]
    Seq,
    Vector,
    Worker,
    Gang,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// The user's name. It is empty, or starts with a dot, for a temporary that no message should name.
    pub name: String,
    /// Of one element, for an array.
    pub ty: Type,
    /// Slowest first, and empty for a scalar or a record.
    pub dimensions: Vec<Dimension>,
    pub home: Home,
    pub span: Span,
}

/// All `I64`, and constant for as long as the variable lives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dimension {
    pub lower: Expr,
    /// Never negative. Unknown only for the slowest dimension of a host array.
    pub extent: Option<Expr>,
    /// In bytes. A `Local` array is dense.
    pub stride: Expr,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Home {
    /// Owned by the function. One that is declared inside a region or a routine has a `Declare` statement.
    Local,
    /// A variable of the host program, declared outside the region or routine that uses it.
    Host(HostObject),
    /// Read-only, with these bytes, on every target.
    Constant(Vec<u8>),
    /// One for each block of a kernel, with constant extents. Only lowering creates these.
    Shared,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostObject {
    /// Of the first element, over parameters, symbols and what the prologue sets. It is null for something
    /// absent or unallocated, which is no fault until the region touches it.
    pub address: Expr,
    /// The same text in every function that uses the same static variable, so that inlining can merge them. A name
    /// for a part of the variable adds `@` and itself.
    pub global: Option<String>,
    /// Where it lies in static storage that other procedures may divide in other ways.
    pub overlay: Option<Overlay>,
    pub aliasing: Aliasing,
    /// Whether the host may read a value that the region leaves in this scalar. `true` is always safe.
    pub live_after: bool,
    pub coverage: Coverage,
    pub lifetime: Lifetime,
    pub dynamic_type: Option<Box<DynamicType>>,
}

/// Who keeps a host variable's storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lifetime {
    /// It is static, or not known.
    Other,
    /// It ends when its block or procedure does.
    Automatic,
    /// The caller, whose array may be longer than it is declared here.
    Argument,
}

/// A part of a `common` block, or of the storage that a module's `equivalence` makes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Overlay {
    pub symbol: String,
    pub bytes: std::ops::Range<i64>,
}

/// Which other names may reach the same storage. Two different roots may overlap only if neither is
/// `Exclusive` and one is `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Aliasing {
    /// No other: a `restrict` pointer's target, Fortran data without `target`, a scalar whose address is
    /// never taken. Different exclusive pointers, such as `t(i)%a` and `t(j)%a`, reach different storage.
    Exclusive,
    /// A named object that pointers may point into.
    Object,
    /// A plain pointer's target, or an equivalenced variable.
    Any,
}

/// What the directives around a region say of a variable. The region's own clauses come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Coverage {
    #[default]
    None,
    /// In a data clause of an enclosing `data` construct or a visible `declare`. For a pointer, the pointer
    /// itself is; a section of its target does not count.
    Mapped,
    /// A section of this pointer's target is in such a clause.
    TargetMapped,
    /// In a `deviceptr` clause, the region's own included: the pointer's value, or the array's address, is
    /// already the device's.
    DevicePointer,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Seq => "seq",
            Level::Vector => "vector",
            Level::Worker => "worker",
            Level::Gang => "gang",
        }
    }
}

impl Function {
    pub fn add_variable(&mut self, variable: Variable) -> VarId {
        self.variables.push(variable)
    }

    /// A new `Local` scalar.
    pub fn add_local(&mut self, name: &str, ty: Type) -> VarId {
        let span = self.span.clone();
        self.add_variable(Variable { name: name.to_owned(), ty, dimensions: Vec::new(), home: Home::Local, span })
    }

    pub fn add_label(&mut self) -> Label {
        self.labels += 1;
        Label::from_raw(self.labels - 1)
    }

    pub fn place(&self, variable: VarId) -> Place {
        Place::variable(variable, self.variables[variable].ty.clone())
    }

    pub fn load(&self, variable: VarId) -> Expr {
        self.place(variable).load()
    }
}

impl Variable {
    /// Neither an array nor a record.
    pub fn is_scalar(&self) -> bool {
        self.dimensions.is_empty() && !self.ty.is_record()
    }

    pub fn is_temporary(&self) -> bool {
        self.name.is_empty() || self.name.starts_with('.')
    }

    pub fn host(&self) -> Option<&HostObject> {
        match &self.home {
            Home::Host(object) => Some(object),
            _ => None,
        }
    }

    /// The number of elements, where every extent is known.
    pub fn elements(&self) -> Option<Expr> {
        self.dimensions.iter().try_fold(Expr::index(1), |count, dimension| Some(count * dimension.extent.clone()?))
    }
}

impl Dimension {
    /// Lowering puts this in place of a declared extent of 1 that the program does not keep to.
    pub const NOMINAL: i64 = 1 << 31;

    pub fn is_nominal(&self) -> bool {
        self.extent == Some(Expr::index(Dimension::NOMINAL))
    }

    /// The shape of a dense array whose subscripts start at 0.
    pub fn dense(element: &Type, extents: &[Expr]) -> Vec<Dimension> {
        let mut stride = Expr::index(element.size() as i64);
        let mut dimensions = Vec::new();
        for extent in extents.iter().rev() {
            dimensions.push(Dimension { lower: Expr::index(0), extent: Some(extent.clone()), stride: stride.clone() });
            stride = stride * extent.clone();
        }
        dimensions.reverse();
        dimensions
    }
}
