//! Intervals and precision.
//!
//! The tests that count seeds take more of them, and other ones, if `SEEDS` is set, as in `SEEDS=1001..3001`.

mod distributions;
mod growth;
mod pooling;
mod until;
mod warmup;

use diorama::{Model, Results};

use crate::sandbox::{QUEUE, Sandbox, run_json};

/// The seeds from 1 to `usual`, or those of `SEEDS`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(asked) = std::env::var("SEEDS") else {
        return 1..usual + 1;
    };
    let (from, to) = asked.split_once("..").unwrap();
    from.parse().unwrap()..to.parse().unwrap()
}

/// For each of some tests, the share of the seeds whose results pass it.
fn shares<const N: usize>(
    text: &str,
    usual_seeds: u64,
    tests: impl Fn(&Results) -> [bool; N],
) -> [f64; N] {
    let mut model = Model::from_text(text).unwrap();
    let mut counts = [0; N];
    for seed in seeds(usual_seeds) {
        model.set_seed(seed).unwrap();
        for (count, passes) in counts.iter_mut().zip(tests(&model.run().unwrap())) {
            *count += u32::from(passes);
        }
    }
    let shares = counts.map(|count| f64::from(count) / seeds(usual_seeds).count() as f64);
    println!("{shares:?} of {:?}", seeds(usual_seeds));
    shares
}

/// Whether a result has an interval, and that holds the truth.
fn covers(results: &Results, name: &str, truth: f64) -> bool {
    results
        .half_width(name)
        .is_some_and(|half_width| (results.number(name).unwrap() - truth).abs() <= half_width)
}

/// M/M/1 with a load every 10 s, measured for 3,000 loads.
fn queue_at(percent: u32, settings: &str) -> String {
    let work = format!("{} s", f64::from(percent) / 10.0);
    format!(
        "{}run {{ duration: 30000 s, {settings} }}",
        QUEUE.replace("5 s", &work)
    )
}

