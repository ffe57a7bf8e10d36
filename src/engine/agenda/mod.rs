//! What is due when: the event queue, and timers that can be moved or stopped.

mod wheel;

pub use self::wheel::FORESIGHT;
use self::wheel::Wheel;
use crate::ir::Time;

/// What happens at one instant happens in this order. Loads move between `RESUME` and `CREATE`, and again after
/// each later event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phase(u8);

impl Phase {
    /// Work and dwell end, and loads on belts arrive.
    pub const WORK: Phase = Phase(0);
    /// Gates, shifts, breakdowns and conditions switch.
    pub const SWITCH: Phase = Phase(1);
    /// Servers that have come back take waiting loads, now that everything has switched.
    pub const RESUME: Phase = Phase(2);
    pub const CREATE: Phase = Phase(3);
    /// Sources drop what could not leave.
    pub const DROP: Phase = Phase(4);
    /// Tails pass photo-eyes, now that it is known which belts run on.
    pub const PASS: Phase = Phase(5);
    pub const GRANT: Phase = Phase(6);
    /// Patience, `max_wait` and sensor delays run out.
    pub const EXPIRE: Phase = Phase(7);
}

/// Whom an event is for. Alarms sort by phase, then by owner in written order, then by the owner's own slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alarm(u64);

impl Alarm {
    pub const LAST_OWNER: u32 = (1 << 28) - 1;

    #[inline(always)]
    pub const fn new(phase: Phase, owner: u32, slot: u32) -> Alarm {
        Alarm((phase.0 as u64) << 60 | (owner as u64) << 32 | slot as u64)
    }

    #[inline(always)]
    pub fn phase(self) -> Phase {
        Phase((self.0 >> 60) as u8)
    }

    #[inline(always)]
    pub fn owner(self) -> u32 {
        (self.0 >> 32) as u32 & Alarm::LAST_OWNER
    }

    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.0 as u32
    }
}

#[inline(always)]
fn key(time: Time, alarm: Alarm) -> u128 {
    u128::from(time.0) << 64 | u128::from(alarm.0)
}

#[inline(always)]
fn time_of(key: u128) -> Time {
    Time((key >> 64) as u64)
}

const VACANT: u128 = u128::MAX;
/// With more keys than this, the wheel is quicker than the heap.
const MOST_IN_HEAP: usize = 128;

/// A binary min-heap of keys, rooted at index 1. A long agenda keeps most keys in a wheel, which feeds the heap.
///
/// Taking an event leaves a hole at the root, so that the usual pair of taking one and scheduling one costs a single
/// sift. Index 0 sorts first and the slots past the end sort last, so sifts need no other bounds.
pub struct Agenda {
    keys: Vec<u128>,
    len: usize,
    hole: bool,
    /// Whether the wheel has keys, or is to get some.
    is_long: bool,
    /// The last key from the wheel. While it is in the heap, so is the first key of all.
    fed: u128,
    wheel: Wheel,
}

impl Default for Agenda {
    fn default() -> Agenda {
        let keys = vec![0, VACANT, VACANT, VACANT];
        Agenda { keys, len: 0, hole: false, is_long: false, fed: 0, wheel: Wheel::default() }
    }
}

impl Agenda {
    #[inline(always)]
    pub fn schedule(&mut self, time: Time, alarm: Alarm) {
        let key = key(time, alarm);
        if self.wheel.takes(key) { self.wheel.insert(key) } else { self.push(key) }
    }

    #[inline(always)]
    fn push(&mut self, key: u128) {
        if self.hole {
            return self.fill_hole(key);
        }
        self.len += 1;
        if self.keys.len() < self.len + 3 {
            self.grow();
        }
        let keys = &mut self.keys[..];
        let mut at = self.len;
        while key < keys[at / 2] {
            keys[at] = keys[at / 2];
            at /= 2;
        }
        keys[at] = key;
    }

