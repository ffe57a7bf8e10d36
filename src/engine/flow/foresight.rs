//! Fetches what the coming events will touch, in a model that has outgrown the processor's caches.
//!
//! An event finds its station, from that its server and its target, and from those its loads. Each is asked for a few
//! events after the one that leads to it, so that none is waited for. All of this only reads, and changes no result.

use super::Simulation;
use super::place::Place;
use crate::engine::agenda::{Alarm, FORESIGHT};
use crate::ir::Time;

const CACHE_LINE: usize = 64;
/// The events that pass between two steps along that chain.
const LEAD: usize = FORESIGHT / 4;
/// Fewer elements stay in the caches.
const FEWEST_ELEMENTS: usize = 2000;

/// Asks for the memory of a value that is small, or starts a cache line.
#[inline(always)]
pub fn fetch<T>(value: &T) {
    for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
        branches::prefetch_read_data::<T, 0>(std::ptr::from_ref(value).wrapping_byte_add(offset));
    }
}

impl Simulation<'_, '_> {
    /// The next event of a long agenda.
    #[inline(never)]
    pub(super) fn next_of_many(&mut self) -> (Time, Alarm) {
        let next = self.world.agenda.next();
        if self.places.len() >= FEWEST_ELEMENTS {
            let upcoming = |steps| self.world.agenda.upcoming(steps * LEAD - 1);
            upcoming(4).map(|alarm| self.fetch_element(alarm.owner() as usize));
            upcoming(2).map(|alarm| self.fetch_parts(alarm));
            upcoming(1).map(|alarm| self.fetch_loads(alarm));
        }
        next
    }

    #[inline(always)]
    fn fetch_element(&self, element: usize) -> Option<()> {
        fetch(self.places.get(element)?);
        fetch(self.world.passages.get(element)?);
        self.world.activity.fetch(element);
        Some(())
    }

    #[inline(always)]
    fn fetch_parts(&self, alarm: Alarm) -> Option<()> {
        let owner = alarm.owner() as usize;
        if let Place::Station(station) = self.places.get(owner)? {
            station.fetch_for_end(alarm.slot());
        }
        self.fetch_element(self.world.passages.get(owner)?.only_way?.to.index())
    }

    #[inline(always)]
    fn fetch_loads(&self, alarm: Alarm) -> Option<()> {
        let owner = alarm.owner() as usize;
        if let Place::Station(station) = self.places.get(owner)? {
            station.loads_at_end(alarm.slot()).into_iter().flatten().for_each(|load| self.world.loads.fetch(load));
        }
        let target = self.world.passages.get(owner)?.only_way?.to;
        if let Place::Station(station) = self.places.get(target.index())? {
            station.fetch_for_arrival(&self.world);
        }
        Some(())
    }
}
