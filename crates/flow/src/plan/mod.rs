//! What all replications of a model share: its routes as a graph, and who listens to whom.

pub mod exits;
pub mod listeners;
mod programs;
pub mod roads;
mod roulette;
pub mod steering;
mod stretches;
pub mod switch;

use diorama_formula::code::{Compiler, Programs};
use diorama_ir::{self as ir, ElementId, Kind, Model, Order, Route};
use foldhash::HashMap;
use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;

use self::exits::Exits;
use self::listeners::Listeners;
use self::roads::Roads;
use self::steering::TreeTargets;
use crate::elements::Element;
use crate::elements::protocol::Profile;
use crate::kernel::link::{LinkId, Way};
use crate::kernel::memory::{CLAIMING_BYTES, LoadMemory};

/// A model, prepared for running. It is made once, and shared by all replications.
pub struct Plan<'a> {
    pub model: &'a Model,
    /// How many threads one replication may spread a step of many bodies over.
    pub threads: usize,
    /// The model's routes in their order, and then a delivery for each fleet of each that vehicles
    /// carry.
    pub(crate) links: Vec<Link<'a>>,
    /// The ways out of each element.
    pub(crate) exits: Vec<Exits>,
    /// The routes into each element, as written.
    pub(crate) inlets: Vec<Vec<LinkId>>,
    /// Elements that routes or bodies join share a line, and loads are numbered within it.
    pub(crate) line_of: Vec<u32>,
    /// The elements that bring loads or bodies into the model.
    pub(crate) starters: Vec<ElementId>,
    pub(crate) source_count: usize,
    /// Whether any route has `take`.
    pub(crate) has_takes: bool,
    profiles: Vec<Profile>,
    /// For each element that has any, the buffers that rank their loads and send to it.
    ranked_feeders: HashMap<ElementId, Vec<ElementId>>,
    pub(crate) listeners: Listeners<'a>,
    pub(crate) roads: Roads,
    /// The code of the formulas.
    pub(crate) programs: Programs,
    /// The targets of each tree that a sender is steered by.
    pub(crate) tree_targets: IndexSet<TreeTargets>,
}

/// A route, or the delivery at the end of one that a vehicle carries.
#[derive(Clone)]
pub struct Link<'a> {
    pub route: &'a Route,
    pub from: ElementId,
    pub to: ElementId,
    /// Its place among the routes into the target.
    pub inlet: u32,
    /// The place of its priority among those of the routes into the target.
    pub rank: u32,
    pub leg: Leg,
}

/// How a load gets along a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leg {
    /// The load moves in no time.
    Direct,
    /// The load calls a vehicle, which later hands it over by a delivery. This is that of the route's
    /// first fleet, and those of the others follow it.
    Call { delivery: LinkId },
    /// A vehicle hands the load over.
    Delivery,
}

impl Link<'_> {
    /// Whether a load that takes it calls a vehicle, and stays where it is for now.
    pub fn calls_vehicle(&self) -> bool {
        matches!(self.leg, Leg::Call { .. })
    }

    /// Whether it takes a load of `sender` straight back into it.
    #[inline]
    pub fn returns_to(&self, sender: ElementId) -> bool {
        self.to == sender && self.leg == Leg::Direct
    }
}

