//! Files as people save them, and code that nests too deep.

use crate::{region_body, translate, try_translate};

const CLEAN: &str = "/* a comment */\n#define N 5\nvoid f(int *a) {\n#pragma acc parallel loop \\\n  copy(a[0:N])\n  \
    for (int i = 0; i < N; i++) a[i] = 'x';\n}\n";

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = translate(CLEAN);
    let latin_1 =
        CLEAN.replace("a comment", "caf?").bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte }).collect();
    for variant in [
        CLEAN.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{CLEAN}").into_bytes(),
        CLEAN.replace(' ', "\t").into_bytes(),
        CLEAN.replace("void", "\x0cvoid").replace("#pragma acc", "  #  pragma /* c */ acc").into_bytes(),
        CLEAN.trim_end().into(),
        latin_1,
    ] {
        let module = translate(&variant);
        assert_eq!(region_body(&module), region_body(&clean));
        assert_eq!(module.entries[0].span, clean.entries[0].span);
    }
}

#[test]
fn names_and_strings_keep_their_bytes() {
    let module = translate(b"#line 7 \"a \\\"b\\\" \xc3\xa9\\\\.c\"\nvoid f(int *\xc3\xa9) {\n#pragma acc serial copy(\xc3\xa9[:1])\n*\xc3\xa9 = sizeof \"\xe9\";}");
    assert_eq!(module.entries[0].span.to_string(), "a \"b\" \u{e9}\\.c:8");
    assert!(region_body(&module).contains("= 2"));
}

/// Statements that nest `depth` deep, each in its own way.
fn nests(depth: usize) -> Vec<String> {
    let around =
        |open: &str, middle: &str, close: &str| format!("{}{middle}{}", open.repeat(depth), close.repeat(depth));
    vec![
        format!("x = {};", around("(", "x", ")")),
        format!("x = {};", around("- ", "x", "")),
        format!("x = {};", around("x + ", "x", "")),
        format!("x = {};", around("x ? 1 : ", "x", "")),
        format!("x = {};", around("a[", "x", "]")),
        format!("{};", around("a[", "x", "]++")),
        format!("x = {};", around("__builtin_ffs(", "x", ")")),
        format!("{};", around("x = ", "x", "")),
        around("{", "x++;", "}"),
        around("if (x) x++; else ", ";", ""),
        format!("int {};", around("(", "y", ")")),
        format!("int y = {};", around("{", "1", "}")),
        format!("{};", around("struct { ", "int", " m; }")),
    ]
}

fn function(host: &str, region: &str) -> String {
    format!("void f(int x, int *a) {{ {{ {host} }}\n#pragma acc serial\n{{ {region} }}\n}}")
}

#[test]
fn deep_code_is_translated_or_refused_without_overflow() {
    for nest in nests(500) {
        assert_eq!(try_translate(function("", &nest).as_bytes()).err(), None);
    }
    for nest in nests(8000) {
        assert_eq!(try_translate(function(&nest, "x++;").as_bytes()).err(), None);
        let refusal = try_translate(function("", &nest).as_bytes()).err().unwrap();
        assert!(refusal.contains("nests more than"), "{refusal}");
    }
}
