//! The formatter gives the standard style, is idempotent, and keeps the tree and the comments.

use diorama_base::diagnostic::Code;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::robustness::MODEL;
use super::*;
use crate::format;
use crate::walk::{Node, walk};

fn assert_formats(text: &str, expected: &str) {
    assert_eq!(format(FILE, text).unwrap(), expected);
    assert_eq!(format(FILE, expected).unwrap(), expected);
}

#[test]
fn operators_and_units_get_their_spaces() {
    for (written, expected) in [
        ("1+2*-x ^ 2", "1 + 2 * -x^2"),
        ("f( a,b : 40cm ,)", "f(a, b: 40 cm)"),
        ("[ 0 ,-4 ]h", "[0, -4] h"),
        ("360 /h==a+-5%", "360/h == a +- 5 %"),
        ("6 m/n", "6 m / n"),
        ("6 m /h", "6 m / h"),
        ("2 m ^ 2", "2 m ^ 2"),
        ("90 ° as 1/h", "90° as 1/h"),
        ("s [ i-1 ] . at", "s[i - 1].at"),
        (
            "[x for x in 0 ..= 5 if not(x>1)]",
            "[x for x in 0..=5 if not (x > 1)]",
        ),
        ("if a{{b:1}}else{{ }}", "if a { { b: 1 } } else { {} }"),
    ] {
        assert_formats(
            &format!("let a={written}"),
            &format!("let a = {expected}\n"),
        );
    }
}

#[test]
fn neighbouring_elements_and_comments_line_up() {
    assert_formats(
        "source orders{every:6 s}\nstation pack{time:7 s}\nsink shipped\n\nlet a=1//one\nlet bcd=2   // two",
        "source  orders { every: 6 s }\nstation pack   { time: 7 s }\nsink    shipped\n\nlet a = 1   //one\nlet bcd = 2 // two\n",
    );
}

#[test]
fn a_break_inside_braces_gives_each_entry_a_line() {
    assert_formats(
        "for i in 0..2\n{\n\n\tbelt b[i] {length: 1 m,\nspeed: 1 m/s,};sink s[i]\n\n\n// last\n\n}\nif a {\nb -> c\n}\nelse {}",
        "for i in 0..2 {\n  belt b[i] {\n    length: 1 m\n    speed: 1 m/s\n  }\n  sink s[i]\n\n  // last\n}\nif a {\n  b -> c\n} else {}\n",
    );
}

#[test]
fn lists_keep_their_rows_and_lines_that_go_on_are_indented() {
    assert_formats(
        "let a = f([1,2\n3,4])",
        "let a = f([\n  1, 2,\n  3, 4,\n])\n",
    );
    assert_formats(
        "a\n-> b // why\n-> c\nlet x = 1 +\n2",
        "a\n  -> b // why\n  -> c\nlet x = 1 +\n  2\n",
    );
}

#[test]
fn long_lines_are_broken() {
    let name = "n".repeat(55);
    assert_formats(
        &format!("sink s {{ a: {name}, b: {name} }}"),
        &format!("sink s {{\n  a: {name}\n  b: {name}\n}}\n"),
    );
    assert_formats(
        &format!("{name} -> {name} -> {name}"),
        &format!("{name} -> {name}\n  -> {name}\n"),
    );
    assert_formats(
        &format!("let a = [{name}, {name}, {name}]"),
        &format!("let a = [\n  {name}, {name},\n  {name},\n]\n"),
    );
}

#[test]
fn line_ends_stay_and_docs_go_above() {
    assert_formats(
        "param a=1 /// How many.\r\n\r\n\r\n// end",
        "/// How many.\r\nparam a = 1\r\n\r\n// end\r\n",
    );
    assert_formats(" \n\n", "");
}

#[test]
fn what_has_a_mistake_or_would_change_its_meaning_is_refused() {
    assert_eq!(
        format(FILE, "let a = (1").unwrap_err()[0].code,
        Code::Syntax
    );
    assert_eq!(
        format(FILE, "sink a; { b: 1 } -> c").unwrap_err()[0].code,
        Code::Format
    );
}

/// The tree, the docs of the items, and the comments.
fn content(text: &str) -> (String, Vec<Option<String>>, Vec<&str>) {
    let items = parse(FILE, text).0.items;
    let mut docs = Vec::new();
    walk(&items, &mut |node| {
        if let Node::Item(item) = node {
            docs.push(item.doc.clone());
        }
        true
    });
    let comments = text
        .split(['\n', '\r'])
        .filter_map(|line| Some(line[line.find("//")?..].trim_end()));
    (show_items(&items), docs, comments.collect())
}

const GAPS: &[&str] = &[
    " ",
    "\t",
    "\n",
    "\n\n\n",
    "\r\n",
    " // a\n",
    "\n// b\n",
    "\n\n// c\n\n",
    " /// d\n",
    ",",
    ";",
    " + a_rather_long_name_that_fills_the_line_up_to_half_of_its_width ",
    ", [100000, 200000, 300000, 400000, 500000, 600000, 700000, 800000, 900000]",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn formatting_is_idempotent_and_keeps_the_tree_and_the_comments(
        edits in prop::collection::vec((any::<Index>(), select(GAPS)), 1..16),
    ) {
        let mut text = MODEL.to_owned();
        for (place, gap) in edits {
            let places: Vec<usize> = text.match_indices([' ', '\n', '(', ')', '[', ']', ',']).map(|(at, _)| at).collect();
            let mut edited = text.clone();
            edited.insert_str(*place.get(&places), gap);
            if parse(FILE, &edited).1.is_empty() {
                text = edited;
            }
        }
        let formatted = format(FILE, &text).unwrap();
        prop_assert_eq!(content(&formatted), content(&text));
        prop_assert_eq!(&format(FILE, &formatted).unwrap(), &formatted);
    }
}
