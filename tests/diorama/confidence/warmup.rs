//! `warmup: "auto"`

use diorama::{Model, Results};

use super::{covers, queue_at, shares};
use crate::sandbox::{QUEUE, Sandbox, run_json};

const SETTINGS: &str = "warmup: \"auto\", replications: 30";

fn never_settles(results: &Results) -> bool {
    results
        .warnings()
        .iter()
        .any(|warning| warning.message().contains("never settles"))
}

/// M/M/1 holds ρ ÷ (1 − ρ) loads, and a load comes every 10 s.
fn intervals_hold_the_truth_at(percent: u32, seeds: u64) {
    let wip = f64::from(percent) / f64::from(100 - percent);
    let [of_wip, of_lead, unsettled] = shares(&queue_at(percent, SETTINGS), seeds, |results| {
        [
            covers(results, "total.wip.mean", wip),
            covers(results, "total.lead.mean", 10.0 * wip),
            never_settles(results),
        ]
    });
    assert!(of_wip >= 0.88 && of_lead >= 0.88 && unsettled <= 0.02);
}

#[test]
fn intervals_hold_the_truth_at_70_percent_load() {
    intervals_hold_the_truth_at(70, 100);
}

#[test]
fn intervals_hold_the_truth_at_90_percent_load() {
    intervals_hold_the_truth_at(90, 100);
}

#[test]
fn intervals_hold_the_truth_at_95_percent_load() {
    // Even a start in the steady state gives only 91 % here, and 100 seeds cannot tell that from 88 %.
    intervals_hold_the_truth_at(95, 300);
}

#[test]
fn at_105_percent_load_it_always_says_that_the_model_never_settles() {
    assert_eq!(
        shares(&queue_at(105, SETTINGS), 10, |results| [never_settles(
            results
        )]),
        [1.0]
    );
}

#[test]
fn a_closed_loop_gets_a_warm_up_though_its_work_in_process_never_changes() {
    // All 120 pallets start before the fast station. They reach the slow one at 2 a minute, and leave it at 1.
    let json = run_json(
        "buffer store { initial: 120 }\nstation fast { time: 30 s }\nstation slow { time: 1 min, queue: unlimited }
        store -> fast -> slow -> store\nrun { warmup: \"auto\", duration: 10 h }
        expect fast.utilization == 50 % +- 0.1 %",
    );
    assert!(
        (7000.0..=7400.0).contains(&json["run"]["warmup"].as_f64().unwrap()),
        "{}",
        json["run"]
    );
}

#[test]
fn the_warm_up_never_runs_past_the_last_arrival() {
    let model = "source orders { every: 1 min, limit: 500 }\nstation pick { time: 61 s, queue: unlimited }\nsink out
        orders -> pick -> out\nrun { warmup: \"auto\", duration: 9 h }\nexpect out.done == 500";
    Sandbox::with_model(model)
        .on_model("run", &[])
        .exits(0)
        .says(&["no steady state"]);
}

#[test]
fn a_span_that_covers_one_shift_still_does_after_the_warm_up() {
    run_json(
        "shift day { hours: [0 h..8 h] }\nsource parts { every: 1 min, shift: day }\nbuffer oven { dwell: 1 h }
        station pack { time: 30 s, shift: day }\nsink out\nparts -> oven -> pack -> out
        run { warmup: \"auto\", duration: 8 h }\nexpect pack.off_shift == 0",
    );
}

#[test]
fn a_span_that_covers_one_step_of_a_roster_still_does_after_the_warm_up() {
    run_json(
        "source parts { every: 1 min }\nbuffer oven { dwell: 1 h }\nsink out\nparts -> oven -> pack -> out
        station pack { time: 30 s, servers: steps([0, 8] h, [1, 5], repeat: 1 day) }
        run { warmup: \"auto\", duration: 8 h }\nexpect pack.utilization == 50 %",
    );
}

#[test]
fn stepping_at_the_prompt_leaves_the_same_warm_up_out() {
    let sandbox = Sandbox::with_model(
        "source parts { every: 1 min }\nbuffer oven { dwell: 2 h }\nsink out\nparts -> oven -> out
        run { warmup: \"auto\", duration: 10 h }",
    );
    sandbox
        .fed(&["repl", "model.flow"], ":until 5 h\ntotal.elapsed\n")
        .exits(0)
        .prints(&["\n3 h\n"]);
}

#[test]
fn the_automatic_warm_up_ends_when_the_oven_is_full() {
    // The oven fills for 2 h, and the pilot's batches last 10 h ÷ 200 = 3 min.
    let sandbox = Sandbox::with_model(
        "source parts { every: 1 min }\nbuffer oven { dwell: 2 h }\nsink out\nparts -> oven -> out
        run { warmup: \"auto\", duration: 10 h }\nexpect out.throughput == 60/h\nexpect oven.wip.mean == 120",
    );
    assert_eq!(
        sandbox
            .on_model("run", &[])
            .exits(0)
            .prints(&["automatic warm-up of 2 h"])
            .stderr,
        ""
    );
    assert_eq!(
        sandbox.on_model("run", &["--json"]).json()["run"]["warmup"],
        7200
    );
    // A pilot of 3 h is too short, and one of 9 h has batches of 162 s.
    assert_eq!(
        sandbox
            .on_model("run", &["--json", "--duration", "3 h"])
            .json()["run"]["warmup"],
        45 * 162
    );
}

#[test]
fn the_automatic_warm_up_warns_only_of_a_model_that_never_settles() {
    let mut model =
        Model::from_text(&format!("{QUEUE}run {{ warmup: \"auto\", duration: 5 h }}")).unwrap();
    for (work, settles) in [("8 s", true), ("11 s", false)] {
        model.set("work", work).unwrap();
        for seed in 1..=10 {
            model.set_seed(seed).unwrap();
            let warns = model
                .run()
                .unwrap()
                .warnings()
                .iter()
                .any(|warning| warning.message().contains("never settles"));
            assert_eq!(warns, !settles, "{work}, seed {seed}");
        }
    }
}
