//! Servers, queues, blocking, and the span that results cover.

models! {
    // Load 3 waits 4 s in the queue. Load 4 gets its place then, and a server at the same instant.
    servers_share_a_queue: runs(
        "source parts { arrivals: [0, 0, 0, 0] s }; station press { time: 4 s, servers: 2, queue: 1 }
        parts -> press -> out
        expect press.wait.mean == 1 s and press.wait.max == 4 s and press.queue_length.mean == 0.5
        expect press.wip.max == 3 and press.utilization == 100 % and press.stay.max == 8 s",
        "press.enter: 1@0 2@0 3@0 4@4", "press.start: 1@0 2@0 3@4 4@4");

    // `cut` works 0..2, 2..4 and 7..9, and is blocked 4..7 and 9..12, of 17 s.
    a_finished_load_keeps_its_server: runs(
        "source parts { limit: 3 }; station cut { time: 2 s }; station press { time: 5 s }
        parts -> cut -> press -> out
        expect cut.utilization == 6 / 17 and cut.blocked == 6 / 17 and cut.idle == 5 / 17",
        "cut.leave: 1@2 2@7 3@12");

    finished_loads_leave_oldest_first: runs(
        "source parts { limit: 3 }; station cut { time: [1, 3, 2][load.id - 1] * 1 s, servers: 3 }
        station press { time: 5 s }; parts -> cut -> press -> out",
        "press.enter: 1@1 3@6 2@11");

    a_finished_load_passes_one_that_is_blocked: runs(
        "source parts { limit: 3 }; station cut { time: load.id * 1 s, servers: 3 }; station press { time: 9 s }
        parts -> cut; cut -> press { when: load.id < 3 }; cut -> out { otherwise: true }; press -> out",
        "cut.leave: 1@1 3@3 2@10");

    a_queue_has_an_order: runs(
        r#"source parts { every: 1 s, limit: 4 }
        station first { time: 5 s, queue: unlimited, order: "lifo" }
        station second { time: 20 s, queue: unlimited, order: load.id }
        parts -> first -> second -> out"#,
        "first.start: 1@0 4@5 3@10 2@15", "second.start: 1@5 2@25 3@45 4@65");

    // At 10 s the slack per unit of work is 10 ÷ 2 for job 2 and 24 ÷ 6 for job 3. On entry, job 2 had the less.
    a_critical_ratio_is_worked_out_at_each_pick: runs(
        "load Job { with: { work: 0 s, due: 0 s } }
        source jobs {
          load: Job
          arrivals: [{ time: 0 s, work: 10 s, due: 10 s }, { time: 9 s, work: 2 s, due: 20 s },
                     { time: 0.5 s, work: 6 s, due: 34 s }]
        }
        station press { time: load.work, queue: 2, pick: (load.due - now) / load.work }
        jobs -> press -> out",
        "press.start: 1@0 2@10 3@16");

    a_time_can_read_the_queue: runs(
        "source parts { arrivals: [0, 1, 1] s }; station press { time: 6 s / self.content, queue: 2 }
        parts -> press -> out",
        "out.enter: 1@6 2@9 3@15");

    a_load_that_comes_back_goes_behind_the_queue: runs(
        "load Job { with: { passes: 0 } }; source jobs { arrivals: [0, 0] s, load: Job }
        station press { time: 2 s, queue: 1 }; on press.finish { load.passes = load.passes + 1 }
        jobs -> press; press -> press { when: load.passes < 2 }; press -> out { otherwise: true }
        expect press.done == 4",
        "press.start: 1@0 2@2 1@4 2@6");

    a_negative_time_counts_as_none: runs(
        "source parts { arrivals: [1, 5] s }; station press { time: now - 3 s }; parts -> press -> out",
        "out.enter: 1@1 2@7");

    // The span is 14..34 s. The load that ends at 14 s is before it, and the one that ends at 34 s is inside.
    results_cover_the_span_after_the_warm_up: runs(
        "source parts { every: 10 s }; station press { time: 4 s }; parts -> press -> out
        run { warmup: 14 s, duration: 20 s }
        expect out.done == 2 and parts.created == 2 and press.utilization == 40 % and total.elapsed == 20 s");

    a_load_from_the_warm_up_counts_with_its_whole_lead_time: runs(
        "source parts { arrivals: [0] s }; station press { time: 15 s }; parts -> press -> out
        run { warmup: 10 s, duration: 10 s }
        expect out.lead.max == 15 s and total.created == 0 and total.wip.mean == 0.5");

    a_state_that_lasts_no_time_is_no_maximum: runs(
        "source parts { every: 10 s, limit: 3 }; buffer rack; station press { time: 10 s, queue: 1 }
        parts -> rack -> press -> out
        expect rack.wip.max == 0 and press.queue_length.max == 0 and total.wip.max == 1");
}
