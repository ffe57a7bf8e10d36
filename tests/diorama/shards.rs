//! A sweep in parts, and a sweep cut short.

use crate::sandbox::{QUEUE, Sandbox};

/// With `a.json`, `b.json` and `c.json`, the three shards of a sweep in which one variant is refused.
fn sharded() -> Sandbox {
    let sandbox = Sandbox::with_model(format!(
        "{QUEUE}run {{ duration: 20 min, replications: 4 }}\nreport spare = (1 - desk.utilization) * 3 ft as ft
        experiment e {{ vary: {{ work: [-1, 2, 3, 4, 4.01, 5, 6] s }}, minimize: abs(out.lead.mean - 7 s) }}"
    ));
    for (file, shard) in [("a.json", "1/3"), ("b.json", "2/3"), ("c.json", "3/3")] {
        sandbox.write(
            file,
            sandbox
                .on_model("sweep", &["--shard", shard])
                .exits(0)
                .stdout,
        );
    }
    sandbox
}

#[test]
fn merged_shards_equal_the_whole_sweep_byte_for_byte() {
    let sandbox = sharded();
    for format in [&[][..], &["--json"], &["--csv"]] {
        let merged = sandbox.call(&[&["merge", "c.json", "a.json", "b.json"], format].concat());
        assert_eq!(merged, sandbox.on_model("sweep", format).exits(0));
    }
}

#[test]
fn shards_carry_pooled_goals_undecided_variants_and_growth() {
    let sandbox = Sandbox::with_model(format!(
        "{QUEUE}run {{ warmup: 10 min, duration: 2 h, replications: 24 }}\nreport longest = out.lead.max
        experiment e {{ vary: {{ work: [4, 5, 14] s }}, maximize: out.lead.p95, subject_to: desk.utilization < 50 % }}"
    ));
    for shard in ["1", "2"] {
        sandbox.write(
            shard,
            sandbox
                .on_model("sweep", &["--shard", &format!("{shard}/2")])
                .exits(0)
                .stdout,
        );
    }
    sandbox
        .call(&["merge", "2", "1"])
        .prints(&["is undecided", "keeps growing"]);
    for format in [&[][..], &["--json"], &["--csv"]] {
        let merged =
            sandbox.call(&[&["merge", "2", "1", "--report", "merged.html"], format].concat());
        assert_eq!(
            merged,
            sandbox
                .on_model("sweep", &[&["--report", "whole.html"], format].concat())
                .exits(0)
        );
    }
    assert!(sandbox.read("merged.html") == sandbox.read("whole.html"));
}

#[test]
fn a_shard_that_is_missing_repeated_cut_off_or_foreign_is_named() {
    let sandbox = sharded();
    let whole = sandbox.read("c.json");
    sandbox.write("cut.json", &whole[..whole.len() / 2]);
    sandbox.write("empty.json", "");
    sandbox.write("log.json", format!("nohup: ignoring input\n{whole}"));
    sandbox.write("twice.json", whole.repeat(2));
    sandbox.write("later.json", whole.replace("\"format\":2", "\"format\":3"));
    sandbox.write(
        "earlier.json",
        whole.replace("\"format\":2", "\"format\":1"),
    );
    sandbox.write(
        "moved.json",
        whole.replace("\"shard\":{\"number\":3", "\"shard\":{\"number\":1"),
    );
    sandbox.write(
        "seed.json",
        sandbox
            .on_model("sweep", &["--shard", "3/3", "--seed", "2"])
            .stdout,
    );
    sandbox.write(
        "four.json",
        sandbox.on_model("sweep", &["--shard", "3/4"]).stdout,
    );
    sandbox.write("run.json", sandbox.on_model("run", &["--json"]).stdout);
    sandbox.write(
        "model.flow",
        sandbox.read("model.flow").replace("10 s", "11 s"),
    );
    sandbox.write(
        "edited.json",
        sandbox.on_model("sweep", &["--shard", "3/3"]).stdout,
    );
    for (third, complaint) in [
        ("a.json", "shard 1/3 is repeated"),
        ("cut.json", "`cut.json` is cut off"),
        ("empty.json", "`empty.json` is empty"),
        ("log.json", "`log.json` has other text"),
        ("twice.json", "`twice.json` has other text"),
        ("later.json", "`later.json` has shard format 3"),
        ("earlier.json", "another release of Diorama made it"),
        ("moved.json", "`moved.json` is damaged"),
        ("seed.json", "`seed.json` belongs to a different sweep"),
        ("four.json", "one of 4 shards, not of 3"),
        ("edited.json", "`edited.json` belongs to a different sweep"),
        ("run.json", "`run.json` is not a shard"),
    ] {
        let reply = sandbox.call(&["merge", third, "a.json", "b.json"]).exits(2);
        assert_eq!(reply.says(&[complaint, "shard 3/3 is missing"]).stdout, "");
    }
}

