//! A buffer holds loads in a queue, after their dwell and until their patience ends (reneging). A
//! rack is one that also gives each a slot.

mod free_slots;
pub mod match_index;
mod observe;
mod put_away;
pub mod rack;

use diorama_base::source::Span;
use diorama_formula::Signal;
use diorama_ir::{self as ir, ElementId, LoadId, Order, Value};

use self::match_index::MatchIndex;
use self::rack::Rack;
use crate::elements::protocol::{
    Behavior, Declared, FollowUp, Profile, Receiver, Reservation, Selectivity, Sender,
};
use crate::elements::queue::Queue;
use crate::elements::queue::deadlines::Deadlines;
use crate::elements::queue::discipline::sorting_bytes;
use crate::elements::stops::Interruption;
use crate::kernel::Kernel;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{EventKey, Phase, Timer};
use crate::kernel::link::{LinkId, Way};
use crate::kernel::memory::SORTED_BYTES;
use crate::observe::deadlock::precondition::is_shut_by_capacity;
use crate::observe::snapshot::LoadPosition;
use crate::plan::{Leg, Link};
use crate::services::load_factory::LoadFactory;
use crate::services::resources::claim::ClaimNews;
use crate::transfer::offer::{Exit, Offer};
use crate::world::World;

/// A store for loads, with a capacity and an order.
pub struct Buffer<'a> {
    id: ElementId,
    spec: &'a ir::Buffer,
    /// The loads that are ready to leave.
    queue: Queue<'a>,
    /// The same loads by key, if a combiner looks among them for a match.
    pub match_index: Option<Box<MatchIndex<'a>>>,
    dwell: Option<Deadlines<'a>>,
    patience: Option<Deadlines<'a>>,
    /// Whether its loads go as they become ready, and nothing else keeps track of them.
    is_plain: bool,
    is_rack: bool,
    /// How many loads have joined `queue`.
    pub readied: u64,
    created: u64,
    dropped: u64,
    /// The sum of the dwells since the warm-up, in nanoseconds.
    dwelling: f64,
}

