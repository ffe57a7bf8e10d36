//! Replications that a condition ends, each at its own time.

use diorama::Model;

use super::covers;
use crate::sandbox::{QUEUE, Sandbox, holds, run_json};

const COUNTED: &str = "var served = 0\non out.enter { served = served + 1 }\n";

#[test]
fn each_replication_counts_the_same_however_long_it_is() {
    // A run takes 1 s or 3 s. The mean of the throughputs is 2/3 a second, where all loads ÷ all time would be 1/2.
    let text = format!(
        "source parts\nstation press {{ time: choice([1, 3] s) }}\nsink out\nparts -> press -> out
        {COUNTED}run {{ until: served == 1, replications: 1000 }}
        expect out.done == 1 and total.elapsed == 2 s +- 0.13 s and out.throughput == 2 / 3 s +- 0.043/s"
    );
    run_json(&text);
}

#[test]
fn precision_can_follow_the_length_of_the_run() {
    // Ten exponential times of 1 min.
    let text = format!(
        "source parts\nstation press {{ time: exponential(1 min) }}\nsink out\nparts -> press -> out
        {COUNTED}run {{ until: served == 10, precision: 5 %, precision_of: [total.elapsed] }}"
    );
    let results = Model::from_text(&text).unwrap().run().unwrap();
    assert!(
        results.half_width("total.elapsed").unwrap()
            <= 0.05 * results.number("total.elapsed").unwrap()
    );
    assert!(covers(&results, "total.elapsed", 600.0));
}

#[test]
fn the_pilots_of_a_warmup_pay_it_no_heed() {
    let with = |until: &str| {
        run_json(&format!(
            "{QUEUE}{COUNTED}run {{ warmup: \"auto\", duration: 8 h, {until} }}"
        ))
    };
    let ended = with("until: served == 1000");
    assert_eq!(ended["run"]["warmup"], with("")["run"]["warmup"]);
    assert_eq!(ended["run"]["until"], "served == 1000");
    assert!(ended["results"]["out"]["done"].as_f64().unwrap() < 1000.0);
}

#[test]
fn the_table_the_charts_and_the_replay_cover_the_run_as_it_went() {
    // The tenth part is done at 94 s, so the charts have steps of 1 s.
    let sandbox = Sandbox::with_model(format!(
        "source parts {{ every: 10 s }}\nstation press {{ time: 4 s }}\nsink out\nparts -> press -> out
        {COUNTED}run {{ until: served == 10, duration: 30 days }}"
    ));
    let reply = sandbox.on_model("run", &["--report", "out.html"]).exits(0);
    reply.prints(&["until served == 10 (at most 30 days)"]);
    let page = sandbox.read("out.html");
    holds(&page, &["In steps of 1 s"]);
    assert!(!page.contains("This shows"));
}
