//! Zones, which limit the vehicles in a set of nodes and paths.

models! {
    // The first vehicle gives the zone up as it reaches `c`, which is an end of the path.
    a_path_brings_its_inner_nodes_but_not_its_ends: runs(
        "AISLE; zone narrow { of: aisle }; vehicle agv { count: 2, home: a, speed: 1 m/s }
        source parts { arrivals: [0, 0] s }; parts -> out { by: agv, from: a, to: c }
        expect narrow.passes == 2 and narrow.utilization == 1 and narrow.wait.mean == 10 s",
        "out.enter: 1@20 2@40");

    a_vehicle_waits_before_a_node_of_a_zone_until_the_other_has_left_it: runs(
        "AISLE; zone dock { of: b }; vehicle agv { count: 2, home: a, speed: 1 m/s, unload_time: 4 s, returns: true }
        source parts { arrivals: [0, 0] s }; parts -> out { by: agv, from: a, to: b }
        expect dock.wait.max == 4 s and dock.utilization == 8 / 18",
        "out.enter: 1@14 2@18");

    // `two` needs both zones from 1 s on, and holds neither while it waits. So `three` has `right` from 2 to 12 s.
    all_places_for_a_step_are_taken_at_once: runs(
        "for i in 0..3 {
          node start[i] { at: (0, i * 5 m) }; node end[i] { at: (10 m, i * 5 m) }; path lane[i] { through: [start[i], end[i]] }
          vehicle agv[i] { home: start[i], speed: 1 m/s }
          source parts[i] { arrivals: [i * 1 s] }; parts[i] -> out { by: agv[i], from: start[i], to: end[i] }
        }
        zone left { of: [lane[0], lane[1]] }; zone right { of: [lane[1], lane[2]] }",
        "out.enter: 1@10 3@12 2@22");

    a_zone_holds_all_the_vehicles_whose_home_is_in_it: runs(
        "AISLE; zone park { of: a }; vehicle agv { count: 3, home: a, speed: 1 m/s }
        source parts { arrivals: [5, 5, 5] s }; parts -> out { by: agv, from: a, to: b }
        expect park.passes == 0 and park.utilization == 5 / 15");

    a_vehicle_that_is_parked_in_a_zone_is_a_deadlock: stops(
        "AISLE; zone bay { of: [b, c] }; vehicle agv { home: a, speed: 1 m/s }; vehicle spare { home: c, speed: 1 m/s }
        source parts { arrivals: [0] s }; parts -> out { by: agv, from: a, to: b }",
        "deadlock since 10 s", "`agv` waits for `spare` to leave `bay`");

    a_zone_can_be_the_bottleneck: runs(
        r#"AISLE; zone narrow { of: aisle }; vehicle agv { count: 4, home: a, speed: 1 m/s }
        source parts; parts -> out { by: agv, from: a, to: c }; run { duration: 1 h }
        expect total.bottleneck == "narrow""#);
}
