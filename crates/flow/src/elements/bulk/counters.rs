//! How many bodies have passed an inlet or an outlet, and what has become of them.

use diorama_ir::{ElementId, Time, Value};

use super::Bulk;
use crate::kernel::stats::{StateClock, Window, count};
use crate::simulation::Simulation;

/// The statistics of one inlet or outlet.
#[derive(Clone, Default)]
pub struct BodyCounters {
    /// The bodies that have passed. All of these count from the end of the warm-up.
    pub counted: BodyTotal,
    /// An inlet's bodies that outlets have taken. Those in `lost` have fallen out of the world.
    pub removed: BodyTotal,
    pub lost: BodyTotal,
    /// The loads among an inlet's bodies that have taken no route.
    pub dropped: u64,
    /// A clock that is in state 1 while an inlet has no room.
    pub blocked: StateClock<2>,
    /// How many times over the bodies that an inlet has made since the last step would fill its
    /// box.
    pub layers: f64,
}

/// A number of bodies, and their mass in kilograms.
#[derive(Clone, Copy, Default)]
pub struct BodyTotal {
    pub count: u64,
    pub mass: f64,
}

impl BodyTotal {
    pub fn add(&mut self, mass: f64) {
        self.count += 1;
        self.mass += mass;
    }

    pub fn fields(self) -> [(&'static str, Value); 2] {
        [
            ("count", count(self.count)),
            ("total_mass", Value::Number(self.mass)),
        ]
    }
}

impl BodyCounters {
    pub fn is_blocked(&self) -> bool {
        self.blocked.state() == 1
    }

    pub fn restart(&mut self, now: Time) {
        self.counted = BodyTotal::default();
        self.removed = BodyTotal::default();
        self.lost = BodyTotal::default();
        self.dropped = 0;
        self.blocked.restart(now);
    }
}

impl Bulk<'_> {
    pub fn results_of_inlet(
        &self,
        inlet: ElementId,
        window: Window,
    ) -> impl Iterator<Item = (&'static str, Value)> {
        let counters = &self.counters[inlet.index()];
        let mut remaining = BodyTotal::default();
        let own = self
            .bodies
            .iter()
            .flatten()
            .filter(|body| matches!(body.origin, Some((from, _)) if from == inlet));
        for body in own {
            remaining.add(body.mass);
        }
        let fates = [
            ("removed", counters.removed),
            ("remaining", remaining),
            ("lost", counters.lost),
        ];
        let others = [
            (
                "blocked",
                window.share(counters.blocked.spent(window.end, 1)),
            ),
            ("dropped", count(counters.dropped)),
        ];
        counters
            .counted
            .fields()
            .into_iter()
            .chain(fates.map(|(name, total)| (name, Value::record(total.fields()))))
            .chain(others)
    }
}

/// The live state of an inlet or outlet. After the run, its counts are the results of the same
/// names.
pub(super) fn opening_live_state(id: ElementId, simulation: &Simulation) -> Value {
    let counted = simulation.world.bulk.counters[id.index()].counted.fields();
    let content = Value::Number(simulation.content(id).into());
    Value::record(counted.into_iter().chain([("content", content)]))
}
