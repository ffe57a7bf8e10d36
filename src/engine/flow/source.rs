//! A source creates loads, and holds those that cannot leave yet.

use std::collections::VecDeque;

use super::field::Field;
use super::loads::Maker;
use super::place::Offer;
use super::plan::Way;
use super::shift::Calendar;
use super::world::{World, owner};
use crate::engine::agenda::{Alarm, Phase};
use crate::engine::formula::{Subject, sampler};
use crate::engine::random::Stream;
use crate::ir::{self, Arrivals, ElementId, LoadId, Time, Timing, WhenBlocked};

pub struct Source<'a> {
    id: ElementId,
    pace: Pace<'a>,
    maker: Maker<'a>,
    backlog: VecDeque<LoadId>,
    /// How many more it may create.
    left: u64,
    pub created: u64,
    pub dropped: u64,
    when_blocked: WhenBlocked,
    /// Whether its next creation is in the agenda, or waits for a held load to leave.
    has_next: bool,
    is_resting: bool,
    /// Whether it creates one load at a time, at gaps that nothing in the model affects.
    is_steady: bool,
    batch: Option<Box<Field<'a>>>,
    calendar: Option<Calendar<'a>>,
    /// The events that have come while it held a load.
    put_off: u64,
}

enum Pace<'a> {
    /// Its loads count as created only when they leave.
    Saturated {
        unborn: u32,
    },
    Every(Field<'a>),
    Poisson {
        rate: Box<Field<'a>>,
        gaps: Stream,
        is_arrival_due: bool,
    },
    Listed {
        arrivals: &'a Arrivals,
        next: usize,
    },
    Triggered,
}

