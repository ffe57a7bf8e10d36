//! What one replication hands to a study, which pools it with the others.

use diorama_ir::{ElementId, LoadTypeId, Model};

use crate::outcome::Outcome;
use crate::quantile_sketch::{NANOSECONDS, QuantileSketch};

/// The outcome of one replication, and what pooling needs beyond it.
pub struct Replication {
    /// Its outcome, whose reports are not evaluated yet.
    pub outcome: Outcome,
    /// The values behind its percentiles. None is empty.
    pub observations: Vec<(Observed, QuantileSketch)>,
    /// For each station with several servers, the shares of the first of them.
    pub servers: Vec<(ElementId, Vec<Shares>)>,
}

/// The share of time in each state, by the name of its result, such as `blocked`.
pub type Shares = Vec<(&'static str, f64)>;

/// What a series of observations is of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Observed {
    /// The lead times of the loads of a type that came to a sink on their own.
    Lead(ElementId, LoadTypeId),
    /// The lead times of the loads of a type that were carried to any sink.
    CarriedLead(LoadTypeId),
    Wait(ElementId),
    Stay(ElementId),
    Tally(ElementId),
    /// A group of a tally, with the text of its key.
    TallyGroup(ElementId, String),
}

/// A record of results: its element, or none for `total`, and the names that lead to it.
pub type ResultPath<'a> = (Option<ElementId>, Vec<&'a str>);

impl Observed {
    /// The records whose percentiles these observations count toward.
    pub fn records<'a>(&'a self, model: &'a Model) -> Vec<ResultPath<'a>> {
        let of_type = |group, load_type: &LoadTypeId| {
            vec![
                group,
                model.load_types[load_type.index()].name.as_str(),
                "lead",
            ]
        };
        match self {
            Observed::Lead(sink, load_type) => vec![
                (Some(*sink), vec!["lead"]),
                (Some(*sink), of_type("by_type", load_type)),
                (None, vec!["lead"]),
                (None, of_type("by_type", load_type)),
                (None, of_type("delivered", load_type)),
            ],
            Observed::CarriedLead(load_type) => vec![(None, of_type("delivered", load_type))],
            Observed::Wait(element) => vec![(Some(*element), vec!["wait"])],
            Observed::Stay(element) => vec![(Some(*element), vec!["stay"])],
            Observed::Tally(tally) => vec![(Some(*tally), Vec::new())],
            Observed::TallyGroup(tally, key) => vec![(Some(*tally), vec!["groups", key])],
        }
    }

    /// How many of what is recorded make one SI unit.
    pub fn per_unit(&self) -> f64 {
        match self {
            Observed::Lead(..)
            | Observed::CarriedLead(_)
            | Observed::Wait(_)
            | Observed::Stay(_) => NANOSECONDS,
            Observed::Tally(_) | Observed::TallyGroup(..) => 1.0,
        }
    }
}
