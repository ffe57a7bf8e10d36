//! Finds the journeys that vehicles and people could not make on the paths.

mod distances;
mod homes;
pub(crate) mod tours;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir::{Carriage, Element, ElementId, Fleet, Kind, Network, Resource, Route, Terminal};
use foldhash::HashMap;
use indexmap::IndexSet;
use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graph::DiGraph;

pub use self::distances::{far_end, far_from_node};
use super::graph::FlowGraph;
use super::needs::Named;
use super::reach::Reachability;

/// The help for a node that cannot be reached.
const JOIN_HELP: &str =
    "join the nodes with a `path`, and mind the direction of those that are `one_way`";

/// The most pairs of parts of the network between which one route is checked.
const MAX_PAIRS: usize = 1000;

/// Messages for the deliveries and walks that the paths do not allow.
pub(crate) fn impossible_journeys(graph: &FlowGraph, reach: &mut Reachability) -> Vec<Diagnostic> {
    let network = graph.network();
    if network.nodes.is_empty() {
        return Vec::new();
    }
    let mut found = distances::unjoined_twins(&graph.model.elements, network);
    let mut connectivity = Connectivity::new(graph, network);
    for route in &graph.model.routes {
        for &fleet in route.fleets() {
            found.extend(connectivity.check_delivery(route, fleet));
        }
        found.extend(connectivity.check_tour(route, reach));
        for resource in Named::by(route.take.iter().map(|take| &take.needs)).resources {
            found.extend(connectivity.check_walk(resource, route.from));
        }
    }
    for (id, element) in graph.elements() {
        found.extend(connectivity.check_round(element));
        let (needs, sites) = if let Kind::Station(station) = &element.kind {
            (vec![&station.needs, &station.setup_needs], vec![id])
        } else if let Kind::Breakdown(breakdown) = &element.kind {
            (vec![&breakdown.by], breakdown.of.clone())
        } else {
            continue;
        };
        for resource in Named::by(needs.into_iter().flatten()).resources {
            found.extend(
                sites
                    .iter()
                    .filter_map(|site| connectivity.check_walk(resource, *site)),
            );
        }
    }
    if !found.iter().any(Diagnostic::is_error) {
        found.extend(homes::check_vehicles_with_length(
            graph,
            connectivity.network,
        ));
    }
    found
}

/// The warning if an end of a route is out of a crane's reach.
fn check_reach(
    graph: &FlowGraph,
    route: &Route,
    carriage: &Carriage,
    crane: ElementId,
    home: ElementId,
) -> Option<Diagnostic> {
    let ends = [(&carriage.from, route.from), (&carriage.to, route.to)];
    ends.into_iter().find_map(|(terminal, element)| {
        let place = match terminal {
            Terminal::Element | Terminal::Slot { .. } => element,
            _ => terminal.node()?,
        };
        let [crane, home, place] = [crane, home, place].map(|id| graph.element(id));
        distances::out_of_reach(crane, home, place, route.span)
    })
}

/// Which nodes of the path network can be reached from which. It searches the graph of strongly
/// connected components, which is most often a single one.
struct Connectivity<'l, 'm> {
    graph: &'l FlowGraph<'m>,
    network: &'l Network,
    /// For each node, its component: the nodes that can all be reached from each other.
    components: Vec<u32>,
    /// The graph with one vertex for each component.
    condensation: DiGraph<(), ()>,
    /// Whether there is a way, for the pairs of components that have been asked about.
    path_cache: HashMap<(u32, u32), bool>,
    /// For each fleet, one home in each component that has any.
    homes: HashMap<ElementId, Vec<ElementId>>,
}

