//! The flow diagram: a box for each element that loads pass, and arrows as thick as their rates.

use std::collections::HashMap;

use diorama_base::units::Dimension;
use diorama_ir::{Element, ElementId, Kind, Model};
use diorama_study::{Figure, History, Results};
use indexmap::IndexMap;
use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::graph::{Arrow, Drawing, Point, arrange};
use super::page;
use crate::figures::brief_quantity;
use crate::text::printable;

/// With more boxes than this, each family is drawn as one.
const MAX_SINGLE: usize = 24;
const MAX_BOXES: usize = 150;
const MAX_ARROWS: usize = 400;
const MAX_UNUSED: usize = 3;
/// A diagram that would be wider runs downward, if that is narrower.
const WIDEST: f64 = 1300.0;
/// On a phone a wider one runs downward, and if that is not enough, each family is drawn as one.
const WIDEST_ON_PHONE: f64 = 480.0;
const LONGEST_NAME: usize = 32;
/// About the width of a letter, in the diagram's units.
const LETTER: f64 = 7.6;
const MARGIN: f64 = 12.0;

/// An element, or a family.
struct Node<'a> {
    name: String,
    members: Vec<(&'a Element, &'a Figure)>,
}

/// Loads per second, and the fleet that carries them.
#[derive(Default)]
struct Flow<'a> {
    rate: f64,
    /// Whether they move as bodies, from an inlet to an outlet.
    are_bodies: bool,
    by: Option<&'a str>,
}

struct Diagram<'a> {
    nodes: Vec<Node<'a>>,
    flows: IndexMap<(usize, usize), Flow<'a>>,
    /// How many routes that no load took are left out.
    left_out: usize,
    bottleneck: Option<&'a str>,
}

pub fn section(model: &Model, results: &Results, history: &History) -> Markup {
    let diagram = Diagram::new(model, results, history, MAX_SINGLE);
    if diagram.nodes.is_empty() {
        return html! {};
    }
    if diagram.nodes.len() > MAX_BOXES || diagram.flows.len() > MAX_ARROWS {
        return page::section(
            "Flow",
            "This model has too many elements and routes for a diagram.",
            html! {},
        );
    }
    let mut note =
        "Arrows give the loads that take each route. The bottleneck, if there is one, is outlined."
            .to_owned();
    if diagram.left_out > 0 {
        note += &format!(
            " {} routes that no load took in the first replication are left out.",
            diagram.left_out
        );
    }
    let [across, downward] = [false, true].map(|downward| diagram.arranged(downward));
    let usual = if across.size[0] > WIDEST.max(downward.size[0]) {
        &downward
    } else {
        &across
    };
    let by_family =
        (downward.size[0] > WIDEST_ON_PHONE).then(|| Diagram::new(model, results, history, 0));
    let on_phone = by_family.as_ref().unwrap_or(&diagram);
    let narrow = on_phone.arranged(true);
    let svg = html! {
        (diagram.draw(usual, false))
        @if usual.size[0] > WIDEST_ON_PHONE.max(narrow.size[0]) { (on_phone.draw(&narrow, true)) }
    };
    page::section("Flow", &note, page::scrolling("Flow diagram", svg))
}

