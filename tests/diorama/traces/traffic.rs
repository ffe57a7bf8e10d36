//! How vehicles drive, and how they share nodes and segments.

models! {
    // At 1 m/s² it needs 2 s and 2 m to reach 2 m/s, and does not stop at `b`.
    a_vehicle_speeds_up_and_brakes_once_a_trip: runs(
        "AISLE; vehicle agv { home: b, speed: 2 m/s, acceleration: 1 m/s^2 }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: c }",
        "agv.enter: 1@7", "out.enter: 1@19");

    // Half of 10 m at 0.4 m/s² takes 5 s.
    a_short_trip_never_reaches_top_speed: runs(
        "AISLE; vehicle agv { home: a, speed: 9 m/s, acceleration: 0.4 m/s^2 }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: b }",
        "out.enter: 1@10");

    // 2 s to speed up, 6.5 m in 3.25 s, and 1 s to brake to 1 m/s. Then 9.5 s, and 1 s to stop.
    a_vehicle_brakes_before_a_slower_path: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; node c { at: (20, 0) m }
        path fast { through: [a, b] }; path slow { through: [b, c], speed: 1 m/s }
        vehicle agv { home: a, speed: 2 m/s, acceleration: 1 m/s^2 }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: c }",
        "out.enter: 1@16.75");

    the_shortest_way_is_taken_even_if_it_is_slower: runs(
        "node a { at: (0, 0) m }; node b { at: (3, 4) m }; node c { at: (6, 0) m }
        path direct { through: [a, c], speed: 0.1 m/s }; path round { through: [a, b, c] }
        vehicle agv { home: a, speed: 1 m/s }; source parts { limit: 1 }; parts -> out { by: agv, from: a, to: c }",
        "out.enter: 1@60");

    a_segment_has_its_capacity_for_both_ways_together: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; path lane { through: [a, b], capacity: 1 }
        vehicle agv { count: 2, home: [a, b], speed: 1 m/s }; source up { limit: 1 }; source down { arrivals: [4] s }
        up -> out { by: agv, from: a, to: b }; down -> out { by: agv, from: b, to: a }
        expect agv.each[1].blocked == 30 %",
        "out.enter: 1@10 2@20");

    each_segment_of_a_one_way_path_has_the_capacity: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; node c { at: (20, 0) m }
        path lane { through: [a, b, c], capacity: 1, one_way: true }; vehicle agv { count: 3, home: a, speed: 1 m/s }
        source parts { arrivals: [0, 0, 0] s }; parts -> out { by: agv, from: a, to: c }",
        "out.enter: 1@20 2@30 3@40");

    a_way_point_does_not_split_a_two_way_path: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; node c { at: (20, 0) m }
        path lane { through: [a, b, c], capacity: 2 }; vehicle agv { count: 3, home: a, speed: 1 m/s }
        source parts { arrivals: [0, 0, 0] s }; parts -> out { by: agv, from: a, to: c }",
        "out.enter: 1@20 2@20 3@40");

    a_junction_does: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; node c { at: (20, 0) m }; node d { at: (10, 5) m }
        path lane { through: [a, b, c], capacity: 1 }; path bay { through: [b, d] }
        vehicle agv { count: 3, home: a, speed: 1 m/s }
        source parts { arrivals: [0, 0, 0] s }; parts -> out { by: agv, from: a, to: c }",
        "out.enter: 1@20 2@30 3@40");

    // The first unloads 10..24 s, and is back at 34 s. Only then are both the lane and the dock free.
    a_single_lane_is_entered_only_with_a_place_at_its_far_node: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path lane { through: [a, b], capacity: 1 }
        vehicle agv { count: 2, home: a, speed: 1 m/s, unload_time: 14 s, returns: true }
        source parts { arrivals: [0, 0] s }; parts -> out { by: agv, from: a, to: b }",
        "out.enter: 1@24 2@58");

    // It leaves `c` for home at 20 s, and turns at `b` at 30 s.
    a_vehicle_on_its_way_home_turns_back_at_the_next_node: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, returns: true }; source up { limit: 1 }
        source down { arrivals: [21] s }; up -> out { by: agv, from: a, to: c }; down -> out { by: agv, from: c, to: b }",
        "agv.enter: 1@0 2@40");

    // Each trip of 20 m takes 12 s. From `c` at 12 s it would pass `b` at 18 s, and must brake from 17 s to stop there.
    it_brakes_for_a_call_that_comes_in_time: runs(
        "AISLE; vehicle agv { home: a, speed: 2 m/s, acceleration: 1 m/s^2, returns: true }; source up { limit: 1 }
        source next { arrivals: [16.5] s }; up -> out { by: agv, from: a, to: c }; next -> out { by: agv, from: b, to: c }
        expect agv.distance.empty == 10 m",
        "agv.enter: 1@0 2@19");

    // It is home at 24 s, and back at `b` 7 s later.
    it_drives_past_a_call_that_comes_too_late_to_brake: runs(
        "AISLE; vehicle agv { home: a, speed: 2 m/s, acceleration: 1 m/s^2, returns: true }; source up { limit: 1 }
        source next { arrivals: [17.5] s }; up -> out { by: agv, from: a, to: c }; next -> out { by: agv, from: b, to: c }
        expect agv.distance.empty == 30 m",
        "agv.enter: 1@0 2@31");

    // From `c` at 12 s it drives the 30 m to `d` in one go, which takes 17 s.
    it_does_not_brake_where_it_need_not_turn: runs(
        "AISLE; node d { at: (-10, 0) m }; path spur { through: [a, d] }; source up { limit: 1 }
        vehicle agv { home: a, speed: 2 m/s, acceleration: 1 m/s^2, returns: true }; source next { arrivals: [13] s }
        up -> out { by: agv, from: a, to: c }; next -> out { by: agv, from: d, to: a }",
        "agv.enter: 1@0 2@29");

    // The second vehicle reaches `b` at 10 s, and queues until the first leaves it at 15 s.
    a_vehicle_needs_a_place_at_a_node_even_to_pass: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; node c { at: (20, 0) m }
        path aisle { through: [a, b, c] }; source near { limit: 1 }; source far { limit: 1 }
        vehicle slow { home: b, speed: 1 m/s, load_time: 15 s }; vehicle quick { home: a, speed: 1 m/s }
        near -> out { by: slow, from: b, to: a }; sink other; far -> other { by: quick, from: a, to: c }
        expect quick.blocked == 20 % and other.lead.max == 25 s");

    // It comes to `b` at full speed at 6 s. From rest at 15 s, the last 10 m take 7 s.
    a_vehicle_that_has_had_to_stand_starts_from_rest: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; node c { at: (20, 0) m }
        path aisle { through: [a, b, c] }; source near { limit: 1 }; source far { limit: 1 }
        vehicle slow { home: b, speed: 1 m/s, load_time: 15 s }
        vehicle quick { home: a, speed: 2 m/s, acceleration: 1 m/s^2 }
        near -> out { by: slow, from: b, to: a }; sink other; far -> other { by: quick, from: a, to: c }
        expect other.lead.max == 22 s");

    vehicles_unload_in_turn_at_a_node_for_one: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path aisle { through: [a, b] }
        vehicle agv { count: 3, home: a, speed: 1 m/s, unload_time: 4 s, returns: true }
        source parts { arrivals: [0, 1, 2] s }; parts -> out { by: agv, from: a, to: b }",
        "out.enter: 1@14 2@18 3@22");

    // Both are low at 10 s and at the charger at 20 s. Each charges for 20 s, and then makes way by going home.
    vehicles_charge_in_turn_at_a_charger_for_one: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; node plug { at: (10, 10) m, capacity: 1 }
        path aisle { through: [a, b, plug] }; source parts { arrivals: [0, 0] s }
        parts -> out { by: agv, from: a, to: b }; run { duration: 100 s }
        vehicle agv {
          count: 2, home: a, speed: 1 m/s, returns: true
          range: 50 m, charger: plug, charge_time: 50 s, charge_below: 90 %
        }
        expect agv.each.charging == [20, 20] % and agv.each.blocked == [0, 20] %");

    a_vehicle_that_is_down_blocks_its_segment: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; path lane { through: [a, b], capacity: 1 }
        vehicle old { home: a, speed: 1 m/s }; vehicle new { home: a, speed: 1 m/s }
        breakdown fault { of: old, after: 6 s, repair: 30 s }; source parts { every: 1 s, limit: 2 }
        parts -> out { by: old, from: a, to: b, when: load.id == 1 }
        parts -> out { by: new, from: a, to: b, otherwise: true }",
        "out.enter: 1@40 2@50");

    // Vehicle 0 waits at `b` to go home from 10 s, and is called to `a` at 14 s. Vehicle 2 has waited only since 12 s.
    // So the lane goes to 0 at 20 s, to 2 at 30 s, to 1 on its way home at 40 s, and to 0 again at 50 s.
    a_call_does_not_cost_a_waiting_vehicle_its_turn: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; path lane { through: [a, b], capacity: 1 }
        vehicle agv { count: 3, home: a, speed: 1 m/s, returns: true }
        source parts { arrivals: [0, 0, 12, 14] s }; parts -> out { by: agv, from: a, to: b }",
        "out.enter: 1@10 2@20 3@40 4@60");
}
