//! The spread, percentiles and service levels of waits, stays, lead times and tallies.

models! {
    // The three jobs wait 0, 2 and 4 s for the operator, and stay 2, 4 and 6 s.
    a_resource_and_a_station_have_them: runs(
        "resource operator; source jobs { limit: 3 }; station bench { time: 2 s, servers: 3, needs: operator }
        jobs -> bench -> out
        expect operator.wait.sd == 2 s and operator.wait.median == 2 s and share_within(operator.wait, 0) == 1 / 3
        expect bench.wait.p95 == 4 s and percentile(bench.stay, 10 %) == 2 s and bench.stay.max == 6 s",
    );
    // The loads stay 0, 3 and 6 s in the source, 3 s in the rack and 4 s on the belt.
    so_does_all_that_loads_pass: runs(
        "source parts { arrivals: [0, 0, 0] s, load: Crate }; buffer rack { capacity: 1, dwell: 3 s }
        gate door { when: true }; belt line { length: 5 m, speed: 1 m/s }; parts -> rack -> door -> line -> out
        expect parts.stay.sd == 3 s and rack.stay.median == 3 s and rack.stay.sd == 0 s
        expect share_within(line.stay, 4 s) == 1 and share_within(line.stay, 3.999 s) == 0
        expect door.stay.p95 == 0 s and out.stay.sd == 0 s and share_within(out.stay, 0 s) == 1",
    );
    a_vehicle_has_them: runs(
        "AISLE; source parts { limit: 2, at: (0, 0) m }; buffer rack { at: (20, 0) m }
        vehicle cart { home: a, speed: 2 m/s }; parts -> rack { by: cart }; rack -> out
        expect cart.stay.median == 10 s and share_within(cart.stay, 10 s) == 1",
    );
    // Only the waits of 3, 4 and 5 s end after the warm-up.
    the_warmup_is_left_out: runs(
        "source parts { arrivals: [0, 0, 0, 0, 0, 0] s }; station press { time: 1 s, queue: unlimited, needs: hand }
        resource hand; parts -> press -> out; tally ids { on: press.start, value: load.id, by: load.id > 4 }
        run { warmup: 2.5 s, duration: 1 min }
        expect press.wait.sd == 1 s and share_within(press.wait, 3 s) == 1 / 3 and press.stay.median == 5 s
        expect hand.wait.p95 == 0 s and share_within(ids, 4) == 1 / 3 and share_within(ids.groups[true], 5) == 50 %",
    );
    // The crates have lead times of 1 and 3 s, and the others of 2 and 4 s.
    types_and_groups_have_them: runs(
        "source crates { arrivals: [0, 0] s, load: Crate }; source others { arrivals: [1, 1] s }; var count = 0
        on rack.enter { count = count + 1 }
        buffer rack { dwell: [1, 3, 2, 4][count - 1] * 1 s }; [crates, others] -> rack -> out
        tally ages { on: out.enter, value: load.age, by: if load is Crate { \"sd\" } else { \"percentile\" } }
        expect out.by_type.Crate.lead.sd == sqrt(2) * 1 s and share_within(total.by_type.Crate.lead, 2 s) == 50 %
        expect percentile(total.delivered.Load.lead, 10 %) == 2 s and share_within(total.lead, 3 s) == 75 %
        expect percentile(ages.groups[\"sd\"], 50 %) == 3 s and ages.groups[\"percentile\"].mean == 3 s
        expect not has(share_within(ages.groups[\"other\"], 1 s))",
    );
    // 29 % of 100 is just below 29 in floating point, and 0.1 + 0.2 just above 0.3.
    rounding_moves_no_rank_and_no_limit: runs(
        "source parts { limit: 100 }; buffer rack { dwell: 0.1 s * 3 }; parts -> rack -> out
        tally ids { on: out.enter, value: load.id }; tally sums { on: out.enter, value: 0.1 + 0.2 }
        expect [percentile(ids, p) for p in [0, 29, 57, 99.9, 100] %] == [1, 30, 58, 100, 100]
        expect share_within(sums, 0.3) == 1 and share_within(rack.stay, 0.3 s) == 1 and sums.sd == 0
        expect share_within(ids, -1) == 0 and share_within(ids, unlimited) == 1",
    );
    too_few_values_have_none: runs(
        "source parts { limit: 1 }; station press { time: 1 s }; station spare { time: 1 s }
        parts -> [press, spare] -> out
        expect not has(press.stay.sd) and press.stay.median == 1 s and not has(out.lead.sd)
        expect not has(percentile(spare.wait, 50 %)) and not has(share_within(spare.wait, 1 s))",
    );
    // Of each pair, one waits 0 s and the other 1 s. A millisecond is less than a bin is wide.
    shares_are_exact_past_the_values_that_are_kept: runs(
        "source parts { every: 2 s, batch: 2, limit: 100_200 }; station press { time: 1 s, queue: 1 }; parts -> press -> out
        expect [share_within(press.wait, t) for t in [0, 0.9999, 1] s] == [50, 50, 100] %
        expect [share_within(out.lead, t) for t in [1, 1.9999, 2] s] == [50, 50, 100] %
        expect press.wait.sd == sqrt(100_200 / 100_199) * 0.5 s +- 1e-9 s",
    );
    an_element_that_the_results_choose_has_them: runs(
        "source parts { limit: 2 }; station slow { time: 5 s }; station fast { time: 1 s }; parts -> slow -> fast -> out
        let busiest = if slow.utilization > fast.utilization { slow } else { fast }
        expect busiest.stay.median == 5 s and percentile(busiest.stay, 20 %) == 5 s",
    );
    a_model_may_have_functions_of_those_names: runs(
        "fn percentile(a, b) = a + b; let share_within = 2; source parts { limit: 1 }; parts -> out
        expect percentile(1, share_within) == 3",
    );
}