#[test]
fn shards_count_from_1_and_may_be_empty() {
    let sandbox = Sandbox::with_model("param a = 1\nexperiment e { vary: { a: [5] } }");
    for shard in ["0/2", "3/2", "1/0", "2"] {
        sandbox
            .on_model("sweep", &["--shard", shard])
            .exits(2)
            .says(&["from 1 to N"]);
    }
    sandbox.write("1", sandbox.on_model("sweep", &["--shard", "1/2"]).stdout);
    sandbox.write("2", sandbox.on_model("sweep", &["--shard", "2/2"]).stdout);
    assert_eq!(
        sandbox.call(&["merge", "2", "1"]).exits(0),
        sandbox.on_model("sweep", &[])
    );
}

#[cfg(unix)]
mod signals {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use crate::sandbox::{Reply, Sandbox};

    /// The third variant would run for hours.
    const ENDLESS: &str =
        "param span = 1 s\nsource parts { every: 1 ms }\nsink out\nparts -> out\nrun { duration: span }
        experiment e { vary: { span: [1 ms, 2 ms, 50 years, 3 ms] }, maximize: out.done }";

    /// Waits longer and longer before the signal, until the command had come far enough for `is_far_enough`.
    fn interrupted(
        sandbox: &Sandbox,
        call: &[&str],
        signal: &str,
        is_far_enough: impl Fn(&Reply) -> bool,
    ) -> Reply {
        let attempt = |doublings: u32| {
            let child = sandbox
                .command(call)
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            std::thread::sleep(Duration::from_millis(100 << doublings));
            assert!(
                Command::new("kill")
                    .args([signal, &child.id().to_string()])
                    .status()
                    .unwrap()
                    .success()
            );
            Reply::from(child.wait_with_output().unwrap())
        };
        (0..8)
            .map(attempt)
            .find(is_far_enough)
            .expect("it never got going")
    }

    #[test]
    fn ctrl_c_keeps_the_variants_that_are_finished() {
        let sandbox = Sandbox::with_model(ENDLESS);
        let has_two = |reply: &Reply| reply.stderr.contains("2 of 4 variants");
        let call = ["sweep", "model.flow", "--jobs", "1", "--json"];
        let sweep = interrupted(&sandbox, &call, "-INT", has_two)
            .exits(130)
            .json();
        assert_eq!(sweep["complete"], false);
        assert_eq!(sweep["variants"].as_array().unwrap().len(), 2);
        assert_eq!(sweep["variants"][1]["goal"], 3);

        let call = ["sweep", "model.flow", "--jobs", "1", "--shard", "1/1"];
        sandbox.write(
            "part.json",
            interrupted(&sandbox, &call, "-TERM", has_two)
                .exits(130)
                .stdout,
        );
        sandbox
            .call(&["merge", "part.json"])
            .exits(2)
            .says(&["`part.json` was cut off", "2 of its 4"]);
    }

    #[test]
    fn ctrl_c_leaves_no_half_trace() {
        let sandbox = Sandbox::with_model(ENDLESS);
        let call = [
            "run",
            "model.flow",
            "--set",
            "span=50 years",
            "--trace",
            "trace.csv",
        ];
        interrupted(&sandbox, &call, "-INT", |reply| reply.status.is_some()).exits(130);
        assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    }
}
