//! Finds circles of loads or vehicles whose every way out is held inside the circle.

use indexmap::{IndexMap, IndexSet};

use super::Simulation;
use super::fleet::{Driver, Standstill};
use super::place::{Offer, Outlet, Place};
use super::plan::{Leg, Link, LinkId, Plan};
use super::station::Station;
use crate::diagnostic::Diagnostic;
use crate::ir::{ElementId, Kind, LoadId, Time};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Party {
    Element(ElementId),
    Vehicle(Driver),
}

/// A party that can go on only if one of these others does.
#[derive(Default)]
struct Wait {
    on: Vec<Party>,
    since: Time,
    /// The node or path that a vehicle queues for.
    at: Option<ElementId>,
}

impl Simulation<'_, '_> {
    pub(super) fn stop_if_deadlocked(&mut self) {
        let is_over = !self.turns.has_any(&self.world) && self.is_at_rest();
        self.stop_if_deadlocked_for_good(is_over);
    }

    /// With `is_over`, no load will call again, so an idle vehicle stays where it is.
    pub(super) fn stop_if_deadlocked_for_good(&mut self, is_over: bool) {
        let mut waits = self.waits(is_over);
        // Whoever waits for one who is free will be free too.
        let mut waiters: IndexMap<Party, Vec<Party>> = IndexMap::new();
        for (party, wait) in &waits {
            wait.on.iter().for_each(|on| waiters.entry(*on).or_default().push(*party));
        }
        let mut free: Vec<_> = waiters.keys().copied().filter(|party| !waits.contains_key(party)).collect();
        let mut freed = IndexSet::new();
        while let Some(party) = free.pop() {
            free.extend(waiters.get(&party).into_iter().flatten().filter(|waiter| freed.insert(**waiter)));
        }
        waits.retain(|party, _| !freed.contains(party));

        let first = waits
            .iter()
            .find(|(_, wait)| wait.at.is_some())
            .or_else(|| waits.iter().find(|(_, wait)| !wait.on.is_empty()));
        let (Some((&(mut party), _)), mut chain) = (first, IndexSet::new()) else { return };
        while chain.insert(party)
            && let Some(next) = waits[&party].on.first()
        {
            party = *next;
        }
        // A chain that ends at a vehicle parked for good is no circle, so all of it is shown.
        let start = if waits[&party].on.is_empty() { 0 } else { chain.get_index_of(&party).unwrap_or_default() };
        let circle: Vec<_> = chain.iter().skip(start).map(|party| (*party, &waits[party])).collect();
        let stop = self.describe(&circle);
        self.world.halt(stop);
    }

    fn waits(&mut self, is_over: bool) -> IndexMap<Party, Wait> {
        let (mut waits, mut carriers) = (IndexMap::new(), IndexMap::<ElementId, Vec<Party>>::new());
        for (id, _) in self.world.plan.elements() {
            let Place::Fleet(fleet) = &self.places[id.index()] else { continue };
            for (pickup, vehicle, is_aboard) in fleet.pickups() {
                let carrier = vehicle.map_or(Party::Element(id), |number| Party::Vehicle((id, number)));
                let ends = [Some(self.world.plan.link(pickup.delivery).to), (!is_aboard).then_some(pickup.sender)];
                for end in ends.into_iter().flatten().map(|end| (end, carrier)) {
                    let known = carriers.entry(end.0).or_default();
                    known.extend((known.last() != Some(&end.1)).then_some(end.1));
                }
            }
            let vehicles: Vec<_> = (0..fleet.vehicles.len() as u32).map(|number| (id, number)).collect();
            let idle = if is_over { Some(Vec::new()) } else { self.full_targets(id) };
            for &driver in &vehicles {
                waits.extend(self.vehicle_wait(driver, &idle).map(|wait| (Party::Vehicle(driver), wait)));
            }
            if !self.world.plan.links.iter().any(|link| link.from == id) || fleet_is_idle(&vehicles, &waits) {
                continue;
            }
            waits.insert(
                Party::Element(id),
                Wait { on: vehicles.into_iter().map(Party::Vehicle).collect(), ..Wait::default() },
            );
        }
        for (id, _) in self.world.plan.elements() {
            let on = carriers.swap_remove(&id).unwrap_or_default();
            let wait = match self.places[id.index()] {
                Place::Inlet(_) | Place::Outlet(_) => self.jam_wait(id, Wait { on, ..Wait::default() }, is_over),
                _ => self.element_wait(id, Wait { on, ..Wait::default() }),
            };
            let wait = wait.filter(|wait| !wait.on.is_empty());
            waits.extend(wait.map(|wait| (Party::Element(id), wait)));
        }
        waits
    }

