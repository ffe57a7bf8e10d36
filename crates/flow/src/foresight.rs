//! Fetches what the coming events will touch, in a model that has outgrown the processor's caches.
//!
//! An event finds its element, from that its server and its target, and from those its loads. Each is asked for a few
//! events after the one that leads to it, so that none is waited for. All of this only reads, and changes no result.

use std::hint::select_unpredictable;

use diorama_ir::Time;

use super::Simulation;
use super::place::Place;
use super::station::Station;
use crate::agenda::{Alarm, FORESIGHT};

pub const CACHE_LINE: usize = 64;
/// The events that pass between two steps along that chain.
const LEAD: usize = FORESIGHT / 4;
/// With fewer elements, asking costs more than it saves.
const MIN_ELEMENTS: usize = 3000;

/// Asks for so many cache lines, from that in which a value starts.
#[inline(always)]
pub fn fetch<T>(value: *const T, lines: usize) {
    for line in 0..lines {
        branches::prefetch_read_data::<T, 0>(value.wrapping_byte_add(line * CACHE_LINE));
    }
}

/// Of one line. A branch would cost more than asking for what is at hand anyway.
#[inline(always)]
pub fn fetch_if<T>(is_needed: bool, value: *const T) {
    static AT_HAND: u8 = 0;
    fetch(
        select_unpredictable(is_needed, value.cast(), &raw const AT_HAND),
        1,
    );
}

impl<'a> Simulation<'a, '_> {
    /// The next event of a long agenda.
    #[inline(never)]
    pub(super) fn next_of_many(&mut self) -> (Time, Alarm) {
        let next = self.world.agenda.next();
        if self.places.len() >= MIN_ELEMENTS {
            let upcoming = |steps| self.world.agenda.upcoming(steps * LEAD - 1);
            upcoming(4).and_then(|alarm| self.fetch_owner(alarm.owner() as usize));
            upcoming(3).and_then(|alarm| self.fetch_parts(alarm));
            upcoming(2).and_then(|alarm| self.fetch_loads(alarm));
            let target = upcoming(1).and_then(|alarm| self.station(self.target(alarm)?));
            target.inspect(|target| target.fetch_for_period(&self.world));
        }
        next
    }

    #[inline(always)]
    fn station(&self, element: usize) -> Option<&Station<'a>> {
        if let Place::Station(station) = self.places.get(element)? {
            Some(station)
        } else {
            None
        }
    }

    #[inline(always)]
    fn target(&self, alarm: Alarm) -> Option<usize> {
        Some(
            self.world
                .passages
                .get(alarm.owner() as usize)?
                .only_way?
                .to
                .index(),
        )
    }

    #[inline(always)]
    fn fetch_owner(&self, owner: usize) -> Option<()> {
        fetch(self.places.get(owner)?, 4);
        fetch(self.world.passages.get(owner)?, 2);
        Some(())
    }

    #[inline(always)]
    fn fetch_parts(&self, alarm: Alarm) -> Option<()> {
        self.station(alarm.owner() as usize)
            .inspect(|station| station.fetch_for_end(alarm.slot(), &self.world));
        let target = self.target(alarm)?;
        fetch(self.places.get(target)?, 2);
        fetch(self.world.passages.get(target)?, 1);
        Some(())
    }

    #[inline(always)]
    fn fetch_loads(&self, alarm: Alarm) -> Option<()> {
        self.station(alarm.owner() as usize)
            .inspect(|station| station.fetch_load(alarm.slot(), &self.world));
        self.station(self.target(alarm)?)
            .map(|target| target.fetch_for_arrival(&self.world))
    }
}
