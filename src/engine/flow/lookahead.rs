//! Reads ahead what the next events of a large model will need, and changes nothing.
//!
//! In a model that outgrows the caches, an event waits for memory several times in a row: for its station, its server,
//! its load and its target. Reading each of these for many events at once lets those waits overlap.

use std::hint::black_box;

use super::Simulation;
use super::place::Place;
use crate::engine::agenda::Alarm;
use crate::ir::{ElementId, Time};

/// A model with fewer elements stays in the caches.
pub const FEWEST_ELEMENTS: usize = 8192;
/// The steps from one look ahead to the next.
pub const STRIDE: i64 = 64;
/// With fewer events due, few elements are at work.
const FEWEST_DUE: usize = 2048;

#[derive(Default)]
pub struct Lookahead {
    last: Time,
    coming: Vec<Alarm>,
}

impl Simulation<'_, '_> {
    pub(super) fn read_ahead(&mut self) {
        let Simulation { world, places, lookahead: Lookahead { last, coming }, .. } = self;
        let pace = world.now - std::mem::replace(last, world.now);
        if world.agenda.len() < FEWEST_DUE {
            return;
        }
        coming.clear();
        world.agenda.due_by(world.now + pace + Time(pace.0 / 4), 3 * STRIDE as usize, coming);

        let station = |id: ElementId| match places.get(id.index()) {
            Some(Place::Station(station)) => Some(station),
            _ => None,
        };
        let owner = |alarm: &Alarm| ElementId(alarm.owner());
        let target = |alarm: &Alarm| Some(world.passages.get(alarm.owner() as usize)?.only_way?.to);
        let glance = |id: ElementId| {
            black_box(world.passages.get(id.index()).map(|passage| (passage.wip.get(), passage.only_way.is_some())));
            station(id).inspect(|station| station.glance());
        };
        // Each pass reads only what the pass before has shown the way to.
        coming.iter().map(owner).for_each(glance);
        for alarm in coming.iter() {
            black_box(station(owner(alarm)).map(|station| station.next_loads(alarm.slot())));
            target(alarm).into_iter().for_each(glance);
        }
        for alarm in coming.iter() {
            let loads = station(owner(alarm)).map(|station| station.next_loads(alarm.slot()));
            for load in loads.into_iter().flatten().flatten() {
                black_box(world.loads.peek(load));
            }
            black_box(target(alarm).and_then(station).map(|station| station.next_loads(0)));
        }
    }
}
