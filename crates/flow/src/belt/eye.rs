//! A photo-eye: covered by one load at a time, and blocked after its delays.

use diorama_formula::Signal;
use diorama_ir::{ElementId, EventKind, LoadId, Sensor, Time};

use super::drive::{Reach, reach};
use crate::agenda::{Phase, Timer};
use crate::stats::StateClock;
use crate::world::World;

pub struct Eye<'a> {
    pub id: ElementId,
    spec: &'a Sensor,
    pub distance: Reach,
    pub cover: Option<(LoadId, Whereabouts)>,
    /// On a lane, the number of the next load to reach it.
    pub next: u64,
    pub head: Timer,
    pub tail: Timer,
    delay: Timer,
    pub count: u64,
    /// Each is in state 1 while that holds.
    pub covered: StateClock<2>,
    pub blocked: StateClock<2>,
}

#[derive(Clone, Copy)]
pub enum Whereabouts {
    /// Counted from the first load that was ever on the lane.
    Number(u64),
    Coordinate(Reach),
    /// On the next belt, with its tail still over this one.
    Departed,
}

impl<'a> Eye<'a> {
    pub fn new(id: ElementId, spec: &'a Sensor, slot: u32) -> Eye<'a> {
        let [head, tail, delay] = [Phase::WORK, Phase::PASS, Phase::EXPIRE]
            .map(|phase| Timer::new(phase, spec.belt.0, slot));
        let (covered, blocked) = Default::default();
        Eye {
            id,
            spec,
            distance: reach(spec.distance),
            cover: None,
            next: 0,
            head,
            tail,
            delay,
            count: 0,
            covered,
            blocked,
        }
    }

    /// Loads that touch leave no moment uncovered, but each has its events.
    pub fn cover(&mut self, load: LoadId, whereabouts: Whereabouts, world: &mut World) {
        let last = self.cover.replace((load, whereabouts));
        if let Some((last, _)) = last {
            world.happen(self.id, EventKind::Uncover, Some(last));
        }
        self.count += 1;
        self.change(true, load, last.is_none(), world);
    }

    pub fn uncover(&mut self, world: &mut World) {
        if let Some((load, _)) = self.cover.take() {
            self.change(false, load, true, world);
        }
    }

    fn change(&mut self, is_covered: bool, load: LoadId, is_new: bool, world: &mut World) {
        self.covered.switch(world.now, is_covered.into());
        world.set_flag(self.id, is_covered);
        world.happen(
            self.id,
            if is_covered {
                EventKind::Cover
            } else {
                EventKind::Uncover
            },
            Some(load),
        );
        if !is_new {
            return;
        }
        self.delay.stop();
        match if is_covered {
            self.spec.delay
        } else {
            self.spec.clear_delay
        } {
            _ if is_covered == world.status[self.id.index()].is_blocked => {}
            Time::ZERO => self.settle(world),
            delay => self.delay.set(world.now + delay, &mut world.agenda),
        }
    }

    /// Whether it may change with no load coming onto its belt or leaving it.
    pub fn is_unsettled(&self) -> bool {
        let timers = [&self.head, &self.tail, &self.delay];
        timers.into_iter().any(Timer::is_set)
            || matches!(self.cover, Some((_, Whereabouts::Departed)))
    }

    pub fn end_delay(&mut self, world: &mut World) {
        if self.delay.rings(world.now, &mut world.agenda) {
            self.settle(world);
        }
    }

    fn settle(&mut self, world: &mut World) {
        let is_blocked = self.cover.is_some();
        self.blocked.switch(world.now, is_blocked.into());
        world.status[self.id.index()].is_blocked = is_blocked;
        world.signal(Signal::Element(self.id));
        world.happen(
            self.id,
            if is_blocked {
                EventKind::Block
            } else {
                EventKind::Clear
            },
            None,
        );
    }
}
