//! When sources create, and what they do while they are blocked.

models! {
    the_first_load_comes_at_first_and_the_limit_ends_them: runs(
        "source parts { every: 10 s, first: 5 s, limit: 3 }; parts -> out
        expect total.elapsed == 25 s and parts.created == 3",
        "out.enter: 1@5 2@15 3@25");

    a_gap_is_worked_out_at_the_arrival_before_it: runs(
        "source parts { every: now + 1 s, limit: 4 }; parts -> out",
        "out.enter: 1@0 2@1 3@3 4@7");

    the_limit_cuts_the_last_batch_short: runs(
        "source parts { every: 10 s, batch: 2, limit: 5 }; parts -> out",
        "out.enter: 1@0 2@0 3@10 4@10 5@20");

    a_batch_may_be_empty: runs(
        "source parts { every: 10 s, batch: if now == 10 s { 0 } else { 1 }, limit: 2 }; parts -> out",
        "out.enter: 1@0 2@20");

    listed_times_may_be_unsorted_and_repeated: runs(
        "source parts { arrivals: [7, 2, 2] s, batch: 2, limit: 5 }; parts -> out",
        "out.enter: 1@2 2@2 3@2 4@2 5@7");

    rows_name_the_type_and_fill_attributes_that_later_ones_read: runs(
        r#"load Small { with: { n: 1, twice: 2 * load.n } }
        load Large { with: { n: 1, twice: 3 * load.n } }
        source parts { arrivals: [{ time: 5 s, load: "Large", n: 4 }, { time: 1 s, load: "Small", n: 2 }] }
        tally seen { on: out.enter, value: load.twice }
        parts -> out
        expect seen.min == 4 and seen.max == 12 and out.by_type.Large.done == 1"#,
        "out.enter: 1@1 2@5");

    // The loads of 2, 4 and 6 s wait 3, 6 and 9 s. At most two wait at once.
    a_blocked_source_keeps_a_backlog: runs(
        "source parts { every: 2 s, limit: 4 }; station press { time: 5 s }; parts -> press -> out
        expect parts.stay.max == 9 s and parts.stay.mean == 4.5 s and parts.wip.max == 2 and out.lead.max == 14 s",
        "press.enter: 1@0 2@5 3@10 4@15");

    a_source_that_waits_starts_its_gap_when_the_load_has_left: runs(
        r#"source parts { every: 2 s, limit: 4, when_blocked: "wait" }; station press { time: 5 s }
        parts -> press -> out"#,
        "parts.create: 1@0 2@2 3@7 4@12");

    a_source_that_waits_holds_its_whole_batch: runs(
        r#"source parts { every: 2 s, batch: 2, limit: 4, when_blocked: "wait" }; station press { time: 5 s }
        parts -> press -> out"#,
        "parts.create: 1@0 2@0 3@7 4@7");

    // The press is freed at 4 s, just in time for the load of 4 s.
    a_source_drops_what_cannot_leave_at_once: runs(
        r#"source parts { every: 2 s, limit: 5, when_blocked: "drop" }; station press { time: 4 s }
        parts -> press -> out
        expect parts.dropped == 2 and total.dropped == 2 and parts.done == 3 and total.created == 5"#,
        "parts.drop: 2@2 4@6", "press.enter: 1@0 3@4 5@8");

    a_dropped_route_takes_what_would_be_lost_while_it_has_room: runs(
        r#"source parts { arrivals: [0, 0, 0] s, when_blocked: "drop" }
        station press { time: 4 s }; station spare { time: 6 s }
        parts -> press -> out; parts -> spare { dropped: true }; spare -> out
        expect total.dropped == 1 and total.created == 3 and total.done == 2"#,
        "out.enter: 1@4 2@6", "parts.drop: 2@0 3@0");

    a_saturated_source_creates_a_load_as_it_leaves: runs(
        "source parts; station press { time: 4 s }; parts -> press -> out; run { duration: 10 s }
        expect out.lead.max == 4 s and parts.wip.max == 0 and total.created == 3 and total.in_system == 1",
        "parts.create: 1@0 2@4 3@8");

    // If it drew again whenever its load was refused, the quick type would get far more than half.
    a_saturated_source_draws_each_load_once: runs(
        "load Quick; load Slow; source parts { load: choice([Quick, Slow]), limit: 2000 }
        station quick { time: 1 s }; station slow { time: 9 s }
        parts -> quick { when: load is Quick }; parts -> slow { when: load is Slow }; [quick, slow] -> out
        expect slow.done == 1000 +- 3 * sqrt(2000 / 4)");

    an_event_fires_a_source_if_its_condition_holds: runs(
        "source parts { every: 10 s, limit: 3 }; station press { time: 4 s }; parts -> press -> out
        source refill { on: press.finish, when: load.id != 2, batch: 2 }; sink stock; refill -> stock",
        "stock.enter: 2@4 3@4 6@24 7@24");

    the_clock_fires_a_source_until_its_limit: runs(
        "source parts { on: [at(3 s), every(10 s)], limit: 3 }; parts -> out
        expect total.elapsed == 20 s",
        "out.enter: 1@3 2@10 3@20");

    a_finished_load_can_fire_the_next: runs(
        "source parts { on: [at(0 s), out.enter], limit: 3 }; station press { time: 4 s }; parts -> press -> out",
        "out.enter: 1@4 2@8 3@12");

    // 3,600 are due in the first hour, none in the second and 7,200 in the third.
    a_rate_follows_its_steps: runs(
        "source parts { rate: steps(at: [0, 1, 2, 3] h, values: [1, 0, 2, 0] Hz) }; parts -> out
        tally hour { on: out.enter, by: floor(now / 1 h) }
        tally quiet { on: out.enter, when: now > 1 h and now < 2 h }
        expect hour.groups[0].count == 3600 +- 3 * 60 and hour.groups[2].count == 7200 +- 3 * 85
        expect quiet.count == 0 and total.elapsed <= 3 h");

    loads_are_numbered_within_their_line: runs(
        "source a { arrivals: [0, 2] s }; source b { arrivals: [1] s }; [a, b] -> out
        source c { arrivals: [3] s }; sink other; c -> other
        tally joined { on: out.enter, value: load.id }; tally apart { on: other.enter, value: load.id }
        expect joined.sum == 1 + 2 + 3 and apart.sum == 1");

    a_formula_reads_the_size_mass_and_age_of_a_load: runs(
        "load Box { length: 2 m, width: 3 m, height: 4 m, mass: 5 kg }
        source parts { arrivals: [7] s, load: Box }; buffer rest { dwell: 2 s }; parts -> rest -> out
        tally density { on: out.enter, value: load.mass / (load.length * load.width * load.height) }
        tally times { on: out.enter, value: load.created * load.age }
        expect density.sum == 5 kg / 24 m^3 and times.sum == 14 s^2");
}
