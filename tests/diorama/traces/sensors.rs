//! Photo-eyes and their delays.

models! {
    an_eye_is_covered_from_head_to_tail: runs(
        "source parts { every: 5 s, limit: 2, load: Crate }; belt line { length: 6 m, speed: 1 m/s }
        sensor eye { belt: line, distance: 3 m }; parts -> line -> out
        tally seen { on: eye.cover, value: load.id }
        expect eye.count == 2 and eye.covered == 20 % and eye.blocked == 20 % and seen.sum == 3",
        "eye.cover: 1@2 2@7", "eye.uncover: 1@3 2@8");

    a_load_is_set_down_in_front_of_an_eye: runs(
        "source parts { arrivals: [2] s, load: Crate }; belt line { length: 6 m, speed: 1 m/s }
        sensor eye { belt: line, distance: 25 cm }; parts -> line -> out",
        "eye.cover: 1@2", "eye.uncover: 1@2.25");

    an_eye_at_the_end_is_covered_until_the_load_leaves: runs(
        "source parts { limit: 1, load: Crate }; belt line { length: 6 m, speed: 1 m/s }
        sensor eye { belt: line, distance: 6 m }; gate late { when: now >= 9 s }; parts -> line -> late -> out",
        "eye.cover: 1@5", "eye.uncover: 1@9");

    // Load 1 passes in 1 s. Load 2 stands on 4..5 m from 7 s, having covered the eye at 6.5 s, and moves at 20 s.
    only_a_load_that_stays_blocks_an_eye: runs(
        "source parts { every: 3 s, limit: 2, load: Crate }; belt line { length: 6 m, speed: 1 m/s }
        sensor eye { belt: line, distance: 4.5 m, delay: 2 s, clear_delay: 3 s }; gate late { when: now >= 20 s }
        parts -> line -> late -> out; run { duration: 30 s }
        expect eye.blocked == 15 / 30 and eye.covered == 15 / 30",
        "eye.block: @8.5", "eye.clear: @23.5");

    gaps_shorter_than_the_clear_delay_keep_it_blocked: runs(
        "source parts { every: 2 s, limit: 3, load: Crate }; belt line { length: 9 m, speed: 1 m/s }
        sensor eye { belt: line, distance: 2 m, clear_delay: 1.5 s }; parts -> line -> out",
        "eye.block: @1", "eye.clear: @7.5");

    loads_that_touch_cover_it_without_a_break: runs(
        "source parts { limit: 3, load: Crate }; belt line { length: 9 m, speed: 1 m/s }
        sensor eye { belt: line, distance: 2 m, delay: 2.5 s }; parts -> line -> out
        expect eye.count == 3",
        "eye.block: @3.5", "eye.clear: @4");

    an_eye_can_stop_its_own_belt: runs(
        "source parts { limit: 1, load: Crate }; sensor eye { belt: line, distance: 3 m }; parts -> line -> out
        belt line { length: 6 m, speed: 1 m/s, running: not eye.is_covered or now >= 10 s }",
        "eye.uncover: 1@11", "out.enter: 1@13");

    a_load_covers_an_eye_until_its_tail_is_over_an_inline_joint: runs(
        r#"source parts { limit: 1, load: Crate }; sensor eye { belt: a, distance: 4.75 m }; parts -> a -> b -> out
        belt a { length: 5 m, speed: 1 m/s }; belt b { length: 5 m, speed: 0.5 m/s, entry: "inline" }"#,
        "eye.cover: 1@3.75", "eye.uncover: 1@5.5");

    an_eye_on_a_loop_sees_every_lap: runs(
        "source parts { limit: 1, load: Crate }; belt loop { length: 10 m, speed: 1 m/s, closed: true }
        sensor eye { belt: loop, distance: 0.5 m }; parts -> loop; loop -> out { distance: 5 m, when: now > 20 s }",
        "eye.cover: 1@0 1@9.5 1@19.5", "eye.uncover: 1@0.5 1@10.5 1@20.5");

    a_scan_can_choose_the_chute: runs(
        "load Parcel { length: 1 m, with: { read: false } }; source parts { every: 2 s, limit: 2, load: Parcel }
        belt sorter { length: 10 m, speed: 1 m/s, accumulating: false }; sensor eye { belt: sorter, distance: 3.5 m }
        on eye.cover { load.read = load.id == 2 }; sink chute
        parts -> sorter -> out; sorter -> chute { distance: 4 m, when: load.read }",
        "chute.enter: 2@5", "eye.uncover: 1@3.5 2@5");
}
