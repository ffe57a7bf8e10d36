//! `diorama sweep`

use serde_json::{Value, json};

use crate::confidence::seeds;
use crate::sandbox::{QUEUE, STEADY, Sandbox, repository};

/// One thing of each variant.
fn each(sweep: &Value, pointer: &str) -> Value {
    sweep["variants"]
        .as_array()
        .unwrap()
        .iter()
        .map(|variant| variant.pointer(pointer).cloned())
        .collect()
}

#[test]
fn two_places_are_the_best_buffer() {
    let model = repository("tests/cases/study/buffer_size.flow");
    let sweep = Sandbox::new()
        .call(&["sweep", model.to_str().unwrap(), "--json"])
        .exits(0)
        .json();
    assert_eq!(sweep["best"], 2);
    for (places, variant) in (0..=6)
        .map(f64::from)
        .zip(sweep["variants"].as_array().unwrap())
    {
        assert_eq!(variant["params"]["places"], places);
        let profit = 360.0 * (places + 2.0) / (places + 3.0) - 15.0 * places;
        assert!((variant["goal"].as_f64().unwrap() - profit).abs() < 1.6);
        assert_eq!(variant["tied"], false);
    }
}

#[test]
fn vary_takes_lists_and_ranges_and_combines_them() {
    let sandbox = Sandbox::with_model("param a = 0\nparam b = 1 s\nreport product = a * b");
    let sweep = sandbox
        .on_model(
            "sweep",
            &["--vary", "a=1..=3", "--vary", "b=2 s,1 min", "--json"],
        )
        .exits(0)
        .json();
    assert_eq!(
        each(&sweep, "/reports/product"),
        json!([2, 60, 4, 120, 6, 180])
    );
    assert_eq!(sweep["best"], json!(null));
}

#[test]
fn a_variant_gives_what_a_run_with_its_params_gives() {
    let sandbox = Sandbox::with_model(format!("{QUEUE}run {{ duration: 1 h, replications: 3 }}"));
    let sweep = sandbox
        .on_model(
            "sweep",
            &["--vary", "work=3 s,7 s", "--json", "--seed", "9"],
        )
        .exits(0)
        .json();
    let run = sandbox
        .on_model("run", &["--set", "work=7 s", "--json", "--seed", "9"])
        .exits(0)
        .json();
    for part in ["/params", "/results", "/half_widths/results"] {
        assert_eq!(sweep["variants"][1].pointer(part), run.pointer(part));
    }
}

#[test]
fn the_best_must_be_feasible() {
    let experiment = "experiment slowest {
        cases: [{ work: 2 s }, { work: 8 s }, { work: 5 s }]
        maximize: out.lead.mean
        subject_to: press.utilization < 60 %
    }";
    let sandbox = Sandbox::with_model(format!("{STEADY}{experiment}"));
    let sweep = sandbox
        .on_model("sweep", &["slowest", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        (each(&sweep, "/feasible"), &sweep["best"]),
        (json!([true, false, true]), &json!(2))
    );
    assert_eq!(each(&sweep, "/difference"), json!([-3, 3, null]));
    insta::assert_snapshot!(sandbox.on_model("sweep", &[]).exits(0).stdout);
    sandbox.on_model("sweep", &["--csv"]).exits(0).prints(&[
        "work,goal,goal.half_width,",
        "\n8,8,,3,,false,false,false,,",
    ]);

    let hopeless = Sandbox::with_model(format!("{STEADY}{}", experiment.replace("60 %", "1 %")));
    hopeless
        .on_model("sweep", &[])
        .exits(0)
        .prints(&["No variant is feasible."]);
}

