//! Tests of hover, signature help, the outline and highlighting, and what all the crate's tests
//! share. In their models `§` marks the cursor.

mod completion;
mod names;
mod robustness;

use std::path::Path;

use diorama_base::source::MemoryFiles;

use super::*;

const PARTS: &str = "/// One press.
template cell(time: Time, servers = 1) {
  station press { time: time, servers: servers }
  let entry = press
  let exit = press
}
fn double(x) = 2 * x
";

fn at<T>(marked: &str, feature: impl FnOnce(Cursor) -> T) -> T {
    let files = MemoryFiles::default()
        .with("model.flow", marked.replace('§', ""))
        .with("parts.flow", PARTS)
        .with("orders.csv", "time [s],Part No\n1,A\n");
    feature(Cursor {
        files: &files,
        path: Path::new("model.flow"),
        offset: marked.find('§').unwrap_or(0),
    })
}

#[track_caller]
fn assert_hovers(marked: &str, phrases: &[&str]) {
    let (_, text) = at(marked, hover).unwrap();
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{text}");
    }
}

#[test]
fn hover_explains_servers_holding_and_pre_emption() {
    assert_hovers(
        "station s { time: [1, 2][ser§ver] * 1 s }",
        &["server at hand"],
    );
    assert_hovers("let server = 2\nlet a = ser§ver", &["let server = 2"]);
    assert_hovers(
        "station s { time: 1 s }\non s.pre§empt { }",
        &["interrupted"],
    );
    assert_hovers(
        "buffer b { or§der: [load.id, load.created] }",
        &["a list of them"],
    );
    let ward =
        "source door { every: 1 h }; buffer ward { dwell: 3 h }; sink out; run { duration: 1 day }";
    assert_hovers(
        &format!("{ward}; resource bed\ndoor -> ward -> out {{ ta§ke: bed }}"),
        &["seize"],
    );
    assert_hovers(
        &format!("{ward}; resource b§ed {{ count: 4 }}\ndoor -> ward -> out {{ take: bed }}"),
        &["at least 75 %"],
    );
}

#[test]
fn hover_gives_the_doc_the_dimension_and_the_value() {
    assert_hovers(
        "/// The trip.\nlet t§rip = 12 m / 0.5 m/s",
        &["The trip.", "`24 s`, a time"],
    );
    assert_hovers(
        "let a = 2 m\nlet b = (a§) * 3\nlet broken = (",
        &["let a = 2 m", "`2 m`, a length"],
    );
    assert_hovers("for i in 0..3 { let x = §i }", &["= `2`"]);
    assert_hovers("for i in 0..3 { sink s[§i] }", &["`0`, `1`, `2`"]);
    assert_hovers("belt b { le§ngth: 2 * 3 m }", &["From its start", "`6 m`"]);
    assert_hovers(
        "let §t = triangular(1 s, 2 s, 6 s)",
        &["a time", "mean of `3 s`"],
    );
    assert_hovers(
        "sink out\nexpect out.lead.p9§5 < 1 h",
        &["95th percentile", "a time"],
    );
    assert_hovers("let v = 36 k§m/h", &["`0.2777777778 m/s`"]);
    assert_hovers("let t = table(\"orders.csv\").ti§me", &["`[1 s]`"]);
    assert_eq!(at("let a = 1 §+ 2", hover), None);
}

#[test]
fn hover_gives_a_belt_its_capacity_and_a_station_its_offered_load() {
    let model = "load Carton { length: 40 cm }
        source orders { every: 6 s, load: Carton }
        belt infeed { length: 12 m, speed: 0.5 m/s, gap: 10 cm }
        station pack { time: 9 s, servers: 2 }
        sink out
        orders -> infeed -> pack -> out
        run { duration: 1 h }";
    // floor(11.6 / 0.5) + 1 loads, 0.5 m/s ÷ 0.5 m, and 11.6 m ÷ 0.5 m/s.
    assert_hovers(
        &model.replace("-> infeed", "-> §infeed"),
        &["holds 24", "3600/h", "23.2 s"],
    );
    // 9 s ÷ (2 × 6 s).
    assert_hovers(&model.replace("station pack", "station §pack"), &["75 %"]);
}

#[test]
fn signature_help_follows_commas_and_names() {
    let shown = |marked| {
        at(marked, signature).map(|one| {
            (
                one.name,
                one.active.map(|place| one.parameters[place].clone()),
            )
        })
    };
    let some = |name: &str, parameter: &str| Some((name.to_owned(), Some(parameter.to_owned())));
    assert_eq!(
        shown("let t = triangular(f(1, 2), §"),
        some("triangular", "mode")
    );
    assert_eq!(
        shown("let t = steps(repeat: [1, §2])"),
        some("steps", "repeat?")
    );
    assert_eq!(shown("let t = max(1, 2, §3)"), some("max", "…"));
    assert_eq!(
        shown("fn f(a: Length, b = 2) = a\nlet t = f(1 m, §)"),
        some("f", "b = 2")
    );
    assert_eq!(shown("let t = abs(1)§"), None);
}

#[test]
fn the_outline_nests_templates_and_looks_into_loops() {
    let headings = at(
        "template t { sink a }\nfor i in 0..2 { belt b[i] }\nrun {}",
        |at| outline(at.files, at.path),
    );
    let shown: Vec<_> = headings
        .iter()
        .map(|one| (one.detail.as_str(), one.name.as_str(), one.inner.len()))
        .collect();
    assert_eq!(
        shown,
        [("template", "t", 1), ("belt", "b", 0), ("run", "run", 0)]
    );
}

#[test]
fn highlighting_tells_units_from_names() {
    let text = "let h = min(6 m/h, 2 %/h / h) // x";
    let roles = at(text, |at| highlight(at.files, at.path));
    let shown: Vec<_> = roles
        .into_iter()
        .map(|(range, role)| format!("{}={role:?}", &text[range]))
        .collect();
    let expected = "let=Keyword h=Constant min=Function 6=Number m/h=Unit 2=Number %/h=Unit /=Operator h=Constant // x=Comment";
    assert_eq!(shown.join(" "), expected);
}
