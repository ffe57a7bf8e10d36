//! The elements and routes of a model as a graph.

use std::cell::OnceCell;

use diorama_ir::{Breakdown, Element, ElementId, Kind, Model, Network, Outlet, Role, Route};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// A model's elements and routes as a directed graph, with adjacency lists.
pub struct FlowGraph<'m> {
    pub model: &'m Model,
    links: Vec<Links<'m>>,
    network: OnceCell<Network>,
}

/// What one element is linked to.
#[derive(Clone, Default)]
struct Links<'m> {
    incoming: Vec<&'m Route>,
    outgoing: Vec<&'m Route>,
    breakdowns: Vec<&'m Breakdown>,
    is_flawed: bool,
}

impl<'m> FlowGraph<'m> {
    /// Builds the graph. The `flawed` elements have had an error already.
    pub fn new(model: &'m Model, flawed: &[ElementId]) -> FlowGraph<'m> {
        let mut links = vec![Links::default(); model.elements.len()];
        for route in &model.routes {
            links[route.from.index()].outgoing.push(route);
            links[route.to.index()].incoming.push(route);
        }
        for element in &model.elements {
            if let Kind::Breakdown(breakdown) = &element.kind {
                for failing in &breakdown.of {
                    links[failing.index()].breakdowns.push(breakdown);
                }
            }
        }
        for id in flawed {
            links[id.index()].is_flawed = true;
        }
        FlowGraph {
            model,
            links,
            network: OnceCell::new(),
        }
    }

    /// The nodes and paths.
    pub fn network(&self) -> &Network {
        self.network
            .get_or_init(|| Network::new(&self.model.elements))
    }

    /// All elements but the flawed ones.
    pub fn elements(&self) -> impl Iterator<Item = (ElementId, &'m Element)> {
        (0..)
            .map(ElementId)
            .zip(&self.model.elements)
            .filter(|(id, _)| !self.is_flawed(*id))
    }

    pub fn outlets(&self) -> impl Iterator<Item = (ElementId, &'m Outlet)> {
        self.elements().filter_map(|(id, element)| {
            if let Kind::Outlet(outlet) = &element.kind {
                Some((id, &**outlet))
            } else {
                None
            }
        })
    }

    pub fn element(&self, id: ElementId) -> &'m Element {
        &self.model.elements[id.index()]
    }

    pub fn kind(&self, id: ElementId) -> &'m Kind {
        &self.element(id).kind
    }

    pub fn is_flawed(&self, id: ElementId) -> bool {
        self.links[id.index()].is_flawed
    }

    pub fn incoming(&self, id: ElementId) -> &[&'m Route] {
        &self.links[id.index()].incoming
    }

    /// All routes out of an element, including those for dropped loads.
    pub fn outgoing(&self, id: ElementId) -> &[&'m Route] {
        &self.links[id.index()].outgoing
    }

    /// The routes for loads that are not dropped.
    pub fn exits(&self, id: ElementId) -> impl Iterator<Item = &'m Route> {
        self.outgoing(id)
            .iter()
            .copied()
            .filter(|route| !route.dropped)
    }

    /// The routes for loads that are dropped, if the element drops any.
    pub fn drops(&self, id: ElementId) -> impl Iterator<Item = &'m Route> {
        let can_drop = self.kind(id).capabilities().can_drop;
        let routes = if can_drop { self.outgoing(id) } else { &[] };
        routes.iter().copied().filter(|route| route.dropped)
    }

    /// The breakdowns that strike an element.
    pub fn breakdowns(&self, id: ElementId) -> &[&'m Breakdown] {
        &self.links[id.index()].breakdowns
    }

    /// Whether an element has room for any number of loads.
    pub fn has_unlimited_room(&self, id: ElementId) -> bool {
        self.kind(id).capabilities().has_unlimited_room
    }

    /// Whether an element is a station that packs loads into a carrier.
    pub fn is_combiner(&self, id: ElementId) -> bool {
        let Kind::Station(station) = self.kind(id) else {
            return false;
        };
        matches!(station.role, Role::Combiner { .. })
    }

    /// The strongly connected components over the chosen routes, upstream first: the groups of
    /// elements that can all reach each other. An element on no cycle is a group of its own.
    pub fn components(&self, is_chosen: impl Fn(&Route) -> bool) -> Vec<Vec<ElementId>> {
        let mut graph = DiGraph::<(), ()>::new();
        for _ in &self.links {
            graph.add_node(());
        }
        let routes = self.model.routes.iter().filter(|route| is_chosen(route));
        graph.extend_with_edges(routes.map(|route| (route.from.0, route.to.0)));
        let in_written_order = |mut group: Vec<NodeIndex>| {
            group.sort();
            group
                .into_iter()
                .map(|node| ElementId(node.index() as u32))
                .collect()
        };
        // Kosaraju's algorithm, because petgraph's version of Tarjan's recurses.
        kosaraju_scc(&graph)
            .into_iter()
            .rev()
            .map(in_written_order)
            .collect()
    }
}
