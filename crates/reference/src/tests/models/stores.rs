//! Models with a small rack, which a crane, a fleet or nobody serves.

use super::dice::{Dice, Topic};
use super::elements::{ORDERS, attachments};
use super::item;

const HANDLING: &[&str] = &[
    "load_time: 1 s",
    "load_time: if has(slot) { slot.level * 1 s } else { 0.5 s }",
    "unload_time: if has(slot) { slot.bay * 0.5 s } else { 1 s }",
];

/// Loads go from `parts` through the rack `high`, and some orders fetch them from there.
pub fn store(dice: &mut Dice) -> String {
    let mut text = rack(dice);
    text += "for k in 0..4 { node n[k] { at: (k * 2 m, 0) } }\npath aisle { through: n }\n";
    let motions = [
        "home: n[0], speed: (2, 0, 2) m/s",
        "home: n[0], speed: (4, 0, 1) m/s",
        "count: 2, home: n[0], speed: 2 m/s",
    ];
    let picks = [
        "pick: trip.empty",
        "pick: if trip.sender == previous { 1 } else { 0 }",
    ];
    let fields = [
        dice.pick(&motions).into(),
        dice.maybe(2, Topic::Line, HANDLING),
        dice.maybe(2, Topic::Line, &picks),
        dice.maybe(4, Topic::Line, &["capacity: 2"]),
        dice.maybe(4, Topic::Line, &["returns: true"]),
    ];
    text += &item("vehicle agv".into(), &fields);
    text += &attachments("agv", "vehicle", dice);

    let yard = ["capacity: 3".into(), dice.maybe(3, Topic::Line, ORDERS)];
    text += &(item("buffer yard".into(), &yard) + "parts -> yard\n");
    let inward = [
        "",
        "by: agv, from: n[0]",
        "by: agv, from: n[0]",
        "by: agv, from: n[3], to: n[1]",
    ];
    text += &item("yard -> high".into(), &[dice.pick(&inward).into()]);
    text += &dice.maybe(3, Topic::Line, &["yard -> out\n"]);

    let outward = ["", "by: agv, to: n[0]", "by: agv, to: n[0]"];
    let by: String = dice.pick(&outward).into();
    if dice.once_in(2, Topic::Line) {
        text += "source orders { every: 2 s, load: A }\n\
                 combiner dock { match: load.size, max_wait: 12 s }\norders -> dock -> out\n";
        text += &item("high -> dock".into(), &[by]);
    } else {
        let conditions = ["load.size > 1", "load.key > 3", "high.stock[load.size] > 1"];
        let when = format!("when: {}", dice.pick(&conditions));
        text += &format!("station desk {{ time: {} }}\ndesk -> out\n", dice.time());
        text += &item("high -> desk".into(), &[by, when]);
        text +=
            "gate door { open: 2 s, closed: 5 s }\nhigh -> door { otherwise: true }\ndoor -> out\n";
    }
    text + "tally seen { on: high.enter, value: high.free + 9 * high.stock[2] + 81 * high.coming[1] }\n"
}

fn rack(dice: &mut Dice) -> String {
    let sides = 1 + dice.below(2);
    let conditions = [
        "fits: slot.level == 0 or load.size < 3",
        "fits: slot.bay + 1 == load.size",
        "fits: slot.bay != 1",
    ];
    let rules = [
        "put: \"random\"",
        "put: trip_time(agv, n[3], slot.at)",
        "put: [-slot.level, slot.side]",
        "put: abs(slot.bay - load.size)",
        "put: mod(slot.bay + high.content, 3)",
    ];
    let fields = [
        format!("slots: shelves(bays: 3, levels: 2, size: (2, 1, 2) m, sides: {sides})"),
        "at: (1, 0) m, key: load.size".into(),
        dice.maybe(2, Topic::Line, &conditions),
        dice.pick(&[&[""][..], &rules].concat()).into(),
        dice.maybe(3, Topic::Line, ORDERS),
        dice.maybe(3, Topic::Line, &["dwell: uniform_int(0, 4) * 1 s"]),
        dice.pick(&["patience: 15 s", "patience: load.size * 6 s"])
            .into(),
        dice.maybe(3, Topic::Line, &["initial: 1, load: A"]),
    ];
    item("rack high".into(), &fields)
}
