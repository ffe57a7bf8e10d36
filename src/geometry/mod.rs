//! Placements, shapes and curves. Lengths are metres, angles radians; space is right-handed, with Z up.

mod bounds;
mod coil;
mod curve;
mod flaw;
mod gait;
mod keys;
mod mesh;
mod noise;
mod pieces;
mod placement;
mod polygon;
mod rolling;
mod scatter;
mod shading;
mod shape;
mod skeleton;
mod solid;
mod surface;
mod tessellation;
#[cfg(test)]
mod tests;
mod tree;

pub use bounds::Bounds;
pub use coil::{coil, rod};
pub use curve::{Curve, Heading};
pub use flaw::Flaw;
pub use gait::{Gait, Ground, Stride, Swing, Trail};
pub use keys::{Keys, Tcb};
pub use mesh::Mesh;
pub use noise::noise;
pub use placement::{Placement, Pose, angles_of_turn, turn_of_angles, turn_toward};
pub use polygon::triangulate;
pub use rolling::rolling;
pub use scatter::Scatter;
pub use shape::Shape;
pub use skeleton::{Goal, Hinge, Reached, Skeleton, arc_between};
pub use solid::{Solid, outer};
pub use surface::Spot;

/// The most triangles in a mesh.
pub const MAX_TRIANGLES: usize = 20_000_000;
/// The most points on a curve.
pub const MAX_CURVE_POINTS: usize = 10_000_000;
/// The most points that are scattered at once.
pub const MAX_SCATTERED: usize = 1_000_000;
/// The most corners of a concave face. Cutting one into triangles can take the square of their number in steps.
pub const MAX_CONCAVE_CORNERS: usize = 10_000;
