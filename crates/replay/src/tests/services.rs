//! Servers that come and go, loads that wait or give way, and units that are held or away.

use super::recorded;
use crate::{Recording, State};

fn state(recording: &Recording, name: &str, seconds: f64) -> State {
    recording.value(&recording.thing(name).states, seconds)
}

#[test]
fn a_server_that_the_roster_leaves_out_is_off_shift() {
    let recording = recorded(
        "source calls { arrivals: [0, 0] s }; sink out; calls -> desk -> out
         station desk { time: 10 s, servers: steps([0, 5] s, [1, 2]), queue: 1 }",
    );
    let second = [2.0, 7.0].map(|seconds| state(&recording, "desk.server[1]", seconds));
    assert_eq!(second, [State::OffShift, State::Working]);
}

#[test]
fn unlimited_servers_show_more_loads_than_they_have_benches() {
    let recording = recorded(
        "source calls { every: 1 s, limit: 12 }; sink out; calls -> hold -> out
         station hold { time: 20 s, servers: unlimited }",
    );
    let last = [0.5, 15.0].map(|seconds| state(&recording, "hold.server[7]", seconds));
    assert_eq!(last, [State::Idle, State::Working]);
    let places: Vec<_> = (1..=12)
        .map(|id| recording.load(id, 15.0).unwrap())
        .collect();
    for (index, place) in places.iter().enumerate() {
        assert!(
            places[..index]
                .iter()
                .all(|other| other.distance(*place) > 0.1)
        );
    }
}

#[test]
fn a_load_that_is_pre_empted_stays_in_sight_with_no_queue() {
    let recording = recorded(
        "source jobs { arrivals: [0, 4] s }; sink out; jobs -> mill -> out
         station mill { time: 10 s, order: \"lifo\", preempts: true }",
    );
    let [before, aside, back] = [3.0, 8.0, 17.0].map(|seconds| recording.load(1, seconds).unwrap());
    assert!(aside.x < before.x - 0.5 && back.abs_diff_eq(before, 0.01));
    assert!(recording.load(2, 8.0).unwrap().abs_diff_eq(before, 0.01));
}

#[test]
fn a_unit_that_loads_hold_stays_in_its_place_and_shows_its_state() {
    // The second load waits on its server from 4 s, until the bed is back at 15 s.
    let recording = recorded(
        "resource bed; source door { arrivals: [0, 0] s }; station desk { time: 2 s }
         buffer ward { dwell: 8 s }; sink out; door -> desk; desk -> ward -> out { take: bed }
         breakdown clean { of: bed, on: at(10 s), repair: 5 s }",
    );
    let states = [1.0, 6.0, 12.0, 16.0].map(|seconds| state(&recording, "bed", seconds));
    assert_eq!(
        states,
        [State::Idle, State::Working, State::Down, State::Working]
    );
    let bed = &recording.thing("bed").placement;
    assert_eq!(
        bed.at(0).position(),
        bed.at(recording.frame(6.0)).position()
    );
    assert_eq!(state(&recording, "desk.server[0]", 12.0), State::Blocked);
    assert!(recording.load(2, 12.0).is_some());
}
