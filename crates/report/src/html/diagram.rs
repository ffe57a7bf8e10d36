//! The flow diagram: a box for each element that loads pass, and arrows as thick as their rates.
//!
//! In a large model each *family* is one box. That is all elements whose names differ only in their
//! indices, such as `cell[1].press` and `cell[2].press`.

use std::collections::HashMap;

use diorama_base::units::Dimension;
use diorama_ir::{Element, ElementId, KeyFigure, Model};
use diorama_study::{Figure, History, Results};
use indexmap::IndexMap;
use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::diagram_layout::{Arrow, DiagramLayout, Direction, Point, arrange};
use super::flow_rates::{Flow, Flows, flows};
use super::page;
use crate::numbers::brief_quantity;
use crate::text::{printable, truncated};

/// The most elements that each get a box. If there are more, each family gets one.
const MAX_UNGROUPED: usize = 24;
/// The most arrows with which each element gets a box. A job shop soon has more.
const MAX_UNGROUPED_ARROWS: usize = 40;
/// The most boxes with which there is a diagram.
const MAX_BOXES: usize = 150;
/// The most arrows with which there is a diagram.
const MAX_ARROWS: usize = 400;
/// The most unused routes that are drawn. If there are more, none is, unless all are unused.
const MAX_UNUSED: usize = 3;
/// The width past which a diagram runs downward, if that is narrower.
const MAX_WIDTH: f64 = 1300.0;
/// The same on a phone, where each family then gets one box if that is not enough.
const MAX_WIDTH_ON_PHONE: f64 = 480.0;
/// The length at which a name is cut.
const MAX_NAME_LENGTH: usize = 32;
/// The rough width of a letter, in the diagram's units.
const LETTER_WIDTH: f64 = 7.6;
/// The room round the diagram.
const MARGIN: f64 = 12.0;

/// The boxes and arrows of a diagram, before they are laid out.
struct Diagram<'a> {
    nodes: Vec<Node<'a>>,
    flows: Flows<'a>,
    /// The number of unused routes that are left out.
    left_out: usize,
    /// The name of the bottleneck.
    bottleneck: Option<&'a str>,
}

/// The box of an element or a family.
struct Node<'a> {
    name: String,
    /// Its one or more elements, each with its results.
    members: Vec<(&'a Element, &'a Figure)>,
}

/// The kind of screen that a drawing is for. The style sheet shows one or the other.
#[derive(Clone, Copy, PartialEq)]
enum Screen {
    Wide,
    Phone,
}

