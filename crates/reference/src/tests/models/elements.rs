//! The elements that loads pass, and what is attached to them.

use super::dice::{Dice, Topic};
use super::{SHIFTS, Sort, Writer, item, services};

const TYPES: &[&str] = &["load: A", "load: B", "load: choice([A, B])"];
pub const ORDERS: &[&str] = &[
    "order: \"lifo\"",
    "order: load.size",
    "order: -load.id",
    "pick: load.size - load.age / 1 s",
];

/// The values are such that what is left of a gap stays whole ticks, unless it began between two seconds.
const STEPPED_GAPS: &[&str] = &[
    "every: steps(at: [0, 5] s, values: [2, 1] s, repeat: 8 s)",
    "every: uniform_int(1, 3) * steps(at: [0, 3, 7] s, values: [1, 2, 2] s, repeat: 10 s), first: 4 s",
    "every: 1 s + steps(at: [0, 7, 16] s, values: [3, 1, 3] s)",
    "every: steps(at: [0, 4, 9] s, values: [2 s, unlimited, 1 s], repeat: 13 s)",
    "every: uniform_int(0, 2) * steps(at: [0, 6] s, values: [4, 2] s) * (1 + mod(tokens, 2))",
];

impl Writer {
    pub fn element(&self, place: usize, dice: &mut Dice) -> String {
        let sort = self.sorts[place];
        let name = format!("e{place}");
        let (kind, mut fields) = match sort {
            Sort::Source => ("source", self.source(place, dice)),
            Sort::Buffer => ("buffer", buffer(dice)),
            Sort::Station | Sort::Oven => ("station", station(sort, dice)),
            Sort::Combiner if self.has_wall(place) => ("combiner", matching_combiner(dice)),
            Sort::Combiner => ("combiner", station(sort, dice)),
            Sort::Separator => ("separator", station(sort, dice)),
            Sort::Belt | Sort::Sorter | Sort::Loop => ("belt", self.belt(sort, dice)),
            Sort::Gate => ("gate", self.gate(dice)),
        };
        let shortest = "dispatch: \"shortest\"";
        let dispatch = dice.maybe(3, Topic::Line, &["dispatch: \"round_robin\"", shortest]);
        fields.push(if self.is_forked {
            shortest.into()
        } else {
            dispatch
        });
        services::vary(sort, &mut fields, dice);
        fields.push(services::position(place, dice.scope));
        let is_delay = fields.iter().any(|field| field == "servers: unlimited");
        let role = if is_delay { "delay" } else { kind };
        item(format!("{kind} {name}"), &fields)
            + &attachments(&name, role, dice)
            + &services::attachments(&name, role, dice)
    }

    fn any_but_source(&self, dice: &mut Dice) -> String {
        let places = (0..self.sorts.len()).filter(|place| self.sorts[*place] != Sort::Source);
        let names: Vec<_> = places
            .map(|place| format!("e{place}"))
            .chain(["out".into()])
            .collect();
        names[dice.below(names.len())].clone()
    }

    pub fn condition(&self, dice: &mut Dice) -> String {
        let is_short = format!(
            "{}.content < {}",
            self.any_but_source(dice),
            dice.pick(&[1, 2, 4])
        );
        let stepped = "steps(at: [0, 4, 6] s, values: [true, false, true], repeat: 11 s)";
        let of_resources = dice.maybe(
            8,
            Topic::Holding,
            &["bed.free > 0", "pair.free > 0", "not pair.is_down"],
        );
        if !of_resources.is_empty() {
            return of_resources;
        }
        dice.pick(&[
            "now >= 5 s",
            stepped,
            &is_short,
            &is_short,
            "mod(tokens, 3) < 2",
        ])
        .into()
    }

