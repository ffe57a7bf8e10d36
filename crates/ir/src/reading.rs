//! What formulas can read of a simulated thing, beside its placement.

use serde::Serialize;

/// A quantity that an engine reports of a thing, in SI and in world coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Reading {
    /// The thing as [`crate::Value::placed`] gives it. Only `self` is read so; other things have
    /// [`crate::Expr::Placed`].
    Placed,
    Velocity,
    Mass,
    // Bodies and joints.
    Spin,
    Inertia,
    Energy,
    /// The angle of a joint.
    Turned,
    /// The distance that a joint has slid or come apart.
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
    /// The centre of a crowd, or the position of a member.
    Center,
    /// The root mean square of the members' distances from the centre.
    Spread,
    /// The length of the mean of the members' unit velocities, which is 1 if all go one way.
    Order,
    /// The least distance between two members.
    Nearest,
    /// The lower corner of the box round the members' positions.
    Least,
    /// The upper corner of that box.
    Most,
    /// The number of a member.
    Index,
    /// An attribute of a member, by its index in the crowd's `with`.
    Attribute(u32),
}
