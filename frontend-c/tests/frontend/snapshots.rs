//! A few lines of C in, and the printed IR out.

use crate::{region_body, translate};
use insta::assert_snapshot;

const VARIABLES: &str = "typedef long T; struct s { int n; double *p; float x[4]; } *s; int f(int); \
    int i, j, k, n, m, *q; unsigned u; double a[9][7], *p, x;";

fn body(statements: &str) -> String {
    region_body(&translate(format!("void test(void) {{ {VARIABLES}\n#pragma acc kernels\n{{ {statements} }}\n}}")))
}

/// The first directive's own statement.
fn directive(text: &str) -> String {
    let module = translate(format!("#define N 3\nvoid test(void) {{ {VARIABLES} double **r;\n#pragma acc {text}\n}}"));
    module.entries[0].show_block(&module.entries[0].body).to_string()
}

#[test]
fn typedefs_decide_what_parentheses_mean() {
    assert_snapshot!(body("i = (T)(x); i = (T)*q; i = (i)+(n)*(j); i = sizeof(int)-1; T (*y)[n] = (void *)p; y[i][j] = 0;"), @r"
    i = i32(i64(x))
    i = i32(i64(*q))
    i = i + (n * j)
    i = 3
    declare y
    y = p
    (*y)[i64(i) by 8 * i64(n)][i64(j)] = 0
    ");
}

#[test]
fn subscripts_keep_their_dimensions() {
    assert_snapshot!(body("x = *(*(a + i) + j) + (p + i)[j] + s->x[i] + s[j].p[i]; p = a[i]; p = &p[i];"), @r"
    x = ((a[i64(i) by 56][i64(j)] + (*p)[i64(i) + i64(j)]) + f64((*s).x[i64(i)])) + (*(*s)[i64(j) by 32].p)[i64(i)]
    p = &a[i64(i) by 56][0]
    p = &(*p)[i64(i)]
    ");
}

#[test]
fn effects_become_statements_in_order() {
    assert_snapshot!(body("q[i++] += n > 0 && f(j--); x = k ? m = 2 : 3;"), @r"
    declare .t
    .t = i
    i = i + 1
    declare .t#4
    .t#4 = n > 0
    if .t#4 {
        declare .t#2
        .t#2 = j
        j = j - 1
        declare .t#3
        .t#3 = call f(.t#2)
        .t#4 = bool(.t#3)
    }
    (*q)[i64(.t)] = (*q)[i64(.t)] + i32(.t#4)
    declare .t#5
    if bool(k) {
        m = 2
        .t#5 = 2
    } else {
        .t#5 = 3
    }
    x = f64(.t#5)
    ");
}

#[test]
fn counted_loops() {
    let loops =
        "for (i = n; i >= 0; i -= 2) ; for (u = 0; u != n; u++) ; for (j = 0, k = 1; j < n && j + 1 < m; k++, j++) ;
        for (i = 0; i < s->n; i += k) s->p[i] = 0; for (i = 0; i < q[0]; i++) q[i] = 0;";
    assert_snapshot!(body(loops), @r"
    for i = i64(n) to 0 step -2 {
    }
    for u = 0 to i64(u32(n)) - 1 {
    }
    k = 1
    for j = 0 to min(i64(n) - 1, (i64(m) - 1) - 1) {
        k = k + 1
    }
    for i = 0 to i64((*s).n) - 1 step max(i64(k), 1) {
        (*(*s).p)[i64(i)] = 0.0
    }
    i = 0
    while i < (*q)[0] {
        (*q)[i64(i)] = 0
        i = i + 1
    }
    ");
}

#[test]
fn a_while_is_counted_unless_it_can_skip_its_step() {
    assert_snapshot!(body("i = 1; while (i < n) { q[i] = 0; i++; } while (j < n) { if (f(j)) continue; j++; }"), @r"
    for i = 1 to i64(n) - 1 {
        (*q)[i64(i)] = 0
    }
    while j < n {
        declare .t
        .t = call f(j)
        if !bool(.t) {
            j = j + 1
        }
    }
    ");
}

#[test]
fn jumps_become_structure_where_they_can() {
    let source =
        "for (i = 0; i < n; i++) { if (q[i]) continue; switch (i) { default: x = 0; break; case 1: case 2: x = 1; } }";
    assert_snapshot!(body(source), @r"
    for i = 0 to i64(n) - 1 {
        if !bool((*q)[i64(i)]) {
            declare .t
            .t = i
            if (.t == 1) || (.t == 2) {
                x = 1.0
            } else {
                x = 0.0
            }
        }
    }
    ");
}

#[test]
fn references_in_clauses() {
    assert_snapshot!(directive("enter data copyin(a[i][:N], s->p[1:n], r[0:n][0:m]) create(r[i][:m])"), @r#"data enter copyin("a[i][:3]" 8 bytes at .address[i:1 by 56][0:3]) copyin("s->p[1:n]" 8 bytes at .address#2[1:n] holder(.address#3)) copyin("r[0:n][0:m]" 8 bytes at .address#4[0:n indirect][0:m]) create("r[i][:m]" 8 bytes at .address#5[0:m] holder(.address#6))"#);
    assert_snapshot!(directive("exit data delete(p, s->x)"), @r#"data exit delete("p" unsized at .address) delete("s->x" 4 bytes at .address#2[0:4] record(.address#3))"#);
}
