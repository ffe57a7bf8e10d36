//! The measures of a rack, which follow from where its slots are.

use diorama_engine::MAX_SLOTS_LISTED;
use diorama_geometry::{Bounds, Placement, turn_of_angles};
use diorama_ir::{Element, Rack};
use glam::DVec3;

/// The room that a cell has round its load, if no neighbour tells its size.
const CLEARANCE: DVec3 = DVec3::new(0.2, 0.1, 0.3);
/// The most room that it has.
const MAX_CLEARANCE: f64 = 2.0;

/// The cells of a rack, in its own frame.
pub struct Shelving {
    /// The rack's place in the world, which nothing moves.
    pub placement: Placement,
    pub cell: DVec3,
    /// The middle of the shelf of each slot that is shown.
    pub shelves: Vec<DVec3>,
}

impl Shelving {
    /// `load` is a size that holds every load that comes to it.
    pub fn new(element: &Element, rack: &Rack, load: DVec3) -> Shelving {
        let turn = turn_of_angles(element.turn.unwrap_or_default().into());
        let origin = DVec3::from(element.at.unwrap_or_default());
        let slots = rack.slots.iter().take(MAX_SLOTS_LISTED);
        let middles: Vec<_> = slots
            .map(|slot| turn.inverse() * (DVec3::from(slot.at) - origin))
            .collect();
        let mut cell = load + CLEARANCE;
        // Across, the next slot lies beyond the aisle.
        for axis in [0, 2] {
            if let Some(pitch) = least_gap(middles.iter().map(|middle| middle[axis])) {
                cell[axis] = pitch.min(load[axis] + MAX_CLEARANCE).max(load[axis]);
            }
        }
        let shelf = |middle: DVec3| middle.with_z((middle.z - cell.z / 2.0).max(middle.z.min(0.0)));
        Shelving {
            placement: Placement::new(origin, turn, DVec3::ONE),
            cell,
            shelves: middles.into_iter().map(shelf).collect(),
        }
    }

    /// The flat box that it stands on.
    pub fn bounds(&self) -> Bounds {
        let half = self.cell.with_z(0.0) / 2.0;
        let corners = |shelf: &DVec3| [shelf.with_z(0.0) - half, shelf.with_z(0.0) + half];
        Bounds::of(self.shelves.iter().flat_map(corners))
    }
}

/// The least distance between two of these that differ by more than a centimetre.
fn least_gap(places: impl Iterator<Item = f64>) -> Option<f64> {
    let mut places: Vec<_> = places.collect();
    places.sort_by(f64::total_cmp);
    let gaps = places.windows(2).map(|pair| pair[1] - pair[0]);
    gaps.filter(|gap| *gap > 0.01).reduce(f64::min)
}
