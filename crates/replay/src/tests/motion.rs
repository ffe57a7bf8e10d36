//! Loads and vehicles are where a hand trace puts them.

use diorama_geometry::Shape;

use super::{assert_near, recorded};
use crate::State;

/// Loads come at 0, 10 and 20 s. The first reaches the station at 9.5 s, and keeps it until 39.5 s.
const LINE: &str = "
    load Carton { length: 50 cm, width: 40 cm, height: 30 cm }
    source  parts  { every: 10 s, limit: 3, load: Carton, at: (-2, 0) m }
    belt    infeed { length: 10 m, speed: 1 m/s, gap: 50 cm, at: (0, 0) m }
    station press  { time: 30 s, at: (12, 0) m }
    sink    out    { at: (15, 0) m }
    parts -> infeed -> press -> out
    run { duration: 60 s }";

/// The height of a carton's middle on a belt: the deck, and half a carton.
const RIDING: f64 = 0.8 + 0.15;

#[test]
fn a_load_rides_at_the_speed_of_the_belt() {
    let recording = recorded(LINE);
    for seconds in [2.0, 4.1, 9.0] {
        assert_near(
            recording.load(1, seconds).unwrap(),
            [seconds + 0.25, 0.0, RIDING],
        );
        assert_near(
            recording.load(2, 10.0 + seconds).unwrap(),
            [seconds + 0.25, 0.0, RIDING],
        );
    }
    assert_eq!(recording.load(2, 9.9), None);
}

#[test]
fn loads_queue_a_pitch_apart_and_close_up_when_the_first_leaves() {
    let recording = recorded(LINE);
    assert_near(recording.load(1, 35.0).unwrap(), [12.0, 0.0, RIDING]);
    assert_near(recording.load(2, 35.0).unwrap(), [9.75, 0.0, RIDING]);
    assert_near(recording.load(3, 35.0).unwrap(), [8.75, 0.0, RIDING]);
    assert_near(recording.load(3, 40.0).unwrap(), [9.25, 0.0, RIDING]);
    assert_near(recording.load(3, 50.0).unwrap(), [9.75, 0.0, RIDING]);
    assert_near(recording.load(2, 50.0).unwrap(), [12.0, 0.0, RIDING]);
    assert_eq!(recording.load(1, 41.0), None);
    let content = [5.0, 15.0, 35.0, 50.0]
        .map(|seconds| recording.value(&recording.thing("infeed").content, seconds));
    assert_eq!(content, [1, 1, 2, 1]);
}

#[test]
fn a_server_changes_its_state_at_the_frame_of_the_event() {
    let recording = recorded(LINE);
    assert_eq!(
        recording.thing("press.server[0]").states.steps(),
        [(0, State::Idle), (285, State::Working)]
    );
}

#[test]
fn a_server_shows_that_it_is_blocked_or_down() {
    let recording = recorded(
        "source parts { limit: 2 }
        station first { time: 2 s }
        station second { time: 10 s }
        sink out
        breakdown jam { of: second, after: 5 s, repair: 3 s, limit: 1 }
        parts -> first -> second -> out
        run { duration: 20 s }",
    );
    let states = |name| {
        [1.0, 5.0, 8.0, 16.0].map(|seconds| recording.value(&recording.thing(name).states, seconds))
    };
    assert_eq!(
        states("first.server[0]"),
        [State::Working, State::Blocked, State::Blocked, State::Idle]
    );
    assert_eq!(
        states("second.server[0]"),
        [State::Idle, State::Working, State::Down, State::Working]
    );
}

