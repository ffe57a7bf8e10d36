//! The set of servers that can start on a load.

use crate::kernel::bit_set::BitSet;

/// A set of server numbers, which is one word for all but the largest stations.
pub struct IdleServers {
    /// A bit for each of the first 64.
    low: u64,
    /// The rest, in a station with more.
    high: Option<Box<BitSet>>,
}

impl IdleServers {
    pub fn all(count: u32) -> IdleServers {
        let high = (count > 64).then(|| {
            let mut high = BitSet::new(count as usize);
            (64..count).for_each(|server| high.insert(server));
            Box::new(high)
        });
        IdleServers {
            low: u64::MAX.unbounded_shr(64 - count.min(64)),
            high,
        }
    }

    /// Makes room for the numbers below `bound`.
    pub fn widen(&mut self, bound: u32) {
        if bound > 64 {
            let mut wider = BitSet::new(bound as usize);
            for server in self.high.iter().flat_map(|high| high.iter()) {
                wider.insert(server);
            }
            self.high = Some(Box::new(wider));
        }
    }

    pub fn len(&self) -> u32 {
        self.low.count_ones() + self.high.as_ref().map_or(0, |high| high.len())
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.low == 0 && self.high.as_ref().is_none_or(|high| high.is_empty())
    }

    #[inline(always)]
    pub fn has_several(&self) -> bool {
        self.low & self.low.wrapping_sub(1) != 0 || self.high.is_some() && self.len() > 1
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
            high.insert(server);
        }
    }

    #[inline]
    pub fn remove(&mut self, server: u32) {
        if server < 64 {
            self.low &= !(1 << server);
        } else if let Some(high) = &mut self.high {
            high.remove(server);
        }
    }

    #[inline(always)]
    pub fn take_lowest(&mut self) -> Option<u32> {
        if self.low == 0 {
            return take_first(self.high.as_mut()?);
        }
        let lowest = self.low.trailing_zeros();
        self.low &= self.low - 1;
        Some(lowest)
    }

    #[inline(always)]
    pub fn has_first(&self) -> bool {
        self.low & 1 == 1
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u32> + Clone {
        let mut low = self.low;
        let mut last = 63;
        std::iter::from_fn(move || {
            if low == 0 {
                last = self.high.as_ref()?.first_after(last)?;
                return Some(last);
            }
            let lowest = low.trailing_zeros();
            low &= low - 1;
            Some(lowest)
        })
    }
}

#[inline(never)]
fn take_first(servers: &mut BitSet) -> Option<u32> {
    servers.pop_first()
}
