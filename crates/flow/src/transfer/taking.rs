//! Routes with `take` and `give`. Where a load would move along a route with `take`, it asks for the
//! resources instead, and its target keeps a place. It moves once they are granted.
//!
//! A station withdraws a load that asks, and so goes on offering its others. Any other sender keeps
//! it at its head, and is searched no further meanwhile.

use diorama_ir::{ElementId, Kind, LoadId};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Move;
use super::offer::{Exit, Offer};
use crate::elements::Element;
use crate::elements::protocol::Reservation;
use crate::kernel::link::LinkId;
use crate::plan::{Leg, Link};
use crate::simulation::Simulation;

/// The loads that have asked for resources, and have yet to move or to call their vehicle.
#[derive(Default)]
pub struct Askers {
    pub all: IndexMap<LoadId, Asker, RandomState>,
    /// It is only looked up.
    of_senders: HashMap<ElementId, SenderAskers>,
}

/// A load that has asked, and the move that it is to make.
#[derive(Clone)]
pub struct Asker {
    pub sender: ElementId,
    /// Its spot, which at a station is that of a withdrawn load.
    pub spot: u32,
    /// The links into the gates on its way, and then the last.
    pub gates: Vec<LinkId>,
    pub link: LinkId,
    pub is_granted: bool,
    /// Whether its target keeps a place for it.
    pub has_place: bool,
    /// How many loads had become ready in its buffer, when it was last found to be the best.
    readied: u64,
}

/// The askers of one sender that need looking at, in their order.
#[derive(Default)]
struct SenderAskers {
    /// Those that may have to give up: their way may close, or the sender is no station.
    unsure: Vec<LoadId>,
    granted: Vec<LoadId>,
}

impl Asker {
    pub fn way(&self) -> impl Iterator<Item = LinkId> {
        self.gates.iter().copied().chain([self.link])
    }
}

impl Simulation<'_, '_> {
    /// Has the load of a move ask for resources, if its route names any. Says whether it has.
    #[inline(never)]
    pub(super) fn ask_instead(
        &mut self,
        sender: ElementId,
        Move { offer, link, to }: Move,
    ) -> bool {
        let load = offer.load;
        let route = *self.router.path.first().unwrap_or(&link);
        let Some((resources, priority)) = self.router.take_on(route, load, &mut self.world) else {
            return false;
        };
        if !self
            .world
            .allocator()
            .ask_for_load(load, sender, &resources, priority)
        {
            return false;
        }
        let plan = self.world.plan;
        let keeps_places = matches!(
            plan.element(to).kind,
            Kind::Station(_) | Kind::Buffer(_) | Kind::Sink
        );
        let mut asker = Asker {
            sender,
            spot: offer.spot,
            gates: self.router.path.clone(),
            link,
            is_granted: false,
            has_place: keeps_places && (to != sender || plan.link(link).calls_vehicle()),
            readied: 0,
        };
        for link in asker.way() {
            self.router.note_taken(link, &mut self.world);
        }
        if asker.has_place {
            self.reserve(link, Reservation::Keep);
            if let Some(rack) = self.world.racks.get_mut(to) {
                rack.keep_slot(load, &mut self.world.kernel);
            }
        }
        let mut is_unsure = self.watch_way(load, &asker) != WayState::OpenForGood;
        match &mut self.elements[sender.index()] {
            station @ Element::Station(_) => asker.spot = station.withdraw(offer, &mut self.world),
            other => {
                if let Element::Buffer(buffer) = other {
                    asker.readied = buffer.readied;
                }
                is_unsure = true;
                // A load along a sorter may be next, or one that a combiner seeks.
                self.world.wake(sender);
            }
        }
        if is_unsure {
            self.askers
                .of_senders
                .entry(sender)
                .or_default()
                .unsure
                .push(load);
        }
        self.world.kernel.loads[load].place = sender;
        self.askers.all.insert(load, asker);
        true
    }

    /// Whether an asker's routes and gates are open. Its sender is woken when that may have changed.
    fn watch_way(&mut self, load: LoadId, asker: &Asker) -> WayState {
        let plan = self.world.plan;
        let mut state = WayState::OpenForGood;
        for id in asker.way() {
            let start = self.router.candidates.len();
            let rivals = &plan.exits[plan.link(id).from.index()].ordinary;
            self.router
                .evaluate_routes(rivals, load, asker.sender, &mut self.world);
            let own = self
                .router
                .candidates
                .drain(start..)
                .find(|one| one.link == id);
            match own.filter(|own| own.is_open) {
                None => return WayState::Closed,
                Some(own) if own.may_change => state = WayState::Open,
                Some(_) => {}
            }
        }
        for &id in &asker.gates {
            let gate = plan.link(id).to;
            if !self.world.kernel.flag(gate) {
                return WayState::Closed;
            }
            self.world.wait_for(id, gate);
            state = WayState::Open;
        }
        state
    }

    /// Has those askers of a sender give up that may wait no longer, and says whether there were any.
    /// The sender is then awake.
    pub(super) fn review_askers(&mut self, sender: ElementId) -> bool {
        let askers = self.askers.of_senders.get(&sender);
        let unsure = askers
            .map(|askers| askers.unsure.clone())
            .unwrap_or_default();
        let mut has_any = false;
        for load in unsure {
            let asker = self.askers.all[&load].clone();
            if self.watch_way(load, &asker) == WayState::Closed
                || !self.is_still_offered(load, &asker)
            {
                self.stop_asking(load);
                has_any = true;
            }
        }
        has_any
    }

