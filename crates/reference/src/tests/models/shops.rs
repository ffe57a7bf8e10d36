//! Lines of stations that use the engine's shortcuts for work: teams of resources, ranks that are
//! worked out once, and servers that go straight on. They go with [`wide_models`].
//!
//! [`wide_models`]: super::wide::wide_models

use super::dice::{Dice, Topic};
use super::elements::attachments;
use super::fans::time_of;
use super::{SHIFTS, item};

/// Teams that overlap, alone and in lists, and rivals for their members.
const TEAM_NEEDS: &[&str] = &[
    "any(ann, temp, crew, keen_temp)",
    "any(ann, temp, crew, keen_temp)",
    "any(keen_temp, crew, pair, temp, ann)",
    "[any(ann, temp, crew, keen_temp), ann]",
    "[any(ann, temp, crew, keen_temp), any(temp, pair, ann, crew)]",
    "[ann, crew]",
    "temp",
];

/// Stations that share teams with each other and with repairs.
pub fn teams(dice: &mut Dice) -> String {
    let mut text = String::new();
    for name in ["a", "b", "c"] {
        let fields = [
            format!("time: {}", time_of(4, dice)),
            format!("needs: {}", dice.pick(TEAM_NEEDS)),
            dice.pick(&["servers: 2", "servers: 4"]).into(),
            dice.maybe(3, Topic::Line, &["priority: -1", "priority: load.size"]),
            dice.maybe(4, Topic::Line, &["attended: 1 s"]),
            dice.maybe(5, Topic::Stops, SHIFTS),
        ];
        text += &item(format!("station {name}"), &fields);
        let crew = dice.pick(TEAM_NEEDS);
        if dice.once_in(3, Topic::Stops) {
            text += &format!(
                "breakdown {name}_jam {{ of: {name}, after: 6 s, repair: 2 s, by: {crew} }}\n"
            );
        }
    }
    text + dice.pick(&[
        "parts -> [a, b, c] -> out\n",
        "parts -> [a, b] -> c -> out\n",
    ])
}

/// Three stations in a line, whose rules change what their formulas read.
pub fn flow_shop(dice: &mut Dice) -> String {
    let mut text = String::from(
        "var stock = [3, 0, 1, 2, 5, 0, 1, 1]
        let rows = [{ key: i, rank: mod(5 * i, 3), name: [\"x\", \"y\"][mod(i, 2)] } for i in 0..8]
        let row = lookup(rows, key: load.key)
        tally level { on: out.enter, value: stock[load.key] }\n",
    );
    for name in ["a", "b", "c"] {
        text += &station(name, dice);
        text += &attachments(name, "station", dice);
        let event = dice.pick(&["enter", "start", "finish", "leave"]);
        let action = dice.pick(&[
            "stock[load.key] = stock[load.key] + load.size",
            "stock[uniform_int(0, 7)] = uniform_int(0, 5)",
            "load.key = mod(load.key + 3 + row.rank, 8)",
        ]);
        if dice.once_in(2, Topic::Line) {
            text += &format!("on {name}.{event} {{ {action} }}\n");
        }
    }
    let between = dice.pick(&[
        "gate between { when: mod(stock[1] + stock[4], 4) < 3 or now >= 15 s }",
        "buffer between { capacity: 3, pick: row.rank }",
        "buffer between { dwell: load.size * 0.75 s }",
        "buffer between",
    ]);
    text + between + "\nparts -> a -> between -> b -> c -> out\n"
}

fn station(name: &str, dice: &mut Dice) -> String {
    let ranking = dice.pick(&[
        "",
        "",
        "pick: load.size",
        "pick: row.rank - load.size",
        "pick: row.rank * load.size - load.age / 1 s",
        "pick: stock[load.key]",
        "order: row.rank",
    ]);
    let setups = [
        "setup: 0.25 s, setup_key: row.name",
        "setup: previous * 0.25 s, setup_key: load.size",
        "setup: 0.5 s",
    ];
    let needs = [
        "needs: pair",
        "needs: pair, attended: 0.25 s",
        "needs: crew",
        "needs: keen_temp",
    ];
    let fields = [
        format!("time: {}", time_of(1, dice)),
        dice.pick(&["queue: 2", "queue: 4", "queue: unlimited"])
            .into(),
        ranking.into(),
        dice.maybe(3, Topic::Line, &["servers: 2"]),
        dice.maybe(4, Topic::Line, &setups),
        dice.maybe(2, Topic::Line, &needs),
        dice.maybe(3, Topic::Stops, SHIFTS),
    ];
    item(format!("station {name}"), &fields)
}

/// A family of machines, among which each load is led by a key that rules change.
pub fn job_shop(dice: &mut Dice) -> String {
    let key = dice.pick(&[
        "load.key",
        "mod(load.key + load.size, 5)",
        "mod(load.key + steps([0, 3] s, [0, 1], repeat: 7 s), 4)",
        "mod(load.key + tokens, 4)",
    ]);
    let fields = [
        format!("time: {}", time_of(2, dice)),
        dice.pick(&[
            "queue: unlimited",
            "queue: unlimited",
            "queue: 3, patience: 3 s",
        ])
        .into(),
        dice.pick(&[
            "",
            "order: [load.size, load.key]",
            "order: load.size, preempts: true",
        ])
        .into(),
        dice.pick(&[
            "",
            "servers: 2",
            "servers: steps([0, 2 + i] s, [2, i], repeat: 8 s)",
        ])
        .into(),
        dice.maybe(
            3,
            Topic::Line,
            &["needs: pair", "fits: server == 0 or load.size > 1"],
        ),
    ];
    let machine = item("station machine[i]".into(), &fields);
    let holding = dice.pick(&["", "{ take: bed }", "{ take: bed, priority: load.size }"]);
    let onward = dice.pick(&["", "{ give: bed }"]);
    format!(
        "for i in 0..3 {{ {machine} }}
        on machine.finish {{ load.key = uniform_int(0, 7); tokens = tokens + 1 }}
        parts -> machine[{key}] {holding}
        parts -> out {{ otherwise: true }}
        machine -> machine[{key}] {onward}
        machine -> out {{ otherwise: true }}\n"
    )
}