impl<'a> Diagram<'a> {
    /// With more elements than `most_single`, each family is drawn as one.
    fn new(
        model: &'a Model,
        results: &'a Results,
        history: &History,
        most_single: usize,
    ) -> Diagram<'a> {
        let (nodes, numbers) = nodes(model, results, most_single);
        let mut flows = flows(model, results, history, &numbers);
        let unused = flows.values().filter(|flow| flow.rate == 0.0).count();
        let left_out = if unused > MAX_UNUSED && unused < flows.len() {
            unused
        } else {
            0
        };
        flows.retain(|_, flow| flow.rate > 0.0 || left_out == 0);
        Diagram {
            nodes,
            flows,
            left_out,
            bottleneck: results
                .total()
                .and_then(|total| total.at("bottleneck")?.text()),
        }
    }

    fn arranged(&self, downward: bool) -> Drawing {
        let arrow = |(&(from, to), flow): (&(usize, usize), &Flow)| Arrow {
            from,
            to,
            label: label_size(&flow.label()),
        };
        let arrows: Vec<Arrow> = self.flows.iter().map(arrow).collect();
        let boxes: Vec<Point> = self.nodes.iter().map(Node::size).collect();
        arrange(&boxes, &arrows, downward)
    }

    fn draw(
        &self,
        Drawing {
            size,
            centres,
            ways,
        }: &Drawing,
        is_for_phone: bool,
    ) -> Markup {
        let most = self
            .flows
            .values()
            .map(|flow| flow.rate)
            .fold(f64::MIN_POSITIVE, f64::max);
        let [width, height] = size.map(|length| (length + 2.0 * MARGIN).ceil());
        // A marker in a hidden drawing is not painted, so each has its own.
        let arrowhead = if is_for_phone {
            "arrowhead-on-phone"
        } else {
            "arrowhead"
        };
        html! {
            svg.diagram.on-phone[is_for_phone] viewBox={ (-MARGIN) " " (-MARGIN) " " (width) " " (height) }
                style={ "--width:" (width) "px" } {
                marker id=(arrowhead) viewBox="0 0 10 10" refX="9" refY="5" markerWidth="11" markerHeight="11"
                    markerUnits="userSpaceOnUse" orient="auto" { path d="M0 0L10 5L0 10z" {} }
                @for (flow, (path, _)) in self.flows.values().zip(ways) {
                    path.route.unused[flow.rate == 0.0] d=(path) marker-end={ "url(#" (arrowhead) ")" }
                        stroke-width=(format!("{:.1}", 1.0 + 2.5 * flow.rate / most)) {}
                }
                @for (label, (_, at)) in self.flows.values().map(Flow::label).zip(ways) {
                    g.rate transform=(translate(*at)) { (rectangle(label_size(&label), 4.0)) text y="4" { (label) } }
                }
                @for (node, at) in self.nodes.iter().zip(centres) { (node.draw(*at, self.bottleneck)) }
            }
        }
    }
}

/// Also the place of each element's node.
fn nodes<'a>(
    model: &'a Model,
    results: &'a Results,
    most_single: usize,
) -> (Vec<Node<'a>>, HashMap<ElementId, usize>) {
    let mut ends: Vec<ElementId> = model
        .routes
        .iter()
        .flat_map(|route| [route.from, route.to])
        .collect();
    ends.sort_unstable();
    ends.dedup();
    let mut families = IndexMap::<String, Vec<_>>::new();
    let mut numbers = HashMap::new();
    for &id in &ends {
        let element = &model.elements[id.index()];
        let entry = families.entry(if ends.len() > most_single {
            family(&element.name)
        } else {
            element.name.clone()
        });
        numbers.insert(id, entry.index());
        entry.or_default().push((
            element,
            results
                .elements
                .get(element.name.as_str())
                .unwrap_or(&Figure::Missing),
        ));
    }
    let node = |(family, members): (String, Vec<(&'a Element, &'a Figure)>)| {
        let name = if let [(only, _)] = members.as_slice() {
            only.name.clone()
        } else {
            format!("{family} × {}", members.len())
        };
        Node {
            name: printable(&name),
            members,
        }
    };
    (families.into_iter().map(node).collect(), numbers)
}

/// `cell[2].press` gives `cell.press`.
fn family(name: &str) -> String {
    let mut pieces = name.split('[');
    pieces
        .next()
        .into_iter()
        .chain(pieces.filter_map(|piece| Some(piece.rsplit_once(']')?.1)))
        .collect()
}