#[test]
fn a_vehicle_drives_round_a_corner_with_its_load() {
    // It loads until 4 s, and then drives 10 m east and 10 m north at 1 m/s.
    let recording = recorded(
        "load Crate { length: 50 cm, width: 40 cm, height: 30 cm }
        node dock { at: (0, 0) m }
        node bend { at: (10, 0) m }
        node rack { at: (10, 10) m }
        path lane { through: [dock, bend, rack] }
        vehicle cart { home: dock, speed: 1 m/s, load_time: 4 s }
        source parts { limit: 1, load: Crate, at: (0, -2) m }
        sink out { at: (10, 12) m }
        parts -> out { by: cart }
        run { duration: 30 s }",
    );
    let cart = |seconds| {
        recording
            .thing("cart")
            .placement
            .at(recording.frame(seconds))
    };
    assert_near(cart(3.0).position(), [0.0; 3]);
    assert_near(cart(9.0).position(), [5.0, 0.0, 0.0]);
    assert_near(cart(20.0).position(), [10.0, 6.0, 0.0]);
    assert_near(cart(20.0).forward(), [0.0, 1.0, 0.0]);
    assert_near(cart(29.0).position(), [10.0, 10.0, 0.0]);
    assert_near(recording.load(1, 20.0).unwrap(), [10.0, 6.0, 0.42 + 0.15]);
    let states =
        [3.0, 9.0, 29.0].map(|seconds| recording.value(&recording.thing("cart").states, seconds));
    assert_eq!(states, [State::Handling, State::Working, State::Idle]);
}

#[test]
fn a_load_has_its_own_shape_and_color_and_follows_the_path_of_a_belt() {
    let recording = recorded(
        "load Ball { length: 40 cm, shape: sphere(20 cm), color: \"red\" }
        source parts { limit: 1, load: Ball }
        belt bend { path: [(1, 1), (5, 1), (5, 7)] m, speed: 1 m/s }
        sink out
        parts -> bend -> out
        run { duration: 10 s }",
    );
    let (_, look) = recording.instance_sets[0]
        .looks
        .iter()
        .find(|(name, _)| name == "Ball")
        .unwrap();
    assert_eq!(
        (&recording.shapes[look.shape], look.color),
        (&Shape::Sphere { radius: 0.2 }, [255, 0, 0])
    );
    assert_near(recording.load(1, 2.0).unwrap(), [3.2, 1.0, 1.0]);
    assert_near(recording.load(1, 7.0).unwrap(), [5.0, 4.2, 1.0]);
}

#[test]
fn a_load_that_is_not_diverted_goes_round_a_loop() {
    let recording = recorded(
        "load Tote { length: 50 cm, height: 30 cm }
        source parts { limit: 1, load: Tote }
        belt ring { path: [(0, 0), (6, 0), (6, 4), (0, 4), (0, 0)] m, closed: true, speed: 1 m/s }
        gate hatch { when: now > 30 s }
        sink out
        parts -> ring { distance: 0 m }
        ring -> hatch { distance: 13 m }
        hatch -> out
        run { duration: 40 s }",
    );
    for (seconds, [x, y]) in [
        (8.0, [6.0, 2.25]),
        (14.0, [1.75, 4.0]),
        (22.0, [2.25, 0.0]),
        (32.0, [3.75, 4.0]),
    ] {
        assert_near(recording.load(1, seconds).unwrap(), [x, y, RIDING]);
    }
    assert_eq!(recording.load(1, 34.0), None);
}

#[test]
fn piled_loads_keep_apart_and_are_all_counted() {
    let recording = recorded(
        "load Cube { length: 50 cm, width: 50 cm, height: 50 cm }
        buffer rack { initial: 500, load: Cube, dwell: 1 h, at: (0, 0) m }
        sink out
        rack -> out
        run { duration: 1 s }",
    );
    let places: Vec<_> = (1..=500).filter_map(|id| recording.load(id, 0.5)).collect();
    assert!((10..500).contains(&places.len()));
    for (number, place) in places.iter().enumerate() {
        assert!(
            place.x.abs() < 1.2 && place.y.abs() < 1.0 && place.z > 0.25,
            "{place}"
        );
        assert!(
            places[..number]
                .iter()
                .all(|other| (*other - *place).abs().max_element() > 0.499)
        );
    }
    assert_eq!(recording.value(&recording.thing("rack").content, 0.5), 500);
}

