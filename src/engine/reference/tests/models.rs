//! Small models, made up from dice. Their times are whole seconds and their lengths half metres, so they are full of
//! ties. A die of 0 always gives the plainest choice, which lets a failing model shrink.

use std::fmt;

use proptest::prelude::*;

/// How much of the language a model may use.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Scope {
    /// Sources, buffers, stations, placed belts and routes.
    Line,
    /// Also inline belts, sorters, gates, sensors and rules.
    Controls,
    /// Also shifts, breakdowns, resources, setups, batches and packing.
    Plant,
    /// Also vehicles.
    Fleet,
}

#[derive(Clone)]
pub struct Sketch {
    pub scope: Scope,
    elements: Vec<Vec<u8>>,
    settings: Vec<u8>,
}

pub fn sketches(scope: Scope) -> impl Strategy<Value = Sketch> {
    let dice = || prop::collection::vec(any::<u8>(), 112);
    (prop::collection::vec(dice(), 2..9), dice()).prop_map(move |(elements, settings)| Sketch {
        scope,
        elements,
        settings,
    })
}

impl fmt::Debug for Sketch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{}", self.text())
    }
}

struct Dice<'a> {
    rolls: std::slice::Iter<'a, u8>,
    scope: Scope,
}

impl Dice<'_> {
    fn below(&mut self, count: usize) -> usize {
        usize::from(*self.rolls.next().expect("there are enough dice")) * count / 256
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// True once in so many times, if the scope allows it.
    fn once_in(&mut self, times: usize, scope: Scope) -> bool {
        self.below(times) == times - 1 && self.scope >= scope
    }

    /// One of the choices once in so many times, and otherwise nothing.
    fn maybe(&mut self, times: usize, scope: Scope, choices: &[&str]) -> String {
        let (is_there, choice) = (self.once_in(times, scope), self.pick(choices));
        if is_there { choice.into() } else { String::new() }
    }

    fn time(&mut self) -> &'static str {
        self.pick(&[
            "1 s",
            "2 s",
            "3 s",
            "5 s",
            "0 s",
            "uniform_int(0, 4) * 1 s",
            "load.size * 1 s",
            "choice([1, 6] s)",
        ])
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Source,
    Station,
    Buffer,
    Belt,
    Gate,
    Sorter,
    Loop,
    Oven,
    Combiner,
    Separator,
}

fn item(head: String, fields: &[String]) -> String {
    let fields: Vec<_> = fields.iter().filter(|field| !field.is_empty()).map(String::as_str).collect();
    if fields.is_empty() { head + "\n" } else { format!("{head} {{ {} }}\n", fields.join(", ")) }
}

/// What any element may refer to.
const SURROUNDINGS: [(&str, &str); 8] = [
    ("tokens", "var tokens = 0"),
    ("ann", "resource ann"),
    ("crew", "resource crew { count: steps(at: [0, 9, 14] s, values: [2, 0, 1], repeat: 20 s) }"),
    ("temp", "resource temp { shift: early }"),
    ("keen_temp", "resource keen_temp { shift: keen }"),
    ("early", "shift early { hours: [0 s..7 s, 9 s..12 s], repeat: 15 s }"),
    ("late", "shift late { hours: [3 s..10 s], repeat: 10 s }"),
    ("keen", "shift keen { hours: [1 s..6 s], repeat: 9 s, ending: \"finish\" }"),
];

const SHIFTS: &[&str] = &["shift: early", "shift: late", "shift: keen"];
const TYPES: &[&str] = &["load: A", "load: B", "load: choice([A, B])"];
const ORDERS: &[&str] = &["order: \"lifo\"", "order: load.size", "order: -load.id"];

