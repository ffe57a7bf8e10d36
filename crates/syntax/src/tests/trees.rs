//! What well-formed text means.

use super::*;

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (text, tree) in cases {
        let (value, diagnostics) = parse_expression(FILE, text);
        assert_eq!(
            (show(&value).as_str(), diagnostics),
            (*tree, Vec::new()),
            "in {text:?}"
        );
    }
}

#[track_caller]
fn assert_models(cases: &[(&str, &str)]) {
    for (text, tree) in cases {
        let (file, diagnostics) = parse(FILE, text);
        assert_eq!(
            (show_items(&file.items).as_str(), diagnostics),
            (*tree, Vec::new()),
            "in {text:?}"
        );
    }
}

#[test]
fn operators_bind_as_in_arithmetic() {
    assert_values(&[
        ("1 + 2 * 3 - 4", "(1 + (2 * 3) - 4)"),
        ("(1 + 2) * 3", "((1 + 2) * 3)"),
        ("-2^2", "(-(2 ^ 2))"),
        ("2^3^2", "(2 ^ (3 ^ 2))"),
        ("2^-x * 3", "((2 ^ (-x)) * 3)"),
        ("-a * b", "((-a) * b)"),
        ("a or not b == c and d", "(a or ((not (b == c)) and d))"),
        ("0..n + 1", "(0..(n + 1))"),
        ("1..=5", "(1..=5)"),
        (
            "a == b + 1 +- 2 * t and c",
            "((a == (b + 1) ± (2 * t)) and c)",
        ),
        ("a != b ± t", "(not (a == b ± t))"),
        ("a<-1", "(a < (-1))"),
        ("not load is parts.Box", "(not (load is parts.Box))"),
        ("load is not Box or c", "((not (load is Box)) or c)"),
        ("a + b as ft == c as %", "(((a + b) as <ft>) == (c as <%>))"),
        ("x as 1/h", "(x as </h>)"),
        ("-s[i - 1].at.x", "(-s[(i - 1)].at.x)"),
        (
            "notes + order + island + iffy",
            "(notes + order + island + iffy)",
        ),
    ]);
}

#[test]
fn a_unit_ends_where_the_unit_table_says() {
    assert_values(&[
        ("40cm", "40<cm>"),
        ("9.81 m/s^2", "9.81<m/s^2>"),
        ("2 N*s/m", "2<N*s/m>"),
        ("5 s^-1", "5<s^-1>"),
        ("360/h", "360</h>"),
        ("360 /h", "360</h>"),
        ("80 % - 5%", "(80<%> - 5<%>)"),
        ("90°", "90<°>"),
        ("(1, 2, 0) m", "vector(1, 2, 0)<m>"),
        ("[0, 600]/h", "[0, 600]</h>"),
        ("6 m / h", "(6<m> / h)"),
        ("6/n", "(6 / n)"),
        ("6 m/n", "(6<m> / n)"),
        ("2 s*k + 1", "((2<s> * k) + 1)"),
        ("6 m/n^2/h", "(6<m> / (n ^ 2) / h)"),
        ("6/n^-2", "(6 / (n ^ (-2)))"),
        ("6/n^2.5", "(6 / (n ^ 2.5))"),
        ("2*h", "(2 * h)"),
        ("60/min(a, b)", "(60 / min(a, b))"),
        ("1/s[0] + 1 m/s.time", "((1 / s[0]) + (1<m> / s.time))"),
        ("x^2/h", "((x ^ 2) / h)"),
        ("x^-2/h", "((x ^ (-2)) / h)"),
        ("(a + 2)/h", "((a + 2) / h)"),
        ("xs[0]/h", "(xs[0] / h)"),
        ("6 h..14 h", "(6<h>..14<h>)"),
        ("min(5 min, t)", "min(5<min>, t)"),
        ("(6\n/h)", "(6 / h)"),
        ("1e3m", "1000<m>"),
    ]);
}

#[test]
fn unit_names_keep_their_places() {
    let ExprKind::Quantity { unit, .. } = parse_expression(FILE, "6 m/h").0.kind else {
        panic!("no quantity")
    };
    let names: Vec<_> = unit
        .names
        .iter()
        .map(|part| (part.name.span.range(), part.follows_operator))
        .collect();
    assert_eq!(
        (unit.span.range(), names),
        (2..5, vec![(2..3, false), (4..5, true)])
    );
}