impl<'l, 'm> Connectivity<'l, 'm> {
    fn new(graph: &'l FlowGraph<'m>, network: &'l Network) -> Connectivity<'l, 'm> {
        // A loop at each node keeps those that no path touches in the graph.
        let mut edges: Vec<_> = (0..network.nodes.len() as u32)
            .map(|node| (node, node))
            .collect();
        for segment in &network.segments {
            let [start, end] = segment.ends;
            let is_one_way = matches!(graph.kind(segment.path), Kind::Path(path) if path.one_way);
            edges.push((start, end));
            if !is_one_way {
                edges.push((end, start));
            }
        }
        let mut components = vec![0; network.nodes.len()];
        let groups = kosaraju_scc(&DiGraph::<(), ()>::from_edges(&edges));
        for (members, component) in groups.into_iter().zip(0..) {
            for node in members {
                components[node.index()] = component;
            }
        }
        let links = edges
            .iter()
            .map(|(start, end)| (components[*start as usize], components[*end as usize]));
        let condensation = DiGraph::from_edges(links.collect::<IndexSet<_>>());
        Connectivity {
            graph,
            network,
            components,
            condensation,
            path_cache: HashMap::default(),
            homes: HashMap::default(),
        }
    }

    fn component(&self, node: ElementId) -> u32 {
        self.components[self.network.number(node) as usize]
    }

    fn has_path(&mut self, from: ElementId, to: ElementId) -> bool {
        let from = self.component(from);
        let to = self.component(to);
        let search = || has_path_connecting(&self.condensation, from.into(), to.into(), None);
        from == to || *self.path_cache.entry((from, to)).or_insert_with(search)
    }

    fn homes(&mut self, id: ElementId, fleet: &Fleet) -> Vec<ElementId> {
        if !self.homes.contains_key(&id) {
            let mut seen = IndexSet::new();
            let homes = fleet
                .homes
                .iter()
                .copied()
                .filter(|home| seen.insert(self.component(*home)))
                .collect();
            self.homes.insert(id, homes);
        }
        self.homes[&id].clone()
    }

    /// The message if a fleet cannot carry the loads of a route. Where its ends are formulas, it is
    /// for a fleet that can serve no pair of their nodes.
    fn check_delivery(&mut self, route: &Route, by: ElementId) -> Option<Diagnostic> {
        let graph = self.graph;
        let carriage = route.carriage.as_ref().filter(|_| !graph.is_flawed(by))?;
        let Kind::Vehicle(fleet) = graph.kind(by) else {
            return None;
        };
        // Its stops are those of its round, which is checked as a whole.
        if fleet.round.is_some() {
            return distances::far_slot(&graph.model.elements, route);
        }
        if fleet.crane().is_some() {
            return check_reach(graph, route, carriage, by, *fleet.homes.first()?);
        }
        let [starts, goals] = [&carriage.from, &carriage.to].map(|end| {
            let mut seen = IndexSet::new();
            let nodes = end.nodes().iter().copied();
            let nodes = nodes.filter(|node| seen.insert(self.component(*node)));
            nodes.collect::<Vec<_>>()
        });
        // So many parts that do not hang together are left to the run.
        if starts.len() * goals.len() > MAX_PAIRS {
            return None;
        }
        // Any slot may be given out, so all must be in reach.
        let has_slots = [&carriage.from, &carriage.to]
            .iter()
            .any(|end| matches!(end, Terminal::Slot { .. }));
        if has_slots && carriage.from.formula().or(carriage.to.formula()).is_none() {
            let mut pairs = starts
                .iter()
                .flat_map(|from| goals.iter().map(move |to| (*from, *to)));
            let error = pairs.find_map(|(from, to)| self.check_trip(route, (by, fleet), from, to));
            return error.or_else(|| distances::far_slot(&graph.model.elements, route));
        }
        let mut first_error = None;
        for &from in &starts {
            for &to in &goals {
                let error = self.check_trip(route, (by, fleet), from, to)?;
                first_error.get_or_insert(error);
            }
        }
        first_error
    }

