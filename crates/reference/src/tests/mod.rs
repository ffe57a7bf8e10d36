//! Property tests of the engine. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make them try more, or other, models.

mod agreement;
mod census;
mod deadlocks;
mod figures;
mod models;
mod properties;
mod services;
mod spacing;
mod traces;

use std::collections::BTreeMap;
use std::path::Path;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::MemoryFiles;
use diorama_compiler::{Overrides, compile};
use diorama_engine::{Observers, Outcome, Plan, Simulation, TraceRow};
use diorama_ir::{Model, Time};

use self::models::{Scope, Topic};

/// A plant has all of these but the first.
const ALL_TOPICS: &[Topic] = &[
    Topic::Vehicles,
    Topic::Controls,
    Topic::Ranking,
    Topic::Batches,
    Topic::Stops,
    Topic::Resources,
    Topic::Triggers,
    Topic::Forks,
];
const EVERYTHING: Scope = Scope {
    stressed: &[],
    others: ALL_TOPICS,
};

fn model_of(text: &str) -> Model {
    let compiled = compile(
        &MemoryFiles::default()
            .with("model.flow", text)
            .with("recipes.csv", models::RECIPES),
        Path::new("model.flow"),
        &Overrides::default(),
    );
    let errors: Vec<_> = compiled
        .diagnostics
        .iter()
        .filter(|found| found.is_error())
        .map(|error| &error.message)
        .collect();
    assert!(errors.is_empty(), "{errors:?}");
    compiled.model.unwrap()
}

/// The engine's run of a model, which goes to its end unless it is deadlocked.
struct Run {
    trace: Vec<TraceRow>,
    outcome: Result<Outcome, Diagnostic>,
    /// When it ended, or found the deadlock.
    stopped: Time,
}

fn traced(model: &Model) -> Run {
    let mut trace = Vec::new();
    let mut record = |row| trace.push(row);
    let plan = Plan::new(model);
    let mut simulation = Simulation::new(
        &plan,
        0,
        Observers {
            trace: Some(&mut record),
            ..Observers::default()
        },
    );
    let outcome = simulation
        .run_until(Time::NEVER)
        .and_then(|()| simulation.outcome());
    let stopped = simulation.now();
    drop(simulation);
    if let Err(stop) = &outcome {
        assert_eq!(stop.code, Code::Deadlock, "{}", stop.message);
    }
    Run {
        trace,
        outcome,
        stopped,
    }
}

/// What happened to each load, each vehicle, and each element without either, as lines such as `3 s: press start`.
///
/// A load goes by its creator and its number there, so the order in which different sources act does not show.
fn histories(model: &Model, trace: &[TraceRow]) -> BTreeMap<String, Vec<(Time, String)>> {
    let mut names = BTreeMap::new();
    let mut created = BTreeMap::new();
    let mut histories = BTreeMap::<_, Vec<_>>::new();
    for row in trace {
        let element = &model.elements[row.element.index()].name;
        let vehicle = row.vehicle_name(model);
        let owner = match row.load {
            Some((serial, load_type)) => names.entry(serial).or_insert_with(|| {
                let number = created
                    .entry(element)
                    .and_modify(|number| *number += 1)
                    .or_insert(1);
                format!(
                    "{} {number} of {element}",
                    model.load_types[load_type.index()].name
                )
            }),
            None => vehicle.as_ref().unwrap_or(element),
        };
        histories
            .entry(owner.clone())
            .or_default()
            .push((row.time, format!("{element} {}", row.event)));
    }
    histories
}

/// By a name such as `press.wait.mean`. `None` is a statistic of no observations.
fn result(model: &Model, outcome: &Outcome, name: &str) -> Option<f64> {
    let mut path = name.split('.');
    let owner = path.next().unwrap();
    let place = model
        .elements
        .iter()
        .position(|element| element.name == owner);
    let results = place.map_or(&outcome.total, |place| &outcome.results[place]);
    path.fold(results, |value, field| {
        value
            .field(field)
            .unwrap_or_else(|| panic!("there is no {name}"))
    })
    .number()
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(1.0)
}
