//! Models in which one element has many things to choose among, and so uses its index: vehicles at
//! many nodes, many keys in a queue or a buffer, and many chutes on a sorter.

use proptest::prelude::*;

use super::dice::{Dice, Scope, Topic};
use super::elements::{ORDERS, attachments};
use super::{SHIFTS, item, surroundings};

const SCOPE: Scope = Scope {
    stressed: &[],
    others: &[Topic::Stops],
};

/// The texts of models in which `write` leads loads from the source `parts` to the sink `out`. Each
/// load has a `size`, and a `key` from 0 to 7. They run for so many `seconds`.
pub fn wide_models(write: fn(&mut Dice) -> String, seconds: u32) -> impl Strategy<Value = String> {
    prop::collection::vec(any::<u8>(), 200).prop_map(move |rolls| {
        let mut dice = Dice {
            rolls: rolls.iter(),
            scope: SCOPE,
        };
        let timing = dice.pick(&[
            "every: 1 s",
            "every: uniform_int(0, 3) * 1 s",
            "every: 9 s, batch: 8",
        ]);
        let text = format!(
            "load A {{ length: 1 m, with: {{ size: uniform_int(1, 3), key: uniform_int(0, 7) }} }}\n\
             source parts {{ {timing}, load: A }}\n{}sink out\nrun {{ duration: {seconds} s }}\n",
            write(&mut dice)
        );
        surroundings(&text) + &text
    })
}

/// A grid of 5 by 4 nodes, with vehicles at most of them, and calls from three.
pub fn car_park(dice: &mut Dice) -> String {
    let mut text = String::new();
    let names = |nodes: Vec<usize>| {
        let names: Vec<_> = nodes.iter().map(|node| format!("n{node}")).collect();
        names.join(", ")
    };
    for node in 0..20 {
        text += &format!("node n{node} {{ at: ({}, {}) m }}\n", node % 5, node / 5);
    }
    for row in 0..4 {
        let nodes = names((5 * row..5 * row + 5).collect());
        text += &format!("path row{row} {{ through: [{nodes}] }}\n");
    }
    for column in [0, 2, 4] {
        let nodes = names((column..20).step_by(5).collect());
        text += &format!("path column{column} {{ through: [{nodes}] }}\n");
    }
    let homes = names((0..24).map(|_| dice.below(20)).collect());
    let fields = [
        format!("count: 24, home: [{homes}], speed: 1 m/s"),
        dice.pick(&["", "returns: true"]).into(),
        dice.maybe(2, Topic::Line, &["load_time: 1 s"]),
        dice.maybe(5, Topic::Stops, SHIFTS),
    ];
    text += &item("vehicle agv".into(), &fields);
    text += &attachments("agv", "vehicle", dice);
    for size in 1..=3 {
        let from = dice.below(20);
        let to = dice.below(20);
        text += &format!(
            "parts -> out {{ by: agv, from: n{from}, to: n{to}, when: load.size == {size} }}\n"
        );
    }
    text
}

/// A `batch_key` or a `match`. Some draw, or change while a load waits.
fn key(dice: &mut Dice) -> &'static str {
    if dice.below(2) == 0 {
        return "load.key";
    }
    dice.pick(&[
        "load.size",
        "load.key > 3",
        "mod(load.key + tokens, 4)",
        "mod(load.size + parts.content, 3)",
        "load.age >= 6 s",
        "load.size + steps(at: [0, 7, 15, 26] s, values: [0, 1, 0, 2])",
        "uniform_int(0, 3)",
        "mod(uniform_int(0, 3) + tokens, 4)",
    ])
}

/// A batch station with a queue of many keys.
pub fn oven(dice: &mut Dice) -> String {
    let queue = dice.pick(&["unlimited", "20", "3"]);
    // Without `max_wait`, a short queue would often end in a deadlock.
    let odds_of_max_wait = if queue == "3" { 1 } else { 2 };
    let fields = [
        format!("time: {}, batch_key: {}", dice.time(), key(dice)),
        dice.pick(&["batch: 2", "batch: 3"]).into(),
        format!("queue: {queue}"),
        dice.maybe(2, Topic::Line, &["servers: 2"]),
        dice.maybe(
            odds_of_max_wait,
            Topic::Line,
            &["max_wait: 3 s", "max_wait: 8 s"],
        ),
        dice.maybe(2, Topic::Line, ORDERS),
        dice.maybe(4, Topic::Stops, SHIFTS),
    ];
    item("station oven".into(), &fields)
        + &attachments("oven", "station", dice)
        + "parts -> oven -> out\non every(4 s) { tokens = tokens + 1 }\n"
}

