//! Each mistake gets one message, and the text around it keeps its tree.

use super::*;

/// Each case is a text, words from its one message or its help, and the tree that is left.
#[track_caller]
fn assert_one_mistake(cases: &[(&str, &str, &str)]) {
    let mut failures = Vec::new();
    for (text, words, tree) in cases {
        let (file, diagnostics) = parse(FILE, &format!("{text}\nsink last"));
        let said = join(&diagnostics, " | ", |d| {
            format!("{} ({})", d.message, d.help.as_deref().unwrap_or_default())
        });
        let left = show_items(&file.items);
        if diagnostics.len() != 1
            || !said.contains(words)
            || left != format!("{tree}; sink last {{}}")
        {
            failures.push(format!("{text:?}\n  said: {said}\n  left: {left}"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn a_broken_field_leaves_the_others() {
    assert_one_mistake(&[
        (
            "station w { time: 8 s + }",
            "expected a value after `+`",
            "station w {time: (8<s> + ?)}",
        ),
        (
            "station w {\n  time: 8 s +\n  queue: 2\n}",
            "a value after `+`",
            "station w {time: (8<s> + ?), queue: 2}",
        ),
        (
            "station w { time: , queue: 2 }",
            "a value after `:`",
            "station w {time: ?, queue: 2}",
        ),
        (
            "station w { time = 8 s, queue: 2 }",
            "`name: value`",
            "station w {queue: 2}?",
        ),
        (
            "station w {\n  time exponential(8 s)\n  queue: 2\n}",
            "expected `:` after `time`",
            "station w {queue: 2}?",
        ),
        (
            "station w { time: 8 s queue: 2 }",
            "separate fields with `,`",
            "station w {time: ?}?",
        ),
        (
            "station w { queue: 2 time: 8 s }",
            "separate fields with `,`",
            "station w {queue: ?}?",
        ),
        (
            "station w { time: 8 s; queue: 2 }",
            "not `;`",
            "station w {time: 8<s>, queue: 2}",
        ),
        (
            "station w { time: 8 s,, queue: 2 }",
            "expected a field",
            "station w {time: 8<s>, queue: 2}?",
        ),
        (
            "station w { time: uniform(1 s 2 s) }",
            "expected `,`",
            "station w {time: ?}",
        ),
        (
            "belt b { length: 0,5 m, gap: 0 }",
            "`0.5`",
            "belt b {length: ?, gap: 0}?",
        ),
        (
            "belt b { color: #ff8800 }",
            "between quotes",
            "belt b {color: \"#ff8800\"}",
        ),
    ]);
}

#[test]
fn a_broken_item_still_declares_its_name() {
    assert_one_mistake(&[
        ("let a = 1 +", "a value after `+`", "let a = (1 + ?)"),
        ("let a: 1", "with `=`", "let a = ?"),
        ("let a", "expected `=` after `a`", "let a = ?"),
        ("param a: Time = 1 s", "leave it out", "param a = ?"),
        ("a = 1", "`let a = …`", "?(a)"),
        ("const a = 1", "did you mean `let`?", "?(a)"),
        ("expct a.b > 1", "did you mean `expect`?", "?(a)"),
        ("import \"a.flow\"", "did you mean `use`?", "?(a.flow)"),
        ("a, b -> c", "`[a, b] -> c`", "?()"),
        ("a -> b when c", "between braces", "a -> ? {}?; ?(c)"),
        ("fn f(x y) = x", "expected `,`", "?(f, y)"),
        (
            "fn f(x) {\n  2 * x\n}",
            "`fn double(x) = 2 * x`",
            "fn f(x) = ?",
        ),
        (
            "pack { time: 1 s }",
            "expected a name after `pack`",
            "?(pack)",
        ),
        ("sink \"out\"", "without quotes", "?(out)"),
        ("sink a sink b", "the end of the line", "?(a); ?(b)"),
        ("station a(time: 1 s)", "between braces", "?(a)"),
        (
            "sink in\na -> in",
            "`in` is a reserved word",
            "?(); a -> ? {}?",
        ),
        ("a -> b ->", "a value after `->`", "a -> b -> ? {}"),
        ("a > b", "`from -> to`", "?()"),
        ("use parts.flow x", "the end of the line", "?()"),
        (
            "for i = 0..2 { sink s[i] }",
            "`for i in 0..5`",
            "for i in ? {sink s[i] {}}",
        ),
        ("if a = 1 { sink s }", "`==`", "if ? {sink s {}}"),
        (
            "for i in xs {\n  let a = *\n  sink b\n}",
            "a value after `=`",
            "for i in xs {let a = (? * ?); sink b {}}",
        ),
        (
            "on a.enter { n += 1; m = 2 }",
            "`n = n + 1`",
            "on a.enter {?; m = 2}",
        ),
    ]);
}

#[test]
fn a_forgotten_bracket_or_quote_takes_nothing_else_with_it() {
    assert_one_mistake(&[
        (
            "station a { time: 1 s",
            "`{` is never closed",
            "station a {time: ?}?",
        ),
        (
            "station a {\n  time: 1 s\n  queue: 2\na -> b",
            "never closed",
            "station a {time: 1<s>, queue: ?}?; a -> b {}",
        ),
        (
            "station a { time: f(1 s, queue: 2 }",
            "`(` is never closed",
            "station a {time: ?}?",
        ),
        (
            "station a {\n  time: f(1 s\n  queue: 2\n}",
            "`(` is never closed",
            "station a {time: ?, queue: 2}?",
        ),
        ("let a = f([1, (2", "`)])`", "let a = ?"),
        ("let a = [1, 2)", "expected `]`", "let a = ?"),
        ("let a = 1)", "closes nothing", "let a = ?"),
        ("sink a\n}", "closes nothing", "sink a {}; ?()"),
        (
            "for i in xs {\n  sink a[i]",
            "never closed",
            "for i in xs {sink a[i] {}}",
        ),
        (
            "for i in xs {\n  sink a {\n    b: 1\n}",
            "never closed",
            "for i in xs {sink a {b: ?}?}",
        ),
        (
            "for i in xs\n  sink a\n}",
            "expected `{` after `xs`",
            "for i in xs {sink a {}}",
        ),
        ("for i in f(3 {\n  sink a\n}", "never closed", "?(a)"),
        (
            "station a\n  time: 1 s\n}",
            "expected `{` after `a`",
            "station a {time: 1<s>}",
        ),
        (
            "buffer a { order: \"last in, first out }",
            "no closing quote",
            "buffer a {order: ?}?",
        ),
        (
            "let a = table(\"my orders.csv)",
            "no closing quote",
            "let a = ?",
        ),
    ]);
}

#[test]
fn spellings_from_elsewhere_are_mended() {
    assert_one_mistake(&[
        ("sink a # it's (the end", "`//`", "sink a {}"),
        ("/* one\n two ) */ sink a", "`//`", "sink a {}"),
        ("let a = b&&c", "`and`", "let a = (b and c)"),
        ("let a = b ||\n c", "`or`", "let a = (b or c)"),
        ("let a = !b", "`not`", "let a = (not b)"),
        ("a => b", "`->`", "a -> b {}"),
        ("a\n → b", "`->`", "a -> b {}"),
        ("expect a => b", "`>=`", "expect ?"),
        ("let a = b ** 2", "`^`", "let a = (b ^ 2)"),
        ("let a = 2 m²", "`^2`", "let a = 2<m^2>"),
        ("let a = −1", "`-`", "let a = (-1)"),
        ("let a = .5 s", "`0.5`", "let a = 0.5<s>"),
        ("let a = 'x'", "`\"x\"`", "let a = \"x\""),
        ("let a = “x y”", "`\"x y\"`", "let a = \"x y\""),
        (
            "let a = 1\n  + 2",
            "end of the line above",
            "let a = (1 + 2)",
        ),
    ]);
}

#[test]
fn a_miswritten_value_says_how_to_write_it() {
    let cases = [
        ("5 % 2", "`mod(a, b)`"),
        ("n % 2", "`mod(a, b)`"),
        ("8:30", "`8 h + 30 min`"),
        ("1 h 30 min", "`1 h + 30 min`"),
        ("1h30min", "`1 h + 30 min`"),
        ("a < b < c", "`a < b and b < c`"),
        ("5 s +- 1 s", "after `==`"),
        ("0..2..4", "two ends"),
        ("10,000", "`10_000`"),
        ("[1,05]", "`1.05`"),
        ("10 000", "`10_000`"),
        ("5. m", "`5.0`"),
        ("5 mins", "did you mean `min`?"),
        ("5 metrs", "did you mean `metre"),
        ("5 Kg", "did you mean `kg`?"),
        ("360 per hour", "`360/h`"),
        ("360 parts/h", "a count takes no unit"),
        ("5 in", "`inch`"),
        ("x as m/n", "unknown unit `n`"),
        ("n min", "multiply by `1 min`"),
        ("(1 + 2) m", "multiply by `1 m`"),
        ("2(a + b)", "`*`"),
        ("1e999", "too large"),
        ("1e-999", "too small"),
        ("0xffffffffffffffffff", "too large"),
        ("1 m^200", "too large"),
        ("(1, 2, 3, 4)", "two or three"),
        ("\"C:\\data\"", "`/`"),
        ("f(a: 1, 2)", "without a name"),
        ("f(a = 1)", "with `:`"),
        ("if c { 1 }", "expected `else`"),
        ("1 if c else 2", "`if c { a } else { b }`"),
        ("c ? 1 : 2", "`if c { a } else { b }`"),
    ];
    for (value, words) in cases {
        assert_one_mistake(&[(&format!("let a = {value}"), words, "let a = ?")]);
    }
}

#[test]
fn one_run_reports_every_mistake_in_written_order() {
    let text = "station a { time = 1 s, queue: 2 +, gap: f(3 mins, 4 mins) }\nlet b = (1\nfor i in xs {\n  a => b\n}";
    let places: Vec<_> = parse(FILE, text)
        .1
        .iter()
        .map(|d| &text[d.labels[0].span.range()])
        .collect();
    assert_eq!(places, ["=", ",", "mins", "mins", "(", "=>"]);
}

#[test]
fn a_fix_mends_its_mistake() {
    for text in [
        "a → b",
        "let a = b&&!c",
        "let a = .5 mins",
        "x y { a = 1 }",
        "x y { a: 1 b: 2 }",
        "# note",
        "a = 1",
    ] {
        let mut mended = text.to_owned();
        for diagnostic in parse(FILE, text).1.iter().rev() {
            let fix = diagnostic.fix.as_ref().unwrap();
            mended.replace_range(fix.span.range(), &fix.replacement);
        }
        assert_ne!(mended, text);
        assert_eq!(parse(FILE, &mended).1, [], "in {mended:?}");
    }
}
