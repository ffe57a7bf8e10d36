//! The geometry of Diorama's scenes: placements, shapes, curves, and the solvers that pose things.
//!
//! It knows nothing of the language or the engines.
//!
//! | modules | job |
//! | --- | --- |
//! | `placement`, `bounds` | affine transforms, Euler angles, axis-aligned boxes |
//! | `shape`, `inertia`, `surface` | exact solids, their mass properties, and points on them |
//! | `mesh`, `bvh`, `convex_decomposition` | triangle meshes, and what speeds up queries and contacts |
//! | `tessellation`, `polygon`, `shading`, `coil`, `stroke` | triangles and normals to draw |
//! | `curve`, `nurbs`, `keys` | polylines measured by arc length; B-splines; keyframe interpolation |
//! | `skeleton` | inverse kinematics for chains of ball joints or hinges |
//! | `gait`, `rolling` | procedural walking; an ellipse that rolls |
//! | `scatter`, `noise` | seeded points with a minimum spacing; value noise |
//! | `error` | why a shape or a curve cannot be made |
//!
//! # Invariants
//!
//! - Lengths are metres and angles radians. Space is right-handed, with Z up and X forward.
//!   As in the language, a *turn* is a rotation.
//! - Results are the same bits on every platform: transcendental functions come from `libm`, and
//!   whatever is random is seeded. A `+ 0.0` in this crate turns −0 into 0.
//! - A [`Mesh`], a [`Curve`] or a set of [`Keys`] is checked when it is made, so queries on it
//!   need no checks.
//!
//! # Example
//!
//! Stand a crate 1 m high on the floor, and find the point on it under a gripper:
//!
//! ```
//! use diorama_geometry::{Placement, Shape};
//! use glam::{DQuat, DVec3, dvec3};
//!
//! let shape = Shape::Box { size: dvec3(2.0, 2.0, 1.0) };
//! let placement = Placement::new(dvec3(5.0, 0.0, 0.5), DQuat::IDENTITY, DVec3::ONE);
//!
//! let top = shape.below(&placement, dvec3(5.5, 0.25, 3.0)).unwrap();
//! assert_eq!(top.position, dvec3(5.5, 0.25, 1.0));
//! assert_eq!(top.normal, DVec3::Z);
//! ```

mod bounds;
mod bvh;
mod coil;
mod convex_decomposition;
mod curve;
mod error;
mod gait;
mod inertia;
mod keys;
mod mesh;
mod noise;
mod nurbs;
mod placement;
mod polygon;
mod rolling;
mod scatter;
mod shading;
mod shape;
mod skeleton;
mod stroke;
mod surface;
mod tessellation;
#[cfg(test)]
mod tests;

pub use self::bounds::Bounds;
pub use self::coil::{coil, rod};
pub use self::curve::{Curve, Heading};
pub use self::error::GeometryError;
pub use self::gait::{Gait, Ground, Stride, Swing, Trail};
pub use self::inertia::{Solid, outer};
pub use self::keys::{Keys, Tcb};
pub use self::mesh::Mesh;
pub use self::noise::noise;
pub use self::nurbs::Nurbs;
pub use self::placement::{Placement, Pose, angles_of_turn, turn_of_angles, turn_toward};
pub use self::polygon::triangulate;
pub use self::rolling::rolling;
pub use self::scatter::Scatter;
pub use self::shape::Shape;
pub use self::skeleton::{Goal, Hinge, Skeleton, SolvedPose, arc_between};
pub use self::surface::SurfacePoint;

/// The most triangles in a mesh.
pub const MAX_TRIANGLES: usize = 20_000_000;
/// The most points on a curve.
const MAX_CURVE_POINTS: usize = 10_000_000;
/// The highest degree of a B-spline.
const MAX_DEGREE: usize = 15;
/// The most points that are scattered at once.
const MAX_SCATTERED: usize = 1_000_000;
/// The most corners of a concave face. Cutting one into triangles can take the square of their
/// number in steps.
const MAX_CONCAVE_CORNERS: usize = 10_000;
