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

pub use self::bounds::Bounds;
pub use self::coil::{coil, rod};
pub use self::curve::{Curve, Heading};
pub use self::flaw::Flaw;
pub use self::gait::{Gait, Ground, Stride, Swing, Trail};
pub use self::keys::{Keys, Tcb};
pub use self::mesh::Mesh;
pub use self::noise::noise;
pub use self::placement::{Placement, Pose, angles_of_turn, turn_of_angles, turn_toward};
pub use self::polygon::triangulate;
pub use self::rolling::rolling;
pub use self::scatter::Scatter;
pub use self::shape::Shape;
pub use self::skeleton::{Goal, Hinge, Reached, Skeleton, arc_between};
pub use self::solid::{Solid, outer};
pub use self::surface::Spot;

/// The most triangles in a mesh.
pub const MAX_TRIANGLES: usize = 20_000_000;
/// The most points on a curve.
pub const MAX_CURVE_POINTS: usize = 10_000_000;
/// The most points that are scattered at once.
pub const MAX_SCATTERED: usize = 1_000_000;
/// The most corners of a concave face. Cutting one into triangles can take the square of their number in steps.
pub const MAX_CONCAVE_CORNERS: usize = 10_000;
