//! The set of servers that can start on a load.

use std::collections::BTreeSet;

pub struct IdleServers {
    /// A bit for each of the first 64.
    low: u64,
    high: BTreeSet<u32>,
}

impl IdleServers {
    pub fn all(count: u32) -> IdleServers {
        IdleServers { low: u64::MAX.unbounded_shr(64 - count.min(64)), high: (64..count).collect() }
    }

    pub fn len(&self) -> u32 {
        self.low.count_ones() + self.high.len() as u32
    }

    #[inline(always)]
    pub fn insert(&mut self, server: u32) {
        if server < 64 { self.low |= 1 << server } else { self.insert_high(server) }
    }

    #[inline(never)]
    fn insert_high(&mut self, server: u32) {
        self.high.insert(server);
    }

    pub fn remove(&mut self, server: u32) {
        self.low &= !1_u64.unbounded_shl(server);
        self.high.remove(&server);
    }

    #[inline(always)]
    pub fn take_lowest(&mut self) -> Option<u32> {
        if self.low == 0 {
            return if self.high.is_empty() { None } else { self.take_lowest_high() };
        }
        let lowest = self.low.trailing_zeros();
        self.low &= self.low - 1;
        Some(lowest)
    }

    #[inline(never)]
    fn take_lowest_high(&mut self) -> Option<u32> {
        self.high.pop_first()
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        (0..64 - self.low.leading_zeros()).filter(|server| self.low >> server & 1 == 1).chain(self.high.iter().copied())
    }
}
