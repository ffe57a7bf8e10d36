//! The other ways in which a run stops, and when one with no duration ends.

models! {
    a_part_batch_is_stranded: stops(
        "source parts { every: 1 s, limit: 3 }; station oven { time: 5 s, batch: 2 }; parts -> oven -> out",
        "from 6 s on, 1 load is stranded in `oven`");

    loads_are_stranded_before_a_gate_that_never_opens: stops(
        "source parts { arrivals: [1, 2] s }; gate shut { when: false }; parts -> shut -> out",
        "2 loads are stranded in `parts`");

    loads_are_stranded_while_a_shift_ticks_on: stops(
        "source parts { limit: 1 }; shift day { hours: [6 h..14 h] }; resource nobody { count: 0, shift: day }
        station press { time: 1 s, needs: nobody }; parts -> press -> out",
        "1 load is stranded in `press`");

    a_run_waits_for_a_gate_that_opens_later: runs(
        "source parts { limit: 1 }; var go = false; gate late { when: go }; on at(1 year) { go = true }
        parts -> late -> out
        expect total.elapsed == 365 day");

    a_run_ends_with_its_last_load_whatever_else_is_due: runs(
        r#"source parts { limit: 1 }; station press { time: 5 s }; parts -> press -> out
        var n = 0; on every(2 s) { n = n + 1 }; breakdown jam { of: press, after: 1 h, repair: 1 h, clock: "time" }
        expect total.elapsed == 5 s and n == 2"#);

    work_cannot_outlast_the_longest_run: stops(
        "source parts { limit: 2 }; station press { time: 60 year }; parts -> press -> out",
        "100 years");

    a_battery_runs_flat: stops(
        "AISLE; source parts { limit: 1 }; parts -> out { by: agv, from: a, to: c }
        vehicle agv { home: a, speed: 2 m/s, range: 14 m, charger: a, charge_time: 1 min }",
        "at 7 s", "`agv` runs flat 4 m past `b`, on the way to `c`");

    time_drains_a_battery_that_is_never_charged: stops(
        "AISLE; source parts { arrivals: [1] min }; parts -> out { by: agv, from: a, to: c }
        vehicle agv { home: a, speed: 2 m/s, range: 1 km, endurance: 30 s }",
        "at 30 s", "`agv` runs flat at `a`");

    // A second of driving takes 2 m by the metre, and 1 m by time.
    time_drains_a_battery_on_the_way: stops(
        "AISLE; source parts { limit: 1 }; parts -> out { by: agv, from: a, to: c }
        vehicle agv { home: a, speed: 2 m/s, range: 21 m, endurance: 21 s }",
        "at 7 s", "`agv` runs flat past `b`");

    too_many_loads_stop_the_run: stops(
        "source parts { every: 1 s }; station press { time: 1 h, queue: unlimited }; parts -> press -> out
        run { duration: 1 h, max_loads: 10 }",
        "at 10 s", "more than 10 loads", "`press`");

    as_many_loads_as_the_limit_do_not: runs(
        "source parts { limit: 10 }; station press { time: 1 s, queue: unlimited }; parts -> press -> out
        run { max_loads: 10 }
        expect total.wip.max == 10");

    copies_count_toward_the_limit: stops(
        "source parts { limit: 1 }; separator saw { time: 1 s, copies: 1e6 }; parts -> saw -> out
        run { max_loads: 10 }",
        "at 1 s", "more than 10 loads", "`saw`");

    packed_loads_count_toward_the_limit: stops(
        "source parts; combiner fill { time: 1 s }; parts -> fill { count: 50 }; fill -> out
        run { duration: 1 s, max_loads: 10 }",
        "more than 10 loads", "`fill`");

    a_load_that_every_route_refuses_stops_the_run: stops(
        "source parts { every: 2 s, limit: 3 }; parts -> out { when: load.id < 3 }",
        "at 4 s", "no route out of `parts` is open to Load 3");

    a_load_that_every_route_of_a_gate_refuses_stops_the_run: stops(
        "source parts { every: 2 s, limit: 3 }; gate pass { when: true }; parts -> pass
        pass -> out { when: load.id < 3 }",
        "at 4 s", "no route out of `pass`");

    a_load_whose_weights_are_all_zero_stops_the_run: stops(
        "source parts { every: 2 s, limit: 3 }; parts -> out { weight: 3 - load.id }",
        "at 4 s", "no route out of `parts`");

    a_load_that_every_chute_of_a_loop_refuses_stops_the_run: stops(
        "source parts { every: 2 s, limit: 3 }; belt loop { length: 10 m, speed: 1 m/s, closed: true }
        parts -> loop; loop -> out { distance: 5 m, when: load.id < 3 }; run { duration: 1 h }",
        "no route out of `loop` is open to Load 3");

    a_load_that_misses_the_last_chute_of_a_sorter_with_no_end_stops_the_run: stops(
        "source parts { every: 2 s, limit: 3 }; belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }
        parts -> sorter; sorter -> out { distance: 5 m, when: load.id < 3 }; sorter -> out { when: load.id > 3 }",
        "at 13.5 s", "no route out of `sorter`");

    a_division_by_zero_stops_the_run: stops(
        "source parts { every: 2 s, limit: 3 }; station press { time: 1 s / (3 - load.id) }; parts -> press -> out",
        "at 4 s", "zero");

    not_a_number_stops_the_run_in_a_time: stops(
        "source parts { every: 2 s, limit: 3 }; station press { time: sqrt(2 - load.id) * 1 s }; parts -> press -> out",
        "at 4 s");

    not_a_number_stops_the_run_in_a_rule: stops(
        "source parts { every: 2 s, limit: 3 }; parts -> out; var x = 0
        on out.enter { x = unlimited * (3 - load.id) }",
        "at 4 s");

    a_count_that_is_not_whole_stops_the_run: stops(
        "source parts { every: 2 s, limit: 3 }; separator saw { copies: load.id / 2 + 0.5 }; parts -> saw -> out",
        "at 2 s", "1.5");

    a_negative_weight_stops_the_run: stops(
        "source parts { every: 2 s, limit: 3 }; parts -> out { weight: 2 - load.id }; parts -> out { weight: 1 }",
        "at 4 s", "weight is -1");

    a_negative_speed_stops_the_run: stops(
        "source parts { limit: 1 }; belt line { length: 9 m, speed: (0.5 - self.content) * 1 m/s }
        parts -> line -> out",
        "at 0 s", "-0.5 m/s");
}
