//! Checks what vehicles with a length rely on: each can wait at its home in nobody's way, and can
//! get to all its stops and back while the others do so.

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::units::{self, Dimension};
use diorama_ir::{
    Access, ElementId, Fleet, Guideway, GuidewayLimit, Kind, MAX_POINTS, Network, ZoneMap,
    vehicle_spacing,
};
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use petgraph::unionfind::UnionFind;

use crate::graph::FlowGraph;

/// The fleets with a length, and their network.
struct Hall<'l, 'm> {
    graph: &'l FlowGraph<'m>,
    network: &'l Network,
    fleets: Vec<(ElementId, &'m Fleet)>,
    /// The longest length, with its unit.
    spacing: String,
}

/// The first error in the homes and the ways of the vehicles that have a length.
pub fn check_vehicles_with_length(graph: &FlowGraph, network: &Network) -> Option<Diagnostic> {
    let elements = &graph.model.elements;
    let spacing = vehicle_spacing(elements)?;
    let (fleets, points): (Vec<_>, Vec<_>) = graph
        .elements()
        .filter_map(|(id, element)| match &element.kind {
            Kind::Vehicle(fleet) if fleet.crane().is_none() => Some((id, &**fleet)),
            _ => None,
        })
        .partition(|(_, fleet)| fleet.length.is_some());
    let hall = Hall {
        graph,
        network,
        fleets,
        spacing: units::show(spacing, Dimension::LENGTH),
    };
    let zones = ZoneMap::new(elements, network);
    let error = hall.shared_home().or_else(|| hall.points_among(&points));
    error.or_else(|| hall.filled_zone(&zones)).or_else(|| {
        match Guideway::new(elements, network, &zones, spacing) {
            Ok(guideway) => hall
                .close_homes(&guideway)
                .or_else(|| hall.unreachable_stop(&guideway)),
            Err(limit) => hall.past_limit(limit, spacing),
        }
    })
}

impl Hall<'_, '_> {
    fn name(&self, id: ElementId) -> &str {
        &self.graph.element(id).name
    }

    fn node_name(&self, node: u32) -> &str {
        self.name(self.network.nodes[node as usize].element)
    }

    /// Each home, with its fleet.
    fn homes(&self) -> impl Iterator<Item = (ElementId, ElementId)> {
        let fleets = self.fleets.iter();
        fleets.flat_map(|(id, fleet)| fleet.homes.iter().map(|home| (*id, *home)))
    }

    fn error(&self, code: Code, message: String, at: ElementId, help: &str) -> Diagnostic {
        Diagnostic::error(code, message)
            .label(self.graph.element(at).span, "")
            .help(help)
    }

    fn shared_home(&self) -> Option<Diagnostic> {
        let mut seen = HashSet::default();
        let (fleet, home) = self.homes().find(|(_, home)| !seen.insert(*home))?;
        let message = format!(
            "`{}` is the home of several vehicles, but one with a `length` needs its own",
            self.name(home)
        );
        let help =
            "give `home` a list with a node for each vehicle, each on a short path off the lanes";
        Some(self.error(Code::Home, message, fleet, help))
    }

    /// The error for a fleet with no length that shares paths or zones with one that has.
    fn points_among(&self, points: &[(ElementId, &Fleet)]) -> Option<Diagnostic> {
        let network = self.network;
        let mut parts = UnionFind::<u32>::new(network.nodes.len());
        for segment in &network.segments {
            parts.union(segment.ends[0], segment.ends[1]);
        }
        let node_of = |member: &ElementId| match self.graph.kind(*member) {
            Kind::Path(path) => path.through.first().map(|node| network.number(*node)),
            _ => Some(network.number(*member)),
        };
        for (_, element) in self.graph.elements() {
            if let Kind::Zone(zone) = &element.kind {
                let nodes: Vec<u32> = zone.of.iter().filter_map(node_of).collect();
                for pair in nodes.windows(2) {
                    parts.union(pair[0], pair[1]);
                }
            }
        }
        let part_of = |home: ElementId| parts.find(network.number(home));
        let taken: HashMap<_, _> = self.homes().map(|(id, home)| (part_of(home), id)).collect();
        points.iter().find_map(|&(id, fleet)| {
            let other = fleet.homes.iter().find_map(|home| taken.get(&part_of(*home)))?;
            let message = format!(
                "`{}` has no `length`, so it would drive through `{}`, which shares its paths or zones",
                self.name(id),
                self.name(*other)
            );
            Some(self.error(Code::Missing, message, id, "give both a `length`, or neither"))
        })
    }

