//! Milk runs.

models! {
    // The load is taken at `c`, rides home, and gets to `b` on a second round.
    with_no_timetable_a_round_begins_while_a_load_waits_or_rides: runs(
        "AISLE; vehicle train { home: a, round: [a, b, c], speed: 1 m/s }
        source parts { arrivals: [5] s }; parts -> out { by: train, from: c, to: b }; run { duration: 200 s }
        expect train.rounds == 2 and train.trips == 1 and train.wait.max == 20 s
        expect train.distance.loaded == 30 m and train.distance.empty == 50 m",
        "out.enter: 1@55", "a.depart: @5 @45", "b.arrive: @55", "c.arrive: @25");

    // A round takes 40 s. The departures at 15 and 30 s make one late round, and so do those at 45, 60 and 75 s.
    a_late_vehicle_goes_at_once_and_makes_up_no_rounds: runs(
        "AISLE; vehicle train { home: a, round: [a, c], every: 15 s, speed: 1 m/s }
        source parts { arrivals: [1] s }; parts -> out { by: train, from: a, to: c }; run { duration: 100 s }",
        "a.depart: @0 @40 @80", "out.enter: 1@60");

    the_vehicle_that_has_been_back_longest_goes: runs(
        "AISLE; vehicle train { count: 2, home: a, round: [a, b], every: 30 s, speed: 1 m/s }
        source parts { arrivals: [0] s }; parts -> out { by: train, from: a, to: b }; run { duration: 115 s }
        expect train.each[0].distance.empty == 30 m and train.each[1].distance.empty == 40 m");

    // The second load is left at `b` by the vehicle that the first has filled on the way out and on the way back.
    a_full_vehicle_passes_and_counts_what_it_leaves: runs(
        "AISLE; vehicle train { home: a, round: [a, b, c, b], speed: 1 m/s, load_time: 1 s }
        source parts { arrivals: [0, 0] s }; parts -> out { by: train, from: [a, b][load.id - 1], to: a }
        expect train.left_behind == 2 and train.round_time.max == 41 s",
        "out.enter: 1@41 2@82", "b.arrive: @51");

    // At 1 m/s², a move from rest to rest takes 1 s more than its metres.
    with_an_acceleration_it_passes_at_speed_and_rests_where_it_turns: runs(
        "AISLE; vehicle train { home: a, round: [a, b, c], speed: 1 m/s, acceleration: 1 m/s^2 }
        source parts { arrivals: [0] s }; parts -> out { by: train, from: a, to: a }
        expect train.distance.loaded == 40 m +- 1e-6 m and b.passes == 2
        expect total.elapsed == 42 s +- 1e-6 s");

    // It would brake for `b` from 10 s on, and `b` lies just past the node `x`.
    it_stops_for_a_call_that_comes_before_it_would_brake: runs(
        "for k in 0..2 {
          node a[k] { at: (0, k * 5 m) }; node x[k] { at: (9.75 m, k * 5 m) }
          node b[k] { at: (10 m, k * 5 m) }; node c[k] { at: (20 m, k * 5 m) }
          path near[k] { through: [a[k], x[k]], capacity: 2 }; path far[k] { through: [x[k], b[k], c[k]] }
          vehicle train[k] { home: a[k], round: [a[k], b[k], c[k]], every: 100 s, speed: 1 m/s, acceleration: 1 m/s^2 }
          source parts[k] { arrivals: [[9.9, 10.1][k] * 1 s] }
          parts[k] -> out { by: train[k], from: b[k], to: c[k] }
        }
        expect out.lead.min == 22 s - 9.9 s +- 1e-6 s and out.lead.max == 122 s - 10.1 s +- 1e-6 s
        expect train[1].left_behind == 0");

    a_vehicle_charges_between_rounds_and_comes_home: runs(
        "AISLE; vehicle train {
          home: a, round: [a, c], speed: 1 m/s, range: 100 m, charger: b, charge_time: 100 s, charge_below: 70 %
        }
        source parts { arrivals: [0, 41] s }; parts -> out { by: train, from: a, to: c }",
        "out.enter: 1@20 2@130");

    // It has 40 % after the first round, and gains 1 % in each of the 20 s until the second.
    a_vehicle_tops_up_at_home_until_its_next_round: runs(
        "AISLE; vehicle train {
          home: a, round: [a, c], every: 1 min, speed: 1 m/s
          range: 100 m, initial_charge: 80 %, charger: a, charge_time: 100 s, top_up_below: 50 %
        }
        source parts { arrivals: [1] s }; parts -> out { by: train, from: a, to: c }
        expect train.charges == 1 and train.each[0].charge == 40 % +- 1e-6",
        "out.enter: 1@80");

    a_node_outside_the_round_stops_the_run: stops(
        "AISLE; vehicle train { home: a, round: [a, b], speed: 1 m/s }
        source parts { limit: 2 }; parts -> out { by: train, from: a, to: [b, c][load.id - 1] }",
        "`c` is not in the `round` of `train`");

    a_parked_vehicle_on_the_round_is_a_deadlock: stops(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m, capacity: 1 }; path aisle { through: [a, b] }
        vehicle train { home: a, round: [a, b], every: 1 min, speed: 1 m/s }; vehicle cart { home: b, speed: 1 m/s }
        source parts { limit: 1 }; parts -> out { by: train, from: a, to: b }; run { duration: 1 h }",
        "deadlock since 10 s", "`train` waits for `cart` to leave `b`");

    a_train_that_is_always_full_is_the_bottleneck: runs(
        "AISLE; vehicle train { home: a, round: [a, c], every: 5 min, capacity: 2, speed: 1 m/s }
        source parts; station press { time: 30 s, queue: 5 }
        parts -> press { by: train, from: a, to: c }; press -> out; run { warmup: 10 min, duration: 5 h }
        expect total.bottleneck == \"train\" and out.throughput == 24/h and train.rounds == 60");
}
