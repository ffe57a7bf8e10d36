//! A sorted map for queues, whose entries mostly join near the back and leave at the front.

use std::collections::BTreeMap;

/// The most entries among which one is put in or taken out by shifting the others.
const MAX_SHIFTED: usize = 512;
/// The fewest dead entries that are worth clearing away.
const MIN_DEAD: usize = 32;

/// A sorted array. If a long one is changed in the middle, all its entries move into a B-tree,
/// until they are few again.
pub struct SortedMap<K, V> {
    /// The entries from `head` on are live. If none is, it is empty.
    array: Vec<(K, V)>,
    head: usize,
    tree: BTreeMap<K, V>,
}

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        SortedMap {
            array: Vec::new(),
            head: 0,
            tree: BTreeMap::new(),
        }
    }
}

impl<K: Copy + Ord, V: Copy> SortedMap<K, V> {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.array.len() | self.tree.len() == 0
    }

    /// Adds an entry, whose key must be new.
    #[inline(always)]
    pub fn insert(&mut self, key: K, value: V) {
        let is_last = match self.array.last() {
            Some((last, _)) => *last < key,
            None => self.tree.is_empty(),
        };
        if is_last {
            self.array.push((key, value));
        } else {
            self.insert_within(key, value);
        }
    }

    #[inline(never)]
    fn insert_within(&mut self, key: K, value: V) {
        match self.place_in_short_array(key) {
            Some(place) => self.array.insert(place, (key, value)),
            None => self.insert_into_tree(key, value),
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, key: K) -> Option<V> {
        match self.array.get(self.head) {
            Some(&(first, value)) if first == key => {
                self.drop_first();
                Some(value)
            }
            _ => self.remove_within(key),
        }
    }

    #[inline(never)]
    fn remove_within(&mut self, key: K) -> Option<V> {
        let Some(place) = self.place_in_short_array(key) else {
            return self.as_tree().remove(&key);
        };
        let is_there = self.array.get(place)?.0 == key;
        is_there.then(|| self.array.remove(place).1)
    }

    /// Where the key belongs, if the entries are in the array and few.
    #[inline(always)]
    fn place_in_short_array(&self, key: K) -> Option<usize> {
        let live = &self.array[self.head..];
        if !self.tree.is_empty() || live.len() > MAX_SHIFTED {
            return None;
        }
        Some(self.head + live.partition_point(|(other, _)| *other < key))
    }

    #[inline(never)]
    fn insert_into_tree(&mut self, key: K, value: V) {
        self.as_tree().insert(key, value);
        if self.tree.len() <= MAX_SHIFTED / 2 {
            self.array.extend(std::mem::take(&mut self.tree));
        }
    }

    fn as_tree(&mut self) -> &mut BTreeMap<K, V> {
        let array = std::mem::take(&mut self.array);
        let head = std::mem::take(&mut self.head);
        self.tree.extend(array.into_iter().skip(head));
        &mut self.tree
    }

    #[inline(always)]
    pub fn first(&self) -> Option<(K, V)> {
        let (key, value) = match self.array.get(self.head) {
            Some((key, value)) => (key, value),
            None if self.tree.is_empty() => return None,
            None => self.first_in_tree()?,
        };
        Some((*key, *value))
    }

    #[cold]
    #[inline(never)]
    fn first_in_tree(&self) -> Option<(&K, &V)> {
        self.tree.first_key_value()
    }

    /// Takes out the first entry, if there is one.
    #[inline(always)]
    pub fn drop_first(&mut self) {
        if self.array.is_empty() {
            return self.drop_from_tree();
        }
        self.head += 1;
        if self.head == self.array.len() {
            self.array.clear();
            self.head = 0;
        } else if self.head >= MIN_DEAD && 4 * self.head >= self.array.len() {
            self.clear_dead();
        }
    }

    #[cold]
    #[inline(never)]
    fn drop_from_tree(&mut self) {
        self.tree.pop_first();
    }

    #[cold]
    #[inline(never)]
    fn clear_dead(&mut self) {
        self.array.drain(..std::mem::take(&mut self.head));
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        let keys = self.array[self.head..].iter().map(|(key, _)| key);
        keys.chain(self.tree.keys())
    }

    /// The values, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = &V> {
        let values = self.array[self.head..].iter().map(|(_, value)| value);
        values.chain(self.tree.values())
    }
}

impl<V: Copy> SortedMap<(u64, u64), V> {
    /// Adds an entry whose key has a greater second part than any other, so that only the first
    /// parts need comparing.
    #[inline(always)]
    pub fn insert_newest(&mut self, key: (u64, u64), value: V) {
        match self.array.last() {
            Some((last, _)) if last.0 > key.0 => self.insert_newest_within(key, value),
            None if !self.tree.is_empty() => self.insert_into_tree(key, value),
            _ => self.array.push((key, value)),
        }
    }

    #[inline(never)]
    fn insert_newest_within(&mut self, key: (u64, u64), value: V) {
        let live = &self.array[self.head..];
        if live.len() > MAX_SHIFTED {
            return self.insert_into_tree(key, value);
        }
        let place = self.head + live.partition_point(|(other, _)| other.0 <= key.0);
        self.array.insert(place, (key, value));
    }
}

#[cfg(test)]
mod tests {
    use diorama_formula::random::Stream;

    use super::*;

    #[test]
    fn it_agrees_with_a_b_tree_while_it_grows_and_drains() {
        let mut stream = Stream::new(1, 0, &["map"]);
        let mut map = SortedMap::default();
        let mut expected = BTreeMap::new();
        for step in 0..20_000_u64 {
            // Some rounds only append, and others put keys anywhere.
            let spread = if step / 4000 % 2 == 0 { 1 } else { 500 };
            let key = step + stream.below(spread);
            let growth = if step / 1000 % 2 == 0 { 9 } else { 1 };
            if stream.below(10) < growth {
                if *expected.entry(key).or_insert(step) == step {
                    map.insert(key, step);
                }
            } else if spread > 1 && stream.below(4) == 0 {
                let key = key.saturating_sub(500);
                assert_eq!(map.remove(key), expected.remove(&key));
            } else {
                assert_eq!(map.first(), expected.pop_first());
                map.drop_first();
            }
            assert_eq!(map.is_empty(), expected.is_empty());
            assert_eq!(
                map.first().map(|(key, _)| key),
                expected.keys().next().copied()
            );
            assert!(step % 50 != 0 || map.iter().eq(expected.values()));
        }
    }

    #[test]
    fn the_newest_of_equal_ranks_comes_last() {
        let mut stream = Stream::new(1, 0, &["ranks"]);
        let mut map = SortedMap::default();
        let mut expected = Vec::new();
        for arrival in 0..2 * MAX_SHIFTED as u64 {
            let key = (stream.below(20), arrival);
            map.insert_newest(key, ());
            expected.push(key);
        }
        expected.sort();
        assert!(map.keys().eq(&expected));
    }
}
