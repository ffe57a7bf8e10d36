//! Work that is interrupted for more urgent work: a load takes its server, or a request its resources.

use std::collections::BTreeSet;

use diorama_ir::{EventKind, LoadId, Resume, Time};
use foldhash::HashMap;

use super::pairing::Pair;
use super::server::{Server, ServerState, Step};
use super::{ColdFields, Station};
use crate::services::watchers::Attempt;
use crate::world::World;

/// What a station keeps whose loads take each other's servers.
pub(super) struct Preemption {
    /// The servers that have a load which is not finished, by its first key and then by when it got
    /// the server. So the last gives way first.
    occupants: BTreeSet<Occupant>,
    /// The entry of each server there.
    entries: Box<[Occupant]>,
    assignments: u64,
    /// The loads that have lost their server after their wait had ended, each with what is left of its
    /// work if that has started. It is only looked up.
    displaced: HashMap<LoadId, Option<UnfinishedWork>>,
}

/// A first key, the number of an assignment, and a server.
type Occupant = (u64, u64, u32);

/// The times that a pre-empted load still takes.
#[derive(Clone, Copy)]
struct UnfinishedWork {
    attended: Time,
    alone: Time,
    /// All the time that was drawn.
    whole: Time,
    is_attended_over: bool,
}

impl Preemption {
    pub fn new(servers: u32) -> Preemption {
        Preemption {
            occupants: BTreeSet::new(),
            entries: vec![(0, 0, 0); servers as usize].into(),
            assignments: 0,
            displaced: HashMap::default(),
        }
    }

    pub fn occupy(&mut self, server: u32, load: LoadId, world: &World) {
        self.assignments += 1;
        let entry = (
            world.kernel.loads.details(load).turn.0,
            self.assignments,
            server,
        );
        self.entries[server as usize] = entry;
        self.occupants.insert(entry);
    }

    pub fn release(&mut self, server: u32) {
        self.occupants.remove(&self.entries[server as usize]);
    }
}

impl ColdFields<'_> {
    /// Whether a load has had its wait, and was then pre-empted.
    pub fn is_displaced(&self, load: LoadId) -> bool {
        self.preemption
            .as_ref()
            .is_some_and(|all| all.displaced.contains_key(&load))
    }

    /// Whether a load was pre-empted when its work needed no more resources.
    pub fn works_alone(&self, load: LoadId) -> bool {
        let work = self
            .preemption
            .as_ref()
            .and_then(|all| *all.displaced.get(&load)?);
        work.is_some_and(|work| work.is_attended_over)
    }

    /// Has a server take up a load's work where that was pre-empted, if it was, and gives the time of
    /// the attended part.
    pub fn take_up_work(&mut self, server: u32, load: LoadId) -> Option<Time> {
        let work = self.preemption.as_mut()?.displaced.remove(&load)??;
        if let Some(whole) = self.work_times.get_mut(server as usize) {
            *whole = work.whole;
        }
        if let Some(alone) = self.preparation.unattended.get_mut(server as usize) {
            *alone = work.alone;
        }
        Some(work.attended)
    }
}

impl Station<'_> {
    /// The best waiting load that can take a server, with that server.
    pub(super) fn next_preemption(&mut self, world: &mut World) -> Option<Pair> {
        let &(worst, ..) = self.cold.preemption.as_ref()?.occupants.last()?;
        let mut next = self.queue.walk();
        while let Some((load, spot)) = next(&world.kernel.loads)
            && let key = world.kernel.loads.details(load).turn.0
            && key < worst
        {
            if let Some(server) = victim_of(load, key, &self.servers, &mut self.cold, world) {
                return Some(Pair { load, spot, server });
            }
        }
        None
    }

    /// Whether a load that has yet to enter could take a server.
    pub(super) fn could_preempt(&mut self, load: LoadId, world: &mut World) -> bool {
        if self.cold.preemption.is_none() {
            return false;
        }
        world.kernel.interpreter.get_mut().forget_reads();
        let key = self.queue.first_key_on_entry(load, world);
        world
            .watchers
            .watch(self.id, Attempt::Choice, &mut world.kernel);
        victim_of(load, key, &self.servers, &mut self.cold, world).is_some()
    }

    /// Gives a waiting load the server of another, which returns to the queue.
    pub(super) fn preempt(&mut self, Pair { load, spot, server }: Pair, world: &mut World) {
        self.take_from_queue(load, spot, world);
        self.interrupt_job(server, world);
        if self.servers[server as usize].has_begun {
            self.set_job_aside(server, world);
        } else {
            self.call_off_job(server, world);
        }
        self.requeue(self.servers[server as usize].load, world);
        self.begin_with(server, load, world);
    }

    /// Pauses a server for more urgent work. Only what was running counts as pre-empted.
    pub(super) fn interrupt_job(&mut self, number: u32, world: &mut World) {
        let state = self.servers[number as usize].state;
        self.pause(number, world);
        let ServerState::Running(step) = state else {
            return;
        };
        if self.cold.spec.resume == Resume::Restart {
            let preparation = &self.cold.preparation;
            let (step, time) = match step {
                Step::Setup => (Step::Setup, preparation.setup_time(number)),
                _ => (
                    Step::Attended,
                    self.cold.work_times[number as usize] - preparation.unattended(number),
                ),
            };
            self.servers[number as usize].work.set_duration(time);
            self.enter_state(number, ServerState::Due(step), world);
        }
        self.cold.preemptions += 1;
        world.kernel.server = number;
        let first = self.servers[number as usize].load;
        for &load in std::iter::once(&first).chain(self.batch(number)) {
            world.emit(self.id, EventKind::Preempt, Some(load));
        }
    }

    /// Notes what is left of a paused job that has begun, whose load is to give way.
    fn set_job_aside(&mut self, number: u32, world: &mut World) {
        let server = &mut self.servers[number as usize];
        let left = server.work.call_off(&mut world.allocator());
        let cold = &mut *self.cold;
        let work = |attended, alone, is_attended_over| UnfinishedWork {
            attended,
            alone,
            whole: cold
                .work_times
                .get(number as usize)
                .copied()
                .unwrap_or_default(),
            is_attended_over,
        };
        let unfinished = match server.state {
            ServerState::Due(Step::Attended) => {
                Some(work(left, cold.preparation.unattended(number), false))
            }
            ServerState::Due(Step::Alone) => Some(work(Time::ZERO, left, true)),
            _ => None,
        };
        if server.state == ServerState::Due(Step::Setup) {
            cold.preparation.leave_unfinished(number, left);
        }
        if let Some(preemption) = &mut cold.preemption {
            preemption.release(number);
            // One that is pre-empted in a second setup still has its work from before.
            let record = preemption.displaced.entry(server.load).or_default();
            *record = unfinished.or(*record);
        }
        if self.wears_with_work {
            world
                .failures
                .end_work(self.id, number, None, &mut world.kernel);
        }
    }
}

/// The server whose load gives way to one with this first key.
fn victim_of(
    load: LoadId,
    key: u64,
    servers: &[Server],
    cold: &mut ColdFields,
    world: &mut World,
) -> Option<u32> {
    let mut occupant = *cold.preemption.as_ref()?.occupants.last()?;
    loop {
        let (own_key, _, server) = occupant;
        if own_key <= key {
            return None;
        }
        if servers[server as usize].stops.is_available() && cold.fits(load, server, world) {
            return Some(server);
        }
        occupant = *cold
            .preemption
            .as_ref()?
            .occupants
            .range(..occupant)
            .next_back()?;
    }
}
