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
        if let Entries::Array { axes, places } = &self.entries
            && let Some(place) = exact_place(axes, keys)
            && let Some(value) = places.get(place)
        {
            return Some(*value);
        }
        self.get_outside_array(keys).copied()
    }

    #[inline(never)]
    fn get_outside_array(&self, keys: [Word; N]) -> Option<&T> {
        let ordinals = ordinals(keys)?;
        Some(match &self.entries {
            Entries::Array { .. } => &self.otherwise,
            Entries::Hashed(map) => map.get(&ordinals).unwrap_or(&self.otherwise),
        })
    }

    /// The map from the same keys to what `convert` makes of the values.
    pub fn map<U>(&self, convert: impl Fn(T) -> U) -> KeyMap<N, U> {
        let entries = match &self.entries {
            Entries::Array { axes, places } => Entries::Array {
                axes: *axes,
                places: places.iter().copied().map(&convert).collect(),
            },
            Entries::Hashed(map) => {
                let converted = map.iter().map(|(keys, value)| (*keys, convert(*value)));
                Entries::Hashed(converted.collect())
            }
        };
        let otherwise = convert(self.otherwise);
        KeyMap { otherwise, entries }
    }
}

/// The place of keys in an array. An axis holds only atoms or only numbers, so a key that falls on
/// it is of that kind.
#[inline(always)]
fn exact_place<const N: usize>(axes: &[Axis; N], keys: [Word; N]) -> Option<usize> {
    let mut ordinals = [0; N];
    for (index, key) in keys.into_iter().enumerate() {
        ordinals[index] = key.bits();
        if axes[index].first < Word::FALSE.bits() {
            let shifted = key.float() + SHIFT;
            if shifted - SHIFT != key.float() {
                return None;
            }
            ordinals[index] = shifted.to_bits();
        }
    }
    place(axes, ordinals)
}
