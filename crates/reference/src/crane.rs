//! Cranes whose axes are those of the world, and keep to one speed.

use diorama_engine::TraceEvent;
use diorama_ir::{Axes, Value, distance};

use super::World;
use super::calls::Berth;
use super::formulas::whole_ticks;
use super::station::UnitId;
use super::usage::Usage;
use super::vehicle::{Purpose, Task};

/// One move of a crane.
#[derive(Clone, Copy)]
pub struct Travel {
    pub end: [f64; 3],
    pub metres: f64,
    pub seconds: f64,
}

impl Travel {
    pub fn new(axes: &Axes, start: [f64; 3], goal: [f64; 3]) -> Travel {
        assert!(axes.turn == [0.0; 3] && axes.acceleration == [None; 3]);
        let mut end = start;
        let mut seconds = 0.0_f64;
        for axis in (0..3).filter(|axis| axes.speed[*axis] > 0.0) {
            end[axis] = goal[axis];
            seconds = seconds.max((goal[axis] - start[axis]).abs() / axes.speed[axis]);
        }
        Travel {
            end,
            metres: distance(&start, &end),
            seconds,
        }
    }

    /// No move at all.
    pub fn rest(end: [f64; 3]) -> Travel {
        Travel {
            end,
            metres: 0.0,
            seconds: 0.0,
        }
    }
}

impl World<'_> {
    /// Starts the move of a crane that is at `start`.
    pub(super) fn move_crane(&mut self, unit: UnitId, purpose: Purpose, start: Berth, axes: &Axes) {
        let vehicle = self.vehicle_mut(unit);
        let travel = Travel::new(axes, vehicle.travel.end, vehicle.goal.at);
        vehicle.travel = travel;
        if travel.seconds == 0.0 {
            return self.reach_goal(unit, purpose);
        }
        self.note(Usage::CraneMoves);
        self.record_trip(unit, start.element, TraceEvent::Depart);
        let time = whole_ticks(&Value::Number(travel.seconds));
        self.set_task(unit, Task::Travelling(purpose), time);
    }

    pub(super) fn end_travel(&mut self, unit: UnitId, purpose: Purpose) {
        self.record_trip(unit, self.vehicle(unit).goal.element, TraceEvent::Arrive);
        self.reach_goal(unit, purpose);
    }
}
