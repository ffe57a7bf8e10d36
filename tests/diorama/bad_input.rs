//! What is no model, or passes a limit, gets a message: never a panic or a hang.

use crate::sandbox::{STEADY, Sandbox};

#[track_caller]
fn is_refused(model: impl AsRef<[u8]>, phrase: &str) {
    let sandbox = Sandbox::with_model(model);
    let reply = sandbox.on_model("run", &[]).exits(2).says(&[phrase]);
    assert!(
        reply.stdout.is_empty() && reply.stderr.len() < 4000,
        "{}",
        reply.stderr
    );
    assert!(sandbox.on_model("check", &["--json"]).exits(2).json()[0]["message"].is_string());
}

#[test]
fn a_file_that_is_no_model_is_named_for_what_it_is() {
    is_refused("", "empty");
    is_refused(b"\x7fELF\x02\x01\x01\0\0\0", "binary");
    is_refused(b"// Gr\xf6\xdfe\nreport a = 1", "UTF-8");
    is_refused(r"{\rtf1\ansi report a = 1}", "rich text");
    is_refused("report a = 1\r\n\x1a", "U+001A has no meaning");
    is_refused(" ".repeat((32 << 20) + 1), "32 MiB");
}

#[test]
fn a_missing_file_is_named_by_every_command() {
    for command in ["run", "check", "test", "ir", "sweep", "merge"] {
        Sandbox::new()
            .call(&[command, "absent.flow"])
            .exits(2)
            .says(&["`absent.flow`", "no such file"]);
    }
    Sandbox::new()
        .call(&["run", "."])
        .exits(2)
        .says(&["folder"]);
}

#[test]
fn deep_nesting_is_refused() {
    for bracket in ["(", "[", "if true {"] {
        is_refused(format!("report a = {}", bracket.repeat(100_000)), "256");
    }
    is_refused(
        format!("report a = {}1{}", "(".repeat(100_000), ")".repeat(100_000)),
        "256",
    );
}

#[test]
fn endless_recursion_is_refused() {
    is_refused(
        "fn deeper(n) = deeper(n + 1)\nreport a = deeper(0)",
        "`deeper`",
    );
    is_refused("template cell() { cell inner }\ncell outer", "`cell`");
    let sandbox = Sandbox::with_model("use \"other.flow\"");
    sandbox.write("other.flow", "use \"model.flow\"");
    sandbox
        .on_model("run", &[])
        .exits(2)
        .says(&["other.flow", "model.flow"]);
}

#[test]
fn an_endless_loop_is_refused() {
    is_refused("for i in 0..1e12 { sink out[i] }", "million");
    is_refused("report a = len([i for i in 0..1e12])", "million");
}

#[test]
fn a_model_saved_by_another_editor_gives_the_same_result() {
    let clean = Sandbox::with_model(STEADY)
        .on_model("run", &["--json"])
        .exits(0);
    let marked = format!(
        "\u{feff}{}",
        STEADY.replace('\n', "\r\n").replace(": ", ":\u{a0}")
    );
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [marked.into_bytes(), utf16] {
        assert_eq!(
            Sandbox::with_model(saved).on_model("run", &["--json"]),
            clean
        );
    }
}

/// A model that has `row`, which is the load's, and `second`, which is blank but for its step.
fn with_blanks(items: &str) -> Sandbox {
    let sandbox = Sandbox::with_model(format!(
        "let rows = table(\"steps.csv\")
        let second = rows[1]
        let row = lookup(rows, step: load.id)
        sink out
        {items}"
    ));
    sandbox.write(
        "steps.csv",
        "Steps\n\nStep,Time [s],Lot,Tool,Rush,X [m]\n1,4,1,saw,TRUE,1\n2,,,,,\n",
    );
    sandbox
}

