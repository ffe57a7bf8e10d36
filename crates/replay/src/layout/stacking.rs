//! How loads stand in rows, columns and layers.

use glam::{DVec2, DVec3};

/// The greatest height of the cargo on a pallet.
pub const CARGO_HEIGHT: f64 = 1.8;

/// Whether a load of this size is flat, so that what it carries stands on it. Other loads hide
/// their contents.
pub fn is_pallet(size: DVec3) -> bool {
    size.z <= size.x / 4.0
}

/// A grid of slots for loads, centred on its origin. It fills from +X, a layer at a time.
#[derive(Clone, Copy, Debug)]
pub struct Stacking {
    /// The distance between the centres of neighbouring slots, along X and Y.
    pitch: DVec2,
    /// The number of slots along X.
    columns: u32,
    /// The number of slots along Y.
    rows: u32,
    pub layers: u32,
}

impl Stacking {
    /// A grid for `wanted` loads of this size, as far as `room` allows, and for one at least. `gap`
    /// is the space between neighbours, as a share of their size.
    pub fn new(wanted: u32, size: DVec3, gap: f64, room: DVec3) -> Stacking {
        let pitch = size.truncate() * (1.0 + gap);
        let fitting = room / pitch.extend(size.z) + 1e-6;
        let [max_columns, max_rows, max_layers] =
            fitting.to_array().map(|count| (count as u32).clamp(1, 64));
        let wanted = wanted.max(1);
        // So many rows make the grid about twice as long as it is wide.
        let ideal_rows = (f64::from(wanted) * pitch.x / pitch.y / 2.0).sqrt() as u32;
        let rows = ideal_rows.clamp(1, max_rows.min(wanted));
        let columns = wanted.div_ceil(rows).min(max_columns);
        let rows = wanted.div_ceil(columns).min(max_rows);
        Stacking {
            pitch,
            columns,
            rows,
            layers: wanted.div_ceil(columns * rows).min(max_layers),
        }
    }

    /// The number of slots in one layer.
    pub fn cells(&self) -> u32 {
        self.columns * self.rows
    }

    /// The size of the floor that it takes.
    pub fn size(&self) -> DVec2 {
        self.pitch * DVec2::new(self.columns.into(), self.rows.into())
    }

    /// The middle of the underside of a load of this height in a slot, if there is such a slot.
    pub fn position(&self, slot: u32, height: f64) -> Option<DVec3> {
        let layer = slot / self.cells();
        if layer >= self.layers {
            return None;
        }
        let cell = slot % self.cells();
        let column_and_row = DVec2::new((cell / self.rows).into(), (cell % self.rows).into());
        let from_corner = self.pitch * (column_and_row + 0.5);
        Some((self.size() / 2.0 - from_corner).extend(f64::from(layer) * height))
    }
}
