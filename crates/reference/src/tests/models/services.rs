//! Adds what plants and services need to the plain elements and routes: holding, rosters, patience, eligible servers,
//! ranges of batch sizes, pre-emption, planned stops and absence.

use super::dice::{Dice, Scope, Topic};
use super::fleet::STOPS;
use super::{Sort, item};

/// The table `recipes`, by `load.size`. The second size has no key.
pub const RECIPES: &str = "Size,Key\n1,1\n2,\n3,3\n";

pub const ROSTERS: &[&str] = &[
    "servers: steps([0, 5] s, [2, 1], repeat: 9 s)",
    "servers: steps([0, 3, 7] s, [1, 3, 0], repeat: 10 s)",
    "servers: steps([0, 2, 6, 7] s, [0, 3, 1, 2], repeat: 12 s)",
];
const KEY_LISTS: &[&str] = &[
    "order: [min(load.size, 2), -load.id]",
    "order: [mod(load.id, 2), load.size * 1 m]",
    "pick: [load.size, load.age]",
];
pub const FITS: &[&str] = &[
    "fits: server == 0 or load.size > 1",
    "fits: server == 0 or mod(load.id, 3) == server",
    "fits: load.size != 2 or load.age >= 4 s",
    "fits: mod(load.id + server + steps([0, 3] s, [0, 1], repeat: 6 s), 2) == 0",
    "fits: load.size < 3 or mod(tokens, 2) == server",
];
pub const URGENCIES: &[&str] = &[
    "order: load.size",
    "order: -load.size",
    "order: [load.size, -load.id]",
    "order: mod(load.id, 3)",
    "order: \"lifo\"",
];
pub const PRIORITIES: &[&str] = &[
    "priority: load.size",
    "priority: -load.size",
    "priority: [mod(load.id, 2), load.size]",
    "priority: 2",
    "priority: -2",
];
const SHARED: &[&str] = &[
    "needs: pair",
    "needs: pair",
    "needs: ann",
    "needs: crew",
    "needs: [pair, ann]",
    "needs: any(ann, pair)",
    "needs: if load.size == 1 { [pair, pair] } else { [pair] }",
];
const HELD: &[&str] = &[
    "bed",
    "bed",
    "bed",
    "pair",
    "pair",
    "crew",
    "temp",
    "keen_temp",
    "any(ann, bed)",
    "[bed, pair]",
    "if load.size == 1 { [] } else { [bed] }",
];

fn has(fields: &[String], text: &str) -> bool {
    fields.iter().any(|field| field.contains(text))
}

/// Puts a field, unless it is empty, in the place of those that begin with one of these names.
fn replace(fields: &mut Vec<String>, names: &[&str], field: String) {
    if !field.is_empty() {
        fields.retain(|other| !names.iter().any(|name| other.starts_with(name)));
        fields.push(field);
    }
}

pub fn vary(sort: Sort, fields: &mut Vec<String>, dice: &mut Dice) {
    match sort {
        Sort::Buffer => {
            replace(
                fields,
                &["order:", "pick:"],
                dice.maybe(8, Topic::Pairing, KEY_LISTS),
            );
            fields.push(dice.maybe(
                8,
                Topic::Holding,
                &[if has(fields, "patience:") {
                    ""
                } else {
                    "patience: 3 s"
                }],
            ));
        }
        Sort::Station | Sort::Oven | Sort::Combiner | Sort::Separator => {
            if dice.once_in(3, Topic::Ranges) && sort == Sort::Oven {
                range_of_sizes(fields, dice);
            }
            pairing(fields, dice);
            if dice.once_in(8, Topic::Holding) && !has(fields, "needs:") {
                fields.push(format!("needs: {}", dice.pick(HELD)));
            }
            preemption(sort, fields, dice);
            staffing(fields, dice);
            if sort == Sort::Combiner {
                fields
                    .retain(|field| !field.starts_with("fits:") && !field.starts_with("patience:"));
            }
        }
        _ => {}
    }
}

