//! What a fleet, and each of its vehicles, waits for.

use diorama_ir::{ElementId, LoadId, LocalId, Time, Value};
use foldhash::HashMap;

use super::Fleet;
use super::traffic::{Need, VehicleId};
use super::vehicle::{Errand, Task};
use crate::elements::Element;
use crate::elements::protocol::Liveness;
use crate::observe::deadlock::logic::Prospect;
use crate::observe::deadlock::precondition::{Precondition, Question};
use crate::observe::deadlock::{Analysis, Party, Reason, Wait};
use crate::transfer::offer::Offer;
use crate::world::World;

/// What keeps a vehicle where it is.
enum Standstill {
    Idle,
    Delivering(Offer),
    Attending(LoadId),
    /// These vehicles have all places at the chargers.
    AwaitingCharger(Vec<(u32, ElementId)>),
    /// It waits for `stop_when` to hold, with this value for the name of `stop`.
    AwaitingStop {
        stop: (LocalId, Value),
        load: LoadId,
        since: Time,
    },
    Queuing {
        need: Need,
        since: Time,
        /// Whether it is on its way home, and a call may send it another way.
        is_on_call: bool,
    },
    /// It has a length, and these vehicles are booked before it at a node, on a path or in a zone.
    HeldUp {
        place: ElementId,
        ahead: Vec<VehicleId>,
        since: Time,
        is_on_call: bool,
    },
}

impl<'a> Liveness<'a> for Fleet<'a> {
    fn has_more_loads(&self, _: &World) -> bool {
        false
    }

    fn is_working(&self, world: &World) -> bool {
        let mut vehicles = self.vehicles.iter();
        vehicles.any(|vehicle| vehicle.work.is_running()) && !self.goes_round_in_vain(world)
    }

    fn uncreated_loads(&self, _: &World) -> u32 {
        0
    }

    fn hindrance(&self, _: &World) -> Option<String> {
        self.has_vehicle_waiting_at_stop()
            .then(|| ", waiting at a stop for `stop_when`".into())
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn precondition(&mut self, question: Question, _: &mut World<'a, '_>) -> Precondition<'a> {
        match question {
            Question::Room { .. } => Precondition::Any(
                self.parties()
                    .map(|vehicle| Precondition::Awaits(vehicle, Reason::Blocked))
                    .collect(),
            ),
            Question::Arrival => Precondition::Happens(Party::Room(self.id)),
            Question::Departure => Precondition::Awaits(Party::Room(self.id), Reason::Empty),
            Question::Drop => Precondition::Impossible,
            Question::Work => Precondition::any_move(self.id),
            Question::Change(state) => Precondition::usual_change(self.id, state),
            Question::UseOf(_) => Precondition::Impossible,
        }
    }
}

impl Fleet<'_> {
    /// Its vehicles, as the deadlock search knows them.
    pub fn parties(&self) -> impl Iterator<Item = Party> {
        (0..self.vehicles.len() as u32).map(|number| Party::Vehicle((self.id, number)))
    }

    /// Notes for each element the vehicles, or the fleet, that are to fetch loads from it or bring
    /// some.
    pub fn note_carriers(&self, carriers: &mut HashMap<ElementId, Vec<Party>>, world: &World) {
        for job in self.open_jobs(world) {
            let carrier = job.vehicle.map_or(Party::Room(self.id), |number| {
                Party::Vehicle((self.id, number))
            });
            let target = world.plan.link(job.pickup.route).to;
            let sender = (!job.is_aboard).then_some(job.pickup.sender);
            for end in std::iter::once(target).chain(sender) {
                let known = carriers.entry(end).or_default();
                if known.last() != Some(&carrier) {
                    known.push(carrier);
                }
            }
        }
    }

    /// What keeps a vehicle where it is, unless it will go on by itself.
    fn standstill(&self, number: u32, world: &World) -> Option<Standstill> {
        let traffic = &world.traffic;
        let vehicle = &self.vehicles[number as usize];
        let has_work = !world.board.of(self.id).open.is_empty() || self.dispatch_timer.is_set();
        match vehicle.task {
            Task::Idle
                if !has_work
                    && !self.will_begin_round(number)
                    && !self.may_go_to_charge(number, world.kernel.now) =>
            {
                Some(Standstill::Idle)
            }
            Task::AwaitingCharger
                if self.first_driver.is_some() && self.will_go_home(number, world) =>
            {
                None
            }
            Task::AwaitingCharger => self.holders_of_chargers().map(Standstill::AwaitingCharger),
            Task::Delivering if self.delivering.contains(&number) => {
                self.offer_of(number).map(Standstill::Delivering)
            }
            Task::Attending(load) if world.attendants.stays_with(load, (self.id, number)) => {
                Some(Standstill::Attending(load))
            }
            Task::AwaitingStop => {
                let tour = vehicle.tour.as_ref()?;
                let (stop, load) = tour.ahead.front()?.stop.clone()?;
                Some(Standstill::AwaitingStop {
                    stop: (tour.local, stop),
                    load,
                    since: tour.since,
                })
            }
            Task::Queuing {
                errand,
                need,
                since,
            } if !traffic.has_met(need, (self.id, number)) => {
                let is_on_call =
                    errand == Errand::Home && vehicle.queues_at_node() && self.rounds.is_none();
                (!(is_on_call && has_work)).then_some(Standstill::Queuing {
                    need,
                    since,
                    is_on_call,
                })
            }
            // Until its last look for a quicker course, it may find one.
            Task::HeldUp { errand, since, .. }
                if vehicle.work.remaining(world.kernel.now).is_none() =>
            {
                let (place, ahead) = world.timetable.hold_up(self.driver(number)?, traffic)?;
                let is_on_call = errand == Errand::Home;
                (!(is_on_call && has_work)).then_some(Standstill::HeldUp {
                    place,
                    ahead,
                    since,
                    is_on_call,
                })
            }
            _ => None,
        }
    }
}

