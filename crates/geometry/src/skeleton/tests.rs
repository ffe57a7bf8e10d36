//! Inverse kinematics: chains keep their lengths and limits, reach what they can, and never flip.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Goal, Hinge, Posture, Skeleton, SolvedPose};

const FRAME: f64 = 1.0 / 30.0;

fn points(skeleton: &Skeleton, posture: &Posture) -> Vec<DVec3> {
    let bones: Vec<_> = skeleton.placements(posture).collect();
    let tip = bones
        .last()
        .unwrap()
        .point(DVec3::X * *skeleton.lengths().last().unwrap());
    bones
        .iter()
        .map(|bone| bone.position())
        .chain([tip])
        .collect()
}

fn tip(skeleton: &Skeleton, posture: &Posture) -> DVec3 {
    *points(skeleton, posture).last().unwrap()
}

fn joints(bones: &[DVec3]) -> Vec<DVec3> {
    (0..=bones.len())
        .map(|count| bones[..count].iter().sum())
        .collect()
}

fn straight(lengths: &[f64]) -> Vec<DVec3> {
    joints(
        &lengths
            .iter()
            .map(|length| DVec3::X * *length)
            .collect::<Vec<_>>(),
    )
}

/// Whole coordinates come up often, so that things lie in line and at right angles.
fn direction() -> impl Strategy<Value = DVec3> {
    let part = || prop_oneof![-1.0..1.0, (-1..=1).prop_map(f64::from)];
    (part(), part(), part()).prop_map(|(x, y, z)| DVec3::new(x, y, z).normalize_or(DVec3::X))
}

fn bone() -> impl Strategy<Value = DVec3> {
    (
        prop_oneof![direction(), Just(DVec3::X)],
        prop_oneof![0.1..3.0, Just(1.0)],
    )
        .prop_map(|(way, length)| way * length)
}

fn hinge() -> impl Strategy<Value = Hinge> {
    let limits = prop_oneof![
        (-3.0..0.3, 0.3..3.0),
        Just((f64::NEG_INFINITY, f64::INFINITY))
    ];
    (direction(), limits).prop_map(|(axis, (least, most))| Hinge { axis, least, most })
}

