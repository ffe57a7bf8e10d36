//! Batches between a least and a most. Their loads wait in the queue until a group can begin.

use diorama_ir::{LoadId, Time};

use super::Station;
use super::gatherer::Gatherer;
use super::server::ServerState;
use crate::kernel::rank::RankKeys;
use crate::world::World;

/// The next thing that such a station can do.
#[derive(Clone, Copy)]
pub(super) enum BatchChoice {
    /// The batch at this place in `filling` takes more loads.
    TopUp(usize),
    /// An idle server takes the group of this first load.
    Begin { first: LoadId, server: u32 },
}

/// The loads of one group that fit a server.
struct Fitting {
    count: u32,
    oldest: Time,
    /// The best of them, after its keys and its arrival.
    first: ((RankKeys, u64), LoadId),
}

impl Station<'_> {
    pub(super) fn next_batch(&mut self, world: &mut World) -> Option<BatchChoice> {
        if let Some(index) = self.batch_to_top_up(world) {
            return Some(BatchChoice::TopUp(index));
        }
        if self.idle.is_empty() {
            return None;
        }
        let is_paired = self.cold.picks_by_server || self.cold.eligibility.is_some();
        let gatherer = self.cold.gatherer.as_mut()?;
        let (first, server) =
            if is_paired || gatherer.has_watched_sizes() || !self.queue.goes_by_turn() {
                self.search_groups(is_paired, world)?
            } else {
                (gatherer.queued.best_in_full(world.kernel.now)?, None)
            };
        let server = server.or_else(|| self.server_set_up_for(first, world))?;
        Some(BatchChoice::Begin { first, server })
    }

    /// The lowest idle server that is set up for a load, or else the lowest.
    fn server_set_up_for(&mut self, load: LoadId, world: &mut World) -> Option<u32> {
        let preparation = &mut self.cold.preparation;
        let set_up = self
            .idle
            .iter()
            .find(|server| preparation.is_set_up(*server, load, world));
        set_up.or_else(|| self.idle.iter().next())
    }

    /// The oldest batch that has not begun, and can take a waiting load.
    fn batch_to_top_up(&mut self, world: &mut World) -> Option<usize> {
        let gatherer = self.cold.gatherer.as_ref()?;
        let takers = gatherer
            .takers(0, &self.servers)
            .filter(|(_, filling)| gatherer.queued.has(&filling.key));
        let takers: Vec<_> = takers.map(|(index, _)| index).collect();
        takers.into_iter().find(|index| {
            self.cold.eligibility.is_none() || self.next_for_batch(*index, world).is_some()
        })
    }

    /// The first load of the best group that can begin, where that takes a look at every load. With
    /// `is_paired` it does so for each idle server, and gives that too.
    fn search_groups(
        &mut self,
        is_paired: bool,
        world: &mut World,
    ) -> Option<(LoadId, Option<u32>)> {
        let servers: Vec<_> = self
            .idle
            .iter()
            .take(if is_paired { usize::MAX } else { 1 })
            .collect();
        let mut members = Vec::new();
        let mut best = None;
        for group in 0..self.cold.gatherer.as_ref()?.queued.group_count() {
            members.clear();
            members.extend(self.cold.gatherer.as_ref()?.queued.members(group));
            for &server in &servers {
                let Some(Fitting {
                    count,
                    oldest,
                    first,
                }) = self.fitting(&members, server, world)
                else {
                    continue;
                };
                let (standing, load) = first;
                let least = self.cold.gatherer.as_mut()?.sizes_for(load, world).least;
                let is_overdue = self
                    .cold
                    .spec
                    .max_wait
                    .is_some_and(|wait| oldest + wait <= world.kernel.now);
                if count >= least || is_overdue {
                    let needs_setup = !self.cold.preparation.is_set_up(server, load, world);
                    let order = (standing, needs_setup, server);
                    if best.is_none_or(|(lowest, _)| order < lowest) {
                        best = Some((order, load));
                    }
                }
            }
        }
        best.map(|((.., server), load)| (load, is_paired.then_some(server)))
    }

    fn fitting(&mut self, members: &[LoadId], server: u32, world: &mut World) -> Option<Fitting> {
        let mut contest = self.queue.contest();
        let mut fitting = None::<Fitting>;
        for &load in members {
            let standing = self.cold.if_fits(load, server, world, |subject, world| {
                contest.standing(load, subject, &mut world.kernel)
            });
            let Some(standing) = standing else {
                continue;
            };
            let entered = world.kernel.loads[load].entered;
            let fitting = fitting.get_or_insert(Fitting {
                count: 0,
                oldest: entered,
                first: (standing, load),
            });
            fitting.count += 1;
            fitting.oldest = fitting.oldest.min(entered);
            if standing < fitting.first.0 {
                fitting.first = (standing, load);
            }
        }
        fitting
    }

    pub(super) fn make_batch(&mut self, choice: BatchChoice, world: &mut World) {
        let (first, server) = match choice {
            BatchChoice::TopUp(index) => return self.top_up(index, world),
            BatchChoice::Begin { first, server } => (first, server),
        };
        self.take_from_queue(first, 0, world);
        self.idle.remove(server);
        self.open_batch(first, server, world);
        if self.servers[server as usize].state == ServerState::Gathering {
            self.begin(server, world);
        }
    }

    /// Whether its `batch` is a range.
    pub(super) fn has_range(&self) -> bool {
        self.cold.gatherer.as_ref().is_some_and(Gatherer::has_range)
    }
}