impl Sketch {
    fn dice<'a>(&self, rolls: &'a [u8]) -> Dice<'a> {
        Dice { rolls: rolls.iter(), scope: self.scope }
    }

    pub fn text(&self) -> String {
        let mut settings = self.dice(&self.settings);
        let mut dice: Vec<_> = self.elements.iter().map(|rolls| self.dice(rolls)).collect();
        let mut sorts: Vec<_> = dice.iter_mut().map(sort).collect();
        sorts[0] = Sort::Source;
        let writer = Writer { sorts, has_priorities: settings.once_in(3, Scope::Line) };
        let mut text = format!(
            "load A {{ length: 1 m, with: {{ size: uniform_int(1, 3) }} }}\n\
             load B {{ length: {}, with: {{ size: 2 }} }}\n",
            settings.pick(&["1 m", "0.5 m", "1.5 m"])
        );
        for (place, dice) in dice.iter_mut().enumerate() {
            text += &writer.element(place, dice);
        }
        text += "sink out\nsink other\n";
        for (place, dice) in dice.iter_mut().enumerate() {
            text += &writer.routes(place, text.contains(&format!("e{place} {{ limit")), dice);
        }
        if text.contains("by: agv") {
            text += &fleet(&mut settings);
        }
        for (name, declaration) in SURROUNDINGS {
            if text.split(|letter: char| !letter.is_alphabetic() && letter != '_').any(|word| word == name) {
                text += &format!("{declaration}\n");
            }
        }
        let warmup = settings.maybe(4, Scope::Line, &["warmup: 10 s"]);
        text + &item("run".into(), &[format!("duration: {} s", settings.pick(&[10, 20, 40, 40, 40, 40])), warmup])
    }
}

fn sort(dice: &mut Dice) -> Sort {
    use Sort::*;
    let line = [Station, Station, Buffer, Belt, Belt, Source];
    let (controls, plant) = ([Belt, Belt, Gate, Gate, Sorter, Loop], [Station, Station, Oven, Combiner, Separator]);
    dice.pick(&match dice.scope {
        Scope::Line => line.to_vec(),
        Scope::Controls => [&line[..], &controls].concat(),
        Scope::Plant | Scope::Fleet => [&line[..], &controls[1..], &plant].concat(),
    })
}

struct Writer {
    sorts: Vec<Sort>,
    /// The manual leaves open how a priority ranks a load that has a choice of routes, so a model has one or the other.
    has_priorities: bool,
}

impl Writer {
    fn element(&self, place: usize, dice: &mut Dice) -> String {
        let (sort, name) = (self.sorts[place], format!("e{place}"));
        let (kind, mut fields) = match sort {
            Sort::Source => ("source", self.source(place, dice)),
            Sort::Buffer => ("buffer", buffer(dice)),
            Sort::Station | Sort::Oven => ("station", station(sort, dice)),
            Sort::Combiner => ("combiner", station(sort, dice)),
            Sort::Separator => ("separator", station(sort, dice)),
            Sort::Belt | Sort::Sorter | Sort::Loop => ("belt", self.belt(sort, dice)),
            Sort::Gate => ("gate", self.gate(dice)),
        };
        fields.push(dice.maybe(3, Scope::Line, &["dispatch: \"round_robin\"", "dispatch: \"shortest\""]));
        item(format!("{kind} {name}"), &fields) + &attachments(&name, kind, dice)
    }

    fn any_but_source(&self, dice: &mut Dice) -> String {
        let places = (0..self.sorts.len()).filter(|place| self.sorts[*place] != Sort::Source);
        let names: Vec<_> = places.map(|place| format!("e{place}")).chain(["out".into()]).collect();
        names[dice.below(names.len())].clone()
    }

    fn condition(&self, dice: &mut Dice) -> String {
        let is_short = format!("{}.content < {}", self.any_but_source(dice), dice.pick(&[1, 2, 4]));
        let stepped = "steps(at: [0, 4, 6] s, values: [true, false, true], repeat: 11 s)";
        dice.pick(&["now >= 5 s", stepped, &is_short, &is_short, "mod(tokens, 3) < 2"]).into()
    }

