//! The zones that a vehicle enters and leaves with each step between a node and a segment.

use diorama_ir::ElementId;
use indexmap::IndexSet;

use super::traffic::Spot;
use crate::plan::roads::Roads;

/// Some zones. Equal sets have equal numbers.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ZoneSet(u32);

impl ZoneSet {
    pub const NONE: ZoneSet = ZoneSet(0);
}

/// Where a segment meets one of its nodes: the zones that have only one of the two.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Border {
    pub of_node: ZoneSet,
    pub of_segment: ZoneSet,
}

impl Border {
    /// Whether a vehicle that crosses it enters or leaves no zone.
    #[inline]
    pub fn is_open(self) -> bool {
        self == Border::default()
    }
}

/// The zones of a network as spots. All lists are empty in a model with no zone.
#[derive(Default)]
pub struct Zones {
    sets: Vec<Vec<Spot>>,
    nodes: Vec<ZoneSet>,
    segments: Vec<ZoneSet>,
    /// For each segment, its first node and the borders at both ends.
    borders: Vec<(u32, [Border; 2])>,
}

impl Zones {
    pub fn new(roads: &Roads, spot_of: impl Fn(ElementId) -> Spot) -> Zones {
        let map = &roads.zones;
        let mut zones = Zones::default();
        if map.is_empty() {
            return zones;
        }
        let mut sets = IndexSet::from([Vec::new()]);
        let mut difference = |all: &[ElementId], but: &[ElementId]| {
            let rest = all.iter().filter(|zone| but.binary_search(zone).is_err());
            ZoneSet(sets.insert_full(rest.copied().collect()).0 as u32)
        };
        for node in 0..roads.network.nodes.len() as u32 {
            zones.nodes.push(difference(map.at_node(node), &[]));
        }
        for (segment, number) in roads.network.segments.iter().zip(0..) {
            let own = map.on_segment(number);
            zones.segments.push(difference(own, &[]));
            let borders = segment.ends.map(|node| Border {
                of_node: difference(map.at_node(node), own),
                of_segment: difference(own, map.at_node(node)),
            });
            zones.borders.push((segment.ends[0], borders));
        }
        let spots = |set: Vec<ElementId>| set.into_iter().map(&spot_of).collect();
        zones.sets = sets.into_iter().map(spots).collect();
        zones
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.sets.is_empty()
    }

    #[inline]
    pub fn spots(&self, set: ZoneSet) -> &[Spot] {
        self.sets.get(set.0 as usize).map_or(&[], Vec::as_slice)
    }

    pub fn at_node(&self, node: u32) -> ZoneSet {
        self.nodes.get(node as usize).copied().unwrap_or_default()
    }

    pub fn on_segment(&self, segment: u32) -> ZoneSet {
        let set = self.segments.get(segment as usize);
        set.copied().unwrap_or_default()
    }

    #[inline]
    pub fn border(&self, segment: u32, node: u32) -> Border {
        match self.borders.get(segment as usize) {
            Some((first, borders)) => borders[usize::from(node != *first)],
            None => Border::default(),
        }
    }
}
