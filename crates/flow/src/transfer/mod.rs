//! Moves loads from one element to the next, one at a time, in the order that priorities and
//! waiting times give.

mod backlog;
mod carriage;
pub mod choosing;
mod lifting;
mod lines;
mod match_search;
pub mod offer;
pub mod router;
mod routing;
pub mod steering;
pub mod taking;
pub mod target_tree;
pub mod wakeups;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use diorama_ir::{Dispatch, ElementId, EventKind, LoadId, Time};

use self::lines::Lines;
use self::offer::{Exit, Offer};
use self::steering::with_room;
use crate::elements::Element;
use crate::elements::protocol::{Reservation, Sender};
use crate::kernel::link::{LinkId, Way};
use crate::plan::steering::Steering;
use crate::plan::{Leg, Plan};
use crate::simulation::Simulation;
use crate::world::World;

/// A move that can be made. The links through gates before `link` are in the router's `path`.
#[derive(Clone, Copy)]
pub struct Move {
    pub offer: Offer,
    pub link: LinkId,
    pub to: ElementId,
}

/// The order of competing moves. The lowest goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    /// The ranks of the priorities of the last hops, packed into one number.
    ranks: u64,
    /// Since when the load is ready.
    ready: Time,
    /// The route out of the sender, in written order.
    route: LinkId,
}

/// The senders that compete for the next move.
pub struct Contest {
    /// A min-heap of senders by their moves, each with the number of its entry.
    contenders: BinaryHeap<Reverse<(Precedence, ElementId, u32)>>,
    /// For each element, the number of its latest entry. Earlier ones are void.
    entries: Vec<u32>,
    /// The contenders that another's move may turn to a route that goes sooner. They look again
    /// after each move.
    unsettled: Vec<ElementId>,
    /// Whether moves may have to wait for a buffer that ranks its loads.
    has_ranked_buffers: bool,
    lines: Lines,
}

impl Contest {
    pub fn new(plan: &Plan) -> Contest {
        let has_ranked_buffers = plan.elements().any(|(id, _)| plan.is_ranked_buffer(id));
        Contest {
            contenders: BinaryHeap::new(),
            entries: vec![0; plan.exits.len()],
            unsettled: Vec::new(),
            has_ranked_buffers,
            lines: Lines::default(),
        }
    }

    /// A number that is 0 unless a sender may have a move.
    #[inline(always)]
    pub fn pending(&self, world: &World) -> usize {
        world.wakeups.awake.len() | self.contenders.len()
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

/// Whether the sender has a route that would beat a move which its chosen one loses to: one with a
/// better rank, or for `"shortest"` one that is written before a route of another sender.
fn may_improve(sender: ElementId, precedence: Precedence, world: &World) -> bool {
    if world.kernel.occupancies[sender.index()].only_way.is_some() {
        return false;
    }
    precedence.ranks > 0
        || world.plan.element(sender).dispatch == Dispatch::Shortest
            && is_interleaved(&world.plan.exits[sender.index()].all, precedence.route)
}

/// Whether a route of another sender is written among these, up to the chosen one.
fn is_interleaved(links: &[LinkId], chosen: LinkId) -> bool {
    let count = links.partition_point(|link| *link <= chosen);
    matches!(&links[..count], [first, .., last] if last.index() - first.index() >= count)
}

/// Lets the first load that a sender offers go by this way.
#[inline(always)]
fn let_go<'a>(sender: &mut impl Sender<'a>, way: Way, world: &mut World<'a, '_>) -> Option<LoadId> {
    let offer = sender.offer(0, world)?;
    let spot = sender.withdraw(offer, world);
    sender.release(offer.load, spot, way.link, world);
    Some(offer.load)
}

impl Simulation<'_, '_> {
    /// Makes at most one move.
    #[inline(always)]
    pub(crate) fn move_one_load(&mut self) {
        let contest = &self.contest;
        let is_uncontested = (contest.contenders.len() | contest.lines.places.len() == 0)
            & !contest.has_ranked_buffers;
        let sender = match self.world.wakeups.awake[..] {
            [sender] if is_uncontested => sender,
            _ => return self.move_contested_load(),
        };
        self.world.wakeups.awake.clear();
        let world = &mut self.world;
        let occupancy = &mut world.kernel.occupancies[sender.index()];
        occupancy.is_awake = false;
        // Mostly a station or a source has waited for its only target, which now has room.
        let Some(way) = occupancy.only_way.and_then(|way| with_room(way, world)) else {
            return self.move_from(sender);
        };
        let load = match &mut self.elements[sender.index()] {
            Element::Station(station) => let_go(station, way, world),
            Element::Source(source) => let_go(source, way, world),
            _ => return self.move_from(sender),
        };
        if let Some(load) = load {
            self.elements[way.to.index()].take_fast(load, way.link, true, world);
        }
    }

