//! Options, exit statuses, and the manners of a command.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::sandbox::{QUEUE, Reply, STEADY, Sandbox};

const DIVIDES_BY_ZERO: &str = "source parts { every: 1 s }
station press { time: 1 s / (load.id - 2) }
sink out
parts -> press -> out
run { duration: 1 h }
expect out.done > 0";

#[test]
fn options_replace_what_the_model_says() {
    let options = [
        "--json",
        "--set",
        "work=5 s",
        "--seed",
        "7",
        "--replications",
        "3",
        "--duration",
        "2h",
    ];
    let json = Sandbox::with_model(STEADY)
        .on_model("run", &options)
        .exits(0)
        .json();
    assert_eq!(
        json["run"],
        json!({ "duration": 7200, "warmup": 60, "seed": 7, "replications": 3 })
    );
    assert_eq!(json["params"], json!({ "work": 5 }));
    assert_eq!(json["results"]["press"]["utilization"], 0.5);
}

#[test]
fn a_wrong_call_gives_2_and_says_what_to_do() {
    let sandbox = Sandbox::with_model(STEADY);
    let calls: [(&[&str], &str); 9] = [
        (&["--set", "wrok=5 s"], "`work`"),
        (&["--set", "work=5 m"], "time"),
        (&["--set", "work"], "packers=3"),
        (&["--duration", "8"], "time"),
        (&["--replications", "0"], "whole number"),
        (&["--jobs", "0"], "whole number"),
        (&["--seed", "x"], "whole number"),
        (&["--json", "--csv"], "--csv"),
        (&["--trace", "nowhere/trace.csv"], "no such folder"),
    ];
    for (options, advice) in calls {
        assert_eq!(
            sandbox
                .on_model("run", options)
                .exits(2)
                .says(&[advice])
                .stdout,
            ""
        );
    }
}

#[test]
fn a_failed_expect_gives_1_and_shows_both_sides() {
    let sandbox = Sandbox::with_model(format!(
        "{STEADY}expect press.utilization > 2 * 25 %\nexpect out.done == 360"
    ));
    let sides = ["press.utilization is 40 %", "2 * 25 % is"];
    sandbox
        .on_model("run", &[])
        .exits(1)
        .prints(&sides)
        .prints(&["1 of 2 passed"]);
    sandbox
        .on_model("test", &[])
        .exits(1)
        .prints(&sides)
        .prints(&["model.flow:7"]);
    let expects = &sandbox
        .on_model("run", &["--json"])
        .exits(1)
        .says(&sides)
        .json()["expects"];
    assert_eq!(expects[0]["passed"], false);
    assert_eq!(
        expects[1],
        json!({ "text": "out.done == 360", "line": 8, "passed": true })
    );
}

#[test]
fn sides_that_are_shown_alike_come_with_their_difference() {
    let sandbox = Sandbox::with_model("let lap = 1 h + 2 ms\nexpect lap <= 1 h");
    sandbox
        .on_model("test", &[])
        .exits(1)
        .prints(&["lap is 1 h, and they differ by 2 ms"]);
}

#[test]
fn a_run_that_cannot_go_on_gives_3_and_keeps_its_trace() {
    let sandbox = Sandbox::with_model(DIVIDES_BY_ZERO);
    assert_eq!(
        sandbox
            .on_model("run", &["--trace", "t.csv"])
            .exits(3)
            .says(&["model.flow:2"])
            .stdout,
        ""
    );
    assert!(sandbox.read("t.csv").contains("1,2,Load,parts,create"));
}

#[test]
fn test_goes_through_folders_and_counts_models() {
    let sandbox = Sandbox::new();
    sandbox.write("models/good.flow", "expect 1 m == 100 cm");
    sandbox.write("models/deep/silent.flow", STEADY);
    sandbox.write("models/.hidden/bad.flow", "?");
    sandbox.write("models/notes.txt", "?");
    sandbox
        .call(&["test", "models"])
        .exits(0)
        .prints(&["1 skipped", "\n1 passed, 0 failed\n"]);
    sandbox.write("models/a.flow", "expect 1 m == 1 s");
    sandbox
        .call(&["test", "models"])
        .exits(2)
        .prints(&["\n1 passed, 1 failed\n"]);
    sandbox.write("models/b.flow", DIVIDES_BY_ZERO);
    sandbox
        .call(&["test"])
        .exits(3)
        .prints(&["\n1 passed, 2 failed\n"]);
    fs::create_dir(sandbox.path("bare")).unwrap();
    sandbox
        .call(&["test", "bare"])
        .exits(2)
        .says(&["no model below `bare`"]);
}

