//! Small models of each feature of material flow, with results that were worked out on paper.
//!
//! Every model may use the sink `out` and the load type `Crate`, which is 1 m long. `AISLE` stands for a
//! path through the nodes `a`, `b` and `c`, which are 10 m apart.

use crate::sandbox::Sandbox;

/// Declares tests, each of which calls `runs` or `stops`.
macro_rules! models {
    ($($name:ident: $check:ident($model:literal $(, $outcome:literal)* $(,)?);)*) => {$(
        #[test]
        fn $name() {
            super::$check($model, &[$($outcome),*]);
        }
    )*};
}

mod batches;
mod belts;
mod bottleneck;
mod breakdowns;
mod buffers;
mod combiners;
mod deadlocks;
mod refusals;
mod resources;
mod routes;
mod rules;
mod sensors;
mod setups;
mod shifts;
mod sorters;
mod sources;
mod stations;
mod stopping;
mod traffic;
mod vehicles;

const AISLE: &str =
    "node a { at: (0, 0) m }; node b { at: (10, 0) m }; node c { at: (20, 0) m }; path aisle { through: [a, b, c] }";

fn sandbox(model: &str) -> Sandbox {
    let model = model.replace("AISLE", AISLE);
    Sandbox::with_model(format!("{model}\nsink out\nload Crate {{ length: 1 m }}\n"))
}

/// The model meets its `expect`s, and its trace has exactly these events. `press.start: 1@0 2@4.5` says that `press`
/// starts on load 1 at 0 s, on load 2 at 4.5 s, and on no other.
fn runs(model: &str, events: &[&str]) {
    assert!(model.contains("expect ") || !events.is_empty(), "nothing is checked");
    let sandbox = sandbox(model);
    let traced = sandbox.on_model("run", &["--json", "--trace", "trace.csv"]).exits(0);
    // Elements that nothing observes take shorter ways through the engine.
    assert_eq!(sandbox.on_model("run", &["--json"]).exits(0).stdout, traced.stdout);
    let mut trace = csv::Reader::from_path(sandbox.path("trace.csv")).unwrap();
    let rows: Vec<_> = trace.records().map(Result::unwrap).collect();
    for expected in events {
        let (name, _) = expected.split_once(':').unwrap();
        let found = rows.iter().filter(|row| format!("{}.{}", &row[3], &row[4]) == name);
        let found = found.fold(format!("{name}:"), |line, row| format!("{line} {}@{}", &row[1], &row[0]));
        assert_eq!(found, *expected);
    }
}

/// The run cannot go on, and its message holds all these phrases.
fn stops(model: &str, phrases: &[&str]) {
    let stderr = sandbox(model).on_model("run", &[]).exits(3).stderr;
    // The lines of the model that are shown prove nothing.
    let message = stderr.lines().find(|line| line.starts_with("error")).unwrap();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?} are not in: {message}");
}
