//! No text makes the parser panic, overflow its stack or take more than its share of time.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::{MAX_ERRORS, MAX_NESTING};

pub const MODEL: &str = r#"use std.loads as loads
/// How many pack.
param packers = 2
fn travel(distance: Length, speed = 0.5 m/s) = distance / speed as min
template cell(time: Time) {
  station press { time: if load is Rush { time } else { 2 * time }, größe: "a \"b\"" }
  let entry = press
}
for i in 0..=3 {
  cell step[i] { time: [x^2/h for x in [1, 2] s if x > 0][0], at: (i, -1e3) cm }
  if i > 0 { step[i - 1] -> step[i] { weight: 80 % } } else { [a, b] -> step[i] }
}
var inside = 0
on out.enter {
  if chance(5 %) { load.faulty = true } else { inside = inside - 1 }
}
source orders {
  rate: steps(at: [0, 8] h, values: [0, 600]/h)
  load: Carton
}
run { duration: 8 h }
expect out.throughput == 550/h +- 1/h and not false
"#;

const SCRAPS: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "\n", "\r", "\"", "'", "\\", ",", ";", ":", ".", "=", "->", "-",
    "^", "/", "%", "°", "²", "→", "!", "&&", "#", "/*", "//", "\0", "é", "“", " if ", " else ",
    " for ", " in ", " not ", " is ", " as ", " let ", "1", "0,5", ".5", "8:30", "m", "", " ",
];

fn assert_sound(text: &str) {
    let (file, diagnostics) = parse(FILE, text);
    for diagnostic in diagnostics.iter().chain(&parse_expression(FILE, text).1) {
        assert!(
            !diagnostic.message.contains("nested"),
            "the grammar did not match {text:?}"
        );
        let fixed = diagnostic.fix.iter().map(|fix| fix.span);
        for span in diagnostic
            .labels
            .iter()
            .map(|label| label.span)
            .chain(fixed)
        {
            assert!(
                text.get(span.range()).is_some(),
                "{diagnostic:?} is outside {text:?}"
            );
        }
    }
    assert!(
        !diagnostics.is_empty() || !show_items(&file.items).contains('?'),
        "a silent error in {text:?}"
    );
}

#[test]
fn every_prefix_of_a_model_parses_or_says_why() {
    assert_eq!(parse(FILE, MODEL).1, []);
    for (end, _) in MODEL.char_indices() {
        assert_sound(&MODEL[..end]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mutated_model_parses_or_says_why(edits in prop::collection::vec((any::<Index>(), 0..4usize, select(SCRAPS)), 1..6)) {
        let mut text = MODEL.to_owned();
        for (place, length, scrap) in edits {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), scrap);
        }
        assert_sound(&text);
    }

    #[test]
    fn scraps_parse_or_say_why(scraps in prop::collection::vec(select(SCRAPS), 0..12)) {
        assert_sound(&scraps.concat());
    }
}

/// The messages for a text, on a stack like the front end's.
fn messages(text: String) -> Vec<String> {
    let parse = move || {
        parse(FILE, &text)
            .1
            .into_iter()
            .map(|diagnostic| diagnostic.message)
            .collect()
    };
    std::thread::Builder::new()
        .stack_size(64 << 20)
        .spawn(parse)
        .unwrap()
        .join()
        .unwrap()
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("-f(", ").x"),
        ("{a: ", "}"),
        ("if c {", "} else { 0 }"),
        ("(1, ", ") m"),
    ] {
        let nested = |depth| format!("let a = {}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(messages(nested(MAX_NESTING)), [""; 0]);
        assert_eq!(
            messages(nested(MAX_NESTING + 1)),
            ["brackets are nested more than 256 deep"]
        );
    }
}

#[test]
fn chains_that_would_deepen_the_tree_are_refused() {
    for (before, after) in [
        ("-", ""),
        ("not ", ""),
        ("x^", ""),
        ("", ".x"),
        ("", "[0]"),
        ("", " as m"),
        ("if ", " {1} else {2}"),
    ] {
        let text = format!("let a = {}x{}", before.repeat(20_000), after.repeat(20_000));
        assert_eq!(messages(text), ["this expression is nested too deeply"]);
    }
}

#[test]
fn flat_chains_have_no_limit() {
    for (link, end) in [
        ("-s.x^2 + ", "1"),
        ("not a and ", "b"),
        ("if c { 1 } else ", "{ 2 }"),
    ] {
        assert_eq!(
            messages(format!("let a = {}{end}", link.repeat(5_000))),
            [""; 0]
        );
    }
}

#[test]
fn junk_gets_a_bounded_number_of_messages() {
    for junk in ["@\n", "let\n", "\"\n", "# a\n", ")", "let a = 1 x\n"] {
        let messages = messages(junk.repeat(1000));
        assert_eq!(messages.len(), MAX_ERRORS + 1, "for {junk:?}");
        assert!(messages[MAX_ERRORS].contains("not shown"));
    }
}