impl<'a> Source<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Source, world: &mut World<'a, '_>) -> Source<'a> {
        let pace = match &spec.timing {
            Timing::Saturated => Pace::Saturated { unborn: 0 },
            Timing::Every { gap, .. } => Pace::Every(Field::of(id, "every", gap, world)),
            Timing::Rate(rate) => {
                let gaps = world.stream(&[world.name(id), "rate"]);
                Pace::Poisson { rate: Box::new(Field::of(id, "rate", rate, world)), gaps, is_arrival_due: false }
            }
            Timing::Arrivals(arrivals) => Pace::Listed { arrivals, next: 0 },
            Timing::On { .. } => Pace::Triggered,
        };
        let has_own_gaps = matches!(&spec.timing, Timing::Every { gap, .. } if sampler(gap).is_some());
        let mut source = Source {
            id,
            pace,
            maker: Maker::new(id, &spec.load, world),
            backlog: VecDeque::new(),
            left: spec.limit.unwrap_or(u64::MAX),
            created: 0,
            dropped: 0,
            when_blocked: spec.when_blocked,
            has_next: false,
            is_resting: false,
            is_steady: has_own_gaps && spec.batch.is_none() && spec.when_blocked == WhenBlocked::Queue,
            batch: Field::optional(id, "batch", &spec.batch, world).map(Box::new),
            calendar: Calendar::of(spec.shift, world),
            put_off: 0,
        };
        match spec.timing {
            Timing::Every { first, .. } => source.book(source.after(first, world), world),
            Timing::Saturated => source.book(source.after(Time::ZERO, world), world),
            _ => source.book_next(world),
        }
        source
    }

    pub fn alarm(id: ElementId) -> Alarm {
        Alarm::new(Phase::CREATE, id.0, 0)
    }

    /// The time at which its own clock, which stands still off shift, has gone on by `gap`.
    #[inline(always)]
    fn after(&self, gap: Time, world: &World) -> Time {
        match self.calendar {
            None => world.now + gap,
            Some(calendar) => calendar.when_worked(calendar.worked_by(world.now) + gap),
        }
    }

    #[inline(always)]
    fn book(&mut self, time: Time, world: &mut World) {
        self.has_next = self.left > 0 && time < Time::NEVER;
        if self.has_next {
            world.agenda.schedule(time, Source::alarm(self.id));
        } else {
            world.could_end();
        }
    }

    #[inline(always)]
    fn book_next(&mut self, world: &mut World) {
        match &mut self.pace {
            Pace::Every(gap) => {
                let gap = gap.time(Subject::default(), world);
                self.book(self.after(gap, world), world);
            }
            _ => self.book_irregular(world),
        }
    }

    fn book_irregular(&mut self, world: &mut World) {
        let time = match &mut self.pace {
            Pace::Poisson { rate, gaps, is_arrival_due } => {
                world.machine.next_change = Time::NEVER;
                let per_second = rate.number(Subject::default(), world);
                if !(0.0..=f64::MAX).contains(&per_second) {
                    rate.refuse("a rate must be finite and not negative", world);
                }
                let change = world.machine.next_change;
                let gap =
                    if per_second > 0.0 { Time::from_seconds(gaps.exponential() / per_second) } else { Time::NEVER };
                let arrival = match self.calendar {
                    None => world.now + gap,
                    Some(calendar) => calendar.when_worked(calendar.worked_by(world.now) + gap),
                };
                // A Poisson process has no memory, so the gap may be drawn anew where the rate changes.
                *is_arrival_due = arrival < change;
                arrival.min(change)
            }
            Pace::Listed { arrivals, next } => arrivals.times.get(*next).map_or(Time::NEVER, |&time| {
                // The times are those of the model's clock; what is due off shift comes when the shift starts.
                let time = time.max(world.now);
                self.calendar.map_or(time, |calendar| calendar.when_worked(calendar.worked_by(time)))
            }),
            Pace::Triggered if self.put_off > 0 => {
                self.put_off -= 1;
                world.now
            }
            Pace::Saturated { .. } | Pace::Every(_) | Pace::Triggered => Time::NEVER,
        };
        self.book(time, world);
    }

    /// Gives a load that has left at once, and its way. With `is_calm`, no load is waiting for a turn.
    #[inline(always)]
    pub fn ring(&mut self, is_calm: bool, world: &mut World<'a, '_>) -> Option<(LoadId, Way)> {
        if !self.is_steady {
            self.ring_unsteadily(world);
            return None;
        }
        let load = self.maker.draw(world);
        self.left -= 1;
        self.book_next(world);
        let Some(way) = world.way_clear_for(self.id, load, is_calm & self.backlog.is_empty()) else {
            world.moves_after = Phase::DROP;
            self.bear(load, world);
            self.backlog.push_back(load);
            world.wake(self.id);
            return None;
        };
        self.created += 1;
        world.passages[self.id.index()].stay.record(Time::ZERO);
        world.total.count_creation(world.now);
        Some((load, way))
    }

    #[inline(never)]
    fn ring_unsteadily(&mut self, world: &mut World<'a, '_>) {
        // Only a turn lifts this again, so there must be one even if nothing is created.
        world.moves_after = Phase::DROP;
        world.wake(self.id);
        if !self.create(world) {
            return;
        }
        match self.when_blocked {
            WhenBlocked::Queue => {}
            WhenBlocked::Wait if world.passages[self.id.index()].wip.get() > 0 => return,
            WhenBlocked::Wait => {}
            WhenBlocked::Drop => self.book_drop(world),
        }
        self.book_next(world);
    }

    /// Says whether it has come to an arrival.
    fn create(&mut self, world: &mut World<'a, '_>) -> bool {
        let is_held = self.when_blocked == WhenBlocked::Wait && world.passages[self.id.index()].wip.get() > 0;
        match self.pace {
            Pace::Saturated { .. } => {
                self.has_next = false;
                self.replenish(world);
                return false;
            }
            Pace::Poisson { is_arrival_due: false, .. } => {
                self.book_next(world);
                return false;
            }
            Pace::Triggered if is_held => {
                self.put_off += 1;
                return false;
            }
            Pace::Triggered if self.calendar.is_some_and(|calendar| !calendar.is_on(world.now)) => {
                self.book(self.after(Time::ZERO, world), world);
                return false;
            }
            _ => {}
        }
        for _ in 0..self.batch_size(world) {
            let load = match self.pace {
                Pace::Listed { arrivals, next } => self.listed(arrivals, next, world),
                _ => self.maker.draw(world),
            };
            self.hold(load, world);
            if world.stop.is_some() {
                break;
            }
        }
        if let Pace::Listed { next, .. } = &mut self.pace {
            *next += 1;
        }
        true
    }

    fn batch_size(&mut self, world: &mut World) -> u64 {
        self.batch.as_mut().map_or(1, |batch| batch.count(0, Subject::default(), world).into()).min(self.left)
    }

    fn listed(&mut self, arrivals: &Arrivals, row: usize, world: &mut World<'a, '_>) -> LoadId {
        let load = self.maker.blank(arrivals.types.as_ref().map(|types| types[row]), world);
        for (attribute, column) in &arrivals.attributes {
            world.loads.set_attribute(load, *attribute, column[row].clone());
        }
        self.maker.draw_attributes(load, world);
        load
    }

    #[inline(always)]
    fn hold(&mut self, load: LoadId, world: &mut World) {
        self.left -= 1;
        self.bear(load, world);
        self.line_up(load, world);
    }

    #[inline(always)]
    fn bear(&mut self, load: LoadId, world: &mut World) {
        self.created += 1;
        world.announce(self.id, load);
        world.passages[self.id.index()].wip.raise(world.now);
        if world.passages[self.id.index()].is_observed {
            world.note_creation(self.id, load);
        }
    }

    #[inline(always)]
    fn line_up(&mut self, load: LoadId, world: &mut World) {
        world.make_ready(self.id, load);
        self.backlog.push_back(load);
        world.wake_or_wait(self.id);
    }

    /// Draws a saturated source's next load.
    #[inline(always)]
    fn replenish(&mut self, world: &mut World<'a, '_>) {
        if self.left == 0 {
            return world.could_end();
        }
        let load = self.maker.draw(world);
        self.left -= 1;
        if let Pace::Saturated { unborn } = &mut self.pace {
            *unborn += 1;
        }
        self.line_up(load, world);
    }

    #[inline(always)]
    pub fn offer(&self) -> Option<Offer> {
        self.backlog.front().filter(|_| !self.is_resting).map(|load| Offer::ordinary(*load, 0))
    }

    #[inline(always)]
    pub fn withdraw(&mut self, world: &mut World<'a, '_>) {
        self.backlog.pop_front();
        if !self.backlog.is_empty() {
            world.wake(self.id);
        }
    }

    #[inline(always)]
    pub fn release(&mut self, load: LoadId, world: &mut World<'a, '_>) {
        if let Pace::Saturated { unborn } = &mut self.pace {
            *unborn -= 1;
            (world.loads[load].created, world.loads[load].entered) = (world.now, world.now);
            self.bear(load, world);
            world.leave(self.id, load);
            return self.refill(world);
        }
        world.leave(self.id, load);
        if self.when_blocked == WhenBlocked::Wait && world.passages[self.id.index()].wip.get() == 0 {
            self.go_on(world);
        }
    }

    #[inline(never)]
    fn go_on(&mut self, world: &mut World) {
        self.book_next(world);
    }

    /// Gives a saturated source a load to offer, if it has none.
    #[inline(always)]
    pub fn refill(&mut self, world: &mut World<'a, '_>) {
        if self.is_saturated() && self.backlog.is_empty() && !self.has_next {
            self.replenish(world);
        }
    }

    pub fn is_saturated(&self) -> bool {
        matches!(self.pace, Pace::Saturated { .. })
    }

    pub fn has_more(&self) -> bool {
        self.has_next || matches!(self.pace, Pace::Saturated { unborn: 1.. })
    }

    pub fn may_create(&self) -> bool {
        self.left > 0
    }

    /// Those that have been created and cannot leave yet.
    pub fn held(&self) -> impl Iterator<Item = LoadId> {
        self.backlog.iter().copied().filter(|_| !self.is_saturated())
    }

    /// The loads that it has drawn but not created.
    pub fn unborn(&self) -> u32 {
        if let Pace::Saturated { unborn } = self.pace { unborn } else { 0 }
    }

    fn book_drop(&self, world: &mut World) {
        world.agenda.schedule(world.now, Alarm::new(Phase::DROP, owner::DROPPER, self.id.0));
    }

    /// Gives up the first load that could not leave. The next may then try.
    pub fn give_up(&mut self, world: &mut World) -> Option<LoadId> {
        let load = self.backlog.pop_front()?;
        self.dropped += 1;
        if !self.backlog.is_empty() {
            world.wake(self.id);
            self.book_drop(world);
        }
        Some(load)
    }

    /// Only a saturated source needs telling: the others work their shift into their gaps.
    pub fn set_shift(&mut self, is_off: bool, world: &mut World) {
        self.is_resting = is_off && self.is_saturated();
        if let (false, true, Some(load)) = (is_off, self.is_saturated(), self.backlog.front()) {
            world.loads[*load].ready = world.now;
            world.wake(self.id);
        }
    }
}
