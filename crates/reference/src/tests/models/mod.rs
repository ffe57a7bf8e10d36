//! Small models, made up from dice. Their times are whole seconds and their lengths half metres, so they are full of
//! ties.

pub mod contests;
pub mod depots;
mod dice;
mod elements;
pub mod fans;
mod fleet;
pub mod halls;
mod routes;
mod services;
pub mod shops;
pub mod stores;
pub mod tours;
pub mod wards;
pub mod wide;

use std::fmt;

use proptest::prelude::*;

pub use self::dice::{Dice, Scope, Topic};
pub use self::services::RECIPES;

#[derive(Clone)]
pub struct Sketch {
    scope: Scope,
    elements: Vec<Vec<u8>>,
    settings: Vec<u8>,
}

pub fn sketches(scope: Scope) -> impl Strategy<Value = Sketch> {
    let dice = || prop::collection::vec(any::<u8>(), 256);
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

/// Writes the elements `e0`, `e1` and so on, and their routes.
struct Writer {
    sorts: Vec<Sort>,
    has_priorities: bool,
    /// Whether every element chooses the shorter of the next two.
    is_forked: bool,
    /// The names of the combiners with `match`, once the elements are written.
    matching: Vec<String>,
}

impl Writer {
    /// Whether this is a combiner with a buffer just before it, in which it could look for a match.
    fn has_wall(&self, place: usize) -> bool {
        self.sorts[..=place].ends_with(&[Sort::Buffer, Sort::Combiner])
    }
}

fn item(head: String, fields: &[String]) -> String {
    let fields: Vec<_> = fields
        .iter()
        .filter(|field| !field.is_empty())
        .map(String::as_str)
        .collect();
    if fields.is_empty() {
        head + "\n"
    } else {
        format!("{head} {{ {} }}\n", fields.join(", "))
    }
}

/// What any element may refer to.
const SURROUNDINGS: [(&str, &str); 11] = [
    ("recipes", "let recipes = table(\"recipes.csv\")"),
    ("bed", "resource bed { count: 3 }"),
    ("tokens", "var tokens = 0"),
    ("ann", "resource ann"),
    ("pair", "resource pair { count: 2 }"),
    (
        "crew",
        "resource crew { count: steps(at: [0, 9, 14] s, values: [2, 0, 1], repeat: 20 s) }",
    ),
    ("temp", "resource temp { shift: early }"),
    ("keen_temp", "resource keen_temp { shift: keen }"),
    (
        "early",
        "shift early { hours: [0 s..7 s, 9 s..12 s], repeat: 15 s }",
    ),
    ("late", "shift late { hours: [3 s..10 s], repeat: 10 s }"),
    (
        "keen",
        "shift keen { hours: [1 s..6 s], repeat: 9 s, ending: \"finish\" }",
    ),
];

/// The declarations of those that a text refers to.
fn surroundings(text: &str) -> String {
    let mut declarations = String::new();
    for (name, declaration) in SURROUNDINGS {
        if [text, &declarations]
            .iter()
            .flat_map(|text| text.split(|letter: char| !letter.is_alphabetic() && letter != '_'))
            .any(|word| word == name)
        {
            declarations += &format!("{declaration}\n");
        }
    }
    declarations
}

const SHIFTS: &[&str] = &["shift: early", "shift: late", "shift: keen"];

impl Sketch {
    fn dice<'a>(&self, rolls: &'a [u8]) -> Dice<'a> {
        Dice {
            rolls: rolls.iter(),
            scope: self.scope,
        }
    }

    pub fn text(&self) -> String {
        let mut settings = self.dice(&self.settings);
        let mut dice: Vec<_> = self.elements.iter().map(|rolls| self.dice(rolls)).collect();
        let mut sorts: Vec<_> = dice.iter_mut().map(sort).collect();
        sorts[0] = Sort::Source;
        for place in 2..sorts.len() {
            if dice[place].once_in(6, Topic::Batches) && sorts[place] == Sort::Combiner {
                sorts[place - 1] = Sort::Buffer;
            }
        }
        let mut writer = Writer {
            sorts,
            has_priorities: settings.once_in(3, Topic::Line),
            is_forked: settings.once_in(4, Topic::Forks),
            matching: Vec::new(),
        };
        let mut text = format!(
            "load A {{ length: 1 m, with: {{ size: uniform_int(1, 3), rest: 4 - load.size }} }}\n\
             load B {{ length: {}, with: {{ size: 2, rest: 1 }} }}\n",
            settings.pick(&["1 m", "0.5 m", "1.5 m"])
        );
        let mut declarations = Vec::new();
        for (place, dice) in dice.iter_mut().enumerate() {
            let declaration = writer.element(place, dice);
            if declaration.contains("match:") {
                writer.matching.push(format!("e{place}"));
            }
            declarations.push(declaration);
        }
        text += &declarations.concat();
        for (place, name) in ["out", "other"].into_iter().enumerate() {
            text += &item(
                format!("sink {name}"),
                &[services::position(place, self.scope)],
            );
        }
        let mut routes = Vec::new();
        for (place, dice) in dice.iter_mut().enumerate() {
            routes.extend(
                writer
                    .routes(place, &declarations[place], dice)
                    .into_iter()
                    .enumerate(),
            );
        }
        // Ties go to the route that is written first, so those of one element need not stand together.
        if settings.once_in(4, Topic::Line) {
            routes.sort_by_key(|(number, _)| *number);
        }
        text.extend(routes.into_iter().map(|(_, route)| route));
        let warmup = settings.maybe(4, Topic::Line, &["warmup: 10 s"]);
        let duration = format!("duration: {} s", settings.pick(&[10, 20, 40, 40, 40, 40]));
        let fleets: Vec<_> = fleet::NAMES
            .into_iter()
            .filter(|name| text.contains(&format!("by: {name}")))
            .collect();
        let has_walkers = settings.once_in(3, Topic::Walking);
        if !fleets.is_empty() || has_walkers {
            text += &fleet::network(&mut settings);
        }
        for name in fleets {
            text += &fleet::vehicles(name, &mut settings);
        }
        text += &services::absences(&text, &mut settings);
        text += &surroundings(&text);
        if has_walkers {
            text = services::with_walkers(&text);
        }
        text + &item("run".into(), &[duration, warmup])
    }
}

fn sort(dice: &mut Dice) -> Sort {
    use Sort::*;
    let mut sorts = vec![Station, Station, Buffer, Belt, Belt, Source];
    let by_topic: [(Topic, &[Sort]); _] = [
        (Topic::Controls, &[Belt, Gate, Gate, Sorter, Loop]),
        (Topic::Forks, &[Station]),
        (Topic::Ranking, &[Station, Buffer, Buffer]),
        (Topic::Batches, &[Oven, Oven, Combiner, Separator]),
        (Topic::Resources, &[Station, Station]),
        (Topic::Triggers, &[Source]),
        (Topic::Staffing, &[Station]),
        (Topic::Pairing, &[Station]),
        (Topic::Ranges, &[Oven]),
        (Topic::Preemption, &[Station, Station]),
    ];
    for (topic, more) in by_topic {
        let times = if dice.scope.stressed.contains(&topic) {
            3
        } else {
            usize::from(dice.scope.allows(topic))
        };
        sorts.extend(more.repeat(times));
    }
    dice.pick(&sorts)
}
