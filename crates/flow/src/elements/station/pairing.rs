//! Which load goes to which idle server, where that depends on both: by `fits`, or by a `pick` that
//! reads `previous` or `server`.

use std::cmp::Ordering;

use diorama_formula::code::Datum;
use diorama_ir::{self as ir, ElementId, Expr, Formula, LoadId, Order, Value};

use super::{ColdFields, Station};
use crate::elements::queue::discipline::Contest;
use crate::kernel::bit_set::BitSet;
use crate::kernel::bound_formula::BoundFormula;
use crate::kernel::evaluation::Subject;
use crate::services::watchers::Attempt;
use crate::world::World;

/// A station's `fits`.
pub(super) struct Eligibility<'a> {
    station: ElementId,
    field: BoundFormula<'a>,
    /// Whether it may change for a load and a server while both wait.
    pub is_watched: bool,
    /// The idle servers that no waiting load fits. They are asked only about loads that come, so a
    /// long queue is not searched for them again and again.
    resting: BitSet,
}

/// A waiting load with its spot in the queue, and the server that it is to have.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub load: LoadId,
    pub spot: u32,
    pub server: u32,
}

pub fn is_of_server(node: &Expr) -> bool {
    matches!(node, Expr::Previous | Expr::Server)
}

/// Whether this is a `pick` that differs from server to server.
pub fn picks_by_server(order: &Order) -> bool {
    matches!(order, Order::Pick(pick) if pick.any(&is_of_server))
}

/// A station's `fits`, unless every load fits.
pub fn fits_of(spec: &ir::Station) -> Option<&Formula> {
    spec.fits
        .as_ref()
        .filter(|fits| fits.constant() != Some(&Value::Bool(true)))
}

impl<'a> Eligibility<'a> {
    pub fn new(
        station: ElementId,
        spec: &'a ir::Station,
        world: &World,
    ) -> Option<Eligibility<'a>> {
        let fits = fits_of(spec)?;
        Some(Eligibility {
            station,
            field: BoundFormula::of(station, "fits", fits, &world.kernel),
            is_watched: fits
                .node
                .any(&|node| node.varies_for_a_load() && !is_of_server(node)),
            resting: BitSet::new(spec.servers.most().unwrap_or(0) as usize),
        })
    }

    #[inline]
    fn holds(&mut self, subject: Subject, world: &mut World) -> bool {
        if !self.is_watched {
            return self.field.holds(subject, &mut world.kernel);
        }
        world.kernel.interpreter.get_mut().forget_reads();
        let holds = self.field.holds(subject, &mut world.kernel);
        world
            .watchers
            .watch(self.station, Attempt::Choice, &mut world.kernel);
        holds
    }

    /// Whether nothing but another load can make a difference to it.
    pub fn is_steady(&self) -> bool {
        !self.is_watched
            && !self
                .field
                .formula
                .node
                .any(&|node| matches!(node, Expr::Previous))
    }
}

