//! `diorama repl`, fed through a pipe and typed at in a terminal.

use std::{env, fs};

use crate::sandbox::{Reply, Sandbox, holds, repository};

/// Loads come at 0, 10, 20, … s. Each takes 4 s, and none waits.
const LINE: &str = "/// The work.
param work = 4 s
param label = \"a\"
source parts { every: 10 s }
station press { time: work }
sink out
parts -> press -> out
run { duration: 100 s }
report pace = 1 / out.done
";

fn piped(input: &str) -> Reply {
    Sandbox::with_model(LINE)
        .fed(&["repl", "model.flow"], input)
        .exits(0)
}

#[test]
fn expressions_print_with_their_units() {
    let input = "\u{feff}12 m / 0.5 m/s\r\n90 s as min\n(1, 2) m * 2\n[0..2, 1..=3]\n{ a: \"b\", c: 5 kg }\nif true { press } else { out }\n1 +\n\n2";
    let expected = "24 s\n1.5 min\n(2, 4, 0) m\n[0..2, 1..=3]\n{ a: \"b\", c: 5 kg }\npress\n3\n";
    assert_eq!(piped(input).stdout, expected);
}

#[test]
fn a_run_tells_what_a_body_does_though_the_model_never_asks() {
    // With no gravity, 2 kg at 3 m/s have 9 J.
    let model = "world { gravity: (0, 0, 0) m/s^2 }
        body ball { shape: sphere(10 cm), mass: 2 kg, velocity: (3, 0, 0) m/s }
        crowd herd { at: [(0, 9), (2, 9)] m, speed: 1 m/s, desires: [seek((50, 9) m)] }
        run { duration: 2 s }";
    let input = ":until 1 s\nball.energy\n:show ball\nherd.members[1].position";
    let reply = Sandbox::with_model(model).fed(&["repl", "model.flow"], input);
    reply
        .prints(&["\n9 J\n", "(3, 0, 0) m/s"])
        .says(&["make this a `report`"]);
}

#[test]
fn a_redefinition_reaches_its_readers_and_a_mistake_loses_nothing() {
    let input = "let a = 2 m\nfn f(x) =\n  x + a\nlet a = 3 m\nf(1 m)\nlet a = oops\nlet b = (\n:nonsense\n1 m + 1 s\nf(1 m)\n:undo\nf(1 m)\n:quit\n7";
    let reply = piped(input).says(&[
        "unknown name `oops`",
        "never closed",
        "no command `:nonsense`",
        "error[dimension]",
    ]);
    assert_eq!(reply.stdout, "4 m\n4 m\n3 m\n");
}

#[test]
fn a_model_can_be_built_from_nothing_and_saved() {
    let sandbox = Sandbox::new();
    let input = "/// Each.\nparam gap = 10 s\nsource a { every: gap }\nsink c\nstation b {\n\n time: 1 s\n}\na -> b\n -> c\n:set gap 20 s\n:run 100 s\nc.done\n:save new.flow";
    let reply = sandbox.fed(&["repl"], input).exits(0);
    assert!(
        reply.stdout.ends_with("\n5\n") && !reply.stderr.contains("error"),
        "{reply:?}"
    );
    let expected = "/// Each.\nparam gap = 20 s\nsource a { every: gap }\nsink   c\nstation b {\n  time: 1 s\n}\na -> b\n  -> c\n";
    assert_eq!(sandbox.read("new.flow"), expected);
}

#[test]
fn saving_spares_other_files_and_reloading_keeps_the_entries() {
    let sandbox = Sandbox::with_model(LINE);
    sandbox.write("other.flow", "// mine");
    let input =
        ":set label = big box\nparam work = 5 s\n:reload\nwork\nlabel\n:save other.flow\n:save";
    assert_eq!(
        sandbox
            .fed(&["repl", "model.flow"], input)
            .says(&["has not read"])
            .stdout,
        "5 s\n\"big box\"\n"
    );
    assert_eq!(sandbox.read("other.flow"), "// mine");
    assert_eq!(
        sandbox.read("model.flow"),
        LINE.replace("4 s", "5 s").replace("\"a\"", "\"big box\"")
    );
    sandbox.fed(&["repl", "absent.flow"], "").exits(2);
}

