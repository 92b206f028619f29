use crate::symbols::{Intent, Pass, Shape, SymbolKind, Upper};
use crate::testing::{Analysed, analyse};
use crate::tree::{Length, TypeSpec};
use acc_ir::{Coverage, Level};

fn kind<'a>(analysed: &'a Analysed, path: &str) -> &'a SymbolKind {
    &analysed.scopes.symbols.symbols[analysed.symbol(path)].kind
}

fn linker_symbol(analysed: &Analysed, path: &str) -> Option<String> {
    match kind(analysed, path) {
        SymbolKind::Variable(variable) => variable.linker_symbol.clone(),
        SymbolKind::Procedure(procedure) => procedure.linker_symbol.clone(),
        other => panic!("{path} is {other:?}"),
    }
}

fn value(analysed: &Analysed, path: &str) -> String {
    analysed.variable(path).value.as_ref().map_or("none".to_owned(), ToString::to_string)
}

fn specifics(analysed: &Analysed, path: &str) -> Vec<String> {
    let SymbolKind::Generic { specifics, .. } = kind(analysed, path) else { panic!("{path} is no generic") };
    let mut names: Vec<_> =
        specifics.iter().map(|&specific| analysed.scopes.symbols.symbols[specific].name.clone()).collect();
    names.sort();
    names
}

#[test]
fn declarations_add_up() {
    let found = analyse(
        "subroutine s(a, n, c)\ndimension a(0:n, *)\ncomplex*16 a\nintent(in out) a\ncharacter*4, c*(*), d, e(2)*(n+1)\n\
         real(kind=wp), dimension(:), allocatable :: v, w(:,:)\ninteger k /3/, m(3) /1, 2*5/\nparameter (p = 2*k)\nend",
    );
    let a = found.variable("s:a");
    assert!(a.attributes.dummy && a.intent == Some(Intent::InOut));
    assert!(matches!(&a.ty, Some(TypeSpec::Complex(Some(kind))) if kind.to_string() == "8"));
    assert!(matches!(a.shape.bounds(), [first, last] if first.lower.is_some() && matches!(last.upper, Upper::Star)));
    let length = |path| match &found.variable(path).ty {
        Some(TypeSpec::Character { length: Length::Given(length), .. }) => length.to_string(),
        other => format!("{other:?}"),
    };
    assert!(length("s:c").contains("Assumed"));
    assert_eq!([length("s:d"), length("s:e")], ["4", "n+1"]);
    assert_eq!(["s:v", "s:w"].map(|path| found.variable(path).shape.bounds().len()), [1, 2]);
    assert_eq!(["s:k", "s:m", "s:p"].map(|path| value(&found, path)), ["3", "[1,(5,.repeat=1,2)]", "2*k"]);
    assert!(found.variable("s:k").attributes.save && !found.variable("s:p").attributes.save);
}

#[test]
fn enumerations_give_values() {
    let found = analyse("enum, bind(c)\nenumerator :: r, g = 4, y\nend enum\nend");
    assert_eq!(["main:r", "main:y"].map(|path| value(&found, path)), ["0", "g+1"]);
}

#[test]
fn undeclared_names_belong_to_the_outermost_unit_that_uses_them() {
    let found = analyse(
        "program p\nimplicit real*8 (a-h, o), logical (l)\nblock\nx = f(y, kind=2)\nend block\ncontains\nsubroutine s\nx = z\nend\nend",
    );
    assert_eq!(found.symbol("s:x"), found.symbol("p:x"));
    assert!(found.find("s:z").is_some() && found.find("p:y").is_some());
    assert_eq!(["p:z", "p:f", "p:kind"].map(|path| found.find(path)), [None; 3]);
    assert_eq!(found.scopes.symbols.scopes[found.scope("p")].implicit.keys().collect::<String>(), "abcdefghlo");
    assert_eq!(analyse("implicit none\nx = 1\nend").find("main:x"), None);
}

#[test]
fn a_statement_function_is_not_an_assignment() {
    let found = analyse("real a(2)\ninteger f\nf(x) = 2*x\na(i) = 1\ng(x) = 3\nend");
    assert!(matches!(kind(&found, "main:f"), SymbolKind::StatementFunction { ty: Some(_), .. }));
    assert!(matches!(found.variable("main:a").shape, Shape::Array(_)));
    assert_eq!(found.find("main:g"), None);
}

#[test]
fn use_follows_renames_only_and_access() {
    let found = analyse(
        "module m\nreal :: a, b, c\nreal, private :: hidden\nend\nmodule n\nuse m\nprivate\npublic :: a\nend\n\
         subroutine s\nuse m\nuse m, x => b\nend\nsubroutine t\nuse n\nuse m, only: y => c\nend",
    );
    assert_eq!(
        [found.find("s:x"), found.find("t:a"), found.find("t:y")],
        [found.find("m:b"), found.find("m:a"), found.find("m:c")]
    );
    assert_eq!(["s:b", "s:hidden", "t:b", "t:c"].map(|path| found.find(path)), [None; 4]);
}

