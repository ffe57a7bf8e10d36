//! The models that check themselves. `tests/cases/README.md` has the conventions.

use std::fs;
use std::path::Path;

use crate::sandbox::{Sandbox, files_below, repository};

fn is_model(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending == "flow" || ending == "scene")
}

fn all_pass(folder: &str) {
    let count = files_below(folder, "")
        .iter()
        .filter(|path| is_model(path))
        .count();
    let reply = Sandbox::new()
        .call(&["test", repository(folder).to_str().unwrap()])
        .exits(0);
    assert!(
        reply
            .stdout
            .ends_with(&format!("\n{count} passed, 0 failed\n")),
        "{}",
        reply.stdout
    );
}

macro_rules! folders {
    ($($test:ident $folder:literal)*) => {$(
        #[test]
        fn $test() {
            all_pass($folder);
        }
    )*};
}

folders! {
    lines_give_their_known_results "tests/cases/line"
    the_language_does_what_its_manual_says "tests/cases/language"
    scenes_give_their_known_results "tests/cases/scene"
    motion_gives_its_known_results "tests/cases/motion"
    physics_gives_its_known_results "tests/cases/physics"
    plants_give_their_known_results "tests/cases/plant"
    processes_give_their_known_results "tests/cases/process"
    fleets_give_their_known_results "tests/cases/fleet"
    warehouses_give_their_known_results "tests/cases/warehouse"
    defaults_give_the_right_results "tests/cases/defaults"
    studies_give_their_known_results "tests/cases/study"
    every_example_meets_its_expects "examples"
}

#[test]
fn the_benchmark_models_have_no_mistakes() {
    Sandbox::new()
        .call(&["check", repository("benches").to_str().unwrap()])
        .exits(0);
}

/// A lot comes every hour, and a hot one every day. It has two masks of 77 min, and does the first
/// again in 2.5 % of its passes.
#[test]
fn the_smt2020_model_runs_a_small_fab() {
    let model = repository("benches/smt2020.flow");
    let reply = Sandbox::new().call(&["run", model.to_str().unwrap(), "--json"]);
    let results = &reply.exits(0).json()["results"];
    let working = results["tools[\"Stepper\"]"]["utilization"]
        .as_f64()
        .unwrap();
    let implied = 25.0 / 24.0 * (1.0 / 0.975 + 1.0) * 77.0 / 60.0 / 4.0;
    assert!((working - implied).abs() < 0.005, "{working}");
}

#[test]
fn mistakes_get_the_diagnostics_that_they_mark() {
    for path in files_below("tests/cases/mistakes", ".flow") {
        let text = fs::read_to_string(&path).unwrap();
        let stops = text.lines().next().and_then(|first| marked(first, "stops"));
        let marks = check_marks(&path, &text);
        assert!(
            marks > 0 || stops.is_some(),
            "{} marks nothing",
            path.display()
        );
        if let Some(words) = stops {
            let stderr = Sandbox::new()
                .call(&["run", path.to_str().unwrap()])
                .exits(3)
                .stderr;
            // The lines of the model that are shown prove nothing.
            let message = stderr.lines().find(|line| line.contains("error")).unwrap();
            assert!(
                words.iter().all(|word| message.contains(word)),
                "{words:?} are not in: {message}"
            );
        }
    }
}

/// The words after `// label:`.
fn marked<'a>(line: &'a str, label: &str) -> Option<Vec<&'a str>> {
    Some(
        line.split_once(&format!("// {label}:"))?
            .1
            .split(',')
            .map(str::trim)
            .collect(),
    )
}

/// Gives the number of marks.
fn check_marks(path: &Path, text: &str) -> usize {
    let reply = Sandbox::new().call(&["check", "--json", path.to_str().unwrap()]);
    let found = reply.json();
    let mut marks = 0;
    for (number, line) in text.lines().enumerate() {
        for (severity, label) in [(1, "error"), (2, "warning")] {
            let here = found.as_array().unwrap().iter();
            let here = here.filter(|one| {
                one["severity"] == severity && one["range"]["start"]["line"] == number
            });
            let messages: Vec<&str> = here.map(|one| one["message"].as_str().unwrap()).collect();
            let is_as_marked = match marked(line, label) {
                Some(words) => messages
                    .iter()
                    .any(|message| words.iter().all(|word| message.contains(word))),
                None => label == "warning" || messages.is_empty(),
            };
            assert!(
                is_as_marked,
                "{}:{}: `{line}` got the {label}s {messages:?}",
                path.display(),
                number + 1
            );
            marks += usize::from(marked(line, label).is_some());
        }
    }
    reply.exits(if text.contains("// error:") { 2 } else { 0 });
    marks
}
