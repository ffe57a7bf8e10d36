//! Chooses the few figures that sum a run up, and which loads they are about.

use diorama_base::units::Dimension;
use diorama_study::{Figure, Results};
use indexmap::IndexMap;

use crate::numbers::{brief_quantity, brief_text};
use crate::text::printable;

/// The most types of carried load in the headline of a model that packs loads.
const MAX_CARRIED: usize = 2;
/// The most types there that only come on their own, such as the carriers.
const MAX_CARRIERS: usize = 2;

/// The loads that a headline's throughput and lead time are about.
#[derive(Clone, Copy, PartialEq)]
pub enum LoadGroup<'a> {
    /// All that reach a sink, in a model in which none is carried there.
    All,
    /// Those of the type with this name that reach a sink, carried or not.
    Type(&'a str),
    /// Those that pass the element with this name, in a closed loop, which has no sink.
    Passing(&'a str),
}

impl<'a> LoadGroup<'a> {
    /// The one or more groups in the headline of a run. Carried types come before their carriers.
    pub fn of_run(results: &'a Results) -> Vec<LoadGroup<'a>> {
        if let Some(closed) = &results.closed {
            return vec![LoadGroup::Passing(&closed.element)];
        }
        let (mut carried, mut alone): (Vec<_>, Vec<_>) =
            deliveries(results).partition(|delivery| delivery.carried > 0.0);
        if carried.is_empty() {
            return vec![LoadGroup::All];
        }
        carried.sort_by(|a, b| b.carried.total_cmp(&a.carried));
        carried.truncate(MAX_CARRIED);
        alone.sort_by(|a, b| b.alone.total_cmp(&a.alone));
        alone.truncate(MAX_CARRIERS);
        let shown = carried.iter().chain(&alone);
        shown
            .map(|delivery| LoadGroup::Type(delivery.name))
            .collect()
    }

    /// The group by which variants are compared. If any of them packs loads, it is the type that is
    /// carried most, or the first of several such.
    pub fn of_variants(variants: impl Iterator<Item = &'a Results>) -> LoadGroup<'a> {
        let mut carried = IndexMap::<&str, f64>::new();
        for results in variants {
            if let Some(closed) = &results.closed {
                return LoadGroup::Passing(&closed.element);
            }
            for delivery in deliveries(results).filter(|delivery| delivery.carried > 0.0) {
                *carried.entry(delivery.name).or_default() += delivery.carried;
            }
        }
        // `max_by` takes the last of equals.
        let most_carried = carried.iter().rev().max_by(|(_, a), (_, b)| a.total_cmp(b));
        most_carried.map_or(LoadGroup::All, |(name, _)| LoadGroup::Type(name))
    }

    /// The record with the group's `done` and `throughput`, and its `lead` if it has one.
    fn record(self, results: &Results) -> Option<&Figure> {
        match self {
            LoadGroup::All => results.total(),
            LoadGroup::Type(name) => results.total()?.at("delivered")?.fields()?.get(name),
            LoadGroup::Passing(element) => results.elements.get(element),
        }
    }

    pub fn throughput(self, results: &Results) -> Option<&Figure> {
        self.record(results)?.at("throughput")
    }

    /// The mean lead time, or in a closed loop the cycle time.
    pub fn time(self, results: &Results) -> Option<&Figure> {
        match self {
            LoadGroup::All | LoadGroup::Type(_) => self.record(results)?.at("lead.mean"),
            LoadGroup::Passing(_) => {
                let time = &results.closed.as_ref()?.cycle_time;
                (*time != Figure::Missing).then_some(time)
            }
        }
    }

    /// The name of its throughput: `throughput`, `Carton throughput` or `throughput at press`.
    pub fn throughput_name(self) -> String {
        match self {
            LoadGroup::All => "throughput".to_owned(),
            LoadGroup::Type(name) => format!("{} throughput", printable(name)),
            LoadGroup::Passing(element) => format!("throughput at {}", printable(element)),
        }
    }

    /// The name of its time: `lead time`, `Carton lead time` or `cycle time`.
    pub fn time_name(self) -> String {
        match self {
            LoadGroup::All => "lead time".to_owned(),
            LoadGroup::Type(name) => format!("{} lead time", printable(name)),
            LoadGroup::Passing(_) => "cycle time".to_owned(),
        }
    }

    /// One of those names with a capital, to start a line. A type's name stays as it is written.
    pub fn title(self, mut name: String) -> String {
        if !matches!(self, LoadGroup::Type(_))
            && let Some(first) = name.get_mut(..1)
        {
            first.make_ascii_uppercase();
        }
        name
    }
}

/// How many loads of one type reach a sink in a replication.
struct Delivery<'a> {
    name: &'a str,
    /// The number that come on their own.
    alone: f64,
    /// The number that come in or on other loads.
    carried: f64,
}

/// The deliveries of each type that reaches a sink at all.
fn deliveries(results: &Results) -> impl Iterator<Item = Delivery<'_>> {
    let by_type = |record: &str| results.total()?.at(record)?.fields();
    let alone_by_type = by_type("by_type");
    let delivered = by_type("delivered")
        .into_iter()
        .flatten()
        .filter(|(_, all)| all.mean_at("done") > 0.0);
    delivered.map(move |(name, all)| {
        let alone = alone_by_type
            .and_then(|types| types.get(name))
            .map_or(0.0, |alone| alone.mean_at("done"));
        Delivery {
            name,
            alone,
            carried: all.mean_at("done") - alone,
        }
    })
}

/// Whether the headline goes by type, and leaves some types out.
pub fn leaves_out_types(results: &Results) -> bool {
    let groups = LoadGroup::of_run(results);
    matches!(groups[0], LoadGroup::Type(_)) && groups.len() < deliveries(results).count()
}

/// One figure of the headline.
pub struct Headline<'a> {
    pub name: String,
    pub figure: Option<&'a Figure>,
    /// A phrase with the figures behind it.
    pub detail: String,
}