#[test]
fn a_missing_module_stops_guessing() {
    let found = analyse("subroutine s\nuse absent\nx = 1\nend\nsubroutine t\nuse absent, only: a\nx = a\nend");
    assert!(found.messages.is_empty() && found.find("s:x").is_none() && found.find("t:x").is_some());
    assert!(matches!(kind(&found, "t:a"), SymbolKind::Unusable(_)));
}

#[test]
fn linker_symbols_are_gfortran_s() {
    let found = analyse(
        "module m\nreal a, c, d, e, f\nreal, bind(c, name='B') :: b\ncommon /blk/ c // d\nequivalence (e, f)\n\
         interface\nsubroutine outer\nend\nmodule subroutine apart\nend\nend interface\n\
         contains\nsubroutine own\ncontains\nsubroutine inner\nend\nend\nend\n\
         submodule (m) part\nreal g\ncontains\nmodule procedure apart\nend procedure\nend",
    );
    let paths = ["m:a", "m:b", "m:c", "m:d", "m:e", "m:outer", "m:own", "own:inner", "m.part:g", "m.part:apart"];
    let expected =
        ["__m_MOD_a", "B", "blk_", "__BLNK__", "", "outer_", "__m_MOD_own", "", "__m.part_MOD_g", "__m_MOD_apart"];
    assert_eq!(paths.map(|path| linker_symbol(&found, path).unwrap_or_default()), expected);
}

#[test]
fn generics_gather_their_procedures() {
    let found = analyse(
        "module m\ninterface f\nmodule procedure f, f2\nend interface\ninterface operator(.eq.)\nmodule procedure f2\nend interface\n\
         type t\nend type\ninterface t\nmodule procedure f2\nend interface\ncontains\nfunction f(x)\nend\nfunction f2(i)\nend\nend\n\
         program p\nuse m\ninterface f\nfunction f3(l)\nend\nend interface\nend",
    );
    assert_eq!(specifics(&found, "m:f"), ["f", "f2"]);
    assert_eq!(specifics(&found, "p:f"), ["f", "f2", "f3"]);
    assert_eq!(specifics(&found, "p:=="), ["f2"]);
    assert!(matches!(kind(&found, "p:t"), SymbolKind::Generic { ty: Some(_), .. }));
}

#[test]
fn derived_types_have_components_and_bindings() {
    let found = analyse(
        "module m\ntype base\ncontains\nprocedure :: one => f\nend type\ntype, extends(base) :: t\nreal, pointer :: p(:) => null()\n\
         procedure(f), pointer, nopass :: q\ncontains\nprocedure, pass(x) :: f\ngeneric :: both => one, f\nfinal :: f\nend type\n\
         contains\nsubroutine f(x)\nend\nend",
    );
    let SymbolKind::Type(t) = kind(&found, "m:t") else { panic!() };
    assert!(t.parent == found.find("m:base") && t.has_finalizer);
    assert!(matches!(&t.components[..], [(_, p), (_, q)] if p.attributes.pointer && q.attributes.external));
    assert_eq!(t.bindings.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["f", "both", "both"]);
    assert!(matches!(&t.bindings[0].1.pass, Pass::Named(name) if name == "x"));
}

#[test]
fn directives_mark_their_symbols() {
    let found = analyse(
        "module m\nreal, allocatable :: a(:)\nreal b\n!$acc declare create(a, b)\n!$acc routine(far) worker\ncontains\n\
         subroutine s\n!$acc routine vector bind(t)\nend\n!$acc routine seq\nsubroutine t\nend\nend",
    );
    assert_eq!(found.messages, [""; 0]);
    assert!(found.variable("m:a").follows_allocation && !found.variable("m:b").follows_allocation);
    assert_eq!(found.variable("m:b").declared, Coverage::Mapped);
    let routine = |path| found.scopes.symbols.procedure(found.symbol(path)).unwrap().routine.clone().unwrap();
    assert_eq!((routine("m:s").level, routine("m:s").bind.as_deref()), (Level::Vector, Some("__m_MOD_t")));
    assert_eq!(routine("m:t").level, Level::Seq);
    assert_eq!(found.scopes.symbols.external_routines["far"].level, Level::Worker);
}

#[test]
fn a_declaration_that_cannot_be_read_spoils_only_its_names() {
    let found = analyse("real :: a[*], b\ntype(matrix(8)) c\nend");
    assert!(found.messages.is_empty() && found.variable("main:b").ty.is_some());
    assert!(["main:a", "main:c"].iter().all(|path| matches!(kind(&found, path), SymbolKind::Unusable(_))));
}