/// What leaves an element is the mean of all replications. How that divides among its routes is seen in the first,
/// unless a route is the only way into a sink.
fn flows<'a>(
    model: &'a Model,
    results: &Results,
    history: &History,
    numbers: &HashMap<ElementId, usize>,
) -> IndexMap<(usize, usize), Flow<'a>> {
    let routes: IndexMap<_, _> = model
        .routes
        .iter()
        .map(|route| ((route.from, route.to), route))
        .collect();
    let moves =
        |ends: &(ElementId, ElementId)| history.moves.get(ends).copied().unwrap_or(0) as f64;
    let mut left = HashMap::<(ElementId, bool), f64>::new();
    for (ends, route) in routes.iter() {
        *left.entry((route.from, route.dropped)).or_default() += moves(ends);
    }
    let mut ways_in = HashMap::<ElementId, usize>::new();
    for (_, to) in routes.keys() {
        *ways_in.entry(*to).or_default() += 1;
    }
    let of = |id: ElementId, path| {
        results
            .elements
            .get(model.elements[id.index()].name.as_str())
            .map_or(0.0, |own| own.mean_at(path))
    };
    let elapsed = results
        .total()
        .map_or(0.0, |total| total.mean_at("elapsed"))
        .max(1e-9);
    let mut flows = IndexMap::<_, Flow>::new();
    for (ends, route) in &routes {
        let sent = if route.dropped {
            of(route.from, "dropped") / elapsed
        } else {
            of(route.from, "throughput")
        };
        let rate = match model.elements[route.to.index()].kind {
            Kind::Sink if ways_in[&route.to] == 1 => of(route.to, "throughput"),
            _ => sent * moves(ends) / left[&(route.from, route.dropped)].max(1.0),
        };
        let pair = (numbers[&route.from], numbers[&route.to]);
        // Routes between the members of one family are inside its box.
        if pair.0 != pair.1 || route.from == route.to {
            let flow = flows.entry(pair).or_default();
            flow.rate += rate;
            flow.by = route
                .carriage
                .map(|carriage| model.elements[carriage.by.index()].name.as_str())
                .or(flow.by);
        }
    }
    let is_inlet = |id: ElementId| matches!(model.elements[id.index()].kind, Kind::Inlet(_));
    let mut trips: Vec<_> = history
        .moves
        .iter()
        .filter(|((from, _), _)| is_inlet(*from))
        .collect();
    trips.sort_unstable();
    for trips in trips.chunk_by(|one, other| one.0.0 == other.0.0) {
        let all = trips.iter().map(|(_, count)| **count).sum::<u64>().max(1);
        for ((inlet, outlet), count) in trips {
            let flow = flows.entry((numbers[inlet], numbers[outlet])).or_default();
            flow.rate += of(*inlet, "throughput") * **count as f64 / all as f64;
            flow.are_bodies = true;
        }
    }
    flows
}

impl Flow<'_> {
    fn label(&self) -> String {
        let by = self
            .by
            .map(|fleet| format!(" by {}", shortened(&printable(fleet))))
            .unwrap_or_default();
        brief_quantity(self.rate, Dimension::RATE)
            + if self.are_bodies { " as bodies" } else { &by }
    }
}

fn label_size(label: &str) -> Point {
    [label.width() as f64 * 0.85 * LETTER + 8.0, 16.0]
}

impl Node<'_> {
    fn kind(&self) -> &Kind {
        &self.members[0].0.kind
    }

    /// Its kind, and the one figure that says most about it.
    fn detail(&self) -> String {
        let sum = |path| {
            self.members
                .iter()
                .map(|(_, results)| results.mean_at(path))
                .sum::<f64>()
        };
        let percent = |path| format!("{:.0} %", 100.0 * sum(path) / self.members.len() as f64);
        let plain = |path| brief_quantity(sum(path), Dimension::NONE);
        let figure = match self.kind() {
            Kind::Station(_) => format!("works {}", percent("utilization")),
            Kind::Gate(_) => format!("open {}", percent("opened")),
            Kind::Source(_) => format!("{} made", plain("created")),
            Kind::Sink => format!("{} done", plain("done")),
            Kind::Outlet(_) => format!("{} passed", plain("done")),
            _ => format!("holds {}", plain("wip.mean")),
        };
        format!("{} · {figure}", self.kind().name())
    }

    fn size(&self) -> Point {
        let letters =
            (shortened(&self.name).width() as f64 * 1.1).max(self.detail().width() as f64 * 0.82);
        [letters * LETTER + 22.0, 48.0]
    }

    fn draw(&self, at: Point, bottleneck: Option<&str>) -> Markup {
        let is_bottleneck = self
            .members
            .iter()
            .any(|(element, _)| Some(element.name.as_str()) == bottleneck);
        let is_end = matches!(self.kind(), Kind::Source(_) | Kind::Sink);
        html! {
            g.node.works[matches!(self.kind(), Kind::Station(_))].bottleneck[is_bottleneck] transform=(translate(at)) {
                title { (self.name) @if let Some(doc) = &self.members[0].0.doc { ": " (printable(doc)) } }
                (rectangle(self.size(), if is_end { 24.0 } else { 7.0 }))
                text.name y="-3" { (shortened(&self.name)) }
                text.detail y="14" { (self.detail()) }
            }
        }
    }
}

fn shortened(name: &str) -> String {
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}

fn translate([x, y]: Point) -> String {
    format!("translate({x:.0} {y:.0})")
}

/// About the origin.
fn rectangle(size: Point, radius: f64) -> Markup {
    let [width, height] = size.map(f64::round);
    html! { rect x=(-width / 2.0) y=(-height / 2.0) width=(width) height=(height) rx=(radius) {} }
}
