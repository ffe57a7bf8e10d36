//! The engine and the reference agree, load by load and in their results.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::models::{Scope, sketches};
use super::{histories, is_close, model_of, result, settings, traced};
use crate::engine::TraceRow;
use crate::engine::reference::World;
use crate::ir::{Model, Time};

proptest! {
    #![proptest_config(settings())]

    #[test]
    fn on_lines(sketch in sketches(Scope::Line)) {
        agree(&sketch.text())?;
    }

    #[test]
    fn on_controls(sketch in sketches(Scope::Controls)) {
        agree(&sketch.text())?;
    }

    #[test]
    fn on_plants(sketch in sketches(Scope::Plant)) {
        agree(&sketch.text())?;
    }

    #[test]
    fn on_fleets(sketch in sketches(Scope::Fleet)) {
        agree(&sketch.text())?;
    }
}

fn agree(text: &str) -> Result<(), TestCaseError> {
    let model = model_of(text);
    let (trace, outcome) = traced(&model);
    let reference = World::run(&model);
    let stop = if outcome.is_ok() { Time::NEVER } else { trace.last().map_or(Time::ZERO, |row| row.time) };
    let last_exact = reference.last_exact.get();
    if let Some(difference) = first_difference(&model, &trace, &reference.trace, stop.min(last_exact)) {
        return Err(TestCaseError::fail(difference));
    }
    match outcome {
        _ if last_exact < Time::NEVER => {}
        Ok(outcome) => {
            for (name, expected) in reference.results() {
                let found = result(&model, &outcome, &name);
                let is_alike = expected.zip(found).map_or(expected == found, |(a, b)| is_close(a, b));
                prop_assert!(is_alike, "{name} is {found:?} in the engine, and {expected:?} in the reference");
            }
        }
        Err(deadlock) => {
            let is_named =
                |row: &TraceRow| deadlock.message.contains(&format!("`{}`", model.elements[row.element.index()].name));
            let escape = reference.trace.iter().find(|row| row.time > stop && row.event == "enter" && is_named(row));
            prop_assert!(
                escape.is_none(),
                "the engine says {:?}, but the reference goes on with {escape:?}",
                deadlock.message
            );
        }
    }
    Ok(())
}

/// Of all histories that differ before `stop`, the one that does so first.
fn first_difference(model: &Model, engine: &[TraceRow], reference: &[TraceRow], stop: Time) -> Option<String> {
    let sides =
        [engine, reference].map(|trace| histories(model, &trace[..trace.partition_point(|row| row.time < stop)]));
    let names: BTreeSet<_> = sides.iter().flat_map(|side| side.keys()).collect();
    let differences = names.into_iter().filter_map(|name| {
        let [ours, theirs] = sides.each_ref().map(|side| side.get(name).map_or(&[][..], Vec::as_slice));
        let alike = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        let time = [ours, theirs].into_iter().filter_map(|history| Some(history.get(alike)?.0)).min()?;
        Some((time, name, [ours, theirs]))
    });
    let (time, name, histories) = differences.min()?;
    let [ours, theirs] = histories
        .map(|history| history.iter().map(|(time, what)| format!("{time}: {what}")).collect::<Vec<_>>().join(", "));
    Some(format!("{name} differs at {time}\n   engine: {ours}\nreference: {theirs}\n"))
}
