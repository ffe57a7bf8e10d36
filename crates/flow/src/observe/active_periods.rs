//! The active-period method: at each moment, the bottleneck is whatever has been active for
//! longest.

use std::hint::select_unpredictable;

use diorama_ir::{ElementId, Time};

use crate::kernel::cache::prefetch_if;
use crate::world::World;

/// A circular list of the periods that may still be the oldest, in the order of their starts. A
/// period that ends stays in it until its element starts another, so ending one is a single store,
/// and a break of no length is no break.
pub struct ActivePeriods {
    /// One for each element, and last the list's anchor.
    periods: Vec<Period>,
    /// Time up to here has been given out.
    credited: Time,
}

/// An element's last stretch of being active, and its links in the list.
#[derive(Clone)]
#[repr(align(32))]
struct Period {
    start: Time,
    /// [`Time::NEVER`] while it lasts.
    end: Time,
    as_bottleneck: Time,
    before: u32,
    after: u32,
}

impl ActivePeriods {
    pub fn new(elements: usize) -> ActivePeriods {
        let alone = |own| Period {
            start: Time::ZERO,
            end: OVER,
            as_bottleneck: Time::ZERO,
            before: own,
            after: own,
        };
        ActivePeriods {
            periods: (0..=elements as u32).map(alone).collect(),
            credited: Time::ZERO,
        }
    }

    #[inline(always)]
    fn end(&mut self, element: ElementId, now: Time) {
        self.periods[element.index()].end = now;
    }

    #[inline(always)]
    fn start(&mut self, element: ElementId, now: Time) {
        let period = &mut self.periods[element.index()];
        if period.end == now {
            period.end = Time::NEVER;
        } else {
            self.start_anew(element.0, now);
        }
    }

    #[inline(always)]
    fn start_anew(&mut self, own: u32, now: Time) {
        let periods = &mut self.periods[..];
        let anchor = periods.len() as u32 - 1;
        while let oldest = periods[anchor as usize].after
            && periods[oldest as usize].end < now
        {
            periods[oldest as usize].credit(&mut self.credited, now);
            unlink(periods, oldest);
        }
        unlink(periods, own);
        let last = std::mem::replace(&mut periods[anchor as usize].before, own);
        periods[last as usize].after = own;
        let period = &mut periods[own as usize];
        period.start = now;
        period.end = Time::NEVER;
        period.before = last;
        period.after = anchor;
    }

    #[inline(always)]
    pub fn prefetch_if(&self, is_needed: bool, element: ElementId) {
        prefetch_if(
            is_needed,
            self.periods.as_ptr().wrapping_add(element.index()),
        );
    }

    /// Asks for the periods between which the element's stands in the list.
    #[inline(always)]
    pub fn prefetch_neighbours_if(&self, is_needed: bool, element: ElementId) {
        let own = select_unpredictable(is_needed, element.index(), self.periods.len() - 1);
        let Period { before, after, .. } = self.periods[own];
        for other in [before, after] {
            self.prefetch_if(is_needed, ElementId(other));
        }
    }

    /// Gives out the time up to now.
    pub fn settle(&mut self, now: Time) {
        let anchor = self.periods.len() as u32 - 1;
        let mut own = self.periods[anchor as usize].after;
        while own != anchor {
            self.periods[own as usize].credit(&mut self.credited, now);
            own = self.periods[own as usize].after;
        }
    }

    pub fn restart(&mut self, now: Time) {
        self.credited = now;
        for period in self.periods.iter_mut() {
            period.as_bottleneck = Time::ZERO;
        }
    }

    pub fn as_bottleneck(&self, element: ElementId) -> Time {
        self.periods[element.index()].as_bottleneck
    }
}

impl Period {
    #[inline(always)]
    fn credit(&mut self, credited: &mut Time, now: Time) {
        let from = self.start.max(*credited);
        let to = self.end.min(now);
        self.as_bottleneck += to.max(from) - from;
        *credited = to.max(*credited);
    }
}

#[inline(always)]
fn unlink(periods: &mut [Period], own: u32) {
    let period = &mut periods[own as usize];
    let before = std::mem::replace(&mut period.before, own);
    let after = std::mem::replace(&mut period.after, own);
    periods[before as usize].after = after;
    periods[after as usize].before = before;
}

/// The servers of a station or the vehicles of a fleet, which is active while all of them are.
pub struct ActiveUnits {
    inactive: u32,
}

impl ActiveUnits {
    pub fn inactive(count: u32) -> ActiveUnits {
        ActiveUnits { inactive: count }
    }

    /// One of them has become active, or ceased to be.
    #[inline(always)]
    pub fn count(&mut self, element: ElementId, is_active: bool, world: &mut World) {
        if is_active {
            self.inactive -= 1;
            if self.inactive == 0 {
                world.active_periods.start(element, world.kernel.now);
            }
        } else {
            if self.inactive == 0 {
                world.active_periods.end(element, world.kernel.now);
            }
            self.inactive += 1;
        }
    }
}

/// The end of no period: it is neither now nor before.
const OVER: Time = Time(u64::MAX);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_moment_goes_to_the_oldest_unbroken_period() {
        let a = ElementId(0);
        let b = ElementId(1);
        let mut periods = ActivePeriods::new(2);
        // a is active 0..10, with a break of no length at 5, and 12..20; b is active 2..4 and
        // 6..15.
        let changes = [
            (0, a, true),
            (2, b, true),
            (4, b, false),
            (5, a, false),
            (5, a, true),
            (6, b, true),
        ];
        let later = [
            (10, a, false),
            (12, a, true),
            (15, b, false),
            (20, a, false),
        ];
        for (time, element, starts) in changes.into_iter().chain(later) {
            if starts {
                periods.start(element, Time(time))
            } else {
                periods.end(element, Time(time))
            }
        }
        periods.settle(Time(30));
        assert_eq!(
            [a, b].map(|element| periods.as_bottleneck(element)),
            [Time(10 + 5), Time(5)]
        );
    }
}
