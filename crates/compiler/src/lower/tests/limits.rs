//! What passes a limit is refused with one message, and what stays below it works.

use diorama_ir::Value;

use super::{compiled, known_reports};

/// `first`, and then a line for each number from 1, in which `#` is that number and `@` the one
/// before.
fn ladder(first: &str, rung: &str, count: usize) -> String {
    let rungs = (1..=count).map(|n| {
        rung.replace('#', &n.to_string())
            .replace('@', &(n - 1).to_string())
            + "\n"
    });
    format!("{first}\n{}", rungs.collect::<String>())
}

#[test]
fn loops_that_cannot_finish_are_refused() {
    compiled("for i in 0..1e12 { sink s[i] }").refuses(&["10 million"]);
    compiled("for i in 0..unlimited { }").refuses(&["10 million"]);
    compiled("for i in 0..2e6 { sink s[i] }").refuses(&["1 million elements"]);
    compiled("for i in 0..1e4 { for j in 0..1e4 { sink s[i][j] } }")
        .refuses(&["1 million elements"]);
    compiled("for i in 0..1e5 { for j in 0..1e5 { } }").refuses(&["100 million steps"]);
    compiled("report n = sum([sum(0..1e5) for i in 0..1e5])").refuses(&["100 million steps"]);
    compiled("for i in 0..5000 { buffer b[i] { capacity: len([j for j in 0..2e4]) } }")
        .refuses(&["100 million steps"]);
    compiled("for i in 0..3000 { buffer b[i] }\nb -> b").refuses(&["4 million routes"]);
}

#[test]
fn a_long_loop_is_not_judged_by_a_few_costly_turns() {
    compiled("for i in 0..30_000 { if i < 3 { for j in 0..100 { sink s[i][j] } } }").sound();
}

#[test]
fn recursion_without_end_is_refused_even_where_it_branches() {
    compiled("fn f(n) = f(n + 1) + f(n + 2)\nreport a = f(0)").refuses(&["`f`", "256"]);
    compiled("fn f(n) = if chance(0.5) { f(n) } else { f(n) }\nreport a = f(0)")
        .refuses(&["`f`", "256"]);
    compiled("template t() { t a\nt b }\nt x").refuses(&["`t`", "256"]);
    compiled("template t() { for i in 0..30 { t a[i] }\nfor i in 0..200 { sink s[i] } }\nt x")
        .refuses(&["`t`", "256"]);
}

#[test]
fn names_that_would_fill_the_memory_are_refused() {
    let long_text = ladder("let x0 = \"ab\"", "let x# = x@ + x@", 19);
    compiled(&(long_text + "template t() { for i in 0..9000 { sink s[i] } }\nt cell[x19]"))
        .refuses(&["200 MB"]);
}

#[test]
fn what_doubles_at_each_step_is_refused() {
    compiled(&ladder("let x0 = now", "let x# = x@ + x@", 60)).refuses(&["1 million operations"]);
    compiled(&(ladder("fn f0() = now", "fn f#() = f@() + f@()", 60) + "report a = f60()"))
        .refuses(&["1 million operations"]);
    compiled(&ladder("let x0 = \"ab\"", "let x# = x@ + x@", 60)).refuses(&["10 million"]);
    compiled(&ladder("let x0 = [1, 2]", "let x# = [x@, x@]", 60)).refuses(&["10 million"]);
    compiled(&ladder("let x0 = 1", "let x# = { a: x@, b: x@ }", 60)).refuses(&["limit"]);
}

#[test]
fn a_formula_is_at_most_512_deep() {
    compiled(&ladder(
        "let x0 = now",
        "let x# = x@ + 1 s * uniform(0, 1)",
        500,
    ))
    .sound();
    compiled(&ladder("let x0 = now", "let x# = x@ * 2", 600)).refuses(&["512"]);
}

#[test]
fn a_chain_of_definitions_may_be_far_deeper_than_any_nesting() {
    let text = format!(
        "report a = x5000\n{}",
        ladder("let x0 = 0", "let x# = x@ + 1", 5000)
    );
    assert_eq!(
        known_reports(&compiled(&text).sound()),
        [Value::Number(5000.0)]
    );
}

#[test]
fn calls_nest_256_deep() {
    let depth = |n| {
        compiled(&format!(
            "fn f(n) = if n == 1 {{ 1 }} else {{ 1 + f(n - 1) }}\nreport a = f({n})"
        ))
    };
    assert_eq!(known_reports(&depth(256).sound()), [Value::Number(256.0)]);
    depth(257).refuses(&["256"]);
}

#[test]
fn deep_expressions_in_deep_calls_do_not_overflow_the_stack() {
    let body = format!("{}f(n - 1){}", "abs(".repeat(200), ")".repeat(200));
    compiled(&format!(
        "fn f(n) = if n == 0 {{ 1 }} else {{ {body} }}\nreport a = f(200)"
    ))
    .refuses(&["too deeply"]);
}
