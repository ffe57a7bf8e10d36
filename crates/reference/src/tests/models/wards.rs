//! Two lines whose few loads take and give the same resources. Nothing in them has a condition or a calendar, so a run
//! that does not end empty is stuck in a circle.

use proptest::prelude::*;

use super::dice::{Dice, Scope, Topic};
use super::item;

/// Their names and counts.
pub const RESOURCES: [(&str, u32); 3] = [("crane", 1), ("ladle", 1), ("bed", 2)];
const NEEDS: &[&str] = &[
    "bed",
    "bed",
    "crane",
    "ladle",
    "any(crane, ladle)",
    "[crane, bed]",
];
const PLACES: [[&str; 3]; 2] = [["a", "b", "c"], ["x", "y", "z"]];

/// The texts of such models, which have no `run`.
pub fn wards() -> impl Strategy<Value = String> {
    prop::collection::vec(any::<u8>(), 200).prop_map(|rolls| {
        let mut dice = Dice {
            rolls: rolls.iter(),
            scope: Scope {
                stressed: &[],
                others: &[],
            },
        };
        let mut text =
            String::from("load A { length: 1 m, with: { size: uniform_int(1, 3) } }\nsink out\n");
        for (name, count) in RESOURCES {
            text += &format!("resource {name} {{ count: {count} }}\n");
        }
        for (line, names) in PLACES.into_iter().enumerate() {
            let arrivals = dice.pick(&["[0]", "[0, 0, 0]", "[1, 2, 2, 5]"]);
            text += &format!("source door{line} {{ arrivals: {arrivals} s, load: A }}\n");
            let mut from = format!("door{line}");
            for (step, name) in names.into_iter().enumerate() {
                text += &place(name, &mut dice);
                // It may cross over to the other line.
                let to = if dice.once_in(5, Topic::Line) {
                    PLACES[1 - line][step]
                } else {
                    name
                };
                text += &route(&from, to, &mut dice);
                from = name.into();
            }
            text += &route(&from, "out", &mut dice);
        }
        text
    })
}

fn place(name: &str, dice: &mut Dice) -> String {
    let time = dice.time();
    let needs = format!("needs: {}", dice.pick(NEEDS));
    let of_station = [
        format!("time: {time}"),
        dice.maybe(3, Topic::Line, &[&needs]),
        dice.maybe(3, Topic::Line, &["servers: 2", "servers: unlimited"]),
        dice.maybe(3, Topic::Line, &["queue: 1", "queue: 2, order: load.size"]),
        dice.maybe(8, Topic::Line, &["patience: 4 s"]),
    ];
    let of_buffer = [
        format!("dwell: {time}"),
        dice.maybe(2, Topic::Line, &["capacity: 1", "capacity: 2"]),
        dice.maybe(4, Topic::Line, &["order: load.size", "patience: 7 s"]),
    ];
    match dice.below(6) {
        0..3 => item(format!("station {name}"), &of_station),
        3..5 => item(format!("buffer {name}"), &of_buffer),
        _ => format!("belt {name} {{ length: 2 m, speed: 1 m/s }}\n"),
    }
}

fn route(from: &str, to: &str, dice: &mut Dice) -> String {
    let take = format!("take: {}", dice.pick(NEEDS));
    let give = dice.pick(&[
        "give: bed",
        "give: [crane, ladle]",
        "give: [crane, ladle, bed]",
    ]);
    let fields = [
        dice.maybe(3, Topic::Line, &[&take]),
        dice.maybe(2, Topic::Line, &[give]),
    ];
    item(format!("{from} -> {to}"), &fields)
}
