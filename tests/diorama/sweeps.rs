//! `diorama sweep`

use serde_json::{Value, json};

use crate::sandbox::{QUEUE, STEADY, Sandbox, repository};

/// One thing of each variant.
fn each(sweep: &Value, pointer: &str) -> Value {
    sweep["variants"].as_array().unwrap().iter().map(|variant| variant.pointer(pointer).cloned()).collect()
}

#[test]
fn two_places_are_the_best_buffer() {
    let model = repository("tests/cases/study/buffer_size.flow");
    let sweep = Sandbox::new().call(&["sweep", model.to_str().unwrap(), "--json"]).exits(0).json();
    assert_eq!(sweep["best"], 2);
    for (places, variant) in (0..=6).map(f64::from).zip(sweep["variants"].as_array().unwrap()) {
        assert_eq!(variant["params"]["places"], places);
        let profit = 360.0 * (places + 2.0) / (places + 3.0) - 15.0 * places;
        assert!((variant["goal"].as_f64().unwrap() - profit).abs() < 1.6);
        assert_eq!(variant["tied"], false);
    }
}

#[test]
fn vary_takes_lists_and_ranges_and_combines_them() {
    let sandbox = Sandbox::with_model("param a = 0\nparam b = 1 s\nreport product = a * b");
    let sweep = sandbox.on_model("sweep", &["--vary", "a=1..=3", "--vary", "b=2 s,1 min", "--json"]).exits(0).json();
    assert_eq!(each(&sweep, "/reports/product"), json!([2, 60, 4, 120, 6, 180]));
    assert_eq!(sweep["best"], json!(null));
}

#[test]
fn a_variant_gives_what_a_run_with_its_params_gives() {
    let sandbox = Sandbox::with_model(format!("{QUEUE}run {{ duration: 1 h, replications: 3 }}"));
    let sweep = sandbox.on_model("sweep", &["--vary", "work=3 s,7 s", "--json", "--seed", "9"]).exits(0).json();
    let run = sandbox.on_model("run", &["--set", "work=7 s", "--json", "--seed", "9"]).exits(0).json();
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
    let sweep = sandbox.on_model("sweep", &["slowest", "--json"]).exits(0).json();
    assert_eq!((each(&sweep, "/feasible"), &sweep["best"]), (json!([true, false, true]), &json!(2)));
    assert_eq!(each(&sweep, "/difference"), json!([-3, 3, null]));
    insta::assert_snapshot!(sandbox.on_model("sweep", &[]).exits(0).stdout);
    sandbox
        .on_model("sweep", &["--csv"])
        .exits(0)
        .prints(&["work,goal,goal.half_width,", "\n8,8,,3,,false,false,false,,"]);

    let hopeless = Sandbox::with_model(format!("{STEADY}{}", experiment.replace("60 %", "1 %")));
    hopeless.on_model("sweep", &[]).exits(0).prints(&["No variant is feasible."]);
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
    assert_eq!((each(&sweep, "/tied"), &sweep["best"]), (json!([false, false]), &json!(0)));
    let slower = &sweep["variants"][1];
    assert!(slower["difference"].as_f64() < slower["half_widths"]["goal"].as_f64());

    let noise = sandbox.on_model("sweep", &["noise", "--json"]).exits(0).json();
    assert_eq!(noise["variants"][1 - noise["best"].as_u64().unwrap() as usize]["tied"], true);
}

#[test]
fn variants_that_fail_are_reported_and_the_rest_go_on() {
    let sandbox = Sandbox::with_model(
        "param servers = 1
        source parts { every: 10 s }\nsink out\nparts -> press -> out\nrun { duration: 1 h }
        station press { time: 4 s / abs(servers - min(load.id, 2) * 1.5), servers: servers }
        experiment e { vary: { servers: [-1, 3, 4] }, maximize: out.throughput }",
    );
    let reply = sandbox.on_model("sweep", &["--json"]).exits(0).says(&["servers = -1 failed", "servers = 3 failed"]);
    let sweep = reply.json();
    assert_eq!((each(&sweep, "/goal"), &sweep["best"]), (json!([null, null, 360]), &json!(2)));
    assert!(sweep["variants"][1]["error"].as_str().unwrap().starts_with("model.flow:6"));
    sandbox.on_model("sweep", &[]).prints(&["2 variants failed", "The best is servers = 4"]);
    sandbox.on_model("sweep", &["--vary", "servers=3"]).exits(3);
}

#[test]
fn a_sweep_that_cannot_start_says_why() {
    let plain = Sandbox::with_model(STEADY);
    plain.on_model("sweep", &[]).exits(2).says(&["--vary work="]);
    plain.on_model("sweep", &["--vary", "wrok=1 s,2 s"]).exits(2).says(&["`work`"]);
    plain.on_model("sweep", &["--vary", "work=1 m,2 m"]).exits(2).says(&["time"]);
    plain.on_model("sweep", &["--vary", "work=1 s,2 s", "--set", "work=3 s"]).exits(2).says(&["both set and varied"]);
    let experiments = ["short", "long"].map(|name| format!("experiment {name} {{ vary: {{ work: [1, 2] s }} }}\n"));
    let two = Sandbox::with_model(STEADY.to_owned() + &experiments.concat());
    two.on_model("sweep", &[]).exits(2).says(&["`short`, `long`"]);
    two.on_model("sweep", &["shrot"]).exits(2).says(&["did you mean `short`?"]);
}
