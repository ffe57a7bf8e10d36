//! The few figures that sum a run up, and which loads they are about.

use diorama_base::units::Dimension;
use diorama_study::{Figure, Results};
use indexmap::IndexMap;

use super::figures::{brief_quantity, briefly};
use super::text::printable;

/// Where loads are packed, the headline has so many carried types, and so many that come on their own.
const MAX_CARRIED: usize = 2;
const MAX_CARRIERS: usize = 2;

/// The loads that a throughput and a lead time are of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject<'a> {
    /// All that reach a sink, where none is carried there.
    All,
    /// Those of one type that reach a sink, carried or not.
    Type(&'a str),
    /// In a model with no sink, those that pass this element.
    Passing(&'a str),
}

impl<'a> Subject<'a> {
    /// Those of a run. Carried types come before their carriers.
    pub fn all_of(results: &'a Results) -> Vec<Subject<'a>> {
        if let Some(closed) = &results.closed {
            return vec![Subject::Passing(&closed.element)];
        }
        let (mut carried, mut alone): (Vec<_>, Vec<_>) =
            deliveries(results).partition(|it| it.carried > 0.0);
        if carried.is_empty() {
            return vec![Subject::All];
        }
        carried.sort_by(|a, b| b.carried.total_cmp(&a.carried));
        alone.sort_by(|a, b| b.alone.total_cmp(&a.alone));
        let shown = carried
            .iter()
            .take(MAX_CARRIED)
            .chain(alone.iter().take(MAX_CARRIERS));
        shown.map(|delivery| Subject::Type(delivery.name)).collect()
    }

    /// The one by which variants are compared. Where any packs loads, it is the type that is carried most.
    pub fn shared_by(variants: impl Iterator<Item = &'a Results>) -> Subject<'a> {
        let mut carried = IndexMap::<&str, f64>::new();
        for results in variants {
            if let Some(closed) = &results.closed {
                return Subject::Passing(&closed.element);
            }
            for delivery in deliveries(results).filter(|delivery| delivery.carried > 0.0) {
                *carried.entry(delivery.name).or_default() += delivery.carried;
            }
        }
        carried
            .iter()
            .rev()
            .max_by(|a, b| a.1.total_cmp(b.1))
            .map_or(Subject::All, |(name, _)| Subject::Type(name))
    }

    /// The record that has its `done` and `throughput`, and its `lead` if it has one.
    pub fn record(self, results: &Results) -> Option<&Figure> {
        match self {
            Subject::All => results.total(),
            Subject::Type(name) => results.total()?.at("delivered")?.fields()?.get(name),
            Subject::Passing(element) => results.elements.get(element),
        }
    }

    pub fn throughput(self, results: &Results) -> Option<&Figure> {
        self.record(results)?.at("throughput")
    }

    /// The mean lead time, or in a closed loop the time for one round.
    pub fn time(self, results: &Results) -> Option<&Figure> {
        match self {
            Subject::Passing(_) => results
                .closed
                .as_ref()
                .map(|closed| &closed.cycle_time)
                .filter(|time| **time != Figure::Missing),
            _ => self.record(results)?.at("lead.mean"),
        }
    }

    /// `throughput`, `Carton throughput`, `throughput at press`
    pub fn throughput_name(self) -> String {
        match self {
            Subject::All => "throughput".to_owned(),
            Subject::Type(name) => format!("{} throughput", printable(name)),
            Subject::Passing(element) => format!("throughput at {}", printable(element)),
        }
    }

    pub fn time_name(self) -> String {
        match self {
            Subject::All => "lead time".to_owned(),
            Subject::Type(name) => format!("{} lead time", printable(name)),
            Subject::Passing(_) => "cycle time".to_owned(),
        }
    }

    /// One of those names, to start a line. That of a type stays as it is written.
    pub fn title(self, mut name: String) -> String {
        if let Some(first) = name
            .get_mut(..1)
            .filter(|_| !matches!(self, Subject::Type(_)))
        {
            first.make_ascii_uppercase();
        }
        name
    }
}

/// How many loads of a type reach a sink in a replication.
struct Delivery<'a> {
    name: &'a str,
    alone: f64,
    carried: f64,
}

/// Of the types that do.
fn deliveries(results: &Results) -> impl Iterator<Item = Delivery<'_>> {
    let by_type = |group: &str| results.total().and_then(|total| total.at(group)?.fields());
    let alone = by_type("by_type");
    let delivered = by_type("delivered")
        .into_iter()
        .flatten()
        .filter(|(_, own)| own.mean_at("done") > 0.0);
    delivered.map(move |(name, own)| {
        let alone = alone
            .and_then(|types| types.get(name))
            .map_or(0.0, |own| own.mean_at("done"));
        Delivery {
            name,
            alone,
            carried: own.mean_at("done") - alone,
        }
    })
}

/// Whether the headline goes by type, and leaves some out.
pub(super) fn leaves_out_types(results: &Results) -> bool {
    let subjects = Subject::all_of(results);
    matches!(subjects[0], Subject::Type(_)) && subjects.len() < deliveries(results).count()
}

pub(super) struct Headline<'a> {
    pub name: String,
    pub figure: Option<&'a Figure>,
    pub detail: String,
}