    /// The fleet's targets, if all of them are full, so that no load can call.
    fn full_targets(&self, fleet: ElementId) -> Option<Vec<Party>> {
        let targets = self.world.plan.links.iter().filter(|link| link.from == fleet);
        let is_full = |link: &Link| {
            let passage = &self.world.passages[link.to.index()];
            (!passage.is_choosy && !passage.has_room()).then_some(Party::Element(link.to))
        };
        targets.map(is_full).collect()
    }

    fn vehicle_wait(&mut self, (id, number): Driver, idle: &Option<Vec<Party>>) -> Option<Wait> {
        let Place::Fleet(fleet) = &self.places[id.index()] else { return None };
        match fleet.standstill(number, &self.world.traffic)? {
            Standstill::Idle => idle.clone().map(|on| Wait { on, ..Wait::default() }),
            Standstill::Queuing { at, behind, since } => {
                Some(Wait { on: behind.iter().copied().map(Party::Vehicle).collect(), since, at: Some(at) })
            }
            Standstill::Delivering(offer) => {
                self.offers_wait(id, &[offer], Wait::default()).filter(|wait| !wait.on.is_empty())
            }
        }
    }

    fn element_wait(&mut self, id: ElementId, mut wait: Wait) -> Option<Wait> {
        let (world, has_calls) = (&mut self.world, !wait.on.is_empty());
        let has_room = world.passages[id.index()].has_room();
        let offers = match &mut self.places[id.index()] {
            Place::Station(station) if !has_room && station.is_clogged(has_calls) => {
                (0..).map_while(|place| station.offer(place)).collect()
            }
            Place::Station(station) if station.is_starved() => {
                wait.on.extend(suppliers(id, station, world.plan)?);
                (0..).map_while(|place| station.offer(place)).collect()
            }
            Place::Buffer(buffer) if !has_room && !buffer.is_ripening() => buffer.possible_offers(world),
            Place::Belt(belt) if let Some(next) = belt.held_by(world) => {
                wait.on.push(Party::Element(next));
                Vec::new()
            }
            Place::Belt(belt) => belt.clogging_offers(world)?,
            _ => return None,
        };
        self.offers_wait(id, &offers, wait)
    }

    /// Bodies that lie still move only when an outlet passes one on, or something else stirs them.
    fn jam_wait(&mut self, id: ElementId, mut wait: Wait, is_over: bool) -> Option<Wait> {
        let (bulk, plan) = (&self.world.bulk, self.world.plan);
        let (physics, soft) = (&plan.model.physics, &plan.model.soft);
        if bulk.is_awake() || !is_over && (physics.may_wake_itself() || soft.has_things() || soft.reaches_all_bodies())
        {
            return None;
        }
        // Any other inlet that has room may drop a body onto the heap.
        let others = bulk.inlets.iter().filter(|inlet| !is_over && **inlet != id).map(|inlet| Party::Element(*inlet));
        let others: Vec<_> = others.collect();
        let mut wait = match &self.places[id.index()] {
            Place::Outlet(outlet) if !outlet.offers().is_empty() => {
                let offers = outlet.offers().to_vec();
                self.offers_wait(id, &offers, wait)?
            }
            Place::Inlet(_) if bulk.books[id.index()].is_blocked() => {
                let full: Vec<_> =
                    bulk.outlets().filter(|outlet| self.content(*outlet) > 0).map(Party::Element).collect();
                wait.on.splice(..0, (!full.is_empty()).then_some(full)?);
                wait
            }
            _ => return None,
        };
        wait.on.extend(others);
        Some(wait)
    }

    fn offers_wait(&mut self, sender: ElementId, offers: &[Offer], mut wait: Wait) -> Option<Wait> {
        for offer in offers {
            let (ready, choice) = (self.world.loads[offer.load].ready, self.world.loads[offer.load].choice);
            let mut links = self.possible_links(sender, *offer);
            let (mut gates, before) = (IndexSet::new(), wait.on.len());
            self.world.loads[offer.load].choice = choice;
            while let Some(id) = links.pop() {
                let link = self.world.plan.link(id);
                if !self.world.plan.is_gate(link.to) || matches!(link.leg, Leg::Call { .. }) {
                    wait.on.push(self.is_shut(id, sender, offer.load).then_some(Party::Element(link.to))?);
                } else if gates.insert(link.to) {
                    links.extend(&self.world.plan.exits[link.to.index()].ordinary);
                }
            }
            if wait.on.len() == before && !matches!(offer.outlet, Outlet::Passing(_)) {
                return None;
            }
            let since =
                if matches!(offer.outlet, Outlet::Passing(_)) { self.world.loads[offer.load].entered } else { ready };
            wait.since = wait.since.max(since);
        }
        Some(wait)
    }