#[test]
fn a_person_walks_the_path_to_the_work_though_the_recording_starts_on_the_way() {
    let recording = recorded(
        "node office { at: (0, 0) m }
        node bay { at: (20, 0) m }
        path aisle { through: [office, bay] }
        resource fitter { speed: 2 m/s, home: office }
        source parts { limit: 1 }
        station press { time: 10 s, needs: fitter, at: (20, 3) m }
        sink out
        parts -> press -> out
        run { duration: 18 s, record: 2 s..18 s }",
    );
    let fitter = recording.thing("fitter");
    let at = |seconds| fitter.placement.at(recording.frame(seconds)).position();
    assert_near(at(6.0), [12.0, 0.0, 0.0]);
    assert!(
        at(15.0).distance([20.0, 3.0, 0.0].into()) < 1.0,
        "{}",
        at(15.0)
    );
    assert_eq!(
        [6.0, 15.0].map(|seconds| recording.value(&fitter.states, seconds)),
        [State::Travelling, State::Working]
    );
}

#[test]
fn trays_go_round_with_or_without_loads() {
    let recording = recorded(
        "load Carton { length: 2 m, height: 30 cm }
        source parts { arrivals: [4.5] s, load: Carton, at: (-3, 0) m }
        belt sorter { path: [(0, 0), (20, 0), (20, 10), (0, 10)] m, speed: 1 m/s, pitch: 2 m, closed: true, cells: true }
        sink out { at: (23, 5) m }
        parts -> sorter
        sorter -> out { distance: 25 m }
        run { duration: 20 s }",
    );
    let tray = |cell: u32, seconds| {
        let tray = recording.thing(&format!("sorter.cell[{cell}]"));
        let belt = &recording.things[tray.parent.unwrap()];
        (belt.placement.at(0) * tray.placement.at(recording.frame(seconds))).position()
    };
    assert_near(tray(0, 3.0), [4.0, 0.0, 0.0]);
    assert_near(tray(10, 3.0), [20.0, 4.0, 0.0]);
    // The third cell from the end passes the start at 6 s, and takes the carton.
    assert_near(tray(27, 10.0), [5.0, 0.0, 0.0]);
    assert_near(recording.load(1, 10.0).unwrap(), [5.0, 0.0, RIDING]);
}

#[test]
fn a_crane_moves_its_axes_together_and_its_mast_stays_on_the_floor() {
    // It rises for 4 s, and runs along its rail for 10 s.
    let recording = recorded(
        "node io { at: (0, 0) m }
        vehicle crane { home: io, speed: (2, 0, 1) m/s }
        source parts { limit: 1, at: (0, -2) m }
        sink out { at: (20, 2, 4) m }
        parts -> out { by: crane }
        run { duration: 12 s }",
    );
    let position = |name, seconds| {
        let placement = &recording.thing(name).placement;
        placement.at(recording.frame(seconds)).position()
    };
    assert_near(position("crane", 2.0), [4.0, 0.0, 2.0]);
    assert_near(position("crane", 7.0), [14.0, 0.0, 4.0]);
    assert_near(position("crane.mast", 7.0), [14.0, 0.0, 0.0]);
    assert_near(position("crane", 11.0), [20.0, 0.0, 4.0]);
    assert_near(
        recording.load(1, 7.0).unwrap(),
        [14.0, 0.0, 4.0 + 0.42 + 0.15],
    );
}

#[test]
fn a_rack_shows_each_load_on_the_shelf_of_its_slot() {
    let recording = recorded(
        "load Cube { length: 1 m, width: 1 m, height: 1 m }
        rack high {
          slots: shelves(bays: 2, levels: 2, size: (2, 1, 1.5) m)
          at: (10, 0) m, turn: 90 deg, initial: 3, load: Cube, dwell: 1 h
        }
        sink out
        high -> out
        run { duration: 1 s }",
    );
    for (load, place) in (1..).zip([[10.0, 1.0, 0.5], [10.0, 1.0, 2.0], [10.0, 3.0, 0.5]]) {
        assert_near(recording.load(load, 0.5).unwrap(), place);
    }
}