#[test]
fn a_file_that_another_uses_may_lack_routes_but_nothing_else() {
    let sandbox = Sandbox::with_model(
        "use \"parts.flow\"\nsink out\npress -> out\nrun { duration: 15 s }\nexpect out.done == 2",
    );
    let parts = "source parts { every: 10 s }\nstation press { time: 4 s }\nparts -> press\n";
    sandbox.write("parts.flow", parts);
    assert_eq!(sandbox.call(&["check", "."]).exits(0).stderr, "");
    assert_eq!(
        sandbox
            .call(&["test"])
            .exits(0)
            .prints(&["1 skipped", "\n1 passed, 0 failed\n"])
            .stderr,
        ""
    );
    sandbox
        .call(&["check", "parts.flow"])
        .exits(2)
        .says(&["never leave it"]);
    sandbox.write("parts.flow", format!("{parts}run {{ duration: 1 m }}"));
    sandbox
        .call(&["check", "."])
        .exits(2)
        .says(&["needs a time"]);
}

#[test]
fn check_counts_columns_as_an_editor_does() {
    let sandbox = Sandbox::with_model("let speed = 1\nlet pair = [\"📦\", text(sped)]");
    let found = sandbox.on_model("check", &["--json"]).exits(2).json();
    let range =
        json!({ "start": { "line": 1, "character": 23 }, "end": { "line": 1, "character": 27 } });
    assert_eq!(
        (&found[0]["range"], &found[0]["severity"], found.get(1)),
        (&range, &json!(1), None)
    );
    assert!(
        found[0]["message"]
            .as_str()
            .unwrap()
            .contains("did you mean `speed`?")
    );
    sandbox
        .on_model("check", &[])
        .exits(2)
        .says(&["model.flow:2:23"])
        .prints(&["1 error"]);
    assert_eq!(
        Sandbox::with_model(STEADY)
            .on_model("check", &["--json"])
            .exits(0)
            .json(),
        json!([])
    );
}

#[test]
fn ir_shows_the_model_in_si() {
    let ir = Sandbox::with_model(STEADY)
        .on_model("ir", &["--set", "work=0.1 min"])
        .exits(0)
        .json();
    assert_eq!(ir["elements"][1]["name"], "press");
    assert_eq!(ir["params"][0]["value"]["Number"], 6.0);
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    for run in ["replications: 70", "precision: 5 %"] {
        let sandbox = Sandbox::with_model(format!("{QUEUE}run {{ duration: 20 min, {run} }}"));
        let [one, two, many] = ["1", "2", "7"].map(|jobs| {
            sandbox
                .on_model("run", &["--json", "--jobs", jobs])
                .exits(0)
        });
        assert!(one == two && one == many, "{run}");
        assert_ne!(one, sandbox.on_model("run", &["--json", "--seed", "2"]));
    }
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let sandbox = Sandbox::with_model(format!("{STEADY}expect out.done == 0"));
    let coloured = |variables: &[&str]| {
        let mut command = sandbox.command(&["run", "model.flow"]);
        let reply = Reply::from(
            command
                .envs(variables.iter().map(|name| (name, "1")))
                .output()
                .unwrap(),
        );
        [reply.stdout, reply.stderr].map(|text| text.contains('\x1b'))
    };
    assert_eq!(coloured(&[]), [false; 2]);
    assert_eq!(coloured(&["CLICOLOR_FORCE"]), [true; 2]);
    assert_eq!(coloured(&["CLICOLOR_FORCE", "NO_COLOR"]), [false; 2]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::with_model(STEADY);
    for call in [
        &["run", "model.flow"][..],
        &["run", "model.flow", "--json"],
        &["ir", "model.flow"],
        &["test"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox
            .command(call)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(Reply::from(output).exits(0).stderr, "");
    }
}

#[test]
fn a_trace_is_never_written_over_what_the_model_reads() {
    let sandbox = Sandbox::with_model("use \"parts.flow\"\nsink out\nparts -> out");
    sandbox.write(
        "parts.flow",
        "source parts { arrivals: table(\"orders.csv\") }",
    );
    sandbox.write("orders.csv", "time [s]\n1\n2\n");
    for input in [
        "model.flow",
        "./parts.flow",
        sandbox.path("orders.csv").to_str().unwrap(),
    ] {
        let before = sandbox.read(input);
        sandbox
            .on_model("run", &["--trace", input])
            .exits(2)
            .says(&["read as input"]);
        assert_eq!(sandbox.read(input), before);
    }
    sandbox.write("trace.csv", "old");
    sandbox.on_model("run", &["--trace", "trace.csv"]).exits(0);
    assert!(sandbox.read("trace.csv").starts_with("time,"));
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 4);
}
