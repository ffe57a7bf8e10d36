//! How one server at a time gathers a batch, or the loads that a combiner packs.

use super::Station;
use super::server::{Server, Stage};
use crate::engine::agenda::{Phase, Timer};
use crate::engine::flow::field::Field;
use crate::engine::flow::plan::{Leg, Link};
use crate::engine::flow::world::World;
use crate::ir::{self, ElementId, LoadId, Role, Value};

pub(super) struct Gatherer<'a> {
    /// `batch_key` or `match`.
    key_field: Option<Field<'a>>,
    /// For a combiner, the `count` of each incoming route.
    counts: Option<Vec<Option<Field<'a>>>>,
    /// The server that gathers, and the key of its first load.
    open: Option<(u32, Value)>,
    /// How many loads it still lacks: from each incoming route of a combiner, or else in all.
    lacking: Vec<u32>,
    /// For each server, the loads of its batch after the first.
    batches: Vec<Vec<LoadId>>,
    timer: Timer,
}

impl<'a> Gatherer<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Station, world: &World<'a, '_>) -> Option<Gatherer<'a>> {
        let (key_field, counts) = match &spec.role {
            Role::Combiner { matching } => {
                let count = |link: &Link<'a>| {
                    let key = [world.name(link.from), world.name(id), "count"];
                    link.route.count.as_ref().map(|count| Field::new(count, &key, world))
                };
                let counts = world.plan.inlets[id.index()].iter().map(|link| count(world.plan.link(*link)));
                (Field::optional(id, "match", matching, world), Some(counts.collect()))
            }
            _ if spec.batch > 1 => (Field::optional(id, "batch_key", &spec.batch_key, world), None),
            _ => return None,
        };
        let (batches, timer) = (vec![Vec::new(); spec.servers as usize], Timer::new(Phase::EXPIRE, id.0, 0));
        Some(Gatherer { key_field, counts, open: None, lacking: Vec::new(), batches, timer })
    }

    /// Which of `lacking` a load on this link counts toward. Only loads of group 0 can come first, or queue.
    fn group(&self, link: &Link) -> usize {
        if self.counts.is_some() { link.inlet as usize } else { 0 }
    }

    fn key(&mut self, load: LoadId, world: &mut World) -> Value {
        self.key_field.as_mut().map_or(Value::Missing, |field| field.key(load, world))
    }

    fn matches(&mut self, load: LoadId, world: &mut World) -> bool {
        let key = self.key(load, world);
        self.open.as_ref().is_some_and(|(_, wanted)| *wanted == key)
    }
}

