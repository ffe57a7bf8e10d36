//! The first keys of an event queue, in order.

/// The length of the array. Taking an index modulo this spares the check of its bounds.
const SLOTS: usize = 128;
/// The most keys among which a new one finds its place by looking at one after another.
const MAX_SCANNED: usize = 32;

/// A sorted array with the lowest key at its end, and the highest of all at index 0. For so few keys,
/// insertion beats a binary heap: no step waits for the one before, and taking a key costs nothing.
pub struct Front {
    /// The high and the low halves of the keys.
    times: [u64; SLOTS],
    events: [u64; SLOTS],
    len: usize,
}

impl Default for Front {
    fn default() -> Front {
        Front {
            times: [u64::MAX; SLOTS],
            events: [u64::MAX; SLOTS],
            len: 0,
        }
    }
}

impl Front {
    #[inline(always)]
    fn key(&self, at: usize) -> u128 {
        u128::from(self.times[at]) << 64 | u128::from(self.events[at])
    }

    #[inline(always)]
    fn set(&mut self, at: usize, key: u128) {
        self.times[at] = (key >> 64) as u64;
        self.events[at] = key as u64;
    }

    /// Adds a key, and says whether there was room.
    #[inline(always)]
    pub fn push(&mut self, key: u128) -> bool {
        let mut at = self.len;
        if at >= MAX_SCANNED {
            return self.push_by_search(key);
        }
        self.len += 1;
        while at > 0 && self.key(at) < key {
            self.set(at + 1, self.key(at));
            at -= 1;
        }
        self.set(at + 1, key);
        true
    }

    #[inline(never)]
    fn push_by_search(&mut self, key: u128) -> bool {
        let end = self.len + 1;
        if end >= SLOTS {
            return false;
        }
        let time = (key >> 64) as u64;
        let mut place = self.times[..end].partition_point(|other| *other > time);
        while place < end && self.key(place) > key {
            place += 1;
        }
        self.times.copy_within(place..end, place + 1);
        self.events.copy_within(place..end, place + 1);
        self.set(place, key);
        self.len = end;
        true
    }

    /// The lowest key, or else the highest of all.
    #[inline(always)]
    pub fn first(&self) -> u128 {
        self.key(self.len % SLOTS)
    }

    /// Takes out the lowest key, of which there must be one.
    #[inline(always)]
    pub fn take_first(&mut self) {
        self.len -= 1;
    }

    pub fn keys(&self) -> impl Iterator<Item = u128> {
        (1..=self.len).map(|at| self.key(at))
    }
}
