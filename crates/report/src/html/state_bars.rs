//! A stacked bar for each station and vehicle, which shows how it spent its time.

use std::cmp::Reverse;

use diorama_ir::{Kind, Model};
use diorama_replay::State;
use diorama_study::{Figure, Results};
use maud::{Markup, html};

use super::page;
use crate::numbers::brief_text;
use crate::text::printable;

/// The most bars of stations, and of fleets. If there are more, the busiest are shown.
const MAX_BARS: usize = 60;
/// The size of the largest fleet whose vehicles get bars of their own.
const MAX_VEHICLES: usize = 12;

/// One segment of a bar.
struct Segment {
    /// The result that gives its share of the time.
    path: &'static str,
    name: &'static str,
    /// The state whose colour it has, as in the replay.
    state: State,
}

const fn segment(path: &'static str, name: &'static str, state: State) -> Segment {
    Segment { path, name, state }
}

/// The segments of a station's bar.
const STATION: &[Segment] = &[
    segment("utilization", "working", State::Working),
    segment("in_setup", "setting up", State::Setup),
    segment("waiting", "waiting for a resource", State::Waiting),
    segment("blocked", "blocked", State::Blocked),
    segment("down", "down", State::Down),
    segment("idle", "idle", State::Idle),
    segment("off_shift", "off shift", State::OffShift),
];

/// The segments of the bar of a fleet or a vehicle.
const VEHICLE: &[Segment] = &[
    segment("loaded", "driving loaded", State::Working),
    segment("empty", "driving empty", State::Travelling),
    segment("handling", "handling", State::Handling),
    segment("attending", "attending", State::Attending),
    segment("charging", "charging", State::Charging),
    segment("blocked", "blocked", State::Blocked),
    segment("down", "down", State::Down),
    segment("idle", "idle", State::Idle),
    segment("off_shift", "off shift", State::OffShift),
];

/// What one bar shows.
struct Bar<'a> {
    name: String,
    /// The element's doc comment, for a tooltip.
    doc: Option<&'a str>,
    results: &'a Figure,
    /// Its share of the time as the bottleneck. One vehicle of a fleet has none.
    bottleneck_share: Option<&'a Figure>,
}

/// The section with the bars, if the model has stations or vehicles.
pub fn section(model: &Model, results: &Results) -> Markup {
    let bottleneck_shares = results
        .total()
        .and_then(|total| total.at("bottleneck_shares")?.fields());
    let mut stations = Vec::new();
    let mut fleets = Vec::new();
    for element in &model.elements {
        let name = element.name.as_str();
        if element.kind.capabilities().has_servers
            && let Some(results) = results.elements.get(name)
            // Unlimited servers have no shares.
            && !matches!(results.at("idle"), Some(Figure::Missing))
        {
            let is_fleet = matches!(element.kind, Kind::Vehicle(_));
            let bars = if is_fleet { &mut fleets } else { &mut stations };
            bars.push(Bar {
                name: printable(name),
                doc: element.doc.as_deref(),
                results,
                bottleneck_share: bottleneck_shares.and_then(|shares| shares.get(name)),
            });
        }
    }
    if stations.is_empty() && fleets.is_empty() {
        return html! {};
    }
    let note = "Each moment counts for whichever has been working, setting up or down for longest without a break.";
    let charts = html! { (chart(stations, STATION)) (chart(fleets, VEHICLE)) };
    page::section("Where the time goes", note, charts)
}

/// Some bars with their legend, if there are any.
fn chart(mut bars: Vec<Bar>, segments: &[Segment]) -> Markup {
    if bars.is_empty() {
        return html! {};
    }
    let left_out = bars.len().saturating_sub(MAX_BARS);
    if left_out > 0 {
        // The bits of floats that are not negative sort as the floats do.
        bars.sort_by_cached_key(|bar| Reverse(bar.results.mean_at("utilization").to_bits()));
        bars.truncate(MAX_BARS);
    }
    let occurs = |segment: &&Segment| bars.iter().any(|bar| bar.share(segment) > 0.0);
    html! {
        ul.legend {
            @for segment in segments.iter().filter(occurs) {
                li { i style=(style_of(segment.state)) {} (segment.name) }
            }
        }
        div.bars {
            span {} span {} span.heading { "longest active" }
            @for bar in &bars {
                (bar.draw(segments))
                @for vehicle in bar.vehicles() { (vehicle.draw(segments)) }
            }
        }
        @if left_out > 0 {
            p.note { "These are the busiest; " (left_out) " more are left out." }
        }
    }
}

impl<'a> Bar<'a> {
    fn share(&self, segment: &Segment) -> f64 {
        self.results.mean_at(segment.path)
    }

    /// A bar for each vehicle, if this is a small fleet of several.
    fn vehicles(&self) -> Vec<Bar<'a>> {
        let bar = |(number, results)| Bar {
            name: format!("  vehicle {number}"),
            doc: None,
            results,
            bottleneck_share: None,
        };
        match self.results.at("each") {
            Some(Figure::List(each)) if (2..=MAX_VEHICLES).contains(&each.len()) => {
                each.iter().enumerate().map(bar).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The row with its name, the bar, and its share of the time as the bottleneck.
    fn draw(&self, segments: &[Segment]) -> Markup {
        let shown = segments.iter().filter(|segment| self.share(segment) > 0.0);
        let describe = |segment: &Segment| {
            let share = brief_text(self.results.at(segment.path));
            format!("{} {share}", segment.name)
        };
        let descriptions: Vec<String> = shown.clone().map(describe).collect();
        html! {
            span.name title=[self.doc.map(printable)] { (self.name) }
            div.bar role="img" aria-label=(descriptions.join(", ")) {
                @for (segment, description) in shown.zip(&descriptions) {
                    @let percent = 100.0 * self.share(segment);
                    @let style = format!("{}width:{percent:.2}%", style_of(segment.state));
                    span style=(style) title=(description) {
                        @if percent >= 4.0 { b { (format!("{percent:.0}\u{a0}%")) } }
                    }
                }
            }
            span.share {
                @if self.bottleneck_share.is_some() { (brief_text(self.bottleneck_share)) }
            }
        }
    }
}

/// The CSS for a state's colour, with a text colour that can be read on it.
fn style_of(state: State) -> String {
    let [red, green, blue] = state.color();
    let is_dark = matches!(state, State::OffShift | State::Down);
    let ink = if is_dark { "#fff" } else { "#0b1220" };
    format!("background:#{red:02x}{green:02x}{blue:02x};color:{ink};")
}
