//! Finds loads that do not fit their belts, and photo-eyes that look between queued loads.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_ir::{Belt, ElementId, Kind, Length, LoadType, Model, Sensor, Spacing};
use indexmap::IndexMap;

use super::graph::FlowGraph;
use super::reach::{Location, Reachability};

/// The most inline belts that are followed to find the front of a queue.
const MAX_INLINE_BELTS: usize = 100;

fn show_length(length: i64) -> String {
    units::show(Length(length).metres(), Dimension::LENGTH)
}

/// The distance from the head of one such load to the head of the next, when they are closed up.
pub fn pitch(belt: &Belt, load: &LoadType) -> Length {
    match belt.spacing {
        Spacing::Gap(gap) => Length(load.length.0 + gap.0),
        Spacing::Pitch(pitch) => pitch,
    }
}

/// The types of load that can come to an element.
pub fn types_reaching(model: &Model, id: ElementId) -> Vec<&LoadType> {
    let graph = FlowGraph::new(model, &[]);
    let reach = Reachability::new(&graph);
    let types = reach.types_at(Location::Arriving(id));
    let by_name: IndexMap<_, _> = types.map(|load| (&load.name, load)).collect();
    by_name.into_values().collect()
}

/// For each element, the types of load that can come to it or leave it, some more than once.
pub fn types_held(model: &Model) -> Vec<Vec<&LoadType>> {
    let graph = FlowGraph::new(model, &[]);
    let reach = Reachability::new(&graph);
    let held = |id| {
        let arriving = reach.types_at(Location::Arriving(id));
        arriving.chain(reach.types_at(Location::Leaving(id)))
    };
    graph.elements().map(|(id, _)| held(id).collect()).collect()
}

/// Errors for the belts that get a load longer than they are, or than their pitch.
pub fn loads_too_long(graph: &FlowGraph, reach: &Reachability) -> Vec<Diagnostic> {
    let errors = graph.elements().filter_map(|(id, element)| {
        let Kind::Belt(belt) = &element.kind else {
            return None;
        };
        let loads = reach.types_at(Location::Arriving(id));
        let longest = loads.max_by_key(|load| load.length)?;
        let name = &element.name;
        let load = &longest.name;
        let length = show_length(longest.length.0);
        let (message, room, remedy) = if longest.length > belt.length && !belt.inline {
            (
                format!("a `{load}` is longer than the belt `{name}`"),
                belt.length,
                "make the belt",
            )
        } else if longest.length > pitch(belt, longest) {
            (
                format!("a `{load}` is longer than the `pitch` of `{name}`"),
                pitch(belt, longest),
                "make the `pitch`",
            )
        } else {
            return None;
        };
        let error = Diagnostic::error(Code::LoadTooLong, message)
            .label(
                element.span,
                format!("{} for a load of {length}", show_length(room.0)),
            )
            .help(format!(
                "{remedy} at least {length} long, or route each `{load}` another way"
            ));
        Some(error)
    });
    errors.collect()
}

/// Warnings for the sensors that would look through a gap in a standing queue.
pub fn blind_eyes(graph: &FlowGraph, reach: &Reachability) -> Vec<Diagnostic> {
    let blind = graph.elements().filter_map(|(_, element)| {
        let Kind::Sensor(sensor) = &element.kind else {
            return None;
        };
        let Kind::Belt(belt) = graph.kind(sensor.belt) else {
            return None;
        };
        let front = front_of_queue(graph, sensor, belt)?;
        let mut loads = reach.types_at(Location::Arriving(sensor.belt));
        let (load, better) =
            loads.find_map(|load| Some((load, better_distance(sensor, belt, front, load)?)))?;
        let message = format!(
            "`{}` would look through a gap in a queue of `{}` loads, and so not see the queue",
            element.name, load.name
        );
        let warning = Diagnostic::warning(Code::BlindEye, message)
            .label(
                element.span,
                format!(
                    "no queued load stands at {}",
                    show_length(sensor.distance.0)
                ),
            )
            .help(format!(
                "queued loads keep their gap; the middle of the nearest is at `distance: {}`",
                show_length(better)
            ));
        Some(warning)
    });
    blind.collect()
}

/// Where the head of the first queued load stands, from the start of the sensor's belt. `None`
/// where no queue forms, or not always in one place.
fn front_of_queue(graph: &FlowGraph, sensor: &Sensor, belt: &Belt) -> Option<i64> {
    let mut id = sensor.belt;
    let mut last = belt;
    let mut front = 0;
    let inline_belt = |id: ElementId| {
        let Kind::Belt(belt) = graph.kind(id) else {
            return None;
        };
        belt.inline.then_some(&**belt)
    };
    for _ in 0..MAX_INLINE_BELTS {
        let is_alike = match (belt.spacing, last.spacing) {
            (Spacing::Gap(a), Spacing::Gap(b)) | (Spacing::Pitch(a), Spacing::Pitch(b)) => a == b,
            _ => false,
        };
        if !is_alike || !last.accumulating || last.closed {
            return None;
        }
        front += last.length.0;
        let targets: Vec<_> = graph.exits(id).map(|route| route.to).collect();
        let Some(next) = targets.iter().find_map(|target| inline_belt(*target)) else {
            let is_free = graph
                .exits(id)
                .all(|route| route.when.is_none() && graph.has_unlimited_room(route.to));
            return (!is_free || sensor.delay.0 > 0).then_some(front);
        };
        let [only] = targets[..] else {
            return None;
        };
        id = only;
        last = next;
    }
    None
}

/// If no load of a standing queue covers the sensor, the middle of the nearest one that stands on
/// its belt.
fn better_distance(sensor: &Sensor, belt: &Belt, front: i64, load: &LoadType) -> Option<i64> {
    let length = load.length.0;
    let pitch = pitch(belt, load).0.max(1);
    let eye = sensor.distance.0;
    // Counted from the front. On an inline belt, the last one may still hang over from the belt
    // before.
    let last = if belt.inline {
        front / pitch
    } else {
        (front - length) / pitch
    };
    let ahead = ((front - eye) / pitch).min(last);
    let middles = [ahead, (ahead + 1).min(last)].map(|rank| front - rank * pitch - length / 2);
    let on_belt = middles
        .into_iter()
        .map(|middle| middle.clamp(0, belt.length.0));
    let is_in_gap = eye < front - ahead * pitch - length;
    on_belt
        .min_by_key(|middle| (middle - eye).abs())
        .filter(|_| is_in_gap)
}
