//! Positions, rotations and scales: affine transforms, their decomposition, and Euler angles.

use std::ops::Mul;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use serde::Serialize;

/// A placement as a model writes it: scale, then rotate (`turn`), then translate (`at`).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Pose {
    pub at: DVec3,
    pub turn: DQuat,
    pub scale: DVec3,
}

impl Pose {
    pub const IDENTITY: Pose = Pose {
        at: DVec3::ZERO,
        turn: DQuat::IDENTITY,
        scale: DVec3::ONE,
    };

    pub fn placement(&self) -> Placement {
        Placement::new(self.at, self.turn, self.scale)
    }

    /// The pose a fraction of the way to `other`. Position and scale blend linearly, and the
    /// rotation by the shortest arc (slerp).
    pub fn blend(&self, other: Pose, share: f64) -> Pose {
        Pose {
            at: self.at.lerp(other.at, share),
            turn: self.turn.slerp(other.turn, share),
            scale: self.scale.lerp(other.scale, share),
        }
    }
}

/// An affine transform from a thing's own coordinates into its parent's. Unlike a [`Pose`], it can
/// hold the shear of a rotated child in an unevenly scaled parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Placement(pub DAffine3);

impl Placement {
    pub const IDENTITY: Placement = Placement(DAffine3::IDENTITY);

    /// The transform that scales, then rotates, then translates.
    pub fn new(at: DVec3, turn: DQuat, scale: DVec3) -> Placement {
        // Snapped, so that a quarter turn gives whole coordinates.
        let snap = |entry: f64| {
            if (entry - entry.round()).abs() < 1e-15 {
                entry.round() + 0.0
            } else {
                entry
            }
        };
        let turn = DMat3::from_cols_array(&DMat3::from_quat(turn).to_cols_array().map(snap));
        Placement(DAffine3::from_mat3_translation(
            turn * DMat3::from_diagonal(scale),
            at,
        ))
    }

    /// A point of the thing, in the parent's coordinates.
    pub fn point(&self, point: DVec3) -> DVec3 {
        self.0.transform_point3(point)
    }

    pub fn position(&self) -> DVec3 {
        self.0.translation
    }

    /// The unit direction of the thing's +X.
    pub fn forward(&self) -> DVec3 {
        self.0
            .matrix3
            .x_axis
            .try_normalize()
            .unwrap_or_else(|| self.axes().x_axis)
    }

    /// The unit direction of the thing's +Z.
    pub fn up(&self) -> DVec3 {
        self.0
            .matrix3
            .z_axis
            .try_normalize()
            .unwrap_or_else(|| self.axes().z_axis)
    }

    /// The inverse transform. There is none if a scale is zero.
    pub fn inverse(&self) -> Option<Placement> {
        (self.0.matrix3.determinant() != 0.0)
            .then(|| Placement(self.0.inverse()))
            .filter(|back| back.0.is_finite())
    }

    /// Whether it swaps left and right.
    pub fn mirrors(&self) -> bool {
        self.0.matrix3.determinant() < 0.0
    }

    /// Whether its axes are not at right angles, so that [`Placement::pose`] loses something.
    pub fn shears(&self) -> bool {
        let DMat3 {
            x_axis: x,
            y_axis: y,
            z_axis: z,
        } = self.0.matrix3;
        [(x, y), (y, z), (z, x)]
            .iter()
            .any(|(one, other)| one.dot(*other).abs() > 1e-9 * one.length() * other.length())
    }

    /// The same placement without its shear. A mirror shows as a negative scale along Z.
    pub fn pose(&self) -> Pose {
        let axes = self.axes();
        let own = self.0.matrix3;
        let scale = DVec3::new(
            axes.x_axis.dot(own.x_axis),
            axes.y_axis.dot(own.y_axis),
            axes.z_axis.dot(own.z_axis),
        );
        Pose {
            at: self.position(),
            turn: DQuat::from_mat3(&axes).normalize(),
            scale,
        }
    }

