//! Stations and buffers that let loads in first, and then choose among them.

models! {
    a_station_chooses_among_all_that_come_at_one_instant: runs(
        "source parts { arrivals: [0, 0, 0] s }; station mill { time: 2 s, queue: 9, order: -load.id }
        parts -> mill -> out",
        "mill.start: 3@0 2@2 1@4");

    a_load_that_comes_as_the_server_is_freed_is_among_them: runs(
        r#"source parts { arrivals: [0, 1, 2] s }; station mill { time: 2 s, queue: 9, order: "lifo" }
        parts -> mill -> out"#,
        "mill.start: 1@0 3@2 2@4");

    // `second` finishes at 4 s with load 3, which ranks before load 2.
    so_is_one_from_another_station: runs(
        "source parts { arrivals: [0, 1] s }; source rush { arrivals: [2] s }; station second { time: 2 s }
        station mill { time: 4 s, queue: 9, pick: -load.id }; parts -> mill -> out; rush -> second -> mill",
        "mill.start: 1@0 3@4 2@8");

    a_full_queue_chooses_at_once_and_turns_no_load_away: runs(
        "source parts { arrivals: [0, 0, 0] s }; station mill { time: 2 s, queue: 2, order: -load.id }; sink spill
        parts -> mill -> out; parts -> spill",
        "mill.start: 2@0 3@2 1@4", "spill.enter:");

    so_does_a_full_buffer: runs(
        "source parts { arrivals: [0, 0, 0] s }; buffer rack { capacity: 2, order: -load.id }; sink spill
        station mill { time: 2 s }; parts -> rack; parts -> spill; rack -> mill -> out",
        "mill.start: 2@0 3@2 1@4", "spill.enter:");

    a_source_drops_only_after_all_have_chosen: runs(
        r#"source parts { arrivals: [0, 0, 0] s, when_blocked: "drop" }; buffer rack { capacity: 1, order: "lifo" }
        station mill { time: 2 s }; parts -> rack -> mill -> out"#,
        "mill.start: 1@0 2@2", "parts.drop: 3@0");

    // At 2 s the buffer's load has waited longer than the one that `plain` has just made.
    a_buffer_keeps_its_turn_at_a_merge: runs(
        "source ranked { arrivals: [0, 0] s }; source plain { arrivals: [1] s }; buffer rack { order: -load.id }
        station mill { time: 2 s }; ranked -> rack -> mill -> out; plain -> mill",
        "mill.start: 2@0 1@2 3@4");

    but_does_not_take_that_of_a_better_route: runs(
        "source ranked { arrivals: [0, 0] s }; source plain { arrivals: [1] s }; buffer rack { order: -load.id }
        station mill { time: 2 s }; ranked -> rack -> mill -> out; plain -> mill { priority: -1 }",
        "mill.start: 2@0 3@2 1@4");

    a_buffer_waits_for_a_later_one_with_a_better_route: runs(
        "source parts { arrivals: [0] s }; source rush { arrivals: [0] s }; station mill { time: 2 s }
        buffer first { order: load.id }; buffer second { order: load.id }
        parts -> first -> mill -> out; rush -> second; second -> mill { priority: -1 }",
        "mill.start: 2@0 1@2");

    // Server 0 is set up for 1, and server 1 for 2. At 10 s, load 3 suits only the second, and load 4 neither.
    pick_is_worked_out_for_each_idle_server: runs(
        "source parts { arrivals: [0, 0, 10, 10] s }; parts -> mill -> out
        let family = [1, 2, 2, 3]
        station mill {
          time: 1 s, servers: 2, queue: 9, setup: 2 s, setup_key: family[load.id - 1]
          pick: if family[load.id - 1] == previous { 0 } else { 1 }
        }
        expect mill.setups == 3",
        "mill.start: 1@2 2@2 3@10 4@12");

    a_combiner_chooses_among_the_carriers_of_one_instant: runs(
        "source boxes { arrivals: [0, 0] s }; source items { arrivals: [1, 2] s }
        combiner pack { queue: 2, order: -load.id }; boxes -> pack; items -> pack; pack -> out",
        "out.enter: 2@1 1@2");

    // At 2 s the mill fails, and load 1 comes back to a queue that load 2 fills. At 4 s the server has room for only
    // one of those, so load 3 gets in when that is done.
    an_overfilled_queue_takes_no_more: runs(
        r#"source parts { limit: 3 }; station mill { time: 2 s, queue: 1, order: "lifo" }; parts -> mill
        breakdown jam { of: mill, after: 2 s, repair: 2 s, limit: 1 }
        mill -> mill { when: now < 3 s }; mill -> out { otherwise: true }"#,
        "mill.enter: 1@0 2@0 1@2 3@6");

    // At 2 s `last` holds load 1 and turns load 3 away, so it moves at once. `rack` then finds it shorter than `side`.
    a_full_buffer_does_not_wait_if_it_turns_away_the_load_of_a_ranking_one: runs(
        r#"source parts { every: 1 s, limit: 3 }; buffer rack { order: "lifo", dispatch: "shortest" }
        buffer side { order: "lifo" }; station mill { time: 2 s }; buffer last { capacity: 1, order: "lifo" }
        parts -> rack -> side -> mill -> last -> out; rack -> last"#,
        "out.enter: 1@2 3@2 2@4");

    // All have called by 3 s. The vehicle is free at 10, 30 and 50 s, and takes the best that is left.
    a_vehicle_fetches_the_best_of_the_loads_that_have_called: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s }; source parts { every: 1 s, limit: 4 }
        buffer rack { order: -load.id }; parts -> rack; rack -> out { by: agv, from: a, to: b }",
        "out.enter: 1@10 4@30 3@50 2@70");

    it_does_so_by_pick_too: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, capacity: 2 }; source parts { every: 1 s, limit: 4 }
        buffer rack { pick: load.age }; parts -> rack; rack -> out { by: agv, from: a, to: b }",
        "out.enter: 1@10 4@30 3@30 2@50");

    // Each box leaves the stub with its tail over the eye, so the rule runs just before it is in the store.
    a_pick_sees_what_a_rule_has_changed_on_the_way_in: runs(
        "load Box { length: 1 m, with: { rank: 0 } }; source parts { every: 3 s, limit: 2, load: Box }
        belt line { length: 2 m, speed: 1 m/s }; sensor eye { belt: line, distance: 2 m }
        belt stub { length: 0.5 m, speed: 1 m/s, entry: \"inline\" }; on eye.uncover { load.rank = -load.id }
        buffer store { pick: load.rank }; gate late { when: now >= 9 s }
        parts -> line -> stub -> store -> late -> out",
        "out.enter: 2@9 1@9");

    // Each load that waits draws whenever the buffer is asked, also while the press is busy. Seeds keep their results,
    // so this is the order that earlier versions gave.
    a_random_pick_keeps_its_draws_before_a_station_with_a_shift: runs(
        "shift day { hours: [0 s..70 s], repeat: 100 s }; source parts { arrivals: [0, 0, 0, 0, 0, 0] s }
        buffer store { pick: uniform(0, 1) }; station press { time: 1 s, shift: day }; parts -> store -> press -> out",
        "press.enter: 3@0 2@1 1@2 6@3 5@4 4@5");
}
