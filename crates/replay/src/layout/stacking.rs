//! Loads in rows, columns and layers.

use glam::{DVec2, DVec3};

/// A grid that is centred on its origin. It fills from +X, a layer at a time.
#[derive(Clone, Copy, Debug)]
pub struct Stacking {
    pitch: DVec2,
    columns: u32,
    rows: u32,
    pub layers: u32,
}

impl Stacking {
    /// Room for `wanted` loads of this size, as far as `room` allows, and for one at least.
    pub fn new(wanted: u32, size: DVec3, gap: f64, room: DVec3) -> Stacking {
        let pitch = size.truncate() * (1.0 + gap);
        let [along, across, high] = (room / pitch.extend(size.z) + 1e-6)
            .to_array()
            .map(|fitting| (fitting as u32).clamp(1, 64));
        let wanted = wanted.max(1);
        let rows = ((f64::from(wanted) * pitch.x / pitch.y / 2.0).sqrt() as u32)
            .clamp(1, across.min(wanted));
        let columns = wanted.div_ceil(rows).min(along);
        let rows = wanted.div_ceil(columns).min(across);
        Stacking {
            pitch,
            columns,
            rows,
            layers: wanted.div_ceil(columns * rows).min(high),
        }
    }

    pub fn cells(&self) -> u32 {
        self.columns * self.rows
    }

    pub fn size(&self) -> DVec2 {
        self.pitch * DVec2::new(self.columns.into(), self.rows.into())
    }

    /// The middle of the underside of a load of this height. `None` if there is no such place.
    pub fn place(&self, place: u32, height: f64) -> Option<DVec3> {
        let layer = place / self.cells();
        let cell = place % self.cells();
        let from_corner =
            self.pitch * (DVec2::new((cell / self.rows).into(), (cell % self.rows).into()) + 0.5);
        (layer < self.layers)
            .then(|| (self.size() / 2.0 - from_corner).extend(f64::from(layer) * height))
    }
}
