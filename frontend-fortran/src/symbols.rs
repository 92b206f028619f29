//! What names mean, whether they come from source or from a module file.
//!
//! Declarations keep their expressions unevaluated, to be read in the symbol's own scope when a region needs them.
//! So a declaration that we do not understand costs nothing until then.

use crate::tree::{Block, Expr, TypeName, TypeSpec};
use acc_ir::{Coverage, Level};
use acc_source::{Diagnostic, Span};
use index_vec::IndexVec;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

index_vec::define_index_type! { pub struct ScopeId = u32; }
index_vec::define_index_type! { pub struct SymbolId = u32; }

/// Everything that one source file can see.
#[derive(Debug, Default)]
pub struct Symbols {
    pub scopes: IndexVec<ScopeId, Scope>,
    pub symbols: IndexVec<SymbolId, Symbol>,
    /// The external procedures that this file defines, by name.
    pub externals: BTreeMap<String, SymbolId>,
    /// What `routine(name)` says of external procedures that have no interface.
    pub external_routines: BTreeMap<String, Routine>,
    pub kinds: DefaultKinds,
    pub second_underscore: bool,
    pub conventions: crate::Conventions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefaultKinds {
    /// Of logicals too.
    pub integer: u8,
    pub real: u8,
    pub double: u8,
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    /// Of the program unit or procedure. Empty for a construct.
    pub name: String,
    /// The host, whose names show through.
    pub parent: Option<ScopeId>,
    /// Its own names, those that `use` brings, and every undeclared name that it uses as a variable. An operator's
    /// interface is under `Operator::spelling`, and that of assignment under `=`.
    pub names: BTreeMap<String, SymbolId>,
    /// From `implicit` statements, by first letter.
    pub implicit: BTreeMap<char, TypeSpec>,
    /// Each `common` block's members in order, by the block's linker symbol.
    pub commons: BTreeMap<String, Vec<SymbolId>>,
    /// Each parenthesised list of an `equivalence` statement.
    pub equivalences: Vec<Vec<Expr>>,
    pub data: Vec<DataSet>,
    /// Why names may be missing, such as a module that could not be read.
    pub incomplete: Option<Diagnostic>,
}

/// `objects /values/`, of a `data` statement. A repeated value is an implied loop.
#[derive(Debug)]
pub struct DataSet {
    pub objects: Vec<Expr>,
    pub values: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Program,
    Module,
    Procedure,
    /// `block`, `associate` or an arm of `select type`.
    Construct,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    /// As declared, whatever `use` renames it to.
    pub name: String,
    /// Where it is declared, and so where the names in its declaration are looked up.
    pub scope: ScopeId,
    pub span: Span,
    pub kind: SymbolKind,
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    /// Also a named constant, and a function of which only the type is declared.
    Variable(Box<Variable>),
    /// A name given by `associate` or `select type`. The selector is read in the parent of the symbol's scope.
    Associate {
        selector: Expr,
        guard: Option<Box<TypeSpec>>,
    },
    Type(DerivedType),
    Procedure(Box<Procedure>),
    /// A generic name or an operator. `ty` is the derived type of the same name. Those of hosts are not repeated.
    Generic {
        specifics: Vec<SymbolId>,
        ty: Option<SymbolId>,
    },
    StatementFunction {
        ty: Option<Box<TypeSpec>>,
        dummies: Vec<String>,
        value: Expr,
    },
    /// A procedure named in an `intrinsic` statement or by an intrinsic module. The symbol's name says which.
    Intrinsic,
    /// What we cannot use in a region, with the error to give if one tries.
    Unusable(Box<Diagnostic>),
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// `None` leaves it to the implicit rules.
    pub ty: Option<TypeSpec>,
    pub shape: Shape,
    pub attributes: Attributes,
    pub intent: Option<Intent>,
    /// The value of a named constant, or the initial value of a variable or a component.
    pub value: Option<Expr>,
    /// The linker symbol of a module's variable, or of the `common` block that holds this one.
    pub linker_symbol: Option<String>,
    /// Where an equivalenced variable of another file's module lies, if that module's notes say.
    pub noted_place: Option<StaticPlace>,
    /// The integer that holds its address, if it is the pointee of a Cray pointer.
    pub cray_pointer: Option<SymbolId>,
    /// What a `declare` directive says of it.
    pub declared: Coverage,
    /// Whether that directive gives it a device copy at each allocation.
    pub follows_allocation: bool,
    /// Of a dummy procedure or a procedure pointer that has an explicit one.
    pub interface: Option<Interface>,
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub procedure: TypeName,
    /// For a component.
    pub pass: Pass,
}

/// Where a variable that outlives every procedure lies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StaticPlace {
    pub linker_symbol: String,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub parameter: bool,
    pub dummy: bool,
    pub result: bool,
    pub allocatable: bool,
    pub pointer: bool,
    pub target: bool,
    pub volatile: bool,
    pub contiguous: bool,
    pub optional: bool,
    pub value: bool,
    /// Also by an initial value or a `data` statement.
    pub save: bool,
    pub external: bool,
    pub in_common: bool,
    /// Whether a `data` statement sets some of it.
    pub in_data: bool,
    /// Also the pointee of a Cray pointer.
    pub equivalenced: bool,
    /// By OpenMP's directive, on it or on its `common` block.
    pub threadprivate: bool,
    pub memory: Memory,
}

