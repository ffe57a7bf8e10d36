//! What completion offers at each kind of position, and in which order.

use super::*;

const LINE: &str = "use \"parts.flow\" as parts
load Carton { with: { items: 2 } }
resource ann
belt infeed { length: 1 m, speed: 1 m/s }
parts.cell left { time: 1 s }
sink out
";

fn labels(marked: &str) -> Vec<String> {
    let found = at(&format!("{LINE}{marked}"), complete)
        .unwrap_or_default()
        .1;
    found
        .into_iter()
        .map(|completion| completion.label)
        .collect()
}

#[track_caller]
fn assert_offers(marked: &str, wanted: &[&str], unwanted: &[&str]) {
    let labels = labels(marked);
    let has = |word: &&str| labels.iter().any(|label| label == word);
    assert!(
        wanted.iter().all(has) && !unwanted.iter().any(has),
        "{marked} offers {labels:?}"
    );
}

#[test]
fn an_item_starts_with_a_kind_a_keyword_or_a_name() {
    assert_offers(
        "sta§",
        &["station", "run", "let", "infeed"],
        &["sta", "speed"],
    );
    assert_offers("template t { §", &["station", "t"], &[]);
    assert_offers("parts.§", &["cell", "double"], &["station"]);
    assert_offers(
        "on out.enter { if true { § } }",
        &["let", "load"],
        &["station"],
    );
    assert_offers("use std.§", &["loads"], &[]);
}

#[test]
fn braces_take_the_fields_that_are_not_given() {
    assert_offers(
        "belt b { length: 1 m, §, gap: 0 }",
        &["speed", "pitch"],
        &["length", "gap", "infeed"],
    );
    assert_offers(
        "station s[1] {\n  time: 1 s\n  se§",
        &["servers", "setup"],
        &["time"],
    );
    assert_offers("infeed\n  -> out { § }", &["weight"], &["speed"]);
    assert_offers("run { § }", &["duration"], &[]);
    assert_offers(
        "parts.cell right { § }",
        &["time", "servers", "at"],
        &["press"],
    );
}

#[test]
fn what_suits_the_field_comes_first() {
    assert_eq!(
        labels("buffer b { order: § }")[..2],
        ["\"fifo\"", "\"lifo\""]
    );
    assert_eq!(
        labels("belt b { entry: \"§\" }"),
        ["\"placed\"", "\"inline\""]
    );
    assert_eq!(labels("belt b { closed: § }")[..2], ["true", "false"]);
    assert_eq!(labels("sensor eye { belt: § }")[0], "infeed");
    assert_eq!(labels("station s { needs: any(§) }")[0], "ann");
    assert_eq!(labels("station s { time: uniform(5 §) }")[0], "s");
    assert_eq!(labels("belt b { length: 5c§ }")[0], "m");
    assert_offers("let v = 5 m/§", &["min"], &["m/s"]);
    assert_offers("fn f(a: §", &["Length"], &["infeed"]);
}

#[test]
fn a_dot_is_followed_by_results_state_events_and_members() {
    assert_offers(
        "expect infeed.§",
        &["throughput", "content", "enter", "speed"],
        &["utilization"],
    );
    assert_offers(
        "expect left.exit.wait.§ < 1 s",
        &["mean", "p95", "max"],
        &["min"],
    );
    assert_offers("expect out.by_type.§", &["Carton"], &["done"]);
    assert_offers("expect total.by_type[Carton].§", &["lead"], &[]);
    assert_offers(
        "report r = [x.§ for x in [left.press]]",
        &["utilization"],
        &[],
    );
    assert_offers("station s { time: load.§", &["items", "age"], &[]);
    assert_offers("station s { time: self.§ }", &["servers"], &[]);
    assert_offers(
        "let rows = table(\"orders.csv\")\nlet a = rows[0].§",
        &["time", "part_no"],
        &[],
    );
}

#[test]
fn holding_pre_emption_and_planned_stops_are_offered() {
    assert_offers("infeed -> out { § }", &["take", "give"], &["needs"]);
    assert_eq!(labels("infeed -> out { take: § }")[0], "ann");
    assert_offers("station s { § }", &["fits", "patience", "preempts"], &[]);
    assert_offers("combiner s { § }", &["preempts"], &["fits", "patience"]);
    assert_offers("station s { fits: § }", &["server", "previous"], &[]);
    assert_eq!(
        labels("station s { resume: \"§\" }"),
        ["\"continue\"", "\"restart\""]
    );
    assert_offers("breakdown b { § }", &["on", "first", "wear", "ending"], &[]);
    assert_offers("on left.press.§", &["preempt", "drop"], &[]);
    assert_offers("expect ann.§", &["down", "is_down"], &[]);
}

#[test]
fn locals_are_offered_only_inside_their_scope() {
    assert_offers("for i in 0..2 { let k = 1; sink s[§] }", &["i", "k"], &[]);
    assert_offers(
        "for i in 0..2 { let k = 1 }\nlet a = §",
        &["infeed", "uniform"],
        &["i", "k"],
    );
    assert_offers("on out.enter { let k = 1; load.items = § }", &["k"], &[]);
}

#[test]
fn comments_texts_and_new_names_get_nothing() {
    for marked in ["// sta§", "let a = \"sta§\"", "station §", "let §"] {
        assert_eq!(labels(marked), [""; 0], "{marked}");
    }
}

#[test]
fn a_trip_offers_its_members() {
    assert_offers(
        "vehicle agv { pick: trip.§ }",
        &["empty", "loaded", "wait", "sender", "target"],
        &["items", "done"],
    );
}

#[test]
fn a_rack_offers_its_stock() {
    assert_offers(
        "rack high { slots: [] }; report left = high.§",
        &["stock", "coming", "free", "fill", "by_key"],
        &["utilization"],
    );
}

#[test]
fn a_fleet_offers_its_stops() {
    assert_offers(
        "vehicle picker { § }",
        &["stop_time", "stop_when"],
        &["via"],
    );
    assert_offers("vehicle picker; on picker.§", &["stop"], &["finish"]);
}