/// The section with the diagram, if the model has routes.
pub fn section(model: &Model, results: &Results, history: &History) -> Markup {
    let mut diagram = Diagram::new(model, results, history, MAX_UNGROUPED);
    if diagram.flows.len() > MAX_UNGROUPED_ARROWS {
        diagram = Diagram::new(model, results, history, 0);
    }
    if diagram.nodes.is_empty() {
        return html! {};
    }
    if diagram.nodes.len() > MAX_BOXES || diagram.flows.len() > MAX_ARROWS {
        let note = "This model has too many elements and routes for a diagram.";
        return page::section("Flow", note, html! {});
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

    let rightward = diagram.arrange(Direction::Rightward);
    let downward = diagram.arrange(Direction::Downward);
    let wide_layout = if rightward.width() > MAX_WIDTH.max(downward.width()) {
        &downward
    } else {
        &rightward
    };
    let by_family =
        (downward.width() > MAX_WIDTH_ON_PHONE).then(|| Diagram::new(model, results, history, 0));
    let phone_diagram = by_family.as_ref().unwrap_or(&diagram);
    let phone_layout = phone_diagram.arrange(Direction::Downward);
    let drawings = html! {
        (diagram.draw(wide_layout, Screen::Wide))
        @if wide_layout.width() > MAX_WIDTH_ON_PHONE.max(phone_layout.width()) {
            (phone_diagram.draw(&phone_layout, Screen::Phone))
        }
    };
    page::section("Flow", &note, page::scrolling("Flow diagram", drawings))
}

impl<'a> Diagram<'a> {
    /// The diagram of a model, with a box for each family if there are more than `max_ungrouped`
    /// elements on routes.
    fn new(
        model: &'a Model,
        results: &'a Results,
        history: &History,
        max_ungrouped: usize,
    ) -> Diagram<'a> {
        let (nodes, box_of) = nodes(model, results, max_ungrouped);
        let mut flows = flows(model, results, history, &box_of);
        let unused = flows.values().filter(|flow| flow.rate == 0.0).count();
        let mut left_out = 0;
        if unused > MAX_UNUSED && unused < flows.len() {
            flows.retain(|_, flow| flow.rate > 0.0);
            left_out = unused;
        }
        let total = results.total();
        Diagram {
            nodes,
            flows,
            left_out,
            bottleneck: total.and_then(|total| total.at("bottleneck")?.text()),
        }
    }

    fn arrange(&self, direction: Direction) -> DiagramLayout {
        let arrow = |(&(from, to), flow): (&(usize, usize), &Flow)| Arrow {
            from,
            to,
            label_size: label_size(&label(flow)),
        };
        let arrows: Vec<Arrow> = self.flows.iter().map(arrow).collect();
        let boxes: Vec<Point> = self.nodes.iter().map(Node::size).collect();
        arrange(&boxes, &arrows, direction)
    }

    /// The diagram as SVG: the arrows, then their labels, then the boxes.
    fn draw(&self, layout: &DiagramLayout, screen: Screen) -> Markup {
        let rates = self.flows.values().map(|flow| flow.rate);
        let max_rate = rates.fold(f64::MIN_POSITIVE, f64::max);
        let [width, height] = layout.size.map(|length| (length + 2.0 * MARGIN).ceil());
        // A marker in a hidden drawing is not painted, so each drawing has its own.
        let arrowhead = match screen {
            Screen::Wide => "arrowhead",
            Screen::Phone => "arrowhead-on-phone",
        };
        html! {
            svg.diagram.on-phone[screen == Screen::Phone]
                viewBox={ (-MARGIN) " " (-MARGIN) " " (width) " " (height) }
                style={ "--width:" (width) "px" }
            {
                marker id=(arrowhead) viewBox="0 0 10 10" refX="9" refY="5"
                    markerWidth="11" markerHeight="11" markerUnits="userSpaceOnUse" orient="auto"
                {
                    path d="M0 0L10 5L0 10z" {}
                }
                @for (flow, arrow) in self.flows.values().zip(&layout.arrows) {
                    path.route.unused[flow.rate == 0.0] d=(arrow.path)
                        marker-end={ "url(#" (arrowhead) ")" }
                        stroke-width=(format!("{:.1}", 1.0 + 2.5 * flow.rate / max_rate)) {}
                }
                @for (label, arrow) in self.flows.values().map(label).zip(&layout.arrows) {
                    g.rate transform=(translate(arrow.label_centre)) {
                        (rectangle(label_size(&label), 4.0))
                        text y="4" { (label) }
                    }
                }
                @for (node, centre) in self.nodes.iter().zip(&layout.centres) {
                    (node.draw(*centre, self.bottleneck))
                }
            }
        }
    }
}

/// The boxes of the elements that are on routes, and the index of each such element's box.
fn nodes<'a>(
    model: &'a Model,
    results: &'a Results,
    max_ungrouped: usize,
) -> (Vec<Node<'a>>, HashMap<ElementId, usize>) {
    let mut on_routes: Vec<ElementId> = model
        .routes
        .iter()
        .flat_map(|route| [route.from, route.to])
        .collect();
    on_routes.sort_unstable();
    on_routes.dedup();
    let mut groups = IndexMap::<String, Vec<_>>::new();
    let mut box_of = HashMap::new();
    for &id in &on_routes {
        let element = &model.elements[id.index()];
        let group = if on_routes.len() > max_ungrouped {
            family_name(&element.name)
        } else {
            element.name.clone()
        };
        let figures = results.elements.get(element.name.as_str());
        let entry = groups.entry(group);
        box_of.insert(id, entry.index());
        let members = entry.or_default();
        members.push((element, figures.unwrap_or(&Figure::Missing)));
    }
    let mut nodes = Vec::new();
    for (group, members) in groups {
        let name = match members.as_slice() {
            [(only, _)] => printable(&only.name),
            _ => printable(&format!("{group} × {}", members.len())),
        };
        nodes.push(Node { name, members });
    }
    (nodes, box_of)
}

