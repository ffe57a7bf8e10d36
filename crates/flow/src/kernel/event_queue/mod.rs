//! What is due when: the event queue, and timers that can be moved or stopped.

mod front;
pub mod owner;
pub mod wheel;

use diorama_ir::Time;

use self::front::Front;
use self::wheel::Wheel;

/// A step within one instant. Events come in the order of their phases. Loads move between `RESUME`
/// and `CREATE`, and again after each later event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phase(u8);

impl Phase {
    /// Work and dwell end, and loads on belts arrive.
    pub const WORK: Phase = Phase(0);
    /// Gates, shifts, breakdowns and conditions switch.
    pub const SWITCH: Phase = Phase(1);
    /// Servers that have come back take waiting loads, now that everything has switched.
    pub const RESUME: Phase = Phase(2);
    /// Sources and inlets create.
    pub const CREATE: Phase = Phase(3);
    /// Stations and buffers that rank their loads choose among them.
    pub const CHOOSE: Phase = Phase(4);
    /// Sources drop what could not leave.
    pub const DROP: Phase = Phase(5);
    /// Tails pass photo-eyes, now that it is known which belts run on.
    pub const PASS: Phase = Phase(6);
    /// Resources are granted, and fleets answer calls.
    pub const GRANT: Phase = Phase(7);
    /// Sources whose loads may ask for resources drop what could not leave.
    pub const LATE_DROP: Phase = Phase(8);
    /// Patience, `max_wait` and sensor delays run out.
    pub const EXPIRE: Phase = Phase(9);
}

/// Whom an event is for. Keys sort by phase, then by owner in written order, then by the owner's
/// own slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventKey(u64);

impl EventKey {
    /// The highest owner that fits into a key.
    pub const LAST_OWNER: u32 = (1 << 28) - 1;

    #[inline(always)]
    pub const fn new(phase: Phase, owner: u32, slot: u32) -> EventKey {
        EventKey((phase.0 as u64) << 60 | (owner as u64) << 32 | slot as u64)
    }

    #[inline(always)]
    pub fn phase(self) -> Phase {
        Phase((self.0 >> 60) as u8)
    }

    #[inline(always)]
    pub fn owner(self) -> u32 {
        (self.0 >> 32) as u32 & EventKey::LAST_OWNER
    }

    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.0 as u32
    }
}

#[inline(always)]
fn key(time: Time, event: EventKey) -> u128 {
    u128::from(time.0) << 64 | u128::from(event.0)
}

#[inline(always)]
fn time_of(key: u128) -> Time {
    Time((key >> 64) as u64)
}

/// The future event list, by time and then by key. The first events are in a small sorted array, the front.
/// Where they outgrow that, a timing wheel keeps the rest and feeds the front, so the cost of an
/// event does not grow with their number.
#[derive(Default)]
pub struct EventQueue {
    front: Front,
    wheel: Wheel,
    is_long: bool,
    /// The last key from the wheel. The front always has one that is no later.
    fed: u128,
    /// A bit for each [`Deferred`] step that is due now.
    deferred: usize,
}

/// A step that a service puts off until late in the instant. It comes when an event of its phase
/// and of the last owner would, but is only a flag.
#[derive(Clone, Copy)]
pub enum Deferred {
    /// The next choice of a station or buffer that ranks its loads.
    Choice = 1,
    /// The next grant of resources.
    Grant = 2,
}

impl EventQueue {
    #[inline(always)]
    pub fn schedule(&mut self, time: Time, event: EventKey) {
        let key = key(time, event);
        if self.wheel.takes(key) {
            self.wheel.insert(key)
        } else {
            self.push(key)
        }
    }

    #[inline(always)]
    fn push(&mut self, key: u128) {
        if !self.front.push(key) {
            self.spill(key);
        }
    }

    /// Moves all keys of the full front, and this one, into the wheel.
    #[cold]
    fn spill(&mut self, key: u128) {
        let full = std::mem::take(&mut self.front);
        self.wheel.absorb(full.keys().chain([key]));
        self.is_long = true;
        self.feed();
        self.feed();
    }

    /// Moves the wheel's first key into the front.
    #[inline(never)]
    fn feed(&mut self) {
        match self.wheel.pop() {
            Some(key) => {
                self.fed = key;
                self.push(key);
            }
            None => self.is_long = false,
        }
    }

    #[inline(always)]
    pub fn defer(&mut self, step: Deferred) {
        self.deferred |= step as usize;
    }

    /// The deferred steps as bits, which are 0 if there is none.
    #[inline(always)]
    pub fn deferred(&self) -> usize {
        self.deferred
    }

    /// Takes out the first deferred step, of which there must be one, unless an event comes before
    /// it.
    #[inline(always)]
    pub fn take_deferred(&mut self, now: Time) -> Option<Deferred> {
        let (step, next_phase) = if self.deferred & Deferred::Choice as usize != 0 {
            (Deferred::Choice, Phase(Phase::CHOOSE.0 + 1))
        } else {
            (Deferred::Grant, Phase(Phase::GRANT.0 + 1))
        };
        if self.is_due_before(now, next_phase) {
            return None;
        }
        self.deferred &= !(step as usize);
        Some(step)
    }

