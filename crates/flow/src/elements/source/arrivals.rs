//! When a source's next arrival comes: after a gap, at a Poisson rate, from a table, or at an
//! event.

use diorama_formula::random::Stream;
use diorama_ir::{Arrivals, Time};

use super::Source;
use super::gaps::SteppedGaps;
use crate::kernel::bound_formula::BoundFormula;
use crate::services::triggers::creation_event;
use crate::world::World;

/// How the times of a source's arrivals come about.
pub enum ArrivalProcess<'a> {
    /// It always has a load to offer, which counts as created only when it leaves.
    Saturated {
        uncreated: u32,
    },
    Every(BoundFormula<'a>),
    Stepped(Box<SteppedGaps<'a>>),
    Poisson {
        rate: Box<BoundFormula<'a>>,
        gaps: Stream,
        is_arrival_due: bool,
    },
    Listed {
        arrivals: &'a Arrivals,
        next: usize,
    },
    /// Its `Trigger` creates its loads.
    Triggered,
}

impl Source<'_> {
    /// The time at which its own clock, which stands still off shift, has gone on by `gap`.
    #[inline(always)]
    pub(super) fn after(&self, gap: Time, world: &World) -> Time {
        match self.calendar {
            None => world.kernel.now + gap,
            Some(calendar) => calendar.after(world.kernel.now, gap),
        }
    }

    /// Schedules the next creation, unless the source has no more.
    #[inline(always)]
    pub(super) fn schedule(&mut self, time: Time, world: &mut World) {
        self.has_next = self.left > 0 && time < Time::NEVER;
        if self.has_next {
            world.kernel.events.schedule(time, creation_event(self.id));
        } else {
            world.kernel.pause_if_open_ended();
        }
    }

    #[inline(always)]
    pub(super) fn schedule_next(&mut self, world: &mut World) {
        match &mut self.process {
            ArrivalProcess::Every(gap) => {
                let gap = gap.time(None, &mut world.kernel);
                self.schedule(self.after(gap, world), world);
            }
            _ => self.schedule_irregular(world),
        }
    }

    fn schedule_irregular(&mut self, world: &mut World) {
        let time = match &mut self.process {
            ArrivalProcess::Poisson {
                rate,
                gaps,
                is_arrival_due,
            } => {
                world.kernel.interpreter.get_mut().next_change = Time::NEVER;
                let per_second = rate.number(None, &mut world.kernel);
                if !(0.0..=f64::MAX).contains(&per_second) {
                    rate.refuse("a rate must be finite and not negative", &mut world.kernel);
                }
                let change = world.kernel.interpreter.get_mut().next_change;
                let gap = if per_second > 0.0 {
                    Time::from_seconds(gaps.exponential() / per_second)
                } else {
                    Time::NEVER
                };
                let arrival = self.calendar.map_or(world.kernel.now + gap, |calendar| {
                    calendar.after(world.kernel.now, gap)
                });
                // A Poisson process has no memory, so the gap may be drawn anew where the rate
                // changes.
                *is_arrival_due = arrival < change;
                arrival.min(change)
            }
            ArrivalProcess::Listed { arrivals, next } => {
                arrivals.times.get(*next).map_or(Time::NEVER, |&time| {
                    // The times are those of the model's clock; what is due off shift comes when
                    // the shift starts.
                    let time = time.max(world.kernel.now);
                    self.calendar.map_or(time, |calendar| {
                        calendar.when_worked(calendar.worked_by(time))
                    })
                })
            }
            ArrivalProcess::Stepped(gaps) => gaps.begin(self.calendar, world),
            ArrivalProcess::Triggered
                if world
                    .triggers
                    .get(self.id)
                    .is_some_and(|trigger| !trigger.kept.is_empty()) =>
            {
                self.after(Time::ZERO, world)
            }
            ArrivalProcess::Saturated { .. }
            | ArrivalProcess::Every(_)
            | ArrivalProcess::Triggered => Time::NEVER,
        };
        self.schedule(time, world);
    }
}
