//! A field that can have no effect where it stands gets an error or a warning, and is not ignored.

use super::sandbox;

/// With the `rest` of its model, each item has one diagnostic, which holds this phrase.
fn each_is_named(rest: &str, items: &[(&str, &str)]) {
    for (item, phrase) in items {
        let model = format!("AISLE; resource ann; run {{ duration: 1 h }}\n{rest}\n{item}");
        let found = sandbox(&model).on_model("check", &["--json"]).json();
        let messages = found
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["message"].as_str().unwrap());
        let messages: Vec<_> = messages
            .map(|message| message.lines().next().unwrap())
            .collect();
        assert!(
            matches!(messages[..], [message] if message.contains(phrase)),
            "{item}: {messages:?}"
        );
    }
}

#[test]
fn fields_of_sources() {
    each_is_named(
        "station x { time: 1 s }; parts -> x -> out",
        &[
            ("source parts { every: 2 s, rate: 1/h }", "rate"),
            ("source parts { rate: 1/h, first: 1 s }", "first"),
            ("source parts { every: 2 s, when: true }", "when"),
            ("source parts { batch: 2 }", "batch"),
            ("source parts { when_blocked: \"drop\" }", "would drop"),
        ],
    );
}

#[test]
fn keys_that_the_clock_changes_at_no_known_moment() {
    each_is_named(
        "source parts { every: 2 s }; parts -> x -> out",
        &[
            (
                "combiner x { match: floor(load.age / 1 min) }",
                "`match` can keep a load waiting",
            ),
            (
                "station x { time: 1 s, batch: 2, batch_key: floor(now / 1 h), queue: 5 }",
                "`batch_key` can keep a load waiting",
            ),
        ],
    );
}

#[test]
fn fields_of_the_elements_that_loads_pass() {
    each_is_named(
        "source parts { every: 2 s }; parts -> x -> out",
        &[
            ("buffer x { load: Crate }", "load"),
            ("buffer x { initial: 3, capacity: 2 }", "starts with 3"),
            ("buffer x { order: load.id, pick: load.id }", "pick"),
            ("buffer x { pick: previous }", "previous"),
            ("station x { time: 1 s, order: \"lifo\" }", "order"),
            ("station x { time: 1 s, pick: load.id }", "pick"),
            ("station x { time: 1 s, setup_key: load.id }", "setup_key"),
            ("station x { time: 1 s, initial_key: Crate }", "initial_key"),
            (
                "station x { time: 1 s, setup: 1 s, setup_key: load.id, initial_key: \"A\" }",
                "initial_key",
            ),
            ("station x { time: 1 s, setup_needs: ann }", "setup_needs"),
            ("station x { time: 1 s, attended: 1 s }", "attended"),
            ("station x { time: 1 s, priority: 1 }", "priority"),
            ("station x { time: 1 s, max_wait: 1 s }", "max_wait"),
            ("station x { time: 1 s, batch_key: load.id }", "batch_key"),
            (
                "belt x { length: 9 m, speed: 1 m/s, gap: 1 m, pitch: 2 m }",
                "pitch",
            ),
            (
                "belt x { length: 9 m, speed: 1 m/s, closed: true, accumulating: true }",
                "accumulating",
            ),
            ("gate x { open: 1 s }", "closed"),
            ("gate x { when: true, offset: 1 s }", "offset"),
            ("gate x { when: true, open: 1 s, closed: 1 s }", "when"),
        ],
    );
}

#[test]
fn fields_of_routes() {
    each_is_named(
        "source parts { every: 2 s, at: a.at }; vehicle agv { home: a, speed: 1 m/s }; parts -> x",
        &[
            ("buffer x; x -> out { count: 2 }", "count"),
            ("buffer x; x -> out { distance: 1 m }", "distance"),
            ("buffer x; x -> out; x -> out { dropped: true }", "dropped"),
            ("buffer x; x -> out { from: a, to: b }", "from"),
            (
                "buffer x { dispatch: \"shortest\" }; x -> out { weight: 1 }",
                "dispatch",
            ),
            (
                "buffer x { patience: 1 s }; x -> out; x -> out { dropped: true, by: agv, from: a, to: b }",
                "cannot wait",
            ),
            (
                "belt x { length: 9 m, speed: 1 m/s }; x -> out; x -> out { distance: 1 m }",
                "distance",
            ),
            (
                "gate x { when: true }; x -> out { by: agv, from: a, to: b }",
                "cannot wait",
            ),
            (
                "belt x { length: 9 m, speed: 1 m/s, closed: true }; x -> out { by: agv, from: a, to: b }",
                "cannot wait",
            ),
            (
                "belt x { length: 9 m, speed: 1 m/s, accumulating: false }; x -> out
                x -> out { distance: 2 m, by: agv, from: a, to: b }",
                "cannot wait",
            ),
        ],
    );
}

#[test]
fn fields_of_resources_breakdowns_and_vehicles() {
    each_is_named(
        "source parts { every: 2 s }; station x { time: 1 s }; parts -> x -> out",
        &[
            ("resource bob { speed: 1 m/s }", "home"),
            ("resource bob { home: a }", "speed"),
            (
                "breakdown jam { of: x, after: 1 s, repair: 1 s, priority: 1 }",
                "priority",
            ),
            (
                "breakdown jam { of: x, after: 1 s, repair: 1 s, clock: \"loads\" }",
                "after",
            ),
            ("breakdown jam { of: x, after: 5, repair: 1 s }", "after"),
            (
                "vehicle agv { count: 3, home: [a, b], speed: 1 m/s }",
                "home",
            ),
            (
                "vehicle agv { home: a, speed: 1 m/s, charger: a, charge_time: 1 h }",
                "range",
            ),
            (
                "vehicle agv { home: a, speed: 1 m/s, range: 1 km, charger: a }",
                "charge_time",
            ),
            (
                "vehicle agv { home: a, speed: 1 m/s, range: 1 km, charge_below: 50 % }",
                "charge_below",
            ),
            ("path stub { through: [a] }", "two or more nodes"),
        ],
    );
}
