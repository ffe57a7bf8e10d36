//! Models in which vehicles choose among calls: two fleets with rules of their own, or two cranes.

use super::dice::{Dice, Topic};
use super::elements::{ORDERS, attachments};
use super::{SHIFTS, item};

const PICKS: &[&str] = &[
    "pick: trip.empty",
    "pick: -trip.loaded",
    "pick: trip.wait",
    "pick: [if trip.wait > 6 s { 0 } else { 1 }, trip.empty]",
    "pick: [-trip.sender.content, load.size]",
    "pick: if trip.sender == previous { 1 } else { 0 }",
    "pick: [if trip.target == out { 0 } else { 1 }, -load.key, trip.empty + trip.loaded]",
    "pick: mod(load.key + desk.reserved, 3)",
];

/// A ring of the nodes `n[0]` to `n[5]` with a slow or a fast short cut, and two fleets on it.
pub fn fleets(dice: &mut Dice) -> String {
    let battery = "range: 192 m, charger: n[3], charge_time: 48 s, charge_below: 93.75 %";
    ring(dice, |dice| dice.maybe(5, Topic::Line, &[battery]))
}

/// The same with fleets that charge often. A metre takes whole ticks to charge or to drain.
pub fn charging(dice: &mut Dice) -> String {
    ring(dice, |dice| {
        let battery = dice.pick(&[
            "range: 256 m, charge_time: 64 s",
            "range: 256 m, charge_time: 1024 s",
            "range: 256 m, charge_time: 512 s, initial_charge: uniform_int(240, 248) / 256",
            "range: 1536 m, charge_time: 384 s, endurance: 384 s",
        ]);
        let chargers = dice.pick(&["n[3]", "[n[3]]", "[n[0]]", "[n[4], n[2]]"]);
        let top_up = dice.pick(&[
            "",
            ", top_up_below: 96.875 %",
            ", top_up_below: 95.3125 %",
            ", top_up_below: 96.09375 %",
        ]);
        format!(
            "{battery}, charger: {chargers}, charge_below: 93.75 %, charge_to: 98.4375 %{top_up}"
        )
    })
}

/// The same with zones, and with vehicles that may turn on the spot.
pub fn zones(dice: &mut Dice) -> String {
    let rates = ["turn_rate: 90 deg/s", "turn_rate: 180 deg/s", ""];
    let mut text = ring(dice, |dice| dice.pick(&rates).into());
    let members = [
        "cut",
        "[cut, n[4]], capacity: 2",
        "[cut, n[1], n[4]], capacity: 3",
        "[n[1], n[4]], capacity: 2",
        "[n[2], n[3]], capacity: 3",
        "ring, capacity: 5",
        "[ring, n[0]], capacity: 6",
    ];
    for name in ["east", "west", "south"] {
        text += &format!("zone {name} {{ of: {} }}\n", dice.pick(&members));
    }
    text
}

/// `more` writes further fields for each fleet.
fn ring(dice: &mut Dice, more: impl Fn(&mut Dice) -> String) -> String {
    let mut text = String::new();
    for (number, at) in ["0, 0", "2, 0", "4, 0", "4, 2", "2, 2", "0, 2"]
        .iter()
        .enumerate()
    {
        let capacity = dice.maybe(8, Topic::Line, &["capacity: 2", "capacity: 3"]);
        text += &item(
            format!("node n[{number}]"),
            &[format!("at: ({at}) m"), capacity],
        );
    }
    let ring = [
        "through: [n[0], n[1], n[2], n[3], n[4], n[5], n[0]]".into(),
        dice.maybe(3, Topic::Line, &["one_way: true"]),
        dice.maybe(4, Topic::Line, &["capacity: 2"]),
    ];
    text += &item("path ring".into(), &ring);
    let cut = [
        "through: [n[1], n[4]]".into(),
        dice.maybe(2, Topic::Line, &["speed: 0.25 m/s", "speed: 0.5 m/s"]),
        dice.maybe(4, Topic::Line, &["capacity: 1"]),
    ];
    text += &item("path cut".into(), &cut);
    for name in ["agv", "tug"] {
        let fields = [
            format!(
                "count: {}, home: n[{}]",
                dice.pick(&[1, 2, 3]),
                dice.below(6)
            ),
            dice.pick(&["speed: 2 m/s", "speed: 1 m/s", "speed: 4 m/s"])
                .into(),
            dice.maybe(3, Topic::Line, &["loaded_speed: 1 m/s"]),
            dice.maybe(2, Topic::Line, &["routing: \"fastest\""]),
            more(dice),
        ];
        text += &vehicle(name, &fields, dice);
    }
    text + &flow(dice, false)
}

