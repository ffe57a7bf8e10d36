//! How fleets choose their jobs, share routes and stay with loads, and what they report of it.

models! {
    a_pick_passes_over_the_oldest_call: runs(
        "AISLE; vehicle agv { home: c, speed: 1 m/s, pick: trip.empty }
        source far { arrivals: [0] s, at: a.at }; source near { arrivals: [0] s, at: b.at }
        [far, near] -> out { by: agv, to: c }
        expect agv.wait.mean == 25 s and agv.calls.max == 2 and agv.calls.mean == 50 / 60",
        "agv.enter: 2@10 1@40", "out.enter: 2@20 1@60");

    a_pick_chooses_only_among_the_calls_of_the_best_priority: runs(
        "AISLE; vehicle agv { home: c, speed: 1 m/s, pick: trip.empty }
        source far { arrivals: [0] s, at: a.at }; source near { arrivals: [0] s, at: b.at }
        far -> out { by: agv, to: c, priority: -1 }; near -> out { by: agv, to: c }",
        "agv.enter: 1@20 2@50");

    // By age, the vehicle at `a` would go to `b`, and the other to `a`.
    a_pick_chooses_the_pair_of_a_call_and_a_vehicle: runs(
        "AISLE; vehicle agv { count: 2, home: [a, c], speed: 1 m/s, pick: trip.empty }
        source first { arrivals: [0] s, at: b.at }; source second { arrivals: [0] s, at: a.at }
        [first, second] -> out { by: agv, to: c }",
        "agv.enter: 2@0 1@10");

    previous_is_the_sender_of_the_last_job: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, pick: if trip.sender == previous { 1 } else { 0 } }
        source left { arrivals: [0, 0] s }; source right { arrivals: [1, 1] s }
        [left, right] -> out { by: agv, from: a, to: b }
        expect left.stay.max == 40 s and right.stay.max == 59 s");

    the_later_keys_of_a_pick_break_its_ties: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, pick: [trip.loaded, trip.wait] }
        source parts { arrivals: [0, 1, 2, 3] s }
        parts -> out { by: agv, from: a, to: if load.id == 4 { c } else { b } }",
        "agv.enter: 1@0 3@20 2@40 4@60", "out.enter: 1@10 3@30 2@50 4@80");

    the_priority_of_a_call_may_be_a_list_of_keys: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }
        source parts { arrivals: [0, 1, 1, 1] s }
        parts -> out { by: agv, from: a, to: b, priority: [mod(load.id, 2), -load.id] }",
        "agv.enter: 1@0 4@20 2@40 3@60");

    a_computed_end_with_no_way_to_it_stops_the_run: stops(
        "AISLE; node island { at: (0, 9) m }; vehicle agv { home: a, speed: 1 m/s }
        source parts { arrivals: [0, 0] s }
        parts -> out { by: agv, from: a, to: [b, island][load.id - 1] }",
        "`agv` has no way from `a` to `island`");

    of_two_fleets_that_tie_the_one_named_first_goes: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; vehicle tug { home: c, speed: 1 m/s }
        source parts { arrivals: [0] s }; parts -> out { by: any(tug, agv), from: b, to: a }
        expect tug.trips == 1 and agv.trips == 0 and tug.calls.mean == 0.5 and agv.calls.mean == 0");

    a_vehicle_that_stays_is_free_when_the_load_leaves_without_it: runs(
        "AISLE; vehicle bot { home: a, speed: 1 m/s, capacity: 2, unload_time: 7 s }
        source parts { arrivals: [0, 0] s }; station desk { time: 5 s, queue: 1 }
        parts -> desk { by: bot, from: a, to: b, stays: true }; desk -> out
        expect bot.attending == 10 / 40 and bot.handling == 0 and bot.trips == 2
        expect at_time(12 s, bot.free) == 0 and at_time(12 s, desk.reserved) == 1",
        "desk.enter: 1@10 2@35");

    a_vehicle_that_stays_takes_the_load_from_where_it_stands: runs(
        "AISLE; vehicle bot { count: 2, home: a, speed: 1 m/s, load_time: 1 s }
        source parts { arrivals: [0] s }; buffer desk { dwell: 5 s }
        parts -> desk { by: bot, from: a, to: b, stays: true }; desk -> out { by: bot, from: a, to: c }
        expect bot.each[0].trips == 2 and bot.each[1].trips == 0",
        "desk.leave: 1@16", "out.enter: 1@26");

    a_batch_that_needs_the_vehicle_which_stays_is_a_deadlock: stops(
        "AISLE; vehicle bot { home: a, speed: 1 m/s }
        source parts { arrivals: [0, 60] s }; station oven { time: 5 s, batch: 2 }
        parts -> oven { by: bot, from: a, to: b, stays: true }; oven -> out
        run { duration: 1 h }",
        "deadlock", "`bot`", "`oven`");

    // It passes `b` at 10 and 30 s, and is at `c` at 20 s.
    passes_count_from_the_end_of_the_warm_up: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, returns: true }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: a, to: c }
        run { warmup: 15 s, duration: 85 s }
        expect [a.passes, b.passes, c.passes, aisle.passes] == [1, 1, 1, 2]",
        "a.depart: @0", "c.arrive: @20", "c.depart: @20", "a.arrive: @40");

    a_node_with_a_capacity_reports_its_use_and_its_waits: runs(
        "node park { at: (0, 0) m }; node dock { at: (10, 0) m, capacity: 1 }; path lane { through: [park, dock] }
        vehicle agv { count: 2, home: park, speed: 1 m/s, unload_time: 4 s, returns: true }
        source parts { arrivals: [0, 0] s }; parts -> out { by: agv, from: park, to: dock }
        run { duration: 40 s }
        expect dock.utilization == 8 / 40 and dock.wait.mean == 2 s and dock.wait.max == 4 s");

    trip_time_may_be_asked_during_the_run: runs(
        "AISLE; vehicle agv { home: a, speed: 2 m/s, loaded_speed: 1 m/s }
        source parts { arrivals: [0, 0] s }; buffer rest { dwell: trip_time(agv, a, [b, c][load.id - 1]) }
        parts -> rest; rest -> out { by: agv, from: a, to: b }",
        "rest.leave: 1@5 2@20");
}
