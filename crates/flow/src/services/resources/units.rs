//! The units of a resource that a breakdown covers. They are told apart, since each is away on its
//! own.

use diorama_ir::{ElementId, ShiftEnd};

use super::Resources;
use super::allocator::Allocator;
use super::claim::{Requester, UnitId};
use super::pool::Holder;
use crate::kernel::Kernel;
use crate::kernel::bit_set::BitSet;
use crate::kernel::event_queue::{Phase, Timer};

/// The numbered units of one pool.
pub(super) struct Units {
    pub all: Vec<Unit>,
    /// Those that are there, not away, and that nobody has.
    pub free: BitSet,
    /// How many are there, how many of those are away, and how many of these someone has.
    there: u32,
    pub away: u32,
    pub taken_and_away: u32,
    /// The units that have changed since their failure clocks were last told.
    changed: BitSet,
    /// The timer for telling those, which is an event of the resource.
    timer: Timer,
}

/// One numbered unit.
#[derive(Clone, Copy, Default)]
pub(super) struct Unit {
    pub holder: Option<Holder>,
    /// How many breakdowns keep it away.
    pub stops: u32,
    /// Whether `count` includes it, or it has yet to finish.
    pub is_there: bool,
}

/// What the failure clocks of a unit are to know.
pub struct UnitNews {
    pub number: u32,
    pub is_taken: bool,
    pub is_busy: bool,
}

impl Unit {
    /// What it adds to [`Units::there`], [`Units::away`] and [`Units::taken_and_away`].
    fn counts(self) -> [u32; 3] {
        let is_away = self.is_there && self.stops > 0;
        [self.is_there, is_away, is_away && self.holder.is_some()].map(u32::from)
    }
}

impl Units {
    /// Changes a unit, and keeps the counts in line.
    pub fn change(&mut self, number: u32, change: impl FnOnce(&mut Unit)) {
        let unit = &mut self.all[number as usize];
        let before = unit.counts();
        change(unit);
        let after = unit.counts();
        self.there = self.there + after[0] - before[0];
        self.away = self.away + after[1] - before[1];
        self.taken_and_away = self.taken_and_away + after[2] - before[2];
        if unit.is_there && unit.stops == 0 && unit.holder.is_none() {
            self.free.insert(number);
        } else {
            self.free.remove(number);
        }
        self.changed.insert(number);
    }

    /// Sends idle units home from the highest down, or fetches the lowest, until `count` are there.
    pub fn follow_count(&mut self, count: u32) {
        let mut numbers = 0..self.all.len() as u32;
        while self.there > count
            && let Some(number) = numbers.next_back()
        {
            if self.all[number as usize].holder.is_none() {
                self.change(number, |unit| unit.is_there = false);
            }
        }
        while self.there < count
            && let Some(number) = numbers.next()
        {
            self.change(number, |unit| unit.is_there = true);
        }
    }

    /// Has the resource hear of the changes, when the switches of this instant are due.
    pub fn announce_changes(&mut self, kernel: &mut Kernel) {
        if !self.changed.is_empty() {
            self.timer.set(kernel.now, &mut kernel.events);
        }
    }

    /// Notes that any unit may have ceased or begun to be busy.
    pub fn note_shift(&mut self) {
        for number in 0..self.all.len() as u32 {
            self.changed.insert(number);
        }
    }
}

impl Resources<'_> {
    /// Tells the units of an element apart, if it is a resource.
    pub fn number_units(&mut self, id: ElementId, count: u32) {
        if self.pools.get(id).is_some() {
            self.pools[id].units = Some(Box::new(Units {
                all: vec![Unit::default(); count as usize],
                free: BitSet::new(count as usize),
                there: 0,
                away: 0,
                taken_and_away: 0,
                changed: BitSet::new(count as usize),
                timer: Timer::new(Phase::SWITCH, id.0, 0),
            }));
        }
    }

    fn units_of(&self, id: ElementId) -> Option<&Units> {
        self.pools.get(id)?.units.as_deref()
    }

    /// Whether work or a load has this unit.
    pub fn is_taken(&self, id: ElementId, number: u32) -> bool {
        self.units_of(id)
            .is_some_and(|units| units.all[number as usize].holder.is_some())
    }

    /// Whether a resource has units, and all are away.
    pub fn is_down(&self, id: ElementId) -> bool {
        self.units_of(id)
            .is_some_and(|units| units.there > 0 && units.away == units.there)
    }

    /// Whether work can begin with a unit that its load holds.
    pub(super) fn is_usable(&self, unit: UnitId) -> bool {
        let pool = &self.pools[unit.pool];
        let numbered = pool.units.as_ref().zip(unit.number);
        pool.off_shift.is_none()
            && numbered.is_none_or(|(units, number)| units.all[number as usize].stops == 0)
    }

    /// Handles the event of a resource, and gives the units that have changed.
    pub fn take_unit_news(&mut self, id: ElementId, kernel: &mut Kernel) -> Vec<UnitNews> {
        let pool = &mut self.pools[id];
        let is_paused = pool.off_shift == Some(ShiftEnd::Pause);
        let mut news = Vec::new();
        if let Some(units) = &mut pool.units
            && units.timer.fires(kernel.now, &mut kernel.events)
        {
            while let Some(number) = units.changed.pop_first() {
                let unit = units.all[number as usize];
                let is_taken = unit.holder.is_some();
                news.push(UnitNews {
                    number,
                    is_taken,
                    is_busy: is_taken && unit.stops == 0 && !is_paused,
                });
            }
        }
        news
    }
}

impl Allocator<'_, '_, '_> {
    /// Begins or ends a stop of an element's unit. If that is a resource, it gives those whose claims
    /// are revoked.
    pub fn set_absence(&mut self, id: ElementId, number: u32, goes_away: bool) -> Vec<Requester> {
        if self.resources.units_of(id).is_none() {
            return Vec::new();
        }
        let mut holder = None;
        if let Some(units) = &mut self.resources.pools[id].units {
            units.change(number, |unit| {
                unit.stops = if goes_away {
                    unit.stops + 1
                } else {
                    unit.stops - 1
                };
                holder = unit.holder;
            });
        }
        self.note_availability(id);
        let lost = UnitId {
            pool: id,
            number: Some(number),
        };
        let resources = &*self.resources;
        match holder.filter(|_| goes_away) {
            None => Vec::new(),
            Some(Holder::Claim(claim)) => resources.work_under_way([claim]),
            Some(Holder::Load(_)) => {
                let borrowers = resources.pools[id].borrowers.iter().copied();
                resources.work_under_way(
                    borrowers.filter(|claim| resources.claims[*claim].borrowed.contains(&lost)),
                )
            }
        }
    }
}