    fn source(&self, place: usize, dice: &mut Dice) -> Vec<String> {
        let is_saturated = dice.once_in(4, Topic::Line);
        let is_fired = dice.once_in(3, Topic::Triggers) && place > 0;
        let steady = dice.pick(&[
            "every: 1 s",
            "every: 2 s",
            "every: 3 s, first: 2 s",
            "every: uniform_int(0, 4) * 1 s",
            "arrivals: [0, 0, 1, 1, 4, 9, 9, 9, 20] s",
        ]);
        let stepped = dice.maybe(5, Topic::Triggers, STEPPED_GAPS);
        // Vehicles go home only between calls.
        let seldom = dice.maybe(
            8,
            Topic::Vehicles,
            &["every: 7 s", "every: uniform_int(3, 12) * 1 s"],
        );
        let timing = [stepped, seldom]
            .into_iter()
            .find(|timing| !timing.is_empty())
            .unwrap_or(steady.into());
        let blocked = dice.maybe(
            3,
            Topic::Line,
            &["when_blocked: \"drop\"", "when_blocked: \"wait\""],
        );
        let batch = dice.maybe(
            3,
            Topic::Line,
            &["batch: 2", "batch: uniform_int(0, 2)", "batch: 3"],
        );
        let shift = dice.maybe(5, Topic::Stops, SHIFTS);
        let limit = dice.maybe(5, Topic::Line, &["limit: 5"]);
        let load: String = dice.pick(TYPES).into();
        let with = dice.maybe(
            5,
            Topic::Triggers,
            &[
                "with: { size: uniform_int(1, 2) }",
                "with: { size: 4 - load.size }",
                "with: { size: load.rest }",
                "with: { size: 1 + load.extra, extra: uniform_int(0, 2) }",
                "with: { size: 1 + mod(tokens, 3) }",
                "with: { size: 1 + mod(floor(now / 1 s) + uniform_int(0, 1), 3) }",
                "with: { size: 1 + mod(load.second, 3), second: floor(now / 1 s) }",
            ],
        );
        let fired = self.fired_source(place, [load.clone(), batch.clone(), with.clone()], dice);
        if is_fired {
            [fired, vec![blocked, shift]].concat()
        } else if is_saturated {
            vec!["limit: 25".into(), load, shift, with]
        } else if timing.starts_with("arrivals") {
            vec![timing, load, batch, limit, with]
        } else {
            vec![timing, load, batch, limit, blocked, shift, with]
        }
    }

    /// `fields` are its `load`, `batch` and `with`, each of which may give way to one that reads the `cause`.
    fn fired_source(&self, place: usize, mut fields: [String; 3], dice: &mut Dice) -> Vec<String> {
        let other = (place + 1 + dice.below(self.sorts.len() - 1)) % self.sorts.len();
        let late_event = match self.sorts[other] {
            Sort::Station | Sort::Oven | Sort::Combiner | Sort::Separator => {
                dice.pick(&["finish", "start", "leave"])
            }
            _ => dice.pick(&["leave"]),
        };
        let of_loads = [
            "out.enter".into(),
            format!("e{other}.enter"),
            format!("e{other}.{late_event}"),
        ];
        let of_load = of_loads[dice.below(3)].clone();
        let reading_cause = [
            "load: cause.type",
            "batch: cause.size",
            "with: { size: cause.rest }",
        ];
        let of_clock = dice.maybe(
            6,
            Topic::Line,
            &["every(4 s)", "at(3 s)", "when(mod(tokens, 3) == 1)"],
        );
        for (field, reading) in fields.iter_mut().zip(reading_cause) {
            if dice.once_in(3, Topic::Line) && of_clock.is_empty() {
                *field = reading.into();
            }
        }
        let when = dice.maybe(
            4,
            Topic::Line,
            &[if of_clock.is_empty() {
                "when: cause.size > 1"
            } else {
                ""
            }],
        );
        let event = if of_clock.is_empty() {
            of_load
        } else {
            of_clock
        };
        [&[format!("on: {event}, limit: 12"), when], &fields[..]].concat()
    }