impl Buffer<'_> {
    /// Takes in a load, which dwells first if it has to.
    fn store(&mut self, load: LoadId, world: &mut World) {
        if self.is_rack {
            self.change_rack(world, |rack, kernel| rack.store(load, kernel));
        }
        world.enter(self.id, load);
        self.queue.register(load, world);
        if let Some(patience) = &mut self.patience {
            patience.begin_patience(load, world);
        }
        if let Some(dwell) = &mut self.dwell
            && let ready = world.kernel.now + dwell.field.time(load, &mut world.kernel)
            && ready > world.kernel.now
        {
            self.dwelling += (ready - world.kernel.now).0 as i64 as f64;
            world.kernel.loads[load].ready = ready;
            return dwell.add(load, ready, world);
        }
        world.kernel.make_ready(self.id, load);
        self.enqueue(load, world);
    }

    /// Changes its slots or its stock, and tells those who watch it.
    #[inline(never)]
    fn change_rack(&self, world: &mut World, change: impl FnOnce(&mut Rack, &mut Kernel)) {
        if let Some(rack) = world.racks.get_mut(self.id) {
            change(rack, &mut world.kernel);
        }
        if world.kernel.status[self.id.index()].is_watched {
            world
                .watchers
                .signal(Signal::Element(self.id), &mut world.kernel);
        }
    }

    /// Offers a load that has been made ready.
    #[inline(never)]
    fn enqueue(&mut self, load: LoadId, world: &mut World) {
        self.queue.join(load, world);
        self.readied += 1;
        if let Some(index) = &mut self.match_index {
            index.insert(load, &world.kernel);
        }
        world.wake(self.id);
    }

    /// Ends the first dwell, if that is due. If its load can leave at once, it gives that and its
    /// way, which needs `is_only_step`.
    #[inline(always)]
    pub fn end_dwell(&mut self, is_only_step: bool, world: &mut World) -> Option<(LoadId, Way)> {
        let load = self.dwell.as_mut()?.take_due(world)?;
        let is_first = is_only_step && self.is_plain && self.queue.is_empty();
        let Some(way) = world.way_at_once(self.id, load, is_first) else {
            self.enqueue(load, world);
            return None;
        };
        world.leave(self.id, load);
        world.offer_room(self.id);
        Some((load, way))
    }

    /// Gives up a load whose patience has ended.
    fn give_up(&mut self, world: &mut World) -> Option<LoadId> {
        let load = self.patience.as_mut()?.take_due(world)?;
        let was_ready = self.queue.remove(load, 0, world);
        if was_ready && let Some(index) = &mut self.match_index {
            index.remove(load, &world.kernel);
        }
        if !was_ready && let Some(dwell) = &mut self.dwell {
            dwell.remove(load, world.kernel.loads[load].ready, world);
        }
        if self.is_rack {
            self.change_rack(world, |rack, kernel| {
                rack.withdraw(load, kernel);
                rack.release(load, false, kernel);
            });
        }
        self.dropped += 1;
        world.offer_room(self.id);
        world.wake(self.id);
        Some(load)
    }

    /// The load whose turn it is.
    fn first_offer(&mut self, world: &mut World) -> Option<Offer> {
        let (load, spot) = self.queue.best(world)?;
        Some(Offer::ordinary(load, spot))
    }

    /// Every ready load, for a search for a match that has no index.
    pub fn offers_to_search(&mut self, world: &mut World) -> Vec<Offer> {
        self.queue
            .ranked(world)
            .into_iter()
            .map(|(load, spot)| Offer {
                load,
                spot,
                exit: Exit::Sought,
            })
            .collect()
    }

    /// Whether time alone will change what it offers or holds.
    fn has_pending_deadline(&self) -> bool {
        self.dwell
            .iter()
            .chain(&self.patience)
            .any(Deadlines::is_pending)
    }
}

/// Whether it is a rack with `fits`, which has to be asked about each load.
fn is_choosy(spec: &ir::Buffer) -> bool {
    spec.rack.as_ref().is_some_and(|rack| rack.fits.is_some())
}

impl<'a> Declared<'a> for Buffer<'a> {
    type Spec = ir::Buffer;

    fn profile(spec: &ir::Buffer) -> Profile {
        let is_sorted = spec.rack.is_some()
            || spec.dwell.is_some()
            || spec.patience.is_some()
            || !matches!(spec.order, Order::Fifo);
        Profile {
            units: 1,
            can_fail: false,
            selectivity: if is_choosy(spec) {
                Selectivity::ByAnything
            } else {
                Selectivity::None
            },
            queueing_bytes: if is_sorted {
                let for_slot = if spec.rack.is_some() { SORTED_BYTES } else { 0 };
                sorting_bytes(&spec.order).max(SORTED_BYTES) + for_slot
            } else {
                0
            },
            needs_details: is_sorted,
        }
    }

    fn new(id: ElementId, spec: &'a ir::Buffer, world: &mut World<'a, '_>) -> Self {
        if !is_choosy(spec) {
            world.kernel.occupancies[id.index()].set_capacity(spec.capacity);
        }
        let is_rack = spec.rack.is_some();
        let deadlines = |name, formula, phase| {
            let field = BoundFormula::optional(id, name, formula, &world.kernel)?;
            Some(Deadlines::new(field, Timer::new(phase, id.0, 0)))
        };
        let dwell = deadlines("dwell", &spec.dwell, Phase::WORK);
        let patience = deadlines("patience", &spec.patience, Phase::EXPIRE);
        // A fleet goes on ranking the loads that have called it, so each needs a rank of its own.
        let is_irregular = dwell.is_some() || patience.is_some() || world.plan.is_ranked_buffer(id);
        let is_searched = world.plan.exits[id.index()].is_searched;
        let queue = Queue::new(
            id,
            &spec.order,
            is_irregular || is_searched || is_rack,
            world,
        );
        let match_index = if is_searched && queue.goes_by_turn() {
            MatchIndex::new(id, world.plan).map(Box::new)
        } else {
            None
        };
        Buffer {
            is_rack,
            is_plain: patience.is_none()
                && !is_searched
                && !is_rack
                && !world.plan.is_ranked_buffer(id),
            id,
            spec,
            queue,
            match_index,
            dwell,
            patience,
            readied: 0,
            created: 0,
            dropped: 0,
            dwelling: 0.0,
        }
    }
}

