//! Heaps of pending events.

/// A binary min-heap of at most 63 pending events, rooted at index 1.
///
/// A key holds the time's bits above the id: non-negative floats sort as their
/// bit patterns do. Taking an event leaves the root vacant, so that the usual
/// take-then-schedule pair costs one sift instead of two.
pub struct Calendar {
    keys: [u128; 128],
    len: usize,
    root_vacant: bool,
}

impl Default for Calendar {
    fn default() -> Self {
        // Unused slots sort last and slot 0 sorts first, so sifts stop unaided.
        let mut keys = [u128::MAX; 128];
        keys[0] = 0;
        Self {
            keys,
            len: 0,
            root_vacant: false,
        }
    }
}

impl Calendar {
    #[inline(always)]
    fn fill_root(&mut self, key: u128) {
        let mut at = 1;
        loop {
            let left = 2 * at % 128;
            let child = left + usize::from(self.keys[left + 1] < self.keys[left]);
            if key <= self.keys[child] {
                break;
            }
            self.keys[at] = self.keys[child];
            at = child;
        }
        self.keys[at] = key;
        self.root_vacant = false;
    }

    #[inline(always)]
    pub fn schedule(&mut self, time: f64, id: usize) {
        let key = u128::from(time.to_bits()) << 64 | id as u128;
        if self.root_vacant {
            return self.fill_root(key);
        }
        self.len += 1;
        assert!(self.len < 64, "calendar full");
        let mut at = self.len;
        while key < self.keys[at / 2] {
            self.keys[at] = self.keys[at / 2];
            at /= 2;
        }
        self.keys[at] = key;
    }

    #[inline(always)]
    pub fn next_before(&mut self, horizon: f64) -> Option<(f64, usize)> {
        if self.root_vacant {
            let last = std::mem::replace(&mut self.keys[self.len], u128::MAX);
            self.len -= 1;
            if self.len == 0 {
                self.root_vacant = false;
                return None;
            }
            self.fill_root(last);
        }
        let key = self.keys[1];
        let time = f64::from_bits((key >> 64) as u64);
        self.root_vacant = time < horizon;
        self.root_vacant.then_some((time, key as usize))
    }
}

/// A calendar for many events: the same heap, with the id in the last 12 bits of the time.
///
/// That leaves times exact to one part in 10^12, and halves the keys.
pub struct LargeCalendar {
    keys: Box<[u64; 2 * Self::IDS]>,
    len: usize,
    root_vacant: bool,
}

impl LargeCalendar {
    pub const IDS: usize = 1 << 12;
    const ID_MASK: u64 = Self::IDS as u64 - 1;

    pub fn new() -> Self {
        let mut keys = Box::new([u64::MAX; 2 * Self::IDS]);
        keys[0] = 0;
        Self {
            keys,
            len: 0,
            root_vacant: false,
        }
    }

    #[inline(always)]
    fn rise(&mut self, mut at: usize, key: u64) {
        while key < self.keys[at / 2] {
            self.keys[at] = self.keys[at / 2];
            at /= 2;
        }
        self.keys[at] = key;
    }

    /// Most new events belong near the leaves, so the vacancy sinks all the way before the key rises.
    #[inline(always)]
    fn fill_root(&mut self, key: u64) {
        let mut at = 1;
        while 2 * at <= self.len {
            let left = 2 * at % (2 * Self::IDS);
            let child = left + usize::from(self.keys[left + 1] < self.keys[left]);
            self.keys[at] = self.keys[child];
            at = child;
        }
        self.rise(at, key);
        self.root_vacant = false;
    }

    /// Each id may have one event pending.
    #[inline(always)]
    pub fn schedule(&mut self, time: f64, id: usize) {
        let key = time.to_bits() & !Self::ID_MASK | id as u64;
        if self.root_vacant {
            return self.fill_root(key);
        }
        self.len += 1;
        self.rise(self.len, key);
    }

    /// The calendar must never run empty.
    #[inline(always)]
    pub fn next_before(&mut self, horizon: f64) -> Option<(f64, usize)> {
        if self.root_vacant {
            let last = std::mem::replace(&mut self.keys[self.len], u64::MAX);
            self.len -= 1;
            self.fill_root(last);
        }
        let key = self.keys[1];
        let time = f64::from_bits(key & !Self::ID_MASK);
        self.root_vacant = time < horizon;
        self.root_vacant
            .then_some((time, (key & Self::ID_MASK) as usize))
    }
}
