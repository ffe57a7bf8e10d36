//! Loads that become bodies, and loads again. With `fps: 10, substeps: 10`, a step lasts 0.01 s.

models! {
    a_load_comes_back_with_its_attributes_and_its_age: runs(
        "SPACE; load Parcel { mass: 3 kg, with: { zone: 10 * load.id } }
        source parts { arrivals: [1, 20] s, load: Parcel }; station label { time: 2 s }
        station pack { time: load.zone * 1 s / 10 }
        outlet tray { at: (3.505, 0, 0) m, size: (1, 1, 1) m }
        parts -> label -> edge; tray -> pack -> out; run { fps: 10, substeps: 10 }
        expect out.lead.min == 6.01 s and out.lead.max == 7.01 s and total.elapsed == 27.01 s
        expect edge.stay.mean == 3.01 s and total.wip.mean == 13.02 / 27.01 and at_time(5 s, edge.content) == 1
        expect edge.count == 2 and edge.total_mass == 6 kg and tray.total_mass == 6 kg and edge.removed.count == 2",
        "edge.enter: 1@3 2@22", "tray.enter: 1@6.01 2@25.01", "edge.leave: 1@6.01 2@25.01",
        "pack.finish: 1@7.01 2@27.01");

    // The first cube has moved its own length after 0.5 s.
    an_inlet_with_no_room_holds_the_load_back: runs(
        "SPACE; source parts { arrivals: [0, 0] s, load: Cube }; outlet tray { at: (3.5, 0, 0) m, size: (1, 1, 1) m }
        parts -> edge; tray -> out; run { duration: 10 s }
        expect parts.stay.max == 0.5 s +- 0.01 s and edge.blocked == 5 % +- 0.1 % and out.done == 2");

    // The cube is in the first box from 1 s to 2 s.
    a_load_that_cannot_leave_stays_a_body_and_may_reach_the_next_outlet: runs(
        "SPACE; source parts { limit: 1, load: Cube }; gate shut { when: now > 5 s }; sink spill
        outlet near { at: (1.505, 0, 0) m, size: (1, 1, 1) m }; outlet far { at: (3.505, 0, 0) m, size: (1, 1, 1) m }
        parts -> edge; near -> shut -> out; far -> spill; run { duration: 10 s, fps: 10, substeps: 10 }
        expect near.count == 0 and far.count == 1 and highest(near.content) == 1
        expect average(near.content) == 0.1 +- 0.002",
        "near.enter: 1@1.01", "near.leave:", "spill.enter: 1@3.01");

    with_no_jam_every_load_gets_through: runs(
        "SHAFT; source parts { every: 2 s, load: Cube, when_blocked: \"drop\" }; gate door { when: true }
        parts -> edge; tray -> door -> out; run { duration: 39 s }
        expect out.done == 20 and parts.dropped == 0 and out.lead.mean == 0.404 s +- 0.01 s and edge.blocked == 0");

    // The loads of 0, 2 and 4 s fill the shaft. Those of 6 to 20 s find it full, the last as the stack starts to fall.
    a_jam_lowers_the_throughput: runs(
        "SHAFT; source parts { every: 2 s, load: Cube, when_blocked: \"drop\" }; gate door { when: now >= 20 s }
        parts -> edge; tray -> door -> out; run { duration: 39 s }
        expect out.done == 12 and parts.dropped == 8 and edge.wip.max == 3 and tray.wip.max == 1
        expect edge.blocked == 14 / 39 +- 0.01",
        "edge.enter: 1@0 2@2 3@4 12@22 13@24 14@26 15@28 16@30 17@32 18@34 19@36 20@38");

    a_sorter_diverts_into_an_inlet_while_that_has_room: runs(
        "SHAFT; source parts { every: 2 s, limit: 5, load: Cube }; gate door { when: false }; sink rest
        belt sorter { length: 4 m, speed: 1 m/s, accumulating: false }
        parts -> sorter -> rest; sorter -> edge { distance: 1.5 m }; tray -> door -> out; run { duration: 20 s }
        expect sorter.stopped == 0 and total.in_system == 3",
        "edge.enter: 1@1 2@3 3@5", "rest.enter: 4@9.5 5@11.5");

    a_vehicle_brings_a_load_to_an_inlet_and_fetches_it_from_an_outlet: runs(
        "SHAFT; AISLE; source parts { arrivals: [0] s, load: Cube }
        vehicle agv { home: a, speed: 1 m/s, load_time: 1 s }
        parts -> edge { by: agv, from: a, to: b }; tray -> out { by: agv, from: c, to: a }
        expect out.lead.mean == 42.404 s +- 0.01 s and edge.stay.mean == 11.404 s +- 0.01 s and tray.count == 1");

    a_body_weighs_as_much_as_the_load_and_what_it_carries: runs(
        "SHAFT; load Item { mass: 5 kg }; source boxes { limit: 1, load: Cube }; source items { limit: 3, load: Item }
        combiner fill; separator empty; boxes -> fill -> edge; items -> fill { count: 3 }; tray -> empty -> out
        expect edge.total_mass == 17 kg and out.done == 4");

    the_fields_of_an_inlet_read_the_load: runs(
        "world { gravity: (0, 0, 0) m/s^2 }; source parts { arrivals: [0, 10] s }
        inlet edge { velocity: (load.id * 1 m/s, 0, 0) }; outlet tray { at: (4.505, 0, 0) m, size: (1, 1, 1) m }
        parts -> edge; tray -> out; run { fps: 10, substeps: 10 }",
        "out.enter: 1@4.01 2@12.01");

    a_marking_outlet_is_an_eye_for_rules: runs(
        "SPACE; load Parcel { with: { seen: 0 s } }; source parts { limit: 1, load: Parcel }
        outlet eye { at: (1.505, 0, 0) m, size: (1, 1, 1) m, mark: 0b1000 }
        outlet tray { at: (3.505, 0, 0) m, size: (1, 1, 1) m, mask: 0b1000 }
        on eye.enter { load.seen = now }; tally seen { on: out.enter, value: load.seen }
        parts -> edge; tray -> out; run { fps: 10, substeps: 10 }
        expect seen.mean == 1.01 s and eye.count == 1");

    a_load_that_reaches_an_outlet_with_no_route_is_dropped: runs(
        "SPACE; source parts { limit: 1, load: Cube }; outlet pit { at: (1.505, 0, 0) m, size: (1, 1, 1) m }
        outlet tray { at: (5, 0, 0) m, size: (1, 1, 1) m }; parts -> edge; tray -> out; run { fps: 10, substeps: 10 }
        expect total.dropped == 1 and edge.dropped == 1 and pit.count == 1 and total.in_system == 0",
        "edge.drop: 1@1.01");

    a_load_that_falls_out_of_the_world_is_dropped: runs(
        "source parts { limit: 1 }; inlet edge; outlet tray { at: (5, 0, 0) m, size: (1, 1, 1) m }; parts -> edge
        tray -> out
        expect total.dropped == 1 and edge.lost.count == 1 and edge.lost.total_mass == 1 kg
        expect edge.remaining.count == 0");

    a_loose_body_takes_no_route: runs(
        "SHAFT; source parts { arrivals: [5] s, load: Cube }; parts -> edge; tray -> out
        inlet grit { at: (0, 0, 3) m, shape: sphere(1 cm), rate: 1/s, limit: 3 }
        expect tray.count == 4 and tray.done == 1 and out.done == 1 and total.created == 1");

    loads_from_two_inlets_have_numbers_of_their_own: runs(
        "SHAFT; inlet side { at: (0, 0, 3) m }; source one { arrivals: [0] s }; source two { arrivals: [5] s }
        one -> edge; two -> side; tray -> out; tally numbers { on: out.enter, value: load.id }
        expect numbers.sum == 1 + 2");

    // Stepping all the way would be 7 billion steps.
    no_steps_are_spent_while_the_bodies_rest: runs(
        "SHAFT; source parts { every: 30 day, load: Cube }; station pack { time: 70 day }
        parts -> edge; tray -> pack -> out; run { duration: 1 year }
        expect out.done == 5 and edge.content == 3 and total.in_system == 8");

    a_warm_up_restarts_the_results_but_not_the_live_counts: runs(
        "SHAFT; source parts { every: 2 s, load: Cube }; parts -> edge; tray -> out; run { warmup: 9 s, duration: 10 s }
        expect edge.count == 5 and tray.total_mass == 10 kg and out.done == 5 and at_time(19 s, tray.count) == 10");

    a_jam_can_close_a_circle: stops(
        "SHAFT; source parts { load: Cube }; station work { time: 2 s }; parts -> work { priority: -1 }
        work -> edge; tray -> work
        run { duration: 1 h }",
        "deadlock", "`edge` waits for `tray`", "`tray` waits for `work`", "`work` waits for `edge`");

    a_load_that_lies_beside_the_outlet_is_stranded: stops(
        "body floor { shape: plane() }; source parts { limit: 1 }; inlet edge { at: (0, 0, 1) m }
        outlet tray { at: (5, 0, 0) m, size: (1, 1, 1) m }; parts -> edge; tray -> out",
        "1 load is stranded in `edge`");

    a_load_that_flies_on_for_ever_is_stranded: stops(
        "SPACE; source parts { limit: 1 }; outlet tray { at: (-5, 0, 0) m, size: (1, 1, 1) m }; parts -> edge
        tray -> out
        run { fps: 10, substeps: 1 }",
        "1 load is stranded in `edge`");

    loads_that_pass_through_each_other_cannot_all_come_at_once: stops(
        "source parts; inlet edge { mask: 0b0110 }; outlet tray { size: (1, 1, 1) m }; parts -> edge; tray -> out
        run { duration: 1 s }",
        "200 bodies on one spot");

    a_load_that_the_routes_of_its_outlet_refuse_stops_the_run: stops(
        "SHAFT; source parts { limit: 1 }; parts -> edge; tray -> out { when: load.id > 1 }",
        "no route out of `tray`");
}
