//! Runs whose loads take a great deal of memory, under a cap of 2 GB on the address space.
#![cfg(target_os = "linux")]

use std::process::{Command, Output};

use crate::sandbox::Sandbox;

/// Each part holds 400 numbers of 24 bytes, so 100,000 take nearly 1 GB.
fn model(parts: u32) -> String {
    let attributes: Vec<_> = (0..400).map(|number| format!("a{number}: 1")).collect();
    format!(
        "load Part {{ with: {{ {} }} }}
        source parts {{ every: 1 s, batch: 1000, limit: {parts}, load: Part }}
        station press {{ time: exponential(1 h) }}
        sink out
        parts -> press -> out
        run {{ duration: 1 h, replications: 4 }}",
        attributes.join(", ")
    )
}

fn run_capped(model: String, jobs: &str) -> Output {
    let sandbox = Sandbox::with_model(model);
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "ulimit -v 2000000; exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_diorama"),
    ]);
    command
        .arg("run")
        .arg(sandbox.path("model.flow"))
        .args(["--json", "--jobs", jobs])
        .output()
        .unwrap()
}

#[test]
fn loads_that_take_over_a_gigabyte_stop_the_run_and_are_named() {
    let output = run_capped(model(1_000_000), "4");
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(3), "{message}");
    assert!(
        message.contains("more than 1 GB at once, most of them in `parts`"),
        "{message}"
    );
}

#[test]
fn replications_that_fit_only_one_at_a_time_take_turns() {
    // Four times 0.6 GB would pass the cap.
    let output = run_capped(model(62_000), "4");
    assert_eq!(
        output.status.code(),
        Some(0),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let results: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(results["results"]["total"]["created"], 62_000);
}
