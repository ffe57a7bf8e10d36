//! How servers gather batches, or the loads that a combiner packs.
//!
//! A batch is *open* until it is full or its `max_wait` has run out, and only one is open at a time. It then closes and
//! asks for its resources, but goes on taking loads until its setup or work begins.

use diorama_ir::{self as ir, ElementId, LoadId, Role, Time, Value};

use super::Station;
use super::queued_groups::QueuedGroups;
use super::server::{Server, Stage};
use crate::agenda::{Phase, Timer};
use crate::field::Field;
use crate::plan::{Leg, Link};
use crate::world::World;

pub(super) struct Gatherer<'a> {
    /// `batch_key` or `match`.
    key_field: Option<Field<'a>>,
    /// For a combiner, the `count` of each incoming route.
    counts: Option<Vec<Option<Field<'a>>>>,
    /// The batches that have room and have not begun, oldest first.
    filling: Vec<Filling>,
    /// For each server, the loads of its batch after the first.
    batches: Vec<Vec<LoadId>>,
    queued: QueuedGroups,
    /// How many batches have begun since the warm-up.
    begun: u64,
    /// For the next `max_wait` to run out: from then on, that batch counts as full.
    overdue: Timer,
    /// For the last step of that instant, in which the batch closes.
    closing: Timer,
}

/// A batch, or a carrier, that takes more loads.
struct Filling {
    server: u32,
    key: Value,
    /// How many loads it still lacks: from each incoming route of a combiner, or else in all.
    lacking: Vec<u32>,
    /// When its `max_wait` runs out.
    deadline: Time,
}

/// The next thing to do with the loads in the queue.
#[derive(Clone, Copy)]
enum Choice {
    /// The batch at this place in `filling` takes the loads of its key.
    TopUp(usize),
    /// The server of that batch puts its loads back, for the sake of a full batch or of a server that is up.
    PutBack(usize),
    /// A free server takes the best of the batches that are full.
    TakeFull,
    /// A free server opens a batch with the best load.
    Open,
}

impl<'a> Gatherer<'a> {
    /// Of [`Phase::RESUME`].
    pub const OVERDUE_SLOT: u32 = 1;

    pub fn new(
        id: ElementId,
        spec: &'a ir::Station,
        world: &World<'a, '_>,
    ) -> Option<Gatherer<'a>> {
        let (key_field, counts, queued) = match &spec.role {
            Role::Combiner { matching } => {
                let count = |link: &Link<'a>| {
                    let key = [world.name(link.from), world.name(id), "count"];
                    link.route
                        .count
                        .as_ref()
                        .map(|count| Field::new(count, &key, world))
                };
                let counts = world.plan.inlets[id.index()]
                    .iter()
                    .map(|link| count(world.plan.link(*link)));
                let never_full = QueuedGroups::new(u32::MAX, None);
                (
                    Field::optional(id, "match", matching, world),
                    Some(counts.collect()),
                    never_full,
                )
            }
            _ if spec.batch > 1 => {
                let key_field = Field::optional(id, "batch_key", &spec.batch_key, world);
                (
                    key_field,
                    None,
                    QueuedGroups::new(spec.batch, spec.max_wait),
                )
            }
            _ => return None,
        };
        Some(Gatherer {
            key_field,
            counts,
            filling: Vec::new(),
            batches: vec![Vec::new(); spec.servers as usize],
            queued,
            begun: 0,
            overdue: Timer::new(Phase::RESUME, id.0, Gatherer::OVERDUE_SLOT),
            closing: Timer::new(Phase::EXPIRE, id.0, 0),
        })
    }

    fn is_combiner(&self) -> bool {
        self.counts.is_some()
    }

    /// Which of `lacking` a load on this link counts toward. Only loads of route 0 can come first, or queue.
    fn route_of(&self, link: &Link) -> usize {
        if self.is_combiner() {
            link.inlet as usize
        } else {
            0
        }
    }

    fn key(&mut self, load: LoadId, world: &mut World) -> Value {
        self.key_field
            .as_mut()
            .map_or(Value::Missing, |field| field.key(load, world))
    }

    pub(super) fn batch(&self, server: u32) -> &[LoadId] {
        &self.batches[server as usize]
    }

    /// Once its setup or work has begun, a server takes no more loads.
    pub(super) fn seal(&mut self, server: u32) {
        self.begun += 1;
        self.filling.retain(|filling| filling.server != server);
    }

    /// The batches that would take a load from this route now, with their places.
    fn takers<'s>(
        &'s self,
        route: usize,
        servers: &'s [Server],
    ) -> impl Iterator<Item = (usize, &'s Filling)> {
        let all = self.filling.iter().enumerate();
        all.filter(move |(_, filling)| {
            filling.lacking[route] > 0 && servers[filling.server as usize].stops.is_available()
        })
    }

    /// The batches that have not closed, with their places.
    fn unclosed<'s>(&'s self, servers: &'s [Server]) -> impl Iterator<Item = (usize, &'s Filling)> {
        let all = self.filling.iter().enumerate();
        all.filter(|(_, filling)| servers[filling.server as usize].stage == Stage::Gathering)
    }

    /// The batch that keeps other servers from opening one.
    fn open<'s>(&'s self, servers: &'s [Server], now: Time) -> Option<(usize, &'s Filling)> {
        self.unclosed(servers)
            .find(|(_, filling)| self.is_combiner() || filling.deadline > now)
    }
}

