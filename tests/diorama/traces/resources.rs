//! Who gets an operator when, and how operators walk.

models! {
    stations_take_turns_with_one_operator: runs(
        "source parts { limit: 2 }; resource ann; parts -> [a, b] -> out
        station a { time: 4 s, needs: ann }; station b { time: 6 s, needs: ann }
        expect b.waiting == 40 % and ann.utilization == 100 % and ann.wait.mean == 2 s and ann.wait.max == 4 s",
        "b.start: 2@4");

    the_lowest_priority_is_served_first_and_then_the_oldest: runs(
        "source parts { every: 1 s, limit: 4 }; resource ann; parts -> mill -> out
        station mill { time: 5 s, servers: 4, needs: ann, priority: if load.id == 4 { -1 } else { 0 } }",
        "mill.start: 1@0 4@5 2@10 3@15");

    requests_of_one_instant_compete: runs(
        "source parts { arrivals: [0, 0] s }; resource ann; parts -> [a, b] -> out
        station a { time: 4 s, needs: ann }; station b { time: 6 s, needs: ann, priority: -1 }",
        "a.start: 1@6", "b.start: 2@0");

    // `both` holds neither while it waits, so `second` gets Bob at 2 s.
    a_list_is_granted_all_at_once: runs(
        "source parts { every: 1 s, limit: 3 }; resource ann; resource bob; parts -> [first, both, second] -> out
        station first { time: 5 s, needs: ann }; station both { time: 1 s, needs: [ann, bob] }
        station second { time: 5 s, needs: bob }",
        "second.start: 3@2", "both.start: 2@7");

    a_list_can_ask_for_two_units: runs(
        "source parts { limit: 2 }; resource crew { count: 3 }; parts -> lift -> out
        station lift { time: 5 s, servers: 2, needs: [crew, crew] }
        expect crew.utilization == 2 / 3",
        "lift.start: 1@0 2@5");

    any_takes_the_first_that_is_free: runs(
        "source parts { arrivals: [0, 1, 2] s }; resource ann; resource bob; parts -> mill -> out
        station mill { time: [9, 3, 1][load.id - 1] * 1 s, servers: 3, needs: any(ann, bob) }
        expect ann.utilization == 100 % and bob.utilization == 4 / 9",
        "mill.start: 1@0 2@1 3@4");

    any_leaves_a_resource_to_the_need_that_has_no_other: runs(
        "source parts { limit: 1 }; resource ann; resource bob; parts -> mill -> out
        station mill { time: 2 s, needs: [any(ann, bob), ann] }",
        "out.enter: 1@2");

    needs_can_depend_on_the_load: runs(
        "source parts { limit: 3 }; resource ann; resource bob; parts -> mill -> out
        station mill { time: 5 s, servers: 3, needs: if load.id < 3 { ann } else { bob } }",
        "mill.start: 1@0 3@0 2@5");

    a_blocked_station_has_let_its_operator_go: runs(
        "source parts { limit: 1 }; resource ann; station mill { time: 2 s, needs: ann }
        gate late { when: now >= 10 s }; parts -> mill -> late -> out
        expect ann.utilization == 20 % and mill.blocked == 80 %");

    needs_are_held_through_setup_and_work: runs(
        "source parts { limit: 2 }; resource ann; parts -> [a, b] -> out
        station a { time: 4 s, setup: 3 s, needs: ann }; station b { time: 1 s, needs: ann, priority: 1 }",
        "a.start: 1@3", "b.start: 2@7");

    a_setter_does_the_setup_while_the_operator_is_elsewhere: runs(
        "source parts { limit: 2 }; resource ann; resource setter; parts -> [a, b] -> out
        station a { time: 4 s, setup: 3 s, needs: ann, setup_needs: setter }; station b { time: 6 s, needs: ann }
        expect setter.utilization == 30 % and a.waiting == 30 % and a.in_setup == 30 %",
        "a.start: 1@6", "b.start: 2@0");

    only_the_setup_may_need_someone: runs(
        "source parts { limit: 2 }; resource setter; parts -> mill -> out
        station mill { time: 4 s, servers: 2, setup: 3 s, setup_needs: setter }",
        "mill.start: 1@3 2@6");

    attended_counts_from_the_end_of_the_setup: runs(
        "source parts { limit: 2 }; resource ann; parts -> mill -> out
        station mill { time: 10 s, servers: 2, setup: 3 s, needs: ann, attended: 1 s }",
        "out.enter: 1@13 2@17");

    attended_ends_with_the_work_at_the_latest: runs(
        "source parts { limit: 2 }; resource ann; parts -> mill -> out
        station mill { time: 2 s, servers: 2, needs: ann, attended: 9 s }",
        "out.enter: 1@2 2@4");

    // None until 2 s, two until 4 s, and then one: both busy units finish, and only one goes on.
    a_count_follows_its_steps: runs(
        "source parts { limit: 4 }; resource crew { count: steps(at: [0, 2, 4] s, values: [0, 2, 1]) }
        station mill { time: 5 s, servers: 4, needs: crew }; parts -> mill -> out
        expect crew.utilization == 100 %",
        "mill.start: 1@2 2@2 3@7 4@12");

    a_gate_can_wait_for_a_free_unit: runs(
        "source parts { arrivals: [0, 1] s }; resource ann; gate ready { when: ann.free > 0 }
        station mill { time: 5 s, servers: 2, needs: ann }; parts -> ready -> mill -> out",
        "mill.enter: 1@0 2@5");

    // Ann walks 10 m to `a`, and from there 20 m round the corner to `b`.
    an_operator_walks_the_paths_and_stays_where_she_worked: runs(
        "node office { at: (0, 0) m }; node near { at: (10, 0) m }; node bend { at: (20, 0) m }
        node far { at: (20, 10) m }; path aisle { through: [office, near, bend, far] }
        resource ann { speed: 2 m/s, home: office }; source parts { limit: 1 }; parts -> a -> b -> out
        station a { time: 3 s, needs: ann, at: (10, 1) m }; station b { time: 2 s, needs: ann, at: (21, 10) m }
        expect a.waiting == 25 % and b.waiting == 50 % and ann.utilization == 100 % and ann.wait.max == 10 s",
        "a.start: 1@5", "b.start: 1@18");

    the_nearest_free_unit_walks: runs(
        "node office { at: (0, 0) m }; node east { at: (10, 0) m }; node west { at: (-4, 0) m }
        path aisle { through: [west, office, east] }; resource crew { count: 2, speed: 1 m/s, home: office }
        station a { time: 1 s, needs: crew, at: east.at }; station b { time: 1 s, needs: crew, at: west.at }
        source parts { limit: 1 }; station c { time: 1 s, needs: crew, at: east.at }; parts -> a -> b -> c -> out",
        "a.start: 1@10", "b.start: 1@15", "c.start: 1@16");

    walkers_heed_speed_limits_and_one_way_paths_but_no_capacities: runs(
        "node a { at: (0, 0) m }; node b { at: (3, 0) m, capacity: 1 }; node c { at: (3, 4) m }
        path ring { through: [b, a, c, b], one_way: true, speed: 1 m/s, capacity: 1 }
        resource crew { count: 2, speed: 2 m/s, home: a }; source parts { limit: 2 }; parts -> mill -> out
        station mill { time: 1 s, servers: 2, needs: crew, at: b.at }",
        "mill.start: 1@9 2@9");

    // `late` asks at 3 s, and is written first. At 10 s the work that asked at 0 s goes on, with 2 s left.
    paused_work_asks_again_with_the_age_of_its_first_request: runs(
        "shift day { hours: [0 s..4 s], repeat: 10 s }; resource ann { shift: day }
        source one { limit: 1 }; source two { arrivals: [3] s }
        station late { time: 1 s, needs: ann }; station early { time: 6 s, needs: ann }
        one -> early -> out; two -> late -> out",
        "early.finish: 1@12", "late.start: 2@12");

    so_does_work_that_a_failure_has_paused: runs(
        "resource ann; source one { limit: 1 }; source two { arrivals: [1, 2] s }
        station other { time: 4 s, servers: 2, needs: ann }; station early { time: 6 s, needs: ann }
        breakdown jam { of: early, after: 3 s, repair: 1 s, limit: 1 }; one -> early -> out; two -> other -> out",
        "early.finish: 1@10", "other.start: 2@3 3@10");

    // The lift asks at 1 s for the crane, which is off shift, so it keeps nobody from the job of 2 s.
    a_request_keeps_no_units_while_some_are_off_shift: runs(
        "shift late { hours: [9 s..20 s], repeat: 20 s }; resource ann; resource crane { shift: late }
        source heavy { arrivals: [1] s }; source small { arrivals: [2] s }
        station lift { time: 1 s, needs: [ann, crane], priority: -1 }; station bench { time: 1 s, needs: ann }
        heavy -> lift -> out; small -> bench -> out",
        "bench.start: 2@2", "lift.start: 1@9");

    // The lift keeps `ann` from 1 s until the crane's shift ends, at 5 s.
    units_that_are_kept_come_free_when_the_request_cannot_be_met: runs(
        r#"shift early { hours: [0 s..5 s], repeat: 20 s, ending: "finish" }; resource ann
        resource crane { shift: early }; source long { limit: 1 }; station hoist { time: 9 s, needs: crane }
        source heavy { arrivals: [1] s }; source small { arrivals: [2] s }
        station lift { time: 1 s, needs: [ann, crane], priority: -1 }; station bench { time: 1 s, needs: ann }
        long -> hoist -> out; heavy -> lift -> out; small -> bench -> out"#,
        "bench.start: 3@5", "lift.start: 2@20");

    a_request_with_a_choice_keeps_no_units: runs(
        "resource ann; resource bob; resource crane; source long { limit: 1 }; station hoist { time: 9 s, needs: crane }
        source heavy { arrivals: [1] s }; source small { arrivals: [2] s }
        station lift { time: 1 s, needs: [any(ann, bob), crane], priority: -1 }; station bench { time: 1 s, needs: ann }
        long -> hoist -> out; heavy -> lift -> out; small -> bench -> out",
        "bench.start: 3@2");
}