#[test]
fn a_paused_run_has_live_state_and_a_finished_one_results() {
    let reply = piped(
        "press.content\n:until 12 s\npress.content\n:step\nnow\n[x.content for x in [press]]\n:until now - 13 s\nout.done",
    );
    let expected = "paused at 12 s\n1\nat 14 s\n";
    assert!(
        reply.stdout.starts_with(expected)
            && reply.stdout.ends_with("14 s\n[0]\npaused at 1 s\n0\n"),
        "{reply:?}"
    );
    reply
        .says(&["only a run can tell"])
        .prints(&["press.finish", "out.enter", "Load 2"]);

    let reply = piped(
        ":run\nlet u = press.utilization\nlet u = 2 * press.utilization\nu\npace\n:show press\n:set work = 5 s\nu",
    );
    reply
        .prints(&[
            "Throughput",
            "0.8\n0.1\n",
            "station press { time: work }",
            "is 40 % of",
            "wait.max",
        ])
        .says(&["set aside", "only a run"]);
}

#[test]
fn a_distribution_shows_its_mean_and_its_shape() {
    let reply = piped(
        "triangular(1 s, 2 s, 6 s)\nchoice([\"a\", \"b\"], weights: [3, 1])\n:type work * uniform(0, 1)",
    );
    let share = |label: &str| -> f64 {
        let row = reply
            .stdout
            .lines()
            .find_map(|line| line.trim().strip_prefix(label))
            .unwrap();
        row.split_whitespace().next().unwrap().parse().unwrap()
    };
    // Below its mode lies (2 − 1) ÷ (6 − 1) of a triangle. Three standard errors of 10,000 draws are 1.3 points.
    assert!(
        (share("1..1.5 s") + share("1.5..2 s") - 20.0).abs() < 1.3
            && (share("\"a\"") - 75.0).abs() < 1.3
    );
    reply.prints(&[
        "mean 3 s\n",
        "a time that draws from a distribution, with a mean of 2 s",
    ]);
}

#[test]
fn the_sessions_in_the_manual_are_current() {
    let path = repository("docs/repl.md");
    let page = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut parts = page.split("```repl\n");
    let mut replayed = parts.next().unwrap().to_owned();
    for part in parts {
        let (session, rest) = part.split_once("```").unwrap();
        let entries: Vec<&str> = session
            .lines()
            .filter_map(|line| line.strip_prefix(">> "))
            .collect();
        // An empty text after each entry marks where its results end.
        let reply = Sandbox::new()
            .fed(&["repl"], entries.join("\n\"\"\n"))
            .exits(0);
        assert_eq!(reply.stderr, "");
        let shown = entries
            .iter()
            .zip(reply.stdout.split("\"\"\n"))
            .map(|(entry, results)| format!(">> {entry}\n{results}"));
        replayed += &format!("```repl\n{}```{rest}", shown.collect::<String>());
    }
    if env::var_os("UPDATE_GENERATED").is_some() {
        return fs::write(path, replayed).unwrap();
    }
    assert!(
        page == replayed,
        "docs/repl.md is stale: run `UPDATE_GENERATED=1 cargo test sessions`"
    );
}

#[cfg(unix)]
#[test]
fn a_terminal_gets_completion_colours_history_and_ctrl_c() {
    let sandbox = Sandbox::with_model(LINE);
    let start = || {
        let mut command = sandbox.command(&["repl", "model.flow"]);
        command
            .env("TERM", "xterm")
            .env("DIORAMA_HISTORY", sandbox.path("history"));
        let mut terminal = rexpect::session::spawn_command(command, Some(30_000)).unwrap();
        terminal.exp_string(">> ").unwrap();
        terminal
    };
    let press = |terminal: &mut rexpect::session::PtySession, keys: &str, expected: &[&str]| {
        terminal.send(keys).unwrap();
        terminal.flush().unwrap();
        for text in expected.iter() {
            drop(terminal.exp_string(text).unwrap());
        }
    };
    let mut terminal = start();
    press(
        &mut terminal,
        "let twice = 2 * (work\r)\r",
        &["\x1b[35mlet", "\x1b[?2004l", ">> "],
    );
    press(&mut terminal, "half a line\x03", &["\x1b[?2004l", ">> "]);
    press(
        &mut terminal,
        ":unt\t 100 s\r",
        &["ended at 1 min 40 s", ">> "],
    );
    press(&mut terminal, ":run 90 years\r", &["\x1b[?2004l"]);
    std::thread::sleep(std::time::Duration::from_millis(300));
    press(&mut terminal, "\x03", &["Interrupted", ">> "]);
    press(&mut terminal, "twice * press.util\t\r", &["3.2 s", ">> "]);
    press(&mut terminal, "\x04", &[]);
    terminal.exp_eof().unwrap();
    press(&mut start(), "\x1b[A", &["press.utilization"]);
}

