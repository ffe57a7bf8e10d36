//! Stops by the calendar, by an event or by wear.

models! {
    a_first_stop_after_no_loads_is_due_at_once: runs(
        r#"source parts { arrivals: [5, 5] s }; station press { time: 1 s, servers: 2 }; parts -> press -> out
        breakdown change { of: press, after: 9, clock: "loads", first: server, repair: 2 s }"#,
        "change.fail: @0 @6");

    so_is_one_after_no_busy_time: runs(
        "source parts { arrivals: [5] s }; station press { time: 1 s }; parts -> press -> out
        breakdown check { of: press, after: 9 s, first: 0 s, repair: 2 s }",
        "check.fail: @0", "press.finish: 1@6");

    // The second order comes while the first stop waits for step 5 to get its fitter.
    an_event_counts_if_the_stop_then_ends_in_that_instant: runs(
        "resource fitter; source orders { arrivals: [1, 1] s }; sink booked; orders -> booked
        source parts { arrivals: [5] s }; station press { time: 1 s }; parts -> press -> out
        breakdown check { of: press, on: booked.enter, repair: 0 s, by: fitter }",
        "check.fail: @1 @1");

    so_does_one_that_comes_while_it_is_pending: runs(
        r#"source parts { arrivals: [0] s }; station press { time: 5 s }; parts -> press -> out
        breakdown check { of: press, on: [at(1 s), at(2 s), press.finish], repair: 0 s, ending: "finish" }"#,
        "check.fail: @5 @5");
}