#[test]
fn shared_random_numbers_tell_small_differences_from_noise() {
    // Work that is 1 % slower delays every load, though by far less than replications differ.
    // A wobble with a mean of 0 is real noise.
    let sandbox = Sandbox::with_model(format!(
        "{QUEUE}param wobble = 0 s\nrun {{ duration: 1 h, replications: 10 }}
        report lead = out.lead.mean + wobble * normal(0, 1)
        experiment e {{ cases: [{{ work: 5 s }}, {{ work: 5.05 s }}], minimize: lead }}
        experiment noise {{ vary: {{ wobble: [0, 1] s }}, minimize: lead }}"
    ));
    let sweep = sandbox.on_model("sweep", &["e", "--json"]).exits(0).json();
    assert_eq!(
        (each(&sweep, "/tied"), &sweep["best"]),
        (json!([false, false]), &json!(0))
    );
    let slower = &sweep["variants"][1];
    assert!(slower["difference"].as_f64() < slower["half_widths"]["goal"].as_f64());

    let noise = sandbox
        .on_model("sweep", &["noise", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        noise["variants"][1 - noise["best"].as_u64().unwrap() as usize]["tied"],
        true
    );
}

#[test]
fn variants_that_fail_are_reported_and_the_rest_go_on() {
    let sandbox = Sandbox::with_model(
        "param servers = 1
        source parts { every: 10 s }\nsink out\nparts -> press -> out\nrun { duration: 1 h }
        station press { time: 4 s / abs(servers - min(load.id, 2) * 1.5), servers: servers }
        experiment e { vary: { servers: [-1, 3, 4] }, maximize: out.throughput }",
    );
    let reply = sandbox
        .on_model("sweep", &["--json"])
        .exits(0)
        .says(&["servers = -1 failed", "servers = 3 failed"]);
    let sweep = reply.json();
    assert_eq!(
        (each(&sweep, "/goal"), &sweep["best"]),
        (json!([null, null, 360]), &json!(2))
    );
    assert!(
        sweep["variants"][1]["error"]
            .as_str()
            .unwrap()
            .starts_with("model.flow:6")
    );
    sandbox
        .on_model("sweep", &[])
        .prints(&["2 variants failed", "The best is servers = 4"]);
    sandbox.on_model("sweep", &["--vary", "servers=3"]).exits(3);
}

#[test]
fn a_sweep_that_cannot_start_says_why() {
    let plain = Sandbox::with_model(STEADY);
    plain
        .on_model("sweep", &[])
        .exits(2)
        .says(&["--vary work="]);
    plain
        .on_model("sweep", &["--vary", "wrok=1 s,2 s"])
        .exits(2)
        .says(&["`work`"]);
    plain
        .on_model("sweep", &["--vary", "work=1 m,2 m"])
        .exits(2)
        .says(&["time"]);
    plain
        .on_model("sweep", &["--vary", "work=1 s,2 s", "--set", "work=3 s"])
        .exits(2)
        .says(&["both set and varied"]);
    let experiments = ["short", "long"]
        .map(|name| format!("experiment {name} {{ vary: {{ work: [1, 2] s }} }}\n"));
    let two = Sandbox::with_model(STEADY.to_owned() + &experiments.concat());
    two.on_model("sweep", &[])
        .exits(2)
        .says(&["`short`, `long`"]);
    two.on_model("sweep", &["shrot"])
        .exits(2)
        .says(&["did you mean `short`?"]);
}

/// M/M/1 with a load a minute, whose mean lead time is 1 ÷ (1 ÷ work − 1 ÷ 60 s): 60, 240 and 660 s.
const NOISY_LIMIT: &str = "param work = 30 s
source jobs { every: exponential(60 s) }\nstation desk { time: exponential(work), queue: unlimited }\nsink out
jobs -> desk -> out\nrun { warmup: 20 h, duration: 100 h }
experiment slowest { vary: { work: [30, 48, 55] s }, maximize: work, subject_to: out.lead.mean < 240 s }";

#[test]
fn a_variant_on_its_limit_is_undecided_and_is_named() {
    let sandbox = Sandbox::with_model(NOISY_LIMIT);
    let sweep = sandbox.on_model("sweep", &["--json"]).exits(0).json();
    assert_eq!(each(&sweep, "/run/replications"), json!([10, 10, 10]));
    assert_eq!(each(&sweep, "/feasible"), json!([true, false, false]));
    assert_eq!(each(&sweep, "/undecided"), json!([false, true, false]));
    assert_eq!(sweep["best"], 0);
    assert_eq!(
        each(&sweep, "/sides/0/value"),
        each(&sweep, "/results/out/lead/mean")
    );
    assert_eq!(
        each(&sweep, "/sides/0/half_width"),
        each(&sweep, "/half_widths/results/out/lead/mean")
    );
    let verdict = "work = 48 s would beat it, but is undecided: out.lead.mean is ";
    sandbox
        .on_model("sweep", &["--report", "out.html"])
        .prints(&["The best is work = 30 s.", verdict]);
    assert!(sandbox.read("out.html").contains(verdict));
    sandbox
        .on_model("sweep", &["--csv"])
        .prints(&[",undecided,sides.out.lead.mean,sides.out.lead.mean.half_width,"]);
    sandbox
        .on_model("sweep", &["--vary", "work=48 s"])
        .prints(&["No variant is feasible.", "work = 48 s is undecided"]);
}

#[test]
fn the_winner_of_a_sweep_seldom_breaks_its_limit() {
    // 48 s lies on the limit of the mean, and 48.3 s is 3 % over it. The same goes for the p95, at ln 20 times that.
    for condition in ["out.lead.mean < 240 s", "out.lead.p95 < ln(20) * 240 s"] {
        let model = NOISY_LIMIT
            .replace("55]", "48.3]")
            .replace("out.lead.mean < 240 s", condition);
        let sandbox = Sandbox::with_model(model.replace("100 h", "50 h"));
        let mut wrong = 0.0;
        let mut undecided = 0.0;
        for seed in seeds(60) {
            let sweep = sandbox
                .on_model("sweep", &["--json", "--seed", &seed.to_string()])
                .exits(0)
                .json();
            wrong += f64::from(u8::from(sweep["best"] == 2 || sweep["best"].is_null()));
            undecided += f64::from(u8::from(sweep["variants"][1]["undecided"] == true));
        }
        let [wrong, undecided] = [wrong, undecided].map(|count| count / seeds(60).count() as f64);
        println!("{condition}: {wrong} wrong, {undecided} undecided");
        assert!(wrong <= 0.05 && undecided >= 0.88);
    }
}

#[test]
fn conditions_go_by_three_valued_logic() {
    // The mean of ten draws has a half-width of about 0.7.
    let [yes, unsure, no] = ["x < 5", "x < 0.01", "x > 5"];
    for (condition, expected) in [
        (format!("{yes} and {unsure}"), "undecided"),
        (format!("{unsure} and {no}"), "infeasible"),
        (format!("{unsure} or {yes}"), "feasible"),
        (format!("{no} or {unsure}"), "undecided"),
        (format!("not ({unsure})"), "undecided"),
        (format!("not ({no}) and {yes}"), "feasible"),
        ("x == 0 +- 1.5".to_owned(), "feasible"),
        // The two sides share their noise.
        ("x < x + 0.001".to_owned(), "feasible"),
        ("is_small".to_owned(), "undecided"),
        (
            "below(x + x * 0 + x * 0 + x * 0 + x * 0 + x * 0 + x * 0, 0.01)".to_owned(),
            "undecided",
        ),
        ("below(x, 5)".to_owned(), "feasible"),
        ("never.mean < 1 or x < 5".to_owned(), "infeasible"),
        (
            "never.count > 0 and 1 / never.count < 2".to_owned(),
            "infeasible",
        ),
    ] {
        let sandbox = Sandbox::with_model(format!(
            "param p = 0\nvar x = 0\non at(1 s) {{ x = normal(0, 1) }}\ntally never {{ on: at(1 h) }}
            report is_small = {unsure}\nfn below(value, limit) = value < limit\nrun {{ duration: 2 s }}
            experiment e {{ vary: {{ p: [1] }}, subject_to: {condition} }}"
        ));
        let variant = &sandbox.on_model("sweep", &["--json"]).exits(0).json()["variants"][0];
        let found = ["feasible", "undecided"]
            .into_iter()
            .find(|key| variant[key] == true)
            .unwrap_or("infeasible");
        assert_eq!(found, expected, "{condition}: {}", variant["sides"]);
    }
}

#[test]
fn a_sweep_takes_10_replications_only_where_the_model_draws_and_names_none() {
    let replications = |model: &str, options: &[&str]| {
        let options = [&["--json", "--vary", "work=2 s,4 s"], options].concat();
        each(
            &Sandbox::with_model(model)
                .on_model("sweep", &options)
                .exits(0)
                .json(),
            "/run/replications",
        )
    };
    let random = format!("{QUEUE}run {{ duration: 1 min }}");
    assert_eq!(replications(&random, &[]), json!([10, 10]));
    assert_eq!(
        replications(&random, &["--replications", "1"]),
        json!([1, 1])
    );
    assert_eq!(
        replications(&random.replace("1 min", "1 min, replications: 1"), &[]),
        json!([1, 1])
    );
    assert_eq!(replications(STEADY, &[]), json!([1, 1]));
    let mixed = STEADY.replace(
        "time: work",
        "time: if work < 5 s and work > 3 s { work } else { exponential(work) }",
    );
    assert_eq!(replications(&mixed, &[]), json!([10, 1]));
}

#[test]
fn a_pooled_goal_is_that_of_all_replications_and_ties_by_groups() {
    let sandbox = Sandbox::with_model(format!(
        "{QUEUE}param label = 0\nrun {{ duration: 5 min, replications: 50 }}
        experiment tail {{ vary: {{ work: [5, 8] s, label: [0, 1] }}, minimize: out.lead.p95 }}
        experiment worst {{ vary: {{ work: [5, 8] s }}, minimize: out.lead.max }}"
    ));
    let tail = sandbox
        .on_model("sweep", &["tail", "--json"])
        .exits(0)
        .json();
    assert_eq!(each(&tail, "/goal"), each(&tail, "/results/out/lead/p95"));
    assert_eq!(
        each(&tail, "/half_widths/goal"),
        each(&tail, "/half_widths/results/out/lead/p95")
    );
    assert_eq!(each(&tail, "/tied"), json!([false, true, false, false]));
    let worst = sandbox
        .on_model("sweep", &["worst", "--json"])
        .exits(0)
        .json();
    assert_eq!(each(&worst, "/goal"), each(&worst, "/results/out/lead/max"));
    assert!(!sandbox.on_model("sweep", &["worst"]).stdout.contains('±'));
}

#[test]
fn a_variant_that_grows_cannot_win_on_a_time() {
    // Newest first, the overloaded mill lets the few loads that it does finish through at once.
    let model = |experiment: &str| {
        Sandbox::with_model(format!(
            "param gap = 10 s\nsource jobs {{ every: gap, limit: 1_000_000 }}\nbuffer cool {{ dwell: 10 * gap }}
            station mill {{ time: 8 s, queue: unlimited, order: \"lifo\" }}\nsink out\njobs -> cool -> mill -> out
            run {{ warmup: 10 min, duration: 2 h }}\nexperiment e {{ vary: {{ gap: [3, 10] s }}, {experiment} }}"
        ))
    };
    let swept = |experiment: &str| {
        model(experiment)
            .on_model("sweep", &["--json"])
            .exits(0)
            .json()
    };
    let on_time = swept("minimize: out.lead.mean");
    assert!(on_time["variants"][0]["goal"].as_f64() < on_time["variants"][1]["goal"].as_f64());
    assert_eq!(on_time["best"], 1);
    model("minimize: out.lead.mean")
        .on_model("sweep", &[])
        .prints(&["keeps growing with gap = 3 s"]);
    assert_eq!(swept("maximize: out.throughput")["best"], 0);
    for limit in [
        "out.lead.mean < 5 min",
        "not (out.lead.p95 > 5 min)",
        "total.wip.mean < 5000",
    ] {
        let limited = swept(&format!("maximize: out.throughput, subject_to: {limit}"));
        assert_eq!(
            (&limited["best"], each(&limited, "/undecided")),
            (&json!(1), json!([true, false])),
            "{limit}"
        );
    }
    assert_eq!(
        each(&swept("subject_to: not total.is_growing"), "/feasible"),
        json!([false, true])
    );
}

#[test]
fn a_report_never_replaces_a_file_that_only_a_variant_reads() {
    let sandbox = Sandbox::with_model("param file = \"a.csv\"\nreport rows = len(table(file))");
    for name in ["a.csv", "b.csv"] {
        sandbox.write(name, "size\n1\n");
    }
    sandbox
        .on_model(
            "sweep",
            &["--vary", "file=a.csv,b.csv", "--report", "b.csv"],
        )
        .exits(2)
        .prints(&["rows"]);
    assert_eq!(sandbox.read("b.csv"), "size\n1\n");
}

#[test]
fn a_variant_does_not_evaluate_the_axes() {
    // With `n` = 0, both the list of `a` and the `let` behind that of `b` would be mistakes.
    let sandbox = Sandbox::with_model(
        "param n = 2\nparam a = 0\nparam b = 0\nreport total_of = a + b
        let numbers = [10 * i for i in 0..n]\nfn doubled(i) = 2 * numbers[i]\nlet second = doubled(1)
        experiment e { vary: { n: [0], a: 0..n, b: [second] } }",
    );
    let sweep = sandbox.on_model("sweep", &["--json"]).exits(0).json();
    assert_eq!(each(&sweep, "/reports/total_of"), json!([20, 21]));
}

#[test]
fn what_both_an_axis_and_a_variant_need_is_kept() {
    let sandbox = Sandbox::with_model(
        "use \"lists.flow\" as lists
        let offset = 100\nlet pairs = [{ x: i, y: 2 * i } for i in 1..=2]\nlet extra = 1000
        param pair = { x: 0, y: 0 }\nparam a = 0\nparam b = 0
        report all = pair.x + pair.y + a + b + offset + lists.unit
        experiment e { vary: { pair: pairs, a: [offset + extra + lists.unit] } }",
    );
    sandbox.write("lists.flow", "let unit = 10000");
    let options = ["--json", "--set", "b=extra"];
    let sweep = sandbox.on_model("sweep", &options).exits(0).json();
    assert_eq!(each(&sweep, "/reports/all"), json!([22_203, 22_206]));
}

#[test]
fn a_warning_about_an_axis_is_that_of_every_variant() {
    let sandbox = Sandbox::with_model(
        "let h = 2\nparam speed = 1 m/s\nreport twice = h * speed
        experiment e { vary: { speed: [3600 m/h, 7200 m/h] } }",
    );
    let checked = sandbox.on_model("check", &["--json"]).exits(0).stdout;
    let sweep = sandbox.on_model("sweep", &["--json"]).exits(0).json();
    let warnings = each(&sweep, "/warnings");
    assert_eq!(warnings[0], warnings[1]);
    let (place, message) = warnings[0][0].as_str().unwrap().split_once(": ").unwrap();
    assert!(place.ends_with(":4") && checked.contains(message));
}