    #[inline(never)]
    fn move_from(&mut self, sender: ElementId) {
        if let Some(found) = self.find_move(sender) {
            self.make_move(sender, found);
        }
    }

    /// Enters the senders that are awake, and makes the first of the contenders' moves that can
    /// still be made.
    #[inline(never)]
    fn move_contested_load(&mut self) {
        while let Some(sender) = self.world.wakeups.awake.pop() {
            self.world.kernel.occupancies[sender.index()].is_awake = false;
            let place = self.contest.lines.leave(sender, &self.world);
            let precedence = self.find_contending_move(sender).map(|(_, own)| own);
            if let Some(precedence) = precedence {
                self.contest.enter(sender, precedence, &self.world);
            }
            if place.is_some() && place != precedence {
                self.contest.lines.call_next(sender, &mut self.world);
            }
        }
        // An earlier move may have taken the place that a contender counted on. A full buffer that
        // a search wakes contends too, in the next turn.
        while self.world.wakeups.awake.is_empty()
            && let Some(Reverse((expected, sender, entry))) = self.contest.contenders.pop()
        {
            let is_latest = entry == self.contest.entries[sender.index()];
            if !is_latest {
                continue;
            }
            if self.contest.lines.join(sender, expected, &mut self.world) {
                continue;
            }
            let Some((found, precedence)) = self.find_contending_move(sender) else {
                self.contest.lines.call_next(sender, &mut self.world);
                continue;
            };
            if precedence > expected || !self.world.wakeups.awake.is_empty() {
                self.contest.enter(sender, precedence, &self.world);
                self.contest.lines.call_next(sender, &mut self.world);
                continue;
            }
            self.make_move(sender, found);
            self.contest.lines.call_next(sender, &mut self.world);
            for contender in self.contest.unsettled.drain(..) {
                if contender != sender {
                    self.world.wake(contender);
                }
            }
            return self.wake_held();
        }
    }

    fn find_contending_move(&mut self, sender: ElementId) -> Option<(Move, Precedence)> {
        if self.contest.has_ranked_buffers {
            self.find_undelayed_move(sender)
        } else {
            self.find_ranked_move(sender)
        }
    }