impl Analysis<'_, '_, '_> {
    /// That a vehicle goes on.
    pub fn vehicle(&mut self, (id, number): VehicleId, wait: &mut Wait) -> Prospect {
        let Element::Fleet(fleet) = &self.simulation.elements[id.index()] else {
            return Prospect::SURE;
        };
        match fleet.standstill(number, &self.simulation.world) {
            None => Prospect::SURE,
            Some(Standstill::Idle) if fleet.will_go_home(number, &self.simulation.world) => {
                Prospect::SURE
            }
            Some(Standstill::Idle) => {
                wait.is_parked = true;
                self.call(id)
            }
            Some(Standstill::Delivering(offer)) => self.any_offer_leaves(id, &[offer], wait),
            Some(Standstill::Attending(load)) => self.end_of_stay(load, wait),
            Some(Standstill::AwaitingCharger(holders)) => {
                let mut prospects = Vec::new();
                for (holder, charger) in holders {
                    let holder = Party::Vehicle((id, holder));
                    wait.add(holder, Reason::Blocked, Some(charger));
                    prospects.push(self.prospect(holder));
                }
                self.logic.any(prospects)
            }
            Some(Standstill::HeldUp {
                place,
                ahead,
                since,
                is_on_call,
            }) => {
                wait.since = since;
                let mut ways_on = Vec::new();
                for other in ahead {
                    wait.add(Party::Vehicle(other), Reason::Blocked, Some(place));
                    ways_on.push(self.prospect(Party::Vehicle(other)));
                }
                if is_on_call {
                    ways_on.push(self.call(id));
                }
                self.logic.any(ways_on)
            }
            Some(Standstill::AwaitingStop { stop, load, since }) => {
                wait.since = since;
                let spec = fleet.spec;
                let condition = spec.stop_when.as_ref();
                condition.map_or(Prospect::SURE, |it| self.stop_begins(it, stop, load, wait))
            }
            Some(Standstill::Queuing {
                need,
                since,
                is_on_call,
            }) => {
                wait.since = since;
                let mut places = Vec::new();
                let spots: Vec<_> = need.spots(&self.simulation.world.traffic.zones).collect();
                for spot in spots {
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

    /// That a load which a vehicle stays with leaves, is dropped or is packed.
    fn end_of_stay(&mut self, load: LoadId, wait: &mut Wait) -> Prospect {
        let world = &self.simulation.world;
        let load_at = &world.kernel.loads[load];
        wait.since = load_at.entered;
        // A combiner that takes several loads from its first route packs some out of its queue.
        let first_inlet = world.plan.inlets[load_at.place.index()].first();
        if first_inlet.is_some_and(|link| world.plan.link(*link).route.count.is_some()) {
            return Prospect::SURE;
        }
        wait.add(Party::Load(load), Reason::Blocked, None);
        self.prospect(Party::Load(load))
    }

    /// That a load calls the fleet.
    fn call(&mut self, fleet: ElementId) -> Prospect {
        if self.is_over {
            return Prospect::NEVER;
        }
        let plan = self.simulation.world.plan;
        let mut calls = Vec::new();
        let routes = plan.model.routes.iter();
        for route in routes.filter(|route| route.fleets().contains(&fleet)) {
            let has_load = self.prospect(Party::Departure(route.from));
            let has_place = self.room_for_any_load(route.to);
            calls.push(self.logic.all([has_load, has_place]));
        }
        self.logic.any(calls)
    }
}
