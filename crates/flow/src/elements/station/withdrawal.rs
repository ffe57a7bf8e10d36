//! Loads that leave a server before their setup or work has begun: their patience has ended, or the
//! server is wanted otherwise.

use diorama_ir::LoadId;

use super::Station;
use super::server::ServerState;
use crate::world::World;

impl Station<'_> {
    /// The slot of the timer for patience, among the events of its phase.
    pub(super) const PATIENCE_SLOT: u32 = 1;

    /// Gives up a load whose patience has ended.
    pub(super) fn give_up(&mut self, world: &mut World) -> Option<LoadId> {
        let load = self.cold.patience.as_mut()?.take_due(world)?;
        if !self.queue.remove(load, 0, world) {
            self.put_back(world.kernel.loads[load].server, world);
            self.queue.remove(load, 0, world);
        }
        self.cold.queued -= 1;
        if let Some(gatherer) = &mut self.cold.gatherer {
            gatherer.queued.remove(load, &world.kernel.loads);
        }
        self.queue_length.lower(world.kernel.now);
        self.cold.dropped += 1;
        self.resume_soon(world);
        Some(load)
    }

    /// Frees a server that has not begun, and returns its loads to the queue.
    pub(super) fn put_back(&mut self, number: u32, world: &mut World) {
        if let ServerState::Due(_) = self.servers[number as usize].state {
            self.call_off_job(number, world);
        }
        let first = self.servers[number as usize].load;
        let mut loads = self.take_batch(number);
        loads.push(first);
        if let Some(gatherer) = &mut self.cold.gatherer {
            gatherer.dissolve(number, &loads, world);
        }
        for load in loads {
            self.requeue(load, world);
        }
        self.vacate(number, world);
    }

    /// Withdraws the request of a job that has not begun, and leaves its server set up as it was.
    pub(super) fn call_off_job(&mut self, number: u32, world: &mut World) {
        self.servers[number as usize]
            .work
            .call_off(&mut world.allocator());
        self.cold.preparation.undo_changeover(number);
        if let Some(preemption) = &mut self.cold.preemption {
            preemption.release(number);
        }
    }

    /// Returns a load to the queue, with the rank that it was given as it entered.
    pub(super) fn requeue(&mut self, load: LoadId, world: &mut World) {
        self.queue.join(load, world);
        self.cold.queued += 1;
        self.wake_servers_for(load, world);
    }
}
