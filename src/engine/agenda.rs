//! What is due when: the event queue, and timers that can be moved or stopped.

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

const VACANT: u128 = u128::MAX;

/// A binary min-heap of keys, rooted at index 1.
///
/// Taking an event leaves a hole at the root, so that the usual pair of taking one and scheduling one costs a single
/// sift. Index 0 sorts first and the slots past the end sort last, so sifts need no other bounds.
pub struct Agenda {
    keys: Vec<u128>,
    len: usize,
    hole: bool,
}

impl Default for Agenda {
    fn default() -> Agenda {
        Agenda { keys: vec![0, VACANT, VACANT, VACANT], len: 0, hole: false }
    }
}

impl Agenda {
    #[inline(always)]
    pub fn schedule(&mut self, time: Time, alarm: Alarm) {
        let key = key(time, alarm);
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

    /// The next event, which stays in the agenda. With none, its time is past [`Time::NEVER`].
    #[inline(always)]
    pub fn next(&mut self) -> (Time, Alarm) {
        if self.hole {
            let last = std::mem::replace(&mut self.keys[self.len], VACANT);
            self.len -= 1;
            self.fill_hole(if self.len == 0 { VACANT } else { last });
        }
        let key = self.keys[1];
        (Time((key >> 64) as u64), Alarm(key as u64))
    }

    /// Takes out the event that [`Agenda::next`] has just given.
    #[inline(always)]
    pub fn take(&mut self) {
        self.keys[1] = VACANT;
        self.hole = true;
    }

    #[inline(always)]
    pub fn is_any_due(&self, now: Time) -> bool {
        self.keys[1..4].iter().fold(false, |is_due, key| is_due | ((key >> 64) as u64 == now.0))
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
