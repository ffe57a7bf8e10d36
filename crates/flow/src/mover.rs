//! Moves loads, one at a time, in the order that priorities and waiting times give.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use diorama_ir::{Dispatch, ElementId, EventKind, LoadId, Time};

use super::Simulation;
use super::place::{Offer, Outlet, Place};
use super::plan::{Leg, LinkId, Plan, Way};
use super::world::World;

/// A move that can be made. The links through gates before `link` are in the router's `path`.
#[derive(Clone, Copy)]
pub struct Move {
    pub offer: Offer,
    pub link: LinkId,
    pub to: ElementId,
}

/// The lowest goes first: the ranks of the priorities, the time since which the load is ready, and the route.
pub(super) type Precedence = (u64, Time, LinkId);

/// The senders that compete for the next move.
pub struct Turns {
    contenders: BinaryHeap<Reverse<(Precedence, ElementId, u32)>>,
    /// For each element, the number of its latest entry. Earlier ones are void.
    entries: Vec<u32>,
    /// The contenders that another's move may turn to a route that goes sooner. They look again after each move.
    unsettled: Vec<ElementId>,
    /// Whether moves may have to wait for a buffer that ranks its loads.
    has_ranked_buffers: bool,
}

impl Turns {
    pub fn new(plan: &Plan) -> Turns {
        let has_ranked_buffers = plan.elements().any(|(id, _)| plan.is_ranked_buffer(id));
        Turns {
            contenders: BinaryHeap::new(),
            entries: vec![0; plan.exits.len()],
            unsettled: Vec::new(),
            has_ranked_buffers,
        }
    }

    #[inline(always)]
    pub fn has_any(&self, world: &World) -> bool {
        world.awake.len() | self.contenders.len() != 0
    }

    fn enter(&mut self, sender: ElementId, precedence: Precedence, world: &World) {
        if may_improve(sender, precedence, world) {
            self.unsettled.push(sender);
        }
        let entry = &mut self.entries[sender.index()];
        *entry = entry.wrapping_add(1);
        self.contenders.push(Reverse((precedence, sender, *entry)));
    }
}

/// Whether the sender has a route that would beat a move which its chosen one loses to: one with a better rank, or for
/// `"shortest"` one that is written before a route of another sender.
fn may_improve(sender: ElementId, (ranks, _, chosen): Precedence, world: &World) -> bool {
    if world.passages[sender.index()].only_way.is_some() {
        return false;
    }
    let links = &world.plan.exits[sender.index()].all;
    let is_interleaved = || {
        links
            .windows(2)
            .any(|pair| pair[1] <= chosen && pair[1].0 > pair[0].0 + 1)
    };
    ranks > 0 || world.plan.element(sender).dispatch == Dispatch::Shortest && is_interleaved()
}

impl Simulation<'_, '_> {
    /// Makes at most one move.
    #[inline(always)]
    pub(super) fn take_turn(&mut self) {
        let is_uncontested = self.turns.contenders.is_empty() & !self.turns.has_ranked_buffers;
        let (&[sender], true) = (&self.world.awake[..], is_uncontested) else {
            return self.take_contested_turn();
        };
        self.world.awake.clear();
        self.world.passages[sender.index()].is_awake = false;
        if let Some(found) = self.find_move(sender) {
            self.make_move(sender, found);
        }
    }

    #[inline(never)]
    fn take_contested_turn(&mut self) {
        while let Some(sender) = self.world.awake.pop() {
            self.world.passages[sender.index()].is_awake = false;
            if let Some((_, precedence)) = self.find_contending_move(sender) {
                self.turns.enter(sender, precedence, &self.world);
            }
        }
        // An earlier move may have taken the place that a contender counted on. A full buffer that a search wakes
        // contends too, in the next turn.
        while self.world.awake.is_empty()
            && let Some(Reverse((expected, sender, entry))) = self.turns.contenders.pop()
        {
            let is_latest = entry == self.turns.entries[sender.index()];
            match is_latest
                .then(|| self.find_contending_move(sender))
                .flatten()
            {
                Some((found, precedence))
                    if precedence <= expected && self.world.awake.is_empty() =>
                {
                    self.make_move(sender, found);
                    for contender in self
                        .turns
                        .unsettled
                        .drain(..)
                        .filter(|contender| *contender != sender)
                    {
                        self.world.wake(contender);
                    }
                    return self.world.wake_held();
                }
                Some((_, precedence)) => self.turns.enter(sender, precedence, &self.world),
                None => {}
            }
        }
    }