impl ColdFields<'_> {
    /// Puts a server at hand, and calls `judge` with what formulas read of the pair, if the load fits.
    #[inline(always)]
    pub fn if_fits<T>(
        &mut self,
        load: LoadId,
        server: u32,
        world: &mut World,
        judge: impl FnOnce(Subject, &mut World) -> T,
    ) -> Option<T> {
        world.kernel.server = server;
        let stand_in: Option<Datum> = match self.preparation.keys.get(server as usize) {
            Some(None) if self.reads_previous => Some(self.preparation.first_previous(load, world)),
            _ => None,
        };
        let own = self
            .preparation
            .keys
            .get(server as usize)
            .and_then(Option::as_ref);
        let subject = Subject {
            load: Some(load),
            previous: own.or(stand_in.as_ref()).filter(|_| self.reads_previous),
        };
        let fits = self
            .eligibility
            .as_mut()
            .is_none_or(|fits| fits.holds(subject, world));
        fits.then(|| judge(subject, world))
    }

    #[inline(never)]
    pub fn fits(&mut self, load: LoadId, server: u32, world: &mut World) -> bool {
        self.eligibility.is_none() || self.if_fits(load, server, world, |_, _| ()).is_some()
    }

    #[inline(always)]
    pub fn is_resting(&self, server: u32) -> bool {
        self.eligibility
            .as_ref()
            .is_some_and(|fits| fits.resting.contains(server))
    }

    /// Enters a load on each of these servers that it fits. If that makes it the best so far, it gives
    /// the lowest of those on which it is so that is set up for it, or else the lowest.
    #[inline(always)]
    fn best_server_for(
        &mut self,
        load: LoadId,
        servers: impl Iterator<Item = u32>,
        contest: &mut Contest,
        world: &mut World,
    ) -> Option<u32> {
        let mut best = None;
        let mut is_set_up = false;
        for server in servers {
            if self.is_resting(server) {
                continue;
            }
            // The load has one rank on all servers, unless its `pick` reads them.
            let is_ranked = best.is_some() && !self.picks_by_server;
            let ordering = self.if_fits(load, server, world, |subject, world| {
                if is_ranked {
                    Ordering::Equal
                } else {
                    contest.enter(subject, &mut world.kernel)
                }
            });
            match ordering {
                None => continue,
                Some(Ordering::Less) => {
                    best = Some(server);
                    is_set_up = self.preparation.is_set_up(server, load, world);
                }
                Some(Ordering::Equal) if best.is_some() && !is_set_up => {
                    is_set_up = self.preparation.is_set_up(server, load, world);
                    best = best.filter(|_| !is_set_up).or(Some(server));
                }
                Some(_) => {}
            }
            let is_settled = if self.picks_by_server {
                is_set_up && contest.is_decided()
            } else {
                is_set_up || best.is_none()
            };
            if is_settled {
                break;
            }
        }
        best
    }
}

impl Station<'_> {
    /// The best pair of an idle server and a waiting load that fits it, of the loads that `may_go`
    /// accepts.
    pub(super) fn best_pair(
        &mut self,
        may_go: impl Fn(&ColdFields, LoadId) -> bool,
        world: &mut World,
    ) -> Option<Pair> {
        let mut server = 0;
        let (load, spot) = self.queue.search(world, |load, contest, world| {
            let best = may_go(&self.cold, load)
                .then(|| {
                    self.cold
                        .best_server_for(load, self.idle.iter(), contest, world)
                })
                .flatten();
            server = best.unwrap_or(server);
            best.is_some()
        })?;
        Some(Pair { load, spot, server })
    }

    /// The same among all loads, where a server takes one at a time.
    pub(super) fn next_pair(&mut self, world: &mut World) -> Option<Pair> {
        if !self.has_wakeful_server(world) {
            return None;
        }
        let pair = self.best_pair(|_, _| true, world);
        if pair.is_none()
            && self.cold.queued > 0
            && let Some(fits) = &mut self.cold.eligibility
        {
            for server in self.idle.iter() {
                fits.resting.insert(server);
            }
        }
        pair
    }

    /// Whether some idle server may find a load that fits it.
    pub(super) fn has_wakeful_server(&mut self, world: &World) -> bool {
        if self
            .cold
            .eligibility
            .as_ref()
            .is_some_and(|fits| fits.is_watched)
            && world
                .watchers
                .is_retry_due(self.id, Attempt::Choice, world.kernel.now)
        {
            self.wake_servers();
        }
        self.idle.iter().any(|server| !self.cold.is_resting(server))
    }

    pub(super) fn wake_servers(&mut self) {
        if let Some(fits) = &mut self.cold.eligibility {
            fits.resting.clear();
        }
    }

    /// Wakes the resting servers that fit a load which has joined the queue.
    #[inline]
    pub(super) fn wake_servers_for(&mut self, load: LoadId, world: &mut World) {
        let mut next = self
            .cold
            .eligibility
            .as_ref()
            .and_then(|fits| fits.resting.first());
        while let Some(server) = next {
            // With no other load, the search has no more to do than this would.
            let wakes = self.cold.queued == 1 || self.cold.fits(load, server, world);
            next = self.cold.eligibility.as_mut().and_then(|fits| {
                if wakes {
                    fits.resting.remove(server);
                }
                fits.resting.first_after(server)
            });
        }
    }

    /// Whether a load that has yet to enter fits an idle server.
    pub(super) fn fits_idle_server(&mut self, load: LoadId, world: &mut World) -> bool {
        self.idle
            .iter()
            .any(|server| self.cold.fits(load, server, world))
    }
}
