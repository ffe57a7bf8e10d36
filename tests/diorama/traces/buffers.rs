//! Capacity, order, dwell and patience.

models! {
    a_full_buffer_blocks_its_sender: runs(
        "source parts { arrivals: [0, 0, 0, 0] s }; buffer rack { capacity: 2 }; station press { time: 5 s }
        parts -> rack -> press -> out
        expect rack.wip.max == 2 and rack.stay.max == 10 s and rack.wip.mean == 25 / 20",
        "rack.enter: 1@0 2@0 3@0 4@5");

    last_in_goes_first: runs(
        r#"source parts { every: 1 s, limit: 4 }; buffer rack { order: "lifo" }; station press { time: 5 s }
        parts -> rack -> press -> out"#,
        "press.enter: 1@0 4@5 3@10 2@15");

    the_lowest_order_goes_first_and_ties_as_they_came: runs(
        "source parts { every: 1 s, limit: 5 }; buffer rack { order: mod(load.id + 1, 2) }; station press { time: 5 s }
        parts -> rack -> press -> out",
        "press.enter: 1@0 3@5 5@10 2@15 4@20");

    // Before 7 s the lowest number is picked, and then the highest.
    pick_is_worked_out_when_a_load_can_go: runs(
        "source parts { every: 1 s, limit: 4 }; station press { time: 5 s }
        buffer rack { pick: if now < 7 s { load.id } else { -load.id } }
        parts -> rack -> press -> out",
        "press.enter: 1@0 2@5 4@10 3@15");

    a_ready_load_passes_one_that_dwells: runs(
        "source parts { every: 1 s, limit: 3 }; buffer rack { dwell: [9, 2, 0][load.id - 1] * 1 s }
        parts -> rack -> out",
        "out.enter: 3@2 2@3 1@9");

    loads_that_have_dwelt_go_in_order_of_arrival: runs(
        "source parts { every: 1 s, limit: 3 }; buffer rack { dwell: [0, 5, 1][load.id - 1] * 1 s }
        station press { time: 10 s }; parts -> rack -> press -> out",
        "press.enter: 1@0 2@10 3@20");

    a_first_load_that_cannot_leave_holds_up_the_rest: runs(
        "source parts { every: 1 s, limit: 3 }; buffer rack; station press { time: 10 s }
        parts -> rack; rack -> press { when: load.id < 3 }; rack -> out { otherwise: true }; press -> out",
        "rack.leave: 1@0 2@10 3@10");

    // Load 2 is taken at the very moment that its patience ends.
    patience_ends_after_the_moves_of_its_instant: runs(
        "source parts { arrivals: [0, 0, 1] s }; buffer rack { patience: 5 s }; station press { time: 5 s }
        parts -> rack -> press -> out
        expect rack.dropped == 1 and rack.done == 2 and total.dropped == 1",
        "press.enter: 1@0 2@5", "rack.drop: 3@6");

    patience_can_end_before_the_dwell_and_frees_the_place: runs(
        "source parts { arrivals: [0, 0] s }; sink scrap
        buffer rack { capacity: 1, dwell: 5 s, patience: if load.id == 1 { 2 s } else { unlimited } }
        parts -> rack -> out; rack -> scrap { dropped: true }
        expect total.dropped == 0",
        "scrap.enter: 1@2", "out.enter: 2@7");

    no_patience_drops_what_cannot_leave_at_once: runs(
        "source parts { arrivals: [0, 1, 5] s }; buffer rack { patience: 0 s }; station press { time: 5 s }
        parts -> rack -> press -> out",
        "rack.drop: 2@1", "press.enter: 1@0 3@5");

    dropping_the_first_load_frees_the_next: runs(
        "source parts { arrivals: [0, 1] s }; buffer rack { patience: 5 s }; gate shut { when: false }
        parts -> rack; rack -> shut { when: load.id == 1 }; rack -> out { otherwise: true }; shut -> out",
        "rack.drop: 1@5", "out.enter: 2@5");

    initial_loads_are_there_before_any_source_creates: runs(
        "source parts { arrivals: [0] s }; buffer rack { initial: 2, load: Crate, dwell: 1 s }
        station press { time: 5 s }; parts -> rack -> press -> out
        expect rack.created == 2 and total.created == 3 and out.by_type.Crate.lead.max == 11 s",
        "out.enter: 1@6 2@11 3@16");

    initial_loads_go_round_a_closed_circle: runs(
        "buffer rack { initial: 2 }; station press { time: 3 s }; station wash { time: 5 s }
        rack -> press -> wash -> rack; run { duration: 20 s }
        expect total.wip.mean == 2 and total.in_system == 2",
        "wash.leave: 1@8 2@13 1@18");
}
