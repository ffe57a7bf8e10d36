//! Vehicles whose axes move together.

models! {
    // Loaded, it lifts for 6 s while it travels for 4 s. Empty, both take 3 s or less.
    the_slowest_axis_sets_the_time_of_a_move: runs(
        "node io { at: (0, 0) m }; node top { at: (8, 0, 6) m }
        vehicle crane { home: io, speed: (4, 0, 2) m/s, loaded_speed: (2, 0, 1) m/s }
        source parts { arrivals: [0, 0] s }; parts -> out { by: crane, from: io, to: top }
        expect crane.distance.loaded == 20 m and crane.distance.empty == 10 m and top.passes == 0",
        "out.enter: 1@6 2@15", "top.depart: @6", "io.arrive: @9");

    // Over 4 m it speeds up for 2 s and brakes for 2 s.
    a_short_move_does_not_reach_the_top_speed: runs(
        "node io { at: (0, 0) m }; node top { at: (4, 0, 1) m }
        vehicle crane { home: io, speed: (9, 0, 9) m/s, acceleration: 1 m/s^2 }
        source parts { arrivals: [0] s }; parts -> out { by: crane, from: io, to: top }",
        "out.enter: 1@4");

    the_axes_turn_with_the_crane: runs(
        "node io { at: (0, 0) m }; node top { at: (1, 20, 4) m }
        vehicle crane { home: io, speed: (2, 0, 1) m/s, turn: (0, 0, 90) deg }
        source parts { arrivals: [0] s }; parts -> out { by: crane, from: io, to: top }",
        "out.enter: 1@10");

    the_axes_turn_with_a_template: runs(
        "template bay() {
          node io { at: (0, 0) m }; vehicle crane { home: io, speed: (2, 0, 1) m/s }
          source parts { arrivals: [0] s, at: (0, 1) m }; buffer far { at: (20, 1, 4) m }
          parts -> far { by: crane }
        }
        bay north { at: (5, 5) m, turn: (0, 0, 90) deg }; north.far -> out
        expect trip_time(north.crane, north.io, north.far) == 10 s",
        "out.enter: 1@10");

    a_crane_on_its_way_home_takes_no_call: runs(
        "AISLE; vehicle crane { home: a, speed: (1, 0, 0) m/s, returns: true }
        source parts { arrivals: [0, 21] s }; parts -> out { by: crane, from: b, to: c }",
        "crane.enter: 1@10 2@50");

    a_breakdown_pauses_a_move: runs(
        "AISLE; vehicle crane { home: a, speed: (1, 0, 0) m/s }
        breakdown fault { of: crane, after: 5 s, repair: 3 s, limit: 1 }
        source parts { arrivals: [0] s }; parts -> out { by: crane, from: a, to: c }
        expect crane.down == 3 / 23 and crane.distance.loaded == 20 m",
        "out.enter: 1@23");
}