impl Station<'_> {
    pub fn is_gathering(&self) -> bool {
        self.rest.gatherer.as_ref().is_some_and(|gatherer| gatherer.open.is_some())
    }

    pub(super) fn has_deadline(&self) -> bool {
        self.rest.gatherer.as_ref().is_some_and(|gatherer| gatherer.timer.is_set())
    }

    pub(super) fn batch(&self, server: u32) -> &[LoadId] {
        self.rest.gatherer.as_ref().map_or(&[], |gatherer| &gatherer.batches[server as usize])
    }

    pub(super) fn take_batch(&mut self, server: u32) -> Vec<LoadId> {
        let batch = self.rest.gatherer.as_mut().map(|gatherer| &mut gatherer.batches[server as usize]);
        batch.map(std::mem::take).unwrap_or_default()
    }

    /// How many loads of this group the server that gathers would take now.
    fn lacking(&self, group: usize) -> u32 {
        match &self.rest.gatherer {
            Some(Gatherer { open: Some((server, _)), lacking, .. })
                if self.servers[*server as usize].stops.is_available() =>
            {
                lacking[group]
            }
            _ => 0,
        }
    }

    /// Whether nothing will happen in it until it gets loads that it lacks, or a finished one leaves.
    pub fn is_starved(&self) -> bool {
        let stands = |server: &Server| {
            server.stops.is_available() && matches!(server.stage, Stage::Idle | Stage::Gathering | Stage::Finished)
        };
        self.rest.gatherer.is_some() && !self.has_deadline() && self.servers.iter().all(stands)
    }

    /// Whether a load on this link could bring the next start nearer.
    pub fn lacks_from(&self, link: &Link) -> bool {
        let group = self.rest.gatherer.as_ref().map_or(0, |gatherer| gatherer.group(link));
        if self.is_gathering() { self.lacking(group) > 0 } else { group == 0 }
    }

    /// Whether it is a combiner that looks for a match on this route.
    pub fn seeks(&self, link: &Link) -> bool {
        let gatherer = self.rest.gatherer.as_ref();
        gatherer.is_some_and(|one| one.counts.is_some() && one.key_field.is_some() && self.lacking(one.group(link)) > 0)
    }

    fn is_wanted(&mut self, load: LoadId, group: usize, world: &mut World) -> bool {
        self.lacking(group) > 0 && self.rest.gatherer.as_mut().is_some_and(|gatherer| gatherer.matches(load, world))
    }

    pub(super) fn can_gather(&mut self, load: LoadId, link: &Link, world: &mut World) -> bool {
        let Some(gatherer) = &self.rest.gatherer else { return false };
        let (group, is_keyed) = (gatherer.group(link), gatherer.key_field.is_some());
        let reserved = match (link.leg, &gatherer.counts) {
            (Leg::Delivery, _) => 0,
            (_, Some(_)) => self.rest.reserved[group],
            (_, None) => self.rest.reserved.iter().sum(),
        };
        let on_server = if self.is_gathering() {
            if self.is_wanted(load, group, world) { self.lacking(group) } else { 0 }
        } else if group == 0 && self.idle.len() > 0 {
            // With keys, only the first load is sure of a place.
            if is_keyed { 1 } else { self.rest.spec.batch }
        } else {
            0
        };
        let in_line = if group == 0 { self.free_places() } else { 0 };
        reserved < on_server.saturating_add(in_line)
    }

    pub(super) fn gather_arrival(&mut self, load: LoadId, link: &Link, world: &mut World) {
        let group = self.rest.gatherer.as_ref().map_or(0, |gatherer| gatherer.group(link));
        if group > 0 && self.lacking(group) > 0 || self.is_wanted(load, group, world) {
            self.add(load, group, world);
            if self.close_if_complete(world) {
                self.fill(world);
            }
        } else if let Some(server) = (!self.is_gathering()).then(|| self.server_for(load, world)).flatten() {
            self.assign(server, load, world);
            world.offer_room(self.id);
        } else {
            self.line_up(load, world);
        }
    }

    pub(super) fn begin_gathering(&mut self, server: u32, world: &mut World) {
        self.enter_stage(server, Stage::Gathering, world);
        let (first, spec) = (self.servers[server as usize].load, self.rest.spec);
        let Some(gatherer) = &mut self.rest.gatherer else { return };
        gatherer.open = Some((server, gatherer.key(first, world)));
        gatherer.lacking.clear();
        match &mut gatherer.counts {
            Some(counts) => gatherer.lacking.extend(counts.iter_mut().enumerate().map(|(group, count)| {
                count.as_mut().map_or(1, |count| count.count((group == 0).into(), first, world))
            })),
            None => gatherer.lacking.push(spec.batch),
        }
        gatherer.lacking[0] -= 1;
        if let Some(max_wait) = spec.max_wait {
            // A carrier waits for its contents only once it stands ready for them.
            let since = if gatherer.counts.is_some() { world.now } else { world.loads[first].entered };
            gatherer.timer.set((since + max_wait).max(world.now), &mut world.agenda);
        }
        self.gather_from_line(world);
    }

    pub(super) fn gather_from_line(&mut self, world: &mut World) {
        while self.lacking(0) > 0
            && let Some(Gatherer { open: Some((server, _)), .. }) = self.rest.gatherer
            && let Some(load) = self.next_in_line(server, world, |rest, load, world| {
                rest.gatherer.as_mut().is_some_and(|gatherer| gatherer.matches(load, world))
            })
        {
            self.add(load, 0, world);
        }
        self.close_if_complete(world);
    }

    fn add(&mut self, load: LoadId, group: usize, world: &mut World) {
        let Some(Gatherer { open: Some((server, _)), lacking, counts, batches, .. }) = &mut self.rest.gatherer else {
            return;
        };
        lacking[group] -= 1;
        if counts.is_some() {
            world.pack(self.id, load, self.servers[*server as usize].load);
        } else {
            self.wait.record(world.now - world.loads[load].entered);
            batches[*server as usize].push(load);
        }
    }

    fn close_if_complete(&mut self, world: &mut World) -> bool {
        let gatherer = self.rest.gatherer.as_ref();
        gatherer.is_some_and(|gatherer| gatherer.lacking.iter().all(|lacking| *lacking == 0)) && self.close(world)
    }

    fn close(&mut self, world: &mut World) -> bool {
        let Some(gatherer) = &mut self.rest.gatherer else { return false };
        gatherer.timer.stop();
        gatherer.open.take().inspect(|(server, _)| self.begin(*server, world)).is_some()
    }

    /// `max_wait` may have run out.
    pub(super) fn stop_waiting(&mut self, world: &mut World) {
        if self.rest.gatherer.as_mut().is_some_and(|gatherer| gatherer.timer.rings(world.now, &mut world.agenda)) {
            self.close(world);
            self.fill(world);
        }
    }
}