fn range_of_sizes(fields: &mut Vec<String>, dice: &mut Dice) {
    let sizes = dice.pick(&[
        "batch: 2..=3",
        "batch: 1..=2",
        "batch: 2..=2",
        "batch: 2..5",
        "batch: min(load.size, 2)..=3",
        "batch: 1 + mod(tokens + load.id, 2)",
    ]);
    replace(fields, &["batch:"], sizes.into());
    let queue = dice.pick(&["queue: unlimited", "queue: 2", "queue: 4", "queue: 5"]);
    replace(fields, &["queue:"], queue.into());
    let max_wait = dice.maybe(2, Topic::Line, &["max_wait: 1 s", "max_wait: 3 s"]);
    replace(fields, &["max_wait:"], max_wait);
}

fn pairing(fields: &mut Vec<String>, dice: &mut Dice) {
    let blank = "setup: 1 s + server * 1 s, setup_key: recipes[load.size - 1].key";
    if !has(fields, "previous") {
        replace(
            fields,
            &["setup:"],
            dice.maybe(12, Topic::Pairing, &[blank]),
        );
    }
    let times = [
        "time: (1 + server) * 1 s",
        "time: (3 - server) * load.size * 1 s",
    ];
    replace(fields, &["time:"], dice.maybe(8, Topic::Pairing, &times));
    if has(fields, "queue:") {
        let ranks = [KEY_LISTS, &["pick: [mod(load.id + server, 2), load.size]"]].concat();
        replace(
            fields,
            &["order:", "pick:"],
            dice.maybe(6, Topic::Pairing, &ranks),
        );
    }
    let minimum_run = "fits: load.size == previous or load.age >= 3 s";
    let by_setup = has(fields, "setup_key: load.size") && dice.once_in(2, Topic::Line);
    let fits = dice.maybe(
        5,
        Topic::Pairing,
        if by_setup {
            std::slice::from_ref(&minimum_run)
        } else {
            FITS
        },
    );
    if !fields
        .iter()
        .any(|field| field == "batch: 2" || field == "batch: 3")
    {
        fields.push(fits);
    }
}

fn preemption(sort: Sort, fields: &mut Vec<String>, dice: &mut Dice) {
    let of_servers =
        dice.once_in(5, Topic::Preemption) && matches!(sort, Sort::Station | Sort::Separator);
    if of_servers {
        replace(fields, &["order:", "pick:"], dice.pick(URGENCIES).into());
        let setups = ["setup: 2 s", "setup: 3 s, setup_key: load.size > 2"];
        if !has(fields, "setup:") {
            fields.push(dice.maybe(3, Topic::Line, &setups));
        }
    }
    let shares = dice.once_in(5, Topic::Preemption);
    if shares {
        replace(fields, &["needs:", "priority:"], dice.pick(SHARED).into());
        fields.push(dice.pick(PRIORITIES).into());
        replace(
            fields,
            &["attended:"],
            dice.maybe(4, Topic::Line, &["attended: 1 s", "attended: 2 s"]),
        );
    }
    let may_preempt = !has(fields, "pick:") && !has(fields, "order:");
    if of_servers || shares && may_preempt && dice.below(4) > 0 {
        fields.push("preempts: true".into());
    }
    if of_servers || has(fields, "needs:") {
        fields.push(dice.maybe(4, Topic::Preemption, &["resume: \"restart\""]));
    }
}

fn staffing(fields: &mut Vec<String>, dice: &mut Dice) {
    replace(
        fields,
        &["servers:"],
        dice.maybe(5, Topic::Staffing, ROSTERS),
    );
    let tells_servers_apart = ["setup:", "fits:", "server)", "server,", "previous"]
        .iter()
        .any(|text| has(fields, text))
        || has(fields, "preempts:") && has(fields, "order:");
    if dice.once_in(30, Topic::Staffing) && !tells_servers_apart {
        replace(fields, &["servers:"], "servers: unlimited".into());
    }
    let patience = [
        "patience: 2 s",
        "patience: load.size * 1 s",
        "patience: uniform_int(0, 4) * 1 s",
        "patience: 5 s",
    ];
    fields.push(dice.maybe(5, Topic::Staffing, &patience));
}

pub fn vary_route(can_take: bool, fields: &mut Vec<String>, dice: &mut Dice) {
    if dice.once_in(12, Topic::Holding) && can_take {
        fields.push(format!("take: {}", dice.pick(HELD)));
        replace(
            fields,
            &["priority:"],
            dice.maybe(3, Topic::Line, &PRIORITIES[..3]),
        );
    }
    if dice.once_in(12, Topic::Holding) {
        let given = dice.pick(&[
            "bed",
            "pair",
            "any(pair, bed)",
            "[bed, pair, crew, temp, keen_temp]",
        ]);
        fields.push(format!("give: {given}"));
    }
}