    /// The move that a sender would make if all its other targets were full.
    pub(crate) fn find_move_to(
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
    pub(crate) fn find_ranked_move(&mut self, sender: ElementId) -> Option<(Move, Precedence)> {
        let searches = self.router.searches;
        let found = self.find_move(sender)?;
        let precedence = self.precedence_of(found);
        // Steering passes over full targets without waiting for them, as a search does. But room in
        // one of those could bring this move forward.
        let exits = &self.world.plan.exits[sender.index()];
        let is_steered = self.router.searches == searches
            && matches!(
                exits.steering,
                Some(Steering::Branches { .. } | Steering::Tree(_))
            );
        if is_steered && (precedence.ranks > 0 || is_interleaved(&exits.all, precedence.route)) {
            self.search_move(sender);
        }
        Some((found, precedence))
    }

    fn precedence_of(&self, found: Move) -> Precedence {
        // The last hop counts most, and three before it break its ties.
        let hops = std::iter::once(&found.link).chain(self.router.path.iter().rev());
        let ranks = hops.zip([40, 26, 12, 0]).map(|(link, shift)| {
            let rank = u64::from(self.world.plan.link(*link).rank);
            rank.min(if shift == 40 { 0xff_ffff } else { 0xfff }) << shift
        });
        let first = self.router.path.first().unwrap_or(&found.link);
        Precedence {
            ranks: ranks.sum(),
            ready: self.world.kernel.loads[found.offer.load].ready,
            route: *first,
        }
    }

    /// The move that a sender can make now: by its shortcut or steering, and else by a search.
    #[inline(always)]
    fn find_move(&mut self, sender: ElementId) -> Option<Move> {
        self.router.path.clear();
        if let Some(Way { link, to }) = self.world.kernel.occupancies[sender.index()].only_way {
            if !self.world.kernel.occupancies[to.index()].has_room() {
                return self.without_room(sender, link, to);
            }
            return Some(Move {
                offer: self.elements[sender.index()].first_offer_fast(&mut self.world)?,
                link,
                to,
            });
        }
        let exits = &self.world.plan.exits[sender.index()];
        if let Some(steering) = &exits.steering {
            return self.steer(sender, exits, steering);
        }
        if !exits.shortcuts.is_empty() {
            let offer = self.elements[sender.index()].first_offer_fast(&mut self.world)?;
            let way = exits.way_for(self.world.kernel.loads[offer.load].route_draw);
            if let Some(Way { link, to }) =
                way.filter(|way| self.world.kernel.occupancies[way.to.index()].has_room())
            {
                return Some(Move { offer, link, to });
            }
        }
        self.search_move(sender)
    }

    /// The move to a sender's only target, whose capacity does not let the load in. One with an
    /// admission rule is asked, and any other is waited for.
    #[inline(always)]
    fn without_room(&mut self, sender: ElementId, link: LinkId, target: ElementId) -> Option<Move> {
        if self.world.kernel.occupancies[target.index()].has_admission_rule {
            return self.ask_target(sender, link, target);
        }
        self.world.wait_for(link, target);
        None
    }

    /// Asks a sender's only target about each offer that is worth trying.
    #[inline(never)]
    fn ask_target(&mut self, sender: ElementId, link: LinkId, to: ElementId) -> Option<Move> {
        let plan = self.world.plan;
        let exits = &plan.exits[sender.index()];
        if exits.is_searched | exits.tries_every_load {
            return self.search_move(sender);
        }
        for index in 0..self.world.plan.exits[sender.index()].tries() {
            let Some(offer) = self.elements[sender.index()].offer(index, &mut self.world) else {
                break;
            };
            if self.elements[to.index()].can_take(offer.load, plan.link(link), &mut self.world) {
                return Some(Move { offer, link, to });
            }
            self.world.wait_for(link, to);
        }
        None
    }

    /// Moves a load.
    #[inline(always)]
    pub(crate) fn make_move(&mut self, sender: ElementId, found: Move) {
        if !self.world.plan.exits[sender.index()].moves_plainly {
            return self.make_routed_move(sender, found);
        }
        let Move { offer, link, to } = found;
        self.world.kernel.count_move(link);
        let element = &mut self.elements[sender.index()];
        let spot = element.withdraw_fast(offer, &mut self.world);
        element.release_fast(offer.load, spot, link, &mut self.world);
        self.elements[to.index()].take_fast(offer.load, link, false, &mut self.world);
    }

    #[inline(never)]
    fn make_routed_move(&mut self, sender: ElementId, found: Move) {
        let Move { offer, link, .. } = found;
        if let Exit::Delivery(delivery) = offer.exit {
            self.reserve(delivery, Reservation::Cancel);
        }
        let spot = if offer.exit == Exit::Granted {
            self.withdraw_granted(sender, offer)
        } else if self.world.plan.exits[sender.index()].takes && self.ask_instead(sender, found) {
            return;
        } else {
            self.elements[sender.index()].withdraw_fast(offer, &mut self.world)
        };
        match self.world.plan.link(link).leg {
            Leg::Call { .. } => {
                self.pass_gates(offer, link);
                return self.call_vehicle(offer.load, spot, link);
            }
            Leg::Delivery | Leg::Direct => {
                self.lift(sender, offer.load, spot, link);
                self.elements[sender.index()].release_fast(offer.load, spot, link, &mut self.world)
            }
        }
        self.arrive(offer, link);
    }

    /// Takes a load that has left its sender through the gates on its way, and into its target.
    fn arrive(&mut self, offer: Offer, link: LinkId) {
        let load = offer.load;
        let plan = self.world.plan;
        if plan.has_takes {
            for index in 0..=self.router.path.len() {
                let link = *self.router.path.get(index).unwrap_or(&link);
                // A load on a vehicle has done so as it was fetched.
                if plan.link(link).leg == Leg::Direct {
                    self.exchange_units(load, link);
                }
            }
        }
        self.pass_gates(offer, link);
        self.elements[self.world.plan.link(link).to.index()].take_fast(
            load,
            link,
            false,
            &mut self.world,
        );
    }

    fn pass_gates(&mut self, Offer { load, exit, .. }: Offer, last: LinkId) {
        // A load that has asked for resources has had its turn then.
        let has_turn = exit != Exit::Granted;
        let entered = self.world.kernel.loads[load].entered;
        for index in 0..self.router.path.len() {
            let link = self.router.path[index];
            if has_turn {
                self.router.note_taken(link, &mut self.world);
            }
            self.world.kernel.count_move(link);
            let gate = self.world.plan.link(link).to;
            if let Element::Gate(gate) = &mut self.elements[gate.index()] {
                gate.wanted.switch(self.world.kernel.now, 0);
            }
            self.world.enter(gate, load);
            self.world.leave(gate, load);
        }
        self.world.kernel.loads[load].entered = entered;
        if has_turn {
            self.router.note_taken(last, &mut self.world);
        }
        self.world.kernel.count_move(last);
    }

    /// Sends a load that its element has given up along a `dropped` route, or else out of the
    /// model.
    pub(crate) fn drop_load(&mut self, sender: ElementId, load: LoadId) {
        let has_takes = self.world.plan.has_takes;
        if has_takes {
            self.stop_asking(load);
        }
        self.world.vanish(sender);
        self.world.emit(sender, EventKind::Drop, Some(load));
        let world = &mut self.world;
        world.attendants.release(sender, load, &mut world.kernel);
        if has_takes {
            self.world.allocator().give_all(load, sender);
        }
        self.router.path.clear();
        let has_route = !self.world.plan.exits[sender.index()].dropped.is_empty();
        let offer = Offer {
            load,
            spot: 0,
            exit: Exit::Dropped,
        };
        let route = if has_route {
            self.route(sender, offer)
        } else {
            None
        };
        match route {
            Some(link) => self.arrive(offer, link),
            None => {
                self.world.kernel.total.dropped += 1;
                self.world.kernel.retire(load);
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
        if self.world.plan.exits[sender.index()].takes {
            // What they have given up may let others go first.
            if self.review_askers(sender) {
                return None;
            }
            if let Some(found) = self.granted_move(sender) {
                return Some(found);
            }
        }
        for index in 0..self.world.plan.exits[sender.index()].tries() {
            let Some(offer) = self.elements[sender.index()].offer(index, &mut self.world) else {
                break;
            };
            if let Some(found) = self.try_offer(sender, offer) {
                return Some(found);
            }
        }
        let exits = &self.world.plan.exits[sender.index()];
        if exits.tries_every_load {
            self.search_rack(sender)
        } else if exits.is_searched {
            self.search_match(sender)
        } else {
            None
        }
    }

    fn try_offer(&mut self, sender: ElementId, offer: Offer) -> Option<Move> {
        if self.world.plan.exits[sender.index()].takes && self.is_held_by_asker(sender, offer) {
            return None;
        }
        self.route(sender, offer).map(|link| Move {
            offer,
            link,
            to: self.world.plan.link(link).to,
        })
    }
}
