//! The units of one resource, who holds them, and who waits for them.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use diorama_ir::{ElementId, LoadId, ShiftEnd, Time, Walk};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Queue;
use super::claim::{ClaimId, Requests};
use super::teams::{TeamId, Teams};
use super::units::Units;
use crate::kernel::Kernel;
use crate::kernel::event_queue::Deferred;
use crate::kernel::stats::{Durations, TimeWeighted};

/// One resource.
#[derive(Default)]
pub struct Pool<'a> {
    pub(super) count: u32,
    pub(super) off_shift: Option<ShiftEnd>,
    pub(super) busy: u32,
    /// The units that are on shift and not busy.
    pub(super) free: u32,
    /// The claims whose last grant had units of it. They may have given those back.
    pub(super) users: BTreeSet<ClaimId>,
    pub(super) requests: Requests,
    /// Those of the requests that keep free units from worse ones, until they can have all that
    /// they need.
    pub(super) keepers: Requests,
    pub(super) is_dirty: bool,
    /// Whether single units come and go with no more ado: it is on shift and not over its count, and
    /// has no teams, keepers, walkers or numbered units, and the model has no tickets or pre-emption.
    pub(super) is_plain: bool,
    /// The units on shift, and those of them that are busy.
    pub present: TimeWeighted,
    pub used: TimeWeighted,
    pub wait: Durations,
    pub(super) shortage: Shortage,
    /// The most units that one request has asked of it.
    pub(super) largest_request: u32,
    /// The teams that it is in, each with its place there.
    pub(super) teams: Vec<(TeamId, u32)>,
    /// Its class among the teams' members.
    pub(super) class: Option<u32>,
    pub(super) walk: Option<&'a Walk>,
    pub(super) walkers: Vec<Walker>,
    /// Whether the model has tickets or pre-emption.
    pub(super) is_elaborate: bool,
    /// Its units one by one, if they can be away.
    pub(super) units: Option<Box<Units>>,
    /// The units on shift that are away.
    pub away: TimeWeighted,
    /// The most units that it ever has.
    pub(super) most: u32,
    /// The loads that hold units or have been granted some, each with how many, and their sum.
    pub(super) loads: IndexMap<LoadId, u32, RandomState>,
    pub(super) held: u32,
    /// Those of them whose load may still give them up, since it has yet to move or call a vehicle.
    pub(super) provisional: u32,
    /// The claims that need, or last needed, a unit of it that their load holds.
    pub(super) borrowers: BTreeSet<ClaimId>,
    /// In a model with pre-emption, the work that has units, by priority and then by its grant.
    pub(super) work: BTreeSet<(u64, u64, ClaimId)>,
    /// How many of its requests pre-empt.
    pub(super) preemptors: u32,
}

/// Who has a unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Claim(ClaimId),
    Load(LoadId),
}

/// A unit that walks.
pub(super) struct Walker {
    /// Where it is, or is going.
    pub node: u32,
    pub holder: Option<Holder>,
    /// Where and when its last walk began.
    pub set_out: (u32, Time),
}

/// How long a pool has been on shift while a request waits that it has too few free units for.
#[derive(Default)]
pub(super) struct Shortage {
    /// The nanoseconds so far, less the reading of `meter`.
    offset: u64,
    meter: Meter,
}

/// The clock by which a shortage grows.
#[derive(Clone, Copy, Default, PartialEq)]
enum Meter {
    #[default]
    Stopped,
    /// Requests wait in the pool's own queue.
    Running,
    /// It grows while a request waits in one of the teams of this class.
    WhileWanted(u32),
}

impl Meter {
    #[inline(always)]
    fn reading(self, teams: &Teams, now: Time) -> u64 {
        match self {
            Meter::Stopped => 0,
            Meter::Running => now.0,
            Meter::WhileWanted(class) => teams.time_wanted(class, now),
        }
    }
}

impl Shortage {
    pub fn total(&self, teams: &Teams, now: Time) -> u64 {
        self.offset.wrapping_add(self.meter.reading(teams, now))
    }

    /// Starts or stops the shortage of a pool that is in no team.
    #[inline(always)]
    pub fn set_running(&mut self, is_running: bool, now: Time) {
        if is_running && self.meter == Meter::Stopped {
            self.offset = self.offset.wrapping_sub(now.0);
            self.meter = Meter::Running;
        } else if !is_running && self.meter == Meter::Running {
            self.offset = self.offset.wrapping_add(now.0);
            self.meter = Meter::Stopped;
        }
    }

    pub fn restart(&mut self, teams: &Teams, now: Time) {
        self.offset = self.meter.reading(teams, now).wrapping_neg();
    }
}