/// Where CUDA Fortran's attributes put a variable. Only `cuda` sees any but `Host` in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Memory {
    #[default]
    Host,
    Device,
    Managed,
    Pinned,
}

/// What joins a generic name to the pattern of one of its variants. See `cuda::generics`.
pub const VARIANT_MARK: &str = "__d";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, Default)]
pub enum Shape {
    #[default]
    Scalar,
    /// In the order written.
    Array(Vec<Bounds>),
    /// `(..)`
    AssumedRank,
}

#[derive(Clone, Debug)]
pub struct Bounds {
    pub lower: Option<Expr>,
    pub upper: Upper,
}

#[derive(Clone, Debug)]
pub enum Upper {
    Given(Expr),
    /// `:`, for an assumed or a deferred shape.
    Colon,
    /// `*`
    Star,
}

#[derive(Clone, Debug, Default)]
pub struct DerivedType {
    /// The type that it extends, whose components are not repeated.
    pub parent: Option<SymbolId>,
    /// A procedure pointer is a component with `pointer` and `external` set.
    pub components: Vec<(String, Variable)>,
    /// Bound procedures and operators: the name, and each procedure that it may stand for.
    pub bindings: Vec<(String, Binding)>,
    pub has_finalizer: bool,
}

#[derive(Clone, Debug)]
pub struct Binding {
    /// Its own name, under which an extension may override it. A generic name has another.
    pub specific: String,
    /// Only an interface if it is deferred.
    pub procedure: Option<SymbolId>,
    pub is_deferred: bool,
    pub pass: Pass,
    pub is_overridable: bool,
}

#[derive(Clone, Debug)]
pub enum Pass {
    First,
    Named(String),
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Procedure {
    /// Holds the dummies and the result.
    pub scope: ScopeId,
    pub dummies: Vec<SymbolId>,
    /// A function's result variable.
    pub result: Option<SymbolId>,
    /// gfortran's, or the `bind(c)` name. `None` for an internal procedure.
    pub linker_symbol: Option<String>,
    pub pure: bool,
    pub elemental: bool,
    pub bind_c: bool,
    /// Whether a module file says that it uses no array but its own and its dummies.
    pub self_contained: bool,
    /// Whether other files may call it on a device with no directive: under `-stdpar`, a pure procedure.
    pub is_offered: bool,
    pub routine: Option<Routine>,
    /// Its statements, if this file defines it.
    pub body: Option<Block>,
}

/// What a `routine` directive says.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Routine {
    pub level: Level,
    /// The linker symbol that its `bind` clause stands for.
    pub bind: Option<String>,
}

impl Default for DefaultKinds {
    fn default() -> Self {
        DefaultKinds { integer: 4, real: 4, double: 8 }
    }
}

impl Symbols {
    pub fn add_scope(&mut self, kind: ScopeKind, name: &str, parent: Option<ScopeId>) -> ScopeId {
        self.scopes.push(Scope {
            kind,
            name: name.to_owned(),
            parent,
            names: BTreeMap::new(),
            implicit: BTreeMap::new(),
            commons: BTreeMap::new(),
            equivalences: Vec::new(),
            data: Vec::new(),
            incomplete: None,
        })
    }

    /// Adds a symbol, and its name to its scope.
    pub fn declare(&mut self, scope: ScopeId, name: &str, span: &Span, kind: SymbolKind) -> SymbolId {
        let symbol = self.symbols.push(Symbol { name: name.to_owned(), scope, span: span.clone(), kind });
        self.scopes[scope].names.insert(name.to_owned(), symbol);
        symbol
    }