/// By Rodrigues' formula, from the tip inward.
fn tip_at(bones: &[DVec3], hinges: &[Hinge], angles: &[f64]) -> DVec3 {
    (0..bones.len()).rev().fold(DVec3::ZERO, |beyond, index| {
        let point = beyond + bones[index];
        let axis = hinges[index].axis;
        let (sin, cos) = libm::sincos(angles[index]);
        point * cos + axis.cross(point) * sin + axis * axis.dot(point) * (1.0 - cos)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn ball_joints_keep_their_lengths_and_come_as_near_as_can_be(
        bones in vec(bone(), 1..8),
        way in direction(),
        share in prop_oneof![0.0..1.3, 0.99..1.0, Just(0.0), Just(1.0)],
        pole in proptest::option::of(direction()),
    ) {
        let skeleton = Skeleton::new(&joints(&bones), None);
        let length: f64 = bones.iter().map(|bone| bone.length()).sum();
        let nearest = bones.iter().map(|bone| 2.0 * bone.length() - length).fold(0.0, f64::max);
        let target = way * share * length;
        let points = points(&skeleton, &skeleton.reach(Goal { target, pole }, None).posture);
        for (pair, bone) in points.windows(2).zip(&bones) {
            prop_assert!((pair[0].distance(pair[1]) - bone.length()).abs() < 1e-9);
        }
        let least = (target.length() - length).max(nearest - target.length()).max(0.0);
        let miss = points[bones.len()].distance(target);
        prop_assert!((miss - least).abs() < 1e-6 * length, "{miss} for {least}");
    }

    #[test]
    fn ball_joints_stay_on_a_target_that_goes_round_and_in_and_out(
        bones in vec(bone(), 2..6),
        axis in direction(),
        pole in proptest::option::of(direction()),
    ) {
        let skeleton = Skeleton::new(&joints(&bones), None);
        let length: f64 = bones.iter().map(|bone| bone.length()).sum();
        let nearest = bones.iter().map(|bone| 2.0 * bone.length() - length).fold(0.2 * length, f64::max);
        let target = |frame: u32| {
            let angle = TAU * f64::from(frame) / 60.0;
            let distance = nearest + (length - nearest) * (0.5 + 0.49 * libm::cos(angle));
            axis.any_orthonormal_vector().rotate_axis(axis, angle) * distance
        };
        for (reached, frame) in track(&skeleton, pole, (0..60).map(target)).iter().zip(0..) {
            let miss = tip(&skeleton, &reached.posture).distance(target(frame));
            prop_assert!(miss < 1e-6 * length, "{miss} at frame {frame}");
        }
    }

    #[test]
    fn a_chain_that_reaches_for_its_own_tip_stays_at_rest(bones in vec(bone(), 2..7)) {
        let joints = joints(&bones);
        let (skeleton, target) = (Skeleton::new(&joints, None), joints[bones.len()]);
        let reached = skeleton.reach(Goal { target, pole: None }, None);
        for (point, joint) in points(&skeleton, &reached.posture).iter().zip(&joints) {
            prop_assert!(point.distance(*joint) < 1e-3, "{point} for {joint}");
        }
    }

    #[test]
    fn hinges_reach_what_some_pose_within_their_limits_reaches(parts in vec((bone(), hinge(), 0.0..1.0), 1..7)) {
        let (bones, hinges): (Vec<_>, Vec<_>) = parts.iter().map(|(bone, hinge, _)| (*bone, *hinge)).unzip();
        let angle = |(_, hinge, share): &(_, Hinge, f64)| {
            hinge.least.max(-PI) + share * (hinge.most.min(PI) - hinge.least.max(-PI))
        };
        let target = tip_at(&bones, &hinges, &parts.iter().map(angle).collect::<Vec<_>>());
        let skeleton = Skeleton::new(&joints(&bones), Some(hinges.clone()));
        let posture = skeleton.reach(Goal { target, pole: None }, None).posture;
        prop_assert!(tip(&skeleton, &posture).distance(target) < 1e-5);
        prop_assert!(tip_at(&bones, &hinges, &posture.angles).distance(target) < 1e-5);
    }

    #[test]
    fn a_hinge_that_cannot_move_the_tip_stays_at_rest(
        parts in vec((bone(), hinge()), 1..5),
        tool in bone(),
        target in bone(),
        pole in proptest::option::of(direction()),
    ) {
        let (mut bones, mut hinges): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        bones.push(tool);
        hinges.push(Hinge { axis: tool.normalize(), least: f64::NEG_INFINITY, most: f64::INFINITY });
        let posture = Skeleton::new(&joints(&bones), Some(hinges)).reach(Goal { target, pole }, None).posture;
        prop_assert!(posture.angles[bones.len() - 1].abs() < 1e-6, "{:?}", posture.angles);
    }

    #[test]
    fn hinges_keep_their_lengths_and_limits_wherever_the_target_goes(
        parts in vec((bone(), hinge()), 1..5),
        from in bone(),
        way in direction(),
        share in 0.0..1.0,
    ) {
        let (bones, hinges): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let skeleton = Skeleton::new(&joints(&bones), Some(hinges.clone()));
        for reached in track(&skeleton, None, (0..3).map(|frame| from + way * 0.05 * f64::from(frame))) {
            let posture = skeleton.blend(&skeleton.rest(), &reached.posture, share);
            for ((angle, blended), hinge) in reached.posture.angles.iter().zip(&posture.angles).zip(&hinges) {
                prop_assert!([angle, blended].iter().all(|angle| (hinge.least..=hinge.most).contains(*angle)));
            }
            for (pair, bone) in points(&skeleton, &posture).windows(2).zip(&bones) {
                prop_assert!((pair[0].distance(pair[1]) - bone.length()).abs() < 1e-9);
            }
        }
    }
}

fn track(
    skeleton: &Skeleton,
    pole: Option<DVec3>,
    targets: impl Iterator<Item = DVec3>,
) -> Vec<SolvedPose> {
    let mut poses: Vec<SolvedPose> = Vec::new();
    for target in targets {
        poses.push(skeleton.reach(
            Goal { target, pole },
            poses.last().map(|last| (last, FRAME)),
        ));
    }
    poses
}

fn robot(yaw: f64) -> Skeleton {
    let joints = [
        DVec3::ZERO,
        DVec3::Z * 0.2,
        DVec3::new(0.0, 0.0, 1.2),
        DVec3::new(1.0, 0.0, 1.2),
    ];
    let hinge = |axis, most: f64| Hinge {
        axis,
        least: -most,
        most,
    };
    Skeleton::new(
        &joints,
        Some(vec![
            hinge(DVec3::Z, yaw),
            hinge(DVec3::Y, 2.0),
            hinge(DVec3::Y, 3.0),
        ]),
    )
}

#[test]
fn no_bone_flips_as_the_target_passes_the_root_the_pole_or_full_stretch() {
    let chains = [
        &[1.0, 1.0][..],
        &[1.0, 1.01],
        &[1.2, 0.8],
        &[0.8, 1.2],
        &[0.5; 4],
        &[0.3, 1.4, 0.3],
        &[0.5, 1.0, 0.51],
        &[2.0],
    ];
    let skeletons = chains.map(|lengths| Skeleton::new(&straight(lengths), None));
    let ways: [fn(f64) -> DVec3; 6] = [
        |share| DVec3::new(2.5 - 5.0 * share, 0.0, 0.01),
        |share| DVec3::new(2.5 - 5.0 * share, 0.02, -0.03),
        |share| DVec3::X * (2.5 - 5.0 * share),
        |share| DVec3::new(1.0, 2.0, 2.0) / 3.0 * (2.5 - 5.0 * share),
        |share| DVec3::new(libm::cos(TAU * share), 0.0, libm::sin(TAU * share)) * 1.5,
        |share| DVec3::new(libm::cos(TAU * share), libm::sin(TAU * share), 0.3) * 1.2,
    ];
    for (chain, skeleton) in skeletons.iter().chain([&robot(2.5)]).enumerate() {
        for (number, way) in ways.iter().enumerate() {
            for pole in [None, Some(DVec3::Z * 5.0), Some(DVec3::X * 5.0)] {
                let poses = track(
                    skeleton,
                    pole,
                    (0..=240).map(|frame| way(f64::from(frame) / 240.0)),
                );
                for (frame, pair) in poses.windows(2).enumerate() {
                    for (before, after) in pair[0].posture.turns.iter().zip(&pair[1].posture.turns)
                    {
                        let degrees = before.angle_between(*after).to_degrees();
                        assert!(
                            degrees < 35.0,
                            "chain {chain}, way {number}, {pole:?}, frame {frame}: {degrees}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn the_tip_stays_on_a_target_that_passes_the_root_or_the_pole() {
    for lengths in [&[1.0, 1.0][..], &[0.5; 4]] {
        let skeleton = Skeleton::new(&straight(lengths), None);
        let through = (0..=120).map(|frame| DVec3::X * (1.5 - f64::from(frame) / 40.0));
        let over =
            (0..=120).map(|frame| DVec3::NEG_X.rotate_y(PI * f64::from(frame) / 120.0) * 1.5);
        let targets: Vec<_> = through.chain(over).collect();
        for (reached, target) in track(&skeleton, Some(DVec3::Z), targets.iter().copied())
            .iter()
            .zip(&targets)
        {
            assert!(
                tip(&skeleton, &reached.posture).distance(*target) < 1e-6,
                "{lengths:?} at {target}"
            );
        }
    }
}

#[test]
fn a_robot_comes_back_from_full_stretch_with_its_elbow_up() {
    let targets =
        (0..=120).map(|frame| DVec3::new(2.5 - (f64::from(frame) / 60.0 - 1.0).abs(), 0.0, 0.2));
    let robot = robot(PI);
    let half_way = DVec3::new(0.75, 0.0, 0.2 + (1.0_f64 - 0.75 * 0.75).sqrt());
    let points = points(&robot, &track(&robot, None, targets)[120].posture);
    assert!(points[2].distance(half_way) < 1e-6, "{points:?}");
}

#[test]
fn a_robot_at_its_limit_swings_round_the_other_way() {
    let robot = robot(3.0);
    let target = |frame: u32| DVec3::new(1.2, 0.0, 0.0).rotate_z(f64::from(frame.min(120)) / 30.0);
    let poses = track(&robot, None, (0..180).map(target));
    assert!(tip(&robot, &poses[179].posture).distance(target(120)) < 1e-6);
}