impl Station<'_> {
    pub fn is_gathering(&self) -> bool {
        self.rest
            .gatherer
            .as_ref()
            .is_some_and(|gatherer| gatherer.unclosed(&self.servers).next().is_some())
    }

    /// Whether a `max_wait` will set something going.
    pub(super) fn has_deadline(&self) -> bool {
        let Some(gatherer) = &self.rest.gatherer else {
            return false;
        };
        gatherer
            .unclosed(&self.servers)
            .any(|(_, filling)| filling.deadline < Time::NEVER)
    }

    pub(super) fn batch(&self, server: u32) -> &[LoadId] {
        self.rest
            .gatherer
            .as_ref()
            .map_or(&[], |gatherer| gatherer.batch(server))
    }

    /// The share of their places that its batches have had loads in.
    pub fn batch_fill(&self) -> f64 {
        let begun = self
            .rest
            .gatherer
            .as_ref()
            .map_or(0, |gatherer| gatherer.begun);
        if begun == 0 {
            1.0
        } else {
            self.wait.count() as f64 / (begun as f64 * f64::from(self.rest.spec.batch))
        }
    }

    pub fn restart_batches(&mut self) {
        if let Some(gatherer) = &mut self.rest.gatherer {
            gatherer.begun = 0;
        }
    }

    pub(super) fn take_batch(&mut self, server: u32) -> Vec<LoadId> {
        let batch = self
            .rest
            .gatherer
            .as_mut()
            .map(|gatherer| &mut gatherer.batches[server as usize]);
        batch.map(std::mem::take).unwrap_or_default()
    }

    /// Whether nothing will happen in it until it gets loads that it lacks, or a finished one leaves.
    pub fn is_starved(&self, now: Time) -> bool {
        let stands = |server: &Server| {
            server.stops.is_available()
                && matches!(
                    server.stage,
                    Stage::Idle | Stage::Gathering | Stage::Finished
                )
        };
        self.rest.gatherer.is_some()
            && !self.has_deadline()
            && !self.can_choose(now)
            && self.servers.iter().all(stands)
    }

    /// Whether a load on this link could bring the next start nearer.
    pub fn lacks_from(&self, link: &Link) -> bool {
        let Some(gatherer) = &self.rest.gatherer else {
            return true;
        };
        let route = gatherer.route_of(link);
        if self.is_gathering() {
            gatherer.takers(route, &self.servers).next().is_some()
        } else {
            route == 0
        }
    }

    /// Whether it is a combiner that looks for a match on this route.
    pub fn seeks(&self, link: &Link) -> bool {
        let Some(gatherer) = self
            .rest
            .gatherer
            .as_ref()
            .filter(|one| one.is_combiner() && one.key_field.is_some())
        else {
            return false;
        };
        gatherer
            .takers(gatherer.route_of(link), &self.servers)
            .next()
            .is_some()
    }

    /// Whether it is a combiner with a carrier that this load matches, and that lacks one from this route.
    pub fn has_match_for(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        let is_seeking = self.seeks(link);
        let Some(gatherer) = self.rest.gatherer.as_mut().filter(|_| is_seeking) else {
            return false;
        };
        let key = gatherer.key(load, world);
        gatherer
            .takers(gatherer.route_of(link), &self.servers)
            .any(|(_, filling)| filling.key == key)
    }

    pub(super) fn can_gather(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        let can_make_room = self.rest.is_ranked && self.can_choose(world.now);
        let free_places = self.free_places();
        let Some(gatherer) = &mut self.rest.gatherer else {
            return false;
        };
        let route = gatherer.route_of(link);
        let reserved = match link.leg {
            Leg::Delivery => 0,
            _ if gatherer.is_combiner() => self.rest.reserved[route],
            _ => self.rest.reserved.iter().sum(),
        };
        let mut on_servers = 0;
        if gatherer.takers(route, &self.servers).next().is_some() {
            let key = gatherer.key(load, world);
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
        if self.idle.len() > 0 && gatherer.open(&self.servers, world.now).is_none() {
            // With keys, only the first load is sure of a place.
            on_servers += if gatherer.key_field.is_some() {
                1
            } else {
                self.rest.spec.batch
            };
        }
        reserved
            < on_servers
                .max(can_make_room.into())
                .saturating_add(free_places)
    }

    /// Whether a load on this link goes straight into a carrier.
    pub(super) fn packs_from(&self, link: &Link) -> bool {
        self.rest
            .gatherer
            .as_ref()
            .is_some_and(|gatherer| gatherer.route_of(link) > 0)
    }

    /// Packs a load that has entered by any route but the first.
    pub(super) fn pack_arrival(&mut self, load: LoadId, link: &Link, world: &mut World) {
        let Some(gatherer) = &mut self.rest.gatherer else {
            return;
        };
        let route = gatherer.route_of(link);
        let key = gatherer.key(load, world);
        // A rule may have changed the key since the load was let in.
        let taker = gatherer
            .takers(route, &self.servers)
            .min_by_key(|(_, filling)| filling.key != key);
        if let Some((place, _)) = taker {
            self.add(place, load, route, world);
            self.close_if_full(place, world);
        }
    }

    /// Notes the key of a load that has joined the queue.
    pub(super) fn note_key(&mut self, load: LoadId, world: &mut World) {
        if let Some(gatherer) = &mut self.rest.gatherer {
            let key = gatherer.key(load, world);
            gatherer.queued.insert(load, key, world.loads[load].entered);
        }
    }

    fn next_choice(&self, now: Time) -> Option<Choice> {
        let gatherer = self.rest.gatherer.as_ref()?;
        let has_free_server = self.idle.len() > 0;
        let is_running =
            |filling: &Filling| self.servers[filling.server as usize].stops.is_available();
        if let Some((place, _)) = gatherer
            .takers(0, &self.servers)
            .find(|(_, one)| gatherer.queued.has(&one.key))
        {
            return Some(Choice::TopUp(place));
        }
        if has_free_server
            && !gatherer.is_combiner()
            && let Some((place, _)) = gatherer
                .unclosed(&self.servers)
                .find(|(_, filling)| !is_running(filling))
        {
            return Some(Choice::PutBack(place));
        }
        match (
            gatherer.queued.has_full(now),
            gatherer.open(&self.servers, now),
        ) {
            (true, _) if has_free_server => Some(Choice::TakeFull),
            (true, Some((place, open))) if is_running(open) => Some(Choice::PutBack(place)),
            (false, None) if has_free_server && !self.line.is_empty() => Some(Choice::Open),
            _ => None,
        }
    }

    pub(super) fn can_gather_from_queue(&self, now: Time) -> bool {
        self.next_choice(now).is_some()
    }

    /// Gives one server loads from the queue, and says whether there was one to give them to.
    pub(super) fn gather_from_queue(&mut self, world: &mut World) -> bool {
        let Some(choice) = self.next_choice(world.now) else {
            return false;
        };
        match choice {
            Choice::TopUp(place) => self.top_up(place, world),
            Choice::PutBack(place) => {
                self.put_back(place, world);
                self.gather_from_queue(world);
            }
            Choice::TakeFull => self.open_batch(true, world),
            Choice::Open => self.open_batch(false, world),
        }
        true
    }

    fn open_batch(&mut self, must_be_full: bool, world: &mut World) {
        let now = world.now;
        let fits =
            |gatherer: &Gatherer, load| !must_be_full || gatherer.queued.is_in_full(load, now);
        let Some((first, server)) = self.match_with_server(fits, world) else {
            return;
        };
        self.servers[server as usize].load = first;
        self.enter_stage(server, Stage::Gathering, world);
        let spec = self.rest.spec;
        let Some(gatherer) = &mut self.rest.gatherer else {
            return;
        };
        let entered = world.loads[first].entered;
        let key = gatherer.queued.remove(first, entered);
        let mut lacking = match &mut gatherer.counts {
            Some(counts) => {
                let count_of = |(route, count): (usize, &mut Option<Field>)| {
                    count
                        .as_mut()
                        .map_or(1, |count| count.count((route == 0).into(), first, world))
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
        let place = gatherer.filling.len() - 1;
        self.top_up(place, world);
    }

    fn top_up(&mut self, place: usize, world: &mut World) {
        while let Some(gatherer) = &self.rest.gatherer
            && let filling = &gatherer.filling[place]
            && filling.lacking[0] > 0
            && gatherer.queued.has(&filling.key)
        {
            let matches = |gatherer: &Gatherer, load| {
                gatherer.queued.key_of(load) == Some(&gatherer.filling[place].key)
            };
            let Some(load) = self.next_for_server(filling.server, matches, world) else {
                break;
            };
            if let Some(gatherer) = &mut self.rest.gatherer {
                gatherer.queued.remove(load, world.loads[load].entered);
            }
            self.add(place, load, 0, world);
        }
        self.close_if_full(place, world);
    }

    fn add(&mut self, place: usize, load: LoadId, route: usize, world: &mut World) {
        let Some(gatherer) = &mut self.rest.gatherer else {
            return;
        };
        let is_combiner = gatherer.is_combiner();
        let filling = &mut gatherer.filling[place];
        filling.lacking[route] -= 1;
        if is_combiner {
            if route == 0 {
                self.queue_length.lower(world.now);
            }
            return world.pack(self.id, load, self.servers[filling.server as usize].load);
        }
        if let Some(max_wait) = self.rest.spec.max_wait {
            filling.deadline = filling.deadline.min(world.loads[load].entered + max_wait);
        }
        gatherer.batches[filling.server as usize].push(load);
    }

    /// The loads keep the rank that they were given as they entered.
    fn put_back(&mut self, place: usize, world: &mut World) {
        let Some(gatherer) = &mut self.rest.gatherer else {
            return;
        };
        let Filling { server, key, .. } = gatherer.filling.remove(place);
        let others = std::mem::take(&mut gatherer.batches[server as usize]);
        for load in std::iter::once(self.servers[server as usize].load).chain(others) {
            gatherer
                .queued
                .insert(load, key.clone(), world.loads[load].entered);
            self.line.join(load, world);
            self.rest.queued += 1;
        }
        self.enter_stage(server, Stage::Idle, world);
    }

    fn close_if_full(&mut self, place: usize, world: &mut World) {
        let Some(gatherer) = &mut self.rest.gatherer else {
            return;
        };
        if gatherer.filling[place]
            .lacking
            .iter()
            .all(|lacking| *lacking == 0)
        {
            let server = gatherer.filling.remove(place).server;
            if self.servers[server as usize].stage == Stage::Gathering {
                self.begin(server, world);
            }
        }
    }

    /// Sets the timers for the next `max_wait` that can change something.
    pub(super) fn book_deadlines(&mut self, world: &mut World) {
        let (Some(gatherer), Some(_)) = (&mut self.rest.gatherer, self.rest.spec.max_wait) else {
            return;
        };
        let now = world.now;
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
            .set(closing.unwrap_or(Time::NEVER), &mut world.agenda);
        // One that is due now has yet to ring.
        if gatherer.overdue.due() != now {
            gatherer.overdue.set(
                overdue.filter(|time| *time > now).unwrap_or(Time::NEVER),
                &mut world.agenda,
            );
        }
    }

    pub(super) fn note_overdue(&mut self, world: &mut World) {
        if self
            .rest
            .gatherer
            .as_mut()
            .is_some_and(|gatherer| gatherer.overdue.rings(world.now, &mut world.agenda))
        {
            self.serve_queue(world);
        }
    }

    /// Closes a part batch whose `max_wait` has run out.
    pub(super) fn close_overdue(&mut self, world: &mut World) {
        let Some(gatherer) = &mut self.rest.gatherer else {
            return;
        };
        if !gatherer.closing.rings(world.now, &mut world.agenda) {
            return;
        }
        let is_due = |filling: &Filling| {
            filling.deadline <= world.now
                && self.servers[filling.server as usize].stops.is_available()
        };
        let due = gatherer
            .unclosed(&self.servers)
            .find(|(_, filling)| is_due(filling));
        if let Some(server) = due.map(|(_, filling)| filling.server) {
            self.begin(server, world);
        }
        // Work that takes no time ends in an earlier step, before the next carrier gets a server.
        self.rest.resume.set(world.now, &mut world.agenda);
    }
}
