//! What the coming events of a station will touch.

use diorama_ir::LoadId;

use super::Station;
use crate::kernel::cache::{CACHE_LINE, prefetch, prefetch_if};
use crate::world::World;

impl Station<'_> {
    #[inline(always)]
    pub fn prefetch_for_end(&self, server: u32, world: &World) {
        let Some(server) = self.servers.get(server as usize) else {
            return;
        };
        let will_rest = self.queue_length.get() == 0;
        prefetch(&server.load, 1);
        prefetch_if(will_rest, &server.clock);
        world.active_periods.prefetch_if(will_rest, self.id);
        world
            .kernel
            .loads
            .prefetch(self.queue.ends_or(LoadId(0))[0]);
    }

    #[inline(always)]
    pub fn prefetch_load(&self, server: u32, world: &World) {
        if let Some(server) = self.servers.get(server as usize) {
            world.kernel.loads.prefetch(server.load);
        }
    }

    #[inline(always)]
    pub fn prefetch_for_arrival(&self, world: &World) {
        let will_start = self.idle.has_first();
        world
            .kernel
            .loads
            .prefetch(self.queue.ends_or(LoadId(0))[1]);
        world.active_periods.prefetch_if(will_start, self.id);
        // The three lines after those of the queue have the time, and a lone server with its clock.
        for line in 1..=3 {
            prefetch_if(
                will_start,
                std::ptr::from_ref(&self.wait).wrapping_byte_add(CACHE_LINE * line),
            );
        }
    }

    #[inline(always)]
    pub fn prefetch_for_period(&self, world: &World) {
        world
            .active_periods
            .prefetch_neighbours_if(self.idle.has_first(), self.id);
    }
}

#[cfg(test)]
#[cfg(target_pointer_width = "64")]
mod tests {
    use std::mem::offset_of;

    use super::Station;
    use crate::elements::Element;
    use crate::elements::station::server::Server;

    /// A field more would make large models slower, and nothing else would show it.
    #[test]
    fn what_is_fetched_lies_in_the_cache_lines_that_are_asked_for() {
        let tag = align_of::<Station>();
        assert_eq!(size_of::<Element>(), 6 * 64);
        let several = size_of::<Box<[Server]>>();
        assert_eq!(tag + offset_of!(Station, time) + size_of::<&()>(), 2 * 64);
        assert_eq!(
            tag + offset_of!(Station, servers) + several + offset_of!(Server, clock),
            4 * 64
        );
    }
}
