//! The position and heading of a load, a vehicle or a person.

use diorama_geometry::{Placement, Pose};
use glam::{DAffine3, DMat3, DQuat, DVec3};

/// Where something stands, and which way it faces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stance {
    /// The middle of its underside.
    pub at: DVec3,
    /// The unit vector that it faces along.
    pub forward: DVec3,
    /// The angle about `forward`, from upright.
    pub roll: f64,
}

impl Stance {
    /// An upright stance.
    pub fn new(at: DVec3, forward: DVec3) -> Stance {
        Stance {
            at,
            forward,
            roll: 0.0,
        }
    }

    /// An upright stance at a point in a placement's frame, facing along its +X.
    pub fn on(placement: &Placement, point: DVec3) -> Stance {
        Stance::new(placement.point(point), placement.0.matrix3.x_axis)
    }

    /// The stance of a load that turns in every way with the placement.
    pub fn riding(placement: &Placement) -> Stance {
        let upright = Stance::new(placement.position(), placement.forward());
        let up = upright.placement().0.matrix3.transpose() * placement.up();
        Stance {
            roll: libm::atan2(-up.y, up.z),
            ..upright
        }
    }

    /// The stance of a load that hangs level from the end of a bone. Its heading goes by the bone's
    /// side, which stays level as the bone tilts past upright.
    pub fn hanging(bone: &Placement) -> Stance {
        let forward = bone.forward();
        let left = bone.up().cross(forward);
        let heading = left.cross(DVec3::Z) + forward.with_z(0.0) * left.z * left.z;
        Stance::new(bone.position(), heading.normalize_or(DVec3::X))
    }

    /// Splits the pose of a body into an upright stance and a tilt in the frame of that. The body's
    /// origin is `lift` above its underside.
    pub fn of_body(pose: Pose, lift: f64) -> (Stance, DQuat) {
        let forward = (pose.turn * DVec3::X).with_z(0.0).normalize_or(DVec3::X);
        let stance = Stance::new(pose.at - DVec3::Z * lift, forward);
        let tilt = DQuat::from_rotation_z(-stance.yaw()) * pose.turn;
        (stance, tilt)
    }

    pub fn placement(self) -> Placement {
        let mut left = DVec3::Z.cross(self.forward).normalize_or(DVec3::Y);
        if self.roll != 0.0 {
            left = left.rotate_axis(self.forward, self.roll);
        }
        let axes = DMat3::from_cols(self.forward, left, self.forward.cross(left));
        Placement(DAffine3::from_mat3_translation(axes, self.at))
    }

    /// The angle of its heading about Z, from +X.
    pub fn yaw(self) -> f64 {
        libm::atan2(self.forward.y, self.forward.x)
    }
}
