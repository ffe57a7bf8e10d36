//! A set of small numbers that finds its lowest at once.

/// A bit for each number below a bound, and a summary bit for each word that has any.
#[derive(Clone)]
pub struct BitSet {
    words: Box<[u64]>,
    summary: Box<[u64]>,
    len: u32,
}

impl BitSet {
    /// An empty set for the numbers below `bound`.
    pub fn new(bound: usize) -> BitSet {
        let words = bound / 64 + 1;
        BitSet {
            words: vec![0; words].into(),
            summary: vec![0; words / 64 + 1].into(),
            len: 0,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn contains(&self, number: u32) -> bool {
        self.words[number as usize / 64] >> (number % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn insert(&mut self, number: u32) {
        let index = number as usize / 64;
        let word = &mut self.words[index];
        self.len += (!*word >> (number % 64) & 1) as u32;
        *word |= 1 << (number % 64);
        self.summary[index / 64] |= 1 << (index % 64);
    }

    #[inline(always)]
    pub fn remove(&mut self, number: u32) {
        let index = number as usize / 64;
        let word = &mut self.words[index];
        self.len -= (*word >> (number % 64) & 1) as u32;
        *word &= !(1 << (number % 64));
        self.summary[index / 64] &= !(u64::from(*word == 0) << (index % 64));
    }

    pub fn clear(&mut self) {
        while self.pop_first().is_some() {}
    }

    #[inline(always)]
    pub fn first(&self) -> Option<u32> {
        let index = first_bit(&self.summary)?;
        Some(64 * index as u32 + self.words[index].trailing_zeros())
    }

    #[inline(always)]
    pub fn pop_first(&mut self) -> Option<u32> {
        let index = first_bit(&self.summary)?;
        let word = &mut self.words[index];
        let first = 64 * index as u32 + word.trailing_zeros();
        *word &= word.wrapping_sub(1);
        self.summary[index / 64] &= !(u64::from(*word == 0) << (index % 64));
        self.len -= 1;
        Some(first)
    }

    /// The lowest number that is above this one.
    pub fn first_after(&self, number: u32) -> Option<u32> {
        let above = |word: u64, bit: usize| word & (!1 << (bit % 64));
        let mut index = number as usize / 64;
        let mut word = above(self.words[index], number as usize);
        if word == 0 {
            let group = index / 64;
            index = match above(self.summary[group], index) {
                0 => 64 * (group + 1) + first_bit(&self.summary[group + 1..])?,
                later => 64 * group + later.trailing_zeros() as usize,
            };
            word = self.words[index];
        }
        Some(64 * index as u32 + word.trailing_zeros())
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(self.first(), |number| self.first_after(*number))
    }
}

#[inline(always)]
fn first_bit(words: &[u64]) -> Option<usize> {
    let (index, word) = words.iter().enumerate().find(|(_, word)| **word != 0)?;
    Some(64 * index + word.trailing_zeros() as usize)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use diorama_formula::random::Stream;

    use super::*;

    #[test]
    fn it_agrees_with_a_b_tree() {
        let mut stream = Stream::new(1, 0, &["set"]);
        for bound in [1, 64, 65, 4096, 20_000] {
            let mut set = BitSet::new(bound);
            let mut expected = BTreeSet::new();
            for _ in 0..500 {
                let number = stream.below(bound as u64) as u32;
                if stream.below(2) == 0 {
                    set.insert(number);
                    expected.insert(number);
                } else if stream.below(4) == 0 {
                    assert_eq!(set.pop_first(), expected.pop_first());
                } else {
                    let number = expected.range(number..).next().map_or(number, |next| *next);
                    set.remove(number);
                    expected.remove(&number);
                }
                assert_eq!(set.contains(number), expected.contains(&number));
                assert_eq!(set.len() as usize, expected.len());
                assert!(set.iter().eq(expected.iter().copied()));
            }
        }
    }
}
