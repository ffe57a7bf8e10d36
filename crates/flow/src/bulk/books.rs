//! How many bodies have passed an inlet or an outlet, and what has become of them.

use diorama_ir::{ElementId, State, Time, Value};

use super::Bulk;
use crate::stats::{StateClock, Window, count};

#[derive(Clone, Default)]
pub struct Books {
    /// Since time 0, so that the end of a warm-up changes nothing that reads it.
    pub ever: Heap,
    /// Since the warm-up, as are the rest.
    pub counted: Heap,
    pub removed: Heap,
    pub lost: Heap,
    /// Loads.
    pub dropped: u64,
    /// In state 1 while an inlet has no room.
    pub blocked: StateClock<2>,
    /// How many times over the bodies that an inlet has made since the last step would fill its box.
    pub layers: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Heap {
    pub count: u64,
    pub mass: f64,
}

impl Heap {
    pub fn add(&mut self, mass: f64) {
        self.count += 1;
        self.mass += mass;
    }

    pub fn read(self, state: State) -> Value {
        if state == State::Count {
            count(self.count)
        } else {
            Value::Number(self.mass)
        }
    }

    pub fn fields(self) -> [(&'static str, Value); 2] {
        [
            ("count", count(self.count)),
            ("total_mass", Value::Number(self.mass)),
        ]
    }
}

impl Books {
    pub fn count(&mut self, mass: f64) {
        self.ever.add(mass);
        self.counted.add(mass);
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked.state() == 1
    }

    pub fn restart(&mut self, now: Time) {
        (self.counted, self.removed, self.lost, self.dropped) = Default::default();
        self.blocked.restart(now);
    }
}

impl Bulk<'_> {
    pub fn results_of_inlet(
        &self,
        inlet: ElementId,
        window: Window,
    ) -> impl Iterator<Item = (&'static str, Value)> {
        let books = &self.books[inlet.index()];
        let mut remaining = Heap::default();
        let own = self
            .bodies
            .iter()
            .flatten()
            .filter(|body| matches!(body.origin, Some((from, _)) if from == inlet));
        for body in own {
            remaining.add(body.mass);
        }
        let fates = [
            ("removed", books.removed),
            ("remaining", remaining),
            ("lost", books.lost),
        ];
        let others = [
            ("blocked", window.share(books.blocked.spent(window.end, 1))),
            ("dropped", count(books.dropped)),
        ];
        books
            .counted
            .fields()
            .into_iter()
            .chain(fates.map(|(name, heap)| (name, Value::record(heap.fields()))))
            .chain(others)
    }
}
