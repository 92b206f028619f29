//! Directives in, their parts or their messages out.

use acc_directives::*;
use acc_source::{Diagnostics, Span};

fn run(text: &str, syntax: Syntax, settings: Settings) -> (Option<Directive>, String) {
    let mut diagnostics = Diagnostics::default();
    let directive = parse(text, syntax, &Span::new("f", 1, 0), settings, &mut diagnostics);
    assert!(directive.is_some() || diagnostics.has_errors(), "'{text}' failed in silence");
    (directive, diagnostics.iter().map(ToString::to_string).collect())
}

fn parsed(text: &str, syntax: Syntax) -> Directive {
    let (directive, messages) = run(text, syntax, Settings::default());
    assert_eq!(messages, "", "{text}");
    directive.unwrap()
}

/// The directive in OpenACC's names, with a bar between the items of a list.
fn outline(directive: &Directive) -> String {
    let mut words = vec![format!("{}{}", if directive.end { "end " } else { "" }, directive.kind)];
    for clause in &directive.clauses {
        let mut items: Vec<_> = clause.modifiers.iter().map(|modifier| format!("{modifier}:")).collect();
        items.extend(clause.expressions().iter().chain(clause.words()).cloned());
        items.extend(clause.references().iter().map(|reference| reference.text.clone()));
        let argument = if items.is_empty() { String::new() } else { format!("({})", items.join("|")) };
        words.push(format!("{}{argument}", clause.kind));
    }
    words.join(" ")
}

#[track_caller]
fn check(text: &str, syntax: Syntax, expected: &str) {
    assert_eq!(outline(&parsed(text, syntax)), expected);
}

#[track_caller]
fn refuses(text: &str, expected: &str) {
    let (directive, messages) = run(text, Syntax::C, Settings::default());
    assert!(directive.is_none() && messages.contains(expected), "{messages}");
}

fn argument(text: &str, syntax: Syntax) -> Argument {
    parsed(text, syntax).clauses.remove(0).argument
}

fn section(first: Option<&str>, extent: Option<&str>, stride: Option<&str>) -> Subscript {
    let [first, extent, stride] = [first, extent, stride].map(|field| field.map(str::to_owned));
    Subscript::Section { first, extent, stride }
}

#[test]
fn clauses_keep_their_expressions_as_text() {
    check(
        "parallel loop if(f(a, b) > ')') , gang num_gangs(2, n)",
        Syntax::C,
        "parallel loop if(f(a, b) > ')') gang num_gangs(2|n)",
    );
    check("loop vector(length: c ? 32 : 64) tile(*, 8)", Syntax::C, "loop vector(c ? 32 : 64) tile(*|8)");
    check("loop collapse(force: 2)", Syntax::C, "loop collapse(force:|2)");
    check("data copyin(always, readonly: a[0:n], b)", Syntax::C, "data copyin(always:|readonly:|a[0:n]|b)");
    check("data copyout(zero)", Syntax::C, "data copyout(zero)");
}

#[test]
fn old_spellings_become_openacc() {
    check("data pcopy(a) present_or_create(b)", Syntax::C, "data copy(a) create(b)");
    check("region for parallel, vector(16) local(t)", Syntax::C, "kernels loop gang vector(16) create(t)");
    check("data region update host(a) updatein(b)", Syntax::C, "data self(a) device(b)");
    check("do host", Syntax::FreeForm, "loop host");
    check("mirror(a, b)", Syntax::FreeForm, "declare create(a|b)");
    check("updateout(a)", Syntax::FreeForm, "update self(a)");
    assert!(parsed("data region copy(a[0:n-1])", Syntax::C).inclusive_sections);
    assert!(!parsed("parallel for copy(a[0:n])", Syntax::C).inclusive_sections);
}

#[test]
fn fortran_ignores_case_and_comments_and_fixed_form_blanks() {
    check("END PARALLEL LOOP ! done (", Syntax::FreeForm, "end parallel loop");
    check("enddata", Syntax::FreeForm, "end data");
    check("enterdata CopyIn(A)", Syntax::FreeForm, "enter data copyin(A)");
    check(
        "par allelloopgangvectorvector_length(1 28)",
        Syntax::FixedForm,
        "parallel loop gang vector vector_length(128)",
    );
    check("update if(c == 'a !b') host(x)", Syntax::FixedForm, "update if(c=='a !b') self(x)");
}

