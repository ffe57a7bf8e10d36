//! Stations whose number of servers changes: by a roster, or because it is unlimited.

use diorama_ir::{self as ir, ElementId, Role, Time};

use super::Station;
use super::server::{Server, ServerState};
use crate::elements::stops::Interruption;
use crate::kernel::stats::StateClock;
use crate::services::watchers::Watched;
use crate::world::World;

/// The servers that a station is to have. It has the most that it ever needs, of which some are
/// absent.
pub(super) struct Roster {
    wanted: u32,
    /// Those that are there. They are more while some work overtime.
    pub present: u32,
    /// For each server, a clock that is in state 1 while it is absent.
    absences: Box<[StateClock<2>]>,
    watcher: u32,
}

impl Roster {
    /// All servers are there until the count is first evaluated.
    pub fn new<'a>(
        id: ElementId,
        spec: &'a ir::Station,
        world: &mut World<'a, '_>,
    ) -> Option<Roster> {
        let ir::Servers::Roster { count, most } = &spec.servers else {
            return None;
        };
        Some(Roster {
            wanted: *most,
            present: *most,
            absences: vec![StateClock::default(); *most as usize].into(),
            watcher: world
                .watchers
                .add(Watched::Setting(id, 0), count, &mut world.kernel),
        })
    }

    pub fn restart(&mut self, now: Time) {
        for absence in &mut self.absences {
            absence.restart(now);
        }
    }

    /// The nanoseconds for which a server has been absent.
    pub fn time_absent(&self, number: usize, now: Time) -> u64 {
        self.absences[number].ticks(now, 1)
    }

    /// Whether the count may change again.
    pub fn will_change(&self, world: &World) -> bool {
        world.watchers.is_due(self.watcher)
    }
}

impl Station<'_> {
    /// How many servers it has beyond those of its roster.
    fn surplus(&self) -> i64 {
        let roster = self.cold.roster.as_ref();
        roster.map_or(0, |roster| {
            i64::from(roster.present) - i64::from(roster.wanted)
        })
    }

    /// Takes in a new count of its roster.
    pub(super) fn follow_roster(&mut self, wanted: u32, world: &mut World) {
        let Some(roster) = &mut self.cold.roster else {
            return;
        };
        roster.wanted = wanted;
        let numbers = 0..self.servers.len() as u32;
        for number in numbers.clone().rev() {
            let server = &self.servers[number as usize];
            if self.surplus() > 0 && server.state == ServerState::Idle && !server.stops.is_absent {
                self.set_absent(number, true, world);
            }
        }
        // A carrier cannot be put back, since it may have contents.
        let can_put_back = !matches!(self.cold.spec.role, Role::Combiner { .. });
        for number in numbers.clone().rev().filter(|_| can_put_back) {
            if self.surplus() > 0 && self.servers[number as usize].state == ServerState::Gathering {
                self.put_back(number, world);
            }
        }
        for number in numbers {
            if self.surplus() < 0 && self.servers[number as usize].stops.is_absent {
                self.set_absent(number, false, world);
            }
        }
    }

    /// Makes a server idle, which goes if it is one too many.
    pub(super) fn vacate(&mut self, number: u32, world: &mut World) {
        self.enter_state(number, ServerState::Idle, world);
        if self.surplus() > 0 {
            self.set_absent(number, true, world);
        }
    }

    fn set_absent(&mut self, number: u32, is_absent: bool, world: &mut World) {
        let Some(roster) = &mut self.cold.roster else {
            return;
        };
        roster.absences[number as usize].switch(world.kernel.now, is_absent.into());
        let others = roster.present - u32::from(is_absent);
        roster.present = others + u32::from(!is_absent);
        world.kernel.status[self.id.index()].units = roster.present;
        // An absent server does not keep its station from being active, unless it has no other.
        if !is_absent && others > 0 {
            self.activity.count(self.id, false, world);
        }
        self.apply_stop(number, Interruption::Roster { is_absent }, world);
        if is_absent && others > 0 {
            self.activity.count(self.id, true, world);
        }
        self.note_stops(world);
        world.note_standing(self.id);
    }

    /// Gives a station with unlimited servers more of them than it has loads.
    #[inline]
    pub(super) fn provide_servers(&mut self, world: &mut World) {
        if self.cold.is_unlimited && self.servers.len() <= world.kernel.content(self.id) as usize {
            self.add_servers(world);
        }
    }

    #[inline(never)]
    fn add_servers(&mut self, world: &mut World) {
        let count = 2 * world.kernel.content(self.id);
        let numbers = self.servers.len() as u32..count;
        let shift = Interruption::Shift(self.servers[0].stops.off_shift);
        let cold = &mut *self.cold;
        let new_server = |number| {
            Server::new(
                self.id,
                number,
                cold.preparation.add_claim(self.id, number, world),
            )
        };
        self.servers
            .extend(self.id, numbers.clone().map(new_server).collect());
        self.idle.widen(count);
        lengthen(&mut cold.work_times, count);
        lengthen(&mut cold.preparation.unattended, count);
        if let Some(gatherer) = &mut cold.gatherer {
            gatherer.provide_for(count);
        }
        for number in numbers {
            self.cold
                .preparation
                .fix_needs(&self.servers[number as usize], world);
            self.activity.count(self.id, false, world);
            self.apply_stop(number, shift, world);
        }
    }
}

/// Gives a time to each of so many servers, if the station keeps such times.
fn lengthen(times: &mut Box<[Time]>, count: u32) {
    if !times.is_empty() {
        let mut longer = std::mem::take(times).into_vec();
        longer.resize(count as usize, Time::ZERO);
        *times = longer.into();
    }
}
