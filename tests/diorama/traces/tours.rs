//! Pick tours: their order, their stops, and the block of `std.picking`.

models! {
    // From rest to rest, 20 m take 20 + 1 s, and 10 m take 11 s.
    a_node_is_passed_at_speed_and_a_stop_at_rest: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, acceleration: 1 m/s^2 }
        source parts { arrivals: [0, 100] s }
        parts -> out { by: agv, from: a, to: c, via: [{ at: b, pass: load.id == 1 }] }",
        "out.enter: 1@21 2@143", "agv.stop: 2@132", "b.arrive: @132");

    a_vehicle_comes_to_rest_where_its_way_turns_back: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, acceleration: 1 m/s^2 }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: b, via: [c] }",
        "out.enter: 1@32", "c.arrive:", "agv.stop:");

    stops_at_one_node_follow_each_other: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, stop_time: stop.time }
        source parts { limit: 1 }
        let lines = [{ at: c, time: 1 s }, { at: b, time: 2 s }, { at: c, time: 4 s }]
        parts -> out { by: agv, from: a, to: a, via: lines, tour: \"nearest\" }
        expect agv.handling * total.elapsed == 7 s",
        "agv.stop: 1@10 1@22 1@23", "out.enter: 1@47");

    loads_that_ride_together_share_a_tour: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, capacity: 2, stop_time: 1 s }
        source parts { arrivals: [0, 0] s }
        parts -> out { by: agv, from: a, to: c, via: [{ at: [c, b][load.id - 1] }], tour: \"shortest\" }",
        "agv.stop: 2@10 1@21");

    // Out along the line and back is the shortest. To go to the nearest node first takes 2 m more.
    many_stops_are_put_in_order_by_two_opt: runs(
        "for x in [-1, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14] { node n[x] { at: (x * 1 m, 0) } }
        path aisle { through: n }; vehicle agv { home: n[0], speed: 1 m/s }
        source parts { limit: 1 }
        parts -> out { by: agv, from: n[0], to: n[-1], via: [{ at: n[x] } for x in [9, -1, 2, 14, 3, 4, 13, 5, 6, 7, 8, 10, 11, 12]], tour: \"shortest\" }
        expect agv.distance.loaded == 29 m");

    points_are_in_the_coordinates_of_their_template: runs(
        "template hall() {
          AISLE; vehicle agv { home: a, speed: 1 m/s }; source parts { limit: 1 }; buffer done
          parts -> done { by: agv, from: a, to: a, via: [{ at: (19, 1) m }] }
        }
        hall north { at: (-20, 0) m }; north.done -> out",
        "north.agv.stop: 1@20");

    // The first picker keeps the aisle while it picks at `b`, and until it is out again at 25 s.
    a_picker_keeps_its_narrow_aisle: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; node c { at: (20, 0) m, capacity: 1 }
        path aisle { through: [a, b, c], capacity: 1 }
        vehicle agv { count: 2, home: a, speed: 1 m/s, stop_time: 5 s }
        source parts { arrivals: [0, 0] s }; parts -> out { by: agv, from: a, to: a, via: [{ at: b }] }
        expect c.utilization * total.elapsed == 30 s",
        "agv.stop: 1@10 2@35");

    a_stop_may_order_what_it_has_emptied: runs(
        "AISLE; var stock = [1, 1]; load Refill { with: { sku: 0 } }
        vehicle agv { home: a, speed: 1 m/s, stop_when: stock[stop.sku] > 0 }
        on agv.stop { stock[stop.sku] = stock[stop.sku] - 1 }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: b, via: [{ at: b, sku: 1 }, { at: b, sku: 1 }] }
        source refills { on: agv.stop, when: stock[stop.sku] == 0, load: Refill, with: { sku: stop.sku } }
        buffer way { dwell: 7 s }; sink shelf; refills -> way -> shelf
        on shelf.enter { stock[load.sku] = stock[load.sku] + 1 }
        expect agv.blocked * total.elapsed == 7 s and stock == [1, 1]",
        "agv.stop: 1@10 1@17");

    a_vehicle_that_is_off_shift_begins_no_stop: runs(
        "AISLE; shift day { hours: [0 s..15 s, 40 s..90 s] }
        vehicle agv { home: a, speed: 1 m/s, shift: day, stop_when: now >= 20 s }
        source parts { limit: 1 }; parts -> out { by: agv, from: a, to: b, via: [{ at: b }] }",
        "agv.stop: 1@40");

    a_picker_that_blocks_its_own_refill_is_a_deadlock: stops(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path aisle { through: [a, b] }
        var stock = 0; vehicle picker { home: a, speed: 1 m/s, stop_when: stock > 0 }; vehicle truck { home: a, speed: 1 m/s }
        source parts { limit: 1 }; parts -> out { by: picker, from: a, to: a, via: [{ at: b }] }
        source refills { arrivals: [5] s }; sink shelf; refills -> shelf { by: truck, from: a, to: b }
        on shelf.enter { stock = stock + 1 }; run { duration: 1 h }",
        "deadlock since 15 s", "`truck` waits for `picker` to leave `b`", "`picker` waits for `truck`");

    stock_that_never_comes_strands_the_order: stops(
        "AISLE; var stock = 0; vehicle picker { home: a, speed: 1 m/s, stop_when: stock > 0 }
        source parts { limit: 1 }; parts -> out { by: picker, from: a, to: a, via: [{ at: b }] }",
        "stranded in `picker`");

    a_stop_with_no_way_stops_the_run: stops(
        "AISLE; node island { at: (0, 50) m }; vehicle agv { home: a, speed: 1 m/s }; source parts { limit: 1 }
        parts -> out { by: agv, from: a, to: a, via: [{ at: [island][load.id - 1] }], tour: \"shortest\" }",
        "no way from `a` to `island`");

    // Aisles are 10 m long and 3 m apart, and the lines lie 2, 8 and 4 m into aisle 1, 1 m into aisle 2, and 7 m into aisle 4.
    // The cross aisles take 24 m. S-shape adds 10 + 10 + 2 × 7 m, and return routing 2 × (8 + 1 + 7) m.
    s_shape_and_return_routing_have_their_known_lengths: runs(
        "use std.picking; picking_block store { aisles: 5, bays: 9, at: (50, 50) m, turn: 90 deg }
        let lines = [{ aisle: 4, bay: 6 }, { aisle: 1, bay: 1 }, { aisle: 2, bay: 0 }, { aisle: 1, bay: 7 }, { aisle: 1, bay: 3 }]
        load Order { with: { lines: lines } }
        for k in 0..2 {
          vehicle picker[k] { home: store.front[0], speed: 1 m/s }; source orders[k] { limit: 1, load: Order }
          orders[k] -> out {
            by: picker[k], from: store.front[0], to: store.front[0]
            via: if k == 0 { s_shape(load.lines, store) } else { return_route(load.lines, store) }
          }
        }
        expect picker.distance.loaded == [58, 56] m
        expect s_shape([], store) == [] and len(return_route(lines, store)) == 11",
        "picker[0].stop: 1@5 1@7 1@11 1@25 1@39", "picker[1].stop: 2@5 2@7 2@11 2@23 2@37");

    a_list_is_sorted_by_keys_and_ties_keep_their_order: runs(
        "var keys = [2, 1, 2, 0] s
        expect sort([\"a\", \"b\", \"c\", \"d\"], by: keys) == [\"d\", \"b\", \"a\", \"c\"]
        expect sort([1, 2, 3] m, by: [{ x: 1, y: 2 s }, { y: 1 s, x: 1 }, { x: 0, y: 5 s }]) == [3, 2, 1] m");
}
