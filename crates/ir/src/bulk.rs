//! Inlets, which make bodies, and outlets, which take them away.

use std::sync::Arc;

use diorama_geometry::{Placement, Shape};
use glam::DVec3;
use serde::Serialize;

use super::{Formula, LoadType, Mask, MatterFields};

/// The box of an inlet or an outlet.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Opening {
    /// Its middle and its axes, in the world.
    pub frame: Placement,
    /// No side is negative.
    pub size: DVec3,
}

impl Opening {
    /// In its own frame.
    pub fn corners(self) -> impl Iterator<Item = DVec3> {
        (0..8).map(move |bits| {
            self.size * DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -0.5 } else { 0.5 }))
        })
    }
}

/// Its formulas are worked out for each body, and their directions count along the axes of its box.
#[derive(Clone, Debug, Serialize)]
pub struct Inlet {
    pub opening: Opening,
    pub turn: Formula,
    pub matter: MatterFields,
    /// With none, its only bodies are the loads that come to it.
    pub pouring: Option<Pouring>,
}

/// The loose bodies of an inlet.
#[derive(Clone, Debug, Serialize)]
pub struct Pouring {
    /// Watched, and per second. It may be infinite.
    pub rate: (Formula, Dose),
    pub limit: Option<(f64, Dose)>,
    pub shape: Formula,
    pub scale: Formula,
    /// Gives one of the names in `palette`.
    pub color: Option<Formula>,
    pub palette: Vec<(Arc<str>, [u8; 3])>,
}

/// What a rate or a limit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Dose {
    Bodies,
    Mass,
}

impl Dose {
    /// What one body counts for.
    pub fn of(self, mass: f64) -> f64 {
        match self {
            Dose::Bodies => 1.0,
            Dose::Mass => mass,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Outlet {
    pub opening: Opening,
    pub mask: Mask,
    /// With one, no route leads out of it.
    pub mark: Option<Mask>,
}

impl LoadType {
    /// Its shape as a body.
    pub fn solid(&self) -> Arc<Shape> {
        let size = DVec3::new(self.length.metres(), self.width, self.height);
        self.shape
            .clone()
            .unwrap_or_else(|| Shape::Box { size }.into())
    }
}