    /// The placement, shear included, as a pose and a rotation that is applied before it.
    ///
    /// This is a singular value decomposition by one-sided Jacobi rotations, for formats that
    /// cannot store shear.
    pub fn pose_after_turn(&self) -> (Pose, DQuat) {
        let mut outer = *self;
        let mut undone = DQuat::IDENTITY;
        // Each rotation, about the third axis, puts the other two at right angles.
        let sweep = [(0, 1, 2), (1, 2, 0), (2, 0, 1)];
        for (one, other, third) in sweep.into_iter().cycle().take(30) {
            if !outer.shears() {
                break;
            }
            let [a, b] = [one, other].map(|axis| outer.0.matrix3.col(axis));
            if a.dot(b) != 0.0 {
                let angle =
                    libm::atan(2.0 * a.dot(b) / (a.length_squared() - b.length_squared())) / 2.0;
                let turn = DQuat::from_axis_angle(DVec3::AXES[third], angle);
                outer.0.matrix3 *= DMat3::from_quat(turn);
                undone *= turn;
            }
        }
        (outer.pose(), undone.conjugate().normalize())
    }

    /// The rotation's right-handed orthonormal axes, by Gram–Schmidt from X. It has fallbacks for
    /// where a scale is zero.
    fn axes(&self) -> DMat3 {
        let DMat3 {
            x_axis,
            y_axis,
            z_axis,
        } = self.0.matrix3;
        let any_perpendicular = |axis: DVec3| {
            axis.try_normalize()
                .map(|axis| axis.any_orthonormal_vector())
        };
        let x = x_axis
            .try_normalize()
            .or(y_axis.cross(z_axis).try_normalize());
        let x = x
            .or(any_perpendicular(y_axis))
            .or(any_perpendicular(z_axis))
            .unwrap_or(DVec3::X);
        let y = x
            .cross(y_axis)
            .cross(x)
            .try_normalize()
            .or(z_axis.cross(x).try_normalize());
        let y = y.or(DVec3::Z.cross(x).try_normalize()).unwrap_or(DVec3::Y);
        DMat3::from_cols(x, y, x.cross(y))
    }
}

/// `parent * child` places the child inside the parent.
impl Mul for Placement {
    type Output = Placement;

    fn mul(self, child: Placement) -> Placement {
        Placement(self.0 * child.0)
    }
}

/// The rotation with these Euler angles: about the fixed X, then Y, then Z (roll, pitch, yaw).
pub fn turn_of_angles(angles: DVec3) -> DQuat {
    DQuat::from_rotation_z(angles.z)
        * DQuat::from_rotation_y(angles.y)
        * DQuat::from_rotation_x(angles.x)
}

/// The Euler angles of a rotation: the inverse of [`turn_of_angles`].
pub fn angles_of_turn(turn: DQuat) -> DVec3 {
    let DMat3 {
        x_axis: x,
        y_axis: y,
        z_axis: z,
    } = Placement::new(DVec3::ZERO, turn, DVec3::ONE).0.matrix3;
    let level = libm::hypot(x.x, x.y);
    let pitch = libm::atan2(-x.z, level);
    // Gimbal lock: pointing straight up or down, the rotations about X and Z do the same.
    let (roll, yaw) = if level < 1e-12 {
        (0.0, libm::atan2(-y.x, y.y))
    } else {
        (libm::atan2(y.z, z.z), libm::atan2(x.y, x.x))
    };
    DVec3::new(roll, pitch, yaw) + 0.0
}

/// The rotation that points +X along `forward` with no roll, so that +Z leans up.
pub fn turn_toward(forward: DVec3) -> DQuat {
    let pitch = libm::atan2(-forward.z, libm::hypot(forward.x, forward.y));
    let yaw = libm::atan2(forward.y + 0.0, forward.x + 0.0);
    turn_of_angles(DVec3::new(0.0, pitch, yaw))
}
