//! Ties and corners that the reference simulator brought to light.

models! {
    // Load 1 takes the mill by the better route. Then the route of load 2 to `out` is written before the mill's.
    a_load_that_loses_its_target_competes_with_its_next_route: runs(
        "source rush { arrivals: [0] s }; source parts { arrivals: [0] s }; station mill { time: 0 s }
        rush -> mill; parts -> mill { priority: 1 }; parts -> out; mill -> out",
        "mill.enter: 1@0", "out.enter: 2@0 1@0");

    // Carrier 2 closes in step 6 at 2 s, and its work ends in step 1. Only then does carrier 3 get a server.
    work_of_no_time_that_max_wait_begins_ends_before_the_next_carrier_starts: runs(
        "source boxes { arrivals: [0, 0, 0] s }; source items { arrivals: [1] h }; run { duration: 9 s }
        combiner pack { time: if load.id == 1 { 1 s } else { 0 s }, servers: 2, queue: 1, max_wait: 2 s }
        boxes -> pack -> out; items -> pack { count: if load.id == 2 { 1 } else { 0 } }",
        "out.enter: 1@1 2@2 3@2");

    // Load 2 waits at the gate, and holds up load 3, which does not match carrier 1.
    only_a_match_is_taken_from_inside_a_buffer: runs(
        "source parts { arrivals: [0, 0, 0] s }; buffer wall; combiner pack { match: load.id, queue: 1 }
        gate late { when: now >= 1 h }; parts -> wall; pack -> out; late -> out; run { duration: 9 s }
        wall -> pack { count: 2, when: load.id != 2 }; wall -> late { otherwise: true }",
        "pack.enter: 1@0");

    // Load 5 ranks first, but only the even ones match carrier 6, of which load 4 is the better.
    of_several_matches_the_best_by_pick_is_taken: runs(
        "source parts { arrivals: [0, 0, 0, 0, 0] s }; source boxes { arrivals: [1] s }; run { duration: 9 s }
        buffer wall { pick: -load.id }; combiner pack { match: mod(load.id, 2) }
        boxes -> pack -> out; parts -> wall -> pack",
        "wall.leave: 4@1");

    loads_of_two_types_do_not_get_the_same_draws_from_their_source: runs(
        "var made = 0; on parts.leave { made = made + 1 }; parts -> out; tally sizes { on: out.enter, value: load.size }
        source parts { every: 1 s, limit: 2, load: if made == 0 { Crate } else { Load }, with: { size: uniform(1, 2) } }
        expect sizes.min < sizes.max");

    // `day` has waited longer, but stands from 5 to 50 s. So `night` gets the lane at 10 s.
    a_vehicle_that_is_off_shift_takes_no_lane: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; path lane { through: [a, b], capacity: 1 }
        shift early { hours: [0 s..5 s], repeat: 50 s }; shift late { hours: [0 s..99 s], repeat: 100 s }
        vehicle first { home: a, speed: 1 m/s }; vehicle day { home: a, speed: 2 m/s, shift: early }
        vehicle night { home: a, speed: 1 m/s, shift: late }
        source one { arrivals: [0] s }; source two { arrivals: [1] s }; source three { arrivals: [6] s }
        one -> out { by: first, from: a, to: b }; two -> out { by: day, from: a, to: b }
        three -> out { by: night, from: a, to: b }",
        "out.enter: 1@10 3@20 2@55");

    // On its way home it fails at `b` at 30 s. It is still there at 35 s, and turns back for the call of 32 s.
    a_vehicle_that_fails_at_a_node_takes_a_call_there: runs(
        r#"AISLE; vehicle agv { home: a, speed: 1 m/s, returns: true }; source up { limit: 1 }
        breakdown fault { of: agv, after: 30 s, clock: "time", repair: 5 s, limit: 1 }; source down { arrivals: [32] s }
        up -> out { by: agv, from: a, to: c }; down -> out { by: agv, from: c, to: b }"#,
        "agv.enter: 1@0 2@45");
}
