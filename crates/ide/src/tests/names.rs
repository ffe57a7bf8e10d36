//! Definitions and renames, across scopes and files.

use super::*;

/// Each place as its file and the text from there to the end of its line.
fn shown(places: impl IntoIterator<Item = Location>) -> Vec<String> {
    let show = |place: Location| {
        format!(
            "{} {}",
            place.path.display(),
            place.text[place.range.start..].lines().next().unwrap()
        )
    };
    places.into_iter().map(show).collect()
}

fn renamed(marked: &str, name: &str) -> Result<Vec<String>, String> {
    at(marked, |at| rename(at, &[], name)).map(shown)
}

#[test]
fn a_definition_is_found_through_files_instances_and_loads() {
    let target = |marked: &str| {
        shown(at(
            &format!("use \"parts.flow\"\ncell c[0] {{ time: 1 s }}\n{marked}"),
            definition,
        ))
    };
    assert_eq!(
        target("expect c[0].pre§ss.done"),
        ["parts.flow press { time: time, servers: servers }"]
    );
    assert_eq!(target("let a = double(§x: 1)"), ["parts.flow x) = 2 * x"]);
    assert_eq!(
        target("load A { with: { n: 1 } }\nlet a = load.n§"),
        ["model.flow n: 1 } }"]
    );
    assert_eq!(target("let a = a§bs(1)"), [""; 0]);
    assert_eq!(
        shown(at("use \"pa§rts.flow\"", definition)),
        ["parts.flow /// One press."]
    );
}

#[test]
fn a_rename_follows_scopes_and_leaves_fields_and_units_alone() {
    let places = renamed(
        "let §h = 2 s\nfn f(h) = h\nlet a = { h: (h), b: 6 m/h }",
        "gap",
    )
    .unwrap();
    assert_eq!(places, ["model.flow h = 2 s", "model.flow h), b: 6 m/h }"]);
    let places = renamed("use \"parts.flow\"\ncell c { ti§me: 1 s }", "cycle").unwrap();
    assert_eq!(
        places,
        [
            "model.flow time: 1 s }",
            "parts.flow time: Time, servers = 1) {",
            "parts.flow time, servers: servers }"
        ]
    );
    assert_eq!(
        renamed("load §A\nsink s\nexpect s.by_type.A.done == 0", "B")
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_rename_reaches_the_files_that_use_this_one() {
    let files = MemoryFiles::default()
        .with("a.flow", "let n = 1")
        .with("b.flow", "use \"a.flow\" as a\nlet m = a.n")
        .with("c.flow", "let n = 2 // use");
    let at = Cursor {
        files: &files,
        path: Path::new("a.flow"),
        offset: 4,
    };
    assert_eq!(
        shown(rename(at, &["b.flow".into(), "c.flow".into()], "count").unwrap()),
        ["a.flow n = 1", "b.flow n"]
    );
}

#[test]
fn a_rename_of_a_param_reaches_into_experiments() {
    for fields in [
        "vary: { n: 1..3 }",
        "cases: [{ n: 2 }]",
        "cases: [{ n: i } for i in 1..3]",
    ] {
        let places = renamed(
            &format!("param §n = 1\nlet other = {{ n: 1 }}\nexperiment e {{ {fields} }}"),
            "count",
        )
        .unwrap();
        assert_eq!(
            places,
            [
                "model.flow n = 1".to_owned(),
                format!("model.flow {} }}", &fields[fields.find("n:").unwrap()..])
            ]
        );
    }
}

#[test]
fn a_rename_is_judged_in_the_files_that_use_this_one_without_naming_it() {
    let files = MemoryFiles::default()
        .with("a.flow", "let n = 1")
        .with("b.flow", "use \"a.flow\"\nlet k = pi");
    let at = Cursor {
        files: &files,
        path: Path::new("a.flow"),
        offset: 4,
    };
    assert!(
        rename(at, &["b.flow".into()], "pi")
            .unwrap_err()
            .contains("already means something else")
    );
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    for (marked, name, why) in [
        ("let §a = 1\nlet b = 2", "b", "declared twice"),
        (
            "let §a = 1\nfn f(x) = x + a",
            "x",
            "already means something else",
        ),
        (
            "let §a = 1\nlet b = pi",
            "pi",
            "already means something else",
        ),
        (
            "let §a = 1\nlet b = 6 m/a",
            "h",
            "already means something else",
        ),
        (
            "load A { with: { §part_no: \"\" } }\nsource a { arrivals: table(\"orders.csv\"), load: A }\nsink b\na -> b",
            "article",
            "fills this attribute",
        ),
        ("let §a = 1", "if", "reserved word"),
        ("let §a = 1", "a b", "not a name"),
        ("si§nk s", "drain", "belongs to the language"),
    ] {
        let refusal = renamed(marked, name).unwrap_err();
        assert!(refusal.contains(why), "{marked}: {refusal}");
    }
}