#[test]
fn a_vehicle_turns_on_the_spot_at_its_turn_rate_inside_a_painted_zone() {
    let recording = recorded(
        "node a { at: (0, 0) m }; node b { at: (4, 0) m }; node c { at: (4, -4) m }
        path lane { through: [a, b, c] }
        zone corner { of: b }
        vehicle bot { home: a, speed: 1 m/s, turn_rate: 30 deg/s }
        source parts { limit: 1 }
        sink out
        parts -> out { by: bot, from: a, to: c }",
    );
    // It is at the corner from 4 to 7 s, and has turned 60 deg to the right at 6 s.
    let placement = recording.thing("bot").placement.at(recording.frame(6.0));
    assert_near(placement.position(), [4.0, 0.0, 0.0]);
    let expected = glam::DVec3::new(0.5, -0.75_f64.sqrt(), 0.0);
    assert!(placement.forward().abs_diff_eq(expected, 0.01));
    assert!(recording.thing("corner").element.is_some());
}

#[test]
fn a_vehicle_with_a_length_is_shown_where_it_waits() {
    let recording = recorded(
        "node dock { at: (10, 0) m }; node gate { at: (0, 0) m }
        for k in 0..2 { node park[k] { at: (0, 2 m - k * 4 m) }; path stub[k] { through: [park[k], gate] } }
        path lane { through: [gate, dock, park[0]], one_way: true }
        path back { through: [dock, park[1]], one_way: true }
        vehicle bot { count: 2, home: park, speed: 1 m/s, length: 2 m, load_time: 15 s }
        source parts { arrivals: [0, 0] s }
        sink out
        parts -> out { by: bot, from: dock, to: dock }",
    );
    let position = |name| {
        recording
            .thing(name)
            .placement
            .at(recording.frame(25.0))
            .position()
    };
    assert_near(position("bot.each[0]"), [10.0, 0.0, 0.0]);
    let gap = position("bot.each[1]").distance(position("bot.each[0]"));
    assert!(gap >= 2.0 - 1e-6, "{gap}");
}

#[test]
fn a_picker_stands_at_its_stop_and_walks_back() {
    let recording = recorded(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; path aisle { through: [a, b] }
        vehicle picker { home: a, speed: 1 m/s, stop_time: 5 s }
        source orders { limit: 1, at: (0, -2) m }; sink out { at: (0, 2) m }
        orders -> out { by: picker, via: [{ at: (10, 1) m }] }",
    );
    let placement = &recording.thing("picker").placement;
    for (seconds, x) in [(4.0, 4.0), (11.0, 10.0), (14.0, 10.0), (22.0, 3.0)] {
        assert_near(
            placement.at(recording.frame(seconds)).position(),
            [x, 0.0, 0.0],
        );
    }
}

#[test]
fn a_milk_run_carries_its_loads_on_wagons() {
    let recording = recorded(
        "node a { at: (0, 0) m }; node b { at: (20, 0) m }; path aisle { through: [a, b] }
        vehicle tugger { home: a, round: [a, b], capacity: 2, speed: 1 m/s }
        source totes { arrivals: [0, 0] s, at: (0, -2) m }; sink out { at: (20, 2) m }
        totes -> out { by: tugger }",
    );
    // A wagon is 1.1 m long, and has a coupling of 0.3 m.
    for (number, x) in [(0, 8.6), (1, 7.2)] {
        let wagon = recording.thing(&format!("tugger.wagon[{number}]"));
        let at = wagon.placement.at(recording.frame(10.0)).position();
        assert_near(at, [x, 0.0, 0.0]);
        let load = recording.load(number + 1, 10.0).unwrap();
        assert_near(load, [x, 0.0, 0.42 + 0.15]);
    }
}
