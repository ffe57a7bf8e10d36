//! What all replications of a model share: its routes as a graph, and who listens to whom.

use diorama_formula::random::Sampler;
use diorama_formula::sampler;
use diorama_ir::{Dispatch, Element, ElementId, Kind, Length, Model, Order, Role, Route};
use foldhash::HashMap;
use indexmap::IndexSet;
use petgraph::unionfind::UnionFind;

use super::roads::Roads;
use super::rules::Listeners;

pub struct Plan<'a> {
    pub model: &'a Model,
    /// How many threads one replication may spread a step of many bodies over.
    pub threads: usize,
    /// The model's routes in their order, and then a delivery for each that a vehicle carries.
    pub(super) links: Vec<Link<'a>>,
    /// For each element.
    pub(super) exits: Vec<Exits>,
    pub(super) inlets: Vec<Vec<LinkId>>,
    /// Elements that routes or bodies join share a line, and loads are numbered within it.
    pub(super) line_of: Vec<u32>,
    pub(super) sources: Vec<ElementId>,
    /// For each element that has any, the buffers that rank their loads and send to it.
    ranked_feeders: HashMap<ElementId, Vec<ElementId>>,
    pub(super) listeners: Listeners<'a>,
    pub(super) roads: Roads,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LinkId(pub u32);

impl LinkId {
    pub const NONE: LinkId = LinkId(u32::MAX);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub(super) struct Link<'a> {
    pub route: &'a Route,
    pub from: ElementId,
    pub to: ElementId,
    /// Its place among the routes into the target.
    pub inlet: u32,
    /// The place of its priority among those of the routes into the target.
    pub rank: u32,
    pub leg: Leg,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leg {
    /// The load moves in no time.
    Direct,
    /// The load calls a vehicle, which later hands it over by this link.
    Call {
        fleet: ElementId,
        delivery: LinkId,
    },
    Delivery,
}

/// The ways out of an element.
#[derive(Default)]
pub(super) struct Exits {
    /// Without those that are `dropped` or leave part of the way along a belt.
    pub ordinary: Vec<LinkId>,
    pub dropped: Vec<LinkId>,
    /// By distance along a sorter.
    pub diverts: Vec<(Length, Vec<LinkId>)>,
    /// The ordinary ones and the diverts, as written.
    pub all: Vec<LinkId>,
    pub is_weighted: bool,
    /// Whether a combiner looks through the element's loads for a match.
    pub is_searched: bool,
    /// Whether, if one load cannot leave, no other can.
    pub treats_all_alike: bool,
    /// Where neither conditions, gates nor vehicles have a say: the share of luck below which each route is taken.
    pub shortcuts: Vec<Shortcut>,
}

#[derive(Clone, Copy)]
pub(super) struct Shortcut {
    pub below: f64,
    pub way: Way,
}

#[derive(Clone, Copy)]
pub(super) struct Way {
    pub link: LinkId,
    pub to: ElementId,
}

impl Exits {
    /// How many of the element's offers are worth trying.
    pub fn tries(&self) -> usize {
        if self.treats_all_alike { 1 } else { usize::MAX }
    }

