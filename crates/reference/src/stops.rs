//! Shifts and breakdowns.

use diorama_formula::Bindings;
use diorama_ir::{Breakdown, Clock, ElementId, EventKind, Formula, Kind, ShiftEnd, Time, Value};

use super::formulas::whole_ticks;
use super::resources::Claim;
use super::station::{ServerState, UnitId};
use super::{TICK, World};

/// The countdown to the next failure or repair that one breakdown has for one server, vehicle or belt.
pub struct FailureClock {
    pub breakdown: ElementId,
    unit: UnitId,
    pub is_down: bool,
    /// Ticks or loads until the failure, or ticks until the end of the repair.
    left: u64,
    failures: u64,
    pub claim: Option<Claim>,
}

impl FailureClock {
    pub fn is_due(&self) -> bool {
        self.left == 0 && self.claim.as_ref().is_none_or(Claim::is_granted)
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

    /// With no server or vehicle named, whether all are down.
    pub(super) fn is_down(&self, id: ElementId, server: Option<usize>) -> bool {
        let is_down = |number| {
            self.failure_clocks
                .iter()
                .any(|failure| failure.is_down && failure.unit == (id, number))
        };
        server.map_or_else(|| (0..self.unit_count(id)).all(is_down), is_down)
    }

    fn unit_count(&self, id: ElementId) -> usize {
        (self.state(id).servers.len() + self.state(id).vehicles.len()).max(1)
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
                for server in 0..self.unit_count(failing) {
                    let unit = (failing, server);
                    self.failure_clocks.push(FailureClock {
                        breakdown: id,
                        unit,
                        is_down: false,
                        left: 0,
                        failures: 0,
                        claim: None,
                    });
                    self.renew(self.failure_clocks.len() - 1);
                }
            }
        }
    }

    fn draw_for(&self, index: usize, field: &str, formula: &Formula) -> Value {
        let FailureClock {
            breakdown,
            unit: (failing, server),
            ..
        } = self.failure_clocks[index];
        self.draw(
            &[
                self.name(breakdown),
                self.name(failing),
                &server.to_string(),
                field,
            ],
            formula,
            Bindings::default(),
        )
    }

    fn renew(&mut self, index: usize) {
        let breakdown = self.breakdown(index);
        let diorama_ir::StopCause::After { after, clock, .. } = &breakdown.cause else {
            return;
        };
        let after = self.draw_for(index, "after", after);
        self.failure_clocks[index].left = match clock {
            _ if breakdown.limit == Some(self.failure_clocks[index].failures) => u64::MAX,
            Clock::Loads => after.number().unwrap() as u64,
            Clock::Busy | Clock::Time => whole_ticks(&after).0 / TICK.0,
        };
    }

    pub(super) fn run_failure_clocks(&mut self) {
        for index in 0..self.failure_clocks.len() {
            let FailureClock {
                unit,
                is_down,
                ref claim,
                ..
            } = self.failure_clocks[index];
            let counts = match (
                self.breakdown(index).clock().unwrap_or(Clock::Time),
                self.kind(unit.0),
            ) {
                _ if is_down => claim.as_ref().is_none_or(Claim::is_granted),
                (Clock::Time, _) => true,
                (Clock::Loads, _) => false,
                (Clock::Busy, Kind::Station(_)) => {
                    self.server(unit).stage == ServerState::Work && self.is_active(unit)
                }
                (Clock::Busy, Kind::Vehicle(_)) => self.is_working(unit),
                (Clock::Busy, _) => self.content(unit.0) > 0 && !self.is_halted(unit.0),
            };
            self.failure_clocks[index].left -= u64::from(counts);
        }
    }

    pub(super) fn count_load_toward_failure(&mut self, unit: UnitId) {
        for index in 0..self.failure_clocks.len() {
            let clock = self.breakdown(index).clock();
            let failure = &mut self.failure_clocks[index];
            if clock == Some(Clock::Loads) && failure.unit == unit && !failure.is_down {
                failure.left = failure.left.saturating_sub(1);
            }
        }
    }

    pub(super) fn switch_breakdowns(&mut self) -> bool {
        let Some(index) = self.failure_clocks.iter().position(FailureClock::is_due) else {
            return false;
        };
        let id = self.failure_clocks[index].breakdown;
        let breakdown = self.breakdown(index);
        self.failure_clocks[index].is_down ^= true;
        if self.failure_clocks[index].is_down {
            let priority = breakdown
                .priority
                .as_ref()
                .map_or(0.0, |rank| self.number(id, "priority", &rank.keys[0], None));
            self.failure_clocks[index].claim = breakdown
                .by
                .as_ref()
                .and_then(|by| Claim::new(&self.eval(by, None), priority, self.now));
            self.failure_clocks[index].left =
                whole_ticks(&self.draw_for(index, "repair", &breakdown.repair)).0 / TICK.0;
            self.failure_clocks[index].failures += 1;
            self.count(Some(id), "count");
            self.emit(id, EventKind::Fail, None);
        } else {
            self.failure_clocks[index].claim = None;
            self.renew(index);
            self.emit(id, EventKind::Repaired, None);
        }
        true
    }
}
