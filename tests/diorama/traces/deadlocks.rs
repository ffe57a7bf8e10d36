//! Circles that hold for good, and those that only seem to.

models! {
    two_stations_wait_for_each_other: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a",
        "deadlock since 5 s", "`a` waits for `b`", "`b` waits for `a`");

    a_deadlock_is_found_while_the_rest_runs_on: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        source others { every: 1 s }; others -> out; run { duration: 50 year }",
        "deadlock since 5 s", "`a` waits for `b`");

    a_deadlock_in_a_short_run_is_found_at_its_end: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        run { duration: 6 s }",
        "deadlock since 5 s");

    a_way_out_that_refuses_the_load_is_none: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        b -> out { when: load.id > 2 }; run { duration: 1 min }",
        "deadlock since 5 s");

    a_gate_inside_the_circle_is_no_way_out: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }
        gate light { open: 9 s, closed: 1 s }; parts -> a -> b -> light -> a; run { duration: 1 min }",
        "deadlock since 5 s");

    a_rework_loop_can_fill_its_buffer: stops(
        "source parts; station a { time: 2 s }; buffer back { capacity: 2 }; parts -> a { priority: -1 }; a -> back -> a
        run { duration: 1 min }",
        "deadlock", "`a` waits for `back`", "`back` waits for `a`");

    a_belt_can_be_in_the_circle: stops(
        "source parts { load: Crate }; station a { time: 2 s }; belt back { length: 3 m, speed: 1 m/s }
        parts -> a { priority: -1 }; a -> back -> a; run { duration: 1 min }",
        "deadlock", "`a` waits for `back`", "`back` waits for `a`");

    a_rigid_belt_can_be_in_the_circle: stops(
        "source parts { load: Crate }; station a { time: 2 s }
        belt back { length: 3 m, speed: 1 m/s, accumulating: false }
        parts -> a { priority: -1 }; a -> back -> a; run { duration: 1 min }",
        "deadlock", "`a` waits for `back`");

    a_full_loop_and_its_station_wait_for_each_other: stops(
        "source parts { load: Crate }; belt loop { length: 4 m, speed: 1 m/s, closed: true }; station a { time: 9 s }
        parts -> loop; loop -> a { distance: 2 m }; a -> loop { distance: 3 m }; run { duration: 1 h }",
        "deadlock", "`a` waits for `loop`");

    a_batch_can_be_in_the_circle: stops(
        "source parts { limit: 3 }; station a { time: 2 s, batch: 2 }; station b { time: 3 s }
        parts -> a -> b -> a; run { duration: 1 min }",
        "deadlock since 5 s", "`a` waits for `b`");

    a_combiner_that_waits_for_parts_from_behind_the_next_carrier_is_in_a_circle: stops(
        "source parts { limit: 3 }; station cut { time: 1 s }; combiner join; parts -> cut
        cut -> join { when: load.id < 3 }; cut -> join { when: load.id == 3 }; join -> out; run { duration: 1 min }",
        "deadlock since 2 s", "`cut` waits for `join`", "`join` waits for `cut`");

    a_batch_that_waits_for_loads_from_behind_one_of_another_key_is_in_a_circle: stops(
        "source parts { limit: 3 }; station cut { time: 1 s }; parts -> cut -> oven -> out; run { duration: 1 min }
        station oven { time: 1 s, batch: 2, batch_key: mod(load.id, 2) }",
        "deadlock since 2 s", "`cut` waits for `oven`", "`oven` waits for `cut`");

    a_combiner_that_waits_for_a_carrier_from_behind_a_part_is_in_a_circle: stops(
        "source parts { limit: 2 }; station cut { time: 1 s }; combiner join; gate pass { when: true }; parts -> cut
        cut -> pass { when: load.id == 2 }; pass -> join; cut -> join { otherwise: true }; join -> out
        run { duration: 1 min }",
        "deadlock since 1 s", "`join` waits for `cut`");

    a_buffer_that_is_full_of_other_parts_holds_a_combiner_for_good: stops(
        "source boxes { limit: 1 }; source items { every: 1 s }; buffer wall { capacity: 2 }; run { duration: 1 min }
        combiner pack { match: load.id }; boxes -> pack; items -> wall -> pack -> out",
        "deadlock since 1 s", "`wall` waits for `pack`", "`pack` waits for `wall`");

    a_loop_may_still_bring_the_part_that_a_combiner_lacks: runs(
        "source boxes { limit: 1 }; source items { arrivals: [0, 1] h }; combiner pack { match: mod(load.id, 2) }
        belt loop { length: 9 m, speed: 1 m/s, closed: true }; boxes -> pack; items -> loop -> pack -> out
        run { duration: 1 min }
        expect loop.content == 1 and pack.content == 1");

    a_combiner_that_merely_waits_for_parts_is_in_no_circle: runs(
        "source boxes; source items { arrivals: [1] h }; station fold { time: 1 s }; station cut { time: 1 s }
        combiner pack; boxes -> fold -> pack -> out; items -> cut -> pack; run { duration: 1 min }
        expect fold.blocked == 58 / 60");

    max_wait_is_a_way_out: runs(
        "source parts { limit: 2 }; station cut { time: 1 s }; parts -> cut -> oven -> out; run { duration: 1 min }
        station oven { time: 1 s, batch: 2, batch_key: load.id, max_wait: 1 h }
        expect cut.blocked == 58 / 60");

    another_sender_may_still_fill_a_batch: runs(
        "source parts { limit: 2 }; station cut { time: 1 s }; parts -> cut -> oven -> out; run { duration: 1 min }
        station oven { time: 1 s, batch: 2, batch_key: load.id }; source late { arrivals: [1] h }; late -> oven
        expect cut.blocked == 58 / 60");

    a_closed_gate_is_a_way_out: runs(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        gate late { when: now > 1 h }; b -> late -> out; run { duration: 1 min }
        expect b.blocked == 55 / 60");

    a_condition_that_could_change_is_a_way_out: runs(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        var go = false; on at(1 h) { go = true }; b -> out { when: go }; run { duration: 1 min }
        expect b.blocked == 55 / 60");

    patience_is_a_way_out: runs(
        "source parts; station a { time: 2 s }; buffer back { capacity: 2, patience: 1 h }
        parts -> a { priority: -1 }; a -> back -> a; run { duration: 1 min }
        expect a.blocked == 54 / 60");

    a_busy_way_out_is_a_way_out: runs(
        "source parts { limit: 3 }; station a { time: 2 s }; station b { time: 3 s }; station slow { time: 1 h }
        parts -> a -> b -> slow -> out; b -> a; run { duration: 1 min }
        expect total.in_system == 3 and b.blocked == 52 / 60");

    a_server_that_is_down_is_a_way_out: runs(
        r#"source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s, servers: 2 }
        breakdown jam { of: b, after: 1 s, repair: 1 h, clock: "time" }
        parts -> a -> b -> a; run { duration: 1 min }
        expect a.blocked == 58 / 60"#);

    vehicles_meet_head_on: stops(
        "node a { at: (0, 0) m, capacity: 1 }; node b { at: (10, 0) m, capacity: 1 }; node c { at: (-10, 0) m }
        path lane { through: [c, a, b], capacity: 1 }; vehicle agv { count: 2, home: [c, b], speed: 1 m/s }
        source up { limit: 1 }; source down { arrivals: [12] s }; source others { every: 1 s }; others -> out
        up -> out { by: agv, from: c, to: b }; down -> out { by: agv, from: b, to: c }; run { duration: 50 year }",
        "deadlock since 20 s", "`agv.each[0]` waits for `agv.each[1]` to leave `b`",
        "`agv.each[1]` waits for `agv.each[0]` to leave `lane`");

    a_vehicle_that_is_parked_for_good_blocks_a_node: stops(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path lane { through: [a, b] }
        vehicle agv { count: 2, home: a, speed: 1 m/s }
        source parts { arrivals: [0, 1] s }; parts -> out { by: agv, from: a, to: b }",
        "deadlock since 11 s", "`agv.each[0]` is parked");

    a_parked_vehicle_that_may_still_be_called_is_no_deadlock: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path lane { through: [a, b] }
        vehicle agv { count: 2, home: a, speed: 1 m/s }; run { duration: 35 s }
        source parts { arrivals: [0, 1, 30] s }; parts -> out { by: agv, from: a, to: b }",
        "out.enter: 1@10 2@30");

    a_vehicle_of_a_fleet_with_no_work_blocks_a_node_for_good: stops(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path lane { through: [a, b] }
        vehicle agv { home: a, speed: 1 m/s }; vehicle spare { home: b, speed: 1 m/s }; run { duration: 1 h }
        source parts { every: 1 min }; parts -> out { by: agv, from: a, to: b }",
        "deadlock since 10 s", "`spare` is parked");

    // The vehicle waits to set load 2 down on the belt, from whose end it would have to fetch load 1.
    a_vehicle_and_a_belt_wait_for_each_other: stops(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; belt line { length: 1 m, speed: 1 m/s }
        source parts { arrivals: [0, 0] s, load: Crate }; run { duration: 1 h }
        parts -> line { by: agv, from: a, to: b }; line -> out { by: agv, from: b, to: c }",
        "deadlock since 30 s", "`agv` waits for `line`");

    stations_that_swap_loads_by_vehicle_wait_for_each_other: stops(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; source parts { limit: 2 }; run { duration: 1 h }
        station p { time: 1 s, at: a.at }; station q { time: 1 s, at: b.at }; parts -> p; p -> q -> p { by: agv }",
        "deadlock since 12 s", "`p` waits for `q`", "`q` waits for `p`");
}
