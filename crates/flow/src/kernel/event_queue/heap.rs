//! A small binary min-heap of keys.

/// The key in a slot that holds none. It sorts last.
pub const VACANT: u128 = u128::MAX;
/// The length of the array, of which half holds keys. Taking an index modulo this spares the check
/// of its bounds.
const SLOTS: usize = 256;

/// A binary heap that is rooted at index 1. Index 0 sorts first and the slots past the end sort
/// last, so sifts stop by themselves.
///
/// Taking a key leaves a hole at the root, so that the usual pair of taking one and pushing one
/// costs a single sift.
pub struct Heap {
    /// The high and the low halves of the keys. An index into these needs no scaling by 16.
    times: [u64; SLOTS],
    events: [u64; SLOTS],
    len: usize,
    has_hole: bool,
}

impl Default for Heap {
    fn default() -> Heap {
        let halves = std::array::from_fn(|slot| if slot == 0 { 0 } else { u64::MAX });
        Heap {
            times: halves,
            events: halves,
            len: 0,
            has_hole: false,
        }
    }
}

impl Heap {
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
        if self.has_hole {
            self.fill_hole(key);
            return true;
        }
        if self.len >= SLOTS / 2 - 1 {
            return false;
        }
        self.len += 1;
        let mut at = self.len;
        while key < self.key(at / 2 % SLOTS) {
            self.set(at % SLOTS, self.key(at / 2 % SLOTS));
            at /= 2;
        }
        self.set(at % SLOTS, key);
        true
    }

    #[inline(always)]
    fn fill_hole(&mut self, key: u128) {
        let mut at = 1;
        loop {
            let left = 2 * at;
            let child = left + usize::from(self.key(left + 1) < self.key(left));
            let lesser = self.key(child);
            if key <= lesser {
                break;
            }
            self.set(at, lesser);
            at = child % (SLOTS / 2);
        }
        self.set(at, key);
        self.has_hole = false;
    }

    /// The lowest key, or [`VACANT`] if there is none.
    #[inline(always)]
    pub fn first(&mut self) -> u128 {
        if self.has_hole {
            let last = self.key(self.len % SLOTS);
            self.set(self.len % SLOTS, VACANT);
            self.len -= 1;
            self.fill_hole(last);
        }
        self.key(1)
    }

    /// Takes out the key that [`Heap::first`] has just given.
    #[inline(always)]
    pub fn take_first(&mut self) {
        self.set(1, VACANT);
        self.has_hole = true;
    }

    /// Whether the first key passes a test that all lower keys would pass too. With a hole at the
    /// root, it is one of the next two.
    #[inline(always)]
    pub fn first_is(&self, test: impl Fn(u128) -> bool) -> bool {
        test(self.key(1)) || test(self.key(2)) || test(self.key(3))
    }

    /// All keys of a heap that has had no room, and so has no hole.
    pub fn keys(&self) -> impl Iterator<Item = u128> {
        (1..=self.len).map(|at| self.key(at))
    }
}
