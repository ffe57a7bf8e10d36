//! Calls, reservations, handling, stops and batteries.

models! {
    // 10 m empty, 2 s of loading, 20 m loaded and 3 s of unloading, after 5 s with nothing to do.
    a_trip_has_its_shares_and_distances: runs(
        "AISLE; vehicle agv { home: b, speed: 1 m/s, load_time: 2 s, unload_time: 3 s }
        source parts { arrivals: [5] s }; parts -> out { by: agv, from: a, to: c }
        expect [agv.idle, agv.empty, agv.handling, agv.loaded, agv.utilization] == [n / 40 for n in [5, 10, 5, 20, 35]]
        expect agv.distance.empty == 10 m and agv.distance.loaded == 20 m and agv.trips == 1
        expect agv.done == 1 and agv.stay.max == 23 s and agv.wip.max == 1 and parts.stay.max == 12 s",
        "parts.leave: 1@17", "agv.enter: 1@17", "agv.leave: 1@40", "out.enter: 1@40");

    a_load_keeps_its_server_until_it_is_loaded: runs(
        "AISLE; vehicle agv { home: b, speed: 1 m/s, load_time: 2 s }
        source parts { limit: 2 }; station press { time: 1 s, at: a.at }; parts -> press
        press -> out { by: agv, to: b }",
        "press.enter: 1@0 2@13", "out.enter: 1@23 2@45");

    // Load 2 calls only when the press is free again, at 15 s.
    a_load_calls_once_it_has_a_place_at_its_target: runs(
        "AISLE; vehicle agv { count: 2, home: a, speed: 1 m/s }
        source parts { arrivals: [0, 0] s }; station press { time: 5 s }
        parts -> press { by: agv, from: a, to: b }; press -> out
        expect press.wip.mean == 10 / 30",
        "agv.enter: 1@0 2@15", "press.enter: 1@10 2@25");

    a_reserved_place_is_kept_from_other_loads: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; buffer rack { capacity: 1, dwell: 2 s }
        source far { arrivals: [0] s }; source near { arrivals: [1] s }
        far -> rack { by: agv, from: a, to: b }; near -> rack -> out",
        "rack.enter: 1@10 2@12");

    a_call_ends_the_patience_and_lets_the_next_load_call: runs(
        "AISLE; vehicle agv { count: 2, home: b, speed: 1 m/s }
        buffer rack { initial: 2, patience: 5 s }; rack -> out { by: agv, from: a, to: b }
        expect rack.dropped == 0 and rack.stay.mean == 10 s",
        "out.enter: 1@20 2@20");

    a_source_that_drops_keeps_a_load_that_has_called: runs(
        r#"AISLE; vehicle agv { home: b, speed: 1 m/s }; buffer rack { capacity: 1 }
        source parts { arrivals: [0, 1] s, when_blocked: "drop" }
        parts -> rack { by: agv, from: a, to: b }; rack -> out"#,
        "parts.drop: 2@1", "out.enter: 1@20");

    a_vehicle_waits_at_a_closed_gate: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, unload_time: 1 s }; gate late { when: now >= 20 s }
        source parts { arrivals: [0] s }; parts -> late { by: agv, from: a, to: b }; late -> out
        expect agv.blocked == 9 / 20",
        "out.enter: 1@20");

    a_vehicle_waits_for_room_on_a_belt: runs(
        "AISLE; vehicle agv { count: 2, home: a, speed: 1 m/s }; belt line { length: 5 m, speed: 0.5 m/s }
        source parts { arrivals: [0, 0] s, load: Crate }; parts -> line { by: agv, from: a, to: b }; line -> out
        expect agv.each[1].blocked == 10 %",
        "line.enter: 1@10 2@12");

    a_load_waits_at_the_end_of_a_belt_for_its_vehicle: runs(
        "AISLE; vehicle agv { home: b, speed: 1 m/s }; belt line { length: 5 m, speed: 1 m/s }
        source parts { limit: 2, load: Crate }; parts -> line; line -> out { by: agv, from: a, to: b }",
        "line.leave: 1@14 2@34");

    vehicles_that_are_as_near_go_by_index: runs(
        "AISLE; vehicle agv { count: 3, home: [c, a, c], speed: 1 m/s }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: b, to: a }
        expect agv.each.trips == [1, 0, 0] and agv.utilization == 1 / 3");

    a_vehicle_takes_the_lowest_priority_and_then_the_oldest_call: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }
        source near { arrivals: [0, 2] s }; source far { arrivals: [1] s }; source rush { arrivals: [3] s }
        near -> out { by: agv, from: a, to: b }; far -> out { by: agv, from: c, to: b }
        rush -> out { by: agv, from: a, to: b, priority: -1 }",
        "out.enter: 1@10 4@30 2@50 3@70");

    // Load 2 comes while load 1 is being loaded, and load 3 finds the vehicle full.
    a_vehicle_takes_what_waits_for_the_same_target: runs(
        "AISLE; source parts { arrivals: [0, 1, 1] s }; parts -> out { by: agv, from: a, to: b }
        vehicle agv { home: a, speed: 1 m/s, capacity: 2, load_time: 2 s, unload_time: load.id * 1 s }
        expect agv.trips == 2 and agv.done == 3 and agv.distance.loaded == 20 m",
        "agv.enter: 1@2 2@4 3@29", "out.enter: 1@15 2@17 3@42");

    loads_for_another_target_wait_for_another_trip: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, capacity: 2 }; source parts { arrivals: [0, 0] s }
        sink other; parts -> out { by: agv, from: a, to: b, when: load.id == 1 }
        parts -> other { by: agv, from: a, to: b, otherwise: true }",
        "out.enter: 1@10", "other.enter: 2@30");

    a_saturated_source_fills_each_vehicle: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, capacity: 2 }
        source parts; parts -> out { by: agv, from: a, to: b }; run { duration: 35 s }
        expect out.lead.max == 10 s and total.created == 4",
        "out.enter: 1@10 2@10 3@30 4@30");

    vehicles_bring_a_batch_together: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; station oven { time: 1 s, batch: 2 }
        source parts { limit: 4 }; parts -> oven { by: agv, from: a, to: b }; oven -> out",
        "oven.enter: 1@10 2@30 3@51 4@71");

    vehicles_bring_the_parts_of_a_combiner: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; source trays { arrivals: [5] s }; combiner fill
        source parts { arrivals: [0, 0] s }; trays -> fill -> out; parts -> fill { count: 2, by: agv, from: a, to: b }",
        "agv.enter: 1@5 2@25", "out.enter: 3@35");

    shortest_counts_the_loads_that_are_on_their_way: runs(
        r#"AISLE; vehicle agv { count: 2, home: a, speed: 1 m/s }; buffer left; buffer right
        source parts { arrivals: [0, 0] s, dispatch: "shortest" }
        parts -> [left, right] { by: agv, from: a, to: b }; [left, right] -> out"#,
        "left.enter: 1@10", "right.enter: 2@10");

    a_trip_within_one_node_is_only_handling: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, load_time: 2 s, unload_time: 3 s }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: a }",
        "out.enter: 1@5");

    // It is home at 20 s and again at 60 s. The call of 45 s waits until then.
    a_vehicle_that_returns_answers_from_home: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, returns: true }
        source parts { arrivals: [0, 40, 55] s }; parts -> out { by: agv, from: a, to: b }
        expect agv.distance.empty == 20 m and agv.idle == 20 / 70",
        "out.enter: 1@10 2@50 3@70");

    a_vehicle_stays_out_while_there_are_calls: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, returns: true }
        source parts { arrivals: [0, 0] s }; parts -> out { by: agv, from: b, to: c }",
        "out.enter: 1@20 2@40");

    a_vehicle_stands_where_it_is_off_shift: runs(
        "AISLE; shift day { hours: [0 s..15 s], repeat: 20 s }
        vehicle agv { home: a, speed: 1 m/s, shift: day }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: c }
        expect agv.off_shift == 20 % and agv.utilization == 80 %",
        "out.enter: 1@25");

    a_vehicle_can_finish_its_delivery_after_the_shift: runs(
        r#"AISLE; shift day { hours: [0 s..5 s], repeat: 50 s, ending: "finish" }
        vehicle agv { home: a, speed: 1 m/s, shift: day }
        source parts { limit: 2 }; parts -> out { by: agv, from: a, to: b }"#,
        "out.enter: 1@10 2@70");

    a_vehicle_breaks_down_with_its_load: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, load_time: 2 s }
        source parts { arrivals: [50] s }; parts -> out { by: agv, from: a, to: b }
        breakdown fault { of: agv, after: 7 s, repair: 8 s }
        expect agv.down == 8 / 70 and agv.distance.loaded == 10 m",
        "fault.fail: @57", "out.enter: 1@70");

    a_vehicle_that_is_down_answers_no_call: runs(
        r#"AISLE; vehicle agv { count: 2, home: [a, c], speed: 1 m/s }
        source parts { arrivals: [0, 11] s }; parts -> out { by: agv, from: a, to: b }
        breakdown service { of: agv, after: 1, repair: 1 h, clock: "loads" }
        expect agv.each.trips == [1, 1]"#,
        "out.enter: 1@10 2@41");

    // After 10 m it has 80 % left, and after 30 m 40 %. It reaches the charger with 20 %, and fills up in 8 s.
    a_vehicle_charges_after_the_delivery_that_takes_it_below_its_limit: runs(
        "AISLE; source parts { limit: 3 }; parts -> out { by: agv, from: a, to: b }
        vehicle agv { home: a, speed: 1 m/s, range: 50 m, charger: c, charge_time: 10 s, charge_below: 80 % }
        expect agv.charging == 8 / 78 and agv.distance.empty == 40 m",
        "out.enter: 1@10 2@30 3@78");

    a_vehicle_that_just_makes_it_goes_on: runs(
        "AISLE; source parts { limit: 2 }; parts -> out { by: agv, from: a, to: b }
        vehicle agv { home: a, speed: 1 m/s, range: 20 m, charger: a, charge_time: 7 s, charge_below: 60 % }",
        "out.enter: 1@10 2@37");

    distances_count_from_the_warm_up_to_the_end: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; run { warmup: 4 s, duration: 9 s }
        source parts; parts -> out { by: agv, from: a, to: b }
        expect agv.distance.loaded == 6 m and agv.distance.empty == 3 m and agv.trips == 1 and agv.content == 0");

    // Load 2 has a place in the batch of load 1, which starts without it at 2 s.
    a_vehicle_waits_if_the_batch_has_begun_without_its_load: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; source near { limit: 1 }; source far { limit: 1 }
        station oven { time: 20 s, batch: 2, max_wait: 2 s }; near -> oven -> out
        far -> oven { by: agv, from: a, to: b }",
        "oven.enter: 1@0 2@22");

    // It fails at 15 s, past `b`. The fitter walks there in 5 s and repairs it in 2 s.
    a_fitter_walks_to_the_vehicle_that_has_failed: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; resource fitter { home: a, speed: 2 m/s }
        breakdown fault { of: agv, after: 15 s, repair: 2 s, by: fitter, limit: 1 }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: c }",
        "out.enter: 1@27");
}