impl Pool<'_> {
    pub(super) fn note_plainness(&mut self) {
        self.is_plain = self.off_shift.is_none()
            && self.busy <= self.count
            && self.teams.is_empty()
            && self.keepers.is_empty()
            && self.walk.is_none()
            && self.units.is_none()
            && !self.is_elaborate;
    }

    /// Notes who has a unit that is told apart from the others.
    pub(super) fn set_holder(&mut self, number: Option<u32>, holder: Option<Holder>) {
        let Some(number) = number else {
            return;
        };
        if let Some(walker) = self.walkers.get_mut(number as usize) {
            walker.holder = holder;
        }
        if let Some(units) = &mut self.units {
            units.change(number, |unit| unit.holder = holder);
        }
    }

    /// The units that are away, and that nobody has.
    pub(super) fn idle_and_away(&self) -> u32 {
        self.units
            .as_ref()
            .map_or(0, |units| units.away - units.taken_and_away)
    }

    /// The units that would be free if so many were given back.
    pub(super) fn free_after(&self, given_back: u32) -> u32 {
        let on_shift = u32::from(self.off_shift.is_none());
        on_shift
            * self
                .count
                .saturating_sub(self.busy - given_back + self.idle_and_away())
    }

    /// What formulas read as `free`. A provisional unit counts, or else a route that is open while
    /// one is free would close by its own grant, again and again.
    pub(super) fn free_to_formulas(&self) -> u32 {
        self.free + u32::from(self.off_shift.is_none()) * self.provisional
    }

    /// Makes a free unit of a plain pool busy.
    #[inline(always)]
    pub(super) fn take_unit(&mut self, now: Time) {
        self.busy += 1;
        self.free -= 1;
        self.used.raise(now);
    }

    /// Frees a unit of a plain pool.
    #[inline(always)]
    pub(super) fn give_back_unit(&mut self, now: Time) {
        self.busy -= 1;
        self.free += 1;
        self.used.lower(now);
        self.shortage.set_running(false, now);
    }

    /// Has its requests looked at, late in this instant.
    #[inline(always)]
    pub(super) fn defer_grant(
        &mut self,
        id: ElementId,
        dirty: &mut Vec<Queue>,
        kernel: &mut Kernel,
    ) {
        if !std::mem::replace(&mut self.is_dirty, true) {
            dirty.push(Queue::Pool(id));
            kernel.events.defer(Deferred::Grant);
        }
    }

    /// Brings the free units and the statistics into line with the count, the shift and the busy
    /// units.
    #[inline(always)]
    pub(super) fn count_units(&mut self, now: Time) {
        let on_shift = u32::from(self.off_shift.is_none());
        let present = on_shift * self.count.max(self.busy);
        if present != self.present.get() {
            std::hint::cold_path();
            self.present.set(now, present);
        }
        let mut used = self.busy;
        if let Some(units) = &mut self.units {
            units.follow_count(self.count);
            used -= units.taken_and_away;
            self.away.set(now, on_shift * units.away);
        }
        self.used.set(now, on_shift * used);
        self.free = self.free_after(0);
    }

    /// Starts or stops the shortage, after any change.
    #[inline(always)]
    pub(super) fn meter_shortage(&mut self, teams: &Teams, now: Time) {
        let needed = if self.keepers.is_empty() {
            1
        } else {
            self.largest_request
        };
        let meter = if self.free >= needed || self.off_shift.is_some() {
            Meter::Stopped
        } else if self.requests.is_empty() {
            self.class.map_or(Meter::Stopped, Meter::WhileWanted)
        } else {
            Meter::Running
        };
        if meter != self.shortage.meter {
            let total = self.shortage.total(teams, now);
            let offset = total.wrapping_sub(meter.reading(teams, now));
            self.shortage = Shortage { offset, meter };
        }
    }
}

/// The pool of each element that is a resource.
#[derive(Default)]
pub struct Pools<'a>(pub(super) Vec<Option<Box<Pool<'a>>>>);

impl<'a> Pools<'a> {
    pub fn get(&self, id: ElementId) -> Option<&Pool<'a>> {
        self.0.get(id.index())?.as_deref()
    }

    /// Gives an element a pool with no units, unless it has one.
    pub(super) fn provide(&mut self, id: ElementId) -> &mut Pool<'a> {
        if self.0.len() <= id.index() {
            self.0.resize_with(id.index() + 1, || None);
        }
        self.0[id.index()].get_or_insert_with(|| {
            Box::new(Pool {
                largest_request: 1,
                ..Pool::default()
            })
        })
    }
}

const IS_RESOURCE: &str = "whatever is asked for is provided with a pool first";

impl<'a> Index<ElementId> for Pools<'a> {
    type Output = Pool<'a>;

    #[inline(always)]
    fn index(&self, id: ElementId) -> &Pool<'a> {
        self.0[id.index()].as_deref().expect(IS_RESOURCE)
    }
}

impl<'a> IndexMut<ElementId> for Pools<'a> {
    #[inline(always)]
    fn index_mut(&mut self, id: ElementId) -> &mut Pool<'a> {
        self.0[id.index()].as_deref_mut().expect(IS_RESOURCE)
    }
}
