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
    keys: [u128; SLOTS],
    len: usize,
    has_hole: bool,
}

impl Default for Heap {
    fn default() -> Heap {
        Heap {
            keys: std::array::from_fn(|slot| if slot == 0 { 0 } else { VACANT }),
            len: 0,
            has_hole: false,
        }
    }
}

impl Heap {
    /// Adds a key, and says whether there was room.
    #[inline(always)]
    pub fn push(&mut self, key: u128) -> bool {
        if self.has_hole {
            self.fill_hole(key);
            return true;
        }
        if self.len + 1 >= SLOTS / 2 {
            return false;
        }
        self.len += 1;
        let mut at = self.len % SLOTS;
        while key < self.keys[at / 2] {
            self.keys[at] = self.keys[at / 2];
            at /= 2;
        }
        self.keys[at] = key;
        true
    }

    #[inline(always)]
    fn fill_hole(&mut self, key: u128) {
        let mut at = 1;
        loop {
            let left = 2 * at % SLOTS;
            let child = left + usize::from(self.keys[left + 1] < self.keys[left]);
            if key <= self.keys[child] {
                break;
            }
            self.keys[at % SLOTS] = self.keys[child];
            at = child;
        }
        self.keys[at % SLOTS] = key;
        self.has_hole = false;
    }

    /// The lowest key, or [`VACANT`] if there is none.
    #[inline(always)]
    pub fn first(&mut self) -> u128 {
        if self.has_hole {
            let last = std::mem::replace(&mut self.keys[self.len % SLOTS], VACANT);
            self.len -= 1;
            self.fill_hole(last);
        }
        self.keys[1]
    }

    /// Takes out the key that [`Heap::first`] has just given.
    #[inline(always)]
    pub fn take_first(&mut self) {
        self.keys[1] = VACANT;
        self.has_hole = true;
    }

    /// The first key is one of these.
    #[inline(always)]
    pub fn top(&self) -> &[u128] {
        &self.keys[1..4]
    }

    /// All keys of a heap that has had no room, and so has no hole.
    pub fn keys(&self) -> &[u128] {
        &self.keys[1..=self.len]
    }
}
