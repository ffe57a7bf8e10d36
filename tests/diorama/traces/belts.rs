//! Spacing, accumulation, speed and joints.

models! {
    // The pitch is 1.5 m, and the ride 9 m.
    a_belt_passes_one_load_for_each_pitch: runs(
        "source parts { limit: 3, load: Crate }; belt line { length: 10 m, speed: 0.5 m/s, gap: 50 cm }
        parts -> line -> out",
        "line.enter: 1@0 2@3 3@6", "out.enter: 1@18 2@21 3@24");

    a_path_gives_the_length: runs(
        "source parts { limit: 1, load: Crate }; parts -> line -> out
        belt line { path: [(0, 0, 0), (3, 4, 0), (3, 7, 4)] m, speed: 1 m/s }",
        "out.enter: 1@9");

    // floor((10 − 1) ÷ 2) + 1 fit. After each that leaves, the next has one pitch to go.
    a_full_belt_holds_its_zones_and_releases_them_at_its_pace: runs(
        "source parts { limit: 6, load: Crate }; belt line { length: 10 m, speed: 1 m/s, pitch: 2 m }
        gate late { when: now >= 30 s }; parts -> line -> late -> out
        expect line.wip.max == 5 and line.stopped == 0",
        "line.enter: 1@0 2@2 3@4 4@6 5@8 6@31", "out.enter: 1@30 2@32 3@34 4@36 5@38 6@40");

    a_load_keeps_its_own_length_and_the_gap_behind_the_one_ahead: runs(
        "load Long { length: 3 m }; source parts { arrivals: [0, 0] s, load: Crate }
        source long { arrivals: [0] s, load: Long }; belt line { length: 10 m, speed: 1 m/s, gap: 1 m }
        long -> line { priority: 1 }; parts -> line -> out",
        "line.enter: 1@0 2@2 3@6", "out.enter: 1@9 2@11 3@13");

    // At 3 s the first tail is at 2 m. At 4 s it is at 2.5 m, a gap ahead of the second head, which is at the end.
    a_rigid_belt_that_catches_up_at_its_very_end_loses_no_time: runs(
        "source parts { arrivals: [0, 3] s, load: Crate }; parts -> fast -> slow -> out
        belt fast { length: 2 m, speed: 1 m/s, gap: 0.5 m, accumulating: false }
        belt slow { length: 4 m, speed: 0.5 m/s, entry: \"inline\" }",
        "slow.enter: 1@1 2@4");

    // The first tail is at 1 m at 1 s, and the next belt draws it to 2 m by 3 s, though its own stands from 2 s to 3 s.
    an_empty_belt_goes_by_where_the_load_that_left_really_is: runs(
        "source parts { limit: 2, load: Crate }; parts -> first -> slow -> out
        belt first { length: 2 m, speed: 1 m/s, gap: 1 m, running: now < 2 s or now >= 3 s }
        belt slow { length: 4 m, speed: 0.5 m/s, entry: \"inline\" }",
        "first.enter: 1@0 2@3");

    a_load_as_long_as_the_belt_is_at_its_end_at_once: runs(
        "source parts { limit: 2, load: Crate }; belt line { length: 1 m, speed: 1 m/s }; parts -> line -> out",
        "out.enter: 1@0 2@1");

    // It stands from 4 to 10 s with load 2 at 1 m, and takes nothing meanwhile.
    a_rigid_belt_stops_as_a_whole: runs(
        "source parts { arrivals: [0, 3, 5] s, load: Crate }; gate late { when: now >= 10 s }
        belt line { length: 5 m, speed: 1 m/s, accumulating: false }; parts -> line -> late -> out
        expect line.stopped == 6 / 14",
        "line.enter: 1@0 2@3 3@10", "out.enter: 1@10 2@13 3@14");

    a_belt_that_is_not_running_neither_takes_nor_hands_over: runs(
        "source parts { arrivals: [0, 5] s, load: Crate }; parts -> line -> out
        belt line { length: 5 m, speed: 1 m/s, running: now < 4 s or now >= 10 s }
        expect line.stopped == 6 / 14",
        "line.enter: 1@0 2@10", "out.enter: 1@10 2@14");

    // 2 m by 2 s, none until 5 s, and 8 m at 4 m/s.
    a_speed_can_change_under_a_load: runs(
        "source parts { limit: 1, load: Crate }; parts -> line -> out
        belt line { length: 11 m, speed: steps(at: [0, 2, 5] s, values: [1, 0, 4] m/s) }
        expect line.stopped == 3 / 7",
        "out.enter: 1@7");

    // Load 1 has 7 m to go at 2 s, at 2 m/s. Load 2 then has 2 m left, at 1 m/s.
    a_speed_can_read_the_state: runs(
        "source parts { arrivals: [0, 2] s, load: Crate }; parts -> line -> out
        belt line { length: 10 m, speed: max(1, self.content) * 1 m/s }",
        "out.enter: 1@5.5 2@7.5");

    a_placed_joint_skips_a_load_length_and_an_inline_one_does_not: runs(
        r#"source parts { limit: 1, load: Crate }; parts -> a -> b -> c -> out
        belt a { length: 5 m, speed: 1 m/s }; belt b { length: 5 m, speed: 1 m/s }
        belt c { length: 5 m, speed: 1 m/s, entry: "inline" }"#,
        "b.enter: 1@4", "c.enter: 1@8", "out.enter: 1@13");

    a_load_can_run_onto_an_inline_belt_from_a_station: runs(
        r#"source parts { limit: 2, load: Crate }; parts -> line -> out
        belt line { length: 5 m, speed: 1 m/s, gap: 1 m, entry: "inline" }"#,
        "line.enter: 1@0 2@2", "out.enter: 1@5 2@7");

    // As one belt of 7 m, which holds floor(6 ÷ 1.5) + 1 loads. The third stands across the joint.
    a_queue_reaches_back_over_an_inline_joint: runs(
        r#"source parts { limit: 6, load: Crate }; gate late { when: now >= 30 s }; parts -> a -> b -> late -> out
        belt a { length: 3.5 m, speed: 1 m/s, gap: 50 cm }
        belt b { length: 3.5 m, speed: 1 m/s, gap: 50 cm, entry: "inline" }"#,
        "a.enter: 1@0 2@1.5 3@3 4@4.5 5@6 6@31.5", "out.enter: 1@30 2@31.5 3@33 4@34.5 5@36 6@37.5");

    // As one belt of 10 m, which stands from 9 to 20 s with load 2 at 2 m.
    two_rigid_belts_inline_stop_together: runs(
        r#"source parts { arrivals: [0, 7] s, load: Crate }; gate late { when: now >= 20 s }
        belt a { length: 5 m, speed: 1 m/s, accumulating: false }; parts -> a -> b -> late -> out
        belt b { length: 5 m, speed: 1 m/s, accumulating: false, entry: "inline" }"#,
        "out.enter: 1@20 2@27");

    a_slower_belt_holds_the_next_load_back_until_the_first_is_on: runs(
        r#"source parts { limit: 2, load: Crate }; parts -> a -> b -> out
        belt a { length: 5 m, speed: 1 m/s }; belt b { length: 5 m, speed: 0.25 m/s, entry: "inline" }"#,
        "b.enter: 1@4 2@8", "out.enter: 1@24 2@28");

    an_inline_belt_may_be_shorter_than_a_load: runs(
        r#"source parts { limit: 2, load: Crate }; parts -> a -> b -> c -> out; belt a { length: 5 m, speed: 1 m/s }
        belt b { length: 0.5 m, speed: 1 m/s, entry: "inline" }
        belt c { length: 4.5 m, speed: 1 m/s, entry: "inline" }"#,
        "out.enter: 1@9 2@10");

    belts_merge_by_turns: runs(
        r#"source left { limit: 2, load: Crate }; source right { limit: 2, load: Crate }
        belt a { length: 3 m, speed: 1 m/s }; belt b { length: 3.5 m, speed: 1 m/s }
        belt main { length: 5 m, speed: 1 m/s, entry: "inline" }; left -> a; right -> b; [a, b] -> main -> out"#,
        "main.enter: 1@2 2@3 3@4 4@5");
}
