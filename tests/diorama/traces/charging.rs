//! Batteries that drain by time, and the places at chargers.

models! {
    // It loses 1 % a second, is down to 50 % at 50 s, and reaches the charger with 30 %. It is full at 67 s.
    an_idle_vehicle_goes_to_charge_when_time_has_drained_it: runs(
        "node a { at: (0, 0) m }; node b { at: (10, 0) m }; path aisle { through: [a, b] }
        vehicle agv { home: a, speed: 1 m/s, range: 100 m, endurance: 100 s, charger: b, charge_time: 10 s, charge_below: 50 % }
        source parts { arrivals: [50] s }; parts -> out { by: agv, from: b, to: a }
        expect agv.charge.min == 30 % +- 1e-6 and agv.each[0].charge == 80 % +- 1e-6",
        "b.arrive: @60", "out.enter: 1@77");

    // It speeds up for 2 s and brakes for 2 s, so it has driven 2 m on average.
    the_mean_charge_follows_the_acceleration: runs(
        "node a { at: (0, 0) m }; node b { at: (4, 0) m }; path aisle { through: [a, b] }
        vehicle agv { home: a, speed: 9 m/s, acceleration: 1 m/s^2, range: 10 m }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: a, to: b }
        expect agv.charge.mean == 80 % +- 1e-6 and at_time(1 s, agv.each[0].charge) == 95 % +- 1e-6",
        "out.enter: 1@4");
}
