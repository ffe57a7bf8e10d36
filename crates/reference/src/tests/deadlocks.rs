//! A deadlock that the engine names is real, and one of hold and wait is always named.

use std::cell::Cell;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_engine::{TraceEvent, TraceRow};
use diorama_ir::{ElementId, Kind, LoadId, Time, Value};
use proptest::prelude::*;

use super::agreement::agree;
use super::census::{Census, Mark};
use super::models::wards::{RESOURCES, wards};
use super::{model_of, traced};
use crate::resources::Claimant;
use crate::station::UnitId;
use crate::{TICK, World};

/// How long the reference goes on after a deadlock. The shifts and `steps` of the models all repeat several times.
const AFTERMATH: Time = Time(120_000_000_000);

/// All that a deadlock's message says is stuck.
#[derive(Default)]
struct Stuck {
    /// No load leaves these.
    elements: Vec<ElementId>,
    vehicles: Vec<UnitId>,
    /// These stay where they are.
    loads: Vec<LoadId>,
    /// Each of these stations has a server that never gets its resources.
    stations: Vec<ElementId>,
}

impl Stuck {
    fn named_in(message: &str, reference: &World) -> Stuck {
        let (_, clauses) = message.split_once(": ").unwrap();
        let clauses: Vec<_> = clauses.split(", ").collect();
        let says = |text: String| clauses.iter().any(|clause| clause.starts_with(&text));
        let is_waiting =
            |name: &str| says(format!("`{name}` waits")) || says(format!("`{name}` is parked"));
        let mut stuck = Stuck::default();
        for (id, _) in reference.elements() {
            let name = reference.name(id);
            let waits_for_resource = reference.elements().any(|(other, kind)| {
                matches!(kind, Kind::Resource(_))
                    && says(format!("`{name}` waits for `{}`", reference.name(other)))
            });
            if waits_for_resource {
                stuck.stations.push(id);
            } else if is_waiting(name) {
                stuck.elements.push(id);
            }
        }
        stuck.vehicles = reference.all_vehicles();
        stuck.vehicles.retain(|(id, number)| {
            stuck.elements.contains(id)
                || is_waiting(&format!("{}.each[{number}]", reference.name(*id)))
        });
        for (id, load) in (0..).map(LoadId).zip(&reference.loads) {
            let load_type = &reference.model.load_types[load.load_type.index()].name;
            let place = reference.name(load.at.unwrap_or(load.creator));
            if message.contains(&format!(" {load_type} {} in `{place}`", load.number)) {
                stuck.loads.push(id);
            }
        }
        stuck
    }
}

/// The servers that lack their resources, each with its first load.
fn stalled_servers(reference: &World) -> Vec<(UnitId, LoadId)> {
    let stalled = reference
        .claims()
        .into_iter()
        .filter_map(|(claimant, claim)| match claimant {
            Claimant::Server(unit) if !claim.is_granted() => {
                Some((unit, reference.server(unit).loads[0]))
            }
            _ => None,
        });
    stalled.collect()
}

/// The reference runs on from where the engine stopped, until long after the end of the run. Nothing that the deadlock
/// names may move.
pub fn holds_for_good(deadlock: &Diagnostic, reference: &mut World) -> Result<(), TestCaseError> {
    let message = &deadlock.message;
    let stuck = Stuck::named_in(message, reference);
    let count =
        stuck.elements.len() + stuck.vehicles.len() + stuck.loads.len() + stuck.stations.len();
    prop_assert!(count > 0, "{message:?} names nobody");

    let places = |reference: &World| {
        let nodes = stuck
            .vehicles
            .iter()
            .map(|unit| reference.vehicle(*unit).node);
        nodes.collect::<Vec<_>>()
    };
    let stuck_at = places(reference);
    let mut stalled = stalled_servers(reference);
    let rows_before = reference.trace.len();
    while reference.now < (reference.end() + AFTERMATH).min(reference.last_exact.get()) {
        reference.run_until(reference.now + TICK);
        prop_assert!(
            places(reference) == stuck_at,
            "{message:?}, but a vehicle moves at {}",
            reference.now
        );
        let still_stalled = stalled_servers(reference);
        stalled.retain(|server| still_stalled.contains(server));
    }
    for id in &stuck.stations {
        let is_stalled = stalled.iter().any(|(unit, _)| unit.0 == *id);
        prop_assert!(is_stalled, "{message:?}, but no server waits for good");
    }
    let is_escape = |row: &&TraceRow| {
        let is_named = row
            .load
            .is_some_and(|(load, _)| stuck.loads.contains(&LoadId(load as u32)));
        match row.event {
            TraceEvent::Leave => is_named || stuck.elements.contains(&row.element),
            TraceEvent::Drop => is_named,
            _ => false,
        }
    };
    let escape = reference.trace[rows_before..].iter().find(is_escape);
    prop_assert!(
        escape.is_none(),
        "{message:?}, but the reference goes on with {escape:?}"
    );
    Ok(())
}

#[test]
fn a_deadlock_that_ends_after_the_run_is_refuted() {
    let model = model_of(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; sink out
        parts -> a -> b -> a; b -> out { when: now >= 1 min }; run { duration: 10 s }",
    );
    let mut reference = World::start(&model);
    reference.run_until(reference.end());
    let claim = Diagnostic::error(
        Code::Deadlock,
        "deadlock since 5 s: `a` waits for `b`, `b` waits for `a`",
    );
    assert!(holds_for_good(&claim, &mut reference).is_err());
}

/// Any other stop than a deadlock, such as stranded loads, fails in `traced`.
#[test]
fn loads_that_hold_resources_all_leave_them_free_or_are_named_in_a_deadlock() {
    let cases = Cell::new(0);
    let emptied = Cell::new(0);
    let holding_and_waiting = Cell::new(0);
    Census::take(wards(), |text| {
        let model = model_of(&text);
        let run = traced(&model);
        cases.set(cases.get() + 1);
        match &run.outcome {
            Ok(outcome) => {
                emptied.set(emptied.get() + 1);
                for (name, count) in RESOURCES {
                    let place = model
                        .elements
                        .iter()
                        .position(|it| it.name == name)
                        .unwrap();
                    prop_assert_eq!(
                        outcome.live[place].field("free"),
                        Some(&Value::Number(count.into()))
                    );
                }
                let rows = |event| run.trace.iter().filter(|row| row.event == event).count();
                prop_assert_eq!(rows(TraceEvent::Take), rows(TraceEvent::Give));
            }
            Err(deadlock) => {
                prop_assert!(
                    deadlock.message.contains(" is held by "),
                    "{}",
                    deadlock.message
                );
                holding_and_waiting.set(holding_and_waiting.get() + 1);
            }
        }
        // The same is found while the rest of a model runs on.
        let end = run.stopped.seconds() + 1.0;
        let marks = agree(&format!(
            "{text}source parts {{ every: 9 s }}; sink dock; parts -> dock; run {{ duration: {end} s }}"
        ))?;
        prop_assert_eq!(marks.contains(&Mark::Deadlock), run.outcome.is_err());
        Ok(marks)
    });
    assert!(3 * emptied.get() > cases.get() && 6 * holding_and_waiting.get() > cases.get());
}