    /// `None` where there are no shortcuts.
    #[inline(always)]
    pub fn way_for(&self, luck: f64) -> Option<Way> {
        let (_, earlier) = self.shortcuts.split_last()?;
        Some(
            self.shortcuts[earlier
                .iter()
                .filter(|shortcut| shortcut.below <= luck)
                .count()]
            .way,
        )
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
        let is_opening =
            |(one, _): &(&Element, u32)| matches!(one.kind, Kind::Inlet(_) | Kind::Outlet(_));
        let openings: Vec<_> = model
            .elements
            .iter()
            .zip(0..)
            .filter(is_opening)
            .map(|(_, id)| id)
            .collect();
        for pair in openings.windows(2) {
            _ = lines.union(pair[0], pair[1]);
        }
        for inlets in inlets.iter() {
            rank_by_priority(inlets, &mut links);
        }
        for (number, route) in model.routes.iter().enumerate() {
            if let Some(carriage) = route.carriage {
                links[number].leg = Leg::Call {
                    fleet: carriage.by,
                    delivery: LinkId(links.len() as u32),
                };
                links.push(Link {
                    from: carriage.by,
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
            sources: Vec::new(),
            ranked_feeders: HashMap::default(),
            listeners,
            roads,
        };
        plan.sources = plan
            .elements()
            .filter(|(_, one)| matches!(one.kind, Kind::Source(_)))
            .map(|(id, _)| id)
            .collect();
        plan.exits = plan.find_exits();
        plan.ranked_feeders = plan.find_ranked_feeders();
        plan
    }

    pub(super) fn elements(&self) -> impl Iterator<Item = (ElementId, &'a Element)> + use<'a> {
        self.model
            .elements
            .iter()
            .enumerate()
            .map(|(place, element)| (ElementId(place as u32), element))
    }

    /// Each load is in just one of these. One that lies in an outlet still counts in its inlet.
    pub(super) fn holders(&self) -> impl Iterator<Item = (ElementId, &'a Element)> + use<'a> {
        self.elements()
            .filter(|(_, element)| !matches!(element.kind, Kind::Outlet(_)))
    }

    #[inline(always)]
    pub(super) fn element(&self, id: ElementId) -> &'a Element {
        &self.model.elements[id.index()]
    }

    #[inline(always)]
    pub(super) fn link(&self, link: LinkId) -> &Link<'a> {
        &self.links[link.index()]
    }

    pub(super) fn is_gate(&self, id: ElementId) -> bool {
        matches!(self.element(id).kind, Kind::Gate(_))
    }

    /// Whether it is a buffer with a `pick`, or an `order` other than first in, first out.
    pub(super) fn is_ranked_buffer(&self, id: ElementId) -> bool {
        matches!(&self.element(id).kind, Kind::Buffer(buffer) if !matches!(buffer.order, Order::Fifo))
    }

    pub(super) fn ranked_feeders(&self, target: ElementId) -> &[ElementId] {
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
    pub(super) fn targets_of(&self, sender: ElementId) -> Vec<ElementId> {
        self.through_gates(sender, |id| {
            self.exits[id.index()]
                .all
                .iter()
                .map(|link| self.link(*link).to)
        })
    }

    /// The elements whose loads can come to `target` in one move. A fleet is one of them, if it delivers to a gate.
    pub(super) fn senders_to(&self, target: ElementId) -> Vec<ElementId> {
        let senders_of = |id: ElementId| {
            self.inlets[id.index()]
                .iter()
                .map(move |link| match self.link(*link) {
                    Link {
                        leg: Leg::Call { fleet, .. },
                        ..
                    } if self.is_gate(id) => *fleet,
                    link => link.from,
                })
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

    /// Whether it is a combiner that takes only loads that match.
    pub(super) fn matches(&self, id: ElementId) -> bool {
        matches!(&self.element(id).kind, Kind::Station(station) if matches!(station.role, Role::Combiner { matching: Some(_) }))
    }

    fn tells_loads_apart(&self, target: ElementId, lengths_differ: bool) -> bool {
        match &self.element(target).kind {
            Kind::Station(station) => station.batch_key.is_some() || self.matches(target),
            Kind::Belt(_) => lengths_differ,
            kind => matches!(kind, Kind::Gate(_) | Kind::Inlet(_)),
        }
    }

    fn find_exits(&self) -> Vec<Exits> {
        let lengths_differ = self
            .model
            .load_types
            .windows(2)
            .any(|pair| pair[0].length != pair[1].length);
        let mut all: Vec<Exits> = self.elements().map(|_| Exits::default()).collect();
        for (number, route) in self.model.routes.iter().enumerate() {
            let exits = &mut all[route.from.index()];
            let link = LinkId(number as u32);
            if route.dropped {
                exits.dropped.push(link);
                continue;
            }
            exits.all.push(link);
            exits.is_weighted |= route.weight.is_some();
            match (route.leaves_at, &self.element(route.from).kind) {
                (Some(distance), Kind::Belt(belt)) if distance < belt.length => {
                    exits.diverts.push((distance, vec![link]))
                }
                _ => exits.ordinary.push(link),
            }
        }
        for (id, element) in self.elements() {
            let exits = &mut all[id.index()];
            exits.diverts.sort_by_key(|(distance, _)| *distance);
            exits
                .diverts
                .dedup_by(|next, kept| next.0 == kept.0 && (kept.1.append(&mut next.1), true).1);
            let routes = || exits.all.iter().map(|link| self.link(*link).route);
            let are_plain = routes().all(|route| {
                route.when.is_none() && !self.tells_loads_apart(route.to, lengths_differ)
            });
            exits.treats_all_alike = are_plain
                && !exits.all.is_empty()
                && !exits.is_weighted
                && exits.diverts.is_empty();
            exits.shortcuts = self.shortcuts(element, exits).unwrap_or_default();
        }
        let mut searched: Vec<_> = self
            .elements()
            .map(|(id, _)| id)
            .filter(|id| self.matches(*id))
            .collect();
        while let Some(target) = searched.pop() {
            for sender in self.inlets[target.index()]
                .iter()
                .map(|link| self.link(*link).from)
            {
                if !std::mem::replace(&mut all[sender.index()].is_searched, true)
                    && self.is_gate(sender)
                {
                    searched.push(sender);
                }
            }
        }
        all
    }

    fn shortcuts(&self, sender: &Element, exits: &Exits) -> Option<Vec<Shortcut>> {
        let is_one_way =
            exits.all.len() == 1 && !exits.is_weighted && sender.dispatch != Dispatch::RoundRobin;
        let is_closed = matches!(&sender.kind, Kind::Belt(belt) if belt.closed);
        if !(is_one_way || exits.is_weighted)
            || !exits.diverts.is_empty()
            || is_closed
            || matches!(sender.kind, Kind::Gate(_))
        {
            return None;
        }
        let mut shortcuts = Vec::new();
        let mut sum = 0.0;
        for &link in &exits.all {
            let Link {
                route,
                from,
                to,
                leg,
                ..
            } = *self.link(link);
            let weight = route
                .weight
                .as_ref()
                .map_or(Some(Sampler::Constant(1.0)), sampler);
            let Some(Sampler::Constant(weight @ 0.0..=f64::MAX)) = weight else {
                return None;
            };
            if route.when.is_some()
                || route.otherwise
                || leg != Leg::Direct
                || from == to
                || self.is_gate(to)
            {
                return None;
            }
            // The router notes the loads that such a buffer turns away.
            if self.is_ranked_buffer(to) {
                return None;
            }
            sum += weight;
            shortcuts.extend((weight > 0.0).then_some(Shortcut {
                below: sum,
                way: Way { link, to },
            }));
        }
        for shortcut in shortcuts.iter_mut() {
            shortcut.below /= sum;
        }
        sum.is_finite().then_some(shortcuts)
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