    fn source(&self, place: usize, dice: &mut Dice) -> Vec<String> {
        let is_saturated = dice.once_in(4, Scope::Line);
        let called = format!("on: {}.enter, limit: 12", self.any_but_source(dice));
        let is_called = dice.once_in(4, Scope::Controls) && place > 0;
        let timing = dice.pick(&[
            "every: 1 s",
            "every: 2 s",
            "every: 3 s, first: 2 s",
            "every: uniform_int(0, 4) * 1 s",
            "arrivals: [0, 0, 1, 1, 4, 9, 9, 9, 20] s",
        ]);
        let blocked = dice.maybe(3, Scope::Line, &["when_blocked: \"drop\"", "when_blocked: \"wait\""]);
        let (batch, shift) = (
            dice.maybe(5, Scope::Line, &["batch: 2", "batch: uniform_int(0, 2)"]),
            dice.maybe(6, Scope::Plant, SHIFTS),
        );
        let limit = dice.maybe(5, Scope::Line, &["limit: 5"]);
        let load = dice.pick(TYPES).into();
        match timing {
            _ if is_called => vec![called, load],
            _ if is_saturated => vec!["limit: 25".into(), load, shift],
            _ if timing.starts_with("arrivals") => vec![timing.into(), load, batch, limit],
            _ => vec![timing.into(), load, batch, limit, blocked, shift],
        }
    }

    fn belt(&self, sort: Sort, dice: &mut Dice) -> Vec<String> {
        let length = dice.pick(&["length: 2 m", "length: 3 m", "length: 3.5 m", "length: 5 m"]);
        let changing = dice.maybe(
            6,
            Scope::Controls,
            &["speed: steps(at: [0, 12] s, values: [1, 0.5] m/s)", "speed: steps(at: [0, 12] s, values: [0.5, 1] m/s)"],
        );
        let speed = dice.pick(&["speed: 1 m/s", "speed: 1 m/s", "speed: 0.5 m/s"]);
        let running = format!("running: {}", self.condition(dice));
        let mut fields = vec![
            if changing.is_empty() { speed.into() } else { changing },
            dice.maybe(2, Scope::Line, &["gap: 0.5 m", "gap: 1 m", "pitch: 1.5 m", "pitch: 2 m"]),
            dice.maybe(6, Scope::Controls, &[&running]),
            dice.maybe(6, Scope::Plant, &SHIFTS[..2]),
        ];
        fields.extend(match sort {
            Sort::Sorter => vec!["length: 6 m, accumulating: false".into()],
            Sort::Loop => vec!["length: 6 m, accumulating: false, closed: true".into()],
            _ => vec![
                length.into(),
                dice.maybe(3, Scope::Line, &["accumulating: false"]),
                dice.maybe(3, Scope::Controls, &["entry: \"inline\""]),
            ],
        });
        fields
    }

    fn gate(&self, dice: &mut Dice) -> Vec<String> {
        let when = format!("when: {}", self.condition(dice));
        vec![dice.pick(&["open: 2 s, closed: 3 s", "open: 4 s, closed: 2 s, offset: 1 s", &when, &when]).into()]
    }

    /// The elements after this one that take loads, and then the sinks.
    fn targets(&self, place: usize) -> Vec<(String, Option<Sort>)> {
        let later = self.sorts.iter().enumerate().skip(place + 1).filter(|(_, sort)| **sort != Sort::Source);
        let later = later.map(|(place, sort)| (format!("e{place}"), Some(*sort)));
        later.chain([("out".into(), None), ("other".into(), None)]).collect()
    }

