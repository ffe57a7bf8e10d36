//! Models in which many loads contend for a few units, so that requests are withdrawn and work is pre-empted all the
//! time. They go with [`wide_models`].
//!
//! [`wide_models`]: super::wide::wide_models

use super::dice::{Dice, Topic};
use super::services::{FITS, PRIORITIES, ROSTERS, URGENCIES};
use super::{SHIFTS, item};

/// A stop of some server or unit, once in so many times.
fn stop(of: &str, once_in: usize, dice: &mut Dice) -> String {
    let fields = [
        format!("of: {of}"),
        dice.pick(&[
            "on: every(5 s), first: (1 + server) * 1 s",
            "on: every(4 s)",
            "after: 3 s",
            "after: uniform_int(1, 6) * 1 s, clock: \"time\"",
        ])
        .into(),
        dice.pick(&[
            "repair: 1 s",
            "repair: 2 s",
            "repair: uniform_int(0, 3) * 1 s",
        ])
        .into(),
        dice.maybe(2, Topic::Line, &["ending: \"finish\""]),
        dice.maybe(
            3,
            Topic::Line,
            &[
                "by: ann, priority: 1",
                "by: ann, priority: -2, preempts: true",
            ],
        ),
    ];
    let stop = item(format!("breakdown {of}_stop"), &fields);
    if dice.once_in(once_in, Topic::Line) {
        stop
    } else {
        String::new()
    }
}

/// Loads ask for a `cot` on a way that may close, need it at `exam`, and may still hold it when they are packed.
pub fn clinic(dice: &mut Dice) -> String {
    let cots = [
        dice.pick(&[
            "count: 2",
            "count: 3",
            "count: steps([0, 5, 8] s, [3, 1, 2], repeat: 11 s)",
        ])
        .into(),
        dice.maybe(2, Topic::Line, SHIFTS),
    ];
    let hall = dice.pick(&[
        "buffer hall { order: load.size }",
        "buffer hall { pick: load.key - load.age / 1 s, capacity: 3 }",
        "buffer hall { dwell: load.size * 1 s, patience: 6 s }",
        "station hall { time: load.size * 1 s, servers: 3 }",
        "belt hall { length: 3 m, speed: 1 m/s, shift: late }",
    ]);
    let door = dice.pick(&[
        "open: 3 s, closed: 2 s",
        "when: cot.free > 0",
        "when: exam.content < 2",
    ]);
    let target = dice.pick(&["exam", "exam", "door", "lift"]);
    let asking = [
        format!(
            "take: {}",
            dice.pick(&["cot", "cot", "[cot, ann]", "any(cot, pair)"])
        ),
        dice.maybe(2, Topic::Line, &PRIORITIES[..3]),
        dice.maybe(
            2,
            Topic::Line,
            &[
                "when: load.age < 4 s",
                "when: cot.free > 0",
                "when: mod(tokens, 3) < 2",
            ],
        ),
    ];
    let exam = [
        format!("time: {}", dice.time()),
        format!(
            "needs: {}",
            dice.pick(&[
                "cot",
                "cot",
                "[cot, pair]",
                "any(ann, cot)",
                "[any(pair, cot), cot]"
            ])
        ),
        dice.pick(&[
            "servers: 2",
            "servers: unlimited",
            "queue: 1",
            "queue: 2, batch: 2, max_wait: 2 s",
        ])
        .into(),
        dice.maybe(3, Topic::Line, &["patience: 3 s"]),
        dice.maybe(4, Topic::Line, SHIFTS),
    ];
    let given = dice.pick(&["", "{ give: [cot, ann] }", "{ give: any(pair, cot) }"]);
    [
        item("resource cot".into(), &cots),
        stop("cot", 2, dice),
        format!("{hall}\ngate door {{ {door} }}\nbelt lift {{ length: 2 m, speed: 0.5 m/s }}\n"),
        item("station exam".into(), &exam),
        "source files { every: 2 s }\ncombiner desk { time: 1 s, max_wait: 1 s }\n".into(),
        "on every(2 s) { tokens = tokens + 1 }\nparts -> hall\n".into(),
        item(format!("hall -> {target}"), &asking),
        dice.pick(&[
            "hall -> out { otherwise: true }\n",
            "hall -> exam { otherwise: true, take: cot }\n",
        ])
        .into(),
        format!("door -> exam\nlift -> exam\nfiles -> desk -> out\nexam -> desk {given}\n"),
    ]
    .concat()
}

/// Three stations that all get loads, and take servers and units from each other.
pub fn emergencies(dice: &mut Dice) -> String {
    let mut text = stop("pair", 3, dice);
    for name in ["a", "b", "c"] {
        let needs = dice.pick(&[
            "pair",
            "pair",
            "ann",
            "[pair, pair]",
            "[pair, ann]",
            "any(ann, pair)",
            "[crew, pair]",
        ]);
        let setup = dice.maybe(
            2,
            Topic::Line,
            &[
                "setup: 2 s",
                "setup: 2 s, setup_key: load.size > 1",
                "setup: 1 s, setup_key: load.size, setup_needs: crew",
            ],
        );
        let fields = [
            dice.pick(&[
                "time: 3 s",
                "time: load.size * 1 s",
                "time: uniform_int(0, 4) * 1 s",
            ])
            .into(),
            format!("needs: {needs}"),
            dice.pick(PRIORITIES).into(),
            setup,
            dice.pick(&["", "preempts: true", "preempts: true", "preempts: true"])
                .into(),
            dice.pick(&["queue: 0", "queue: 2", "queue: unlimited"])
                .into(),
            dice.maybe(2, Topic::Line, URGENCIES),
            dice.maybe(
                2,
                Topic::Line,
                &["servers: 2", "servers: 3", ROSTERS[0], ROSTERS[1]],
            ),
            dice.maybe(2, Topic::Line, &["resume: \"restart\""]),
            dice.maybe(4, Topic::Line, &["attended: 1 s"]),
            dice.maybe(5, Topic::Line, FITS),
            dice.maybe(5, Topic::Line, &["patience: 4 s"]),
            dice.maybe(6, Topic::Line, SHIFTS),
        ];
        text += &item(format!("station {name}"), &fields);
        text += &stop(name, 4, dice);
        text += &format!(
            "source for_{name} {{ every: uniform_int(1, 4) * 1 s, load: A }}\nfor_{name} -> {name} -> out\n"
        );
    }
    text + "on out.enter { tokens = tokens + 1 }\nparts -> out\n"
}