    fn filled_zone(&self, zones: &ZoneMap) -> Option<Diagnostic> {
        let mut residents = IndexMap::<ElementId, u32>::new();
        for (_, home) in self.homes() {
            for zone in zones.at_node(self.network.number(home)) {
                *residents.entry(*zone).or_default() += 1;
            }
        }
        let (zone, _) = residents.into_iter().find(
            |(id, count)| matches!(self.graph.kind(*id), Kind::Zone(zone) if zone.capacity <= *count),
        )?;
        let message = format!(
            "`{}` has no place left while the vehicles whose homes are in it are there",
            self.name(zone)
        );
        let help = "raise its `capacity`, or take the homes out of it";
        Some(self.error(Code::Home, message, zone, help))
    }

    fn past_limit(&self, limit: GuidewayLimit, spacing: f64) -> Option<Diagnostic> {
        let mut fleets = self.fleets.iter();
        let (longest, _) = fleets.find(|(_, fleet)| fleet.length == Some(spacing))?;
        let length = &self.spacing;
        let message = match limit {
            GuidewayLimit::TooManyPoints => format!(
                "the paths have room for more than {MAX_POINTS} vehicles of {length}, which is the limit"
            ),
            GuidewayLimit::TooManyConflicts => {
                format!("too many parts of the paths lie within {length} of each other")
            }
        };
        let help = "check the unit of `length`, or use fewer paths";
        Some(self.error(Code::Limit, message, *longest, help))
    }

    fn close_homes(&self, guideway: &Guideway) -> Option<Diagnostic> {
        let homes: HashSet<u32> = self
            .homes()
            .map(|(_, home)| self.network.number(home))
            .collect();
        let mut conflicts = guideway.conflicts.iter();
        let &[one, other] =
            conflicts.find(|pair| pair.iter().all(|point| homes.contains(point)))?;
        let message = format!(
            "the homes `{}` and `{}` are too close for vehicles that keep {} apart",
            self.node_name(one),
            self.node_name(other),
            self.spacing
        );
        let at = self.network.nodes[other as usize].element;
        Some(self.error(Code::Home, message, at, "move them apart"))
    }

    /// The nodes at which a fleet stops, in groups. It has to reach one of each group.
    fn stops(&self, id: ElementId, fleet: &Fleet) -> IndexSet<Vec<ElementId>> {
        let mut stops = IndexSet::new();
        let routes = self.graph.model.routes.iter();
        let carriages = routes.flat_map(|route| &route.carriage);
        for carriage in carriages.filter(|carriage| carriage.by.contains(&id)) {
            for end in [&carriage.from, &carriage.to] {
                // A formula may never give the nodes that are out of reach.
                if end.formula().is_some() {
                    stops.insert(end.nodes().to_vec());
                } else {
                    stops.extend(end.nodes().iter().map(|node| vec![*node]));
                }
            }
        }
        stops.extend(fleet.chargers().iter().map(|charger| vec![*charger]));
        stops
    }

    fn unreachable_stop(&self, guideway: &Guideway) -> Option<Diagnostic> {
        let ways = Ways::new(guideway, self.network);
        let part_of = |node: ElementId| ways.parts[self.network.number(node) as usize];
        for &(id, fleet) in &self.fleets {
            // Most stops lie in one part, so that one of them speaks for all.
            let mut groups = IndexMap::new();
            for group in self.stops(id, fleet) {
                let parts: IndexSet<u32> = group.iter().map(|node| part_of(*node)).collect();
                if let Some(first) = group.first() {
                    groups.entry(Vec::from_iter(parts)).or_insert(*first);
                }
            }
            for &home in &fleet.homes {
                let [out, back] =
                    [OUTWARD, BACK].map(|way| ways.reached(self.network.number(home), way));
                let is_served = |part: &u32| out.contains(part) && back.contains(part);
                if let Some((_, &stop)) = groups
                    .iter()
                    .find(|(parts, _)| !parts.iter().any(is_served))
                {
                    let can_get_there = out.contains(&part_of(stop));
                    return Some(self.cut_off(id, home, stop, can_get_there, guideway));
                }
            }
        }
        None
    }

