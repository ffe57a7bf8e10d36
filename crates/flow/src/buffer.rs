//! A buffer holds loads in a waiting line, after their dwell and until their patience ends.

use diorama_ir::{self as ir, ElementId, LoadId, Time};

use super::field::Field;
use super::loads::{Loads, Maker};
use super::place::{Offer, Outlet};
use super::sorted_loads::SortedLoads;
use super::waiting_line::WaitingLine;
use super::world::World;
use crate::agenda::{Phase, Timer};

pub struct Buffer<'a> {
    id: ElementId,
    spec: &'a ir::Buffer,
    line: WaitingLine<'a>,
    dwell: Option<Deadlines<'a>>,
    patience: Option<Deadlines<'a>>,
    pub created: u64,
    pub dropped: u64,
    /// In nanoseconds: the sum of the dwells since the warm-up.
    pub dwelling: f64,
}

/// A time for each load, and a timer for the earliest.
struct Deadlines<'a> {
    field: Field<'a>,
    /// By time, and then by arrival.
    loads: SortedLoads,
    timer: Timer,
}

impl Deadlines<'_> {
    fn add(&mut self, load: LoadId, time: Time, world: &mut World) {
        self.loads
            .insert((time.0, world.loads.details(load).turn.1), load);
        self.timer.hasten(time, &mut world.agenda);
    }

    fn remove(&mut self, load: LoadId, time: Time, world: &World) {
        self.loads
            .remove((time.0, world.loads.details(load).turn.1));
    }

    /// The first load whose time has come. The timer rings again for the next.
    fn take_due(&mut self, world: &mut World) -> Option<LoadId> {
        if !self.timer.rings(world.now, &mut world.agenda) {
            return None;
        }
        let due = self
            .loads
            .first()
            .filter(|(key, _)| key.0 <= world.now.0)
            .and_then(|(key, _)| self.loads.remove(key));
        if let Some(((next, _), _)) = self.loads.first() {
            self.timer.set(Time(next), &mut world.agenda);
        }
        due
    }
}

impl<'a> Buffer<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Buffer, world: &mut World) -> Buffer<'a> {
        world.passages[id.index()].set_capacity(spec.capacity);
        let deadlines = |name, formula, phase| {
            let field = Field::optional(id, name, formula, world)?;
            Some(Deadlines {
                field,
                loads: SortedLoads::default(),
                timer: Timer::new(phase, id.0, 0),
            })
        };
        let dwell = deadlines("dwell", &spec.dwell, Phase::WORK);
        let patience = deadlines("patience", &spec.patience, Phase::EXPIRE);
        // A fleet goes on ranking the loads that have called it, so each needs a rank of its own.
        let is_irregular = dwell.is_some() || patience.is_some() || world.plan.is_ranked_buffer(id);
        let line = WaitingLine::new(id, &spec.order, is_irregular, world);
        Buffer {
            id,
            spec,
            line,
            dwell,
            patience,
            created: 0,
            dropped: 0,
            dwelling: 0.0,
        }
    }

    pub fn stock_up(&mut self, world: &mut World<'a, '_>) {
        let mut maker = Maker::new(self.id, &self.spec.load, world);
        while self.created < self.spec.initial.into() && world.stop.is_none() {
            let load = maker.draw(world);
            self.created += 1;
            world.announce(self.id, load);
            self.take(load, world);
        }
    }

    pub fn take(&mut self, load: LoadId, world: &mut World) {
        world.enter(self.id, load);
        self.line.register(load, world);
        if let Some(patience) = &mut self.patience {
            let deadline = world.now + patience.field.time(load, world);
            world.loads.details_mut(load).deadline = deadline;
            patience.add(load, deadline, world);
        }
        if let Some(dwell) = &mut self.dwell
            && let ready = world.now + dwell.field.time(load, world)
            && ready > world.now
        {
            self.dwelling += (ready - world.now).0 as f64;
            world.loads[load].ready = ready;
            return dwell.add(load, ready, world);
        }
        self.line_up(load, world);
    }

    fn line_up(&mut self, load: LoadId, world: &mut World) {
        world.make_ready(self.id, load);
        self.line.join(load, world);
        world.wake(self.id);
    }

    pub fn end_dwell(&mut self, world: &mut World) {
        if let Some(load) = self.dwell.as_mut().and_then(|dwell| dwell.take_due(world)) {
            self.line_up(load, world);
        }
    }

    /// Gives up a load whose patience has ended.
    pub fn give_up(&mut self, world: &mut World) -> Option<LoadId> {
        let load = self.patience.as_mut()?.take_due(world)?;
        if let (false, Some(dwell)) = (self.line.remove(load, 0, world), &mut self.dwell) {
            dwell.remove(load, world.loads[load].ready, world);
        }
        self.dropped += 1;
        world.offer_room(self.id);
        world.wake(self.id);
        Some(load)
    }

    pub fn offer(&mut self, world: &mut World) -> Option<Offer> {
        let (load, spot) = self.line.best(world)?;
        Some(Offer::ordinary(load, spot))
    }

    /// In the order in which they would go.
    pub fn held(&self, loads: &Loads) -> impl Iterator<Item = LoadId> {
        self.line.iter(loads).map(|(load, _)| load).chain(
            self.dwell
                .iter()
                .flat_map(|dwell| dwell.loads.iter().copied()),
        )
    }

    pub fn offers_to_search(&mut self, world: &mut World) -> Vec<Offer> {
        self.line
            .ranked(world)
            .into_iter()
            .map(|(load, spot)| Offer {
                load,
                spot,
                outlet: Outlet::Sought,
            })
            .collect()
    }

    pub fn withdraw(&mut self, offer: Offer, world: &mut World) {
        self.line.remove(offer.load, offer.spot, world);
        if let Some(patience) = &mut self.patience {
            patience.remove(offer.load, world.loads.details(offer.load).deadline, world);
        }
        if !self.line.is_empty() {
            world.wake(self.id);
        }
    }

    pub fn release(&mut self, load: LoadId, world: &mut World) {
        world.leave(self.id, load);
        world.offer_room(self.id);
    }

    /// Whether time alone will change what it offers or holds.
    pub fn is_ripening(&self) -> bool {
        let has_deadline = |one: &Deadlines| {
            one.loads
                .first()
                .is_some_and(|(key, _)| key.0 < Time::NEVER.0)
        };
        self.dwell.iter().chain(&self.patience).any(has_deadline)
    }

    /// Whether a load that is yet to come may be offered while its first load stays.
    pub fn may_offer_newcomers(&self, world: &World) -> bool {
        self.patience.is_some()
            || world.plan.is_ranked_buffer(self.id)
            || world.plan.exits[self.id.index()].is_searched
    }

    /// Whether a load that still dwells will then go before the first of those that are ready.
    pub fn has_older_dweller(&self, world: &World) -> bool {
        let turn_of = |load| world.loads.details(load).turn;
        let first = self
            .line
            .iter(&world.loads)
            .next()
            .map(|(load, _)| turn_of(load));
        let mut dwellers = self.dwell.iter().flat_map(|dwell| dwell.loads.iter());
        dwellers.any(|load| first.is_none_or(|first| turn_of(*load) < first))
    }

    /// Every load that may be offered before another comes or goes.
    pub fn possible_offers(&mut self, world: &mut World) -> Vec<Offer> {
        if !self.line.has_pick() && !world.plan.exits[self.id.index()].is_searched {
            return self.offer(world).into_iter().collect();
        }
        self.line
            .iter(&world.loads)
            .map(|(load, spot)| Offer::ordinary(load, spot))
            .collect()
    }
}
