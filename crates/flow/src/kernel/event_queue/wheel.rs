//! The keys of a long event queue, sorted only as their time comes near.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::time_of;

/// The bits of a time that one level tells apart.
const DIGIT_BITS: u32 = 6;
/// The buckets of one level.
const BUCKETS: usize = 1 << DIGIT_BITS;
/// The levels that cover all times.
const LEVELS: usize = u64::BITS.div_ceil(DIGIT_BITS) as usize;
/// The most keys of a bucket that are sorted. One with more is spread over the level below.
const MAX_SORTED: usize = 24;
/// The fewest keys that are in order while there are any more, and so how far ahead the main loop
/// can see.
pub const PREFETCH_DISTANCE: usize = 16;

/// A hierarchical timing wheel. A key lies at the level of the highest digit in which its time
/// differs from `base`, in the bucket of that digit. It moves down a level or two before it is due,
/// however many keys there are.
pub struct Wheel {
    /// The first keys, which are in order from `next` on, and all before `fence`.
    sorted: Vec<u128>,
    next: usize,
    /// Keys that came when the fence had passed their time.
    late: BinaryHeap<Reverse<u128>>,
    /// The buckets hold what is due from this time on.
    fence: u64,
    base: u64,
    buckets: Vec<Vec<u128>>,
    /// For each level, a bit for each bucket that holds keys.
    occupied: [u64; LEVELS],
    len: usize,
}

impl Default for Wheel {
    /// A wheel that takes no keys.
    fn default() -> Wheel {
        Wheel {
            sorted: Vec::new(),
            next: 0,
            late: BinaryHeap::new(),
            fence: u64::MAX,
            base: 0,
            buckets: Vec::new(),
            occupied: [0; LEVELS],
            len: 0,
        }
    }
}

impl Wheel {
    /// Takes in keys that are before the fence. Where such have become many, it starts anew with an
    /// earlier fence.
    pub fn absorb(&mut self, keys: impl Iterator<Item = u128>) {
        for key in keys {
            self.len += 1;
            self.late.push(Reverse(key));
        }
        if self.late.len() < self.len / 4 {
            return;
        }
        let empty = Wheel {
            buckets: vec![Vec::new(); LEVELS * BUCKETS],
            ..Wheel::default()
        };
        let old = std::mem::replace(self, empty);
        let late = old.late.iter().map(|Reverse(key)| key);
        for key in late.chain(old.sorted()).chain(old.buckets.iter().flatten()) {
            self.insert(*key);
        }
        self.sort_more();
    }

    #[inline(always)]
    pub fn takes(&self, key: u128) -> bool {
        time_of(key).0 >= self.fence
    }

    #[inline(never)]
    pub fn insert(&mut self, key: u128) {
        self.len += 1;
        self.place(key);
    }

    #[inline(always)]
    fn place(&mut self, key: u128) {
        let time = time_of(key).0;
        let level = (time ^ self.base | 1).ilog2() / DIGIT_BITS;
        let digit = (time >> (level * DIGIT_BITS)) as usize % BUCKETS;
        self.occupied[level as usize] |= 1 << digit;
        self.buckets[level as usize * BUCKETS + digit].push(key);
    }

    /// The first keys, but for the late ones.
    #[inline(always)]
    pub fn sorted(&self) -> &[u128] {
        &self.sorted[self.next..]
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<u128> {
        let key = self.sorted.get(self.next).copied();
        if self
            .late
            .peek()
            .is_some_and(|late| key.is_none_or(|key| late.0 < key))
        {
            self.len -= 1;
            return self.late.pop().map(|late| late.0);
        }
        let key = key?;
        self.next += 1;
        self.len -= 1;
        if self.sorted.len() - self.next < PREFETCH_DISTANCE {
            self.sort_more();
        }
        Some(key)
    }

    #[inline(never)]
    fn sort_more(&mut self) {
        self.sorted.drain(..std::mem::take(&mut self.next));
        while self.sorted.len() < 3 * PREFETCH_DISTANCE {
            let Some(level) = self.occupied.iter().position(|buckets| *buckets != 0) else {
                self.fence = u64::MAX;
                return;
            };
            let digit = self.occupied[level].trailing_zeros() as usize;
            self.occupied[level] &= !(1 << digit);
            let bucket = &mut self.buckets[level * BUCKETS + digit];
            let within = (1 << (level as u32 * DIGIT_BITS)) - 1;
            let start = time_of(bucket[0]).0 & !within;
            if bucket.len() > MAX_SORTED && level > 0 {
                self.base = start;
                for key in std::mem::take(bucket) {
                    self.place(key);
                }
                continue;
            }
            bucket.sort_unstable();
            self.sorted.append(bucket);
            // Keys of one instant can be very many, and each bucket would keep room for them.
            bucket.shrink_to(2 * MAX_SORTED);
            self.fence = (start + within).saturating_add(1);
        }
    }
}
