//! Hold and wait: requests that wait for loads to give resources back, and what holds those loads up.

use diorama_ir::{ElementId, Kind, LoadId, Timing};
use foldhash::HashMap;

use super::logic::Prospect;
use super::{Analysis, Party, Reason, Wait};
use crate::elements::Element;
use crate::services::resources::claim::ClaimId;
use crate::simulation::Simulation;
use crate::transfer::taking::Asker;

impl Simulation<'_, '_> {
    /// Notes each load that waits for resources at its target, and at a station that has withdrawn it.
    pub(super) fn note_askers(&self, carriers: &mut HashMap<ElementId, Vec<Party>>) {
        let plan = self.world.plan;
        for (load, asker) in &self.askers.all {
            if let Element::Station(_) = self.elements[asker.sender.index()] {
                carriers
                    .entry(asker.sender)
                    .or_default()
                    .push(Party::Load(*load));
            }
            if asker.has_place {
                let at_target = carriers.entry(plan.link(asker.link).to).or_default();
                at_target.push(Party::Load(*load));
                // Another load may take the place over.
                if let Kind::Buffer(buffer) = &plan.element(asker.sender).kind {
                    if buffer.dwell.is_some() {
                        at_target.push(Party::Departure(asker.sender));
                    }
                    if plan.is_ranked_buffer(asker.sender) {
                        at_target.push(Party::Arrival(asker.sender));
                    }
                }
            }
        }
    }
}

impl Analysis<'_, '_, '_> {
    /// That a claim is granted. What work has comes back in time, so only loads can keep it waiting.
    pub(super) fn request(&mut self, claim: ClaimId, wait: &mut Wait) -> Prospect {
        let resources = &self.simulation.world.resources;
        wait.since = resources.asked_at(claim);
        let mut wants = Vec::new();
        for pools in resources.awaited_from_loads(claim).collect::<Vec<_>>() {
            let releases = pools
                .into_iter()
                .map(|pool| self.wait_for(Party::Release(pool), Reason::Blocked, wait));
            let releases: Vec<_> = releases.collect();
            wants.push(self.logic.any(releases));
        }
        self.logic.all(wants)
    }

    /// That a load gives a unit of a resource back, which any may do that goes on.
    pub(super) fn release(&mut self, pool: ElementId, wait: &mut Wait) -> Prospect {
        let world = &self.simulation.world;
        let holders = world.resources.holding_loads(pool);
        let holders: Vec<_> = holders
            .map(|load| world.kernel.loads.outermost(load))
            .collect();
        let moves = holders
            .into_iter()
            .map(|load| self.wait_for(Party::Load(load), Reason::Blocked, wait));
        let moves: Vec<_> = moves.collect();
        self.logic.any(moves)
    }

    /// That a load which no other carries leaves its element, or gives up what it has asked for.
    pub(super) fn load(&mut self, load: LoadId, wait: &mut Wait) -> Prospect {
        let simulation = &*self.simulation;
        if let Some(asker) = simulation.askers.all.get(&load).cloned() {
            return self.asker(load, &asker, wait);
        }
        let place = simulation.world.kernel.loads[load].place;
        // The bodies may take it anywhere.
        if simulation
            .world
            .plan
            .element(place)
            .kind
            .capabilities()
            .is_opening
        {
            return Prospect::SURE;
        }
        if let Element::Station(station) = &simulation.elements[place.index()]
            && let Some(departure) = station.departure_of(load, &simulation.world)
        {
            return self.prospect_of(departure, place, wait);
        }
        let ways = [
            self.wait_for(Party::Departure(place), Reason::Blocked, wait),
            self.drop_at(place),
        ];
        self.logic.any(ways)
    }

    fn asker(&mut self, load: LoadId, asker: &Asker, wait: &mut Wait) -> Prospect {
        let claim = self.simulation.world.resources.claim_of(load);
        let moves = match claim.filter(|_| !asker.is_granted) {
            Some(claim) => self.wait_for(Party::Request(claim), Reason::Blocked, wait),
            None if asker.has_place => Prospect::SURE,
            None => self.room_at_end(load, asker, wait),
        };
        let is_dropped = match self.simulation.elements[asker.sender.index()] {
            Element::Station(_) => Prospect::NEVER,
            _ => self.drop_at(asker.sender),
        };
        let way_closes = self.way_closes(load, asker);
        let offer_ends = self.offer_ends(asker);
        self.logic.any([moves, is_dropped, way_closes, offer_ends])
    }

    /// That a sender ceases to offer a load that has asked, which may then go another way.
    fn offer_ends(&mut self, asker: &Asker) -> Prospect {
        let world = &self.simulation.world;
        let plan = world.plan;
        let sender = asker.sender;
        let has_other_way =
            plan.exits[sender.index()].ordinary.len() > 1 || !asker.gates.is_empty();
        match &plan.element(sender).kind {
            Kind::Source(source)
                if matches!(source.timing, Timing::Saturated) && source.shift.is_some() =>
            {
                Prospect::SURE
            }
            Kind::Belt(belt) if belt.shift.is_some() || belt.speed.constant().is_none() => {
                Prospect::SURE
            }
            Kind::Belt(belt) => {
                let is_switched_off = self.outcomes(belt.running.as_ref(), None).fails;
                let fails = self.failure_or_repair(sender);
                self.logic.any([is_switched_off, fails])
            }
            Kind::Buffer(_) if has_other_way => {
                let mut ways = vec![self.prospect(Party::Departure(sender))];
                if plan.is_ranked_buffer(sender) {
                    ways.push(self.prospect(Party::Arrival(sender)));
                }
                self.logic.any(ways)
            }
            _ => Prospect::NEVER,
        }
    }
}
