//! The figures that a click on a thing in the replay shows. A member of a group has its own.

use std::collections::BTreeMap;

use diorama_ir::{ElementId, Kind, Model};
use diorama_replay::player::Panel;
use diorama_replay::{Recording, State, Thing};
use diorama_study::{Estimate, Figure, Scale, StudyResult};

use crate::figures::Reading;
use crate::sections;

const WHOLE_RUN: &str = "Over the whole run";

/// Nothing, for a thing that has no results.
pub fn of(thing: &Thing, film: &Recording, model: &Model, findings: &StudyResult) -> Option<Panel> {
    let results = |id: ElementId| {
        findings
            .results
            .elements
            .get(model.elements[id.index()].name.as_str())
    };
    let whole_run = |id: ElementId, results: &Figure| Panel {
        heading: WHOLE_RUN,
        rows: sections::row(model.elements[id.index()].kind.name(), results),
    };
    let Some((group, number)) = thing.member else {
        let element = thing.element?;
        return Some(whole_run(element, results(element)?));
    };
    match model.elements[group.index()].kind {
        Kind::Vehicle(_) => match results(group)?.at("each")? {
            Figure::List(each) => Some(whole_run(group, each.get(number as usize)?)),
            _ => None,
        },
        Kind::Station(_) => Some(whole_run(group, &findings.servers.results(group, number)?)),
        // A run counts the busy units of a resource, and only the film tells them apart.
        _ => Some(Panel {
            heading: "In this replay",
            rows: time_in_states(thing, film),
        }),
    }
}

/// The share of the film that a thing spends in each state.
fn time_in_states(thing: &Thing, film: &Recording) -> Vec<(String, String)> {
    let steps = thing.states.steps();
    let last = (film.frames - 1).max(1);
    let ends = steps.iter().skip(1).map(|(frame, _)| *frame).chain([last]);
    let mut frames = BTreeMap::from([(State::Working, 0)]);
    for ((start, state), end) in steps.iter().zip(ends) {
        *frames.entry(*state).or_default() += end.saturating_sub(*start);
    }
    let row = |(state, frames): (State, u32)| {
        let share = Estimate::exact(f64::from(frames) / f64::from(last), Scale::percent());
        (state.name().to_owned(), Reading::brief(&share).to_string())
    };
    frames
        .into_iter()
        .filter(|(state, frames)| *frames > 0 || *state == State::Working)
        .map(row)
        .collect()
}
