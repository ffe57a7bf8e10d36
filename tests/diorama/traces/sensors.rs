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

    an_eye_at_the_end_of_a_loop_is_at_its_start: runs(
        "source parts { limit: 1, load: Crate }; belt loop { length: 10 m, speed: 1 m/s, closed: true }
        sensor eye { belt: loop, distance: 10 m }; parts -> loop; loop -> out { distance: 5 m, when: now > 10 s }",
        "eye.cover: 1@0 1@9", "eye.uncover: 1@0 1@10");

    // At 9 s, the head of load 1 is at the eye, and load 2 is set down with its tail there.
    a_load_that_is_set_down_just_ahead_leaves_the_eye_covered: runs(
        "source parts { arrivals: [0, 9] s, load: Crate }; belt loop { length: 10 m, speed: 1 m/s, closed: true }
        sensor eye { belt: loop, distance: 0 m }; parts -> loop; loop -> out { distance: 5 m, when: now > 10 s }
        expect eye.covered == 1 / 14 and eye.count == 3",
        "eye.cover: 1@0 1@9 2@9", "eye.uncover: 1@0 2@9 1@10");

    // At 4 s, load 1 comes to `far` and load 2 to `near`.
    the_eyes_of_a_sorter_are_covered_as_they_are_written: runs(
        "source parts { every: 2 s, limit: 2, load: Crate }; belt loop { length: 10 m, speed: 1 m/s, closed: true }
        sensor near { belt: loop, distance: 3 m }; sensor far { belt: loop, distance: 5 m }
        var digits = 0; on near.cover { digits = 10 * digits + 1 }; on far.cover { digits = 10 * digits + 2 }
        parts -> loop; loop -> out { distance: 9 m }
        expect digits == 1122");

    // Its head is at `front` as it is set down over `back`.
    eyes_see_a_load_that_is_set_down_as_they_are_written: runs(
        "source parts { limit: 1, load: Crate }; belt loop { length: 10 m, speed: 1 m/s, closed: true }
        sensor front { belt: loop, distance: 1 m }; sensor back { belt: loop, distance: 0.5 m }
        var digits = 0; on front.cover { digits = 10 * digits + 1 }; on back.cover { digits = 10 * digits + 2 }
        parts -> loop; loop -> out { distance: 9 m }
        expect digits == 12");

    eyes_are_uncovered_in_the_order_of_their_belts: runs(
        "source parts { limit: 2, load: Crate }; parts -> [a, b] -> out
        belt a { length: 5 m, speed: 1 m/s }; belt b { length: 5 m, speed: 1 m/s }
        sensor on_b { belt: b, distance: 2 m }; sensor on_a { belt: a, distance: 2 m }
        var digits = 0; on on_a.uncover { digits = 10 * digits + 1 }; on on_b.uncover { digits = 10 * digits + 2 }
        expect digits == 12");

    // At 2.75 s it lies on all three belts, with its tail at 2.75 m of `feeder`.
    a_load_that_is_diverted_uncovers_every_belt_before_it_leaves: runs(
        r#"source parts { limit: 1, load: Crate }; belt feeder { length: 3 m, speed: 1 m/s }
        belt stub { length: 0.25 m, speed: 1 m/s, entry: "inline" }
        belt sorter { length: 5 m, speed: 1 m/s, accumulating: false, entry: "inline" }
        sensor third { belt: sorter, distance: 0 m }; sensor second { belt: stub, distance: 0.25 m }
        sensor first { belt: feeder, distance: 3 m }; sink chute
        parts -> feeder -> stub -> sorter -> out; sorter -> chute { distance: 0.5 m }
        var digits = 0; on first.uncover { digits = 10 * digits + 1 }; on second.uncover { digits = 10 * digits + 2 }
        on third.uncover { digits = 10 * digits + 3 }; on sorter.leave { digits = 10 * digits + 4 }
        expect digits == 1234"#,
        "first.uncover: 1@2.75", "chute.enter: 1@2.75");

    // It leaves the stub at 1.5 s, with its tail over the eye of `line`.
    the_next_element_reads_what_a_rule_on_uncover_has_set: runs(
        r#"load Box { length: 1 m, with: { work: 1 s } }; source parts { limit: 1, load: Box }
        belt line { length: 2 m, speed: 1 m/s }; belt stub { length: 0.5 m, speed: 1 m/s, entry: "inline" }
        sensor eye { belt: line, distance: 2 m }; on eye.uncover { load.work = 5 s }
        station press { time: load.work }; parts -> line -> stub -> press -> out"#,
        "out.enter: 1@6.5");
}
