//! What each kind of element, and each vehicle, needs in order to go on.

use diorama_ir::{ElementId, Kind, State, Timing};

use super::logic::Prospect;
use super::{Analysis, Party, Reason, Wait};
use crate::fleet::{Driver, Standstill};
use crate::place::{Offer, Place};
use crate::plan::Leg;

impl Analysis<'_, '_, '_> {
    /// When the party may go on. It notes in `wait` what holds it up.
    pub(super) fn look_into(&mut self, party: Party, wait: &mut Wait) -> Prospect {
        match party {
            Party::Room(id) => self.room(id, wait),
            Party::Vehicle(driver) => self.vehicle(driver, wait),
            Party::Arrival(id) => self.arrival(id, wait),
            Party::Departure(id) => self.departure(id, wait),
            Party::State(id, state) => self.state_change(id, state),
            Party::Var(var) => self.var_change(var),
        }
    }

    fn wait_for_any(&mut self, parties: Vec<Party>, reason: Reason, wait: &mut Wait) -> Prospect {
        let prospects: Vec<_> = parties
            .into_iter()
            .map(|party| self.wait_for(party, reason, wait))
            .collect();
        self.logic.any(prospects)
    }

    /// That a vehicle fetches a load from the element, or brings one.
    fn carriage(&mut self, id: ElementId, wait: &mut Wait) -> Prospect {
        let carriers = self.carriers.get(&id).cloned().unwrap_or_default();
        self.wait_for_any(carriers, Reason::Blocked, wait)
    }

    fn vehicle(&mut self, (id, number): Driver, wait: &mut Wait) -> Prospect {
        let Place::Fleet(fleet) = &self.simulation.places[id.index()] else {
            return Prospect::SURE;
        };
        match fleet.standstill(number, &self.simulation.world.traffic) {
            None => Prospect::SURE,
            Some(Standstill::Idle) if fleet.will_go_home(number, &self.simulation.world) => {
                Prospect::SURE
            }
            Some(Standstill::Idle) => {
                wait.is_parked = true;
                self.call(id)
            }
            Some(Standstill::Delivering(offer)) => self.any_offer_leaves(id, &[offer], wait),
            Some(Standstill::Queuing {
                need,
                since,
                is_on_call,
            }) => {
                wait.since = since;
                let mut places = Vec::new();
                for spot in need.spots() {
                    let traffic = &self.simulation.world.traffic;
                    if !traffic.is_full(spot) {
                        continue;
                    }
                    let at = Some(traffic.element(spot));
                    let mut holders = Vec::new();
                    for holder in traffic.holders(spot).to_vec() {
                        wait.add(Party::Vehicle(holder), Reason::Blocked, at);
                        holders.push(self.prospect(Party::Vehicle(holder)));
                    }
                    places.push(self.logic.any(holders));
                }
                let gets_places = self.logic.all(places);
                let is_called = if is_on_call {
                    self.call(id)
                } else {
                    Prospect::NEVER
                };
                self.logic.any([gets_places, is_called])
            }
        }
    }

    /// That a load calls the fleet.
    fn call(&mut self, fleet: ElementId) -> Prospect {
        if self.is_over {
            return Prospect::NEVER;
        }
        let plan = self.simulation.world.plan;
        let mut calls = Vec::new();
        for link in plan
            .links
            .iter()
            .filter(|link| matches!(link.leg, Leg::Call { fleet: by, .. } if by == fleet))
        {
            let has_load = self.prospect(Party::Departure(link.from));
            let has_place = self.room_for_any_load(link.to);
            calls.push(self.logic.all([has_load, has_place]));
        }
        self.logic.any(calls)
    }

    fn room(&mut self, id: ElementId, wait: &mut Wait) -> Prospect {
        let has_calls = self.carriers.contains_key(&id);
        let world = &mut self.simulation.world;
        let has_room = world.passages[id.index()].has_room();
        let mut other_way = Prospect::NEVER;
        let offers = match &mut self.simulation.places[id.index()] {
            Place::Fleet(fleet) => {
                let vehicles = (0..fleet.vehicles.len() as u32)
                    .map(|number| Party::Vehicle((id, number)))
                    .collect();
                return self.wait_for_any(vehicles, Reason::Blocked, wait);
            }
            Place::Inlet(_) | Place::Outlet(_) => return self.end_of_jam(id, wait),
            // A batch or a combiner may get other loads than those that vehicles bring.
            Place::Station(station)
                if !has_room && station.is_clogged(has_calls && !station.is_starved(world.now)) =>
            {
                station.offers()
            }
            Place::Station(station) if station.is_starved(world.now) => {
                let offers = station.offers();
                other_way = self.supply(id, wait);
                offers
            }
            Place::Buffer(buffer) if !has_room && !buffer.is_ripening() => {
                buffer.possible_offers(world)
            }
            Place::Belt(belt) if belt.is_switched_off() => return self.belt_starts(id, wait),
            Place::Belt(belt) if let Some(next) = belt.held_by(world) => {
                other_way = self.wait_for(Party::Room(next), Reason::Blocked, wait);
                Vec::new()
            }
            Place::Belt(belt) => match belt.clogging_offers(world) {
                Some(offers) => offers,
                None => return Prospect::SURE,
            },
            _ => return Prospect::SURE,
        };
        let carriage = self.carriage(id, wait);
        if offers.is_empty() && wait.on.is_empty() {
            return Prospect::SURE;
        }
        let leaves = self.any_offer_leaves(id, &offers, wait);
        self.logic.any([other_way, carriage, leaves])
    }

    /// That a batch or a combiner gets a load that it lacks, or that another batch is opened in its place.
    fn supply(&mut self, id: ElementId, wait: &mut Wait) -> Prospect {
        let plan = self.simulation.world.plan;
        let Place::Station(station) = &self.simulation.places[id.index()] else {
            return Prospect::SURE;
        };
        let inlets = plan.inlets[id.index()].iter().map(|link| plan.link(*link));
        let may_reopen = station.may_reopen();
        let mut sends = Vec::new();
        for link in inlets
            .filter(|link| station.lacks_from(link))
            .collect::<Vec<_>>()
        {
            sends.push(match link.route.dropped {
                true => self.drop(link.from),
                false => self.wait_for(Party::Departure(link.from), Reason::Lacking, wait),
            });
        }
        if may_reopen {
            sends.push(self.prospect(Party::State(id, State::IsDown)));
        }
        self.logic.any(sends)
    }

    /// Bodies that lie still move only when an outlet passes one on, or something else stirs them.
    fn end_of_jam(&mut self, id: ElementId, wait: &mut Wait) -> Prospect {
        let simulation = &*self.simulation;
        let bulk = &simulation.world.bulk;
        let physics = &simulation.world.plan.model.physics;
        let soft = &simulation.world.plan.model.soft;
        let may_stir = physics.may_wake_itself() || soft.has_things() || soft.reaches_all_bodies();
        if bulk.is_awake() || !self.is_over && may_stir {
            return Prospect::SURE;
        }
        // Any other inlet that has room may drop a body onto the heap.
        let others = bulk
            .inlets
            .iter()
            .filter(|inlet| !self.is_over && **inlet != id);
        let others: Vec<_> = others.map(|inlet| Party::Room(*inlet)).collect();
        let full: Vec<_> = bulk
            .outlets()
            .filter(|outlet| simulation.content(*outlet) > 0)
            .map(Party::Room)
            .collect();
        let passes_on = match &simulation.places[id.index()] {
            Place::Outlet(outlet) if !outlet.offers().is_empty() => {
                let offers = outlet.offers().to_vec();
                self.any_offer_leaves(id, &offers, wait)
            }
            Place::Inlet(_) if bulk.books[id.index()].is_blocked() && !full.is_empty() => {
                self.wait_for_any(full, Reason::Blocked, wait)
            }
            _ => return Prospect::SURE,
        };
        let carriage = self.carriage(id, wait);
        let stirs = self.wait_for_any(others, Reason::Blocked, &mut Wait::default());
        self.logic.any([passes_on, carriage, stirs])
    }

    fn arrival(&mut self, id: ElementId, wait: &mut Wait) -> Prospect {
        let plan = self.simulation.world.plan;
        match &self.simulation.places[id.index()] {
            Place::Source(_) => return self.creation(id),
            Place::Fleet(_) => return self.prospect(Party::Room(id)),
            Place::Outlet(_) => return Prospect::SURE,
            Place::Inlet(inlet) if inlet.pouring.is_some() => return Prospect::SURE,
            _ => {}
        }
        let mut sends = Vec::new();
        for link in plan.inlets[id.index()].iter().map(|link| plan.link(*link)) {
            sends.push(match link.route.dropped {
                true => self.drop(link.from),
                false => self.wait_for(Party::Departure(link.from), Reason::Empty, wait),
            });
        }
        let is_sent = self.logic.any(sends);
        let is_taken = if plan.is_gate(id) {
            self.passage_through(id)
        } else {
            self.room_for_any_load(id)
        };
        let comes = self.logic.all([is_sent, is_taken]);
        let is_brought = self.carriage(id, &mut Wait::default());
        self.logic.any([comes, is_brought])
    }

    fn creation(&mut self, id: ElementId) -> Prospect {
        let world = &self.simulation.world;
        let (Place::Source(source), Kind::Source(spec)) = (
            &self.simulation.places[id.index()],
            &world.plan.element(id).kind,
        ) else {
            return Prospect::SURE;
        };
        if source.is_due(world) {
            return Prospect::SURE;
        }
        // One that is saturated, or waits, goes on when its load has left.
        let goes_on = match source.waits_for_departure(world) {
            true => self.prospect(Party::Departure(id)),
            false => Prospect::NEVER,
        };
        let is_fired = match &spec.timing {
            Timing::On { event, .. } if self.simulation.world.may_fire(id) => self.event(event),
            _ => Prospect::NEVER,
        };
        self.logic.any([goes_on, is_fired])
    }

    /// That the element gives a load up.
    pub(super) fn drop(&mut self, id: ElementId) -> Prospect {
        match (
            &self.simulation.places[id.index()],
            &self.simulation.world.plan.element(id).kind,
        ) {
            (Place::Buffer(buffer), Kind::Buffer(spec)) if spec.patience.is_some() => {
                match buffer.is_ripening() {
                    true => Prospect::SURE,
                    false => self.prospect(Party::Arrival(id)),
                }
            }
            (Place::Source(source), _) if source.drops() => match source.offer() {
                Some(_) => Prospect::SURE,
                None => self.prospect(Party::Arrival(id)),
            },
            (Place::Outlet(_), _) => Prospect::SURE,
            _ => Prospect::NEVER,
        }
    }

    fn departure(&mut self, id: ElementId, wait: &mut Wait) -> Prospect {
        let (offers, renewal) = match self.offers_and_renewal(id, wait) {
            Ok(found) => found,
            Err(same_as) => return same_as,
        };
        let leaves = self.any_offer_leaves(id, &offers, wait);
        let has_way = if renewal == Prospect::NEVER {
            renewal
        } else {
            self.way_for_any_load(id)
        };
        let another_leaves = self.logic.all([renewal, has_way]);
        let is_fetched = self.carriage(id, wait);
        self.logic.any([leaves, another_leaves, is_fetched])
    }

    /// The loads that the element offers, and when it may offer another while those stay.
    /// For one that makes no offers of its own, the error is when a load may leave it.
    fn offers_and_renewal(
        &mut self,
        id: ElementId,
        wait: &mut Wait,
    ) -> Result<(Vec<Offer>, Prospect), Prospect> {
        let world = &mut self.simulation.world;
        let is_loop = matches!(&world.plan.element(id).kind, Kind::Belt(belt) if belt.closed);
        let is_empty = world.passages[id.index()].wip.get() == 0;
        let arrival = Some(Party::Arrival(id));
        let (offers, is_under_way, awaited) = match &mut self.simulation.places[id.index()] {
            Place::Source(source) => match source.offer() {
                Some(offer) if !source.drops() => (vec![offer], false, None),
                offer => (Vec::new(), offer.is_some(), arrival),
            },
            Place::Station(station) if station.is_clogged(false) => (station.offers(), false, None),
            Place::Station(station) if station.is_starved(world.now) => {
                (station.offers(), false, Some(Party::Room(id)))
            }
            Place::Station(station) => {
                (station.offers(), station.has_work_ahead(world.now), arrival)
            }
            Place::Buffer(buffer) => {
                let offers = buffer.possible_offers(world);
                let takes_newcomers = offers.is_empty() || buffer.may_offer_newcomers(world);
                let is_under_way =
                    buffer.is_ripening() && (takes_newcomers || buffer.has_older_dweller(world));
                (offers, is_under_way, arrival.filter(|_| takes_newcomers))
            }
            Place::Belt(belt) if belt.is_switched_off() => return Err(self.belt_starts(id, wait)),
            Place::Belt(belt) if let Some(next) = belt.held_by(world) => {
                return Err(self.wait_for(Party::Room(next), Reason::Blocked, wait));
            }
            Place::Belt(belt) => match belt.clogging_offers(world) {
                Some(offers) if is_loop => (
                    offers,
                    !is_empty && !belt.is_plain_loop(world.plan),
                    arrival,
                ),
                Some(offers) => (offers, false, None),
                None => (Vec::new(), !is_empty, arrival),
            },
            Place::Gate(_) | Place::Sink(_) => {
                return Err(self.wait_for(Party::Arrival(id), Reason::Empty, wait));
            }
            Place::Fleet(_) | Place::Outlet(_) => {
                return Err(self.wait_for(Party::Room(id), Reason::Empty, wait));
            }
            Place::Inlet(_) | Place::Shift(_) | Place::Other => return Err(Prospect::SURE),
        };
        let renewal = match awaited {
            _ if is_under_way => Prospect::SURE,
            Some(party) => self.wait_for(party, Reason::Empty, wait),
            None => Prospect::NEVER,
        };
        Ok((offers, renewal))
    }

    /// That the element works on a load, drives it or carries it along.
    pub(super) fn work(&mut self, id: ElementId) -> Prospect {
        let now = self.simulation.world.now;
        match &self.simulation.places[id.index()] {
            Place::Station(station) if station.has_work_ahead(now) => Prospect::SURE,
            Place::Station(station) if station.is_clogged(false) => {
                self.prospect(Party::Departure(id))
            }
            Place::Belt(belt) if belt.may_stir_eyes() => Prospect::SURE,
            Place::Belt(belt) if belt.is_switched_off() => self.prospect(Party::Departure(id)),
            _ => {
                let moves =
                    [Party::Arrival(id), Party::Departure(id)].map(|party| self.prospect(party));
                self.logic.any(moves)
            }
        }
    }
}
