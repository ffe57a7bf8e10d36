//! What each kind does off shift.

models! {
    work_pauses_off_shift_and_resumes: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { limit: 2 }
        station press { time: 6 s, shift: day }; parts -> press -> out
        expect press.off_shift == 10 / 22 and press.utilization == 12 / 22",
        "out.enter: 1@6 2@22");

    // The 2 s of overtime count as off shift.
    work_in_hand_can_be_finished: runs(
        r#"shift day { hours: [0 s..10 s], repeat: 20 s, ending: "finish" }; source parts { limit: 3 }
        station press { time: 6 s, shift: day }; parts -> press -> out
        expect press.off_shift == 10 / 26 and press.utilization == 16 / 26"#,
        "out.enter: 1@6 2@12 3@26");

    work_that_ends_with_the_shift_is_done_but_no_more_starts: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { limit: 2 }
        station press { time: 10 s, shift: day }; parts -> press -> out",
        "press.enter: 1@0 2@20", "out.enter: 1@10 2@30");

    off_shift_the_queue_fills_and_a_finished_load_leaves: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { arrivals: [0, 11, 11] s }
        station press { time: 1 s, queue: 1, shift: day }; gate late { when: now >= 15 s }
        parts -> press -> late -> out",
        "press.enter: 1@0 2@11 3@20", "out.enter: 1@15 2@21 3@22");

    a_shift_over_midnight_is_on_at_the_start: runs(
        "shift night { hours: [22 h..6 h] }; source parts { limit: 1 }
        station press { time: 7 h, shift: night }; parts -> press -> out
        expect total.elapsed == 23 h and night.is_on");

    intervals_that_touch_or_overlap_are_one: runs(
        "shift day { hours: [5 s..8 s, 0 s..5 s, 7 s..10 s], repeat: 20 s }; source parts { limit: 1 }
        station press { time: 11 s, shift: day }; parts -> press -> out; tally starts { on: when(day.is_on) }
        expect starts.count == 2",
        "out.enter: 1@21");

    a_setup_pauses_too: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { arrivals: [8] s }
        station press { time: 1 s, setup: 5 s, shift: day }; parts -> press -> out
        expect press.setups == 1",
        "press.start: 1@23");

    a_batch_gathers_only_on_shift: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { arrivals: [5, 12] s }
        station oven { time: 1 s, batch: 2, shift: day }; parts -> oven -> out",
        "oven.enter: 1@5 2@20", "out.enter: 1@21 2@21");

    paused_work_gives_its_operator_back: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { limit: 2 }; resource ann
        station a { time: 12 s, needs: ann, shift: day }; station b { time: 13 s, needs: ann }; parts -> [a, b] -> out",
        "b.start: 2@10", "out.enter: 2@23 1@25");

    a_station_waits_while_its_operator_is_off_shift: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; resource ann { shift: day }; source parts { limit: 1 }
        station press { time: 15 s, needs: ann }; parts -> press -> out
        expect press.waiting == 10 / 25 and press.off_shift == 0 and ann.utilization == 100 %",
        "out.enter: 1@25");

    the_next_shift_takes_over: runs(
        "shift early { hours: [0 s..10 s], repeat: 20 s }; shift late { hours: [10 s..20 s], repeat: 20 s }
        resource ann { shift: early }; resource bob { shift: late }; source parts { limit: 1 }
        station press { time: 25 s, needs: any(ann, bob) }; parts -> press -> out
        expect press.waiting == 0 and bob.utilization == 100 %",
        "out.enter: 1@25");

    an_operator_can_finish_before_she_leaves: runs(
        r#"shift day { hours: [0 s..10 s], repeat: 20 s, ending: "finish" }; resource ann { shift: day }
        source parts { limit: 2 }; station press { time: 12 s, needs: ann }; parts -> press -> out"#,
        "out.enter: 1@12 2@32");

    an_operator_who_finishes_goes_on_from_the_setup_to_the_work: runs(
        r#"shift day { hours: [0 s..10 s], repeat: 20 s, ending: "finish" }; resource ann { shift: day }
        source parts { limit: 1 }; station press { time: 2 s, setup: 12 s, needs: ann, shift: day }
        parts -> press -> out"#,
        "out.enter: 1@14");

    unattended_work_goes_on_when_the_operator_leaves: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; resource ann { shift: day }; source parts { limit: 1 }
        station press { time: 15 s, needs: ann, attended: 10 s }; parts -> press -> out",
        "out.enter: 1@15");

    the_clock_of_a_source_stands_still_off_shift: runs(
        "shift day { hours: [5 s..15 s], repeat: 20 s }; source parts { every: 4 s, first: 2 s, limit: 4, shift: day }
        parts -> out",
        "out.enter: 1@7 2@11 3@25 4@29");

    listed_and_fired_loads_wait_for_the_shift: runs(
        "shift day { hours: [5 s..15 s], repeat: 20 s }; sink other
        source listed { arrivals: [1, 8] s, shift: day }; source fired { on: at(16 s), shift: day }
        listed -> out; fired -> other",
        "out.enter: 1@5 2@8", "other.enter: 3@25");

    a_saturated_source_rests_off_shift: runs(
        "shift day { hours: [5 s..15 s], repeat: 20 s }; source parts { limit: 3, shift: day }
        station press { time: 5 s }; parts -> press -> out",
        "press.enter: 1@5 2@10 3@25");

    a_rate_holds_only_on_shift: runs(
        "shift day { hours: [6 h..7 h] }; source parts { rate: 1/s, shift: day }; parts -> out
        tally off { on: out.enter, when: not day.is_on }; run { duration: 1 day }
        expect out.done == 3600 +- 3 * 60 and off.count == 0");

    a_belt_stands_off_shift: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { arrivals: [5, 12] s, load: Crate }
        belt line { length: 10 m, speed: 1 m/s, shift: day }; parts -> line -> out
        expect line.stopped == 10 / 29",
        "line.enter: 1@5 2@20", "out.enter: 1@24 2@29");

    a_belt_can_run_empty_after_its_shift: runs(
        r#"shift day { hours: [0 s..10 s], repeat: 20 s, ending: "finish" }; parts -> line -> out
        source parts { arrivals: [5, 12] s, load: Crate }; belt line { length: 10 m, speed: 1 m/s, shift: day }"#,
        "out.enter: 1@14 2@29");
}
