//! Models in which vehicles make several stops on a trip.

use super::dice::{Dice, Topic};
use super::elements::{ORDERS, attachments};
use super::{SHIFTS, item};

/// A ring of the nodes `n[0]` to `n[3]`, and an aisle across it through `n[4]` and `n[5]`.
fn network(dice: &mut Dice) -> String {
    let mut text = String::new();
    let places = ["0, 0", "3, 0", "3, 2", "0, 2", "1, 2", "2, 2"];
    for (number, at) in places.iter().enumerate() {
        let is_mouth = matches!(number, 2 | 3);
        let capacity = dice.maybe(2, Topic::Line, &[if is_mouth { "capacity: 4" } else { "" }]);
        let fields = [format!("at: ({at}) m"), capacity];
        text += &item(format!("node n[{number}]"), &fields);
    }
    let ring = [
        "through: [n[3], n[0], n[1], n[2]]".into(),
        dice.maybe(4, Topic::Line, &["one_way: true"]),
        dice.maybe(4, Topic::Line, &["capacity: 2"]),
    ];
    let aisle = [
        "through: [n[3], n[4], n[5], n[2]]".into(),
        dice.pick(&["", "capacity: 1", "capacity: 1", "capacity: 2"])
            .into(),
    ];
    text + &item("path ring".into(), &ring) + &item("path aisle".into(), &aisle)
}

/// Two fleets of pickers, who take from a stock that is filled up now and then.
pub fn pickers(dice: &mut Dice) -> String {
    let mut text = network(dice);
    for name in ["agv", "tug"] {
        let times = [
            "stop_time: 1 s",
            "stop_time: stop.qty * 0.5 s",
            "stop_time: uniform_int(0, 2) * 1 s",
        ];
        let conditions = [
            "stop_when: tokens >= stop.qty",
            "stop_when: tokens >= load.size",
            "stop_when: steps(at: [0, 3] s, values: [0, 3], repeat: 7 s) >= stop.qty",
        ];
        let fields = [
            format!("count: {}, home: n[{}]", 1 + dice.below(2), dice.below(2)),
            dice.pick(&["speed: 2 m/s", "speed: 4 m/s"]).into(),
            dice.maybe(4, Topic::Line, &["loaded_speed: 1 m/s"]),
            dice.pick(&[&[""][..], &times].concat()).into(),
            dice.maybe(2, Topic::Line, &conditions),
            dice.maybe(3, Topic::Line, &["load_time: 1 s"]),
            dice.maybe(2, Topic::Line, &["capacity: 2"]),
            dice.maybe(3, Topic::Line, &["returns: true"]),
            dice.maybe(5, Topic::Stops, SHIFTS),
        ];
        text += &item(format!("vehicle {name}"), &fields);
        text += &attachments(name, "vehicle", dice);
        text += &format!("on {name}.stop {{ tokens = max(0, tokens - stop.qty) }}\n");
    }
    let yard = ["capacity: 4".into(), dice.maybe(3, Topic::Line, ORDERS)];
    text += &(item("buffer yard".into(), &yard) + "parts -> yard\n");
    for (fleet, size) in [("agv", 1), ("any(agv, tug)", 2), ("tug", 3)] {
        let lists = [
            "[{ at: n[mod(load.key + 2 * k, 6)], qty: k + 1 } for k in 0..load.size]",
            "draws(3, { at: n[uniform_int(0, 5)], qty: load.size, pass: chance(30 %) })",
            "[{ at: n[4], qty: 1 }, { at: n[3], qty: 2 }, { at: n[5], qty: 1 }]",
            "draws(2, { at: (uniform_int(0, 3) * 1 m, 1.75 m), qty: 2 })",
            "[n[5], n[mod(load.key, 6)]]",
        ];
        // Each fleet has a route with stops, which gives `stop` its meaning.
        let lists = if size == 2 { &lists[..] } else { &lists[..4] };
        let fields = [
            format!("by: {fleet}, when: load.size == {size}"),
            format!("from: n[0], to: n[{}]", dice.below(2)),
            format!("via: {}", dice.pick(lists)),
            dice.pick(&["", "tour: \"nearest\"", "tour: \"shortest\""])
                .into(),
        ];
        text += &item("yard -> out".into(), &fields);
    }
    text + "on every(4 s) { tokens = tokens + 3 }\ntally picked { on: agv.stop, value: stop.qty + 4 * tokens }\n"
}

/// A tugger train that brings loads to `desk` and to `out`, and takes them on from `desk`.
pub fn milk_run(dice: &mut Dice) -> String {
    let mut text = network(dice);
    let rounds = [
        "round: [n[0], n[1], n[2], n[3]]",
        "round: [n[0], n[1], n[2], n[4], n[3], n[0]]",
        "round: [n[0], n[1], n[2], n[3], n[2], n[5]]",
    ];
    let batteries = [
        "range: 192 m, charger: n[3], charge_time: 48 s, charge_below: 93.75 %",
        "range: 192 m, charger: [n[3], n[1]], charge_time: 48 s, charge_below: 93.75 %",
        "range: 256 m, charger: [n[0]], charge_time: 256 s, charge_below: 87.5 %, top_up_below: 96.875 %",
    ];
    let fields = [
        format!("count: {}, home: n[0]", 1 + dice.below(3)),
        dice.pick(&rounds).into(),
        dice.pick(&["", "every: 3 s", "every: 8 s"]).into(),
        format!("capacity: {}", 1 + dice.below(4)),
        dice.pick(&["speed: 2 m/s", "speed: 4 m/s"]).into(),
        dice.maybe(4, Topic::Line, &["loaded_speed: 1 m/s"]),
        dice.maybe(
            2,
            Topic::Line,
            &["load_time: 0.5 s", "load_time: uniform_int(0, 2) * 1 s"],
        ),
        dice.maybe(2, Topic::Line, &["unload_time: 0.5 s"]),
        dice.maybe(3, Topic::Line, &batteries),
        dice.maybe(5, Topic::Stops, SHIFTS),
    ];
    text += &(item("vehicle agv".into(), &fields) + &attachments("agv", "vehicle", dice));
    let yard = ["capacity: 5".into(), dice.maybe(3, Topic::Line, ORDERS)];
    text += &(item("buffer yard".into(), &yard) + "parts -> yard\n");
    text += &format!("station desk {{ time: {}, queue: 2 }}\n", dice.time());
    let routes = [
        ("yard -> desk", "when: load.key > 3"),
        ("yard -> out", "when: load.key <= 3"),
        ("desk -> out", ""),
    ];
    for (arrow, condition) in routes {
        let places = ["0", "1", "2", "3", "mod(load.key, 4)", "load.size"];
        let [from, to] = [dice.pick(&places), dice.pick(&places)];
        let fields = [
            format!("by: agv, from: n[{from}], to: n[{to}]"),
            condition.into(),
            dice.maybe(4, Topic::Line, &["priority: 1", "priority: -load.size"]),
        ];
        text += &item(arrow.into(), &fields);
    }
    text + "tally spare { on: out.enter, value: agv.free + 4 * agv.content }\n"
}