/// Two cranes, and the nodes `n[0]` to `n[5]` on two levels.
pub fn cranes(dice: &mut Dice) -> String {
    let mut text = String::new();
    for number in 0..6 {
        let [x, y, z] = [number % 3 * 2, number % 2, number / 3 * 2];
        text += &format!("node n[{number}] {{ at: ({x}, {y}, {z}) m }}\n");
    }
    for name in ["agv", "tug"] {
        let speeds = [
            "speed: (2, 0, 1) m/s",
            "speed: (4, 1, 2) m/s",
            "speed: (4, 0, 2) m/s, loaded_speed: (2, 0, 2) m/s",
        ];
        let fields = [
            format!("home: n[{}]", dice.below(6)),
            dice.pick(&speeds).into(),
        ];
        text += &vehicle(name, &fields, dice);
    }
    text + &flow(dice, true)
}

/// A fleet that moves as these fields say.
pub fn vehicle(name: &str, motion: &[String], dice: &mut Dice) -> String {
    let fields = [
        dice.maybe(
            2,
            Topic::Line,
            &["load_time: 1 s", "load_time: uniform_int(0, 2) * 1 s"],
        ),
        dice.maybe(2, Topic::Line, &["unload_time: 1 s"]),
        dice.maybe(3, Topic::Line, &["capacity: 2"]),
        dice.maybe(2, Topic::Line, &["returns: true"]),
        dice.maybe(6, Topic::Stops, SHIFTS),
        dice.maybe(2, Topic::Line, PICKS),
    ];
    item(format!("vehicle {name}"), &[motion, &fields].concat())
        + &attachments(name, "vehicle", dice)
}

/// Loads go to `out` by way of the buffer `yard`, and most of them by way of `desk` too.
fn flow(dice: &mut Dice, has_cranes: bool) -> String {
    let yard = [
        "capacity: 6, at: (0, 0) m".into(),
        dice.maybe(2, Topic::Line, ORDERS),
    ];
    let mut text = item("buffer yard".into(), &yard);
    let time = dice.time();
    let desk = [
        format!("station desk {{ time: {time}"),
        format!("station desk {{ time: {time}, queue: 2"),
        format!("station desk {{ time: {time}, queue: 2, batch: 2, max_wait: 3 s"),
        format!("buffer desk {{ capacity: 2, dwell: {time}, patience: 6 s"),
    ];
    text += &format!("{}, at: (3, 0, 1) m }}\n", desk[dice.below(desk.len())]);
    text += "parts -> yard\n";
    let stays = dice.maybe(2, Topic::Line, &["stays: true"]);
    let fields = [trip(dice, has_cranes), stays, "when: load.key > 1".into()];
    text += &item("yard -> desk".into(), &fields);
    let fields = [trip(dice, false), "otherwise: true".into()];
    text += &item("yard -> out".into(), &fields);
    let last = trip(dice, false);
    text += &item(
        "desk -> out".into(),
        &[dice.pick(&[last.as_str(), &last, ""]).into()],
    );
    text + "tally spare { on: out.enter, value: agv.free + 4 * tug.free + 16 * desk.reserved }\n"
}

/// The fields of a route that vehicles serve. Without ends, they go to the elements themselves.
fn trip(dice: &mut Dice, may_omit_ends: bool) -> String {
    let mut text = format!(
        "by: {}",
        dice.pick(&["agv", "tug", "any(agv, tug)", "any(tug, agv)"])
    );
    for end in ["from", "to"] {
        let fixed = dice.below(6).to_string();
        let formulas = ["mod(load.key, 6)", "load.size", "uniform_int(0, 5)"];
        let formula = dice.pick(&formulas);
        let node = dice.pick(&[formula, &fixed, &fixed]);
        if !(dice.once_in(2, Topic::Line) && may_omit_ends) {
            text += &format!(", {end}: n[{node}]");
        }
    }
    let priorities = [
        ", priority: 1",
        ", priority: load.size - 2",
        ", priority: [0, -load.key]",
        ", priority: [uniform_int(0, 1), uniform_int(0, 1)]",
    ];
    text + &dice.maybe(3, Topic::Line, &priorities)
}