    /// Whether the link's target has no room for the load until something leaves it.
    fn is_shut(&mut self, link: LinkId, sender: ElementId, load: LoadId) -> bool {
        let link = self.world.plan.link(link);
        let passage = &self.world.passages[link.to.index()];
        match &mut self.places[link.to.index()] {
            Place::Belt(belt) => !matches!(link.leg, Leg::Call { .. }) && belt.is_full_for(load, link, &self.world),
            Place::Inlet(inlet) => !matches!(link.leg, Leg::Call { .. }) && inlet.has_refused(load, &self.world),
            _ if link.to == sender && link.leg == Leg::Direct => false,
            Place::Station(station) if passage.is_choosy => {
                (station.is_clogged(false) || station.is_starved()) && !station.can_take(load, link, &mut self.world)
            }
            _ => !passage.is_choosy && !passage.has_room() && link.leg != Leg::Delivery,
        }
    }

    fn describe(&self, circle: &[(Party, &Wait)]) -> Diagnostic {
        let world = &self.world;
        let element = |party: Party| match party {
            Party::Element(id) | Party::Vehicle((id, _)) => id,
        };
        let name = |party: Party| match (party, &self.places[element(party).index()]) {
            (Party::Vehicle((_, number)), Place::Fleet(fleet)) => fleet.name_of(number, world),
            _ => world.name(element(party)).into(),
        };
        let clause = |(party, wait): &(Party, &Wait)| match (wait.on.first(), wait.at) {
            (Some(on), Some(at)) => {
                format!("`{}` waits for `{}` to leave `{}`", name(*party), name(*on), world.name(at))
            }
            (Some(on), None) => format!("`{}` waits for `{}`", name(*party), name(*on)),
            (None, _) => format!("`{}` is parked there with nothing to do", name(*party)),
        };
        let mut clauses: Vec<_> = circle.iter().take(12).map(clause).collect();
        clauses.extend((circle.len() > 12).then(|| format!("and so on through {} more", circle.len() - 12)));
        let since = circle.iter().map(|(_, wait)| wait.since).max().unwrap_or_default();
        let mut stop = Diagnostic::error("deadlock", format!("deadlock since {since}: {}", clauses.join(", ")));
        for member @ (party, wait) in circle.iter().take(12) {
            let since = if wait.since > Time::ZERO { format!(" since {}", wait.since) } else { String::new() };
            stop = stop.label(world.plan.element(wait.at.unwrap_or(element(*party))).span, clause(member) + &since);
        }
        stop.help(if circle.iter().any(|(_, wait)| wait.at.is_some()) {
            "raise a `capacity`, make the paths a one-way loop, or send idle vehicles home with `returns: true`"
        } else {
            "add room inside the circle with a `queue` or a buffer, or limit what enters it with a gate"
        })
    }
}

/// The senders of what a station lacks. `None` if one is a loop, on which a new load can pass those that are stuck.
fn suppliers(id: ElementId, station: &Station, plan: &Plan) -> Option<Vec<Party>> {
    let inlets = |id: ElementId| plan.inlets[id.index()].iter().map(|link| plan.link(*link));
    let mut senders: IndexSet<_> = inlets(id).filter(|link| station.lacks_from(link)).map(|link| link.from).collect();
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(&sender) = senders.get_index(next) {
        match &plan.element(sender).kind {
            Kind::Gate(_) => senders.extend(inlets(sender).map(|link| link.from)),
            Kind::Belt(belt) if belt.closed => return None,
            _ => found.push(Party::Element(sender)),
        }
        next += 1;
    }
    Some(found)
}

/// Whether nothing hinders any of these vehicles: each is parked for good.
fn fleet_is_idle(vehicles: &[Driver], waits: &IndexMap<Party, Wait>) -> bool {
    vehicles.iter().all(|driver| waits.get(&Party::Vehicle(*driver)).is_some_and(|wait| wait.on.is_empty()))
}
