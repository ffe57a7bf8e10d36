//! Finds when a run gets going after its warm-up, which is where a replay of a long one starts.

use diorama_ir::{Model, Time};

use super::{Simulation, Snapshot, UnitState};

const MINUTE: u64 = 60_000_000_000;

/// The search for the first activity. Whoever runs the simulation pauses it for this at each
/// instant after the warm-up, until something works or moves, or a bounded number have passed.
pub struct ActivitySearch<'m> {
    model: &'m Model,
    snapshot: Snapshot,
    looks_left: usize,
    next_look: Option<Time>,
    found: Option<Time>,
}

impl<'m> ActivitySearch<'m> {
    pub fn new(model: &'m Model) -> ActivitySearch<'m> {
        ActivitySearch {
            model,
            snapshot: Snapshot::default(),
            looks_left: (1_000_000 / model.elements.len().max(100)).max(1),
            next_look: Some(model.run.warmup),
            found: None,
        }
    }

    /// The time at which it is to look next, unless the search is over.
    pub fn next_look(&self) -> Option<Time> {
        self.next_look
    }

    /// Looks at a simulation that has run until [`ActivitySearch::next_look`].
    pub fn look(&mut self, simulation: &mut Simulation) {
        self.next_look = None;
        if simulation.has_ended() {
            return;
        }
        simulation.look(&mut self.snapshot);
        let mut units = self.snapshot.units.iter();
        let is_working = units.any(|unit| unit.state == UnitState::Working);
        self.looks_left -= 1;
        if self.model.scene.reads_clock || self.snapshot.is_moving || is_working {
            self.found = Some(simulation.now());
        } else if self.looks_left > 0 {
            self.next_look = Some(simulation.next_instant());
        }
    }

    /// The end of the warm-up or, if nothing works or moves then, the start of the minute in which
    /// something first does. It is not after the end of the run.
    pub fn first_activity(&self, simulation: &Simulation) -> Time {
        let warmup = self.model.run.warmup;
        match self.found {
            Some(time) => warmup.max(Time(time.0 / MINUTE * MINUTE)),
            None => warmup.min(simulation.now()),
        }
    }
}