#[test]
fn intervals_cover_the_exact_answer_95_times_in_100() {
    let mut model = Model::from_text(&format!(
        "{QUEUE}run {{ warmup: 5 min, duration: 1 h, replications: 5 }}"
    ))
    .unwrap();
    let exact = [
        ("out.lead.mean", 10.0),
        ("desk.utilization", 0.5),
        ("out.throughput", 360.0),
    ];
    let mut covered = [0; 3];
    for seed in 1..=400 {
        model.set_seed(seed).unwrap();
        let results = model.run().unwrap();
        for (count, (name, value)) in covered.iter_mut().zip(exact) {
            *count += i32::from(
                (results.number(name).unwrap() - value).abs() <= results.half_width(name).unwrap(),
            );
        }
    }
    // 92 to 98 % of 400.
    assert!(
        covered.iter().all(|count| (368..=392).contains(count)),
        "{covered:?}"
    );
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
fn a_replication_in_which_a_report_is_blank_does_not_count_toward_it() {
    // The mean of 2, 2 and 8 is 4, with a standard error of 0.16; the commonest is 2. A quarter of the seeds start blank.
    let sandbox = Sandbox::with_model(
        "let sizes = table(\"sizes.csv\").size\nreport size = sizes[uniform_int(0, 3)]
        run { replications: 400 }\nexpect size == 4 +- 0.8",
    );
    sandbox.write("sizes.csv", "name,size\na,2\nb,\nc,2\nd,8\n");
    for seed in 1..=16 {
        sandbox
            .on_model("run", &["--seed", &seed.to_string()])
            .exits(0);
    }
}

#[test]
fn precision_uses_the_fewest_replications_that_reach_it() {
    let mut model =
        Model::from_text(&format!("{QUEUE}run {{ duration: 1 h, precision: 5 % }}")).unwrap();
    let used = model.run().unwrap().replications();
    assert!(used > 5);
    for replications in 5..=used {
        model.set_replications(replications).unwrap();
        let results = model.run().unwrap();
        let is_precise =
            |name| results.half_width(name).unwrap() <= 0.05 * results.number(name).unwrap();
        assert_eq!(
            is_precise("total.lead.mean") && is_precise("total.throughput"),
            replications == used
        );
    }
}

#[test]
fn precision_takes_at_least_5_and_warns_after_1000() {
    let with = |settings: &str| {
        Sandbox::with_model(format!("{QUEUE}run {{ {settings} }}")).on_model("run", &["--json"])
    };
    let easy = with("duration: 1 h, precision: 50 %, precision_of: [desk.utilization]")
        .exits(0)
        .json();
    assert_eq!(easy["run"]["replications"], 5);
    let hopeless = with("duration: 1 min, precision: 0.01 %")
        .exits(0)
        .says(&["0.01 %", "not reached"])
        .json();
    assert_eq!(hopeless["run"]["replications"], 1000);
}

#[test]
fn replications_that_all_agree_prove_nothing_before_100_if_the_model_draws() {
    let used = |time: &str| {
        let text = format!(
            "source parts {{ every: 10 s, limit: 3 }}\nstation press {{ time: {time} }}\nsink out
            parts -> press -> out\nrun {{ precision: 5 %, precision_of: [out.done] }}"
        );
        Model::from_text(&text)
            .unwrap()
            .run()
            .unwrap()
            .replications()
    };
    assert_eq!([used("4 s"), used("uniform(1 s, 4 s)")], [5, 100]);
}

#[test]
fn the_usual_precision_is_that_of_the_headline() {
    // The one pallet always leaves after 1 h. The cartons on it wait for a random time.
    let packed = "load Pallet\nload Carton\nsource pallets { limit: 1, load: Pallet }
        source cartons { every: uniform(0 min, 50 min), limit: 2, load: Carton }
        combiner stack\ngate dock { when: now >= 1 h }\nsink out
        pallets -> stack -> dock -> out\ncartons -> stack { count: 2 }\nrun { precision: 2 % }";
    let closed = "buffer store { initial: 2 }\nstation press { time: exponential(10 s) }
        store -> press -> store\nrun { duration: 10 min, precision: 2 % }";
    for (text, name) in [
        (packed, "total.delivered.Carton.lead.mean"),
        (closed, "press.throughput"),
    ] {
        let results = Model::from_text(text).unwrap().run().unwrap();
        assert!(
            results.half_width(name).unwrap() <= 0.02 * results.number(name).unwrap(),
            "{results}"
        );
        assert!(results.warnings().is_empty());
    }
}

#[test]
fn a_sum_that_keeps_its_warm_up_is_pointed_out_with_the_tally_to_write() {
    let checked = |rules: &str, read: &str, warmup: &str| {
        let text = format!(
            "{QUEUE}var revenue = 0\n{rules}\nreport mean_price = {read}\nrun {{ warmup: {warmup}, duration: 1 h }}"
        );
        Sandbox::with_model(text).on_model("check", &[]).exits(0)
    };
    let sale = "on out.enter { if load.id > 1 { revenue = revenue + 2.5 } }";
    for warmup in ["1 h", "\"auto\""] {
        checked(sale, "revenue / out.done", warmup).says(&[
            "`revenue` still holds",
            "{ on: out.enter, value: 2.5, when: load.id > 1 }",
        ]);
    }
    let is_silent = |rules: &str, read: &str, warmup: &str| {
        !checked(rules, read, warmup).stderr.contains("still holds")
    };
    assert!(is_silent(sale, "revenue / out.done", "0 s"));
    assert!(is_silent(sale, "revenue / now", "1 h"));
    assert!(is_silent(
        &sale.replace("load.id > 1", "now > 1 h"),
        "revenue / out.done",
        "1 h"
    ));
    assert!(is_silent(
        &format!("{sale}\non at(1 h) {{ revenue = 0 }}"),
        "revenue / out.done",
        "1 h"
    ));
    assert!(is_silent(
        &format!("{sale}\non desk.start {{ revenue = revenue - 1 }}"),
        "revenue",
        "1 h"
    ));
    run_json(&format!(
        "{QUEUE}tally added {{ on: out.enter, value: 2.5, when: load.id > 1 }}
        run {{ warmup: 1 h, duration: 1 h }}\nexpect added.sum / out.done == 2.5"
    ));
}
