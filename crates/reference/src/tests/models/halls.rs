//! Halls in which vehicles have a length: crooked grids with single lanes, sharp junctions, short
//! segments, crossings with no node, and zones. Their times are not whole ticks.

use proptest::prelude::*;

use super::dice::{Dice, Scope, Topic};
use super::item;

/// The loads that each hall has to deliver.
pub const LOADS: usize = 12;

/// The texts of such models. They run until they are empty.
pub fn halls() -> impl Strategy<Value = String> {
    prop::collection::vec(any::<u8>(), 500).prop_map(|rolls| {
        let scope = Scope {
            stressed: &[],
            others: &[],
        };
        let dice = &mut Dice {
            rolls: rolls.iter(),
            scope,
        };
        let size = [2 + dice.below(3), 2 + dice.below(3)];
        lanes(size, dice) + &fleets(size, dice) + &flow(size, dice)
    })
}

fn any_node([columns, rows]: [usize; 2], dice: &mut Dice) -> String {
    format!("g[{}][{}]", dice.below(columns), dice.below(rows))
}

/// The first row and all columns are two-way, so that all nodes can be reached.
fn lanes([columns, rows]: [usize; 2], dice: &mut Dice) -> String {
    let pitch = dice.pick(&[3.0, 4.0, 6.5]);
    let mut text = String::new();
    let mut straight = Vec::new();
    for i in 0..columns {
        for j in 0..rows {
            let [x, y] = [i, j].map(|step| step as f64 * pitch + dice.pick(&[0.0, 0.0, 0.3, -0.4]));
            let capacity = dice.maybe(6, Topic::Line, &["capacity: 1"]);
            text += &item(
                format!("node g[{i}][{j}]"),
                &[format!("at: ({x}, {y}) m"), capacity],
            );
            let here = format!("g[{i}][{j}]");
            if j > 0 {
                straight.push((format!("g[{i}][{}]", j - 1), here.clone(), true));
            }
            if i > 0 {
                straight.push((format!("g[{}][{j}]", i - 1), here.clone(), j == 0));
            }
            if i > 0 && j > 0 && dice.once_in(4, Topic::Line) {
                let [left, low] = [i - 1, j - 1];
                text +=
                    &format!("path rising[{i}][{j}] {{ through: [g[{left}][{low}], {here}] }}\n");
                text += &format!(
                    "path falling[{i}][{j}] {{ through: [g[{left}][{j}], g[{i}][{low}]], one_way: true }}\n"
                );
            }
        }
    }
    let mut paths = Vec::new();
    for (k, (start, end, is_needed)) in straight.into_iter().enumerate() {
        let through = format!("through: [{start}, {end}]");
        let shape = match dice.below(if is_needed { 4 } else { 7 }) {
            0 | 1 => through,
            2 => {
                text += &format!("path back[{k}] {{ through: [{end}, {start}], one_way: true }}\n");
                through + ", one_way: true"
            }
            3 => {
                text += &format!("node near[{k}] {{ at: 0.9 * {start}.at + 0.1 * {end}.at }}\n");
                format!("through: [{start}, near[{k}], {end}]")
            }
            4 => through + ", one_way: true",
            _ => continue,
        };
        let limit = dice.maybe(
            4,
            Topic::Line,
            &["speed: 0.5 m/s", "capacity: 1", "capacity: 2"],
        );
        text += &item(format!("path lane[{k}]"), &[shape, limit]);
        paths.push(format!("lane[{k}]"));
    }
    for name in ["east", "west"] {
        let mut members: Vec<_> = (0..3)
            .map(|_| paths[dice.below(paths.len())].clone())
            .collect();
        members.push(any_node([columns, rows], dice));
        let capacity = dice.pick(&[1, 2, 3]);
        if dice.once_in(2, Topic::Line) {
            text += &format!(
                "zone {name} {{ of: [{}], capacity: {capacity} }}\n",
                members.join(", ")
            );
        }
    }
    text
}