    #[cold]
    fn grow(&mut self) {
        self.keys.push(VACANT);
        self.is_long |= self.len > MOST_IN_HEAP;
    }

    #[inline(always)]
    fn fill_hole(&mut self, key: u128) {
        let keys = &mut self.keys[..];
        let mut at = 1;
        while let Some(&[left, right]) = keys.get(2 * at..2 * at + 2) {
            let child = 2 * at + usize::from(right < left);
            let least = keys[child];
            if key <= least {
                break;
            }
            keys[at] = least;
            at = child;
        }
        keys[at] = key;
        self.hole = false;
    }

    #[inline(always)]
    fn close_hole(&mut self) {
        if self.hole {
            let last = std::mem::replace(&mut self.keys[self.len], VACANT);
            self.len -= 1;
            self.fill_hole(if self.len == 0 { VACANT } else { last });
        }
    }

    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.is_long
    }

    /// The next event, which stays in the agenda. With none, its time is past [`Time::NEVER`].
    #[inline(always)]
    pub fn next(&mut self) -> (Time, Alarm) {
        if self.is_long {
            self.feed();
        }
        self.close_hole();
        (time_of(self.keys[1]), Alarm(self.keys[1] as u64))
    }

    /// Sees to it that the first two keys are in the heap, so that the second shows once the first is taken.
    #[inline(never)]
    fn feed(&mut self) {
        // The wheel is built anew, so this must be the rarer the more it holds.
        if self.len > MOST_IN_HEAP + self.wheel.len() / 4 {
            self.close_hole();
            self.wheel = std::mem::take(&mut self.wheel).with(&self.keys[1..=self.len]);
            (self.keys, self.len, self.fed) = (Agenda::default().keys, 0, 0);
        }
        while self.keys[1].min(self.keys[2]).min(self.keys[3]) >= self.fed {
            let Some(key) = self.wheel.pop() else {
                self.close_hole();
                self.keys.truncate(self.len.max(1) + 3);
                self.is_long = false;
                return;
            };
            self.push(key);
            self.fed = key;
        }
    }

    /// Of a long agenda: an event that comes about so many after the next, up to [`FORESIGHT`].
    #[inline(always)]
    pub fn upcoming(&self, after: usize) -> Option<Alarm> {
        self.wheel.sorted().get(after).map(|key| Alarm(*key as u64))
    }

    /// Takes out the event that [`Agenda::next`] has just given.
    #[inline(always)]
    pub fn take(&mut self) {
        self.keys[1] = VACANT;
        self.hole = true;
    }

    #[inline(always)]
    pub fn is_any_due(&self, now: Time) -> bool {
        self.keys[1..4].iter().fold(false, |is_due, key| is_due | (time_of(*key) == now))
    }

    /// Whether something is due at `now` in a phase before this one.
    #[inline(always)]
    pub fn is_due_before(&self, now: Time, phase: Phase) -> bool {
        let limit = key(now, Alarm::new(phase, 0, 0));
        let top = &self.keys[1..4];
        (top[0] < limit) | (top[1] < limit) | (top[2] < limit)
    }
}

/// An alarm that can be moved or stopped.
///
/// Nothing is ever taken out of the agenda early. A timer that is put off keeps its old entry and books a new one
/// when that comes up, so stopping and starting it often does not fill the agenda.
#[derive(Clone, Debug)]
pub struct Timer {
    alarm: Alarm,
    due: Time,
    booked: Time,
}

impl Timer {
    pub fn new(phase: Phase, owner: u32, slot: u32) -> Timer {
        Timer { alarm: Alarm::new(phase, owner, slot), due: Time::NEVER, booked: Time::NEVER }
    }

    pub fn due(&self) -> Time {
        self.due
    }

    pub fn is_set(&self) -> bool {
        self.due < Time::NEVER
    }

    #[inline(always)]
    pub fn set(&mut self, due: Time, agenda: &mut Agenda) {
        self.due = due;
        if due < self.booked {
            self.booked = due;
            agenda.schedule(due, self.alarm);
        }
    }

