//! What the coming events of a station will touch.

use super::Station;
use crate::engine::flow::foresight::fetch;
use crate::engine::flow::world::World;
use crate::ir::LoadId;

impl Station<'_> {
    #[inline(always)]
    pub fn fetch_for_end(&self, server: u32) {
        self.servers.get(server as usize).map(fetch);
        self.line.ends().0.map(fetch);
    }

    /// The load that a server ends with, and the one that it goes on with.
    #[inline(always)]
    pub fn loads_at_end(&self, server: u32) -> [Option<LoadId>; 2] {
        [self.servers.get(server as usize).map(|server| server.load), self.line.ends().0.copied()]
    }

    #[inline(always)]
    pub fn fetch_for_arrival(&self, world: &World) {
        self.servers.first().map(fetch);
        world.activity.fetch_neighbours(self.id);
        self.line.ends().1.map(fetch);
    }
}
