//! Journeys that vehicles and people could not make on the paths.

mod distances;

use std::collections::HashMap;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_ir::{
    Carriage, ElementId, Expr, Fleet, Formula, Kind, Network, Resource, Route, Value,
};
use indexmap::IndexSet;
use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graph::DiGraph;

pub use self::distances::{far_end, far_from_node};
use super::layout::Layout;

const JOIN: &str =
    "join the nodes with a `path`, and mind the direction of those that are `one_way`";

pub fn impossible(layout: &Layout) -> Vec<Diagnostic> {
    let network = Network::new(&layout.model.elements);
    if network.nodes.is_empty() {
        return Vec::new();
    }
    let mut found = distances::unjoined_twins(&layout.model.elements, &network);
    let mut map = Map::new(layout, network);
    found.extend(
        layout
            .model
            .routes
            .iter()
            .filter_map(|route| map.delivery(route)),
    );
    for (id, element) in layout.elements() {
        let (needs, sites) = match &element.kind {
            Kind::Station(station) => (vec![&station.needs, &station.setup_needs], vec![id]),
            Kind::Breakdown(breakdown) => (vec![&breakdown.by], breakdown.of.clone()),
            _ => continue,
        };
        for resource in resources(needs.into_iter().flatten()) {
            found.extend(sites.iter().filter_map(|site| map.walk(resource, *site)));
        }
    }
    found
}

/// The elements that formulas name.
fn resources<'f>(formulas: impl Iterator<Item = &'f Formula>) -> IndexSet<ElementId> {
    let mut nodes = formulas.map(|formula| &*formula.node).collect::<Vec<_>>();
    let mut values = Vec::new();
    while let Some(node) = nodes.pop() {
        match node {
            Expr::Constant(value) => values.push(value),
            Expr::If {
                then, otherwise, ..
            } => nodes.extend([&**then, otherwise]),
            Expr::Live { .. } => {}
            _ => nodes.extend(node.parts()),
        }
    }
    let mut named = IndexSet::new();
    while let Some(value) = values.pop() {
        match value {
            Value::Element(element) => named.extend([*element]),
            Value::Any(elements) => named.extend(elements.iter().copied()),
            Value::List(members) => values.extend(members.iter()),
            _ => {}
        }
    }
    named
}

struct Map<'l, 'm> {
    layout: &'l Layout<'m>,
    network: Network,
    /// For each node, its district: those nodes that can all be reached from each other.
    districts: Vec<u32>,
    between_districts: DiGraph<(), ()>,
    answers: HashMap<(u32, u32), bool>,
    /// For each fleet, one home in each district that has any.
    homes: HashMap<ElementId, Vec<ElementId>>,
}

impl<'l, 'm> Map<'l, 'm> {
    fn new(layout: &'l Layout<'m>, network: Network) -> Map<'l, 'm> {
        let mut steps: Vec<_> = (0..network.nodes.len() as u32)
            .map(|node| (node, node))
            .collect();
        for segment in &network.segments {
            let [start, end] = segment.ends;
            let is_one_way = matches!(layout.kind(segment.path), Kind::Path(path) if path.one_way);
            steps.extend(
                [(start, end)]
                    .into_iter()
                    .chain((!is_one_way).then_some((end, start))),
            );
        }
        let mut districts = vec![0; network.nodes.len()];
        for (members, district) in kosaraju_scc(&DiGraph::<(), ()>::from_edges(&steps))
            .into_iter()
            .zip(0..)
        {
            for node in members {
                districts[node.index()] = district;
            }
        }
        let borders = steps
            .iter()
            .map(|(start, end)| (districts[*start as usize], districts[*end as usize]));
        let between_districts = DiGraph::from_edges(borders.collect::<IndexSet<_>>());
        Map {
            layout,
            network,
            districts,
            between_districts,
            answers: HashMap::new(),
            homes: HashMap::new(),
        }
    }

    fn district(&self, node: ElementId) -> u32 {
        self.districts[self.network.number(node) as usize]
    }

    fn leads(&mut self, from: ElementId, to: ElementId) -> bool {
        let from = self.district(from);
        let to = self.district(to);
        let search = || has_path_connecting(&self.between_districts, from.into(), to.into(), None);
        from == to || *self.answers.entry((from, to)).or_insert_with(search)
    }

    fn homes(&mut self, id: ElementId, fleet: &Fleet) -> Vec<ElementId> {
        if !self.homes.contains_key(&id) {
            let mut seen = IndexSet::new();
            let homes = fleet
                .homes
                .iter()
                .copied()
                .filter(|home| seen.insert(self.district(*home)))
                .collect();
            self.homes.insert(id, homes);
        }
        self.homes[&id].clone()
    }

    fn delivery(&mut self, route: &Route) -> Option<Diagnostic> {
        let Carriage { by, from, to } = route
            .carriage
            .filter(|carriage| !self.layout.is_flawed(carriage.by))?;
        let layout = self.layout;
        let Kind::Vehicle(fleet) = layout.kind(by) else {
            return None;
        };
        let name = |id: ElementId| &layout.element(id).name;
        let homes = self.homes(by, fleet);
        let charger = fleet
            .battery
            .as_ref()
            .and_then(|battery| Some(battery.charging.as_ref()?.charger));
        let (start, end, purpose, span) = if !self.leads(from, to) {
            (
                from,
                to,
                format!("to take loads to `{}`", name(route.to)),
                route.span,
            )
        } else if !homes.iter().any(|home| self.leads(*home, from)) {
            (
                *homes.first()?,
                from,
                format!("to fetch loads from `{}`", name(route.from)),
                route.span,
            )
        } else if let Some(charger) = charger.filter(|charger| !self.leads(to, *charger)) {
            (
                to,
                charger,
                "to reach its charger".into(),
                layout.element(by).span,
            )
        } else if fleet.returns && !homes.iter().any(|home| self.leads(to, *home)) {
            (
                to,
                *homes.first()?,
                "to return home".into(),
                layout.element(by).span,
            )
        } else {
            return None;
        };
        let vehicle = name(by);
        let start = name(start);
        let end = name(end);
        let message = format!("`{vehicle}` cannot get from `{start}` to `{end}` {purpose}");
        Some(
            Diagnostic::error(Code::Unreachable, message)
                .label(span, format!("`{end}` cannot be reached"))
                .help(JOIN),
        )
    }

    fn walk(&mut self, resource: ElementId, site: ElementId) -> Option<Diagnostic> {
        let Kind::Resource(Resource {
            walk: Some(walk), ..
        }) = self.layout.kind(resource)
        else {
            return None;
        };
        let walker = self.layout.element(resource);
        let work = self.layout.element(site);
        if self.layout.is_flawed(resource)
            || self.layout.is_flawed(site)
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
        let [home, goal] = [walk.home, node].map(|node| &self.layout.element(node).name);
        let message = format!(
            "`{}` cannot get from `{home}` to `{goal}` to work at `{}`",
            walker.name, work.name
        );
        let error = Diagnostic::error(Code::Unreachable, message)
            .label(work.span, format!("`{goal}` cannot be reached"));
        if !self.leads(walk.home, node) {
            return Some(error.help(JOIN));
        }
        let message = format!(
            "{}, and `{}` walks no further",
            far_from_node(&self.layout.model.elements, site, node)?,
            walker.name
        );
        Some(
            Diagnostic::warning(Code::FarNode, message)
                .label(work.span, "")
                .help("lead a path to it"),
        )
    }
}
