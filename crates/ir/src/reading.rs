//! What a thing that an engine moves has beside its placement.

use serde::Serialize;

/// In SI, and in the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Reading {
    /// As [`super::Value::placed`] gives it. Only `self` is read so; other things have [`super::Expr::Placed`].
    Placed,
    Velocity,
    Mass,
    // Bodies and joints.
    Spin,
    Inertia,
    Energy,
    /// The angle of a joint.
    Turned,
    Offset,
    // Springs and cloth.
    Radius,
    /// The length of a spring, or the angle of a bend.
    Measure,
    Tension,
    ClothPoint(u32),
    ClothCenter,
    // Rigs and walkers.
    IsPlanted,
    HingeAngle(u32),
    // Crowds.
    /// Of a crowd; of a member, its position.
    Center,
    #[serde(rename = "Spread")]
    QuantileSketch,
    Order,
    Nearest,
    /// The corners of the box round a crowd's positions.
    Least,
    Most,
    Index,
    /// By its place in the crowd's `with`.
    Attribute(u32),
}
