//! A sink takes everything, and notes lead times.

use diorama_ir::{ElementId, EventKind, LoadId};

use super::world::World;
use crate::spread::QuantileSketch;

pub struct Sink {
    id: ElementId,
    /// In nanoseconds, for each load type up to the last that has come.
    pub leads: Vec<QuantileSketch>,
    /// The same for the loads that came in or on others.
    pub carried: Vec<QuantileSketch>,
}

impl Sink {
    pub fn new(id: ElementId, world: &mut World) -> Sink {
        world.passages[id.index()].set_capacity(None);
        Sink {
            id,
            leads: Vec::new(),
            carried: Vec::new(),
        }
    }

    /// Only an observed sink looks into what comes, so a model that packs nothing pays nothing for that.
    pub fn count_contents(&self, world: &mut World) {
        world.passages[self.id.index()].is_observed = true;
    }

    #[inline(always)]
    pub fn take(&mut self, load: LoadId, world: &mut World) {
        record_lead(&mut self.leads, load, world);
        if world.passages[self.id.index()].is_observed {
            self.record_contents(load, world);
            world.happen(self.id, EventKind::Enter, Some(load));
            world.tell_listeners(self.id, EventKind::Leave, Some(load));
        }
        world.retire(load);
    }

    /// Of all that a load carries, at any depth.
    #[inline(never)]
    fn record_contents(&mut self, load: LoadId, world: &World) {
        let mut unopened = Vec::new();
        let mut next = Some(load);
        while let Some(carrier) = next {
            for &inner in &world.loads.details(carrier).contents {
                record_lead(&mut self.carried, inner, world);
                if !world.loads.details(inner).contents.is_empty() {
                    unopened.push(inner);
                }
            }
            next = unopened.pop();
        }
    }
}

#[inline(always)]
fn record_lead(leads: &mut Vec<QuantileSketch>, load: LoadId, world: &World) {
    let lead = world.now - world.loads[load].created;
    let load_type = world.loads[load].load_type.index();
    if leads.len() <= load_type {
        std::hint::cold_path();
        leads.resize_with(load_type + 1, QuantileSketch::default);
    }
    leads[load_type].record(lead.0 as i64 as f64);
}
