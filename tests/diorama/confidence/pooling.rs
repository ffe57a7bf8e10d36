//! Percentiles and extremes are those of all replications together.

use diorama::Model;

use super::{covers, queue_at, shares};
use crate::sandbox::{QUEUE, Sandbox, run_json};

/// Five lead times a replication, exponential with a mean of 1 min.
const COOLING: &str =
    "source parts { every: 1 min, limit: 5 }\nbuffer cool { dwell: exponential(1 min) }\nsink out
parts -> cool -> out\nreport spread = out.lead.p95 - out.lead.median\n";

#[test]
fn intervals_of_percentiles_hold_the_truth_though_each_replication_is_short() {
    let exact = [
        ("out.lead.median", 2.0),
        ("out.lead.p95", 20.0),
        ("spread", 10.0),
    ];
    let covered = shares(
        &format!("{COOLING}run {{ replications: 400 }}"),
        100,
        |results| exact.map(|(name, odds)| covers(results, name, 60.0 * libm::log(odds))),
    );
    assert!(covered.iter().all(|share| (0.9..=0.99).contains(share)));
}

#[test]
fn intervals_of_percentiles_hold_the_truth_in_a_queue() {
    // The lead time of M/M/1 is exponential, here with a mean of 40 s.
    let covered = shares(
        &queue_at(80, "warmup: 1 h, replications: 10"),
        200,
        |results| {
            [("out.lead.median", 2.0), ("out.lead.p95", 20.0)]
                .map(|(name, odds)| covers(results, name, 40.0 * libm::log(odds)))
        },
    );
    assert!(covered.iter().all(|share| (0.88..=0.99).contains(share)));
}

#[test]
fn every_percentile_and_extreme_is_of_all_replications() {
    // One throw of a die in each replication: 600 of them miss a face less than once in 10⁴⁶ times. A quarter of
    // `long` is 9, so its median is 1 and its p95 is 9, where the means of the replications' would both be 3.
    run_json(
        "load Part { with: { face: uniform_int(1, 6), long: choice([1, 1, 1, 9]) } }
        source parts { limit: 1, load: Part }\nbuffer cool { dwell: load.long * 1 s }\nsink out\nparts -> cool -> out
        tally faces { on: out.enter, value: load.face, by: if load.face > 3 { \"max\" } else { \"min\" } }
        tally longs { on: out.enter, value: load.long, by: \"p95\" }
        var face = 0\non out.enter { face = load.face }\nvar first = 9\non parts.leave { first = load.face }
        run { replications: 600 }
        report both = { most: faces.max, usual: faces.mean }
        report twice = 2 * both.most
        expect faces.min == 1 and faces.max == 6 and twice == 12 and cool.stay.max == 9 s
        expect faces.groups[\"max\"].min == 4 and faces.groups[\"min\"].max == 3
        expect faces.groups[\"max\"].mean == 5 +- 0.3 and highest(face) == 6 and lowest(first) == 1
        expect longs.median == 1 and longs.p95 == 9 and longs.groups[\"p95\"].p95 == 9
        expect out.lead.median == 1 s and out.by_type.Part.lead.p95 == 9 s and total.lead.p95 == 9 s
        expect total.by_type.Part.lead.median == 1 s and total.delivered.Part.lead.median == 1 s",
    );
}

#[test]
fn an_extreme_has_no_interval() {
    let reports = "report range = out.lead.max - out.lead.min\nreport both = { most: out.lead.max, usual: out.lead.mean }";
    let text = format!("{COOLING}{reports}\nrun {{ replications: 30 }}");
    let results = Model::from_text(&text).unwrap().run().unwrap();
    for name in [
        "out.lead.min",
        "out.lead.max",
        "cool.wip.max",
        "range",
        "both.most",
    ] {
        assert_eq!(results.half_width(name), None, "{name}");
    }
    assert!(results.half_width("both.usual").is_some() && results.half_width("spread").is_some());
    assert_eq!(results.number("cool.wip.max").unwrap().fract(), 0.0);
    assert!(
        results
            .to_csv()
            .lines()
            .any(|row| row.starts_with("out,sink,lead.max,") && row.ends_with(",,s"))
    );
}

#[test]
fn a_pooled_report_is_not_stopped_by_one_replication() {
    // In each replication alone, the one load is both the quickest and the slowest.
    run_json(&format!(
        "{}report density = 1 min / (out.lead.max - out.lead.min)\nrun {{ replications: 5 }}\nexpect density > 0",
        COOLING.replace("limit: 5", "limit: 1")
    ));
}

#[test]
fn precision_follows_a_pooled_percentile_and_refuses_an_extreme() {
    let text = format!("{COOLING}run {{ precision: 10 %, precision_of: [spread] }}");
    let mut model = Model::from_text(&text).unwrap();
    let results = model.run().unwrap();
    assert!(results.half_width("spread").unwrap() <= 0.1 * results.number("spread").unwrap());
    model.set_replications(results.replications() - 1).unwrap();
    let fewer = model.run().unwrap();
    assert!(fewer.half_width("spread").unwrap() > 0.1 * fewer.number("spread").unwrap());

    for extreme in [
        "out.lead.max",
        "cool.wip.max + 1",
        "spread",
        "highest(cool.content)",
    ] {
        let text = text
            .replace("[spread]", &format!("[{extreme}]"))
            .replace("lead.median", "lead.min");
        Sandbox::with_model(text)
            .on_model("check", &[])
            .exits(2)
            .says(&["has no interval"]);
    }
}

#[test]
fn pooled_results_are_the_same_on_any_number_of_threads() {
    // 25 replications of 7,200 loads go into bins on the way.
    let sandbox = Sandbox::with_model(format!(
        "{QUEUE}report tail = out.lead.p95\nrun {{ warmup: \"auto\", duration: 20 h, replications: 25 }}"
    ));
    let [one, five] = ["1", "5"].map(|jobs| {
        sandbox
            .on_model("run", &["--json", "--jobs", jobs])
            .exits(0)
    });
    assert_eq!(one, five);
}
