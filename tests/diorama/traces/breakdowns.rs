//! Failures on each clock, and their repairs.

models! {
    // It works 0..4 and 10..12, is down until 17, and has 2 s left.
    the_busy_clock_counts_only_work: runs(
        "source parts { every: 10 s, limit: 2 }; station press { time: 4 s }; parts -> press -> out
        breakdown jam { of: press, after: 6 s, repair: 5 s }
        expect jam.count == 1 and jam.downtime == 5 s and press.down == 5 / 19 and press.utilization == 8 / 19",
        "jam.fail: @12", "jam.repaired: @17", "out.enter: 1@4 2@19");

    a_setup_and_blocking_do_not_wear: runs(
        "source parts { limit: 2 }; station press { time: 2 s, setup: 5 s }; gate late { when: now >= 20 s }
        breakdown jam { of: press, after: 3 s, repair: 1 s }; parts -> press -> late -> out",
        "jam.fail: @21");

    the_time_clock_counts_from_the_end_of_a_repair: runs(
        r#"source parts { arrivals: [7] s }; station press { time: 1 s }; parts -> press -> out
        breakdown jam { of: press, after: 6 s, repair: 4 s, clock: "time" }; run { duration: 28 s }
        expect jam.downtime == 10 s and press.is_down"#,
        "jam.fail: @6 @16 @26", "press.enter: 1@10");

    the_loads_clock_lets_the_last_load_leave: runs(
        r#"source parts { limit: 5 }; station press { time: 1 s }; parts -> press -> out
        breakdown blunt { of: press, after: 2, repair: 10 s, clock: "loads" }"#,
        "out.enter: 1@1 2@2 3@13 4@14 5@25");

    a_failure_at_the_end_of_the_work_spares_that_load: runs(
        "source parts { limit: 2 }; station press { time: 5 s }; parts -> press -> out
        breakdown jam { of: press, after: 5 s, repair: 3 s, limit: 1 }",
        "out.enter: 1@5 2@13");

    each_server_fails_on_its_own: runs(
        "source parts { arrivals: [0, 2] s }; station press { time: 5 s, servers: 2 }; parts -> press -> out
        breakdown jam { of: press, after: 4 s, repair: 3 s, limit: 1 }
        tally stopped { on: when(press.is_down), value: now }
        expect jam.count == 2 and jam.downtime == 6 s and press.down == 30 % and stopped.sum == 6 s",
        "out.enter: 1@8 2@10");

    a_load_takes_the_server_that_is_up: runs(
        "source parts { arrivals: [0, 2] s }; station press { time: 1 s, servers: 2 }; parts -> press -> out
        breakdown jam { of: press, after: if now == 0 { 1 s } else { 1 h }, repair: 9 s }",
        "out.enter: 1@1 2@3");

    // The stops are 2..6 and 4..9.
    overlapping_stops_count_once: runs(
        r#"source parts { limit: 1 }; station press { time: 3 s }; parts -> press -> out
        breakdown a { of: press, after: 2 s, repair: 4 s, clock: "time", limit: 1 }
        breakdown b { of: press, after: 4 s, repair: 5 s, clock: "time", limit: 1 }
        expect press.down == 70 % and a.downtime == 4 s and b.downtime == 5 s"#,
        "out.enter: 1@10");

    one_stop_halts_the_busy_clock_of_another: runs(
        "source parts { limit: 1 }; station press { time: 5 s }; parts -> press -> out
        breakdown a { of: press, after: 2 s, repair: 10 s, limit: 1 }
        breakdown b { of: press, after: 3 s, repair: 1 s, limit: 1 }",
        "b.fail: @13", "out.enter: 1@16");

    waiting_for_the_fitter_counts_as_down: runs(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 2 s }; parts -> [a, b] -> out
        resource fitter; breakdown jam { of: [a, b], after: 1 s, repair: 4 s, by: fitter, limit: 1 }
        expect jam.downtime == 12 s and b.down == 80 % and fitter.wait.max == 4 s",
        "out.enter: 1@6 2@10");

    an_urgent_repair_goes_first: runs(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 2 s }; parts -> [a, b] -> out
        resource fitter; breakdown minor { of: a, after: 1 s, repair: 4 s, by: fitter, limit: 1 }
        breakdown major { of: b, after: 1 s, repair: 4 s, by: fitter, limit: 1, priority: -1 }",
        "out.enter: 2@6 1@10");

    an_operator_can_repair_her_own_machine: runs(
        "source parts { limit: 1 }; resource ann; station press { time: 5 s, needs: ann }; parts -> press -> out
        breakdown jam { of: press, after: 3 s, repair: 4 s, by: ann }
        expect ann.utilization == 100 %",
        "out.enter: 1@9");

    a_repair_goes_on_off_shift: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { limit: 1 }; parts -> press -> out
        station press { time: 9 s, shift: day }; breakdown jam { of: press, after: 8 s, repair: 5 s }
        expect press.down == 2 / 21 and press.off_shift == 10 / 21 and jam.downtime == 5 s",
        "jam.repaired: @13", "out.enter: 1@21");

    a_repair_pauses_with_the_shift_of_its_fitter: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; resource fitter { shift: day }; source parts { limit: 1 }
        station press { time: 9 s }; breakdown jam { of: press, after: 8 s, repair: 5 s, by: fitter }
        parts -> press -> out",
        "jam.repaired: @23");

    a_fitter_walks_to_the_repair: runs(
        "node shop { at: (0, 0) m }; node site { at: (6, 0) m }; path aisle { through: [shop, site] }
        resource fitter { speed: 1 m/s, home: shop }; source parts { limit: 1 }; parts -> press -> out
        station press { time: 3 s, at: site.at }; breakdown jam { of: press, after: 2 s, repair: 1 s, by: fitter }",
        "jam.repaired: @9");

    a_route_can_go_round_what_is_down: runs(
        r#"source parts { arrivals: [0, 3, 9] s }; station press { time: 1 s, queue: 9 }; sink spare
        breakdown jam { of: press, after: 2 s, repair: 5 s, clock: "time", limit: 1 }
        parts -> press { when: not press.is_down }; parts -> spare { otherwise: true }; press -> out
        tally stood { on: jam.repaired, value: now }; tally fell { on: jam.fail, value: now }
        expect stood.sum - fell.sum == 5 s"#,
        "spare.enter: 2@3");

    a_belt_wears_while_it_has_a_load: runs(
        "source parts { arrivals: [0, 20, 23] s, load: Crate }; belt line { length: 5 m, speed: 1 m/s }
        breakdown snap { of: line, after: 6 s, repair: 4 s, limit: 1 }; parts -> line -> out
        expect line.down == 4 / 30 and line.stopped == 4 / 30",
        "snap.fail: @22", "line.enter: 1@0 2@20 3@26", "out.enter: 1@4 2@28 3@30");

    a_belt_can_fail_by_the_loads_that_leave_it: runs(
        r#"source parts { limit: 3, load: Crate }; belt line { length: 5 m, speed: 1 m/s }; parts -> line -> out
        breakdown snap { of: line, after: 2, repair: 10 s, clock: "loads" }"#,
        "out.enter: 1@4 2@5 3@16");

    a_repair_that_began_in_the_warm_up_counts_in_part: runs(
        r#"source parts; station press { time: 1 s }; parts -> press -> out; run { warmup: 10 s, duration: 10 s }
        breakdown jam { of: press, after: 8 s, repair: 5 s, clock: "time" }
        expect jam.count == 0 and jam.downtime == 3 s and press.down == 30 %"#);
}
