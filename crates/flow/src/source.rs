//! A source creates loads, and holds those that cannot leave yet.

use std::collections::VecDeque;

use diorama_formula::random::Stream;
use diorama_formula::{Bindings, sampler};
use diorama_ir::{self as ir, Arrivals, ElementId, LoadId, Time, Timing, Value, WhenBlocked};

use super::field::Field;
use super::gaps::SteppedGaps;
use super::loads::Maker;
use super::place::Offer;
use super::plan::Way;
use super::shift::Calendar;
use super::stamps::Stamps;
use super::world::{World, owner};
use crate::agenda::{Alarm, Phase};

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
    /// Of a saturated source.
    stamps: Option<Box<Stamps<'a>>>,
}

enum Pace<'a> {
    /// Its loads count as created only when they leave.
    Saturated {
        unborn: u32,
    },
    Every(Field<'a>),
    Stepped(Box<SteppedGaps<'a>>),
    Poisson {
        rate: Box<Field<'a>>,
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

impl<'a> Source<'a> {
    pub fn new(id: ElementId, spec: &'a ir::Source, world: &mut World<'a, '_>) -> Source<'a> {
        let pace = match &spec.timing {
            Timing::Saturated => Pace::Saturated { unborn: 0 },
            Timing::Every {
                gap,
                stepped: Some(stepped),
                ..
            } => Pace::Stepped(Box::new(SteppedGaps::new(id, gap, stepped, world))),
            Timing::Every { gap, .. } => Pace::Every(Field::of(id, "every", gap, world)),
            Timing::Rate(rate) => {
                let gaps = world.stream(&[world.name(id), "rate"]);
                Pace::Poisson {
                    rate: Box::new(Field::of(id, "rate", rate, world)),
                    gaps,
                    is_arrival_due: false,
                }
            }
            Timing::Arrivals(arrivals) => Pace::Listed { arrivals, next: 0 },
            Timing::On { .. } => {
                world.add_trigger(id, spec);
                Pace::Triggered
            }
        };
        let has_own_gaps =
            matches!(&spec.timing, Timing::Every { gap, .. } if sampler(gap).is_some());
        let is_saturated = matches!(pace, Pace::Saturated { .. });
        let mut source = Source {
            stamps: is_saturated
                .then(|| Stamps::new(id, spec, world))
                .flatten()
                .map(Box::new),
            id,
            pace,
            maker: Maker::of_source(id, spec, world),
            backlog: VecDeque::new(),
            left: spec.limit.unwrap_or(u64::MAX),
            created: 0,
            dropped: 0,
            when_blocked: spec.when_blocked,
            has_next: false,
            is_resting: false,
            is_steady: has_own_gaps
                && spec.batch.is_none()
                && spec.when_blocked == WhenBlocked::Queue,
            batch: Field::optional(id, "batch", &spec.batch, world).map(Box::new),
            calendar: Calendar::of(spec.shift, world),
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
            Some(calendar) => calendar.after(world.now, gap),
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
                let gap = gap.time(Bindings::default(), world);
                self.book(self.after(gap, world), world);
            }
            _ => self.book_irregular(world),
        }
    }

    fn book_irregular(&mut self, world: &mut World) {
        let time = match &mut self.pace {
            Pace::Poisson {
                rate,
                gaps,
                is_arrival_due,
            } => {
                world.machine.next_change = Time::NEVER;
                let per_second = rate.number(Bindings::default(), world);
                if !(0.0..=f64::MAX).contains(&per_second) {
                    rate.refuse("a rate must be finite and not negative", world);
                }
                let change = world.machine.next_change;
                let gap = if per_second > 0.0 {
                    Time::from_seconds(gaps.exponential() / per_second)
                } else {
                    Time::NEVER
                };
                let arrival = self
                    .calendar
                    .map_or(world.now + gap, |calendar| calendar.after(world.now, gap));
                // A Poisson process has no memory, so the gap may be drawn anew where the rate changes.
                *is_arrival_due = arrival < change;
                arrival.min(change)
            }
            Pace::Listed { arrivals, next } => {
                arrivals.times.get(*next).map_or(Time::NEVER, |&time| {
                    // The times are those of the model's clock; what is due off shift comes when the shift starts.
                    let time = time.max(world.now);
                    self.calendar.map_or(time, |calendar| {
                        calendar.when_worked(calendar.worked_by(time))
                    })
                })
            }
            Pace::Stepped(gaps) => gaps.begin(self.calendar, world),
            Pace::Triggered
                if world
                    .triggers
                    .get(self.id)
                    .is_some_and(|trigger| !trigger.kept.is_empty()) =>
            {
                self.after(Time::ZERO, world)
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
        let Some(way) = world.way_clear_for(self.id, load, is_calm & self.backlog.is_empty())
        else {
            world.moves_after = Phase::CHOOSE;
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
        world.moves_after = Phase::CHOOSE;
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
        match &mut self.pace {
            Pace::Saturated { .. } => {
                self.has_next = false;
                self.replenish(world);
                return false;
            }
            Pace::Poisson {
                is_arrival_due: false,
                ..
            } => {
                self.book_next(world);
                return false;
            }
            Pace::Stepped(gaps) => {
                if let Some(next_look) = gaps.go_on(self.calendar, world) {
                    self.book(next_look, world);
                    return false;
                }
            }
            Pace::Triggered => {
                self.take_over_fired_loads(world);
                return true;
            }
            _ => {}
        }
        world.in_one_go(|world| {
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
        });
        if let Pace::Listed { next, .. } = &mut self.pace {
            *next += 1;
        }
        true
    }

    /// Offers what events have created, and creates what they have left for a time when that is allowed.
    fn take_over_fired_loads(&mut self, world: &mut World) {
        self.has_next = false;
        let is_on_shift = self
            .calendar
            .is_none_or(|calendar| calendar.is_on(world.now));
        loop {
            let is_waiting = self.when_blocked == WhenBlocked::Wait
                && world.passages[self.id.index()].wip.get() > 0;
            let Some(trigger) = world.triggers.get_mut(self.id) else {
                return;
            };
            if !trigger.created.is_empty() {
                for load in std::mem::take(&mut trigger.created) {
                    self.created += 1;
                    self.line_up(load, world);
                }
            } else if let Some(loads) = trigger.kept.pop_front_if(|_| is_on_shift && !is_waiting) {
                world.in_one_go(|world| {
                    for load in loads {
                        self.bear_late(load, world);
                        self.line_up(load, world);
                    }
                });
            } else {
                return;
            }
        }
    }

    fn batch_size(&mut self, world: &mut World) -> u64 {
        self.batch
            .as_mut()
            .map_or(1, |batch| batch.count(0, Bindings::default(), world).into())
            .min(self.left)
    }

    fn listed(&mut self, arrivals: &Arrivals, row: usize, world: &mut World<'a, '_>) -> LoadId {
        let load = self
            .maker
            .blank(arrivals.types.as_ref().map(|types| types[row]), world);
        for (attribute, column) in &arrivals.attributes {
            world
                .loads
                .set_attribute(load, *attribute, column[row].clone());
        }
        let is_given = |attribute| {
            arrivals
                .attributes
                .iter()
                .any(|(filled, column)| *filled == attribute && column[row] != Value::Missing)
        };
        self.maker.draw_attributes(load, is_given, world);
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
        world.bear(self.id, load);
    }

    /// Creates a load that was drawn some time ago.
    #[inline(always)]
    fn bear_late(&mut self, load: LoadId, world: &mut World) {
        world.loads[load].created = world.now;
        world.loads[load].entered = world.now;
        if let Some(stamps) = &mut self.stamps {
            stamps.renew(load, world);
        }
        self.bear(load, world);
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
        let load = match &mut self.stamps {
            Some(stamps) => stamps.draw(&mut self.maker, world),
            None => self.maker.draw(world),
        };
        self.left -= 1;
        if let Pace::Saturated { unborn } = &mut self.pace {
            *unborn += 1;
        }
        self.line_up(load, world);
    }

    #[inline(always)]
    pub fn offer(&self) -> Option<Offer> {
        self.backlog
            .front()
            .filter(|_| !self.is_resting)
            .map(|load| Offer::ordinary(*load, 0))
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
            self.bear_late(load, world);
            world.leave(self.id, load);
            return self.refill(world);
        }
        world.leave(self.id, load);
        if self.when_blocked == WhenBlocked::Wait && world.passages[self.id.index()].wip.get() == 0
        {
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

    pub fn has_next(&self) -> bool {
        self.has_next
    }

    pub fn drops(&self) -> bool {
        self.when_blocked == WhenBlocked::Drop
    }

    /// Whether it will create or offer another load, whatever else happens.
    pub fn is_due(&self, world: &World) -> bool {
        let has_fired = world.triggers.get(self.id).is_some_and(|trigger| {
            !trigger.created.is_empty()
                || !trigger.kept.is_empty() && world.passages[self.id.index()].wip.get() == 0
        });
        let is_held =
            self.when_blocked == WhenBlocked::Wait && world.passages[self.id.index()].wip.get() > 0;
        self.has_next && !is_held || self.is_resting || has_fired
    }

    /// Whether it may create when a load has left.
    pub fn waits_for_departure(&self, world: &World) -> bool {
        self.unborn(world) > 0 || self.when_blocked == WhenBlocked::Wait && self.left > 0
    }

    /// Those that have been created and cannot leave yet.
    pub fn held(&self) -> impl Iterator<Item = LoadId> {
        self.backlog
            .iter()
            .copied()
            .filter(|_| !self.is_saturated())
    }

    /// The loads that it has drawn but not created.
    pub fn unborn(&self, world: &World) -> u32 {
        match self.pace {
            Pace::Saturated { unborn } => unborn,
            _ => world.triggers.get(self.id).map_or(0, |trigger| {
                trigger.kept.iter().map(Vec::len).sum::<usize>() as u32
            }),
        }
    }

    fn book_drop(&self, world: &mut World) {
        world.agenda.schedule(
            world.now,
            Alarm::new(Phase::DROP, owner::DROPPER, self.id.0),
        );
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