/// A name without its indices: `cell[2].press` gives `cell.press`.
fn family_name(name: &str) -> String {
    let mut pieces = name.split('[');
    let mut family = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some((_, after_index)) = piece.rsplit_once(']') {
            family += after_index;
        }
    }
    family
}

/// The label of an arrow, such as `60/h by cart`.
fn label(flow: &Flow) -> String {
    let rate = brief_quantity(flow.rate, Dimension::RATE);
    if flow.are_bodies {
        format!("{rate} as bodies")
    } else if flow.are_dropped {
        format!("{rate} dropped")
    } else if !flow.fleets.is_empty() {
        format!(
            "{rate} by {}",
            truncated(&printable(&flow.fleets.join(" or ")), MAX_NAME_LENGTH)
        )
    } else {
        rate
    }
}

fn label_size(label: &str) -> Point {
    [label.width() as f64 * 0.85 * LETTER_WIDTH + 8.0, 16.0]
}

impl Node<'_> {
    /// Its first element, which stands for the others.
    fn first(&self) -> &Element {
        self.members[0].0
    }

    fn short_name(&self) -> String {
        truncated(&self.name, MAX_NAME_LENGTH)
    }

    /// Its second line: its kind, the one figure that says most about it, and what it drops. For a family, that is
    /// the mean of shares or the sum of counts.
    fn detail(&self) -> String {
        let sum = |path: &str| -> f64 {
            let means = self
                .members
                .iter()
                .map(|(_, results)| results.mean_at(path));
            means.sum()
        };
        let percent = |path| format!("{:.0} %", 100.0 * sum(path) / self.members.len() as f64);
        let count = |path| brief_quantity(sum(path), Dimension::NONE);
        let kind = &self.first().kind;
        let figure = match kind.capabilities().key_figure {
            KeyFigure::Utilization => format!("works {}", percent("utilization")),
            KeyFigure::Opened => format!("open {}", percent("opened")),
            KeyFigure::Created => format!("{} made", count("created")),
            KeyFigure::Done => format!("{} done", count("done")),
            KeyFigure::Passed => format!("{} passed", count("done")),
            KeyFigure::Content => format!("holds {}", count("wip.mean")),
        };
        let mut detail = format!("{} · {figure}", kind.name());
        let dropped = sum("dropped");
        if kind.capabilities().can_drop && dropped > 0.0 {
            detail += &format!(
                " · drops {:.0} %",
                100.0 * dropped / (dropped + sum("done"))
            );
        }
        detail
    }

    fn size(&self) -> Point {
        // The name is set larger than the detail.
        let name = self.short_name().width() as f64 * 1.1;
        let detail = self.detail().width() as f64 * 0.82;
        [name.max(detail) * LETTER_WIDTH + 22.0, 48.0]
    }

    fn draw(&self, centre: Point, bottleneck: Option<&str>) -> Markup {
        let is_bottleneck = self
            .members
            .iter()
            .any(|(element, _)| Some(element.name.as_str()) == bottleneck);
        let can = self.first().kind.capabilities();
        // The start and the end of a flow are round.
        let is_terminal = can.takes_loads != can.sends_loads && !can.is_opening;
        let radius = if is_terminal { 24.0 } else { 7.0 };
        html! {
            g.node.works[can.has_servers].bottleneck[is_bottleneck] transform=(translate(centre)) {
                title {
                    (self.name)
                    @if let Some(doc) = &self.first().doc { ": " (printable(doc)) }
                }
                (rectangle(self.size(), radius))
                text.name y="-3" { (self.short_name()) }
                text.detail y="14" { (self.detail()) }
            }
        }
    }
}

fn translate([x, y]: Point) -> String {
    format!("translate({x:.0} {y:.0})")
}

/// A rectangle with round corners, centred on the origin.
fn rectangle(size: Point, radius: f64) -> Markup {
    let [width, height] = size.map(f64::round);
    html! {
        rect x=(-width / 2.0) y=(-height / 2.0) width=(width) height=(height) rx=(radius) {}
    }
}
