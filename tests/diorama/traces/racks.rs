//! Slots, put-away, retrieval and stock.

models! {
    // The slots are 1, 3 and 5 m from the crane's home.
    a_load_gets_the_first_free_slot_that_it_fits: runs(
        "node io { at: (0, 0) m }; vehicle crane { home: io, speed: (1, 0, 1) m/s }
        rack high { slots: shelves(3, 1, (2, 1, 1) m), fits: slot.bay > 0 or load.id == 2, dwell: 1 h }
        source parts { arrivals: [0, 0, 0] s, at: io.at }; parts -> high { by: crane }; high -> out
        run { duration: 1 min }
        expect high.full == 1 and high.free == 0 and high.stock[Load] == 3",
        "high.enter: 1@3 2@7 3@13");

    a_load_that_fits_no_free_slot_waits_while_another_gets_in: runs(
        "rack high { slots: shelves(2, 1, (1, 1, 1) m), fits: slot.bay == 0 or load.id == 3, dwell: 10 s }
        source parts { arrivals: [0, 1, 2] s }; station wrap { time: 0 s, servers: 3 }
        parts -> wrap -> high -> out",
        "high.enter: 1@0 3@2 2@10");

    no_load_holds_up_another: runs(
        "rack high { slots: shelves(3, 1, (1, 1, 1) m) }; source parts { arrivals: [0, 1, 2] s }
        parts -> high; high -> out { when: load.id > 1 or now >= 9 s }",
        "out.enter: 2@1 3@2 1@9");

    // The slots are turned onto the aisle, at 10 and 20 m.
    a_fleet_goes_to_the_node_nearest_to_the_slot: runs(
        "AISLE; vehicle truck { home: a, speed: 1 m/s, unload_time: if has(slot) { slot.lift } else { 0 s } }
        rack high {
          slots: [{ x: 1 m, y: 0 m, lift: 2 s }, { x: 1 m, y: -10 m, lift: 5 s }]
          at: (10, 0) m, turn: 90 deg, put: -slot.at.x, dwell: 100 s
        }
        source parts { arrivals: [0, 0] s, at: a.at }; parts -> high { by: truck }; high -> out { by: truck, to: a }",
        "high.enter: 1@25 2@57", "out.enter: 1@155 2@177");

    a_blank_slot_stops_the_run: stops(
        "node io { at: (0, 0) m }; vehicle crane { home: io, speed: (1, 0, 1) m/s, load_time: slot.level * 1 s }
        rack high { slots: shelves(1, 1, (1, 1, 1) m) }
        source parts { limit: 1, at: io.at }; parts -> high { by: crane }; high -> out",
        "`load_time`", "`slot` is blank");

    slots_move_with_a_template: runs(
        "template bay() {
          node io { at: (0, 0) m }; vehicle crane { home: io, speed: (1, 0, 1) m/s }
          rack high { slots: [{ at: (x, 0, 0) } for x in [9, 4, 6] m], put: trip_time(crane, io, slot.at) }
          source parts { arrivals: [0] s, at: io.at }; parts -> high { by: crane }
        }
        bay north { at: (0, -20) m, turn: 90 deg }; north.high -> out",
        "out.enter: 1@4");

    a_load_that_is_dropped_frees_its_slot_and_leaves_the_stock: runs(
        "rack high { slots: shelves(1, 1, (1, 1, 1) m), patience: 5 s }
        source parts { arrivals: [0, 0] s }; parts -> high; high -> out { when: now >= 7 s }
        run { warmup: 2 s, duration: 10 s }
        expect high.by_key[Load].done == 1 and high.by_key[Load].out_of_stock == 0.5 and high.dropped == 1",
        "high.enter: 1@0 2@5");

    a_load_that_waits_for_a_resource_has_its_slot: runs(
        "resource clerk { count: steps(at: [0, 5] s, values: [0, 1]) }
        rack high { slots: shelves(2, 1, (1, 1, 1) m), fits: load.id > 0, dwell: 3 s }
        source parts { arrivals: [0] s }; parts -> high { take: clerk }; high -> out
        expect at_time(1 s, high.coming[Load]) == 1 and at_time(1 s, high.free) == 1
        expect at_time(6 s, high.coming[Load]) == 0 and at_time(6 s, high.free) == 1",
        "high.enter: 1@5");

    a_route_may_wait_for_stock: runs(
        "load Item { with: { sku: 1 } }
        rack high { slots: shelves(2, 1, (1, 1, 1) m), key: load.sku, dwell: 1 s }
        source supply { arrivals: [4] s, load: Item }; supply -> high -> gone; sink gone
        source orders { arrivals: [0] s }; orders -> out { when: high.stock[1] > 0 }",
        "out.enter: 1@4");

    // One load a replication has one of two keys, so each key is out of stock where the other is in.
    a_key_is_out_of_stock_in_a_replication_that_never_sees_it: runs(
        "load Item { with: { sku: uniform_int(1, 2) } }
        rack high { slots: shelves(1, 1, (1, 1, 1) m), key: load.sku, initial: 1, load: Item, dwell: 1 h }
        high -> out; run { duration: 1 min, replications: 20 }
        expect high.by_key[1].out_of_stock + high.by_key[2].out_of_stock == 1
        expect high.by_key[1].stock.mean + high.by_key[2].stock.mean == 1 and high.stock[1] + high.stock[2] == 1");

    an_initial_load_with_no_slot_stops_the_run: stops(
        "rack high { slots: shelves(2, 1, (1, 1, 1) m), fits: slot.bay == 0, initial: 2 }
        high -> out; run { duration: 1 min }",
        "Load 2 fits no free slot of `high`");

    a_circle_through_a_rack_with_no_fitting_slot_is_a_deadlock: stops(
        "rack high { slots: shelves(3, 1, (1, 1, 1) m), fits: slot.bay == 0 or load.id > 2 }
        source parts { limit: 2 }; station wash { time: 1 s }
        parts -> high -> wash; wash -> high { when: load.id < 3 }; wash -> out { otherwise: true }
        run { duration: 1 min }",
        "deadlock", "`high`", "`wash`");
}