/// A buffer in which two combiners look for matches.
pub fn put_wall(dice: &mut Dice) -> String {
    let wall = [
        dice.maybe(2, Topic::Line, ORDERS),
        dice.maybe(2, Topic::Line, &["dwell: uniform_int(0, 4) * 1 s"]),
        dice.maybe(3, Topic::Line, &["patience: load.size * 6 s"]),
    ];
    let mut text = item("buffer wall".into(), &wall) + "parts -> wall\n";
    text += "source boxes { every: 2 s, load: A }\n";
    text += &dice.maybe(
        3,
        Topic::Line,
        &["on wall.enter { load.key = load.size }\n"],
    );
    text += "on every(4 s) { tokens = tokens + 1 }\n";
    let sender = dice.pick(&["wall", "wall", "wall", "door"]);
    if sender == "door" {
        text += "gate door { open: 4 s, closed: 2 s }\nwall -> door\n";
    }
    for name in ["left", "right"] {
        let key = key(dice);
        let fields = [
            format!("time: {}, match: {key}, max_wait: 5 s", dice.time()),
            dice.maybe(2, Topic::Line, &["servers: 2"]),
            dice.maybe(3, Topic::Line, &["queue: 4"]),
            dice.maybe(5, Topic::Stops, SHIFTS),
        ];
        text += &item(format!("combiner {name}"), &fields);
        text += &item(
            format!("boxes -> {name}"),
            &[dice.maybe(5, Topic::Line, &["count: 2"])],
        );
        let conditions = [
            "when: load.size > 1",
            "when: mod(tokens + load.size, 3) > 0",
        ];
        let route = [
            dice.maybe(3, Topic::Line, &["count: 2"]),
            dice.maybe(
                2,
                Topic::Line,
                if name == "left" { &conditions } else { &[""] },
            ),
        ];
        text += &item(format!("{sender} -> {name}"), &route);
        text += &format!("{name} -> out\n");
    }
    text
}

/// An open or closed sorter with eight chutes, most of which take the loads of one `key`. Sensors
/// may change that on the way.
pub fn sorter(dice: &mut Dice) -> String {
    let is_closed = dice.once_in(2, Topic::Line);
    let is_inline = dice.once_in(3, Topic::Line) && !is_closed;
    let fields = [
        "length: 12 m, speed: 1 m/s, accumulating: false".into(),
        format!("closed: {is_closed}"),
        if is_inline { "entry: \"inline\"" } else { "" }.into(),
        dice.maybe(3, Topic::Line, &["gap: 0.5 m"]),
        dice.maybe(5, Topic::Stops, &SHIFTS[..2]),
    ];
    let mut text = item("belt sorter".into(), &fields) + &attachments("sorter", "belt", dice);
    text += "on every(4 s) { tokens = tokens + 1 }\n";
    let mut eyes = ["0 m", "0.5 m", "1 m", "4 m", "6.5 m", "11.5 m", "12 m"]
        .map(|at| ("sorter", at))
        .to_vec();
    if is_inline {
        // Belts take their turns as they are written.
        let feeder = "belt feeder { length: 3 m, speed: 1 m/s }\n";
        text.insert_str(dice.pick(&[0, text.len()]), feeder);
        text += "parts -> feeder -> sorter\n";
        eyes.extend(["2.5 m", "3 m", "3 m", "3 m"].map(|at| ("feeder", at)));
    } else {
        let induction = dice.maybe(3, Topic::Line, &["distance: 3.5 m", "distance: 11 m"]);
        text += &item("parts -> sorter".into(), &[induction]);
    }
    text + &scanners(&eyes, dice) + &chutes(is_closed, dice)
}