#[test]
fn references_split_into_parts() {
    let parts =
        |text: &str, syntax| parsed(&format!("data copy({text})"), syntax).clauses[0].references()[0].parts.clone();
    let element = |text: &str| Subscript::Element(text.to_owned());
    assert_eq!(
        parts("s[i].p->q[k ? 1 : 2 : n][:]", Syntax::C),
        [
            Part::Subscripts(vec![element("i")]),
            Part::Member("p".into()),
            Part::Arrow("q".into()),
            Part::Subscripts(vec![section(Some("k ? 1 : 2"), Some("n"), None), section(None, None, None)]),
        ]
    );
    assert_eq!(parts("(*p)[:n]", Syntax::C), [Part::Subscripts(vec![element("0"), section(None, Some("n"), None)])]);
    assert_eq!(
        parts("T%X(f(1,2), ::2)", Syntax::FreeForm),
        [Part::Member("x".into()), Part::Subscripts(vec![element("f(1,2)"), section(None, None, Some("2"))])]
    );
    assert!(parsed("declare create(/ Block /)", Syntax::FreeForm).clauses[0].references()[0].common_block);
}

#[test]
fn labelled_arguments() {
    let some = |text: &str| Some(text.to_owned());
    let gang = Argument::Gang { count: some("4"), dimension: some("2"), chunk: some("*") };
    assert_eq!(argument("loop gang(static:*, 4, dim:2)", Syntax::C), gang);
    let wait = Argument::Wait { device: some("d + 1"), queues: vec!["1".into(), "q".into()] };
    assert_eq!(argument("wait(devnum: d + 1 : queues: 1, q) async", Syntax::C), wait);
    let reduction = Argument::Reduction(Operator::NotEquivalent, vec![Reference::named("x")]);
    assert_eq!(argument("loop reduction(.NEQV.:x)", Syntax::FreeForm), reduction);
    assert_eq!(argument("routine bind('F')", Syntax::FreeForm), Argument::Name { text: "F".into(), quoted: true });
    assert_eq!(parsed("routine (F) seq", Syntax::FreeForm).names, ["f"]);
}

#[test]
fn device_type_keeps_the_clauses_for_the_device() {
    let text =
        "loop seq collapse(2) device_type(nvidia) gang vector(64) dtype(multicore, host) collapse(3) dtype(*) auto";
    let for_device = |device| outline(&run(text, Syntax::C, Settings { device, ..Settings::default() }).0.unwrap());
    assert_eq!(for_device(DeviceType::Nvidia), "loop collapse(2) gang vector(64)");
    assert_eq!(for_device(DeviceType::Multicore), "loop seq collapse(3)");
    assert_eq!(for_device(DeviceType::Radeon), "loop collapse(2) auto");
    check("init device_type(acc_device_NVIDIA) device_num(0)", Syntax::C, "init device_type(nvidia) device_num(0)");
}

#[test]
fn mistakes_are_named() {
    refuses("paralel", "did you mean 'parallel'?");
    refuses("enter copyin(a)", "did you mean 'enter data'?");
    refuses("parallel copyni(a)", "did you mean 'copyin'?");
    refuses("parallel gang", "write 'parallel loop'");
    refuses("serial num_gangs(2)", "'num_gangs' is not allowed on 'serial'");
    refuses("loop seq vector", "cannot stand on one directive");
    refuses("parallel if(a) if(b)", "appears twice");
    refuses("update if(a)", "needs a clause");
    refuses("data copy(a[0:n)", "do not match");
    refuses("data copy(a + 1)", "needs a variable");
    refuses("data copy(a,,b)", "empty item");
    refuses("data copyin(zero: a)", "does not take the modifier 'zero'");
    refuses("loop reduction(avg: x)", "not a reduction operator");
    refuses("parallel default(shared)", "'none' or 'present'");
    refuses("", "found nothing");
}

#[test]
fn the_cores_keep_their_own_clauses() {
    let on_cores = |text| parsed(text, Syntax::C).on_cores().map(|directive| outline(&directive));
    assert_eq!(on_cores("loop gang dtype(host) seq dtype(multicore) vector").as_deref(), Some("loop gang vector"));
    assert_eq!(on_cores("loop gang dtype(host) seq").as_deref(), Some("loop seq"));
    assert_eq!(on_cores("loop gang dtype(radeon) seq"), None);
}

#[test]
fn modifiers_depend_on_the_directive() {
    check("data copyin(capture: a)", Syntax::C, "data copyin(capture:|a)");
    refuses("enter data copyin(capture: a)", "'capture' modifier is not allowed on 'enter data'");
    refuses("exit data copyout(zero: a)", "'zero' modifier is not allowed on 'exit data'");
}
