//! Vehicles that have a length.

models! {
    // It speeds up for 4 s, cruises 10 m in 5 s and slows for 2 s. Then it creeps for 7 s, and stops in 2 s.
    alone_it_takes_its_trip_time_by_the_fastest_way: runs(
        "node a { at: (0, 0) m }; node b { at: (12, 0) m }; node c { at: (12, 5) m }; node d { at: (20, 5) m }
        path slow { through: [a, c], speed: 0.5 m/s }; path fast { through: [a, b, c] }; path door { through: [c, d], speed: 1 m/s }
        vehicle agv { home: a, speed: 2 m/s, acceleration: 0.5 m/s^2, length: 70 cm }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: a, to: d }
        expect total.elapsed == trip_time(agv, a, d) +- 1 ms and total.elapsed == 20 s +- 1 ms
        expect agv.distance.loaded == 25 m +- 1 mm and b.passes == 1");

    // The first is at `west` at 2 s, at `east` at 12 s, and at home again at 24 s. The second may set off for `east` only
    // when the first is 1 m from it, at 13 s.
    one_waits_until_the_other_has_cleared_the_point: runs(
        "LANE; for k in 0..2 { vehicle agv[k] { home: park[k], speed: 1 m/s, length: 1 m } }
        source first { arrivals: [0] s }; first -> out { by: agv[0], from: west, to: east }
        source second { arrivals: [10] s }; second -> out { by: agv[1], from: east, to: east }
        expect agv[1].blocked * total.elapsed == 2 s +- 1 ms",
        "out.enter: 1@12 2@14");

    // As two lanes, they would let the vehicles pass each other, and both would deliver at 12 s.
    two_opposite_one_way_paths_are_one_lane: runs(
        "node west { at: (0, 0) m }; node east { at: (10, 0) m }
        path there { through: [west, east], one_way: true }; path back { through: [east, west], one_way: true }
        for k in 0..2 {
          node park[k] { at: (k * 10 m, 2 m) }; path stub[k] { through: [park[k], [west, east][k]] }
          vehicle agv[k] { home: park[k], speed: 1 m/s, length: 1 m }
          source parts[k] { arrivals: [0] s }; parts[k] -> out { by: agv[k], from: park[k], to: [east, west][k] }
        }
        expect out.lead.min == 12 s and out.lead.max >= 22 s");

    // It has delivered at 12 s, and is half way home at 17.5 s. It turns back at the next node, `west`, at 22 s.
    a_call_on_the_way_home_is_taken_between_nodes: runs(
        "LANE; vehicle agv { home: park[0], speed: 1 m/s, length: 1 m }
        source parts { arrivals: [0, 17.5] s }; parts -> out { by: agv, from: west, to: east }",
        "agv.enter: 1@2 2@22", "east.depart: @12 @32", "west.arrive: @2 @22");

    a_zone_counts_them_as_it_counts_points: runs(
        "LANE; zone middle { of: lane }; vehicle agv { home: park[0], speed: 1 m/s, length: 1 m }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: west, to: east }; run { duration: 40 s }
        expect middle.passes == 2 and middle.utilization == 20 / 40 and middle.wait.max == 0 s");

    // `stuck` is booked through `east` first, and fails on the lane for an hour. After 20 s the other goes before it.
    one_that_is_held_up_for_long_books_anew: runs(
        "LANE; vehicle stuck { home: park[0], speed: 1 m/s, length: 1 m }; vehicle agv { home: park[1], speed: 1 m/s, length: 1 m }
        breakdown fault { of: stuck, on: when(now >= 10.5 s), repair: 1 h }
        source first { arrivals: [0] s }; first -> out { by: stuck, from: west, to: east }
        source second { arrivals: [10] s }; second -> out { by: agv, from: east, to: east }",
        "out.enter: 2@32 1@3612");

    after_its_shift_it_finishes_its_job_and_clears_the_way: runs(
        r#"LANE; shift short { hours: [0 s..5 s], ending: "finish" }
        vehicle agv { home: park[0], speed: 1 m/s, length: 1 m, shift: short }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: west, to: east }; run { duration: 1 min }"#,
        "out.enter: 1@12", "park[0].arrive: @24");

    // The oven waits for a second load, whose vehicle cannot get to where the first stands by.
    a_circle_through_the_flow_is_a_deadlock: stops(
        "LANE; vehicle bot { count: 2, home: park, speed: 1 m/s, length: 1 m }
        source parts { arrivals: [0, 30] s }; station oven { time: 5 s, batch: 2 }
        parts -> oven { by: bot, from: east, to: west, stays: true }; oven -> out",
        "deadlock", "to leave `west`", "`oven`");

    a_computed_stop_at_the_home_of_another_stops_the_run: stops(
        "LANE; for k in 0..2 { vehicle agv[k] { home: park[k], speed: 1 m/s, length: 1 m } }
        source parts { arrivals: [0] s }; parts -> out { by: agv[0], from: west, to: [east, park[1]][load.id] }",
        "`agv[0]` has no way from `west` to `park[1]`");

    a_battery_runs_flat_between_two_points: stops(
        "LANE; vehicle agv { home: park[0], speed: 1 m/s, length: 1 m, range: 6.5 m }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: west, to: east }",
        "runs flat 4.5 m past `west`, on the way to `east`");
}
