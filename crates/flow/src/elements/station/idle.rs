//! The set of servers that can start on a load.

use std::collections::BTreeSet;

/// A set of server numbers, which is one word for all but the largest stations.
pub struct IdleServers {
    /// A bit for each of the first 64.
    low: u64,
    /// The rest, in a station with more.
    high: Option<Box<High>>,
}

/// The idle servers from number 64 on.
struct High(BTreeSet<u32>);

impl IdleServers {
    pub fn all(count: u32) -> IdleServers {
        let high = (count > 64).then(|| Box::new(High((64..count).collect())));
        IdleServers {
            low: u64::MAX.unbounded_shr(64 - count.min(64)),
            high,
        }
    }

    pub fn len(&self) -> u32 {
        self.low.count_ones() + self.high.as_ref().map_or(0, |high| high.0.len() as u32)
    }

    #[inline(always)]
    pub fn insert(&mut self, server: u32) {
        if server < 64 {
            self.low |= 1 << server
        } else {
            self.insert_high(server)
        }
    }

    #[inline(never)]
    fn insert_high(&mut self, server: u32) {
        if let Some(high) = &mut self.high {
            high.0.insert(server);
        }
    }

    pub fn remove(&mut self, server: u32) {
        self.low &= !1_u64.unbounded_shl(server);
        if let Some(high) = &mut self.high {
            high.0.remove(&server);
        }
    }

    #[inline(always)]
    pub fn take_lowest(&mut self) -> Option<u32> {
        if self.low == 0 {
            return self.high.as_mut()?.take_lowest();
        }
        let lowest = self.low.trailing_zeros();
        self.low &= self.low - 1;
        Some(lowest)
    }

    #[inline(always)]
    pub fn has_first(&self) -> bool {
        self.low & 1 == 1
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        let low = (0..64 - self.low.leading_zeros()).filter(|server| self.low >> server & 1 == 1);
        low.chain(self.high.iter().flat_map(|high| high.0.iter().copied()))
    }
}

impl High {
    #[inline(never)]
    fn take_lowest(&mut self) -> Option<u32> {
        self.0.pop_first()
    }
}