impl<'a> Plan<'a> {
    pub fn new(model: &'a Model) -> Plan<'a> {
        let count = model.elements.len();
        let mut lines = UnionFind::new(count);
        let mut inlets = vec![Vec::new(); count];
        let mut links = Vec::with_capacity(model.routes.len());
        for (number, route) in model.routes.iter().enumerate() {
            let from = route.from;
            let to = route.to;
            let inlet = inlets[route.to.index()].len() as u32;
            lines.union(from.0, to.0);
            inlets[to.index()].push(LinkId(number as u32));
            links.push(Link {
                route,
                from,
                to,
                inlet,
                rank: 0,
                leg: Leg::Direct,
            });
        }
        // A load that becomes a body at one inlet may come out at any outlet.
        let elements = || model.elements.iter().zip((0..).map(ElementId));
        let ids_where = |is_wanted: fn(&Kind) -> bool| -> Vec<ElementId> {
            elements()
                .filter(|(element, _)| is_wanted(&element.kind))
                .map(|(_, id)| id)
                .collect()
        };
        for pair in ids_where(|kind| kind.capabilities().is_opening).windows(2) {
            lines.union(pair[0].0, pair[1].0);
        }
        for inlets in inlets.iter() {
            rank_by_priority(inlets, &mut links);
        }
        for (number, route) in model.routes.iter().enumerate() {
            if route.carriage.is_some() {
                links[number].leg = Leg::Call {
                    delivery: LinkId(links.len() as u32),
                };
            }
            for &fleet in route.fleets() {
                links.push(Link {
                    from: fleet,
                    leg: Leg::Delivery,
                    ..links[number]
                });
            }
        }
        let listeners = Listeners::new(model);
        let roads = Roads::new(model);
        let mut plan = Plan {
            model,
            threads: 1,
            links,
            exits: Vec::new(),
            inlets,
            line_of: lines.into_labeling(),
            starters: ids_where(|kind| kind.capabilities().starts_flow),
            source_count: ids_where(|kind| matches!(kind, Kind::Source(_))).len(),
            has_takes: model.routes.iter().any(|route| route.take.is_some()),
            profiles: elements()
                .map(|(element, _)| Element::profile(&element.kind))
                .collect(),
            ranked_feeders: HashMap::default(),
            listeners,
            roads,
            programs: Programs::default(),
            tree_targets: IndexSet::new(),
        };
        let mut compiler = Compiler::new(model);
        programs::add_formulas(model, &plan.listeners, &mut compiler);
        (plan.exits, plan.tree_targets) = plan.find_exits(&mut compiler);
        plan.programs = compiler.finish();
        plan.ranked_feeders = plan.find_ranked_feeders();
        plan
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = (ElementId, &'a ir::Element)> + use<'a> {
        self.model
            .elements
            .iter()
            .enumerate()
            .map(|(index, element)| (ElementId(index as u32), element))
    }

    /// The elements of which each load is in just one. One that lies in an outlet still counts in
    /// its inlet.
    pub(crate) fn holders(&self) -> impl Iterator<Item = (ElementId, &'a ir::Element)> + use<'a> {
        self.elements()
            .filter(|(_, element)| !matches!(element.kind, Kind::Outlet(_)))
    }

    #[inline(always)]
    pub(crate) fn element(&self, id: ElementId) -> &'a ir::Element {
        &self.model.elements[id.index()]
    }

    #[inline(always)]
    pub(crate) fn link(&self, link: LinkId) -> &Link<'a> {
        &self.links[link.index()]
    }

    /// The link by which a fleet hands over the loads of a route that it serves.
    pub(crate) fn delivery(&self, route: LinkId, fleet: ElementId) -> LinkId {
        let link = self.link(route);
        let place = link.route.fleets().iter().position(|by| *by == fleet);
        match (link.leg, place) {
            (Leg::Call { delivery }, Some(place)) => LinkId(delivery.0 + place as u32),
            _ => route,
        }
    }

    /// The settings of a fleet.
    pub(crate) fn fleet(&self, id: ElementId) -> Option<&'a ir::Fleet> {
        match &self.element(id).kind {
            Kind::Vehicle(fleet) => Some(fleet),
            _ => None,
        }
    }

    pub(crate) fn way(&self, link: LinkId) -> Way {
        let to = self.link(link).to;
        Way { link, to }
    }

    pub(crate) fn profile(&self, id: ElementId) -> &Profile {
        &self.profiles[id.index()]
    }

    /// The estimate of the memory that the loads of this model take.
    pub(crate) fn load_memory(&self) -> LoadMemory {
        let queueing_bytes = self
            .profiles
            .iter()
            .map(|profile| profile.queueing_bytes)
            .max();
        let has_details = self.profiles.iter().any(|profile| profile.needs_details);
        let claiming_bytes = self.bytes_of_askers();
        LoadMemory::new(
            self.model,
            queueing_bytes.unwrap_or(0) + claiming_bytes,
            has_details,
        )
    }

    /// What each load may take for asking for resources. Many ask at once only on unlimited servers.
    fn bytes_of_askers(&self) -> usize {
        let has_many = |(id, _): (ElementId, _)| {
            self.exits[id.index()].takes && self.profile(id).units == u32::MAX
        };
        if self.elements().any(has_many) {
            CLAIMING_BYTES
        } else {
            0
        }
    }

    pub(crate) fn is_gate(&self, id: ElementId) -> bool {
        matches!(self.element(id).kind, Kind::Gate(_))
    }

    /// Whether it may have to keep a place for a load that a vehicle brings, or that waits for
    /// resources.
    pub(crate) fn has_reservations(&self, id: ElementId) -> bool {
        let mut inlets = self.inlets[id.index()].iter().map(|link| self.link(*link));
        inlets.any(|link| {
            link.calls_vehicle()
                || link.route.take.is_some()
                || self.has_takes && self.is_gate(link.from)
        })
    }

    /// Whether it is a buffer with a `pick`, or an `order` other than first in, first out.
    pub(crate) fn is_ranked_buffer(&self, id: ElementId) -> bool {
        let Kind::Buffer(buffer) = &self.element(id).kind else {
            return false;
        };
        !matches!(buffer.order, Order::Fifo)
    }

    pub(crate) fn ranked_feeders(&self, target: ElementId) -> &[ElementId] {
        self.ranked_feeders.get(&target).map_or(&[], Vec::as_slice)
    }

    fn find_ranked_feeders(&self) -> HashMap<ElementId, Vec<ElementId>> {
        let mut feeders = HashMap::<_, Vec<_>>::default();
        for (buffer, _) in self.elements().filter(|(id, _)| self.is_ranked_buffer(*id)) {
            for target in self.targets_of(buffer) {
                feeders.entry(target).or_default().push(buffer);
            }
        }
        feeders
    }

    /// The elements that a load can get to from `sender` in one move, and the gates on the way.
    pub(crate) fn targets_of(&self, sender: ElementId) -> Vec<ElementId> {
        self.through_gates(sender, |id| {
            self.exits[id.index()]
                .all
                .iter()
                .map(|link| self.link(*link).to)
        })
    }

    /// The elements whose loads can come to `target` in one move. A fleet is one of them, if it
    /// delivers to a gate.
    pub(crate) fn senders_to(&self, target: ElementId) -> Vec<ElementId> {
        let senders_of = |id: ElementId| {
            self.inlets[id.index()]
                .iter()
                .flat_map(move |link| match self.link(*link) {
                    link if link.calls_vehicle() && self.is_gate(id) => link.route.fleets(),
                    link => std::slice::from_ref(&link.from),
                })
                .copied()
        };
        let mut senders = self.through_gates(target, senders_of);
        senders.retain(|sender| !self.is_gate(*sender));
        senders
    }

    /// The neighbours of an element, and those of each gate among them.
    fn through_gates<I>(
        &self,
        start: ElementId,
        neighbours: impl Fn(ElementId) -> I,
    ) -> Vec<ElementId>
    where
        I: Iterator<Item = ElementId>,
    {
        let mut found: IndexSet<_> = neighbours(start).collect();
        let mut next = 0;
        while let Some(&element) = found.get_index(next) {
            if self.is_gate(element) {
                found.extend(neighbours(element));
            }
            next += 1;
        }
        found.into_iter().collect()
    }
}

fn rank_by_priority(inlets: &[LinkId], links: &mut [Link]) {
    let mut priorities: Vec<f64> = inlets
        .iter()
        .map(|link| links[link.index()].route.priority)
        .collect();
    priorities.sort_by(f64::total_cmp);
    priorities.dedup();
    for link in inlets {
        let link = &mut links[link.index()];
        link.rank = priorities.partition_point(|priority| *priority < link.route.priority) as u32;
    }
}
