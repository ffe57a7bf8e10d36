//! How servers gather batches, or the loads that a combiner packs.
//!
//! A batch is *open* until it is full or its `max_wait` has run out, and only one is open at a
//! time. It then closes and asks for its resources, but goes on taking loads until its setup or
//! work begins.

use diorama_ir::{LoadId, Time, Value};

use super::Station;
use super::gatherer::{Filling, Gatherer};
use super::server::ServerState;
use crate::kernel::bound_formula::BoundFormula;
use crate::plan::{Leg, Link};
use crate::world::World;

/// The next thing to do with the loads in the queue.
#[derive(Clone, Copy)]
enum GatherStep {
    /// The batch at this place in `filling` takes the loads of its key.
    TopUp(usize),
    /// The server of that batch puts its loads back, for the sake of a full batch or of a server
    /// that is up.
    PutBack(usize),
    /// A free server takes the best of the batches that are full.
    TakeFull,
    /// A free server opens a batch with the best load.
    Open,
}

impl Station<'_> {
    pub fn is_gathering(&self) -> bool {
        self.cold
            .gatherer
            .as_ref()
            .is_some_and(|gatherer| gatherer.unclosed(&self.servers).next().is_some())
    }

    /// Whether a `max_wait` will set something going.
    pub(super) fn has_deadline(&self) -> bool {
        let Some(gatherer) = &self.cold.gatherer else {
            return false;
        };
        gatherer
            .unclosed(&self.servers)
            .any(|(_, filling)| filling.deadline < Time::NEVER)
    }

    pub(super) fn batch(&self, server: u32) -> &[LoadId] {
        self.cold
            .gatherer
            .as_ref()
            .map_or(&[], |gatherer| gatherer.batch(server))
    }

    /// The share of their places that its batches have had loads in.
    pub fn batch_fill(&self) -> f64 {
        let begun = self
            .cold
            .gatherer
            .as_ref()
            .map_or(0, |gatherer| gatherer.begun);
        if begun == 0 {
            1.0
        } else {
            self.wait.count() as f64 / (begun as f64 * f64::from(self.cold.spec.batch))
        }
    }

    pub fn restart_batches(&mut self) {
        if let Some(gatherer) = &mut self.cold.gatherer {
            gatherer.begun = 0;
        }
    }

    pub(super) fn take_batch(&mut self, server: u32) -> Vec<LoadId> {
        let batch = self
            .cold
            .gatherer
            .as_mut()
            .map(|gatherer| &mut gatherer.batches[server as usize]);
        batch.map(std::mem::take).unwrap_or_default()
    }

    /// If it is a combiner with `match`, the keys of the carriers that lack a load from this route.
    pub fn sought_keys(&self, link: &Link) -> impl Iterator<Item = &Value> {
        let gatherer = self.cold.gatherer.as_ref();
        gatherer
            .filter(|one| one.is_combiner() && one.key_field.is_some())
            .into_iter()
            .flat_map(|gatherer| gatherer.takers(gatherer.route_of(link), &self.servers))
            .map(|(_, filling)| &filling.key)
    }

    /// Whether it is a combiner that looks for a match on this route.
    pub fn seeks(&self, link: &Link) -> bool {
        self.sought_keys(link).next().is_some()
    }

    /// Whether it is a combiner with a carrier that this load matches, and that lacks one from this
    /// route.
    pub fn has_match_for(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        let is_seeking = self.seeks(link);
        let Some(gatherer) = self.cold.gatherer.as_mut().filter(|_| is_seeking) else {
            return false;
        };
        let key = gatherer.key_of_waiting(load, link, world);
        self.sought_keys(link).any(|sought| *sought == key)
    }

    pub(super) fn can_gather(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        let can_make_room = self.is_ranked && self.can_choose(world.kernel.now);
        let free_places = self.free_places();
        let Some(gatherer) = &mut self.cold.gatherer else {
            return false;
        };
        let route = gatherer.route_of(link);
        let reserved = match link.leg {
            Leg::Delivery => 0,
            _ if gatherer.is_combiner() => self.cold.reserved[route],
            _ => self.cold.reserved.iter().sum(),
        };
        let mut on_servers = 0;
        if gatherer.takers(route, &self.servers).next().is_some() {
            let key = gatherer.key_of_waiting(load, link, world);
            let takers = gatherer
                .takers(route, &self.servers)
                .filter(|(_, filling)| filling.key == key);
            on_servers = takers.fold(0, |sum: u32, (_, filling)| {
                sum.saturating_add(filling.lacking[route])
            });
        }
        if route > 0 {
            return reserved < on_servers;
        }
        if !self.idle.is_empty() && gatherer.open(&self.servers, world.kernel.now).is_none() {
            // With keys, only the first load is sure of a place.
            on_servers += if gatherer.key_field.is_some() {
                1
            } else {
                self.cold.spec.batch
            };
        }
        let places = on_servers
            .max(can_make_room.into())
            .saturating_add(free_places);
        reserved < places
    }

    /// Whether a load on this link goes straight into a carrier.
    pub(super) fn packs_from(&self, link: &Link) -> bool {
        self.cold
            .gatherer
            .as_ref()
            .is_some_and(|gatherer| gatherer.route_of(link) > 0)
    }

    /// Packs a load that has entered by any route but the first.
    pub(super) fn pack_arrival(&mut self, load: LoadId, link: &Link, world: &mut World) {
        let Some(gatherer) = &mut self.cold.gatherer else {
            return;
        };
        let route = gatherer.route_of(link);
        let key = gatherer.key_of_entered(load, world);
        // A rule may have changed the key since the load was let in.
        let taker = gatherer
            .takers(route, &self.servers)
            .min_by_key(|(_, filling)| filling.key != key);
        if let Some((index, _)) = taker {
            self.add(index, load, route, world);
            self.close_if_full(index, world);
        }
    }

    /// Notes the key of a load that has joined the queue.
    pub(super) fn note_key(&mut self, load: LoadId, world: &mut World) {
        if let Some(gatherer) = &mut self.cold.gatherer {
            let key = gatherer.key_of_entered(load, world);
            gatherer.queued.insert(load, key, &world.kernel.loads);
        }
    }

    fn next_gather_step(&self, now: Time) -> Option<GatherStep> {
        let gatherer = self.cold.gatherer.as_ref()?;
        let has_free_server = !self.idle.is_empty();
        let is_running =
            |filling: &Filling| self.servers[filling.server as usize].stops.is_available();
        if let Some((index, _)) = gatherer
            .takers(0, &self.servers)
            .find(|(_, one)| gatherer.queued.has(&one.key))
        {
            return Some(GatherStep::TopUp(index));
        }
        if has_free_server
            && !gatherer.is_combiner()
            && let Some((index, _)) = gatherer
                .unclosed(&self.servers)
                .find(|(_, filling)| !is_running(filling))
        {
            return Some(GatherStep::PutBack(index));
        }
        let open = gatherer.open(&self.servers, now);
        if !gatherer.queued.has_full(now) {
            let can_open = open.is_none() && has_free_server && !self.queue.is_empty();
            return can_open.then_some(GatherStep::Open);
        }
        if has_free_server {
            return Some(GatherStep::TakeFull);
        }
        let (index, open) = open?;
        is_running(open).then_some(GatherStep::PutBack(index))
    }

    pub(super) fn can_gather_from_queue(&self, now: Time) -> bool {
        self.next_gather_step(now).is_some()
    }

    /// Gives one server loads from the queue, and says whether there was one to give them to.
    pub(super) fn gather_from_queue(&mut self, world: &mut World) -> bool {
        let Some(choice) = self.next_gather_step(world.kernel.now) else {
            return false;
        };
        match choice {
            GatherStep::TopUp(index) => self.top_up(index, world),
            GatherStep::PutBack(index) => {
                self.put_back(index, world);
                self.gather_from_queue(world);
            }
            GatherStep::TakeFull => self.open_batch(true, world),
            GatherStep::Open => self.open_batch(false, world),
        }
        true
    }

    fn open_batch(&mut self, must_be_full: bool, world: &mut World) {
        let now = world.kernel.now;
        let opening = if must_be_full {
            self.take_first_of_full(world)
        } else {
            self.match_with_server(|_, _| true, world)
        };
        let Some((first, server)) = opening else {
            return;
        };
        self.servers[server as usize].load = first;
        self.enter_state(server, ServerState::Gathering, world);
        let spec = self.cold.spec;
        let Some(gatherer) = &mut self.cold.gatherer else {
            return;
        };
        let entered = world.kernel.loads[first].entered;
        let key = gatherer.queued.remove(first, &world.kernel.loads);
        let mut lacking = match &mut gatherer.counts {
            Some(counts) => {
                let count_of = |(route, count): (usize, &mut Option<BoundFormula>)| {
                    count.as_mut().map_or(1, |count| {
                        count.count((route == 0).into(), first, &mut world.kernel)
                    })
                };
                counts.iter_mut().enumerate().map(count_of).collect()
            }
            None => vec![spec.batch],
        };
        lacking[0] -= 1;
        // A carrier waits for its contents only once it stands ready for them.
        let since = if gatherer.is_combiner() { now } else { entered };
        let deadline = spec
            .max_wait
            .map_or(Time::NEVER, |max_wait| since + max_wait);
        gatherer.filling.push(Filling {
            server,
            key,
            lacking,
            deadline,
        });
        let index = gatherer.filling.len() - 1;
        self.top_up(index, world);
    }

    /// Takes the best load of the full batches out of the queue, and the best idle server for it.
    fn take_first_of_full(&mut self, world: &mut World) -> Option<(LoadId, u32)> {
        let now = world.kernel.now;
        if !self.queue.goes_by_turn() {
            let fits = |gatherer: &Gatherer, load| gatherer.queued.is_in_full(load, now);
            return self.match_with_server(fits, world);
        }
        let load = self.cold.gatherer.as_mut()?.queued.best_in_full(now)?;
        self.take_from_queue(load, 0, world);
        let server = self
            .cold
            .preparation
            .best_server(load, self.idle.iter(), world)?;
        self.idle.remove(server);
        Some((load, server))
    }

    /// Gives a batch the queued loads of its key, as far as it has room.
    fn top_up(&mut self, index: usize, world: &mut World) {
        while let Some(load) = self.take_next_for_batch(index, world) {
            if let Some(gatherer) = &mut self.cold.gatherer {
                gatherer.queued.remove(load, &world.kernel.loads);
            }
            self.add(index, load, 0, world);
        }
        self.close_if_full(index, world);
    }

    /// Takes the best load of a batch's key out of the queue, if the batch has room.
    fn take_next_for_batch(&mut self, index: usize, world: &mut World) -> Option<LoadId> {
        let gatherer = self.cold.gatherer.as_ref()?;
        let filling = Some(&gatherer.filling[index]).filter(|filling| filling.lacking[0] > 0)?;
        let first = gatherer.queued.best_of(&filling.key)?;
        if !self.queue.goes_by_turn() {
            let matches = |gatherer: &Gatherer, load| {
                gatherer.queued.key_of(load) == Some(&gatherer.filling[index].key)
            };
            return self.next_for_server(filling.server, matches, world);
        }
        self.take_from_queue(first, 0, world);
        Some(first)
    }

    fn add(&mut self, index: usize, load: LoadId, route: usize, world: &mut World) {
        let Some(gatherer) = &mut self.cold.gatherer else {
            return;
        };
        let is_combiner = gatherer.is_combiner();
        let filling = &mut gatherer.filling[index];
        filling.lacking[route] -= 1;
        if is_combiner {
            if route == 0 {
                self.queue_length.lower(world.kernel.now);
            }
            return world.pack(self.id, load, self.servers[filling.server as usize].load);
        }
        if let Some(max_wait) = self.cold.spec.max_wait {
            filling.deadline = filling
                .deadline
                .min(world.kernel.loads[load].entered + max_wait);
        }
        gatherer.batches[filling.server as usize].push(load);
    }

    /// Frees a batch's server, and returns its loads to the queue with the rank that they were
    /// given as they entered.
    fn put_back(&mut self, index: usize, world: &mut World) {
        let Some(gatherer) = &mut self.cold.gatherer else {
            return;
        };
        let Filling { server, key, .. } = gatherer.filling.remove(index);
        let others = std::mem::take(&mut gatherer.batches[server as usize]);
        for load in std::iter::once(self.servers[server as usize].load).chain(others) {
            gatherer
                .queued
                .insert(load, key.clone(), &world.kernel.loads);
            self.queue.join(load, world);
            self.cold.queued += 1;
        }
        self.enter_state(server, ServerState::Idle, world);
    }

    fn close_if_full(&mut self, index: usize, world: &mut World) {
        let Some(gatherer) = &mut self.cold.gatherer else {
            return;
        };
        if gatherer.filling[index]
            .lacking
            .iter()
            .all(|lacking| *lacking == 0)
        {
            let server = gatherer.filling.remove(index).server;
            if self.servers[server as usize].state == ServerState::Gathering {
                self.begin(server, world);
            }
        }
    }

    /// Sets the timers for the next `max_wait` that can change something.
    pub(super) fn schedule_deadlines(&mut self, world: &mut World) {
        if self.cold.spec.max_wait.is_none() {
            return;
        }
        let Some(gatherer) = &mut self.cold.gatherer else {
            return;
        };
        let now = world.kernel.now;
        let running = gatherer
            .unclosed(&self.servers)
            .filter(|(_, filling)| self.servers[filling.server as usize].stops.is_available());
        let closing = running.map(|(_, filling)| filling.deadline.max(now)).min();
        let open = gatherer
            .open(&self.servers, now)
            .filter(|_| !gatherer.is_combiner());
        let overdue =
            open.map(|(_, filling)| filling.deadline.min(gatherer.queued.first_deadline()));
        gatherer
            .closing
            .set(closing.unwrap_or(Time::NEVER), &mut world.kernel.events);
        // One that is due now has yet to fire.
        if gatherer.overdue.due() != now {
            gatherer.overdue.set(
                overdue.filter(|time| *time > now).unwrap_or(Time::NEVER),
                &mut world.kernel.events,
            );
        }
    }

    pub(super) fn note_overdue(&mut self, world: &mut World) {
        if self.cold.gatherer.as_mut().is_some_and(|gatherer| {
            gatherer
                .overdue
                .fires(world.kernel.now, &mut world.kernel.events)
        }) {
            self.serve_queue(world);
        }
    }

    /// Closes a part batch whose `max_wait` has run out.
    pub(super) fn close_overdue(&mut self, world: &mut World) {
        let Some(gatherer) = &mut self.cold.gatherer else {
            return;
        };
        if !gatherer
            .closing
            .fires(world.kernel.now, &mut world.kernel.events)
        {
            return;
        }
        let is_due = |filling: &Filling| {
            filling.deadline <= world.kernel.now
                && self.servers[filling.server as usize].stops.is_available()
        };
        let due = gatherer
            .unclosed(&self.servers)
            .find(|(_, filling)| is_due(filling));
        if let Some(server) = due.map(|(_, filling)| filling.server) {
            self.begin(server, world);
        }
        // Work that takes no time ends in an earlier step, before the next carrier gets a server.
        self.cold
            .resume
            .set(world.kernel.now, &mut world.kernel.events);
    }
}