    fn find_contending_move(&mut self, sender: ElementId) -> Option<(Move, Precedence)> {
        if self.turns.has_ranked_buffers {
            self.find_undelayed_move(sender)
        } else {
            self.find_ranked_move(sender)
        }
    }

    /// The move that a sender would make if all its other targets were full.
    pub(super) fn find_move_to(
        &mut self,
        sender: ElementId,
        target: ElementId,
    ) -> Option<(Move, Precedence)> {
        self.router.path.clear();
        self.router.only_target = Some(target);
        let found = self.search_move(sender);
        self.router.only_target = None;
        found.map(|found| (found, self.precedence_of(found)))
    }

    #[inline(never)]
    pub(super) fn find_ranked_move(&mut self, sender: ElementId) -> Option<(Move, Precedence)> {
        self.find_move(sender)
            .map(|found| (found, self.precedence_of(found)))
    }

    fn precedence_of(&self, found: Move) -> Precedence {
        // The last hop counts most, and three before it break its ties.
        let hops = std::iter::once(&found.link).chain(self.router.path.iter().rev());
        let ranks = hops.zip([40, 26, 12, 0]).map(|(link, shift)| {
            let rank = u64::from(self.world.plan.link(*link).rank);
            rank.min(if shift == 40 { 0xff_ffff } else { 0xfff }) << shift
        });
        let first = self.router.path.first().unwrap_or(&found.link);
        (
            ranks.sum(),
            self.world.loads[found.offer.load].ready,
            *first,
        )
    }

    #[inline(always)]
    fn find_move(&mut self, sender: ElementId) -> Option<Move> {
        self.router.path.clear();
        if let Some(Way { link, to }) = self.world.passages[sender.index()].only_way {
            if !self.world.passages[to.index()].has_room() {
                return self.without_room(sender, link, to);
            }
            return Some(Move {
                offer: self.places[sender.index()].offer(&mut self.world)?,
                link,
                to,
            });
        }
        let exits = &self.world.plan.exits[sender.index()];
        if !exits.shortcuts.is_empty() {
            let offer = self.places[sender.index()].offer(&mut self.world)?;
            let way = exits.way_for(self.world.loads[offer.load].luck);
            if let Some(Way { link, to }) =
                way.filter(|way| self.world.passages[way.to.index()].has_room())
            {
                return Some(Move { offer, link, to });
            }
        }
        self.search_move(sender)
    }

    #[inline(always)]
    fn without_room(&mut self, sender: ElementId, link: LinkId, target: ElementId) -> Option<Move> {
        if self.world.passages[target.index()].is_choosy {
            return self.ask_target(sender, link, target);
        }
        self.world.wait_for(link, target);
        None
    }

    #[inline(never)]
    fn ask_target(&mut self, sender: ElementId, link: LinkId, to: ElementId) -> Option<Move> {
        let plan = self.world.plan;
        if plan.exits[sender.index()].is_searched {
            return self.search_move(sender);
        }
        for place in 0..self.world.plan.exits[sender.index()].tries() {
            let Some(offer) = self.places[sender.index()].nth_offer(place, &mut self.world) else {
                break;
            };
            if self.places[to.index()].can_take(offer.load, plan.link(link), &mut self.world) {
                return Some(Move { offer, link, to });
            }
            self.world.wait_for(link, to);
        }
        None
    }

    #[inline(always)]
    pub(super) fn make_move(&mut self, sender: ElementId, found: Move) {
        if self.world.plan.exits[sender.index()].shortcuts.is_empty() {
            return self.make_routed_move(sender, found);
        }
        let Move { offer, link, to } = found;
        let place = &mut self.places[sender.index()];
        let spot = place.withdraw(offer, &mut self.world);
        place.release(offer.load, spot, link, &mut self.world);
        self.places[to.index()].take(offer.load, link, &mut self.world);
    }

