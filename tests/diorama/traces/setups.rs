//! Changeovers, and the keys that call for them.

models! {
    a_setup_comes_first_and_at_each_change_of_type: runs(
        "load A; load B; source parts { limit: 4, load: if now < 5 s { A } else { B } }
        station press { time: 2 s, setup: 3 s }; parts -> press -> out
        expect press.setups == 2 and press.in_setup == 6 / 14 and press.utilization == 8 / 14",
        "press.start: 1@3 2@5 3@10 4@12");

    the_initial_key_spares_the_first_setup: runs(
        "source parts { limit: 3 }; parts -> press -> out
        station press { time: 2 s, setup: 3 s, setup_key: load.id > 2, initial_key: false }
        expect press.setups == 1",
        "press.start: 1@0 2@2 3@7");

    the_initial_key_can_be_a_type: runs(
        "source parts { limit: 2, load: Crate }; parts -> press -> out
        station press { time: 2 s, setup: 3 s, initial_key: Crate }
        expect press.setups == 0 and total.elapsed == 4 s");

    // The keys are 1, 4 and 9. With no initial key, `previous` is at first the new one.
    a_setup_can_depend_on_the_sequence: runs(
        "source parts { limit: 3 }; parts -> press -> out
        station press { time: 1 s, setup: (load.id^2 - previous + 1) * 1 s, setup_key: load.id^2 }",
        "press.start: 1@1 2@6 3@13");

    previous_is_at_first_the_initial_key: runs(
        "source parts { limit: 1 }; parts -> press -> out
        station press { time: 1 s, setup: previous * 1 s, setup_key: load.id, initial_key: 7 }",
        "press.start: 1@7");

    pick_can_prefer_the_present_setup: runs(
        "source parts { arrivals: [0, 1, 1, 1] s }; let key = mod(load.id, 2); parts -> press -> out
        station press { time: 2 s, queue: 3, setup: 3 s, setup_key: key, pick: abs(key - previous) }
        expect press.setups == 2",
        "press.start: 1@3 3@5 2@10 4@12");

    a_load_takes_an_idle_server_that_is_set_up_for_it: runs(
        "source parts { arrivals: [0, 0, 10] s }; parts -> press -> out
        station press { time: 2 s, servers: 2, setup: 3 s, setup_key: min(load.id, 2) }
        expect press.setups == 2",
        "press.start: 1@3 2@3 3@10");

    a_setup_is_no_part_of_the_wait: runs(
        "source parts { arrivals: [0, 0] s }; station press { time: 2 s, setup: 3 s, queue: 1 }; parts -> press -> out
        expect press.wait.mean == 2.5 s and press.wait.max == 5 s");

    a_batch_has_one_setup: runs(
        "source parts { limit: 4 }; parts -> oven -> out
        station oven { time: 5 s, batch: 2, setup: 3 s, setup_key: load.id }
        expect oven.setups == 2",
        "out.enter: 1@8 2@8 3@16 4@16");
}