impl<'a> Behavior<'a> for Buffer<'a> {
    fn start(&mut self, world: &mut World<'a, '_>) {
        let mut factory = LoadFactory::new(self.id, &self.spec.load, world);
        while self.created < self.spec.initial.into() && world.kernel.stop.is_none() {
            let load = factory.draw(world);
            self.created += 1;
            world.kernel.count_creation_of(self.id, load);
            self.store(load, world);
        }
    }

    fn on_event(&mut self, event: EventKey, world: &mut World<'a, '_>) -> Option<FollowUp> {
        if event.phase() == Phase::WORK {
            self.end_dwell(false, world);
            return None;
        }
        self.give_up(world).map(FollowUp::Drop)
    }

    fn interrupt(&mut self, _: Option<u32>, _: Interruption, _: &mut World) {}

    fn on_claim(&mut self, _: u32, _: ClaimNews, _: &mut World) {}

    fn on_setting(&mut self, _: u32, _: &Value, _: Span, _: &mut World) {}
}

impl Receiver for Buffer<'_> {
    fn can_take(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        let rack = world.racks.get_mut(self.id);
        link.leg == Leg::Delivery
            || rack.is_some_and(|rack| rack.has_slot_for(load, &mut world.kernel))
    }

    fn can_take_back(&mut self, _: LoadId, _: &Link, _: &mut World) -> bool {
        // It has left a slot that it fits.
        true
    }

    fn reserve(&mut self, _: &Link, _: Reservation) {}

    fn take(&mut self, load: LoadId, _: LinkId, world: &mut World) {
        self.store(load, world);
    }

    fn is_full(&self, world: &World) -> bool {
        match world.racks.get(self.id) {
            Some(rack) => !rack.has_free_slot(),
            None => world.kernel.occupancies[self.id.index()].is_full(),
        }
    }

    fn is_shut_to(
        &mut self,
        load: LoadId,
        link: &Link,
        sender: ElementId,
        world: &mut World,
    ) -> bool {
        if is_choosy(self.spec) {
            return !link.returns_to(sender) && !self.can_take(load, link, world);
        }
        is_shut_by_capacity(link, sender, world)
    }
}

impl<'a> Sender<'a> for Buffer<'a> {
    fn offer(&mut self, index: usize, world: &mut World) -> Option<Offer> {
        if index == 0 {
            self.first_offer(world)
        } else {
            None
        }
    }

    fn withdraw(&mut self, offer: Offer, world: &mut World) -> u32 {
        self.queue.remove(offer.load, offer.spot, world);
        if let Some(index) = &mut self.match_index {
            index.remove(offer.load, &world.kernel);
        }
        if let Some(patience) = &mut self.patience {
            patience.end_patience(offer.load, world);
        }
        if self.is_rack {
            self.change_rack(world, |rack, kernel| rack.withdraw(offer.load, kernel));
        }
        if !self.queue.is_empty() {
            world.wake(self.id);
        }
        offer.spot
    }

    fn release(&mut self, load: LoadId, _: u32, _: LinkId, world: &mut World<'a, '_>) {
        if self.is_rack {
            self.change_rack(world, |rack, kernel| rack.release(load, true, kernel));
        }
        world.leave(self.id, load);
        world.offer_room(self.id);
    }

    fn position_of_withdrawn(&self, _: u32) -> Option<LoadPosition> {
        (!self.is_rack).then_some(LoadPosition::Pile)
    }
}
