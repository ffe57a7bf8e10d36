//! Shifts and breakdowns.

use diorama_formula::Bindings;
use diorama_ir::{
    Breakdown, Clock, ElementId, Event, EventKind, Formula, Kind, LoadId, ShiftEnd, StopCause,
    Time, Value,
};

use super::formulas::whole_ticks;
use super::resources::Claim;
use super::station::{ServerState, UnitId};
use super::usage::Usage;
use super::{TICK, World};

/// The countdown to the next stop or repair that one breakdown has for one server, vehicle, belt or unit of a resource.
pub struct FailureClock {
    pub breakdown: ElementId,
    pub unit: UnitId,
    pub is_down: bool,
    /// Its stop is due, and has been put off for the work in hand.
    is_pending: bool,
    /// Seconds or wear until the stop is due, or seconds until the end of the repair.
    left: f64,
    failures: u64,
    /// The next stop by `on: every(…)`.
    next_by_calendar: Time,
    /// When an event last came while the stop was pending or under way.
    passed_over: Option<Time>,
    pub claim: Option<Claim>,
}

impl FailureClock {
    pub fn is_repaired(&self) -> bool {
        self.is_down && self.left <= 0.0 && self.claim.as_ref().is_none_or(Claim::is_granted)
    }
}

impl<'m> World<'m> {
    pub(super) fn is_on(&self, shift: Option<ElementId>) -> bool {
        let Some(Kind::Shift(shift)) = shift.map(|id| self.kind(id)) else {
            return true;
        };
        shift
            .hours
            .iter()
            .any(|(start, end)| (*start..*end).contains(&Time(self.calendar.0 % shift.repeat.0)))
    }

    pub(super) fn switch_shifts(&mut self) -> bool {
        std::mem::replace(&mut self.calendar, self.now) != self.now
    }

    pub(super) fn ending(&self, shift: Option<ElementId>) -> ShiftEnd {
        if let Some(Kind::Shift(shift)) = shift.map(|id| self.kind(id)) {
            shift.ending
        } else {
            ShiftEnd::Pause
        }
    }

    /// With no server, vehicle or unit named, whether some are there and all of those are down.
    pub(super) fn is_down(&self, id: ElementId, server: Option<usize>) -> bool {
        let is_down = |unit| {
            self.failure_clocks
                .iter()
                .any(|failure| failure.is_down && failure.unit == unit)
        };
        match server {
            Some(number) => is_down((id, number)),
            None => self.units_there(id).all(is_down) && self.units_there(id).next().is_some(),
        }
    }

