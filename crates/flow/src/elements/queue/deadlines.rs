//! A time for each waiting load: the end of its dwell, or of its patience.

use diorama_ir::{LoadId, Time};

use super::sorted_loads::{Key, SortedLoads};
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::Timer;
use crate::world::World;

/// A time for each load, and a timer for the earliest. The loads must have their turns in a queue.
pub struct Deadlines<'a> {
    pub field: BoundFormula<'a>,
    /// The loads by time, and then by arrival.
    pub loads: SortedLoads,
    timer: Timer,
}

/// The key of a load that is due at this time.
#[inline(always)]
fn key_of(load: LoadId, time: Time, world: &World) -> Key {
    (time.0, world.kernel.loads.details(load).turn.1)
}

impl<'a> Deadlines<'a> {
    pub fn new(field: BoundFormula<'a>, timer: Timer) -> Deadlines<'a> {
        Deadlines {
            field,
            loads: SortedLoads::default(),
            timer,
        }
    }

    /// Adds the load that has arrived last.
    #[inline(always)]
    pub fn add(&mut self, load: LoadId, time: Time, world: &mut World) {
        self.loads.insert_newest(key_of(load, time, world), load);
        self.timer.set_if_sooner(time, &mut world.kernel.events);
    }

    pub fn remove(&mut self, load: LoadId, time: Time, world: &World) {
        self.loads.remove(key_of(load, time, world));
    }

    /// Draws the patience of the load that has arrived last, which keeps its deadline.
    pub fn begin_patience(&mut self, load: LoadId, world: &mut World) {
        let deadline = world.kernel.now + self.field.time(load, &mut world.kernel);
        world.kernel.loads.details_mut(load).deadline = deadline;
        self.add(load, deadline, world);
    }

    pub fn end_patience(&mut self, load: LoadId, world: &World) {
        self.remove(load, world.kernel.loads.details(load).deadline, world);
    }

    /// Takes the first load whose time has come, and sets the timer for the next.
    #[inline(always)]
    pub fn take_due(&mut self, world: &mut World) -> Option<LoadId> {
        if !self.timer.fires(world.kernel.now, &mut world.kernel.events) {
            return None;
        }
        let (first, load) = self.loads.first()?;
        let is_due = first.0 <= world.kernel.now.0;
        if is_due {
            self.loads.drop_first();
        }
        if let Some((next, _)) = self.loads.first() {
            self.timer.set(Time(next.0), &mut world.kernel.events);
        }
        is_due.then_some(load)
    }

    /// Whether the time of some load will come.
    pub fn is_pending(&self) -> bool {
        self.loads
            .first()
            .is_some_and(|(key, _)| key.0 < Time::NEVER.0)
    }
}
