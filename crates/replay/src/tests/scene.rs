//! Objects, lamps and cameras are where their formulas put them.

use diorama_geometry::Placement;
use glam::DVec3;

use super::{assert_near, model, recorded};
use crate::{Purpose, Recording, ThingKind, record};

pub fn in_world(recording: &Recording, name: &str, seconds: f64) -> Placement {
    let chain = std::iter::successors(Some(recording.thing(name)), |thing| {
        Some(&recording.things[thing.parent?])
    });
    chain.fold(Placement::IDENTITY, |inner, thing| {
        thing.placement.at(recording.frame(seconds)) * inner
    })
}

#[test]
fn a_child_goes_round_with_a_parent_that_is_declared_after_it() {
    let text = "object hand { parent: arm, at: (2, 0) m, shape: sphere(1 cm) }
        object arm { turn: 90 deg/s * now }
        run { duration: 4 s, fps: 20 }";
    for (purpose, slack) in [(Purpose::Export, 1e-6), (Purpose::Replay, 0.01)] {
        let recording = record(&model(text), purpose).unwrap();
        assert_eq!(
            (
                recording.frames,
                recording.thing("hand").placement.keys().len()
            ),
            (81, 1)
        );
        for seconds in (0..=80).map(|frame| f64::from(frame) / 20.0) {
            let (sin, cos) = libm::sincos(seconds * std::f64::consts::FRAC_PI_2);
            let found = in_world(&recording, "hand", seconds).position();
            assert!(
                found.distance(2.0 * DVec3::new(cos, sin, 0.0)) < slack,
                "{found} at {seconds} s"
            );
        }
    }
}

#[test]
fn a_scene_with_no_run_is_one_frame_in_which_like_shapes_are_shared() {
    let recording = recorded(
        "object stack { color: \"red\" }
        for i in 0..3 { object crate[i] { parent: stack, shape: box(1 m), at: (0, 0, i * 1 m) } }
        object ball { parent: stack, shape: sphere(1 m), color: \"#0000ff\" }
        lamp light { output: 500 lm, size: (2, 1) m }
        camera eye { at: (0, -5, 1) m, target: crate[1], fov: 1 rad }",
    );
    assert_eq!((recording.frames, recording.shapes.len()), (1, 2));
    assert!(
        matches!(recording.thing("crate[2]").kind, ThingKind::Solid(look) if look.color == [255, 0, 0])
    );
    assert!(
        matches!(recording.thing("ball").kind, ThingKind::Solid(look) if look.color == [0, 0, 255])
    );
    assert!(matches!(
        recording.thing("light").kind,
        ThingKind::Lamp {
            lumens: 500.0,
            size: Some([2.0, 1.0]),
            ..
        }
    ));
    assert!(matches!(
        recording.thing("eye").kind,
        ThingKind::Camera { fov: 1.0 }
    ));
    assert_near(in_world(&recording, "eye", 0.0).forward(), [0.0, 1.0, 0.0]);
}

#[test]
fn a_thing_that_reads_the_flow_jumps_at_its_events() {
    let recording = recorded(
        "source parts { arrivals: [0, 0] s }; station press { time: 10 s, queue: 5, at: (4, 0) m }; sink done
        parts -> press -> done
        object gauge { parent: press, at: (0, 0, press.content * 1 m) }
        object flag { at: (steps(at: [0, 4] s, values: [0, 8] m), 0) }
        run { duration: 30 s, fps: 10, record: 2 s..25 s }",
    );
    assert_eq!(recording.frames, 231);
    for (seconds, flag, loads) in [
        (3.9, 0.0, 2.0),
        (4.0, 8.0, 2.0),
        (9.9, 8.0, 2.0),
        (10.0, 8.0, 1.0),
        (20.0, 8.0, 0.0),
    ] {
        assert_near(
            in_world(&recording, "flag", seconds).position(),
            [flag, 0.0, 0.0],
        );
        assert_near(
            in_world(&recording, "gauge", seconds).position(),
            [4.0, 0.0, loads],
        );
    }
}

#[test]
fn what_grows_from_nothing_or_through_a_mirror_keeps_its_turn() {
    let recording = recorded(
        "object sprout { turn: 90 deg, scale: now / 2 s }
        object page { scale: (1 - now / 0.95 s, 1, 1) }
        run { duration: 2 s, fps: 10 }",
    );
    for seconds in (0..=20).map(|frame| f64::from(frame) / 10.0) {
        assert_near(
            in_world(&recording, "sprout", seconds).point(DVec3::X),
            [0.0, seconds / 2.0, 0.0],
        );
        assert_near(
            in_world(&recording, "page", seconds).point(DVec3::ONE),
            [1.0 - seconds / 0.95, 1.0, 1.0],
        );
    }
}

#[test]
fn a_long_window_is_refused_if_things_move_and_costs_nothing_if_they_stand_still() {
    let run = "run { duration: 10 day, record: 0 s..20 day }";
    let refusal = record(
        &model(&format!("object a {{ turn: now * 1 rad/s }}; {run}")),
        Purpose::Export,
    )
    .unwrap_err();
    assert!(
        refusal.message.contains("25920000 frames"),
        "{}",
        refusal.message
    );
    let still = record(
        &model("object a; run { duration: 100 day }"),
        Purpose::Replay,
    )
    .unwrap();
    assert_eq!((still.frames, still.excerpt), (100 * 86_400 * 30 + 1, None));
}
