//! A bar for each station and vehicle that shows how it spent its time.

use diorama_ir::{Kind, Model};
use diorama_replay::State;
use diorama_study::{Figure, Results};
use maud::{Markup, html};

use super::page;
use crate::figures::briefly;
use crate::text::printable;

/// With more stations and fleets than this, the busiest are shown.
const MAX_BARS: usize = 60;
/// A larger fleet is shown only as a whole.
const MAX_VEHICLES: usize = 12;

/// The result that gives a share, its name here, and the state whose colour it has in the replay.
type Part = (&'static str, &'static str, State);

const STATION: &[Part] = &[
    ("utilization", "working", State::Working),
    ("in_setup", "setting up", State::Setup),
    ("waiting", "waiting for a resource", State::Waiting),
    ("blocked", "blocked", State::Blocked),
    ("down", "down", State::Down),
    ("idle", "idle", State::Idle),
    ("off_shift", "off shift", State::OffShift),
];

const VEHICLE: &[Part] = &[
    ("loaded", "driving loaded", State::Working),
    ("empty", "driving empty", State::Travelling),
    ("handling", "handling", State::Handling),
    ("charging", "charging", State::Charging),
    ("blocked", "blocked", State::Blocked),
    ("down", "down", State::Down),
    ("idle", "idle", State::Idle),
    ("off_shift", "off shift", State::OffShift),
];

struct Bar<'a> {
    name: String,
    doc: Option<&'a str>,
    results: &'a Figure,
    /// Its share of the time as the bottleneck. One vehicle of a fleet has none.
    bottleneck: Option<&'a Figure>,
}

pub fn section(model: &Model, results: &Results) -> Markup {
    let shares = results
        .total()
        .and_then(|total| total.at("bottleneck_shares")?.fields());
    let bars = |is_own: fn(&Kind) -> bool| {
        let own = model
            .elements
            .iter()
            .filter(|element| is_own(&element.kind));
        let bars = own.filter_map(|element| {
            let name = element.name.as_str();
            let doc = element.doc.as_deref();
            let bottleneck = shares.and_then(|shares| shares.get(name));
            Some(Bar {
                name: printable(name),
                doc,
                results: results.elements.get(name)?,
                bottleneck,
            })
        });
        bars.collect::<Vec<_>>()
    };
    let stations = bars(|kind| matches!(kind, Kind::Station(_)));
    let fleets = bars(|kind| matches!(kind, Kind::Vehicle(_)));
    let note = "Each moment counts for whichever has been working, setting up or down for longest without a break.";
    html! {
        @if !stations.is_empty() || !fleets.is_empty() {
            (page::section("Where the time goes", note, html! { (chart(stations, STATION)) (chart(fleets, VEHICLE)) }))
        }
    }
}

fn chart(mut bars: Vec<Bar>, parts: &[Part]) -> Markup {
    let left_out = bars.len().saturating_sub(MAX_BARS);
    if left_out > 0 {
        bars.sort_by_cached_key(|bar| {
            std::cmp::Reverse(bar.results.mean_at("utilization").to_bits())
        });
        bars.truncate(MAX_BARS);
    }
    let occurs = |(path, ..): &&Part| bars.iter().any(|bar| bar.results.mean_at(path) > 0.0);
    html! {
        @if !bars.is_empty() {
            ul.legend { @for (_, name, state) in parts.iter().filter(occurs) { li { i style=(paint(*state)) {} (name) } } }
            div.bars {
                span {} span {} span.heading { "longest active" }
                @for bar in &bars {
                    (row(bar, parts))
                    @for vehicle in vehicles(bar) { (row(&vehicle, parts)) }
                }
            }
            @if left_out > 0 { p.note { "These are the busiest; " (left_out) " more are left out." } }
        }
    }
}

fn vehicles<'a>(fleet: &Bar<'a>) -> Vec<Bar<'a>> {
    let bar = |(place, results)| Bar {
        name: format!("  vehicle {place}"),
        doc: None,
        results,
        bottleneck: None,
    };
    match fleet.results.at("each") {
        Some(Figure::List(each)) if (2..=MAX_VEHICLES).contains(&each.len()) => {
            (0..).zip(each).map(bar).collect()
        }
        _ => Vec::new(),
    }
}

fn row(bar: &Bar, parts: &[Part]) -> Markup {
    let parts = parts
        .iter()
        .filter(|(path, ..)| bar.results.mean_at(path) > 0.0);
    let words = |(path, name, _): &Part| format!("{name} {}", briefly(bar.results.at(path)));
    html! {
        span.name title=[bar.doc.map(printable)] { (bar.name) }
        div.bar role="img" aria-label=(parts.clone().map(words).collect::<Vec<_>>().join(", ")) {
            @for part @ (path, _, state) in parts {
                @let percent = 100.0 * bar.results.mean_at(path);
                span style={ (paint(*state)) "width:" (format!("{percent:.2}")) "%" } title=(words(part)) {
                    @if percent >= 4.0 { b { (format!("{percent:.0}\u{a0}%")) } }
                }
            }
        }
        span.share { @if bar.bottleneck.is_some() { (briefly(bar.bottleneck)) } }
    }
}

/// With the ink that can be read on it.
fn paint(state: State) -> String {
    let [red, green, blue] = state.color();
    let ink = if matches!(state, State::OffShift | State::Down) {
        "#fff"
    } else {
        "#0b1220"
    };
    format!("background:#{red:02x}{green:02x}{blue:02x};color:{ink};")
}