    /// Sets it, unless it is already due sooner.
    pub fn hasten(&mut self, due: Time, agenda: &mut Agenda) {
        self.set(due.min(self.due), agenda);
    }

    pub fn stop(&mut self) {
        self.due = Time::NEVER;
    }

    /// To be called when its alarm comes up: whether the timer has really run out.
    #[inline(always)]
    pub fn rings(&mut self, now: Time, agenda: &mut Agenda) -> bool {
        if self.due == now {
            self.due = Time::NEVER;
            self.booked = Time::NEVER;
            return true;
        }
        self.rebook(now, agenda);
        false
    }

    #[inline(never)]
    fn rebook(&mut self, now: Time, agenda: &mut Agenda) {
        if self.booked == now {
            self.booked = Time::NEVER;
            self.set(self.due, agenda);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::engine::random::Stream;

    #[test]
    fn events_come_in_the_order_of_a_sorted_list() {
        let mut stream = Stream::new(1, 0, &["agenda"]);
        let (mut agenda, mut sorted) = (Agenda::default(), Vec::new());
        for step in 0..5000 {
            if stream.unit() < if step < 2000 { 0.6 } else { 0.4 } {
                let (time, alarm) = (Time(stream.below(50)), Alarm::new(Phase(stream.below(8) as u8), 0, step));
                agenda.schedule(time, alarm);
                sorted.push(key(time, alarm));
                sorted.sort_by(|a, b| b.cmp(a));
            } else {
                let (time, alarm) = agenda.next();
                assert_eq!(key(time, alarm), sorted.pop().unwrap_or(VACANT));
                if time < Time::NEVER {
                    agenda.take();
                }
            }
        }
    }

    /// The agenda swells and empties, with gaps from none to years, and with masses of events at one instant.
    #[test]
    fn a_long_agenda_keeps_the_order_and_shows_what_is_due() {
        for seed in 0..12 {
            let mut stream = Stream::new(seed, 0, &["agenda"]);
            let (mut agenda, mut sorted, mut now) = (Agenda::default(), BTreeSet::new(), Time::ZERO);
            let (mut share, mut bits, mut was_long) = (0.0, 0, false);
            for step in 0..30_000 {
                if step % 1500 == 0 {
                    share = if step < 1500 { 0.9 } else { stream.unit() };
                    bits = [0, 2, 12, 30, 57][stream.below(5) as usize];
                }
                if stream.unit() < share {
                    let time = now + Time(stream.below(1 << bits));
                    let alarm = Alarm::new(Phase(stream.below(8) as u8), 0, step);
                    agenda.schedule(time, alarm);
                    sorted.insert(key(time, alarm));
                } else {
                    let (time, alarm) = agenda.next();
                    assert_eq!(key(time, alarm), sorted.pop_first().unwrap_or(VACANT));
                    if time < Time::NEVER {
                        agenda.take();
                        now = time;
                    }
                }
                let first = sorted.first().copied().unwrap_or(VACANT);
                assert_eq!(agenda.is_any_due(now), time_of(first) == now);
                let is_early = first < key(now, Alarm::new(Phase::CREATE, 0, 0));
                assert_eq!(agenda.is_due_before(now, Phase::CREATE), is_early);
                was_long |= agenda.upcoming(0).is_some();
            }
            assert!(was_long);
        }
    }

    #[test]
    fn a_timer_that_is_put_off_rings_once_at_its_last_time() {
        let (mut agenda, mut timer) = (Agenda::default(), Timer::new(Phase::WORK, 0, 0));
        for due in [20, 10, 30, 40] {
            timer.set(Time(due), &mut agenda);
        }
        let mut rang = Vec::new();
        while let (now, _) = agenda.next()
            && now < Time::NEVER
        {
            agenda.take();
            rang.extend(timer.rings(now, &mut agenda).then_some(now));
        }
        assert_eq!(rang, [Time(40)]);
    }
}
