//! Milk runs.

use diorama_ir::{ElementId, Round, Time};

use super::World;
use super::station::UnitId;
use super::usage::Usage;
use super::vehicle::{Purpose, Task};

/// How far a vehicle is with its rounds.
#[derive(Default)]
pub struct Lap {
    /// The legs of this round that it has begun.
    legs: usize,
    began: Option<Time>,
    ended: Time,
    has_set_down: bool,
}

impl<'m> World<'m> {
    pub(super) fn round(&self, id: ElementId) -> Option<&'m Round> {
        self.fleet(id).round.as_ref()
    }

    pub(super) fn node_of(&self, unit: UnitId) -> ElementId {
        self.network.nodes[self.vehicle(unit).node as usize].element
    }

    fn loads_aboard(&self, unit: UnitId) -> usize {
        self.calls.iter().filter(|it| it.by == Some(unit)).count()
    }

    /// The places of the calls at the node where a vehicle is, the next first.
    fn calls_here(&self, unit: UnitId) -> Vec<usize> {
        let mut open = self.open_calls(unit.0);
        open.retain(|place| self.calls[*place].from.element == self.node_of(unit));
        open
    }

    fn call_to_take(&self, unit: UnitId) -> Option<usize> {
        let has_room = self.loads_aboard(unit) < self.fleet(unit.0).capacity as usize;
        self.calls_here(unit).first().copied().filter(|_| has_room)
    }

    pub(super) fn begin_round(&mut self, id: ElementId) -> bool {
        let Some(round) = self.round(id) else {
            return false;
        };
        let mut units = self.all_vehicles();
        units.retain(|unit| unit.0 == id);
        let last_began = units
            .iter()
            .filter_map(|it| self.vehicle(*it).lap.began)
            .max();
        let is_due = |unit: UnitId| match round.every {
            Some(every) => last_began.is_none_or(|began| began.0 / every.0 < self.now.0 / every.0),
            None => !self.open_calls(id).is_empty() || self.loads_aboard(unit) > 0,
        };
        units.retain(|unit| {
            self.vehicle(*unit).task.purpose().is_none()
                && self.is_free(*unit)
                && self.node_of(*unit) == round.nodes[0]
                && is_due(*unit)
        });
        let Some(unit) = units
            .into_iter()
            .min_by_key(|it| self.vehicle(*it).lap.ended)
        else {
            return false;
        };
        let is_late = round
            .every
            .is_some_and(|it| !self.now.0.is_multiple_of(it.0));
        self.note_if(is_late, Usage::RoundIsLate);
        self.note_if(self.loads_aboard(unit) > 0, Usage::LoadRidesPastHome);
        let now = self.now;
        let lap = &mut self.vehicle_mut(unit).lap;
        lap.legs = 0;
        lap.began = Some(now);
        self.load_on_round(unit);
        true
    }

    fn is_at_end_of_round(&self, unit: UnitId) -> bool {
        self.vehicle(unit).lap.legs == self.round(unit.0).unwrap().nodes.len()
    }

    /// Counts the loads that a vehicle leaves, and makes the next node its goal.
    fn begin_leg(&mut self, unit: UnitId) {
        let left = self.calls_here(unit).len();
        self.note_if(left > 0, Usage::LoadIsLeftBehind);
        self.add(Some(unit.0), "left_behind", left as f64);
        let nodes = &self.round(unit.0).unwrap().nodes;
        let legs = self.vehicle(unit).lap.legs + 1;
        let goal = self.berth_at(nodes[legs % nodes.len()]);
        let vehicle = self.vehicle_mut(unit);
        vehicle.lap.legs = legs;
        vehicle.goal = goal;
    }

    /// The node that a vehicle on its round drives to. It passes one where there is nothing to do.
    pub(super) fn goal_on_round(&mut self, unit: UnitId, purpose: Purpose) -> Option<u32> {
        self.round(unit.0)
            .filter(|_| matches!(purpose, Purpose::Fetch | Purpose::Carry))?;
        if self.node_of(unit) == self.vehicle(unit).goal.element
            && !self.is_at_end_of_round(unit)
            && self.job(unit, true).is_none()
            && self.call_to_take(unit).is_none()
        {
            self.note(Usage::RoundPassesNode);
            self.begin_leg(unit);
        }
        Some(self.network.number(self.vehicle(unit).goal.element))
    }

    pub(super) fn unload_on_round(&mut self, unit: UnitId) {
        if let Some(call) = self.job(unit, true) {
            self.vehicle_mut(unit).lap.has_set_down = true;
            return self.start_unloading(unit, call);
        }
        if std::mem::take(&mut self.vehicle_mut(unit).lap.has_set_down) {
            self.count(Some(unit.0), "trips");
        }
        if !self.is_at_end_of_round(unit) {
            return self.load_on_round(unit);
        }
        let now = self.now;
        let lap = &mut self.vehicle_mut(unit).lap;
        lap.ended = now;
        let time = now - lap.began.unwrap();
        self.count(Some(unit.0), "rounds");
        self.observe(Some(unit.0), "round_time", time.seconds());
        // Its trip is over, so one to the charger is a new one.
        self.set_task(unit, Task::Idle, Time::ZERO);
        self.end_job(unit);
    }

    pub(super) fn load_on_round(&mut self, unit: UnitId) {
        if let Some(place) = self.call_to_take(unit) {
            self.take_on(unit, place);
            return self.start_loading(unit, self.job(unit, false).unwrap());
        }
        self.begin_leg(unit);
        let purpose = match self.loads_aboard(unit) {
            0 => Purpose::Fetch,
            _ => Purpose::Carry,
        };
        self.set_out(unit, purpose, self.vehicle(unit).goal);
    }
}
