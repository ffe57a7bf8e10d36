//! The gaps of a source whose `every` reads `steps`.
//!
//! When a step changes the mean, what is left of the gap is scaled with it. That is the time-change
//! construction of a renewal process, and for exponential gaps it gives the Poisson process with
//! that changing rate.

use diorama_ir::{self as ir, ElementId, Time};

use crate::kernel::bound_formula::BoundFormula;
use crate::services::calendar::Calendar;
use crate::world::World;

/// The gap to the next arrival, and how steps stretch it.
pub struct SteppedGaps<'a> {
    spec: &'a ir::SteppedMean,
    gap: BoundFormula<'a>,
    mean: BoundFormula<'a>,
    /// Whether the gap in hand was drawn or last scaled for a mean of 0 or `unlimited`, so that no
    /// factor can fit it to another.
    ignores_scale: bool,
    /// When that gap ends.
    end: Time,
}

impl<'a> SteppedGaps<'a> {
    pub fn new(
        id: ElementId,
        gap: &'a ir::Formula,
        spec: &'a ir::SteppedMean,
        world: &World,
    ) -> SteppedGaps<'a> {
        SteppedGaps {
            spec,
            gap: BoundFormula::of(id, "every", gap, &world.kernel),
            mean: BoundFormula::of(id, "mean", &spec.mean, &world.kernel),
            ignores_scale: false,
            end: Time::ZERO,
        }
    }

    /// Draws a gap that begins now. Gives when to look again.
    pub fn begin(&mut self, calendar: Option<Calendar>, world: &mut World) -> Time {
        let mean = self.mean.number(None, &mut world.kernel);
        self.ignores_scale = mean <= 0.0 || mean == f64::INFINITY;
        let gap = if mean == f64::INFINITY {
            Time::NEVER
        } else {
            self.gap.time(None, &mut world.kernel)
        };
        self.end_after(gap, calendar, world.kernel.now)
    }

    /// Scales the gap after a step has changed, and gives when to look again. `None` if the gap has
    /// ended.
    pub fn go_on(&mut self, calendar: Option<Calendar>, world: &mut World) -> Option<Time> {
        let now = world.kernel.now;
        if self.end <= now {
            return None;
        }
        if self.ignores_scale {
            return Some(self.begin(calendar, world));
        }
        let left = match calendar {
            Some(calendar) => calendar.worked_by(self.end) - calendar.worked_by(now),
            None => self.end - now,
        };
        // A gap that ended with the shift is over, though its load has yet to come.
        let factor = if left == Time::ZERO {
            1.0
        } else {
            self.factor_of_step(world)
        };
        self.ignores_scale = factor == 0.0 || factor == f64::INFINITY;
        let left = match factor {
            1.0 => left,
            f64::INFINITY => Time::NEVER,
            _ => Time::from_seconds(left.seconds() * factor),
        };
        Some(self.end_after(left, calendar, now))
    }

    /// The mean now over the mean a tick ago. Both are evaluated with the state of now, so only the
    /// steps differ.
    fn factor_of_step(&mut self, world: &mut World) -> f64 {
        let now = world.kernel.now;
        world.kernel.now = now - Time::TICK;
        let old = self.mean.number(None, &mut world.kernel);
        world.kernel.now = now;
        let new = self.mean.number(None, &mut world.kernel);
        if old > 0.0 && old.is_finite() {
            new.max(0.0) / old
        } else {
            1.0
        }
    }

    fn end_after(&mut self, gap: Time, calendar: Option<Calendar>, now: Time) -> Time {
        self.end = calendar.map_or(now + gap, |calendar| calendar.after(now, gap));
        self.spec
            .steps
            .iter()
            .map(|steps| steps.next_change(now))
            .fold(self.end, Time::min)
    }
}