    fn belt(&self, sort: Sort, dice: &mut Dice) -> Vec<String> {
        let length = dice.pick(&["length: 2 m", "length: 3 m", "length: 3.5 m", "length: 5 m"]);
        let changing = dice.maybe(
            6,
            Topic::Controls,
            &[
                "speed: steps(at: [0, 12] s, values: [1, 0.5] m/s)",
                "speed: steps(at: [0, 12] s, values: [0.5, 1] m/s)",
            ],
        );
        let speed = dice.pick(&["speed: 1 m/s", "speed: 1 m/s", "speed: 0.5 m/s"]);
        let running = format!("running: {}", self.condition(dice));
        let mut fields = vec![
            if changing.is_empty() {
                speed.into()
            } else {
                changing
            },
            dice.maybe(
                2,
                Topic::Line,
                &["gap: 0.5 m", "gap: 1 m", "pitch: 1.5 m", "pitch: 2 m"],
            ),
            dice.maybe(6, Topic::Controls, &[&running]),
            dice.maybe(6, Topic::Stops, &SHIFTS[..2]),
        ];
        fields.extend(match sort {
            Sort::Sorter => vec!["length: 6 m, accumulating: false".into()],
            Sort::Loop => vec!["length: 6 m, accumulating: false, closed: true".into()],
            _ => vec![
                length.into(),
                dice.maybe(3, Topic::Line, &["accumulating: false"]),
                dice.maybe(3, Topic::Controls, &["entry: \"inline\""]),
            ],
        });
        fields
    }

    fn gate(&self, dice: &mut Dice) -> Vec<String> {
        let when = format!("when: {}", self.condition(dice));
        vec![
            dice.pick(&[
                "open: 2 s, closed: 3 s",
                "open: 4 s, closed: 2 s, offset: 1 s",
                &when,
                &when,
            ])
            .into(),
        ]
    }
}

fn buffer(dice: &mut Dice) -> Vec<String> {
    let dwell = format!("dwell: {}", dice.time());
    let initial = format!("initial: 1, {}", dice.pick(TYPES));
    vec![
        dice.pick(&[
            "capacity: 1",
            "capacity: 2",
            "capacity: 2",
            "capacity: 4",
            "",
        ])
        .into(),
        dice.maybe(2, Topic::Ranking, ORDERS),
        dice.maybe(3, Topic::Line, &[&dwell]),
        dice.maybe(6, Topic::Line, &[&initial]),
        dice.maybe(
            4,
            Topic::Controls,
            &["patience: 2 s", "patience: load.size * 2 s"],
        ),
    ]
}

fn station(sort: Sort, dice: &mut Dice) -> Vec<String> {
    let setups = [
        "setup: 1 s",
        "setup: 2 s, setup_key: load.size",
        "setup: 1 s, setup_key: load.size, initial_key: 2",
        "setup: previous * 1 s, setup_key: load.size",
    ];
    let setup = dice.maybe(4, Topic::Ranking, &setups);
    let setter = dice.maybe(
        4,
        Topic::Resources,
        &[if setup.is_empty() {
            ""
        } else {
            "setup_needs: crew"
        }],
    );
    let queue = dice.maybe(
        2,
        Topic::Line,
        &["queue: 1", "queue: 3", "queue: unlimited"],
    );
    let more_queue = dice.maybe(
        6,
        if sort == Sort::Station {
            Topic::Ranking
        } else {
            Topic::Batches
        },
        &["queue: 2", "queue: 4"],
    );
    let queue = if queue.is_empty() { more_queue } else { queue };
    let by_setup = [
        "pick: if load.size == previous { 0 } else { 1 }",
        "pick: abs(load.size - previous)",
    ];
    let order = dice.maybe(
        2,
        Topic::Ranking,
        if setup.contains("setup_key") {
            &by_setup
        } else {
            ORDERS
        },
    );
    let mut fields = vec![
        format!("time: {}", dice.time()),
        dice.maybe(2, Topic::Line, &["servers: 2", "servers: 3"]),
        dice.maybe(4, Topic::Stops, SHIFTS),
        setup,
        setter,
    ];
    let needs = needs(dice);
    // A part batch that waits for its operator has time to take more loads.
    let scarce_operator = dice.maybe(
        3,
        Topic::Resources,
        &[if needs.is_empty() { "needs: temp" } else { "" }],
    );
    fields.extend(needs);
    if !queue.is_empty() {
        fields.extend([queue, order]);
    }
    match sort {
        Sort::Oven => fields.extend([
            dice.pick(&["batch: 2", "batch: 3"]).into(),
            scarce_operator,
            dice.maybe(
                3,
                Topic::Batches,
                &["max_wait: 2 s", "max_wait: 5 s", "max_wait: 0 s"],
            ),
            dice.maybe(
                2,
                Topic::Batches,
                &[
                    "batch_key: load.size > 1",
                    "batch_key: load.size",
                    "batch_key: mod(load.id, 2)",
                    "batch_key: mod(load.id, 3) == 1",
                ],
            ),
        ]),
        Sort::Combiner => fields.extend([
            scarce_operator,
            dice.maybe(2, Topic::Batches, &["max_wait: 3 s", "max_wait: 1 s"]),
            dice.maybe(
                6,
                Topic::Batches,
                &["match: load.size > 1", "match: mod(load.id, 2)"],
            ),
        ]),
        Sort::Separator => fields.push(dice.maybe(3, Topic::Batches, &["copies: 2"])),
        _ => {}
    }
    fields
}