#[test]
fn a_scene_answers_for_the_moment_of_its_run() {
    let scene = "object cart { at: (now * 2 m/s, 0) }\nrun { duration: 3 s }\nreport far = highest(cart.position.x)";
    let input = ":until 1 s\ncart.position\nfar\nlowest(cart.position.x)";
    let reply = Sandbox::with_model(scene).fed(&["repl", "model.flow"], input);
    assert!(
        reply.stdout.ends_with("(2, 0, 0) m\n2 m\n"),
        "{}",
        reply.stdout
    );
    assert!(
        reply.stderr.contains("make this a `report`"),
        "{}",
        reply.stderr
    );
}

#[test]
fn any_line_ending_ends_an_entry_and_a_file_keeps_its_own() {
    let input = "/// More.\nparam work =\n  5 s // each\nsink spare\nwork\n:show work\n:save\n";
    let saved = LINE.replace(
        "The work.\nparam work = 4 s",
        "More.\nparam work =\n  5 s // each",
    ) + "sink spare\n";
    for (typed, stored) in [("\r", "\n"), ("\r\n", "\r"), ("\n", "\r\n")] {
        let sandbox = Sandbox::with_model(LINE.replace('\n', stored));
        let reply = sandbox
            .fed(&["repl", "model.flow"], input.replace('\n', typed))
            .exits(0);
        assert_eq!(reply.stdout, "5 s\n/// More.\nparam work =\n  5 s\n5 s\n");
        assert_eq!(sandbox.read("model.flow"), saved.replace('\n', stored));
    }
}

/// Two lines side by side. The `if` is not laid out in the standard style, so saving formats nothing.
const LOOP: &str = "for i in 0..2 {
  let pace = 10 s
  source parts[i] { every: pace }
  /// Slow.
  station press[i] { time: 4 s }
  sink out[i]
  parts[i] -> press[i] -> out[i]
  on out[i].enter { a = a + 1 }
}
if true  { var a = 1; var b = 2 }
";

/// What the prompt remarks on these entries, and the text that it then saves.
fn after_entering(entries: &str) -> (String, String) {
    let sandbox = Sandbox::with_model(format!("{LOOP}run {{ duration: 1 min }}\n"));
    let reply = sandbox
        .fed(&["repl", "model.flow"], format!("{entries}\n:save"))
        .exits(0);
    assert!(!reply.stderr.contains("error"), "{}", reply.stderr);
    (
        reply.stderr,
        sandbox
            .read("model.flow")
            .replace("run { duration: 1 min }\n", ""),
    )
}

#[test]
fn a_loop_replaces_only_what_it_defines_again_and_says_so() {
    let entry = "for k in 0..2 { station press[k] { time: 5 s } }";
    let (remarks, saved) = after_entering(entry);
    let expected = LOOP.replace("  /// Slow.\n  station press[i] { time: 4 s }\n", "");
    assert_eq!(
        saved,
        expected.replace("}\nif", &format!("}}\n{entry}\nif"))
    );
    holds(
        &remarks,
        &[
            "Replaced: station press[i] { time: 4 s }\n",
            "Kept: sink out[i]\n",
            "Kept: parts[i] -> press[i]",
        ],
    );

    let (remarks, saved) = after_entering("var a = 3");
    assert_eq!(
        saved,
        LOOP.replace("if true  { var a = 1; ", "var a = 3\nif true  { ")
    );
    holds(&remarks, &["Replaced: var a = 1\nKept: var b = 2\n"]);
}

#[test]
fn a_loop_goes_when_nothing_is_left_in_it_and_stays_beside_one_that_adds_members() {
    let (old, _) = LOOP.split_once("\nif").unwrap();
    let wider = old.replace("0..2", "0..3").replace("a + 1", "a + 2");
    assert_eq!(after_entering(&wider).1, LOOP.replace(old, &wider));
    let further = old.replace("0..2", "2..4");
    assert_eq!(after_entering(&further).1, format!("{LOOP}{further}\n"));
}
