//! Runs that a condition ends.

models! {
    an_endless_source_needs_no_duration: runs(
        "source parts { every: 10 s }; station press { time: 4 s }; parts -> press -> out
        var made = 0; on out.enter { made = made + 1 }
        run { until: made == 3 }
        expect total.elapsed == 24 s and press.utilization == 50 % and run.until",
        "out.enter: 1@4 2@14 3@24",
    );
    the_duration_ends_the_run_if_it_comes_first: runs(
        "source parts { every: 10 s }; station press { time: 15 s }; parts -> press -> out
        run { until: parts.content > 5, duration: 50 s }
        expect total.elapsed == 50 s and not run.until",
    );
    // The press is empty for a moment at 4 and 8 s, between two moves.
    what_holds_only_within_an_instant_ends_nothing: runs(
        "source parts { every: 4 s, limit: 3 }; station press { time: 4 s }; parts -> press -> out
        run { until: press.content == 0 }
        expect total.elapsed == 12 s and out.done == 3",
    );
    // Patience runs out in the last step of the instant.
    the_last_instant_is_whole: runs(
        "source parts { limit: 2 }; buffer rack { patience: 5 s }; station press { time: 9 s }; parts -> rack -> press -> out
        run { until: now >= 5 s }
        expect total.elapsed == 5 s and rack.dropped == 1",
    );
    it_may_hold_at_the_start: runs(
        "source parts { limit: 2 }; station press { time: 9 s }; parts -> press -> out
        run { until: press.content == 1, duration: 1 h }
        expect total.elapsed == 0 s and not has(press.utilization)",
    );
    running_empty_does_not_end_the_run: runs(
        "source parts { limit: 1 }; station press { time: 9 s }; parts -> press -> out
        shift night { hours: [90 s..1 h] }; run { until: night.is_on }
        expect total.elapsed == 90 s and press.utilization == 10 %",
    );
    results_start_after_the_warmup: runs(
        "source parts { every: 10 s }; station press { time: 4 s }; parts -> press -> out
        var made = 0; on out.enter { made = made + 1 }
        run { warmup: 14 s, duration: 1 h, until: made == 5 }
        expect total.elapsed == 30 s and out.done == 3 and not total.is_growing",
    );
    a_param_can_switch_it_off: runs(
        "param stops_early = false; source parts { limit: 2 }; station press { time: 4 s }; parts -> press -> out
        run { until: stops_early and press.content > 0 }
        expect total.elapsed == 8 s",
    );
    // The cube falls 0.8 m into the tray.
    a_body_can_end_the_run: runs(
        "SHAFT; source cubes { limit: 1, load: Cube }; cubes -> edge; tray -> out
        run { until: tray.count == 1, duration: 1 min }
        expect total.elapsed == 0.404 s +- 5 ms and out.done == 1",
    );
    // The ball falls freely for 1.001 s, which is no whole number of steps.
    bodies_take_a_last_short_step: runs(
        "world { gravity: (0, 0, -10) m/s^2 }; body ball { shape: sphere(1 cm) }
        source parts { arrivals: [1.001 s] }; buffer rack { dwell: 1 h }; parts -> rack -> out
        run { until: rack.content > 0, duration: 1 min }
        expect ball.position.z == -5 m * 1.001^2 +- 1 mm",
    );
    a_model_that_runs_empty_first_is_stopped: stops(
        "source parts { limit: 2 }; station press { time: 4 s }; parts -> press -> out
        var made = 0; on out.enter { made = made + 1 }; run { until: made == 3 }",
        "`until: made == 3` never holds", "from 8 s on, the model is empty",
    );
    so_is_one_in_which_only_a_shift_goes_on: stops(
        "shift day { hours: [0 h..8 h], repeat: 1 year }; source parts { limit: 2 }; station press { time: 4 s, shift: day }
        parts -> press -> out; run { until: press.content == 2 }",
        "never holds", "from 8 s on",
    );
    the_clock_has_a_limit: stops(
        "source parts { every: 1 year }; station press { time: 4 s }; parts -> press -> out
        run { until: press.content == 2 }",
        "has not held in 100 years",
    );
    so_has_the_number_of_events: stops(
        "source parts { every: 1 s }; station press { time: 0.5 s }; parts -> press -> out
        run { until: press.content == 2 }",
        "has not held in 100 million events",
    );
    loads_that_come_to_rest_first_are_stranded: stops(
        "source parts { limit: 2 }; station oven { time: 4 s, batch: 3 }; parts -> oven -> out
        run { until: oven.content == 3 }",
        "2 loads are stranded in `oven`",
    );
    loads_that_are_left_at_the_end_are_not: runs(
        "source parts { limit: 2 }; station oven { time: 4 s, batch: 3 }; parts -> oven -> out
        run { until: oven.content == 2 }
        expect total.in_system == 2",
    );
    a_deadlock_before_the_end_is_named: stops(
        "source parts { limit: 2 }; station a { time: 2 s }; station b { time: 3 s }; parts -> a -> b
        b -> a { when: load.id == 1 }; b -> out { otherwise: true }; run { until: now >= 1 min }",
        "deadlock since 5 s",
    );
    too_many_loads_stop_it_as_ever: stops(
        "source parts { every: 1 s }; station press { time: 1 h }; parts -> press -> out
        run { until: press.content == 2, max_loads: 50 }",
        "max-loads",
    );
    it_may_not_hold_during_the_warmup: stops(
        "source parts { every: 10 s }; station press { time: 4 s }; parts -> press -> out
        run { until: now > 0 s and press.content == 0, warmup: 1 min, duration: 1 h }",
        "within the warm-up of 1 min", "4 s",
    );
}
