//! Which route a load takes, which load wins a merge, and gates.

models! {
    the_first_route_with_room_is_taken: runs(
        "source parts { arrivals: [0, 1, 2, 9] s }; station a { time: 5 s }; station b { time: 3 s }
        parts -> [a, b] -> out",
        "a.enter: 1@0 4@9", "b.enter: 2@1 3@4");

    round_robin_waits_for_whose_turn_it_is: runs(
        r#"source parts { limit: 4, dispatch: "round_robin" }; station a { time: 5 s }; station b { time: 1 s }
        parts -> [a, b] -> out"#,
        "a.enter: 1@0 3@5", "b.enter: 2@0 4@5");

    round_robin_skips_a_route_that_is_not_open: runs(
        r#"source parts { every: 1 s, limit: 5, dispatch: "round_robin" }; sink b; sink c
        parts -> out; parts -> b { when: load.id != 2 }; parts -> c"#,
        "out.enter: 1@0 3@2", "b.enter: 4@3", "c.enter: 2@1 5@4");

    shortest_takes_the_emptiest_that_has_room: runs(
        r#"source parts { every: 1 s, limit: 5, dispatch: "shortest" }
        station a { time: 1 min }; station b { time: 1 min, queue: 9 }; station c { time: 1 min, queue: 9 }
        parts -> [a, b, c] -> out"#,
        "a.enter: 1@0", "b.enter: 2@1 4@3", "c.enter: 3@2 5@4");

    otherwise_is_no_overflow: runs(
        "source parts { arrivals: [0, 0, 0] s }; station press { time: 5 s }; sink rest
        parts -> press { when: load.id < 3 }; parts -> rest { otherwise: true }; press -> out",
        "press.enter: 1@0 2@5", "rest.enter: 3@5");

    // If a blocked load took the free route, the slow station would get far less than a quarter.
    a_load_waits_for_the_route_that_it_drew: runs(
        "source parts { limit: 4000 }; station slow { time: 9 s }; station quick { time: 1 s }
        parts -> slow { weight: 1 }; parts -> quick { weight: 3 }; [slow, quick] -> out
        expect slow.done == 1000 +- 3 * sqrt(4000 * 3 / 16)");

    weights_read_the_load_and_count_only_on_open_routes: runs(
        "source parts { every: 1 s, limit: 4 }; sink odd; sink never
        parts -> odd { weight: mod(load.id, 2) }; parts -> out { weight: mod(load.id + 1, 2) }
        parts -> never { weight: 1000, when: load.id > 9 }",
        "odd.enter: 1@0 3@2", "out.enter: 2@1 4@3");

    the_load_that_has_waited_longest_wins_a_merge: runs(
        "source a { arrivals: [0, 2] s }; source b { arrivals: [1, 3] s }; station press { time: 5 s }
        [a, b] -> press -> out",
        "press.enter: 1@0 2@5 3@10 4@15");

    the_lowest_priority_wins_a_merge_even_among_new_loads: runs(
        "source a { arrivals: [0, 1] s }; source b { arrivals: [0, 3] s }; station press { time: 5 s }
        a -> press; b -> press { priority: -1 }; press -> out",
        "press.enter: 2@0 4@5 1@10 3@15");

    a_tie_goes_to_the_route_written_first: runs(
        "source a { arrivals: [0] s }; source b { arrivals: [0] s }; station press { time: 5 s }
        b -> press; a -> press; press -> out",
        "press.enter: 2@0 1@5");

    a_waiting_load_moves_before_a_source_creates: runs(
        "source a { arrivals: [0, 1] s }; source b { arrivals: [5] s }; station press { time: 5 s }
        a -> press; b -> press { priority: -1 }; press -> out",
        "press.enter: 1@0 2@5 3@10");

    a_route_opens_when_the_state_that_it_reads_changes: runs(
        "source parts { limit: 2 }; station press { time: 5 s, queue: 9 }
        parts -> press { when: press.content == 0 }; press -> out",
        "press.enter: 1@0 2@5");

    a_route_opens_as_a_load_ages: runs(
        "source parts { arrivals: [0, 1] s }; station press { time: 9 s }; sink late
        parts -> press -> out; parts -> late { when: load.age >= 3 s }",
        "late.enter: 2@4");

    a_route_opens_by_the_clock: runs(
        "source parts { arrivals: [0, 7, 12] s }
        parts -> out { when: now >= 6 s and steps(at: [0, 5] s, values: [false, true], repeat: 10 s) }",
        "out.enter: 1@6 2@7 3@15");

    two_routes_may_join_one_pair: runs(
        "source parts { arrivals: [0, 0] s }
        parts -> out { when: load.id == 1 }; parts -> out { when: now >= 4 s }",
        "out.enter: 1@0 2@4");

    // It is open 2..5 and 12..15 s, so it closes on the load of 5 s.
    a_gate_opens_by_its_cycle: runs(
        "source parts { arrivals: [0, 4, 5] s }; gate light { open: 3 s, closed: 7 s, offset: 2 s }
        parts -> light -> out; run { duration: 20 s }
        expect light.opened == 30 % and light.done == 3 and light.wip.max == 0 and not light.is_open",
        "out.enter: 1@2 2@4 3@12");

    an_offset_may_be_negative_or_longer_than_the_cycle: runs(
        "source parts { arrivals: [0] s }; parts -> early -> late -> out
        gate early { open: 3 s, closed: 7 s, offset: -4 s }; gate late { open: 3 s, closed: 7 s, offset: 27 s }",
        "out.enter: 1@7");

    // Load 2 does not pass the gate while it is open, as the press has no room until 8 s.
    a_gate_holds_no_load: runs(
        "source parts { arrivals: [0, 0] s }; gate light { open: 5 s, closed: 5 s }; station press { time: 8 s }
        parts -> light -> press -> out",
        "light.enter: 1@0 2@10");

    a_gate_closes_before_the_next_load_moves: runs(
        "source parts { arrivals: [0, 0, 0] s }; gate meter { when: rack.content < 2 }; buffer rack { dwell: 5 s }
        parts -> meter -> rack -> out",
        "rack.enter: 1@0 2@0 3@5");

    a_gate_chooses_by_its_own_routes: runs(
        r#"source parts { limit: 4 }; gate split { when: true, dispatch: "round_robin" }
        station a { time: 5 s }; station b { time: 1 s }; parts -> split -> [a, b] -> out"#,
        "a.enter: 1@0 3@5", "b.enter: 2@0 4@5");

    a_closed_gate_sends_loads_down_the_next_route: runs(
        "source parts { every: 4 s, limit: 3 }; gate light { open: 2 s, closed: 6 s }; sink rest
        parts -> light -> out; parts -> rest",
        "out.enter: 1@0 3@8", "rest.enter: 2@4");

    priorities_count_where_routes_merge_at_a_gate: runs(
        "source a { arrivals: [0] s }; source b { arrivals: [1] s }; gate late { when: now >= 5 s }
        station press { time: 1 s }; a -> late; b -> late { priority: -1 }; late -> press -> out",
        "press.enter: 2@5 1@6");

    a_load_before_an_open_gate_moves_when_there_is_room_behind_it: runs(
        "source parts { limit: 3 }; gate pass { when: true }; station press { time: 2 s }
        parts -> pass -> press -> out",
        "press.enter: 1@0 2@2 3@4");

    a_gate_keeps_its_draw_until_a_load_passes: runs(
        "source parts { limit: 4000 }; station slow { time: 9 s }; station quick { time: 1 s }; [slow, quick] -> out
        gate split { when: true }; parts -> split; split -> slow { weight: 1 }; split -> quick { weight: 3 }
        expect slow.done == 1000 +- 3 * sqrt(4000 * 3 / 16)");

    of_equally_short_targets_one_that_is_up_is_taken: runs(
        r#"source parts { arrivals: [2] s, dispatch: "shortest" }; parts -> [old, new] -> out
        station old { time: 1 s, queue: 1 }; station new { time: 1 s, queue: 1 }
        breakdown jam { of: old, after: 1 s, repair: 9 s, clock: "time" }"#,
        "new.enter: 1@2");
}
