//! Loads that hold resources, and circles of hold and wait.

models! {
    a_unit_is_taken_and_given_as_its_load_moves: runs(
        "resource bed; source door { arrivals: [0, 1] s }; station exam { time: 3 s }; buffer lab { dwell: 2 s }
        door -> exam { take: bed }; exam -> lab; lab -> out { give: bed }",
        "bed.take: 1@0 2@5", "bed.give: 1@5 2@10");

    a_sink_frees_each_unit_of_a_load_and_of_its_contents: runs(
        "resource clamp { count: 3 }; source boxes { arrivals: [0] s }; source items { arrivals: [1] s }
        combiner pack { time: 2 s }; boxes -> pack { take: [clamp, clamp] }; items -> pack { take: clamp }; pack -> out",
        "clamp.take: 1@0 1@0 2@1", "clamp.give: 1@3 1@3 2@3");

    a_drop_frees_what_the_load_holds: runs(
        "resource bed; source door { arrivals: [0, 0] s }; buffer ward { dwell: 9 s, patience: 4 s }
        door -> ward { take: bed }; ward -> out",
        "bed.take: 1@0 2@4", "bed.give: 1@4 2@8");

    // The porter would be there at 10 s.
    a_unit_that_is_given_up_before_the_move_is_not_in_the_trace: runs(
        "AISLE; resource porter { speed: 1 m/s, home: a }; source door { arrivals: [0] s, at: b.at }; sink away
        door -> out { when: now < 4 s, take: porter }; door -> away { otherwise: true }; run { duration: 20 s }
        expect porter.utilization == 4 / 20",
        "porter.take:", "porter.give:", "away.enter: 1@4");

    a_route_that_is_open_while_a_unit_is_free_does_not_close_by_its_own_grant: runs(
        "resource bed; source door { arrivals: [0, 0, 5] s }; station exam { time: 3 s, servers: 2 }; sink away
        door -> exam { when: bed.free > 0, take: bed }; door -> away { otherwise: true }; exam -> out",
        "exam.enter: 1@0 3@5", "away.enter: 2@0");

    nor_does_such_a_gate_while_the_unit_walks: runs(
        "AISLE; resource porter { speed: 5 m/s, home: a }; source door { arrivals: [0] s, at: b.at }
        gate call { when: porter.free > 0 }; door -> call { take: porter }; call -> out",
        "out.enter: 1@2");

    // Both porters walk for 1 s each time, first from `a` and then from `c`.
    loads_whose_people_arrive_together_go_as_they_were_granted: runs(
        "AISLE; resource porter { count: 2, speed: 10 m/s, home: a }; source parts { arrivals: [0, 0, 10, 10] s }
        station wash { time: 1 s, servers: 2, at: b.at }; station dry { time: 1 s, queue: 1, at: c.at }
        parts -> wash; wash -> dry { take: porter }; dry -> out { give: porter }",
        "dry.start: 1@2 2@3 3@12 4@13");

    // Load 1 has only asked when load 2 chooses, so it is not yet on its way.
    a_belt_keeps_no_place_for_a_load_that_is_to_come_by_vehicle: runs(
        r#"AISLE; vehicle agv { home: a, speed: 10 m/s }; resource tray { count: 2 }
        source parts { arrivals: [0, 0] s, load: Crate }; station wash { time: 1 s, servers: 2, dispatch: "shortest" }
        belt line { length: 2 m, speed: 1 m/s }; parts -> wash; wash -> line { by: agv, from: a, to: b, take: tray }
        wash -> out; line -> out"#,
        "line.enter: 1@2 2@4");

    a_server_that_needs_a_unit_waits_for_the_holder_that_it_keeps_out: stops(
        "resource bed; source early { arrivals: [0] s }; source late { arrivals: [1] s }; buffer ward { dwell: 2 s }
        station scan { time: 1 s, needs: bed }; early -> ward { take: bed }; ward -> scan; late -> scan -> out
        run { duration: 1 min }",
        "deadlock since 2 s", "`scan` waits for `bed`", "`bed` is held by Load 1 in `ward`", "`ward` waits for `scan`");

    a_load_that_asks_from_a_full_station_waits_for_the_holder_that_it_keeps_out: stops(
        "resource bed; source early { arrivals: [0] s }; source late { arrivals: [1] s }; buffer ward { dwell: 3 s }
        station scan { time: 1 s }; early -> ward { take: bed }; ward -> scan; late -> scan; scan -> out { take: bed }
        run { duration: 1 min }",
        "deadlock since 3 s", "Load 2 in `scan` waits for `bed`", "`bed` is held by Load 1 in `ward`",
        "`ward` waits for `scan`");

    a_load_can_wait_for_itself: stops(
        "resource bed; source door { arrivals: [0] s }; buffer ward { dwell: 2 s }
        door -> ward { take: bed }; ward -> out { take: bed }; run { duration: 1 min }",
        "deadlock since 2 s", "Load 1 in `ward` waits for `bed`", "`bed` is held by Load 1 in `ward`");

    patience_after_the_end_of_the_run_is_a_way_out: runs(
        "resource bed; source early { arrivals: [0] s }; source late { arrivals: [1] s }; buffer ward { dwell: 2 s }
        station scan { time: 1 s, needs: bed, patience: 1 h }; early -> ward { take: bed }; ward -> scan
        late -> scan -> out; run { duration: 1 min }
        expect scan.content == 1 and ward.content == 1");

    so_is_the_patience_of_the_holder: runs(
        "resource bed; source door { arrivals: [0] s }; buffer ward { patience: 1 h }
        door -> ward { take: bed }; ward -> out { take: bed }; run { duration: 1 min }
        expect ward.content == 1");

    so_is_a_gate_that_will_close_and_send_the_load_elsewhere: runs(
        "resource bed; source door { arrivals: [0] s }; buffer ward; gate visits { when: now < 1 h }
        door -> ward { take: bed }; ward -> visits { take: bed }; visits -> out; ward -> out; run { duration: 1 min }
        expect ward.content == 1");

    a_gate_that_stays_open_is_none: stops(
        "resource bed; source door { arrivals: [0] s }; buffer ward; gate visits { when: now >= 0 s }
        door -> ward { take: bed }; ward -> visits { take: bed }; visits -> out; ward -> out; run { duration: 1 min }",
        "Load 1 in `ward` waits for `bed`");

    // When the belt stops, the load gives up its request. It is then the turn of the other route.
    a_belt_that_will_stop_is_a_way_out: runs(
        r#"resource bed; source parts { limit: 1, load: Crate }
        belt line { length: 2 m, speed: 1 m/s, dispatch: "round_robin" }
        breakdown jam { of: line, after: 1 h, clock: "time", repair: 1 s }
        parts -> line { take: bed }; line -> out { take: bed }; line -> out; run { duration: 1 min }
        expect line.content == 1"#);

    a_load_is_stranded_for_want_of_a_unit: strands(
        "resource bed { count: steps([0, 5] s, [1, 0]) }; source door { arrivals: [0, 6] s }; door -> out { take: bed }",
        "1 load is stranded in `door`", "1 load, waiting for `bed`");
}
