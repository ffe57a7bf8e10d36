//! Shifts and breakdowns.

use diorama_formula::Bindings;
use diorama_ir::{Breakdown, Clock, ElementId, EventKind, Formula, Kind, ShiftEnd, Time, Value};

use super::formulas::whole_ticks;
use super::resources::Claim;
use super::station::{Seat, Stage};
use super::{TICK, World};

/// How one breakdown stands for one server or belt.
pub struct Wear {
    pub breakdown: ElementId,
    seat: Seat,
    pub is_down: bool,
    /// Ticks or loads until the failure, or ticks until the end of the repair.
    left: u64,
    failures: u64,
    pub claim: Option<Claim>,
}

impl Wear {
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
        let is_down = |unit| {
            self.wear
                .iter()
                .any(|wear| wear.is_down && wear.seat == (id, unit))
        };
        server.map_or_else(|| (0..self.units(id)).all(is_down), is_down)
    }

    fn units(&self, id: ElementId) -> usize {
        (self.spot(id).servers.len() + self.spot(id).vehicles.len()).max(1)
    }

    fn breakdown(&self, place: usize) -> &'m Breakdown {
        let Kind::Breakdown(breakdown) = self.kind(self.wear[place].breakdown) else {
            panic!("no breakdown")
        };
        breakdown
    }

    pub(super) fn prepare_wear(&mut self) {
        for (id, kind) in self.elements() {
            let Kind::Breakdown(breakdown) = kind else {
                continue;
            };
            for &failing in &breakdown.of {
                for server in 0..self.units(failing) {
                    let seat = (failing, server);
                    self.wear.push(Wear {
                        breakdown: id,
                        seat,
                        is_down: false,
                        left: 0,
                        failures: 0,
                        claim: None,
                    });
                    self.renew(self.wear.len() - 1);
                }
            }
        }
    }

    fn draw_for(&self, place: usize, field: &str, formula: &Formula) -> Value {
        let Wear {
            breakdown,
            seat: (failing, server),
            ..
        } = self.wear[place];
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

    fn renew(&mut self, place: usize) {
        let breakdown = self.breakdown(place);
        let after = self.draw_for(place, "after", &breakdown.after);
        self.wear[place].left = match breakdown.clock {
            _ if breakdown.limit == Some(self.wear[place].failures) => u64::MAX,
            Clock::Loads => after.number().unwrap() as u64,
            Clock::Busy | Clock::Time => whole_ticks(&after).0 / TICK.0,
        };
    }

    pub(super) fn wear_for_tick(&mut self) {
        for place in 0..self.wear.len() {
            let Wear {
                seat,
                is_down,
                ref claim,
                ..
            } = self.wear[place];
            let counts = match (self.breakdown(place).clock, self.kind(seat.0)) {
                _ if is_down => claim.as_ref().is_none_or(Claim::is_granted),
                (Clock::Time, _) => true,
                (Clock::Loads, _) => false,
                (Clock::Busy, Kind::Station(_)) => {
                    self.server(seat).stage == Stage::Work && self.is_active(seat)
                }
                (Clock::Busy, Kind::Vehicle(_)) => self.is_working(seat),
                (Clock::Busy, _) => self.content(seat.0) > 0 && !self.is_halted(seat.0),
            };
            self.wear[place].left -= u64::from(counts);
        }
    }

    pub(super) fn wear_by_load(&mut self, seat: Seat) {
        for place in 0..self.wear.len() {
            let clock = self.breakdown(place).clock;
            let wear = &mut self.wear[place];
            if clock == Clock::Loads && wear.seat == seat && !wear.is_down {
                wear.left = wear.left.saturating_sub(1);
            }
        }
    }

    pub(super) fn switch_breakdowns(&mut self) -> bool {
        let Some(place) = self.wear.iter().position(Wear::is_due) else {
            return false;
        };
        let id = self.wear[place].breakdown;
        let breakdown = self.breakdown(place);
        self.wear[place].is_down ^= true;
        if self.wear[place].is_down {
            let priority = breakdown
                .priority
                .as_ref()
                .map_or(0.0, |rank| self.number(id, "priority", rank, None));
            self.wear[place].claim = breakdown
                .by
                .as_ref()
                .and_then(|by| Claim::new(&self.look(by, None), priority, self.now));
            self.wear[place].left =
                whole_ticks(&self.draw_for(place, "repair", &breakdown.repair)).0 / TICK.0;
            self.wear[place].failures += 1;
            self.count(Some(id), "count");
            self.happen(id, EventKind::Fail, None);
        } else {
            self.wear[place].claim = None;
            self.renew(place);
            self.happen(id, EventKind::Repaired, None);
        }
        true
    }
}