    fn cut_off(
        &self,
        fleet: ElementId,
        home: ElementId,
        stop: ElementId,
        can_get_there: bool,
        guideway: &Guideway,
    ) -> Diagnostic {
        let vehicle = format!(
            "the `{}` whose home is `{}`",
            self.name(fleet),
            self.name(home)
        );
        let goal = self.name(stop);
        let stop = self.network.number(stop);
        let message = match guideway.access[stop as usize] {
            Access::Only(other) if other != self.network.number(home) && other == stop => {
                format!("{vehicle} cannot stop at `{goal}`, which is the home of another")
            }
            Access::Only(other) if other != self.network.number(home) => format!(
                "{vehicle} cannot stop at `{goal}`, which is too close to the home `{}`",
                self.node_name(other)
            ),
            _ if can_get_there => {
                format!("{vehicle} cannot get back from `{goal}` while the others are at home")
            }
            _ => format!("{vehicle} cannot get to `{goal}` while the others are at home"),
        };
        let help = format!(
            "put each home on a short path of its own, {} or more from the other paths",
            self.spacing
        );
        self.error(Code::Unreachable, message, fleet, &help)
    }
}

/// The two directions in which ways are searched.
const OUTWARD: usize = 0;
const BACK: usize = 1;

/// The parts that follow on a part: for all vehicles, or only for the one of a home.
type Successors = HashMap<(u32, Option<u32>), Vec<u32>>;

/// The network with each strongly connected part of its open lanes as one vertex, so that a search
/// for each vehicle is short.
struct Ways {
    /// That of each node.
    parts: Vec<u32>,
    /// In each direction.
    next: [Successors; 2],
}

impl Ways {
    fn new(guideway: &Guideway, network: &Network) -> Ways {
        let mut lanes = Vec::new();
        for &exit in guideway.exits.iter().flatten() {
            let hop = &guideway.hops[exit as usize];
            let inner = guideway.inner_points[hop.segment as usize].clone();
            let points = inner.chain([hop.from, hop.ahead]);
            let each = points.map(|point| guideway.access[point as usize]);
            let owner = match each.fold(Access::Open, Access::and) {
                Access::Open => None,
                Access::Only(home) => Some(home),
                Access::Closed => continue,
            };
            lanes.push((hop.from, hop.ahead, owner));
        }
        // A loop at each node keeps those that no open lane touches in the graph.
        let loops = (0..network.nodes.len() as u32).map(|node| (node, node));
        let open = lanes.iter().filter(|(.., owner)| owner.is_none());
        let edges = loops.chain(open.map(|&(start, end, _)| (start, end)));
        let mut parts = vec![0; network.nodes.len()];
        let groups = kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges));
        for (members, part) in groups.into_iter().zip(0..) {
            for node in members {
                parts[node.index()] = part;
            }
        }
        let mut next = [Successors::default(), Successors::default()];
        for (start, end, owner) in lanes {
            let [start, end] = [start, end].map(|node| parts[node as usize]);
            if start != end {
                next[OUTWARD].entry((start, owner)).or_default().push(end);
                next[BACK].entry((end, owner)).or_default().push(start);
            }
        }
        Ways { parts, next }
    }

    /// The parts that the vehicle of a home can get to from there, or back from.
    fn reached(&self, home: u32, direction: usize) -> IndexSet<u32> {
        let mut reached = IndexSet::from([self.parts[home as usize]]);
        let mut done = 0;
        while let Some(&part) = reached.get_index(done) {
            for owner in [None, Some(home)] {
                let next = self.next[direction].get(&(part, owner));
                reached.extend(next.into_iter().flatten().copied());
            }
            done += 1;
        }
        reached
    }
}