#[test]
fn literals_and_collections() {
    assert_values(&[
        (
            "[12, 0.5, 1e-3, 10_000, 0b0101, 0xff, true,]",
            "[12, 0.5, 0.001, 10000, 5, 255, true]",
        ),
        (r#""a \"b\" \\ // c\n""#, r#""a \"b\" \\ // c\n""#),
        (
            "[[], [1,0,5], ( 1,2 ), ( 3 ), f()]",
            "[[], [1, 0, 5], vector(1, 2), 3, f()]",
        ),
        (
            "[1 for x in xs if c for y in 0..x]",
            "[1 for x in xs if c for y in (0..x)]",
        ),
        ("{ on: a.in, if: {} }.on", "{on: a.in, if: {}}.on"),
        ("f(a, in: 2)", "f(a, in: 2)"),
        (
            "if n > 0 { 1 } else if c { { a: 2 } } else { 3 }",
            "if (n > 0) {1} else if c {{a: 2}} else {3}",
        ),
        ("größe + 長さ + _x", "(größe + 長さ + _x)"),
    ]);
}

#[test]
fn every_item_has_a_tree() {
    assert_models(&[
        ("", ""),
        (
            "let a = 1; param b = 2;; report c = 3; var n[i] = 0",
            "let a = 1; param b = 2; report c = 3; var n[i] = 0",
        ),
        (
            "fn f(a: Length, b = 2) = a * b",
            "fn f(a: Length, b = 2) = (a * b)",
        ),
        (
            "template cell(time: Time = 1 s) { sink out }",
            "template cell(time: Time = 1<s>) {sink out {}}",
        ),
        (
            "belt belt; load Box; parts.cell left[i][\"n\"] { a: 1 }",
            "belt belt {}; load Box {}; parts.cell left[i][\"n\"] {a: 1}",
        ),
        (
            "[a, b] -> s[0]->left.press { by: agv }",
            "[a, b] -> s[0] -> left.press {by: agv}",
        ),
        (
            "for x in xs { if c { a -> b } else if d {} else { sink e } }",
            "for x in xs {if c {a -> b {}} else if d {} else {sink e {}}}",
        ),
        (
            "use \"p.flow\" as parts; use std.people",
            "use \"p.flow\" as parts; use std.people",
        ),
        (
            "run { seed: 1 }; world {}; runner -> letter",
            "run {seed: 1}; world {}; runner -> letter {}",
        ),
        (
            "experiment size { vary: { p: 0..=5 } }",
            "experiment size {vary: {p: (0..=5)}}",
        ),
        ("expect a.b > 550/h", "expect (a.b > 550</h>)"),
        (
            "on every(1 h) { let d = 1; if c { n[i] = d } else { load.x = 2 } }",
            "on every(1<h>) {let d = 1; if c {n[i] = d} else {load.x = 2}}",
        ),
    ]);
}

#[test]
fn lines_end_and_go_on() {
    assert_models(&[
        (
            "\u{feff}sink a\r\nsink\u{a0}b // note\rsink\tc\n",
            "sink a {}; sink b {}; sink c {}",
        ),
        (
            "let a =\n  1 +\n\n  // why\n  2\nlet b = (1\n+ 2)",
            "let a = (1 + 2); let b = (1 + 2)",
        ),
        (
            "a\n  -> b ->\nc -> d\ne -> f",
            "a -> b -> c -> d {}; e -> f {}",
        ),
        ("[\na\nb\n] -> c", "[a, b] -> c {}"),
        ("if c {\n}\nelse\n{\nsink a\n}", "if c {} else {sink a {}}"),
        (
            "station s {\ntime: 80 %\non: x.is\nelse:\n 2,\n\n}",
            "station s {time: 80<%>, on: x.is, else: 2}",
        ),
        ("let xs = [\n1\n-2, 3\n]", "let xs = [1, (-2), 3]"),
        (
            "let xs = [\n  x\n  for x in ys\n  if c\n]",
            "let xs = [x for x in ys if c]",
        ),
        ("let a = f({\n b: 1\n c: 2\n})", "let a = f({b: 1, c: 2})"),
        (
            "let a = if c {\n  1\n}\nelse {\n  -2\n}",
            "let a = if c {1} else {(-2)}",
        ),
        ("let a = 5\nm -> n", "let a = 5; m -> n {}"),
    ]);
}

#[test]
fn a_long_file_keeps_its_items_and_places() {
    let text = "a\n  -> b; if c {\n  sink d\n}\nelse {}\n".repeat(500);
    let (file, diagnostics) = parse(FILE, &text);
    let items: Vec<_> = file
        .items
        .iter()
        .map(|item| &text[item.span.range()])
        .collect();
    assert_eq!(
        (items, diagnostics),
        (
            ["a\n  -> b", "if c {\n  sink d\n}\nelse {}"].repeat(500),
            Vec::new()
        )
    );
}

#[test]
fn doc_comments_belong_to_the_line_below_or_beside_them() {
    let text = "/// The file.\n\nsink a\n/// One.\n///  Two.\nsink b\nsink c /// Beside.\n//// Rule.\nsink d";
    let docs: Vec<_> = parse(FILE, text)
        .0
        .items
        .into_iter()
        .map(|item| item.doc)
        .collect();
    assert_eq!(
        docs,
        [
            None,
            Some("One.\n Two.".to_owned()),
            Some("Beside.".to_owned()),
            None
        ]
    );
}

#[test]
fn spans_cover_their_text_even_after_a_mend() {
    let text = "a → b\nexpect (x + 1) >= 5 m   // enough\n";
    let item = parse(FILE, text).0.items.remove(1);
    let ItemKind::Expect(Expr {
        kind: ExprKind::Chain { first, rest },
        span,
    }) = item.kind
    else {
        panic!("no chain")
    };
    let spans = [
        item.span,
        span,
        first.span,
        rest[0].operator_span,
        rest[0].operand.span,
    ];
    assert_eq!(
        spans.map(|span| &text[span.range()]),
        [
            "expect (x + 1) >= 5 m",
            "(x + 1) >= 5 m",
            "(x + 1)",
            ">=",
            "5 m"
        ]
    );
}