    #[inline(never)]
    fn make_routed_move(&mut self, sender: ElementId, found: Move) {
        let Move { offer, link, .. } = found;
        if let Outlet::Delivery(delivery) = offer.outlet {
            let delivery = self.world.plan.link(delivery);
            self.places[delivery.to.index()].reserve(delivery, false, &mut self.world);
        }
        let place = &mut self.places[sender.index()];
        let spot = place.withdraw(offer, &mut self.world);
        match self.world.plan.link(link).leg {
            Leg::Call { fleet, delivery } => {
                self.pass_gates(offer.load, link);
                return self.call_vehicle(fleet, sender, (offer.load, spot), delivery);
            }
            Leg::Delivery | Leg::Direct => place.release(offer.load, spot, link, &mut self.world),
        }
        self.arrive(offer.load, link);
    }

    fn arrive(&mut self, load: LoadId, link: LinkId) {
        self.pass_gates(load, link);
        self.places[self.world.plan.link(link).to.index()].take(load, link, &mut self.world);
    }

    fn pass_gates(&mut self, load: LoadId, last: LinkId) {
        let entered = self.world.loads[load].entered;
        for place in 0..self.router.path.len() {
            let link = self.router.path[place];
            self.router.note_taken(link, &mut self.world);
            let gate = self.world.plan.link(link).to;
            if let Place::Gate(gate) = &mut self.places[gate.index()] {
                gate.wanted.switch(self.world.now, 0);
            }
            self.world.enter(gate, load);
            self.world.leave(gate, load);
        }
        self.world.loads[load].entered = entered;
        self.router.note_taken(last, &mut self.world);
    }

    /// Sends a load that its element has given up along a `dropped` route, or else out of the model.
    pub(super) fn drop_load(&mut self, sender: ElementId, load: LoadId) {
        self.world.vanish(sender);
        self.world.happen(sender, EventKind::Drop, Some(load));
        self.router.path.clear();
        let has_route = !self.world.plan.exits[sender.index()].dropped.is_empty();
        match has_route
            .then(|| {
                self.route(
                    sender,
                    Offer {
                        load,
                        spot: 0,
                        outlet: Outlet::Dropped,
                    },
                )
            })
            .flatten()
        {
            Some(link) => self.arrive(load, link),
            None => {
                self.world.total.dropped += 1;
                self.world.retire(load);
            }
        }
    }

    /// Tries every offer of the sender on every route.
    #[inline(never)]
    fn search_move(&mut self, sender: ElementId) -> Option<Move> {
        if self.world.plan.is_gate(sender) {
            self.world.offer_room(sender);
            return None;
        }
        for place in 0..self.world.plan.exits[sender.index()].tries() {
            let Some(offer) = self.places[sender.index()].nth_offer(place, &mut self.world) else {
                break;
            };
            if let Some(found) = self.try_offer(sender, offer) {
                return Some(found);
            }
        }
        let is_searched = self.world.plan.exits[sender.index()].is_searched;
        let (Place::Buffer(_), true) = (&self.places[sender.index()], is_searched) else {
            return None;
        };
        if !self.is_sought(sender) {
            return None;
        }
        let Place::Buffer(buffer) = &mut self.places[sender.index()] else {
            return None;
        };
        buffer
            .offers_to_search(&mut self.world)
            .into_iter()
            .find_map(|offer| self.try_offer(sender, offer))
    }

    fn try_offer(&mut self, sender: ElementId, offer: Offer) -> Option<Move> {
        self.route(sender, offer).map(|link| Move {
            offer,
            link,
            to: self.world.plan.link(link).to,
        })
    }

    /// Whether a combiner may want a load from inside this buffer. If not, the buffer is woken when that changes.
    fn is_sought(&mut self, buffer: ElementId) -> bool {
        let plan = self.world.plan;
        plan.exits[buffer.index()].ordinary.iter().any(|&id| {
            let link = plan.link(id);
            self.world.wait_for(id, link.to);
            match &self.places[link.to.index()] {
                Place::Station(station) => station.seeks(link),
                _ => plan.is_gate(link.to),
            }
        })
    }
}
