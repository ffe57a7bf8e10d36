//! The batches that the servers of a station are gathering, or the carriers that a combiner is
//! filling.

use diorama_ir::{self as ir, Batch, BatchSizes, ElementId, LoadId, Role, Time, Value};

use super::key::KeyField;
use super::queued_groups::QueuedGroups;
use super::server::{Server, ServerState};
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::event_queue::{Phase, Timer};
use crate::plan::Link;
use crate::services::watchers::Attempt;
use crate::world::World;

/// What a batch station or a combiner has beyond a plain station.
pub(super) struct Gatherer<'a> {
    /// `batch_key` or `match`.
    pub key_field: Option<KeyField<'a>>,
    /// For a combiner, the `count` of each incoming route.
    pub counts: Option<Vec<Option<BoundFormula<'a>>>>,
    sizes: Sizes<'a>,
    /// The batches that have room and have not begun, oldest first.
    pub filling: Vec<Filling>,
    /// For each server, the loads of its batch after the first.
    pub batches: Vec<Vec<LoadId>>,
    /// For each server, the key of its batch.
    pub keys: Vec<Value>,
    pub queued: QueuedGroups,
    /// The places in the batches that have begun since the warm-up.
    pub places: u64,
    /// The timer for the next `max_wait` to run out: from then on, that batch counts as full.
    pub overdue: Timer,
    /// The timer for the last step of that instant, in which the batch closes.
    pub closing: Timer,
}

/// How many loads make a batch.
enum Sizes<'a> {
    /// So many, or for a combiner more than can come.
    Fixed(u32),
    Range(BatchSizes),
    /// A range that depends on the first load, and with `is_watched` on more.
    Formula {
        station: ElementId,
        field: BoundFormula<'a>,
        is_watched: bool,
    },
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
        let (key_field, counts, max_wait) = match &spec.role {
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
                (
                    matching
                        .as_ref()
                        .map(|key| KeyField::new(id, "match", key, world)),
                    Some(counts.collect()),
                    None,
                )
            }
            _ if spec.gathers() => {
                let key_field = spec.batch_key.as_ref();
                (
                    key_field.map(|key| KeyField::new(id, "batch_key", key, world)),
                    None,
                    spec.max_wait,
                )
            }
            _ => return None,
        };
        let sizes = match &spec.batch {
            _ if counts.is_some() => Sizes::Fixed(u32::MAX),
            Batch::Fixed(count) => Sizes::Fixed(*count),
            Batch::Range(sizes) => match sizes.constant().and_then(BatchSizes::of) {
                Some(sizes) => Sizes::Range(sizes),
                None => Sizes::Formula {
                    station: id,
                    field: BoundFormula::of(id, "batch", sizes, &world.kernel),
                    is_watched: !sizes.node.depends_on_load_alone(),
                },
            },
        };
        let servers = spec.servers.most().unwrap_or(1) as usize;
        Some(Gatherer {
            key_field,
            counts,
            sizes,
            filling: Vec::new(),
            batches: vec![Vec::new(); servers],
            keys: vec![Value::Missing; servers],
            queued: QueuedGroups::new(max_wait),
            places: 0,
            overdue: Timer::new(Phase::RESUME, id.0, Gatherer::OVERDUE_SLOT),
            closing: Timer::new(Phase::EXPIRE, id.0, 0),
        })
    }

    /// Makes room for the batches of so many servers.
    pub fn provide_for(&mut self, servers: u32) {
        self.batches.resize(servers as usize, Vec::new());
        self.keys.resize(servers as usize, Value::Missing);
    }

    pub fn has_range(&self) -> bool {
        !matches!(self.sizes, Sizes::Fixed(_))
    }

    /// Whether the range for a load may change while it waits.
    pub fn has_watched_sizes(&self) -> bool {
        matches!(
            self.sizes,
            Sizes::Formula {
                is_watched: true,
                ..
            }
        )
    }

    /// The sizes of a batch that has this first load.
    pub fn sizes_for(&mut self, first: LoadId, world: &mut World) -> BatchSizes {
        let exactly = |count| BatchSizes {
            least: count,
            most: count,
        };
        match &mut self.sizes {
            Sizes::Fixed(count) => exactly(*count),
            Sizes::Range(sizes) => *sizes,
            Sizes::Formula { station, field, .. } => {
                let kernel = &mut world.kernel;
                kernel.interpreter.get_mut().forget_reads();
                let value = field.value(first, kernel);
                world.watchers.watch(*station, Attempt::Choice, kernel);
                BatchSizes::of(&value).unwrap_or_else(|| {
                    field.refuse("this gives no batch size; that is a whole number of 1 or more, or a range of those", kernel);
                    exactly(1)
                })
            }
        }
    }

    /// Notes a load that has joined the queue.
    pub fn enqueue(&mut self, load: LoadId, key: Value, world: &mut World) {
        // Where the sizes may change, the groups are searched.
        let enough = if self.has_watched_sizes() {
            1
        } else {
            self.sizes_for(load, world).least
        };
        self.queued.insert(load, key, enough, &world.kernel.loads);
    }

    /// Notes that the loads of a server's batch are back in the queue.
    pub fn dissolve(&mut self, server: u32, loads: &[LoadId], world: &mut World) {
        self.filling.retain(|filling| filling.server != server);
        for &load in loads {
            self.enqueue(load, self.keys[server as usize].clone(), world);
        }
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

    /// How many loads of this key the batches or carriers would still take from a route.
    pub fn lacking(&self, route: usize, key: &Value, servers: &[Server]) -> u32 {
        self.takers(route, servers)
            .filter(|(_, filling)| filling.key == *key)
            .fold(0, |sum, (_, filling)| {
                sum.saturating_add(filling.lacking[route])
            })
    }

    /// Once its setup or work has begun, a server takes no more loads.
    pub fn seal(&mut self, server: u32) {
        let index = self
            .filling
            .iter()
            .position(|filling| filling.server == server);
        let lacking = index.map_or(0, |index| self.filling.remove(index).lacking[0]);
        let loads = 1 + self.batch(server).len() as u64;
        // A batch with no most, and a carrier, have no empty places.
        let has_most = !self.is_combiner() && loads + u64::from(lacking) < u64::from(u32::MAX);
        self.places += loads + if has_most { lacking.into() } else { 0 };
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
