//! Vehicles that stop and turn on the spot.

models! {
    // It turns round for 2 s at each end, but not before its first move.
    a_vehicle_turns_round_before_it_drives_back: runs(
        "AISLE; vehicle agv { home: a, speed: 1 m/s, turn_rate: 90 deg/s }
        source parts { arrivals: [0, 0] s }; parts -> out { by: agv, from: a, to: b }
        expect agv.empty * total.elapsed == 12 s and agv.loaded * total.elapsed == 22 s",
        "out.enter: 1@10 2@34", "b.depart: @10");

    // Each leg of 10 m takes 10 ÷ 2 + 2 s from rest to rest.
    it_brakes_for_a_bend_and_trip_time_knows_that: runs(
        "AISLE; node d { at: (10, 10) m }; path spur { through: [b, d] }
        vehicle agv { home: a, speed: 2 m/s, acceleration: 1 m/s^2, turn_rate: 30 deg/s }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: a, to: d }
        expect trip_time(agv, a, d) == 17 s and trip_time(agv, a, c) == 12 s",
        "out.enter: 1@17");

    a_slope_and_a_bend_of_under_a_degree_are_straight: runs(
        "node a { at: (0, 0) m }; node b { at: (4, 0, 3) m }; node c { at: (4, 0, 8) m }; node d { at: (104, 1, 8) m }
        path ramp { through: [a, b, c, d] }
        vehicle agv { home: a, speed: 1 m/s, acceleration: 1 m/s^2, turn_rate: 1 deg/s }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: a, to: d }
        expect total.elapsed == (10 + sqrt(10001) + 1) * 1 s +- 1 ms");

    // It leaves `c` for home at 12 + 2 s, and could last stop for `b` at 19 s. The call of 15 s leads round the corner there.
    a_call_on_the_way_home_makes_it_brake_for_the_turn: runs(
        "AISLE; node d { at: (10, 10) m }; path spur { through: [b, d] }
        vehicle agv { home: a, speed: 2 m/s, acceleration: 1 m/s^2, turn_rate: 90 deg/s, returns: true }
        source first { arrivals: [0] s }; first -> out { by: agv, from: a, to: c }
        source second { arrivals: [15] s }; second -> out { by: agv, from: d, to: d }",
        "out.enter: 1@12 2@29");
}
