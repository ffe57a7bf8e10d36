//! Finds a free place for each element that has no `at`.

use std::collections::{HashSet, VecDeque};

use diorama_geometry::{Bounds, Heading, Placement, turn_of_angles};
use diorama_ir::{ElementId, Kind, Model, Network, Route};
use glam::{DQuat, DVec2, DVec3};
use petgraph::unionfind::UnionFind;

use super::form::Form;
use super::layers::{layers, nearest_free};
use super::{ROAD, placed, ports};

/// Between an element and the next along a route, and between neighbours.
const GAP: DVec2 = DVec2::new(0.9, 0.9);

pub struct Surveyor<'s> {
    model: &'s Model,
    forms: &'s [Option<Form>],
    placements: Vec<Option<Placement>>,
    /// For each element, the routes that end at it or start from it.
    routes: Vec<Vec<&'s Route>>,
    /// What stands so far, in the world.
    taken: Vec<Bounds>,
    /// Those whose neighbours have not been looked at.
    fresh: VecDeque<ElementId>,
}

impl<'s> Surveyor<'s> {
    pub fn new(model: &'s Model, forms: &'s [Option<Form>]) -> Surveyor<'s> {
        let mut routes = vec![Vec::new(); forms.len()];
        for route in model.routes.iter().filter(|route| route.from != route.to) {
            for end in [route.from, route.to].iter() {
                routes[end.index()].push(route);
            }
        }
        let network = Network::new(&model.elements);
        let road = |ends: [u32; 2]| {
            let ends = ends.map(|end| {
                Bounds::around(
                    network.nodes[end as usize].at.into(),
                    DVec3::splat(ROAD / 2.0),
                )
            });
            ends[0].union(ends[1])
        };
        let taken = network
            .segments
            .iter()
            .map(|segment| road(segment.ends))
            .collect();
        Surveyor {
            model,
            forms,
            placements: vec![None; forms.len()],
            routes,
            taken,
            fresh: VecDeque::new(),
        }
    }

    pub fn place_all(mut self) -> Vec<Option<Placement>> {
        let elements = &self.model.elements;
        for id in self.unplaced() {
            if let Some(Form::Opening { placement, .. }) = self.forms[id.index()] {
                // It takes no floor, since what feeds an inlet may well stand over an outlet.
                self.placements[id.index()] = Some(placement);
                self.fresh.push_back(id);
            } else if let Some(at) = elements[id.index()]
                .at
                .filter(|_| !elements[id.index()].borrows_at)
            {
                self.put(
                    id,
                    Placement::new(at.into(), self.turn_of(id, at.into()), DVec3::ONE),
                );
            }
        }
        // Of the elements that have only their template's `at`, the first stands there, and the rest follow it.
        let mut points = HashSet::new();
        for id in self.unplaced() {
            if let Some(at) = elements[id.index()]
                .at
                .filter(|at| points.insert(at.map(f64::to_bits)))
            {
                let turn = self.own_turn(id).unwrap_or(DQuat::IDENTITY);
                self.settle(id, at.into(), turn, facing(turn * DVec3::X) * DVec3::Y);
            }
        }
        self.place_at_nodes();
        self.grow();
        self.place_in_layers();
        self.grow();
        // What is left are the resources, which stand in a row in front.
        let all = self.all();
        for id in self.unplaced() {
            self.settle(
                id,
                DVec3::new(all.center().x, all.min.y - 1.5, 0.0),
                self.own_turn(id).unwrap_or(DQuat::IDENTITY),
                DVec3::X,
            );
        }
        self.placements
    }

    fn unplaced(&self) -> Vec<ElementId> {
        let ids = (0..self.forms.len() as u32).map(ElementId);
        ids.filter(|id| self.forms[id.index()].is_some() && self.placements[id.index()].is_none())
            .collect()
    }

    fn all(&self) -> Bounds {
        self.taken
            .iter()
            .copied()
            .reduce(Bounds::union)
            .unwrap_or(Bounds::of([DVec3::ZERO]))
    }

    fn put(&mut self, id: ElementId, placement: Placement) {
        self.placements[id.index()] = Some(placement);
        self.taken.extend(
            self.forms[id.index()]
                .iter()
                .flat_map(Form::footprint)
                .map(|part| part.placed(&placement)),
        );
        self.fresh.push_back(id);
    }

    /// The points of a belt's `path` are turned already.
    fn own_turn(&self, id: ElementId) -> Option<DQuat> {
        let element = &self.model.elements[id.index()];
        let has_path = matches!(&element.kind, Kind::Belt(belt) if belt.path.is_some());
        element
            .turn
            .filter(|_| !has_path)
            .map(|angles| turn_of_angles(angles.into()))
    }

    /// With no `turn`, an element faces along the axis that is nearest to the way that its routes run.
    fn turn_of(&self, id: ElementId, at: DVec3) -> DQuat {
        let is_belt = matches!(self.model.elements[id.index()].kind, Kind::Belt(_));
        if let Some(turn) = self.own_turn(id).or(is_belt.then_some(DQuat::IDENTITY)) {
            return turn;
        }
        let way = |route: &&Route| {
            let (side, sign) = if route.from == id {
                (1, 1.0)
            } else {
                (0, -1.0)
            };
            let other = match route.carriage {
                Some(carriage) => self.model.elements[[carriage.to, carriage.from][side].index()]
                    .at?
                    .into(),
                None => {
                    let other = [route.from, route.to][side];
                    let turn = self.own_turn(other).unwrap_or(DQuat::IDENTITY);
                    let other = &self.model.elements[other.index()];
                    let port = if let Kind::Belt(_) = other.kind {
                        self.ports(route)?[side].position
                    } else {
                        DVec3::ZERO
                    };
                    DVec3::from(other.at?) + turn * port
                }
            };
            // Near neighbours count most.
            Some(sign * (other - at) / (other - at).length_squared().max(0.01))
        };
        let way: DVec3 = self.routes[id.index()].iter().filter_map(way).sum();
        let is_across = way.y.abs() > 1.05 * way.x.abs() + 1e-9;
        facing(if is_across {
            DVec3::Y * way.y
        } else {
            DVec3::X * (way.x + 1e-9)
        })
    }

    fn ports(&self, route: &Route) -> Option<[Heading; 2]> {
        Some(ports(
            route,
            self.forms[route.from.index()].as_ref()?,
            self.forms[route.to.index()].as_ref()?,
        ))
    }

    /// Puts an element as near to `at` as it can, moving it only along `sideways`, which is level.
    fn settle(&mut self, id: ElementId, at: DVec3, turn: DQuat, sideways: DVec3) {
        let Some(form) = &self.forms[id.index()] else {
            return;
        };
        let own = form.bounds().placed(&Placement::new(at, turn, DVec3::ONE));
        let ahead = sideways.cross(DVec3::Z);
        let clearance = [GAP.y, 0.05];
        let blocked = |other: &Bounds| {
            let apart = other.center() - own.center();
            let reach = (other.size() + own.size()) / 2.0;
            let [across, along] = [(sideways, clearance[0]), (ahead, clearance[1])]
                .map(|(axis, clearance)| (apart.dot(axis), reach.dot(axis.abs()) + clearance));
            (along.0.abs() < along.1).then_some([across.0 - across.1, across.0 + across.1])
        };
        let shift = nearest_free(0.0, self.taken.iter().filter_map(blocked).collect());
        self.put(id, Placement::new(at + sideways * shift, turn, DVec3::ONE));
    }

    /// What a vehicle serves stands by its node.
    fn place_at_nodes(&mut self) {
        for (route, carriage) in self
            .model
            .routes
            .iter()
            .filter_map(|route| Some((route, route.carriage?)))
        {
            let Some([exit, entry]) = self.ports(route) else {
                continue;
            };
            for (id, node, port, side) in [
                (route.from, carriage.from, exit, -1.0),
                (route.to, carriage.to, entry, 1.0),
            ] {
                if self.placements[id.index()].is_none() {
                    let node =
                        DVec3::from(self.model.elements[node.index()].at.unwrap_or_default());
                    let position = node + DVec3::Y * side * ROAD / 2.0;
                    self.dock(
                        id,
                        port,
                        Heading {
                            position,
                            direction: DVec3::Y,
                        },
                        side * GAP.x,
                    );
                }
            }
        }
    }

    /// Lines up an element's port with one in the world, a gap ahead of that, or with a negative gap behind it.
    fn dock(&mut self, id: ElementId, own: Heading, other: Heading, gap: f64) {
        let turn = self
            .own_turn(id)
            .unwrap_or(facing(other.direction) * facing(own.direction).inverse());
        let ahead = facing(other.direction) * DVec3::X;
        let at = other.position + ahead * gap - turn * own.position;
        self.settle(id, at, turn, DVec3::Z.cross(ahead));
    }

    /// Sets each element next to one that it has a route to or from, and that has its place.
    fn grow(&mut self) {
        while let Some(id) = self.fresh.pop_front() {
            for route in self.routes[id.index()].clone() {
                let Some([exit, entry]) = self.ports(route) else {
                    continue;
                };
                let gap = if matches!(self.forms[id.index()], Some(Form::Opening { .. })) {
                    0.06
                } else {
                    GAP.x
                };
                match [route.from, route.to].map(|end| self.placements[end.index()]) {
                    [Some(from), None] => self.dock(route.to, entry, placed(exit, &from), gap),
                    [None, Some(to)] => self.dock(route.from, exit, placed(entry, &to), -gap),
                    _ => {}
                }
            }
        }
    }

    /// Lays out the lines in which nothing has a place. Of one with sorters, it takes only those and what leads to
    /// them, so that the rest can grow from their diverts.
    fn place_in_layers(&mut self) {
        let routes = &self.model.routes;
        let count = self.forms.len();
        let mut lines = UnionFind::new(count);
        for route in routes.iter() {
            _ = lines.union(route.from.index(), route.to.index());
        }
        let mut upstream: Vec<_> = routes
            .iter()
            .filter(|route| route.leaves_at.is_some())
            .map(|route| route.from)
            .collect();
        let mut has_sorter = vec![false; count];
        let mut is_upstream = vec![false; count];
        while let Some(id) = upstream.pop() {
            has_sorter[lines.find(id.index())] = true;
            if !std::mem::replace(&mut is_upstream[id.index()], true) {
                upstream.extend(self.routes[id.index()].iter().map(|route| route.from));
            }
        }
        let boxed = |id: ElementId| {
            let form = self.forms[id.index()]
                .as_ref()
                .filter(|form| !matches!(form, Form::Crew { .. }))?;
            let turned = Placement::new(
                DVec3::ZERO,
                self.own_turn(id).unwrap_or(DQuat::IDENTITY),
                DVec3::ONE,
            );
            (is_upstream[id.index()] || !has_sorter[lines.find(id.index())])
                .then(|| (id, form.bounds().placed(&turned)))
        };
        let members: indexmap::IndexMap<_, _> =
            self.unplaced().into_iter().filter_map(boxed).collect();
        let size = |bounds: &Bounds| [bounds.size().x, 2.0 * bounds.max.y.max(-bounds.min.y)];
        let sizes: Vec<_> = members.values().map(size).collect();
        let edge = |route: &Route| {
            members
                .get_index_of(&route.from)
                .zip(members.get_index_of(&route.to))
        };
        let edges: Vec<_> = routes.iter().filter_map(edge).collect();
        let all = self.all();
        let margin = if self.taken.is_empty() { 0.0 } else { 3.0 };
        for ((id, bounds), [x, y]) in members.into_iter().zip(layers(&sizes, &edges, GAP.into())) {
            let at = DVec3::new(
                all.min.x + x - bounds.center().x,
                all.min.y - margin - y,
                0.0,
            );
            self.put(
                id,
                Placement::new(at, self.own_turn(id).unwrap_or(DQuat::IDENTITY), DVec3::ONE),
            );
        }
    }
}

/// The level turn that points +X this way.
fn facing(direction: DVec3) -> DQuat {
    DQuat::from_rotation_z(libm::atan2(direction.y, direction.x))
}
