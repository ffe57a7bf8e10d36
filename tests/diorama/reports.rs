//! The HTML report, and `diorama view`. `tests/browser` looks at them in Chromium.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::sandbox::{QUEUE, STEADY, Sandbox, holds, repository};

/// The body of the report of a call.
fn report(sandbox: &Sandbox, command: &str, status: i32) -> String {
    sandbox
        .on_model(command, &["--report", "out.html"])
        .exits(status);
    let page = sandbox.read("out.html");
    page.split_once("<body>").unwrap().1.to_owned()
}

#[test]
fn a_report_changes_no_result_and_is_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::with_model(format!(
        "{QUEUE}run {{ warmup: \"auto\", duration: 1 h, replications: 3 }}"
    ));
    let plain = sandbox.on_model("run", &["--json"]).exits(0);
    assert_eq!(
        sandbox.on_model("run", &["--json", "--report", "one.html", "--jobs", "1"]),
        plain
    );
    sandbox
        .on_model("run", &["--report", "three.html", "--jobs", "3"])
        .exits(0);
    assert!(sandbox.read("one.html") == sandbox.read("three.html"));
}

#[test]
fn only_the_opening_comment_is_shown_whatever_ends_its_lines() {
    for end in ["\r", "\r\n"] {
        let model = format!("// A small\n// press.\n{STEADY}").replace('\n', end);
        holds(
            &report(&Sandbox::with_model(model), "run", 0),
            &["<p class=\"about\">A small press.</p>"],
        );
    }
}

#[test]
fn a_report_shows_rates_states_charts_and_failed_expects() {
    // Every fourth of 360 loads an hour is scrapped.
    let model = STEADY.replace("press -> out", "press")
        + "sink scrap\npress -> scrap { when: mod(load.id, 4) == 0 }\npress -> out { otherwise: true }
        tally ages { on: out.enter, value: load.age }\nexpect scrap.done == 0";
    holds(
        &report(
            &Sandbox::with_model(format!("// A press.\n//\n// A private note.\n{model}")),
            "run",
            1,
        ),
        &[
            "<p class=\"about\">A press.</p>",
            ">360/h</text>",
            ">270/h</text>",
            ">90/h</text>",
            "aria-label=\"working 40.0 %, idle 60.0 %\"",
            "The arrivals limit the output",
            "<h3>Work in process</h3>",
            "<h3>Throughput (per hour)</h3>",
            "<h3>Lead times, in % of the loads</h3>",
            "scrap.done is 90",
            "<span>ages</span>",
        ],
    );
}

#[test]
fn the_diagram_shows_drops_and_unlimited_servers_have_no_bar() {
    // Of 60 calls an hour, every other hangs up.
    let centre = |lost: &str| {
        let model = format!(
            "source calls {{ every: 1 min }}\nstation talk {{ time: 2 min, queue: 1, patience: 30 s }}
            buffer notes\nstation hold {{ time: 4 min, servers: unlimited }}\nsink out\nsink lost
            calls -> talk -> notes -> hold -> out\ntalk -> {lost} {{ dropped: true }}
            run {{ warmup: 1 h, duration: 10 h }}"
        );
        report(&Sandbox::with_model(model), "run", 0)
    };
    let page = centre("lost");
    holds(
        &page,
        &[
            ">30/h dropped</text>",
            "works 100 % · drops 50 %",
            "station · holds 2<",
        ],
    );
    assert_eq!(page.matches("class=\"bar\"").count(), 1);
    // Where both kinds of load go to one element, its arrow has them all.
    assert!(!centre("notes").contains(">30/h</text>"));
}

#[test]
fn a_family_with_routes_all_over_is_one_box() {
    let model = "load Job { with: { next: 0, steps: 0 } }\nsource jobs { every: 1 min, load: Job }\nsink out
        for i in 0..8 { station tool[i] { time: 1 s, queue: unlimited } }
        jobs -> tool[load.next]\ntool -> tool[load.next]\ntool -> out { otherwise: true }
        on tool.finish { load.steps = load.steps + 1; load.next = if load.steps < 9 { uniform_int(0, 7) } else { -1 } }
        run { warmup: 10 min, duration: 2 h }";
    let page = report(&Sandbox::with_model(model), "run", 0);
    holds(&page, &[">tool × 8</text>"]);
    assert_eq!(
        page.matches(">60/h</text>").count(),
        page.matches("class=\"rate\"").count()
    );
}

