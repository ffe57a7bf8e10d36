//! Prefetches what the coming events will touch, in a model that has outgrown the processor's
//! caches.
//!
//! An event finds its element, from that its server and its target, and from those its loads. Each
//! is asked for a few events after the one that leads to it, so that none is waited for. All of
//! this only reads, and changes no result. Only stations, which large models are made of, have
//! parts to ask for.

use crate::elements::Element;
use crate::elements::station::Station;
use crate::kernel::cache::prefetch;
use crate::kernel::event_queue::EventKey;
use crate::kernel::event_queue::wheel::PREFETCH_DISTANCE;
use crate::simulation::Simulation;

/// The events that pass between two steps along that chain.
const LEAD: usize = PREFETCH_DISTANCE / 4;
/// The fewest elements for which asking saves more than it costs.
const MIN_ELEMENTS: usize = 3000;

impl<'a> Simulation<'a, '_> {
    /// Gets a long event queue ready for its next event.
    #[inline(always)]
    pub(crate) fn look_ahead(&mut self) {
        self.world.kernel.events.top_up();
        if self.elements.len() >= MIN_ELEMENTS {
            self.prefetch();
        }
    }

    #[inline(never)]
    fn prefetch(&self) {
        let upcoming = |steps| self.world.kernel.events.upcoming(steps * LEAD - 1);
        if let Some(event) = upcoming(4) {
            self.prefetch_owner(event.owner() as usize);
        }
        if let Some(event) = upcoming(3) {
            self.prefetch_parts(event);
        }
        if let Some(event) = upcoming(2) {
            self.prefetch_loads(event);
        }
        if let Some(target) = upcoming(1).and_then(|event| self.station(self.target(event)?)) {
            target.prefetch_for_period(&self.world);
        }
    }

    #[inline(always)]
    fn station(&self, element: usize) -> Option<&Station<'a>> {
        if let Element::Station(station) = self.elements.get(element)? {
            Some(station)
        } else {
            None
        }
    }

    #[inline(always)]
    fn target(&self, event: EventKey) -> Option<usize> {
        let occupancy = self.world.kernel.occupancies.get(event.owner() as usize)?;
        Some(occupancy.only_way?.to.index())
    }

    #[inline(always)]
    fn prefetch_owner(&self, owner: usize) -> Option<()> {
        prefetch(self.elements.get(owner)?, 4);
        prefetch(self.world.kernel.occupancies.get(owner)?, 2);
        Some(())
    }

    #[inline(always)]
    fn prefetch_parts(&self, event: EventKey) -> Option<()> {
        if let Some(station) = self.station(event.owner() as usize) {
            station.prefetch_for_end(event.slot(), &self.world);
        }
        let target = self.target(event)?;
        prefetch(self.elements.get(target)?, 2);
        prefetch(self.world.kernel.occupancies.get(target)?, 1);
        Some(())
    }

    #[inline(always)]
    fn prefetch_loads(&self, event: EventKey) -> Option<()> {
        if let Some(station) = self.station(event.owner() as usize) {
            station.prefetch_load(event.slot(), &self.world);
        }
        self.station(self.target(event)?)?
            .prefetch_for_arrival(&self.world);
        Some(())
    }
}
