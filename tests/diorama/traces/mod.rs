//! Small models of each feature of material flow, with results that were worked out on paper.
//!
//! Every model may use the sink `out` and the load type `Crate`, which is 1 m long. `AISLE` stands for a
//! path through the nodes `a`, `b` and `c`, which are 10 m apart. `SPACE`, `SHAFT` and `LANE` are set out below.

use crate::sandbox::Sandbox;

/// Declares tests, each of which calls `runs`, `stops` or `strands`.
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
mod bridge;
mod buffers;
mod cells;
mod charging;
mod combiners;
mod cranes;
mod deadlocks;
mod dispatching;
mod distributions;
mod holding;
mod lengths;
mod planned_stops;
mod pouring;
mod preemption;
mod racks;
mod ranking;
mod refusals;
mod resources;
mod rosters;
mod rounds;
mod routes;
mod rules;
mod sensors;
mod setups;
mod shifts;
mod sorters;
mod sources;
mod stations;
mod stopping;
mod ties;
mod tours;
mod traffic;
mod triggers;
mod turning;
mod until;
mod vehicles;
mod zones;

const AISLE: &str = "node a { at: (0, 0) m }; node b { at: (10, 0) m }; node c { at: (20, 0) m }; path aisle { through: [a, b, c] }";

/// With no gravity, a `Cube` from `edge` flies along X at 1 m/s.
const SPACE: &str =
    "world { gravity: (0, 0, 0) m/s^2 }; load Cube { shape: box(50 cm), mass: 2 kg }
    inlet edge { velocity: (1, 0, 0) m/s }";

/// A `Cube` from `edge` falls 1.05 m to the floor. Its centre enters `tray` after 0.8 m, which takes 0.404 s. A stack
/// of three leaves no room at `edge`.
const SHAFT: &str = "load Cube { shape: box(50 cm), mass: 2 kg }; body floor { shape: plane() }
    inlet edge { at: (0, 0, 1.3) m }; outlet tray { size: (1, 1, 1) m }";

/// A lane from `west` to `east`, 10 m long. `park[0]` and `park[1]` are 2 m north of those.
const LANE: &str = "node west { at: (0, 0) m }; node east { at: (10, 0) m }; path lane { through: [west, east] }
    for k in 0..2 { node park[k] { at: (k * 10 m, 2 m) }; path stub[k] { through: [park[k], [west, east][k]] } }";

fn sandbox(model: &str) -> Sandbox {
    let model = model
        .replace("AISLE", AISLE)
        .replace("LANE", LANE)
        .replace("SPACE", SPACE)
        .replace("SHAFT", SHAFT);
    Sandbox::with_model(format!("{model}\nsink out\nload Crate {{ length: 1 m }}\n"))
}

/// The model meets its `expect`s, and its trace has exactly these events. `press.start: 1@0 2@4.5` says that `press`
/// starts on load 1 at 0 s, on load 2 at 4.5 s, and on no other.
fn runs(model: &str, events: &[&str]) {
    assert!(
        model.contains("expect ") || !events.is_empty(),
        "nothing is checked"
    );
    let sandbox = sandbox(model);
    let traced = sandbox
        .on_model("run", &["--json", "--trace", "trace.csv"])
        .exits(0);
    // Elements that nothing observes take shorter ways through the engine.
    assert_eq!(
        sandbox.on_model("run", &["--json"]).exits(0).stdout,
        traced.stdout
    );
    let mut trace = csv::Reader::from_path(sandbox.path("trace.csv")).unwrap();
    let rows: Vec<_> = trace.records().map(Result::unwrap).collect();
    for expected in events {
        let (name, _) = expected.split_once(':').unwrap();
        let found = rows
            .iter()
            .filter(|row| format!("{}.{}", &row[3], &row[4]) == name);
        let found = found.fold(format!("{name}:"), |line, row| {
            format!("{line} {}@{}", &row[1], &row[0])
        });
        assert_eq!(found, *expected);
    }
}

/// The run cannot go on, and its message holds all these phrases.
fn stops(model: &str, phrases: &[&str]) {
    let stderr = sandbox(model).on_model("run", &[]).exits(3).stderr;
    // The lines of the model that are shown prove nothing.
    let message = stderr
        .lines()
        .find(|line| line.starts_with("error"))
        .unwrap();
    assert!(
        phrases.iter().all(|phrase| message.contains(phrase)),
        "{phrases:?} are not in: {message}"
    );
}

/// The run ends with stranded loads, and its message or its labels hold all these phrases.
fn strands(model: &str, phrases: &[&str]) {
    sandbox(model)
        .on_model("run", &[])
        .exits(3)
        .says(&["error[stranded]"])
        .says(phrases);
}