    fn breakdown(&self, index: usize) -> &'m Breakdown {
        let Kind::Breakdown(breakdown) = self.kind(self.failure_clocks[index].breakdown) else {
            panic!("no breakdown")
        };
        breakdown
    }

    pub(super) fn prepare_failure_clocks(&mut self) {
        for (id, kind) in self.elements() {
            let Kind::Breakdown(breakdown) = kind else {
                continue;
            };
            for &failing in &breakdown.of {
                for unit in self.all_units(failing) {
                    self.failure_clocks.push(FailureClock {
                        breakdown: id,
                        unit,
                        is_down: false,
                        is_pending: false,
                        left: f64::INFINITY,
                        failures: 0,
                        next_by_calendar: Time::NEVER,
                        passed_over: None,
                        claim: None,
                    });
                    self.plan_first_stop(self.failure_clocks.len() - 1);
                }
            }
        }
    }

    fn draw_for(&self, index: usize, field: &str, formula: &Formula, load: Option<LoadId>) -> f64 {
        let FailureClock {
            breakdown,
            unit: (failing, server),
            ..
        } = self.failure_clocks[index];
        let stream = [
            self.name(breakdown),
            self.name(failing),
            &server.to_string(),
            field,
        ];
        let bindings = Bindings {
            load,
            previous: None,
        };
        let value = self.for_server(server, || self.draw(&stream, formula, bindings));
        value.number().unwrap()
    }

    fn plan_first_stop(&mut self, index: usize) {
        let breakdown = self.breakdown(index);
        let first = breakdown.first.as_ref();
        let first = first.map(|first| self.draw_for(index, "first", first, None));
        match (&breakdown.cause, first) {
            (StopCause::On(Event::Every(period)), _) => {
                self.failure_clocks[index].next_by_calendar =
                    first.map_or(*period, |first| whole_ticks(&Value::Number(first)));
            }
            (_, Some(first)) => self.failure_clocks[index].left = first,
            (_, None) => self.plan_next_stop(index),
        }
    }

    fn plan_next_stop(&mut self, index: usize) {
        let passed_over = self.failure_clocks[index].passed_over.take();
        self.failure_clocks[index].left = match &self.breakdown(index).cause {
            StopCause::After { after, .. } => self.draw_for(index, "after", after, None),
            StopCause::On(_) if passed_over == Some(self.now) => 0.0,
            StopCause::On(_) => f64::INFINITY,
        };
    }

    /// The event of a breakdown has come.
    pub(super) fn call_stops(&mut self, id: ElementId) {
        for index in 0..self.failure_clocks.len() {
            if self.failure_clocks[index].breakdown == id {
                self.call_stop(index);
            }
        }
    }

    fn call_stop(&mut self, index: usize) {
        let now = self.now;
        let clock = &mut self.failure_clocks[index];
        if clock.is_down || clock.is_pending {
            clock.passed_over = Some(now);
            self.note(Usage::EventComesDuringStop);
        } else {
            clock.left = 0.0;
            self.note(Usage::EventCallsStop);
        }
    }

    /// Whether the `"busy"` clock counts.
    fn is_busy(&self, unit: UnitId) -> bool {
        match self.kind(unit.0) {
            Kind::Station(_) => {
                self.server(unit).stage == ServerState::Work && self.is_active(unit)
            }
            Kind::Vehicle(_) => self.is_working(unit),
            Kind::Resource(_) => self.is_taken(unit) && !self.has_left(unit),
            _ => self.content(unit.0) > 0 && !self.is_halted(unit.0),
        }
    }

    pub(super) fn run_failure_clocks(&mut self) {
        for index in 0..self.failure_clocks.len() {
            let clock = &self.failure_clocks[index];
            let counts = match self.breakdown(index).clock() {
                _ if clock.is_down => clock.claim.as_ref().is_none_or(Claim::is_granted),
                Some(Clock::Time) => true,
                Some(Clock::Busy) => self.is_busy(clock.unit),
                Some(Clock::Loads) | None => false,
            };
            if counts {
                // Anything else would fall between two ticks.
                whole_ticks(&Value::Number(clock.left.max(0.0)));
                self.failure_clocks[index].left -= TICK.seconds();
            }
        }
    }

    pub(super) fn count_load_toward_failure(&mut self, unit: UnitId, load: LoadId) {
        for index in 0..self.failure_clocks.len() {
            let failure = &self.failure_clocks[index];
            if let StopCause::After {
                clock: Clock::Loads,
                wear,
                ..
            } = &self.breakdown(index).cause
                && failure.unit == unit
                && !failure.is_down
            {
                self.note_if(wear.is_some(), Usage::LoadWears);
                let wear = wear
                    .as_ref()
                    .map_or(1.0, |wear| self.draw_for(index, "wear", wear, Some(load)));
                self.failure_clocks[index].left -= wear;
            }
        }
    }

    /// Whether a server has begun a load and not finished it, or a unit has not been given back.
    fn has_work_in_hand(&self, unit: UnitId) -> bool {
        if let Kind::Resource(_) = self.kind(unit.0) {
            return self.is_taken(unit);
        }
        let server = self.server(unit);
        server.has_begun && matches!(server.stage, ServerState::Setup | ServerState::Work)
    }

    pub(super) fn switch_breakdowns(&mut self) -> bool {
        for index in 0..self.failure_clocks.len() {
            let clock = &self.failure_clocks[index];
            let breakdown = self.breakdown(index);
            let is_due =
                !clock.is_down && clock.left <= 0.0 && breakdown.limit != Some(clock.failures);
            if is_due
                && !(breakdown.ending == ShiftEnd::Finish && self.has_work_in_hand(clock.unit))
            {
                self.begin_stop(index);
            } else if is_due && !clock.is_pending {
                self.note(Usage::StopIsPending);
                self.failure_clocks[index].is_pending = true;
            } else if clock.next_by_calendar == self.now
                && let StopCause::On(Event::Every(period)) = breakdown.cause
            {
                self.failure_clocks[index].next_by_calendar += period;
                self.call_stop(index);
            } else if clock.is_repaired() {
                self.end_stop(index);
            } else {
                continue;
            }
            return true;
        }
        false
    }

    fn begin_stop(&mut self, index: usize) {
        let FailureClock {
            breakdown: id,
            unit,
            ..
        } = self.failure_clocks[index];
        let breakdown = self.breakdown(index);
        self.failure_clocks[index].is_down = true;
        let claim = self.for_server(unit.1, || {
            let stream = [self.name(id), "priority"];
            let priority = self.keys(&stream, breakdown.priority.as_ref(), Bindings::default());
            Claim::new(
                &self.eval(breakdown.by.as_ref()?, None),
                priority,
                breakdown.preempts,
                self.now,
            )
        });
        let repair = self.draw_for(index, "repair", &breakdown.repair, None);
        let clock = &mut self.failure_clocks[index];
        clock.claim = claim;
        clock.left = repair;
        clock.failures += 1;
        clock.is_pending = false;
        self.count(Some(id), "count");
        self.emit_for_server(unit.1, id, EventKind::Fail, None);
    }

    fn end_stop(&mut self, index: usize) {
        let FailureClock {
            breakdown: id,
            unit,
            ..
        } = self.failure_clocks[index];
        self.failure_clocks[index].is_down = false;
        self.failure_clocks[index].claim = None;
        self.plan_next_stop(index);
        self.emit_for_server(unit.1, id, EventKind::Repaired, None);
    }
}