/// The throughputs, the times and the work in process. Nothing, for a model with no flow.
pub(super) fn headlines(results: &Results) -> [Vec<Headline<'_>>; 3] {
    let Some(total) = results.total() else {
        return Default::default();
    };
    let subjects = Subject::all_of(results);
    let throughputs = subjects.iter().map(|subject| Headline {
        name: subject.title(subject.throughput_name()),
        figure: subject.throughput(results),
        detail: counts(*subject, results, total) + &slow_rate(subject.throughput(results)),
    });
    let times = subjects
        .iter()
        .filter(|subject| subject.time(results).is_some())
        .map(|subject| Headline {
            name: subject.title(subject.time_name()),
            figure: subject.time(results),
            detail: spread(*subject, results),
        });
    let mut levels = format!(
        "at most {}, and {} at the end",
        briefly(total.at("wip.max")),
        briefly(total.at("in_system"))
    );
    if subjects[0] != Subject::All && total.mean_at("dropped") > 0.0 {
        levels += &format!("; {} dropped", briefly(total.at("dropped")));
    }
    let wip = Headline {
        name: "Work in process".to_owned(),
        figure: total.at("wip.mean"),
        detail: levels,
    };
    [throughputs.collect(), times.collect(), vec![wip]]
}

fn counts(subject: Subject, results: &Results, total: &Figure) -> String {
    let done = briefly(subject.record(results).and_then(|record| record.at("done")));
    match subject {
        Subject::All => {
            let fates = ["created", "done", "packed", "dropped"].into_iter();
            let fates = fates.filter(|path| *path == "done" || total.mean_at(path) > 0.0);
            fates
                .map(|path| format!("{} {path}", briefly(total.at(path))))
                .collect::<Vec<_>>()
                .join(", ")
        }
        Subject::Type(name) => match deliveries(results).find(|delivery| delivery.name == name) {
            Some(Delivery { alone: 0.0, .. }) => format!("{done} delivered, in or on other loads"),
            Some(Delivery { carried, .. }) if carried > 0.0 => {
                format!(
                    "{done} delivered, {} of them in or on other loads",
                    brief_quantity(carried, Dimension::NONE)
                )
            }
            _ => format!("{done} delivered"),
        },
        Subject::Passing(_) => format!("{done} passed it; the model has no sink"),
    }
}

/// A few loads an hour are more readily thought of by the day or the week.
fn slow_rate(throughput: Option<&Figure>) -> String {
    let per_hour = throughput
        .and_then(Figure::estimate)
        .map_or(0.0, |estimate| estimate.mean * 3600.0);
    let (hours, span) = if per_hour < 1.0 {
        (168.0, "week")
    } else {
        (24.0, "day")
    };
    if per_hour <= 0.0 || per_hour >= 2.0 {
        return String::new();
    }
    format!(
        "; {} a {span}",
        brief_quantity(per_hour * hours, Dimension::NONE)
    )
}

fn spread(subject: Subject, results: &Results) -> String {
    if let Subject::Passing(element) = subject {
        return format!(
            "the mean time in which a load comes round to `{}` again",
            printable(element)
        );
    }
    let Some(lead) = subject
        .record(results)
        .and_then(|own| own.at("lead"))
        .filter(|lead| lead.mean_at("count") > 0.0)
    else {
        return "no load reached a sink".to_owned();
    };
    let [median, p95, max] = ["median", "p95", "max"].map(|name| briefly(lead.at(name)));
    format!("median {median}, 95 % within {p95}, longest {max}")
}
