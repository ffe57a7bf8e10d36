//! The batches that the servers of a station are gathering, or the carriers that a combiner is
//! filling.

use diorama_ir::{self as ir, ElementId, LoadId, Role, Time, Value};

use super::key::KeyField;
use super::queued_groups::QueuedGroups;
use super::server::{Server, ServerState};
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{Phase, Timer};
use crate::plan::Link;
use crate::world::World;

/// What a batch station or a combiner has beyond a plain station.
pub(super) struct Gatherer<'a> {
    /// `batch_key` or `match`.
    pub key_field: Option<KeyField<'a>>,
    /// For a combiner, the `count` of each incoming route.
    pub counts: Option<Vec<Option<BoundFormula<'a>>>>,
    /// The batches that have room and have not begun, oldest first.
    pub filling: Vec<Filling>,
    /// For each server, the loads of its batch after the first.
    pub batches: Vec<Vec<LoadId>>,
    pub queued: QueuedGroups,
    /// How many batches have begun since the warm-up.
    pub begun: u64,
    /// The timer for the next `max_wait` to run out: from then on, that batch counts as full.
    pub overdue: Timer,
    /// The timer for the last step of that instant, in which the batch closes.
    pub closing: Timer,
}

/// A batch, or a carrier, that takes more loads.
pub(super) struct Filling {
    pub server: u32,
    pub key: Value,
    /// How many loads it still lacks: from each incoming route of a combiner, or else in all.
    pub lacking: Vec<u32>,
    /// When its `max_wait` runs out.
    pub deadline: Time,
}

impl<'a> Gatherer<'a> {
    /// The slot of the `overdue` timer, among the events of [`Phase::RESUME`].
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
                        .map(|count| BoundFormula::new(count, &key, &world.kernel))
                };
                let counts = world.plan.inlets[id.index()]
                    .iter()
                    .map(|link| count(world.plan.link(*link)));
                let never_full = QueuedGroups::new(u32::MAX, None);
                (
                    matching
                        .as_ref()
                        .map(|key| KeyField::new(id, "match", key, world)),
                    Some(counts.collect()),
                    never_full,
                )
            }
            _ if spec.batch > 1 => {
                let key_field = spec.batch_key.as_ref();
                (
                    key_field.map(|key| KeyField::new(id, "batch_key", key, world)),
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

    pub fn is_combiner(&self) -> bool {
        self.counts.is_some()
    }

    /// Which of `lacking` a load on this link counts toward. Only loads of route 0 can come first,
    /// or queue.
    pub fn route_of(&self, link: &Link) -> usize {
        if self.is_combiner() {
            link.inlet as usize
        } else {
            0
        }
    }

    /// The key of a load that asks to get in by this link.
    pub fn key_of_waiting(&mut self, load: LoadId, link: &Link, world: &mut World) -> Value {
        let field = self.key_field.as_mut();
        field.map_or(Value::Missing, |key| key.of_waiting(load, link.from, world))
    }

    pub fn key_of_entered(&mut self, load: LoadId, world: &mut World) -> Value {
        let field = self.key_field.as_mut();
        field.map_or(Value::Missing, |key| {
            key.of_entered(load, &mut world.kernel)
        })
    }

    pub fn batch(&self, server: u32) -> &[LoadId] {
        &self.batches[server as usize]
    }

    /// Once its setup or work has begun, a server takes no more loads.
    pub fn seal(&mut self, server: u32) {
        self.begun += 1;
        self.filling.retain(|filling| filling.server != server);
    }

    /// The batches that would take a load from this route now, with their places.
    pub fn takers<'s>(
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
    pub fn unclosed<'s>(
        &'s self,
        servers: &'s [Server],
    ) -> impl Iterator<Item = (usize, &'s Filling)> {
        let all = self.filling.iter().enumerate();
        all.filter(|(_, filling)| servers[filling.server as usize].state == ServerState::Gathering)
    }

    /// The batch that keeps other servers from opening one.
    pub fn open<'s>(&'s self, servers: &'s [Server], now: Time) -> Option<(usize, &'s Filling)> {
        self.unclosed(servers)
            .find(|(_, filling)| self.is_combiner() || filling.deadline > now)
    }
}
