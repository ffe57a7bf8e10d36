//! Finds a free place on the floor for each element that has no `at`.
//!
//! The method is greedy, so what has a place never moves. It grows breadth first along the routes
//! from the elements that have one, and gives the lines that are left a layered layout.

use std::collections::{HashSet, VecDeque};

use diorama_geometry::{Bounds, Heading, Placement, turn_of_angles};
use diorama_ir::{Element, ElementId, Kind, Model, Network, Route};
use glam::{DQuat, DVec2, DVec3};
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::layers::{layers, nearest_free};
use super::{Footprint, Ports, ROAD_WIDTH, in_world};

/// The gap between an element and the next along a route (x), and between neighbours (y).
const GAP: DVec2 = DVec2::new(0.9, 0.9);
/// The gap between an inlet or an outlet and the element that it has a route with.
const GAP_AT_OPENING: f64 = 0.06;

/// The state of the automatic placement: what stands so far, and what is still to be placed.
pub struct Placer<'m> {
    model: &'m Model,
    footprints: &'m [Option<Footprint>],
    placements: Vec<Option<Placement>>,
    /// For each element, the routes that end at it or start from it.
    routes: Vec<Vec<&'m Route>>,
    /// The floor that paths and the elements placed so far take, in the world.
    taken: Vec<Bounds>,
    /// The elements that have a place, but whose neighbours have not been looked at.
    frontier: VecDeque<ElementId>,
}

