//! Stations that work on several loads at once.

models! {
    // Load 2 is let in with key 1, and arrives with key 2. It keeps nobody out, and starts once load 4 matches it.
    a_load_whose_key_changes_on_the_way_in_waits_for_its_own_batch: runs(
        "load Part { with: { key: 1 } }; source parts { every: 10 s, limit: 4, load: Part }
        station oven { time: 1 s, batch: 2, batch_key: load.key }; parts -> oven -> out
        on parts.leave { if load.id == 2 { load.key = 2 } }; on parts.enter { if load.id == 4 { load.key = 2 } }",
        "oven.enter: 1@0 2@10 3@20 4@30", "oven.start: 1@20 3@20 2@30 4@30");

    // It gathers 0..4 and 9..10, which counts as idle. Loads 4 and 5 wait at the source until 9 s.
    a_server_gathers_its_batch_and_then_works_once: runs(
        "source parts { every: 2 s, limit: 6 }; station oven { time: 5 s, batch: 3 }; parts -> oven -> out
        expect oven.utilization == 10 / 15 and oven.idle == 5 / 15 and oven.done == 6",
        "oven.enter: 1@0 2@2 3@4 4@9 5@9 6@10", "out.enter: 1@9 2@9 3@9 4@15 5@15 6@15");

    formulas_read_the_first_load: runs(
        "source parts { limit: 4 }; station oven { time: load.id * 1 s, batch: 2 }; parts -> oven -> out",
        "out.enter: 1@1 2@1 3@4 4@4");

    max_wait_closes_a_part_batch_after_the_loads_of_its_instant: runs(
        "source parts { arrivals: [0, 4, 20] s }; station oven { time: 5 s, batch: 3, max_wait: 4 s }
        parts -> oven -> out",
        "oven.start: 1@4 2@4 3@24");

    // Load 3 has queued since 1 s, so its wait is over when the server comes free at 10 s.
    max_wait_counts_from_the_entry_of_the_first_load: runs(
        "source parts { arrivals: [0, 0, 1] s }; station oven { time: 10 s, batch: 2, max_wait: 4 s, queue: 2 }
        parts -> oven -> out",
        "oven.start: 1@0 2@0 3@10");

    the_last_load_to_leave_frees_the_server: runs(
        "source parts { limit: 4 }; station oven { time: 5 s, batch: 2 }; station pack { time: 3 s }
        parts -> oven -> pack -> out
        expect oven.blocked == 6 / 19",
        "oven.start: 1@0 2@0 3@8 4@8");

    one_server_gathers_at_a_time: runs(
        "source parts { every: 1 s, limit: 4 }; station oven { time: 10 s, batch: 2, servers: 2 }
        parts -> oven -> out",
        "oven.start: 1@1 2@1 3@3 4@3");

    loads_of_another_key_wait_in_the_queue: runs(
        "source parts { every: 1 s, limit: 4 }; parts -> oven -> out
        station oven { time: 5 s, batch: 2, batch_key: mod(load.id, 2), queue: 2 }",
        "oven.start: 1@2 3@2 2@7 4@7");

    with_no_queue_a_load_of_another_key_waits_outside: runs(
        "source parts { every: 1 s, limit: 2 }; parts -> oven -> out
        station oven { time: 5 s, batch: 2, batch_key: load.id, max_wait: 3 s }",
        "oven.enter: 1@0 2@8", "oven.start: 1@3 2@11");

    a_batch_is_taken_from_the_queue_in_its_order: runs(
        "source parts { arrivals: [0, 0, 1, 1, 1, 1] s }; parts -> oven -> out
        station oven { time: 5 s, batch: 2, queue: unlimited, pick: -load.id }",
        "oven.start: 2@0 1@0 6@5 5@5 4@10 3@10");

    // Load 1 opens a batch that never fills. The others, of one key, are full at 2 s.
    a_free_server_takes_a_full_batch_past_the_open_one: runs(
        "source parts { every: 1 s, limit: 3 }; parts -> oven -> out; run { duration: 20 s }
        station oven { time: 5 s, servers: 2, batch: 2, batch_key: load.id == 1, queue: 2 }",
        "oven.start: 2@2 3@2");

    // At 3 s, loads 2 and 4 are full and load 1 is put back. At 8 s it is still ahead of load 3.
    an_open_batch_gives_way_and_keeps_its_rank: runs(
        "source parts { arrivals: [0, 1, 2, 3, 4, 5] s }; parts -> oven -> out
        station oven { time: 5 s, batch: 2, batch_key: [0, 1, 2, 1, 2, 0][load.id - 1], queue: unlimited }",
        "oven.start: 2@3 4@3 1@8 6@8 3@13 5@13");

    // When the server is free at 10 s, load 3 has waited out its time, and goes before the full batch behind it.
    a_batch_whose_max_wait_has_run_out_counts_as_full: runs(
        "source parts { arrivals: [0, 0, 1, 8, 9] s }; parts -> oven -> out
        station oven { time: 10 s, batch: 2, batch_key: load.id == 3, max_wait: 5 s, queue: 3 }",
        "oven.start: 1@0 2@0 3@10 4@20 5@20");

    // Load 5 ranks first and opens the batch at 10 s, but load 4 has been in since 1 s.
    max_wait_counts_from_the_oldest_load_of_a_batch: runs(
        "source parts { arrivals: [0, 0, 0, 1, 9] s }; parts -> oven -> out
        station oven { time: 10 s, batch: 3, max_wait: 12 s, queue: 9, order: -load.id }",
        "oven.start: 3@0 2@0 1@0 5@13 4@13");

    a_part_batch_fills_up_while_it_waits_for_its_operator: runs(
        "source parts { arrivals: [0, 5, 6, 7] s }; resource ann { count: steps(at: [0, 9] s, values: [0, 1]) }
        station oven { time: 1 s, batch: 3, max_wait: 2 s, needs: ann }; parts -> oven -> out",
        "oven.start: 1@9 2@9 3@9 4@12");

    loads_that_wait_outside_through_the_night_join_the_part_batch: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source parts { arrivals: [9, 15, 20] s }
        station oven { time: 1 s, batch: 4, max_wait: 2 s, shift: day }; parts -> oven -> out",
        "oven.start: 1@20 2@20 3@20");

    a_batch_in_setup_takes_no_more: runs(
        "source parts { arrivals: [0, 3] s }; parts -> oven -> out
        station oven { time: 1 s, setup: 4 s, batch: 2, max_wait: 2 s, queue: 1 }",
        "oven.start: 1@6 2@7");

    // Both servers fail at 2 s. Their repairs take turns, from 2 to 5 s and from 5 to 8 s. Server 0 opens a batch at 6 s
    // and fails again at 7 s. Server 1 takes that over at 8 s, and fills it at 9 s.
    a_server_that_is_down_hands_its_open_batch_to_a_free_one: runs(
        r#"source parts { arrivals: [6, 9] s }; parts -> oven -> out; resource fitter
        station oven { time: 0.5 s, batch: 2, servers: 2 }
        breakdown jam { of: oven, after: 2 s, clock: "time", repair: 3 s, by: fitter }"#,
        "oven.start: 1@9 2@9");

    a_batch_needs_its_operator_only_once_it_is_full: runs(
        "source parts { every: 4 s, limit: 2 }; resource ann; parts -> oven -> out
        station oven { time: 4 s, batch: 2, needs: ann }
        expect ann.utilization == 50 % and total.elapsed == 8 s");

    a_batch_can_go_round_again: runs(
        "load Job { with: { passes: 0 } }; source jobs { limit: 2, load: Job }
        station oven { time: 5 s, batch: 2, queue: 2 }; on oven.finish { load.passes = load.passes + 1 }
        jobs -> oven; oven -> oven { when: load.passes < 2 }; oven -> out { otherwise: true }",
        "out.enter: 1@10 2@10");

    // Loads 1, 3, 5, 11 and 13 draw one key, and 7, 9 and 15 the other. The batch of 7 and 9 is open from 3 to 6 s.
    // These loads get in too if `more -> rest` is written last, since that route does not compete for the oven.
    an_unrelated_route_changes_no_draw_of_a_batch_key: runs(
        "source parts { every: 1 s, limit: 8 }; source more { every: 1 s, limit: 8 }; sink rest
        station oven { time: 1 s, batch: 3, max_wait: 3 s, batch_key: uniform_int(0, 1) }
        parts -> oven; more -> rest; parts -> rest; oven -> out",
        "oven.enter: 1@0 3@1 5@2 7@3 9@4 15@7");

    a_waiting_load_joins_the_batch_once_its_key_has_changed: runs(
        "source parts { arrivals: [0, 1] s }; var recipe = 0; on at(5 s) { recipe = 1 }; parts -> oven -> out
        station oven { time: 1 s, batch: 2, batch_key: if load.id == 2 { recipe } else { 1 } }",
        "oven.start: 1@5 2@5");

    // The keys are 0, 1 and 1.
    a_key_may_read_the_clock_freely_where_it_keeps_no_load_out: runs(
        "source parts { arrivals: [9, 11, 12] s }; parts -> oven -> out
        station oven { time: 1 s, batch: 2, batch_key: floor(now / 10 s), max_wait: 15 s, queue: unlimited }",
        "oven.start: 2@12 3@12 1@24");
}