#[test]
fn a_blocked_bottleneck_is_not_blamed_alone_and_a_type_that_never_came_has_no_row() {
    // Two slabs take 6 + 11 s, of which the press works 12 s.
    let sandbox = Sandbox::with_model(
        "load Slab { length: 1 m }
        load Rare { length: 1 m }
        source parts { load: Slab }
        source never { load: Rare, every: 1 h, first: 5 h }
        station press { time: 6 s }
        station oven { time: [1, 11][mod(load.id, 2)] * 1 s }
        sink out
        [parts, never] -> press -> oven -> out
        run { warmup: 1 min, duration: 1 h }",
    );
    let page = report(&sandbox, "run", 0);
    holds(
        &page,
        &[
            "what comes after it limits the output too",
            "working 71\u{a0}% and blocked 29\u{a0}%",
        ],
    );
    assert!(
        !sandbox
            .on_model("run", &[])
            .exits(0)
            .stdout
            .contains("Rare")
    );
}

#[test]
fn any_model_has_a_report() {
    let families = "source parts { every: 1 s, limit: 2 }\nsink out\nparts -> s[0]\ns[299] -> out
        for i in 0..300 { station s[i] { time: 1 s }; if i > 0 { s[i - 1] -> s[i] } }";
    holds(
        &report(&Sandbox::with_model(families), "run", 0),
        &["s × 300", "240 more are left out"],
    );
    for model in [
        "report answer = 42",
        "source parts { arrivals: [0] s }\nsink out\nparts -> out",
        "source parts { every: 1 h, first: 5 h }\nstation s { time: 1 s }\nsink out\nparts -> s -> out\nrun { duration: 1 ms }",
        "source parts { every: 1 s }\nstation s { time: 0.1 s }\nsink out\nparts -> s\ns -> [s, out] { weight: 1 }\nrun { duration: 1 min }",
    ] {
        let page = report(&Sandbox::with_model(model), "run", 0);
        let markup: String = page
            .split("<script")
            .map(|part| {
                part.split_once("</script>")
                    .map_or(part, |(_, after)| after)
            })
            .collect();
        assert!(
            !markup.contains("NaN") && !markup.contains("inf\""),
            "{model}"
        );
    }
}

#[test]
fn a_model_too_large_to_record_keeps_its_figures() {
    let sandbox = Sandbox::with_model(
        "for i in 0..10001 { source parts[i] { arrivals: [0] s }; sink out[i]; parts[i] -> out[i] }",
    );
    holds(
        &report(&sandbox, "run", 0),
        &["there is no replay", "20002", "10,001 done"],
    );
    sandbox
        .on_model("run", &["--export", "out.glb"])
        .exits(3)
        .says(&["20002"]);
}

#[test]
fn a_scene_shows_nothing_about_flow() {
    let ball = "object ball { shape: sphere(1 m), at: (now * 1 m/s, 0 m) }\n";
    let still = Sandbox::with_model(ball).on_model("run", &[]).exits(0);
    holds(
        &still.stdout,
        &["model.flow: 1 thing at time 0", "`diorama view`"],
    );
    let sandbox = Sandbox::with_model(format!(
        "{ball}run {{ duration: 3 s }}\nreport way = ball.position.x"
    ));
    let table = sandbox.on_model("run", &[]).exits(0).stdout;
    let page = report(&sandbox, "run", 0);
    holds(&table, &["1 thing for 3 s", "way", "3 m"]);
    holds(&page, &["1 thing for 3 s", "<dt>way</dt>"]);
    assert!(!table.contains("Throughput") && !page.contains("Throughput"));
}

#[test]
fn a_report_is_refused_before_the_run_if_it_cannot_be_written() {
    let sandbox = Sandbox::with_model(STEADY);
    for (options, cause) in [
        (&["--report", "model.flow"][..], "read as input"),
        (&["--report", "nowhere/out.html"], "no such folder"),
        (&["--report", "out", "--trace", "./out"], "two outputs"),
    ] {
        assert_eq!(
            sandbox
                .on_model("run", options)
                .exits(2)
                .says(&[cause])
                .stdout,
            ""
        );
    }
    assert_eq!(sandbox.read("model.flow"), STEADY);
}