    fn routes(&self, place: usize, is_saturated: bool, dice: &mut Dice) -> String {
        let (sort, targets) = (self.sorts[place], self.targets(place));
        let first = targets[usize::from(dice.once_in(5, Scope::Line))].clone();
        let mut second = targets[dice.below(targets.len())].clone();
        let earlier = dice.below(place + 1);
        let condition = format!("when: {}", self.condition(dice));
        let forks = [
            [None, None],
            [None, None],
            [None, None],
            [None, Some("")],
            [None, Some("")],
            [Some("when: load is A"), Some("otherwise: true")],
            [Some("when: load.size < 3"), Some("when: load.size > 1")],
            [Some("weight: 2"), Some("weight: 1")],
            [
                Some(if dice.scope > Scope::Line { &condition[..] } else { "" }),
                Some(dice.pick(&["", "otherwise: true"])),
            ],
        ];
        let mut fork = dice.pick(&forks);
        if self.has_priorities && !matches!(fork[0], Some("when: load is A" | "weight: 2")) {
            fork = [None, None];
        }
        // Chance ends a circle that takes no time.
        let can_go_back =
            matches!(sort, Sort::Station | Sort::Belt) && !matches!(self.sorts[earlier], Sort::Source | Sort::Gate);
        if dice.once_in(2, Scope::Line) && can_go_back && fork[0] == Some("weight: 2") {
            second = (format!("e{earlier}"), Some(self.sorts[earlier]));
        }
        let mut ends = [first, second];
        if matches!(sort, Sort::Sorter | Sort::Loop) {
            let divert =
                dice.pick(&["distance: 3 m", "distance: 4 m, when: load is A", "distance: 2 m, when: load.size > 1"]);
            fork = [Some(divert), Some(if sort == Sort::Loop { "distance: 5 m" } else { "" })];
            // Between two belts, `distance` could be meant for either.
            for end in ends.iter_mut().filter(|end| matches!(end.1, Some(Sort::Belt | Sort::Sorter | Sort::Loop))) {
                *end = ("out".into(), None);
            }
        }
        let mut text = String::new();
        for (number, (target, target_sort)) in ends.into_iter().enumerate() {
            let joins = matches!(target_sort, Some(Sort::Sorter | Sort::Loop)) && sort != Sort::Belt;
            let is_plain = |sort| matches!(sort, Sort::Station | Sort::Buffer | Sort::Belt);
            let can_be_carried = (is_plain(sort) || sort == Sort::Source && !is_saturated)
                && target_sort.is_none_or(is_plain)
                && target != format!("e{place}");
            let trip = format!("by: agv, from: n{}, to: n{}", dice.below(4), dice.pick(&[1, 2, 3, 0]));
            let fields = [
                dice.maybe(2, Scope::Fleet, &[if can_be_carried { &trip } else { "" }]),
                fork[number].unwrap_or("").into(),
                dice.maybe(2, Scope::Line, if self.has_priorities { &["priority: 1", "priority: -1"] } else { &[""] }),
                dice.maybe(2, Scope::Line, &[if joins { "distance: 2.5 m" } else { "" }]),
                dice.maybe(2, Scope::Line, &[if target_sort == Some(Sort::Combiner) { "count: 2" } else { "" }]),
            ];
            if number == 0 || fork[1].is_some() {
                text += &item(format!("e{place} -> {target}"), &fields);
            }
        }
        text
    }
}

fn buffer(dice: &mut Dice) -> Vec<String> {
    let dwell = format!("dwell: {}", dice.time());
    let initial = format!("initial: 1, {}", dice.pick(TYPES));
    vec![
        dice.pick(&["capacity: 1", "capacity: 2", "capacity: 4", ""]).into(),
        dice.maybe(
            3,
            Scope::Line,
            &[ORDERS, &["pick: load.size - load.age / 1 s"][..usize::from(dice.scope >= Scope::Plant)]].concat(),
        ),
        dice.maybe(3, Scope::Line, &[&dwell]),
        dice.maybe(6, Scope::Line, &[&initial]),
        dice.maybe(4, Scope::Controls, &["patience: 2 s", "patience: load.size * 2 s"]),
    ]
}

fn station(sort: Sort, dice: &mut Dice) -> Vec<String> {
    let needs = [
        "needs: ann",
        "needs: ann",
        "needs: crew",
        "needs: temp",
        "needs: keen_temp",
        "needs: [ann, crew]",
        "needs: any(temp, ann)",
    ];
    let setups = [
        "setup: 1 s",
        "setup: 2 s, setup_key: load.size",
        "setup: 1 s, setup_key: load.size, initial_key: 2",
        "setup: 1 s, setup_needs: crew",
    ];
    let mut fields = vec![
        format!("time: {}", dice.time()),
        dice.maybe(3, Scope::Line, &["servers: 2", "servers: 3"]),
        dice.maybe(5, Scope::Plant, SHIFTS),
        dice.maybe(4, Scope::Plant, &setups),
    ];
    let needs = dice.maybe(3, Scope::Plant, &needs);
    let manner = dice.maybe(2, Scope::Plant, &["attended: 1 s", "priority: -1", "priority: load.size"]);
    if !needs.is_empty() {
        fields.extend([needs, manner]);
    }
    let queue = dice.maybe(2, Scope::Line, &["queue: 1", "queue: 3", "queue: unlimited"]);
    let order = dice.maybe(2, Scope::Line, ORDERS);
    if !queue.is_empty() && sort != Sort::Combiner {
        fields.extend([queue, order]);
    }
    match sort {
        Sort::Oven => fields.extend([
            dice.pick(&["batch: 2", "batch: 3"]).into(),
            dice.maybe(2, Scope::Plant, &["max_wait: 2 s", "max_wait: 5 s"]),
            dice.maybe(3, Scope::Plant, &["batch_key: load.size > 1"]),
        ]),
        Sort::Combiner => fields.push(dice.maybe(2, Scope::Plant, &["max_wait: 3 s"])),
        Sort::Separator => fields.push(dice.maybe(3, Scope::Plant, &["copies: 2"])),
        _ => {}
    }
    fields
}

