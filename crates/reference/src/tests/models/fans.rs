//! Models in which loads fan out and in, so that the engine has a shortcut for finding their routes:
//! a switch, a tree of targets, or a line at a merge. They go with [`wide_models`].
//!
//! [`wide_models`]: super::wide::wide_models

use super::dice::{Dice, Topic};
use super::elements::attachments;
use super::{SHIFTS, item};

/// A second load type, which has the same attributes.
const OTHER_PARTS: &str = "load B { with: { size: 2, key: uniform_int(0, 3) } }
source others { every: uniform_int(3, 30) * 0.25 s, load: B }
";

const DISPATCHES: &[&str] = &[
    "",
    "dispatch: \"shortest\"",
    "dispatch: \"shortest\"",
    "dispatch: \"round_robin\"",
];

/// A time of about so many seconds. Some kinds make many ties, and some leave most events alone in
/// their instant.
pub fn time_of(seconds: usize, dice: &mut Dice) -> String {
    let times = [
        format!("{seconds} s"),
        format!("uniform_int(1, {}) * 0.25 s", 8 * seconds),
        format!("uniform_int(1, {}) * 0.25 s", 8 * seconds),
        format!("load.size * {seconds} * 0.5 s"),
        format!("choice([0, 0, 3] s) * {seconds}"),
    ];
    times[dice.below(times.len())].clone()
}

/// An element that loads pass in about a second.
fn sender(name: &str, dispatch: &str, dice: &mut Dice) -> String {
    let time = time_of(1, dice);
    let (kind, fields) = match dice.below(6) {
        0 => ("buffer", String::new()),
        1 => ("buffer", format!("dwell: {time}")),
        2 => ("belt", "length: 3 m, speed: 2 m/s".into()),
        3 => ("station", format!("time: {time}, servers: 3")),
        4 => (
            "station",
            format!("time: {time}, queue: 4, order: load.key"),
        ),
        _ => ("station", format!("time: {time}, servers: 2, queue: 2")),
    };
    item(format!("{kind} {name}"), &[fields, dispatch.into()])
}

/// The elements `t0`, `t1` and so on, which lead to `out`. They are of three designs, and the first
/// two may break down.
fn targets(count: usize, dice: &mut Dice) -> String {
    let designs = [(); 3].map(|()| {
        let seconds = count * dice.pick(&[1, 2, 4]);
        let time = time_of(seconds, dice);
        let station = vec![
            format!("time: {time}"),
            dice.pick(&["", "", "queue: 1", "queue: 2"]).into(),
            dice.maybe(4, Topic::Line, &["servers: 2"]),
            dice.maybe(3, Topic::Stops, SHIFTS),
        ];
        if dice.once_in(5, Topic::Line) {
            ("buffer", vec![format!("capacity: 2, dwell: {time}")])
        } else {
            ("station", station)
        }
    });
    let mut text = String::new();
    for number in 0..count {
        let (kind, fields) = &designs[number % designs.len()];
        let name = format!("t{number}");
        text += &item(format!("{kind} {name}"), fields);
        if number < 2 {
            text += &attachments(&name, kind, dice);
        }
        text += &format!("{name} -> out\n");
    }
    text
}

/// A sender whose routes compare one formula with constants.
pub fn switch(dice: &mut Dice) -> String {
    let counts = ["0", "1", "2", "3", "4", "7"];
    let (test, keys): (_, &[_]) = dice.pick(&[
        ("load.key ==", &counts[..]),
        ("load.key / 2 ==", &counts),
        ("mod(load.id, 5) ==", &counts),
        ("lookup(plan, size: load.size).next ==", &["\"a\"", "\"b\""]),
        (
            "[\"a\", \"b\", \"c\"][load.size - 1] ==",
            &["\"a\"", "\"b\""],
        ),
        ("load is", &["A", "B"]),
    ]);
    let mut text = String::from(OTHER_PARTS);
    text += "let plan = [{ size: i + 1, next: [\"b\", \"a\", \"c\"][i] } for i in 0..3]\n";
    let dispatch = dice.pick(DISPATCHES);
    text += &sender("hub", dispatch, dice);
    text += "parts -> hub\nothers -> hub\n";
    text += &dice.maybe(
        3,
        Topic::Line,
        &["on hub.enter { load.size = uniform_int(1, 3); load.key = load.size }\n"],
    );
    let count = dice.pick(&[3, 4, 6]);
    text += &targets(count, dice);
    let fallback = dice.pick(&[count - 1, count - 1, 0]);
    for number in 0..count {
        let own = format!("when: {test} {}", keys[number % keys.len()]);
        let other = format!("{test} {}", dice.pick(keys));
        let conditions = [
            format!("{own} or {other}"),
            format!("{own} and load.size > 1"),
            format!("{own} and load.id > 9 or {other}"),
            format!("{own} and t0.content < 2"),
            "when: load.size < 2".into(),
            String::new(),
        ];
        let condition = conditions.get(dice.below(16)).unwrap_or(&own);
        let field = if number == fallback {
            "otherwise: true"
        } else {
            condition
        };
        text += &item(format!("hub -> t{number}"), &[field.into()]);
    }
    text
}

