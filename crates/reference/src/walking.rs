//! People who walk to their work.

use diorama_ir::{ElementId, Kind, Time, Value};

use super::World;
use super::formulas::whole_ticks;
use super::resources::{ClaimState, Claimant};
use super::station::UnitId;
use super::usage::Usage;
use super::vehicle::{Progress, Task};

impl World<'_> {
    pub(super) fn prepare_walkers(&mut self) {
        for (id, kind) in self.elements() {
            if let Kind::Resource(resource) = kind
                && let Some(walk) = resource.walk
            {
                self.state_mut(id).whereabouts =
                    vec![self.network.number(walk.home); resource.most as usize];
            }
        }
    }

    fn node_near(&self, id: ElementId) -> Option<u32> {
        let at = self.model.elements[id.index()].at?;
        Some(self.network.number(self.network.nearest(&at)?))
    }

    fn place_of_work(&self, claimant: Claimant) -> u32 {
        let unit = match claimant {
            Claimant::Server(unit) => unit,
            Claimant::Repair(index) => self.failure_clocks[index].unit,
            Claimant::Load(load) => (self.ask_of(load).unwrap().next.offer.from, 0),
        };
        self.node_near(unit.0).unwrap_or_else(|| {
            let vehicle = self.vehicle(unit);
            match vehicle.task {
                Task::Going {
                    segment,
                    progress: Progress::BeforeNode,
                    ..
                } => self.network.segments[segment as usize].beyond(vehicle.node),
                _ => vehicle.node,
            }
        })
    }

    /// Of these units of one resource, the nearest to the work, and of equals the lowest.
    pub(super) fn nearest(&self, units: &[UnitId], claimant: Claimant) -> UnitId {
        let distance = |&(id, number): &UnitId| {
            let from = *self.state(id).whereabouts.get(number)?;
            self.network
                .shortest_paths_to(self.place_of_work(claimant))
                .millimetres(from)
        };
        units.iter().copied().min_by_key(distance).unwrap()
    }

    /// Sends a unit to the work, and gives the time that it takes.
    pub(super) fn walk(&mut self, (id, number): UnitId, claimant: Claimant) -> Time {
        let Some(walk) = self.resource(id).walk else {
            return Time::ZERO;
        };
        let goal = self.place_of_work(claimant);
        let mut node = std::mem::replace(&mut self.state_mut(id).whereabouts[number], goal);
        let ways = self.network.shortest_paths_to(goal);
        let mut seconds = 0.0;
        while let Some(segment) = ways.segment(node) {
            let segment = &self.network.segments[segment as usize];
            let next = segment.beyond(node);
            let millimetres = ways.millimetres(node).unwrap() - ways.millimetres(next).unwrap();
            seconds += f64::from(millimetres) / 1000.0 / walk.speed.min(segment.speed);
            node = next;
        }
        self.note_if(
            seconds > 0.0 && matches!(claimant, Claimant::Load(_)),
            Usage::PersonWalksToLoad,
        );
        whole_ticks(&Value::Number(seconds))
    }

    pub(super) fn end_walk(&mut self) -> bool {
        for (claimant, claim) in self.claims() {
            if let ClaimState::Awaited { asked, arrival } = claim.state
                && arrival == self.now
            {
                self.end_wait(claimant, asked);
                return true;
            }
        }
        false
    }

    /// A person who has gone with a load is free at this element.
    pub(super) fn leave_behind(&mut self, (id, number): UnitId, at: ElementId) {
        if self.resource(id).walk.is_some()
            && let Some(node) = self.node_near(at)
        {
            self.state_mut(id).whereabouts[number] = node;
        }
    }
}
