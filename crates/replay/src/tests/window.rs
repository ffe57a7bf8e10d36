//! Which part of a run is recorded.

use super::{model, recorded};
use crate::{Purpose, State, record};

/// A line that always has loads moving.
const LINE: &str =
    "source parts { every: 1 s }\nbelt infeed { length: 60 m, speed: 1 m/s }\nsink out
    parts -> infeed -> out\n";

#[test]
fn a_short_run_is_recorded_whole() {
    let recording = recorded(&format!("{LINE}run {{ warmup: 2 s, duration: 8 s }}"));
    assert_eq!(
        (recording.start, recording.frames, recording.excerpt),
        (0.0, 10 * 30 + 1, None)
    );
}

#[test]
fn a_long_run_is_recorded_from_the_end_of_its_warm_up_and_says_so() {
    let recording = record(
        &model(&format!("{LINE}run {{ warmup: 10 min, duration: 1 day }}")),
        Purpose::Export,
    )
    .unwrap();
    let end = diorama_ir::Time::from_seconds(
        recording.start + f64::from(recording.frames - 1) / recording.fps,
    );
    assert!(recording.start == 600.0 && end.seconds() < 86_400.0);
    let excerpt = recording.excerpt.unwrap();
    assert!(
        excerpt.contains(&format!("10 min to {end}")) && excerpt.contains("`record`"),
        "{excerpt}"
    );
}

#[test]
fn record_and_fps_choose_the_frames() {
    let recording = recorded(&format!(
        "{LINE}run {{ duration: 1 h, record: 10 s..20 s, fps: 12 }}"
    ));
    assert_eq!(
        (recording.start, recording.fps, recording.frames),
        (10.0, 12.0, 10 * 12 + 1)
    );
    assert!(
        (recording.load(1, 15.0).unwrap().x
            - recording.thing("infeed").placement.at(0).position().x
            - 15.25)
            .abs()
            < 1e-6
    );
    assert_eq!(
        recording.excerpt.as_deref(),
        Some("This shows 10 s to 20 s of a run of 1 h.")
    );
}

#[test]
fn a_run_that_ends_just_after_a_frame_has_one_state_at_each_frame() {
    let recording = recorded(
        "source parts { limit: 1 }\nstation press { time: 1.01 s }\nsink out\nparts -> press -> out",
    );
    assert_eq!(recording.frames, 31);
    assert_eq!(
        recording.thing("press.server[0]").states.steps(),
        [(0, State::Working), (30, State::Idle)]
    );
}

#[test]
fn a_fleet_past_the_limit_is_refused() {
    let model = model(
        "node dock { at: (0, 0) m }\nnode rack { at: (9, 0) m }\npath lane { through: [dock, rack] }
        vehicle cart { count: 20000, home: dock, speed: 1 m/s }
        source parts { limit: 1, at: (0, 2) m }\nsink out { at: (9, 2) m }\nparts -> out { by: cart }",
    );
    let message = record(&model, Purpose::Replay).unwrap_err().message;
    assert!(
        message.contains("at most 20000") && message.contains("has 20005"),
        "{message}"
    );
}

#[test]
fn a_window_after_the_last_load_has_gone_is_refused() {
    let model = model(
        "source parts { every: 1 s, limit: 3 }\nsink out\nparts -> out\nrun { record: 5 s..9 s }",
    );
    let message = record(&model, Purpose::Replay).unwrap_err().message;
    assert_eq!(
        message,
        "`record` starts at 5 s, but the run is over at 2 s"
    );
}

#[test]
fn a_window_with_too_many_keys_is_refused_with_one_that_fits() {
    let record_until = |until: &str| {
        let text = "source parts { every: 1 s, batch: 40 }\nbuffer stock { dwell: 0.5 s }\nsink out\nparts -> stock -> out";
        record(
            &model(&format!(
                "{text}\nrun {{ duration: 1 day, fps: 2, record: 0 s..{until} }}"
            )),
            Purpose::Export,
        )
    };
    let refusal = record_until("1 day").unwrap_err();
    let fitting = refusal
        .message
        .strip_prefix("`record` asks for more than a film can hold, which is from 0 s to about ");
    let minutes: u32 = fitting
        .unwrap()
        .split_once(" min")
        .unwrap()
        .0
        .parse()
        .unwrap();
    assert_eq!(
        record_until(&format!("{minutes} min - 1 s"))
            .unwrap()
            .frames,
        (minutes * 60 - 1) * 2 + 1
    );
    assert_eq!(
        record_until(&format!("{} min", minutes + 1)).unwrap_err(),
        refusal
    );
}

/// The ids of the loads that are in sight from the first frame on.
fn first_ids(recording: &crate::Recording) -> Vec<u64> {
    let members = recording.instance_sets[0].members.iter();
    let at_start = members.filter(|member| member.track.first_frame() == 0);
    at_start.map(|member| member.id).collect()
}

#[test]
fn a_late_window_numbers_its_loads_as_the_trace_does() {
    // Load 101 comes at 1,000 s, and is pressed until 1,004 s.
    let recording = recorded(
        "source parts { every: 10 s }\nstation press { time: 4 s }\nsink out\nparts -> press -> out
        run { duration: 1 h, record: 1001 s..1020 s }",
    );
    assert_eq!(first_ids(&recording), [101]);
}

#[test]
fn a_short_run_with_a_moving_scene_is_recorded_whole_in_spite_of_its_warm_up() {
    let scene = "object cart { shape: box(1 m), at: (now * 1 m/s, 5 m) }";
    let recording = recorded(&format!(
        "{LINE}{scene}\nrun {{ warmup: 2 s, duration: 8 s }}"
    ));
    assert_eq!((recording.start, recording.frames), (0.0, 10 * 30 + 1));
    assert_eq!(first_ids(&recording), [1]);
    assert!((recording.thing("cart").placement.at(45).position().x - 1.5).abs() < 1e-6);
}

#[test]
fn a_replay_of_dense_events_is_cut_by_their_number() {
    // Each load makes at least three rows, so the two million come within 34 s.
    let model = model(
        "source parts { every: 0.05 ms }\nstation press { time: 0.01 ms }\nsink out
        parts -> press -> out\nrun { duration: 1 h }",
    );
    let recording = record(&model, Purpose::Replay).unwrap();
    assert!(f64::from(recording.frames) / recording.fps < 34.0 * 1.1);
}

#[test]
fn a_load_that_is_only_shifted_keeps_to_the_corners_of_its_belt() {
    let recording = recorded(
        "load Box { length: 0.5 m }\nsource parts { limit: 1, load: Box }\nsink out
        belt bend { path: [(0, 0), (10, 0), (10, 10)] m, speed: 1 m/s }\nparts -> bend -> out",
    );
    // Its middle is a quarter of a metre ahead of its tail.
    for (seconds, x, y) in [(5.0, 5.25, 0.0), (9.9, 10.0, 0.15), (15.0, 10.0, 5.25)] {
        let at = recording.load(1, seconds).unwrap();
        assert!((at.x - x).abs() < 1e-6 && (at.y - y).abs() < 1e-6, "{at}");
    }
}
