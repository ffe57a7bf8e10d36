//! A load, vehicle or person on film. The engine moves things from place to place in no time; here they glide.

use std::f64::consts::{PI, TAU};

use diorama_geometry::{Placement, Pose};
use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::Take;
use crate::track::Cutter;

/// Where something stands, and which way it faces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stance {
    pub at: DVec3,
    /// A unit vector.
    pub forward: DVec3,
    /// About that, from upright.
    pub roll: f64,
}

impl Stance {
    pub fn new(at: DVec3, forward: DVec3) -> Stance {
        Stance {
            at,
            forward,
            roll: 0.0,
        }
    }

    pub fn on(placement: &Placement, point: DVec3) -> Stance {
        Stance::new(placement.point(point), placement.0.matrix3.x_axis)
    }

    /// Turned in every way as the placement is.
    pub fn riding(placement: &Placement) -> Stance {
        let upright = Stance::new(placement.position(), placement.forward());
        let up = upright.placement().0.matrix3.transpose() * placement.up();
        Stance {
            roll: libm::atan2(-up.y, up.z),
            ..upright
        }
    }

    /// Level, at the end of a bone. It goes by the bone's side, which stays level as the bone tilts past upright.
    pub fn hanging(bone: &Placement) -> Stance {
        let forward = bone.forward();
        let left = bone.up().cross(bone.forward());
        Stance::new(
            bone.position(),
            (left.cross(DVec3::Z) + forward.with_z(0.0) * left.z * left.z).normalize_or(DVec3::X),
        )
    }

    pub fn placement(self) -> Placement {
        let left = DVec3::Z.cross(self.forward).normalize_or(DVec3::Y);
        let left = if self.roll == 0.0 {
            left
        } else {
            left.rotate_axis(self.forward, self.roll)
        };
        let axes = DMat3::from_cols(self.forward, left, self.forward.cross(left));
        Placement(DAffine3::from_mat3_translation(axes, self.at))
    }

    /// That of a body whose origin is `lift` above its underside, and how it leans away from that, in its own frame.
    pub fn of_body(pose: Pose, lift: f64) -> (Stance, DQuat) {
        let forward = (pose.turn * DVec3::X).with_z(0.0).normalize_or(DVec3::X);
        let stance = Stance::new(pose.at - DVec3::Z * lift, forward);
        (stance, DQuat::from_rotation_z(-stance.yaw()) * pose.turn)
    }

    fn yaw(self) -> f64 {
        libm::atan2(self.forward.y, self.forward.x)
    }
}

/// How fast a glide goes, in metres a second, and the least and most seconds that it takes.
pub struct Pace(pub f64, pub [f64; 2]);

pub struct Actor {
    pub shown: Stance,
    pub cutter: Cutter,
    /// From where it belongs to what is shown. It shrinks to nothing.
    lag: Option<Lag>,
    /// How far its origin is above the point that it stands on.
    lift: f64,
    /// How it leans as a body. Once it is none, it rights itself on its way.
    lean: DQuat,
}

#[derive(Clone, Copy)]
struct Lag {
    offset: DVec3,
    yaw: f64,
    lean: DQuat,
    ends: f64,
    seconds: f64,
}

impl Lag {
    fn left(self, take: &Take) -> f64 {
        ((self.ends - take.seconds) / self.seconds).max(0.0)
    }
}

impl Actor {
    pub fn new(stance: Stance, lift: f64, take: &mut Take) -> Actor {
        Actor::leaning(stance, DQuat::IDENTITY, lift, take)
    }

    pub fn leaning(stance: Stance, lean: DQuat, lift: f64, take: &mut Take) -> Actor {
        take.keys += 3;
        Actor {
            shown: stance,
            cutter: Cutter::new(take.frame, lifted(stance, lean, lift)),
            lag: None,
            lift,
            lean,
        }
    }

    pub fn is_gliding(&self) -> bool {
        self.lag.is_some()
    }

    /// It now belongs somewhere else, and sets out from where it is shown.
    pub fn set_out(&mut self, goal: Stance, Pace(speed, [least, most]): Pace, take: &mut Take) {
        let offset = self.shown.at - goal.at;
        let yaw = (self.shown.yaw() - goal.yaw() + PI).rem_euclid(TAU) - PI;
        let seconds = (offset.length() / speed).clamp(least, most);
        self.lag = (goal != self.shown).then_some(Lag {
            offset,
            yaw,
            lean: self.lean,
            ends: take.seconds + seconds,
            seconds,
        });
        take.is_moving |= self.is_gliding();
    }

    /// It has turned a corner, which takes it no further from where it belongs.
    pub fn turn(&mut self, goal: Stance, pace: Pace, take: &mut Take) {
        let behind = self
            .lag
            .map_or(DVec3::ZERO, |lag| lag.offset * lag.left(take));
        self.shown.at = goal.at + behind;
        self.set_out(goal, pace, take);
    }

    /// Records it at this frame, which is later than its last.
    pub fn show(&mut self, stance: Stance, take: &mut Take) {
        let lag = self.lag.filter(|lag| lag.lean != DQuat::IDENTITY);
        self.show_leaning(
            stance,
            lag.map_or(DQuat::IDENTITY, |lag| {
                DQuat::IDENTITY.slerp(lag.lean, lag.left(take))
            }),
            take,
        );
    }

    /// Where what it carries is placed from.
    pub fn base(&self) -> Placement {
        lifted(self.shown, self.lean, self.lift)
            * Placement::new(DVec3::NEG_Z * self.lift, DQuat::IDENTITY, DVec3::ONE)
    }

    pub fn show_leaning(&mut self, mut stance: Stance, lean: DQuat, take: &mut Take) {
        self.lag = self.lag.filter(|lag| lag.ends > take.seconds);
        if let Some(lag @ Lag { offset, yaw, .. }) = self.lag {
            let left = lag.left(take);
            stance = Stance {
                at: stance.at + offset * left,
                forward: stance.forward.rotate_z(yaw * left),
                ..stance
            };
            take.is_moving = true;
        }
        self.shown = stance;
        self.lean = lean;
        take.keys += u64::from(self.cutter.push(
            take.frame,
            lifted(stance, lean, self.lift),
            take.tolerance,
        ));
    }
}

fn lifted(stance: Stance, lean: DQuat, lift: f64) -> Placement {
    let mut placement = stance.placement();
    placement.0.translation += placement.0.matrix3.z_axis * lift;
    if lean != DQuat::IDENTITY {
        placement.0.matrix3 *= DMat3::from_quat(lean);
    }
    placement
}
