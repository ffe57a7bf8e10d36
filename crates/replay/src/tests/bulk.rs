//! The bodies that inlets pour are recorded with their own sizes and looks.

use glam::DVec3;

use super::{assert_near, recorded};

#[test]
fn poured_bodies_are_an_instance_set_of_their_own_sizes_and_never_overlap() {
    let recording = recorded(
        "world { gravity: (0, 0, 0) m/s^2 }; run { duration: 0.1 s }
         inlet feed {
           at: (1, 2, 3) m, size: (30, 20, 10) cm, limit: 500
           shape: sphere(uniform(2 cm, 4 cm)), color: choice([\"red\", \"#0000ff\"])
         }",
    );
    let [set] = &recording.instance_sets[..] else {
        panic!("there is not one instance set")
    };
    let mut colors: Vec<_> = set.looks.iter().map(|(_, look)| look.color).collect();
    colors.sort_unstable();
    assert_eq!(
        (set.name.as_str(), colors),
        ("feed.bodies", vec![[0, 0, 255], [255, 0, 0]])
    );
    let balls: Vec<_> = set
        .members
        .iter()
        .map(|member| member.track.at(3).pose())
        .collect();
    // The box is too small for all of them.
    assert!((20..500).contains(&balls.len()), "{}", balls.len());
    for (index, ball) in balls.iter().enumerate() {
        assert!(
            (ball.at - DVec3::new(1.0, 2.0, 3.0))
                .abs()
                .cmple(DVec3::new(0.15, 0.1, 0.05))
                .all()
        );
        assert!(
            (0.02..0.04).contains(&ball.scale.x)
                && balls[..index].iter().all(|other| other.scale != ball.scale)
        );
        assert!(
            balls[..index]
                .iter()
                .all(|other| other.at.distance(ball.at) >= other.scale.x + ball.scale.x)
        );
    }
}

#[test]
fn a_load_keeps_its_number_and_look_while_it_is_a_body() {
    let recording = recorded(
        "world { gravity: (0, 0, 0) m/s^2 }; load Drum { shape: cylinder(20 cm, 50 cm), color: \"red\" }
         source parts { limit: 1, load: Drum }; belt feed { length: 2.4 m, speed: 1 m/s }; station pack { time: 2 s }
         inlet edge { at: (0, 0, 3) m, velocity: (1, 0, 0) m/s, turn: (90, 0, 0) deg }; sink out
         outlet tray { at: (3.5, 0, 3) m, size: (1, 1, 1) m }; parts -> feed -> edge; tray -> pack -> out",
    );
    let [member] = &recording.instance_sets[0].members[..] else {
        panic!("there is not one load")
    };
    assert_eq!(
        (
            recording.instance_sets.len(),
            recording.instance_sets[0].looks[member.look].1.color
        ),
        (1, [255, 0, 0])
    );
    // The belt is set out at the height of the inlet.
    assert!((recording.load(1, 1.5).unwrap().z - 3.0).abs() < 1e-6);
    assert_near(recording.load(1, 4.0).unwrap(), [2.0, 0.0, 3.0]);
    let up = |seconds| member.track.at(recording.frame(seconds)).up();
    assert_near(up(4.0), [0.0, -1.0, 0.0]);
    assert_near(up(6.5), [0.0, 0.0, 1.0]);
}

#[test]
fn the_recording_does_not_follow_a_body_out_of_the_world() {
    let recording = recorded("inlet feed { shape: box(1 cm), limit: 1 }; run { duration: 5 s }");
    // It has fallen 2 m after 0.639 s.
    assert_eq!(recording.instance_sets[0].members[0].track.last_frame(), 19);
}
