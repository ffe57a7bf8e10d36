//! A crane, whose trip is one move of its axes. It holds no place in the traffic.

use diorama_ir::{self as ir, Axes, CraneTravel, SpeedProfile, Time};
use glam::DVec3;

use super::vehicle::{Errand, Task};
use super::{Berth, Fleet};
use crate::kernel::observers::TraceEvent;
use crate::observe::snapshot::UnitPosition;
use crate::plan::Plan;
use crate::world::World;

/// Where a crane is.
pub(super) struct Hoist {
    /// The move that it makes, or has made last.
    travel: CraneTravel,
    /// Where that leads.
    berth: Berth,
}

impl Hoist {
    /// That of a crane at the start. Other fleets have none.
    pub fn at_home(fleet: &ir::Fleet, plan: &Plan) -> Option<Hoist> {
        let axes = &fleet.crane()?.empty;
        let berth = Berth::of_node(*fleet.homes.first()?, plan);
        let home = berth.point(plan);
        Some(Hoist {
            travel: axes.travel(home, home),
            berth,
        })
    }
}

impl Fleet<'_> {
    /// The move that a crane at rest would make to a berth. Other fleets make none.
    pub(super) fn travel_to(
        &self,
        goal: Berth,
        is_loaded: bool,
        world: &World,
    ) -> Option<CraneTravel> {
        let start = self.hoist.as_ref()?.travel.end;
        let axes = self.spec.crane()?.axes(is_loaded);
        Some(axes.travel(start, goal.point(world.plan)))
    }

    pub(super) fn start_travel(
        &mut self,
        number: u32,
        errand: Errand,
        goal: Berth,
        axes: &Axes,
        world: &mut World,
    ) {
        let Some(hoist) = &mut self.hoist else {
            return;
        };
        hoist.travel = axes.travel(hoist.travel.end, goal.point(world.plan));
        let start = std::mem::replace(&mut hoist.berth, goal);
        let seconds = hoist.travel.seconds();
        let metres = hoist.travel.metres();
        if seconds == 0.0 || metres == 0.0 {
            return self.reach_goal(number, errand, world);
        }
        // Its distance counts evenly over the move.
        self.vehicles[number as usize].motion =
            SpeedProfile::new(metres, metres / seconds, 0.0, 0.0, None);
        self.note_end_of_trip(number, TraceEvent::Depart, start, world);
        let time = Time::from_seconds(seconds);
        self.set_task(number, Task::Driving(errand), Some(time), world);
    }

    pub(super) fn end_travel(&mut self, number: u32, errand: Errand, world: &mut World) {
        let Some(hoist) = &self.hoist else {
            return;
        };
        let goal = hoist.berth;
        let metres = &mut self.vehicles[number as usize].metres;
        metres[usize::from(errand == Errand::Carry)] += hoist.travel.metres();
        self.note_end_of_trip(number, TraceEvent::Arrive, goal, world);
        self.reach_goal(number, errand, world);
    }

    /// Where a crane's carriage is. It faces along the crane's X axis.
    pub(super) fn position_of_crane(&self, world: &World) -> Option<UnitPosition> {
        let travel = &self.hoist.as_ref()?.travel;
        let vehicle = self.vehicles.first()?;
        let at = match vehicle.task {
            Task::Driving(_) => {
                travel.position_after(vehicle.seconds_into_section(world.kernel.now))
            }
            _ => travel.end,
        };
        let forward = self.spec.crane()?.empty.rotation() * DVec3::X;
        Some(UnitPosition::OnRoad(at, forward.into()))
    }
}