#[test]
fn a_sweep_has_a_chart_for_each_param_and_merged_shards_have_the_same() {
    let sandbox = Sandbox::with_model(format!(
        "{STEADY}param crew = \"day\"
        experiment e {{ vary: {{ work: [2, 4] s, crew: [\"day\", \"night\"] }}, minimize: out.lead.mean }}"
    ));
    let page = report(&sandbox, "sweep", 0);
    assert_eq!(page.matches("<h3>out.lead.mean (s)</h3>").count(), 2);
    holds(
        &page,
        &["work (s)", "night", "The best is work = 2 s, crew = day"],
    );
    sandbox.write(
        "part",
        sandbox.on_model("sweep", &["--shard", "1/1"]).stdout,
    );
    sandbox
        .call(&["merge", "part", "--report", "merged.html"])
        .exits(0);
    assert!(sandbox.read("merged.html") == sandbox.read("out.html"));
}

#[test]
fn markup_and_formulas_in_a_model_stay_text() {
    let sandbox =
        Sandbox::with_model(std::fs::read(repository("tests/browser/awkward_text.flow")).unwrap());
    for (command, status) in [("run", 1), ("sweep", 0)] {
        let page = report(&sandbox, command, status);
        assert!(
            page.contains("&lt;/script&gt;&lt;x-stray") && !page.contains("<x-stray"),
            "{command}"
        );
        let table = sandbox.on_model(command, &["--csv"]).stdout;
        assert!(table.contains("'=SUM(A1)"));
        assert_no_formula(&table);
    }
    sandbox.on_model("run", &["--trace", "trace.csv"]).exits(1);
    assert_no_formula(&sandbox.read("trace.csv"));
    assert_eq!(
        sandbox.on_model("run", &["--json"]).json()["reports"]["formula"],
        "=SUM(A1)"
    );
}

fn assert_no_formula(table: &str) {
    for row in csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(table.as_bytes())
        .records()
    {
        for cell in &row.unwrap() {
            assert!(
                !cell.starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok(),
                "{cell}"
            );
        }
    }
}

struct View {
    process: Child,
    /// `127.0.0.1:PORT`
    address: String,
}

impl View {
    fn of(sandbox: &Sandbox) -> View {
        let mut command = sandbox.command(&["view", "model.flow"]);
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let url = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        View {
            process,
            address: url
                .strip_prefix("http://")
                .unwrap()
                .trim_end_matches('/')
                .to_owned(),
        }
    }

    fn ask(&self, request: &str, host: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(
            stream,
            "{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
        )
        .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    #[track_caller]
    fn comes_to_show(&self, phrase: &str) {
        let shows = |_| {
            std::thread::sleep(Duration::from_millis(50));
            self.ask("GET /", &self.address).contains(phrase)
        };
        assert!((0..1200).any(shows), "the page never showed `{phrase}`");
    }
}

impl Drop for View {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn view_serves_the_report_on_loopback_and_nothing_else() {
    let sandbox = Sandbox::with_model(STEADY);
    let view = View::of(&sandbox);
    assert!(view.address.starts_with("127.0.0.1:"));
    view.comes_to_show("Simulation report");
    for request in ["GET /model.flow", "GET /../model.flow", "POST /"] {
        assert!(
            view.ask(request, "localhost").starts_with("HTTP/1.1 404"),
            "{request}"
        );
    }
    assert!(
        view.ask("GET /", "elsewhere.test")
            .starts_with("HTTP/1.1 403")
    );
    Sandbox::new()
        .call(&["view", "absent.flow"])
        .exits(2)
        .says(&["no such file"]);
}

#[test]
fn view_follows_every_file_through_mistakes_and_endless_runs() {
    let sandbox = Sandbox::with_model("use \"parts.flow\"\nreport twice = 2 * size");
    let view = View::of(&sandbox);
    view.comes_to_show("no such file");
    sandbox.write("parts.flow", "let size = 21987");
    view.comes_to_show("43,974");
    sandbox.write(
        "model.flow",
        "source parts { every: 1 ms }\nsink out\nparts -> out\nrun { duration: 50 years }",
    );
    std::thread::sleep(Duration::from_millis(300));
    sandbox.write("model.flow", "report twice = 2 * sise");
    view.comes_to_show("unknown name `sise`");
}