/// The fields of a stop, beside its `of`. `causes` are those that only its element can have.
fn stop(causes: &[&str], can_finish: bool, dice: &mut Dice) -> Vec<String> {
    let common = [
        "on: every(6 s)",
        "on: every(4 s), first: (1 + server) * 1 s",
        "on: every(7 s), first: 0 s",
        "on: at(5 s)",
        "on: when(mod(tokens, 3) == 1)",
        "on: [out.enter, every(9 s)], limit: 3",
        "after: 4 s, first: server * 2 s",
        "after: 5 s, clock: \"time\", first: uniform_int(0, 3) * 1 s",
        "after: 3 s",
    ];
    let repair = dice.pick(&[
        "2 s",
        "1 s",
        "4 s",
        "(1 + server) * 1 s",
        "uniform_int(0, 5) * 1 s",
    ]);
    let crews = ["by: ann", "by: pair, priority: [0, server]", "by: temp"];
    let urgent = [
        "by: ann, priority: -3, preempts: true",
        "by: pair, priority: server, preempts: true",
    ];
    let mut fields = vec![
        dice.pick(&[&common, causes].concat()).into(),
        format!("repair: {repair}"),
        dice.maybe(
            2,
            Topic::Line,
            &[if can_finish { "ending: \"finish\"" } else { "" }],
        ),
        dice.maybe(6, Topic::Resources, &crews),
    ];
    replace(
        &mut fields,
        &["by:"],
        dice.maybe(8, Topic::Preemption, &urgent),
    );
    fields
}

/// The planned stop of an element, and a rule or tally that reads `server`.
pub fn attachments(name: &str, kind: &str, dice: &mut Dice) -> String {
    let has_servers = ["station", "combiner", "separator"].contains(&kind);
    let mut text = String::new();
    if dice.once_in(6, Topic::PlannedStops) && (has_servers || kind == "belt") {
        let on_event = format!(
            "on: {name}.{}",
            if has_servers {
                dice.pick(&["finish", "start", "leave"])
            } else {
                "enter"
            }
        );
        let causes = [
            "after: 4, clock: \"loads\", wear: load.size",
            "after: 3, clock: \"loads\", wear: 1.5 * server + 0.5, first: server",
            "after: 5, clock: \"loads\", wear: uniform_int(0, 4)",
            &on_event,
        ];
        let fields = [
            vec![format!("of: {name}")],
            stop(&causes, has_servers, dice),
        ]
        .concat();
        text += &item(format!("breakdown {name}_service"), &fields);
        if dice.once_in(3, Topic::Line) {
            text += &format!(
                "tally {name}_serviced {{ on: {name}_service.repaired, value: server }}\n"
            );
        }
    }
    if dice.once_in(4, Topic::Pairing) && has_servers {
        let event = dice.pick(&["start", "finish", "preempt"]);
        text +=
            &format!("tally {name}_servers {{ on: {name}.{event}, value: server * load.id }}\n");
    }
    text
}

/// Stops for some of the resources that a text refers to.
pub fn absences(text: &str, dice: &mut Dice) -> String {
    let mut absences = String::new();
    for name in ["ann", "pair", "crew", "temp", "keen_temp", "bed"] {
        let is_used = [" ", "[", "("]
            .iter()
            .any(|before| text.contains(&format!("{before}{name}")));
        if dice.once_in(4, Topic::PlannedStops) && is_used {
            let mut fields = stop(&[], true, dice);
            // A resource has no place to which anybody could walk, and none repairs itself.
            fields.retain(|field| {
                !field.contains("by: pair") && !field.contains(&format!("by: {name}"))
            });
            fields.push(format!("of: {name}"));
            absences += &item(format!("breakdown {name}_break"), &fields);
        }
    }
    absences
}

/// Where an element stands, if people may walk to it.
pub fn position(place: usize, scope: Scope) -> String {
    if scope.allows(Topic::Walking) {
        format!("at: {} m", STOPS[2 * place % STOPS.len()])
    } else {
        String::new()
    }
}

pub fn with_walkers(text: &str) -> String {
    text.replace("resource pair {", "resource pair { speed: 2 m/s, home: n1,")
        .replace("resource bed {", "resource bed { speed: 4 m/s, home: n0,")
}
