//! The active-period method.

models! {
    // `cut` is active 0..4 s, the two together 2..4 s, and `press` from 2 to 17 s.
    each_moment_goes_to_the_longest_active_so_far: runs(
        r#"source parts { limit: 3 }; station cut { time: 2 s }; station press { time: 5 s }
        parts -> cut -> press -> out
        expect total.bottleneck == "press"
        expect total.bottleneck_shares[cut] == 4 / 17 and total.bottleneck_shares[press] == 13 / 17"#);

    setups_and_repairs_are_active: runs(
        "source parts { limit: 1 }; station press { time: 2 s, setup: 3 s }; parts -> press -> out
        breakdown jam { of: press, after: 1 s, repair: 4 s, limit: 1 }; run { duration: 20 s }
        expect total.bottleneck_shares[press] == 9 / 20");

    waiting_for_an_operator_is_not_active: runs(
        "source parts { limit: 1 }; resource ann { count: steps(at: [0, 6] s, values: [0, 1]) }
        station press { time: 2 s, needs: ann }; parts -> press -> out
        expect total.bottleneck_shares[press] == 25 %");

    a_station_is_active_while_all_its_servers_are: runs(
        "source parts { arrivals: [0, 3] s }; station press { time: 5 s, servers: 2 }; parts -> press -> out
        expect total.bottleneck_shares[press] == 25 %");

    a_fleet_can_be_the_bottleneck: runs(
        r#"AISLE; vehicle agv { home: a, speed: 1 m/s }; source parts; station press { time: 5 s, queue: 9 }
        parts -> press { by: agv, from: a, to: b }; press -> out; run { duration: 100 s }
        expect total.bottleneck == "agv" and total.bottleneck_shares[agv] == 100 %"#);

    the_warm_up_does_not_count: runs(
        r#"source parts { limit: 1 }; station cut { time: 12 s }; station press { time: 5 s }
        parts -> cut -> press -> out; run { warmup: 10 s, duration: 10 s }
        expect total.bottleneck == "press" and total.bottleneck_shares[cut] == 20 %"#);
}
