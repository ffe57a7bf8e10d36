//! Checks the tours that are known before the run, and the fields that only tours use.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_ir::{self as ir, Kind, LoadId, Route, Via, Waypoint};
use foldhash::HashSet;

use super::distances::MAX_DISTANCE;
use super::{Connectivity, JOIN_HELP};
use crate::estimate::Estimator;
use crate::graph::FlowGraph;
use crate::reach::{Location, Reachability};

/// The lists that a `via` may give for a group of loads, each with its chance, if all are known.
pub fn known_tours(
    via: &Via,
    load: LoadId,
    graph: &FlowGraph,
    estimator: &mut Estimator,
) -> Option<Vec<(Vec<Waypoint>, f64)>> {
    let network = graph.network();
    let lists = estimator.estimate(&via.list.node, Some(load))?;
    let mut tours = Vec::new();
    for (list, chance) in lists.outcomes()? {
        let nearest = |point| {
            estimator.spend(1 + network.nodes.len() / 64)?;
            network.nearest(&point)
        };
        let waypoints = via.waypoints(list, network, nearest).ok()?;
        estimator.spend(waypoints.len())?;
        tours.push((waypoints, *chance));
    }
    Some(tours)
}

/// Warnings for the `stop_time` and `stop_when` of fleets that make no tours.
pub fn needless_stop_fields(graph: &FlowGraph) -> Vec<Diagnostic> {
    let routes = graph.model.routes.iter();
    let with_via = routes.filter(|route| route.via().is_some());
    let touring: HashSet<_> = with_via.flat_map(Route::fleets).collect();
    let mut found = Vec::new();
    for (id, element) in graph.elements() {
        if let Kind::Vehicle(fleet) = &element.kind
            && !touring.contains(&id)
        {
            for formula in fleet.stop_formulas() {
                let message = format!(
                    "this does nothing, since no route of `{}` has a `via`",
                    element.name
                );
                let warning = Diagnostic::warning(Code::Needless, message).label(formula.span, "");
                found.push(warning.help("remove it; `load_time` is the time to pick up a load"));
            }
        }
    }
    found
}

impl Connectivity<'_, '_> {
    /// The message for the first member of a route's `via` that is out of reach, or far from its node.
    pub(super) fn check_tour(
        &mut self,
        route: &Route,
        reach: &mut Reachability,
    ) -> Option<Diagnostic> {
        let via = route.via()?;
        for load in reach.at(Location::Leaving(route.from)) {
            if reach.verdict(route.when.as_ref(), load) == Some(false) {
                continue;
            }
            let tours = known_tours(via, load, self.graph, &mut reach.estimator);
            let mut waypoints = tours.iter().flatten().flat_map(|(tour, _)| tour);
            let found = waypoints.find_map(|waypoint| self.check_waypoint(route, waypoint));
            if found.is_some() {
                return found;
            }
        }
        None
    }

    fn check_waypoint(&mut self, route: &Route, waypoint: &Waypoint) -> Option<Diagnostic> {
        let (graph, network) = (self.graph, self.network);
        let carriage = route.carriage.as_ref()?;
        let span = route.via()?.list.span;
        let node = &network.nodes[waypoint.node as usize];
        let name = |id| &graph.element(id).name;
        let way_there = carriage.from.node().map(|from| (from, node.element));
        let way_on = carriage.to.node().map(|to| (node.element, to));
        for (start, end) in way_there.into_iter().chain(way_on) {
            if !self.has_path(start, end) {
                let message = format!(
                    "`{}` cannot get from `{}` to `{}` on its tour",
                    name(*carriage.by.first()?),
                    name(start),
                    name(end)
                );
                let error = Diagnostic::error(Code::Unreachable, message).label(span, "");
                return Some(error.help(JOIN_HELP));
            }
        }
        // A picker reaches up, so the height does not count.
        let [x, y, _] = waypoint.point?;
        let metres = ir::distance(&node.at, &[x, y, node.at[2]]);
        (ir::snapped(metres) > MAX_DISTANCE).then(|| {
            let message = format!(
                "a stop is {} from the nearest node, `{}`, and the vehicles go no further",
                units::show((metres * 10.0).round() / 10.0, Dimension::LENGTH),
                name(node.element)
            );
            let warning = Diagnostic::warning(Code::FarNode, message).label(span, "");
            warning.help("lead a path along the stops, with a node every few metres")
        })
    }
}
