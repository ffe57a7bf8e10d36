//! The figures that a click on a thing in the replay shows. Each vehicle, server and person has
//! its own.

use std::collections::BTreeMap;

use diorama_ir::{ElementId, Kind, Model};
use diorama_replay::player::Panel;
use diorama_replay::{Recording, State, Thing};
use diorama_study::{Estimate, Figure, Scale, StudyResult};

use crate::numbers::NumberText;
use crate::sections;

/// The panel of a thing, or `None` if it has no results.
pub fn of(
    thing: &Thing,
    recording: &Recording,
    model: &Model,
    study: &StudyResult,
) -> Option<Panel> {
    let results_of = |id: ElementId| {
        let name = model.elements[id.index()].name.as_str();
        study.results.elements.get(name)
    };
    let whole_run = |id: ElementId, results: &Figure| Panel {
        heading: "Over the whole run",
        rows: sections::row(model.elements[id.index()].kind.name(), results),
    };
    let Some((id, number)) = thing.member else {
        let id = thing.element?;
        return Some(whole_run(id, results_of(id)?));
    };
    let kind = &model.elements[id.index()].kind;
    if let Kind::Vehicle(_) = kind {
        let Figure::List(vehicles) = results_of(id)?.at("each")? else {
            return None;
        };
        return Some(whole_run(id, vehicles.get(number as usize)?));
    }
    if let Kind::Station(_) = kind {
        return Some(whole_run(id, &study.servers.results(id, number)?));
    }
    // A run only counts the busy units of a resource, while the recording tells them apart.
    Some(Panel {
        heading: "In this replay",
        rows: time_in_states(thing, recording),
    })
}

/// The share of the recording that a thing spends working, and in each other state that it is in.
fn time_in_states(thing: &Thing, recording: &Recording) -> Vec<(String, String)> {
    let steps = thing.states.steps();
    let last_frame = (recording.frames - 1).max(1);
    let mut frames_by_state = BTreeMap::from([(State::Working, 0)]);
    for (index, (start, state)) in steps.iter().enumerate() {
        let end = steps.get(index + 1).map_or(last_frame, |(next, _)| *next);
        *frames_by_state.entry(*state).or_default() += end.saturating_sub(*start);
    }
    let row = |(state, frames): (State, u32)| {
        let share = Estimate::exact(f64::from(frames) / f64::from(last_frame), Scale::percent());
        (
            state.name().to_owned(),
            NumberText::brief(&share).to_string(),
        )
    };
    frames_by_state
        .into_iter()
        .filter(|(state, frames)| *frames > 0 || *state == State::Working)
        .map(row)
        .collect()
}
