//! Intervals, precision and the automatic warm-up.

use diorama::Model;

use crate::sandbox::{QUEUE, Sandbox, run_json};

#[test]
fn intervals_cover_the_exact_answer_95_times_in_100() {
    let mut model =
        Model::from_text(&format!("{QUEUE}run {{ warmup: 5 min, duration: 1 h, replications: 5 }}")).unwrap();
    let exact = [("out.lead.mean", 10.0), ("desk.utilization", 0.5), ("out.throughput", 360.0)];
    let mut covered = [0; 3];
    for seed in 1..=400 {
        model.set_seed(seed).unwrap();
        let results = model.run().unwrap();
        for (count, (name, value)) in covered.iter_mut().zip(exact) {
            *count += i32::from((results.number(name).unwrap() - value).abs() <= results.half_width(name).unwrap());
        }
    }
    // 92 to 98 % of 400.
    assert!(covered.iter().all(|count| (368..=392).contains(count)), "{covered:?}");
}

#[test]
fn a_report_is_worked_out_in_each_replication_and_an_expect_on_the_means() {
    // A fair coin has a mean square of 1/2, but its mean has a square of 1/4.
    let json = run_json(
        "var coin = 0\non at(1 s) { coin = uniform_int(0, 1) }\nrun { duration: 2 s, replications: 400 }
        report square = coin * coin\nexpect coin * coin == 0.25 +- 0.11\nexpect square == 0.5 +- 0.1",
    );
    let heads = json["reports"]["square"].as_f64().unwrap();
    let half_width = 1.965_927 * (heads * (1.0 - heads) / 399.0).sqrt();
    assert!((json["half_widths"]["reports"]["square"].as_f64().unwrap() - half_width).abs() < 1e-6);
}

#[test]
fn a_group_that_a_replication_never_sees_counts_as_none() {
    run_json(
        "source parts { arrivals: [0] s }\nsink out\nparts -> out\nrun { replications: 20 }
        tally coin { on: out.enter, value: 3, by: choice([\"heads\", \"tails\"]) }
        expect coin.groups[\"heads\"].count + coin.groups[\"tails\"].count == 1
        expect coin.groups[\"heads\"].sum + coin.groups[\"tails\"].sum == 3
        expect coin.groups[\"heads\"].mean == 3",
    );
}

#[test]
fn precision_uses_the_fewest_replications_that_reach_it() {
    let mut model = Model::from_text(&format!("{QUEUE}run {{ duration: 1 h, precision: 5 % }}")).unwrap();
    let used = model.run().unwrap().replications();
    assert!(used > 5);
    for replications in 5..=used {
        model.set_replications(replications).unwrap();
        let results = model.run().unwrap();
        let is_precise = |name| results.half_width(name).unwrap() <= 0.05 * results.number(name).unwrap();
        assert_eq!(is_precise("total.lead.mean") && is_precise("total.throughput"), replications == used);
    }
}

#[test]
fn precision_takes_at_least_5_and_warns_after_1000() {
    let with =
        |settings: &str| Sandbox::with_model(format!("{QUEUE}run {{ {settings} }}")).on_model("run", &["--json"]);
    let easy = with("duration: 1 h, precision: 50 %, precision_of: [desk.utilization]").exits(0).json();
    assert_eq!(easy["run"]["replications"], 5);
    let hopeless = with("duration: 1 min, precision: 0.01 %").exits(0).says(&["0.01 %", "not reached"]).json();
    assert_eq!(hopeless["run"]["replications"], 1000);
}

#[test]
fn the_automatic_warm_up_ends_when_the_oven_is_full() {
    // The oven fills for 2 h, and the pilot's batches last 10 h ÷ 200 = 3 min.
    let sandbox = Sandbox::with_model(
        "source parts { every: 1 min }\nbuffer oven { dwell: 2 h }\nsink out\nparts -> oven -> out
        run { warmup: \"auto\", duration: 10 h }\nexpect out.throughput == 60/h\nexpect oven.wip.mean == 120",
    );
    assert_eq!(sandbox.on_model("run", &[]).exits(0).prints(&["automatic warm-up of 2 h"]).stderr, "");
    assert_eq!(sandbox.on_model("run", &["--json"]).json()["run"]["warmup"], 7200);
    // A pilot of 3 h is too short, and one of 9 h has batches of 162 s.
    assert_eq!(sandbox.on_model("run", &["--json", "--duration", "3 h"]).json()["run"]["warmup"], 45 * 162);
}

#[test]
fn the_automatic_warm_up_warns_only_of_a_model_that_never_settles() {
    let mut model = Model::from_text(&format!("{QUEUE}run {{ warmup: \"auto\", duration: 5 h }}")).unwrap();
    for (work, settles) in [("8 s", true), ("11 s", false)] {
        model.set("work", work).unwrap();
        for seed in 1..=10 {
            model.set_seed(seed).unwrap();
            let warns =
                model.run().unwrap().warnings().iter().any(|warning| warning.message().contains("never settles"));
            assert_eq!(warns, !settles, "{work}, seed {seed}");
        }
    }
}
