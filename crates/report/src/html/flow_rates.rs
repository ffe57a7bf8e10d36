//! Estimates the rate of loads along each arrow of the flow diagram.
//!
//! What leaves an element is the mean of all replications. How that divides among its routes is
//! known only from the first one, unless a route is the only way into a sink.

use std::collections::{HashMap, HashSet};

use diorama_ir::{ElementId, Kind, Model, Route};
use diorama_study::{History, Results};
use indexmap::IndexMap;

/// The loads that go from one box of the diagram to another.
#[derive(Default)]
pub struct Flow<'a> {
    /// The number of loads in a second.
    pub rate: f64,
    /// Whether they move as bodies, from an inlet to an outlet.
    pub are_bodies: bool,
    /// Whether their sender has dropped them all.
    pub are_dropped: bool,
    /// The names of the fleets that carry them, if any do.
    pub fleets: Vec<&'a str>,
}

/// The flows by the indices of the boxes that they go from and to.
pub type Flows<'a> = IndexMap<(usize, usize), Flow<'a>>;

/// The flows between boxes. `box_of` gives the index of each element's box.
pub fn flows<'a>(
    model: &'a Model,
    results: &Results,
    history: &History,
    box_of: &HashMap<ElementId, usize>,
) -> Flows<'a> {
    let routes: IndexMap<_, _> = model
        .routes
        .iter()
        .map(|route| ((route.from, route.to), route))
        .collect();
    // The senders whose dropped loads share a target with their others, so that the moves of both are
    // counted together.
    let shares_target = |route: &&Route| routes[&(route.from, route.to)].dropped != route.dropped;
    let mixers: HashSet<_> = model
        .routes
        .iter()
        .filter(shares_target)
        .map(|route| route.from)
        .collect();
    let is_for_drops = |route: &Route| route.dropped && !mixers.contains(&route.from);
    let moves =
        |ends: &(ElementId, ElementId)| history.moves.get(ends).copied().unwrap_or(0) as f64;
    // The moves out of each element: one count for the loads that it dropped, and one for the rest.
    let mut moves_out = HashMap::<(ElementId, bool), f64>::new();
    let mut routes_in = HashMap::<ElementId, usize>::new();
    for (ends, route) in &routes {
        *moves_out
            .entry((route.from, is_for_drops(route)))
            .or_default() += moves(ends);
        *routes_in.entry(route.to).or_default() += 1;
    }
    let mean = |id: ElementId, path: &str| {
        let name = model.elements[id.index()].name.as_str();
        let element = results.elements.get(name);
        element.map_or(0.0, |element| element.mean_at(path))
    };
    let elapsed = results
        .total()
        .map_or(0.0, |total| total.mean_at("elapsed"));

    // Where the members of a family send each other loads, all routes among them are inside its box.
    let interlinked: HashSet<_> = routes
        .keys()
        .filter(|(from, to)| from != to && box_of[from] == box_of[to])
        .map(|(from, _)| box_of[from])
        .collect();

    let mut flows = Flows::new();
    for (ends, route) in &routes {
        let boxes = (box_of[&route.from], box_of[&route.to]);
        if boxes.0 == boxes.1 && interlinked.contains(&boxes.0) {
            continue;
        }
        let is_to_sink = matches!(model.elements[route.to.index()].kind, Kind::Sink);
        let rate = if is_to_sink && routes_in[&route.to] == 1 {
            mean(route.to, "throughput")
        } else {
            let dropped = mean(route.from, "dropped") / elapsed.max(1e-9);
            let sent = if is_for_drops(route) {
                dropped
            } else if mixers.contains(&route.from) {
                dropped + mean(route.from, "throughput")
            } else {
                mean(route.from, "throughput")
            };
            sent * moves(ends) / moves_out[&(route.from, is_for_drops(route))].max(1.0)
        };
        let flow = flows.entry(boxes).or_insert_with(|| Flow {
            are_dropped: true,
            ..Flow::default()
        });
        flow.are_dropped &= is_for_drops(route);
        flow.rate += rate;
        if route.carriage.is_some() {
            let name = |fleet: &ElementId| model.elements[fleet.index()].name.as_str();
            flow.fleets = route.fleets().iter().map(name).collect();
        }
    }

    let body_moves = body_moves(model, history);
    for from_one_inlet in body_moves.chunk_by(|one, other| one.inlet == other.inlet) {
        let all: u64 = from_one_inlet.iter().map(|moves| moves.count).sum();
        for moves in from_one_inlet {
            let boxes = (box_of[&moves.inlet], box_of[&moves.outlet]);
            let flow = flows.entry(boxes).or_default();
            flow.rate += mean(moves.inlet, "throughput") * moves.count as f64 / all.max(1) as f64;
            flow.are_bodies = true;
        }
    }
    flows
}

/// The number of loads that went as bodies from one inlet to one outlet, which no route joins.
struct BodyMoves {
    inlet: ElementId,
    outlet: ElementId,
    count: u64,
}

/// The moves of bodies in the first replication, in the order of their inlets and then their
/// outlets.
fn body_moves(model: &Model, history: &History) -> Vec<BodyMoves> {
    let mut all = Vec::new();
    for (&(inlet, outlet), &count) in &history.moves {
        if let Kind::Inlet(_) = model.elements[inlet.index()].kind {
            all.push(BodyMoves {
                inlet,
                outlet,
                count,
            });
        }
    }
    all.sort_unstable_by_key(|moves| (moves.inlet, moves.outlet));
    all
}