/// The figures that sum a run up. A model with no flow has none.
#[derive(Default)]
pub struct Headlines<'a> {
    pub throughputs: Vec<Headline<'a>>,
    pub times: Vec<Headline<'a>>,
    /// The work in process.
    pub wip: Option<Headline<'a>>,
}

impl<'a> Headlines<'a> {
    pub fn of(results: &'a Results) -> Headlines<'a> {
        let mut headlines = Headlines::default();
        let Some(total) = results.total() else {
            return headlines;
        };
        let groups = LoadGroup::of_run(results);
        for &group in &groups {
            let throughput = group.throughput(results);
            headlines.throughputs.push(Headline {
                name: group.title(group.throughput_name()),
                figure: throughput,
                detail: count_detail(group, results, total) + &slow_rate_detail(throughput),
            });
            if let Some(time) = group.time(results) {
                headlines.times.push(Headline {
                    name: group.title(group.time_name()),
                    figure: Some(time),
                    detail: time_detail(group, results),
                });
            }
        }
        let max = brief_text(total.at("wip.max"));
        let at_end = brief_text(total.at("in_system"));
        let mut detail = format!("at most {max}, and {at_end} at the end");
        // The throughput of all loads has the dropped ones in its own detail.
        if groups[0] != LoadGroup::All && total.mean_at("dropped") > 0.0 {
            detail += &format!("; {} dropped", brief_text(total.at("dropped")));
        }
        headlines.wip = Some(Headline {
            name: "Work in process".to_owned(),
            figure: total.at("wip.mean"),
            detail,
        });
        headlines
    }

    /// All of them: the throughputs, the times, and the work in process.
    pub fn into_list(self) -> Vec<Headline<'a>> {
        let mut all = self.throughputs;
        all.extend(self.times);
        all.extend(self.wip);
        all
    }
}

/// The counts of loads behind a throughput.
fn count_detail(group: LoadGroup, results: &Results, total: &Figure) -> String {
    let done = brief_text(group.record(results).and_then(|record| record.at("done")));
    match group {
        LoadGroup::All => {
            let counts: Vec<String> = ["created", "done", "packed", "dropped"]
                .into_iter()
                .filter(|path| *path == "done" || total.mean_at(path) > 0.0)
                .map(|path| format!("{} {path}", brief_text(total.at(path))))
                .collect();
            counts.join(", ")
        }
        LoadGroup::Type(name) => match deliveries(results).find(|delivery| delivery.name == name) {
            Some(Delivery { alone: 0.0, .. }) => format!("{done} delivered, in or on other loads"),
            Some(Delivery { carried, .. }) if carried > 0.0 => {
                let carried = brief_quantity(carried, Dimension::NONE);
                format!("{done} delivered, {carried} of them in or on other loads")
            }
            _ => format!("{done} delivered"),
        },
        LoadGroup::Passing(_) => format!("{done} passed it; the model has no sink"),
    }
}

/// A throughput under 2 an hour by the day or the week, as it is more readily thought of. For any
/// other, this is empty.
fn slow_rate_detail(throughput: Option<&Figure>) -> String {
    let per_hour = throughput
        .and_then(Figure::estimate)
        .map_or(0.0, |estimate| estimate.mean * 3600.0);
    if per_hour <= 0.0 || per_hour >= 2.0 {
        return String::new();
    }
    let count_in = |hours: f64| brief_quantity(per_hour * hours, Dimension::NONE);
    if per_hour < 1.0 {
        format!("; {} a week", count_in(168.0))
    } else {
        format!("; {} a day", count_in(24.0))
    }
}

/// The percentiles behind a lead time, or what a cycle time means.
fn time_detail(group: LoadGroup, results: &Results) -> String {
    if let LoadGroup::Passing(element) = group {
        let element = printable(element);
        return format!("the mean time in which a load comes round to `{element}` again");
    }
    match group.record(results).and_then(|record| record.at("lead")) {
        Some(lead) if lead.mean_at("count") > 0.0 => {
            let [median, p95, max] = ["median", "p95", "max"].map(|name| brief_text(lead.at(name)));
            format!("median {median}, 95 % within {p95}, longest {max}")
        }
        _ => "no load reached a sink".to_owned(),
    }
}