    /// `scope` and its hosts, innermost first.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    pub fn lookup(&self, scope: ScopeId, name: &str) -> Option<SymbolId> {
        self.chain(scope).find_map(|scope| self.scopes[scope].names.get(name).copied())
    }

    /// The program unit or procedure that `scope` is, or is a construct of.
    pub fn unit(&self, scope: ScopeId) -> ScopeId {
        self.chain(scope).find(|&scope| self.scopes[scope].kind != ScopeKind::Construct).unwrap_or(scope)
    }

    /// The linker symbol of an external procedure or a named `common` block.
    pub fn external_symbol(&self, name: &str) -> String {
        underscored(name, self.second_underscore)
    }

    pub fn variable(&self, symbol: SymbolId) -> Option<&Variable> {
        match &self.symbols[symbol].kind {
            SymbolKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    pub fn procedure(&self, symbol: SymbolId) -> Option<&Procedure> {
        match &self.symbols[symbol].kind {
            SymbolKind::Procedure(procedure) => Some(procedure),
            _ => None,
        }
    }

    /// The name that gfortran builds a type's other names from.
    pub fn qualified_type_name(&self, ty: SymbolId) -> String {
        let declared = &self.symbols[ty];
        let (initial, rest) = declared.name.split_at(1);
        format!("{}_{}{rest}", self.scopes[declared.scope].name, initial.to_ascii_uppercase())
    }

    /// The number at the start of a type's table.
    pub fn type_hash(&self, ty: SymbolId) -> u32 {
        let add = |hash: u32, letter: u8| hash.wrapping_mul(65_599).wrapping_add(letter.into());
        self.qualified_type_name(ty).bytes().fold(0, add) % 100_000_000
    }

    /// The linker symbol of a type's table. Only a module's types have one that other objects can use.
    pub fn type_table(&self, ty: SymbolId) -> Option<String> {
        const LONGEST_NAME: usize = 48;
        let (home, name) = (&self.scopes[self.symbols[ty].scope], self.qualified_type_name(ty));
        let name = if name.len() > LONGEST_NAME { format!("{:X}", self.type_hash(ty)) } else { name };
        let is_in_module = home.kind == ScopeKind::Module && !home.name.contains('.');
        is_in_module.then(|| format!("__{}_MOD___vtab_{name}", home.name))
    }

    /// The procedure that an interface declared in `scope` names.
    pub fn interface_procedure(&self, scope: ScopeId, interface: &TypeName) -> Option<SymbolId> {
        match interface {
            TypeName::Resolved(symbol) => Some(*symbol).filter(|&symbol| self.procedure(symbol).is_some()),
            TypeName::Written(name) => self.procedure_named(scope, name),
        }
    }

    /// The procedure of this name, which a generic of the same name may hide.
    pub fn procedure_named(&self, scope: ScopeId, name: &str) -> Option<SymbolId> {
        let symbol = self.lookup(scope, name)?;
        match &self.symbols[symbol].kind {
            SymbolKind::Procedure(_) => Some(symbol),
            SymbolKind::Generic { specifics, .. } => {
                specifics.iter().copied().find(|&specific| self.symbols[specific].name == name)
            }
            _ => None,
        }
    }

    /// The procedures of a generic name or an operator, in a scope and its hosts.
    pub fn specifics(&self, scope: ScopeId, name: &str) -> Vec<SymbolId> {
        let generics = self.chain(scope).filter_map(|scope| self.scopes[scope].names.get(name));
        let specifics = |&generic: &SymbolId| match &self.symbols[generic].kind {
            SymbolKind::Generic { specifics, .. } => specifics.clone(),
            _ => Vec::new(),
        };
        generics.flat_map(specifics).collect()
    }

    /// The derived type that a name stands for, alone or beside a generic interface.
    pub fn type_named(&self, symbol: SymbolId) -> Option<SymbolId> {
        match self.symbols[symbol].kind {
            SymbolKind::Type(_) => Some(symbol),
            SymbolKind::Generic { ty, .. } => ty,
            _ => None,
        }
    }

    pub fn derived_type(&self, symbol: SymbolId) -> Option<&DerivedType> {
        match &self.symbols[symbol].kind {
            SymbolKind::Type(derived) => Some(derived),
            _ => None,
        }
    }
}

impl Procedure {
    /// Whether it is a routine of one of NVIDIA's modules.
    pub fn is_in_library(&self) -> bool {
        self.linker_symbol.as_ref().is_some_and(|symbol| symbol.starts_with("__accrt_lib"))
    }
}

impl Shape {
    /// `(:, :)`, with so many colons.
    pub fn assumed(rank: usize) -> Shape {
        Shape::Array(vec![Bounds { lower: None, upper: Upper::Colon }; rank])
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Shape::Scalar)
    }

    pub fn bounds(&self) -> &[Bounds] {
        match self {
            Shape::Array(bounds) => bounds,
            _ => &[],
        }
    }
}

/// The linker symbol that gfortran gives an external name.
pub fn underscored(name: &str, second_underscore: bool) -> String {
    let suffix = if second_underscore && name.contains('_') { "__" } else { "_" };
    format!("{name}{suffix}")
}
