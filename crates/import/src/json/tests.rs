//! What the JSON reader gives, and what it refuses.

use diorama_ir::Value;

use super::{Schema, read};

fn members(text: &str) -> Vec<Value> {
    let Value::List(members) = read(text.as_bytes(), "a.json").unwrap().value else {
        panic!("{text} is no list");
    };
    members.to_vec()
}

/// The place and the cause of the refusal.
fn refusal(text: &str) -> String {
    let error = read(text.as_bytes(), "a.json").unwrap_err();
    format!("{}: {}", error.place.unwrap(), error.cause)
}

#[test]
fn records_share_their_fields_in_any_order() {
    let rows = members(r#"[{"b": 1, "a": "x\u00e4"}, {"a": "y", "b": -2.5e1}]"#);
    let row = |b, a: &str| Value::record([("b", Value::Number(b)), ("a", Value::Text(a.into()))]);
    assert_eq!(rows, [row(1.0, "xä"), row(-25.0, "y")]);
}

#[test]
fn a_blank_knows_its_place_with_any_line_ends() {
    for end in ["\n", "\r\n", "\r"] {
        let rows = members(&["[", r#"{"ä": null},"#, "  {},", r#"{"ä": 1}]"#].join(end));
        let places = rows.iter().filter_map(Value::first_blank);
        assert_eq!(
            places.map(ToString::to_string).collect::<Vec<_>>(),
            [
                "`a.json`, line 2, column 7, field `ä`",
                "`a.json`, line 3, column 3, field `ä`"
            ]
        );
    }
}

#[test]
fn a_field_with_no_one_type_is_left_out_and_keeps_its_fault() {
    for second in [r#""2""#, "[[2]]", r#"{"c": 2}"#, "9007199254740993"] {
        let text = format!("{{\"a\": [1,\n{second}], \"b\": true}}");
        let document = read(text.as_bytes(), "a.json").unwrap();
        assert_eq!(document.value, Value::record([("b", Value::Bool(true))]));
        let Schema::Record(fields) = document.schema else {
            panic!("it is a record");
        };
        assert_eq!(fields["a"].fault().unwrap().place.unwrap().line, 2);
    }
}

#[test]
fn large_numbers_are_read_unless_they_are_codes() {
    assert_eq!(
        members("[9007199254740991, 1e30, 1E+30, 10000000000000000000000e-1]"),
        [9_007_199_254_740_991.0, 1e30, 1e30, 1e21].map(Value::Number)
    );
    for code in ["-9007199254740993", "[100000000000000000000001 ]"] {
        assert!(refusal(code).contains("too long"), "{code}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    for (text, expected) in [
        ("", "line 1, column 1: the file is empty"),
        (
            "[1,\n 2,]",
            "line 2, column 4: this is not valid JSON: trailing comma",
        ),
        (
            "{\"a\": 1,\n \"a\": 2}",
            "line 2, column 4: this record has the field `a` twice",
        ),
        (
            "{}\n{}",
            "line 2, column 1: this is not valid JSON: trailing characters",
        ),
        (
            "[NaN]",
            "line 1, column 2: this is not valid JSON: expected value",
        ),
        ("[1e999]", "number out of range"),
        (
            "{\"a\": [1",
            "line 1, column 8: the file ends in the middle",
        ),
        ("[1, true]", "line 1, column 8: this is a truth value, but"),
    ] {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
}

#[test]
fn the_limits_hold() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(members(&nested(50)).len(), 1);
    assert!(refusal(&nested(100_000)).contains("column 51: lists and records nest deeper"));

    // Each record lacks the fields of all the others.
    let sparse = |count| {
        let records: Vec<_> = (0..count).map(|key| format!("{{\"{key}\": 1}}")).collect();
        format!("[{}]", records.join(","))
    };
    assert!(refusal(&sparse(3_000)).contains("5 million values"));
    assert!(refusal(&sparse(10_000)).contains("10000 different fields"));
}
