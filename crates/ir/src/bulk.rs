//! Inlets, which make bodies, and outlets, which take them away.

use std::sync::Arc;

use diorama_geometry::Placement;
use glam::DVec3;
use serde::Serialize;

use crate::{Formula, Mask, MatterFields};

/// The box of an inlet or an outlet.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Opening {
    /// The middle and the axes of the box, in the world.
    pub frame: Placement,
    /// The sides of the box, none of which is negative.
    pub size: DVec3,
}

impl Opening {
    /// The eight corners, in the box's own frame.
    pub fn corners(self) -> impl Iterator<Item = DVec3> {
        // Each of three bits picks the low or the high side along one axis.
        (0..8).map(move |bits| {
            let sides = [1, 2, 4].map(|bit| if bits & bit == 0 { -0.5 } else { 0.5 });
            self.size * DVec3::from(sides)
        })
    }
}

/// An element that turns loads into rigid bodies, and may pour loose ones. Its formulas are
/// evaluated for each body, and their directions count along the axes of its box.
#[derive(Clone, Debug, Serialize)]
pub struct Inlet {
    pub opening: Opening,
    pub turn: Formula,
    pub matter: MatterFields,
    /// The loose bodies that it pours. With none, its only bodies are the loads that come to it.
    pub pouring: Option<Pouring>,
}

/// The loose bodies of an inlet.
#[derive(Clone, Debug, Serialize)]
pub struct Pouring {
    /// The watched rate per second, which may be infinite.
    pub rate: (Formula, Dose),
    /// How much it pours in all.
    pub limit: Option<(f64, Dose)>,
    pub shape: Formula,
    pub scale: Formula,
    /// The formula for a body's colour, which gives one of the names in `palette`.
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

/// An element that removes or marks the bodies in its box. A body that was a load becomes one
/// again.
#[derive(Clone, Debug, Serialize)]
pub struct Outlet {
    pub opening: Opening,
    /// The mask by which it picks the bodies to take notice of.
    pub mask: Mask,
    /// The bits that it sets in a body's mask instead of removing it. With these, no route leads
    /// out of it.
    pub mark: Option<Mask>,
}
