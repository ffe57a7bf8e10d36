//! A sink takes everything, and notes lead times.

use super::world::World;
use crate::engine::spread::Spread;
use crate::ir::{ElementId, Happening, LoadId};

pub struct Sink {
    id: ElementId,
    /// In nanoseconds, for each load type up to the last that has come.
    pub leads: Vec<Spread>,
}

impl Sink {
    pub fn new(id: ElementId, world: &mut World) -> Sink {
        world.passages[id.index()].set_capacity(None);
        Sink { id, leads: Vec::new() }
    }

    #[inline(always)]
    pub fn take(&mut self, load: LoadId, world: &mut World) {
        let (lead, load_type) = (world.now - world.loads[load].created, world.loads[load].load_type.index());
        if self.leads.len() <= load_type {
            std::hint::cold_path();
            self.leads.resize_with(load_type + 1, Spread::default);
        }
        self.leads[load_type].record(lead.0 as i64 as f64);
        if world.passages[self.id.index()].is_observed {
            world.happen(self.id, Happening::Enter, Some(load));
            world.tell_listeners(self.id, Happening::Leave, Some(load));
        }
        world.retire(load);
    }
}
