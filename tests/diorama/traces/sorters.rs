//! Belts that loads join and leave along their length, and loops.

models! {
    a_load_rides_past_a_full_chute: runs(
        "source parts { every: 2 s, limit: 2, load: Crate }; station chute { time: 9 s }; sink missed
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }
        parts -> sorter -> missed; sorter -> chute { distance: 4 m }; chute -> out
        expect sorter.stopped == 0",
        "chute.enter: 1@3", "missed.enter: 2@11");

    a_chute_that_is_freed_as_the_head_arrives_takes_the_load: runs(
        "source parts { every: 2 s, limit: 2, load: Crate }; station chute { time: 2 s }; sink missed
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }
        parts -> sorter -> missed; sorter -> chute { distance: 4 m }; chute -> out",
        "chute.enter: 1@3 2@5");

    two_chutes_can_face_each_other: runs(
        "source parts { every: 2 s, limit: 3, load: Crate }; station left { time: 9 s }; station right { time: 9 s }
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }
        parts -> sorter -> out; sorter -> [left, right] { distance: 4 m }; [left, right] -> out",
        "left.enter: 1@3", "right.enter: 2@5", "sorter.leave: 1@3 2@5 3@13");

    // It stands from 9 to 20 s, when load 2 has 2 m to go to its chute.
    a_blocked_end_stops_a_sorter: runs(
        "source parts { arrivals: [0, 8] s, load: Crate }; gate late { when: now >= 20 s }; sink chute
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }
        parts -> sorter -> late -> out; sorter -> chute { distance: 4 m, when: load.id == 2 }",
        "chute.enter: 2@22");

    // At 4.5 s load 1 covers 4.5..5.5 m. Its tail is a pitch past 5 m at 6.5 s.
    a_load_gets_on_when_there_is_a_window: runs(
        "source main { arrivals: [0] s, load: Crate }; source side { arrivals: [4.5] s, load: Crate }
        belt sorter { length: 10 m, speed: 1 m/s, gap: 50 cm, accumulating: false }
        main -> sorter -> out; side -> sorter { distance: 5 m }",
        "sorter.enter: 1@0 2@6.5", "out.enter: 1@9 2@10.5");

    a_load_gets_on_ahead_of_one_that_is_a_pitch_away: runs(
        "source main { arrivals: [0] s, load: Crate }; source side { arrivals: [3.5] s, load: Crate }
        belt sorter { length: 10 m, speed: 1 m/s, gap: 50 cm, accumulating: false }
        main -> sorter -> out; side -> sorter { distance: 5 m }",
        "out.enter: 2@7.5 1@9");

    // Load 2 leaves at 3 s. Its place, between loads 1 and 3, has its tail at 6 m at 7 s.
    the_place_of_a_diverted_load_is_a_window: runs(
        "source main { limit: 3, load: Crate }; source side { arrivals: [5.5] s, load: Crate }; sink chute
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }; main -> sorter -> out
        sorter -> chute { distance: 3 m, when: load.id == 2 }; side -> sorter { distance: 6 m }",
        "sorter.enter: 1@0 2@1 3@2 4@7", "out.enter: 1@9 4@10 3@11");

    a_route_between_sorters_has_a_distance_on_each: runs(
        "source parts { limit: 1, load: Crate }; parts -> a -> out; b -> out; a -> b { leaves_at: 4 m, joins_at: 2 m }
        belt a { length: 10 m, speed: 1 m/s, accumulating: false }
        belt b { length: 10 m, speed: 1 m/s, accumulating: false }",
        "b.enter: 1@3", "out.enter: 1@10");

    round_robin_shares_out_over_the_chutes: runs(
        r#"source parts { every: 10 s, limit: 4, load: Crate }; sink near; sink far; parts -> sorter
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false, dispatch: "round_robin" }
        sorter -> near { distance: 3 m }; sorter -> far { distance: 6 m }; sorter -> out"#,
        "near.enter: 1@2 4@32", "far.enter: 2@15", "out.enter: 3@29");

    weights_share_out_over_the_chutes: runs(
        "source parts { limit: 4000, load: Crate }; sink near; sink far; parts -> sorter
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }
        sorter -> near { distance: 3 m, weight: 1 }; sorter -> far { distance: 6 m, weight: 1 }
        sorter -> out { weight: 2 }
        expect near.done == 1000 +- 3 * sqrt(750) and far.done == 1000 +- 3 * sqrt(750)");

    otherwise_leaves_a_load_to_its_chute_further_on: runs(
        "source parts { every: 10 s, limit: 2, load: Crate }; sink rest; parts -> sorter
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }
        sorter -> rest { distance: 3 m, otherwise: true }; sorter -> out { when: load.id == 1 }",
        "out.enter: 1@9", "rest.enter: 2@12");

    a_load_goes_round_a_loop_until_its_chute_has_room: runs(
        "source parts { every: 2 s, limit: 2, load: Crate }; station chute { time: 15 s }
        belt loop { length: 10 m, speed: 1 m/s, closed: true }
        parts -> loop; loop -> chute { distance: 4 m }; chute -> out",
        "chute.enter: 1@3 2@25");

    a_chute_may_lie_behind_the_induction: runs(
        "source parts { limit: 1, load: Crate }; belt loop { length: 10 m, speed: 1 m/s, closed: true }
        parts -> loop { distance: 9.5 m }; loop -> out { distance: 0.25 m }",
        "out.enter: 1@9.75");

    a_loop_does_not_stop_at_its_end: runs(
        "source parts { limit: 1, load: Crate }; belt loop { length: 10 m, speed: 1 m/s, closed: true }
        gate late { when: now >= 12 s }; parts -> loop -> late -> out
        expect loop.stopped == 0",
        "out.enter: 1@19");

    // Three pitches of 3 m fit on 10 m. Load 1 leaves at 24 s, with its tail at 4 m. A window opens at 0 m when the
    // tail of load 3, which got on at 6 s, is 3 m on.
    a_full_loop_takes_a_load_when_one_has_left: runs(
        "source parts { limit: 4, load: Crate }; belt loop { length: 10 m, speed: 1 m/s, pitch: 3 m, closed: true }
        parts -> loop; loop -> out { distance: 5 m, when: now >= 22 s }",
        "loop.enter: 1@0 2@3 3@6 4@29");

    the_path_of_a_loop_is_closed_for_it: runs(
        "source parts { limit: 1, load: Crate }; parts -> loop -> out
        belt loop { path: [(0, 0), (3, 0), (3, 4)] m, speed: 1 m/s, closed: true }",
        "out.enter: 1@11");

    a_load_that_stops_at_its_chute_leaves_when_the_belt_runs_again: runs(
        "source parts { limit: 1, load: Crate }; parts -> loop; loop -> out { distance: 4 m }
        belt loop { length: 10 m, speed: 1 m/s, closed: true, running: now < 3 s or now >= 8 s }",
        "out.enter: 1@8");

    a_rule_can_open_a_chute_to_a_load_that_all_have_refused: runs(
        "load Parcel { length: 1 m, with: { laps: 0 } }; source parts { limit: 1, load: Parcel }
        belt loop { length: 10 m, speed: 1 m/s, closed: true }; sensor eye { belt: loop, distance: 8 m }
        on eye.cover { load.laps = load.laps + 1 }; parts -> loop; loop -> out { distance: 4 m, when: load.laps == 2 }",
        "out.enter: 1@23");

    // Its tail passes the scanner as its head is at 4 m.
    a_scanner_can_send_a_load_elsewhere_as_it_is_uncovered: runs(
        "load Parcel { length: 1 m, with: { chute: 7 } }; source parts { limit: 1, load: Parcel }
        belt loop { length: 10 m, speed: 1 m/s, closed: true }; sensor scanner { belt: loop, distance: 3 m }
        on scanner.uncover { load.chute = 5 }; parts -> loop
        for i in 2..9 { loop -> out { distance: i * 1 m, when: load.chute == i } }",
        "out.enter: 1@4");

    a_scanner_that_is_uncovered_can_open_the_chute_that_the_head_is_at: runs(
        "load Parcel { length: 1 m, with: { chute: 7 } }; source parts { limit: 1, load: Parcel }
        belt loop { length: 10 m, speed: 1 m/s, closed: true }; sensor scanner { belt: loop, distance: 3 m }
        on scanner.uncover { load.chute = 4 }; parts -> loop
        for i in 2..9 { loop -> out { distance: i * 1 m, when: load.chute == i } }",
        "out.enter: 1@3");

    // The plan moves on at 2.5 s, when the head is at 3.5 m.
    a_var_can_send_a_load_elsewhere_while_it_rides: runs(
        "load Parcel { length: 1 m, with: { chute: 7 } }; source parts { limit: 1, load: Parcel }
        belt loop { length: 10 m, speed: 1 m/s, closed: true }; parts -> loop
        var offset = 0; on at(2.5 s) { offset = 2 }
        for i in 2..9 { loop -> out { distance: i * 1 m, when: load.chute - offset == i } }",
        "out.enter: 1@4");

    // Its head starts at 1 m, and the last chute is at 8 m.
    a_load_whose_key_has_no_chute_stops_the_run_at_the_last: stops(
        "load Parcel { length: 1 m, with: { chute: 6 + load.id * 3 } }; source parts { limit: 1, load: Parcel }
        belt loop { length: 10 m, speed: 1 m/s, closed: true }; parts -> loop
        for i in 2..9 { loop -> out { distance: i * 1 m, when: load.chute == i } }",
        "at 7 s", "no route out of `loop` is open to Parcel 1");
}