impl<'m> Placer<'m> {
    pub fn new(model: &'m Model, footprints: &'m [Option<Footprint>]) -> Placer<'m> {
        let mut routes = vec![Vec::new(); footprints.len()];
        for route in model.routes.iter().filter(|route| route.from != route.to) {
            routes[route.from.index()].push(route);
            routes[route.to.index()].push(route);
        }
        let network = Network::new(&model.elements);
        let around_node = |node: u32| {
            let at = network.nodes[node as usize].at.into();
            Bounds::around(at, DVec3::splat(ROAD_WIDTH / 2.0))
        };
        let roads = network
            .segments
            .iter()
            .map(|segment| around_node(segment.ends[0]).union(around_node(segment.ends[1])));
        Placer {
            model,
            footprints,
            placements: vec![None; footprints.len()],
            routes,
            taken: roads.collect(),
            frontier: VecDeque::new(),
        }
    }

    /// Gives a placement for each element that has a footprint.
    pub fn place_all(mut self) -> Vec<Option<Placement>> {
        self.place_fixed();
        self.place_first_of_templates();
        self.place_at_nodes();
        self.grow();
        self.place_in_layers();
        self.grow();
        self.place_rest_in_front();
        self.placements
    }

    /// Places openings, racks, and the elements that have an `at` of their own.
    fn place_fixed(&mut self) {
        for id in self.unplaced() {
            let element = self.element(id);
            if let Some(Footprint::Opening { placement, .. }) = self.footprints[id.index()] {
                // It takes no floor, since what feeds an inlet may well stand over an outlet.
                self.placements[id.index()] = Some(placement);
                self.frontier.push_back(id);
            } else if let Some(Footprint::Rack(shelving)) = &self.footprints[id.index()] {
                let pose = shelving.placement.pose();
                self.put(id, pose.at, pose.turn);
            } else if let Some(at) = element.at
                && !element.borrows_at
            {
                let turn = self.turn_at(id, at.into());
                self.put(id, at.into(), turn);
            }
        }
    }

    /// Of the elements that have only their template's `at`, places the first there. The others
    /// then grow from it.
    fn place_first_of_templates(&mut self) {
        let mut used_points = HashSet::new();
        for id in self.unplaced() {
            if let Some(at) = self.element(id).at
                && used_points.insert(at.map(f64::to_bits))
            {
                let turn = self.turn_or_identity(id);
                let left = facing(turn * DVec3::X) * DVec3::Y;
                self.put_near(id, at.into(), turn, left);
            }
        }
    }

    /// Places each element that a vehicle serves beside its node, or the first of several.
    fn place_at_nodes(&mut self) {
        for route in &self.model.routes {
            let Some(carriage) = &route.carriage else {
                continue;
            };
            let Some(ports) = self.ports(route) else {
                continue;
            };
            if let Some(&node) = carriage.from.nodes().first() {
                self.place_at_node(route.from, ports.exit, node, -1.0);
            }
            if let Some(&node) = carriage.to.nodes().first() {
                self.place_at_node(route.to, ports.entry, node, 1.0);
            }
        }
    }

    /// Docks an element's port at a node, on the −Y side of the road (−1) or the +Y side (1).
    fn place_at_node(&mut self, id: ElementId, port: Heading, node: ElementId, side: f64) {
        if self.placements[id.index()].is_some() {
            return;
        }
        let node = DVec3::from(self.element(node).at.unwrap_or_default());
        let roadside = Heading {
            position: node + DVec3::Y * side * ROAD_WIDTH / 2.0,
            direction: DVec3::Y,
        };
        self.dock(id, port, roadside, side * GAP.x);
    }

    /// Places each element next to a placed one that it has a route to or from.
    fn grow(&mut self) {
        while let Some(id) = self.frontier.pop_front() {
            let gap = match self.footprints[id.index()] {
                Some(Footprint::Opening { .. }) => GAP_AT_OPENING,
                _ => GAP.x,
            };
            for route in self.routes[id.index()].clone() {
                let Some(Ports { exit, entry }) = self.ports(route) else {
                    continue;
                };
                let from = self.placements[route.from.index()];
                let to = self.placements[route.to.index()];
                match (from, to) {
                    (Some(from), None) => self.dock(route.to, entry, in_world(exit, &from), gap),
                    (None, Some(to)) => self.dock(route.from, exit, in_world(entry, &to), -gap),
                    _ => {}
                }
            }
        }
    }

    /// Lays out the lines in which nothing has a place, in front of all that stands so far.
    fn place_in_layers(&mut self) {
        let is_layered = self.layered_elements();
        // The elements to lay out, each with its bounds as it is turned.
        let mut members = IndexMap::new();
        for id in self.unplaced() {
            if let Some(footprint) = &self.footprints[id.index()]
                && !matches!(footprint, Footprint::WaitingArea { .. })
                && is_layered[id.index()]
            {
                let turned = Placement::new(DVec3::ZERO, self.turn_or_identity(id), DVec3::ONE);
                members.insert(id, footprint.bounds().placed(&turned));
            }
        }
        // An element is centred on its line of flow, so its wider side counts twice.
        let size = |bounds: &Bounds| [bounds.size().x, 2.0 * bounds.max.y.max(-bounds.min.y)];
        let sizes: Vec<_> = members.values().map(size).collect();
        let edge = |route: &Route| {
            let from = members.get_index_of(&route.from)?;
            let to = members.get_index_of(&route.to)?;
            Some((from, to))
        };
        let edges: Vec<_> = self.model.routes.iter().filter_map(edge).collect();
        let centres = layers(&sizes, &edges, GAP.into());

        let corner = self.taken_bounds().min;
        let margin = if self.taken.is_empty() { 0.0 } else { 3.0 };
        for ((id, bounds), [x, y]) in members.into_iter().zip(centres) {
            let at = DVec3::new(corner.x + x - bounds.center().x, corner.y - margin - y, 0.0);
            self.put(id, at, self.turn_or_identity(id));
        }
    }

    /// For each element, whether the layered layout may take it. Of a line with sorters (belts that
    /// divert along their length) it takes only those and what leads to them, so that the rest can
    /// grow from the diverts.
    fn layered_elements(&self) -> Vec<bool> {
        let routes = &self.model.routes;
        let count = self.footprints.len();
        let mut lines = UnionFind::new(count);
        for route in routes {
            lines.union(route.from.index(), route.to.index());
        }
        let diverts = routes.iter().filter(|route| route.leaves_at.is_some());
        let mut pending: Vec<ElementId> = diverts.map(|route| route.from).collect();
        let mut line_has_sorter = vec![false; count];
        let mut leads_to_sorter = vec![false; count];
        while let Some(id) = pending.pop() {
            line_has_sorter[lines.find(id.index())] = true;
            if !leads_to_sorter[id.index()] {
                leads_to_sorter[id.index()] = true;
                pending.extend(self.routes[id.index()].iter().map(|route| route.from));
            }
        }
        (0..count)
            .map(|index| leads_to_sorter[index] || !line_has_sorter[lines.find(index)])
            .collect()
    }

    /// Places what is left, which are the waiting areas of resources, in a row in front.
    fn place_rest_in_front(&mut self) {
        let all = self.taken_bounds();
        let front = DVec3::new(all.center().x, all.min.y - 1.5, 0.0);
        for id in self.unplaced() {
            self.put_near(id, front, self.turn_or_identity(id), DVec3::X);
        }
    }

    /// Lines up an element's port with a `target` in the world: `gap` ahead of that, or behind it
    /// if the gap is negative.
    fn dock(&mut self, id: ElementId, port: Heading, target: Heading, gap: f64) {
        let aligned = facing(target.direction) * facing(port.direction).inverse();
        let turn = self.given_turn(id).unwrap_or(aligned);
        let ahead = facing(target.direction) * DVec3::X;
        let at = target.position + ahead * gap - turn * port.position;
        self.put_near(id, at, turn, DVec3::Z.cross(ahead));
    }

    /// Puts an element at the free place nearest to `at` along the level direction `sideways`.
    fn put_near(&mut self, id: ElementId, at: DVec3, turn: DQuat, sideways: DVec3) {
        let Some(footprint) = &self.footprints[id.index()] else {
            return;
        };
        let own = footprint
            .bounds()
            .placed(&Placement::new(at, turn, DVec3::ONE));
        let ahead = sideways.cross(DVec3::Z);
        // The range of sideways shifts at which the element would be too near to another box.
        let blocked_shifts = |other: &Bounds| {
            let offset = other.center() - own.center();
            let reach = (other.size() + own.size()) / 2.0;
            let is_abreast = offset.dot(ahead).abs() < reach.dot(ahead.abs()) + 0.05;
            let middle = offset.dot(sideways);
            let clearance = reach.dot(sideways.abs()) + GAP.y;
            is_abreast.then_some([middle - clearance, middle + clearance])
        };
        let shift = nearest_free(0.0, self.taken.iter().filter_map(blocked_shifts).collect());
        self.put(id, at + sideways * shift, turn);
    }

    /// Puts an element exactly here, and marks its floor as taken.
    fn put(&mut self, id: ElementId, at: DVec3, turn: DQuat) {
        let placement = Placement::new(at, turn, DVec3::ONE);
        self.placements[id.index()] = Some(placement);
        if let Some(footprint) = &self.footprints[id.index()] {
            for part in footprint.boxes() {
                self.taken.push(part.placed(&placement));
            }
        }
        self.frontier.push_back(id);
    }

    /// The `turn` that the model gives an element. That of a belt with a `path` does not count,
    /// because the points are turned already.
    fn given_turn(&self, id: ElementId) -> Option<DQuat> {
        let element = self.element(id);
        if matches!(&element.kind, Kind::Belt(belt) if belt.path.is_some()) {
            return None;
        }
        element.turn.map(|angles| turn_of_angles(angles.into()))
    }

    fn turn_or_identity(&self, id: ElementId) -> DQuat {
        self.given_turn(id).unwrap_or(DQuat::IDENTITY)
    }

    /// The turn of an element with an `at`. With no `turn`, a belt runs along +X, and any other
    /// element faces along the axis that is nearest to the way that its routes run.
    fn turn_at(&self, id: ElementId, at: DVec3) -> DQuat {
        if let Some(turn) = self.given_turn(id) {
            return turn;
        }
        if matches!(self.element(id).kind, Kind::Belt(_)) {
            return DQuat::IDENTITY;
        }
        let flow_along = |route: &&Route| {
            let sign = if route.from == id { 1.0 } else { -1.0 };
            let offset = self.far_end(route, id)? - at;
            // Near neighbours count most.
            Some(sign * offset / offset.length_squared().max(0.01))
        };
        let flow: DVec3 = self.routes[id.index()].iter().filter_map(flow_along).sum();
        facing(nearest_axis(flow, 1.05))
    }

    /// Where a route of element `id` goes to or comes from, if the model says: the vehicle's node
    /// on this side, or else the other element.
    fn far_end(&self, route: &Route, id: ElementId) -> Option<DVec3> {
        let is_outgoing = route.from == id;
        if let Some(carriage) = &route.carriage {
            let end = if is_outgoing {
                &carriage.from
            } else {
                &carriage.to
            };
            return self.element(*end.nodes().first()?).at.map(DVec3::from);
        }
        let other = if is_outgoing { route.to } else { route.from };
        let port = if let Kind::Belt(_) = self.element(other).kind {
            let Ports { exit, entry } = self.ports(route)?;
            if is_outgoing {
                entry.position
            } else {
                exit.position
            }
        } else {
            DVec3::ZERO
        };
        Some(DVec3::from(self.element(other).at?) + self.turn_or_identity(other) * port)
    }

    fn element(&self, id: ElementId) -> &'m Element {
        &self.model.elements[id.index()]
    }

    /// The ends of a route, each in its own element's frame.
    fn ports(&self, route: &Route) -> Option<Ports> {
        let from = self.footprints[route.from.index()].as_ref()?;
        let to = self.footprints[route.to.index()].as_ref()?;
        Some(Ports::local(route, from, to))
    }

    /// The elements that have a footprint but no place yet.
    fn unplaced(&self) -> Vec<ElementId> {
        (0..self.footprints.len())
            .filter(|&index| self.footprints[index].is_some() && self.placements[index].is_none())
            .map(|index| ElementId(index as u32))
            .collect()
    }

    /// The box round all that stands so far, or else the origin.
    fn taken_bounds(&self) -> Bounds {
        let all = self.taken.iter().copied().reduce(Bounds::union);
        all.unwrap_or(Bounds::of([DVec3::ZERO]))
    }
}

/// The level turn that points +X this way.
pub fn facing(direction: DVec3) -> DQuat {
    DQuat::from_rotation_z(libm::atan2(direction.y, direction.x))
}

/// The part of a direction along Y if that is more than `bias` times the part along X, and else the
/// part along X. A zero vector gives +X.
pub fn nearest_axis(direction: DVec3, bias: f64) -> DVec3 {
    if direction.y.abs() > bias * direction.x.abs() + 1e-9 {
        DVec3::Y * direction.y
    } else {
        DVec3::X * (direction.x + 1e-9)
    }
}
