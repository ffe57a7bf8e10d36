//! How servers gather batches, or the loads that a combiner packs.
//!
//! A batch is *open* until it is full or its `max_wait` has run out, and only one is open at a
//! time. It then closes and asks for its resources, but goes on taking loads until its setup or
//! work begins.

use std::cmp::Ordering;

use diorama_ir::{LoadId, Time, Value};

use super::gatherer::{Filling, Gatherer};
use super::pairing::Pair;
use super::server::ServerState;
use super::{ColdFields, Station};
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::evaluation::Subject;
use crate::plan::{Leg, Link};
use crate::world::World;

/// The next thing to do with the loads in the queue.
#[derive(Clone, Copy)]
enum GatherStep {
    /// The batch at this place in `filling` takes the loads of its key.
    TopUp(usize),
    /// This server puts its loads back, for the sake of a full batch or of a server that is up.
    PutBack(u32),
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
    pub(super) fn has_deadline(&self, now: Time) -> bool {
        let Some(gatherer) = &self.cold.gatherer else {
            return false;
        };
        if gatherer.has_range() {
            return gatherer.overdue.due() == now
                || gatherer.queued.next_deadline(now) < Time::NEVER;
        }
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
        match self
            .cold
            .gatherer
            .as_ref()
            .map_or(0, |gatherer| gatherer.places)
        {
            0 => 1.0,
            places => self.wait.count() as f64 / places as f64,
        }
    }

    pub fn restart_batches(&mut self) {
        if let Some(gatherer) = &mut self.cold.gatherer {
            gatherer.places = 0;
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
    fn sought_keys(&self, link: &Link) -> impl Iterator<Item = &Value> {
        let gatherer = self.cold.gatherer.as_ref();
        gatherer
            .filter(|one| one.is_combiner() && one.key_field.is_some())
            .into_iter()
            .flat_map(|gatherer| gatherer.takers(gatherer.route_of(link), &self.servers))
            .map(|(_, filling)| &filling.key)
    }

    /// Those of them that the loads which are to come on this route do not cover already.
    pub fn uncovered_keys(&self, link: &Link) -> impl Iterator<Item = &Value> {
        let route = link.inlet as usize;
        let is_covered = move |key: &Value| {
            self.cold.gatherer.as_ref().is_some_and(|gatherer| {
                self.cold.reserved[route] >= gatherer.lacking(route, key, &self.servers)
            })
        };
        // Loads of the first route can also wait in the queue.
        self.sought_keys(link)
            .filter(move |key| route == 0 || !is_covered(key))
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
            on_servers = gatherer.lacking(route, &key, &self.servers);
        }
        if route > 0 {
            return reserved < on_servers;
        }
        if !self.idle.is_empty() && gatherer.open(&self.servers, world.kernel.now).is_none() {
            // With keys, only the first load is sure of a place.
            let on_free_server = if gatherer.key_field.is_some() {
                1
            } else {
                self.cold.spec.batch.most().unwrap_or(1)
            };
            on_servers += on_free_server;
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
            gatherer.enqueue(load, key, world);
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
            && let Some((_, stopped)) = gatherer
                .unclosed(&self.servers)
                .find(|(_, filling)| !is_running(filling))
        {
            return Some(GatherStep::PutBack(stopped.server));
        }
        let open = gatherer.open(&self.servers, now);
        if !gatherer.queued.has_full(now) {
            let can_open = open.is_none() && has_free_server && !self.queue.is_empty();
            return can_open.then_some(GatherStep::Open);
        }
        if has_free_server {
            return Some(GatherStep::TakeFull);
        }
        let (_, open) = open?;
        is_running(open).then_some(GatherStep::PutBack(open.server))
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
            GatherStep::PutBack(server) => {
                self.put_back(server, world);
                self.gather_from_queue(world);
            }
            GatherStep::TakeFull | GatherStep::Open => {
                let opening = match choice {
                    GatherStep::TakeFull => self.take_first_of_full(world),
                    _ => self.take_pair(|_, _| true, world),
                };
                if let Some((first, server)) = opening {
                    self.open_batch(first, server, world);
                }
            }
        }
        true
    }

    /// Has a server gather the loads that go with one which has left the queue.
    pub(super) fn open_batch(&mut self, first: LoadId, server: u32, world: &mut World) {
        let now = world.kernel.now;
        self.servers[server as usize].load = first;
        world.kernel.loads[first].server = server;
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
            None => vec![gatherer.sizes_for(first, world).most],
        };
        lacking[0] -= 1;
        // A carrier waits for its contents only once it stands ready for them.
        let since = if gatherer.is_combiner() { now } else { entered };
        let deadline = spec
            .max_wait
            .map_or(Time::NEVER, |max_wait| since + max_wait);
        gatherer.keys[server as usize] = key.clone();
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
            return self.take_pair(
                |gatherer, load| gatherer.queued.is_in_full(load, now),
                world,
            );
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

    /// Takes the best of the loads that `may_go` accepts out of the queue, and the best idle server
    /// for it.
    fn take_pair(
        &mut self,
        may_go: impl Fn(&Gatherer, LoadId) -> bool,
        world: &mut World,
    ) -> Option<(LoadId, u32)> {
        let may_go = |cold: &ColdFields, load| {
            cold.gatherer
                .as_ref()
                .is_some_and(|gatherer| may_go(gatherer, load))
        };
        let Pair { load, spot, server } = self.best_pair(may_go, world)?;
        self.take_from_queue(load, spot, world);
        self.idle.remove(server);
        Some((load, server))
    }

    /// Gives a batch the queued loads of its key, as far as it has room.
    pub(super) fn top_up(&mut self, index: usize, world: &mut World) {
        while let Some(load) = self.next_for_batch(index, world) {
            self.take_from_queue(load, 0, world);
            if let Some(gatherer) = &mut self.cold.gatherer {
                gatherer.queued.remove(load, &world.kernel.loads);
            }
            self.add(index, load, 0, world);
        }
        self.close_if_full(index, world);
    }

    /// The best waiting load that has a batch's key and fits its server, if the batch has room.
    pub(super) fn next_for_batch(&mut self, index: usize, world: &mut World) -> Option<LoadId> {
        let gatherer = self.cold.gatherer.as_ref()?;
        let filling = Some(&gatherer.filling[index]).filter(|filling| filling.lacking[0] > 0)?;
        let first = gatherer.queued.best_of(&filling.key)?;
        if self.queue.goes_by_turn() && self.cold.eligibility.is_none() {
            return Some(first);
        }
        let server = filling.server;
        let (load, _) = self.queue.search(world, |load, contest, world| {
            let has_key = |gatherer: &Gatherer| {
                gatherer.queued.key_of(load) == Some(&gatherer.filling[index].key)
            };
            let enter =
                |subject: Subject, world: &mut World| contest.enter(subject, &mut world.kernel);
            self.cold.gatherer.as_ref().is_some_and(has_key)
                && self
                    .cold
                    .if_fits(load, server, world, enter)
                    .is_some_and(Ordering::is_lt)
        })?;
        Some(load)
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
        world.kernel.loads[load].server = filling.server;
        gatherer.batches[filling.server as usize].push(load);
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
        if gatherer.has_range() {
            let next = gatherer.queued.next_deadline(now);
            return gatherer
                .overdue
                .set_if_sooner(next, &mut world.kernel.events);
        }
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
        self.resume_soon(world);
    }
}
