//! The elements and routes of a model as a graph.

use diorama_ir::{Breakdown, Element, ElementId, Kind, Model, Outlet, Route};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

pub struct Layout<'m> {
    pub model: &'m Model,
    links: Vec<Links<'m>>,
}

#[derive(Clone, Default)]
struct Links<'m> {
    incoming: Vec<&'m Route>,
    outgoing: Vec<&'m Route>,
    breakdowns: Vec<&'m Breakdown>,
    is_flawed: bool,
}

impl<'m> Layout<'m> {
    pub fn new(model: &'m Model, flawed: &[ElementId]) -> Layout<'m> {
        let mut links = vec![Links::default(); model.elements.len()];
        for route in &model.routes {
            links[route.from.index()].outgoing.push(route);
            links[route.to.index()].incoming.push(route);
        }
        for element in &model.elements {
            if let Kind::Breakdown(breakdown) = &element.kind {
                for failing in breakdown.of.iter() {
                    links[failing.index()].breakdowns.push(breakdown);
                }
            }
        }
        for id in flawed.iter() {
            links[id.index()].is_flawed = true;
        }
        Layout { model, links }
    }

    /// All but the flawed ones.
    pub fn elements(&self) -> impl Iterator<Item = (ElementId, &'m Element)> {
        (0..)
            .map(ElementId)
            .zip(&self.model.elements)
            .filter(|(id, _)| !self.is_flawed(*id))
    }

    pub fn outlets(&self) -> impl Iterator<Item = (ElementId, &'m Outlet)> {
        self.elements().filter_map(|(id, one)| {
            if let Kind::Outlet(outlet) = &one.kind {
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

    /// With those for dropped loads.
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

    pub fn breakdowns(&self, id: ElementId) -> &[&'m Breakdown] {
        &self.links[id.index()].breakdowns
    }

    /// Whether it has room for any number of loads.
    pub fn is_bottomless(&self, id: ElementId) -> bool {
        match self.kind(id) {
            Kind::Sink => true,
            Kind::Buffer(buffer) => buffer.capacity.is_none(),
            Kind::Station(station) => station.queue.is_none(),
            _ => false,
        }
    }

    /// The groups of elements that can all reach each other over the chosen routes, upstream first. An element that
    /// lies on no circle is a group of its own.
    pub fn circles(&self, is_chosen: impl Fn(&Route) -> bool) -> Vec<Vec<ElementId>> {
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
        // Unlike Tarjan's in petgraph, this one does not recurse.
        kosaraju_scc(&graph)
            .into_iter()
            .rev()
            .map(in_written_order)
            .collect()
    }
}