/// A loop with cells, which may stop or change its speed. Loads come to it at up to three places, straight from their
/// sources, through a station or along a belt.
pub fn tray_sorter(dice: &mut Dice) -> String {
    let speeds = [
        "1 m/s",
        "1 m/s",
        "0.5 m/s",
        "steps(at: [0, 9, 21] s, values: [1, 0.5, 1] m/s)",
    ];
    let fields = [
        "length: 12 m, closed: true, cells: true".into(),
        format!("speed: {}", dice.pick(&speeds)),
        format!("pitch: {}", dice.pick(&["1 m", "1.5 m", "2 m", "4 m"])),
        dice.maybe(4, Topic::Line, &["running: mod(tokens, 4) != 2"]),
        dice.maybe(5, Topic::Stops, &SHIFTS[..2]),
    ];
    let mut text = item("belt sorter".into(), &fields) + &attachments("sorter", "belt", dice);
    text += "on every(4 s) { tokens = tokens + 1 }\n";
    let distances = [
        "distance: 3.5 m",
        "distance: 6 m",
        "distance: 11.5 m",
        "distance: 12 m",
    ];
    text += &item(
        "parts -> sorter".into(),
        &[dice.maybe(2, Topic::Line, &distances)],
    );
    for number in 0..dice.below(3) {
        let feeder = dice.pick(&[
            "buffer NAME",
            "station NAME { time: 1 s }",
            "belt NAME { length: 3 m, speed: 1 m/s }",
        ]);
        let name = format!("induct{number}");
        text += &feeder.replace("NAME", &name);
        text +=
            &format!("\nsource side{number} {{ every: 3 s, load: A }}\nside{number} -> {name}\n");
        text += &item(
            format!("{name} -> sorter"),
            &[dice.maybe(2, Topic::Line, &distances)],
        );
    }
    let eyes = ["0 m", "1 m", "3.5 m", "6.5 m", "12 m"].map(|at| ("sorter", at));
    text + &scanners(&eyes, dice) + &chutes(true, dice)
}

/// Up to three sensors that change the `key` of a load, each at one of these belts and distances.
fn scanners(eyes: &[(&str, &str)], dice: &mut Dice) -> String {
    let mut text = "var scans = 0\n".to_owned();
    for eye in 0..dice.below(4) {
        let (belt, distance) = dice.pick(eyes);
        let event = dice.pick(&["cover", "uncover"]);
        // By `scans`, the order of all their events shows in the keys.
        text += &format!(
            "sensor eye{eye} {{ belt: {belt}, distance: {distance} }}\n\
             on eye{eye}.{event} {{ load.key = mod(load.key + scans, 8); scans = 3 * mod(scans, 101) + {eye} + 1 }}\n"
        );
    }
    text
}

fn chutes(is_closed: bool, dice: &mut Dice) -> String {
    let is_weighted = dice.once_in(6, Topic::Line);
    let key_test = dice.pick(&[
        "load.key == KEY",
        "load.key == KEY",
        r#"["0", "1", "2", "3", "4", "5", "6", "7"][load.key] == "KEY""#,
        "mod(load.key + tokens, 8) == KEY",
    ]);
    let mut text = String::new();
    for key in 0..8 {
        let mut when = key_test.replace("KEY", &key.to_string());
        when += &dice.maybe(
            4,
            Topic::Line,
            &[
                " and mod(tokens, 3) > 0",
                " or load.key == 0",
                " or load.size == 3",
            ],
        );
        // At the first place, a load that has come inline still hangs over its feeder.
        let half_metres = if dice.below(8) == 0 {
            1
        } else {
            1 + dice.below(23)
        };
        let choice = if is_weighted {
            format!("weight: {}", 1 + dice.below(3))
        } else {
            format!("when: {when}")
        };
        text += &format!(
            "station chute{key} {{ time: {} s }}\n\
             sorter -> chute{key} {{ distance: {} m, {choice} }}\n\
             chute{key} -> out\n",
            dice.pick(&[1, 9]),
            half_metres as f64 / 2.0
        );
    }
    let rest = if is_weighted {
        "weight: 1"
    } else {
        "otherwise: true"
    };
    text += &dice.maybe(
        2,
        Topic::Line,
        &[&format!(
            "sink hospital\nsorter -> hospital {{ distance: 8 m, {rest} }}\n"
        )],
    );
    if !is_closed {
        let end = if is_weighted { rest } else { "" };
        text += &item("sorter -> out".into(), &[end.into()]);
    }
    text
}
