//! Loads that do not fit their belts, and photo-eyes that look between queued loads.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_ir::{Belt, ElementId, Kind, Length, LoadType, Model, Sensor, Spacing};
use indexmap::IndexMap;

use super::layout::Layout;
use super::reach::{Place, Reach};

/// How many inline belts are followed to find the front of a queue.
const LONGEST_RUN: usize = 100;

fn show(length: i64) -> String {
    units::show(Length(length).metres(), Dimension::LENGTH)
}

pub fn pitch(belt: &Belt, load: &LoadType) -> Length {
    match belt.spacing {
        Spacing::Gap(gap) => Length(load.length.0 + gap.0),
        Spacing::Pitch(pitch) => pitch,
    }
}

/// The types of load that can come to an element.
pub fn types_reaching(model: &Model, id: ElementId) -> Vec<&LoadType> {
    let layout = Layout::new(model, &[]);
    let reach = Reach::new(&layout);
    let types = reach
        .at(Place::Arriving(id))
        .into_iter()
        .map(|load| reach.load_type(load));
    types
        .map(|load| (&load.name, load))
        .collect::<IndexMap<_, _>>()
        .into_values()
        .collect()
}

/// For each element, the types of load that can come to it or leave it, some more than once.
pub fn types_held(model: &Model) -> Vec<Vec<&LoadType>> {
    let layout = Layout::new(model, &[]);
    let reach = Reach::new(&layout);
    let held = |id| {
        [Place::Arriving(id), Place::Leaving(id)]
            .into_iter()
            .flat_map(|place| reach.at(place))
    };
    layout
        .elements()
        .map(|(id, _)| held(id).map(|load| reach.load_type(load)).collect())
        .collect()
}

pub fn misfits(layout: &Layout, reach: &Reach) -> Vec<Diagnostic> {
    let misfits = layout.elements().filter_map(|(id, element)| {
        let Kind::Belt(belt) = &element.kind else {
            return None;
        };
        let loads = reach
            .at(Place::Arriving(id))
            .into_iter()
            .map(|load| reach.load_type(load));
        let longest = loads.max_by_key(|load| load.length)?;
        let name = &element.name;
        let load = &longest.name;
        let length = show(longest.length.0);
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
                format!("{} for a load of {length}", show(room.0)),
            )
            .help(format!(
                "{remedy} at least {length} long, or route each `{load}` another way"
            ));
        Some(error)
    });
    misfits.collect()
}

pub fn blind_eyes(layout: &Layout, reach: &Reach) -> Vec<Diagnostic> {
    let blind = layout.elements().filter_map(|(_, element)| {
        let Kind::Sensor(sensor) = &element.kind else {
            return None;
        };
        let Kind::Belt(belt) = layout.kind(sensor.belt) else {
            return None;
        };
        let front = front_of_queue(layout, sensor, belt)?;
        let mut loads = reach
            .at(Place::Arriving(sensor.belt))
            .into_iter()
            .map(|load| reach.load_type(load));
        let (load, better) =
            loads.find_map(|load| Some((load, better_place(sensor, belt, front, load)?)))?;
        let message = format!(
            "`{}` would look through a gap in a queue of `{}` loads, and so not see the queue",
            element.name, load.name
        );
        let warning = Diagnostic::warning(Code::BlindEye, message)
            .label(
                element.span,
                format!("no queued load stands at {}", show(sensor.distance.0)),
            )
            .help(format!(
                "queued loads keep their gap; the middle of the nearest is at `distance: {}`",
                show(better)
            ));
        Some(warning)
    });
    blind.collect()
}

/// Where the head of the first queued load stands, from the start of the sensor's belt. `None` where no queue forms,
/// or not always in one place.
fn front_of_queue(layout: &Layout, sensor: &Sensor, belt: &Belt) -> Option<i64> {
    let mut id = sensor.belt;
    let mut last = belt;
    let mut front = 0;
    let inline_belt = |id: ElementId| match layout.kind(id) {
        Kind::Belt(belt) if belt.inline => Some(&**belt),
        _ => None,
    };
    for _ in 0..LONGEST_RUN {
        let is_alike = match (belt.spacing, last.spacing) {
            (Spacing::Gap(a), Spacing::Gap(b)) | (Spacing::Pitch(a), Spacing::Pitch(b)) => a == b,
            _ => false,
        };
        if !is_alike || !last.accumulating || last.closed {
            return None;
        }
        front += last.length.0;
        let targets: Vec<_> = layout.exits(id).map(|route| route.to).collect();
        match (
            &targets[..],
            targets.iter().find_map(|target| inline_belt(*target)),
        ) {
            (&[only], Some(next)) => {
                id = only;
                last = next;
            }
            (_, Some(_)) => return None,
            (_, None) => {
                let is_free = layout
                    .exits(id)
                    .all(|route| route.when.is_none() && layout.is_bottomless(route.to));
                return (!is_free || sensor.delay.0 > 0).then_some(front);
            }
        }
    }
    None
}

/// If no load of a standing queue covers the sensor, the middle of the nearest one that stands on its belt.
fn better_place(sensor: &Sensor, belt: &Belt, front: i64, load: &LoadType) -> Option<i64> {
    let length = load.length.0;
    let pitch = pitch(belt, load).0.max(1);
    let eye = sensor.distance.0;
    // Counted from the front. On an inline belt, the last one may still hang over from the belt before.
    let last = if belt.inline {
        front / pitch
    } else {
        (front - length) / pitch
    };
    let ahead = ((front - eye) / pitch).min(last);
    let middles = [ahead, (ahead + 1).min(last)].map(|place| front - place * pitch - length / 2);
    let on_belt = middles
        .into_iter()
        .map(|middle| middle.clamp(0, belt.length.0));
    on_belt
        .min_by_key(|middle| (middle - eye).abs())
        .filter(|_| eye < front - ahead * pitch - length)
}
