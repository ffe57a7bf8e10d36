//! Where the elements stand. Overlaps are judged by the shapes in the recording, not by the
//! layout's own measures.

use diorama_geometry::Bounds;
use diorama_ir::{Kind, Model, Time};
use proptest::prelude::*;

use super::{assert_near, examples, model, recorded};
use crate::{Purpose, Recording, ThingKind, record};

/// For each element that stands on the floor, its name and the box round all its parts.
fn boxes(recording: &Recording, model: &Model) -> Vec<(String, Bounds)> {
    let mut boxes = indexmap::IndexMap::new();
    for (index, thing) in recording.things.iter().enumerate() {
        let (ThingKind::Solid(look), whole) = (
            &thing.kind,
            &recording.things[thing.parent.unwrap_or(index)],
        ) else {
            continue;
        };
        let kind = whole
            .element
            .map(|element| &model.elements[element.index()].kind);
        if matches!(
            kind,
            None | Some(Kind::Sensor(_) | Kind::Resource(_) | Kind::Vehicle(_) | Kind::Node { .. })
        ) {
            continue;
        }
        let own = thing.placement.at(0);
        let placement = if thing.parent.is_some() {
            whole.placement.at(0) * own
        } else {
            own
        };
        let bounds = recording.shapes[look.shape].bounds().placed(&placement);
        boxes
            .entry(whole.name.clone())
            .and_modify(|all: &mut Bounds| *all = all.union(bounds))
            .or_insert(bounds);
    }
    boxes.into_iter().collect()
}

fn overlaps(mut model: Model) -> Vec<(String, String)> {
    model.run.warmup = Time::ZERO;
    model.run.duration = Some(Time(1));
    let boxes = boxes(&record(&model, Purpose::Replay).unwrap(), &model);
    assert!(boxes.len() > 1);
    let pairs = boxes
        .iter()
        .enumerate()
        .flat_map(|(index, one)| boxes[..index].iter().map(move |other| (one, other)));
    let shared =
        |one: Bounds, other: Bounds| (one.max.min(other.max) - one.min.max(other.min)).truncate();
    let pairs = pairs.filter(|(one, other)| shared(one.1, other.1).min_element() > 1e-9);
    pairs
        .map(|(one, other)| (one.0.clone(), other.0.clone()))
        .collect()
}

#[test]
fn nothing_overlaps_in_the_examples_with_no_coordinates() {
    let unplaced =
        examples().filter(|(_, model)| model.elements.iter().all(|element| element.at.is_none()));
    let found: Vec<_> = unplaced
        .map(|(path, model)| (path, overlaps(model)))
        .collect();
    assert!(
        !found.is_empty() && found.iter().all(|(_, pairs)| pairs.is_empty()),
        "{found:?}"
    );
}

#[test]
fn a_line_with_no_coordinates_runs_straight_in_the_order_of_its_routes() {
    let recording = recorded(
        "sink out\nstation press { time: 1 s }\nbuffer rack\nsource parts { every: 2 s }
        parts -> rack -> press -> out\nrun { duration: 1 s }",
    );
    let places = ["parts", "rack", "press", "out"]
        .map(|name| recording.thing(name).placement.at(0).position());
    assert!(
        places.is_sorted_by(|one, next| one.x < next.x && (one.y - next.y).abs() < 1e-9),
        "{places:?}"
    );
}

#[test]
fn an_element_stands_at_its_at_with_its_turn_and_color() {
    let recording = recorded(
        "source parts { every: 2 s }\nsink out { at: (3, 4) m, turn: 90 deg, color: \"#102030\" }
        parts -> out\nrun { duration: 1 s }",
    );
    let sink = recording.thing("out");
    assert_near(sink.placement.at(0).position(), [3.0, 4.0, 0.0]);
    assert_near(sink.placement.at(0).forward(), [0.0, 1.0, 0.0]);
    assert!(matches!(sink.kind, ThingKind::Solid(look) if look.color == [0x10, 0x20, 0x30]));
}

#[test]
fn a_turn_holds_against_the_routes_and_with_no_at() {
    let recording = recorded(
        "source parts { every: 2 s, at: (0, 0) m, turn: 0 deg }\nbuffer rack { at: (0, 5) m }
        sink out { turn: 180 deg }\nparts -> rack -> out\nrun { duration: 1 s }",
    );
    for (name, forward) in [
        ("parts", [1.0, 0.0, 0.0]),
        ("rack", [0.0, 1.0, 0.0]),
        ("out", [-1.0, 0.0, 0.0]),
    ] {
        assert_near(recording.thing(name).placement.at(0).forward(), forward);
    }
}

#[test]
fn the_elements_of_a_placed_template_follow_the_first_from_its_place() {
    let text = "template cell {
          source parts { every: 2 s }\nbelt feed { length: 3 m, speed: 1 m/s }\nsink out\nparts -> feed -> out
        }
        cell left { at: (0, 10) m }\ncell right { at: (0, 20) m, turn: 90 deg }\nrun { duration: 1 s }";
    assert_eq!(overlaps(model(text)), []);
    let recording = recorded(text);
    assert_near(
        recording.thing("left.parts").placement.at(0).position(),
        [0.0, 10.0, 0.0],
    );
    let end = recording.thing("right.out").placement.at(0).position();
    assert!(end.x.abs() < 1e-6 && end.y > 23.0, "{end}");
}

/// The starts of declarations, with `#` for the name.
const KINDS: [&str; 9] = [
    "belt # { length: 4 m, speed: 1 m/s, turn: 90 deg,",
    "station # { time: 1 s, queue: 3, turn: 150 deg,",
    "station # { time: 1 s,",
    "station # { time: 1 s, servers: 8, queue: 5,",
    "separator # { time: 1 s, copies: 1,",
    "buffer # { capacity: 30,",
    "belt # { length: 7 m, speed: 1 m/s,",
    "belt # { length: 2 m, speed: 1 m/s,",
    "buffer # { capacity: 1,",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Each element is fed by an earlier one and may feed any other. One of them may have a place.
    #[test]
    fn nothing_overlaps_whatever_the_routes(
        elements in prop::collection::vec((0..KINDS.len(), 0..100_usize, 0..30_usize), 2..10),
        placed in 0..16_usize,
    ) {
        let mut text = "source e0 { every: 10 s }\nsink out\nrun { duration: 1 s }\n".to_owned();
        for (&(kind, feeder, fed), number) in elements.iter().zip(1..) {
            let at = if number == placed { "at: (3, 2) m" } else { "" };
            let fed = if (1..=elements.len()).contains(&fed) { format!("e{number} -> e{fed}") } else { String::new() };
            let element = KINDS[kind].replace('#', &format!("e{number}"));
            text += &format!("{element} {at} }}\ne{} -> e{number} -> out\n{fed}\n", feeder % number);
        }
        prop_assert_eq!(overlaps(model(&text)), [], "{}", text);
    }
}
