//! A photo-eye: covered by one load at a time, and blocked after its delays.

use diorama_formula::Signal;
use diorama_ir::{self as ir, ElementId, EventKind, LoadId, Time};

use super::drive::{FineLength, fine_length};
use crate::kernel::event_queue::{Phase, Timer};
use crate::kernel::stats::StateClock;
use crate::world::World;

/// A sensor on a belt, with its timers and statistics.
pub struct PhotoEye<'a> {
    pub id: ElementId,
    spec: &'a ir::Sensor,
    pub distance: FineLength,
    /// The load that covers it.
    pub cover: Option<(LoadId, CoverPosition)>,
    /// On a lane, the number of the next load to reach it.
    pub next: u64,
    /// On a track, the loads that have come before it in this instant, and that it has yet to see.
    expected: Vec<(LoadId, CoverPosition, Approach)>,
    /// The timer for the next head to reach it. `tail` is for the covering load to have passed.
    pub head: Timer,
    pub tail: Timer,
    delay: Timer,
    pub count: u64,
    /// This clock and the next are in state 1 while the eye is so.
    pub covered: StateClock<2>,
    pub blocked: StateClock<2>,
}

/// How to find the load that covers an eye.
#[derive(Clone, Copy)]
pub enum CoverPosition {
    /// By its number, counted from the first load that was ever on the lane.
    Number(u64),
    /// By its coordinate on a track.
    Coordinate(FineLength),
    /// It is on the next belt, with its tail still over this one.
    Departed,
}

/// How a load comes before an eye.
#[derive(Clone, Copy, PartialEq)]
pub enum Approach {
    HeadFirst,
    /// It is set down with the eye behind its head.
    SetDown,
}

impl<'a> PhotoEye<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Sensor, slot: u32) -> PhotoEye<'a> {
        let [head, tail, delay] = [Phase::WORK, Phase::PASS, Phase::EXPIRE]
            .map(|phase| Timer::new(phase, spec.belt.0, slot));

        PhotoEye {
            id,
            spec,
            distance: fine_length(spec.distance),
            cover: None,
            next: 0,
            expected: Vec::new(),
            head,
            tail,
            delay,
            count: 0,
            covered: StateClock::default(),
            blocked: StateClock::default(),
        }
    }

    pub fn is_covered_by(&self, load: LoadId) -> bool {
        self.cover.is_some_and(|(covering, _)| covering == load)
    }

    /// Notes a load on a track that has come before it. The eye sees that in its own turn, so that
    /// eyes go in written order.
    pub fn expect(
        &mut self,
        load: LoadId,
        position: CoverPosition,
        approach: Approach,
        world: &mut World,
    ) {
        self.expected.push((load, position, approach));
        self.head.set(world.kernel.now, &mut world.kernel.events);
    }

    pub fn see_expected(&mut self, world: &mut World) {
        while !self.expected.is_empty() {
            let (load, position, approach) = self.expected.remove(0);
            if approach == Approach::SetDown && self.cover.is_some() {
                // Only its tail is at the eye, against the head of the load that goes on covering it.
                self.count += 1;
                world.emit(self.id, EventKind::Cover, Some(load));
                world.emit(self.id, EventKind::Uncover, Some(load));
            } else {
                self.cover(load, position, world);
            }
        }
    }

    /// Loads that touch leave no moment uncovered, but each has its events.
    pub fn cover(&mut self, load: LoadId, position: CoverPosition, world: &mut World) {
        let last = self.cover.replace((load, position));
        if let Some((last, _)) = last {
            world.emit(self.id, EventKind::Uncover, Some(last));
        }
        self.count += 1;
        self.change(true, load, last.is_none(), world);
    }

    pub fn uncover(&mut self, world: &mut World) {
        if let Some((load, _)) = self.cover.take() {
            self.change(false, load, true, world);
        }
    }

    /// Emits `cover` or `uncover`. With `is_new` the beam has really changed, and the delay starts
    /// anew.
    fn change(&mut self, is_covered: bool, load: LoadId, is_new: bool, world: &mut World) {
        let (kind, delay) = if is_covered {
            (EventKind::Cover, self.spec.delay)
        } else {
            (EventKind::Uncover, self.spec.clear_delay)
        };
        self.covered.switch(world.kernel.now, is_covered.into());
        world.set_flag(self.id, is_covered);
        world.emit(self.id, kind, Some(load));
        if !is_new {
            return;
        }
        self.delay.stop();
        if is_covered == world.kernel.status[self.id.index()].is_blocked {
            return;
        }
        if delay == Time::ZERO {
            self.settle(world);
        } else {
            self.delay
                .set(world.kernel.now + delay, &mut world.kernel.events);
        }
    }

    /// Whether it may change with no load coming onto its belt or leaving it.
    pub fn is_unsettled(&self) -> bool {
        let timers = [&self.head, &self.tail, &self.delay];
        timers.into_iter().any(Timer::is_set)
            || matches!(self.cover, Some((_, CoverPosition::Departed)))
    }

    pub fn end_delay(&mut self, world: &mut World) {
        if self.delay.fires(world.kernel.now, &mut world.kernel.events) {
            self.settle(world);
        }
    }

    fn settle(&mut self, world: &mut World) {
        let is_blocked = self.cover.is_some();
        self.blocked.switch(world.kernel.now, is_blocked.into());
        world.kernel.status[self.id.index()].is_blocked = is_blocked;
        world.signal(Signal::Element(self.id));
        let kind = if is_blocked {
            EventKind::Block
        } else {
            EventKind::Clear
        };
        world.emit(self.id, kind, None);
    }
}