/// One fleet has its homes south of the grid, and the other north and west of it.
fn fleets([columns, rows]: [usize; 2], dice: &mut Dice) -> String {
    let south = (0..columns).map(|i| (format!("g[{i}][0]"), "0, -3"));
    let north = (0..columns).map(|i| (format!("g[{i}][{}]", rows - 1), "0, 3"));
    let west = (0..rows).map(|j| (format!("g[0][{j}]"), "-3, 0"));
    let mut text = String::from("shift hours { hours: [0 s..40 s], repeat: 50 s }\n");
    for (name, gates) in [
        ("agv", south.collect::<Vec<_>>()),
        ("tug", north.chain(west).collect()),
    ] {
        let count = gates.len() - dice.below(gates.len());
        for (k, (gate, offset)) in gates[..count].iter().enumerate() {
            text += &format!("node {name}_park[{k}] {{ at: {gate}.at + ({offset}) m }}\n");
            text += &format!("path {name}_stub[{k}] {{ through: [{gate}, {name}_park[{k}]] }}\n");
        }
        let charger = any_node([columns, rows], dice);
        let chargers = [
            charger.clone(),
            format!("[{charger}]"),
            format!("[{charger}], top_up_below: 99.5 %, endurance: 20 h"),
        ];
        let battery = format!(
            "range: 3 km, charge_time: 10 min, charge_below: 99 %, charger: {}",
            chargers[dice.below(chargers.len())]
        );
        let fields = [
            format!("count: {count}, home: {name}_park"),
            format!("length: {} m", dice.pick(&[1.0, 0.7, 1.4])),
            format!("speed: {} m/s", dice.pick(&[1.0, 2.0, 1.5])),
            dice.maybe(3, Topic::Line, &["loaded_speed: 0.6 m/s"]),
            dice.pick(&["", "acceleration: 1 m/s^2", "acceleration: 0.4 m/s^2"])
                .into(),
            dice.pick(&["", "turn_rate: 90 deg/s", "turn_rate: 40 deg/s"])
                .into(),
            dice.maybe(2, Topic::Line, &["load_time: exponential(4 s)"]),
            dice.maybe(2, Topic::Line, &["unload_time: choice([1, 1, 30] s)"]),
            dice.maybe(4, Topic::Line, &["capacity: 2", "pick: trip.empty"]),
            dice.maybe(5, Topic::Line, &["shift: hours"]),
            dice.maybe(2, Topic::Line, &[&battery]),
        ];
        text += &item(format!("vehicle {name}"), &fields);
        if dice.once_in(3, Topic::Line) {
            text += &format!(
                "breakdown {name}_fault {{ of: {name}, after: 1 s + exponential(90 s), repair: uniform(1 s, 40 s) }}\n"
            );
        }
    }
    text
}

/// Each load is put away in a rack, and later brought to a desk and on to the sink.
fn flow(size: [usize; 2], dice: &mut Dice) -> String {
    let slots: Vec<_> = (0..5)
        .map(|_| format!("{{ at: {}.at }}", any_node(size, dice)))
        .collect();
    let [dock, desk, door] = [(); 3].map(|()| any_node(size, dice));
    let [inbound, outbound] = [(); 2].map(|()| dice.pick(&["any(agv, tug)", "agv", "tug"]));
    let gap = dice.pick(&["1 s", "exponential(6 s)"]);
    let stays = dice.pick(&[false, true]);
    format!(
        "source parts {{ every: {gap}, limit: {LOADS} }}
        rack store {{ slots: [{}], put: \"random\", dwell: uniform(0 s, 10 s) }}
        station desk {{ time: exponential(5 s), queue: 3 }}
        sink out
        parts -> store {{ by: {inbound}, from: {dock} }}
        store -> desk {{ by: {outbound}, to: {desk}, stays: {stays} }}
        desk -> out {{ by: any(agv, tug), from: {desk}, to: {door} }}\n",
        slots.join(", ")
    )
}
