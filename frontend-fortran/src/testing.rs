//! What the unit tests of several modules share.

use crate::form::{self, Form, Reading, Source};
use crate::scopes::{self, Scopes};
use crate::symbols::{ScopeId, SymbolId, Variable};
use crate::syntax::outline::Outline;
use crate::{Options, outline};
use acc_source::Diagnostics;
use std::path::Path;
use std::process::Command;

pub const MODULES: &str = include_str!("modules/sample.f90");

/// Has gfortran write the source's module files.
pub fn compile(folder: &Path, source: &str) {
    std::fs::write(folder.join("m.f90"), source).unwrap();
    assert!(
        Command::new("gfortran").current_dir(folder).args(["-w", "-fsyntax-only", "m.f90"]).status().unwrap().success()
    );
}

pub struct Analysed {
    pub source: Source,
    pub outline: Outline,
    pub scopes: Scopes,
    /// As `line: message`.
    pub messages: Vec<String>,
}

pub fn fixed_form() -> Options {
    Options { reading: Reading { form: Form::Fixed { width: 72 }, ..Reading::default() }, ..Options::default() }
}

pub fn analyse(text: &str) -> Analysed {
    analyse_with(text, &Options::default())
}

pub fn analyse_with(text: &str, options: &Options) -> Analysed {
    let mut diagnostics = Diagnostics::default();
    let source = form::read("test.f90", text.as_bytes(), &options.reading, &mut diagnostics);
    let outline = outline(&source, options, &mut diagnostics).unwrap_or_default();
    let scopes = scopes::build(&source, &outline, options, &mut diagnostics);
    let messages = diagnostics.iter().map(|error| format!("{}: {}", error.span.line, error.message)).collect();
    Analysed { source, outline, scopes, messages }
}

impl Analysed {
    /// The last scope of this name.
    pub fn scope(&self, name: &str) -> ScopeId {
        self.scopes.symbols.scopes.rposition(|scope| scope.name == name).expect("the scope exists")
    }

    /// `path` is a scope's name, a colon, and a name that it sees.
    pub fn find(&self, path: &str) -> Option<SymbolId> {
        let (scope, name) = path.split_once(':').expect("the path has a colon");
        self.scopes.symbols.lookup(self.scope(scope), name)
    }

    pub fn symbol(&self, path: &str) -> SymbolId {
        self.find(path).unwrap_or_else(|| panic!("{path} is not declared"))
    }

    pub fn variable(&self, path: &str) -> &Variable {
        self.scopes.symbols.variable(self.symbol(path)).unwrap_or_else(|| panic!("{path} is no variable"))
    }
}
