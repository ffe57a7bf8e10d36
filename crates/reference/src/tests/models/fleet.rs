//! Vehicles, and the nodes and paths that they drive on.
//!
//! The nodes `n0` to `n3` are the corners of a hall, and `n4` is the end of a spur from `n1`. Vehicles stop at these.
//! The way-points `w0` to `w3` lie between them.

use super::dice::{Dice, Topic};
use super::elements::attachments;
use super::{SHIFTS, item};

pub const NAMES: [&str; 2] = ["agv", "tug"];

pub const STOPS: [&str; 5] = ["(0, 0)", "(3, 0)", "(3, 2)", "(0, 2)", "(6, 0)"];
const WAY_POINTS: [&str; 4] = ["(1, 0)", "(2, 2)", "(4, 0)", "(5, 0)"];
const CAPACITIES: &[&str] = &["capacity: 1", "capacity: 1", "capacity: 1", "capacity: 2"];

/// The fields of a route that a vehicle serves.
pub fn trip(dice: &mut Dice) -> String {
    let fleet = NAMES[usize::from(dice.once_in(6, Topic::Line))];
    let ends = [dice.below(STOPS.len()), dice.pick(&[1, 2, 3, 4, 0])];
    // Calls from where the last load went reach a vehicle that is still in the spur.
    let [from, to] = if dice.below(4) == 3 { [4, 4] } else { ends };
    format!("by: {fleet}, from: n{from}, to: n{to}")
}

pub fn network(dice: &mut Dice) -> String {
    let mut text = String::new();
    for (number, at) in STOPS.iter().enumerate() {
        let is_spur_end = number == STOPS.len() - 1;
        let capacity = if is_spur_end {
            dice.maybe(2, Topic::Vehicles, CAPACITIES)
        } else {
            dice.maybe(12, Topic::Line, CAPACITIES)
        };
        text += &item(
            format!("node n{number}"),
            &[format!("at: {at} m"), capacity],
        );
    }
    for (number, at) in WAY_POINTS.iter().enumerate() {
        text += &item(format!("node w{number}"), &[format!("at: {at} m")]);
    }
    let hall = dice.pick(&[
        "through: [n0, w0, n1, n2, w1, n3, n0]",
        "through: [n0, w0, n1, n2, w1, n3]",
        "through: [n0, w0, n1, n2, w1, n3, n0], one_way: true",
    ]);
    for (name, layout, narrow_once_in) in
        [("hall", hall, 3), ("spur", "through: [n1, w2, w3, n4]", 2)]
    {
        let capacity = dice.maybe(narrow_once_in, Topic::Vehicles, CAPACITIES);
        text += &item(
            format!("path {name}"),
            &[
                layout.into(),
                capacity,
                dice.maybe(5, Topic::Line, &["speed: 1 m/s"]),
            ],
        );
    }
    text
}

pub fn vehicles(name: &str, dice: &mut Dice) -> String {
    // A metre takes a tick to charge, and the 12 m above `charge_below` spread in whole metres.
    let battery = "range: 96 m, charger: n3, charge_time: 24 s, charge_below: 87.5 %";
    let drawn_battery = format!("{battery}, initial_charge: uniform_int(12, 16) / 16");
    let fields = [
        dice.pick(&[
            "home: n0",
            "count: 2, home: [n0, n2]",
            "count: 3, home: n1",
            "count: 2, home: n3",
        ])
        .into(),
        dice.pick(&["speed: 1 m/s", "speed: 2 m/s"]).into(),
        dice.maybe(
            2,
            Topic::Line,
            &["load_time: 1 s", "load_time: uniform_int(0, 4) * 1 s"],
        ),
        dice.maybe(2, Topic::Line, &["unload_time: 1 s"]),
        dice.maybe(3, Topic::Line, &["capacity: 2"]),
        dice.pick(&["", "returns: true", "returns: true", "returns: true"])
            .into(),
        dice.maybe(5, Topic::Stops, SHIFTS),
        dice.maybe(3, Topic::Line, &[battery, battery, &drawn_battery]),
    ];
    item(format!("vehicle {name}"), &fields) + &attachments(name, "vehicle", dice)
}
