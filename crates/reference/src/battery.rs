//! The charge of vehicles, kept as the metres that each could have driven on what it lacks.

use diorama_ir::{Battery, ElementId, Time, Value};

use super::World;
use super::formulas::whole_ticks;
use super::station::UnitId;
use super::usage::Usage;

impl World<'_> {
    /// What a vehicle lacks at the start.
    pub(super) fn metres_used_at_start(&self, (id, number): UnitId) -> f64 {
        let fleet = self.fleet(id);
        let Some(battery) = &fleet.battery else {
            return 0.0;
        };
        let share = match (&battery.initial, &battery.charging) {
            (Some(initial), _) => {
                self.note(Usage::ChargeIsDrawn);
                self.number(id, "initial_charge", initial, None)
            }
            (None, Some(charging)) if self.warmup() > Time::ZERO => {
                self.note(Usage::ChargeIsSpread);
                charging.below
                    + (1.0 - charging.below) * (number as f64 + 0.5) / fleet.homes.len() as f64
            }
            _ => 1.0,
        };
        whole_millimetres((1.0 - share) * battery.range)
    }

    /// Where a vehicle has to charge, if it is low.
    pub(super) fn charger_needed(&self, unit: UnitId) -> Option<ElementId> {
        let Battery {
            range, charging, ..
        } = self.fleet(unit.0).battery.as_ref()?;
        let charging = charging.as_ref()?;
        (range - self.vehicle(unit).metres_used < whole_millimetres(charging.below * range))
            .then_some(charging.charger)
    }

    pub(super) fn time_to_charge(&self, unit: UnitId) -> Time {
        let Battery {
            range, charging, ..
        } = self.fleet(unit.0).battery.as_ref().unwrap();
        let from_empty = charging.as_ref().unwrap().time.seconds();
        whole_ticks(&Value::Number(
            from_empty * self.vehicle(unit).metres_used / range,
        ))
    }
}

/// Takes away the rounding of a length that is no binary fraction.
pub fn whole_millimetres(metres: f64) -> f64 {
    (metres * 1000.0).round() / 1000.0
}
