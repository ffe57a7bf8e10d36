//! `total.is_growing`

use diorama::Model;

use super::{queue_at, shares};
use crate::sandbox::{Sandbox, holds, run_json};

fn share_growing(percent: u32, settings: &str, seeds: u64) -> f64 {
    shares(&queue_at(percent, settings), seeds, |results| {
        [results.truth("total.is_growing").unwrap()]
    })[0]
}

fn is_growing(text: &str) -> bool {
    Model::from_text(text)
        .unwrap()
        .run()
        .unwrap()
        .truth("total.is_growing")
        .unwrap()
}

#[test]
fn a_queue_at_110_percent_load_grows() {
    assert!(share_growing(110, "warmup: 1 h, replications: 10", 100) >= 0.95);
}

#[test]
fn a_queue_at_90_percent_load_does_not_however_short_its_warm_up() {
    for settings in [
        "warmup: 1 h, replications: 10",
        "warmup: 1 s, replications: 10",
        "warmup: 1 h",
    ] {
        assert!(share_growing(90, settings, 100) <= 0.05, "{settings}");
    }
}

#[test]
fn one_replication_is_enough_to_tell_a_clear_overload() {
    assert!(share_growing(130, "warmup: 1 h", 100) >= 0.95);
}

#[test]
fn many_replications_do_not_make_a_slow_start_look_like_growth() {
    assert!(!is_growing(&queue_at(
        98,
        "warmup: 1 min, replications: 400"
    )));
}

#[test]
fn loads_that_gather_and_go_again_are_no_growth() {
    let model = |open: &str, duration: &str| {
        format!(
            "source parts {{ every: 1 min }}\nbuffer dock\ngate truck {{ open: {open}, closed: 1 day - {open} }}
            station lift {{ time: 1 s }}\nsink out\nparts -> dock -> truck -> lift -> out
            run {{ warmup: 25 h, duration: {duration} }}"
        )
    };
    for duration in ["1 day", "4.4 days", "20.2 days"] {
        assert!(!is_growing(&model("30 min", duration)), "{duration}");
    }
    // In 15 min the truck takes only 900 of a day's 1,440.
    assert!(is_growing(&model("15 min", "10 days")));
}

/// Load k comes at k min and leaves at 1.25 (k + 1) min. So at 101 h, loads 4,848 to 6,060 are left.
const OVERLOADED: &str = "source jobs { every: 1 min, limit: 1_000_000 }
station mill { time: 75 s, queue: unlimited }\nsink out\njobs -> mill -> out
report slow = 2 * out.lead.mean\nreport rate = out.throughput
run { warmup: 1 h, duration: 100 h, replications: 2 }";

#[test]
fn the_table_and_the_page_open_with_where_the_loads_pile_up() {
    let sandbox = Sandbox::with_model(OVERLOADED);
    let table = sandbox
        .on_model("run", &["--report", "out.html"])
        .exits(0)
        .stdout;
    let facts = [
        "by 12/h",
        "60/h come, and only 48/h leave",
        "1213 unfinished, 10.1 h old on average and 20.2 h at most",
    ];
    for text in [
        &table,
        sandbox.read("out.html").split_once("<main>").unwrap().1,
    ] {
        holds(
            text.split_once("Throughput").unwrap().0,
            &[&facts[..], &["keeps growing", "mill"]].concat(),
        );
    }
}

#[test]
fn times_and_work_in_process_get_no_interval_while_it_grows() {
    let json = run_json(&OVERLOADED.replace("75 s", "exponential(90 s)"));
    assert_eq!(json["results"]["total"]["is_growing"], true);
    let has_interval = |path: &str| json["half_widths"].pointer(path).unwrap().is_number();
    for path in [
        "/results/out/lead/mean",
        "/results/out/lead/p95",
        "/results/mill/wait/mean",
        "/results/total/wip/mean",
        "/reports/slow",
    ] {
        assert!(!has_interval(path), "{path}");
    }
    assert!(has_interval("/results/out/throughput") && has_interval("/reports/rate"));
}

#[test]
fn a_run_with_no_warm_up_is_never_said_to_grow() {
    assert!(!is_growing(&OVERLOADED.replace("warmup: 1 h, ", "")));
}
