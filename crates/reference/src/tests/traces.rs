//! Ties that were settled by a hand trace from the manual. They check the reference itself, and then the engine by it.

use super::agreement::agree;
use super::model_of;
use crate::World;

/// In the reference, these events happen in this order, and no others of their names. `oven.start 2@4.5` says that
/// `oven` starts at 4.5 s on the second load that was made.
fn goes(text: &str, expected: &[&str]) {
    let model = model_of(text);
    let mut reference = World::start(&model);
    reference.run_until(reference.end());
    let mut found = Vec::new();
    for row in &reference.trace {
        let name = format!("{}.{} ", reference.name(row.element), row.event);
        if expected.iter().any(|event| event.starts_with(&name)) {
            let load = row
                .load
                .map_or(String::new(), |(place, _)| (place + 1).to_string());
            found.push(format!("{name}{load}@{}", row.time.seconds()));
        }
    }
    assert_eq!(found, expected);
    agree(text).unwrap();
}

/// At 2 s the batch of load 1 is full, and so open no longer. In step 3, load 2 finds a free server and no open batch.
/// Load 3 is created in step 4, and joins the first batch, which closes only in step 6.
#[test]
fn the_next_batch_opens_before_max_wait_closes_the_last() {
    goes(
        "source parts { arrivals: [0, 1, 2] s }; sink out; parts -> oven -> out; run { duration: 9 s }
        station oven { time: 0 s, servers: 2, batch: 3, batch_key: load.id == 2, max_wait: 2 s }",
        &["oven.enter 1@0", "oven.enter 2@2", "oven.enter 3@2", "oven.start 1@2", "oven.start 3@2", "oven.start 2@4"],
    );
}

/// Carrier 1 has server 0 until 1 s. Carrier 2 waits on server 1 for a part that never comes, and closes in step 6 at
/// 2 s. Its work takes no time and so ends in step 1, which comes before all else that the closing makes possible.
#[test]
fn work_of_no_time_that_max_wait_begins_ends_before_the_next_carrier_starts() {
    goes(
        "source boxes { arrivals: [0, 0, 0] s }; source items { arrivals: [1] h }; sink out; run { duration: 9 s }
        combiner pack { time: if load.id == 1 { 1 s } else { 0 s }, servers: 2, queue: 1, max_wait: 2 s }
        boxes -> pack -> out; items -> pack { count: if load.id == 2 { 1 } else { 0 } }",
        &[
            "pack.start 1@0",
            "pack.finish 1@1",
            "pack.start 2@2",
            "pack.finish 2@2",
            "pack.start 3@2",
            "pack.finish 3@2",
        ],
    );
}

/// Load 2 is let in with the key 1 of the open batch, and has the key 2 once it has entered. So it waits inside, and
/// load 3 fills the first batch.
#[test]
fn a_batch_key_is_worked_out_for_good_on_entry() {
    goes(
        "load Part { with: { key: 1 } }; source parts { every: 1 s, limit: 4, load: Part }; sink out
        station oven { time: 1 s, batch: 2, batch_key: load.key }; parts -> oven -> out; run { duration: 9 s }
        on parts.leave { if load.id == 2 { load.key = 2 } }; on parts.enter { if load.id == 4 { load.key = 2 } }",
        &["oven.start 1@2", "oven.start 3@2", "oven.start 2@3", "oven.start 4@3"],
    );
}

/// Load 1 runs on at 1 s, with its tail at 1 m. At 4 s that tail is at 2.5 m, a gap ahead of the head of load 2, which
/// comes to the end of `fast` at that very instant. So load 2 is never held up, not even for a nanosecond.
#[test]
fn a_rigid_belt_that_catches_up_at_its_very_end_loses_no_time() {
    goes(
        r#"load Crate { length: 1 m }; source parts { arrivals: [0, 3] s, load: Crate }; sink out
        belt fast { length: 2 m, speed: 1 m/s, gap: 0.5 m, accumulating: false }
        belt slow { length: 4 m, speed: 0.5 m/s, entry: "inline" }; parts -> fast -> slow -> out
        run { duration: 20 s }"#,
        &["slow.enter 1@1", "slow.enter 2@4"],
    );
}

/// Load 1 fills `rack` from 1 s. Load 2 stands before the eye from 2 s, so at 3 s both the eye's delay and the patience
/// of load 1 run out. The eye's belt is written first, and is blocked before the drop lets load 2 go.
#[test]
fn delays_and_patience_run_out_as_they_are_written() {
    goes(
        "load Crate { length: 1 m }; source parts { limit: 2, load: Crate }; belt line { length: 2 m, speed: 1 m/s }
        sensor eye { belt: line, distance: 2 m, delay: 1 s }; buffer rack { capacity: 1, patience: 2 s }
        parts -> line -> rack; run { duration: 4 s }",
        &["eye.block @3", "rack.drop 1@3"],
    );
}

/// Load 1 runs on to `main` from 1 to 2 s, when its tail leaves the eye. Load 2 gets on behind it at that instant.
#[test]
fn a_load_uncovers_its_eye_when_another_merges_behind_it() {
    goes(
        r#"load Crate { length: 1 m }; source parts { limit: 1, load: Crate }; belt side { length: 2 m, speed: 1 m/s }
        sensor eye { belt: side, distance: 2 m }; source others { arrivals: [1.5] s, load: Crate }; sink out
        belt main { length: 4 m, speed: 1 m/s, entry: "inline" }; parts -> side -> main -> out; others -> main
        run { duration: 9 s }"#,
        &[
            "eye.cover 1@1",
            "main.enter 1@1",
            "main.enter 2@2",
            "eye.uncover 1@2",
        ],
    );
}

/// At 11 s two vehicles fall idle at `b`, and the first goes home. That lets the third in, whose delivery fires two
/// calls, all in earlier steps. So the second is still there to take one of them.
#[test]
fn what_one_vehicle_going_home_makes_possible_comes_before_the_next_goes() {
    goes(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 2 }; path aisle { through: [a, b] }
        vehicle agv { count: 3, home: a, speed: 1 m/s, returns: true, unload_time: if now < 11 s { 1 s } else { 0 s } }
        source parts { arrivals: [0, 0, 0] s }; sink out; parts -> out { by: agv, from: a, to: b }
        source back { on: out.enter, when: cause.id == 3, batch: 2 }; sink yard
        back -> yard { by: agv, from: b, to: a }; run { duration: 60 s }",
        &["yard.enter 4@21", "yard.enter 5@21"],
    );
}

/// While load 1 is in `press`, load 2 can take only the last route. Load 1 leaves first, by the route written first.
/// Load 2 then has the second route, and so goes before load 3.
#[test]
fn a_place_that_is_freed_brings_forward_a_move_that_had_passed_it_over() {
    goes(
        "source a { arrivals: [0, 0] s }; source b { arrivals: [0] s }; sink out; sink rest; run { duration: 9 s }
        station press { time: if load.id == 1 { 0 s } else { 5 s } }
        press -> out; a -> press; b -> press; a -> rest",
        &["press.enter 1@0", "press.enter 2@0", "press.enter 3@5"],
    );
}
