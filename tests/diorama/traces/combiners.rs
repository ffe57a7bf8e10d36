//! Packing, matching, unpacking and copying.

models! {
    parts_wait_for_their_carrier: runs(
        "source parts { arrivals: [0, 1, 9] s }; source trays { arrivals: [5] s, load: Crate }
        combiner fill { time: 2 s }; trays -> fill; parts -> fill { count: 3 }; fill -> out
        tally held { on: out.enter, value: len(load.contents) }
        expect held.sum == 3 and total.packed == 3 and total.done == 1 and fill.done == 1
        expect fill.utilization == 2 / 11 and fill.idle == 9 / 11 and out.lead.max == 6 s",
        "fill.enter: 3@5 1@5 2@5 4@9", "out.enter: 3@11");

    the_first_route_can_bring_more_than_the_carrier: runs(
        "source parts { every: 1 s, limit: 6 }; combiner bundle; parts -> bundle { count: 3 }; bundle -> out
        expect total.packed == 4",
        "out.enter: 1@2 4@5");

    a_count_reads_the_carrier_and_may_be_none: runs(
        "source orders { arrivals: [0, 0, 0] s }; source items; combiner pick { time: 1 s }
        orders -> pick; items -> pick { count: [2, 0, 1][min(load.id, 3) - 1] }; pick -> out
        tally held { on: out.enter, value: len(load.contents), by: now / 1 s }
        run { duration: 10 s }
        expect [held.groups[t].sum for t in 1..=3] == [2, 0, 1] and items.created == 3");

    parts_of_several_routes_are_taken_as_they_come: runs(
        "source frames { arrivals: [0] s }; source bolts { arrivals: [7] s }; source lids { arrivals: [3] s }
        combiner join { time: 1 s }; [frames, bolts, lids] -> join -> out",
        "join.enter: 1@0 2@3 3@7", "out.enter: 1@8");

    a_second_server_gathers_while_the_first_works: runs(
        "source trays { arrivals: [0, 0] s }; source parts { every: 1 s, first: 1 s, limit: 4 }
        combiner fill { time: 10 s, servers: 2 }; trays -> fill; parts -> fill { count: 2 }; fill -> out",
        "fill.enter: 1@0 3@1 4@2 2@2 5@3 6@4", "out.enter: 1@12 2@14");

    only_carriers_queue: runs(
        "source trays { arrivals: [0, 0] s }; source parts { arrivals: [1, 1] s }
        combiner fill { time: 5 s, queue: 3 }; [trays, parts] -> fill -> out
        expect fill.wait.max == 6 s and parts.stay.max == 5 s",
        "out.enter: 1@6 2@11");

    max_wait_closes_a_part_load: runs(
        "source trays { arrivals: [0, 0] s }; source parts { arrivals: [1] s }
        combiner fill { max_wait: 5 s }; trays -> fill; parts -> fill { count: 3 }; fill -> out
        expect total.packed == 1",
        "out.enter: 1@5 2@10");

    // Items 1, 2 and 3 are for the orders 7, 8 and 7. The order 8 is load 4, and the order 7 is load 5.
    a_match_is_taken_from_anywhere_in_the_buffer: runs(
        "load Part { with: { order: 0 } }; buffer wall; combiner pack { time: 1 s, match: load.order }
        source items { load: Part, arrivals: [{ time: 0 s, order: n } for n in [7, 8, 7]] }
        source boxes { load: Part, arrivals: [{ time: 5 s, order: n } for n in [8, 7]] }
        boxes -> pack; items -> wall; wall -> pack { count: 9 - load.order }; pack -> out",
        "wall.leave: 2@5 1@6 3@6", "out.enter: 4@6 5@7");

    a_carrier_waits_for_its_match_to_dwell: runs(
        "load Part { with: { order: 0 } }; buffer wall { dwell: 4 s }; combiner pack { match: load.order }
        source boxes { load: Part, arrivals: [{ time: 0 s, order: n } for n in [2, 1]] }
        source items { load: Part, arrivals: [{ time: n * 1 s, order: n } for n in [1, 2]] }
        boxes -> pack; items -> wall -> pack -> out",
        "wall.leave: 4@6 3@6", "out.enter: 1@6 2@6");

    a_formula_can_sum_over_the_contents: runs(
        "load Brick { mass: 3 kg }; source trays { limit: 1 }; source bricks { limit: 4, load: Brick }
        combiner fill { time: sum([part.mass for part in load.contents]) * 1 s/kg }
        trays -> fill; bricks -> fill { count: 4 }; fill -> out
        expect total.elapsed == 12 s");

    a_separator_lets_the_carrier_go_last: runs(
        "source trays { arrivals: [0] s }; source parts { arrivals: [1, 2] s }; combiner fill
        separator empty { time: 3 s }; station check { time: 1 s }
        trays -> fill; parts -> fill { count: 2 }; fill -> empty -> check -> out
        expect total.packed == 0 and empty.done == 3 and empty.blocked == 2 / 8 and out.lead.min == 5 s",
        "check.enter: 2@5 3@6 1@7");

    a_separator_unpacks_one_level: runs(
        "source parts { arrivals: [0, 0, 0, 0] s }; combiner box; combiner stack; separator unstack
        parts -> box -> stack { count: 2 }; stack -> unstack -> out
        tally held { on: out.enter, value: len(load.contents) }
        expect total.done == 3 and total.packed == 1 and held.sum == 1");

    a_load_that_carries_nothing_passes_a_separator: runs(
        "source parts { limit: 1 }; separator empty { time: 3 s }; parts -> empty -> out",
        "out.enter: 1@3");

    copies_keep_the_attributes_and_the_age: runs(
        "load Log { with: { boards: 3 } }; source logs { arrivals: [1] s, load: Log }
        separator saw { time: 4 s, copies: load.boards }; logs -> saw -> out
        tally seen { on: out.enter, value: load.boards }; tally ids { on: out.enter, value: load.id }
        expect total.created == 3 and out.lead.min == 4 s and seen.sum == 9 and ids.sum == 1 + 2 + 3",
        "out.enter: 1@5 2@5 3@5");

    a_carrier_can_go_round_for_the_next_part: runs(
        "buffer trays { initial: 1, load: Crate }; source parts { arrivals: [0, 0] s }
        combiner mount; station paint { time: 5 s }; separator unmount
        [trays, parts] -> mount -> paint -> unmount
        unmount -> trays { when: load is Crate }; unmount -> out { otherwise: true }
        run { duration: 1 min }
        expect total.in_system == 1 and total.packed == 0",
        "out.enter: 2@5 3@10");

    a_separator_unpacks_every_load_of_its_batch: runs(
        "source parts { arrivals: [0, 0, 0, 0] s }; combiner box; separator empty { time: 3 s, batch: 2 }
        parts -> box { count: 2 }; box -> empty -> out",
        "out.enter: 2@3 1@3 4@3 3@3");

    a_separator_copies_every_load_of_its_batch: runs(
        "source parts { limit: 2 }; separator saw { time: 3 s, batch: 2, copies: load.id + 1 }; parts -> saw -> out",
        "out.enter: 1@3 3@3 2@3 4@3 5@3");

    // The carrier waits 5 s for its contents. They are packed as they come, and have no wait.
    a_carrier_waits_until_its_work_begins: runs(
        "source boxes { limit: 1 }; source items { arrivals: [2, 5] s }; combiner pack { time: 5 s }
        boxes -> pack; items -> pack { count: 2 }; pack -> out
        expect pack.wait.mean == 5 s and pack.queue_length.mean == 0.5");

    a_part_load_is_not_closed_at_night: runs(
        "shift day { hours: [0 s..10 s], repeat: 20 s }; source boxes { arrivals: [9] s }
        source items { arrivals: [15, 16] s }; combiner pack { max_wait: 2 s, shift: day }
        boxes -> pack; items -> pack { count: 3 }; pack -> out
        expect total.packed == 2 and total.elapsed == 20 s");

    // The key of load 3 divides by zero, and is first looked at when the box comes.
    a_match_that_fails_inside_a_buffer_stops_the_run: stops(
        "source items { limit: 3 }; source boxes { arrivals: [5] s }
        buffer wall; combiner pack { match: 10 / (load.id - 3) }
        boxes -> pack -> out; items -> wall -> pack",
        "at 5 s", "zero");

    a_waiting_load_matches_once_a_var_has_changed: runs(
        "source boxes { arrivals: [0] s, load: Crate }; source items { arrivals: [1] s }
        var is_released = false; on at(5 s) { is_released = true }
        combiner pack { match: load is Crate or is_released }; [boxes, items] -> pack -> out",
        "pack.enter: 1@0 2@5");

    // Load 3 is behind load 2, and behind a gate. It matches once two loads are in the buffer `other`.
    a_load_inside_a_buffer_matches_once_live_state_has_changed: runs(
        "source boxes { arrivals: [0] s, load: Crate }; source items { arrivals: [1, 2] s }
        source others { arrivals: [4, 6] s }; buffer other { dwell: 9 s }; others -> other -> out
        combiner pack { match: load is Crate or load.created == 2 s and other.content == 2 }
        buffer wall; gate door { when: now >= 1 s }; boxes -> pack -> out; items -> wall -> door -> pack
        run { duration: 20 s }",
        "pack.enter: 1@0 3@6");

    a_waiting_load_matches_once_it_is_old_enough: runs(
        "source boxes { arrivals: [0] s, load: Crate }; source items { arrivals: [1] s }; buffer wall
        combiner pack { match: load is Crate or load.age >= 4 s }; boxes -> pack -> out; items -> wall -> pack",
        "pack.enter: 1@0 2@5");

    // The box enters in wave 0, and keeps that key. The item comes in wave 1, and waits for wave 0 to return.
    a_carrier_keeps_the_key_that_it_entered_with: runs(
        "source boxes { arrivals: [0] s }; source items { arrivals: [3] s }; [boxes, items] -> pack -> out
        combiner pack { match: steps(at: [0, 2, 7] s, values: [0, 1, 0]) }",
        "pack.enter: 1@0 2@7");

    a_match_that_can_still_change_is_no_deadlock: runs(
        "source boxes { arrivals: [0] s, load: Crate }; source items { arrivals: [1] s }
        var wave = 0; on at(5 s) { wave = 1 }; run { duration: 3 s }
        combiner pack { match: load is Crate or wave == 1 }; [boxes, items] -> pack -> out",
        "pack.enter: 1@0");

    a_match_that_can_change_no_more_is_a_deadlock: stops(
        "source boxes { arrivals: [0] s, load: Crate }; source items { arrivals: [1] s }
        var wave = 0; on at(2 s) { wave = 2 }; run { duration: 3 s }
        combiner pack { match: load is Crate or wave == 1 }; [boxes, items] -> pack -> out",
        "deadlock", "`items` waits for `pack`");

    // An item that does not match is looked at some ten times. The count is binomial, with a deviation of 20.
    a_match_is_drawn_once_however_often_it_is_looked_at: runs(
        "source boxes { load: Crate }; source items { every: 1 s, limit: 2000 }; buffer wall { patience: 10 s }
        combiner pack { match: load is Crate or uniform(0, 1) < 0.3 }; boxes -> pack -> out; items -> wall -> pack
        run { duration: 1 h }
        expect pack.done == 600 +- 70");

    // An item comes back until it fails to match: 0.3 / 0.7 times in the mean. The sum has a deviation of 25.
    a_match_is_drawn_anew_for_each_visit: runs(
        "source boxes { load: Crate }; source items { every: 2 s, limit: 1000 }; buffer wall { patience: 10 s }
        combiner pack { time: 0.1 s, match: load is Crate or uniform(0, 1) < 0.3 }; separator unpack
        boxes -> pack -> unpack; items -> wall -> pack
        unpack -> out { when: load is Crate }; unpack -> wall { otherwise: true }
        run { duration: 1 h }
        expect pack.done == 429 +- 85 and wall.dropped == 1000");
}
