//! The set of the groups of loads at each location, in little memory for a model of many elements.

use diorama_ir::{ElementId, LoadId};
use foldhash::{HashMap, HashSet};

/// How many groups at a location are searched one by one.
const MAX_SEARCHED: usize = 8;

/// Somewhere that a group of loads can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// Entering an element, or created in it.
    Arriving(ElementId),
    Leaving(ElementId),
    /// Packed by a combiner.
    Packed(ElementId),
    /// Carried by a group of loads.
    Inside(LoadId),
    /// Moving as a body, which may come to any outlet.
    Body,
}

/// The groups at each location, in the order in which they came.
pub struct Whereabouts {
    /// For each element, those that arrive.
    arriving: Vec<Vec<LoadId>>,
    leaving: Vec<Vec<LoadId>>,
    elsewhere: HashMap<Location, Vec<LoadId>>,
    /// The groups after the first [`MAX_SEARCHED`] of their location.
    latecomers: HashSet<(Location, LoadId)>,
}

impl Whereabouts {
    pub fn new(element_count: usize) -> Whereabouts {
        Whereabouts {
            arriving: vec![Vec::new(); element_count],
            leaving: vec![Vec::new(); element_count],
            elsewhere: HashMap::default(),
            latecomers: HashSet::default(),
        }
    }

    pub fn at(&self, location: Location) -> &[LoadId] {
        match location {
            Location::Arriving(id) => &self.arriving[id.index()],
            Location::Leaving(id) => &self.leaving[id.index()],
            _ => self.elsewhere.get(&location).map_or(&[], Vec::as_slice),
        }
    }

    /// Adds a group to a location, and says whether it is new there.
    pub fn insert(&mut self, location: Location, load: LoadId) -> bool {
        let loads = match location {
            Location::Arriving(id) => &mut self.arriving[id.index()],
            Location::Leaving(id) => &mut self.leaving[id.index()],
            _ => self.elsewhere.entry(location).or_default(),
        };
        let is_early = loads.iter().take(MAX_SEARCHED).any(|early| *early == load);
        let is_new =
            !is_early && (loads.len() < MAX_SEARCHED || self.latecomers.insert((location, load)));
        if is_new {
            loads.push(load);
        }
        is_new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_group_is_kept_once_in_the_order_in_which_it_came() {
        let mut whereabouts = Whereabouts::new(1);
        let loads: Vec<_> = (0..20).rev().map(LoadId).collect();
        for location in [
            Location::Arriving(ElementId(0)),
            Location::Leaving(ElementId(0)),
            Location::Body,
        ] {
            for is_new in [true, false] {
                for &load in &loads {
                    assert_eq!(whereabouts.insert(location, load), is_new);
                }
            }
            assert_eq!(whereabouts.at(location), loads);
        }
    }
}
