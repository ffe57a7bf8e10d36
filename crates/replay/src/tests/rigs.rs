//! Loads follow the rigs that hold them, and recording changes no pose.

use diorama_engine::{Observers, Plan, Simulation, simulate};
use diorama_ir::Time;
use glam::DVec3;

use super::scene::in_world;
use super::{assert_near, model, recorded};
use crate::ThingKind;

/// A line with one load, for a station named `robot`.
const LINE: &str = "
    load Carton { length: 40 cm, width: 40 cm, height: 20 cm }
    source cartons { arrivals: [0 s], load: Carton, at: (-3, 0) m }
    sink pallet { at: (3, 0) m }
    cartons -> robot -> pallet
    run { duration: 10 s, fps: 10 }";

#[test]
fn a_load_hangs_at_the_end_of_the_bone_that_holds_it() {
    let recording = recorded(&format!(
        "{LINE}
        station robot {{ time: 8 s, holder: arm.bones[1], at: (0, 0) m }}
        rig arm {{ joints: [(0, 0, 0), (0, 0, 2), (2, 0, 2)] m }}
        constraint carry {{ object: arm, rule: reach((2 m, 4 m * robot.progress - 2 m, 1 m)) }}"
    ));
    for seconds in [0.5, 4.0, 7.9] {
        assert_near(
            recording.load(1, seconds).unwrap(),
            [2.0, seconds / 2.0 - 2.0, 1.0],
        );
        assert_near(
            in_world(&recording, "arm.bones[1]", seconds).point(DVec3::X * 2.0),
            [2.0, seconds / 2.0 - 2.0, 1.0],
        );
        assert_near(
            recording.instance_sets[0].members[0]
                .track
                .at(recording.frame(seconds))
                .up(),
            [0.0, 0.0, 1.0],
        );
    }
    assert!(matches!(recording.thing("robot").kind, ThingKind::Group));
}

#[test]
fn a_load_turns_with_the_object_that_holds_it() {
    let recording = recorded(&format!(
        "{LINE}
        station robot {{ time: 8 s, holder: spit, at: (0, 0) m }}
        object spit {{ at: (0, 0, 1) m, turn: (robot.progress * 180 deg, 0, 90 deg) }}"
    ));
    let load = recording.instance_sets[0].members[0]
        .track
        .at(recording.frame(4.0));
    assert_near(load.position(), [0.0, 0.0, 1.0]);
    assert_near(load.forward(), [0.0, 1.0, 0.0]);
    assert_near(load.up(), [1.0, 0.0, 0.0]);
}

#[test]
fn the_legs_of_a_walker_join_its_hips_to_its_feet() {
    let recording = recorded(
        "object hill { shape: loft([[(x, -5 m, x / 4), (x, 5 m, x / 4)] for x in [-5, 5] m]) }
        object leader { at: rotate((1, 0) m, now * 45 deg/s) }
        walker bug {
            follows: leader, ground: hill
            legs: [{ hip: (0, 10, 0) cm, foot: (0, 50, -30) cm, bones: [40, 30, 30] cm, start: 0, duration: 0.4 }]
        }
        run { duration: 4 s, fps: 10 }",
    );
    for seconds in (0..=40).map(|frame| f64::from(frame) / 10.0) {
        let mut joint = in_world(&recording, "bug", seconds).point(DVec3::Y * 0.1);
        for (index, length) in [0.4, 0.3, 0.3].into_iter().enumerate() {
            let link = in_world(
                &recording,
                &format!("bug.legs[0].bones[{index}].link"),
                seconds,
            );
            assert_near(link.point(DVec3::NEG_Z * length / 2.0), joint.into());
            joint = link.point(DVec3::Z * length / 2.0);
        }
        assert_near(
            in_world(&recording, "bug.feet[0]", seconds).position(),
            joint.into(),
        );
    }
}

#[test]
fn probes_and_pauses_change_no_pose() {
    let text = "use std.creatures
        object fly { at: (cos(now * 2 rad/s), 0.1, sin(now * 3 rad/s)) * 1 m }
        rig tail { joints: [(i * 50 cm, 0) for i in 0..5] }
        rig arm { joints: [(i * 50 cm, 0) for i in 0..5], axes: [(0, 0, 1), (0, 1, 0), (0, 1, 0), (0, 1, 0)] }
        for i in 0..2 { constraint grab[i] { object: [tail, arm][i], rule: reach(fly) } }
        spider hunter { follows: fly }
        report poses = [tail.points, arm.points, hunter.body.feet.position]
        run { duration: 2 s, substeps: 3 }";
    let plain = simulate(&Plan::new(&model(text)), 0, Observers::default()).unwrap();
    let probed = model(&format!(
        "{text}\nreport top = highest(tail.tip.z + arm.tip.z + hunter.body.position.x)"
    ));
    let plan = Plan::new(&probed);
    let mut paused = Simulation::new(&plan, 0, Observers::default());
    for look in 0..20 {
        paused
            .run_until(Time::from_seconds(f64::from(look) * 0.097))
            .unwrap();
        paused.placements().unwrap();
    }
    paused.run_until(Time::NEVER).unwrap();
    assert_eq!(
        format!("{:?}", paused.outcome().unwrap().reports[0]),
        format!("{:?}", plain.reports[0])
    );
}
