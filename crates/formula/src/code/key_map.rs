//! A map from a few whole numbers and atoms, which is an array where those lie close together.

use foldhash::HashMap;

use super::Word;

/// Adding this to a whole number of up to 51 bits leaves that in the low bits of the sum.
const SHIFT: f64 = (3_u64 << 51) as f64;
/// An array may have so many places for each entry, or else this many in all.
const PLACES_PER_ENTRY: u64 = 16;
const SMALL_ARRAY: u64 = 1024;

/// A map from `N` keys. It takes only keys that compare exactly: atoms, and whole numbers.
pub struct KeyMap<const N: usize, T> {
    /// What keys that match no entry give.
    otherwise: T,
    entries: Entries<N, T>,
}

enum Entries<const N: usize, T> {
    Array { axes: [Axis; N], places: Vec<T> },
    Hashed(HashMap<[u64; N], T>),
}

/// The ordinals that one key has in an array.
#[derive(Clone, Copy)]
struct Axis {
    first: u64,
    count: u64,
}

/// A number that is another for each exact key, and rises by one from each to the next.
#[inline(always)]
fn ordinal(key: Word) -> Option<u64> {
    if key.number().is_none() {
        return key.as_atom().map(|_| key.bits());
    }
    let shifted = key.float() + SHIFT;
    let is_whole = shifted - SHIFT == key.float();
    if !is_whole || shifted.to_bits() >> 52 != SHIFT.to_bits() >> 52 {
        std::hint::cold_path();
        return None;
    }
    Some(shifted.to_bits())
}

#[inline(always)]
fn ordinals<const N: usize>(keys: [Word; N]) -> Option<[u64; N]> {
    let mut ordinals = [0; N];
    for (place, key) in ordinals.iter_mut().zip(keys) {
        *place = ordinal(key)?;
    }
    Some(ordinals)
}

#[inline(always)]
fn place<const N: usize>(axes: &[Axis; N], ordinals: [u64; N]) -> Option<usize> {
    let mut place = 0;
    for (axis, ordinal) in axes.iter().zip(ordinals) {
        let along = ordinal.wrapping_sub(axis.first);
        if along >= axis.count {
            return None;
        }
        place = place * axis.count + along;
    }
    Some(place as usize)
}

impl<const N: usize, T: Copy> KeyMap<N, T> {
    /// The map of these entries, whose keys differ. `None` if a key is not exact.
    pub fn new(entries: impl Iterator<Item = ([Word; N], T)>, otherwise: T) -> Option<Self> {
        let entries = entries.map(|(keys, value)| Some((ordinals(keys)?, value)));
        let entries: Vec<_> = entries.collect::<Option<_>>()?;
        let axes = std::array::from_fn(|axis| {
            let ordinals = entries.iter().map(|(ordinals, _)| ordinals[axis]);
            let first = ordinals.clone().min().unwrap_or(0);
            let count = ordinals.max().map_or(0, |last| last - first + 1);
            Axis { first, count }
        });
        let size = axes
            .iter()
            .fold(1, |size: u64, axis| size.saturating_mul(axis.count));
        if size > SMALL_ARRAY.max(PLACES_PER_ENTRY * entries.len() as u64) {
            let entries = Entries::Hashed(entries.into_iter().collect());
            return Some(KeyMap { otherwise, entries });
        }
        let mut places = vec![otherwise; size as usize];
        for (ordinals, value) in entries {
            places[place(&axes, ordinals)?] = value;
        }
        let entries = Entries::Array { axes, places };
        Some(KeyMap { otherwise, entries })
    }

    /// What these keys map to. `None` if one is not exact, and so may nearly equal an entry's.
    #[inline(always)]
    pub fn get(&self, keys: [Word; N]) -> Option<T> {
        let ordinals = ordinals(keys)?;
        Some(match &self.entries {
            Entries::Array { axes, places } => {
                place(axes, ordinals).map_or(self.otherwise, |place| places[place])
            }
            Entries::Hashed(map) => hashed(map, ordinals).unwrap_or(self.otherwise),
        })
    }
}

#[inline(never)]
fn hashed<const N: usize, T: Copy>(map: &HashMap<[u64; N], T>, ordinals: [u64; N]) -> Option<T> {
    map.get(&ordinals).copied()
}
