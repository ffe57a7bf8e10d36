//! A gate opens and closes, by the clock or by a condition. The router takes loads through it.

use diorama_ir::{self as ir, ElementId, Time};

use super::watchers::Watched;
use super::world::World;
use crate::agenda::{Alarm, Phase};
use crate::stats::StateClock;

pub struct Gate<'a> {
    id: ElementId,
    spec: &'a ir::Gate,
    /// In state 1 while open.
    pub clock: StateClock<2>,
    /// In state 1 from when a load that has no other way is stopped here until one passes.
    pub wanted: StateClock<2>,
}

impl<'a> Gate<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Gate, world: &mut World<'a, '_>) -> Gate<'a> {
        let mut gate = Gate {
            id,
            spec,
            clock: StateClock::default(),
            wanted: StateClock::default(),
        };
        match spec {
            ir::Gate::When(condition) => _ = world.add_watcher(Watched::Gate(id), condition),
            ir::Gate::Cycle { .. } => gate.ring(world),
        }
        gate
    }

    pub fn ring(&mut self, world: &mut World) {
        let ir::Gate::Cycle {
            open,
            closed,
            offset,
        } = *self.spec
        else {
            return;
        };
        let period = open + closed;
        let within = Time((world.now + period - offset).0 % period.0);
        self.switch(within < open, world);
        if open > Time::ZERO && closed > Time::ZERO {
            let left = if within < open { open } else { period } - within;
            world
                .agenda
                .schedule(world.now + left, Alarm::new(Phase::SWITCH, self.id.0, 0));
        }
    }

    pub fn switch(&mut self, is_open: bool, world: &mut World) {
        self.clock.switch(world.now, is_open.into());
        if is_open && !world.flag(self.id) {
            world.offer_room(self.id);
        }
        world.set_flag(self.id, is_open);
    }
}
