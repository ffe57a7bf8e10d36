//! All that the catalog offers is built.

use diorama_base::source::MemoryFiles;
use diorama_ir as ir;
use serde_json::Value as Json;

use super::{Overrides, compiled_with};
use crate::catalog::{Category, FieldSpec, Kind, Kinds};

/// What the examples of the catalog name.
const SURROUNDINGS: &str = "
    param places = 1
    load Carton { with: { due: 0 s, family: \"\", recipe: 0, order: 0, part: 0 } }
    load Rush; load Pallet
    var inside = 0
    object bench; object hill { shape: plane() }
    object other { at: (now * 1 m/s, 1 m) }
    particle bob { at: (0, 0, 1) m, mass: 1 kg }; particle bead { at: (1, 0, 1) m, mass: 1 kg }
    body frame { shape: box(1 m) }; body door { shape: box(1 m), at: (2, 0) m }
    sink shipped { at: (1, 1) m }
    buffer stock { at: (0, 0) m }; station press { time: 1 s }; combiner stack
    belt infeed { length: 9 m, speed: 1 m/s }; sensor full { belt: infeed, distance: 1 m }
    belt sorter { length: 9 m, speed: 1 m/s, accumulating: false }
    [stock, press, stack, infeed, sorter] -> shipped
    resource operator; resource setter; resource fitter; shift day_shift { hours: [6 h..14 h] }
    node dock { at: (0, 9) m }; node aisle { at: (0, 0) m }; node store { at: (9, 0) m }
    node depot { at: (1, 1) m }; node office { at: (2, 2) m }; node apart { at: (30, 30) m }
    path all { through: [dock, aisle, store, depot, office] }; vehicle agv { home: depot, speed: 1 m/s }";

/// An exported stage, to which a moving cube with a light has been added.
const STAGE: &str = r#"#usda 1.0
    def Cube "Added" {
        custom uniform string[] diorama:names = []
        double xformOp:rotateZ.timeSamples = { 0: 0, 1: 5 }
        uniform token[] xformOpOrder = ["xformOp:rotateZ"]
        def RectLight "Panel" {}
    }"#;

/// The fields that an element of a kind needs, and those that a field needs beside it. All differ
/// from the examples.
fn companions(kind: Kind, field: &str) -> &'static str {
    match (kind, field) {
        (Kind::Source, "first" | "when_blocked") => "every: 1 s; limit: 1",
        (Kind::Source, "when") => "on: press.finish",
        (Kind::Source, _) => "limit: 1",
        (Kind::Buffer, "load") => "initial: 1",
        (Kind::Rack, "load") => "slots: shelves(3, 3, (1, 1, 1) m); initial: 1",
        (Kind::Rack, _) => "slots: shelves(3, 3, (1, 1, 1) m)",
        (Kind::Combiner, "time" | "max_wait") => "",
        (_, "batch_key" | "max_wait") => "time: 1 s; batch: 2",
        (_, "setup_key" | "setup_needs") => "time: 1 s; setup: 1 s",
        (_, "initial_key") => "time: 1 s; setup: 1 s; setup_key: load.family",
        (Kind::Station | Kind::Combiner | Kind::Separator, _) => "time: 1 s; needs: fitter",
        (Kind::Belt, "path") => "path: [(0, 0), (1, 0)] m; speed: 1 m/s",
        (Kind::Belt, "cells") => "length: 9 m; speed: 1 m/s; pitch: 3 m; closed: true",
        (Kind::Belt, _) => "length: 9 m; speed: 1 m/s",
        (Kind::Sensor, _) => "belt: sorter; distance: 1 m",
        (Kind::Gate, "when") => "when: true",
        (Kind::Gate, _) => "open: 4 s; closed: 4 s",
        (Kind::Resource, _) => "speed: 1 m/s; home: dock",
        (Kind::Shift, _) => "hours: [1 h..2 h]",
        (Kind::Breakdown, "on") => "of: press; on: every(9 h); repair: 1 s",
        (Kind::Breakdown, "wear") => "of: press; after: 9; clock: \"loads\"; repair: 1 s",
        (Kind::Breakdown, "ending") => "of: press; after: 1 s; repair: 1 s",
        (Kind::Breakdown, _) => "of: infeed; after: 1 s; repair: 1 s; by: setter",
        (Kind::Inlet, _) => "shape: box(1 cm); limit: 1",
        (Kind::Outlet, _) => "size: (2, 2, 2) m",
        (Kind::Tally, _) => "on: press.finish",
        (Kind::Object, "color") => "shape: plane()",
        (Kind::Particle, _) => "mass: 1 kg",
        (Kind::Spring, _) => "between: [bob, bead]; stiffness: 1 N/m",
        (Kind::Bend, _) => "between: [bob, bead, (1, 1, 1) m]; stiffness: 1 N*m/rad",
        (Kind::Cloth, _) => "shape: box(2 m); mass: 90 kg; stiffness: 1 N/m",
        (Kind::Force, "speed" | "acceleration" | "response" | "sight") => {
            "on: bob; value: wander()"
        }
        (Kind::Force, _) => "on: bob; value: (1, 0, 0) N",
        (Kind::Body, "static_friction") => "shape: sphere(1 m); friction: 0.1",
        (Kind::Body, _) => "shape: sphere(1 m)",
        (Kind::Joint, "strength") => "type: \"hinge\"; between: [door]; motor: 1 rpm",
        (Kind::Joint, "length") => "type: \"rope\"; between: [frame, door]",
        (Kind::Joint, _) => "type: \"ball\"; between: [door]",
        (Kind::Constraint, "object") => "object: other; rule: look_at((0, 9) m)",
        (Kind::Constraint, _) => "object: bench; rule: look_at((0, 9) m)",
        (Kind::Rig, "limits") => "joints: [(0, 0), (1, 0), (2, 0)] m; axes: [(1, 0, 0), (0, 0, 1)]",
        (Kind::Rig, _) => "joints: [(0, 0), (1, 0), (2, 0)] m",
        (Kind::Walker, "path" | "speed") => {
            "path: [(0, 0), (1, 0)] m; speed: 2 m/s; legs: [{ hip: (0, 0), foot: (0, 0, -1) m, bones: [2 m], start: 0, duration: 0.5 }]"
        }
        (Kind::Walker, _) => {
            "follows: other; legs: [{ hip: (0, 0), foot: (0, 0, -1) m, bones: [2 m], start: 0, duration: 0.5 }]"
        }
        (Kind::Stage, _) => "file: \"other.usda\"",
        (Kind::Crowd, _) => "at: [(0, 0) m]; speed: 1 m/s",
        (Kind::Node, _) => "at: (7, 7) m",
        (Kind::Path, _) => "through: [dock, store]",
        (Kind::Zone, _) => "of: all",
        (Kind::Vehicle, "length") => "home: apart; speed: 1 m/s",
        (Kind::Vehicle, "every") => "home: dock; speed: 1 m/s; round: [dock, store]",
        (Kind::Vehicle, _) => {
            "home: dock; speed: 1 m/s; range: 1 km; charger: dock; charge_time: 1 s"
        }
        (Kind::Experiment, "cases") => "cases: [{ places: 9 }]",
        (Kind::Experiment, _) => "vary: { places: [9] }",
        (Kind::Route, "from" | "to" | "stays" | "via") => "by: agv",
        (Kind::Route, "tour") => "by: agv; via: [dock]",
        (Kind::Run, "precision_of") => "precision: 2 %",
        (Kind::Run, "until") => "duration: 1 h",
        _ => "",
    }
}

/// Removes the spans, which differ between any two texts.
fn without_spans(json: &mut Json) {
    match json {
        Json::Object(members) => {
            members.remove("span");
            members.values_mut().for_each(without_spans);
        }
        Json::Array(members) => members.iter_mut().for_each(without_spans),
        _ => {}
    }
}

/// Asserts that the catalog's row for an element's kind and the IR's table say the same.
fn assert_tables_agree(element: &ir::Element) {
    let kind = Kind::from_name(element.kind.name()).unwrap();
    let Category::Element {
        takes,
        sends,
        fails,
        opening,
        ..
    } = kind.category()
    else {
        panic!("{kind:?} is lowered to an element")
    };
    let can = element.kind.capabilities();
    assert_eq!(
        [takes, sends, fails, opening],
        [
            can.takes_loads,
            can.sends_loads,
            can.can_fail,
            can.is_opening
        ],
        "{kind:?}"
    );
}

/// The IR of a model with one item of a kind, with or without the example of a field.
fn lowered(kind: Kind, field: &FieldSpec, is_given: bool) -> Json {
    let own = format!("{}: ", field.name);
    let others = companions(kind, field.name)
        .split("; ")
        .filter(|other| !(is_given && other.starts_with(&own)));
    let example = format!("{own}{}", field.example);
    let fields = others
        .chain(is_given.then_some(example.as_str()))
        .collect::<Vec<_>>()
        .join("\n");
    let item = match (kind, field.name) {
        (Kind::Route, "count") => "stock -> stack".to_owned(),
        (Kind::Route, "distance" | "leaves_at") => "sorter -> shipped".to_owned(),
        (Kind::Route, "stays") => {
            "buffer it { at: (1, 1) m }; it -> shipped; stock -> it".to_owned()
        }
        (Kind::Route, "joins_at") => "stock -> sorter".to_owned(),
        (Kind::Route, _) => "buffer it { at: (0, 0) m }; it -> shipped".to_owned(),
        (Kind::Run | Kind::World, _) => kind.name().to_owned(),
        (Kind::Rig, _) => "constraint grab { object: it, rule: reach(other) }; rig it".to_owned(),
        (Kind::Sink | Kind::Inlet | Kind::Outlet, _) => format!("{} it", kind.name()),
        _ if Kinds::PASSED.has(kind) => format!("it -> shipped; {} it", kind.name()),
        _ => format!("{} it", kind.name()),
    };
    let files = MemoryFiles::default()
        .with("hall.usda", "#usda 1.0")
        .with("other.usda", STAGE)
        .with("edited.usda", STAGE);
    let compiled = compiled_with(
        files,
        &format!("{SURROUNDINGS}\n{item} {{\n{fields}\n}}"),
        &Overrides::default(),
    );
    assert!(
        compiled.model.is_some(),
        "{item} {{ {fields} }}: {:#?}",
        compiled.diagnostics
    );
    for element in compiled.model.iter().flat_map(|model| &model.elements) {
        assert_tables_agree(element);
    }
    let mut json = serde_json::to_value(compiled.model).unwrap();
    without_spans(&mut json);
    json
}

#[test]
fn the_example_of_every_field_is_accepted_and_changes_the_ir() {
    for &kind in Kind::ALL {
        for field in kind.fields() {
            assert!(
                lowered(kind, field, true) != lowered(kind, field, false),
                "{} `{}`",
                kind.name(),
                field.name
            );
        }
    }
}
