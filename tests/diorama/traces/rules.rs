//! Events, rules and tallies.

models! {
    // Each event adds a digit.
    a_load_meets_the_events_of_a_station_in_order: runs(
        "source parts { limit: 1 }; station press { time: 1 s }; parts -> press -> out; var digits = 0
        on out.enter { digits = 10 * digits + 6 }; on press.leave { digits = 10 * digits + 5 }
        on press.finish { digits = 10 * digits + 4 }; on press.start { digits = 10 * digits + 3 }
        on press.enter { digits = 10 * digits + 2 }; on parts.leave { digits = 10 * digits + 1 }
        expect digits == 123456");

    rules_run_as_written_and_before_tallies: runs(
        "source parts { limit: 1 }; parts -> out; var n = 1; tally seen { on: out.enter, value: n }
        on out.enter { n = n + 1 }; on out.enter { n = n * 10 }
        expect n == 20 and seen.sum == 20");

    a_rule_at_the_start_sets_the_time: runs(
        "load Job { with: { work: 1 s } }; source jobs { limit: 1, load: Job }; station press { time: load.work }
        on press.start { load.work = 7 s }; jobs -> press -> out",
        "out.enter: 1@7");

    a_rule_on_entry_sets_the_order_and_the_dwell: runs(
        "load Job { with: { rank: 0 } }; source jobs { arrivals: [0, 0] s, load: Job }
        buffer rack { order: load.rank, dwell: abs(load.rank) * 1 s }; gate late { when: now >= 5 s }
        on rack.enter { load.rank = -load.id }; jobs -> rack -> late -> out",
        "out.enter: 2@5 1@5");

    a_rule_at_the_finish_chooses_the_route: runs(
        "load Job { with: { bad: false } }; source jobs { limit: 3, load: Job }; station test { time: 1 s }; sink scrap
        on test.finish { let even = mod(load.id, 2) == 0; if even { load.bad = true } else { load.bad = false } }
        jobs -> test; test -> scrap { when: load.bad }; test -> out { otherwise: true }",
        "scrap.enter: 2@2");

    the_clock_fires_rules_up_to_the_last_instant: runs(
        "source parts { limit: 1 }; parts -> out; var ticks = 0; var times = 0 s; run { duration: 30 s }
        on every(10 s) { ticks = ticks + 1 }; on at([0, 7, 31] s) { times = times + now + 1 s }
        expect ticks == 3 and times == 9 s");

    a_timed_rule_runs_before_the_loads_of_its_instant_move: runs(
        "source parts { limit: 1 }; station press { time: 5 s }; var go = true; gate exit { when: go }
        on at(5 s) { go = false }; on at(8 s) { go = true }; parts -> press -> exit -> out",
        "out.enter: 1@8");

    // The rack holds two or more from 1 to 6 s, and from 21 to 25 s.
    when_fires_only_as_its_condition_turns_true: runs(
        "source parts { arrivals: [0, 1, 2, 20, 21] s }; buffer rack { dwell: 5 s }; parts -> rack -> out
        tally crowded { on: when(rack.content >= 2), value: now }
        expect crowded.count == 2 and crowded.sum == 22 s");

    when_fires_at_the_start_if_it_holds_then: runs(
        "buffer stock; source refill { on: when(stock.content == 0), batch: 2 }; station draw { time: 5 s }
        refill -> stock -> draw -> out; run { duration: 16 s }",
        "refill.create: 1@0 2@0 3@5 4@5 5@15 6@15");

    one_rule_can_set_off_another: runs(
        "source parts { arrivals: [3] s }; parts -> out; var a = 0; var b = 0 s
        on out.enter { a = 1 }; on when(a == 1) { b = now }
        expect b == 3 s");

    // The values are 1 to 20, so the median is the eleventh and the 95th percentile the twentieth.
    a_tally_has_its_statistics_again_for_each_group: runs(
        r#"source parts { every: 1 s, limit: 25 }; parts -> out
        tally ids { on: out.enter, value: load.id, when: load.id <= 20, by: if load.id > 5 { "high" } else { "low" } }
        expect [ids.count, ids.sum, ids.mean, ids.min, ids.median, ids.p95, ids.max] == [20, 210, 10.5, 1, 11, 20, 20]
        expect ids.groups["low"].sum == 15 and ids.groups["high"].median == 13"#);

    a_tally_can_group_by_type_and_take_negative_values: runs(
        "source parts { every: 1 s, limit: 3, load: if now < 1 s { Crate } else { Load } }; parts -> out
        tally early { on: out.enter, value: now - 5 s, by: load.type }
        expect early.groups[Crate].sum == -5 s and early.groups[Load].max == -3 s and early.median == -4 s");

    the_warm_up_wipes_a_tally_but_no_var: runs(
        "source parts { every: 10 s }; parts -> out; var n = 0; on out.enter { n = n + 1 }
        tally seen { on: out.enter }; run { warmup: 15 s, duration: 20 s }
        expect n == 4 and seen.count == 2");

    a_drop_has_its_load: runs(
        "source parts { arrivals: [0, 1] s }; buffer rack { patience: load.id * 2 s }; parts -> rack
        tally waited { on: rack.drop, value: load.age }; tally left { on: rack.leave }
        expect waited.sum == 6 s and left.count == 0 and total.elapsed == 5 s");

    live_state_has_its_last_value_in_an_expect: runs(
        "source parts { limit: 3 }; resource crew { count: 3 }; shift early { hours: [0 s..1 min] }
        station press { time: 1 h, queue: 1, needs: crew }; parts -> press -> out; run { duration: 2 min }
        expect press.content == 2 and crew.free == 2 and not early.is_on and not press.is_down");
}