#[test]
fn a_blank_in_a_field_is_refused_before_the_run_with_its_cell() {
    let cases = [
        ("station s { time: 2 * second.time + 1 s }", "time"),
        ("station s { time: exponential(second.time) }", "time"),
        ("station s { time: 1 s, servers: second.lot }", "lot"),
        ("station s { time: 1 s, at: (second.x, 0) }", "x"),
        ("station s { time: choice([second.time]) }", "time"),
        (
            "belt b { path: [(r.x, 0) for r in rows], speed: 1 m/s }",
            "x",
        ),
        ("shift day { hours: [0 s..r.time for r in rows] }", "time"),
        ("source s { arrivals: rows.time }", "time"),
        (
            "source s { every: steps(at: [0, 1] h, values: rows.time) }",
            "time",
        ),
        ("object o { shape: box(second.x) }", "x"),
        (
            "object o { at: (keys(at: [0, 1] s, values: rows.x), 0) }",
            "x",
        ),
        ("for r in rows { sink to[r.tool] }", "tool"),
        ("for i in 0..second.lot { sink to[i] }", "lot"),
        (
            "use std.control\nconwip release { cards: second.lot, until: out.enter }",
            "lot",
        ),
        ("report a = rows[second.lot]", "lot"),
        ("report a = lookup(rows, tool: second.tool)", "tool"),
    ];
    for (items, column) in cases {
        let cell = format!("`steps.csv`, row 5, column `{column}` is blank");
        with_blanks(items)
            .on_model("check", &["--json"])
            .exits(2)
            .prints(&[&cell]);
    }
}

#[test]
fn a_blank_that_reaches_a_field_stops_the_run_with_its_cell() {
    let line =
        "source jobs { every: 10 s, limit: 2, load: Job }\nload Job { with: { time: row.time } }";
    let cases = [
        ("station s { time: 2 * load.time }\njobs -> s -> out", "time"),
        ("station s { time: exponential(row.time) }\njobs -> s -> out", "time"),
        ("station s { time: 1 s, setup: row.time, setup_key: load.id }\njobs -> s -> out", "time"),
        ("station s { time: 1 s, batch: 2, batch_key: row.tool, queue: 5 }\njobs -> s -> out", "tool"),
        ("station s { time: 15 s, queue: 5, order: row.lot }\njobs -> s -> out", "lot"),
        ("jobs -> out { when: row.rush }", "rush"),
        ("jobs -> out\ntally t { on: out.enter, value: 1, by: row.tool }", "tool"),
        ("jobs -> out\nvar n[1] = 0\non out.enter { n[row.lot] = 1 }", "lot"),
        ("jobs -> out\nvar x = 0 m\non out.enter { x = row.x }\nreport a = highest(x)", "x"),
        (
            "jobs -> out\nvar x = 0 m\non out.enter { x = row.x }\ntemplate cart(spot) { object o { at: spot } }
          cart c { spot: (x, 0) }\nreport a = highest(c.o.position.x)\nrun { duration: 20 s }",
            "x",
        ),
    ];
    for (items, column) in cases {
        let cell = format!("`steps.csv`, row 5, column `{column}` is blank");
        with_blanks(&format!("{line}\n{items}"))
            .on_model("run", &[])
            .exits(3)
            .says(&["at 10 s", &cell]);
    }
}

#[test]
fn a_statistic_of_no_observations_fails_an_expect_inside_a_list_too() {
    let conditions = [
        "out.lead.mean != 1 s",
        "[out.lead.mean] != [1 s]",
        "[out.lead.mean] == [out.lead.mean]",
        "len([s for s in [out] if s.lead.mean > 1 s]) < 2",
        "mean([second.time]) != 1 s",
    ];
    let expects: String = conditions
        .iter()
        .map(|condition| format!("expect {condition}\n"))
        .collect();
    let model = format!(
        "source jobs {{ every: 1 s, first: 1 h }}\njobs -> out\nrun {{ duration: 1 s }}\n{expects}"
    );
    with_blanks(&model)
        .on_model("run", &[])
        .exits(1)
        .prints(&["0 of 5 passed"]);
}
