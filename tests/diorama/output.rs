//! What `run` prints and writes.

use serde_json::json;

use crate::sandbox::{QUEUE, STEADY, Sandbox, run_json};

fn table(model: &str) -> String {
    Sandbox::with_model(model).on_model("run", &[]).exits(0).stdout
}

#[test]
fn json_is_in_si_but_throughput_is_per_hour() {
    let reports = "report gap = 40 cm\nreport pace = out.throughput\nreport place = (1, 2) km\nreport room = unlimited";
    let json = run_json(&format!("{STEADY}{reports}"));
    let keys: Vec<_> = json.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["format", "units", "run", "params", "results", "reports", "half_widths", "expects", "warnings"]);
    let press = &json["results"]["press"];
    assert_eq!(
        [&press["kind"], &press["throughput"], &press["stay"]["mean"]],
        [&json!("station"), &json!(360), &json!(4)]
    );
    assert_eq!(json["reports"], json!({ "gap": 0.4, "pace": 0.1, "place": [1000, 2000, 0], "room": "unlimited" }));
    assert_eq!(json["half_widths"], json!({ "results": {}, "reports": {} }));
}

#[test]
fn a_statistic_of_no_observations_is_null_and_fails_an_expect() {
    let sandbox = Sandbox::with_model(format!("{STEADY}expect out.lead.mean < 1 h"));
    let reply = sandbox.on_model("run", &["--json", "--set", "work=2 h"]).exits(1).says(&["nothing was observed"]);
    assert_eq!(reply.json()["results"]["out"]["lead"].get("mean"), Some(&json!(null)));
}

#[test]
fn negative_times_are_counted_over_all_replications() {
    let model = "source parts { every: 1 s, limit: 3 }\nstation s { time: (load.id - 3) * 1 s }\nsink out
        parts -> s -> out\nrun { replications: 2 }";
    let reply = Sandbox::with_model(model).on_model("run", &["--json"]).exits(0).says(&["negative 4 times"]);
    assert_eq!(reply.json()["warnings"][0]["range"]["start"]["line"], 1);
}

#[test]
fn csv_has_a_row_for_each_number_and_text_stays_text() {
    let model = format!("{STEADY}report note = \"=1+1, \\\"x\\\"\"\nreport loss = -2");
    Sandbox::with_model(model).on_model("run", &["--csv", "--replications", "2"]).exits(0).prints(&[
        "element,kind,result,value,half_width,unit\n",
        "\npress,station,throughput,360,0,1/h\n",
        "\nout,sink,lead.mean,4,0,s\n",
        "\n,report,note,\"'=1+1, \"\"x\"\"\",,\n",
        "\n,report,loss,-2,0,\n",
        "\n,param,work,4,,s\n",
    ]);
}

#[test]
fn a_trace_follows_the_first_replication_and_changes_no_result() {
    let sandbox = Sandbox::with_model(format!("{QUEUE}run {{ duration: 10 min }}"));
    sandbox.on_model("run", &["--trace", "one.csv"]).exits(0);
    let traced = sandbox.on_model("run", &["--trace", "four.csv", "--replications", "4", "--json"]);
    assert_eq!(traced, sandbox.on_model("run", &["--replications", "4", "--json"]));
    assert_eq!(sandbox.read("one.csv"), sandbox.read("four.csv"));

    let sandbox = Sandbox::with_model(STEADY);
    sandbox.on_model("run", &["--trace", "t.csv", "--set", "work=2.5 s"]).exits(0);
    let trace = sandbox.read("t.csv");
    assert!(trace.starts_with("time,load,type,element,event\n0,1,Load,parts,create\n"), "{trace}");
    assert!(trace.contains("\n12.5,2,Load,press,finish\n"));
}

#[test]
fn the_table_has_times_in_fitting_units_and_shares_in_percent() {
    let model = "source parts { every: 30 min }\nstation oven { time: 750 s }\nsink out\nparts -> oven -> out
        run { warmup: 15 min, duration: 100 h }\nreport cost = 2.5 * out.done\nexpect out.done == 200";
    insta::assert_snapshot!(table(model));
}

#[test]
fn a_table_of_thousands_shows_the_busiest() {
    let sandbox = Sandbox::with_model(
        "source parts { every: 10 s, limit: 2 }\nsink out\nparts -> s[0]\ns[4999] -> out
        for i in 0..5000 {
          station s[i] { time: if i == 3210 { 9 s } else { 1 s } }
          if i > 0 { s[i - 1] -> s[i] }
        }",
    );
    let short = sandbox.on_model("run", &[]).exits(0).prints(&["\ns[3210] ", "4980 more"]).stdout;
    assert!(short.lines().count() < 50, "{short}");
    assert!(sandbox.on_model("run", &["--all"]).stdout.lines().count() > 5000);
}

#[test]
fn the_table_ends_with_what_limits_the_output() {
    let last_line = |model: &str| table(model).lines().last().unwrap().to_owned();
    assert_eq!(
        last_line(STEADY),
        "The arrivals limit the output. The nearest bottleneck is `press`, which is working 40 % and idle 60 % of the time."
    );
    let line = "source parts\nstation fast { time: 4 s }\nstation slow { time: 9 s }\nsink out
        run { warmup: 1 min, duration: 1 h }\nparts -> fast -> slow";
    assert_eq!(
        last_line(&format!("{line} -> out")),
        "The bottleneck is `slow`, which limits the output: it is working 100 % of the time."
    );
    // The belt takes a load every 50 s.
    let held_up = last_line(&format!("{line} -> crawl -> out\nbelt crawl {{ length: 1 m, speed: 1 cm/s }}"));
    assert!(
        held_up.starts_with("No station or fleet limits the output") && held_up.contains("blocked 82 %"),
        "{held_up}"
    );
}