/// A fleet on a ring of four nodes.
fn fleet(dice: &mut Dice) -> String {
    let mut text = String::new();
    for (number, at) in ["(0, 0)", "(3, 0)", "(3, 2)", "(0, 2)"].iter().enumerate() {
        text +=
            &item(format!("node n{number}"), &[format!("at: {at} m"), dice.maybe(6, Scope::Fleet, &["capacity: 1"])]);
    }
    let path = [
        "through: [n0, n1, n2, n3, n0]".into(),
        dice.maybe(2, Scope::Fleet, &["one_way: true"]),
        dice.maybe(3, Scope::Fleet, &["capacity: 1", "speed: 1 m/s"]),
    ];
    let vehicle = [
        dice.pick(&["home: n0", "count: 2, home: [n0, n2]", "count: 3, home: n1"]).into(),
        dice.pick(&["speed: 1 m/s", "speed: 2 m/s"]).into(),
        dice.maybe(2, Scope::Fleet, &["load_time: 1 s", "load_time: uniform_int(0, 4) * 1 s"]),
        dice.maybe(2, Scope::Fleet, &["unload_time: 1 s"]),
        dice.maybe(3, Scope::Fleet, &["capacity: 2"]),
        dice.maybe(3, Scope::Fleet, &["returns: true"]),
        dice.maybe(5, Scope::Fleet, SHIFTS),
        dice.maybe(4, Scope::Fleet, &["range: 80 m, charger: n3, charge_time: 20 s, charge_below: 87.5 %"]),
    ];
    text + &item("path ring".into(), &path)
        + &item("vehicle agv".into(), &vehicle)
        + &attachments("agv", "vehicle", dice)
}

/// The sensors, breakdowns, rules and tallies of an element.
fn attachments(name: &str, kind: &str, dice: &mut Dice) -> String {
    let mut text = String::new();
    let sensor = [
        format!("belt: {name}, distance: {}", dice.pick(&["1 m", "1.5 m", "0 m", "2 m"])),
        dice.maybe(2, Scope::Controls, &["delay: 1 s", "delay: 3 s"]),
        dice.maybe(3, Scope::Controls, &["clear_delay: 1 s"]),
    ];
    if dice.once_in(2, Scope::Controls) && kind == "belt" {
        text += &item(format!("sensor {name}_eye"), &sensor);
    }
    for suffix in ["jam", "fault"] {
        let after = [
            "after: 4 s",
            "after: 5 s, clock: \"time\"",
            "after: 2, clock: \"loads\"",
            "after: uniform_int(1, 6) * 1 s",
        ];
        let breakdown = [
            format!(
                "of: {name}, {}, repair: {}",
                dice.pick(&after),
                dice.pick(&["2 s", "1 s", "uniform_int(0, 5) * 1 s"])
            ),
            dice.maybe(4, Scope::Plant, &["by: ann", "by: temp", "limit: 1"]),
        ];
        if dice.once_in(5, Scope::Plant) && !["source", "buffer", "gate"].contains(&kind) {
            text += &item(format!("breakdown {name}_{suffix}"), &breakdown);
        }
    }
    let listeners = [
        format!("on {name}.leave {{ tokens = tokens + 1 }}\n"),
        format!("on {name}.leave {{ if chance(30 %) {{ load.size = 1 }} }}\n"),
        format!("tally {name}_ages {{ on: {name}.leave, value: load.age, when: load is A }}\n"),
        "on every(4 s) { tokens = tokens + 1 }\n".into(),
    ];
    text + &dice.maybe(4, Scope::Controls, &listeners.each_ref().map(String::as_str))
}
