//! An `INSERT`, which places a block once, or in rows and columns.

use glam::{DAffine3, DMat3, DVec3};

use super::record::Record;
use super::{DxfProblem, names};

pub struct Insert {
    /// The name of the block.
    pub name: String,
    /// The key of that name.
    pub key: String,
    /// The place and the turn of the first copy.
    frame: DAffine3,
    scale: DVec3,
    columns: Repeat,
    rows: Repeat,
}

/// How often a block is repeated along one axis, and how far apart.
struct Repeat {
    count: u16,
    spacing: f64,
}

impl Repeat {
    fn read(record: &Record, count: i16, spacing: i16) -> Result<Repeat, DxfProblem> {
        let count = record.number_or(count, 1.0)? as u16;
        let spacing = record.number_or(spacing, 0.0)?;
        // Copies on top of each other are one.
        let count = if spacing == 0.0 { 1 } else { count.max(1) };
        Ok(Repeat { count, spacing })
    }

    fn offsets(&self) -> impl Iterator<Item = f64> {
        (0..self.count).map(|index| f64::from(index) * self.spacing)
    }
}

impl Insert {
    pub fn read(record: &Record, name: String) -> Result<Insert, DxfProblem> {
        let axes = record.axes()?;
        let (sin, cos) = libm::sincos(record.number_or(50, 0.0)?.to_radians());
        // A quarter turn is to be exact.
        let x = DVec3::new(cos, sin, 0.0).map(|part| if part.abs() < 1e-15 { 0.0 } else { part });
        let turn = DMat3::from_cols(x, DVec3::Z.cross(x), DVec3::Z);
        Ok(Insert {
            key: names::key(&name),
            name,
            frame: DAffine3::from_mat3_translation(axes * turn, axes * record.point(10)?),
            scale: DVec3::new(
                record.number_or(41, 1.0)?,
                record.number_or(42, 1.0)?,
                record.number_or(43, 1.0)?,
            ),
            columns: Repeat::read(record, 70, 44)?,
            rows: Repeat::read(record, 71, 45)?,
        })
    }

    pub fn copies(&self) -> usize {
        usize::from(self.rows.count) * usize::from(self.columns.count)
    }

    /// The placement of each copy of a block with this base point, row by row. The grid turns with
    /// the block, but is not scaled.
    pub fn placements(&self, base: DVec3) -> impl Iterator<Item = DAffine3> {
        let sized = DAffine3::from_scale(self.scale) * DAffine3::from_translation(-base);
        self.rows.offsets().flat_map(move |y| {
            self.columns.offsets().map(move |x| {
                self.frame * DAffine3::from_translation(DVec3::new(x, y, 0.0)) * sized
            })
        })
    }
}