    /// Whether the wheel is in use.
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.is_long
    }

    /// The next event, which stays in the queue. With none, its time is past [`Time::NEVER`].
    #[inline(always)]
    pub fn next(&mut self) -> (Time, EventKey) {
        if self.is_long {
            self.top_up();
        }
        self.first()
    }

    /// Keeps the second event of a long queue in the front too, so that it shows once the first is
    /// taken.
    #[inline(always)]
    pub fn top_up(&mut self) {
        if self.front.first() >= self.fed {
            self.feed();
        }
    }

    /// [`EventQueue::next`] for a queue that is short, or has been topped up.
    #[inline(always)]
    pub fn first(&self) -> (Time, EventKey) {
        let key = self.front.first();
        (time_of(key), EventKey(key as u64))
    }

    /// Takes out the event that [`EventQueue::next`] has just given.
    #[inline(always)]
    pub fn take(&mut self) {
        self.front.take_first();
    }

    /// An event of a long queue that comes about so many after the next, for fewer than
    /// [`wheel::PREFETCH_DISTANCE`].
    #[inline(always)]
    pub fn upcoming(&self, after: usize) -> Option<EventKey> {
        self.wheel
            .sorted()
            .get(after)
            .map(|key| EventKey(*key as u64))
    }

    #[inline(always)]
    pub fn is_any_due(&self, now: Time) -> bool {
        time_of(self.front.first()) == now
    }

    /// Whether something is due at `now` in a phase before this one.
    #[inline(always)]
    pub fn is_due_before(&self, now: Time, phase: Phase) -> bool {
        let limit = key(now, EventKey::new(phase, 0, 0));
        self.front.first() < limit
    }
}

/// An event that can be moved or stopped.
///
/// Nothing is ever taken out of the queue early. A timer that is put off keeps its old entry and
/// schedules a new one when that comes up, so stopping and starting it often does not fill the
/// queue.
#[derive(Clone, Debug)]
pub struct Timer {
    event: EventKey,
    due: Time,
    /// The time of its earliest entry in the queue.
    scheduled: Time,
}

impl Timer {
    pub fn new(phase: Phase, owner: u32, slot: u32) -> Timer {
        Timer {
            event: EventKey::new(phase, owner, slot),
            due: Time::NEVER,
            scheduled: Time::NEVER,
        }
    }

    pub fn due(&self) -> Time {
        self.due
    }

    pub fn is_set(&self) -> bool {
        self.due < Time::NEVER
    }

    #[inline(always)]
    pub fn set(&mut self, due: Time, events: &mut EventQueue) {
        self.due = due;
        if due < self.scheduled {
            self.scheduled = due;
            events.schedule(due, self.event);
        }
    }

    /// Sets it, unless it is already due sooner.
    #[inline(always)]
    pub fn set_if_sooner(&mut self, due: Time, events: &mut EventQueue) {
        self.set(due.min(self.due), events);
    }

    pub fn stop(&mut self) {
        self.due = Time::NEVER;
    }

    /// To be called when its event comes up: whether the timer has really run out.
    #[inline(always)]
    pub fn fires(&mut self, now: Time, events: &mut EventQueue) -> bool {
        if self.due == now {
            self.due = Time::NEVER;
            self.scheduled = Time::NEVER;
            return true;
        }
        self.reschedule(now, events);
        false
    }

    #[inline(never)]
    fn reschedule(&mut self, now: Time, events: &mut EventQueue) {
        if self.scheduled == now {
            self.scheduled = Time::NEVER;
            self.set(self.due, events);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use diorama_formula::random::Stream;

    /// What an empty queue gives.
    const VACANT: u128 = u128::MAX;

    /// The queue swells and empties, with gaps from none to years, and with masses of events at one
    /// instant. For some seeds, many keys are equal.
    #[test]
    fn events_come_in_the_order_of_a_sorted_list_and_show_as_due() {
        for seed in 0..12 {
            let mut stream = Stream::new(seed, 0, &["agenda"]);
            let mut events = EventQueue::default();
            let mut sorted = BTreeSet::new();
            let mut now = Time::ZERO;
            let mut share = 0.0;
            let mut bits = 0;
            let mut was_long = false;
            for step in 0..30_000 {
                if step % 1500 == 0 {
                    share = if step < 1500 { 0.9 } else { stream.unit() };
                    bits = [0, 2, 12, 30, 57][stream.below(5) as usize];
                }
                if stream.unit() < share {
                    let longest = ((Time::NEVER - now).0 / 32).clamp(1, 1 << bits);
                    let time = now + Time(stream.below(longest));
                    let event = EventKey::new(
                        Phase(stream.below(9) as u8),
                        0,
                        if seed % 3 == 0 { 0 } else { step },
                    );
                    events.schedule(time, event);
                    sorted.insert((key(time, event), step));
                } else {
                    let (time, event) = events.next();
                    assert_eq!(
                        key(time, event),
                        sorted.pop_first().map_or(VACANT, |(key, _)| key)
                    );
                    if key(time, event) != VACANT {
                        events.take();
                        now = time;
                    }
                }
                let first = sorted.first().map_or(VACANT, |(key, _)| *key);
                assert_eq!(events.is_any_due(now), time_of(first) == now);
                let is_early = first < key(now, EventKey::new(Phase::CREATE, 0, 0));
                assert_eq!(events.is_due_before(now, Phase::CREATE), is_early);
                was_long |= events.upcoming(0).is_some();
            }
            assert!(was_long);
        }
    }

    #[test]
    fn a_timer_that_is_put_off_fires_once_at_its_last_time() {
        let mut events = EventQueue::default();
        let mut timer = Timer::new(Phase::WORK, 0, 0);
        for due in [20, 10, 30, 40] {
            timer.set(Time(due), &mut events);
        }
        let mut fired = Vec::new();
        while let (now, _) = events.next()
            && now < Time::NEVER
        {
            events.take();
            fired.extend(timer.fires(now, &mut events).then_some(now));
        }
        assert_eq!(fired, [Time(40)]);
    }
}
