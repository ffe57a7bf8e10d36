//! Work that more urgent work interrupts.

models! {
    a_load_that_loses_its_server_starts_only_once: runs(
        "source jobs { arrivals: [0, 2] s }; jobs -> mill -> out
        station mill { time: 5 s, queue: 1, order: -load.id, preempts: true }",
        "mill.start: 1@0 2@2", "mill.preempt: 1@2", "mill.finish: 2@7 1@10");

    each_load_of_a_batch_has_the_event_of_one_interruption: runs(
        "resource ann; source trays { arrivals: [0, 0] s }; source calls { arrivals: [2] s }
        station oven { time: 5 s, batch: 2, needs: ann, priority: 1 }; station phone { time: 1 s, needs: ann, preempts: true }
        trays -> oven -> out; calls -> phone -> out
        expect oven.preemptions == 1",
        "oven.preempt: 1@2 2@2", "oven.finish: 1@6 2@6");

    // `lift` waits for the crane until 20 s. It keeps the fitter only from 5 s, when he is free.
    a_better_request_that_waits_does_not_shield_worse_work: runs(
        "resource fitter; resource crane
        source s1 { arrivals: [0] s }; station bench { time: 10 s, needs: fitter, priority: 2 }; s1 -> bench -> out
        source s2 { arrivals: [0] s }; station yard { time: 20 s, needs: crane }; s2 -> yard -> out
        source s3 { arrivals: [1] s }; station lift { time: 1 s, needs: [fitter, crane], priority: -1 }; s3 -> lift -> out
        source s4 { arrivals: [2] s }; station rush { time: 3 s, needs: fitter, preempts: true }; s4 -> rush -> out",
        "bench.preempt: 1@2", "rush.start: 4@2", "lift.start: 3@20", "bench.finish: 1@29");
}