/// One or two senders with plain routes to the same targets, which are few or many.
pub fn dispatcher(dice: &mut Dice) -> String {
    let count = dice.pick(&[2, 5, 16, 17, 17, 19]);
    let dispatch = dice.pick(DISPATCHES);
    let mut text = targets(count, dice) + &sender("hub", dispatch, dice) + "parts -> hub\n";
    let senders = dice.pick(&["hub", "[hub, more]", "[hub, more]"]);
    if senders != "hub" {
        let fields = [
            dice.pick(&["every: uniform_int(0, 12) * 0.25 s", "every: 3 s, batch: 3"])
                .into(),
            "load: A".into(),
            dice.maybe(3, Topic::Line, &["when_blocked: \"drop\""]),
            dispatch.into(),
        ];
        text += &item("source more".into(), &fields);
    }
    // The routes of the two senders alternate, so which target is free settles their ties.
    for number in 0..count {
        text += &format!("{senders} -> t{number}\n");
    }
    // The places that are kept for loads on vehicles count too.
    if dice.once_in(3, Topic::Line) {
        text += "node near { at: (0, 0) m }; node far { at: (3, 0) m }
            path aisle { through: [near, far] }
            vehicle agv { count: 2, home: near, speed: 1 m/s }
            source remote { every: 3 s, load: A }
            remote -> [t0, t1] { by: agv, from: near, to: far }\n";
    }
    text
}

/// Many senders that take turns at one target.
pub fn merge(dice: &mut Dice) -> String {
    let time = time_of(1, dice);
    let (kind, design) = match dice.below(4) {
        0 => ("buffer", format!("capacity: 2, dwell: {time}")),
        1 => (
            "station",
            format!("time: {time}, queue: 2, order: load.key"),
        ),
        2 => ("station", format!("time: {time}, servers: 2")),
        _ => ("station", format!("time: {time}")),
    };
    let shift = dice.maybe(
        3,
        Topic::Stops,
        if kind == "station" { SHIFTS } else { &[""] },
    );
    let mut text = item(format!("{kind} last"), &[design, shift]);
    text += &attachments("last", kind, dice);
    text += "last -> out\nparts -> last\n";
    let has_priorities = dice.once_in(2, Topic::Line);
    for number in 0..dice.pick(&[7, 8, 10]) {
        let gap = dice.pick(&["5 s", "uniform_int(4, 60) * 0.25 s"]);
        let source = [
            format!("every: {gap}, load: A"),
            dice.maybe(
                3,
                Topic::Line,
                &["when_blocked: \"drop\"", "when_blocked: \"wait\""],
            ),
            dice.maybe(6, Topic::Stops, SHIFTS),
        ];
        let mut inlet = format!("s{number}");
        text += &item(format!("source {inlet}"), &source);
        if let Some((kind, fields)) = dice.pick(&[
            None,
            None,
            Some(("station", "time: 1 s, servers: 2")),
            Some(("station", "time: load.size * 0.25 s, shift: late")),
            Some(("buffer", "capacity: 2, patience: load.size * 2 s")),
            Some(("buffer", "dwell: load.size * 0.5 s")),
            Some(("belt", "length: 2 m, speed: 1 m/s")),
        ]) {
            text += &format!("{kind} e{number} {{ {fields} }}\n{inlet} -> e{number}\n");
            inlet = format!("e{number}");
        }
        let priority = dice.pick(&["", "", "priority: 1", "priority: -1"]);
        let priority = if has_priorities { priority } else { "" };
        text += &item(format!("{inlet} -> last"), &[priority.into()]);
    }
    text
}
