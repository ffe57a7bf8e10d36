//! Spreads, percentiles and service levels are those of all replications together, and reach every output.

use diorama::Model;

use super::{covers, queue_at, shares};
use crate::sandbox::{QUEUE, Sandbox, holds, run_json};

/// Twenty loads at once, which wait 0 to 19 s.
const RUSH: &str = "param work = 1 s
source parts { every: 1 h, batch: 20, limit: 20 }\nstation press { time: work, queue: unlimited }\nsink out
parts -> press -> out
report level = share_within(press.wait, 4 s)\nexpect percentile(press.wait, 90 %) > 0 s\n";

#[test]
fn intervals_hold_the_truth_in_a_queue() {
    // In M/M/1 at 50 %, half wait, and those for an exponential time with a mean of 10 s.
    let exact = [
        ("desk.wait.share_within[0]", 0.5),
        ("desk.wait.share_within[10]", 1.0 - 0.5 * libm::exp(-1.0)),
        ("desk.wait.percentile[90]", 10.0 * libm::log(5.0)),
        ("desk.wait.sd", 10.0 * 0.75_f64.sqrt()),
    ];
    let reads = "\nreport levels = [share_within(desk.wait, t) for t in [0, 10] s]\nreport tail = percentile(desk.wait, 90 %)";
    let text = queue_at(50, "warmup: 10 min, replications: 10").replace("30000 s", "6000 s");
    let covered = shares(&(text + reads), 200, |results| {
        exact.map(|(name, truth)| covers(results, name, truth))
    });
    assert!(covered.iter().all(|share| (0.88..=0.99).contains(share)));
}

#[test]
fn each_value_counts_the_same_whatever_its_replication() {
    // A replication has one value of 1 or nine of 9, evenly. So a tenth of all values are 1, and their variance is
    // 0.1 × 0.9 × 8². The mean of the replications' shares would be a half, and none has any spread.
    run_json(
        "var many = false\non at(0 s) { many = chance(50 %) }
        source parts { on: at(1 s), batch: if many { 9 } else { 1 } }\nbuffer cool { dwell: if many { 9 s } else { 1 s } }
        sink out\nparts -> cool -> out\ntally ages { on: out.enter, value: load.age }\nrun { replications: 1000 }
        report quick = share_within(cool.stay, 1 s)
        expect quick == 10 % +- 2.5 % and share_within(out.lead, 5 s) == quick and share_within(ages, 1 s) == quick
        expect cool.stay.sd == 2.4 s +- 0.3 s and out.lead.sd == cool.stay.sd +- 1e-9 s
        expect percentile(cool.stay, 30 %) == 9 s and percentile(ages, 5 %) == 1 s",
    );
}

#[test]
fn replications_of_one_value_have_a_spread_and_two_extremes() {
    let text = "source parts { limit: 1 }\nbuffer cool { dwell: choice([1, 3] s) }\nsink out\nparts -> cool -> out
        run { replications: 400 }\nreport ends = [percentile(cool.stay, 0), percentile(cool.stay, 1)]
        expect cool.stay.sd == 1 s +- 0.03 s and ends == [1, 3] s";
    let results = Model::from_text(text).unwrap().run().unwrap();
    assert!(results.passed() && results.half_width("cool.stay.sd").is_some());
    for name in ["ends[0]", "ends[1]", "cool.stay.percentile[100]"] {
        assert!(results.number(name).is_some() && results.half_width(name).is_none());
    }
}

#[test]
fn a_share_stays_exact_when_pooling_makes_bins() {
    // 30 replications of 4,000 loads, of which a quarter stay 1 s and the others a little longer.
    run_json(
        "source parts { every: 2 s, limit: 4000 }\nbuffer cool { dwell: if mod(load.id, 4) == 0 { 1 s } else { 1.0001 s } }
        sink out\nparts -> cool -> out\nrun { replications: 30 }
        expect share_within(cool.stay, 1 s) == 25 % and share_within(total.lead, 1 s) == 25 %",
    );
}

#[test]
fn a_service_level_of_a_queue_that_grows_has_no_interval() {
    let text = queue_at(130, "warmup: 1 h, replications: 6")
        + "\nreport level = share_within(desk.wait, 1 h)";
    let results = Model::from_text(&text).unwrap().run().unwrap();
    for name in ["level", "desk.wait.share_within[3600]", "desk.wait.sd"] {
        assert!(results.number(name).is_some() && results.half_width(name).is_none());
    }
}

#[test]
fn precision_can_follow_a_service_level() {
    let run = "run { duration: 1 h, precision: 2 %, precision_of: [share_within(desk.wait, 5 s)] }";
    let results = Model::from_text(&format!("{QUEUE}{run}"))
        .unwrap()
        .run()
        .unwrap();
    let name = "desk.wait.share_within[5]";
    assert!(results.half_width(name).unwrap() <= 0.02 * results.number(name).unwrap());
}

#[test]
fn every_output_has_what_is_read_and_nothing_else() {
    let sandbox = Sandbox::with_model(RUSH);
    let json = sandbox.on_model("run", &["--json"]).exits(0).json();
    let press = &json["results"]["press"];
    assert_eq!(press["wait"]["median"], 10);
    assert_eq!(press["wait"]["percentile"]["90"], 18);
    assert_eq!(press["wait"]["share_within"]["4"], 0.25);
    for name in ["sd", "median", "p95"] {
        assert!(press["stay"].get(name).unwrap().is_null());
    }
    let csv = sandbox.on_model("run", &["--csv"]).exits(0);
    csv.prints(&[
        "press,station,wait.percentile.90,18,,s",
        "wait.share_within.4,0.25,,",
    ]);
    let table = sandbox.on_model("run", &["--report", "out.html"]).exits(0);
    table.prints(&["press.wait", "p90", "within 4 s"]);
    holds(
        &sandbox.read("out.html"),
        &["Percentiles and service levels", "within 4 s: 25.0 %"],
    );
}

#[test]
fn a_sweep_can_ask_for_a_service_level_also_in_shards() {
    // With 0.25, 0.5 and 1 s of work, 20, 11 and 5 of the loads are done within 5.5 s.
    let sandbox = Sandbox::with_model(format!(
        "{RUSH}experiment e {{ vary: {{ work: [0.25, 0.5, 1] s }}, maximize: press.stay.sd, subject_to: share_within(out.lead, 5.5 s) > 50 % }}"
    ));
    let whole = sandbox.on_model("sweep", &["--json"]).exits(0);
    assert_eq!(whole.json()["best"], 1);
    assert_eq!(whole.json()["variants"][1]["sides"][0]["value"], 0.55);
    for (name, shard) in [("1.json", "1/2"), ("2.json", "2/2")] {
        sandbox.write(name, sandbox.on_model("sweep", &["--shard", shard]).stdout);
    }
    let merged = sandbox.call(&["merge", "--json", "1.json", "2.json"]);
    assert_eq!(merged.stdout, whole.stdout);
}

#[test]
fn the_prompt_has_every_median_and_says_how_to_get_a_percentile() {
    let sandbox = Sandbox::with_model(RUSH);
    let input = ":run\npress.stay.median / 1 s * 101\npercentile(press.wait, 90 %) / 1 s * 1001\npercentile(press.wait, 80 %)\n";
    let reply = sandbox.fed(&["repl", "model.flow"], input);
    reply
        .prints(&["1111", "18018"])
        .says(&["make this a `report`"]);
}
