//! Vehicles with a `turn_rate`, which stop and turn on the spot where their way bends.

use diorama_ir::{Heading, Network, Time};

use super::Fleet;
use super::journey::{Journey, Section};
use super::vehicle::{Errand, Task, Vehicle};
use crate::observe::snapshot::UnitPosition;
use crate::world::World;

impl Vehicle {
    /// The angle by which it has to turn before it can start on a journey from its node.
    pub(super) fn bend_into(&self, journey: &Journey, network: &Network) -> Option<f64> {
        let heading = self.heading?;
        heading.bend_to(self.first_heading(journey, network)?)
    }

    fn first_heading(&self, journey: &Journey, network: &Network) -> Option<Heading> {
        network.heading(self.node, journey.first_segment(journey.sections.last()?))
    }

    /// Has it face along the last segment of a section that it has driven, but for upright ones.
    pub(super) fn face_end_of(&mut self, section: &Section, network: &Network) {
        let inner = self.journey.inner_steps[section.inner()].iter().copied();
        let mut backwards = inner.chain([section.last_step()]).rev();
        let last = backwards.find_map(|step| {
            let start = network.segments[step.segment as usize].beyond(step.node);
            network.heading(start, step.segment)
        });
        self.heading = last.or(self.heading);
    }
}

impl Fleet<'_> {
    /// Starts the turn into the next section of its journey, if it needs one.
    pub(super) fn starts_turn(&mut self, number: u32, errand: Errand, world: &mut World) -> bool {
        let vehicle = &self.vehicles[number as usize];
        let next = vehicle.first_heading(&vehicle.journey, &world.plan.roads.network);
        self.starts_turn_to(number, next, errand, world)
    }

    /// Has a vehicle face this way, and says whether that takes a turn on the spot.
    pub(super) fn starts_turn_to(
        &mut self,
        number: u32,
        next: Option<Heading>,
        errand: Errand,
        world: &mut World,
    ) -> bool {
        let vehicle = &mut self.vehicles[number as usize];
        let Some(next) = next else {
            return false;
        };
        let angle = vehicle
            .heading
            .replace(next)
            .and_then(|old| old.bend_to(next));
        let (Some(angle), Some(rate)) = (angle, self.turn_rate()) else {
            return false;
        };
        let time = Time::from_seconds(angle.abs() / rate);
        let is_leftward = angle > 0.0;
        self.set_task(
            number,
            Task::Turning {
                errand,
                is_leftward,
            },
            Some(time),
            world,
        );
        true
    }

    fn turn_rate(&self) -> Option<f64> {
        self.spec.pace(false)?.turn_rate
    }

    /// Where a vehicle is and which way it faces, if it is turning.
    pub(super) fn position_in_turn(
        &self,
        vehicle: &Vehicle,
        world: &World,
    ) -> Option<UnitPosition> {
        let Task::Turning { is_leftward, .. } = vehicle.task else {
            return None;
        };
        let time_left = vehicle.work.remaining(world.kernel.now).unwrap_or_default();
        let to_go = time_left.seconds() * self.turn_rate()?;
        let forward = vehicle
            .heading?
            .vector(if is_leftward { -to_go } else { to_go });
        let at = world.plan.roads.network.nodes[vehicle.node as usize].at;
        Some(UnitPosition::OnRoad(at, forward))
    }
}
