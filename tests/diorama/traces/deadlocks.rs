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

    a_var_that_only_the_circle_can_change_is_no_way_out: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        var go = false; on b.leave { go = true }; b -> out { when: go }; run { duration: 1 min }",
        "deadlock since 5 s");

    a_var_that_another_line_can_change_is_a_way_out: runs(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        source keys { arrivals: [1] h }; station lock { time: 1 s }; keys -> lock -> out
        var go = false; on lock.finish { go = true }; b -> out { when: go }; run { duration: 1 min }
        expect b.blocked == 55 / 60");

    a_var_of_a_line_that_has_run_dry_is_no_way_out: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        source keys { limit: 1 }; station lock { time: 9 s }; keys -> lock -> out
        var count = 0; on lock.finish { count = count + 1 }; b -> out { when: count > 1 }; run { duration: 1 min }",
        "deadlock since 5 s");

    one_side_of_and_that_keeps_changing_is_no_way_out: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        shift day { hours: [0 s..9 s], repeat: 10 s }; b -> out { when: day.is_on and a.content == 0 }
        run { duration: 61 s }",
        "deadlock since 5 s");

    a_gate_that_the_circle_keeps_closed_is_no_way_out: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        gate door { when: a.content == 0 }; b -> door -> out; run { duration: 1 min }",
        "deadlock since 5 s");

    a_failure_that_needs_work_is_no_way_out: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        breakdown jam { of: a, after: 1 h, repair: 1 s }; b -> out { when: a.is_down }; run { duration: 1 min }",
        "deadlock since 5 s");

    a_failure_that_comes_with_time_is_a_way_out: runs(
        r#"source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b -> a
        breakdown jam { of: a, after: 1 h, repair: 1 s, clock: "time" }; b -> out { when: a.is_down }
        run { duration: 1 min }
        expect b.blocked == 55 / 60"#);

    a_gate_that_lets_in_less_than_a_batch_locks_the_line: stops(
        "source parts; gate release { when: oven.content < 3 }; station oven { time: 1 s, batch: 4 }
        parts -> release -> oven -> out; run { duration: 1 h }",
        "`parts` waits at `release` for `oven`", "`oven` waits for `parts`");

    too_few_cards_for_a_batch_lock_the_line: stops(
        "use std.control; source parts; conwip release { cards: 3, until: out.enter }; run { duration: 1 h }
        station oven { time: 1 s, batch: 4 }; parts -> release -> oven -> out",
        "`parts` waits at `release.entry` for `out`", "`oven` waits for `parts`");

    a_gate_that_has_shut_for_good_is_no_deadlock: runs(
        "var made = 0; source parts; gate release { when: made < 3 }; on release.enter { made = made + 1 }
        station oven { time: 1 s, batch: 2 }; parts -> release -> oven -> out; run { duration: 1 h }
        expect out.done == 2 and oven.content == 1");

    loads_that_are_too_few_to_call_a_carrier_are_no_deadlock: runs(
        "source boxes; source items { arrivals: [0, 0, 0] s }; buffer chute; combiner pack; run { duration: 1 h }
        boxes -> pack { when: chute.content >= 2 }; items -> chute; chute -> pack { count: 2 }; pack -> out
        expect out.done == 1 and chute.content == 1");

    a_source_that_a_batch_of_another_key_holds_up_is_in_a_circle: stops(
        "source parts { every: 1 s }; parts -> oven -> out; run { duration: 1 min }
        station oven { time: 1 s, batch: 2, batch_key: mod(load.id, 2) }",
        "deadlock since 1 s", "`parts` waits for `oven`", "`oven` waits for `parts`");

    so_is_a_buffer_that_has_room: stops(
        "source parts { every: 1 s }; buffer rack { dwell: 2 s }; parts -> rack -> oven -> out; run { duration: 1 min }
        station oven { time: 1 s, batch: 2, batch_key: mod(load.id, 2) }",
        "deadlock since 3 s", "`rack` waits for `oven`", "`oven` waits for `rack`");

    // Loads 1 and 2 are baked; load 2 is scrapped, and load 1 comes back at 3 s to open a batch that load 3 cannot join.
    a_batch_that_only_its_own_station_could_fill_is_in_a_circle: stops(
        "load Lot { with: { step: 1 } }; source lots { arrivals: [0, 0, 9, 9] s, load: Lot }; run { duration: 1 min }
        station oven { time: 1 s, batch: 2, batch_key: load.step }; station etch { time: 2 s }
        on etch.finish { load.step = 2 }; lots -> oven; oven -> etch { when: load.id == 1 }; etch -> oven
        oven -> out { otherwise: true }",
        "deadlock since 9 s", "`lots` waits for `oven`");

    a_belt_that_its_own_circle_has_switched_off_is_no_way_out: stops(
        "source parts { load: Crate, limit: 2 }; station a { time: 2 s }; parts -> a; a -> back -> a
        belt back { length: 3 m, speed: 1 m/s, running: a.content == 0 }; run { duration: 1 min }",
        "deadlock", "`a` waits for `back`", "`back` waits for `a`");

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
        "deadlock since 12 s", "`agv.each[0]` waits for `agv.each[1]` to leave `b`",
        "`agv.each[1]` waits for `agv.each[0]` to leave `a`");

    a_vehicle_that_is_parked_for_good_blocks_a_node: stops(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path lane { through: [a, b] }
        vehicle agv { count: 2, home: a, speed: 1 m/s }
        source parts { arrivals: [0, 1] s }; parts -> out { by: agv, from: a, to: b }",
        "deadlock since 11 s", "`agv.each[0]` is parked");

    a_parked_vehicle_is_a_deadlock_whatever_other_lines_do: stops(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path lane { through: [a, b] }
        vehicle agv { count: 2, home: a, speed: 1 m/s }; source others { every: 1 s }; others -> out
        source parts { arrivals: [0, 1] s }; parts -> out { by: agv, from: a, to: b }; run { duration: 1 h }",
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

    a_vehicle_that_goes_home_after_its_repair_is_not_parked: runs(
        r#"node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path lane { through: [a, b] }
        vehicle agv { count: 2, home: a, speed: 1 m/s, returns: true }; run { duration: 1 min }
        breakdown service { of: agv, after: 1, clock: "loads", repair: 1 h }
        source parts { arrivals: [0, 1] s }; parts -> out { by: agv, from: a, to: b }"#,
        "out.enter: 1@10");

    // The first carrier leaves empty at 2 s. From 10 s the vehicle waits with its part for the second.
    a_vehicle_that_waits_for_the_next_carrier_is_in_no_circle: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; source boxes { arrivals: [0, 1] h }; source items { limit: 1 }
        combiner pack { max_wait: 2 s }; boxes -> pack -> out; items -> pack { by: agv, from: a, to: b }
        run { duration: 1 min }
        expect agv.blocked == 50 / 60");

    // When the server of load 1 fails, the other opens a batch with load 3, and load 4 can come in.
    a_failure_that_lets_another_key_open_the_batch_is_a_way_out: runs(
        r#"source parts { every: 1 s, limit: 4 }; parts -> oven -> out; run { duration: 1 min }
        station oven { time: 1 s, servers: 2, batch: 3, batch_key: load.id == 1, queue: 2, order: "lifo" }
        breakdown jam { of: oven, after: uniform(1 h, 2 h), repair: 1 s, clock: "time" }
        expect oven.content == 3 and parts.content == 1"#);
}
