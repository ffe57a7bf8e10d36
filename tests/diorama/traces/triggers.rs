//! Sources that create at an event, the attributes that sources set, and gaps that follow the clock.

models! {
    a_fired_load_counts_at_once_and_leaves_after_the_moves: runs(
        "source parts { limit: 1 }; station cut { time: 2 s }; source chips { on: cut.finish, batch: 2 }
        parts -> cut -> out; chips -> out; tally seen { on: cut.leave, value: chips.content }
        expect seen.sum == 2",
        "out.enter: 1@2 2@2 3@2");

    cause_gives_the_type_the_number_and_attributes: runs(
        "load Job { with: { size: load.id } }; source jobs { every: 1 s, limit: 2, load: Job }; sink done
        source twins { on: done.enter, load: cause.type, batch: cause.size, with: { size: 10 * cause.size } }
        jobs -> done; twins -> out; tally sizes { on: out.enter, value: load.size }
        expect sizes.sum == 10 + 2 * 20 and out.by_type.Job.done == 3");

    off_shift_it_keeps_the_values_of_the_event: runs(
        "shift day { hours: [10 s..20 s], repeat: 20 s }; source parts { arrivals: [1, 2] s }; sink done
        source notes { on: done.enter, shift: day, with: { seen: now } }; parts -> done; notes -> out
        tally seen { on: out.enter, value: load.seen }
        expect seen.sum == 3 s and out.lead.max == 0 s",
        "out.enter: 3@10 4@10");

    so_does_one_that_waits: runs(
        r#"source parts { arrivals: [0, 1, 2] s }; sink done; station slow { time: 5 s }
        source notes { on: done.enter, when_blocked: "wait", with: { seen: now } }; parts -> done; notes -> slow -> out
        tally seen { on: out.enter, value: load.seen }
        expect seen.sum == 3 s"#,
        "notes.create: 2@0 4@1 6@5");

    one_source_may_fire_another: runs(
        "source first { on: at(3 s), batch: 2 }; source second { on: first.enter, with: { of: cause.id } }
        sink done; first -> done; second -> out; tally of { on: out.enter, value: load.of }
        expect of.sum == 1 + 2 and total.elapsed == 3 s");

    // `total` is the type's and reads the source's `count`; `price` is the source's and reads the type's.
    attributes_are_worked_out_after_those_that_they_read: runs(
        "load Job { with: { count: 1, price: 3, sum: load.count * load.price, rebate: 2 } }
        source jobs { limit: 1, load: Job, with: { count: 5 - load.rebate, price: 2 * load.price } }
        jobs -> out; tally sums { on: out.enter, value: load.sum }
        expect sums.sum == 3 * 6");

    a_gap_that_never_ends_is_drawn_anew_when_its_step_does: runs(
        "source parts { every: steps(at: [0, 10, 15] s, values: [unlimited, 2 s, unlimited]) }; parts -> out",
        "out.enter: 1@0 2@12 3@14");

    a_step_to_the_same_value_changes_nothing: runs(
        "source parts { every: 2 * steps(at: [0, 3] s, values: [2, 2] s), limit: 2 }; parts -> out",
        "out.enter: 1@0 2@4");

    // Of the first gap of 8 s, 5 s are worked by 5 s. At 7 s, off shift, the other 3 s are halved.
    a_gap_is_scaled_on_the_clock_of_its_shift: runs(
        "shift day { hours: [0 s..5 s], repeat: 10 s }; parts -> out
        source parts { every: steps(at: [0, 7] s, values: [8, 4] s), shift: day, limit: 2 }",
        "out.enter: 1@0 2@11.5");

    // With a mean of 1 h until 10 s, the first gap is almost surely still running then. 9,990 s at 1 s follow.
    any_distribution_follows_its_steps: runs(
        "let pace = steps(at: [0, 10] s, values: [1 h, 1 s]); run { duration: 10_000 s }
        source a { every: uniform(0.9 * pace, 1.1 * pace) }; source b { every: max(0, normal(1, 0.1)) * pace }
        a -> out; b -> out
        expect a.created == 9990 +- 30 and b.created == 9990 +- 50");

    a_change_in_what_else_a_gap_reads_scales_nothing: runs(
        "var made = 0; on parts.leave { made = made + 1 }; parts -> out
        source parts { every: steps(at: [0, 1] s, values: [4, 2] s) * (1 + made), limit: 2 }",
        "out.enter: 1@0 2@2.5");

    // The gap is used up at 4 s, so the step at 6 s finds nothing left to scale.
    a_gap_that_ends_with_the_shift_is_over: runs(
        "shift day { hours: [0 s..4 s], repeat: 10 s }; parts -> out
        source parts { every: steps(at: [0, 6, 21] s, values: [4 s, unlimited, 1 s]), shift: day, limit: 2 }",
        "out.enter: 1@0 2@10");

    // The two loads of `first` have the numbers 1 and 2, before any of `second` takes one.
    a_source_makes_its_whole_batch_before_those_that_it_fires_create: runs(
        "source first { arrivals: [3] s, batch: 2 }; source second { on: first.enter, with: { of: cause.id } }
        [first, second] -> out; tally of { on: second.leave, value: load.of }
        expect of.sum == 1 + 2");

    // Work ends in step 1, and the shift in step 2.
    work_that_ends_with_the_shift_still_fires_a_source_on_it: runs(
        "shift day { hours: [0 s..2 s], repeat: 10 s }; source parts { limit: 1 }; station cut { time: 2 s }
        source chips { on: cut.finish, shift: day }; parts -> cut -> out; chips -> out",
        "out.enter: 1@2 2@2");

    // Load 2 is drawn at 0 s and leaves at 5 s.
    a_saturated_source_stamps_its_load_as_it_leaves: runs(
        "load Job { with: { due: now + 10 s, warning: load.due - 1 s } }; source jobs { limit: 2, load: Job }
        station mill { time: 5 s }; jobs -> mill -> out; tally warnings { on: out.enter, value: load.warning }
        expect warnings.min == 9 s and warnings.max == 14 s");

    but_keeps_what_its_route_has_gone_by: runs(
        "load Job { with: { early: now < 1 s } }; source jobs { limit: 2, load: Job }; station mill { time: 5 s }
        jobs -> mill { when: load.early }; jobs -> out { otherwise: true }; mill -> out
        tally early { on: mill.enter, when: load.early }
        expect early.count == 2");
}