    /// The error if a fleet cannot make some leg of a transport between these nodes.
    fn check_trip(
        &mut self,
        route: &Route,
        (by, fleet): (ElementId, &Fleet),
        from: ElementId,
        to: ElementId,
    ) -> Option<Diagnostic> {
        let graph = self.graph;
        let name = |id: ElementId| &graph.element(id).name;
        let homes = self.homes(by, fleet);
        let cannot_get = |start: ElementId, end: ElementId, purpose: &str, span: Span| {
            let vehicle = name(by);
            let start = name(start);
            let end = name(end);
            let message = format!("`{vehicle}` cannot get from `{start}` to `{end}` {purpose}");
            Diagnostic::error(Code::Unreachable, message)
                .label(span, format!("`{end}` cannot be reached"))
                .help(JOIN_HELP)
        };
        let fleet_span = graph.element(by).span;
        if !self.has_path(from, to) {
            let purpose = format!("to take loads to `{}`", name(route.to));
            return Some(cannot_get(from, to, &purpose, route.span));
        }
        if !homes.iter().any(|home| self.has_path(*home, from)) {
            let purpose = format!("to fetch loads from `{}`", name(route.from));
            return Some(cannot_get(*homes.first()?, from, &purpose, route.span));
        }
        let mut chargers = fleet.chargers().iter().copied();
        if let Some(charger) = chargers.find(|charger| !self.has_path(to, *charger)) {
            return Some(cannot_get(to, charger, "to reach its charger", fleet_span));
        }
        if fleet.returns && !homes.iter().any(|home| self.has_path(to, *home)) {
            return Some(cannot_get(
                to,
                *homes.first()?,
                "to return home",
                fleet_span,
            ));
        }
        None
    }

    /// The error if a fleet has a round, and cannot drive some leg of it.
    fn check_round(&mut self, element: &Element) -> Option<Diagnostic> {
        let Kind::Vehicle(fleet) = &element.kind else {
            return None;
        };
        let mut legs = fleet.round.as_ref()?.legs();
        let (start, end) = legs.find(|(start, end)| !self.has_path(*start, *end))?;
        let [start, end] = [start, end].map(|node| &self.graph.element(node).name);
        let message = format!(
            "`{}` cannot get from `{start}` to `{end}` on its round",
            element.name
        );
        let error = Diagnostic::error(Code::Unreachable, message)
            .label(element.span, format!("`{end}` cannot be reached"));
        Some(error.help(JOIN_HELP))
    }

    /// The message if a resource that walks cannot get to `site`, or only to a node far from it.
    fn check_walk(&mut self, resource: ElementId, site: ElementId) -> Option<Diagnostic> {
        let Kind::Resource(Resource {
            walk: Some(walk), ..
        }) = self.graph.kind(resource)
        else {
            return None;
        };
        let walker = self.graph.element(resource);
        let work = self.graph.element(site);
        if self.graph.is_flawed(resource)
            || self.graph.is_flawed(site)
            || matches!(work.kind, Kind::Vehicle(_))
        {
            return None;
        }
        let Some(at) = work.at else {
            let error = Diagnostic::error(
                Code::Unplaced,
                format!(
                    "`{}` walks to `{}`, which has no `at`",
                    walker.name, work.name
                ),
            )
            .label(work.span, "where is it?")
            .help(
                "give it a place, as in `at: (10, 0) m`; people walk to the node nearest to that",
            );
            return Some(error);
        };
        let node = self.network.nearest(&at)?;
        let home = &self.graph.element(walk.home).name;
        let goal = &self.graph.element(node).name;
        let message = format!(
            "`{}` cannot get from `{home}` to `{goal}` to work at `{}`",
            walker.name, work.name
        );
        let error = Diagnostic::error(Code::Unreachable, message)
            .label(work.span, format!("`{goal}` cannot be reached"));
        if !self.has_path(walk.home, node) {
            return Some(error.help(JOIN_HELP));
        }
        let message = format!(
            "{}, and `{}` walks no further",
            far_from_node(&self.graph.model.elements, site, node)?,
            walker.name
        );
        Some(
            Diagnostic::warning(Code::FarNode, message)
                .label(work.span, "")
                .help("lead a path to it"),
        )
    }
}