    fn is_still_offered(&mut self, load: LoadId, asker: &Asker) -> bool {
        let sender = &mut self.elements[asker.sender.index()];
        match sender {
            Element::Station(_) => return true,
            // Its `pick` is not evaluated again until there is a new load to compare.
            Element::Buffer(buffer) if buffer.readied == asker.readied => return true,
            Element::Buffer(buffer) => self.askers.all[&load].readied = buffer.readied,
            _ => {}
        }
        let mut offers = (0..).map_while(|index| sender.offer(index, &mut self.world));
        offers.any(|offer| offer.load == load)
    }

    /// Has a load give up its request, its place and any units, if it has asked.
    pub(super) fn stop_asking(&mut self, load: LoadId) {
        let Some(asker) = self.take_asker(load) else {
            return;
        };
        self.world.allocator().withdraw_for_load(load);
        let target = self.world.plan.link(asker.link).to;
        if let Some(rack) = self.world.racks.get_mut(target) {
            rack.cancel_slot(load, &mut self.world.kernel);
        }
        self.world.offer_room(target);
        if let Element::Station(station) = &mut self.elements[asker.sender.index()] {
            station.offer_again(load, asker.spot, &self.world);
        }
        self.world.wake(asker.sender);
    }

    /// Forgets an asker, whose target then keeps no place.
    fn take_asker(&mut self, load: LoadId) -> Option<Asker> {
        let asker = self.askers.all.swap_remove(&load)?;
        if let Some(askers) = self.askers.of_senders.get_mut(&asker.sender) {
            askers.unsure.retain(|other| *other != load);
            askers.granted.retain(|other| *other != load);
        }
        if asker.has_place {
            self.reserve(asker.link, Reservation::Cancel);
        }
        Some(asker)
    }

    /// Takes in that all the units which a load has asked for are there.
    pub(crate) fn note_granted(&mut self, load: LoadId) {
        if let Some(asker) = self.askers.all.get_mut(&load) {
            asker.is_granted = true;
            // People who walk may arrive in another order than they were granted in.
            let turn = |load| self.world.resources.turn_of_grant(load);
            let granted = &mut self
                .askers
                .of_senders
                .entry(asker.sender)
                .or_default()
                .granted;
            granted.insert(
                granted.partition_point(|other| turn(*other) < turn(load)),
                load,
            );
            self.world.wake(asker.sender);
        }
    }

    /// The move of the first load of a sender that has its units, and that its target takes now.
    pub(super) fn granted_move(&mut self, sender: ElementId) -> Option<Move> {
        let plan = self.world.plan;
        let mut next = 0;
        while let Some(&load) = self.askers.of_senders.get(&sender)?.granted.get(next) {
            next += 1;
            let Asker {
                spot,
                link,
                has_place,
                ..
            } = self.askers.all[&load];
            let to = plan.link(link).to;
            // A place that is kept is taken as one for a vehicle's load is.
            let leg = if has_place {
                Leg::Delivery
            } else {
                Leg::Direct
            };
            let is_taken = if plan.link(link).calls_vehicle() {
                self.router.only_target.is_none_or(|target| target == to)
            } else {
                self.takes_load(
                    &Link {
                        leg,
                        ..*plan.link(link)
                    },
                    sender,
                    load,
                )
            };
            if is_taken {
                self.router.path.clone_from(&self.askers.all[&load].gates);
                let exit = Exit::Granted;
                return Some(Move {
                    offer: Offer { load, spot, exit },
                    link,
                    to,
                });
            }
            self.world.wait_for(link, to);
            for &gate in &self.askers.all[&load].gates {
                self.world.wait_for(gate, plan.link(gate).to);
            }
        }
        None
    }

    /// Whether an offer must not try its routes, since it or the load ahead of it has asked.
    pub(super) fn is_held_by_asker(&self, sender: ElementId, offer: Offer) -> bool {
        let is_behind = offer.exit == Exit::Ordinary
            && !matches!(self.elements[sender.index()], Element::Station(_))
            && self
                .askers
                .of_senders
                .get(&sender)
                .is_some_and(|askers| !askers.unsure.is_empty());
        is_behind || self.askers.all.contains_key(&offer.load)
    }

    /// Withdraws a load that has its units and is about to move, and gives the spot to release it from.
    pub(super) fn withdraw_granted(&mut self, sender: ElementId, offer: Offer) -> u32 {
        self.take_asker(offer.load);
        self.world.allocator().confirm_for_load(offer.load);
        self.world.wake(sender);
        match &mut self.elements[sender.index()] {
            Element::Station(_) => offer.spot,
            other => other.withdraw(Offer::ordinary(offer.load, offer.spot), &mut self.world),
        }
    }

    /// Has a load that has left its sender give and take what a route names.
    #[inline(never)]
    pub(crate) fn exchange_units(&mut self, load: LoadId, route: LinkId) {
        if let Some(resources) = self.router.give_on(route, load, &mut self.world) {
            let sender = self.world.kernel.loads[load].place;
            self.world.allocator().give(load, &resources, sender);
        }
        if self.world.plan.link(route).route.take.is_some() {
            self.world.allocator().take_granted(load);
        }
    }
}

/// Whether a load may go on waiting for its way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WayState {
    Closed,
    Open,
    OpenForGood,
}