fn matching_combiner(dice: &mut Dice) -> Vec<String> {
    let mut fields = station(Sort::Combiner, dice);
    if dice.once_in(3, Topic::Batches) {
        fields.retain(|field| {
            !["match:", "queue:", "order:", "pick:"]
                .iter()
                .any(|name| field.starts_with(name))
        });
        fields.push("match: mod(load.id, 2)".into());
    }
    fields
}

fn needs(dice: &mut Dice) -> Vec<String> {
    let choices = [
        "needs: ann",
        "needs: pair",
        "needs: crew",
        "needs: temp",
        "needs: keen_temp",
        "needs: [ann, crew]",
        "needs: [ann, temp]",
        "needs: [pair, pair]",
        "needs: any(temp, ann)",
        "needs: [any(temp, ann), pair]",
    ];
    let needs = dice.maybe(3, Topic::Resources, &choices);
    let manner = dice.maybe(
        2,
        Topic::Resources,
        &["attended: 1 s", "priority: -1", "priority: load.size"],
    );
    let urgent_for_two =
        "needs: if load.size == 1 { [pair, pair] } else { [pair] }, priority: load.size";
    if dice.once_in(8, Topic::Resources) {
        vec![urgent_for_two.into()]
    } else if needs.is_empty() {
        Vec::new()
    } else {
        vec![needs, manner]
    }
}

/// The sensors, breakdowns, rules and tallies of an element.
pub fn attachments(name: &str, kind: &str, dice: &mut Dice) -> String {
    let mut text = String::new();
    let sensor = [
        format!(
            "belt: {name}, distance: {}",
            dice.pick(&["1 m", "1.5 m", "0 m", "2 m"])
        ),
        dice.maybe(2, Topic::Controls, &["delay: 1 s", "delay: 3 s"]),
        dice.maybe(3, Topic::Controls, &["clear_delay: 1 s"]),
    ];
    if dice.once_in(2, Topic::Controls) && kind == "belt" {
        text += &item(format!("sensor {name}_eye"), &sensor);
    }
    for suffix in ["jam", "fault"] {
        let after = [
            "after: 4 s",
            "after: 5 s, clock: \"time\"",
            "after: 2, clock: \"loads\"",
            "after: uniform_int(1, 6) * 1 s",
            "after: uniform_int(1, 6) * 1 s, clock: \"time\"",
        ];
        let breakdown = [
            format!(
                "of: {name}, {}, repair: {}",
                dice.pick(&after),
                dice.pick(&["2 s", "1 s", "uniform_int(0, 5) * 1 s"])
            ),
            dice.maybe(
                4,
                Topic::Resources,
                &["by: ann", "by: temp", "by: [pair, pair], priority: -1"],
            ),
            dice.maybe(10, Topic::Line, &["limit: 1"]),
        ];
        if dice.once_in(5, Topic::Stops) && !["source", "buffer", "gate", "delay"].contains(&kind) {
            text += &item(format!("breakdown {name}_{suffix}"), &breakdown);
        }
    }
    let listeners = [
        format!("on {name}.leave {{ tokens = tokens + 1 }}\n"),
        format!("on {name}.leave {{ if chance(30 %) {{ load.size = 1 }} }}\n"),
        format!("tally {name}_ages {{ on: {name}.leave, value: load.age, when: load is A }}\n"),
        "on every(4 s) { tokens = tokens + 1 }\n".into(),
    ];
    text + &dice.maybe(
        4,
        Topic::Controls,
        &listeners.each_ref().map(String::as_str),
    )
}
